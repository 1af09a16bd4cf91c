"""Near matches, for "did you mean"."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property, lru_cache
lazy from difflib import get_close_matches

_MAX_COMPARISONS = 200
_NEIGHBOUR_COUNT = 10
_MAX_WORD_LENGTH = 200


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6, *, besides: str = "") -> str | None:
    """Return the choice most similar to `word`, or None. Reuse one frozenset of `choices` to reuse its index."""
    index, word = _get_suggestion_index(frozenset(choices)), _fold_word(word)[:_MAX_WORD_LENGTH]
    candidates = [folded for folded in index.find_candidates(word) if index.spellings[folded] != besides]
    matches = get_close_matches(word, candidates, n=1, cutoff=cutoff)
    return index.spellings[matches[0]] if matches else None


def did_you_mean(word: str, choices: Iterable[str], otherwise: str) -> str:
    match = nearest(word, choices)
    return f"did you mean `{match}`?" if match else otherwise


def _fold_word(word: str) -> str:
    """Return `word` in lower case and without a leading `--`, which would make any two short flags similar."""
    return word.lower().removeprefix("--")


class _SuggestionIndex:
    def __init__(self, choices: frozenset[str]) -> None:
        self.spellings = {_fold_word(choice): choice for choice in sorted(choices)}

    def find_candidates(self, word: str) -> Iterable[str]:
        """Return the neighbours of `word` in forward and reversed order. A typo leaves one end of it intact."""
        if len(self.spellings) <= _MAX_COMPARISONS:
            return self.spellings
        found = set()
        for direction, ordered in self._sorted_by_direction.items():
            position = bisect_left(ordered, word[::direction])
            found |= {
                choice[::direction]
                for choice in ordered[max(position - _NEIGHBOUR_COUNT, 0) : position + _NEIGHBOUR_COUNT]
            }
        return found

    @cached_property
    def _sorted_by_direction(self) -> dict[int, list[str]]:
        return {direction: sorted(choice[::direction] for choice in self.spellings) for direction in (1, -1)}


_get_suggestion_index = lru_cache(maxsize=256)(_SuggestionIndex)
