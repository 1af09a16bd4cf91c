"""The evidence that a usage error needs: the program stops, and the word is an argument of that program."""

import pytest

from support.rule_cases import GO_SKILL, ROOT_VARIABLE, build_shell_skill, list_severities

ERROR, WARNING, INFO = ["error"], ["warning"], ["info"]
IMPORTS = "import argparse, contextlib, sys\n"
PARSER = 'parser = argparse.ArgumentParser()\nparser.add_argument("--output")\n'
PARSE = "parser.parse_args()\n"
SHELL_LOOP = """while [ $# -gt 0 ]; do
  case "$1" in
    -e|--extra) extra=$2; shift 2 ;;
    --name) shift; name=$1; shift ;;
    --quiet) shift ;;
    --title) title=$2; shift 2 ;;
    *) echo "unknown option"; exit 1 ;;
  esac
done
"""
NODE_LOOP = """const words = process.argv.slice(2);
for (let i = 0; i < words.length; i++) {
  if (words[i] === "--quiet") quiet = true;
  else if (words[i] === "--extra") extra = words[++i];
  else throw new Error("unknown option");
}
"""
NODE_SEARCH = 'show(process.argv.includes("--component"), process.argv.includes("--all"));\n'


def build_files(name, code, arguments="", sentence=""):
    interpreter = {"py": "python3", "sh": "bash", "js": "node"}[name[-2:]]
    files = build_shell_skill(f'{interpreter} "{ROOT_VARIABLE}/scripts/{name}" {arguments}')
    return {GO_SKILL: f"{files[GO_SKILL]}\n{sentence}\n", f"scripts/{name}": code}


@pytest.mark.parametrize(
    ("handler", "expected"),
    [
        ("except SystemExit:\n        pass", []),
        ("except:\n        options = None", []),
        ("except argparse.ArgumentError:\n        return run_legacy()", []),
        ("except SystemExit:\n        run(sys.argv)\n        sys.exit(0)", []),
        ("except SystemExit:\n        return None", []),
        ("except SystemExit as error:\n        return int(error.code)", ERROR),
        ("except SystemExit:\n        print('usage')\n        raise", ERROR),
        ("except Exception:\n        pass", ERROR),
        ("except SystemExit:\n        raise\n    except BaseException:\n        pass", ERROR),
        ("except SystemExit:\n        raise\n    except argparse.ArgumentError:\n        pass", []),
        ("except SystemExit:\n        print('usage', sys.argv[0])\n        sys.exit(2)", ERROR),
        ("except SystemExit as error:\n        if error.code: sys.exit(2)\n        else: raise", ERROR),
        ("except SystemExit as error:\n        if error.code == 0: raise", []),
    ],
)
def test_caught_usage_error(tmp_path, handler, expected):
    code = f"{IMPORTS}{PARSER}def main():\n    try:\n        {PARSE}    {handler}\nmain()\n"
    assert list_severities(tmp_path, "unknown-flag", build_files("a.py", code, "--fast")) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f"with contextlib.suppress(SystemExit):\n    {PARSE}", []),
        (f"with contextlib.suppress(OSError):\n    {PARSE}", ERROR),
        (f"try:\n    setup()\nexcept SystemExit:\n    pass\n{PARSE}", ERROR),
        (f"try:\n    setup()\nexcept:\n    pass\nelse:\n    {PARSE}", ERROR),
        (f"parser.error = lambda message: None\n{PARSE}", []),
        (f"def report(message):\n    sys.exit(2)\nparser.error = report\n{PARSE}", ERROR),
        (f"import core\ncore.add_options(parser)\n{PARSE}", []),
    ],
)
def test_code_around_the_parse(tmp_path, code, expected):
    assert list_severities(tmp_path, "unknown-flag", build_files("a.py", IMPORTS + PARSER + code, "--fast")) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("print(message)", []),
        ("if 'unrecognized' in message: return\n        sys.exit(2)", []),
        ("print(message)\n        self.exit(2)", ERROR),
        ("raise ValueError(message)", ERROR),
        ("return super().error(message)", ERROR),
    ],
)
def test_overridden_error_method(tmp_path, body, expected):
    definition = f"class Parser(argparse.ArgumentParser):\n    def error(self, message):\n        {body}\n"
    code = IMPORTS + definition + PARSER.replace("argparse.ArgumentParser", "Parser") + PARSE
    assert list_severities(tmp_path, "unknown-flag", build_files("a.py", code, "--fast")) == expected


def test_script_that_adds_flags_to_an_imported_parser(tmp_path):
    code = 'import core\ndef add_options(parser):\n    parser.add_argument("--scope")\ncore.main(add_options)\n'
    assert list_severities(tmp_path, "unknown-flag", build_files("a.py", code, "--run-id 1")) == []


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        *(
            (placeholder, [])
            for placeholder in (
                "<a.<b>.c ...>",
                "<a.<b>.c from step 0>",
                "<path-or->",
                "<->",
                "<$HOME or a path>",
                '<"a title">',
                "<a <b c> d>",
                "<<name>>",
                "< name >",
                "<Vec<T>>",
            )
        ),
        ("< notes.txt", ERROR),
        ('< "<notes>"', ERROR),
        ("<<< '<p>Notes</p>'", ERROR),
        ("< notes.txt > log.txt", ERROR),
        ("< notes.txt 2>/dev/null", ERROR),
    ],
)
def test_placeholder_that_parses_as_a_redirection(tmp_path, value, expected):
    files = build_files("a.py", IMPORTS + PARSER + PARSE, f"--output {value}")
    assert list_severities(tmp_path, "missing-argument", files) == expected


@pytest.mark.parametrize(
    ("name", "code", "arguments", "expected"),
    [
        ("a.sh", SHELL_LOOP, "--extra --force", []),
        ("a.sh", SHELL_LOOP, '-e "--force"', []),
        ("a.sh", SHELL_LOOP, "--name --force", []),
        ("a.sh", SHELL_LOOP, "--quiet --force", ERROR),
        ("a.sh", SHELL_LOOP, "--extra a --force", ERROR),
        ("a.js", NODE_LOOP, "--extra --force", []),
        ("a.js", NODE_LOOP, "--quiet --force", WARNING),
        ("a.js", NODE_LOOP, "--force", ERROR),
        ("a.js", NODE_SEARCH + "show(Object.values(rows));\n", "--all --dry-run", WARNING),
    ],
)
def test_flag_that_is_the_value_of_another(tmp_path, name, code, arguments, expected):
    assert list_severities(tmp_path, "unknown-flag", build_files(name, code, arguments)) == expected


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--strict", INFO),
        ("--strict --all", INFO),
        ("--output a.pdf", WARNING),
        ("--output=a.pdf", WARNING),
        ("--components", WARNING),
        ("--dry-run", WARNING),
    ],
)
def test_ignored_flag(tmp_path, arguments, expected):
    assert list_severities(tmp_path, "unknown-flag", build_files("a.js", NODE_SEARCH, arguments)) == expected


@pytest.mark.parametrize(
    ("sentence", "code", "expected"),
    [
        ("Run `a.py` again with `--fast`.", PARSE, WARNING),
        ("Run the script with `--fast`.", PARSE, WARNING),
        ("运行 `a.py` 时加上 `--fast`。", PARSE, WARNING),
        ("Run `a.py` on the file, and use `--fast` for the grid.", PARSE, INFO),
        ("Run `a.py` with `--fast`.", f"import core\ncore.add_options(parser)\n{PARSE}", INFO),
    ],
)
def test_flag_that_a_sentence_orders(tmp_path, sentence, code, expected):
    files = build_files("a.py", IMPORTS + PARSER + code, sentence=sentence)
    assert list_severities(tmp_path, "unknown-flag", files) == expected
