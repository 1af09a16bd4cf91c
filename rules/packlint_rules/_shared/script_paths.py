"""Findings for the script paths of hooks and servers."""

import posixpath
from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Severity, Span
from packlint.core.paths import is_within, parent
from packlint.core.suggestions import nearest
from packlint.project.location import PLUGIN, PROJECT
from packlint_rules._shared.data_findings import build_replacement_fix
lazy from packlint.analysis.host_commands import (
    HostCommand,
    ScriptReference,
    has_unsplit_arguments,
)
lazy from packlint.analysis.installers import is_installed_by_copy, is_supplied_by_build, is_supplied_by_installer
lazy from packlint.analysis.name_candidates import list_entry_names
lazy from packlint.analysis.paths.host_scripts import (
    find_windows_executable,
    has_release_workflow,
    is_ignored_build_output,
    is_in_home_directory,
    is_local_to_other_machine,
    is_personal_script,
    iter_backslash_scripts,
    iter_missing_scripts,
    iter_unanchored_scripts,
    list_fallback_paths,
    may_be_build_output,
)
lazy from packlint.analysis.paths.severity import is_in_marketplace_clone
lazy from packlint.analysis.scripts.platforms import list_readmes
lazy from packlint.frontends.shell.script_arguments import RunMode


def check_missing_scripts(package: Package, commands: list[HostCommand]) -> Iterator[Finding]:
    for command in filter(has_unsplit_arguments, commands):
        yield _build_unsplit_command_finding(command.command.span, command.command.text)
    for script in iter_backslash_scripts(package, commands):
        message = f"`{script.raw_path}` has a backslash, which works only on Windows"
        yield Finding(script.span, message, "use `/`", severity=Severity.WARNING)
    for script, path in iter_missing_scripts(package, commands):
        if package.kind == PLUGIN and not is_within(path, package.root):
            message = f"`{script.raw_path}` is outside the plugin, and an install copies only the plugin's folder"
            yield Finding(
                script.span, message, "move the script into the plugin", severity=_get_severity(script.raw_path)
            )
        elif script.mode is RunMode.DIRECT and " " in script.raw_path and not script.host_command.uses_shell:
            yield _build_unsplit_command_finding(script.span, script.raw_path)
        elif is_personal_script(package, script, path):
            continue
        elif severity := rank_absent_path(package, path):
            yield Finding(
                script.span,
                f"`{script.raw_path}` is a build output that git ignores, so a clone does not have it",
                "commit it, build it in a `SessionStart` hook, or publish a built copy of the plugin",
                severity=severity,
            )
        elif executable := find_windows_executable(package, script, path):
            message = f"`{script.raw_path}` exists only as `{posixpath.basename(executable)}`, which needs Windows"
            yield Finding(script.span, message, "add a program for Linux and macOS", severity=Severity.WARNING)
        else:
            is_supplied = is_local_to_other_machine(package, script, path) or (
                is_supplied_by_installer(package, parent(package.root), path)
                if package.kind == PROJECT
                else is_supplied_by_build(package, path)
            )
            severity = Severity.INFO if is_supplied else rank_by_fallbacks(package, script, path)
            if not severity and (script.is_inferred or may_be_build_output(package, path)):
                severity = Severity.WARNING
            yield Finding(
                script.span, f"`{script.raw_path}` does not exist", _suggest_repair(package, path), severity=severity
            )


def rank_absent_path(package: Package, path: str | None) -> Severity | None:
    """Return the severity for `path` if it is an absent build output that git ignores, or else None."""
    if not path or package.tree.exists(path) or not is_ignored_build_output(package, path):
        return None
    return Severity.INFO if has_release_workflow(package) else Severity.WARNING


def rank_by_fallbacks(package: Package, script: ScriptReference, path: str) -> Severity | None:
    """Return the severity for a `script` that cannot start, or None if its command has no working fallback.

    A fallback with the same stem as `path` is a variant of that script, so nothing is lost.
    """
    stems = {_get_stem(fallback) for fallback in list_fallback_paths(package, script)}
    return Severity.INFO if _get_stem(path) in stems else Severity.WARNING if stems else None


def _get_stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _get_severity(written: str) -> Severity | None:
    return Severity.INFO if is_in_marketplace_clone(written) else None


def _build_unsplit_command_finding(span: Span, written: str) -> Finding:
    # The arguments are omitted because they may contain a credential.
    message = f"`{written.partition(' ')[0]} …` is taken whole as the program's path"
    return Finding(span, message, "name the program alone, and put its arguments in `args`")


def _suggest_repair(package: Package, path: str) -> str:
    name = posixpath.basename(path)
    base = parent(package.root) if package.kind == PROJECT else package.root
    candidates = package.paths.find_files_by_name(package.root, name)[:1]
    if suggestion := nearest(name, list_entry_names(package, parent(path)), cutoff=0.75):
        candidates.append(f"{parent(path)}/{suggestion}")
    return f"did you mean `{candidates[0][len(base) + 1 :]}`?" if candidates else "add the script, or correct the path"


def check_relative_scripts(package: Package, commands: list[HostCommand]) -> Iterator[Finding]:
    for script, path in iter_unanchored_scripts(package, commands):
        written = script.raw_path
        anchored, text = f"${{CLAUDE_PLUGIN_ROOT}}/{package.relative(path)}", script.node.text
        old = next((form for form in (f'"{written}"', f"'{written}'") if form in text), written)
        new = f'"{anchored}"' if script.host_command.uses_shell else anchored
        fix = (
            build_replacement_fix(script.node, text.replace(old, new), safe=False) if text.count(written) == 1 else None
        )
        location = "home folder" if is_in_home_directory(script) else "project"
        message = f"`{written}` is looked up in the user's {location}, not in the plugin"
        # A setup step may copy the script into the project's `.claude` directory.
        may_be_project_file = "PROJECT_DIR" in written or script.is_optional or script.is_tool_operand
        severity = _get_severity(written) or rank_by_fallbacks(package, script, path)
        severity = severity or (Severity.WARNING if may_be_project_file or script.is_inferred else None)
        directory = written.removesuffix(f"/{package.relative(path)}")
        is_clone_target = directory.startswith("~/") and any(
            "git clone" in line and directory in line for readme in list_readmes(package) for line in readme.lines.lines
        )
        if is_clone_target or (".claude/" in written and is_installed_by_copy(package)):
            severity = Severity.INFO
        yield Finding(script.span, message, f"write `{new}`", severity=severity, fix=fix)
