"""Severities that depend on whether a run needs the finding's subject. Each case ranks similar inputs."""

import pytest

from packlint import api
from support.linting import MANIFEST, lint, write_files, write_plugin
from support.rule_cases import (
    GO_SKILL,
    GUARD_COMMAND,
    SUM_SCRIPT,
    build_agent_files,
    build_hook_files,
    build_prompt_text,
    build_shell_skill,
    list_rule_parameters,
)

ERROR, WARNING, INFO = ["error"], ["warning"], ["info"]
GUIDE = "skills/go/references/guide.md"
READ_GUIDE = {GO_SKILL: "Read `references/guide.md`."}
CATALOGUE = ".claude-plugin/marketplace.json"
RUN_SUM = 'python3 "${CLAUDE_PLUGIN_ROOT}/skills/go/scripts/sum.py"'
HOME_SUM = build_shell_skill("python3 ~/.claude/skills/go/scripts/sum.py") | SUM_SCRIPT
SUM_PATH = "skills/go/scripts/sum.py"
CHECK_FLAG = 'import sys\nif "--check" in sys.argv:\n    print(1)\nelse:\n    sys.exit("unknown option")\n'
BATCH_PARSER = 'import argparse\np = argparse.ArgumentParser()\np.add_argument("--batch")\np.parse_args()\n'
STATE_PARSER = BATCH_PARSER.replace('"--batch")', '"--state")\np.add_argument("--id", required=True)')
HOME_GUARD = build_hook_files("Stop", "sh ~/.claude/hooks/guard.sh") | {"hooks/guard.sh": "date"}
CLOSED = "disable-model-invocation: true\nuser-invocable: false"
DISTANT_ROOT = "\n\nDraft the reply." * 60 + "\n\nRead `${CLAUDE_PLUGIN_ROOT}/b.md`."
HANDLER_TABLE = """const handlers = { start() {}, stop() {} };
const name = process.argv[2];
if (!handlers[name]) process.exit(1);
handlers[name]();"""
PRINT_FIELD = 'import json\nprint(json.dumps({"%s": 1}))'
DISPATCH = '#!/bin/sh\ncase "$1" in\nstart) date; exit;;\nstop) date; exit;;\n%s\n'
PERMISSIONS = {"settings.json": {"permissions": {"deny": ["WebFetch"]}}}
CALL_ANALYST = {GO_SKILL: 'Call the Agent tool with `subagent_type: "trend-analyst"`.'}
AWAIT_STATUS = "Dispatch the `kit:miner` agent. If it returns `NEEDS_WORK`, stop."
STEPS = "## Step 1: Test\n\n%s\n\n## Step 2: Report\n\nReport."
OPTION_LOOP = '```bash\nwhile [ $# -gt 0 ]; do echo "$1"; shift; done\n```'
ADD_BLOCK = "## %s\n\n```bash\ngit add .\n```\n"


def build_guard(code):
    return build_hook_files("PreToolUse", GUARD_COMMAND) | {"hooks/guard.sh": code}


def build_catalogue(**fields):
    return {CATALOGUE: {"name": "shop", "owner": {"name": "A"}, "plugins": [{"name": "kit", "source": "./", **fields}]}}


def build_skill(frontmatter, body="Go."):
    return {GO_SKILL: build_prompt_text(frontmatter, body)}


# rule: [(files, expected severities)]
CASES = {
    "missing-file": [
        (READ_GUIDE | {GUIDE: "Read `references/gone.md` first."}, WARNING),
        (READ_GUIDE | {GUIDE: "# Example-driven releases\n\nRead `references/gone.md` first."}, WARNING),
        (READ_GUIDE | {GUIDE: "# Example 1: A release\n\nRead `references/gone.md` first."}, INFO),
        (
            {GO_SKILL: "Read [it](CHANGELOG.md).", "skills/go/CHANGELOG.md": "Read `references/gone.md` first."},
            INFO,
        ),
        (
            READ_GUIDE
            | {GUIDE: "- [More](more.md)", "skills/go/references/more.md": "Read `references/gone.md` first."},
            INFO,
        ),
        (
            READ_GUIDE | {GUIDE: "Read `more.md`.", "skills/go/references/more.md": "Read `references/gone.md` first."},
            WARNING,
        ),
        ({GO_SKILL: "Read `${CLAUDE_SKILL_DIR}/references/\nguide.md` first.", GUIDE: "A."}, []),
        ({GO_SKILL: "Read `references/gone.md` of the upstream project."}, INFO),
        (build_agent_files("Read", "Read [the rules](rules.md) first."), WARNING),
        (build_agent_files("Read", "The [checker](checker.md) has the same scope."), INFO),
        ({GO_SKILL: "Run `${CLAUDE_PLUGIN_ROOT}/scripts/jobs run ci.yml`.", "scripts/jobs": "#!/bin/sh"}, []),
    ],
    "path-relative-to-project": [
        ({GO_SKILL: "Go.", "commands/go.md": "Read `skills/go/SKILL.md` first."}, WARNING),
        (READ_GUIDE | {GUIDE: "A.", "commands/do.md": f"Invoke the `kit:go` skill.\n\nRead `{GUIDE}`."}, INFO),
    ],
    "ignored-plugin-setting": [
        (PERMISSIONS, WARNING),
        (PERMISSIONS | {"README.md": "Allow it in `~/.claude/settings.json`."}, INFO),
        (PERMISSIONS | {"README.md": "Keys are in `~/.claude/keys.json`."}, WARNING),
        (PERMISSIONS | {"README.md": "Clone this repository to `~/.claude`."}, INFO),
        (PERMISSIONS | {"install.sh": "ln -s skills settings.json ~/.claude/"}, INFO),
    ],
    "status-token-drift": [
        (build_agent_files("Read", f"Return `{token}`.") | {GO_SKILL: AWAIT_STATUS}, expected)
        for token, expected in (("NEEDS_REWORK", WARNING), ("needs_work", INFO))
    ],
    "unknown-agent": [
        (CALL_ANALYST, WARNING),
        (
            {
                GO_SKILL: 'Call `Task(subagent_type: "step3.5-review")`.',
                "agents/qa/step3.5-review.md": "Go.",
                "install.sh": "cp -r skills ~/.claude/",
            },
            INFO,
        ),
        ({GO_SKILL: 'Call the Agent tool with `subagent_type: "kit:review-{stack}"`.'}, []),
        (CALL_ANALYST | {"INSTALL.md": "Put `trend-analyst.md` in `~/.claude/agents/`."}, INFO),
        (CALL_ANALYST | {"extra/agents/trend-analyst.md": "Go."}, WARNING),
        (CALL_ANALYST | {"extra/agents/trend-analyst.md": "Go.", "install.sh": "cp -r skills ~/.claude/"}, INFO),
    ],
    "wrong-base-folder": [
        ({GO_SKILL: "Read `references/a.md`.", "references/a.md": "A."}, WARNING),
        ({GO_SKILL: "Read `references/a.md`." + DISTANT_ROOT, "references/a.md": "A."}, INFO),
        (READ_GUIDE | {GUIDE: "Read `references/a.md`.", "references/a.md": "A."}, INFO),
        (build_shell_skill("python3 scripts/a.py") | SUM_SCRIPT | {"skills/go/assets/starter/scripts/a.py": ""}, INFO),
    ],
    "home-folder-path": [
        (HOME_SUM, WARNING),
        (build_shell_skill("du -h /Users/dana/Desktop/heap.hprof"), INFO),
        (HOME_SUM | {"install.sh": "cp -r skills ~/.claude/"}, []),
        (build_shell_skill("python3 ~/.claude/plugins/cache/a/kit/*/skills/go/scripts/sum.py") | SUM_SCRIPT, INFO),
    ],
    "variable-not-substituted": [
        (READ_GUIDE | SUM_SCRIPT | {GUIDE: f"Run `{RUN_SUM}`."}, WARNING),
        (READ_GUIDE | {GUIDE: "Read `${CLAUDE_PLUGIN_ROOT}/a.md`.", "a.md": "A."}, INFO),
        (READ_GUIDE | SUM_SCRIPT | {GUIDE: f"`CLAUDE_PLUGIN_ROOT` is the plugin's directory. Run `{RUN_SUM}`."}, INFO),
        (build_shell_skill('ROOT="${CLAUDE_PLUGIN_ROOT:-}"'), []),
        ({GO_SKILL: "Append it to `$CLAUDE_PLUGIN_DATA/a.log` with the ticket number if available."}, WARNING),
        ({GO_SKILL: "Append it to `$CLAUDE_PLUGIN_DATA/a.log` if available, otherwise to `a.log`."}, INFO),
    ],
    "undiscovered-skill": [
        ({"skills/SKILL.md": "Go."}, []),
        ({"skills/SKILL.md": "An index.", GO_SKILL: "Go."}, ERROR),
        ({"skills/more/save/SKILL.md": "Save."}, WARNING),
        ({"skills/generated/save/SKILL.md": "Save.", "commands/save.md": "Save."}, INFO),
    ],
    "bare-git-add": [
        ({GO_SKILL: "# Release\n\nRun:\n\n```bash\ngit add .\n```"}, ERROR),
        ({"skills/.old/SKILL.md": "Run `git add .`."}, INFO),
        ({"skills/.set/a/SKILL.md": "Run `git add .`.", MANIFEST: {"name": "kit", "skills": "./skills/.set"}}, ERROR),
        ({GO_SKILL: ADD_BLOCK % "Step 2: Commit"}, ERROR),
        ({GO_SKILL: ADD_BLOCK % "Merge conflicts"}, WARNING),
        ({GO_SKILL: 'Offer a choice:\n\n- "Stage all changes": run `git add -A`'}, INFO),
        (
            {GO_SKILL: "Read `a.md`.", "skills/go/a.md": "| Risk | How |\n|---|---|\n| Leak | Run `git add -A` |"},
            INFO,
        ),
        ({GO_SKILL: ADD_BLOCK % "Step by step example"}, INFO),
        (READ_GUIDE | {GUIDE: ADD_BLOCK % "Step 2: Commit"}, INFO),
        ({GO_SKILL: "Read `save.md`.", "skills/go/save.md": ADD_BLOCK % "Step 2: Commit"}, WARNING),
        ({GO_SKILL: "Read `save.md`.", "skills/go/save.md": ADD_BLOCK % "Merge conflicts"}, INFO),
    ],
    "unknown-skill": [
        ({GO_SKILL: "Run `/kit:plan+approve`.", "skills/plan+approve/SKILL.md": "Approve."}, []),
        ({GO_SKILL: "Run `/kit:plan+approve`."}, WARNING),
        ({GO_SKILL: "| Use |\n|---|\n| Use `/kit:test:*` |"}, []),
        ({GO_SKILL: "When done, suggest `/kit:ship`."}, WARNING),
        ({GO_SKILL: "| Old | New |\n|---|---|\n| `/kit:ship` | `/kit:go` |"}, INFO),
        (build_agent_files("Read\nskills: [ghost]", "Go."), WARNING),
        (build_agent_files("Read\nskills: [security-review]", "Go."), INFO),
    ],
    "unknown-tool": [
        (build_agent_files("Reed", "Go."), WARNING),
        (build_agent_files("all", "Go."), WARNING),
        (build_skill("allowed-tools: Read, TeamCreate, python3"), INFO),
    ],
    "missing-description": [
        ({GO_SKILL: "Spawn **miner**.", "agents/miner.md": "---\nname: miner\n---\nDig."}, INFO),
        ({GO_SKILL: "Spawn a miner agent.", "agents/miner.md": "---\nname: miner\n---\nDig."}, WARNING),
        ({GO_SKILL: "---\nname: go\n---\nArchived: use `ship`."}, INFO),
        ({GO_SKILL: "---\nname: go\n---\nGo."}, WARNING),
        ({GO_SKILL: "---\nname: go\nuser-invocable: false\n---\nGo."}, INFO),
    ],
    "handoff-path-mismatch": [
        ({GO_SKILL: f"Run `{RUN_SUM}`. Then read `out/{name}`.", SUM_PATH: 'open("out/result.json", "w")'}, expected)
        for name, expected in (("results.json", WARNING), ("result.json", []), ("settings.yaml", []))
    ],
    "missing-tool": [
        (build_agent_files("Read", "## `/kit:plan`\n\nWrite the plan to `out/plan.md`."), INFO),
        (build_agent_files("Read", "## Plan\n\nWrite the plan to `out/plan.md`."), ERROR),
        *(
            (build_agent_files(tools, "Call `mcp__tracker__list_issues`."), expected)
            for tools, expected in (
                ("mcp__tracker__get_issue", WARNING),
                ("mcp__tracker", []),
                ("mcp__tracker__*", []),
                ("mcp__plugin_kit_tracker__list_issues", []),
            )
        ),
        *(
            (build_agent_files("Read", f"{lead_in}\n\n- `Read`\n- `{tool}`"), expected)
            for lead_in, tool, expected in (
                ("Call these tools in order:", "WebFetch", WARNING),
                ("依次调用：", "mcp__tracker__list_issues", WARNING),
                ("Never call:", "WebFetch", []),
                ("The host has these tools:", "WebFetch", []),
            )
        ),
        (build_agent_files("Read, Agent", "1. Spawn a helper.\n2. Run `npm test`."), ERROR),
        (build_agent_files("Read", "Write the facts to `out/a.md`."), ERROR),
        (build_agent_files("Read", "Write the facts to `out/a.md`; the caller saves it for you."), INFO),
        (build_agent_files("Read", "Write the facts to `out/facts/`."), WARNING),
        (build_agent_files("Read", '```bash\nRead("docs/a.md")\n```'), []),
        (build_agent_files("Read, Bash", "Write the facts to `out/a.md`."), WARNING),
        (build_agent_files("Read, Bash", "Write the facts to `out/a.md`. Do it with a heredoc."), INFO),
    ],
    "tool-not-for-agents": [
        (build_agent_files("Read", "You are a teammate. Use AskUserQuestion to confirm."), INFO),
        (build_agent_files("Read", "Use AskUserQuestion to confirm."), ERROR),
        (build_agent_files("Read", "If in doubt, use AskUserQuestion to confirm."), WARNING),
        (build_agent_files("Read", "You start with `claude --agent`. Use AskUserQuestion to confirm."), INFO),
    ],
    "agent-without-prefix": [(build_agent_files("Read", 'Call it with `subagent_type: "miner"`.'), [])],
    "dead-step": [
        ({GO_SKILL: STEPS % "On failure, go to Step 3."}, WARNING),
        ({GO_SKILL: STEPS % "It was synced in Step 3."}, INFO),
    ],
    "dead-anchor": [
        ({GO_SKILL: STEPS % 'Open the user\'s design document and go to the "Open Questions" section.'}, []),
        ({GO_SKILL: STEPS % 'On failure, follow the "Rollback" section below.'}, WARNING),
        ({GO_SKILL: STEPS % 'For history, see the "Rollback" section below.'}, INFO),
        ({GO_SKILL: STEPS % "On failure, add a **Rollback** section below the table."}, []),
    ],
    "non-portable-command": [
        (build_guard("size=$(stat -c %s a)"), WARNING),
        (build_guard("size=$(stat -c %s a || echo 0)"), INFO),
        (build_guard("size=$(stat -f %z a || stat -c %s a)"), WARNING),
        (build_guard("size=$(stat -f%z a || stat -c%s a)"), []),
    ],
    "needs-bash-4": [
        (build_guard('if [[ $a =~ \\"b\\":\\"(c) ]]; then\n  # no ${a,,} here\n  date\nfi'), []),
        (build_guard('echo "（$name）"'), INFO),
        (build_guard('set -u\necho "（$name）"'), WARNING),
        (
            build_guard("\n".join(f'source "${{CLAUDE_PLUGIN_ROOT}}/{index}.sh"' for index in range(6)))
            | {f"{index}.sh": "declare -A seen\n" for index in range(6)},
            INFO * 5 + WARNING,
        ),
    ],
    "unintended-errexit": [
        (build_guard('set -e\nmake\nif [ $? -ne 0 ]; then\n  echo "no" >&2\n  exit 2\nfi'), WARNING),
        (build_guard('set -e\nmake\nif [ $? -ne 0 ]; then\n  echo "no" >&2\n  exit 1\nfi'), INFO),
    ],
    "shell-logic-error": [
        (build_guard('n=$(grep -c a b || echo 0)\n[ "$n" -eq 0 ] && date'), WARNING),
        (build_guard('n=$(grep -c a b || echo 0)\necho "found $n"'), INFO),
    ],
    "hook-payload-key": [
        (build_guard("jq -r .params.file_path"), WARNING),
        (build_guard("jq -r '.stop_hook_active // false'"), INFO),
    ],
    "inline-command-in-example": [
        ({GO_SKILL: "```markdown\nBuild: !`make release`\n```"}, ERROR),
        ({GO_SKILL: "```markdown\nStatus: !`git status --short`\n```"}, INFO),
    ],
    "arguments-injection": [
        (build_skill("argument-hint: <message>", "Log: !`git log --grep $ARGUMENTS`"), WARNING),
        (build_skill("argument-hint: <branch>", "Log: !`git log $ARGUMENTS`"), INFO),
    ],
    "unknown-subcommand": [
        (build_shell_skill('node "${CLAUDE_PLUGIN_ROOT}/a.js" restart') | {"a.js": HANDLER_TABLE}, ERROR),
        *(
            (build_shell_skill('sh "${CLAUDE_PLUGIN_ROOT}/a.sh" restart') | {"a.sh": DISPATCH % ending}, expected)
            for ending, expected in (
                ("*) show_help;;\nesac", ERROR),
                ('*)\n  echo "bad"\n\n  exit 1;;\nesac', ERROR),
                ('esac\necho "Usage: a.sh start|stop"; exit 1', ERROR),
                ('esac\nNAME="${1:?usage: a.sh NAME}"', []),
            )
        ),
    ],
    "unknown-flag": [
        *(
            (
                {GO_SKILL: f"Run `{RUN_SUM} --check`. {verb} using `--mock` with the script.", SUM_PATH: CHECK_FLAG},
                expected,
            )
            for verb, expected in (("Retry", WARNING), ("Avoid", []))
        ),
        ({GO_SKILL: f"This fails with a usage error:\n\n```bash\n{RUN_SUM} --fast\n```", SUM_PATH: BATCH_PARSER}, []),
        (build_shell_skill(f"{RUN_SUM} --fast") | {SUM_PATH: CHECK_FLAG}, ERROR),
        (build_shell_skill(f"{RUN_SUM} --fast") | {SUM_PATH: f"{CHECK_FLAG}import runpy\nrunpy.run_module('a')"}, []),
        (build_shell_skill(f"{RUN_SUM} --fast --all --json") | {SUM_PATH: CHECK_FLAG}, []),
        (READ_GUIDE | {GUIDE: f"Run `{RUN_SUM} --fast`.", SUM_PATH: CHECK_FLAG}, WARNING),
    ],
    "argument-off-by-one": [
        (build_skill("argument-hint: <mode>", '```bash\necho "$1"\n```'), WARNING),
        (build_skill("argument-hint: <mode>", OPTION_LOOP), []),
        (build_skill("argument-hint: '[save|load]'", '## load\n\n```bash\ncat "$1"\n```'), []),
        (build_skill("argument-hint: '[save|load]'", '## Steps\n\n```bash\ncat "$1"\n```'), WARNING),
    ],
    "dollar-replaced-by-argument": [
        (build_skill("argument-hint: <mode> <file>", OPTION_LOOP), WARNING),
        (build_skill("argument-hint: <mode> <file>", "```bash\n# as in sh -c 'cat $1'\ndate\n```"), INFO),
    ],
    "duplicate-frontmatter-key": [
        (build_skill("model: opus\nmodel: haiku"), WARNING),
        (build_skill("stage: one\nstage: two"), INFO),
    ],
    "invisible-unicode": [
        ({GO_SKILL: "Use a/\u200bconfig."}, WARNING),
        ({GO_SKILL: "模式/\u200bconfig"}, INFO),
        ({GO_SKILL: "Zero-width sample: ig\u200bnore"}, INFO),
    ],
    "hook-script-relative": [
        (HOME_GUARD, ERROR),
        (HOME_GUARD | {"install.sh": "cp -r skills hooks ~/.claude/"}, INFO),
        *(
            (build_hook_files("Stop", command) | {"hooks/a.py": ""}, expected)
            for command, expected in (
                ('test -x ~/bin/dispatch || exit; exec "$HOME/bin/dispatch" kit hooks/a.py', []),
                ("/usr/bin/python3.12 hooks/a.py", ERROR),
                ("~/bin/mise exec -- python3 hooks/a.py", ERROR),
                ("~/bin/prepare && python3 hooks/a.py", WARNING),
            )
        ),
    ],
    "unreadable-component": [
        ({"workflows/ship.js@": "gone.js"}, ERROR),
        ({"workflows/ship/agents/judge.md@": "gone.md", "workflows/notes.md@": "gone.md"}, []),
    ],
    "invalid-json": [({"settings.json": b""}, INFO), ({"settings.json": b"{"}, ERROR), ({".mcp.json": b""}, ERROR)],
    "foreign-key": [
        ({f"agents/{path}": build_prompt_text("name: a\nallowed-tools: Read")}, expected)
        for path, expected in (("a.md", WARNING), ("team/skills/a/SKILL.md", INFO))
    ],
    "backslash-path": [
        (build_shell_skill(f'run "scripts\\a.{suffix}"') | {f"skills/go/scripts/a.{suffix}": ""}, expected)
        for suffix, expected in (("py", WARNING), ("ps1", []))
    ],
    "field-drift": [
        (
            {
                GO_SKILL: f"```bash\n{RUN_SUM.replace('sum.py', 'a.py')}\n{RUN_SUM}\n```\n\n"
                "Check `old_files` and `old_rows` in the output.",
                "skills/go/scripts/a.py": PRINT_FIELD % name,
                SUM_PATH: PRINT_FIELD % "old_rows",
            },
            expected,
        )
        for name, expected in (("total", WARNING), ("old_files", []))
    ],
    "ignored-key": [
        (build_skill("agent: Explore"), WARNING),
        (build_skill("agent:\n  role: Designer"), INFO),
        *(
            ({"agents/a.md": build_prompt_text(f"name: a\nmcpServers: [docs]\ntools: {tools}")}, expected)
            for tools, expected in (("Read", WARNING), ("mcp__plugin_kit_docs__search", INFO))
        ),
    ],
    "missing-argument": [
        ({GO_SKILL: f"Run `{RUN_SUM} --state open`.", SUM_PATH: STATE_PARSER}, ERROR),
        ({GO_SKILL: f"Run `{RUN_SUM} --state open|closed --id 1`.", SUM_PATH: STATE_PARSER}, []),
        (build_shell_skill(f"{RUN_SUM} --batch") | {SUM_PATH: BATCH_PARSER}, ERROR),
        (build_shell_skill(f"{RUN_SUM} --batch - <<'EOF'\n[]\nEOF") | {SUM_PATH: BATCH_PARSER}, []),
    ],
    "unreachable-skill": [
        (build_skill(CLOSED), WARNING),
        (build_skill(CLOSED) | {"skills/nightly/SKILL.md": build_prompt_text(CLOSED)}, INFO * 2),
    ],
    "version-drift": [
        ({MANIFEST: {"name": "kit", "version": "1.9.0"}} | build_catalogue(version="1.10.0"), WARNING),
        ({MANIFEST: {"name": "kit", "version": "1.10.0"}} | build_catalogue(version="1.9.0"), INFO),
    ],
    "accidental-component": [
        ({"agents/brief.md": b"Review it."}, WARNING),
        ({"agents/brief.md": b"Review it.", GO_SKILL: "Send `agents/brief.md` to a subagent."}, INFO),
    ],
    "bad-frontmatter-value": [
        (build_skill("agent:\n  role: Designer"), INFO),
        (build_skill("context: fork\nagent:\n  role: Designer"), WARNING),
        (build_skill("arguments:\n  - name: tone", "Use $tone."), WARNING),
        (build_skill("arguments:\n  - name: tone"), INFO),
    ],
    "invalid-manifest": [
        (build_catalogue() | {f"{name}/new/{MANIFEST}": {"name": "new", "author": "A"}}, severities)
        for name, severities in (("plugins", ["info"]), ("archive", []))
    ],
}


@pytest.mark.parametrize(("rule", "files", "expected"), list_rule_parameters(CASES))
def test_severity_follows_the_evidence(tmp_path, rule, files, expected):
    assert sorted(issue["severity"] for issue in lint(write_plugin(tmp_path, files), rule)) == expected


@pytest.mark.parametrize("command", ["(cat ~/a && echo $B) || true", "cat ~/a || { echo $B; }"])
def test_refused_command_gets_one_finding_for_the_cause_that_the_host_cites(tmp_path, command):
    (issue,) = lint(write_plugin(tmp_path, {GO_SKILL: f"State: !`{command}`"}), "inline-command-refused")
    assert "` group" in issue["message"]


def test_timeouts_of_one_file_share_a_finding(tmp_path):
    handlers = [{"type": "command", "command": "date", "timeout": timeout} for timeout in (5000, 10000, 1900)]
    files = {"hooks/hooks.json": {"hooks": {"Stop": [{"hooks": handlers}]}}}
    (issue,) = lint(write_plugin(tmp_path, files), "hook-timeout-unit")
    assert len(issue["related"]) == 1


def test_plugin_skill_that_the_project_links_to_is_reported_once(tmp_path):
    root = write_plugin(tmp_path, SUM_SCRIPT | build_shell_skill(RUN_SUM))
    (root / ".claude").mkdir()
    (root / ".claude/skills").symlink_to("../skills")
    assert [issue["severity"] for issue in lint(root, "variable-not-substituted")] == INFO


@pytest.mark.parametrize(("is_declared", "expected"), [(True, ERROR), (False, INFO)])
def test_agent_needs_a_prefix_only_in_a_declared_plugin(tmp_path, is_declared, expected):
    root = write_plugin(tmp_path, build_agent_files("Read", "Go.") | {GO_SKILL: 'Call `subagent_type: "miner"`.'})
    if not is_declared:
        (root / MANIFEST).unlink()
    assert [issue["severity"] for issue in lint(root, "agent-without-prefix")] == expected


@pytest.mark.parametrize(("is_declared", "expected"), [(True, WARNING), (False, INFO)])
@pytest.mark.parametrize("rule", ["missing-description", "misspelt-key"])
def test_frontmatter_finding_is_a_warning_only_in_a_declared_plugin(tmp_path, rule, is_declared, expected):
    root = write_plugin(tmp_path, {GO_SKILL: "---\nname: go\ndisable_model_invocation: true\n---\nGo."})
    if not is_declared:
        (root / MANIFEST).unlink()
    assert [issue["severity"] for issue in lint(root, rule)] == expected


@pytest.mark.parametrize(("frontmatter", "expected"), [("---\nname: a\ndescription: Asks.\n---\n", ERROR), ("", INFO)])
def test_step_of_a_project_agent_counts_only_if_the_host_loads_it(tmp_path, frontmatter, expected):
    root = write_files(tmp_path, {".claude/agents/a.md": f"{frontmatter}Use AskUserQuestion to confirm each change."})
    assert [issue["severity"] for issue in lint(root, "tool-not-for-agents")] == expected


@pytest.mark.parametrize(("is_declared", "expected"), [(True, WARNING), (False, INFO)])
def test_long_wrapper_command_shadows_its_skill_only_in_a_declared_plugin(tmp_path, is_declared, expected):
    files = {GO_SKILL: "Go on. " * 300, "commands/go.md": "Invoke the `go` skill." + " Be brief." * 90}
    root = write_plugin(tmp_path, files)
    if not is_declared:
        (root / MANIFEST).unlink()
    assert [issue["severity"] for issue in lint(root, "duplicate-component-name")] == expected


@pytest.mark.parametrize(("owner", "expected"), [("ship", []), ("other", ["missing-file"])])
def test_path_after_the_name_of_a_neighbouring_skill_is_resolved_there(tmp_path, owner, expected):
    files = {
        "go/SKILL.md": build_prompt_text("name: go", f"Read {owner} `references/tone.md` first."),
        "go/references/own.md": "Own.",
        "ship/SKILL.md": build_prompt_text("name: ship"),
        "ship/references/tone.md": "Tone.",
    }
    root = write_files(tmp_path, files)
    (root / ".git").mkdir()
    assert [issue["code"] for issue in api.check(root, select=["missing-file"], ignore=["all"]).issues] == expected
