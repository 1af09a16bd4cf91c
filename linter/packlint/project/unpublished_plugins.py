"""Finds the plugins that a repository contains, but that Claude Code does not install."""

from packlint.cache.content_cache import ContentCache
from packlint.core.lazy_regex import compile_lazily
from packlint.core.paths import is_within, iter_ancestors, parent
from packlint.project.base_package import BasePackage
from packlint.project.catalogue import get_catalogue_index
from packlint.project.location import CATALOGUE_PATH, PLUGIN, PackageLocation
from packlint.project.other_hosts import names_other_host
from packlint.syntax.source import DataFile
from packlint.vfs.file_system import FileSystem

_STORAGE_DIRECTORY = compile_lazily(
    r"(?i)/_*(?:vendor(?:ed)?|third[-_]?party|upstream|backups?|archived?|deprecated|retired|attic|trash)/(?=.)"
)


def mark_unpublished_plugins(
    file_system: FileSystem, locations: list[PackageLocation], target: str
) -> list[PackageLocation]:
    """Return `locations`, with `is_unpublished` set on each one under `target` that is not installed."""
    return [
        location._replace(is_unpublished=True)
        if _is_stored_copy(location, locations, target) or _is_unpublished(file_system, location, target)
        else location
        for location in locations
    ]


def _is_stored_copy(location: PackageLocation, locations: list[PackageLocation], target: str) -> bool:
    """Return whether `location` is in a directory such as `vendor` below `target`, and no outer entry lists it."""
    match = _STORAGE_DIRECTORY.search(f"{location.root}/", len(target)) if is_within(location.root, target) else None
    if not match:
        return False
    storage = match.string[: match.end()]
    # A location under a listed plugin, such as the root of its files for other hosts, is installed with it.
    return not any(
        other.kind == PLUGIN
        and other.catalogue_path
        and not other.catalogue_path.startswith(storage)
        and f"{other.root}/".startswith(storage)
        and is_within(location.root, other.root)
        for other in locations
    )


def _is_unpublished(file_system: FileSystem, location: PackageLocation, target: str) -> bool:
    root = location.root
    # The host loads a plugin in `.claude/skills` with no entry.
    if location.kind != PLUGIN or location.catalogue_path or not is_within(root, target) or "/.claude/skills/" in root:
        return False
    if names_other_host(root[len(target) :].split("/")) and not file_system.exists(f"{root}/.claude-plugin"):
        return True
    # A `target` that is the root of both a plugin and a marketplace names the marketplace.
    if root == target and not file_system.is_file(f"{root}/{CATALOGUE_PATH}"):
        return False
    directories = dict.fromkeys((root, *iter_ancestors(root, file_system.root)))
    paths = filter(file_system.is_file, (f"{directory}/{CATALOGUE_PATH}" for directory in directories))
    indexes = [get_catalogue_index(DataFile(file_system, ContentCache(), path)) for path in paths]
    sources = {source for index in indexes for source in index.entries_by_root if file_system.is_directory(source)}
    if not sources or file_system.resolve_links(root) in map(file_system.resolve_links, sources):
        return False
    # A plugin beside the listed ones is usually new, and awaits its entry.
    if any(parent(source) == parent(root) for source in sources):
        return False
    # An entry with the plugin's name and a remote or missing source may refer to this directory.
    name = BasePackage(file_system, ContentCache(), location).name
    return all(
        name in index.entries_by_name and index.entries_by_name[name][0] in sources
        for index in indexes
        if name in index.names
    )
