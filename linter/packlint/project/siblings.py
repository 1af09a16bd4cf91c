"""The prompts of the other entries of a package's marketplace. Those that share its root also share its contract."""

from collections.abc import Iterable
from itertools import chain

from packlint.core.globs import matches_any
from packlint.ir.operations import CalleeKind
from packlint.project.base_package import BasePackage
from packlint.project.catalogue import get_catalogue_index
from packlint.project.location import LONE_SKILL


class SiblingPrompts:
    """The prompts that other entries load from a package's root, and that it does not."""

    def __init__(self, package: BasePackage) -> None:
        catalogue, location = package.catalogue, package.location
        entries = (
            get_catalogue_index(catalogue).entries_by_root.get(location.root, [])
            if catalogue and location.entry_index >= 0
            else []
        )
        others = [
            BasePackage(package.tree, package.content_cache, location._replace(entry_index=index))
            for index in entries
            if index != location.entry_index
        ]
        sibling_components = [component for other in others for component in other.components]
        own = package.components if sibling_components else []
        self._paths = {package.relative(member.path) for member in sibling_components} - {
            package.relative(member.path) for member in own
        }
        self._names = {name for member in sibling_components for name in member.names} - {
            name for member in own for name in member.names
        }

    def matches_name_or_glob(self, name_or_glob: str) -> bool:
        return name_or_glob in self._names or any(matches_any([name_or_glob], path) for path in self._paths)


def _index_plugin_entries(package: BasePackage, directory: tuple[str | None, ...]) -> dict[str, list[str]]:
    """Map each name in the relative `directory` of any local plugin to its paths. None stands for any one name."""
    if not (catalogue := package.catalogue):
        return {}

    def build_index() -> dict[str, list[str]]:
        parents: Iterable[str] = get_catalogue_index(catalogue).entries_by_root
        if directory:
            outer = _index_plugin_entries(package, directory[:-1])
            parents = chain(*outer.values()) if directory[-1] is None else outer.get(directory[-1], ())
        index: dict[str, list[str]] = {}
        for parent in parents:
            for name in package.tree.list_children(parent):
                index.setdefault(name, []).append(f"{parent}/{name}")
        return index

    return package.tree.get_shared_value((catalogue.path, directory), build_index)


def _find_directories_with_file(package: BasePackage, base: tuple[str | None, ...], path: str) -> list[str]:
    directory, paths = base, list[str]()
    for name in path.split("/"):
        if not (paths := _index_plugin_entries(package, directory).get(name, [])):
            break
        directory += (name,)
    return [file.removesuffix(f"/{path}") for file in paths if package.tree.is_file(file)]


def find_plugins_with_file(package: BasePackage, path: str) -> list[str]:
    """Return the root of each local plugin of the marketplace that has the file `path`, such as `agents/a.md`."""
    return _find_directories_with_file(package, (), path)


def find_skills_with_file(package: BasePackage, path: str) -> list[str]:
    """Return the directory of each skill in a local plugin of the marketplace that has the file `path`."""
    return _find_directories_with_file(package, ("skills", None), path)


def find_sibling_kind(package: BasePackage, name: str) -> CalleeKind | None:
    """Return the kind of the component `name` in another local plugin of the marketplace, or beside a lone skill."""
    plugin, _, short_name = name.rpartition(":")
    # A single word, such as `review`, is too often something else.
    if not (plugin or "-" in short_name):
        return None
    if package.location.kind == LONE_SKILL and package.tree.is_file(
        f"{package.root.rpartition('/')[0]}/{name}/SKILL.md"
    ):
        return CalleeKind.SKILL
    if not plugin:
        roots = find_plugins_with_file(package, f"skills/{short_name}/SKILL.md")
        return CalleeKind.SKILL if any(root != package.root for root in roots) else None
    catalogue = package.catalogue
    for root in get_catalogue_index(catalogue).roots_by_base_name.get(plugin, ()) if catalogue else ():
        if root == package.root:
            continue
        if package.tree.is_file(f"{root}/skills/{short_name}/SKILL.md"):
            return CalleeKind.SKILL
        if package.tree.is_file(f"{root}/agents/{short_name}.md"):
            return CalleeKind.AGENT
    return None
