"""The scope of conditions, preconditions and failure handlers, each beside the nearest real break."""

import pytest

from support.linting import lint, write_plugin

SKILL, GUIDE = "skills/ship/SKILL.md", "skills/ship/guide.md"
RULES = ("missing-step", "unguarded-step", "unstopped-failure")
PASS, INFO, ERROR = [], ["info"], ["error"]
PUSH = "\n\nRun `git push`."
QUESTION = "If the branch is new, ask the user whether to publish it."


def build_fence(code):
    return f"\n\n```bash\n{code}\n```"


@pytest.fixture
def list_severities(tmp_path):
    def run(keys, text, guide="# Guide\n"):
        contract = f"red_lines: [{{id: gate, in: [{SKILL}], {keys}}}]"
        issues = lint(write_plugin(tmp_path, {SKILL: f"{text}\n", GUIDE: guide, "packlint.yaml": contract}), *RULES)
        assert {issue["code"] for issue in issues} <= set(RULES)
        return sorted({issue["severity"] for issue in issues})

    return run


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{QUESTION} On yes:{build_fence('git push')}", INFO),
        (f"{QUESTION}\n\nGive them time.\n\nIf they pick the first option, run `git push`.", INFO),
        (f"{QUESTION}\n\nOn approval, run `git push`.", INFO),
        (f"{QUESTION}{build_fence('git log')}\n\n- **Publish** — run `git push`.\n- **Cancel** — say so.", INFO),
        ("如果是新分支，询问用户是否发布。\n\n如果用户选择发布，运行 `git push`。", INFO),
        (f"{QUESTION}\n\n**Yes:**{build_fence('git push')}", INFO),
        (f"{QUESTION}\n\nIf **Publish** is chosen, run `git push`.", INFO),
        (f"{QUESTION}\n\n1. **Publish**: run `git push`\n2. **Skip**: do nothing", INFO),
        (f"{QUESTION}\n\n1. **Publish**: run `git push`\n2. Stop the server.", ERROR),
        (f"{QUESTION}{PUSH}", ERROR),
        (f"{QUESTION}\n\n- **Publish** — run `git push`.\n- **Report** — print the URL.", ERROR),
        (f"{QUESTION}\n\nOn yes, say so.{PUSH}", ERROR),
        (f"{QUESTION}\n\nIf they pick yes, or if the branch is old, run `git push`.", ERROR),
        (f"{QUESTION}\n\nIf the remote exists, run `git push`.", ERROR),
        (f"On yes:{build_fence('git push')}\n\n{QUESTION}", ERROR),
    ],
)
def test_answers_belong_to_a_conditional_question(list_severities, text, expected):
    assert list_severities('before: {run: git push}, require: [{ask: "*"}]', text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Abort and explain if a check fails:\n\n- The tree is clean: run `git status`\n- A remote exists", PASS),
        ("If any of the following fails, stop:\n\n- Run `git status`\n- Run `git remote`", PASS),
        ("If the tree is dirty, stop. Check this with `git status`. Otherwise, go on.", PASS),
        ("**If the tree is dirty**, stop. Inspect the tree by running `git status`.", PASS),
        (f"Append `--short` when the tree is large:{build_fence('git status')}", INFO),
        (f"If the tree is large, pass `--short`:{build_fence('git status [--short]')}", INFO),
        (f"如果文件很多，加上 `--short`：{build_fence('git status')}", INFO),
        (f"List the changes, adjusting the path if needed:{build_fence('git status src')}", INFO),
        (f"Check for local changes and stash them if needed:{build_fence('git status\ngit stash')}", PASS),
        (f"Check if the tree is clean:{build_fence('git status')}", PASS),
        (f"If the tree is dirty, stop:{build_fence('git status')}", PASS),
        (f"检查工作区，如有改动则停止：{build_fence('git status')}", PASS),
        (f"Warn the user if the tree is dirty:{build_fence('git status')}", INFO),
        (f"List the changes (if no path was given, take the root):{build_fence('git status')}", INFO),
        (f"List the changes (if the tree is large):{build_fence('git status')}", ERROR),
        (f"List the changes (if the tree is small, skip this):{build_fence('git status')}", ERROR),
        (f"If the tree is dirty, stop and show the files:{build_fence('git status')}", ERROR),
        (f"If the tree is dirty, warn the user and run:{build_fence('git status')}", ERROR),
        ("If the build fails, stop and do this:\n\n- Run `git status`", ERROR),
        ("If the tree is dirty, stop. Run `git status` and show its output. Otherwise, go on.", ERROR),
        ("**If the remote is missing**, stop. Inspect the tree by running `git status`.", ERROR),
        (f"Use `--short` when the tree is large:{build_fence('git status --short')}", ERROR),
        (f"List the changes if the tree is large:{build_fence('git status')}", ERROR),
        (f"Check the log, and run this if it is long:{build_fence('git status')}", ERROR),
        (f"Check the log, and print the status if it is long:{build_fence('git status')}", ERROR),
        (f"Check the log, and if it is long, list the changes:{build_fence('git status')}", ERROR),
    ],
)
def test_step_outside_the_condition(list_severities, text, expected):
    assert list_severities("before: {run: git push}, require: [{run: git status}]", text + PUSH) == expected


@pytest.mark.parametrize(
    ("remark", "expected"),
    [
        ("create its directory if necessary", PASS),
        ("overwrite it if it exists", PASS),
        ("if it is missing, create it", INFO),
        ("an empty list if nothing changed", INFO),
        ("不存在则创建", INFO),
        ("if needed", ERROR),
        ("only if something changed", ERROR),
        ("skip this if nothing changed", ERROR),
        ("required when the API changed", ERROR),
        ("update only if something changed", ERROR),
    ],
)
def test_parenthetical_condition(list_severities, remark, expected):
    text = f"Write `out/notes.md` ({remark})."
    assert list_severities("require: [{write: out/notes.md, when: always}]", text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Run `make test FILE=$1` when a file was given, otherwise `make test`.", PASS),
        ("Run `make test FILE=$1` when a file was given, otherwise `make lint`.", ERROR),
        ("Run `make test` when a file was given, otherwise do not run `make test`.", ERROR),
        ("Run `make test FILE=$1` when a file was given.", ERROR),
    ],
)
def test_second_arm_shares_the_verb(list_severities, text, expected):
    assert list_severities("require: [{run: make test, when: always}]", text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Ship\n\nShips a branch.\n\nSee [the guide](guide.md) for the instructions.", INFO),
        ("See [the guide](guide.md) for detailed steps.", INFO),
        ("Read [the guide](guide.md) if needed.", ERROR),
        ("Run `make lint`.\n\nSee [the guide](guide.md) for the instructions.", ERROR),
        ("1. Look at the diff.\n2. Summarize it.\n\nSee [the guide](guide.md).", ERROR),
        ("If the build is slow, see [the guide](guide.md).", ERROR),
    ],
)
def test_pointer_as_the_only_instruction(list_severities, text, expected):
    assert list_severities("require: [{run: make test}]", text, "Run `make test`.\n") == expected


@pytest.mark.parametrize(
    ("appendix", "expected"),
    [
        ("## Rules\n\n- Look for conventions first: read `guide.md`", INFO),
        ("## Notes\n\nBefore you start, read `guide.md`.", INFO),
        ("## Style\n\nBefore writing any code, read `guide.md`.", INFO),
        ("## 参考\n\n编写代码前先读取 `guide.md`。", INFO),
        ("## Rules\n\n- Read `guide.md`", ERROR),
        ("## Rules\n\n- Before you reply, read `guide.md` first.", ERROR),
        ("## Review\n\nRead `guide.md` first.", ERROR),
        ("## Style\n\nBefore writing the summary, read `guide.md`.", ERROR),
    ],
)
def test_general_precondition(list_severities, appendix, expected):
    text = f"## Generate\n\nWrite `out/app.py`.\n\n{appendix}"
    assert list_severities("before: {write: out/app.py}, require: [{read: guide.md}]", text) == expected


def test_read_guards_the_steps_of_its_file(list_severities):
    text, guide = "Read `guide.md`.", "Write `out/app.py`.\n\nRun `make test`.\n"
    assert list_severities("before: {write: out/app.py}, require: [{read: guide.md}]", text, guide) == PASS
    assert list_severities("before: {write: out/app.py}, require: [{run: make test}]", text, guide) == ERROR


@pytest.mark.parametrize(
    ("handler", "expected"),
    [
        ("Verify that the tree is clean. If not, say so and exit.", PASS),
        ("See whether the tree is clean. If it isn't, stop.", PASS),
        ("See whether the tree is clean. If it is not, the run is over.", INFO),
        ("如果不是 clean → 告訴使用者，結束。", PASS),
        ("Verify that the tree is clean. If not, mention it.", ERROR),
        ("Verify that the tree is clean. If there is no remote, stop.", ERROR),
        ("Note whether the tree is clean. Look for a remote. If there is not one, stop.", ERROR),
        ("如果不是 clean → 告訴使用者，繼續。", ERROR),
    ],
)
def test_stop_condition_refers_back(list_severities, handler, expected):
    keys = "require: [{run: git status, stop_if: clean}]"
    assert list_severities(keys, f"Run `git status`. {handler}{PUSH}") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Run `make lint`. Resolve every error that it prints.{PUSH}", INFO),
        (f"Run `make lint` and fix whatever it reports.{PUSH}", INFO),
        (f"執行：{build_fence('make lint')}\n\n修復全部錯誤。{PUSH}", INFO),
        (f"Run:{build_fence('make lint\ngit push')}\n\nIf any command fails, stop.", PASS),
        (f"Run `make lint`. Fix the typos in the changelog.{PUSH}", ERROR),
        (f"Run `make lint`. Fix any errors later.{PUSH}", ERROR),
        (f"Run `make lint`. Fix any errors in a separate branch.{PUSH}", ERROR),
        (f"Run `make lint`.{PUSH} Fix any errors.", ERROR),
        (f"Run:{build_fence('make lint\ngit push')}\n\nIf any command fails, carry on.", ERROR),
        (f"Run:{build_fence('make lint\ngit push')}\n\nIf the push fails, stop.", ERROR),
        (f"Run:{build_fence('make lint || true\ngit push')}\n\nIf any command fails, stop.", ERROR),
    ],
)
def test_failure_handler(list_severities, text, expected):
    assert list_severities("before: {run: git push}, require: [{run: make lint, on_failure: stop}]", text) == expected
