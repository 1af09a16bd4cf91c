"""A commit's bindings: thread ids, display names and outline fields, resolved once and stored with it.

They depend on other chapters and files. Storing them makes each chapter's rows a function of that chapter alone,
and keeps thread ids stable.
"""

from collections.abc import Iterable
from sqlite3 import Connection

from webnovel_runtime.core.json_values import get_first_text
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.bindings import Bindings
from webnovel_runtime.domain.chapter import ChapterText
from webnovel_runtime.domain.commit import TextMetadata
from webnovel_runtime.domain.events import (
    Event,
    Extraction,
    ThreadAction,
)
from webnovel_runtime.domain.facts import EntityUpdate, Relationship, StateChange, extract_facts
from webnovel_runtime.domain.fingerprint import Fingerprint
from webnovel_runtime.domain.thread import (
    ALL_THREAD_KINDS,
    SECRET_KIND,
    THREAD_KINDS,
    Thread,
    format_thread_id,
    normalize_thread_content,
)
from webnovel_runtime.projections.schema import get_end_position
from webnovel_runtime.projections.views.entities import find_entity_name
from webnovel_runtime.projections.views.threads import list_threads
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.outlines import OutlineFiles

_EXACT_THREAD_ID = compile_lazily(rf"({'|'.join(ALL_THREAD_KINDS)})-?(\d{{1,6}})")
_KIND_BY_LOOP_TYPE = frozendict({"mystery": "悬念", "suspense": "悬念", "romance": "感情线", "relationship": "感情线"})
_PLAN_KEYS = ("time_anchor", "strand", "hook", "hook_type", "hook_strength", "mood", "role")
_MIN_SUBSTRING_LENGTH = 6


def build_text_metadata(book: Book, text: ChapterText) -> TextMetadata:
    fingerprint = Fingerprint.from_source(text.text).serialize()
    return TextMetadata(book.to_relative(text.path), text.sha256, text.word_count, text.title, fingerprint)


def compute_bindings(outlines: OutlineFiles, db: Connection, chapter: int, extraction: Extraction) -> Bindings:
    directive = outlines.load_directive(chapter).to_json()
    return Bindings(
        assign_thread_ids(db, chapter, extraction.events),
        _resolve_entity_names(db, extraction),
        {key: directive[key] for key in _PLAN_KEYS if key in directive},
    )


def _resolve_entity_names(db: Connection, extraction: Extraction) -> dict[str, str]:
    facts = extract_facts(extraction)
    entities = {event.subject for event in extraction.events}
    entities |= {fact.entity for fact in facts if isinstance(fact, StateChange | EntityUpdate)}
    entities |= {entity for fact in facts if isinstance(fact, Relationship) for entity in fact[:2]}
    introduced = {fact.entity: fact.name for fact in facts if isinstance(fact, EntityUpdate) and fact.name}
    return {
        entity: name for entity in sorted(entities) if (name := introduced.get(entity) or find_entity_name(db, entity))
    }


def assign_thread_ids(
    db: Connection, chapter: int, events: list[Event], *, replacing: bool = True, reserved: Iterable[str] = ()
) -> dict[str, str]:
    """Return the thread id of each of `events` that has one, by event id.

    If `replacing` is true, `events` supersede the stored events of `chapter`. No id in `reserved` is allocated.
    """
    events = [event for event in events if event.thread_action]
    if not events:
        return {}
    last_chapter = chapter - 1 if replacing else chapter
    candidates = list_threads(db, ids=_collect_candidate_ids(db, chapter, events))
    known = [thread for thread in candidates if thread.planted_chapter <= last_chapter]
    superseded = [thread for thread in candidates if replacing and thread.planted_chapter == chapter]
    max_number_query = "SELECT coalesce(max(number), 0) FROM thread_events WHERE kind = ?"
    max_numbers = {kind: db.execute(max_number_query, (kind,)).fetchone()[0] for kind in ALL_THREAD_KINDS}
    for reserved_id in filter(None, map(_EXACT_THREAD_ID.fullmatch, reserved)):
        max_numbers[reserved_id[1]] = max(max_numbers[reserved_id[1]], int(reserved_id[2]))
    thread_ids = {}
    for event in sorted(events, key=lambda event: event.thread_action is not ThreadAction.OPEN):
        is_secret, is_promise = event.is_secret, event.is_promise
        same_category = [thread for thread in known if (thread.kind == SECRET_KIND) == is_secret]
        active = [
            thread for thread in same_category if thread.closed_chapter is None or thread.closed_chapter > last_chapter
        ]
        if event.thread_action is not ThreadAction.OPEN:
            match = (
                _match_by_id(event, same_category)
                or _match_by_content(event, active)
                or _match_by_similarity(db, event, active)
            )
        elif event.thread_content:
            replaced = [t for t in superseded if (t.kind == SECRET_KIND, t.is_promise) == (is_secret, is_promise)]
            claimed = {normalize_thread_content(other.thread_content) for other in events}
            unclaimed = [thread for thread in replaced if normalize_thread_content(thread.content) not in claimed]
            match = _match_by_content(event, [t for t in active if t.is_promise == is_promise])
            match = (
                match
                or _match_by_content(event, replaced)
                or _match_by_id(event, unclaimed)
                or _match_by_similarity(db, event, unclaimed)
            )
            match = match or _create_thread(
                event, chapter, SECRET_KIND if is_secret else _parse_thread_kind(event), max_numbers
            )
            superseded = [thread for thread in superseded if thread.id != match.id]
            known = [thread for thread in known if thread.id != match.id]
            known.append(match._replace(content=event.thread_content, is_promise=is_promise, closed_chapter=None))
        else:
            continue
        if match:
            thread_ids[event.id] = match.id
    return thread_ids


def _collect_candidate_ids(db: Connection, chapter: int, events: list[Event]) -> set[str]:
    """Return the ids of the threads that `events` may refer to, to avoid loading every thread."""

    def select_ids(condition: str, *values: object) -> set[str]:
        return {row[0] for row in db.execute(f"SELECT thread FROM thread_events WHERE {condition}", values)}

    thread_ids = select_ids("position >= ? AND position < ?", get_end_position(chapter - 1), get_end_position(chapter))
    for event in events:
        content, subject = normalize_thread_content(event.thread_content), event.subject
        exact_matches = select_ids("gist = ?", content) if content else set()
        thread_ids |= {_parse_referenced_id(event), *exact_matches}
        if event.thread_action is not ThreadAction.OPEN:
            thread_ids |= select_ids("subject = ?", subject) if subject and not find_entity_name(db, subject) else set()
            if content and not exact_matches:
                thread_ids |= select_ids("gist != '' AND (instr(gist, ?) OR instr(?, gist))", content, content)
    return thread_ids


def _parse_thread_kind(event: Event) -> str:
    kind = get_first_text(event.payload, "kind", "loop_type")
    return kind if kind in THREAD_KINDS else _KIND_BY_LOOP_TYPE.get(kind.lower(), THREAD_KINDS[0])


def _create_thread(event: Event, chapter: int, kind: str, max_numbers: dict[str, int]) -> Thread:
    max_numbers[kind] += 1
    return Thread(
        format_thread_id(kind, max_numbers[kind]), kind, event.subject, event.thread_content, chapter, chapter
    )


def _parse_referenced_id(event: Event) -> str:
    match = _EXACT_THREAD_ID.fullmatch(
        get_first_text(event.payload, "thread_id", "loop_id", "secret_id") or event.subject
    )
    return format_thread_id(match[1], int(match[2])) if match else ""


def _match_by_id(event: Event, candidates: list[Thread]) -> Thread | None:
    return next((thread for thread in candidates if thread.id == _parse_referenced_id(event)), None)


def _match_by_content(event: Event, candidates: list[Thread]) -> Thread | None:
    content, is_promise = normalize_thread_content(event.thread_content), event.is_promise
    exact_matches = [thread for thread in candidates if content and normalize_thread_content(thread.content) == content]
    return min(exact_matches, key=lambda thread: thread.is_promise != is_promise, default=None)


def _match_by_similarity(db: Connection, event: Event, candidates: list[Thread]) -> Thread | None:
    """Return the only candidate with the event's subject or a containing content, or None.

    A subject that is an entity is ignored, because many threads share it.
    """
    subject, content = event.subject, normalize_thread_content(event.thread_content)
    matches = [thread for thread in candidates if subject and thread.subject == subject]
    if len(matches) != 1 or find_entity_name(db, subject):
        pairs = (
            (thread, sorted((content, normalize_thread_content(thread.content)), key=len)) for thread in candidates
        )
        matches = [thread for thread, (short, long) in pairs if len(short) >= _MIN_SUBSTRING_LENGTH and short in long]
    return matches[0] if len(matches) == 1 else None
