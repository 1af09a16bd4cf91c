"""Finds the verbs of writing whose file is implicit: "save the file", or a noun that other text binds to a path."""

import posixpath
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.analysis.paraphrases import (
    find_prose_sentence,
    has_wording,
    is_dismissed,
    list_masked_sentences,
    normalize_wording,
)
from packlint.analysis.residual.live_text import get_words_before, is_in_active_block, is_live_prose
from packlint.analysis.step_patterns import matches_target
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.frontends.prompt.attachment import is_in_resource_directory
from packlint.frontends.prompt.control_flow.cues import compile_cues, extract_bigrams
from packlint.ir.facts import EXAMPLE, FORBIDDEN, Effect
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document

_FILE_EFFECT_TYPES = ("mention", "read", "write", "delete")
# The text before an imperative verb. A Chinese verb has no fixed position.
IMPERATIVE_PREFIX = (
    r"(?:(?:^|(?<=[,:;—→|]))[\W\d]*|\b(?:and|then|or|first|always|now|must|should)\s+|(?=[\u4e00-\u9fff]))"
)
_ORDER = f"{IMPERATIVE_PREFIX}(<file_write_verb>)(?!的)"
_CLAUSE_END = compile_lazily(r"[,;:(—，。；：（]|\.\s|\b(?:then|so|and|if|when|before|after|from|with|using|based)\b|$")
# The noun phrase in "the daily note at X", "the plan (X)", "计划文件 X" and "X 里的地图".
_LABEL_BEFORE = compile_lazily(
    r"(?:[a-z-]+\s+)??[a-z-]+(?:\s+(?:is|lives))?(?:\s+(?:at|in))?[\s`(:,]*$|[\u4e00-\u9fff]{2,4}[\s`（：]*$"
)
_HEAD_NOUN = compile_lazily(
    r"\b[a-z]+(?=(?:\s+file)?(?:\W*$|\s+(?:to|in|into|under|at|as|for|now)\b))|[\u4e00-\u9fff]+"
)
_WORD = compile_lazily(r"[a-z]{3,}")
_WORD_SEPARATOR = compile_lazily(r"[-_.]")
_LABEL_AFTER = compile_lazily(r"[`\s]*[\u4e00-\u9fff]{0,3}的([\u4e00-\u9fff]{2,4})")


class _PathlessWrite(NamedTuple):
    """An imperative verb of writing in a sentence that has no path."""

    start: int
    end: int  # of its sentence
    clause: str  # folded, from the verb to the end of its objects


def iter_implicit_write_ranges(package: Package, document: Document, glob: str) -> Iterator[OffsetRange]:
    """Yield each pathless order to write whose file may be a path of `glob` that live text names.

    The order must refer to the path, by a pronoun or a noun, unless the text presents that path as an output.
    """
    paths = _list_path_effects(document)
    named = [effect for effect in paths if matches_target(package, document, effect.target, glob)]
    if any(effect.type == "write" and effect.is_certain for effect in named):
        return  # the prompt says where it writes the file, or that it does not
    mentions = [effect for effect in named if _is_live_path(document, effect) and not _is_template(effect)]
    if not mentions:
        return
    labels = frozenset().union(*(_extract_label_terms(document, effect) for effect in mentions))
    is_output = any(_may_be_output(document, effect) for effect in mentions)
    # A shipped file is never the destination.
    candidates = [item for item in paths if item in named or not package.paths.resolve(document, item.target).files]
    for write in _list_pathless_writes(document):
        index = bisect_left(candidates, write.start, key=lambda effect: effect.start)
        is_anaphoric = index and candidates[index - 1] in named and has_wording("^<implicit_write>", write.clause)
        is_labelled = not labels.isdisjoint(_extract_words(" ".join(_HEAD_NOUN.findall(write.clause))))
        if is_anaphoric or is_labelled or (is_output and has_wording("^<storing_verb>", write.clause)):
            yield write.start, write.end


@once
def _list_path_effects(document: Document) -> list[Effect]:
    effects = (*document.facts.possible, *document.facts.inert)
    return sorted((item for item in effects if item.type in _FILE_EFFECT_TYPES), key=lambda effect: effect.start)


def _is_live_path(document: Document, effect: Effect) -> bool:
    """Return whether live text has the path of `effect`. A template, such as `log-<id>.md`, is no mere example."""
    if effect.when == FORBIDDEN or (effect.when == EXAMPLE and not has_wording(r"[<{]|yyyy", effect.target)):
        return False
    is_command_operand = effect.type == "read" and effect in document.facts.possible
    return is_command_operand or (
        is_in_active_block(document, effect.start) and not is_dismissed(document, effect.start)
    )


def _may_be_output(document: Document, effect: Effect) -> bool:
    """Return whether the path of `effect` is declared as the output, or is a template that nothing reads."""
    prefix = get_words_before(document, effect.start)
    return has_wording("<output_label>", prefix) or (effect.when == EXAMPLE and not has_wording("<reading>", prefix))


def _extract_words(text: str) -> frozenset[str]:
    """Return the singular English words and the Chinese bigrams of `text`, without generic nouns and verbs."""
    text = compile_cues("<generic_file_word>|<file_write_verb>|<reading>|<english_function_word>").sub(" ", text)
    return frozenset((*extract_bigrams(text), *(word.removesuffix("s") for word in _WORD.findall(text))))


def _extract_label_terms(document: Document, effect: Effect) -> frozenset[str]:
    """Return the words that stand for the file of `effect`: those of the noun phrase beside it, and of its name."""
    start = (find_prose_sentence(document, effect.start) or (effect.start,))[0]
    before = _LABEL_BEFORE.search(normalize_wording(document.text[start : effect.start][-60:]))
    after = _LABEL_AFTER.match(normalize_wording(document.text[effect.end : effect.end + 12]))
    head_noun = _WORD_SEPARATOR.split(posixpath.splitext(posixpath.basename(effect.target))[0].lower())[-1]
    return _extract_words(" ".join((before[0] if before else "", after[1] if after else "", head_noun)))


def _is_template(effect: Effect) -> bool:
    """Return whether `effect` reads a resource, which gives the format of a write and is not its destination."""
    return effect.type == "read" and is_in_resource_directory(effect.target)


@once
def _list_pathless_writes(document: Document) -> list[_PathlessWrite]:
    effects = (effect for effect in _list_path_effects(document) if not _is_template(effect))
    sentences_with_paths = {find_prose_sentence(document, effect.start) for effect in effects}
    writes = []
    for start, end, text in list_masked_sentences(document):
        for match in compile_cues(_ORDER).finditer(text):
            offset = start + match.start(1)
            clause_end = _CLAUSE_END.search(text, match.end())
            clause = text[match.start(1) : clause_end.start() if clause_end else None]
            if (start, end) not in sentences_with_paths and is_live_prose(document, offset):
                writes.append(_PathlessWrite(offset, end, clause))
    return [write for write in writes if not has_wording("<other_destination>", write.clause)]
