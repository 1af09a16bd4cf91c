"""The features of the scopes that an edit changes, such as the terms that enter or leave a negation.

"Commit unless asked not to" has nearly the words of "Do not commit unless asked", but the negation governs others.
"""

from collections.abc import Iterator

from packlint.commands.diff.clause_edits import Clause, ClauseEdit, collect_clause_terms, measure_terms
from packlint.commands.diff.sentence_edits import collect_terms
from packlint.frontends.prompt.control_flow.cues import compile_cues

# Each cue governs the rest of its clause.
_CUES_BY_SCOPE = frozendict(
    {
        "negation": "<negation>|<ban>|<skip>|without|instead of|rather than|而[非不]",
        "condition": "<condition>|<deferral>",
        "obligation": "<obligation_marker>",
        "permission": "<permission>|<hedge>|<optional>",
        "totality": "<totality>",
        "before": r"\bbefore\b|\buntil\b|\bprior to\b|先",
        "after": r"\bafter\b|\bonce\b|再|然后",
    }
)


def iter_scope_features(edit: ClauseEdit) -> Iterator[tuple[str, float]]:
    shared = collect_clause_terms(edit.removed) & collect_clause_terms(edit.added)
    for name, cue in _CUES_BY_SCOPE.items():
        old, new = (_collect_governed_terms(clauses, cue) for clauses in (edit.removed, edit.added))
        yield f"leaves {name}", measure_terms(shared & (old - new))
        yield f"enters {name}", measure_terms(shared & (new - old))
        yield f"stays in {name}", measure_terms(old & new)
        yield f"lost in {name}", measure_terms(old & edit.lost_terms)
        yield f"gained in {name}", measure_terms(new & edit.gained_terms)


def _collect_governed_terms(clauses: list[Clause], cue: str) -> frozenset[str]:
    matches = ((clause, compile_cues(cue).search(clause.prose)) for clause in clauses)
    return frozenset().union(*(collect_terms(clause.text[match.end() :]) for clause, match in matches if match))
