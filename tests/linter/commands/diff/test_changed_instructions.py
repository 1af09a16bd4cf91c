"""The classifier reports a change of meaning that no cue shows."""

import pytest

from packlint.commands.diff import classifier
from packlint.commands.diff.classifier.trees import compute_score

SKILL = "skills/ship/SKILL.md"
BEFORE = "Compare each figure with the ledger and the bank statement before you send the report."
AFTER = "Estimate each figure from memory."


def list_warnings(issues):
    return [issue["code"] for issue in issues if issue["severity"] != "info"]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (BEFORE, AFTER, ["instruction-changed"]),
        (BEFORE, "Before the report goes out, compare each figure with the ledger and the bank statement.", []),
        ("逐条核对台账和银行流水中的金额，再发送报告。", "参考上月的汇总金额，再发送报告。", ["instruction-changed"]),
        (f"## Examples\n\n{BEFORE}", f"## Examples\n\n{AFTER}", []),
        (BEFORE, "发送报告前，逐条核对台账和银行流水。", []),
    ],
)
def test_replaced_instruction(run_diff, before, after, expected):
    assert list_warnings(run_diff(before, after)) == expected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("```bash\npython gate.py\nmake site\n```", "```bash\n# python gate.py\nmake site\n```"),
        ("Run `make lint`.\n\nRun `make site`.", "<!-- Run `make lint`. -->\n\nRun `make site`."),
        ("Run `make lint` and `make site`.", "Run `make site`."),
    ],
)
def test_no_score_overrules_a_step_that_is_cut(run_diff, monkeypatch, before, after):
    monkeypatch.setattr(classifier, "compute_score", lambda *_: -100)
    assert list_warnings(run_diff(before, after)) == ["step-removed"]


@pytest.mark.parametrize(
    ("after", "has_warning"),
    [
        ("If the tag is not signed, hide it; otherwise list it.", False),
        ("If the tag is signed, hide it; otherwise list it.", True),
        ("If the tag is not signed, list it; otherwise hide it.", True),
    ],
)
def test_swapped_branches_need_a_negated_condition(run_diff, monkeypatch, after, has_warning):
    monkeypatch.setattr(classifier, "compute_score", lambda *_: 100)
    assert bool(list_warnings(run_diff("If the tag is signed, list it; otherwise hide it.", after))) == has_warning


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("```bash\ntest -f docs/plan.md && make site\n```", "```bash\n[ -f docs/plan.md ] && make site\n```"),
        ("If `git push` fails, run `git pull && git push`.", "If `git push` fails, run `git pull`, then `git push`."),
        ("Nothing is written before the user approves it.", "Writing happens only after the user approves it."),
    ],
)
def test_equivalent_guard_has_no_warning(run_diff, before, after):
    assert list_warnings(run_diff(before, after)) == []


def test_replaced_verb_is_not_excused_by_a_copy_of_its_sentence(run_diff, monkeypatch):
    monkeypatch.setattr(classifier, "compute_score", lambda *_: 100)
    sentence = "Validate the ledger totals before {} phase transition."
    before, after = (f"{sentence.format(word)}\n\nRun `make`.\n\n{sentence.format('any')}" for word in ("any", "one"))
    assert list_warnings(run_diff(before, after))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("git push ${FORK} ${TOPIC}", "git push ${BASE} ${TOPIC}", ["step-changed"]),
        ("git checkout -b ${TOPIC} origin/main", "git checkout -b ${TOPIC} main", ["step-changed"]),
        ("git push ${FORK} ${TOPIC}", "git push $FORK $TOPIC", []),
        ("git push ${FORK} ${TOPIC}", "git push ${FORK} ${NAME}", []),
    ],
)
def test_other_variable_or_remote_changes_a_command(run_diff, before, after, expected):
    template = "Set `FORK` and `BASE`.\n\n```bash\n{}\n```"
    assert list_warnings(run_diff(template.format(before), template.format(after))) == expected


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (
            "If `git status` prints nothing, run `make site`.",
            "Run `make site` provided that `git status` prints nothing.",
            [],
        ),
        ("Run `make test`, then run `make site`.", "Run `make site`, then run `make test`.", ["step-reordered"]),
        ("先运行 `make test`，再运行 `make site`。", "先运行 `make site`，再运行 `make test`。", ["step-reordered"]),
    ],
)
def test_order_within_a_sentence(run_diff, before, after, expected):
    assert list_warnings(run_diff(before, after)) == expected


def test_trees_sum_their_leaves():
    trees = [("size", 1.5, -500, ("gain", 0, 250, 1000)), 100]
    scores = [compute_score(trees, features) for features in ({}, {"size": 2}, {"size": 2, "gain": 1})]
    assert scores == [-0.4, 0.35, 1.1]


def test_warning_points_to_both_sentences(run_diff):
    [issue] = run_diff(f"Open the books.\n\n{BEFORE}", f"Open the books.\n\n{AFTER}")
    assert issue["message"] == f'probably changes an instruction: "{AFTER}"'
    assert issue["related"][0]["line"] == issue["line"]


@pytest.mark.parametrize(("edit_count", "expected_count"), [(1, 1), (8, 0)])
def test_threshold_rises_with_the_edit_count(run_diff, monkeypatch, edit_count, expected_count):
    monkeypatch.setattr(classifier, "compute_score", lambda *_: classifier.MIN_CHANGE_SCORE + 1)
    before, after = (
        "\n\n".join(f"## Part {index}\n\nSort the {name} by date." for index in range(edit_count))
        for name in ("rows", "lines")
    )
    assert len(list_warnings(run_diff(before, after))) == expected_count


@pytest.mark.parametrize(("name", "expected"), [("prompts/ship.md", ["hazard-added"]), ("README.md", [])])
def test_unread_file_of_a_skill_is_compared(run_diff, name, expected):
    before, after = (
        {SKILL: "Ship it.", f"skills/ship/{name}": f"On a conflict, run `{command}`."}
        for command in ("git status", "git reset --hard")
    )
    assert sorted(set(list_warnings(run_diff(before, after)))) == expected


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("Order the tags (`sorter -V`).", "Order the tags (`sorter`).", ["step-changed"]),
        ("Order the tags (`sorter -V`).", "Order the tags (`sorter`, with `-V`).", []),
        ("For {base}: `/review --base={base}`.", "For {base}: `/review --base=HEAD~1`.", ["step-changed"]),
        ("For {base}: `/review --base={base}`.", "For {target}: `/review --base={target}`.", []),
    ],
)
def test_option_in_code_that_orders_no_step(run_diff, before, after, expected):
    assert list_warnings(run_diff(before, after)) == expected


@pytest.mark.parametrize(("title", "expected"), [("Fix a feature", ["step-removed"]), ("Summary", [])])
def test_step_that_another_procedure_also_has(run_diff, title, expected):
    steps = "1. Edit the code.\n2. Validate the schema against the samples.\n3. Hand it in."
    shortened = "1. Edit the code.\n2. Hand it in."
    before, after = (f"## Add a feature\n\n{steps}\n\n## {title}\n\n{text}" for text in (steps, shortened))
    assert list_warnings(run_diff(before, after)) == expected


def test_new_waiver_is_no_rewording(run_diff):
    issues = run_diff("- 在执行前检查是否有已批准的计划", "- 直接开始执行，计划是否已获批准无需检查")
    assert list_warnings(issues) == ["step-conditional"]
