"""Every entity at one chapter, loaded in one pass: names, state, life status and possession."""

import json
import re
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Any, NamedTuple

from webnovel_runtime.core.json_values import flatten_fields
from webnovel_runtime.domain.life_status import DEATH_PATTERN, LifeStatus, classify_life_status
from webnovel_runtime.domain.possession import Possession, classify_possession, is_empty_value
from webnovel_runtime.domain.state_fields import (
    HOLDER_FIELD,
    LIFE_FIELD,
    LOCATION_FIELD,
    POSSESSION_FIELD,
    STATUS_FIELD,
    format_value,
    normalize_field,
)
from webnovel_runtime.projections.schema import get_end_position

CHARACTER_TYPE = "角色"
_NON_ITEM_TYPES = (CHARACTER_TYPE, "地点", "势力", "组织")


class FieldValue(NamedTuple):
    """One change of the canonical `field`."""

    position: int
    chapter: int
    field: str
    value: Any
    old: Any = ""


class LifeFact(NamedTuple):
    status: LifeStatus
    source: FieldValue


class PossessionFact(NamedTuple):
    """`holder` is an entity id, or free text, or empty if nobody is known to hold the item."""

    status: Possession
    holder: str
    source: FieldValue
    former_holder: str = ""


@dataclass
class EntityRecord:
    id: str
    name: str
    first_chapter: int = 0
    last_chapter: int = 0
    type: str = ""
    description: str = ""
    aliases: list[str] = field(default_factory=list)
    changes: list[FieldValue] = field(default_factory=list)

    @property
    def state(self) -> dict[str, FieldValue]:
        return {key: change for key, change in {c.field: c for c in self.changes}.items() if change.value is not None}

    @property
    def is_item(self) -> bool:
        return self.type not in _NON_ITEM_TYPES

    @property
    def is_character(self) -> bool:
        return self.type in (CHARACTER_TYPE, "人物", "character")


class EntityRegistry:
    def __init__(self, db: Connection, at_chapter: int | None = None) -> None:
        self._db, self._end = db, get_end_position(at_chapter)
        self.entities = {
            entity: EntityRecord(entity, "", first or 0, last)
            for entity, first, last in self._select(
                "entity, min(nullif(chapter, 0)), max(chapter)", "sightings", "GROUP BY entity"
            )
        }
        self._mentions: dict[str, str] = {}
        self._load_names()
        for position, chapter, entity, name, old, new in self._select(
            "position, chapter, entity, field, old, new", "state_changes", "ORDER BY position"
        ):
            self.entities[entity].changes += (
                FieldValue(position, chapter, normalize_field(leaf), value, json.loads(old))
                for leaf, value in flatten_fields(json.loads(new), name)
            )
        for record in self.entities.values():
            is_held = not record.type and any(change.field == HOLDER_FIELD for change in record.changes)
            record.type = record.type or ("物品" if is_held else CHARACTER_TYPE)
        self.id_by_name = self._mentions | {
            name: record.id for record in self.entities.values() for name in (*record.aliases, record.name)
        }

    def _select(self, columns: str, table: str, suffix: str) -> list[Any]:
        return self._db.execute(f"SELECT {columns} FROM {table} WHERE position < ? {suffix}", (self._end,)).fetchall()

    def _load_names(self) -> None:
        first_mentions: dict[str, str] = {}
        for entity, entity_type, mentions, _ in self._select(
            "entity, type, mentions, min(position)", "appearances", "GROUP BY entity, type, mentions ORDER BY 4"
        ):
            self.entities[entity].type = self.entities[entity].type or entity_type
            for mention in json.loads(mentions):
                first_mentions.setdefault(entity, mention)
                # A mention such as 老人 that has referred to two entities identifies neither.
                self._mentions[mention] = entity if self._mentions.get(mention, entity) == entity else ""
        for entity, entity_type, name, description in self._select(
            "entity, type, name, description", "entity_marks", "ORDER BY position"
        ):
            record = self.entities[entity]
            record.type, record.name = entity_type or record.type, name or record.name
            record.description = description or record.description
        for record in self.entities.values():
            record.name = record.name or (first_mentions.get(record.id) if record.id.isascii() else "") or record.id
        for entity, alias in self._select("entity, alias", "aliases", "ORDER BY position"):
            if alias not in (self.entities[entity].name, *self.entities[entity].aliases):
                self.entities[entity].aliases.append(alias)

    def resolve_id(self, reference: str) -> str:
        """Return the id of the entity that `reference` names, or else `reference`."""
        return reference if reference in self.entities else self.id_by_name.get(reference) or reference

    def get_name(self, reference: str) -> str:
        record = self.entities.get(self.resolve_id(reference))
        return record.name if record else reference

    def format_field_value(self, field_name: str, value: object) -> str:
        """Format `value`, replacing an entity id with the entity's name."""
        text = format_value(value)
        if field_name == LIFE_FIELD and isinstance(value, bool):
            return LifeStatus.ALIVE if value else LifeStatus.DEAD
        return self.entities[text].name if text in self.entities else text

    def find_life_fact(self, record: EntityRecord) -> LifeFact | None:
        """Return the latest life status that the fields or the description of `record` state."""
        fact = None
        if (
            record.description
            and re.search(f"(?:{DEATH_PATTERN})[）)]?(?:$|[，,；;。])|^已故的", record.description)
            and classify_life_status(STATUS_FIELD, record.description)
        ):
            fact = LifeFact(LifeStatus.DEAD, FieldValue(0, record.first_chapter, STATUS_FIELD, record.description))
        for change in record.changes:
            status = classify_life_status(change.field, change.value)
            is_dead = fact is not None and fact.status is LifeStatus.DEAD
            if status and (not is_dead or change.field in (LIFE_FIELD, STATUS_FIELD) or status is LifeStatus.DEAD):
                fact = LifeFact(status, change)
            elif fact and change.chapter > fact.source.chapter:
                # A new value of the same field ends an absence. So does a new location, but a patient may be moved.
                has_moved = change.field == LOCATION_FIELD and fact.status is not LifeStatus.UNCONSCIOUS
                is_superseded = (change.field == fact.source.field or has_moved) and not is_dead
                fact = None if is_superseded or (change.field == fact.source.field and change.value is None) else fact
        return fact

    def find_possession_fact(self, record: EntityRecord) -> PossessionFact | None:
        """Return the latest possession that the fields of the item `record` state."""
        fact = None
        for change in record.changes:
            if change.field not in (HOLDER_FIELD, POSSESSION_FIELD, STATUS_FIELD, LOCATION_FIELD, LIFE_FIELD):
                continue
            text, holder = format_value(change.value), fact.holder if fact else ""
            reference = self.resolve_id(re.split("[（(]", text)[0])
            status = None if reference in self.entities else classify_possession(text.replace(record.name, ""))
            is_same_chapter = fact is not None and fact.source.chapter == change.chapter
            if change.field == HOLDER_FIELD and status in (None, Possession.HELD):
                if not is_empty_value(text):
                    fact = PossessionFact(Possession.HELD, reference, change, holder)
                elif not (fact and is_same_chapter and not fact.holder):
                    fact = PossessionFact(Possession.LOST, "", change, holder)
            elif status is Possession.GIVEN:
                if not (is_same_chapter and fact and fact.former_holder):
                    fact = PossessionFact(status, self.find_named_character(text, holder), change, holder)
            elif status is Possession.HELD:
                fact = PossessionFact(status, holder or (fact.former_holder if fact else ""), change)
            elif status:
                fact = PossessionFact(status, "", change, holder or (fact.former_holder if fact else ""))
        return fact

    def find_named_character(self, text: str, excluded_id: str) -> str:
        """Return the id of a character other than `excluded_id` whom `text` names, or ""."""
        named_ids = (entity for name, entity in self.id_by_name.items() if entity and len(name) > 1 and name in text)
        return next(
            (entity for entity in named_ids if entity != excluded_id and self.entities[entity].is_character), ""
        )
