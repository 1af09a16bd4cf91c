"""The values that a commit or a correction resolved against the rest of the book when it was stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.json_values import as_dict


@dataclass(frozen=True)
class Bindings:
    thread_ids: Mapping[str, str] = frozendict()  # by event id
    names: Mapping[str, str] = frozendict()  # by entity id
    plan: Mapping[str, Any] = frozendict()  # fields of the chapter's outline

    @classmethod
    def from_json(cls, data: object) -> Self:
        return cls(*(as_dict(as_dict(data).get(key)) for key in ("thread_ids", "names", "plan")))

    def to_json(self) -> Json:
        return {"thread_ids": dict(self.thread_ids), "names": dict(self.names), "plan": dict(self.plan)}
