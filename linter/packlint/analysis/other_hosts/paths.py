"""Resolves the paths in other hosts' files: manifest keys, marketplace sources, hook scripts and imports."""

import re
from collections.abc import Iterator
from enum import StrEnum, auto
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.file_types import SCRIPT_SUFFIXES
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.paths import is_within, parent
from packlint.project.document import Document
from packlint.project.location import MANIFEST_PATH
from packlint.project.memory import imports_of
from packlint.vfs.gitignore import GitignoreMatcher
lazy from packlint.analysis.installers import is_supplied_by_installer
lazy from packlint.analysis.other_hosts.files import HostFile, expand_glob, join_path, list_host_files
lazy from packlint.analysis.paths.intent import is_build_output, is_pattern
lazy from packlint.frontends.shell.command_line import find_program_indexes
lazy from packlint.project.manifest_nodes import DataNode
lazy from packlint.syntax.shell import parse_shell

_FILE_SUBSTITUTION = compile_lazily(r"\{file:([^}]+)\}")
_CONDITIONAL_COMMAND = compile_lazily(r"\b(?:cd|test|if)\s|\[ |\|\|")
# The manifest key of each configuration file that manifest templates declare whether or not the plugin has one.
_KEYS_BY_DEFAULT_FILE = frozendict({".mcp.json": "mcpServers", ".app.json": "apps", "hooks/hooks.json": "hooks"})


class PathFault(StrEnum):
    MISSING = auto()
    REDUNDANT = auto()  # it lacks `./`, but is the default path, which the host then uses
    UNUSED = auto()  # a default path is missing, and the plugin has no component of its kind
    SUPPLIED = auto()  # a project template lacks a file that an installer may copy with it
    NO_DOT_PREFIX = auto()
    PARENT_SEGMENT = auto()
    NOT_EXECUTABLE = auto()


class HostPath(NamedTuple):
    span: Span
    written: str
    resolved: str
    is_executed: bool = False  # it is the first word of a command
    is_declared: bool = False  # it is the whole value of a manifest or marketplace key


def iter_local_plugins(package: Package, file: HostFile) -> Iterator[tuple[DataNode, HostPath]]:
    """Yield each entry of the marketplace `file` that has a local source, with that source."""
    plugin_root = DataNode(file.source, ("metadata", "pluginRoot")).text
    for entry in file.select_nodes("plugins/*") if file.spec.is_marketplace else ():
        source = entry.get_child("source")
        node = source.get_child("path") if source.get_child("source").value == "local" else source
        if node.text and ":" not in node.text:
            paths = [join_path(join_path(package.root, base), node.text) for base in (plugin_root, "")]
            resolved = next(filter(package.tree.exists, paths), paths[0])
            yield entry, HostPath(node.span, node.text, resolved, is_declared=True)


def _expand_root_variable(package: Package, file: HostFile, text: str) -> str | None:
    """Return the absolute path for `text` if it starts with a variable for the root directory."""
    for name in file.host.root_variables:
        if match := re.match(rf"\$\{{?{name}\}}?/", text := text.replace("${/}", "/")):
            return join_path(package.root, text[match.end() :])
    return None


def _iter_script_paths(package: Package, file: HostFile, node: DataNode) -> Iterator[HostPath]:
    if _CONDITIONAL_COMMAND.search(node.text):
        return
    working_directory = DataNode(node.source, (*node.pointer[:-1], "cwd")).text
    for command in parse_shell(node.text).commands:
        argv = [word.text for word in command.words]
        word = argv[index := find_program_indexes(argv)[-1]]
        resolved = _expand_root_variable(package, file, word)
        if not resolved and file.spec.runs_in_root and "/" in word and word[0] not in "$~/%":
            resolved = join_path(join_path(package.root, working_directory), word)
        if resolved and (index == 0 or word.endswith(SCRIPT_SUFFIXES)):
            yield HostPath(node.find_substring_span(word), word, resolved, is_executed=index == 0)


def _iter_paths(package: Package, file: HostFile) -> Iterator[HostPath]:
    source, spec = file.source, file.spec
    bases = [parent(source.path) if base == "file" else package.root for base in spec.path_bases]
    for node in file.select_strings(*spec.paths):
        if "://" not in node.text and not node.text.startswith("~"):
            paths = [join_path(base, node.text) for base in bases]
            yield HostPath(node.span, node.text, next(filter(package.tree.exists, paths), paths[0]), is_declared=True)
    yield from (path for _, path in iter_local_plugins(package, file))
    for node in file.select_strings(*spec.variable_paths):
        if (resolved := _expand_root_variable(package, file, node.text)) and resolved.endswith(SCRIPT_SUFFIXES):
            yield HostPath(node.span, node.text, resolved)
    for node in file.select_strings(*spec.commands) if not file.is_shared else ():
        yield from _iter_script_paths(package, file, node)
    for node in DataNode(source).iter_strings() if spec.has_file_substitutions else ():
        for written in _FILE_SUBSTITUTION.findall(node.text):
            if not written.startswith("~"):
                yield HostPath(node.find_substring_span(written), written, join_path(parent(source.path), written))
    if spec.has_imports and isinstance(source, Document):
        for item in imports_of(source):
            if item.raw_path.endswith(".md") and (resolved := item.resolve_path(source)):
                yield HostPath(source.span(item.start, item.end), item.raw_path, resolved)


@once
def collect_referenced_paths(package: Package) -> set[str]:
    return {path.resolved for file in list_host_files(package) for path in _iter_paths(package, file)}


def _is_unused_default(package: Package, file: HostFile, path: HostPath) -> bool:
    if file.spec.is_manifest and (key := _KEYS_BY_DEFAULT_FILE.get(package.relative(path.resolved))):
        name = path.resolved.rpartition("/")[2].lstrip(".")
        original = package.data_file(f"{package.root}/{MANIFEST_PATH}")
        has_similar_file = any(other.endswith(name) for other in package.paths.list_files(package.root))
        return not (has_similar_file or (original and original.get(key)))
    return any(
        component.glob and not expand_glob(package, package.root, _build_search_glob(component.default, component.glob))
        for component in file.spec.components
        if package.relative(path.resolved) == component.default
    )


def _build_search_glob(directory: str, glob: str) -> str:
    """Return the glob for a component anywhere in a package. Only `directory` tells an agent from other Markdown."""
    return f"**/{directory}/{glob}" if glob == "*.md" else f"**/{glob}"


def _classify_missing_path(package: Package, file: HostFile, path: HostPath) -> PathFault:
    if _is_unused_default(package, file, path):
        return PathFault.UNUSED
    is_project_file = bool(file.spec.globs) and not (file.spec.is_manifest or file.spec.is_marketplace)
    is_supplied = is_project_file and is_supplied_by_installer(package, package.root, path.resolved)
    return PathFault.SUPPLIED if is_supplied else PathFault.MISSING


def _needs_executable_bit(path: str) -> bool:
    return path.endswith(SCRIPT_SUFFIXES) and not path.endswith(".ps1")


def iter_path_faults(package: Package, file: HostFile) -> Iterator[tuple[HostPath, PathFault]]:
    tree, gitignore = package.tree, GitignoreMatcher(package.tree)
    for path in _iter_paths(package, file):
        is_restricted = path.is_declared and file.spec.requires_dot_prefix
        if is_restricted and ".." in path.written.split("/"):
            yield path, PathFault.PARENT_SEGMENT
        elif is_restricted and not path.written.startswith("./") and path.written != ".":
            is_default = any(package.relative(path.resolved) == item.default for item in file.spec.components)
            is_redundant = is_default and (tree.exists(path.resolved) or _is_unused_default(package, file, path))
            yield path, PathFault.REDUNDANT if is_redundant else PathFault.NO_DOT_PREFIX
        elif not is_within(path.resolved, tree.root) or is_pattern(package.relative(path.resolved)):
            continue
        elif not tree.exists(path.resolved):
            is_generated = is_build_output(package, path.resolved) or gitignore.is_path_ignored(path.resolved)
            if not is_generated and not tree.is_in_absent_submodule(path.resolved):
                yield path, _classify_missing_path(package, file, path)
        elif path.is_executed and _needs_executable_bit(path.resolved) and not tree.is_executable(path.resolved):
            yield path, PathFault.NOT_EXECUTABLE
