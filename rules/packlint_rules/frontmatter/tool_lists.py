"""Rules for the tool names and permission rules in frontmatter."""

import re
from collections.abc import Iterable, Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Edit, Finding, Fix, Severity
from packlint.core.lazy_regex import compile_lazily
from packlint.host import get_host_spec
from packlint.project.document import Document
from packlint.rule import file_rule, rule
from packlint_rules._shared.tool_names import find_scoped_tool_name, is_tool, suggest_tool, validate_permission_rule
lazy from packlint.analysis.frontmatter_fields import (
    TOOL_LIST_KEYS,
    ToolListEntry,
    group_tool_entries_by_key,
    has_balanced_parentheses,
    iter_raw_tool_lists,
    list_tool_entries,
)
lazy from packlint.project.servers import build_mcp_prefixes, collect_user_server_prefixes

_EDIT_CUE = compile_lazily(r"(?i)\b(?:multi)?edit|编辑")


@file_rule("unknown-tool", severity=Severity.WARNING)
def check_unknown_tool(document: Document) -> Iterator[Finding]:
    """A tool list names a tool that the host does not have.

    Why: the entry matches nothing, so the tool that was meant is not granted, or not denied. A retired name is let pass
    where its successor is listed too. A name that resembles no tool is a note, unless an agent's `tools` has no other.
    So is `MultiEdit` beside `Write` in an agent whose text does not speak of editing, and any name in Copilot's
    `.agent.md`.

    Bad:
        agents/reader.md:
            ---
            tools: Reed, Grep
            ---
    Good:
        agents/reader.md:
            ---
            tools: Read, Grep
            ---
    """
    for key_entries in group_tool_entries_by_key(document):
        names = {entry.name for entry in key_entries}
        suggestions = {
            entry: suggest_tool(entry.name)
            for entry in key_entries
            if not is_tool(entry.name) and names.isdisjoint(get_host_spec().retired_tools.get(entry.name, ()))
            if entry.name.lower() != "none"
        }
        if suggestions:
            first = next(iter(suggestions))
            replacements = {entry: tool for entry, (tool, _) in suggestions.items() if tool}
            is_fixable = len(replacements) == len(suggestions)
            repair = suggestions[first][1] if len(suggestions) == 1 else suggest_tool("")[1]
            repair = (
                f"write {_join_code_spans(replacements.values(), ', ')}"
                if is_fixable and len(suggestions) > 1
                else repair
            )
            message = f"the host has no tool {_join_code_spans((entry.name for entry in suggestions), ' or ')}"
            yield Finding(
                first.name_span,
                message,
                repair,
                severity=None if _is_tool_lost(document, key_entries, list(suggestions)) else Severity.INFO,
                fix=_build_tool_rename_fix(document, replacements) if is_fixable else None,
            )


def _is_tool_lost(document: Document, entries: list[ToolListEntry], unknown_entries: list[ToolListEntry]) -> bool:
    """Return whether a tool that `unknown_entries` are meant to name is missing from the list `entries`."""
    key, names, retired_tools = entries[0].key, {entry.name for entry in entries}, get_host_spec().retired_tools
    if document.path.endswith(".agent.md"):
        return False  # Copilot reads this file, and has its own tools
    if key == "tools" and len(unknown_entries) == len(entries):
        return True
    for entry in unknown_entries:
        tool = suggest_tool(entry.name)[0]
        if entry.name in retired_tools:
            is_write_enough = (
                key == "tools" and "Write" in names and not _EDIT_CUE.search(document.text, document.body_start)
            )
            is_lost = (tool == "Edit" and not is_write_enough) or (tool == "Skill" and key == "tools")
        else:
            is_lost = tool is not None and tool not in names and tool[0] == entry.name[0].upper()
        if is_lost:
            return True
    return False


def _join_code_spans(names: Iterable[str], separator: str) -> str:
    return separator.join(f"`{name}`" for name in names)


def _build_tool_rename_fix(document: Document, names: dict[ToolListEntry, str]) -> Fix | None:
    is_exact = all(document.text[entry.span.start : entry.span.end] == entry.text for entry in names)
    return Fix(tuple(Edit(entry.name_span, name) for entry, name in names.items())) if is_exact else None


@file_rule("bad-permission-rule", severity=Severity.WARNING)
def check_bad_permission_rule(document: Document) -> Iterator[Finding]:
    """A permission rule in a tool list is malformed, or does not do what it seems to.

    Why: a rule that matches nothing pre-approves nothing. In an agent's `disallowedTools`, `Bash(git push *)` removes
    all of Bash. A path rule on `Glob` in `allowed-tools` is a note, since Glob needs no approval in the project.

    Bad:
        skills/save/SKILL.md:
            ---
            allowed-tools: Bash(git add *
            ---
    Good:
        skills/save/SKILL.md:
            ---
            allowed-tools: Bash(git add *)
            ---
    """
    for key, parts in iter_raw_tool_lists(document):
        if not has_balanced_parentheses("".join(parts)):
            yield Finding(document.value_span(key), f"the parentheses in `{key}` do not pair up", "close each rule")
        elif not all(map(has_balanced_parentheses, parts)):
            message = f"YAML splits a rule of `{key}` into several list items"
            yield Finding(document.value_span(key), message, "put each rule that has a comma in quotes")
    entries = list_tool_entries(document)
    texts = {key: {entry.text for entry in entries if entry.key == key} for key in {entry.key for entry in entries}}
    for entry in entries:
        sibling_rules = texts[entry.key]
        if (
            entry.key == "disallowedTools"
            and entry.name
            and entry.name not in sibling_rules
            and entry.text[-3:] != "(*)"
        ):
            message = f"`{entry.text}` takes all of `{entry.name}` from the agent"
            yield Finding(entry.span, message, "deny single commands in settings, or with a PreToolUse hook")
        elif entry.key == "allowed-tools" and entry.text in ("*", "mcp__*"):
            yield Finding(entry.span, f"`{entry.text}` can deny tools, but approves none", "name each tool or server")
        elif (entry.key != "tools" or not entry.name) and (
            problem := validate_permission_rule(entry.text, sibling_rules)
        ):
            is_unneeded = entry.key == "allowed-tools" and entry.name == "Glob"
            yield Finding(entry.span, *problem, severity=Severity.INFO if is_unneeded else None)


def _is_unused_server_grant(prompt: Document, entry: ToolListEntry) -> bool:
    """Return whether `entry` pre-approves a whole MCP server that the body of `prompt` does not mention."""
    server, _, tool = entry.name.removeprefix("mcp__").partition("__")
    mention = rf"(?i)mcp|(?<![a-z/]){re.escape(server)}"
    is_server_grant = entry.key == "allowed-tools" and tool in ("", "*")
    return is_server_grant and not re.search(mention, prompt.text[prompt.body_start :])


@rule("unscoped-mcp-tool", severity=Severity.WARNING)
def check_unscoped_mcp_tool(package: Package) -> Iterator[Finding]:
    """A tool list names a tool of the plugin's own MCP server without the plugin's prefix.

    Why: such tools are named `mcp__plugin_<plugin>_<server>__<tool>`. The short form never matches them. It does
    match a server of that name in the user's own settings. So this is a note if the plugin's server has an empty or
    `.invalid` URL or takes its program from a variable, or if the README adds the server with `claude mcp add`.
    So is a whole server in `allowed-tools`, if the body mentions neither that server nor MCP.

    Bad:
        .mcp.json: {"glossary": {"command": "glossary"}}
        agents/finder.md:
            ---
            tools: mcp__glossary__lookup
            ---
    Good:
        .mcp.json: {"glossary": {"command": "glossary"}}
        agents/finder.md:
            ---
            tools: mcp__plugin_kit_glossary__lookup
            ---
    """
    prefixes = build_mcp_prefixes(package)
    for prompt in package.prompts if prefixes else ():
        for key_entries in (
            group_tool_entries_by_key(prompt)
            if any("mcp__" in str(prompt.data.get(key)) for key in TOOL_LIST_KEYS)
            else ()
        ):
            names = {entry.name for entry in key_entries}
            scoped_names = {entry: find_scoped_tool_name(entry.name, prefixes) for entry in key_entries}
            replacements = {entry: name for entry, name in scoped_names.items() if name and name not in names}
            for entry, name in list(replacements.items())[:1]:
                subject = (
                    f"`{entry.name}` and {len(replacements) - 1} more do"
                    if len(replacements) > 1
                    else f"`{entry.name}` does"
                )
                message = f"{subject} not match the tools of the plugin's own server"
                user_prefixes = collect_user_server_prefixes(package)
                is_user_server = all(f"{item.name}__".startswith(user_prefixes) for item in replacements)
                fix = _build_tool_rename_fix(prompt, replacements)
                is_unused = all(_is_unused_server_grant(prompt, item) for item in replacements)
                severity = Severity.INFO if is_user_server or is_unused else None
                yield Finding(entry.name_span, message, f"write `{name}`", severity=severity, fix=fix)
