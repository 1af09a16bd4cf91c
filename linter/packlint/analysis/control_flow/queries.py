"""Control-flow queries on the steps of `Package.flow`."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from enum import StrEnum, auto

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.ir.facts import ALWAYS, CONDITIONAL
from packlint.project.document import Document
lazy from packlint.analysis.control_flow.dominance import GuardSet
lazy from packlint.analysis.control_flow.failure import FailureState, find_failure_path
lazy from packlint.analysis.control_flow.graph import get_graph
lazy from packlint.analysis.control_flow.program import StepLocation, get_program
lazy from packlint.analysis.linker import Step
lazy from packlint.frontends.prompt.control_flow.extractor import may_be_case_title


class FailurePolicy(StrEnum):
    STOP = auto()  # every path stops or retries
    IGNORE = auto()  # the text says to continue
    UNCLEAR = auto()  # the text responds, but says neither
    UNSTATED = auto()


_POLICIES_BY_STATE = frozendict(
    {
        FailureState.IGNORED: FailurePolicy.IGNORE,
        FailureState.HANDLED: FailurePolicy.UNCLEAR,
        FailureState.UNHANDLED: FailurePolicy.UNSTATED,
    }
)


def is_always_executed(package: Package, prompt: Document, steps: Iterable[Step]) -> bool:
    """Return True if every run of `prompt` that does not stop early certainly executes one of `steps`."""
    program = get_program(package, prompt)
    # A step in a file that is only pointed to guards no run, and testing it would build the graph of that file.
    guards = (
        guard
        for guard in map(StepLocation.from_step, steps)
        if guard.document is prompt or not program.ordered_procedures.isdisjoint(program.list_procedures(guard))
    )
    return GuardSet(program, guards, is_strict=True).find_bypass() is None


def apply_post_dominance(
    package: Package, prompt: Document, steps: Iterable[Step], key: Callable[[Step], Hashable]
) -> list[Step]:
    """Return `steps` with `when` from the graph. Steps with one `key` are always executed if each path has one."""
    steps = list(steps)
    groups: defaultdict[Hashable, list[Step]] = defaultdict(list)
    for step in steps:
        groups[key(step)].append(step)
    always: set[int] = set()
    for group in groups.values():
        unconditional = [step for step in group if step.when == ALWAYS]
        if not unconditional and len(group) == 1:
            continue
        if any(map(_is_in_straight_line, unconditional)) or is_always_executed(package, prompt, group):
            always.update(map(id, unconditional or group[:1]))
    return [step._replace(when=ALWAYS if id(step) in always else CONDITIONAL) for step in steps]


def _is_in_straight_line(step: Step) -> bool:
    sites = map(StepLocation.from_step, list_read_chain(step))
    return not any(site.node.arms or get_graph(site.document).has_jumps for site in sites)


def is_guarded_by(
    package: Package, prompt: Document, target: Step, guards: Iterable[Step], *, is_strict: bool = True
) -> bool:
    """Return True if every path to `target` executes one of `guards` first. Unless `is_strict`, doubt counts as yes."""
    guard_set = GuardSet(get_program(package, prompt), map(StepLocation.from_step, guards), is_strict=is_strict)
    unguarded = guard_set.find_unguarded_path(StepLocation.from_step(target))
    return unguarded is None or not (is_strict or unguarded.is_certain)


def list_guards(package: Package, prompt: Document, target: Step, candidates: Iterable[Step]) -> list[Step]:
    """Return those of `candidates` that each dominate `target`."""
    return [step for step in candidates if step is not target and is_guarded_by(package, prompt, target, [step])]


def get_failure_policy(package: Package, prompt: Document, step: Step, target: Step | None = None) -> FailurePolicy:
    """Return whether a failure of `step` keeps the run from `target`, or by default from the end of `prompt`."""
    targets = [StepLocation.from_step(target)] if target else None
    result = find_failure_path(get_program(package, prompt), StepLocation.from_step(step), targets)
    return _POLICIES_BY_STATE[result.state] if result else FailurePolicy.STOP


def are_alternatives(first: Step, second: Step) -> bool:
    """Return True if `first` and `second` are in different arms of one branch, and so have no order."""
    return any(
        one.document is other.document and _are_exclusive(one.document, *sorted((one.effect.start, other.effect.start)))
        for one, other in zip(list_read_chain(first), list_read_chain(second), strict=False)
    )


def _are_exclusive(document: Document, start: int, end: int) -> bool:
    # With a heading between the offsets, the later arm can only be a section that starts between them.
    titles = [heading.title for heading in document.facts.headings if start < heading.start <= end < heading.end]
    if titles and not document.cached(f"has case title {start} {end}", lambda: any(map(may_be_case_title, titles))):
        return False
    return get_graph(document).are_exclusive(start, end)


def get_execution_rank(step: Step) -> list[tuple[int, int]]:
    """Return a key that sorts the steps of one flow in execution order: "before A, do B" puts B first."""
    return [get_graph(link.document).get_rank(link.effect.start) for link in list_read_chain(step)]


def is_executed_before(first: Step, second: Step) -> bool:
    """Compare `get_execution_rank` for two steps of a flow. A heading between them decides without a graph."""
    one, other = list_read_chain(first)[0], list_read_chain(second)[0]
    start, end = sorted((one.effect.start, other.effect.start))
    if one.document is other.document and any(start < item.start <= end for item in one.document.facts.headings):
        return one.effect.start < other.effect.start
    return get_execution_rank(first) < get_execution_rank(second)


def list_read_chain(step: Step) -> list[Step]:
    """Return the reads that inline `step`, outermost first, followed by `step`."""
    chain = [step]
    while chain[-1].parent_read:
        chain.append(chain[-1].parent_read)
    return chain[::-1]


def list_unresolved_jumps(document: Document) -> list[Span]:
    """Return each "go to step N" or "skip step N" for which `document` has no step N."""
    return [document.span(jump.start, jump.end) for jump in get_graph(document).unresolved_jumps]
