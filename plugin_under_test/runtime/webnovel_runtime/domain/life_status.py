"""A character's life status: the typed `life_status` field, and the free-form fields that state the same."""

import re
from enum import StrEnum
from functools import cache

from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.state_fields import (
    INJURY_FIELD,
    LIFE_FIELD,
    LOCATION_FIELD,
    POSSESSION_FIELD,
    STATUS_FIELD,
    format_value,
    get_field_label,
)


class LifeStatus(StrEnum):
    ALIVE = "在世"
    DEAD = "死亡"
    MISSING = "失踪"
    AWAY = "离场"
    UNCONSCIOUS = "昏迷"


DEATH_PATTERN = (
    "死亡|身亡|身死|身故|亡故|已故|病故|[阵已溺]亡|[战病毒烧淹溺吊饿冻处赐惨横枉老杀打刺砍摔咬已]死|死[于在了去]|[去过离逝辞]世|病逝|仙逝|"
    "[殒毙丧]命|丧生|[陨殒]落|牺牲|殉[职国难情道]|遇[害难]|罹难|气绝|[断咽]了?气|自[尽刎缢]|坐化|圆寂|驾崩|薨|[暴击倒]毙|伏诛|不治|"
    "魂飞魄散|形神俱灭|[下安埋]葬|被[^，。]{0,8}(?:杀|斩|灭口)|而[死亡]|致死|^[死亡殁卒]$|deceased|killed|died"
)
_PATTERNS = (
    (LifeStatus.MISSING, "失踪|失联|[死落踪向]不明|生死未卜|不知[所去][踪终向]|杳无音[信讯]|音[信讯]全无"),
    (
        LifeStatus.ALIVE,
        "(?<![不没未])(?<![不没未][有曾能再返苏])(?<!无[法人])"  # not negated, as in 尚未归来
        "(?:[假诈装未没]死|复[活生]|还[阳魂]|生还|在[世场]|存活|活着|健在|[苏转]醒|醒[来转]|归来|[返已]回|回[到来]|出[关狱]|获[救释])",
    ),
    (LifeStatus.DEAD, f"{DEATH_PATTERN}|不在人?世了?$"),
    (LifeStatus.UNCONSCIOUS, "昏迷|昏[睡死]|沉睡|不省人事|植物人|[未没]有?[苏转]醒"),
    (
        LifeStatus.AWAY,
        "离[场开去城京]|远[行赴走游嫁]|出[走海国征远]|云游|闭[死]?关|[被遭][^，。]{0,6}[囚关掳押捕]|[入下]狱|在押|流放|发配|封印|absent|"
        "^[暂已]?[不没]在场$|[未没]有?(?:归来?|返回|回来|出[关狱])$",
    ),
)
# A clause that is hypothetical, negated or about another person.
_NON_FACTUAL = compile_lazily(
    "险些|差点|几乎|濒|将死|垂死|[未没不][有曾能]?[被死离]|未遂|疑似|追杀|[欲想誓]|准备|打算|即将|得知|目睹|以为|因.*而[^死亡]|"
    "[父母兄弟姐妹妻夫儿女友][亲长子]?(?:已|被|战|病|去世|身|死|遇|失踪)"
)


def classify_life_status(field: str, value: object) -> LifeStatus | None:
    """Return the status that setting the canonical `field` to `value` states, or None if it states none."""
    return _classify_text(field, format_value(value))


def describe_state_change(field: str, old: str, new: str) -> tuple[str, str]:
    """Return the label of the canonical `field` and its change in words. An absence is not labelled 生死."""
    label = get_field_label(field)
    statuses = {classify_life_status(field, value) for value in (old, new)} if field == LIFE_FIELD else set()
    if LifeStatus.DEAD not in statuses and statuses - {LifeStatus.ALIVE, None}:
        label = "在场情况"
        old, new = ("在场" if value == LifeStatus.ALIVE else value for value in (old, new))
    return label, f"{old} → {new}" if old and old != new else new


@cache
def _classify_text(field: str, text: str) -> LifeStatus | None:
    if field == LIFE_FIELD and text.lower() in ("是", "true", "生", "否", "false"):
        return LifeStatus.DEAD if text.lower() in ("否", "false") else LifeStatus.ALIVE
    if field in ("dead", "is_dead", "死亡", "是否死亡", "已死亡"):
        return LifeStatus.ALIVE if text.lower() in ("否", "false", "") else LifeStatus.DEAD
    if field == "死因":
        return LifeStatus.DEAD if text else None
    if field not in (LIFE_FIELD, STATUS_FIELD, POSSESSION_FIELD, INJURY_FIELD, LOCATION_FIELD):
        return None
    clauses = [clause for clause in re.split("[，,；;。（）()]", text.lower()) if not _NON_FACTUAL.search(clause)]
    for status, pattern in _PATTERNS:
        if any(re.search(pattern, clause) for clause in clauses):
            # A location such as 陨落谷 says nothing of life.
            is_place_name = field == LOCATION_FIELD and status is LifeStatus.DEAD and not re.match("已|死亡$", text)
            return None if is_place_name else status
    return None
