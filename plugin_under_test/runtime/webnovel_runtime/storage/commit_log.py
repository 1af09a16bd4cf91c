"""Commit files: one current commit per chapter, with all other attempts stored as revisions."""

import os
import re
from itertools import count
from pathlib import Path

from webnovel_runtime.core import files
from webnovel_runtime.core.errors import build_damaged_file_error, build_newer_format_error
from webnovel_runtime.core.json_codec import dump_record
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.commit import COMMIT_SCHEMA_VERSION, Commit, CommitStatus, get_commit_status
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.legacy.adapter import find_legacy_extraction

_OBJECT_KEYS = (
    "bindings",
    "projection_status",
    "provenance",
    "review_result",
    "fulfillment_result",
    "disambiguation_result",
)
_COMMIT_FILE_NAME = compile_lazily(r"chapter_(\d{3}|[1-9]\d{3,})\.commit\.json")


def list_commits(book: Book, *, held: bool = False) -> dict[int, os.DirEntry[str]]:
    directory = book.held_directory if held else book.commits_directory
    if not directory.is_dir():
        return {}
    with os.scandir(directory) as entries:
        return {int(match[1]): entry for entry in entries if (match := _COMMIT_FILE_NAME.fullmatch(entry.name))}


def parse_commit_chapter(book: Book, name: str) -> int:
    """Return the chapter whose current commit has the book-relative path `name`, or 0."""
    directory, _, file_name = name.rpartition("/")
    match = _COMMIT_FILE_NAME.fullmatch(file_name)
    return int(match[1]) if match and directory == book.to_relative(book.commits_directory) else 0


def load_commit(book: Book, chapter: int, *, held: bool = False) -> Commit | None:
    path = book.get_commit_path(chapter, held=held)
    return read_commit(path, chapter) if path.is_file() else None


def load_latest_commit(book: Book, chapter: int) -> Commit | None:
    """Return the held commit of `chapter`, or else its current commit."""
    return load_commit(book, chapter, held=True) or load_commit(book, chapter)


def list_latest_commits(book: Book) -> dict[int, os.DirEntry[str]]:
    """Return, by chapter, the file of the held commit, or else of the current commit."""
    return list_commits(book) | list_commits(book, held=True)


def read_commit(path: Path, chapter: int = 0) -> Commit:
    """Validate and parse the commit at `path`. A nonzero `chapter` overrides the stored chapter number."""
    commit = files.read_record(path)
    meta = commit.get("meta")
    if not isinstance(meta, dict) or meta.get("status") not in tuple(CommitStatus):
        raise build_damaged_file_error(path, "缺少 meta.status")
    if meta.get("schema_version") != COMMIT_SCHEMA_VERSION:
        raise build_newer_format_error(path.name, meta.get("schema_version"))
    for key in _OBJECT_KEYS:
        if not isinstance(commit.get(key) or {}, dict):
            raise build_damaged_file_error(path, f"{key} 应当是一对花括号")
    for key, kind in (("chapter", int), ("revision", int), ("text", dict), ("committed_at", str), ("rewordings", list)):
        if key in meta and not isinstance(meta[key], kind):
            raise build_damaged_file_error(path, f"meta.{key} 的写法不对")
    if not isinstance(commit.get("extraction_result"), dict):
        if (extraction := find_legacy_extraction(commit)) is None:
            raise build_damaged_file_error(path, "缺少 extraction_result")
        commit["extraction_result"] = extraction
    return Commit.from_json(commit, chapter)


def list_revisions(book: Book, chapter: int) -> list[Path]:
    return sorted(book.get_revisions_directory(chapter).glob("[0-9]*.commit.json"), key=_parse_revision_number)


def store_commit(book: Book, commit: Commit) -> Path:
    """Store `commit` and return its path. Superseded commits are copied before one atomic rename."""
    chapter, is_held = commit.chapter, commit.status is CommitStatus.HELD
    current, held = load_commit(book, chapter), load_commit(book, chapter, held=True)
    numbers = [_parse_revision_number(path) for path in list_revisions(book, chapter)]
    numbers += [other.revision for other in (current, held) if other]
    commit = commit.with_revision(max(numbers, default=0) + 1)

    if commit.is_rejected and (held or get_commit_status(current) is CommitStatus.ACCEPTED):
        return _store_revision(book, commit)
    for superseded in (held, None if is_held else current):
        if superseded:
            _store_revision(book, superseded)
    path = book.get_commit_path(chapter, held=is_held)
    files.write_record(path, commit.to_json())
    if not is_held:
        files.remove_file(book.get_commit_path(chapter, held=True))
    return path


def _store_revision(book: Book, commit: Commit) -> Path:
    number, content = commit.revision, dump_record(commit.to_json()).encode()
    # After a rollback, or a commit by another program, two different revisions can carry one number.
    path = files.find_available_path(
        (book.get_revisions_directory(commit.chapter) / f"{n:03d}.commit.json" for n in count(number)), content
    )
    files.write_bytes(path, content)
    return path


def _parse_revision_number(path: Path) -> int:
    return int(re.split(r"\D", path.name)[0])
