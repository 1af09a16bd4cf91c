"""Resolves a section name, anchor or number to headings."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from packlint.core.lazy_regex import compile_lazily
from packlint.core.placeholders import TITLE_PLACEHOLDER
from packlint.core.substring_index import SubstringIndex
from packlint.ir.facts import Heading

_NUMBERING = compile_lazily(
    r"^(?:§\s*)?(?:\d+[A-Za-z]?(?:\.\d+)*[.、):]?\s+|\d+[.、)]\s*|[一二三四五六七八九十]+[、. ]\s*)"
)
_NUMBER_ONLY = compile_lazily(r"(?:§\s*)?(\d+(?:\.\d+)*)(\.[xXnN*])?\.?")
_LEADING_NUMBER = compile_lazily(r"(?:[A-Za-z§]+\s*)?(\d+(?:\.\d+)*)")
_BREADCRUMB_SEPARATOR = compile_lazily(r" (?:→|>|->) ")  # "Setup → Linux"
_LINK = compile_lazily(r"\]\([^()]*\)")
_PARENTHETICAL = compile_lazily(r"[(（][^()（）]*[)）]")
_NOT_A_LETTER = compile_lazily(r"[\W_]+")


def _normalize_title(title: str) -> str:
    return _NOT_A_LETTER.sub("", _LINK.sub("", title)).lower()


class _HeadingIndex:
    """The headings of a file, indexed by normalized title and by number."""

    def __init__(self, headings: Sequence[Heading]) -> None:
        self.headings = headings
        self.normalized_titles = [_normalize_title(heading.title) for heading in headings]
        self.substrings = SubstringIndex(self.normalized_titles)
        self.first: dict[str, int] = {}
        self.numbered: dict[str, list[Heading]] = {}  # under `2.1`, and under `2.` for the form `2.x`
        for index, heading in enumerate(headings):
            self.first.setdefault(self.normalized_titles[index], index)
            self.first.setdefault(_normalize_title(_NUMBERING.sub("", heading.title)), index)
            if number := _LEADING_NUMBER.match(heading.title):
                for key in (number[1], number[1].rpartition(".")[0] + "."):
                    self.numbered.setdefault(key, []).append(heading)
        for index, heading in enumerate(headings):  # a second pass, so that a full title takes precedence
            if ("(" in heading.title or "（" in heading.title) and (
                short_title := _normalize_title(_PARENTHETICAL.sub("", heading.title))
            ):
                self.first.setdefault(short_title, index)
        self.forms = sorted(self.first)

    def find_first(self, forms: Iterable[str]) -> list[Heading]:
        indexes = [self.first[form] for form in forms if form in self.first]
        return [self.headings[min(indexes)]] if indexes else []


# Keyed by `id`, since hashing the list costs as much as a search. Holding the list prevents reuse of its id.
_heading_indexes: dict[int, _HeadingIndex] = {}
_MAX_CACHED_INDEXES = 64


def _get_heading_index(headings: Sequence[Heading]) -> _HeadingIndex:
    if id(headings) not in _heading_indexes:
        if len(_heading_indexes) >= _MAX_CACHED_INDEXES:
            _heading_indexes.clear()
        _heading_indexes[id(headings)] = _HeadingIndex(headings)
    return _heading_indexes[id(headings)]


def find_sections(headings: Sequence[Heading], name: str) -> list[Heading]:
    """Return the heading that `name` refers to, or every candidate for a pattern such as `2.x` or `{genre}`."""
    titles = _get_heading_index(headings)
    level = len(name) - len(name.lstrip("#"))
    name = name.lstrip("#").strip()
    if len(breadcrumbs := _BREADCRUMB_SEPARATOR.split(name)) > 1 and _normalize_title(name) not in titles.first:
        return find_sections(headings, breadcrumbs[-1])
    if number := _NUMBER_ONLY.fullmatch(name):
        return titles.numbered.get(number[1] + ".", [])[:] if number[2] else titles.numbered.get(number[1], [])[:1]
    is_literal_tag = "[" in name and _normalize_title(name) in titles.first  # as in "[DRAFT] Plan"
    if TITLE_PLACEHOLDER.search(name) and not is_literal_tag:
        fixed = [_normalize_title(part) for part in TITLE_PLACEHOLDER.split(name)]
        candidates = [headings[index] for index in titles.substrings.find_containing(fixed)]
        return [h for h in candidates if h.level == level] or [h for h in candidates if h.level > 1]
    normalized_name = _normalize_title(name)
    # An anchor ends in -1, -2 where a title is repeated.
    for forms in (
        (normalized_name,),
        (_normalize_title(_NUMBERING.sub("", name)), _normalize_title(re.sub(r"-\d$", "", name))),
    ):
        if found := titles.find_first(forms):
            return found
    start, end = (bisect_left(titles.forms, bound) for bound in (normalized_name, normalized_name + "\U0010ffff"))
    return titles.find_first(titles.forms[start:end]) if normalized_name else []


def is_title_substring(headings: Sequence[Heading], name: str) -> bool:
    """Return whether `name` is a substring of some title in `headings`, after normalization."""
    title = _normalize_title(_NUMBERING.sub("", name.lstrip("#").strip()))
    return bool(_get_heading_index(headings).substrings.find_containing([title]))
