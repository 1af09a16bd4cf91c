"""Rules for what a hook's code reads from the host and replies to it."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity
from packlint.rule import rule
lazy from packlint.analysis.hooks.payload import iter_absent_payload_keys
lazy from packlint.analysis.hooks.replies import (
    ReplyFault,
    iter_ignored_outputs,
    iter_unconditional_stop_blocks,
    iter_uncovered_shell_guards,
)


def _get_reply_messages(fault: ReplyFault) -> tuple[str, str]:
    return {
        ReplyFault.NEEDS_NESTING: (
            "the host ignores `{actual}` at the top level of a reply",
            "print it as `hookSpecificOutput.{expected}`, beside `hookEventName`",
        ),
        ReplyFault.NEEDS_TOP_LEVEL: (
            "the host ignores `{actual}` inside `hookSpecificOutput`",
            "move it to the top level of the reply",
        ),
        ReplyFault.UNSUPPORTED_KEY: (
            "the host does not read `{actual}` here in a `{event}` reply",
            "write `{expected}`",
        ),
        ReplyFault.WRONG_EVENT_NAME: (
            "the reply names the event `{actual}`, but the hook runs on `{event}`",
            "write `{event}`",
        ),
        ReplyFault.INVALID_VALUE: (
            "the host rejects a reply with the decision `{actual}` here",
            "use one of: {expected}",
        ),
        ReplyFault.JSON_ON_STDERR: ("the host reads a JSON reply only from stdout", "print it to stdout"),
        ReplyFault.REASON_ON_STDOUT: (
            "after exit code 2 the host reads only stderr, so the model never sees this reason",
            "print it to stderr",
        ),
        ReplyFault.UNREAD_TEXT: (
            "the model never sees plain text from a `{event}` hook that exits with 0",
            "print JSON with `hookSpecificOutput.additionalContext`, or with `systemMessage` for the user",
        ),
        ReplyFault.CONTEXT_ON_STDERR: (
            "the model never sees the stderr of a `{event}` hook that exits with 0",
            "print it to stdout",
        ),
    }[fault]


@rule("hook-payload-key", severity=Severity.WARNING)
def check_hook_payload_key(package: Package) -> Iterator[Finding]:
    """A hook reads a key that the payload of its event does not have.

    A key that is read only as a fallback for the right one is not reported. The payload may be parsed in an imported
    Python or JavaScript helper, and the hook may be one that a prompt tells the user to register. A key for which the
    payload has no equivalent is a note: a script often serves several events. So is a value that nothing uses, and any
    read in a script that names another host. A search for a key with `grep` or `sed` counts if no tool of the hook can
    have that key in its input.

    Why: the value is always empty, so the hook does nothing or takes the same branch every time.

    Bad:
        hooks/hooks.json:
            {"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "jq .tool_result >> log"}]}]}}
    Good:
        hooks/hooks.json:
            {"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "jq .tool_response >> log"}]}]}}
    """
    may_have_hooks = package.hooks or any(b'"hooks":' in prompt.raw for prompt in package.prompts)
    for span, key, events, replacement, is_harmless in iter_absent_payload_keys(package) if may_have_hooks else ():
        names = " or ".join(f"`{event}`" for event in events)
        repair = (
            f"read `{replacement}`" if replacement else "remove the read, or move it to an event that sends the key"
        )
        severity = None if replacement and not is_harmless else Severity.INFO
        yield Finding(span, f"the payload of {names} has no `{key}`", repair, severity=severity)


@rule("hook-output-ignored", severity=Severity.WARNING)
def check_hook_output_ignored(package: Package) -> Iterator[Finding]:
    """A hook replies in a field or on a stream that the host does not read for its event.

    A key beside a working equivalent, such as `permissionDecision` beside `decision`, is not reported. If the hook
    passes a sub-command, a conditional reply outside that sub-command's branch may be for another event.
    So may a conditional reply in a JavaScript bundle, which includes the code of other hooks. A branch for a flag
    that no hook passes is not checked. A reply of an exception handler is a note, unless it decides or adds context.

    Why: the context, the reason or the decision never takes effect.

    Bad:
        hooks/hooks.json:
            {"hooks": {"SessionStart": [{"hooks": [
                {"type": "command", "command": "sh '${CLAUDE_PLUGIN_ROOT}/a.sh'"}]}]}}
        a.sh: echo '{"additionalContext": "Be brief."}'
    Good:
        hooks/hooks.json:
            {"hooks": {"SessionStart": [{"hooks": [
                {"type": "command", "command": "sh '${CLAUDE_PLUGIN_ROOT}/a.sh'"}]}]}}
        a.sh: echo '{"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "Be brief."}}'
    """
    for output in iter_ignored_outputs(package) if package.hooks else ():
        message, repair = (template.format_map(output._asdict()) for template in _get_reply_messages(output.fault))
        has_no_equivalent = output.fault is ReplyFault.UNSUPPORTED_KEY and not output.expected
        repair = "use a field that this event supports" if has_no_equivalent else repair
        yield Finding(output.span, message, repair, severity=Severity.INFO if output.is_diagnostic else None)


@rule("stop-hook-always-blocks", severity=Severity.ERROR)
def check_stop_hook_always_blocks(package: Package) -> Iterator[Finding]:
    """A `Stop` or `SubagentStop` hook blocks on every run.

    Why: each block makes the model continue, and the hook blocks its next stop too.

    Bad:
        hooks/hooks.json:
            {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo 'Run the tests' >&2; exit 2"}]}]}}
    Good:
        hooks/hooks.json:
            {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "npm test >&2 || exit 2"}]}]}}
    """
    for span in iter_unconditional_stop_blocks(package) if package.hooks else ():
        repair = "exit with 0 when the payload's `stop_hook_active` is true"
        yield Finding(span, "the hook blocks every stop, so the turn cannot end normally", repair)


@rule("unguarded-powershell", severity=Severity.WARNING)
def check_unguarded_powershell(package: Package) -> Iterator[Finding]:
    """A package that supports Windows blocks commands of the `Bash` tool and none of the `PowerShell` tool.

    Why: on Windows the model can run the same command with `PowerShell`, for which the hook does not fire.

    Bad:
        README.md: Works on macOS, Linux and Windows.
        hooks/hooks.json:
            {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
                {"type": "command", "command": "if grep -q 'git push'; then exit 2; fi"}]}]}}
    Good:
        README.md: Works on macOS, Linux and Windows.
        hooks/hooks.json:
            {"hooks": {"PreToolUse": [{"matcher": "Bash|PowerShell", "hooks": [
                {"type": "command", "command": "if grep -q 'git push'; then exit 2; fi"}]}]}}
    """
    for matcher_span, windows_span in iter_uncovered_shell_guards(package) if package.hooks else ():
        message = "this guard does not fire for the `PowerShell` tool, which runs commands on Windows"
        related = (Related(windows_span, "Windows is supported here"),)
        yield Finding(matcher_span, message, "match `Bash|PowerShell`", related)
