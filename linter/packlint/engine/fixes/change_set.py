"""Accumulates file modifications in memory, so that they can be written together."""

import os
import re
import stat
from collections.abc import Iterable
from typing import NamedTuple

from packlint.core.hashing import compute_digest
from packlint.core.paths import to_absolute_path
from packlint.engine.diagnostic import Diagnostic, ResolvedFix
from packlint.engine.fixes.byte_edits import ByteEdit, ByteLineIndex, apply_byte_edits, compute_original_offset
from packlint.vfs.disk import DiskFileSystem

# A diagnostic code, a real path, and a byte offset in the file as it is on disk (-1 for a fix of the whole file).
type FixKey = tuple[str, str, int]


class FileState(NamedTuple):
    content: bytes
    mode: int


class ChangeSet:
    """Modified files, keyed by real path, so that a file with two symlinks is modified once."""

    def __init__(self, rejected_keys: frozenset[FixKey] = frozenset()) -> None:
        """`apply_fixes` skips each fix that has a key in `rejected_keys`."""
        self._rejected_keys = rejected_keys
        self._edit_history: dict[str, list[list[ByteEdit]]] = {}
        self.applied_keys: set[FixKey] = set()  # of the last call to `apply_fixes`
        self.rejected_diagnostics: list[Diagnostic] = []  # of the last call to `apply_fixes`
        self.before: dict[str, FileState] = {}
        self.after: dict[str, FileState] = {}
        self._file_systems: list[DiskFileSystem] = []

    def open_file_system(self, root: str) -> DiskFileSystem:
        """Return a file system at `root` that overlays these changes on the disk."""
        self._file_systems.append(_ModifiedFileSystem(root, self.after))
        return self._file_systems[-1]

    def list_changed_files(self) -> list[tuple[str, FileState, FileState]]:
        return [(path, self.before[path], new) for path, new in sorted(self.after.items()) if new != self.before[path]]

    def apply_fixes(self, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
        """Apply each fix atomically, and return the fixed `diagnostics`. A conflicting fix is left for the next pass.

        `diagnostics` must come from file systems opened since the last call, since their locations refer to that text.
        """
        states: dict[str, FileState] = {}
        line_indexes: dict[str, ByteLineIndex] = {}
        accepted: dict[str, set[ByteEdit]] = {}
        fixed = []
        self.applied_keys, self.rejected_diagnostics = set(), []
        for diagnostic in diagnostics:
            if not (fix := diagnostic.fix):
                continue
            checked_states = {_resolve_real_path(path): self._read_checked_state(path) for path in fix.modified_paths}
            if None in checked_states.values():
                continue
            for path, state in checked_states.items():
                if state and path not in states:
                    states[path], line_indexes[path], accepted[path] = state, ByteLineIndex(state.content), set()
            requested = [
                (path := _resolve_real_path(edit.location.path), line_indexes[path].to_byte_edit(edit))
                for edit in fix.edits
            ]
            byte_edits = [(path, byte_edit) for path, byte_edit in requested if byte_edit]
            keys = {
                (diagnostic.code, path, self._compute_disk_offset(path, byte_edit.start))
                for path, byte_edit in byte_edits
            }
            keys = keys or {(diagnostic.code, path, -1) for path in checked_states}
            if keys & self._rejected_keys:
                self.rejected_diagnostics.append(diagnostic)
                continue
            if len(byte_edits) < len(requested) or any(
                new.conflicts_with(old) for path, new in byte_edits for old in accepted[path]
            ):
                continue
            for path, byte_edit in byte_edits:
                accepted[path].add(byte_edit)
            fixed.append(diagnostic)
            self.applied_keys |= keys
        self._file_systems.clear()
        return fixed if self._record_changes(states, accepted, [item.fix for item in fixed if item.fix]) else []

    def _compute_disk_offset(self, path: str, offset: int) -> int:
        for byte_edits in reversed(self._edit_history.get(path, ())):
            offset = compute_original_offset(offset, byte_edits)
        return offset

    def _record_changes(
        self, states: dict[str, FileState], byte_edits: dict[str, set[ByteEdit]], fixes: list[ResolvedFix]
    ) -> bool:
        """Apply `byte_edits` and the whole-file `fixes` to `states`. Return whether any file changed."""
        lf_paths = {_resolve_real_path(fix.use_lf) for fix in fixes if fix.use_lf}
        executable_paths = {_resolve_real_path(fix.make_executable) for fix in fixes if fix.make_executable}
        for path, (content, mode) in states.items():
            content = apply_byte_edits(content, byte_edits[path])
            history = self._edit_history.setdefault(path, [])
            history.append(sorted(byte_edits[path]))
            if path in lf_paths:
                history.append([ByteEdit(*match.span(), b"\n") for match in re.finditer(rb"(?<!\r)\r+\n", content)])
                content = apply_byte_edits(content, set(history[-1]))
            if path in executable_paths:
                mode |= stat.S_IXUSR | (mode & 0o044) >> 2  # add execute permission wherever read permission is set
            self.before.setdefault(path, states[path])
            self.after[path] = FileState(content, mode)
        return any(self.after[path] != state for path, state in states.items())

    def _read_checked_state(self, path: str) -> FileState | None:
        """Return the state of `path` that the rules read, or None if it is read-only or outside the checked roots."""
        for file_system in self._file_systems:
            if file_system.is_file(path):
                try:
                    state = self.after.get(_resolve_real_path(path)) or FileState(
                        file_system.read(path), stat.S_IMODE(os.stat(path).st_mode)
                    )
                except OSError:
                    return None
                return state if state.mode & stat.S_IWUSR else None
        return None


class _ModifiedFileSystem(DiskFileSystem):
    def __init__(self, root: str, states: dict[str, FileState]) -> None:
        super().__init__(root)
        self._states = states

    def _find_state(self, path: str) -> FileState | None:
        return self._states.get(_resolve_real_path(path)) if self._states else None

    def read(self, path: str) -> bytes:
        disk_content = super().read(path)
        return state.content if (state := self._find_state(path)) else disk_content

    def has_content_on_disk(self, path: str) -> bool:
        return self._find_state(path) is None

    def get_content_id(self, path: str) -> str:
        return compute_digest(state.content) if (state := self._find_state(path)) else super().get_content_id(path)

    def is_executable(self, path: str) -> bool:
        return bool(state.mode & stat.S_IXUSR) if (state := self._find_state(path)) else super().is_executable(path)


def _resolve_real_path(path: str) -> str:
    return to_absolute_path(os.path.realpath(path))
