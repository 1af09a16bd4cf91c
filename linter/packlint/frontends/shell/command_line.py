"""Finds the programs in a command line, and matches command lines against a contract's `run` patterns."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, takewhile
lazy import shlex

from packlint.core.globs import matches_name
from packlint.core.lazy_regex import compile_lazily
from packlint.core.placeholders import COMMAND_PATTERN_PLACEHOLDER
lazy from packlint.frontends.shell import programs
lazy from packlint.frontends.shell.spellings import normalize_arguments
lazy from packlint.syntax.shell import parse_shell

_VARIABLE = compile_lazily(r"\$\{(\w+)(?::?[-?][^{}]*)?\}")
_VARIABLE_WORD = compile_lazily(r"\$\w+|\$\{[^{}]*\}|\{\w+\}|<[\w-]+>|\$\(.*\)")
_SUBCOMMAND = compile_lazily(r"[a-z][a-z-]*")
_COMMAND_STRING_OPTION = compile_lazily(r"-[a-z]{0,3}c")
_ASSIGNMENT_OR_DURATION = compile_lazily(r"\w+=.*|[\d.]+[smhd]?")
_CLUSTERED_FLAGS = compile_lazily(r"-[A-Za-z]{2,4}")


@lru_cache(maxsize=1024)
def get_program_name(program: str) -> str:
    return program.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")


@lru_cache(maxsize=1024)
def _may_execute_arguments(word: str) -> bool:
    name = get_program_name(word)
    return name in programs.WRAPPERS or programs.is_interpreter(name) or bool(_VARIABLE_WORD.fullmatch(word))


def find_program_indexes(argv: Sequence[str]) -> list[int]:
    """Return the index in `argv` of each wrapper and interpreter, then that of the program they execute."""
    return list(_compute_program_indexes(tuple(argv)))


@lru_cache(maxsize=256)  # each stage that examines a command asks again
def _compute_program_indexes(argv: tuple[str, ...]) -> list[int]:
    program_indexes: list[int] = []
    cursor = 0
    while cursor < len(argv):
        program_indexes.append(cursor)
        name = get_program_name(argv[cursor])
        if name in programs.PROJECT_RUNNERS and argv[cursor + 1 : cursor + 2] == ("run",):
            cursor += 1
        elif not _may_execute_arguments(argv[cursor]):
            break
        cursor += 1
        while cursor < len(argv) and (argv[cursor].startswith("-") or _ASSIGNMENT_OR_DURATION.fullmatch(argv[cursor])):
            if argv[cursor] in ("-c", "-e", "-Command") and name not in programs.WRAPPERS:
                return program_indexes
            cursor += (
                2 if argv[cursor] in programs.WRAPPER_OPTIONS_WITH_VALUE.get(name, programs.OPTIONS_WITH_VALUE) else 1
            )
    return program_indexes


def _iter_executed_indexes(argv: Sequence[str]) -> Iterator[int]:
    """Yield `find_program_indexes(argv)`, and then those of a command that a package manager executes."""
    start = 0
    while start < len(argv):
        indexes = [start + index for index in find_program_indexes(argv[start:])]
        yield from indexes
        managers = (index for index in indexes if get_program_name(argv[index]) in programs.PACKAGE_MANAGERS)
        start = next(managers, len(argv)) + 1
        subcommand = argv[start] if start < len(argv) else ""
        if subcommand in programs.EXEC_SUBCOMMANDS:
            start = next((index for index in range(start + 1, len(argv)) if not _is_flag(argv[index])), len(argv))
        elif not programs.is_interpreter(subcommand):  # as in `pnpm tsx build.ts`
            return


def normalize_command(argv: Sequence[str]) -> tuple[str, ...]:
    """Return the name of the program that `argv` executes, followed by its arguments in canonical form."""
    if not argv:
        return ()
    start = find_program_indexes(argv)[-1]
    program = get_program_name(argv[start])
    return (program, *normalize_arguments(program, argv[start + 1 :]))


def find_command_string(argv: Sequence[str]) -> str | None:
    """Return the shell source that `argv` executes through `bash -c "..."`."""
    if len(argv) < 3 or programs.SHELLS.isdisjoint(map(get_program_name, argv[:-2])):
        return None
    shell_index = next(
        (cursor for cursor in find_program_indexes(argv) if get_program_name(argv[cursor]) in programs.SHELLS),
        len(argv),
    )
    for cursor in range(shell_index + 1, len(argv) - 1):
        if _COMMAND_STRING_OPTION.fullmatch(argv[cursor]):
            is_substitution = argv[cursor + 1].startswith("$(") and argv[cursor + 1].endswith(")")
            return None if is_substitution else argv[cursor + 1]
        if not (argv[cursor].startswith("-") or (argv[cursor - 1].startswith("-") and argv[cursor - 1].endswith("o"))):
            break  # a script path: any later `-c` is the script's own argument
    return None


def nested_commands(argv: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Yield the argv of each command that `argv` executes through `bash -c "..."`, recursively."""
    if source := find_command_string(argv):
        for command in parse_shell(source).commands:
            nested_argv = tuple(word.text for word in command.words)
            yield nested_argv
            yield from nested_commands(nested_argv)


def _strip_variable_braces(word: str) -> str:
    return _VARIABLE.sub(r"$\1", word) if "${" in word else word


def _split_flags(words: Sequence[str]) -> list[str]:
    text = "".join(words)
    if "=" not in text and "${" not in text:
        return list(words)
    return [
        _strip_variable_braces(part)
        for word in words
        for part in (word.split("=", 1) if word.startswith("--") else (word,))
    ]


def _split_arguments(program: str, words: Sequence[str]) -> list[str]:
    """Split each `--flag=value` of `words`. After `export` or the like, `NAME=value` also gives `NAME`."""
    arguments = _split_flags(words)
    if program not in programs.DECLARATION_BUILTINS:
        return arguments
    return [form for word in arguments for form in dict.fromkeys((word.partition("=")[0], word))]


def _is_flag(word: str) -> bool:
    return word.startswith("-") and len(word) > 1


def build_word_set(argv: Sequence[str]) -> set[str]:
    """Return the words of `argv` in every form that a pattern's words are compared with."""
    return {*_split_arguments(argv[0] if argv else "", argv), *map(get_program_name, argv), *normalize_command(argv)}


class CommandPattern:
    """A `run` pattern. It matches a command as both are written, or with both in canonical form."""

    def __init__(self, text: str) -> None:
        words = [
            COMMAND_PATTERN_PLACEHOLDER.sub("*", word)
            for word in map(_strip_variable_braces, shlex.split(text.replace("\xa0", " ")))
        ]
        self.action = text.strip() if (text.strip(),) in programs.COMMANDS_BY_ACTION else ""  # such as `<tests>`
        self.excluded_flags = {word[1:] for word in words if word.startswith("!-")}
        words = [word for word in words if not word.startswith("!-")]
        if not words:
            raise ValueError("it names no program")
        indexes = find_program_indexes(words)
        # In `npx *`, the wildcard is an argument. As the program, it would match every command.
        start = indexes[-2] if indexes[1:] and words[indexes[-1] :] == ["*"] else indexes[-1]
        self.program = get_program_name(words[start])
        self._words = [word for word in _split_flags(words[start + 1 :]) if word != "--"]
        self.argv = normalize_command(words)
        self._canonical_words = [word for word in _split_flags(self.argv[1:]) if word != "--"]

    def extract_arguments(self, argv: Sequence[str]) -> list[str] | None:
        """Return the words of `argv` after the pattern's program, or None if `argv` does not execute it."""
        is_sourced = len(argv) > 1 and argv[0] in programs.SOURCE_BUILTINS
        for cursor in [0, 1] if is_sourced else _iter_executed_indexes(argv):
            if matches_name(self.program, get_program_name(argv[cursor])):
                return _split_arguments(self.program, argv[cursor + 1 :])
        return None

    def matches(self, argv: Sequence[str]) -> bool:
        if self.action:
            patterns = map(command_pattern, programs.COMMANDS_BY_ACTION[(self.action,)])
            return tuple(argv) == (self.action,) or any(pattern.matches(argv) for pattern in patterns)
        arguments = self.extract_arguments(argv)
        return (
            arguments is not None
            and ("--help" not in arguments or "--help" in self._words)
            and not any(_is_same_flag(flag, argument) for flag in self.excluded_flags for argument in arguments)
            and not self.find_missing_words(arguments)
        )

    def skips_subcommand(self, argv: Sequence[str]) -> bool:
        """Return whether `argv` has another word inside the pattern's path of subcommands.

        `tool plugin source update` matches `tool plugin update`, but is probably a different command.
        """
        if self.program in programs.PROGRAMS_WITHOUT_SUBCOMMANDS or self.program in programs.UTILITY_PROGRAMS:
            return False
        arguments = normalize_arguments(self.program, self.extract_arguments(argv) or [])
        path = list(takewhile(_SUBCOMMAND.fullmatch, arguments))
        for word in takewhile(_SUBCOMMAND.fullmatch, self._canonical_words):
            if word not in path:
                break
            skipped, path = path[: path.index(word)], path[path.index(word) + 1 :]
            if not programs.OPTIONAL_SUBCOMMANDS.issuperset(skipped):
                return True
            if word in programs.LEAF_SUBCOMMANDS or self.program == "git":
                break
        return False

    def find_missing_words(self, arguments: list[str]) -> list[str]:
        """Return the pattern's words that `arguments` lacks, in the spelling in which it lacks fewer."""
        missing = self._find_missing_words(self._words, arguments)
        if not missing:
            return missing
        canonical_arguments = normalize_arguments(self.program, arguments)
        if (self._canonical_words, canonical_arguments) == (self._words, arguments):
            return missing
        return min(missing, self._find_missing_words(self._canonical_words, canonical_arguments), key=len)

    def _find_missing_words(self, words: list[str], arguments: list[str]) -> list[str]:
        if "--" in arguments:
            arguments = [argument for argument in arguments if argument != "--"]
        missing, consumed_indexes = [], set()
        positionals: list[tuple[str, bool]] = []  # (word, whether it may be the value of a flag)
        cursor = 0
        while cursor < len(words):
            word, next_word = words[cursor], words[cursor + 1] if cursor + 1 < len(words) else None
            cursor += 1
            if not _is_flag(word):
                positionals.append((word, bool(positionals) and _may_take_value(words[cursor - 2], arguments)))
                continue
            flag_indexes = [index for index, argument in enumerate(arguments) if _is_same_flag(word, argument)]
            # `next_word` is the flag's value if it also follows the flag in `arguments`; otherwise it is positional.
            indexes_with_value = [
                index
                for index in flag_indexes
                if next_word is not None and _matches_any_word(next_word, arguments[index + 1 : index + 2])
            ]
            if not flag_indexes:
                missing.append(word)
            elif indexes_with_value and next_word is not None and not _is_flag(next_word):
                consumed_indexes.add(indexes_with_value[0] + 1)
                cursor += 1
        operand_indexes = [
            index
            for index, argument in enumerate(arguments)
            if index not in consumed_indexes and not _is_flag(argument)
        ]
        for position, (word, is_value) in enumerate(positionals):
            candidates = (index for index in operand_indexes if not (is_value and _is_flag(arguments[index - 1])))
            match_index = next((index for index in candidates if _matches_word(word, arguments[index])), None)
            is_subcommand = words[position] == word  # no flag precedes it in the pattern
            start = operand_indexes[0] if position and operand_indexes else 0
            if match_index is None or (
                is_subcommand and self._belongs_to_other_subcommand(arguments, start, match_index, position)
            ):
                missing.append(word)
            else:
                operand_indexes = [index for index in operand_indexes if index > match_index]
        return missing

    def _belongs_to_other_subcommand(self, arguments: list[str], start: int, cursor: int, position: int) -> bool:
        """Return whether `arguments[cursor]` is an argument of another subcommand, as `push` is in `git stash push`."""
        follows_other_subcommand = any(
            _SUBCOMMAND.fullmatch(arguments[index]) and not (index and _is_flag(arguments[index - 1]))
            for index in range(start, cursor)
        )
        is_git_subcommand = self.program == "git" and position == 0
        return follows_other_subcommand and (
            is_git_subcommand or (_is_flag(arguments[cursor - 1]) and self.program != "git")
        )

    @property
    def required_words(self) -> list[str]:
        """The words that `build_word_set` has for any matching command. Short flags can cluster and are omitted."""
        words = (word for word in self._words if word in self._canonical_words)
        return [self.program, *(word for word in words if not (len(word) == 2 and _is_flag(word)))]

    @property
    def word_count(self) -> int:
        return len(self._words)


def _matches_word(pattern: str, word: str) -> bool:
    return matches_name(pattern, word) if "*" in pattern else pattern == word


def _matches_any_word(pattern: str, words: list[str]) -> bool:
    return any(_matches_word(pattern, word) for word in words)


def _may_take_value(word: str, arguments: list[str]) -> bool:
    """Return whether `word` is a flag, unless another flag follows it in `arguments`, which makes it a switch."""
    return _is_flag(word) and not any(
        _is_same_flag(word, first) and _is_flag(second) for first, second in pairwise(arguments)
    )


def _is_same_flag(pattern: str, word: str) -> bool:
    if len(pattern) > 2 and "*" not in pattern:
        return pattern == word
    is_cluster = len(pattern) == 2 and _CLUSTERED_FLAGS.fullmatch(word) is not None
    return _matches_word(pattern, word) or (is_cluster and pattern[1] in word)


@lru_cache(maxsize=1024)
def command_pattern(text: str) -> CommandPattern:
    return CommandPattern(text)
