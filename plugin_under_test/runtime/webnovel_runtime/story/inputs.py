"""The author's inputs to the contracts: the query, the book's genre and a volume's summary."""

import re

from webnovel_runtime.core.files import read_text
from webnovel_runtime.core.numerals import NUMBER_PATTERN, parse_number
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.settings import BookSettings
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.master_outline import VOLUME_TABLE, iter_table_rows
from webnovel_runtime.storage.outlines import OutlineFiles
from webnovel_runtime.story.routes import resolve_genre_route
from webnovel_runtime.story.tables import TableLibrary, fold_text

_EMBEDDED_PLACEHOLDER = compile_lazily(
    r"\$\{?[a-z_]{2,}|\{\s*[a-z_]+\s*\}|chapter_goal|\[待[^][]*\]|[{<]占位[}>]|\((?:暂名|待补充)\)|[{<][^{}<>]*(?:目标|题材)[}>]"
)
_TEMPLATE_FIELD = compile_lazily(r"\{.*\}|<[^<>]*>")
_FIELD_LABEL = compile_lazily(
    rf"(?:第(?:{NUMBER_PATTERN}|[nx]+|chapternum|chapter)章|本章|真实|章纲|章节|大纲|目标|题材|的|占位符?|待定|待填写?|待补充|todo|tbd|query|goal|genre|null|none|x{{2,}}+)*"
)


def is_placeholder(text: str) -> bool:
    """Return whether `text` is an unexpanded variable, an unfilled template field or only a field's label."""
    folded = fold_text(text).strip()
    words = re.sub(r"[\W_]", "", folded)
    return bool(
        _EMBEDDED_PLACEHOLDER.search(folded) or _TEMPLATE_FIELD.fullmatch(folded) or _FIELD_LABEL.fullmatch(words)
    )


def get_book_genre(library: TableLibrary, settings: BookSettings) -> str:
    """Return the book's genre, preferring `genre_label` (the author's wording) to the coarser `genre`."""
    info = settings.project_info
    genres = [genre for genre in (info.genre_label, info.genre) if genre]
    return next((genre for genre in genres if resolve_genre_route(library, genre).row), genres[0] if genres else "")


def read_planned_volume_summary(book: Book, volume: int) -> str:
    """Return 卷摘要 from the detailed outline of `volume`, or else its row in the master outline."""
    for path in OutlineFiles(book).list_volume_paths(volume):
        match = "大纲" in path.name and re.search(r"卷摘要(?:\**[:：]\**[ \t]*|\s*\n)([^#\n]+)", read_text(path))
        if match and not is_placeholder(match[1]):
            return match[1].strip()
    for row in iter_table_rows(book, VOLUME_TABLE):
        if (number := re.search(NUMBER_PATTERN, row["卷号"])) and parse_number(number[0]) == volume:
            return "；".join(row[column] for column in ("核心冲突", "卷末高潮") if not is_placeholder(row[column]))
    return ""
