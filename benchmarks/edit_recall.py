"""Measure the share of labelled edits of each kind for which `packlint diff` has a warning.

    pip install -e ".[fit]"
    python benchmarks/edit_recall.py benchmarks/labels/edits.jsonl /tmp/checkouts --clone

It scores the edits of a sixth of the repositories, with a classifier that is fitted to the rest. Each edit is compared
in a plugin that has only the edited prompt. Tune no rule and no threshold on the scored repositories.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from effect_recall import format_ratio
from fit_classifier import iter_labelled_checkouts
from fit_edit_classifier import collect_examples, fit_trees, iter_revisions

from packlint.commands.diff import classifier
from packlint.commands.diff.comparison import list_flow_changes
from packlint.core.diagnostics import Severity

KINDS = ("breaking", "rewording", "harmless")
FOLD_COUNT = 6


class Outcome(NamedTuple):
    kind: str
    codes: set[str]  # of the warnings


def is_held_out(record: dict[str, Any]) -> bool:
    return zlib.crc32(record["repository"].encode()) % FOLD_COUNT == 0


def iter_outcomes(record: dict[str, Any], checkout: Path) -> Iterator[Outcome]:
    for kind, revisions in iter_revisions(record, checkout):
        changes = list_flow_changes(revisions, list(revisions.prompts.pairs.items()))
        yield Outcome(kind, {change.code for change in changes if change.severity is Severity.WARNING})


def print_row(label: str, cells: Iterable[object]) -> None:
    print(f"{label:20}", *(f"{cell:>20}" for cell in cells))


def print_scores(outcomes: list[Outcome]) -> None:
    totals = Counter(outcome.kind for outcome in outcomes)
    warned = Counter(outcome.kind for outcome in outcomes if outcome.codes)
    print_row("", KINDS)
    print_row("all", (format_ratio(warned[kind], totals[kind]) for kind in KINDS))
    counts = Counter((code, outcome.kind) for outcome in outcomes for code in outcome.codes)
    for code in sorted({code for code, _ in counts}):
        print_row(code, (counts[code, kind] for kind in KINDS))


def main() -> None:
    repositories = list(iter_labelled_checkouts(__doc__))
    trees = fit_trees(collect_examples(labelled for labelled in repositories if not is_held_out(labelled[0])))
    held_out = (labelled for labelled in repositories if is_held_out(labelled[0]))
    with patch.object(classifier, "load_trees", lambda: trees):
        print_scores([outcome for labelled in held_out for outcome in iter_outcomes(*labelled)])


if __name__ == "__main__":
    main()
