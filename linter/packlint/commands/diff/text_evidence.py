"""Confirms a change in the extracted flow against the edited text.

A rewording can change how a step is read. It keeps the literals and the conditions, so a change in the reading with
no such change in the text is only doubt.
"""

import posixpath
from collections.abc import Iterable

from packlint.analysis.control_flow.graph import get_graph
from packlint.analysis.control_flow.queries import list_read_chain
from packlint.analysis.linker import Step
from packlint.analysis.outline import Action
from packlint.analysis.paraphrases import (
    find_block,
    find_sentence_index,
    has_wording,
    is_dismissed,
    list_sentences,
    mask_code,
)
from packlint.analysis.residual.conditions import is_sequencing
from packlint.commands.diff.clause_edits import Clause, ClauseEdit, PackageEdits, measure_terms
from packlint.commands.diff.relaxations import is_made_optional, is_new_condition
from packlint.commands.diff.sentence_edits import collect_terms
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.frontends.prompt.control_flow.cues import compile_cues
from packlint.frontends.shell.command_kinds import DESTRUCTIVE_KINDS, list_force_options
from packlint.ir.facts import ALWAYS
from packlint.ir.regions import OffsetRange

_CODE_WORD = compile_lazily(r"[\w.:@+-]+")
_MIN_SHARED_SIZE = 2  # words
_MAX_CONDITION_HUNK_COUNT = 1  # an edit with more hunks may condense the condition to "for" or "any"
_MAX_CONTEXT_LENGTH = 400  # characters
_CONDITION_CUES = "<condition>|<discretion>|<restriction>|<leading_condition>|<skip_paraphrase>"


def gains_condition(edits: PackageEdits, old: Action, step: Step) -> bool:
    """Return whether an edit adds a condition on `step`, which replaces `old`, or moves it under one."""
    edit = edits.find_edit(step.document, step.effect.start)
    if edit and not _names_step(edit.siblings, step):
        return True
    # An unedited occurrence may be all that remains, once the unconditional one has been deleted.
    words = old.command.words if old.command else None
    is_deleted = not edit and any(
        edits.find_edit(other.document, other.effect.start) and not (words and is_still_written(edits, other, words))
        for other in old.unconditional_steps
    )
    return (
        any(_has_new_condition(edits, link) for link in list_read_chain(step) if link.effect.when != ALWAYS)
        or is_deleted
    )


def loses_condition(edits: PackageEdits, old: Action) -> bool:
    """Return whether an edit deletes a condition on `old`, and puts nothing in its place."""
    step = old.primary_step
    arms = get_graph(step.document).find_node(step.effect.start).arms
    deletions = (edits.find_edit(step.document, offset) for arm in arms for offset in (arm.start, arm.end - 1))
    return any(
        edit.is_deletion
        and len(edit.hunks) <= _MAX_CONDITION_HUNK_COUNT
        and has_wording("<condition>|<optional>", edit.old_prose)
        and not has_wording("<condition>|<optional>", edit.new_prose)
        for edit in filter(None, deletions)
    )


def _has_new_condition(edits: PackageEdits, step: Step) -> bool:
    document, offset = step.document, step.effect.start
    block = find_block(document, offset)
    arms = [(arm.start, arm.end) for arm in get_graph(document).find_node(offset).arms]
    context: list[OffsetRange] = [list_sentences(document)[find_sentence_index(document, offset)]]
    context += ((item.start, item.end) for item in (block.lead_in, block.heading, block.previous) if item)
    if arms and all(is_sequencing(document.text[slice(*bounds)]) for bounds in arms):
        return False
    for bounds in (*arms, *context):
        for edit, clause in edits.iter_added_clauses(document, *bounds):
            has_cue = has_wording(_CONDITION_CUES, clause.prose)
            # A label or a table cell has no conjunction, and a reworded condition has as many new words as it lost.
            is_added = edit.is_insertion or (has_cue and not _had_condition(edit))
            is_added |= has_cue and measure_terms(edit.gained_terms) >= 2 * measure_terms(edit.lost_terms)
            if is_added and (has_cue or bounds in arms) and _is_new_condition(edit, clause):
                return True
    return False


@once
def _had_condition(edit: ClauseEdit) -> bool:
    has_label = any(clause.block.kind == "row" or clause.prose.endswith((":", "：")) for clause in edit.removed)
    return has_wording(f"{_CONDITION_CUES}|→|->|<deferral>|<sequencing>|\\bwithout\\b", edit.old_prose) or (
        has_label and len(edit.removed) > 3
    )


def _is_new_condition(edit: ClauseEdit, clause: Clause) -> bool:
    if has_wording("<optional>|<suggestion>", clause.prose):
        return True
    # The label of a list item may have been a condition with no conjunction, as "No match:" is.
    if _is_item_label(clause) and any(_is_item_label(old) and old.terms <= edit.lost_terms for old in edit.removed):
        return False
    # The words of the step are old, whatever its condition.
    condition = compile_cues(f"(?:{_CONDITION_CUES}).*").search(clause.prose) if clause.prose.isascii() else None
    text = clause.text[condition.start() :] if condition else clause.text
    # In a replacement, a condition that has old words may spell out a label or a parenthesis.
    is_spelled_out = not edit.is_insertion and measure_terms(collect_terms(text) & edit.old_terms) >= _MIN_SHARED_SIZE
    return not is_spelled_out and is_new_condition(text, edit.old_terms)


def _is_item_label(clause: Clause) -> bool:
    is_prefix = clause.start - clause.block.start <= len("**") and clause.end < clause.sentence[1]
    return clause.block.marker == "bullet" and is_prefix and clause.prose.endswith((":", "："))


def _names_step(edits: Iterable[ClauseEdit], step: Step) -> bool:
    """Return whether the old text of `edits` has the name of `step`."""
    effect = step.effect
    operands = [word for word in effect.argv[1:3] if not word.startswith("-")] or effect.argv[:1]
    name = " ".join(map(posixpath.basename, operands)) or posixpath.basename(effect.target)
    terms = collect_terms(name)
    return any(2 * len(terms & edit.old_terms) > len(terms) or not terms for edit in edits)


def has_moved(edits: PackageEdits, old: Step, new: Step, anchor: Step) -> bool:
    """Return whether the text shows that `new`, which replaces `old`, has changed places with `anchor`."""
    if old.parent_read or new.parent_read or anchor.parent_read:
        return True
    own, other = (edits.find_edit(step.document, step.effect.start) for step in (new, anchor))
    if own and own is other:
        assert own.before
        is_inverted = has_wording(r"<before>|<inversion>", own.old_prose) and not own.is_deletion
        return not (_states_inverse_order(new, anchor) or (is_inverted and len(own.before.sentences) <= 2))
    return any(edit and not _names_step([edit], step) for edit, step in ((own, new), (other, anchor))) or any(
        clause.has_moved and clause.start <= step.effect.start < clause.end
        for edit, step in ((own, new), (other, anchor))
        for clause in (edit.new_clauses if edit else ())
    )


def _states_inverse_order(*steps: Step) -> bool:
    """Return whether the later of `steps` in the text may be carried out first, as in "do A, but only after B"."""
    first, second = sorted(steps, key=lambda step: step.effect.start)
    document = first.document
    sentences = list_sentences(document)
    start, end = (sentences[find_sentence_index(document, step.effect.start)] for step in (first, second))
    if end[1] - start[0] > _MAX_CONTEXT_LENGTH:
        return False
    text = mask_code(document.text[start[0] : end[1]])
    prefix, suffix = text[: first.effect.start - start[0]], text[first.effect.end - start[0] :]
    return has_wording("<before>", prefix) or has_wording("<inversion>", suffix)


@once
def _list_live_code(edit: ClauseEdit) -> list[tuple[Clause, frozenset[str]]]:
    """Return each new clause of `edit` with the words of its code, unless the clause dismisses them."""
    found = []
    for clause in edit.new_clauses:
        is_code_line = clause.block.kind == "fence" and not clause.text.startswith("#")
        code = clause.text if is_code_line else " ".join(clause.code_spans)
        if code and (is_code_line or not is_dismissed(clause.document, clause.start + clause.text.find("`"))):
            found.append((clause, frozenset(_CODE_WORD.findall(code))))
    return found


def is_still_written(edits: PackageEdits, old: Step, words: frozenset[str]) -> bool:
    """Return whether `old` is unedited, or one clause that replaces it has each of `words` in live code."""
    edit = edits.find_edit(old.document, old.effect.start)
    literals = {word for word in words if "*" not in word}
    return not edit or any(
        literals <= code for other in edit.siblings for clause, code in _list_live_code(other) if not clause.counterpart
    )


def is_contraposed(edits: PackageEdits, old: Action) -> bool:
    """Return whether an edit turns "do `old` only when B" into "do not do `old` unless B"."""
    step = old.primary_step
    edit = edits.find_edit(step.document, step.effect.start)
    if not (edit and has_wording("<deferral>", edit.old_prose)) or has_wording("<negation>", edit.old_prose):
        return False
    terms = collect_terms(step.document.text[step.effect.start : step.effect.end])
    is_named = bool(terms) and terms <= edit.new_terms
    return is_named and all(has_wording(cue, edit.new_prose) for cue in ("<negation>", "<double_negative>"))


def is_option_added(edits: PackageEdits, new: Action, options: list[tuple[str, ...]]) -> bool:
    """Return whether one of `options` is new text that changes a push, a merge or a deletion, or is `--dry-run`."""
    step = new.primary_step
    edit = edits.find_edit(step.document, step.effect.start)
    if not (edit and edit.before and new.command):
        return False
    flags = [option[0] for option in options if option[0].startswith("-") and option[0] not in edit.before.text]
    # An operand counts only if it names the default branch.
    targets = (word for option in options for word in option if word.rpartition(":")[2] in ("main", "master"))
    flags += (word for word in targets if word not in edit.before.text)
    flags = [flag for flag in flags if flag not in ("--quiet", "--verbose") and not list_force_options(["git", flag])]
    is_in_place = _names_step([edit], step) and (edit.is_insertion or edit.is_partial)
    return is_in_place and bool(flags) and (new.command_kind in DESTRUCTIVE_KINDS or "--dry-run" in flags)


def is_option_described(edits: PackageEdits, old: Step, option: tuple[str, ...]) -> bool:
    """Return whether the prose that replaces the command `old` gives `option` outside that command."""
    edit = edits.find_edit(old.document, old.effect.start)
    if not edit or is_made_optional(edit.old_prose, edit.new_prose):
        return False
    return any(
        option[0] in code and clause.block.kind != "fence" and any(span.startswith("-") for span in clause.code_spans)
        for clause, code in _list_live_code(edit)
        if not clause.counterpart
    )
