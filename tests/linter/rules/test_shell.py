import pytest

from support.linting import lint, write_plugin
from support.rule_cases import GO_SKILL, ROOT_VARIABLE, build_shell_skill, list_rule_ids, list_severities

SKILL = "skills/report/SKILL.md"
SCRIPTS = {"scripts/send.py": 'import os\nprint(os.environ["BOOK"], os.environ.get("TONE", "plain"))\n'}
SEND = 'python3 "${CLAUDE_PLUGIN_ROOT}/scripts/send.py"'


def build_shell_blocks(*scripts):
    return "\n".join(f"Run:\n\n```bash\n{script}\n```\n" for script in scripts)


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("typographic-character", build_shell_blocks("git commit -m «“Save the notes”»")),
        ("typographic-character", build_shell_blocks("python3 a.py --title «“第一 章”»").replace("\n", "\r\n")),
        ("typographic-character", build_shell_blocks("TITLE=«‘notes’»")),
        ("typographic-character", build_shell_blocks("cat «“${CLAUDE_PLUGIN_ROOT}/a b.md”»")),
        ("typographic-character", "Run `git log «–»oneline`."),
        ("powershell-in-bash", build_shell_blocks("ls\n«Get-ChildItem» -Recurse | Select-Object Name")),
        ("powershell-in-bash", build_shell_blocks('«$env:BOOK» = "novel"')),
        ("powershell-in-bash", build_shell_blocks('python3 "«$env:ROOT»/a.py"')),
        ("powershell-in-bash", build_shell_blocks("«$count =» 3")),
        ("unset-variable", build_shell_blocks('mkdir -p "«${OUT_DIR}»/charts"', 'ls "$OUT_DIR"')),
        ("unset-variable", build_shell_blocks('python3 "«$SCRIPTS»/a.py"')),
        ("unset-variable", build_shell_blocks('CHAPTER=3\necho "«$CHAPTR»"')),
        ("variable-from-earlier-block", build_shell_blocks("export OUT=$(mktemp -d)", 'ls "«$OUT»"', 'rm -r "$OUT"')),
        (
            "variable-not-exported",
            build_shell_blocks("«BOOK»=novel\npython3 - <<'PY'\nimport os\nos.environ['BOOK']\nPY"),
        ),
        ("variable-not-exported", build_shell_blocks("«BOOK»=novel\nnode -e 'console.log(process.env.BOOK)'")),
        ("variable-not-exported", build_shell_blocks("«BOOK»=novel\nbash -c 'echo $BOOK'")),
        ("variable-not-exported", build_shell_blocks(f"«BOOK»=novel\n{SEND}")),
    ],
)
def test_defect_has_one_diagnostic(check, tmp_path, rule, text):
    check(rule, {SKILL: text, **SCRIPTS})
    assert len(lint(tmp_path, "shell")) == 1


VALID_CASES = {
    "curly-inside-quotes": build_shell_blocks('git commit -m "Fix the “title” — again"  # the “why”'),
    "curly-in-a-here-document": build_shell_blocks("cat > a.md <<EOF\n他说 “好”\nEOF"),
    "curly-in-a-placeholder": build_shell_blocks("python3 a.py --title {书名 “例”}"),
    "powershell-called": build_shell_blocks('pwsh -c "Get-ChildItem | Select-Object Name"'),
    "powershell-announced": build_shell_blocks("# Windows\nGet-Content a.txt"),
    "powershell-block": "```powershell\nGet-Content a.txt\n```",
    "http-header": build_shell_blocks("curl -H Set-Cookie:a x\ncat <<EOF\nSet-Cookie a\nEOF"),
    "environment": build_shell_blocks('ls "$HOME/a" "$JAVA_HOME/bin" "$XDG_DATA_DIR"\ncurl -u "$API_TOKEN" "$OWNER/x"'),
    "explained": "Put the user's folder in `OUT_DIR`.\n\n" + build_shell_blocks('ls "$OUT_DIR/a"'),
    "a-blank-to-fill-in": build_shell_blocks('python3 a.py --out "$REPORT_FILE"'),
    "fallback": build_shell_blocks('ls "${OUT_DIR:-.}/a"'),
    "bound-in-the-block": build_shell_blocks('for f in *; do ls "$f/a"; done\nread -r in_file\ncat "$in_file"'),
    "sourced": build_shell_blocks('source .env\nls "$OUT_DIR/a"'),
    "loop-variable-reused": build_shell_blocks('for item in a; do echo "$item"; done', 'echo "$item"'),
    "set-again": build_shell_blocks("OUT=a", 'OUT=a\nls "$OUT"'),
    "carried-over": "Run both blocks in the same shell.\n\n" + build_shell_blocks("OUT=a", 'ls "$OUT"'),
    "user-setting": "Add this to your shell profile.\n\n" + build_shell_blocks("export TOOL=/opt/t", '"$TOOL" --help'),
    "named-argument": "---\ndescription: Lists.\narguments: [out_dir]\n---\n" + build_shell_blocks('ls "$out_dir/a"'),
    "exported": build_shell_blocks(f"BOOK=novel\nexport BOOK\n{SEND}"),
    "set-for-the-command": build_shell_blocks(f"BOOK=novel {SEND}"),
    "has-a-default": build_shell_blocks(f"TONE=dry\n{SEND}"),
    "expanded-by-the-shell": build_shell_blocks("BOOK=novel\npython3 -c \"print('$BOOK')\""),
}


@pytest.mark.parametrize("text", VALID_CASES.values(), ids=VALID_CASES)
def test_valid_text_has_no_diagnostics(tmp_path, text):
    assert [issue["message"] for issue in lint(write_plugin(tmp_path, {SKILL: text, **SCRIPTS}), "shell")] == []


def test_session_hook_may_set_a_variable(check):
    command = 'echo "export OUT_DIR=$PWD" >> "$CLAUDE_ENV_FILE"'
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}}
    check("unset-variable", {SKILL: build_shell_blocks('ls "$OUT_DIR/a"'), "hooks/hooks.json": hooks})


def test_snippets_in_a_reference_are_not_sequential_steps(check):
    snippets = (
        "# Recipes\n\n## Find\n\n"
        + build_shell_blocks("FILE=a")
        + "\n## Count\n\n"
        + build_shell_blocks('wc -l "$FILE"')
    )
    check("variable-from-earlier-block", {SKILL: "Read `recipes.md`.", "skills/report/recipes.md": snippets})


def test_cached_run_has_the_same_diagnostics(tmp_path, packlint):
    write_plugin(tmp_path, {SKILL: build_shell_blocks("BOOK=a\nbash -c 'echo $BOOK'", 'ls "$OUT_DIR/a"')})
    first = packlint("check", ".", "--format", "json").json["issues"]
    write_plugin(tmp_path, {"skills/other/SKILL.md": "Rest."})
    assert packlint("check", ".", "--format", "json").json["issues"] == first
    assert {"unset-variable", "variable-not-exported"} <= {issue["code"] for issue in first}


VALID_PLUGINS = {
    "set-by-a-loaded-library": {
        GO_SKILL: f'```bash\nsource "{ROOT_VARIABLE}/lib.sh"\n```\n\nRun:\n\n```bash\nls "$RUNS_DIR/old"\n```\n',
        "lib.sh": "RUNS_DIR=runs\n",
    },
    "variable-for-a-field": build_shell_skill(
        'viewer start  # prints {"session_dir": "..."}\nviewer stop "$SESSION_DIR"'
    ),
    "snippets-of-a-pattern": {
        GO_SKILL: '## Pattern\n\n```bash\nTMP_A=$(mktemp -d)\n```\n\n```bash\nls "$TMP_A"\n```\n'
    },
    "part-of-a-function": build_shell_skill('local script="$TOOLS_DIR/open.sh"'),
    "variable-for-the-users-file": build_shell_skill('bun --inspect "$FILE"'),
    "variable-for-lookup-result": {GO_SKILL: 'Run the discovered tool:\n\n```bash\nnode "$TOOL_DIR/main.js"\n```\n'},
    "numbered-placeholder": {"skills/cite/SKILL.md": '```bash\nURL=a\ncurl "$URL" "$URL1"\n```'},
}


@pytest.mark.parametrize("files", VALID_PLUGINS.values(), ids=VALID_PLUGINS)
def test_valid_plugin_has_no_diagnostics(tmp_path, files):
    assert list_rule_ids(tmp_path, files) == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param(build_shell_skill("$HOME = /Users/NAME"), [], id="upper-case"),
        pytest.param(build_shell_skill("$count = 3"), ["error"], id="lower-case"),
    ],
)
def test_value_of_an_environment_variable_is_not_powershell(tmp_path, files, expected):
    assert list_severities(tmp_path, "powershell-in-bash", files) == expected


@pytest.mark.parametrize(("name", "expected"), [("CHAPTER_FIEL", ["warning"]), ("CHAPTER_TITLE", [])])
def test_name_with_another_word_is_not_a_misspelling(tmp_path, name, expected):
    files = build_shell_skill(f'CHAPTER_FILE=a.md\nwc "$CHAPTER_FILE" "${name}"')
    assert list_severities(tmp_path, "unset-variable", files) == expected
