"""Finds prose in a language other than English and Chinese, in which the extractor cannot recognize a step."""

from bisect import bisect_left

from packlint.analysis.paraphrases import (
    find_block,
    find_prose_sentence,
    find_section,
    has_wording,
    list_sentences,
    mask_code,
    normalize_wording,
)
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.frontends.prompt.control_flow.cues import compile_cues, extract_bigrams
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document

# A quotation, a path, a URL or an identifier.
_LITERAL = compile_lazily(r'"[^"\n]*"|“[^”\n]*”|「[^」\n]*」|(?<![!-~])[!-~]+[/_.-][a-zA-Z][!-~]*')
_KANA = compile_lazily(r"[\u3041-\u30fa]")
# A word with a Latin letter outside ASCII, or two letters of a script from Greek to Khmer, of kana or of Hangul.
_FOREIGN_WORD = compile_lazily(
    r"[a-z]*[À-ÖØ-öø-ɏḀ-ỿ][a-zÀ-ɏḀ-ỿ]*|[\u0370-\u17ff]{2,}|[\u3041-\u30fa]{1,2}|[\uac00-\ud7a3]{1,2}"
)
_MIN_FOREIGN_WORD_COUNT = 2  # in a section; one may be a name or a loanword


def list_unsupported_sentences(document: Document, start: int = 0, end: int | None = None) -> list[OffsetRange]:
    """Return each sentence in an unsupported language that starts between the offsets `start` and `end`.

    Such a sentence may order any step, so an analysis cannot report a step in words as absent from that range.
    """
    sentences = _list_all_unsupported_sentences(document)
    return sentences[bisect_left(sentences, (start,)) : None if end is None else bisect_left(sentences, (end,))]


def is_in_unsupported_sentence(document: Document, offset: int) -> bool:
    """Return whether `offset` is in prose in an unsupported language, which may order, prohibit or only describe."""
    sentence = find_prose_sentence(document, offset)
    if sentence is None or not list_unsupported_sentences(document, *sentence):
        return False
    # "Run `make`." has no function word of any language.
    return not has_wording(r"^\W*(?:<run_verb>)[ _.]*$", mask_code(document.text[slice(*sentence)]))


@once
def _list_all_unsupported_sentences(document: Document) -> list[OffsetRange]:
    """Return the sentences with no surplus of supported words, in each section with a surplus of foreign words."""
    sections: dict[OffsetRange, dict[OffsetRange, int]] = {}
    for start, end in list_sentences(document):
        if find_prose_sentence(document, start) and find_block(document, start).kind != "heading":
            text = _LITERAL.sub(" ", mask_code(document.text[start:end]))
            sections.setdefault(find_section(document, start), {})[start, end] = _count_foreign_surplus(text)
    return [
        sentence
        for surpluses in sections.values()
        if sum(surpluses.values()) >= _MIN_FOREIGN_WORD_COUNT
        for sentence, surplus in surpluses.items()
        if surplus >= 0
    ]


def _count_foreign_surplus(text: str) -> int:
    """Return the number of words in `text` that mark another language, minus those that mark English or Chinese."""
    rest, foreign_count = _FOREIGN_WORD.subn(" ", normalize_wording(text))
    foreign_count += len(compile_cues("<foreign_function_word>").findall(rest))
    chinese_count = 0 if _KANA.search(text) else len(extract_bigrams(text))
    return foreign_count - chinese_count - len(compile_cues("<english_function_word>").findall(rest))
