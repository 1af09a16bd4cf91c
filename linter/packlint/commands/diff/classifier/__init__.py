"""Scores an edit as a change of meaning, with decision trees that are fitted to labelled edits."""

from collections import defaultdict
from collections.abc import Iterator

from packlint.analysis.residual.languages import is_in_unsupported_sentence
from packlint.commands.diff.change import Change
from packlint.commands.diff.classifier.features import extract_features
from packlint.commands.diff.classifier.trees import compute_score, load_trees
from packlint.commands.diff.clause_edits import ClauseEdit, PackageEdits

MIN_CHANGE_SCORE = 1.0
_LANGUAGE_PENALTY = 3.0  # log-odds
_MAX_SENTENCE_COUNT = 5  # on each side; the labelled edits are no longer


def _is_scorable(edit: ClauseEdit) -> bool:
    """Return whether `edit` changes some clause of a passage that is as short as the labelled ones."""
    sides = (edit.before, edit.after)
    is_short = all(side and len(side.sentences) <= _MAX_SENTENCE_COUNT for side in sides)
    return is_short and edit.is_alignable and bool(edit.removed or edit.added)


def iter_edit_features(edits: PackageEdits, changes: list[Change]) -> Iterator[tuple[ClauseEdit, dict[str, float]]]:
    """Yield each scorable edit with its features, which include those of `changes` that start in it."""
    changes_by_edit: defaultdict[ClauseEdit, list[Change]] = defaultdict(list)
    for change in changes:
        for edit in edits.list_edits_of(change):
            changes_by_edit[edit].append(change)
    return ((edit, extract_features(edit, changes_by_edit[edit])) for edit in edits if _is_scorable(edit))


def score_edits(edits: PackageEdits, changes: list[Change]) -> dict[ClauseEdit, float]:
    """Return the log-odds that each scorable edit changes an instruction."""
    return {
        edit: compute_score(load_trees(), features) - _LANGUAGE_PENALTY * _is_in_unsupported_language(edit)
        for edit, features in iter_edit_features(edits, changes)
    }


def _is_in_unsupported_language(edit: ClauseEdit) -> bool:
    """Return whether `edit` replaces prose in a language for which the features have no cues and no synonyms."""
    return not (edit.is_deletion or edit.is_insertion) and all(
        side and is_in_unsupported_sentence(side[0].document, side[0].start) for side in (edit.removed, edit.added)
    )
