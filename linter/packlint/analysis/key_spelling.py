"""Distinguishes a misspelt key from a custom key."""

from collections.abc import Collection
from functools import cache

from packlint.core.suggestions import nearest
from packlint.syntax.confusables import replace_confusables

_NON_TYPO_WORDS = frozenset(("mode", "models", "agents", "path", "names", "colors", "contexts", "versions"))
# By normal form: the name of a setting in an API or in `settings.json`, and its name in frontmatter.
_SYNONYMS = frozendict(reasoningeffort="effort", effortlevel="effort")


def _normalize_key(key: str) -> str:
    return replace_confusables(key).lower().replace("-", "").replace("_", "").replace(" ", "")


def find_intended_key(key: str, known_keys: Collection[str]) -> str | None:
    """Return the member of `known_keys` that differs from `key` only by case, separators, a typo or a synonym."""
    return _find_intended_key_cached(key, tuple(known_keys))


@cache
def _find_intended_key_cached(key: str, known_keys: tuple[str, ...]) -> str | None:
    keys_by_normal_form = {_normalize_key(name): name for name in known_keys}
    normal_form = _normalize_key(key)
    if normal_form in keys_by_normal_form:
        return keys_by_normal_form[normal_form]
    if (synonym := _SYNONYMS.get(normal_form)) in known_keys:
        return synonym
    if normal_form in _NON_TYPO_WORDS:
        return None
    candidates = [
        name for name in keys_by_normal_form if name[:1] == normal_form[:1] and abs(len(name) - len(normal_form)) <= 2
    ]
    anagram = next((name for name in candidates if sorted(name) == sorted(normal_form)), None)
    closest = anagram or (nearest(normal_form, candidates, cutoff=0.87) if candidates else None)
    return keys_by_normal_form[closest] if closest else None
