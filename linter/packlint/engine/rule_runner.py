"""Runs rules, and converts their findings to diagnostics."""

from collections.abc import Iterable, Sequence
from functools import partial
from zlib import crc32
lazy from traceback import extract_tb

from packlint.analysis.package import Package
from packlint.analysis.suppressions import SuppressionUsage
from packlint.core.diagnostics import Finding, Severity, Span
from packlint.core.errors import UsageError
from packlint.engine.diagnostic import CRASH, Diagnostic, decode_diagnostics
from packlint.engine.diagnostic_builder import DiagnosticBuilder
from packlint.engine.parallel_tasks import run_tasks_in_parallel
from packlint.engine.prefetch import prefetch_for_rules
from packlint.project.document import Document
from packlint.rule import Rule
from packlint.vfs.disk import DiskFileSystem

# With less Markdown than this, starting a worker for the package rules costs more than it saves.
MIN_PARALLEL_RULE_BYTES = 100_000
# A task is a family, whose rules share analyses, or a rule that is listed here. These slow tasks start first, so that
# no process is left with a long task at the end.
_SLOW_TASKS = ("committed-secret", "security", "data-flow", "paths", "commands", "scripts", "hooks", "cross-references")
# These rules need no document's facts, so they can run while a worker parses the documents.
_EARLY_RULE_IDS = ("committed-secret", "invalid-manifest")


def run_rules(package: Package, rules: Sequence[Rule], worker_count: int = 1) -> list[Diagnostic]:
    builder = DiagnosticBuilder(package)
    file_rules = [rule for rule in rules if rule.per_file]
    rules_checksum = crc32(" ".join(rule.id for rule in file_rules).encode())
    check_document = partial(_run_file_rules, file_rules, rules_checksum, builder)
    package_rules = [rule for rule in rules if not rule.per_file and not rule.checks_suppressions]
    results: dict[str, list[Diagnostic]] = {}
    early_rules = [rule for rule in package_rules if rule.id in _EARLY_RULE_IDS]
    prefetch_for_rules(
        package, check_document, lambda: results.update(_run_rule_group(package, early_rules, builder)), worker_count
    )
    diagnostics = [diagnostic for document in package.documents for diagnostic in check_document(document)]
    results |= _run_package_rules(
        package, [rule for rule in package_rules if rule.id not in results], builder, worker_count
    )
    diagnostics += [diagnostic for rule in package_rules for diagnostic in results[rule.id]]
    return [
        diagnostic for diagnostic in diagnostics if diagnostic.code == CRASH or not package.is_excluded(diagnostic.path)
    ]


def _run_rule_group(package: Package, rules: Iterable[Rule], builder: DiagnosticBuilder) -> dict[str, list[Diagnostic]]:
    return {rule.id: run_rule(rule, package, package.root, builder) for rule in rules}


def _run_package_rules(
    package: Package, rules: Sequence[Rule], builder: DiagnosticBuilder, worker_count: int
) -> dict[str, list[Diagnostic]]:
    """Run `rules`. A large package's built-in rules are distributed among `worker_count` processes."""
    results: dict[str, list[Diagnostic]] = {}
    if (
        worker_count > 1
        and isinstance(package.tree, DiskFileSystem)
        and sum(len(document.raw) for document in package.documents) >= MIN_PARALLEL_RULE_BYTES
    ):
        members_by_task: dict[str, list[Rule]] = {name: [] for name in _SLOW_TASKS}
        for rule in rules:
            if rule.is_built_in:  # custom rules stay in this process, because they may share state
                members_by_task.setdefault(rule.id if rule.id in _SLOW_TASKS else rule.family, []).append(rule)
        tasks = [partial(_run_rule_group, package, members, builder) for members in members_by_task.values() if members]
        for task_results in run_tasks_in_parallel(tasks, worker_count, package):
            results |= task_results
    return results | _run_rule_group(package, [rule for rule in rules if rule.id not in results], builder)


def _run_file_rules(
    rules: Sequence[Rule], rules_checksum: int, builder: DiagnosticBuilder, document: Document
) -> list[Diagnostic]:
    context = f"{document.kind} {document.in_plugin} {document.path} {document.namespace} {document.default_name}"
    return document.cached(
        f"diagnostics {context} {rules_checksum}",
        lambda: [diagnostic for rule in rules for diagnostic in run_rule(rule, document, document.path, builder)],
        decode_diagnostics,
    )


def run_rule(
    rule: Rule, subject: Package | Document | SuppressionUsage, path: str, builder: DiagnosticBuilder
) -> list[Diagnostic]:
    """Run `rule` on `subject`. An exception becomes a `crash` diagnostic at `path`, so the other rules still run."""
    diagnostics = []
    try:
        for finding in rule.check(subject):
            diagnostics.append(builder.build_diagnostic(rule.id, rule.severity, finding))  # noqa: PERF401
    except UsageError:
        raise
    except Exception as error:
        frame = extract_tb(error.__traceback__)[-1]
        message = f"the rule `{rule.id}` crashed in {frame.name}, line {frame.lineno}: {error!r}"
        repair = f"report this; `--ignore {rule.id}` runs the other rules"
        diagnostics.append(builder.build_diagnostic(CRASH, Severity.ERROR, Finding(Span(path), message, repair)))
    return diagnostics
