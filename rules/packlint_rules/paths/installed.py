"""Paths that work in the author's checkout, and break once the plugin is installed."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Severity, Span
from packlint.project.location import PLUGIN
from packlint.rule import rule
from packlint_rules.paths._corrections import build_anchored_path, build_group_finding
lazy from packlint.analysis.paths.classifier import group_path_problems
lazy from packlint.analysis.paths.file_names import iter_invalid_file_names
lazy from packlint.analysis.paths.install_cache import iter_stale_cache_paths
lazy from packlint.analysis.paths.portability import (
    is_marker_file,
    is_target_directory_explicit,
    iter_plugin_directory_writes,
)
lazy from packlint.analysis.paths.problems import PathProblemKind
lazy from packlint.analysis.scripts.platforms import excludes_native_windows


@rule("path-outside-plugin", severity=Severity.ERROR)
def check_path_outside_plugin(package: Package) -> Iterator[Finding]:
    """A path leaves the plugin's folder.

    Why: installing copies that folder alone. The path works with `--plugin-dir`, and for no user. A path that
    leaves it through `..`, and that no step reads or runs, is a note. So is a link, unless it directly follows
    a verb such as "read" and its text is not `plugin:skill`. So is a step whose text says what to do if the file is
    missing. In a reference it is a warning.

    Bad:
        skills/cite/SKILL.md: Read `${CLAUDE_PLUGIN_ROOT}/../shared/formats.md` first.

    Good:
        skills/cite/SKILL.md: Read `${CLAUDE_PLUGIN_ROOT}/shared/formats.md` first.
        shared/formats.md: Author, title, year.
    """
    for group in group_path_problems(package, PathProblemKind.OUTSIDE_PACKAGE, by_file=True):
        message = f"`{group[0].reference.path}` is outside the plugin, and is not installed with it"
        yield build_group_finding(group, message, "move it into the plugin, or put a symbolic link to it there")


@rule("home-folder-path", severity=Severity.WARNING)
def check_home_folder_path(package: Package) -> Iterator[Finding]:
    """A prompt uses a path in the author's home folder, or looks for its own files under `~/.claude`.

    Why: users have another home, and a plugin is installed in a folder that changes with each version. A path under
    `~/.claude/skills` is left alone in a repository with no manifest, or with a script that installs it there. So is a
    path to which a `SessionStart` hook copies the file, and the user's data under `~/.claude/plugins/config` or `data`,
    or in a file under `~/.claude/skills` that a prompt writes. A path that the prompt tests for is a note, and so is
    one after `||`, and one in prose that names no shipped file.

    Bad:
        skills/count/SKILL.md: Run `python3 /Users/dana/kit/scripts/count.py`.
        scripts/count.py: print(1)

    Good:
        skills/count/SKILL.md: Run `python3 "${CLAUDE_PLUGIN_ROOT}/scripts/count.py"`.
        scripts/count.py: print(1)
    """
    for group in group_path_problems(package, PathProblemKind.IN_HOME_DIRECTORY, by_file=False):
        paths = [
            build_anchored_path(package, problem.reference, problem.file) if problem.file else "" for problem in group
        ]
        written = group[0].reference.path
        reason = (
            "is not where the host installs this plugin"
            if written.startswith(("~", "$", "/mnt/"))
            else "exists on one machine only"
        )
        repair = f"write `{paths[0]}`" if paths[0] else "ship the file with the plugin, or ask the user where it is"
        yield build_group_finding(group, f"`{written}` {reason}", repair, paths)


@rule("path-relative-to-project", severity=Severity.WARNING)
def check_path_relative_to_project(package: Package) -> Iterator[Finding]:
    """A shipped file is named by a relative path where such a path starts in the user's project.

    Why: every shell command starts there, and an agent or a command is never told the folder that it came from. A file
    gets one finding. A skill that says which folder to run its scripts from gets none. A skill's own script is a note,
    unless the text runs it from the project: the host tells the model the skill's directory. So is a read in a file
    below a skill's directory, if that file says that its paths are relative to the skill, a pointer in parentheses, a
    read of a file in a skill that the line names or the agent preloads, and a path in the prose of a file that speaks
    of the plugin's root, or that names the path's first directory alone. So is a link in an agent, and an agent's read
    of a file whose anchored path its caller has.

    Bad:
        skills/todos/SKILL.md: In the project's root, run `bash scripts/find.sh`.
        skills/todos/scripts/find.sh: grep -rn TODO .

    Good:
        skills/todos/SKILL.md: Run `bash "${CLAUDE_SKILL_DIR}/scripts/find.sh"`.
        skills/todos/scripts/find.sh: grep -rn TODO .
    """
    for group in group_path_problems(package, PathProblemKind.RELATIVE, by_file=False):
        paths = [build_anchored_path(package, problem.reference, problem.file) for problem in group]
        message = f"`{group[0].reference.path}` is looked for in the user's project, not in the package"
        repair = f"write `{paths[0]}`" if paths[0] else "say that the path starts in the skill's folder"
        yield build_group_finding(group, message, repair, paths)


@rule("write-into-plugin", severity=Severity.WARNING)
def check_write_into_plugin(package: Package) -> Iterator[Finding]:
    """A prompt saves a file in the plugin's own folder.

    Why: each version is installed in a new folder, so the next update loses the file. It is a note if
    the directory is only inferred from an earlier sentence, or if the prompt only creates an empty marker file.

    Bad:
        skills/note/SKILL.md: Save the notes to `${CLAUDE_PLUGIN_ROOT}/notes.md`.

    Good:
        skills/note/SKILL.md: Save the notes to `${CLAUDE_PLUGIN_DATA}/notes.md`.
    """
    for document, effect in iter_plugin_directory_writes(package):
        message = f"`{effect.target}` is lost when the plugin is updated"
        loses_content = is_target_directory_explicit(document, effect) and not is_marker_file(document, effect)
        repair = "keep it under `${CLAUDE_PLUGIN_DATA}`"
        yield Finding(document.span_of(effect), message, repair, severity=None if loses_content else Severity.INFO)


@rule("stale-install-path", severity=Severity.WARNING)
def check_stale_install_path(package: Package) -> Iterator[Finding]:
    """A path under `~/.claude/plugins/cache` omits the version, or names a plugin or file that does not exist.

    Why: the plugin was renamed, or the file was moved. The author's cache may still have the old copy, and a new
    install does not. Each install is in `cache/MARKETPLACE/PLUGIN/VERSION`, so a path with no version never resolves.
    It is a note unless a command has the path, or a prompt orders to read it.

    Bad:
        .claude-plugin/marketplace.json:
            {"name": "shop", "owner": {"name": "Kit"}, "plugins": [{"name": "kit", "source": "./"}]}
        skills/cite/SKILL.md: Read `~/.claude/plugins/cache/shop/office/*/formats.md` first.

    Good:
        skills/cite/SKILL.md: Read `${CLAUDE_PLUGIN_ROOT}/formats.md` first.
        formats.md: Author, title, year.
    """
    for span, plugin, path, is_used, omits_version in iter_stale_cache_paths(package):
        message = f"the plugin `{plugin}` ships no `{path}`" if path else f"the marketplace has no plugin `{plugin}`"
        repair = "correct the path, or ship the file in this plugin"
        if omits_version:
            message = f"the path omits the version directory between `{plugin}` and `{path}`"
            repair = (
                f"write `${{CLAUDE_PLUGIN_ROOT}}/{path}`"
                if plugin == package.name
                else "look up the installed version's directory, or ship the file in this plugin"
            )
        yield Finding(span, message, repair, severity=None if is_used else Severity.INFO)


@rule("non-portable-file-name", severity=Severity.WARNING)
def check_non_portable_file_name(package: Package) -> Iterator[Finding]:
    """A plugin ships a file whose name Windows rejects, or two whose names differ only in case.

    Why: on Windows git cannot check the repository out, so nothing in its marketplace installs. Windows and macOS
    keep only one of two names that differ in case. A name that Windows rejects is a note if the README excludes
    Windows or requires WSL. A directory is reported once.

    Bad:
        commands/save?.md: Save the notes.

    Good:
        commands/save.md: Save the notes.
    """
    for path, invalid_part, twin_path in iter_invalid_file_names(package) if package.kind == PLUGIN else ():
        if twin_path:
            message = (
                f"this name differs from `{package.relative(twin_path)}` only in case, so Windows and macOS keep one"
            )
        else:
            part = f"the final `{invalid_part}`" if invalid_part in ". " else f"`{invalid_part}`"
            message = f"Windows does not allow {part} in a file name, so git cannot check this file out there"
        severity = Severity.INFO if not twin_path and excludes_native_windows(package) else None
        yield Finding(Span(path), message, "rename the file", severity=severity)
