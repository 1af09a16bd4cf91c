"""The control-flow graph of one file.

Nodes are ranges of text, so one graph serves every set of steps. They are numbered in execution order: only a jump or
a loop has an edge to a lower index.
"""

from bisect import bisect_left, bisect_right
from enum import StrEnum, auto
from typing import assert_never

from packlint.core.memoize import once
from packlint.project.document import Document
lazy from packlint.ir.regions import (
    Arm,
    Branch,
    Coverage,
    Exit,
    Jump,
    Loop,
    OffsetRange,
    Precondition,
    Region,
    Resume,
    Retry,
    Segment,
    Sequence,
    Skip,
)


class NodeKind(StrEnum):
    ENTRY = auto()
    TEXT = auto()
    BRANCH = auto()
    ARM = auto()
    DEFAULT = auto()  # the path that takes no arm of a branch
    JOIN = auto()
    LOOP = auto()  # the end of a loop body
    JUMP = auto()
    SKIP = auto()
    EXIT = auto()  # an early stop; it has no successors
    RETRY = auto()
    RESUME = auto()
    END = auto()


class Node:
    __slots__ = ("arm", "arms", "branch", "end", "index", "is_presumed", "kind", "preconditions", "start", "successors")

    def __init__(self, index: int, kind: NodeKind, start: int, end: int, arms: tuple[Node, ...]) -> None:
        self.index = index
        self.kind = kind
        self.start = start
        self.end = end
        self.arms = arms  # the enclosing ARM nodes, outermost first
        self.successors: list[Node] = []
        self.arm: Arm | None = None  # of an ARM node
        self.branch: Node | None = None  # of an ARM or DEFAULT node
        self.is_presumed = False  # of a DEFAULT node: the arms probably cover every run
        self.preconditions: tuple[tuple[Precondition, tuple[Node, ...]], ...] = ()  # enclosing, each with its `arms`

    def __repr__(self) -> str:
        return f"<{self.kind} {self.index} at {self.start}>"


class ControlFlowGraph:
    def __init__(self, regions: Sequence) -> None:
        self.nodes: list[Node] = []
        self.skips: list[Skip] = []
        self.unresolved_jumps: list[Jump | Skip] = []  # those that name a step that the file does not have
        self._jumps: list[tuple[Node, OffsetRange]] = []
        self._arms: tuple[Node, ...] = ()
        self._preconditions: tuple[tuple[Precondition, tuple[Node, ...]], ...] = ()
        self.entry = self._add_node(NodeKind.ENTRY, 0, 0, [])
        self.end = self._add_node(NodeKind.END, 0, 0, self._add_region(regions, [self.entry]))
        self._text_nodes = sorted((node for node in self.nodes if node.kind == NodeKind.TEXT), key=_get_start)
        for node, (start, end) in self._jumps:
            first, last = (bisect_left(self._text_nodes, offset, key=_get_start) for offset in (start, end))
            if first < last:
                node.successors.append(min(self._text_nodes[first:last], key=lambda target: target.index))

    @property
    def has_jumps(self) -> bool:
        return bool(self._jumps or self.skips)

    def find_node(self, offset: int) -> Node:
        """Return the TEXT node that executes the instruction at `offset`."""
        return self._text_nodes[max(bisect_right(self._text_nodes, offset, key=_get_start) - 1, 0)]

    def get_rank(self, offset: int) -> tuple[int, int]:
        """Return a key that sorts offsets in execution order."""
        return self.find_node(offset).index, offset

    def are_exclusive(self, first: int, second: int) -> bool:
        """Return True if the offsets `first` and `second` are in different arms of one branch."""
        pairs = zip(self.find_node(first).arms, self.find_node(second).arms, strict=False)
        return any(one is not other and one.branch is other.branch for one, other in pairs)

    def _add_node(self, kind: NodeKind, start: int, end: int, predecessors: list[Node]) -> Node:
        node = Node(len(self.nodes), kind, start, end, self._arms)
        node.preconditions = self._preconditions
        self.nodes.append(node)
        for predecessor in predecessors:
            predecessor.successors.append(node)
        return node

    def _add_region(self, region: Region, predecessors: list[Node]) -> list[Node]:
        """Add the nodes of `region`, and return those from which control passes to the next region."""
        match region:
            case Segment():
                return [self._add_node(NodeKind.TEXT, region.start, region.end, predecessors)]
            case Sequence():
                for child in region.children:
                    predecessors = self._add_region(child, predecessors)
                return predecessors
            case Branch():
                return self._add_branch(region, predecessors)
            case Loop():
                header = self._add_node(NodeKind.JOIN, region.start, region.end, predecessors)
                latch = self._add_node(NodeKind.LOOP, region.start, region.end, self._add_region(region.body, [header]))
                latch.successors.append(header)
                return [latch]
            case Precondition():
                self._preconditions += ((region, self._arms),)
                predecessors = self._add_region(region.body, predecessors)
                self._preconditions = self._preconditions[:-1]
                return predecessors
            case Jump():
                node = self._add_node(NodeKind.JUMP, region.start, region.end, predecessors)
                if region.target is None:
                    self.unresolved_jumps.append(region)
                    return [node]
                self._jumps.append((node, region.target))
                # Text after an unconditional jump is reached in a way that the file does not state.
                ends_arm = bool(self._arms) and region is self._get_last_region()
                return [] if ends_arm else [node]
            case Skip():
                (self.skips if region.targets else self.unresolved_jumps).append(region)
                return [self._add_node(NodeKind.SKIP, region.start, region.end, predecessors)]
            case Exit():
                if not self._arms:
                    return predecessors  # the same holds for text after an unconditional stop
                self._add_node(NodeKind.EXIT, region.start, region.end, predecessors)
                return []
            case Retry() | Resume():
                kind = NodeKind.RETRY if isinstance(region, Retry) else NodeKind.RESUME
                return [self._add_node(kind, region.start, region.end, predecessors)]
            case _:
                assert_never(region)

    def _get_last_region(self) -> Region | None:
        arm = self._arms[-1].arm
        return arm.body.children[-1] if arm else None

    def _add_branch(self, branch: Branch, predecessors: list[Node]) -> list[Node]:
        if not branch.arms:
            return predecessors
        start, end, outer_arms = branch.arms[0].start, branch.arms[0].end, self._arms
        fork = self._add_node(NodeKind.BRANCH, start, end, predecessors)
        tails = []
        for arm in branch.arms:
            node = self._add_node(NodeKind.ARM, arm.start, arm.end, [fork])
            node.arm, node.branch = arm, fork
            self._arms = (*outer_arms, node)
            tails += self._add_region(arm.body, [node])
            self._arms = outer_arms
        # If every arm stops, the text that follows shows that the arms do not cover every run.
        if branch.coverage != Coverage.COMPLETE or not tails:
            default = self._add_node(NodeKind.DEFAULT, start, end, [fork])
            default.branch, default.is_presumed = fork, branch.coverage != Coverage.PARTIAL and bool(tails)
            has_jump = bool(self._jumps) and self._jumps[-1][0].index > fork.index
            default.is_presumed |= branch.coverage == Coverage.COMPLETE and has_jump
            tails.append(default)
        return [self._add_node(NodeKind.JOIN, start, end, tails)]


def _get_start(node: Node) -> int:
    return node.start


@once
def get_graph(document: Document) -> ControlFlowGraph:
    return ControlFlowGraph(document.regions)
