"""The command-line interface that a program accepts."""

from collections.abc import Iterable
from typing import Any, NamedTuple

UNBOUNDED = -1
REMAINDER = -2  # all remaining words, flags included

# Markers for the position of the user's arguments among those that a launcher adds.
ALL_WORDS = "\0all"
TAIL_WORDS = "\0tail"  # the arguments that the previous parser did not consume
UNKNOWN_VALUE = "<value>"
BEFORE_SEPARATOR = "\0--"  # intercepted by a program that parses only what precedes `--`
NO_WORDS = ""  # intercepted by a program that counts its arguments


class Argument(NamedTuple):
    names: list[str]  # a flag's spellings, or a positional argument's name
    min_count: int = 1
    max_count: int = 1
    required: bool = False
    choices: list[str] | None = None
    may_exit: bool = False  # like `--help`, it may exit before required arguments are checked
    path: str = ""
    line: int = 0

    @property
    def is_flag(self) -> bool:
        return self.names[0].startswith("-")

    @property
    def name(self) -> str:
        return max(self.names, key=len)


class CliSpec(NamedTuple):
    arguments: list[Argument]
    commands: dict[str, CliSpec]
    requires_command: bool = False
    has_unknown_arguments: bool = False  # `arguments` is incomplete
    has_unknown_commands: bool = False
    allows_abbreviations: bool = False  # `--form` is accepted for `--format`
    allows_flag_like_values: bool = False  # a flag takes the next word as its value, even one that looks like a flag
    exclusive_groups: tuple[tuple[bool, list[str]], ...] = ()  # each is (is_required, mutually exclusive flags)
    path: str = ""
    line: int = 0


class ParserStage(NamedTuple):
    """One argument parser that a command line passes through."""

    spec: CliSpec
    words: list[str]  # its input
    allows_unknown_arguments: bool = False  # it returns unrecognised words, as `parse_known_args` does
    intercepted: tuple[str, ...] = ()  # words that the program tests for before parsing; `x*` is a prefix


class ExtractedStage(NamedTuple):
    """The next stage of a program, after earlier parsers have selected their subcommands."""

    stage: ParserStage | None = None
    rejects_extras: bool = False  # it fails if the previous parser returned unrecognised words


HELP_ARGUMENT = Argument(["-h", "--help"], 0, 0, may_exit=True)


def parse_declared_spec(entry: dict[str, Any]) -> CliSpec:
    """Return the spec for an `entry` of the contract's `programs`. It accepts any positional arguments."""
    required, choices = _to_string_list(entry.get("required")), entry.get("choices", {})
    switches = _to_string_list(entry.get("switches"))
    names = dict.fromkeys([*_to_string_list(entry.get("flags")), *switches, *required, *choices])
    arguments = [HELP_ARGUMENT]
    for name in filter(None, names):
        value_count = int(name not in switches)
        arguments.append(
            Argument([name], value_count, value_count, name in required, _to_string_list(choices.get(name)) or None)
        )
    commands = {name: parse_declared_spec(command_entry) for name, command_entry in entry.get("commands", {}).items()}
    if not commands:
        arguments.append(Argument(["arguments"], 0, UNBOUNDED))
    return CliSpec(arguments, commands, allows_flag_like_values=True)


def _to_string_list(value: str | Iterable[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else list(value or ())
