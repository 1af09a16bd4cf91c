"""Parse a chapter's Markdown into its title and the paragraphs that readers see."""

import re
from typing import NamedTuple

from webnovel_runtime.core.markdown import MARKUP_CHARACTER, find_plain_headings
from webnovel_runtime.core.numerals import NUMBER_PATTERN
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.core.private_notes import remove_notes
from webnovel_runtime.domain.front_matter import remove_front_matter
lazy from webnovel_runtime.core.markdown_parser import iter_blocks, render_text

_CHAPTER_LABEL = rf"第\s*{NUMBER_PATTERN}\s*章"
_CHAPTER_TITLE = compile_lazily(rf"{_CHAPTER_LABEL}(?:[\s:：、.·-][^。]{{0,40}})?")
_TITLE_PREFIX = compile_lazily(rf"^(?:.*?(?:\W|卷))??{_CHAPTER_LABEL}")
_VOLUME_TITLE = compile_lazily(
    rf"(?:第\s*{NUMBER_PATTERN}\s*[卷部]|卷\s*{NUMBER_PATTERN}"
    rf"|(?:第\s*{NUMBER_PATTERN}\s*[篇册集]|[上中下][卷部篇册]|(?:序|终|前|后|正文|番外)卷)(?!\w))"
    r"(?:[\s:：、.·-][^。]{0,40})?"
)
_CODE_FENCE = compile_lazily(r"`{3,}[A-Za-z]*")


class ProseLine(NamedTuple):
    number: int
    text: str


class Manuscript(NamedTuple):
    title: str
    paragraphs: list[ProseLine]


def parse_manuscript(source: str) -> Manuscript:
    """Drop front matter, notes, markup and the headings down to the chapter's own. `title` has no chapter number."""
    lines: list[ProseLine] = []
    headings: set[ProseLine] = set()
    # Front matter may contain an unclosed note, or follow a note.
    source_lines = re.split(r"\r\n?|\n", remove_front_matter(remove_notes(remove_front_matter(source))))
    # Each line is its own block, so only those that may contain markup need the parser.
    markup_lines = [line if MARKUP_CHARACTER.search(line) else "" for line in source_lines]
    plain_headings = find_plain_headings(markup_lines)
    remaining = "\n".join("" if index in plain_headings else line for index, line in enumerate(markup_lines))
    blocks = {index: (level, inline) for index, level, inline in iter_blocks(remaining)} if remaining.strip() else {}
    for index, source_line in enumerate(source_lines):
        if index in plain_headings:
            lines.append(ProseLine(index + 1, plain_headings[index][1].replace("\xa0", " ")))
            headings.add(lines[-1])
            continue
        if index not in blocks:
            if not markup_lines[index] and (text := source_line.replace("\xa0", " ").strip()):
                lines.append(ProseLine(index + 1, text))
            continue
        level, inline = blocks[index]
        # Outside the title, the `#` of `#话题#` is prose.
        prefix = inline.meta.get("unspaced", "") if lines else ""
        for part in (prefix + render_text(inline)).replace("\xa0", " ").split("\n"):
            if (text := part.strip()) and not (_CODE_FENCE.fullmatch(text) and text in inline.content):
                lines.append(ProseLine(index + 1, text))
                if level:
                    headings.add(lines[-1])
    volume_count = int(bool(lines) and _is_volume_title(lines[0], headings))
    title_index = _find_title_index(lines, headings, volume_count)
    if title_index is None:
        return Manuscript("", lines[volume_count:])
    title, body = lines[title_index], lines[title_index + 1 :]
    if body and body[0].number == title.number + 1 and set(body[0].text) == {"="}:
        del body[0]
    epigraph = [line for line in lines[volume_count:title_index] if line not in headings]
    return Manuscript(_TITLE_PREFIX.sub("", title.text), epigraph + body)


def _is_volume_title(line: ProseLine, headings: set[ProseLine]) -> bool:
    match = _VOLUME_TITLE.match if line in headings else _VOLUME_TITLE.fullmatch
    return bool(match(line.text)) and not re.search(_CHAPTER_LABEL, line.text)


def _find_title_index(lines: list[ProseLine], headings: set[ProseLine], volume_count: int) -> int | None:
    """Prefer a line with a chapter number. Prose may precede it only as the epigraph of a volume."""
    has_heading = False
    for index, line in enumerate(lines[volume_count:], volume_count):
        if line in headings:
            if re.search(_CHAPTER_LABEL, line.text):
                return index
            has_heading = True
        elif _CHAPTER_TITLE.fullmatch(line.text) and (
            index == 0 or lines[index - 1] in headings or index == volume_count
        ):
            return index
        elif has_heading or not volume_count:
            break
    return volume_count if headings.intersection(lines[volume_count : volume_count + 1]) else None
