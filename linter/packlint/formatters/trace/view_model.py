"""The wording and the tables that the text, Markdown and HTML formats of a trace share."""

from collections import Counter
from typing import NamedTuple

from packlint.commands.trace.records import PromptStatistics, RequiredStep, RunRecord, StepRecord, TraceReport
from packlint.core.paths import to_display_path
from packlint.core.severity import Severity
from packlint.core.text import format_count

STEP_COLUMNS = frozendict(
    {
        "taken": "Taken",
        "out_of_order": "Out of order",
        "skipped": "Skipped",
        "failed": "Failed",
        "not_needed": "Not needed",
        "not_reached": "Not reached",
    }
)
FAULT_STATUSES = ("out_of_order", "skipped", "failed")


class Row(NamedTuple):
    subject: str
    note: str
    cells: list[str]
    is_notable: bool


class Table(NamedTuple):
    subject_title: str
    note_title: str
    cell_titles: list[str]
    rows: list[Row]


def format_run_counts(report: TraceReport) -> str:
    counts = Counter(run.status for run in report.runs)
    statuses = ", ".join(f"{count:,} {status}" for status, count in counts.most_common())
    return f"{format_count(len(report.runs), 'run')}: {statuses}"


def format_prompt_summary(prompt: PromptStatistics) -> str:
    stale_note = f", {prompt.stale_count:,} with another text" * bool(prompt.stale_count)
    return f"{prompt.kind}, {format_count(prompt.run_count, 'run')}, {prompt.complete_count:,} complete{stale_note}"


def format_tokens(prompt: PromptStatistics) -> str:
    predicted = f"{prompt.predicted_tokens:,} predicted resident"
    if not prompt.max_tokens:
        return f"{predicted}; no usage is recorded"
    spread = f" (median; at most {prompt.max_tokens:,})" * (prompt.run_count > 1)
    growth = f"{prompt.median_growth_tokens:,} added during the run"
    return f"{predicted}; measured context {prompt.median_tokens:,}{spread}, {growth}"


def format_step_origin(step: RequiredStep) -> str:
    """Return the red line of `step`, and the line of the prompt that orders it."""
    if not step.location:
        return step.red_line
    return f"{step.red_line}, {step.location.path.rpartition('/')[2]}:{step.location.line}"


def list_tables(prompt: PromptStatistics) -> list[Table]:
    """Return the tables of required steps and of references. A column of zeros is omitted."""
    columns = [key for key in STEP_COLUMNS if key == "taken" or any(counts[key] for counts in prompt.steps.values())]
    step_rows = [
        Row(
            step.step,
            format_step_origin(step),
            [f"{counts[key]:,}" for key in columns],
            any(counts[key] for key in FAULT_STATUSES),
        )
        for step, counts in prompt.steps.items()
    ]
    reference_rows = [
        Row(path, when + ", never read" * (not reads), [f"{number:,}" for number in (runs, reads, tokens)], not reads)
        for path, tokens, when, runs, reads in prompt.references
    ]
    tables = (
        Table("Required step", "Red line", [STEP_COLUMNS[key] for key in columns], step_rows),
        Table("Reference", "When", ["Runs", "Reads", "Tokens"], reference_rows),
    )
    return [table for table in tables if table.rows]


def format_run_location(run: RunRecord) -> str:
    return f"{to_display_path(run.transcript)}:{run.line}"


def format_run_summary(run: RunRecord) -> str:
    error_count = count_errors(run)
    parts = (
        run.status,
        error_count and format_count(error_count, "error"),
        format_count(len(run.steps), "step"),
        run.turn_count > 1 and format_count(run.turn_count, "turn"),
        run.compaction_count and format_count(run.compaction_count, "compaction"),
        run.is_stale and "another text",
        run.started and f"{run.started[:16].replace('T', ' ')} UTC",
    )
    return ", ".join(str(part) for part in parts if part)


def count_errors(run: RunRecord) -> int:
    return sum(diagnostic.severity is Severity.ERROR for diagnostic in run.diagnostics)


def format_step_note(step: StepRecord) -> str:
    outcome = {"ok": "", "unknown": "outcome unknown"}.get(step.outcome, step.outcome)
    return ", ".join(filter(None, (f"by {step.actor}" * (step.actor != "self"), outcome)))
