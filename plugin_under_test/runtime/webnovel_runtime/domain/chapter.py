"""A chapter's text, with its number, title and hash."""

import re
from pathlib import Path
from typing import NamedTuple

from webnovel_runtime.core.hashing import compute_sha256
from webnovel_runtime.core.numerals import NUMBER_PATTERN, parse_number
from webnovel_runtime.core.patterns import compile_lazily
lazy from webnovel_runtime.domain.manuscript import parse_manuscript
lazy from webnovel_runtime.domain.prose import count_characters, parse_paragraphs

CHAPTER_FILE_PATTERN = compile_lazily(rf"第\s*({NUMBER_PATTERN})\s*章(.*)\.(md|txt)", re.IGNORECASE)
STRAND_LABELS = frozendict({"quest": "主线", "fire": "感情线", "constellation": "世界观"})
STRANDS = tuple(STRAND_LABELS)
MOODS = ("压抑", "铺垫", "转折", "小爽", "大爽")  # from lowest to highest
_HEADING = compile_lazily(r"^#+[ \t].*$", re.MULTILINE)


class ChapterText(NamedTuple):
    path: Path
    text: str

    @property
    def sha256(self) -> str:
        """The hash of the decoded text, independent of encoding and line endings."""
        return compute_sha256(self.text.strip())

    @property
    def body(self) -> str:
        return _HEADING.sub("", self.text).strip()

    @property
    def word_count(self) -> int:
        """The one definition of a chapter's length: its prose, without the title, notes, markup and white space."""
        return count_characters(parse_paragraphs(self.text))

    @property
    def title(self) -> str:
        match = CHAPTER_FILE_PATTERN.fullmatch(self.path.name)
        titles = (parse_manuscript(self.text).title, match[2] if match else "")
        return next(filter(None, (title.strip(" \u3000-_:：") for title in titles)), "")


def parse_chapter_number(name: str) -> int | None:
    """Return the chapter number in the file name or path `name`, or None."""
    match = CHAPTER_FILE_PATTERN.fullmatch(name.rpartition("/")[2])
    return parse_number(match[1]) if match else None


def is_weak_hook(strength: str) -> bool:
    return strength.lower() in ("weak", "low", "无") or strength.startswith("弱")
