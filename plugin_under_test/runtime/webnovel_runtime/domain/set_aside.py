"""The record of one set-aside operation: the files that it moved, and what is needed to undo it."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self

from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.domain.correction import Correction

SET_ASIDE_SCHEMA_VERSION = "webnovel-set-aside/v1"


class SetAsideKind(StrEnum):
    GO_BACK = "go_back"
    SEND_BACK = "send_back"
    ROLLBACK = "rollback"
    DISPLACED = "displaced"  # Newer work that an undo had to move.


class SetAsideState(StrEnum):
    ASIDE = "aside"
    RETURNED = "returned"


class ChapterCounter(NamedTuple):
    """A chapter number in `book.json` that the operation lowered, with its previous value."""

    section: str
    key: str
    previous_value: int


@dataclass(frozen=True, kw_only=True)
class SetAsideRecord:
    """Paths are relative to the book. `raw` is the stored document, with its unknown keys and its key order."""

    number: int
    created_at: str
    kind: SetAsideKind
    title: str
    reason: str
    state: SetAsideState
    last_kept: int
    chapters: list[int]
    directory: str
    files: list[str]
    # The ids of the threads that `chapters` opened.
    thread_ids: list[str]
    counters: list[ChapterCounter]
    # The retraction to record when the files have been moved.
    correction: Correction | None
    # The files that a rollback replaces with their backup, and those among them that are symlinks.
    restored_files: list[str] | None = None
    linked_files: list[str] | None = None
    # The operation to start when this one is complete.
    next_record: SetAsideRecord | None = None
    raw: Json = field(default_factory=dict)

    @classmethod
    def from_json(cls, data: Json) -> Self:
        """Parse `data`, whose value types the storage layer has validated."""
        return cls(
            number=data["number"],
            created_at=data["created_at"],
            kind=SetAsideKind(data["kind"]),
            title=data["title"],
            reason=data["reason"],
            state=SetAsideState(data["state"]),
            last_kept=data["last_kept"],
            chapters=data["chapters"],
            directory=data["folder"],
            files=data["files"],
            thread_ids=data["threads"],
            counters=[ChapterCounter(*counter) for counter in data["marks"]],
            correction=Correction.from_json(data["correction"]) if data["correction"] else None,
            restored_files=data.get("restored"),
            linked_files=data.get("linked"),
            next_record=cls.from_json(data["then"]) if data.get("then") else None,
            raw=data,
        )

    def to_json(self) -> Json:
        optional_fields = {
            "restored": self.restored_files,
            "then": self.next_record and self.next_record.to_json(),
            "linked": self.linked_files,
        }
        document = self.raw | {
            "schema_version": SET_ASIDE_SCHEMA_VERSION,
            "number": self.number,
            "created_at": self.created_at,
            "kind": self.kind,
            "title": self.title,
            "reason": self.reason,
            "state": self.state,
            "last_kept": self.last_kept,
            "chapters": self.chapters,
            "folder": self.directory,
            "files": self.files,
            "threads": self.thread_ids,
            "marks": [list(counter) for counter in self.counters],
            "correction": self.correction and self.correction.to_json(),
            **optional_fields,
        }
        return {key: value for key, value in document.items() if value is not None or key not in optional_fields}
