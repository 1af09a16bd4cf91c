"""Splits a sentence into coordinate clauses, which execute in the order of the text."""

from packlint.core.lazy_regex import compile_lazily

_NESTED_TEXT = compile_lazily(r"`[^`]*`|[(（][^()（）]*[)）]")
# Only the first comma can precede a coordinate "and". A later one ends a list, as in "stage, commit, and push".
_BOUNDARY = compile_lazily(r"(?i)^[^,]*,\s+and\s+|(?:,|\band)\s+then\s+|，\s*(?:然[后後]|[随隨][后後]|接[着著])")
_INVERSION = compile_lazily(r"(?i)\b(?:first|beforehand|before)\b|[先前]|^\W*(?:but|only|just|do (?:so|this|it))\b")


def find_coordinate_clause_start(text: str, start: int, offset: int, end: int) -> int:
    """Return the start of the clause at `offset`, in the sentence of `text` from `start` to `end`.

    Return `start` if that clause may qualify an earlier one, as in "push it, and only after they agree".
    """
    masked = _NESTED_TEXT.sub(lambda match: "_" * len(match[0]), text[start:end])
    index = max((match.end() for match in _BOUNDARY.finditer(masked, 0, offset - start)), default=0)
    return start if _INVERSION.search(masked[index:]) else start + index
