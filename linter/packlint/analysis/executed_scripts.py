"""The scripts of a package that hooks, servers and prompts execute, and whether the operating system can start them."""

import posixpath
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.file_types import INTERPRETER_SUFFIXES
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.paths import parent
from packlint.ir.facts import Effect
from packlint.project.document import Document, find_enclosing_fence
from packlint.project.location import PLUGIN, PROJECT
from packlint.syntax.source import Source
lazy from packlint.analysis.host_commands import ScriptReference, list_host_commands, resolve_anchored_path
lazy from packlint.analysis.shipped_files import is_test_file
lazy from packlint.frontends.shell.script_arguments import RunMode, iter_script_arguments

_BOM = b"\xef\xbb\xbf"
_DATA_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".toml", ".xml", ".csv", ".tsv", ".md", ".txt", ".html", ".sql")
_SHELL_NAME = compile_lazily(r"sh\b")
_MISPLACED_SHEBANG = compile_lazily(r"^[ \t]*#![ \t]*/", re.MULTILINE)
_SHELL_SHEBANG = compile_lazily(r"#!.*\b(?:ba|da)?sh\b")
_SELF_EXECUTION = compile_lazily(r'\bexec\b.*"\$0"')  # the shell part of a polyglot script
_INTERPRETER_AND_DIRECTORY = r'(?:\b(?:bash|sh|node|python3?|source) +|"args": *\[)(?:\$\([^()]*+\)|[^\s|;&()])*?'
_SPLIT_OPTION = compile_lazily(r"-[iv]*S|--split-string")
_NON_PORTABLE_INTERPRETER = compile_lazily(r"/(home|Users|root|opt/homebrew)/|/usr/(bin/)?env/")


class HostScriptRun(NamedTuple):
    path: str
    mode: RunMode
    reference: ScriptReference | None  # None for a program in `bin/`


class PromptScriptRun(NamedTuple):
    path: str
    mode: RunMode
    prompt: Document
    effect: Effect


class ShebangProblemKind(Enum):
    BYTE_ORDER_MARK = auto()
    MISPLACED = auto()
    MISSING = auto()
    NON_PORTABLE_INTERPRETER = auto()
    UNSPLIT_ENV_ARGUMENTS = auto()


class ShebangProblem(NamedTuple):
    kind: ShebangProblemKind
    program: str = ""  # the program that the operating system looks up
    has_shell_fallback: bool = False  # it is a shell script, which the calling `/bin/sh` then interprets itself


@once
def list_prompt_script_runs(package: Package) -> list[PromptScriptRun]:
    """Return the first run, per path and mode, of each script that a `!` command or a shell block executes.

    A run through an interpreter other than a shell is omitted. So is a data file that a block only lists.
    """
    runs: dict[tuple[str, RunMode], PromptScriptRun] = {}
    for prompt in package.prompts:
        for effect in prompt.facts.effects if b"CLAUDE_" in prompt.raw else ():
            if effect.type != "run" or not any(word.startswith("${CLAUDE_") for word in effect.argv[:2]):
                continue
            if effect.via != "load" and not find_enclosing_fence(prompt, effect.start):
                continue  # for a command in prose, the model chooses the interpreter
            for index, mode in iter_script_arguments(effect.argv):
                path = package.paths.resolve(prompt, effect.argv[index]).file
                if mode is RunMode.INTERPRETER or not path or not package.tree.is_file(path):
                    continue
                is_data = path.endswith(_DATA_SUFFIXES) and not package.source(path).raw.startswith(b"#!")
                if not (is_data and mode is RunMode.DIRECT and effect.via != "load"):
                    runs.setdefault((path, mode), PromptScriptRun(path, mode, prompt, effect))
    return list(runs.values())


@once
def list_host_script_runs(package: Package) -> list[HostScriptRun]:
    """Return the first run, per path and mode, of each script of a host command, then the programs in `bin/`."""
    runs: dict[tuple[str, RunMode], HostScriptRun] = {}
    host_commands = list_host_commands(package)
    for host_command in host_commands:
        for script in host_command.scripts:
            path = resolve_anchored_path(package, script)
            is_project_relative = package.kind == PROJECT and script.raw_path.startswith((".claude/", "./"))
            if is_project_relative and not script.changes_directory:
                path = posixpath.normpath(f"{parent(package.root)}/{script.raw_path}")
            if path and package.tree.is_file(path) and not host_command.uses_powershell:
                runs.setdefault((path, script.mode), HostScriptRun(path, script.mode, script))
    referenced_paths = {path for path, _ in runs}
    command_texts = [host_command.command.text for host_command in host_commands]
    bin_runs = [HostScriptRun(path, RunMode.DIRECT, None) for path in _iter_bin_programs(package, command_texts)]
    return [*runs.values(), *(run for run in bin_runs if run.path not in referenced_paths)]


def _iter_bin_programs(package: Package, command_texts: list[str]) -> Iterator[str]:
    for name in package.tree.list_children(f"{package.root}/bin") if package.kind == PLUGIN else ():
        path = f"{package.root}/bin/{name}"
        is_candidate = not name.endswith(INTERPRETER_SUFFIXES) and package.tree.is_file(path)
        is_candidate &= not is_test_file(package, path)
        # A command that names it behind its own variable may pass it to an interpreter.
        is_candidate &= not any(f"/bin/{name}" in text for text in command_texts)
        if is_candidate and package.source(path).raw.removeprefix(_BOM).startswith((b"#!", b"\x7fELF")):
            yield path


def is_only_interpreted(package: Package, path: str) -> bool:
    """Return whether a file beside the program `path` passes it to an interpreter, and no prompt runs it by name."""
    directory, name = posixpath.split(path)
    if any(name in effect.argv[:1] for document in package.documents for effect in document.facts.possible):
        return False
    pattern = re.compile(rf"{_INTERPRETER_AND_DIRECTORY}/{re.escape(name)}(?![\w.-])")
    return any(pattern.search(package.source(sibling).text) for sibling in package.paths.list_files(directory))


def is_windows_program(source: Source) -> bool:
    """Return whether only Windows runs `source`. A `.cmd` file that does not start as a batch file is a polyglot."""
    is_batch_file = source.path.endswith(".cmd") and source.text.startswith("@")
    return is_batch_file or source.path.endswith((".exe", ".bat", ".ps1"))


def _is_posix_script(source: Source) -> bool:
    return not (b"\0" in source.raw[:1024] or source.read_error or is_windows_program(source))


def find_shebang_problem(source: Source, reference: ScriptReference | None) -> ShebangProblem | None:
    """Return why `source` fails when `reference` executes it directly. `reference` is None for a program in `bin/`."""
    if not _is_posix_script(source):
        return None
    # A shell executes a file without a shebang as a shell script.
    is_optional = bool(reference and reference.host_command.uses_shell) and (
        not source.path.endswith(INTERPRETER_SUFFIXES) or bool(_SELF_EXECUTION.search(source.text[:300]))
    )
    has_shell_fallback = is_optional and bool(_SHELL_SHEBANG.search(source.text[:300]))
    if source.raw.startswith(_BOM + b"#!"):
        return ShebangProblem(ShebangProblemKind.BYTE_ORDER_MARK, has_shell_fallback=has_shell_fallback)
    if not source.text.startswith("#!"):
        if _MISPLACED_SHEBANG.search(source.text[:300]):
            return ShebangProblem(ShebangProblemKind.MISPLACED, has_shell_fallback=has_shell_fallback)
        return None if is_optional else ShebangProblem(ShebangProblemKind.MISSING)
    program, *arguments = source.text[2:].partition("\n")[0].split() or [""]
    if not program.startswith("/") or _NON_PORTABLE_INTERPRETER.match(program):
        return ShebangProblem(ShebangProblemKind.NON_PORTABLE_INTERPRETER, program)
    if program.endswith("/env") and len(arguments) > 1 and not _SPLIT_OPTION.match(arguments[0]):
        return ShebangProblem(ShebangProblemKind.UNSPLIT_ENV_ARGUMENTS, " ".join(arguments))
    return None


def is_broken_by_crlf(source: Source) -> bool:
    """Return whether `source` has CRLF on its shebang line or, if it is a shell script, on any line."""
    if b"\r" not in source.raw or not _is_posix_script(source) or source.path.endswith(".cmd"):
        return False
    first_line = source.raw.partition(b"\n")[0]
    is_other_language = first_line.startswith(b"#!") and not _SHELL_NAME.search(first_line.decode("ascii", "replace"))
    if not is_other_language:
        return b"\r\n" in source.raw
    return first_line.endswith(b"\r") and b"/env -S" not in first_line  # `env -S` treats CR as white space
