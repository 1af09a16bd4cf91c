"""Frontmatter text that the host does not parse as data: undetected blocks and truncated values."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.project.document import Document
from packlint.syntax.confusables import replace_confusables

_PROSE_KEYS = ("description", "when_to_use", "argument-hint")
_OPENING_DELIMITER = compile_lazily(r"^[ \t]*(?:-{3,}|—+)[ \t]*\n\s{0,9}[A-Za-z_-]+:[ \t]", re.MULTILINE)
_BLOCK_CONTINUATION = compile_lazily(r"\s*\n(?:[\w-]+:|[ \t]+\S|---)")
_REQUIRED_KEY = compile_lazily(r"^(name|description):", re.MULTILINE)
_TEMPLATE_PATH = compile_lazily(r"(?i)(?:template|skeleton)s?_*(?:/[^/]+|(?:\.\w+)+)$")
_PLACEHOLDER_FIELD = compile_lazily(r"""^(?:name|description):[ \t]*["']?(?:[\[<]|\$?\{)""", re.MULTILINE)


def get_line_span(document: Document, offset: int) -> Span:
    text = document.text
    end = text.find("\n", offset)
    return document.span(text.rfind("\n", 0, offset) + 1, len(text) if end < 0 else end)


def is_plain_markdown(document: Document) -> bool:
    """Return whether `document` has neither frontmatter nor a malformed frontmatter block."""
    return document.frontmatter.status == "absent" and not document.read_error and not find_undetected_block(document)


def is_unfilled_template(document: Document) -> bool:
    """Return whether `document` is named as a template, and has a placeholder as its `name` or `description`."""
    return bool(_TEMPLATE_PATH.search(document.path) and _PLACEHOLDER_FIELD.search(document.text[:600]))


def is_closed_prematurely(document: Document) -> bool:
    """Return whether the host closes the frontmatter at a `---` inside a value."""
    frontmatter, text = document.frontmatter, document.text
    if not frontmatter.end:
        return False
    before = text[get_line_span(document, frontmatter.end - 3).start : frontmatter.end - 3]
    if not before:
        return False
    is_in_block_scalar = bool(frontmatter.fields) and text.startswith(("|", ">"), frontmatter.fields[-1].start)
    line_continues = bool(text[frontmatter.end : get_line_span(document, frontmatter.end).end].strip())
    block_continues = bool(_BLOCK_CONTINUATION.match(text, frontmatter.end)) and "\n---" in text[frontmatter.end :]
    return (bool(before.strip()) or is_in_block_scalar) and (line_continues or block_continues)


def _is_intentional_comment(value: str, rest: str) -> bool:
    """Return whether `rest`, the text after `value`, starts with `# ` and is clearly not part of `value`."""
    is_separated = rest.startswith("  ") or value.endswith((".", "。", "!", "?", ">", "]"))
    return rest.lstrip().startswith("# ") and (
        is_separated or rest[3:].startswith(("TODO", "FIXME", "noqa", "packlint"))
    )


class DelimiterProblem(Enum):
    WRONG_OPENER = auto()
    UNCLOSED = auto()
    NOT_AT_START = auto()


class UndetectedBlock(NamedTuple):
    problem: DelimiterProblem
    offset: int
    opener: str = "---"


def find_undetected_block(document: Document) -> UndetectedBlock | None:
    """Return the frontmatter-like block at the start of `document`, in which the host found no frontmatter."""
    text = document.text
    first_line, _, rest = text[:600].partition("\n")
    first_line = first_line.rstrip()
    if first_line != "---" and replace_confusables(first_line).rstrip() == "---" and _REQUIRED_KEY.search(rest):
        return UndetectedBlock(DelimiterProblem.WRONG_OPENER, 0, first_line)
    match = _OPENING_DELIMITER.search(text[:600])
    if not match:
        return None
    prefix, opener = text[: match.start()].strip(), match[0].partition("\n")[0].strip()
    if "\n" in prefix and not (prefix.startswith("<!--") and prefix.endswith("-->")):
        return None
    if prefix and not _REQUIRED_KEY.search(text[match.start() : match.end() + 300]):
        return None
    if opener != "---":
        return UndetectedBlock(DelimiterProblem.WRONG_OPENER, match.start(), opener)
    if text.startswith("---"):
        return UndetectedBlock(DelimiterProblem.UNCLOSED, 0)
    return UndetectedBlock(DelimiterProblem.NOT_AT_START, match.start())


class TruncatedValue(NamedTuple):
    key: str
    dropped_span: Span
    value_span: Span  # the value as written, including `dropped_span`
    is_comment: bool  # False for a YAML anchor or tag


def iter_truncated_values(document: Document) -> Iterator[TruncatedValue]:
    """Yield each unquoted prose value of which YAML parses a part as a comment, an anchor or a tag."""
    text = document.text
    for field in filter(None, map(document.frontmatter.find_field, _PROSE_KEYS)):
        raw_value = text[field.start : field.end]
        if raw_value.startswith(("'", '"', "|", ">", "[", "{", "- ")):
            continue
        rest = text[field.end : get_line_span(document, field.end).end].rstrip()
        end = field.end + len(rest)
        rest_start = end - len(rest.lstrip())
        value_span = document.span(field.start if raw_value else rest_start, end)
        if rest.lstrip().startswith("#") and not _is_intentional_comment(raw_value, rest):
            yield TruncatedValue(field.key, document.span(rest_start, end), value_span, True)
        elif raw_value.startswith(("&", "!")) and field.value != raw_value:
            dropped_span = document.span(field.start, field.start + len(raw_value.split()[0]))
            yield TruncatedValue(field.key, dropped_span, value_span, False)
