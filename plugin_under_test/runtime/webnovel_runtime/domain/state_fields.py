"""The names of state fields: one canonical name for each group of synonyms, and the label that an author reads."""

from webnovel_runtime.core.json_values import as_text

LIFE_FIELD, HOLDER_FIELD, POSSESSION_FIELD = "life_status", "holder", "possession"
STATUS_FIELD, LOCATION_FIELD, INJURY_FIELD, INVENTORY_FIELD = "status", "location", "injury", "inventory"

# The first synonym is the label.
_SYNONYMS = frozendict(
    {
        LIFE_FIELD: "生死 生死状态 生命状态 存活 存活状态 是否存活 存亡 在世 在场情况 life alive is_alive",
        HOLDER_FIELD: "持有人 持有者 主人 归属 所有者 拥有者 owner",
        POSSESSION_FIELD: "去向 下落 whereabouts",
        STATUS_FIELD: "状态 现状 处境 当前状态 状况 结局 state condition fate",
        LOCATION_FIELD: "所在 位置 所在地 当前位置 地点 location.current",
        INJURY_FIELD: "伤势 伤情 身体 身体状况 health",
        INVENTORY_FIELD: "持有物 物品 随身物品 持有物品 装备 items equipment possessions",
        "realm": "境界 修为 当前境界 power.realm cultivation",
        "layer": "层数 power.layer",
        "bottleneck": "瓶颈 power.bottleneck",
        "age": "年龄",
        "money": "钱财 wealth",
        "mood": "心境 emotion",
        "identity": "身份",
        "goal": "目标",
        "weapon": "兵器 武器",
        "level": "等级",
        "faction": "所属",
        "first_seen": "初见",
    }
)
_FIELD_BY_SYNONYM = frozendict({name: field for field, names in _SYNONYMS.items() for name in names.split()})
_VALUE_LABELS = frozendict({"alive": "在世", "dead": "死亡", "missing": "失踪", "lost": "遗失", "destroyed": "损毁"})


def normalize_field(field: str) -> str:
    return _FIELD_BY_SYNONYM.get(field, field)


def get_field_label(field: str) -> str:
    return _SYNONYMS[canonical].split()[0] if (canonical := normalize_field(field)) in _SYNONYMS else field


def format_value(value: object) -> str:
    """Format a JSON `value` as one line of plain Chinese."""
    match value:
        case bool():
            return "是" if value else "否"
        case list():
            return "、".join(map(format_value, value)) or "无"
        case dict():
            return "，".join(f"{get_field_label(key)}：{format_value(item)}" for key, item in value.items())
    text = " ".join(as_text(value).split())
    return _VALUE_LABELS.get(text.lower(), text)
