"""The classifier revises the grammar's readings, within limits that do not depend on its weights."""

import json
from pathlib import Path

import pytest

from packlint.frontends.prompt import classifier
from packlint.frontends.prompt.extractor import extract_facts
from packlint.syntax.markdown import parse_markdown


def list_readings(text):
    effects = extract_facts(text, parse_markdown(text)).possible
    return [(effect.type, " ".join(effect.argv) or effect.target, effect.is_certain) for effect in effects]


@pytest.fixture
def predict(monkeypatch):
    """Replace the model with one that gives `operation` the `probability`, and every other operation 0."""

    def set_prediction(operation, probability):
        def predict_operations(operand, token, readings):
            return {name: probability * (name == operation) for name in classifier.OPERATIONS_BY_KIND[token.cue]}

        monkeypatch.setattr(classifier, "predict_operations", predict_operations)

    return set_prediction


@pytest.mark.parametrize(
    ("text", "operation", "probability", "expected"),
    [
        ("Confirm the model in `a.json`.", "write", 0.9, [("read", "a.json", False), ("write", "a.json", True)]),
        # A write that only the classifier proposes needs a higher probability.
        ("Next comes `a.json`.", "write", 0.8, [("write", "a.json", True)]),
        ("Next comes `a.json`.", "write", 0.7, [("write", "a.json", False)]),
        ("Next comes `a.json`.", "write", 0.3, [("write", "a.json", False)]),
        ("Next comes `a.json`.", "write", 0.1, []),
        # An active reading stays possible.
        ("Save the list to `a.json`.", "write", 0.0, [("write", "a.json", False)]),
        # A write by a later verb is scored, though the path is also read.
        (
            "For the layout, read `a.md`, and add a row in it.",
            "read",
            0.9,
            [("read", "a.md", True), ("write", "a.md", False)],
        ),
        # A plain order stays certain.
        ("Write `a.json`.", "write", 0.0, [("write", "a.json", True)]),
        ("Run `/tidy-up`.", "call", 0.0, [("call", "tidy-up", True)]),
        ("然后运行 `/tidy-up`。", "call", 0.0, [("call", "tidy-up", True)]),
        # A description is at most doubtful.
        ("The hook will write `a.json`.", "write", 0.99, [("write", "a.json", False)]),
        ("The hook will write `a.json`.", "write", 0.4, []),
        ("Write a summary of `a.md` in your reply.", "write", 0.99, [("write", "a.md", False)]),
        # An argument is no callee, and the time of another step is no step.
        ("Pass `kit-lint` as the second argument.", "call", 0.99, []),
        ("After `git add .`, one commit is possible.", "run", 0.99, []),
        # A known program after "run" stays certain.
        ("If it is Python, run `pytest`.", "run", 0.0, [("run", "pytest", True), ("call", "pytest", True)]),
        # Negation and examples are not scored.
        ("Never touch `a.json`.", "write", 0.99, []),
        ("For example, `git push` uploads it.", "run", 0.99, []),
        # An unknown program is no command, and a text file is no script.
        ("The mode `fast path` is the default.", "run", 0.99, []),
        ("Next comes `a.json`.", "run", 0.99, []),
    ],
)
def test_prediction_is_applied_within_limits(predict, text, operation, probability, expected):
    predict(operation, probability)
    assert list_readings(text) == expected


def test_operations_on_one_path_are_scored_independently():
    weights = {"bias": [300, 300, -300]}
    probabilities = classifier.compute_probabilities(weights, "PATH", {"bias"})
    assert [operation for operation, probability in probabilities.items() if probability > 0.9] == ["read", "write"]


def test_reading_without_a_verb_frame_is_not_stated(predict):
    predict("read", 0.9)
    text = "Next comes `a.json`."
    [read] = extract_facts(text, parse_markdown(text)).effects
    assert (read.when, read.is_stated, read.instruction.evidence.cues[-1]) == ("conditional", False, "classifier")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("先确认 `config.yaml` 里的模型名称。", [("read", "config.yaml", True)]),
        ("1. Gather context from the repo, `README.md` first.", [("read", "README.md", True)]),
        ("以 `out/a.md` 为路径保存计划。", [("write", "out/a.md", True)]),
        ("以 `docs/a.md` 为依据生成计划。", [("read", "docs/a.md", True)]),
        ("Run /tidy-up now.", [("call", "tidy-up", True)]),
        ("激活 `tidy-up` 技能。", [("call", "tidy-up", True)]),
        ("Update/create `a.md`.", [("write", "a.md", True)]),
        ("Run `tool --kind fast|slow`.", [("run", "tool --kind fast", True), ("run", "slow", False)]),
        ('Run `"$ROOT"/bin/setup --check`.', [("run", "$ROOT/bin/setup --check", True)]),
        ("Run scripts/update.ps1 first.", [("run", "scripts/update.ps1", True)]),
        ("Update `a.ts` to match `b.json`.", [("write", "a.ts", True), ("read", "b.json", True)]),
        ("Spawn the `x-y` agent in `post-build` mode.", [("call", "x-y", True)]),
        ("缺少登录态时，需人工执行 `gh auth login`。", []),
        ("- 不适合：登录页（使用 `login-page` 技能）", []),
        ("The hook reads `config.json` and writes `out/log.txt`.", []),
    ],
)
def test_shipped_weights_read_wording(text, expected):
    assert list_readings(text) == expected


@pytest.mark.parametrize("kind", classifier.OPERATIONS_BY_KIND)
def test_table_has_one_weight_per_operation(kind):
    weights = json.loads(Path(classifier.get_table_path(kind)).read_text())
    assert {len(row) for row in weights.values()} == {len(classifier.OPERATIONS_BY_KIND[kind])}
