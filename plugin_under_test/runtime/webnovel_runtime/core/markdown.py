"""Parsing and rendering of Markdown bullets, sections and tables."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

lazy from markdown_it.rules_block.table import escapedSplit

from webnovel_runtime.core.patterns import compile_lazily
lazy from webnovel_runtime.core.markdown_parser import iter_blocks, render_text

BULLET_PATTERN = compile_lazily(
    r"\s*(?:[-*+•·]\s+(?:\[[ xX]\]\s+)?|[-•·](?=[^\x00-\x7f])|(?:\d+(?:\.(?!\d)|[、)）])|[（(]\d+[)）]|[①-⑩])\s*)"
)
_BRACKETED_LINE = compile_lazily(r"【([^】]+)】")
_BOLD_LEVEL = 7
_TITLE_PADDING = "#*:： \t\u3000"
MARKUP_CHARACTER = compile_lazily(r"[*_#\[<>`\\&\0]")
_HEADING_STARTS = tuple("#*_【<[&\\!\0")


class Section(NamedTuple):
    """A heading at line index `start`. `lines` is its body, subsections included."""

    title: str
    level: int
    start: int
    lines: list[str]


def find_plain_headings(lines: Sequence[str]) -> dict[int, tuple[int, str]]:
    """Map the index of each heading with no inline markup to its level and text.

    Most files have no other markup, and so need no parser, which is slow to import.
    """
    parts = ((index, *line.partition(" ")) for index, line in enumerate(lines) if line.startswith("#"))
    return {
        index: (len(marker), text.strip())
        for index, marker, _, text in parts
        if marker in ("#", "##", "###") and text.strip() and not MARKUP_CHARACTER.search(text)
    }


def parse_headings(text: str) -> dict[int, tuple[int, str]]:
    """Map a line index to its heading's level and title. A line that is all bold or in `【】` is the lowest heading."""
    lines = text.split("\n")
    plain = find_plain_headings(lines)
    headings = {i: (level, title) for i, (level, raw) in plain.items() if (title := raw.strip(_TITLE_PADDING))}
    # Each line is its own block, so only those that may start a heading need the parser.
    remaining = "\n".join(
        line if index not in plain and line.lstrip().lstrip(":： \t\u3000").startswith(_HEADING_STARTS) else ""
        for index, line in enumerate(lines)
    )
    for index, level, inline in iter_blocks(remaining) if remaining.strip() else ():
        if inline.level > 1:  # inside a block quote
            continue
        title = render_text(inline).strip(_TITLE_PADDING)
        children = [
            child.type for child in inline.children or () if child.type != "text" or child.content.strip(":： ")
        ]
        if level and title:
            headings[index] = level, title
        elif children == ["strong_open", "text", "strong_close"]:
            headings[index] = _BOLD_LEVEL, title
        elif bracketed := _BRACKETED_LINE.fullmatch(title):
            headings[index] = _BOLD_LEVEL, bracketed[1].strip(":： ")
    return dict(sorted(headings.items()))


def parse_sections(text: str) -> list[Section]:
    sections: list[Section] = []
    enclosing: list[Section] = []
    headings = parse_headings(text)
    for index, line in enumerate(text.split("\n")):
        if heading := headings.get(index):
            enclosing = [section for section in enclosing if section.level < heading[0]]
        for section in enclosing:
            section.lines.append(line)
        if heading:
            sections.append(Section(heading[1], heading[0], index, []))
            enclosing.append(sections[-1])
    return sections


def replace_with_newlines(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def split_table_row(line: str) -> list[str]:
    row = line.strip().removeprefix("|")
    cells = escapedSplit(row) if "\\|" in row else row.split("|")  # the parser's import takes 40 ms
    return [cell.strip().replace("|", "\\|") for cell in (cells if cells[-1] else cells[:-1] or cells)]


def escape_table_cell(value: object) -> str:
    return " ".join(str(value).split()).replace("|", "\\|")


def render_table_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def render_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Return the lines of a table, or an empty list if `rows` is empty."""
    body = [render_table_row(map(escape_table_cell, row)) for row in rows]
    return [render_table_row(header), render_table_row(["---"] * len(header)), *body] if body else []
