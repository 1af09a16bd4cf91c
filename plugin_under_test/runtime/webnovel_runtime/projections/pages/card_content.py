"""The generated content of a card and of the roster. It is all tables, which the card parser never reads as fields."""

from collections.abc import Iterator, Sequence
from sqlite3 import Connection

from webnovel_runtime.core.json_values import flatten_fields
from webnovel_runtime.core.markdown import render_table
from webnovel_runtime.domain.life_status import LifeStatus, describe_state_change
from webnovel_runtime.domain.possession import Possession
from webnovel_runtime.domain.settings import BookSettings
from webnovel_runtime.domain.state_fields import LIFE_FIELD, normalize_field
from webnovel_runtime.projections.schema import get_end_position
from webnovel_runtime.projections.views.entities import find_protagonist_id, list_relationships
from webnovel_runtime.projections.views.registry import EntityRecord, EntityRegistry, FieldValue


class CardRenderer:
    def __init__(self, db: Connection, settings: BookSettings, at_chapter: int | None = None) -> None:
        self._db, self._settings, self._at_chapter = db, settings, at_chapter
        self.registry = EntityRegistry(db, at_chapter)
        self.protagonist_id = find_protagonist_id(db, settings)
        self._relationships = sorted(list_relationships(db, None, at_chapter))
        self._possessions = {
            record.id: fact
            for record in self.registry.entities.values()
            if record.is_item and (fact := self.registry.find_possession_fact(record))
        }

    def render_card(self, record: EntityRecord, heading: str, row_limit: int | None = None) -> list[str]:
        """Render the card of `record`. `row_limit` keeps only the latest items, relationships and history rows."""
        get_name = self.registry.get_name
        relationships = [
            (f"{get_name(source)} → {get_name(target)}", kind, description, _format_chapter(chapter))
            for _, source, target, kind, description, chapter in self._relationships
            if record.id in (source, target)
        ]
        items = [
            (get_name(item), _format_chapter(fact.source.chapter))
            for item, fact in sorted(self._possessions.items(), key=lambda entry: entry[1].source.position)
            if fact.holder == record.id
        ]
        prefix = heading.split()[0] + "#"
        lines = [
            heading,
            *_render_section(f"{prefix} 现状", ("项目", "现在", "记于"), list(self._iter_state_rows(record))),
        ]
        for title, header, rows in (
            ("持有", ("物品", "始于"), items),
            ("关系", ("谁对谁", "关系", "说明", "始于"), relationships),
            ("经历", ("章", "变化"), self._list_history(record)),
        ):
            shown_rows = rows[-(row_limit or 0) :]
            suffix = f"（最近 {len(shown_rows)} 条，共 {len(rows)} 条）" if len(shown_rows) < len(rows) else ""
            lines += _render_section(f"{prefix} {title}{suffix}", header, shown_rows)
        return lines

    def render_roster(self) -> list[str]:
        rows_by_type: dict[str, list[Sequence[str]]] = {"角色": []}
        for record in sorted(self.registry.entities.values(), key=lambda r: (r.first_chapter, r.name)):
            chapters = [
                _format_chapter(n) if n else "还没出场"
                for n in (record.first_chapter, self._find_last_appearance(record))
            ]
            row = (record.name, _format_aliases(record), record.description, self._describe_status(record), *chapters)
            rows_by_type.setdefault(record.type, []).append(row)
        header = ("名字", "别名", "简介", "现状", "首次出现", "最近出现")
        return [line for name, rows in rows_by_type.items() for line in _render_section(f"## {name}", header, rows)][1:]

    def _find_last_appearance(self, record: EntityRecord) -> int:
        """Return the last chapter of `record`. After a recorded death, a character appears only in flashbacks."""
        life = self.registry.find_life_fact(record) if record.is_character else None
        if life and life.status is LifeStatus.DEAD and life.source.position:
            return max(record.first_chapter, life.source.chapter)
        return record.last_chapter

    def _describe_status(self, record: EntityRecord) -> str:
        if possession := self._possessions.get(record.id):
            is_held = possession.holder and possession.status in (Possession.HELD, Possession.GIVEN)
            return f"在{self.registry.get_name(possession.holder)}手里" if is_held else possession.status
        life = self.registry.find_life_fact(record) if record.is_character else None
        return life.status if life else ""

    def _iter_state_rows(self, record: EntityRecord) -> Iterator[Sequence[str]]:
        initial_state = self._settings.protagonist_state if record.id == self.protagonist_id else {}
        state = {
            normalize_field(field): FieldValue(0, 0, normalize_field(field), value)
            for field, value in flatten_fields(initial_state)
            if value and field.split(".")[0] in ("power", "location") and field != "location.last_chapter"
        } | record.state
        if "realm" in record.state and "layer" not in record.state:
            state.pop("layer", None)  # the initial layer belongs to the initial realm
        if record.is_character and (life := self.registry.find_life_fact(record)):
            state[LIFE_FIELD] = life.source._replace(field=LIFE_FIELD, value=life.status.value)
        yield from (
            (label, text, "")
            for label, text in (("简介", record.description), ("别名", _format_aliases(record)))
            if text
        )
        for field, change in state.items():
            value = self.registry.format_field_value(field, change.value) or "无"
            yield *describe_state_change(field, "", value), _format_chapter(change.chapter)
        if record.last_chapter:
            yield "最近出现", _format_chapter(self._find_last_appearance(record)), ""

    def _list_history(self, record: EntityRecord) -> list[Sequence[str]]:
        registry, previous_values = self.registry, dict[str, str]()
        entries = [(record.first_chapter, "首次出现")] if record.first_chapter else []
        for change in record.changes:
            old = previous_values.get(change.field, registry.format_field_value(change.field, change.old))
            new = previous_values[change.field] = registry.format_field_value(change.field, change.value) or "无"
            if change.chapter and old != new:
                entries.append((change.chapter, "：".join(describe_state_change(change.field, old, new))))
        for chapter, source, target, kind in self._db.execute(
            "SELECT chapter, from_entity, to_entity, type FROM relationships"
            " WHERE ? IN (from_entity, to_entity) AND position < ? ORDER BY position",
            (record.id, get_end_position(self._at_chapter)),
        ):
            entries.append((chapter, f"与{registry.get_name(target if source == record.id else source)}：{kind}"))
        by_chapter: dict[int, list[str]] = {}
        for chapter, description in entries:
            by_chapter.setdefault(chapter, []).append(description)
        return [(_format_chapter(chapter), "；".join(by_chapter[chapter])) for chapter in sorted(by_chapter)]


def _format_aliases(record: EntityRecord) -> str:
    """Join the aliases of `record`, except identifiers such as `protagonist`."""
    return "、".join(alias for alias in record.aliases if not (alias.isascii() and alias.islower()))


def _format_chapter(chapter: int) -> str:
    return f"第{chapter}章" if chapter else "设定"


def _render_section(heading: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """Render a table under `heading`, or nothing if `rows` is empty. `<` is escaped, so no cell forms a marker."""
    table = render_table(header, ([cell.replace("<", "\\<") for cell in row] for row in rows))
    return ["", heading, "", *table] if table else []
