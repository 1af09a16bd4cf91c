"""Tests whether text is live: in an active block and a main clause, and not dismissed."""

import re
from collections.abc import Iterator

from packlint.analysis.paraphrases import (
    find_block,
    find_governing_sentence,
    find_prose_sentence,
    find_section,
    get_clause_prefix,
    has_wording,
    is_dismissed,
    is_insisted,
    mask_code,
)
from packlint.core.memoize import once
from packlint.frontends.prompt.block_context import BlockContext
from packlint.frontends.prompt.context_resolver import ContextResolver
from packlint.frontends.prompt.fences import PLAIN_LANGUAGES
from packlint.frontends.prompt.parsed_text import ParsedText
from packlint.ir.facts import ACTIVE_MODALITIES
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document

_NEGATIVE_CONDITION = r"^\W*(?:with|given|for|if|when) [^,]*\b(?:neither|none|no)\b[^,]*,\s*<step_verb>(?!.*<negation>)"


@once
def _get_context_resolver(document: Document) -> ContextResolver:
    return ContextResolver(ParsedText(document.text))


def get_block_context(document: Document, offset: int) -> BlockContext:
    return _get_context_resolver(document).get_context(find_block(document, offset))


def is_in_active_block(document: Document, offset: int) -> bool:
    """Return False if a heading, lead-in or tag makes the block at `offset` an example, a prohibition or a message."""
    context = get_block_context(document, offset)
    return context.modality in ACTIVE_MODALITIES and not context.is_message


def get_words_before(document: Document, offset: int) -> str:
    """Return the words of the clause before `offset`, within its sentence."""
    start = (find_prose_sentence(document, offset) or (offset,))[0]
    return get_clause_prefix(document.text[start:offset], offset - start)


def is_live_prose(document: Document, offset: int) -> bool:
    """Return whether a main clause has the text at `offset`, and neither dismisses it nor gives it as an example."""
    return (
        not is_dismissed(document, offset)
        and find_block(document, offset).kind != "heading"
        and is_in_active_block(document, offset)
        and not has_wording(r"<subordinator>[^,]{0,20}$|<illustration>", get_words_before(document, offset))
    )


def is_in_pseudocode(document: Document, offset: int) -> bool:
    """Return whether `offset` is in a live code block with no language, and in a line that no negation precedes."""
    block = find_block(document, offset)
    if block.kind != "fence" or block.language not in PLAIN_LANGUAGES or not is_in_active_block(document, offset):
        return False
    line = document.text[document.text.rfind("\n", 0, offset) + 1 : offset]
    return not has_wording(r"<negation>|<skip>|^\s*(?:#|//)", line)


def is_live_code(document: Document, offset: int) -> bool:
    """Return whether `offset` is outside a comment, in a code block that its heading and its lead-in leave live."""
    block = find_block(document, offset)
    line = document.text[document.text.rfind("\n", 0, offset) + 1 : offset]
    if block.kind != "fence" or not is_in_active_block(document, offset) or has_wording(r"^\s*(?:#|//)", line):
        return False
    lead_in = block.previous
    if not (lead_in and lead_in.kind == "paragraph"):
        return True
    return not is_dismissed(
        document, lead_in.start + len(document.text[lead_in.start : lead_in.end].rstrip(":：* \n")) - 1
    )


def iter_name_ranges(document: Document, name: str, *, include_pseudocode: bool = False) -> Iterator[OffsetRange]:
    """Yield each occurrence of `name` in `document` that is a whole word and is not dismissed."""
    pattern = re.compile(rf"{re.escape(name)}(?<![\w-].{{{len(name)}}})s?(?![\w-]|\.\w)", re.ASCII)
    matches = pattern.finditer(document.text, document.body_start) if name else ()
    return (
        match.span()
        for match in matches
        if not is_dismissed(document, match.start())
        or (include_pseudocode and is_in_pseudocode(document, match.start()))
    )


def is_prohibition_doubtful(document: Document, offset: int) -> bool:
    """Return whether the negation or the heading that governs `offset` may leave the step there in force."""
    if is_insisted(document, offset):
        return True
    # "Do not run it verbatim" forbids only a manner.
    sentence = mask_code(document.text[slice(*find_governing_sentence(document, offset))])
    # "With neither flag, run X" negates only its condition.
    if has_wording(_NEGATIVE_CONDITION, sentence) and not is_dismissed(document, offset):
        return is_in_active_block(document, offset)
    return has_wording(r"<negation>[^,.;，。；]{0,80}<literal_manner>", sentence) or _is_in_notice(document, offset)


def _is_in_notice(document: Document, offset: int) -> bool:
    """Return whether `offset` is in live text under a title such as "Deprecated" that refers to the prompt itself."""
    start, end = find_section(document, offset)
    title, _, body = document.text[start:end].partition("\n")
    if not has_wording(r"^\W*<deprecation_title>\W*$", title) or is_dismissed(document, offset):
        return False
    return has_wording("<this_prompt>", body) or bool(re.search(rf"`/(?:[\w-]+:)?{re.escape(document.name)}`", body))
