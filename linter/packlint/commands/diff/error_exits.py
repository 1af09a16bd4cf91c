"""Finds the stops that an edit removes and that have no verb: a condition, then an error message in a code block."""

from collections.abc import Iterator

from packlint.analysis.paraphrases import find_sentence_index, has_wording, list_affirmed_cues, list_sentences
from packlint.commands.diff.change import Change
from packlint.commands.diff.clause_edits import Clause, ClauseEdit, PackageEdits, group_by_sentence, join_prose
from packlint.commands.diff.deleted_text import is_duplicated, is_illustration
from packlint.commands.diff.sentence_edits import collect_terms, compute_coverage, format_quotation

_MIN_CONDITION_COVERAGE = 0.6  # of the terms of the old condition, in the sentence that replaces it
_CONDITION = r"^[\W\d]*(?:<condition>|<leading_condition>)"
_NEGATION = r"\b(?:no|not|never)\b|n['’]t|[不未没无]"


def iter_removed_error_exits(edits: PackageEdits) -> Iterator[Change]:
    for edit in edits:
        for message in edit.removed:
            if not _is_error_message(message):
                continue
            document = message.document
            start, end = list_sentences(document)[find_sentence_index(document, message.block.start - 1)]
            condition = document.text[start:end]
            if not has_wording(_CONDITION, condition) or has_wording("<resume_paraphrase>", condition):
                continue
            if _is_deleted(edits, edit, message, start) or _is_resumed(edit, condition):
                detail, old_span = format_quotation(document, condition), document.span(start, end)
                yield Change("stop-removed", "no longer stops", detail, edit.new_span, old_span, is_fallback=True)


def _is_error_message(clause: Clause) -> bool:
    is_output = clause.block.kind == "fence" and not clause.is_command
    return is_output and has_wording(r"^\W*<error_label>\s*[:：]", clause.prose) and not is_illustration(clause)


def _is_deleted(edits: PackageEdits, edit: ClauseEdit, message: Clause, condition_start: int) -> bool:
    """Return whether `edit` deletes `message` and its condition, and no other text may state them."""
    return (
        all(other.is_deletion for other in edit.siblings)
        and any(clause.sentence[0] == condition_start for clause in edit.removed)
        and not (edits.list_destinations(edit, [message]) or is_duplicated([message], edit))
    )


def _is_resumed(edit: ClauseEdit, condition: str) -> bool:
    """Return whether `edit` keeps `condition`, and now orders the flow to continue on it."""
    if list_affirmed_cues(r"<stop_paraphrase>|<deferral>|\b(?:otherwise|else)\b|否则", edit.new_prose):
        return False
    return any(
        compute_coverage(collect_terms(condition), collect_terms(sentence[0].sentence_text)) >= _MIN_CONDITION_COVERAGE
        and has_wording(_NEGATION, condition) == has_wording(_NEGATION, sentence[0].prose)
        and list_affirmed_cues(r"(?:^|[;，]|<connective>)\s*<resume_paraphrase>", join_prose(sentence))
        for sentence in group_by_sentence(edit.new_clauses)
        if sentence[0].block.kind != "fence"
    )
