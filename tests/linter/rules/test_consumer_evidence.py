"""A warning needs a step that depends on the variable, name, field or token. Other findings are notes."""

import pytest

from support.rule_cases import (
    GO_SKILL,
    ROOT_VARIABLE,
    build_agent_files,
    build_prompt_text,
    build_shell_skill,
    list_rule_parameters,
    list_severities,
)

ERROR, WARNING, INFO = ["error"], ["warning"], ["info"]
SCAN_SCRIPT = {"scan.py": 'import json\nprint(json.dumps({"file_count": 1}))\n'}
SCAN_STEP = f'Run `python3 "{ROOT_VARIABLE}/scan.py"`. It prints JSON.\n\n'
MINER_CALL = "Dispatch the `kit:miner` agent.\n\n"
JSON_AGENT = build_agent_files("Read", 'Reply with:\n\n```json\n{"verdict": "fail"}\n```\n')
USER_ONLY_SKILL = {"skills/deploy/SKILL.md": build_prompt_text("disable-model-invocation: true")}
PRELOADING_AGENT = build_agent_files("Read\nskills: [project-miner]", "Mine.")
BADGE_SCRIPT = {"badge.sh": 'case "$1" in\n  --out) echo out;;\n  --size) echo size;;\nesac\n'}
BADGE_STEP = f'Run `bash "{ROOT_VARIABLE}/badge.sh" --out a.png`'
EMOJI_AGENT = {"agents/imp.md": "---\nname: 👺\ndescription: Mines.\n---\nMine."}


CASES = {
    "variable-not-substituted": [
        ({GO_SKILL: f"Read `{ROOT_VARIABLE}/a.md`. Run `echo $CLAUDE_PLUGIN_ROOT` for the path."}, INFO),
        ({GO_SKILL: "Run `echo $CLAUDE_PLUGIN_ROOT` for the path."}, WARNING),
        ({GO_SKILL: f"Read `{ROOT_VARIABLE}/a.md`. Run `echo $CLAUDE_PLUGIN_ROOT > root.txt`."}, WARNING),
        (build_shell_skill('detect "${1:-$CLAUDE_PROJECT_DIR}" --json'), INFO),
        (build_shell_skill('git -C "$CLAUDE_PROJECT_DIR" status'), INFO),
        (build_shell_skill("git -C $CLAUDE_PROJECT_DIR status"), WARNING),
        (build_shell_skill("cd $CLAUDE_PROJECT_DIR && make"), WARNING),
        (build_shell_skill('find "$CLAUDE_PROJECT_DIR" -name a.json'), WARNING),
        (build_shell_skill('cat "$CLAUDE_PROJECT_DIR/a.json"'), WARNING),
        (build_shell_skill('ROOT="$CLAUDE_PROJECT_DIR"\ncat "$ROOT/a.json"'), WARNING),
        (build_shell_skill('cd "$CLAUDE_PLUGIN_ROOT" && make'), WARNING),
        ({GO_SKILL: "Run `sh $CLAUDE_PLUGIN_ROOT/a.sh`. If `$CLAUDE_PLUGIN_ROOT` is unset, use npx."}, INFO),
        ({GO_SKILL: "Run `sh $CLAUDE_PLUGIN_ROOT/a.sh`. If `$CLAUDE_PLUGIN_ROOT` is unset, stop."}, WARNING),
    ],
    "field-drift": [
        (SCAN_SCRIPT | {GO_SKILL: SCAN_STEP + "Take the `digest` field of the output."}, WARNING),
        (SCAN_SCRIPT | {GO_SKILL: SCAN_STEP + "## Step 2\n\nTake the `digest` field of the output."}, WARNING),
        (SCAN_SCRIPT | {GO_SKILL: SCAN_STEP + "## Input\n\nKeys:\n\n- `file_count`: files\n- `digest`: hash"}, INFO),
        (SCAN_SCRIPT | {GO_SKILL: SCAN_STEP + "Take the `digest` field of the output.", "b.py": 'a["digest"]'}, INFO),
        (JSON_AGENT | {GO_SKILL: MINER_CALL + "Take the `digest` field of the output."}, WARNING),
        (JSON_AGENT | {GO_SKILL: MINER_CALL + "Run `npm test`. Take the `digest` field of the output."}, INFO),
    ],
    "status-token-drift": [
        (
            build_agent_files("Read", "输出 **检查清单**。") | {GO_SKILL: MINER_CALL + "报告如下。\n\n**检查输出**："},
            [],
        ),
        (build_agent_files("Read", "Return WARNING.") | {GO_SKILL: MINER_CALL + "Report:\n\n- WARNINGS next"}, INFO),
    ],
    "unknown-skill": [
        ({GO_SKILL: "If it fails, exit with: `/kit: not a git repository`."}, []),
        ({GO_SKILL: "Use `kit:terse` for replies."}, WARNING),
        ({GO_SKILL: "Use `kit:terse` for replies.", "output-styles/terse.md": "Be terse."}, []),
        (PRELOADING_AGENT | {"README.md": "The miner preloads `project-miner`."}, INFO),
        (PRELOADING_AGENT | {"README.md": "The miner preloads its rules."}, WARNING),
        (PRELOADING_AGENT | {"README.md": "| `project-miner` | `~/.claude/skills` |"}, INFO),
        (PRELOADING_AGENT | {"README.md": "Add `.claude/skills/project-<role>/SKILL.md`."}, INFO),
    ],
    "unknown-agent": [
        (EMOJI_AGENT | {GO_SKILL: "Call the Agent tool with `subagent_type: 'kit:👺'`."}, []),
        (EMOJI_AGENT | {GO_SKILL: "Call the Agent tool with `subagent_type: 'kit:👹'`."}, ERROR),
        (build_agent_files("Agent", 'Call `subagent_type: "shell"`.'), WARNING),
        (build_agent_files("Agent", 'Call `subagent_type: "shell"`, then `subagent_type: "kit:miner"`.'), INFO),
    ],
    "user-only-skill-called": [
        (USER_ONLY_SKILL | {GO_SKILL: "Invoke `/deploy` with the target."}, WARNING),
        (USER_ONLY_SKILL | {GO_SKILL: "Invoke `/deploy` (or `make deploy`) with the target."}, INFO),
        (USER_ONLY_SKILL | {GO_SKILL: "On rejection:\n\n> Split it, then invoke `/deploy`."}, INFO),
        (USER_ONLY_SKILL | {GO_SKILL: "Invoke the `deploy` skill.", "commands/deploy.md": "Deploy."}, INFO),
    ],
    "missing-tool": [
        (build_agent_files("Read, Bash", "1. Write the facts to `{output}/facts.md`."), WARNING),
        (build_agent_files("Read, Bash", "Write the facts to `{output}/facts.md`."), INFO),
        (build_agent_files("Read, Bash", "1. Update `out/facts.md`."), INFO),
        (build_agent_files("Read", "Run `/kit:go`.") | {GO_SKILL: "Go."}, WARNING),
        (build_agent_files("Read", "Run `/kit:go` (or do it manually).") | {GO_SKILL: "Go."}, INFO),
        (build_agent_files("Read", "Read each given SKILL.md.\n\nLoad the `go` skill.") | {GO_SKILL: "Go."}, INFO),
        (build_agent_files("Read", 'Reply "Skipped. Run `/kit:go`"') | {GO_SKILL: "Go."}, []),
    ],
    "tool-not-for-agents": [
        (build_agent_files("Read", "This procedure is run inline.\n\nUse AskUserQuestion to confirm."), INFO),
    ],
    "unknown-flag": [
        (BADGE_SCRIPT | {GO_SKILL: f"{BADGE_STEP}; pass `--icon` for an icon."}, INFO),
        (BADGE_SCRIPT | {GO_SKILL: f"{BADGE_STEP}; the packer takes it with `--icon`."}, []),
    ],
    "bare-git-add": [
        ({"commands/go.md": "## Save\n\n```bash\ngit add .\n```"}, ERROR),
        ({"commands/go.md": "## Step 3: Update the branch tip\n\n```bash\ngit add .\n```"}, ERROR),
        ({"commands/go.md": "## Tip: save often\n\n```bash\ngit add .\n```"}, INFO),
        ({"commands/go.md": "## Troubleshooting\n\n### Conflicts\n\n```bash\ngit add .\n```"}, INFO),
        ({"commands/go.md": "## Save\n\n```bash\ngit checkout -b my-feature\ngit add .\n```"}, INFO),
    ],
}


@pytest.mark.parametrize(("rule", "files", "expected"), list_rule_parameters(CASES))
def test_severity_follows_the_consumer(tmp_path, rule, files, expected):
    assert list_severities(tmp_path, rule, files) == expected
