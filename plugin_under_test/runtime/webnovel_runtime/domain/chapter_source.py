"""A chapter's commit and corrections: the input of every projection."""

from collections.abc import Sequence
from typing import NamedTuple

from webnovel_runtime.domain.commit import Commit
from webnovel_runtime.domain.correction import Correction
from webnovel_runtime.domain.events import Extraction
lazy from webnovel_runtime.domain.bindings import Bindings
lazy from webnovel_runtime.domain.facts import FACT_ID_PREFIX, retract_facts


class ChapterSource(NamedTuple):
    chapter: int
    commit: Commit | None
    corrections: list[Correction]

    @property
    def effective_commit(self) -> Commit | None:
        """The commit, unless it was rejected."""
        return self.commit if self.commit and not self.commit.is_rejected else None

    def list_effective_extractions(self) -> list[tuple[Extraction, Bindings]]:
        """Return each extraction with its bindings, the commit's first, without the retracted events."""
        records: list[tuple[Extraction, Bindings, Sequence[str]]] = [
            (correction.extraction, correction.bindings, correction.retracts) for correction in self.corrections
        ]
        if commit := self.effective_commit:
            records.insert(0, (commit.extraction, commit.bindings, ()))
        effective = []
        retracted, fact_ids = set[str](), set[str]()
        for extraction, bindings, retracts in reversed(records):
            # A retraction such as `伏笔-031/open_loop_closed` survives a recommit, which may change event ids.
            event_ids = {
                event.id
                for event in extraction.events
                if event.id in retracted or f"{bindings.thread_ids.get(event.id)}/{event.type}" in retracted
            }
            remaining = extraction.without_events(event_ids) if event_ids else extraction
            if fact_ids:
                remaining = retract_facts(remaining, fact_ids)
            effective.append((remaining, bindings))
            retracted.update(retracts)
            fact_ids.update(key for key in retracts if key.startswith(FACT_ID_PREFIX))
        return effective[::-1]

    @property
    def extracted_summary(self) -> str:
        return self.effective_commit.extraction.summary if self.effective_commit else ""

    @property
    def summary(self) -> str:
        """The author's latest version of the summary, until a recommit extracts a different one."""
        extracted = self.extracted_summary
        for correction in reversed(self.corrections):
            if correction.summary is not None and correction.replaced_summary in (None, extracted):
                return correction.summary
        return extracted
