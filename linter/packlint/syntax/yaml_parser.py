"""Parses YAML 1.2 into plain data, with the offsets of every key and value."""

import re
from typing import Any, NamedTuple

lazy import yaml

from packlint.core.lazy_regex import compile_lazily
from packlint.core.limits import MAX_DEPTH, MAX_DEPTH_MESSAGE, MAX_FILE_BYTES, MAX_VALUES
from packlint.syntax.positions import LineIndex, ParseError, Pointer, PointerLocator

_CHARACTERS_PER_VALUE = MAX_FILE_BYTES // MAX_VALUES  # so that aliases of a long text are bounded too
_KEYWORD_VALUES = {
    spelling: value
    for word, value in (("true", True), ("false", False), ("null", None), ("~", None), ("", None))
    for spelling in (word, word.title(), word.upper())
}
_NUMBER = compile_lazily(r"[-+]?(?:(\d{1,30})|(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)", re.ASCII)
# A key with a one-line scalar: plain and starting with no indicator, or quoted with no escape.
_SCALAR_ENTRY = compile_lazily(r"""([A-Za-z][\w-]{0,99}): +(?:([\w</].*)|"[^"\\]*"|'[^']*')""")
_MAX_FLAT_MAPPING_LENGTH = 10_000  # characters; too few to reach `MAX_VALUES`


class YamlEntry(NamedTuple):
    pointer: Pointer
    value: Any
    key_start: int
    key_end: int
    start: int
    end: int


def parse_yaml(text: str) -> tuple[Any, list[YamlEntry]]:
    """The first document's value, and an entry for each node in it, duplicate keys included."""
    if entries := _parse_flat_mapping(text):
        return {entry.pointer[0]: entry.value for entry in entries}, entries
    return _parse_events(text)


def _parse_flat_mapping(text: str) -> list[YamlEntry]:
    """Return the entries of `text` if each line is `key: scalar`, as in most frontmatter, or else an empty list.

    The result equals that of `_parse_events`, and saves the import of PyYAML.
    """
    if len(text) > _MAX_FLAT_MAPPING_LENGTH:
        return []
    entries, start = [], 0
    for line in text.split("\n"):
        if content := line.rstrip(" "):
            match = _SCALAR_ENTRY.fullmatch(content) if content.isprintable() else None
            if not match:
                return []
            key, plain = match.groups()
            if plain and (": " in plain or " #" in plain or plain.endswith(":")):
                return []
            scalar, end = content[len(key) + 1 :].lstrip(" "), start + len(content)
            value = _parse_plain_scalar(plain) if plain else scalar[1:-1]
            entries.append(YamlEntry((key,), value, start, start + len(key), end - len(scalar), end))
        start += len(line) + 1
    return entries


def _parse_events(text: str) -> tuple[Any, list[YamlEntry]]:
    builder = _ValueBuilder(text)
    try:
        return builder.build_document(), builder.entries
    except yaml.MarkedYAMLError as error:
        # The scanner notices a missing colon or quote only later, so the error is reported at the start of the token.
        is_scanner_error = error.context in ("while scanning a simple key", "while scanning a quoted scalar")
        mark = error.context_mark if is_scanner_error else error.problem_mark
        problem = error.problem or "not valid YAML"
        # libyaml reads ahead, so it may meet its own limit before we meet ours.
        raise ParseError(
            MAX_DEPTH_MESSAGE if "nesting depth" in problem else problem, builder.get_offset(mark)
        ) from None
    except yaml.YAMLError as error:
        raise ParseError(str(error).partition("\n")[0], 0) from None


def build_entry_locator(entries: list[YamlEntry]) -> PointerLocator:
    offsets = {entry.pointer: entry[2:] for entry in entries}

    def locate(pointer: Pointer) -> tuple[int, int, int, int]:
        prefixes = (pointer[:length] for length in range(len(pointer), 0, -1))
        return next((offsets[prefix] for prefix in prefixes if prefix in offsets), (0, 0, 0, 0))

    return locate


class _ValueBuilder:
    """Builds from events, since composing has no limit on depth or on aliases."""

    def __init__(self, text: str) -> None:
        self._lines = LineIndex(text)
        self._events = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # value, size and height
        self._node_count = 0
        self._max_depth = 0  # within the node being built
        self._end = 0
        self.entries: list[YamlEntry] = []

    def get_offset(self, mark: Any) -> int:
        return self._lines.get_offset(mark.line + 1, mark.column + 1) if mark else 0

    def build_document(self) -> Any:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                value = self._build_node(event, ())
                for _ in self._events:  # reaches any error after the value
                    pass
                return value
        return None

    def _build_node(self, event: Any, pointer: Pointer) -> Any:
        before, previous_max_depth = self._node_count, self._max_depth
        self._node_count += 1
        self._max_depth = len(pointer)
        self._end = self.get_offset(event.end_mark)
        value = None
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise ParseError(f"the alias *{event.anchor} has no anchor", self.get_offset(event.start_mark))
            value, size, height = self._anchors[event.anchor]
            self._node_count += size
            self._max_depth += height
        elif len(pointer) <= MAX_DEPTH:
            value = (
                _parse_scalar(event) if isinstance(event, yaml.ScalarEvent) else self._build_collection(event, pointer)
            )
            self._node_count += len(value) // _CHARACTERS_PER_VALUE if isinstance(value, str) else 0
            if event.anchor:
                self._anchors[event.anchor] = (value, self._node_count - before, self._max_depth - len(pointer))
        if self._max_depth > MAX_DEPTH:
            raise ParseError(MAX_DEPTH_MESSAGE, self._end)
        if self._node_count > MAX_VALUES:
            raise ParseError(f"it expands past the limit of {MAX_VALUES:,} values", self._end)
        self._max_depth = max(self._max_depth, previous_max_depth)
        return value

    def _build_collection(self, opener: Any, pointer: Pointer) -> Any:
        is_map = isinstance(opener, yaml.MappingStartEvent)
        members: dict[Any, Any] = {}
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            key_start = key_end = self.get_offset(event.start_mark)
            key: str | int = len(members)
            if is_map:
                parsed = self._build_node(event, (*pointer, "?"))
                key = event.value if isinstance(event, yaml.ScalarEvent) else str(parsed)
                key_end = self._end
                event = next(self._events)
            members[key] = self._build_node(event, (*pointer, key))
            start = self.get_offset(event.start_mark)
            self.entries.append(YamlEntry((*pointer, key), members[key], key_start, key_end, start, self._end))
        if opener.flow_style:
            self._end = self.get_offset(event.end_mark)
        return members if is_map else list(members.values())


def _parse_scalar(event: yaml.ScalarEvent) -> Any:
    return event.value if event.style or event.tag else _parse_plain_scalar(event.value)


def _parse_plain_scalar(text: str) -> Any:
    if text in _KEYWORD_VALUES:
        return _KEYWORD_VALUES[text]
    if number := _NUMBER.fullmatch(text):
        return int(text) if number[1] else float(text)
    return text
