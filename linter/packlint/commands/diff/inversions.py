"""Finds a small edit that turns an instruction into its opposite."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import permutations, product

from packlint.analysis.paraphrases import has_wording, list_cues
from packlint.commands.diff.change import Change
from packlint.commands.diff.clause_edits import Clause, ClauseEdit, PackageEdits
from packlint.commands.diff.deleted_text import is_illustration
from packlint.commands.diff.sentence_edits import collect_terms, format_quotation
from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.control_flow.cues import compile_cues
from packlint.frontends.prompt.lexicon import load_table

_MAX_HUNK_COUNT = 2
_MAX_HUNK_LENGTH = 3  # words
_MAX_CLAUSE_COUNT = 20
_MIN_SWAP_DISTANCE = 3  # words; the members of "A and B" have no order
_TOKEN = compile_lazily(r"`[^`]+`|[a-z0-9]+|[^\W\x00-\x7f]")
_BRANCHES = compile_lazily(r"(?s)([^,，]+)[,，](.+?)(?:\botherwise\b|\belse\b|否则)(.+)")
_POLARITY = r"\b(?:not|no|never|none|nothing|unless|without|cannot)\b|n['’]t|[不未没无勿]"
_NEGATIONS = frozenset(
    ("not", "donot", "dont", "never", "no", "不", "不要", "不必", "无需", "不得", "禁止", "未", "别", "没")
)
# Each captures the event to which it relates a step.
_BEFORE = r"\b(?:before|prior to|ahead of)\b(.+)|^(.+?)(?<![当目提事])前"
_AFTER = r"\b(?:after|once)\b(.+)|^(.+?)(?<![然最随])后"


def iter_inversions(edits: PackageEdits) -> Iterator[Change]:
    for edit in edits:
        if (
            not (edit.old_clauses and edit.new_clauses)
            or max(len(edit.old_clauses), len(edit.new_clauses)) > _MAX_CLAUSE_COUNT
        ):
            continue
        old, new = (edit.removed or edit.old_clauses)[0], (edit.added or edit.new_clauses)[0]
        if is_illustration(old):
            continue
        if (antonyms := _find_antonyms(edit)) and not _count_added_negations(edit, antonyms):
            summary, detail = "changed a value", 'from "{}" to "{}"'.format(*antonyms)
        elif not old.is_command and (summary := _classify_inversion(edit)):
            detail = format_quotation(new.document, new.sentence_text)
        else:
            continue
        yield Change("step-changed", summary, detail, new.span, old.document.span(*old.sentence), is_fallback=True)


def _classify_inversion(edit: ClauseEdit) -> str:
    """Return the summary of the inversion that `edit` makes, or an empty string."""
    if _toggles_negation(edit):
        return "inverted a condition" if has_wording("<condition>", edit.old_prose) else "inverted an instruction"
    if _swaps_words(edit):
        return "swapped two values"
    return 'swapped "before" and "after"' if _reverses_sequence(edit) else ""


def inverts_twice(edit: ClauseEdit) -> bool:
    """Return whether all that `edit` does is to make two inversions that cancel."""
    return _is_negated_antonym(edit) or _swaps_negated_branches(edit)


def _swaps_negated_branches(edit: ClauseEdit) -> bool:
    """Return whether "if X, A; otherwise B" becomes "if not X, B; otherwise A", or the reverse."""
    old, new = (
        _BRANCHES.fullmatch(" ".join(clause.text for clause in side).lower())
        for side in (edit.old_clauses, edit.new_clauses)
    )
    if not (old and new):
        return False
    old_condition, new_condition = (Counter(_TOKEN.findall(match[1])) for match in (old, new))
    is_negated = "".join(((old_condition - new_condition) + (new_condition - old_condition)).elements()) in _NEGATIONS
    return is_negated and all(_TOKEN.findall(old[one]) == _TOKEN.findall(new[other]) for one, other in ((2, 3), (3, 2)))


def _is_negated_antonym(edit: ClauseEdit) -> bool:
    """Return whether `edit` only negates a word and replaces it by its opposite, as from "absent" to "not present"."""
    antonyms = _find_antonyms(edit) if len(edit.hunks) == 1 else None
    return antonyms is not None and abs(_count_added_negations(edit, antonyms)) == 1


def _count_added_negations(edit: ClauseEdit, antonyms: tuple[str, str]) -> int:
    """Return the net number of negations that `edit` adds outside `antonyms`, one of which may be "never"."""
    old_count, new_count = (
        len(list_cues(_POLARITY, prose)) - len(list_cues(_POLARITY, word))
        for prose, word in zip((edit.old_prose, edit.new_prose), antonyms, strict=True)
    )
    return new_count - old_count


def _find_antonyms(edit: ClauseEdit) -> tuple[str, str] | None:
    """Return a word and the opposite that replaces it, if `edit` is small."""
    if len(edit.hunks) > _MAX_HUNK_COUNT:
        return None
    for _, old_start, old_end, new_start, new_end in edit.hunks:
        if max(old_end - old_start, new_end - new_start) <= _MAX_HUNK_LENGTH:
            old_words = _list_overlapping_words(edit.old_words, old_start, old_end)
            new_words = _list_overlapping_words(edit.new_words, new_start, new_end)
            for old, new in product(old_words, new_words):
                is_prose = old in edit.old_prose and new in edit.new_prose
                # "Never cut" may become "always keep", which inverts its verb too.
                is_prose &= "never" not in (old, new) or (len(edit.hunks), len(old_words), len(new_words)) == (1, 1, 1)
                if (old, new) in _load_antonyms() and is_prose and not (old in new_words or new in old_words):
                    return old, new
    return None


def _list_overlapping_words(words: list[str], start: int, end: int) -> list[str]:
    """Return `words[start:end]`, and each pair of Chinese characters that overlaps that range."""
    pairs = ("".join(words[index : index + 2]) for index in range(max(start - 1, 0), end))
    return [*words[start:end], *(pair for pair in pairs if start < end and not pair.isascii())]


@cache
def _load_antonyms() -> frozenset[tuple[str, ...]]:
    pairs = load_table("paraphrases/edits.ini")["antonyms"]["pairs"].split()
    return frozenset(ordered for pair in pairs for ordered in permutations(pair.split("/")))


def _toggles_negation(edit: ClauseEdit) -> bool:
    """Return whether all that `edit` does to its section is to add or drop one negation."""
    if len(edit.hunks) != 1 or len(edit.siblings) > 1:
        return False
    tag, old_start, old_end, new_start, new_end = edit.hunks[0]
    return (
        tag != "replace"
        and "".join(edit.old_words[old_start:old_end] + edit.new_words[new_start:new_end]) in _NEGATIONS
    )


def _swaps_words(edit: ClauseEdit) -> bool:
    """Return whether all that `edit` does is to exchange two words or code spans that are not in one enumeration."""
    assert edit.before and edit.after
    old, new = (list(_TOKEN.finditer(passage.text.lower())) for passage in (edit.before, edit.after))
    if len(old) != len(new) or any(clause.is_command for clause in edit.old_clauses):
        return False
    indexes = [index for index, token in enumerate(old) if token[0] != new[index][0]]
    if len(indexes) != 2 or indexes[1] - indexes[0] < _MIN_SWAP_DISTANCE:
        return False
    first, last = indexes
    between = old[first].string[old[first].end() : old[last].start()]
    members = compile_cues(r"[,，、/\n]|<conjunction>").split(between)
    is_enumeration = all(len(_TOKEN.findall(member)) <= 1 for member in members)
    return old[first][0] == new[last][0] and old[last][0] == new[first][0] and not is_enumeration


def _reverses_sequence(edit: ClauseEdit) -> bool:
    """Return whether "A before B" becomes "A after B", or the reverse. "B after A" is a rewording."""
    if has_wording("<negation>|<negation_marker>", f"{edit.old_prose} ; {edit.new_prose}"):
        return False
    for old_cue, new_cue in permutations((_BEFORE, _AFTER)):
        old_events, new_events = _list_events(old_cue, edit.removed), _list_events(new_cue, edit.added)
        is_lost = len(_list_events(old_cue, edit.added)) < len(old_events)
        is_gained = len(_list_events(new_cue, edit.removed)) < len(new_events)
        pairs = product(old_events, new_events) if is_lost and is_gained else ()
        if any(len(old & new) > len((edit.old_terms - old) & new) for old, new in pairs):
            return True
    return False


def _list_events(cue: str, clauses: list[Clause]) -> list[frozenset[str]]:
    matches = (compile_cues(cue).search(clause.text.lower()) for clause in clauses)
    return [collect_terms(match[1] or match[2]) for match in matches if match]
