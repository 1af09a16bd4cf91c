"""Finds the commands in live text for which the extractor emits no `run`."""

import re
from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.analysis.paraphrases import (
    find_block,
    find_governing_sentence,
    find_prose_sentence,
    has_wording,
    list_affirmed_cues,
    list_sentences,
    mask_code,
)
from packlint.analysis.residual.actions import iter_action_ranges
from packlint.analysis.residual.anaphora import find_anaphoric_order
from packlint.analysis.residual.live_text import (
    get_words_before,
    is_in_active_block,
    is_live_prose,
    iter_name_ranges,
)
from packlint.analysis.residual.unquoted_commands import iter_unquoted_command_ranges
from packlint.analysis.step_patterns import matches_argv, matches_command
from packlint.core.interval_set import IntervalSet
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.frontends.prompt.entities import is_script_path
from packlint.frontends.prompt.fences import PLAIN_LANGUAGES
from packlint.frontends.shell.command_line import command_pattern
from packlint.ir.facts import EXAMPLE
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document, find_enclosing_fence
from packlint.syntax.markdown import Block
from packlint.syntax.shell import parse_shell

_CODE_SPAN = compile_lazily(r"`([^`]+)`")
_MAX_PREDICATE_LENGTH = 40  # characters


def _is_described(document: Document, start: int, end: int) -> bool:
    """Return whether the code span at the range is the subject of a description, or heads an entry of a catalogue."""
    block, sentence = find_block(document, start), find_prose_sentence(document, start)
    rest = mask_code(document.text[end : sentence[1] if sentence else end])
    if has_wording("<gate>|<obligation>", rest):
        return False
    is_entry = block.marker == "bullet" and start - block.start < 3 and has_wording(r"^\s*[-–—:：]", rest)
    is_subject = not get_words_before(document, start).strip(" \n-*").removeprefix("The")
    return is_entry or (is_subject and has_wording(r"^\s*<predicate>", rest[:_MAX_PREDICATE_LENGTH]))


def _iter_command_candidates(document: Document, block: Block) -> Iterator[OffsetRange]:
    """Yield the content of each code span in `block` or, after an order, each line of a fence with no language."""
    if block.kind != "fence":
        spans = (inline for part in (block, *block.cells) for inline in part.inlines if inline.kind == "code")
        yield from ((span.start + 1, span.end - 1) for span in spans)
    elif block.language in PLAIN_LANGUAGES and block.content_ranges and block.previous:
        matches = _CODE_SPAN.finditer(document.text, block.content_ranges[0][0], block.content_ranges[-1][1])
        yield from (match.span(1) for match in matches)
        lead_in = document.text[block.previous.start : block.previous.end]
        if block.previous.kind == "paragraph" and list_affirmed_cues("<run_verb>|<step_verb>", mask_code(lead_in)):
            first, last = block.content_ranges[0][0], block.content_ranges[-1][1]
            yield from (line for line in list_sentences(document) if first <= line[0] < last)


@once
def _list_unparsed_commands(document: Document) -> list[tuple[OffsetRange, list[str]]]:
    """Return the range and argv of each candidate in `document` that has no `run` of any modality."""
    effects = (*document.facts.possible, *document.facts.inert, *document.facts.declarations)
    runs = IntervalSet((effect.start, effect.end) for effect in effects if effect.type == "run")
    return [
        ((start, end), [word.text for word in command.words])
        for block in document.blocks
        for start, end in _iter_command_candidates(document, block)
        if start not in runs and end - 1 not in runs
        for script in [parse_shell(document.text[start:end].replace("\n", " "))]
        for command in (*script.commands, *script.declarations)
    ]


def iter_unparsed_command_ranges(package: Package, document: Document, command: str) -> Iterator[OffsetRange]:
    """Yield each code span or line in live text that matches the `run` pattern `command` and may be an order."""
    for (start, end), argv in _list_unparsed_commands(document):
        if not matches_argv(package, document, argv, command, start):
            continue
        if find_enclosing_fence(document, start):
            is_live = is_in_active_block(document, start)
        else:
            # "Edit `build.sh`" and "read `build.sh`" take the script as a file.
            is_file = len(argv) == 1 and has_wording(
                "<file_verb>|<write_paraphrase>", get_words_before(document, start - 1)
            )
            is_live = is_live_prose(document, start) and not (is_file or _is_described(document, start - 1, end + 1))
        if is_live:
            yield start, end
    yield from iter_unquoted_command_ranges(package, document, command)
    yield from _iter_anaphoric_run_ranges(package, document, command)
    yield from _iter_exemplified_order_ranges(package, document, command)
    yield from _iter_abbreviated_command_ranges(package, document, command)
    yield from iter_action_ranges(document, command)


def _iter_abbreviated_command_ranges(package: Package, document: Document, command: str) -> Iterator[OffsetRange]:
    """Yield each live code span that is `command` without its script, if `document` gives that script as a prefix."""
    script, _, arguments = command.partition(" ")
    prefix = rf"""{re.escape(script)}["']? (?:\.\.\.|…|<[\w -]+>)`"""
    if not arguments or "." not in script or not re.search(prefix, document.text):
        return
    for match in _CODE_SPAN.finditer(document.prose):
        is_command = matches_argv(package, document, [script, *match[1].split()], command)
        if is_command and is_live_prose(document, match.start(1)):
            yield match.span(1)


def _iter_anaphoric_run_ranges(package: Package, document: Document, command: str) -> Iterator[OffsetRange]:
    """Yield each order such as "Run it" that follows the name of the script of `command`, and has its arguments."""
    script = command_pattern(command).program
    for start, end in iter_name_ranges(document, script) if is_script_path(script) else ():
        end += document.text.startswith("`", end)
        order = find_anaphoric_order(document, end, r"<execution_verb>\s*<script_reference>")
        if not order or not is_in_active_block(document, start):
            continue
        sentence = document.text[slice(*order)]
        arguments = " ".join(_CODE_SPAN.findall(sentence)).split()
        # After "Run it:", a code block has the command.
        if not sentence.rstrip("* \n").endswith((":", "：")) and matches_argv(
            package, document, [script, *arguments], command
        ):
            yield order


def _iter_exemplified_order_ranges(package: Package, document: Document, command: str) -> Iterator[OffsetRange]:
    """Yield each `command` in an example block that shows how to carry out its lead-in: "Test it like this:"."""
    for effect in document.facts.inert:
        if effect.when != EXAMPLE or not matches_command(package, document, effect, command):
            continue
        if not find_enclosing_fence(document, effect.start):
            continue
        start, end = find_governing_sentence(document, effect.start)
        lead_in = mask_code(document.text[start:end])
        is_order = has_wording(r"^\W*(?:<connective>\s*)?(?:<step_verb>|<execution_verb>).*<comparison>", lead_in)
        if is_order and not has_wording("<write_paraphrase>|<negation>", lead_in) and is_live_prose(document, start):
            yield effect.start, effect.end
