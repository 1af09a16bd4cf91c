"""Data types of the contract and the loading map. A `pointer` locates an item in its file."""

from typing import Any, NamedTuple

from packlint.core.diagnostics import Span
from packlint.syntax.positions import Pointer
from packlint.syntax.source import DataFile, Source

STEP_TYPES = ("run", "call", "read", "write", "tool", "ask", "says", "any")
DEFAULT_TOKENIZER = "o200k_base"
SHARED_POINTER_PREFIX = "shared"  # the first step of a pointer into the contract that a package extends


class FileWriter(NamedTuple):
    pointer: Pointer
    skills: tuple[str, ...] = ()
    agent: str = ""
    commands: tuple[str, ...] = ()
    run_by: tuple[str, ...] = ()

    def __str__(self) -> str:
        kind = "the agent" if self.agent else "the skill" if self.skills else "the command"
        return f"{kind} " + " or ".join(f"`{name}`" for name in self.skills or self.commands or (self.agent,))


class Ownership(NamedTuple):
    pointer: Pointer
    paths: tuple[str, ...]
    writers: tuple[FileWriter, ...]  # none if the user supplies the files


class StepPattern(NamedTuple):
    pointer: Pointer
    type: str
    pattern: str
    only_always: bool = False
    arguments: str = ""  # `with`: text that the arguments of a call must contain
    stops_on_failure: bool = False
    alternatives: tuple[StepPattern, ...] = ()  # of an `any` step, whose `pattern` is empty
    may_fail: bool = False  # `on_failure: continue`: a command that exits with an error counts as taken
    stop_condition: str = ""  # `stop_if`: a regex on a condition on which the prompt stops after this step
    exemption: str = ""  # `unless`: text, such as a flag, in the condition of the paths that need not take this step

    def __str__(self) -> str:
        if self.alternatives:
            return " or ".join(map(str, self.alternatives))
        return f"`{self.type}: {self.pattern}`" + (f" with `{self.arguments}`" if self.arguments else "")


class RedLine(NamedTuple):
    pointer: Pointer
    id: str
    files: tuple[str, ...]
    why: str
    ordered: bool
    require: tuple[StepPattern, ...]
    forbid: tuple[StepPattern, ...]
    excluded_files: tuple[str, ...] = ()  # the globs of `in` that start with `!`, without it; `files` has the others
    before: StepPattern | None = None
    follow_calls: bool = False


class MapEntry(NamedTuple):
    span: Span
    kind: str  # of the reader: skill | command | agent
    reader: str
    file: str
    always: bool | None  # None where the map does not say
    mode: str
    sections: tuple[str, ...]


class UnreadEntry(NamedTuple):
    span: Span
    file: str


class LoadingMap(NamedTuple):
    source: Source
    entries: list[MapEntry]
    unread: list[UnreadEntry]


class Contract(NamedTuple):
    source: DataFile | None = None
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    ownership: tuple[Ownership, ...] = ()
    red_lines: tuple[RedLine, ...] = ()
    loading_map: LoadingMap | None = None
    per_file_ignores: tuple[tuple[tuple[str, ...], tuple[str, ...]], ...] = ()  # globs, then rules or families
    shared: Contract | None = None  # its marketplace's or repository's
    inherited: Any = None  # the part of the shared contract's data that applies here

    def get(self, *pointer: str | int) -> Any:
        """Return the declared value at `pointer`, or None. The schema has already validated its type."""
        if self.shared and pointer[:1] == (SHARED_POINTER_PREFIX,):
            return self.shared.get(*pointer[1:])
        inherited = self.inherited
        for step in pointer:
            is_listed = isinstance(inherited, list) and isinstance(step, int) and step < len(inherited)
            inherited = inherited[step] if is_listed else inherited.get(step) if isinstance(inherited, dict) else None
        return _merge_values(inherited, self.source.get(*pointer) if self.source else None)

    def get_strings(self, *pointer: str | int) -> tuple[str, ...]:
        return to_string_tuple(self.get(*pointer))

    def get_value_span(self, *pointer: str | int) -> Span:
        source, pointer = self._find_declaration(pointer)
        return source.value_span(*pointer)

    def get_key_span(self, *pointer: str | int) -> Span:
        source, pointer = self._find_declaration(pointer)
        return source.key_span(*pointer)

    def _find_declaration(self, pointer: Pointer) -> tuple[DataFile, Pointer]:
        if self.shared and pointer[:1] == (SHARED_POINTER_PREFIX,):
            return self.shared._find_declaration(pointer[1:])
        is_own = self.source and (self.source.get(*pointer) is not None or self.get(*pointer) is None)
        if self.shared and not is_own:
            return self.shared._find_declaration(pointer)
        assert self.source, "only a declared item has a place"
        return self.source, pointer

    @property
    def layers(self) -> list[Contract]:
        """This contract, then each that it extends."""
        return [self, *self.shared.layers] if self.shared else [self]

    @property
    def tokenizer(self) -> str:
        return str(self.get("tokens", "tokenizer") or DEFAULT_TOKENIZER)

    @property
    def governs_flow(self) -> bool:
        """Whether this contract's own file declares anything about prompts, beyond rule selection."""
        own_lines = any(line.pointer[0] != SHARED_POINTER_PREFIX for line in self.red_lines)
        return bool(self.ownership or own_lines or self.loading_map or (self.source and self.source.get("tokens")))


class ContractError(Exception):
    def __init__(self, span: Span, message: str, repair: str) -> None:
        super().__init__(message)
        self.span = span
        self.message = message
        self.repair = repair


def _merge_values(inherited: Any, own: Any) -> Any:
    if isinstance(inherited, dict) and isinstance(own, dict):
        return inherited | {key: _merge_values(inherited.get(key), value) for key, value in own.items()}
    return inherited if own is None else own


def to_string_tuple(value: Any) -> tuple[str, ...]:
    """Convert a YAML `value` that is None, a string or a list of strings."""
    return (value,) if isinstance(value, str) else tuple(value or ())
