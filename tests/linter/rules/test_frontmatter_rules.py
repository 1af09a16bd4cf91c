import pytest

from packlint.syntax.frontmatter_parser import parse_frontmatter
from support.linting import MANIFEST, lint, write_files, write_plugin
from support.rule_cases import GO_SKILL, assert_reported_until_repaired, build_prompt_text, list_rule_ids

SKILL = "skills/a/SKILL.md"


def build_skill_files(fields):
    return {SKILL: f"---\n{fields}\n---\nDo it.\n"}


def build_agent_files(fields, directory="agents"):
    return {f"{directory}/a.md": f"---\n{fields}\n---\nDo it.\n"}


def build_many_skills(count, extra_fields=""):
    return {f"skills/s{n}/SKILL.md": f"---\ndescription: {'写' * 1000}\n{extra_fields}---\n" for n in range(count)}


CASES = {
    "invalid-frontmatter": {
        "loose-line": build_skill_files("name: a\n«loose line»\nmodel: opus"),
        "unclosed-quote": build_skill_files('«description: "写作»\nmodel: opus'),
        "repair-breaks-block": build_skill_files("description: >\n  Text.\n«argument-hint: [a] [b]»"),
        "dashes-in-quotes": build_skill_files('description: "a «---» b"'),
        "blank-line-first": {".claude/commands/a.md": "\r\n«---»\r\nname: a\r\n---\r\n"},
        "never-closed": {SKILL: "«---»\nname: a\n\nDo it."},
        "repaired": build_skill_files("description: Use when: asked\nargument-hint: [a] [b]"),
        "rule-in-the-body": {".claude/commands/a.md": "# A\n\n---\nNote: be brief.\n"},
    },
    "truncated-value": {
        "hash": build_skill_files("description: 发到 «#发布 频道»\r"),
        "all-of-it": build_skill_files("description: «#1 helper»"),
        "hash-as-a-word": build_skill_files("description: Counts the «# of lines»"),
        "dashes": build_skill_files("description: a «---» b\nmodel: opus"),
        "anchor": build_skill_files("description: «&more» text"),
        "intentional-comments": build_skill_files("description: Saves.  # keep short\nmodel: opus #cheap"),
        "kept-by-the-repair": build_skill_files("description: Use when: in #general"),
        "inside-a-word": build_skill_files("description: Writes C# code"),
    },
    "duplicate-frontmatter-key": {
        "differs": build_skill_files("«model»: opus\nmodel: haiku"),
        "equal": build_skill_files("model: opus\nmodel: opus"),
    },
    "misspelt-key": {
        "separators": build_skill_files("«allowed_tools»: Read\n«when-to-use»: Now."),
        "typos": build_agent_files("«descripton»: A.\n«Tools»: Read\n«modle»: opus"),
        "own-keys": build_skill_files("version: 1\ntags: [a]\nmode: fast\norigin: x\ncontent: x\nauthor: x"),
        "both-spellings": build_skill_files("allowed_tools: Read\nallowed-tools: Read"),
        "restates-the-default": build_skill_files("user_invocable: true"),
    },
    "foreign-key": {
        "agent": build_agent_files("«allowedTools»: Read"),
        "skill": build_skill_files("«tools»: Read"),
        "beside-the-right-key": build_agent_files("tools: Read\nallowed-tools: Read"),
    },
    "ignored-key": {
        "plugin-agent": build_agent_files("«permissionMode»: plan"),
        "project-agent": build_agent_files("permissionMode: plan", ".claude/agents"),
        "agent-without-fork": build_skill_files("«agent»: Explore"),
        "forked": build_skill_files("agent: Explore\ncontext: fork"),
    },
    "bad-frontmatter-value": {
        "skill": build_skill_files("name: «42»\ndescription: «[a]»\nshell: «zsh»\nuser-invocable: «maybe»"),
        "agent": build_agent_files(
            "model: «sonet»\nmaxTurns: «0»\nautoCompactWindow: «5»\nexperimental: {cacheTtl: «2h»}"
        ),
        "accepted": build_skill_files(
            "description: 12\nargument-hint: [a]\nbackground: Off\nmodel: opus[1m]\nallowed-tools:"
        ),
        "provider-model": build_agent_files("model: us.anthropic.claude-x-v1:0\neffort: 3"),
    },
    "bad-component-name": {
        "brackets": build_skill_files("name: «a<b»"),
        "dash": build_agent_files("name: «-a»"),
        "free": build_skill_files("name: 写 A"),
    },
    "unknown-color": {"magenta": build_agent_files("color: «magenta»"), "cyan": build_agent_files("color: cyan")},
    "unreachable-skill": {
        "both-off": build_skill_files("disable-model-invocation: yes\n«user-invocable»: no"),
        "model-only": build_skill_files("user-invocable: false"),
    },
    "missing-description": {
        "skill": {SKILL: "«---»\nname: a\n---\n"},
        "project-agent": {".claude/agents/a.md": "«---»\ndescription: A.\n---\n"},
        "opted-out": build_skill_files('description: ""'),
        "user-only": build_skill_files("disable-model-invocation: true"),
        "reported-as-a-misspelling": build_skill_files("Description: A."),
        "command": {"commands/a.md": b"Do it."},
    },
    "description-too-long": {
        "together": build_skill_files(f"«description»: {'a' * 1000}\nwhen_to_use: {'b' * 537}"),
        "characters-not-bytes": build_skill_files(f"description: {'写' * 1536}"),
    },
    "listing-over-budget": {
        "over": {".claude-plugin/plugin.json": '{"name": «"kit"»}', **build_many_skills(8)},
        "under": build_many_skills(7),
        "user-only": build_many_skills(9, "disable-model-invocation: true\n"),
    },
    "unknown-tool": {
        "once-a-list": build_agent_files("tools: Read, «grep», Reed"),
        "in-a-rule": build_skill_files("allowed-tools:\n  - Read\n  - «Shell»(git *)"),
        "retired": build_agent_files("tools: «MultiEdit»"),
        "retired-beside-successor": build_agent_files("tools: Edit, MultiEdit"),
        "all-forms": build_skill_files("allowed-tools: Task Bash(git add *, x) mcp__a__b LSP"),
    },
    "bad-permission-rule": {
        "unclosed": build_skill_files("allowed-tools: «Read, Bash(git add»"),
        "apart": build_skill_files("allowed-tools: Bash «(git *)»"),
        "colon-inside": build_skill_files("allowed-tools: «Bash(git:* main)», Bash(git:*)"),
        "path-on-write": build_skill_files("allowed-tools: «Write(out/**)»"),
        "path-on-edit-too": build_skill_files("allowed-tools: Write(out/**), Edit(out/**)"),
        "no-domain": build_skill_files("allowed-tools: «WebFetch(example.com)»"),
        "removes-all": build_agent_files("disallowedTools: «Bash(git push *)»"),
    },
    "unscoped-mcp-tool": {
        "own-server": {".mcp.json": '{"a.b": {}}', **build_agent_files("tools: «mcp__a_b__find», mcp__a_b__list")},
        "another-server": {".mcp.json": '{"a": {}}', **build_agent_files("tools: mcp__ab__find")},
        "both-forms": {".mcp.json": '{"a": {}}', **build_agent_files("tools: mcp__a__find, mcp__plugin_kit_a__find")},
    },
}


@pytest.mark.parametrize(("rule", "name"), [(rule, name) for rule, cases in CASES.items() for name in cases])
def test_rule_reports_the_marked_spans(check, rule, name):
    check(rule, CASES[rule][name])


@pytest.mark.parametrize(
    ("block", "status"),
    [
        ("a: b\x1bc", "parsed"),
        ("a: b\u2028c d", "parsed"),
        (r'a: "\ud83d\ude00"', "parsed"),
        ("a:\n  -\tb", "parsed"),
        ("a: ,b", "parsed"),
        ("a: [\n  b,\n  c\n]", "parsed"),
        ('a: "b\n  c"', "parsed"),
        ('a: "b\nc"', "invalid"),
        ("a: [b,\nc]", "invalid"),
        ('a:\n  b: "c\n  d"', "invalid"),
    ],
)
def test_parser_matches_the_host_where_libyaml_differs(block, status):
    assert parse_frontmatter(f"---\n{block}\n---\n").status == status


def test_tools_key_in_a_skill_has_no_fix(check):
    [issue] = check("foreign-key", build_skill_files("«tools»: Bash"))
    assert issue["fixable"] is None


# By case id: the rule, the common files, the files with the defect, and the files without it.
DEFECTS = {
    "style-unparsed": (
        "bad-output-style",
        {},
        {"output-styles/terse.md": build_prompt_text('name: "a" b')},
        {"output-styles/terse.md": build_prompt_text("name: a b")},
    ),
    "style-value": (
        "bad-output-style",
        {},
        {"output-styles/terse.md": build_prompt_text("force-for-plugin: always")},
        {"output-styles/terse.md": build_prompt_text("force-for-plugin: true")},
    ),
    "incomplete-model-id": (
        "bad-frontmatter-value",
        {},
        {GO_SKILL: build_prompt_text("model: claude-sonnet")},
        {GO_SKILL: build_prompt_text("model: sonnet")},
    ),
}


@pytest.mark.parametrize(("rule", "common", "broken", "repaired"), DEFECTS.values(), ids=DEFECTS)
def test_defect_is_reported_until_repaired(tmp_path, rule, common, broken, repaired):
    assert_reported_until_repaired(tmp_path, rule, common, broken, repaired)


VALID_PLUGINS = {
    "style-without-frontmatter": {"output-styles/terse.md": "Be terse."},
    "covered-by-a-wider-rule": {
        "skills/cite/SKILL.md": "---\ndescription: Cites.\nallowed-tools: Read(*), Glob(**/a.md)\n---\nCite."
    },
}


@pytest.mark.parametrize("files", VALID_PLUGINS.values(), ids=VALID_PLUGINS)
def test_valid_plugin_has_no_diagnostics(tmp_path, files):
    assert list_rule_ids(tmp_path, files) == []


@pytest.mark.parametrize(
    ("rule", "files"),
    [
        ("bad-output-style", {"output-styles/terse.md": build_prompt_text("«keep_coding_instructions»: true")}),
    ],
)
def test_diagnostic_has_the_marked_span(check, rule, files):
    check(rule, files)


def list_severities(root, rule, files):
    return [issue["severity"] for issue in lint(write_plugin(root, files), rule)]


NAMED_ARGUMENT = "arguments:\n  - name: page"


@pytest.mark.parametrize(
    ("rule", "fields", "body", "expected"),
    [
        ("bad-frontmatter-value", "context: [sql, migrations]", "Go.", "info"),
        ("bad-frontmatter-value", "context: forked", "Go.", "warning"),
        ("bad-frontmatter-value", "context: sql\nagent: Explore", "Go.", "warning"),
        ("bad-frontmatter-value", NAMED_ARGUMENT, "Print $page_count.", "info"),
        ("bad-frontmatter-value", NAMED_ARGUMENT, "打印$page的内容。", "warning"),
        ("bad-permission-rule", "allowed-tools: Glob(src/**)", "Go.", "info"),
        ("bad-permission-rule", "allowed-tools: Write(src/**)", "Go.", "warning"),
        ("bad-permission-rule", "disallowed-tools: Glob(src/**)", "Go.", "warning"),
        ("truncated-value", "when_to_use: For issue #12", "Go.", "info"),
        ("truncated-value", "when_to_use: For issue #12 and its duplicates", "Go.", "warning"),
        ("truncated-value", "when_to_use: For issue #12 only\ndisable-model-invocation: true", "Go.", "info"),
    ],
)
def test_dropped_value_is_a_note_if_behavior_is_unchanged(tmp_path, rule, fields, body, expected):
    assert list_severities(tmp_path, rule, {SKILL: build_prompt_text(fields, body)}) == [expected]


def test_closer_on_the_last_field_loses_nothing(check):
    check("truncated-value", {SKILL: '---\ndescription: "Saves."---\n\n# Save\n\nGo.\n\n---\n\nStop.\n'})
    check("truncated-value", {SKILL: "---\ndescription: Saves «---»\nmodel: haiku\n---\nGo.\n"})


def test_rule_split_by_a_flow_list_is_told_to_be_quoted(check):
    [issue] = check("bad-permission-rule", build_skill_files("allowed-tools: «[Read, Skill(draw, paint)]»"))
    assert "quotes" in issue["repair"]


@pytest.mark.parametrize(
    ("fields", "body", "expected"),
    [
        ("tools: Write, MultiEdit", "Create the page.", "info"),
        ("tools: Write, MultiEdit", "Edit the page.", "warning"),
        ("tools: Read, MultiEdit", "Create the page.", "warning"),
        ("disallowedTools: Write, MultiEdit", "Read the page.", "warning"),
    ],
)
def test_retired_edit_tool_is_a_note_if_write_suffices(tmp_path, fields, body, expected):
    assert list_severities(tmp_path, "unknown-tool", {"agents/a.md": build_prompt_text(fields, body)}) == [expected]


@pytest.mark.parametrize(
    ("server", "readme", "expected"),
    [
        ({"type": "http", "url": "https://mcp.docs.dev/v1"}, "", "warning"),
        ({"type": "http", "url": "https://docs.invalid/v1"}, "", "info"),
        ({"command": "node", "args": ["${DOCS_SERVER_PATH}"]}, "", "info"),
        ({"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}"]}, "", "warning"),
        ({"command": "serve"}, "Run `claude mcp add docs serve`.", "info"),
        ({"command": "serve"}, "Run `claude mcp add maps serve`.", "warning"),
    ],
)
def test_unscoped_tool_is_a_note_if_users_declare_the_server(tmp_path, server, readme, expected):
    files = {".mcp.json": {"docs": server}, "README.md": readme} | build_agent_files("tools: mcp__docs__find")
    assert list_severities(tmp_path, "unscoped-mcp-tool", files) == [expected]


def test_escaped_parenthesis_stays_inside_its_rule(check):
    check("bad-permission-rule", build_skill_files(r"allowed-tools: Bash(find . \( -name *), Bash(ls *)"))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("permissionMode: plan", "warning"),
        ("permissionMode: plan\ntools: Read, Bash", "warning"),
        ("permissionMode: plan\ntools: Read, Grep", "info"),
        ("permissionMode: manual", "info"),
    ],
)
def test_ignored_mode_is_a_note_if_it_would_change_nothing(tmp_path, fields, expected):
    assert list_severities(tmp_path, "ignored-key", build_agent_files(fields)) == [expected]


@pytest.mark.parametrize(
    ("rule", "files", "expected"),
    [
        ("misspelt-key", build_skill_files("description: Saves drafts.\nwhen-to-use: saves drafts"), "info"),
        ("misspelt-key", build_skill_files("description: Saves drafts.\nwhen-to-use: After an edit."), "warning"),
        ("misspelt-key", build_skill_files("disable-model-invocation: true\nwhen-to-use: After an edit."), "info"),
        ("misspelt-key", build_skill_files("allowed_tools: []"), "info"),
        ("misspelt-key", build_skill_files("allowedTools: [read, web_search]"), "info"),
        ("misspelt-key", build_skill_files("allowedTools: [mcp__docs__find]"), "warning"),
        ("misspelt-key", build_skill_files("Name: a"), "info"),
        ("misspelt-key", build_agent_files("Model: inherit"), "info"),
        ("foreign-key", build_skill_files("mcp_servers: [ledger]"), "info"),
        ("foreign-key", build_skill_files("mcpServers: [{ledger: {command: ledger}}]"), "warning"),
        ("foreign-key", build_agent_files('allowed-tools: "*"'), "info"),
        ("foreign-key", build_agent_files("allowed-tools: []"), "warning"),
        ("ignored-key", build_agent_files("mcpServers: [ledger]"), "info"),
        ("ignored-key", build_agent_files("tools: Read\nmcpServers: [ledger]"), "warning"),
    ],
)
def test_ignored_key_is_a_warning_only_if_its_value_would_take_effect(tmp_path, rule, files, expected):
    assert list_severities(tmp_path, rule, files) == [expected]


@pytest.mark.parametrize(("directory", "expected"), [("kimi/bundled/save", "info"), ("bundled/kimi", "warning")])
def test_misspelt_key_in_the_copy_for_another_host_is_a_note(tmp_path, directory, expected):
    (tmp_path / ".git").mkdir()
    (tmp_path / directory).mkdir(parents=True)
    (tmp_path / directory / "SKILL.md").write_text("---\ndescription: Saves.\nwhenToUse: After an edit.\n---\nGo.\n")
    assert [issue["severity"] for issue in lint(tmp_path, "misspelt-key")] == [expected]


def test_ignored_key_is_a_note_in_a_directory_with_no_manifest(tmp_path):
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents/a.md").write_text("---\nname: a\ndescription: Plans.\npermissionMode: plan\n---\nPlan.\n")
    assert [issue["severity"] for issue in lint(tmp_path, "ignored-key")] == ["info"]


@pytest.mark.parametrize(("body", "expected"), [("Run the script.", "info"), ("Search Atlas for it.", "warning")])
def test_unscoped_server_grant_is_a_note_if_the_body_does_not_use_it(tmp_path, body, expected):
    files = {".mcp.json": {"atlas": {"command": "serve"}}, SKILL: f"---\nallowed-tools: mcp__atlas__*\n---\n{body}"}
    assert list_severities(tmp_path, "unscoped-mcp-tool", files) == [expected]


@pytest.mark.parametrize(("value", "expected"), [("save", "info"), ("false", "warning")])
def test_misspelt_boolean_key_is_a_warning_only_if_it_changes_the_default(tmp_path, value, expected):
    assert list_severities(tmp_path, "misspelt-key", build_skill_files(f"userInvocable: {value}")) == [expected]


@pytest.mark.parametrize(("length", "expected"), [(1537, "info"), (1616, "info"), (1617, "warning")])
def test_description_truncated_by_under_five_percent_is_a_note(tmp_path, length, expected):
    root = write_plugin(tmp_path, build_skill_files(f"description: {'a' * length}"))
    assert [issue["severity"] for issue in lint(root, "description-too-long")] == [expected]


@pytest.mark.parametrize(
    ("path", "other_files", "expected_count"),
    [
        ("agents/a.agent.md", {MANIFEST: None}, 0),
        ("agents/a.agent.md", {}, 1),
        ("agents/a.md", {MANIFEST: None}, 1),
        (".claude/agents/a.agent.md", {MANIFEST: None}, 1),
    ],
)
def test_copilot_agent_without_a_claude_manifest_has_no_unknown_tool(tmp_path, path, other_files, expected_count):
    files = {path: build_prompt_text("tools: shell, ask_user", "Go."), SKILL: "Do it."} | other_files
    assert len(list_severities(tmp_path, "unknown-tool", files)) == expected_count


@pytest.mark.parametrize(
    ("path", "key", "expected"),
    [("team/post.md", "title", "info"), ("team/post.md", "model", "error"), ("post.md", "title", "error")],
)
def test_skipped_nested_file_is_an_error_only_with_an_agent_key(tmp_path, path, key, expected):
    write_files(tmp_path, {f".claude/agents/{path}": f"---\n{key}: opus\ndescription: A post.\n---\nText."})
    assert [issue["severity"] for issue in lint(tmp_path, "missing-description")] == [expected]
