"""Layouts, settings, commands and credentials that break nothing, each beside the similar input that is a defect."""

import json

import pytest

from support.linting import lint, write_files
from support.rule_cases import GO_SKILL, build_hook_files, build_prompt_text, list_severities

ROOT = "${CLAUDE_PLUGIN_ROOT}"
GITHUB_TOKEN = "ghp_" + "q7Rk2mVx9Lp4Tz8Wn3" + "Hb6Yc1Fd5Js0Ae7Gu2"
RUN_SCRIPT = f'Run `bash "{ROOT}/check.sh"`.'
PERMISSIONS = {"permissions": {"deny": ["WebFetch"]}}


def build_marketplace(source):
    return json.dumps({"name": "shop", "owner": {"name": "A"}, "plugins": [{"name": "kit", "source": source}]})


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("const fs = require('node:fs'); /a/.exec(fs.readFileSync(0, 'utf8'));", "info"),
        ("require('./local');", "info"),
        ("const { execSync } = require('child_process'); execSync('git status', { timeout: 900 });", "info"),
        ("const { execSync } = require('child_process'); execSync('git commit');", "warning"),
        ("const { execSync: run } = require('child_process'); run('git commit');", "warning"),
        ("require('child_process').exec('git commit');", "warning"),
        ("const { exec } = require('child_process'); const run = require('util').promisify(exec);", "warning"),
        ("require('./remote');", "warning"),
        ("require('axios');", "warning"),
        ("require(process.env.MODULE);", "warning"),
        ("fetch(process.env.URL);", "warning"),
    ],
)
def test_millisecond_timeout_of_a_node_script_needs_blocking_code(tmp_path, code, expected):
    files = build_hook_files("Stop", f'node "{ROOT}/run.js"', timeout=5000)
    files |= {"run.js": code, "local.js": "require('path');", "remote.js": "require('https');"}
    assert list_severities(tmp_path, "hook-timeout-unit", files) == [expected]


@pytest.mark.parametrize(("module", "expected"), [("sqlite3", "info"), ("urllib.request", "warning")])
def test_millisecond_timeout_follows_python_imports(tmp_path, module, expected):
    files = build_hook_files("Stop", f'python3 "{ROOT}/run.py"', timeout=5000)
    files |= {"run.py": "import store", "store.py": f"import {module}"}
    assert list_severities(tmp_path, "hook-timeout-unit", files) == [expected]


@pytest.mark.parametrize(
    ("category", "expected"),
    [("skills-codex", "info"), ("for_Cursor", "info"), ("gemini", "warning"), ("sql-skills", "warning")],
)
def test_nested_skill_for_another_host_is_a_note(tmp_path, category, expected):
    files = {f"skills/{category}/sort/SKILL.md": build_prompt_text("")}
    assert list_severities(tmp_path, "undiscovered-skill", files) == [expected]


@pytest.mark.parametrize(
    ("settings", "readme", "expected"),
    [
        ({"enabledPlugins": []}, "", "info"),
        (PERMISSIONS, "Add `permissions` to your `~/.claude/settings.json`.", "info"),
        (PERMISSIONS | {"description": "Merge this into .claude/settings.json."}, "", "info"),
        (PERMISSIONS, "Copy the plugin's `settings.json` to `.claude/settings.json`.", "info"),
        (PERMISSIONS, "Add `env` to your `~/.claude/settings.json`.", "info"),
        (PERMISSIONS, "The plugin's `settings.json` sets `permissions`.", "warning"),
    ],
)
def test_ignored_setting_needs_a_value_that_the_user_does_not_set(tmp_path, settings, readme, expected):
    files = {"settings.json": settings, "README.md": readme}
    assert list_severities(tmp_path, "ignored-plugin-setting", files)[0] == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"categories": ["notes"]}, "info"),
        ({"agents": []}, "info"),
        ({"skills": "./skills"}, "info"),
        ({"skills": [{"name": "plan"}]}, "warning"),
        ({"mcpServers": {"docs": {}}}, "warning"),
    ],
)
def test_root_manifest_of_a_listed_plugin_needs_a_component(tmp_path, fields, expected):
    files = {".claude-plugin/marketplace.json": build_marketplace("./kit"), f"kit/{GO_SKILL}": "Go."}
    root = write_files(tmp_path, files | {"kit/plugin.json": json.dumps({"name": "kit", **fields})})
    assert [issue["severity"] for issue in lint(root, "misplaced-component")] == [expected]


@pytest.mark.parametrize(("directory", "expected_count"), [(".github/plugin", 0), ("docs", 1)])
def test_root_manifest_is_accepted_in_a_copilot_marketplace(tmp_path, directory, expected_count):
    files = {f"{directory}/marketplace.json": build_marketplace("./kit"), f"kit/{GO_SKILL}": "Go."}
    root = write_files(tmp_path, files | {"kit/plugin.json": json.dumps({"name": "kit"})})
    assert len(lint(root, "misplaced-component")) == expected_count


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (("PostToolUse", "PostToolUseFailure"), "info"),
        (("PostToolUseFailure",), "warning"),
        (("PostToolUse", "AfterToolUse"), "warning"),
    ],
)
def test_claude_event_in_a_file_that_works_on_both_hosts_is_a_note(tmp_path, events, expected):
    files = {
        "hooks/hooks.json": {
            "hooks": {event: [{"hooks": [{"type": "command", "command": "date"}]}] for event in events}
        },
        ".codex-plugin/plugin.json": {"name": "kit", "hooks": "./hooks/hooks.json"},
    }
    assert list_severities(tmp_path, "host-unknown-event", files) == [expected]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('if [ "${#value}" -gt 10 ]; then echo "${value:0:4}..."; else echo "$value"; fi', "info"),
        ('echo "${#value} characters: $value"', "warning"),
    ],
)
def test_result_of_a_masking_function_is_a_note(tmp_path, body, expected):
    script = f'show() {{ local value="$1"; {body}; }}\necho "key: $(show "$DEPLOY_TOKEN")"\n'
    assert list_severities(tmp_path, "secret-printed", {GO_SKILL: RUN_SCRIPT, "check.sh": script}) == [expected]


@pytest.mark.parametrize(("step", "expected"), [("", "info"), (RUN_SCRIPT, "warning")])
def test_script_that_only_a_changelog_runs_is_a_note(tmp_path, step, expected):
    files = {
        GO_SKILL: f"See [the changes](../../CHANGELOG.md).\n\n{step}",
        "CHANGELOG.md": RUN_SCRIPT,
        "check.sh": 'echo "$DEPLOY_TOKEN"\n',
    }
    assert list_severities(tmp_path, "secret-printed", files) == [expected]


@pytest.mark.parametrize(("label", "expected"), [("The hook prevents", "info"), ("Check the values", "warning")])
def test_command_that_a_guard_blocks_is_a_note(tmp_path, label, expected):
    files = {GO_SKILL: f"{label}: `cat .env`, and so on."}
    assert list_severities(tmp_path, "secret-printed", files) == [expected]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (f"{GITHUB_TOKEN}  ->  [REDACTED:github]", "info"),
        (f"| `{GITHUB_TOKEN}` | `<masked>` |", "info"),
        (f"| `{GITHUB_TOKEN}` | production |", "error"),
        (f"Use {GITHUB_TOKEN}. Logs show it as [REDACTED].", "error"),
    ],
)
def test_input_of_a_redaction_table_is_a_note(tmp_path, line, expected):
    assert list_severities(tmp_path, "committed-secret", {"README.md": line}) == [expected]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("[[ ${CLAUDE_CODE_REMOTE:-} == true ]] || exit 0\ntimeout 5 make", []),
        ('if [ "$CLAUDE_CODE_REMOTE" != "true" ]; then\n  exit 0\nfi\ntimeout 5 make', []),
        ('[ "$CLAUDE_CODE_REMOTE" = true ] && exit 0\ntimeout 5 make', ["warning"]),
        ('full=$(realpath -m "$path" 2>/dev/null) && path=$full', ["info"]),
        ('if full=$(realpath -m "$path"); then path=$full; fi', ["info"]),
        ('path=$(realpath -m "$path")', ["warning"]),
    ],
)
def test_gnu_command_needs_a_failure_on_macos(tmp_path, script, expected):
    assert list_severities(tmp_path, "non-portable-command", {GO_SKILL: RUN_SCRIPT, "check.sh": script}) == expected
