"""The rule for matchers that can never match their event."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Severity
from packlint.core.lazy_regex import compile_lazily
from packlint.core.suggestions import did_you_mean, nearest
from packlint.host import get_host_spec
from packlint.project.location import PLUGIN
from packlint.rule import rule
from packlint_rules._shared.tool_names import find_scoped_tool_name, is_tool, suggest_tool
lazy from packlint.analysis.hooks.matchers import (
    collect_matcher_words,
    find_permission_rule_name,
    find_regex_error,
    is_boolean_expression,
    parse_anchored_names,
    parse_name_list,
)
lazy from packlint.analysis.host_commands import get_hook_group_node, list_active_hooks
lazy from packlint.project.servers import build_mcp_prefixes

type _Problem = tuple[str, str, str]  # (the substring of the matcher to report, message, repair)

_COMPOUND_TOOL_NAME = compile_lazily(r"(?:[A-Z][a-z]+){2,}")


@rule("bad-hook-matcher", severity=Severity.WARNING)
def check_bad_hook_matcher(package: Package) -> Iterator[Finding]:
    """A hook's matcher can never match, or stands on an event that ignores it.

    Why: a matcher is a list of exact names, or else a regular expression, and on tool events it is tested against the
    tool's name alone. `bash`, `Bash(git *)` and `mcp__server` never fire. A name that resembles no known tool is not
    reported if a prompt quotes it, since the host has tools that it does not document. Nor is a lowercase name in a
    list that also spells a tool for another host, as `Bash|bash|powershell` does.

    Bad:
        hooks/hooks.json:
            {"hooks": {"PreToolUse": [{"matcher": "Bash(git *)", "hooks": [{"type": "command", "command": "date"}]}]}}
    Good:
        hooks/hooks.json:
            {"hooks": {"PreToolUse": [
                {"matcher": "Bash", "hooks": [{"type": "command", "command": "date", "if": "Bash(git *)"}]}]}}
    """
    groups = {get_hook_group_node(hook): hook.event for hook in list_active_hooks(package)}
    for group, event in groups.items():
        matcher = group.get_child("matcher")
        if matcher.text.strip() not in ("", "*", ".*"):
            for substring, message, repair in _iter_matcher_problems(package, event, matcher.text):
                severity = Severity.INFO if event == "Stop" else None  # such a hook is meant for every stop
                yield Finding(matcher.find_substring_span(substring), message, repair, severity=severity)


def _iter_matcher_problems(package: Package, event: str, matcher: str) -> Iterator[_Problem]:
    hook_spec = get_host_spec().hooks
    if event in hook_spec.events_without_matcher:
        yield matcher, f"`{event}` ignores its matcher, so the hook runs every time", "test in the script instead"
    elif (names := parse_name_list(matcher)) is not None:
        yield from filter(None, (_find_name_problem(package, event, name, names) for name in names))
    elif event != "FileChanged" and (regex_problem := _find_regex_problem(package, event, matcher)):
        yield matcher, *regex_problem


def _find_name_problem(package: Package, event: str, name: str, listed_names: list[str]) -> _Problem | None:
    hook_spec = get_host_spec().hooks
    if event in hook_spec.tool_events:
        scoped_name = find_scoped_tool_name(name, build_mcp_prefixes(package)) if name.startswith("mcp__") else None
        if name.startswith("mcp__") and not name[5:].partition("__")[2]:
            return (
                name,
                f"`{name}` is an exact name, and no tool has it",
                f"write `{(scoped_name or name).rstrip('_')}__.*`",
            )
        if scoped_name and scoped_name not in listed_names:
            return name, f"`{name}` does not match the tools of the plugin's own server", f"write `{scoped_name}`"
        if is_tool(name):
            return None
        suggestion, repair = suggest_tool(name)
        # An unknown name listed with a known one is harmless, and may target another host or an older version.
        matcher_words = collect_matcher_words(package, event)
        is_covered = suggestion in listed_names if suggestion else any(map(is_tool, listed_names))
        if name.islower() and "_" in name and package.tree.is_file(f"{package.root}/.codex-plugin/plugin.json"):
            return None  # Codex reads the same hooks file, and names its tools in snake case
        if name[:1].islower() and _lists_other_host_spellings(listed_names):
            return None
        if not suggestion and _is_undocumented_tool(package, name):
            return None
        if not is_covered and matcher_words.isdisjoint(get_host_spec().retired_tools.get(name, ())):
            return name, f"the host has no tool `{name}`", repair
    elif (values := hook_spec.matcher_values.get(event)) and name not in values:
        if len(set(listed_names) & set(values)) > 1 and not nearest(name, values):
            return None  # a value of another version, among valid ones
        repair = did_you_mean(name, values, f"use any of: {', '.join(values)}")
        return name, f"`{event}` never has the value `{name}`", repair
    elif event in hook_spec.agent_events and package.kind == PLUGIN and package.find_agent(name):
        return name, f"the agent's type is `{package.name}:{name}`", f"write `^{package.name}:{name}$`"
    return None


def _lists_other_host_spellings(names: list[str]) -> bool:
    """Return whether `names` has a tool and its lowercase name, as a matcher that several hosts share does."""
    return any(is_tool(name) and not name.islower() and name.lower() in names for name in names)


def _is_undocumented_tool(package: Package, name: str) -> bool:
    """Return whether `name` has the form of a host tool's name, and a prompt of `package` has it in a code span."""
    return bool(_COMPOUND_TOOL_NAME.fullmatch(name)) and any(f"`{name}`" in prompt.text for prompt in package.prompts)


def _find_regex_problem(package: Package, event: str, matcher: str) -> tuple[str, str] | None:
    is_tool_event = event in get_host_spec().hooks.tool_events
    tool = find_permission_rule_name(matcher)
    if is_tool_event and tool and is_tool(tool) and not tool.startswith("mcp__"):
        repair = f"match `{tool}`, and put the rule in the handler's `if`"
        return "a matcher is tested against the tool's name alone, so a permission rule does not work here", repair
    if error := find_regex_error(matcher):
        return f"the matcher is not a valid regular expression: {error}", "correct it; `.*` stands for any text"
    if not is_tool_event:
        return None
    if is_boolean_expression(matcher):
        return "a matcher is a name or a regular expression, not a condition", "match the tool's name, and use `if`"
    for unscoped_prefix, scoped_prefix in build_mcp_prefixes(package).items() if "mcp__" in matcher else ():
        if f"{unscoped_prefix}__" in matcher and scoped_prefix not in matcher:
            return (
                f"`{unscoped_prefix}__` does not match the tools of the plugin's own server",
                f"write `{scoped_prefix}__`",
            )
    if "mcp" not in matcher and (names := parse_anchored_names(matcher)):
        suggestion = next(filter(None, (suggest_tool(name)[0] for name in names)), None)
        if suggestion and not any(map(is_tool, names)):
            return "the matcher matches no tool of the host", f"did you mean `{suggestion}`?"
    return None
