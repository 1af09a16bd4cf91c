"""Aligns the sentences of a Markdown file at two revisions."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from packlint.analysis.paraphrases import list_sentences
from packlint.core.alignment import LineAlignment
from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.control_flow.cues import extract_bigrams, extract_terms, fold_cue_text
from packlint.project.document import Document

_MAX_QUOTATION_LENGTH = 90
_WORD = compile_lazily(r"[a-z0-9]+|[^\W\x00-\x7f]")


@dataclass(frozen=True, eq=False)
class Passage:
    """Consecutive sentences of one revision. With no sentences, `offset` is where the preceding sentence ends."""

    document: Document
    offset: int
    sentences: list[tuple[int, int]]

    @cached_property
    def text(self) -> str:
        return "\n".join(_normalize_text(self.document, *sentence) for sentence in self.sentences)

    @property
    def end(self) -> int:
        return self.sentences[-1][1] if self.sentences else self.offset

    def find_sentence(self, offset: int) -> str:
        index = max(bisect_right(self.sentences, offset, key=lambda sentence: sentence[0]) - 1, 0)
        return _normalize_text(self.document, *self.sentences[index])


@lru_cache(maxsize=8192)
def collect_terms(text: str) -> frozenset[str]:
    """Return the stems of the English content words of `text`, and its pairs of adjacent Chinese characters."""
    return extract_terms(text) | extract_bigrams(text)


def compute_coverage(terms: frozenset[str], others: frozenset[str]) -> float:
    """Return the fraction of `terms` that is in `others`, or 1 if `terms` is empty."""
    return len(terms & others) / len(terms) if terms else 1


def list_words(text: str) -> list[re.Match[str]]:
    """Return the English words and the Chinese characters of `text`, in order and in lowercase."""
    return list(_WORD.finditer(fold_cue_text(text)))


def format_quotation(document: Document, sentence: str) -> str:
    sentence = document.redactor.redact_text(sentence)
    return f'"{sentence[:_MAX_QUOTATION_LENGTH]}{"…" * (len(sentence) > _MAX_QUOTATION_LENGTH)}"'


def iter_edits(old: Document, new: Document) -> Iterator[tuple[Passage, Passage]]:
    """Yield each passage of `old` that was replaced, with its replacement. Either may be empty."""
    before, after = list_sentences(old), list_sentences(new)
    alignment = LineAlignment(
        [_normalize_text(old, *sentence) for sentence in before],
        [_normalize_text(new, *sentence) for sentence in after],
    )
    for tag, old_start, old_end, new_start, new_end in alignment.get_opcodes():
        if tag != "equal":
            yield _build_passage(old, before, old_start, old_end), _build_passage(new, after, new_start, new_end)


def _build_passage(document: Document, sentences: list[tuple[int, int]], start: int, end: int) -> Passage:
    # An empty passage follows the sentence before it, which keeps it in that sentence's section.
    offset = sentences[start][0] if start < end else sentences[start - 1][1] if start else 0
    return Passage(document, offset, sentences[start:end])


def _normalize_text(document: Document, start: int, end: int) -> str:
    return " ".join(document.text[start:end].replace("**", "").split())
