"""Finds files that look like a contract, but that packlint does not load."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.core.paths import iter_ancestors, parent
from packlint.core.suggestions import nearest
from packlint.project.document import SKILL
from packlint.vfs.file_system import DIRECTORY, SYMLINKED_DIRECTORY
lazy from packlint.config.loader import CONTRACT_FILE_NAMES, find_contract, find_contract_in_directory

_CONTRACT_LIKE_NAME = compile_lazily(
    r"(?i)\s*[._]?pack[-_]?lint(?:rc|(?:rc|[.-]config|\.contract)?(?:(?:\.ya?ml)+(?:\.txt)?|\.toml|\.yam|\.ymal))\s*"
)
_CONTRACT_COPY_NAME = compile_lazily(
    r"(?i)packlint(?:(?: ?\(\d+\)| \d+|[-_ ]+(?:copy|副本))+\.ya?ml|\.ya?ml(?:~|\.(?:bak|old|orig)))"
)
_CONTRACT_KEYS = ("red_lines", "ownership", "loading_map", "select", "ignore", "exclude")
_SUBDIRECTORIES = (".claude-plugin", ".config", ".github", "config", "skills", "agents", "commands", "hooks")
_PACKAGE_MARKERS = frozenset((".claude-plugin", ".claude", "skills", "agents", "commands", "SKILL.md"))


def _accepts_contract(package: Package, ancestor: str) -> bool:
    """Return whether a contract in `ancestor` is shared with the packages under it, or is another package's."""
    names = (name for name in package.tree.list_children(ancestor) if f"{ancestor}/{name}" != package.root)
    return ancestor == package.tree.root or not _PACKAGE_MARKERS.isdisjoint(names)


def _list_search_directories(package: Package, ancestors: list[str]) -> dict[str, str]:
    """Map each directory that may contain a misplaced contract to the directory where that contract is loaded."""
    tree, root = package.tree, package.root
    directories = {parent(skill.path): root for skill in package.components if skill.kind == SKILL}
    directories |= {f"{root}/{name}": root for name in _SUBDIRECTORIES}
    if tree.list_children(f"{root}/.claude").keys() <= set(CONTRACT_FILE_NAMES):  # otherwise it is a project of its own
        directories[f"{root}/.claude"] = root
    for ancestor in ancestors:
        directories[ancestor] = ancestor if _accepts_contract(package, ancestor) else tree.root
        directories[f"{ancestor}/.claude-plugin"] = ancestor
    if root.endswith("/.claude") and not find_contract_in_directory(
        tree, root
    ):  # a project's contract may be beside `.claude`
        directories[parent(root)] = parent(root)
    return directories | {root: root}


def _is_contract_like(package: Package, path: str) -> bool:
    name = posixpath.basename(path)
    if _CONTRACT_LIKE_NAME.fullmatch(name):
        return True
    if _CONTRACT_COPY_NAME.fullmatch(name):  # beside a loaded contract, a copy is only a backup
        return not any(layer.source for layer in package.contract.layers)
    # `packlint.json` may be a saved report, and a similar name may be another tool's file: the content decides.
    stem, suffix = posixpath.splitext(name.lower().lstrip("."))
    if suffix not in (".yaml", ".yml", ".json") or not 6 < len(stem) < 10 or not nearest(stem, ["packlint"], 0.85):
        return False
    file = package.data_file(path)
    return file is not None and any(file.get(key) for key in _CONTRACT_KEYS)


class UnloadedContract(NamedTuple):
    path: str
    expected_directory: str  # where a contract for this package is loaded from
    is_certain: bool  # False in a directory from which `--config` may load it


def iter_unloaded_contracts(package: Package) -> Iterator[UnloadedContract]:
    """Yield each misnamed, misplaced or shadowed contract. A copy or a backup counts only if no contract is loaded."""
    tree, contract = package.tree, package.contract
    loaded_sources = [layer.source for layer in contract.layers if layer.source]
    ancestors = list(iter_ancestors(package.root, tree.root))
    default_paths = {find_contract(tree, package.root)} | {
        find_contract_in_directory(tree, directory) for directory in ancestors if _accepts_contract(package, directory)
    }
    if any(source.path not in default_paths for source in loaded_sources):
        return  # `--config` names the contract
    loading_map_path = contract.loading_map.source.path if contract.loading_map else None
    for directory, expected_directory in _list_search_directories(package, ancestors).items():
        for name, kind in tree.list_children(directory).items():
            if kind in (DIRECTORY, SYMLINKED_DIRECTORY):
                continue
            path = f"{directory}/{name}"
            if path in default_paths or path == loading_map_path:
                continue
            if _is_contract_like(package, path):
                is_certain = directory in (expected_directory, f"{expected_directory}/.claude-plugin")
                yield UnloadedContract(path, expected_directory, is_certain)
