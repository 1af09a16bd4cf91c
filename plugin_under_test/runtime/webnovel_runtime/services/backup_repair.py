"""Diagnosing and repairing the backup repository. Messages avoid git terms, and no repair deletes a book file."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
lazy import shutil

from webnovel_runtime.core import files
from webnovel_runtime.core.errors import WebnovelError
from webnovel_runtime.storage.chapters import ChapterFiles
from webnovel_runtime.storage.conflict_copies import iter_conflict_copies
from webnovel_runtime.storage.git.backups import commit_all_changes, list_changed_files
from webnovel_runtime.storage.git.client import find_unfinished_merge, list_git_paths, run_git
from webnovel_runtime.storage.layout import Book
lazy from webnovel_runtime.storage.archive import move_to_archive
lazy from webnovel_runtime.storage.lock import lock_book

STALE_GIT_LOCK_SECONDS = 60


class RepositoryProblem(NamedTuple):
    kind: str
    message: str
    repair: str
    paths: tuple[str, ...] = ()


def check_backups(book: Book) -> tuple[list[str], list[RepositoryProblem]]:
    """Apply the repairs that need no confirmation. Return their descriptions and the remaining problems."""
    repaired, problems = [], []
    for original, copy in iter_conflict_copies(book):
        pair = (book.to_relative(original), book.to_relative(copy))
        if original.read_bytes() == copy.read_bytes():
            move_to_archive(book.archive_directory, copy)
            repaired.append(f"{pair[1]} 与原文件一字不差，已移到 {book.to_relative(book.archive_directory)}/。")
        else:
            message = f"{pair[0]} 多出了一份 {pair[1]}，内容不一样，多半是网盘同步时留下的。"
            repair = "请说留哪一份，另一份会存到 工作区/搁置/；两份都要的话，给后一份换个名字。"
            problems.append(RepositoryProblem("conflict_copy", message, repair, pair))
    for duplicate_paths in [] if problems else ChapterFiles(book).find_ambiguous_paths():
        paths = tuple(map(book.to_relative, duplicate_paths))
        message = f"同一章有不止一份正文，内容不一样：{'、'.join(paths)}。"
        repair = "请说留哪一份，其余的会存到 工作区/搁置/；都要的话，合成一份，或改掉多出来的章号。"
        problems.append(RepositoryProblem("conflict_copy", message, repair, paths))
    if not (book.root / ".git").is_dir() or shutil.which("git") is None:
        return repaired, problems
    if locks := list(_iter_git_locks(book)):
        if _remove_stale_locks(book, locks):
            repaired.append("上次备份中途断了，已经收拾好，书稿没有受影响。")
        else:
            problems.append(RepositoryProblem("busy", "有程序正在备份这本书，或刚刚中断。", "等一分钟再说“继续”。"))
    if problem := _find_repository_problem(book):
        problems.append(problem)
    return repaired, problems


def repair_repository(book: Book) -> str:
    """Abort an unfinished merge or repair a damaged repository. The caller must have the author's confirmation."""
    with lock_book(book):
        problem = _find_repository_problem(book) if (book.root / ".git").is_dir() else None
        if problem is None:
            return "备份没有问题。"
        if problem.kind == "merge":
            return _abort_merge(book)
        if problem.kind == "damaged":
            return _rebuild_repository(book)
    raise WebnovelError(problem.message, problem.repair, code="git_foreign")


def _iter_git_locks(book: Book) -> Iterator[Path]:
    repository = book.root / ".git"
    yield from repository.glob("*.lock")
    for directory, _, file_names in os.walk(repository / "refs"):
        yield from (Path(directory, name) for name in file_names if name.endswith(".lock"))


def _remove_stale_locks(book: Book, locks: list[Path]) -> bool:
    """Delete `locks` and return True, unless one was modified within `STALE_GIT_LOCK_SECONDS`."""
    with lock_book(book):  # waits for any backup by another webnovel process
        locks = [lock for lock in locks if lock.exists()]
        if any(abs(time.time() - lock.stat().st_mtime) < STALE_GIT_LOCK_SECONDS for lock in locks):
            return False
        for lock in locks:
            files.remove_file(lock)
    return True


def _probe_repository(book: Book) -> str:
    """Return git's error output if it cannot read `HEAD` or the index, otherwise an empty string."""
    probe = run_git(book, "status", "--porcelain", "--untracked-files=no", "--", ".gitignore", check=False)
    return (probe.stderr or "failed") if probe.returncode else ""


def _find_repository_problem(book: Book) -> RepositoryProblem | None:
    git_error = _probe_repository(book)
    if "safe.directory" in git_error:
        repair = "把整个文件夹复制到自己的“文档”里，在那一份上接着写。"
        return RepositoryProblem("foreign", "这本书的文件夹属于电脑上的另一个账户，没法备份。", repair)
    if git_error:
        repair = "同意的话我来修；修不好就把旧备份原样收起，从现在的书稿重新开始备份。"
        return RepositoryProblem("damaged", "以前的备份读不出来了，书稿本身没有受影响。", repair)
    if find_unfinished_merge(book):
        repair = "同意的话我退回到合并之前；牵涉的文件会先各存一份到 工作区/搁置/。"
        return RepositoryProblem("merge", "有人把这本书的两个版本往一起合，合到一半停下了。", repair)
    return None


def _abort_merge(book: Book) -> str:
    directory = book.archive_directory / f"合到一半-{time.strftime('%Y%m%d-%H%M%S')}"

    def list_diff_paths(diff_filter: str) -> set[str]:
        return set(list_git_paths(book, "diff", "--name-only", "-z", f"--diff-filter={diff_filter}"))

    # `--abort` would also revert the author's later edits to files that the merge did not change.
    edited_contents = {name: (book.root / name).read_bytes() for name in list_diff_paths("M") - list_diff_paths("U")}
    for name in list_changed_files(book):
        if (book.root / name).is_file() and not (book.root / name).is_relative_to(book.archive_directory):
            files.write_bytes(directory / name, (book.root / name).read_bytes())
    run_git(book, "update-ref", f"refs/tags/before-repair-{int(time.time())}", "HEAD")
    for name in edited_contents:
        run_git(book, "--literal-pathspecs", "add", "--", name)
    try:
        run_git(book, find_unfinished_merge(book) or "merge", "--abort")
    finally:
        for name, content in edited_contents.items():
            files.write_bytes(book.root / name, content)
    return f"已退回到合并之前。当时的文件存在 {book.to_relative(directory)}/。"


def _rebuild_repository(book: Book) -> str:
    """Rebuild the git index. If the repository is still unreadable, archive it and initialize a new one."""
    repository = book.root / ".git"
    directory = book.backups_directory / f"repository-{time.strftime('%Y%m%d-%H%M%S')}"
    files.write_text(directory / ".gitignore", "*\n")
    if (repository / "index").is_file():
        os.replace(repository / "index", directory / "index")
    if run_git(book, "read-tree", "HEAD", check=False).returncode == 0 and not _probe_repository(book):
        return "备份已修好，以前的备份都还在。"
    os.replace(repository, directory / "git")
    commit_all_changes(book, "Start the backups again")
    return f"已从现在的书稿重新开始备份。旧备份原样收在 {book.to_relative(directory)}/。"
