"""The structure common to generated pages: a notes section and a checksum comment.

The comment holds a hash of each rendered line, so the page alone identifies the lines that the author added or
removed, even if it is stale or every other derived file is missing.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from webnovel_runtime.core.hashing import compute_sha256
from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.markdown import replace_with_newlines
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.correction import Correction

NOTES_HEADING = "## 备注"
OPTIONAL_BULLET_PATTERN = r"\s*+(?:[-*+－•·]|\d++[.、)])?\s*+"

_CHECKSUM_PREFIX = "<!-- 本页可以直接改。这一行用来认出改了哪里，不用管它："
_CHECKSUM_COMMENT = compile_lazily(rf"{_CHECKSUM_PREFIX}([0-9a-f\s]*+)-->\n?")
_FIELD_LINE = compile_lazily(
    rf"{OPTIONAL_BULLET_PATTERN}\**([^\s:：*#>|，。！？“”\"][^:：*|，。！？“”\"]{{0,15}}?)\**\s*[:：](?:\*\*)?\s*(.*)"
)


class PageLine(NamedTuple):
    number: int
    text: str
    is_new: bool


class RenderedPage(NamedTuple):
    path: str
    body: str
    has_author_content: bool = False


def parse_field_line(line: str) -> tuple[str, str] | None:
    """Parse `- 状态：悬着` into (label, value). The bullet and bold are optional, and the colon may be ASCII."""
    match = _FIELD_LINE.fullmatch(line)
    return (match[1].strip(), match[2].strip()) if match else None


def is_heading(line: str, heading: str) -> bool:
    return line.replace(" ", "") == heading.replace(" ", "")


def render_page_body(lines: list[str], notes: str) -> str:
    return "\n".join([*lines, "", NOTES_HEADING, *(["", notes] if notes else []), ""])


def append_checksum(body: str) -> str:
    line_hashes = dict.fromkeys(
        _hash_line(text, in_notes) for _, text, in_notes in _iter_page_lines(body) if text.strip()
    )
    return f"{body}\n{_CHECKSUM_PREFIX}{_compute_checksum(body)} {' '.join(line_hashes)} -->\n"


def has_valid_checksum(content: bytes) -> bool:
    """Return whether `content` is an unedited rendering of a page, current or stale."""
    text = content.decode("utf-8", "replace").replace("\r\n", "\n")
    comment = _CHECKSUM_COMMENT.search(text)
    return comment is not None and comment[1].split()[:1] == [_compute_checksum(_CHECKSUM_COMMENT.sub("", text))]


def has_checksum(content: bytes) -> bool:
    return _CHECKSUM_PREFIX.encode() in content


def merge_author_content(corrections: list[Correction], key: str) -> Json:
    """Merge the fields that `corrections` set for the page `key`. Later corrections take precedence."""
    content: Json = {}
    for correction in corrections:
        if correction.page.get("key") == key:
            content |= correction.page
    return content


class ParsedPage:
    """A page as edited by the author. Without a checksum comment, every line is new and none is removed."""

    def __init__(self, text: str) -> None:
        comment = _CHECKSUM_COMMENT.search(text)
        self.has_checksum = comment is not None
        self._rendered_hashes = set(comment[1].split()[1:]) if comment else set()
        self._current_hashes: set[str] = set()
        self.lines: list[PageLine] = []
        self.notes: list[PageLine] = []
        for number, line, in_notes in _iter_page_lines(_CHECKSUM_COMMENT.sub(replace_with_newlines, text)):
            line_hash = _hash_line(line, in_notes)
            self._current_hashes.add(line_hash)
            is_new = bool(line.strip()) and line_hash not in self._rendered_hashes
            (self.notes if in_notes else self.lines).append(PageLine(number, line, is_new))

    def discard_checksum(self) -> None:
        """Treat every line as new, for a page that was created as a copy of another."""
        self._rendered_hashes = set()
        self.lines = [line._replace(is_new=bool(line.text.strip())) for line in self.lines]

    def is_line_removed(self, line: str) -> bool:
        line_hash = _hash_line(line, in_notes=False)
        return line_hash in self._rendered_hashes and line_hash not in self._current_hashes

    def merge_notes(self, unparsed_lines: list[PageLine], recorded_notes: str) -> str:
        """Join `unparsed_lines`, the page's notes, and the lines of `recorded_notes` that are newer than the page."""
        known_hashes = self._rendered_hashes | self._current_hashes
        missing_lines = [
            line
            for line in recorded_notes.split("\n")
            if line.strip() and _hash_line(line, in_notes=True) not in known_hashes
        ]
        duplicates = set(missing_lines)
        parts = [
            "\n".join(line.text for line in unparsed_lines if line.text not in duplicates),
            "\n".join(line.text for line in self.notes),
            "\n".join(missing_lines),
        ]
        return "\n\n".join(re.sub(r"\n{3,}", "\n\n", part).strip("\n") for part in parts if part.strip())


def _iter_page_lines(body: str) -> Iterator[tuple[int, str, bool]]:
    in_notes = False
    for number, line in enumerate(body.split("\n"), 1):
        if not in_notes and is_heading(line, NOTES_HEADING):
            in_notes = True
        else:
            yield number, line, in_notes


def _hash_line(line: str, in_notes: bool) -> str:
    """Hash `line` without the bullets, padding and escapes that Markdown editors reformat."""
    return compute_sha256(f"{in_notes}{''.join(line.split()).lstrip('-*+').replace(chr(92), '')}")[:8]


def _compute_checksum(body: str) -> str:
    return compute_sha256(body.rstrip())[:12]
