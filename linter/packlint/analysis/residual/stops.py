"""Finds the prose that may stop the run at the failure of a step, although the graph has no such exit."""

import re

from packlint.analysis.control_flow.program import StepLocation
from packlint.analysis.paraphrases import (
    find_block,
    find_prose_sentence,
    find_section,
    find_sentence_index,
    has_wording,
    list_affirmed_cues,
    list_masked_sentences,
    list_sentences,
    mask_code,
)
from packlint.analysis.residual.languages import is_in_unsupported_sentence
from packlint.core.memoize import once
from packlint.frontends.prompt.control_flow.cues import extract_terms
from packlint.project.document import Document, find_enclosing_fence

_FOLLOWING_SENTENCE_COUNT = 12  # after a step, in which its failure may be handled


def may_stop_after(site: StepLocation, next_start: int) -> bool:
    """Return whether the prose around `site`, up to the offset `next_start`, may say to stop if the step fails."""
    document, sentences = site.document, list_sentences(site.document)
    fence = find_enclosing_fence(document, site.start)
    first = max(find_sentence_index(document, fence.start - 1 if fence else site.start), 0)
    last = find_sentence_index(document, fence.end if fence else site.end) + _FOLLOWING_SENTENCE_COUNT
    prose = (
        mask_code(document.text[start : min(end, next_start)])
        for start, end in sentences[first:last]
        if start < next_start and _is_prose_or_comment(document, start, end)
    )
    if any(is_in_unsupported_sentence(document, start) for start, _ in sentences[first:last] if start < next_start):
        return True
    block = find_block(document, site.start)
    titles = (document.text[title.start : title.end] for title in (block.heading, block.lead_in) if title)
    is_titled = any(has_wording("<failure>", title) and has_stop_wording(title) for title in titles)
    is_stated = any(map(_may_state_stop, prose)) or is_titled or _orders_repair(site, next_start)
    return is_stated or _has_shared_handler(site) or _has_distant_stop(site)


def _has_shared_handler(site: StepLocation) -> bool:
    """Return whether the section of `site` stops or retries at a failure of "one of these commands" or the like."""
    first, last = find_section(site.document, site.start)
    program = re.split(r"\W", site.document.text[site.start : site.end], maxsplit=1)[0].lower()
    return any(
        has_wording(f"<any_command>|<command_quantifier> {program} command", prose)
        and has_wording("<outcome>", prose)
        and find_prose_sentence(site.document, start)
        and (has_stop_wording(prose) or (list_affirmed_cues("<retry>", prose) and not has_wording("<resume>", prose)))
        for start, _, prose in list_masked_sentences(site.document)
        if first <= start < last
    )


def _orders_repair(site: StepLocation, next_start: int) -> bool:
    """Return whether the sentence of `site`, or the next one, says to fix what the step reports."""
    document = site.document
    fence = find_enclosing_fence(document, site.start)
    index = find_sentence_index(document, fence.end - 1 if fence else site.end)
    sentences = list_sentences(document)[index : index + 2]
    texts = (
        document.text[max(start, site.end) : min(end, next_start)]
        for start, end in sentences
        if find_prose_sentence(document, start)
    )
    return any(
        list_affirmed_cues("<repair_order>", text) and not has_wording("<resume>|<later_repair>|<optional>", text)
        for text in texts
    )


def _is_prose_or_comment(document: Document, start: int, end: int) -> bool:
    if find_enclosing_fence(document, start):
        return has_wording(r"(?:^|\s)#.*(?:<exit>|<gate>)", document.text[start:end])
    return find_prose_sentence(document, start) is not None


def _may_state_stop(text: str) -> bool:
    is_traced = has_wording("<outcome>", text) and has_wording("<stop_trace>", text)
    is_stated = is_traced or list_affirmed_cues("<stop_paraphrase>", text)
    return bool(is_stated) and not list_affirmed_cues("<resume_waiver>", text)


def _has_distant_stop(site: StepLocation) -> bool:
    """Return whether a sentence anywhere in the file has an outcome, a stop, and the step at `site` or "any step"."""
    document = site.document
    names = extract_terms(" ".join(document.text[site.start : site.end].split()[:4])) - {"git"}
    return any(
        not names.isdisjoint(extract_terms(document.text[start:end])) or has_wording("<every_step>", prose)
        for start, end, prose in _list_stop_sentences(document)
        if not start <= site.start < end
    )


@once
def _list_stop_sentences(document: Document) -> list[tuple[int, int, str]]:
    """Return the members of `list_masked_sentences` that are prose with an outcome and a stop."""
    return [
        (start, end, prose)
        for start, end, prose in list_masked_sentences(document)
        if has_wording("<outcome>", prose) and find_prose_sentence(document, start) and has_stop_wording(prose)
    ]


def has_stop_wording(prose: str) -> bool:
    return bool(list_affirmed_cues("<stop_paraphrase>", prose)) and not list_affirmed_cues("<resume_waiver>", prose)
