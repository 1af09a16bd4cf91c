"""Finds a JSON field that prose, `jq` or a script reads and that its producer never emits."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.text import iter_identifier_offsets
from packlint.ir.facts import Effect
from packlint.project.document import Document, find_enclosing_fence
lazy from packlint.analysis.data_flow.calls import MAX_RESULT_DISTANCE, index_agent_calls
lazy from packlint.analysis.data_flow.file_accesses import (
    AccessKind,
    FileAccess,
    index_file_accesses,
    list_scripts_naming,
    split_path,
)
lazy from packlint.analysis.data_flow.json_shapes import (
    JsonShape,
    KeyPath,
    build_script_shape,
    get_reply_shape,
    get_stdout_shape,
    get_written_shape,
)
lazy from packlint.analysis.data_flow.names import contains_identifier, have_common_stem
lazy from packlint.analysis.data_flow.prose_fields import (
    is_taken_from_result,
    iter_missing_mentions,
    list_field_mentions,
    may_be_missing,
    may_be_result_field,
    split_keys,
)
lazy from packlint.analysis.data_flow.scope import list_workflow_documents
lazy from packlint.analysis.scripts.reachability import list_script_entries
lazy from packlint.analysis.scripts.summaries import Script
lazy from packlint.frontends.shell.jq_filter import list_filter_reads
lazy from packlint.ir.script import ARRAY_ELEMENT, Channel, JsonField

_JQ_VALUE_COUNTS = frozendict({"--arg": 2, "--argjson": 2, "--slurpfile": 2, "--rawfile": 2, "--indent": 1})
_COMMON_PREFIX_LENGTH = 4
_KEY_END = compile_lazily(r"\\?[\"':]")
_PIPE = compile_lazily(r"[\s\\]*(?:2>\S+\s*)?\|[\s\\]*")
_CAPTURE = compile_lazily(r"(\w+)=\"?\$\(\s*$")
_REDIRECT = compile_lazily(r"[ \t]*>[ \t]*\"?")
_REDIRECT_TARGET = compile_lazily(r"[^\n`]*?(?:>|\| ?tee )[^\n`]+")


class FieldDrift(NamedTuple):
    span: Span
    field: str
    shape: JsonShape
    alternatives: list[str]  # the fields that the producer emits instead
    producer_step: Effect | None = None  # for a read in prose, the command or the call that precedes it

    @property
    def renamed_field(self) -> str | None:
        """The only one of `alternatives` that starts with the same word as `field`."""
        prefix = self.field.rpartition(".")[2][:_COMMON_PREFIX_LENGTH].lower()
        matches = [name for name in self.alternatives if name[:_COMMON_PREFIX_LENGTH].lower() == prefix]
        return matches[0] if len(matches) == 1 else None


class _ScriptRun(NamedTuple):
    script: Script
    document: Document
    effect: Effect
    arguments: tuple[str, ...]


def _format_keys(keys: KeyPath) -> str:
    return ".".join(keys).replace(f".{ARRAY_ELEMENT}", ARRAY_ELEMENT)


def _build_drift(span: Span, keys: KeyPath, shape: JsonShape) -> FieldDrift:
    return FieldDrift(span, _format_keys(keys), shape, shape.list_members(keys[:-1]))


def _iter_prose_drift(
    document: Document, step: Effect, mentions: list[re.Match[str]], shape: JsonShape, agent: Document | None = None
) -> Iterator[FieldDrift]:
    for match, missing in iter_missing_mentions(document, mentions, shape, agent):
        yield FieldDrift(document.span(*match.span(1)), match[1], shape, shape.list_members(missing[:-1]), step)


def _parse_jq_arguments(argv: tuple[str, ...]) -> tuple[str, list[str]] | None:
    """Return the filter and the input files of `argv`, or None if its input is not one JSON document."""
    operands, words = [], iter(argv[1:])
    for word in words:
        if word in ("--slurp", "--null-input", "--raw-input", "--from-file") or re.fullmatch(r"-\w*[snRf]\w*", word):
            return None
        for _ in range(_JQ_VALUE_COUNTS.get(word, 0)):
            next(words, None)
        if not word.startswith("-"):
            operands.append(word)
    return (operands[0], operands[1:]) if operands else None


def _iter_jq_drift(document: Document, command: Effect, shape: JsonShape | None) -> Iterator[FieldDrift]:
    arguments = _parse_jq_arguments(command.argv)
    if not (shape and arguments):
        return
    reads = list_filter_reads(arguments[0])
    missing = dict.fromkeys(filter(None, map(shape.find_missing_prefix, reads)))
    # In `.a // .b`, one of the alternatives may be absent.
    if not (re.search(r"//\s*\.", arguments[0]) and len(missing) < len(reads)):
        yield from (_build_drift(document.span_of(command), keys, shape) for keys in missing)


def _iter_jq_consumers(document: Document, producer: Effect) -> Iterator[Effect]:
    """Yield each `jq` command that reads the output of `producer`: through a pipe or a variable."""
    text = document.text
    capture = _CAPTURE.search(text, max(producer.start - 80, 0), producer.start)
    variable = capture[1] if capture and text[producer.end : producer.end + 1] == ")" else None
    if variable and text.count(f"{variable}=") > 1:
        variable = None
    for command in document.facts.effects:
        if command.argv[:1] != ("jq",) or command.start < producer.end:
            continue
        before, after = text[max(command.start - 80, 0) : command.start], text[command.start : command.end + 80]
        if (
            _PIPE.fullmatch(text, producer.end, command.start)
            or (variable and re.search(rf"\$\{{?{variable}\}}?\"?\s*\|\s*$", before))
            or (variable and re.match(rf"[^\n|]*<<<\s*\"?\$\{{?{variable}\b", after))
        ):
            yield command


def _contains_quoted_key(source: str, name: str) -> bool:
    return any(
        source.endswith(('"', "'"), 0, offset) and _KEY_END.match(source, offset + len(name))
        for offset in iter_identifier_offsets(source, name)
    )


def _iter_output_drift(entry: _ScriptRun) -> Iterator[FieldDrift]:
    """Yield the drift between the output of the script of `entry` and the commands and prose that follow it."""
    document, run = entry.document, entry.effect
    for command in _iter_jq_consumers(document, run) if "jq" in document.text else ():
        yield from _iter_jq_drift(document, command, get_stdout_shape(entry.script))
    next_run = next((item.start for item in document.facts.possible if item.argv and item.start > run.end), None)
    end = min(next_run or len(document.text), run.end + MAX_RESULT_DISTANCE)
    redirect = _REDIRECT_TARGET.match(document.text, run.end)
    mentions = list_field_mentions(
        document, run.end, end, document.text[run.start : redirect.end() if redirect else run.end]
    )
    # A summary takes 10 to 20 ms, so it is computed only for a field that the script does not spell as a key.
    source = entry.script.text if mentions else ""
    known = [match for match in mentions if contains_identifier(source, match[1].partition(".")[0])]
    candidates = {
        match[1]
        for match in mentions
        if not _contains_quoted_key(source, match[1].rpartition(".")[2])
        and (
            ("." in match[1] and match in known)
            or is_taken_from_result(document, match, known, None)
            or (match not in known and may_be_result_field(document, match))
        )
        and any(may_be_missing(document, key, match) for key in split_keys(match))
    }
    if candidates and (shape := get_stdout_shape(entry.script)):
        yield from (drift for drift in _iter_prose_drift(document, run, mentions, shape) if drift.field in candidates)


@once
def _list_script_runs(package: Package) -> list[_ScriptRun]:
    return [
        _ScriptRun(entry.script, entry.origin, entry.effect, entry.arguments)
        for entry in list_script_entries(package)
        if isinstance(entry.origin, Document) and entry.effect and entry.effect.is_certain and entry.script.language
    ]


def _find_preceding_shape(package: Package, document: Document, offset: int, link: re.Pattern[str]) -> JsonShape | None:
    """Return the output of the script whose command ends before `offset`, with only `link` between them."""
    for run in _list_script_runs(package):
        if (
            run.document is document
            and run.effect.end < offset
            and link.fullmatch(document.text, run.effect.end, offset)
        ):
            return get_stdout_shape(run.script)
    return None


def _list_json_writes(script: Script, name: str) -> list[JsonField]:
    """Return the fields that `script` writes to a file with the base name `name`."""
    writes = script.summary.json_writes if name.encode() in script.raw else ()
    return [field for field in writes if f"/{field.stream.path}".endswith(f"/{name}")]


def _find_script_file_shape(package: Package, name: str) -> JsonShape | None:
    """Return the JSON that a script writes to the file `name`, if no other script of the package names that file."""
    scripts = {script for script in {run.script for run in _list_script_runs(package)} if name.encode() in script.raw}
    if len(scripts) != 1 or len(list_scripts_naming(package, name)) > 1:
        return None
    script = scripts.pop()
    writes = _list_json_writes(script, name)
    return build_script_shape(script, writes) if writes and not script.summary.opaque else None


@once
def _get_shape_table(package: Package) -> dict[str, JsonShape | None]:
    return {}


def _find_file_shape(package: Package, path: str) -> JsonShape | None:
    """Memoize `_compute_file_shape`. It searches the scripts, and is needed for each field that each run reads."""
    shapes = _get_shape_table(package)
    if path not in shapes:
        shapes[path] = _compute_file_shape(package, path)
    return shapes[path]


def _compute_file_shape(package: Package, path: str) -> JsonShape | None:
    """Return the JSON of the only producer of `path`: a prompt's sample, a redirected script, or a script's write."""
    parts = split_path(path)
    if not parts or not parts[-1].endswith(".json"):
        return None
    accesses = index_file_accesses(package).get(parts[-1], [])
    writes = [access for access in accesses if access.kind == AccessKind.WRITE and _ends_alike(access, parts)]
    if not writes:
        return _find_script_file_shape(package, parts[-1])
    shape = _find_prompt_file_shape(package, writes, parts[-1])
    # This test is last, because it summarizes each script that names the file.
    scripts = {run.script for run in _list_script_runs(package)}
    return shape if shape and not any(_list_json_writes(script, parts[-1]) for script in scripts) else None


def _find_prompt_file_shape(package: Package, writes: list[FileAccess], name: str) -> JsonShape | None:
    """Return the JSON that `writes` put in the file `name`, if they are all in one document."""
    if len({write.document for write in writes}) > 1:
        return None
    if any(write.effect.via == "shell" for write in writes):
        is_only_write = len(writes) == 1
        return (
            _find_preceding_shape(package, writes[0].document, writes[0].span.start, _REDIRECT)
            if is_only_write
            else None
        )
    shapes = (get_written_shape(package, write.document, write.effect.end, name) for write in writes)
    return next(filter(None, shapes), None)


def _ends_alike(access: FileAccess, parts: tuple[str, ...]) -> bool:
    return access.is_same_file(access._replace(parts=parts))


def _resolve_stream_path(entry: _ScriptRun, field: JsonField) -> str:
    """Return the file from which the script of `entry` reads `field`, as its command names it."""
    path, arguments = field.stream.path, entry.arguments
    if field.stream.channel == Channel.STDIN:
        redirect = re.compile(r"[ \t]*<[ \t]*\"?([^\s\"`]+)").match(entry.document.text, entry.effect.end)
        return redirect[1] if redirect else ""
    if position := re.fullmatch(r"\$\{([1-9])\}", path):
        return arguments[int(position[1]) - 1] if int(position[1]) <= len(arguments) else ""
    if path.startswith("{--") and path[1:-1] in arguments[:-1]:
        return arguments[arguments.index(path[1:-1]) + 1]
    return path


def _iter_input_drift(package: Package, entry: _ScriptRun, piped: JsonShape | None) -> Iterator[FieldDrift]:
    """Yield each field that the script of `entry` reads, and that its input file or `piped` lacks."""
    reads = entry.script.summary.json_reads
    for field in reads:
        is_piped = piped and field.stream.channel == Channel.STDIN
        shape = piped if is_piped else _find_file_shape(package, _resolve_stream_path(entry, field))
        if not shape or shape.find_missing_prefix(field.keys) != field.keys:
            continue
        read_names = {other.keys[-1] for other in reads if other.keys}
        unread = [name for name in shape.list_members(field.keys[:-1]) if name not in read_names]
        is_renamed = any(have_common_stem(name, field.keys[-1]) for name in unread)
        # A key that the script also spells in a membership test or a list of options may be absent.
        is_subscript = entry.script.text[: field.start].endswith(('["', "['"))
        is_tested = re.search(rf"{re.escape(field.keys[-1])}[\"']\s+(?:not )?in\b", entry.script.text)
        if is_renamed or (field.is_required and is_subscript and not is_tested):
            yield _build_drift(entry.script.span(field.start, field.end), field.keys, shape)


def _is_field_of_other_run(package: Package, entry: _ScriptRun, drift: FieldDrift) -> bool:
    """Return whether `drift` follows the code block of `entry`, and another script of that block has the field."""
    fence = find_enclosing_fence(entry.document, entry.effect.start)
    if not fence or drift.span.start < fence.end:
        return False
    runs = (run for run in _list_script_runs(package) if run.document is entry.document)
    scripts = {run.script for run in runs if fence.start <= run.effect.start < fence.end} - {entry.script}
    return any(_contains_quoted_key(script.text, drift.field.rpartition(".")[2]) for script in scripts)


def _iter_all_drift(package: Package) -> Iterator[FieldDrift]:
    accesses_by_name = index_file_accesses(package) if _list_script_runs(package) else {}
    json_names = [name for name in accesses_by_name if name.endswith(".json")]

    def has_known_shape(name: str) -> bool:
        accesses = accesses_by_name[name]
        return any(item.kind == AccessKind.WRITE and _find_file_shape(package, item.path) for item in accesses)

    for entry in _list_script_runs(package):
        yield from (drift for drift in _iter_output_drift(entry) if not _is_field_of_other_run(package, entry, drift))
        text, start = entry.document.text, entry.effect.start
        is_piped = text[max(start - 20, 0) : start].rstrip(" \\\n").endswith("|")
        piped = _find_preceding_shape(package, entry.document, start, _PIPE) if is_piped else None
        command = text[start : entry.effect.end + 100]
        if piped or any(has_known_shape(name) for name in json_names if name in command or name in entry.script.text):
            yield from _iter_input_drift(package, entry, piped)
    for document in list_workflow_documents(package):
        for effect in document.facts.effects if b"jq" in document.raw else ():
            if effect.argv[:1] == ("jq",) and (arguments := _parse_jq_arguments(effect.argv)) and arguments[1]:
                yield from _iter_jq_drift(document, effect, _find_file_shape(package, arguments[1][0]))
    for caller, calls in index_agent_calls(package).items():
        for call in calls:
            if not call.effect.is_certain:
                continue
            mentions = list_field_mentions(caller, call.effect.end, call.end, call.agent.text)
            if mentions and (shape := get_reply_shape(package, call.agent)):
                yield from _iter_prose_drift(caller, call.effect, mentions, shape, call.agent)


def list_field_drift(package: Package) -> list[FieldDrift]:
    """Return the first read of each missing field in each file."""
    drifts: dict[tuple[str, str], FieldDrift] = {}
    for drift in _iter_all_drift(package):
        drifts.setdefault((drift.span.path, drift.field), drift)
    return list(drifts.values())
