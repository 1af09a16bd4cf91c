"""The abstract file system. Paths are absolute and use `/`."""

import errno
lazy import re
lazy from collections.abc import Callable, Hashable
lazy from typing import Any

from packlint.core.hashing import compute_digest
from packlint.core.limits import MAX_FILE_BYTES
from packlint.core.paths import is_within, iter_ancestors
lazy from packlint.core.secrets.prefilter import may_contain_secret

FILE = "file"
DIRECTORY = "folder"
SYMLINKED_DIRECTORY = "linked folder"
UNREADABLE = "unreadable"  # a pipe, a device, a broken link or a link out of the tree
SKIPPED_DIRECTORY_NAMES = frozenset((".git", "node_modules", "__pycache__", ".venv"))
BINARY_PROBE_LENGTH = 8000  # as in git


def is_binary(content: bytes) -> bool:
    return content.find(b"\0", 0, BINARY_PROBE_LENGTH) >= 0


def require_size_within_limit(byte_count: int) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise OSError(errno.EFBIG, f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")


class FileSystem:
    """The files at or under `root`. Names are case-sensitive on every platform."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._visited_listings: dict[
            str, dict[str, str]
        ] = {}  # the listings of the directories that `get_entry_kind` has visited
        self._shared_values: dict[Hashable, Any] = {}

    @property
    def is_repository(self) -> bool:
        return ".git" in self.list_directory(self.root)

    def list_directory(self, directory: str) -> dict[str, str]:
        """Return the kind of each entry of `directory`, sorted by name. Empty if `directory` does not exist."""
        raise NotImplementedError

    def read(self, path: str) -> bytes:
        """Return the bytes of `path`, or raise OSError."""
        raise NotImplementedError

    def is_executable(self, path: str) -> bool:
        raise NotImplementedError

    def is_unlistable(self, directory: str) -> bool:
        """Return whether `directory` exists but permission to list it is denied."""
        return False

    def find_tracked_files(self, path: str) -> list[str] | None:
        """Return the files that git tracks at or under `path`. None outside a repository, or if git fails."""
        raise NotImplementedError

    def preload_tracked_files(self, path: str) -> None:
        """Do the slow part of a later `find_tracked_files` near `path` now. It adds no dependency on the git index."""

    def read_staged_text(self, path: str) -> str:
        """Return the text that the next commit has at `path`. Empty if the file is not tracked."""
        raise NotImplementedError

    def resolve_links(self, path: str) -> str:
        """Return `path` with its symbolic links resolved, or `path` itself if it resolves outside `root`."""
        return path

    def is_in_absent_submodule(self, path: str) -> bool:
        """Return whether `path` resolves into an uninitialized git submodule, where its existence is unknown."""
        target = self.resolve_links(path)
        submodules = (
            submodule
            for directory in iter_ancestors(target, self.root)
            for submodule in self._list_submodules(directory)
        )
        return any(
            is_within(target, submodule) and self.is_directory(submodule) and not self.list_directory(submodule)
            for submodule in submodules
        )

    def _list_submodules(self, directory: str) -> list[str]:
        """Return the paths that the `.gitmodules` file of `directory` declares."""
        file = f"{directory}/.gitmodules"
        try:
            text = self.read(file).decode(errors="replace") if self.is_file(file) else ""
        except OSError:
            return []
        return [f"{directory}/{path}" for path in re.findall(r'(?m)^[ \t]*path *= *"?([^"\r\n]*[^"\s/])', text)]

    def get_content_id(self, path: str) -> str:
        """Return a digest of the content of `path`, or raise OSError."""
        return compute_digest(self.read(path))

    def find_unchanged_content_id(self, path: str) -> str | None:
        """Return the content id of `path` if the previous run recorded it and it is valid without a read."""
        return None

    def is_secret_candidate(self, path: str) -> bool:
        """Return whether `path` is a readable text file that `may_contain_secret` does not rule out."""
        try:
            content = self.read(path)
        except OSError:
            return False
        return not is_binary(content) and may_contain_secret(content)

    def get_shared_value[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return `compute()`, memoized for all packages. It must depend only on `key` and on the files."""
        if key not in self._shared_values:
            self._shared_values[key] = compute()
        value: T = self._shared_values[key]
        return value

    def get_entry_kind(self, path: str) -> str | None:
        if path == self.root:
            return DIRECTORY
        directory, _, name = path.rpartition("/")
        if directory in self._visited_listings:
            return self._visited_listings[directory].get(name)
        if not path.startswith(self.root + "/"):
            return None
        names = [name]
        while directory not in self._visited_listings and directory != self.root:
            directory, _, name = directory.rpartition("/")
            names.append(name)
        kind: str | None = DIRECTORY
        for name in reversed(names):
            if directory not in self._visited_listings:
                is_listable = kind in (DIRECTORY, SYMLINKED_DIRECTORY)
                self._visited_listings[directory] = self.list_directory(directory) if is_listable else {}
            kind = self._visited_listings[directory].get(name)
            directory += "/" + name
        return kind

    def exists(self, path: str) -> bool:
        return self.get_entry_kind(path) is not None

    def is_file(self, path: str) -> bool:
        return self.get_entry_kind(path) == FILE

    def is_directory(self, path: str) -> bool:
        return self.get_entry_kind(path) in (DIRECTORY, SYMLINKED_DIRECTORY)

    def list_children(self, directory: str) -> dict[str, str]:
        """Like `list_directory`, but also empty for a path outside `root` or below an unreadable entry."""
        return self.list_directory(directory) if self.is_directory(directory) else {}

    def walk(self, directory: str, *, include_unreadable: bool = False) -> list[str]:
        """Return every file under `directory`, sorted. Only one level of directory symlinks is followed."""
        found: list[str] = []
        pending = [(directory, False)] if self.is_directory(directory) else []
        while pending:
            current, is_inside_symlink = pending.pop()
            for name, kind in self.list_directory(current).items():
                if kind == FILE or (include_unreadable and kind == UNREADABLE):
                    found.append(f"{current}/{name}")
                elif name in SKIPPED_DIRECTORY_NAMES:
                    continue
                elif kind == DIRECTORY or (kind == SYMLINKED_DIRECTORY and not is_inside_symlink):
                    pending.append((f"{current}/{name}", is_inside_symlink or kind == SYMLINKED_DIRECTORY))
        return sorted(found)
