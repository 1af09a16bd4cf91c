"""Backups: one git commit and one tag per chapter. No function here discards changes."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
lazy import shutil

from webnovel_runtime.core.console import print_notice
from webnovel_runtime.core.errors import WebnovelError
from webnovel_runtime.core.files import decode_text, walk_files
from webnovel_runtime.storage.git.client import (
    ensure_repository,
    find_unfinished_merge,
    has_repository,
    join_records,
    list_git_paths,
    run_git,
    run_git_binary,
    update_git_index,
)
from webnovel_runtime.storage.layout import Book
lazy from webnovel_runtime.storage.git.dotenv_copies import find_dotenv_copies, has_dotenv_name, is_dotenv_copy
lazy from webnovel_runtime.storage.git.links import (
    find_links,
    get_content_directories,
    hash_linked_files,
    is_source_file,
    is_within,
)

_LINK_MODES = ("120000", "160000")  # a symbolic link, and a nested repository
_MAX_SUBJECT_LENGTH = 200


class TreeEntry(NamedTuple):
    mode: str
    object_id: str

    @property
    def is_file(self) -> bool:
        return self.mode not in _LINK_MODES


def format_chapter_tag(chapter: int) -> str:
    return f"ch{chapter:04d}"


def commit_all_changes(book: Book, message: str, links: set[str] | None = None) -> bool:
    """Commit every change in `book`. Return False if there is none. The caller must hold the lock.

    `links` is the result of `find_links`, if the caller has it.
    """
    ensure_repository(book)
    if find_unfinished_merge(book):
        raise WebnovelError("备份仓库里有一次合并没做完。", "运行 webnovel next，它会给出修法。", code="git_merging")
    _stage_book(book, find_links(book) if links is None else links)
    if run_git(book, "diff", "--cached", "--quiet", check=False).returncode == 0:
        return False
    configured = run_git(book, "config", "--get-regexp", r"^user\.(name|email)$", check=False).stdout
    default_identity = {"user.name": "webnovel", "user.email": "webnovel@localhost"}
    identity = [
        argument
        for key, value in default_identity.items()
        if f"{key} " not in configured
        for argument in ("-c", f"{key}={value}")
    ]
    subject = " ".join(message.replace("\0", "").split())[:_MAX_SUBJECT_LENGTH]
    run_git(book, *identity, "commit", "--quiet", "--message", subject)
    return True


def _stage_book(book: Book, links: set[str]) -> None:
    """Make the index match the book, with links dereferenced and without copies of `.env`."""
    entries = list_git_paths(book, "ls-files", "-z", "-t")
    update_git_index(book, "--force-remove", (entry[2:] for entry in entries if entry[0] == "S"))
    tracked = {entry[2:] for entry in entries if entry[0] != "S"}
    run_git(book, "add", "--all", "--", ".")
    ignored = _add_ignored_sources(book, links)
    staged = list_git_paths(book, "ls-files", "-z")
    secrets = find_dotenv_copies(book, staged)
    update_git_index(book, "--force-remove", [*secrets, *(name for name in staged if links and is_within(name, links))])
    linked = [book.to_relative(Path(entry)) for link in links for entry in walk_files(book.root / link)]
    _report_secrets(book, secrets, tracked, [*ignored, *linked])
    if links:
        blobs = _read_unreachable_files(book, links) | hash_linked_files(book, links, write=True)
        records = join_records(f"100644 {object_id}\t{name}" for name, object_id in blobs.items())
        run_git_binary(book, "update-index", "-z", "--index-info", check=True, stdin=records)
        update_git_index(book, "--skip-worktree", blobs)


def _report_secrets(book: Book, secrets: set[str], tracked: set[str], unstaged: list[str]) -> None:
    """Name the `secrets` that were `tracked`, and each excluded file that the author may expect in a backup."""
    if committed := sorted(secrets & tracked):
        print_notice(f"{'、'.join(committed)} 可能含有密钥，今后不再备份。以前的备份里若有密钥，又给过别人，请换一把。")
    prefixes = tuple(f"{directory.name}/" for directory in book.author_directories)
    copies = secrets | find_dotenv_copies(book, unstaged)
    excluded = {name for name in copies if name.startswith(prefixes) and "/." not in name}
    excluded |= {name for name in secrets if not has_dotenv_name(name)}
    if names := sorted(excluded - tracked):
        print_notice(f"{'、'.join(names)} 可能含有密钥，没有备份。要备份它，请去掉里面的密钥和文件名里的 .env。")


def _add_ignored_sources(book: Book, links: set[str]) -> list[str]:
    """Stage the source files that an ignore rule, such as a global `*.txt`, excludes. Return all ignored paths."""
    directory_names = [directory.name for directory in (*book.author_directories, book.story_system_directory)]
    ignored = list_git_paths(
        book, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", *directory_names
    )
    sources = (name for name in ignored if is_source_file(book, name) and not is_dotenv_copy(book, name))
    update_git_index(book, "--add", (name for name in sources if not is_within(name, links)))
    return ignored


def _read_unreachable_files(book: Book, links: set[str]) -> dict[str, str]:
    """Return the blob ids that the last backup holds behind the dangling ones of `links`, by path."""
    dangling = [link for link in links if not (book.root / link).exists()]
    tree = _read_tree(book, "HEAD", *dangling) if dangling else {}
    return {name: entry.object_id for name, entry in tree.items() if entry.is_file}


def back_up_chapter(book: Book, chapter: int, title: str) -> bool:
    links = find_links(book)
    changed = commit_all_changes(book, f"Chapter {chapter}: {title}" if title else f"Chapter {chapter}", links)
    run_git(book, "update-ref", f"refs/tags/{format_chapter_tag(chapter)}", "HEAD")
    if unreachable := [
        link
        for link in sorted(links)
        if not (book.root / link).exists()
        and (book.root / link in get_content_directories(book) or _read_unreachable_files(book, {link}))
    ]:
        message = f"别的都备份了，唯独 {'、'.join(unreachable)} 这次没有：它是个链接，指向的地方现在打不开。"
        raise WebnovelError(message, "接上那块硬盘或网盘后再备份；不要它了，就删掉这个链接。", code="backup_incomplete")
    return changed


def list_backups(book: Book) -> list[str]:
    if not has_repository(book):
        return []
    format_option = "--format=%(refname:short)  %(creatordate:short)  %(subject)"
    return run_git(book, "tag", "--list", "ch[0-9]*", "--sort=version:refname", format_option).stdout.splitlines()


def is_backed_up(book: Book, chapter: int) -> bool:
    """Return whether the backup tag of `chapter` contains its current commit file."""
    if not has_repository(book):
        return False
    path = book.get_commit_path(chapter)
    saved = run_git_binary(
        book, "cat-file", "blob", f"refs/tags/{format_chapter_tag(chapter)}:{book.to_relative(path)}"
    )
    # Git may change line ends.
    return saved.returncode == 0 and path.is_file() and saved.stdout.splitlines() == path.read_bytes().splitlines()


def iter_backup_versions(book: Book, paths: list[str], limit: int = -1) -> Iterator[tuple[bytes, str]]:
    """Yield the bytes and the text of each backed-up version of `paths`, newest first."""
    if not has_repository(book):
        return
    listing = ("--literal-pathspecs", "rev-list", f"--max-count={limit}", "--all", "--", *paths)
    for revision in run_git(book, *listing, check=False).stdout.split():
        for name in list_backup_files(book, revision, *paths) & set(paths):
            with suppress(WebnovelError):  # an undecodable version
                content = read_backup_file(book, revision, name)
                yield content, decode_text(content, book.root / name)


def list_backup_files(book: Book, revision: str, *paths: str) -> set[str]:
    """Return the regular files of `revision` under `paths`. Links are excluded: git stores only the target."""
    return {name for name, entry in _read_tree(book, revision, *paths).items() if entry.is_file}


def _read_tree(book: Book, revision: str, *paths: str) -> dict[str, TreeEntry]:
    """Return the entries of `revision` under `paths`, by book-relative path. An unborn `HEAD` has none."""
    if revision == "HEAD" and run_git(book, "rev-parse", "--verify", "--quiet", "HEAD", check=False).returncode:
        return {}
    listing = list_git_paths(book, "--literal-pathspecs", "ls-tree", "-r", "-z", revision, "--", *paths)
    records = (record.split("\t", 1) for record in listing)
    return {name: TreeEntry(*metadata.split()[::2]) for metadata, name in records}


def list_changed_files(book: Book) -> list[str]:
    """Return the paths that differ from the last backup, untracked files included."""
    return _compare_links(book, "HEAD", _list_status_paths(book))


def list_modified_files(book: Book, *directories: str) -> list[str]:
    """Return the files under `directories` that the last backup holds with other content. Links are not followed."""
    if not has_repository(book) or shutil.which("git") is None:
        return []
    options = ("--name-only", "-z", "--no-renames", "--diff-filter=M")
    listing = run_git(book, "diff", *options, "HEAD", "--", *directories, check=False).stdout
    return [name for name in listing.split("\0") if name]


def list_changes_since(book: Book, revision: str) -> set[str]:
    """Return the paths that differ from `revision`, less those behind a link whose files it does not hold."""
    tree = _read_tree(book, revision)
    changed = {*list_git_paths(book, "diff", "--name-only", "-z", "--no-renames", revision, "--")}
    changed |= set(_list_status_paths(book)) - tree.keys()
    unsaved_links = {name for name, entry in tree.items() if not entry.is_file}
    return {name for name in _compare_links(book, revision, changed) if not is_within(name, unsaved_links)}


def _list_status_paths(book: Book) -> list[str]:
    return [
        entry[3:]
        for entry in list_git_paths(book, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    ]


def _compare_links(book: Book, revision: str, reported: Iterable[str]) -> list[str]:
    """Correct the changed paths that git `reported` by comparing the files behind links with `revision`."""
    links = find_links(book)
    changed = {name for name in reported if not is_within(name, links)}
    # Git skips the files of a link that has been removed or replaced since the last backup, too.
    former_names = {name for name in _list_skipped_paths(book) if not is_within(name, links)}
    if readable := {link for link in links if (book.root / link).exists()} | former_names:
        current = hash_linked_files(book, readable)
        saved = {
            name: entry.object_id for name, entry in _read_tree(book, revision).items() if is_within(name, readable)
        }
        changed = (changed - former_names) | {name for name, _ in current.items() ^ saved.items()}
    return sorted(name for name in changed if not is_dotenv_copy(book, name))


def _list_skipped_paths(book: Book) -> list[str]:
    return [entry[2:] for entry in list_git_paths(book, "ls-files", "-z", "-t") if entry[0] == "S"]


def list_deleted_files(book: Book, directory: str) -> list[str]:
    """Return the files of the last backup under `directory` that no longer exist."""
    listing = list_git_paths(book, "ls-files", "-z", "-t", "--cached", "--deleted", "--", directory)
    return [entry[2:] for entry in listing if entry[0] in "RS" and not (book.root / entry[2:]).exists()]


def read_backup_file(book: Book, revision: str, name: str) -> bytes:
    return run_git_binary(book, "cat-file", "blob", f"{revision}:{name}", check=True).stdout


def require_backup(book: Book, chapter: int) -> str:
    tag = f"refs/tags/{format_chapter_tag(chapter)}"
    if has_repository(book) and run_git(book, "show-ref", "--verify", tag, check=False).returncode == 0:
        return tag
    raise WebnovelError(
        f"没有第 {chapter} 章的备份。", "运行 webnovel backup --list 查看已有的备份。", code="no_backup"
    )
