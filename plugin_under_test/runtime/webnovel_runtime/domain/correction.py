"""Corrections: facts that no commit states. They apply at the end of their chapter; 0 precedes the story."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self
lazy import heapq

from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.json_values import as_dict
from webnovel_runtime.domain.fact_record import FactRecord
lazy from webnovel_runtime.core.clock import get_timestamp
lazy from webnovel_runtime.domain.events import Extraction

CORRECTION_SCHEMA_VERSION = "webnovel-correction/v1"
FACT_CORRECTION_SOURCE = "correct"


@dataclass(frozen=True)
class Correction(FactRecord):
    """`raw` is the stored JSON, with its key order and unknown fields: its serialization is hashed."""

    FACTS_KEY = "facts"

    raw: Json
    id: str
    chapter: int
    source: str
    retracts: Sequence[str]
    card: Json  # The baseline of a character card, or empty.
    page: Json  # The author's content of a generated page, or empty.
    file: Json  # The hash, stat signature and key of the edited file, or empty.

    @classmethod
    def from_json(cls, data: Json) -> Self:
        facts = as_dict(data["facts"])
        return cls(
            data,
            data["id"],
            data["chapter"],
            str(data.get("source", "")),
            data.get("retracts") or (),
            as_dict(facts.get("card")),
            as_dict(facts.get("page")),
            as_dict(data.get("file")),
        )

    @property
    def summary(self) -> str | None:
        """The author's version of the chapter summary, or None."""
        return self.extraction.raw.get("summary_text")

    @property
    def replaced_summary(self) -> str | None:
        """The extracted summary that `summary` replaces, or None if it replaces any."""
        return self.extraction.raw.get("replaces_summary")

    def with_thread_ids(self, thread_ids: Mapping[str, str]) -> Self:
        return self.from_json(self.raw | {"bindings": {"thread_ids": dict(thread_ids)}})

    def with_file(self, file: Json) -> Self:
        return self.from_json(self.raw | {"file": file})


def create_correction(
    chapter: int, facts: Json, source: str, *, reason: str = "", retracts: Sequence[str] = ()
) -> Correction:
    """`retracts` holds the ids of earlier corrections, or of events of `chapter`, to deactivate."""
    correction_id = f"fix-{os.urandom(6).hex()}"
    return Correction.from_json(
        {
            "schema_version": CORRECTION_SCHEMA_VERSION,
            "id": correction_id,
            "created_at": get_timestamp(),
            "chapter": chapter,
            "source": source,
            "reason": reason,
            "retracts": list(retracts),
            "facts": Extraction.from_json(facts, chapter, correction_id).to_json(),
        }
    )


def group_active_corrections(
    corrections: Sequence[Correction], retracted_ids: Iterable[str] = ()
) -> dict[int, list[Correction]]:
    """Group by chapter the corrections that neither an active one nor `retracted_ids` retracts."""
    retracted = set(retracted_ids)
    by_chapter: dict[int, list[Correction]] = {}
    for correction in reversed(corrections):
        if correction.id not in retracted:
            retracted.update(correction.retracts)
            by_chapter.setdefault(correction.chapter, []).append(correction)
    return {chapter: group[::-1] for chapter, group in by_chapter.items()}


class RetractionGraph:
    """The active corrections of `log`, which it appends to. An append visits only the corrections that it affects."""

    def __init__(self, log: list[Correction]) -> None:
        self._log = log
        self._indexes_by_id: dict[str, list[int]] = {}
        self._targets: list[list[int]] = []
        self._active_retractor_counts: list[int] = []
        self._active_by_chapter: dict[int, set[int]] = {}
        for index in range(len(log)):
            self._add_node(index)
        self._update_activity(range(len(log)))

    def append_correction(self, correction: Correction) -> set[int]:
        """Return the chapters whose active corrections changed."""
        self._log.append(correction)
        self._add_node(index := len(self._log) - 1)
        return self._update_activity([index])

    def list_active_corrections(self, chapter: int) -> list[Correction]:
        return [self._log[index] for index in sorted(self._active_by_chapter[chapter])]

    def _add_node(self, index: int) -> None:
        correction = self._log[index]
        self._targets.append([target for key in correction.retracts for target in self._indexes_by_id.get(key, ())])
        self._active_retractor_counts.append(0)
        self._indexes_by_id.setdefault(correction.id, []).append(index)

    def _update_activity(self, indexes: Iterable[int]) -> set[int]:
        """Propagate from `indexes`, latest first: only a later correction can retract one."""
        pending, changed_chapters = list(indexes), set[int]()
        heapq.heapify_max(pending)
        while pending:
            index = heapq.heappop_max(pending)
            active = self._active_by_chapter.setdefault(chapter := self._log[index].chapter, set())
            if (is_active := not self._active_retractor_counts[index]) != (index in active):
                active ^= {index}
                changed_chapters.add(chapter)
                for target in self._targets[index]:
                    self._active_retractor_counts[target] += 1 if is_active else -1
                    heapq.heappush_max(pending, target)
        return changed_chapters
