"""Fit the weights of the operand classifier to labelled prompts, and write its tables into the source tree.

    pip install -e ".[fit]"
    python benchmarks/fit_classifier.py benchmarks/labels/training.jsonl /tmp/checkouts --clone

Run it after any change to the classifier's features or to the grammar's readings. It prints the recall and precision of
the grammar and of the classifier on the readings that the classifier scores, cross-validated by repository.
benchmarks/labels/README.md defines the labels.
"""

import argparse
import json
import posixpath
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from effect_recall import EffectKey, compute_effect_keys, ensure_checkout, format_ratio, normalize_target, open_prompt
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from packlint.analysis.linker import resolve_effect
from packlint.frontends.prompt import classifier
from packlint.frontends.prompt.classifier.features import extract_features
from packlint.frontends.prompt.operand import Operand
from packlint.frontends.prompt.scoring import LATE_WEIGHTS
from packlint.frontends.prompt.tokenizer import Token
from packlint.ir.facts import Effect
from packlint.ir.instruction import CERTAINTY_THRESHOLD, Instruction
from packlint.project.references import rescore_read

L2_PENALTY = 8
MIN_REPOSITORY_COUNT = 8  # that have a feature, so that no weight is fitted to one author's words
MIN_WEIGHT = 6  # hundredths; a feature with smaller weights is dropped
FOLD_COUNT = 3
# The weight of a mention whose effect is labelled only on other lines, since a label may omit a line that repeats it.
RESTATEMENT_WEIGHT = 0.3
DOUBTFUL_PROBABILITY = 0.3  # keeps each reading in the possible set, where the linker adds its features


class Example(NamedTuple):
    repository: str
    kind: str
    operation: str
    features: set[str]
    is_ordered: bool
    weight: float

    @property
    def fold(self) -> int:
        return zlib.crc32(self.repository.encode()) % FOLD_COUNT


def abbreviate_key(key: EffectKey) -> EffectKey:
    """Return `key` without the directory of its file or the plugin of its callee, which a mention may omit."""
    return key[0], posixpath.basename(key[1]).rpartition(":")[2]


def collect_readings(checkout: Path, path: str) -> list[tuple[Effect, int, str, set[str]]]:
    """Return each reading that the classifier scores and the linker keeps, with its line, kind and features."""
    scored: defaultdict[str, dict[int, tuple[str, set[str]]]] = defaultdict(dict)  # by text, then by offset

    def record_features(operand: Operand, token: Token, readings: list[Instruction]) -> dict[str, float]:
        value = token.cue, extract_features(operand, token, readings)
        scored[operand.block_state.parsed_text.text].update(dict.fromkeys(range(token.start, token.end), value))
        return dict.fromkeys(classifier.OPERATIONS_BY_KIND[token.cue], DOUBTFUL_PROBABILITY)

    results = []
    with (
        patch.multiple(classifier, predict_operations=record_features, has_counterevidence=lambda _: False),
        open_prompt(checkout, path) as (package, prompt),
    ):
        for effect in prompt.facts.possible:
            if effect.start in scored[prompt.text] and (linked := resolve_effect(package, prompt, effect)):
                linked = rescore_read(package, prompt, linked) if linked.type == "read" else linked
                kind, features = scored[prompt.text][effect.start]
                late_features = LATE_WEIGHTS.keys() & linked.instruction.evidence.cues
                if linked.type in classifier.OPERATIONS_BY_KIND[kind]:
                    results.append((linked, prompt.line(effect.start), kind, features | late_features))
    return results


def list_examples(labelled_checkout: tuple[dict[str, Any], Path]) -> list[Example]:
    record, checkout = labelled_checkout
    examples: dict[tuple[str, str, frozenset[str]], Example] = {}  # the commands of a pipeline are one example
    for path, labels in record["prompts"].items():
        ordering_lines: defaultdict[EffectKey, set[int]] = defaultdict(set)  # empty for an ambiguous effect
        for effect_type, lines, target in (label.split(" ", 2) for label in labels):
            key = abbreviate_key(normalize_target(effect_type.removesuffix("?"), target))
            ordering_lines[key].update(() if effect_type.endswith("?") else map(int, lines.split(",")))
        for effect, line, kind, features in collect_readings(checkout, path):
            for key in map(abbreviate_key, compute_effect_keys(effect, ordering_lines)[:1]):
                expected_lines = ordering_lines.get(key)
                if expected_lines != set():
                    is_ordered = line in (expected_lines or ())
                    weight = RESTATEMENT_WEIGHT if expected_lines and not is_ordered else 1
                    example = Example(record["repository"], kind, effect.type, features, is_ordered, weight)
                    examples.setdefault((path, effect.type, frozenset(features)), example)
    return list(examples.values())


def fit_operation_weights(examples: list[Example]) -> dict[str, int]:
    """Return the weight of each feature of `examples`, which have one operation, in hundredths of the log-odds."""
    features_by_repository: defaultdict[str, set[str]] = defaultdict(set)
    for example in examples:
        features_by_repository[example.repository] |= example.features
    counts = Counter(feature for features in features_by_repository.values() for feature in features)
    frequent = {feature for feature, count in counts.items() if count >= MIN_REPOSITORY_COUNT}
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(dict.fromkeys(example.features & frequent, 1) for example in examples)
    model = LogisticRegression(alpha=L2_PENALTY, fit_intercept=False, max_iter=300)
    model.fit(matrix, [example.is_ordered for example in examples], [example.weight for example in examples])
    return dict(zip(vectorizer.feature_names_, (round(weight * 100) for weight in model.coef_[0]), strict=True))


def fit_weights(examples: list[Example], kind: str) -> dict[str, list[int]]:
    """Return the weights of each feature for the operations of `kind`."""
    columns = [
        fit_operation_weights([example for example in examples if example.operation == operation])
        for operation in classifier.OPERATIONS_BY_KIND[kind]
    ]
    rows = {feature: [column.get(feature, 0) for column in columns] for feature in sorted(set().union(*columns))}
    return {feature: row for feature, row in rows.items() if max(map(abs, row)) >= MIN_WEIGHT}


def print_cross_validation(examples: list[Example], kind: str) -> None:
    predictions: defaultdict[str, list[tuple[Example, float]]] = defaultdict(list)
    for fold in range(FOLD_COUNT):
        weights = fit_weights([example for example in examples if example.fold != fold], kind)
        for example in (example for example in examples if example.fold == fold):
            probabilities = classifier.compute_probabilities(weights, kind, example.features)
            predictions[example.operation].append((example, probabilities[example.operation]))
    for operation, pairs in sorted(predictions.items()):
        labelled = [example.is_ordered for example, _ in pairs]
        verdicts = {
            "grammar": [f"{operation}:certain" in example.features for example, _ in pairs],
            "classifier": [probability >= CERTAINTY_THRESHOLD for _, probability in pairs],
        }
        for name, predicted in verdicts.items():
            hit_count = sum(map(min, labelled, predicted, strict=True))
            recall, precision = format_ratio(hit_count, sum(labelled)), format_ratio(hit_count, sum(predicted))
            print(f"{kind.lower():8}{operation:6}{name:11}recall {recall:>18}  precision {precision:>18}")


def write_table(examples: list[Example], kind: str) -> None:
    weights = fit_weights(examples, kind)
    for feature in LATE_WEIGHTS.keys() & weights.keys():
        print(f"{feature}: fitted {weights.pop(feature)[0] / 100}, in scoring.py {LATE_WEIGHTS[feature]}")
    lines = (
        f"{json.dumps(feature, ensure_ascii=False)}:{json.dumps(row, separators=(',', ':'))}"
        for feature, row in weights.items()
    )
    Path(classifier.get_table_path(kind)).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def iter_labelled_checkouts(description: str) -> Iterator[tuple[dict[str, Any], Path]]:
    """Parse the command line, and yield each record of its labels with the checkout of that record's repository."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path, help="a JSON Lines file with the labels of one repository per line")
    parser.add_argument("checkouts", type=Path, help="a directory with each repository at OWNER+NAME")
    parser.add_argument("--clone", action="store_true", help="fetch the missing repositories")
    arguments = parser.parse_args()
    for record in map(json.loads, arguments.labels.read_text().splitlines()):
        yield record, ensure_checkout(record, arguments.checkouts, may_clone=arguments.clone)


def main() -> None:
    with ProcessPoolExecutor() as pool:
        batches = pool.map(list_examples, iter_labelled_checkouts(__doc__), chunksize=16)
        examples = [example for batch in batches for example in batch]
    for kind in classifier.OPERATIONS_BY_KIND:
        examples_of_kind = [example for example in examples if example.kind == kind]
        print_cross_validation(examples_of_kind, kind)
        write_table(examples_of_kind, kind)


if __name__ == "__main__":
    main()
