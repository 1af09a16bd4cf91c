"""The call graph of one prompt: the files that it reads and, optionally, the prompts that it calls."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.memoize import once
from packlint.ir.facts import ALWAYS
from packlint.project.document import AGENT, Document
lazy from packlint.analysis.control_flow.graph import Node, get_graph
lazy from packlint.analysis.linker import Step, resolve_section_ranges
lazy from packlint.frontends.prompt.control_flow.cues import has_cue
lazy from packlint.ir.regions import OffsetRange


class StepLocation(NamedTuple):
    """The location of a step, with what a path query needs to know about it."""

    document: Document
    start: int
    end: int
    is_certain: bool = True
    is_conditional: bool = False  # the step's own modality, whatever that of the read that inlined it
    name: str = ""  # the words by which another sentence may refer to the step

    @classmethod
    def from_step(cls, step: Step) -> StepLocation:
        effect = step.effect
        name = " ".join(effect.argv[1:] or effect.argv) or effect.target
        return cls(step.document, effect.start, effect.end, step.is_certain, effect.when != ALWAYS, name)

    @property
    def span(self) -> Span:
        return self.document.span(self.start, self.end)

    @property
    def node(self) -> Node:
        return get_graph(self.document).find_node(self.start)

    @property
    def has_unmodelled_condition(self) -> bool:
        """True if the step is conditional and no arm of the graph accounts for that, as in "see X"."""
        return self.is_conditional and not self.node.arms


class Procedure(NamedTuple):
    """A file, or the sections of it that one read covers."""

    document: Document
    ranges: tuple[OffsetRange, ...] | None = None

    def contains(self, site: StepLocation) -> bool:
        is_in_range = self.ranges is None or any(start <= site.start < end for start, end in self.ranges)
        return site.document is self.document and is_in_range


class CallSite(NamedTuple):
    caller: Procedure
    site: StepLocation
    callee: Procedure
    step: Step

    @property
    def is_deferred(self) -> bool:
        return is_deferred_read(self.step)


def is_deferred_read(step: Step) -> bool:
    """Return True if `step` reads a file without saying to carry it out, so that its steps may happen later."""
    if step.effect.type != "read":
        return False
    node, text = get_graph(step.document).find_node(step.effect.start), step.document.text
    sentence = f"{text[node.start : step.effect.start]} {text[step.effect.end : node.end]}"
    return not has_cue("<follow>", sentence)


def find_callee(package: Package, step: Step) -> Document | None:
    if step.effect.type != "call":
        return None
    return (package.find_agent if step.effect.kind == AGENT else package.find_skill)(step.effect.target)


class Program:
    def __init__(self, package: Package, prompt: Document, follow_calls: bool) -> None:
        self.root = Procedure(prompt)
        self.procedures: dict[Document, list[Procedure]] = {prompt: [self.root]}
        self.callers: defaultdict[Procedure, list[CallSite]] = defaultdict(list)
        self.steps: dict[Document, list[Step]] = {}  # the possible set, by the file that contains each step
        self._package = package
        self._follow_calls = follow_calls
        self._add_flow(prompt)
        pending = [self.root]
        for caller in pending:
            for call_site in self._iter_call_sites(caller):
                callee = call_site.callee
                if callee not in self.procedures.setdefault(callee.document, []):
                    self.procedures[callee.document].append(callee)
                    pending.append(callee)
                self.callers[callee].append(call_site)

    def _add_flow(self, prompt: Document) -> None:
        steps: defaultdict[Document, dict[object, Step]] = defaultdict(dict, {prompt: {}})
        for step in self._package.flow(prompt, conditional_reads=True, include_doubtful=True):
            steps[step.document].setdefault(step.effect.instruction, step)
        for document, by_instruction in steps.items():
            if len(by_instruction) >= len(self.steps.get(document, ())):
                self.steps[document] = sorted(by_instruction.values(), key=lambda step: step.effect.start)

    def _iter_call_sites(self, caller: Procedure) -> Iterator[CallSite]:
        for step in self.steps.get(caller.document, ()):
            site = StepLocation.from_step(step)
            if not caller.contains(site):
                continue
            if self._follow_calls and (callee := find_callee(self._package, step)):
                self._add_flow(callee)
                yield CallSite(caller, site, Procedure(callee), step)
            for path in step.files if step.effect.mode != "search" else ():
                # A file without steps is included only for its prose, which a `says` pattern may match.
                if path.endswith(".md") or self._package.get_document(path) in self.steps:
                    document = self._package.get_document(path)
                    ranges = resolve_section_ranges(document, step.effect)[0]
                    yield CallSite(caller, site, Procedure(document, None if ranges is None else tuple(ranges)), step)

    @cached_property
    def ordered_procedures(self) -> set[Procedure]:
        """The procedures that `root` reaches through certain calls, each under no condition that the graph lacks."""
        sites_by_caller: defaultdict[Procedure, list[CallSite]] = defaultdict(list)
        for call_site in chain.from_iterable(self.callers.values()):
            sites_by_caller[call_site.caller].append(call_site)
        reached, pending = {self.root}, [self.root]
        while pending:
            for _, site, callee, _ in sites_by_caller[pending.pop()]:
                if callee not in reached and site.is_certain and not site.has_unmodelled_condition:
                    reached.add(callee)
                    pending.append(callee)
        return reached

    def list_procedures(self, site: StepLocation) -> list[Procedure]:
        return [procedure for procedure in self.procedures.get(site.document, ()) if procedure.contains(site)]


@once
def _get_programs(package: Package) -> dict[tuple[Document, bool], Program]:
    return {}


def get_program(package: Package, prompt: Document, *, follow_calls: bool = False) -> Program:
    programs, key = _get_programs(package), (prompt, follow_calls)
    if key not in programs:
        programs[key] = Program(package, prompt, follow_calls)
    return programs[key]
