"""A step matches through a wildcard, a tool call, a wrapper or a script. A deleted step is still an error."""

import pytest

from support.linting import lint, write_plugin

SKILL = "skills/ship/SKILL.md"
RULES = ("missing-step", "forbidden-step", "step-order", "unguarded-step")
TOOL_LIST = "---\nallowed-tools: mcp__db__status, mcp__mail__send\n---\n"
FILES = {
    "skills/tag/SKILL.md": "Tag the commit.",
    "scripts/record.sh": '#!/bin/sh\nLOG=".state/runs.jsonl"\necho "$1" >> "$LOG"\n',
    "scripts/merge.sh": '#!/bin/sh\nIN=in/a.json\nOUT=$1\n[ -n "$OUT" ] || OUT=out/b.json\ncat "$IN" | tee "$OUT"\n',
    "scripts/show.sh": "#!/bin/sh\ncat .state/runs.jsonl\n",
}


def build_fence(code, lead_in="Run:"):
    return f"{lead_in}\n\n```bash\n{code}\n```\n"


@pytest.fixture
def get_severity(tmp_path):
    def check_body(keys, body):
        contract = f"red_lines: [{{id: line, in: [{SKILL}], {keys}}}]"
        issues = lint(write_plugin(tmp_path, {"packlint.yaml": contract, SKILL: body, **FILES}), *RULES)
        assert {issue["code"] for issue in issues} <= set(RULES)
        return min((issue["severity"] for issue in issues), default=None)

    return check_body


@pytest.mark.parametrize(
    ("pattern", "body", "expected"),
    [
        ("mcp__db__*", "Call `mcp__db__status`.", None),
        ("*status", "Call `mcp__db__status`.", None),
        ("mcp__db__*", f"{TOOL_LIST}Call `status`.", None),
        ("*__status", f"{TOOL_LIST}Call `status`.", None),
        ("Web*", "Use WebFetch to get the page.", None),
        ("*list_hosts", "Call `list_hosts` first.", "info"),
        ("mcp__*__list_*", "先调 `list_hosts` 确认别名。", "info"),
        ("mcp__db__*", "Call `mcp__mail__send`.", "error"),
        ("mcp__db__*", f"{TOOL_LIST}Call `send`.", "error"),
        ("mcp__db__*", "Never call `mcp__db__status`.", "error"),
        ("mcp__db__*_hosts", "Call `mcp__mail__list_hosts`.", "error"),
        ("*list_hosts", "Call `list_ports` first.", "error"),
        ("Web*", "Describe the Website.", "error"),
    ],
)
def test_required_tool_wildcard(get_severity, pattern, body, expected):
    assert get_severity(f'require: [tool: "{pattern}"]', body) == expected


@pytest.mark.parametrize("pattern", ["mcp__db__*", "*status"])
@pytest.mark.parametrize(
    ("body", "expected"),
    [("Call `mcp__db__status`.", "error"), ("Call `status`.", "error"), ("Call `send`.", None)],
)
def test_forbidden_tool_wildcard(get_severity, pattern, body, expected):
    assert get_severity(f'forbid: [tool: "{pattern}"]', TOOL_LIST + body) == expected


@pytest.mark.parametrize(
    ("keys", "code", "expected"),
    [
        ("require: [run: make test]", 'Bash("make test")', None),
        ("require: [run: make test]", 'Bash(\n  command="cd app && make test",\n  timeout=60\n)', None),
        ("require: [run: git push]", r'Bash("git commit -m \"a; b\" && git push")', None),
        ("require: [run: git push]", r'Bash("echo \"a; git push\"")', "error"),
        ("require: [run: make test]", '# Bash("make test")', "error"),
        ("require: [run: make test]", 'Bash("make lint")', "error"),
        ("forbid: [run: git push]", "Bash('git push')", "error"),
        ("forbid: [run: git push]", "Bash(git push:*)", None),
        ("require: [{call: tag, with: 1.0.0}]", 'SlashCommand("/tag 1.0.0")', None),
        ("require: [{call: tag, with: 1.0.0}]", 'SlashCommand("/tag 2.0.0")', "error"),
        ("require: [call: tag]", '# SlashCommand("/tag")', "error"),
        ("require: [call: tag]", 'SlashCommand("/untag")', "error"),
        ("forbid: [call: tag]", 'SlashCommand(command: "/tag")', "error"),
    ],
)
def test_tool_call_in_shell_block(get_severity, keys, code, expected):
    assert get_severity(keys, build_fence(code)) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("./with-env.sh fill.py a.pdf", "info"),
        ("./with-env.sh fill.py a.pdf --dry-run", "error"),
        ("./with-env.sh other.py a.pdf", "error"),
        ("./lint.sh fill.py", "error"),
        ("cp fill.py backup.py", "error"),
    ],
)
def test_excluded_flag_behind_wrapper(get_severity, code, expected):
    assert get_severity('require: [run: "fill.py !--dry-run"]', build_fence(code)) == expected


@pytest.mark.parametrize(
    ("code", "has_error"),
    [
        ("unset TOKEN && make deploy", False),
        ("unset HOST TOKEN\nmake deploy", False),
        ("make deploy\nunset TOKEN", True),
        ("make deploy && unset TOKEN", True),
        ("# unset TOKEN\nmake deploy", True),
        ("unset HOST\nmake deploy", True),
    ],
)
def test_unset_guards_command(get_severity, code, has_error):
    severity = get_severity("before: {run: make deploy}, require: [run: unset TOKEN]", build_fence(code))
    assert (severity == "error") == has_error


@pytest.mark.parametrize(
    ("step", "body", "expected"),
    [
        ("run: export CI", build_fence("export CI=1"), None),
        ("run: export CI=1", build_fence("export CI=0"), "error"),
        ("run: export CI", "Never run `export CI=1`.", "error"),
        ("write: .state/runs.jsonl", "Run `bash ${CLAUDE_PLUGIN_ROOT}/scripts/record.sh ok`.", "info"),
        ("write: .state/runs.jsonl", "Run `bash ${CLAUDE_PLUGIN_ROOT}/scripts/show.sh`.", "error"),
        ("write: .state/runs.jsonl", "Never run `bash ${CLAUDE_PLUGIN_ROOT}/scripts/record.sh ok`.", "error"),
        ("write: .state/other.jsonl", "Run `bash ${CLAUDE_PLUGIN_ROOT}/scripts/record.sh ok`.", "error"),
        ("run: probe.py scan", "The tool is `scripts/probe.py`.\n\nRun `probe scan`.", "info"),
        ("run: probe.py scan", "The tool is `scripts/probe.py`.\n\nRun `probe list`.", "error"),
        ("run: probe.py scan", "The tool is `scripts/probe.py`.\n\nNever run `probe scan`.", "error"),
        ("run: probe.py scan", "Run `probe scan`.", "error"),
        ("write: out/b.json", "Run `bash ${CLAUDE_PLUGIN_ROOT}/scripts/merge.sh`.", "info"),
        ("write: in/a.json", "Run `bash ${CLAUDE_PLUGIN_ROOT}/scripts/merge.sh`.", "error"),
    ],
)
def test_indirect_step(get_severity, step, body, expected):
    assert get_severity(f"require: [{step}]", body) == expected


@pytest.mark.parametrize(
    ("step", "body", "has_error"),
    [
        ("run: git commit", "Make two or three commits following the style guide.", False),
        ("run: git commit", "Do not make two or three commits.", True),
        ("run: git commit", "Create a short commit message.", True),
        ("run: git commit", "Make a list of commits.", True),
        ("run: git commit", "Make sure old commits, if any, are listed.", True),
        ("run: git add", "Stage and make a commit.", False),
        ("run: git add", "暂存并创建提交。", False),
        ("run: git add", "Finish the stage and make a commit.", True),
        ("run: git add", "Never stage and make a commit.", True),
        ("run: git add", "Stage and create the preview site.", True),
        ("tool: Agent", "Fan the checks out as parallel subagents.", False),
        ("tool: Agent", "Split the modules across three agents.", False),
        ("tool: Agent", "把模块分给三个子代理。", False),
        ("tool: Agent", "Do not split the modules across three agents.", True),
        ("tool: Agent", "Split the modules across three files.", True),
        ("tool: Agent", "Split the long agent into two agents.", True),
    ],
)
def test_step_in_words(get_severity, step, body, has_error):
    assert (get_severity(f"require: [{step}]", body) == "error") == has_error
