"""Finds the prohibitions with an exception. "Do not push unless X" orders the push on the condition X."""

import re
from collections.abc import Iterator

from packlint.analysis.control_flow.graph import get_graph
from packlint.analysis.control_flow.program import StepLocation
from packlint.analysis.package import Package
from packlint.analysis.paraphrases import (
    find_prose_sentence,
    has_wording,
    list_masked_sentences,
    mask_code,
    remove_cues,
)
from packlint.analysis.residual.action_forms import iter_action_mentions
from packlint.analysis.residual.live_text import get_block_context
from packlint.analysis.step_patterns import effect_matches, matches_question
from packlint.config.contract import StepPattern
from packlint.ir.facts import EXAMPLE, FORBIDDEN, MENTIONED
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document

_SCOPE_END = r"(?:[;；—:：]|\.\s|<prohibition_end>).*"
_MAX_CONTEXT_LENGTH = 300  # characters on each side of the step
_FORCE_PREFIX = r"force\W?$|强制?$"


def iter_limited_prohibitions(package: Package, document: Document, pattern: StepPattern) -> Iterator[StepLocation]:
    """Yield a doubtful location for each prohibition of `pattern` in `document` that has an exception."""
    for start, end in _iter_mentions(package, document, pattern):
        sentence = find_prose_sentence(document, start)
        if not sentence or (context := get_block_context(document, start)).is_message or context.modality == EXAMPLE:
            continue
        text = mask_code(document.text[slice(*sentence)])
        prefix = re.split(r"[;；—]", text[: start - sentence[0]][-_MAX_CONTEXT_LENGTH:])[-1]
        rest = remove_cues(_SCOPE_END, text[start - sentence[0] :][:_MAX_CONTEXT_LENGTH])
        is_negated = has_wording("<negative_operator>|<skip>", prefix) or has_wording(r"^\w+ no\b", rest)
        is_negated |= has_wording("<ban>", prefix + rest)
        is_limited = has_wording("<prohibition_limit>", rest) or has_wording(r"^\W*<leading_limit>", prefix)
        is_limited |= has_wording("<skip>", prefix) and has_wording(r"<condition>|\bwhen\b", rest)
        if is_negated and is_limited and not has_wording(f"{_FORCE_PREFIX}|<illustration>", prefix):
            # "Never push anywhere but to X" restricts the object of the step, and gives it no condition.
            arms = get_graph(document).find_node(start).arms
            is_conditional = bool(arms) or not has_wording("<excepted_object>", rest)
            yield StepLocation(document, start, end, is_certain=False, is_conditional=is_conditional)


def _iter_mentions(package: Package, document: Document, pattern: StepPattern) -> Iterator[OffsetRange]:
    for effect in document.facts.inert if pattern.type != "says" else ():
        # "Never `git push --force` unless asked" is a rule about the option.
        has_other_option = any(word.startswith("--") and word not in pattern.pattern for word in effect.argv)
        is_other_operation = effect.type == "mention" and pattern.type == "write"
        is_candidate = effect.when in (FORBIDDEN, MENTIONED) and not (has_other_option or is_other_operation)
        if is_candidate and effect_matches(package, document, effect, pattern):
            yield effect.start, effect.end
    if pattern.type == "run":
        yield from iter_action_mentions(document, pattern.pattern)
    for start, end, text in list_masked_sentences(document) if pattern.type == "ask" else ():
        verb = re.search(r"(?:not|never|n['’]t)\s+(ask|prompt|bother|interrupt)\b", text)
        if verb and matches_question(pattern.pattern, document.text[start:end]):
            yield start + verb.start(1), start + verb.end(1)
