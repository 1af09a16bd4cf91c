"""The record of what a review sheet showed the author. It outlives the sheet, since approval depends on it."""

from dataclasses import dataclass, field
from typing import Self

from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.json_values import as_dict, as_list

REVIEW_SHEET_SCHEMA_VERSION = "webnovel-review-sheet/v1"


@dataclass(frozen=True, kw_only=True)
class ShownChapter:
    """One chapter on a sheet. `faults` is None in a record that predates that key."""

    text_sha256: str
    faults: list[str] | None
    summary: str
    extracted_summary: str
    raw: Json = field(default_factory=dict)

    @classmethod
    def from_json(cls, data: Json) -> Self:
        return cls(
            text_sha256=data.get("text_sha256", ""),
            faults=as_list(data["faults"]) if "faults" in data else None,
            summary=data.get("summary", ""),
            extracted_summary=data.get("extracted", ""),
            raw=data,
        )

    def to_json(self) -> Json:
        faults = {} if self.faults is None else {"faults": self.faults}
        summaries = {"summary": self.summary, "extracted": self.extracted_summary}
        return self.raw | {"text_sha256": self.text_sha256} | faults | summaries


@dataclass(frozen=True, kw_only=True)
class SheetRecord:
    """`chapters` are on the latest sheet. `earlier_chapters` were on previous sheets and still awaited approval."""

    sheet_sha256: str
    earlier_chapters: dict[int, ShownChapter] | None
    chapters: dict[int, ShownChapter]
    raw: Json = field(default_factory=dict)

    @classmethod
    def from_json(cls, data: Json) -> Self | None:
        """Return None if `data` has another schema version or lacks a required key."""
        if data.get("schema_version") != REVIEW_SHEET_SCHEMA_VERSION:
            return None
        if "sha256" not in data or not isinstance(data.get("chapters"), dict):
            return None
        return cls(
            sheet_sha256=data["sha256"],
            earlier_chapters=_parse_chapters(data["earlier_chapters"]) if "earlier_chapters" in data else None,
            chapters=_parse_chapters(data["chapters"]),
            raw=data,
        )

    def to_json(self) -> Json:
        document = self.raw | {"schema_version": REVIEW_SHEET_SCHEMA_VERSION, "sha256": self.sheet_sha256}
        for key, chapters in (("earlier_chapters", self.earlier_chapters), ("chapters", self.chapters)):
            if chapters is not None:
                document[key] = {str(number): shown.to_json() for number, shown in chapters.items()}
        return document

    @property
    def all_chapters(self) -> dict[int, ShownChapter]:
        """Each chapter as the most recent sheet that included it showed it."""
        return (self.earlier_chapters or {}) | self.chapters


def _parse_chapters(data: object) -> dict[int, ShownChapter]:
    return {int(key): ShownChapter.from_json(as_dict(entry)) for key, entry in as_dict(data).items() if key.isdecimal()}
