"""Checks one package: loads its contract, runs the selected rules, and filters their diagnostics."""

from collections.abc import Iterator, Sequence

from packlint.analysis.package import Package
from packlint.config.contract import Contract, ContractError
from packlint.core.diagnostics import Finding, Severity
from packlint.core.globs import matches_any
from packlint.core.paths import is_within
from packlint.engine.background_filter import demote_background_diagnostics, demote_unpublished_diagnostics
from packlint.engine.diagnostic import BAD_CONTRACT, CRASH, Diagnostic
from packlint.engine.diagnostic_builder import DiagnosticBuilder
from packlint.engine.package_report import PackageReport
from packlint.engine.rule_runner import run_rules
from packlint.engine.selection import (
    find_severity_override,
    get_rule_selectors,
    select_rules,
    validate_contract_rule_names,
)
from packlint.engine.suppression_filter import apply_suppressions
from packlint.project.contract_inheritance import attach_contract
from packlint.project.location import OTHER_HOSTS
from packlint.project.siblings import SiblingPrompts
from packlint.rule import Rule
lazy from packlint.analysis.other_hosts.files import list_host_files


def check_package(
    package: Package,
    rules: Sequence[Rule],
    config: str | None,
    select: Sequence[str],
    ignore: Sequence[str],
    exclude: Sequence[str] = (),
    worker_count: int = 1,
) -> PackageReport:
    """Run the selected `rules` on `package`. The globs in `exclude` are relative to `package.root`."""
    diagnostics = []
    try:
        attach_contract(package, config)
        validate_contract_rule_names(rules, package.contract)
    except ContractError as error:
        package.contract = Contract()
        finding = Finding(error.span, error.message, error.repair)
        diagnostics.append(DiagnosticBuilder(package).build_diagnostic(BAD_CONTRACT, Severity.ERROR, finding))
    if exclude:
        package.contract = package.contract._replace(exclude=(*package.contract.exclude, *exclude))
    selected_rules = select_rules(rules, package.contract, select, ignore)
    if package.kind == OTHER_HOSTS:
        rules = [rule for rule in rules if rule.family == OTHER_HOSTS]
        selected_rules = [rule for rule in selected_rules if rule.family == OTHER_HOSTS]
    reported = _remove_sibling_matches(package, run_rules(package, selected_rules, worker_count))
    reported = demote_background_diagnostics(package, reported, selected_rules)
    reported = demote_unpublished_diagnostics(package, reported, selected_rules)
    files = _list_checked_files(package, selected_rules)
    reported, used_suppressions = apply_suppressions(package, reported, files, rules, selected_rules)
    diagnostics += _apply_contract_settings(package, reported, selected_rules)
    if package.location.checks_unlisted:
        diagnostics = [
            diagnostic
            for diagnostic in diagnostics
            if diagnostic.code == CRASH or _is_in_unlisted_skill(package, diagnostic.path)
        ]
    rule_ids = " ".join(rule.id for rule in selected_rules)
    return PackageReport(diagnostics, files, rule_ids, used_suppressions, bool(package.contract.exclude))


def _is_in_unlisted_skill(package: Package, path: str) -> bool:
    return any(is_within(path, directory) for directory in package.unlisted_skills)


def _remove_sibling_matches(package: Package, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Remove each diagnostic on a name in the contract that matches a prompt of another plugin with the same root."""
    source = package.contract.source
    if not source or not any(diagnostic.path == source.path for diagnostic in diagnostics):
        return diagnostics
    siblings = SiblingPrompts(package)

    def matches_sibling(diagnostic: Diagnostic) -> bool:
        if diagnostic.path != source.path or not diagnostic.excerpt:
            return False
        flagged_text = diagnostic.excerpt[diagnostic.location.column - 1 : diagnostic.location.end_column - 1]
        return siblings.matches_name_or_glob(flagged_text.strip("'\""))

    return [diagnostic for diagnostic in diagnostics if not matches_sibling(diagnostic)]


def _apply_contract_settings(
    package: Package, diagnostics: list[Diagnostic], rules: Sequence[Rule]
) -> Iterator[Diagnostic]:
    """Apply `per_file_ignores` and `severity`, and remove excerpts of secret lines and fixes of excluded files."""
    contract = package.contract
    rules_by_id = {rule.id: rule for rule in rules}
    secret_lines = {(diagnostic.path, diagnostic.line) for diagnostic in diagnostics if diagnostic.excerpt is None}
    for diagnostic in diagnostics:
        if rule := rules_by_id.get(diagnostic.code):
            ignored_globs = (
                globs
                for globs, names in contract.per_file_ignores
                if not set(names).isdisjoint(get_rule_selectors(rule))
            )
            if any(matches_any(globs, package.relative(diagnostic.path)) for globs in ignored_globs):
                continue
            if severity := find_severity_override(rule, contract):
                diagnostic = diagnostic._replace(severity=Severity(severity))
        if (diagnostic.path, diagnostic.line) in secret_lines:
            diagnostic = diagnostic._replace(excerpt=None)
        if diagnostic.fix and any(map(package.is_excluded, diagnostic.fix.modified_paths)):
            diagnostic = diagnostic._replace(fix=None)
        yield diagnostic


def _list_checked_files(package: Package, rules: Sequence[Rule]) -> list[str]:
    if package.kind == OTHER_HOSTS:
        return sorted({file.source.path for file in list_host_files(package)}) if rules else []
    contract = package.contract
    sources = [
        *package.documents,
        *package.instructions,
        *(package.portable_skills if any(rule.family in ("agentskills", "codex") for rule in rules) else ()),
        *(table.source for table in package.hook_tables),
        package.manifest,
        package.catalogue if package.location.entry_index < 0 else None,
        contract.source,
        contract.loading_map.source if contract.loading_map else None,
    ]
    return sorted({source.path for source in sources if source and not package.is_excluded(source.path)})
