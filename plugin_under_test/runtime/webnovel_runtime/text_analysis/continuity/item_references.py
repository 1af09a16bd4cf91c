"""Find where prose refers to an item by part of its name, such as 罗盘 for 青铜罗盘 and 那柄剑 for 秋水剑."""

import re
from collections.abc import Iterator, Mapping

from webnovel_runtime.domain.possession import Possession
from webnovel_runtime.projections.views.registry import EntityRecord, PossessionFact
from webnovel_runtime.storage.chapters import ChapterFiles
from webnovel_runtime.text_analysis.continuity.context import ChapterContext
from webnovel_runtime.text_analysis.continuity.narrative import Mention, Sentence
lazy from webnovel_runtime.domain.word_boundaries import starts_word

_CLASSIFIERS = "把柄枚块件支张只道面辆台部本串根条颗粒瓶盏口杆副顶个封幅艘"
_DEFINITE = f"(?:[那这][{_CLASSIFIERS}]|[留送给赠赏传求][^，的]{{0,3}}的)[^，的]{{0,2}}$"
_INDEFINITE = f"(?:[一两几][{_CLASSIFIERS}]|新|另|别的|备用|[买借捡换夺抢][来了的到]|对方的)[^，]{{0,3}}$"
# What may precede a one-character head noun without making it another thing, as 铁 does in 铁剑.
_HEAD_PREFIX = f"(?:^|\\W|[的了着出起下上开过紧住把将用拔挥举提抽收握看长佩配宝旧古小{_CLASSIFIERS}])$"
_GENERIC_HEADS = "器机物品件具剂石子头"
_LOOKBACK_CHAPTERS = 30


def iter_indirect_mentions(
    context: ChapterContext, item: EntityRecord, possessions: Mapping[str, PossessionFact]
) -> Iterator[tuple[int, Sentence, Mention]]:
    """Yield each probable reference to `item` that is not a registered name."""
    narrative, fact = context.narrative, possessions[item.id]
    forms = [form for form in _list_forms(item.name) if form in narrative.prose]
    for index, sentence in enumerate(narrative.sentences if forms else ()):
        form = next((form for form in forms if form in sentence.narration), "")
        start = sentence.narration.find(form)
        end, before = start + len(form), sentence.narration[:start]
        if not form or any(other.start < end and start < other.end for other in sentence.mentions):
            continue
        is_definite, is_head = bool(re.search(_DEFINITE, before)), item.name.rstrip("子儿").endswith(form)
        if re.search(_INDEFINITE, before) or not (is_definite or is_head or item.name.endswith(form)):
            continue
        if len(form) == 1 and not (re.search(_HEAD_PREFIX, before) or before[-1] in item.name):
            continue
        actor = narrative.find_actor(index, start)
        is_owner = actor == fact.former_holder or not (actor and fact.former_holder)
        has_provenance = is_definite and "的" in before[-6:]
        if not (is_owner or has_provenance or (len(form) > 1 and is_definite)):
            continue
        if _has_substitute(context, item, form, possessions):
            continue
        if not has_provenance and _is_used_since(context, item, form, fact.source.chapter):
            continue
        if len(form) > 1 or has_provenance or not starts_word(sentence.narration[start:]):
            yield index, sentence, Mention(item.id, start, end, is_exact=False)


def _list_forms(name: str) -> list[str]:
    """Return the suffixes and the prefixes of `name`, longest first, then its head noun."""
    head = name.rstrip("子儿")[-1:]
    lengths = range(len(name) - 1, 1, -1)
    forms = [*(name[-length:] for length in lengths), *(name[:length] for length in lengths)]
    return forms if head in _GENERIC_HEADS or head.isascii() else [*forms, head]


def _has_substitute(
    context: ChapterContext, item: EntityRecord, form: str, possessions: Mapping[str, PossessionFact]
) -> bool:
    """Return whether the former holder of `item` has another item that `form` fits."""
    holder = possessions[item.id].former_holder
    return any(
        entity != item.id
        and fact.status is Possession.HELD
        and holder in (fact.holder, "")
        and context.registry.get_name(entity).endswith(form)
        for entity, fact in possessions.items()
    )


def _is_used_since(context: ChapterContext, item: EntityRecord, form: str, chapter: int) -> bool:
    """Return whether a chapter after `chapter` acquires a `form`, or several use one, so that it is another thing."""
    first = max(chapter + 1, context.chapter - _LOOKBACK_CHAPTERS)
    texts = [
        text.text.replace(item.name, "")
        for _, text in ChapterFiles(context.book).iter_texts(first, context.chapter - 1)
    ]
    acquisition = f"[买借捡换领打][了来到][^，。]{{0,6}}{re.escape(form)}"
    return sum(form in text for text in texts) > 2 or any(re.search(acquisition, text) for text in texts)
