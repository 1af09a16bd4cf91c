"""The cues of `control_flow.ini` and `paraphrases` in `lexicon`, and the terms that refer to a step."""

import re
from functools import cache

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.lexicon import fold_text, has_chinese, load_merged_table, load_table

_LIST_SEPARATOR = compile_lazily(r",\s+")
_CUE_REFERENCE = compile_lazily(r"<([a-z_]+)>")
_TERM = compile_lazily(r"[a-z]{2,}")
_INFLECTION = compile_lazily(r"(?<=...)(?:(?<=(.))\1(?:ing|ed)|ing|ed|es|(?<!s)s|e)$")
_CHINESE_BIGRAM = compile_lazily(r"(?=([\u4e00-\u9fff]{2}))")


def _list_entries(section: str, key: str) -> list[str]:
    table = load_table("control_flow.ini")
    if not any(key in entries for entries in table.values()):
        table = load_merged_table("paraphrases")
    return list(filter(None, _LIST_SEPARATOR.split(table.get(section, {}).get(key, ""))))


def _expand_cues(template: str) -> str:
    return _CUE_REFERENCE.sub(lambda match: _build_cue_source(match[1]), template)


@cache
def _build_cue_source(cue: str) -> str:
    entries = [entry.replace(" ?", r"\s*").replace(" *", r"\s*") for entry in _list_entries("en", cue)]
    entries = [entry.replace(" ", r"\s+") for entry in entries]
    nested = [entry for entry in entries if _CUE_REFERENCE.fullmatch(entry)]
    words = [entry for entry in entries if len(entry) > 1 and entry not in nested]
    # A cue that ends with punctuation or a space needs no boundary after it.
    alternatives = [rf"(?<![a-z])(?=[a-z0-9])(?:{'|'.join(words)})(?:(?![a-z])|(?<![a-z]))"] if words else []
    symbols = [entry for entry in entries if len(entry) == 1]
    verbatim = _list_entries("zh", cue) + _list_entries("any", cue)  # these get no word boundaries
    return _expand_cues(f"(?:{'|'.join(dict.fromkeys(alternatives + symbols + nested + verbatim))})")


@cache
def compile_cues(template: str) -> re.Pattern[str]:
    """Compile the regex `template` for lowercase text. `<name>` stands for the cue `name` in any language.

    Without `re.IGNORECASE`, the engine rejects each alternative by its first character.
    """
    return re.compile(_expand_cues(template))


def fold_cue_text(text: str) -> str:
    """Return `text` with its ASCII letters in lowercase, and any Chinese simplified. Offsets are preserved."""
    if has_chinese(text):
        return fold_text(text)
    return text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")


def has_cue(template: str, text: str) -> bool:
    """Return whether `text`, in any case, has a match of `compile_cues(template)`."""
    return compile_cues(template).search(fold_text(text)) is not None


@cache
def _get_stop_words() -> frozenset[str]:
    return frozenset(map(get_stem, _list_entries("en", "stop_words")))


@cache
def _get_translations() -> dict[str, str]:
    stems = load_table("control_flow.ini")["translations"]
    return {word: stem for stem in stems for word in _list_entries("translations", stem)}


def get_stem(word: str) -> str:
    """Return the lowercase English `word` without its inflection."""
    return _INFLECTION.sub("", word)


def extract_bigrams(text: str) -> set[str]:
    """Return each pair of adjacent Chinese characters in `text`."""
    return set(_CHINESE_BIGRAM.findall(fold_text(text)))


def extract_terms(text: str) -> frozenset[str]:
    """Return the English stems of the content words in `text`."""
    stems = set(map(get_stem, _TERM.findall(text.lower())))
    stems |= {"test" for stem in stems if stem.endswith("test") and stem != "latest"}  # pytest, vitest
    translations = _get_translations()
    translated = {translations[word] for word in extract_bigrams(text) if word in translations}
    return frozenset((stems - _get_stop_words()) | translated)
