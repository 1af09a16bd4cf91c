"""The rules that query script summaries. `«…»` marks each expected span."""

import pytest

from support.rule_cases import GO_SKILL, ROOT_VARIABLE, build_hook_files, build_shell_skill, list_severities

INTERPRETERS = {"py": "python3", "sh": "bash", "mjs": "node", "ts": "bun"}
PYTHON_PAYLOAD = "import json, sys\ndata = json.load(sys.stdin)\n"
NODE_PAYLOAD = "import fs from 'node:fs';\nconst data = JSON.parse(fs.readFileSync(0, 'utf8'));\n"
SHELL_PARSER = 'while [ $# -gt 0 ]; do case "$1" in\n--prefix) shift 2;;\n*) %s;;\nesac; done\n'
NODE_PARSER = (
    "import {parseArgs} from 'node:util';\nparseArgs({options: {'dry-run': {type: 'boolean', short: 'n'}}});\n"
)
NODE_DISPATCHER = (
    "switch (process.argv[2]) { case 'add': case 'list': break; default: console.error('Unknown command') }"
)
PYTHON_PARSER = (
    "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('--key')\nparser.parse_args()\n"
)


def build_script_files(suffix, code, arguments=""):
    command = f'{INTERPRETERS[suffix]} "{ROOT_VARIABLE}/lib/tool.{suffix}" {arguments}'
    return build_shell_skill(command) | {f"lib/tool.{suffix}": code}


def build_hook_script_files(event, suffix, code):
    command = f'{INTERPRETERS[suffix]} "{ROOT_VARIABLE}/hooks/run.{suffix}"'
    return build_hook_files(event, command) | {f"hooks/run.{suffix}": code}


@pytest.mark.parametrize(
    ("event", "suffix", "code"),
    [
        ("UserPromptSubmit", "py", PYTHON_PAYLOAD + "# 中文\ndata.get('«user_prompt»', '')"),
        ("PreToolUse", "mjs", NODE_PAYLOAD + "use(data.«toolName»)"),
        ("PreToolUse", "sh", "payload=$(cat)\r\necho \"$payload\" | jq -r '.«tool_response».stdout'\r\n"),
        ("PostToolUse", "sh", "cat | python3 -c 'import json,sys; json.load(sys.stdin).get(\"«hook_type»\")'"),
        ("PostToolUse", "py", PYTHON_PAYLOAD + "data.get('tool_response') or data.get('tool_output')"),
        ("Stop", "py", PYTHON_PAYLOAD + "json.load(open(data['transcript_path']))['tool_result']"),
    ],
)
def test_payload_keys(check, event, suffix, code):
    check("hook-payload-key", build_hook_script_files(event, suffix, code))


@pytest.mark.parametrize(
    ("event", "suffix", "code"),
    [
        ("PreToolUse", "py", "import json\nprint(json.dumps({'«permissionDecision»': 'deny'}))"),
        ("PreToolUse", "mjs", "console.log(JSON.stringify({«decision»: 'deny'}))"),
        (
            "Stop",
            "sh",
            """[ -f a ] && echo '{"hookSpecificOutput": {"hookEventName": "Stop", "«decision»": "block"}}'""",
        ),
        ("PostToolUse", "sh", """jq -n '{hookSpecificOutput: {«hookEventName»: "PreToolUse"}}'"""),
        ("PreToolUse", "py", "import json, sys\nprint(json.dumps({'«decision»': 'block'}), file=sys.stderr)"),
        ("PreToolUse", "sh", 'if grep -q sudo; then\n  «echo "sudo is blocked"»\n  exit 2\nfi'),
        ("PostToolUse", "sh", '«echo "Remember to run the tests"»'),
        ("SessionStart", "sh", 'echo "Remember to run the tests"'),
        ("PreCompact", "sh", 'echo "Do not drop the task list"'),
        ("PostToolUse", "sh", 'echo "Formatted 2 files"'),
        ("SessionStart", "sh", """state=$(echo '{"additionalContext": "a"}')\necho "$state" > state.json"""),
    ],
)
def test_ignored_output(check, event, suffix, code):
    check("hook-output-ignored", build_hook_script_files(event, suffix, code))


@pytest.mark.parametrize(
    ("suffix", "code"),
    [
        (
            "py",
            "import json\ndef main():\n print(json.dumps({'«decision»': 'block'}))\nif __name__ == '__main__': main()",
        ),
        ("mjs", "process.stdin.on('end', () => { «process.exit(2)» })"),
        ("mjs", "run().catch(() => process.exit(2))"),
        ("py", "import os, sys\nif os.path.exists('done'):\n sys.exit(0)\nsys.exit(2)"),
        ("sh", "[ -f done ] && exit 0\nexit 2"),
    ],
)
def test_stop_hooks(check, suffix, code):
    check("stop-hook-always-blocks", build_hook_script_files("Stop", suffix, code))


def test_payload_keys_behind_a_wrapper(check):
    files = build_hook_files("PostToolUse", f'bash "{ROOT_VARIABLE}/hooks/wrap.sh" hooks/log.sh')
    check("hook-payload-key", files | {"hooks/wrap.sh": 'bash "$1"\n', "hooks/log.sh": "jq .«tool_output»\n"})


def test_a_guard_needs_no_powershell_matcher_under_wsl(check):
    group = {"matcher": "Bash", "hooks": [{"type": "command", "command": "grep -q sudo && exit 2"}]}
    files = {"hooks/hooks.json": {"hooks": {"PreToolUse": [group]}}, "README.md": "Works on Windows through WSL."}
    check("unguarded-powershell", files)


@pytest.mark.parametrize(
    ("rule", "suffix", "code", "arguments"),
    [
        ("unknown-flag", "sh", SHELL_PARSER % "exit 2", "«-Prefix» a --prefix b"),
        ("unknown-flag", "sh", SHELL_PARSER % 'rest+=("$1"); shift', "--other"),
        ("unknown-flag", "sh", '[ "$1" = --quiet ] && shift\nexec git "$@"', "--other"),
        ("unknown-flag", "mjs", NODE_PARSER, "-n --dry-run «--force»"),
        ("unknown-flag", "ts", "const quiet: boolean = process.argv.includes('--quiet')", "«--silent»"),
        ("unknown-flag", "mjs", "for (const word of process.argv) if (word !== '--a') set(word.slice(2))", "--other"),
        ("unknown-subcommand", "mjs", NODE_DISPATCHER, "«remove» a"),
        ("unknown-subcommand", "mjs", NODE_DISPATCHER, "list"),
        ("unknown-subcommand", "sh", 'case "$1" in add|list) ;; *) echo "usage: tool"; exit 2;; esac', "«remove»"),
    ],
)
def test_script_arguments(check, rule, suffix, code, arguments):
    check(rule, build_script_files(suffix, code, arguments))


@pytest.mark.parametrize(
    "sentence",
    [
        "If the user wants them removed, run `tool.py` again with `«--skip-empty»`.",
        "Pass `«--skip-empty»` to the script to drop blank rows.",
        "如需去掉空行，给 `tool.py` 加上 `«--skip-empty»`。",
        "Run `tool.py` with `--key`.",
        "Never run `tool.py` with `--skip-empty`.",
        "After `tool.py`, run `git commit` with `--amend`.",
    ],
)
def test_flags_in_prose(check, sentence):
    files = build_script_files("py", PYTHON_PARSER)
    check("unknown-flag", files | {GO_SKILL: f"{files[GO_SKILL]}\n{sentence}\n"})


def test_flags_of_a_python_module(check):
    check("unknown-flag", build_shell_skill("python3 -m tool.show «--other»") | {"lib/tool/show.py": PYTHON_PARSER})


@pytest.mark.parametrize(
    ("suffix", "code", "other_files"),
    [
        (
            "py",
            "import os\nimport helper\n",
            {"lib/helper.py": "«import requests»\n", "README.md": "Reviews pull requests."},
        ),
        ("mjs", "«import chalk from 'chalk'»;\nimport fs from 'fs/promises';\n", {}),
        ("py", "import requests\n", {"README.md": "Install `requests` first."}),
        ("py", "# /// script\n# dependencies = ['pillow']\n# ///\nfrom PIL import Image\n", {}),
        ("py", "try:\n    import rich\nexcept ImportError:\n    pass\n", {}),
        ("mjs", "import chalk from 'chalk';\n", {"package.json": {"dependencies": {"chalk": "5"}}}),
        ("mjs", "import YAML from 'yaml';\n", {"package.json": {"dependencies": {"yaml": "2"}}}),
        ("mjs", "import '@film/bundler';\n", {"package.json": {"dependencies": {"@film/cli": "4"}}}),
        ("mjs", "«import '@film/bundler'»;\n", {"package.json": {"dependencies": {"@other/cli": "4"}}}),
        ("mjs", "«import 'docx'»;\n", {"README.md": "The report needs the docx format."}),
        ("mjs", "import 'docx';\n", {"README.md": "Run `npm install -g chalk docx`."}),
        ("mjs", "#!/usr/bin/env bun\nimport chalk from 'chalk';\n", {}),
        ("py", "import lxml.etree\n", {"README.md": "Install `markitdown[pptx]` first."}),
    ],
)
def test_undeclared_imports(check, suffix, code, other_files):
    check("undeclared-import", build_script_files(suffix, code) | other_files)


@pytest.mark.parametrize(
    ("rule", "suffix", "code"),
    [
        ("unresolved-import", "sh", '«source "$(dirname "$0")/common.sh"»\n'),
        ("unresolved-import", "sh", '[ -f "$(dirname "$0")/local.sh" ] && source "$(dirname "$0")/local.sh"\n'),
        ("script-syntax-error", "mjs", "console.log(«“done”»);\n"),
        ("script-syntax-error", "py", "print(«“»done”)\n"),
        ("script-syntax-error", "sh", '# the “main” branch\necho "请打开 “设置”"\ncat <<EOF\na “b”\nEOF\n'),
        ("non-portable-command", "sh", "«sed -i 's/a/b/' notes.md»\n"),
        ("non-portable-command", "sh", "age=$(«stat -f %m a» || stat -c %Y a)\n"),
        ("non-portable-command", "sh", "age=$(stat -c %Y a || stat -f %m a)\nsed -i.bak 's/a/b/' a\n"),
        ("non-portable-command", "sh", '[ "$(uname)" = Linux ] && date -d yesterday\n'),
        ("needs-bash-4", "sh", 'echo "«${name,,}»"\n'),
        ("needs-bash-4", "sh", "«declare -A» counts\n"),
        ("needs-bash-4", "sh", 'set -u\nextra=()\n[ -n "$1" ] && extra+=(--font "$1")\ndraw "«${extra[@]}»"\n'),
        ("needs-bash-4", "sh", 'set -u\nextra=()\nfor a in b; do\n  extra+=(--font "$a")\ndone\ndraw "${extra[@]}"\n'),
        ("needs-bash-4", "sh", '# avoids declare -A here\necho "no mapfile in 3.2"\n'),
        ("needs-bash-4", "sh", "((BASH_VERSINFO[0] >= 4)) || exit 1\ndeclare -A counts\n"),
    ],
)
def test_script_code(check, rule, suffix, code):
    check(rule, build_script_files(suffix, code))


@pytest.mark.parametrize(
    "text",
    [
        "| Task | Command |\n|---|---|\n| Save | `git commit -m «“Save all”»` |\n",
        "The command is `python3 tool.py --title «“第一章”»`.\n",
        "Write `a “quoted” word` in the title.\n",
    ],
)
def test_curly_quotes_in_inline_code(check, text):
    check("typographic-character", {GO_SKILL: text})


def test_a_reference_that_a_script_loads_is_no_orphan(check):
    code = "from pathlib import Path\n(Path(__file__).parent.parent / 'references' / f'genre-{name}.md').read_text()\n"
    references = {"references/genre-crime.md": "Text.\n", "references/other.md": "«»Text.\n"}
    check("orphan-reference", build_script_files("py", code) | references)


@pytest.mark.parametrize(("rule", "owner"), [("idle-owner", "skills: [go]"), ("foreign-write", "agent: miner")])
def test_the_writes_of_a_script_count_for_ownership(check, rule, owner):
    files = build_script_files("py", "open('out/facts.json', 'w')\n") | {
        "packlint.yaml": f"ownership:\n  - paths: [out/facts.json]\n    {owner}\n",
        "agents/miner.md": "Write the facts to `out/facts.json`.",
    }
    if rule == "foreign-write":
        files[GO_SKILL] = files[GO_SKILL].replace("python3", "«python3").replace('.py" ', '.py"»')
    check(rule, files)


PYTHON_READER = "import json, sys\ndef read_payload():\n    return json.load(sys.stdin)\n"
NODE_READER = "import fs from 'node:fs';\nexport const readText = () => fs.readFileSync(0, 'utf8');\n"


@pytest.mark.parametrize(
    ("suffix", "code", "helper"),
    [
        ("py", "from common import read_payload\nread_payload().get('«user_prompt»')", PYTHON_READER),
        ("py", "import common\ncommon.read_payload().get('prompt')", PYTHON_READER),
        ("py", "import common\ncommon.read_settings().get('user_prompt')", PYTHON_READER),
        ("py", "import common", PYTHON_READER + "def get_text():\n    return read_payload()['«user_prompt»']"),
        ("mjs", "import {readText} from './common.mjs';\nuse(JSON.parse(readText()).«userPrompt»)", NODE_READER),
    ],
)
def test_payload_parsed_in_a_helper(check, suffix, code, helper):
    files = build_hook_script_files("UserPromptSubmit", suffix, code) | {f"hooks/common.{suffix}": helper}
    check("hook-payload-key", files)


def test_payload_of_a_hook_that_the_user_registers(check):
    settings = '{"hooks": {"PreToolUse": [{"hooks": [{"command": "python3 ${CLAUDE_PLUGIN_ROOT}/log.py"}]}]}}'
    files = {GO_SKILL: f"Add this:\n\n```json\n{settings}\n```\n", "log.py": PYTHON_PAYLOAD + "data.get('«hook_type»')"}
    check("hook-payload-key", files)


@pytest.mark.parametrize(
    "code",
    [
        "# 中文\r\ndef main():\r\n    return «ErrorType».MISSING, ErrorType.OTHER\r\n",
        "def load():\n    global cache\n    cache = 1\ndef read():\n    return cache, __file__",
        "def read(value: Missing) -> Missing:\n    return [item for item in value]",
        "def top():\n    value = 1\n    return value",
        "def load():\n    import json\n    return json\ndef read():\n    return «json».load",
        "from common import *\nrun()",
        "try:\n    unicode\nexcept NameError:\n    pass",
        "def broken(:",
    ],
)
def test_undefined_names(check, code):
    check("undefined-name", build_hook_script_files("Stop", "py", code))


@pytest.mark.parametrize("module", ["win32gui", "win32com", "pythoncom"])
def test_pywin32_declares_its_modules(check, module):
    check("undeclared-import", build_script_files("py", f"import {module}\n") | {"requirements.txt": "pywin32\n"})


def test_flag_in_a_parenthesis_is_not_attributed_to_the_script_of_the_sentence(check):
    text = f"Ask for a title (briefly, or with `--quiet`, skip it), then run `sh {ROOT_VARIABLE}/save.sh`."
    check("unknown-flag", {GO_SKILL: text, "save.sh": SHELL_PARSER % "exit 2"})


@pytest.mark.parametrize(
    ("command", "other_files", "expected"),
    [
        ("python3 {}", {}, "warning"),
        ("{}", {}, "warning"),
        (".venv/bin/python {}", {}, "info"),
        (".venv/bin/python {0}\npython3 {0}", {}, "warning"),
        ("pip install market-sdk\npython3 {}", {}, "info"),
        ("npm install chalk\npython3 {}", {}, "warning"),
        ("python3 {}", {"requirements.txt": "market-sdk\n"}, "info"),
        ("python3 {}", {"other/requirements.txt": "market-sdk\n"}, "warning"),
    ],
)
def test_undeclared_import_severity_depends_on_the_environment(check, command, other_files, expected):
    files = build_shell_skill(command.format(f'"{ROOT_VARIABLE}/lib/tool.py"')) | {"lib/tool.py": "«import pandas»\n"}
    [issue] = check("undeclared-import", files | other_files)
    assert issue["severity"] == expected


def test_undeclared_import_of_a_hook_is_a_warning(check):
    [issue] = check("undeclared-import", build_hook_script_files("Stop", "py", "«import pandas»\n"))
    assert issue["severity"] == "warning"


@pytest.mark.parametrize(("dependencies", "expected"), [("\n#   'flask',\n# ", "info"), ("", "warning")])
def test_inline_dependency_may_supply_an_import(tmp_path, dependencies, expected):
    code = f"# /// script\n# dependencies = [{dependencies}]\n# ///\nimport blinker\n"
    assert list_severities(tmp_path, "undeclared-import", build_script_files("py", code)) == [expected]


@pytest.mark.parametrize("module", ["bpy", "maya.cmds", "gdb"])
def test_module_of_an_embedded_interpreter_needs_no_declaration(check, module):
    check("undeclared-import", build_script_files("py", f"import {module}\n"))


@pytest.mark.parametrize("text", ["依存は `numpy` です。", "`numpy` 설치 후 실행합니다.", "請先安裝 `numpy`。"])
def test_dependency_may_be_declared_in_the_prose_of_another_skill(check, text):
    check("undeclared-import", build_script_files("py", "import numpy\n") | {"skills/other/SKILL.md": text})


@pytest.mark.parametrize(
    ("suffix", "code", "expected"),
    [
        ("sh", 'case "$1" in\n  add) ;;\n  list) ;;\n  *) exit 1;;\nesac', ["error"]),
        ("sh", 'if [ "$1" = add ]; then :\nelif [ "$1" = list ]; then :\nelse\n  echo "usage: tool"\nfi', ["error"]),
        ("sh", 'if [ "$1" = add ] || [ "$1" = list ]; then exit; fi\nmkdir "${1:?usage: tool DIR}"', []),
        ("sh", 'case "$1" in\n  add) ;;\n  list)\n    if ls; then :; else echo usage:; exit 1; fi;;\nesac', []),
        ("mjs", "switch (process.argv[2]) {\n  case 'add':\n  case 'list': break;\n  default: usage();\n}", ["error"]),
        ("mjs", "// Usage: tool NAME\nif (['add', 'list'].includes(process.argv[2])) console.log(1);", []),
    ],
)
def test_subcommand_list_is_closed_only_if_the_default_branch_fails(tmp_path, suffix, code, expected):
    assert list_severities(tmp_path, "unknown-subcommand", build_script_files(suffix, code, "remove")) == expected


@pytest.mark.parametrize(
    ("sentence", "expected"), [("Run `{}`.", ["error"]), ("1. Emit the page using `{}`.", [])], ids=["run", "template"]
)
def test_imports_are_checked_only_in_an_executed_script(tmp_path, sentence, expected):
    files = {GO_SKILL: sentence.format(f"{ROOT_VARIABLE}/lib/page.ts"), "lib/page.ts": "import './layout';\n"}
    assert list_severities(tmp_path, "unresolved-import", files) == expected
