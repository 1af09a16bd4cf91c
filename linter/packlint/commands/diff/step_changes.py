"""Finds the changes to the steps of a package's prompts."""

from collections.abc import Iterator

from packlint.analysis.control_flow.confirmation import is_confirmed, list_questions
from packlint.analysis.control_flow.graph import get_graph
from packlint.analysis.control_flow.queries import is_always_executed
from packlint.analysis.linker import Step
from packlint.analysis.outline import Action, is_in_code_block
from packlint.analysis.paraphrases import is_banned
from packlint.analysis.residual.conditions import has_doubtful_condition
from packlint.commands.diff.action_pairing import SimilarityIndex, compute_action_similarity, pair_actions
from packlint.commands.diff.call_arguments import list_lost_arguments
from packlint.commands.diff.change import Change, format_name_list
from packlint.commands.diff.removed_steps import RemovalClassifier
from packlint.commands.diff.revisions import RevisionPair
from packlint.commands.diff.shortened_commands import iter_shortened_commands
from packlint.commands.diff.step_order import StepOccurrence, iter_branch_reorderings, iter_reorderings
from packlint.commands.diff.text_evidence import (
    gains_condition,
    has_moved,
    is_option_added,
    is_option_described,
    is_still_written,
    loses_condition,
)
from packlint.core.pairing import build_line_set
from packlint.frontends.shell.command_kinds import DESTRUCTIVE_KINDS
from packlint.ir.facts import ALWAYS, MENTIONED, SELF_ACTOR
from packlint.ir.instruction import SyntaxKind
from packlint.project.document import REFERENCE, Document

_COMMANDS_WITH_IMPLIED_HEAD = ("git log", "git show")
_READ_MODES_BY_EXTENT = ("search", "section", "full")


def iter_step_changes(revisions: RevisionPair, pairs: list[tuple[Document, Document]]) -> Iterator[Change]:
    prompts = [_PromptStepDiff(revisions, old, new) for old, new in pairs]
    yield from _iter_writer_changes(revisions, prompts)
    for prompt in prompts:
        yield from prompt.iter_changes()
    # In the flow of a prompt, each step of a conditionally read reference is conditional and has no order.
    for old, new in revisions.iter_changed_documents():
        if (
            old
            and new
            and old.kind == new.kind == REFERENCE
            and any(prompt.reads_conditionally(new) for prompt in prompts)
        ):
            changes = _PromptStepDiff(revisions, old, new).iter_changes()
            yield from (change for change in changes if change.code in ("step-conditional", "step-reordered"))


def _iter_writer_changes(revisions: RevisionPair, prompts: list[_PromptStepDiff]) -> Iterator[Change]:
    """Yield each write that moved to another writer, and drop it from the removed and added actions."""
    added = {action: prompt.new for prompt in prompts for action in prompt.added}
    added |= {action: new for new in revisions.prompts.added for action in revisions.get_outline(new)}
    writes = SimilarityIndex(action for action in added if action.type == "write" and action.is_certain)
    transferred: set[Action] = set()
    for prompt in prompts:
        for removed in prompt.removed:
            successors = [
                (added[action], action)
                for action in writes.iter_candidates(removed)
                if compute_action_similarity(removed, action)
            ]
            before = _format_writer(prompt.new, removed)
            for new, action in [successor for successor in successors if successor[0] is prompt.new] or successors:
                transferred |= {removed, action}
                if before != (after := _format_writer(new, action)):
                    detail = f"`{action.name}`, from {before} to {after}"
                    yield Change(
                        "write-changed-hands",
                        "changed hands",
                        detail,
                        action.primary_step.span,
                        removed.primary_step.span,
                    )
    for prompt in prompts:
        prompt.removed = [action for action in prompt.removed if action not in transferred]
        prompt.added = [action for action in prompt.added if action not in transferred]


def _format_writer(prompt: Document, action: Action) -> str:
    return f"the {prompt.kind} `{prompt.name}`" if action.actor == SELF_ACTOR else f"the agent `{action.actor}`"


class _PromptStepDiff:
    def __init__(self, revisions: RevisionPair, old: Document, new: Document) -> None:
        self._revisions = revisions
        self._edits = revisions.edits
        self.old = old
        self.new = new
        before, after = revisions.get_outline(old), revisions.get_outline(new)
        # A command that the old text prohibits was no step, however the extractor read it.
        pairing = pair_actions([action for action in before if not _is_prohibited(action)], after)
        self._pairs = {old: new for old, new in pairing.pairs.items() if old.is_certain and new.is_certain}
        self._now_doubtful = {new: old for old, new in pairing.pairs.items() if old.is_certain and not new.is_certain}
        self._extracted = {
            new_action.primary_step.document
            for old_action, new_action in self._pairs.items()
            if not old_action.primary_step.parent_read
        }
        self._inlined = {
            old_action.primary_step.document
            for old_action, new_action in self._pairs.items()
            if not new_action.primary_step.parent_read
        }
        self.removed = [
            action
            for action in _drop_covered_reads(pairing.removed, after)
            if action.is_certain
            and not (self._was_inlined(action) or self._is_performed_by_agent(action, in_new_revision=True))
        ]
        self.added = [
            action
            for action in _drop_covered_reads(pairing.added, before)
            if action.is_certain
            and not _is_prohibited(action)
            and not (self._was_extracted(action) or self._is_performed_by_agent(action, in_new_revision=False))
        ]
        self._removal_classifier = RemovalClassifier(revisions, new)
        for old_action, new_action in list(self._pairs.items()):
            has_lost_step = len(new_action.unconditional_steps) < len(old_action.unconditional_steps)
            if has_lost_step and self._removal_classifier.is_reworded(old_action, new_action):
                self._now_doubtful[self._pairs.pop(old_action)] = old_action

    def reads_conditionally(self, reference: Document) -> bool:
        steps = [step for action in self._revisions.get_outline(self.new) for step in action.steps]
        modalities = {step.when for step in steps if step.document is reference}
        return bool(modalities) and ALWAYS not in modalities

    def _is_performed_by_agent(self, action: Action, *, in_new_revision: bool) -> bool:
        """Return whether `action` is delegated to an agent whose own prompt has the same step."""
        revisions = self._revisions
        agent = revisions.new.find_agent(action.actor) if action.actor != SELF_ACTOR else None
        if agent is None:
            return False
        if in_new_revision:
            return any(
                compute_action_similarity(action, own)
                for own in revisions.get_similarity_index(agent).iter_candidates(action)
            )
        previous = revisions.old_prompts_by_new.get(agent)
        return previous is not None and any(
            compute_action_similarity(own, action)
            for own in revisions.get_similarity_index(previous).iter_candidates(action)
        )

    def _was_extracted(self, read: Action) -> bool:
        """Return whether `read` loads only text that was moved out of the prompt."""
        if not read.is_always or len(read.primary_step.files) != 1:
            return False
        reference = self._revisions.new.get_document(read.primary_step.files[0])
        return reference in self._extracted or _is_mostly_contained(reference, self.old)

    def _was_inlined(self, read: Action) -> bool:
        if len(read.primary_step.files) != 1:
            return False
        reference = self._revisions.old.get_document(read.primary_step.files[0])
        is_gone = self._revisions.find_new_document(reference) is None
        return (is_gone and reference in self._inlined) or _is_mostly_contained(reference, self.new)

    def iter_changes(self) -> Iterator[Change]:
        for action, detail in _group_by_parent_read(self.removed):
            if reason := self._removal_classifier.classify_removal(action):
                yield Change(
                    reason.code, reason.summary, detail, reason.span, action.primary_step.span, basis=reason.basis
                )
        for action, detail in _group_by_parent_read(self.added):
            yield Change("step-added", "added", detail, action.primary_step.span)
        for action, detail in _group_by_parent_read(list(self._now_doubtful)):
            old = self._now_doubtful[action]
            code = "step-removed" if self._removal_classifier.is_dismissed(old, action) else "step-doubtful"
            yield Change(code, "no longer plainly ordered", detail, action.primary_step.span, old.primary_step.span)
        now_conditional = {new: old for old, new in self._pairs.items() if _became_conditional(old, new)}
        for action, detail in _group_by_parent_read(list(now_conditional)):
            steps = [step for step in action.steps if step.when != ALWAYS]
            is_doubtful = self._may_keep_modality(now_conditional[action], steps)
            code, summary = (
                ("step-doubtful", "perhaps conditional") if is_doubtful else ("step-conditional", "now conditional")
            )
            yield Change(code, summary, detail, steps[0].span, now_conditional[action].primary_step.span)
        now_unconditional = {new: old for old, new in self._pairs.items() if new.is_always and not old.is_always}
        for action, detail in _group_by_parent_read(list(now_unconditional)):
            code = "read-widened" if action.type == "read" else "step-unconditional"
            is_action = action.type in ("write", "call") or (action.command and not action.command.is_query)
            if is_action and loses_condition(self._edits, now_unconditional[action]):
                code = "hazard-added" if action.command_kind in DESTRUCTIVE_KINDS else "step-changed"
            yield Change(
                code,
                "no longer conditional",
                detail,
                action.primary_step.span,
                now_unconditional[action].primary_step.span,
            )
        for old, new in self._pairs.items():
            yield from (
                _iter_read_extent_changes(old, new) if new.type == "read" else self._iter_command_changes(old, new)
            )
        for old, new in self._pairs.items():
            if new.command_kind in DESTRUCTIVE_KINDS and self._bypasses_question(old, new):
                summary = "now reached without a question to the user"
                yield Change("guard-removed", summary, str(new), new.primary_step.span, old.primary_step.span)
        for old_occurrence, occurrence, anchor, is_earlier in (
            *iter_reorderings(self._pairs),
            *iter_branch_reorderings(self._pairs),
        ):
            if self._is_misread_order(old_occurrence.step, occurrence, anchor) or not has_moved(
                self._edits, old_occurrence.step, occurrence.step, anchor.step
            ):
                continue
            summary = f"moved {'before' if is_earlier else 'after'} {anchor.action}"
            yield Change(
                "step-reordered", summary, str(occurrence.action), occurrence.step.span, old_occurrence.step.span
            )

    def _may_keep_modality(self, old: Action, steps: list[Step]) -> bool:
        """Return whether the conditions of `steps`, which replace `old`, may say only what the old revision said."""
        before, after = self._revisions.old, self._revisions.new
        if is_always_executed(after, self.new, steps):
            return True
        old_conditions = {step.effect.condition for step in old.steps if step.when != ALWAYS} - {""}
        if not (steps := [step for step in steps if step.effect.condition not in old_conditions]):
            was_in_words = all(step.effect.via == SyntaxKind.ACTION for step in old.unconditional_steps)
            return was_in_words or self._removal_classifier.is_still_named(old)
        if all(has_doubtful_condition(step) or not gains_condition(self._edits, old, step) for step in steps):
            return True
        was_alternative = not is_always_executed(before, self.old, old.steps) and all(
            get_graph(step.document).find_node(step.effect.start).arms for step in old.steps
        )
        return was_alternative or all(self._removal_classifier.is_relabelled(old.primary_step, step) for step in steps)

    def _is_misread_order(self, old: Step, new: StepOccurrence, anchor: StepOccurrence) -> bool:
        """Return whether only the modality of some occurrence of `new` or `anchor` has changed."""
        if old.parent_read or new.step.parent_read or anchor.step.parent_read:
            return False
        # An occurrence that lost its condition in place adds to the sequence, and moves nothing.
        return any(
            len(after.unconditional_steps) > len(before.unconditional_steps) and len(after.steps) == len(before.steps)
            for before, after in self._pairs.items()
            if after is new.action or after is anchor.action
        )

    def _bypasses_question(self, old: Action, new: Action) -> bool:
        """Return whether a question that is still asked no longer precedes `new` on every path."""
        before, after = self._revisions.old, self._revisions.new
        return (
            len(new.steps) <= len(old.steps)
            and 0 < len(list_questions(before, self.old)) <= len(list_questions(after, self.new))
            and is_confirmed(before, self.old, old.steps, is_strict=True)
            and not is_confirmed(after, self.new, new.steps, is_strict=False)
        )

    def _iter_command_changes(self, old: Action, new: Action) -> Iterator[Change]:
        if dropped := self._removal_classifier.find_dropped_occurrence(old, new):
            yield Change("step-removed", "removed from its section", str(new), dropped[1], dropped[0].span)
        if new.type == "call" and (lost_arguments := list_lost_arguments(old, new)):
            detail = format_name_list([f"`{argument}`" for argument in lost_arguments])
            yield Change("step-changed", f"{new} lost", detail, new.primary_step.span, old.primary_step.span)
        if not (old.command and new.command) or old.is_ordered_in_words or new.is_ordered_in_words:
            return
        yield from iter_shortened_commands(self._edits, old, new)
        for code, verb, side, other in (
            ("step-changed", "lost", old.command, new.command),
            ("step-extended", "gained", new.command, old.command),
        ):
            implied = {"*", "HEAD"} if side.name in _COMMANDS_WITH_IMPLIED_HEAD else {"*"}
            parts = [part for part in side.options if not set(part) - implied <= other.words]
            if side is old.command:  # prose may now give an option, as in "`gh pr merge`, with `--squash`"
                parts = [part for part in parts if not is_option_described(self._edits, old.primary_step, part)]
            elif is_option_added(self._edits, new, parts):
                code = "step-changed"
            if parts:
                arguments = format_name_list([f"`{side.format_option(part)}`" for part in parts])
                yield Change(
                    code,
                    f"run `{new.command.spelling or new.command.name}` {verb}",
                    arguments,
                    new.primary_step.span,
                    old.primary_step.span,
                )
        before, after = _list_separate_runs(old), _list_separate_runs(new)
        # A run that moves from a code block into a sentence is still there.
        if 0 < len(after) < len(before) and _count_spellings(new) < _count_spellings(old):
            if all(is_still_written(self._edits, step, old.command.words) for step in before):
                return  # two runs have merged into one
            detail = f"{new}, from {len(before)} times to {len(after)}"
            yield Change("step-removed", "removed a repeat", detail, new.primary_step.span, before[-1].span)


def _is_prohibited(action: Action) -> bool:
    return action.type == "run" and all(is_banned(step.document, step.effect.start) for step in action.steps)


def _drop_covered_reads(actions: list[Action], others: list[Action]) -> list[Action]:
    """Return `actions` without the reads whose files `others` still read, as through a glob."""
    files = {file for other in others for file in other.files}
    return [action for action in actions if not (action.files and action.files <= files)]


def _is_mostly_contained(part: Document, whole: Document) -> bool:
    lines = build_line_set(part.text)
    return 2 * len(lines & build_line_set(whole.text)) > len(lines)


def _became_conditional(old: Action, new: Action) -> bool:
    """Return whether an occurrence gained a condition, even if a summary still states the step unconditionally."""
    has_same_occurrences = len(old.steps) == len(new.steps) and new.type in ("run", "call")
    return len(new.unconditional_steps) < len(old.unconditional_steps) and (has_same_occurrences or not new.is_always)


def _list_separate_runs(action: Action) -> list[Step]:
    """Return the unconditional code-block occurrences of `action`, except consecutive repeats."""
    indexed_steps = zip(action.step_indexes, action.steps, strict=True)
    runs = {index: step for index, step in indexed_steps if step.when == ALWAYS and is_in_code_block(step)}
    return [step for index, step in runs.items() if index - 1 not in runs]


def _count_spellings(action: Action) -> int:
    """Return the number of orders and mentions of the command of `action` in the files that run it."""
    commands = {step.effect.argv for step in action.steps}
    return len(
        {
            (document, effect.start)
            for document in {step.document for step in action.steps}
            for effect in (*document.facts.possible, *(item for item in document.facts.inert if item.when == MENTIONED))
            if effect.argv in commands
        }
    )


def _group_by_parent_read(actions: list[Action]) -> Iterator[tuple[Action, str]]:
    """Yield each action with its description. The steps of a reference are reported with the read that loads it."""
    reads = {(step.document.path, step.effect.start): action for action in actions for step in action.steps}
    descendants: dict[Action, list[str]] = {action: [] for action in actions}
    for action in actions:
        ancestor, step = action, action.primary_step.parent_read
        while step:
            ancestor = reads.get((step.document.path, step.effect.start), ancestor)
            step = step.parent_read
        if ancestor is not action and ancestor in descendants:
            descendants[ancestor] += [str(action), *descendants.pop(action)]
    for action, names in descendants.items():
        yield action, f"{action} (with its {format_name_list(names, 2)})" if names else str(action)


def _measure_read_extent(steps: list[Step]) -> tuple[int, int]:
    effects = [step.effect for step in steps]
    rank = max(_READ_MODES_BY_EXTENT.index(effect.mode or "full") for effect in effects)
    return rank, len({name for effect in effects for name in effect.sections}) if _READ_MODES_BY_EXTENT[
        rank
    ] == "section" else 0


def _iter_read_extent_changes(old: Action, new: Action) -> Iterator[Change]:
    is_unconditional = old.is_always and new.is_always
    before, after = (
        _measure_read_extent(action.unconditional_steps if is_unconditional else action.steps) for action in (old, new)
    )
    if before[0] != after[0] or (before != after and before[1] and after[1]):
        code, verb = ("read-widened", "widened") if after > before else ("read-narrowed", "narrowed")
        summary = f"{verb} from {_format_read_extent(*before)} to {_format_read_extent(*after)}"
        yield Change(code, summary, str(new), new.primary_step.span, old.primary_step.span)


def _format_read_extent(rank: int, sections: int) -> str:
    return ("a search", f"{sections} sections" if sections > 1 else "a section", "the whole file")[rank]
