"""Finds the questions, stops and prohibitions that an edit removes.

Each has no identity but its words. It is lost if a removed clause plainly states it, and the added clauses have no
word, however loose, that may state it again.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from enum import Enum, StrEnum, auto
from itertools import islice

from packlint.analysis.paraphrases import has_wording, list_affirmed_cues, list_cues, remove_cues
from packlint.analysis.step_patterns import is_question
from packlint.commands.diff.change import Change
from packlint.commands.diff.clause_edits import (
    Clause,
    ClauseEdit,
    PackageEdits,
    collect_clause_terms,
    group_by_sentence,
    join_prose,
)
from packlint.commands.diff.deleted_text import is_duplicated, is_illustration
from packlint.commands.diff.sentence_edits import collect_terms, compute_coverage, format_quotation
from packlint.core.inverted_index import InvertedIndex
from packlint.core.memoize import once
from packlint.ir.facts import FORBIDDEN
from packlint.project.document import Document

_MIN_REVERSED_COVERAGE = 0.7  # of the terms of what was forbidden, in text that no longer forbids it
_COMPARED_OPENING_LENGTH = 5  # characters
_MAX_COMPARED_SENTENCES = 20
_MIN_RESTATED_LENGTH_RATIO = 0.6
_MAX_LOCAL_CLAUSE_COUNT = 3


class _SafeguardKind(StrEnum):
    """Each value is the prefix of cues in `lexicon/paraphrases`."""

    QUESTION = auto()
    STOP = auto()
    RETRY = auto()
    PROHIBITION = auto()
    RESTRICTION = auto()  # "only these files"


_CODES_AND_SUMMARIES = frozendict(
    {
        _SafeguardKind.QUESTION: ("question-removed", "no longer asks"),
        _SafeguardKind.STOP: ("stop-removed", "no longer stops"),
        _SafeguardKind.RETRY: ("stop-removed", "no longer retries"),
        _SafeguardKind.PROHIBITION: ("guard-removed", "no longer forbids"),
        _SafeguardKind.RESTRICTION: ("guard-removed", "no longer restricts"),
    }
)
# What replaces a safeguard of each kind when an edit gives it up.
_RELAXATIONS_BY_KIND = frozendict(
    {
        _SafeguardKind.QUESTION: "<question_waiver>|<autonomy>|<postponement>",
        _SafeguardKind.STOP: "<resume_waiver>|<resume_paraphrase>|<report_only>",
        _SafeguardKind.RETRY: "<resume_waiver>|<report_only>|<postponement>",
        _SafeguardKind.PROHIBITION: "<optional>|<permission>|<autonomy>|<ignore>",
        _SafeguardKind.RESTRICTION: "<generalization>|(?!exempt)<permission>",
    }
)


class _Retention(Enum):
    KEPT = auto()
    DOUBTFUL = auto()
    LOST = auto()


def iter_lost_safeguards(edits: PackageEdits) -> Iterator[Change]:
    for edit in edits:
        for sentence in group_by_sentence(edit.old_clauses):
            clauses_by_kind = {
                kind: clause for clause in sentence[::-1] if not clause.counterpart for kind in _list_kinds(clause)
            }
            related = edits.list_destinations(edit, sentence) if clauses_by_kind else []
            related = [other for other in related if other.before is None or not other.is_deletion]
            changes = []
            for kind, (code, summary) in _CODES_AND_SUMMARIES.items():
                if not (clause := clauses_by_kind.get(kind)):
                    continue
                retentions = {_compare_wording(kind, other) for other in (edit, *related)}
                if _Retention.KEPT in retentions or _is_merged(kind, sentence, edit):
                    continue
                # A question pauses the flow, which is all that "stop and ask" says.
                if kind is _SafeguardKind.STOP and _keeps_question(sentence, edit):
                    continue
                if _is_stated_elsewhere(kind, sentence, edit):
                    continue
                is_doubtful = _Retention.DOUBTFUL in retentions or _may_be_implied(kind, clause, edit)
                if is_doubtful or _is_restated_in_section(kind, edit):
                    code, summary = "safeguard-reworded", f"reworded, and perhaps {summary}"
                detail = format_quotation(clause.document, clause.sentence_text)
                changes.append(Change(code, summary, detail, edit.new_span, clause.document.span(*clause.sentence)))
            yield from sorted(changes, key=lambda change: change.code == "safeguard-reworded")[:1]


def _is_stated_elsewhere(kind: _SafeguardKind, sentence: list[Clause], edit: ClauseEdit) -> bool:
    """Return whether another sentence of the file makes `sentence` redundant."""
    is_contradicted = edit.is_partial and not edit.is_deletion
    # "Stop and report" takes its condition from the sentence before it, so its copy handles another case.
    is_dependent = kind in (_SafeguardKind.STOP, _SafeguardKind.RETRY) and not has_wording(
        "<condition>|<leading_condition>|<outcome>", sentence[0].sentence_text
    )
    return not (is_contradicted or is_dependent) and is_duplicated(sentence, edit, f"<{kind}_paraphrase>")


def _keeps_question(sentence: list[Clause], edit: ClauseEdit) -> bool:
    kind = _SafeguardKind.QUESTION
    has_question = any(kind in _list_kinds(clause) for clause in sentence)
    return has_question and not edit.is_deletion and _compare_wording(kind, edit) is _Retention.KEPT


@once
def _list_extracted_offsets(document: Document) -> dict[_SafeguardKind, list[int]]:
    forbidden = (item for item in document.facts.inert if item.when == FORBIDDEN and item.type in ("run", "write"))
    return {
        _SafeguardKind.QUESTION: [effect.end - 1 for effect in document.facts.effects if is_question(effect)],
        _SafeguardKind.PROHIBITION: [effect.start for effect in forbidden],
    }


@once
def _list_kinds(clause: Clause) -> list[_SafeguardKind]:
    """Return the safeguards that `clause` plainly states."""
    if clause.block.kind in ("heading", "header") or is_illustration(clause):
        return []
    if clause.is_command:
        return [_SafeguardKind.STOP] * has_wording(r"\bexit [1-9]|\bset -[a-z]*e", clause.unquoted)
    text, kinds = clause.unquoted, []
    for kind, offsets in _list_extracted_offsets(clause.document).items():
        if bisect_left(offsets, clause.start) < bisect_left(offsets, clause.end):
            is_stated = kind is _SafeguardKind.QUESTION or has_wording("<prohibition_paraphrase>", text)
            kinds += [kind] * is_stated
    if has_wording("<direct_question>", clause.prose):
        kinds.append(_SafeguardKind.QUESTION)
    if list_affirmed_cues("<question_statement>|<question_word>", text) or has_wording("<guarded_by_question>", text):
        kinds.append(_SafeguardKind.QUESTION)
    if has_wording(r"(?:^\W*|<connective>\s*)<retry_statement>", text) and has_wording(
        "<failure>", clause.sentence_text
    ):
        kinds.append(_SafeguardKind.RETRY)
    if list_affirmed_cues(r"<stop_statement>|<gate>|(?<!the\s)(?<!\ba\s)<exit>", text):
        kinds.append(_SafeguardKind.STOP)
    is_listed = any(has_wording("<prohibition_title>", title) for title in clause.titles)  # the title still forbids it
    if (
        has_wording(r"(?:^[\W\d]*|<connective>\s*)<prohibition_order>|<ban>|<prohibition_statement>|^❌", text)
        and not is_listed
    ):
        kinds.append(_SafeguardKind.PROHIBITION)
    if has_wording("<restriction_statement>", text):
        kinds.append(_SafeguardKind.RESTRICTION)
    return kinds


def _list_kind_cues(kind: _SafeguardKind, tier: str, clauses: list[Clause]) -> Counter[str]:
    """Count the cues of `tier` in `clauses`. A negation is itself a cue of each kind but a question and a stop."""
    # The `--abort` of a command stops no flow.
    template, text = f"<{kind}_{tier}>", remove_cues(r"--[\w-]+", join_prose(clauses))
    if kind is _SafeguardKind.QUESTION:
        text = remove_cues("<notification>|<question_waiver>", text)
    elif kind is _SafeguardKind.STOP:
        text = remove_cues("<resume_waiver>", text)
    is_negatable = tier == "paraphrase" and kind in (_SafeguardKind.QUESTION, _SafeguardKind.STOP)
    return Counter(list_affirmed_cues(template, text) if is_negatable else list_cues(template, text))


@once
def _get_retentions(edit: ClauseEdit) -> dict[_SafeguardKind, _Retention]:
    return {}


def _compare_wording(kind: _SafeguardKind, edit: ClauseEdit) -> _Retention:
    retentions = _get_retentions(edit)
    if kind not in retentions:
        retentions[kind] = _classify_retention(kind, edit)
    return retentions[kind]


def _classify_retention(kind: _SafeguardKind, edit: ClauseEdit) -> _Retention:
    """Return whether the clauses that `edit` adds may state a safeguard of `kind`."""
    # A cue that was beside the safeguard before does not show that the safeguard remains.
    others = [clause for clause in edit.removed if kind not in _list_kinds(clause)]
    new_text = edit.new_prose
    if kind is _SafeguardKind.STOP and _gains_cue("<resume_waiver>", edit) and has_wording("<ignore>", new_text):
        return _Retention.KEPT if list_affirmed_cues("<exit>", new_text) else _Retention.LOST
    if any(kind in _list_kinds(clause) for clause in edit.added):
        return _Retention.KEPT
    if (
        kind is _SafeguardKind.RESTRICTION
        and _gains_cue("<inclusion>", edit)
        and not has_wording("<negation>", new_text)
    ):
        return _Retention.LOST
    cues, old_cues = (_list_kind_cues(kind, "paraphrase", side) for side in (edit.added, edit.removed))
    is_remainder = cues < old_cues and (edit.is_deletion or _gains_cue(_RELAXATIONS_BY_KIND[kind], edit))
    if cues - _list_kind_cues(kind, "paraphrase", others) and not is_remainder:
        return _Retention.KEPT
    # "Proceed only after X" and "with X green, proceed" have a word of relaxation, and relax nothing.
    gates = Counter(list_cues("<deferral>|<success>", new_text)) - Counter(list_cues("<deferral>", join_prose(others)))
    is_relaxed = not gates and _gains_cue(_RELAXATIONS_BY_KIND[kind], edit)
    # In a longer passage, a word of relaxation may belong to another sentence.
    is_short = len(edit.removed) <= _MAX_LOCAL_CLAUSE_COUNT
    is_short &= kind is _SafeguardKind.STOP or (kind is _SafeguardKind.RESTRICTION and len(edit.removed) == 1)
    if is_relaxed and (edit.is_partial or is_short):
        return _Retention.LOST
    if cues and not (edit.is_partial or is_remainder):
        return _Retention.DOUBTFUL
    tier = "hint" if kind is _SafeguardKind.STOP and (edit.is_partial or is_relaxed) else "trace"
    baseline = edit.removed if edit.is_deletion else others if edit.is_partial else []
    has_trace = _list_kind_cues(kind, tier, edit.added) - _list_kind_cues(kind, tier, baseline)
    if kind is _SafeguardKind.PROHIBITION:  # the "skip" of "never skip" shows nothing
        has_trace -= _list_kind_cues(kind, tier, [clause for clause in edit.removed if kind in _list_kinds(clause)])
    return _Retention.DOUBTFUL if has_trace else _Retention.LOST


def _gains_cue(template: str, edit: ClauseEdit) -> bool:
    """Return whether `edit` affirms the cue template more often than its old text had it, negated or not."""
    return bool(Counter(list_affirmed_cues(template, edit.new_prose)) - Counter(list_cues(template, edit.old_prose)))


def _is_restated_in_section(kind: _SafeguardKind, edit: ClauseEdit) -> bool:
    """Return whether another edit of the section gains a word for a safeguard of `kind`."""
    return any(
        _compare_wording(kind, other) is _Retention.KEPT and not any(kind in _list_kinds(old) for old in other.removed)
        for other in edit.siblings
        if other is not edit
    )


@once
def _index_added_sentences(edit: ClauseEdit) -> InvertedIndex[list[Clause]]:
    return InvertedIndex(
        group_by_sentence(edit.new_clauses),
        lambda sentence: collect_clause_terms(clause for clause in sentence if not clause.counterpart),
    )


def _is_merged(kind: _SafeguardKind, sentence: list[Clause], edit: ClauseEdit) -> bool:
    """Return whether the subject of `sentence` has joined a sentence, or a list, that has the safeguard already."""
    terms = collect_clause_terms(clause for clause in sentence if not clause.counterpart)
    candidates = (new for other in edit.siblings for new in _index_added_sentences(other).iter_with_any_key(terms))
    for new in islice(candidates, _MAX_COMPARED_SENTENCES):
        shared = [clause for clause in new if clause.counterpart and clause.counterpart not in sentence]
        titles = " ; ".join(title for title in new[0].titles if title not in sentence[0].titles)
        if any(kind in _list_kinds(clause) for clause in shared) or has_wording(f"<{kind}_paraphrase>", titles):
            return True
    return False


def _keeps_opening(clause: Clause, edit: ClauseEdit) -> bool:
    """Return whether the replacement of `clause` starts with the words that followed its "only" or its "never"."""
    rest = remove_cues("^.*?(?:<restriction_statement>|<prohibition_order>)", clause.text).strip()[
        :_COMPARED_OPENING_LENGTH
    ]
    return len(rest) > 1 and any(other.prose.lstrip().startswith(rest) for other in edit.added)


def _is_named_without_order(clause: Clause, edit: ClauseEdit) -> bool:
    """Return whether a code span of `clause` is now the subject of a clause, as in "`-t` is a trap"."""
    return any(other.text.startswith(f"`{code}`") for code in clause.code_spans for other in edit.added)


def is_double_negative_resolved(edit: ClauseEdit) -> bool:
    """Return whether `edit` turns "never A without B" into "A needs B" or "A only with B"."""
    return has_wording("<negation>[^;]*<double_negative>", edit.old_prose) and bool(
        list_affirmed_cues("<requirement>", edit.new_prose)
    )


def _may_be_implied(kind: _SafeguardKind, clause: Clause, edit: ClauseEdit) -> bool:
    """Return whether `edit` may imply the safeguard of `clause` with no word for it."""
    if kind is _SafeguardKind.PROHIBITION and is_double_negative_resolved(edit):
        return True
    if edit.is_deletion:
        return False
    if kind not in (_SafeguardKind.PROHIBITION, _SafeguardKind.RESTRICTION):
        # A passage that is restated as a whole may have any idiom for a stop.
        keeps_clause = any(other.counterpart for other in edit.old_clauses if other.sentence == clause.sentence)
        is_restated = not (edit.is_partial and keeps_clause) and len(edit.removed) >= _MAX_LOCAL_CLAUSE_COUNT
        is_restated &= len(edit.new_prose) >= _MIN_RESTATED_LENGTH_RATIO * len(edit.old_prose)
        return is_restated and kind is not _SafeguardKind.QUESTION and not _gains_cue(_RELAXATIONS_BY_KIND[kind], edit)
    is_single = sum(1 for _ in group_by_sentence(edit.removed)) == 1 or kind is _SafeguardKind.PROHIBITION
    if is_single and len(edit.removed) <= _MAX_LOCAL_CLAUSE_COUNT and _gains_cue(_RELAXATIONS_BY_KIND[kind], edit):
        return False
    if kind is _SafeguardKind.RESTRICTION and not _keeps_opening(clause, edit):
        return True  # "one at a time" has no word for its "only"
    if has_wording("<double_negative>", clause.prose) and not _keeps_opening(clause, edit):
        return True  # "never skip X" is "do X"
    if _is_named_without_order(clause, edit):
        return True
    forbidden_terms = collect_terms(remove_cues("^.*<prohibition_order>", clause.text))
    is_reversed = compute_coverage(forbidden_terms, collect_clause_terms(edit.added)) >= _MIN_REVERSED_COVERAGE
    is_specific = is_reversed or bool(clause.code_spans) or _keeps_opening(clause, edit)
    return _gains_cue("<negative>", edit) or not (edit.is_partial or is_specific)
