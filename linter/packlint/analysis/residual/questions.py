"""Finds the sentences that may ask the user, although the extractor reads no question in them."""

from collections.abc import Iterator

from packlint.analysis.control_flow.graph import get_graph
from packlint.analysis.paraphrases import (
    find_block,
    find_prose_sentence,
    find_section,
    find_sentence_index,
    get_clause_prefix,
    get_normalized_text,
    has_wording,
    list_affirmed_cues,
    list_sentences,
    mask_code,
    normalize_wording,
)
from packlint.analysis.residual.conditions import is_sequencing
from packlint.analysis.residual.implicit_operands import IMPERATIVE_PREFIX
from packlint.analysis.residual.languages import list_unsupported_sentences
from packlint.analysis.residual.live_text import is_in_active_block, is_in_pseudocode, is_live_prose
from packlint.analysis.step_patterns import matches_question
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.frontends.prompt.context_resolver import is_quotation
from packlint.frontends.prompt.control_flow.cues import compile_cues
from packlint.frontends.prompt.coordination import find_coordinate_clause_start
from packlint.frontends.prompt.fences import PLAIN_LANGUAGES
from packlint.ir.facts import ALWAYS
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document

_QUOTED_QUESTION = (
    r'<utterance>[^"“「`>.。?？]{0,24}'
    r'(?:["“「`][^"”」`]{1,200}[?？][^"”」`]{0,20}["”」`]|(?<=\s)>[^>?？#]{1,200}[?？])'
)
_SOLICITATION = f"{IMPERATIVE_PREFIX}(?:<solicitation>|<preference_question>)"
_DEFERRAL = r"\b(?:only\s+(?:after|when|once|if|with|on)|once|after)\s+(?:[\w'’]+\s+){0,4}<assent>"
# Two negations: "make no change without asking", "never skip the confirmation", 不问用户不得继续.
_REQUIRED_QUESTION = (
    r"(?:^|[,;:(—]|\band\b)\W*(?:(?!with )\w+ )?(?:no(?! need)|nothing|neither|not|never|don't)\b(?:(?! and )[^,;:])*"
    r"(?:<missing_consent>|(?:without|until) (?:[\w']+ ){0,3}(?:ask(?:ed|ing)|<consent>|<person> \w+ing)\b)"
    r"|<missing_consent>\s*is <ban>"
    r"|<negation><emphatic_filler>?\s*<violation>\s*(?:to |the )?(?:ask|<consent>|确认|询问)"
    r"|(?:^|[，；])\W*<missing_consent>[，就]?不[得能要可许准]"
)
_LIST_MARKER = compile_lazily(r"(?:\d+[.)、]|[-*] |step \d)")
# A question that ends its block, or that only its options follow.
_FINAL_QUESTION = compile_lazily(r"[?？][^\w\n]*(?:[(\[（].*)?(?:\n[\s>]*(?:[-*(\[]|\w[.)]).*)*\W*\Z")


def iter_question_ranges(document: Document, regex: str) -> Iterator[OffsetRange]:
    """Yield each sentence that may ask the user and that is not an extracted question with a condition.

    `regex` may match anywhere in the section, because a rewording moves words between sentences.
    """
    conditional = {
        find_sentence_index(document, effect.start)
        for effect in document.facts.effects
        if effect.type == "ask" and effect.when != ALWAYS and not is_sequencing(effect.condition)
    }
    sections = {find_section(document, start) for start, _ in _list_possible_questions(document)}
    matching_sections = {section for section in sections if matches_question(regex, document.text[slice(*section)])}
    for start, end in _list_possible_questions(document):
        if find_section(document, start) not in matching_sections:
            continue
        if (clause_start := _find_deferred_clause(document.text[start:end])) is not None:
            yield start + clause_start, end
        if find_sentence_index(document, start) not in conditional:
            # "Push once they agree" asks before it pushes, and "If it is shared, wait for a reply" has a condition.
            arms = (arm for arm in get_graph(document).find_node(end - 1).arms if arm.start >= start)
            has_condition = any(not is_sequencing(document.text[arm.start : arm.end]) for arm in arms)
            yield (end - 1 if has_condition else _find_question_start(document.text, start, end)), end


def _find_question_start(text: str, start: int, end: int) -> int:
    """Return the start of the first clause that may ask, in the sentence of `text` from `start` to `end`."""
    cue = compile_cues("<question_paraphrase>|<solicitation>").search(normalize_wording(text[start:end]))
    return find_coordinate_clause_start(text, start, start + cue.start(), end) if cue else start


def _find_deferred_clause(sentence: str) -> int | None:
    """Return the offset in `sentence` of a clause that waits for an answer: "push only after the user agrees"."""
    text = normalize_wording(mask_code(sentence))
    match = compile_cues(_DEFERRAL).search(text)
    return match.start() - len(get_clause_prefix(text, match.start()).lstrip()) if match else None


@once
def _list_possible_questions(document: Document) -> list[OffsetRange]:
    sentences = {find_prose_sentence(document, offset) for offset in _iter_quoted_question_offsets(document)}
    sentences.update(_iter_question_lead_ins(document))
    sentences.update(item for item in list_unsupported_sentences(document) if is_in_active_block(document, item[0]))
    return [item for item in list_sentences(document) if item in sentences or _may_ask(document, *item)]


def _may_ask(document: Document, start: int, end: int) -> bool:
    """Return whether the sentence or pseudocode step from `start` to `end` has the words of a question."""
    text = get_normalized_text(document)[start:end]
    is_prose = find_prose_sentence(document, start) is not None
    if not (is_prose or (_LIST_MARKER.match(text) and is_in_pseudocode(document, start))):
        return False
    if is_prose and has_wording(_REQUIRED_QUESTION, mask_code(text)) and is_in_active_block(document, start):
        return True
    has_cue = list_affirmed_cues("<question_paraphrase>", text) or (
        list_affirmed_cues(_SOLICITATION, mask_code(text))
        and find_block(document, start).kind != "heading"
        and is_in_active_block(document, start)
    )
    return bool(has_cue) and not list_affirmed_cues("<question_waiver>", text)


def _iter_question_lead_ins(document: Document) -> Iterator[OffsetRange]:
    """Yield each sentence that introduces a code block or a block quote with a question for the user."""
    for block in document.blocks:
        is_message = block.language in PLAIN_LANGUAGES if block.kind == "fence" else is_quotation(document.text, block)
        if not (is_message and has_wording(r"[?？]|<direct_question>", body := document.text[block.start : block.end])):
            continue
        lead_in = block.previous
        while lead_in and is_quotation(document.text, lead_in):
            lead_in = lead_in.previous
        sentence = find_prose_sentence(document, lead_in.end - 1) if lead_in else None
        if not (sentence and is_in_active_block(document, sentence[0])):
            continue
        text = document.text[slice(*sentence)]
        is_displayed = bool(list_affirmed_cues("<question_display>", text))
        is_addressed = has_wording("<direct_question>", body) and not has_wording("<negation>|<illustration>", text)
        if (is_addressed or (is_displayed and _FINAL_QUESTION.search(body))) and not has_wording(
            "<question_waiver>", text
        ):
            yield sentence


def _iter_quoted_question_offsets(document: Document) -> Iterator[int]:
    """Yield the offset of each live verb that introduces a quoted question, as in `End with: "Publish?"`."""
    matches = compile_cues(_QUOTED_QUESTION).finditer(get_normalized_text(document))
    return (match.start() for match in matches if is_live_prose(document, match.start()))
