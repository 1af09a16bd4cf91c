"""Finding a chapter's committed text in another file, after the chapters were renumbered."""

import re
from collections.abc import Iterator
from contextlib import suppress

from webnovel_runtime.core import files
from webnovel_runtime.core.errors import WebnovelError
from webnovel_runtime.core.numerals import NUMBER_PATTERN, parse_number
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.chapter import ChapterText, parse_chapter_number
from webnovel_runtime.domain.commit import Commit
from webnovel_runtime.storage.chapters import ChapterFiles
from webnovel_runtime.storage.layout import Book

_DUPLICATE_LOOKBACK_CHAPTERS = 10
_MIN_DUPLICATE_CLAUSES = 6
_MIN_DUPLICATE_SIMILARITY = 0.6
_CHAPTER_NUMBER = compile_lazily(rf"第\s*({NUMBER_PATTERN})\s*章")


def find_moved_text(book: Book, commit: Commit) -> str | None:
    """Return the text of `commit` if a current or archived chapter file has it, apart from the heading's number."""
    candidates = list(_iter_chapter_texts(book))
    # The committed heading may spell its number as any heading or file name of this chapter does.
    sources = (commit.text.path.rpartition("/")[2], *(candidate.text for candidate in candidates))
    matches = filter(None, map(_CHAPTER_NUMBER.search, sources))
    spellings = {str(commit.chapter), *(match[1] for match in matches if parse_number(match[1]) == commit.chapter)}
    for candidate in candidates:
        variants = [candidate.text]
        if match := _CHAPTER_NUMBER.search(candidate.text):
            prefix, suffix = candidate.text[: match.start(1)], candidate.text[match.end(1) :]
            variants += [prefix + number + suffix for number in {*spellings, str(commit.chapter).zfill(len(match[1]))}]
        for text in variants:
            if candidate._replace(text=text).sha256 == commit.text.sha256:
                return text
    return None


def find_duplicated_chapter(texts: ChapterFiles, chapter: int) -> int | None:
    """Return the recent chapter whose file mostly repeats the draft of `chapter`, if any.

    This runs on each `next` with a draft, so it compares raw clauses and does not parse Markdown for a fingerprint.
    """
    clauses = _read_clauses(texts, chapter)
    if len(clauses) < _MIN_DUPLICATE_CLAUSES:
        return None
    # An insertion shifts each text by at most the number of files that it adds after the last commit.
    lookback = sum(number >= chapter for number in texts.list_numbers()) + _DUPLICATE_LOOKBACK_CHAPTERS
    for number in range(chapter - 1, max(0, chapter - lookback - 1), -1):
        other_clauses = _read_clauses(texts, number)
        if len(clauses & other_clauses) >= _MIN_DUPLICATE_SIMILARITY * max(len(clauses), len(other_clauses)):
            return number
    return None


def _read_clauses(texts: ChapterFiles, chapter: int) -> set[str]:
    with suppress(WebnovelError):  # an undecodable file duplicates nothing
        if text := texts.read_chapter(chapter):
            return set(re.findall(r"\w+", text.body))
    return set()


def _iter_chapter_texts(book: Book) -> Iterator[ChapterText]:
    """Include the archive: restoring one chapter moves the text that it replaces there."""
    for directory in (book.chapters_directory, book.archive_directory):
        for path in directory.rglob("*"):
            if parse_chapter_number(path.name) is not None and path.is_file():
                with suppress(WebnovelError):  # an undecodable file cannot be the committed text
                    yield ChapterText(path, files.read_text(path))
