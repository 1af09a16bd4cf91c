"""Finds the tool calls that a prompt writes as `name(key=value)`, or with the short name of an MCP tool."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from packlint.analysis.illustrations import get_section_title
from packlint.analysis.paraphrases import (
    find_prose_sentence,
    find_sentence_index,
    get_clause_prefix,
    has_wording,
    is_dismissed,
    list_sentences,
    mask_code,
)
from packlint.core.globs import matches_name
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.ir.facts import Fence
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document
from packlint.project.tools import listed_tools, tool_name

TEXT_LANGUAGES = ("", "text", "txt", "plain", "plaintext", "markdown", "md")
_STRING = r""""(?:[^"\\]|\\.)*+"|'[^'\n]*+'"""
_CALL = compile_lazily(
    rf"""(?m)^[ \t]*(?P<name>[A-Za-z_][\w-]*)\((?P<arguments>(?:{_STRING}|[^()"]|\([^()]*+\)){{0,2000}}+)\)"""
)
# The other alternatives consume the strings, placeholders and comments, whose text has no key.
_ARGUMENT = compile_lazily(
    r"""(?<![\w-])(?P<quote>["']?)(?P<key>[A-Za-z_]\w*)(?P=quote)[ \t]*[:=][ \t]*"""
    r"""(?:(?P<value>["'][\w-]+["']|true|false|\d+)(?=\s*(?:[,}#]|//|$)))?"""
    rf"|{_STRING}|<[^<>\n]*>|(?://|#).*"
)
_TOOL_NAME = compile_lazily(r"(?a)(?<![\w-])(?:[\w-]*_[\w-]*|(?<=`)[\w-]+(?=`))")
_NON_CODE = compile_lazily(r"(?m)(?://|#).*|^[ \t]*(?:```|~~~).*|[\s;]")


class ToolCall(NamedTuple):
    document: Document
    start: int
    end: int
    name: str  # without the `mcp__server__` prefix
    arguments: frozendict[str, str]  # each keyword at any depth, with its value if that is a one-word literal


def get_short_name(tool: str) -> str:
    """Return `tool` without its `mcp__server__` prefix."""
    return tool.split("__", 2)[-1] if tool.startswith("mcp__") else tool


def matches_tool(pattern: str, tool: str) -> bool:
    """Return whether `tool` matches the `tool` step `pattern`, in which `*` is a wildcard."""
    return bool(tool) and matches_name(tool_name(pattern), tool_name(tool))


def expand_tool_wildcard(document: Document, pattern: str) -> list[str]:
    """Return the identifiers in `document` that match `pattern`, or its part after the last `__`."""
    globs = [glob for glob in (pattern, pattern.rpartition("__")[2]) if glob.strip("*")]
    names = dict.fromkeys(_TOOL_NAME.findall(document.text))
    # A name with the prefix of a server must match the whole pattern.
    return [name for name in names if any(matches_name(glob, name) for glob in globs[: 1 if "__" in name else 2])]


@once
def _collect_listed_tools(document: Document) -> set[str]:
    return {tool for key in ("tools", "allowed-tools") for tool in listed_tools(document, key) or ()}


def _is_illustration(document: Document, fence: Fence) -> bool:
    """Return whether the lead-in or the heading of `fence` makes it an example, or forbids it."""
    start, end = list_sentences(document)[find_sentence_index(document, fence.start - 1)]
    lead_in = mask_code(document.text[start:end]) if start < fence.start else ""
    title = get_section_title(document, fence.start)
    return has_wording(r"<illustration>|^\W*<prohibition_order>|❌", lead_in) or has_wording(
        "<example_title>|<prohibition_title>", title
    )


@once
def list_tool_calls(document: Document) -> list[ToolCall]:
    """Return the calls in the plain code blocks of `document`. Beside other code, only a known tool counts."""
    calls = []
    known_names = set(map(get_short_name, _collect_listed_tools(document)))
    for fence in document.facts.fences:
        if fence.language not in TEXT_LANGUAGES or fence.is_shell:
            continue
        text = document.text[fence.start : fence.end]
        if "(" not in text or _is_illustration(document, fence):
            continue
        has_only_calls = not _NON_CODE.sub("", _CALL.sub("", text))
        for match in _CALL.finditer(text):
            name = get_short_name(match["name"])
            pairs = (argument for argument in _ARGUMENT.finditer(match["arguments"]) if argument["key"])
            arguments = frozendict({pair["key"]: (pair["value"] or "").strip("\"'") for pair in pairs})
            has_keywords = bool(arguments) or not match["arguments"].strip()
            if name in known_names or name != match["name"] or (has_only_calls and has_keywords):
                start, end = fence.start + match.start("name"), fence.start + match.end()
                calls.append(ToolCall(document, start, end, name, arguments))
    return calls


def iter_short_name_calls(prompt: Document, document: Document, pattern: str) -> Iterator[OffsetRange]:
    """Yield each order in `document` that calls an MCP tool of `pattern` by its short name, if `prompt` lists it."""
    listed_matches = (tool for tool in sorted(_collect_listed_tools(prompt)) if matches_tool(pattern, tool))
    for tool in listed_matches if "*" in pattern else (pattern,):
        yield from _iter_listed_tool_calls(prompt, document, tool)


def _iter_listed_tool_calls(prompt: Document, document: Document, tool: str) -> Iterator[OffsetRange]:
    name, listed = get_short_name(tool), _collect_listed_tools(prompt)
    is_listed = any(fnmatchcase(tool, entry) or tool.startswith(f"{entry}__") for entry in listed)
    if name == tool or not is_listed:
        return
    is_ordered_in_prose = False
    for match in re.finditer(rf"`{re.escape(name)}(?:\([^`\n]*)?`", document.text):
        sentence = find_prose_sentence(document, match.start())
        text = document.text[sentence[0] : match.start()] if sentence else ""
        prefix = get_clause_prefix(text, len(text))
        is_order = has_wording(r"(?:^[\W\d]*|<connective>\s*)<tool_verb>[\s*]*$", prefix)
        if is_order and not is_dismissed(document, match.start()):
            is_ordered_in_prose = True
            yield match.span()
    if not is_ordered_in_prose:  # otherwise a code block only spells out the same call
        calls = (call for call in list_tool_calls(document) if document.text.startswith(name, call.start))
        yield from ((call.start, call.end) for call in calls if call.name == name)
