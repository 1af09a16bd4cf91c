"""The scripts that prompts, hooks and servers run, and the scripts that those import or run in turn."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import takewhile
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.file_types import SCRIPT_SUFFIXES
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.path_roles import is_in_test_directory
from packlint.core.paths import parent
from packlint.ir.facts import Effect
from packlint.project.document import Document
from packlint.project.location import PLUGIN
lazy from packlint.analysis.host_commands import HostCommand, ScriptReference, list_host_commands
lazy from packlint.analysis.paths.host_scripts import resolve_script_path
lazy from packlint.analysis.scripts.resolution import resolve_import, resolve_script_file
lazy from packlint.analysis.scripts.summaries import Script, get_script
lazy from packlint.frontends.shell import programs
lazy from packlint.frontends.shell.command_line import find_program_indexes, nested_commands

# A variable or a placeholder for a directory of the package.
_PACKAGE_DIRECTORY_PLACEHOLDER = compile_lazily(r"(?i)(?:\$\{?|\{\{?|<)[\w -]{0,40}?(?:script|skill|plugin)[^/]*/(.+)")
_QUOTED_SCRIPT = compile_lazily(r'`"(\$\{CLAUDE_\w+\}"?/[^`"\s]+)"`')
_SAMPLE_DIRECTORY = compile_lazily(r"/(?:examples?|templates?)/")
_LITERAL_ARGUMENT = compile_lazily(r"[\w=:.,/-]+")


class EdgeKind(StrEnum):
    IMPORT = "import"
    RUN = "run"


class ScriptEntry(NamedTuple):
    """A command of a prompt or of the host that runs a script of the package."""

    script: Script
    span: Span
    origin: Document | HostCommand | None  # None for a program in `bin/`
    arguments: tuple[str, ...] = ()  # the words after the script
    effect: Effect | None = None  # for a prompt; it may be doubtful


class ChainLink(NamedTuple):
    kind: EdgeKind
    span: Span  # the import or the command
    is_required: bool  # an import that is unconditional


class ReachedScript(NamedTuple):
    script: Script
    chain: tuple[ChainLink, ...]  # from the entry script; empty for the entry script itself

    @property
    def is_always_loaded(self) -> bool:
        return all(link.is_required for link in self.chain)


@once
def list_host_entries(package: Package) -> list[ScriptEntry]:
    """Return each script of the package that a hook, a server or a monitor runs."""
    return [
        ScriptEntry(get_script(package, path), reference.span, command, _list_host_arguments(reference))
        for command in list_host_commands(package)
        for reference in command.scripts
        if (path := _resolve_host_script(package, reference)) and package.tree.is_file(path)
    ]


def is_run_by_host(package: Package, path: str) -> bool:
    return any(entry.script.path == path for entry in list_host_entries(package))


def _resolve_host_script(package: Package, reference: ScriptReference) -> str | None:
    """Resolve `reference`. A relative operand of one of the plugin's own scripts is resolved from the plugin's root."""
    first = reference.host_command.scripts[0]
    is_wrapped = package.kind == PLUGIN and reference is not first and resolve_script_path(package, first)
    return resolve_script_path(package, reference) or (f"{package.root}/{reference.raw_path}" if is_wrapped else None)


def _list_host_arguments(reference: ScriptReference) -> tuple[str, ...]:
    """Return the literal words after the script of `reference`. After a wrapper script, they are not known."""
    command = reference.host_command
    if len(command.scripts) > 1:
        return ()
    suffix = reference.raw_path.rpartition("}")[2]  # a quote may end after a variable, as in `"${ROOT}"/a.sh`
    tail = " ".join(word.text for word in command.words).partition(suffix or reference.raw_path)[2].lstrip("\"'")
    return tuple(takewhile(_LITERAL_ARGUMENT.fullmatch, tail.split()))


@once
def list_loaded_scripts(package: Package) -> list[Script]:
    """Return each script of the package that an entry runs or imports."""
    entries = dict.fromkeys(entry.script for entry in list_script_entries(package))
    scripts = dict.fromkeys(item.script for entry in entries for item in list_reached_scripts(package, entry))
    return [script for script in scripts if not package.is_excluded(script.path)]


@once
def list_script_entries(package: Package) -> list[ScriptEntry]:
    """Return each command that may run a script: those of hooks and servers, of prompts, then `bin/`."""
    entries = list(list_host_entries(package))
    for document in package.documents:
        for effect in document.facts.possible:
            for argv in (effect.argv, *nested_commands(effect.argv)) if effect.argv else ():
                if location := locate_script(package, document, argv):
                    script, arguments = get_script(package, location[1]), tuple(argv[location[0] + 1 :])
                    entries.append(ScriptEntry(script, document.span_of(effect), document, arguments, effect))
        entries += _iter_mentioned_entries(package, document, entries) if b"${CLAUDE_" in document.raw else ()
    bin_paths = _index_bin_programs(package).values()
    return entries + [ScriptEntry(get_script(package, path), Span(path), None) for path in bin_paths]


def _iter_mentioned_entries(package: Package, document: Document, known: list[ScriptEntry]) -> Iterator[ScriptEntry]:
    """Yield each other script that is the whole of a code span, as in "Run `"${CLAUDE_SKILL_DIR}/a.sh"`"."""
    paths = {entry.script.path for entry in known if entry.origin is document}
    for match in _QUOTED_SCRIPT.finditer(document.text):
        path = package.paths.resolve(document, match[1]).file
        if path and path not in paths and package.tree.is_file(path) and get_script(package, path).language:
            yield ScriptEntry(get_script(package, path), document.span(*match.span(1)), document)


@once
def _index_bin_programs(package: Package) -> dict[str, str]:
    names = package.tree.list_children(f"{package.root}/bin") if package.kind == PLUGIN else ()
    paths = {name: f"{package.root}/bin/{name}" for name in names if not name.endswith(".md") and name[0] != "."}
    return {name: path for name, path in paths.items() if package.tree.is_file(path)}


def _list_script_indexes(argv: Sequence[str]) -> list[int]:
    return [1] if argv[0] in programs.SOURCE_BUILTINS and len(argv) > 1 else find_program_indexes(argv)


def locate_script(package: Package, document: Document, argv: Sequence[str]) -> tuple[int, str] | None:
    """Return the index in `argv` and the path of the script that a command of `document` runs, or None."""
    line = " ".join(argv)
    if not ("/" in line or "." in line or "$" in line or "-m" in argv or _index_bin_programs(package)):
        return None
    for index in _list_script_indexes(argv):
        word = argv[index]
        if index and argv[index - 1] == "-m":
            path = find_python_module(package, word)
        elif "/" in word or word.endswith(SCRIPT_SUFFIXES) or word.startswith("$"):
            path = package.paths.resolve(document, word).file or _infer_script_path(package, document, word)
        else:
            path = _index_bin_programs(package).get(word)
        if path and package.tree.is_file(path) and ("." not in path.rpartition("/")[2] or _is_program(package, path)):
            return index, path
    return None


def _is_program(package: Package, path: str) -> bool:
    return path.endswith((*SCRIPT_SUFFIXES, ".cmd", ".exe")) or get_script(package, path).language is not None


def _infer_script_path(package: Package, document: Document, word: str) -> str | None:
    """Resolve a path whose first name is a variable that `document` does not define, if one file has its suffix."""
    match = _PACKAGE_DIRECTORY_PLACEHOLDER.fullmatch(package.paths.expand_variables(document, word))
    return _find_unique_file(package, match[1]) if match else None


def _find_unique_file(package: Package, suffix: str) -> str | None:
    files = package.paths.find_files_by_name(package.root, suffix.rpartition("/")[2])
    matches = [
        path
        for path in files
        if path.endswith(f"/{suffix}")
        and not _SAMPLE_DIRECTORY.search(path, len(package.root))
        and not is_in_test_directory(package.relative(path))
    ]
    return matches[0] if len(matches) == 1 else None


def find_python_module(package: Package, name: str) -> str | None:
    """Return the file that `python -m name` runs, if `name` is a dotted name that one file of the package has."""
    stem = name.replace(".", "/")
    module = _find_unique_file(package, f"{stem}.py") if "." in name else None
    return module or _find_unique_file(package, f"{stem}/__main__.py")


def list_reached_scripts(package: Package, entry: Script, *, follow_runs: bool = False) -> list[ReachedScript]:
    """Return `entry` and the scripts that it imports, transitively, each with a shortest chain.

    `follow_runs` adds the scripts that they run and their computed imports, which needs the summary of each.
    """
    results = _get_reachability_table(package)
    if (entry.path, follow_runs) not in results:
        reached, visited = [ReachedScript(entry, ())], {entry.path}
        for script, chain in reached:
            for path, link in _list_edges(package, script, parent(entry.path), follow_runs):
                if path not in visited and not path.endswith(".json"):
                    visited.add(path)
                    reached.append(ReachedScript(get_script(package, path), (*chain, link)))
        results[entry.path, follow_runs] = reached
    return results[entry.path, follow_runs]


@once
def _get_reachability_table(package: Package) -> dict[tuple[str, bool], list[ReachedScript]]:
    return {}


@once
def _get_edge_table(package: Package) -> dict[tuple[str, str, bool], list[tuple[str, ChainLink]]]:
    return {}


def _list_edges(
    package: Package, script: Script, entry_directory: str, follow_runs: bool
) -> list[tuple[str, ChainLink]]:
    edges, key = _get_edge_table(package), (script.path, entry_directory, follow_runs)
    if key not in edges:
        edges[key] = list(_iter_edges(package, script, [entry_directory], follow_runs))
    return edges[key]


def _iter_edges(
    package: Package, script: Script, search_path: Sequence[str], follow_runs: bool
) -> Iterator[tuple[str, ChainLink]]:
    imports = script.summary.imports if follow_runs else script.imports
    for item in sorted(imports, key=lambda item: not item.is_required):
        for path in resolve_import(package, script, item, search_path):
            yield path, ChainLink(EdgeKind.IMPORT, script.span(item.start, item.end), item.is_required)
    for run in script.summary.programs if follow_runs else ():
        for index in _list_script_indexes(run.argv):
            is_module = index > 0 and run.argv[index - 1] == "-m"
            word = run.argv[index]
            target = find_python_module(package, word) if is_module else resolve_script_file(package, script.path, word)
            if target:
                yield target, ChainLink(EdgeKind.RUN, script.span(run.start, run.end), False)
