"""Ranks a run of invisible characters in a prompt by what it can encode and by what it splits."""

import unicodedata

from packlint.analysis.package import Package
from packlint.analysis.text_context import split_line
from packlint.core.diagnostics import Severity, Span
from packlint.core.lazy_regex import compile_lazily
from packlint.core.paths import parent
from packlint.project.document import REFERENCE, Document, find_enclosing_fence

# Zero-width spaces, invisible operators of mathematics, and controls that do not reorder left-to-right text.
_INERT_CHARACTERS = "\u200b\u2060\ufeff\u2061\u2062\u2063\u2064\u202a\u202c\u2066\u2069"
_RIGHT_TO_LEFT_MARKS = "\u202b\u2067\u2068"  # an embedding and isolates, but not the override
_RIGHT_TO_LEFT_LETTER = compile_lazily("[\u05d0-\u05ea\u0620-\u06d3]")
_ZERO_WIDTH_LABEL = compile_lazily(r"(?i)zero.width|零宽")  # the line shows such a character on purpose
_DIRECTION_CONTROLS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
_OVERRIDES = frozenset("\u202d\u202e")
_DIRECTION_LABEL = compile_lazily(
    r"(?i)right.to.left|left.to.right|\b(?:bidi|rtl|rlo|lro|(?-i:Isolate))\b|U\+20(?:2[A-E]|6[6-9])"
)
# The other bound of a range is outside ASCII, or is an escape sequence.
_RANGE_PREFIX = compile_lazily(r"(?:[^\x00-\x7f]|\\[xuU][\w{}]+)-\Z")
_RANGE_SUFFIX = compile_lazily(r"-(?:[^\x00-\x7f]|\\[xuU])")
_MAX_RANGE_TAG_COUNT = 2  # the end of one range, and the start of the next
_NAME_PREFIX = compile_lazily(r"(?a)(?<![\w./~-])[\w./~-]++$")
_NAME_SUFFIX = compile_lazily(r"(?a)[\w./-]*[\w/]")
_WORD_PAIR = compile_lazily(r"([A-Za-z][A-Za-z-]+)/[A-Za-z-]+")


def rank_invisible_run(package: Package, document: Document, span: Span) -> Severity:
    run = document.text[span.start : span.end]
    before, after = split_line(document, span.start, span.end)
    if not before and not run.strip("\ufeff"):
        return Severity.INFO
    is_right_to_left = _RIGHT_TO_LEFT_LETTER.search(before + after)
    if run.strip(_INERT_CHARACTERS + (_RIGHT_TO_LEFT_MARKS if is_right_to_left else "")):
        is_single_control = len(run) < 3 and _DIRECTION_CONTROLS.issuperset(run) and document.kind == REFERENCE
        return _rank_direction_control(document, span) if is_single_control else Severity.ERROR
    is_in_name = _is_in_name(package, document, span)
    if len(run) < 3:
        return Severity.WARNING if is_in_name and not _ZERO_WIDTH_LABEL.search(before + after) else Severity.INFO
    # An encoding needs two symbols. The second may be a joiner or a variation selector, which is not part of `run`.
    has_second_symbol = len(set(run)) > 1 or any(
        unicodedata.category(character) in ("Cf", "Mn") for character in before[-1:] + after[:1]
    )
    return Severity.ERROR if is_in_name or has_second_symbol else Severity.INFO


def is_character_set(code: str, span: Span) -> bool:
    """Return whether the run at `span` of `code` bounds a range, or lists each direction control once."""
    run = code[span.start : span.end]
    if sum(character >= "\U000e0000" for character in run) > _MAX_RANGE_TAG_COUNT:
        return False
    is_list = len(set(run)) == len(run) and _DIRECTION_CONTROLS.issubset(run)
    is_upper_bound = _RANGE_PREFIX.search(code, max(span.start - 12, 0), span.start)
    return bool(is_list or is_upper_bound or _RANGE_SUFFIX.match(code, span.end))


def _rank_direction_control(document: Document, span: Span) -> Severity:
    """Rank a direction control in a reference, which may be a guide to right-to-left text or a list of test inputs."""
    before, after = split_line(document, span.start, span.end)
    fence = find_enclosing_fence(document, span.start)
    if fence and fence.is_shell:
        return Severity.ERROR
    is_range_bound = "[" in before and "]" in after and "-" in (before[-1:], after[:1])
    if not (is_range_bound or _DIRECTION_LABEL.search(before + after)):
        return Severity.ERROR
    # An override in a sentence can disguise an order, whatever the sentence says.
    is_data = fence or before.count("`") % 2 or before.lstrip().startswith("|")
    return Severity.INFO if is_data or _OVERRIDES.isdisjoint(document.text[span.start : span.end]) else Severity.ERROR


def _is_in_name(package: Package, document: Document, span: Span) -> bool:
    """Return whether `span` splits an ASCII word, a path or a command."""
    before, after = split_line(document, span.start, span.end)
    prefix, suffix = _NAME_PREFIX.search(before), _NAME_SUFFIX.match(after)
    if not (prefix and suffix and before[-2:].isascii()):
        return False
    pair = _WORD_PAIR.fullmatch(prefix[0] + suffix[0])
    if not pair or "/" not in (before[-1], after[0]):
        return True
    # In prose, `read/write` is two words, unless the first names a directory.
    is_code = before.count("`") % 2 or find_enclosing_fence(document, span.start)
    directories = (f"{base}/{pair[1]}" for base in (package.root, parent(document.path)))
    return bool(is_code) or any(map(package.tree.is_directory, directories))
