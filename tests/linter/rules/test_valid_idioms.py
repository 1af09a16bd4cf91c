"""Unusual but valid idioms. Each case pairs a working plugin with the most similar plugin that fails."""

import pytest

from support.rule_cases import (
    GO_SKILL,
    ROOT_VARIABLE,
    build_agent_files,
    build_prompt_text,
    build_shell_skill,
    list_severities,
)

REFERENCE = {"skills/go/references/a.md": "A."}
CHECKER = {"agents/checker.md": "Check the draft."}
BARE_CALL = 'Call the Agent tool with `subagent_type: "checker"`'
SCRIPT_DIRECTORY = '$(dirname "$0")'
IGNORED_BUILD = {".gitignore": "out/\n", "package.json": "{}"}
PARSER = """import argparse, os, re, sys
parser = argparse.ArgumentParser()
commands = parser.add_subparsers(required=True)
commands.add_parser("list")
%s
parser.parse_args()
"""
DISPATCH = 'case "$1" in\nhelp) ;;\nversion) ;;\n%s\nesac\n'
UNKNOWN_COMMAND = '*) echo "Unknown command"; exit 1;;'
FLAG_LOOP = 'for word in "$@"; do\ncase "$word" in\n--all) ;;\n%s\nesac\ndone\n'


def build_command(command, files=None):
    """Return a skill that runs `command`, in which `@` is the plugin's root, and the other `files`."""
    return build_shell_skill(command.replace("@", ROOT_VARIABLE)) | (files or {})


def build_script(name, code, arguments="", files=None):
    interpreter = {"py": "python3", "sh": "bash", "ts": "npx tsx"}.get(name.rpartition(".")[2], "node")
    return build_command(f'{interpreter} "@/scripts/{name}" {arguments}', {f"scripts/{name}": code} | (files or {}))


def build_skill(text, files=REFERENCE):
    return {GO_SKILL: text} | files


def build_fork(body):
    return {GO_SKILL: build_prompt_text("context: fork\nagent: Explore", body)}


def build_vendored_import(directory):
    code = f'import sys\nsys.path.insert(0, "../../{directory}")\nimport requests\n'
    plugin = build_script("a.py", code, files={"requirements.txt": "requests", ".claude-plugin/plugin.json": "{}"})
    return plugin | {"../other/requests.py": "", "../.git/HEAD": "ref: refs/heads/main"}


# (rule, files that get an error, {name: (files of a working plugin, its severity or None)})
CASES = [
    (
        "unresolved-import",
        build_script("a.ts", 'import { b } from "./b.js";\n'),
        {
            f"module in a {suffix} file": (
                build_script("a.ts", 'import { b } from "./b.js";\n', files={f"scripts/b{suffix}": ""}),
                None,
            )
            for suffix in (".tsx", ".jsx", ".d.ts")
        },
    ),
    (
        "unresolved-import",
        build_script("a.js", 'const b = require("../out/b.js");\n'),
        {
            "query string": (build_script("a.mjs", 'import "./b.mjs?v=2";\n', files={"scripts/b.mjs": ""}), None),
            "unindented try block": (build_script("a.js", 'try {\nconst b = require("./b");\n} catch {}\n'), None),
            "nested template literal": (build_script("a.js", 'f(`${x ? `\nimport A from "./A";\n` : ""}`);\n'), None),
            "module with a template": (
                build_script("a.js", 'const b = require("./b.json");\n', files={"scripts/b.example.json": "{}"}),
                None,
            ),
            "ignored build output": (
                build_script("a.js", 'const b = require("../out/b.js");\n', files=IGNORED_BUILD),
                "warning",
            ),
        },
    ),
    (
        "unresolved-import",
        build_script("a.py", "from ._fast import run\n"),
        {
            "module on an edited search path": (build_vendored_import("other"), "warning"),
            "namesake module": (build_vendored_import("lib"), None),
            "extension module": (
                build_script("a.py", "from ._fast import run\n", "", {"scripts/_fast.abi3.so": ""}),
                None,
            ),
        },
    ),
    (
        "unresolved-import",
        build_script("a.sh", f'source "{SCRIPT_DIRECTORY}/b.sh" || exit 1\n'),
        {
            name: (build_script("a.sh", code.replace("@", SCRIPT_DIRECTORY), files=files), None)
            for name, code, files in (
                ("ignored failure", 'source "@/b.sh" 2>/dev/null || true\n', {}),
                ("silenced failure", 'source "@/b.sh" 2>/dev/null\n', {}),
                ("per-user file", 'source "@/.env"\n', {}),
                ("written file", 'env > "@/b.sh"\nsource "@/b.sh"\n', {}),
                ("virtual environment", 'source "@/env/bin/activate"\n', {}),
                (
                    "$0 in a sourced file",
                    'source "@/lib/b.sh"\n',
                    {"scripts/lib/b.sh": f'source "{SCRIPT_DIRECTORY}/lib/c.sh"\n', "scripts/lib/c.sh": ""},
                ),
                (
                    "search of ancestors",
                    'D="@/x/y"\nuntil [ -d "$D/lib" ]; do D="$(dirname "$D")"; done\nsource "$D/lib/c.sh"\n',
                    {"lib/c.sh": ""},
                ),
            )
        },
    ),
    (
        "script-syntax-error",
        build_script("a.sh", "git commit -m “Save it”\n"),
        {"printed quotation": (build_script("a.sh", "echo 请点击 “确定” 按钮\n"), None)},
    ),
    (
        "missing-file",
        build_command('python3 "@/vendor/x/run.py"'),
        {
            "clone": (build_command('git clone "$URL" "@/vendor/x"\npython3 "@/vendor/x/run.py"'), "info"),
            "extracted archive": (build_command('tar -xf a.tar -C "@/data"\ncat "@/data/a.md"'), "info"),
            "named virtual environment": (build_command('uv venv "@/tts"\n"@/tts/bin/speak" now'), "info"),
            "program that a script builds": (
                build_command('bash "@/a.sh"\n"@/bin/tool" run', {"a.sh": "go build -o bin/tool .\n"}),
                "info",
            ),
            "ignored program": (build_command('node "@/out/cli.js"', IGNORED_BUILD), "warning"),
            "read with a fallback": (build_command('cat "@/own.json" 2>/dev/null || echo "{}"'), "info"),
            "program with a fallback": (build_command('bash "@/extra.sh" || true'), "warning"),
            "per-user settings": (build_command('source "@/.env"'), "info"),
            "database operand": (build_command('sqlite3 "@/notes.db" .tables'), "warning"),
            "entry point suffix": (build_command('fastmcp run "@/app.py:mcp"', {"app.py": ""}), None),
            "mount point": (build_command('docker run -v "@/data:/data:ro" image', {"data/a": ""}), None),
            "path list": (build_command('scan --config "@/a.yml,@/b.yml"', {"a.yml": "", "b.yml": ""}), None),
            "implied suffix": (build_command('node "@/scripts/cli" run', {"scripts/cli.js": ""}), None),
        },
    ),
    ("missing-file", build_command('cat "@/own.json" || exit 1'), {}),
    ("missing-file", build_command('bash "@/a.sh"\ncat "@/b.md"', {"a.sh": 'date > "$1/b.md"\n'}), {}),
    ("missing-file", build_command('bash "@/scripts/cli"', {"scripts/cli.js": ""}), {}),
    (
        "missing-file",
        build_skill("Read `references/API_GUIDE.md`."),
        {
            "metavariable": (build_skill("Read `references/TOPIC_NAME.md`."), None),
            "Chinese metavariable": (build_skill("读取 `references/对应文件.md`。"), None),
            "project file": (build_skill("Read `references/paper.md` in the user's project."), "info"),
            "project base": (build_skill("以下路径均相对于项目根目录。\n\n1. 读取 `references/paper.md`。"), "info"),
        },
    ),
    (
        "path-case",
        build_command('cat "@/notes.md"', {"NOTES.md": ""}),
        {"both cases": (build_command('cat "@/notes.md" || cat "@/NOTES.md"', {"NOTES.md": ""}), "warning")},
    ),
    (
        "unknown-subcommand",
        build_script("a.py", PARSER % "", "a.json"),
        {
            f"operand that {test} selects": (build_script("a.py", PARSER % f"if {test}: sys.exit()", "a.json"), None)
            for test in (
                "os.path.isfile(sys.argv[1])",
                "sys.argv[1].endswith('.json')",
                "re.match('a', sys.argv[1])",
                "not sys.argv[1].startswith('-')",
                "{'a.json', 'b.json'} & set(sys.argv)",
            )
        }
        | {"synopsis": (build_script("a.py", PARSER % "", "subcommand [options]"), None)},
    ),
    (
        "unexpected-argument",
        build_script("a.py", PARSER % "", "list all"),
        {
            f"description after {marker!r}": (build_script("a.py", PARSER % "", f"list {marker} prints all"), None)
            for marker in ("-", "//", "--", "   ")
        },
    ),
    (
        "unknown-subcommand",
        build_script("a.sh", DISPATCH % UNKNOWN_COMMAND, "sync-all"),
        {
            "case glob": (build_script("a.sh", DISPATCH % f"sync*) ;;\n{UNKNOWN_COMMAND}", "sync-all"), None),
            "computed function name": (
                build_script(
                    "a.sh",
                    "cmd_sync() { :; }\n" + DISPATCH % '*) declare -F "cmd_$1" || die "Unknown command"; "cmd_$1";;',
                    "sync",
                ),
                None,
            ),
            "computed file name": (
                build_script(
                    "a.sh",
                    DISPATCH % '*) bash "$D/commands/$1.sh" || die "Unknown command";;',
                    "sync",
                    {"scripts/commands/sync.sh": ""},
                ),
                None,
            ),
        },
    ),
    (
        "unknown-flag",
        build_script("a.sh", FLAG_LOOP % "*) exit 2;;", "--with-x"),
        {
            "flag glob": (build_script("a.sh", FLAG_LOOP % "--with-*) ;;\n*) exit 2;;", "--with-x"), None),
            "ignored flag": (build_script("a.js", 'f(process.argv.includes("--all"));\n', "--json"), "warning"),
        },
    ),
    (
        "agent-without-prefix",
        build_skill(f"{BARE_CALL}.", CHECKER),
        {
            name: (build_skill(text, CHECKER), "info")
            for name, text in {
                "both names": f"{BARE_CALL} (`kit:checker` when installed as a plugin).",
                "prefix instruction": f"以插件安装时，名称需加 `kit:` 前缀。\n\n{BARE_CALL}.",
                "section for another host": f"## OpenCode\n\n{BARE_CALL}.",
                "copied agents": f'Run `cp "{ROOT_VARIABLE}"/agents/*.md .claude/agents/`.\n\n{BARE_CALL}.',
            }.items()
        },
    ),
    (
        "unknown-agent",
        build_skill('Call the Agent tool with `subagent_type: "kit:check"`.', CHECKER),
        {
            f"computed name {name}": (build_skill(f"Call the Agent tool with `subagent_type: {name}`.", CHECKER), None)
            for name in ('"kit:AGENT"', '"kit:checker-N"', '"kit:check" + role')
        },
    ),
    (
        "powershell-in-bash",
        build_command('$env:MODE="fast"'),
        {
            "image tag": (build_command("docker pull app/$env:latest"), None),
            "one line for each shell": (build_command('export MODE=fast\n# or\n$env:MODE="fast"'), None),
            "titled section": ({GO_SKILL: "## PowerShell\n\nWait.\n\nThen:\n\n```bash\nGet-Service\n```\n"}, None),
        },
    ),
    (
        "typographic-character",
        build_command('gh pr create --body "$(git log --grep “a b”)"'),
        {"nested quoting": (build_command('gh pr create --body "$(printf "%s" "say “hi” now")"'), None)},
    ),
    (
        "invisible-unicode",
        build_skill("Approve \u202bthe draft."),
        {
            "right-to-left embedding": (build_skill("متن \u202bفارسی است."), "info"),
            "left-to-right embedding": (build_skill("Call \u202a+1 555 0100."), "info"),
            "function application": (build_skill("Compute f\u2061(x)."), "info"),
        },
    ),
    ("invisible-unicode", build_skill("متن \u202eفارسی است."), {}),
    (
        "missing-tool",
        build_agent_files("Read, mcp__docs__search", "Write the facts to `out/facts.json`."),
        {
            "MCP writer": (build_agent_files("mcp__fs__write_file", "Write the facts to `out/facts.json`."), "info"),
            "MCP shell": (build_agent_files("Read, mcp__ssh__exec", "Run `systemctl status nginx`."), "info"),
        },
    ),
    (
        "missing-tool",
        build_fork("Write the report to `out/a.md`."),
        {"write by the caller": (build_fork("Return the report. The caller will save it to `out/a.md`."), "info")},
    ),
    (
        "tool-not-for-agents",
        build_agent_files("Read", "Use AskUserQuestion to confirm."),
        {
            "question format": (build_agent_files("Read", "Use the AskUserQuestion format for questions."), "info"),
            "fallback sentence": (
                build_agent_files("Read", "Use AskUserQuestion to confirm. If it is not available, stop."),
                "info",
            ),
        },
    ),
]


@pytest.mark.parametrize(("rule", "files"), [(rule, files) for rule, files, _ in CASES])
def test_failing_plugin_gets_an_error(tmp_path, rule, files):
    assert list_severities(tmp_path / "kit", rule, files) == ["error"]


@pytest.mark.parametrize(
    ("rule", "files", "severity"),
    [pytest.param(rule, *case, id=name) for rule, _, cases in CASES for name, case in cases.items()],
)
def test_working_plugin_gets_no_error(tmp_path, rule, files, severity):
    assert set(list_severities(tmp_path / "kit", rule, files)) == ({severity} if severity else set())
