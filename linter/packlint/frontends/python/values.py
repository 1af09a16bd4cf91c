"""Abstract values. Strings, numbers, None and dicts represent themselves."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from packlint.ir.cli_spec import ALL_WORDS, TAIL_WORDS


class SymbolicValue:
    def __init__(self, name: str) -> None:
        self.name = name


class SymbolicArgv(SymbolicValue):
    """In a list, all of the user's arguments. As a scalar, any one of them."""


UNKNOWN = SymbolicValue("unknown")
UNKNOWN_ITEMS = SymbolicValue("more")  # in a list: any number of unknown items
SEPARATOR_INDEX = SymbolicValue("dashes")  # the index of `--` in the user's arguments
FULL_ARGV = SymbolicArgv(ALL_WORDS)
REMAINING_ARGV = SymbolicArgv(TAIL_WORDS)
INDEXED_ARGUMENT = SymbolicArgv("peek")  # one argument selected by index, which does not represent the others

SCALAR_TYPES = (str, int, float, type(None))
MAX_UNION_SIZE = 64


class ListValue(list[Any]):
    """A list, tuple or set. `branch` is the branch that created it: a mutation in another branch is conditional."""

    branch: object = None
    is_extras = False


class UnionValue(NamedTuple):
    options: tuple[Any, ...]


class ExternalName(NamedTuple):
    """A library object, identified by its dotted name."""

    name: str


class PathValue(NamedTuple):
    path: str


class CallArguments(NamedTuple):
    args: list[Any]
    keywords: dict[str, Any]  # has the key "**" if there may be others
    path: str
    line: int

    def get(self, position: int, name: str, default: Any = None) -> Any:
        return self.args[position] if position < len(self.args) else self.keywords.get(name, default)


class NativeFunction(NamedTuple):
    """A callable that the interpreter implements."""

    apply: Callable[[CallArguments], Any]


class ObjectModel:
    """Base class of the objects that the interpreter models."""

    is_relevant = False  # whether a call that receives this object must be analysed

    def get_attribute(self, name: str) -> Any:
        return UNKNOWN

    def set_attribute(self, name: str, value: Any) -> None:
        escape_values(value)

    def call(self, call: CallArguments) -> Any:
        return escape_values(*call.args, *call.keywords.values())

    def mark_escaped(self) -> None:
        """Record that code that is not analysed has a reference to this object."""


class ProgramExit(Exception):
    """The current execution path terminates the program."""


class AnalysisAborted(Exception):
    """The program exceeds an analysis limit or cannot be parsed."""


def _iter_leaf_values(values: Iterable[Any], depth: int = 3) -> Iterable[Any]:
    """Yield the leaves of `values` down to `depth`, except strings and `UNKNOWN`."""
    for value in values:
        if type(value) is str or value is UNKNOWN:
            continue
        if isinstance(value, (list, dict, UnionValue)):
            inner = value.values() if isinstance(value, dict) else value.options if type(value) is UnionValue else value
            yield from _iter_leaf_values(inner, depth - 1) if depth else ()
        else:
            yield value


def escape_values(*values: Any) -> SymbolicValue:
    for value in _iter_leaf_values(values):
        if isinstance(value, ObjectModel):
            value.mark_escaped()
    return UNKNOWN


def contains_relevant_value(values: Iterable[Any]) -> bool:
    return any(
        value is FULL_ARGV or value is REMAINING_ARGV or (isinstance(value, ObjectModel) and value.is_relevant)
        for value in _iter_leaf_values(values)
    )


def find_symbolic_argv(value: Any) -> SymbolicArgv | None:
    """Return the `SymbolicArgv` that `value` is or contains, or None."""
    if isinstance(value, list):
        return next((item for item in value if type(item) is SymbolicArgv), None)
    return value if type(value) is SymbolicArgv else None


def may_be_argument(value: Any) -> bool:
    """Return whether `value` may be a word of argv, as in `sys.argv[1] if len(sys.argv) > 1 else ""`."""
    options = value.options if type(value) is UnionValue else (value,)
    return any(type(option) is SymbolicArgv for option in options)


def get_injected_options(items: list[Any]) -> list[Any]:
    """Return the leading flag and value pairs that a launcher inserted before the user's arguments."""
    position = 0
    while (
        position + 1 < len(items)
        and type(items[position]) is str
        and items[position].startswith("-")
        and items[position + 1] is UNKNOWN
    ):
        position += 2
    return items[:position]


def is_known(value: Any) -> bool:
    if isinstance(value, list | dict):
        return all(isinstance(item, SCALAR_TYPES) for item in value)
    return isinstance(value, SCALAR_TYPES)


def to_string_list(value: Any) -> list[str] | None:
    """Return the elements of `value` as strings, or None unless it is a collection of known scalars."""
    return [str(item) for item in value] if isinstance(value, list | dict) and is_known(value) else None


def evaluate_truthiness(value: Any) -> bool | None:
    if isinstance(value, SCALAR_TYPES):
        return bool(value)
    if isinstance(value, list | dict):
        return any(item is not UNKNOWN_ITEMS and type(item) is not SymbolicArgv for item in value) or (
            None if value else False
        )
    return True if isinstance(value, ObjectModel | PathValue) else None


def join_values(first: Any, second: Any, intercepted: Iterable[str] = ()) -> Any:
    """Return the abstract value that represents either `first` or `second`."""
    if first is second or (
        type(first) is type(second) and isinstance(first, (*SCALAR_TYPES, PathValue)) and first == second
    ):
        return first
    argv_words = find_symbolic_argv(first) or find_symbolic_argv(second)
    if argv_words and isinstance(first, list) and isinstance(second, list):
        if len(first) == len(second) and all(
            a is b or (type(a) is str and a == b) for a, b in zip(first, second, strict=True)
        ):
            return first
        # Moving an intercepted flag preserves argv. Adding any other element does not.
        injected_options = get_injected_options(first) or get_injected_options(second)
        known = (argv_words, *injected_options)
        is_equivalent = all(flag in intercepted for flag in injected_options[::2]) and all(
            item in known
            or (
                item in intercepted
                and item[:1] == "-"
                and side[position + 1 : position + 3] == [argv_words, argv_words]
            )
            for side in (first, second)
            for position, item in enumerate(side)
        )
        return ListValue([*injected_options, argv_words] if is_equivalent else [argv_words, UNKNOWN_ITEMS])
    if argv_words and (first is None or second is None):
        return second if first is None else first
    options = [option for side in (first, second) for option in (side.options if type(side) is UnionValue else (side,))]
    return UnionValue(tuple(options)) if len(options) < MAX_UNION_SIZE else escape_values(*options)
