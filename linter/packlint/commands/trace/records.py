"""The report of `packlint trace`. It holds no message text and no file content."""

from typing import Any, NamedTuple

from packlint.core.paths import to_display_path
from packlint.engine.diagnostic import Diagnostic, Location
from packlint.engine.result import Result


class StepRecord(NamedTuple):
    type: str
    target: str
    actor: str  # `self`, or the name of a subagent or of a forked skill
    outcome: str
    transcript: str
    line: int


class RequiredStep(NamedTuple):
    red_line: str
    number: int  # zero-based, among the red line's required steps
    step: str
    location: Location | None  # where the prompt orders it


class RequiredStepResult(NamedTuple):
    required: RequiredStep
    status: str
    step_index: int | None  # into `RunRecord.steps`


class RunRecord(NamedTuple):
    id: str
    kind: str  # skill | command | agent
    name: str
    transcript: str
    line: int
    started: str
    status: str
    is_stale: bool
    turn_count: int
    compaction_count: int
    steps: list[StepRecord]
    required: list[RequiredStepResult]
    reads: list[str]  # the shipped files that it read, once for each read
    predicted_tokens: int
    measured_tokens: int
    growth_tokens: int
    diagnostics: list[Diagnostic]

    def as_json(self) -> dict[str, Any]:
        is_agent, transcript = self.kind == "agent", to_display_path(self.transcript)
        return {
            "skill": None if is_agent else self.name,
            "agent": self.name if is_agent else None,
            "transcript": transcript,
            "line": self.line,
            "started": self.started or None,
            "complete": self.status == "complete",
            "status": self.status,
            "stale": self.is_stale,
            "turns": self.turn_count,
            "compactions": self.compaction_count,
            "steps": [
                step._asdict()
                | {"transcript": transcript if step.transcript == self.transcript else to_display_path(step.transcript)}
                for step in self.steps
            ],
            "required": [
                {"red_line": required.red_line, "step": required.step, "status": status, "step_index": step_index}
                for required, status, step_index in self.required
            ],
            "tokens": {
                "predicted": self.predicted_tokens,
                "measured": self.measured_tokens,
                "growth": self.growth_tokens,
            },
        }


class ReferenceStatistics(NamedTuple):
    path: str
    tokens: int
    when: str  # always | conditional | unlisted
    run_count: int
    read_count: int


class PromptStatistics(NamedTuple):
    """The totals over all runs of one skill or agent."""

    kind: str
    name: str
    run_count: int
    complete_count: int
    stale_count: int
    steps: dict[RequiredStep, dict[str, int]]  # the number of runs by status
    references: list[ReferenceStatistics]
    predicted_tokens: int
    median_tokens: int
    max_tokens: int
    median_growth_tokens: int

    def as_json(self) -> dict[str, Any]:
        return {
            "skill": None if self.kind == "agent" else self.name,
            "agent": self.name if self.kind == "agent" else None,
            "runs": self.run_count,
            "complete": self.complete_count,
            "stale": self.stale_count,
            "steps": [
                {
                    "red_line": step.red_line,
                    "step": step.step,
                    "path": step.location and to_display_path(step.location.path),
                    "line": step.location and step.location.line,
                    **counts,
                }
                for step, counts in self.steps.items()
            ],
            "references": [
                {"path": path, "tokens": tokens, "when": when, "runs": run_count, "reads": read_count}
                for path, tokens, when, run_count, read_count in self.references
            ],
            "tokens": {
                "predicted": self.predicted_tokens,
                "measured": self.median_tokens,
                "measured_max": self.max_tokens,
                "growth": self.median_growth_tokens,
            },
        }


class TraceReport(NamedTuple):
    plugin_names: list[str]
    result: Result
    runs: list[RunRecord]
    statistics: list[PromptStatistics]

    def as_json(self) -> dict[str, Any]:
        """Return the JSON document. `runs` is an iterator, so that a large report is not in memory twice."""
        return self.result.as_json() | {
            "schema_version": "packlint/trace/v1",
            "statistics": [prompt.as_json() for prompt in self.statistics],
            "runs": map(RunRecord.as_json, self.runs),
        }
