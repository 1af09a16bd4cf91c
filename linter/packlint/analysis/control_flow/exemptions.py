"""Finds the paths that the `unless` of a required step exempts from that step."""

from collections.abc import Iterator

from packlint.analysis.control_flow.graph import Node, NodeKind, get_graph
from packlint.analysis.control_flow.paths import Exemptions
from packlint.analysis.control_flow.program import Program, StepLocation
from packlint.analysis.paraphrases import has_wording
from packlint.analysis.sentences import find_sentence_range
from packlint.ir.regions import Skip
from packlint.project.document import Document


def find_exemptions(program: Program, text: str) -> Exemptions:
    """Return the decisions in `program` that only a run with `text`, such as a flag, takes."""
    documents = program.steps if text else ()
    return frozenset(decision for document in documents for decision in _iter_exempt_decisions(document, text))


def _iter_exempt_decisions(document: Document, text: str) -> Iterator[Node | Skip]:
    graph = get_graph(document)
    for node in graph.nodes:
        if node.kind != NodeKind.ARM or not node.branch:
            continue
        condition = document.text[node.start : node.end]
        if text not in condition:
            continue
        if has_wording(r"<negation>|\b(?:unless|except|absent|omitted|missing)\b|除非", condition.replace(text, " ")):
            yield from (other for other in node.branch.successors if other is not node)
        elif not has_wording(r"\bor\b|或", condition):  # "with `--yes`, or for a small change" exempts more
            yield node
    yield from (skip for skip in graph.skips if is_in_sentence_with(StepLocation(document, *skip[:2]), text))


def is_in_sentence_with(site: StepLocation, text: str) -> bool:
    return bool(text) and text in site.document.text[slice(*find_sentence_range(*site[:3]))]
