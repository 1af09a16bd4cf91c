"""Reports the edits that the classifier takes for a change of meaning, and that no other warning explains."""

from collections.abc import Iterator, Mapping
from math import log

from packlint.analysis.paraphrases import has_wording
from packlint.commands.diff.change import Change
from packlint.commands.diff.classifier import MIN_CHANGE_SCORE
from packlint.commands.diff.classifier.patterns import adds_step, count_traces, gains_shortcut, may_respell_code
from packlint.commands.diff.clause_edits import ClauseEdit, PackageEdits
from packlint.commands.diff.deleted_text import is_duplicated, is_illustration
from packlint.commands.diff.inversions import inverts_twice
from packlint.commands.diff.sentence_edits import format_quotation
from packlint.core.diagnostics import Severity
from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.lexicon import has_chinese

_CODE_SYNTAX = compile_lazily(r"=|\w\(| --?\w|^\W*\w+\W?: ")  # an argument, a call, an option or a field
_TRACE_PENALTY = 3.25  # added to the threshold for each trace of the old instruction in the new text
_DOUBT_PENALTY = 1.0  # added, in the absence of a trace, if the edit leaves a step doubtful
_CODE_PENALTY = 3.0  # added if the edit may only respell code
_ADDED_STEP_BONUS = 4.0  # subtracted if the edit inserts an order that has an effect
_SHORTCUT_BONUS = 2.5  # subtracted if the edit replaces text with words that dispense with a check


def iter_changed_instructions(
    edits: PackageEdits, scores: Mapping[ClauseEdit, float], changes: list[Change]
) -> Iterator[Change]:
    """Yield a change for each edit with a high score in `scores`, unless `changes` warn of its section."""
    warned = {edit for change in changes if change.severity is Severity.WARNING for edit in edits.list_edits_of(change)}
    doubted = {edit for change in changes if change.code == "step-doubtful" for edit in edits.list_edits_of(change)}
    changed_count = sum(bool(edit.removed or edit.added) for edit in edits)
    for edit, score in scores.items():
        # Each further edit is another chance of a false warning, so a rewrite needs more evidence than one edit.
        threshold = _compute_threshold(edit, is_doubtful=edit in doubted) + log(changed_count)
        is_candidate = score > threshold and warned.isdisjoint(edit.siblings) and _is_instruction(edit)
        if is_candidate and not (_has_moved(edits, edit) or _is_merge_or_translation(edit) or inverts_twice(edit)):
            yield _build_change(edit)


def _compute_threshold(edit: ClauseEdit, *, is_doubtful: bool) -> float:
    """Return the score above which `edit` is reported, if the package has no other edit."""
    has_shortcut = gains_shortcut(edit)
    trace_count = count_traces(edit) if any(hunk[0] != "insert" for hunk in edit.hunks) else 0
    penalty = 0 if has_shortcut else max(_TRACE_PENALTY * trace_count, _DOUBT_PENALTY * is_doubtful)
    penalty += _CODE_PENALTY * (may_respell_code(edit) and not _is_fenced_prose(edit))
    return MIN_CHANGE_SCORE + penalty - max(_ADDED_STEP_BONUS * adds_step(edit), _SHORTCUT_BONUS * has_shortcut)


def _is_fenced_prose(edit: ClauseEdit) -> bool:
    """Return whether `edit` replaces plain text in a code block, such as a brief, and no command or tool call."""
    return bool(edit.removed) and all(
        clause.block.kind == "fence"
        and not (clause.is_command or is_illustration(clause) or _CODE_SYNTAX.search(clause.text))
        for clause in edit.removed
    )


def _is_instruction(edit: ClauseEdit) -> bool:
    """Return False for an edit of a title, a pointer or an example."""
    clauses = (*edit.removed, *edit.added)
    is_title = all(clause.block.kind in ("heading", "header") for clause in edit.removed or edit.added)
    is_pointer = any(has_wording("<pointer_title>", title) for clause in clauses for title in clause.titles)
    return not (is_title or is_pointer or all(map(is_illustration, clauses)))


def _is_merge_or_translation(edit: ClauseEdit) -> bool:
    """Return whether `edit` only joins sentences, or changes their language. The classifier compares words."""
    assert edit.before and edit.after
    is_merge = len(edit.after.sentences) < len(edit.before.sentences) and not (edit.lost_terms or edit.gained_terms)
    is_translation = has_chinese(edit.before.text) != has_chinese(edit.after.text)
    return bool(edit.added and edit.removed) and (is_merge or is_translation)


def _has_moved(edits: PackageEdits, edit: ClauseEdit) -> bool:
    """Return whether another part of the package may have what `edit` removes, or may have had what it adds."""
    if any(clause.has_moved for clause in (*edit.old_clauses, *edit.new_clauses)):
        return True
    if edit.removed and edit.is_deletion:
        is_cut = len(edit.new_words) < len(edit.old_words)
        has_inserted_sibling = any(other.is_insertion for other in edit.siblings if other is not edit)
        if has_inserted_sibling or (is_cut and is_duplicated(edit.removed, edit)):
            return True
    return bool(edits.list_destinations(edit, edit.removed) or edits.list_sources(edit, edit.added))


def _build_change(edit: ClauseEdit) -> Change:
    old, new = (next(iter(clauses), None) for clauses in (edit.removed, edit.added))
    clause = new or old
    assert clause
    span = new.document.span(*new.sentence) if new else edit.new_span
    detail = format_quotation(clause.document, clause.sentence_text)
    summary = f"probably {'changes' if old and new else 'adds' if new else 'loses'} an instruction"
    return Change("instruction-changed", summary, detail, span, old.document.span(*old.sentence) if old else None)
