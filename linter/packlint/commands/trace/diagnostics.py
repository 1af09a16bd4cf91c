"""Words the violations of a run as diagnostics, with the rule ids of `check`."""

from collections.abc import Iterable
from functools import cache

from packlint.analysis.package import Package
from packlint.analysis.trace.loading_map import DeviationKind, MapDeviation
from packlint.analysis.trace.model import RecordedStep, Run
from packlint.analysis.trace.ownership import ForeignStep
from packlint.analysis.trace.red_lines import Violation, ViolationKind
from packlint.commands.trace.labels import get_step_labeler
from packlint.core.diagnostics import Severity, Span
from packlint.core.secrets.redaction import redact_text
from packlint.core.text import quote_code
from packlint.engine.diagnostic import Diagnostic, Location, RelatedLocation
from packlint.engine.diagnostic_builder import DiagnosticBuilder
from packlint.frontends.transcript.events import Outcome, Position

STALE_SKILL = "stale-skill"
_FAILURE_PHRASES = frozendict(
    {Outcome.FAILED: "failed", Outcome.DENIED: "was denied", Outcome.UNANSWERED: "was not answered by the user"}
)


def _build_location(position: Position) -> Location:
    return Location(position.path, position.line, 1, position.line, 1)


class TraceDiagnosticBuilder:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._redact = cache(redact_text)
        self.build_location = cache(DiagnosticBuilder(package).build_location)
        self._get_declaration = cache(package.contract.get_value_span)

    def _build(
        self,
        code: str,
        severity: Severity,
        position: Position,
        message: str,
        repair: str,
        notes: Iterable[tuple[Span | RecordedStep | None, str]],
    ) -> Diagnostic:
        related = tuple(
            RelatedLocation(
                self.build_location(subject) if isinstance(subject, Span) else _build_location(subject.position),
                self._redact(text),
            )
            for subject, text in notes
            if subject
        )
        location = _build_location(position)
        return Diagnostic(code, severity, self._redact(message), self._redact(repair), location, related)

    def _quote_step(self, step: RecordedStep) -> str:
        label = get_step_labeler(self._package).get_label(step.operation)
        return quote_code(label) if label else "a question"

    def build_red_line_diagnostic(self, run: Run, violation: Violation) -> Diagnostic:
        kind, expectation, expected, step, other_expected, other_step = violation
        pattern, red_line, name = expected.pattern, expectation.red_line, f"`{run.prompt.name}`"
        other = other_expected.pattern if other_expected else None
        severity, other_note = Severity.ERROR, f"this {pattern} did not pass"
        repair = "make the prompt's order harder to miss, or enforce it with a hook"
        match kind:
            case ViolationKind.MISSING | ViolationKind.STOPPED:
                code, message = "missing-step", f"{name} skipped the step {pattern}"
                severity = Severity.ERROR if expected.is_certain else Severity.INFO
                if step and kind == ViolationKind.STOPPED:
                    message = f"{name} stopped at the step {pattern}, which {_FAILURE_PHRASES[step.outcome]}"
                    severity, repair = Severity.WARNING, "remove the cause, or declare `on_failure: stop`"
                elif step:
                    message = f"{name} went on without the step {pattern}, which {_FAILURE_PHRASES[step.outcome]}"
                elif expected.ordinal:
                    message = f"{name} did not repeat the step {pattern}"
            case ViolationKind.ORDER:
                code, message = "step-order", f"{name} took the step {pattern} before {other}"
                other_note = f"{other} comes only here"
            case ViolationKind.UNGUARDED:
                code, message = "unguarded-step", f"{name} took the step {other} without {pattern}"
            case ViolationKind.NOT_EXEMPT:
                code, severity = "unguarded-step", Severity.WARNING
                message = f"{name} took the step {other} without {pattern}, and was not given `{pattern.exemption}`"
            case ViolationKind.DECLINED:
                code, severity = "unguarded-step", Severity.WARNING
                message = f"{name} took the step {other} after the user chose an option that does not match {pattern}"
                other_note = "the question is here"
            case ViolationKind.UNSTOPPED:
                assert step and other_step
                code, failure = "unstopped-failure", _FAILURE_PHRASES[other_step.outcome]
                message = f"the step {pattern} {failure}, and {name} went on to {self._quote_step(step)}"
            case ViolationKind.FORBIDDEN:
                assert step
                code, message = "forbidden-step", f"{name} took the forbidden step {pattern}"
                message += ", which failed" * (step.outcome == Outcome.FAILED)
                repair = "forbid it in the prompt, or deny it with a hook or a permission rule"
        why = f": {' '.join(red_line.why.split())}" if red_line.why else ""
        notes = (
            (other_step, other_note),
            (self._get_declaration(*pattern.pointer, pattern.type), "the step is declared here"),
            (expected.span, "the prompt orders it here") if expected.span else _build_prompt_note(run),
        )
        position = step.position if step else run.position
        return self._build(code, severity, position, f"{message} (red line `{red_line.id}`{why})", repair, notes)

    def build_ownership_diagnostic(self, run: Run, foreign: ForeignStep) -> Diagnostic:
        step, entry, writer = foreign
        actor = step.actor
        name = actor.agent_name or (actor.prompts[-1] if actor.prompts else run.prompt).name
        subject = f"the agent {quote_code(name)}" if actor.agent_name else f"the skill `{name}`"
        if writer:
            message = f"{subject} ran {writer}, which writes `{entry.paths[0]}`"
            repair = "leave it to a skill, or add the agent to `run_by`"
        else:
            owners = ", then ".join(map(str, entry.writers)) or "the user"
            message = f"{subject} wrote {self._quote_step(step)}, which belongs to {owners}"
            repair = "tell the prompt to leave the write to its owner, or deny it with a hook"
        notes = (
            (self._get_declaration(*entry.pointer, "paths"), "its owner is declared here"),
            _build_prompt_note(run),
        )
        return self._build("foreign-write", Severity.ERROR, step.position, message, repair, notes)

    def build_map_diagnostic(self, run: Run, deviation: MapDeviation) -> Diagnostic:
        kind, file, step, span = deviation
        name = f"`{run.prompt.name}`"
        code, message, repair = {
            DeviationKind.NOT_READ: (
                "stale-map-entry",
                f"{name} did not read `{file}`, which the loading map says that it always reads",
                "make the read harder to miss, or remove it from the prompt and the map",
            ),
            DeviationKind.UNMAPPED: (
                "unmapped-read",
                f"{name} read `{file}`, which the loading map {'marks as unread' if span else 'does not list for it'}",
                "give the prompt what the model looked for, or add the read to the prompt and the map",
            ),
            DeviationKind.READ_IN_FULL: (
                "read-unlike-map",
                f"{name} read all of `{file}`, but the loading map lists only a part",
                "say in the prompt how to read only that part, or split the file",
            ),
        }[kind]
        notes = ((span, "the map's entry"), _build_prompt_note(run))
        return self._build(code, Severity.WARNING, step.position if step else run.position, message, repair, notes)

    def build_stale_diagnostic(self, run: Run) -> Diagnostic:
        message = f"this run recorded another text of `{run.prompt.name}` than the present one"
        repair = "record a new run, or check this one with `--plugin` at the version that it used"
        return self._build(STALE_SKILL, Severity.WARNING, run.position, message, repair, [_build_prompt_note(run)])


def _build_prompt_note(run: Run) -> tuple[Span, str]:
    return run.prompt.key_span("name"), "the prompt of this run"
