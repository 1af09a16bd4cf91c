"""Finds the host variables that a script requires, although the host exports them only to hooks and servers."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.project.document import Document
lazy from packlint.analysis.scripts.reachability import list_host_entries, list_reached_scripts, list_script_entries
lazy from packlint.analysis.scripts.summaries import Script
lazy from packlint.frontends.shell.context import compute_shell_context
lazy from packlint.ir.script import Language

_NAME = r"(?P<name>CLAUDE_(?:PLUGIN_ROOT|PLUGIN_DATA|SKILL_DIR))"
_SHELL_PATH = compile_lazily(rf"\$\{{?{_NAME}(?::\?[^}}\n]*)?\}}?(?=\"?/)")
_OWN_PATH = compile_lazily(
    r"\b(?:dirname|realpath|readlink)\b[^\n]{0,60}\$\{?(?:0|BASH_SOURCE)\b|\$\{(?:0|BASH_SOURCE(?:\[0\])?)%/"
    r"|\b__file__\b"
)
_PYTHON_READ = compile_lazily(rf"""(?m)^[^#\n]*\benviron\[["']{_NAME}["']\](?! *=[^=])""")


class UnsetHostVariable(NamedTuple):
    span: Span
    name: str
    entry_span: Span  # the command that runs the script
    may_be_fallback: bool  # the script also derives a path from its own location


def _find_required_variable(script: Script) -> tuple[str, int, int] | None:
    """Return the first host variable that `script` uses as a directory, and never sets, defaults or tests."""
    is_shell, text = script.language == Language.SHELL, script.text
    for match in (_SHELL_PATH if is_shell else _PYTHON_READ).finditer(text):
        name = match["name"]
        guard = rf"""{name}(?:=|:?[-=+]|["'] +(?:not +)?in\b)"""
        guard += rf"""|(?:-[dnzv] +"?\$?\{{?|(?:get|getenv|setdefault)\(["']){name}"""
        if re.search(guard, text) or "KeyError" in text:
            continue
        if not is_shell or compute_shell_context(text, match.start()).is_expanded:
            return name, *match.span("name")
    return None


def iter_unset_host_variables(package: Package) -> Iterator[UnsetHostVariable]:
    """Yield one variable for each script that only prompts run, and only without setting it."""
    entries_by_script: dict[Script, list[tuple[Document, Span]]] = {}
    for entry in list_script_entries(package):
        if isinstance(entry.origin, Document) and entry.effect and entry.effect.is_certain:
            entries_by_script.setdefault(entry.script, []).append((entry.origin, entry.span))
    for script, entries in entries_by_script.items():
        if b"CLAUDE_" not in script.raw or script.language not in (Language.SHELL, Language.PYTHON):
            continue
        if variable := script.cached("required host variable", partial(_find_required_variable, script)):
            name, start, end = variable
            is_passed = any(f"{name}=" in document.text for document, _ in entries)
            if not is_passed and not _may_be_set_elsewhere(package, script, name):
                may_be_fallback = name != "CLAUDE_PLUGIN_DATA" and bool(_OWN_PATH.search(script.text, 0, start))
                yield UnsetHostVariable(script.span(start, end), name, entries[0][1], may_be_fallback)


def _may_be_set_elsewhere(package: Package, script: Script, name: str) -> bool:
    """Return whether the host also runs `script`, a file that it sources sets `name`, or a hook exports variables."""
    host_scripts = [
        reached.script
        for entry in list_host_entries(package)
        for reached in list_reached_scripts(package, entry.script)
    ]
    return (
        script in host_scripts
        or any(
            b"CLAUDE_ENV_FILE" in source.raw
            for source in (*host_scripts, *(table.source for table in package.hook_tables))
        )
        or any(f"{name}=" in reached.script.text for reached in list_reached_scripts(package, script))
    )
