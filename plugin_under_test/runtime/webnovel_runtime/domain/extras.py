"""Extras: unnumbered texts, such as 楔子 and 番外. The file name gives the position in the book."""

import re
from pathlib import Path
from typing import NamedTuple

from webnovel_runtime.core.numerals import NUMBER_PATTERN, parse_number
from webnovel_runtime.core.patterns import compile_lazily
lazy from webnovel_runtime.core.private_notes import remove_notes
lazy from webnovel_runtime.domain.front_matter import remove_front_matter
lazy from webnovel_runtime.domain.manuscript import Manuscript, parse_manuscript

PROLOGUE_LABEL = "楔子|引子|序章|序幕|序言|自序|前言|引言|卷首语?|内容简介|作品简介|作品相关|简介|序"
EPILOGUE_LABEL = "番外[篇卷]?|外传|尾声|终章|大结局|后记|完本感言|完结感言|上架感言"
VOLUME_LABEL = rf"第\s*({NUMBER_PATTERN})\s*[卷部篇册集]|卷\s*({NUMBER_PATTERN})|[上中下][卷部篇册]|[序终]卷"
_POSITIONED_NAME = compile_lazily(rf"(?:开篇|接第({NUMBER_PATTERN})章)-(?:(\d{{1,9}})(?:-|$))?(.*)")
_PROLOGUE_NAME = compile_lazily(rf"第\s*[0零〇]+\s*章|(?:{PROLOGUE_LABEL})(?![^\W\d_])")


class Extra(NamedTuple):
    path: Path
    after_chapter: int | None  # 0 is the start of the book, and None its end
    order: int  # among the extras with the same `after_chapter`
    title: str  # empty for untitled text, such as that above a manuscript's first heading

    @property
    def is_volume_heading(self) -> bool:
        return re.match(f"【?(?:{VOLUME_LABEL})", self.title) is not None


def parse_extra(extra: Extra, source: str) -> Manuscript:
    """Parse `source`, the text of `extra`. Its title is its first line if that is a heading, or else `extra.title`."""
    source = remove_front_matter(remove_notes(remove_front_matter(source))).strip()
    # Under a chapter heading, no line is dropped as a title.
    lines = parse_manuscript(f"# 第0章\n\n{source}").paragraphs
    has_title = lines and source.startswith(("#", extra.title[:2] or "#"))
    return Manuscript(lines[0].text, lines[1:]) if has_title else Manuscript(extra.title, lines)


def parse_extra_path(path: Path) -> Extra | None:
    """Return None unless the name of `path` is that of an extra."""
    if path.suffix.lower() not in (".md", ".txt"):
        return None
    if match := _POSITIONED_NAME.fullmatch(path.stem):
        return Extra(path, parse_number(match[1] or "0"), int(match[2] or 0), match[3])
    if _PROLOGUE_NAME.match(path.stem):
        return Extra(path, 0, 0, path.stem)
    if match := re.match(rf"(?:{EPILOGUE_LABEL})[\s_-]*({NUMBER_PATTERN})?", path.stem):
        return Extra(path, None, parse_number(match[1] or "0"), path.stem)
    return None


def format_extra_stem(after_chapter: int, order: int, title: str) -> str:
    return f"{f'接第{after_chapter:04d}章' if after_chapter else '开篇'}-{order:02d}-{title}".removesuffix("-")
