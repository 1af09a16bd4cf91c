"""Detect a name that is one character off a known name, and a new name."""

import re
from collections.abc import Iterator
from itertools import chain

from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.facts import Alias, Appearance
from webnovel_runtime.domain.prose import HANZI_RANGE
from webnovel_runtime.projections.views.registry import EntityRecord
from webnovel_runtime.storage.settings import load_settings
from webnovel_runtime.text_analysis.continuity.context import Candidate, CandidateKind, ChapterContext, create_candidate
from webnovel_runtime.text_analysis.continuity.narrative import ACTION_PATTERN, Sentence
from webnovel_runtime.text_analysis.continuity.short_names import TITLE_PATTERN
from webnovel_runtime.text_analysis.names import (
    find_new_names,
    has_surname,
    is_ordinary_word,
    is_stop_character,
    iter_earlier_texts,
)
lazy from webnovel_runtime.domain.word_boundaries import is_dictionary_word

_NON_NAME_CHARACTERS = (
    "家府氏门某兄姐哥叔伯爷婶嫂母父总老个些两几三四位名那此各每之其外内前后边旁口们到进出过为而或及以所能会要可很更最再"
)
_PERSON_SUFFIX = compile_lazily(rf"[^的，。]{{0,3}}(?:{ACTION_PATTERN}|[把将从没])|的(?:[手脸眼声肩话心身]|目光)")
_PERSON_PREFIX = compile_lazily("(?:[对向朝跟和与给替问叫喊]|[看望盯拉扶][着向住]|告诉|[“「])$")
_MIN_ORDINARY_OCCURRENCES = 3


def iter_similar_name_candidates(context: ChapterContext) -> Iterator[Candidate]:
    registry, narrative = context.registry, context.narrative
    declared = {fact.alias for fact in context.facts if isinstance(fact, Alias)}
    declared |= {name for fact in context.facts if isinstance(fact, Appearance) for name in fact.mentions}
    # Known names are masked, so that no variant overlaps one.
    masked = narrative.prose
    for name in sorted(narrative.id_by_name.keys() & registry.id_by_name.keys(), key=len, reverse=True):
        if not any(name in other and other not in registry.id_by_name for other in declared):
            masked = masked.replace(name, "□" * len(name))
    reported: set[str] = set()
    new_names = sorted(declared - registry.id_by_name.keys())
    for record in sorted(registry.entities.values(), key=lambda record: -record.last_chapter):
        for variant in chain(_iter_variants(record, masked), _iter_declared_variants(record, new_names)):
            if variant in reported or variant in registry.id_by_name:
                continue
            for sentence in (sentence for sentence in narrative.sentences if variant in sentence.text):
                if variant in declared and _is_introduced_as_relative(sentence, variant):
                    break
                if variant in declared or (
                    _is_used_as_name(record, variant, sentence)
                    and not any(variant in name for name in declared)
                    and context.earlier_text.count(variant) < _MIN_ORDINARY_OCCURRENCES
                ):
                    reported.add(variant)
                    message = f"“{variant}”与已有的“{record.name}”只差一个字，是不是写错了？"
                    yield create_candidate(CandidateKind.SIMILAR_NAME, message, sentence, sentence.text.index(variant))
                    break


def _is_introduced_as_relative(sentence: Sentence, name: str) -> bool:
    """Return whether `sentence` presents `name` as a sibling or a cousin, whose names often differ in one character."""
    kin = "(?:哥哥|弟弟|姐姐|妹妹|兄长|[堂胞][兄弟姐妹])"
    return bool(re.search(rf"{kin}叫?{re.escape(name)}|{re.escape(name)}，?[就正]?是.{{1,4}}的亲?{kin}", sentence.text))


def _iter_variants(record: EntityRecord, text: str) -> Iterator[str]:
    """Yield each substring of `text` that is the name of `record` with one character replaced or two swapped."""
    name = record.name
    if len(name) < (2 if record.is_character else 3) or name.isascii():
        return
    for index in range(len(name)):
        prefix, suffix = name[:index], name[index + 1 :]
        if len(name) > 2 and suffix and (swapped := prefix + suffix[0] + name[index] + suffix[1:]) in text:
            yield swapped
        if re.fullmatch(TITLE_PATTERN, prefix + suffix):
            continue
        anchor, start = prefix or suffix, 0
        while (start := text.find(anchor, start) + 1) > 0:
            first = start - 1 if prefix else start - 2
            variant = text[max(first, 0) : first + len(name)]
            if len(variant) == len(name) and variant.endswith(suffix) and re.match(f"[{HANZI_RANGE}]", variant[index]):
                is_name_character = not is_stop_character(variant[index]) and variant[index] not in _NON_NAME_CHARACTERS
                # The first two characters of a three-character name are seldom anything else.
                is_truncated = record.is_character and index > 1 and not suffix and not is_ordinary_word(prefix)
                if is_truncated and has_surname(name) and not re.search(TITLE_PATTERN, name + variant):
                    is_name_character = True
                if is_name_character and (index or not record.is_character or has_surname(variant)):
                    yield variant


def _iter_declared_variants(record: EntityRecord, new_names: list[str]) -> Iterator[str]:
    """Yield each of `new_names` that differs from a character's name or long alias in one character."""
    for known in (record.name, *(alias for alias in record.aliases if len(alias) > 2)) if record.is_character else ():
        for name in new_names:
            if len(name) == len(known) > 1 and sum(map(str.__ne__, name, known, strict=True)) == 1:
                shared = "".join(first for first, second in zip(name, known, strict=True) if first == second)
                if not re.fullmatch(f"{TITLE_PATTERN}|[老小阿叔伯婶姨哥姐嫂爷总]", shared) and not re.search(
                    TITLE_PATTERN, name
                ):
                    yield name


def _is_used_as_name(record: EntityRecord, variant: str, sentence: Sentence) -> bool:
    before, _, after = sentence.text.partition(variant)
    if record.name[0] in "老小阿" and is_dictionary_word(variant):  # 小伙子 is not 小顺子
        return False
    if not record.is_character:
        # A different first or last character usually makes an ordinary phrase, such as 青石路 for 青石镇.
        is_inner = variant[0] == record.name[0] and variant[-1] == record.name[-1]
        return is_inner or (
            variant[-1] == record.name[-1] and bool(re.search(r"(?:^|\W|[了的到往去回在出起着进])$", before))
        )
    if len(variant) > 2 and variant[0] == record.name[0] and variant[-1] == record.name[-1]:
        return True
    if len(variant) == 2 and is_ordinary_word(variant):
        return False
    starts_clause = not re.search(rf"[{HANZI_RANGE}]$", before)
    if _PERSON_PREFIX.search(before) and (not re.match(rf"[{HANZI_RANGE}]", after) or len(variant) > 2):
        return True
    if len(variant) > 2:
        return starts_clause or bool(_PERSON_SUFFIX.match(after)) or not re.match(rf"[{HANZI_RANGE}]", after)
    is_subject = starts_clause or bool(re.search("[见时后是让被]$", before) or _PERSON_PREFIX.search(before))
    # A locative suffix makes the word a common noun.
    return is_subject and bool(_PERSON_SUFFIX.match(after)) and not re.match("[外内里中上下边旁间]", after)


def iter_new_name_candidates(context: ChapterContext) -> Iterator[Candidate]:
    known_names, narrative = context.registry.id_by_name, context.narrative
    protagonist_name = load_settings(context.book).protagonist_state.get("name")
    extracted = [
        context.get_name(entity)
        for entity in narrative.id_by_name.values()
        if entity and entity not in context.registry.entities
    ]
    found = find_new_names(
        narrative.prose,
        [name for name in known_names if len(name) > 1],
        iter_earlier_texts(context.book, context.chapter),
    )
    for name in dict.fromkeys(name for name in (*extracted, *found) if name != protagonist_name):
        if sentence := next((sentence for sentence in narrative.sentences if name in sentence.text), None):
            yield create_candidate(CandidateKind.NEW_NAME, f"“{name}”不在名册里。", sentence, sentence.text.index(name))
