"""Rules for frontmatter keys that the host ignores."""

from collections.abc import Iterator

from packlint.core.diagnostics import Finding, Severity
from packlint.core.memoize import once
from packlint.host import get_host_spec
from packlint.project.document import AGENT, Document
from packlint.rule import file_rule
from packlint_rules._shared.key_typos import build_rename_fix, build_typo_finding
lazy from packlint.analysis.frontmatter_fields import PROMPT_KINDS, get_key_schema_name, get_known_keys
lazy from packlint.analysis.ignored_values import would_take_effect
lazy from packlint.analysis.key_spelling import find_intended_key
lazy from packlint.project.tools import has_tool

_IGNORED_KEY_REPAIRS = frozendict(
    {
        "permissionMode": "limit the agent with `tools` or `disallowedTools`",
        "hooks": "move them to `hooks/hooks.json`",
        "mcpServers": "declare the servers in the plugin's `.mcp.json`",
        "initialPrompt": "put it in the body",
    }
)


@once
def _list_unknown_keys(document: Document) -> list[str]:
    known_keys = get_known_keys(document)
    return [key for key in document.data if key not in known_keys] if known_keys else []


def find_misspelt_keys(document: Document) -> dict[str, str]:
    intended = {key: find_intended_key(key, get_known_keys(document)) for key in _list_unknown_keys(document)}
    return {
        key: intended_key
        for key, intended_key in intended.items()
        if intended_key and intended_key not in document.data
    }


def _get_severity(document: Document, key: str, intended_key: str) -> Severity | None:
    return None if would_take_effect(document, key, intended_key) else Severity.INFO


@file_rule("misspelt-key", severity=Severity.WARNING)
def check_misspelt_key(document: Document) -> Iterator[Finding]:
    """A frontmatter key is nearly one that the host knows.

    Why: keys must be spelt exactly. The host ignores any other without a word. It is a note where the right key would
    change nothing: the value is empty, is the default, repeats the description or lists another runtime's tools, it
    declares arguments that the body does not use, or a lone skill is under a directory named for another host.

    Bad:
        skills/save/SKILL.md:
            ---
            disable_model_invocation: true
            ---
    Good:
        skills/save/SKILL.md:
            ---
            disable-model-invocation: true
            ---
    """
    for key, intended in find_misspelt_keys(document).items():
        # A value equal to the default has the same effect when the key is ignored.
        if (intended, document.get(key)) not in (("user-invocable", True), ("disable-model-invocation", False)):
            finding = build_typo_finding(document, document.key_span(key), key, intended)
            yield finding._replace(severity=_get_severity(document, key, intended))


@file_rule("foreign-key", severity=Severity.WARNING)
def check_foreign_key(document: Document) -> Iterator[Finding]:
    """An agent has a key of skills, or a skill one of agents.

    Why: the host ignores it. An agent that lists its tools under `allowed-tools` keeps every tool. Any other key
    of skills in an agent is a note. So is an empty or default value, an `mcpServers` that only names servers, and
    a key in a lone skill under a directory named for another host.

    Bad:
        agents/reader.md:
            ---
            allowed-tools: Read
            ---
    Good:
        agents/reader.md:
            ---
            tools: Read
            ---
    """
    foreign_keys = get_host_spec().foreign_keys[get_key_schema_name(document)]
    for key in _list_unknown_keys(document):
        intended = find_intended_key(key, foreign_keys)
        if not intended or (equivalent_key := foreign_keys[intended]) in document.data:
            continue
        span, severity = document.key_span(key), _get_severity(document, key, equivalent_key or intended)
        message = f"the host ignores `{key}` in {'an' if document.kind == AGENT else 'a'} {document.kind}"
        if equivalent_key and document.kind == AGENT:
            fix = build_rename_fix(document, span, equivalent_key)
            yield Finding(
                span,
                f"{message}, so this one keeps every tool",
                f"write `{equivalent_key}`",
                severity=severity,
                fix=fix,
            )
        elif equivalent_key:
            value = document.get(key)
            if isinstance(value, list) and all(isinstance(item, dict) or str(item).islower() for item in value):
                continue  # the tools of another runtime
            # No fix: renaming would turn an intended restriction into a pre-approval.
            repair = f"use `disallowed-tools` to take tools away, or `{equivalent_key}` to let them run without asking"
            yield Finding(span, f"{message}, so it neither limits nor approves any tool", repair, severity=severity)
        else:
            repair = f"remove it: it is a key of {'skills' if document.kind == AGENT else 'agents'}"
            yield Finding(span, message, repair, severity=Severity.INFO if document.kind == AGENT else severity)


def _is_mode_redundant(agent: Document) -> bool:
    """Return whether `agent` would behave the same if the host applied its `permissionMode`."""
    mode = agent.get("permissionMode")
    can_write = any(has_tool(agent, tool) for tool in ("Write", "Edit", "NotebookEdit", "Bash", "PowerShell"))
    return mode in ("manual", "ask") or (mode in ("plan", "acceptEdits") and not can_write)


@file_rule("ignored-key", severity=Severity.WARNING)
def check_ignored_key(document: Document) -> Iterator[Finding]:
    """A key that the host knows has no effect where it stands.

    Why: a plugin's agent cannot set `permissionMode`, `hooks`, `mcpServers` or `initialPrompt`, so a guard written
    there guards nothing. A skill's `agent` counts only with `context: fork`, and is a note unless it names a built-in
    agent. A `permissionMode` that would change nothing, such as `plan` in an agent with no tool that writes, is a note.
    So is an `mcpServers` that only names servers, in an agent that inherits or lists their tools.

    Bad:
        agents/planner.md:
            ---
            permissionMode: plan
            ---
    Good:
        agents/planner.md:
            ---
            tools: Read, Grep
            ---
    """
    if document.kind == AGENT and document.in_plugin:
        for key in get_host_spec().agent_keys_ignored_in_plugins:
            if document.get(key) not in (None, "default", [], {}):
                repair = _IGNORED_KEY_REPAIRS.get(key, "remove it")
                message = f"the host ignores `{key}` in a plugin's agent"
                is_redundant = key == "permissionMode" and _is_mode_redundant(document)
                severity = Severity.INFO if is_redundant else _get_severity(document, key, key)
                yield Finding(document.key_span(key), message, repair, severity=severity)
    elif (
        document.kind in PROMPT_KINDS
        and document.kind != AGENT
        and document.get("agent")
        and not document.get("context")
    ):
        message = "`agent` has no effect without `context: fork`"
        # The name of another agent often only records which one uses the skill.
        is_built_in = document.get("agent") in get_host_spec().built_in_agents
        severity = _get_severity(document, "agent", "agent") if is_built_in else Severity.INFO
        yield Finding(document.key_span("agent"), message, "add `context: fork`, or remove `agent`", severity=severity)
