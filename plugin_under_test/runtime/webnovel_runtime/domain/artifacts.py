"""The artifacts that agents submit for a chapter, and the reasons for which they reject it."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from webnovel_runtime.core.findings import Finding, create_blocker
from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.json_values import as_dict, as_list, as_text, get_first_text
from webnovel_runtime.domain.review import Review

ARTIFACT_PRODUCERS = frozendict(
    {
        "review_result": "reviewer",
        "fulfillment_result": "data-agent",
        "disambiguation_result": "data-agent",
        "extraction_result": "data-agent",
    }
)


class Artifact(NamedTuple):
    name: str
    path: Path
    content: Json


@dataclass(frozen=True)
class Fulfillment:
    """The data agent's verdict on the outline's nodes. Each node is its display text."""

    covered_nodes: list[str]
    missed_nodes: list[str]
    deviation_note: str
    raw: Json

    @classmethod
    def from_json(cls, data: Json) -> Self:
        covered, missed = (list_item_labels(data.get(key)) for key in ("covered_nodes", "missed_nodes"))
        return cls(covered, missed, get_first_text(data, "plan_deviation_note"), data)

    def to_json(self) -> Json:
        return self.raw


@dataclass(frozen=True)
class AgentResults:
    """The verdicts in a chapter's artifacts. A missing artifact is parsed as an empty one."""

    review: Review
    fulfillment: Fulfillment
    pending_names: list[str]

    @classmethod
    def from_json(cls, contents: Json, chapter: int) -> Self:
        """Parse `contents`, which maps artifact names to their contents, as a commit does."""
        return cls(
            Review.from_json(as_dict(contents.get("review_result")), chapter),
            Fulfillment.from_json(as_dict(contents.get("fulfillment_result"))),
            list_item_labels(as_dict(contents.get("disambiguation_result")).get("pending")),
        )


def find_rejection_reasons(results: AgentResults, prefix: str = "artifact") -> list[Finding]:
    """Return the blockers in `results` that reject the chapter, with codes that start with `prefix`."""
    blocking = [_get_item_label(issue.to_json()) for issue in results.review.issues if issue.is_blocking]
    missed, pending = results.fulfillment.missed_nodes, results.pending_names
    reasons = [
        (
            "blocking_review",
            results.review.blocking_count,
            blocking,
            "处审查阻断",
            "改正文或请作者裁决，然后重新审查。",
        ),
        ("missed_outline_node", len(missed), missed, "个节点没写到", "补写节点或请作者改章纲，然后重跑 data-agent。"),
        ("pending_disambiguation", len(pending), pending, "个称呼待确认", "请作者确认指的是谁，然后重跑 data-agent。"),
    ]
    return [
        create_blocker(
            f"{prefix}.{code}",
            f"有 {count} {label}{'：' if items else ''}{'；'.join(items)}。",
            repair,
            impact="本章会被退回，其中的事实不会记入全书。",
        )
        for code, count, items, label, repair in reasons
        if count
    ]


def list_item_labels(items: object) -> list[str]:
    return [_get_item_label(item) for item in as_list(items)]


def _get_item_label(item: object) -> str:
    """Return the display text of `item`: a node, an issue or a pending name, as a string or an object."""
    label = get_first_text(item, "description", "node", "mention", "name", "content") if isinstance(item, dict) else ""
    return label or as_text(item)
