"""Classifies why a step is no longer in a flow, and finds its position in the new revision."""

import posixpath
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, partial
from operator import itemgetter
from typing import NamedTuple

from packlint.analysis.control_flow.graph import get_graph
from packlint.analysis.linker import Step, find_enclosing_heading
from packlint.analysis.outline import Action, Renames, build_action
from packlint.analysis.package import Package
from packlint.analysis.paraphrases import (
    find_block,
    find_prose_sentence,
    find_section,
    find_sentence_index,
    has_wording,
    is_dismissed,
    is_insisted,
    list_affirmed_cues,
    list_sentences,
    mask_code,
)
from packlint.analysis.residual.live_text import iter_name_ranges
from packlint.analysis.step_patterns import is_question
from packlint.analysis.text_context import get_line_text
from packlint.cache.codec import decode_json
from packlint.commands.diff.change import Basis
from packlint.commands.diff.relaxations import is_made_optional
from packlint.commands.diff.revisions import RevisionPair
from packlint.commands.diff.sentence_edits import Passage, collect_terms, compute_coverage, iter_edits
from packlint.commands.diff.text_evidence import is_contraposed, is_still_written
from packlint.core.alignment import LineAlignment
from packlint.core.diagnostics import Span
from packlint.core.interval_set import IntervalSet
from packlint.core.inverted_index import InvertedIndex
from packlint.core.lazy_regex import compile_lazily
from packlint.core.pairing import build_line_set
from packlint.frontends.shell.command_kinds import CommandKind, classify_command
from packlint.frontends.shell.invocation import parse_invocation
from packlint.ir.facts import ALWAYS, COMMENTED, EXAMPLE, FORBIDDEN, MENTIONED, Effect
from packlint.ir.instruction import Instruction
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document
from packlint.project.references import files_read

_MIN_RETAINED_TERMS = 0.5
_LABEL = compile_lazily(r"(?m)^[ \t]*#.*|\*\*[^*\n]+\*\*")
_CODE_SPAN = compile_lazily(r"`([^`\n]+)`")
_STILL_NAMED_SUMMARY = "still named, but not plainly ordered"
_SUMMARIES_AND_BASES = frozendict(
    {
        COMMENTED: ("commented out", Basis.MARKUP),
        FORBIDDEN: ("now forbidden", Basis.PROHIBITION),
        EXAMPLE: ("now only an example", Basis.CUE),
    }
)


def _is_other_path(old: str, new: str) -> bool:
    """Return whether the paths start alike and differ in depth, unlike an abbreviation or a renamed placeholder."""
    old_parts, new_parts = old.split("/"), new.split("/")
    return old_parts[0] == new_parts[0] and len(old_parts) != len(new_parts)


class RemovalReason(NamedTuple):
    code: str
    summary: str
    span: Span
    basis: Basis = Basis.CUE


class RemovalClassifier:
    def __init__(self, revisions: RevisionPair, prompt: Document) -> None:
        self._revisions = revisions
        self._prompt = prompt
        self._file_pairs: dict[tuple[Document, Document], _FileRevisionPair] = {}

    def classify_removal(self, action: Action) -> RemovalReason | None:
        """Return why `action` was removed, or None if it is only reworded or another change reports it."""
        step = action.primary_step
        document = self._revisions.find_new_document(step.document) if step.parent_read else self._prompt
        if document is None:
            return RemovalReason("step-removed", "removed", self._find_removal_span_in_prompt(step))
        file_pair = self._get_file_pair(step.document, document)
        if step.parent_read and (key := _get_effect_key(step.effect)) in file_pair.effect_keys:
            if (document, key) in self._step_keys:
                return None  # the read has another actor
            words = "in a part of its file that is no longer read"
            return (
                RemovalReason("step-removed", words, self._find_removal_span_in_prompt(step))
                if action.is_always
                else None
            )
        if is_contraposed(self._revisions.edits, action):
            return None
        found = (
            file_pair.classify_rewording(action)
            or self._find_deactivation(action, file_pair)
            or self._classify_command_variant(action, file_pair)
        )
        if found is None and action.is_ordered_in_words and file_pair.is_action_still_named(step):
            return None
        if found is None and self._is_restated(action):
            return RemovalReason("step-described", _STILL_NAMED_SUMMARY, file_pair.find_removal_span(step))
        if found is None and all(map(_is_optional_link, action.steps)):
            return RemovalReason("pointer-removed", "removed a pointer", file_pair.find_removal_span(step))
        return found or RemovalReason("step-removed", "removed", file_pair.find_removal_span(step))

    def _find_deactivation(self, action: Action, file_pair: _FileRevisionPair) -> RemovalReason | None:
        """Return why the text of `action` no longer orders it, unless its sentence and titles have no word for that."""
        reason = file_pair.inactive_steps.get(action.key)
        if reason and self._is_restated(action):
            document, offset = file_pair.new, reason.span.start
            sentence, block = find_prose_sentence(document, offset), find_block(document, offset)
            titles = (document.text[title.start : title.end] for title in (block.lead_in, block.heading) if title)
            if sentence and not has_wording(
                "<prohibition_order>|<prohibition_title>|<ban>|<illustration>|❌",
                mask_code(" ".join((*titles, document.text[sentence[0] : offset]))),
            ):
                return None
        return reason

    def _is_restated(self, action: Action) -> bool:
        """Return whether the text that replaced `action` has each word of its command, or asks its question."""
        step, edits = action.primary_step, self._revisions.edits
        edit = edits.find_edit(step.document, step.effect.start)
        if not edit or is_made_optional(edit.old_prose, edit.new_prose):
            return False
        if is_question(step.effect):
            return bool(list_affirmed_cues("<question_paraphrase>", edit.new_prose))
        implied_words = {"test"} if step.effect.argv[:1] == ("test",) else set()  # by `[ -f a.md ]`
        return action.command is not None and is_still_written(edits, step, action.command.words - implied_words)

    def is_dismissed(self, old: Action, new: Action) -> bool:
        """Return whether the edit that made `old` doubtful, as `new`, also made it optional or left it to another."""
        before, after = old.primary_step, new.primary_step
        file_pair = self._get_file_pair(before.document, after.document)
        edit = file_pair.find_edit(before)
        return edit is not None and file_pair.is_optional_at(edit, after.effect.start)

    def is_reworded(self, old: Action, new: Action) -> bool:
        """Return whether the main step of `old` is now only named, so that `new` has only its other occurrences."""
        step = old.primary_step
        if old.type not in ("run", "call", "tool") or step.parent_read:
            return False
        file_pair = self._get_file_pair(step.document, self._prompt)
        edit = file_pair.find_edit(step)
        offsets = (other.effect.start for other in new.steps if not other.parent_read)
        if not edit or any(edit[1].offset <= offset < edit[1].end for offset in offsets):
            return False
        reason = file_pair.classify_rewording(old)
        return reason is not None and edit[1].offset <= reason.span.start < edit[1].end

    def is_still_named(self, old: Action) -> bool:
        """Return whether the text that replaced the main step of `old` still names it."""
        step = old.primary_step
        return (
            not step.parent_read
            and self._get_file_pair(step.document, self._prompt).classify_rewording(old) is not None
        ) or (self._is_restated(old))

    def is_relabelled(self, old: Step, new: Step) -> bool:
        """Return whether each new condition of `new` is a new label for one of several alternatives."""
        if old.parent_read or new.parent_read:
            return False
        file_pair, graph = self._get_file_pair(old.document, new.document), get_graph(new.document)
        arms = [arm for arm in graph.find_node(new.effect.start).arms if arm.start in file_pair.edited_ranges]
        return bool(arms) and all(
            sum(node.branch is arm.branch and node.arm is not None for node in graph.nodes) > 1
            and file_pair.has_retained_term(arm.start, arm.end)
            for arm in arms
        )

    def find_dropped_occurrence(self, old: Action, new: Action) -> tuple[Step, Span] | None:
        """Return a call or write that one section no longer names, although another section still has it."""
        is_fewer = old.type in ("call", "write") and len(new.steps) < len(old.steps)
        for step in old.steps if is_fewer else ():
            if step.effect.is_stated and not step.parent_read:
                file_pair = self._get_file_pair(step.document, self._prompt)
                if file_pair.is_gone_from_section(old, step):
                    return step, file_pair.find_removal_span(step)
        return None

    def _get_file_pair(self, old: Document, new: Document) -> _FileRevisionPair:
        if (old, new) not in self._file_pairs:
            self._file_pairs[old, new] = _FileRevisionPair(self._revisions.new, old, new)
        return self._file_pairs[old, new]

    def _find_removal_span_in_prompt(self, step: Step) -> Span:
        return self._get_file_pair(step.origin.document, self._prompt).find_removal_span(step.origin)

    @cached_property
    def _step_keys(self) -> set[tuple[Document, tuple[object, ...]]]:
        steps = (step for action in self._revisions.get_outline(self._prompt) for step in action.steps)
        return {(step.document, _get_effect_key(step.effect)) for step in steps}

    @cached_property
    def _commands(self) -> InvertedIndex[frozenset[str]]:
        """The commands of the new revision, each indexed by its rarest word."""
        commands = [action.command.words for action in self._revisions.get_outline(self._prompt) if action.command]
        counts = Counter(word for words in commands for word in words)
        return InvertedIndex(commands, lambda words: sorted(words, key=counts.__getitem__)[:1])

    def _classify_command_variant(self, action: Action, file_pair: _FileRevisionPair) -> RemovalReason | None:
        """Detect a command variant that prose now describes instead, as in "add `--deep` for more"."""
        removed_words = action.command.words if action.command else frozenset()
        for remaining_words in self._commands.iter_with_any_key(removed_words):
            if remaining_words < removed_words and all(
                flag in file_pair.flag_offsets for flag in removed_words - remaining_words
            ):
                offset = file_pair.flag_offsets[min(removed_words - remaining_words)]
                return RemovalReason("step-described", "now only described", file_pair.new.span(offset, offset))
        return None


class _FileRevisionPair:
    """One file at two revisions. Derived data is cached, and shared by all of the file's removed steps."""

    def __init__(self, package: Package, old: Document, new: Document) -> None:
        self._package = package
        self._old = old
        self.new = new

    @cached_property
    def effect_keys(self) -> set[tuple[object, ...]]:
        return set(map(_get_effect_key, self.new.facts.possible))

    @cached_property
    def inactive_steps(self) -> dict[tuple[object, ...], RemovalReason]:
        """The steps that are still in the text but no longer executed, by action key."""
        document, old_lines = self.new, build_line_set(self._old.text)
        found: dict[tuple[object, ...], RemovalReason] = {}
        for effect in (*_load_commented_effects(document), *document.facts.inert):
            is_new = document.lines.lines[document.line(effect.start) - 1].strip() not in old_lines
            if (
                effect.when in _SUMMARIES_AND_BASES
                and effect.type != "mention"
                and (is_new or effect.when == COMMENTED)
            ):
                files = files_read(self._package, document, effect) if effect.type == "read" else ()
                if inactive_action := build_action(
                    self._package, Step(effect, document, effect.when, files), Renames()
                ):
                    summary, basis = _SUMMARIES_AND_BASES[effect.when]
                    reason = RemovalReason("step-removed", summary, document.span_of(effect), basis)
                    found.setdefault(inactive_action.key, reason)
        return found

    @cached_property
    def _edits(self) -> list[tuple[Passage, Passage]]:
        return list(iter_edits(self._old, self.new))

    def find_edit(self, step: Step) -> tuple[Passage, Passage] | None:
        """Return the edited passage that contains `step`, with its replacement."""
        index = bisect_right(self._edits, step.effect.start, key=lambda edit: edit[0].offset) - 1
        return self._edits[index] if index >= 0 and step.effect.start < self._edits[index][0].end else None

    def is_action_still_named(self, step: Step) -> bool:
        """Return whether `step`, an action in words, is unedited or its replacement has a word for that action."""
        edit, kind = self.find_edit(step), classify_command(step.effect.argv)
        if edit is None or list_affirmed_cues(f"<{kind or 'commit'}_paraphrase>", edit[1].text):
            return True
        # The loss of a deletion is harmless, so its object is evidence enough.
        terms = collect_terms(edit[0].find_sentence(step.effect.start))
        return (
            kind is CommandKind.DELETE and compute_coverage(terms, collect_terms(edit[1].text)) >= _MIN_RETAINED_TERMS
        )

    def classify_rewording(self, action: Action) -> RemovalReason | None:
        """Detect a step that edited text still names, or whose unedited words are now read differently."""
        edit = self.find_edit(action.primary_step)
        ranges: Iterator[OffsetRange]
        if action.command:
            words = action.command.words
            candidates = self._named_commands.iter_candidates([word] for word in words)
            ranges = (bounds for named, bounds in candidates if words <= named)
        else:
            ranges = self._iter_name_ranges(action)
        for start, end in ranges:
            is_new = start in self.edited_ranges or (not edit and self._is_on_line_of(action.primary_step, start))
            is_inactive = start in self._inactive_ranges and not (edit and _may_be_misread(edit[1], start))
            if edit and start in self.edited_ranges and self.is_optional_at(edit, start):
                continue
            if is_new and (not is_inactive or is_insisted(self.new, start)):
                return RemovalReason("step-described", _STILL_NAMED_SUMMARY, self.new.span(start, end))
        return None

    def is_optional_at(self, edit: tuple[Passage, Passage], offset: int) -> bool:
        """Return whether `edit` makes optional the step at `offset` of the new revision, in or before its sentence."""
        sentences, index = list_sentences(self.new), find_sentence_index(self.new, offset)
        block = find_block(self.new, offset)
        ranges = [
            *sentences[max(index - 1, 0) : index + 1],
            *((item.start, item.end) for item in (block.lead_in,) if item),
        ]
        context = " ".join(self.new.text[slice(*bounds)] for bounds in ranges)
        return is_made_optional(edit[0].text, edit[1].text) and is_made_optional("", context)

    def is_gone_from_section(self, action: Action, step: Step) -> bool:
        """Return whether an edit left no name for `step` in its section, unless that section is a summary."""
        edit, heading = self.find_edit(step), find_enclosing_heading(step)
        is_summary = heading is None or heading.level == 1 or has_wording("<summary_title>", heading.title)
        if not edit or is_summary or get_line_text(self._old, step.effect.start).startswith("|"):
            return False
        start, end = find_section(self.new, edit[1].offset)
        is_named = any(start <= offset < max(end, edit[1].end) for offset, _ in self._iter_name_ranges(action))
        # A pronoun may stand for the name, as in "run it again".
        return not is_named and not has_wording(r"\b(?:it|again|that skill|that agent)\b|它|再次|重新", edit[1].text)

    def has_retained_term(self, start: int, end: int) -> bool:
        """Return whether the new text from `start` to `end` shares a term with the label or the title it replaces."""
        terms = collect_terms(self.new.text[start:end])
        return any(
            after.offset <= start < after.end and terms & collect_terms(label)
            for before, after in self._edits
            for label in _LABEL.findall(self._old.text[before.offset : before.end])
        )

    def _is_on_line_of(self, step: Step, offset: int) -> bool:
        return self.new.line(offset) == self.new.line(self.find_removal_span(step).start)

    @cached_property
    def edited_ranges(self) -> IntervalSet:
        return IntervalSet((after.offset, after.end) for _, after in self._edits)

    @cached_property
    def _inactive_ranges(self) -> IntervalSet:
        return IntervalSet((effect.start, effect.end) for effect in self.new.facts.inert if effect.when != MENTIONED)

    @cached_property
    def _named_commands(self) -> InvertedIndex[tuple[frozenset[str], OffsetRange]]:
        """The words and range of each command in the new revision that the text may order, indexed by word."""
        lines = [(effect.argv, (effect.start, effect.end)) for effect in self.new.facts.inert if effect.argv]
        lines += (
            (tuple(code[1].replace('"', "").split()), code.span(1)) for code in _CODE_SPAN.finditer(self.new.prose)
        )
        commands = ((parse_invocation(argv), bounds) for argv, bounds in lines if not is_dismissed(self.new, bounds[0]))
        return InvertedIndex([(command.words, bounds) for command, bounds in commands if command], itemgetter(0))

    def _iter_name_ranges(self, action: Action) -> Iterator[OffsetRange]:
        name = action.name if action.type in ("call", "tool") else action.primary_step.effect.target
        ranges = iter_name_ranges(self.new, posixpath.basename(name.rstrip("/")))
        if action.type != "write":
            return ranges
        writes = (effect for effect in self.new.facts.effects if effect.type == "write")
        others = IntervalSet((effect.start, effect.end) for effect in writes if _is_other_path(name, effect.target))
        return (bounds for bounds in ranges if bounds[0] not in others)

    @cached_property
    def flag_offsets(self) -> dict[str, int]:
        """The offset of the first quotation of each flag in the prose."""
        quoted = re.finditer(r"`(-[^\s`=]+)", self.new.prose)
        return {found[1]: found.start() for found in reversed(list(quoted))}

    @cached_property
    def _opcodes(self) -> list[tuple[str, int, int, int, int]]:
        return list(LineAlignment(self._old.lines.lines, self.new.lines.lines).get_opcodes())

    def find_removal_span(self, step: Step) -> Span:
        """Return the empty span in the new revision that corresponds to the line of `step`."""
        old_line_index = step.line - 1
        _, first, _, start, end = self._opcodes[
            bisect_right(self._opcodes, old_line_index, key=lambda opcode: opcode[2])
        ]
        offset = min(self.new.lines.get_offset(min(start + old_line_index - first, end) + 1, 1), self._end_offset)
        return self.new.span(offset, offset)

    @cached_property
    def _end_offset(self) -> int:
        return len(self.new.text.rstrip("\n"))


def _may_be_misread(passage: Passage, offset: int) -> bool:
    """Return whether `offset` is in `passage`, which has no word that forbids a step or makes it an example."""
    return passage.offset <= offset < passage.end and not _has_deactivating_cue(passage.text)


def _has_deactivating_cue(text: str) -> bool:
    return has_wording("<negation>|<ban>|<illustration>|❌", mask_code(text))


def _load_commented_effects(document: Document) -> list[Effect]:
    def extract_instructions() -> list[Instruction]:
        return [effect.instruction for effect in document.commented_effects]

    return list(
        map(
            Effect,
            document.cached("commented instructions", extract_instructions, partial(decode_json, list[Instruction])),
        )
    )


def _is_optional_link(step: Step) -> bool:
    """Return whether `step` is a link that the model may follow, as under "See also"."""
    return step.effect.type == "read" and step.effect.when != ALWAYS and not step.effect.is_stated


def _get_effect_key(effect: Effect) -> tuple[object, ...]:
    return effect.type, effect.target, effect.argv
