"""Source files and structured data files, with lazily decoded text."""

from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple
lazy from importlib.util import decode_source

from packlint.cache.content_cache import ContentCache
from packlint.cache.encryption import derive_key
from packlint.core.diagnostics import Span
from packlint.core.file_types import YAML_SUFFIXES
from packlint.core.secrets.detection import SecretRange, find_secret_ranges
from packlint.core.secrets.redaction import Redactor, mask_ranges
from packlint.core.text import decode_text, extract_non_ascii
from packlint.syntax.positions import LineIndex, ParseError, Pointer, PointerLocator
from packlint.vfs.file_system import FileSystem
lazy from packlint.syntax.confusables import explain_parse_error
lazy from packlint.syntax.json_parser import JsonLocator, parse_json
lazy from packlint.syntax.json_schema import validate_against_schema
lazy from packlint.syntax.yaml_parser import build_entry_locator, parse_yaml


def get_shared_results(file_system: FileSystem) -> dict[tuple[str, bytes], Any]:
    """Return the table of `Source.compute_shared`, keyed by name and file content."""
    return file_system.get_shared_value("results by content", dict)


class Source:
    def __init__(self, file_system: FileSystem, content_cache: ContentCache, path: str) -> None:
        self.path = path
        self._content_cache = content_cache
        self._file_system = file_system
        self.read_error = ""
        if content_id := file_system.find_unchanged_content_id(path):
            self.content_id = content_id
        else:
            self.raw, self.content_id = self._read_content()

    def _read_content(self) -> tuple[bytes, str]:
        """Return the file's bytes and its content id."""
        try:
            return self._file_system.read(self.path), self._file_system.get_content_id(self.path)
        except OSError as error:
            self.read_error = error.strerror or "it cannot be read"
            return b"", self.read_error

    @cached_property
    def raw(self) -> bytes:
        """The file's bytes. A file that is unchanged since the previous run is read on first use."""
        content, content_id = self._read_content()
        if content_id != self.content_id:
            self._content_cache.discard()
        return content

    @cached_property
    def _encryption_key(self) -> bytes:
        return derive_key(self.raw)

    @cached_property
    def text(self) -> str:
        text = decode_text(self.raw)
        if self.path.endswith(".py") and "\ufffd" in text:
            try:
                return decode_source(self.raw)  # as Python does, with the file's `coding:` declaration
            except SyntaxError, ValueError, LookupError:
                pass  # `script-syntax-error` reports it
        return text

    @cached_property
    def non_ascii_text(self) -> str:
        return extract_non_ascii(self.raw)

    def select_possible_words(self, words: Iterable[str]) -> list[str]:
        """Return `words` without the absent non-ASCII ones. A word must be all ASCII or all non-ASCII."""
        return [word for word in words if word.isascii() or word in self.non_ascii_text]

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text)

    @cached_property
    def _secret_ranges(self) -> list[SecretRange]:
        return self._content_cache.get_or_compute(
            f"{self.content_id} secret ranges", lambda: find_secret_ranges(self.text)
        )

    def contains_secret(self) -> bool:
        return bool(self._secret_ranges)

    @cached_property
    def redactor(self) -> Redactor:
        """Redacts this file's credentials from any text that is derived from it."""
        return Redactor.from_ranges(self.text, self._secret_ranges) if self._secret_ranges else Redactor()

    @cached_property
    def masked_lines(self) -> list[str]:
        """The lines with each credential masked. Columns are preserved."""
        return mask_ranges(self.text, self._secret_ranges).split("\n") if self._secret_ranges else self.lines.lines

    def line(self, offset: int) -> int:
        return self.lines.get_position(offset)[0]

    def span(self, start: int = 0, end: int = 0) -> Span:
        return Span(self.path, start, max(start, end))

    def cached[T](self, name: str, compute: Callable[[], T], decode: Callable[[Any], T] | None = None) -> T:
        """Return `compute()`, a JSON value cached between runs by `name` and this file's content."""
        key = f"{self.content_id} {name}"
        return self._content_cache.get_or_compute(key, compute, decode, lambda: self._encryption_key)

    def compute_shared[T](self, name: str, compute: Callable[[], T]) -> T:
        """Return `compute()`, memoized by `name` for each file with this content. Plugins often copy their files."""
        results: dict[tuple[str, bytes], T] = get_shared_results(self._file_system)
        if (name, self.raw) not in results:
            results[name, self.raw] = compute()
        return results[name, self.raw]

    def is_cached(self, name: str) -> bool:
        return f"{self.content_id} {name}" in self._content_cache


class SchemaViolation(NamedTuple):
    pointer: Pointer
    keyword: str  # the schema keyword that failed
    message: str
    repair: str


class StructuredSource(Source):
    """A file with structured data, whose values are addressed by pointers."""

    @property
    def data(self) -> Any:
        raise NotImplementedError

    def _get_offsets(self, pointer: Pointer) -> tuple[int, int, int, int]:
        raise NotImplementedError

    def get(self, *pointer: str | int) -> Any:
        """The value at a pointer, or None."""
        value = self.data
        for step in pointer:
            if isinstance(value, dict):
                value = value.get(step)
            elif isinstance(value, list) and isinstance(step, int) and step < len(value):
                value = value[step]
            else:
                return None
        return value

    def value_span(self, *pointer: str | int) -> Span:
        return self.span(*self._get_offsets(pointer)[2:])

    def key_span(self, *pointer: str | int) -> Span:
        """The key's span, or the value's for a member of a list."""
        key_start, key_end, start, end = self._get_offsets(pointer)
        return self.span(key_start, key_end) if key_end > key_start else self.span(start, end)

    def find_schema_violations(self, schema: str, *pointer: str | int) -> list[SchemaViolation]:
        """Validate the value at `pointer` against `schema` from `packlint_schemas`."""

        def validate() -> list[Any]:
            return validate_against_schema(self.get(*pointer), schema)

        rows = self.cached(f"schema {schema} {self.path.rpartition('.')[2]} {pointer}", validate)
        return [SchemaViolation((*pointer, *inner), *rest) for inner, *rest in rows]

    def get_violation_span(self, violation: SchemaViolation) -> Span:
        at_key = violation.keyword in ("additionalProperties", "required")
        return self.key_span(*violation.pointer) if at_key else self.value_span(*violation.pointer)


@lru_cache(maxsize=8)  # each plugin of a marketplace reads the same catalogue
def _parse_json_bytes(raw: bytes) -> Any:
    return parse_json(decode_text(raw))


class DataFile(StructuredSource):
    """A JSON or YAML file. If it does not parse, `data` is None and `syntax_error` says why."""

    @property
    def _is_yaml(self) -> bool:
        return self.path.endswith(YAML_SUFFIXES)

    def _parse_content(self) -> list[Any]:
        try:
            return [parse_yaml(self.text)[0] if self._is_yaml else _parse_json_bytes(self.raw), None]
        except ParseError as error:
            message = explain_parse_error(self.text, error, parse_yaml if self._is_yaml else parse_json)
            return [None, [message, error.offset]]

    @cached_property
    def _parsed(self) -> list[Any]:
        return self.cached("yaml", self._parse_content) if self._is_yaml else self._parse_content()

    @property
    def data(self) -> Any:
        return self._parsed[0]

    @property
    def syntax_error(self) -> ParseError | None:
        return ParseError(*self._parsed[1]) if self._parsed[1] else None

    @cached_property
    def yaml_entries(self) -> list[Any]:
        return parse_yaml(self.text)[1]

    @cached_property
    def _locator(self) -> PointerLocator:
        if self._is_yaml:
            return build_entry_locator(self.yaml_entries)
        return JsonLocator(self.text)

    def _get_offsets(self, pointer: Pointer) -> tuple[int, int, int, int]:
        return (0, 0, 0, 0) if self.syntax_error else self._locator(pointer)
