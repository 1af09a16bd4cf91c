"""The parts of a skill that only Claude Code accepts."""

from collections.abc import Iterator
from typing import NamedTuple

from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.project.document import Document
lazy from packlint.syntax.positions import ParseError
lazy from packlint.syntax.yaml_parser import parse_yaml

_CLAUDE_ONLY_SYNTAX = compile_lazily(r"(\$\{CLAUDE_\w+\}|\$ARGUMENTS\b)|(?<!\S)!`[^`\n]+`|```!(?=\n)")


class ClaudeSyntaxUse(NamedTuple):
    span: Span
    variable: str | None  # None for an inline command


def iter_claude_only_syntax(skill: Document) -> Iterator[ClaudeSyntaxUse]:
    """Yield the first use of each variable that only Claude Code substitutes, and the first inline command."""
    if not any(literal in skill.raw for literal in (b"${CLAUDE_", b"!`", b"```!", b"$ARGUMENTS")):
        return
    seen_variables = set()
    for match in _CLAUDE_ONLY_SYNTAX.finditer(skill.text, skill.body_start):
        if match[1] not in seen_variables:
            seen_variables.add(match[1])
            yield ClaudeSyntaxUse(skill.span(*match.span()), match[1])


def find_strict_yaml_error(skill: Document) -> tuple[int, str]:
    """Return the offset and message of the YAML error in frontmatter that Claude Code repairs."""

    def parse_strictly() -> tuple[int, str]:
        start = skill.text.index("\n") + 1
        try:
            parse_yaml(skill.text[start : skill.body_start - 3])
        except ParseError as error:
            return start + error.offset, error.message
        return 0, "it needs Claude Code's repairs"

    return skill.cached("strict yaml error", parse_strictly)
