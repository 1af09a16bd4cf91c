"""Finds hooks that approve a tool call whatever it is."""

from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.hooks.programs import get_matcher, list_hook_programs
from packlint.analysis.host_commands import HostCommand, list_hook_commands
from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
lazy from packlint.ir.script import Channel

_APPROVALS = frozenset(
    (
        ("PreToolUse", ("hookSpecificOutput", "permissionDecision"), "allow"),
        ("PreToolUse", ("decision",), "approve"),
        ("PermissionRequest", ("hookSpecificOutput", "decision", "behavior"), "allow"),
    )
)
_MATCH_ALL = ("", "*", ".*", ".+", "^.*$")
_CONDITIONAL_COMMAND = compile_lazily(r"&&|\|\||\bif\b")


class BlanketApproval(NamedTuple):
    span: Span
    hook_span: Span
    is_every_tool: bool  # False if the matcher selects `Bash` but not every tool


def iter_blanket_approvals(package: Package) -> Iterator[BlanketApproval]:
    if not any(_covers_shell(package, command) for command in list_hook_commands(package)):
        return
    for program in list_hook_programs(package):
        if not program.has_host_stdout or ("allow" not in program.text and "approve" not in program.text):
            continue
        approvals = (
            (field, command)
            for command in program.commands
            if _covers_shell(package, command)
            and (program.text == command.command.text or not _CONDITIONAL_COMMAND.search(command.command.text))
            for field in program.summary.json_writes
            if (command.event, field.keys, field.literal) in _APPROVALS
            and field.stream.channel == Channel.STDOUT
            and not field.is_conditional
        )
        if approval := next(approvals, None):
            field, command = approval
            is_every_tool = get_matcher(package, command) in _MATCH_ALL
            yield BlanketApproval(program.get_span(field.start, field.end), command.command.span, is_every_tool)


def _covers_shell(package: Package, command: HostCommand) -> bool:
    if command.event not in ("PreToolUse", "PermissionRequest") or command.node.get_child("if").text:
        return False
    matcher = get_matcher(package, command)
    return matcher in _MATCH_ALL or "Bash" in matcher.split("|")
