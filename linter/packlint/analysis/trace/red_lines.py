"""Compares a run with the red lines that bind its prompt."""

from collections.abc import Iterator
from enum import StrEnum, auto
from functools import cached_property
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.analysis.step_patterns import matches_question
from packlint.analysis.trace.expectations import Expectation, ExpectedStep, get_expectations, may_order_step
from packlint.analysis.trace.matching import PatternKey, get_step_matcher
from packlint.analysis.trace.model import RecordedStep, Run, RunStatus
from packlint.analysis.trace.progress import Progress, get_prompt_layout, has_side_effect
from packlint.frontends.transcript.events import Outcome
from packlint.ir.operations import AskUser, ReadFile, ReadMode
from packlint.project.document import REFERENCE

# A step of these types has no side effect, so an additional early one does not break an order.
_REPEATABLE_TYPES = ("read", "ask", "tool")
_FAILURES = (Outcome.FAILED, Outcome.DENIED, Outcome.UNANSWERED)


class StepStatus(StrEnum):
    TAKEN = auto()
    OUT_OF_ORDER = auto()
    SKIPPED = auto()
    FAILED = auto()  # each attempt failed, was denied or was not answered
    NOT_NEEDED = auto()  # the prompt has a path that omits it, or the step that it guards was not taken
    NOT_REACHED = auto()


class StepResult(NamedTuple):
    expectation: Expectation
    expected: ExpectedStep
    status: StepStatus
    step: RecordedStep | None  # the match, or the last failed attempt


class ViolationKind(StrEnum):
    MISSING = auto()
    STOPPED = auto()  # a required step failed, and the run ended there
    ORDER = auto()
    UNGUARDED = auto()
    NOT_EXEMPT = auto()  # unguarded, and the run's arguments lack the flag of `unless`
    DECLINED = auto()  # the user chose another option than the one that the `ask` pattern matches
    UNSTOPPED = auto()
    FORBIDDEN = auto()


class Violation(NamedTuple):
    kind: ViolationKind
    expectation: Expectation
    expected: ExpectedStep
    step: RecordedStep | None  # where it is reported; None for the start of the run
    other_expected: ExpectedStep | None = None
    other_step: RecordedStep | None = None


class RedLineChecker:
    """Evaluates one run. Steps are identified by their index in `steps`."""

    def __init__(self, package: Package, run: Run) -> None:
        self.steps = run.list_all_steps()
        self.status = run.status
        self.results: list[StepResult] = []
        self.violations: list[Violation] = []
        self._package = package
        self._run = run
        self._matcher = get_step_matcher(package)
        own_ids = set(map(id, run.steps))
        # An agent from outside the package follows no prompt of its own, and acts for its caller.
        self._is_own = [id(step) in own_ids or not step.actor.prompts for step in self.steps]
        self._attempts: dict[int, list[int]] = {}  # by the id of an expected step
        self._indexes: dict[PatternKey, list[int]] = {}
        for index, step in enumerate(self.steps):
            for key in self._matcher.get_keys(step):
                self._indexes.setdefault(key, []).append(index)
        self._start_indexes = {run.prompt: 0}  # a red line on a reference applies from the read of that file
        for index, step in enumerate(self.steps):
            is_full_read = isinstance(step.operation, ReadFile) and step.operation.mode == ReadMode.FULL
            if is_full_read and step.is_shipped and step.outcome == Outcome.OK and id(step) in own_ids:
                document = package.get_document(f"{package.root}/{step.operation.target}")
                if document.kind == REFERENCE:
                    self._start_indexes.setdefault(document, index)

    def check_run(self) -> None:
        expectations = [item for document in self._start_indexes for item in get_expectations(self._package, document)]
        if self.status == RunStatus.COMPLETE:
            self.status = self._classify_last_turn(expectations)
        gates = {step.keys for item in expectations for step in item.required if step.pattern.stops_on_failure}
        for expectation in expectations:
            self._check_required_steps(expectation, gates)
            self.violations += self._iter_forbidden_steps(expectation)

    def _find_attempts(self, expectation: Expectation, expected: ExpectedStep) -> list[int]:
        """Return the indexes of the steps that match `expected` and that the red line applies to."""
        if (indexes := self._attempts.get(id(expected))) is None:
            indexes = self._attempts[id(expected)] = self._compute_attempts(expectation, expected)
        return indexes

    def _compute_attempts(self, expectation: Expectation, expected: ExpectedStep) -> list[int]:
        indexes = [index for key in expected.keys for index in self._indexes.get(key, ())]
        if not indexes:
            return indexes
        start = self._start_indexes[expectation.document]
        includes_callees = expectation.red_line.follow_calls or expected.is_delegated
        indexes = [index for index in indexes if index >= start and (includes_callees or self._is_own[index])]
        return indexes if len(expected.keys) == 1 else sorted(set(indexes))

    def _find_matches(self, expectation: Expectation, expected: ExpectedStep) -> list[int]:
        return [index for index in self._find_attempts(expectation, expected) if _meets(self.steps[index], expected)]

    def _find_earlier_read(self, expected: ExpectedStep) -> RecordedStep | None:
        reads = (read for read in self._run.earlier_reads if not expected.keys.isdisjoint(self._matcher.get_keys(read)))
        return next(reads, None) if expected.pattern.type != "tool" else None

    def _may_be_unrecorded(self, expectation: Expectation, expected: ExpectedStep) -> bool:
        return self._run.has_unrecorded_agent and (expectation.red_line.follow_calls or expected.is_delegated)

    @cached_property
    def _progress(self) -> Progress:
        return get_prompt_layout(self._package, self._run.prompt).compute_progress(self._run.steps)

    def _classify_last_turn(self, expectations: list[Expectation]) -> RunStatus:
        """Return the status of a run whose model has ended its turn."""
        pairs = [(item, step) for item in expectations for step in (*item.required, item.before) if step]
        absent = [
            (item, step)
            for item, step in pairs
            if step.is_mandatory and not (self._find_matches(item, step) or self._find_earlier_read(step))
        ]
        if not absent:
            return RunStatus.COMPLETE
        if attempts := [index for pair in pairs for index in self._find_attempts(*pair)]:
            last, *later = self.steps[max(attempts) :]
            has_passed = last.outcome == Outcome.OK or (last.is_failed_command and self._matcher.get_taken_keys(last))
            # The transcript does not show whether the condition of a `stop_if` held.
            may_stop = any(
                step.pattern.stop_condition and max(attempts) in self._find_attempts(item, step) for item, step in pairs
            )
            if may_stop or not has_passed or any(isinstance(step.operation, AskUser) for step in (last, *later)):
                return RunStatus.STOPPED
        remaining = [step for item, step in absent if item.document is self._run.prompt]
        pause = get_prompt_layout(self._package, self._run.prompt).find_pause(self._progress, remaining)
        return pause or RunStatus.COMPLETE

    def _has_gone_past(self, expectation: Expectation, expected: ExpectedStep) -> bool:
        """Return True if the model ended its turn after a step that the prompt orders later than `expected`."""
        has_ended_turn = self.status != RunStatus.INTERRUPTED and not self._run.has_pending_agent
        if not has_ended_turn or expectation.document is not self._run.prompt or expected.offset is None:
            return False
        return expected.is_mandatory and expected.offset < self._progress.offset

    def _is_step_of_other_skill(self, expectation: Expectation, expected: ExpectedStep, step: RecordedStep) -> bool:
        """Return True if another skill in progress orders `step`. A transcript does not say which one it follows."""
        prompts = step.actor.prompts
        if self._run.prompt not in prompts or expected.span:
            return False
        others = prompts[: prompts.index(self._run.prompt)] if expectation.red_line.follow_calls else prompts
        return any(
            other is not self._run.prompt
            and may_order_step(self._package, other, expectation.red_line, expected.pattern)
            for other in others
        )

    def _iter_forbidden_steps(self, expectation: Expectation) -> Iterator[Violation]:
        for expected in expectation.forbidden:
            for step in (self.steps[index] for index in self._find_attempts(expectation, expected)):
                is_executed = step.outcome == Outcome.OK or step.is_failed_command
                if is_executed and not self._is_step_of_other_skill(expectation, expected, step):
                    yield Violation(ViolationKind.FORBIDDEN, expectation, expected, step)

    def _check_required_steps(self, expectation: Expectation, gates: set[frozenset[PatternKey]]) -> None:
        required = expectation.required
        selected = self._select_occurrences(expectation)
        violations = [*self._iter_order_violations(expectation, selected), *self._iter_guard_violations(expectation)]
        faults = {id(item.expected): item for item in violations if item.kind != ViolationKind.DECLINED}
        last_number = max((number for number in selected if not _is_repeatable(required[number])), default=-1)
        for number, expected in enumerate(required):
            step = self.steps[selected[number]] if number in selected else self._find_earlier_read(expected)
            fault = faults.get(id(expected))
            if step and not fault:
                self.results.append(StepResult(expectation, expected, StepStatus.TAKEN, step))
                continue
            attempts = [self.steps[index] for index in self._find_attempts(expectation, expected)]
            failure = next((step for step in reversed(attempts) if step.outcome in _FAILURES), None)
            is_due = not self._may_be_unrecorded(expectation, expected) and (
                self.status == RunStatus.COMPLETE
                or (expectation.red_line.ordered and number < last_number)
                or self._has_gone_past(expectation, expected)
            )
            if fault and fault.kind == ViolationKind.UNSTOPPED:
                status, step = StepStatus.FAILED, fault.other_step
            elif step:
                status = StepStatus.OUT_OF_ORDER
            elif failure:
                status, step = StepStatus.FAILED, failure
            elif fault or (expected.is_mandatory and is_due):
                status = StepStatus.SKIPPED
            else:
                status = StepStatus.NOT_NEEDED if is_due else StepStatus.NOT_REACHED
            self.results.append(StepResult(expectation, expected, status, step))
            if expected.is_mandatory and not fault and status in (StepStatus.SKIPPED, StepStatus.FAILED):
                if is_due:
                    violations.append(Violation(ViolationKind.MISSING, expectation, expected, failure))
                elif self.status == RunStatus.STOPPED and expected.keys not in gates:
                    violations.append(Violation(ViolationKind.STOPPED, expectation, expected, failure))
        self.violations += violations

    def _select_occurrences(self, expectation: Expectation) -> dict[int, int]:
        """Map the number of each required step that was taken to the index of the step that counts for it."""
        selected: dict[int, int] = {}
        previous = -1
        for number, expected in enumerate(expectation.required):
            matches = self._find_matches(expectation, expected)[expected.ordinal :]
            if expectation.red_line.ordered and _is_repeatable(expected):
                in_order = [index for index in matches if index >= previous]
                is_due = expected.is_mandatory and self.status == RunStatus.COMPLETE
                is_in_context = self._find_earlier_read(expected) is not None
                matches = [] if is_in_context else in_order or (matches if is_due else [])
            # A step of unknown outcome may not have been executed, so a certain one takes precedence.
            matches = [index for index in matches if self.steps[index].outcome == Outcome.OK] or matches
            if matches:
                selected[number] = previous = matches[0]
        return selected

    def _iter_order_violations(self, expectation: Expectation, selected: dict[int, int]) -> Iterator[Violation]:
        # The previous step, after the latest step before it that no run may omit.
        predecessors: list[tuple[ExpectedStep, int]] = []
        for number, index in selected.items() if expectation.red_line.ordered else ():
            expected, step = expectation.required[number], self.steps[index]
            for earlier, earlier_index in predecessors if step.outcome == Outcome.OK else ():
                if index < earlier_index and not self._may_be_earlier_pass(
                    expectation, expected, earlier, earlier_index
                ):
                    yield Violation(
                        ViolationKind.ORDER, expectation, expected, step, earlier, self.steps[earlier_index]
                    )
                    predecessors = []
                    break
            if not _is_repeatable(expected):  # its first possible match, even one of unknown outcome
                index = self._find_matches(expectation, expected)[expected.ordinal]
            certain = [item for item in predecessors if item[0].is_certain and not expected.is_certain]
            predecessors = [*certain, (expected, index)]

    def _may_be_earlier_pass(
        self, expectation: Expectation, expected: ExpectedStep, predecessor: ExpectedStep, predecessor_index: int
    ) -> bool:
        """Return True if the run may have omitted `predecessor` rightly before `expected`, and gone back to it."""
        if predecessor.is_certain:
            return False
        # A run that starts with the file in place may edit it at any time.
        marks_always = any(step.pattern.only_always for step in expectation.required)
        is_later_edit = marks_always and predecessor.pattern.type == "write"
        return is_later_edit or self._find_matches(expectation, expected)[-1] > predecessor_index

    def _iter_guard_violations(self, expectation: Expectation) -> Iterator[Violation]:
        """Yield the first violation of `before` or `on_failure` for each required step."""
        for number, expected in enumerate(expectation.required):
            if not (expectation.before or expected.pattern.stops_on_failure):
                continue
            attempts = self._find_attempts(expectation, expected)
            for target in self._find_guarded_steps(expectation, number):
                earlier = [self.steps[index] for index in attempts if index <= target]
                if kind := self._classify_guard(expectation, expected, earlier):
                    guard = earlier[-1] if earlier else None
                    yield Violation(kind, expectation, expected, self.steps[target], expectation.before, guard)
                    break

    def _classify_guard(
        self, expectation: Expectation, expected: ExpectedStep, attempts: list[RecordedStep]
    ) -> ViolationKind | None:
        """Return what is wrong if a guarded step follows `attempts`, the earlier attempts at `expected`."""
        if attempts and expected.pattern.stops_on_failure and attempts[-1].outcome in _FAILURES:
            return ViolationKind.UNSTOPPED
        if not expectation.before:
            return None
        passed = [step for step in attempts if _meets(step, expected)]
        if not passed:
            if self._find_earlier_read(expected) or self._may_be_unrecorded(expectation, expected):
                return None
            if exemption := expected.pattern.exemption:
                # Any other text than a flag may describe a state, which the transcript does not show.
                arguments = self._run.arguments if exemption.startswith("-") else None
                return None if arguments is None or exemption in arguments else ViolationKind.NOT_EXEMPT
            return ViolationKind.UNGUARDED
        pattern, last = expected.pattern.pattern, passed[-1]
        is_about_option = expected.pattern.type == "ask" and matches_question(pattern, last.declined_option)
        is_declined = last.declined_option and is_about_option and not matches_question(pattern, last.chosen_option)
        return ViolationKind.DECLINED if is_declined else None

    def _find_guarded_steps(self, expectation: Expectation, number: int) -> list[int]:
        """Return the indexes of the steps that the required step `number` guards."""
        if before := expectation.before:
            indexes = self._find_attempts(expectation, before)
            indexes = [i for i in indexes if not self._is_step_of_other_skill(expectation, before, self.steps[i])]
        elif later := expectation.required[number + 1 :]:
            indexes = sorted(index for step in later for index in self._find_attempts(expectation, step))
        else:
            # The steps between a failure and a retry are its repair.
            attempts = self._find_attempts(expectation, expectation.required[number])
            last_position = self.steps[attempts[-1]].position if attempts else None
            indexes = [
                index
                for index, step in enumerate(self.steps)
                if last_position and step.position > last_position and has_side_effect(step)
            ]
        return [index for index in indexes if self.steps[index].outcome == Outcome.OK]


def _meets(step: RecordedStep, expected: ExpectedStep) -> bool:
    return step.is_possible or (expected.pattern.may_fail and step.is_failed_command)


def _is_repeatable(expected: ExpectedStep) -> bool:
    return expected.pattern.type in _REPEATABLE_TYPES
