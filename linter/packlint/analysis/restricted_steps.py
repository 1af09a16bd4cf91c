"""Tests whether the sentence of a step prohibits it, or permits it only at the user's request."""

from packlint.analysis.paraphrases import find_governing_sentence, has_wording, mask_code
from packlint.ir.facts import Effect
from packlint.project.document import Document

_MAX_CONTEXT_LENGTH = 240  # characters on each side of the step
# The templates match a sentence in which this character replaces the step.
_STEP = "\ue001"
_SAME_CLAUSE = r"(?:(?!\b(?:and|then|but)\b|并|然后)[^,;:—，；：])*"
_CLAUSE_START = r"(?:(?<![a-z] )|(?<=\band |\bbut )|(?<=\bthen ))"
_ON_REQUEST = "|".join(
    (
        rf"{_STEP}{_SAME_CLAUSE}(?:[,—]\s*(?:but\s+)?|but\s+)?<exclusive_marker>\s*<request>",
        rf"{_CLAUSE_START}<exclusive_marker>\s*<request>(?:[^,;，；]*[,，])?{_SAME_CLAUSE}{_STEP}",
        rf"<exclusive_marker>\s*(?:(?:ever|run|use|call|do|\w+ or|an?|the)\s+)*{_STEP}{_SAME_CLAUSE}<request>",
        rf"<request>{_SAME_CLAUSE}，?才{_SAME_CLAUSE}{_STEP}",
        rf"(?=unless)<request>\s+(?:you\s+)?to\s+(?:run\s+)?{_STEP}",
    )
)
_SERIES = r"(?:(?!<series_break>)[^;:—；：])*"
_PROHIBITED = "|".join(
    (
        # "Never run A, B, or C", in which the step is an item after the first.
        rf"(?:^|[;:—])(?:\s*no\s|{_SERIES}(?:(?<!\bto )<prohibition_opener>|<ban>\s+to\b)){_SERIES}"
        rf"(?:\bn?or\s[\s_/]*{_STEP}|,\s*{_STEP}[\s_,/]*(?:\w+,?\s+)?n?or\b)",
        rf"<ban>[^;]*<prohibition_extension>{_SERIES}{_STEP}",
        # The step is the subject or the topic: "`a` needs root, so never run it".
        rf"(?:^|[;:；：])[\W_]*{_STEP}[^;；]*?[,;:—，；：]\s*(?:so\s+)?<prohibited_reference>\W*$",
    )
)


def is_only_on_request(document: Document, effect: Effect) -> bool:
    """Return whether `effect` is in "push only when asked", which says the same as "do not push unless asked"."""
    return has_wording(_ON_REQUEST, _mark_step(document, effect))


def may_be_prohibited(document: Document, effect: Effect) -> bool:
    """Return whether a prohibition in another clause or list item of its sentence may extend to `effect`."""
    return has_wording(_PROHIBITED, _mark_step(document, effect))


def _mark_step(document: Document, effect: Effect) -> str:
    """Return the sentence of `effect`, with code masked and `_STEP` for `effect`. That of a fence is its lead-in."""
    start, end = find_governing_sentence(document, effect.start)
    sentence = mask_code(document.text[start:end])
    if effect.start >= end:
        return f"{_STEP} {sentence}" if sentence.rstrip("* \r\n").endswith((":", "：")) else ""
    prefix, suffix = sentence[: effect.start - start], sentence[effect.end - start :]
    return f"{prefix.rstrip('_')[-_MAX_CONTEXT_LENGTH:]}{_STEP}{suffix.lstrip('_')[:_MAX_CONTEXT_LENGTH]}"
