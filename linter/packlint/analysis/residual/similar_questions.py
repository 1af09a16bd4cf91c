"""Finds the questions that a rewording may have made of the one that the regex of an `ask` expects."""

import re
from collections.abc import Iterator
from functools import cache

from packlint.analysis.paraphrases import find_prose_sentence, has_wording, normalize_wording
from packlint.analysis.residual.questions import iter_question_ranges
from packlint.analysis.step_patterns import is_question, matches_question
from packlint.frontends.prompt.control_flow.cues import extract_bigrams, extract_terms, get_stem
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document

# Cues of `lexicon/paraphrases/questions.ini`. The words of one cue are synonyms in a question.
_TOPICS = tuple(
    f"<{topic}_topic>"
    for topic in "consent progress overwrite deletion location choice clarity retry override".split()  # noqa: SIM905
)
_LIGHT_VERBS = frozenset(("keep", "make", "get"))
_MIN_ROOT_LENGTH = 4  # characters of a word whose stem starts a derived word, as that of "late" does in "lateness"


def iter_similar_question_ranges(document: Document, regex: str) -> Iterator[OffsetRange]:
    """Yield each question that `regex` misses, and that has each word of one of its alternatives in some form."""
    if regex == "*":
        return
    extracted = ((effect.start, effect.end) for effect in document.facts.possible if is_question(effect))
    for start, end in (*extracted, *iter_question_ranges(document, "*")):
        sentence = find_prose_sentence(document, start)
        text = document.text[slice(*sentence)] if sentence else ""
        if not matches_question(regex, text) and any(_has_words(text, words) for words in _list_alternatives(regex)):
            yield start, end


@cache
def _list_alternatives(regex: str) -> list[set[str]]:
    """Return the content words of each alternative of `regex`. A Chinese word is a pair of characters."""
    literal = re.sub(r"\\.|\[[^]]*]", " ", re.sub(r"\[(\w)\w]", r"\1", regex)).lower()
    word_sets = filter(None, map(_collect_words, literal.split("|")))
    return [set(filter(_is_content_word, words)) or words for words in word_sets]


def _collect_words(text: str) -> set[str]:
    return {*re.findall(r"[a-z]{3,}", text.lower()), *extract_bigrams(text)}


def _is_content_word(word: str) -> bool:
    return bool(not word.isascii() or extract_terms(word) or _list_topics(word)) and word not in _LIGHT_VERBS


def _list_topics(word: str) -> list[str]:
    return [topic for topic in _TOPICS if has_wording(topic, word)]


def _has_words(question: str, expected_words: set[str]) -> bool:
    text, words = normalize_wording(question), _collect_words(question)
    return all(
        any(_are_forms_of_one_word(expected, word) for word in words)
        or any(has_wording(topic, text) for topic in _list_topics(expected))
        for expected in expected_words
    )


def _are_forms_of_one_word(one: str, other: str) -> bool:
    root, derived = sorted((one, other), key=lambda word: len(get_stem(word)))
    is_root = len(root) >= _MIN_ROOT_LENGTH and _is_content_word(root)
    return get_stem(root) == get_stem(derived) or (is_root and derived.startswith(get_stem(root)))
