"""Evaluates the gradient-boosted decision trees in `trees.json`, which `benchmarks/fit_edit_classifier.py` writes."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

# A split is `[feature, threshold, tree for a value up to the threshold, tree for a higher value]`.
type Tree = int | tuple[str, float, Tree, Tree]

TREES_PATH = Path(__file__).with_name("trees.json")
LEAF_SCALE = 1000  # a leaf is in thousandths of the log-odds


@cache
def load_trees() -> list[Tree]:
    trees: list[Tree] = json.loads(TREES_PATH.read_bytes())
    return trees


def compute_score(trees: list[Tree], features: Mapping[str, float]) -> float:
    """Return the sum of the leaves that `features` reach in `trees`, as log-odds. An absent feature is 0."""
    total = 0
    for node in trees:
        while not isinstance(node, int):
            node = node[2] if features.get(node[0], 0) <= node[1] else node[3]
        total += node
    return total / LEAF_SCALE
