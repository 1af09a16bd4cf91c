"""Finds the text that may still order a step of a red line."""

import posixpath
from collections.abc import Iterator
from itertools import chain

from packlint.analysis.control_flow.graph import get_graph
from packlint.analysis.control_flow.program import StepLocation
from packlint.analysis.linker import resolve_effect
from packlint.analysis.package import Package
from packlint.analysis.paraphrases import (
    is_dismissed,
)
from packlint.analysis.residual.callees import iter_callee_ranges, iter_implied_tool_ranges, list_spellings
from packlint.analysis.residual.commands import iter_unparsed_command_ranges
from packlint.analysis.residual.conditions import is_sequencing
from packlint.analysis.residual.files import (
    iter_described_file_ranges,
    iter_possible_write_ranges,
    iter_unparsed_path_ranges,
)
from packlint.analysis.residual.live_text import is_prohibition_doubtful, iter_name_ranges
from packlint.analysis.residual.questions import iter_question_ranges
from packlint.analysis.residual.similar_questions import iter_similar_question_ranges
from packlint.analysis.residual.subcommands import iter_subcommand_ranges
from packlint.analysis.step_patterns import effect_matches, matches_argv
from packlint.config.contract import StepPattern
from packlint.core.lazy_regex import compile_lazily
from packlint.ir.facts import EXAMPLE, MAIN_ACTOR, MENTIONED, SELF_ACTOR, Effect
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document

_SUBSTITUTION = compile_lazily(r"\$\([^\s`)]*\Z")


def iter_residual_sites(package: Package, document: Document, pattern: StepPattern) -> Iterator[StepLocation]:
    """Yield a doubtful location for each sentence of `document` that names the step `pattern` and may order it."""
    if pattern.type == "ask":
        ranges: Iterator[OffsetRange] = chain(
            iter_question_ranges(document, pattern.pattern), iter_similar_question_ranges(document, pattern.pattern)
        )
    elif pattern.type in ("call", "tool"):
        names = list_spellings(package, document, pattern)
        ranges = (bounds for name in names for bounds in iter_callee_ranges(document, name))
        if pattern.type == "tool":
            ranges = chain(ranges, iter_implied_tool_ranges(document, pattern.pattern))
    else:
        ranges = _iter_operand_ranges(package, document, pattern)
    for start, end in ranges:
        arms = get_graph(document).find_node(start).arms
        is_conditional = not all(is_sequencing(document.text[arm.start : arm.end]) for arm in arms)
        name = posixpath.basename(pattern.pattern)
        yield StepLocation(document, start, end, is_certain=False, is_conditional=is_conditional, name=name)


def _may_match(package: Package, document: Document, effect: Effect, pattern: StepPattern) -> bool:
    if pattern.type == "run" and effect.argv:
        return matches_argv(package, document, effect.argv, pattern.pattern, effect.start)
    return effect_matches(package, document, effect, pattern)


def _iter_operand_ranges(package: Package, document: Document, pattern: StepPattern) -> Iterator[OffsetRange]:
    if pattern.type == "write":
        yield from iter_possible_write_ranges(package, document, pattern.pattern)
    if pattern.type == "read":
        yield from iter_unparsed_path_ranges(package, document, pattern.pattern, pattern.type)
        yield from iter_described_file_ranges(document, pattern.pattern, "<reading>")
    if pattern.type == "run":
        yield from iter_unparsed_command_ranges(package, document, pattern.pattern)
        yield from iter_subcommand_ranges(package, document, pattern.pattern)
    if pattern.type == "run" and " " not in pattern.pattern:  # one word in a code span is a name to the extractor
        yield from iter_callee_ranges(document, f"`{pattern.pattern}`")
        # So is a script inside other shell syntax, as in `TOKEN=$(bin/get-token)`.
        ranges = iter_name_ranges(document, pattern.pattern) if "$(" in document.text else ()
        yield from (
            bounds for bounds in ranges if _SUBSTITUTION.search(document.text, max(bounds[0] - 200, 0), bounds[0])
        )
    # The linker drops a step whose actor is no agent, such as a skill that the text only compares itself with.
    for effect in document.facts.possible if pattern.type != "says" else ():
        is_unresolved = effect.actor not in (SELF_ACTOR, MAIN_ACTOR) and not resolve_effect(package, document, effect)
        if is_unresolved and effect_matches(package, document, effect, pattern):
            yield effect.start, effect.end
    for effect in document.facts.inert if pattern.type != "says" else ():
        if effect.when == EXAMPLE or not _may_match(package, document, effect, pattern):
            continue
        is_live = effect.when == MENTIONED and not is_dismissed(document, effect.start)
        if is_live or is_prohibition_doubtful(document, effect.start):
            yield effect.start, effect.end
