"""Whether the user is asked before a step."""

from packlint.analysis.package import Package
from packlint.project.document import Document
lazy from packlint.analysis.control_flow.dominance import GuardSet
lazy from packlint.analysis.control_flow.program import StepLocation, get_program
lazy from packlint.analysis.linker import Step
lazy from packlint.analysis.step_patterns import is_question


def list_questions(package: Package, prompt: Document) -> list[Step]:
    """Return the steps of `prompt` that may ask the user."""
    flow = package.flow(prompt, conditional_reads=True, include_doubtful=True)
    return [step for step in flow if is_question(step.effect)]


def is_confirmed(package: Package, prompt: Document, steps: list[Step], *, is_strict: bool) -> bool:
    """Return whether each path to `steps` asks the user first. Unless `is_strict`, doubt counts as a question."""
    questions = map(StepLocation.from_step, list_questions(package, prompt))
    guards = GuardSet(get_program(package, prompt), questions, is_strict=is_strict)
    paths = (guards.find_unguarded_path(StepLocation.from_step(step)) for step in steps)
    return not any(path and (is_strict or path.is_certain) for path in paths)
