"""How far a run has advanced through its prompt, and whether the prompt lets it end a turn there.

The host records the same end of turn whether the model has finished or waits for the user.
"""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from packlint.analysis.control_flow.graph import NodeKind, get_graph
from packlint.analysis.linker import Step
from packlint.analysis.package import Package
from packlint.analysis.red_line_matches import list_residual_matches
from packlint.analysis.trace.expectations import ExpectedStep, get_expectations
from packlint.analysis.trace.matching import PatternKey, StepMatcher, collect_pattern_keys, get_step_matcher
from packlint.analysis.trace.model import RecordedStep, RunStatus
from packlint.config.contract import StepPattern
from packlint.core.memoize import once
from packlint.frontends.prompt.shell_instructions import READ_MODES
from packlint.frontends.shell.command_line import command_pattern
from packlint.frontends.shell.invocation import parse_invocation
from packlint.frontends.transcript.events import Outcome
from packlint.frontends.transcript.reader import QUESTION_TOOL
from packlint.ir import regions
from packlint.ir.facts import ALWAYS
from packlint.ir.operations import RunCommand
from packlint.project.document import Document

_ANY_QUESTION = StepPattern((), "ask", "*")


class Progress(NamedTuple):
    offset: int = -1  # in the prompt, of the furthest unconditional step with a side effect that the run took
    has_passed_command: bool = False  # that step is a command that exited with 0
    has_other_write: bool = False  # after that step, the run wrote a file that the prompt does not name


class PromptLayout:
    """The offsets of the steps, questions and exits of one prompt. A step in a reference is at the read of it."""

    def __init__(self, package: Package, prompt: Document) -> None:
        flow = package.flow(prompt, conditional_reads=True, include_doubtful=True)
        self._contract_matcher = get_step_matcher(package)
        self._offsets: dict[PatternKey, list[int]] = {}  # of the unconditional steps
        patterns = []
        for step in flow:
            for pattern in _iter_step_patterns(package, step):
                patterns.append(pattern)
                if step.when == ALWAYS and step.is_certain:
                    self._add_offset(collect_pattern_keys(pattern), step.origin.effect.start)
        self._prompt_matcher = StepMatcher(package, patterns)
        for expectation in get_expectations(package, prompt):
            for expected in expectation.required:
                if expected.is_mandatory and expected.offset is not None:
                    self._add_offset(expected.keys, expected.offset)
        questions = (step for step in flow if step.effect.type == "ask" or step.effect.target == QUESTION_TOOL)
        self._question_offsets = [step.origin.effect.start for step in questions]
        self._question_offsets += (
            match.chain[0].start for match in list_residual_matches(package, prompt, _ANY_QUESTION)
        )
        self._exits = [node for node in get_graph(prompt).nodes if node.kind == NodeKind.EXIT]
        self._text = prompt.text

    def _add_offset(self, keys: Iterable[PatternKey], offset: int) -> None:
        for key in keys:
            self._offsets.setdefault(key, []).append(offset)

    def has_step(self, step: RecordedStep) -> bool:
        """Return True if the prompt may order `step`."""
        return bool(self._prompt_matcher.get_keys(step)) or (step.tool == QUESTION_TOOL)

    def compute_progress(self, steps: Iterable[RecordedStep]) -> Progress:
        progress = Progress()
        for step in steps:
            if step.outcome != Outcome.OK or not has_side_effect(step):
                continue
            keys = self._prompt_matcher.get_keys(step) | self._contract_matcher.get_keys(step)
            offset = min((offset for key in keys for offset in self._offsets.get(key, ())), default=-1)
            if offset > progress.offset:
                progress = Progress(offset, isinstance(step.operation, RunCommand))
            elif step.operation.type == "write" and not keys:
                progress = progress._replace(has_other_write=True)
        return progress

    def find_pause(self, progress: Progress, remaining: Iterable[ExpectedStep]) -> RunStatus | None:
        """Return the status of a run if the prompt has a question or an exit between `progress` and `remaining`."""
        offsets = [step.offset for step in remaining if step.offset is not None and step.offset > progress.offset]
        if not offsets or progress.has_other_write:
            return None
        # The same line may have a condition of the step: "Publish once the user agrees."
        line_end = self._text.find("\n", min(offsets))
        question_range = range(progress.offset, line_end if line_end >= 0 else len(self._text))
        if any(offset in question_range for offset in self._question_offsets):
            return RunStatus.WAITING
        for node in self._exits:
            is_on_failure = any(arm.arm and arm.arm.outcome == regions.Outcome.FAILURE for arm in node.arms)
            if progress.offset <= node.start < min(offsets) and not (is_on_failure and progress.has_passed_command):
                return RunStatus.STOPPED
        return None


def _iter_step_patterns(package: Package, step: Step) -> Iterator[StepPattern]:
    effect = step.effect
    if effect.type == "run":
        with suppress(ValueError):  # a command that is no valid pattern is never matched
            command_pattern(text := shlex.join(effect.argv))
            yield StepPattern((), "run", text)
    elif effect.type in ("read", "write", "call"):
        targets = [*map(package.relative, step.files)] or [effect.target]
        yield from (StepPattern((), effect.type, target) for target in targets)


@once
def _get_layout_cache(package: Package) -> dict[Document, PromptLayout]:
    return {}


def get_prompt_layout(package: Package, prompt: Document) -> PromptLayout:
    layouts = _get_layout_cache(package)
    if prompt not in layouts:
        layouts[prompt] = PromptLayout(package, prompt)
    return layouts[prompt]


def has_side_effect(step: RecordedStep) -> bool:
    if isinstance(step.operation, RunCommand):
        invocation = parse_invocation(step.operation.argv)
        return invocation is not None and not invocation.is_query and invocation.program not in READ_MODES
    return step.operation.type in ("call", "write")
