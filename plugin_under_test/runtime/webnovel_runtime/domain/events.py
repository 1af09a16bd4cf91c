"""Events and the extraction that contains them, parsed into their canonical form."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property
from typing import Self

from webnovel_runtime.core.hashing import compute_sha256
from webnovel_runtime.core.json_codec import Json, dump_compact_json
from webnovel_runtime.core.json_values import as_dict, as_list, as_text, get_first_text, get_first_value


class EventType(StrEnum):
    CHARACTER_STATE_CHANGED = auto()
    POWER_BREAKTHROUGH = auto()
    RELATIONSHIP_CHANGED = auto()
    WORLD_RULE_REVEALED = auto()
    WORLD_RULE_BROKEN = auto()
    ARTIFACT_OBTAINED = auto()
    OPEN_LOOP_CREATED = auto()
    OPEN_LOOP_ADVANCED = auto()
    OPEN_LOOP_CLOSED = auto()
    OPEN_LOOP_DROPPED = auto()
    PROMISE_CREATED = auto()
    PROMISE_PAID_OFF = auto()
    SECRET_CREATED = auto()
    SECRET_SHARED = auto()
    SECRET_REVEALED = auto()


class ThreadAction(StrEnum):
    OPEN = auto()
    ADVANCE = auto()
    RESOLVE = auto()
    DROP = auto()


EVENT_TYPE_ALIASES = frozendict(
    {
        EventType.CHARACTER_STATE_CHANGED: ("character_state", "character_state_change", "state_changed"),
        EventType.POWER_BREAKTHROUGH: ("breakthrough", "power_up"),
        EventType.RELATIONSHIP_CHANGED: ("relationship_change", "relation_changed"),
        EventType.WORLD_RULE_REVEALED: ("world_rule", "rule_revealed"),
        EventType.WORLD_RULE_BROKEN: ("rule_broken",),
        EventType.ARTIFACT_OBTAINED: ("artifact", "item_obtained"),
        EventType.OPEN_LOOP_CREATED: (
            "open_loop",
            "mystery_introduction",
            "mystery_introduced",
            "unresolved_thread",
            "scene_open",
        ),
        EventType.OPEN_LOOP_ADVANCED: ("loop_advanced",),
        EventType.OPEN_LOOP_CLOSED: ("loop_closed", "open_loop_resolved"),
        EventType.OPEN_LOOP_DROPPED: ("loop_dropped",),
        EventType.PROMISE_CREATED: ("promise",),
        EventType.PROMISE_PAID_OFF: ("promise_resolved", "promise_fulfilled"),
    }
)
_TYPE_BY_ALIAS: Mapping[str, str] = {alias: name for name, aliases in EVENT_TYPE_ALIASES.items() for alias in aliases}

THREAD_ACTION_BY_EVENT_TYPE: Mapping[str, ThreadAction] = frozendict(
    {
        EventType.OPEN_LOOP_CREATED: ThreadAction.OPEN,
        EventType.OPEN_LOOP_ADVANCED: ThreadAction.ADVANCE,
        EventType.OPEN_LOOP_CLOSED: ThreadAction.RESOLVE,
        EventType.OPEN_LOOP_DROPPED: ThreadAction.DROP,
        EventType.PROMISE_CREATED: ThreadAction.OPEN,
        EventType.PROMISE_PAID_OFF: ThreadAction.RESOLVE,
        EventType.SECRET_CREATED: ThreadAction.OPEN,
        EventType.SECRET_SHARED: ThreadAction.ADVANCE,
        EventType.SECRET_REVEALED: ThreadAction.RESOLVE,
    }
)


def normalize_event_types(extraction: Json) -> Json:
    """Resolve the event type aliases in `extraction`, which need not be valid."""
    events = extraction.get("accepted_events")
    if not isinstance(events, list):
        return extraction
    return extraction | {"accepted_events": [_normalize_event_type(e) if isinstance(e, dict) else e for e in events]}


def _normalize_event_type(event: Json) -> Json:
    declared_type = get_first_text(event, "event_type", "type").lower().replace("-", "_").replace(" ", "_")
    return event | {"event_type": _TYPE_BY_ALIAS.get(declared_type, declared_type)} if declared_type else event


def _normalize_extraction(extraction: Json, chapter: int, id_prefix: str) -> Json:
    """Give each event of `extraction` a type, a chapter, a subject, a payload and a unique id."""
    events: dict[str, Json] = {}
    for index, event in enumerate(map(_normalize_event_type, extraction.get("accepted_events") or []), 1):
        inline_fields = {
            k: v for k, v in event.items() if k not in ("event_id", "chapter", "event_type", "type", "subject")
        }
        payload = as_dict(inline_fields.pop("payload", None)) or inline_fields
        subject = get_first_value(
            event, "subject", "entity_id", "from_entity", "to_entity", "characters"
        ) or get_first_value(
            payload, "entity_id", "from_entity", "owner", "holder", "artifact_id", "to_entity", "characters", "name"
        )
        event_id = get_first_text(event, "event_id")
        if not event_id or event_id in events:
            event_id = f"{id_prefix}-ch{chapter:03d}-{index:03d}-{compute_sha256(dump_compact_json(event))[:10]}"
        events[event_id] = event | {
            "event_id": event_id,
            "chapter": chapter,
            "subject": as_text(next(iter(as_list(subject)), "")),
            "payload": payload,
        }
    return extraction | {"accepted_events": list(events.values())}


def get_thread_event_type(action: ThreadAction, *, is_secret: bool) -> str:
    """Return the event type that performs `action`. A secret has no drop event of its own."""
    event_types = [name for name, other in THREAD_ACTION_BY_EVENT_TYPE.items() if other is action]
    return next((name for name in event_types if name.startswith("secret") == is_secret), event_types[0])


def get_thread_content(payload: Json) -> str:
    return get_first_text(payload, "content", "description", "unanswered_question")


@dataclass(frozen=True)
class Event:
    id: str
    type: str  # An `EventType` value, or an unknown type in a legacy commit.
    subject: str
    payload: Json
    raw: Json

    @property
    def endpoints(self) -> Json:
        """The `from_entity` and `to_entity` that are given outside the payload."""
        return {key: self.raw[key] for key in ("from_entity", "to_entity") if key in self.raw}

    @property
    def thread_action(self) -> ThreadAction | None:
        """None if the event does not belong to a thread."""
        return THREAD_ACTION_BY_EVENT_TYPE.get(self.type)

    @property
    def thread_content(self) -> str:
        return get_thread_content(self.payload)

    @property
    def is_promise(self) -> bool:
        return self.type.startswith("promise")

    @property
    def is_secret(self) -> bool:
        return self.type.startswith("secret")


@dataclass(frozen=True)
class Extraction:
    """The facts that a commit or a correction states. `raw` is the normalized JSON, unknown fields included."""

    raw: Json

    @classmethod
    def from_json(cls, data: Json, chapter: int, id_prefix: str = "evt") -> Self:
        """Normalize the events of `data`. A missing or duplicate event id is generated with `id_prefix`."""
        return cls(_normalize_extraction(data, chapter, id_prefix))

    def to_json(self) -> Json:
        return self.raw

    def with_fields(self, **fields: object) -> Self:
        """Return a copy with `fields` replaced. Any events among them must be normalized."""
        return type(self)(self.raw | fields)

    def without_events(self, event_ids: Container[str]) -> Self:
        events = [event for event in self.raw["accepted_events"] if event["event_id"] not in event_ids]
        return self.with_fields(accepted_events=events)

    @cached_property
    def events(self) -> list[Event]:
        return [
            Event(event["event_id"], event["event_type"], event["subject"], event["payload"], event)
            for event in self.raw["accepted_events"]
        ]

    @property
    def chapter_meta(self) -> Json:
        return as_dict(self.raw.get("chapter_meta"))

    @property
    def summary(self) -> str:
        return get_first_text(self.raw, "summary_text") or get_first_text(self.chapter_meta, "summary")

    def list_objects(self, key: str) -> list[Json]:
        """Return the items of the list `key`, such as `state_deltas`. An item that is not an object is empty."""
        return [as_dict(item) for item in as_list(self.raw.get(key))]
