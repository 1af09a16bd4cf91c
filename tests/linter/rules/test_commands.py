"""The `commands` rules: accepted command lines, and the span of each usage error."""

import pytest

from support.linting import add_defaults, lint, parse_marked_spans, write_files, write_plugin
from support.rule_cases import SUM_COMMAND, build_shell_skill, list_rule_ids, list_severities

RUN = 'python3 -X utf8 "${CLAUDE_PLUGIN_ROOT}/scripts/notes.py"'
SKILL = "skills/save/SKILL.md"
NOTES = """
import argparse

parser = argparse.ArgumentParser()
parser.add_argument("--root")
commands = parser.add_subparsers(dest="command", required=True)
export = commands.add_parser("export", aliases=["out"])
export.add_argument("-o", "--output", required=True)
export.add_argument("--format", choices=["json", "text"])
export.add_argument("-f", "--force", action="store_true")
tag = commands.add_parser("tag").add_subparsers(required=True)
tag.add_parser("add").add_argument("name")
which = tag.add_parser("drop").add_mutually_exclusive_group(required=True)
which.add_argument("--all", action="store_true")
which.add_argument("--id", type=int)
parser.parse_args()
"""


def build_shell_block(command):
    return f"```bash\n{command}\n```\n"


@pytest.mark.parametrize(
    ("rule", "command"),
    [
        ("unknown-subcommand", f"{RUN} «exprot» -o a"),
        ("unknown-subcommand", f'{RUN} --root "$书" tag «remove»'),
        ("unknown-flag", f"{RUN} export «--ouptut» a"),
        ("unknown-flag", f"{RUN} export -o 第一章.md \\\n  «--root» x"),
        ("unknown-flag", f"{RUN} export -o a «--fo» json"),
        ("unknown-flag", f"{RUN} export -o <file> «--dry-run» [--force]"),
        ("missing-argument", f"«{RUN} export --format json»"),
        ("missing-argument", f"«{RUN} export --format {{format}}»"),
        ("missing-argument", f"{RUN} export «--output» --force"),
        ("missing-argument", f"«{RUN} tag add»"),
        ("missing-argument", f"«{RUN} tag drop»"),
        ("missing-argument", f"«{RUN} tag»"),
        ("invalid-choice", f"{RUN} export -o yaml --format «yaml»"),
        ("invalid-choice", f"{RUN} export -o a «--format=JSON»"),
        ("unexpected-argument", f"{RUN} tag add one «two»"),
        ("unexpected-argument", f"{RUN} tag drop --all «--id» 3"),
        ("unexpected-argument", f"{RUN} export -o a «--force=yes»"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_usage_error_has_one_diagnostic(check, tmp_path, rule, command, newline):
    check(rule, {"scripts/notes.py": NOTES, SKILL: ("保存：\n\n" + build_shell_block(command)).replace("\n", newline)})
    (issue,) = lint(tmp_path, "commands")
    assert issue["related"][0]["path"].endswith("scripts/notes.py")


@pytest.mark.parametrize(
    "arguments",
    [
        "out --out a --form json",
        "export -foa",
        "tag drop --id -3",
        "export --help",
        "export ...",
        "export [options]",
        "export $FLAGS",
        'export "$@"',
        "$ARGUMENTS",
        "<command> --anything",
        "export -o a [--format json|text] [--force]",
        "export -o a --format <format>",
        "export -o a --format FORMAT",
        "export -o a --format json/text",
        "export -o a --format 输出格式",
        "export --format json|text -o a",
        "export > log.txt -o a",
        "export \\\n  # where it goes\n  --output a",
        "tag add -- -odd",
    ],
)
def test_valid_or_incomplete_commands_pass(tmp_path, arguments):
    write_plugin(tmp_path, {"scripts/notes.py": NOTES, SKILL: build_shell_block(f"{RUN} {arguments}")})
    assert lint(tmp_path, "commands") == []


def test_prose_fragment_is_checked_for_unknown_names_only(check):
    text = build_shell_block(f"{RUN} tag add a") + "\nThen run `notes.py export`, or run `notes.py export «--fast»`.\n"
    files = {"scripts/notes.py": NOTES, SKILL: text}
    check("unknown-flag", files)
    check("missing-argument", files | {SKILL: text.replace("«", "").replace("»", "").replace("--fast", "--force")})


def test_function_call_after_a_file_name_is_not_a_subcommand(tmp_path):
    text = build_shell_block(f"{RUN} tag add a") + '\nRun the steps that `notes.py load_steps("save")` lists.\n'
    assert lint(write_plugin(tmp_path, {"scripts/notes.py": NOTES, SKILL: text}), "commands") == []


def test_forbidden_command_and_the_users_own_script_pass(tmp_path):
    text = f"Never run `{RUN} wipe`.\n\n" + build_shell_block('python3 "$PROJECT/notes.py" wipe')
    assert lint(write_plugin(tmp_path, {"scripts/notes.py": NOTES, SKILL: text}), "commands") == []


@pytest.mark.parametrize(
    ("start", "files"),
    [
        ('"$PY" "${SCRIPTS_DIR}/notes.py"', {"scripts/notes.py": NOTES}),
        ("uv run {baseDir}/notes.py", {"skills/save/notes.py": NOTES}),
        ("python -m tools.notes", {"tools/notes.py": NOTES}),
        ("notes", {"bin/notes*": "#!/usr/bin/env python3" + NOTES}),
        (
            "uv run notes",
            {
                "pyproject.toml": '[project.scripts]\nnotes = "notes.cli:main"\n',
                "src/notes/cli.py": "def main():" + NOTES.replace("\n", "\n    "),
            },
        ),
    ],
)
def test_each_invocation_form_is_checked(check, start, files):
    check("unknown-subcommand", files | {SKILL: build_shell_block(f"{start} «wipe»")})


def test_hooks_are_checked(check):
    handlers = [
        {"type": "command", "command": f"{RUN} «wipe»"},
        {"type": "command", "command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/scripts/notes.py", "«clear»"]},
    ]
    hooks = {"hooks": {"Stop": [{"hooks": handlers}]}}
    check("unknown-subcommand", {"scripts/notes.py": NOTES, "hooks/hooks.json": hooks})


def test_contract_declares_a_grammar_that_cannot_be_extracted(tmp_path):
    contract = """version: 1
programs:
  notes.sh:
    switches: [--quiet]
    commands:
      export: {flags: [--output], required: [--output], choices: {--format: [json]}}
"""
    lines = [
        "bash notes.sh --quiet export --output a --format json extra",
        "bash notes.sh «wipe»",
        "«bash notes.sh export»",
        "bash notes.sh export --output a --format «text» «--loud»",
    ]
    files = {"packlint.yaml": contract, SKILL: build_shell_block("\n".join(lines))}
    issues = lint(write_plugin(tmp_path, files), "commands")
    found = sorted((SKILL, *(issue[key] for key in ("line", "column", "end_line", "end_column"))) for issue in issues)
    assert found == parse_marked_spans(add_defaults(files))


def test_cached_grammar_is_invalidated_by_an_imported_file(packlint, tmp_path):
    write_plugin(
        tmp_path, {"scripts/notes.py": "from cli import main\nmain()\n", SKILL: build_shell_block(f"{RUN} wipe")}
    )
    for command, errors in [(None, 0), ("export", 1), ("wipe", 0), ("export", 1), ("clear", 1), ("wipe", 0)]:
        if command:
            source = NOTES.replace('"export"', f'"{command}"').replace('"--output", required=True', '"--output"')
            write_files(tmp_path, {"scripts/cli.py": "def main():" + source.replace("\n", "\n    ")})
        report = packlint("check", ".", "--select", "commands", "--ignore", "all", "--format", "json").json
        assert report["error_count"] == errors, command


@pytest.mark.parametrize("project", ["[project.scripts", "project = 1\n# [project.scripts]", "[[project.scripts]]"])
def test_malformed_project_file_declares_no_program(tmp_path, project):
    assert (
        lint(write_plugin(tmp_path, {"pyproject.toml": project, SKILL: build_shell_block("notes wipe")}), "commands")
        == []
    )


VALID_PLUGINS = {
    "options-listed-with-remarks": build_shell_skill(
        f"{SUM_COMMAND} \\\n  --book a  # what to read\n  --out b  # where to write"
    )
    | {
        "skills/go/scripts/sum.py": "import argparse\np = argparse.ArgumentParser()\np.add_argument('--book')\n"
        "p.add_argument('--out', required=True)\np.parse_args()\n"
    },
}


@pytest.mark.parametrize("files", VALID_PLUGINS.values(), ids=VALID_PLUGINS)
def test_valid_plugin_has_no_diagnostics(tmp_path, files):
    assert list_rule_ids(tmp_path, files) == []


@pytest.mark.parametrize(
    ("lead_in", "arguments", "expected"),
    [
        ("Run:", " export --output <path|->", []),
        ("Script path:", "", ["info"]),
        ("## Export command", "", ["info"]),
        ("脚本位置：", "", ["info"]),
        ("Run:", "", ["warning"]),
        ("## Export", "\ngit status", ["warning"]),
        ("## Export command", " export", ["error"]),
    ],
)
def test_program_with_no_arguments_is_not_an_error(tmp_path, lead_in, arguments, expected):
    files = {SKILL: f"{lead_in}\n\n{build_shell_block(RUN + arguments)}", "scripts/notes.py": NOTES}
    assert list_severities(tmp_path, "missing-argument", files) == expected


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Run `notes.py` with `--quiet`.", ["warning"]),
        ("Pass `--quiet` to `notes.py`.", ["warning"]),
        ("Pass `--quiet` always (the log exists if `notes.py` ran).", []),
        ("If `notes.py` failed, restart the server with `--quiet`.", []),
    ],
)
def test_sentence_must_pass_the_flag_to_the_script(tmp_path, sentence, expected):
    files = {SKILL: build_shell_block(f"{RUN} export -o a") + f"\n{sentence}", "scripts/notes.py": NOTES}
    assert list_severities(tmp_path, "unknown-flag", files) == expected


@pytest.mark.parametrize(("prefix", "expected"), [("Run", ["warning"]), ("-", ["info"])])
def test_flag_that_a_reference_only_mentions_is_info(tmp_path, prefix, expected):
    guide = f"{prefix} `{RUN} export -o a --zip`: one archive."
    files = {SKILL: "Read `guide.md`.", "skills/save/guide.md": guide, "scripts/notes.py": NOTES}
    assert list_severities(tmp_path, "unknown-flag", files) == expected


@pytest.mark.parametrize(("name", "expected"), [("sample-readme.md", []), ("usage.md", ["error"])])
def test_command_in_a_sample_document_is_not_checked(tmp_path, name, expected):
    files = {SKILL: f"Read `{name}`.", f"skills/save/{name}": build_shell_block(f"{RUN} export")}
    assert list_severities(tmp_path, "missing-argument", files | {"scripts/notes.py": NOTES}) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("First run `git reset -q`, since `notes.py --force` overwrites files.", []),
        ("First run `git reset -q`, since `notes.py --wipe` overwrites files.", ["warning"]),
        (f"Run `{RUN} --force`.", ["error"]),
    ],
)
def test_prose_may_mention_a_flag_without_its_subcommand(tmp_path, text, expected):
    files = {SKILL: f"{text} Then run `{RUN} export -o a`.", "scripts/notes.py": NOTES}
    assert list_severities(tmp_path, "unknown-flag", files) == expected


@pytest.mark.parametrize("condition", ["command in HANDLERS", "HANDLERS.get(command)"])
@pytest.mark.parametrize(("subcommand", "expected"), [("on-stop", []), ("on-exit", ["warning"])])
def test_dictionary_dispatch_before_parser_accepts_its_keys(tmp_path, condition, subcommand, expected):
    dispatch = (
        'import sys\nHANDLERS = {"on-stop": print}\ncommand = sys.argv[1] if len(sys.argv) > 1 else ""\n'
        f"if {condition}:\n    sys.exit(HANDLERS[command]())\n"
    )
    files = {"scripts/notes.py": dispatch + NOTES, SKILL: build_shell_block(f"{RUN} {subcommand}")}
    assert list_severities(tmp_path, "unknown-subcommand", files) == expected


@pytest.mark.parametrize(
    ("lead_in", "expected"), [("Use this prefix for each call:", []), ("Set the output prefix:", ["error"])]
)
def test_command_prefix_needs_no_subcommand(tmp_path, lead_in, expected):
    files = {"scripts/notes.py": NOTES, SKILL: f"{lead_in}\n\n" + build_shell_block(f"{RUN} --root notes")}
    assert list_severities(tmp_path, "missing-argument", files) == expected


@pytest.mark.parametrize(("subcommand", "expected"), [("sync", []), ("status", ["warning"])])
def test_stub_subcommand_that_is_dispatched_before_the_parser_accepts_any_flag(tmp_path, subcommand, expected):
    dispatch = (
        'import sys\ncommands.add_parser("status")\ncommands.add_parser("sync")\n'
        'if sys.argv[1:2] == ["sync"]:\n    sys.exit(print(sys.argv[2:]))\nparser.parse_args()'
    )
    script = NOTES.replace("parser.parse_args()", dispatch)
    files = {"scripts/notes.py": script, SKILL: build_shell_block(f"{RUN} {subcommand} --quiet")}
    assert list_severities(tmp_path, "unknown-flag", files) == expected


@pytest.mark.parametrize(
    ("sentence", "expected"), [("Run `{} dump`.", "warning"), ("To refuse duplicates: `{} check_names`.", "info")]
)
def test_unknown_subcommand_in_a_reference_needs_an_order(tmp_path, sentence, expected):
    files = {"scripts/notes.py": NOTES, SKILL: "Read `usage.md`.", "skills/save/usage.md": sentence.format(RUN)}
    assert list_severities(tmp_path, "unknown-subcommand", files) == [expected]
