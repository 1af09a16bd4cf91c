"""A contract that holds gives no error, in layouts that the extractor can misread."""

import pytest

from support.linting import write_plugin

SKILL = "skills/ship/SKILL.md"


@pytest.fixture
def list_issues(tmp_path, packlint):
    def check_files(contract, body, code, files=None):
        write_plugin(tmp_path, {"packlint.yaml": contract, SKILL: body, **(files or {})})
        issues = packlint("check", "--format", "json").json["issues"]
        assert not [issue for issue in issues if issue["path"].endswith("packlint.yaml")]
        return [issue["severity"] for issue in issues if issue["code"] == code]

    return check_files


def build_contract(keys):
    return f"red_lines: [{{id: line, in: [{SKILL}], {keys}}}]"


@pytest.mark.parametrize(
    ("keys", "body", "code", "expected"),
    [
        (
            "forbid: [run: git push]",
            "1. **Ship** — branch on the choice made above:\n\n   ### If it is shared\n   - `git push origin main`",
            "forbidden-step",
            ["error"],
        ),
        (
            "require: [{run: make b, when: always}]",
            "1. Choose.\n\n   ### If it is shared\n   Run `make a`.\n2. Run `make b`.",
            "missing-step",
            [],
        ),
        (
            "require: [{run: make a, when: always}]",
            "## Step 2a: Local mode\n\nRun `make a`.\n\n## Step 2b: Hosted mode\n\nRun `make b`.",
            "missing-step",
            ["error"],
        ),
        (
            "require: [{any: [run: make b, run: make c]}]",
            "## Step 1: Pick a mode\n\nRun `make a`.\n\n## Step 2: Enter plan mode\n\nRun `make b`.",
            "missing-step",
            [],
        ),
        (
            "require: [{run: make a, when: always}]",
            "Run it in the background, because it can take an hour:\n\n```bash\nmake a\n```",
            "missing-step",
            [],
        ),
        ("require: [{ask: '*', when: always}]", "Ask for approval of the plan.", "missing-step", []),
        ("forbid: [run: git push --force]", "- Force-push rejected → tell the user.", "forbidden-step", []),
        ("require: [run: reindex]", "`reindex` then rebuilds the catalogue.", "missing-step", ["info"]),
        (
            "ordered: true, require: [run: make a, ask: publish, run: make b]",
            "Run `make a`. Ask the user whether it may go live. Run `make b`.",
            "missing-step",
            ["info"],
        ),
        (
            "ordered: true, require: [run: make a, ask: publish, run: make b]",
            "Ask the user for a name. Run `make a`. Run `make b`.",
            "missing-step",
            ["error"],
        ),
        (
            "ordered: true, require: [run: make a, read: notes.md]",
            "```\n- [ ] Build\n- [ ] Read notes.md\n```\n\nRun `make a`. Read `notes.md`.",
            "step-order",
            [],
        ),
        (
            "require: [{run: make a, on_failure: stop}, {run: make b, on_failure: stop}, run: git push]",
            "Run `make a` and `make b`. Stop if any of them fail.\n\nRun `git push`.",
            "unstopped-failure",
            [],
        ),
    ],
)
def test_red_line_reading(list_issues, keys, body, code, expected):
    assert list_issues(build_contract(keys), body, code) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("The summary lives at `out/summary.md`.", ["info"]),
        ("- `output_path`: `out/summary.md`\n\nWrite the result to `{output_path}`.", ["info"]),
        ("Read `out/summary.md`.", ["error"]),
    ],
)
def test_owner_that_may_write_is_not_an_error(list_issues, body, expected):
    assert list_issues("ownership: [{paths: [out/summary.md], skills: [ship]}]", body, "idle-owner") == expected


def test_command_shares_the_ownership_of_the_skill_with_its_name(list_issues):
    contract, body = "ownership: [{paths: [out/summary.md], skills: [ship]}]", "Write `out/summary.md`."
    assert list_issues(contract, body, "foreign-write", {"commands/ship.md": body}) == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("# Ship\n\nSurvey the code and write `out/summary.md`.\n\n## Steps\n\nPlan.", []),
        ("Save to output=`out/summary.md`.", []),
        ("# Ship\n\nPlan.\n\n## Steps\n\nWrite `out/summary.md`.", ["error"]),
    ],
)
def test_overview_or_argument_is_not_a_second_writer(list_issues, body, expected):
    contract = "ownership: [{paths: [out/summary.md], external: true}]"
    assert list_issues(contract, body, "foreign-write") == expected


def test_skill_name_may_end_with_a_version(list_issues):
    files = {".claude-plugin/plugin.json": {"name": "kit"}, "skills/upgrade-1.2/SKILL.md": "Upgrade."}
    assert list_issues("version: 1", "Run `/kit:upgrade-1.2` first.", "unknown-skill", files) == []


@pytest.mark.parametrize(
    ("tools", "body", "expected"),
    [
        ("mcp__db__job_status", "Call `job_status` to find the job.", []),
        ("mcp__db__*", "先调用 `job_status`。", []),
        ("mcp__db", "Find the job:\n\n```\njob_status(id=1)\n```", []),
        ("Read", "Call `job_status` to find the job.", ["info"]),
        ("mcp__db__job_status", "If the job is old, call `job_status`.", ["error"]),
        ("mcp__db__job_status", "Never call `job_status`.", ["error"]),
        ("mcp__db__job_status", "Find the job.", ["error"]),
    ],
)
def test_short_name_matches_listed_mcp_tool(list_issues, tools, body, expected):
    contract = build_contract("require: [{tool: mcp__db__job_status, when: always}]")
    text = f"---\nname: ship\ndescription: Ships.\nallowed-tools: {tools}\n---\n{body}\n"
    assert list_issues(contract, text, "missing-step") == expected


def test_short_name_matches_forbidden_mcp_tool(list_issues):
    text = "---\nname: ship\ndescription: Ships.\nallowed-tools: mcp__db\n---\nCall `drop_job`.\n"
    assert list_issues(build_contract("forbid: [tool: mcp__db__drop_job]"), text, "forbidden-step") == ["error"]


@pytest.mark.parametrize(("name", "expected"), [("Page Audit Runner", []), ("Another Skill", ["error"])])
def test_frontmatter_name_matches_call(list_issues, name, expected):
    files = {"skills/audit/SKILL.md": "---\nname: Page Audit Runner\ndescription: Audits.\n---\nAudit the page.\n"}
    body = f'Invoke the `Skill` tool with `skill: "{name}"`.'
    assert list_issues(build_contract("require: [call: audit]"), body, "missing-step", files) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [("Ask the user whether to run it a second time.", ["info"]), ("Ask the user for a name.", ["error"])],
)
def test_question_with_words_of_regex_is_doubtful(list_issues, body, expected):
    assert list_issues(build_contract("require: [ask: 're-?run']"), body, "missing-step") == expected


CALLS = "call: audit, call: repair"
PUSH = "run: make test, run: git push"
READ = "run: make test, read: notes.md"
PROCEDURE = "1. Run `make test`.\n2. Push the branch."
ORDERS = {
    "first call is only named": (CALLS, "Have it checked by `audit`. Invoke `repair`. Invoke `audit`.", ["info"]),
    "calls swapped": (CALLS, "Invoke `repair`. Invoke `audit`.", ["error"]),
    "summary under a title": (PUSH, f"## Job\n\nFix the bug, then push the branch.\n\n## How\n\n{PROCEDURE}", ["info"]),
    "summary before a list": (PUSH, f"Fix the bug, then push the branch.\n\n{PROCEDURE}", ["info"]),
    "no later occurrence": (PUSH, "Fix the bug, then push the branch.\n\n1. Run `make test`.", ["error"]),
    "extra numbered step": (PUSH, f"1. Push the branch.\n{PROCEDURE}", ["error"]),
    "extra step under a heading": (PUSH, f"## Step 1\n\nPush the branch.\n\n## Step 2\n\n{PROCEDURE}", ["error"]),
    "extra command": (PUSH, f"Run `git push`.\n\n{PROCEDURE}", ["error"]),
    "forward reference": (
        READ,
        "Keep the name. Read `notes.md` with it in step 2.\n\n1. Run `make test`.\n2. Read `notes.md`.",
        ["info"],
    ),
    "forward reference in Chinese": (PUSH, f"记下分支名，在第 2 步运行 `git push`。\n\n{PROCEDURE}", ["info"]),
}


@pytest.mark.parametrize(("steps", "body", "expected"), ORDERS.values(), ids=ORDERS)
def test_order_is_an_error_only_in_every_reading(list_issues, steps, body, expected):
    files = dict.fromkeys(("skills/audit/SKILL.md", "skills/repair/SKILL.md", "skills/ship/notes.md"), "Be brief.")
    assert list_issues(build_contract(f"ordered: true, require: [{steps}]"), body, "step-order", files) == expected


@pytest.mark.parametrize(
    ("agent", "body", "expected"),
    [
        ("zion", "Launch the Zion agent.", []),
        ("the-architect", "Dispatch **The Architect** agent.", []),
        ("the-architect", "派生 **The Architect** 进行需求分析。", ["info"]),
        ("zion", "Do not launch Zion.", ["error"]),
        ("zion", "Do it yourself.", ["error"]),
    ],
)
def test_prose_may_capitalize_the_name_of_an_agent(list_issues, agent, body, expected):
    contract, files = build_contract(f"require: [call: {agent}]"), {f"agents/{agent}.md": "Plan."}
    assert list_issues(contract, body, "missing-step", files) == expected


@pytest.mark.parametrize(("owner", "expected"), [("agent: zion", []), ("skills: [ship]", ["error"])])
def test_brief_belongs_to_an_agent_with_a_capitalized_name(list_issues, owner, expected):
    contract, body = (
        f"ownership: [{{paths: [out/a.md], {owner}}}]",
        "Launch the Zion agent and have it write `out/a.md`.",
    )
    assert list_issues(contract, body, "foreign-write", {"agents/zion.md": "Plan."}) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Draft the spec and save it in the .spec folder.", ["info"]),
        ("Look in the .spec folder.", ["error"]),
        ("Never save it in the .spec folder.", ["error"]),
        ("Save it in the notes folder.", ["error"]),
    ],
)
@pytest.mark.parametrize(
    ("contract", "code"),
    [
        (build_contract("require: [write: .spec/*.md]"), "missing-step"),
        ("ownership: [{paths: [.spec/*.md], skills: [ship]}]", "idle-owner"),
    ],
)
def test_write_into_a_directory_may_be_a_write_of_its_files(list_issues, contract, code, body, expected):
    assert list_issues(contract, body, code) == expected


@pytest.mark.parametrize(
    ("second_step", "expected"), [("Ask the user whether to rebase.", ["info"]), ("Rebase.", ["error"])]
)
def test_sentence_after_labelled_alternatives_is_not_one_of_them(list_issues, second_step, expected):
    body = (
        "**If main is unchanged:**\n\nAsk the user whether to merge.\n\n"
        f"**If the branches diverged:**\n\n{second_step}\n\nIf the user declines, stop.\n\nRun `git push`."
    )
    contract = build_contract('before: {run: git push}, require: [ask: "*"]')
    assert list_issues(contract, body, "unguarded-step") == expected


@pytest.mark.parametrize(("subject", "expected"), [("主线程", []), ("", ["error"])])
def test_tool_of_the_main_conversation_is_not_the_agents(list_issues, subject, expected):
    files = {"agents/neo.md": f"{subject}通过 AskUserQuestion 逐条转问用户。"}
    assert list_issues("version: 1", "Go.", "tool-not-for-agents", files) == expected


@pytest.mark.parametrize(
    ("keys", "body", "code", "expected"),
    [
        (
            "forbid: [run: tool deploy]",
            "## CLI reference\n\n### Runs\n\n```bash\ntool deploy\n```",
            "forbidden-step",
            [],
        ),
        ("forbid: [run: tool deploy]", "## Runs\n\n```bash\ntool deploy\n```", "forbidden-step", ["error"]),
        ("forbid: [run: git push]", "留在原处，推送用不着换分支。", "forbidden-step", []),
        ("forbid: [run: git commit]", "汇报：提交了哪些改动。", "forbidden-step", []),
        ("forbid: [run: git commit]", "提交这些改动。", "forbidden-step", ["error"]),
        ("require: [run: git commit]", "Create a **single commit** for the fix.", "missing-step", []),
        ("require: [run: git commit]", "Create a commit message.", "missing-step", ["error"]),
        ("require: [run: gh repo edit]", "使用 gh repo edit 命令更新描述。", "missing-step", ["info"]),
        ("require: [run: gh repo edit]", "Never use gh repo edit here.", "missing-step", ["error"]),
        ("require: [read: STATUS]", "Read the `STATUS` file.", "missing-step", ["info"]),
        ("require: [read: STATUS]", "Print the `STATUS` line.", "missing-step", ["error"]),
        ("require: [run: env.sh]", "```bash\nsource lib/env.sh\n```", "missing-step", []),
        ("require: [write: a.json]", "Read `a.json`, add the entry, then write the updated file.", "missing-step", []),
        ("forbid: [write: rules.md]", "Write the issue by the rules in `rules.md`.", "forbidden-step", []),
        ("forbid: [write: rules.md]", "Write the issue in `rules.md`.", "forbidden-step", ["error"]),
    ],
)
def test_step_is_read_from_what_the_text_orders(list_issues, keys, body, code, expected):
    assert list_issues(build_contract(keys), body, code) == expected


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("The summary comes from the scribe agent: have it write one.", ["info"]),
        ("The summary is the scribe's job. Let it write one.", ["info"]),
        ("The summary comes from the scribe agent. Do not call it.", ["error"]),
        ("Discard the summary from the scribe agent.", ["error"]),
    ],
)
@pytest.mark.parametrize("is_in_callee", [False, True])
def test_call_by_pronoun_is_doubtful(list_issues, sentence, expected, is_in_callee):
    agents = {"agents/scribe.md": "Summarize.", "agents/driver.md": sentence}
    contract = build_contract("follow_calls: true, require: [call: scribe]")
    body = "Use the `driver` agent." if is_in_callee else sentence
    assert list_issues(contract, body, "missing-step", agents) == expected


@pytest.mark.parametrize(
    ("prose", "is_error"),
    [
        (
            "**A failed hook means no commit.** In that case:\n\n1. Fix the issue.\n2. Make a new commit.",
            False,
        ),
        ("Nothing else is staged now.\n\n1. Edit the changelog.\n2. Make a new commit.", True),
    ],
)
def test_repeat_after_a_repair_needs_no_stop_of_its_own(list_issues, prose, is_error):
    contract = build_contract("before: {run: git push}, require: [{run: git commit, on_failure: stop}]")
    body = f"## Commit\n\n```bash\ngit commit -m x\n```\n\n{prose}\n\n## Push\n\n```bash\ngit push\n```"
    assert ("error" in list_issues(contract, body, "unstopped-failure")) == is_error
