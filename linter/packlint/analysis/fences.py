"""Finds the first code fence that ends at an unintended line. Later fences are unreliable after it."""

import re
from collections.abc import Iterator
from enum import StrEnum, auto
from typing import NamedTuple

from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.ir.facts import Fence
from packlint.project.document import Document

_DELIMITER_LINE = compile_lazily(r"^([ \t>]*(?:(?:[-*+]|\d+[.)]) +)?)(`{3,}|~{3,})([^`\n]*)$", re.MULTILINE)
_SECTION_OR_STEP = compile_lazily(r"\n[ \t\r]*\n(?:#{2,6}|\d+[.)]) \S")
_STEP_HEADING = compile_lazily(
    r"(?im)^#+ (?:\d+[.)] )?(?:steps?\b|phase \d|instructions|workflow|步骤|流程|第.{1,3}步)"
)
_LANGUAGE = compile_lazily(r"[A-Za-z!][\w+#.-]*(?: |$)")


class FenceDelimiter(NamedTuple):
    start: int
    end: int
    indent: int
    marker: str
    info: str


def _iter_delimiters(text: str, start: int, end: int) -> Iterator[FenceDelimiter]:
    for match in _DELIMITER_LINE.finditer(text, text.rfind("\n", 0, start) + 1, end):
        if match[1].strip(" \t>") and match.start() > start:
            continue  # inside a block, a list marker is text
        info = match[3].strip()
        yield FenceDelimiter(
            match.start(2), match.start(2) + len(match[0][len(match[1]) :].rstrip()), len(match[1]), match[2], info
        )


class FenceProblemKind(StrEnum):
    NESTED = auto()  # the closer of an inner block ends the outer one
    OPEN_AT_NEXT_FENCE = auto()
    OPEN_AT_END_OF_FILE = auto()
    OPEN_AT_END_OF_CONTAINER = auto()  # of its list item or block quote
    UNDERINDENTED_LINE = auto()


class FenceProblem(NamedTuple):
    kind: FenceProblemKind
    opener: FenceDelimiter
    cause: Span | None = None  # the inner opener, or the line that ends the block
    intended_closer: FenceDelimiter | None = None  # set for `NESTED`
    leaves_fence_open: bool = True


@once
def find_fence_problem(document: Document) -> FenceProblem | None:
    text = document.text
    for fence in document.facts.fences:
        marker = text[fence.start : fence.start + 40].lstrip()[:3]
        if fence.language == "indented" or (fence.is_closed and text.count(marker, fence.start, fence.end) < 3):
            continue
        delimiters = _iter_delimiters(text, fence.start, fence.end)
        opener = next(delimiters, None)
        if opener is None:
            continue
        if inner := next((delimiter for delimiter in delimiters if _opens_sibling_block(delimiter, opener)), None):
            return _classify_inner_opener(document, opener, document.span(inner.start, inner.end))
        if not fence.is_closed and (problem := _classify_unclosed_fence(document, fence, opener)):
            return problem
    return None


def encloses_steps(document: Document, opener: FenceDelimiter) -> bool:
    """Return whether a heading or a numbered step of `document` follows the unclosed `opener`."""
    # A Markdown sample has its own headings and lists.
    pattern = _STEP_HEADING if opener.info in ("markdown", "md") else _SECTION_OR_STEP
    return bool(pattern.search(document.text, opener.end))


def _classify_inner_opener(document: Document, opener: FenceDelimiter, inner_span: Span) -> FenceProblem | None:
    closer = _find_intended_closer(document.text, opener)
    if closer is None:
        return FenceProblem(FenceProblemKind.OPEN_AT_NEXT_FENCE, opener, inner_span)
    if not document.text[closer.end :].strip():
        return None
    last_fence = document.facts.fences[-1]
    leaves_fence_open = not last_fence.is_closed and last_fence.start <= closer.start < last_fence.end
    return FenceProblem(FenceProblemKind.NESTED, opener, inner_span, closer, leaves_fence_open)


def _opens_sibling_block(delimiter: FenceDelimiter, opener: FenceDelimiter) -> bool:
    is_language = bool(_LANGUAGE.match(delimiter.info))
    return is_language and delimiter.marker == opener.marker and delimiter.indent < opener.indent + 4


def _find_intended_closer(text: str, opener: FenceDelimiter) -> FenceDelimiter | None:
    """Return the delimiter that closes `opener` if the inner blocks are paired first."""
    is_inside = False
    later_delimiters = [
        delimiter for delimiter in _iter_delimiters(text, opener.start, len(text)) if delimiter.marker == opener.marker
    ][1:]
    if len(later_delimiters) % 2 == 0:
        return None
    for delimiter in later_delimiters:
        if not is_inside and not delimiter.info:
            return delimiter
        is_inside = bool(delimiter.info)
    return None


def _classify_unclosed_fence(document: Document, fence: Fence, opener: FenceDelimiter) -> FenceProblem | None:
    text = document.text
    rest = text[fence.end :].lstrip()
    if not rest:
        # An opener on the last line encloses no text.
        return FenceProblem(FenceProblemKind.OPEN_AT_END_OF_FILE, opener) if text[opener.end :].strip() else None
    start = len(text) - len(rest)
    line_span = document.span(start, start + len(rest.partition("\n")[0]))
    next_delimiter = next(_iter_delimiters(text, start, len(text)), None)
    if next_delimiter is None or next_delimiter.info:
        return FenceProblem(FenceProblemKind.OPEN_AT_END_OF_CONTAINER, opener, line_span)
    return FenceProblem(FenceProblemKind.UNDERINDENTED_LINE, opener, line_span)
