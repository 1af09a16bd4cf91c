"""Builds the token report of one skill, command or agent."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from packlint.analysis.eviction import evict_parsed_blocks
from packlint.analysis.linker import Step, find_enclosing_heading
from packlint.analysis.package import Package
from packlint.analysis.tokens.call_loads import CallLoad, compute_call_loads, iter_callees
from packlint.analysis.tokens.counter import count_range
from packlint.analysis.tokens.host_limits import (
    HostLimitViolation,
    check_prompt_limits,
    drop_redundant_tool_steps,
    find_compaction_line,
)
from packlint.analysis.tokens.load import (
    LoadedFile,
    OffsetRange,
    TokenLoad,
    find_main_sections,
    listing_tokens,
    load_of,
)
from packlint.analysis.tokens.saving_detection import find_savings
from packlint.commands.tokens.records import (
    CallEdge,
    CallReport,
    ComponentReport,
    LimitReport,
    PartReport,
    ReadReport,
    RunLoad,
    SavingReport,
    StepOrigin,
    StepReport,
)
from packlint.core.diagnostics import Span
from packlint.core.file_types import is_markdown
from packlint.core.paths import to_display_path
from packlint.ir.facts import ALWAYS, SELF_ACTOR
from packlint.project.document import AGENT, Document


class ComponentAnalysis(NamedTuple):
    component: ComponentReport
    savings: list[SavingReport]
    limits: list[LimitReport]


def get_path_and_line(package: Package, span: Span) -> tuple[str, int]:
    return to_display_path(span.path), package.get_document(span.path).line(span.start)


def build_limit_report(package: Package, limit: HostLimitViolation, prompt: Document | None = None) -> LimitReport:
    kind, name = (prompt.kind, prompt.name) if prompt else (None, None)
    steps = [_build_step_report(step) for step in limit.steps]
    return LimitReport(kind, name, limit.code, limit.message, *get_path_and_line(package, limit.span), steps)


def analyse_component(package: Package, prompt: Document, tokenizer: str, memory: int) -> ComponentAnalysis:
    """Build the report of `prompt`. `memory` is the token count of the project's memory files."""
    load = load_of(package, prompt, tokenizer)
    calls = [_build_call_report(call, memory) for call in compute_call_loads(package, prompt, tokenizer)]
    savings = [
        SavingReport(
            prompt.kind,
            prompt.name,
            saving.code,
            saving.tokens,
            saving.at_most,
            saving.message,
            saving.action,
            *get_path_and_line(package, saving.span),
        )
        for saving in find_savings(package, load, tokenizer)
    ]
    evict_parsed_blocks(prompt)
    component = ComponentReport(
        kind=prompt.kind,
        name=prompt.name,
        path=to_display_path(prompt.path),
        listing=listing_tokens(package, prompt, tokenizer),
        body=load.body,
        resident=load.resident,
        worst_case=load.worst_case,
        budget=None,
        parts=_build_part_reports(prompt, [(prompt.body_start, len(prompt.text))], tokenizer),
        reads=[_build_read_report(package, read, depth, tokenizer) for read, depth in _iter_read_tree(load)],
        calls=calls,
        run=RunLoad(
            load.resident + sum(call.resident for call in calls if call.when == ALWAYS),
            load.worst_case + sum(call.worst_case for call in calls),
        ),
        compaction_line=find_compaction_line(load, tokenizer),
        flow=_build_flow_report(package, load),
        callees=_build_call_edges(package, prompt) if calls else [],
    )
    limits = [build_limit_report(package, limit, prompt) for limit in check_prompt_limits(package, load, tokenizer)]
    return ComponentAnalysis(component, savings, limits)


def _build_part_reports(document: Document, ranges: Sequence[OffsetRange], tokenizer: str) -> list[PartReport]:
    """Split `ranges` at the main headings of `document`. Text before the first heading has no title."""
    titles, main_offsets = _index_headings(document) if ranges and is_markdown(document.path) else ({}, [])
    parts = []
    for start, end in ranges:
        boundaries = [start, *main_offsets[bisect_right(main_offsets, start) : bisect_left(main_offsets, end)], end]
        parts += [
            PartReport(
                title=titles.get(first, ""),
                line=document.line(first),
                tokens=count_range(document, tokenizer, first, last),
            )
            for first, last in pairwise(boundaries)
            if document.text[first:last].strip()
        ]
    return parts


@lru_cache(maxsize=8)  # a prompt may read each section of a file in turn
def _index_headings(document: Document) -> tuple[dict[int, str], list[int]]:
    headings = document.facts.headings
    titles = {heading.start: heading.title for heading in headings}
    return titles, [heading.start for heading in find_main_sections(headings)]


def _iter_read_tree(load: TokenLoad) -> Iterator[tuple[LoadedFile, int]]:
    """Yield each read with its depth, in pre-order. The parent is the read of the file that contains the step."""
    children: dict[int | None, list[int]] = {}
    first_read: dict[str, int] = {}
    for index, read in enumerate(load.reads):
        children.setdefault(first_read.get(read.step.document.path) if read.step else None, []).append(index)
        first_read.setdefault(read.path, index)
    pending = [(index, 0) for index in reversed(children.get(None, []))]
    while pending:
        index, depth = pending.pop()
        yield load.reads[index], depth
        pending += [(child, depth + 1) for child in reversed(children.get(index, []))]


def _build_read_report(package: Package, read: LoadedFile, depth: int, tokenizer: str) -> ReadReport:
    return ReadReport(
        path=to_display_path(read.path),
        file=package.relative(read.path),
        when=read.when,
        mode=read.mode,
        sections=[name.lstrip("# ") for name in read.sections],
        tokens=read.tokens,
        one_of=len(read.step.files) if read.step else 1,
        depth=depth,
        ordered_by=_build_step_origin(read.step),
        parts=_build_part_reports(package.get_document(read.path), read.ranges, tokenizer),
    )


def _build_step_origin(step: Step | None) -> StepOrigin | None:
    if step is None:
        return None
    return StepOrigin(to_display_path(step.document.path), step.line, _get_heading_title(step), step.effect.condition)


def _get_heading_title(step: Step) -> str:
    heading = find_enclosing_heading(step)
    return heading.title if heading else ""


def _build_call_report(call: CallLoad, memory: int) -> CallReport:
    callee = call.load.prompt
    # An agent's window starts with its own copy of the project's memory.
    memory = memory if callee.kind == AGENT and not callee.frontmatter.get_boolean("omitClaudeMd") else 0
    return CallReport(
        kind=callee.kind,
        name=callee.name,
        caller=call.caller.name,
        when=call.when,
        resident=call.load.resident + memory,
        worst_case=call.load.worst_case + memory,
        ordered_by=_build_step_origin(call.step),
    )


def _build_call_edges(package: Package, prompt: Document) -> list[CallEdge]:
    """Return one edge for each direct callee of `prompt`. It is unconditional if any of its calls is."""
    edges: dict[str, CallEdge] = {}
    for callee, step in iter_callees(package, prompt):
        when = step.when if step else ALWAYS
        if callee.path not in edges or when == ALWAYS:
            edges[callee.path] = CallEdge(callee.kind, callee.name, to_display_path(callee.path), when)
    return list(edges.values())


def _build_flow_report(package: Package, load: TokenLoad) -> list[StepReport]:
    tokens = {id(read.step): read.tokens for read in load.reads if read.step}
    steps = drop_redundant_tool_steps(package.flow(load.prompt, conditional_reads=True))
    return [
        _build_step_report(step)._replace(tokens=tokens.get(id(step), 0))
        for step in steps
        if not step.parent_read or step.when == ALWAYS
    ]


def _build_step_report(step: Step) -> StepReport:
    """Build the report of `step`. A step in a reference has the line of the prompt that reads the reference."""
    effect = step.effect
    return StepReport(
        type=effect.type,
        target=" ".join(effect.argv) if effect.type == "run" else effect.target,
        when=step.when,
        actor=None if effect.actor == SELF_ACTOR else effect.actor,
        line=step.origin.line,
        heading=_get_heading_title(step.origin),
    )
