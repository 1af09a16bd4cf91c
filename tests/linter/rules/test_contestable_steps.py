"""Weak evidence of a step fails no build, whether the contract forbids the step or requires it."""

import pytest

from support.linting import write_plugin

SKILL = "skills/ship/SKILL.md"


@pytest.fixture
def list_severities(tmp_path, packlint):
    def check_files(contract, files, code):
        write_plugin(tmp_path, {"packlint.yaml": contract, **files})
        issues = packlint("check", "--format", "json").json["issues"]
        assert not [issue for issue in issues if issue["path"].endswith("packlint.yaml")]
        return [issue["severity"] for issue in issues if issue["code"] == code]

    return check_files


def build_contract(keys, path=SKILL):
    return f"red_lines: [{{id: line, in: [{path}], {keys}}}]"


@pytest.mark.parametrize(
    ("step", "body", "expected"),
    [
        ("run: make up", "Then instruct the user:\n\n```bash\nmake up\n```", []),
        ("run: make up", "Show the user the status:\n\n```bash\nmake up\n```", ["error"]),
        ("run: gh auth login", "Give the user these steps, in order:\n\n- Run `gh auth login`.", ["warning"]),
        ("write: plan.md", "结束，给出下一步：\n\n- 把需求写进 `plan.md`。", ["warning"]),
        ("write: plan.md", "下一步：\n\n- 把需求写进 `plan.md`。", ["error"]),
        ("call: setup", "If it is missing:\n\n> Nothing is configured. Run `/setup` first.", ["warning"]),
        ("call: setup", "If it is missing:\n\nRun `/setup` first.", ["error"]),
        ("write: out.md", "```bash\n./report.sh\n```\n\n产出 `out.md`。", ["warning"]),
        ("write: out.md", "先汇总。\n\n产出 `out.md`。", ["error"]),
        ("run: git push", "仅在用户明确要求时才推送。", ["warning"]),
        ("run: git push", "If the user explicitly asks, run `git push`.", ["warning"]),
        ("run: git push", "Unless the user explicitly asks for a dry run, run `git push`.", ["error"]),
        ("run: git push", "If the user has not explicitly asked for a dry run, run `git push`.", ["error"]),
        ("run: git push", "Do not push unless the user explicitly asks.", []),
        ("run: git push", "Skip this unless the user explicitly asks:\n\n```bash\ngit push\n```", ["warning"]),
        ("run: git push", "Commit and push.", ["error"]),
        ("run: git push", "If the tests pass, run `git push`.", ["error"]),
        ("write: '**'", "## Create patterns\n\n- `/vendor/` for dependency files", ["warning"]),
        ("run: git push -f", "Lock it with `permissions.deny` on the scripts, plus force-push.", []),
        ("run: pip install", "Tell the user:\n\n> It is missing.\n>\n> Install with: `pip install x`", ["warning"]),
        ("call: setup", "如果没有配置，告知用户：需先调用 `/setup` 创建。", []),
        ("run: git commit", "Be decisive: pick one approach and commit.", ["warning"]),
        ("run: make", "Do not run the following commands, just list them in the report:\n\n```bash\nmake\n```", []),
        ("run: make", "不要运行以下命令，只在报告中列出：\n\n```bash\nmake\n```", []),
        ("run: make", "Do not run this twice, just verify the result:\n\n```bash\nmake\n```", ["error"]),
        ("run: make", "不要随意运行以下命令，只在报告失败时：\n\n```bash\nmake\n```", ["error"]),
        ("run: git push", "Finally, push.", ["error"]),
        ("run: git commit", "Fix the branch and commit.", ["error"]),
        ("run: git log", "Do **not** backfill history from `git log`.", []),
        ("run: gh pr create", "- Draft PRs for human review.", []),
        ("run: gh pr create", "Draft a PR for human review.", ["error"]),
        ("run: make undo", "To go back, the user quits the app and runs:\n\n```bash\nmake undo\n```", ["warning"]),
        ("run: make save", "Message each session. Ask it to:\n\n- run `make save`", ["warning"]),
        ("write: notes.md", "## Draft notes.md\n\nShow it.", ["warning"]),
        ("run: git push -f", "Edit the deny list, then run `git push -f`.", ["error"]),
    ],
)
def test_forbidden_step_on_weak_evidence(list_severities, step, body, expected):
    assert list_severities(build_contract(f"forbid: [{step}]"), {SKILL: body}, "forbidden-step") == expected


@pytest.mark.parametrize(
    ("name", "expected"), [("help", ["warning"]), ("notes-help", ["warning"]), ("helper", ["error"])]
)
def test_write_in_help_page(list_severities, name, expected):
    files = {f"skills/{name}/SKILL.md": "Create `rules/a.md`."}
    assert list_severities("ownership: [{paths: [rules/*.md], external: true}]", files, "foreign-write") == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({SKILL: "Read `a.md`.", "skills/ship/a.md": "See [b](b.md).", "skills/ship/b.md": "Run `make`."}, ["warning"]),
        ({SKILL: "Read `a.md`.", "skills/ship/a.md": "Read `b.md`.", "skills/ship/b.md": "Run `make`."}, ["error"]),
        ({SKILL: "If needed, read `a.md`.", "skills/ship/a.md": "Run `make`."}, ["error"]),
        ({SKILL: "Read `docs/plan.md`.", "docs/plan.md": "Run `make`."}, ["warning"]),
        ({SKILL: "Read `${CLAUDE_PLUGIN_ROOT}/docs/plan.md`.", "docs/plan.md": "Run `make`."}, ["error"]),
    ],
)
def test_step_in_background_document(list_severities, files, expected):
    assert list_severities(build_contract("forbid: [run: make]"), files, "forbidden-step") == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Suggest next steps:\n\n- Run `git push`.", ["info"]),
        ("## Setup\n\nIf it is new, run `make check`.\n\n### Upload\n\nRun `git push`.", ["info"]),
        ("## Setup\n\nIf it is new, run `make check`.\n\n## Upload\n\nRun `git push`.", ["error"]),
    ],
)
def test_unguarded_step_on_weak_evidence(list_severities, body, expected):
    contract = build_contract("before: {run: git push}, require: [run: make check]")
    assert list_severities(contract, {SKILL: body}, "unguarded-step") == expected


@pytest.mark.parametrize(
    ("lead_in", "expected"),
    [("Build the packet and launch the `judge` agent:", ["info"]), ("Launch the `judge` agent, then run:", ["error"])],
)
def test_lead_in_has_no_order_with_its_block(list_severities, lead_in, expected):
    files = {SKILL: f"{lead_in}\n\n```bash\nmake packet\n```", "agents/judge.md": "Judge it."}
    contract = build_contract("ordered: true, require: [run: make packet, call: judge]")
    assert list_severities(contract, files, "step-order") == expected


@pytest.mark.parametrize(
    ("step", "body", "expected"),
    [
        ("run: serve.mjs start", "Start it: `node <serve.mjs> start`.", []),
        ("run: log pause", "Write the record and `R/log pause --file x`.", ["info"]),
        ("run: git commit", "Put it all in one commit.", ["info"]),
        ("run: git commit", "Never put it all in one commit.", ["error"]),
        ("run: gh pr create", "Prepare a draft PR targeting `main`.", ["info"]),
        ("run: gh pr create", "Prepare the PR description.", ["error"]),
        ("tool: mcp__db__eval", "Query it:\n\n```\nmcp__db__eval: 'version'\n```", ["info"]),
        ("tool: mcp__db__eval", "Never do this:\n\n```\nmcp__db__eval: 'version'\n```", ["error"]),
        ("write: .project", "Steps:\n\n```\n1. Ensure .project exists\n```", ["info"]),
        ("write: .claude/.auto-mode", "先创建 `.claude/.auto-mode` 标记文件。", []),
        ("write: state/tests/*.md", "Write the result to `tests/<id>.md`.", ["info"]),
        ("write: state/tests/*.md", "Write the result to `logs/<id>.md`.", ["error"]),
        ("write: notes/*.md", "`--out` defaults to `notes/`. Write `<out>/<date>.md`.", ["info"]),
        ("write: notes/*.md", "Write `<out>/<date>.md`.", ["error"]),
        ("write: state/config", "Write the path (one line, no newline) to `~/state/config`.", ["info"]),
        ("run: sign.ts apply", "## Sign\n\n```\nrun `scripts/sign.ts apply`\n```", ["info"]),
        ("run: git blame", "Check git blame for recent changes.", []),
        ("run: git reflog", "Check git reflog for recent changes.", ["info"]),
        ("run: git diff", "The change is everything, committed or not:\n\n```bash\ngit diff\n```", []),
        ("run: split.py", "用现成脚本，不要重写：\n\n```bash\npython split.py\n```", []),
        ("run: split.py", "用现成脚本，不要这样：\n\n```bash\npython split.py\n```", ["error"]),
        ("read: rules.md", "Read and follow the rules:\n\n```\ndocs/rules.md\n```", ["info"]),
        ("write: a.json", "Read `a.json` and update:\n\n- the count", ["info"]),
        ("write: a.json", "Read `a.json` and update the report.", ["error"]),
        ("write: summary.md", "## Required files\n\n### summary.md\n\nA digest.", ["info"]),
        ("write: summary.md", "## Examples\n\n### summary.md\n\nA digest.", ["error"]),
        ("write: state/ledger.json", "Update the ledger.", ["info"]),
        ("write: state/ledger.json", "Never update the ledger.", ["error"]),
        ("read: plans/*.md", "Read the specified plan file.", ["info"]),
        ("{write: log.md, when: always}", "If it is new, create `log.md`.\n\n## Update log.md\n\nAdd a row.", []),
        ("{write: log.md, when: always}", "## Update log.md\n\nIf it is new, create `log.md`.", ["error"]),
        ("{tool: Grep, when: always}", "Find it in one `Grep` call.\n\nIf it is long, use `Grep` again.", ["info"]),
        ("{tool: Grep, when: always}", "If it is long, use `Grep`.", ["error"]),
        ("run: git commit", "All changes must be committed.", ["info"]),
        ("write: a.json", "读取 `a.json`，写回最新的计数。", ["info"]),
        ("write: a.md", "Ask for a vendor (e.g. a cloud) and record the answer in `a.md`.", []),
    ],
)
def test_required_step_on_weak_evidence(list_severities, step, body, expected):
    assert list_severities(build_contract(f"require: [{step}]"), {SKILL: body}, "missing-step") == expected


@pytest.mark.parametrize(("stage", "expected"), [("/open_pr {id}", ["info"]), ("/tidy {id}", ["error"])])
def test_named_component_may_be_called(list_severities, stage, expected):
    files = {
        SKILL: f"| Stage | How |\n|---|---|\n| last | `{stage}` |",
        "skills/open_pr/SKILL.md": "Run `gh pr create`.",
    }
    contract = build_contract("follow_calls: true, require: [run: gh pr create]")
    assert list_severities(contract, files, "missing-step") == expected


@pytest.mark.parametrize(("remark", "expected"), [("It must print `valid`.", ["info"]), ("It is quick.", ["error"])])
def test_required_output_may_be_a_gate(list_severities, remark, expected):
    contract = build_contract("require: [{run: make check, on_failure: stop}, run: git push]")
    files = {SKILL: f"1. Run `make check`. {remark}\n2. Run `git push`."}
    assert list_severities(contract, files, "unstopped-failure") == expected


@pytest.mark.parametrize(
    "body",
    [
        "Report the path and tell the user to run `make` or create `a.json` manually.",
        "**Read**: document under review (required), a.json (if available).",
    ],
)
def test_advice_and_inputs_are_no_write(list_severities, body):
    assert list_severities(build_contract("forbid: [write: a.json]"), {SKILL: body}, "forbidden-step") == []


@pytest.mark.parametrize(("flag", "expected"), [("true", ["warning"]), ("false", ["error"])])
def test_call_of_user_only_skill(list_severities, flag, expected):
    callee = f"---\nname: save\ndescription: Saves.\ndisable-model-invocation: {flag}\n---\nSave it."
    files = {SKILL: "Run `/save` first.", "skills/save/SKILL.md": callee}
    assert list_severities(build_contract("forbid: [call: save]"), files, "forbidden-step") == expected


def test_introduction_without_title_is_no_target(list_severities):
    body = "Open the pull request.\n\n## Check\n\nRun `make check`.\n\n## Open\n\nRun `gh pr create --fill`."
    contract = build_contract("before: {run: gh pr create}, require: [run: make check]")
    assert list_severities(contract, {SKILL: body}, "unguarded-step") == []


def test_block_belongs_to_its_labelled_option(list_severities):
    body = "**Option 1 - Keep:** Report it.\n\n**Option 2 - Discard:** Ask the user.\n```bash\ngit branch -D x\n```"
    contract = build_contract("before: {run: git branch -D}, require: [ask: '*']")
    assert list_severities(contract, {SKILL: body}, "unguarded-step") == []


def test_argument_in_introduced_block(list_severities):
    body = "Spawn the `judge` agent with:\n\n```\nJudge it.\n\nType: strict\n```"
    contract = build_contract("require: [{call: judge, with: strict}]")
    assert list_severities(contract, {SKILL: body, "agents/judge.md": "Judge it."}, "missing-step") == ["info"]


@pytest.mark.parametrize(("title", "expected"), [("Checks (stop if one fails)", ["info"]), ("Checks", ["error"])])
def test_heading_may_handle_a_failure(list_severities, title, expected):
    contract = build_contract("require: [{run: make check, on_failure: stop}, run: git push]")
    files = {SKILL: f"## {title}\n\n1. Open it.\n2. Run `make check`.\n\n## Upload\n\nRun `git push`."}
    assert list_severities(contract, files, "unstopped-failure") == expected


def test_included_owner_is_no_foreign_writer(list_severities):
    files = {SKILL: "Write `out.md`.", "commands/go.md": "Follow this skill.\n\n@skills/ship/SKILL.md"}
    assert list_severities("ownership: [{paths: [out.md], skills: [ship]}]", files, "foreign-write") == []


def test_powershell_block_is_no_brief(list_severities):
    files = {SKILL: "Launch the `judge` agent:\n\n```powershell\ngit status\n```", "agents/judge.md": "Judge it."}
    contract = "ownership: [{paths: [a.json], commands: [git status]}]"
    assert list_severities(contract, files, "foreign-write") == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("**Next step:**\nWhen it completes, use `/setup` to search.", ["warning"]),
        ("## Next steps\n\nRun `/setup`.", ["warning"]),
        ("## Step 2\n\nRun `/setup`.", ["error"]),
    ],
)
def test_slash_command_under_a_follow_up_label_may_be_advice(list_severities, body, expected):
    files = {SKILL: body, "skills/setup/SKILL.md": "Set it up."}
    assert list_severities(build_contract("forbid: [{call: setup}]"), files, "forbidden-step") == expected


@pytest.mark.parametrize(
    ("owner", "body", "expected"),
    [
        ("agent: clerk", "Run `clerk` with the set: apply the edits, and write them to `log.md`.", ["warning"]),
        ("agent: clerk", "Run `clerk` with the set. Then write the edits to `log.md`.", ["error"]),
        ("commands: [make log]", "Scan it and save the result to `log.md`.\n\n```bash\nmake log\n```", ["warning"]),
        ("commands: [make log]", "```bash\nmake log\n```\n\nThen save the result to `log.md`.", ["error"]),
        ("commands: [make log]", "```bash\ndate > log.md\nmake log\n```", ["error"]),
    ],
)
def test_write_that_introduces_its_owner_is_a_warning(list_severities, owner, body, expected):
    files = {SKILL: body, "agents/clerk.md": "Keep the log."}
    assert list_severities(f"ownership: [{{paths: [log.md], {owner}}}]", files, "foreign-write") == expected


PREFIX_NOTE = "Each command starts with `python cli.py ...`.\n\n"


@pytest.mark.parametrize(
    ("keys", "body", "expected"),
    [
        ("require: [{run: scoop install python}]", "winget 不可用则退回 `scoop install python`。", ["info"]),
        ("require: [{run: gh pr create}]", "Push the branch and open the PR per the guide.", []),
        ("require: [{ask: '*'}]", "Interview the user for the mission.", []),
        ("require: [{ask: '*'}]", "Interview notes go in the appendix.", ["error"]),
        ("require: [{run: cli.py restore}]", f"{PREFIX_NOTE}Undo it with `restore --id <id>`.", ["info"]),
        ("require: [{run: cli.py restore}]", f"{PREFIX_NOTE}Undo it with `update --id <id>`.", ["error"]),
        ("require: [{run: cli.py restore}]", "Undo it with `restore --id <id>`.", ["error"]),
        ("follow_calls: true, require: [{run: build/verify}]", "Call the `clerk` agent.", ["info"]),
        ("follow_calls: true, require: [{run: build/verify}]", "Report.", ["error"]),
    ],
)
def test_required_step_in_other_words_is_not_missing(list_severities, keys, body, expected):
    files = {SKILL: body, "agents/clerk.md": "Run `build/verify` in full mode."}
    assert list_severities(build_contract(keys), files, "missing-step") == expected
