"""Unusual plugins that work get no error. Each case pairs one with the similar plugin that is broken."""

import pytest

from support.linting import MANIFEST, lint, write_files, write_plugin
from support.rule_cases import GO_SKILL, build_hook_files, build_prompt_text, build_server_files, list_severities
from support.rule_cases import ROOT_VARIABLE as ROOT

SHELL_SCRIPT = "#!/bin/sh\ndate\n"
NO_MANIFEST = {MANIFEST: None, GO_SKILL: "Go."}
CODEX_MANIFEST = {".codex-plugin/plugin.json": {"name": "kit"}}
IGNORED_OUTPUT = {".gitignore": "dist/\n", "package.json": {}}
PLUGIN_ROOT_SKILL = build_prompt_text(
    f"hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: sh {ROOT}/a.sh"
)
PLACEHOLDER_SKILL = "---\nname: go\ndescription: [What it does]\n---\nGo.\n"


def build_stop_hook(command, **fields):
    return build_hook_files("Stop", command, **fields)


def build_stop_hooks(*commands):
    return [build_stop_hook(command) for command in commands]


def build_startup_and_stop_hooks(startup_command, stop_command):
    events = build_hook_files("SessionStart", startup_command)["hooks/hooks.json"]["hooks"]
    return {"hooks/hooks.json": {"hooks": events | build_stop_hook(stop_command)["hooks/hooks.json"]["hooks"]}}


def build_settings(command, directory=".", **fields):
    return {f"{directory}/.claude/settings.json": build_stop_hook(command)["hooks/hooks.json"] | fields}


def build_cursor_hook(command, directory="."):
    return {f"{directory}/.cursor/hooks.json": {"version": 1, "hooks": {"stop": [{"command": command}]}}}


def build_marketplace(source):
    catalogue = {"name": "shop", "owner": {"name": "Kit"}, "plugins": [{"name": "kit", "source": source}]}
    return {".claude-plugin/marketplace.json": catalogue}


# name: (rule, severities of the working plugin, common files, working files, broken files)
CASES = {
    "missing binary with a script of the same stem as fallback": (
        "hook-script-missing",
        ["info"],
        {"scan.py": "print()"},
        *build_stop_hooks(f'"{ROOT}/bin/scan" || python3 "{ROOT}/scan.py"', f'"{ROOT}/bin/scan" || true'),
    ),
    "missing script with another script as fallback": (
        "hook-script-missing",
        ["warning"],
        {"slow.sh": SHELL_SCRIPT},
        *build_stop_hooks(*(f'sh "{ROOT}/fast.sh" {operator} sh "{ROOT}/slow.sh"' for operator in ("||", "&&"))),
    ),
    "fallback that is not a later step": (
        "hook-script-missing",
        ["warning"],
        {"b.sh": SHELL_SCRIPT},
        *build_stop_hooks(*(f'sh "{ROOT}/a.sh" || {step}sh "{ROOT}/b.sh"' for step in ("", "true; "))),
    ),
    "build that a start-up script runs and does not only print": (
        "hook-script-missing",
        [],
        build_startup_and_stop_hooks(f'sh "{ROOT}/setup.sh"', f'node "{ROOT}/dist/a.js"'),
        *({"setup.sh": code} for code in ("npm run build\n", 'echo "First do: npm run build"\n')),
    ),
    "opt-in script that git ignores": (
        "hook-script-missing",
        [],
        {".gitignore": "local.sh\n"},
        *(build_settings(f'sh "$CLAUDE_PROJECT_DIR/local.sh"{fallback}') for fallback in (" || true", "")),
    ),
    "program that a package manager installs": (
        "hook-script-missing",
        ["warning"],
        build_settings('"$CLAUDE_PROJECT_DIR/vendor/bin/pint"') | {"composer.json": {}},
        {".gitignore": "vendor/\n"},
        {},
    ),
    "PowerShell file test": (
        "hook-script-missing",
        [],
        {},
        *(
            build_stop_hook(f'{guard}pwsh "{ROOT}/a.ps1"', shell="powershell")
            for guard in (f'Test-Path "{ROOT}/a.ps1" && ', "")
        ),
    ),
    "backslashes in a PowerShell command": (
        "hook-script-missing",
        [],
        {"hooks/a.ps1": "date"},
        *build_stop_hooks(*(f'powershell -File "{ROOT}\\hooks\\{name}.ps1"' for name in "ab")),
    ),
    "backslashes in a portable command": (
        "server-script-missing",
        ["warning"],
        {"lib/a.js": "serve();"},
        *(build_server_files("node", f"{ROOT}\\lib\\{name}.js") for name in "ab"),
    ),
    "Windows executable without its extension": (
        "server-script-missing",
        ["warning"],
        build_server_files(f"{ROOT}/bin/server"),
        {"bin/server.exe": b"MZ\0"},
        {"bin/server.c": "int main;"},
    ),
    "build in the same command": (
        "hook-script-missing",
        [],
        {},
        *build_stop_hooks(*(f'{step} && node "{ROOT}/dist/a.js"' for step in ("npm run build", "echo Starting"))),
    ),
    "build in a start-up command": (
        "hook-script-missing",
        [],
        {},
        *(
            build_startup_and_stop_hooks(f'cd "{ROOT}" && go build -o bin/{name} .', f'"{ROOT}/bin/scan"')
            for name in ("scan", "scan-all")
        ),
    ),
    "download in a start-up script": (
        "hook-script-missing",
        [],
        build_startup_and_stop_hooks(f'sh "{ROOT}/setup.sh"', f'"{ROOT}/bin/scan"'),
        *({"setup.sh": f'{prefix}curl -o "$BIN/scan" "$URL"\n'} for prefix in ("", "# ")),
    ),
    "project template whose script is elsewhere in the repository": (
        "hook-script-missing",
        ["info"],
        build_settings('sh "$CLAUDE_PROJECT_DIR/.claude/hooks/a.sh"', "starter"),
        {"scripts/a.sh": SHELL_SCRIPT},
        {"scripts/b.sh": SHELL_SCRIPT},
    ),
    "relative path with the plugin's path as fallback": (
        "hook-script-relative",
        ["info"],
        {"a.sh": SHELL_SCRIPT},
        *build_stop_hooks(f'sh .claude/a.sh || sh "{ROOT}/a.sh"', "sh .claude/a.sh || true"),
    ),
    "relative path that the command tests for": (
        "hook-script-relative",
        ["warning"],
        {"scripts/lint.sh": SHELL_SCRIPT},
        *build_stop_hooks("if [ -f scripts/lint.sh ]; then sh scripts/lint.sh; fi", "sh scripts/lint.sh"),
    ),
    "relative operand of a tool": (
        "hook-script-relative",
        ["warning"],
        {"lint.js": "lint();"},
        *build_stop_hooks("npx eslint --config lint.js .", "npx tsx lint.js"),
    ),
    "directory change by env": (
        "hook-script-relative",
        [],
        {"a.js": "run();"},
        *build_stop_hooks(f'env --chdir="{ROOT}" node a.js', "env node a.js"),
    ),
    "interpreter as fallback for the executable bit": (
        "script-not-executable",
        ["info"],
        {"a.sh": SHELL_SCRIPT},
        *build_stop_hooks(
            f'if [ -x "{ROOT}/a.sh" ]; then "{ROOT}/a.sh"; else sh "{ROOT}/a.sh"; fi', f'"{ROOT}/a.sh" || "{ROOT}/a.sh"'
        ),
    ),
    "chmod in a start-up command": (
        "script-not-executable",
        [],
        {"hooks/a.sh": SHELL_SCRIPT},
        *(build_startup_and_stop_hooks(f'chmod +x "{ROOT}"/hooks/{name}.sh', f'"{ROOT}/hooks/a.sh"') for name in "*b"),
    ),
    "chmod in a start-up script": (
        "script-not-executable",
        [],
        {"a.sh": SHELL_SCRIPT} | build_startup_and_stop_hooks(f'sh "{ROOT}/setup.sh"', f'"{ROOT}/a.sh"'),
        *({"setup.sh": f'for file in "$1"/*.sh; do chmod {mode} "$file"; done\n'} for mode in ("755", "600")),
    ),
    "batch file": (
        "script-not-executable",
        [],
        build_stop_hook(f'"{ROOT}/run.cmd"'),
        {"run.cmd": "@echo off\r\nnode a.js\r\n"},
        {"run.cmd": ": << 'BATCH'\n@echo off\nBATCH\ndate\n"},
    ),
    "shell script with a comment before its shebang": (
        "script-shebang",
        ["warning"],
        build_stop_hook(f'"{ROOT}/run"'),
        *({"run*": f"# Copyright\n#!/usr/bin/env {program}\n"} for program in ("bash", "python3")),
    ),
    "shell script with a byte order mark": (
        "script-shebang",
        ["warning"],
        {"a.sh*": "\ufeff" + SHELL_SCRIPT},
        build_stop_hook(f'"{ROOT}/a.sh"'),
        build_server_files(f"{ROOT}/a.sh"),
    ),
    "polyglot that starts its own interpreter": (
        "script-shebang",
        [],
        build_stop_hook(f'"{ROOT}/a.py"'),
        {"a.py*": '""":"\nexec python3 "$0" "$@"\n"""\nprint()\n'},
        {"a.py*": "print()\n"},
    ),
    "carriage return after env -S": (
        "script-line-endings",
        [],
        build_stop_hook(f'"{ROOT}/a.py"'),
        *({"a.py*": f"#!/usr/bin/env {program}\r\nprint()\r\n"} for program in ("-S uv run --script", "python3")),
    ),
    "exit code that the command discards": (
        "stop-hook-always-blocks",
        [],
        {"a.sh": "exit 2\n"},
        *build_stop_hooks(f'sh "{ROOT}/a.sh"; exit 0', f'sh "{ROOT}/a.sh"'),
    ),
    "sourced code before the block": (
        "stop-hook-always-blocks",
        [],
        build_stop_hook(f'sh "{ROOT}/a.sh"'),
        *({"a.sh": f"{line}\nexit 2\n"} for line in ('. "$HOME/guard.sh"', "exec 1>&2")),
    ),
    "plugin root that a project's command tests": (
        "unexpanded-plugin-root",
        [],
        {},
        *(
            build_settings(f'{guard} && sh "$CLAUDE_PLUGIN_ROOT/a.sh"')
            for guard in ('[ -n "$CLAUDE_PLUGIN_ROOT" ]', "[ -d src ]")
        ),
    ),
    "plugin root that a project's settings define": (
        "unexpanded-plugin-root",
        [],
        {},
        *(build_settings('sh "$CLAUDE_PLUGIN_ROOT/a.sh"', env={key: "."}) for key in ("CLAUDE_PLUGIN_ROOT", "ROOT")),
    ),
    "plugin's skill that a project links to": (
        "unexpanded-plugin-root",
        [],
        {GO_SKILL: PLUGIN_ROOT_SKILL},
        {".claude/skills@": "../skills"},
        {f".claude/{GO_SKILL}": PLUGIN_ROOT_SKILL},
    ),
    "plugin whose source is the project's directory": (
        "unexpanded-plugin-root",
        [],
        {f".claude/{GO_SKILL}": PLUGIN_ROOT_SKILL},
        *map(build_marketplace, ("./.claude", "./")),
    ),
    "development server that the manifest replaces": (
        "server-script-missing",
        [],
        build_server_files("node", "./a.js") | {"a.js": "serve();"},
        *(
            {MANIFEST: {"name": "kit", "mcpServers": {name: {"command": "node", "args": [f"{ROOT}/a.js"]}}}}
            for name in ("docs", "other")
        ),
    ),
    "project's server beside a collection of skills": (
        "server-script-missing",
        ["info"],
        build_server_files("node", "./a.js") | {"a.js": "serve();"},
        NO_MANIFEST,
        {},
    ),
    "server of a plugin for Codex only": (
        "invalid-server",
        ["info"],
        CODEX_MANIFEST | {".mcp.json": {"mcpServers": {"docs": {"url": "https://example.com/mcp"}}}},
        NO_MANIFEST,
        {},
    ),
    "empty hooks list in frontmatter": (
        "invalid-hook",
        ["info"],
        {},
        *({GO_SKILL: build_prompt_text(f"hooks: {value}")} for value in ("[]", "[{command: date}]")),
    ),
    "hook names in frontmatter": (
        "invalid-hook",
        ["warning"],
        {},
        *({GO_SKILL: build_prompt_text(f"hooks: {value}")} for value in ("[pre-commit]", "[{command: date}]")),
    ),
    "hooks file that declares nothing": (
        "invalid-hook",
        ["warning"],
        {},
        *({"hooks/hooks.json": data} for data in ({"description": "None yet."}, {"handlers": [{"command": "date"}]})),
    ),
    "listed skill file that loads by default": (
        "missing-component-path",
        ["warning"],
        {GO_SKILL: "Go.", "extra/go/SKILL.md": "Go."},
        *({MANIFEST: {"name": "kit", "skills": [f"./{name}/go/SKILL.md"]}} for name in ("skills", "extra")),
    ),
    "built component directory": (
        "missing-component-path",
        ["warning"],
        {MANIFEST: {"name": "kit", "skills": "./dist/skills"}},
        IGNORED_OUTPUT,
        {},
    ),
    "built plugin source": ("bad-plugin-source", ["warning"], build_marketplace("./dist"), IGNORED_OUTPUT, {}),
    "flat copy of a loaded skill": (
        "undiscovered-skill",
        ["info"],
        {"skills/go.md": build_prompt_text("name: go")},
        {GO_SKILL: "Go."},
        {},
    ),
    "index of the skills": (
        "undiscovered-skill",
        ["info"],
        {},
        *({f"skills/{name}.md": build_prompt_text("title: Skills")} for name in ("INDEX", "go")),
    ),
    "flat file that a hook prints": (
        "undiscovered-skill",
        ["info"],
        {"skills/go.md": build_prompt_text("name: go")},
        build_hook_files("SessionStart", f'cat "{ROOT}/skills/go.md"'),
        {},
    ),
    "flat file that CLAUDE.md imports": (
        "undiscovered-skill",
        ["info"],
        {".claude/skills/go.md": build_prompt_text("name: go")},
        {"CLAUDE.md": "@.claude/skills/go.md\n"},
        {},
    ),
    "placeholder in a template": (
        "bad-frontmatter-value",
        ["info"],
        {},
        *({f"skills/{name}/SKILL.md": PLACEHOLDER_SKILL} for name in ("_template", "go")),
    ),
    "unparsable placeholder in a template": (
        "invalid-frontmatter",
        ["info"],
        {},
        *({f"agents/{name}.md": "---\nname: <name>\nSay what it does.\n---\n"} for name in ("TEMPLATE", "miner")),
    ),
    "text between horizontal rules": (
        "invalid-frontmatter",
        ["warning"],
        {},
        *({"commands/go.md": f"---\n{key}: Go.\nThen stop.\n---\n"} for key in ("First", "description")),
    ),
    "archived project agent": (
        "missing-description",
        ["info"],
        {},
        *({f".claude/agents/{name}.md": "---\nname: miner\n---\n"} for name in ("archive/miner", "miner")),
    ),
    "AppleDouble file": (
        "unreadable-file",
        ["info"],
        {},
        *({"commands/._go.md": magic + b"a\xff" * 4} for magic in (b"\x00\x05\x16\x07", b"")),
    ),
    "skill template inside a Codex skill": (
        "host-invalid-file",
        ["info"],
        {".codex/skills/go/SKILL.md": "Go."},
        *({f".codex/skills/{name}/sample/SKILL.md": b"# Title\n"} for name in ("go", "category")),
    ),
    "blank configuration of another host": (
        "host-invalid-file",
        ["info"],
        {},
        *({".cursor/mcp.json": text} for text in ("\n", "{")),
    ),
    "PowerShell hook of another host": (
        "host-bad-path",
        [],
        {"hooks/a.ps1": "date", "hooks/a.sh": SHELL_SCRIPT},
        *map(build_cursor_hook, ("hooks/a.ps1", "hooks/a.sh")),
    ),
    "project template of another host": (
        "host-bad-path",
        ["info"],
        {"hooks/a.sh*": SHELL_SCRIPT},
        *(build_cursor_hook(".cursor/hooks/a.sh", directory) for directory in ("adapters/cursor", ".")),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_only_the_broken_plugin_gets_an_error(tmp_path, name):
    rule, expected_severities, common, working, broken = CASES[name]
    assert list_severities(tmp_path / "working", rule, common | working) == expected_severities
    assert list_severities(tmp_path / "broken", rule, common | broken) == ["error"]


def test_cookiecutter_template_is_not_a_plugin(tmp_path):
    write_plugin(tmp_path, {})
    write_files(tmp_path, {f"{name}/{MANIFEST}": "{% if name %}" for name in ("{{cookiecutter.name}}", "other")})
    assert [issue["path"] for issue in lint(tmp_path, "invalid-json")] == [f"{tmp_path.as_posix()}/other/{MANIFEST}"]
