"""Finds reordered steps. A summary may repeat a step, so an added or removed mention is not a reordering."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from packlint.analysis.control_flow.graph import get_graph
from packlint.analysis.linker import Step
from packlint.analysis.outline import Action, is_in_code_block
from packlint.analysis.paraphrases import find_prose_sentence, has_wording, mask_code
from packlint.core.alignment import find_longest_increasing_subsequence
from packlint.core.pairing import iter_nearby_pairs
from packlint.ir.facts import ALWAYS


class StepOccurrence(NamedTuple):
    step_index: int
    action: Action  # the action of the new revision, in both revisions
    step: Step


class Reordering(NamedTuple):
    """A step that is now on the other side of `anchor`, a step that did not move."""

    old: StepOccurrence
    new: StepOccurrence
    anchor: StepOccurrence
    is_earlier: bool


type OccurrencePair = tuple[StepOccurrence, StepOccurrence]


def iter_reorderings(pairs: dict[Action, Action]) -> Iterator[Reordering]:
    pairs = {old: new for old, new in pairs.items() if not (new.command and new.command.is_query)}
    sides = {new: (_list_occurrences(old, new), _list_occurrences(new, new)) for old, new in pairs.items()}
    unconditional = {new for old, new in pairs.items() if old.is_always and new.is_always and new.type != "read"}
    anchors = _find_longest_common_subsequence([sides[action] for action in sides if action in unconditional])
    anchored_indexes = (
        {occurrence.step_index for occurrence, _ in anchors},
        {occurrence.step_index for _, occurrence in anchors},
    )
    for action, (before, after) in sides.items():
        if action in unconditional:
            old_unanchored = [occurrence for occurrence in before if occurrence.step_index not in anchored_indexes[0]]
            new_unanchored = [occurrence for occurrence in after if occurrence.step_index not in anchored_indexes[1]]
            candidates = list(zip(old_unanchored, new_unanchored, strict=False))
            if (
                not old_unanchored
                and new_unanchored[:1] == after[:1]
                and action.command
                and is_in_code_block(after[0].step)
            ):
                candidates = [(before[0], after[0])]  # an extra, earlier run
        elif action.type == "read":
            is_later = before[-1].step.when == after[0].step.when == ALWAYS and after[0].step.effect.is_stated
            candidates = [(before[-1], after[0])] * is_later
        else:
            is_fixed = action.type in ("run", "call") and len(before) == len(after) == 1
            candidates = [(before[0], after[0])] * (
                is_fixed and not (before[0].step.parent_read or after[0].step.parent_read)
            )
        for old, new in candidates:
            reordering = _find_reordering(old, new, anchors)
            # An earlier read is harmless.
            if reordering and not (action.type == "read" and reordering.is_earlier):
                yield reordering
                break


def iter_branch_reorderings(pairs: dict[Action, Action]) -> Iterator[Reordering]:
    """Yield each command or call that changed its order among those with the same condition in one file."""
    groups: defaultdict[tuple[object, ...], list[OccurrencePair]] = defaultdict(list)
    for old, new in pairs.items():
        is_step = new.type in ("run", "call") and not (new.command and new.command.is_query)
        if is_step and len(old.steps) == len(new.steps) == 1 and not (old.is_always or new.is_always):
            [before], [after] = _list_occurrences(old, new), _list_occurrences(new, new)
            if before.step.effect.condition and not (before.step.parent_read or after.step.parent_read):
                groups[before.step.effect.condition, after.step.effect.condition].append((before, after))
    for group in groups.values():
        anchors = _find_longest_common_subsequence([([before], [after]) for before, after in group])
        moved = (pair for pair in group if pair not in anchors)
        yield from filter(None, (_find_reordering(before, after, anchors) for before, after in moved))


def _list_occurrences(action: Action, identity: Action) -> list[StepOccurrence]:
    occurrences = [
        StepOccurrence(index, identity, step) for index, step in zip(action.step_indexes, action.steps, strict=True)
    ]
    return [occurrence for occurrence in occurrences if occurrence.step.when == ALWAYS] or occurrences


def _find_longest_common_subsequence(
    sides: list[tuple[list[StepOccurrence], list[StepOccurrence]]],
) -> list[OccurrencePair]:
    """Hunt-Szymanski: take the longest increasing subsequence of the new indexes, sorted by old index."""
    matches = [match for before, after in sides for match in iter_nearby_pairs(before, after)]
    matches.sort(key=lambda match: (match[0].step_index, -match[1].step_index))
    return [matches[index] for index in find_longest_increasing_subsequence([new.step_index for _, new in matches])]


def _find_reordering(old: StepOccurrence, new: StepOccurrence, anchors: list[OccurrencePair]) -> Reordering | None:
    def iter_crossed_anchors(matches: Iterable[OccurrencePair]) -> Iterator[StepOccurrence]:
        for before, after in matches:
            has_moved = (before.step_index < old.step_index) != (
                after.step_index < new.step_index
            ) and after.action is not new.action
            if has_moved and not (_are_unordered(old.step, before.step) or _are_unordered(new.step, after.step)):
                yield after

    # Anchor indexes increase in both revisions, so only anchors between the two positions can be crossed.
    old_position = bisect_left(anchors, old.step_index, key=lambda match: match[0].step_index)
    new_position = bisect_left(anchors, new.step_index, key=lambda match: match[1].step_index)
    between = (
        range(new_position, old_position)
        if new_position < old_position
        else range(new_position - 1, old_position - 1, -1)
    )
    anchor = next(iter_crossed_anchors(anchors[index] for index in between), None)
    return anchor and Reordering(old, new, anchor, new.step_index < anchor.step_index)


def _are_unordered(*steps: Step) -> bool:
    """Return whether `steps` have no order.

    They are alternatives, two calls in a sentence with no sequence word, two files on one line, or a command and a
    file in its lead-in.
    """
    first, second = sorted(steps, key=lambda step: step.effect.start)
    if first.document is not second.document:
        return False
    if get_graph(first.document).are_exclusive(first.effect.start, second.effect.start):
        return True
    if first.effect.type == second.effect.type == "call":
        sentence = find_prose_sentence(first.document, first.effect.start)
        if sentence and second.effect.start < sentence[1]:
            return not has_wording("<sequence>|<sequencing>|->", mask_code(first.document.text[slice(*sentence)]))
    if first.effect.type not in ("read", "write"):
        return False
    if second.effect.type in ("read", "write"):
        return first.line == second.line
    lines = (first.document.lines.lines[index].strip() for index in range(first.line - 1, second.line - 1))
    between = list(islice(filter(None, lines), 3))
    return is_in_code_block(second) and len(between) == 2 and between[0].endswith((":", "："))
