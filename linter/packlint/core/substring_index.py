"""Indexes of n-grams, which find the texts that contain given fragments, or the fragments that a text contains."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from packlint.core.inverted_index import InvertedIndex

# Building an index costs about as much as this many scans, and most runs make fewer queries.
MAX_SCAN_COUNT = 32
MAX_TEXT_SCAN_COUNT = 1000  # a scan of one text runs in C


def _list_ngrams(text: str, length: int) -> list[str]:
    return [text[start : start + length] for start in range(len(text) - length + 1)]


def _list_text_keys(text: str) -> list[str]:
    return _list_ngrams(text, 2) + _list_ngrams(text, 3)


def _list_fragment_keys(fragments: Iterable[str]) -> list[str]:
    """Return keys that `_list_text_keys` gives for each text that contains all of `fragments`."""
    return [key for fragment in fragments for key in _list_ngrams(fragment, 3) or _list_ngrams(fragment, 2)]


class SubstringIndex:
    """An index of many `texts`."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._query_count = 0

    @cached_property
    def _index(self) -> InvertedIndex[int]:
        return InvertedIndex(range(len(self._texts)), lambda index: _list_text_keys(self._texts[index]))

    def find_containing(self, fragments: Sequence[str]) -> list[int]:
        """Return the ascending indexes of the texts that contain all of `fragments`."""
        self._query_count += 1
        indexes: Iterable[int] = range(len(self._texts))
        if self._query_count > MAX_SCAN_COUNT:
            indexes = self._index.iter_candidates([key] for key in _list_fragment_keys(fragments))
        for fragment in fragments:
            indexes = [index for index in indexes if fragment in self._texts[index]]
        return list(indexes)


class TextIndex:
    """Answers many substring queries on one `text`."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._query_count = 0

    @cached_property
    def _line_index(self) -> SubstringIndex:
        return SubstringIndex(self._text.split("\n"))

    def __contains__(self, fragment: str) -> bool:
        self._query_count += 1
        if self._query_count <= MAX_TEXT_SCAN_COUNT or "\n" in fragment:
            return fragment in self._text
        return bool(self._line_index.find_containing([fragment]))


class FragmentIndex[T]:
    """An index of many patterns. Each is given with the fragments that a matching text must contain."""

    def __init__(self, patterns: Iterable[tuple[T, Iterable[str]]]) -> None:
        rows = [(pattern, _list_fragment_keys(fragments)) for pattern, fragments in patterns]
        counts = Counter(key for _, keys in rows for key in keys)
        keyed_patterns = [(pattern, min(keys, key=counts.__getitem__, default="")) for pattern, keys in rows]
        self._keys = {key for _, key in keyed_patterns}
        self._index = InvertedIndex(keyed_patterns, lambda row: row[1:])

    def list_candidates(self, text: str) -> list[T]:
        """Return a superset of the patterns whose fragments are all in `text`, in insertion order."""
        keys = self._keys.intersection(["", *_list_text_keys(text)])
        return [pattern for pattern, _ in self._index.iter_with_any_key(keys)]
