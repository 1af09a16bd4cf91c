"""Finds each invocation of a package's own programs, and validates it against their command-line grammar."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.analysis.text_context import (
    ends_with_execution_verb,
    get_lead_in_text,
    get_line_text,
    get_text_before_code_span,
)
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.ir.facts import Effect
from packlint.project.document import Document, find_enclosing_fence
from packlint.project.hooks import Hook
from packlint.syntax.source import Source
lazy from packlint.analysis.cli_usage.evidence import inspects_raw_arguments, is_program_inferred
lazy from packlint.analysis.cli_usage.program_locator import ProgramLocator
lazy from packlint.analysis.cli_usage.spec_extractor import CliSpecExtractor, EntryPoint, SelectedCommands
lazy from packlint.analysis.cli_usage.validator import UsageViolation, ViolationKind, check_command
lazy from packlint.analysis.command_aliases import is_alias_lead_in
lazy from packlint.analysis.illustrations import is_counterexample, is_sample_document, is_shown_with_usage_error
lazy from packlint.analysis.sentences import split_sentence
lazy from packlint.frontends.shell.command_line import get_program_name
lazy from packlint.ir.cli_spec import ALL_WORDS, ExtractedStage, ParserStage, parse_declared_spec
lazy from packlint.syntax.shell import parse_shell

# Text that continues a command: `a|b`, flags after a redirection, flags on the next line, or a placeholder such as
# `<Vec<T>>` that the shell parser takes for a redirection.
_COMMAND_CONTINUATION = compile_lazily(
    r"\|\S|[ \t]*\d?[<>][^\n|;&]* -|[ \t]*(?:[\\#][^\n]*)?\n[ \t]*(?:\[?--|\.\.\.|…|#[^\n]*\n[ \t]*--)|[ \t]*[\[(…`^]"
    r"|[ \t]*(?!<<<|< +[\"'<])<[^\n`]*(?:\S>(?<! [\d&]>)|> *[\n`])"
)
_ANNOTATION_START = compile_lazily(r"(?:-|->|//) |(?<= -- )")
_COLUMN_GAP = compile_lazily(r"\S {3,}\Z")
_COMMAND_PREFIX_CUE = compile_lazily(
    r"(?i)\b(?:this|following|command|common) prefix\b|\bcommands?(?: below)? (?:starts?|begins?) with\b|命令前缀"
    r"|\b(?:every|each|all)(?: \w+)? (?:sub-?)?commands?(?: below)? (?:as|with|through|via)\W*$|\bbase command\b"
    r"|(?:所有|每个|每条)子?命令都?(?:通过|以|用)"
)


class UsageProblem(NamedTuple):
    kind: str  # `UsageViolation.kind`
    message: str
    repair: str
    span: Span
    declaration_span: Span
    is_declared_in_contract: bool
    is_bare_program: bool  # a code block has the program with no arguments
    is_inferred: bool  # the command may run another program, or the program may handle the word outside its parser
    is_shorthand: bool  # prose names a sub-command, and omits its arguments


class _Invocation(NamedTuple):
    """A command line that starts one of the package's programs."""

    source: Source
    span: Span
    argv: Sequence[str]
    program_index: int
    program: EntryPoint | str  # a name under the contract's `programs`, if not an entry point
    effect: Effect | None = None  # None for a hook


def _list_invocations(package: Package) -> list[_Invocation]:
    locator = ProgramLocator(package)
    found, unlocated = [], []
    for document in package.documents:
        for effect in () if is_sample_document(document) else document.facts.effects:
            if effect.type != "run" or not effect.argv:
                continue
            if location := locator.locate_program(document, effect.argv):
                found.append(_Invocation(document, document.span_of(effect), effect.argv, *location, effect))
            else:
                unlocated.append((document, effect))
    for hook in package.hooks:
        for argv in _parse_hook_commands(hook):
            if location := locator.locate_program(None, argv):
                span = hook.span("args" if hook.handler.get("args") else "command")
                found.append(_Invocation(hook.table.source, span, argv, *location))
    # Prose may abbreviate a program to a path suffix if another command gives the full path.
    entries_by_suffix = _index_by_path_suffix(
        {command.program for command in found if isinstance(command.program, EntryPoint)}
    )
    for document, effect in unlocated if entries_by_suffix else ():
        if entry := entries_by_suffix.get(effect.argv[0]):
            found.append(_Invocation(document, document.span_of(effect), effect.argv, 0, entry, effect))
    return found


def _index_by_path_suffix(entries: set[EntryPoint]) -> dict[str, EntryPoint | None]:
    """Map each path suffix of `entries` to its entry point, or to None if it is ambiguous."""
    found: dict[str, EntryPoint | None] = {}
    for entry in entries:
        names = entry.path.split("/")
        for suffix in ("/".join(names[start:]) for start in range(1, len(names))):
            found[suffix] = None if suffix in found else entry
    return found


def _parse_hook_commands(hook: Hook) -> list[list[str]]:
    command, arguments = hook.handler.get("command"), hook.handler.get("args")
    if not isinstance(command, str):
        return []
    if isinstance(arguments, list):
        return [[command, *map(str, arguments)]]

    def parse_commands() -> list[list[str]]:
        return [[word.text for word in command.words] for command in parse_shell(command).commands]

    return hook.table.source.cached(f"commands at {hook.pointer}", parse_commands)


def _is_complete(command: _Invocation) -> bool:
    """Return whether `command` is to be run as written, and is not a fragment quoted in prose."""
    source, span, argv, program_index, _, effect = command
    if "xargs" in argv[:program_index]:
        return False
    if not effect or not isinstance(source, Document) or effect.via == "load":
        return True
    if effect.via == "bare":
        return False  # unformatted text has no delimiter between the arguments and the rest of the sentence
    if fence := find_enclosing_fence(source, span.start):
        if fence.language in ("powershell", "pwsh", "cmd", "bat") or argv[0].startswith("<"):
            return False  # other continuation characters, or a synopsis
        lead_in = get_lead_in_text(source, fence)
        if _COMMAND_PREFIX_CUE.search(lead_in) or ("`" in lead_in and is_alias_lead_in(lead_in)):
            return False  # other commands append the remaining arguments
        if " - <<" in get_line_text(source, span.start):
            return False  # the shell parser drops this `-`
        return not _COMMAND_CONTINUATION.match(source.text[span.end : span.end + 300])
    if _COMMAND_CONTINUATION.match(source.text, span.end) and source.text[span.end] != "`":
        return False  # the code span continues, as in `--state open|closed --json`
    if "`--" in split_sentence(source, span.start, span.end)[1]:
        return False  # the sentence adds flags
    return effect.is_stated and program_index > 0 and any(word.startswith("--") for word in argv[program_index:])


def _is_prose_mention(command: _Invocation, is_complete: bool) -> bool:
    """Return whether `command` is a fragment in prose that no verb such as "run" directly precedes."""
    return not is_complete and _lacks_run_order(command)


def _is_shorthand(command: _Invocation, violation: UsageViolation) -> bool:
    """Return whether prose names a sub-command with no flag after it. The flags before it are a common prefix."""
    own_arguments = command.argv[command.program_index + 2 + violation.command_position :]
    return (
        violation.kind == ViolationKind.MISSING_ARGUMENT
        and violation.command_position >= 0
        and not any(word.startswith("-") for word in own_arguments)
        and _lacks_run_order(command)
    )


def _lacks_run_order(command: _Invocation) -> bool:
    source, start = command.source, command.span.start
    return (
        isinstance(source, Document)
        and not (command.effect and command.effect.via == "load")
        and not find_enclosing_fence(source, start)
        and not ends_with_execution_verb(get_text_before_code_span(source, start))
    )


def _starts_annotation(source: Source, word_span: Span) -> bool:
    """Return whether the word at `word_span` starts a description of its command, as in a list of commands."""
    start = word_span.start
    return bool(_ANNOTATION_START.match(source.text, start)) or bool(
        _COLUMN_GAP.search(source.text, max(start - 80, 0), start) and source.text[start] != "-"
    )


@once
def find_usage_problems(package: Package) -> list[UsageProblem]:
    """Return each usage error in the commands of the documents and hooks of `package`."""
    extractor, get_source, problems = CliSpecExtractor(package), cache(package.source), []
    load_declared_stage = cache(partial(_load_declared_stage, package))
    for command in _list_invocations(package):
        source, span, argv, program_index, program, effect = command
        is_complete, arguments = _is_complete(command), argv[program_index + 1 :]
        is_function_call = source.text.startswith("(", span.end)  # as in `tool.py load(path)`
        is_message = any(word.endswith((":", "：")) for word in arguments[:1])  # as in `tool.py failed: <reason>`
        if is_function_call or (is_message and not is_complete) or not (is_complete or arguments):
            continue
        load_stage = (
            partial(extractor.extract_stage, program)
            if isinstance(program, EntryPoint)
            else partial(load_declared_stage, program)
        )
        for violation in check_command(
            get_program_name(argv[program_index]), arguments, load_stage, is_whole=is_complete
        ):
            if isinstance(source, Document) and (
                is_counterexample(source, span.start) or is_shown_with_usage_error(source, span.start)
            ):
                break
            if violation.is_subcommand_flag and _is_prose_mention(command, is_complete):
                continue
            word_index = program_index + 1 + violation.position
            error_span = span if violation.position < 0 else _find_word_span(command, word_index)
            if violation.kind == ViolationKind.UNEXPECTED_ARGUMENT and _starts_annotation(source, error_span):
                continue
            declaration_span = _find_declaration_span(package, program, violation, get_source)
            problems.append(
                UsageProblem(
                    violation.kind,
                    violation.message,
                    violation.repair,
                    error_span,
                    declaration_span,
                    isinstance(program, str),
                    not arguments and effect is not None and effect.via != "load",
                    _is_inferred(package, command),
                    _is_shorthand(command, violation),
                )
            )
    return problems


def _is_inferred(package: Package, command: _Invocation) -> bool:
    source, program, effect = command.source, command.program, command.effect
    if isinstance(program, str):
        return False
    if inspects_raw_arguments(package.source(program.path)):
        return True
    if effect is None or not isinstance(source, Document) or program.function:
        return False
    return is_program_inferred(package, source, effect, program.path)


def _load_declared_stage(package: Package, name: str, selected_commands: SelectedCommands) -> ExtractedStage:
    return ExtractedStage(
        None
        if selected_commands
        else ParserStage(parse_declared_spec(package.contract.get("programs", name)), [ALL_WORDS])
    )


def _find_word_span(command: _Invocation, index: int) -> Span:
    """Return the span of `command.argv[index]`, or of the whole command if quoting or escapes changed that word."""
    text, match, offset = command.source.text, None, command.span.start
    for word in command.argv[0 if command.effect else index : index + 1]:
        match = re.compile(rf"(?<![\w-]){re.escape(word)}(?![\w-])").search(text, offset, command.span.end)
        offset = match.end() if match else offset
    return command.source.span(*match.span()) if match else command.span


def _find_declaration_span(
    package: Package, program: EntryPoint | str, violation: UsageViolation, get_source: Callable[[str], Source]
) -> Span:
    if isinstance(program, str):
        return package.contract.get_key_span("programs", program)
    source = get_source(violation.path)
    start = source.lines.get_offset(max(violation.line, 1), 1)
    line = (
        source.text[start : source.lines.get_offset(violation.line + 1, 1)].removesuffix("\n") if violation.line else ""
    )
    return source.span(start + len(line) - len(line.lstrip()), start + len(line))
