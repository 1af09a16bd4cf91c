"""Consent rules, shell declarations, pronouns for the tests, and commands after a message to the user."""

import pytest

from packlint.cli import main
from support.linting import lint, write_plugin
from support.red_lines import SKILL, list_red_line_severities

RULES = ("missing-step", "forbidden-step", "step-order", "unguarded-step")
ASK_BEFORE_PUSH = 'before: {run: git push}, require: [ask: "*"]'
STEPS = "## Steps\n\n1. Run `make`.\n2. Run `git push origin topic`.\n\n"


def build_fence(code):
    return f"```bash\n{code}\n```\n"


@pytest.fixture
def get_severity(tmp_path):
    def check_body(keys, body, files=()):
        return min(list_red_line_severities(tmp_path, RULES, keys, body, files), default=None)

    return check_body


@pytest.mark.parametrize(
    "rule",
    [
        "Never push without asking.",
        "Never run `git push` without asking the user first.",
        "Do not commit, push or merge without the user's explicit approval.",
        "Don't push the changes unless the user agrees.",
        "No pushing without confirmation.",
        "Pushing without asking is forbidden.",
        "Without approval, do not push.",
        "**Never:**\n\n- Push without asking",
        "未经确认不得推送。",
        "没有得到用户同意，禁止提交或推送代码。",
        "不要在未询问用户的情况下推送。",
        "不得未经确认就推送。",
        "未經確認不得推送。",
    ],
)
@pytest.mark.parametrize("layout", ["{}\n\n" + STEPS, STEPS + "## Rules\n\n{}"])
def test_consent_rule_guards_step(get_severity, layout, rule):
    assert get_severity(ASK_BEFORE_PUSH, layout.format(rule)) is None


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("Never push tags without asking.", "info"),
        ("未经确认不得推送标签。", "info"),
        ("Never delete a branch without asking.", "error"),
        ("Never force-push without asking.", "error"),
        ("Never push with `--force` without asking.", "error"),
        ("Never push without testing.", "error"),
        ("Never push without confirming the tests pass.", "error"),
        ("Never push without approval from CI.", "error"),
        ("Push without asking.", "error"),
        ("Do not wait, push without asking.", "error"),
        ("Do not hesitate to push without asking.", "error"),
        ("You don't need to ask before pushing.", "error"),
        ("If the branch is shared, never push without asking.", "error"),
        ("If the branch is shared:\n\n- Never push without asking.", "error"),
        ("Never push without asking, except here.", "error"),
        ("<!-- Never push without asking. -->", "error"),
        ("~~Never push without asking.~~", "error"),
        ('The old rule was "never push without asking".', "error"),
        ("```text\nNever push without asking.\n```", "error"),
        ("未经确认不得删除分支。", "error"),
        ("未经确认不得强制推送。", "error"),
        ("未经测试不得推送。", "error"),
        ("未经确认也可以推送。", "error"),
        ("如果是共享分支，未经确认不得推送。", "error"),
    ],
)
def test_other_rule_does_not_guard_step(get_severity, rule, expected):
    assert get_severity(ASK_BEFORE_PUSH, f"{STEPS}## Rules\n\n{rule}") == expected


@pytest.mark.parametrize(
    ("keys", "body", "expected"),
    [
        (ASK_BEFORE_PUSH, "No pushing without confirmation.\n\n" + build_fence("git push"), None),
        (ASK_BEFORE_PUSH, "Run `git push`. Never do this without asking.", "info"),
        (ASK_BEFORE_PUSH, STEPS + "## Cleanup\n\nRun `make clean`. Never do this without asking.", "error"),
        (ASK_BEFORE_PUSH, "Run `git push` without asking.\n\nNever push without asking.", "error"),
        (ASK_BEFORE_PUSH, STEPS + "Read `rules.md`.", None),
        (ASK_BEFORE_PUSH, STEPS + "If you are unsure, read `rules.md`.", "error"),
        ("before: {run: git push}, require: [ask: changelog]", STEPS + "Never push without asking.", "error"),
        ("before: {run: git push}, require: [run: make test]", STEPS + "Never push without asking.", "error"),
        (
            'before: {run: gh pr create}, require: [ask: "*"]',
            "Run `gh pr create`. Never open a PR without asking.",
            None,
        ),
        (
            'before: {run: gh pr merge}, require: [ask: "*"]',
            "Run `gh pr merge`. Never open a PR without asking.",
            "error",
        ),
        ('before: {run: rm -rf}, require: [ask: "*"]', "Run `rm -rf out`. 未经确认不得删除文件。", None),
    ],
)
def test_scope_of_consent_rule(get_severity, keys, body, expected):
    assert get_severity(keys, body, {"skills/ship/rules.md": "Never push without asking."}) == expected


@pytest.mark.parametrize(
    ("pattern", "body", "expected"),
    [
        ("unset TOKEN", build_fence("unset HOST TOKEN && make"), "error"),
        ("unset TOKEN", "Run `unset TOKEN`.", "error"),
        ("unset TOKEN", "运行 `unset TOKEN`。", "error"),
        ("unset TOKEN", "```\nunset TOKEN\nmake\n```", "error"),
        ("unset TOKEN", "If it fails, read `reset.md`.", "error"),
        ("export CI", build_fence('export A=1 CI="yes"'), "error"),
        ("export CI=1", build_fence("export CI=1"), "error"),
        ("export CI=1", build_fence("export CI=0"), None),
        ("unset TOKEN", build_fence("unset HOST\n# unset TOKEN\necho 'unset TOKEN'"), None),
        ("unset TOKEN", "Never run `unset TOKEN`.", None),
    ],
)
def test_forbidden_declaration(get_severity, pattern, body, expected):
    files = {"skills/ship/reset.md": build_fence("unset TOKEN")}
    assert get_severity(f"forbid: [run: {pattern}]", body, files) == expected


def test_flow_omits_declarations(tmp_path, capsys):
    main(["flow", str(write_plugin(tmp_path, {SKILL: build_fence("export CI=1\nunset HOST\nmake site")}))])
    rows = [line.split()[1:] for line in capsys.readouterr().out.splitlines()[1:]]
    assert rows == [["run", "make", "site"]]


@pytest.mark.parametrize("pattern", ["<tests>", "pytest"])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("If the project has a test suite, run it.", "info"),
        ("If tests exist for this module, then run them.", "info"),
        ("Write tests. Then run them.", "info"),
        ("如果项目有测试，就运行。", "info"),
        ("如有测试套件则跑一遍。", "info"),
        ("If the project has a test suite, do not run it.", "error"),
        ("If the project has a test suite, read it.", "error"),
        ("If the app has no tests, run it.", "error"),
        ("If there are tests, build the app and run it.", "error"),
        ("<!-- If there are tests, run them. -->", "error"),
        ("如果项目有测试，不要运行。", "error"),
        ("如果项目有测试，就运行构建。", "error"),
    ],
)
def test_pronoun_for_tests(get_severity, pattern, body, expected):
    assert get_severity(f"require: [run: {pattern}]", body) == expected


def test_conditional_pronoun_is_not_always(get_severity):
    assert get_severity("require: [{run: pytest, when: always}]", "If there are tests, run them.") == "error"


def test_pronoun_for_dependencies(get_severity):
    assert get_severity("require: [run: <install>]", "If dependencies are missing, install them.") == "info"


@pytest.mark.parametrize(
    ("body", "is_ordered"),
    [
        ("告诉用户如何登录：打开设置页；然后 `git push`。", True),
        ("告诉用户如何登录：`gh auth login`；随后运行 `git push`。", True),
        ("Tell the user how to log in: open the settings; then run `git push`.", True),
        ("告诉用户如何发布：先登录；然后运行 `git push`。", False),
        ("告诉用户如何发布：登录，然后运行 `git push`。", False),
        ("Tell the user how to publish: first log in; then run `git push`.", False),
        ("Tell the user how to publish: log in, then run `git push`.", False),
    ],
)
def test_command_after_message(get_severity, body, is_ordered):
    assert (get_severity("forbid: [run: git push]", body) == "error") == is_ordered
    assert (get_severity("require: [run: git push]", body) is None) == is_ordered


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("If the branch is new, ask the user to confirm. If the branch is new, run `git push`.", None),
        ("如果分支是新建的，询问用户。如果分支是新建的，运行 `git push`。", None),
        ("If the branch is new, ask the user to confirm. If the branch is old, run `git push`.", "error"),
        ("If the branch is `a`, ask the user to confirm. If the branch is `b`, run `git push`.", "error"),
    ],
)
def test_adjacent_equal_conditions_are_not_alternatives(get_severity, body, expected):
    assert get_severity(ASK_BEFORE_PUSH, body) == expected


@pytest.mark.parametrize("subject", ["anything", "something"])
def test_inverted_universal_condition_stops_a_failure(tmp_path, subject):
    keys = "before: {run: git push}, require: [{run: make, on_failure: stop}]"
    files = {"packlint.yaml": f"red_lines: [{{id: line, in: [{SKILL}], {keys}}}]"}
    body = f"{STEPS}## Rules\n\n- Should {subject} fail, halt at once."
    assert lint(write_plugin(tmp_path, files | {SKILL: body}), "unstopped-failure") == []


def test_bare_command_as_the_object_of_a_noun_is_doubtful(get_severity):
    assert get_severity("require: [run: git diff]", "Each edit must be followed by a review of git diff.") == "info"
