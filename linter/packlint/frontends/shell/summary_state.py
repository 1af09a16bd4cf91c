"""The state of a shell script under analysis, and the placeholders that stand for its run-time values."""

from typing import NamedTuple

lazy from tree_sitter import Node

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.summary.builder import (
    STDIN,
    STDOUT,
    UNKNOWN_STREAM,
    OffsetRange,
)
from packlint.ir.script import (
    UNKNOWN_TEXT,
    Channel,
    Stream,
)

STDIN_TEXT = "{stdin}"
ALL_ARGUMENTS = "${@}"
ANY_ARGUMENT = "{argument}"
FILE_CONTENT = compile_lazily(r"\{content of (.*)\}")
ARGUMENT = compile_lazily(r"\$\{\d\}|\{argument\}")


class CommandContext(NamedTuple):
    stdin: str = STDIN_TEXT  # the text that a command reads
    stdout: Stream = STDOUT
    captured: list[str] | None = None  # receives the output in a pipeline or a command substitution
    is_conditional: bool = False
    arguments: tuple[str, ...] | None = None  # of the enclosing function; None for those of the script
    piped_to: str = ""


class ScriptState:
    """What a command can change for the commands after it."""

    def __init__(self) -> None:
        self.variables: dict[str, str] = {}
        self.functions: dict[str, Node] = {}
        self.traps: list[tuple[str, OffsetRange]] = []
        self.directory = "."  # in a command substitution
        self.has_shifted = False
        self.may_have_exited = False


def get_text_stream(text: str) -> Stream:
    """Return the stream whose whole content is `text`."""
    if match := FILE_CONTENT.fullmatch(text.strip()):
        return Stream(Channel.FILE, match[1])
    return STDIN if text.strip().removesuffix("\\n") == STDIN_TEXT else UNKNOWN_STREAM


def format_content(stream: Stream, context: CommandContext) -> str:
    if stream.channel == Channel.FILE:
        return f"{{content of {stream.path}}}"
    return context.stdin if stream == STDIN else UNKNOWN_TEXT
