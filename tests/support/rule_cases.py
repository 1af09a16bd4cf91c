"""File builders and assertions that the tests of several rule families share."""

import pytest

from support.linting import lint, write_plugin

GO_SKILL = "skills/go/SKILL.md"
ROOT_VARIABLE = "${CLAUDE_PLUGIN_ROOT}"
GUARD_COMMAND = f'bash "{ROOT_VARIABLE}/hooks/guard.sh"'
SUM_SCRIPT = {"skills/go/scripts/sum.py": "print(1)\n"}
SUM_COMMAND = 'python3 "${CLAUDE_SKILL_DIR}/scripts/sum.py"'


def build_hook_files(event, command, **fields):
    return {"hooks/hooks.json": {"hooks": {event: [{"hooks": [{"type": "command", "command": command, **fields}]}]}}}


def build_prompt_text(frontmatter, body="Go."):
    return f"---\ndescription: Does a job.\n{frontmatter}\n---\n{body}\n"


def build_shell_skill(command):
    return {GO_SKILL: f"Run:\n\n```bash\n{command}\n```\n"}


def build_server_files(command, *arguments):
    return {".mcp.json": {"docs": {"command": command, "args": list(arguments)}}}


def build_agent_files(tools, body):
    return {"agents/miner.md": f"---\nname: miner\ndescription: Mines.\ntools: {tools}\n---\n{body}"}


def list_rule_ids(root, files):
    """Write a plugin of `files` at `root`, run every default rule, and return the id of each diagnostic."""
    return [issue["code"] for issue in lint(write_plugin(root, files))]


def list_severities(root, rule, files):
    return [issue["severity"] for issue in lint(write_plugin(root, files), rule)]


def list_failures(root, rule, files):
    return [issue["code"] for issue in lint(write_plugin(root, files), rule) if issue["severity"] != "info"]


def assert_reported_until_repaired(root, rule, common, broken, repaired):
    """Assert that `common | broken` gets one diagnostic, from `rule`, and that `common | repaired` gets none."""
    assert list_rule_ids(root / "broken", common | broken) == [rule]
    assert list_rule_ids(root / "repaired", common | repaired) == []


def list_rule_parameters(cases_by_rule):
    """Return a `pytest.param` of (rule, *case) for each case, with an id such as `missing-file-0`."""
    return [
        pytest.param(rule, *case, id=f"{rule}-{index}")
        for rule, cases in cases_by_rule.items()
        for index, case in enumerate(cases)
    ]
