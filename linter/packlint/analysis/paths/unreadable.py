"""Finds components and dependencies that are broken links, or links out of the repository."""

import posixpath
from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.paths import is_within, parent
from packlint.project.catalogue import get_catalogue_index
from packlint.project.components import resolve_declared_paths
from packlint.project.location import MARKETPLACE, PLUGIN, PROJECT
lazy from packlint.analysis.paths.dependencies import find_dependencies, is_optional

_PLUGIN_DIRECTORIES = ("agents", "commands", "output-styles")
_FLAT_DIRECTORY_SUFFIXES = frozendict(workflows=".js", themes=".json")  # the host reads no subdirectory of these
_PROJECT_DIRECTORIES = ("agents", "commands", "output-styles", "rules")
_COMPONENT_SUFFIXES = ("", ".md")


def _find_unreadable_prefix(package: Package, path: str) -> str | None:
    """Return `path` or its nearest existing ancestor, if that is neither a file nor a directory."""
    tree = package.tree
    while is_within(path, tree.root) and not tree.exists(path):
        path = parent(path)
    return path if tree.exists(path) and not tree.is_file(path) and not tree.is_directory(path) else None


def _iter_component_paths(package: Package) -> Iterator[str]:
    """Yield each path where the host looks for a component. JSON configuration files have their own rules."""
    root, tree = package.root, package.tree
    if package.kind == MARKETPLACE and package.catalogue:
        yield from get_catalogue_index(package.catalogue).entries_by_root
    if package.kind not in (PLUGIN, PROJECT):
        return

    def get_declared_paths(key: str) -> list[str]:
        return [
            path
            for value in (package.get_manifest_value(key), package.catalogue_entry.get(key))
            for path in resolve_declared_paths(root, value)
        ]

    for directory in (f"{root}/skills", *get_declared_paths("skills")):
        yield directory
        if directory == f"{root}/skills" or not tree.exists(f"{directory}/SKILL.md"):
            yield from (f"{directory}/{name}" for name in tree.list_children(directory) if _is_skill_name(name))
    if package.kind == PROJECT:
        yield from (
            f"{parent(root)}/{name}" for name in ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md")
        )
        yield from (f"{root}/{name}" for name in ("CLAUDE.md", "AGENTS.md"))
        pending = [f"{root}/{name}" for name in _PROJECT_DIRECTORIES]
    else:
        yield from (f"{root}/{name}" for name in (".claude-plugin", "hooks", "monitors", "bin"))
        if not tree.is_file(f"{root}/pyvenv.cfg"):  # a virtual environment's `bin/` links to its interpreter
            yield from (f"{root}/bin/{name}" for name in tree.list_children(f"{root}/bin"))
        for name, suffix in _FLAT_DIRECTORY_SUFFIXES.items():
            yield (directory := f"{root}/{name}")
            yield from (
                f"{directory}/{child}"
                for child in tree.list_children(directory)
                if child.endswith(suffix) and child[0] != "."
            )
        pending = [f"{root}/{name}" for name in _PLUGIN_DIRECTORIES]
        pending += [path for key in ("agents", "commands", "outputStyles") for path in get_declared_paths(key)]
    for directory in pending:
        yield directory
        for path in tree.walk(directory, include_unreadable=True):
            name = posixpath.basename(path)
            # An editor's lock file, such as `.#judge.md`, is a broken link.
            if name[0] != "." and posixpath.splitext(name)[1] in _COMPONENT_SUFFIXES:
                yield path


def _is_skill_name(name: str) -> bool:
    return name[0] != "." and not name.endswith(".md")


def find_unreadable_paths(package: Package) -> list[str]:
    """Return the sorted unreadable entries at or above each component path and each required dependency."""
    tree = package.tree
    reported_elsewhere = {component.path for component in package.components}  # by `unreadable-file`
    paths = list(_iter_component_paths(package))
    paths += [
        dependency.path
        for dependency in find_dependencies(package)
        if dependency.is_required and not tree.is_file(dependency.path) and not is_optional(package, dependency)
    ]
    links = {link for path in paths if (link := _find_unreadable_prefix(package, path))}
    return sorted(link for link in links - reported_elsewhere if not tree.is_in_absent_submodule(link))
