"""Finds an occurrence of a command that loses arguments while another occurrence keeps them."""

from collections.abc import Iterator

from packlint.analysis.outline import Action
from packlint.analysis.paraphrases import find_block, find_section, has_wording
from packlint.commands.diff.change import Change, format_name_list
from packlint.commands.diff.clause_edits import PackageEdits
from packlint.commands.diff.sentence_edits import Passage
from packlint.commands.diff.text_evidence import is_option_described, is_still_written
from packlint.frontends.shell.invocation import Invocation, parse_invocation
from packlint.ir.facts import Effect
from packlint.ir.instruction import SyntaxKind
from packlint.project.document import find_enclosing_fence


def iter_shortened_commands(edits: PackageEdits, old: Action, new: Action) -> Iterator[Change]:
    """Yield a change for each step of `old` that an edit replaces with the same command and fewer arguments."""
    command = old.command
    if not command or old.key != new.key or len(new.steps) >= len(old.steps):
        return
    for step in old.steps:
        edit = edits.find_edit(step.document, step.effect.start)
        if not (edit and edit.before and edit.after) or is_still_written(edits, step, command.words):
            continue
        old_commands = {other.words for _, other in _iter_commands(edit.before)}
        for effect, shortened in _iter_commands(edit.after):
            is_shortened = shortened.name == command.name and shortened.words < command.words
            if not is_shortened or shortened.words in old_commands or _is_abbreviation(edit.after, effect, new):
                continue
            arguments = [
                f"`{command.format_option(option)}`"
                for option in command.options
                if not set(option) - {"*"} <= shortened.words and not is_option_described(edits, step, option)
            ]
            if arguments and effect.is_certain:
                summary, span = (
                    f"run `{shortened.spelling or shortened.name}` lost",
                    edit.after.document.span_of(effect),
                )
                yield Change("step-changed", summary, format_name_list(arguments), span, step.span)
                break


def _iter_commands(passage: Passage) -> Iterator[tuple[Effect, Invocation]]:
    facts = passage.document.facts
    for effect in (*facts.possible, *facts.inert):
        is_written = effect.type == "run" and effect.via != SyntaxKind.ACTION
        if is_written and passage.offset <= effect.start < passage.end and (command := parse_invocation(effect.argv)):
            yield effect, command


def _is_abbreviation(passage: Passage, effect: Effect, full_command: Action) -> bool:
    """Return whether `effect` is prose that refers to `full_command`: in a summary, a repeat or a lead-in."""
    document = passage.document
    if find_enclosing_fence(document, effect.start):
        return False
    heading = find_block(document, effect.start).heading
    if heading and has_wording("<summary_title>", document.text[heading.start : heading.end]):
        return True
    start, end = find_section(document, effect.start)
    return has_wording(r"\b(?:again|same|re-?run|above)\b|再次|重新|重跑", passage.find_sentence(effect.start)) or any(
        step.document is document
        and start <= step.effect.start < end
        and find_enclosing_fence(document, step.effect.start)
        for step in full_command.steps
    )
