"""The commands that the host executes for hooks, servers and monitors, and the scripts that they reference."""

import posixpath
from bisect import bisect
from functools import cached_property
from typing import Any, NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.paths import parent
from packlint.host import get_host_spec
from packlint.project.hooks import Hook
from packlint.project.location import PROJECT
from packlint.syntax.source import Source
lazy from packlint.frontends.shell import programs
lazy from packlint.frontends.shell.command_line import find_program_indexes
lazy from packlint.frontends.shell.script_arguments import RunMode, has_directory_change, iter_script_arguments
lazy from packlint.project.manifest_nodes import DataNode
lazy from packlint.project.servers import ServerKind, list_servers
lazy from packlint.syntax.shell import Assignment, parse_shell

_ANCHORED_PATH = compile_lazily(r"\$(?:CLAUDE_(\w+)|\{CLAUDE_(\w+)(?::?[-?][^}]*)?\})[/\\]([^$*?`{]+)")
_FILE_TEST = compile_lazily(r"(?:\[|\btest) +(?:! +)?-[efrsxd] |\bTest-Path ")
_BRANCH_SEPARATOR = compile_lazily(r"\|\|(?! *(?:(?:true|exit|echo)\b|:))|;;|\s(?:else|elif)\s")
_SEARCH_PATH_ASSIGNMENT = compile_lazily(r"\b(?:PATH|CLAUDE_PLUGIN_ROOT|CLAUDE_PROJECT_DIR)=")
# Programs that create no script, and do not change where a later command looks for one.
_INERT_PROGRAMS = frozenset(("[", "test", "command", "echo", "printf", "cat", "jq", "grep", "set", "exit", "true"))
_COMMENT_LINE = compile_lazily(r"(?m)^[ \t]*(#|//).*")


class HostCommand:
    def __init__(
        self, package: Package, node: DataNode, *, uses_shell: bool, event: str = "", key: str = "command"
    ) -> None:
        self._package = package
        self.node = node  # a map with `command` and optional `args`
        self.uses_shell = uses_shell
        self.event = event  # empty for a server or a monitor
        self.command = node.get_child(key)

    @property
    def uses_powershell(self) -> bool:
        return self.node.get_child("shell").text == "powershell"

    @cached_property
    def words(self) -> list[DataNode]:
        """The `command` node, then the elements of `args`."""
        return [self.command, *self.node.get_child("args").members]

    @cached_property
    def scripts(self) -> list[ScriptReference]:
        if self.uses_shell:
            rows = self.node.source.cached(
                f"scripts {self.node.pointer}", lambda: _parse_script_rows(self.command.text)
            )
            return [ScriptReference(self, self.command, path, RunMode(mode), *flags) for path, mode, *flags in rows]
        argv = [word.text for word in self.words]
        changes_directory = "cwd" in self.node.value or has_directory_change(argv)
        return [
            ScriptReference(
                self,
                self.words[index],
                argv[index],
                mode,
                False,
                changes_directory,
                is_inferred=_is_passed_on(argv, index),
            )
            for index, mode in iter_script_arguments(argv)
        ]

    @cached_property
    def sources(self) -> list[Source]:
        """The existing scripts of the package that the command executes."""
        paths = (resolve_anchored_path(self._package, script) for script in self.scripts)
        return [self._package.source(path) for path in paths if path and self._package.tree.is_file(path)]


class ScriptReference(NamedTuple):
    host_command: HostCommand
    node: DataNode
    raw_path: str
    mode: RunMode
    is_optional: bool  # the command contains a file test
    changes_directory: bool
    branch_index: int = 0  # the number of `||`, `else`, `elif` and `;;` before it in a shell command
    is_tool_operand: bool = False  # a shell command passes it to a program other than an interpreter
    is_inferred: bool = False  # a variable, an earlier command or the program that receives the path may affect it

    @property
    def span(self) -> Span:
        return self.node.find_substring_span(self.raw_path)


@once
def list_active_hooks(package: Package) -> list[Hook]:
    return [hook for hook in package.hooks if hook.event in get_host_spec().hooks.events]


def get_hook_node(hook: Hook) -> DataNode:
    return DataNode(hook.table.source, hook.pointer)


def get_hook_group_node(hook: Hook) -> DataNode:
    """Return the node of the group that contains `hook` and its matcher."""
    return DataNode(hook.table.source, hook.pointer[:-2])


@once
def list_hook_commands(package: Package) -> list[HostCommand]:
    return [
        HostCommand(package, get_hook_node(hook), uses_shell="args" not in hook.handler, event=hook.event)
        for hook in list_active_hooks(package)
        if hook.handler.get("type") == "command" and isinstance(hook.handler.get("command"), str)
    ]


@once
def list_server_commands(package: Package) -> list[HostCommand]:
    return [
        HostCommand(package, server, uses_shell=kind is ServerKind.MONITOR)
        for kind in ServerKind
        for server in list_servers(package, kind)
        if server.get_child("command").text
    ]


@once
def list_header_commands(package: Package) -> list[HostCommand]:
    """Return the `headersHelper` of each MCP server, which a shell runs."""
    return [
        HostCommand(package, server, uses_shell=True, key="headersHelper")
        for server in list_servers(package, ServerKind.MCP)
        if server.get_child("headersHelper").text and not server.get_child("command").text
    ]


def list_host_commands(package: Package) -> list[HostCommand]:
    return list_hook_commands(package) + list_server_commands(package)


def _parse_script_rows(command_text: str) -> list[Any]:
    """Return the fields of a `ScriptReference` from `raw_path` on, as JSON values, per script in `command_text`."""
    script = parse_shell(command_text)
    paths = _index_path_variables(script.assignments)
    commands = [(command, [paths.get(word.text, word.text) for word in command.words]) for command in script.commands]
    flags = bool(_FILE_TEST.search(command_text)), any(has_directory_change(argv) for _, argv in commands)
    separator_offsets = [match.start() for match in _BRANCH_SEPARATOR.finditer(command_text)]
    rows, has_setup = [], bool(_SEARCH_PATH_ASSIGNMENT.search(command_text))
    for command, argv in commands:
        branch_index = bisect(separator_offsets, command.start)
        for index, mode in iter_script_arguments(argv):
            is_inferred = has_setup or _is_passed_on(argv, index) or argv[index] != command.words[index].text
            rows.append((argv[index], mode.value, *flags, branch_index, _is_tool_operand(argv, index), is_inferred))
        has_setup |= argv[0] not in _INERT_PROGRAMS
    return rows


def _is_passed_on(argv: list[str], index: int) -> bool:
    """Return whether `argv[index]` is an operand of a script or a package, which decides what the path means."""
    operands = [word for word in argv[:index] if not word.startswith("-")]
    if operands and programs.strip_version_suffix(posixpath.basename(operands[-1])) in programs.SCRIPT_EXECUTORS - {
        "npx"
    }:
        return False
    return index > next(iter_script_arguments(argv))[0] or "npx" in operands


def _index_path_variables(assignments: list[Assignment]) -> dict[str, str]:
    """Map `$name` and `${name}` to the value of each variable whose only assignment is an anchored path."""
    names = [assignment.name for assignment in assignments]
    return {
        expansion: assignment.value
        for assignment in assignments
        if assignment.scope != "loop" and names.count(assignment.name) == 1
        if _ANCHORED_PATH.fullmatch(assignment.value)
        for expansion in (f"${assignment.name}", f"${{{assignment.name}}}")
    }


def _is_tool_operand(argv: list[str], index: int) -> bool:
    preceding_words = argv[find_program_indexes(argv)[-1] : index]
    return bool(preceding_words) and programs.SCRIPT_EXECUTORS.isdisjoint(
        map(programs.strip_version_suffix, preceding_words)
    )


def resolve_anchored_path(package: Package, script: ScriptReference) -> str | None:
    """Resolve a `script` path that starts with the package's root variable. Return None for any other path."""
    variable, directory = "PLUGIN_ROOT", package.root
    if package.kind == PROJECT:
        variable, directory = "PROJECT_DIR", parent(package.root)
    match = _ANCHORED_PATH.fullmatch(script.raw_path) if script.raw_path.startswith("$") else None
    if not match or variable not in match.group(1, 2):
        return None
    return posixpath.normpath(f"{directory}/{match[3].replace('\\', '/')}")


def mask_comment_lines(code: str) -> str:
    """Replace each comment line of `code` with spaces, which preserves offsets."""
    return _COMMENT_LINE.sub(lambda comment: " " * len(comment[0]), code)


def has_unsplit_arguments(host_command: HostCommand) -> bool:
    """Return whether `command` contains a launcher and its arguments although no shell splits them."""
    program, _, arguments = host_command.command.text.partition(" ")
    is_launcher = programs.strip_version_suffix(program) in programs.LAUNCHERS
    return not host_command.uses_shell and is_launcher and bool(arguments.strip())
