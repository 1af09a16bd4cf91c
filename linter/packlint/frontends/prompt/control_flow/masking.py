"""Masks the text that cannot contain control flow, and splits the rest into sentences. Offsets are preserved."""

import re
from collections.abc import Iterator

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.control_flow.cues import has_cue
from packlint.ir.regions import OffsetRange
from packlint.syntax.markdown import Block

MASK = "\ue000"
MAX_SENTENCE_LENGTH = 1500  # characters; a longer sentence is one segment

_QUOTATION = compile_lazily(r'"[^"\n]{0,300}"|“[^”]{0,300}”|「[^」]{0,300}」')
_MARKUP = compile_lazily(r"(?m)\*+|(?<!\w)_+|(?<!_)_++(?!\w)|^[ \t]*+[>#]+|\[[ x]\]|[⚠\ufe0f✅❌]")
_PARENTHETICAL = compile_lazily(r"[(（]([^()（）]{0,300})[)）]")
_ABBREVIATION = compile_lazily(r"\b(?:e\.g|i\.e|vs|etc)\.(?! [A-Z])")
_SENTENCE_START = compile_lazily(r"\s+[A-Z]")
_SENTENCE_END = compile_lazily(  # starts with a character class, which `re` scans for quickly
    r"[.!?;。！？；\n](?:(?<=[.!?;])(?=\s|$)|(?<=[。！？；])"
    r"|(?<=\n)(?=[ \t]*+(?:If|Otherwise)\b)|(?<=[\u4e00-\u9fff]\n))"
)


def mask_text(text: str, blocks: list[Block]) -> str:
    """Return `text` with code spans, quotations and asides as `MASK`, and emphasis markers as spaces."""
    characters = list(text)
    for block in blocks:
        for part in (block, *block.cells):
            for inline in part.inlines:
                characters[inline.start : inline.end] = MASK * (inline.end - inline.start)
    masked = _QUOTATION.sub(_mask_quotation, "".join(characters))
    masked = _MARKUP.sub(lambda match: " " * len(match[0]), masked)
    return _PARENTHETICAL.sub(_mask_parenthetical, _ABBREVIATION.sub(_mask_match, masked))


def _mask_match(match: re.Match[str]) -> str:
    return MASK * len(match[0])


def _mask_quotation(match: re.Match[str]) -> str:
    ends_sentence = match[0][-2] in ".?!" and _SENTENCE_START.match(match.string, match.end())
    return MASK * (len(match[0]) - 1) + ("." if ends_sentence else MASK)


def _mask_parenthetical(match: re.Match[str]) -> str:
    is_control_flow = has_cue(r"\A\s*(?:<optional>\s*$|<condition>|<skip>|<exit>|<gate>)", match[1])
    return f",{match[1]} " if is_control_flow else _mask_match(match)


def iter_sentences(masked: str, start: int, end: int) -> Iterator[OffsetRange]:
    """Yield the range of each sentence in `masked[start:end]`, without leading whitespace."""
    for stop in (*(match.end() for match in _SENTENCE_END.finditer(masked, start, end)), end):
        if content := masked[start:stop].lstrip():
            yield stop - len(content), stop
        start = stop
