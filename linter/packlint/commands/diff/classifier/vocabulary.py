"""The features that tell a word's replacement by a synonym from a loss or a gain of content."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from math import log1p
from pathlib import Path

from packlint.commands.diff.clause_edits import Clause, ClauseEdit
from packlint.commands.diff.sentence_edits import collect_terms
from packlint.frontends.prompt.control_flow.cues import get_stem
from packlint.frontends.prompt.lexicon import load_table

_STOP_WORD_SIZE = 0.3  # of a content word
_MIN_ORPHAN_SHARE = 0.7  # of the content of a clause, that the other side lacks
_FRAGMENT_LENGTH = 4  # characters that two forms of a word share, as "active" and "inactive" do


def iter_vocabulary_features(edit: ClauseEdit) -> Iterator[tuple[str, float]]:
    old, new = (Counter(_iter_tokens(words)) for words in (edit.old_words, edit.new_words))
    lost, gained = old - new, new - old
    lost_groups, gained_groups = _count_groups(lost), _count_groups(gained)
    # A token is unmatched if the other side has neither the token nor a synonym in its place.
    unmatched_old = {token for token in lost if token not in new and not _is_in_groups(token, gained_groups)}
    unmatched_new = {token for token in gained if token not in old and not _is_in_groups(token, lost_groups)}
    lost_size, gained_size = _measure_tokens(unmatched_old), _measure_tokens(unmatched_new)
    for side, size, unmatched, tokens in (
        ("lost", lost_size, unmatched_old, lost),
        ("gained", gained_size, unmatched_new, gained),
    ):
        yield f"{side} content", log1p(size)
        yield f"no {side} content", size < 1
        yield f"{side} content share", size / (_measure_tokens(tokens) + 0.5)
        yield f"{side} rare content", log1p(_measure_tokens(token for token in unmatched if not _get_groups(token)))
    yield "same content", max(lost_size, gained_size) < 1
    yield "replaced content", log1p(min(lost_size, gained_size))
    yield "synonyms", log1p(sum(_is_in_groups(token, gained_groups) for token in lost))
    fragments = _collect_fragments(new)
    yield "derived words", log1p(sum(not fragments.isdisjoint(_collect_fragments([token])) for token in unmatched_old))
    yield from _iter_hunk_features(edit, unmatched_old, unmatched_new)
    yield from _iter_clause_features("removed", edit.removed, new)
    yield from _iter_clause_features("added", edit.added, old)
    old_groups, new_groups = _count_groups(old), _count_groups(new)
    yield "negation parity", (old_groups["negation"] - new_groups["negation"]) % 2
    is_one_sided = {hunk[0] for hunk in edit.hunks} in ({"delete"}, {"insert"})
    for group in sorted(lost_groups | gained_groups):
        sign = "=" if group in lost_groups and group in gained_groups else "-" if group in lost_groups else "+"
        yield f"{sign}@{group}", 1
        yield f"{sign}@{group} on one side", (group in old_groups) != (group in new_groups)
        yield f"{sign}@{group} with no replacement", is_one_sided


def _iter_hunk_features(edit: ClauseEdit, lost: set[str], gained: set[str]) -> Iterator[tuple[str, float]]:
    """Yield the most content that one hunk of `edit` has of the tokens `lost` and `gained`."""
    sizes = [
        (
            _measure_tokens(token for token in _iter_tokens(edit.old_words[old_start:old_end]) if token in lost),
            _measure_tokens(token for token in _iter_tokens(edit.new_words[new_start:new_end]) if token in gained),
        )
        for _, old_start, old_end, new_start, new_end in edit.hunks
    ] or [(0, 0)]
    yield "hunk loss", log1p(max(old for old, _ in sizes))
    yield "hunk gain", log1p(max(new for _, new in sizes))
    yield "net hunk loss", log1p(max(max(old - new, 0) for old, new in sizes))
    yield "net hunk gain", log1p(max(max(new - old, 0) for old, new in sizes))
    neutral_count = sum(max(pair) < 1 for pair in sizes)
    yield "neutral hunks", log1p(neutral_count)
    yield "neutral hunk share", neutral_count / len(sizes)


def _iter_clause_features(side: str, clauses: list[Clause], others: Counter[str]) -> Iterator[tuple[str, float]]:
    """Yield how much of each of `clauses` has neither its token nor a synonym in `others`, the other side's tokens."""
    groups, sizes = _count_groups(others), []
    for clause in clauses:
        if tokens := list(_iter_tokens(clause.words)):
            size = _measure_tokens(token for token in tokens if not (token in others or _is_in_groups(token, groups)))
            sizes.append((size / _measure_tokens(tokens), size))
    yield f"{side} clauses", len(sizes)
    if sizes:
        yield f"{side} orphan clauses", sum(share > _MIN_ORPHAN_SHARE for share, _ in sizes)
        yield f"{side} clause, largest unmatched size", max(size for _, size in sizes)
        for name, (share, _) in {"worst": max(sizes), "best": min(sizes), "first": sizes[0], "last": sizes[-1]}.items():
            yield f"{side} clause, {name} unmatched share", share


@cache
def _load_groups_by_token() -> dict[str, list[str]]:
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for name, words in load_table(str(Path(__file__).with_name("synonyms.ini")))["synonyms"].items():
        for token in set(map(get_stem, words.split())):
            groups[token].append(name)
    return dict(groups)


def _get_groups(token: str) -> Sequence[str]:
    return _load_groups_by_token().get(token, ())


def _count_groups(tokens: Counter[str]) -> Counter[str]:
    return Counter(group for token in tokens.elements() for group in _get_groups(token))


def _is_in_groups(token: str, groups: Counter[str]) -> bool:
    return any(group in groups for group in _get_groups(token))


def _iter_tokens(words: Sequence[str]) -> Iterator[str]:
    """Yield the stem of each of `words`. Two Chinese characters that have a synonym are one token."""
    index = 0
    while index < len(words):
        is_pair = not words[index].isascii() and _get_groups("".join(words[index : index + 2]))
        length = 2 if is_pair else 1
        yield get_stem("".join(words[index : index + length]))
        index += length


def _measure_tokens(tokens: Iterable[str]) -> float:
    """Return the approximate number of content words in `tokens`."""
    return sum(
        (1 if collect_terms(token) else _STOP_WORD_SIZE) if token.isascii() else len(token) / 2 for token in tokens
    )


def _collect_fragments(tokens: Iterable[str]) -> set[str]:
    return {
        token[index : index + _FRAGMENT_LENGTH]
        for token in tokens
        for index in range(len(token) - _FRAGMENT_LENGTH + 1)
    }
