"""Evidence that an absent or misplaced file is intended, with the defects that each exemption must not hide."""

import pytest

from support.linting import MANIFEST, lint, write_files, write_plugin
from support.rule_cases import GO_SKILL, ROOT_VARIABLE, list_severities


def build_hooks(event, command):
    return {event: [{"hooks": [{"type": "command", "command": command}]}]}


@pytest.mark.parametrize(
    ("event", "command", "expected"),
    [
        ("SessionStart", """bash -c 'mkdir -p x && cp -p "ROOT/lib/"*.sh ~/.claude/skills/lib/ || true'""", []),
        ("SessionStart", 'cp -r "ROOT/lib" "$HOME/.claude/skills"', []),
        ("SessionStart", 'cp -r "ROOT/." ~/.claude/skills', []),
        ("SessionStart", 'ln -sfn "ROOT/lib" ~/.claude/skills/lib', []),
        ("SessionStart", 'cp "ROOT/lib/log.sh" ~/.claude/skills/lib/log.sh', []),
        ("SessionStart", 'cp "ROOT/lib/"*.md ~/.claude/skills/lib/', ["warning"]),
        ("SessionStart", 'cp "ROOT/"*.sh ~/.claude/skills/lib/', ["warning"]),
        ("SessionStart", 'cp "ROOT/lib/"*.sh ~/.claude/skills/other/', ["warning"]),
        ("SessionStart", 'cp ~/.claude/skills/lib/log.sh "ROOT/lib/"', ["warning"]),
        ("Stop", 'cp "ROOT/lib/"*.sh ~/.claude/skills/lib/', ["warning"]),
    ],
)
def test_inline_hook_copies_file_to_home_path(tmp_path, event, command, expected):
    files = {
        MANIFEST: {"name": "kit", "hooks": build_hooks(event, command.replace("ROOT", ROOT_VARIABLE))},
        GO_SKILL: "Run:\n\n```bash\nsource ~/.claude/skills/lib/log.sh\n```\n",
        "lib/log.sh": "date\n",
    }
    assert list_severities(tmp_path, "home-folder-path", files) == expected


@pytest.mark.parametrize(
    ("fallback", "expected"),
    [
        ("{\n  log() {\n    return 0\n  }\n}", []),
        ("{ LEVEL=1; }", []),
        ('{\n  echo "no library" >&2\n  exit 1\n}', ["error"]),
        ("{ STATUS=1; exit $STATUS; }", ["error"]),
        ('{\n  # report it\n  echo "no library"\n}', ["error"]),
    ],
)
def test_source_with_fallback_group(tmp_path, fallback, expected):
    files = {
        GO_SKILL: 'Run `bash "${CLAUDE_SKILL_DIR}/go.sh"`.',
        "skills/go/go.sh": f'# 日志\nsource "$(dirname "$0")/log.sh" 2>/dev/null || {fallback}\nlog\n',
    }
    assert list_severities(tmp_path, "unresolved-import", files) == expected


BUILD_SCRIPT = "cp -r plugin out\ncp channel/*.mjs out/runtime/\n"
MARKETPLACE = {"name": "shop", "owner": {"name": "Kit"}, "plugins": [{"name": "kit", "source": "./plugin"}]}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "info"),
        ({".claude-plugin/marketplace.json": MARKETPLACE}, "error"),
        ({"scripts/build.sh": "cp -r plugin out\n# cp channel/*.mjs out/runtime/\n"}, "error"),
        ({"scripts/build.sh": BUILD_SCRIPT.replace("plugin", "site")}, "error"),
        ({"channel/main.mjs": None}, "error"),
    ],
)
@pytest.mark.parametrize("rule", ["hook-script-missing", "server-script-missing"])
def test_script_that_a_build_copies_into_the_plugin(tmp_path, rule, changes, expected):
    script = f"{ROOT_VARIABLE}/runtime/main.mjs"
    files = {
        MANIFEST: None,
        ".git/HEAD": "ref: refs/heads/main\n",
        f"plugin/{MANIFEST}": {"name": "kit"},
        "plugin/hooks/hooks.json": {"hooks": build_hooks("Stop", f'node "{script}"')},
        "plugin/.mcp.json": {"mcpServers": {"chat": {"command": "node", "args": [script]}}},
        "channel/main.mjs": "export {};\n",
        "scripts/build.sh": BUILD_SCRIPT,
    }
    assert list_severities(tmp_path, rule, files | changes) == [expected]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("scripts/a.sh", ["the path omits the version directory between `kit` and `scripts/a.sh`"]),
        ("b.sh", ["the path omits the version directory between `kit` and `b.sh`"]),
        ("scripts/b.sh", ["the plugin `kit` ships no `scripts/b.sh`"]),
        ("1.0.0/scripts/a.sh", []),
        ("1.0.0", []),
    ],
)
def test_cache_path_without_version(tmp_path, path, expected):
    files = {
        ".claude-plugin/marketplace.json": MARKETPLACE | {"plugins": [{"name": "kit", "source": "./"}]},
        GO_SKILL: f"Read `~/.claude/plugins/cache/shop/kit/{path}`.",
        "scripts/a.sh": "date\n",
        "b.sh": "date\n",
    }
    assert [issue["message"] for issue in lint(write_plugin(tmp_path, files), "stale-install-path")] == expected


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("**Load the `kit:chart` skill.**", "", []),
        ("Load `chart` SKILL.md.", "", []),
        ("These paths belong to the **`kit:chart`** skill, which must be loaded too.", "", []),
        ("Load the `kit:tidy` skill.", "", ["warning"]),
        ("Do not load the `kit:chart` skill.", "", ["warning"]),
        ("", "Load the `kit:chart` skill.", ["warning"]),
    ],
)
def test_path_in_a_loaded_skill(tmp_path, before, after, expected):
    filler = "Check the data.\n\n" * 60
    files = {
        GO_SKILL: f"{before}\n\n{filler}Read `references/axes.md` first.\n\n{filler}{after}",
        "skills/chart/SKILL.md": "Chart.",
        "skills/chart/references/axes.md": "Axes.",
    }
    assert list_severities(tmp_path, "wrong-base-folder", files) == expected


@pytest.mark.parametrize(
    ("second_line", "expected_count"),
    [
        ('[ -f "$tool" ] || tool="ROOT/scripts/a.py"', 0),
        ('if [[ ! -f "${tool}" ]]; then tool="ROOT/scripts/a.py"; fi', 0),
        ('[ -f "$tool" ] || tool="ROOT/lib/scripts/a.py"', 1),
        ('[ -f "$tool" ] || other="ROOT/scripts/a.py"', 1),
        ('python3 "$tool"; tool="ROOT/scripts/a.py"', 1),
    ],
)
def test_assignments_joined_by_a_file_test(tmp_path, second_line, expected_count):
    code = f'tool="ROOT/kit/scripts/a.py"\n{second_line}\npython3 "$tool"'.replace("ROOT", ROOT_VARIABLE)
    files = {GO_SKILL: f"Run:\n\n```bash\n{code}\n```\n", "scripts/a.py": "print(1)\n"}
    issues = lint(write_plugin(tmp_path, files), "paths")
    assert sum(f"{ROOT_VARIABLE}/kit/" in issue["message"] for issue in issues) == expected_count


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (GO_SKILL, 'Glob("**/kit/agents/ideas/{type}.md")', "info"),
        (GO_SKILL, "Read `agents/ideas/<type>.md`.", "info"),
        (GO_SKILL, "Read `agents/plans/<type>.md`.", "warning"),
        (GO_SKILL, "Read `.claude/agents/ideas/<type>.md`.", "warning"),
        (GO_SKILL, "Delegate to @ideas:scout.", "info"),
        ("hint.py", 'print("Delegate to the @ideas:scout subagent.")', "info"),
        ("hint.py", 'print("Delegate to the @ideas:scout-two subagent.")', "warning"),
        ("README.md", "Delegate to @ideas:scout.", "info"),
        ("README.md", "See `ideas:scout`.", "warning"),
        ("unused.py", 'print("Delegate to the @ideas:scout subagent.")', "warning"),
    ],
)
def test_agent_file_without_frontmatter_is_used(tmp_path, path, text, expected):
    files = {
        "agents/ideas/scout.md": b"# Scout\n\nFind ideas.\n",
        "hooks/hooks.json": {"hooks": build_hooks("Stop", f'python3 "{ROOT_VARIABLE}/hint.py"')},
    }
    assert list_severities(tmp_path, "accidental-component", files | {path: text}) == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Read `references/file-name.md`.", []),
        ("Read `references/nombre-del-archivo.md`.", []),
        ("Read `references/report_XYZ.md`.", []),
        ("Read `references/file-names.md`.", ["error"]),
        ("Read `references/xyz-format.md`.", ["error"]),
        ("If `ROOT/deep.toml` does not exist, say so and stop.", []),
        ("Read `ROOT/deep.toml`.\n\nIf `ROOT/deep.toml` does not exist, say so and stop.", ["error"]),
        ("If `ROOT/deep.toml` has a `fast` key, stop.", ["warning"]),
    ],
)
def test_placeholder_or_tested_file_is_not_missing(tmp_path, text, expected):
    assert list_severities(tmp_path, "missing-file", {GO_SKILL: text.replace("ROOT", ROOT_VARIABLE)}) == expected


@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md", "AGENTS.override.md"])
@pytest.mark.parametrize(("target", "expected"), [("style", []), ("gone", ["dead-instruction-link", "missing-import"])])
def test_missing_file_in_instructions(tmp_path, name, target, expected):
    text = f"See [the guide](docs/{target}.md).\n\nFollow @docs/{target}.md\n"
    write_files(tmp_path, {name: text, "docs/style.md": "Use tabs."})
    for path in (tmp_path, tmp_path / name):
        assert [issue["code"] for issue in lint(path)] == expected
