"""The public API for custom rules and for programs that load or check packages: the names in docs/custom-rules.md.

Any other name may change without notice. Parsers, tokenizers and the engine are imported at first use.
"""

from packlint.analysis.fix_safety import build_fix, find_shell_context, is_safe_edit
from packlint.analysis.linker import Step
from packlint.analysis.package import Package
from packlint.analysis.step_patterns import StepIndex, WrittenPaths, effect_matches, names_path, occurrences
from packlint.config.contract import Contract, StepPattern
from packlint.core.diagnostics import Edit, Finding, Fix, Related, Severity
from packlint.core.errors import UsageError
from packlint.core.globs import matches, matches_any, overlap
from packlint.core.memoize import once
from packlint.core.paths import is_within, parent
from packlint.core.prefix_index import FileIndex, overlapping
from packlint.core.secrets.formats import find_live_secrets
from packlint.core.suggestions import did_you_mean, nearest
from packlint.frontends.shell.command_line import command_pattern, nested_commands
from packlint.frontends.shell.context import Quoting, ShellContext, compute_shell_context
from packlint.host import host
from packlint.ir.facts import ALWAYS, CONDITIONAL, Effect
from packlint.project.document import AGENT, COMMAND, MEMORY, REFERENCE, SKILL, Document
from packlint.project.hooks import Hook
from packlint.project.location import LONE_SKILL, MARKETPLACE, PLUGIN, PROJECT
from packlint.project.memory import imports_of
from packlint.project.references import files_read
from packlint.project.sections import find_sections
from packlint.project.tools import has_tool, listed_tools, tool_name
from packlint.rule import file_rule, rule
from packlint.syntax.confusables import replace_confusables
from packlint.syntax.source import DataFile
lazy from packlint.analysis.cli_usage.spec_extractor import load_parser
lazy from packlint.analysis.cli_usage.validator import check_command
lazy from packlint.analysis.tokens.counter import count_range, count_tokens
lazy from packlint.analysis.tokens.load import listing_tokens, load_of
lazy from packlint.engine.library import check, load_package, load_packages
lazy from packlint.engine.result import Result
lazy from packlint.syntax.shell import parse_shell
lazy from packlint.syntax.yaml_parser import parse_yaml

__all__ = [
    "AGENT",
    "ALWAYS",
    "COMMAND",
    "CONDITIONAL",
    "LONE_SKILL",
    "MARKETPLACE",
    "MEMORY",
    "PLUGIN",
    "PROJECT",
    "REFERENCE",
    "SKILL",
    "Contract",
    "DataFile",
    "Document",
    "Edit",
    "Effect",
    "FileIndex",
    "Finding",
    "Fix",
    "Hook",
    "Package",
    "Quoting",
    "Related",
    "Result",
    "Severity",
    "ShellContext",
    "Step",
    "StepIndex",
    "StepPattern",
    "UsageError",
    "WrittenPaths",
    "build_fix",
    "check",
    "check_command",
    "command_pattern",
    "compute_shell_context",
    "count_range",
    "count_tokens",
    "did_you_mean",
    "effect_matches",
    "file_rule",
    "files_read",
    "find_live_secrets",
    "find_sections",
    "find_shell_context",
    "has_tool",
    "host",
    "imports_of",
    "is_safe_edit",
    "is_within",
    "listed_tools",
    "listing_tokens",
    "load_of",
    "load_package",
    "load_packages",
    "load_parser",
    "matches",
    "matches_any",
    "names_path",
    "nearest",
    "nested_commands",
    "occurrences",
    "once",
    "overlap",
    "overlapping",
    "parent",
    "parse_shell",
    "parse_yaml",
    "replace_confusables",
    "rule",
    "tool_name",
]
