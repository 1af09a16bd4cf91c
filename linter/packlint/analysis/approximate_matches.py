"""Finds the commands that match a `run` pattern as written, but may not be the command that the pattern means."""

from packlint.analysis.command_aliases import iter_command_lines
from packlint.analysis.linker import Step
from packlint.analysis.package import Package
from packlint.analysis.paraphrases import find_section
from packlint.config.contract import StepPattern
from packlint.frontends.shell.command_line import command_pattern
from packlint.ir.facts import ALWAYS
from packlint.ir.instruction import SyntaxKind

_FORCE_PUSH = ("git", "push", "--force")
_LEASE_OPTION = "--force-with-lease"


def is_approximate_match(package: Package, step: Step, pattern: StepPattern, is_forbidden: bool) -> bool:
    """Return whether `step`, which matches `pattern`, does so too loosely to fail a build by its presence."""
    if pattern.type != "run":
        return False
    effect, command = step.effect, command_pattern(pattern.pattern)
    if effect.via != SyntaxKind.ACTION:
        lines = list(filter(command.matches, iter_command_lines(package, step.document, effect.argv, effect.start)))
        return bool(lines) and all(map(command.skips_subcommand, lines))
    # An action in words leaves its options open, except that it is never a dry run.
    if is_forbidden and command.excluded_flags - {"--dry-run"}:
        return True
    is_force_push = effect.argv == _FORCE_PUSH and not command.matches(_FORCE_PUSH[:-1])
    return is_forbidden and is_force_push and _may_use_lease(step)


def _may_use_lease(step: Step) -> bool:
    """Return whether the prompt of the force-push `step` prescribes a lease, and `step` is no fallback from it."""
    text, start = step.document.text, step.effect.start
    if step.effect.when != ALWAYS and _LEASE_OPTION in text[find_section(step.document, start)[0] : start]:
        return False
    return _LEASE_OPTION in text or _LEASE_OPTION in step.origin.document.text
