"""List the chapters that a change affects. Interpreting the change is left to the model and the author."""

import json
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from webnovel_runtime.core import files
from webnovel_runtime.core.errors import WebnovelError
from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.numerals import format_chapter_ranges
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.projections.schema import get_end_position
from webnovel_runtime.projections.views.entities import (
    find_entity_ids,
    find_entity_name,
    get_display_name,
    list_aliases,
    resolve_entity_id,
)
from webnovel_runtime.queries.connection import open_index
from webnovel_runtime.storage.chapters import ChapterFiles
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.workflow import load_workflow
lazy from webnovel_runtime.storage.git.backups import iter_backup_versions

_WORD = compile_lazily(r"[^\W_]+")


class ImpactSubject(NamedTuple):
    """A changed term, entity or thread, with the chapters whose records or text refer to it."""

    name: str
    spellings: list[str]
    chapters: set[int]


class ImpactReport(NamedTuple):
    subjects: list[ImpactSubject]
    published_through: int

    def list_chapters(self, *, published: bool, subject: ImpactSubject | None = None) -> list[int]:
        affected = {chapter for selected in ([subject] if subject else self.subjects) for chapter in selected.chapters}
        return sorted(chapter for chapter in affected if (chapter <= self.published_through) == published)

    def as_json(self) -> Json:
        return {
            "schema_version": "webnovel-impact/v1",
            "published_through": self.published_through,
            "published": self.list_chapters(published=True),
            "unpublished": self.list_chapters(published=False),
            "subjects": {subject.name: sorted(subject.chapters) for subject in self.subjects},
        }

    def as_text(self) -> str:
        lines = [f"影响分析：{'、'.join(subject.name for subject in self.subjects) or '没有找到牵涉的人或事'}"]
        for published, heading in ((True, "已发布（不再改写，只能顺势圆）"), (False, "未发布（可以直接改）")):
            chapters = self.list_chapters(published=published)
            lines.append(
                f"{heading}：{f'{format_chapter_ranges(chapters)}，共 {len(chapters)} 章' if chapters else '没有'}"
            )
            lines += [
                f"  - {subject.name}：{format_chapter_ranges(subject_chapters)}"
                for subject in self.subjects
                if len(self.subjects) > 1
                and (subject_chapters := self.list_chapters(published=published, subject=subject))
            ]
        if not self.published_through:
            lines.append("还没有记过发布到哪一章，所以都算未发布。已经发出去的话，请告诉我发到了第几章。")
        return "\n".join(lines)


def analyze_impact(
    book: Book, terms: list[str], chapter: int | None = None, changed_path: Path | None = None
) -> ImpactReport:
    """Find the chapters that refer to `terms`, to the facts of `chapter`, or to the changes in `changed_path`.

    With `chapter`, earlier chapters are ignored.
    """
    with open_index(book, held=True) as db:
        names = [*terms, *(_list_fact_subjects(db, chapter) if chapter else ())]
        names += _list_file_terms(book, db, changed_path) if changed_path else ()
        candidates = [
            _build_subject(db, name, chapter or 1) for name in dict.fromkeys(filter(None, map(str.strip, names)))
        ]
    if any(subject.spellings for subject in candidates):
        for number, (_, text) in ChapterFiles(book).iter_texts(chapter or 1):
            for subject in candidates:
                if any(spelling in text for spelling in subject.spellings):
                    subject.chapters.add(number)
    subjects = {subject.name: subject for subject in candidates if subject.chapters or subject.name in terms}
    if chapter:
        subjects = {"": ImpactSubject(f"第 {chapter} 章本身", [], {chapter})} | subjects
    return ImpactReport(list(subjects.values()), load_workflow(book).published_through)


def _build_subject(db: Connection, name: str, first_chapter: int) -> ImpactSubject:
    def query_chapters(table: str, condition: str, value: str) -> set[int]:
        query = f"SELECT DISTINCT chapter FROM {table} WHERE {condition} AND +chapter >= ?"
        return {row[0] for row in db.execute(query, (value, first_chapter))}

    thread_query = "SELECT content FROM thread_events WHERE thread = ? ORDER BY position LIMIT 1"
    if opening_row := db.execute(thread_query, (name,)).fetchone():
        return ImpactSubject(f"{name}（{opening_row[0]}）", [], query_chapters("thread_events", "thread = ?", name))
    resolved = resolve_entity_id(db, name)
    ids = [resolved] if resolved else find_entity_ids(db, name)
    spellings = [] if resolved == name and find_entity_name(db, name) else [name]
    chapters = query_chapters("rules", "instr(content, ?)", name) | query_chapters(
        "state_changes", "instr(new, ?)", name
    )
    chapters |= query_chapters("thread_events", "instr(content, ?)", name)
    for entity in ids:
        chapters |= query_chapters("sightings", "entity = ?", entity)
        # A one-character alias would match every chapter.
        spellings += [get_display_name(db, entity), *(a for a in list_aliases(db, entity) if a[1:])]
    return ImpactSubject(spellings[0], list(dict.fromkeys(spellings)), chapters)


def _list_fact_subjects(db: Connection, chapter: int) -> list[str]:
    """Return the ids and values that the facts of `chapter` refer to. Appearances are excluded."""
    if not db.execute("SELECT 1 FROM chapters WHERE chapter = ?", (chapter,)).fetchone():
        repair = "核对章号，或直接说要改的人名、物品名。"
        raise WebnovelError(f"第 {chapter} 章还没有定稿记录。", repair, code="not_committed")

    def query_column(table: str, name: str) -> list[str]:
        query = f"SELECT {name} FROM {table} WHERE position >= ? AND position < ?"
        return [
            row[0] for row in db.execute(query, (get_end_position(chapter - 1), get_end_position(chapter))) if row[0]
        ]

    values = [json.loads(value) for value in query_column("state_changes", "new")]
    return [
        *query_column("thread_events", "thread"),
        *(value for value in values if isinstance(value, str) and len(value) > 1),
        *query_column("entity_marks", "entity"),
        *query_column("state_changes", "entity"),
        *query_column("relationships", "from_entity"),
        *query_column("relationships", "to_entity"),
        *query_column("rules", "subject"),
    ]


def _list_file_terms(book: Book, db: Connection, path: Path) -> list[str]:
    """Return the known names and the removed words in the lines of `path` that differ from the last backup.

    If no line differs, the whole file is searched.
    """
    text = files.read_text(path)
    backup_text = next((version for _, version in iter_backup_versions(book, [book.to_relative(path)], limit=1)), text)
    return list_changed_terms(db, path, backup_text, text)


def list_changed_terms(db: Connection, path: Path, backup_text: str, text: str) -> list[str]:
    """Return the known names and the removed words in the lines that differ between `backup_text` and `text`."""
    changed = set(text.split("\n")) ^ set(backup_text.split("\n"))
    lines, heading = [path.stem], ""
    for line in (*text.split("\n"), *backup_text.split("\n")):
        heading = line if line.startswith("#") else heading
        lines += [heading, line] if line in changed or not changed else []
    passage = "\n".join(dict.fromkeys(lines))
    known_names = [row[0] for row in db.execute("SELECT DISTINCT alias FROM aliases")]
    known_names += [json.loads(row[0]) for row in db.execute("SELECT DISTINCT new FROM state_changes")]
    known_names += [row[0] for row in db.execute("SELECT DISTINCT subject FROM rules")]
    words = set(_WORD.findall(text))
    removed = [word for word in _WORD.findall(backup_text) if word not in words]
    mentioned = [name for name in known_names if isinstance(name, str) and name in passage]
    return [name for name in (*mentioned, *removed) if len(name) > 1]
