"""The reviewer's result: its parsed form, its scores and its report."""

from dataclasses import dataclass
from typing import Self

from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.json_values import as_dict, as_list, collapse_lines, get_first_text
lazy from webnovel_runtime.core.clock import get_timestamp

SEVERITY_PENALTIES = frozendict({"critical": 35, "high": 15, "medium": 6, "low": 2})
SEVERITY_LABELS = frozendict({"critical": "致命", "high": "严重", "medium": "一般", "low": "轻微"})
CATEGORY_LABELS = frozendict(
    {
        "setting": "设定",
        "timeline": "时间线",
        "continuity": "连贯",
        "character": "人物",
        "logic": "逻辑",
        "ai_flavor": "AI 味",
        "pacing": "节奏",
        "other": "其他",
    }
)


@dataclass(frozen=True)
class ReviewIssue:
    """`severity` is a key of `SEVERITY_LABELS`, and `category` a key of `CATEGORY_LABELS`."""

    severity: str
    category: str
    is_blocking: bool
    description: str
    evidence: str
    resolution: str
    raw: Json

    @classmethod
    def from_json(cls, data: Json) -> Self:
        """Parse `data`. Without a `blocking` value, only a critical issue is blocking."""
        severity, category = (get_first_text(data, key).lower() for key in ("severity", "category"))
        blocking = data.get("blocking")
        return cls(
            severity=severity if severity in SEVERITY_LABELS else "medium",
            category=category if category in CATEGORY_LABELS else "other",
            is_blocking=severity == "critical" if blocking is None else bool(blocking),
            description=get_first_text(data, "description"),
            evidence=get_first_text(data, "evidence"),
            resolution=get_first_text(data, "resolution"),
            raw=data,
        )

    def to_json(self) -> Json:
        return self.raw | {"severity": self.severity, "category": self.category, "blocking": self.is_blocking}


@dataclass(frozen=True)
class Review:
    """`blocking_count` is the greater of the declared count and the number of blocking issues."""

    chapter: int
    issues: list[ReviewIssue]
    blocking_count: int
    summary: str
    raw: Json

    @classmethod
    def from_json(cls, data: Json, chapter: int) -> Self:
        issues = [ReviewIssue.from_json(as_dict(issue)) for issue in as_list(data.get("issues"))]
        blocking_count = max(int(data.get("blocking_count") or 0), sum(issue.is_blocking for issue in issues))
        return cls(chapter, issues, blocking_count, get_first_text(data, "summary"), data)

    def to_json(self) -> Json:
        """Return the normalized form that a commit stores, with the unknown keys of `raw`."""
        return self.raw | {
            "chapter": self.chapter,
            "issues": [issue.to_json() for issue in self.issues],
            "issues_count": len(self.issues),
            "blocking_count": self.blocking_count,
            "has_blocking": self.blocking_count > 0,
        }

    @property
    def is_skipped(self) -> bool:
        return self.raw.get("skipped") is True and not self.issues and not self.blocking_count


def compute_review_metrics(review: Review, report_file: str) -> Json:
    """Score `review`: 100 minus a penalty per issue, or None if it was skipped."""
    issues = review.issues

    def compute_score(scored_issues: list[ReviewIssue]) -> float | None:
        return (
            None
            if review.is_skipped
            else float(max(0, 100 - sum(SEVERITY_PENALTIES[issue.severity] for issue in scored_issues)))
        )

    return {
        "chapter": review.chapter,
        "start_chapter": review.chapter,
        "end_chapter": review.chapter,
        "overall_score": compute_score(issues),
        "dimension_scores": {
            name: compute_score([issue for issue in issues if issue.category == name]) for name in CATEGORY_LABELS
        },
        "severity_counts": {name: sum(issue.severity == name for issue in issues) for name in SEVERITY_LABELS},
        "critical_issues": [issue.description for issue in issues if issue.severity == "critical"],
        "report_file": report_file,
        "notes": review.summary,
        "issues_count": len(issues),
        "blocking_count": review.blocking_count,
        "categories": sorted({issue.category for issue in issues}),
        "timestamp": get_timestamp(),
    }


def render_review_report(review: Review) -> str:
    if review.is_skipped:
        return f"# 第{review.chapter}章审查报告\n\n本章未经审查。\n"
    blocking = review.blocking_count
    conclusion = f"有 {blocking} 处必须先改" if blocking else "可以继续"
    lines = [f"# 第{review.chapter}章审查报告", "", f"共 {len(review.issues)} 处问题，{conclusion}。"]
    if review.summary:
        lines += ["", review.summary]
    for heading, is_blocking in (("必须先改", True), ("建议修改", False)):
        issues = [issue for issue in review.issues if issue.is_blocking is is_blocking]
        lines += ["", f"## {heading}", ""] if issues else []
        for number, issue in enumerate(issues, 1):
            tag = f"{SEVERITY_LABELS[issue.severity]}·{CATEGORY_LABELS[issue.category]}"
            lines.append(f"{number}. 【{tag}】{collapse_lines(issue.raw.get('description'))}")
            parts = (("位置", "location"), ("原文", "evidence"), ("改法", "fix_hint"), ("处理", "resolution"))
            lines += [f"   - {name}：{text}" for name, key in parts if (text := collapse_lines(issue.raw.get(key)))]
    if dimensions := review.raw.get("dimension_results"):
        lines += ["", "## 各项结论", ""]
        for result in dimensions:
            name, verdict = collapse_lines(result.get("dimension")), collapse_lines(result.get("conclusion"))
            lines.append(f"- {CATEGORY_LABELS.get(name, name)}：{'通过' if verdict == 'pass' else verdict}")
    return "\n".join(lines) + "\n"
