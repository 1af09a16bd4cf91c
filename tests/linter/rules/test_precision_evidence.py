"""Findings that need evidence. Each case pairs a false or harmless input with the similar input that is a defect."""

import pytest

from support.linting import MANIFEST, lint, write_plugin
from support.rule_cases import (
    GO_SKILL,
    SUM_COMMAND,
    SUM_SCRIPT,
    build_agent_files,
    build_hook_files,
    build_shell_skill,
    list_failures,
)

GUIDE = "skills/go/references/guide.md"
READ_GUIDE = {GO_SKILL: "Read `references/guide.md`."}
READ_MANUAL = "If the user asks, read `${CLAUDE_PLUGIN_ROOT}/%s/setup.md`."
PARSER = {
    "skills/go/scripts/sum.py": "import argparse\np = argparse.ArgumentParser()\n"
    'p.add_argument("--input", required=True)\np.add_argument("--unit")\np.parse_args()\n'
}
RANDOM_VALUE = "q7Rk2mVx9Lp4" + "Tz8Wn3Hb6Yc1"
TWO_PLUGINS = {
    ".claude-plugin/marketplace.json": {
        "name": "shop",
        "owner": {"name": "A"},
        "plugins": [{"name": "kit", "source": "./"}, {"name": "plan", "source": "./plan"}],
    },
    "plan/skills/outline/SKILL.md": "Outline it.",
    "plan/skills/outline/references/form.md": "A form.",
}


def build_variants(path, *texts):
    return [{path: text} for text in texts]


def build_manual_variants(text):
    """Return a plugin whose skill may read `text` from `docs`, and one whose skill may read it from `references`."""
    return [{GO_SKILL: READ_MANUAL % name, f"{name}/setup.md": text} for name in ("docs", "references")]


def build_two_blocks(first, second):
    return f"```bash\n{first}\n```\n\nThen:\n\n```bash\n{second}\n```\n"


# name: (rule, common files, files that are noise, files that are a defect)
CASES = {
    "step in a reference that another prompt reads": (
        "missing-tool",
        build_agent_files("Read", "Read `${CLAUDE_PLUGIN_ROOT}/rules.md`.") | {"rules.md": "Run `npm install`."},
        *build_variants(GO_SKILL, "Read `${CLAUDE_PLUGIN_ROOT}/rules.md`.", "Go."),
    ),
    "tool that the host loads by itself": (
        "missing-tool",
        {},
        *(build_agent_files("Read", f"Use the {tool} tool to get it.") for tool in ("ToolSearch", "WebFetch")),
    ),
    "tool in a past-tense clause": (
        "tool-not-for-agents",
        {},
        *(build_agent_files("Read", f"{verb} a question through AskUserQuestion.") for verb in ("Claude asked", "Ask")),
    ),
    "variable in a user manual": (
        "variable-not-substituted",
        {"a.sh": "date"},
        *(
            {
                GO_SKILL: f"If the user asks, read `../../{name}/a.md`.",
                f"{name}/a.md": "Run `sh ${CLAUDE_PLUGIN_ROOT}/a.sh`.",
            }
            for name in ("docs", "references")
        ),
    ),
    "variable that the skill explains for its references": (
        "variable-not-substituted",
        {GUIDE: "Run `sh ${CLAUDE_PLUGIN_ROOT}/a.sh`.", "a.sh": "date"},
        {GO_SKILL: READ_GUIDE[GO_SKILL] + " There, replace `CLAUDE_PLUGIN_ROOT` with the plugin's path."},
        READ_GUIDE,
    ),
    "secret printed in a user manual": (
        "secret-printed",
        {},
        *build_manual_variants("Run:\n\n```bash\necho $DEPLOY_TOKEN\n```"),
    ),
    "unset variable in a user manual": (
        "unset-variable",
        {},
        *build_manual_variants('```bash\nOUT_DIR=out\nls "$OUTDIR/a"\n```'),
    ),
    "variable that is no misspelling": (
        "unset-variable",
        {},
        *(build_shell_skill(f'OUT_DIR=out\nls "${name}/a"') for name in ("WORK_ROOT", "OUTDIR")),
    ),
    "reproducible value from an earlier block": (
        "variable-from-earlier-block",
        {},
        *({GO_SKILL: build_two_blocks(f"OUT={value}", 'ls "$OUT/a"')} for value in ("$(find-output)", "$(mktemp -d)")),
    ),
    "printed value from an earlier block": (
        "variable-from-earlier-block",
        {},
        *({GO_SKILL: build_two_blocks(f"OUT=$(mktemp -d){rest}", 'ls "$OUT"')} for rest in ('\necho "$OUT"', "")),
    ),
    "path that starts at the skills directory": (
        "wrong-base-folder",
        {"skills/edit/SKILL.md": "Edit.", "references/a.md": "A."},
        *build_variants(GO_SKILL, "Read `skills/edit/SKILL.md`.", "Read `references/a.md`."),
    ),
    "paths declared relative to the plugin root": (
        "wrong-base-folder",
        {"references/a.md": "A."},
        *(
            {GO_SKILL: f"{text}\n\nRead `references/a.md`."}
            for text in ("Paths are relative to `${CLAUDE_PLUGIN_ROOT}`.", "")
        ),
    ),
    "reference of a skill that the agent loads": (
        "wrong-base-folder",
        READ_GUIDE | {GUIDE: "A."},
        *(
            {"agents/a.md": f"---\ndescription: A.\n{key}---\nRead `references/guide.md`."}
            for key in ("skills: go\n", "")
        ),
    ),
    "repository as an operand of the skill's script": (
        "path-relative-to-project",
        SUM_SCRIPT,
        *({GO_SKILL: f"{text} run `python3 scripts/sum.py`."} for text in ("To size the repo,", "From the repo root,")),
    ),
    "citation of a source": (
        "missing-file",
        {},
        *({GO_SKILL: f"{label} [the notes](notes.md)"} for label in ("Source:", "See")),
    ),
    "cross-reference in a reference": (
        "missing-file",
        READ_GUIDE,
        *build_variants(GUIDE, "See [the index](index.md).", "Read [the index](index.md)."),
    ),
    "file of another plugin's skill": (
        "missing-file",
        TWO_PLUGINS,
        *({GO_SKILL: f"Load the planning skill. Read `references/{name}.md`."} for name in ("form", "table")),
    ),
    "home directory in a reference": (
        "home-folder-path",
        READ_GUIDE | {GUIDE: "A."},
        *({path: READ_GUIDE[GO_SKILL] + " Run `cd /Users/dana/models`."} for path in (GUIDE, GO_SKILL)),
    ),
    "directory of a server": (
        "home-folder-path",
        {},
        *(build_shell_skill(f"cd /home/dana/{name}/a") for name in ("models", "projects")),
    ),
    "command that another actor runs": (
        "missing-tool",
        {},
        *(
            build_agent_files("Read", f"{text} via `python3 stamp.py`.")
            for text in ("The caller stamps it", "Check it")
        ),
    ),
    "variable in another letter case": (
        "unset-variable",
        {},
        *(build_shell_skill(f'OUT_DIR=out\nls "${name}/a"') for name in ("out_dir", "OUTDIR")),
    ),
    "link to the documentation of another repository": (
        "missing-file",
        {},
        *({GO_SKILL: f"- [Tuning](../{name}/tuning.md)"} for name in ("docs", "tune/references")),
    ),
    "variable in a pointer of a reference": (
        "variable-not-substituted",
        READ_GUIDE | {"a.md": "A."},
        *({GUIDE: text % "${CLAUDE_PLUGIN_ROOT}/a.md"} for text in ("If in doubt, see `%s`.", "Run `cat %s`.")),
    ),
    "staging that the user asks for": (
        "bare-git-add",
        {},
        *({GO_SKILL: f"If {condition}, run `git add -A`."} for condition in ("`--all` is passed", "nothing is staged")),
    ),
    "staging in a scratch work tree": (
        "bare-git-add",
        {},
        *(build_shell_skill(f'git -C "${name}" add -A') for name in ("WORKTREE", "PROJECT")),
    ),
    "renormalization": (
        "bare-git-add",
        {},
        *(build_shell_skill(f"git add {flag} .") for flag in ("--renormalize", "-v")),
    ),
    "token of a shared link": (
        "committed-secret",
        {},
        *({"a.txt": f"https://shop.internal/item?{name}_token={RANDOM_VALUE}"} for name in ("share", "access")),
    ),
    "key made of words": (
        "committed-secret",
        {},
        *({"a.txt": f"sk-ant-api03-{body}"} for body in ("value-for-the-unit-suite", RANDOM_VALUE)),
    ),
    "token in a test file": (
        "committed-secret",
        {},
        *({name: f'const token = "{RANDOM_VALUE}";'} for name in ("lock.test.mjs", "lock.mjs")),
    ),
    "phrase capitalized for emphasis": (
        "status-token-drift",
        build_agent_files("Read", "Return `STATUS: DONE`, or `BLOCKED_INPUT` if a file is absent."),
        *(
            {GO_SKILL: f"Call the `miner` agent. If it returns DONE, stop.\n\nIf it returns {label}, stop."}
            for label in ("NEVER IGNORE A BLOCKED TASK OR STEP", "INPUT_BLOCKED")
        ),
    ),
    "flag that the sentence adds": (
        "missing-argument",
        PARSER,
        *({GO_SKILL: f"Run `{SUM_COMMAND} --unit kg`{rest}."} for rest in (" with one `--input` for each file", "")),
    ),
    "dash before a redirection": (
        "missing-argument",
        PARSER,
        *(build_shell_skill(f"{SUM_COMMAND} --input {value}2>/dev/null") for value in ("- ", "")),
    ),
    "section title in the text of the file": (
        "dead-section",
        {GO_SKILL: 'Read the "Tone" section of `references/guide.md`.'},
        *build_variants(GUIDE, "## Voice\n\n1. Tone: dry.", "## Voice\n"),
    ),
    "anchor of a pointer": (
        "dead-section",
        {GUIDE: "## Voice\n"},
        *({GO_SKILL: f"{verb} [the guide](references/guide.md#tone)."} for verb in ("-", "Read")),
    ),
    "key id in a signed url": (
        "committed-secret",
        {},
        *({"a.txt": f"{name}=AKIA" + "Q7RK2MVX9LP4TZ8W"} for name in ("https://s3.test/a?X-Amz-Credential", "ID")),
    ),
    "staging on a troubleshooting page": (
        "bare-git-add",
        {},
        *(
            {GO_SKILL: f"Read `{name}.md`.", f"skills/go/{name}.md": "Run `git add .`."}
            for name in ("troubleshooting", "steps")
        ),
    ),
    "call in a shadowed command": (
        "user-only-skill-called",
        {GO_SKILL: "---\ndescription: Goes.\ndisable-model-invocation: true\n---\nGo."},
        *({f"commands/{name}.md": "Invoke the `kit:go` skill."} for name in ("go", "start")),
    ),
    "pointer to an implementation": (
        "wrong-base-folder",
        {"scripts/rank.py": "print(1)", "references/rank.md": "A."},
        *({GO_SKILL: f"See `{path}` for the ranking."} for path in ("scripts/rank.py", "references/rank.md")),
    ),
    "zero-width space of a permalink": (
        "invisible-unicode",
        {},
        *build_variants(GO_SKILL, "## Flags [\u200b](#flags)", "Run `git sta\u200btus`."),
    ),
    "backslashes in a listed path": (
        "backslash-path",
        {GUIDE: "A."},
        *({GO_SKILL: f"{prefix} `references\\guide.md`."} for prefix in ("Background:", "Read")),
    ),
    "script that the text attributes to the skill": (
        "path-relative-to-project",
        SUM_SCRIPT,
        *({GO_SKILL: f"From the repo root, run {owner}`scripts/sum.py --all`."} for owner in ("this skill's ", "")),
    ),
    "price": (
        "dollar-replaced-by-argument",
        {},
        *({GO_SKILL: f"Read $ARGUMENTS. {text}"} for text in ("It costs $1,200.", "Run `awk '$1 > 5'`.")),
    ),
    "operand of a shipped launcher": (
        "hook-script-relative",
        {"hooks/launch.sh": 'python3 "${0%/*}/$1"', "hooks/guard.py": "print(1)"},
        *(
            build_hook_files("Stop", f"{program} guard.py")
            for program in ('sh "${CLAUDE_PLUGIN_ROOT}/hooks/launch.sh"', "python3")
        ),
    ),
    "category that the manifest omits": (
        "undiscovered-skill",
        {MANIFEST: {"name": "kit", "skills": ["./skills/ready/go"]}, "skills/ready/go/SKILL.md": "Go."},
        *({f"skills/{category}/stop/SKILL.md": "Stop."} for category in ("later", "ready")),
    ),
    "root manifest of a project that never names Copilot": (
        "host-bad-path",
        {"plugin.json": {"name": "kit", "skills": ["absent"]}, GO_SKILL: "Go."},
        *build_variants("README.md", "A kit.", "A kit for Copilot."),
    ),
    "denial of an unknown tool": (
        "unknown-tool",
        {},
        *({"agents/a.md": f"---\ndescription: A.\n{key}: Hologram\n---\nGo."} for key in ("disallowedTools", "tools")),
    ),
    "script for an accelerator": (
        "needs-bash-4",
        {"skills/go/a.sh": "mapfile -t names < names.txt"},
        *({GO_SKILL: f'{text} Run `bash "${{CLAUDE_SKILL_DIR}}/a.sh"`.'} for text in ("It profiles CUDA kernels.", "")),
    ),
    "program that a hook passes to an interpreter": (
        "script-not-executable",
        {"bin/bump": "#!/bin/sh\n"},
        build_hook_files("Stop", 'KIT=$(git rev-parse --show-toplevel); bash "$KIT/bin/bump"'),
        {},
    ),
    "staging into a temporary index": (
        "bare-git-add",
        {},
        *(build_shell_skill(f"export {name}=/tmp/index\ngit add -A") for name in ("GIT_INDEX_FILE", "LOG_FILE")),
    ),
    "zero-width space that escapes a fence": (
        "invisible-unicode",
        {},
        *({GO_SKILL: f"Write {text} at the top."} for text in ("```\u200bbash", "ba\u200bsh")),
    ),
    "path that is said to be the plugin's": (
        "wrong-base-folder",
        {"references/roster.yaml": "[]"},
        *({GO_SKILL: f"Read {owner}`references/roster.yaml`."} for owner in ("the plugin's ", "")),
    ),
    "bold label after an emoji": (
        "dead-anchor",
        {},
        *(
            {GO_SKILL: f"## 一\n\n按照下方「教训」。\n\n## 二\n\n> 🔒 **{label}**: 先备份。"}
            for label in ("教训", "提示")
        ),
    ),
    "list whose items all start with 1": (
        "dead-step",
        {},
        *(
            {GO_SKILL: f"## Steps\n\n1. Plan.\n1. Write.\n1. Test.\n\n## Fixes\n\n1. Undo.\n2. Go to step {number}."}
            for number in (3, 7)
        ),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_finding_without_evidence_is_at_most_a_note(tmp_path, name):
    rule, common, noise, defect = CASES[name]
    assert list_failures(tmp_path / "noise", rule, common | noise) == []
    assert list_failures(tmp_path / "defect", rule, common | defect) == [rule]


@pytest.mark.parametrize(("tools", "severity"), [("Read", "error"), ("Read, Bash", "warning")])
def test_write_without_the_write_tool_is_an_error_only_without_bash(tmp_path, tools, severity):
    root = write_plugin(tmp_path, build_agent_files(tools, "Write the facts to `out/facts.json`."))
    assert [issue["severity"] for issue in lint(root, "missing-tool")] == [severity]
