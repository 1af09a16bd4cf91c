"""Converts line-and-column edits to byte ranges, so that all other bytes of a file are preserved."""

from codecs import BOM_UTF8
from itertools import accumulate
from typing import NamedTuple

from packlint.engine.diagnostic import TextEdit


class ByteEdit(NamedTuple):
    start: int
    end: int
    data: bytes

    def conflicts_with(self, other: ByteEdit) -> bool:
        """Return whether `other` overlaps or is adjacent: two insertions at one offset have no defined order."""
        return self != other and self.start <= other.end and other.start <= self.end


class ByteLineIndex:
    def __init__(self, raw: bytes) -> None:
        bom_length = len(BOM_UTF8) if raw.startswith(BOM_UTF8) else 0
        self._lines = raw[bom_length:].split(b"\n")
        self._starts = list(accumulate((len(line) + 1 for line in self._lines), initial=bom_length))

    def to_byte_edit(self, edit: TextEdit) -> ByteEdit | None:
        """Convert `edit`, or return None if one of its lines is invalid UTF-8, where columns do not map to bytes."""
        first_index, last_index = edit.location.line - 1, edit.location.end_line - 1
        try:
            lines = [line.decode() for line in self._lines[first_index : last_index + 1]]
        except UnicodeDecodeError:
            return None
        start = self._starts[first_index] + len(lines[0][: edit.location.column - 1].encode())
        end = self._starts[last_index] + len(lines[-1][: edit.location.end_column - 1].encode())
        terminated_line = self._lines[min(first_index, len(self._lines) - 2)]  # the last line has no terminator
        return ByteEdit(
            start, end, edit.text.replace("\n", "\r\n" if terminated_line.endswith(b"\r") else "\n").encode()
        )


def compute_original_offset(offset: int, edits: list[ByteEdit]) -> int:
    """Map `offset` to the bytes before the sorted `edits`. An offset in inserted data maps to its edit's start."""
    for edit in edits:
        if offset < edit.start:
            break
        if offset < edit.start + len(edit.data):
            return edit.start
        offset -= len(edit.data) - (edit.end - edit.start)
    return offset


def apply_byte_edits(raw: bytes, edits: set[ByteEdit]) -> bytes:
    parts, offset = [], 0
    for edit in sorted(edits):
        parts += [raw[offset : edit.start], edit.data]
        offset = edit.end
    return b"".join(parts) + raw[offset:]
