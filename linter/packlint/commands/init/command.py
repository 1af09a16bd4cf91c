"""The `init` use case: drafts a contract and a loading map for each package root that has no contract."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.analysis.workspace import iter_work_tree_packages
from packlint.cache.store import CacheStore
from packlint.commands.init.draft import Draft, build_draft
from packlint.config.loader import find_contract
from packlint.core.errors import UsageError
from packlint.core.paths import create_no_input_error, to_display_path
from packlint.engine.parallel_tasks import map_package_groups
from packlint.engine.registry import load_built_in_rules


class DraftedContract(NamedTuple):
    root: str
    draft: Draft


class ExistingContract(NamedTuple):
    path: str


def draft_contracts(
    path: str, *, dry_run: bool, store: CacheStore | None, worker_count: int
) -> Iterator[DraftedContract | ExistingContract]:
    """Yield one report per package root at `path`, after its files are written.

    With `dry_run`, draft every root and write nothing. Reports are yielded one at a time, so that the caller learns of
    the files that were written before a later root fails.
    """
    # Open every package before writing, because one package's draft may be the shared contract of another.
    packages = [package for _, package in iter_work_tree_packages([path], None, store) if package.prompts]
    if not packages:
        raise create_no_input_error([path])
    existing = {package.root: file for package in packages if (file := find_contract(package.tree, package.root))}
    if all(package.root in existing for package in packages) and not dry_run:
        first, *others = map(to_display_path, existing.values())
        message = f"{first} and {len(others)} more contracts already exist" if others else f"{first} already exists"
        raise UsageError(message, repair="`packlint map` updates a loading map; `--dry-run` prints a fresh draft")
    packages_by_root: dict[str, list[Package]] = {}
    for package in sorted(packages, key=lambda package: package.root):
        packages_by_root.setdefault(package.root, []).append(package)
    roots = [root for root in packages_by_root if dry_run or root not in existing]
    groups = [packages_by_root[root] for root in roots]
    drafts = dict(zip(roots, map_package_groups(_build_draft, groups, worker_count, "package"), strict=True))
    for root in packages_by_root:
        if root not in drafts:
            yield ExistingContract(existing[root])
            continue
        if not dry_run:
            _create_files(root, drafts[root].files)
        yield DraftedContract(root, drafts[root])


def _build_draft(packages: list[Package], worker_count: int) -> Draft:
    return build_draft(packages, load_built_in_rules(), worker_count)


def _create_files(root: str, files: dict[str, str]) -> None:
    """Create `files` under `root` without overwriting. If one fails, delete those already created."""
    created_paths = []
    for name, text in files.items():
        path = f"{root}/{name}"
        try:
            with open(path, "x", encoding="utf-8", newline="\n") as file:
                created_paths.append(path)
                file.write(text)
        except OSError as error:
            for created_path in created_paths:
                os.unlink(created_path)
            raise UsageError(f"{to_display_path(path)} cannot be created: {error.strerror}") from None
