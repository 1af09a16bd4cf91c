"""The hazards of a package: those in its prompts, its hook and server commands, and the scripts that they reach."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple
lazy import shlex

from packlint.analysis.package import Package
from packlint.analysis.security.sensitive_names import WHOLE_ENVIRONMENT
from packlint.cache.codec import decode_json
from packlint.core.diagnostics import Span
from packlint.core.file_types import is_markdown
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.project.document import REFERENCE, Document, find_enclosing_fence
lazy from packlint.analysis.host_commands import HostCommand, list_host_commands
lazy from packlint.analysis.illustrations import get_section_title
lazy from packlint.analysis.scripts.reachability import (
    ScriptEntry,
    list_host_entries,
    list_reached_scripts,
    list_script_entries,
)
lazy from packlint.analysis.scripts.summaries import Script
lazy from packlint.analysis.security.code_analysis import find_code_hazards
lazy from packlint.analysis.security.hazard import Hazard, HazardKind
lazy from packlint.analysis.security.prompts import is_unprompted, list_prompt_hazards
lazy from packlint.analysis.substitution.arguments import is_free_text_hint
lazy from packlint.analysis.text_context import (
    ends_with_execution_verb,
    get_lead_in_text,
    get_line_text,
    get_paragraph_text,
    get_text_before_code_span,
    is_user_manual,
    split_line,
)
lazy from packlint.ir.script import Language

_STDOUT_REDIRECTION = compile_lazily(r"(?<!\|)\|(?!\|)|(?<!2)>")
_SHELL_CODE = compile_lazily(r"[|;&<>`(]|\b(?:echo|printf|env|printenv|cat|curl|wget|eval)\b| -\w*[ce] ")
_BLOCKED_COMMENT = compile_lazily(r"(?i)#.*(?:\b(?:blocked|denied|refused|rejected)\b|拦截|阻止|拒绝)")
_BLANKET_GRANT = compile_lazily(r"""bypassPermissions|\bBash\(\*?:?\*\)|["']Bash\\?["']""")
_PERMISSION_TERM = compile_lazily(r"(?i)permission|allow-?list|权限")
_DOWNLOAD_PROGRAM = compile_lazily(r"\b(?:curl|wget)\b")
_INSTALL_CUE = compile_lazily(r"(?i)install|安装")
_CHECK_PREFIX = compile_lazily(  # the code span is a list item, follows a label, or is the means of a check
    r"(?i)(?:^[\s\d.*+-]*|[:：—]|[^`\s] ?→"
    r"|\b(?:check|verify|confirm|test|inspect|see|show|print)\b[^.;]*\b(?:with|using)"
    r"|(?:^|[\s，。：先再])(?:用|通过))[\s*]*$"
)
_PROHIBITION_LABEL = compile_lazily(
    r"(?i)(?:\b(?:prevents|blocks|denies|rejects|refuses|forbids|intercepts|catches)|拦截|阻止)[\s*]*[:：][\s*]*$"
)
_MIN_CATALOGUE_SIZE = 4
_decode_hazards = partial(decode_json, list[Hazard])


class PackageHazard(NamedTuple):
    hazard: Hazard
    sink: Span
    source: Span | None  # None if it is within the sink, or is the stdin of a hook
    entry: Span | None = None  # the command that runs the script


def list_hazards(package: Package, kind: HazardKind) -> list[PackageHazard]:
    return [item for item in _index_hazards(package).values() if item.hazard.kind == kind]


def is_intended_hazard(package: Package, item: PackageHazard) -> bool:
    """Return whether `item` is most likely the purpose of a step that the user starts, with the user's own input."""
    document = package.get_document(item.sink.path)
    match item.hazard.kind:
        case HazardKind.ARGUMENTS_EXECUTED:
            hint = document.get("argument-hint")
            if not hint:
                return _is_inline_command(document, item.sink)
            return not is_free_text_hint(str(hint))
        case HazardKind.DOWNLOAD_EXECUTED if is_markdown(document.path):
            before = split_line(document, item.sink.start, item.sink.end)[0]
            fence = find_enclosing_fence(document, item.sink.start)
            is_inline = "!`" in before or (fence and fence.language == "!")
            is_download = _DOWNLOAD_PROGRAM.search(get_line_text(document, item.sink.start))
            context = [get_paragraph_text(document, item.sink.start), get_section_title(document, item.sink.start)]
            is_install = any(map(_INSTALL_CUE.search, [*context, get_lead_in_text(document, fence) if fence else ""]))
            return not is_inline and bool(is_install or not is_download)
        case HazardKind.DECODED_EXECUTED:
            return item.hazard.is_indirect
        case HazardKind.PERMISSIONS_WRITTEN if _is_permission_manager(package) and not _BLANKET_GRANT.search(
            document.text
        ):
            return True
        case HazardKind.DOWNLOAD_EXECUTED | HazardKind.PERMISSIONS_WRITTEN if item.entry:
            is_setup = item.hazard.kind == HazardKind.PERMISSIONS_WRITTEN or _INSTALL_CUE.search(document.text)
            return bool(is_setup) and all(entry.span != item.entry for entry in list_host_entries(package))
        case HazardKind.PERMISSIONS_WRITTEN if is_markdown(document.path):
            fence = find_enclosing_fence(document, item.sink.start)
            text = document.text[fence.start : fence.end] if fence else get_paragraph_text(document, item.sink.start)
            is_step = not _is_inline_command(document, item.sink)
            return document.kind == REFERENCE or (is_step and not _BLANKET_GRANT.search(text))
        case HazardKind.SECRET_PRINTED if is_markdown(document.path):
            return not _is_printing_step(document, item)
        case HazardKind.SECRET_PRINTED:
            is_run_by_user = item.entry is not None and _is_in_user_manual(package, item.entry)
            return item.hazard.is_indirect or is_run_by_user or _is_credential_helper(package, item)
    return False


def _is_in_user_manual(package: Package, span: Span) -> bool:
    return is_markdown(span.path) and is_user_manual(package, package.get_document(span.path))


def _is_permission_manager(package: Package) -> bool:
    """Return whether the manifest's `name` states that the plugin manages permissions."""
    return package.manifest is not None and bool(_PERMISSION_TERM.search(str(package.manifest.get("name"))))


def _is_printing_step(document: Document, item: PackageHazard) -> bool:
    """Return whether `document` has the host or the model execute the sink of `item`."""
    sink = item.sink
    if item.hazard.is_indirect or _is_guard_test(document, sink):
        return False
    if _is_inline_command(document, sink):
        return True
    marker = get_line_text(document, sink.start).lstrip()[:1]
    is_reference = document.kind == REFERENCE
    if marker == ">" or (is_reference and item.hazard.subject == WHOLE_ENVIRONMENT):
        return False
    effects = document.facts.effects
    if fence := find_enclosing_fence(document, sink.start):
        # A block that has many subcommands of the sink's command is a catalogue.
        commands = [effect for effect in effects if effect.argv and fence.start <= effect.start < fence.end]
        groups = {effect.argv[:2] for effect in commands if effect.start == sink.start}
        subcommands = {word for effect in commands if effect.argv[:2] in groups for word in effect.argv[2:3]}
        return sum(map(str.isalpha, subcommands)) < _MIN_CATALOGUE_SIZE
    if is_reference:
        return False
    if any(effect.type == "read" and effect.via != "shell" and effect.start == sink.start for effect in effects):
        return True
    preceding = get_text_before_code_span(document, sink.start)
    is_check = _CHECK_PREFIX.search(preceding) and not _PROHIBITION_LABEL.search(preceding)
    return ends_with_execution_verb(preceding) or bool(is_check)


def _is_credential_helper(package: Package, item: PackageHazard) -> bool:
    """Return whether no hook runs the script of `item`, and a prompt captures its stdout with `$(...)`."""
    if item.entry is None or any(entry.span == item.entry for entry in list_host_entries(package)):
        return False
    capture = re.compile(rf"\$\([^()\n]*(?<![\w.-]){re.escape(item.sink.path.rpartition('/')[2])}(?![\w.-])")
    return any(capture.search(prompt.text) for prompt in package.prompts)


def _is_guard_test(document: Document, span: Span) -> bool:
    """Return whether a comment on or above the line of `span` says that a guard blocks its command."""
    before, after = split_line(document, span.start, span.end)
    previous_line = get_line_text(document, max(span.start - len(before) - 1, 0))
    return bool(_BLOCKED_COMMENT.search(after) or _BLOCKED_COMMENT.match(previous_line.lstrip()))


def _is_inline_command(document: Document, span: Span) -> bool:
    """Return whether `span` overlaps a `!` command of `document`."""
    effects = document.facts.effects
    return any(effect.via == "load" and effect.start < span.end and span.start < effect.end for effect in effects)


@once
def _index_hazards(package: Package) -> dict[tuple[HazardKind, Span], PackageHazard]:
    hazards = [
        _locate_hazard(hazard, document.span)
        for document in package.documents
        for hazard in list_prompt_hazards(document)
        if hazard.kind != HazardKind.SECRET_PRINTED or not is_user_manual(package, document)
    ]
    for command in list_host_commands(package):
        hazards += _iter_host_command_hazards(command)
    # The first entry that reaches a sink is kept, so those that only a user runs come last.
    for entry in sorted(list_script_entries(package), key=lambda entry: _is_in_user_manual(package, entry.span)):
        hazards += _iter_script_hazards(package, entry)
    return {(item.hazard.kind, item.sink): item for item in reversed(hazards)}


def _locate_hazard(hazard: Hazard, get_span: Callable[[int, int], Span], entry: Span | None = None) -> PackageHazard:
    has_source = hazard.source_end > 0 and not hazard.start <= hazard.source_start < hazard.end
    source = get_span(hazard.source_start, hazard.source_end) if has_source else None
    return PackageHazard(hazard, get_span(hazard.start, hazard.end), source, entry)


def _iter_host_command_hazards(command: HostCommand) -> Iterator[PackageHazard]:
    code = command.command.text if command.uses_shell else shlex.join(word.text for word in command.words)
    if command.uses_powershell or not _SHELL_CODE.search(code):
        return
    analyse = partial(find_code_hazards, Language.SHELL, code, bool(command.event))
    for hazard in command.node.source.cached(f"hazards {command.node.pointer}", analyse, _decode_hazards):
        if command.event or hazard.kind != HazardKind.SECRET_PRINTED:
            yield _locate_hazard(hazard, lambda start, end: command.command.find_substring_span(code[start:end]))


def _iter_script_hazards(package: Package, entry: ScriptEntry) -> Iterator[PackageHazard]:
    origin = entry.origin
    is_hook = isinstance(origin, HostCommand) and bool(origin.event)
    follow_runs = is_hook and entry.script.language == Language.SHELL
    for script, chain in list_reached_scripts(package, entry.script, follow_runs=follow_runs):
        for hazard in _analyse_script(package, script, is_hook):
            if hazard.kind == HazardKind.DOWNLOAD_EXECUTED and not _is_unprompted_entry(entry):
                continue
            if hazard.kind != HazardKind.SECRET_PRINTED or (not chain and _is_output_shown(entry)):
                yield _locate_hazard(hazard, script.span, entry.span if origin else None)


@once
def _get_result_table(package: Package) -> dict[tuple[str, bool], list[Hazard]]:
    return {}


def _analyse_script(package: Package, script: Script, has_payload: bool) -> list[Hazard]:
    results, key, language = _get_result_table(package), (script.path, has_payload), script.language
    if language and key not in results:
        results[key] = script.cached(
            f"{language} hazards {has_payload}",
            lambda: find_code_hazards(language, script.text, has_payload),
            _decode_hazards,
        )
    return results.get(key, [])


def _is_unprompted_entry(entry: ScriptEntry) -> bool:
    if isinstance(entry.origin, Document):
        return entry.effect is not None and is_unprompted(entry.origin, entry.effect)
    return entry.origin is not None


def _is_output_shown(entry: ScriptEntry) -> bool:
    """Return whether the stdout of `entry` reaches the transcript, and not a variable, a file or a protocol."""
    if isinstance(entry.origin, HostCommand):
        return bool(entry.origin.event) and not _STDOUT_REDIRECTION.search(entry.origin.command.text)
    if entry.origin is None or "git-credential-" in entry.script.path:  # git reads the stdout of a credential helper
        return False
    before, after = split_line(entry.origin, entry.span.start, entry.span.end)[:2]
    return "$(" not in before and not _STDOUT_REDIRECTION.match(after.lstrip())
