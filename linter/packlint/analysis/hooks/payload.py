"""Reads of keys that a hook's payload does not have."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
lazy from packlint.analysis.hooks.matchers import parse_name_list
lazy from packlint.analysis.hooks.payload_readers import iter_payload_readers
lazy from packlint.analysis.hooks.programs import HookProgram, get_matcher
lazy from packlint.analysis.hooks.protocol_spec import get_hook_protocol
lazy from packlint.analysis.host_commands import mask_comment_lines
lazy from packlint.ir.script import Channel, JsonField

_CAPITAL = compile_lazily(r"(?<=[a-z])[A-Z]")
_ALTERNATIVE = compile_lazily(r"\|\||\?\?|//|\bor\b|\.get\([^()]*\.get\(")
_ASSIGNMENT = compile_lazily(r"[ \t]*(?:(?:local|const|let|var) )?(\w+) ?=(?!=)")
_KEY_PATTERN = compile_lazily(r'"(\w+)"(?:\[[\w:\[\] ]*\]\*|\\s\*| \*)?:')  # in the pattern of `grep` or `sed`
_NESTED_KEYS = frozenset(("command", "file_path"))  # `tool_input` has them
_MAX_ABSENT_KEYS = 2  # a program that reads more is probing for a value under several names
_FILE_AND_SHELL_TOOLS = frozenset(("Read", "Write", "Edit", "MultiEdit", "Bash", "PowerShell"))


class AbsentPayloadKey(NamedTuple):
    span: Span
    key: str
    events: list[str]
    replacement: str  # empty if the payload has no equivalent
    is_harmless: bool  # nothing uses the value, or the script names another host, which may send the key


def iter_absent_payload_keys(package: Package) -> Iterator[AbsentPayloadKey]:
    """Yield the first read of each key that no event of a hook program sends, unless the read is a fallback."""
    protocol = get_hook_protocol()
    for program in iter_payload_readers(package):
        if not protocol.input_by_event.keys() >= set(program.events):
            continue
        sent_keys = {
            *protocol.common_input,
            *(key for event in program.events for key in protocol.input_by_event[event]),
        }
        reads: dict[tuple[str, ...], JsonField] = {}
        for field in program.summary.json_reads:
            if field.stream.channel == Channel.STDIN:
                reads.setdefault(field.keys, field)
        for keys, field in reads.items():
            if len(keys) == 1 and keys[0] not in sent_keys:
                replacement = _find_replacement(keys[0], sent_keys)
                if replacement:
                    is_fallback = ("tool_input", *keys) in reads or _has_fallback(program, field, sent_keys)
                    is_absent = not (is_fallback or _uses_key(program, replacement))
                else:
                    is_absent = _is_unguarded(program, field, sent_keys)
            elif len(keys) == 2 and keys[0] == "tool_input" and _matches_only_known_tools(package, program):
                mistakes = protocol.mistaken_tool_input_keys
                replacement = next((key for key in mistakes if keys[1] in mistakes[key]), "")
                is_absent = bool(replacement) and ("tool_input", replacement) not in reads
            else:
                continue
            if is_absent:
                span = program.get_span(field.start, field.end)
                is_harmless = _is_unused(program, field.start) or program.serves_other_hosts
                yield AbsentPayloadKey(span, ".".join(keys), program.events, replacement, is_harmless)
        yield from _iter_absent_searched_keys(package, program, sent_keys)


def _iter_absent_searched_keys(
    package: Package, program: HookProgram, sent_keys: set[str]
) -> Iterator[AbsentPayloadKey]:
    """Yield the first search with `grep` or `sed` for each mistaken key. Such a search matches at any depth."""
    if "tool_input" in sent_keys and not _matches_only_known_tools(package, program):
        return  # the input of another tool may have any key
    reported_keys: set[str] = set()
    for run in program.summary.programs:
        match = _KEY_PATTERN.search(" ".join(run.argv)) if run.reads_stdin and run.argv[0] != "jq" else None
        if not match or (key := match[1]) in sent_keys | _NESTED_KEYS | reported_keys:
            continue
        replacement = _find_replacement(key, sent_keys)
        start = program.text.find(key, run.start, run.end)
        is_fallback = _uses_key(program, replacement) or re.search(rf'"{replacement}\\?"', program.text)
        if replacement and start >= 0 and not is_fallback and not program.serves_other_hosts:
            reported_keys.add(key)
            span = program.get_span(start, start + len(key))
            yield AbsentPayloadKey(span, key, program.events, replacement, _is_unused(program, start))


def _is_unused(program: HookProgram, offset: int) -> bool:
    text = program.text
    assignment = _ASSIGNMENT.match(text, text.rfind("\n", 0, offset) + 1)
    return assignment is not None and len(re.findall(rf"\b{assignment[1]}\b", text)) == 1


def _find_replacement(key: str, sent_keys: set[str]) -> str:
    name, mistakes = _CAPITAL.sub(r"_\g<0>", key).lower(), get_hook_protocol().mistaken_input_keys
    return (
        name
        if name in sent_keys
        else next((sent for sent in mistakes if sent in sent_keys and name in mistakes[sent]), "")
    )


def _uses_key(program: HookProgram, key: str) -> bool:
    """Return whether `program` reads `key`. The text is searched too: an unresolved value may be the payload."""
    if any(field.keys[0] == key for field in program.summary.json_reads):
        return True
    return bool(
        re.search(rf"""(?:\.|\[["']|get\(["']){key}\b|["']{key}["'] *[,)\]]""", mask_comment_lines(program.text))
    )


def _has_fallback(program: HookProgram, field: JsonField, sent_keys: set[str]) -> bool:
    """Return whether the line of `field` has one of `sent_keys` as an alternative to it."""
    text = program.text
    line = text[text.rfind("\n", 0, field.start) + 1 : field.end] + text[field.end :].partition("\n")[0]
    return bool(_ALTERNATIVE.search(line)) and not sent_keys.isdisjoint(re.findall(r"(?<=[.'\"])\w+", line))


def _is_unguarded(program: HookProgram, field: JsonField, sent_keys: set[str]) -> bool:
    """Return whether `field` is a key of another event, and the program has no alternative to it."""
    text, protocol = program.text, get_hook_protocol()
    if program.serves_other_hosts or "hook_event_name" in text:
        return False
    if _has_fallback(program, field, sent_keys):
        return False
    read_keys = {read.keys[0] for read in program.summary.json_reads if read.stream == field.stream}
    if len(read_keys - sent_keys) > _MAX_ABSENT_KEYS:
        return False
    is_event_key = any(field.keys[0] in keys for keys in protocol.input_by_event.values())
    return (
        field.is_required
        or is_event_key
        or any(field.keys[0] in keys for keys in protocol.mistaken_input_keys.values())
    )


def _matches_only_known_tools(package: Package, program: HookProgram) -> bool:
    name_lists = [parse_name_list(get_matcher(package, command)) for command in program.commands]
    return bool(name_lists) and all(names and _FILE_AND_SHELL_TOOLS.issuperset(names) for names in name_lists)
