"""Detect a change whose `old` value is not the value that the book records."""

import re
from collections.abc import Iterator

from webnovel_runtime.core.json_values import flatten_fields, get_first_text
from webnovel_runtime.core.numerals import parse_number
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.events import EventType
from webnovel_runtime.domain.facts import Relationship, StateChange, iter_event_facts
from webnovel_runtime.domain.life_status import classify_life_status
from webnovel_runtime.domain.possession import classify_possession, is_empty_value
from webnovel_runtime.domain.prose import strip_punctuation
from webnovel_runtime.domain.state_fields import (
    HOLDER_FIELD,
    INJURY_FIELD,
    LIFE_FIELD,
    LOCATION_FIELD,
    POSSESSION_FIELD,
    STATUS_FIELD,
    format_value,
    get_field_label,
    normalize_field,
)
from webnovel_runtime.projections.views.entities import find_protagonist_id, list_relationships
from webnovel_runtime.projections.views.registry import FieldValue
from webnovel_runtime.storage.settings import load_settings
from webnovel_runtime.text_analysis.continuity.context import Candidate, CandidateKind, ChapterContext, format_source

# 两 is a numeral only at the start of a number: in 三十两 it is the unit.
_NUMBER = compile_lazily(
    r"(?:[\d零〇一二三四五六七八九十百千万]|(?<![\d一二三四五六七八九十百千万银])两)"
    r"(?:[\d零〇一二三四五六七八九十百千万]|两(?=[百千万])){0,11}"
)
_QUALIFIER = "半步|[见实]习|[副总贵准代未非]|^[前大皇太]"
_DESCRIPTIVE_FIELDS = (INJURY_FIELD, LOCATION_FIELD, STATUS_FIELD)


def iter_old_value_candidates(context: ChapterContext) -> Iterator[Candidate]:
    if context.is_flashback:
        return
    event_facts = [fact for event in context.extraction.events for fact in iter_event_facts(event)]
    changes_by_key: dict[tuple[str, str], list[StateChange]] = {}
    for fact in (*event_facts, *context.facts):
        if isinstance(fact, StateChange):
            key = (context.registry.resolve_id(fact.entity), normalize_field(fact.field))
            changes_by_key.setdefault(key, []).append(fact)
    for (entity, field), changes in changes_by_key.items():
        if (recorded := find_recorded_value(context, entity, field)) is None:
            continue
        for change in changes:
            # A chapter may change one field in several steps.
            valid_values = [recorded.value, *(other.new for other in changes if other.new != change.new)]
            if format_value(change.old) and not any(_are_equal(context, field, change.old, v) for v in valid_values):
                value, old, new = (
                    context.registry.format_field_value(field, item)
                    for item in (recorded.value, change.old, change.new)
                )
                yield Candidate(
                    CandidateKind.OLD_VALUE_MISMATCH,
                    f"{context.get_name(entity)}的{get_field_label(field)}，{format_source(recorded.chapter)}记的是“{value}”，"
                    f"本章却是从“{old}”变成“{new}”。",
                )
                break
    yield from _iter_relationship_candidates(context)


def find_recorded_value(context: ChapterContext, entity: str, field: str) -> FieldValue | None:
    """Return the value of the canonical `field` before this chapter, or the protagonist's initial value."""
    record = context.registry.entities.get(entity)
    if record and (recorded := record.state.get(field)):
        return recorded
    settings = load_settings(context.book)
    if entity == find_protagonist_id(context.db, settings):
        for name, value in flatten_fields(settings.protagonist_state):
            if value and normalize_field(name) == field:
                return FieldValue(0, 0, field, value)
    return None


def _iter_relationship_candidates(context: ChapterContext) -> Iterator[Candidate]:
    for event in context.extraction.events:
        old = get_first_text(event.payload, "old", "old_value", "old_type", "old_relationship")
        for fact in iter_event_facts(event) if old and event.type == EventType.RELATIONSHIP_CHANGED else ():
            assert isinstance(fact, Relationship)
            source, target = map(context.registry.resolve_id, fact[:2])
            for recorded in list_relationships(context.db, source, context.chapter - 1):
                is_same_pair = {recorded.from_entity, recorded.to_entity} == {source, target}
                if is_same_pair and not _are_equal(context, "", old, recorded.relationship_type):
                    yield Candidate(
                        CandidateKind.OLD_VALUE_MISMATCH,
                        f"{context.get_name(source)}与{context.get_name(target)}的关系，{format_source(recorded.since_chapter)}"
                        f"记的是“{recorded.relationship_type}”，本章却是从“{old}”变成“{fact.type}”。",
                    )


def _are_equal(context: ChapterContext, field: str, first: object, second: object) -> bool:
    """Compare two values, allowing for numeral forms, aliases and added detail."""
    if isinstance(first, list) and isinstance(second, list):
        return sorted(map(format_value, first)) == sorted(map(format_value, second))
    texts = [context.registry.get_name(format_value(value)) for value in (first, second)]
    if field == LIFE_FIELD and (status := classify_life_status(field, first)):
        return status is classify_life_status(field, second)
    if field in (HOLDER_FIELD, POSSESSION_FIELD) and classify_possession(texts[0]) is not None:
        return classify_possession(texts[0]) is classify_possession(texts[1]) or is_empty_value(texts[1])
    if all(is_empty_value(text) or re.search("痊愈|已愈|健康|无伤|无恙|正常|康复", text) for text in texts):
        return True
    shorter, longer = sorted(map(_normalize_value, texts), key=len)
    if not set(re.findall(r"\d+", shorter)) <= set(re.findall(r"\d+", longer)):
        return False
    # A qualifier makes another value, where other additions are detail: 副经理 is not 经理.
    if set(re.findall(_QUALIFIER, longer)) - set(re.findall(_QUALIFIER, shorter)) and field not in _DESCRIPTIVE_FIELDS:
        return False
    remaining = iter(longer)
    return all(character in remaining for character in shorter)


def _normalize_value(text: str) -> str:
    text = _NUMBER.sub(lambda match: str(parse_number(match[0])), text.replace("练气", "炼气"))
    return re.sub("[第的期境]", "", strip_punctuation(text).lower())
