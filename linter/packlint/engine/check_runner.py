"""Runs `check` on a list of paths. If no file has changed, it returns cached results and imports no parser or rule."""

import os
from functools import partial
lazy from collections.abc import Callable, Sequence
lazy from typing import Any

from packlint.cache.dependency_cache import DependencyCache
from packlint.cache.store import CacheStore
from packlint.core.paths import (
    create_no_input_error,
    is_within,
    resolve_existing_path,
    to_absolute_path,
    to_display_path,
)
from packlint.engine.diagnostic import Diagnostic
from packlint.engine.package_report import PackageReport
from packlint.engine.result import Result
from packlint.engine.scheduler import LocationFields, Scheduler
from packlint.vfs.disk import DiskFileSystem, find_repository_root
lazy from packlint.analysis.workspace import open_package
lazy from packlint.config.relative_globs import rebase_globs
lazy from packlint.core.globs import matches_any
lazy from packlint.engine.package_check import check_package
lazy from packlint.engine.selection import validate_rule_names
lazy from packlint.project.discovery import discover_check_locations
lazy from packlint.project.location import PackageLocation
lazy from packlint.project.unlisted_skills import add_unlisted_locations
lazy from packlint.project.unpublished_plugins import mark_unpublished_plugins
lazy from packlint.rule import Rule

type FileSystemFactory = Callable[[str], DiskFileSystem]  # takes a repository root


class CheckRunner:
    def __init__(
        self,
        load_rules: Callable[[], Sequence[Rule]],
        *,
        store: CacheStore | None = None,
        config: str | None = None,
        select: Sequence[str] = (),
        ignore: Sequence[str] = (),
        exclude: Sequence[str] = (),
        strict: bool = False,
        worker_count: int = 1,
    ) -> None:
        """If `worker_count` exceeds 1, `load_rules` must be picklable."""
        self._load_rules = load_rules
        self._store = store
        self._config = resolve_existing_path(config) if config else None
        self._select = select
        self._ignore = ignore
        self._exclude = exclude
        self._strict = strict
        self._worker_count = worker_count

    def run(self, paths: Sequence[str], open_file_system: FileSystemFactory | None = None) -> Result:
        """Check `paths`. `open_file_system` replaces the disk, and disables the dependency cache and the workers."""
        targets = [resolve_existing_path(path) for path in paths]
        targets_by_root: dict[str, list[str]] = {}
        for target in targets:
            targets_by_root.setdefault(find_repository_root(target), []).append(target)
        totals = _RunTotals()
        for root, root_targets in targets_by_root.items():
            file_system = (open_file_system or DiskFileSystem)(root)
            exclude = (os.getcwd(), self._exclude) if self._exclude else ()
            cache_name = ascii((root, self._config, self._select, self._ignore, *exclude))
            cache = DependencyCache(file_system, None if open_file_system else self._store, cache_name)
            worker_count = 1 if open_file_system else self._worker_count
            scheduler = Scheduler(file_system, cache, self._check_location, worker_count, PackageReport.from_json)
            for target in root_targets:
                locations = cache.get_or_compute(f"locations {target}", partial(_find_locations, file_system, target))
                self._check_target(scheduler, locations, target, totals)
            scheduler.save()
        # A pre-commit hook may pass only excluded files. A directory with no file left to check is always an error.
        if not (totals.files or totals.diagnostics or (totals.has_excludes and all(map(os.path.isfile, targets)))):
            raise create_no_input_error(paths)
        diagnostics = [diagnostic for diagnostic in totals.diagnostics if not totals.is_used_suppression(diagnostic)]
        result = Result(diagnostics, len(totals.files), targets[0] if len(targets) == 1 else os.getcwd(), self._strict)
        result.would_report = partial(self._would_report, targets, totals)
        return result

    def _check_target(
        self, scheduler: Scheduler, locations: list[LocationFields], target: str, totals: _RunTotals
    ) -> None:
        reports: dict[tuple[Any, ...], PackageReport] = {}
        # Marketplaces go last: their rules import a library that a plugin can import while its workers are running.
        for location, report in scheduler.iter_results(
            sorted(locations, key=lambda fields: fields[0] == "marketplace")
        ):
            reports[tuple(location)] = report
        for location in locations:
            report, package_root = reports[tuple(location)], location[1]
            # For a `target` inside a package, the whole package is checked and its diagnostics are then filtered.
            scope = "" if is_within(package_root, target) else target
            totals.diagnostics += [
                diagnostic for diagnostic in report.diagnostics if self._is_reported(diagnostic, scope)
            ]
            totals.files.update(path for path in report.files if self._is_in_scope(path, scope))
            # A root of other hosts may contain a project's instruction files, on which its rules do not run.
            if location[0] != "hosts" or locations[0][0] == "hosts":
                totals.rule_ids_by_root.append((package_root, report.rule_ids))
            for path, line, name in report.used_suppressions:
                totals.used_suppressions.setdefault((path, line), set()).add(name)
            totals.has_excludes |= report.has_excludes

    def _is_reported(self, diagnostic: Diagnostic, scope: str) -> bool:
        if diagnostic.is_failure or self._is_in_scope(diagnostic.path, scope):
            return True
        return self._is_in_scope(diagnostic.path, "") and any(
            self._is_in_scope(related.location.path, scope) for related in diagnostic.related
        )

    def _is_in_scope(self, path: str, scope: str) -> bool:
        """Return whether `path` is not excluded and is within `scope`. An empty `scope` contains every path."""
        if self._exclude and matches_any(self._exclude, to_display_path(path)):
            return False
        return not scope or is_within(path, scope)

    def _would_report(self, targets: list[str], totals: _RunTotals, path: str, code: str) -> bool:
        if not any(self._is_in_scope(path, target) for target in targets):
            return False
        applied = [rule_ids for root, rule_ids in totals.rule_ids_by_root if is_within(path, root)]
        if not applied and (path in totals.files or not os.path.lexists(path)):
            applied = [rule_ids for _, rule_ids in totals.rule_ids_by_root]
        return any(code in rule_ids.split() for rule_ids in applied)

    def _check_location(
        self, file_system: DiskFileSystem, location: LocationFields, worker_count: int
    ) -> PackageReport:
        rules = self._load_rules()
        validate_rule_names(rules, [*self._select, *self._ignore])
        with open_package(file_system, PackageLocation(*location), self._store) as package:
            exclude = rebase_globs(self._exclude, to_absolute_path(os.curdir).rstrip("/"), package.root)
            return check_package(package, rules, self._config, self._select, self._ignore, exclude, worker_count)


class _RunTotals:
    """The merged reports of all packages in one run."""

    def __init__(self) -> None:
        self.diagnostics: list[Diagnostic] = []
        self.files: set[str] = set()
        self.rule_ids_by_root: list[tuple[str, str]] = []
        self.used_suppressions: dict[tuple[str, int], set[str]] = {}  # rule or family names, by path and line
        self.has_excludes = False

    def is_used_suppression(self, diagnostic: Diagnostic) -> bool:
        """Return whether `diagnostic` reports as unused a suppression that another package with that file uses."""
        return diagnostic.code == "unused-suppression" and any(
            f"`{name}`" in diagnostic.message
            for name in self.used_suppressions.get((diagnostic.path, diagnostic.line), ())
        )


def _find_locations(file_system: DiskFileSystem, target: str) -> list[Any]:
    locations = mark_unpublished_plugins(file_system, discover_check_locations(file_system, target), target)
    return add_unlisted_locations(file_system, locations, target)
