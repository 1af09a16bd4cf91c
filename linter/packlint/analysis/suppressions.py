"""Parses the comments that suppress a rule for a line, a block or a file."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.project.document import Document
from packlint.syntax.source import Source

_MARKER = b"packlint:"
_HTML_COMMENT = compile_lazily(r"(?s)<!--\s*packlint:\s*((?:ignore|disable).*)-->")
_HASH_COMMENT = compile_lazily(r"(?m)(?<!\S)#[ \t]*packlint:[ \t]*((?:ignore|disable).*)")
_DIRECTIVE = compile_lazily(r"(?s)(\S+)\s*((?:[\w-]+\s*,\s*)*[\w-]*)(.*)")
SUPPRESSION_VERBS = ("ignore", "ignore-file")


class Suppression(NamedTuple):
    span: Span
    verb: str
    names: tuple[str, ...]  # rules or families
    reason: str
    first_line: int
    last_line: int

    @property
    def lines(self) -> range:
        """The line numbers that the comment applies to."""
        if self.verb == "ignore-file":
            return range(sys.maxsize)
        return range(self.first_line, self.last_line + 1) if self.verb == "ignore" else range(0)


class SuppressionUsage(NamedTuple):
    """The argument of a `suppression_rule`."""

    suppression: Suppression
    unused_names: tuple[str, ...]  # the comment's names that match no diagnostic
    known_names: frozenset[str]  # every rule and family


def parse_suppressions(package: Package, path: str) -> list[Suppression]:
    if path.endswith(".json") or _MARKER not in (source := package.source(path)).raw:
        return []

    def find_comments() -> list[tuple[int, int, str, int]]:
        if not path.endswith(".md"):
            return list(_iter_hash_comments(source, len(source.text)))
        document = package.get_document(path)
        return [*_iter_hash_comments(document, document.body_start), *_iter_html_comments(document)]

    suppressions = []
    for start, end, instruction, last_line in source.cached(f"suppressions {path.endswith('.md')}", find_comments):
        match = _DIRECTIVE.match(instruction)
        assert match
        names = tuple(match[2].replace(",", " ").split())
        reason = match[3].strip(" \t\n:-")
        suppressions.append(
            Suppression(source.span(start, end), match[1], names, reason, source.line(start), last_line)
        )
    return suppressions


def _iter_hash_comments(source: Source, end: int) -> Iterator[tuple[int, int, str, int]]:
    """Yield the `#` comments before `end`. A trailing comment applies to its line.

    A comment on its own line applies to the next line and to the lines indented under it.
    """
    lines = source.lines.lines
    for comment in _HASH_COMMENT.finditer(source.text[:end]):
        last, column = source.lines.get_position(comment.start())
        if not lines[last - 1][: column - 1].strip():
            block_indent = None
            for index in range(last, len(lines)):
                content = lines[index].lstrip()
                if not content or content.startswith("#"):
                    continue
                # In YAML, a key's list items may have the same indentation as the key.
                indent = len(lines[index]) - len(content) + content.startswith("- ")
                if block_indent is not None and indent <= block_indent:
                    break
                block_indent, last = indent if block_indent is None else block_indent, index + 1
        yield comment.start(), comment.end(), comment[1], last


def _iter_html_comments(document: Document) -> Iterator[tuple[int, int, str, int]]:
    """Yield the HTML comments. An inline comment applies to its line, and any other to the next block."""
    blocks = document.blocks
    for index, block in enumerate(blocks):
        comment = _HTML_COMMENT.fullmatch(document.text[block.start : block.end]) if block.kind == "comment" else None
        if not comment:
            continue
        lines = document.lines
        (first, column), (last, end_column) = lines.get_position(block.start), lines.get_position(block.end)
        if not (lines.lines[first - 1][: column - 1] + lines.lines[last - 1][end_column - 1 :]).strip(" \t>"):
            following_blocks = (
                blocks[block_index]
                for block_index in range(index + 1, len(blocks))
                if blocks[block_index].kind != "comment"
            )
            first_block = last_block = next(following_blocks, block)
            for row in following_blocks:
                if row.header is not first_block:
                    break
                last_block = row
            last = max(last, document.line(last_block.end - 1))
        yield block.start, block.end, comment[1], last
