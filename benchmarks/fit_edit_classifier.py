"""Fit the trees of the edit classifier of `packlint diff` to labelled edits, and write them into the source tree.

    pip install -e ".[fit]"
    python benchmarks/fit_edit_classifier.py benchmarks/labels/edits.jsonl /tmp/checkouts --clone

Run it after any change to the classifier's features, or to the cues and the comparisons that they count.
edit_recall.py scores the result, and benchmarks/labels/README.md defines the labels.
"""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import groupby
from operator import itemgetter
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import lightgbm
from fit_classifier import iter_labelled_checkouts
from sklearn.feature_extraction import DictVectorizer

from packlint.analysis.package import Package
from packlint.cache.content_cache import ContentCache
from packlint.commands.diff import classifier
from packlint.commands.diff.classifier.trees import LEAF_SCALE, TREES_PATH, Tree
from packlint.commands.diff.comparison import list_candidate_changes
from packlint.commands.diff.revisions import RevisionPair
from packlint.commands.diff.work_tree import WorkTree
from packlint.project.location import MANIFEST_PATH, PLUGIN, PackageLocation
from packlint.vfs.overlay import OverlayFileSystem

BREAKING = "breaking"
TREE_COUNT = 1000
PARAMETERS = frozendict(
    objective="binary",
    num_leaves=24,
    learning_rate=0.1,
    feature_fraction=0.2,
    min_data_in_leaf=8,
    lambda_l2=3,
    max_bin=31,
    extra_trees=True,
    deterministic=True,
    force_row_wise=True,
    verbose=-1,
)
THRESHOLD_SCALE = 1000
MIN_REPOSITORY_COUNT = 5  # that have a feature, so that no split is fitted to one author's words
ROOT = "/edit"


class Example(NamedTuple):
    repository: str
    kind: str
    features: dict[str, float]  # of the largest passage that the edit changes


class PromptTree(WorkTree, OverlayFileSystem):
    """A plugin in memory that has one prompt."""

    def __init__(self, path: str, text: str) -> None:
        *directories, name = PurePosixPath("plugin", path).parts
        parent = "agents" if "agents" in directories else "commands"
        if name == "SKILL.md":
            parent = f"skills/{directories[-1]}"
        files = {f"{ROOT}/{parent}/{name}": text, f"{ROOT}/{MANIFEST_PATH}": '{"name": "plugin"}'}
        OverlayFileSystem.__init__(self, ROOT, files)

    def get_object_id(self, path: str) -> str:
        return self.get_content_id(path)


def build_package(path: str, text: str) -> Package:
    return Package(PromptTree(path, text), ContentCache(), PackageLocation(PLUGIN, ROOT))


def iter_revisions(record: dict[str, Any], checkout: Path) -> Iterator[tuple[str, RevisionPair]]:
    """Yield the kind of each edit of `record`, with the plugin before and after it."""
    for path, passages in groupby(record["passages"], itemgetter(0)):
        text = (checkout / path).read_text()
        old = build_package(path, text)
        for _, start, end, edits in passages:
            for kind, parts in edits.items():
                passage = "".join(part if isinstance(part, str) else text[start:end][slice(*part)] for part in parts)
                yield kind, RevisionPair(old, build_package(path, text[:start] + passage + text[end:]))


def list_examples(labelled_checkout: tuple[dict[str, Any], Path]) -> list[Example]:
    record, checkout = labelled_checkout
    examples = []
    for kind, revisions in iter_revisions(record, checkout):
        changes = list_candidate_changes(revisions, list(revisions.prompts.pairs.items()))
        if features := [features for _, features in classifier.iter_edit_features(revisions.edits, changes)]:
            examples.append(Example(record["repository"], kind, max(features, key=len)))
    return examples


def collect_examples(labelled_checkouts: Iterable[tuple[dict[str, Any], Path]]) -> list[Example]:
    with ProcessPoolExecutor() as pool:
        return [example for batch in pool.map(list_examples, labelled_checkouts, chunksize=8) for example in batch]


def convert_tree(node: dict[str, Any], feature_names: list[str]) -> Tree:
    """Return the `node` of a LightGBM dump in the format of `trees.json`."""
    if "leaf_value" in node:
        return round(float(node["leaf_value"]) * LEAF_SCALE)
    left, right = (convert_tree(node[child], feature_names) for child in ("left_child", "right_child"))
    # LightGBM separates 0 from its neighbours with a threshold of ±1e-35, whose sign the rounding must keep.
    threshold = math.floor(node["threshold"] * THRESHOLD_SCALE) / THRESHOLD_SCALE
    return feature_names[node["split_feature"]], threshold, left, right


def fit_trees(examples: list[Example]) -> list[Tree]:
    occurrences = {(name, example.repository) for example in examples for name in example.features}
    counts = Counter(name for name, _ in occurrences)
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(
        {name: value for name, value in example.features.items() if counts[name] >= MIN_REPOSITORY_COUNT}
        for example in examples
    )
    dataset = lightgbm.Dataset(matrix, [example.kind == BREAKING for example in examples])
    model = lightgbm.train(dict(PARAMETERS), dataset, TREE_COUNT).dump_model()
    return [convert_tree(tree["tree_structure"], vectorizer.feature_names_) for tree in model["tree_info"]]


def write_trees(trees: list[Tree]) -> None:
    lines = (json.dumps(tree, ensure_ascii=False, separators=(",", ":")) for tree in trees)
    TREES_PATH.write_text("[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    write_trees(fit_trees(collect_examples(iter_labelled_checkouts(__doc__))))
