"""The paths of pages and character cards. They are book-relative, with forward slashes."""

import os
from collections.abc import Iterator
from pathlib import Path

from webnovel_runtime.core.files import UNSAFE_FILE_NAME_CHARACTER
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.thread import get_thread_kind, split_thread_id
from webnovel_runtime.storage.copy_names import iter_original_files
from webnovel_runtime.storage.layout import Book

THREAD_DIRECTORIES = frozendict(
    {"伏笔": "大纲/伏笔", "悬念": "大纲/悬念", "感情线": "大纲/感情线", "信息差": "设定集/信息差"}
)
TIMELINE_DIRECTORY = "设定集/时间线"
SUMMARY_DIRECTORY = "摘要"
PAGE_DIRECTORIES = (*THREAD_DIRECTORIES.values(), TIMELINE_DIRECTORY, SUMMARY_DIRECTORY)
CARD_DIRECTORIES = ("设定集/角色", "设定集/角色库")
PROTAGONIST_CARD_PATH = "设定集/主角卡.md"
ROSTER_PATH = "设定集/名册.md"
LEAD_CARD_PATHS = (PROTAGONIST_CARD_PATH, "设定集/女主卡.md")

_VOLUME_PAGE = compile_lazily(rf"(?:{TIMELINE_DIRECTORY}|{SUMMARY_DIRECTORY})/第(0[1-9]|[1-9][0-9]+)卷\.md")
_MAX_TITLE_LENGTH = 40


def sanitize_file_name(title: str) -> str:
    return UNSAFE_FILE_NAME_CHARACTER.sub("", title)[:_MAX_TITLE_LENGTH].strip(" .-_－：")


def build_thread_page_path(key: str, title: str) -> str:
    return f"{THREAD_DIRECTORIES[get_thread_kind(key)]}/{'-'.join(filter(None, (key, sanitize_file_name(title))))}.md"


def build_volume_page_path(directory: str, volume: int) -> str:
    return f"{directory}/第{volume:02d}卷.md"


def parse_volume_number(path: str) -> int | None:
    match = _VOLUME_PAGE.fullmatch(path)
    return int(match[1]) if match else None


def is_generated_page(path: str) -> bool:
    """Return whether `path` is a thread page or a volume page."""
    directory, _, name = path.rpartition("/")
    return bool(parse_volume_number(path) or (directory in THREAD_DIRECTORIES.values() and split_thread_id(name)[0]))


def is_character_card(path: str) -> bool:
    return path.rpartition("/")[0] not in PAGE_DIRECTORIES


def format_stat_signature(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}"


def collect_page_signatures(book: Book) -> dict[str, str]:
    """Return the stat signature of each Markdown file that may be a page or a card, by path."""
    signatures = {
        path: format_stat_signature((book.root / path).stat())
        for path in LEAD_CARD_PATHS
        if (book.root / path).is_file()
    }
    for directory in (*PAGE_DIRECTORIES, *CARD_DIRECTORIES):
        for path, entry in _iter_markdown_files(book, book.root / directory):
            if directory in CARD_DIRECTORIES or path.rpartition("/")[0] == directory:
                signatures[path] = format_stat_signature(entry.stat())
    return signatures


def _iter_markdown_files(book: Book, directory: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield the book-relative path and the entry of each `.md` file, except editors' `~$` lock files."""
    start = len(os.path.join(book.root, ""))
    for entry in iter_original_files(directory):
        if entry.name.endswith(".md") and not entry.name.startswith("~$"):
            yield entry.path[start:].replace(os.sep, "/"), entry


def list_author_pages(book: Book, directory: Path) -> list[Path]:
    """Return the Markdown files under `directory`, excluding generated pages."""
    return sorted(Path(entry) for path, entry in _iter_markdown_files(book, directory) if not is_generated_page(path))
