"""File names that Windows or a case-insensitive file system cannot hold."""

from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily

_INVALID_ON_WINDOWS = compile_lazily(
    r'(?i)[<>:"|?*\\]|[. ](?=/|$)|(?<=/)(?:con|prn|aux|nul|com[1-9]|lpt[1-9])(?=[./]|$)'
)


class InvalidFileName(NamedTuple):
    path: str
    invalid_part: str  # empty if `path` differs from `twin_path` only in case
    twin_path: str = ""


def iter_invalid_file_names(package: Package) -> Iterator[InvalidFileName]:
    """Yield each tracked file with such a name. A directory's invalid name is yielded for its first file only."""
    paths_by_folded_name: dict[str, str] = {}
    reported_prefixes: set[str] = set()
    paths = package.paths.list_files(package.root)
    names = {name for path in paths for name in path[len(package.root) :].split("/")} - {""}
    has_invalid_name = _INVALID_ON_WINDOWS.search("/".join(["", *names]))  # most names repeat in many paths
    for path in paths:
        match = _INVALID_ON_WINDOWS.search(path, len(package.root)) if has_invalid_name else None
        twin_path = paths_by_folded_name.setdefault(path.lower(), path)
        prefix = path[: match.end()] + path[match.end() :].partition("/")[0] if match else path
        if (
            (match or twin_path != path)
            and prefix not in reported_prefixes
            and package.tree.find_tracked_files(path) != []
        ):
            reported_prefixes.add(prefix)
            yield InvalidFileName(path, match[0]) if match else InvalidFileName(path, "", twin_path)
