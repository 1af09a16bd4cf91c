"""Tests whether a write in prose may only describe a command, or cite a file."""

import posixpath

from packlint.analysis.paraphrases import find_block, find_prose_sentence, get_clause_prefix, has_wording, mask_code
from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.control_flow.cues import extract_terms
from packlint.ir.facts import Effect
from packlint.project.document import Document

# The code span or bold text that is a whole heading, or opens a definition or a table row.
_LABEL = compile_lazily(r"[\s|#*]*(?:`([^`\n]+)`|(?<=\*\*)([\w .-]+)(?=\*\*))\**[ \t]*(?:[:：|—–]|- |\n|$)")
_OPENING_PARENTHESIS = compile_lazily(r"[(（]`?$")
_CLOSING_PARENTHESIS = compile_lazily(r"`?[)）]")


def is_labelled_with_command(document: Document, offset: int, commands: list[str]) -> bool:
    """Return whether the block at `offset` is the entry for one of `commands`, as in "`finish`: save `state.json`"."""
    block = find_block(document, offset)
    sentence = mask_code(document.text[slice(*find_prose_sentence(document, offset) or (0, 0))])
    if has_wording("<by_hand>|<failure>", sentence):
        return False
    parts = (part for part in (block, block.lead_in, block.heading) if part)
    matches = filter(None, (_LABEL.match(document.text, part.start, part.end) for part in parts))
    labels = [[*map(posixpath.basename, (match[1] or match[2]).split())] for match in matches]
    return any(_names_command(label, command.split()) for label in labels for command in commands)


def _names_command(label: list[str], command: list[str]) -> bool:
    """Return whether the words `label` have all the words `command`, or start with its sub-command."""
    words = [*map(posixpath.basename, command)]
    return set(words) <= set(label) or (len(words) > 1 and label[: len(words) - 1] == words[1:])


def may_cite_source(document: Document, write: Effect) -> bool:
    """Return whether the path of `write` is a citation: alone in parentheses, as it is where nothing writes it."""
    name_terms = extract_terms(posixpath.basename(write.target))
    prefix = get_clause_prefix(document.text[: write.start].rstrip("`(（"), write.start - 1)
    return (
        _is_parenthesized(document, write)
        and name_terms.isdisjoint(extract_terms(prefix))  # "update the changelog (CHANGELOG.md)" names its object
        and any(
            effect.type != "write" and effect.target == write.target and _is_parenthesized(document, effect)
            for effect in (*document.facts.possible, *document.facts.inert)
            if effect.start != write.start
        )
    )


def _is_parenthesized(document: Document, effect: Effect) -> bool:
    is_opened = _OPENING_PARENTHESIS.search(document.text, max(effect.start - 2, 0), effect.start)
    return bool(is_opened and _CLOSING_PARENTHESIS.match(document.text, effect.end))
