"""Finds the calls of the form `name(key=value)` that an edit deletes, or whose arguments it changes."""

from bisect import bisect_right
from collections.abc import Iterator

from packlint.analysis.paraphrases import find_section
from packlint.analysis.tool_calls import ToolCall, list_tool_calls
from packlint.commands.diff.change import Change, format_name_list
from packlint.commands.diff.clause_edits import ClauseEdit, PackageEdits
from packlint.commands.diff.sentence_edits import Passage, collect_terms
from packlint.core.pairing import Pairing


def iter_tool_call_changes(edits: PackageEdits) -> Iterator[Change]:
    old_calls = {call: edit for edit in edits for call in _iter_edited_calls(edit.before)}
    if not old_calls:
        return
    new_calls = {call: edit for edit in edits.edits for call in _iter_edited_calls(edit.after)}
    pairing = Pairing(list(old_calls), list(new_calls))
    pairing.pair_by_key(lambda call: (call.name, call.arguments))
    pairing.pair_by_score(
        lambda old, new: (
            old.name == new.name
            and new_calls[new] in old_calls[old].siblings
            and 1 + len(old.arguments.items() & new.arguments.items())
        )
    )
    for old, new in pairing.pairs.items():
        yield from _iter_argument_changes(old, new, old_calls[old])
    added_names = {call.name for call in pairing.added}
    for old in pairing.removed:
        edit = old_calls[old]
        if old.name not in added_names and not _may_be_described(edits, old, edit):
            old_span = old.document.span(old.start, old.end)
            yield Change("step-removed", "removed", f"tool `{old.name}`", edit.new_span, old_span, is_fallback=True)


def _iter_edited_calls(passage: Passage | None) -> Iterator[ToolCall]:
    """Yield each call that overlaps `passage`, or that contains it if it is empty."""
    if passage:
        calls = list_tool_calls(passage.document)
        for call in calls[bisect_right(calls, passage.offset, key=lambda call: call.end) :]:
            if call.start >= passage.end:
                return
            yield call


def _collect_added_prose_terms(edit: ClauseEdit) -> frozenset[str]:
    clauses = (clause for other in edit.siblings for clause in other.added if clause.block.kind != "fence")
    return collect_terms(" ".join(clause.text for clause in clauses).replace("_", " "))


def _iter_argument_changes(old: ToolCall, new: ToolCall, edit: ClauseEdit) -> Iterator[Change]:
    spans = new.document.span(new.start, new.end), old.document.span(old.start, old.end)
    prose_terms, new_text = _collect_added_prose_terms(edit), new.document.text[new.start : new.end]
    # A keyword argument may become a positional one, or move into the prose.
    lost_keys = [
        key
        for key, value in old.arguments.items()
        if key not in new.arguments
        and not (value and f'"{value}"' in new_text)
        and prose_terms.isdisjoint(collect_terms(key.replace("_", " ")))
    ]
    if lost_keys:
        detail = format_name_list([f"`{key}`" for key in lost_keys])
        yield Change("step-changed", f"tool `{new.name}` lost", detail, *spans, is_fallback=True)
    for key, value in old.arguments.items():
        if value and (new_value := new.arguments.get(key)) and new_value != value:
            detail = new.document.redactor.redact_text(f"from `{key}={value}` to `{key}={new_value}`")
            yield Change("step-changed", "changed a value", detail, *spans, is_fallback=True)


def _may_be_described(edits: PackageEdits, old: ToolCall, edit: ClauseEdit) -> bool:
    """Return whether prose may now order the call `old`, in its section or where its text has moved."""
    assert edit.after
    if old.name[0].isupper() and not edit.is_deletion:
        return True  # a verb may replace a host tool, as "spawn" does `Task`
    document, name_terms = edit.after.document, collect_terms(old.name.replace("_", " "))
    clauses = [clause for clause in edit.old_clauses if old.start <= clause.start < old.end]
    others = (edit, *edits.list_destinations(edit, clauses))
    if any(name_terms & _collect_added_prose_terms(other) for other in others):
        return True
    start, end = find_section(document, edit.after.offset)
    has_other_call = any(call.name == old.name and start <= call.start < end for call in list_tool_calls(document))
    return not has_other_call and f"`{old.name}`" in document.prose[start:end]
