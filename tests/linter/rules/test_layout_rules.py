import pytest

from support.linting import MANIFEST, lint, write_plugin
from support.manifest_cases import (
    build_manifest_files,
)
from support.rule_cases import (
    GO_SKILL,
    assert_reported_until_repaired,
    list_rule_ids,
    list_severities,
)

CASES = {
    "undiscovered-skill": {
        "flat": {"skills/写作.md": "«---»\r\ndescription: 写。\r\n---\r\n"},
        "lower-case": {"skills/a/skill.md": "«# A»"},
        "nested": {"skills/group/a/SKILL.md": "«---»\n---\n"},
        "reserved-directory": {".claude/skills/synced/SKILL.md": "«---»\n---\n"},
        "nested-but-listed": {**build_manifest_files('"skills": "./skills/group"'), "skills/group/a/SKILL.md": "A."},
        "inside-a-skill": {"skills/a/SKILL.md": "A.", "skills/a/sample/SKILL.md": "B."},
        "notes-and-inactive-directories": {
            "skills/README.md": "A.",
            "skills/style.md": "B.",
            "skills/_old/a/SKILL.md": "C.",
        },
    },
    "misplaced-component": {
        "in-meta-directory": {".claude-plugin/agents/a.md": "«A.»"},
        "singular": {"command/a.md": "«---»\n---\n"},
        "hooks-at-root": {"hooks.json": "«{}»"},
        "hooks-at-root-but-listed": {**build_manifest_files('"hooks": "./hooks.json"'), "hooks.json": "{}"},
        "for-another-host": {"mcp.json": "{}", ".mcp.json": "{}", "plugin.json": "{}", "agent/main.py": ""},
        "project-hooks-file": {".claude/settings.json": "{}", ".claude/hooks.json": "«{}»"},
    },
    "accidental-component": {
        "readme": {"agents/README.md": "«---»\n---\n"},
        "fixture": {**build_manifest_files('"agents": ["./x/大纲.md"]'), "x/大纲.md": "«# 大纲»\n"},
        "inside-a-skill": {"skills/a/SKILL.md": "A.", "skills/a/agents/marker.md": "Mark it."},
    },
    "duplicate-component-name": {
        "agents": {"agents/a.md": "A.", "agents/b.md": "---\nname: «a»\n---\n"},
        "skill-beats-command": {"skills/a/SKILL.md": "A.", "commands/a.md": "«---»\n---\n"},
        "agent-and-skill": {"skills/a/SKILL.md": "A.", "agents/a.md": "A.", "agents/sub/a.md": "A."},
    },
    "unnamed-root-skill": {
        "root": {"SKILL.md": "«---»\ndescription: A.\n---\n"},
        "in-a-directory": {"skills/a/SKILL.md": "---\ndescription: A.\n---\n"},
    },
    "unloaded-plugin-memory": {"root": {"CLAUDE.md": "«Be brief.»"}, "elsewhere": {"docs/CLAUDE.md": "Be brief."}},
}


@pytest.mark.parametrize(("rule", "name"), [(rule, name) for rule, cases in CASES.items() for name in cases])
def test_rule_reports_the_marked_spans(check, rule, name):
    check(rule, CASES[rule][name])


def test_command_with_its_own_steps_is_a_duplicate(tmp_path):
    long_command = {"commands/go.md": "Use the `go` skill.\n" + "Then check one more thing.\n" * 40}
    forwarding_command = {"commands/go.md": "Use the `go` skill."}
    assert_reported_until_repaired(
        tmp_path, "duplicate-component-name", {GO_SKILL: "Go."}, long_command, forwarding_command
    )


VALID_PLUGINS = {
    "command-forwards-to-its-skill": {GO_SKILL: "Go.", "commands/go.md": "Use the `go` skill on $ARGUMENTS."},
    "forwards-in-japanese": {
        "skills/cite/SKILL.md": "Cite.",
        "commands/cite.md": "cite スキルで出典を付けてください。",
    },
}


@pytest.mark.parametrize("files", VALID_PLUGINS.values(), ids=VALID_PLUGINS)
def test_valid_plugin_has_no_diagnostics(tmp_path, files):
    assert list_rule_ids(tmp_path, files) == []


@pytest.mark.parametrize(("servers", "expected_count"), [(', "mcpServers": {"docs": {"command": "docs"}}', 0), ("", 1)])
def test_cursor_server_file_is_exempt_if_manifest_declares_servers(tmp_path, servers, expected_count):
    files = {MANIFEST: f'{{"name": "kit"{servers}}}', ".cursor-plugin/plugin.json": "{}", "mcp.json": "{}"}
    assert len(lint(write_plugin(tmp_path, files), "misplaced-component")) == expected_count


@pytest.mark.parametrize(("variable", "expected_count"), [("DEVIN_PLUGIN_ROOT", 0), ("CLAUDE_PLUGIN_ROOT", 1)])
def test_root_hook_file_of_another_host_is_exempt(tmp_path, variable, expected_count):
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": f"${variable}/stop.sh"}]}]}
    files = {".devin-plugin/plugin.json": "{}", "hooks.json": hooks}
    assert len(lint(write_plugin(tmp_path, files), "misplaced-component")) == expected_count


def test_skill_template_is_not_an_undiscovered_skill(check):
    check("undiscovered-skill", {"skills/NEW_SKILL_TEMPLATE.md": "---\ndescription: Replace this.\n---\n"})


@pytest.mark.parametrize(
    ("skill_body", "expected"),
    [("Run `/kit:go`.", "info"), ("Walk north, then turn east at the mill.", "info"), ("Sail west. " * 6, "warning")],
)
def test_shadowed_skill_is_a_note_unless_it_is_much_longer_than_the_command(tmp_path, skill_body, expected):
    files = {GO_SKILL: skill_body, "commands/go.md": "Walk north, then turn east at the mill."}
    assert list_severities(tmp_path, "duplicate-component-name", files) == [expected]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({GO_SKILL: "Pass the text of `agents/<role>.md` to the subagent."}, "info"),
        ({"CLAUDE.md": "Follow `agents/judge.md`."}, "info"),
        ({GO_SKILL: "Create `.claude/agents/<role>.md`."}, "warning"),
    ],
)
def test_agent_without_frontmatter_is_a_note_if_it_is_read_by_path(tmp_path, files, expected):
    assert list_severities(tmp_path, "accidental-component", files | {"agents/judge.md": b"Judge it."}) == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Delegate to `judge`.", "info"), ("Delegate to kit:judge.", "info"), ("Then judge the `judgement`.", "warning")],
)
def test_agent_without_frontmatter_is_a_note_if_a_prompt_names_it(tmp_path, text, expected):
    files = {MANIFEST: '{"name": "kit"}', GO_SKILL: text, "agents/judge.md": b"Judge it."}
    assert list_severities(tmp_path, "accidental-component", files) == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"hooks": {}}', "info"),
        ('{"hooks": {"Stop": []}}', "info"),
        ('{"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": "date"}]}}', "info"),
        ('{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "date"}]}]}}', "warning"),
        ('{"hooks": [{"event": "Stop", "command": "date"}]}', "warning"),
    ],
)
def test_misplaced_hook_file_without_claude_hooks_is_a_note(tmp_path, text, expected):
    assert list_severities(tmp_path, "misplaced-component", {"hooks.json": text}) == [expected]
