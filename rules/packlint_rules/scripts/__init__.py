"""Scripts that fail on a user's machine: their imports, their syntax and their portability."""

from packlint_rules.scripts.execution import (
    check_interactive_script,
    check_script_needs_host_variable,
    check_script_syntax_error,
    check_undefined_name,
)
from packlint_rules.scripts.imports import check_helper_script_missing, check_undeclared_import, check_unresolved_import
from packlint_rules.scripts.portability import check_needs_bash_4, check_non_portable_command
from packlint_rules.scripts.shell_logic import check_shell_logic_error, check_unintended_errexit

__all__ = [
    "check_helper_script_missing",
    "check_interactive_script",
    "check_needs_bash_4",
    "check_non_portable_command",
    "check_script_needs_host_variable",
    "check_script_syntax_error",
    "check_shell_logic_error",
    "check_undeclared_import",
    "check_undefined_name",
    "check_unintended_errexit",
    "check_unresolved_import",
]
