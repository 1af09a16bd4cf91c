"""Collects the records of a `ScriptSummary` while a front end traverses a script."""

import posixpath
from collections.abc import Mapping
from typing import Any, NamedTuple

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.summary.json_template import parse_json_template
from packlint.ir.script import (
    UNKNOWN_TEXT,
    AccessMode,
    Channel,
    FileAccess,
    JsonField,
    Language,
    Opaque,
    OpaqueReason,
    ScriptSummary,
    Stream,
    Symbol,
    TextOutput,
)

type OffsetRange = tuple[int, int]

STDIN, STDOUT, STDERR = Stream(Channel.STDIN), Stream(Channel.STDOUT), Stream(Channel.STDERR)
UNKNOWN_STREAM = Stream(Channel.UNKNOWN)
MAX_TEXT_LENGTH = 10_000  # of a computed string

_URL_HOST = compile_lazily(r"(?:[a-z+]+://(?:[^/@\s]*@)?|git@)((?:[\w-]+\.)*[\w-]+|\[[\da-f:]+\])(?=[:/?#]|$|\$?\{)")
_FLAG = compile_lazily(r"--?[A-Za-z0-9][\w-]*")
_COMMAND = compile_lazily(r"[A-Za-z][\w:-]*")
_DEVICE_STREAMS = frozendict({"/dev/stdin": STDIN, "/dev/stdout": STDOUT, "/dev/stderr": STDERR})
_MAX_OUTPUT_LENGTH = 200


class EmbeddedCode(NamedTuple):
    """Code that the script passes to an interpreter, such as the operand of `python -c`."""

    language: Language
    code: str
    range: OffsetRange
    is_conditional: bool
    stdin: Stream = UNKNOWN_STREAM
    stdout: Stream = UNKNOWN_STREAM


def find_url_host(url: str) -> str | None:
    match = _URL_HOST.match(url)
    is_complete = match and ("." in match[1] or not url.startswith(("{", "$"), match.end()))
    return match[1].lower() if match and is_complete else None


def join_path(*parts: str) -> str:
    """Join and normalize `parts`. A leading placeholder is retained before `..`."""
    head, separator, tail = posixpath.join(*parts).partition("/")
    if not head.endswith("}") or not separator:
        return posixpath.normpath(head + separator + tail)
    return f"{head}/{posixpath.normpath(tail.lstrip('/'))}".removesuffix("/.")


class SummaryBuilder:
    def __init__(self, text: str, stdin_functions: Mapping[str, bool] = frozendict()) -> None:
        """`stdin_functions` maps the name of each imported `StdinFunction` to its `is_parsed`."""
        self.text = text
        self.stdin_functions = stdin_functions
        self.summary = ScriptSummary._make([] for _ in ScriptSummary._fields)
        self.embedded_code: list[EmbeddedCode] = []

    def build_summary(self) -> ScriptSummary:
        """Return the summary, with each list deduplicated and in source order, and each range within the text."""
        length = len(self.text)

        def clamp_record(record: Any) -> Any:
            return record._replace(start=min(record.start, length), end=length) if record.end > length else record

        def sort_records(records: Any) -> list[Any]:
            return sorted(dict.fromkeys(map(clamp_record, records)), key=lambda record: record.start)

        return ScriptSummary._make(map(sort_records, self.summary))

    def find_word_range(self, word: str, enclosing: OffsetRange) -> OffsetRange:
        """Return the range of the first `word` in `enclosing`, or `enclosing` if there is none."""
        start = self.text.find(word, *enclosing) if word else -1
        return (start, start + len(word)) if start >= 0 else enclosing

    def add_opaque(self, reason: OpaqueReason, offsets: OffsetRange = (0, 0)) -> None:
        self.summary.opaque.append(Opaque(reason, *offsets))

    def add_argument_word(self, word: str, offsets: OffsetRange, *, is_first: bool) -> None:
        """Record `word`, which an argument is compared with, as a flag or as a sub-command."""
        if match := _FLAG.match(word):
            self.summary.flags.append(Symbol(match[0], *offsets))
        elif is_first and _COMMAND.fullmatch(word):
            self.summary.commands.append(Symbol(word, *offsets))

    def add_file(self, mode: AccessMode, path: str, offsets: OffsetRange) -> Stream:
        """Record an access to `path`, and return its stream."""
        if not path or path.startswith("/dev/"):
            return _DEVICE_STREAMS.get(path, UNKNOWN_STREAM)
        path = join_path(path)
        self.summary.files.append(FileAccess(mode, path, *offsets))
        return Stream(Channel.FILE, path)

    def add_url(self, url: str, offsets: OffsetRange) -> None:
        if host := find_url_host(url):
            self.summary.hosts.append(Symbol(host, *offsets))
        else:
            self.add_opaque(OpaqueReason.COMPUTED_HOST, offsets)

    def add_output(self, stream: Stream, text: str, offsets: OffsetRange, is_conditional: bool) -> None:
        """Record that `text`, which may be a JSON template, is written to `stream`."""
        if stream.channel == Channel.UNKNOWN or not text.strip():
            return
        fields = parse_json_template(text)
        for keys, is_open, literal in fields:
            key_range = self.find_word_range(keys[-1] if keys else "", offsets)
            self.summary.json_writes.append(JsonField(stream, keys, *key_range, is_conditional, is_open, literal))
        if not fields:
            excerpt = text[:_MAX_OUTPUT_LENGTH] if stream.channel != Channel.FILE else UNKNOWN_TEXT
            self.summary.text_outputs.append(TextOutput(stream, excerpt, *offsets, is_conditional))

    def merge_embedded_summary(self, embedded: EmbeddedCode, summary: ScriptSummary) -> None:
        """Add the records of `summary`, with the offsets and the streams of the enclosing script."""
        base = self.text.find(embedded.code, *embedded.range)
        streams = {STDIN: embedded.stdin, STDOUT: embedded.stdout}
        skipped = ("flags", "commands", "argument_escapes", "exits", "stdin_functions")
        for name in (name for name in ScriptSummary._fields if name not in skipped):
            for record in getattr(summary, name):
                start, end = (
                    (base + record.start, base + record.end)
                    if base >= 0
                    else self.find_word_range(embedded.code[record.start : record.end], embedded.range)
                )
                changes: dict[str, Any] = {"start": start, "end": end}
                if "stream" in record._fields:
                    changes["stream"] = streams.get(record.stream, record.stream)
                if embedded.is_conditional and "is_conditional" in record._fields:
                    changes["is_conditional"] = True
                if "is_required" in record._fields and name == "imports":
                    changes["is_required"] = False
                if changes.get("stream") != UNKNOWN_STREAM:
                    getattr(self.summary, name).append(record._replace(**changes))
