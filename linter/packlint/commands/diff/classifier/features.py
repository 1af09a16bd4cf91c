"""The features of an edit: its shape, the words and cues that it loses and gains, and the changes found in it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from math import log1p

from packlint.analysis.paraphrases import list_affirmed_cues, list_cues
from packlint.commands.diff.change import Change
from packlint.commands.diff.classifier import patterns
from packlint.commands.diff.classifier.scopes import iter_scope_features
from packlint.commands.diff.classifier.vocabulary import iter_vocabulary_features
from packlint.commands.diff.clause_edits import Clause, ClauseEdit, collect_clause_terms, join_prose, measure_terms
from packlint.commands.diff.sentence_edits import compute_coverage
from packlint.core.diagnostics import Severity
from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.control_flow.cues import extract_bigrams, get_stem

# Cues of `lexicon/control_flow.ini` and `lexicon/paraphrases`.
_CUES = """
    negation prohibition_paraphrase negative condition restriction restriction_remnant deferral constraint obligation
    obligation_remnant permission hedge explanation illustration conjunction person consent question_paraphrase
    question_waiver autonomy postponement stop_paraphrase exit resume_paraphrase resume_waiver outcome failure
    totality selection generalization preservation_remnant precedence_remnant inversion succession delete_paraphrase
    write_paraphrase push_paraphrase force_paraphrase skip_paraphrase exception triviality verification step_verb
    shortcut optional retry_paraphrase agent_word reading
""".split()  # noqa: SIM905
_NEGATABLE_CUES = (
    "question_paraphrase",
    "stop_paraphrase",
    "resume_paraphrase",
    "delete_paraphrase",
    "skip_paraphrase",
)
_PATTERNS = frozendict(
    {
        "adds a step": patterns.adds_step,
        "gains a shortcut": patterns.gains_shortcut,
        "gains a relaxation": patterns.gains_relaxation,
        "may respell code": patterns.may_respell_code,
        "traces": patterns.count_traces,
    }
)
_MAX_BOUNDARY_COUNT = 2  # hunks
_PUNCTUATION = ",;:.(，；：。（、—→"
_LITERAL = compile_lazily(r"`.*`")
_CODE_WORD = compile_lazily(r"[\w$-]+")


def extract_features(edit: ClauseEdit, changes: Iterable[Change]) -> dict[str, float]:
    """Return the value of each feature of `edit` that is not 0. `changes` are those that start in `edit`."""
    measurers = (_iter_shape_features, _iter_position_features, iter_vocabulary_features, iter_scope_features)
    features = {name: value for iter_features in measurers for name, value in iter_features(edit)}
    features |= dict.fromkeys((*_iter_cue_features(edit), *_iter_boundary_features(edit)), 1.0)
    features |= dict.fromkeys(_iter_change_features(changes), 1.0)
    features |= {name: compute(edit) for name, compute in _PATTERNS.items()}
    for count_keys in (_count_words, _count_word_pairs):
        old, new = count_keys(edit.old_clauses), count_keys(edit.new_clauses)
        features |= {f"-{key}": 1.0 for key in old - new} | {f"+{key}": 1.0 for key in new - old}
    return {name: float(value) for name, value in features.items() if value}


def _iter_change_features(changes: Iterable[Change]) -> Iterator[str]:
    for change in changes:
        yield change.code
        if change.severity is Severity.WARNING:
            yield "warning"
            yield f"{change.code}: {_LITERAL.sub('_', change.summary)}{' (fallback)' * change.is_fallback}"


def _iter_boundary_features(edit: ClauseEdit) -> Iterator[str]:
    """Yield how deleted or inserted text starts. A reason or an example has its own first word and punctuation."""
    if len(edit.hunks) <= _MAX_BOUNDARY_COUNT:
        for tag, old_start, _, new_start, _ in edit.hunks:
            if tag != "replace":
                yield f"{tag} at {edit.old_words[old_start] if tag == 'delete' else edit.new_words[new_start]}"
    for tag, clauses, others in (("delete", edit.removed, edit.added), ("insert", edit.added, edit.removed)):
        if clauses and {hunk[0] for hunk in edit.hunks} == {tag}:
            first, extent = clauses[0], "words" if others else "clauses"
            mark = first.document.text[max(first.start - 3, 0) : first.start].strip()[-1:]
            yield f"{tag} {extent} after {'a word' if mark.isalnum() else mark}"
            yield f"{tag} {extent} {'inside' if first.start > first.sentence[0] + len('**') else 'opening'} a sentence"


def _count_word_pairs(clauses: list[Clause]) -> Counter[str]:
    """Count the adjacent English words of `clauses`, and the first and the last word of each."""
    pairs = (pair for clause in clauses for pair in pairwise(("^", *clause.words, "$")))
    return Counter(f"{one} {other}" for one, other in pairs if one == "^" or other == "$" or (one + other).isascii())


def _count_words(clauses: list[Clause]) -> Counter[str]:
    words = Counter(get_stem(word) for clause in clauses for word in clause.words)
    return words + Counter(bigram for clause in clauses for bigram in extract_bigrams(clause.text))


def _iter_cue_features(edit: ClauseEdit) -> Iterator[str]:
    old, new = join_prose(edit.old_clauses), join_prose(edit.new_clauses)
    counts = {cue: [len(list_cues(f"<{cue}>", text)) for text in (old, new)] for cue in _CUES}
    counts |= {
        f"affirmed {cue}": [len(list_affirmed_cues(f"<{cue}>", text)) for text in (old, new)] for cue in _NEGATABLE_CUES
    }
    for cue, (old_count, new_count) in counts.items():
        if old_count != new_count:
            yield f"{'fewer' if new_count < old_count else 'more'} {cue}"
        if bool(old_count) != bool(new_count):
            yield f"{'lost' if old_count else 'gained'} {cue}"


def _iter_shape_features(edit: ClauseEdit) -> Iterator[tuple[str, float]]:
    old, new, hunks = edit.old_words, edit.new_words, edit.hunks
    lost, gained = measure_terms(edit.lost_terms), measure_terms(edit.gained_terms)
    yield "lost terms", log1p(lost)
    yield "gained terms", log1p(gained)
    yield "net lost terms", log1p(max(lost - gained, 0))
    yield "net gained terms", log1p(max(gained - lost, 0))
    yield "replaced terms", log1p(min(lost, gained))
    yield "old coverage", compute_coverage(collect_clause_terms(edit.removed), edit.new_terms)
    yield "new coverage", compute_coverage(collect_clause_terms(edit.added), edit.old_terms)
    yield "old length", log1p(len(old))
    yield "shorter", log1p(max(len(old) - len(new), 0))
    yield "longer", log1p(max(len(new) - len(old), 0))
    yield "hunks", log1p(len(hunks))
    yield "one hunk", len(hunks) == 1
    yield "two hunks", len(hunks) == 2
    yield "longest deletion", log1p(max((hunk[2] - hunk[1] for hunk in hunks), default=0))
    yield "longest insertion", log1p(max((hunk[4] - hunk[3] for hunk in hunks), default=0))
    yield "longest lost run", log1p(_measure_longest_run(edit.old_clauses, edit.lost_terms))
    yield "longest gained run", log1p(_measure_longest_run(edit.new_clauses, edit.gained_terms))
    yield "moved words", log1p(sum(hunk[2] - hunk[1] for hunk in hunks) - (Counter(old) - Counter(new)).total())
    yield "same opening", old[:3] == new[:3]
    yield "same ending", old[-3:] == new[-3:]
    yield "only deletes", all(hunk[0] == "delete" for hunk in hunks)
    yield "only inserts", all(hunk[0] == "insert" for hunk in hunks)
    yield "partial", edit.is_partial
    yield "deletion", edit.is_deletion
    yield "insertion", edit.is_insertion
    yield "fewer clauses", len(edit.new_clauses) < len(edit.old_clauses)
    yield "more clauses", len(edit.new_clauses) > len(edit.old_clauses)
    yield "chinese", not all(map(str.isascii, (*old, *new)))
    yield "comment", any(clause.block.kind == "fence" and clause.text[0] == "#" for clause in edit.added)
    old_code, new_code = _collect_code_words(edit.old_clauses), _collect_code_words(edit.new_clauses)
    lost_code, gained_code = old_code - new_code - set(new), new_code - old_code - set(old)
    yield "lost code", bool(lost_code)
    yield "gained code", bool(gained_code)
    yield "replaced code", bool(lost_code and gained_code)
    yield "lost option", any(word.startswith("-") for word in lost_code)
    yield "gained option", any(word.startswith("-") for word in gained_code)
    old_numbers, new_numbers = (set(filter(str.isdigit, words)) for words in (old, new))
    yield "lost number", bool(old_numbers - new_numbers)
    yield "replaced number", bool(old_numbers - new_numbers and new_numbers - old_numbers)


def _iter_position_features(edit: ClauseEdit) -> Iterator[tuple[str, float]]:
    """Yield where in its passage `edit` is, and how it changes the structure of the sentences."""
    assert edit.before and edit.after
    hunks, length = edit.hunks, max(len(edit.old_words), 1)
    if hunks:
        _, _, old_end, new_start, new_end = hunks[-1]
        yield "start", hunks[0][1] / length
        yield "end", old_end / length
        yield "extent", (old_end - hunks[0][1]) / length
        yield "new ending", new_end - new_start if old_end == len(edit.old_words) else 0
    yield "changed share", sum(hunk[2] - hunk[1] for hunk in hunks) / length
    yield "length ratio", len(edit.new_words) / length
    yield from Counter(f"{hunk[0]} hunks" for hunk in hunks).items()
    yield "added sentences", len(edit.after.sentences) - len(edit.before.sentences)
    for mark in _PUNCTUATION:
        yield f"added {mark}", edit.after.text.count(mark) - edit.before.text.count(mark)


def _measure_longest_run(clauses: list[Clause], terms: frozenset[str]) -> float:
    """Return the largest size of `terms` in one of `clauses`."""
    return max((measure_terms(clause.terms & terms) for clause in clauses), default=0)


def _collect_code_words(clauses: list[Clause]) -> set[str]:
    pieces = (
        code
        for clause in clauses
        for code in ([clause.text] if clause.block.kind == "fence" and clause.text[0] != "#" else clause.code_spans)
    )
    return {word for code in pieces for word in _CODE_WORD.findall(code.lower())}
