"""Find the world rules that a chapter may break, each with the passage to compare it with."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from webnovel_runtime.core.errors import WebnovelError
from webnovel_runtime.core.files import read_text
from webnovel_runtime.core.json_values import as_list, as_text, get_first_text
from webnovel_runtime.core.numerals import NUMBER_PATTERN, parse_number
from webnovel_runtime.core.private_notes import remove_notes
from webnovel_runtime.domain.events import EventType
from webnovel_runtime.domain.facts import WorldRule
from webnovel_runtime.domain.state_fields import format_value
from webnovel_runtime.projections.views.world_rules import list_world_rules
from webnovel_runtime.storage.page_paths import CARD_DIRECTORIES, LEAD_CARD_PATHS, ROSTER_PATH, list_author_pages
from webnovel_runtime.text_analysis.continuity.context import (
    Candidate,
    CandidateKind,
    ChapterContext,
    create_candidate,
    format_source,
)
from webnovel_runtime.text_analysis.continuity.narrative import Sentence
from webnovel_runtime.text_analysis.continuity.phrases import compute_coverage
from webnovel_runtime.text_analysis.continuity.rule_scoring import (
    MODAL_PATTERN,
    PROHIBITION_PATTERN,
    Passage,
    RuleScorer,
    Score,
)

MAX_RELATED_RULES = 5
_MAX_RULE_LENGTH = 120
_DIALOGUE_PENALTY = 2
_MIN_SCORES = (3, 6, 8)  # of the first, second and third listed rule


class RuleMatch(NamedTuple):
    score: int
    candidate: Candidate


def iter_reported_rule_candidates(context: ChapterContext) -> Iterator[Candidate]:
    """Yield each rule that the extraction reports as broken, or states differently."""
    stated = [fact for fact in context.facts if isinstance(fact, WorldRule)]
    for fact in stated:
        if fact.is_broken:
            yield Candidate(CandidateKind.BROKEN_RULE, f"本章打破了一条规则：{fact.content}")
            continue
        for rule, source in _iter_recorded_rules(context):
            if _are_conflicting(rule, fact.content):
                yield Candidate(CandidateKind.BROKEN_RULE, f"{source}定过规则“{rule}”，本章却说“{fact.content}”。")


def _are_conflicting(rule: str, other: str) -> bool:
    """Return whether two statements of one rule differ in polarity or in a number."""
    numbers, other_numbers = (set(map(parse_number, re.findall(NUMBER_PATTERN, text))) for text in (rule, other))
    return min(compute_coverage(rule, other), compute_coverage(other, rule)) > 0.6 and (
        bool(re.search(PROHIBITION_PATTERN, rule)) != bool(re.search(PROHIBITION_PATTERN, other))
        or bool(numbers - other_numbers and other_numbers - numbers)
    )


def rank_rules(context: ChapterContext) -> list[RuleMatch]:
    """Return each rule whose terms the chapter uses, with its most suspect passage, by descending score."""
    narrative = context.narrative
    broken = [fact.content for fact in context.facts if isinstance(fact, WorldRule) and fact.is_broken]
    rules = dict([*_iter_lore_rules(context), *_iter_recorded_rules(context)])
    if not rules:
        return []
    names = [name for name, entity in context.registry.id_by_name.items() if entity in narrative.characters]
    keywords, passages, matches = _load_keywords(context), list(_iter_passages(context)), []
    for rule, source in rules.items():
        scorer = RuleScorer(rule, keywords.get(rule, []), [name for name in names if len(name) > 1 and name in rule])
        if not scorer.restrict_to(narrative.prose) or any(compute_coverage(rule, other) > 0.5 for other in broken):
            continue
        scores = ((scorer.score_passage(passage) - penalty, passage.sentence) for passage, penalty in passages)
        score, sentence = max(scores, key=lambda entry: entry[0], default=(0, None))
        if sentence and score > Score.NONE:
            matches.append(RuleMatch(score, _create_rule_candidate(rule, source, score, sentence)))
    return sorted(matches, key=lambda match: -match.score)


def select_rule_candidates(matches: list[RuleMatch]) -> list[Candidate]:
    """Return the leading `matches` that the author should see. Each further one needs a higher score."""
    return [match.candidate for match, minimum in zip(matches, _MIN_SCORES, strict=False) if match.score >= minimum]


def _create_rule_candidate(rule: str, source: str, score: int, sentence: Sentence) -> Candidate:
    kind, verdict = (
        (CandidateKind.BROKEN_RULE, "这里可能与它不合")
        if score >= Score.VIOLATED - 1
        else (CandidateKind.RELATED_RULE, "这里写到了它")
    )
    message = f"{source}定过规则“{rule}”，{verdict}，请对照。"
    return create_candidate(kind, message, sentence, min(len(sentence.text) // 2, 30))


def _iter_passages(context: ChapterContext) -> Iterator[tuple[Passage, int]]:
    """Yield the present narration and the dialogue of each sentence, each with its score penalty."""
    narrative, meta = context.narrative, context.extraction.chapter_meta
    scene = f"{get_first_text(meta, 'location')}\n{get_first_text(meta, 'time_anchor')}"
    states = {
        entity: " ".join([record.description, *(format_value(change.value) for change in record.state.values())])
        for entity in narrative.characters.intersection(narrative.id_by_name.values())
        if (record := context.registry.entities.get(entity))
    }
    for index, sentence in enumerate(narrative.sentences):
        actor = narrative.find_actor(index, len(sentence.text) - 1)
        setting = f"\n{narrative.get_window(sentence, 2, 1)}\n{scene}\n{states.get(actor, '')}"
        # A sentence that ends in the present states a consequence of its past part.
        past_offsets = sentence.past_offsets if len(sentence.text) - 1 in sentence.past_offsets else ()
        for is_spoken in (False, True):
            text = "".join(
                character if sentence.is_spoken(offset) == is_spoken and offset not in past_offsets else " "
                for offset, character in enumerate(sentence.text)
            )
            if text.strip():
                yield Passage(sentence, text, setting), _DIALOGUE_PENALTY * is_spoken


def _iter_recorded_rules(context: ChapterContext) -> Iterator[tuple[str, str]]:
    for rule in list_world_rules(context.db, context.chapter - 1):
        if rule["status"] == "active":
            yield rule["value"], format_source(rule["source_chapter"])


def _iter_lore_rules(context: ChapterContext) -> Iterator[tuple[str, str]]:
    """Yield each sentence of the settings that has a modal word, with its source."""
    book = context.book
    for path in list_author_pages(book, book.lore_directory):
        if (name := book.to_relative(path)).startswith((*CARD_DIRECTORIES, *LEAD_CARD_PATHS, ROSTER_PATH)):
            continue
        with suppress(WebnovelError):  # `next` reports an unreadable file
            for sentence in re.split(r"[。\n]", remove_notes(read_text(path))):
                if sentence.startswith("#"):  # a heading such as 不可违背的规则 is not a rule
                    continue
                if re.search(MODAL_PATTERN, sentence) and len(sentence) <= _MAX_RULE_LENGTH and "[待" not in sentence:
                    yield sentence.strip(" \t\u3000#>*|-"), f"{name} 里"


def _load_keywords(context: ChapterContext) -> dict[str, list[str]]:
    """Return the `keywords` that the extractions gave with each rule."""
    rows = context.db.execute(
        "SELECT payload FROM events WHERE event_type = ? AND chapter < ?",
        (EventType.WORLD_RULE_REVEALED, context.chapter),
    )
    payloads = (json.loads(payload) for (payload,) in rows)
    return {
        get_first_text(payload, "rule_content"): list(filter(None, map(as_text, as_list(payload.get("keywords")))))
        for payload in payloads
    }
