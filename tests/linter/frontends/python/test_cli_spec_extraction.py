"""Extraction of CLI specs from the source patterns that real programs use."""

import argparse
import subprocess
import sys

import pytest

from packlint.analysis.cli_usage.spec_extractor import CliSpecExtractor, EntryPoint
from packlint.analysis.cli_usage.validator import check_command
from packlint.analysis.package import Package
from packlint.cache.content_cache import ContentCache
from packlint.core.paths import to_absolute_path
from packlint.ir.cli_spec import UNBOUNDED
from packlint.project.location import PLUGIN, PackageLocation
from packlint.vfs.disk import DiskFileSystem
from support.linting import write_files
from support.repository import REPOSITORY

PLUGIN_UNDER_TEST = REPOSITORY / "plugin_under_test"


def create_stage_extractor(root, script="tool.py"):
    root = to_absolute_path(str(root))
    extractor = CliSpecExtractor(Package(DiskFileSystem(root), ContentCache(), PackageLocation(PLUGIN, root)))
    return lambda selected_commands=(): extractor.extract_stage(EntryPoint(f"{root}/{script}"), selected_commands)


def list_violation_kinds(extract_stage, line):
    return [violation.kind for violation in check_command("tool", line.split(), extract_stage, is_whole=True)]


def describe_spec(spec):
    assert not spec.has_unknown_arguments
    assert not spec.has_unknown_commands
    return (
        [
            (argument.names, argument.min_count, argument.max_count, argument.required, argument.choices)
            for argument in spec.arguments
        ],
        [(required, list(names)) for required, names in spec.exclusive_groups],
        spec.requires_command,
        {name: describe_spec(inner) for name, inner in spec.commands.items()},
    )


def describe_parser(parser):
    arguments, commands, needs_command = [], {}, False
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            commands, needs_command = (
                {name: describe_parser(inner) for name, inner in action.choices.items()},
                action.required,
            )
            continue
        counts = {None: (1, 1), "?": (0, 1), "*": (0, UNBOUNDED), "+": (1, UNBOUNDED)}.get(
            action.nargs, (action.nargs,) * 2
        )
        choices = action.choices and [str(choice) for choice in action.choices]
        required = action.required and (bool(action.option_strings) or counts[0] > 0)
        arguments.append((action.option_strings or [action.dest], *counts, required, choices))
    groups = [
        (group.required, [max(action.option_strings or [action.dest], key=len) for action in group._group_actions])
        for group in parser._mutually_exclusive_groups
    ]
    return arguments, groups, needs_command, commands


def test_bundled_plugin_spec_matches_its_argparse_parser():
    from webnovel_runtime.cli import build_parser

    assert describe_spec(
        create_stage_extractor(PLUGIN_UNDER_TEST, "scripts/webnovel.py")().stage.spec
    ) == describe_parser(build_parser())


def test_bundled_launchers_rewrite_argv():
    webnovel = create_stage_extractor(PLUGIN_UNDER_TEST, "scripts/webnovel.py")
    assert list_violation_kinds(webnovel, "write-gate --chapter 1 --project-root book --stage prewrite") == []
    assert list_violation_kinds(webnovel, "doctor -- --deep") == []
    assert list_violation_kinds(webnovel, "write-gate --stage prewrite") == ["missing"]
    assert list_violation_kinds(
        create_stage_extractor(PLUGIN_UNDER_TEST, "scripts/reference_search.py"), "--no-such-flag"
    ) == ["flag"]


INNER = """
import argparse

def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--root", required=True)
    parser.add_argument("--depth", type=int)
    parser.add_subparsers().add_parser("show").add_argument("--id", required=True)
    parser.parse_args()

if __name__ == "__main__":
    main()
"""
DISPATCHER = """
import argparse, importlib, subprocess, sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
MODULES = {"index": "inner"}

def in_process(name, words):
    sys.argv = [name, *words]
    getattr(importlib.import_module(f"parts.{name}"), "main")()

def main():
    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers(dest="tool", required=True)
    commands.add_parser("where")
    for name in ("index", "report"):
        commands.add_parser(name).add_argument("rest", nargs=argparse.REMAINDER)
    PARSE
    if args.tool in MODULES:
        in_process(MODULES[args.tool], ["--root", str(Path.cwd()), *rest])
    elif args.tool == "report":
        sys.exit(subprocess.call([sys.executable, str(HERE / "parts" / "inner.py"), "--root", "."] + rest))

main()
"""
PARSES = {
    "plain": "args = parser.parse_args(); rest = args.rest if args.tool != 'where' else []",
    "drops dashes": """args = parser.parse_args()
    rest = list(getattr(args, "rest", []))
    if rest and rest[0] == "--":
        rest = rest[1:]""",
    "tolerant": """args, extras = parser.parse_known_args()
    if extras and args.tool == "where":
        parser.error("unknown")
    rest = sys.argv[2:]""",
}
LINES = ["where", "where --id 1", "wher", "index show --id 1", "index show", "index list", "index --depth 1"]
LINES += ["report show --i 1", "report show --id 1 --all", "report -- --depth 1", "report -- --deep 1"]


@pytest.mark.parametrize("parse", PARSES)
def test_forwarded_command_violations_match_program_exit_code(tmp_path, parse):
    write_files(tmp_path, {"tool.py": DISPATCHER.replace("PARSE", PARSES[parse]), "parts/inner.py": INNER})
    extract_stage = create_stage_extractor(tmp_path)
    for line in LINES:
        process = subprocess.run([sys.executable, str(tmp_path / "tool.py"), *line.split()], capture_output=True)
        assert process.returncode in (0, 2), process.stderr
        assert bool(list_violation_kinds(extract_stage, line)) == (process.returncode == 2), line


PREAMBLE = "import argparse, os, sys\nparser = argparse.ArgumentParser()\n"


@pytest.mark.parametrize(
    "source",
    [
        pytest.param("def add(p, *names, **more): p.add_argument(*names, **more)\nadd(parser, '--a', required=True)"),
        pytest.param("for name, needed in {'a': True}.items(): parser.add_argument(f'--{name}', required=needed)"),
        pytest.param(
            "base = argparse.ArgumentParser(add_help=False)\nbase.add_argument('--a', required=True)\n"
            "parser = argparse.ArgumentParser(parents=[base])"
        ),
        pytest.param(
            "class Tool:\n    def __init__(self):\n        self.parser = argparse.ArgumentParser()\n"
            "        self.fill()\n    def fill(self):\n        self.parser.add_argument('--a', required=True)\n"
            "parser = Tool().parser"
        ),
        pytest.param('def f(p):\n    """x\ndef g():\n"""\n    p.add_argument("--a", required=True)\nf(parser)'),
    ],
    ids=["helper", "table", "parents", "class", "unindented-string"],
)
def test_parser_construction_styles_are_extracted(tmp_path, source):
    extract_stage = create_stage_extractor(
        write_files(tmp_path, {"tool.py": f"{PREAMBLE}{source}\nparser.parse_args()\n"})
    )
    assert [list_violation_kinds(extract_stage, line) for line in ("--a 1", "", "--a 1 --b")] == [
        [],
        ["missing"],
        ["flag"],
    ]


UNANALYSABLE_SOURCES = {
    "outside helper": "import extras\nextras.add_flags(parser)",
    "computed name": "for name in os.listdir(): parser.add_argument(f'--{name}')",
    "conditional flag": "parser.add_argument('--b')\nif os.name: parser.add_argument('--a', required=True)",
    "computed choices": "parser.add_argument('--b', choices=['x'] + os.listdir())",
    "converted choices": "parser.add_argument('--b', type=str.upper, choices=['X'])",
    "grown choices": "known = ['x']\nif os.name: known.append('run')\nparser.add_argument('--b', choices=known)",
    "registry": "FLAGS = []\nimport plugins\nfor flag in FLAGS: parser.add_argument(flag)",
    "handled by hand": "if '--b' in sys.argv: sys.exit()",
    "rewritten words": "sys.argv = [word.replace('b', 'h') for word in sys.argv]",
    "joined words": "words = []\nfor word in sys.argv[1:]:\n  if words and words[-1] == '-a': words[-1] += word\n"
    "  else: words.append(word)\nparser.parse_args(words)",
    "default command": "parser.add_subparsers().add_parser('go')\nif os.name: sys.argv.insert(1, 'go')",
    "two parsers": "p = argparse.ArgumentParser()\np.add_argument('--b')\nif os.name: p.parse_args()",
    "extras ignored": "parser.parse_known_args()\nsys.exit()",
    "extras passed on": "if parser.parse_known_args()[1]: sys.exit(os.system('other'))\nsys.exit()",
    "command put first": "parser.add_subparsers().add_parser('go')\n"
    "if sys.argv[1] not in ('go',): sys.argv = ['tool', 'go', *sys.argv[1:]]",
    "fallback": "try:\n    import yaml\n    OLD = False\nexcept ImportError:\n    OLD = True\n"
    "if OLD: parser.add_argument('--b')",
    "words before a command": "parser.add_argument('a', nargs='*')\nparser.add_subparsers().add_parser('go')",
    "syntax error": "def (",
    "endless recursion": "def f(p): f(p)\nf(parser)",
    "huge loops": "for a in range(400):\n  for b in range(400):\n    for c in range(400): len(a)",
    "huge text": "a = 'aa'\nfor b in range(400): a = a + a",
}


@pytest.mark.parametrize("case", UNANALYSABLE_SOURCES)
def test_unknown_spec_reports_no_violation(tmp_path, case):
    write_files(tmp_path, {"tool.py": f"{PREAMBLE}{UNANALYSABLE_SOURCES[case]}\nparser.parse_args()\n"})
    assert list_violation_kinds(create_stage_extractor(tmp_path), "--b run") == []


def test_an_import_may_add_to_a_shared_parser(tmp_path):
    files = {"base.py": PREAMBLE, "more.py": "from base import parser\nparser.add_argument('--a')\n"}
    extract_stage = create_stage_extractor(
        write_files(tmp_path, files | {"tool.py": "import base, more\nbase.parser.parse_args()\n"})
    )
    assert [list_violation_kinds(extract_stage, line) for line in ("--a 1", "--b")] == [[], ["flag"]]


def test_arguments_after_separator_can_bypass_parser(tmp_path):
    source = "words = sys.argv[1:]\nif '--' in words: words = words[: words.index('--')]\nparser.parse_args(words)\n"
    extract_stage = create_stage_extractor(write_files(tmp_path, {"tool.py": PREAMBLE + source}))
    assert [list_violation_kinds(extract_stage, line) for line in ("-- env --b", "--b -- env")] == [[], ["flag"]]


def test_the_program_is_never_run(tmp_path):
    write_files(tmp_path, {"tool.py": f"{PREAMBLE}open({str(tmp_path / 'ran')!r}, 'w')\nparser.parse_args()\n"})
    assert list_violation_kinds(create_stage_extractor(tmp_path), "--b") == ["flag"]
    assert not (tmp_path / "ran").exists()


CLICK = {
    "tool.py": "from base import cli\nimport more\n\nif __name__ == '__main__':\n    cli()\n",
    "base.py": """
import click

def shared(function):
    return click.option("--format", type=click.Choice(["json", "text"]))(function)

@click.group()
@click.option("--verbose/--quiet")
def cli(verbose): pass

@cli.command()
@shared
@click.argument("name")
@click.option("-o", "--output", required=True)
@click.option("--token", required=False, envvar="TOKEN")
@click.pass_context
def export_all(context, **options): pass
""",
    "more.py": "from base import cli\n\n@cli.group('tag')\ndef tags(): pass\n\n@tags.command\ndef add(): pass\n",
}
TYPER = {
    "tool.py": """
from enum import Enum
from typing import Annotated, Optional
import typer

class Format(str, Enum):
    JSON = "json"
    TEXT = "text"

app, tags = typer.Typer(), typer.Typer()
app.add_typer(tags, name="tag")

@app.callback()
def options(verbose: bool = typer.Option(False, "--verbose/--quiet")): pass

@app.command()
def export_all(
    context: typer.Context,
    name: str,
    output: Annotated[str, typer.Option("-o", "--output")],
    format: Optional[Format] = None,
): pass

@tags.command("add")
def add_tag(): pass

if __name__ == "__main__":
    app()
"""
}
DECORATED_LINES = {
    "--quiet export-all a -o b --format json": [],
    "export-all a --output -b": [],
    "tag add": [],
    "tag drop": ["command"],
    "export_all a -o b": ["command"],
    "export-all a --out b": ["flag"],
    "export-all a": ["missing"],
    "export-all -o b": ["missing"],
    "export-all a -o b --format yaml": ["choice"],
    "export-all a b -o b": ["unexpected"],
}


@pytest.mark.parametrize("files", [CLICK, TYPER], ids=["click", "typer"])
def test_click_and_typer(tmp_path, files):
    extract_stage = create_stage_extractor(write_files(tmp_path, files))
    assert {line: list_violation_kinds(extract_stage, line) for line in DECORATED_LINES} == DECORATED_LINES


@pytest.mark.parametrize("start", ["typer.run(greet)", "app = typer.Typer()\napp.command()(greet)\napp()"])
def test_a_typer_program_of_one_command_has_no_sub_command(tmp_path, start):
    write_files(tmp_path, {"tool.py": f"import typer\ndef greet(name: str, loud: bool = False): pass\n{start}\n"})
    extract_stage = create_stage_extractor(tmp_path)
    assert [list_violation_kinds(extract_stage, line) for line in ("you --no-loud", "you --soft", "--loud")] == [
        [],
        ["flag"],
        ["missing"],
    ]


NESTED_COMMANDS = """
import argparse

def add_common_flag(commands):
    for parser in commands.choices.values():
        for action in parser._actions:
            for leaf in getattr(action, "choices", None) or {}:
                action.choices[leaf].add_argument("--repo")

parser = argparse.ArgumentParser()
commands = parser.add_subparsers()
commands.add_parser("issue").add_subparsers().add_parser("view")
STATEMENT
parser.parse_args()
"""


@pytest.mark.parametrize(("statement", "expected"), [("add_common_flag(commands)", []), ("pass", ["flag"])])
def test_private_attribute_opens_nested_parsers(tmp_path, statement, expected):
    write_files(tmp_path, {"tool.py": NESTED_COMMANDS.replace("STATEMENT", statement)})
    assert list_violation_kinds(create_stage_extractor(tmp_path), "issue view --repo a") == expected
