"""Lowers to `info` the diagnostics about a step, in a file that contains no step of a run or of an install."""

from collections.abc import Sequence

from packlint.analysis.package import Package
from packlint.core.diagnostics import Severity
from packlint.engine.diagnostic import Diagnostic
from packlint.project.manifest_nodes import is_skill_collection
from packlint.project.other_hosts import has_foreign_manifest
from packlint.rule import Rule
lazy from packlint.analysis.background_files import is_background_reading, is_linked_plugin_file, is_record_or_sample

_PROSE_FAMILIES = ("cross-references", "data-flow", "git", "names", "paths", "reads", "shell", "substitution", "tools")
# A command that its program rejects fails for any reader, so only records and samples are exempt from these.
_CODE_FAMILIES = ("commands", "scripts", "security")
# These are about a file's bytes or its presence in an install, whoever reads it.
_FILE_RULES = frozenset(
    ("committed-secret", "invisible-unicode", "non-portable-file-name", "unreadable-component", "untracked-file")
)
# These assume an install as a plugin. A directory with no manifest and no marketplace entry is copied instead,
# possibly into another host.
_PLUGIN_INSTALL_RULES = frozenset(
    (
        *("accidental-component", "agent-without-prefix", "hook-script-relative", "path-outside-plugin"),
        *("path-relative-to-project", "unscoped-mcp-tool", "write-into-plugin", "ignored-plugin-setting"),
        *("ignored-key", "misspelt-key"),
    )
)
# These apply Claude Code's format to files that the plugins of other hosts have at the same paths.
_CLAUDE_FORMAT_RULES = frozenset(("invalid-server", "invalid-hook", "hook-never-runs", "unknown-hook-event"))


def demote_background_diagnostics(
    package: Package, diagnostics: list[Diagnostic], rules: Sequence[Rule]
) -> list[Diagnostic]:
    """Return `diagnostics` with those in background files as `info`. A contract that governs the flow disables this."""
    if package.contract.governs_flow:
        return diagnostics
    families = {rule.id: rule.family for rule in rules if rule.is_built_in and rule.id not in _FILE_RULES}

    def is_in_background_file(diagnostic: Diagnostic) -> bool:
        family = families.get(diagnostic.code)
        if diagnostic.code in _PLUGIN_INSTALL_RULES and is_skill_collection(package):
            return True
        if diagnostic.code in _CLAUDE_FORMAT_RULES and is_skill_collection(package):
            is_nested = package.root != package.tree.root  # it may be the source from which a plugin is built
            is_host_neutral = is_nested and "CLAUDE_" not in package.source(diagnostic.path).text
            return is_host_neutral or has_foreign_manifest(package.tree, package.root)
        if diagnostic.severity == Severity.INFO or family not in (*_PROSE_FAMILIES, *_CODE_FAMILIES):
            return False
        if is_record_or_sample(package, diagnostic.path) or is_linked_plugin_file(package, diagnostic.path):
            return True
        return family in _PROSE_FAMILIES and is_background_reading(package, diagnostic.path)

    return [item._replace(severity=Severity.INFO) if is_in_background_file(item) else item for item in diagnostics]


def demote_unpublished_diagnostics(
    package: Package, diagnostics: list[Diagnostic], rules: Sequence[Rule]
) -> list[Diagnostic]:
    """Return `diagnostics` as `info` if `package` is unpublished and has no contract. Security rules are exempt."""
    if not package.location.is_unpublished or package.contract.source:
        return diagnostics
    rule_ids = {rule.id for rule in rules if rule.is_built_in and rule.family != "security"}
    return [item._replace(severity=Severity.INFO) if item.code in rule_ids else item for item in diagnostics]
