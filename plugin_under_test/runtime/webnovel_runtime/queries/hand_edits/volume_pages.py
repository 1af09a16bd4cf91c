"""Convert an edited timeline page or summary page to corrections."""

import re
from collections.abc import Iterator

from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.json_values import collapse_lines
from webnovel_runtime.core.numerals import NUMBER_PATTERN, parse_number
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.correction import create_correction
from webnovel_runtime.domain.pages import OPTIONAL_BULLET_PATTERN, PageLine, ParsedPage, append_checksum, is_heading
from webnovel_runtime.projections.pages.volumes import (
    CHAPTERS_HEADING,
    TIMELINE_COLUMNS,
    UNRECORDED_TEXT,
    VOLUME_HEADING,
    VolumeChapter,
    VolumePages,
    render_summary_lines,
)
from webnovel_runtime.queries.hand_edits.results import LineError, ParsedEdit
from webnovel_runtime.storage.page_paths import TIMELINE_DIRECTORY, parse_volume_number

_ROW = compile_lazily(rf"\s*[|｜]\s*第\s*({NUMBER_PATTERN})\s*章\s*[|｜](.*?)[|｜]?")
_DELIMITER_ROW = compile_lazily(r"\s*\|[\s|:-]+")
_SUMMARY = compile_lazily(rf"{OPTIONAL_BULLET_PATTERN}第\s*({NUMBER_PATTERN})\s*章\s*[:：\s](.*)")

type VolumePageEdit = tuple[int, Json, str]  # chapter number, facts, and a description for the author


def parse_volume_page_edits(volumes: VolumePages, path: str, text: str) -> ParsedEdit:
    rendered, author_content = volumes.render_page(path), volumes.get_author_content(path)
    if rendered and append_checksum(rendered.body).startswith(text):
        return ParsedEdit(path)  # unchanged, or truncated by an interrupted write
    page = ParsedPage(text)
    chapters = {chapter.number: chapter for chapter in volumes.list_chapters(parse_volume_number(path) or 0)}
    header_lines = set(rendered.body.split("\n")[:4]) if rendered else set()
    unparsed_lines: list[PageLine] = []
    if path.startswith(TIMELINE_DIRECTORY):
        edits = list(_iter_timeline_edits(page, chapters, unparsed_lines))
    else:
        edits = list(_iter_summary_edits(volumes, path, page, chapters, unparsed_lines))
    unparsed_lines = [
        line for line in unparsed_lines if not line.text.strip() or (line.is_new and line.text not in header_lines)
    ]
    if (notes := page.merge_notes(unparsed_lines, author_content.get("notes", ""))) != author_content.get("notes", ""):
        edits.append((0, {"page": {"key": path, "notes": notes}}, "备注"))
    corrections = tuple(create_correction(chapter, facts, path, reason="手改") for chapter, facts, _ in edits)
    return ParsedEdit(
        path, corrections, f"改了{'、'.join(description for _, _, description in edits)}" if edits else ""
    )


def _iter_timeline_edits(
    page: ParsedPage, chapters: dict[int, VolumeChapter], unparsed_lines: list[PageLine]
) -> Iterator[VolumePageEdit]:
    for line in page.lines:
        row = _ROW.fullmatch(line.text.rstrip())
        chapter = chapters.get(parse_number(row[1])) if row else None
        if not (row and chapter and line.is_new):
            unparsed_lines += [] if page.has_checksum and _DELIMITER_ROW.fullmatch(line.text) else [line]
            continue
        cells = [cell.strip() for cell in row[2].split("|")]
        if len(cells) < len(TIMELINE_COLUMNS):
            cells = [cell.strip() for cell in re.split("[|｜]", row[2])]
        if len(cells) < len(TIMELINE_COLUMNS) and page.has_checksum:
            completed_row = " | ".join([f"第{chapter.number}章", *cells, *chapter.cells[len(cells) :]])
            raise LineError(line.number, "这一行应当有章、时间、地点、大事四格。", proposal=f"| {completed_row} |")
        if len(cells) != len(TIMELINE_COLUMNS):  # an author-added column: the whole row is kept as a note
            unparsed_lines.append(line)
            if not page.has_checksum:
                continue
        pairs = zip(TIMELINE_COLUMNS, chapter.cells, cells, strict=False)
        if meta := {key: new for key, old, new in pairs if new not in (old, "", UNRECORDED_TEXT)}:
            yield (
                chapter.number,
                {"chapter_meta": meta},
                f"第 {chapter.number} 章的{'和'.join(map(TIMELINE_COLUMNS.__getitem__, meta))}",
            )


def _iter_summary_edits(
    volumes: VolumePages,
    path: str,
    page: ParsedPage,
    chapters: dict[int, VolumeChapter],
    unparsed_lines: list[PageLine],
) -> Iterator[VolumePageEdit]:
    start, end = (
        next((n for n, line in enumerate(page.lines) if is_heading(line.text, heading)), None)
        for heading in (VOLUME_HEADING, CHAPTERS_HEADING)
    )
    if start is None or end is None or end < start:
        if page.has_checksum:
            repair = f"在卷摘要前面加回一行“{VOLUME_HEADING}”，在各章摘要前面加回一行“{CHAPTERS_HEADING}”。"
            raise LineError((start or 0) + 1, "分不清哪里是卷摘要、哪里是章摘要。", repair)
        unparsed_lines += page.lines
        return
    unparsed_lines += page.lines[:start]
    section, old = page.lines[start + 1 : end], render_summary_lines(volumes.get_author_content(path))
    text = "\n".join(line.text for line in section if line.text.strip() != UNRECORDED_TEXT).strip()
    is_modified = any(line.is_new for line in section) or any(
        page.is_line_removed(line) for line in old if line.strip()
    )
    if is_modified and (text or UNRECORDED_TEXT) != "\n".join(old):
        yield max(chapters, default=0), {"page": {"key": path, "summary": text}}, "卷摘要"

    lines_by_chapter: dict[int, list[PageLine]] = {}
    lines = unparsed_lines
    for line in page.lines[end + 1 :]:
        match = _SUMMARY.fullmatch(line.text)
        if match and (number := parse_number(match[1])) in chapters and (line.is_new or number not in lines_by_chapter):
            unparsed_lines += lines_by_chapter.get(number, [])
            lines = lines_by_chapter[number] = [line._replace(text=match[2])]
            continue
        if match or not line.text.strip() or line.text.startswith("#"):
            lines = unparsed_lines
        lines.append(line)
    for number, lines in lines_by_chapter.items():
        chapter, text = chapters[number], "\n".join(line.text.strip() for line in lines)
        if any(line.is_new for line in lines) and collapse_lines(text) not in (
            collapse_lines(chapter.plot),
            "",
            UNRECORDED_TEXT,
        ):
            summary = chapter.summary.replace(chapter.plot, text, 1) if chapter.plot else f"{chapter.summary}\n{text}"
            facts = {
                "summary_text": summary.strip(),
                "replaces_summary": volumes.sources.load_chapter(number).extracted_summary,
            }
            yield number, facts, f"第 {number} 章的摘要"
