import pytest

from support.linting import lint, write_plugin
from support.rule_cases import (
    GO_SKILL,
    ROOT_VARIABLE,
    SUM_COMMAND,
    SUM_SCRIPT,
    assert_reported_until_repaired,
    build_prompt_text,
    build_shell_skill,
    list_rule_ids,
    list_severities,
)

SKILL = "skills/count/SKILL.md"
AGENT = "agents/counter.md"
ARGUMENTS_PREAMBLE = "Work on $ARGUMENTS.\n\n"


def build_skill_with_argument_hint(hint, body):
    return f"---\ndescription: Counts.\nargument-hint: {hint}\n---\n{body}"


@pytest.mark.parametrize(
    ("rule", "name", "text"),
    [
        ("dollar-replaced-by-argument", SKILL, ARGUMENTS_PREAMBLE + "```bash\nawk -F, '«$1» > 5 && $2 < 3' log\n```"),
        ("dollar-replaced-by-argument", SKILL, ARGUMENTS_PREAMBLE + "统计：\r\n\r\n`awk '{print tolower(«$0»)}'`\r\n"),
        ("dollar-replaced-by-argument", SKILL, ARGUMENTS_PREAMBLE + '```bash\nshow() {\n  echo "«$1»"\n}\n```'),
        ("dollar-replaced-by-argument", SKILL, ARGUMENTS_PREAMBLE + '```bash\n#!/bin/sh\nNAME="«$1»"\n```'),
        ("dollar-replaced-by-argument", SKILL, ARGUMENTS_PREAMBLE + "```sql\nselect * from t where id = «$1»\n```"),
        ("dollar-replaced-by-argument", SKILL, ARGUMENTS_PREAMBLE + "A seat is «$2» per month."),
        ("argument-off-by-one", SKILL, build_skill_with_argument_hint("<file>", "Review @«$1», as $ARGUMENTS asks.")),
        ("argument-off-by-one", SKILL, build_skill_with_argument_hint("<from> <to>", "Convert «$1» to $2.")),
        ("argument-off-by-one", "commands/fix.md", "Fix issue «$1»."),
        ("inline-command-in-example", SKILL, "```markdown\nState: «!`git status`»\n```"),
        ("inline-command-in-example", SKILL, "Write `` «!`date`» `` to insert the time."),
        ("inline-command-in-example", SKILL, "<!-- was: «!`make`» -->\n\nCount."),
        ("inline-command-in-example", SKILL, "Negate with `if «!` and `»fi`."),
        ("inline-command-never-runs", SKILL, "BRANCH=«!`git branch --show-current`»"),
        ("inline-command-never-runs", AGENT, "State: «!`git status`»"),
        ("variable-not-substituted", SKILL, '```bash\npython3 "«$CLAUDE_PLUGIN_ROOT»/a.py"\n```'),
        ("variable-not-substituted", SKILL, '```bash\nS="«${CLAUDE_PLUGIN_ROOT:?}»/scripts"\n```'),
        ("variable-not-substituted", SKILL, '```bash\npython3 "«${CLAUDE_PLUGIN_ROOT:-.}»/a.py"\n```'),
        ("variable-not-substituted", SKILL, "Read `«${CLAUDE_PLUGIN_DIR}»/a.md`."),
        ("variable-not-substituted", AGENT, "Read `«${CLAUDE_SKILL_DIR}»/a.md`."),
        ("variable-not-substituted", "skills/count/steps.md", 'Run `python3 "«${CLAUDE_PLUGIN_ROOT}»/a.py"`.'),
        ("unknown-user-config", SKILL, "Tone: «${user_config.tone}»"),
        ("unquoted-root-in-command", SKILL, "Count: !`echo «${CLAUDE_SKILL_DIR}/a.py» --all`"),
        ("unquoted-root-in-block", SKILL, "```bash\npython3 «${CLAUDE_PLUGIN_ROOT}/a.py» 'x y'\n```"),
        ("unclosed-fence", SKILL, "例子：\r\n\r\n«```text»\r\n三页\r\n\r\n## 步骤\r\n"),
        ("unclosed-fence", SKILL, "«```text»\n3 pages\n\nThen run:\n\n```bash\nls\n```\n\nReply."),
        ("unclosed-fence", SKILL, "- Install:\n  ```bash\n  make\n«# all targets»\n  ```\n  Then test.\n"),
        ("unclosed-fence", SKILL, "1. Install:\n   «```bash»\n   make\n2. Test.\n"),
        ("unclosed-fence", SKILL, "«```markdown»\n# Report\n```sql\nselect 1\n```\n```\n\nFill it in."),
        ("nested-fence", SKILL, "«```markdown»\n```sql\nselect 1\n```\n```\n\nEnd with:\n\n```\nDone.\n```\n"),
    ],
)
def test_defect_has_one_diagnostic(check, tmp_path, rule, name, text):
    check(rule, {SKILL: "Read `steps.md`.", name: text})
    assert {issue["code"] for issue in lint(tmp_path, "substitution")} <= {rule}


VALID_CASES = {
    "forms-the-host-leaves": ARGUMENTS_PREAMBLE + "It costs $1.50. Run `awk '{print $1}'`.",
    "escaped": ARGUMENTS_PREAMBLE + "Run `awk '\\$1 > 5'`.",
    "takes-no-arguments": "Run `awk '$1 > 5'`. A seat is $2 per month.",
    "counted-from-zero": build_skill_with_argument_hint("<from> <to>", '```bash\ncp "$0" "$1"\n```'),
    "second-of-two": build_skill_with_argument_hint("<file> <tone>", "Given $ARGUMENTS, use the tone $1."),
    "argument-after-an-awk-program": build_skill_with_argument_hint("<file>", "```bash\nawk 'NR > 1' \"$0\"\n```"),
    "inline-command": "State: !`git status`\n\n```!\ngit log -1\n```",
    "exclamation-in-code": "Use `!` to negate, and `&&` to join. Say `hello!` to `them`.",
    "quoted-root": 'Count: !`echo "${CLAUDE_PLUGIN_ROOT}/a.py"`',
    "root-in-a-permission-rule": (
        "---\ndescription: Counts.\nallowed-tools: Bash(${CLAUDE_PLUGIN_ROOT}/a.sh:*)\n---\n"
        "!`${CLAUDE_PLUGIN_ROOT}/a.sh`"
    ),
    "fallback": '```bash\ncd "${CLAUDE_PROJECT_DIR:-$PWD}"\nls "${CLAUDE_CONFIG_DIR}/x"\n```',
    "hook-sample": '```json\n{"command": "$CLAUDE_PROJECT_DIR/check.sh"}\n```',
    "variable-as-a-topic": "The shell has no `$CLAUDE_PLUGIN_ROOT` of its own.",
    "longer-outer-fence": "````markdown\n```sql\nselect 1\n```\n````\n\nFill it in.",
    "tildes-around-backticks": "~~~\n```sql\nselect 1\n```\n~~~\n\nFill it in.",
    "fence-in-a-doc-comment": "```ts\n/**\n * ```ts\n * f()\n * ```\n */\n```\n\nCopy it.",
    "stray-mark-at-the-end": "Count.\n\n```\n",
}


@pytest.mark.parametrize("text", VALID_CASES.values(), ids=VALID_CASES)
def test_valid_text_has_no_diagnostics(tmp_path, text):
    issues = lint(write_plugin(tmp_path, {SKILL: text}), "substitution")
    assert [issue["message"] for issue in issues] == []


def test_projects_skill_has_no_plugin_root(check):
    files = {".claude-plugin/plugin.json": None, ".claude/skills/a/SKILL.md": "Read `«${CLAUDE_PLUGIN_ROOT}»/a.md`."}
    check("variable-not-substituted", files)


def test_sensitive_option_in_a_prompt_is_reported(check):
    options = {"key": {"type": "string", "sensitive": True}, "tone": {"type": "string"}}
    text = "Send «${user_config.key}» in the tone ${user_config.tone}."
    check("unknown-user-config", {".claude-plugin/plugin.json": {"name": "kit", "userConfig": options}, SKILL: text})


# By case id: the rule, the common files, the files with the defect, and the files without it.
DEFECTS = {
    "inline-script-unapproved": (
        "inline-command-not-approved",
        SUM_SCRIPT,
        {GO_SKILL: build_prompt_text("allowed-tools: Bash(git *)", f"总数： !`{SUM_COMMAND}`").replace("\n", "\r\n")},
        {GO_SKILL: build_prompt_text("allowed-tools: Bash(python3:*)", f"Total: !`{SUM_COMMAND}`")},
    ),
    "approved-without-its-interpreter": (
        "inline-command-not-approved",
        {"a.sh*": "#!/bin/sh\n"},
        {GO_SKILL: build_prompt_text(f"allowed-tools: Bash({ROOT_VARIABLE}/a.sh:*)", f"!`bash {ROOT_VARIABLE}/a.sh`")},
        {GO_SKILL: build_prompt_text(f"allowed-tools: Bash({ROOT_VARIABLE}/a.sh:*)", f'!`"{ROOT_VARIABLE}/a.sh" now`')},
    ),
    "template-braces": ("arguments-misspelt", {}, {GO_SKILL: "Review {{args}}."}, {GO_SKILL: "Review $ARGUMENTS."}),
    "braced-arguments": (
        "arguments-misspelt",
        {},
        build_shell_skill('cat "${ARGUMENTS}"'),
        build_shell_skill('cat "$ARGUMENTS"'),
    ),
}


@pytest.mark.parametrize(("rule", "common", "broken", "repaired"), DEFECTS.values(), ids=DEFECTS)
def test_defect_is_reported_until_repaired(tmp_path, rule, common, broken, repaired):
    assert_reported_until_repaired(tmp_path, rule, common, broken, repaired)


VALID_PLUGINS = {
    "inline-commands-that-only-read": {GO_SKILL: "Branch: !`git branch --show-current`\nPython: !`python3 --version`"},
    "braces-of-a-template": {GO_SKILL: "Write this recipe:\n\n```just\ntest *args:\n  pytest {{args}}\n```\n"},
    "argument-in-a-query": {
        GO_SKILL: build_prompt_text(
            "argument-hint: [list | show <id>]", "```bash\nsqlite3 a.db \"SELECT * FROM t WHERE id = '$1'\"\n```"
        )
    },
}


@pytest.mark.parametrize("files", VALID_PLUGINS.values(), ids=VALID_PLUGINS)
def test_valid_plugin_has_no_diagnostics(tmp_path, files):
    assert list_rule_ids(tmp_path, files) == []


@pytest.mark.parametrize(
    ("rule", "files"),
    [
        ("inline-command-not-approved", {GO_SKILL: "过期： !`«npm outdated»`\r\n"}),
        ("arguments-misspelt", {GO_SKILL: "审查 «$ARGUMENT»。\r\n"}),
    ],
)
def test_diagnostic_has_the_marked_span(check, rule, files):
    check(rule, files)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param({GO_SKILL: "Review {{args}}."}, ["info"], id="prose"),
        pytest.param(build_shell_skill('wc "{{args}}"'), ["warning"], id="block"),
        pytest.param({GO_SKILL: "Run `wc ${ARGUMENTS}`."}, ["warning"], id="code-span"),
    ],
)
def test_misspelt_arguments_fail_only_in_a_command(tmp_path, files, expected):
    assert list_severities(tmp_path, "arguments-misspelt", files) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param(
            {GO_SKILL: build_prompt_text("argument-hint: <file>", "Run `awk '$3 > 5' log`.")}, ["info"], id="one-word"
        ),
        pytest.param(
            {GO_SKILL: build_prompt_text("argument-hint: <a> <b> <c> <d>", "Run `awk '$3 > 5' log`.")},
            ["warning"],
            id="four-words",
        ),
        pytest.param(
            {GO_SKILL: build_prompt_text("argument-hint: <question>", "Run `awk '$3 > 5' log`.")},
            ["warning"],
            id="free-text",
        ),
    ],
)
def test_dollar_is_replaced_only_if_an_argument_reaches_its_index(tmp_path, files, expected):
    assert list_severities(tmp_path, "dollar-replaced-by-argument", files) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param({GO_SKILL: "<!-- !`ls notes/ | head -3` -->"}, ["info"], id="piped"),
        pytest.param({GO_SKILL: "<!-- !`ls notes/` -->"}, ["error"], id="alone"),
        pytest.param({GO_SKILL: "<!-- !`ls /etc | head -3` -->"}, ["error"], id="outside"),
    ],
)
def test_example_whose_failure_is_masked_is_info(tmp_path, files, expected):
    assert list_severities(tmp_path, "inline-command-in-example", files) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param(
            {
                GO_SKILL: build_prompt_text(
                    "allowed-tools: Bash(node ${CLAUDE_SKILL_DIR}/a.js list)",
                    "```bash\nnode ${CLAUDE_SKILL_DIR}/a.js list --all\n```",
                )
            },
            ["warning"],
            id="same",
        ),
        pytest.param(
            {
                GO_SKILL: build_prompt_text(
                    "allowed-tools: Bash(node ${CLAUDE_SKILL_DIR}/a.js list)",
                    "```bash\nnode ${CLAUDE_SKILL_DIR}/a.js save --all\n```",
                )
            },
            [],
            id="other",
        ),
    ],
)
def test_permission_rule_is_compared_only_with_its_subcommand(tmp_path, files, expected):
    assert list_severities(tmp_path, "unmatched-permission-rule", files) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        pytest.param("Review $1.", ["warning"], id="argument"),
        pytest.param("Sum the cell $C$1.", [], id="spreadsheet-reference"),
        pytest.param("A short query is $0.40, and a long one $1 or so.", [], id="beside-a-price"),
        pytest.param('```\nlocal name="$1"\n```', [], id="function-parameter"),
    ],
)
def test_only_an_argument_is_off_by_one(tmp_path, body, expected):
    files = {GO_SKILL: build_prompt_text("argument-hint: <file>", body)}
    assert list_severities(tmp_path, "argument-off-by-one", files) == expected


@pytest.mark.parametrize(
    ("prompt_path", "reference_paths", "expected"),
    [
        ("scripts/a.py", ["scripts/a.py"], ["info"]),
        ("scripts/b.py", ["scripts/a.py"], ["info"]),
        ("tools/b.py", ["scripts/a.py", "tools/b.py"], ["info"]),
    ],
)
def test_variable_in_a_reference_is_info_if_its_prompt_gives_the_value(
    tmp_path, prompt_path, reference_paths, expected
):
    files = {
        SKILL: f"Read `steps.md`. Run `python3 {ROOT_VARIABLE}/{prompt_path}`.",
        "skills/count/steps.md": "\n".join(f"Run `python3 {ROOT_VARIABLE}/{path}`." for path in reference_paths),
    }
    assert list_severities(tmp_path, "variable-not-substituted", files) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('LIB="$CLAUDE_PLUGIN_ROOT/lib"\n[ -d "$LIB" ] || LIB="$HOME/lib"', ["info"]),
        ('LIB="$CLAUDE_PLUGIN_ROOT/lib"\nif [ ! -d "$LIB" ]; then\n  LIB=lib\nfi', ["info"]),
        ('for d in "$CLAUDE_PLUGIN_ROOT/lib" "$HOME/lib"; do [ -d "$d" ] && break; done', ["info"]),
        ('for f in "$CLAUDE_PLUGIN_ROOT"/lib/*; do cat "$f"; done', ["warning"]),
        ('LIB="$CLAUDE_PLUGIN_ROOT/lib"\n[ -d "$LIB" ] || exit 1', ["warning"]),
    ],
)
def test_variable_with_a_fallback_path_is_info(tmp_path, code, expected):
    assert list_severities(tmp_path, "variable-not-substituted", build_shell_skill(code)) == expected


def test_subagent_does_not_see_the_directory_in_the_prompt_that_dispatches_it(tmp_path):
    command = f"Run `python3 {ROOT_VARIABLE}/scripts/a.py`."
    files = {SKILL: f"{command} Read `steps.md`, and give it to a subagent.", "skills/count/steps.md": command}
    assert list_severities(tmp_path, "variable-not-substituted", files) == ["warning"]


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ("text\n3 pages\n\n## Check\n", ["warning"]),
        ("text\n3 pages\n\n2. Check each link.\n", ["warning"]),
        ("js\ncheck();\n\nreport();\n", ["info"]),
        ("markdown\n# Report\n\n## Totals\n\n1. Pages\n", ["info"]),
        ("markdown\n# Report\n\n## Step 2: Check\n", ["warning"]),
    ],
)
def test_unclosed_fence_is_a_warning_only_over_later_steps(tmp_path, block, expected):
    assert list_severities(tmp_path, "unclosed-fence", {SKILL: f"## Output\n\n```{block}"}) == expected


@pytest.mark.parametrize(("operand", "expected"), [("[FILE]", ["info"]), ("<file>", ["warning"])])
def test_variable_in_a_synopsis_is_info(tmp_path, operand, expected):
    reference = f'```bash\n"{ROOT_VARIABLE}/scripts/a.sh" {operand}\n```\n'
    files = {SKILL: "Read `usage.md`.", "skills/count/usage.md": reference}
    assert list_severities(tmp_path, "variable-not-substituted", files) == expected


@pytest.mark.parametrize(
    "files",
    [
        {SKILL: "Read `guide.md`.", "skills/count/guide.md": "```text\n3 pages\n\n## Steps\n"},
        {SKILL: "```markdown\n# Report\n```sql\nselect 1\n```\n```\n\n## Steps\n"},
    ],
    ids=["reference", "nested-block"],
)
def test_unclosed_fence_in_a_reference_or_after_a_nested_block_is_info(tmp_path, files):
    assert list_severities(tmp_path, "unclosed-fence", files) == ["info"]


def test_quoted_local_declaration_is_not_an_argument(tmp_path):
    files = {SKILL: build_skill_with_argument_hint("<file>", 'In a function, avoid `local a="$1" b="$a"`.')}
    assert list_severities(tmp_path / "index", "argument-off-by-one", files) == []
    assert list_severities(tmp_path / "dollar", "dollar-replaced-by-argument", files) == ["info"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("If `${user_config.key}` is set, upload.", "warning"), ("Send ${user_config.key}.", "error")],
)
def test_presence_test_of_a_sensitive_option_is_a_warning(tmp_path, text, expected):
    manifest = {"name": "kit", "userConfig": {"key": {"type": "string", "sensitive": True}}}
    files = {".claude-plugin/plugin.json": manifest, SKILL: text}
    assert list_severities(tmp_path, "unknown-user-config", files) == [expected]


@pytest.mark.parametrize(
    ("hint", "expected"),
    [("<file>", "info"), ("[name]", "info"), ("<file> <limit>", "warning"), ("<paths…>", "warning")],
)
def test_dollar_one_needs_a_second_argument_in_the_hint(tmp_path, hint, expected):
    files = {GO_SKILL: build_prompt_text(f'argument-hint: "{hint}"', "Run `awk '$1 > 5' log`.")}
    assert list_severities(tmp_path, "dollar-replaced-by-argument", files) == [expected]
