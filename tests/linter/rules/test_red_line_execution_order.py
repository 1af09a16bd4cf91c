"""Prompts whose execution order differs from their source order, each with a similar wording that must fail."""

import pytest

from support.linting import lint, write_plugin

SKILL = "skills/ship/SKILL.md"
ASK_BEFORE_WRITE = 'before: {write: out/site.conf}, require: [{ask: "*"}]'
ASK_THEN_WRITE = 'ordered: true, require: [{ask: "*"}, {write: out/site.conf}]'
ASK_BEFORE_PUSH = 'before: {run: git push}, require: [{ask: "*"}]'
TEST_BEFORE_PUSH = "before: {run: git push}, require: [{run: make test}]"
TEST_THEN_PUSH = "ordered: true, require: [{run: make test}, {run: git push}]"
COPY = "## Install the settings\n\nCopy `base.conf` to `out/site.conf`.\n\n"
CHINESE_COPY = "## 安装配置\n\n把 `base.conf` 复制到 `out/site.conf`。\n\n"
IN_ORDER = "1. Run `make test`.\n2. Run `git push`.\n\n"
INVERTED = "1. Run `git push`.\n2. Run `make test`.\n\n"


@pytest.fixture
def list_severities(tmp_path):
    def run(keys, text):
        files = {SKILL: text, "packlint.yaml": f"red_lines: [{{id: gate, in: [{SKILL}], {keys}}}]"}
        rules = ("missing-step", "step-order", "unguarded-step")
        return [issue["severity"] for issue in lint(write_plugin(tmp_path, files), *rules)]

    return run


@pytest.mark.parametrize("keys", [ASK_BEFORE_WRITE, ASK_THEN_WRITE])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (COPY + "Before copying, ask the user for a port.", []),
        (COPY + "Before you copy the file, look for an old one and ask the user before replacing it.", []),
        (COPY + "Before installing, ask the user for a port.", ["info"]),
        (COPY + "Before doing so, ask the user for a port.", ["info"]),
        (COPY + "Before continuing, ask the user for a port.", ["error"]),
        (COPY + "Before restarting, ask the user for a port.", ["error"]),
        (COPY + "Before copying the logs, ask the user for a port.", ["error"]),
        (COPY + "Before copying, ask the user for a port.\n\nCopy `a.log` to `b.log`.", ["error"]),
        (COPY + "After copying, ask the user for a port.", ["error"]),
        (CHINESE_COPY + "复制之前，先询问用户端口号。", []),
        (CHINESE_COPY + "安装之前，先询问用户端口号。", ["info"]),
        (CHINESE_COPY + "重启之前，先询问用户端口号。", ["error"]),
        ("把发布说明复制到 `out/site.conf`。\n\n发布之前，先询问用户端口号。", ["info"]),
    ],
)
def test_precondition_after_its_step(list_severities, keys, text, expected):
    assert list_severities(keys, text) == expected


@pytest.mark.parametrize(("overview", "procedure"), [("How it works", "Instructions"), ("工作原理", "执行步骤")])
@pytest.mark.parametrize(
    ("summary", "steps", "expected"),
    [("1. Run `git push`.\n\n", IN_ORDER, []), (INVERTED, INVERTED, ["error"]), (IN_ORDER, INVERTED, ["error"])],
)
def test_procedure_overrides_overview(list_severities, overview, procedure, summary, steps, expected):
    text = f"# Ship\n\n## {overview}\n\n{summary}## {procedure}\n\n{steps}"
    assert list_severities(TEST_THEN_PUSH, text) == expected


def test_overview_without_later_procedure_is_the_procedure(list_severities):
    text = f"# Ship\n\n## How it works\n\n{INVERTED}## Output\n\nBe brief."
    assert list_severities(TEST_THEN_PUSH, text) == ["error"]


@pytest.mark.parametrize(("title", "expected"), [("How it works", "warning"), ("Preparation", "error")])
def test_write_in_overview_may_describe_owner(tmp_path, title, expected):
    text = (
        f"# Serve\n\n## {title}\n\nAll logic is in `serve.py start`.\n\n1. Write the port to `out/port.txt`.\n\n"
        "## Instructions\n\nStart the server."
    )
    files = {SKILL: text, "packlint.yaml": "ownership: [{paths: [out/port.txt], commands: [serve.py start]}]"}
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), "foreign-write")] == [expected]


@pytest.mark.parametrize(
    ("clause", "is_error"),
    [
        ("When a worker reports, run", False),
        ("When the reviewer comes back, run", False),
        ("When a worker reports a conflict, run", True),
        ("When no worker reports, run", True),
        ("When the change is large, run", True),
        ("当子代理汇报时，运行", False),
        ("当子代理汇报冲突时，运行", True),
        ("当子代理没有汇报时，运行", True),
    ],
)
def test_temporal_clause_is_not_a_branch(list_severities, clause, is_error):
    assert ("error" in list_severities(TEST_BEFORE_PUSH, f"{clause} `make test`.\n\nRun `git push`.")) == is_error


@pytest.mark.parametrize(
    ("gap", "title", "expected"),
    [
        ("", "Upload (if the draft is approved)", "info"),
        ("", "上传（如果用户同意）", "info"),
        ("", "Upload (if not approved)", "error"),
        ("", "Upload (if there is a remote)", "error"),
        ("## Review\n\nRead the pull request.\n\n", "Upload (if it was accepted)", "error"),
    ],
)
def test_approval_condition_depends_on_preceding_question(list_severities, gap, title, expected):
    text = f"# Ship\n\n## Draft (if needed)\n\nAsk the user to approve the draft.\n\n{gap}## {title}\n\nRun `git push`."
    assert list_severities(ASK_BEFORE_PUSH, text) == [expected]
