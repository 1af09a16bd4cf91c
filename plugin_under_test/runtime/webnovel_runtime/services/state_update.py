"""Recording volume plans and reviews in the settings, and manually entered facts as corrections."""

from collections.abc import Iterator
from sqlite3 import Connection
from typing import NamedTuple

from webnovel_runtime.core.clock import get_current_date, get_timestamp
from webnovel_runtime.core.errors import UsageError, WebnovelError
from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.numerals import parse_range
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.chapter import STRANDS
from webnovel_runtime.domain.correction import Correction, create_correction
from webnovel_runtime.domain.entity_state import unflatten_fields
from webnovel_runtime.domain.settings import BookSettings
from webnovel_runtime.projections.bindings import assign_thread_ids
from webnovel_runtime.projections.views.chapters import compute_committed_progress
from webnovel_runtime.projections.views.entities import (
    find_entity_ids,
    find_protagonist_id,
    list_relationships,
    resolve_entity_id,
)
from webnovel_runtime.queries.connection import open_index
from webnovel_runtime.queries.entities import require_entity
from webnovel_runtime.services.projection import record_corrections
from webnovel_runtime.services.settings import edit_settings
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.lock import lock_book
from webnovel_runtime.storage.settings import load_settings

UPDATE_STATE_SOURCE = "update-state"
_RELATIONSHIP_TYPE_KEYS = frozenset(
    {"关系", "关系类型", "关系状态", "类型", "身份关系", "人物关系", "当前关系"}
    | {"type", "relation", "relation_type", "relationship", "relationship_type", "relationship_status"}
)


# A key that names the other party, such as 与沈砚的关系. Group 1 keeps the preposition, which may start a name.
_PARTY_KEY_PATTERN = compile_lazily(r"([与和跟同对]?\s*(.+?))\s*(?:之间)?的?关系")


class StateUpdate(NamedTuple):
    """The options of `update-state`. Each list holds the values of one option, in command-line order."""

    volume_planned: int | None
    chapters_range: str | None
    add_review: list[str] | None
    progress: list[str] | None
    protagonist_power: list[str] | None
    protagonist_location: list[str] | None
    golden_finger: list[str] | None
    relationship: list[list[str]] | None
    add_foreshadowing: list[str] | None
    resolve_foreshadowing: list[str] | None
    strand_dominant: list[str] | None


def apply_state_update(book: Book, update: StateUpdate, *, dry_run: bool) -> list[str]:
    """With `dry_run`, validate `update` and write nothing. Return the notices for the author."""
    if dry_run:
        return _apply_update(update, book, load_settings(book).to_json())[1]
    with lock_book(book):
        with edit_settings(book) as document:
            corrections, notices = _apply_update(update, book, document)
        if corrections:
            record_corrections(book, corrections)
    return notices


def _apply_update(update: StateUpdate, book: Book, document: Json) -> tuple[list[Correction], list[str]]:
    """Change the `document` of `book.json` in place, and return the corrections to record and the notices."""
    notices = []
    settings = BookSettings.from_json(document)
    progress = document.setdefault("progress", {})
    if update.volume_planned or update.chapters_range:
        _plan_volume(settings, progress, update.volume_planned, update.chapters_range)
    if update.add_review:
        record = dict(zip(("chapters", "report"), update.add_review, strict=True))
        others = [old for old in document.get("review_checkpoints") or [] if not record.items() <= old.items()]
        document["review_checkpoints"] = [*others, record | {"reviewed_at": get_timestamp()}]
    with open_index(book) as db:
        committed_progress, protagonist_id = compute_committed_progress(db), find_protagonist_id(db, settings)
        chapter = committed_progress.current_chapter
        if update.progress:
            progress["chapters_before_commits"] = _parse_number(update.progress[0])
            progress["words_before_commits"] = max(
                0, _parse_number(update.progress[1]) - committed_progress.total_words
            )
        facts_by_chapter = list(_iter_thread_and_strand_facts(update, chapter))
        for fact_chapter, facts in facts_by_chapter:
            events = create_correction(fact_chapter, facts, UPDATE_STATE_SOURCE).extraction.events
            if len(assign_thread_ids(db, fact_chapter, events, replacing=False)) < len(events):
                message = f"到第 {fact_chapter} 章为止，没有还悬着的“{events[0].thread_content}”。"
                raise WebnovelError(message, "运行 webnovel memory-contract get-open-loops 核对。", code="not_found")
        for name, key, value in update.relationship or ():
            if event := _build_relationship_event(db, protagonist_id, name, key, value):
                facts_by_chapter.append((chapter, {"accepted_events": [event]}))
                continue
            notices.append(f"“{key}”记作{name}的一项状态，人物关系不变。要改关系，第二项写“关系”或对方的名字。")
            document.setdefault("relationships", {}).setdefault(name, {})[key] = _parse_scalar(value)
            if entity_id := resolve_entity_id(db, name):
                facts_by_chapter.append(
                    (chapter, {"state_deltas": [{"entity_id": entity_id, "field": key, "new": _parse_scalar(value)}]})
                )
    for fact_chapter, state in _iter_protagonist_changes(update, chapter):
        if protagonist_id:
            facts_by_chapter.append(
                (
                    fact_chapter,
                    {"state_deltas": [{"entity_id": protagonist_id, "field": k, "new": v} for k, v in state.items()]},
                )
            )
        else:
            document["protagonist_state"] = unflatten_fields(state, document.get("protagonist_state"))
    return [
        create_correction(fact_chapter, facts, UPDATE_STATE_SOURCE) for fact_chapter, facts in facts_by_chapter
    ], notices


def _build_relationship_event(
    db: Connection, protagonist_id: str | None, name: str, key: str, value: str
) -> Json | None:
    """Build the event that sets the type of `name`'s relationship to `value`.

    The other party is the protagonist if `key` is in `_RELATIONSHIP_TYPE_KEYS`, else the entity that `key` names.
    Return None if `key` is neither, which makes it an attribute such as affection.
    """
    parties = [key, *match.groups()] if (match := _PARTY_KEY_PATTERN.fullmatch(key)) else [key]
    if key.lower() in _RELATIONSHIP_TYPE_KEYS or "主角" in parties:
        other_id = protagonist_id
    elif party := next((party for party in parties if resolve_entity_id(db, party) or find_entity_ids(db, party)), ""):
        other_id = require_entity(db, party)
    else:
        return None
    entity_id = require_entity(db, name)
    if other_id in (None, entity_id):
        raise UsageError(f"没有说是“{name}”和谁的关系。", f"写上两个人，例如 --relationship {name} 另一个人 {value}。")
    if not value.strip():
        raise UsageError("没有说是什么关系。", f"例如 --relationship {name} {key} 盟友。")
    pairs = ((row.from_entity, row.to_entity) for row in list_relationships(db, entity_id))
    source_id, target_id = next((pair for pair in pairs if other_id in pair), (other_id, entity_id))
    payload = {"from_entity": source_id, "to_entity": target_id, "relationship_type": value}
    return {"event_type": "relationship_changed", "subject": source_id, "payload": payload}


def _plan_volume(settings: BookSettings, progress: Json, volume: int | None, chapters: str | None) -> None:
    span = parse_range(chapters or "")
    if not volume or not span:
        raise UsageError("卷号和章节范围要一起给。", "例如 --volume-planned 1 --chapters-range 1-50。")
    for other, (first, last) in settings.planned_volumes.items():
        if other != volume and first <= span[1] and span[0] <= last:
            message = f"第 {span[0]}-{span[1]} 章与第 {other} 卷（第 {first}-{last} 章）重叠。"
            raise WebnovelError(message, f"改这个范围，或先重新登记第 {other} 卷。", code="volumes_overlap")
    planned = {int(entry["volume"]): entry for entry in progress.get("volumes_planned") or []}
    entry = {"volume": volume, "chapters_range": f"{span[0]}-{span[1]}", "planned_at": get_current_date()}
    planned[volume] = planned.get(volume, {}) | entry
    progress["volumes_planned"] = [planned[number] for number in sorted(planned)]


def _iter_protagonist_changes(update: StateUpdate, chapter: int) -> Iterator[tuple[int, Json]]:
    for prefix, names, values in (
        ("power", ("realm", "layer", "bottleneck"), update.protagonist_power),
        ("golden_finger", ("name", "level", "cooldown"), update.golden_finger),
    ):
        if values:
            yield chapter, {f"{prefix}.{name}": _parse_scalar(value) for name, value in zip(names, values, strict=True)}
    if update.protagonist_location:
        yield _parse_number(update.protagonist_location[1]), {"location.current": update.protagonist_location[0]}


def _iter_thread_and_strand_facts(update: StateUpdate, chapter: int) -> Iterator[tuple[int, Json]]:
    def build_event_facts(content: str, *types: str) -> Json:
        return {"accepted_events": [{"event_type": name, "payload": {"content": content}} for name in types]}

    if update.add_foreshadowing:
        content, status = update.add_foreshadowing
        yield (
            chapter,
            build_event_facts(content, "open_loop_created", *(["open_loop_closed"] if status == "已回收" else [])),
        )
    if update.resolve_foreshadowing:
        yield (
            _parse_number(update.resolve_foreshadowing[1]),
            build_event_facts(update.resolve_foreshadowing[0], "open_loop_closed"),
        )
    if update.strand_dominant:
        if update.strand_dominant[0].lower() not in STRANDS:
            raise UsageError(f"没有“{update.strand_dominant[0]}”这条线。", f"可选：{'、'.join(STRANDS)}。")
        yield _parse_number(update.strand_dominant[1]), {"dominant_strand": update.strand_dominant[0]}


def _parse_number(text: str) -> int:
    if not text.isdecimal() or len(text) > 9:
        raise UsageError(f"“{text}”不是章号或字数。", "请写阿拉伯数字。")
    return int(text)


def _parse_scalar(text: str) -> int | str:
    return int(text) if text.isdecimal() else text
