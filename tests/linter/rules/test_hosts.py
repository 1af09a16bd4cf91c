"""The `hosts` family: each broken file is reported by one rule, and its corrected form by none."""

import pytest

from packlint import api
from packlint.analysis.other_hosts.spec import load_other_hosts
from packlint.project.other_hosts import is_host_root
from packlint.vfs.disk import DiskFileSystem
from support.linting import check, lint, write_files, write_plugin

INVALID, EVENT, PATH = "host-invalid-file", "host-unknown-event", "host-bad-path"
VALUE, FILE, DRIFT = "host-ignored-value", "host-ignored-file", "host-drift"
CODEX = ".codex-plugin/plugin.json"
COMMON = {"skills/go/SKILL.md": "Go.", "bin/run.sh*": "#!/bin/sh\n", "notes.md": "Notes."}


def build_markdown(*lines):
    return "\n".join(["---", *lines, "---", "Go.", ""])


def build_nested_hooks(event, **fields):
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": "date", **fields}]}]}}


def build_flat_hooks(event, **fields):
    return {"version": 1, "hooks": {event: [fields]}}


def build_marketplace(**entry):
    return {"name": "shop", "plugins": [{"name": "kit", "source": "./", **entry}]}


AGENT_TOML = 'name = "a"\ndescription = "A."\n'
NAMED = ("name: a", "description: A.")
CASES = [
    (VALUE, ".github/instructions/a.instructions.md", "Go.", build_markdown("applyTo: src/**")),
    (INVALID, CODEX, '{"name": "kit",}', {"name": "kit"}),
    (INVALID, CODEX, {"keywords": "a"}, {"keywords": ["a"]}),
    (PATH, CODEX, {"skills": "skills"}, {"skills": "./skills/"}),
    (PATH, CODEX, {"skills": "./../skills"}, {"skills": ["./skills"]}),
    (DRIFT, CODEX, {"version": "0.9.0"}, {"version": "1.0.0+codex.2"}),
    (VALUE, CODEX, {"interface": {"defaultPrompt": list("abcd")}}, {"interface": {"defaultPrompt": "Long text"}}),
    (
        INVALID,
        ".agents/plugins/marketplace.json",
        build_marketplace(policy={"authentication": "NONE"}),
        build_marketplace(),
    ),
    (
        PATH,
        ".agents/plugins/marketplace.json",
        build_marketplace(source={"source": "local", "path": "./x"}),
        build_marketplace(),
    ),
    (
        VALUE,
        ".agents/skills/a/SKILL.md",
        build_markdown("description: " + "字" * 1025),
        build_markdown("description: " + "字" * 1024),
    ),
    (INVALID, ".codex/skills/a/SKILL.md", build_markdown("name: a"), build_markdown("description: Use when: asked")),
    (INVALID, ".codex/agents/a.toml", AGENT_TOML, AGENT_TOML + 'developer_instructions = "Go."'),
    (INVALID, ".codex/config.toml", 'sandbox_mode = "write"', 'sandbox_mode = "read-only"\nsince = 2026-01-01'),
    (INVALID, ".codex/hooks.json", {"Stop": []}, build_nested_hooks("Stop")),
    (EVENT, ".codex/hooks.json", build_nested_hooks("Notification"), build_nested_hooks("Stop")),
    (VALUE, "AGENTS.override.md", "字" * 11000, "字" * 10000),
    (INVALID, ".cursor-plugin/plugin.json", {"name": "My Kit"}, {"name": "kit"}),
    (INVALID, ".cursor/hooks.json", {"hooks": {}}, {"version": 1, "hooks": {}}),
    (
        INVALID,
        ".cursor/hooks.json",
        build_flat_hooks("stop", hooks=[]),
        build_flat_hooks("stop", type="prompt", prompt="Ok?"),
    ),
    (
        PATH,
        ".cursor/hooks.json",
        build_flat_hooks("stop", command="sh ./run.sh"),
        build_flat_hooks("stop", command="./bin/run.sh"),
    ),
    (INVALID, ".cursor/rules/a.mdc", "---\nglobs: *.ts\nGo.", build_markdown("description:", "globs: **/*.ts,*.js")),
    (INVALID, "gemini-extension.json", {"name": "kit"}, {"name": "kit", "version": "1.0.0"}),
    (
        PATH,
        "gemini-extension.json",
        *({"name": "kit", "version": "1.0.0", "contextFileName": name} for name in ("x.md", "notes.md")),
    ),
    (INVALID, ".gemini/commands/a/b.toml", 'prompt = "\\d"', "prompt = '\\d'"),
    (
        INVALID,
        ".gemini/agents/a.md",
        build_markdown(*NAMED, "tools: [Read]"),
        build_markdown(*NAMED, "tools: [read_file, mcp_a_b]"),
    ),
    (INVALID, ".gemini/agents/a.md", build_markdown(*NAMED, "color: red"), build_markdown(*NAMED)),
    (INVALID, ".gemini/skills/a/SKILL.md", build_markdown("description: A."), build_markdown(*NAMED)),
    (INVALID, ".gemini/settings.json", '{"a": 1,}', '{"a": "//" /* note */} // end'),
    (EVENT, ".gemini/settings.json", build_nested_hooks("PreToolUse"), build_nested_hooks("BeforeTool")),
    (
        VALUE,
        ".gemini/settings.json",
        build_nested_hooks("BeforeTool", timeout=30),
        build_nested_hooks("BeforeTool", timeout=3000),
    ),
    (PATH, "GEMINI.md", "@./gone.md", "@./notes.md and @alice"),
    (
        INVALID,
        "opencode.jsonc",
        {"mcp": {"a": {"type": "local", "command": "x"}}},
        '{"mcp": {"a": {"enabled": false},}, // a\n}',
    ),
    (PATH, "opencode.json", *({"agent": {"a": {"prompt": f"{{file:./{name}}}"}}} for name in ("x.md", "notes.md"))),
    (INVALID, ".opencode/agents/a.md", build_markdown("tools: Read, Grep"), build_markdown("tools: {write: false}")),
    (INVALID, ".opencode/agents/a.md", build_markdown("color: blue"), build_markdown("permission: {bash: {'*': ask}}")),
    (VALUE, ".opencode/commands/a.md", build_markdown("model: sonnet"), build_markdown("model: anthropic/claude")),
    (INVALID, ".github/agents/a.agent.md", build_markdown("name: a"), build_markdown(*NAMED)),
    (INVALID, ".github/agents/a.agent.md", build_markdown("description: Use when: asked"), build_markdown(*NAMED)),
    (VALUE, ".github/agents/a.md", build_markdown(*NAMED) + "x" * 30000, build_markdown(*NAMED)),
    (
        INVALID,
        ".github/hooks/a.json",
        build_flat_hooks("agentStop", type="command"),
        build_flat_hooks("agentStop", bash="date"),
    ),
    (EVENT, ".github/hooks/a.json", build_flat_hooks("stop", bash="date"), build_flat_hooks("Stop", command="date")),
    (
        INVALID,
        ".github/instructions/a.instructions.md",
        build_markdown("applyTo: **/*.py"),
        build_markdown("applyTo: '**/*.py'"),
    ),
]


def list_rule_ids(root, files):
    return [issue["code"] for issue in lint(write_plugin(root, COMMON | files), "hosts")]


@pytest.mark.parametrize(("rule", "path", "broken", "corrected"), CASES, ids=[f"{case[0]} {case[1]}" for case in CASES])
def test_broken_file_is_reported_until_corrected(tmp_path, rule, path, broken, corrected):
    assert list_rule_ids(tmp_path / "broken", {path: broken}) == [rule]
    assert list_rule_ids(tmp_path / "corrected", {path: corrected}) == []


@pytest.mark.parametrize(
    "content",
    ["", "[]", "null", "[" * 5000, '{"hooks": [1], "plugins": {"a": 1}, "skills": 3}', b"\xff\0"],
    ids=range(6),
)
def test_malformed_files_crash_no_rule(tmp_path, content):
    rule_ids = list_rule_ids(tmp_path, {case[1]: content for case in CASES})
    assert INVALID in rule_ids
    assert "crash" not in rule_ids


def test_toml_key_has_an_exact_span_with_crlf(tmp_path):
    check(tmp_path, INVALID, {".codex/config.toml": '# 配置\r\n[mcp_servers.a]\r\n«args» = "x"\r\n'})


@pytest.mark.parametrize(("override", "expected"), [("Be brief.", [FILE]), ("Read AGENTS.md too.", [])])
def test_override_replaces_agents_md(tmp_path, override, expected):
    assert list_rule_ids(tmp_path, {"AGENTS.md": "Run the tests.", "AGENTS.override.md": override}) == expected


def test_codex_settings_raise_the_instruction_limit(tmp_path):
    files = {"AGENTS.md": "x" * 40000, ".codex/config.toml": "project_doc_max_bytes = 65536"}
    assert list_rule_ids(tmp_path, files) == []


def test_skill_copy_lacks_a_file_of_the_original(tmp_path):
    text = build_markdown(*NAMED) + "Read `references/a.md`."
    assert list_rule_ids(tmp_path, {".agents/skills/go/SKILL.md": text, "skills/go/references/a.md": "A."}) == [DRIFT]


def test_plugin_is_missing_from_the_other_marketplace(tmp_path):
    files = {CODEX: {"name": "kit"}, ".claude-plugin/marketplace.json": build_marketplace()}
    assert list_rule_ids(tmp_path, files | {".agents/plugins/marketplace.json": {"name": "a", "plugins": []}}) == [
        DRIFT
    ]


def test_missing_skills_directory_is_a_note_without_skills(tmp_path):
    (issue,) = lint(write_plugin(tmp_path, {CODEX: {"skills": "./skills/"}}), "hosts")
    assert issue["severity"] == "info"


def test_named_file_is_checked_without_a_claude_package(tmp_path):
    write_files(tmp_path, {".git/HEAD": "", ".gemini/commands/a.toml": "prompt ="})
    assert [issue["code"] for issue in lint(tmp_path / ".gemini/commands/a.toml")] == [INVALID]


def test_discovery_recognizes_each_glob(tmp_path):
    globs = {glob for host in load_other_hosts() for spec in host.files.values() for glob in spec.globs}
    for index, glob in enumerate(globs - {"AGENTS.md", "plugin.json"}):
        root = write_files(tmp_path / str(index), {glob.replace("*", "a"): ""}).as_posix()
        assert is_host_root(DiskFileSystem(root), root), glob


def list_codes(root, files):
    return [issue["code"] for issue in lint(write_files(root, files))]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["tools: Read, Grep"], [VALUE]),
        (["tools: [Read, Grep]", "readonly: true"], []),
        (["tools: [Read, Edit]"], []),
        (["is_background: [yes]"], [INVALID]),
    ],
)
def test_cursor_agents(tmp_path, lines, expected):
    assert list_codes(tmp_path, {".cursor/agents/a.md": build_markdown(*NAMED, *lines)}) == expected


def test_cursor_ignores_a_toml_command(tmp_path):
    assert list_codes(tmp_path, {".cursor/commands/a.toml": 'prompt = "Go."', ".cursor/commands/b.md": "Go."}) == [FILE]


def test_copilot_root_manifest(tmp_path):
    files = {"plugin.json": '{"name": "my kit"}', "agents/a.agent.md": build_markdown(*NAMED, "tools: [execute]")}
    assert list_codes(tmp_path / "copilot", files) == [INVALID]
    assert list_codes(tmp_path / "other", {"plugin.json": '{"name": "my kit"}', ".cursor/commands/a.md": "Go."}) == []


def test_agents_of_a_gemini_only_extension_get_no_claude_rule(tmp_path):
    files = {
        "gemini-extension.json": '{"name": "kit", "version": "1.0.0"}',
        "agents/a.md": build_markdown(*NAMED, "tools: [read_file]", "max_turns: 3"),
    }
    assert list_codes(tmp_path / "gemini", files) == []
    assert list_codes(tmp_path / "both", files | {".claude-plugin/plugin.json": '{"name": "kit"}'}) != []


@pytest.mark.parametrize(
    ("identical_names", "copy", "expected"),
    [("abc", "Read.\n", [DRIFT]), ("abc", "Read.\nStore.\n", []), ("a", "Read.\n", [])],
)
def test_stale_copy_of_a_prompt(tmp_path, identical_names, copy, expected):
    files = {f"{home}/commands/{name}.md": "Go." for home in (".claude", ".cursor") for name in identical_names}
    files |= {".claude/commands/z.md": "Read.\nSave.\n", ".cursor/commands/z.md": copy}
    assert list_codes(tmp_path, files) == expected


def test_selected_codex_rules_are_not_repeated(tmp_path):
    root = write_files(tmp_path, {".agents/skills/a/SKILL.md": build_markdown("name: a"), "AGENTS.md": "Go.\n" * 9000})
    assert sorted(issue["code"] for issue in api.check(root).issues) == [VALUE, INVALID]
    codes = sorted(issue["code"] for issue in api.check(root, select=["codex"]).issues)
    assert codes == ["codex-frontmatter", "codex-instructions-cut"]


def test_text_before_the_frontmatter_gets_one_finding(tmp_path):
    write_files(tmp_path, {".opencode/skills/a/SKILL.md": f"<!-- MIT -->\n{build_markdown(*NAMED)}"})
    messages = [issue["message"] for issue in api.check(tmp_path).issues if issue["code"] == INVALID]
    assert messages == ["OpenCode rejects this: the file does not start with frontmatter"]


@pytest.mark.parametrize(("directory", "expected"), [("", "warning"), ("plugins/kit/", "info")])
def test_long_instructions_in_a_nested_plugin_are_a_note(tmp_path, directory, expected):
    files = {".git/HEAD": "", directory + CODEX: '{"name": "kit"}', f"{directory}AGENTS.md": "Go.\n" * 9000}
    assert [issue["severity"] for issue in lint(write_files(tmp_path, files), VALUE)] == [expected]


@pytest.mark.parametrize(
    ("fields", "other_files", "expected"),
    [
        ({"apps": "./.app.json"}, {}, "info"),
        ({"mcpServers": "./.mcp.json"}, {}, "info"),
        ({"mcpServers": "./.mcp.json"}, {"config/mcp.json": {}}, "error"),
        ({"mcpServers": "./.mcp.json"}, {".claude-plugin/plugin.json": {"name": "kit", "mcpServers": "./a"}}, "error"),
        ({"mcpServers": "./servers.json"}, {}, "error"),
    ],
)
def test_missing_default_file_is_an_error_only_if_configuration_is_lost(tmp_path, fields, other_files, expected):
    root = write_plugin(tmp_path, {CODEX: {"name": "kit", **fields}} | other_files)
    assert [issue["severity"] for issue in lint(root, PATH)] == [expected]


def test_version_drift_is_a_note(tmp_path):
    root = write_plugin(tmp_path, {CODEX: {"name": "kit", "version": "0.9.0"}})
    assert [issue["severity"] for issue in lint(root, DRIFT)] == ["info"]


@pytest.mark.parametrize(("command", "finding_count"), [("date", 1), ("cat .github/prompts/sync.md", 0)])
def test_prompt_file_of_a_workflow_is_not_misnamed(tmp_path, command, finding_count):
    files = {".github/prompts/sync.md": "Sync.", ".github/workflows/sync.yml": f"run: {command}"}
    assert len(lint(write_plugin(tmp_path, files), FILE)) == finding_count


@pytest.mark.parametrize(
    ("other_files", "expected"),
    [({}, "info"), ({"docs/setup.md": "Install Codex."}, "warning"), ({".codex/config.toml": ""}, "warning")],
)
def test_long_instructions_are_a_note_if_nothing_targets_codex(tmp_path, other_files, expected):
    files = {".git/HEAD": "", ".cursor/rules/a.mdc": "Use tabs.", "AGENTS.md": "Go.\n" * 9000} | other_files
    assert [issue["severity"] for issue in lint(write_files(tmp_path, files), VALUE)] == [expected]
