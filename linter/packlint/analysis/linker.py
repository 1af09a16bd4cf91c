"""Links a prompt's effects into a flow: resolves names and paths, and inlines the references that it reads."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from packlint.core.diagnostics import Span
from packlint.host import get_host_spec
from packlint.ir.facts import ALWAYS, CONDITIONAL, MAIN_ACTOR, SELF_ACTOR, Effect, Heading
from packlint.ir.instruction import Instruction, Modality, SyntaxKind, parse_actor
from packlint.ir.operations import KINDS_BY_DISPATCH_CUE, CallComponent, CalleeKind
from packlint.project.base_package import BasePackage
from packlint.project.document import AGENT, REFERENCE, Document
from packlint.project.references import files_read, is_followed_reference, rescore_read
from packlint.project.sections import find_sections
from packlint.project.siblings import find_sibling_kind
lazy from packlint.frontends.prompt.scoring import add_late_feature


class Step(NamedTuple):
    """An effect in the flow of one prompt, with its names and paths resolved."""

    effect: Effect  # with `kind` and `actor` resolved
    document: Document  # the file that contains the effect
    when: Modality  # conditional if the effect or any parent read is
    files: tuple[str, ...] = ()  # for a read: the shipped files that its path can resolve to
    parent_read: Step | None = None  # the read that inlined `document`
    root_read: Step | None = None  # the first read in the chain of `parent_read`s
    has_doubtful_parent: bool = False

    @property
    def span(self) -> Span:
        return self.document.span_of(self.effect)

    @property
    def line(self) -> int:
        return self.document.line(self.effect.start)

    @property
    def actor(self) -> str:
        """The actor of the step. A step in a reference inherits the actor of the read that inlined it."""
        return self.effect.actor if self.effect.actor != SELF_ACTOR else self.origin.effect.actor

    @property
    def is_certain(self) -> bool:
        """False if the effect, or a read that inlined it, is doubtful."""
        return self.effect.is_certain and not self.has_doubtful_parent

    @property
    def origin(self) -> Step:
        """The step in the prompt itself that leads to this step."""
        return self.root_read or self


def build_flow(
    package: BasePackage, prompt: Document, conditional_reads: bool, include_doubtful: bool = False
) -> list[Step]:
    """Return the steps of `prompt` in order. Conditionally read references are inlined only if `conditional_reads`.

    The steps are the certain set, or with `include_doubtful` the possible set.
    """
    steps: list[Step] = []
    inlined: dict[tuple[str, Instruction], Modality] = {}
    visited_reads: set[tuple[str, tuple[str, ...], str]] = set()
    pending = [_iter_document_steps(package, prompt, prompt, None)]
    while pending:
        step = next(pending[-1], None)
        if step is None:
            pending.pop()
            continue
        if not (include_doubtful or step.is_certain):
            continue
        if step.parent_read:
            # Two reads may cover one instruction. It is inlined again only if it becomes unconditional.
            step_key = (step.document.path, step.effect.instruction)
            if inlined.get(step_key) in (ALWAYS, step.when):
                continue
            inlined[step_key] = step.when
        steps.append(step)
        for path in step.files if step.effect.mode != "search" else ():
            when = step.when if len(step.files) == 1 else CONDITIONAL
            key = (path, (step.effect.mode, *step.effect.sections), when)
            is_included = conditional_reads or when == ALWAYS
            if (
                not is_included
                or key in visited_reads
                or path == prompt.path
                or not is_followed_reference(package, path)
            ):
                continue
            visited_reads.add(key)
            reference = package.get_document(path)
            # A conditional read of another skill does not inline that skill's steps.
            if reference.kind == REFERENCE or when == ALWAYS:
                pending.append(_iter_document_steps(package, prompt, reference, step._replace(when=when)))
    return steps


def _iter_document_steps(
    package: BasePackage, prompt: Document, document: Document, parent_read: Step | None
) -> Iterator[Step]:
    ranges, is_certain = resolve_section_ranges(document, parent_read.effect) if parent_read else (None, True)
    effects = document.facts.possible
    for unresolved in effects if ranges is None else _iter_effects_in_ranges(effects, ranges):
        if effect := resolve_effect(package, prompt, unresolved):
            if effect.type == "read" and not effect.is_certain:
                effect = rescore_read(package, document, effect)
            is_unconditional = (
                is_certain and effect.when == ALWAYS and (parent_read is None or parent_read.when == ALWAYS)
            )
            files = files_read(package, document, effect) if effect.type == "read" else ()
            yield Step(
                effect,
                document,
                ALWAYS if is_unconditional else CONDITIONAL,
                files,
                parent_read,
                parent_read and parent_read.origin,
                parent_read is not None and not parent_read.is_certain,
            )


def _iter_effects_in_ranges(effects: list[Effect], ranges: list[tuple[int, int]]) -> Iterator[Effect]:
    next_index = 0
    for bounds in sorted(ranges):
        first, last = (bisect_left(effects, bound, key=lambda effect: effect.start) for bound in bounds)
        yield from effects[max(first, next_index) : last]
        next_index = max(next_index, last)


def resolve_section_ranges(document: Document, read: Effect) -> tuple[list[tuple[int, int]] | None, bool]:
    """Return the ranges of `document` that `read` covers (None for all), and whether each is certainly covered."""
    if read.mode != "section":
        return None, True
    matches = [find_sections(document.facts.headings, name) for name in read.sections]
    ranges = [(heading.start, heading.end) for headings in matches for heading in headings]
    return (ranges, all(len(headings) < 2 for headings in matches)) if matches else (None, False)


def resolve_effect(package: BasePackage, prompt: Document, effect: Effect) -> Effect | None:
    """Return `effect` with its actor and callee resolved for `prompt`, or None if it is not a step of `prompt`."""
    if effect.actor == MAIN_ACTOR:
        return None if prompt.kind == AGENT else Effect(effect.instruction._replace(actor=SELF_ACTOR))
    if effect.actor != SELF_ACTOR:
        agent = _find_agent_in_prose(package, effect.actor)
        if agent is prompt:
            return Effect(effect.instruction._replace(actor=SELF_ACTOR))
        if agent and not package.find_agent(effect.actor):
            return Effect(effect.instruction._replace(actor=parse_actor(agent.name)))
        is_known = agent or effect.actor in get_host_spec().built_in_agents or effect.actor in prompt.called_agents
        return effect if is_known else None
    return _resolve_call(package, prompt, effect) if effect.type == "call" else effect


def _find_agent_in_prose(package: BasePackage, word: str) -> Document | None:
    """Return the agent that prose calls `word`, which may be capitalized: "Zion", or "Architect" after "The"."""
    names = (word, word.lower(), f"the-{word.lower()}") if word[:1].isupper() else (word,)
    return next(filter(None, map(package.find_agent, names)), None)


def _resolve_call(package: BasePackage, prompt: Document, call: Effect) -> Effect | None:
    """Return `call` with its kind, rescored by what the package declares, or None if it names no component."""
    instruction, operation = call.instruction, call.instruction.operation
    assert isinstance(operation, CallComponent)
    agent = package.find_agent(call.target) if call.kind != CalleeKind.SKILL else None
    is_prose_name = call.via in (SyntaxKind.WORD, SyntaxKind.BARE) and call.kind != CalleeKind.SKILL
    if not agent and is_prose_name and (agent := _find_agent_in_prose(package, call.target)):
        operation = operation._replace(target=agent.name)
    callee = agent or (package.find_skill(call.target) if call.kind != CalleeKind.AGENT else None)
    kind = CalleeKind.AGENT if agent else CalleeKind.SKILL if callee else operation.kind
    is_declared = callee is not None
    if kind is None and call.via == SyntaxKind.CODE and (kind := find_sibling_kind(package, call.target)):
        is_declared = True
    if kind is None and call.target in get_host_spec().built_in_agents:
        kind = CalleeKind.AGENT
    if kind is None and _is_external_skill(call):
        kind = CalleeKind.SKILL
    if kind is None:
        kind = next(filter(None, map(KINDS_BY_DISPATCH_CUE.get, instruction.evidence.cues)), None)
        if kind is None:
            return None
        instruction = add_late_feature(instruction, "unknown_component")  # it may be a program or an event
    instruction = instruction._replace(operation=operation._replace(kind=kind))
    if callee is prompt and instruction.evidence.cues:
        instruction = add_late_feature(instruction, "self_call")  # it more often describes its own usage
    elif is_declared and not call.is_certain:
        instruction = add_late_feature(instruction, "declared_component")
    return Effect(instruction)


def _is_external_skill(call: Effect) -> bool:
    """Return True if `call` has the form `plugin:skill` or `/skill`, which needs no declaration."""
    return "explicit_name" in call.instruction.evidence.cues and (call.via != SyntaxKind.BARE or "-" in call.target)


def find_enclosing_heading(step: Step) -> Heading | None:
    """Return the nearest heading above `step` in its own document."""
    headings = step.document.facts.headings
    after = bisect_right(headings, step.effect.start, key=lambda heading: heading.start)
    return headings[after - 1] if after and step.effect.start < headings[after - 1].end else None
