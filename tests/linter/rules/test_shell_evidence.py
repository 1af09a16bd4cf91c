"""The evidence that a finding in shell code or an import needs for each severity."""

import pytest

from support.linting import add_defaults, lint, write_files
from support.rule_cases import (
    GO_SKILL,
    GUARD_COMMAND,
    SUM_COMMAND,
    build_hook_files,
    build_shell_skill,
    list_severities,
)

ERROR, WARNING, INFO = ["error"], ["warning"], ["info"]
OPTIONAL_HEADER = 'set -u\nheader=()\nif [ -n "$token" ]; then\n  header=(-H "$token")\n{}fi\ncurl "${{header[@]}}"'


def build_guard_files(code):
    return build_hook_files("Stop", GUARD_COMMAND) | {"hooks/guard.sh": f"{code}\n"}


@pytest.mark.parametrize(
    ("reader", "expected"),
    [
        ("const url = process.env.BOOK", []),
        ("process.env.BOOK", []),
        ("# The application reads process.env.BOOK\nnode app.js", []),
        ('node -e "console.log(process.env.BOOK)"', ERROR),
        ("\"$PYTHON\" - <<'EOF'\nimport os\nos.environ['BOOK']\nEOF", ERROR),
        ("jq '$ENV.BOOK' a.json", ERROR),
        (SUM_COMMAND, WARNING),
        (f'{SUM_COMMAND}\nls "$BOOK"', INFO),
    ],
)
def test_reader_of_an_unexported_variable(tmp_path, reader, expected):
    files = build_shell_skill(f"BOOK=novel\n{reader}") | {"skills/go/scripts/sum.py": "import os\nos.environ['BOOK']\n"}
    assert list_severities(tmp_path, "variable-not-exported", files) == expected


@pytest.mark.parametrize(
    ("rule", "command", "expected"),
    [("typographic-character", "rm “a file”", WARNING), ("powershell-in-bash", "Get-Content a.txt", INFO)],
)
def test_invalid_shell_code_in_a_reference(tmp_path, rule, command, expected):
    files = {GO_SKILL: "Read `references/a.md`.", "skills/go/references/a.md": f"Run:\n\n```bash\n{command}\n```\n"}
    assert list_severities(tmp_path, rule, files) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("setsid play a.wav >/dev/null 2>&1 &", INFO),
        ("setsid play a.wav &", WARNING),
        ("find . -printf '%f' 2>/dev/null | sort", INFO),
        ("find . -printf '%f' | sort", WARNING),
        ("date -v-1d 2>/dev/null", INFO),
        ("date -d yesterday 2>/dev/null", WARNING),
    ],
)
def test_non_portable_command_that_discards_stderr(tmp_path, code, expected):
    assert list_severities(tmp_path, "non-portable-command", build_guard_files(code)) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('if true; then bar="$bar█"; fi', WARNING),
        ('set -u\nif [ ! -d a ]; then\n  echo "没有 $name，跳过" >&2\nfi', INFO),
        ('set -u\ncheck || { report "（$name）"; failed=1; }', INFO),
        (OPTIONAL_HEADER.format(""), WARNING),
        (OPTIONAL_HEADER.format('else\n  echo "no token"\n'), WARNING),
        (OPTIONAL_HEADER.format('else\n  die "no token"\n'), []),
        (OPTIONAL_HEADER.format('else\n  echo "no token" >&2\n  exit 1\n'), []),
    ],
)
def test_bash_3_fault_that_a_run_must_reach(tmp_path, code, expected):
    assert list_severities(tmp_path, "needs-bash-4", build_guard_files(code)) == expected


@pytest.mark.parametrize(
    ("module", "has_manifest", "expected"),
    [("../core/lib.mjs", False, WARNING), ("../core/lib.mjs", True, ERROR), ("./lib/lib.mjs", False, ERROR)],
)
def test_import_from_an_absent_sibling_skill(tmp_path, module, has_manifest, expected):
    files = add_defaults(build_shell_skill('node "${CLAUDE_SKILL_DIR}/a.mjs"'))
    if not has_manifest:
        del files[".claude-plugin/plugin.json"]
    write_files(tmp_path, files | {"skills/go/a.mjs": f'import "{module}";\n'})
    assert [issue["severity"] for issue in lint(tmp_path, "unresolved-import")] == expected


@pytest.mark.parametrize(
    ("statement", "expected"), [('echo -e "Loading lib.sh"', ERROR), ('[ -e "$(dirname "$0")/lib.sh" ] || exit 0', [])]
)
def test_option_of_echo_is_no_file_test(tmp_path, statement, expected):
    files = build_guard_files(f'{statement}\nsource "$(dirname "$0")/lib.sh"')
    assert list_severities(tmp_path, "unresolved-import", files) == expected
