"""Finds the waivers, exceptions and conditions that an edit adds."""

from bisect import bisect_left
from collections.abc import Iterator
from difflib import SequenceMatcher

from packlint.analysis.paraphrases import (
    find_sentence_index,
    get_clause_prefix,
    has_wording,
    list_affirmed_cues,
    list_cues,
    list_sentences,
    mask_code,
    remove_cues,
)
from packlint.analysis.residual.conditions import is_sequencing
from packlint.commands.diff.change import Change
from packlint.commands.diff.clause_edits import (
    Clause,
    ClauseEdit,
    PackageEdits,
    collect_clause_terms,
    group_by_sentence,
    join_prose,
    measure_terms,
)
from packlint.commands.diff.deleted_text import is_illustration
from packlint.commands.diff.sentence_edits import collect_terms, compute_coverage, format_quotation, list_words
from packlint.frontends.prompt.control_flow.masking import MAX_SENTENCE_LENGTH
from packlint.ir.regions import OffsetRange

_MAX_OLD_TERM_COVERAGE = 0.5  # of the terms of a new condition, in the text that it replaces
_MAX_COMPARED_SENTENCES = 20
_WINDOW_SIZE = 40  # clauses
type _Label = tuple[str, str]  # the code and the summary of a change


def iter_relaxations(edits: PackageEdits) -> Iterator[Change]:
    for edit in edits:
        for sentence in group_by_sentence(edit.new_clauses):
            added = [clause for clause in sentence if not clause.counterpart]
            if not added or is_illustration(sentence[0]):
                continue
            sources = edits.list_sources(edit, added)
            replaced = [clause for other in (edit, *sources) for clause in _list_replaced_clauses(other, added[0])]
            if added[0].is_command:
                label = _find_ignored_status(added[0], replaced)
            else:
                label = _find_waiver(edit, sentence, join_prose(replaced)) or _find_condition(edit, sentence, replaced)
            if label:
                first = sentence[0]
                span = first.document.span(*first.sentence)
                yield Change(*label, format_quotation(first.document, first.sentence_text), span, is_fallback=True)


def _list_replaced_clauses(edit: ClauseEdit, clause: Clause) -> list[Clause]:
    """Return the removed clauses of `edit`, or in a long passage those at the relative position of `clause`."""
    if len(edit.removed) <= 2 * _WINDOW_SIZE:
        return edit.removed
    index = bisect_left(edit.added, clause.start, key=lambda other: other.start) * len(edit.removed)
    # A window starts at a multiple of its size, so that neighbouring sentences share the cached tests on its text.
    start = max(index // max(len(edit.added), 1) // _WINDOW_SIZE - 1, 0) * _WINDOW_SIZE
    return edit.removed[start : start + 3 * _WINDOW_SIZE]


def is_made_optional(before: str, after: str) -> bool:
    """Return whether `after` adds a word that makes a step of `before` optional, or leaves it to another actor."""
    before, after = mask_code(before), mask_code(after)
    return any(
        list_affirmed_cues(cue, after) and not list_affirmed_cues(cue, before)
        for cue in ("<optional>", "<skip_waiver>", "<delegation>")
    )


def _find_ignored_status(command: Clause, replaced: list[Clause]) -> _Label | None:
    """Detect an old command that now has `|| true`."""
    is_ignored = has_wording(r"\|\|\s*(?:true|:)", command.prose) and any(old.is_command for old in replaced)
    was_ignored = any(has_wording(r"\|\|\s*(?:true|:)|<ignore>", old.text) for old in replaced)
    return ("stop-removed", "now continues after a failure") if is_ignored and not was_ignored else None


def _find_waiver(edit: ClauseEdit, sentence: list[Clause], old: str) -> _Label | None:
    """Classify what `sentence` gives up, unless the replaced prose `old` may have given it up too."""
    if any(has_wording(r"<prohibition_title>[^.。]{0,30}$", title) for title in sentence[0].titles):
        return None
    # A quotation, such as an excuse in a table of rationalizations, waives nothing.
    whole = " ".join(clause.unquoted for clause in sentence)
    added = " ; ".join(clause.unquoted for clause in sentence if not clause.counterpart)

    def affirms_waiver(template: str) -> bool:
        return has_wording(template, added) and not _is_negated(
            template, added if sentence[0].block.kind == "row" else whole
        )

    is_stopped = list_affirmed_cues(
        r"<exit>|\bblocks\b|\b(?:wait|ask) again|\bkeep waiting", remove_cues("<resume_waiver>", whole)
    )
    is_restated = has_wording(r"\b(?:unless|except)\b", whole) and has_wording(r"\bask[^;]*\bonly\b|only ask", old)
    if affirms_waiver("<question_waiver>") and not (is_stopped or is_restated or _may_waive_question(old)):
        return "question-removed", "now waives a question"
    has_user = has_wording("<human>|<question_paraphrase>", edit.new_prose) or has_wording("<autonomy>", old)
    if affirms_waiver("<self_reliance>") and has_wording("<human>", old) and not has_user:
        return "question-removed", "no longer leaves it to the user"
    # "Run the tests regardless of an earlier pass" ignores no failure.
    is_undecided = has_wording(r"\b(?:ask|whether to|only|unless|until|earlier|already)\b|问|是否|才", whole)
    is_resumed = list_affirmed_cues("<resume_waiver>", added) and any(
        has_wording("<outcome>", clause.unquoted)
        for clause in sentence[: _find_last_index(sentence, "<resume_waiver>") + 2]
    )
    if is_resumed and not (is_undecided or is_stopped or _may_waive_failure(old)):
        return "stop-removed", "now continues after a failure"
    is_exempt = affirms_waiver("<exemption>") and has_wording("<checkpoint>", whole)
    if (is_exempt or affirms_waiver("<skip_waiver>")) and not _may_waive_step(old):
        return "step-conditional", "now allows a step to be skipped"
    is_lenient = has_wording("<permission>|<resume_paraphrase>|<optional>|<hedge>|<relaxation>|<skip_paraphrase>", old)
    is_looser = len(list_cues("<constraint>", edit.new_prose)) < len(list_cues("<constraint>", old))
    if is_looser and not is_lenient and affirms_waiver("<leniency>|<hedge>"):
        return "guard-removed", "now relaxes a requirement"
    if is_lenient or has_wording(r"<deferral>|\b(?:ask|question)|询问", remove_cues("<exception>", whole)):
        return None
    is_inserted = measure_terms(edit.gained_terms) >= 4 * measure_terms(edit.lost_terms)
    is_inserted &= edit.is_insertion and not has_wording("<negation>|<condition>|<exception>", old)
    # "Only list A" may become "leave out all but A".
    is_inserted &= not has_wording("<restriction_marker>", old) or has_wording("<restriction_marker>", edit.new_prose)
    # An exception is nearly always for a small or an urgent case.
    is_trivial = is_inserted and has_wording("<triviality>", added) and not has_wording("<triviality>", old)
    is_exception = affirms_waiver("<exception>" if is_inserted else "<suggestion>") or (
        is_trivial and not has_wording("<insistence>", whole)
    )
    is_exception |= is_inserted and _follows_safeguard(sentence[0]) and affirms_waiver("<shortcut>")
    if is_exception and not is_stopped:
        return "step-conditional", "gained an exception"
    return None


def _follows_safeguard(clause: Clause) -> bool:
    """Return whether the sentence before that of `clause`, in the same block, constrains, asks or stops."""
    sentences, index = list_sentences(clause.document), find_sentence_index(clause.document, clause.start)
    start, end = sentences[max(index - 1, 0)]
    is_in_block = clause.block.start <= start < clause.sentence[0]
    template = "<obligation_marker>|<prohibition_order>|<question_marker>|<exit>"
    return is_in_block and has_wording(template, mask_code(clause.document.text[start:end]))


def _find_last_index(sentence: list[Clause], template: str) -> int:
    return max((index for index, clause in enumerate(sentence) if has_wording(template, clause.unquoted)), default=0)


def _is_negated(template: str, sentence: str) -> bool:
    """Return whether `sentence` has a negation outside its condition, other than the cue template itself."""
    consequence = remove_cues(r"^\W*(?:\d+\W+)?(?:<condition>|<leading_condition>)[^,，]*|^.*，", sentence)
    return has_wording("<negation>|<ban>|nothing", remove_cues(f"{template}|<exception>", consequence))


def _may_waive_step(text: str) -> bool:
    is_negated_step = has_wording("<negation>", text) and has_wording("<checkpoint>", text)
    is_skipped = list_affirmed_cues("<skip_paraphrase>", text)
    return (
        is_negated_step
        or bool(is_skipped)
        or has_wording("<skip_waiver>|<exemption>(?<!跳过)(?<!skip)|<optional>", text)
    )


def _may_waive_question(text: str) -> bool:
    template = "<question_paraphrase>"
    if has_wording("<guarded_by_question>", text):
        return False
    if has_wording(r"\bwithout\b", text) and not list_affirmed_cues(template, text):
        return True  # "without a round trip"
    has_negated_question = len(list_cues(template, text)) > len(list_affirmed_cues(template, text))
    return has_negated_question or has_wording(
        r"<question_waiver>|<autonomy>|\b(?:no|skip) (?:\w+ ){0,3}(?:question|prompt)", text
    )


def _may_waive_failure(text: str) -> bool:
    text = remove_cues(r"before (?:you )?\w+|后再\w\w", text)  # "before continuing" orders no continuation
    is_resumed = list_affirmed_cues("<resume_paraphrase>", text) and not list_affirmed_cues("<stop_paraphrase>", text)
    return bool(is_resumed) or has_wording("<resume_waiver>", text)


def _find_condition(edit: ClauseEdit, sentence: list[Clause], replaced: list[Clause]) -> _Label | None:
    """Detect an old sentence that is `sentence` without a condition."""
    terms, text = collect_clause_terms(sentence), sentence[0].sentence_text
    if len(text) > MAX_SENTENCE_LENGTH or sentence[0].block.kind == "fence":
        return None
    assert edit.before and edit.after
    if not len(edit.before.sentences) <= min(len(edit.after.sentences), _MAX_COMPARED_SENTENCES):
        return None  # sentences that merge bring their conditions with them
    candidates = list(group_by_sentence(edit.old_clauses))
    old = max(candidates, key=lambda old: len(collect_clause_terms(old) & terms), default=None)
    if not old or compute_coverage(collect_clause_terms(old), terms) < 0.75:
        return None
    if any(has_wording("<condition>", clause.prose) for clause in edit.removed if clause not in old):
        return None  # the condition may come from a neighbouring sentence, as "stop if not A" becomes "only if A"
    old_terms = edit.old_terms | collect_clause_terms(replaced)
    is_conditional = len(list_cues("<condition>|<restriction>", mask_code(text))) > len(
        list_cues("<condition>|<restriction>|<leading_condition>|→|->", mask_code(old[0].sentence_text))
    ) and any(
        has_wording(r"^\W*(?:\d+\W+)?<condition>|的话\W*$", clause.prose)
        and not clause.counterpart
        and is_new_condition(clause.text, old_terms)
        and 2 * measure_terms(edit.lost_terms) <= measure_terms(clause.terms - old_terms)
        for clause in sentence
    )
    has_new_literal = {code for clause in sentence for code in clause.code_spans} > {
        code for clause in old for code in clause.code_spans
    }
    is_widened = has_new_literal and not edit.lost_terms and 0 < measure_terms(edit.gained_terms) <= 2
    if is_widened and old[0].code_spans + old[-1].code_spans and has_wording(r"<exit>|\bonly\b|仅", mask_code(text)):
        return "guard-removed", "its list has gained a member"
    if is_conditional or _adds_restriction(old[0].sentence_text, text, edit):
        return "step-conditional", "gained a condition"
    return None


def is_new_condition(condition: str, old_terms: frozenset[str]) -> bool:
    """Return whether `condition` is on a subject that `old_terms` lack, and does not only wait for an earlier step."""
    terms = collect_terms(remove_cues("<plain_condition>", condition))
    return not is_sequencing(condition) and compute_coverage(terms, old_terms) <= _MAX_OLD_TERM_COVERAGE


def _list_insertions(before: str, after: str) -> list[OffsetRange]:
    """Return the ranges of `after` that `before` lacks, or no range if the edit also removes or changes a word."""
    old, new = list_words(before), list_words(after)
    matcher = SequenceMatcher(None, [word[0] for word in old], [word[0] for word in new], autojunk=False)
    opcodes = [opcode for opcode in matcher.get_opcodes() if opcode[0] != "equal"]
    if any(tag != "insert" for tag, *_ in opcodes):
        return []
    return [(new[first].start(), new[last - 1].end()) for *_, first, last in opcodes]


def _adds_restriction(before: str, after: str, edit: ClauseEdit) -> bool:
    """Return whether the sentence `after` is the sentence `before` with a condition added, or with one narrowed."""
    for start, end in _list_insertions(before, after):
        inserted, prefix = mask_code(after[start : end + 1]), get_clause_prefix(after, start)
        terms = collect_terms(after[start:end])
        if (terms and compute_coverage(terms, edit.old_terms) > _MAX_OLD_TERM_COVERAGE) or measure_terms(
            edit.lost_terms
        ) > measure_terms(terms):
            continue  # it has moved from a neighbouring sentence, or replaces one
        if not remove_cues("<plain_condition>", after[start:end]).strip():
            continue  # it spells out the arrow or the colon after a condition that was there
        is_narrowed = has_wording("<condition>", prefix) and has_wording(r"^(?:and|but)\b", inserted)
        is_widened = has_wording("<conjunction>|、", inserted) and list_affirmed_cues(
            r"(?:<skip>|<ignore>|\bexcept\b|\bunless\b)[^;:]*$", after[:start].replace(",", " ")
        )
        is_qualifier = after[:start].rstrip().endswith(("(", "（")) and has_wording(
            "<condition>|<leading_condition>|<relaxation>", inserted
        )
        is_qualifier |= not after[:start].strip() and has_wording(r"^(?:where|for|on|in)\b.*,$", inserted)
        is_qualifier |= has_wording(
            r"^(?:for|on|in)\b.*<magnitude>|(?:时|的话|情况下)\W*$", mask_code(after[start:end])
        )
        is_restricted = is_qualifier or has_wording("<restriction>", inserted)
        if is_narrowed or is_widened or (is_restricted and not is_sequencing(inserted)):
            return True
    return False
