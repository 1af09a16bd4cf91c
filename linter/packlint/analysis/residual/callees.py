"""Finds the agents, skills and tools in live text for which the extractor emits no call."""

import re
from collections.abc import Iterator

from packlint.analysis.illustrations import is_counterexample
from packlint.analysis.package import Package
from packlint.analysis.paraphrases import (
    find_block,
    find_prose_sentence,
    get_clause_prefix,
    has_wording,
    list_masked_sentences,
    mask_code,
)
from packlint.analysis.residual.anaphora import find_anaphoric_order
from packlint.analysis.residual.live_text import (
    get_words_before,
    is_live_code,
    is_live_prose,
    is_prohibition_doubtful,
    iter_name_ranges,
)
from packlint.analysis.tool_calls import expand_tool_wildcard, get_short_name
from packlint.config.contract import StepPattern
from packlint.core.interval_set import IntervalSet
from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.control_flow.cues import compile_cues
from packlint.ir.facts import EXAMPLE, FORBIDDEN
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document
from packlint.project.tools import tool_name
from packlint.syntax.markdown import Block

_POSSESSIVE = compile_lazily(r"`?(?:['’]s\b| ?的)")
_CUES_BY_TOOL = frozendict({"Agent": "<unnamed_agent_call>|<agent_distribution>", "WebSearch": "<web_search>"})
# A code span after the verb is another callee.
_DEPENDENT_ORDER = (
    r"<pronoun_call>|(?:<affirmation>|<availability>)[\s,，:：]*"
    r"(?:<connective>\s*)?<dispatch_verb>(?![^,.，。]{0,20}_)"
)


def list_spellings(package: Package, document: Document, pattern: StepPattern) -> list[str]:
    """Return the name in `pattern`, with the short name of an MCP tool or the other names of a component."""
    name = package.strip_plugin_prefix(pattern.pattern.removeprefix("/"))
    if pattern.type == "tool":
        tools = expand_tool_wildcard(document, name) if "*" in tool_name(name) else [name]
        return [*tools, *(f"`{get_short_name(tool)}`" for tool in tools if tool.startswith("mcp__"))]
    if pattern.type == "call" and package.find_agent(name):
        return list(dict.fromkeys([name, f"agents/{name}.md", name.title(), name.title().replace("-", " ")]))
    skill = package.find_skill(name) if pattern.type == "call" else None
    return [name, *sorted(skill.names - {name} if skill else ())]


def iter_callee_ranges(document: Document, name: str) -> Iterator[OffsetRange]:
    """Yield each occurrence of `name` in a main clause. "When `name` returns" and "`name`'s report" order nothing."""
    inactive = IntervalSet((item.start, item.end) for item in document.facts.inert if item.when in (EXAMPLE, FORBIDDEN))
    titles = {document.line(heading.start) for heading in document.facts.headings}
    for start, end in iter_name_ranges(document, name, include_pseudocode=True):
        is_inactive = document.line(start) in titles or (
            start in inactive and not is_prohibition_doubtful(document, start)
        )
        is_subordinate = has_wording(r"<subordinator>[^,]{0,20}$", get_clause_prefix(document.text, start))
        is_oblique = is_subordinate or _POSSESSIVE.match(document.text, end)
        if not is_inactive and (not is_oblique or find_anaphoric_order(document, end, "<pronoun_call>")):
            yield start, end
    yield from _iter_tested_name_ranges(document, name)
    yield from _iter_slash_command_ranges(document, name)


def _iter_tested_name_ranges(document: Document, name: str) -> Iterator[OffsetRange]:
    """Yield the order that depends on `name`, as in "Check if `name` is available. If so, call it"."""
    for match in re.finditer(rf"(?<![\w-]){re.escape(name)}(?![\w-])`?", document.text, re.ASCII):
        sentence = find_prose_sentence(document, match.start())
        rest = document.text[match.end() : sentence[1]] if sentence else ""
        if not has_wording(r"^\s*(?:\w+\s)?(?:是否)?<availability>", rest):
            continue
        if order := find_anaphoric_order(document, match.end(), _DEPENDENT_ORDER):
            yield order


def _iter_slash_command_ranges(document: Document, name: str) -> Iterator[OffsetRange]:
    """Yield each line of a live code block that starts with `/name` or `/plugin:name`."""
    for match in re.finditer(rf"(?m)^[ \t$>]*(/(?:[\w-]+:)?{re.escape(name)})(?!\S)", document.text):
        if is_live_code(document, match.start(1)) and not is_counterexample(document, match.start(1)):
            yield match.span(1)


def iter_implied_tool_ranges(document: Document, tool: str) -> Iterator[OffsetRange]:
    """Yield each phrase that only `tool` can carry out, and each title of a step that names `tool`."""
    if cue := _CUES_BY_TOOL.get(tool_name(tool)):
        for start, _, text in list_masked_sentences(document):
            for match in compile_cues(cue).finditer(text):
                last = start + match.end() - 1
                is_order = not has_wording("<capability_modal>|<negation>", get_words_before(document, last))
                if is_order and is_live_prose(document, last):
                    yield start + match.start(), start + match.end()
    for start, end in iter_name_ranges(document, tool):
        heading = find_block(document, start)
        is_annotation = document.text[heading.start : start].rstrip("`").endswith(("(", "（"))
        if heading.kind == "heading" and is_annotation and _has_live_body(document, heading):
            yield start, end


def _has_live_body(document: Document, heading: Block) -> bool:
    """Return whether the section of `heading` starts with live prose that negates nothing."""
    body = next((block for block in document.blocks if block.previous is heading), heading)
    text = mask_code(document.text[body.start : body.end])
    return is_live_prose(document, body.start) and not has_wording("<negation>|<skip>", text)
