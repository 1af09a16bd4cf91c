"""A mapping from old chapter numbers to new ones, and its application to references in text and JSON."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from webnovel_runtime.core.numerals import NUMBER_PATTERN, format_number_like, parse_number
from webnovel_runtime.core.patterns import compile_lazily

_NUMBER = compile_lazily(NUMBER_PATTERN)
_RANGE_SEPARATOR = r"\s*[-~～–—至到]+\s*"
_BARE_REFERENCE = compile_lazily(rf"\s*\d{{1,9}}(?:(?:{_RANGE_SEPARATOR}|、)\d{{1,9}})*\s*章?\s*")
# After a title, as in 《青囊经》第三章, the number is that of a book within the story.
_REFERENCE = compile_lazily(
    rf"(?<![》经诀典])第\s*{NUMBER_PATTERN}(?:\s*章?{_RANGE_SEPARATOR}第?\s*{NUMBER_PATTERN}|(?:\s*、\s*{NUMBER_PATTERN})*)"
    r"\s*章(?!（已删）)|(?i:\bchapter\s*\d{1,9}\b)"
)
_HEADING_NUMBER = compile_lazily(
    rf"^(?:[ \t\u3000]*#.*?|[ \t\u3000*【]*(?:第\s*{NUMBER_PATTERN}\s*卷.*?)?)第\s*({NUMBER_PATTERN})\s*章(?![^\n]*。)",
    re.MULTILINE,
)
_CHAPTER_COLUMN = compile_lazily(r"\s*(?:章[节号次]?(?:范围)?|\w{2}章节?)\s*")
_CARDINAL_DUE_CHAPTER = compile_lazily(rf"\s*{NUMBER_PATTERN}\s*章(?:左右|前后|附近|之?前)?\s*")
_CHAPTER_KEY = compile_lazily(r"(?:\w+_)?chapter|chapters(?:_range)?|expected_payoff|loop_deadline")
_VERBATIM_KEYS = frozenset({"evidence", "path", "source", "event_id", "report"})


@dataclass(frozen=True)
class ChapterMapping:
    """`numbers` maps each chapter from 1 to its length, to None if it is removed. Later chapters move by `offset`.

    A range that equals `fixed_range` is not rewritten.
    """

    numbers: Mapping[int, int | None]
    offset: int
    fixed_range: tuple[int, int] | None = None

    @classmethod
    def from_insertion(cls, chapter: int) -> Self:
        return cls({number: number for number in range(1, chapter)}, 1)

    @classmethod
    def from_removal(cls, chapter: int) -> Self:
        return cls({number: None if number == chapter else number for number in range(1, chapter + 1)}, -1)

    @cached_property
    def removed_chapters(self) -> list[int]:
        return [old for old, new in self.numbers.items() if new is None]

    @cached_property
    def inserted_chapters(self) -> list[int]:
        """The new numbers to which no chapter moves."""
        return sorted(set(range(1, len(self.numbers) + self.offset + 1)) - set(self.numbers.values()))

    @cached_property
    def first_affected_chapter(self) -> int:
        return next((old for old, new in self.numbers.items() if old != new), len(self.numbers) + 1)

    def map_chapter(self, chapter: int) -> int | None:
        return self.numbers.get(chapter, chapter + self.offset) if chapter > 0 else chapter

    def map_boundary(self, chapter: int) -> int:
        """Return the new end of a range that ended at `chapter`. A reordering within the book moves no boundary."""
        if chapter > len(self.numbers):
            return chapter + self.offset
        kept_count = chapter - sum(removed <= chapter for removed in self.removed_chapters)
        return sorted(filter(None, self.numbers.values()))[kept_count - 1] if kept_count > 0 else 0

    def rewrite_references(self, text: str) -> str:
        """Rewrite each 第N章, list and range in `text`, and the bare numbers in a table's chapter columns."""
        if "章" not in text and "hapter" not in text:
            return text
        text = _REFERENCE.sub(lambda match: self._rewrite_reference(match[0]), text)
        lines, columns = text.split("\n"), list[int]()
        for index, line in enumerate(lines):
            cells = line.split("|")
            if not line.lstrip().startswith("|"):
                columns = []
            elif index == 0 or not lines[index - 1].lstrip().startswith("|"):
                columns = [column for column, cell in enumerate(cells) if _CHAPTER_COLUMN.fullmatch(cell)]
            else:
                lines[index] = "|".join(
                    self._rewrite_reference(cell) if column in columns and _BARE_REFERENCE.fullmatch(cell) else cell
                    for column, cell in enumerate(cells)
                )
        return "\n".join(lines)

    def rewrite_json(self, value: Any, key: str = "") -> Any:
        """Rewrite the references in the strings of `value`, and the numbers under keys such as `planted_chapter`."""
        if key in _VERBATIM_KEYS:
            return value
        if isinstance(value, dict):
            return {name: self.rewrite_json(child, name) for name, child in value.items()}
        if isinstance(value, list):
            return [self.rewrite_json(child, key) for child in value]
        if isinstance(value, str):
            if (_BARE_REFERENCE.fullmatch(value) or _CARDINAL_DUE_CHAPTER.fullmatch(value)) and _CHAPTER_KEY.fullmatch(
                key
            ):
                return self._rewrite_reference(value, mark_removed=False)
            return self.rewrite_references(value)
        if type(value) is int and value > 0 and _CHAPTER_KEY.fullmatch(key):
            return self.map_chapter(value) or self.map_boundary(value) + 1
        return value

    def _rewrite_reference(self, reference: str, *, mark_removed: bool = True) -> str:
        old_numbers = list(map(parse_number, _NUMBER.findall(reference)))
        if len(old_numbers) == 2 and re.search(_RANGE_SEPARATOR, reference):
            if tuple(old_numbers) == self.fixed_range:
                return reference
            first = self.map_boundary(old_numbers[0] - 1) + 1 if old_numbers[0] else 0
            new_numbers = [first, max(first, self.map_boundary(old_numbers[1]))]
        elif mark_removed and len(old_numbers) == 1 and old_numbers[0] in self.removed_chapters:
            return format_removed_reference(old_numbers[0])
        else:
            new_numbers = [self.rewrite_json(number, "chapter") for number in old_numbers]
        remaining = iter(new_numbers)
        return _NUMBER.sub(lambda match: _replace_number(match[0], next(remaining)), reference)


def format_removed_reference(chapter: int) -> str:
    return f"原第{chapter}章（已删）"


def _replace_number(numeral: str, number: int) -> str:
    return numeral if parse_number(numeral) == number else format_number_like(number, numeral)


def parse_heading_number(text: str) -> int | None:
    """Return the chapter number in the heading that `text` starts with, or None if it has no such heading."""
    match = re.match(rf"\s*#*\s*第\s*({NUMBER_PATTERN})\s*章", text)
    return parse_number(match[1]) if match else None


def renumber_heading(text: str, old: int, new: int) -> str:
    """Change the number in the first chapter heading of `text` from `old` to `new`. The prose is never modified."""
    match = _HEADING_NUMBER.search(text)
    if match is None or parse_number(match[1]) != old:
        return text
    return text[: match.start(1)] + _replace_number(match[1], new) + text[match.end(1) :]
