"""The inputs and the result type that the detectors share."""

import re
from enum import StrEnum, auto
from functools import cached_property
from sqlite3 import Connection
from typing import NamedTuple

from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.json_values import collapse_lines, get_first_text
from webnovel_runtime.domain.events import Extraction
from webnovel_runtime.domain.facts import Alias, Appearance, EntityUpdate, StateChange, extract_facts
from webnovel_runtime.domain.manuscript import ProseLine
from webnovel_runtime.domain.prose import build_excerpt, join_lines
from webnovel_runtime.domain.state_fields import normalize_field
from webnovel_runtime.domain.story_time import FLASHBACK_PATTERN
from webnovel_runtime.projections.views.registry import CHARACTER_TYPE, EntityRegistry
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.text_analysis.continuity.narrative import Narrative, Sentence
from webnovel_runtime.text_analysis.continuity.short_names import find_short_names
from webnovel_runtime.text_analysis.names import iter_earlier_texts


class CandidateKind(StrEnum):
    DEAD_CHARACTER = auto()
    ABSENT_CHARACTER = auto()
    UNAVAILABLE_ITEM = auto()
    OLD_VALUE_MISMATCH = auto()
    TIME_REVERSAL = auto()
    EARLY_SECRET = auto()
    BROKEN_RULE = auto()
    RELATED_RULE = auto()
    SIMILAR_NAME = auto()
    NEW_NAME = auto()
    UNVERIFIED_EVIDENCE = auto()


class Candidate(NamedTuple):
    kind: CandidateKind
    message: str
    line: int | None = None
    excerpt: str = ""

    def as_text(self) -> str:
        return collapse_lines(self.message + (f"第 {self.line} 行：{self.excerpt}" if self.line else ""))


def create_candidate(kind: CandidateKind, message: str, sentence: Sentence, offset: int) -> Candidate:
    return Candidate(kind, message, sentence.line, build_excerpt(sentence.text, offset, offset, margin=30))


def format_source(chapter: int) -> str:
    return f"第 {chapter} 章" if chapter else "设定里"


def is_flashback(item: Json) -> bool:
    """Return whether `item`, a scene or a chapter's metadata, is marked or described as a flashback."""
    description = get_first_text(item, "time_anchor") + get_first_text(item, "location")
    return item.get("flashback") is True or bool(
        re.search(FLASHBACK_PATTERN, description)
        or re.match("[（(]?(?:回忆|闪回|倒叙|梦)", get_first_text(item, "summary"))
    )


class ChapterContext:
    """One chapter's text and extraction, and the book's facts at the end of the previous chapter."""

    def __init__(
        self, book: Book, db: Connection, chapter: int, lines: list[ProseLine], extraction: Extraction
    ) -> None:
        self.book, self.db, self.chapter, self.extraction = book, db, chapter, extraction
        self.registry, self.facts = EntityRegistry(db, chapter - 1), extract_facts(extraction)
        self.is_flashback = is_flashback(extraction.chapter_meta)
        id_by_name: dict[str, str] = {}
        characters = {record.id for record in self.registry.entities.values() if record.is_character}
        for fact in self.facts:
            if isinstance(fact, Alias | Appearance):
                names = [fact.alias] if isinstance(fact, Alias) else fact.mentions
                id_by_name |= dict.fromkeys(names, self.registry.resolve_id(fact.entity))
            if isinstance(fact, EntityUpdate | Appearance) and fact.type == CHARACTER_TYPE:
                characters.add(self.registry.resolve_id(fact.entity))
        flashback_lines = {
            line.number
            for scene in extraction.list_objects("scenes")
            if is_flashback(scene)
            and isinstance(scene.get("start_line"), int)
            and isinstance(scene.get("end_line"), int)
            for line in lines
            if scene["start_line"] <= line.number <= scene["end_line"]
        }
        past_lines = {line.number for line in lines} if self.is_flashback else flashback_lines
        short_names = find_short_names(self.registry, join_lines(lines))
        self.narrative = Narrative(lines, self.registry.id_by_name | id_by_name, characters, past_lines, short_names)

    def list_changes(self, entity: str) -> list[StateChange]:
        """Return this chapter's changes of `entity`, with canonical field names."""
        return [
            fact._replace(field=normalize_field(fact.field))
            for fact in self.facts
            if isinstance(fact, StateChange) and self.registry.resolve_id(fact.entity) == entity
        ]

    def get_name(self, entity: str) -> str:
        declared = (fact.name for fact in self.facts if isinstance(fact, EntityUpdate) and fact.entity == entity)
        return next(filter(None, declared), None) or self.registry.get_name(entity)

    @cached_property
    def earlier_text(self) -> str:
        """The lore and the earlier chapters. Reading them is slow, so detectors use this last."""
        return "\n".join(iter_earlier_texts(self.book, self.chapter))
