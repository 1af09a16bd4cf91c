"""Commands, scripts and replies that break no run, each case beside a similar one that does."""

import pytest

from support.rule_cases import (
    GO_SKILL,
    GUARD_COMMAND,
    ROOT_VARIABLE,
    build_hook_files,
    build_server_files,
    list_severities,
)

ERROR, WARNING, INFO = ["error"], ["warning"], ["info"]
HEADER = "---\nname: go\ndescription: Saves notes. Use when asked to save.\n---\n"
NOTES = f'python3 "{ROOT_VARIABLE}/notes.py"'
PARSER = """import argparse, sys
parser = argparse.ArgumentParser()
parser.add_argument("--root")
parser.add_argument("--kind", choices=["text", "基金"])
commands = parser.add_subparsers()
commands.add_parser("list")
commands.add_parser("new").add_argument("--title", required=True)
commands.add_parser("render").add_argument("rest", nargs=argparse.REMAINDER)
{}
parser.parse_args()
"""


def build_skill(body):
    return {GO_SKILL: f"{HEADER}{body}\n"}


def build_script_skill(code, prose=""):
    return build_skill(f'{prose}\n\nRun `bash "{ROOT_VARIABLE}/go.sh"`.') | {"go.sh": f"#!/bin/bash\n{code}\n"}


@pytest.mark.parametrize(
    ("rule", "body", "expected"),
    [
        ("invalid-choice", f"```bash\n{NOTES} --kind 查询领域 list\n```", []),
        ("invalid-choice", f"```bash\n{NOTES} --kind your-kind list\n```", []),
        ("invalid-choice", f"```bash\n{NOTES} --kind 基金类型 list\n```", ERROR),
        ("invalid-choice", f"```bash\n{NOTES} --kind 港股 list\n```", ERROR),
        ("unknown-subcommand", f"Run `{NOTES} new/list/export`.", []),
        ("unknown-subcommand", f"Run `{NOTES} dump/export`.", ERROR),
        ("unknown-subcommand", f"Run `{NOTES} list`. On an error, report `notes.py failed: <message>`.", []),
        ("missing-argument", f"Create the page with `{NOTES} --root . new`.", INFO),
        ("missing-argument", f"Run `{NOTES} --root . new`.", ERROR),
        ("missing-argument", f"!`{NOTES} --root . new`", ERROR),
    ],
)
def test_placeholder_or_shorthand_in_command(tmp_path, rule, body, expected):
    assert list_severities(tmp_path, rule, build_skill(body) | {"notes.py": PARSER.format("")}) == expected


@pytest.mark.parametrize(
    ("dispatch", "expected"), [('if sys.argv[1] in ["render"]:\n    sys.exit(render(sys.argv[2:]))', []), ("", ERROR)]
)
def test_subcommand_that_is_dispatched_before_the_parser(tmp_path, dispatch, expected):
    files = build_skill(f"Run `{NOTES} render --job a.json`.") | {"notes.py": PARSER.format(dispatch)}
    assert list_severities(tmp_path, "unknown-flag", files) == expected


@pytest.mark.parametrize(
    ("order", "expected"),
    [("Re-run export", []), ("Re-run each component", []), ("Re-run", WARNING), ("Re-run it", WARNING)],
)
def test_flag_for_another_subject(tmp_path, order, expected):
    files = build_script_skill('case "$1" in --all) ls ;; *) exit 1 ;; esac', f"{order} with `--fix`.")
    assert list_severities(tmp_path, "unknown-flag", files) == expected


@pytest.mark.parametrize(
    ("lead_in", "expected"),
    [
        ("# Gallery of bad code examples\n\n## Quoting", []),
        ("# Notes\n\n## What not to do", []),
        ("# Good and bad examples", ERROR),
        ("# Bad examples\n\n## Correct", ERROR),
        ("# Bad examples\n\nCorrect:", ERROR),
    ],
)
def test_curly_quotes_under_a_counterexample_title(tmp_path, lead_in, expected):
    files = build_skill(f"{lead_in}\n\n```sh\nrm “file”\n```")
    assert list_severities(tmp_path, "typographic-character", files) == expected


@pytest.mark.parametrize(("name", "expected"), [("index.json", []), ("index.sh", WARNING)])
def test_data_file_listed_in_a_block(tmp_path, name, expected):
    files = build_skill(f"```\n{ROOT_VARIABLE}/{name}   -- one row for each id\n```") | {name: "{}\n"}
    assert list_severities(tmp_path, "script-not-executable", files) == expected


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ('lib="$(dirname "$0")/lib.sh"\n[[ -f "$lib" ]] || ', INFO),
        ('lib="${BASH_SOURCE[0]%/*}/lib.sh"\n[[ -f "$lib" ]] || ', INFO),
        ('echo "Usage: $0 FILE"\n', WARNING),
        ('echo "Usage: $(basename "$0") FILE"\n', WARNING),
        ("awk '{print tolower($0)}' a.txt\n", WARNING),
        ("", WARNING),
    ],
)
def test_host_variable_in_a_fallback(tmp_path, statement, expected):
    code = f'{statement}lib="{ROOT_VARIABLE}/lib.sh"'
    assert list_severities(tmp_path, "script-needs-host-variable", build_script_skill(code)) == expected


@pytest.mark.parametrize(
    ("operator", "argument", "expected"), [("=", "", []), ("=", " --explain", WARNING), ("!=", "", WARNING)]
)
def test_reply_in_a_diagnostic_mode(tmp_path, operator, argument, expected):
    code = f"""if [ "$1" {operator} "--explain" ]; then\n  echo '{{"decision": "allow"}}'\nfi\n"""
    files = build_hook_files("PreToolUse", GUARD_COMMAND + argument) | {"hooks/guard.sh": code}
    assert list_severities(tmp_path, "hook-output-ignored", files) == expected


@pytest.mark.parametrize(
    ("rule", "key", "has_regular_reply", "expected"),
    [
        ("hook-output-ignored", "error", False, INFO),
        ("hook-output-ignored", "error", True, WARNING),
        ("hook-output-dropped", "error", False, INFO),
        ("hook-output-dropped", "error", True, WARNING),
        ("hook-output-dropped", "permissionDecision", False, WARNING),
    ],
)
def test_reply_in_an_exception_handler(tmp_path, rule, key, has_regular_reply, expected):
    reply = f'print(json.dumps({{"hookSpecificOutput": {{"{key}": "ask"}}}}))\n'
    code = f"import json, sys\ntry:\n    json.load(sys.stdin)\nexcept ValueError:\n    {reply}"
    files = build_hook_files("PreToolUse", f'python3 "{ROOT_VARIABLE}/guard.py"')
    assert list_severities(tmp_path, rule, files | {"guard.py": code + reply * has_regular_reply}) == expected


@pytest.mark.parametrize(
    ("code", "prose", "expected"),
    [
        ("realpath -m a", "## Requirements\n\n- A systemd user session", []),
        ("realpath -m a", "## Requirements\n\n- systemd or launchd", WARNING),
        (r"sed 's/[[:space:]]\+/ /g' a", "", INFO),
        (r"sed 's/[0-9]\+/ /g' a", "", WARNING),
        ("timeout 5 ls", "Requires `jq` and `timeout`.", INFO),
        ("timeout 5 ls", "Check `timeout` in the settings.", WARNING),
    ],
)
def test_non_portable_command_with_little_effect(tmp_path, code, prose, expected):
    files = build_script_skill(code) | {"README.md": f"{prose}\n"}
    assert list_severities(tmp_path, "non-portable-command", files) == expected


@pytest.mark.parametrize(("assets", "expected"), [("tool-linux-amd64", []), ("tool-{linux-amd64,darwin}", WARNING)])
def test_bash_4_in_an_installer_for_linux(tmp_path, assets, expected):
    files = build_script_skill(f"curl -O https://example.com/{assets}\nmapfile -t names < names.txt")
    assert list_severities(tmp_path, "needs-bash-4", files) == expected


@pytest.mark.parametrize(
    ("handler", "expected"),
    [
        ('\nif [ -z "$rows" ]; then exit 0; fi', WARNING),
        ('[ -n "$rows" ] || exit 0', INFO),
        ('[[ -z "$rows" ]] && rows=0', INFO),
        ('echo "${rows:-none}"', INFO),
        ("#" * 80 + ' [ -n "$rows" ]', INFO),
    ],
)
def test_grep_needs_a_branch_for_no_match(tmp_path, handler, expected):
    code = f'set -e\nrows=$(echo "$report" | grep ROW)\n{handler}'
    assert list_severities(tmp_path, "unintended-errexit", build_script_skill(code)) == expected


@pytest.mark.parametrize(("last_step", "expected"), [("Dispatch the `kit:scorer` agent.", INFO), ("Stop.", WARNING)])
def test_reads_of_an_agent_with_several_steps(tmp_path, last_step, expected):
    steps = f"1. Dispatch the `kit:scorer` agent.\n2. Create `tmp/a.json`.\n3. Create `tmp/b.json`.\n4. {last_step}"
    agent = "---\nname: scorer\ndescription: Scores.\n---\n## Inputs\n\nReply.\n\n## Report\n\n"
    files = build_skill(steps) | {"agents/scorer.md": f"{agent}Read `tmp/a.json` and `tmp/b.json`.\n"}
    assert list_severities(tmp_path, "read-before-write", files) == expected


@pytest.mark.parametrize(("name", "expected"), [("GLOSSARY", []), ("FILE", WARNING)])
def test_placeholder_that_a_script_fills(tmp_path, name, expected):
    files = build_skill("Read `brief.md` and fill in `{FILE}` and `{TERMS}`.") | {
        "skills/go/brief.md": "Review {FILE} against {GLOSSARY}.\n",
        "skills/go/render.sh": f"sed 's/{{{name}}}/a/' brief.md\n",
    }
    assert list_severities(tmp_path, "unfilled-placeholder", files) == expected


@pytest.mark.parametrize(("anchor", "expected"), [("phase-N", INFO), ("phase-9", WARNING)])
def test_anchor_with_a_number_placeholder(tmp_path, anchor, expected):
    files = build_skill(f"Read [the method](method.md#{anchor}).") | {"skills/go/method.md": "## Phase 1\n"}
    assert list_severities(tmp_path, "dead-section", files) == expected


@pytest.mark.parametrize(("entry_name", "expected"), [("mcp", INFO), ("cli", ERROR)])
def test_server_that_a_build_script_bundles(tmp_path, entry_name, expected):
    (tmp_path / ".git").mkdir()
    (tmp_path / "build.mjs").write_text(
        'import { build } from "esbuild";\ncpSync("plugin", "dist");\n'
        f'await build({{ entryPoints: {{ {entry_name}: "index.ts" }}, outdir: "dist/server" }});\n'
    )
    files = build_server_files("node", f"{ROOT_VARIABLE}/server/mcp.mjs")
    assert list_severities(tmp_path / "plugin", "server-script-missing", files) == expected
