"""Checks `stop_if`: that a prompt stops on a condition, such as an output of a required step."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.control_flow.graph import Node, NodeKind, get_graph
from packlint.analysis.control_flow.program import StepLocation
from packlint.analysis.package import Package
from packlint.analysis.paraphrases import (
    find_block,
    find_prose_sentence,
    find_section,
    find_sentence_index,
    has_wording,
    list_affirmed_cues,
    list_sentences,
    mask_code,
)
from packlint.analysis.red_line_paths import iter_bindings
from packlint.analysis.residual.languages import is_in_unsupported_sentence, list_unsupported_sentences
from packlint.analysis.residual.stops import has_stop_wording
from packlint.config.contract import RedLine, StepPattern
from packlint.project.document import Document


class MissingStop(NamedTuple):
    red_line: RedLine
    step: StepPattern
    site: StepLocation  # of the step
    is_certain: bool


def iter_missing_stops(package: Package) -> Iterator[MissingStop]:
    for binding in iter_bindings(package):
        for step in binding.red_line.require:
            sites = binding.list_sites(step) if step.stop_condition else []
            if not sites:
                continue  # `missing-step` reports the absence of the step
            regex = re.compile(step.stop_condition)
            documents = dict.fromkeys((binding.document, *(site.document for site in sites)))
            if not any(_has_stop(document, regex) for document in documents):
                passages = [text for document in documents for text in _iter_passages(document, regex)]
                may_stop = any(_has_unsupported_match(document, regex) for document in documents)
                if not passages:  # a rewording may lose the words of the regex, and keep the stop
                    passages = [_get_rest_of_section(site) for site in sites]
                    may_stop = any(map(_precedes_unsupported_prose, sites))
                may_stop = may_stop or any(map(_may_state_stop, map(mask_code, passages)))
                yield MissingStop(binding.red_line, step, sites[0], not may_stop)


def _may_state_stop(prose: str) -> bool:
    """Return whether `prose` has the words of a stop, or raises an error and does not say to continue."""
    raises_error = bool(list_affirmed_cues("<error_display>", prose)) and not has_wording("<resume>", prose)
    return raises_error or has_stop_wording(prose) or has_wording("<conditional_advance>", prose)


def _has_unsupported_match(document: Document, regex: re.Pattern[str]) -> bool:
    matches = regex.finditer(document.text, document.body_start)
    return any(is_in_unsupported_sentence(document, match.start()) for match in matches)


def _precedes_unsupported_prose(site: StepLocation) -> bool:
    return bool(list_unsupported_sentences(site.document, site.start, find_section(site.document, site.start)[1]))


def _has_stop(document: Document, regex: re.Pattern[str]) -> bool:
    """Return whether `document` has an exit in an arm whose condition matches `regex`."""
    arms = (arm for node in get_graph(document).nodes if node.kind == NodeKind.EXIT for arm in node.arms[-1:])
    return any(regex.search(_get_condition_text(document, arm)) for arm in arms)


def _get_condition_text(document: Document, arm: Node) -> str:
    """Return the condition of `arm`. That of "Check X. If not, stop." includes the sentence that it refers to."""
    start = arm.start
    is_first_arm = arm.branch is not None and arm.branch.start == arm.start
    if is_first_arm and has_wording(r"^\W*<anaphoric_condition>\W*$", document.text[arm.start : arm.end]):
        start = list_sentences(document)[find_sentence_index(document, arm.start - 1)][0]
    return document.text[start : arm.end]


def _iter_passages(document: Document, regex: re.Pattern[str]) -> Iterator[str]:
    """Yield each live sentence that matches `regex`, with the block or the sentence that continues it."""
    for match in regex.finditer(document.text, document.body_start):
        if sentence := find_prose_sentence(document, match.start()):
            text, rest = document.text[slice(*sentence)], document.text[sentence[1] :].lstrip()
            if text.rstrip("* ").endswith((":", "：")):
                yield f"{text} {rest.partition('\n\n')[0]}"
            else:
                yield text
                # A next sentence with a condition of its own is another handler.
                index = find_sentence_index(document, sentence[0]) + 1
                following = (document.text[slice(*bounds)] for bounds in list_sentences(document)[index : index + 1])
                yield from (other for other in following if not _has_own_condition(other, text))
                # A sentence without a condition may continue the handler that opens its block.
                if not has_wording("<condition>|→", text):
                    opening = document.text[find_block(document, sentence[0]).start : sentence[0]]
                    yield from [opening] * has_wording(r"^\W*<condition>", opening)


def _has_own_condition(sentence: str, previous: str) -> bool:
    """Return whether `sentence` has a condition that does not only refer to the statement in `previous`."""
    is_anaphoric = has_wording(r"^\W*<anaphoric_condition>", sentence) and not has_wording("<condition>", previous)
    return has_wording("<condition>|→", sentence) and not is_anaphoric


def _get_rest_of_section(site: StepLocation) -> str:
    return site.document.prose[site.start : find_section(site.document, site.start)[1]]
