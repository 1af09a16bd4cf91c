"""A marketplace's or a repository's contract, which the packages under it extend."""

from collections.abc import Sequence
from typing import Any

from packlint.config.contract import SHARED_POINTER_PREFIX, Contract, ContractError, RedLine, StepPattern
from packlint.config.loader import find_contract, find_contract_in_directory, load_contract
from packlint.config.relative_globs import rebase_globs
from packlint.core.paths import is_within, iter_ancestors, parent
from packlint.core.prefix_index import FileIndex
from packlint.project.base_package import BasePackage
from packlint.project.catalogue import get_catalogue_index
from packlint.project.location import CATALOGUE_PATH, MANIFEST_PATH, MARKETPLACE, OTHER_HOSTS, PROJECT
from packlint.project.references import find_references
from packlint.project.siblings import SiblingPrompts
from packlint.vfs.file_system import FileSystem

# These name one plugin's own prompts and files.
_NEVER_SHARED = ("ownership", "loading_map", "ships")


def find_shared_contract(file_system: FileSystem, directory: str) -> str | None:
    """Return the contract of the nearest marketplace above `directory`, or else of its repository."""
    for ancestor in iter_ancestors(directory, file_system.root):
        can_share = ancestor == file_system.root or file_system.exists(f"{ancestor}/{CATALOGUE_PATH}")
        if can_share and (path := find_contract_in_directory(file_system, ancestor)):
            return path
    return None


def extend_contract(own: Contract, shared: Contract, package: BasePackage) -> Contract:
    assert shared.source
    directory = parent(shared.source.path)
    # Where a marketplace is also a plugin, its red lines are that plugin's.
    lines = () if is_plugin_directory(package, directory) else shared.red_lines
    shared = rebase_contract(shared, package.root, keep_original=False)
    # A package caches its documents, so `package` must not be queried before its excludes are known.
    unfiltered = BasePackage(package.tree, package.content_cache, package.location)
    documents = [*unfiltered.prompts, *find_references(unfiltered)] if lines else []
    files = FileIndex(package.relative(document.path) for document in documents)
    inherited = (_inherit_red_line(line, files, directory, package.root) for line in lines)
    return own._replace(
        red_lines=own.red_lines + tuple(line for line in inherited if line.files),
        exclude=own.exclude + shared.exclude,
        per_file_ignores=own.per_file_ignores + shared.per_file_ignores,
        shared=shared,
        inherited=_extract_inheritable_data(shared),
    )


def rebase_contract(contract: Contract, root: str, *, keep_original: bool) -> Contract:
    """Return `contract` with its globs relative to the package `root`. `keep_original` retains both forms."""
    assert contract.source
    directory = parent(contract.source.path)

    def rebase_patterns(globs: tuple[str, ...]) -> tuple[str, ...]:
        return globs * keep_original + rebase_globs(globs, directory, root)

    ignores = tuple((rebase_patterns(globs), names) for globs, names in contract.per_file_ignores)
    return contract._replace(exclude=rebase_patterns(contract.exclude), per_file_ignores=ignores)


def extract_general_settings(contract: Contract) -> Contract:
    """Return the settings of `contract` that apply to a package that it was not written for."""
    general = Contract(exclude=contract.exclude, per_file_ignores=contract.per_file_ignores)
    return general._replace(shared=contract, inherited=_extract_inheritable_data(contract))


def require_shareable(contract: Contract, marketplace: BasePackage) -> None:
    """Raise ContractError for a declaration in a marketplace's `contract` that would apply to no plugin."""
    if is_plugin_directory(marketplace, marketplace.root):
        return
    for key in _NEVER_SHARED:
        if contract.source and contract.source.get(key):
            globs = [glob for line in contract.red_lines for glob in line.files]
            roots = _list_plugin_roots(marketplace, globs) or _list_plugin_roots(marketplace, ["**"])
            repair = "move it to a packlint.yaml in that plugin's root"
            if roots:
                repair += f"{':' if len(roots) == 1 else ', such as'} `{roots[0]}/packlint.yaml`"
            raise ContractError(contract.get_key_span(key), f"`{key}` describes one plugin, and is not shared", repair)
    files = FileIndex(map(marketplace.relative, marketplace.tree.walk(marketplace.root) if contract.red_lines else ()))
    for line in contract.red_lines:
        if line.pointer[0] != SHARED_POINTER_PREFIX and not any(map(files.has_match, line.files)):
            repair = "give paths from this file's folder, such as `plugins/*/skills/**`"
            if roots := _list_plugin_roots(marketplace, line.files):
                repair = f"move it to `{roots[0]}/packlint.yaml`, or start its paths with `{roots[0]}/`"
            raise ContractError(
                contract.get_value_span(*line.pointer, "in"), f"red line `{line.id}` binds no file", repair
            )


def _list_plugin_roots(marketplace: BasePackage, globs: Sequence[str]) -> list[str]:
    """Return the relative root of each listed plugin in which one of `globs`, taken from that root, has a match."""
    catalogue = marketplace.data_file(f"{marketplace.root}/{CATALOGUE_PATH}")
    roots = []
    for root in get_catalogue_index(catalogue).entries_by_root if catalogue and globs else ():
        if is_within(root, marketplace.root) and marketplace.tree.exists(root):
            files = FileIndex(path.removeprefix(f"{root}/") for path in marketplace.tree.walk(root))
            roots += [marketplace.relative(root)] * any(map(files.has_match, globs))
    return roots


def is_plugin_directory(package: BasePackage, directory: str) -> bool:
    if package.tree.exists(f"{directory}/{MANIFEST_PATH}"):
        return True
    catalogue = package.data_file(f"{directory}/{CATALOGUE_PATH}")
    return catalogue is not None and directory in get_catalogue_index(catalogue).entries_by_root


def _inherit_red_line(line: RedLine, files: FileIndex, directory: str, root: str) -> RedLine:
    """Return `line`, declared in `directory`, for the package at `root` whose documents are `files`."""
    return line._replace(
        pointer=(SHARED_POINTER_PREFIX, *line.pointer),
        files=tuple(filter(files.has_match, rebase_globs(line.files, directory, root))),
        excluded_files=rebase_globs(line.excluded_files, directory, root),
        require=tuple(map(_inherit_step, line.require)),
        forbid=tuple(map(_inherit_step, line.forbid)),
        before=line.before and _inherit_step(line.before),
    )


def _inherit_step(step: StepPattern) -> StepPattern:
    alternatives = tuple(map(_inherit_step, step.alternatives))
    return step._replace(pointer=(SHARED_POINTER_PREFIX, *step.pointer), alternatives=alternatives)


def _extract_inheritable_data(shared: Contract) -> dict[str, Any]:
    data = {key: value for key, value in (shared.get() or {}).items() if key not in (*_NEVER_SHARED, "red_lines")}
    if budgets := shared.get("tokens", "budgets"):
        # A budget for a named prompt would match nothing in every other plugin.
        general = {
            kind: {name: limit for name, limit in limits.items() if name == "*"} if isinstance(limits, dict) else limits
            for kind, limits in budgets.items()
        }
        data["tokens"] = data["tokens"] | {"budgets": {kind: v for kind, v in general.items() if v != {}}}
    return data


def attach_contract(package: BasePackage, config: str | None) -> None:
    """Set `package.contract`, or raise ContractError. A marketplace gets no ownership, red lines or map."""
    path = config or find_contract(package.tree, package.root)
    contract = load_contract(package.tree, package.content_cache, path) if path else Contract()
    directory = parent(path) if path else package.root
    if directory != package.root and is_within(package.root, directory):
        contract = rebase_contract(contract, package.root, keep_original=True)
    if package.kind == MARKETPLACE and not config:
        require_shareable(contract, package)
    if (
        not config
        and contract.get("inherit") is not False
        and (shared := find_shared_contract(package.tree, directory))
    ):
        contract = extend_contract(contract, load_contract(package.tree, package.content_cache, shared), package)
    if (
        config
        and package.kind == PROJECT
        and (not package.components or is_plugin_directory(package, parent(package.root)))
    ):
        contract = extract_general_settings(contract)
    if loading_map := contract.loading_map:
        siblings = SiblingPrompts(package)
        entries = [entry for entry in loading_map.entries if not siblings.matches_name_or_glob(entry.reader)]
        contract = contract._replace(loading_map=loading_map._replace(entries=entries))
    has_prompts = package.kind not in (MARKETPLACE, OTHER_HOSTS)
    package.contract = contract if has_prompts else contract._replace(ownership=(), red_lines=(), loading_map=None)
