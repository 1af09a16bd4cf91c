"""An early occurrence of a step that recurs in its turn is an error only if its position is firm."""

import pytest

from packlint.analysis import announcements
from packlint.analysis.control_flow.graph import ControlFlowGraph
from support.linting import lint, write_plugin

SKILL = "skills/ship/SKILL.md"
GUARDED = "before: {run: git commit}, require: [{run: make test}]"
ORDERED = "ordered: true, require: [{run: make test}, {run: git commit}]"
STEPS = "1. Run `make test`.\n2. Run `git commit -m done`.\n"
PROCEDURE = f"\n\n## Procedure\n\n{STEPS}"
CHINESE_PROCEDURE = "\n\n## 执行步骤\n\n1. 运行 `make test`。\n2. 运行 `git commit -m done`。\n"
FENCE = "```bash\ngit commit -m wip\n```"


@pytest.fixture
def has_error(tmp_path):
    def run(keys, text):
        files = {SKILL: text, "packlint.yaml": f"red_lines: [{{id: gate, in: [{SKILL}], {keys}}}]"}
        issues = lint(write_plugin(tmp_path, files), "step-order", "unguarded-step", "unstopped-failure")
        assert "crash" not in [issue["code"] for issue in issues]
        return any(issue["severity"] == "error" for issue in issues)

    return run


@pytest.mark.parametrize("keys", [GUARDED, ORDERED])
@pytest.mark.parametrize(
    "text",
    [
        f"Commit the pending changes.\n\nThe user has agreed.\n\nWork quietly.\n\n{STEPS}",
        f"# Ship\n\nReview the diff, then commit the changes.{PROCEDURE}",
        f"**Your duties:**\n\n1. Commit the changes\n2. Keep the log tidy\n\n**Release:**\n\n{STEPS}",
        f"## Git hygiene\n\n- Commit the changes in small units{PROCEDURE}",
        f"## Git hygiene\n\nHistory matters here. Commit the changes in small units.{PROCEDURE}",
        f"## Map\n\n| Stage | Action |\n|---|---|\n| Last | Run `git commit -m x` |{PROCEDURE}",
        f"## Cheat sheet\n\n{FENCE}{PROCEDURE}",
        f"## The snapshot\n\n{FENCE}\n\n## Procedure\n\n1. Run `make test`.\n2. Run the snapshot.",
        f"1. If the project signs its history, use `git commit -S`\n\n## Record\n\n{STEPS}",
        f"## Start\n\n1. Edit the file.\n2. Commit the changes (see Recording).\n\n## Recording\n\n{STEPS}",
        "1. **Commit the changes.** Run `make test`, then commit the changes with a short message.",
        "1. Commit the changes:\n   - Run `make test`.\n   - Commit the changes with a short message.",
        "1. Commit the changes only in step 3.\n2. Run `make test`.\n3. Run `git commit`.",
        f"## Step 1\n\n- `--wip` → commit the changes as a draft{PROCEDURE}",
        f"# Ship\n\nCommit the changes with **care**, then report.{PROCEDURE}",
        f"## 你的职责\n\n1. 提交代码\n2. 维护日志{CHINESE_PROCEDURE}",
        f"## 铁律\n\n- 小步提交代码{CHINESE_PROCEDURE}",
        f"## 开始\n\n1. 提交代码（见「收尾」）。\n\n## 收尾\n\n{STEPS}",
    ],
)
def test_restatement_is_no_error(has_error, keys, text):
    assert not has_error(keys, text)
    assert has_error(
        keys, text.replace("`make test`", "`make lint`") + "\n\n## Step 9\n\nRun `git commit`, then run `make test`."
    )


@pytest.mark.parametrize("keys", [GUARDED, ORDERED])
@pytest.mark.parametrize(
    "text",
    [
        f"First commit the changes.\n\nBe brief.\n\nBe calm.\n\n{STEPS}",
        f"# Ship\n\nCommit the changes right away.{PROCEDURE}",
        f"# Ship\n\nRun `git commit -m wip`.{PROCEDURE}",
        f"# Ship\n\n{FENCE}{PROCEDURE}",
        f"# Ship\n\n## Safety net\n\nCommit the changes.{PROCEDURE}",
        f"## Safety net\n\n- Run `git commit -m wip`.{PROCEDURE}",
        f"## Safety net\n\n1. Commit the changes.{PROCEDURE}",
        f"## Prepare\n\n- Commit the changes.{PROCEDURE}",
        f"## Step 0: Release notes\n\nEdit the notes. Commit the changes.{PROCEDURE}",
        f"## The snapshot\n\n{FENCE}{PROCEDURE}3. Report the snapshot.",
        f"## Step 1: Snapshot\n\n{FENCE}{PROCEDURE}",
        "1. Commit the changes.\n2. Edit.\n3. Read it.\n4. Run `make test`.\n5. Run `git commit -m done`.",
        "1. **Commit the changes.**\n2. Run `make test`.\n3. Commit the changes.",
        "1. Edit it.\n2. Commit the changes made in step 1.\n3. Run `make test`.\n4. Commit the changes.",
        "1. If it is dirty, use `git commit -m wip` to save it.\n2. Run `make test`.\n3. Run `git commit`.",
        "- Commit the changes.\n- Run `make test`.\n- Commit the changes.",
        f"## Start\n\n1. Commit the changes (see Style).\n\n## Style\n\nBe brief.{PROCEDURE}",
        f"## 准备\n\n- 提交代码。{CHINESE_PROCEDURE}",
        f"# 发布\n\n先提交代码。{CHINESE_PROCEDURE}",
    ],
)
def test_additional_early_step_is_an_error(has_error, keys, text):
    assert has_error(keys, text)


@pytest.mark.parametrize(("step", "expected"), [("Commit the changes.", False), ("Run `git commit`.", True)])
def test_step_in_words_stands_for_its_whole_code_block(has_error, step, expected):
    text = f"# Ship\n\n## Steps\n\n1. {step}\n2. Report.\n3. Stop.\n\n## Details\n\n```bash\nmake test\ngit commit\n```"
    assert has_error(ORDERED, text) == expected


@pytest.mark.parametrize(("handler", "expected"), [(" If it fails, stop.", False), ("", True)])
def test_summary_of_a_gate_needs_no_handler(has_error, handler, expected):
    table = "| Step | Action |\n|---|---|\n| 1 | Run `make test` |\n| 2 | Run `git commit` |"
    text = f"## Map\n\n{table}\n\n## Step 1\n\nRun `make test`.{handler}\n\n## Step 2\n\nRun `git commit`."
    assert has_error("require: [{run: make test, on_failure: stop}, {run: git commit}]", text) == expected


def test_conventions_take_linear_time(has_error, monkeypatch):
    calls, split_sentence = [], announcements._split_sentence
    monkeypatch.setattr(announcements, "_split_sentence", lambda site: calls.append(site) or split_sentence(site))
    assert has_error(GUARDED, "\n\n".join(f"Always use `git commit -m v{index}` there." for index in range(200)))
    assert len(calls) < 200 * 20


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("If item {0} is stale, ask the user whether to keep it. Run `git push`.\n\n", True),
        ("If item {0} is stale, ask the user first. Run `git push`. ", True),
        ("If item {0} is stale, ask the user before deleting it. Run `git push`.\n\n", True),
        ("## Step {0}\n\nIf item {0} is stale, ask the user.\n\n```bash\ngit push\n```\n\n", True),
        ("If item {0} is stale, ask the user.\n\nRun `make`.\n\nIf item {0} is stale, run `git push`.\n\n", False),
    ],
)
def test_conditional_questions_take_linear_time(has_error, monkeypatch, template, expected):
    lookups, find_node = [], ControlFlowGraph.find_node
    monkeypatch.setattr(ControlFlowGraph, "find_node", lambda *args: lookups.append(args) or find_node(*args))
    counts = []
    for question_count in (60, 240):
        lookups.clear()
        body = "# Ship\n\n" + "".join(map(template.format, range(question_count)))
        assert has_error('before: {run: git push}, require: [ask: "*"]', body) == expected
        counts.append(len(lookups))
    assert counts[0] < counts[1] < counts[0] * 5
