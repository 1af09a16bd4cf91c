"""The frontmatter keys that the host reads in a document, and the entries of its tool lists with their spans."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from packlint.core.diagnostics import Span
from packlint.core.memoize import once
from packlint.host import ValueType, get_host_spec
from packlint.project.document import AGENT, COMMAND, SKILL, Document
lazy from packlint.project.tools import parse_tool_rules

TOOL_LIST_KEYS = ("tools", "disallowedTools", "allowed-tools", "disallowed-tools")


class ToolListEntry(NamedTuple):
    key: str
    text: str
    span: Span

    @property
    def name(self) -> str:
        return self.text.partition("(")[0]

    @property
    def name_span(self) -> Span:
        is_exact = self.span.end - self.span.start == len(self.text)
        return self.span._replace(end=self.span.start + len(self.name)) if is_exact else self.span


def iter_raw_tool_lists(document: Document) -> Iterator[tuple[str, list[str]]]:
    for key in TOOL_LIST_KEYS:
        if (value := document.data.get(key)) and key in get_known_keys(document):
            yield key, [part for part in (value if isinstance(value, list) else [value]) if isinstance(part, str)]


@once
def list_tool_entries(document: Document) -> list[ToolListEntry]:
    """Return the entries of all tool lists in `document`. A list with unbalanced parentheses has none."""
    entries = []
    for key, parts in iter_raw_tool_lists(document):
        value_span = document.value_span(key)
        cursor = value_span.start
        for raw_rule in parse_tool_rules(parts) if all(map(has_balanced_parentheses, parts)) else ():
            text = raw_rule.lstrip("[\"'").rstrip("]\"'")
            start = document.text.find(text, cursor, value_span.end)
            if text:
                cursor = max(cursor, start + len(text)) if start >= 0 else cursor
                entries.append(ToolListEntry(key, text, document.span(start, cursor) if start >= 0 else value_span))
    return entries


def group_tool_entries_by_key(document: Document) -> list[list[ToolListEntry]]:
    entries = (entry for entry in list_tool_entries(document) if entry.name)
    return [list(key_entries) for _, key_entries in groupby(entries, lambda entry: entry.key)]


def has_balanced_parentheses(rules: str) -> bool:
    unescaped = rules.replace("\\(", "").replace("\\)", "")
    return unescaped.count("(") == unescaped.count(")")


def get_key_schema_name(document: Document) -> str:
    """Return the key of `HostSpec.frontmatter` for `document`. Commands use the schema of skills."""
    return AGENT if document.kind == AGENT else SKILL


def get_known_keys(document: Document) -> Mapping[str, ValueType]:
    """Map each key that the host reads in `document` to its value type or its allowed values."""
    return get_host_spec().frontmatter[get_key_schema_name(document)] if document.kind in PROMPT_KINDS else {}


PROMPT_KINDS = (SKILL, COMMAND, AGENT)
