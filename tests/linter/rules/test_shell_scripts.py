"""Logic errors and portability faults in the shell scripts that a package runs. `«…»` marks each expected span."""

import pytest

from support.rule_cases import GUARD_COMMAND, ROOT_VARIABLE, build_hook_files, build_shell_skill, list_severities

READ_STAMP = "python3 -c 'import os; os.environ[\"STAMP\"]'"


def build_script_files(code):
    return build_shell_skill(f'bash "{ROOT_VARIABLE}/lib/tool.sh"') | {"lib/tool.sh": code}


@pytest.mark.parametrize(
    "code",
    [
        "if echo \"$text\" | «grep -qE» '(KEY|TOKEN)=' | grep -qv example 2>/dev/null; then exit 2; fi",
        "# 中文\r\n«grep -i -q» a file 2>/dev/null | wc -l\r\n",
        "grep -q 'a|b' file && cat file | wc -l",
        "grep -q a file || echo none | tee log",
        "# grep -q a file | wc -l",
        "echo 'grep -q a file | wc -l'",
        "echo \"$payload\" «| python3 - <<»'EOF'\nimport sys\nEOF",
        "echo \"$payload\" | python3 /dev/fd/3 3<<'EOF'\nimport sys\nEOF",
        "false || python3 - <<'EOF'\nimport sys\nEOF",
        f'«STAMP="$now" echo» "$text" | {READ_STAMP}',
        f'export STAMP\nSTAMP="$now" echo "$text" | {READ_STAMP}',
        'count=$(«grep -c a file 2>/dev/null || echo "0"»)',
        "count=$(grep -c a file || true)",
        'run() {\n  «local kind="$1" file="logs/$kind».txt"\n}',
        'run() {\n  local kind="$1" file="logs/$kind.txt"\n}\nfor kind in a b; do run "$kind"; done',
        'count=$(grep -c a file || echo 0)\n[[ "$count" =~ ^[0-9]+$ ]] || count=0',
        "«printf '- %s\\n'» \"$item\"",
        "printf -- '- %s\\n' \"$item\"; printf '%s' '-a'",
    ],
)
def test_logic_errors(check, code):
    check("shell-logic-error", build_script_files(code))


@pytest.mark.parametrize(
    "code",
    [
        "set -euo pipefail\ncount=0\nif true; then\n  «((count++))»\nfi",
        "set -e\ncount=0\nadd() {\n  «((count++))»\n}\nadd",
        "set -e\ncount=0\nadd() {\n  ((count++))\n}\nif add; then :; fi",
        "set -e\ncount=0\nadd() {\n  ((count++))\n  add\n}",
        "set -e\ncount=0\n((count++)) || true",
        "set -e\ncount=1\n((count++))",
        "# This script has no `set -e`.\ncount=0\n((count++))",
        "set -e\noutput=$(make)\n«status=$?»",
        "set -e\nmake\n«if [ $?» -ne 0 ]; then exit 2; fi",
        'set -e\nlog() {\n  «[ -n "$VERBOSE" ] && echo "$1"»\n}\nlog start',
        'set -e\nlog() {\n  [ -n "$VERBOSE" ] && echo "$1"\n}\nlog start || true',
        "set -e\nset +e\nmake\nstatus=$?",
        "set -e\nif make; then :; else\n  status=$?\nfi",
        "set -e\ncleanup() {\n  status=$?\n}",
        'set -e\n«name=$(grep name file)»\nif [ -z "$name" ]; then exit 0; fi',
        'set -eo pipefail\n«name=$(grep name file | head -1)»\n[ -n "$name" ] || exit 0',
        'set -e\nname=$(grep name file | head -1)\n[ -n "$name" ] || exit 0',
        'set -e\nname=$(grep name file || true)\n[ -n "$name" ] || exit 0',
        'set -e\ngrep -q name file || exit 0\nname=$(grep name file)\n[ -n "$name" ] || exit 0',
    ],
)
def test_unintended_errexit(check, code):
    check("unintended-errexit", build_script_files(code))


@pytest.mark.parametrize(
    "code",
    [
        'kind=$(ls | while read -r name; do\n  case "$name" in\n    «*.md|*.txt)» echo text ;;\n  esac\ndone)',
        'kind=$(case "$name" in (*.md) echo text ;; esac)',
        'name=$(pwd)\ncase "$name" in *.md) echo text ;; esac',
        'echo "阶段：«$PHASE»，继续"',
        "echo \"阶段：${PHASE}，继续\" '$PHASE，' # $PHASE，",
    ],
)
def test_bash_3_parser_faults(check, code):
    check("needs-bash-4", build_script_files(code))


@pytest.mark.parametrize(
    "code",
    [
        "payload=$(«timeout 5 cat» || true)",
        "«flock -n 9»",
        "if command -v timeout >/dev/null; then timeout 5 make; else make; fi",
        "curl --connect-timeout 5 example.com",
    ],
)
def test_programs_that_macos_lacks(check, code):
    check("non-portable-command", build_script_files(code))


@pytest.mark.parametrize(
    "code",
    [
        'cat "${«CLAUDE_PLUGIN_ROOT»}/notes.md"',
        'root="${CLAUDE_PLUGIN_ROOT:-$(dirname "$0")/..}"\ncat "$root/notes.md"',
        '[ -n "$CLAUDE_PLUGIN_ROOT" ] && cat "$CLAUDE_PLUGIN_ROOT/notes.md"',
        "# Usage: bash ${CLAUDE_PLUGIN_ROOT}/lib/tool.sh",
    ],
)
def test_host_variables(check, code):
    check("script-needs-host-variable", build_script_files(code))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param(
            build_hook_files("Stop", GUARD_COMMAND)
            | {"hooks/guard.sh": 'set -u\necho "失败（$1，$code）" >&2\nexit 1\n'},
            ["info"],
            id="exit",
        ),
        pytest.param(
            build_hook_files("Stop", GUARD_COMMAND) | {"hooks/guard.sh": 'set -u\ncd a || die "没有（$name）"\n'},
            ["info"],
            id="die",
        ),
        pytest.param(
            build_hook_files("Stop", GUARD_COMMAND) | {"hooks/guard.sh": 'set -u\necho "完成（$name）"\ndate\n'},
            ["warning"],
            id="continues",
        ),
    ],
)
def test_multibyte_character_in_a_failure_message_is_info(tmp_path, files, expected):
    assert list_severities(tmp_path, "needs-bash-4", files) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param(
            build_hook_files("Stop", GUARD_COMMAND) | {"hooks/guard.sh": "ss -tln | grep -oP 'a'\n"},
            [],
            id="linux-program",
        ),
        pytest.param(
            build_hook_files("Stop", GUARD_COMMAND) | {"hooks/guard.sh": "ps | grep -oP 'a'\n"},
            ["warning"],
            id="any-system",
        ),
    ],
)
def test_script_for_linux_may_use_gnu_options(tmp_path, files, expected):
    assert list_severities(tmp_path, "non-portable-command", files) == expected


@pytest.mark.parametrize("rule", ["needs-bash-4", "non-portable-command"])
@pytest.mark.parametrize(("script_count", "expected"), [(2, ["warning"]), (3, [])])
def test_package_whose_scripts_use_procfs_targets_linux(tmp_path, rule, script_count, expected):
    files = {f"bin/load{index}.sh": "#!/bin/bash\ncat /proc/loadavg\n" for index in range(script_count)}
    files |= build_script_files("declare -A counts\ntimeout 5 make\n")
    assert list_severities(tmp_path, rule, files) == expected


@pytest.mark.parametrize(
    ("next_line", "expected"),
    [
        ('[ -n "$size" ] || size=$(wc -c < a)', ["info"]),
        ('if [[ -z "$size" ]]; then\n  size=$(wc -c < a)\nfi', ["info"]),
        ('[ -n "$size" ] || exit 0', ["warning"]),
    ],
)
def test_empty_result_that_is_replaced_is_info(tmp_path, next_line, expected):
    files = build_script_files(f'set -e\nsize="$(stat -c %s a 2>/dev/null || true)"\n{next_line}\n')
    assert list_severities(tmp_path, "non-portable-command", files) == expected


@pytest.mark.parametrize(
    ("requirements", "code", "expected"),
    [
        ("macOS and git.", "date -v-1d", []),
        ("macOS and git.", "date -d yesterday", ["warning"]),
        ("- Ubuntu 24.04", "date -d yesterday", []),
        ("macOS or Linux.", "date -v-1d", ["warning"]),
        ("jq (on macOS, `brew install jq`)", "date -v-1d", ["warning"]),
    ],
)
def test_requirements_that_name_one_system_exclude_the_other(tmp_path, requirements, code, expected):
    files = build_script_files(code) | {"README.md": f"## Requirements\n\n{requirements}\n"}
    assert list_severities(tmp_path, "non-portable-command", files) == expected


@pytest.mark.parametrize(("condition", "expected"), [("$user$port", []), ("$host", ["warning"])])
def test_enclosing_test_guarantees_a_non_empty_array(tmp_path, condition, expected):
    appends = '  [ -n "$user" ] && flags+=(-l "$user")\n  [ -n "$port" ] && flags+=(-p "$port")\n'
    code = f'set -u\nif [ -n "{condition}" ]; then\n  flags=()\n{appends}  echo "${{flags[@]}}"\nfi\n'
    assert list_severities(tmp_path, "needs-bash-4", build_script_files(code)) == expected


@pytest.mark.parametrize(
    ("command", "sibling", "expected"),
    [
        ("date -v-1d", "osascript -e beep", "info"),
        ("date -v-1d", "command -v osascript || exit\nosascript -e beep", "warning"),
        ("date -d yesterday", "osascript -e beep", "warning"),
    ],
)
def test_bsd_option_beside_a_macos_script_is_a_note(tmp_path, command, sibling, expected):
    files = build_script_files(command) | {"lib/notify.sh": sibling}
    assert list_severities(tmp_path, "non-portable-command", files) == [expected]


@pytest.mark.parametrize("guard", ["extra+", "extra:+", "extra[0]+", "extra[@]+"])
def test_alternate_value_expansion_guards_an_empty_array(check, guard):
    setup = 'set -u\nextra=()\n[ -n "$1" ] && extra+=(--font "$1")\n'
    check("needs-bash-4", build_script_files(setup + "draw ${" + guard + '"${extra[@]}"}\n'))


@pytest.mark.parametrize(("program", "expected"), [("bwrap", []), ("jq", ["warning"])])
def test_linux_program_guard_excludes_macos_bash(tmp_path, program, expected):
    code = f"command -v {program} >/dev/null || {{\n  echo missing\n  exit 2; }}\nmapfile -t names < names.txt\n"
    assert list_severities(tmp_path, "needs-bash-4", build_script_files(code)) == expected


@pytest.mark.parametrize(
    "code",
    [
        r"«sed 's/^name:\s*//' notes.md»",
        "# 中文\r\n«sed -E 's/(\\w+) .*/\\1/' notes.md»\r\n",
        r"«sed -i.bak -e 's/a/b/' -e '/\bdraft\b/d' notes.md»",
        r'«sed -n "/^$key\|^title/p" notes.md»',
        r"«sed 's/[0-9]\+/N/' notes.md»",
        "«sed -n '/^a/,/^b/{/^b/!p}' notes.md»",
        '«sed -n "\\\\%^${section}%{ s/^a: //p }" notes.md»',
        "«sed -n '\n/^a/{\n  p;q}\n' notes.md»",
        r"«sed ':join;N;$!bjoin;s/\n/ /g' notes.md»",
        r"sed -e ':join' -e 'N;$!bjoin' -e 's/\n/ /g' notes.md",
        r"sed -E 's/a\+b\|c\?//' notes.md",
        r"sed 's|a\|b|c|; s/[\s]//; s/\\s//; s/a/\s/' notes.md",
        "sed -n '/^a/{p;q;}; s/{p}/}/; /x\\{2\\}/d' notes.md",
        'sed -n "${first},${last}p; /a/{s/b/${value}/;}" notes.md',
        'sed -n "${N}p; ${l},${h}d; ${n}{p;q;}" notes.md',
        "«sed -n '${p}' notes.md»",
        "sed '1a\\\nnote {p}' notes.md",
        r"sed -f rules.sed 's/\s/'",
        r"sed 's/a/b/' notes.md | grep '\s'",
        "«sed -i '' 's/a/b/' notes.md»\n«sed 's/\\s//' notes.md»",
    ],
)
def test_gnu_extensions_in_a_sed_script(check, code):
    check("non-portable-command", build_script_files(code))


@pytest.mark.parametrize(
    ("arms", "expected"),
    [
        ('  --font) extra+=(--font "$2") ;;', ["warning"]),
        ("  -q|--quiet)\n    extra+=(--quiet)\n    ;;", ["warning"]),
        ("  --quiet) extra+=(--quiet) ;;\n  *) extra+=(--verbose) ;;", []),
        ("  png) extra+=(--png) ;;\n  svg) extra+=(--svg) ;;", []),
    ],
)
def test_array_filled_only_by_command_line_options_may_be_empty(tmp_path, arms, expected):
    code = f'set -u\nextra=()\ncase "$1" in\n{arms}\nesac\ndraw "${{extra[@]}}"\n'
    assert list_severities(tmp_path, "needs-bash-4", build_script_files(code)) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (r"sed 's/^title:\s*//' notes.md", "info"),
        ("sed 's/^title:\\s*//' notes.md\nexit 2", "warning"),
        ("sed 's/^title:\\s*//' notes.md\nsed 's/a\\sb//' notes.md", "warning"),
        (r"sed -E 's/\s*(\w+)/\1/' notes.md", "warning"),
        (r"""head -5 "$0" | sed 's/^#\+//'""", "info"),
        (r"""head -5 "$(dirname "$0")/notes.md" | sed 's/^#\+//'""", "warning"),
        ("if command -v jq; then\n  jq .a\nelse\n  sed 's/a\\+//'\nfi", "info"),
        ("get() {\n  if command -v jq; then\n    jq .a; return\n  fi\n  sed 's/a\\+//'\n}\nget", "info"),
        ("if command -v jq; then\n  jq .a\nelse\n  cat\nfi\nsed 's/a\\+//'", "warning"),
    ],
)
def test_sed_extension_with_a_minor_effect_is_a_note(tmp_path, code, expected):
    assert list_severities(tmp_path, "non-portable-command", build_script_files(code)) == [expected]
