"""A chapter's prose as paragraphs and sentences, without Markdown markup."""

import re
from collections.abc import Iterator

from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.manuscript import ProseLine, parse_manuscript

HANZI_RANGE = "\u3400-\u9fff"

_SENTENCE = compile_lazily(r"[^。！？!?]+[。！？!?]*[”’」』\"）)]*")


def parse_paragraphs(text: str) -> list[ProseLine]:
    """Return the paragraphs of `text`, excluding front matter, notes and the title."""
    return parse_manuscript(text).paragraphs


def join_lines(lines: list[ProseLine]) -> str:
    return "\n".join(line.text for line in lines)


def iter_sentences(lines: list[ProseLine]) -> Iterator[ProseLine]:
    for number, text in lines:
        yield from (
            ProseLine(number, sentence.strip()) for sentence in _SENTENCE.findall(text) if strip_punctuation(sentence)
        )


def strip_punctuation(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def count_characters(lines: list[ProseLine]) -> int:
    """Count the characters of `lines` as publishing sites do: with punctuation, without white space."""
    return len("".join(join_lines(lines).split()))


def extract_ending(text: str, character_count: int) -> str:
    return join_lines(parse_paragraphs(text))[-character_count:].lstrip()


def build_excerpt(line: str, start: int, end: int, margin: int = 15) -> str:
    first, last = max(0, start - margin), end + margin
    return "…" * (first > 0) + line[first:last].strip() + "…" * (last < len(line))
