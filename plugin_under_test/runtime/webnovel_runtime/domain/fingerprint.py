"""A bottom-k sketch of a chapter's prose, which estimates how much of it another text retains."""

import heapq
import re
from typing import NamedTuple, Self
from zlib import crc32

from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.prose import join_lines, parse_paragraphs, strip_punctuation

SHINGLE_LENGTH = 3
SAMPLE_SIZE = 64
MIN_REWORDING_SIMILARITY = 0.4
MIN_REWORDING_LENGTH_RATIO = 0.6
# A change of up to one sentence is a rewording even in a very short chapter.
MAX_TRIVIAL_SHINGLE_COUNT = 30
_HASH_DIGITS = 6
_SERIALIZED = compile_lazily(rf"(\d{{1,9}}):((?:[0-9a-f]{{{_HASH_DIGITS}}})*)")


def compute_shingles(source: str) -> set[int]:
    """Hash each run of `SHINGLE_LENGTH` letters. The title, notes, markup and punctuation are excluded."""
    letters = strip_punctuation(join_lines(parse_paragraphs(source)))
    runs = (letters[index : index + SHINGLE_LENGTH] for index in range(len(letters) - SHINGLE_LENGTH + 1))
    return {crc32(run.encode()) % 16**_HASH_DIGITS for run in runs}


class Fingerprint(NamedTuple):
    shingle_count: int
    sample: frozenset[int]

    @classmethod
    def from_source(cls, source: str) -> Self:
        shingles = compute_shingles(source)
        return cls(len(shingles), frozenset(heapq.nsmallest(SAMPLE_SIZE, shingles)))

    @classmethod
    def parse(cls, serialized: object) -> Self | None:
        """Return None unless `serialized` is a result of `serialize`."""
        if not (match := _SERIALIZED.fullmatch(str(serialized))):
            return None
        return cls(int(match[1]), frozenset(int(value, 16) for value in re.findall("." * _HASH_DIGITS, match[2])))

    def serialize(self) -> str:
        return f"{self.shingle_count}:" + "".join(f"{value:0{_HASH_DIGITS}x}" for value in sorted(self.sample))

    def estimate_shared_count(self, shingles: set[int]) -> float:
        return min(len(shingles), self.shingle_count * len(self.sample & shingles) / max(len(self.sample), 1))

    def estimate_similarity(self, shingles: set[int]) -> float:
        """Return the shared fraction of the longer text, from 0 to 1."""
        return self.estimate_shared_count(shingles) / max(self.shingle_count, len(shingles), 1)

    def is_replaced_by(self, shingles: set[int]) -> bool:
        """Return whether the text of `shingles` is mostly new, or lacks much of the fingerprinted text."""
        changed_count = max(self.shingle_count, len(shingles)) - self.estimate_shared_count(shingles)
        return changed_count > MAX_TRIVIAL_SHINGLE_COUNT and (
            self.estimate_similarity(shingles) < MIN_REWORDING_SIMILARITY
            or len(shingles) < MIN_REWORDING_LENGTH_RATIO * self.shingle_count
        )
