"""Lowers a tool call to operations of the IR. Each path in the result is absolute, unless it has an unknown part."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from packlint.core.file_types import is_markdown
from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.entities import looks_like_path
from packlint.frontends.prompt.shell_instructions import NON_FILE_TARGET, READ_MODES, WRITING_REDIRECTS
from packlint.frontends.shell import programs
from packlint.frontends.shell.command_effects import iter_file_operands, list_operands
from packlint.frontends.shell.command_line import find_command_string, find_program_indexes, get_program_name
from packlint.frontends.shell.section_reads import list_printed_sections
from packlint.frontends.transcript.events import Outcome, ToolCall
from packlint.frontends.transcript.heredocs import remove_heredocs
from packlint.frontends.transcript.reader import QUESTION_TOOL
from packlint.frontends.transcript.records import Question
from packlint.ir.operations import (
    AskUser,
    CallComponent,
    CalleeKind,
    Operation,
    ReadFile,
    ReadMode,
    RunCommand,
    UseTool,
    WriteFile,
)
from packlint.ir.script import AccessMode
from packlint.ir.values import Literal
from packlint.syntax.shell import Assignment, Command, Redirect, parse_executed_shell, split_simple_command

_WRITING_TOOLS = frozenset(("Write", "Edit", "MultiEdit", "NotebookEdit"))
_FILE_PROGRAMS = frozenset(
    (*READ_MODES, *programs.OPERAND_WRITERS, *programs.DESTINATION_WRITERS, *programs.DOWNLOAD_OUTPUT_OPTIONS)
)
_VARIABLE = compile_lazily(r"\$\{(\w+)\}|\$(\w+)")
_COMMAND_OPTION = compile_lazily(r"-[a-z]*c\b")
_DRIVE = compile_lazily(r"([A-Za-z]):/")
_MAX_NESTING_DEPTH = 3
_MAX_CACHED_COMMAND_LENGTH = 2000
_MAX_WORD_LENGTH = 1000  # a longer word is text or inline code, and is truncated to bound memory


class LoweredOperation(NamedTuple):
    operation: Operation
    outcome: Outcome


@lru_cache(maxsize=1024)
def resolve_recorded_path(path: str, working_directory: str = "/") -> str:
    """Return `path` as an absolute POSIX path. A Windows drive is spelt as in Git Bash: `C:\\a` is `/c/a`."""
    path = path.replace("\\", "/")
    if drive := _DRIVE.match(path):
        path = f"/{drive[1].lower()}/{path[drive.end() :]}"
    return posixpath.normpath(path if path.startswith(("/", "~", "$")) else f"{working_directory}/{path}")


def lower_tool_call(call: ToolCall) -> tuple[LoweredOperation, ...]:
    directory = resolve_recorded_path(call.working_directory) if call.working_directory else ""
    if call.tool == "Bash" and (command := call.input.command):
        lower = _lower_cached_command if len(command) < _MAX_CACHED_COMMAND_LENGTH else _lower_command
        if operations := lower(command, directory, call.outcome):
            return operations
    return (LoweredOperation(_build_operation(call, directory), call.outcome),)


def _build_operation(call: ToolCall, directory: str) -> Operation:
    parameters = call.input
    if raw_path := parameters.file_path or parameters.notebook_path or parameters.path:
        path = Literal(resolve_recorded_path(raw_path, directory))
        if call.tool in _WRITING_TOOLS:
            return WriteFile(path)
        if call.tool == "Read":
            is_partial = parameters.limit or parameters.offset not in (None, 0, 1)
            return ReadFile(path, ReadMode.SECTION if is_partial else ReadMode.FULL)
        if call.tool == "Grep":
            return ReadFile(path, ReadMode.SEARCH)
    if call.tool == "Agent":
        return CallComponent(parameters.subagent_type or "general-purpose", CalleeKind.AGENT, parameters.prompt or "")
    if call.tool == "Skill":
        name = (call.result and call.result.command_name) or parameters.skill or ""
        return CallComponent(name.removeprefix("/"), CalleeKind.SKILL, parameters.args or "")
    if call.tool == QUESTION_TOOL:
        return AskUser("\n".join(map(_format_question, parameters.questions or ())))
    return UseTool(call.tool)


def _format_question(question: Question) -> str:
    options = (f"{option.label}\n{option.description}" for option in question.options)
    return "\n".join((question.question, question.header, *options))


def _lower_command(source: str, directory: str, outcome: Outcome) -> tuple[LoweredOperation, ...]:
    """Lower the shell `source`. The host records one `outcome` for all of its commands."""
    lowering = _ShellLowering(directory)
    if (argv := split_simple_command(source)) and not (_COMMAND_OPTION.search(source) and find_command_string(argv)):
        return tuple([LoweredOperation(operation, outcome) for operation in lowering.iter_command_operations(argv, "")])
    operations = list(lowering.iter_operations(source))
    commands = (operation for operation, _ in operations if isinstance(operation, RunCommand))
    has_several_causes = outcome == Outcome.FAILED and sum(not _is_auxiliary(command.argv) for command in commands) > 1
    lowered = []
    for operation, is_conditional in operations:
        is_ambiguous = has_several_causes and not isinstance(operation, WriteFile)
        is_unknown = is_ambiguous or (outcome == Outcome.OK and is_conditional)
        lowered.append(LoweredOperation(operation, Outcome.UNKNOWN if is_unknown else outcome))
    return tuple(lowered)


_lower_cached_command = lru_cache(maxsize=1024)(_lower_command)


def _is_auxiliary(argv: tuple[str, ...]) -> bool:
    """Return True if `argv` is unlikely to be the cause of its call's failure."""
    return get_program_name(argv[0]) in programs.UTILITY_PROGRAMS or find_command_string(argv) is not None


class _ShellLowering:
    """Follows the working directory and the variables through one call."""

    def __init__(self, directory: str) -> None:
        self._directory = directory
        self._variables: dict[str, str] = {}

    def iter_operations(self, source: str, depth: int = 0) -> Iterator[tuple[Operation, bool]]:
        """Yield each operation of `source` in execution order, with whether it may not have been executed."""
        script = parse_executed_shell(remove_heredocs(source))
        nodes: list[Assignment | Command | Redirect] = [*script.assignments, *script.commands, *script.redirects]
        nodes += script.declarations
        # By end offset, so that a command substitution precedes the command that contains it.
        for node in sorted(nodes, key=lambda node: node.target.end if isinstance(node, Redirect) else node.end):
            nested_source, is_conditional = None, script.has_error
            if isinstance(node, Assignment):
                self._assign_variable(node)
            elif isinstance(node, Redirect):
                if node.operator in WRITING_REDIRECTS and not NON_FILE_TARGET.fullmatch(node.target.text):
                    path = self._resolve_path(self._expand_variables(node.target.text))
                    yield WriteFile(path), is_conditional or node.is_conditional
            else:
                argv = self._build_argv(node)
                nested_source, is_conditional = find_command_string(argv), is_conditional or node.is_conditional
                for operation in self.iter_command_operations(argv, node.piped_to):
                    yield operation, is_conditional
                if argv[0] in ("cd", "pushd") and (operands := list_operands(argv)):
                    self._directory = self._resolve_path(operands[0]).text
            if nested_source and depth < _MAX_NESTING_DEPTH:
                for operation, is_nested_conditional in self.iter_operations(nested_source, depth + 1):
                    yield operation, is_conditional or is_nested_conditional

    def _assign_variable(self, assignment: Assignment) -> None:
        if assignment.scope == "loop" or "$(" in assignment.value or "`" in assignment.value:
            self._variables.pop(assignment.name, None)
        elif assignment.scope != "command":
            self._variables[assignment.name] = self._expand_variables(assignment.value)[:_MAX_WORD_LENGTH]

    def _expand_variables(self, word: str) -> str:
        if "$" not in word:
            return word
        return _VARIABLE.sub(lambda match: self._variables.get(match[1] or match[2], match[0]), word)

    def _build_argv(self, command: Command) -> list[str]:
        program, *arguments = [self._expand_variables(word.text) for word in command.words]
        is_split = _VARIABLE.fullmatch(command.words[0].text)  # `$RUN gate`, where RUN is `python3 book.py`
        return [*((is_split and program.split()) or [program]), *arguments]

    def _resolve_path(self, word: str) -> Literal:
        return Literal(resolve_recorded_path(word, self._directory))

    def iter_command_operations(self, argv: list[str], piped_to: str) -> Iterator[Operation]:
        """Yield the command `argv`, then its reads and writes."""
        yield RunCommand(tuple([word[:_MAX_WORD_LENGTH] for word in argv]))
        if sections := list_printed_sections(argv):
            paths = (word for word in argv if is_markdown(word) and word not in sections)
            yield from (ReadFile(self._resolve_path(path), ReadMode.SECTION, sections) for path in paths)
            return
        program = get_program_name(argv[find_program_indexes(argv)[-1]])
        if program not in _FILE_PROGRAMS:
            return
        accesses = [(mode, word) for mode, word in iter_file_operands(argv) if not NON_FILE_TARGET.fullmatch(word)]
        if program in programs.EXPRESSION_FIRST_READERS and any(word.startswith("--") for word in argv):
            accesses = accesses[-1:]  # a long option may take a value, and so an earlier operand may be the expression
        for access_mode, word in accesses:
            if access_mode == AccessMode.WRITE:
                is_directory = program in programs.DESTINATION_WRITERS and (word.endswith("/") or word == ".")
                names = [posixpath.basename(source) for _, source in accesses[:-1]] if is_directory else [""]
                yield from (WriteFile(self._resolve_path(posixpath.join(word, name))) for name in names)
            elif access_mode == AccessMode.READ and program in READ_MODES and looks_like_path(word):
                mode = READ_MODES[program]
                mode = READ_MODES.get(piped_to, mode) if mode == ReadMode.FULL else mode
                yield ReadFile(self._resolve_path(word), mode)
