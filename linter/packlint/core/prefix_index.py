"""Indexes that narrow the candidates for a glob by its literal prefix."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property

from packlint.core.globs import list_literal_fragments, matches, normalize_nfc, overlap, split_glob
lazy from packlint.core.substring_index import SubstringIndex

MAX_PREFIX_ROW_COUNT = 32  # a prefix that selects more rows, as that of `*.md` does, is not selective


def get_literal_prefix(pattern: str) -> str:
    return normalize_nfc(pattern).partition("*")[0].partition("?")[0]


def get_path_prefix(parts: Sequence[str]) -> str:
    """Return the prefix of every path that the glob components `parts` match. `a/**` matches `a` itself."""
    return get_literal_prefix("/".join(parts)).rstrip("/")


class PrefixIndex:
    """Finds items by a prefix of any of their keys. An item is identified by its index in `keys_by_item`."""

    def __init__(self, keys_by_item: Iterable[Iterable[str]]) -> None:
        self._rows = sorted({(normalize_nfc(key), item) for item, keys in enumerate(keys_by_item) for key in keys})

    def _find_range(self, start: str) -> range:
        return range(bisect_left(self._rows, (start,)), bisect_left(self._rows, (start + "\U0010ffff",)))

    def select_rarest_prefix(self, starts: Iterable[str]) -> str:
        return min(starts, key=lambda start: len(self._find_range(start)))

    def find_by_prefix(self, *starts: str) -> list[int]:
        return sorted({self._rows[position][1] for start in starts for position in self._find_range(start)})

    @cached_property
    def _substring_index(self) -> SubstringIndex:
        keys_by_item: list[list[str]] = [[] for _ in range(max(item for _, item in self._rows) + 1)]
        for key, item in self._rows:
            keys_by_item[item].append(key)
        return SubstringIndex(["\n".join(keys) for keys in keys_by_item])

    def find_candidates(self, starts: Sequence[str], fragments: Sequence[str]) -> list[int]:
        """Return a superset of the items that have a key with one of `starts`, and each of `fragments` in some key."""
        row_count = sum(len(self._find_range(start)) for start in starts)
        if fragments and row_count > MAX_PREFIX_ROW_COUNT:
            items = self._substring_index.find_containing(fragments)
            if len(items) < row_count:
                return items
        return self.find_by_prefix(*starts)


class FileIndex:
    """An index of relative paths, for matching many globs."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = list(paths)
        self.choices = frozenset(self.paths)  # for "did you mean"
        self._index = PrefixIndex(list_path_suffixes(path.split("/")) for path in self.paths)
        self._matched: dict[str, list[int]] = {}

    def matching(self, *globs: str) -> list[str]:
        """Return the paths that any of `globs` matches, directly or by an ancestor, in insertion order."""
        return [
            self.paths[position]
            for position in sorted({position for glob in globs for position in self._find_indexes(glob)})
        ]

    def has_match(self, glob: str) -> bool:
        return bool(self._find_indexes(glob))

    def _find_indexes(self, glob: str) -> list[int]:
        if glob not in self._matched:
            parts = split_glob(glob)
            prefix = self._index.select_rarest_prefix(list_suffix_prefixes(parts))
            candidates = self._index.find_candidates([prefix], list_literal_fragments(parts))
            self._matched[glob] = [position for position in candidates if matches(glob, self.paths[position])]
        return self._matched[glob]


def overlapping(globs: Sequence[str]) -> list[tuple[int, int]]:
    """Return the ascending index pairs of `globs` for which some path matches both."""
    starts = [get_path_prefix(split_glob(glob)) for glob in globs]
    index = PrefixIndex([start] for start in starts)
    pairs = {
        (min(position, other), max(position, other))
        for position, start in enumerate(starts)
        for other in index.find_by_prefix(start)
    }
    return [
        (first, second) for first, second in sorted(pairs) if first != second and overlap(globs[first], globs[second])
    ]


def list_path_suffixes(names: Sequence[str]) -> list[str]:
    """Return the path `names` from each component on: the keys that `list_suffix_prefixes` looks up."""
    return ["/".join(names[position:]) for position in range(len(names))]


def list_suffix_prefixes(parts: Sequence[str]) -> list[str]:
    """Return prefixes such that a path matching the glob `parts` has a suffix that starts with each."""
    return [get_path_prefix(parts[position:]) for position in range(len(parts))] or [""]
