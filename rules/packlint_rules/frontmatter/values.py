"""Rules for frontmatter values that the host rejects or ignores."""

from collections.abc import Iterator, Sequence
from typing import Any

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity
from packlint.core.lazy_regex import compile_lazily
from packlint.core.suggestions import nearest
from packlint.host import ValueType, get_host_spec
from packlint.project.document import AGENT, COMMAND, SKILL, Document
from packlint.rule import file_rule, rule
lazy from packlint.analysis.frontmatter_fields import TOOL_LIST_KEYS, get_key_schema_name, get_known_keys
lazy from packlint.analysis.frontmatter_syntax import is_unfilled_template
lazy from packlint.analysis.ignored_values import uses_declared_argument

_BOOLEANS = frozendict.fromkeys(("true", "yes", "on", "1"), True) | frozendict.fromkeys(
    ("false", "no", "off", "0"), False
)
_INCOMPLETE_MODEL_ID = r"(?:sonnet|opus|haiku)[-.\d]+$|claude-(?:sonnet|opus|haiku)$"
_FORK_INTENT = compile_lazily(r"(?i)^\W*(?:fork|frok|isolat|sub-?agent|agent|new|fresh|separate|true)\w*\W*$")
_OTHER_VENDORS = r"gpt|o\d|gemini|codex|grok"
_INVALID_MODEL = compile_lazily(rf"\?|{_OTHER_VENDORS}|{_INCOMPLETE_MODEL_ID}")


def parse_boolean(value: Any) -> bool | None:
    return _BOOLEANS.get(str(value).lower())


def _suggest_choice(value: Any, choices: Sequence[str]) -> str:
    suggestion = nearest(str(value), choices, cutoff=0.75)
    return f"did you mean `{suggestion}`?" if suggestion else "use " + " or ".join(f"`{choice}`" for choice in choices)


def _find_value_repair(document: Document, key: str, value: Any, value_type: ValueType) -> str | None:
    """Return the repair text if `value` does not conform to `value_type`, or None if it does."""
    is_count = str(value).isdecimal() and str(value).strip("0") != ""
    if isinstance(value_type, list):
        is_level = key == "effort" and is_count
        return (
            None
            if is_level or (isinstance(value, str) and value.lower() in map(str.lower, value_type))
            else _suggest_choice(value, value_type)
        )
    if value_type == "text":
        is_text = isinstance(value, str) if key == "name" else not isinstance(value, list | dict)
        return None if is_text else "write it as text, in quotes"
    if value_type == "list":
        is_list = all(isinstance(item, str) for item in (value if isinstance(value, list) else [value]))
        return None if is_list else "write a list of names, or one string of them"
    if value_type == "boolean":
        return "use `true` or `false`" if parse_boolean(value) is None else None
    if value_type == "count" and key == "autoCompactWindow":
        minimum, maximum = get_host_spec().auto_compact_window
        return (
            None
            if isinstance(value, int) and minimum <= value <= maximum
            else f"use a number from {minimum} to {maximum}"
        )
    if value_type == "count":
        return None if is_count else "use a whole number above zero"
    if value_type == "map":
        return None if isinstance(value, dict) else "write a map, with its keys indented on the lines below"
    return _find_model_repair(document, value) if value_type == "model" else None


def _find_model_repair(document: Document, value: Any) -> str | None:
    """Return the repair text for an invalid model `value`. Full model IDs vary by provider and are accepted."""
    aliases = get_host_spec().models[get_key_schema_name(document)]
    name = value.lower().removesuffix("[1m]") if isinstance(value, str) else "?"
    if name in (*aliases, "") or "$" in name:
        return None
    is_invalid = name.isalpha() or " " in name or _INVALID_MODEL.match(name)
    return _suggest_choice(value, aliases) if is_invalid else None


def _is_inconsequential(document: Document, key: str, value: Any) -> bool:
    """Return whether `document` behaves as intended although the host drops the `value` of `key`."""
    if isinstance(value, dict) and all(item in ([], {}, None) for item in value.values()):
        return key not in TOOL_LIST_KEYS  # an agent with no tool list has every tool
    if key == "arguments":
        return not uses_declared_argument(document, value)
    if key == "context":
        return not (document.get("agent") or _FORK_INTENT.search(str(value)))
    if key == "agent":
        return not document.get("context")
    if key == "memory":
        return value in ("none", False)  # the default
    if key == "when_to_use":
        return bool(document.get("description"))
    return key in ("metadata", "experimental")


@file_rule("bad-frontmatter-value", severity=Severity.WARNING)
def check_bad_frontmatter_value(document: Document) -> Iterator[Finding]:
    """A frontmatter value has the wrong type, or is not one of the choices.

    Why: the host drops the value and uses its default. It is an error where `claude plugin validate` fails on it. An
    `arguments` value whose names the body never uses is a note, as is a `metadata` or `experimental` value, and a
    `when_to_use` beside a description. So is a `context` that does not ask for a subagent, in a skill with no `agent`,
    an `agent` with no `context`, a map of empty lists other than a tool list, and any value in a template. So is
    `memory: none`, the default.

    Bad:
        skills/save/SKILL.md:
            ---
            effort: huge
            ---
    Good:
        skills/save/SKILL.md:
            ---
            effort: high
            ---
    """
    known_keys = get_known_keys(document)
    is_plugin_agent = document.kind == AGENT and document.in_plugin
    for key, value in document.data.items() if known_keys else ():
        if (
            key not in known_keys
            or value is None
            or (is_plugin_agent and key in get_host_spec().agent_keys_ignored_in_plugins)
        ):
            continue
        if repair := _find_value_repair(document, key, value, known_keys[key]):
            value_label = "a map" if isinstance(value, dict) else "this list" if isinstance(value, list) else ""
            value_label = value_label or f"`{document.text[slice(*document.value_span(key)[1:])][:60]}`"
            severity = Severity.ERROR if key in get_host_spec().validated_keys else None
            if is_unfilled_template(document) or (not severity and _is_inconsequential(document, key, value)):
                severity = Severity.INFO
            yield Finding(document.value_span(key), f"`{key}` cannot be {value_label}", repair, severity=severity)
    lifetime, lifetimes = document.get("experimental", "cacheTtl"), get_host_spec().agent_cache_lifetimes
    if document.kind == AGENT and lifetime is not None and lifetime not in lifetimes:
        span = document.value_span("experimental", "cacheTtl")
        yield Finding(span, f"`cacheTtl` cannot be `{lifetime}`", _suggest_choice(lifetime, lifetimes))


@file_rule("bad-component-name", severity=Severity.WARNING)
def check_bad_component_name(document: Document) -> Iterator[Finding]:
    """A skill's or an agent's name holds something that the host refuses.

    Why: a skill's name may not hold `<`, `>` or invisible characters. An agent's may not open with `-` or pass 256
    characters, and `:` in it is kept for a plugin's prefix.

    Bad:
        skills/save/SKILL.md:
            ---
            name: <skill-name>
            ---
    Good:
        skills/save/SKILL.md:
            ---
            name: save
            ---
    """
    name = document.frontmatter.get_string("name").strip() if document.kind in (SKILL, AGENT) else ""
    if document.kind == AGENT:
        is_invalid = name.startswith("-") or len(name) > 256 or (":" in name and not document.in_plugin)
    else:
        is_invalid = "<" in name or ">" in name or not name.isprintable()
    if is_invalid:
        message = f"the host refuses the name {name[:60]!r}"
        yield Finding(document.value_span("name"), message, "use letters, digits and hyphens")


@file_rule("unknown-color", severity=Severity.WARNING, default=False)
def check_unknown_color(document: Document) -> Iterator[Finding]:
    """An agent's `color` is not one that the host has.

    Why: the agent is shown without it. Nothing else changes, so the rule is off by default.

    Bad:
        agents/reader.md:
            ---
            color: magenta
            ---
    Good:
        agents/reader.md:
            ---
            color: pink
            ---
    """
    color, colors = document.get("color") if document.kind == AGENT else None, get_host_spec().agent_colors
    if color is not None and color not in colors:
        yield Finding(document.value_span("color"), f"the host has no color `{color}`", _suggest_choice(color, colors))


@rule("unreachable-skill", severity=Severity.WARNING)
def check_unreachable_skill(package: Package) -> Iterator[Finding]:
    """Neither the user nor the model may start a skill.

    Why: it cannot be invoked or preloaded by anyone. It is not reported if another prompt names its path, and so
    may read it as a file. Several such skills are notes: a script or a scheduler probably loads them.

    Bad:
        skills/save/SKILL.md:
            ---
            disable-model-invocation: true
            user-invocable: false
            ---
    Good:
        skills/save/SKILL.md:
            ---
            disable-model-invocation: true
            ---
    """
    closed = [
        document
        for document in package.prompts
        if document.kind in (SKILL, COMMAND) and parse_boolean(document.get("disable-model-invocation"))
        if parse_boolean(document.get("user-invocable")) is False
    ]
    for document in closed:
        if not _is_referenced_by_path(package, document):
            related = (Related(document.key_span("disable-model-invocation"), "this shuts out the model"),)
            message = f"no one can start this {document.kind}: it is closed to the user and to the model"
            severity = Severity.INFO if len(closed) > 1 else None
            yield Finding(document.key_span("user-invocable"), message, "remove one of the two keys", related, severity)


def _is_referenced_by_path(package: Package, document: Document) -> bool:
    *_, directory, file_name = f"/{document.path}".split("/")
    fragments = (f"{directory}/", f"skills/{directory}") if document.kind == SKILL else (file_name,)
    other_documents = (other for other in package.documents if other is not document)
    return any(fragment in other.text for other in other_documents for fragment in fragments)
