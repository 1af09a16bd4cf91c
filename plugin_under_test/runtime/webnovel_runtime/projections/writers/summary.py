"""The summary writer: one Markdown file per chapter, which the author may edit."""

import os
from contextlib import suppress
from sqlite3 import Connection

from webnovel_runtime.core import files
from webnovel_runtime.core.errors import WebnovelError
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.projections.derived_files import is_externally_modified
from webnovel_runtime.projections.sources import ProjectionSources
from webnovel_runtime.storage.commit_log import list_revisions, read_commit
from webnovel_runtime.storage.layout import Book
lazy from webnovel_runtime.domain.chapter_source import ChapterSource

SUMMARY_HEADING = "## 剧情摘要"
_SUMMARY_FILE_NAME = compile_lazily(r"ch(\d{4,9})\.md")


def render_summary(summary: str) -> str:
    return f"{summary.strip()}\n" if SUMMARY_HEADING in summary else f"{SUMMARY_HEADING}\n{summary.strip()}\n"


def write_summary(book: Book, source: ChapterSource) -> bool:
    """Write the summary of `source`; return False if it has none. Import `find_summary_edit`'s result first."""
    path = book.get_summary_path(source.chapter)
    if not source.summary:
        if source.effective_commit:
            files.remove_file(path)
        return False
    if not _has_summary_content(book, source.chapter, source.summary):
        files.write_text(path, render_summary(source.summary), durable=False)
    return True


def remove_withdrawn_summary(book: Book, db: Connection, source: ChapterSource) -> None:
    """Remove the summary file of a chapter that is no longer accepted, unless it was edited."""
    row = db.execute("SELECT summary FROM chapters WHERE chapter = ?", (source.chapter,)).fetchone()
    if row and not source.effective_commit and _has_summary_content(book, source.chapter, row[0]):
        files.remove_file(book.get_summary_path(source.chapter))


def find_summary_edit(sources: ProjectionSources, source: ChapterSource) -> str | None:
    """Return the summary file's text if it matches no commit, revision or correction of the chapter."""
    book, chapter = sources.book, source.chapter
    if not book.get_summary_path(chapter).is_file() or _has_summary_content(book, chapter, source.summary):
        return None
    text = _strip_heading(files.read_text(book.get_summary_path(chapter)))
    commits = [path for path in (*list_revisions(book, chapter), book.get_commit_path(chapter)) if path.is_file()]
    known_summaries = [ChapterSource(chapter, read_commit(path, chapter), []).summary for path in commits]
    known_summaries += [
        correction.summary or "" for correction in sources.correction_log if correction.chapter == chapter
    ]
    return None if text in {"", *map(_strip_heading, known_summaries)} else text


def find_edited_summaries(sources: ProjectionSources) -> list[int]:
    """Return the chapters whose summary file was edited. Only files newer than `state.json` are read."""
    book, chapters = sources.book, []
    if not (book.get_summary_path(1).parent.is_dir() and book.state_path.is_file()):
        return []
    # The mtime of an externally modified `state.json` is not the time of the last projection.
    min_mtime_ns = 0 if is_externally_modified(book.state_path) else book.state_path.stat().st_mtime_ns
    with os.scandir(book.get_summary_path(1).parent) as entries:
        for entry in entries:
            with suppress(WebnovelError, OSError):
                status = entry.stat()
                if max(status.st_mtime_ns, status.st_ctime_ns) >= min_mtime_ns and (
                    match := _SUMMARY_FILE_NAME.fullmatch(entry.name)
                ):
                    source = sources.load_chapter(int(match[1]))
                    chapters += (
                        [source.chapter] if source.effective_commit and find_summary_edit(sources, source) else []
                    )
    return sorted(chapters)


def load_summary(sources: ProjectionSources, chapter: int) -> str:
    source = sources.load_chapter(chapter)
    return find_summary_edit(sources, source) or _strip_heading(source.summary)


def _strip_heading(summary: str) -> str:
    return summary.replace("\r\n", "\n").strip().removeprefix(SUMMARY_HEADING).strip()


def _has_summary_content(book: Book, chapter: int, summary: str) -> bool:
    return files.has_content(book.get_summary_path(chapter), render_summary(summary).encode())
