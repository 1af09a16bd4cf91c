"""Rules for hook declarations that the host rejects, ignores or never runs."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Edit, Finding, Fix, Related, Severity, Span
from packlint.core.suggestions import nearest
from packlint.host import get_host_spec
from packlint.project.document import AGENT, Document
from packlint.project.location import PLUGIN
from packlint.rule import rule
from packlint_rules._shared.data_findings import build_schema_finding
from packlint_rules._shared.key_typos import build_rename_fix, build_typo_finding
from packlint_rules._shared.tool_names import is_tool, suggest_tool, validate_permission_rule
from packlint_schemas import load_json
lazy from packlint.analysis.hooks.blocking import may_block
lazy from packlint.analysis.host_commands import get_hook_group_node, get_hook_node, list_active_hooks
lazy from packlint.analysis.key_spelling import find_intended_key
lazy from packlint.project.hooks import HookTable
lazy from packlint.project.manifest_nodes import DataNode
lazy from packlint.syntax.source import DataFile


def _list_event_maps(package: Package) -> list[DataNode]:
    nodes = (DataNode(table.source, table.pointer) for table in package.hook_tables)
    return [node for node in nodes if isinstance(node.value, dict)]


@rule("invalid-hook", severity=Severity.ERROR)
def check_invalid_hook(package: Package) -> Iterator[Finding]:
    """Hooks are declared in a shape that the host rejects.

    Why: the host drops the entry. If it is a `PreToolUse` or `PermissionRequest` entry, it refuses the whole plugin.
    A hooks file needs the outer `hooks` key; the inline form must not have it.
    An empty `hooks` list in a hooks file or in frontmatter loses no hook, and is a note. So is a frontmatter `hooks`
    that only lists events. A file that declares nothing, such as `{}` or `[]`, is a warning, since the host shows a
    load error. So is a frontmatter `hooks` that holds other names.

    Bad:
        hooks/hooks.json: {"hooks": {"Stop": [{"type": "command", "command": "date"}]}}
    Good:
        hooks/hooks.json: {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "date"}]}]}}
    """
    for table in package.hook_tables:
        if not (isinstance(table.source, DataFile) and (table.source.syntax_error or table.source.read_error)):
            yield from _check_hooks_key(table)
    for event in (event for events in _list_event_maps(package) for event in events.members):
        if event.key in get_host_spec().hooks.events:
            is_guard = event.key in get_host_spec().hooks.guard_events and isinstance(event.source, DataFile)
            outcome = "refuses the whole plugin" if is_guard and package.kind == PLUGIN else "drops the entry"
            for finding in _check_groups(event):
                yield finding._replace(message=f"{finding.message}, so the host {outcome}")


def _check_hooks_key(table: HookTable) -> Iterator[Finding]:
    file, events = DataNode(table.source), DataNode(table.source, table.pointer)
    is_file = table.form == "file"
    misplaced_events = [key for key in file.members if is_file and key.key in get_host_spec().hooks.events]
    if misplaced_events:
        message = f"`{misplaced_events[0].key}` is outside the `hooks` key, which a hooks file needs around its events"
        yield Finding(misplaced_events[0].key_span, message, 'write `{"hooks": {...}}`')
    elif events.value is None:
        if is_file and file.get_child("modules").value is None:
            is_map = isinstance(file.value, dict)
            is_empty = file.value == [] or (is_map and not any(member.members for member in file.members))
            message, severity = "the hooks file has no `hooks` key", Severity.WARNING if is_empty else None
            yield Finding(file.source.span(0, 1), message, 'write `{"hooks": {...}}`', severity=severity)
    elif not isinstance(events.value, dict):
        repair = 'map each event to its groups, as in `{"Stop": [{"hooks": [...]}]}`'
        severity = _rank_non_map(table, events)
        yield Finding(events.key_span, "`hooks` is not a map of events", repair, severity=severity)
    elif "hooks" in events.value:
        message = "this `hooks` key is one too many: the events belong directly in the map around it"
        yield Finding(events.get_child("hooks").key_span, message, "remove this level")
    if is_file and not isinstance(file.get_child("description").value, str | None):
        yield Finding(file.get_child("description").span, "`description` is not a string", "make it a string")


def _rank_non_map(table: HookTable, events: DataNode) -> Severity | None:
    """Return the severity for `events`, which is not a map. Frontmatter may use `hooks` as its own metadata."""
    if table.form in ("file", "frontmatter") and events.value in ([], False, "", "none"):
        return Severity.INFO
    if table.form != "frontmatter" or any(isinstance(item.value, dict) for item in events.items):
        return None
    has_only_events = all(item.text in get_host_spec().hooks.events for item in events.items)
    return Severity.INFO if has_only_events else Severity.WARNING


def _check_groups(event: DataNode) -> Iterator[Finding]:
    groups = event.members if isinstance(event.value, list) else []
    groups_without_hooks = [group for group in groups if isinstance(group.value, dict) and "hooks" not in group.value]
    for group in groups_without_hooks:
        key = next((key for key in ("hook", "command", "type") if key in group.value), None)
        span = group.get_child(key).key_span if key else group.source.span(group.span.start, group.span.start + 1)
        yield Finding(span, f"this `{event.key}` group has no `hooks` list", 'put its handlers in `"hooks": [...]`')
    for violation in event.source.find_schema_violations("hooks#groups", *event.pointer):
        if violation.keyword != "required" or DataNode(event.source, violation.pointer) not in groups_without_hooks:
            yield build_schema_finding(event, violation)


@rule("unknown-hook-event", severity=Severity.WARNING)
def check_unknown_hook_event(package: Package) -> Iterator[Finding]:
    """Hooks are declared for an event that the host does not have.

    Why: they never run. Event names are case-sensitive.

    Bad:
        hooks/hooks.json: {"hooks": {"sessionStart": []}}
    Good:
        hooks/hooks.json: {"hooks": {"SessionStart": []}}
    """
    known_keys = get_host_spec().hooks.events
    for events in _list_event_maps(package):
        for event in events.members if "hooks" not in events.value else ():
            if event.key not in known_keys and not event.text:
                suggestion = nearest(event.key, known_keys, cutoff=0.7)
                repair = (
                    f"did you mean `{suggestion}`?"
                    if suggestion
                    else "use an event such as `PreToolUse` or `SessionStart`"
                )
                is_typo = (
                    suggestion
                    and suggestion == find_intended_key(event.key, known_keys)
                    and suggestion not in events.value
                )
                fix = build_rename_fix(event.source, event.key_span, suggestion) if suggestion and is_typo else None
                yield Finding(event.key_span, f"the host has no event `{event.key}`", repair, fix=fix)


@rule("hook-never-runs", severity=Severity.ERROR)
def check_hook_never_runs(package: Package) -> Iterator[Finding]:
    """A handler has a type that its event does not take, or an `if` that cannot hold.

    Why: `prompt` and `agent` handlers work only on some events, and `if` is one permission rule, tested on tool
    events alone. Otherwise the hook is registered and never runs.

    Bad:
        hooks/hooks.json: {"hooks": {"SessionStart": [{"hooks": [{"type": "prompt", "prompt": "Greet them."}]}]}}
    Good:
        hooks/hooks.json: {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo Hi"}]}]}}
    """
    hook_spec = get_host_spec().hooks
    for hook in list_active_hooks(package):
        if hook.event in hook_spec.undocumented_events:
            continue
        handler_type, condition = get_hook_node(hook).get_child("type"), get_hook_node(hook).get_child("if")
        lacks_model = (
            handler_type.text in ("prompt", "agent") and hook.event not in hook_spec.events_with_model_handlers
        )
        name = condition.text.partition("(")[0]
        if lacks_model or (handler_type.text == "http" and hook.event in hook_spec.events_without_http):
            yield Finding(
                handler_type.span, f"`{hook.event}` runs no `{handler_type.text}` handlers", "use a `command` handler"
            )
        elif condition.text and hook.event not in hook_spec.tool_events:
            message = f"`{hook.event}` is not a tool event, so a handler with `if` never runs"
            yield Finding(condition.key_span, message, "remove `if`, and test in the script")
        elif any(separator in condition.text.replace(" ", "") for separator in (")|", "),", ")&&")) or "|" in name:
            message = "`if` takes one permission rule, not several"
            yield Finding(condition.span, message, "write one handler a rule", severity=Severity.WARNING)
        elif condition.text and not is_tool(name):
            message = f"`if` names `{name}`, which is no tool"
            yield Finding(condition.span, message, suggest_tool(name)[1], severity=Severity.WARNING)
        elif name not in get_host_spec().tools_without_path_rules and (
            problem := validate_permission_rule(condition.text)
        ):
            yield Finding(condition.span, *problem, severity=Severity.WARNING)


@rule("ignored-hook-key", severity=Severity.WARNING)
def check_ignored_hook_key(package: Package) -> Iterator[Finding]:
    """A key of a hook is misspelt, or stands where the host does not read it.

    Why: the host ignores it. A `matcher` on a handler filters nothing, and `once` works only in a skill's hooks.
    A `matcher` that repeats its group's is a note. So is `once` on an event that marks a session's start or end.

    Bad:
        hooks/hooks.json: {"hooks": {"Stop": [{"timeout": 5, "hooks": [{"type": "command", "command": "date"}]}]}}
    Good:
        hooks/hooks.json: {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "date", "timeout": 5}]}]}}
    """
    hooks = list_active_hooks(package)
    if not hooks:
        return
    handler_schema = load_json("hooks.schema")["$defs"]["handler"]
    known_keys = [
        key
        for part in (handler_schema, *(case["then"] for case in handler_schema["allOf"]))
        for key in part["properties"]
    ]
    for group in dict.fromkeys(map(get_hook_group_node, hooks)):
        for key in group.members:
            if key.key in ("timeout", "if", "async", "once", "statusMessage"):
                yield Finding(key.key_span, f"the host ignores `{key.key}` on a group", "move it into the handler")
        yield from _check_key_spelling(group, ["matcher", "hooks"])
    for hook in hooks:
        handler = get_hook_node(hook)
        if (matcher := handler.get_child("matcher")).text not in ("", "*"):
            is_redundant = matcher.text == DataNode(handler.source, handler.pointer[:-2]).get_child("matcher").text
            repair = "delete it" if is_redundant else "move it up, beside the `hooks` list"
            severity = Severity.INFO if is_redundant else None
            yield Finding(matcher.key_span, "the host ignores `matcher` on a handler", repair, severity=severity)
        in_skill = isinstance(handler.source, Document) and handler.source.kind != AGENT
        if handler.get_child("once").value is True and not in_skill:
            message = "`once` works only in a skill's hooks, so this one runs every time"
            severity = Severity.INFO if hook.event in ("SessionStart", "SessionEnd", "Setup") else None
            yield Finding(
                handler.get_child("once").key_span, message, "have the script note that it has run", severity=severity
            )
        yield from _check_key_spelling(handler, known_keys)


def _check_key_spelling(node: DataNode, known_keys: list[str]) -> Iterator[Finding]:
    for key in node.members:
        intended_key = None if key.key in known_keys else find_intended_key(key.key, known_keys)
        if intended_key and intended_key not in node.value and intended_key not in ("type", "command"):
            yield build_typo_finding(key.source, key.key_span, key.key, intended_key)


@rule("hook-timeout-unit", severity=Severity.WARNING)
def check_hook_timeout_unit(package: Package) -> Iterator[Finding]:
    """A hook's timeout looks like milliseconds.

    Why: the host counts seconds, so a stuck hook holds the session up for hours. An asynchronous hook blocks nothing,
    so it gets a note. A file gets one finding. A value that is not a multiple of 500, such as 3700, is taken as seconds
    unless it exceeds a day. It is a note if each hook only runs a Python or JavaScript script that cannot
    wait: neither it nor a module that it imports has network access, or a subprocess without its own timeout.

    Bad:
        hooks/hooks.json: {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "date", "timeout": 5000}]}]}}
    Good:
        hooks/hooks.json: {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "date", "timeout": 5}]}]}}
    """
    groups: dict[tuple[str, bool], list[tuple[Span, int]]] = {}
    blocking_paths: set[str] = set()
    for hook in list_active_hooks(package):
        timeout = hook.handler.get("timeout")
        # Unless it is a multiple of 500, a value up to a day or a whole number of minutes is in seconds.
        if (
            isinstance(timeout, int)
            and 1000 <= timeout < 10**9
            and (timeout % 500 == 0 or (timeout > 86400 and timeout % 60))
        ):
            is_async = hook.handler.get("async") is True or hook.handler.get("asyncRewake") is True
            span = hook.span("timeout")
            groups.setdefault((span.path, is_async), []).append((span, timeout))
            if not is_async and may_block(package, hook):
                blocking_paths.add(span.path)
    for (path, is_async), timeouts in groups.items():
        (span, timeout), *others = timeouts
        duration = f"{timeout / 3600:.1f} hours" if timeout >= 3600 else f"{timeout // 60} minutes"
        yield Finding(
            span,
            f"`timeout` is in seconds, so {timeout} is {duration}",
            f"write {timeout / 1000:g}",
            tuple(Related(other_span, "and here") for other_span, _ in others),
            Severity.INFO if is_async or path not in blocking_paths else None,
            Fix(tuple(Edit(value_span, f"{value / 1000:g}") for value_span, value in sorted(timeouts))),
        )
