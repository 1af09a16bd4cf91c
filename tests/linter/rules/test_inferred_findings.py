"""A finding that rests on an inferred path or parser is at most a warning, and an ambiguous one is not reported."""

import pytest

from support.rule_cases import (
    GO_SKILL,
    GUARD_COMMAND,
    ROOT_VARIABLE,
    build_hook_files,
    build_server_files,
    build_shell_skill,
    list_severities,
)

ERROR, WARNING, INFO = ["error"], ["warning"], ["info"]
DIRECTORY = 'dir="$(cd "$(dirname "$0")" && pwd)"\n'
PARSER = 'import argparse, os, sys\nparser = argparse.ArgumentParser()\nparser.add_argument("--all")\n'
FLAG_LOOP = 'for word in "$@"; do case "$word" in --all) ;; *) echo "unknown option"; exit 1;; esac; done'


def build_guard_files(code, event="PreToolUse"):
    return build_hook_files(event, GUARD_COMMAND) | {"hooks/guard.sh": f"#!/bin/bash\n{code}\n"}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('source "$(dirname "$0")/common.sh"', ERROR),
        (DIRECTORY + 'source "$dir/common.sh"', WARNING),
        ('git clone https://example.com/x "$(dirname "$0")/x"\nsource "$(dirname "$0")/x/x.sh"', WARNING),
        (DIRECTORY + 'source "${KIT_LIBRARY:-$dir/common.sh}"', []),
        (DIRECTORY + 'if [ -d a ]; then lib="$dir/../lib"; else lib="$dir"; fi\nsource "$lib/common.sh"', []),
        (DIRECTORY + 'while [ ! -d "$dir/lib" ]; do dir="$(cd "$dir/.." && pwd)"; done\n. "$dir/x/common.sh"', []),
        ('dir=$(cd "$(dirname "$0")"; pushd .. >/dev/null; pwd)\nsource "$dir/lib/common.sh"', []),
        (DIRECTORY + 'source "$dir/../lib/directory.sh"\nsource "$dir/common.sh"', []),
        (DIRECTORY + '[ -f "$dir/extra.sh" ] || exec true\nsource "$dir/extra.sh"', []),
        (DIRECTORY + 'source "$dir/extra.sh" 2>/dev/null || echo "no extras" >&2', []),
        (DIRECTORY + 'source "$dir/extra.sh" 2>/dev/null && echo loaded', []),
    ],
)
def test_sourced_file(tmp_path, code, expected):
    libraries = {"lib/common.sh": "true\n", "lib/directory.sh": 'dir="$(dirname "${BASH_SOURCE[0]}")"\n'}
    assert list_severities(tmp_path, "unresolved-import", build_guard_files(code) | libraries) == expected


@pytest.mark.parametrize(
    ("name", "code", "expected"),
    [
        ("a.js", 'const b = require("./b.js");', ERROR),
        ("a.js", 'execSync("npm run generate");\nconst b = require("./b.js");', WARNING),
        ("a.js", 'if (!fs.existsSync(`${__dirname}/b.js`)) process.exit(0);\nconst b = require("./b.js");', []),
        ("a.ts", 'import { type Row, Cell } from "./b";\nlet cell: Cell;', []),
        ("a.ts", 'import { type Row, Cell } from "./b";\nlet cell: Cell = new Cell();', ERROR),
    ],
)
def test_javascript_import(tmp_path, name, code, expected):
    files = build_hook_files("Stop", f'node "{ROOT_VARIABLE}/{name}"') | {name: f"{code}\n"}
    assert list_severities(tmp_path, "unresolved-import", files) == expected


def test_import_beside_the_target_of_a_symbolic_link(tmp_path):
    files = build_hook_files("Stop", f'node "{ROOT_VARIABLE}/a.js"')
    files |= {"a.js@": "lib/main.js", "lib/main.js": 'const b = require("./b.js");\n', "lib/b.js": ""}
    assert list_severities(tmp_path, "unresolved-import", files) == []


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("from kit.lib import rows", ERROR),
        ("try:\n    from kit.lib import rows\nexcept ImportError:\n    raise SystemExit(0)", WARNING),
        ("try:\n    from kit.lib import rows\nexcept ImportError:\n    from lib import rows", []),
    ],
)
def test_import_by_the_name_of_the_plugin_directory(tmp_path, code, expected):
    files = build_hook_files("Stop", f'python3 "{ROOT_VARIABLE}/a.py"') | {"a.py": f"{code}\n", "lib/rows.py": ""}
    assert list_severities(tmp_path / "kit", "unresolved-import", files) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ('echo start; node "@/gone.js"', ERROR),
        ('node "@/run.js" "@/gone.js"', WARNING),
        ('node "@/run.js" && node "@/gone.js"', WARNING),
        ('CLAUDE_PLUGIN_ROOT="@/hooks"; node "$CLAUDE_PLUGIN_ROOT/gone.js"', WARNING),
        ('node "@/run.js" --output "@/gone.js"', []),
        ('cp "@/run.js" "@/gone.js" && node "@/gone.js"', []),
        ('ls "@/gone.js" >/dev/null 2>&1 && node "@/gone.js"', []),
    ],
)
def test_missing_hook_script(tmp_path, command, expected):
    files = build_hook_files("Stop", command.replace("@", ROOT_VARIABLE)) | {"run.js": ""}
    assert list_severities(tmp_path, "hook-script-missing", files) == expected


@pytest.mark.parametrize(
    ("argv", "expected"),
    [
        (("node", "server.js"), ERROR),
        (("npx", "-y", "docs-server", "--config", "server.js"), WARNING),
        (("node", "${KIT_HOME}/run.js", "server.js"), []),
    ],
)
def test_relative_server_script(tmp_path, argv, expected):
    files = build_server_files(*argv) | {"server.js": "", ".claude-plugin/plugin.json": {"name": "kit"}}
    assert list_severities(tmp_path, "server-script-missing", files) == expected


@pytest.mark.parametrize(
    ("command", "prologue", "expected"),
    [
        ("python3 scripts/tool.py --each", "", ERROR),
        ('cd "${CLAUDE_PLUGIN_ROOT}" && python3 scripts/tool.py --each', "", ERROR),
        ("cd vendor\npython3 scripts/tool.py --each", "", WARNING),
        ('python3 "$OTHER_PLUGIN/scripts/tool.py" --each', "", WARNING),
        ("python3 -m scripts.tool --each", "", WARNING),
        ("python3 scripts/tool.py --each", 'if sys.argv[1:2] == ["raw"]: sys.exit(0)\n', WARNING),
        ('python3 "${CLAUDE_PLUGIN_ROOT}/scripts/<name>.py" --each', "", []),
    ],
)
def test_unknown_flag_of_a_parser(tmp_path, command, prologue, expected):
    files = build_shell_skill(command) | {"scripts/tool.py": f"{PARSER}{prologue}parser.parse_args()\n"}
    assert list_severities(tmp_path, "unknown-flag", files) == expected


@pytest.mark.parametrize(
    ("prologue", "expected"),
    [
        ("", ERROR),
        ('eval "$KIT_PROLOGUE"', WARNING),
        ('. "$HOME/.kit/options.sh"', []),
        ("[[ $1 =~ ^--(each|none)$ ]] && exit", []),
    ],
)
def test_unknown_flag_of_a_shell_script(tmp_path, prologue, expected):
    files = build_shell_skill(f'bash "{ROOT_VARIABLE}/tool.sh" --each') | {"tool.sh": f"{prologue}\n{FLAG_LOOP}\n"}
    assert list_severities(tmp_path, "unknown-flag", files) == expected


@pytest.mark.parametrize(("table", "expected"), [({"sync": 1}, []), ({"push": 1}, ERROR)])
def test_subcommand_in_an_imported_table(tmp_path, table, expected):
    code = (
        'const table = require("./table.json");\nconst name = process.argv[2];\n'
        'if (name === "a") {} else if (name === "b") {} else if (!table[name]) throw new Error("unknown command");\n'
    )
    files = build_shell_skill(f'node "{ROOT_VARIABLE}/tool.js" sync') | {"tool.js": code, "table.json": table}
    assert list_severities(tmp_path, "unknown-subcommand", files) == expected


@pytest.mark.parametrize(
    ("first_line", "expected"), [("DIR=$(find ~/.claude -name go | tail -1)", INFO), ("ls", WARNING)]
)
def test_bare_program_after_an_assignment(tmp_path, first_line, expected):
    files = build_shell_skill(f"{first_line}\npython3 scripts/tool.py")
    files["scripts/tool.py"] = f'{PARSER}parser.add_argument("url")\nparser.parse_args()\n'
    assert list_severities(tmp_path, "missing-argument", files) == expected


@pytest.mark.parametrize(("body", "expected"), [("Go.", INFO), ("Run `kit-tui --full`.", WARNING)])
def test_program_in_bin_that_is_passed_to_an_interpreter(tmp_path, body, expected):
    files = {"bin/kit*": '#!/bin/sh\nexec bash "$(dirname "$0")/kit-tui"\n', "bin/kit-tui": "#!/bin/sh\n"}
    assert list_severities(tmp_path, "script-not-executable", files | {GO_SKILL: body}) == expected


@pytest.mark.parametrize(("comment", "expected"), [("# Cursor sends this key.", INFO), ("# The result.", WARNING)])
def test_payload_key_of_another_host(tmp_path, comment, expected):
    files = build_guard_files(f"{comment}\njq .tool_output >> log", "PostToolUse")
    assert list_severities(tmp_path, "hook-payload-key", files) == expected


@pytest.mark.parametrize(("event", "expected"), [("SessionStart", INFO), ("Stop", WARNING)])
def test_ignored_once(tmp_path, event, expected):
    assert list_severities(tmp_path, "ignored-hook-key", build_hook_files(event, "date", once=True)) == expected


@pytest.mark.parametrize(
    ("rule", "code", "expected"),
    [
        ("shell-logic-error", "set -o pipefail\nif cat a | grep -q b | head -n 1; then date; fi", INFO),
        ("shell-logic-error", "if cat a | grep -q b | head -n 1; then date; fi", WARNING),
        ("non-portable-command", 'find --version >/dev/null || exit 1\nfind . -printf "%f"', []),
        ("non-portable-command", 'id=$(grep -oP a b)\n[ -z "$id" ] && id=1\necho "$id"', INFO),
        ("non-portable-command", 'set -e\nid=$(grep -oP a b)\nif [ -z "$id" ]; then id=1; fi\necho "$id"', WARNING),
        ("non-portable-command", "set -e\nid=$(sed 's/a\\s//' b)\nif [ -z \"$id\" ]; then id=1; fi", INFO),
    ],
)
def test_shell_fault_without_an_effect(tmp_path, rule, code, expected):
    assert list_severities(tmp_path, rule, build_guard_files(code)) == expected


@pytest.mark.parametrize(("url", "expected"), [("~~crm", INFO), ("crm", ERROR)])
def test_placeholder_url(tmp_path, url, expected):
    assert list_severities(tmp_path, "invalid-server", {".mcp.json": {"crm": {"type": "http", "url": url}}}) == expected


@pytest.mark.parametrize(("name", "expected"), [("docs", []), ("other", ERROR)])
def test_root_variable_in_an_overridden_server(tmp_path, name, expected):
    files = build_server_files("node", "$CLAUDE_PLUGIN_ROOT/a.js")
    files[".claude-plugin/plugin.json"] = {"name": "kit", "mcpServers": {name: {"command": "docs"}}}
    assert list_severities(tmp_path, "unexpanded-plugin-root", files) == expected


@pytest.mark.parametrize(("host", "expected"), [("cursor", []), ("codex", WARNING)])
def test_unlisted_agent_of_another_host(tmp_path, host, expected):
    files = {
        ".claude-plugin/plugin.json": {"name": "kit", "agents": ["./agents/review.md"]},
        f".{host}-plugin/plugin.json": {"name": "kit"},
        "agents/review.md": "Review.",
        "agents/cursor-review.md": "Review.",
    }
    assert list_severities(tmp_path, "shadowed-default-folder", files) == expected
