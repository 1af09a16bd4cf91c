import json
import sys

import pytest

from support.history import commit, run_git
from support.linting import lint, write_files, write_plugin
from support.rule_cases import (
    GO_SKILL,
    GUARD_COMMAND,
    ROOT_VARIABLE,
    assert_reported_until_repaired,
    build_hook_files,
    build_prompt_text,
    build_shell_skill,
    list_rule_ids,
    list_severities,
)

HOOKS = "hooks/hooks.json"
ROOT = "${CLAUDE_PLUGIN_ROOT}"
DATE_HANDLER = '{"type": "command", "command": "date"}'


def build_group_files(text, event="PreToolUse", path=HOOKS):
    return {path: f'{{"hooks": {{"{event}": [{text}]}}}}'}


def build_handler_files(fields, event="PreToolUse", path=HOOKS):
    return build_group_files(f'{{"hooks": [{{{fields}}}]}}', event, path)


def build_command_files(text, extra_fields="", event="PreToolUse", path=HOOKS):
    return build_handler_files(
        f'"type": "command", "command": {json.dumps(text, ensure_ascii=False)}{extra_fields}', event, path
    )


def build_matcher_files(text, event="PreToolUse"):
    return build_group_files(f'{{"matcher": "{text}", "hooks": [{DATE_HANDLER}]}}', event)


def build_skill_hook_files(text):
    hooks = f"hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: {text}"
    return {"skills/a/SKILL.md": f"---\ndescription: A.\n{hooks}\n---\n"}


DIRECT_SCRIPT_HOOK = build_command_files(f'"{ROOT}/a.sh"')
CASES = {
    "invalid-hook": {
        "no-wrapper": {HOOKS: '{«"Stop"»: []}'},
        "wrapper-inline": {".claude-plugin/plugin.json": '{"name": "kit", "hooks": {«"hooks"»: {}}}'},
        "singular-key": build_group_files(f'{{«"hook"»: {DATE_HANDLER}}}'),
        "list-matcher": build_group_files('{"matcher": «["Bash"]», "hooks": []}'),
        "text-timeout": build_command_files("date", ', "timeout": «"5"»'),
        "unknown-type": build_handler_files('"type": «"python"»'),
        "in-frontmatter": build_skill_hook_files("«[a]»"),
        "modules-alone": {HOOKS: '{"modules": ["./a.js"]}'},
        "settings-without-hooks": {".claude/settings.json": "{}"},
    },
    "unknown-hook-event": {"letter-case": {HOOKS: '{"hooks": {«"stop"»: [], "Interrupt": []}}'}},
    "hook-never-runs": {
        "prompt-at-start": build_handler_files('"type": «"prompt"»', "SessionStart"),
        "prompt-at-stop": build_handler_files('"type": "prompt"', "Stop"),
        "if-at-stop": build_command_files("date", ', «"if"»: "Bash(git *)"', "Stop"),
        "two-rules": build_command_files("date", ', "if": «"Bash(a *)|Bash(b *)"»'),
        "one-rule": build_command_files("date", ', "if": "Bash(git commit *)"'),
    },
    "ignored-hook-key": {
        "matcher-on-handler": build_command_files("date", ', «"matcher"»: "Bash"'),
        "misspelt": build_group_files(f'{{«"matchers"»: "Bash", "hooks": [{DATE_HANDLER}]}}'),
        "once-in-file": build_command_files("date", ', «"once"»: true'),
        "once-in-skill": build_skill_hook_files("date\n          once: true"),
        "own-keys": build_command_files("date", ', "name": "a", "description": "b"'),
    },
    "hook-timeout-unit": {
        "milliseconds": build_command_files("date", ', "timeout": «3000»'),
        "half-an-hour": build_command_files("date", ', "timeout": 1800'),
    },
    "bad-hook-matcher": {
        "letter-case": build_matcher_files("Edit|«bash»"),
        "permission-rule": build_matcher_files("«Bash(git commit:*)»"),
        "server-alone": build_matcher_files("«mcp__docs»"),
        "own-server": {**build_matcher_files("«mcp__docs__.*»"), ".mcp.json": '{"docs": {}}'},
        "glob": build_matcher_files("«*.py»"),
        "condition": build_matcher_files("«tool == 'Bash'»"),
        "start-source": build_matcher_files("startup|«restart»", "SessionStart"),
        "ignored": build_matcher_files("«Bash»", "Stop"),
        "bare-agent": {**build_matcher_files("«a»", "SubagentStop"), "agents/a.md": "A."},
        "retired-beside-successor": build_matcher_files("Edit|Write|MultiEdit"),
        "retired-in-its-own-group": build_group_files(
            ", ".join(f'{{"matcher": "{name}", "hooks": [{DATE_HANDLER}]}}' for name in ("Edit", "MultiEdit"))
        ),
        "another-host's-tool-too": build_matcher_files("Bash|exec_command"),
        "another-host's-tool-alone": build_matcher_files("«exec_command»"),
        "javascript-only": build_matcher_files("^(?<tool>Edit|Write)$"),
        "group-after-a-name": build_matcher_files("Task(Create|Update)"),
        "star-on-stop": build_matcher_files("*", "Stop"),
    },
    "unquoted-plugin-root": {
        "bare": build_command_files(f"echo 好; sh «{ROOT}/a.sh»"),
        "in-substitution": build_command_files(f'echo "$(cat «{ROOT}/a»)"'),
        "frontmatter": build_skill_hook_files("sh «$CLAUDE_PROJECT_DIR/a.sh»"),
        "quoted": build_command_files(f'"{ROOT}"/a.sh "$(cat "{ROOT}/b")" \'{ROOT}\''),
        "no-shell": build_command_files(f"{ROOT}/a.sh", ', "args": []'),
    },
    "unexpanded-plugin-root": {
        "in-args": build_command_files("sh", ', "args": ["«$CLAUDE_PLUGIN_ROOT»/a.sh"]'),
        "single-quoted": build_command_files("sh '«$CLAUDE_PLUGIN_ROOT»/a.sh'"),
        "in-a-project": build_command_files(f'sh "«{ROOT}»/a.sh"', path=".claude/settings.json"),
        "other-name": {**build_command_files('sh "«${PLUGIN_DIR}»/a.sh"'), "a.sh": "date"},
        "other-name-assigned": {**build_command_files('PLUGIN_DIR=$(pwd); sh "$PLUGIN_DIR/a.sh"'), "a.sh": "date"},
        **{
            f"other-name-{name}": {**build_command_files(command), "a.sh": "date"}
            for name, command in {
                "in-a-loop": 'for plugin in a b; do sh "$plugin/a.sh"; done',
                "read": 'read -r plugin_dir < root.txt; sh "$plugin_dir/a.sh"',
                "with-default": ': "${PLUGIN_DIR:=.}"; sh "$PLUGIN_DIR/a.sh"',
                "as-default": 'sh "${CLAUDE_PLUGIN_ROOT:-$PLUGIN_ROOT}/a.sh"',
                "tested": '[ -z "$CURSOR_PLUGIN_ROOT" ] || sh "$CURSOR_PLUGIN_ROOT/a.sh"',
                "of-an-option": 'sh "$CLAUDE_PLUGIN_OPTION_DIR/a.sh"',
            }.items()
        },
        "other-name-for-other-files": build_command_files('sh "${VIM_PLUGINS}/a.sh"'),
        "shell-has-it": build_command_files('sh "$CLAUDE_PLUGIN_ROOT/a.sh"'),
        "shell-by-args": build_command_files("sh", ', "args": ["-c", "ls $CLAUDE_PLUGIN_ROOT"]'),
    },
    "hook-input-variable": {
        "in-command": build_command_files('check "«$TOOL_INPUT»"'),
        "set-first": build_command_files('FILE=$(jq -r .path); black "$FILE"'),
        "in-script": {**DIRECT_SCRIPT_HOOK, "a.sh": '# $TOOL_NAME\necho "$«CLAUDE_TOOL_INPUT»"'},
        "in-python": {**build_command_files(f'python "{ROOT}/a.py"'), "a.py": 'os.environ.get("«TOOL_INPUT»")'},
        "only-a-fallback": {**DIRECT_SCRIPT_HOOK, "a.sh": 'echo "${TOOL_INPUT:-$(cat)}"'},
    },
    "bash-syntax-in-hook": {
        "test": build_command_files("«[[» -f a ]]"),
        "handed-to-bash": build_command_files("bash -c 'a; [[ -f a ]]'"),
    },
    "hook-script-missing": {
        "after-options": build_command_files(f'env A=1 python3.12 -X utf8 "«{ROOT}/检查.py»"'),
        "with-default": build_command_files('bash "«${CLAUDE_PLUGIN_ROOT:-.}/a.sh»" || true'),
        "outside": build_command_files(f'sh "«{ROOT}/../a.sh»"'),
        "project": build_command_files('"«$CLAUDE_PROJECT_DIR/a.sh»"', path=".claude/settings.json"),
        "tested-first": build_command_files(f'[ -f "{ROOT}/a.sh" ] && sh "{ROOT}/a.sh"'),
        "an-output": build_command_files(f'date > "{ROOT}/log.sh"; touch "{ROOT}/b.py"'),
        "empty": build_command_files(""),
        "after-sudo": build_command_files(f'sudo sh "«{ROOT}/a.sh»"'),
        "only-looked-up": build_command_files(f'command -v "{ROOT}/a.sh"'),
    },
    "hook-script-relative": {
        "shipped": {**build_command_files("node «scripts/a.js»"), "scripts/a.js": ""},
        "beside-the-skill": {**build_skill_hook_files("«./a.sh»"), "skills/a/a.sh": ""},
        "the-user's-own": build_command_files("./gradlew check"),
        "after-cd": {**build_command_files(f'cd "{ROOT}" && node a.js'), "a.js": ""},
    },
    "script-not-executable": {
        "direct": {**build_command_files(f'"«{ROOT}/a.sh»"'), "a.sh": "date"},
        "executable": {**DIRECT_SCRIPT_HOOK, "a.sh*": "date"},
        "interpreted": {**build_command_files(f'bash "{ROOT}/a.sh"'), "a.sh": "date"},
        "program-in-bin": {"bin/tally": "«»#!/bin/sh", "bin/README.md": "Tools."},
        "test-in-bin": {"bin/test_tally.sh": "#!/bin/sh"},
    },
    "script-shebang": {
        "python-without": {**build_command_files(f'"{ROOT}/a.py"'), "a.py": "«import sys»"},
        "shell-without": {**DIRECT_SCRIPT_HOOK, "a.sh": "date"},
        "bom": {**DIRECT_SCRIPT_HOOK, "a.sh": "\ufeff«#!/bin/bash»\n"},
        "env-with-option": {**DIRECT_SCRIPT_HOOK, "a.sh": "«#!/usr/bin/env bash -e»\n"},
        "env-split": {**DIRECT_SCRIPT_HOOK, "a.sh": "#!/usr/bin/env -S bash -e\n"},
    },
    "script-line-endings": {
        "run-by-bash": {**build_command_files(f'bash "{ROOT}/a.sh"'), "a.sh": "«date»\r\n"},
        "run-by-python": {**build_command_files(f'python3 "{ROOT}/a.py"'), "a.py": "#!/usr/bin/env python3\r\n"},
    },
}


@pytest.mark.parametrize(("rule", "name"), [(rule, name) for rule, cases in CASES.items() for name in cases])
def test_rule_reports_the_marked_spans(check, rule, name):
    if rule == "script-not-executable" and sys.platform == "win32":
        pytest.skip("outside a repository, Windows has no executable bit")
    check(rule, CASES[rule][name])


@pytest.mark.parametrize(
    ("before", "after", "is_safe"),
    [
        (
            build_command_files(f"sh {ROOT}/a.sh {ROOT}/*.md"),
            build_command_files(f'sh "{ROOT}/a.sh" "{ROOT}/"*.md'),
            True,
        ),
        (build_skill_hook_files(f"sh {ROOT}/a.sh"), build_skill_hook_files(f"'sh \"{ROOT}/a.sh\"'"), True),
        (
            build_command_files("sh", ', "args": ["$CLAUDE_PLUGIN_ROOT/a.sh"]'),
            build_command_files("sh", f', "args": ["{ROOT}/a.sh"]'),
            True,
        ),
        (build_command_files("sh ./a.sh"), build_command_files(f'sh "{ROOT}/a.sh"'), False),
        (build_command_files("date", ', "timeout": 5000'), build_command_files("date", ', "timeout": 5'), False),
        (
            {"commands/a.md": '---\ndescription: 见 #1 "甲"\n---\n'},
            {"commands/a.md": '---\ndescription: "见 #1 \\"甲\\""\n---\n'},
            False,
        ),
        (
            {"commands/a.md": "---\nallowed_tools: Reed\n---\n"},
            {"commands/a.md": "---\nallowed-tools: Read\n---\n"},
            False,
        ),
    ],
)
def test_fix_is_applied_according_to_its_safety(packlint, tmp_path, before, after, is_safe):
    write_plugin(tmp_path, {**before, "a.sh": "date"})
    [name] = before
    packlint("check", "--fix")
    assert (tmp_path / name).read_text("utf-8") == (after if is_safe else before)[name]
    packlint("check", "--fix", "--unsafe-fixes")
    assert (tmp_path / name).read_text("utf-8") == after[name]
    assert lint(tmp_path) == []


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no executable bit")
def test_fix_sets_the_executable_bit_and_converts_crlf(packlint, tmp_path):
    write_plugin(tmp_path, {**DIRECT_SCRIPT_HOOK, "a.sh": "#!/bin/sh\r\ndate\r\n"})
    assert packlint("check", "--fix").code == 0
    assert (tmp_path / "a.sh").read_bytes() == b"#!/bin/sh\ndate\n"
    assert (tmp_path / "a.sh").stat().st_mode & 0o100


BLOCKING_SCRIPT = 'if grep -q sudo; then\n  echo "BLOCKED: no sudo" >&2\n  exit {}\nfi\n'


# By case id: the rule, the common files, the files with the defect, and the files without it.
DEFECTS = {
    "inline-script-not-executable": (
        "script-not-executable",
        {GO_SKILL: build_prompt_text("allowed-tools: Bash", f'!`"{ROOT_VARIABLE}/a.sh"`')},
        {"a.sh": "#!/bin/sh\n"},
        {"a.sh*": "#!/bin/sh\n"},
    ),
    "skill-script-not-executable": (
        "script-not-executable",
        build_shell_skill(f'"{ROOT_VARIABLE}/a.sh" now'),
        {"a.sh": "#!/bin/sh\n"},
        {"a.sh*": "#!/bin/sh\n"},
    ),
    "skill-script-crlf": (
        "script-line-endings",
        build_shell_skill(f'bash "{ROOT_VARIABLE}/a.sh"'),
        {"a.sh": "ls\r\n"},
        {"a.sh": "ls\n"},
    ),
    "guard-exits-1": (
        "hook-cannot-block",
        build_hook_files("PreToolUse", GUARD_COMMAND),
        {"hooks/guard.sh": BLOCKING_SCRIPT.format(1)},
        {"hooks/guard.sh": BLOCKING_SCRIPT.format(2) + "command -v jq || exit 1\n"},
    ),
    "guard-is-async": (
        "hook-cannot-block",
        {"hooks/guard.sh": BLOCKING_SCRIPT.format(2)},
        build_hook_files("PreToolUse", GUARD_COMMAND, **{"async": True}),
        build_hook_files("PreToolUse", GUARD_COMMAND),
    ),
    "reply-names-no-event": (
        "hook-output-dropped",
        build_hook_files("SessionStart", f'python3 "{ROOT_VARIABLE}/a.py"'),
        {"a.py": 'import json\nprint(json.dumps({"hookSpecificOutput": {"additionalContext": "x"}}))\n'},
        {"a.py": 'import json\nprint(json.dumps({"hookSpecificOutput": {"hookEventName": "SessionStart"}}))\n'},
    ),
    "bash-script-under-sh": (
        "bash-syntax-in-hook",
        {"hooks/guard.sh": "#!/bin/bash\nif [[ -f a ]]; then date; fi\n"},
        build_hook_files("Stop", GUARD_COMMAND.removeprefix("ba")),
        build_hook_files("Stop", GUARD_COMMAND),
    ),
    **{
        f"hook-from-{name}": (
            "hook-script-relative",
            {"hooks/guard.sh": "date\n"},
            build_hook_files("Stop", command),
            build_hook_files("Stop", GUARD_COMMAND),
        )
        for name, command in {
            "the-project": 'bash "$CLAUDE_PROJECT_DIR/hooks/guard.sh"',
            "dot-claude": "bash .claude/hooks/guard.sh",
            "home": "bash ~/.claude/hooks/guard.sh",
            "the-checkout": "bash /Users/dana/kit/hooks/guard.sh",
        }.items()
    },
    "exec-form-command-line": (
        "hook-script-missing",
        {"hooks/guard.sh": "date\n"},
        build_hook_files("Stop", "bash -e", args=[f"{ROOT_VARIABLE}/hooks/guard.sh"]),
        build_hook_files("Stop", "bash", args=["-e", f"{ROOT_VARIABLE}/hooks/guard.sh"]),
    ),
}


@pytest.mark.parametrize(("rule", "common", "broken", "repaired"), DEFECTS.values(), ids=DEFECTS)
def test_defect_is_reported_until_repaired(tmp_path, rule, common, broken, repaired):
    if rule == "script-not-executable" and sys.platform == "win32":
        pytest.skip("on Windows the file mode comes from git")
    assert_reported_until_repaired(tmp_path, rule, common, broken, repaired)


VALID_PLUGINS = {
    "exit-2-blocks-whatever-the-reply": build_hook_files("PreToolUse", GUARD_COMMAND)
    | {"hooks/guard.sh": 'echo \'{"hookSpecificOutput": {"permissionDecision": "deny"}}\' >&2\nexit 2\n'},
    "the-users-own-hook-script": build_hook_files("Stop", 'bash "$CLAUDE_PROJECT_DIR/tools/lint.sh"'),
    "prose-leaves-the-interpreter-open": {GO_SKILL: f"Run `{ROOT_VARIABLE}/a.py now`.", "a.py": "print(1)\n"},
}


@pytest.mark.parametrize("files", VALID_PLUGINS.values(), ids=VALID_PLUGINS)
def test_valid_plugin_has_no_diagnostics(tmp_path, files):
    assert list_rule_ids(tmp_path, files) == []


@pytest.mark.parametrize(
    ("rule", "files"),
    [
        (
            "hook-cannot-block",
            build_hook_files("PreToolUse", GUARD_COMMAND) | {"hooks/guard.sh": 'echo "已拦截" >&2\n«exit 1»\n'},
        ),
        (
            "hook-output-dropped",
            build_hook_files("Stop", GUARD_COMMAND) | {"hooks/guard.sh": "echo '{\"«hookSpecificOutput»\": {}}'"},
        ),
    ],
)
def test_diagnostic_has_the_marked_span(check, rule, files):
    check(rule, files)


@pytest.mark.parametrize(("timeout", "expected_count"), [(3700, 0), (7210, 0), (5000, 1), (120001, 1)])
def test_long_timeout_in_seconds_is_not_reported(tmp_path, timeout, expected_count):
    root = write_plugin(tmp_path, build_command_files("date", f', "timeout": {timeout}'))
    assert len(lint(root, "hook-timeout-unit")) == expected_count


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param(
            build_hook_files("PostToolUse", GUARD_COMMAND) | {"hooks/guard.sh": "out=$(jq -r .tool_result)\n"},
            ["info"],
            id="unused",
        ),
        pytest.param(
            build_hook_files("PostToolUse", GUARD_COMMAND)
            | {"hooks/guard.sh": 'out=$(jq -r .tool_result)\necho "$out"\n'},
            ["warning"],
            id="used",
        ),
    ],
)
def test_absent_key_fails_only_if_its_value_is_used(tmp_path, files, expected):
    assert list_severities(tmp_path, "hook-payload-key", files) == expected


@pytest.mark.parametrize(("group_matcher", "expected"), [("Write", "info"), ("Write|Edit", "warning")])
def test_handler_matcher_that_repeats_its_group_is_info(tmp_path, group_matcher, expected):
    files = build_hook_files("PreToolUse", "date", matcher="Write")
    files["hooks/hooks.json"]["hooks"]["PreToolUse"][0]["matcher"] = group_matcher
    assert list_severities(tmp_path, "ignored-hook-key", files) == [expected]


@pytest.mark.parametrize(("manifest", "expected"), [({}, ["warning"]), ({".codex-plugin/plugin.json": "{}"}, [])])
def test_snake_case_matcher_is_accepted_in_a_plugin_for_codex(tmp_path, manifest, expected):
    files = build_hook_files("PreToolUse", "date") | manifest
    files["hooks/hooks.json"]["hooks"]["PreToolUse"][0]["matcher"] = "apply_patch"
    assert list_severities(tmp_path, "bad-hook-matcher", files) == expected


@pytest.mark.parametrize(("target", "expected"), [("~/tools/kit", "info"), ("~/kit", "error")])
def test_script_in_the_documented_clone_target_is_info(tmp_path, target, expected):
    files = build_hook_files("Stop", "sh ~/tools/kit/hooks/a.sh")
    files |= {"hooks/a.sh": "date", "README.md": f"Install with `git clone URL {target}`."}
    assert list_severities(tmp_path, "hook-script-relative", files) == [expected]


@pytest.mark.parametrize(
    ("name", "is_tracked", "expected"),
    [("settings.local.json", True, "info"), ("settings.local.json", False, "error"), ("settings.json", True, "error")],
)
def test_ignored_script_of_committed_local_settings_is_a_note(tmp_path, name, is_tracked, expected):
    commit(write_files(tmp_path, {".gitignore": ".claude/hooks\n"}))
    write_files(
        tmp_path, {f".claude/{name}": json.dumps(build_hook_files("Stop", "sh .claude/hooks/notify.sh")[HOOKS])}
    )
    if is_tracked:
        run_git(tmp_path, "add", "--force", ".claude")
    assert [issue["severity"] for issue in lint(tmp_path, "hook-script-missing")] == [expected]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import json\nprint(1)", "info"),
        ("import subprocess; subprocess.run('make')", "warning"),
        ("import os\nos.system('make')", "warning"),
    ],
)
def test_millisecond_timeout_of_a_non_blocking_script_is_a_note(tmp_path, code, expected):
    handler = {"type": "command", "command": f'python3 "{ROOT}/run.py"', "timeout": 5000}
    files = {HOOKS: {"hooks": {"Stop": [{"hooks": [handler]}]}}, "run.py": code}
    assert list_severities(tmp_path, "hook-timeout-unit", files) == [expected]


@pytest.mark.parametrize(("hooks", "expected"), [([], "info"), ([{"command": "date"}], "error")])
def test_empty_hooks_list_loses_no_hook(tmp_path, hooks, expected):
    assert list_severities(tmp_path, "invalid-hook", {"hooks/hooks.json": {"hooks": hooks}}) == [expected]
