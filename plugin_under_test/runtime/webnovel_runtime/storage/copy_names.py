"""The definition of a conflict copy: a file named as a cloud drive or a file manager names a duplicate of another."""

import codecs
import os
import re
from collections.abc import Iterator
from pathlib import Path

from webnovel_runtime.core.files import walk_files
from webnovel_runtime.core.numerals import NUMBER_PATTERN
from webnovel_runtime.core.patterns import compile_lazily

_GENERATED_SUFFIX = (
    r" ?[(（](?:(?P<number>\d{1,2})|[^()（）]*(?:conflict|冲突|衝突)[^()（）]*"
    r"|(?:another |\d+\w\w )?copy(?: \d+)?|副本|复件)[)）]"
    r"|\.sync-conflict-[\w-]+|[-_ ]+(?:冲突(?:副本|文件)|conflict-\d)[^.]*|-(?:DESKTOP|LAPTOP)-[\w-]+"
    r"| - (?:副本|複製|复件|copy)"
)
# Authors also use these for distinct files: `守卫 2.md`, or `新手村-副本.md`, where 副本 means a dungeon.
_AMBIGUOUS_SUFFIX = r" \d{1,2}|[-_ 的]?(?:副本|拷贝)\d{0,2}|[-_ ]copy"
_COPY_SUFFIX = rf"(?i)(?:{_GENERATED_SUFFIX}|(?P<ambiguous>{_AMBIGUOUS_SUFFIX}))(?=(?:\.\w+)*$)"
# Each suffix contains one of these. Most names have none, and skip the slower pattern.
_COPY_HINT = compile_lazily("[ (（]|冲突|副本|拷贝|(?i:conflict|copy|-desktop-|-laptop-)")
_HEADER_BYTES = 4096


def find_conflict_original(root: Path, path: str) -> Path | None:
    """Return the existing file that `path`, which lies under `root`, is a conflict copy of, or None.

    The suffix may be on the file's name or on a directory's, and may be repeated, as in `阿荷 - 副本 (2).md`.
    """
    parts = path.removeprefix(str(root)).lstrip(os.sep).split(os.sep)
    if not _COPY_HINT.search("/".join(parts)):
        return None
    original = None
    for index, name in enumerate(parts):
        is_ambiguous = is_numbered = False
        while (suffix := re.search(_COPY_SUFFIX, name)) and suffix.start():
            name = name[: suffix.start()] + name[suffix.end() :]
            is_ambiguous |= bool(suffix["ambiguous"])
            is_numbered |= bool(suffix["number"])
            candidate = root.joinpath(*parts[:index], name, *parts[index + 1 :])
            if not candidate.is_file() or (is_numbered and _is_distinct_page(candidate, Path(path))):
                continue
            if not is_ambiguous or _read_title(candidate) == _read_title(Path(path)):
                original = candidate
    return original


def iter_original_files(directory: Path) -> Iterator[os.DirEntry[str]]:
    """Yield the entries of `walk_files(directory)` that are not conflict copies."""
    return (entry for entry in walk_files(directory) if find_conflict_original(directory, entry.path) is None)


def _is_distinct_page(original: Path, path: Path) -> bool:
    """Return whether `path`, named like `支线（2）.md`, has a heading other than that of `original`.

    A name with a chapter, volume or thread number identifies its content, whatever the heading.
    """
    if not path.is_file() or re.search(rf"\d|第(?:{NUMBER_PATTERN})[章卷]", original.name):
        return False
    titles = {_read_title(file).removeprefix(codecs.BOM_UTF8) for file in (original, path)}
    return len(titles) == 2 and all(title.startswith(b"#") for title in titles)


def _read_title(path: Path) -> bytes:
    """Return the first line of `path` that is neither blank nor a front matter delimiter."""
    with path.open("rb") as stream:
        lines = stream.read(_HEADER_BYTES).splitlines()
    return next((line.strip() for line in lines if line.strip(b"- \t")), b"")
