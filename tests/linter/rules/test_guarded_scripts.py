"""Script code that looks faulty but is guarded, each case beside a similar one that is reported."""

import json

import pytest

from support.linting import lint, write_plugin
from support.rule_cases import (
    GO_SKILL,
    GUARD_COMMAND,
    ROOT_VARIABLE,
    build_hook_files,
    build_shell_skill,
    list_severities,
)

WARNING, INFO = ["warning"], ["info"]
PYTHON_COMMAND = f'python3 "{ROOT_VARIABLE}/hooks/guard.py"'


def build_guard_files(code, event="PreToolUse", command=GUARD_COMMAND, **fields):
    return build_hook_files(event, command, **fields) | {"hooks/guard.sh": code}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('[ -n "$BASH_VERSION" ] || exec /usr/bin/env bash "$0" "$@"\n[[ -f a ]]', []),
        ('if [ -z "$BASH" ]; then bash "$0" "$@"; exit; fi\n[[ -f a ]]', []),
        ('set -o pipefail\n[ -n "$BASH_VERSION" ] || exec bash "$0" "$@"', WARNING),
        ('# exec bash "$0"\n[[ -f a ]]', WARNING),
    ],
)
def test_script_that_restarts_in_bash(tmp_path, code, expected):
    files = build_guard_files(f"#!/bin/bash\n{code}\n", command=GUARD_COMMAND.removeprefix("ba"))
    assert list_severities(tmp_path, "bash-syntax-in-hook", files) == expected


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        ([{"decision": "block", "permissionDecision": "deny"}], []),
        ([{"decision": "block", "reason": "No.", "permissionDecisionReason": "No."}], []),
        ([{"decision": "approve", "permissionDecision": "ask"}], WARNING),
        ([{"decision": "block"}, {"permissionDecision": "deny"}], WARNING),
    ],
)
def test_ignored_key_beside_its_legacy_equivalent(tmp_path, replies, expected):
    code = "".join(f"[ -f a ] && echo '{json.dumps(reply)}'\n" for reply in replies)
    assert list_severities(tmp_path, "hook-output-ignored", build_guard_files(code)) == expected


@pytest.mark.parametrize(("argument", "expected"), [("after", []), ("before", WARNING), ("", WARNING)])
def test_reply_in_the_branch_of_another_subcommand(tmp_path, argument, expected):
    reply = json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}})
    code = f"case \"$1\" in\n  after)\n    date >> log ;;\n  before)\n    echo '{reply}' ;;\nesac\n"
    files = build_guard_files(code, "PostToolUse", f'bash "{ROOT_VARIABLE}"/hooks/guard.sh {argument}')
    assert list_severities(tmp_path, "hook-output-ignored", files)[:1] == expected


@pytest.mark.parametrize(("members", "expected"), [("**load_fields()", []), ("'advice': 'Stop.'", WARNING)])
def test_computed_reply_key(tmp_path, members, expected):
    code = f"import json\nprint(json.dumps({{'hookSpecificOutput': {{'hookEventName': 'PreToolUse', {members}}}}}))\n"
    files = build_hook_files("PreToolUse", PYTHON_COMMAND) | {"hooks/guard.py": code}
    assert list_severities(tmp_path, "hook-output-ignored", files) == expected


@pytest.mark.parametrize(("variable", "expected"), [("CLAUDE_PLUGIN_ROOT", []), ("KIT_HOME", WARNING)])
def test_literal_root_variable_as_a_default_value(tmp_path, variable, expected):
    files = build_guard_files(f'echo "Read ${{{variable}:-\\$CLAUDE_PLUGIN_ROOT}}/style.md"', "SessionStart")
    assert list_severities(tmp_path, "unexpanded-plugin-root", files | {"style.md": "Be brief."}) == expected


@pytest.mark.parametrize(
    ("guard", "condition", "expected"),
    [
        ("[ ${#tags[@]} -gt 0 ] || exit 1", '-n "$tag"', []),
        ("if [ ${#tags[@]} -eq 0 ]; then\n  exit 1\nfi", '-n "$tag"', []),
        ("if [ ${#tags[@]} -eq 0 ]; then\n  echo none\nfi", '-n "$tag"', WARNING),
        ("[ ${#tags[@]} -gt 0 ] || exit 1", '-f "$tag"', WARNING),
    ],
)
def test_array_filled_from_a_required_array(tmp_path, guard, condition, expected):
    loop = f'for tag in "${{tags[@]}}"; do [ {condition} ] && flags+=(--tag "$tag"); done'
    code = f'set -u\ntags=("$@")\n{guard}\nflags=()\n{loop}\npublish "${{flags[@]}}"\nexit 0\n'
    assert list_severities(tmp_path, "needs-bash-4", build_guard_files(code)) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("shopt -s globstar 2>/dev/null || :", []),
        ("if declare -A sizes 2>/dev/null; then\n  mapfile -t names < a\nfi", []),
        ("shopt -s globstar", WARNING),
        ("shopt -s globstar || :\nmapfile -t names < a", WARNING),
        ("declare -A sizes 2>/dev/null || true", WARNING),
    ],
)
def test_probe_for_a_bash_feature(tmp_path, code, expected):
    assert list_severities(tmp_path, "needs-bash-4", build_guard_files(code)) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('if readlink -m / >/dev/null 2>&1; then\n  readlink -m "$1"\nfi', []),
        ('if echo a | grep -qP a 2>/dev/null; then\n  grep -P "$1" notes.md\nfi', []),
        ("if grep -qP TODO notes.md 2>/dev/null; then\n  exit 2\nfi", WARNING),
        ("if grep -rP TODO . > /dev/null 2>&1; then\n  exit 2\nfi", WARNING),
        ('if echo "$1" | grep -qP a 2>/dev/null; then\n  exit 2\nfi', WARNING),
        ("# This hook is macOS-only.\ndate -v-1d", []),
        ("# This hook is macOS-only.\ndate -d yesterday", WARNING),
        ("key=$(sed 's/^key:\\s*//' a | xargs)\nexit 2", INFO),
        ("key=$(sed 's/^key:\\s*//' a)\nexit 2", WARNING),
    ],
)
def test_guarded_non_portable_command(tmp_path, code, expected):
    assert list_severities(tmp_path, "non-portable-command", build_guard_files(code)) == expected


@pytest.mark.parametrize(
    ("requirement", "expected"), [("macOS. Linux is not supported.", []), ("macOS. Linux is supported.", WARNING)]
)
def test_requirement_that_excludes_a_system(tmp_path, requirement, expected):
    files = build_guard_files("date -v-1d") | {"README.md": f"## Requirements\n\n{requirement}\n"}
    assert list_severities(tmp_path, "non-portable-command", files) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("sed -n '/a/{/b/{p;}}' a", "the sed of macOS rejects a `}` directly after `}`"),
        ("sed ':a;N;ba' a", "the sed of macOS reads the commands after `:a;` as part of the label"),
        ("sed 's/\\w/a/' a", "the sed of macOS reads `\\w` as a literal `w`"),
        ("date -v-1d", "`date -v` or `date -j` fails on Linux"),
        ("tac a", "`tac` fails on macOS"),
    ],
)
def test_non_portable_command_message(tmp_path, command, expected):
    (issue,) = lint(write_plugin(tmp_path, build_guard_files(command)), "non-portable-command")
    assert issue["message"] == expected


@pytest.mark.parametrize(
    ("pattern", "use", "expected"),
    [
        (".", 'if [ -s a ]; then\n  [ "$n" -eq 0 ] && date\nfi', INFO),
        ("TODO", 'if [ -s a ]; then\n  [ "$n" -eq 0 ] && date\nfi', WARNING),
        (".", 'if [ -s a ]; then\n  date\nfi\n[ "$n" -eq 0 ] && date', WARNING),
        ("TODO", '[ "$n" -lt 9 ] && date', INFO),
        ("TODO", '[ "$n" -lt 1 ] && date', WARNING),
        ("TODO", '[ "$n" -le 0 ] && date', WARNING),
        ("TODO", "total=$((n + 1))", WARNING),
        ("-E '--- PASS'", "total=$((n + 1))", []),
        ("-- '--- PASS'", "total=$((n + 1))", WARNING),
        ("TODO", 'case "$n" in *[!0-9]*) n=0 ;; esac\n[ "$n" -eq 0 ] && date', []),
    ],
)
def test_doubled_count_that_no_run_uses(tmp_path, pattern, use, expected):
    files = build_guard_files(f"n=$(grep -c {pattern} a || echo 0)\n{use}\n")
    assert list_severities(tmp_path, "shell-logic-error", files) == expected


@pytest.mark.parametrize(
    ("docstring", "module", "expected"),
    [
        ("Requires cv2.", "cv2", []),
        ("Требуется cv2.", "cv2", []),
        ("Crops with cv2.", "cv2", WARNING),
        ("Requires a yaml file.", "yaml", WARNING),
    ],
)
def test_script_header_names_the_module(tmp_path, docstring, module, expected):
    files = build_hook_files("Stop", PYTHON_COMMAND) | {"hooks/guard.py": f'"""{docstring}"""\nimport {module}\n'}
    assert list_severities(tmp_path, "undeclared-import", files) == expected


@pytest.mark.parametrize(("page", "expected"), [("kit.md", []), ("kit/setup.md", []), ("other.md", WARNING)])
def test_repository_page_names_the_module(tmp_path, page, expected):
    (tmp_path / ".git").mkdir()
    (tmp_path / "docs/kit").mkdir(parents=True)
    (tmp_path / "docs" / page).write_text("Install httpx first.")
    write_plugin(tmp_path / "kit", build_hook_files("Stop", PYTHON_COMMAND) | {"hooks/guard.py": "import httpx\n"})
    assert [issue["severity"] for issue in lint(tmp_path, "undeclared-import")] == expected


@pytest.mark.parametrize(
    ("comment", "default_branch", "expected"),
    [
        ("Usage: tool.sh [--write] [--preview]", "", []),
        ("  --preview  print the result", "", []),
        ("  --preview  removed in version 2", "", INFO),
        ("Usage: tool.sh [--preview]", "--pre-view) dry=1 ;;", WARNING),
        ("Usage: tool.sh [--preview] [--previews]", "--previews) ls ;;", []),
        ("Unlike git, it has no --preview", "", INFO),
        ("Usage: tool.sh [--write] [--preview]", '*) echo "unknown option"; exit 1 ;;', ["error"]),
    ],
)
def test_flag_in_a_usage_comment(tmp_path, comment, default_branch, expected):
    code = f'# {comment}\ncase "$1" in\n  --write) date > a ;;\n  {default_branch}\nesac\n'
    files = build_shell_skill(f'bash "{ROOT_VARIABLE}/lib/tool.sh" --preview') | {"lib/tool.sh": code}
    assert list_severities(tmp_path, "unknown-flag", files) == expected


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        (f'```\nAgent(subagent_type: "Plan",\n  prompt: "Run {ROOT_VARIABLE}/lib/log.py add. Then stop.")\n```', []),
        (f"```bash\n{ROOT_VARIABLE}/lib/log.py\ndate\n```", WARNING),
    ],
)
def test_unformatted_script_name_in_a_task_prompt(tmp_path, block, expected):
    code = (
        "import argparse\nparser = argparse.ArgumentParser()\n"
        "parser.add_subparsers(required=True).add_parser('add')\nparser.parse_args()\n"
    )
    files = {GO_SKILL: f"Run:\n\n{block}\n", "lib/log.py": code}
    assert list_severities(tmp_path, "missing-argument", files) == expected


@pytest.mark.parametrize(("matcher", "expected"), [("StructuredOutput", []), ("StructuredOutputs", WARNING)])
def test_matcher_for_structured_output(tmp_path, matcher, expected):
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": "date"}]}
    files = {"hooks/hooks.json": {"hooks": {"PreToolUse": [group]}}}
    assert list_severities(tmp_path, "bad-hook-matcher", files) == expected


@pytest.mark.parametrize(
    ("command", "code", "expected"),
    [
        (GUARD_COMMAND, "jq -r .cwd && npm test", WARNING),
        (PYTHON_COMMAND, "import subprocess\nsubprocess.run(['git', 'fetch'], timeout=3)", INFO),
        (PYTHON_COMMAND, "import subprocess\nsubprocess.run(['git', 'fetch'])", WARNING),
    ],
)
def test_timeout_of_a_hook_that_cannot_wait(tmp_path, command, code, expected):
    files = build_guard_files(code, command=command, timeout=5000) | {"hooks/guard.py": code}
    assert list_severities(tmp_path, "hook-timeout-unit", files) == expected


@pytest.mark.parametrize(("library", "expected"), [("lib/common.sh", []), ("lib/other.sh", WARNING)])
def test_script_directory_after_following_symbolic_links(tmp_path, library, expected):
    code = """#!/bin/bash
src=${BASH_SOURCE[0]}
while [ -L "$src" ]; do
  dir=$(cd -P "$(dirname "$src")" && pwd)
  src=$(readlink "$src")
  [[ $src != /* ]] && src="$dir/$src"
done
ROOT=$(cd -P "$(dirname "$src")/.." && pwd)
. "$ROOT/lib/common.sh"
"""
    issues = lint(write_plugin(tmp_path, build_guard_files(code) | {library: "true\n"}), "unresolved-import")
    assert [issue["severity"] for issue in issues] == expected


@pytest.mark.parametrize(("runner", "expected"), [("npx -y bun", []), ("npx -y tsx", WARNING)])
def test_bun_behind_npx_installs_imports(tmp_path, runner, expected):
    files = build_shell_skill(f'{runner} "{ROOT_VARIABLE}/merge.ts"') | {"merge.ts": 'import pdf from "pdf-lib";\n'}
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), "undeclared-import")] == expected
