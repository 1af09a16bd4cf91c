"""Computes the diagnostics of the packages that have a file open in the editor."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.analysis.workspace import iter_packages, open_package
from packlint.cache.content_cache import ContentCache
from packlint.cache.store import InMemoryCacheStore
from packlint.core.errors import UsageError
from packlint.core.paths import parent
from packlint.engine.baseline import Baseline
from packlint.engine.diagnostic import Diagnostic
from packlint.engine.package_check import check_package
from packlint.engine.result import Result, sort_unique_diagnostics
from packlint.project.discovery import discover_check_locations
from packlint.project.location import PROJECT, PackageLocation
from packlint.rule import Rule
from packlint.syntax.source import Source
from packlint.vfs.disk import DiskFileSystem, Observations, find_repository_root
from packlint.vfs.overlay import OverlayFileSystem


class _PackageResult(NamedTuple):
    diagnostics: list[Diagnostic]
    accessed_paths: set[str]
    errors: list[str]  # errors that have no location, such as an unreadable baseline


class EditorSession:
    def __init__(
        self,
        rules: Sequence[Rule],
        config: str | None,
        select: Sequence[str],
        ignore: Sequence[str],
        find_baselines: Callable[[list[str]], list[str]],
    ) -> None:
        self.buffers: dict[str, str] = {}
        self._rules = rules
        self._config = config
        self._select = select
        self._ignore = ignore
        self._find_baselines = find_baselines
        self._store = InMemoryCacheStore()
        self._locations: dict[str, list[tuple[str, PackageLocation]]] = {}
        self._results: dict[tuple[str, PackageLocation], _PackageResult] = {}
        # From the last check of each package, so that the next one reads only the files whose stat signature changed.
        self._observations: dict[PackageLocation, Observations] = {}

    def refresh(self, changed: Collection[str]) -> dict[str, list[Diagnostic]]:
        """Recheck each package that contains or has read a `changed` path. Return all diagnostics, by path."""
        stale = set()
        # A manifest or marketplace file determines the package of every other file.
        for path in {*changed, *self.buffers} if any("/.claude-plugin/" in path for path in changed) else changed:
            stale |= {key for key, report in self._results.items() if path in report.accessed_paths}
            stale.update(self._locations.pop(path, ()))
            if path in self.buffers:
                repository_root = find_repository_root(path)
                self._locations[path] = [
                    (repository_root, location)
                    for location in discover_check_locations(OverlayFileSystem(repository_root, self.buffers), path)
                ]
                stale.update(self._locations[path])
        valid_results = self._results = {key: report for key, report in self._results.items() if key not in stale}
        open_keys = {key for keys in self._locations.values() for key in keys}
        self._results = {key: valid_results.get(key) or self._check_package(*key) for key in open_keys}
        by_path: dict[str, list[Diagnostic]] = {}
        all_diagnostics = (diagnostic for report in self._results.values() for diagnostic in report.diagnostics)
        for diagnostic in sort_unique_diagnostics(all_diagnostics):
            by_path.setdefault(diagnostic.path, []).append(diagnostic)
        return by_path

    @property
    def errors(self) -> set[str]:
        return {error for report in self._results.values() for error in report.errors}

    def _check_package(self, repository_root: str, location: PackageLocation) -> _PackageResult:
        file_system = OverlayFileSystem(repository_root, self.buffers)
        file_system.previous_observations = self._observations.get(location, {})
        self._observations[location] = file_system.observations
        with open_package(file_system, location, self._store) as package:
            report = check_package(package, self._rules, self._config, self._select, self._ignore)
        accessed_paths = set(file_system.list_accessed_paths())
        result = Result(report.diagnostics, 0, repository_root, False)
        directory = parent(location.root) if location.kind == PROJECT else location.root
        while directory and not os.path.isdir(directory):  # the directory of an unsaved file may not exist yet
            directory = parent(directory)
        try:
            for path in self._find_baselines([directory + "/"]):
                Baseline.load(path).apply(result)
        except UsageError as error:
            return _PackageResult(result.diagnostics, accessed_paths, [f"{error.message}; {error.repair}"])
        return _PackageResult(result.diagnostics, accessed_paths, [])

    def get_text(self, path: str) -> str:
        """Return the buffer of `path`, or else its text on disk without a BOM."""
        if path in self.buffers:
            return self.buffers[path]
        return Source(DiskFileSystem(find_repository_root(path)), ContentCache(), path).raw.decode(
            "utf-8-sig", "replace"
        )

    def iter_enclosing_packages(self, path: str) -> Iterable[Package]:
        return iter_packages(
            OverlayFileSystem(find_repository_root(path), self.buffers), path, self._config, self._store
        )
