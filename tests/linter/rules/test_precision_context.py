"""Findings whose context decides whether a run is affected. Each rule has a case that is still reported."""

import pytest

from support.linting import lint, write_plugin
from support.rule_cases import GO_SKILL, build_agent_files, build_prompt_text, build_shell_skill, list_rule_parameters

ERROR, WARNING, INFO = ["error"], ["warning"], ["info"]
RUBRIC = {"references/rubric.md": "## Alpha Protocol\n\nScores."}
RUBRIC_ENTRY = "- `references/rubric.md` — score anchors\n"
NESTED_AGENT = {"agents/audit/gate-reviewer.md": build_prompt_text("name: gate-reviewer")}
REPORT_TEMPLATE = {"templates/report.md.template": "# Report"}
NAME_PARSER = 'import argparse\np = argparse.ArgumentParser()\np.add_argument("--name")\np.parse_args()\n'
INSTALL_BLOCK = "## %s\n\n```bash\nbrew update\n\n# Any OS\ncurl -fsS https://get.example.com | sh\n```\n"
HANDOFF_STEPS = "Write the risks to `out/risk_list.md`.\n\n```bash\n%s\n```\n\nThen read `out/risks.md`."
UNQUOTED_COMMAND = "sh ${CLAUDE_PLUGIN_ROOT}/a.sh"


def build_reference_list(title="References", lead_in="", entry=RUBRIC_ENTRY, body="Score the idea."):
    return RUBRIC | {GO_SKILL: f"{body}\n\n## {title}\n\n{lead_in}\n\n{entry}"}


def build_name_command(value):
    command = f'python3 "${{CLAUDE_SKILL_DIR}}/find.py" --name {value}'
    return build_shell_skill(command) | {"skills/go/find.py": NAME_PARSER}


def build_matched_hook(event, matcher, command=UNQUOTED_COMMAND, **fields):
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": command, **fields}]}
    return {"hooks/hooks.json": {"hooks": {event: [group]}}, "a.sh": "date"}


def build_count_files(code):
    prompt = 'Run `python3 "${CLAUDE_PLUGIN_ROOT}/count.py" | jq .total`.'
    return {GO_SKILL: prompt, "count.py": code + 'print(json.dumps({"count": 3}))\n'}


def build_trigger_skills(phrases):
    return {
        f"skills/{name}/SKILL.md": f"---\ndescription: Tasks. Use for {phrases}.\n---\nGo."
        for name in ("alpha", "beta")
    }


# rule: [(files, expected severities)]
CASES = {
    "wrong-base-folder": [
        (build_reference_list(), INFO),
        (build_reference_list("Reference Materials"), INFO),
        (build_reference_list("参考资料"), INFO),
        (build_reference_list(lead_in="Read these first:"), WARNING),
        (build_reference_list(entry="- Read `references/rubric.md` first.\n"), WARNING),
        (build_reference_list(body="Score the idea with the anchors of rubric.md."), WARNING),
    ],
    "path-case": [
        (RUBRIC | {GO_SKILL: "## Resources\n\n- [Rubric](../../references/Rubric.md)\n"}, INFO),
        (RUBRIC | {GO_SKILL: "Read [the rubric](../../references/Rubric.md) first.\n"}, ERROR),
    ],
    "missing-file": [({GO_SKILL: f"## References\n\n{RUBRIC_ENTRY}", "skills/go/references/a.md": "A."}, WARNING)],
    "missing-argument": [
        (build_name_command("<last segment of the MR's path>"), []),
        (build_name_command("<the users' project>"), []),
        (build_name_command('<the "name" field>'), []),
        (build_name_command("<value of 'name'>"), []),
        (build_name_command(f"<{'long ' * 20}name>"), []),
        (build_name_command("< names.txt"), ERROR),
    ],
    "bare-git-add": [
        ({GO_SKILL: "- **After `git add .`**: Only ONE commit is possible (cannot add more changes afterward)"}, []),
        ({GO_SKILL: "## Limitations\n\n- `git add .`: only one commit is possible"}, INFO),
        ({GO_SKILL: "After the tests pass, run `git add .`."}, ERROR),
    ],
    "missing-tool": [
        (REPORT_TEMPLATE | build_agent_files("Read, Bash", "Generate it: Fill `templates/report.md.template`."), []),
        (build_agent_files("Read", "Write the defaults to `config/env.template`."), ERROR),
        (build_agent_files("Read", "- Write operations use `command/` + `model/` (not query layer)"), INFO),
    ],
    "tool-not-for-agents": [
        (build_agent_files("Read", "You are not a one-shot subagent.\n\nUse AskUserQuestion to confirm."), INFO),
        (build_agent_files("Read", "You are a subagent.\n\nUse AskUserQuestion to confirm."), ERROR),
    ],
    "unknown-agent": [
        (NESTED_AGENT | {GO_SKILL: "Invoke the `gate-reviewer` agent."}, []),
        (NESTED_AGENT | {GO_SKILL: 'Call the Agent tool with `subagent_type: "kit:gate-reviewer"`.'}, ERROR),
    ],
    "download-executed": [
        ({GO_SKILL: build_prompt_text("allowed-tools: Bash", INSTALL_BLOCK % "Install the CLI")}, INFO),
        ({GO_SKILL: build_prompt_text("allowed-tools: Bash", INSTALL_BLOCK % "Check the status")}, WARNING),
    ],
    "unquoted-plugin-root": [
        (build_matched_hook("PreToolUse", "TeamDelete"), INFO),
        (build_matched_hook("Stop", "", **{"if": "Bash(git *)"}), INFO),
        (build_matched_hook("PreToolUse", "TeamDelete|Bash"), WARNING),
        (build_matched_hook("PreToolUse", "Note.*"), WARNING),
        (build_matched_hook("SessionStart", "startup"), WARNING),
    ],
    "bash-syntax-in-hook": [
        (build_matched_hook("PreToolUse", "TeamDelete", "[[ -f a ]] && date"), INFO),
        (build_matched_hook("PreToolUse", "Bash", "[[ -f a ]] && date"), WARNING),
    ],
    "dead-section": [
        ({GO_SKILL: 'Read the "[DRAFT] Plan" section of `a.md`.', "skills/go/a.md": "# [DRAFT] Plan"}, []),
        (
            {
                GO_SKILL: 'Read the "Quick mode steps" section of `a.md`.',
                "skills/go/a.md": "## Quick mode (5 min) steps",
            },
            [],
        ),
        (RUBRIC | {GO_SKILL: 'Read the "[NAME] Protocol" section of `../../references/rubric.md`.'}, []),
        (RUBRIC | {GO_SKILL: 'Read the "[NAME] Limits" section of `../../references/rubric.md`.'}, WARNING),
    ],
    "handoff-path-mismatch": [
        ({GO_SKILL: HANDOFF_STEPS % "python3 -c \"Path('out/risks.md').write_text('')\""}, INFO),
        ({GO_SKILL: HANDOFF_STEPS % "date"}, WARNING),
    ],
    "field-drift": [
        (build_count_files('import json, report\nreport.show("total")\n'), INFO),
        (build_count_files("import json\n"), WARNING),
    ],
    "overlapping-triggers": [
        (build_trigger_skills('"ticktick", "滴答" or "滴答清单"'), INFO),
        (build_trigger_skills('"ticktick", "add a task" or "list my tasks"'), WARNING),
    ],
    "write-into-plugin": [
        ({GO_SKILL: "Create these files in `${CLAUDE_PLUGIN_ROOT}/templates/`:\n\n- `spec.md`\n"}, INFO),
        ({GO_SKILL: "Create `${CLAUDE_PLUGIN_ROOT}/templates/spec.md`."}, WARNING),
    ],
}


@pytest.mark.parametrize(("rule", "files", "expected"), list_rule_parameters(CASES))
def test_severity_follows_the_context(tmp_path, rule, files, expected):
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), rule)] == expected
