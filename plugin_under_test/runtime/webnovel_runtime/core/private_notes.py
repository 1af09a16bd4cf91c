"""An author's private notes: `<!-- -->`, `%% %%` and `[//]: #`.

A note may start inside one paragraph and end inside another, which no Markdown block or inline rule can express, so
notes are removed before parsing. `-->` and `%%` also occur in prose, so a span records whether its extent is certain.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from webnovel_runtime.core.patterns import compile_lazily

_COMMENT_OPENER = compile_lazily(r"<[!！](?:--|—+)")
_COMMENT_CLOSER = compile_lazily(r"(?:--|—)>")
_PERCENT_DELIMITER = compile_lazily("%%|％％")
_OPENER = compile_lazily(
    rf"(?P<html>{_COMMENT_OPENER.pattern})|(?P<link>^[ \t\u3000>]*\[(?://|comment)\]: *(?:#|<>))|%{{2,}}|％{{2,}}",
    re.MULTILINE,
)
# `100%%` and the symbol run `@#%%&` are prose.
_LITERAL_PERCENT_PREFIXES = frozenset("0123456789@#$&*^￥")
_CLAUSE_TERMINATORS = frozenset("，。！？；、”」,.!?;")


class NoteSpan(NamedTuple):
    """A span of the source. An unclosed note extends to the end of its line."""

    start: int
    end: int
    is_closed: bool = True
    # The span may contain prose, or the note may continue after it.
    is_ambiguous: bool = False


def iter_notes(source: str) -> Iterator[NoteSpan]:
    offset = 0
    while opener := _OPENER.search(source, offset):
        note: NoteSpan | None
        if opener["link"]:
            note = NoteSpan(opener.start(), _find_line_end(source, opener.end()))
        elif opener["html"]:
            note = _parse_comment(source, opener)
        elif len(opener[0]) > 2:
            note = _parse_percent_run(source, opener)
        else:
            note = _parse_percent_note(source, opener)
        if note:
            yield note
        offset = note.end if note else opener.end()


def remove_notes(source: str) -> str:
    """Return `source` without its notes. Line numbers are preserved."""
    parts, offset = [], 0
    for note in iter_notes(source):
        parts += [source[offset : note.start], "\n" * source.count("\n", note.start, note.end)]
        offset = note.end
    return "".join(parts) + source[offset:]


def _parse_comment(source: str, opener: re.Match[str]) -> NoteSpan:
    """Parse the comment at `opener`. A `-->` with text after it may be an arrow; one that ends its line is not."""
    next_opener = _COMMENT_OPENER.search(source, opener.end())
    candidates = list(
        _COMMENT_CLOSER.finditer(source, opener.end(), next_opener.start() if next_opener else len(source))
    )
    if not candidates:
        return _build_unclosed_span(source, opener)
    closer = next((match for match in candidates if match[0][0] == opener[0][-1]), candidates[0])
    has_suffix = bool(_get_line_suffix(closer))
    is_block = not _get_line_suffix(opener) and not _get_line_prefix(closer)
    may_be_arrow = has_suffix and not is_block and "\n" in source[opener.end() : closer.start()]
    has_alternative = any(
        not _get_line_suffix(other)
        or (has_suffix and other[0] == closer[0] and "\n\n" not in source[closer.end() : other.start()])
        for other in candidates[candidates.index(closer) + 1 :]
    )
    return NoteSpan(opener.start(), closer.end(), is_ambiguous=may_be_arrow or has_alternative)


def _parse_percent_note(source: str, opener: re.Match[str]) -> NoteSpan | None:
    """Parse the note at the `%%` of `opener`. Return None if that `%%` is prose."""
    closer = _PERCENT_DELIMITER.search(source, opener.end())
    is_inline = closer is not None and closer.start() < _find_line_end(source, opener.end())
    if _has_literal_prefix(opener):
        suffix = _get_line_suffix(opener)
        if not (closer and _has_unpaired_delimiter(suffix)) or suffix[0] in _CLAUSE_TERMINATORS:
            return None
        if _has_literal_prefix(closer) and not any(map(str.isalpha, source[opener.end() : closer.start()])):
            return None
        return NoteSpan(opener.start(), closer.end(), is_ambiguous=_has_literal_prefix(closer))
    if closer and is_inline:
        return NoteSpan(opener.start(), closer.end())
    if closer is None or _is_opener_of_next_note(closer):
        return _build_unclosed_span(source, opener)
    if _get_line_suffix(closer):
        # Two unclosed notes look the same, unless the closer is spaced or the note is a single paragraph.
        is_spaced = source[closer.start() - 1].isspace() and not source[closer.end()].isspace()
        is_certain = not _get_line_prefix(opener) and (is_spaced or "\n\n" not in source[opener.end() : closer.start()])
    else:
        prefix = _get_line_prefix(opener)
        is_certain = not prefix or prefix[-1] in _CLAUSE_TERMINATORS
    return NoteSpan(opener.start(), closer.end(), is_ambiguous=not is_certain or _has_literal_prefix(closer))


def _parse_percent_run(source: str, opener: re.Match[str]) -> NoteSpan | None:
    """Parse a note delimited by runs of three or more `%`. Return None for a divider or a lone run."""
    is_alone = not (_get_line_prefix(opener) or _get_line_suffix(opener))
    closer = re.compile(f"{opener[0][0]}{{2,}}").search(source, opener.end())
    if closer is None or (is_alone and len(opener[0]) > 3):
        return None
    content = source[opener.end() : closer.start()]
    if not any(map(str.isalnum, content)) or ("\n" in content and closer[0] != opener[0]):
        return None
    is_ambiguous = "\n" in content or (_has_literal_prefix(opener) and _has_literal_prefix(closer))
    return NoteSpan(opener.start(), closer.end(), is_ambiguous=is_ambiguous)


def _build_unclosed_span(source: str, opener: re.Match[str]) -> NoteSpan:
    """The extent is certain only on the last line, and only if `opener` cannot be an unpaired closing `%%`."""
    line_end, content = _find_line_end(source, opener.end()), _get_line_suffix(opener)
    may_be_closer = not opener["html"] and bool(_get_line_prefix(opener))
    is_ambiguous = may_be_closer or not content or bool(source[line_end:].strip() or _OPENER.search(content))
    return NoteSpan(opener.start(), line_end, False, is_ambiguous)


def _is_opener_of_next_note(delimiter: re.Match[str]) -> bool:
    suffix = _get_line_suffix(delimiter)
    return _has_unpaired_delimiter(suffix) or bool(suffix and not _get_line_prefix(delimiter))


def _has_unpaired_delimiter(text: str) -> bool:
    return len(_PERCENT_DELIMITER.findall(text)) % 2 == 1


def _has_literal_prefix(match: re.Match[str]) -> bool:
    return match.string[match.start() - 1 : match.start()] in _LITERAL_PERCENT_PREFIXES


def _get_line_prefix(match: re.Match[str]) -> str:
    return match.string[match.string.rfind("\n", 0, match.start()) + 1 : match.start()].strip()


def _get_line_suffix(match: re.Match[str]) -> str:
    return match.string[match.end() : _find_line_end(match.string, match.end())].strip()


def _find_line_end(source: str, offset: int) -> int:
    index = source.find("\n", offset)
    return len(source) if index < 0 else index
