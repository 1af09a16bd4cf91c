"""Reduces a prompt's control-flow graph to its steps and decisions, for drawing."""

from collections import defaultdict
from enum import StrEnum, auto
from itertools import pairwise
from typing import NamedTuple

from packlint.project.document import Document
lazy from packlint.analysis.control_flow.graph import Node, NodeKind, get_graph
lazy from packlint.analysis.control_flow.paths import find_skip, list_normal_successors
lazy from packlint.analysis.control_flow.program import StepLocation
lazy from packlint.analysis.linker import Step
lazy from packlint.ir.regions import Exit, Outcome, Retry


class VertexKind(StrEnum):
    START = auto()
    STEP = auto()
    DECISION = auto()
    STOP = auto()
    END = auto()


class Vertex(NamedTuple):
    kind: VertexKind
    offset: int = 0
    step: Step | None = None
    is_optional: bool = False  # a step with a condition or a permission to skip it, which no edge shows


class Edge(NamedTuple):
    source: int
    target: int
    label: str


class Diagram(NamedTuple):
    vertices: list[Vertex]
    edges: list[Edge]


def build_diagram(prompt: Document, steps: list[Step]) -> Diagram:
    """Return the diagram of those `steps` that are written in `prompt`. A reference is one `read` vertex."""
    graph = get_graph(prompt)
    steps_by_node: defaultdict[Node, list[Step]] = defaultdict(list)
    for step in steps:
        if not step.parent_read:
            steps_by_node[graph.find_node(step.effect.start)].append(step)
    relevant = [*steps_by_node, *filter(_changes_flow, graph.nodes)]
    branches = {arm.branch for node in relevant for arm in node.arms}
    vertices: list[Vertex] = []
    indexes: dict[Node, range] = {}
    for node in graph.nodes:
        if added := _list_vertices(node, steps_by_node.get(node, []), node in branches):
            indexes[node] = range(len(vertices), len(vertices) + len(added))
            vertices += added
    edges: list[Edge] = []
    for node, own in indexes.items():
        edges += (Edge(source, target, "") for source, target in pairwise(own))
        for successor in list_normal_successors(node, is_strict=True):
            label = _get_edge_label(prompt, successor) if node.kind == NodeKind.BRANCH else ""
            edges += (
                Edge(own[-1], indexes[target].start, label or note) for target, note in _find_drawn(successor, indexes)
            )
    return Diagram(vertices, list(dict.fromkeys(edges)))


def _changes_flow(node: Node) -> bool:
    return node.kind in (NodeKind.EXIT, NodeKind.JUMP, NodeKind.RETRY)


def _list_vertices(node: Node, steps: list[Step], is_drawn_branch: bool) -> list[Vertex]:
    if steps:
        sites = map(StepLocation.from_step, steps)
        return [
            Vertex(VertexKind.STEP, site.start, step, site.has_unmodelled_condition or find_skip(site) is not None)
            for step, site in zip(steps, sites, strict=True)
        ]
    kinds = {NodeKind.ENTRY: VertexKind.START, NodeKind.EXIT: VertexKind.STOP, NodeKind.END: VertexKind.END}
    kind = VertexKind.DECISION if is_drawn_branch else kinds.get(node.kind)
    return [Vertex(kind, node.start)] if kind else []


def _get_edge_label(prompt: Document, node: Node) -> str:
    arm = node.arm
    if not arm:
        return "otherwise"
    is_retried = any(isinstance(region, Retry) for region in arm.body.children)
    # The stop that "once the tests pass" implies has no text of its own, and neither has `||`.
    is_implied = arm.outcome == Outcome.FAILURE and arm.body.children[:1] == (Exit(arm.start, arm.end),)
    if arm.outcome and (arm.subject or is_implied or is_retried or len(arm.body.children) == 1):
        return f"on {arm.outcome}" + (", after a retry" if is_retried else "")
    return prompt.redactor.redact_text(prompt.text[arm.start : arm.end])


def _find_drawn(start: Node, drawn: dict[Node, range]) -> list[tuple[Node, str]]:
    """Return the drawn nodes that `start` reaches directly, each with "repeat" if the path goes backwards."""
    found: dict[Node, str] = {}
    pending, visited = [(start, "")], {start}
    for node, label in pending:
        if node in drawn:
            found[node] = label
            continue
        for successor in list_normal_successors(node, is_strict=True):
            if successor not in visited:
                visited.add(successor)
                pending.append((successor, "repeat" if successor.index < node.index else label))
    return list(found.items())
