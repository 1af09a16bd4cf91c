"""Sentence-level differences between two versions of a text."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.prose import join_lines, parse_paragraphs

REWRITE_LENGTHS = range(8, 200)
MIN_REWRITE_LENGTH_RATIO = 0.6
MIN_NEW_CHARACTERS = 5
_SENTENCE = compile_lazily(r"[^。！？!?]*[。！？!?]+[”’」』）]*|[^。！？!?]+")


def iter_change_descriptions(reviewed_text: str, current_text: str) -> Iterator[str]:
    """Yield one Markdown list item for each run of changed sentences, with its line number in `current_text`."""
    old_sentences = [sentence for _, sentence in _split_sentences(reviewed_text)]
    line_numbers, new_sentences = zip(*_split_sentences(current_text) or [(1, "")], strict=True)
    matcher = SequenceMatcher(None, old_sentences, new_sentences, autojunk=False)
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        removed, added = "".join(old_sentences[old_start:old_end]), "".join(new_sentences[new_start:new_end])
        location = f"- 第 {line_numbers[min(new_start, len(line_numbers) - 1)]} 行"
        match operation:
            case "replace":
                yield f"{location}：「{removed}」改成了「{added}」"
            case "insert":
                yield f"{location}：加了「{added}」"
            case "delete":
                yield f"{location}附近：删了「{removed}」"


def _split_sentences(text: str) -> list[tuple[int, str]]:
    """Return `(line_number, sentence)` pairs."""
    lines = enumerate(text.split("\n"), 1)
    return [(number, sentence) for number, line in lines for sentence in _SENTENCE.findall(line.strip())]


def iter_rewritten_passages(old_text: str, new_text: str) -> Iterator[str]:
    """Yield each passage of `new_text` that replaces one of similar length. Cuts and typo fixes do not count."""
    old_sentences, new_sentences = (
        [sentence for _, sentence in _split_sentences(join_lines(parse_paragraphs(text)))]
        for text in (old_text, new_text)
    )
    matcher = SequenceMatcher(None, old_sentences, new_sentences, autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        removed, added = "".join(old_sentences[old_start:old_end]), "".join(new_sentences[new_start:new_end])
        shorter, longer = sorted((len(removed), len(added)))
        if len(added) in REWRITE_LENGTHS and shorter >= MIN_REWRITE_LENGTH_RATIO * longer:
            kept_count = sum(block.size for block in SequenceMatcher(None, removed, added).get_matching_blocks())
            if len(added) - kept_count >= MIN_NEW_CHARACTERS:
                yield added
