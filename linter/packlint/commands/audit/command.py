"""Audits every package at the given paths."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from packlint.cache.store import CacheStore
from packlint.core.paths import create_no_input_error, resolve_existing_path
from packlint.engine.history import ReleaseHistory
from packlint.engine.package_query import PackageQuery
from packlint.vfs.disk import find_repository_root
lazy from packlint.analysis.package import Package
lazy from packlint.commands.audit.report import audit_package


class AuditReport(NamedTuple):
    plugins: list[dict[str, Any]]
    issues: list[dict[str, Any]]
    exit_code: int

    def as_json(self) -> dict[str, Any]:
        return {"schema_version": "packlint/audit/v1", "plugins": self.plugins, "issues": self.issues}


def report_audit(
    paths: Sequence[str], against: str | None, *, config: str | None, store: CacheStore | None, worker_count: int
) -> AuditReport:
    """Audit the packages at `paths`. Raise `UsageError` if there is none, or if `against` is not a revision."""
    results = []
    config = config and resolve_existing_path(config)
    for target in map(resolve_existing_path, paths):
        with ReleaseHistory(find_repository_root(target)) as history:
            context = (against, None if against is None else history.find_base_commit(against))
            query = PackageQuery(
                "audit", target, config=config, store=store, worker_count=worker_count, context=context
            )
            target_results = query.query_all_packages(partial(_query_audit, config, against, history))
        if not any(result["has_missing_blobs"] for result in target_results):  # a later fetch would change the report
            query.save()
        results += target_results
    if not results:
        raise create_no_input_error(list(paths))
    issues = {
        (issue["path"], issue["line"], issue["column"], issue["code"], issue["message"]): issue
        for result in results
        for issue in result["issues"]
    }
    exit_code = max(result["exit_code"] for result in results)
    return AuditReport([result["plugin"] for result in results], list(issues.values()), exit_code)


def _query_audit(
    config: str | None, against: str | None, history: ReleaseHistory, package: Package, worker_count: int
) -> dict[str, Any]:
    """Call `audit_package`. A run that the cache answers never gets here, and so imports no analysis."""
    return audit_package(config, against, history, package, worker_count)
