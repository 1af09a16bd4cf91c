"""Hook output that the host ignores, and hooks whose decision does not cover what it is meant to."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
lazy from packlint.analysis.hooks.branches import is_in_diagnostic_handler, is_in_unselected_mode
lazy from packlint.analysis.hooks.matchers import collect_matcher_words
lazy from packlint.analysis.hooks.output import find_blocking_decision
lazy from packlint.analysis.hooks.programs import HookProgram, get_matcher, list_hook_programs
lazy from packlint.analysis.hooks.protocol_spec import get_hook_protocol
lazy from packlint.analysis.host_commands import HostCommand, list_hook_commands
lazy from packlint.analysis.scripts.platforms import find_windows_support
lazy from packlint.ir.script import ARRAY_ELEMENT, Channel, JsonField, TextOutput

_SPECIFIC = "hookSpecificOutput"
_LEGACY_KEYS = frozendict({"permissionDecision": "decision", "permissionDecisionReason": "reason"})
_EQUIVALENT_DECISIONS = frozenset((("allow", "approve"), ("deny", "block")))
_NESTED_BRACES = compile_lazily(r"\{[^{}]*\}")
_MESSAGE_KEYS = ("message", "context", "feedback", "warning", "output")
EVENTS_WITHOUT_TEXT = frozenset(("PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop", "SubagentStop"))
EVENTS_WITH_CONTEXT = frozenset(("SessionStart", "UserPromptSubmit"))
_ADVICE = compile_lazily(
    r"(?i)\b(?:remind(?:er)?|remember|please|you (?:must|should|need)|make sure|do not|don't forget|consider"
    r"|before (?:you|continuing|committing)|tell the user)\b|请|提醒|务必|记得"
)
_ERREXIT = compile_lazily(r"(?m)^\s*set -\w*e")
_CONDITIONAL_COMMAND = compile_lazily(r"&&|\|\||\bif\b|; *(?:exit 0|true)\b")
# Sourced code may exit, and `exec` replaces the script.
_CONTROL_TRANSFER = compile_lazily(r"(?m)(?:^|&&|\|\||;|\bthen)[ \t]*(?:source|\.|exec) +[^\s\d<>]")


class ReplyFault(Enum):
    NEEDS_NESTING = auto()
    NEEDS_TOP_LEVEL = auto()
    UNSUPPORTED_KEY = auto()
    WRONG_EVENT_NAME = auto()
    INVALID_VALUE = auto()
    JSON_ON_STDERR = auto()
    REASON_ON_STDOUT = auto()
    UNREAD_TEXT = auto()
    CONTEXT_ON_STDERR = auto()


class IgnoredOutput(NamedTuple):
    fault: ReplyFault
    span: Span
    event: str
    actual: str = ""  # the key or the value in the output
    expected: str = ""
    is_diagnostic: bool = False  # an error handler prints it


def iter_ignored_outputs(package: Package) -> Iterator[IgnoredOutput]:
    """Yield the first output with each fault in each hook program. An error handler's output comes last."""
    for program in list_hook_programs(package):
        if program.has_host_stdout and get_hook_protocol().input_by_event.keys() >= set(program.events):
            faults: dict[ReplyFault, IgnoredOutput] = {}
            outputs = (*_iter_field_faults(program), *_iter_stream_faults(program))
            for output in sorted(outputs, key=lambda output: output.is_diagnostic):
                faults.setdefault(output.fault, output)
            yield from faults.values()


def _to_camel_case(key: str) -> str:
    first, *rest = key.split("_")
    return first + "".join(map(str.capitalize, rest))


def _has_legacy_sibling(program: HookProgram, field: JsonField, fields: list[JsonField]) -> bool:
    """Return whether the object of `field` has the same value under the deprecated key that the host still reads."""
    legacy_key = _LEGACY_KEYS.get(_to_camel_case(field.keys[-1]))
    for other in (other for other in fields if other.keys == (legacy_key,)):
        gap = _NESTED_BRACES.sub("", program.text[min(field.start, other.start) : max(field.start, other.start)])
        is_comparable = legacy_key == "decision" and field.literal and other.literal
        if "}" not in gap and (not is_comparable or (field.literal, other.literal) in _EQUIVALENT_DECISIONS):
            return True
    return False


def _iter_field_faults(program: HookProgram) -> Iterator[IgnoredOutput]:
    protocol, events = get_hook_protocol(), program.events
    fields = [
        field
        for field in program.summary.json_writes
        if field.stream.channel == Channel.STDOUT and field.keys and field.keys != (_SPECIFIC, ARRAY_ELEMENT)
        if not is_in_unselected_mode(program.text, field.start, program.commands)
    ]
    written = {field.keys for field in fields}
    specific_keys = {key for event in events for key in protocol.specific_output_by_event.get(event, ())}
    # A script that tests the event or the host may print another reply on a path that this hook never takes.
    tests_caller = program.serves_other_hosts or "hook_event_name" in program.text
    has_known_key = any(keys[0] in protocol.common_output for keys in written)

    def build_fault(fault: ReplyFault, field: JsonField, actual: str, expected: str = "") -> IgnoredOutput:
        span, is_diagnostic = (
            program.get_span(field.start, field.end),
            is_in_diagnostic_handler(program.text, field.start),
        )
        return IgnoredOutput(fault, span, events[0], actual, expected, is_diagnostic)

    for field in fields:
        key, literal = field.keys[-1], field.literal
        name = _to_camel_case(key)
        is_in_other_branch = program.may_be_in_other_branch(field)
        is_shared = tests_caller or is_in_other_branch
        if field.keys == ("decision",) and literal and literal not in protocol.decisions and not is_shared:
            yield build_fault(ReplyFault.INVALID_VALUE, field, literal, ", ".join(protocol.decisions))
        elif field.keys == (_SPECIFIC, "permissionDecision") and literal:
            if literal not in protocol.permission_decisions:
                yield build_fault(ReplyFault.INVALID_VALUE, field, literal, ", ".join(protocol.permission_decisions))
            elif key not in specific_keys and not is_shared:
                yield build_fault(ReplyFault.UNSUPPORTED_KEY, field, key)
        elif field.keys == (_SPECIFIC, "hookEventName"):
            names = {other.literal for other in fields if other.keys == field.keys}
            if literal and None not in names and names.isdisjoint(events) and not is_in_other_branch:
                yield build_fault(ReplyFault.WRONG_EVENT_NAME, field, literal)
        elif field.keys[:-1] == (_SPECIFIC,) and key not in specific_keys:
            if (
                key in protocol.common_output
                and (key,) not in written
                and (_SPECIFIC, "permissionDecisionReason") not in written
            ):
                is_decision = key in ("decision", "reason") and "permissionDecision" in specific_keys
                expected = "permissionDecision" + "Reason" * (key == "reason") if is_decision else ""
                yield build_fault(
                    ReplyFault.UNSUPPORTED_KEY if expected else ReplyFault.NEEDS_TOP_LEVEL, field, key, expected
                )
            elif not is_shared and not any((_SPECIFIC, other) in written for other in specific_keys):
                yield build_fault(ReplyFault.UNSUPPORTED_KEY, field, key, name if name in specific_keys else "")
        elif len(field.keys) == 1 and key not in protocol.common_output:
            if name in specific_keys and name[1:] != name[1:].lower():
                is_redundant = (_SPECIFIC, name) in written or _has_legacy_sibling(program, field, fields)
                if not is_redundant and not (tests_caller and _SPECIFIC in program.linked_text):
                    yield build_fault(ReplyFault.NEEDS_NESTING, field, key, name)
            elif name in protocol.common_output and (name,) not in written and not is_shared:
                yield build_fault(ReplyFault.UNSUPPORTED_KEY, field, key, name)
            elif not has_known_key and not is_shared and key in (*_MESSAGE_KEYS, "additionalContext"):
                yield build_fault(ReplyFault.UNSUPPORTED_KEY, field, key, "systemMessage")


def _iter_stream_faults(program: HookProgram) -> Iterator[IgnoredOutput]:
    summary, event = program.summary, program.events[0]
    outputs: list[JsonField | TextOutput] = [*summary.json_writes, *summary.text_outputs]
    channels = {output.stream.channel for output in outputs}
    exit_codes = {item.code for item in summary.exits}
    has_local_code = bool(program.imported_scripts) or any("/" in run.argv[0] for run in summary.programs)
    for field in summary.json_writes if exit_codes.isdisjoint((2, None)) and Channel.STDOUT not in channels else ():
        if field.stream.channel == Channel.STDERR and field.keys in ((_SPECIFIC,), ("decision",), ("systemMessage",)):
            yield IgnoredOutput(ReplyFault.JSON_ON_STDERR, program.get_span(field.start, field.end), event)
    texts = [text for text in summary.text_outputs if text.stream.channel != Channel.FILE and text.text[0] not in "{$"]
    if has_local_code or any(field.stream.channel == Channel.STDOUT for field in summary.json_writes):
        return
    if 2 in exit_codes and Channel.STDERR not in channels and ">&2" not in program.text:
        exit_start = next(item.start for item in summary.exits if item.code == 2)
        for text in texts:
            if text.end <= exit_start and program.text.count("\n", text.end, exit_start) < 4:
                yield IgnoredOutput(ReplyFault.REASON_ON_STDOUT, program.get_span(text.start, text.end), event)
    elif exit_codes <= {0} and EVENTS_WITHOUT_TEXT.issuperset(program.events):
        for text in texts:
            if _ADVICE.search(text.text):
                yield IgnoredOutput(ReplyFault.UNREAD_TEXT, program.get_span(text.start, text.end), event)
    elif exit_codes <= {0} and channels == {Channel.STDERR} and EVENTS_WITH_CONTEXT.issuperset(program.events):
        for text in texts:
            if not text.is_conditional and _ADVICE.search(text.text):
                yield IgnoredOutput(ReplyFault.CONTEXT_ON_STDERR, program.get_span(text.start, text.end), event)


def iter_unconditional_stop_blocks(package: Package) -> Iterator[Span]:
    """Yield the decision of each `Stop` or `SubagentStop` hook that blocks on every run."""
    for program in list_hook_programs(package):
        commands = [command for command in program.commands if _can_block_repeatedly(command, program)]
        if not commands or not program.has_host_stdout or "stop_hook_active" in program.linked_text:
            continue
        summary = program.summary
        may_exit_on_error = _ERREXIT.search(program.text) and any(
            run.argv[0] not in ("cat", "jq") for run in summary.programs
        )
        if program.imported_scripts or summary.opaque or may_exit_on_error or _CONTROL_TRANSFER.search(program.text):
            continue
        offsets = [(item.start, item.end) for item in summary.exits if item.code == 2 and not item.is_conditional]
        offsets += [
            (field.start, field.end)
            for field in summary.json_writes
            if (field.stream.channel, field.keys, field.literal) == (Channel.STDOUT, ("decision",), "block")
            and not field.is_conditional
        ]
        if offsets:
            yield program.get_span(*offsets[0])


def _can_block_repeatedly(command: HostCommand, program: HookProgram) -> bool:
    is_guarded = program.text != command.command.text and _CONDITIONAL_COMMAND.search(command.command.text)
    is_exempt = any(command.node.get_child(key).value is True for key in ("once", "async"))
    return command.event in ("Stop", "SubagentStop") and not is_guarded and not is_exempt


class UncoveredShellGuard(NamedTuple):
    matcher_span: Span
    windows_span: Span  # the evidence that the package supports Windows


def iter_uncovered_shell_guards(package: Package) -> Iterator[UncoveredShellGuard]:
    """Yield each matcher of a blocking `Bash` hook, if the package supports Windows and guards no `PowerShell` call."""
    words = collect_matcher_words(package, "PreToolUse")
    if "Bash" not in words or "PowerShell" in words:
        return
    spans = dict.fromkeys(
        command.node.source.value_span(*command.node.pointer[:-2], "matcher")
        for command in list_hook_commands(package)
        if command.event == "PreToolUse" and "Bash" in get_matcher(package, command) and find_blocking_decision(command)
    )
    if spans and (windows_span := find_windows_support(package)):
        yield from (UncoveredShellGuard(span, windows_span) for span in spans)
