"""Checks that the steps of an `ordered` red line execute in the listed order."""

from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.analysis.red_line_paths import Binding, iter_bindings
lazy from packlint.analysis.announcements import (
    Restatements,
    is_announcement,
    is_in_procedure_overview,
    is_late_preview,
    is_linked_by_title,
    is_spelled_out_with,
)
lazy from packlint.analysis.control_flow.graph import get_graph
lazy from packlint.analysis.control_flow.preconditions import is_precondition_of
lazy from packlint.analysis.control_flow.program import StepLocation, is_deferred_read
lazy from packlint.analysis.paraphrases import (
    find_block,
    find_prose_sentence,
    find_section,
    has_wording,
)
lazy from packlint.analysis.red_line_matches import Match, list_limited_prohibitions
lazy from packlint.analysis.residual.actions import iter_action_ranges
lazy from packlint.analysis.step_patterns import is_question
lazy from packlint.analysis.text_context import get_line_text
lazy from packlint.config.contract import RedLine, StepPattern


class OrderViolation(NamedTuple):
    red_line: RedLine
    first_step: StepPattern
    first: Match
    second_step: StepPattern
    second: Match  # executes before `first`
    is_certain: bool


class _Occurrences(NamedTuple):
    step: StepPattern
    matches: list[Match]  # in execution order
    earliest: Match  # in any reading


def iter_order_violations(package: Package) -> Iterator[OrderViolation]:
    """Yield each pair of consecutive required steps whose second step executes before the first."""
    for binding in iter_bindings(package):
        if not binding.red_line.ordered:
            continue
        for (first_step, firsts, earliest), (second_step, occurrences, _) in _iter_step_pairs(binding):
            seconds = [second for second in occurrences if not _is_checklist_item(second)] or occurrences
            early = [second for second in seconds if _executes_before(second, firsts[0])]
            in_place = [second for second in early if not _may_be_deferred(second, firsts[0])]
            # A reference that only describes a step adds no occurrence to one that the prompt orders in its turn.
            # An additional early question, or an early summary in words, has no side effect.
            in_place = [match for match in in_place if len(early) == len(seconds) or not _is_repeatable(match)]
            if in_place or len(early) == len(seconds):
                second = (in_place or early)[0]
                mentions = (earliest, *_list_doubtful_matches(binding, first_step, second))
                is_certain = all(_executes_before(second, mention) for mention in mentions)
                candidates = (*binding.list_matches(second_step), *binding.list_residual_matches(second_step))
                later = [match for match in candidates if _executes_before(firsts[0], match)]
                restatements = Restatements(later)
                is_certain &= not all(
                    is_announcement(match)
                    or match in restatements
                    or is_spelled_out_with(match, firsts[0].site, later)
                    or is_linked_by_title(match.site, firsts[0].site)
                    or (first_step.type == "ask" and is_late_preview(firsts[0].site, match.site))
                    or is_precondition_of(firsts[0].site, match.site, is_strict=False)
                    or not match.is_ordered
                    or match.is_contestable(package)
                    or _ends_lead_in_of(match, firsts[0])
                    for match in in_place
                )
                if second_step.type == "ask" and len(early) == len(seconds):  # a rewording may hide the later question
                    questions = binding.list_residual_matches(second_step._replace(pattern="*"))
                    is_certain &= not any(_executes_before(firsts[0], question) for question in questions)
                yield OrderViolation(binding.red_line, first_step, firsts[0], second_step, second, is_certain)


def _list_doubtful_matches(binding: Binding, step: StepPattern, neighbor: Match) -> list[Match]:
    """Return the text that may order `step`. A prohibition with an exception counts in the section of `neighbor`."""
    document = binding.document
    start, end = find_section(document, neighbor.chain[0].start)
    prohibitions = list_limited_prohibitions(binding.package, document, step)
    return binding.list_residual_matches(step) + [match for match in prohibitions if start <= match.site.start < end]


def _iter_step_pairs(binding: Binding) -> Iterator[tuple[_Occurrences, _Occurrences]]:
    """Yield each step that has a certain match, paired with each step before it back to the previous such step.

    Of the steps with no certain match, only one that a numbered item orders in other words is paired. If all its text
    follows the later step, then it is either late or missing.
    """
    earlier: list[_Occurrences] = []
    for step, ordinal in binding.iter_numbered_steps():
        matches = sorted(binding.list_matches(step), key=lambda match: match.rank)
        detailed = [match for match in matches if not is_in_procedure_overview(match.site)]
        if sum(match.is_certain for match in detailed) > ordinal:
            matches = detailed
        if certain := [match for match in matches if match.is_certain][ordinal:]:
            current = _Occurrences(step, certain, matches[ordinal])
            yield from ((previous, current) for previous in earlier)
            earlier = [current]
        elif not (matches or ordinal) and (phrases := _list_numbered_phrases(binding, step)):
            earlier.append(_Occurrences(step, phrases, phrases[0]))


def _list_numbered_phrases(binding: Binding, step: StepPattern) -> list[Match]:
    """Return the phrases such as "stage the changes" that may order `step` in a numbered item of the prompt."""
    document = binding.document
    ranges = iter_action_ranges(document, step.pattern) if step.type == "run" else ()
    return [
        Match(StepLocation(document, start, end, is_certain=False), (), is_always=False)
        for start, end in ranges
        if find_block(document, start).marker == "number"
    ]


def _ends_lead_in_of(match: Match, first: Match) -> bool:
    """Return True if `match` is the last action of "Build it and call X:", whose code block has `first`."""
    document = match.site.document
    fence = find_block(document, first.site.start) if first.site.document is document else None
    if not (fence and fence.kind == "fence" and fence.previous is find_block(document, match.site.start)):
        return False
    sentence = find_prose_sentence(document, match.site.start)
    prefix = document.text[sentence[0] : match.site.start] if sentence else ""
    rest = document.text[match.site.end : fence.start]
    return has_wording("<conjunction>", prefix) and has_wording(r"^\W*\w*\W*[:：]\W*$", rest)


def _is_repeatable(match: Match) -> bool:
    if not match.step:
        return False
    return is_question(match.step.effect) or is_announcement(match)


def _is_checklist_item(match: Match) -> bool:
    """Return True if `match` is an item of a task list, which announces a step that other text orders."""
    return get_line_text(match.site.document, match.site.start).lstrip().startswith(("- [ ]", "* [ ]"))


def _find_divergence(one: Match, other: Match) -> int:
    """Return the index in the chains of `one` and `other` at which they first differ, in the same file."""
    pairs = list(zip(one.chain, other.chain, strict=False))
    return next((index for index, (left, right) in enumerate(pairs) if left.span != right.span), len(pairs) - 1)


def _executes_before(one: Match, other: Match) -> bool:
    if one.rank >= other.rank or is_precondition_of(other.site, one.site):
        return False
    index = _find_divergence(one, other)
    left, right = one.chain[index], other.chain[index]
    return left.document is not right.document or not get_graph(left.document).are_exclusive(left.start, right.start)


def _may_be_deferred(match: Match, other: Match) -> bool:
    """Return True if `match` is in a reference that is only read before `other`, and may be carried out after it."""
    return any(map(is_deferred_read, match.links[_find_divergence(match, other) :]))
