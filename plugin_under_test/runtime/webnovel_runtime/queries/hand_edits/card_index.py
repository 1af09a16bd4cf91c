"""Identify the character that a card describes by its content, and reject a second card for one character."""

import re
from contextlib import suppress
from functools import cached_property, partial
from sqlite3 import Connection

from webnovel_runtime.core.errors import WebnovelError
from webnovel_runtime.core.files import read_text
from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.json_values import as_text
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.generated_block import remove_generated_block
from webnovel_runtime.domain.prose import HANZI_RANGE
from webnovel_runtime.projections.views.entities import compute_entity_state, resolve_entity_id
from webnovel_runtime.queries.entities import find_entity
from webnovel_runtime.queries.hand_edits.card_form import (
    CARD_STATE_FIELDS,
    NAME_LABEL,
    parse_card_characters,
    parse_character_name,
)
from webnovel_runtime.queries.hand_edits.results import LineError
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.legacy.adapter import is_adopted
from webnovel_runtime.storage.page_paths import LEAD_CARD_PATHS, collect_page_signatures, is_character_card

_HEADING = compile_lazily(r"^#+\s*(\S.*)", re.MULTILINE)
_HEADING_DECORATION = compile_lazily(r"(?:角色|人物)(?:卡|设定|档案|小传)|[*_【】:：\s]")
_LEADING_HANZI = compile_lazily(rf"[{HANZI_RANGE}·]*")


class CardIndex:
    """The book's cards. They are read only when a card has no 姓名 line or has not been imported yet."""

    def __init__(self, db: Connection, book: Book, imported_cards: list[Json]) -> None:
        self._db, self._book = db, book
        self._imported = {(card["path"], parse_character_name(card["fields"])) for card in imported_cards}

    def parse_characters(self, path: str, text: str) -> list[dict[str, str]]:
        return parse_card_characters(path, text, lambda: self._infer_name(path, text))

    def reject_duplicate(self, path: str, character: dict[str, str]) -> None:
        """Raise `LineError` if `character` is new at `path`, and another card that takes precedence describes it.

        A lead card, or a card of several characters, may overlap another card if it contradicts no recorded value.
        """
        name = parse_character_name(character)
        if (path, name) in self._imported:
            return
        entity_id = self._resolve_id(name)
        for other_path, other in self._cards_by_entity.get(entity_id, []):
            if other_path == path:
                return
            if (self._is_dedicated(path) and self._is_dedicated(other_path)) or self._contradicts(
                entity_id, character, other
            ):
                repair = (
                    f"把要留的内容抄进 {other_path}，再把这一份里的{name}删掉，或把文件移出 设定集/；"
                    "若是另一个人，写上不同的“- 姓名：”。"
                )
                raise LineError(1, f"{name}已经有角色卡 {other_path}，这一份还没有记下。", repair)

    def _infer_name(self, path: str, text: str) -> str:
        """Return the file's stem, unless the heading or the stem's prefix shows that the file is a renamed copy."""
        stem, heading = _get_stem(path), _parse_heading(text)
        if heading == stem or resolve_entity_id(self._db, stem):
            return stem
        prefix: str = _LEADING_HANZI.findall(stem)[0]
        if heading and (heading == prefix or heading in self._card_names or self._is_character(heading)):
            return heading
        if prefix in self._card_names and heading in ("", self._headings_by_stem.get(prefix)):
            return prefix
        return stem

    def _is_character(self, name: str) -> bool:
        entity = find_entity(self._db, self._resolve_id(name))
        return entity is not None and entity.type == "角色"

    def _is_dedicated(self, path: str) -> bool:
        return path not in LEAD_CARD_PATHS and len(self._characters_by_path.get(path, ())) == 1

    def _contradicts(self, entity_id: str, character: dict[str, str], other: dict[str, str]) -> bool:
        """Return whether a field of `character` differs from that of `other` or from the entity's current state."""
        # During migration a card describes the initial state, which the later commits have changed.
        state = compute_entity_state(self._db, entity_id) if is_adopted(self._book) else {}
        for label, value in character.items():
            field = CARD_STATE_FIELDS.get(label, label)
            # Agents write `realm` for `power.realm`, and `location` for `location.current`.
            recorded = [as_text(state[key]) for key in (field, *field.split(".")) if key in state]
            if label != NAME_LABEL and {other.get(label, value), *recorded} != {value}:
                return True
        return False

    def _resolve_id(self, name: str) -> str:
        return resolve_entity_id(self._db, name) or name

    @cached_property
    def _texts(self) -> dict[str, str]:
        texts = {}
        for path in filter(is_character_card, collect_page_signatures(self._book)):
            with suppress(WebnovelError, OSError):  # the scanner reports an unreadable card
                texts[path] = read_text(self._book.root / path)
        return texts

    @cached_property
    def _headings_by_stem(self) -> dict[str, str]:
        return {_get_stem(path): _parse_heading(text) for path, text in self._texts.items()}

    @cached_property
    def _card_names(self) -> set[str]:
        """The imported names, and the names that the cards give in a 姓名 line or else as their stem."""
        return {name for _, name in self._imported} | {
            parse_character_name(character)
            for path, text in self._texts.items()
            for character in parse_card_characters(path, text, partial(_get_stem, path))
        }

    @cached_property
    def _characters_by_path(self) -> dict[str, list[dict[str, str]]]:
        return {path: self.parse_characters(path, text) for path, text in self._texts.items()}

    @cached_property
    def _cards_by_entity(self) -> dict[str, list[tuple[str, dict[str, str]]]]:
        """Each entity's cards in order of precedence: imported cards, lead cards, then shorter paths."""
        entries = [(path, entry) for path, characters in self._characters_by_path.items() for entry in characters]
        entries.sort(
            key=lambda entry: (
                (entry[0], parse_character_name(entry[1])) not in self._imported,
                entry[0] not in LEAD_CARD_PATHS,
                len(entry[0]),
                entry[0],
            )
        )
        cards: dict[str, list[tuple[str, dict[str, str]]]] = {}
        for path, character in entries:
            cards.setdefault(self._resolve_id(parse_character_name(character)), []).append((path, character))
        return cards


def _get_stem(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".md")


def _parse_heading(text: str) -> str:
    """Return the first heading of `text` without markup and words such as 角色卡, or "" if it has none."""
    match = _HEADING.search(remove_generated_block(text))
    return _HEADING_DECORATION.sub("", match[1]) if match else ""
