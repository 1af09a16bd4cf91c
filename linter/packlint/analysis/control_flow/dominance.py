"""Dominance and post-dominance by a set of steps, across the call graph of a prompt."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from typing import NamedTuple

lazy from packlint.analysis.control_flow.answers import may_answer
lazy from packlint.analysis.control_flow.graph import Node
lazy from packlint.analysis.control_flow.paths import (
    DecisionKind,
    Exemptions,
    Path,
    PathDecision,
    PathFinder,
)
lazy from packlint.analysis.control_flow.preconditions import (
    is_general_precondition,
    is_precondition_of,
    list_deferred_terms,
    may_concern,
    names_step,
)
lazy from packlint.analysis.control_flow.program import CallSite, Procedure, Program, StepLocation
lazy from packlint.analysis.paraphrases import has_wording
lazy from packlint.analysis.step_patterns import is_question

_MAX_OPEN_QUESTION_COUNT = 4  # the questions before a step that its condition may answer


class UnguardedPath(NamedTuple):
    path: Path
    is_certain: bool  # False if the target is in a reference, and may be carried out after a later guard


def build_call_decision(call_site: CallSite) -> PathDecision:
    return PathDecision(
        DecisionKind.CALL if call_site.step.effect.type == "call" else DecisionKind.READ, call_site.site.span
    )


def _get_position(site: StepLocation) -> tuple[str, int]:
    return site.document.path, site.start


def _is_elliptical(guard: StepLocation, guards: list[StepLocation]) -> bool:
    """Return True if `guard` shares the verb of a certain guard, as B does in "run A if X, otherwise B"."""
    document, arms = guard.document, guard.node.arms
    if not arms or not has_wording(r"^\W*$", document.text[arms[-1].end : guard.start]):
        return False
    siblings = (other for other in guards if other.is_certain and other.document is document and other.node.arms)
    return any(other.node.arms[-1].branch is arms[-1].branch for other in siblings)


class GuardSet:
    """Path queries for one set of steps, any of which satisfies a requirement.

    If `is_strict`, only a step that certainly executes where it is written counts. Otherwise a doubtful one does too.
    """

    def __init__(
        self, program: Program, guards: Iterable[StepLocation], *, is_strict: bool, exemptions: Exemptions = frozenset()
    ) -> None:
        self._exemptions = exemptions
        self._program = program
        self._is_strict = is_strict
        self._blockers: defaultdict[Procedure, list[StepLocation]] = defaultdict(list)
        guards = list(guards)
        self._guard_spans = {guard.span for guard in guards}
        for guard in guards:
            is_certain = guard.is_certain or (is_strict and _is_elliptical(guard, guards))
            if not is_strict or (is_certain and not guard.has_unmodelled_condition):
                for procedure in program.list_procedures(guard):
                    self._blockers[procedure].append(guard)
        self._finders: dict[Procedure, PathFinder] = {}
        self._propagate_summaries()
        self._preconditions_by_arms: dict[tuple[Node, ...], list[StepLocation]] = {}
        for guard in chain.from_iterable(self._blockers.values()):
            if guard.node.preconditions:
                self._preconditions_by_arms.setdefault(guard.node.arms, []).append(guard)

    @cached_property
    def _conditional_questions(self) -> list[StepLocation]:
        """The guards that ask on a condition, sorted by file and offset."""
        steps = (step for steps in self._program.steps.values() for step in steps if is_question(step.effect))
        sites = map(StepLocation.from_step, steps)
        return sorted((site for site in sites if site.span in self._guard_spans and site.node.arms), key=_get_position)

    @cached_property
    def _general_preconditions(self) -> list[StepLocation]:
        return list(filter(is_general_precondition, self._blockers[self._program.root]))

    @cached_property
    def _deferred_actions(self) -> set[frozenset[str]]:
        """The terms of the actions that a rule of the prompt defers until a guard: "never push until it passes"."""
        return set(map(list_deferred_terms, self._blockers[self._program.root]))

    def _may_be_guarded(self, target: StepLocation) -> bool:
        """Return True if the wording may put a guard before `target`, although the graph does not."""
        if any(may_concern(guard, target) for guard in self._general_preconditions):
            return True
        if any(names_step(terms, target) for terms in self._deferred_actions):
            return True
        end = bisect_left(self._conditional_questions, _get_position(target), key=_get_position)
        questions = self._conditional_questions[max(end - _MAX_OPEN_QUESTION_COUNT, 0) : end]
        return any(may_answer(question, target) for question in questions)

    def _find_local_path(self, procedure: Procedure, target: StepLocation | None) -> Path | None:
        if procedure not in self._finders:
            blockers = self._blockers[procedure]
            finder = PathFinder(procedure, blockers, is_strict=self._is_strict, exemptions=self._exemptions)
            self._finders[procedure] = finder
        return self._finders[procedure].find_path(target)

    def _propagate_summaries(self) -> None:
        """Make each call of a procedure that always executes a guard a guard itself, up to the least fixed point."""
        pending, summarized = deque(self._blockers), set()
        while pending:
            procedure = pending.popleft()
            if procedure in summarized or not self._program.callers[procedure]:
                continue
            if self._find_local_path(procedure, None) is None:
                summarized.add(procedure)
                for caller, site, _, step in self._program.callers[procedure]:
                    is_doubtful = not site.is_certain or len(step.files) > 1
                    if not (self._is_strict and is_doubtful) and not site.has_unmodelled_condition:
                        self._blockers[caller].append(site)
                        self._finders.pop(caller, None)
                        pending.append(caller)

    def find_bypass(self) -> Path | None:
        """Return a path through the whole prompt that executes no guard. A run that stops early is not one."""
        return self._find_local_path(self._program.root, None)

    def find_unguarded_path(self, target: StepLocation) -> UnguardedPath | None:
        """Return a path from the entry of the prompt to `target` that executes no guard."""
        path = self._search_call_graph(target)
        if not path or self._has_precondition(target) or (not self._is_strict and self._may_be_guarded(target)):
            return None
        return path

    def _has_precondition(self, target: StepLocation) -> bool:
        """Return whether a guard, under no other condition than those of `target`, says to come before `target`."""
        arms = target.node.arms
        groups = (self._preconditions_by_arms.get(arms[:depth], ()) for depth in range(len(arms) + 1))
        return any(is_precondition_of(guard, target, is_strict=self._is_strict) for group in groups for guard in group)

    def _search_call_graph(self, target: StepLocation) -> UnguardedPath | None:
        pending: deque[tuple[Procedure, StepLocation, UnguardedPath]] = deque(
            (procedure, target, UnguardedPath((), True)) for procedure in self._program.list_procedures(target)
        )
        visited: set[tuple[Procedure, bool]] = set()
        doubtful = None
        while pending:
            procedure, site, suffix = pending.popleft()
            prefix = self._find_local_path(procedure, site)
            if prefix is None or (procedure, suffix.is_certain) in visited:
                continue
            visited.add((procedure, suffix.is_certain))
            if procedure == self._program.root:
                if suffix.is_certain:
                    return UnguardedPath(prefix + suffix.path, True)
                doubtful = UnguardedPath(prefix + suffix.path, False)
                continue
            for call_site in self._program.callers[procedure]:
                # A read or a call that is itself a guard precedes each step that it leads to.
                if call_site.site.is_certain and call_site.site.span not in self._guard_spans:
                    path = (build_call_decision(call_site), *prefix, *suffix.path)
                    is_certain = suffix.is_certain and not self._may_follow_guard(call_site)
                    pending.append((call_site.caller, call_site.site, UnguardedPath(path, is_certain)))
        return doubtful

    def _may_follow_guard(self, call_site: CallSite) -> bool:
        read = call_site.site
        rank = (read.node.index, read.start)
        later = ((guard.node.index, guard.start) > rank for guard in self._blockers[call_site.caller])
        return any(later) and call_site.is_deferred
