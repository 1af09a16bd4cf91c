"""Applies fixes and reruns the check until a fixed point is reached."""

import os
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from packlint.core.paths import to_absolute_path
from packlint.engine.fixes.change_set import ChangeSet, FixKey
from packlint.engine.result import EXIT_USAGE, Result
from packlint.vfs.disk import DiskFileSystem

MAX_APPLICATIONS_PER_FIX = 10


class FixOutcome(NamedTuple):
    changes: ChangeSet
    fixed_count: int
    remaining: Result


def apply_fixes_until_stable(check: Callable[[Callable[[str], DiskFileSystem]], Result], *, unsafe: bool) -> FixOutcome:
    """Apply fixes in memory until none is left. Nothing is written.

    A fix that does not converge, or that makes `check` fail, is rejected, and the loop restarts from the files on disk
    without it. `changes.rejected_diagnostics` lists those diagnostics, which remain in the result with no fix.
    """
    rejected_keys: frozenset[FixKey] = frozenset()
    while True:
        outcome = _run_fix_passes(check, ChangeSet(rejected_keys), unsafe=unsafe)
        if isinstance(outcome, FixOutcome):
            return outcome
        rejected_keys |= outcome


def _run_fix_passes(
    check: Callable[[Callable[[str], DiskFileSystem]], Result], changes: ChangeSet, *, unsafe: bool
) -> FixOutcome | set[FixKey]:
    """Return the fixed point, or the keys of the fixes that prevent one."""
    application_counts: Counter[FixKey] = Counter()
    fixed_count = 0
    while True:
        result = check(changes.open_file_system)
        if result.exit_code >= EXIT_USAGE:
            if not fixed_count:  # an invalid contract leaves the set of excluded files unknown
                return FixOutcome(changes, 0, result)
            return _find_breaking_keys(changes.applied_keys, result)
        fixed_diagnostics = changes.apply_fixes(result.list_fixable_diagnostics(unsafe=unsafe))
        if not fixed_diagnostics:
            rejected_ids = set(map(id, changes.rejected_diagnostics))
            result.diagnostics = [
                diagnostic._replace(fix=None) if id(diagnostic) in rejected_ids else diagnostic
                for diagnostic in result.diagnostics
            ]
            return FixOutcome(changes, fixed_count, result)
        fixed_count += len(fixed_diagnostics)
        application_counts.update(changes.applied_keys)
        if divergent_keys := {key for key, count in application_counts.items() if count > MAX_APPLICATIONS_PER_FIX}:
            return divergent_keys


def _find_breaking_keys(applied_keys: set[FixKey], result: Result) -> set[FixKey]:
    """Return the `applied_keys` in files where `result` has a crash or a bad contract, or all if there are none."""
    failed_paths = {
        to_absolute_path(os.path.realpath(diagnostic.path))
        for diagnostic in result.diagnostics
        if diagnostic.is_failure
    }
    return {key for key in applied_keys if key[1] in failed_paths} or applied_keys
