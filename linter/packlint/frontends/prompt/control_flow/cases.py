"""Groups consecutive conditional passages into branches."""

from collections.abc import Iterable
from enum import Enum, auto
from itertools import combinations, pairwise

from packlint.frontends.prompt.control_flow.cues import compile_cues, extract_bigrams, extract_terms
from packlint.frontends.prompt.control_flow.masking import MASK
from packlint.ir.regions import Arm, Branch, Coverage, Exit, Jump, Outcome, Region, Resume, Retry, Segment, Sequence

_MAX_COMPARED_ARMS = 12
# Group 1 matches if the condition is the implied object, as in "Check this with `git status`".
_EVALUATION = (
    r"\s*(?:(?:to|you\s+can)\s+)?(?=[a-z])<inspection>(\s*(?:(?:this|that|it)\s+)?(?:with|by|using|via|,\s*run)\b)?"
    r"|\s*(?:用|通过)[\s\ue000]+来?<inspection>"
)


class CaseKind(Enum):
    CONDITION = auto()
    ALTERNATIVE = auto()  # one of a set that the text presents as complete
    OTHERWISE = auto()
    OPTIONAL = auto()  # never an alternative to its neighbours


class Case:
    """An arm under construction. Later sentences and blocks may extend its `body`."""

    def __init__(self, kind: CaseKind, start: int, end: int, body: list[Item], outcome: Outcome | None = None) -> None:
        self.kind = kind
        self.start = start
        self.end = end
        self.body = body
        self.outcome = outcome
        self.is_universal = False
        self.is_leading = True  # the condition precedes the body in the text
        self.is_label = False  # the condition is a paragraph of its own, and titles the blocks after it
        self.prelude: list[Region] = []  # the text of the condition, which is evaluated on every path

    @property
    def is_terminated(self) -> bool:
        return any(isinstance(item, (Exit, Jump)) for item in self.body)


type Item = Region | Case


def build_sequence(masked: str, items: Iterable[Item]) -> Sequence:
    regions: list[Region] = []
    group: list[Case] = []
    pending_segments: list[Region] = []  # after the last case of `group`
    for item in items:
        if isinstance(item, Case) and group and _continues_group(masked, group, item, bool(pending_segments)):
            group[-1].body += pending_segments  # the text between "if" and "otherwise" belongs to the first arm
            pending_segments = []
            group.append(item)
        elif isinstance(item, Segment) and group:
            pending_segments.append(item)
        else:
            regions += _build_branch(masked, group) + pending_segments
            group, pending_segments = ([item], []) if isinstance(item, Case) else ([], [])
            regions += [] if isinstance(item, Case) else [item]
    return Sequence((*regions, *_build_branch(masked, group), *pending_segments))


def _continues_group(masked: str, group: list[Case], case: Case, has_gap: bool) -> bool:
    last = group[-1]
    if last.kind == CaseKind.OTHERWISE or CaseKind.OPTIONAL in (case.kind, last.kind):
        return False
    if case.kind == CaseKind.OTHERWISE:
        return True
    if len(group) > 1 and all(arm.is_label for arm in group) and not case.is_label:
        return False  # a sentence after the labelled alternatives applies to each of them
    if not case.outcome and _has_same_condition(masked, last, case):
        return False  # a run takes both or neither
    is_same_subject = bool(last.outcome) == bool(case.outcome) or CaseKind.ALTERNATIVE in (case.kind, last.kind)
    return not has_gap and is_same_subject


def _has_same_condition(masked: str, first: Case, second: Case) -> bool:
    """Return whether the cases have equal conditions. Masked code spans may differ, so they are never equal."""
    one, other = (masked[case.start : case.end].lower().split() for case in (first, second))
    return one == other and MASK not in masked[first.start : first.end]


def _build_branch(masked: str, cases: list[Case]) -> list[Region]:
    if not cases:
        return []
    first, last = cases[0], cases[-1]
    if last.kind == CaseKind.OTHERWISE and len(cases) > 1 and first.outcome:
        last.outcome = Outcome.FAILURE if first.outcome == Outcome.SUCCESS else Outcome.SUCCESS
    for case, following in pairwise(cases):
        # In "If it fails, retry. If it still fails, carry on.", the second case decides.
        if case.outcome == following.outcome == Outcome.FAILURE and not case.is_terminated:
            verdicts = [item for item in following.body if isinstance(item, Resume)]
            if verdicts and not extract_terms(masked[following.start : following.end]) - {"again"}:
                case.body = [*(item for item in case.body if not isinstance(item, Retry)), *verdicts]
    for case in cases:
        _hoist_evaluation(masked, case)
    arms = [_build_arm(masked, case) for case in cases]
    coverage = _compute_coverage(masked, cases)
    if all(case.outcome == Outcome.SUCCESS for case in cases):
        # "Once the tests pass, commit" also holds back the steps after it.
        stop = Sequence((Exit(first.start, first.end),))
        arms.append(Arm(first.start, first.end, stop, Outcome.FAILURE, None, first.is_universal))
        coverage = Coverage.COMPLETE
    return [*(region for case in cases for region in case.prelude), Branch(tuple(arms), coverage)]


def _hoist_evaluation(masked: str, case: Case) -> None:
    """Move to the prelude of `case` each sentence after its stop that says how to evaluate its condition."""
    stop = next((item for item in case.body if isinstance(item, Exit)), None)
    if not stop or case.outcome:
        return
    terms = extract_terms(masked[case.start : case.end])
    for item in list(case.body):
        if isinstance(item, Segment) and item.start > stop.end:
            sentence = masked[item.start : item.end]
            match = compile_cues(_EVALUATION).match(sentence)
            if match and (match[1] or not match[0].isascii() or terms & extract_terms(sentence)):
                case.body.remove(item)
                case.prelude.append(item)


def _compute_coverage(masked: str, cases: list[Case]) -> Coverage:
    if len(cases) < 2:
        return Coverage.PARTIAL
    pairs = combinations(cases[:_MAX_COMPARED_ARMS], 2)
    if cases[-1].kind == CaseKind.OTHERWISE or any(_are_complementary(masked, *pair) for pair in pairs):
        return Coverage.COMPLETE
    if all(case.kind == CaseKind.ALTERNATIVE for case in cases):
        return Coverage.PRESUMED
    # "If A, stop. If B, ask." lists exceptions, not alternatives.
    return Coverage.PARTIAL if any(case.is_terminated or case.outcome for case in cases) else Coverage.PRESUMED


def _build_arm(masked: str, case: Case) -> Arm:
    # "Stop and report the error" reports first.
    transfers = [item for item in case.body if isinstance(item, (Exit, Jump))]
    body = build_sequence(masked, (item for item in case.body if not isinstance(item, (Exit, Jump))))
    transfers.sort(key=lambda transfer: isinstance(transfer, Exit))
    return Arm(case.start, case.end, Sequence((*body.children, *transfers)), case.outcome, None, case.is_universal)


def _are_complementary(masked: str, first: Case, second: Case) -> bool:
    if first.outcome and second.outcome:
        return first.outcome != second.outcome
    conditions = [masked[case.start : case.end] for case in (first, second)]
    first_terms, second_terms = (
        extract_terms(text) | extract_bigrams(compile_cues("<condition>").sub("", text)) for text in conditions
    )
    is_related = first_terms & second_terms or not (first_terms and second_terms)
    return bool(is_related) and sum(bool(compile_cues("<negation>").search(text)) for text in conditions) == 1
