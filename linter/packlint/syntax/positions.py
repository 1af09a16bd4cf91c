"""Offsets to lines and columns, and back."""

from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate

type Pointer = tuple[str | int, ...]  # the keys and indexes that lead to a value
# Start and end of a member's key, then of its value. For a missing member, those of its nearest ancestor.
type PointerLocator = Callable[[Pointer], tuple[int, int, int, int]]


class LineIndex:
    def __init__(self, text: str) -> None:
        self._text = text
        # The last entry is the start of the line that a final newline would add.
        self._starts = list(accumulate([len(line) + 1 for line in text.split("\n")], initial=0))

    @cached_property
    def lines(self) -> list[str]:
        """Most files need only positions, and their lines would double the memory of the text."""
        return self._text.split("\n")

    def get_position(self, offset: int) -> tuple[int, int]:
        """Return the 1-based line and column of `offset`."""
        line = max(bisect_right(self._starts, offset, hi=len(self._starts) - 1), 1)
        return line, offset - self._starts[line - 1] + 1

    def get_offset(self, line: int, column: int) -> int:
        """Return the offset of `line` and `column`, clamped to the end of the line and of the text."""
        if line >= len(self._starts):
            return len(self._text)
        return min(self._starts[line - 1] + column, self._starts[line]) - 1


class ParseError(Exception):
    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.message = message
        self.offset = offset
