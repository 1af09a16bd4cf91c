"""Extracts the commands, reads and writes of shell text in a prompt."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from packlint.core.file_types import is_markdown
from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt import grammar
from packlint.frontends.prompt.entities import is_known_command, looks_like_path
from packlint.frontends.prompt.lexicon import build_feature_pattern
from packlint.frontends.prompt.scoring import set_features
from packlint.frontends.prompt.tokenizer import collect_cues, tokenize_block
from packlint.frontends.shell import programs
from packlint.frontends.shell.command_line import nested_commands
from packlint.frontends.shell.enumerated_reads import iter_enumerated_reads
from packlint.frontends.shell.section_reads import list_printed_sections
from packlint.ir.facts import ACTIVE_MODALITIES, ALWAYS, CONDITIONAL, FORBIDDEN
from packlint.ir.instruction import Actor, Evidence, Instruction, Modality, SyntaxKind
from packlint.ir.operations import Operation, ReadFile, ReadMode, RunCommand, WriteFile
from packlint.ir.values import parse_value
from packlint.syntax.markdown import Block, Excerpt
from packlint.syntax.shell import Command, Script, Word, parse_shell

READ_MODES = frozendict(
    {
        **dict.fromkeys(programs.FULL_READERS, ReadMode.FULL),
        **dict.fromkeys(programs.SECTION_READERS, ReadMode.SECTION),
        **dict.fromkeys(programs.SEARCH_READERS, ReadMode.SEARCH),
    }
)
WRITING_REDIRECTS = frozenset((">", ">>", "&>", "&>>", ">|"))
# A slash command, a flag, an ellipsis, a label, a function call, JSON, a placeholder, a symbol, an HTTP method,
# a list number, a data file or a word of prose.
_NON_PROGRAM = compile_lazily(
    r"/[\w:-]+|[-*].*|…|.*\.\.\.|\w+:(?: .*)?|[\w.]+\(.*|[}\]]+|.*,|.*:\{|`.*"
    r"|\[[^\[ ].*\]|\d+[.)]?|[\u2190-\u2bff].*|GET|POST|PUT|PATCH|DELETE"
    r"|.*\.(?:md|txt|json|ya?ml|toml|csv|html|sql)|[^\x00-\x7f]+|the|an?|and|or|with|to|of"
)
_COMMAND_PLACEHOLDER = compile_lazily(r"<[^<>]*>|\{++[^{}]*+\}+|[A-Z][A-Z_]+")
# `name(` is valid shell only if `name` is a reserved word, which a subshell may follow.
_FUNCTION_CALL = compile_lazily(
    r"[ \t]*+(?!(?:if|then|elif|else|while|until|for|do|time|coproc)\()[A-Za-z_][\w.]*+\((?!\))"
)
_WINDOWS_PATH = compile_lazily(
    r"(?:\.\.?|[A-Z]:|\$env:\w+|%\w+%|\.?[\w-]+)(?:\\[\w.-]+)+\.(?:py|ps1|sh|js|mjs|bat|cmd|exe)"
)
_CONTINUATION_COMMENT = compile_lazily(
    r"\\(?:[ \t]++#[^\n]*+|(?=\n[ \t]*+#))(?:\n[ \t]*+#[^\n]*+)*+(?:\n(?=[ \t]++(?P<next>\S++)))?"
)
_BASH_TOOL_CALL = compile_lazily(
    r"""(?m)^[ \t]*+Bash\(\s*+(?:command\s?[:=]\s?)?(["'])(?P<command>(?:(?!\1)[^\\]|\\[\s\S])++)\1"""
    r"""(?:\s*+,\s*+\w+\s?[:=]\s?(?:"[^"\n]*+"|\w+))*+\s*+\)"""
)
_ESCAPED_STRING = compile_lazily(r'\\"(.*?)\\"')
_MAX_HEREDOC_DEPTH = 3
NON_FILE_TARGET = compile_lazily(r"/dev/.*|&?\d*-?|=.*|[^\w$.~/{<].*")


def extract_shell_instructions(
    excerpt: Excerpt, modality: Modality, actor: Actor, evidence: Evidence, depth: int = 0
) -> Iterator[Instruction]:
    """Yield the instructions of the shell in `excerpt`. The other parameters come from the enclosing Markdown."""
    source = _remove_continuation_comments(_unwrap_bash_tool_calls(excerpt.text))
    script = parse_shell(source)
    ranges = _find_comment_overrides(excerpt.text, script) if script.comments else []
    overrides: list[Modality | None] = [None] * (len(excerpt.text) + 1) if ranges else []  # indexed by offset
    for start, end, override in reversed(ranges):
        overrides[start:end] = [override] * (end - start)

    def build_instruction(operation: Operation, node: Command | Word, is_conditional: bool) -> Instruction:
        effective = (overrides[node.start] if ranges else None) or modality
        if modality not in ACTIVE_MODALITIES:
            effective = modality if effective in ACTIVE_MODALITIES else effective
        elif is_conditional and effective == ALWAYS:
            effective = CONDITIONAL
        return Instruction(operation, *excerpt.to_file_range(node.start, node.end), effective, actor, evidence)

    for command in script.commands:
        argv = _build_argv(excerpt.text, command)
        for nested_argv in (argv, *nested_commands(argv)):
            run = build_instruction(RunCommand(nested_argv), command, command.is_conditional)
            if not _names_program(source, command, nested_argv):
                run = set_features(run, "verb_frame", "not_a_program")
            yield run
        for word, operation in _iter_file_operations(command):
            yield build_instruction(operation, word, command.is_conditional)
    for command in script.declarations:
        run = build_instruction(RunCommand(_build_argv(excerpt.text, command)), command, command.is_conditional)
        yield run.replace_evidence(syntax=SyntaxKind.DECLARATION)
    for command, path, reader in iter_enumerated_reads(source, script) if "*" in source else ():
        if looks_like_path(path.text):
            yield build_instruction(ReadFile(parse_value(path.text), READ_MODES[reader]), path, command.is_conditional)
    for body in script.shell_heredocs if depth < _MAX_HEREDOC_DEPTH else ():
        inner = build_instruction(RunCommand(()), body, False).modality
        yield from extract_shell_instructions(excerpt.slice(body.start, body.end), inner, actor, evidence, depth + 1)
    for operator, target, is_conditional in script.redirects:
        is_arrow = excerpt.text.endswith((" -> ", " => "), 0, target.start)
        if operator in WRITING_REDIRECTS and not is_arrow and not NON_FILE_TARGET.fullmatch(target.text):
            yield build_instruction(WriteFile(parse_value(target.text)), target, is_conditional)


def _unwrap_bash_tool_calls(source: str) -> str:
    """Replace each line of the form `Bash("make")` with its command. Offsets are preserved."""

    def unwrap_call(match: re.Match[str]) -> str:
        command = _ESCAPED_STRING.sub(r' "\1" ', match["command"])
        return (" " * (match.start("command") - match.start()) + command).ljust(len(match[0]))

    return _BASH_TOOL_CALL.sub(unwrap_call, source) if "Bash(" in source else source


def _remove_continuation_comments(source: str) -> str:
    """Blank each comment that interrupts a line continuation, as a template has them. Offsets are preserved."""

    def blank_comment(match: re.Match[str]) -> str:
        return match[0] if not match["next"] or is_known_command(match["next"]) else "\\\n".rjust(len(match[0]))

    return _CONTINUATION_COMMENT.sub(blank_comment, source) if "\\" in source and "#" in source else source


def _build_argv(source: str, command: Command) -> tuple[str, ...]:
    """Return the words of `command`. The backslashes in the Windows path of a script are not escapes."""
    if "\\" not in source:
        return tuple([word.text for word in command.words])
    paths = (_WINDOWS_PATH.fullmatch(source, word.start, word.end) for word in command.words)
    return tuple([path[0] if path else word.text for word, path in zip(command.words, paths, strict=True)])


def _names_program(source: str, command: Command, argv: tuple[str, ...]) -> bool:
    """Return False if `command` is text that only parses as shell: `fix: typo`, `<command>` or `search("a", 2)`."""
    # A placeholder with arguments may be an alias that the prose defines, as in `<helper> sync`.
    if _NON_PROGRAM.fullmatch(argv[0]) or (len(argv) == 1 and _COMMAND_PLACEHOLDER.fullmatch(argv[0])):
        return False
    is_call_argument = "(" in source and _FUNCTION_CALL.match(source, source.rfind("\n", 0, command.start) + 1)
    return not (is_call_argument or _is_listed_alternative(source, command))


def _is_listed_alternative(source: str, command: Command) -> bool:
    """Return True for `b` in the usage line `tool --kind a|b`, which the shell parses as a pipeline."""
    is_joined = source.endswith("|", 0, command.start) and source[command.start - 2 : command.start - 1].isalnum()
    return is_joined and not is_known_command(command.words[0].text)


def _iter_file_operations(command: Command) -> Iterator[tuple[Word, Operation]]:
    program = command.words[0].text
    options = [word.text for word in command.words[1:] if word.text.startswith("-")]
    operands = [word for word in command.words[1:] if not word.text.startswith("-")]
    if program in programs.EXPRESSION_FIRST_READERS:
        operands = operands[1:]
    if program in programs.OPERAND_WRITERS or (program == "sed" and any(option.startswith("-i") for option in options)):
        files = (word for word in operands if program != "sed" or looks_like_path(word.text))
        yield from (
            (word, WriteFile(parse_value(word.text))) for word in files if not NON_FILE_TARGET.fullmatch(word.text)
        )
    elif output_options := programs.DOWNLOAD_OUTPUT_OPTIONS.get(program):
        outputs = (word for before, word in pairwise(command.words) if before.text in output_options)
        yield from (
            (word, WriteFile(parse_value(word.text))) for word in outputs if not NON_FILE_TARGET.fullmatch(word.text)
        )
    elif program in programs.DESTINATION_WRITERS and len(operands) > 1:
        *sources, destination = operands
        is_directory = destination.text.endswith("/") or destination.text == "."
        names = [name for source in sources if is_directory and (name := source.text.rpartition("/")[2]).strip(".*")]
        directory = destination.text if destination.text != "." else ""
        for path in [directory + name for name in names] or [destination.text]:
            yield destination, WriteFile(parse_value(path))
    elif sections := list_printed_sections([word.text for word in command.words]):
        markdown_files = (word for word in operands if is_markdown(word.text) and word.text not in sections)
        yield from ((word, ReadFile(parse_value(word.text), ReadMode.SECTION, sections)) for word in markdown_files)
    elif program in READ_MODES:
        mode = READ_MODES[program]
        mode = READ_MODES.get(command.piped_to, mode) if mode == ReadMode.FULL else mode
        files = (word for word in operands if looks_like_path(word.text) and not word.text.endswith("/"))
        yield from ((word, ReadFile(parse_value(word.text), mode)) for word in files)


def _find_comment_overrides(source: str, script: Script) -> list[tuple[int, int, Modality]]:
    """Return `(start, end, modality)` for the scope of each comment such as `# BAD` or `# optional`, narrowest
    first.
    """
    overrides = []
    for index, comment in enumerate(script.comments):
        modality = _classify_comment(source, comment)
        line_start = source.rfind("\n", 0, comment.start) + 1
        if modality and (command := source[line_start : comment.start].strip()):
            # `gh pr merge  # never --admin` forbids the option, and not the command.
            options = [word.strip("`,.") for word in comment.text.split() if word.lstrip("`").startswith("--")]
            if modality != FORBIDDEN or all(option in command for option in options):
                overrides.append((line_start, comment.start, modality))
        elif modality:
            # The scope extends to the next blank line, or to a comment that follows a command.
            later = (
                other.start
                for other in script.comments[index + 1 : index + 40]
                if _has_command_between(script, comment, other)
            )
            blank = source.find("\n\n", comment.end)
            overrides.append(
                (comment.end, min(next(later, len(source)), blank if blank >= 0 else len(source)), modality)
            )
    return sorted(overrides, key=lambda override: override[1] - override[0])


def _has_command_between(script: Script, first: Word, second: Word) -> bool:
    index = bisect_left(script.commands, first.end, key=lambda command: command.start)
    return index < len(script.commands) and script.commands[index].start < second.start


_COMMENT_LABEL_PREFILTER = compile_lazily(rf"#+\s*(?:[^\x00-\x7f]|{build_feature_pattern('comment_label')})")


def _classify_comment(source: str, comment: Word) -> Modality | None:
    if not _COMMENT_LABEL_PREFILTER.match(comment.text):
        return None
    sentences = tokenize_block(source, Block("comment", comment.start, comment.end), [])
    if not sentences:
        return None
    clause = sentences[0][: grammar.find_clause_end(sentences[0], 0)]
    if clause[0].cue == "bad" or (
        clause[0].cue in ("not", "") and grammar.is_negative_label(clause) and len(clause) < 5
    ):
        return FORBIDDEN
    return (
        CONDITIONAL
        if clause[0].cue == "if" or (clause[-1].cue == "if" and "always" not in collect_cues(clause))
        else None
    )
