"""The normal form of a command line: without interpreters, directories, variables, message text and flag order."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from packlint.core.lazy_regex import compile_lazily
from packlint.core.placeholders import PLACEHOLDER
lazy from packlint.frontends.shell import programs
lazy from packlint.frontends.shell.command_kinds import UNNAMED_COMMANDS
lazy from packlint.frontends.shell.command_line import find_program_indexes, get_program_name
lazy from packlint.frontends.shell.spellings import normalize_arguments

_SUBCOMMAND = compile_lazily(r"[a-z][a-z0-9_:-]*")
_BRACED_ARGUMENT = compile_lazily(r"\$\{(\d)\}")  # unlike a variable, a positional argument cannot be renamed
_MAX_LABEL_LENGTH = 80


class Invocation(NamedTuple):
    program: str
    subcommands: tuple[str, ...]
    options: tuple[tuple[str, ...], ...]  # a flag, a flag with its value, or an operand; `*` denotes a variable
    joined_flags: frozenset[str] = frozenset()  # those that take their value after `=`
    spelling: str = ""  # the command as written, if its canonical subcommand is another

    @property
    def words(self) -> frozenset[str]:
        """The comparison key. It is a set because only the program's own parser knows which flags take a value."""
        return frozenset((self.program, *self.subcommands, *(word for part in self.options for word in part))) - {"*"}

    @property
    def name(self) -> str:
        return " ".join((self.program, *self.subcommands))

    @property
    def is_query(self) -> bool:
        """True if the command only prints a fact about the repository."""
        return self.program == "git" and not programs.GIT_QUERY_SUBCOMMANDS.isdisjoint(self.subcommands[:1])

    @property
    def literal_options(self) -> list[tuple[str, ...]]:
        return [part for part in self.options if "*" not in part[-1]]

    def format_option(self, part: tuple[str, ...]) -> str:
        return ("=" if part[0] in self.joined_flags else " ").join(part).removesuffix(" *").removesuffix("=*")

    def __str__(self) -> str:
        if self.spelling:
            return self.spelling[:_MAX_LABEL_LENGTH]
        label = self.name
        for part in map(self.format_option, self.literal_options):
            if len(label) + len(part) > _MAX_LABEL_LENGTH:
                return f"{label} …"
            label += f" {part}"
        return label


def parse_invocation(argv: Sequence[str], map_script_name: Callable[[str], str] = str) -> Invocation | None:
    """Normalize `argv`. Return None for a utility program. `map_script_name` maps a renamed script to its new name."""
    if not argv:
        return None
    if tuple(argv) in UNNAMED_COMMANDS:
        return Invocation(argv[0], (), ())
    start = find_program_indexes(argv)[-1]
    program = map_script_name(get_program_name(argv[start]))
    is_slash_command = argv[start].rfind("/") == 0
    if program in programs.UTILITY_PROGRAMS or is_slash_command:
        return None
    program = re.sub(r"^(python|pip)[\d.]+$", r"\1", program)
    if program == "python" and "-c" in argv:
        return Invocation(program, (), (("-c",),))
    arguments = normalize_arguments(program, argv[start + 1 :], keep_global_options=False)
    words = [part for word in arguments for part in (word.split("=", 1) if word[:2] == "--" else (word,))]
    subcommands: list[str] = []
    options: list[tuple[str, ...]] = []
    may_take_value = False
    for word in words:
        is_flag = word.startswith("-") and " " not in word
        if is_flag:
            options += [(word,)] * bool(word.strip("-"))
        elif may_take_value:
            options[-1] += (map_script_name(_normalize_value(word)),)
        elif len(subcommands) < 2 and _SUBCOMMAND.fullmatch(word):
            subcommands.append(word)
        elif _normalize_value(word) != "*":
            options.append((map_script_name(_normalize_value(word)),))
        may_take_value = is_flag and bool(word.strip("-"))
    if PLACEHOLDER.fullmatch(program) and not subcommands:
        return None  # the program is unknown
    joined_flags = frozenset(word.partition("=")[0] for word in argv if word.startswith("--") and "=" in word)
    is_respelled = subcommands[:1] in (["switch"], ["restore"]) and subcommands[0] not in argv
    spelling = " ".join(word for word in argv[start:] if not PLACEHOLDER.search(word)) if is_respelled else ""
    return Invocation(program, tuple(subcommands), tuple(options), joined_flags, spelling)


def _normalize_value(word: str) -> str:
    """Return the base name of `word` with `*` for each placeholder, or `*` if `word` is prose."""
    is_prose = " " in word or "\n" in word or not (word.isascii() or "." in word)
    name = "*" if is_prose else PLACEHOLDER.sub("*", _BRACED_ARGUMENT.sub(r"$\1", word)).rstrip("/").rpartition("/")[2]
    return name if name == "." or any(map(str.isalnum, name)) else "*"
