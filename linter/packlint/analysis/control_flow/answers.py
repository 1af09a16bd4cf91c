"""Relates a conditional question to the steps that depend on its answer."""

from bisect import bisect_right
from itertools import takewhile

lazy from packlint.analysis.control_flow.paths import find_skip
lazy from packlint.analysis.control_flow.program import StepLocation
lazy from packlint.analysis.paraphrases import find_block, find_governing_sentence, find_section, has_wording
lazy from packlint.project.document import Document
lazy from packlint.syntax.markdown import Block

_ANSWER = r"(?:^\W*|[,;，；]\s*)(?:only\s+|如果|若)?<answer>"
_REFUSING_OPTION = r"^\W*<refusing_answer>[^,.;:，。：]{0,24}?(?:\s[—–-]\s|[:：→—]|->)"
_MAX_OPTION_BLOCK_COUNT = 40  # after a question


def may_answer(question: StepLocation, target: StepLocation) -> bool:
    """Return True if `target` depends on an answer to `question`, and so runs only if `question` was asked."""
    document = target.document
    if question.document is not document or question.start >= target.start or find_skip(question):
        return False
    if find_section(document, question.start) != find_section(document, target.start):
        return False
    block = find_block(document, target.start)
    start, end = find_governing_sentence(document, target.start)
    conditions = [(start, min(end, target.start)), *((arm.start, arm.end) for arm in target.node.arms)]
    conditions += [(block.lead_in.start, block.lead_in.end)] if block.lead_in else []
    texts = (document.text[max(first, question.start) : last].replace('"', " ") for first, last in conditions)
    if any(has_wording(_ANSWER, text) and not has_wording(r"\bor (?:if|when|the)\b|或", text) for text in texts):
        return True
    items = (item for item in (block, block.lead_in) if item)
    return any(_is_option(document, item, question) for item in items if _has_label(document, item, target))


def _has_label(document: Document, item: Block, target: StepLocation) -> bool:
    """Return True if `item` names a choice before `target`, as "**Publish**: run it" does."""
    return has_wording(r"[:：→—–]|\s-[\s>]|\.\s", document.text[item.start : min(item.end, target.start)])


def _is_option(document: Document, item: Block, question: StepLocation) -> bool:
    """Return True if `item` is in the first list after `question`, and another item of that list declines."""
    if not item.marker or item.start < question.end:
        return False
    first = bisect_right(document.blocks, question.start, key=lambda block: block.start)
    blocks = document.blocks[first : first + _MAX_OPTION_BLOCK_COUNT]
    items = list(takewhile(lambda block: block.marker or block.lead_in or block.start < item.start, blocks))
    prose = [block for block in items if not block.marker and block.kind != "fence" and block.start < item.start]
    labels = (document.text[block.start : block.end] for block in items if block.marker and block is not item)
    return item in items and len(prose) < 2 and any(has_wording(_REFUSING_OPTION, label) for label in labels)
