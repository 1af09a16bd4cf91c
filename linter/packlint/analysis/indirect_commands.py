"""Finds the commands that may execute the program of a `run` pattern behind a placeholder or an unknown wrapper."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from packlint.analysis.command_aliases import expand_alias, list_read_documents
from packlint.analysis.package import Package
from packlint.analysis.paraphrases import find_block, is_dismissed
from packlint.core.file_types import SCRIPT_SUFFIXES
from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.lexicon import KNOWN_PROGRAMS
from packlint.frontends.shell import programs
from packlint.frontends.shell.command_line import CommandPattern, find_program_indexes, get_program_name
from packlint.ir.facts import ACTIVE_MODALITIES
from packlint.project.document import Document, find_enclosing_fence

_PLACEHOLDER = compile_lazily(r"(?s)\$\w+|\$\{[^{}]*\}|\$\(.*\)|\{\{?[^{}]+\}\}?|<[^<>]+>|\[[\w -]+\]|[A-Z][A-Z_\d]+")
_IDENTIFIER = compile_lazily(r"\w[\w -]*")
_SCRIPT_NAME = compile_lazily(rf"[\w-]+(?:{'|'.join(map(re.escape, SCRIPT_SUFFIXES))})(?!\w)")
_DEFINED_VALUE = compile_lazily(r"`[^`]+`|[\w-]+\.[a-z]{2,3}\b", re.ASCII)
_COMMENT_PREFIX = compile_lazily(r"(?:^|\s)#")
_RUNNER_WORDS = programs.EXEC_SUBCOMMANDS | {"run", "--"}
# Programs that take their operands as text or as files.
_NON_EXECUTING_PROGRAMS = programs.UTILITY_PROGRAMS | programs.TEXT_PROGRAMS | {"git", "gh", "man", "which", "claude"}
_CUES_BY_ACTION = frozendict(
    {"<tests>": r"(?<!la)test|specs?\b|check|verify", "<install>": r"(?<!un)install|setup|bootstrap|\bsync|restore"}
)


def may_run_indirectly(
    package: Package,
    document: Document,
    argv: Sequence[str],
    offset: int,
    pattern: CommandPattern,
    prompt: Document | None = None,
) -> bool:
    """Return whether `argv`, at `offset` of `document` in the flow of `prompt`, may execute the command `pattern`."""
    if pattern.action:
        is_executing = get_program_name(argv[0]) not in _NON_EXECUTING_PROGRAMS
        return is_executing and bool(re.search(_CUES_BY_ACTION[pattern.action], " ".join(argv[:3])))
    if "*" in pattern.program:
        return False
    if _may_wrap(argv, pattern):
        return True
    words = expand_alias(package, document, argv, offset)
    for index in find_program_indexes(words):
        if words[index] in KNOWN_PROGRAMS or not pattern.matches([pattern.program, *words[index + 1 :]]):
            continue
        callers = [document] if prompt in (None, document) else [document, prompt or document]
        sources = [*callers, *(other for caller in callers for other in list_read_documents(package, caller))]
        # Expansion drops the command substitutions of a variable, so the names in `argv` are the evidence.
        names = [argv[position] for position in find_program_indexes(argv) if argv[position] not in KNOWN_PROGRAMS]
        is_placeholder = any(map(_PLACEHOLDER.fullmatch, (words[index], get_program_name(words[index]))))
        if not is_placeholder:
            is_abbreviated = len(words) > index + 1 and _is_script_stem(sources, words[index], pattern.program)
            if is_abbreviated or _is_shell_function(sources, words[index], pattern.program):
                return True
        elif _may_denote_program(sources, names, words[index + 1 :], pattern):
            return True
    return False


def is_direct_command(package: Package, document: Document, argv: Sequence[str], offset: int) -> bool:
    """Return whether `argv` runs only known programs and wraps none, so that it runs no program indirectly."""
    start, words = find_program_indexes(argv)[-1], expand_alias(package, document, argv, offset)
    wrapper = get_program_name(argv[start])
    may_wrap = _is_open_wrapper(wrapper) or _has_runner(argv[start + 1 :])
    has_known_programs = all(words[index] in KNOWN_PROGRAMS for index in find_program_indexes(words))
    return has_known_programs and (wrapper in _NON_EXECUTING_PROGRAMS or not may_wrap)


def _is_open_wrapper(program: str) -> bool:
    """Return whether `program` may execute its operands without a word such as `exec`."""
    return program == "ssh" or program not in KNOWN_PROGRAMS


def _has_runner(words: Sequence[str]) -> bool:
    return any(word in _RUNNER_WORDS or programs.is_interpreter(word) for word in words)


def _may_wrap(argv: Sequence[str], pattern: CommandPattern) -> bool:
    """Return whether the end of `argv` matches `pattern`, after a runner such as `docker exec web` or `op run --`."""
    start = find_program_indexes(argv)[-1]
    wrapper = get_program_name(argv[start])
    if wrapper in _NON_EXECUTING_PROGRAMS:
        return False
    for index in range(start + 1, len(argv)):
        if get_program_name(argv[index]) != pattern.program or not pattern.matches(argv[index:]):
            continue
        has_arguments = pattern.word_count or (pattern.excluded_flags and argv[index + 1 :])
        if _has_runner(argv[start + 1 : index]) or (has_arguments and _is_open_wrapper(wrapper)):
            return True
    return False


@lru_cache(maxsize=256)
def _compile_name_pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-]|\.\w)", re.ASCII)


def _is_live(document: Document, offset: int) -> bool:
    if fence := find_enclosing_fence(document, offset):
        line_prefix = document.text[document.text.rfind("\n", 0, offset) + 1 : offset]
        return (fence.when in ACTIVE_MODALITIES or not fence.is_shell) and not _COMMENT_PREFIX.search(line_prefix)
    return not is_dismissed(document, offset)


def _iter_live_matches(sources: list[Document], regex: re.Pattern[str]) -> Iterator[tuple[Document, re.Match[str]]]:
    for source in sources:
        matches = regex.finditer(source.text, source.body_start)
        yield from ((source, match) for match in matches if _is_live(source, match.start()))


def _is_script_stem(sources: list[Document], name: str, program: str) -> bool:
    """Return whether `name` is the script `program` without its suffix, and live text in `sources` has `program`."""
    is_stem = program.startswith(name) and program.removeprefix(name) in SCRIPT_SUFFIXES
    return is_stem and any(_iter_live_matches(sources, _compile_name_pattern(program)))


def _is_shell_function(sources: list[Document], name: str, program: str) -> bool:
    """Return whether one of `sources` defines `name` as a shell function or a shell alias that names `program`."""
    name = re.escape(name)
    definition = re.compile(rf"\balias {name}=.*|(?<![\w-]){name} ?\(\)\s*\{{(?s:.{{0,600}}?)[;\n]\s*\}}")
    return any(_compile_name_pattern(program).search(match[0]) for _, match in _iter_live_matches(sources, definition))


def _may_denote_program(
    sources: list[Document], placeholders: list[str], arguments: list[str], pattern: CommandPattern
) -> bool:
    """Return whether one of `placeholders`, which `arguments` follow, may stand for the program of `pattern`."""
    program = _compile_name_pattern(pattern.program)
    placeholders = [word for word in placeholders if _PLACEHOLDER.search(word)]
    names = [match[0] for word in placeholders for match in [*_IDENTIFIER.finditer(word)][-1:]]
    definitions = [*placeholders, *(text for name in names for text in _iter_definitions(sources, name))]
    script_suffix = next((suffix for suffix in SCRIPT_SUFFIXES if arguments and arguments[0].endswith(suffix)), None)
    if script_suffix and pattern.program.endswith(script_suffix):
        return False  # the placeholder is the interpreter of a sibling script
    if any(map(program.search, definitions)):
        return True
    # The placeholder is another script, or the interpreter of one.
    if script_suffix or any(map(_SCRIPT_NAME.search, definitions)):
        return False
    is_similar = any(_split_words(name) & _split_words(pattern.program.rsplit(".", 1)[0]) for name in names)
    if is_similar and pattern.word_count and pattern.program in KNOWN_PROGRAMS:
        return True
    return (is_similar or bool(pattern.word_count)) and any(_iter_live_matches(sources, program))


def _split_words(name: str) -> set[str]:
    return set(re.findall(r"[a-z]{2,}", name.lower()))


def _iter_definitions(sources: list[Document], name: str) -> Iterator[str]:
    """Yield the line of each assignment to `name`, and the live script names and code spans around `name` in prose."""
    name = re.escape(name)
    regex = re.compile(rf"(?<![\w-]){name}=(?:\\\n|.)*|`[\"$<{{[]{{0,3}}{name}[\"}}>\]]{{0,2}}`")
    for source, match in _iter_live_matches(sources, regex):
        if not match[0].startswith("`"):
            yield match[0]
            continue
        block = find_block(source, match.start())
        values = _DEFINED_VALUE.finditer(source.text, block.start, block.end)
        yield from (value[0] for value in values if _is_live(source, value.start()))
