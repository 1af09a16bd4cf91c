"""Checks that git can make a backup."""

from collections.abc import Iterator
lazy import shutil

from webnovel_runtime.core.findings import Finding, create_warning
from webnovel_runtime.storage.git.client import find_unfinished_merge
from webnovel_runtime.storage.layout import Book


def check_git(book: Book) -> Iterator[Finding]:
    if shutil.which("git") is None:
        yield create_warning("git_missing", "这台电脑没有装 git。", "安装 git。", impact="无法备份。")
    is_locked = (book.root / ".git" / "index.lock").exists()
    for description, is_present in (
        ("上次操作留下的锁", is_locked),
        ("一次没做完的合并", find_unfinished_merge(book)),
    ):
        if is_present:
            repair = "运行 /webnovel-next，它会修好或给出修法。"
            yield create_warning("git_stuck", f"备份仓库里有{description}。", repair, path=".git", impact="无法备份。")
