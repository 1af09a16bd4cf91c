"""Detect a dead or absent character who acts."""

import json
import re
from collections.abc import Iterator

from webnovel_runtime.core.json_values import as_list
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.life_status import DEATH_PATTERN, LifeStatus, classify_life_status
from webnovel_runtime.domain.state_fields import LIFE_FIELD, LOCATION_FIELD, STATUS_FIELD
from webnovel_runtime.projections.schema import get_end_position
from webnovel_runtime.projections.views.registry import EntityRecord, FieldValue, LifeFact
from webnovel_runtime.text_analysis.continuity.context import (
    Candidate,
    CandidateKind,
    ChapterContext,
    create_candidate,
    format_source,
    is_flashback,
)
from webnovel_runtime.text_analysis.continuity.narrative import ACTION_PATTERN, Mention, Narrative, Sentence

# What follows or precedes a name that the narration only refers to.
_REFERENCE_SUFFIX = compile_lazily(
    rf"^(?!.{{0,4}}[安埋厚]葬了[^之以后]{{2}}).{{0,4}}?(?:{DEATH_PATTERN}|(?<!死)死(?![死活命])|"
    r"生前|临[终死走行]|在世|活着|当[年初时]|那[年时天日]|从前(?![院门厅面头边方])|以前|曾|[遗尸坟墓灵棺]|留[下给]|不在|"
    r"烧.{0,3}纸|上.?[炷柱]?香|立.{0,2}碑|报.?仇|守灵|收殓|"
    r"失踪|昏迷|闭关|下落|音[讯信]|再也|若|要是|泉下|在天|总[是爱说]|[常最][常爱说]|一向|向来|[还仍依][旧然]?(?:[没未][有回醒归]|躺)|"
    r"没有?[回醒]|至今|一生|一辈子)|"
    r"^[^了着]{0,3}(?:[说讲教提用住坐穿写给救]过)|^(?:走|离开|去)了?(?:[之以]?后|[已有]|.{1,3}[天日月年]|$)|"
    r"^.{0,3}[送给教写留说做缝交托].{0,3}的|^[是之]|^[那这][副把柄张件双只顶身条块间]|^(?:最后|应?该|大概|[也兴]许|想必)|^.{0,6}(?:会不会|是否)|^.{0,2}[两二三]个?字|^[这那]个?(?:名字|人)|^.{0,8}的(?:时候|那|样子|模样|话)"
)
_REFERENCE_PREFIX = compile_lazily(
    r"[若像]|[替祭葬埋悼].{0,2}$|"
    r"要是|如果|倘|假如|换[作了成]|[提说问谈念]起|提到|想念|怀念|思念|[写刻][着下]|关于|自从?$|打听|寻找|没有了?$|[没少]了$|为$|是$"
)
# A passive burial (某人葬在山上), unlike one that the character performs (某人安葬了父亲).
_BURIAL = compile_lazily(
    "[就便已也是被最后终于经]{0,3}(?:[安合厚埋]?葬[在于入进]|埋[在于]|下葬|入[土殓]|出殡|长眠)|被.{0,6}[葬埋]"
)
_MEMORIAL = compile_lazily("[坟墓祭]|灵[位堂前牌柩]|牌位|遗[像照]|忌日|头七|纸钱")
_PASSIVE_STATE = compile_lazily(".{0,4}(?:[躺睡卧昏被]|闭着|一动不动|毫无|没有?反应|[脸面]色|呼吸|烧)")
_STILL_UNCONSCIOUS = compile_lazily("[没未]有?醒|昏[迷睡]|不省人事|转[到院往]")
# What follows is a supposition, reported speech about the past, or a picture.
_NOT_WITNESSED = compile_lazily(
    "[若倘]|要是|如果|假如|说(?:那|当|上[个回次]|[从以]前|去年)|(?:照片|相片|画像|遗像)[上里中]的$"
)
_RECIPIENT_PREFIX = compile_lazily("[给向朝对冲敬]着?$")
_BODILY_ACTION = compile_lazily(r"的(?:声音|嗓音|嗓门|笑声|脚步声?|身影|手|目光).{0,8}(?:[响传伸按搭扫]|出现|落在)")
_ADVERBIAL = r"(?:.{0,8}[，时后刻里外口边上中头处]|只见|却见|[却可但而]是?|忽然|突然|于是|随后|接着|果然|连)?"


def iter_character_candidates(context: ChapterContext) -> Iterator[Candidate]:
    narrative, registry = context.narrative, context.registry
    present_ids = {
        registry.resolve_id(str(reference))
        for scene in context.extraction.list_objects("scenes")
        if not is_flashback(scene)
        for reference in as_list(scene.get("characters"))
    }
    mentioned_ids = [mention.entity for sentence in narrative.sentences for mention in sentence.mentions]
    for entity in dict.fromkeys([*mentioned_ids, *(() if context.is_flashback else sorted(present_ids))]):
        record = registry.entities.get(entity)
        fact = _find_unavailability(context, record) if record and record.is_character else None
        if not record or not fact or _is_return_recorded(context, entity, fact):
            continue
        value = registry.format_field_value(fact.source.field, fact.source.value)
        detail = "" if value == fact.status else f"（{value}）"
        premise = f"{record.name}在{format_source(fact.source.chapter)}已经{fact.status}{detail}"
        kind = CandidateKind.DEAD_CHARACTER if fact.status is LifeStatus.DEAD else CandidateKind.ABSENT_CHARACTER
        is_in_scene = entity in present_ids and fact.status is not LifeStatus.UNCONSCIOUS
        if found := _find_action(narrative, entity, fact.status, is_in_scene=is_in_scene):
            yield create_candidate(kind, f"{premise}，这里却有言行。", *found)
        elif is_in_scene and not _is_remembered(narrative, entity):
            yield Candidate(kind, f"{premise}，本章却记着这个人在场。")


def _find_action(
    narrative: Narrative, entity: str, status: LifeStatus, *, is_in_scene: bool
) -> tuple[Sentence, int] | None:
    """Return the first sentence and offset at which `entity` acts."""
    for _, sentence, mention in narrative.iter_mentions(entity):
        after = sentence.get_clause_after(mention.end)
        if status is LifeStatus.DEAD and _is_mourned(sentence, mention, narrative.get_window(sentence, 1, 0)):
            continue
        is_unconscious = _PASSIVE_STATE.match(after) or _STILL_UNCONSCIOUS.search(sentence.narration, mention.end)
        if status is LifeStatus.UNCONSCIOUS and is_unconscious:
            continue
        # A short name may be an ordinary word, so it needs the verb of a person.
        if not (mention.is_exact or is_in_scene or re.match(f"[^的]{{0,6}}(?:{ACTION_PATTERN}|[了着])|[把将]", after)):
            continue
        # The extraction's cast overrides a cue such as 想起, whose extent is a guess.
        is_staged = (
            is_in_scene and sentence.line not in narrative.flashback_lines and _is_clause_subject(sentence, mention)
        )
        is_present = sentence.is_present_narration(mention.start) or (
            is_staged and not sentence.is_spoken(mention.start)
        )
        if is_present and _is_acting(sentence, mention, is_in_scene=is_in_scene):
            return sentence, mention.start
    return None


def _is_remembered(narrative: Narrative, entity: str) -> bool:
    """Return whether a flashback, a memorial or a corpse explains why a scene lists `entity`."""
    return any(
        mention.start in sentence.past_offsets
        or re.search(f"{_MEMORIAL.pattern}|[葬埋尸棺]|遗体", narrative.get_window(sentence, 1, 0))
        for _, sentence, mention in narrative.iter_mentions(entity)
    )


def _is_clause_subject(sentence: Sentence, mention: Mention) -> bool:
    before, after = sentence.get_clause_before(mention.start), sentence.get_clause_after(mention.end)
    return bool(after) and bool(re.fullmatch(_ADVERBIAL, before))


def _find_unavailability(context: ChapterContext, record: EntityRecord) -> LifeFact | None:
    fact = context.registry.find_life_fact(record) or _find_death_in_summary(context, record)
    if fact is None or fact.status is LifeStatus.ALIVE:
        return None
    if fact.status in (LifeStatus.MISSING, LifeStatus.AWAY) and fact.source.field != LIFE_FIELD:
        # A book without typed facts records a return only as a later scene.
        scenes = context.db.execute(
            "SELECT characters FROM scenes WHERE position >= ? AND position < ?",
            (get_end_position(fact.source.chapter), get_end_position(context.chapter - 1)),
        )
        if any(context.registry.resolve_id(str(name)) == record.id for (row,) in scenes for name in json.loads(row)):
            return None
    return fact


def _find_death_in_summary(context: ChapterContext, record: EntityRecord) -> LifeFact | None:
    """Search the summary of the last chapter that recorded `record`."""
    row = context.db.execute("SELECT summary FROM chapters WHERE chapter = ?", (record.last_chapter,)).fetchone()
    for clause in re.split("[，。；]", row[0]) if row else ():
        before, name, after = clause.partition(record.name)
        if not name:
            continue
        is_subject = re.fullmatch(rf"(?:当场|力战|重伤|中.|不幸|最终|[在为].{{1,6}})?(?:{DEATH_PATTERN})[^的]*", after)
        is_object = not after and re.search("(?:[杀打刺毒]死|[斩击]杀|[安埋]葬|杀)了?$", before)
        if (is_subject or is_object) and not re.search("[要欲想誓]|以为|传|谎|险些|差点|[未没不][能有]", before):
            return LifeFact(LifeStatus.DEAD, FieldValue(0, record.last_chapter, STATUS_FIELD, clause))
    return None


def _is_return_recorded(context: ChapterContext, entity: str, fact: LifeFact) -> bool:
    for change in context.list_changes(entity):
        status = classify_life_status(change.field, change.new)
        if status is LifeStatus.ALIVE:
            return True
        ends_absence = change.field == fact.source.field != LOCATION_FIELD and status is not fact.status
        if ends_absence and fact.status is not LifeStatus.DEAD:
            return True
    return False


def _is_mourned(sentence: Sentence, mention: Mention, window: str) -> bool:
    """Return whether `mention` is buried, or is the recipient of an action at a memorial that `window` names."""
    return bool(
        _BURIAL.match(sentence.get_clause_after(mention.end))
        or (_RECIPIENT_PREFIX.search(sentence.get_clause_before(mention.start)) and _MEMORIAL.search(window))
    )


def _is_acting(sentence: Sentence, mention: Mention, *, is_in_scene: bool) -> bool:
    before, after = sentence.get_clause_before(mention.start), sentence.get_clause_after(mention.end)
    if after.startswith("的"):
        return bool(
            _BODILY_ACTION.match(after)
            or (re.match("的.{0,3}[声音]", after) and re.search("传来|响起|听[见到]", before))
        )
    if before.endswith("是") and not re.search("[若要像不]是$", before):  # 来的是某人, 是某人递来的
        is_cleft = re.search(f"来|门|{ACTION_PATTERN}|的[还仍]是|^(?:[正竟]|赫然)是", before) or (
            re.match(f".{{0,2}}(?:{ACTION_PATTERN})", after)
            and not re.search(f"的.|{_REFERENCE_SUFFIX.pattern}", after)
        )
        is_staged = is_in_scene and not _REFERENCE_SUFFIX.search(after)
        return is_staged or bool(is_cleft and not re.search("[想念死]", before))
    if _REFERENCE_SUFFIX.search(after) or _REFERENCE_PREFIX.search(before):
        return False
    if _NOT_WITNESSED.search(sentence.narration, 0, mention.start):
        return False
    return (
        _is_clause_subject(sentence, mention)
        or bool(re.search("(?:[碰撞遇瞧看]见|遇[到上]|[递扔抛塞]给|(?<![理缘自])由)了?$", before))
        or bool(re.match(f"[^的]{{0,5}}(?:{ACTION_PATTERN}|一[起同道]|并肩|[^的][了着])", after))
        or is_in_scene
    )
