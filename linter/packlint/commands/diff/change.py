"""One difference between two revisions."""

from collections import defaultdict
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from packlint.core.diagnostics import Severity, Span
from packlint.core.interval_set import IntervalSet
from packlint.core.text import truncate_name_list

# A code that has a repair is a warning. The others are informational.
REPAIRS_BY_CODE = frozendict(
    {
        "step-removed": "put the step back, unless you meant to drop it",
        "step-reordered": "restore the order, unless you meant to change it",
        "step-conditional": "order the step outright, unless you meant it to be optional",
        "step-changed": "put the arguments back, unless you meant to drop them",
        "instruction-changed": "undo the edit, unless you meant to change what the model does",
        "question-removed": "put the question back, unless you meant to drop it",
        "stop-removed": "put the stop back, unless you meant the flow to continue",
        "guard-removed": "put the guard back, unless you meant to drop it",
        "hazard-added": "check that the user agrees to it first",
        "write-changed-hands": "check that the new writer has the Write tool, and that the contract names it",
        "writer-added": "leave the file to its owner, or name the new writer in the contract",
        "prompt-removed": "put it back, unless you meant to drop it",
        "package-removed": "put it back, unless you meant to drop it",
        "hook-removed": "put the hook back, unless you meant to drop it",
    }
)


class Basis(Enum):
    """The evidence for a warning, which decides how easily the classifier overrules it."""

    CUE = auto()  # a word or a phrase of the lexicon
    CONTENT = auto()  # deleted words, whatever they are
    PROHIBITION = auto()
    MARKUP = auto()  # such as a comment around a step


class Change(NamedTuple):
    """Rendered as `summary: detail`, so that a report can join the details of changes that share a summary."""

    code: str
    summary: str
    detail: str
    span: Span | None  # in the new revision; None if the file was deleted
    old_span: Span | None = None  # in the old revision
    is_fallback: bool = False  # reported only if no other warning starts in `old_span`, or if that is None in `span`
    basis: Basis = Basis.CUE

    @property
    def severity(self) -> Severity:
        return Severity.WARNING if self.code in REPAIRS_BY_CODE else Severity.INFO


def drop_duplicate_changes(changes: list[Change]) -> list[Change]:
    """Return `changes` without each one about the text that a more specific warning already reports."""
    warnings = [change for change in changes if change.severity is Severity.WARNING and not change.is_fallback]
    new_spans = {change.span for change in warnings}
    new_starts, old_starts = _index_starts(new_spans), _index_starts(change.old_span for change in warnings)
    fallback_spans: set[tuple[bool, Span | None]] = set()

    def is_duplicate(change: Change) -> bool:
        if change.severity is not Severity.WARNING:
            return change.span in new_spans
        span, starts = (change.old_span, old_starts) if change.old_span else (change.span, new_starts)
        if not (change.is_fallback and span):
            return False
        is_repeated = (key := (bool(change.old_span), span)) in fallback_spans
        fallback_spans.add(key)
        return is_repeated or (span.path in starts and starts[span.path].overlaps(span.start, span.end + 1))

    return [change for change in changes if not is_duplicate(change)]


def _index_starts(spans: Iterable[Span | None]) -> dict[str, IntervalSet]:
    ranges: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for span in filter(None, spans):
        ranges[span.path].append((span.start, span.start + 1))
    return {path: IntervalSet(starts) for path, starts in ranges.items()}


def format_name_list(names: list[str], max_count: int = 3) -> str:
    """Join `names`. Truncate to `max_count` only if that omits at least two."""
    return truncate_name_list(names, max_count if len(names) > max_count + 1 else len(names))
