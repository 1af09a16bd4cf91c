"""The unregistered forms by which prose refers to a known character, such as 老杜, 杜师傅 and 国栋 for 杜国栋."""

import re
from collections import Counter
from collections.abc import Iterator

from webnovel_runtime.domain.state_fields import format_value
from webnovel_runtime.projections.views.registry import EntityRecord, EntityRegistry
from webnovel_runtime.text_analysis.names import split_name

TITLE_PATTERN = (
    "长老|掌[柜门]|先生|姑娘|公子|夫人|师[兄姐弟妹父傅叔伯]|大[人哥姐叔娘夫爷妈侠]|老[板师爷头汉伯]|将军|小姐|[管执][家事]|"
    "[队捕镖][长头]|医生|[局科处厂校院站舰船村道]长|[教警][授官]|经理|主任|律师|博士|阿姨|[奶爷婆嬷公]{2}|[宗帮堂庄城家]主|前辈"
)
_ROLE_FIELDS = ("职务", "职位", "职业", "identity", "军衔", "位分")
_TRANSLITERATION_PREFIX_LENGTH = 2
_DESCRIPTION_SUFFIX = "[人者子男女汉年妇客]$"  # 神秘女子 is no transliteration, and 神秘 is not her name


def find_short_names(registry: EntityRegistry, prose: str) -> dict[str, str]:
    """Map each short name in `prose` that fits exactly one character to that character's id."""
    characters = [record for record in registry.entities.values() if record.is_character]
    suffixes_by_surname = {
        surname: set[str]() for record in characters if (surname := split_name(record.name)[0]) and surname in prose
    }
    # 总 is a title in 高总说, and an adverb in 高总是.
    for match in re.finditer(f"{TITLE_PATTERN}|总(?![是算会要能得])|[叔伯婶姨哥姐兄嫂]", prose):
        for length in (1, 2):
            suffixes_by_surname.get(prose[max(0, match.start() - length) : match.start()], set()).add(match[0])
    pairs = [
        (name, record.id)
        for record in characters
        for name in set(_iter_short_names(record, suffixes_by_surname))
        if name in prose and name not in registry.id_by_name
    ]
    counts = Counter(name for name, _ in pairs)
    return {name: entity for name, entity in pairs if counts[name] == 1}


def _iter_short_names(record: EntityRecord, suffixes_by_surname: dict[str, set[str]]) -> Iterator[str]:
    surname, given_name = split_name(record.name)
    if "·" in record.name:
        yield from filter(None, record.name.split("·"))
    elif not surname and len(record.name) > 3 and not re.search(f"{TITLE_PATTERN}|{_DESCRIPTION_SUFFIX}", record.name):
        yield record.name[:_TRANSLITERATION_PREFIX_LENGTH]
    if len(given_name) == 2 and not re.fullmatch(TITLE_PATTERN, given_name):
        yield given_name
    if surname in suffixes_by_surname:
        yield from (f"老{surname}", f"小{surname}", f"姓{surname}的")
        yield from (surname + suffix for suffix in (*suffixes_by_surname[surname], *list_roles(record)))


def list_roles(record: EntityRecord) -> list[str]:
    """Return the last word of each of the positions and descriptions of `record`, such as 捕头 for 县衙捕头."""
    roles = [format_value(change.value) for change in record.changes if change.field in _ROLE_FIELDS]
    return [role[-2:] for role in (*roles, *re.split(r"\W", record.description)) if len(role) > 1]
