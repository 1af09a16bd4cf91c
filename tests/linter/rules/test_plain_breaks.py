"""Plainly worded breaks that must fail a strict run, each beside the nearest text that must not."""

import pytest

from support.linting import lint, write_plugin
from support.rule_cases import list_rule_parameters

ERROR, WARNING, INFO = ["error"], ["warning"], ["info"]
SKILL, AGENT = "skills/run/SKILL.md", "agents/scout.md"
REPLY = 'Return only this JSON:\n\n```json\n{"risk": "low", "blocking_count": 0}\n```\n'
COUNTER = 'import json\nprint(json.dumps({"failed_count": 1, "files": [], "state": "failed_early"}))\n'
RUN_COUNTER = 'Run `python3 "${CLAUDE_PLUGIN_ROOT}/count.py"`. '
PYTHON_PARSER = 'import argparse\np = argparse.ArgumentParser()\np.add_argument("--format")\np.parse_args()\n'
NODE_PARSER = 'console.log(process.argv.includes("--env"));\n'
FORWARD = 'exec python3 "$(dirname "$0")/show.py" "$@"'
TAGGED_STEPS = '<step n="1">\n<goto step="%d"/>\n</step>\n<step n="2">\nPlan.\n</step>\n'


def build_steps(text):
    return {SKILL: f"## Step 1\n\n{text}\n\n## Step 2\n\nShip.\n"}


def build_reader(text):
    return {SKILL: text, "skills/run/references/keys.md": "# Keys\n"}


def build_read_only_agent(text):
    return {AGENT: f"---\nname: scout\ndescription: Reviews.\ntools: Read\n---\nReview the diff.\n\n{text}"}


def build_caller(text):
    return {SKILL: f"1. Call the `kit:scout` agent.\n2. {text}\n", AGENT: REPLY}


def build_wrapper(code, arguments="--json"):
    return {
        SKILL: f'```bash\nsh "${{CLAUDE_PLUGIN_ROOT}}/wrap.sh" {arguments}\n```\n',
        "wrap.sh": f"#!/bin/sh\n{code}\n",
        "show.py": PYTHON_PARSER,
        "show.js": NODE_PARSER,
    }


def build_session_hook(code):
    handler = {"type": "command", "command": 'sh "${CLAUDE_PLUGIN_ROOT}/a.sh"'}
    return {"hooks/hooks.json": {"hooks": {"SessionStart": [{"hooks": [handler]}]}}, "a.sh": code}


def build_skill_pair(summary):
    template = '---\ndescription: %s Use for "draft the changelog" or "what shipped".\n---\nGo.'
    return {SKILL: template % summary, "skills/notes/SKILL.md": template % "Lists changes."}


# rule: [(files, expected severities)]
CASES = {
    "dead-step": [
        (build_steps("On failure, repeat Step 4."), WARNING),
        (build_steps("On failure, restart from Step 4."), WARNING),
        (build_steps("If a draft exists, resume at Step 4."), WARNING),
        (build_steps("- Tests pass → Step 4"), WARNING),
        (build_steps("无改动则进入步骤 4。"), WARNING),
        (build_steps("不通过则重新执行步骤 4。"), WARNING),
        (build_steps("Overview: Step 2 → Step 4"), INFO),
        ({SKILL: TAGGED_STEPS % 4}, WARNING),
        ({SKILL: TAGGED_STEPS % 2}, []),
    ],
    "handoff-path-mismatch": [
        ({SKILL: "Write the plan to `out/plan.yaml`. Read `out/plan.yml`."}, WARNING),
        ({SKILL: "Write the plan to `out/plan.yaml`. Run `make plan`. Read `out/plan.json`."}, INFO),
        ({SKILL: "Write the plan to `out/plan.md`. Read `out/plan.pdf`."}, INFO),
        ({SKILL: "```bash\ngit log > out/commits.txt\n```\n\nRead `out/commit-list.txt`."}, WARNING),
        ({SKILL: "```bash\ngit log > out/commits.txt\nmake list\n```\n\nRead `out/commit-list.txt`."}, INFO),
    ],
    "read-before-write": [
        ({SKILL: "1. Read `tmp/scores.csv`.\n2. Write the table to `tmp/scores.csv`."}, WARNING),
        ({SKILL: "1. Read `data/scores.csv`.\n2. Write the table to `data/scores.csv`."}, []),
    ],
    "field-drift": [
        (build_caller("If `risk_level` in its reply is `high`, stop."), WARNING),
        (build_caller("若其返回的 `blockers` 大于 0，则停止。"), WARNING),
        (build_caller("If `timeout` in its reply is mentioned, stop."), []),
        (build_caller("Report `blocking_count`, and whether `blockers` in its reply matter."), []),
        ({SKILL: RUN_COUNTER + "It prints JSON. If `failedCount` is not 0, stop.", "count.py": COUNTER}, WARNING),
        ({SKILL: RUN_COUNTER + "Look for `failed_early` in the output.", "count.py": COUNTER}, []),
    ],
    "unknown-flag": [
        (build_wrapper(FORWARD), ["warning"]),
        (build_wrapper(FORWARD, "--format json"), []),
        (build_wrapper('exec python3 "$@"', '"${CLAUDE_PLUGIN_ROOT}/show.py" --json'), ERROR),
        (build_wrapper('node "$(dirname "$0")/show.js" "$@"'), ["warning"]),
        (build_wrapper(f"shift\n{FORWARD}"), []),
        (build_wrapper('exec python3 "$(dirname "$0")/show.py" -- "$@"'), []),
    ],
    "hook-output-ignored": [
        (build_session_hook('echo "Remember to run the tests." >&2\n'), WARNING),
        (build_session_hook('echo "Remember to run the tests."\n'), []),
        (build_session_hook('if [ ! -d .git ]; then echo "Please run git init." >&2; fi\n'), []),
    ],
    "overlapping-triggers": [
        (build_skill_pair("Writes release notes."), WARNING),
        (build_skill_pair("For a short list, use notes."), []),
    ],
    "bare-git-add": [
        ({SKILL: "1. Edit the files\n2. `git add .`\n3. `git commit`"}, ERROR),
        ({SKILL: "Commit the result: `git add . && git commit -m done`"}, ERROR),
        ({SKILL: "提交：`git add . && git commit -m 更新`"}, ERROR),
        ({SKILL: "1. `git add .` also stages build output."}, INFO),
    ],
    "missing-file": [
        (build_reader("Read `references/schema.md`. If the table is missing, ask the user."), ERROR),
        (build_reader("读取 `references/schema.md`。若主键不存在，则提示用户。"), ERROR),
        (build_reader("Read `references/schema.md`. If it is missing, ask the user."), []),
        (build_reader("读取 `references/schema.md`。若不存在，则提示用户。"), []),
    ],
    "missing-tool": [
        (build_read_only_agent("If the project has tests:\n\n```bash\nnpm test\n```\n"), WARNING),
        (build_read_only_agent("如果存在测试，则执行：\n\n```bash\npytest -q\n```\n"), WARNING),
        (build_read_only_agent("Analyse the code, then save the report to `out/r.md`."), WARNING),
        (build_read_only_agent("分析完成后，把报告写入 `out/r.md`，并返回摘要。"), WARNING),
    ],
    "non-portable-command": [
        (build_session_hook("readlink -e a.txt\n"), WARNING),
        (build_session_hook("readlink -f a.txt\n"), []),
    ],
}


@pytest.mark.parametrize(("rule", "files", "expected"), list_rule_parameters(CASES))
def test_severity_of_plain_break(tmp_path, rule, files, expected):
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), rule)] == expected


def test_field_suggestion_prefers_the_same_first_word(check):
    files = {SKILL: RUN_COUNTER + "Report the `«failures»` field of the output.", "count.py": COUNTER}
    assert check("field-drift", files)[0]["repair"] == "did you mean `failed_count`?"


def test_flag_suggestion_ignores_the_leading_dashes(check):
    files = {SKILL: '```bash\nnode "${CLAUDE_PLUGIN_ROOT}/show.js" «--yes»\n```\n', "show.js": NODE_PARSER}
    assert check("unknown-flag", files)[0]["repair"] == "use one of `--env`"
