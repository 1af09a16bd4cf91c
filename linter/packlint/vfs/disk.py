"""The work tree on disk, with a record of each access."""

import errno
import os
import stat
import time
from functools import cached_property
from itertools import filterfalse
from operator import attrgetter
lazy import subprocess
lazy from collections.abc import Callable, Hashable

from packlint.core.hashing import compute_digest
from packlint.core.paths import is_within, iter_ancestors, parent, to_absolute_path
from packlint.vfs.file_system import (
    BINARY_PROBE_LENGTH,
    DIRECTORY,
    FILE,
    SYMLINKED_DIRECTORY,
    UNREADABLE,
    FileSystem,
    is_binary,
    require_size_within_limit,
)
lazy from packlint.core.secrets.prefilter import may_contain_secret
lazy from packlint.vfs.git_index import GitIndex

# A file may change again within one tick of its clock (2 s on FAT) and keep its times.
_TIMESTAMP_RESOLUTION_NS = 2_500_000_000
_CODE_BY_KIND = {FILE: "f", DIRECTORY: "d", SYMLINKED_DIRECTORY: "l", UNREADABLE: "u"}
_KIND_BY_CODE = {letter: kind for kind, letter in _CODE_BY_KIND.items()}
_INDEX_QUERY_SEPARATOR = "\0"  # no path contains it
_SECRET_SCAN_PREFIX = "?"  # no absolute path starts with it
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_MIN_PROBED_BYTES = 4 * BINARY_PROBE_LENGTH  # a smaller file is read faster than it is tested for binary content
_get_name = attrgetter("name")

type Observations = dict[str, tuple[str, str]]


class DiskFileSystem(FileSystem):
    """The work tree. It records each access, so that a result can be reused while its inputs are unchanged.

    An observation has a stat signature (a hash of times, size and inode; empty if the timestamps are too recent to
    trust) and a result. Its name is one of these:

    - A file's path. The result is its digest and its mode.
    - A directory's path with a trailing `/`. The result is its listing.
    - `_SECRET_SCAN_PREFIX` and a file's path. The result is that of `is_secret_candidate`, which most edits preserve.
    - A repository root and a path, each after a NUL, for a git index query. The signature is the index file's.
    """

    def __init__(self, root: str) -> None:
        super().__init__(root)
        self.observations: Observations = {}
        self.previous_observations: Observations = {}  # from the last run; an equal signature avoids a scan
        self.accessed_paths: set[str] = set()
        self._shared_accesses: dict[Hashable, set[str]] = {}  # by the key of a shared value
        self._signatures: dict[str, str] = {}  # from the first stat of each name that is compared with the last run
        self._listings: dict[str, dict[str, str]] = {}
        self._contents: dict[str, bytes | OSError] = {}
        self._modes: dict[str, int] = {}
        self._link_prefixes: tuple[str, ...] = ()  # each symbolic link in `_listings`, with a trailing `/`
        self._unlistable_directories: set[str] = set()
        self._repository_roots: dict[str, str | None] = {}  # by directory, since `reset_access_tracking`
        self._git_indexes: dict[
            str, tuple[GitIndex, str]
        ] = {}  # by repository root, with the signature before any query

    def reset_access_tracking(self) -> None:
        """Clear `accessed_paths` before a new unit of work."""
        self.accessed_paths = set()
        self._shared_accesses = {}
        self._visited_listings = {}
        self._repository_roots = {}

    def get_shared_value[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        def compute_with_accesses() -> tuple[T, set[str]]:
            outer_state = self.accessed_paths, self._shared_accesses
            self.reset_access_tracking()
            try:
                return compute(), self.collect_dependencies()
            finally:
                self.accessed_paths, self._shared_accesses = outer_state

        value, self._shared_accesses[key] = super().get_shared_value(key, compute_with_accesses)
        return value

    def collect_dependencies(self) -> set[str]:
        """Return `accessed_paths`, and the accesses of each shared value that was used since the last reset."""
        return self.accessed_paths.union(*self._shared_accesses.values())

    def get_accessed_observations(self) -> Observations:
        return {name: self.observations[name] for name in self.collect_dependencies()}

    def merge_observations(self, observations: Observations) -> None:
        """Record the `observations` of a worker process as accesses of this process."""
        self.accessed_paths.update(observations)
        for name, observation in filterfalse(self.observations.items().__contains__, observations.items()):
            own_observation = self.observations.setdefault(name, observation)
            if own_observation[1] != observation[1]:
                self.observations[name] = _mark_inconsistent(own_observation)

    def _record_observation(self, name: str, observation: tuple[str, str]) -> None:
        is_consistent = self.observations.get(name, observation)[1] == observation[1]
        self.observations[name] = observation if is_consistent else _mark_inconsistent(observation)

    def list_directory(self, directory: str) -> dict[str, str]:
        name = directory + "/"
        self.accessed_paths.add(name)
        if (found := self._listings.get(directory)) is None:
            signature, result = self.previous_observations.get(name) or ("", "")
            if signature and signature == self.get_current_signature(name):
                found = {entry[1:]: _KIND_BY_CODE[entry[0]] for entry in result.split("/") if entry}
            else:
                now = time.time_ns()
                signature = _format_trusted_signature(_try_stat(name), now)
                found, result, is_cacheable = self._scan_directory(directory)
                signature = signature if is_cacheable else ""
            self._listings[directory] = found
            self._record_observation(name, (signature, result))
        return found

    def _scan_directory(self, directory: str) -> tuple[dict[str, str], str, bool]:
        """Return the listing of `directory`, its serialized form, and whether the stat signature can validate it."""
        try:
            with os.scandir(directory + "/") as scan:
                entries = sorted(scan, key=_get_name)
        except OSError as error:
            if isinstance(error, PermissionError):
                self._unlistable_directories.add(directory)
                return {}, "//closed", False
            return {}, "", True
        found = {entry.name: self._classify_entry(entry) for entry in entries}
        result = "/".join([_CODE_BY_KIND[kind] + name for name, kind in found.items()])
        # A link's target can change without modifying the directory.
        link_paths = [f"{directory}/{entry.name}" for entry in entries if entry.is_symlink()]
        self._link_prefixes += tuple(f"{path}/" for path in link_paths)
        links = list(map(_resolve_real_path, link_paths))
        return found, f"{result}//{links}" if links else result, not links

    def is_unlistable(self, directory: str) -> bool:
        return (
            self.is_directory(directory)
            and not self.list_directory(directory)
            and directory in self._unlistable_directories
        )

    def _classify_entry(self, entry: os.DirEntry[str]) -> str:
        if not entry.is_symlink():
            return DIRECTORY if entry.is_dir() else FILE if entry.is_file() else UNREADABLE
        if not self._resolves_inside_root(entry.path):
            return UNREADABLE
        return SYMLINKED_DIRECTORY if os.path.isdir(entry.path) else FILE if os.path.isfile(entry.path) else UNREADABLE

    @cached_property
    def _real_root(self) -> str:
        return _resolve_real_path(self.root + "/")

    def resolve_links(self, path: str) -> str:
        # `exists` lists each ancestor, which finds the links without an `lstat`. It does not find Windows junctions.
        if os.name != "nt" and self.exists(path) and not f"{path}/".startswith(self._link_prefixes):
            return path
        real, root = _resolve_real_path(path), self._real_root
        return self.root + real[len(root) :] if is_within(real, root) else path

    def _resolves_inside_root(self, path: str) -> bool:
        """Return whether `path` resolves to a path under `root`. `.git` is excluded: it may contain a token."""
        real, root = _resolve_real_path(path), self._real_root
        return is_within(real, root) and "/.git/" not in real[len(root) :].lower() + "/"

    def read(self, path: str) -> bytes:
        if "\0" in path:
            raise OSError(errno.EINVAL, "no file can have this name")
        if is_within(path, self.root) and self.get_entry_kind(path) != FILE:
            if not self._resolves_inside_root(path):
                raise OSError(errno.EXDEV, "it is a link out of the repository")
            if self.is_unlistable(path):
                raise OSError(errno.EACCES, "it is a folder that may not be listed")
        content = self._observe_file(path)
        if isinstance(content, OSError):
            raise content
        return content

    def get_content_id(self, path: str) -> str:
        self.read(path)
        return self.observations[path][1].partition(" ")[0]

    def find_unchanged_content_id(self, path: str) -> str | None:
        signature, result = self.previous_observations.get(path) or ("", "")
        if not signature or result.startswith("error") or not self.has_content_on_disk(path):
            return None
        if signature != self.get_current_signature(path):
            return None
        if self.get_entry_kind(path) != FILE or self.observations.setdefault(path, (signature, result))[1] != result:
            return None
        self.accessed_paths.add(path)
        return result.partition(" ")[0]

    def has_content_on_disk(self, path: str) -> bool:
        """Return False if a subclass supplies the content of `path`, so that no observation describes it."""
        return True

    def is_secret_candidate(self, path: str) -> bool:
        if not self.has_content_on_disk(path) or self.get_entry_kind(path) != FILE:
            return super().is_secret_candidate(path)
        name = _SECRET_SCAN_PREFIX + path
        return bool(self._observe_secret_scan(name, self.previous_observations.get(name))[1])

    def _observe_secret_scan(self, name: str, previous: tuple[str, str] | None) -> tuple[str, str]:
        if name not in self.observations:
            is_unchanged = previous and previous[0] == self.get_current_signature(name)
            self.observations[name] = previous if previous and is_unchanged else self._scan_file(name[1:], previous)
        self.accessed_paths.add(name)
        return self.observations[name]

    def _scan_file(self, path: str, previous: tuple[str, str] | None) -> tuple[str, str]:
        """Scan `path` for secrets without retaining its content, since a package may ship any number of large files.

        If its timestamps are too recent, its digest is the signature, so that an unchanged run imports no scanner.
        """
        if isinstance(content := self._contents.get(path), bytes):
            signature = self.observations[path][0]
        else:
            now = time.time_ns()
            status, content = _read_file(path, skips_binary=True)
            signature = _format_trusted_signature(status, now)
        if not isinstance(content, bytes) or is_binary(content):
            return signature, ""
        digest = compute_digest(content) if previous or not signature else ""
        if previous and previous[0] == digest:
            return signature or digest, previous[1]
        return signature or digest, "candidate" if may_contain_secret(content) else ""

    def list_accessed_paths(self) -> list[str]:
        """Return `accessed_paths`, with the path of the file in place of the name of each secret scan."""
        return [name.removeprefix(_SECRET_SCAN_PREFIX) for name in self.accessed_paths]

    def is_executable(self, path: str) -> bool:
        self._observe_file(path)
        if os.name == "nt":
            return self._is_executable_in_git(path)
        return bool(self._modes.get(path, 0) & stat.S_IXUSR)

    def _is_executable_in_git(self, path: str) -> bool:
        """Return the executable bit in the git index, since Windows has none. An untracked file passes."""
        self._observe_file(f"{self.root}/.git/index")
        command = ["git", "-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--stage", "--", path]
        try:
            return not subprocess.run(command, cwd=self.root, capture_output=True).stdout.startswith(b"100644")
        except OSError:
            return True

    def find_tracked_files(self, path: str) -> list[str] | None:
        repository_root = self._find_repository_root(path)
        entries = None if repository_root is None else self._query_git_index(repository_root, path)
        return None if entries is None else list(entries)

    def preload_tracked_files(self, path: str) -> None:
        if (repository_root := self._find_repository_root(path)) is not None:
            self._open_git_index(repository_root)[0].find_entries(path)

    def read_staged_text(self, path: str) -> str:
        repository_root = self._find_repository_root(path)
        if repository_root is None or not (entries := self._query_git_index(repository_root, path)):
            return ""
        return self._open_git_index(repository_root)[0].read_blob(next(iter(entries.values())))

    def _find_repository_root(self, path: str) -> str | None:
        """Return the nearest ancestor of `path` that contains `.git`: `root`, a submodule or a nested clone."""
        if path == self.root:
            return None
        if (directory := parent(path)) not in self._repository_roots:
            roots = (ancestor for ancestor in iter_ancestors(path, self.root) if ".git" in self.list_children(ancestor))
            self._repository_roots[directory] = next(roots, None)
        return self._repository_roots[directory]

    def _open_git_index(self, repository_root: str) -> tuple[GitIndex, str]:
        if repository_root not in self._git_indexes:
            index, now = GitIndex(repository_root), time.time_ns()
            self._git_indexes[repository_root] = index, _format_trusted_signature(_try_stat(index.path), now)
        return self._git_indexes[repository_root]

    def _query_git_index(self, repository_root: str, path: str) -> dict[str, str] | None:
        index, index_signature = self._open_git_index(repository_root)
        entries = index.find_entries(path)
        name = _INDEX_QUERY_SEPARATOR.join(("", repository_root, path))
        self.accessed_paths.add(name)
        self._record_observation(
            name, ("", "error") if entries is None else (index_signature, compute_digest(ascii(entries).encode()))
        )
        return entries

    def get_current_signature(self, name: str) -> str:
        """Return the present signature of the observation `name`, without reading its content."""
        if name.startswith(_INDEX_QUERY_SEPARATOR):
            return self._open_git_index(name.split(_INDEX_QUERY_SEPARATOR)[1])[1]
        path = name.removeprefix(_SECRET_SCAN_PREFIX)
        if (signature := self._signatures.get(path)) is None:
            signature = self._signatures[path] = get_stat_signature(path)
        return signature

    def _observe_file(self, path: str) -> bytes | OSError:
        self.accessed_paths.add(path)
        if (content := self._contents.get(path)) is None:
            now = time.time_ns()
            status, content = _read_file(path)
            result = compute_digest(content) if isinstance(content, bytes) else f"error-{content.errno}"
            self._modes[path] = status.st_mode if status else 0
            self._contents[path] = content
            signature = _format_trusted_signature(status, now)
            self._record_observation(path, (signature, f"{result} {self._modes.get(path, 0):o}"))
        return content

    def observe(self, name: str, previous: tuple[str, str] | None = None) -> tuple[str, str]:
        """Return the current observation `name`. The `previous` run's observation may save work."""
        if name.startswith(_INDEX_QUERY_SEPARATOR):
            self._query_git_index(*name.split(_INDEX_QUERY_SEPARATOR, 2)[1:])
        elif name.startswith(_SECRET_SCAN_PREFIX):
            self._observe_secret_scan(name, previous)
        elif name.endswith("/"):
            self.list_directory(name[:-1])
        else:
            self._observe_file(name)
        return self.observations[name]


def _read_file(path: str, *, skips_binary: bool = False) -> tuple[os.stat_result | None, bytes | OSError]:
    """Return the status of `path` before the read, and its content. With `skips_binary`, a binary file is truncated."""
    status = None
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file")
        require_size_within_limit(status.st_size)
        descriptor = os.open(path, _READ_FLAGS)  # `open` makes twice as many system calls
        try:
            is_probed = skips_binary and status.st_size > _MIN_PROBED_BYTES
            content = os.read(descriptor, BINARY_PROBE_LENGTH if is_probed else status.st_size + 1)
            is_complete = len(content) == status.st_size or (is_probed and is_binary(content))
            while not is_complete and (chunk := os.read(descriptor, status.st_size + BINARY_PROBE_LENGTH)):
                content += chunk
            return status, content
        finally:
            os.close(descriptor)
    except OSError as error:
        return status, error


def _mark_inconsistent(observation: tuple[str, str]) -> tuple[str, str]:
    """Return an observation that no later run can match, for a path that changed between two accesses of this run."""
    return "", f"{observation[1]} //inconsistent"


def get_stat_signature(path: str) -> str:
    return _format_signature(_try_stat(path))


def _resolve_real_path(path: str) -> str:
    if "\0" in path:  # no file has this name, and `realpath` raises ValueError
        return path
    return to_absolute_path(os.path.realpath(path)).rstrip("/")


def _try_stat(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None


def _format_signature(status: os.stat_result | None) -> str:
    # The hash of a tuple of integers is the same in every process.
    return hex(hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))) if status else "absent"


def _format_trusted_signature(status: os.stat_result | None, taken_at: int) -> str:
    is_recent = status and max(status.st_mtime_ns, status.st_ctime_ns) > taken_at - _TIMESTAMP_RESOLUTION_NS
    return "" if is_recent else _format_signature(status)


def find_repository_root(path: str) -> str:
    """Return the directory that bounds a check of `path`: its repository, or else the enclosing package."""
    start = path if os.path.isdir(path) else parent(path)
    package = ""
    directory = start
    while directory:
        if os.path.exists(directory + "/.git"):
            return directory
        if os.path.isdir(directory + "/.claude-plugin") or (not package and os.path.isfile(directory + "/SKILL.md")):
            package = directory
        elif directory.endswith(("/.claude", "/.agents")) and not os.path.isdir(f"{package}/.claude-plugin"):
            package = parent(directory)
        directory = parent(directory)
    if not package and start != path and start.endswith(("/agents", "/commands", "/hooks")):
        return parent(start)
    return package if package and is_within(start, package) else start.rstrip("/")
