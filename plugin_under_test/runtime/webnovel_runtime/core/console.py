"""Notices on stderr, and the escaping of control characters in all output."""

import sys
from collections.abc import Iterable
from typing import Any, TextIO

from webnovel_runtime.core.patterns import compile_lazily

_CONTROL_CHARACTER = compile_lazily("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def escape_control_characters(text: str) -> str:
    """Replace each control character in `text` with its JSON escape, so that JSON output stays valid."""
    return _CONTROL_CHARACTER.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


class EscapingStream:
    """A stream wrapper that escapes control characters, to prevent terminal escape injection."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(escape_control_characters(text))

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def print_notice(message: str) -> None:
    print(f"提示：{message}", file=sys.stderr)
