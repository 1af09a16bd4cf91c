import pytest

from support.linting import lint, write_plugin
from support.rule_cases import GO_SKILL, ROOT_VARIABLE, build_agent_files, build_prompt_text, list_rule_ids


def build_tool_agent(frontmatter, body):
    return {"agents/miner.md": f"---\nname: miner\ndescription: Mines.\n{frontmatter}\n---\n{body}"}


@pytest.mark.parametrize(
    ("frontmatter", "body"),
    [
        ("tools: Read, Bash", "Write it to `«out/a.json»`."),
        ("tools: [Read]", "把结果写入 `«out/a.json»`。"),
        ("disallowedTools: Write, Edit", "Write it to `«out/a.json»`."),
        ("tools: Read", "Run `«npm test»`."),
        ("disallowedTools: Bash(git push *)", "Run `«npm test»`."),
        ("tools: Read", "Use the «WebFetch» tool."),
        ("color: red", "Write it to `out/a.json`. Run `npm test`."),
        ("tools: Read, Edit", "Update `out/a.json`."),
        ("tools: Read\nmemory: project", "Write it to `out/a.json`."),
        ("tools: Bash(npm *)", "```bash\nnpm test > out/a.log\n```"),
        ("tools: Bash", "Create `out/a.md` with a heredoc."),
        ("tools: Read", "The main flow writes `out/a.json`. 主流程负责写入 `out/b.json`。"),
        ("tools: Read", "If the lockfile changed:\n\n```bash\n«npm ci»\n```"),
        ("tools: Read", "For example:\n\n```bash\nnpm test\n```"),
    ],
)
def test_missing_tool(check, frontmatter, body):
    check("missing-tool", build_tool_agent(frontmatter, body))


def test_step_delegated_by_the_caller_is_checked(check):
    skill = {"skills/go/SKILL.md": "Launch the `kit:miner` agent to write `«out/a.json»`."}
    [issue] = check("missing-tool", skill | build_tool_agent("tools: Read", "Mine."))
    assert issue["related"][0]["path"].endswith("agents/miner.md")


def test_allowed_tools_restricts_no_skill(check):
    check("missing-tool", {"skills/go/SKILL.md": "---\nallowed-tools: Read\n---\nWrite `a.md`. Run `npm test`."})


def test_withheld_tools(check):
    check("tool-not-for-agents", build_tool_agent("tools: AskUserQuestion", "先用 `«AskUserQuestion»` 确认。"))
    check("tool-not-for-agents", build_tool_agent("tools: Read", "Never use AskUserQuestion. Use the Agent tool."))


def test_main_thread_agent_may_use_ask_user_question(check):
    check(
        "tool-not-for-agents", build_tool_agent("", "Use AskUserQuestion.") | {"settings.json": {"agent": "kit:miner"}}
    )


def test_surplus_write(check):
    check("surplus-write-tool", build_tool_agent("tools: Read, Write", "Mine."))
    matrix = {"packlint.yaml": "ownership: [{paths: [a.md], external: true}]"}
    check("surplus-write-tool", build_tool_agent("tools: Read, «Write»", "Mine.") | matrix)


def test_forked_skill_is_a_subagent(check):
    fork = "---\ncontext: fork\n{}\n---\n{}"
    check("tool-not-for-agents", {"skills/go/SKILL.md": fork.format("", "Use «AskUserQuestion».")})
    check("missing-tool", {"skills/go/SKILL.md": fork.format("agent: Explore", "Write `«a.md»`.")})
    skill = {"skills/go/SKILL.md": fork.format("agent: kit:miner", "Write `«a.md»`.")}
    check("missing-tool", skill | build_tool_agent("tools: Read", "```bash\ncat a.md\n```"))


VALID_PLUGINS = {
    "agent-shows-how-to-call-it": {
        "agents/finder.md": build_prompt_text(
            "name: finder\ntools: Read", 'Use the Task tool with:\n- subagent_type: "kit:finder"'
        )
    },
    "shell-creates-directory": {"agents/a.md": build_prompt_text("name: a\ntools: Bash", "Create `out/logs/` first.")},
    "search-with-a-tool": build_agent_files("Read, Grep", "Run `grep -rn TODO src`."),
    "task-tracking-tool": build_agent_files("Read", "Use the TodoWrite tool."),
    "delegated-write": build_agent_files("Read, Skill", "Write it to `state.json`."),
}


@pytest.mark.parametrize("files", VALID_PLUGINS.values(), ids=VALID_PLUGINS)
def test_valid_plugin_has_no_diagnostics(tmp_path, files):
    assert list_rule_ids(tmp_path, files) == []


@pytest.mark.parametrize(
    ("rule", "files", "severity"),
    [
        ("missing-tool", build_agent_files("Read", "Write it to `out/a.json`."), "error"),
        ("missing-tool", build_agent_files("Read", "Write it to notes.md."), "warning"),
        (
            "missing-tool",
            build_agent_files("Read", "Write it to `out/a.json`.")
            | {"packlint.yaml": "ownership: [{paths: [build/**], commands: [make]}]\n"},
            "error",
        ),
        ("missing-tool", build_agent_files("Read", "Run `npm test`."), "error"),
    ],
)
def test_severity_depends_on_certainty(tmp_path, rule, files, severity):
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), rule)] == [severity]


def test_write_in_a_skill_that_an_agent_reads_is_a_note(check):
    auditor = build_prompt_text("name: auditor\ntools: Read", f"Read `{ROOT_VARIABLE}/{GO_SKILL}`.")
    [issue] = check("missing-tool", {"agents/auditor.md": auditor, GO_SKILL: "Write it to `«out/a.md»`."})
    assert issue["severity"] == "info"


def test_text_after_a_nested_fence_needs_no_tool(tmp_path):
    sample = "```markdown\n```js\nx\n```\n\nRun `npm test`. See [the guide](docs/guide.md).\n```\n\nReport."
    assert list_rule_ids(tmp_path, {"agents/finder.md": build_prompt_text("name: finder\ntools: Read", sample)}) == [
        "unclosed-fence"
    ]


def test_write_by_a_delegating_agent_is_a_warning(check):
    files = {"agents/lead.md": build_prompt_text("name: lead\ntools: Skill", "Write it to `«out/a.md»`.")}
    assert [issue["severity"] for issue in check("missing-tool", files)] == ["warning"]


@pytest.mark.parametrize(
    "files",
    [
        {GO_SKILL: "Use «Grep» to find the heading. Use the Glob tool to list the files."},
        {GO_SKILL: build_prompt_text("allowed-tools: Read, Grep", "参考资料先用 «Grep» 定位标题，再只取那一节。")},
        build_tool_agent("tools: Read, Glob, Bash(git *)", "Use the «Glob» tool."),
        build_tool_agent("tools: Read, Grep", "Use Grep to find it."),
        {GO_SKILL: build_prompt_text("disallowed-tools: Bash", "Use Grep to find it.")},
        {GO_SKILL: build_prompt_text("context: fork\nagent: miner", "Use Grep to find it.")}
        | build_tool_agent("tools: Grep", "Mine."),
        {GO_SKILL: "Never use Grep. Use grep on `a.md`. Grep `b.md` for the name."},
    ],
)
def test_tool_replaced_by_bash(check, files):
    check("tool-replaced-by-bash", files)


def test_agent_with_bash_is_not_told_to_list_grep(check):
    check("missing-tool", build_tool_agent("tools: Read, Bash", "Use the Grep tool."))


@pytest.mark.parametrize(
    ("body", "other_files"),
    [
        ("Run `npm ci`. Launch the `kit:miner` agent. Run `«npm test»`. Run `npm pack`.", {}),
        ("Run `npm test`. Launch the `kit:miner` agent.", {}),
        ("Launch the `kit:miner` agent. Run `make`. Run `git status`.", {}),
        ("If it is new, launch the `kit:miner` agent. Otherwise run `npm test`.", {}),
        ("Launch the `kit:miner` agent. Run `npm test`.", {"README.md": "Allow it in `.claude/settings.local.json`."}),
        (
            "Launch the `kit:miner` agent. Run `«npm test»`.",
            {"README.md": "# Setup\n\nPut your key in `settings.local.json`.\n\n# License\n\nCopying is allowed."},
        ),
    ],
)
def test_expired_grant(check, body, other_files):
    skill = {GO_SKILL: build_prompt_text("allowed-tools: Bash(npm *), Bash(git status)", body)}
    check("expired-grant", skill | build_tool_agent("tools: Read", "Mine.") | other_files)


@pytest.mark.parametrize(
    ("rule", "body", "expected"),
    [
        ("tool-not-for-agents", "Use EnterPlanMode before you dig.", "error"),
        ("tool-not-for-agents", "Use EnterPlanMode or write the plan in your reply.", "info"),
        ("tool-not-for-agents", "Use AskUserQuestion to choose gold or silver.", "error"),
        ("missing-tool", "Run `git log` or ask your caller for the history.", "info"),
        ("missing-tool", "Use the WebFetch tool if available.", "info"),
        ("missing-tool", "Invoke the `kit:assay` skill.", "warning"),
        ("missing-tool", "Invoke `/kit:assay` on the ore.", "warning"),
        ("missing-tool", "- **No license**: the setup is incomplete, run `/kit:assay`", "info"),
        ("missing-tool", "If you have Bash, run `git log`.", "info"),
        ("missing-tool", "You may use the WebFetch tool.", "info"),
    ],
)
def test_optional_step_is_a_note(tmp_path, rule, body, expected):
    files = build_tool_agent("tools: Read", body) | {"skills/assay/SKILL.md": "Test."}
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), rule)] == [expected]


@pytest.mark.parametrize(
    ("tools", "body", "expected"),
    [
        ("Read, Glob", '```bash\nglob "**/*.ore"\n```', []),
        ("Read, Glob", "```bash\nnpm test\n```", ["info"]),
        ("Read", "Save reports to `.reports/` is NOT required in this mode.", ["info"]),
        ("Read", "Save reports to `.reports/` even though a summary is not required.", ["warning"]),
        ("Read", "Update `docs/index.md` if it exists.", ["info"]),
        ("Read", "You are read-only.\n\nWrite the facts to `out/facts.json`.", ["error"]),
        ("Read", "Use the WebFetch tool.", ["warning"]),
        ("Read", "If the page is stale, use the WebFetch tool.", ["info"]),
        ("Read, Bash", "Use the PowerShell tool to compress it.", []),
        ("Read", "生成 `report.md`。", ["warning"]),
        ("Read", "- 生成物：`report.md`", ["info"]),
        ("Read, Bash", "Create `out/a.md`.", ["warning"]),
        ("Read, Bash", "- Write FINDINGS.md with the results", ["info"]),
        ("Read, Bash", "Export the digest and save it to `out/a.md`.", ["info"]),
    ],
)
def test_missing_tool_requires_a_direct_order(tmp_path, tools, body, expected):
    root = write_plugin(tmp_path, build_tool_agent(f"tools: {tools}", body))
    assert [issue["severity"] for issue in lint(root, "missing-tool")] == expected


@pytest.mark.parametrize(("directory", "expected"), [("references", "error"), ("templates", "info")])
def test_missing_tool_in_a_template_is_a_note(tmp_path, directory, expected):
    files = build_tool_agent("tools: Read", f"Read `{ROOT_VARIABLE}/{directory}/steps.md`.")
    root = write_plugin(tmp_path, files | {f"{directory}/steps.md": "Run `npm test`."})
    assert [issue["severity"] for issue in lint(root, "missing-tool")] == [expected]


@pytest.mark.parametrize(
    ("body", "expected"),
    [("Use the `ore-assay` skill.", "warning"), ("Use the ore-assay skill that the map lists.", "info")],
)
def test_missing_skill_tool_requires_a_literal_name(tmp_path, body, expected):
    files = build_tool_agent("tools: Read", body) | {"skills/ore-assay/SKILL.md": "Test."}
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), "missing-tool")] == [expected]


@pytest.mark.parametrize(("tool", "expected"), [("mcp__box__run_shell", "info"), ("mcp__docs__find", "error")])
def test_command_is_a_note_if_the_agent_has_an_mcp_shell(tmp_path, tool, expected):
    files = {"agents/a.md": f"---\nname: a\ndescription: Tests.\ntools: Read, {tool}\n---\nRun `npm test`.\n"}
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), "missing-tool")] == [expected]


@pytest.mark.parametrize(
    ("tools", "body", "expected"),
    [
        ("Agent", "1. Spawn a helper to label the sample:\n   ```bash\n   gh issue edit 1\n   ```\n", "info"),
        ("Agent", "Dispatch a helper to read the log and update `out/a.json`.", "info"),
        ("Read, Agent", "Run `npm test`.", "error"),
        ("Read", "## Workflow\n\n### Tests\n\nRun `npm test`.", "error"),
        ("Read", "## Adding a locale\n\nRun `npm test`.", "warning"),
    ],
)
def test_error_requires_a_step_of_the_agents_own_procedure(tmp_path, tools, body, expected):
    root = write_plugin(tmp_path, build_agent_files(tools, body))
    assert [issue["severity"] for issue in lint(root, "missing-tool")] == [expected]


@pytest.mark.parametrize(("frontmatter", "expected"), [("", "info"), ("---\nname: voice\n---\n", "error")])
def test_nested_file_is_an_agent_only_if_its_frontmatter_defines_one(tmp_path, frontmatter, expected):
    content = f"{frontmatter}Use AskUserQuestion to confirm.".encode()  # bytes get no default frontmatter
    root = write_plugin(tmp_path, {"agents/miner/voice.md": content})
    assert [issue["severity"] for issue in lint(root, "tool-not-for-agents")] == [expected]
