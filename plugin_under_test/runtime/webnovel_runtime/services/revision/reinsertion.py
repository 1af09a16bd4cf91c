"""Undoing `renumber --remove` in a book that has changed since.

An insertion moves the later chapters back. A removal is lossy, so each value that has not changed since is then taken
from the journal. Every file has four versions: `before` and `after` the removal, `current`, and `shifted`, which is
`current` after the insertion.
"""

import json
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from webnovel_runtime.core.errors import WebnovelError
from webnovel_runtime.core.files import decode_text, encode_text_like
from webnovel_runtime.core.json_codec import Json, dump_compact_json, dump_json, dump_record
from webnovel_runtime.domain.change import ChangePlan, ChangeRecord
from webnovel_runtime.domain.chapter import parse_chapter_number
from webnovel_runtime.domain.chapter_mapping import ChapterMapping, format_removed_reference
from webnovel_runtime.domain.commit import Commit
from webnovel_runtime.domain.events import ThreadAction
from webnovel_runtime.domain.extras import parse_extra_path
from webnovel_runtime.domain.generated_block import transform_author_text
from webnovel_runtime.domain.outline.directive import split_chapter_outlines
from webnovel_runtime.domain.retcon import Retcon
from webnovel_runtime.domain.settings import BookSettings
from webnovel_runtime.queries.connection import open_index
from webnovel_runtime.services.revision.chapter_mover import (
    ChapterMover,
    find_section_end,
    get_removal_directory,
    parse_record_chapter,
)
from webnovel_runtime.services.revision.renumbering import build_renumbering_plan, require_adopted_numbers
from webnovel_runtime.storage.change_journal import read_change_contents, read_optional_bytes
from webnovel_runtime.storage.correction_log import parse_corrections
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.retcon_log import serialize_retcons
from webnovel_runtime.storage.settings import load_settings

_MISSING = sentinel("_MISSING")


def plan_reinsertion(book: Book, record: ChangeRecord) -> ChangePlan:
    """Plan to put back the chapter that `record` removed, keeping every later modification."""
    chapter = record.details["removed"]
    require_adopted_numbers(book)
    mapping = ChapterMapping.from_insertion(chapter)
    # The removal leaves the range of a one-chapter volume as it is, so the reinsertion must not extend it.
    stored = read_change_contents(book, record, after=False).get(book.to_relative(book.settings_path))
    settings = (
        BookSettings.from_json(json.loads(decode_text(stored, book.settings_path))) if stored else load_settings(book)
    )
    if (chapter, chapter) in settings.planned_volumes.values():
        mapping = replace(mapping, fixed_range=(chapter, chapter))
    plan = build_renumbering_plan(ChapterMover(book, mapping), f"放回第 {chapter} 章")
    planner = _ReinsertionPlanner(book, record, dict(plan.contents))
    planner.restore_files()
    note = f"第 {chapter} 章的正文和章纲放回原处" + ("。" if planner.commit_name else "，说“继续”就审稿、定稿。")
    return plan._replace(preview=[*plan.preview, note], contents=planner.contents)


class _ReinsertionPlanner:
    def __init__(self, book: Book, record: ChangeRecord, contents: dict[str, bytes | None]) -> None:
        self._book, self.contents, self._chapter = book, contents, int(record.details["removed"])
        self._before, self._after = (read_change_contents(book, record, after=after) for after in (False, True))
        self._removal = ChapterMapping.from_removal(self._chapter)
        self._archive = get_removal_directory(book, record.number)
        self._marker = format_removed_reference(self._chapter)
        self.commit_name = self._find_restorable_commit()

    def restore_files(self) -> None:
        book = self._book
        for name, before in self._before.items():
            path = book.root / name
            if before is None or path in (book.corrections_path, book.retcons_path):
                continue
            if path.parent in (book.commits_directory, book.held_directory):
                self._restore_commit(path, before)
            elif path == book.settings_path:
                self._merge_json_file(name, name)
            elif name.startswith("."):
                self._restore_working_record(path, before)
            else:
                self._restore_document(path, before)
        self._restore_corrections()
        self._remove_retcon()
        self._update_inserted_chapters()

    def _read_shifted(self, name: str) -> bytes | None:
        return self.contents[name] if name in self.contents else read_optional_bytes(self._book.root / name)

    def _find_restorable_commit(self) -> str | None:
        """Return the name of the removed commit, unless a thread id that it opened has been reallocated."""
        with open_index(self._book, held=True) as db:
            used_ids = {
                thread_id for (thread_id,) in db.execute("SELECT thread FROM thread_events WHERE verb = 'open'")
            }
        for held in (False, True):
            name = self._book.to_relative(self._book.get_commit_path(self._chapter, held=held))
            if content := self._before.get(name):
                commit = Commit.from_json(json.loads(content), self._chapter)
                events = (event for event in commit.extraction.events if event.thread_action is ThreadAction.OPEN)
                return None if any(commit.bindings.thread_ids.get(event.id) in used_ids for event in events) else name
        return None

    def _restore_commit(self, path: Path, before: bytes) -> None:
        book, name = self._book, self._book.to_relative(path)
        if chapter := self._removal.map_chapter(parse_record_chapter(path.name) or 0):
            after_path = book.get_commit_path(chapter, held=path.parent == book.held_directory)
            self._merge_json_file(name, book.to_relative(after_path))
        elif self.commit_name:
            self.contents[name] = before

    def _restore_working_record(self, path: Path, before: bytes) -> None:
        """Restore a contract, a review or an earlier revision of the removed chapter. The rest is derived."""
        book, name = self._book, self._book.to_relative(path)
        is_derived = path.parent in (book.get_summary_path(0).parent, book.get_events_path(0).parent)
        chapter = parse_record_chapter(name.split("/", 2)[-1])
        if chapter == self._chapter and not is_derived and self._read_shifted(name) is None:
            self.contents[name] = before

    def _restore_document(self, path: Path, before: bytes) -> None:
        book, name = self._book, self._book.to_relative(path)
        archive_name = book.to_relative(self._archive / name)
        is_text = path.is_relative_to(book.chapters_directory)
        if self._after.get(archive_name) == before and self._read_shifted(name) is None:
            # The author may have edited the archived file.
            self.contents |= {name: self._read_shifted(archive_name) or before, archive_name: None}
        elif is_text and parse_chapter_number(name) is None:
            self._restore_extra_position(path)
        elif not is_text:
            after_name = book.to_relative(path.with_name(self._removal.rewrite_references(path.name)))
            if path.suffix.lower() == ".json":
                self._merge_json_file(name, name)
            elif self._merge_text_file(path, before, after_name) and (archived := self._after.get(archive_name)):
                self.contents |= {archive_name: None} if self._read_shifted(archive_name) == archived else {}

    def _restore_extra_position(self, path: Path) -> None:
        """The removal moved the extras after the chapter to the previous one, and the insertion leaves them there."""
        if (extra := parse_extra_path(path)) and extra.after_chapter == self._chapter:
            for name, content in self._after.items():
                moved = parse_extra_path(self._book.root / name) if content else None
                is_moved = moved and moved.path.parent == path.parent and moved[1:] == (self._chapter - 1, *extra[2:])
                if is_moved and (shifted := self._read_shifted(name)):
                    self.contents |= {name: None, self._book.to_relative(path): shifted}

    def _merge_text_file(self, path: Path, before: bytes, after_name: str) -> bool:
        """Merge line by line. Return False if the file no longer exists, or is not text."""
        book, name = self._book, self._book.to_relative(path)
        after, shifted = self._after.get(after_name), self._read_shifted(name)
        current = read_optional_bytes(book.root / after_name)
        if after is None or current is None or shifted is None:
            return False
        try:
            before_text, after_text, current_text, shifted_text = (
                decode_text(content, path) for content in (before, after, current, shifted)
            )
        except WebnovelError:
            return False
        before_lines, after_lines = before_text.split("\n"), after_text.split("\n")
        sections: list[tuple[int, list[str]]] = []  # each removed section, and its index in `after_lines`
        is_shortened = len(before_lines) > len(after_lines)
        for section in list(split_chapter_outlines(before_text, path)) if is_shortened else []:
            if section.chapter == self._chapter:
                start = section.line - 1 - sum(len(lines) for _, lines in sections)
                end = find_section_end(before_lines, start, section.text)
                sections.append((start, before_lines[start:end]))
                del before_lines[start:end]
        if self._marker not in before_text:
            shifted_text = transform_author_text(shifted_text, self._replace_marker)
        lines, current_lines = shifted_text.split("\n"), current_text.split("\n")
        blocks = SequenceMatcher(None, after_lines, current_lines, autojunk=False).get_matching_blocks()
        unchanged = {old + offset: new + offset for old, new, size in blocks for offset in range(size)}
        # Moving the author's lines out of a generated block changes the line count.
        if len(before_lines) == len(after_lines) and len(lines) == len(current_lines):
            for old, new in unchanged.items():
                lines[new] = before_lines[old]
        for start, section_lines in reversed(sections):
            index = unchanged.get(start, max((new + 1 for old, new in unchanged.items() if old < start), default=0))
            lines[index:index] = section_lines
        self.contents[name] = encode_text_like("\n".join(lines), current, path)
        return True

    def _replace_marker(self, text: str) -> str:
        return text.replace(self._marker, f"第{self._chapter}章")

    def _merge_json_file(self, name: str, after_name: str) -> None:
        current = read_optional_bytes(self._book.root / after_name)
        versions = (self._before[name], self._after.get(after_name), current, self._read_shifted(name))
        try:
            values = [json.loads(decode_text(content or b"", Path(name))) for content in versions]
        except WebnovelError, ValueError:  # a missing or unreadable version: the insertion's result stays
            return
        dump = dump_record if name.endswith(".commit.json") else dump_json
        self.contents[name] = dump(self._merge_values(*values)).encode()

    def _merge_values(self, before: Any, after: Any, current: Any, shifted: Any) -> Any:
        """Merge JSON values recursively. `_MISSING` represents an absent key."""
        versions = (before, after, current, shifted)
        if current == after:
            return before
        if all(isinstance(value, dict) for value in versions):
            merged = {key: self._merge_values(*(v.get(key, _MISSING) for v in versions)) for key in shifted | before}
            return {key: value for key, value in merged.items() if value is not _MISSING}
        if all(isinstance(value, list) for value in versions) and len(before) == len(after) <= len(shifted):
            return [*map(self._merge_values, *versions, strict=False), *shifted[len(before) :]]
        return (
            self._replace_marker(shifted) if isinstance(shifted, str) and self._marker not in str(before) else shifted
        )

    def _restore_corrections(self) -> None:
        path = self._book.corrections_path
        if (name := self._book.to_relative(path)) not in self._before:
            return
        before, after, current, shifted = (
            {correction.id: correction.to_json() for correction in parse_corrections(content or b"", path)}
            for content in (self._before[name], self._after[name], read_optional_bytes(path), self._read_shifted(name))
        )
        # A correction that the removal added stands in for the entities of the removed commit.
        records: list[Json] = [
            *(value for key, value in before.items() if key in current or key not in after),
            *(value for key, value in shifted.items() if key not in before and not (key in after and self.commit_name)),
        ]
        self.contents[name] = "".join(f"{dump_compact_json(record)}\n" for record in records).encode()

    def _remove_retcon(self) -> None:
        name = self._book.to_relative(self._book.retcons_path)
        if name in self._after and read_optional_bytes(self._book.retcons_path) == self._after[name]:
            self.contents[name] = self._before[name]
        elif content := self._read_shifted(name):
            retcons = (Retcon.from_json(*entry) for entry in json.loads(content)["retcons"].items())
            origin = f"{self._archive.name}/{self._chapter}"
            self.contents[name] = serialize_retcons([retcon for retcon in retcons if retcon.origin != origin])

    def _update_inserted_chapters(self) -> None:
        """`next` leads to an inserted chapter, so the reinserted one is listed only if it has no commit."""
        name = self._book.to_relative(self._book.settings_path)
        settings = json.loads(self._read_shifted(name) or b"")
        inserted = set(settings.setdefault("progress", {}).pop("inserted_chapters", [])) - {self._chapter}
        if inserted := inserted if self.commit_name else inserted | {self._chapter}:
            settings["progress"]["inserted_chapters"] = sorted(inserted)
        self.contents[name] = dump_json(settings).encode()
