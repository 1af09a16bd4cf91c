"""Detection of a chapter's front matter. `---` is also a scene break, and encloses status panels in prose."""

import re
from typing import NamedTuple

from webnovel_runtime.core.numerals import NUMBER_PATTERN
from webnovel_runtime.core.patterns import compile_lazily

_DELIMITER = r"[ \t\u3000]*(?:-{3,}|—{2,}|－{3,})[ \t]*"
_NUMBERED_TITLE = rf"第\s*{NUMBER_PATTERN}\s*[章卷]"
_DELIMITED_BLOCK = compile_lazily(
    rf"\A(?P<headings>\s*+(?:(?:#|{_NUMBERED_TITLE}(?:[ \u3000:：]|$)).*\n\s*+)*+){_DELIMITER}\n"
    rf"(?P<body>(?:.*\n)+?)(?:{_DELIMITER}|\.\.\.[ \t]*)$",
    re.MULTILINE,
)
_TITLE = compile_lazily(rf"\s*(?:# |#*\s*{_NUMBERED_TITLE}(?!\w*[，。]))")
_CONTINUATION = compile_lazily(r"[ \t#]|[-*+] |\d+[.、)）]")
_FIELD = compile_lazily(r"([^:：，。！？“”「」]{1,24})[:：]\s*(.*)")
_METADATA_KEY = compile_lazily(
    "备注|批注|笔记|标题|章号|章节|摘要|梗概|伏笔|钩子|待办|待改|视角|作者|字数|要点|大纲|勿发"
    r"|^(?:title|chapter|summary|notes?|todo|tags|pov|author|draft)$",
    re.IGNORECASE,
)
_DRAFT_STATUS = compile_lazily("[草初二三定终]稿|待[改审]|draft", re.IGNORECASE)


class FrontMatter(NamedTuple):
    start: int
    end: int
    is_ambiguous: bool
    # True for a block of fields at the start of the file. The removal of any other block is reported.
    is_conventional: bool


def find_front_matter(source: str) -> FrontMatter | None:
    """Return the block at the start of `source`, or directly below its headings, unless it is certainly prose."""
    block = _DELIMITED_BLOCK.match(source)
    if not block:
        return None
    entries = [line for line in block["body"].split("\n") if line.strip() and not _CONTINUATION.match(line)]
    fields = [field for entry in entries if (field := _FIELD.fullmatch(entry.strip()))]
    is_mapping = bool(fields) and len(fields) == len(entries)
    metadata_count = sum(map(_is_metadata, fields))
    is_below_heading = bool(block["headings"].strip())
    if is_below_heading:
        if not metadata_count:
            return None
        is_certain = metadata_count == len(entries)
    elif _TITLE.match(source, block.end()):
        is_certain = True
    elif metadata_count or (is_mapping and not all(map(_is_speech, fields))):
        is_certain = is_mapping and (metadata_count > 0 or all(field[1].isascii() for field in fields))
    else:
        return None
    return FrontMatter(block.end("headings"), block.end(), not is_certain, is_mapping and not is_below_heading)


def remove_front_matter(source: str) -> str:
    """Return `source` without its front matter. An ambiguous block is kept. Line numbers are preserved."""
    block = find_front_matter(source)
    if block is None or block.is_ambiguous:
        return source
    return source[: block.start] + "\n" * source.count("\n", block.start, block.end) + source[block.end :]


def _is_metadata(field: re.Match[str]) -> bool:
    """Keys such as 状态 and 日期 also occur in status panels, so they do not count by themselves."""
    return bool(_METADATA_KEY.search(field[1].strip()) or _DRAFT_STATUS.fullmatch(field[2]))


def _is_speech(field: re.Match[str]) -> bool:
    key, value = field.groups()
    return key.endswith(tuple("说道问答喊")) or value.startswith(tuple("“「")) or value.endswith(tuple("。！？…”"))
