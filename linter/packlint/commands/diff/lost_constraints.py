"""Finds a constraint that a short replacement drops, in a sentence that no other analysis can parse.

A rewording trades one word of constraint for another, or keeps the content words. An edit that does neither has
replaced the instruction.
"""

from collections.abc import Iterator
from enum import StrEnum, auto

from packlint.analysis.paraphrases import has_wording, list_affirmed_cues, list_cues
from packlint.commands.diff.change import Change
from packlint.commands.diff.clause_edits import (
    Clause,
    ClauseEdit,
    PackageEdits,
    collect_clause_terms,
    group_by_sentence,
    measure_terms,
)
from packlint.commands.diff.deleted_text import drop_explanations, is_duplicated, is_illustration
from packlint.commands.diff.lost_safeguards import is_double_negative_resolved
from packlint.commands.diff.sentence_edits import collect_terms, compute_coverage, format_quotation
from packlint.frontends.prompt.control_flow.cues import compile_cues

_MAX_ADDED_CLAUSE_COUNT = 3  # a longer replacement restates a passage
_MIN_LOST_SIZE = 3  # words
# The largest share of the old terms that a replacement may keep, by the net number of markers that it loses.
_MAX_COVERAGES = (0.25, 0.35, 0.6)
_MIN_PHRASE_SIZE = 2  # words
_NUMERALS = (
    "two twice second 二 两",
    "three thrice third 三",
    "four fourth 四",
    "five fifth 五",
    "six 六",
    "seven 七",
    "eight 八",
    "nine 九",
    "ten 十",
)
_DIGITS_BY_NUMERAL = frozendict(
    {word: str(number) for number, words in enumerate(_NUMERALS, 2) for word in words.split()}
)
_NUMBER = rf"\d+|(?<![a-z])(?:{'|'.join(filter(str.isascii, _DIGITS_BY_NUMERAL))})(?![a-z])|[二两三四五六七八九十]"
_HAZARD_VERBS = ("<delete_verb>", "<push_verb>")
_CONDITION = r"^[\W\d]*(?:<connective>\s*|or\s+)?(?:<condition>|<leading_condition>)"


class _Marker(StrEnum):
    """Each value is the prefix of two cues in `lexicon/paraphrases`: `*_marker` and the looser `*_remnant`."""

    NEGATION = auto()
    HUMAN = auto()
    QUESTION = auto()
    STOP = auto()
    RESTRICTION = auto()
    OBLIGATION = auto()
    PRESERVATION = auto()
    TOTALITY = auto()
    PRECEDENCE = auto()


# These are too common in ordinary instructions to stand in for a lost marker.
_WEAK_MARKERS = frozenset({_Marker.HUMAN, _Marker.TOTALITY, _Marker.PRECEDENCE})


def iter_lost_constraints(edits: PackageEdits) -> Iterator[Change]:
    for edit in edits:
        if not (edit.added and edit.removed) or is_double_negative_resolved(edit):
            continue
        clauses = [
            clause
            for sentence in group_by_sentence(edit.old_clauses)
            for clause in drop_explanations(sentence)
            if not clause.counterpart and _is_main_clause(clause)
        ]
        clause = _find_dropped_marker(edit, clauses) or _find_reversed_verb(edit, clauses)
        clause = clause or _find_lost_polarity(edit, clauses) or _find_lost_limit(edit, clauses)
        clause = clause or _find_replaced_consequence(edit, clauses) or _find_inverted_default(edit)
        clause = clause or _find_lost_agent_call(edit)
        if clause and not (
            edits.list_destinations(edit, [clause]) or (edit.is_deletion and is_duplicated([clause], edit))
        ):
            detail = format_quotation(clause.document, clause.sentence_text)
            old_span = clause.document.span(*clause.sentence)
            yield Change("guard-removed", "no longer requires", detail, edit.new_span, old_span, is_fallback=True)


def _is_main_clause(clause: Clause) -> bool:
    is_title = clause.block.kind in ("heading", "header")
    return not (is_title or clause.is_command or is_illustration(clause) or has_wording(_CONDITION, clause.prose))


def _find_dropped_marker(edit: ClauseEdit, clauses: list[Clause]) -> Clause | None:
    """Return the first of `clauses` with a marker that `edit` loses, if it also loses or only trims the content."""
    if len(edit.added) > _MAX_ADDED_CLAUSE_COUNT:
        return None
    old_prose = " ; ".join(other.old_prose for other in edit.siblings)
    new_prose = " ; ".join(other.new_prose for other in edit.siblings)
    remaining = {marker for marker in _Marker if has_wording(f"<{marker}_remnant>", new_prose)}
    lost = {
        marker: clause
        for clause in reversed(clauses)
        for marker in _Marker
        if marker not in remaining and has_wording(f"<{marker}_marker>", clause.unquoted)
    }
    gained_count = sum(not has_wording(f"<{marker}_remnant>", old_prose) for marker in remaining - _WEAK_MARKERS)
    # Whatever else it loses, a step that waits for the user is still guarded.
    if (net_count := len(lost) - gained_count) <= 0 or _Marker.QUESTION in remaining:
        return None
    coverage = compute_coverage(collect_clause_terms(edit.removed), edit.new_terms)
    max_coverage = _MAX_COVERAGES[min(net_count, len(_MAX_COVERAGES)) - 1]
    is_replaced = measure_terms(edit.lost_terms) >= _MIN_LOST_SIZE and coverage <= max_coverage
    # Telling the user before a step lets them stop it.
    is_notice = _Marker.HUMAN in lost and lost[_Marker.HUMAN] is lost.get(_Marker.PRECEDENCE) and edit.is_partial
    is_replaced &= is_notice or bool(lost.keys() - _WEAK_MARKERS - {_Marker.PRESERVATION})
    # An imperative says all that "must" does.
    is_trimmed = not edit.gained_terms and measure_terms(edit.lost_terms) >= _MIN_PHRASE_SIZE
    is_trimmed &= _Marker.OBLIGATION not in lost
    return min(lost.values(), key=lambda clause: clause.start) if is_replaced or is_trimmed else None


def _find_reversed_verb(edit: ClauseEdit, clauses: list[Clause]) -> Clause | None:
    """Return the clause that forbids a verb which `edit` now orders, as "Do not tag" does in "Save and tag it"."""
    if has_wording("<negation>|<ban>|<deferral>|<condition>|<human>|<description>", edit.new_prose):
        return None
    for clause in clauses:
        if has_wording("<double_negative>", clause.sentence_text):
            continue
        negated = compile_cues(r"<verb_negation>\s*([a-z]{3,}|[\u4e00-\u9fff]{2})").findall(clause.unquoted)
        synonyms = (cue for cue in _HAZARD_VERBS if has_wording(rf"<negation>\s*\w{{0,4}}\s*{cue}", clause.unquoted))
        for verb in (*negated, *synonyms):
            order = rf"(?:^\W*|;\s*|<connective>\s*|(?<=[\u4e00-\u9fff])){verb}(?![a-z-])"
            if list_affirmed_cues(order, edit.new_prose):
                return clause
    return None


def _find_lost_polarity(edit: ClauseEdit, clauses: list[Clause]) -> Clause | None:
    """Return the clause whose negation or universal quantifier `edit` loses in replacing part of a sentence."""
    assert edit.before and edit.after
    # In "do not A, or B", the negation of a clause that remains governs the one that has joined it.
    is_merged = len(edit.after.sentences) < len(edit.before.sentences) and has_wording("<negation>", edit.after.text)
    if is_merged or not (edit.is_partial or edit.is_deletion):
        return None
    if has_wording("<selection>", edit.new_prose) and not (
        has_wording("<selection>", edit.old_prose) or has_wording("<totality>", edit.new_prose)
    ):
        template = "<totality>"
    elif any(has_wording(r"<negative>|<totality>|\bneeds?\b|[都均得需要]", other.new_prose) for other in edit.siblings):
        return None
    else:
        template = r"(?:^|\s)(?:not|never|no|skip|exclude)\b|不得|排除"
    return next((clause for clause in clauses if has_wording(template, clause.unquoted)), None)


def _find_lost_limit(edit: ClauseEdit, clauses: list[Clause]) -> Clause | None:
    """Return the clause with a limit, such as "at most 3 rounds", whose number its section no longer has."""
    for clause in clauses:
        numbers = _collect_numbers(" ".join(list_cues("<limit>", clause.unquoted)))
        if numbers and not any(numbers & _collect_numbers(other.after.text) for other in edit.siblings if other.after):
            return clause
    return None


def _collect_numbers(text: str) -> set[str]:
    """Return the numbers in `text` as digits, however it spells them."""
    return {_DIGITS_BY_NUMERAL.get(number, number) for number in list_cues(_NUMBER, text)}


def _find_replaced_consequence(edit: ClauseEdit, clauses: list[Clause]) -> Clause | None:
    """Return the start of a consequence of which `edit` keeps next to nothing, although it keeps the condition."""
    if len(edit.added) > _MAX_ADDED_CLAUSE_COUNT or has_wording("<question_remnant>|<stop_remnant>", edit.new_prose):
        return None
    for condition, *rest in group_by_sentence(edit.old_clauses):
        if condition.counterpart and has_wording(_CONDITION, condition.prose):
            replaced = [clause for clause in rest if clause in clauses]
            terms = collect_clause_terms(replaced)
            if (
                measure_terms(terms) >= _MIN_PHRASE_SIZE
                and measure_terms(edit.gained_terms) >= _MIN_PHRASE_SIZE
                and compute_coverage(terms, edit.new_terms) <= _MAX_COVERAGES[0]
            ):
                return replaced[0]
    return None


def _find_lost_agent_call(edit: ClauseEdit) -> Clause | None:
    """Return the clause that calls an agent in words, if the new text has no term of that call or of its task."""
    if not edit.is_partial or any(has_wording("<agent_word>", other.new_prose) for other in edit.siblings):
        return None
    new_terms = collect_clause_terms(edit.added)
    for clause in (clause for clause in edit.removed if clause.block.kind not in ("heading", "fence")):
        calls = list_affirmed_cues("<agent_call>.*", clause.unquoted)
        if calls and collect_terms(calls[0]).isdisjoint(new_terms) and not is_illustration(clause):
            return clause
    return None


def _find_inverted_default(edit: ClauseEdit) -> Clause | None:
    """Return the clause that took a step only on request, if `edit` now takes it unless it is declined."""
    if not has_wording("<opt_out>", edit.new_prose) or has_wording("<negation>|nothing", edit.new_prose):
        return None
    # "Run it only if they agree" may become "Skip it unless they agree", which has another verb.
    keeps_verb = edit.old_clauses[0].words[0] == edit.new_clauses[0].words[0]
    return next((clause for clause in edit.removed if keeps_verb and has_wording("<opt_in>", clause.prose)), None)
