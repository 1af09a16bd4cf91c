"""Recognition of `.env` and its copies, which hold API keys and never enter a backup."""

import os
import re
from collections.abc import Iterable

from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.chapter import CHAPTER_FILE_PATTERN
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.page_paths import is_generated_page

DOTENV_IGNORE_PATTERNS = (".env*", "*.env", "*.env[!a-zA-Z]*", "!.env.example")

_DOTENV_NAME = compile_lazily(r"^\.env|\.env(?![a-z])", re.IGNORECASE)
_KEY_ASSIGNMENT = re.compile(rb"""(?m)^[ \t]*(?:export[ \t]+)?\w*API_KEY[ \t]*=[ \t]*["']?[!#-&(-~]""")
_VARIABLE_ASSIGNMENT = re.compile(rb"(?m)^[ \t]*(?:export[ \t]+)?[A-Z][A-Z_0-9]{2,}[ \t]*=")
_MAX_DOTENV_BYTES = 64 * 1024


def is_dotenv_copy(book: Book, name: str) -> bool:
    return bool(find_dotenv_copies(book, [name]))


def find_dotenv_copies(book: Book, names: Iterable[str]) -> set[str]:
    """Return those of the book-relative paths `names` that are named after `.env`, or set an API key.

    A document such as `world.env.md` is a copy only if it assigns a variable. Chapters and generated files are never
    inspected: a story may quote a key.
    """
    root, chapters_prefix, copies = f"{book.root}/", f"{book.chapters_directory.name}/", set()
    generated_prefixes = (f"{book.story_system_directory.name}/", f"{book.runtime_directory.name}/summaries/")
    for name in names:
        if ".env" in name.lower() and has_dotenv_name(name):
            filename = name.rpartition("/")[2]
            is_document = not filename.startswith(".") and filename.lower().endswith((".md", ".txt"))
            if not is_document or _VARIABLE_ASSIGNMENT.search(_read_ascii(root + name)):
                copies.add(name)
        elif not (
            (name.startswith(generated_prefixes) and name.endswith((".json", ".jsonl", ".md")))
            or (name.startswith(chapters_prefix) and CHAPTER_FILE_PATTERN.fullmatch(name.rpartition("/")[2]))
            or is_generated_page(name)
        ) and (b"API_KEY" in (content := _read_ascii(root + name)) and _KEY_ASSIGNMENT.search(content)):
            copies.add(name)
    return copies


def has_dotenv_name(name: str) -> bool:
    filename = name.rpartition("/")[2]
    return filename != ".env.example" and _DOTENV_NAME.search(filename) is not None


def _read_ascii(path: str) -> bytes:
    """Return the start of `path` without its BOM and NUL bytes: ASCII text is then the same in any Unicode encoding."""
    if not os.path.isfile(path):
        return b""
    with open(path, "rb", buffering=0) as stream:
        return stream.read(_MAX_DOTENV_BYTES).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
