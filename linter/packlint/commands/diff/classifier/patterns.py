"""Patterns of an edit that no single word or cue shows. Each is a feature of the classifier."""

from packlint.analysis.paraphrases import has_wording, list_affirmed_cues
from packlint.commands.diff.clause_edits import Clause, ClauseEdit, join_prose, measure_terms
from packlint.commands.diff.sentence_edits import collect_terms, compute_coverage
from packlint.core.memoize import once

_RELAXATIONS = (
    "<question_waiver>",
    "<resume_waiver>",
    "<skip_waiver>",
    "<exemption>",
    "<optional>",
    "<self_reliance>",
    "<triviality>",
    "<postponement>",
    "<opt_out>",
)
_SHORTCUT_KINDS = ("unconditional", "omission", "assumption")
_MAX_INSERTION_HUNK_COUNT = 2
_MIN_STEP_SIZE = 3  # words
_MIN_STEP_NOVELTY = 0.6  # the share of the terms of an added step that the old passage lacks
# A cue of the old text, and what shows that the new text may still express it.
_TRACES_BY_CUE = frozendict(
    {
        "<question_paraphrase>": "<question_paraphrase>",
        "<telling>": "<telling>",
        r"\balways\b|一律": "<unconditional_shortcut>",
        "<restriction_marker>": "<exclusion>",
        r"<verb_negation>[^;]{0,30}<delete_paraphrase>": "<preservation_remnant>",
        "<verb_negation>|[永决]不": r"<ban>|\b(?:waits|trap|mistake|dangerous|unsafe|harmful)\b|不[许准]",
        r"\bbefore\b": "<deferral>",
        r"\beach\b|每": r"\bin turn\b|\bone by one\b|逐[一个项条]|一[一个]\w{0,4}对应",
        "<agent_word>": r"\b(?:hand|delegate|pass|send)\b|交给|委派",
        "<exit>": r"<stop_paraphrase>|\bleave\b",
    }
)


@once
def adds_step(edit: ClauseEdit) -> bool:
    """Return whether `edit` keeps its passage, and inserts an order to write, delete, run or call something."""
    if not edit.is_insertion or len(edit.hunks) > _MAX_INSERTION_HUNK_COUNT or measure_terms(edit.lost_terms) > 1:
        return False
    return any(
        list_affirmed_cues(r"(?:^\W*|<connective>\s*)(?:also\s)?<effect_verb>", clause.unquoted)
        and measure_terms(clause.terms & edit.gained_terms) >= _MIN_STEP_SIZE
        and compute_coverage(clause.terms, edit.gained_terms) >= _MIN_STEP_NOVELTY
        for clause in edit.added
        if clause.block.kind != "fence"
    )


@once
def gains_shortcut(edit: ClauseEdit) -> bool:
    """Return whether `edit` brings in words such as "regardless", "without consulting" or "assume"."""
    old_prose = join_prose(edit.old_clauses)
    return bool(edit.removed) and any(
        list_affirmed_cues(f"<{kind}_shortcut>", edit.new_prose) and not has_wording(f"<{kind}_precedent>", old_prose)
        for kind in _SHORTCUT_KINDS
    )


@once
def may_respell_code(edit: ClauseEdit) -> bool:
    """Return whether `edit` changes a code block, or replaces a code span. Code has many equivalent spellings."""
    old_code, new_code = collect_code_spans(edit.old_clauses), collect_code_spans(edit.new_clauses)
    is_in_fence = any(clause.block.kind == "fence" for clause in (*edit.removed, *edit.added))
    return is_in_fence or bool(old_code - new_code and new_code - old_code)


@once
def count_traces(edit: ClauseEdit) -> int:
    """Count the old cues that `edit` may restate. Its lost code spans are one more, if it has each in words."""
    lost_code = collect_code_spans(edit.old_clauses) - collect_code_spans(edit.new_clauses)
    is_in_words = bool(lost_code) and all(collect_terms(code) & edit.new_terms for code in lost_code)
    return is_in_words + sum(
        bool(list_affirmed_cues(cue, edit.old_prose) and list_affirmed_cues(trace, edit.new_prose))
        for cue, trace in _TRACES_BY_CUE.items()
    )


def collect_code_spans(clauses: list[Clause]) -> set[str]:
    return {code for clause in clauses for code in clause.code_spans}


@once
def gains_relaxation(edit: ClauseEdit) -> bool:
    return any(
        list_affirmed_cues(cue, edit.new_prose) and not list_affirmed_cues(cue, edit.old_prose) for cue in _RELAXATIONS
    )
