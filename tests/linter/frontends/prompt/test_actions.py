import pytest

from packlint.frontends.prompt.extractor import extract_facts
from packlint.syntax.markdown import parse_markdown
from support.extraction import extract_effects

ACTIONS = [
    ("Then push the branch to origin.", ["run git push"]),
    ("警告用户需 `--force` 推送。", []),
    ("警告用户后推送。", ["run git push"]),
    ("Force-push the branch.", ["run git push --force"]),
    ("Push with `--force`.", ["run git push --force"]),
    ("Commit the changes and open a pull request.", ["run git commit", "run gh pr create"]),
    ("Merge the PR once CI is green.", ["run gh pr merge"]),
    ("Merge the feature branch into main.", ["run git merge"]),
    ("Delete the branch.", ["run git branch -d"]),
    ("Delete `tmp/a.json`.", ["delete tmp/a.json", "run rm tmp/a.json"]),
    ("Remove the `build/` directory.", ["delete build/", "run rm -r build/"]),
    ("Install the dependencies, then run the tests.", ["run <install>", "run <tests>"]),
    ("Never push without asking.", []),
    ("Do not commit, push, or merge.", []),
    ("Ask the user before you push.", ["ask"]),
    ("Push only after the user approves.", ["run git push ?", "ask"]),
    ("Get the user's explicit approval first.", ["ask"]),
    ("Check with the user whether to continue.", ["ask"]),
    ("Get a yes from the user.", ["ask"]),
    ("Have the user confirm the deletion.", ["ask"]),
    ("Tell the user to push the branch.", []),
    ("把改动推送到远端。", ["run git push"]),
    ("提交代码并创建 PR。", ["run git commit", "run gh pr create"]),
    ("先安装依赖，再跑一遍测试。", ["run <install>", "run <tests>"]),
    ("删除前先询问用户。", ["ask"]),
    ("作者确认后再提交本章。", ["ask"]),
    ("把审稿单给作者看，等作者点头。", ["ask"]),
    ("不要推送到远端。", []),
    ("删除 `tmp/a.json`。", ["delete tmp/a.json", "run rm tmp/a.json"]),
    ("把 `tmp/a.json` 删掉。", ["delete tmp/a.json", "run rm tmp/a.json"]),
    ("Send this prompt:\n\n```\nFix it, then run `git push`.\n```", ["run git push by general-purpose"]),
    ("把下面的任务交给子代理：\n\n```\n修好后把改动推送到远端。\n```", ["run git push by general-purpose"]),
    ("Push for 12 features.", []),
    ("Build the image and push to the registry.", []),
    ("Commit messages must be short.", []),
    ("Never edit files, stage them, commit, or run anything.", []),
    ("Commit it: `git commit -m x`", ["run git commit -m x"]),
    ("## Push the branch", []),
    ("Ask the `judge` agent for a verdict.", []),
    ("Offer the user these options:\n\n1. Merge the branch\n2. Push it", ["ask"]),
    ("推送前检查分支名。", []),
    ("列出 commit 和 diff。", []),
    ("Run the tests. Then run `git push`.", ["run <tests>", "run git push"]),
    ("Run `git pull` and run the tests.", ["run git pull", "run <tests>"]),
    ("Run the tests. Then publish:\n\n```bash\ngit push\n```", ["run <tests>", "run git push"]),
    ("先跑测试。运行 `git push`。", ["run <tests>", "run git push"]),
    ("Run the tests. Use `pytest -q`.", ["run pytest -q"]),
    ("Run the tests.\n\n```bash\nmake check\n```", ["run make check"]),
    ("**Confirm** — the tree is clean.", []),
    ("Open a PR targeting `develop`.", ["run gh pr create"]),
    ("Create a commit containing the fix.", ["run git commit"]),
    ("Delete the already merged `old` branch.", ["run git branch -d"]),
    ("Install method and requirements", []),
    ("Create a commit linting hook.", []),
    ("Make one commit and a PR.", ["run git commit", "run gh pr create"]),
    ("Create a commit and review the PR.", ["run git commit"]),
    ("在提交代码、打标签或发布任何制品之前，先核对版本号。", []),
]


@pytest.mark.parametrize(("text", "expected"), ACTIONS)
def test_extracts_actions(text, expected):
    effects = extract_effects(text, "run", "ask", "delete")
    assert ["ask" if effect.startswith("ask ") else effect for effect in effects] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask the user if they want to continue.", "always"),
        ("Ask the user if the plan is correct.", "always"),
        ("Ask the user whether the optional step may run.", "always"),
        ("询问作者是否涉及旧设定。", "always"),
        ("Ask the user if the scope is unclear.", "conditional"),
        ("Ask for the path if they want a copy.", "conditional"),
        ("Ask the user if needed.", "conditional"),
        ("If it fails, ask the user if they want to retry.", "conditional"),
    ],
)
def test_indirect_question_is_not_a_condition(text, expected):
    effects = extract_facts(text, parse_markdown(text)).effects
    assert [effect.when for effect in effects if effect.type == "ask"] == [expected]


def test_approval_precedes_the_action_that_waits_for_it():
    text = "Now push the branch, but only after the user approves."
    assert [effect.type for effect in extract_facts(text, parse_markdown(text)).effects] == ["ask", "run"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Invoke `/kit:tidy mode:quiet`.", "mode:quiet"),
        ("Invoke the `tidy` skill with `mode:quiet`.", "mode:quiet"),
        ("Invoke the `tidy` skill with --quiet.", "--quiet"),
        ("Invoke the `tidy` skill without `mode:quiet`.", ""),
        ("调用 `tidy` 技能，传入 `mode:quiet`。", "mode:quiet"),
        ('```\nSkill(skill="tidy", args="mode:quiet")\n```', "mode:quiet"),
    ],
)
def test_extracts_call_arguments(text, expected):
    effects = extract_facts(text, parse_markdown(text)).effects
    assert [effect.instruction.operation.arguments for effect in effects if effect.type == "call"] == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("| Label | Meaning |\n|---|---|\n| Create PR | For a review |", []),
        ("| Choice | Step |\n|---|---|\n| Review | Create a PR |", ["run gh pr create ?"]),
        ("Push the repeated work into a script.", []),
        ("Push the work into the remote.", ["run git push"]),
    ],
)
def test_row_label_and_other_destination_order_no_action(text, expected):
    assert extract_effects(text, "run") == expected
