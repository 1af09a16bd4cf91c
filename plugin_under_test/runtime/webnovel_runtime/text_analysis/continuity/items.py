"""Detect the use of an item that was lost, destroyed, consumed or given away."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.facts import Appearance
from webnovel_runtime.domain.possession import Possession, classify_possession
from webnovel_runtime.domain.state_fields import INVENTORY_FIELD, format_value
from webnovel_runtime.projections.views.registry import EntityRecord, FieldValue, PossessionFact
from webnovel_runtime.text_analysis.continuity.context import (
    Candidate,
    CandidateKind,
    ChapterContext,
    create_candidate,
    format_source,
)
from webnovel_runtime.text_analysis.continuity.item_references import iter_indirect_mentions
from webnovel_runtime.text_analysis.continuity.narrative import ACTION_PATTERN, Mention, Sentence

_USE_BEFORE = compile_lazily(
    r"[抽拔取掏摸拿祭亮翻倒捧拈拾捡][出起]|[握攥捏提举挥舞持执拎扛佩戴披挎端托捧抡掂擦抚服吞吹摇敲]|[催驱发晃转]动|[解摘取]下|点[起亮燃]|[展打翻]开|"
    r"[按背抱带揣抄抓架扬横收含穿骑裹攥][着起上住紧好]|摸了摸|摩挲|把玩|出示|[用以将把凭]|借着|[手掌怀袖腰腕颈肩发][中里间上]"
)
_USE_AFTER = compile_lazily(
    r"^[^的]{0,6}?(?:出鞘|在手|[一][挥抖横晃扫亮]|[刺劈斩砍挥扫射挡][向出下去落开住]|亮[起了]|发[烫热光]|嗡|[握攥拿捏挂别插佩戴揣贴][在着进]|[掏取拿抽拔摸]了?出|递)"
    r"|^[就正还]?在.{1,8}[手包袋怀袖兜][里中上]"
)
_ABSENCE = compile_lazily(
    r"若|要是|如果|可惜|[没少丢失]了|没有|不在|不见|失去|空[空荡了]|摸了个空|[本原]该|习惯|[碎残]片|下落|寻找|打听|想[要把用]|仿|像|不如|比不"
)
_DISCUSSION = compile_lazily(
    "[提说问谈]起|提到|关于|为了|惦记|[想念找换赎]|^那[把柄枚块件]|已经|早已|[那这正就]是(?!一)|[因作]为"
)
_ABSTRACT_NOUN = compile_lazily("的(?:事|消息|来历|主人|模样|样子)")


def iter_item_candidates(context: ChapterContext) -> Iterator[Candidate]:
    narrative, registry = context.narrative, context.registry
    listed_ids = {registry.resolve_id(fact.entity) for fact in context.facts if isinstance(fact, Appearance)}
    named_ids, characters = set(narrative.id_by_name.values()), set(narrative.prose)
    inventories = [
        (owner, change)
        for owner in registry.entities.values()
        for change in (owner.changes if owner.is_character else ())
        if change.field in (INVENTORY_FIELD, "weapon") or change.field in registry.id_by_name
    ]
    possessions = {
        record.id: fact
        for record in registry.entities.values()
        if record.is_item
        and (record.id in named_ids or record.id in listed_ids or not characters.isdisjoint(record.name))
        and (fact := _find_possession(context, record, inventories))
    }
    for entity, fact in possessions.items():
        record = registry.entities[entity]
        changes = [FieldValue(0, context.chapter, change.field, change.new) for change in context.list_changes(entity)]
        updated = registry.find_possession_fact(replace(record, changes=[*record.changes, *changes]))
        is_changed = updated is not None and updated.source.chapter == context.chapter
        is_irreversible = fact.status in (Possession.DESTROYED, Possession.CONSUMED)
        is_restored = any(classify_possession(format_value(change.value)) is Possession.HELD for change in changes)
        is_acquired = updated and is_changed and updated.status is Possession.HELD and updated.holder != fact.holder
        if is_acquired and (is_restored or not is_irreversible):
            continue
        is_gone = fact.status not in (Possession.HELD, Possession.GIVEN)
        mentions = narrative.iter_mentions(entity)
        if is_gone or fact.former_holder:
            mentions = chain(mentions, iter_indirect_mentions(context, record, possessions))
        for index, sentence, mention in mentions:
            if _is_in_use(sentence, mention) and (message := _describe_conflict(context, record, fact, index, mention)):
                note = "" if mention.is_exact else "如果写的是另一件，就不用管。"
                yield create_candidate(CandidateKind.UNAVAILABLE_ITEM, message + note, sentence, mention.start)
                break
        else:
            if is_gone and entity in listed_ids - named_ids and not (changes or narrative.flashback_lines):
                premise = f"{record.name}在{format_source(fact.source.chapter)}已经{fact.status}"
                yield Candidate(CandidateKind.UNAVAILABLE_ITEM, f"{premise}，本章却记着它又出现了。")


def _find_possession(
    context: ChapterContext, item: EntityRecord, inventories: list[tuple[EntityRecord, FieldValue]]
) -> PossessionFact | None:
    """Return the latest possession of `item`, from its own fields or from the changes of characters' `inventories`."""
    fact = context.registry.find_possession_fact(item)
    for owner, change in inventories:
        is_inventory = change.field in (INVENTORY_FIELD, "weapon", item.name)
        if is_inventory and not (fact and change.chapter <= fact.source.chapter):
            text = format_value(change.value)
            entries = [text] if change.field == item.name else [e for e in re.split("[、，；]", text) if item.name in e]
            if entries:
                status = classify_possession(entries[0].replace(item.name, "")) or Possession.HELD
                recipient = context.registry.find_named_character(entries[0], owner.id)
                holder = {Possession.HELD: owner.id, Possession.GIVEN: recipient}.get(status, "")
                fact = PossessionFact(status, holder, change, owner.id)
            elif item.name in format_value(change.old):
                fact = PossessionFact(Possession.GIVEN, "", change, owner.id)
    return fact


def _is_in_use(sentence: Sentence, mention: Mention) -> bool:
    before, after = sentence.get_clause_before(mention.start), sentence.get_clause_after(mention.end)
    if not sentence.is_present_narration(mention.start) or _ABSENCE.search(before + after[:8]):
        return False
    if _USE_BEFORE.search(before[-12:]) or _USE_AFTER.match(after):
        return not _ABSTRACT_NOUN.match(after) and not (re.search("[把将]", before) and _is_disposal(after))
    # With an unlisted verb, the item is in use unless the sentence discusses it.
    rest = sentence.narration[: mention.start] + sentence.narration[mention.end :]
    is_subject = bool(re.fullmatch(r"(?:\w{1,3}的)?", before))
    if is_subject and not (mention.is_exact and re.search(f"{ACTION_PATTERN}|[住向出起]", after)):
        return False
    return not (
        after.startswith("是")
        or _ABSTRACT_NOUN.match(after)
        or (after.startswith("的") and not re.search("[开下住起]$", before))
        or _ABSENCE.search(rest)
        or _DISCUSSION.search(rest)
        or _is_disposal(rest)
    )


def _is_disposal(text: str) -> bool:
    return classify_possession(text) not in (None, Possession.HELD)


def _describe_conflict(
    context: ChapterContext, item: EntityRecord, fact: PossessionFact, index: int, mention: Mention
) -> str:
    """Return "" if the use at `mention` of sentence `index` is consistent with `fact`."""
    source, narrative = format_source(fact.source.chapter), context.narrative
    if fact.status not in (Possession.HELD, Possession.GIVEN):
        return f"{item.name}在{source}已经{fact.status}，这里却还在用。"
    sentence, actor = narrative.sentences[index], narrative.find_actor(index, mention.start)
    if actor and actor == fact.holder:
        return ""
    # The holder is named in the item's clause, or in a later one.
    clause = sentence.get_clause_before(mention.start)
    holder_offsets = [other.start for other in sentence.mentions if other.entity == fact.holder]
    if any(offset >= mention.start - len(clause) and not sentence.is_spoken(offset) for offset in holder_offsets):
        return ""
    if actor != fact.former_holder and not _USE_BEFORE.search(clause[-12:]):
        return ""
    if not fact.holder and actor != fact.former_holder:
        return ""
    # If the holder is in the chapter, a third party conflicts only where the sentence names them.
    is_named = any(subject.entity == actor for subject in narrative.list_subjects(sentence))
    if actor != fact.former_holder and fact.holder in narrative.id_by_name.values() and not is_named:
        return ""
    if not actor and not fact.former_holder:
        return ""
    whereabouts = f"在{context.get_name(fact.holder)}手里" if fact.holder else "已经转手"
    return f"{item.name}从{source}起{whereabouts}，这里却是{context.get_name(actor) or '别人'}在用。"
