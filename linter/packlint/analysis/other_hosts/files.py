"""Finds and parses the files that each other host loads from a directory."""

import posixpath
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.globs import match_parts, matches_name
from packlint.core.memoize import once
from packlint.core.paths import is_within, parent
from packlint.project.document import REFERENCE, Document
from packlint.project.location import CATALOGUE_PATH, MANIFEST_PATH
from packlint.syntax.config_files import CommentedJsonFile, JsoncFile, TomlFile
from packlint.syntax.source import DataFile
lazy from packlint.analysis.other_hosts.spec import FileSpec, OtherHost, load_other_hosts
lazy from packlint.analysis.scripts.platforms import list_readmes
lazy from packlint.project.manifest_nodes import DataNode

_DATA_FILE_TYPES = frozendict(
    {"json": DataFile, "yaml": DataFile, "toml": TomlFile, "jsonc": JsoncFile, "json with comments": CommentedJsonFile}
)


class HostFile(NamedTuple):
    host: OtherHost
    spec: FileSpec
    source: DataFile | Document
    is_shared: bool  # the host finds it in a default location of a Claude Code plugin

    def select_nodes(self, *pointers: str) -> list[DataNode]:
        """Return the non-null nodes that match any of `pointers`."""
        found = []
        for pointer in pointers:
            nodes = [DataNode(self.source)]
            for key in filter(None, pointer.split("/")):
                nodes = [child for node in nodes for child in (node.members if key == "*" else [node.get_child(key)])]
            found += [node for node in nodes if node.value is not None]
        return found

    def select_strings(self, *pointers: str) -> list[DataNode]:
        """Return the non-empty strings at `pointers`, and those in a list there."""
        return [item for node in self.select_nodes(*pointers) for item in node.items if item.text]


def join_path(directory: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(directory, path))


@once
def list_host_files(package: Package) -> list[HostFile]:
    files: dict[tuple[str, str], HostFile] = {}
    for host in load_other_hosts():
        for spec in host.files.values():
            paths = [path for glob in spec.globs for path in expand_glob(package, package.root, glob)]
            if (
                paths
                and spec.requires_any
                and not any(expand_glob(package, package.root, glob) for glob in spec.requires_any)
            ):
                continue
            if paths and spec.has_generic_name and _is_absent_from_readme(package, host):
                continue
            if spec.reads_first_only:
                paths = [path for path in paths if package.source(path).text.strip()][:1]
            for path in paths:
                if not (spec.expected_suffix and path.endswith(spec.expected_suffix)):
                    for file in _iter_loaded_files(package, host, spec, path, is_shared=False):
                        files.setdefault((host.id, file.source.path), file)
    return list(files.values())


def _is_absent_from_readme(package: Package, host: OtherHost) -> bool:
    readmes = list_readmes(package)
    return bool(readmes) and not any(host.name.lower() in readme.text.lower() for readme in readmes)


def expand_glob(package: Package, directory: str, glob: str) -> list[str]:
    parts = glob.split("/")
    literals = list(takewhile(lambda part: "*" not in part, parts))
    start = join_path(directory, "/".join(literals))
    if len(literals) == len(parts):
        return [start] if package.tree.is_file(start) else []
    return [
        path
        for path in package.tree.walk(start)
        if match_parts(parts[len(literals) :], path[len(start) + 1 :].split("/"))
    ]


def _iter_loaded_files(
    package: Package, host: OtherHost, spec: FileSpec, path: str, *, is_shared: bool
) -> Iterator[HostFile]:
    """Yield the file at `path`, then the components that it makes `host` load."""
    if package.is_excluded(path) or any(matches_name(glob, posixpath.basename(path)) for glob in spec.ignored_names):
        return
    arguments = (package.tree, package.content_cache, path)
    file_type = _DATA_FILE_TYPES.get(spec.format)
    source = file_type(*arguments) if file_type else Document(*arguments, REFERENCE, in_plugin=False)
    if source.read_error or (is_shared and spec.reads_claude_format):
        return
    yield (file := HostFile(host, spec, source, is_shared))
    base = package.root if spec.is_manifest else parent(path)
    for component in spec.components:
        is_declared = bool(component.key) and source.get(component.key) is not None
        names = [node.text for node in file.select_strings(component.key)] if is_declared else [component.default]
        for start in (join_path(base, name) for name in names):
            for child in expand_glob(package, start, component.glob) if is_within(start, package.root) else ():
                is_child_shared = not is_declared and not child.endswith(".toml") and _is_claude_plugin(package)
                yield from _iter_loaded_files(
                    package, host, host.files[component.kind], child, is_shared=is_child_shared and spec.is_manifest
                )


def _is_claude_plugin(package: Package) -> bool:
    return any(package.tree.is_file(f"{package.root}/{path}") for path in (MANIFEST_PATH, CATALOGUE_PATH))
