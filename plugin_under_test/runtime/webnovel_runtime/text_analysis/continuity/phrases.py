"""Approximate matching of a recorded statement against prose, by character bigrams and by concepts."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.prose import HANZI_RANGE

_FUNCTION_WORDS = compile_lazily(r"[\W_]|其实|任何|一律|所有|就是|乃是|[的了是在和与之者都就也把被于则即]")
# Characters so frequent in narration that sharing one with a statement means nothing.
_COMMON_CHARACTERS = frozenset(
    "的一是了不在人有我他她你它这那个们中来上大为和到以说时要就出会可也对能而子得于着下自之年过后作里用道行所然家种事成方多"
    "经么去法如都同现当没动面起看定天分还进好小部其些主样心本前开但因只从想实日者意无力与长把十第公此已工使情明知全三又关点"
    "正外将两高间由问很最重并物手应向头体相见被什二等或新己身果加月话合回给位次门常先通儿原东声立及比真认条几入场活受件每许"
    "才必须禁止任何期超内准敢再别让向住走四五六七八九百千万半直坐站打放拿接带找叫吃少老眼口边气地生发娘晚"
)
_CONCEPTS_PATH = Path(__file__).with_name("concepts.txt")
_MAX_SYNONYM_LENGTH = 4
_NOUN_SUFFIXES = "室阁楼院堂殿符员山城谷峡塔局丹散"
_SHORT_VERBS = "吃喝进开飞杀偷买卖看藏欠"


class Term(NamedTuple):
    """The span `start:end` of a statement. `pattern` is its concept's regular expression, or empty for a bigram."""

    start: int
    end: int
    text: str
    pattern: str = ""

    def find_offset(self, prose: str) -> int:
        if not self.pattern:
            return prose.find(self.text)
        match = _compile_pattern(self.pattern).search(prose)
        return match.start() if match else -1

    def is_distinct_in(self, prose: str) -> bool:
        """Return whether `prose` matches with more than one character. A lone 水 is often part of another word."""
        return not self.pattern or any(len(match[0]) > 1 for match in _compile_pattern(self.pattern).finditer(prose))


_compile_pattern = cache(re.compile)


@cache
def _load_concepts() -> dict[str, str]:
    """Map each synonym to the regular expression of its concept."""
    patterns: dict[str, str] = {}
    for line in _CONCEPTS_PATH.read_text("utf-8").splitlines():
        synonyms, _, hints = line.partition("#")[0].partition(">")
        words = [word for word in synonyms.split() if len(word) > 1]
        alternatives = sorted([*words, *hints.split()], key=len, reverse=True)
        patterns |= dict.fromkeys(synonyms.split(), "|".join(alternatives))
    return patterns


def extract_terms(statement: str, ignored: str = "(?!)") -> list[Term]:
    """Return the concepts and the content bigrams of `statement`, outside the matches of the pattern `ignored`."""
    statement = re.sub(ignored, lambda match: " " * len(match[0]), statement)
    content = _FUNCTION_WORDS.sub(lambda match: " " * len(match[0]), statement)
    bigrams = (Term(index, index + 2, content[index : index + 2]) for index in range(len(content) - 1))
    return [*_iter_concepts(statement, content), *(term for term in bigrams if " " not in term.text)]


def _iter_concepts(statement: str, content: str) -> Iterator[Term]:
    concepts, start = _load_concepts(), 0
    while start < len(statement):
        words = (statement[start : start + length] for length in range(_MAX_SYNONYM_LENGTH, 0, -1))
        word = next((word for word in words if word in concepts), "")
        # The word may be part of another one, as 血 is in 血衣楼 and 交易 in 交易室.
        following = content[start + len(word) : start + max(3, len(word) + 1)].split(" ")[0]
        is_inner = following and (following[-1] in _NOUN_SUFFIXES or (len(word) == 1 and word not in _SHORT_VERBS))
        if word and not is_inner:
            yield Term(start, start + len(word), word, concepts[word])
        start += len(word) or 1


def extract_characters(statement: str) -> frozenset[str]:
    """Return the uncommon Chinese characters of `statement`. Synonyms often share one, as 魔头 and 魔尊 do."""
    return frozenset(re.findall(f"[{HANZI_RANGE}]", statement)) - _COMMON_CHARACTERS


def match_terms(terms: Iterable[Term], prose: str) -> dict[Term, int]:
    """Return the offset in `prose` of each of `terms` that it contains."""
    return {term: offset for term in terms if (offset := term.find_offset(prose)) >= 0}


def measure_phrases(terms: Iterable[Term]) -> list[int]:
    """Return the length of each group of overlapping `terms`. A concept counts as at least two characters."""
    spans: list[tuple[int, int]] = []
    for term in sorted(terms):
        if spans and term.start < spans[-1][1]:
            spans[-1] = (spans[-1][0], max(term.end, spans[-1][1]))
        else:
            spans.append((term.start, term.end))
    return [max(2, end - start) for start, end in spans]


def compute_term_coverage(matched: Iterable[Term], terms: Iterable[Term]) -> float:
    """Return the share of the characters of `terms` that `matched` covers."""
    covered, total = ({i for term in group for i in range(term.start, term.end)} for group in (matched, terms))
    return len(covered & total) / len(total) if total else 0.0


@cache
def extract_bigrams(statement: str) -> set[str]:
    """Return the bigrams of `statement` that contain no function word or punctuation."""
    return {part[index : index + 2] for part in _FUNCTION_WORDS.split(statement) for index in range(len(part) - 1)}


def compute_coverage(statement: str, text: str) -> float:
    """Return the share of the content characters of `statement` that are in a bigram which `text` contains."""
    bigrams = extract_bigrams(statement)
    covered = {character for bigram in bigrams if bigram in text for character in bigram}
    return len(covered) / len(set("".join(bigrams))) if covered else 0.0
