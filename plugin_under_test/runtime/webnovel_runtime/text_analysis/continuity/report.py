"""Run the detectors on one chapter, and describe the changes that its extraction records."""

from collections.abc import Iterator

from webnovel_runtime.core.json_values import collapse_lines
from webnovel_runtime.domain.facts import Relationship, StateChange
from webnovel_runtime.domain.life_status import describe_state_change
from webnovel_runtime.domain.quotations import iter_unverified_evidence
from webnovel_runtime.domain.state_fields import normalize_field
from webnovel_runtime.projections.views.entities import list_relationships
from webnovel_runtime.text_analysis.continuity.characters import iter_character_candidates
from webnovel_runtime.text_analysis.continuity.context import Candidate, CandidateKind, ChapterContext
from webnovel_runtime.text_analysis.continuity.items import iter_item_candidates
from webnovel_runtime.text_analysis.continuity.names import iter_similar_name_candidates
from webnovel_runtime.text_analysis.continuity.old_values import find_recorded_value, iter_old_value_candidates
from webnovel_runtime.text_analysis.continuity.secrets import iter_secret_candidates
from webnovel_runtime.text_analysis.continuity.timeline import iter_time_candidates
from webnovel_runtime.text_analysis.continuity.world_rules import (
    RuleMatch,
    iter_reported_rule_candidates,
    rank_rules,
    select_rule_candidates,
)

_DETECTORS = (
    iter_character_candidates,
    iter_item_candidates,
    iter_old_value_candidates,
    iter_time_candidates,
    iter_secret_candidates,
    iter_reported_rule_candidates,
    iter_similar_name_candidates,
)


def find_contradictions(context: ChapterContext, source: str, rules: list[RuleMatch] | None = None) -> list[Candidate]:
    """Return every candidate except new names. `source` is the chapter's Markdown, and `rules` its ranked rules."""
    return [
        *(candidate for detect in _DETECTORS for candidate in detect(context)),
        *select_rule_candidates(rank_rules(context) if rules is None else rules),
        *(
            Candidate(
                CandidateKind.UNVERIFIED_EVIDENCE, f"作为依据的引文“{evidence}”在正文里找不到，改对之前不能定稿。"
            )
            for evidence in iter_unverified_evidence(context.extraction, source)
        ),
    ]


def iter_change_summaries(context: ChapterContext) -> Iterator[str]:
    """Describe each state and relationship change, from the book's value to the new one."""
    registry = context.registry
    for fact in context.facts:
        if isinstance(fact, StateChange):
            field = normalize_field(fact.field)
            recorded = find_recorded_value(context, registry.resolve_id(fact.entity), field)
            old, new = (
                registry.format_field_value(field, value)
                for value in (recorded.value if recorded else fact.old, fact.new)
            )
            label, change = describe_state_change(field, old, (context.get_name(new) if new.isascii() else new) or "无")
            yield collapse_lines(f"{context.get_name(fact.entity)}的{label}：{change}")
        elif isinstance(fact, Relationship):
            previous = "".join(
                f"{other.relationship_type} → "
                for other in list_relationships(context.db, fact.from_entity, context.chapter - 1)
                if {other.from_entity, other.to_entity} == set(fact[:2]) and other.relationship_type != fact.type
            )
            subject = f"{context.get_name(fact.from_entity)}对{context.get_name(fact.to_entity)}的关系"
            yield collapse_lines(
                f"{subject}：{previous}{fact.type}{f'（{fact.description}）' if fact.description else ''}"
            )
