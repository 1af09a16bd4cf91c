"""Finds the dependencies that exist in the work tree, but that a clone does not get."""

import re
from enum import StrEnum, auto
from functools import cache
from itertools import chain
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.file_types import SCRIPT_SUFFIXES
from packlint.project.location import PROJECT
from packlint.vfs.gitignore import GitignoreMatcher
lazy from packlint.analysis.paths.dependencies import Dependency, find_dependencies, is_optional
lazy from packlint.analysis.paths.host_scripts import BUILD_COMMAND
lazy from packlint.analysis.paths.references import PathRole
lazy from packlint.analysis.tracking.indirect_dependencies import find_indirect_dependencies


class TrackingStatus(StrEnum):
    IGNORED = auto()
    UNTRACKED = auto()
    UNKNOWN = auto()  # `.gitignore` matches the path, and `git ls-files` failed


class UntrackedDependency(NamedTuple):
    path: str
    span: Span  # where the dependent file names `path`
    status: TrackingStatus
    is_certain: bool  # an install fails without `path`


def find_untracked_dependencies(package: Package) -> list[UntrackedDependency]:
    """Return at most one result for each dependent file and dependency. Empty outside a git repository."""
    if not package.tree.is_repository:
        return []
    matcher = GitignoreMatcher(package.tree)
    results: dict[tuple[str, str], UntrackedDependency] = {}
    dependencies = [*find_dependencies(package), *find_indirect_dependencies(package)]
    find_tracked_files = cache(package.tree.find_tracked_files)  # many references name the same file
    for dependency in sorted(dependencies, key=lambda dependency: not dependency.is_required):
        if find_tracked_files(dependency.path):  # a tracked link still needs its target
            dependency = dependency._replace(path=package.tree.resolve_links(dependency.path))
        key = (dependency.span.path, dependency.path)
        if key in results or find_tracked_files(dependency.path) or is_optional(package, dependency):
            continue
        if result := _classify_dependency(package, dependency, matcher):
            results[key] = result
    return list(results.values())


def _classify_dependency(
    package: Package, dependency: Dependency, matcher: GitignoreMatcher
) -> UntrackedDependency | None:
    tree, path, span = package.tree, dependency.path, dependency.span
    dependent_entries = tree.find_tracked_files(span.path)
    if not dependent_entries and (package.kind == PROJECT or matcher.is_file_ignored(span.path)):
        return None  # the dependent file is local to this work tree too
    if matcher.is_directory_ignored(path) if tree.is_directory(path) else matcher.is_file_ignored(path):
        if dependent_entries is None:
            return UntrackedDependency(path, span, TrackingStatus.UNKNOWN, is_certain=False)
        status, is_certain = TrackingStatus.IGNORED, not _may_ship_through_npm(package, path)
    elif dependent_entries:
        written_path = package.source(span.path).text[span.start : span.end]
        status = TrackingStatus.UNTRACKED
        is_certain = written_path in tree.read_staged_text(span.path).replace("\r\n", "\n")
    else:
        return None  # both files are new
    return UntrackedDependency(
        path, span, status, is_certain and (dependency.is_required or _is_static_input(package, dependency))
    )


def _may_ship_through_npm(package: Package, path: str) -> bool:
    """Return whether `files` in package.json covers `path`: npm publishes such a file even if git ignores it."""
    npm_manifest = package.data_file(f"{package.root}/package.json")
    patterns = npm_manifest.get("files") if npm_manifest else None
    top_level_name = package.relative(path).partition("/")[0]
    return isinstance(patterns, list) and any(top_level_name in str(pattern).split("/") for pattern in patterns)


def _is_static_input(package: Package, dependency: Dependency) -> bool:
    """Return whether a prompt always reads `dependency` from the plugin, and nothing in the plugin may generate it."""
    reference = dependency.reference
    if not reference or reference.role != PathRole.READ or not reference.is_required or package.kind == PROJECT:
        return False
    if not reference.path.startswith("${CLAUDE_") or BUILD_COMMAND.search(reference.document.text):
        return False
    # A generator may compute the file name, so the name of any directory above it counts too.
    names = "|".join(map(re.escape, package.relative(dependency.path).split("/")))
    path_segment = re.compile(rf"""["'/\s](?:{names})(?:["'/]|$)""", re.MULTILINE)
    scripts = (
        path for path in package.paths.list_files(package.root) if path.endswith((*SCRIPT_SUFFIXES, "/Makefile"))
    )
    effects = (effect for document in package.documents for effect in document.facts.possible)
    texts = chain(
        (package.source(path).text for path in scripts),
        (" ".join(effect.argv) for effect in effects if effect.type == "run"),
        (str(hook.handler) for hook in package.hooks),
    )
    return not any(map(path_segment.search, texts))
