"""Names and paths that a rename or a move has left behind. `«…»` marks each expected span."""

import pytest

from support.linting import lint, write_plugin
from support.rule_cases import GO_SKILL, build_agent_files, build_prompt_text

MARKETPLACE = {
    ".claude-plugin/marketplace.json": {
        "name": "shop",
        "owner": {"name": "Kit"},
        "plugins": [{"name": "kit", "source": "./"}, {"name": "office", "source": "./office"}],
    },
    "office/agents/clerk.md": build_prompt_text("name: filing-clerk"),
    "office/skills/file/SKILL.md": "File it.",
    "office/formats.md": "Formats.",
    "agents/fact-checker.md": build_prompt_text("name: fact-checker"),
}


@pytest.mark.parametrize(
    "text",
    [
        'Call the Agent tool with `subagent_type: "«office:typist»"`.',
        'Call the Agent tool with `subagent_type: "office:filing-clerk"`.',
        'Call the Agent tool with `subagent_type: "«kit-lab:fact-checker»"`.',
        'Call the Agent tool with `subagent_type: "elsewhere:fact-checker"`.',
        "Consult the `«test-architect»` agent.",
        "Consult the `fact-checker` agent.",
        "Consult the `test-architect` agent if its plugin is installed.",
        "Never use the `test-architect` agent.",
        "通过 `Task` 调用审查子代理。\n\n核心：\n- `fact-checker`\n- `«pacing-reviewer»`\n",
    ],
)
def test_agent_names(check, text):
    check("unknown-agent", MARKETPLACE | {GO_SKILL: text})


@pytest.mark.parametrize("name", ["«office:shred»", "office:file", "elsewhere:shred"])
def test_skills_of_other_plugins(check, name):
    check("unknown-skill", MARKETPLACE | {GO_SKILL: f"Invoke the `{name}` skill."})


@pytest.mark.parametrize(
    "path",
    [
        "«.claude/plugins/cache/shop/desk/*/formats.md»",
        "«.claude/plugins/cache/shop/office/1.0.0/styles.md»",
        ".claude/plugins/cache/shop/office/*/formats.md",
        ".claude/plugins/cache/elsewhere/desk/*/formats.md",
    ],
)
def test_install_paths(check, path):
    check("stale-install-path", MARKETPLACE | {GO_SKILL: f"Read `~/{path}` first."})


@pytest.mark.parametrize(
    ("tools", "body", "expected_count"),
    [
        ("Read", "Load the `kit:go` skill first.", 1),
        ("Read, Skill", "Load the `kit:go` skill first.", 0),
        ("Read\nskills: [go]", "Load the `kit:go` skill first.", 0),
        ("Read", "Recommend filing it with `/kit:go` when the fix is obvious.", 0),
    ],
)
def test_agent_needs_the_skill_tool(tmp_path, tools, body, expected_count):
    root = write_plugin(tmp_path, build_agent_files(tools, body) | {GO_SKILL: "Go."})
    assert len(lint(root, "missing-tool")) == expected_count


@pytest.mark.parametrize(
    ("names", "expected_count"),
    [(["kit:save.md"], 1), (["aux.md"], 1), (["old./a.md"], 1), (["auxiliary.md", "保存.md", ".gitkeep"], 0)],
)
def test_file_names(tmp_path, names, expected_count):
    root = write_plugin(tmp_path, {f"commands/{name}": "Save." for name in names})
    assert len(lint(root, "non-portable-file-name")) == expected_count


@pytest.mark.parametrize(
    ("readme", "expected"),
    [("Windows: through WSL.", "info"), ("不支持 Windows。", "info"), ("Works on Windows.", "warning")],
)
def test_invalid_directory_name_is_reported_once_and_ranked_by_platform(tmp_path, readme, expected):
    root = write_plugin(tmp_path, {"data/aux/a.txt": "A", "data/aux/b.txt": "B", "README.md": readme})
    assert [issue["severity"] for issue in lint(root, "non-portable-file-name")] == [expected]


def test_variable_before_a_shipped_script_in_a_prompt_about_skills(check):
    text = (
        "Check the frontmatter and allowed-tools of SKILL.md, and hooks.json.\n\n"
        'Run `python3 "«$CLAUDE_PLUGIN_ROOT»/check.py"`.\n\nRun `python3 "$CLAUDE_PROJECT_DIR/sample.py"`.'
    )
    check("variable-not-substituted", {GO_SKILL: text, "check.py": "print(1)"})


OWN_COMMANDS = {"commands/plan.md": "Plan.", "commands/ship.md": "Ship."}


@pytest.mark.parametrize(
    ("text", "files"),
    [
        ("先运行 /«old»:plan，then `/old:ship`, or `/old:go` again.", {}),
        ("# /old:go\n\nAfter `/old:plan`, run `/«old»:ship`.", {}),
        ("# /old:go\n\n## /old:plan\n\n## /old:ship", {}),
        ("Run `/old:plan`, then `/old:ship`.", {}),
        ("Run `/old:plan`, `/old:ship`, `/old:go`, `/old:test` and `/old:lint`.", {}),
        ("Run `/kit:plan`, `/kit:ship` and `/kit:go`.", {}),
        ("Run `/office:plan`, `/office:ship` and `/office:go`.", MARKETPLACE),
        ("Run `/old:plan`, `/old:ship` and `/old:go`.", {"commands/old/plan.md": "Plan."}),
        ("## The upstream plugin\n\nRun `/old:plan`, `/old:ship` and `/old:go`.", {}),
        ("Open `a/old:plan`, `a/old:ship` and `a/old:go`.", {}),
    ],
)
def test_prefix_is_stale_if_it_stands_before_the_plugins_own_commands(check, text, files):
    check("stale-command-prefix", {GO_SKILL: text, **OWN_COMMANDS, **files})


@pytest.mark.parametrize(
    "files",
    [
        {"marketplace.json": '{«"plugins"»: [{"name": "kit", "source": "./"}]}'},
        {".claude-plugin/plugin.json": '{"name": "kit", «"plugins"»: [{"name": "kit"}]}'},
        {"marketplace.json": '{"plugins": [{"name": "other"}]}'},
        {"marketplace.json": '{"plugins": [{"name": "kit", "source": "./"}]}', **MARKETPLACE},
    ],
)
def test_marketplace_is_misplaced_if_the_host_finds_no_other(check, files):
    check("misplaced-marketplace", files)
