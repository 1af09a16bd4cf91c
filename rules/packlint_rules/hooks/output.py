"""Rules for hook output that the host ignores."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity
from packlint.rule import rule
lazy from packlint.analysis.hooks.output import (
    find_blocking_decision,
    find_denial_with_exit_1,
    find_discarded_exit_2,
    find_regular_reply,
    iter_outputs_without_event_name,
)
lazy from packlint.analysis.host_commands import list_hook_commands


@rule("hook-cannot-block", severity=Severity.WARNING)
def check_hook_cannot_block(package: Package) -> Iterator[Finding]:
    """A `PreToolUse` hook means to stop a tool, in a way that the host does not obey.

    Why: only exit code 2 or a decision in JSON blocks, and only if the host waits for the hook. After exit code 1, or
    with `async`, the tool runs. So it does if the command ends in `|| true` or `; exit 0`, and its script blocks only
    with exit code 2.

    Bad:
        hooks/hooks.json:
            {"hooks": {"PreToolUse": [{"hooks": [
                {"type": "command", "command": "if grep -q sudo; then echo 'Blocked: sudo' >&2; exit 1; fi"}]}]}}
    Good:
        hooks/hooks.json:
            {"hooks": {"PreToolUse": [{"hooks": [
                {"type": "command", "command": "if grep -q sudo; then echo 'Blocked: sudo' >&2; exit 2; fi"}]}]}}
    """
    for host_command in list_hook_commands(package):
        handler = host_command.node
        if host_command.event != "PreToolUse" or handler.get_child("onFailure").text == "block":
            continue
        decision_span = find_blocking_decision(host_command)
        if decision_span and handler.get_child("async").value is True and not handler.get_child("asyncRewake").value:
            message = "the host does not wait for an `async` hook, so this one blocks nothing"
            related = (Related(decision_span, "it decides here"),)
            yield Finding(handler.get_child("async").key_span, message, "remove `async`", related)
        elif not decision_span and (span := find_denial_with_exit_1(host_command)):
            yield Finding(span, "exit code 1 does not block: the tool runs all the same", "exit with 2")
        elif spans := find_discarded_exit_2(host_command):
            message = "this replaces the script's exit code 2 with 0, so the hook blocks nothing"
            yield Finding(spans[0], message, "remove it", (Related(spans[1], "it decides here"),))


@rule("hook-output-dropped", severity=Severity.WARNING)
def check_hook_output_dropped(package: Package) -> Iterator[Finding]:
    """A hook prints `hookSpecificOutput` without `hookEventName`.

    Why: the host rejects the whole reply, so the context is not added and the decision is not taken.
    A reply of an exception handler that does neither is a note.

    Bad:
        hooks/hooks.json:
            {"hooks": {"SessionStart": [{"hooks": [
                {"type": "command", "command": "sh '${CLAUDE_PLUGIN_ROOT}/a.sh'"}]}]}}
        a.sh: echo '{"hookSpecificOutput": {"additionalContext": "Be brief."}}'
    Good:
        hooks/hooks.json:
            {"hooks": {"SessionStart": [{"hooks": [
                {"type": "command", "command": "sh '${CLAUDE_PLUGIN_ROOT}/a.sh'"}]}]}}
        a.sh: echo '{"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "Be brief."}}'
    """
    for span in dict.fromkeys(iter_outputs_without_event_name(package)):
        regular_span = find_regular_reply(package, span)
        yield Finding(
            regular_span or span,
            "the host rejects this reply: it has no `hookEventName`",
            "add it, with the event's name",
            severity=None if regular_span else Severity.INFO,
        )
