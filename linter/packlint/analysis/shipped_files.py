"""The files that an installation of a package copies."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.memoize import once
from packlint.core.path_roles import is_test_path
from packlint.project.location import LONE_SKILL, PLUGIN
from packlint.syntax.source import Source
from packlint.vfs.file_system import is_binary
from packlint.vfs.gitignore import GitignoreMatcher
lazy from packlint.analysis.scripts.reachability import is_run_by_host

_SAMPLE_DIRECTORIES = frozenset(("docs", "examples"))


@once
def list_shipped_files(package: Package) -> list[str]:
    """Return the files of a plugin or a standalone skill that git does not ignore."""
    if package.kind not in (PLUGIN, LONE_SKILL):
        return []
    gitignore = GitignoreMatcher(package.tree)
    return [path for path in package.paths.list_files(package.root) if not gitignore.is_file_ignored(path)]


def iter_shipped_text_files(package: Package) -> Iterator[Source]:
    sources = (package.source(path) for path in list_shipped_files(package) if not package.is_excluded(path))
    return (source for source in sources if not is_binary(source.raw))


def iter_secret_candidates(package: Package) -> Iterator[Source]:
    """Yield each shipped text file that may contain a secret."""
    paths = (path for path in list_shipped_files(package) if not package.is_excluded(path))
    return map(package.source, filter(package.tree.is_secret_candidate, paths))


def is_sample_file(package: Package, path: str) -> bool:
    """Return whether `path` is a test, or is in a directory of tests, examples or documentation."""
    return is_test_file(package, path) or not _SAMPLE_DIRECTORIES.isdisjoint(package.relative(path).split("/"))


def is_test_file(package: Package, path: str) -> bool:
    """Return whether `path` is named as a test or test data. A hook's script is neither, whatever its name."""
    names = package.relative(path).split("/")
    if len(names) > 2 and names[0] == "skills" and package.tree.is_file(f"{package.root}/skills/{names[1]}/SKILL.md"):
        del names[:2]  # a skill such as `test-data` is named for its subject
    return is_test_path("/".join(names)) and not is_run_by_host(package, path)
