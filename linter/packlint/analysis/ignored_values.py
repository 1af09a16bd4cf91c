"""Decides whether a frontmatter value that the host ignores would change behavior if the host read it."""

import re
from typing import Any

from packlint.project.document import AGENT, Document
lazy from packlint.project.tools import parse_tool_rules

EMPTY_VALUES: tuple[Any, ...] = (None, "", [], {})
_DEFAULT_VALUES: frozendict[str, object] = frozendict(
    {"model": "inherit", "permissionMode": "default", "shell": "bash", "agent": "general-purpose", "tools": "*"}
)
_KEYS_WITHOUT_EFFECT = ("metadata", "license", "compatibility")
_TOOL_GRANT_KEYS = ("allowed-tools", "disallowed-tools", "disallowedTools")


def _normalize_text(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".。")


def _lists_only_foreign_tools(value: Any) -> bool:
    """Return whether the tool list `value` has only another runtime's names, such as `web_search`."""
    return all(entry.islower() and not entry.startswith("mcp__") for entry in parse_tool_rules(value))


def uses_declared_argument(document: Document, declarations: Any) -> bool:
    """Return whether the body has `$name` for a name in `declarations`: words, a map, or a list of names or maps."""
    items = declarations if isinstance(declarations, list | dict) else str(declarations).replace(",", " ").split()
    names = (item.get("name") if isinstance(item, dict) else item for item in items)
    body = document.text[document.body_start :]
    return any(re.search(rf"\${re.escape(str(name))}(?!\w)", body, re.ASCII) for name in names)


def would_take_effect(document: Document, key: str, intended_key: str) -> bool:
    """Return whether the value of `key` would change the behavior of `document` if read as `intended_key`."""
    value, frontmatter = document.get(key), document.frontmatter
    if intended_key in _KEYS_WITHOUT_EFFECT or document.is_other_host_copy:
        return False
    if document.kind == AGENT and document.path.endswith("/SKILL.md"):
        return False  # a skill that an installer moves out of `agents/`
    if intended_key == "tools" and value == []:
        return True  # removes every tool
    if value in EMPTY_VALUES or value == _DEFAULT_VALUES.get(intended_key):
        return False
    match intended_key:
        case "name":
            return bool(value != document.default_name)
        case "agent":
            return isinstance(value, str)  # a map is the author's own metadata
        case "arguments":
            return uses_declared_argument(document, value)
        case "user-invocable":
            return not frontmatter.get_boolean(key, default=True)
        case "disable-model-invocation":
            return frontmatter.get_boolean(key)
        case "when_to_use":
            phrases = value if isinstance(value, list) else [value]
            description = _normalize_text(frontmatter.get_string("description"))
            is_repeated = all(_normalize_text(str(phrase)) in description for phrase in phrases)
            return not is_repeated and not frontmatter.get_boolean("disable-model-invocation")
        case "mcpServers":
            # A name only refers to a server of the session, which a prompt has unless its `tools` omits it.
            names = value if isinstance(value, list) else [value]
            if not all(isinstance(name, str) for name in names):
                return True
            tools = document.data.get("tools") if document.kind == AGENT else None
            return tools is not None and not all(f"{name}__" in str(tools) for name in names)
    return intended_key not in _TOOL_GRANT_KEYS or not _lists_only_foreign_tools(value)
