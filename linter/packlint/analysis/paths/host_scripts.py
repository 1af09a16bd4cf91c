"""Resolves the scripts that hooks and servers run."""

import posixpath
import re
from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.core.paths import is_within, iter_ancestors, parent
from packlint.project.location import PLUGIN, PROJECT
from packlint.vfs.gitignore import GitignoreMatcher
lazy from packlint.analysis.host_commands import (
    HostCommand,
    ScriptReference,
    list_hook_commands,
    mask_comment_lines,
    resolve_anchored_path,
)
lazy from packlint.frontends.shell import programs
lazy from packlint.frontends.shell.script_arguments import RunMode

# The host or a hook populates these after installation.
_DEPENDENCY_DIRECTORIES = frozenset(("node_modules", ".venv", "venv"))
_BUILD_MANIFESTS = frozenset(
    (
        *("go.mod", "Cargo.toml", "package.json", "Makefile", "CMakeLists.txt", "Package.swift", "pom.xml"),
        *("build.gradle", "pyproject.toml", "composer.json", "Gemfile"),
    )
)
_RELEASE_NAME = compile_lazily(r"(?i)release|publish")
BUILD_COMMAND = compile_lazily(r"\b(?:build|compile|curl|wget|install|make)\b")
# Commands that write their output to one of `_OUTPUT_DIRECTORIES` without naming it.
_PROJECT_BUILD_COMMAND = compile_lazily(r"\b(?:(?:npm|pnpm|yarn|bun|cargo|swift)\b[^;&|\n]* build|npx tsc)\b")
_OUTPUT_DIRECTORIES = frozenset(("dist", "build", ".build", "out", "target"))
_EXECUTABLE_CHMOD = compile_lazily(r"\bchmod +(?:-\w+ +)*(?:[ugoa]*[+=]r?w?x|0?7\d\d) ([^;&|\n]*)")
# A glob, a `find` placeholder, or a variable as the last component of a path.
_COMPUTED_FILE_NAME = compile_lazily(r"""\*|\{\}|\$\{?\w+\}?"?(?:\s|$)""")
_PATH_COMPONENT = compile_lazily(r"/[\w-]+(?=[/.])")  # the `build` of `/build/a.js` is not a command
_PRINTED_MESSAGE = compile_lazily(r"""\b(?:echo|printf?|console\.\w+)[ (]+f?(?:"[^"\n]*"|'[^'\n]*'|`[^`\n]*`)""")
_WINDOWS_SHELL = compile_lazily(r"(?i)\b(?:powershell|pwsh|cmd)\b")
_HOME = r"(?:~|\$\{?HOME\}?|/Users|/home)/"
_HOME_OR_PROJECT_PREFIX = compile_lazily(rf"{_HOME}|\$\{{?CLAUDE_PROJECT_DIR\}}?/")
_COMMAND_SEPARATOR = compile_lazily(r"[;|\n]|&&")
_HOME_PREFIX = compile_lazily(_HOME)


def resolve_script_path(package: Package, script: ScriptReference) -> str | None:
    if (
        package.kind == PROJECT
        and script.raw_path.startswith((".claude/", "./.claude/"))
        and not script.changes_directory
    ):
        return posixpath.normpath(f"{parent(package.root)}/{script.raw_path}")
    return resolve_anchored_path(package, script)


def is_installed_later(package: Package, script: ScriptReference | None, path: str) -> bool:
    """Return whether the host or a start-up hook creates `path` after the install. `script` is what runs `path`."""
    return not _DEPENDENCY_DIRECTORIES.isdisjoint(package.relative(path).split("/")) or _is_built_by_hook(
        package, script, path
    )


def _iter_setup_code(package: Package, script: ScriptReference | None) -> Iterator[str]:
    """Yield the code that may run before `script`: the start of its own command, and every other start-up hook."""
    if script and script.host_command.uses_shell:
        yield script.node.text.rpartition(posixpath.basename(script.raw_path))[0]
    for command in list_hook_commands(package):
        if command.event in ("SessionStart", "Setup") and not (script and command is script.host_command):
            texts = (command.command.text, *(source.text for source in command.sources))
            yield from (_PRINTED_MESSAGE.sub("", mask_comment_lines(text)) for text in texts)


def _is_built_by_hook(package: Package, script: ScriptReference | None, path: str) -> bool:
    name_pattern = rf"/{re.escape(posixpath.basename(path))}(?![\w/-])"
    is_in_output_directory = not _OUTPUT_DIRECTORIES.isdisjoint(package.relative(path).split("/")[:-1])
    return any(
        (re.search(name_pattern, code) and BUILD_COMMAND.search(_PATH_COMPONENT.sub("", code)))
        or (is_in_output_directory and _PROJECT_BUILD_COMMAND.search(code))
        for code in _iter_setup_code(package, script)
    )


def is_made_executable(package: Package, script: ScriptReference, path: str) -> bool:
    """Return whether the command of `script`, or a start-up hook, runs a `chmod` that may cover `path`."""
    commands = (match for code in _iter_setup_code(package, script) for match in _EXECUTABLE_CHMOD.finditer(code))
    return "chmod " in script.host_command.command.text or any(
        posixpath.basename(path) in command[1] or " -R " in command[0] or _COMPUTED_FILE_NAME.search(command[1])
        for command in commands
    )


def list_fallback_paths(package: Package, script: ScriptReference) -> list[str]:
    """Return the scripts that can start in the other branches of the command of `script`."""
    return [
        path
        for other in script.host_command.scripts
        if other.branch_index != script.branch_index and (path := resolve_script_path(package, other))
        if package.tree.is_file(path) and (other.mode is not RunMode.DIRECT or package.tree.is_executable(path))
    ]


def find_windows_executable(package: Package, script: ScriptReference, path: str) -> str | None:
    """Return the file that Windows starts for the missing `path`, if `script` is a program without an extension."""
    candidates = (path + suffix for suffix in (".exe", ".cmd", ".bat") if script.mode is RunMode.DIRECT)
    return next(filter(package.tree.is_file, candidates), None)


def iter_backslash_scripts(package: Package, commands: list[HostCommand]) -> Iterator[ScriptReference]:
    """Yield each script that is named with a backslash, in a command that is not for a Windows shell."""
    for command in commands:
        for script in command.scripts:
            path = resolve_script_path(package, script) if "\\" in script.raw_path else None
            is_for_windows = command.uses_powershell or _WINDOWS_SHELL.search(command.command.text)
            if path and package.tree.is_file(path) and not is_for_windows:
                yield script


def is_ignored_build_output(package: Package, path: str) -> bool:
    """Return whether git ignores `path`, and a directory above it in the package has a build manifest."""
    return _has_build_manifest(package, path) and GitignoreMatcher(package.tree).is_path_ignored(path)


def _has_build_manifest(package: Package, path: str) -> bool:
    is_project_file = package.kind == PROJECT and not is_within(path, package.root)
    directories = iter_ancestors(path, parent(package.root) if is_project_file else package.root)
    return any(not _BUILD_MANIFESTS.isdisjoint(package.tree.list_children(name)) for name in directories)


def is_local_to_other_machine(package: Package, script: ScriptReference, path: str) -> bool:
    """Return whether a committed `settings.local.json` runs `path`, which git ignores: only its author has both."""
    settings_path = script.node.source.path
    return (
        settings_path.endswith("/settings.local.json")
        and GitignoreMatcher(package.tree).is_file_ignored(path)
        and bool(package.tree.find_tracked_files(settings_path))
    )


def is_personal_script(package: Package, script: ScriptReference, path: str) -> bool:
    """Return whether a project's command tolerates the failure of `path`, which git ignores, so that it is opt-in."""
    is_tolerated = package.kind == PROJECT and "||" in script.node.text.rpartition(posixpath.basename(path))[2]
    return is_tolerated and GitignoreMatcher(package.tree).is_file_ignored(path)


def has_release_workflow(package: Package) -> bool:
    """Return whether the repository has a GitHub workflow for releases, which may publish the built plugin."""
    return any(map(_RELEASE_NAME.search, package.tree.list_children(f"{package.tree.root}/.github/workflows")))


def _list_intended_paths(package: Package, script: ScriptReference) -> list[str]:
    """Return the paths in the plugin that `script` may mean, if it was written for the author's machine."""
    written = script.raw_path
    if written[0] not in "/~$":
        bases = (package.root, parent(script.node.source.path))
        paths = [posixpath.normpath(f"{base}/{written}") for base in bases]
        return paths + [f"{package.root}/{written.partition('.claude/')[2]}"] * (".claude/" in written[:10])
    # A command that tests for the file refers to the user's copy.
    if script.is_optional or not _HOME_OR_PROJECT_PREFIX.match(written):
        return []
    names = written.split("/")
    return [f"{package.root}/{'/'.join(names[index:])}" for index in range(1, len(names) - 1)]


def iter_missing_scripts(package: Package, commands: list[HostCommand]) -> Iterator[tuple[ScriptReference, str]]:
    """Yield (script, resolved path) for each required script that is outside the plugin or does not exist."""
    for script in (script for command in commands for script in command.scripts):
        path = resolve_script_path(package, script)
        if not path or script.is_optional or not _DEPENDENCY_DIRECTORIES.isdisjoint(script.raw_path.split("/")):
            continue
        is_outside_plugin = package.kind == PLUGIN and not is_within(path, package.root)
        is_absent = is_within(path, package.tree.root) and not package.tree.exists(path)
        is_absent = is_absent and not package.tree.is_in_absent_submodule(path)
        if is_outside_plugin or (
            is_absent and not _is_prepared(script) and not _is_built_by_hook(package, script, path)
        ):
            yield script, path


def _is_prepared(script: ScriptReference) -> bool:
    """Return whether the command of `script` first creates its file, or looks it up."""
    name = re.escape(posixpath.basename(script.raw_path))
    return bool(re.search(rf"(?:\b(?:cp|mv|ln|ls|stat|command -v) |>)[^;&|\n]*/{name}\b.*/{name}\b", script.node.text))


def may_be_build_output(package: Package, path: str) -> bool:
    """Return whether `path` is in a directory such as `dist`, below a build manifest."""
    return not _OUTPUT_DIRECTORIES.isdisjoint(package.relative(path).split("/")[:-1]) and _has_build_manifest(
        package, path
    )


def _is_launcher_operand(script: ScriptReference) -> bool:
    """Return whether `script` is a relative operand of a custom launcher, which decides where to look it up."""
    if script.mode is not RunMode.INTERPRETER or script.raw_path[0] in "/~$":
        return False
    preceding_words = _COMMAND_SEPARATOR.split(script.node.text.rpartition(script.raw_path)[0])[-1]
    words = (*preceding_words.split(), *(word.text for word in script.host_command.words))
    names = (programs.strip_version_suffix(posixpath.basename(word.strip("\"'"))) for word in words)
    has_interpreter = not programs.SCRIPT_EXECUTORS.isdisjoint(names)
    return any(
        (other.raw_path.startswith("$") or (other.mode is RunMode.DIRECT and not has_interpreter))
        and (other.node is not script.node or posixpath.basename(other.raw_path) in preceding_words)
        for other in script.host_command.scripts
    )


def _is_declared_build_output(package: Package, path: str) -> bool:
    """Return whether a `package.json` above `path` in `package` names it, as in `"main": "dist/index.js"`."""
    for directory in iter_ancestors(path, package.root):
        manifest_path, relative_path = f"{directory}/package.json", path[len(directory) + 1 :]
        if relative_path.partition("/")[0] in _OUTPUT_DIRECTORIES and package.tree.is_file(manifest_path):
            return relative_path in package.source(manifest_path).text
    return False


def iter_unanchored_scripts(package: Package, commands: list[HostCommand]) -> Iterator[tuple[ScriptReference, str]]:
    """Yield (script, shipped file) for each script of the plugin that is not named from `${CLAUDE_PLUGIN_ROOT}`.

    A path that matches no shipped file, such as `./gradlew`, is the user's, unless it is a server's build output.
    """
    for script in (script for command in commands for script in command.scripts) if package.kind == PLUGIN else ():
        written = script.raw_path
        if (
            script.changes_directory
            or _is_launcher_operand(script)
            or not _DEPENDENCY_DIRECTORIES.isdisjoint(written.split("/"))
        ):
            continue
        paths = _list_intended_paths(package, script)
        paths = [path for path in paths if is_within(path, package.root)]
        path = next(filter(package.tree.is_file, paths), None)
        if not path and not script.host_command.event and written[0] not in "/~$":
            path = next((path for path in paths if _is_declared_build_output(package, path)), None)
        if not path or (
            script.mode is RunMode.DIRECT and is_within(path, f"{package.root}/bin") and "/" not in written
        ):
            continue
        yield script, path


def is_in_home_directory(script: ScriptReference) -> bool:
    return bool(_HOME_PREFIX.match(script.raw_path))
