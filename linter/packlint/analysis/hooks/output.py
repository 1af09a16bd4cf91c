"""The exit codes and JSON output of a hook's command and scripts."""

import re
from collections.abc import Iterator
from functools import partial

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.syntax.source import Source
lazy from packlint.analysis.hooks.branches import is_in_diagnostic_handler
lazy from packlint.analysis.hooks.programs import list_hook_programs
lazy from packlint.analysis.host_commands import HostCommand, list_hook_commands, mask_comment_lines
lazy from packlint.ir.script import Channel

_BLOCKING_DECISION = compile_lazily(r"\bexit[ (]2\b|permissionDecision|[\"']?decision\\?[\"']?\s*:")
_DENIAL_WITH_EXIT_1 = compile_lazily(
    r"[\"'][^\"'\n]{0,12}(?i:\b(?:blocked|blocking|denied)\b|已拦截|已阻止)"
    r"[^\n;]{0,300}(?:[\n;][^\n;]{0,300}){0,3}?[\n;]\s{0,40}(?:\w+\.)?(exit[ (]1\b\)?)"
)
_HOOK_SPECIFIC_OUTPUT = compile_lazily(r"hookSpecificOutput(?=\\?[\"']?\s*:\s*\{)")
_IMPORT = compile_lazily(
    r"(?m)^\s*(?:source|\.) |(?:require\(|from )[\"']\.|^from (?!pathlib|typing|datetime|__future__)"
)
_EXIT_2 = compile_lazily(r"(?:exit|return)[ (]2\b")
_JSON_DECISION = compile_lazily(r"permissionDecision|[\"']?decision\\?[\"']?\s*:")
_STATUS_PROPAGATION = compile_lazily(r"\$\?|\bexec |\bset -\w*e|\bexit(?: 2| *;)")
_FINAL_SUCCESS = compile_lazily(r"(?:\|\||;) *(?:true|:|exit 0) *;?\s*\Z")


def find_blocking_decision(host_command: HostCommand) -> Span | None:
    """Return the first `exit 2` or JSON decision."""
    return _find_first_match(host_command, _BLOCKING_DECISION, "exit 2", "exit(2", "ecision")


def find_denial_with_exit_1(host_command: HostCommand) -> Span | None:
    """Return the first `exit 1` that follows a message such as "blocked" or "denied"."""
    return _find_first_match(host_command, _DENIAL_WITH_EXIT_1, "exit 1", "exit(1")


def find_discarded_exit_2(host_command: HostCommand) -> tuple[Span, Span] | None:
    """Return a final `|| true` or its like, and the `exit 2` of the script before it, which has no JSON decision."""
    text = host_command.command.text
    suffix = _FINAL_SUCCESS.search(text) if host_command.uses_shell and not host_command.uses_powershell else None
    if not suffix or not host_command.sources or _STATUS_PROPAGATION.search(text):
        return None
    if any(_JSON_DECISION.search(mask_comment_lines(source.text)) for source in host_command.sources):
        return None
    exit_span = find_blocking_decision(host_command)
    return (host_command.command.find_substring_span(suffix[0].strip()), exit_span) if exit_span else None


def iter_outputs_without_event_name(package: Package) -> Iterator[Span]:
    """Yield the first `hookSpecificOutput` key of each hook that prints it without `hookEventName`."""
    yield from filter(None, map(_find_output_without_event_name, list_hook_commands(package)))
    # Imported code cannot add the key to an object that the script builds and prints itself.
    for program in list_hook_programs(package) if package.hooks else ():
        text = program.text
        if "hookSpecificOutput" not in text or "hookEventName" in text or not program.has_host_stdout:
            continue
        if _IMPORT.search(text) and not _EXIT_2.search(text):
            fields = [
                field
                for field in program.summary.json_writes
                if field.stream.channel == Channel.STDOUT and field.keys[:1] == ("hookSpecificOutput",)
            ]
            objects = [field for field in fields if len(field.keys) == 1]
            if objects and len(fields) > len(objects) and not any(field.is_open for field in objects):
                yield program.get_span(objects[0].start, objects[0].end)


def find_regular_reply(package: Package, first_reply: Span) -> Span | None:
    """Return `first_reply`, or a later `hookSpecificOutput` of its file, that is outside the diagnostic handlers."""
    source = package.source(first_reply.path)
    if not is_in_diagnostic_handler(source.text, first_reply.start):
        return first_reply
    matches = _HOOK_SPECIFIC_OUTPUT.finditer(mask_comment_lines(source.text), first_reply.end)
    regular = (match for match in matches if not is_in_diagnostic_handler(source.text, match.start()))
    return next((source.span(*match.span()) for match in regular), None)


def _find_output_without_event_name(host_command: HostCommand) -> Span | None:
    """Return the first `hookSpecificOutput` key if no code of `host_command` can add `hookEventName`."""
    texts = [host_command.command.text, *(source.text for source in host_command.sources)]
    if not any("hookSpecificOutput" in text for text in texts) or any("hookEventName" in text for text in texts):
        return None
    # Imported code may add `hookEventName`, and exit code 2 blocks regardless of the JSON output.
    if any(_IMPORT.search(text) or _EXIT_2.search(text) for text in texts):
        return None
    return _find_first_match(host_command, _HOOK_SPECIFIC_OUTPUT, "hookSpecificOutput")


def _find_first_match(host_command: HostCommand, pattern: re.Pattern[str], *literals: str) -> Span | None:
    """Search the command text, then each script, for `pattern`. Return the span of its last group, or of the match.

    Every match must contain one of `literals`, which are the prefilter and the cache key.
    """

    def search_text(code: str) -> tuple[int, int] | None:
        match = pattern.search(code) if any(literal in code for literal in literals) else None
        return match.span(match.lastindex or 0) if match else None

    def search_script(source: Source) -> tuple[int, int] | None:
        return search_text(mask_comment_lines(source.text))

    command = host_command.command
    if offsets := search_text(command.text):
        return command.find_substring_span(command.text[slice(*offsets)])
    for source in host_command.sources:
        if offsets := source.cached(f"first match {literals}", partial(search_script, source)):
            return source.span(*offsets)
    return None
