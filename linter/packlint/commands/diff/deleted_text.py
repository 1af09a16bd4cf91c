"""Finds the instructions that an edit deletes with no replacement, whether or not the extractor reads a step."""

from collections.abc import Iterator

from packlint.analysis.paraphrases import (
    find_block,
    find_sentence_index,
    has_wording,
    list_affirmed_cues,
    list_cues,
    list_sentences,
    mask_code,
    remove_cues,
)
from packlint.analysis.tool_calls import TEXT_LANGUAGES
from packlint.commands.diff.change import Basis, Change
from packlint.commands.diff.clause_edits import (
    Clause,
    ClauseEdit,
    PackageEdits,
    collect_clause_terms,
    group_by_sentence,
    measure_terms,
)
from packlint.commands.diff.sentence_edits import Passage, collect_terms, compute_coverage, format_quotation
from packlint.core.inverted_index import InvertedIndex
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.frontends.prompt.control_flow.cues import compile_cues
from packlint.ir.facts import EXAMPLE
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document, find_enclosing_fence

_LOST_PART = "lost a part"  # the summary for a sentence of which only some clauses are deleted
_MIN_DUPLICATE_COVERAGE = 0.85  # of the terms of a sentence, in one remaining sentence
_MAX_DUPLICATE_SIZE_RATIO = 2  # a much longer sentence has the same terms by chance
_MIN_DUPLICATE_SIZE = 2  # words; a shorter sentence, such as "If it fails, stop", recurs by chance
_SCRIPT_NAME = compile_lazily(r"[\w-]+\.(?:sh|py|m?js|ts)\b")
_ASSIGNMENT_PREFIX = compile_lazily(r"[A-Z][A-Z0-9_]*=[^\s(\"']+ +\w")
_CHECKLIST_ITEM = compile_lazily(r"(?:[-*] \[ \]|\d+[.)]) ")
_MIN_CONJUNCT_SIZE = 2  # words
_MIN_LOST_COVERAGE = 0.6  # of the terms of a deleted phrase


def iter_deleted_instructions(edits: PackageEdits) -> Iterator[Change]:
    for edit in edits:
        # New text in the same section may be the deleted text in other words.
        if not edit.removed or not edit.is_deletion or _has_insertion_in_section(edit):
            continue
        for sentence in group_by_sentence(edit.old_clauses):
            deleted = [clause for clause in sentence if not clause.counterpart and clause.terms & edit.lost_terms]
            terms = _collect_content_terms(deleted) & edit.lost_terms
            label = _classify_deletion(edit, sentence, deleted) if measure_terms(terms) >= 1 else None
            if label and not (edits.list_destinations(edit, deleted) or is_duplicated(sentence, edit)):
                first = sentence[0]
                detail, old_span = (
                    format_quotation(first.document, first.sentence_text),
                    first.document.span(*first.sentence),
                )
                basis = Basis.CONTENT if label[1] == _LOST_PART else Basis.CUE
                yield Change(*label, detail, edit.new_span, old_span, is_fallback=True, basis=basis)


def _collect_content_terms(clauses: list[Clause]) -> frozenset[str]:
    """Return the terms of `clauses` without the conjunctions and the emphasis that a rewording may drop."""
    return collect_terms(" ".join(remove_cues("<condition>|always|every", clause.text) for clause in clauses))


def _has_insertion_in_section(edit: ClauseEdit) -> bool:
    return any(other.is_insertion and not other.is_deletion for other in edit.siblings)


def is_illustration(clause: Clause) -> bool:
    fence = find_enclosing_fence(clause.document, clause.start)
    lead_in = clause.block.previous if fence and not fence.is_shell else None
    titles = [*clause.titles, clause.document.text[lead_in.start : lead_in.end] if lead_in else ""]
    is_example = any(has_wording(r"<example_title>\W*$", title) for title in titles)
    # A block of plain text may be the brief of a subagent.
    is_data = fence is not None and (fence.when == EXAMPLE if fence.is_shell else fence.language not in TEXT_LANGUAGES)
    return is_example or is_data


@once
def _index_sentences(document: Document) -> InvertedIndex[tuple[OffsetRange, frozenset[str]]]:
    sentences = [((start, end), collect_terms(document.text[start:end])) for start, end in list_sentences(document)]
    return InvertedIndex(sentences, lambda sentence: sentence[1])


def is_duplicated(sentence: list[Clause], edit: ClauseEdit, cue_template: str = "") -> bool:
    """Return whether the new file has a sentence outside `edit` with the terms of `sentence`, and `cue_template`."""
    assert edit.after
    terms = collect_terms(remove_cues(r"always|must", sentence[0].sentence_text))
    if measure_terms(terms) < _MIN_DUPLICATE_SIZE:
        return False
    return any(
        not edit.after.offset <= start < edit.after.end
        and len(terms & others) >= _MIN_DUPLICATE_COVERAGE * len(terms)
        and len(others) <= _MAX_DUPLICATE_SIZE_RATIO * len(terms)
        and has_wording(cue_template, edit.after.document.text[start:end])
        and not _is_in_other_procedure(sentence[0], edit.after.document, start)
        for (start, end), others in _index_sentences(edit.after.document).iter_candidates([[min(terms), max(terms)]])
    )


def _is_in_other_procedure(clause: Clause, document: Document, offset: int) -> bool:
    """Return whether `clause` and the text at `offset` are numbered steps of two sections, neither a summary."""
    block = find_block(document, offset)
    if not (clause.block.marker == block.marker == "number" and clause.block.heading and block.heading):
        return False
    titles = clause.titles[-1], mask_code(document.text[block.heading.start : block.heading.end])
    return titles[0] != titles[1] and not any(has_wording("<summary_title>", title) for title in titles)


def _classify_deletion(edit: ClauseEdit, sentence: list[Clause], deleted: list[Clause]) -> tuple[str, str] | None:
    """Return the code and the summary for the clauses `deleted` of `sentence`, or None if they order nothing."""
    assert edit.before and edit.after
    first, block = sentence[0], sentence[0].block
    is_whole = not any(clause.counterpart for clause in sentence) and collect_clause_terms(sentence).isdisjoint(
        collect_clause_terms(edit.added)
    )
    is_item = not first.document.text[block.start : first.sentence[0]].strip("* ")  # the first sentence of its block
    if block.kind in ("heading", "header") or is_illustration(first):
        return None
    if first.is_command and edit.added and edit.added[0].is_command and _ASSIGNMENT_PREFIX.match(first.text):
        is_lost = not any("=" in clause.text.partition(" ")[0] for clause in edit.added)
        return ("step-changed", "lost its environment variable") if is_lost else None
    if block.kind == "fence":
        is_check = _CHECKLIST_ITEM.match(first.text) and has_wording("<verification>", first.prose)
        return ("step-removed", "removed") if is_check else None
    if block.marker and is_whole and any(has_wording("<prohibition_title>", title) for title in first.titles):
        return "guard-removed", "no longer forbids"
    if block.marker and is_whole and any(has_wording("<precondition_title>", title) for title in first.titles):
        return "guard-removed", "no longer requires"
    lead_in = first.document.text[block.lead_in.start : block.lead_in.end] if block.lead_in else ""
    if block.marker and is_whole and is_item and list_affirmed_cues("<exit>|<stop_statement>|<gate>", lead_in):
        return "stop-removed", "no longer stops"
    if any(has_wording("<pointer_title>", title) for title in first.titles):
        return None
    script_names = (name for clause in deleted for name in _SCRIPT_NAME.findall(clause.text))
    has_agent_call = any(has_wording("<agent_call>", clause.unquoted) for clause in deleted) and not has_wording(
        "<agent_word>", edit.after.text
    )
    if not is_whole and (has_agent_call or any(name not in edit.after.text for name in script_names)):
        return "step-removed", "lost a call"
    is_summary = any(has_wording("<summary_title>", title) for title in first.titles)
    is_numbered = block.marker == "number" and is_item and is_whole
    if is_numbered and not is_summary and _is_inside_numbered_list(edit.before):
        return "step-removed", "removed"
    is_substep = bool(block.marker and block.lead_in and block.lead_in.marker == "number") and not is_summary
    if is_substep and is_whole and is_item and not has_wording(r"^\W*<explanation>", first.prose):
        return "step-removed", "removed"
    summary = "removed" if is_whole else _LOST_PART
    for clause in drop_explanations(sentence):
        if clause not in deleted or (clause.prose.endswith((":", "：")) and not is_whole):
            continue
        lost_words = " ".join(word for word in clause.words if collect_terms(word) & edit.lost_terms or is_whole)
        is_whole_clause = clause.terms <= edit.lost_terms or is_whole
        if has_wording("<obligation>", clause.unquoted if is_whole_clause else lost_words):
            return "guard-removed", "no longer requires"
        is_order = has_wording(r"(?:^\W*|<connective>\s*)<step_verb>|<agent_call>", clause.unquoted)
        has_literal = _has_fewer_code_spans(edit) and any(_is_literal_lost(edit, code) for code in clause.code_spans)
        is_condition = has_wording(r"^\W*(?:<connective>\s*|or\s+)?<condition>", clause.prose)
        is_gate = has_wording("<stop_paraphrase>|<constraint>|<outcome>|要求", first.sentence_text)
        if (
            (is_order and is_whole_clause)
            or _loses_conjunct(edit, clause)
            or has_literal
            or (is_gate and is_condition)
            or _loses_list_member(edit, clause)
        ):
            return "step-removed", summary
    return None


def _is_literal_lost(edit: ClauseEdit, code: str) -> bool:
    """Return whether `edit` loses the code span `code`. A command may remain in words, as in "run the tests"."""
    terms = collect_terms(code)
    return 2 * len(terms & edit.lost_terms) > len(terms) * (" " in code)


def _loses_list_member(edit: ClauseEdit, clause: Clause) -> bool:
    """Return whether `edit` deletes a member of an enumeration in `clause`, as in "lint, test and build"."""
    separators = r"[、和与及+,]|\b(?:and|or)\b"
    is_shorter = len(list_cues(separators, edit.new_prose)) < len(list_cues(separators, edit.old_prose))
    return is_shorter and has_wording(
        r"<obligation>|<verification>|<stop_paraphrase>|要求|^\W*<step_verb>", clause.sentence_text
    )


def _loses_conjunct(edit: ClauseEdit, clause: Clause) -> bool:
    """Return whether `edit` deletes a phrase that `clause` joins to another, as in "… and wait for the result"."""
    for match in compile_cues("<conjunction>").finditer(clause.unquoted):
        terms = collect_terms(clause.text[match.end() :])
        if (
            measure_terms(terms) >= _MIN_CONJUNCT_SIZE
            and compute_coverage(terms, edit.lost_terms) >= _MIN_LOST_COVERAGE
        ):
            return True
    return False


@once
def _has_fewer_code_spans(edit: ClauseEdit) -> bool:
    """Return False if `edit` may only respell its code spans, or move them into a code block."""
    old, new = (
        sum(len(clause.code_spans) or clause.block.kind == "fence" for clause in side)
        for side in (edit.removed, edit.added)
    )
    return new < old


def drop_explanations(sentence: list[Clause]) -> Iterator[Clause]:
    """Yield the clauses of `sentence` before the first that gives a reason or an example."""
    for clause in sentence:
        if has_wording(r"^\W*<explanation>", clause.prose):
            return
        yield clause


def _is_inside_numbered_list(passage: Passage) -> bool:
    """Return whether a numbered item directly precedes or follows `passage`, so that the list outlives the edit."""
    document, sentences = passage.document, list_sentences(passage.document)
    indexes = (find_sentence_index(document, passage.offset) - 1, find_sentence_index(document, passage.end - 1) + 1)
    blocks = (find_block(document, sentences[index][0]) for index in indexes if 0 <= index < len(sentences))
    return any("number" in (block.marker, block.lead_in and block.lead_in.marker) for block in blocks)
