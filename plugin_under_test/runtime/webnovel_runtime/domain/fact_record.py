"""The stored form that a commit and a correction share."""

from functools import cached_property
from typing import ClassVar

from webnovel_runtime.core.json_codec import Json
lazy from webnovel_runtime.domain.bindings import Bindings
lazy from webnovel_runtime.domain.events import Extraction


class FactRecord:
    """A JSON record with the facts of `chapter` under `FACTS_KEY`, which are parsed on first access."""

    FACTS_KEY: ClassVar[str]
    raw: Json
    chapter: int

    def to_json(self) -> Json:
        return self.raw

    @cached_property
    def extraction(self) -> Extraction:
        return Extraction.from_json(self.raw[self.FACTS_KEY], self.chapter)

    @cached_property
    def bindings(self) -> Bindings:
        return Bindings.from_json(self.raw.get("bindings"))

    @property
    def has_bindings(self) -> bool:
        """False for a new or legacy record that has not been projected."""
        return "bindings" in self.raw
