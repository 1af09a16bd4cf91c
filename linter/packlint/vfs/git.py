"""A git revision as a tree of files, read without touching the work tree or the network."""

import errno
import os
import posixpath
import re
import subprocess
from contextlib import suppress
from typing import NamedTuple, Self

from packlint.core.errors import UsageError
from packlint.core.hashing import compute_digest
from packlint.core.limits import MAX_FILE_BYTES
from packlint.core.paths import is_within
from packlint.core.text import decode_text
from packlint.vfs.file_system import (
    DIRECTORY,
    FILE,
    SYMLINKED_DIRECTORY,
    UNREADABLE,
    FileSystem,
    require_size_within_limit,
)

_DIRECTORY_MODE, _SUBMODULE_MODE, _LINK_MODE, _EXECUTABLE_MODE = "040000", "160000", "120000", "100755"
_MAX_LINKS = 40
_SHALLOW_CLONE_REPAIR = "run `git fetch --unshallow --tags`; with actions/checkout, set `fetch-depth: 0`"
# A git hook exports these, and they would point git at the hook's repository instead of the one asked for.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


class Tag(NamedTuple):
    name: str
    commit: str
    date: str  # of the commit, as YYYY-MM-DD


class Repository:
    """The repository that contains the directory `root`. Every failure is a UsageError with a one-line cause.

    Reading a blob starts a git process, which ends with the `with` block.
    """

    def __init__(self, root: str, *, index_path: str | None = None) -> None:
        self.root = root
        self._index_path = index_path
        self._readers: dict[int, subprocess.Popen[bytes]] = {}  # by process: a forked worker must not share a pipe

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_reader()

    def _stop_reader(self) -> None:
        if reader := self._readers.pop(os.getpid(), None):
            with suppress(OSError), reader:
                reader.kill()  # a worker may still hold its input open

    def _start_git(self, *arguments: str) -> subprocess.Popen[bytes]:
        environment = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
        environment |= {"LC_ALL": "C", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"}
        if self._index_path:
            environment["GIT_INDEX_FILE"] = self._index_path
        pipe = subprocess.PIPE
        try:
            command = ["git", "-C", self.root + "/", *arguments]
            return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
        except OSError as error:
            raise UsageError(f"git cannot be run: {error.strerror}", repair="install git and put it on PATH") from None

    def run_git(self, *arguments: str, stdin: bytes = b"") -> str:
        process = self._start_git(*arguments)
        output, stderr = process.communicate(stdin)
        if process.returncode:
            cause = stderr.decode("utf-8", "replace").strip().partition("\n")[0].removeprefix("fatal: ")
            if cause.startswith("not a git repository"):
                raise UsageError(f"{self.root} is not in a git repository", repair="run this in a clone of the package")
            raise UsageError(f"git failed: {cause}")
        return os.fsdecode(output)

    def resolve_commit(self, revision: str) -> str:
        """Return the full id of the commit that the user-supplied `revision` names."""
        found = ""
        if revision.isprintable() and not revision.startswith("-"):
            # Passed on stdin, so that git cannot parse it as an option.
            with suppress(_UnknownObjectError):
                found = self._resolve_object(self._resolve_object(revision) + "^{commit}")
        if found:
            return found
        if self.is_shallow():
            raise UsageError(f"revision {revision!r} is not in this shallow clone", repair=_SHALLOW_CLONE_REPAIR)
        raise UsageError(f"unknown revision {revision!r}", repair="name one commit, branch or tag of this repository")

    def find_base_commit(self, revision: str) -> str | None:
        """Resolve `revision` for a comparison. Return None if it is HEAD and the first commit is still to be made."""
        try:
            return self.resolve_commit(revision)
        except UsageError:
            if revision in ("HEAD", "@") and self.is_head_unborn():
                return None
            raise

    def compute_empty_tree_id(self) -> str:
        """Return the id of the empty tree, which git can list without storing it."""
        return self.run_git("hash-object", "-t", "tree", "--stdin").strip()

    def _resolve_object(self, name: str) -> str:
        try:
            output = self.run_git("cat-file", "--batch-check=%(objectname)", stdin=os.fsencode(name) + b"\n").strip()
        except UsageError:
            self.is_shallow()  # raises the real cause if the fault is the repository's, not the name's
            raise _UnknownObjectError from None
        if not output or " " in output:  # "NAME missing" or "NAME ambiguous"
            raise _UnknownObjectError
        return output

    def find_merge_base(self, first: str, second: str) -> str:
        """Return the best common ancestor of the revisions `first` and `second`."""
        commits = self.resolve_commit(first), self.resolve_commit(second)
        with suppress(UsageError):
            return self.run_git("merge-base", *commits).strip()
        if self.is_shallow():
            raise UsageError(
                f"this shallow clone lacks the commit where {first} and {second} part", repair=_SHALLOW_CLONE_REPAIR
            )
        raise UsageError(f"{first} and {second} share no history", repair=f"compare them with `{first}..{second}`")

    def is_head_unborn(self) -> bool:
        """Return True if HEAD names a branch that has no commit yet."""
        branch = self.run_git("branch", "--show-current").strip()
        return bool(branch) and not self.run_git("for-each-ref", f"refs/heads/{branch}")

    def is_shallow(self) -> bool:
        return self.run_git("rev-parse", "--is-shallow-repository").strip() == "true"

    def list_release_tags(self) -> list[Tag]:
        """The tags with a version number that HEAD descends from, oldest commit first."""
        fields = "%(refname:strip=2) %(objectname) %(committerdate:unix) %(committerdate:short)"
        peeled = "%(*objectname) %(*committerdate:unix) %(*committerdate:short)"
        try:
            rows = self.run_git("for-each-ref", "--merged=HEAD", f"--format={fields} {peeled}", "refs/tags")
        except UsageError:
            self.is_shallow()
            return []  # no commit yet
        found = []
        for name, *columns in map(str.split, rows.splitlines()):
            if len(columns) >= 3 and re.search(r"\d\.\d|(?:^|[-_/@])v\d", name):
                commit, time, date = columns[-3:]
                found.append((int(time), _build_version_key(name), Tag(name, commit, date)))
        return [tag for *_, tag in sorted(found)]

    def read_blob(self, name: str) -> bytes | None:
        """Return the blob `name`, or None if a partial clone lacks it. Raise OSError above `MAX_FILE_BYTES`."""
        if os.getpid() not in self._readers:
            self._readers[os.getpid()] = self._start_git("cat-file", "--batch")
        reader = self._readers[os.getpid()]
        assert reader.stdin and reader.stdout
        header = []
        with suppress(OSError):
            reader.stdin.write(name.encode() + b"\n")
            reader.stdin.flush()
            header = reader.stdout.readline().split()
        if not header:  # some versions of git exit at the first missing object
            self._stop_reader()
        if len(header) != 3:
            return None
        if int(header[2]) > MAX_FILE_BYTES:
            self._stop_reader()
        require_size_within_limit(int(header[2]))
        return reader.stdout.read(int(header[2]) + 1)[:-1]


class _UnknownObjectError(Exception):
    pass


def _build_version_key(name: str) -> tuple[list[int], bool, str]:
    """Return a sort key for the tag `name`: by version number, with a pre-release before its release."""
    version = re.findall(r"(?<!\d)\d+(?:\.\d+)+|(?<=v)\d+", name)[0]
    return [int(part) for part in version.split(".")], name.endswith(version), name


class GitFileSystem(FileSystem):
    """One commit, under the paths that its files have in the work tree."""

    def __init__(self, repository: Repository, commit: str, *, outside: FileSystem | None = None) -> None:
        """`outside` reads a file that the user names beyond the repository, such as a contract."""
        super().__init__(repository.root)
        self._outside = outside
        self.commit = commit
        self._repository = repository
        self._last_blob = "", b""  # a file's bytes and their id are requested consecutively
        self._link_targets: dict[str, str] = {}
        self._listings: dict[str, dict[str, str]] = {}
        self._entries: dict[str, tuple[str, str]] = {self.root: (_DIRECTORY_MODE, "")}  # path: mode, object id
        self._names: dict[str, list[str]] = {}
        for row in repository.run_git("ls-tree", "-r", "-t", "-z", commit).split("\0")[:-1]:
            columns, _, relative = row.partition("\t")
            if not relative.endswith("/"):  # below the repository's root, git also lists "./" and "../"
                path = f"{self.root}/{relative}"
                directory, _, name = path.rpartition("/")
                self._entries[path] = (columns[:6], columns.rpartition(" ")[2])
                self._names.setdefault(directory, []).append(name)

    @property
    def is_repository(self) -> bool:
        return True

    def list_directory(self, directory: str) -> dict[str, str]:
        if (found := self._listings.get(directory)) is None:
            real = self._resolve_symlinks(directory)
            names = sorted(self._names.get(real, ())) if real is not None else []
            found = self._listings[directory] = {name: self._classify_entry(f"{real}/{name}") for name in names}
        return found

    def read(self, path: str) -> bytes:
        if self._outside and not is_within(path, self.root):
            return self._outside.read(path)
        mode, name = self._get_entry(path)
        if not mode.startswith("100"):
            raise OSError(errno.EINVAL if mode else errno.ENOENT, "it is not a file in this revision")
        return self._read_blob(name)

    def get_content_id(self, path: str) -> str:
        """Return the digest that `DiskFileSystem` gives for the same bytes, so that both share cache entries."""
        return compute_digest(self.read(path))

    def is_executable(self, path: str) -> bool:
        return self._get_entry(path)[0] == _EXECUTABLE_MODE

    def find_tracked_files(self, path: str) -> list[str] | None:
        return self.walk(path) if self.is_directory(path) else [path] if self.exists(path) else []

    def read_staged_text(self, path: str) -> str:
        return decode_text(self.read(path)) if self.is_file(path) else ""

    def get_object_id(self, path: str) -> str:
        """Return the git object id of the file or directory `path`, or an empty string. No blob is read."""
        return self._get_entry(path)[1]

    def is_in_submodule(self, path: str) -> bool:
        """A submodule's files belong to another repository, so here it is an empty directory."""
        while is_within(path, self.root) and path not in self._entries:
            path = path.rpartition("/")[0]
        return self._entries.get(path, ("", ""))[0] == _SUBMODULE_MODE

    def is_in_absent_submodule(self, path: str) -> bool:
        target = self._follow_symlinks(path)
        return target is not None and self.is_in_submodule(target)

    def _get_entry(self, path: str) -> tuple[str, str]:
        real = self._resolve_symlinks(path)
        return ("", "") if real is None else self._entries[real]

    def _classify_entry(self, path: str) -> str:
        mode = self._get_entry(path)[0]
        if mode in (_DIRECTORY_MODE, _SUBMODULE_MODE):
            return SYMLINKED_DIRECTORY if self._entries[path][0] == _LINK_MODE else DIRECTORY
        return FILE if mode else UNREADABLE

    def _resolve_symlinks(self, path: str) -> str | None:
        """Return `path` with symlinks resolved, or None if it is dangling or outside `root`."""
        target = self._follow_symlinks(path)
        return target if target in self._entries else None

    def _follow_symlinks(self, path: str) -> str | None:
        """Return the target of `path`, which need not exist. None if it is outside `root` or the links form a cycle."""
        for _ in range(_MAX_LINKS):
            if not is_within(path, self.root):
                return None
            known = path
            while known not in self._entries:
                known = known.rpartition("/")[0]
            mode, name = self._entries[known]
            if mode != _LINK_MODE:
                return path
            if name not in self._link_targets:
                try:
                    self._link_targets[name] = os.fsdecode(self._read_blob(name))
                except OSError:
                    return None
            target = posixpath.join(known.rpartition("/")[0] + "/", self._link_targets[name])
            path = posixpath.normpath(target + path[len(known) :])
        return None

    def _read_blob(self, name: str) -> bytes:
        if name != self._last_blob[0]:
            if (content := self._repository.read_blob(name)) is None:
                raise UsageError(
                    f"this clone lacks some files of revision {self.commit[:7]}",
                    repair="clone it without `--filter`, or check that revision out once",
                )
            self._last_blob = name, content
        return self._last_blob[1]
