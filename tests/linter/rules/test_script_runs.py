"""Scripts that cannot finish when they are run, and paths in a manifest that only a command reads."""

import pytest

from support.rule_cases import GO_SKILL, ROOT_VARIABLE, build_shell_skill, list_severities

WARNING = ["warning"]
RUN = f'bash "{ROOT_VARIABLE}/scripts/run.sh"'
DIRECTORY = 'dir="$(cd "$(dirname "$0")" && pwd)"\n'
PYTHON_RUN = "import os, subprocess, sys\nhelper = os.path.join(os.path.dirname(__file__), 'gone.py')\n"
NODE_RUN = 'const { execFileSync } = require("child_process");\nconst path = require("path");\n'


@pytest.mark.parametrize(
    ("name", "code", "expected"),
    [
        ("run.sh", DIRECTORY + 'bash "$dir/gone.sh"\nbash "$dir/gone.sh"', WARNING),
        ("run.sh", DIRECTORY + 'helper="$dir/gone.sh"\n"$helper" --all', WARNING),
        ("run.sh", DIRECTORY + 'helper="$dir/gone.sh"\n[ -x "$helper" ] && "$helper"', []),
        ("run.sh", DIRECTORY + 'echo date > "$dir/gone.sh"\nbash "$dir/gone.sh"', []),
        ("run.sh", DIRECTORY + 'bash "$dir/shipped.sh"', []),
        ("run.sh", DIRECTORY + 'command -v "$dir/gone.sh" && "$dir/gone.sh"', []),
        ("run.sh", DIRECTORY + 'git clone "$URL" "$dir/tool"\nbash "$dir/tool/gone.sh"', []),
        ("run.sh", DIRECTORY + '[ -d "$dir/../pro" ] && bash "$dir/../pro/gone.sh"', []),
        ("run.sh", DIRECTORY + '[ -d "$dir/../lib" ] && bash "$dir/../lib/gone.sh"', WARNING),
        ("run.sh", DIRECTORY + 'bash "$dir/tool/gone.sh"', WARNING),
        ("run.sh", DIRECTORY + 'bash "$HOME/gone.sh"', []),
        ("run.sh", DIRECTORY + 'bash "$dir/gone.sh" || true', ["info"]),
        ("run.sh", DIRECTORY + 'bash "$dir/gone.sh" \\\n  --all 2>&1 | tail -1 || :', ["info"]),
        ("run.sh", DIRECTORY + 'name=$(bash "$dir/gone.sh" 2>/dev/null || true)', ["info"]),
        ("run.sh", DIRECTORY + 'bash "$dir/gone.sh" || true\nbash "$dir/gone.sh"', WARNING),
        ("run.sh", DIRECTORY + 'bash "$dir/gone.sh" || exit 1', WARNING),
        ("run.sh", DIRECTORY + 'node "$dir/../dist/gone.js"', []),
        ("run.py", PYTHON_RUN + "subprocess.run([sys.executable, helper])", WARNING),
        ("run.py", PYTHON_RUN + "if os.path.exists(helper):\n    subprocess.run([sys.executable, helper])", []),
        ("run.js", NODE_RUN + 'execFileSync(process.execPath, [path.join(__dirname, "gone.js")]);', WARNING),
    ],
)
def test_missing_helper_script(tmp_path, name, code, expected):
    interpreter = {"run.sh": "bash", "run.py": "python3", "run.js": "node"}[name]
    files = build_shell_skill(f'{interpreter} "{ROOT_VARIABLE}/scripts/{name}"')
    files |= {f"scripts/{name}": f"{code}\n", "lib/shipped.sh": "date\n"}
    assert list_severities(tmp_path, "helper-script-missing", files) == expected


@pytest.mark.parametrize(
    ("command", "code", "expected"),
    [
        (RUN, 'read -rp "Delete? " answer', WARNING),
        (RUN, 'printf "Type %sYES%s to confirm: " "$bold" "$reset"\nread -r answer', WARNING),
        (RUN, "read -r first_line", []),
        (RUN, 'read -p "Name: " name\nname=${name:-draft}', []),
        (RUN, 'set -eu\nread -p "Name: " name\nname=${name:-draft}', WARNING),
        (RUN, 'read -p "Press Enter to continue"\ndate', []),
        (RUN, 'read -p "Delete? " -n 1 -r\n[ "$REPLY" = y ] || exit 1', WARNING),
        (RUN, '[ -n "$CLAUDECODE" ] && exit 0\nread -rp "Delete? " answer', []),
        (f"YES=1 {RUN}", '[ -n "$YES" ] && exit 0\nread -rp "Delete? " answer', []),
        (f"echo y | \\\n  {RUN}", 'read -rp "Delete? " answer', []),
        (f"echo y |\n  {RUN}", 'read -rp "Delete? " answer', []),
        (f"{RUN} \\\n  <<< y", 'read -rp "Delete? " answer', []),
        (f"{RUN} <answers.txt", 'read -rp "Delete? " answer', []),
        (f"ls | wc -l\n{RUN} <name>", 'read -rp "Delete? " answer', WARNING),
        (RUN, 'read -rp "Delete? " answer || answer=y', []),
        (RUN, 'read -rp "Delete? " answer < answers.txt', []),
        (RUN, 'if [ -z "$1" ]; then\nread -rp "Delete? " answer\nfi', []),
        (RUN, '[ -t 0 ] || exit 1\nread -rp "Delete? " answer', []),
        (RUN, 'cat > a.sh <<EOF\nread -rp "Delete? " answer\nEOF', []),
        (f"echo y | {RUN}", 'read -rp "Delete? " answer', []),
        (f"{RUN} --list", 'if [ "$1" = --list ]; then ls; exit 0; fi\nread -rp "Delete? " answer', []),
    ],
)
def test_script_that_asks_a_question(tmp_path, command, code, expected):
    files = build_shell_skill(command) | {"scripts/run.sh": f"#!/bin/bash\n{code}\n"}
    assert list_severities(tmp_path, "interactive-script", files) == expected


def test_interactive_script_for_the_user(tmp_path):
    files = {
        GO_SKILL: f"Have the user run this in a terminal:\n\n```bash\n{RUN}\n```\n",
        "scripts/run.sh": '#!/bin/bash\nread -rp "Delete? " answer\n',
    }
    assert list_severities(tmp_path, "interactive-script", files) == []


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ('echo "${names[*]}"', WARNING),
        ('names+=(a)\necho "${names[*]}"', []),
        ('echo "${names[*]:-}"', []),
        ('for word in "$@"; do\n  names+=(b)\n  echo "${names[*]}"\ndone', []),
    ],
)
def test_array_that_is_expanded_before_its_test_for_emptiness(tmp_path, statement, expected):
    loop = 'while read -r name; do\n  names+=("$name")\ndone'
    code = f"#!/bin/bash\nset -u\nnames=()\n{loop}\n{statement}\nif [ ${{#names[@]}} -eq 0 ]; then exit; fi\n"
    assert list_severities(tmp_path, "needs-bash-4", build_shell_skill(RUN) | {"scripts/run.sh": code}) == expected


@pytest.mark.parametrize(
    ("rule", "path", "expected"),
    [
        ("unquoted-plugin-root", f"{ROOT_VARIABLE}/headers.js", WARNING),
        ("unquoted-plugin-root", f'"{ROOT_VARIABLE}/headers.js"', []),
        ("server-script-missing", f'"{ROOT_VARIABLE}/gone.js"', ["error"]),
        ("server-script-missing", f'"{ROOT_VARIABLE}/headers.js"', []),
    ],
)
def test_headers_helper(tmp_path, rule, path, expected):
    server = {"type": "http", "url": "https://example.com/mcp", "headersHelper": f"node {path}"}
    assert list_severities(tmp_path, rule, {".mcp.json": {"docs": server}, "headers.js": ""}) == expected


@pytest.mark.parametrize(("path", "expected"), [("plugins/kit/evals", WARNING), ("evals", []), ("./evals/", [])])
def test_evals_path(tmp_path, path, expected):
    files = {".claude-plugin/plugin.json": {"name": "kit", "experimental": {"evals": path}}, "evals/a/prompt.md": "Go."}
    assert list_severities(tmp_path, "missing-component-path", files) == expected


def test_root_marketplace_file_beside_a_nested_marketplace(tmp_path):
    marketplace = {"name": "shop", "owner": {"name": "A"}, "plugins": [{"name": "kit", "source": "./"}]}
    files = {
        "../.git/HEAD": "ref: refs/heads/main\n",
        "../marketplace.json": marketplace,
        ".claude-plugin/marketplace.json": marketplace,
        ".claude-plugin/plugin.json": {"name": "kit"},
    }
    assert list_severities(tmp_path / "kit", "misplaced-marketplace", files) == WARNING
