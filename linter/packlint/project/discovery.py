"""Finds the packages at, under or around a path, as the host would."""

import posixpath
from collections.abc import Iterator

from packlint.cache.content_cache import ContentCache
from packlint.config.loader import CONTRACT_FILE_NAMES
from packlint.core.path_roles import is_test_only_name
from packlint.core.paths import is_within, iter_ancestors
from packlint.project.base_package import BasePackage
from packlint.project.catalogue import get_catalogue_index
from packlint.project.location import (
    CATALOGUE_PATH,
    LONE_SKILL,
    MANIFEST_PATH,
    MARKETPLACE,
    OTHER_HOSTS,
    PLUGIN,
    PROJECT,
    PackageLocation,
)
from packlint.project.memory import ProjectMemory
from packlint.project.other_hosts import find_enclosing_host_roots, is_host_root
from packlint.project.references import find_references
from packlint.project.shared_skills import find_shared_skill_directories, has_duplicate_skill
from packlint.syntax.source import DataFile, Source
from packlint.vfs.file_system import DIRECTORY, FILE, SYMLINKED_DIRECTORY, UNREADABLE, FileSystem
from packlint.vfs.gitignore import GitignoreMatcher

_DEPENDENCY_DIRECTORIES = frozenset(("node_modules", "site-packages"))
_DOCUMENTATION = frozenset(("docs", "doc"))
# Inside a plugin these contain its own content, where a manifest is only ever a sample.
_PLUGIN_CONTENT_DIRECTORIES = frozenset(
    ("skills", "agents", "commands", "references", "examples", "templates", "evals", "assets")
)
# Under a marketplace that does not list them, the packages in these directories are not published.
_SAMPLE_DIRECTORIES = frozenset(
    ("example", "examples", "samples", "template", "templates", "skeleton", "archive", "archived", "deprecated")
)
_COMPONENT_DIRECTORIES = ("skills", "agents", "commands", "hooks")
_PROJECT_ENTRIES = frozenset(
    ("skills", "agents", "commands", "rules", "CLAUDE.md", "AGENTS.md", "settings.json", "settings.local.json")
)
_SETTINGS = (*CONTRACT_FILE_NAMES, ".mcp.json")
_MARKETPLACE_ENTRIES = (".claude-plugin", *_SETTINGS)
_INSTRUCTIONS = frozenset(("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md"))


def _is_never_searched(name: str) -> bool:
    return name in _DEPENDENCY_DIRECTORIES or is_test_only_name(name)


def _is_sample_name(name: str) -> bool:
    return name.lstrip("_") in _SAMPLE_DIRECTORIES


def discover_packages(file_system: FileSystem, path: str) -> list[PackageLocation]:
    return _find_packages(_PackageFinder(file_system), file_system, path)


def discover_check_locations(file_system: FileSystem, path: str) -> list[PackageLocation]:
    """Return the packages for `path`, followed by the directories that have files of other hosts."""
    finder = _PackageFinder(file_system)
    packages = _find_packages(finder, file_system, path)
    roots = dict.fromkeys([*find_enclosing_host_roots(file_system, path), *finder.host_roots])
    return packages + [PackageLocation(OTHER_HOSTS, root) for root in roots]


def _find_packages(finder: _PackageFinder, file_system: FileSystem, path: str) -> list[PackageLocation]:
    if "/.agents/" in path + "/" and (shared := finder.find_shared(path)):
        return shared
    enclosing = finder.find_enclosing(path)
    if not file_system.is_directory(path):
        return list(dict.fromkeys([*enclosing, *finder.find_loading_projects(path)]))
    enclosing_kind = enclosing[0].kind if enclosing and finder.is_package_content(enclosing, path) else ""
    return list(dict.fromkeys([*enclosing, *finder.find_under(path, enclosing_kind)]))


class _PackageFinder:
    def __init__(self, file_system: FileSystem) -> None:
        self._file_system = file_system
        self._ignored = GitignoreMatcher(file_system)
        self._listed: dict[str, list[PackageLocation]] = {}
        self._catalogues: set[str] = set()
        self.host_roots: list[str] = []  # filled by `find_under`

    def _list_ancestors(self, path: str) -> list[str]:
        """Return the ancestors of `path` up to the file system root, the nearest first."""
        return list(iter_ancestors(path, self._file_system.root))

    def find_enclosing(self, path: str) -> list[PackageLocation]:
        """Return the packages that contain `path` and whose root is not `path`."""
        ancestors = self._list_ancestors(path)
        for directory in reversed(ancestors):
            self._read_catalogue(directory)
        if self._file_system.is_directory(path) and not path.endswith("/.claude-plugin") and self._find_declared(path):
            return []
        lone = [PackageLocation(LONE_SKILL, path)] if self._file_system.is_file(f"{path}/SKILL.md") else []
        is_excluded_directory = False
        for directory in ancestors:
            first = path[len(directory) + 1 :].partition("/")[0]
            is_excluded_directory = is_excluded_directory or _is_never_searched(first) or first in _DOCUMENTATION
            locations = [
                location
                for location in self._find_declared(directory)
                if location.kind != MARKETPLACE or first in _MARKETPLACE_ENTRIES
            ]
            if (
                not locations
                and first in (*_COMPONENT_DIRECTORIES, *_SETTINGS)
                and not self._is_inside_prompts(directory)
            ):
                locations = [
                    location for location in self._find_undeclared(directory, named=True) if location.kind == PLUGIN
                ]
            if locations and lone:
                return (
                    locations
                    if self._loads_path(locations, f"{lone[0].root}/SKILL.md")
                    else self._exclude_root(lone, path)
                )
            if locations:
                return (
                    locations
                    if not is_excluded_directory or self._file_system.is_file(path) or self._loads_path(locations, path)
                    else []
                )
            if not lone and self._file_system.is_file(f"{directory}/SKILL.md"):
                lone = [PackageLocation(LONE_SKILL, directory)]
        return self._exclude_root(lone, path)

    def _exclude_root(self, lone: list[PackageLocation], path: str) -> list[PackageLocation]:
        return [location for location in lone if location.root != path]  # the search under a path finds what is at it

    def _is_inside_prompts(self, directory: str) -> bool:
        """Return whether `directory` is among another package's prompts, as `commands/git` may be."""
        return any(
            directory[len(ancestor) + 1 :].partition("/")[0] in (*_COMPONENT_DIRECTORIES, "references")
            and any(location.kind != MARKETPLACE for location in self._find_declared(ancestor))
            for ancestor in self._list_ancestors(directory)
        )

    def is_package_content(self, locations: list[PackageLocation], path: str) -> bool:
        """Return whether `path` is content of the packages at `locations`, where no other package can be."""
        first = path[len(locations[0].root) + 1 :].partition("/")[0]
        return (
            locations[0].kind != PLUGIN
            or first in (*_COMPONENT_DIRECTORIES, "references")
            or self._loads_path(locations, path)
        )

    def _loads_path(self, locations: list[PackageLocation], path: str) -> bool:
        """Return whether a package at `locations` has a component or a reference at or under `path`."""

        packages = [BasePackage(self._file_system, ContentCache(), location) for location in locations]
        if any(is_within(component.path, path) for package in packages for component in package.locate_components()):
            return True
        return not path.endswith("/SKILL.md") and any(
            is_within(reference.path, path) for package in packages for reference in find_references(package)
        )

    def _find_project(self, directory: str, named: bool) -> list[PackageLocation]:
        """Return the project that instruction files or shared skills in `directory` define, if any."""
        names = self._file_system.list_directory(directory)
        is_root = ".git" in names or ".claude" in names
        has_instructions = not _INSTRUCTIONS.isdisjoint(names) and (is_root or named)
        is_project = has_instructions or (
            ".agents" in names and find_shared_skill_directories(self._file_system, directory)
        )
        return (
            [PackageLocation(PROJECT, f"{directory}/.claude")]
            if is_project or names.get(".claude") == UNREADABLE
            else []
        )

    def find_loading_projects(self, path: str) -> list[PackageLocation]:
        """Return the projects that load the file `path` as instructions or settings."""
        directory, name = posixpath.split(path)
        if name in _SETTINGS:
            return self._find_project(directory, not self._is_packaged(directory)) or self._find_declared(
                f"{directory}/.claude"
            )

        is_named = name in _INSTRUCTIONS and not self._is_packaged(directory)
        locations = [
            location
            for ancestor in self._list_ancestors(path)
            for location in self._find_project(ancestor, is_named and ancestor == directory)
        ]
        return [
            location
            for location in locations
            if any(
                document.path == path
                for document in ProjectMemory(BasePackage(self._file_system, ContentCache(), location)).import_depths
            )
        ]

    def _is_packaged(self, directory: str) -> bool:
        """Return whether `directory` is a package, or is inside a package or documentation."""
        if (
            self._find_declared(directory)
            or self._find_undeclared(directory, named=False)
            or self.find_enclosing(directory)
        ):
            return True
        names = directory[len(self._file_system.root) :].split("/")[:-1]
        return not _DOCUMENTATION.isdisjoint([*names, posixpath.basename(directory)] if names else ())

    def find_shared(self, path: str) -> list[PackageLocation]:
        """For `path` in `.agents`, return its project, and as lone skills those that Claude Code also loads."""
        project = (path + "/").rpartition("/.agents/")[0]
        directories = find_shared_skill_directories(self._file_system, project)
        named = [directory for directory in directories if is_within(path, directory) or is_within(directory, path)]
        mirrored = [
            PackageLocation(LONE_SKILL, directory)
            for directory in named
            if has_duplicate_skill(self._file_system, directory)
        ]
        return [PackageLocation(PROJECT, f"{project}/.claude"), *mirrored] if named else []

    def find_under(self, start: str, enclosing_kind: str) -> list[PackageLocation]:
        found: list[PackageLocation] = []
        pending = [(start, enclosing_kind)]
        while pending:
            directory, enclosing_kind = pending.pop()
            locations = self._find_declared(directory)
            if not locations and not enclosing_kind:
                locations = self._find_undeclared(directory, named=directory == start)
                if locations and self._is_sample_prompt_directory(directory, start):
                    locations = []
            found += locations
            if not _INSTRUCTIONS.isdisjoint(names := self._file_system.list_directory(directory)) or names.keys() & {
                ".agents",
                ".claude",
            }:
                found += self._find_project(directory, named=directory == start and not self._is_packaged(directory))
            if directory != start and not locations and directory.rpartition("/")[2] in _DOCUMENTATION:
                continue
            if is_host_root(self._file_system, directory):
                self.host_roots.append(directory)
            is_plugin = any(location.kind != MARKETPLACE for location in locations)
            if not any(location.kind == LONE_SKILL for location in locations):
                within = locations[-1].kind if locations else enclosing_kind
                pending += [(child, within) for child in reversed(self._list_searchable(directory, is_plugin))]
        listed = [
            location for locations in self._listed.values() for location in locations if is_within(location.root, start)
        ]
        return found + listed

    def _is_sample_prompt_directory(self, directory: str, start: str) -> bool:
        """Return whether `directory` is a sample under `start` with only agents or commands, as any host may have."""
        has_only_prompts = (
            self._file_system.list_directory(directory).keys().isdisjoint(("SKILL.md", "skills", "hooks"))
        )
        return has_only_prompts and any(map(_is_sample_name, directory[len(start) :].split("/")))

    def _is_unpublished_sample(self, directory: str) -> bool:
        """Return whether `directory` holds samples, and is inside a marketplace that does not list it."""
        return (
            _is_sample_name(posixpath.basename(directory))
            and directory not in self._listed
            and any(f"{ancestor}/{CATALOGUE_PATH}" in self._catalogues for ancestor in self._list_ancestors(directory))
        )

    def _list_searchable(self, directory: str, is_plugin: bool) -> list[str]:
        if directory.endswith("/.claude"):
            skills = (f"{directory}/skills/{name}" for name in self._file_system.list_children(f"{directory}/skills"))
            return [skill for skill in skills if self._file_system.exists(f"{skill}/{MANIFEST_PATH}")]
        return [
            f"{directory}/{name}"
            for name, kind in self._file_system.list_directory(directory).items()
            if (kind == DIRECTORY or (kind == SYMLINKED_DIRECTORY and name == ".claude"))
            and (name == ".claude" or name[0] != ".")
            and not _is_never_searched(name)
            and name != "__pycache__"
            and "{{" not in name  # a Cookiecutter or Copier template
            and not (is_plugin and name in _PLUGIN_CONTENT_DIRECTORIES)
            and not self._is_unpublished_sample(f"{directory}/{name}")
            and not self._ignored.is_directory_ignored(f"{directory}/{name}")
        ]

    def _find_declared(self, directory: str) -> list[PackageLocation]:
        """Return the packages that a manifest, a marketplace or the name `.claude` declares in `directory`."""
        names = self._file_system.list_directory(directory)
        if directory.endswith("/.claude") and ".claude-plugin" not in names:
            return [] if _PROJECT_ENTRIES.isdisjoint(names) else [PackageLocation(PROJECT, directory)]
        locations = (
            [PackageLocation(MARKETPLACE, directory, f"{directory}/{CATALOGUE_PATH}")]
            if self._read_catalogue(directory)
            else []
        )
        if directory in self._listed:
            return locations + self._listed[directory]
        if ".claude-plugin" in names and self._file_system.exists(f"{directory}/{MANIFEST_PATH}"):
            locations.append(PackageLocation(PLUGIN, directory))
        return locations

    def _read_catalogue(self, directory: str) -> bool:
        path = f"{directory}/{CATALOGUE_PATH}"
        if ".claude-plugin" not in self._file_system.list_directory(directory) or not self._file_system.exists(path):
            return False
        if path in self._catalogues:
            return True
        self._catalogues.add(path)
        for root, entries in get_catalogue_index(
            DataFile(self._file_system, ContentCache(), path)
        ).entries_by_root.items():
            if is_within(root, directory) and self._file_system.is_directory(root):
                self._listed.setdefault(root, []).extend(
                    PackageLocation(PLUGIN, root, path, entry) for entry in entries
                )
        return True

    def _find_undeclared(self, directory: str, named: bool) -> list[PackageLocation]:
        """Return the lone skill or the plugin without a manifest in `directory`, if any."""
        names = self._file_system.list_directory(directory)
        has_skills = "skills" in names and any(
            self._file_system.is_file(f"{directory}/skills/{name}/SKILL.md")
            for name in self._file_system.list_children(f"{directory}/skills")
        )
        if "SKILL.md" in names and not has_skills:
            return [PackageLocation(LONE_SKILL, directory)]
        if not named and directory.rpartition("/")[2] in _DOCUMENTATION:
            return []
        has_hooks = "hooks" in names and self._file_system.is_file(f"{directory}/hooks/hooks.json")
        has_prompts = any(
            named or Source(self._file_system, ContentCache(), path).text.startswith("---")
            for path in self._iter_prompt_files(directory)
        )
        return [PackageLocation(PLUGIN, directory)] if has_skills or has_hooks or has_prompts else []

    def _iter_prompt_files(self, directory: str) -> Iterator[str]:
        for part in ("agents", "commands"):
            if part in self._file_system.list_directory(directory):
                for name, kind in self._file_system.list_children(f"{directory}/{part}").items():
                    if kind == FILE and name.endswith(".md") and name.lower() != "readme.md":
                        yield f"{directory}/{part}/{name}"
