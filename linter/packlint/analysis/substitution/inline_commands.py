"""Finds `!` commands that the host runs unintentionally, or does not run."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from packlint.core.diagnostics import Span
from packlint.core.interval_set import IntervalSet
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.ir.facts import EXAMPLE, FORBIDDEN
from packlint.project.document import AGENT, COMMAND, SKILL, Document, find_enclosing_fence
lazy from packlint.analysis.fix_safety import INLINE_COMMAND
lazy from packlint.analysis.text_context import is_authoring_guide, split_line

_COMMAND_AT_ANY_POSITION = compile_lazily(r"(?<![^\s(=:\"'：（])!`([a-z$./][^`\n]*)`")
_COMMAND_AFTER_PUNCTUATION = compile_lazily(r"(?<=[(=:\"'：（])!`([a-z$./][^`\n]*)`")
_READ_ONLY_COMMAND = compile_lazily(
    r"(?:git (?:status|diff|log|branch|remote|rev-parse)|pwd|date|whoami|echo|true|head|ls(?= -\w+$|$))\b[^$;&|<>(){}]*"
)
# A command that reads in the project, and whose failure the next command of a pipeline or of `||` hides.
_MASKED_READ = compile_lazily(r"\b(?:ls|cat|wc|grep)(?: +(?![/~]|\.\.)[\w.*/-]+)* *(?=\|)")
_MARKDOWN_LANGUAGES = ("markdown", "md", "mdx")
_EXAMPLE_CUE = compile_lazily(r"(?:\be\.g\.|for example|such as|\bsyntax|例如|比如)\W*$", re.IGNORECASE)


@once
def _find_code_spans_and_comments(document: Document) -> IntervalSet:
    blocks = [cell for block in document.blocks for cell in block.cells or [block]]
    ranges = [(block.start, block.end) for block in blocks if block.kind == "comment"]
    ranges += [(inline.start, inline.end) for block in blocks for inline in block.inlines if inline.kind == "code"]
    return IntervalSet(ranges)


@once
def _has_command_marker(document: Document) -> bool:
    return b"!" in document.raw and b"!`" in document.raw  # a one-byte search is much faster, and rejects most files


def is_quoted_example(document: Document, start: int, end: int) -> bool:
    if fence := find_enclosing_fence(document, start):
        return fence.language in _MARKDOWN_LANGUAGES or fence.when in (EXAMPLE, FORBIDDEN)
    if _find_code_spans_and_comments(document).overlaps(start, start):
        return True
    before = split_line(document, start, end)[0]
    return bool(_EXAMPLE_CUE.search(before))


def is_read_only_command(command: str) -> bool:
    """Return whether the host runs `command` without approval, and it succeeds in any git repository."""
    code = _MASKED_READ.sub("true ", re.sub(r'2>(?:/dev/null|&1)|"[^"$]*"', "", command))
    parts = re.split(r"\|\|?|&&", code)
    return all(_READ_ONLY_COMMAND.fullmatch(part.strip()) for part in parts)


class InlineCommand(NamedTuple):
    span: Span
    command: str


def iter_executed_examples(document: Document) -> Iterator[InlineCommand]:
    """Yield each `!` command that the host runs although it is in an example, a code span or a comment."""
    if document.kind not in (SKILL, COMMAND) or not _has_command_marker(document):
        return
    for match in INLINE_COMMAND.finditer(document.text, document.body_start):
        if is_quoted_example(document, *match.span()):
            yield InlineCommand(document.span(*match.span()), match[1].strip())


def iter_unexecuted_commands(document: Document) -> Iterator[InlineCommand]:
    """Yield each `!` command that the host ignores: in an agent, or with no whitespace before it."""
    if (
        document.kind not in (SKILL, COMMAND, AGENT)
        or not _has_command_marker(document)
        or is_authoring_guide(document)
    ):
        return
    pattern = _COMMAND_AT_ANY_POSITION if document.kind == AGENT else _COMMAND_AFTER_PUNCTUATION
    for match in pattern.finditer(document.text, document.body_start):
        fence = find_enclosing_fence(document, match.start())
        if (fence is None or fence.is_shell) and not is_quoted_example(document, *match.span()):
            yield InlineCommand(document.span(*match.span()), match[1].strip())
