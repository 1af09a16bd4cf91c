"""The abstract values that only a summary needs. A string may contain the placeholders of `ir.script`."""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import islice, product
from typing import Any, NamedTuple

from packlint.frontends.python.values import (
    MAX_UNION_SIZE,
    UNKNOWN,
    UNKNOWN_ITEMS,
    ObjectModel,
    UnionValue,
    join_values,
)
from packlint.frontends.summary.builder import MAX_TEXT_LENGTH, OffsetRange
from packlint.ir.script import ARRAY_ELEMENT, UNKNOWN_TEXT, JsonField, Stream

_MAX_ALTERNATIVES = 8
_MAX_JSON_DEPTH = 8
_MAX_JSON_FIELDS = 2000


class StreamValue(NamedTuple):
    """An open stream, or the text that was read from it."""

    stream: Stream


class JsonValue(NamedTuple):
    """A member of the JSON document that was parsed from `stream`."""

    stream: Stream
    keys: tuple[str, ...] = ()


class SerializedJson(NamedTuple):
    value: Any


class ArgumentList(NamedTuple):
    """A suffix of the command line. The user's first argument has position 1."""

    first_position: int | None


class ArgumentValue(NamedTuple):
    position: int | None
    tag: str = "argument"  # makes it unequal to an `ArgumentList`


class MappingValue(dict[Any, Any]):
    """A dict or a JavaScript object. It has the key `UNKNOWN_ITEMS` if it may have other keys."""

    def __init__(self) -> None:
        super().__init__()
        self.key_ranges: dict[Any, OffsetRange] = {}

    def add_member(self, key: Any, value: Any, offsets: OffsetRange) -> None:
        """Add `value` to the alternatives of `key`."""
        for text in list_texts(key):
            name = UNKNOWN_ITEMS if "{" in text else text
            self[name] = join_alternatives([self[name], value]) if name in self else value
            self.key_ranges.setdefault(name, offsets)

    def merge_members(self, other: Any, offsets: OffsetRange) -> None:
        for option in list_alternatives(other):
            if not isinstance(option, MappingValue):
                self.add_member(UNKNOWN, UNKNOWN, offsets)
            elif option is not self:
                for key, value in option.items():
                    self.add_member(key, value, option.key_ranges.get(key, offsets))


class ClassValue(ObjectModel):
    """A class and all of its instances."""

    def __init__(self) -> None:
        self.members: dict[str, Any] = {}


class ParsedFlags(ObjectModel):
    """The result of an argument parser. Each attribute is the value of a flag."""


def list_alternatives(value: Any) -> tuple[Any, ...]:
    return value.options if type(value) is UnionValue else (value,)


def join_alternatives(values: Iterable[Any]) -> Any:
    options = {
        option if type(option) is str else id(option): option for value in values for option in list_alternatives(value)
    }
    if len(options) < 2:
        return next(iter(options.values()), UNKNOWN)
    first, second, *others = options.values()
    pair = join_values(first, second)
    if type(pair) is UnionValue and len(options) < MAX_UNION_SIZE:  # as the `reduce` does, in linear time
        return UnionValue((first, second, *others))
    return reduce(join_values, others, pair)


def list_texts(value: Any) -> list[str]:
    """Return the strings that `value` may be."""
    options = [option for option in list_alternatives(value) if option is not None]
    texts = list(dict.fromkeys(map(_format_text, options))) or [UNKNOWN_TEXT]
    return texts if len(texts) <= _MAX_ALTERNATIVES else [*texts[: _MAX_ALTERNATIVES - 1], UNKNOWN_TEXT]


def _format_text(value: Any) -> str:
    if type(value) is ArgumentValue and value.position is not None:
        return f"${{{value.position}}}"
    return value if type(value) is str else str(value) if type(value) is int else UNKNOWN_TEXT


def list_text_combinations(values: Iterable[Any]) -> list[tuple[str, ...]]:
    return list(islice(product(*map(list_texts, values)), _MAX_ALTERNATIVES))


def concatenate_values(parts: list[Any]) -> Any:
    """Return the concatenation of `parts`. Appending blanks to a stream's text or to JSON preserves that value."""
    content = [part for part in parts if type(part) is not str or part.strip()]
    last_options = list_alternatives(content[-1]) if content else ()
    if any(type(option) in (StreamValue, SerializedJson) for option in last_options) and type(content[0]) is not str:
        return content[-1]
    return join_alternatives("".join(texts)[:MAX_TEXT_LENGTH] for texts in list_text_combinations(parts))


def list_json_fields(value: Any, root: JsonField) -> list[JsonField]:
    """Return the fields that serializing `value` writes. `root` is the record of the document itself."""
    fields = list(islice(_iter_json_fields(value, root), _MAX_JSON_FIELDS))
    return fields if len(fields) < _MAX_JSON_FIELDS else [root._replace(is_open=True)]


def _iter_json_fields(value: Any, field: JsonField) -> Iterator[JsonField]:
    options = list_alternatives(value)
    if len(options) > 1 and not field.is_conditional:
        field = field._replace(is_conditional=True)
    for option in options:
        if isinstance(option, MappingValue | list) and len(field.keys) < _MAX_JSON_DEPTH:
            is_mapping = isinstance(option, MappingValue)
            yield field._replace(is_open=is_mapping and UNKNOWN_ITEMS in option)
            for key, member in option.items() if isinstance(option, dict) else ((None, item) for item in option):
                start, end = getattr(option, "key_ranges", {}).get(key, (field.start, field.end))
                keys = (*field.keys, key if type(key) is str else ARRAY_ELEMENT)
                yield from _iter_json_fields(member, field._replace(keys=keys, start=start, end=end))
        elif type(option) is bool or (type(option) is str and "{" not in option):
            yield field._replace(literal=str(option).lower() if type(option) is bool else option[:100])
        else:
            yield field._replace(is_open=not isinstance(option, str | int | float | None))
