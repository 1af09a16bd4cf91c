"""The fields of the JSON that a script emits, or that a prompt shows in a sample."""

from collections.abc import Iterable
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.project.document import Document
lazy from packlint.analysis.data_flow.calls import get_reachable_text
lazy from packlint.analysis.data_flow.names import contains_identifier
lazy from packlint.analysis.illustrations import get_section_title
lazy from packlint.analysis.scripts.summaries import Script
lazy from packlint.frontends.summary.json_template import parse_json_template
lazy from packlint.ir.script import ARRAY_ELEMENT, UNKNOWN_TEXT, Channel, JsonField

type KeyPath = tuple[str, ...]

_OUTPUT_CUE = compile_lazily(r"(?i)output|return|reply|respon|emit|answer|result|输出|返回|回复")
_INPUT_CUE = compile_lazily(r"(?i)\binputs?\b|receive|输入")


class JsonShape(NamedTuple):
    producer: str  # the name of the script or prompt
    span: Span
    fields: dict[KeyPath, bool]  # whether the value at each key path may have members that are not listed
    description: str = ""  # prose that may add fields to a sample

    @property
    def names(self) -> set[str]:
        return {key for keys in self.fields for key in keys} - {ARRAY_ELEMENT}

    def find_missing_prefix(self, keys: KeyPath) -> KeyPath | None:
        """Return the shortest prefix of the absolute path `keys` that is certainly absent, or None."""
        for length, key in enumerate(keys):
            parent = keys[:length]
            if self.fields.get(parent, True) or (key == ARRAY_ELEMENT and (*parent, key) not in self.fields):
                return None
            if (*parent, key) not in self.fields:
                has_computed_keys = (*parent, ARRAY_ELEMENT) in self.fields
                is_described = key not in self.names and contains_identifier(self.description, key)
                is_empty = not self.list_members(parent)
                return None if has_computed_keys or is_described or is_empty else (*parent, key)
        return None

    def list_members(self, parent: KeyPath) -> list[str]:
        return [keys[-1] for keys in self.fields if keys and keys[:-1] == parent]


def _merge_fields(fields: Iterable[tuple[KeyPath, bool]]) -> dict[KeyPath, bool]:
    merged: dict[KeyPath, bool] = {}
    for keys, is_open in fields:
        merged[keys] = merged.get(keys, False) or is_open
    return merged


@once
def get_stdout_shape(script: Script) -> JsonShape | None:
    """Return the JSON that `script` prints, or None if it prints none or may print other JSON."""
    if b"json" not in script.raw.lower() and b"jq" not in script.raw and b'{"' not in script.raw:
        return None
    summary = script.summary
    channels = (Channel.STDOUT, Channel.UNKNOWN)
    writes = [field for field in summary.json_writes if field.stream.channel == Channel.STDOUT]
    has_other_output = any(
        output.text.strip().startswith(("{", "$", UNKNOWN_TEXT)) and not output.text.rpartition("}")[2].strip()
        for output in summary.text_outputs
        if output.stream.channel in channels
    )
    if not writes or has_other_output or summary.opaque:
        return None
    return build_script_shape(script, writes)


def build_script_shape(script: Script, writes: list[JsonField]) -> JsonShape:
    fields = _merge_fields((field.keys, field.is_open) for field in writes)
    root = next((field for field in writes if not field.keys), writes[0])
    return JsonShape(script.path.rpartition("/")[2], script.span(root.start, root.end), fields)


@once
def _list_samples(document: Document) -> list[JsonShape]:
    samples = []
    for fence in document.facts.fences:
        body = document.text[fence.start : fence.end].partition("\n")[2].rstrip().rstrip("`~")
        if fence.language in ("json", "jsonc", "") and (fields := parse_json_template(body)):
            merged = _merge_fields((field.keys, field.is_open) for field in fields)
            samples.append(
                JsonShape(
                    document.name or document.path.rpartition("/")[2], document.span(fence.start, fence.end), merged
                )
            )
    return samples


def _merge_samples(package: Package, document: Document, samples: list[JsonShape]) -> JsonShape | None:
    if not samples:
        return None
    fields = _merge_fields(item for sample in samples for item in sample.fields.items())
    return samples[0]._replace(fields=fields, description=get_reachable_text(package, document))


def get_reply_shape(package: Package, agent: Document) -> JsonShape | None:
    """Return the union of the JSON samples that `agent` introduces as its output."""
    samples = []
    for sample in _list_samples(agent):
        start = sample.span.start
        title = get_section_title(agent, start)
        if _OUTPUT_CUE.search(title + agent.text[max(start - 200, 0) : start]) and not _INPUT_CUE.search(title):
            samples.append(sample)
    return _merge_samples(package, agent, samples)


def get_written_shape(package: Package, document: Document, offset: int, name: str) -> JsonShape | None:
    """Return the sample that follows the write of the file `name` at `offset`.

    No other code block or file name may lie between them, and the title above the sample may name no other file.
    """
    fence = next((fence for fence in document.facts.fences if fence.start > offset), None)
    if not fence or fence.start - offset > 400 or ".json" in document.text[offset : fence.start]:
        return None
    title = get_section_title(document, fence.start)
    if ".json" in title and name.rpartition("*")[2] not in title:
        return None
    samples = [sample for sample in _list_samples(document) if sample.span.start == fence.start]
    return _merge_samples(package, document, samples)
