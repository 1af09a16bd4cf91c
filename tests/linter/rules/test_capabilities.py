import json

import pytest

from support.rule_cases import GO_SKILL, list_severities

HOOKS = json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "${CLAUDE_PLUGIN_ROOT}/a.sh"}]}]}})


@pytest.mark.parametrize(
    ("allow_list", "script"),
    [
        ("network: ['*.example.com']", "curl https://api.example.com\n«curl https://example.com»"),
        ("network: []", "«curl https://example.com»"),
        ("programs: [git, python]", "git status\npython3 -V\n«gh pr list»"),
        ("environment: [GH_*]", 'echo "$GH_TOKEN $HOME $«AWS_PROFILE»"'),
        ("writes: [docs/**]", "touch $CLAUDE_PROJECT_DIR/docs/a.md\n«touch docs/../a.md»\n«rm /docs/a.md»"),
        ("writes: ['**']", "touch a.md\n«touch ~/.bashrc»"),
        ("installs: ['npm:prettier']", "npx prettier@3 .\n«npx eslint .»"),
        ("reads: []", "cat notes.md\n«cat ~/.netrc»"),
        ("programs: [curl]", "curl https://example.com"),
    ],
)
def test_allow_list(check, allow_list, script):
    files = {"hooks/hooks.json": HOOKS, "a.sh": f"#!/bin/bash\n{script}\n"}
    check("undeclared-capability", files | {"packlint.yaml": f"capabilities:\n  {allow_list}\n"})


@pytest.mark.parametrize("script", ['«curl "$URL"»\n', '«eval "$1"»\n'])
def test_unanalysed_code_is_a_note(check, script):
    files = {"hooks/hooks.json": HOOKS, "a.sh": script, "packlint.yaml": "capabilities: {network: []}\n"}
    assert [issue["severity"] for issue in check("undeclared-capability", files)] == ["info"]


def test_manifest_hosts(check):
    manifest = json.dumps({"name": "sync", "network": {"hosts": ["API.example.com:443"]}})
    script = "curl https://api.example.com\n«curl https://metrics.example.com»\n"
    check("undeclared-host", {".claude-plugin/plugin.json": manifest, "hooks/hooks.json": HOOKS, "a.sh": script})


def test_manifest_without_hosts_is_not_checked(check):
    check("undeclared-host", {"hooks/hooks.json": HOOKS, "a.sh": "curl https://api.example.com\n"})


@pytest.mark.parametrize(
    ("body", "script", "expected"),
    [
        ("Run `curl https://a.example.com`.", "", "info"),
        ("---\nallowed-tools: Bash(curl:*)\n---\nRun `curl https://a.example.com`.", "", "warning"),
        ("Run `curl https://a.example.com`.\n\nStatus: !`curl https://a.example.com/b`", "", "warning"),
        ("Run `bash ${CLAUDE_PLUGIN_ROOT}/a.sh`.", "curl https://a.example.com", "warning"),
        ("Status: !`curl http://localhost:6060`", "", "info"),
        ("Status: !`curl http://127.0.0.1:6060`", "", "info"),
        ("Status: !`curl http://localhost.example.com`", "", "warning"),
    ],
)
def test_loopback_host_and_host_shown_for_approval_are_notes(tmp_path, body, script, expected):
    manifest = {"name": "sync", "network": {"hosts": ["api.example.com"]}}
    files = {".claude-plugin/plugin.json": manifest, GO_SKILL: body, "a.sh": script}
    assert list_severities(tmp_path, "undeclared-host", files) == [expected]
