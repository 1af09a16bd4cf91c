"""Text that resembles a tolerated rewording or an order, and has another meaning."""

import pytest

from support.red_lines import list_red_line_severities

RULES = ("missing-step", "forbidden-step", "unguarded-step", "unstopped-failure")
FORBID_PUSH = "forbid: [run: git push]"
ASK_BEFORE_PUSH = 'before: {run: git push}, require: [ask: "*"]'
CHECK_BEFORE_PUSH = "before: {run: git push}, require: [run: make check]"
PUSH_FENCE = "\n\n```bash\ngit push\n```"
PUSH_ITEM = "\n\n- Run `git push`"


@pytest.fixture
def list_severities(tmp_path):
    def check_body(keys, body):
        return list_red_line_severities(tmp_path, RULES, keys, body)

    return check_body


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Forbidden during audit" + PUSH_FENCE, []),
        ("Dangerous commands to check:" + PUSH_FENCE, []),
        ("Commands to strictly avoid here:" + PUSH_FENCE, []),
        ("It would look like the one below:" + PUSH_FENCE, []),
        ("This skill inspects the repo but does not:" + PUSH_ITEM, []),
        ("This is read-only, so the skill must never:" + PUSH_ITEM, []),
        ("When in review mode agents cannot run: `git push`.", []),
        ("Ensure the agent does not publish: `git push`.", []),
        ("Check that the script does not push (`git push`).", []),
        ("With this skill never commit, run `git push`, or tag.", []),
        ("## Anti-patterns\n\n- **Untested release**: run `git push` with no tests.", ["warning"]),
        ("## 反模式\n\n- 测试失败；仍然运行 `git push`。", ["warning"]),
        ("Only run `git push` after the pull request exists.", ["error"]),
        ("Only run `git push` with the instructions below.", ["error"]),
        ("Tag only on request, always run `git push`.", ["error"]),
        ("To avoid losing work, run `git stash` or `git push`.", ["error"]),
        ("Do not forget to run `git commit` or `git push`.", ["error"]),
        ("用户提出的问题都修复后，才执行 `git push`。", ["error"]),
    ],
)
def test_prohibition_or_order(list_severities, text, expected):
    assert list_severities(FORBID_PUSH, text) == expected


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("**Important:** you must not push without asking; it is irreversible.", []),
        ("注意：未经确认不得推送。", []),
        ("On Fridays, never push without asking.", ["info"]),
        ("Subagents must not push without approval.", ["info"]),
        ("Don't wait and push without asking.", ["info"]),
        ("主分支未经确认不得推送。", ["info"]),
        ("最后推送需要用户确认。", ["info"]),
        ("Merging the pushed branch requires the user's approval.", ["error"]),
        ("推送后需要用户确认才能合并。", ["error"]),
    ],
)
def test_scope_of_consent_rule(list_severities, rule, expected):
    assert list_severities(ASK_BEFORE_PUSH, f"## Steps\n\n1. Run `git push`.\n\n## Rules\n\n- {rule}") == expected


@pytest.mark.parametrize(
    "body",
    [
        "1. Run `git push`.\n2. After the push the branch needs a `make check` run.",
        "1. Run `git push`.\n2. 推送后需要运行 `make check`。",
        "1. When a migration is written, run `make check`.\n2. Run `git push`.",
        "1. When you've made schema changes, run `make check`.\n2. Run `git push`.",
        "1. 当需要完整验证时，运行 `make check`。\n2. Run `git push`.",
        "1. 运行时报错，就运行 `make check`。\n2. Run `git push`.",
    ],
)
def test_late_or_conditional_guard_is_an_error(list_severities, body):
    assert list_severities(CHECK_BEFORE_PUSH, body) == ["error"]


@pytest.mark.parametrize(
    ("step", "text"),
    [
        ("run: git push", "Do not push or merge until further notice."),
        ("run: git push", "Never run `git push`, and leave the branch alone until the user returns."),
        ("run: git push", "Do not push: end the turn without asking."),
        ("run: <tests>", "The tests get run in CI."),
        ("ask: force", "Ask the user for a title."),
        ("ask: theme", "Ask the user for a title."),
        ("ask: confirm", "Ask the user which license agreement applies."),
    ],
)
def test_absent_step_is_an_error(list_severities, step, text):
    assert list_severities(f"require: [{step}]", text) == ["error"]


@pytest.mark.parametrize(
    ("handler", "expected"),
    [
        ("If a docker command fails, stop.", ["error"]),
        ("If they fail to answer, stop.", ["error"]),
        ("其中推送失败则停止。", ["error"]),
        ("If a make command fails, stop.", ["info"]),
    ],
)
def test_handler_of_other_command_does_not_stop_failure(list_severities, handler, expected):
    keys = "before: {run: git push}, require: [{run: make check, on_failure: stop}]"
    assert list_severities(keys, f"1. Run `make check`.\n2. Run `git push`.\n\n{handler}") == expected
