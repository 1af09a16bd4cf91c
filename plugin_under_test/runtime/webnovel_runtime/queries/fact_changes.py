"""The facts that differ between two versions of a chapter, and the later chapters that relied on them."""

import json
from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import NamedTuple

from webnovel_runtime.core.json_values import as_text, flatten_fields
from webnovel_runtime.domain.chapter_mapping import ChapterMapping
from webnovel_runtime.domain.commit import Commit
from webnovel_runtime.domain.facts import EntityUpdate, Relationship, StateChange, WorldRule, extract_facts
from webnovel_runtime.domain.life_status import describe_state_change
from webnovel_runtime.domain.prose import strip_punctuation
from webnovel_runtime.domain.thread import THREAD_ACTION_LABELS, get_thread_kind
from webnovel_runtime.projections.views.entities import (
    compute_entity_state,
    get_canonical_field,
    get_display_name,
    list_aliases,
    list_relationships,
)
from webnovel_runtime.queries.hand_edits.card_form import CARD_STATE_FIELDS
from webnovel_runtime.storage.chapters import ChapterFiles
from webnovel_runtime.storage.layout import Book

FIELD_BY_LABEL = CARD_STATE_FIELDS | {"持有人": "holder", "层数": "power.layer"}
_LABEL_BY_FIELD = {field: label for label, field in FIELD_BY_LABEL.items()}
_RULE_PHRASE_LENGTH = 4

# ("state", entity, field), ("relationship", entity, entity), ("rule", subject, content), ("entity", entity)
# or ("thread", thread id, action)
type FactKey = tuple[str, ...]


class FactChange(NamedTuple):
    """`old` or `new` is empty if that version does not state the fact."""

    key: FactKey
    old: str
    new: str

    def describe(self, db: Connection) -> str:
        old, new = (f"“{get_display_name(db, value)}”" if value else "没有" for value in (self.old, self.new))
        match self.key:
            case ("state", entity, field):
                label = _LABEL_BY_FIELD.get(field)
                if label is None:
                    label = describe_state_change(field, self.old, self.new)[0] if field.isascii() else field
                subject = f"{get_display_name(db, entity)}的{label}"
            case ("relationship", first, second):
                subject = f"{get_display_name(db, first)}和{get_display_name(db, second)}的关系"
            case ("thread", thread_id, action):
                label = THREAD_ACTION_LABELS[get_thread_kind(thread_id)][action]
                if not (self.old and self.new):
                    return f"{thread_id}：{'改在' if self.new else '不再在'}这一章{label}"
                subject = thread_id
            case ("entity", _) if not self.new:
                return f"{self.old}：不再在这一章登场"
            case _:
                subject = "规则" if self.key[0] == "rule" else "名字"
        return f"{subject}：原来{'是' * bool(self.old)}{old}，现在{'是' * bool(self.new)}{new}"


def compare_commits(db: Connection, chapter: int, before: Commit | None, after: Commit | None) -> list[FactChange]:
    """Return the changes from `before` to `after`. An unstated field has its value from the previous chapter."""
    old_facts, new_facts = (dict(_iter_fact_values(commit)) if commit else {} for commit in (before, after))
    changes = []
    for key in old_facts | new_facts:
        inherited = _get_inherited_value(db, chapter, key)
        old, new = old_facts.get(key, inherited), new_facts.get(key, inherited)
        is_addition = not old and key[0] in ("entity", "rule")
        if strip_punctuation(old) != strip_punctuation(new) and not is_addition:
            changes.append(FactChange(key, old, new))
    return changes


def _iter_fact_values(commit: Commit) -> Iterator[tuple[FactKey, str]]:
    for fact in extract_facts(commit.extraction):
        match fact:
            case StateChange():
                for field, value in flatten_fields(fact.new, fact.field):
                    yield ("state", fact.entity, get_canonical_field(field)), as_text(value)
            case Relationship():
                yield ("relationship", *sorted(fact[:2])), fact.type
            case WorldRule():
                yield ("rule", fact.subject, fact.field or fact.content), fact.content
            case EntityUpdate() if fact.name:
                yield ("entity", fact.entity), fact.name
    for event in commit.extraction.events:
        if (thread_id := commit.bindings.thread_ids.get(event.id)) and (action := event.thread_action):
            yield ("thread", thread_id, action), event.thread_content if action == "open" else action


def _get_inherited_value(db: Connection, chapter: int, key: FactKey) -> str:
    match key:
        case ("state", entity, field):
            state = compute_entity_state(db, entity, chapter - 1)
            return next((as_text(value) for name, value in state.items() if get_canonical_field(name) == field), "")
        case ("relationship", first, second):
            rows = list_relationships(db, first, chapter - 1)
            return next((row.relationship_type for row in rows if second in (row.from_entity, row.to_entity)), "")
        case ("entity", entity):
            query = (
                "SELECT name FROM entity_marks WHERE entity = ? AND chapter < ? AND name != '' ORDER BY position DESC"
            )
            return str(row[0]) if (row := db.execute(query, (entity, chapter)).fetchone()) else ""
    return ""


def find_dependent_chapters(
    book: Book, db: Connection, chapter: int, changes: Iterable[FactChange], moved: ChapterMapping | None = None
) -> set[int]:
    """Return the chapters after `chapter` whose records or text involve a fact of `changes`.

    `moved` maps the numbers in `db` to those of the chapter files, if the files have been renumbered.
    """
    if not (changes := list(changes)):
        return set()
    texts = {number: text.text for number, text in ChapterFiles(book).iter_texts(chapter + 1)}
    if moved:
        files = ChapterFiles(book)
        pairs = ((old, files.read_chapter(new)) for old, new in moved.numbers.items() if new and old > chapter)
        texts = {old: text.text for old, text in pairs if text}
    finder = _DependencyFinder(db, chapter, texts)
    return {number for change in changes for number in finder.find_chapters(change) if number in texts}


class _DependencyFinder:
    def __init__(self, db: Connection, chapter: int, texts: dict[int, str]) -> None:
        self.db, self.chapter, self.texts = db, chapter, texts

    def find_chapters(self, change: FactChange) -> set[int]:
        """A field or a relationship is relied on until its next change, and wherever its old value is recalled."""
        match change.key:
            case ("state", entity, field):
                query = "SELECT chapter, field, new FROM state_changes WHERE entity = ? AND chapter > ?"
                overwrites = [
                    number
                    for number, name, value in self.db.execute(query, (entity, self.chapter))
                    if get_canonical_field(name) == field and as_text(json.loads(value)) != change.old
                ]
                return self._limit_chapters(self._find_appearances(entity), overwrites, entity, change.old)
            case ("relationship", first, second):
                condition = "type != ? AND ? IN (from_entity, to_entity) AND ? IN (from_entity, to_entity)"
                overwrites = list(self._query_chapters("relationships", condition, change.old, first, second))
                shared = self._find_appearances(first) & self._find_appearances(second)
                return self._limit_chapters(shared, overwrites, second, change.old)
            case ("thread", thread_id, _):
                return self._query_chapters("thread_events", "thread = ?", thread_id)
            case ("rule", subject, _):
                length = _RULE_PHRASE_LENGTH
                runs = (change.old[index : index + length] for index in range(len(change.old) - length + 1))
                chapters = self._search_texts([run for run in runs if run.isalnum()])
                if subject:
                    chapters |= self._query_chapters("rules", "subject = ?", subject) | self._find_appearances(subject)
                return chapters
        return self._find_appearances(change.key[1])

    def _limit_chapters(self, chapters: set[int], overwrites: list[int], entity: str, old_value: str) -> set[int]:
        names, last = self._list_names(entity), min(overwrites, default=None)
        return {
            number
            for number in chapters
            if last is None or number <= last or (len(old_value) > 1 and self._has_paragraph(number, old_value, names))
        }

    def _has_paragraph(self, chapter: int, value: str, names: list[str]) -> bool:
        lines = self.texts.get(chapter, "").split("\n")
        return any(value in line and any(name in line for name in names) for line in lines)

    def _list_names(self, entity: str) -> list[str]:
        return [name for name in {get_display_name(self.db, entity), *list_aliases(self.db, entity)} if len(name) > 1]

    def _find_appearances(self, entity: str) -> set[int]:
        return self._query_chapters("sightings", "entity = ?", entity) | self._search_texts(self._list_names(entity))

    def _search_texts(self, terms: list[str]) -> set[int]:
        return {number for number, text in self.texts.items() if any(term in text for term in terms)}

    def _query_chapters(self, table: str, condition: str, *values: str) -> set[int]:
        query = f"SELECT chapter FROM {table} WHERE {condition} AND +chapter > ?"
        return {row[0] for row in self.db.execute(query, (*values, self.chapter))}
