"""The parts of a book that `git add` stores as a reference only: symbolic links and nested repositories.

A backup stores their files as ordinary blobs, with the skip-worktree bit set so that git does not report them deleted.
"""

import os
from collections.abc import Iterable
from pathlib import Path
lazy import shutil
lazy from tempfile import TemporaryDirectory

from webnovel_runtime.core.files import resolve_path, walk_files
from webnovel_runtime.storage.git.client import join_records, run_git_binary
from webnovel_runtime.storage.git.dotenv_copies import is_dotenv_copy
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.page_paths import SUMMARY_DIRECTORY


def get_content_directories(book: Book) -> tuple[Path, ...]:
    """Return the directories in which links are followed. A link elsewhere is not part of the book."""
    return (
        *book.author_directories,
        book.story_system_directory,
        book.runtime_directory,
        book.work_directory,
        book.reports_directory,
        book.root / SUMMARY_DIRECTORY,
    )


def find_links(book: Book) -> set[str]:
    """Return the book-relative paths of the outermost links and nested repositories, dangling links included."""
    directories = get_content_directories(book)
    links = {path for path in directories if path.is_symlink()}
    pending = [path for path in directories if path not in links and path.is_dir()]
    while pending:
        directory = pending.pop()
        if (directory / ".git").exists():
            links.add(directory)
            continue
        with os.scandir(directory) as entries:
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                if entry.is_symlink():
                    links.add(Path(entry))
                elif entry.is_dir():
                    pending.append(Path(entry))
    # Following a link to one of its own ancestors would store the book a second time.
    return {book.to_relative(link) for link in links if not (link.is_dir() and resolve_path(link) in link.parents)}


def is_within(name: str, prefixes: set[str]) -> bool:
    """Return whether the book-relative path `name` is one of `prefixes` or lies under one."""
    while prefixes and name:
        if name in prefixes:
            return True
        name = name.rpartition("/")[0]
    return False


def is_source_file(book: Book, name: str) -> bool:
    """Return whether `name` is backed up whatever the ignore rules say."""
    directories = tuple(f"{directory.name}/" for directory in (*book.author_directories, book.story_system_directory))
    return name.startswith(directories) and name.lower().endswith((".md", ".txt", ".json", ".jsonl"))


def hash_linked_files(book: Book, links: set[str], *, write: bool = False) -> dict[str, str]:
    """Return the blob id of each file to back up behind `links`, by book-relative path. `write` stores the blobs."""
    paths = [book.root / link for link in links if (book.root / link).is_file()]
    paths += [Path(entry) for link in links for entry in walk_files(book.root / link)]
    names = [
        book.to_relative(path)
        for path in paths
        if not (
            is_dotenv_copy(book, book.to_relative(path)) or is_dotenv_copy(book, book.to_relative(resolve_path(path)))
        )
    ]
    if not names:
        return {}
    ignored = _find_ignored(book, (name for name in names if not is_source_file(book, name)))
    names = [name for name in names if name not in ignored]
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})
    quoted_names = os.fsencode("".join(f'"{name.translate(escapes)}"\n' for name in names))
    command = ("hash-object", *(["-w"] if write else []), "--no-filters", "--stdin-paths")
    return dict(
        zip(names, run_git_binary(book, *command, check=True, stdin=quoted_names).stdout.decode().split(), strict=True)
    )


def _find_ignored(book: Book, names: Iterable[str]) -> set[str]:
    """`git check-ignore` rejects a path beyond a link, so it runs in a work tree that holds only `.gitignore`."""
    with TemporaryDirectory() as work_tree:
        if (gitignore := book.root / ".gitignore").is_file():
            shutil.copy(gitignore, work_tree)
        options = ("-C", work_tree, f"--git-dir={book.root / '.git'}", f"--work-tree={work_tree}")
        result = run_git_binary(
            book, *options, "check-ignore", "--no-index", "-z", "--stdin", stdin=join_records(names)
        )
    return set(os.fsdecode(result.stdout).split("\0"))
