"""The `diff` use case: compares the flow at a path between two revisions, or a revision and the work tree."""

from typing import NamedTuple

from packlint.cache.dependency_cache import DependencyCache
from packlint.cache.store import CacheStore
from packlint.commands.diff.work_tree import WorkTree
from packlint.core.paths import create_no_input_error, is_within, resolve_existing_path
from packlint.engine.diagnostic import decode_diagnostics
from packlint.engine.result import Result
from packlint.vfs.disk import find_repository_root
from packlint.vfs.git import GitFileSystem, Repository
lazy from packlint.commands.diff.comparison import RevisionComparison, compare_revisions

_SHA1_DIGITS = 40


class DiffReport(NamedTuple):
    result: Result
    old_revision: str
    new_revision: str  # empty for the work tree


def report_diff(
    revision_range: str, path: str, *, strict: bool, config: str | None, store: CacheStore | None, worker_count: int
) -> DiffReport:
    """Compare the packages at `path`. `revision_range` is `REV`, `OLD..NEW`, `OLD...` or `OLD...NEW`."""
    target = resolve_existing_path(path)
    config = config and resolve_existing_path(config)
    repository = Repository(find_repository_root(target))
    old, dots, new = revision_range.partition("..." if "..." in revision_range else "..")
    if dots == "...":
        old_commit = repository.find_merge_base(old, new or "HEAD")
    else:
        old_commit = repository.find_base_commit(old) or repository.compute_empty_tree_id()
    new_commit = new and repository.resolve_commit(new)
    work_tree = WorkTree(repository.root, store, "sha1" if len(old_commit) == _SHA1_DIGITS else "sha256")

    def compute_comparison() -> RevisionComparison:
        with repository:
            outside = work_tree if config and not is_within(config, work_tree.root) else None
            after = GitFileSystem(repository, new_commit, outside=outside) if new_commit else work_tree
            before = GitFileSystem(repository, old_commit)
            return compare_revisions(before, after, target, config, store, old, worker_count)

    cache = DependencyCache(work_tree, store, ascii(("diff", target, config, revision_range)))
    diagnostics, prompt_count, has_packages = cache.get_or_compute(f"{old_commit} {new_commit}", compute_comparison)
    work_tree.save()
    if work_tree.is_consistent:
        cache.save()
    if not has_packages:
        raise create_no_input_error([path])
    return DiffReport(Result(decode_diagnostics(diagnostics), prompt_count, target, strict), old, new)
