"""Finds the commands that live text writes without a code span or a shell block."""

import re
from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.analysis.paraphrases import find_block, find_prose_sentence, has_wording, is_banned, is_dismissed
from packlint.analysis.residual.live_text import (
    get_words_before,
    is_in_pseudocode,
    is_live_code,
    is_live_prose,
)
from packlint.analysis.step_patterns import matches_argv
from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.shell.command_line import command_pattern
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document

# The words end at a line break, a backtick, the punctuation of a clause, a shell operator or Chinese text.
_COMMAND_LINE = compile_lazily(r"""(?:"[^"\n]*"|(?![,.;:](?:\s|$)|\*\*| (?:&&|[|(#-]) | \()[ -(*-_a-~]){1,400}""")
_WORD = compile_lazily(r"\S+")
_COMMAND_POSITION = compile_lazily(r"(?:^[\s>]*(?:[-*+]|\d+[.)])?|[:：→(（—|]|->|&&| -|!`)[\s*$]*$")
_LABEL = compile_lazily(r"(?s)(.*\w)\W*[:：][\s*$]*")
_BASH_TOOL_CALL = compile_lazily(r"""\bBash\(\W*(?:command\W+)?["'`]$""")


def iter_unquoted_command_ranges(package: Package, document: Document, command: str) -> Iterator[OffsetRange]:
    """Yield the shortest run of words that matches the `run` pattern `command`, wherever live text may order it."""
    text, program = document.text, command_pattern(command).program
    pattern = re.compile(rf"(?<![\w/.-]){re.escape(program)}(?![\w/-]|\.\w)", re.ASCII)
    for match in pattern.finditer(text, document.body_start):
        start = match.start()
        line = _COMMAND_LINE.match(text, start)
        words = list(_WORD.finditer(text, *line.span())) if line else []
        argv = [word[0].strip("\"'") for word in words]
        if not (line and argv and matches_argv(package, document, argv, command, start)):
            continue
        count = next(
            count for count in range(1, len(argv) + 1) if matches_argv(package, document, argv[:count], command, start)
        )
        if _may_be_ordered(document, start, argv[:count], argv[count:]):
            yield start, words[count - 1].end()


def _may_be_ordered(document: Document, start: int, matched: list[str], rest: list[str]) -> bool:
    """Return whether the words `matched` at `start`, which `rest` follows, are a live command and not a noun."""
    text, block = document.text, find_block(document, start)
    line_prefix = text[text.rfind("\n", 0, start) + 1 : start]
    if block.kind == "fence":
        is_tool_call = bool(_BASH_TOOL_CALL.search(line_prefix)) and is_live_code(document, start)
        return is_tool_call or (len(matched) > 1 and is_in_pseudocode(document, start))
    inlines = (inline for part in (block, *block.cells) for inline in part.inlines)
    if any(inline.start <= start < inline.end for inline in inlines) or not _is_live_with_label(document, start):
        return False
    prefix = get_words_before(document, start)
    if len(matched) == 1:
        return has_wording(r"<execution_verb>\s*$", prefix)
    if has_wording(r"(?:<run_verb>|<reading>(?: of)?|<execution_verb>)\s*$", prefix):
        return True
    if has_wording(r"^<predicate>", " ".join(rest[:1])) and not prefix.strip(" \n-*").removeprefix("The"):
        return False  # "git fetch updates the remote branches"
    has_option = any(word.startswith("-") for word in (*matched, *rest))
    is_noun_modifier = len(rest) > 2 and all(word.isalpha() for word in rest)  # "git commit message format rules"
    return has_option or (bool(_COMMAND_POSITION.search(line_prefix)) and not is_noun_modifier)


def _is_live_with_label(document: Document, offset: int) -> bool:
    """Return whether the prose at `offset` is live, and no label such as "Never run:" or "Example:" dismisses it."""
    sentence = find_prose_sentence(document, offset)
    if not sentence or not is_live_prose(document, offset) or is_banned(document, offset):
        return False
    label = _LABEL.fullmatch(document.text, sentence[0], offset)
    return not (label and (is_dismissed(document, label.end(1)) or has_wording("<illustration>", label[1])))
