"""Follows the flow from a step that has failed."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from enum import StrEnum, auto
from functools import cached_property
from typing import NamedTuple

from packlint.core.lazy_regex import compile_lazily
from packlint.project.document import find_enclosing_fence
lazy from packlint.analysis.control_flow.graph import Node, NodeKind, get_graph
lazy from packlint.analysis.control_flow.paths import DecisionKind, Path, PathDecision, list_normal_successors
lazy from packlint.analysis.control_flow.program import Procedure, Program, StepLocation
lazy from packlint.frontends.prompt.control_flow.cues import compile_cues, extract_terms, has_cue
lazy from packlint.ir.regions import Exit, Outcome, Resume, Retry

_BLOCK_BREAK = compile_lazily(r"\n[ \t]*(?:\n|(?:\d+[.)]|[-*+])\s)")
_MAX_BARE_CONDITION_LENGTH = 6  # characters
_MAX_RIVAL_STEPS = 50  # the nearest steps before a handler, to which it may refer


class FailureState(StrEnum):
    UNHANDLED = auto()  # the text says nothing about the failure
    HANDLED = auto()  # it responds, but says neither to stop nor to continue
    IGNORED = auto()  # it says to continue


class FailurePath(NamedTuple):
    state: FailureState
    path: Path
    target: StepLocation | None  # None for the end of the prompt


def _has_region(node: Node, *types: type) -> bool:
    return node.arm is not None and any(isinstance(region, types) for region in node.arm.body.children)


def is_retry(site: StepLocation) -> bool:
    """Return True if `site` repeats a failed step, as in "if it fails, fix it and run `make test` again"."""
    return any(_has_region(arm, Retry) for arm in site.node.arms)


class _HandlerMatcher:
    """Decides which outcome arms of a file test the result of the step at `site`, whose name is `name`."""

    def __init__(self, program: Program, site: StepLocation, name: str) -> None:
        self._program = program
        self._site = site._replace(name=name)
        self._document = site.document

    @cached_property
    def _steps(self) -> list[StepLocation]:
        steps = self._program.steps.get(self._document, ())
        sites = (
            StepLocation.from_step(step)
            for step in steps
            if step.is_certain and step.effect.type in ("run", "call", "ask")
        )
        return [
            site for site in sites if not any(arm.arm and arm.arm.outcome == Outcome.FAILURE for arm in site.node.arms)
        ]

    def _get_terms(self, node: Node) -> frozenset[str]:
        return extract_terms(self._document.text[node.start : node.end])

    def _compute_match_score(self, terms: frozenset[str], site: StepLocation) -> tuple[int, int]:
        own_terms = extract_terms(f"{site.name} {self._document.text[site.start : site.end]}")
        return len(terms & own_terms), len(terms & self._get_terms(site.node))

    def _list_steps_before(self, node: Node) -> list[StepLocation]:
        """Return the steps between `node` and the heading above it."""
        count = bisect_right(self._steps, node.end, key=lambda step: step.start)
        section_start = self._find_section_start(node.start)
        return [step for step in self._steps[max(count - _MAX_RIVAL_STEPS, 0) : count] if step.start >= section_start]

    def _find_section_start(self, offset: int) -> int:
        headings = self._document.facts.headings
        count = bisect_right(headings, offset - 1, key=lambda heading: heading.start)
        return headings[count - 1].start if count else 0

    def _is_named(self, node: Node) -> bool | None:
        """Return True if the condition of `node` names this step, False if it names another, or else None."""
        terms = self._get_terms(node)
        score = self._compute_match_score(terms, self._site)
        rivals = (
            self._compute_match_score(terms, step)
            for step in self._list_steps_before(node)
            if step.start != self._site.start
        )
        best = max(rivals, default=(0, 0))
        return None if score == best == (0, 0) else score >= best

    def _is_nearest(self, node: Node) -> bool:
        site, text = self._site, self._document.text
        if self._find_section_start(node.start) > site.start:
            return False
        fence = find_enclosing_fence(self._document, site.start)
        block_break = _BLOCK_BREAK.search(text, fence.end - 1 if fence else site.end)
        block_end = block_break.start() if block_break else len(text)
        return not any(block_end < step.start < node.start for step in self._list_steps_before(node))

    def applies(self, node: Node) -> bool:
        """Return True if `node`, reached after the step, is an arm for its outcome."""
        arm = node.arm
        if not arm or not arm.outcome:
            return False
        if arm.subject:
            return arm.subject[0] <= self._site.start < arm.subject[1]
        if (is_named := self._is_named(node)) is not None:
            return is_named
        # "If the network fails, continue" is about something else.
        subject = compile_cues("<failure>").split(self._document.text[node.start : node.end].lower())[0]
        is_unrelated = _has_region(node, Resume) and bool(extract_terms(subject))
        return not is_unrelated and (arm.is_universal or self._is_nearest(node))

    def may_stop_at(self, node: Node) -> bool:
        """Return True if `node` says to stop after the step, on a condition that may mean its failure."""
        if node.arm:
            if node.arm.outcome or not _has_region(node, Exit):
                return False
            # A bare condition such as 缺失则 has the step as its subject.
            is_bare = node.end - node.start <= _MAX_BARE_CONDITION_LENGTH and self._is_nearest(node)
            return is_bare or bool(self._is_named(node))
        if node.kind != NodeKind.TEXT or node.arms != self._site.node.arms or node.start < self._site.start:
            return False
        text = self._document.text[node.start : node.end]
        is_blocking = has_cue("<blocking>", text) and not has_cue("<negation>|<resume>", text)
        return is_blocking and not find_enclosing_fence(self._document, node.start) and self._is_nearest(node)

    def _iter_prose_handlers(self) -> Iterator[Node]:
        for node in get_graph(self._document).nodes:
            if node.arm and node.arm.outcome == Outcome.FAILURE and not node.arm.subject:
                yield node

    def iter_permissions(self) -> Iterator[Node]:
        """Yield each arm in the step's section that ignores its failure. It overrides a general "must pass"."""
        for node in self._iter_prose_handlers():
            is_local = self._find_section_start(node.start) <= self._site.start <= node.start
            if is_local and _has_region(node, Resume) and self.applies(node):
                yield node

    def _is_in_scope(self, node: Node) -> bool:
        """Return True if the rule `node` follows no step of its section, or follows the code block of this step."""
        is_in_fence = find_enclosing_fence(self._document, self._site.start) is not None
        follows_block = is_in_fence and self._site.start < node.start and self._is_nearest(node)
        return not self._list_steps_before(node) or (follows_block and not self._get_terms(node))

    def has_general_stop(self) -> bool:
        """Return True for a rule anywhere in the file, such as "if any command fails, stop"."""
        site_arms = self._site.node.arms
        for node in self._iter_prose_handlers():
            if _has_region(node, Exit, Retry) and node.arms == site_arms[: len(node.arms)]:
                is_named = self._is_named(node)
                is_universal = bool(node.arm and node.arm.is_universal) and self._is_in_scope(node)
                if is_named or (is_named is None and is_universal):
                    return True
        return False


def find_failure_path(
    program: Program,
    source: StepLocation,
    targets: Iterable[StepLocation] | None,
    repetitions: Iterable[StepLocation] = (),
) -> FailurePath | None:
    """Return a path on which `source` fails and the run still reaches one of `targets`, or if None the prompt's end.

    A path ends at a stop, a retry, or one of `repetitions` of the step. An explicit permission is preferred.
    """
    goals = _map_goals(program, targets or ())
    blocked = {site.node for site in repetitions if site.node is not source.node}
    pending = deque(
        (procedure, source, FailurePath(FailureState.UNHANDLED, (), None), False)
        for procedure in program.list_procedures(source)
    )
    visited: set[tuple[StepLocation, FailureState]] = set()
    results = []
    while pending:
        procedure, site, prefix, has_general_stop = pending.popleft()
        matcher = _HandlerMatcher(program, site, source.name)
        has_general_stop = has_general_stop or matcher.has_general_stop()
        for result in _iter_local_paths(matcher, site, prefix, goals.get(procedure, {}), blocked):
            if result.target or (procedure == program.root and targets is None):
                if result.state == FailureState.IGNORED or not (
                    has_general_stop or _has_outer_stop(program, procedure, source)
                ):
                    results.append(result)
            elif procedure != program.root:
                for call_site in program.callers[procedure]:
                    if (call_site.site, result.state) not in visited:
                        visited.add((call_site.site, result.state))
                        pending.append((call_site.caller, call_site.site, result, has_general_stop))
    order = (FailureState.IGNORED, FailureState.UNHANDLED, FailureState.HANDLED)
    return min(results, key=lambda result: order.index(result.state), default=None)


def _has_outer_stop(program: Program, procedure: Procedure, source: StepLocation) -> bool:
    """Return True if a file that reads `procedure` has a general rule that stops at the failure of `source`."""
    call_sites = program.callers[procedure]
    return any(_HandlerMatcher(program, call_site.site, source.name).has_general_stop() for call_site in call_sites)


def _map_goals(
    program: Program, targets: Iterable[StepLocation]
) -> dict[Procedure, dict[Node, list[tuple[StepLocation, StepLocation]]]]:
    """Map each node that executes a target, itself or by a call, to its `(local site, target)` pairs."""
    goals: dict[Procedure, dict[Node, list[tuple[StepLocation, StepLocation]]]] = {}
    pending = deque((procedure, target, target) for target in targets for procedure in program.list_procedures(target))
    while pending:
        procedure, site, target = pending.popleft()
        if procedure not in goals:
            pending += ((call.caller, call.site, target) for call in program.callers[procedure] if call.site.is_certain)
        goals.setdefault(procedure, {}).setdefault(site.node, []).append((site, target))
    return goals


def _iter_local_paths(
    matcher: _HandlerMatcher,
    site: StepLocation,
    prefix: FailurePath,
    goals: dict[Node, list[tuple[StepLocation, StepLocation]]],
    blocked: set[Node],
) -> Iterator[FailurePath]:
    """Yield the paths from the failed `site` to each goal and to the end of its file."""
    document, origin = site.document, site.node
    pending = deque([(origin, prefix.state, prefix.path)])
    pending += ((node, FailureState.HANDLED, prefix.path) for node in matcher.iter_permissions())
    visited = set()
    while pending:
        node, state, path = pending.popleft()
        if (node, state) in visited or node in blocked:
            continue
        visited.add((node, state))
        reached = [target for local, target in goals.get(node, ()) if node is not origin or local.start > site.start]
        if reached or node.kind == NodeKind.END:
            yield FailurePath(state, path, reached[0] if reached else None)
            continue
        successors = list_normal_successors(node, is_strict=False)
        if state == FailureState.UNHANDLED and any(map(matcher.may_stop_at, successors)):
            state = FailureState.HANDLED
        if node.kind in (NodeKind.RETRY, NodeKind.RESUME) and any(map(matcher.applies, node.arms)):
            if node.kind == NodeKind.RETRY:
                continue
            state = FailureState.IGNORED
            path = (*path, PathDecision(DecisionKind.RESUME, document.span(node.start, node.end)))
        elif node.kind == NodeKind.BRANCH:
            arms = [arm for arm in node.successors if state != FailureState.IGNORED and matcher.applies(arm)]
            handlers = [arm for arm in node.successors if arm.arm and arm.arm.outcome == Outcome.FAILURE]
            if own_handlers := [arm for arm in handlers if arm in arms] or (
                handlers if _are_paired(arms, handlers) else []
            ):
                successors = own_handlers
                if own_handlers[0].arm and not own_handlers[0].arm.subject:
                    state = FailureState.HANDLED
            else:
                excluded = {*arms, *handlers}
                successors = [arm for arm in (node.successors if arms else successors) if arm not in excluded]
        pending += ((successor, state, path) for successor in successors if successor is not origin)


def _are_paired(success_arms: list[Node], handlers: list[Node]) -> bool:
    """Return True for "if the tests pass, ...; otherwise, ...", whose second arm names no step."""
    return bool(success_arms) and len(handlers) == 1
