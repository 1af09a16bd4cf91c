"""Finds the order that refers back to a name, as in "Run it" and "If so, spawn an agent"."""

from itertools import islice

from packlint.analysis.paraphrases import (
    find_prose_sentence,
    find_sentence_index,
    list_sentences,
    mask_code,
    normalize_wording,
)
from packlint.analysis.residual.live_text import is_live_prose
from packlint.frontends.prompt.control_flow.cues import compile_cues
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document


def find_anaphoric_order(document: Document, offset: int, template: str) -> OffsetRange | None:
    """Return the first live match of the cue `template` after `offset`, in its sentence or the next one of prose."""
    sentences = list_sentences(document)
    later = (sentences[index] for index in range(find_sentence_index(document, offset), len(sentences)))
    prose = (sentence for sentence in later if find_prose_sentence(document, sentence[0]))
    for start, end in islice(prose, 2):
        start = max(start, offset)
        for match in compile_cues(template).finditer(normalize_wording(mask_code(document.text[start:end]))):
            if is_live_prose(document, start + match.end() - 1):
                return start + match.start(), end
    return None
