"""The quick check that the runtime can start and finds a book. Standard library only."""

import sqlite3
import sys
from contextlib import closing

from webnovel_runtime.core import environment
from webnovel_runtime.core.errors import WebnovelError
from webnovel_runtime.core.findings import Finding, convert_error_to_finding, create_blocker
from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.plugin_paths import get_plugin_root
from webnovel_runtime.domain.commit import get_commit_status
from webnovel_runtime.queries.phase import Phase, PhaseName, resolve_phase
from webnovel_runtime.storage.commit_log import load_commit
from webnovel_runtime.storage.discovery import find_book
from webnovel_runtime.storage.layout import Book


def try_find_book(project_root: str | None) -> tuple[Book | None, Finding | None]:
    try:
        return find_book(project_root), None
    except WebnovelError as error:
        return None, convert_error_to_finding(error)


def check_environment() -> dict[str, Finding | None]:
    """Return each check's failure by name, or None if it passed."""
    checks: dict[str, Finding | None] = {"libraries": None, "sqlite_fts5": None}
    if missing := environment.find_missing_libraries():
        message, repair = f"缺少运行所需的库：{'、'.join(missing)}。", f"运行一次：{environment.format_setup_command()}"
        checks["libraries"] = create_blocker(
            "missing_library", message, repair, path=sys.executable, impact="无法定稿。"
        )
    try:
        with closing(sqlite3.connect(":memory:")) as db:
            db.execute("CREATE VIRTUAL TABLE probe USING fts5(text)")
    except sqlite3.OperationalError:
        message, repair = "这个 Python 的 SQLite 没有全文检索（FTS5）。", "换用官方发行的 Python 3.15 或更新的版本。"
        checks["sqlite_fts5"] = create_blocker("no_fts5", message, repair, path=sys.executable, impact="无法建立检索。")
    return checks


def get_story_runtime_status(book: Book, phase: Phase) -> Json:
    latest = phase.commit or load_commit(book, phase.latest_accepted)
    return {
        "chapter": phase.chapter,
        "mainline_ready": phase.name != PhaseName.UNKNOWN and not phase.get_missing_paths("contract_files"),
        "fallback_sources": phase.get_missing_paths("contract_files"),
        "latest_commit_status": get_commit_status(latest) or "missing",
        "primary_write_source": "chapter_commit",
    }


def check_preflight(project_root: str | None) -> tuple[Json, list[Finding]]:
    book, discovery_failure = try_find_book(project_root)
    phase = resolve_phase(book)
    checks = check_environment() | {
        "project_root": phase.findings[0] if phase.name == PhaseName.UNKNOWN else discovery_failure
    }
    root = str(book.root) if book else ""
    report = {
        "ok": not any(checks.values()),
        "project_root": root,
        "scripts_dir": str(get_plugin_root() / "scripts"),
        "skill_root": str(get_plugin_root() / "skills"),
        "checks": [
            {"name": name, "ok": failure is None, "path": root if name == "project_root" else sys.executable}
            | ({"error": failure.message, "repair": failure.repair} if failure else {})
            for name, failure in checks.items()
        ],
        "project_root_error": discovery_failure.message if discovery_failure else "",
        "story_runtime": get_story_runtime_status(book, phase) if book else {},
    }
    return report, [failure for failure in checks.values() if failure]
