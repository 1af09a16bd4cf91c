"""The skills, commands and agents that the host loads from a package."""

import posixpath
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from packlint.core.paths import is_within, parent
from packlint.project.document import AGENT, COMMAND, SKILL
from packlint.project.location import (
    LONE_SKILL,
    MANIFEST_PATH,
    MARKETPLACE,
    OTHER_HOSTS,
    PLUGIN,
    PROJECT,
    PackageLocation,
)
from packlint.project.other_hosts import has_foreign_agents
from packlint.project.shared_skills import find_shared_skill_directories
from packlint.vfs.file_system import FILE, FileSystem


class Component(NamedTuple):
    kind: str
    path: str
    default_name: str
    namespace: str = ""


def find_components(
    file_system: FileSystem,
    location: PackageLocation,
    manifest: Any,
    entry: Any,
    extra_skill_directories: Iterable[str] = (),
) -> list[Component]:
    if location.kind in (MARKETPLACE, OTHER_HOSTS):
        return []
    if location.kind == LONE_SKILL:
        return [_build_skill_component(location.root)]
    layout = _ComponentFinder(file_system, location, manifest, entry)
    is_undeclared = location.kind == PLUGIN and manifest is None and not location.catalogue_path
    agents = () if is_undeclared and has_foreign_agents(file_system, location.root) else layout.iter_prompt_files(AGENT)
    found = [*layout.iter_skills(), *layout.iter_prompt_files(COMMAND), *agents]
    found += map(_build_skill_component, extra_skill_directories)
    return list({component.path: component for component in reversed(found)}.values())[::-1]


def find_shared_skills(file_system: FileSystem, project: str) -> list[Component]:
    return [_build_skill_component(directory) for directory in find_shared_skill_directories(file_system, project)]


def resolve_declared_paths(root: str, value: Any) -> list[str]:
    """Return the paths inside `root` that a manifest `value` names: a path, a list or a map of commands."""
    if isinstance(value, dict):
        value = [item.get("source") for item in value.values() if isinstance(item, dict)]
    raw_paths = (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str))
    paths = (posixpath.normpath(posixpath.join(root, item)) for item in raw_paths)
    return [path for path in paths if is_within(path, root)]


def _build_skill_component(directory: str) -> Component:
    return Component(SKILL, f"{directory}/SKILL.md", posixpath.basename(directory))


class _ComponentFinder:
    def __init__(self, file_system: FileSystem, location: PackageLocation, manifest: Any, entry: Any) -> None:
        self._file_system = file_system
        self._location = location
        self._entry = entry if isinstance(entry, dict) else {}
        self._manifest = manifest if isinstance(manifest, dict) else {}
        if not file_system.exists(f"{location.root}/{MANIFEST_PATH}"):
            self._manifest = self._entry

    def _list_declared_paths(self, key: str) -> list[str]:
        return [
            path
            for keys in (self._manifest, self._entry)
            for path in resolve_declared_paths(self._location.root, keys.get(key))
        ]

    def _iter_unlistable(self, kind: str, directories: list[str]) -> Iterator[Component]:
        """Yield a component for each unlistable directory, so that it is reported instead of treated as empty."""
        return (
            Component(kind, directory, posixpath.basename(directory))
            for directory in directories
            if self._file_system.is_unlistable(directory)
        )

    def iter_skills(self) -> Iterator[Component]:
        root = self._location.root
        shares_root = self._location.catalogue_path and parent(parent(self._location.catalogue_path)) == root
        if shares_root and "skills" in self._entry:
            directories = resolve_declared_paths(root, self._entry["skills"])
        else:
            directories = [f"{root}/skills", *self._list_declared_paths("skills")]
            if (
                len(directories) == 1
                and not self._file_system.exists(directories[0])
                and self._file_system.exists(f"{root}/SKILL.md")
            ):
                directories = [root]
        for directory in directories:
            is_default = directory == f"{root}/skills"
            if (self._location.kind == PLUGIN or not is_default) and self._file_system.exists(f"{directory}/SKILL.md"):
                yield _build_skill_component(directory)
                # The host then skips the subdirectories. Those of `skills/` are checked, and are reported as hidden.
                if not is_default:
                    continue
            yield from self._iter_unlistable(
                SKILL, [directory, *(f"{directory}/{name}" for name in self._file_system.list_children(directory))]
            )
            for name in self._file_system.list_children(directory):
                is_plugin = self._location.kind == PROJECT and self._file_system.exists(
                    f"{directory}/{name}/{MANIFEST_PATH}"
                )
                if self._has_skill_file(f"{directory}/{name}") and not is_plugin:
                    yield _build_skill_component(f"{directory}/{name}")

    def _has_skill_file(self, directory: str) -> bool:
        """Return whether `directory` has a SKILL.md, other than a link into an uninitialized git submodule."""
        kind = self._file_system.list_children(directory).get("SKILL.md")
        return kind == FILE or not (kind is None or self._file_system.is_in_absent_submodule(f"{directory}/SKILL.md"))

    def iter_prompt_files(self, kind: str) -> Iterator[Component]:
        key = f"{kind}s"
        search_paths = (
            self._list_declared_paths(key)
            if key in self._manifest
            else [f"{self._location.root}/{key}", *self._list_declared_paths(key)]
        )
        mapped = self._manifest.get(key)
        names = {
            path: name
            for name, item in (mapped.items() if isinstance(mapped, dict) else ())
            for path in resolve_declared_paths(self._location.root, {name: item})
        }
        yield from self._iter_unlistable(kind, search_paths)
        for search_path in search_paths:
            for path in (
                [search_path] if self._file_system.is_file(search_path) else self._file_system.walk(search_path)
            ):
                if path.endswith(".md"):
                    directories = path[len(search_path) + 1 :].split("/")[:-1]
                    is_flat = kind == AGENT and self._location.kind == PROJECT
                    namespace = "" if is_flat else "".join(f"{directory}:" for directory in directories)
                    yield Component(kind, path, names.get(path, posixpath.basename(path)[:-3]), namespace)
