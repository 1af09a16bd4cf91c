"""Dictionary evidence about the word boundaries around a name, from the jieba segmenter."""

from functools import cache

lazy import rjieba

from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.prose import HANZI_RANGE

_MAX_CONTEXT_LENGTH = 6
# Part-of-speech tags of nouns, noun morphemes and suffixes.
_NOMINAL_TAGS = ("n", "k")
# Nouns that begin a predicate about the person just named, as in 林照头也不回.
_BODY_PARTS = "头手脚心眼脸面身口嘴眉腿背腰肩脑耳鼻人话"
_LEADING_HANZI = compile_lazily(f"[{HANZI_RANGE}]*")


def get_context(text: str, start: int, end: int) -> tuple[str, str]:
    """Return the Chinese characters that directly precede and follow `text[start:end]`."""
    before, after = text[max(0, start - _MAX_CONTEXT_LENGTH) : start], text[end : end + _MAX_CONTEXT_LENGTH]
    return _LEADING_HANZI.findall(before[::-1])[0][::-1], _LEADING_HANZI.findall(after)[0]


@cache
def find_overlapping_word(name: str, before: str, after: str) -> str:
    """Return `name` extended by a dictionary word that overlaps it between `before` and `after`, or "".

    A word that contains `name` always counts. One that crosses its boundary counts only if it would otherwise leave a
    single nominal character, as 梅子 does in 阿梅子酒. 晚上 in 苏晚上了城 and 照面 in 林照面色一沉 do not.
    """
    for head in (before[index:] for index in range(len(before) + 1)):
        for tail in (after[:length] for length in range(len(after), -1, -1)):
            if (head or tail) and rjieba.has_word(head + name + tail):
                return head + name + tail
    head = before[-1:] if before and rjieba.has_word(before[-1] + name[0]) and _is_stranded(before, -1) else ""
    tail = after[:1] if after and rjieba.has_word(name[-1] + after[0]) and _is_stranded(after, 0) else ""
    return head + name + tail if head or tail else ""


def find_following_noun(after: str) -> str:
    """Return the first word of `after` if it is a noun, which may form a compound with the preceding name."""
    word, tag = rjieba.tag(after, False)[0] if after else ("", "")
    return word if tag.startswith(_NOMINAL_TAGS) and word[0] not in _BODY_PARTS else ""


def is_dictionary_word(word: str) -> bool:
    return bool(rjieba.has_word(word))


def starts_word(text: str) -> bool:
    """Return whether the first character of `text` begins a longer word, other than with the suffix 子 or 儿."""
    return len(rjieba.cut(text, False)[0].rstrip("子儿")) > 1


def _is_stranded(text: str, index: int) -> bool:
    """Return whether the word at `index` of the segmented `text` is a single nominal character."""
    word, tag = rjieba.tag(text, False)[index]
    return len(word) == 1 and tag.startswith(_NOMINAL_TAGS) and word not in _BODY_PARTS
