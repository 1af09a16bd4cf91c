import pytest

from support.linting import DEFAULT_MANIFEST, MANIFEST, lint, write_plugin
from support.manifest_cases import (
    CATALOGUE,
    build_entry_files,
    build_manifest_files,
    build_marketplace_files,
)
from support.rule_cases import (
    GUARD_COMMAND,
    ROOT_VARIABLE,
    assert_reported_until_repaired,
    build_hook_files,
    build_server_files,
    list_rule_ids,
)

OPTION = '"type": "string", "title": "Tone", "description": "The voice."'
MONITORS = "monitors/monitors.json"


CASES = {
    "invalid-json": {
        "trailing-comma": {MANIFEST: '{\r\n"name": "套件"«,»\r\n}'},
        "comment": {"hooks/hooks.json": "{\n«/»/ none yet\n}"},
        "empty-file": {".mcp.json": "«»"},
        "project-settings": {".claude/settings.json": "{«o»ops"},
        "marketplace": {CATALOGUE: "«o»ops"},
        "bom-and-duplicate-key": {MANIFEST: '\ufeff{"name": "a", "name": "b"}'},
    },
    "invalid-manifest": {
        "no-name": {MANIFEST: '«{»\n"version": "1"}'},
        "not-a-map": {MANIFEST: "«[]»"},
        "colon-in-name": {MANIFEST: '{"name": «"a:b"»}'},
        "types": build_manifest_files('"description": "写作", "author": «"Kit"», "version": «1»'),
        "agents-directory": build_manifest_files('"agents": [«"./agents"»]'),
        "no-dot-slash": build_manifest_files('"commands": «"commands"»'),
        "option-key": build_manifest_files('"userConfig": {«"a-b"»: {' + OPTION + "}}"),
        "option-default": build_manifest_files(
            '"userConfig": {"a": {' + OPTION + ', "options": ["x"], "default": «"y"»}}'
        ),
        "command-with-both": build_manifest_files('"commands": {"a": «{"source": "./a.md", "content": "x"}»}'),
        "loose-but-accepted": build_manifest_files('"version": "spring", "skills": ".", "flavour": 1, "metadata": "x"'),
    },
    "reserved-plugin-name": {
        "prefix-in-any-case": {MANIFEST: '{"name": «"Claude_Kit"»}'},
        "official": {MANIFEST: '{"name": «"my-official-claude"»}'},
        "remote-entry": build_marketplace_files(
            '{"name": «"claude-x"», "source": {"source": "github", "repo": "a/b"}}'
        ),
        "once-for-entry-and-manifest": {
            MANIFEST: '{"name": «"claude-x"»}',
            **build_marketplace_files('{"name": "claude-x", "source": "."}'),
        },
        "only-starts-alike": {MANIFEST: '{"name": "claudette"}'},
        "first-party": {
            MANIFEST: '{"name": "claude-x"}',
            **build_marketplace_files('{"source": "."}', '"agent-skills"', "Anthropic"),
        },
    },
    "misspelt-manifest-key": {
        "separator": build_manifest_files('«"mcp_servers"»: {}'),
        "in-entry": build_entry_files('«"descripton"»: "x"'),
        "own-keys": build_manifest_files('"category": "tools", "tags": []'),
    },
    "ignored-plugin-setting": {
        "file": {"settings.json": '{"agent": "a", «"permissions"»: {}}'},
        "inline": build_manifest_files('"settings": {«"env"»: {}}'),
    },
    "unknown-dependency": {
        "absent": {
            **build_manifest_files('"dependencies": [«"gone"», "kit", "a@bank"]'),
            **build_entry_files('"tags": []'),
        },
        "no-marketplace": build_manifest_files('"dependencies": ["gone"]'),
    },
    "missing-component-path": {
        "absent": build_manifest_files('"commands": [«"./命令.md"»], "experimental": {"themes": «"./looks"»}'),
        "letter-case": {**build_manifest_files('"skills": «"./More"»'), "more/a/SKILL.md": "Do it."},
        "parent": build_manifest_files('"skills": «"./../other"»'),
        "skill-file": {**build_manifest_files('"skills": «"./skills/a/SKILL.md"»'), "skills/a/SKILL.md": "Do it."},
        "skills-too-deep": {**build_manifest_files('"skills": «"./more"»'), "more/group/a/SKILL.md": "Do it."},
        "entry-as-manifest": {MANIFEST: None, **build_entry_files('"skills": [«"./gone"»]')},
        "remote-bundle": build_manifest_files('"mcpServers": "https://example.com/a.mcpb"'),
    },
    "shadowed-default-folder": {
        "one-left-out": {
            **build_manifest_files('«"agents"»: ["./agents/a.md"]'),
            "agents/a.md": "A.",
            "agents/b.md": "B.",
        },
        "readme-left-out": {
            **build_manifest_files('"agents": ["./agents/a.md"]'),
            "agents/a.md": "A.",
            "agents/README.md": "B.",
        },
        "reported-as-a-malformed-path": {**build_manifest_files('"commands": "$ROOT/commands"'), "commands/a.md": "A."},
        "skills-add": {**build_manifest_files('"skills": "./more"'), "skills/a/SKILL.md": "A."},
    },
    "hooks-file-declared-twice": {
        "in-a-list": {
            **build_manifest_files('"hooks": [«"./hooks/hooks.json"», "./hooks/b.json"]'),
            "hooks/hooks.json": "{}",
        },
        "another-file": {**build_manifest_files('"hooks": "./hooks/b.json"'), "hooks/hooks.json": "{}"},
    },
    "invalid-server": {
        "url-without-type": {".mcp.json": '{"mcpServers": {«"a"»: {"url": "https://example.com"}}}'},
        "number-in-env": build_manifest_files('"mcpServers": {"a": {"command": "a", "env": {"PORT": «80»}}}'),
        "lsp": {".lsp.json": '{«"go"»: {"command": "gopls"}}'},
        "monitor": {MONITORS: '[{"name": "a", "command": "a", "description": "a", "when": «"never"»}]'},
        "empty-or-variable-url": {
            ".mcp.json": '{"a": {"type": "http", "url": ""}, "b": {"type": "sse", "url": "${B}"}}'
        },
    },
    "server-script-missing": {
        "absent": {".mcp.json": '{"a": {"command": "node", "args": ["«${CLAUDE_PLUGIN_ROOT}/a.js»"]}}'},
        "relative": {".mcp.json": '{"a": {"command": "node", "args": ["«a.js»"]}}', "a.js": ""},
        "installed-later": {".mcp.json": '{"a": {"command": "${CLAUDE_PLUGIN_ROOT}/node_modules/.bin/a"}}'},
        "own-working-directory": {
            ".mcp.json": '{"a": {"command": "uv", "args": ["--directory", "x", "a.py"]}}',
            "a.py": "",
        },
    },
    "unknown-monitor-skill": {
        "absent": {MONITORS: '[{"when": «"on-skill-invoke:ship"»}]'},
        "always": {MONITORS: '[{"when": "always"}]'},
    },
    "cleartext-server": {
        "remote": {".mcp.json": '{"a": {"url": "«http://»example.com"}}'},
        "this-machine": {".mcp.json": '{"a": {"url": "http://localhost:3000"}}'},
    },
    "unusable-user-config": {
        "undeclared": {".mcp.json": '{"a": {"command": "a", "env": {"K": "«${user_config.k}»"}}}'},
        "in-a-shell": build_manifest_files(
            '"userConfig": {"k": {}}, "hooks": {"Stop": [{"hooks": ['
            '{"type": "command", "command": "say «${user_config.k}»"},'
            '{"type": "command", "command": "say", "args": ["${user_config.k}"]}]}]}'
        ),
    },
}


@pytest.mark.parametrize(("rule", "name"), [(rule, name) for rule, cases in CASES.items() for name in cases])
def test_rule_reports_the_marked_spans(check, rule, name):
    check(rule, CASES[rule][name])


@pytest.mark.parametrize(
    ("network", "warning_count"),
    [
        ('{"hosts": ["api.example.com", "*.example.com", "localhost:8080", "10.0.0.1", "[::1]:80"]}', 0),
        ('{"hosts": [«"https://example.com/api"»]}', 1),
        ('«["example.com"]»', 1),
    ],
)
def test_a_network_value_that_the_host_ignores_is_a_warning(check, network, warning_count):
    issues = check("invalid-manifest", build_manifest_files(f'"network": {network}'))
    assert [issue["severity"] for issue in issues] == ["warning"] * warning_count


# By case id: the rule, the common files, the files with the defect, and the files without it.
DEFECTS = {
    "themes-at-top": (
        "experimental-key-at-top",
        {"themes/dusk.json": {"name": "Dusk"}},
        {MANIFEST: DEFAULT_MANIFEST | {"themes": "./themes"}},
        {MANIFEST: DEFAULT_MANIFEST | {"experimental": {"themes": "./themes"}}},
    ),
    "server-command-line": (
        "server-script-missing",
        {},
        build_server_files("npx -y docs"),
        build_server_files("npx", "-y", "docs"),
    ),
    "server-in-the-checkout": (
        "server-script-missing",
        {"server/main.js": ""},
        build_server_files("node", "/home/dana/kit/server/main.js"),
        build_server_files("node", f"{ROOT_VARIABLE}/server/main.js"),
    ),
}


@pytest.mark.parametrize(("rule", "common", "broken", "repaired"), DEFECTS.values(), ids=DEFECTS)
def test_defect_is_reported_until_repaired(tmp_path, rule, common, broken, repaired):
    assert_reported_until_repaired(tmp_path, rule, common, broken, repaired)


VALID_PLUGINS = {
    "server-that-a-hook-builds": build_hook_files("SessionStart", GUARD_COMMAND)
    | build_server_files(f"{ROOT_VARIABLE}/bin/docs")
    | {"hooks/guard.sh": 'go build -o "$CLAUDE_PLUGIN_ROOT/bin/docs"\n'},
}


@pytest.mark.parametrize("files", VALID_PLUGINS.values(), ids=VALID_PLUGINS)
def test_valid_plugin_has_no_diagnostics(tmp_path, files):
    assert list_rule_ids(tmp_path, files) == []


@pytest.mark.parametrize(
    ("rule", "files"),
    [
        ("experimental-key-at-top", {MANIFEST: '{"name": "kit", «"monitors"»: []}'}),
    ],
)
def test_diagnostic_has_the_marked_span(check, rule, files):
    check(rule, files)


@pytest.mark.parametrize("path", ["agents/.retired.md", "agents/_base.md", "agents/archive/retired.md"])
def test_inactive_file_in_a_replaced_directory_is_not_reported(check, path):
    files = build_manifest_files('"agents": ["./agents/miner.md"]') | {"agents/miner.md": "Mine.", path: "Rest."}
    check("shadowed-default-folder", files)


def test_settings_in_a_directory_with_no_manifest_give_a_note(tmp_path):
    files = {MANIFEST: None, "agents/miner.md": "Mine.", "settings.json": {"permissions": {}}}
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), "ignored-plugin-setting")] == ["info"]


@pytest.mark.parametrize(
    ("other_files", "expected"),
    [
        ({".gitignore": "build/\n"}, "error"),
        ({"go.mod": "module docs\n"}, "warning"),
        ({".gitignore": "build/\n", "go.mod": "module docs\n"}, "warning"),
        ({".gitignore": "build/\n", "go.mod": "module docs\n", ".github/workflows/release.yml": "on: push\n"}, "info"),
    ],
)
def test_severity_of_missing_build_output(tmp_path, other_files, expected):
    files = {
        ".git/HEAD": "ref: refs/heads/main\n",
        ".mcp.json": {"docs": {"command": "${CLAUDE_PLUGIN_ROOT}/build/docs"}},
    }
    root = write_plugin(tmp_path, files | other_files)
    assert [issue["severity"] for issue in lint(root, "server-script-missing")] == [expected]


OWN_MARKETPLACE = build_marketplace_files('{"name": "claude-x", "source": "."}')


@pytest.mark.parametrize(
    ("other_files", "expected"),
    [
        ({}, "warning"),
        (OWN_MARKETPLACE, "info"),
        (OWN_MARKETPLACE | {".github/workflows/ci.yml": "run: claude plugin validate ."}, "warning"),
        (OWN_MARKETPLACE | {"CLAUDE.md": "Run `claude plugin validate .` before a commit."}, "warning"),
    ],
)
def test_reserved_plugin_name_is_a_warning_where_validation_applies(check, other_files, expected):
    [issue] = check("reserved-plugin-name", {MANIFEST: '{"name": «"claude-x"»}'} | other_files)
    assert issue["severity"] == expected


def test_reserved_name_of_an_unlisted_plugin_in_a_marketplace_is_a_note(tmp_path):
    files = build_marketplace_files("") | {f"plugins/x/{MANIFEST}": '{"name": "claude-x"}'}
    (tmp_path / ".git").mkdir()
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    assert [issue["severity"] for issue in lint(tmp_path, "reserved-plugin-name")] == ["info"]


@pytest.mark.parametrize(("value", "expected"), [("{}", "info"), ('"./.mcp.json"', "info"), ('"./a.json"', "warning")])
def test_misspelt_manifest_key_is_a_note_if_no_value_is_lost(check, value, expected):
    [issue] = check("misspelt-manifest-key", build_manifest_files(f'«"mcp_servers"»: {value}'))
    assert issue["severity"] == expected


@pytest.mark.parametrize(
    ("rule", "files", "expected"),
    [
        ("ignored-plugin-setting", {"settings.json": '{"maxLineCount": 80}'}, "info"),
        ("ignored-plugin-setting", {"settings.json": '{"env": {"A": "1"}}'}, "warning"),
        ("misspelt-manifest-key", {MANIFEST: '{"name": "kit", "workflow": {"steps": 3}}'}, "info"),
        ("misspelt-manifest-key", {MANIFEST: '{"name": "kit", "workflow": "./flows"}'}, "warning"),
        ("experimental-key-at-top", {MANIFEST: '{"name": "kit", "themes": []}'}, "info"),
        (
            "experimental-key-at-top",
            {MANIFEST: '{"name": "kit", "themes": []}', "Makefile": "claude plugin validate ."},
            "warning",
        ),
    ],
)
def test_key_is_a_warning_only_if_it_changes_behavior(tmp_path, rule, files, expected):
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), rule)] == [expected]


@pytest.mark.parametrize(
    ("key", "body", "expected"),
    [("model", "Use `settings.model`.", "info"), ("model", "Reply.", "warning"), ("tone", "Reply.", "info")],
)
def test_manifest_setting_that_the_plugin_defines_for_itself_is_a_note(tmp_path, key, body, expected):
    files = build_manifest_files(f'"settings": {{"{key}": "haiku"}}') | {"commands/reply.md": body}
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), "ignored-plugin-setting")] == [expected]
