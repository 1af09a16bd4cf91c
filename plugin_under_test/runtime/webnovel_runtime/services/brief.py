"""`工作区/本章写作材料.md`: the author's requests for a chapter, and the brief that it is drafted from."""

from webnovel_runtime.core import files
from webnovel_runtime.core.hashing import compute_sha256
from webnovel_runtime.core.json_values import collapse_lines
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.services.sheet_edits import read_sheet_chapter
from webnovel_runtime.storage.archive import copy_to_archive
from webnovel_runtime.storage.layout import Book
lazy from webnovel_runtime.storage.lock import lock_book

_REQUESTS_HEADING = "\n## 作者的要求\n"
_BRIEF_HEADING = "\n## 任务书\n"
# The hash of the brief as it was saved. A mismatch means that the author edited it.
_CHECKSUM = compile_lazily(r"<!-- 留给程序核对：(\w+) -->\n")


def load_author_requests(book: Book, chapter: int) -> str:
    return _load_parts(book, chapter)[0].partition(_REQUESTS_HEADING)[2].strip()


def read_brief(book: Book, chapter: int) -> str:
    """Return the saved requests and brief of `chapter`, or "" if the file is another chapter's."""
    return _CHECKSUM.sub("", files.read_text(book.brief_path)) if _has_brief(book, chapter) else ""


def add_author_request(book: Book, chapter: int, request: str) -> None:
    with lock_book(book):
        header, brief = _load_parts(book, chapter)
        if (line := f"- {collapse_lines(request)}") not in header.split("\n"):
            header += "" if _REQUESTS_HEADING in header else _REQUESTS_HEADING
            _write_parts(book, chapter, f"{header.rstrip()}\n{line}\n", brief)


def save_brief(book: Book, chapter: int, text: str, *, replace: bool) -> bool:
    """Save `text` as the brief. Return False, and write nothing, if the author edited it and `replace` is False."""
    with lock_book(book):
        header, brief = _load_parts(book, chapter)
        checksum, content = _CHECKSUM.search(brief), _CHECKSUM.sub("", brief).strip()
        if content and not (checksum and checksum[1] == _compute_checksum(content)):
            if not replace:
                return False
            copy_to_archive(book.originals_directory, book.brief_path, f"第{chapter}章-写作材料.md")
        _write_parts(book, chapter, header, f"<!-- 留给程序核对：{_compute_checksum(text)} -->\n\n{text.strip()}\n")
    return True


def _compute_checksum(text: str) -> str:
    return compute_sha256(text.strip())[:8]


def _has_brief(book: Book, chapter: int) -> bool:
    return read_sheet_chapter(book.brief_path) == chapter


def _load_parts(book: Book, chapter: int) -> tuple[str, str]:
    """Return the text above the brief's heading, and the text below it."""
    if not _has_brief(book, chapter):
        return f"# 第 {chapter} 章写作材料\n\n哪里不对就直接改，起草以这份为准。\n{_REQUESTS_HEADING}", ""
    header, _, brief = files.read_text(book.brief_path).partition(_BRIEF_HEADING)
    return header, brief


def _write_parts(book: Book, chapter: int, header: str, brief: str) -> None:
    if book.brief_path.is_file() and (previous_chapter := read_sheet_chapter(book.brief_path)) != chapter:
        name = f"第{previous_chapter}章-写作材料.md" if previous_chapter else ""
        copy_to_archive(book.originals_directory, book.brief_path, name)
    files.write_text(book.brief_path, header + _BRIEF_HEADING + brief)
