"""Finds `!` commands that stop a skill from loading, whatever narrow rule `allowed-tools` has for their program."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import chain, islice
from typing import NamedTuple

from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.host import get_host_spec
from packlint.project.document import COMMAND, SKILL, Document
lazy from packlint.analysis.fix_safety import INLINE_COMMAND
lazy from packlint.analysis.substitution.inline_commands import is_quoted_example
lazy from packlint.frontends.shell.context import Quoting, compute_shell_context
lazy from packlint.project.tools import parse_tool_rules
lazy from packlint.syntax.shell import parse_shell

_COMMAND_BLOCK = compile_lazily(r"(?ms)^[ \t]*```![ \t]*\n(.*?)\n[ \t]*```")
_EXPANSION = compile_lazily(r"\$(?:\((?!\()|(\{)?(?P<name>[A-Za-z_]\w*)(?(1)(?:[^{}\n]*\})?))")
_GROUP_OPENER = compile_lazily(r"(?:^|[;&|\n])[ \t]*(\((?!\()|\{(?=\s))")
_ASSIGNMENT_START = compile_lazily(r"\w=\"?$")
# The host replaces the first two before the check, as it does its own variables, and may resolve the others itself.
_RESOLVED_VARIABLE = compile_lazily(r"ARGUMENTS\w*|user_config|HOME|PWD|USER|TMPDIR")
_FIND_ACTIONS = frozenset(("-exec", "-execdir", "-ok", "-okdir", "-delete"))
_QUOTED_SUBSTITUTION = compile_lazily(r'"\$\((?:[^()]|\([^()]*\))*\)"')
_FILE_READERS = frozenset(("cat", "ls", "head", "tail", "wc", "find"))
_PLUGIN_DIRECTORIES = ("${CLAUDE_PLUGIN_ROOT}", "${CLAUDE_SKILL_DIR}")
_BARE_TEST = compile_lazily(r"(?:(?:test|\[\[?|grep -q) [^;|&]*&& *echo [^;|]*|which [\w.-]+)")
_DISCARDED_STDERR = compile_lazily(r"2> ?/dev/null\s*$")
# Each fails when what it looks for is absent. The host accepts exit code 1 from `find`, and `grep` exits with 2.
_PROBE = compile_lazily(
    r"(?:cat|ls|head|tail|wc|stat|jq|grep|which|gh|git (?:config|describe|remote get-url))\b|\S+ --version"
)


class LoadFault(Enum):
    COMMAND_GROUP = auto()
    FIND_ACTION = auto()
    VARIABLE = auto()
    COMMAND_SUBSTITUTION = auto()
    OUTSIDE_READ = auto()
    UNHANDLED_FAILURE = auto()


class LoadFailure(NamedTuple):
    fault: LoadFault
    span: Span
    text: str


@once
def list_load_failures(document: Document) -> list[LoadFailure]:
    """Return the first failure of each kind in the `!` commands of `document`."""
    if document.kind not in (SKILL, COMMAND) or b"!" not in document.raw:
        return []
    if not (b"!`" in document.raw or b"```!" in document.raw) or document.get("shell") == "powershell":
        return []
    approves_everything = not {"Bash", "Bash(*)"}.isdisjoint(parse_tool_rules(document.get("allowed-tools")))
    argument_names = parse_tool_rules(document.get("arguments"))
    failures: dict[LoadFault, LoadFailure] = {}
    for offset, code in _iter_command_texts(document):
        faults = list(_iter_unhandled_failures(code))
        if not approves_everything:
            # The host stops at the first of these, in this order.
            refusals = chain(_iter_groups(code), _iter_refusals(code, argument_names))
            faults += islice(chain(refusals, _iter_outside_reads(document, code)), 1)
        for fault, start, end in faults:
            failures.setdefault(fault, LoadFailure(fault, document.span(offset + start, offset + end), code[start:end]))
    return list(failures.values())


def _iter_command_texts(document: Document) -> Iterator[tuple[int, str]]:
    """Yield the offset and the code of each `!` command. `inline-command-in-example` reports those in examples."""
    for match in INLINE_COMMAND.finditer(document.text, document.body_start):
        if not is_quoted_example(document, *match.span()):
            yield match.start(1), match[1]
    yield from ((match.start(1), match[1]) for match in _COMMAND_BLOCK.finditer(document.text, document.body_start))


def _iter_groups(code: str) -> Iterator[tuple[LoadFault, int, int]]:
    for match in _GROUP_OPENER.finditer(code):
        if compute_shell_context(code, match.start()).quoting == Quoting.UNQUOTED:
            yield LoadFault.COMMAND_GROUP, *match.span(1)


def _iter_refusals(code: str, argument_names: list[str]) -> Iterator[tuple[LoadFault, int, int]]:
    for command in parse_shell(code).commands if "find " in code else ():
        if command.words[0].text == "find":
            yield from ((LoadFault.FIND_ACTION, *word[1:]) for word in command.words if word.text in _FIND_ACTIONS)
    for match in _EXPANSION.finditer(code):
        context, name = compute_shell_context(code, match.start()), match["name"]
        if context.is_literal_text or context.quoting not in (Quoting.UNQUOTED, Quoting.DOUBLE):
            continue
        if name:
            is_assigned = re.search(rf"(?<![^\s;&|(]){name}=|\b(?:for|read(?: -r)?) {name}\b", code)
            if not (
                is_assigned
                or name in (*argument_names, *get_host_spec().substituted_variables)
                or _RESOLVED_VARIABLE.fullmatch(name)
            ):
                yield LoadFault.VARIABLE, *match.span()
        # The host can check a substitution that is an assignment's value, or a part of a longer string.
        elif not _ASSIGNMENT_START.search(code, 0, match.start()) and (
            compute_shell_context(code, max(match.start() - 1, 0)).quoting == Quoting.UNQUOTED
            or _QUOTED_SUBSTITUTION.match(code, match.start() - 1)
        ):
            yield LoadFault.COMMAND_SUBSTITUTION, *match.span()


def _iter_outside_reads(document: Document, code: str) -> Iterator[tuple[LoadFault, int, int]]:
    """Yield each operand of a file reader that is outside the project, unless a rule names its directory."""
    directories = ("~/", *(_PLUGIN_DIRECTORIES if document.in_plugin else ()))
    rules = str(document.get("allowed-tools"))
    directories = tuple(directory for directory in directories if directory in code and directory not in rules)
    for command in parse_shell(code).commands if directories else ():
        if command.words[0].text in _FILE_READERS:
            yield from (
                (LoadFault.OUTSIDE_READ, *word[1:]) for word in command.words if word.text.startswith(directories)
            )


def _iter_unhandled_failures(code: str) -> Iterator[tuple[LoadFault, int, int]]:
    """Yield a command without a fallback that is expected to fail: a test, or one that discards stderr."""
    if "||" in code or "$(" in code or "\n" in code:
        return
    if _BARE_TEST.fullmatch(code):
        yield LoadFault.UNHANDLED_FAILURE, 0, len(code)
    elif _DISCARDED_STDERR.search(code) and (commands := parse_shell(code).commands):
        last = commands[-1]
        is_filter = code[: last.start].rstrip().endswith("|")
        if not is_filter and _PROBE.match(code, last.start) and "${CLAUDE_" not in code:
            yield LoadFault.UNHANDLED_FAILURE, last.start, len(code.rstrip())
