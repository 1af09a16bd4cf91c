"""The `Saving` type: a suggested edit that reduces a token load."""

from bisect import bisect_left, insort
from typing import NamedTuple

from packlint.core.diagnostics import Related, Span


class Saving(NamedTuple):
    code: str
    span: Span
    message: str  # the fact
    action: str
    tokens: int
    at_most: bool = False  # `tokens` is an upper bound: the author decides how much text to retain
    related: tuple[Related, ...] = ()


class DisjointSpanSet:
    """A set of non-overlapping spans. Of two overlapping savings, only one can be applied."""

    def __init__(self) -> None:
        self._spans: list[Span] = []

    def add_if_disjoint(self, span: Span) -> bool:
        """Add `span` and return True, unless it overlaps a span in the set."""
        before = bisect_left(self._spans, (span.path, span.end))
        if before and self._spans[before - 1].path == span.path and span.start < self._spans[before - 1].end:
            return False
        insort(self._spans, span)
        return True


def format_token_amount(tokens: int, at_most: bool) -> str:
    return f"{'up to ' * at_most}{tokens:,}"
