"""`DataNode`, a pointer into a JSON or YAML file, and the nodes of a plugin's manifests."""

import posixpath
from collections.abc import Iterator
from typing import Any, NamedTuple

from packlint.core.diagnostics import Span
from packlint.core.paths import is_within
from packlint.project.base_package import BasePackage
from packlint.project.location import MARKETPLACE, PLUGIN
from packlint.syntax.positions import Pointer
from packlint.syntax.source import StructuredSource


class DataNode(NamedTuple):
    """A pointer to a value in `source`. The value may be absent or of any type."""

    source: StructuredSource
    pointer: Pointer = ()

    def get_child(self, *steps: str | int) -> DataNode:
        return DataNode(self.source, (*self.pointer, *steps))

    @property
    def value(self) -> Any:
        return self.source.get(*self.pointer)

    @property
    def text(self) -> str:
        value = self.value
        return value if isinstance(value, str) else ""

    @property
    def key(self) -> str:
        return str(self.pointer[-1])

    @property
    def span(self) -> Span:
        return self.source.value_span(*self.pointer)

    @property
    def key_span(self) -> Span:
        return self.source.key_span(*self.pointer)

    @property
    def members(self) -> list[DataNode]:
        """The children of a map or a list; empty for a scalar."""
        value = self.value
        steps = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
        return [self.get_child(step) for step in steps]

    @property
    def items(self) -> list[DataNode]:
        """The elements of a list. Any other value counts as a list of one element, and None as an empty list."""
        return self.members if isinstance(self.value, list) else [] if self.value is None else [self]

    def iter_strings(self) -> Iterator[DataNode]:
        """Yield each non-empty string node in this subtree, in document order."""
        stack = [self]
        while stack:
            node = stack.pop()
            stack += reversed(node.members)
            if node.text:
                yield node

    def find_substring_span(self, part: str) -> Span:
        """Return the span of the first occurrence of `part`, or of the whole value if `part` is escaped there."""
        value_span = self.span
        start = self.source.text.find(part, value_span.start, value_span.end)
        return self.source.span(start, start + len(part)) if start >= 0 and part else value_span


def find_manifest_node(package: BasePackage) -> DataNode | None:
    """Return the root of plugin.json, or the marketplace entry if the plugin has no plugin.json."""
    return DataNode(package.manifest) if package.manifest else find_catalogue_entry_node(package)


def find_catalogue_entry_node(package: BasePackage) -> DataNode | None:
    catalogue = package.catalogue
    return (
        DataNode(catalogue, ("plugins", package.location.entry_index)) if catalogue and package.kind == PLUGIN else None
    )


def resolve_package_path(package: BasePackage, raw_path: str) -> str | None:
    """Resolve `raw_path` against the package root. Return None if the result is outside the package."""
    path = posixpath.normpath(posixpath.join(package.root, raw_path))
    return path if is_within(path, package.root) else None


def find_catalogue_node(package: BasePackage) -> DataNode | None:
    """Return the root of marketplace.json, or None if `package` is not a marketplace or the file does not parse."""
    file = package.catalogue
    return DataNode(file) if package.kind == MARKETPLACE and file and not file.syntax_error else None


def list_catalogue_entries(package: BasePackage) -> list[DataNode]:
    catalogue = find_catalogue_node(package)
    plugins = catalogue.get_child("plugins") if catalogue else None
    return plugins.members if plugins and isinstance(plugins.value, list) else []


def list_manifest_nodes(package: BasePackage) -> list[DataNode]:
    """Return the root of plugin.json and the marketplace entry, whichever exist, in that order."""
    return list(dict.fromkeys(filter(None, (find_manifest_node(package), find_catalogue_entry_node(package)))))


def list_declared_path_nodes(manifest: DataNode, key: str) -> list[DataNode]:
    """Return the path strings that `manifest` declares under the dotted `key`, such as `experimental.themes`."""
    node = manifest.get_child(*key.split("."))
    is_command_map = key == "commands" and isinstance(node.value, dict)
    path_nodes = [command.get_child("source") for command in node.members] if is_command_map else node.items
    return [path_node for path_node in path_nodes if path_node.text]


def is_skill_collection(package: BasePackage) -> bool:
    """Return whether only its layout makes `package` a plugin: no manifest and no marketplace entry declares it."""
    return package.kind == PLUGIN and not package.manifest and not package.catalogue_entry
