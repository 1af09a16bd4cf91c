"""The quoting, the input and the printed paths of a hook's shell code. `«…»` marks each expected span."""

import pytest

from support.rule_cases import GUARD_COMMAND, ROOT_VARIABLE, build_hook_files, list_severities

MARKED_ROOT = f"«{ROOT_VARIABLE}»"
CONTEXT_REPLY = '{"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": "%s"}}'


def build_guard_files(code, event="PreToolUse", command=GUARD_COMMAND):
    return build_hook_files(event, command) | {"hooks/guard.sh": code, "bin/draw.sh": "echo drawn\n"}


@pytest.mark.parametrize(
    "command",
    [
        "echo 'the team's notes'",
        """echo '{"systemMessage": "it's ready"}'; true""",
        'bash "$HOME/check.sh',
        'echo "$(date "+%F)"',
        'echo "run `make first"',
        'echo "路径 C:\\"',
    ],
)
def test_unbalanced_quotes_are_a_syntax_error(tmp_path, command):
    assert list_severities(tmp_path, "script-syntax-error", build_hook_files("Stop", command)) == ["error"]


@pytest.mark.parametrize(
    ("command", "fields"),
    [
        ('echo "the team\'s notes"', {}),
        ("echo 'it'\\''s' \\\" # don't", {}),
        ('echo "$(printf \'"\' | tr -d ")")" "`date`"', {}),
        ("cat <<EOF\nit's ready\nEOF", {}),
        ("echo $'it\\'s'", {}),
        ('echo "$(case $1 in a) echo \'"\' ;; esac)"', {}),
        ('Write-Output "C:\\"', {"shell": "powershell"}),
        ("it's", {"args": []}),
    ],
)
def test_valid_quoting_is_not_reported(check, command, fields):
    check("script-syntax-error", build_hook_files("Stop", command, **fields))


@pytest.mark.parametrize(
    "code",
    [
        'command_line="«$*»"\necho "$command_line" | grep -q sudo && exit 2',
        '# 读取 stdin\r\nFILE=«${1:-}»\r\ncat "$FILE"\r\n',
        'FILE="${1:-notes.md}"\ncat "$FILE"',
        'mode="$1"\necho "$mode"',
        'FILE="$1"',
        'FILE="$1"\n[ -n "$FILE" ] || FILE=notes.md\ncat "$FILE"',
        'FILE="$1"\npayload=$(cat)\necho "$FILE"',
        'FILE="$1"\nread -r payload\necho "$FILE"',
        'FILE="$1"\njq -r .cwd\necho "$FILE"',
        'FILE="$1"\npython3 check.py "$FILE"',
        'show() {\nFILE="$1"\ncat "$FILE"\n}\nshow notes.md',
        'set -- notes.md\nFILE="$1"\ncat "$FILE"',
    ],
)
def test_input_from_a_positional_parameter(check, code):
    check("hook-input-variable", build_guard_files(code))


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (f"{GUARD_COMMAND} || true", ["warning"]),
        (f"{GUARD_COMMAND} notes.md", []),
        (f'{GUARD_COMMAND} "$(jq -r .cwd)"', []),
        (f"jq -r .cwd | xargs {GUARD_COMMAND}", []),
    ],
)
def test_hook_command_may_pass_the_argument(tmp_path, command, expected):
    files = build_guard_files('FILE="$1"\ncat "$FILE"', command=command)
    assert list_severities(tmp_path, "hook-input-variable", files) == expected


@pytest.mark.parametrize(
    ("event", "code"),
    [
        ("SessionStart", f"cat <<'EOF'\n运行 {MARKED_ROOT}/bin/draw.sh.\nEOF\n"),
        ("SessionStart", f"echo 'Run {MARKED_ROOT}/bin/draw.sh'\r\n"),
        ("Stop", f'echo "Run \\{MARKED_ROOT}/bin/draw.sh" >&2\nexit 2'),
        ("PostToolUse", f"echo '{CONTEXT_REPLY % f'Run {MARKED_ROOT}/bin/draw.sh'}'"),
        ("PostToolUse", f"advice='Run {MARKED_ROOT}/bin/draw.sh'\nprintf '{CONTEXT_REPLY}' \"$advice\""),
        ("PostToolUse", f"entry='{ROOT_VARIABLE}/bin/draw.sh'\nprintf '{CONTEXT_REPLY}' done"),
        ("SessionStart", f"cat <<EOF\nRun {ROOT_VARIABLE}/bin/draw.sh.\nEOF\n"),
        ("SessionStart", f"cat >hooks.json <<'EOF'\n{ROOT_VARIABLE}/bin/draw.sh\nEOF\n"),
        ("SessionStart", f"echo 'Run {ROOT_VARIABLE}/bin/draw.sh' | envsubst"),
        ("SessionStart", f"echo 'Run {ROOT_VARIABLE}/bin/draw.sh'\necho \"CLAUDE_PLUGIN_ROOT is $PWD\""),
        ("SessionStart", f"echo 'In your plugin, write {ROOT_VARIABLE}/your-script.sh'"),
        ("SessionStart", f"echo 'Run {ROOT_VARIABLE}/bin/draw.sh' >&2"),
        ("SessionEnd", f"echo 'Run {ROOT_VARIABLE}/bin/draw.sh'"),
    ],
)
def test_root_variable_printed_for_the_model(check, event, code):
    check("unexpanded-plugin-root", build_guard_files(code, event))


@pytest.mark.parametrize(("variable", "expected"), [("$CLAUDE_PLUGIN_ROOT", ["warning"]), (ROOT_VARIABLE, [])])
def test_host_replaces_the_braced_variable_in_a_printing_command(tmp_path, variable, expected):
    files = build_guard_files("", "SessionStart", f"echo 'Run {variable}/bin/draw.sh'")
    assert list_severities(tmp_path, "unexpanded-plugin-root", files) == expected


def test_printed_root_variable_that_another_hook_exports(check):
    files = build_guard_files(f"echo 'Run {ROOT_VARIABLE}/bin/draw.sh'", "SessionStart")
    export = f'echo "export CLAUDE_PLUGIN_ROOT={ROOT_VARIABLE}" >> "$CLAUDE_ENV_FILE"'
    check("unexpanded-plugin-root", files | {"hooks/export.sh": export})
