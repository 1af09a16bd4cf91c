"""Searches one file's graph for a path that avoids a set of steps."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from enum import StrEnum, auto
from typing import NamedTuple

from packlint.core.diagnostics import Span
from packlint.core.memoize import once
from packlint.project.document import Document
lazy from packlint.analysis.control_flow.graph import Node, NodeKind, get_graph
lazy from packlint.analysis.control_flow.program import Procedure, StepLocation
lazy from packlint.ir.regions import Outcome, Skip

_MAX_DECISION_COUNT = 8  # in the explanation of a path through one file


class DecisionKind(StrEnum):
    ARM = auto()
    DEFAULT = auto()
    JUMP = auto()
    SKIP = auto()
    RESUME = auto()
    READ = auto()
    CALL = auto()


class PathDecision(NamedTuple):
    """A decision on a path."""

    kind: DecisionKind
    span: Span


type Path = tuple[PathDecision, ...]
type Exemptions = frozenset[Node | Skip]  # the decisions after which a path needs no guard


def list_normal_successors(node: Node, *, is_strict: bool) -> list[Node]:
    """Return the successors of `node` in a run whose steps succeed, unless the text handles their failure.

    Only if `is_strict` may the run take none of a list of alternatives that has no "otherwise".
    """
    if node.kind != NodeKind.BRANCH:
        return node.successors
    presumes_success = any(successor.arm and successor.arm.outcome == Outcome.SUCCESS for successor in node.successors)
    return [
        successor
        for successor in node.successors
        if successor.arm or not (presumes_success or (successor.is_presumed and not is_strict))
    ]


def find_skip(site: StepLocation, unless_skipped: int | None = None) -> Skip | None:
    """Return the permission to skip `site`. One that also covers the offset `unless_skipped` does not count."""
    for skip in get_graph(site.document).skips:
        if _covers_offset(skip, site.start) and (unless_skipped is None or not _covers_offset(skip, unless_skipped)):
            return skip
    return None


def _covers_offset(skip: Skip, offset: int) -> bool:
    return any(start <= offset < end for start, end in skip.targets)


def _get_condition_key(document: Document, node: Node) -> object:
    """Return a key that is equal for arms with the same condition, which one run takes together."""
    words = document.text[node.start : node.end].lower().strip(" \n*#,:，：.。").split()
    is_specific = node.arm and not node.arm.outcome and (len(words) > 2 or len("".join(words).encode()) > 14)
    return tuple(words) if is_specific else node


def _truncate_path(path: Path) -> Path:
    """Return at most `_MAX_DECISION_COUNT` distinct decisions of `path`. The earliest branches are dropped first."""
    decisions = list(dict.fromkeys(path))
    while len(decisions) > _MAX_DECISION_COUNT:
        branches = (decision for decision in decisions if decision.kind in (DecisionKind.ARM, DecisionKind.DEFAULT))
        decisions.remove(next(branches, decisions[0]))
    return tuple(decisions)


class _SearchTree:
    """The shortest path from the entry of a file to each node, under one set of assumptions."""

    def __init__(
        self, document: Document, parents: dict[Node, Node | None], blocked: set[Node], skipped: dict[Node, Skip]
    ) -> None:
        self.parents = parents  # a blocked node has a parent, and no children
        self._document = document
        self._skipped = skipped
        self._blocked_indexes = sorted(node.index for node in blocked)
        self._avoided_branches = {arm.branch for node in blocked for arm in node.arms} - {None}
        self._decisions: dict[Node, Path] = {}

    def passes_through(self, goal: Node, arms: Iterable[Node]) -> bool:
        """Return whether the path to `goal` has each of `arms`."""
        missing, node = {*arms} - {goal}, self.parents[goal]
        while missing and node:
            missing.discard(node)
            node = self.parents[node]
        return not missing

    def list_decisions(self, goal: Node) -> Path:
        """Return the decisions by which the path to `goal` avoids the other blocked nodes and the skipped ones."""
        pending, node = [], self.parents[goal]
        while node and node not in self._decisions:
            pending.append(node)
            node = self.parents[node]
        decisions = self._decisions[node] if node else ()
        for node in reversed(pending):
            decisions = self._decisions[node] = _truncate_path(decisions + self.list_own_decisions(node))
        return _truncate_path(decisions + self.list_own_decisions(goal))

    def list_own_decisions(self, node: Node) -> Path:
        """Return the jump over a blocked node that leads to `node`, and the decision that `node` itself is."""
        span, parent = self._document.span, self.parents[node]
        decisions: Path = ()
        if parent and parent.kind == NodeKind.JUMP and parent not in self._skipped:
            indexes = self._blocked_indexes
            if bisect_right(indexes, parent.index) < bisect_left(indexes, node.index):
                decisions = (PathDecision(DecisionKind.JUMP, span(parent.start, parent.end)),)
        if skip := self._skipped.get(node):
            return (*decisions, PathDecision(DecisionKind.SKIP, span(skip.start, skip.end)))
        if node.branch in self._avoided_branches:
            kind = DecisionKind.ARM if node.arm else DecisionKind.DEFAULT
            return (*decisions, PathDecision(kind, span(node.start, node.end)))
        return decisions


class PathFinder:
    """Finds paths from the entry of `procedure` that execute none of `blockers`, and take none of `exemptions`.

    Targets share a search unless they differ in a permission to skip or, with jumps, in a condition that recurs.
    """

    def __init__(
        self,
        procedure: Procedure,
        blockers: Iterable[StepLocation],
        *,
        is_strict: bool,
        exemptions: Exemptions = frozenset(),
    ) -> None:
        self._procedure = procedure
        self._document = procedure.document
        self._graph = get_graph(procedure.document)
        self._is_strict = is_strict
        self._exemptions = exemptions
        self._blockers: defaultdict[Node, list[StepLocation]] = defaultdict(list)
        for blocker in blockers:
            self._blockers[blocker.node].append(blocker)
        self._trees: dict[object, _SearchTree] = {}

    def find_path(self, target: StepLocation | None, assumed: Iterable[int] = ()) -> Path | None:
        """Return a path to `target`, or else to the end of the procedure.

        The path takes the arms that enclose `target`, the sections of the procedure and the offsets `assumed`.
        """
        graph, keys = self._graph, _map_condition_keys(self._document)
        goal = target.node if target else graph.end
        offsets = [*assumed, *(start for start, _ in self._procedure.ranges or ())]
        arms = [arm for offset in offsets for arm in graph.find_node(offset).arms]
        repeated_keys = _collect_repeated_keys(self._document)
        # The shortest path to a goal nearly always takes the arms around it, so those need no search of their own.
        unique_arms = [arm for arm in goal.arms if keys[arm] not in repeated_keys]
        arms += (arm for arm in goal.arms if keys[arm] in repeated_keys)
        assumed_keys = frozenset(keys[arm] for arm in arms)
        if goal is not graph.entry and self._is_blocked_at(goal, target):
            return None
        if assumed_keys and not graph.has_jumps:
            return self._search_backward(goal, target, assumed_keys)
        tree = self._get_tree(target, assumed_keys)
        if goal in tree.parents and not tree.passes_through(goal, unique_arms):
            tree = self._get_tree(target, assumed_keys.union(keys[arm] for arm in unique_arms))
        return tree.list_decisions(goal) if goal in tree.parents else None

    def _find_usable_skip(self, blocker: StepLocation, target: StepLocation | None) -> Skip | None:
        skip = find_skip(blocker, target.start if target else None)
        return None if skip in self._exemptions else skip

    def _is_blocked_at(self, goal: Node, target: StepLocation | None) -> bool:
        """Return whether a blocker in the node `goal` precedes `target`."""
        return any(
            not (target and (blocker.start > target.start or blocker.span == target.span))
            and not self._find_usable_skip(blocker, target)
            for blocker in self._blockers.get(goal, ())
        )

    def _search_backward(self, goal: Node, target: StepLocation | None, assumed_keys: frozenset[object]) -> Path | None:
        """Return a path to `goal` in a graph without jumps. Up to the first assumed branch, it is a shared one."""
        tree, predecessors = self._get_tree(target, frozenset()), _map_predecessors(self._document)
        first_index = min(_map_first_branch_indexes(self._document)[key] for key in assumed_keys)
        suffixes: dict[Node, Path] = {goal: ()}
        pending = [goal] if goal in tree.parents else []
        for node in pending:
            if node.index <= first_index:
                return _truncate_path(tree.list_decisions(node) + suffixes[node])
            for other in predecessors[node]:
                is_open = other in tree.parents and other not in suffixes and not self._is_blocked(other, target)
                if is_open and node in self._list_successors(other, assumed_keys):
                    suffixes[other] = _truncate_path(tree.list_own_decisions(node) + suffixes[node])
                    pending.append(other)
        return None

    def _is_blocked(self, node: Node, target: StepLocation | None) -> bool:
        return any(not self._find_usable_skip(blocker, target) for blocker in self._blockers.get(node, ()))

    def _list_successors(self, node: Node, assumed_keys: frozenset[object]) -> list[Node]:
        successors = list_normal_successors(node, is_strict=self._is_strict)
        if node.kind != NodeKind.BRANCH or not assumed_keys:
            return successors
        keys = _map_condition_keys(self._document)
        return [arm for arm in successors if arm.arm and keys[arm] in assumed_keys] or successors

    def _get_tree(self, target: StepLocation | None, assumed_keys: frozenset[object]) -> _SearchTree:
        skips = tuple(skip for skip in self._graph.skips if target and _covers_offset(skip, target.start))
        if (assumed_keys, skips) not in self._trees:
            self._trees[assumed_keys, skips] = self._build_tree(target, assumed_keys)
        return self._trees[assumed_keys, skips]

    def _build_tree(self, target: StepLocation | None, assumed_keys: frozenset[object]) -> _SearchTree:
        blocked = {node for node in self._blockers if self._is_blocked(node, target)}
        skipped = {
            node: skip
            for node, blockers in self._blockers.items()
            for blocker in blockers
            if (skip := self._find_usable_skip(blocker, target))
        }
        parents: dict[Node, Node | None] = {self._graph.entry: None}
        pending = deque([self._graph.entry])
        while pending:
            node = pending.popleft()
            for successor in self._list_successors(node, assumed_keys):
                if successor not in parents and successor not in self._exemptions:
                    parents[successor] = node
                    if successor not in blocked:
                        pending.append(successor)
        return _SearchTree(self._document, parents, blocked, skipped)


@once
def _map_predecessors(document: Document) -> dict[Node, list[Node]]:
    predecessors: dict[Node, list[Node]] = {node: [] for node in get_graph(document).nodes}
    for node in predecessors:
        for successor in node.successors:
            predecessors[successor].append(node)
    return predecessors


@once
def _map_condition_keys(document: Document) -> dict[Node, object]:
    return {node: _get_condition_key(document, node) for node in get_graph(document).nodes if node.arm or node.branch}


@once
def _map_first_branch_indexes(document: Document) -> dict[object, int]:
    """Map each condition key to the index of the first branch that tests it."""
    return {key: node.branch.index for node, key in reversed(_map_condition_keys(document).items()) if node.branch}


@once
def _collect_repeated_keys(document: Document) -> set[object]:
    return {key for key, count in Counter(_map_condition_keys(document).values()).items() if count > 1}
