"""A chapter's commit, and the status of its projection writers."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property
from typing import NamedTuple, Self

from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.json_values import as_dict, get_first_text
from webnovel_runtime.domain.fact_record import FactRecord
lazy from webnovel_runtime.core.clock import get_timestamp
lazy from webnovel_runtime.domain.artifacts import AgentResults
lazy from webnovel_runtime.domain.bindings import Bindings
lazy from webnovel_runtime.domain.events import Extraction

COMMIT_SCHEMA_VERSION = "story-system/v1"
PROJECTION_WRITERS = ("state", "index", "summary", "memory", "vector")
EMBEDDING_FAILURE_STATUS = "failed:embedding"


class CommitStatus(StrEnum):
    ACCEPTED = auto()
    HELD = auto()
    REJECTED = auto()


class TextMetadata(NamedTuple):
    """The text that a commit is bound to. A field that the commit lacks is None or empty."""

    path: str
    sha256: str | None
    word_count: int | None
    title: str
    fingerprint: str

    @classmethod
    def from_json(cls, data: Json) -> Self:
        path, title, fingerprint = (get_first_text(data, key) for key in ("path", "title", "fingerprint"))
        word_count = data.get("words")
        return cls(path, data.get("sha256"), word_count if isinstance(word_count, int) else None, title, fingerprint)

    def to_json(self) -> Json:
        return {
            "path": self.path,
            "sha256": self.sha256,
            "words": self.word_count,
            "title": self.title,
            "fingerprint": self.fingerprint,
        }


@dataclass(frozen=True)
class Commit(FactRecord):
    """`raw` is the stored JSON, with its key order and unknown fields. Large parts are parsed on first access."""

    FACTS_KEY = "extraction_result"

    raw: Json
    chapter: int
    status: CommitStatus
    revision: int
    committed_at: str
    text: TextMetadata

    @classmethod
    def from_json(cls, data: Json, chapter: int = 0) -> Self:
        """Parse `data`. A nonzero `chapter`, from the file name, overrides `meta.chapter`."""
        meta = data["meta"]
        return cls(
            data,
            chapter or meta.get("chapter", 0),
            CommitStatus(meta["status"]),
            meta.get("revision", 1),
            meta.get("committed_at", ""),
            TextMetadata.from_json(as_dict(meta.get("text"))),
        )

    @property
    def is_rejected(self) -> bool:
        return self.status is CommitStatus.REJECTED

    @property
    def is_imported(self) -> bool:
        return as_dict(self.raw.get("provenance")).get("write_fact_role") == "import"

    @property
    def has_pending_facts(self) -> bool:
        """True from `import` until `backfill`."""
        return bool(as_dict(self.raw.get("provenance")).get("facts_pending"))

    @cached_property
    def results(self) -> AgentResults:
        return AgentResults.from_json(self.raw, self.chapter)

    @property
    def projection_status(self) -> dict[str, str]:
        return as_dict(self.raw.get("projection_status"))

    def with_revision(self, revision: int) -> Self:
        return self._with_meta(revision=revision)

    def with_projection_status(self, statuses: Mapping[str, str]) -> Self:
        return self._with_fields(projection_status=dict(statuses))

    def with_bindings(self, bindings: Bindings) -> Self:
        return self._with_fields(bindings=bindings.to_json())

    def with_default_text(self, text: TextMetadata) -> Self:
        """Return a commit that is bound to `text`, unless this one already has text metadata."""
        return self if "text" in self.raw["meta"] else self._with_meta(text=text.to_json())

    def with_rewording(self, text: TextMetadata) -> Self:
        """Return a copy that is bound to `text` and records the previous hash."""
        rewording = {"at": get_timestamp(), "from_sha256": self.text.sha256}
        rewordings = [*self.raw["meta"].get("rewordings", []), rewording]
        commit = self._with_meta(rewordings=rewordings, text=text.to_json())
        return commit._with_pending_writers() if self.status is CommitStatus.ACCEPTED else commit

    def with_backfilled_facts(self, extraction: Extraction, text: TextMetadata) -> Self:
        provenance = self.raw["provenance"] | {"facts_pending": False}
        commit = self._with_fields(extraction_result=extraction.to_json(), provenance=provenance)
        return commit._with_meta(text=text.to_json())._with_pending_writers()

    def to_accepted(self) -> Self:
        """Return a copy that is accepted at the current time."""
        return self._with_meta(status=CommitStatus.ACCEPTED, committed_at=get_timestamp())._with_pending_writers()

    def _with_pending_writers(self) -> Self:
        return self.with_projection_status(dict.fromkeys(PROJECTION_WRITERS, "pending"))

    def _with_meta(self, **fields: object) -> Self:
        return self._with_fields(meta=self.raw["meta"] | fields)

    def _with_fields(self, **fields: object) -> Self:
        return self.from_json(self.raw | fields, self.chapter)


def get_commit_status(commit: Commit | None) -> CommitStatus | None:
    return commit.status if commit else None


def get_unfinished_writers(projection_status: Json) -> dict[str, str]:
    statuses = {writer: str(projection_status.get(writer, "pending")) for writer in PROJECTION_WRITERS}
    return {writer: status for writer, status in statuses.items() if status not in ("done", "skipped")}


def is_embedding_failure(outcome: tuple[str, str]) -> bool:
    """Return whether `outcome`, a (writer, status) pair, is the only failure that does not block the next chapter."""
    return outcome[1].startswith(EMBEDDING_FAILURE_STATUS)
