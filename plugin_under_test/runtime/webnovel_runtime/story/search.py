"""BM25 over table rows. Terms are counted as substrings, so there is no index to build at start-up."""

import math
from collections.abc import Sequence

from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.story.registry import CRAFT_TABLES, CSV_CONFIG
from webnovel_runtime.story.routes import GenreRoute
from webnovel_runtime.story.tables import CraftRow, TableLibrary, fold_text

_K1, _B = 1.5, 0.75
_MIN_SCORE_RATIO = 0.3
"""A row below this fraction of the best score shares only an incidental bigram with the query."""

_STOP_WORDS = compile_lazily("(?:怎么样|怎么|怎样|如何)[写办]?|什么|一个")
_SCRIPT_RUN = compile_lazily(r"[a-z0-9]+|[^\W_a-z0-9]+")


def tokenize_query(query: str) -> list[str]:
    """Split `query` into unique terms: whole Latin words, and overlapping bigrams of Chinese text."""
    terms: list[str] = []
    for run in _SCRIPT_RUN.findall(_STOP_WORDS.sub(" ", fold_text(query))):
        terms += [run] if run.isascii() or len(run) == 1 else [run[i : i + 2] for i in range(len(run) - 1)]
    return list(dict.fromkeys(terms))


def rank_rows(rows: Sequence[CraftRow], query: str) -> list[tuple[float, CraftRow]]:
    """Return the `rows` that share a term with `query`, by descending score. Ties keep the table order."""
    documents = [
        fold_text(
            "".join(
                f"{row.get_text(column)}\n" * weight for column, weight in CSV_CONFIG[row.table].search_columns.items()
            )
        )
        for row in rows
    ]
    average_length = sum(map(len, documents)) / max(len(documents), 1)
    scores = [0.0] * len(rows)
    for term in tokenize_query(query):
        matching_indexes = [index for index, document in enumerate(documents) if term in document]
        inverse_frequency = math.log(1 + (len(rows) - len(matching_indexes) + 0.5) / (len(matching_indexes) + 0.5))
        for index in matching_indexes:
            count = documents[index].count(term)
            scores[index] += (
                inverse_frequency
                * count
                * (_K1 + 1)
                / (count + _K1 * (1 - _B + _B * len(documents[index]) / average_length))
            )
    return sorted(((score, row) for score, row in zip(scores, rows, strict=True) if score), key=lambda hit: -hit[0])


def applies_to_skill(row: CraftRow, skill: str | None) -> bool:
    """Return whether `row` applies to `skill`. Every row applies to the query skill."""
    skill_name = fold_text(skill or "").removeprefix("webnovel-")
    skills = {fold_text(name).removeprefix("webnovel-") for name in row.split_words("适用技能")}
    return skill_name in ("", "query") or not skills or not skills.isdisjoint({skill_name, "全部", "all"})


def search_tables(
    library: TableLibrary, query: str, *, skill: str | None, table: str | None, route: GenreRoute | None
) -> list[CraftRow]:
    rows = [
        row
        for name in ([table] if table else CRAFT_TABLES)
        for row in library.load_rows(name)
        if applies_to_skill(row, skill) and (route is None or route.matches_row(row))
    ]
    hits = rank_rows(rows, query)
    return [row for score, row in hits if score >= hits[0][0] * _MIN_SCORE_RATIO]
