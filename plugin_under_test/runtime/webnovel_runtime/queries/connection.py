"""The read-only connection to the index that every query uses."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from webnovel_runtime.projections.schema import INDEX_SCHEMA
from webnovel_runtime.projections.sources import ProjectionSources
from webnovel_runtime.storage.database import copy_to_memory, create_database, open_database
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.legacy.adapter import is_adopted
lazy from webnovel_runtime.projections.writers.index import apply_corrections, update_index_rows
lazy from webnovel_runtime.queries.hand_edits.character_cards import iter_card_rebindings
lazy from webnovel_runtime.queries.hand_edits.state_file import find_state_edits


@contextmanager
def open_index(book: Book, *, held: bool = False) -> Iterator[sqlite3.Connection]:
    """Yield the index as the current commits and corrections define it, without writing to the book.

    If the file is missing, corrupt or stale, an in-memory copy is updated instead.
    """
    sources = ProjectionSources(book, held=held)
    with ExitStack() as cleanup:
        try:
            db = _apply_pending_updates(open_database(book.index_path), sources, cleanup)
        except sqlite3.DatabaseError:
            db = _apply_pending_updates(None, sources, cleanup)
        yield db


def _apply_pending_updates(
    db: sqlite3.Connection | None, sources: ProjectionSources, cleanup: ExitStack
) -> sqlite3.Connection:
    """Register each connection with `cleanup` at once, so that a damaged source cannot leak it."""
    db = db or create_database(None, INDEX_SCHEMA)
    cleanup.callback(db.close)  # `enter_context` imports `inspect`
    stale_chapters, _ = sources.find_stale_chapters(db)
    adopted = is_adopted(sources.book)
    if stale_chapters or not adopted:
        db = copy_to_memory(db, INDEX_SCHEMA)
        cleanup.callback(db.close)
        update_index_rows(db, sources, stale_chapters, store_bindings=False)
    if not adopted:
        apply_corrections(db, sources, find_state_edits(sources.book, db).corrections)
    elif stale_chapters and 0 in sources.corrections:
        apply_corrections(db, sources, list(iter_card_rebindings(db, sources)))
    return db
