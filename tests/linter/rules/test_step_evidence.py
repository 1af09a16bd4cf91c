"""A finding fails a build, or warns, only where the text leaves the step no other way to succeed."""

import json

import pytest

from packlint import api
from support.linting import write_files, write_plugin
from support.rule_cases import (
    GO_SKILL,
    GUARD_COMMAND,
    ROOT_VARIABLE,
    SUM_SCRIPT,
    build_hook_files,
    build_prompt_text,
    build_shell_skill,
    list_rule_parameters,
    list_severities,
)

ERROR, WARNING, INFO = ["error"], ["warning"], ["info"]
CATALOGUE = ".claude-plugin/marketplace.json"
GUIDE = "skills/go/references/guide.md"
READ_GUIDE = {GO_SKILL: "Read `references/guide.md`."}
ROOT_PAGE = {"templates/brief.md": "Brief."}
READ_PAGE = "Read `templates/brief.md` first."
READ_INDEX = f"Read `{ROOT_VARIABLE}/memory/index.md` first."
RUN_OUTSIDE = f'Run:\n\n```bash\nbash "{ROOT_VARIABLE}/../tools/audit.sh"\n```\n\n'
AGENT = "---\nname: miner\ndescription: Mines.\ntools: %s\n---\nMine."
USER_ONLY_SKILL = {"skills/rules/SKILL.md": build_prompt_text("disable-model-invocation: true")}
PROCEDURE = " ".join(f"Check field{index}." for index in range(30))
PYTHON_GUARD = "file=$(jq -r .cwd)\npython3 - \"$file\" <<'PY' || {\nimport sys\nprint(sys.argv[1])\nPY\n  echo no; }\n"
SUM_PATH = "skills/go/scripts/sum.py"
SUM_RULE = "allowed-tools: Bash(python3 ${CLAUDE_SKILL_DIR}/scripts/sum.py *)"
TRIGGERS = '---\ndescription: Use for "fix the build" or "the build is red".\n---\n'
INLINE_TOOL = f'Status: !`"{ROOT_VARIABLE}/bin/tool" status`'
LABELLED_CALL = '```typescript\n// %s\nAgent({ subagent_type: "kit:backend" })\n```'
AWK_BLOCK = "```bash\nawk '$1 > 5' log\n```"
READING_AGENT = ROOT_PAGE | {"agents/miner.md": build_prompt_text("name: miner", READ_PAGE)}


def build_reference(text):
    return READ_GUIDE | {GUIDE: text}


def build_command(body, frontmatter="argument-hint: <file>"):
    return {"commands/go.md": build_prompt_text(frontmatter, body)}


def build_preloading_agent(body):
    return USER_ONLY_SKILL | {"agents/miner.md": build_prompt_text("name: miner\nskills: [rules]", body)}


def build_sum_skill(directory):
    return SUM_SCRIPT | {GO_SKILL: build_prompt_text(SUM_RULE, f"```bash\npython3 {directory}scripts/sum.py a\n```")}


# rule: [(files, expected severities)]
CASES = {
    "wrong-base-folder": [
        (ROOT_PAGE | {GO_SKILL: READ_PAGE}, WARNING),
        (ROOT_PAGE | {GO_SKILL: f"`templates/` is two levels up.\n\n{READ_PAGE}"}, INFO),
        (ROOT_PAGE | {GO_SKILL: f"Write nothing in the plugin root.\n\n{READ_PAGE}"}, WARNING),
        (ROOT_PAGE | {GO_SKILL: f"Keep `drafts/` short.\n\n{READ_PAGE}"}, WARNING),
    ],
    "path-relative-to-project": [
        (ROOT_PAGE | build_command(READ_PAGE), WARNING),
        (ROOT_PAGE | build_command(f"The caller gives the kit folder.\n\n{READ_PAGE}"), INFO),
        ({"scripts/a.sh": "date"} | build_command("`scripts/` has tools.\n\n```bash\nsh scripts/a.sh\n```"), WARNING),
        (READING_AGENT | build_command("Call `kit:miner`."), WARNING),
        (READING_AGENT | build_command(f"Call `kit:miner` with `{ROOT_VARIABLE}/templates/brief.md`."), INFO),
    ],
    "missing-file": [
        ({GO_SKILL: READ_INDEX}, ERROR),
        ({GO_SKILL: f"If `{ROOT_VARIABLE}/memory/` does not exist, do the setup.\n\n{READ_INDEX}"}, INFO),
        ({GO_SKILL: f"如果 `{ROOT_VARIABLE}/memory/` 不存在，先初始化。\n\n{READ_INDEX}"}, INFO),
        ({GO_SKILL: f"If `{ROOT_VARIABLE}/cache/` does not exist, do the setup.\n\n{READ_INDEX}"}, ERROR),
        (build_reference(f'Run:\n\n```bash\npython3 "{ROOT_VARIABLE}/gone.py"\n```'), WARNING),
        (READ_GUIDE | {"skills/go/resources.zip": "PK"}, INFO),
        (READ_GUIDE | {"skills/go/resources.zip": "PK", "skills/go/references/other.md": "Other."}, ERROR),
        ({GO_SKILL: "Read `references/category-name.json` first."}, []),
        (build_shell_skill(f"python3 {ROOT_VARIABLE}/scripts/validate_name.py"), ERROR),
        ({GO_SKILL: f"Run:\n\n```bash\nbash {ROOT_VARIABLE}/scripts/gone.sh\n```\n\nWhen created, show it."}, ERROR),
        ({GO_SKILL: f"If `{ROOT_VARIABLE}/memory/` does not exist, stop.\n\n{READ_INDEX}"}, ERROR),
    ],
    "path-outside-plugin": [
        ({GO_SKILL: RUN_OUTSIDE}, ERROR),
        ({GO_SKILL: f"{RUN_OUTSIDE}If that path is unavailable, inspect the files by hand."}, INFO),
        ({GO_SKILL: f"{RUN_OUTSIDE}If the script is missing, stop."}, ERROR),
        (build_reference(RUN_OUTSIDE), WARNING),
    ],
    "variable-not-substituted": [
        ({GO_SKILL: "Read `$CLAUDE_SKILL_DIR/references/guide.md`.", GUIDE: "Go."}, INFO),
        (build_shell_skill('cat "$CLAUDE_SKILL_DIR/references/guide.md"') | {GUIDE: "Go."}, WARNING),
        (build_reference(f"Run `{ROOT_VARIABLE}/a.sh`.") | {"a.sh": "date"}, WARNING),
        (build_reference(f"`fast` means a run through `{ROOT_VARIABLE}/a.sh`.") | {"a.sh": "date"}, INFO),
    ],
    "argument-off-by-one": [
        (build_command("Review $1."), WARNING),
        (build_command("Review $ARGUMENTS. Each query must be parameterized (`$1`, `?`)."), []),
    ],
    "duplicate-component-name": [
        ({"agents/miner.md": AGENT % "Read", "agents/miner.agent.md": AGENT % "Read"}, INFO),
        ({"agents/miner.md": AGENT % "Read", "agents/miner.agent.md": AGENT % "Bash"}, WARNING),
        ({"agents/miner.md": AGENT % "Read", "agents/other.md": AGENT % "Read"}, WARNING),
        ({GO_SKILL: PROCEDURE, "commands/go.md": f"{PROCEDURE} Then report."}, INFO),
        ({GO_SKILL: PROCEDURE, "commands/go.md": "Check each row."}, WARNING),
    ],
    "user-only-skill-called": [
        (build_preloading_agent("Review it."), ERROR),
        (build_preloading_agent(f"Start.\n\nRead `{ROOT_VARIABLE}/skills/rules/SKILL.md`."), []),
    ],
    "inline-command-not-approved": [
        (build_command(INLINE_TOOL, "allowed-tools: Bash(/*/bin/tool *)"), []),
        (build_command(INLINE_TOOL, "allowed-tools: Bash(git*)"), WARNING),
    ],
    "unknown-agent": [
        ({"agents/miner.md": AGENT % "Read", GO_SKILL: LABELLED_CALL % "❌ not an agent"}, []),
        ({"agents/miner.md": AGENT % "Read", GO_SKILL: LABELLED_CALL % "start it"}, ERROR),
        ({"agents/miner.md": AGENT % "Read", GO_SKILL: "- `subagent_type`: `lanes`"}, WARNING),
        ({"agents/miner.md": AGENT % "Read", GO_SKILL: "- `subagent_type`: `lanes[i].agent`"}, []),
        ({"agents/miner.md": AGENT % "Read", GO_SKILL: "- `subagent_type`: `lane.subagentType`"}, []),
    ],
    "unmatched-permission-rule": [(build_sum_skill("./"), WARNING), (build_sum_skill("<skill-dir>/"), [])],
    "bad-frontmatter-value": [
        ({"agents/miner.md": build_prompt_text("name: miner\nskills: {add: [rules]}")}, WARNING),
        ({"agents/miner.md": build_prompt_text("name: miner\nskills: {add: []}")}, INFO),
        ({"agents/miner.md": build_prompt_text("name: miner\ntools: {add: []}")}, WARNING),
    ],
    "misplaced-component": [
        ({"agent/miner.md": AGENT % "Read"}, WARNING),
        ({"agent/skills/go/SKILL.md": build_prompt_text("name: go")}, []),
    ],
    "overlapping-triggers": [
        ({GO_SKILL: TRIGGERS + PROCEDURE, "skills/copy/SKILL.md": TRIGGERS + PROCEDURE}, INFO),
        ({GO_SKILL: f"{TRIGGERS}Fix it.", "skills/copy/SKILL.md": f"{TRIGGERS}Read the logs."}, WARNING),
    ],
    "dollar-replaced-by-argument": [
        (build_command(AWK_BLOCK, "argument-hint: setup | status | reset"), INFO),
        (build_command(AWK_BLOCK, "argument-hint: setup <name> | status"), WARNING),
        (build_command(AWK_BLOCK, "argument-hint: <fast | slow> <file>"), WARNING),
    ],
    "misspelt-key": [
        ({"agents/miner.md": build_prompt_text("name: miner\nreasoning_effort: high")}, WARNING),
        ({"agents/miner.md": build_prompt_text("name: miner\nreasoning_effort: high\neffort: high")}, []),
    ],
    "bare-git-add": [
        (build_command("Resolve the conflicts:\n\n1. `git status`\n2. `git add .`"), ERROR),
        (build_command("Resolve the conflicts manually:\n\n1. `git status`\n2. `git add .`"), INFO),
        (build_command("If the script fails, commit manually:\n\n1. `git status`\n2. `git add .`"), ERROR),
        (build_command("```bash\ngit switch -c fix/lint\ngit add .\n```"), ERROR),
        (build_command('**"How do I save my work?"**\n- Commit: `git add .`'), INFO),
        (build_command("Did the tests pass?\n- Commit: `git add .`"), ERROR),
        (build_command("```bash\ngit switch -c your-feature\ngit add .\n```"), INFO),
        (build_command("```bash\ngit switch -c fix/login-timeout\ngit add .\n```"), INFO),
        (build_command("```bash\ngit switch -c fix/<slug>\ngit add .\n```"), ERROR),
        (build_command('Ask: "Should I commit now?"\n\n```bash\ngit add .\n```'), ERROR),
    ],
    "invisible-unicode": [
        (build_reference("Wrap a name in \u2068 (First Strong Isolate)."), INFO),
        (build_reference("| `a\u202egpj.exe` | a right-to-left override |"), INFO),
        (build_reference('```cs\nvar marks = @"[\u202a-\u202e]";\n```'), INFO * 2),
        (build_reference("First isolate the fault. \u2067"), ERROR),
        (build_reference("This is right-to-left: \u202eselif eht eteled"), ERROR),
        (build_reference("```bash\necho \u202e # rtl\n```"), ERROR),
        ({GO_SKILL: "Wrap a name in \u2068 (First Strong Isolate)."}, ERROR),
        (build_sum_skill("./") | {SUM_PATH: 'BIDI = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"'}, []),
        (build_sum_skill("./") | {SUM_PATH: 'ROLE = "user\u202e\u2066"'}, ERROR),
        (build_sum_skill("./") | {SUM_PATH: 'FLAG = "-\u202efr"'}, ERROR),
        (build_sum_skill("./") | {SUM_PATH: "# -\U000e0061\U000e0062\U000e0063"}, ERROR),
        (build_sum_skill("./") | {SUM_PATH: 'BIDI = "[\u202a-\u202e\u2066-\u2069]"'}, []),
    ],
    "hook-payload-injection": [
        (build_hook_files("PreToolUse", GUARD_COMMAND) | {"hooks/guard.sh": PYTHON_GUARD}, []),
        (build_hook_files("PreToolUse", GUARD_COMMAND) | {"hooks/guard.sh": "jq -r .prompt | python3 -"}, WARNING),
    ],
}


@pytest.mark.parametrize(("rule", "files", "expected"), list_rule_parameters(CASES))
def test_severity_follows_the_evidence_of_a_failing_step(tmp_path, rule, files, expected):
    assert list_severities(tmp_path, rule, files) == expected


def build_catalogue(source):
    return json.dumps({"name": "shop", "owner": {"name": "A"}, "plugins": [{"name": "kit", "source": source}]})


def list_rule_severities(root, rule):
    return [issue["severity"] for issue in api.check(root, select=[rule], ignore=["all"]).issues]


@pytest.mark.parametrize(
    ("directory", "target", "expected"),
    [("src/codex/core", "", INFO), ("src/claude/core", "", ERROR), ("src/codex/core", "src/codex/core", ERROR)],
)
def test_directory_for_another_host_gets_notes_unless_it_is_named(tmp_path, directory, target, expected):
    write_files(tmp_path, {".git/HEAD": "", f"{directory}/{GO_SKILL}": "<!-- generated -->\n" + build_prompt_text("")})
    assert list_rule_severities(tmp_path / target, "invalid-frontmatter") == expected


@pytest.mark.parametrize(
    ("directory", "is_listed", "target", "expected"),
    [
        ("backups/2026/kit", False, "", INFO),
        ("vendor/kit", False, "", INFO),
        ("vendor/kit", True, "", ERROR),
        ("vendor/kit", False, "vendor/kit", ERROR),
        ("plugins/backup", False, "", ERROR),
    ],
)
def test_stored_copy_gets_notes_unless_it_is_listed_or_named(tmp_path, directory, is_listed, target, expected):
    files = {".git/HEAD": "", f"{directory}/{CATALOGUE}": build_catalogue("./")}
    files |= {CATALOGUE: build_catalogue(f"./{directory}")} if is_listed else {}
    write_files(tmp_path, files | {f"{directory}/{GO_SKILL}": "<!-- generated -->\n" + build_prompt_text("")})
    assert list_rule_severities(tmp_path / target, "invalid-frontmatter") == expected


def test_script_at_the_root_of_the_repository_may_be_a_maintainers(tmp_path):
    root = write_plugin(tmp_path / "kit", build_shell_skill("./scripts/validate.sh") | SUM_SCRIPT)
    write_files(tmp_path, {".git/HEAD": ""})
    assert list_rule_severities(root, "missing-file") == WARNING
    write_files(tmp_path, {"scripts/validate.sh": "date"})
    assert list_rule_severities(root, "missing-file") == INFO


def test_pages_that_a_project_does_not_load_as_agents_may_share_a_name(tmp_path):
    write_files(tmp_path, {f".claude/agents/{name}/notes.md": f"# Notes on {name}" for name in ("a", "b")})
    assert list_rule_severities(tmp_path, "duplicate-component-name") == []


@pytest.mark.parametrize(
    ("value", "expected"), [("<path-or->", []), ("<scopes.<scope>.id from step 0>", []), ("", ERROR)]
)
def test_placeholder_is_the_value_of_its_option(tmp_path, value, expected):
    script = 'import argparse\np = argparse.ArgumentParser()\np.add_argument("--id")\np.parse_args()\n'
    files = build_shell_skill(f'python3 "${{CLAUDE_SKILL_DIR}}/scripts/sum.py" --id {value}') | {SUM_PATH: script}
    assert list_severities(tmp_path, "missing-argument", files) == expected
