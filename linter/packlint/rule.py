"""A rule is a generator of findings, with an id and its documentation."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple
lazy from inspect import getdoc

from packlint.core.diagnostics import Finding, Severity
lazy from packlint.analysis.package import Package
lazy from packlint.analysis.suppressions import SuppressionUsage
lazy from packlint.config.contract import Contract
lazy from packlint.project.document import Document

CUSTOM_MODULE_PREFIX = "_packlint_custom_"  # of the module name of a local rules file


class Rule(NamedTuple):
    id: str
    family: str  # the name of its module
    severity: Severity
    default: bool | Callable[[Contract], bool]  # whether it runs without being selected
    per_file: bool
    check: Callable[[Any], Iterable[Finding]]
    checks_suppressions: bool = False  # if true, `check` is called on each suppression comment, after the other rules

    @property
    def is_built_in(self) -> bool:
        return self.check.__module__.startswith("packlint_rules.")

    @property
    def documentation(self) -> str:
        return getdoc(self.check) or ""

    @property
    def summary(self) -> str:
        return " ".join(self.documentation.split("\n\n")[0].split())


def rule(
    id: str, *, severity: Severity, default: bool | Callable[[Contract], bool] = True
) -> Callable[[Callable[[Package], Iterable[Finding]]], Rule]:
    """Declare a rule whose function takes a `Package`."""
    return lambda check: Rule(id, _derive_family(check), severity, default, False, check)


def file_rule(
    id: str, *, severity: Severity, default: bool = True
) -> Callable[[Callable[[Document], Iterable[Finding]]], Rule]:
    """Declare a rule whose function takes one `Document`. Its findings are cached until that file changes."""
    return lambda check: Rule(id, _derive_family(check), severity, default, True, check)


def suppression_rule(
    id: str, *, severity: Severity
) -> Callable[[Callable[[SuppressionUsage], Iterable[Finding]]], Rule]:
    """Declare a rule whose function takes the `SuppressionUsage` of one comment."""
    return lambda check: Rule(id, _derive_family(check), severity, True, False, check, checks_suppressions=True)


def _derive_family(check: Callable[..., object]) -> str:
    module = check.__module__.removeprefix("packlint_rules.").removeprefix(CUSTOM_MODULE_PREFIX)
    return module.partition(".")[0].replace("_", "-")
