"""Hook faults behind a variable, a text filter, an import or a string. `«…»` marks each expected span."""

import pytest

from support.rule_cases import GUARD_COMMAND, ROOT_VARIABLE, build_hook_files, list_severities

MARKED_ROOT = f"«{ROOT_VARIABLE}»"
INTERPRETERS = {"sh": "bash", "js": "node", "py": "python3"}
GATE = "grep -q deploy && exit 2\n"


def build_script_hook(suffix, code, event="PreToolUse", matcher="Edit|Write"):
    files = build_hook_files(event, f'{INTERPRETERS[suffix]} "{ROOT_VARIABLE}/hooks/guard.{suffix}"')
    files["hooks/hooks.json"]["hooks"][event][0]["matcher"] = matcher
    return files | {f"hooks/guard.{suffix}": code, "bin/draw.sh": "echo drawn\n"}


@pytest.mark.parametrize(
    "code",
    [
        'echo "$«TOOL_INPUT»" | jq -r .file_path',
        '# 读取\r\njq -r .file_path <<< "$«TOOL_INPUT»"\r\n',
        'jq -n --arg name "$«TOOL_NAME»" "{name: \\$name}"',
        'TOOL_NAME="${«TOOL_NAME»:-unknown}"\necho "$TOOL_NAME"',
        'jq -r .tool_input.file_path || echo "$TOOL_INPUT"',
        'jq -c . >> log\necho "$TOOL_NAME"',
        'TOOL_INPUT="${TOOL_INPUT:-$(head -c 9999)}"\necho "$TOOL_INPUT"',
        'FILE="${FILE:-notes.md}"\nwc "$FILE"',
    ],
)
def test_input_variable_in_a_script_that_never_reads_stdin(check, code):
    check("hook-input-variable", build_script_hook("sh", code))


@pytest.mark.parametrize(
    ("matcher", "search"),
    [
        ("Edit|Write", """echo "$input" | grep -o '"«name»":"[^"]*"'"""),
        ("Bash", """sed -n 's/.*"«tool»"[[:space:]]*:"\\(.*\\)"/\\1/p' <<< "$input\""""),
        ("*", """echo "$input" | jq -r .«name»"""),
        ("*", """echo "$input" | grep -o '"name":"[^"]*"'"""),
        ("Bash", """echo "$input" | grep -o '"command":"[^"]*"'"""),
        ("Bash", """grep -o '"name":"[^"]*"' package.json"""),
        ("Bash", """echo "$input" | grep '"tool_name":' || echo "$input" | grep '"name":'"""),
        ("Skill", """echo "$input" | jq -r .tool_input.name\necho "$input" | jq -r .name"""),
    ],
)
def test_payload_key_in_a_filter(check, matcher, search):
    check("hook-payload-key", build_script_hook("sh", f"input=$(cat)\n{search}\n", matcher=matcher))


@pytest.mark.parametrize(
    "statement",
    [
        "console.log(JSON.stringify({«hookSpecificOutput»: {additionalContext: format()}}));",
        "console.log(JSON.stringify({hookSpecificOutput: format()}));",
        "console.log(JSON.stringify({hookSpecificOutput: {...format(), additionalContext: 'a'}}));",
        "format({hookSpecificOutput: {additionalContext: 'a'}});",
        "const reply = {hookSpecificOutput: {additionalContext: 'a'}};\nconsole.log(JSON.stringify(format(reply)));",
    ],
)
def test_reply_without_event_name_in_a_script_with_imports(check, statement):
    files = build_script_hook("js", f"const {{format}} = require('./format.js');\n{statement}\n")
    check("hook-output-dropped", files | {"hooks/format.js": "exports.format = () => 1;\n"})


@pytest.mark.parametrize(
    ("command", "code", "expected"),
    [
        (f"{GUARD_COMMAND} || true", GATE, ["warning"]),
        (f"{GUARD_COMMAND}; exit 0", GATE, ["warning"]),
        (f'f="{ROOT_VARIABLE}/hooks/guard.sh"; [ -f "$f" ] && bash "$f" || true', GATE, ["warning"]),
        (f"command -v bash || exit 0; {GUARD_COMMAND}", GATE, []),
        (f"{GUARD_COMMAND}; [ $? = 2 ] && exit 2; exit 0", GATE, []),
        (f"exec {GUARD_COMMAND} || true", GATE, []),
        (f"{GUARD_COMMAND} || true", "date >> log\n", []),
        (f"{GUARD_COMMAND} || true", f"""echo '{{"decision": "block"}}'\n{GATE}""", []),
    ],
)
def test_command_discards_exit_code_2(tmp_path, command, code, expected):
    files = build_hook_files("PreToolUse", command) | {"hooks/guard.sh": code}
    assert list_severities(tmp_path, "hook-cannot-block", files) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (f'f="{ROOT_VARIABLE}/a.sh"; bash "$f"', ["warning"]),
        (f'f="{ROOT_VARIABLE}/a.sh"; [ -f "$f" ] && bash "$f"', []),
        (f'f="{ROOT_VARIABLE}/a.sh"; f=$(which a); bash "$f"', []),
    ],
)
def test_missing_script_behind_a_variable(tmp_path, command, expected):
    assert list_severities(tmp_path, "hook-script-missing", build_hook_files("Stop", command)) == expected


@pytest.mark.parametrize(
    ("suffix", "code"),
    [
        ("js", f"console.log(JSON.stringify({{\n  reason:\n    '运行 ' +\n    '{MARKED_ROOT}/bin/draw.sh',\n}}));"),
        ("js", f"const hint = 'Run {MARKED_ROOT}/bin/draw.sh';\nconsole.log(JSON.stringify({{reason: hint}}));"),
        ("js", f"console.error('Run {MARKED_ROOT}/bin/draw.sh');\nprocess.exit(2);"),
        ("py", f"import json\r\nprint(json.dumps({{'reason': 'Run {MARKED_ROOT}/bin/draw.sh'}}))\r\n"),
        ("js", f"const entry = '{ROOT_VARIABLE}/bin/draw.sh';\nconsole.log(JSON.stringify({{reason: 'No'}}));"),
        (
            "js",
            "const {CLAUDE_PLUGIN_ROOT} = process.env;\n"
            f"console.log(JSON.stringify({{reason: `Run {ROOT_VARIABLE}/bin/draw.sh`}}));",
        ),
        ("py", f"import json, os\nprint(json.dumps({{'reason': os.path.expandvars('{ROOT_VARIABLE}/bin/draw.sh')}}))"),
        ("py", f"import json\n# {ROOT_VARIABLE}/bin/draw.sh\nprint(json.dumps({{'reason': 'No'}}))"),
    ],
)
def test_root_variable_in_a_printed_string(check, suffix, code):
    check("unexpanded-plugin-root", build_script_hook(suffix, code))
