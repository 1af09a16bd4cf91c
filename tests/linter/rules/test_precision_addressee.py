"""Severities that depend on whom a text addresses: another skill's user, another actor or another host."""

import pytest

from support.linting import MANIFEST, lint, write_plugin
from support.rule_cases import GO_SKILL, build_agent_files

ERROR, WARNING, INFO = ["error"], ["warning"], ["info"]
UNDESCRIBED_AGENT = {"agents/miner.md": "---\nname: miner\n---\nMine."}


def build_skills(summaries):
    text = '---\ndescription: %s Use for "audit quality" or "check coverage".\n---\nGo.'
    return {f"skills/{name}/SKILL.md": text % summary for name, summary in summaries.items()}


def list_severities(root, rule_id):
    return [issue["severity"] for issue in lint(root, rule_id)]


@pytest.mark.parametrize(
    ("summaries", "expected"),
    [
        ({"alpha": "Audits a Python project.", "beta": "Audits a .NET project."}, INFO),
        ({"alpha": "审查 Python 项目。", "beta": "审查Rust项目。"}, INFO),
        ({"web-audit": "Audits a web app.", "mobile-audit": "Audits a mobile app."}, INFO),
        ({"alpha": "Audits a Python project.", "beta": "Scores a Python project."}, WARNING),
        ({"alpha": "Audits a Python project.", "beta": "Audits a project."}, WARNING),
        (
            {"alpha": "Audits a Rust crate.", "beta": "Audits Python code.", "gamma": "Scores Python code."},
            INFO + WARNING,
        ),
    ],
)
def test_overlap_is_a_note_if_each_skill_has_its_own_subject(tmp_path, summaries, expected):
    assert list_severities(write_plugin(tmp_path, build_skills(summaries)), "overlapping-triggers") == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("If invoked directly (subagent_type: 'fact-digger'), return all facts.", INFO),
        ("If invoked directly, call `subagent_type: 'fact-digger'`.", WARNING),
    ],
)
def test_unknown_agent_is_a_note_in_a_self_reference(tmp_path, body, expected):
    assert list_severities(write_plugin(tmp_path, build_agent_files("Read", body)), "unknown-agent") == expected


@pytest.mark.parametrize(("body", "expected"), [("Launch `kit:miner`.", INFO), ("Interview a miner.", WARNING)])
def test_agent_that_is_called_by_name_needs_no_description(tmp_path, body, expected):
    root = write_plugin(tmp_path, UNDESCRIBED_AGENT | {GO_SKILL: f"---\ndescription: Goes.\n---\n{body}"})
    assert list_severities(root, "missing-description") == expected


@pytest.mark.parametrize(
    ("files", "is_reported"),
    [
        ({"hooks.json": {"guard": {"PreToolUse": []}}}, False),
        ({"mcp_config.json": {"mcpServers": {}}}, False),
        ({"hooks.json": {"hooks": {"PreToolUse": []}}}, True),
    ],
)
def test_antigravity_plugin_has_no_misplaced_component(tmp_path, files, is_reported):
    root = write_plugin(tmp_path, files | {"plugin.json": {"name": "kit"}, GO_SKILL: "Go."})
    (root / MANIFEST).unlink()
    (root / MANIFEST).parent.rmdir()
    assert bool(lint(root, "misplaced-component")) is is_reported
