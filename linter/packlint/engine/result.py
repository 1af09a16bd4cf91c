"""The result of a run: its diagnostics, its JSON document and its exit code."""

lazy from collections.abc import Callable, Iterable
lazy from typing import Any

from packlint.core.paths import to_display_path
from packlint.core.severity import Severity
from packlint.engine.diagnostic import BAD_CONTRACT, CRASH, USAGE, Diagnostic

EXIT_CLEAN, EXIT_FINDINGS, EXIT_USAGE, EXIT_CRASH = range(4)
# For each of these `codex` rules, the `hosts` rule that finds the same fault wherever Codex's own files are present.
_HOST_RULES = frozendict({"codex-frontmatter": "host-invalid-file", "codex-instructions-cut": "host-ignored-value"})


class Result:
    def __init__(self, diagnostics: Iterable[Diagnostic], files_checked: int, root: str, strict: bool) -> None:
        self.diagnostics = sort_unique_diagnostics(diagnostics)
        self.files_checked = files_checked
        self.root = root
        self.strict = strict
        # Takes a path and a diagnostic code, and returns whether the run applied that rule to that file.
        self.would_report: Callable[[str, str], bool] = lambda path, code: False
        # The `baselines` and `fixed` members of the JSON document.
        self.baselines: list[dict[str, Any]] = []
        self.fixed: dict[str, Any] | None = None

    @property
    def issues(self) -> list[dict[str, Any]]:
        """`diagnostics` as the dicts that docs/custom-rules.md shows, with absolute paths."""
        return [_serialize_diagnostic(diagnostic, str) for diagnostic in self.diagnostics]

    @property
    def stale_entries(self) -> list[dict[str, Any]]:
        return [entry for baseline in self.baselines for entry in baseline["stale"]]

    def list_fixable_diagnostics(self, *, unsafe: bool) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.fix and (unsafe or diagnostic.fix.safe)]

    def compute_statistics(self) -> list[dict[str, Any]]:
        """Return one row per code and severity, in descending order of count."""
        rows: dict[tuple[str, str], dict[str, Any]] = {}
        for diagnostic in self.diagnostics:
            code, severity = diagnostic.code, diagnostic.severity.value
            empty_row = {"code": code, "severity": severity, "count": 0, "safe": 0, "unsafe": 0}
            row = rows.setdefault((code, severity), empty_row)
            row["count"] += 1
            if fix_kind := _get_fix_kind(diagnostic):
                row[fix_kind] += 1
        return sorted(rows.values(), key=lambda row: (-row["count"], row["code"]))

    def count_diagnostics(self, severity: Severity) -> int:
        return sum(diagnostic.severity is severity for diagnostic in self.diagnostics)

    @property
    def exit_code(self) -> int:
        codes = {diagnostic.code for diagnostic in self.diagnostics}
        if CRASH in codes:
            return EXIT_CRASH
        if BAD_CONTRACT in codes or USAGE in codes:
            return EXIT_USAGE
        if self.count_diagnostics(Severity.ERROR) or (self.strict and self.count_diagnostics(Severity.WARNING)):
            return EXIT_FINDINGS
        return EXIT_CLEAN

    def as_json(self) -> dict[str, Any]:
        return {
            "schema_version": "packlint/check/v1",
            "ok": self.exit_code == EXIT_CLEAN,
            "strict": self.strict,
            "root": to_display_path(self.root),
            "files_checked": self.files_checked,
            "error_count": self.count_diagnostics(Severity.ERROR),
            "warning_count": self.count_diagnostics(Severity.WARNING),
            "issues": [_serialize_diagnostic(diagnostic, to_display_path) for diagnostic in self.diagnostics],
            **({"baselines": self.baselines} if self.baselines else {}),
            **({"fixed": self.fixed} if self.fixed else {}),
        }


def sort_unique_diagnostics(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Sort `diagnostics` by position, without the duplicates that packages which share a file produce.

    What a selected `codex` rule reports about a file is not repeated by the `hosts` family.
    """
    # The last duplicate is kept, so a note from an unpublished plugin cannot replace an error from a listed one.
    notes_first = sorted(diagnostics, key=lambda diagnostic: diagnostic.severity != Severity.INFO)
    by_key = {(*diagnostic.location[:3], diagnostic.code, diagnostic.message): diagnostic for diagnostic in notes_first}
    repeated = {
        (diagnostic.path, _HOST_RULES[diagnostic.code])
        for diagnostic in by_key.values()
        if diagnostic.code in _HOST_RULES
    }
    return [
        by_key[key]
        for key in sorted(by_key)
        if not (repeated and (by_key[key].path, by_key[key].code) in repeated and "Codex" in by_key[key].message)
    ]


def _get_fix_kind(diagnostic: Diagnostic) -> str | None:
    return ("safe" if diagnostic.fix.safe else "unsafe") if diagnostic.fix else None


def _serialize_diagnostic(diagnostic: Diagnostic, format_path: Callable[[str], str]) -> dict[str, Any]:
    return {
        "code": diagnostic.code,
        "severity": diagnostic.severity.value,
        "message": diagnostic.message,
        "repair": diagnostic.repair,
        **diagnostic.location._asdict(),
        "path": format_path(diagnostic.path),
        "related": [
            {**related.location._asdict(), "path": format_path(related.location.path), "message": related.message}
            for related in diagnostic.related
        ],
        "fixable": _get_fix_kind(diagnostic),
    }
