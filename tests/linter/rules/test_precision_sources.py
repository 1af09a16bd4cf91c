"""Findings that depend on where a name, a field or a value comes from. Each exemption has a case that is reported."""

import pytest

from support.linting import lint, write_plugin
from support.rule_cases import (
    GO_SKILL,
    ROOT_VARIABLE,
    build_hook_files,
    build_prompt_text,
    build_shell_skill,
    list_rule_parameters,
)

ERROR, WARNING, INFO = ["error"], ["warning"], ["info"]
RUN = f'python3 "{ROOT_VARIABLE}/scan.py"'
SCANNER = {"scan.py": 'import json\nprint(json.dumps({"words_en": 1, "words_fr": 2}))\n'}
QA_AGENT = {"agents/qa.md": build_prompt_text("name: QA Engineer")}
PRELOADER = {"agents/pilot.md": build_prompt_text("name: pilot\nskills: [browser]")}
SAMPLE = '```json\n{"fills": []}\n```\n'
READER = 'import json\nprint(json.load(open("out/profile.json"))["header"])\n'
WRITER = 'import json\njson.dump({"header": 1}, open("out/profile.json", "w"))\n'
TOKEN_ITEM = "\n\n- Run `gh auth token`.\n"


def build_scan_skill(text, redirect=""):
    return SCANNER | {GO_SKILL: f"1. Run `{RUN}{redirect}`. It prints JSON.\n2. {text}\n"}


def build_profile_files(title, script):
    agent = f"## {title}\n\nWrite `out/profile.json`:\n\n{SAMPLE}"
    return {GO_SKILL: f"Dispatch the `kit:judge` agent. Run `{RUN}`.", "agents/judge.md": agent, "scan.py": script}


def build_agent_call(name, lead_in=""):
    return {GO_SKILL: f'{lead_in}\n\nCall the Agent tool with `subagent_type: "{name}"`.'}


def build_shell_hook(code):
    return build_hook_files("PreToolUse", f'bash "{ROOT_VARIABLE}/run.sh"') | {"run.sh": f"{code}\n"}


def build_section_read(gap):
    return {GO_SKILL: f"1. Read `a.md`{gap}`## Recap of\n   {{date}}`.\n", "skills/go/a.md": "## Step 2"}


CASES = {
    "field-drift": [
        (build_scan_skill("Read `~/.claude/settings.json` and extract the `plugins` array."), []),
        (build_scan_skill("Read `config.yaml`. Take its `plugins` field."), []),
        (build_scan_skill("Take the `plugins` field of `package.json`."), []),
        (build_scan_skill("Read `config.yaml`. Take the `plugins` field of the output."), WARNING),
        (build_scan_skill("Read `out.json` and extract the `plugins` array.", " > out.json"), WARNING),
        (build_scan_skill("Save its `plugins` field to `list.json`."), WARNING),
        (build_scan_skill("From the JSON, take `words_en`/`_fr`, `words_en`."), []),
        (build_scan_skill("From the JSON, take `words_en`/`_de`, `words_en`."), WARNING),
        (build_profile_files("Output", READER), WARNING),
        (build_profile_files("Output: `profile.json`", READER), WARNING),
        (build_profile_files("Output: `decisions.json`", READER), []),
        (build_profile_files("Output", WRITER + READER), []),
    ],
    "unknown-agent": [
        (QA_AGENT | build_agent_call("kit:QA Engineer"), []),
        (QA_AGENT | build_agent_call("kit:QA Lead"), ERROR),
        (build_agent_call("Explore / Plan"), []),
        (build_agent_call("kit:X"), []),
        (build_agent_call("kit:QA"), ERROR),
        (build_agent_call("JUDGE", "The script prints `JUDGE=` and a name."), []),
        (build_agent_call("JUDGE", "The script prints `BRANCH`, `JUDGE`."), []),
        (build_agent_call("JUDGE"), WARNING),
    ],
    "agent-without-prefix": [(QA_AGENT | build_agent_call("QA Engineer"), ERROR)],
    "unknown-skill": [
        ({GO_SKILL: "Run `/kit:X` to fix Y."}, []),
        ({GO_SKILL: "Use `kit:load` to start.\n\n```js\ndocument.addEventListener('kit:load', start)\n```"}, []),
        ({GO_SKILL: "| Event | When |\n|---|---|\n| `kit:load` | Last |\n\nUse `kit:load` to start."}, []),
        ({GO_SKILL: "Use `kit:load` to start. The `kit:load` event fires last."}, []),
        ({GO_SKILL: "Use `kit:load` to start. The `kit:swap` event fires last."}, WARNING),
        (PRELOADER | {"README.md": "```bash\nnpx skills add acme/tools --skill browser -g\n```"}, INFO),
        (PRELOADER | {"README.md": "## Prerequisites\n\n- The `browser` skill"}, INFO),
        (PRELOADER | {"README.md": "## Prerequisites\n\n- A browser"}, WARNING),
        (PRELOADER | {"README.md": "## Contents\n\n- The `browser` skill"}, INFO),
        ({GO_SKILL: "Run `/kit:plan`.", "README.md": "## Prerequisites\n\n`/kit:plan` in .claude/commands/kit/"}, INFO),
        ({GO_SKILL: "Run `/kit:plan`.", "README.md": "## Prerequisites\n\nRun `/kit:plan` first."}, WARNING),
    ],
    "hook-payload-injection": [
        (build_shell_hook('python3 -E -s "$run" "$@"'), []),
        (build_shell_hook("python3 -E -s"), WARNING),
        (build_shell_hook('bash -s "$run"'), WARNING),
        (build_shell_hook('perl -ne "print if /$(jq -r .prompt)/" log'), WARNING),
    ],
    "secret-printed": [
        (build_shell_hook('S="${CI_SECRET:-AUTH}"\necho "$S"\ngh secret set "$S" < auth.json'), []),
        (build_shell_hook('echo "$CI_SECRET"\ntest -n "${!CI_SECRET}"'), []),
        (build_shell_hook('echo "$CI_SECRET"\ngh secret set AUTH --body "$CI_SECRET"'), WARNING),
        (build_shell_hook('echo "${CI_SECRET:-NOT_SET}"'), WARNING),
        (build_shell_skill("ps | sort | head -2\nfind . -name .env 2>/dev/null"), []),
        (build_shell_skill('ps | sort | head -2\necho "$CI_SECRET"\nls >/dev/null'), WARNING),
        ({GO_SKILL: "## Out of bounds" + TOKEN_ITEM}, []),
        ({GO_SKILL: "## Off-limits" + TOKEN_ITEM}, []),
        ({GO_SKILL: "## Out of bounds errors" + TOKEN_ITEM}, WARNING),
    ],
    "dead-section": [
        (build_section_read(" **Step 2 in full**: "), INFO),
        (build_section_read(" section "), WARNING),
    ],
}


@pytest.mark.parametrize(("rule", "files", "expected"), list_rule_parameters(CASES))
def test_severity_follows_the_source(tmp_path, rule, files, expected):
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), rule)] == expected
