import pytest

from support.linting import DEFAULT_MANIFEST, MANIFEST, lint, write_plugin
from support.rule_cases import GO_SKILL, ROOT_VARIABLE, assert_reported_until_repaired, build_prompt_text, list_rule_ids

SKILL = "skills/audit/SKILL.md"
COMPONENT_FILES = {
    "agents/fact-checker.md": "Check.",
    "skills/house-style/SKILL.md": "Be brief.",
    "skills/deploy/SKILL.md": "---\ndescription: Deploys.\ndisable-model-invocation: true\n---\nDeploy.",
    "workflows/sweep.js": "export default 1\n",
}


def build_forked_skill(agent):
    return {SKILL: f"---\ndescription: Audits.\ncontext: fork\nagent: {agent}\n---\nAudit."}


def build_preloading_agent(skills):
    return {"agents/writer.md": f"---\nname: writer\ndescription: Writes.\nskills: {skills}\n---\nWrite."}


@pytest.mark.parametrize(
    ("rule", "files", "severity"),
    [
        ("unknown-agent", {SKILL: 'Call the Agent tool with `subagent_type: "«kit:ghost»"`.'}, "error"),
        ("unknown-agent", {SKILL: '```\nAgent(subagent_type="«ghost»")\n```'}, "warning"),
        ("unknown-agent", {SKILL: "Launch the `«facts-checker»` agent."}, "warning"),
        ("unknown-agent", {SKILL: "先写稿。\r\n\r\n使用 `Agent` 工具调用 `«kit:ghost»`。\r\n"}, "warning"),
        ("unknown-agent", {SKILL: 'Call the Agent tool with `subagent_type: "«kit:house-style»"`.'}, "error"),
        ("unknown-agent", build_forked_skill("«ghost»"), "warning"),
        ("unknown-skill", {SKILL: 'Call `Skill("«kit:ghost»")`.'}, "error"),
        ("unknown-skill", {SKILL: "Use the `«house-styles»` skill."}, "warning"),
        ("unknown-skill", {SKILL: "The next stop is /«kit:publish»."}, "warning"),
        ("unknown-skill", build_preloading_agent("[house-style, «ghost»]"), "warning"),
        ("unknown-skill", build_preloading_agent("house-style, «kit:ghost»"), "error"),
        ("agent-without-prefix", {SKILL: 'Use `subagent_type: "«fact-checker»"`.'}, "error"),
        ("agent-without-prefix", {SKILL: 'Use the Task tool with subagent_type="«kit::fact-checker»".'}, "error"),
        ("agent-without-prefix", build_forked_skill("«fact-checker»"), "warning"),
        ("user-only-skill-called", {SKILL: 'Call `Skill("«kit:deploy»")`.'}, "error"),
        ("user-only-skill-called", {SKILL: "Then invoke the `«deploy»` skill."}, "warning"),
        ("user-only-skill-called", {SKILL: "Use the Skill tool to run `«kit:deploy»`."}, "warning"),
        ("user-only-skill-called", build_preloading_agent("[«deploy»]"), "error"),
    ],
)
def test_defect_has_one_diagnostic(check, tmp_path, rule, files, severity):
    [issue] = check(rule, {**COMPONENT_FILES, **files})
    assert issue["severity"] == severity
    assert len(lint(tmp_path, "names")) == 1


VALID_CASES = {
    "prefixed": {SKILL: 'Use `subagent_type: "kit:fact-checker"`.'},
    "built-in": {SKILL: 'Use `subagent_type: "general-purpose"`.'},
    "another-plugin": {SKILL: 'Use `subagent_type: "other:reviewer"`, then run `/other:scan`.'},
    "named-in-prose": {SKILL: "Launch the `fact-checker` agent, then use the `house-style` skill."},
    "the-users-own-agent": {SKILL: "Launch the `style-reviewer` agent."},
    "a-servers-tool": {SKILL: "Call `kit:get_build` with the number."},
    "described": {SKILL: "Dispatch one extraction-tier agent."},
    "role": {SKILL: "Launch `doc-analysis` agents.\n\n## The doc-analysis brief\n\nRead the docs."},
    "described-argument": {SKILL: "- `subagent_type`: the selected role"},
    "from-elsewhere": {SKILL: "Use the `skill-reviewer` agent from the toolbox plugin."},
    "stand-in": {SKILL: 'Use `subagent_type: "kit:agent-name"`.'},
    "host-command": {SKILL: "Run `/mcp`, then use the `docx` skill."},
    "workflow": {SKILL: "Run `/kit:sweep`."},
    "oauth-scope": {SKILL: "Ask for the scope kit:read."},
    "advice-to-the-user": {SKILL: "Tell the user to run `/kit:deploy`."},
    "fork": build_forked_skill("kit:fact-checker"),
    "built-in-fork": build_forked_skill("Explore"),
    "preload": build_preloading_agent("[house-style, kit:house-style, other:tone]"),
}


@pytest.mark.parametrize("files", VALID_CASES.values(), ids=VALID_CASES)
def test_valid_text_has_no_diagnostics(tmp_path, files):
    assert lint(write_plugin(tmp_path, {**COMPONENT_FILES, **files}), "names") == []


def test_agent_resolves_by_its_name_key_and_not_its_file_name(check):
    files = {
        "agents/checker.md": "---\nname: auditor\ndescription: Audits.\n---\nAudit.",
        **build_forked_skill("«kit:checker»"),
    }
    assert check("unknown-agent", files)[0]["repair"] == "did you mean `kit:auditor`?"


def test_project_agents_need_no_prefix(tmp_path):
    files = {
        ".claude-plugin/plugin.json": None,
        ".claude/agents/checker.md": "---\nname: checker\ndescription: Checks.\n---\nCheck.",
        ".claude/skills/audit/SKILL.md": 'Use `subagent_type: "checker"`, then `subagent_type: "personal-helper"`.',
    }
    assert lint(write_plugin(tmp_path, files), "names") == []


# By case id: the rule, the common files, the files with the defect, and the files without it.
DEFECTS = {
    "repository-for-prefix": (
        "agent-without-prefix",
        {"agents/checker.md": "Check.", MANIFEST: DEFAULT_MANIFEST | {"repository": "https://example.com/a/kit-repo"}},
        {GO_SKILL: 'Call the Agent tool with `subagent_type: "kit-repo:checker"`.'},
        {GO_SKILL: 'Call the Agent tool with `subagent_type: "kit:checker"`.'},
    ),
    "main-agent-renamed": (
        "unknown-agent",
        {"agents/editor.md": "Edit."},
        {"settings.json": {"agent": "writer"}},
        {"settings.json": {"agent": "editor"}},
    ),
    "slash-names-a-skill": ("unknown-skill", {}, {GO_SKILL: "Use `/kit:note` to save it."}, {GO_SKILL: "Save it."}),
}


@pytest.mark.parametrize(("rule", "common", "broken", "repaired"), DEFECTS.values(), ids=DEFECTS)
def test_defect_is_reported_until_repaired(tmp_path, rule, common, broken, repaired):
    assert_reported_until_repaired(tmp_path, rule, common, broken, repaired)


VALID_PLUGINS = {
    "old-names-in-a-manual": {
        GO_SKILL: f"For history, see `{ROOT_VARIABLE}/docs/upgrade.md`.",
        "docs/upgrade.md": "Run `/kit:old-name` on version 1. See [the plan](plan.md).",
    },
    "agent-in-a-code-comment": {GO_SKILL: 'Call it:\n\n```ts\n// task({ subagent_type: "price-finder" })\n```\n'},
    "agent-of-a-sibling-plugin": {
        ".claude-plugin/marketplace.json": {
            "name": "shop",
            "owner": {"name": "Shop"},
            "plugins": [{"name": "kit", "source": "./"}, {"name": "web", "source": "./web"}],
        },
        "web/agents/page-finder.md": build_prompt_text("name: page-finder"),
        "agents/editor.md": "Edit.",
        GO_SKILL: "Spawn the `page-finder` agent.",
    },
    "skill-that-may-not-exist": {GO_SKILL: "For reviews: `/kit:review` (if exists)."},
    "agent-chosen-later": {GO_SKILL: 'Call it with `subagent_type: "kit-x:[chosen]"`.', "agents/a.md": "Go."},
}


@pytest.mark.parametrize("files", VALID_PLUGINS.values(), ids=VALID_PLUGINS)
def test_valid_plugin_has_no_diagnostics(tmp_path, files):
    assert list_rule_ids(tmp_path, files) == []


def test_unknown_name_of_ambiguous_kind_is_a_warning(check):
    files = {GO_SKILL: "With no setting, use `«kit:defualt»`.", "agents/default.md": "Help."}
    assert [issue["severity"] for issue in check("unknown-agent", files)] == ["warning"]


def test_components_shadowed_by_the_manifest_are_not_reported_as_unknown(tmp_path):
    files = {
        ".claude-plugin/plugin.json": {"name": "kit", "commands": ["./more/"], "agents": ["./more/judge.md"]},
        "more/judge.md": "---\nname: judge\ndescription: Judges.\n---\nJudge.",
        "commands/save.md": "Save.",
        "agents/miner.md": "Mine.",
        GO_SKILL: 'Run `/kit:save`, then use `subagent_type: "kit:miner"`.',
    }
    assert {issue["code"] for issue in lint(write_plugin(tmp_path, files))} == {"shadowed-default-folder"}


def test_preloaded_skill_may_come_from_the_same_marketplace(tmp_path):
    plugins = [{"name": name, "source": f"./{name}"} for name in ("kit", "tones")]
    files = {
        ".claude-plugin/plugin.json": None,
        ".claude-plugin/marketplace.json": {"name": "shop", "owner": {"name": "Shop"}, "plugins": plugins},
        "kit/agents/writer.md": "---\nname: writer\ndescription: Writes.\nskills: [dry, ghost]\n---\nWrite.",
        "tones/skills/dry/SKILL.md": "Be dry.",
    }
    [issue] = lint(write_plugin(tmp_path, files), "unknown-skill")
    assert "`ghost`" in issue["message"]


def test_bare_name_with_the_own_prefix_must_be_a_skill(check):
    check("unknown-skill", {"skills/ship/SKILL.md": "Use «kit:cleanup» to prepare the workspace."})
    check("unknown-skill", {"skills/ship/SKILL.md": "Start the MCP server. Use kit:cleanup to prepare the workspace."})


def test_command_resolves_by_prefixed_frontmatter_name(check):
    command = "---\nname: kit:analyze\ndescription: Analyzes a site.\n---\nAnalyze the site."
    check("unknown-skill", {"commands/kit-analyze.md": command, SKILL: "Run `/kit:analyze`, then run `/«kit:ghost»`."})


def list_severities(root, rule, files):
    return [issue["severity"] for issue in lint(write_plugin(root, COMPONENT_FILES | files), rule)]


SURVEYOR_CALL = 'Call the Agent tool with `subagent_type: "land-surveyor"`.'
CHECKER_CALL = '```python\nTask(subagent_type="fact-checker", prompt="Check the dates.")\n```\n'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SURVEYOR_CALL, "warning"),
        (f"{SURVEYOR_CALL}\n\nIf that agent is unavailable, measure the plot yourself.", "info"),
        (f"---\ndescription: Explains how to write focused subagents.\n---\n{SURVEYOR_CALL}", "info"),
        (f"---\ndescription: Surveys a plot with subagents.\n---\n{SURVEYOR_CALL}", "warning"),
        ("Resume the `fact-checker-2` agent.", "info"),
    ],
    ids=["required", "fallback", "authoring-guide", "delegating-skill", "instance-name"],
)
def test_unknown_agent_is_a_note_if_no_step_needs_it(tmp_path, text, expected):
    assert list_severities(tmp_path, "unknown-agent", {SKILL: text}) == [expected]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({SKILL: f"## Steps\n\n{CHECKER_CALL}"}, ["error"]),
        ({SKILL: f"Print:\n\n```markdown\n# Profile\n\n```text\nA\n```\n\n{CHECKER_CALL}```\n"}, []),
        ({SKILL: CHECKER_CALL, MANIFEST: DEFAULT_MANIFEST | {"name": "Fact Kit"}}, []),
    ],
    ids=["step", "sample-output", "refused-plugin-name"],
)
def test_unprefixed_agent_is_an_error_only_in_a_step(tmp_path, files, expected):
    assert list_severities(tmp_path, "agent-without-prefix", files) == expected


SPAWN_ORDER = 'Call the Agent tool with `subagent_type: "ticket-clerk"`.'
SPAWN_BLOCK = '```\nTask(subagent_type="ticket-clerk", prompt="%s")\n```'


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({SKILL: SPAWN_ORDER}, "warning"),
        ({SKILL: SPAWN_ORDER, "commands/setup.md": "Write `.claude/agents/ticket-clerk.md`."}, "info"),
        ({SKILL: "Read `steps.md`.", "skills/audit/steps.md": SPAWN_ORDER}, "info"),
        ({SKILL: "Read `steps.md`.", "skills/audit/steps.md": SPAWN_ORDER.replace('"t', '"kit:t')}, "error"),
        ({SKILL: SPAWN_BLOCK % "File the ticket."}, "warning"),
        ({SKILL: SPAWN_BLOCK % "..."}, "info"),
    ],
)
def test_unknown_agent_severity_depends_on_its_context(tmp_path, files, expected):
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), "unknown-agent")] == [expected]


def test_preloaded_skill_in_an_uninitialized_submodule_is_a_note(tmp_path):
    files = build_preloading_agent("[vault]") | {"skills/vault@": "../vendor/skills/vault"}
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), "unknown-skill")] == ["info"]


@pytest.mark.parametrize(("last_name", "expected"), [("zoom", {"info"}), ("house-style", {"warning"})])
def test_commands_of_another_product_with_the_same_prefix_are_notes(tmp_path, last_name, expected):
    body = "\n\n".join(f"Run `/kit:{name}`." for name in ("ping", "attach", "quit", last_name))
    assert set(list_severities(tmp_path, "unknown-skill", {SKILL: body})) == expected


@pytest.mark.parametrize(("suffix", "expected"), [(" (`kit:acme-map-maker`)", []), ("", ["warning"])])
def test_short_agent_name_beside_its_full_name_is_not_reported(tmp_path, suffix, expected):
    files = {
        ".claude-plugin/marketplace.json": {"name": "shop", "plugins": [{"name": "kit", "source": "./"}]},
        "agents/acme-map-maker.md": "Draw the map.",
        "skills/plan/SKILL.md": f"Spawn the `map-maker` agent{suffix}.",
    }
    assert list_severities(tmp_path, "unknown-agent", files) == expected


@pytest.mark.parametrize("body", ["Exit, run `/kit:job.scan` for the next one.", "The next stop is /kit:job.scan."])
def test_command_name_may_contain_a_dot(check, body):
    check("unknown-skill", {"commands/job.scan.md": "Scan.", SKILL: f"{body}\n\nThe last stop is /«kit:ghost»."})
