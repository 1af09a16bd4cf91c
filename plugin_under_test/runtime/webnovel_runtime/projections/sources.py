"""The inputs of the projections by chapter, and detection of the chapters whose inputs changed."""

from functools import cached_property
from sqlite3 import Connection

from webnovel_runtime.core.hashing import compute_sha256
from webnovel_runtime.core.json_codec import dump_compact_json
from webnovel_runtime.domain.correction import Correction, RetractionGraph, group_active_corrections
from webnovel_runtime.projections.schema import INDEX_TABLES
from webnovel_runtime.storage.commit_log import list_commits, load_commit
from webnovel_runtime.storage.correction_log import load_corrections
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.page_paths import format_stat_signature
lazy from webnovel_runtime.domain.chapter_source import ChapterSource


class ProjectionSources:
    """The commits and corrections of a book. If `held` is true, held commits count as accepted."""

    def __init__(self, book: Book, *, held: bool = False) -> None:
        self.book = book
        self.held_chapters = set(list_commits(book, held=True)) if held else set()
        self.correction_log = load_corrections(book)
        self.corrections = group_active_corrections(self.correction_log)

    @cached_property
    def _graph(self) -> RetractionGraph:
        return RetractionGraph(self.correction_log)

    def add_correction(self, correction: Correction) -> set[int]:
        """Append `correction` in memory. Return the chapters whose active corrections changed."""
        chapters = self._graph.append_correction(correction)
        for chapter in chapters:
            self.corrections[chapter] = self._graph.list_active_corrections(chapter)
            if not self.corrections[chapter]:
                del self.corrections[chapter]
        return chapters

    def load_chapter(self, chapter: int) -> ChapterSource:
        commit = load_commit(self.book, chapter, held=chapter in self.held_chapters)
        return ChapterSource(chapter, commit, self.corrections.get(chapter, []))

    def get_stat_signature(self, chapter: int) -> str:
        """Return a cheap change signature of the sources of `chapter`. Copying the book changes it."""
        path = self.book.get_commit_path(chapter)
        status = path.stat() if path.is_file() else None
        return (format_stat_signature(status) if status else "") + self._hash_corrections(chapter)

    def compute_digest(self, chapter: int) -> str:
        """Return the content hash of the sources of `chapter`."""
        path = self.book.get_commit_path(chapter)
        return (compute_sha256(path.read_bytes()) if path.is_file() else "") + self._hash_corrections(chapter)

    def _hash_corrections(self, chapter: int) -> str:
        records = [correction.to_json() for correction in self.corrections.get(chapter, ())]
        return "+" + compute_sha256(dump_compact_json(records)) if records else ""

    def find_stale_chapters(self, db: Connection) -> tuple[list[int], list[int]]:
        """Return the chapters whose content changed, and those whose stat signature alone changed."""
        db.execute(f"SELECT 1 FROM {', '.join(INDEX_TABLES)} LIMIT 0")  # raises if a table is gone
        signatures = {chapter: self._hash_corrections(chapter) for chapter in self.corrections}
        for chapter, entry in list_commits(self.book).items():
            signatures[chapter] = format_stat_signature(entry.stat()) + signatures.get(chapter, "")
        recorded: dict[int, str] = dict(db.execute("SELECT chapter, stamp FROM receipts"))
        stale, touched = set(self.held_chapters), []
        for chapter in {chapter for chapter, _ in signatures.items() ^ recorded.items()}:
            row = db.execute("SELECT digest FROM receipts WHERE chapter = ?", (chapter,)).fetchone()
            if row and row[0] and row[0] == self.compute_digest(chapter):
                touched.append(chapter)
            else:
                stale.add(chapter)
        return sorted(stale), touched
