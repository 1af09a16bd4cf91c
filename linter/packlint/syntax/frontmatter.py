"""Parsed frontmatter. This module imports no YAML parser, so a cached result loads without one."""

from typing import Any, NamedTuple


class FrontmatterField(NamedTuple):
    """A top-level frontmatter key, with the value that the host gets."""

    key: str
    value: Any
    key_start: int
    key_end: int
    start: int
    end: int


class Frontmatter(NamedTuple):
    status: str  # absent | parsed | repaired | invalid
    end: int = 0  # just past the closing dashes
    fields: tuple[FrontmatterField, ...] = ()  # in order, duplicates included
    error: str = ""
    error_offset: int = 0

    def find_field(self, key: str) -> FrontmatterField | None:
        """Return the last field named `key`, which is the one that the host uses."""
        for field in self.fields[::-1]:
            if field.key == key:
                return field
        return None

    def get(self, key: str) -> Any:
        field = self.find_field(key)
        return field.value if field else None

    def get_string(self, key: str) -> str:
        value = self.get(key)
        return value if isinstance(value, str) else ""

    def get_boolean(self, key: str, default: bool = False) -> bool:
        spelling = str(self.get(key)).lower()
        if spelling in ("true", "yes", "on", "1"):
            return True
        return default and spelling not in ("false", "no", "off", "0")
