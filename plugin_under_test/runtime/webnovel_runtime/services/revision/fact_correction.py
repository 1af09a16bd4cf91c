"""Planning `correct`: replacing or retracting a recorded fact, in the chapter that recorded it, with no recommit."""

import json
from collections.abc import Callable, Iterable
from enum import StrEnum, auto
from itertools import takewhile
from sqlite3 import Connection
from typing import Any, NamedTuple

from webnovel_runtime.core.errors import UsageError, WebnovelError
from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.json_values import as_list, as_text
from webnovel_runtime.core.numerals import format_chapter_ranges, parse_range
from webnovel_runtime.domain.change import ChangePlan
from webnovel_runtime.domain.correction import FACT_CORRECTION_SOURCE, Correction, create_correction
from webnovel_runtime.domain.events import ThreadAction, get_thread_event_type
from webnovel_runtime.domain.facts import format_fact_id
from webnovel_runtime.domain.state_fields import get_field_label, normalize_field
from webnovel_runtime.domain.thread import SECRET_KIND, THREAD_STATUS_LABELS, split_thread_id
from webnovel_runtime.projections.pages.threads import CONTENT_LABEL, DUE_LABEL, KNOWN_BY_LABEL, STATUS_LABEL
from webnovel_runtime.projections.sources import ProjectionSources
from webnovel_runtime.projections.views.chapters import compute_book_progress
from webnovel_runtime.projections.views.entities import get_canonical_field, get_display_name, resolve_entity_id
from webnovel_runtime.projections.views.threads import list_threads
from webnovel_runtime.queries.connection import open_index
from webnovel_runtime.queries.entities import require_entity
from webnovel_runtime.queries.fact_changes import FIELD_BY_LABEL, FactChange, find_dependent_chapters
from webnovel_runtime.services.changes.transaction import plan_appended_corrections
from webnovel_runtime.storage.database import fetch_rows
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.settings import load_settings

_ENTITY_COLUMNS = frozendict({"类型": "type", "重要程度": "tier", "身份": "description"})
_CHAPTER_COLUMNS = frozendict(
    {"摘要": "summary", "时间": "time_anchor", "地点": "location", "钩子": "hook_type", "钩子强度": "hook_strength"}
    | {"情绪": "mood"}
)
_STEP_LABEL = "履历"


class FactKind(StrEnum):
    STATE = auto()
    RELATIONSHIP = auto()
    RULE = auto()
    THREAD = auto()
    ENTITY = auto()
    CHAPTER = auto()


class CorrectionRequest(NamedTuple):
    kind: FactKind
    subject: str
    field: str
    value: str | None  # None retracts the fact
    chapter: int | None  # None selects the chapter that recorded the current value


def plan_correction(book: Book, request: CorrectionRequest) -> ChangePlan:
    with open_index(book, held=True) as db:
        planner = _CorrectionPlanner(book, db, request)
        planner.add_corrections()
    preview = [*planner.preview, "正文不动，也不用重新定稿。"]
    contents = plan_appended_corrections(book, planner.corrections)
    details = {"chapters": sorted({correction.chapter for correction in planner.corrections})}
    return ChangePlan("correct", "更正记下的事", preview, contents, details)


class _CorrectionPlanner:
    def __init__(self, book: Book, db: Connection, request: CorrectionRequest) -> None:
        self.book, self.db, self.request, self.value = book, db, request, request.value
        self.corrections: list[Correction] = []
        self.preview: list[str] = []
        latest_chapter = compute_book_progress(db, load_settings(book)).current_chapter
        self.chapter = latest_chapter if request.chapter is None else request.chapter
        if self.chapter > latest_chapter:
            raise WebnovelError(f"书才写到第 {latest_chapter} 章。", "核对章号。", code="not_found")

    def add_corrections(self) -> None:
        handlers: dict[FactKind, Callable[[], None]] = {
            FactKind.STATE: self._correct_state,
            FactKind.RELATIONSHIP: self._correct_relationship,
            FactKind.RULE: self._correct_rule,
            FactKind.THREAD: self._correct_thread,
            FactKind.ENTITY: self._correct_entity,
            FactKind.CHAPTER: self._correct_chapter,
        }
        handlers[self.request.kind]()

    def _add_correction(self, chapter: int, facts: Json, retracts: Iterable[str] = (), thread_id: str = "") -> None:
        correction = create_correction(chapter, facts, FACT_CORRECTION_SOURCE, reason="记错了", retracts=list(retracts))
        if thread_id:
            correction = correction.with_thread_ids({event.id: thread_id for event in correction.extraction.events})
        self.corrections.append(correction)

    def _require_field(self, labels: Iterable[str]) -> str:
        if self.request.field not in (labels := list(labels)):
            raise UsageError(f"不知道要更正哪一项（收到的是“{self.request.field}”）。", f"可选：{'、'.join(labels)}。")
        return self.request.field

    def _require_value(self) -> str:
        if self.value is None:
            raise UsageError(f"“{self.request.field}”只能改，不能去掉。", "说出对的内容。")
        return self.value

    def _require_rows(self, rows: list[Json]) -> list[Json]:
        if not rows:
            raise WebnovelError("没有记过这件事。", "先查一查记的是什么，再核对名字和章号。", code="not_found")
        return rows

    def _select_run(self, rows: list[Json], column: str) -> list[Json]:
        """Return the row in force at the selected chapter, with the adjacent rows that restate its `column`.

        With an explicit chapter and a new value, rows before that chapter are right and stay.
        """
        earlier = [row for row in rows if row["chapter"] <= self.chapter]
        if not earlier:
            return []
        before, after = (
            list(takewhile(lambda row: row[column] == earlier[-1][column], side))
            for side in (reversed(earlier), rows[len(earlier) :])
        )
        if self.request.chapter is not None:
            before = [row for row in before if row["chapter"] == self.chapter]
        return [*reversed(before), *after]

    def _replace_run(self, rows: list[Json], fact_ids: list[str], facts: Json, change: FactChange) -> None:
        """Retract `rows`, whose ids are `fact_ids`, and state `facts` where the run began unless it is a removal."""
        if self.value is None:
            self._require_rows(rows)
        first = rows[0]["chapter"] if rows and self.request.chapter is None else self.chapter
        chapters = sorted({row["chapter"] for row in rows} | (set() if self.value is None else {first}))
        for chapter in chapters:
            retracts = {key for row, key in zip(rows, fact_ids, strict=True) if row["chapter"] == chapter}
            self._add_correction(
                chapter, facts if chapter == first and self.value is not None else {}, sorted(retracts)
            )
        location = f"第 {chapters[0]} 章" if chapters[0] else "开篇前"
        self.preview.append(f"从{location}起，{change.describe(self.db)}{'这条记录' * (self.value is None)}。")
        if change.old and (dependents := find_dependent_chapters(self.book, self.db, chapters[0], [change])):
            self.preview.append(f"{format_chapter_ranges(dependents)}可能是照着记错的写的，可以再看一眼。")

    def _correct_state(self) -> None:
        entity = require_entity(self.db, self.request.subject)
        if not (label := self.request.field):
            raise UsageError("没有说是哪一项。", "在名字后面写上境界、所在、伤势这样的一项。")
        all_rows = fetch_rows(self.db, "SELECT * FROM state_changes WHERE entity = ? ORDER BY position", (entity,))
        recorded = [row["field"] for row in all_rows]
        # The author uses the label that the card shows, which may be a synonym of the stored field.
        synonyms = [name for name in recorded if normalize_field(name) == normalize_field(label)]
        field = get_canonical_field(
            label if label in recorded else synonyms[-1] if synonyms else FIELD_BY_LABEL.get(label, label)
        )
        field_rows = [row for row in all_rows if get_canonical_field(row["field"]) == field]
        rows = self._select_run(field_rows, "new")
        current = next((json.loads(row["new"]) for row in reversed(field_rows) if row["chapter"] <= self.chapter), "")
        value: Any = self.value
        if value and field == "holder":
            value = require_entity(self.db, value)
        elif value and value.isdecimal() and isinstance(current, int):
            value = int(value)
        stored_field = field_rows[-1]["field"] if field_rows else field
        old = json.loads(rows[0]["old"]) if rows else current
        delta = {"entity_id": entity, "field": stored_field, "old": old, "new": value, "reason": "作者更正"}
        fact_ids = [format_fact_id("state", entity, row["field"]) for row in rows]
        change = FactChange(("state", entity, field), as_text(current), as_text(value))
        self._replace_run(rows, fact_ids, {"state_deltas": [delta]}, change)
        if not field_rows and all_rows:
            fields = "、".join(dict.fromkeys(map(get_field_label, recorded)))
            self.preview.append(f"这是新记的一项。已经记着的有：{fields}。")

    def _correct_relationship(self) -> None:
        if not self.request.field:
            raise UsageError("没有说是和谁的关系。", "写上两个人的名字。")
        first, second = (require_entity(self.db, name) for name in (self.request.subject, self.request.field))
        if first == second:
            raise UsageError("这两个名字是同一个人。", "写上两个人的名字。")
        query = (
            "SELECT * FROM relationships WHERE (from_entity, to_entity) IN (VALUES (?, ?), (?, ?)) ORDER BY position"
        )
        pair_rows = fetch_rows(self.db, query, (first, second, second, first))
        rows = self._select_run(pair_rows, "type")
        current = next((row["type"] for row in reversed(pair_rows) if row["chapter"] <= self.chapter), "")
        payload = {"from_entity": first, "to_entity": second, "relationship_type": self.value}
        facts = {"accepted_events": [{"event_type": "relationship_changed", "subject": first, "payload": payload}]}
        fact_ids = [format_fact_id("relationship", row["from_entity"], row["to_entity"]) for row in rows]
        self._replace_run(rows, fact_ids, facts, FactChange(("relationship", first, second), current, self.value or ""))

    def _correct_rule(self) -> None:
        query = "SELECT * FROM rules WHERE instr(content, :words) OR :words = 'rule-' || position ORDER BY position"
        rows = fetch_rows(self.db, query, {"words": self.request.subject})
        rows = [row for row in rows if self.request.chapter is None or row["chapter"] >= self.chapter]
        rows = self._require_rows([row for row in rows if row["content"] == self.request.subject] or rows)
        if len(contents := dict.fromkeys(row["content"] for row in rows)) > 1:
            message = f"有不止一条规则对得上：{'；'.join(contents)}"
            raise WebnovelError(message, "把要更正的那一条写全。", code="ambiguous")
        rule = rows[0]
        payload = {"rule_content": self.value, "rule_category": rule["domain"], "field": rule["field"]}
        event_type = "world_rule_broken" if rule["broken"] else "world_rule_revealed"
        facts = {"accepted_events": [{"event_type": event_type, "subject": rule["subject"], "payload": payload}]}
        change = FactChange(("rule", rule["subject"], rule["content"]), rule["content"], self.value or "")
        self._replace_run(rows, [format_fact_id("rule", rule["content"])] * len(rows), facts, change)

    def _correct_entity(self) -> None:
        entity = require_entity(self.db, self.request.subject)
        name, label = get_display_name(self.db, entity), self._require_field([*_ENTITY_COLUMNS, "别名", "出场"])
        if column := _ENTITY_COLUMNS.get(label):
            query = f"SELECT chapter FROM entity_marks WHERE entity = ? AND {column} IS NOT NULL ORDER BY position DESC"
            (chapter,) = self.db.execute(query, (entity,)).fetchone() or (self.chapter,)
            self._add_correction(chapter, {"entity_deltas": [{"id": entity, column: self._require_value()}]})
            self.preview.append(f"{name}的{label}改记为“{self.value}”。")
        elif label == "出场":
            if self.request.chapter is None:
                raise UsageError("没有说是哪一章。", "说出章号。")
            appearance = {"entities_appeared": [{"id": entity, "mentions": [name]}]}
            self._add_correction(self.chapter, appearance if self.value else {}, [format_fact_id("appearance", entity)])
            self.preview.append(f"{name}在第 {self.chapter} 章{'有' if self.value else '没有'}出场。")
        elif self.value:
            self._add_correction(self.chapter, {"entity_deltas": [{"id": entity, "aliases": [self.value]}]})
            self.preview.append(f"{name}又叫“{self.value}”。")
        else:
            alias = self.request.subject
            if alias in (name, entity):
                raise UsageError(f"“{alias}”是本名，不是别名。", "写上记错的那个别名；要改本名，用改名。")
            rows = fetch_rows(self.db, "SELECT DISTINCT chapter FROM aliases WHERE alias = ?", (alias,))
            for row in self._require_rows(rows):
                self._add_correction(row["chapter"], {}, [format_fact_id("alias", entity, alias)])
            self.preview.append(f"“{alias}”不是{name}的别名。")

    def _correct_chapter(self) -> None:
        label, value = self._require_field(_CHAPTER_COLUMNS), self._require_value()
        chapter, column = (parse_range(self.request.subject) or (0,))[0], _CHAPTER_COLUMNS[label]
        (row,) = self._require_rows(fetch_rows(self.db, "SELECT * FROM chapters WHERE chapter = ?", (chapter,)))
        extracted = ProjectionSources(self.book, held=True).load_chapter(chapter).extracted_summary
        summary = {"summary_text": value, "replaces_summary": extracted}
        self._add_correction(chapter, summary if column == "summary" else {"chapter_meta": {column: value}})
        self.preview.append(f"第 {chapter} 章的{label}：原来是“{row[column]}”，现在是“{value}”。")

    def _correct_thread(self) -> None:
        thread_id = split_thread_id(self.request.subject)[0]
        query = (
            "SELECT step.chapter, verb, event_type, event_id, step.subject, step.payload FROM thread_events AS step"
            " JOIN events ON events.position = step.position - 1 WHERE thread = ? ORDER BY step.position"
        )
        steps = self._require_rows(
            fetch_rows(self.db, query, (thread_id,)) if list_threads(self.db, ids=[thread_id]) else []
        )
        (thread,) = list_threads(self.db, ids=[thread_id])
        label = self._require_field([CONTENT_LABEL, STATUS_LABEL, DUE_LABEL, KNOWN_BY_LABEL, _STEP_LABEL])

        def add_step(chapter: int, action: ThreadAction, **payload: object) -> None:
            event_type = get_thread_event_type(action, is_secret=thread.kind == SECRET_KIND)
            event = {"event_type": event_type, "payload": {"thread_id": thread_id, **payload}}
            self._add_correction(chapter, {"accepted_events": [event]}, thread_id=thread_id)

        def retract_steps(selected: list[Json]) -> None:
            for step in selected:
                self._add_correction(step["chapter"], {}, [f"{thread_id}/{step['event_type']}"])

        if label == STATUS_LABEL:
            statuses = {text: status for status, text in THREAD_STATUS_LABELS[thread.kind].items()}
            if (status := statuses.get(self._require_value())) is None:
                raise UsageError(f"{thread_id}没有“{self.value}”这个状态。", f"可选：{'、'.join(statuses)}。")
            if status == thread.status and self.request.chapter in (None, thread.closed_chapter):
                raise WebnovelError(f"{thread_id}记的本来就是“{self.value}”。", "核对编号。", code="unchanged")
            retract_steps([step for step in steps if step["verb"] in ("resolve", "drop")])
            if status != "active":
                chapter = max(self.request.chapter or thread.closed_chapter or self.chapter, thread.planted_chapter)
                add_step(chapter, ThreadAction.RESOLVE if status == "resolved" else ThreadAction.DROP)
        elif label == _STEP_LABEL and self.value is None:
            retract_steps(self._require_rows([s for s in steps if self.request.chapter in (None, s["chapter"])]))
        elif label == _STEP_LABEL:
            add_step(max(self.chapter, thread.planted_chapter), ThreadAction.ADVANCE, note=self.value)
        elif label == KNOWN_BY_LABEL:
            names = self._require_value().replace("，", "、").split("、")
            known_by = [require_entity(self.db, name.strip()) for name in names if name.strip()]
            if new_ids := self._restrict_knowledge(thread_id, steps, known_by):
                add_step(
                    max(self.chapter, thread.planted_chapter), ThreadAction.ADVANCE, known_by=new_ids, amended=True
                )
        else:
            key = "new_content" if label == CONTENT_LABEL else "expected_payoff"
            add_step(thread.last_chapter, ThreadAction.ADVANCE, amended=True, **{key: self._require_value()})
        scope = f"第 {self.chapter} 章的记录" if self.request.chapter else "整条记录"
        outcome = f"{label}改记为“{self.value}”" if self.value else f"去掉{scope}"
        self.preview.append(f"{thread_id}（{thread.content}）：{outcome}。")

    def _restrict_knowledge(self, thread_id: str, steps: list[Json], known_by: list[str]) -> list[str]:
        """Restate each of `steps` without the entities outside `known_by`. Return those that no step lists."""
        unlisted = dict.fromkeys(known_by)
        for step in steps:
            payload = json.loads(step["payload"])
            listed = list(map(as_text, as_list(payload.get("known_by"))))
            kept = [name for name in listed if (resolve_entity_id(self.db, name) or name) in known_by]
            for name in kept:
                unlisted.pop(resolve_entity_id(self.db, name) or name, None)
            if kept != listed:
                event = {
                    "event_type": step["event_type"],
                    "subject": step["subject"],
                    "payload": payload | {"known_by": kept},
                }
                self._add_correction(step["chapter"], {"accepted_events": [event]}, [step["event_id"]], thread_id)
        return list(unlisted)
