"""Tests on the wording of a text, with the cues of `lexicon/paraphrases`.

They are looser than extraction. They show that a step or a safeguard may still be there, which is enough to keep an
analysis from reporting it as absent.
"""

from bisect import bisect_right
from functools import lru_cache

from packlint.core.interval_set import IntervalSet
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document, find_enclosing_fence
from packlint.syntax.markdown import Block
lazy from packlint.frontends.prompt.control_flow.cues import compile_cues, has_cue
lazy from packlint.frontends.prompt.control_flow.masking import iter_sentences
lazy from packlint.frontends.prompt.lexicon import fold_text

_LINE = compile_lazily(r"\S[^\n]*")
_CODE_SPAN = compile_lazily(r"`[^`\n]*`")
_CLAUSE_BREAK = compile_lazily(r"[,;:!?，。；：—(（|]|\.\s|\b(?:but|then|so)\b|就|则")
_NO_BREAK = compile_lazily(
    r'`[^`\n]*`|"[^"\n]{0,200}"(?!\s+[A-Z])|\b(?:e\.g|i\.e|vs)\.'
)  # its punctuation ends no sentence
_PARENTHESIS = compile_lazily(r"[(（][^()（）]*[)）]")
_LEAD_IN = compile_lazily(r"[^:：]{1,80}[:：]")
# In "Use the CLI, do not edit the file:", the colon completes the opening order and not the prohibition.
_NON_GOVERNING_LEAD_IN = (
    r"<condition>|<failure>|<double_negative>"
    r"|^\W*(?:use\b|使?用|<execution_verb>)[^,，]*[,，]"
    r"\s*<prohibition_title>\s*(?:\w+ly |手[动工]?|直接)?<write_paraphrase>"
)
_CANCELLED_NEGATION = (
    r"<negative_operator>(?:\s*<emphatic_filler>)*\s*<violation>(?:\s*<violation_filler>)*\W*$"
    r"|<negative_operator>.*<excepted_object>(?!.*<negative_operator>)"
)
_MAX_CLAUSE_LENGTH = 120  # characters


@once
def list_sentences(document: Document) -> list[OffsetRange]:
    """Return the range of each sentence and each line of code, outside comments, in source order."""
    ranges: list[OffsetRange] = []
    masked = _NO_BREAK.sub(lambda match: "_" * len(match[0]), document.text).replace("**", "  ")
    for block in document.blocks:
        if block.kind == "fence":
            ranges += (line.span() for line in _LINE.finditer(document.text, block.start, block.end))
        elif block.kind != "comment":
            ranges += iter_sentences(masked, block.start, block.end)
    return sorted(ranges)


def find_section(document: Document, offset: int) -> OffsetRange:
    """Return the range between the headings on each side of `offset`."""
    headings = document.facts.headings
    index = bisect_right(headings, offset, key=lambda heading: heading.start)
    first = headings[index - 1].start if index else document.body_start
    return first, headings[index].start if index < len(headings) else len(document.text)


def find_block(document: Document, offset: int) -> Block:
    """Return the last block of `document` that starts at or before `offset`, or else its first block."""
    return document.blocks[max(bisect_right(document.blocks, offset, key=lambda block: block.start) - 1, 0)]


def find_sentence_index(document: Document, offset: int) -> int:
    """Return the index in `list_sentences` of the last sentence that starts at or before `offset`, or else 0."""
    return max(bisect_right(list_sentences(document), offset, key=lambda sentence: sentence[0]) - 1, 0)


def find_prose_sentence(document: Document, offset: int) -> OffsetRange | None:
    """Return the sentence that contains `offset`, or None in frontmatter, code blocks, comments and struck-out text."""
    index = find_sentence_index(document, offset)
    for start, end in list_sentences(document)[index : index + 1]:
        if start <= offset < end and not find_enclosing_fence(document, offset):
            return None if offset in _index_hidden_ranges(document) else (start, end)
    return None


@once
def _index_hidden_ranges(document: Document) -> IntervalSet:
    return IntervalSet(list_hidden_ranges(document))


@once
def list_hidden_ranges(document: Document) -> list[OffsetRange]:
    parts = (part for block in document.blocks for part in (block, *block.cells))
    return [(inline.start, inline.end) for part in parts for inline in part.inlines if inline.kind == "skip"]


def normalize_wording(text: str) -> str:
    """Return `fold_text(text)` with spaces for emphasis markers and line breaks. Offsets are preserved."""
    return fold_text(text).replace("*", " ").replace("\n", " ")


@once
def get_normalized_text(document: Document) -> str:
    return normalize_wording(document.text)


@once
def list_masked_sentences(document: Document) -> list[tuple[int, int, str]]:
    """Return the start, the end and the normalized text, with code masked, of each of `list_sentences`."""
    return [
        (start, end, normalize_wording(mask_code(document.text[start:end]))) for start, end in list_sentences(document)
    ]


def mask_code(text: str) -> str:
    """Return `text` with an underscore for each character of a code span."""
    return _CODE_SPAN.sub(lambda match: "_" * len(match[0]), text)


def get_clause_prefix(text: str, offset: int) -> str:
    """Return the words of the clause in `text` that precede `offset`, without its closed parentheses."""
    return _CLAUSE_BREAK.split(_PARENTHESIS.sub("", mask_code(text[max(offset - _MAX_CLAUSE_LENGTH, 0) : offset])))[-1]


@lru_cache(maxsize=512)  # `diff` tests one replaced passage for each sentence of its replacement
def has_wording(template: str, text: str) -> bool:
    """Return whether `text` has a match of the cue template, negated or not."""
    return has_cue(template, normalize_wording(text))


@lru_cache(maxsize=64)
def list_cues(template: str, text: str) -> list[str]:
    """Return the matches of the cue template in `text`, negated or not."""
    return [match[0] for match in compile_cues(template).finditer(normalize_wording(text))]


def remove_cues(template: str, text: str) -> str:
    return compile_cues(template).sub(" ", normalize_wording(text))


@lru_cache(maxsize=128)
def list_affirmed_cues(template: str, text: str) -> list[str]:
    """Return the matches of the cue template in `text` that no negation precedes."""
    text, negation = normalize_wording(text), compile_cues(r"<paraphrase_negation>[^,.;:!?，。；：]{0,24}$")
    matches = compile_cues(template).finditer(text)
    return [match[0] for match in matches if not negation.search(text, max(match.start() - 60, 0), match.start())]


def is_banned(document: Document, offset: int) -> bool:
    """Return whether the sentence at `offset` may prohibit what it names, as "`git add -A` is off limits" does."""
    sentence = find_prose_sentence(document, offset)
    if not sentence:
        return False
    text, position = mask_code(document.text[slice(*sentence)]), offset - sentence[0]
    prefix = get_clause_prefix(text, position)
    clause = prefix + _CLAUSE_BREAK.split(text[position:])[0]
    # A lead-in governs each item after its colon, as in "three things are not allowed: …".
    lead_in = _LEAD_IN.match(text, 0, position)
    is_listed = lead_in is not None and not has_wording(_NON_GOVERNING_LEAD_IN, lead_in[0])
    if has_wording(r"\b(?:because|since)\W*$", prefix.replace("_", " ").replace(" and ", " ")):
        return True  # the subject of a reason, as in "because `git add -A` stages everything"
    # A command with no verb before it may be one of several subjects, as in "A, B and C are prohibited".
    is_subject = not has_wording("<run_verb>|<step_verb>", text[:position])
    clause += text[position:] * is_subject
    if has_wording(r"<deny_list>(?!.*(?:\bthen\b|\brun\b|运行|执行))", document.text[sentence[0] : offset]):
        return True
    return has_wording("<ban>|<manual_action>", clause) or bool(
        lead_in and is_listed and has_wording("<ban>|<prohibition_title>", lead_in[0])
    )


def find_governing_sentence(document: Document, offset: int) -> OffsetRange:
    """Return the sentence at `offset` or, in a fence, the one before the fence. It is empty for hidden text."""
    if fence := find_enclosing_fence(document, offset):
        return list_sentences(document)[find_sentence_index(document, fence.start - 1)]
    return find_prose_sentence(document, offset) or (0, 0)


def is_negation_embedded(prefix: str) -> bool:
    """Return whether `prefix` negates only what the next words verify, as "confirm that nothing broke by" does."""
    match = compile_cues(r"<verification_order>(?!.*\b(?:you|not to)\b).*\bby\s*(?:[\w-]+ing\W*)?$").search(
        normalize_wording(prefix)
    )
    return match is not None and not has_wording("<negative_operator>|<skip>", prefix[: match.start()])


def is_insisted(document: Document, offset: int) -> bool:
    """Return whether two negations govern `offset`, as in "do not push until X passes" or "never skip this:"."""
    start, end = find_governing_sentence(document, offset)
    prefix = mask_code(document.text[start : min(offset, end)])
    if not has_wording("<negative_operator>", prefix):
        return False
    clause = get_clause_prefix(prefix, len(prefix))
    if has_wording(_CANCELLED_NEGATION, clause) or is_negation_embedded(clause):
        return True
    if has_wording(r"^_*\s*(?:[之以]外|相?(?:冲突|矛盾|抵触))", mask_code(document.text[start:end])[len(prefix) :]):
        return True  # 不要用 X 以外的命令, 不得与 X 冲突
    if has_wording(r"(?:^|\band)\s*(?:never|do not|don't)\b(?!.*<double_negative>)", clause) and not has_wording(
        "<reminder>|<violation>", clause
    ):
        return False  # a prohibition of its own: "do not edit unless asked, and never push"
    # In "do not push until X passes", the words after "until" are required, and those before it are not.
    is_chinese = has_wording(r"[\u4e00-\u9fff]", document.text[start:end])
    return has_wording("<double_negative>", mask_code(document.text[start : end if is_chinese else min(offset, end)]))


def is_dismissed(document: Document, offset: int) -> bool:
    """Return whether the text at `offset` is not live, is negated, is past, or is left to another actor."""
    sentence = find_prose_sentence(document, offset)
    if is_insisted(document, offset):
        return False
    if not sentence:
        return True
    text, position = mask_code(get_normalized_text(document)[slice(*sentence)]), offset - sentence[0]
    prefix = get_clause_prefix(text, position)
    clause = prefix + _CLAUSE_BREAK.split(text[position:])[0]
    return has_cue("<negation>|<skip>", prefix) or has_cue("<dismissal>|<ban>|<skipped>", clause)
