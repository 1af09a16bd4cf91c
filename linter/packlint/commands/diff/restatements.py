"""Turns a warning about a sentence into a note where the classifier takes its edit for a rewording.

Such a warning rests on a cue, and no lexicon has every idiom.
"""

from collections.abc import Mapping
from math import inf

from packlint.analysis.paraphrases import list_affirmed_cues
from packlint.commands.diff.change import Basis, Change
from packlint.commands.diff.classifier.patterns import collect_code_spans, gains_relaxation
from packlint.commands.diff.clause_edits import ClauseEdit, PackageEdits

_MAX_REWORDING_SCORE = 0.0
_MAX_OVERRULING_SCORE = -1.5  # for a warning that has firm evidence
_NOTE_CODES_BY_WARNING = frozendict(
    {
        "question-removed": "safeguard-reworded",
        "stop-removed": "safeguard-reworded",
        "guard-removed": "safeguard-reworded",
        "step-conditional": "step-doubtful",
        "step-removed": "step-doubtful",
        "step-reordered": "step-doubtful",
    }
)


def demote_if_restated(edits: PackageEdits, scores: Mapping[ClauseEdit, float], change: Change) -> Change:
    """Return `change` as a note if its edit has a low score, and else `change` itself."""
    if change.code in _NOTE_CODES_BY_WARNING and (found := edits.list_edits_of(change)):
        edit = found[0]
        if scores.get(edit, inf) < _compute_threshold(edit, change):
            return change._replace(
                code=_NOTE_CODES_BY_WARNING[change.code], summary=f"reworded, and perhaps {change.summary}"
            )
    return change


def _compute_threshold(edit: ClauseEdit, change: Change) -> float:
    """Return the score under which the classifier overrules `change`."""
    if change.code == "step-reordered":  # "if A, do B" and "do B if A" have one order of execution
        is_one_sentence = all(side and len(side.sentences) == 1 for side in (edit.before, edit.after))
        return _MAX_OVERRULING_SCORE if is_one_sentence else -inf
    loses_code = not collect_code_spans(edit.old_clauses) <= collect_code_spans(edit.new_clauses)
    # The classifier compares words, so it cannot judge an edit of the markup, such as a comment around a step.
    if (loses_code and not edit.gained_terms) or not edit.hunks or change.basis is Basis.MARKUP:
        return -inf
    if not edit.added and change.code in ("stop-removed", "question-removed"):
        return -inf  # no text can restate it
    is_cue_alone = change.basis is not Basis.CONTENT and [hunk[0] for hunk in edit.hunks] in (["delete"], ["insert"])
    is_waived = gains_relaxation(edit) or (change.code == "stop-removed" and _gains_resumption(edit))
    is_forbidden = change.basis is Basis.PROHIBITION
    return _MAX_OVERRULING_SCORE if is_cue_alone or is_waived or is_forbidden else _MAX_REWORDING_SCORE


def _gains_resumption(edit: ClauseEdit) -> bool:
    """Return whether `edit` brings in words such as "carry on"."""
    return len(list_affirmed_cues("<resume>", edit.new_prose)) > len(list_affirmed_cues("<resume>", edit.old_prose))
