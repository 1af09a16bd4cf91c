"""Parse a chapter's outline into a `Directive`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.markdown import BULLET_PATTERN
from webnovel_runtime.core.numerals import NUMBER_PATTERN, parse_number
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.core.private_notes import remove_notes

DIRECTIVE_LABELS = frozendict(
    {
        "goal": ("目标", "本章目标", "章目标", "章节目标"),
        "obstacles": ("阻力", "障碍"),
        "cost": ("代价",),
        "time_anchor": ("时间锚点", "时间"),
        "chapter_span": ("章内跨度", "章节跨度", "章内时间跨度"),
        "time_gap": ("与上章时间差",),
        "countdown": ("倒计时状态", "倒计时"),
        "payoff": ("爽点",),
        "tropes": ("桥段",),
        "strand": ("strand",),
        "antagonist_tier": ("反派层级",),
        "viewpoint": ("视角/主角", "视角", "pov"),
        "key_entities": ("关键实体", "涉及实体"),
        "change": ("本章变化",),
        "chapter_end_open_question": ("章末未闭合问题", "章末问题"),
        "hook": ("钩子", "章末钩子"),
        "hook_type": ("钩子类型",),
        "hook_strength": ("钩子强度",),
        "mood": ("情绪定位",),
        "role": ("本章定位",),
        "cbn": ("cbn", "章节起点"),
        "cpns": ("cpns", "cpn", "推进节点"),
        "cen": ("cen", "章节终点"),
        "must_cover_nodes": ("必须覆盖节点",),
        "forbidden_zones": ("本章禁区", "禁区"),
    }
)
_KEY_BY_LABEL = {label: key for key, labels in DIRECTIVE_LABELS.items() for label in labels}

# Item separators by key. `|` delimits the parts of a node, and commas separate only entity names.
_SEPARATORS = frozendict(
    {
        "key_entities": "、，,；;|",
        "tropes": "，,、；;|",
        "cpns": "；;",
        "must_cover_nodes": "、；;",
        "forbidden_zones": "、；;",
    }
)
_MAX_ITEM_LENGTH = 200
_EMPTY_VALUES = {"", "无", "暂无", "-", "—", "/"}

_CHAPTER_HEADING = compile_lazily(
    rf"\s*+(#*)\s*+(?:[-*+]\s++)?(\*\*|【)?(?:\d++[.、]\s*)?(?:第\s*({NUMBER_PATTERN})\s*章|chapter\s*(\d{{1,12}}))(.*)",
    re.IGNORECASE,
)
_RANGE_END = compile_lazily(rf"\s*+[-~～—至到]++\s*+第?\s*+{NUMBER_PATTERN}\s*+章")
_LABELLED_LINE = compile_lazily(r"【([^】]{1,24})】[:：]?(.*)|([^:：|]{1,24})[:：](.*)")
_TABLE_ROW = compile_lazily(r"\|([^|]+)\|(.*)\|")


@dataclass(frozen=True)
class Directive:
    """The labelled fields of a chapter's outline: one for each key of `DIRECTIVE_LABELS`, empty if it is absent."""

    goal: str = ""
    obstacles: str = ""
    cost: str = ""
    time_anchor: str = ""
    chapter_span: str = ""
    time_gap: str = ""
    countdown: str = ""
    payoff: str = ""
    tropes: tuple[str, ...] = ()
    strand: str = ""
    antagonist_tier: str = ""
    viewpoint: str = ""
    key_entities: tuple[str, ...] = ()
    change: str = ""
    chapter_end_open_question: str = ""
    hook: str = ""
    hook_type: str = ""
    hook_strength: str = ""
    mood: str = ""
    role: str = ""
    cbn: str = ""
    cpns: tuple[str, ...] = ()
    cen: str = ""
    must_cover_nodes: tuple[str, ...] = ()
    forbidden_zones: tuple[str, ...] = ()
    present_keys: tuple[str, ...] = ()
    """The keys that the outline has, in its order."""
    source: str = ""
    """The book-relative path of the outline file, if it is known."""

    @classmethod
    def from_json(cls, data: Json) -> Directive:
        values: Json = {key: tuple(value) if isinstance(value, list) else value for key, value in data.items()}
        return cls(**values, present_keys=tuple(key for key in data if key in DIRECTIVE_LABELS))

    def to_json(self) -> Json:
        values = {key: getattr(self, key) for key in self.present_keys}
        data = {key: list(value) if isinstance(value, tuple) else value for key, value in values.items()}
        return data | ({"source": self.source} if self.source else {})

    def remove_goal(self) -> Directive:
        """Return a copy that has no `goal` key."""
        return replace(self, goal="", present_keys=tuple(key for key in self.present_keys if key != "goal"))

    def list_plot_nodes(self) -> list[str]:
        return [node for node in (self.cbn, *self.cpns, self.cen) if node]


class ChapterOutline(NamedTuple):
    chapter: int
    title: str
    path: Path
    line: int
    text: str

    @property
    def directive(self) -> Directive:
        return parse_directive(self.text)


def split_chapter_outlines(text: str, path: Path) -> Iterator[ChapterOutline]:
    source_lines, lines = text.split("\n"), remove_notes(text).split("\n")
    candidates = [(number, match) for number, line in enumerate(lines) if (match := _match_chapter_heading(line))]
    # If any chapter has a Markdown heading, a plain line that begins with 第N章 is prose.
    starts = (
        [candidate for candidate in candidates if candidate[1][1]]
        or [candidate for candidate in candidates if candidate[1][2]]
        or candidates
    )
    for index, (start, match) in enumerate(starts):
        limit = starts[index + 1][0] if index + 1 < len(starts) else len(lines)
        terminator = re.compile(rf" {{0,3}}#{{1,{min(len(match[1]), 6) or 6}}}\s")
        end = next(
            (n for n in range(start + 1, limit) if terminator.match(lines[n]) and not _find_heading_key(lines[n])),
            limit,
        )
        title = match[5].strip(" \t\u3000*#】:：-—·.、")
        body = "\n".join(source_lines[start:end]).strip()
        yield ChapterOutline(parse_number(match[3] or match[4]), title, path, start + 1, body)


def _match_chapter_heading(line: str) -> re.Match[str] | None:
    match = _CHAPTER_HEADING.fullmatch(line.rstrip())
    return None if match and is_chapter_range(match[5]) else match


def is_chapter_range(rest: str) -> bool:
    """Return whether `rest`, the text after 第N章, continues it into a range of chapters."""
    return _RANGE_END.match(rest) is not None


def _find_heading_key(line: str) -> str | None:
    return _find_label_key(line.strip("#*:： \t"))


@lru_cache(maxsize=256)
def _find_label_key(label: str) -> str | None:
    """Return the directive key of `label`, ignoring parentheses, digits and spaces, as in `章节起点（CBN）`."""
    normalized = re.sub(r"[（(][^（()）]*[)）]|[\s`_\d]", "", label).replace("／", "/").lower()
    return _KEY_BY_LABEL.get(normalized)


def parse_directive(text: str) -> Directive:
    values: dict[str, list[str]] = {}
    key, depth, open_ended = None, 0, False
    for raw in remove_notes(text).expandtabs(4).split("\n"):
        line = raw.strip().lstrip("> ")
        if not line.strip("-*_=|: "):
            continue
        indent = len(raw) - len(raw.lstrip())
        if line.startswith("#"):
            key, depth, open_ended = _find_heading_key(line), indent, True
            if key or not _LABELLED_LINE.match(line):
                continue
        line = line.lstrip("# ").replace("**", "")
        if bullet := BULLET_PATTERN.match(line):
            line = line[bullet.end() :]
        label, value = _split_label(line)
        label_key = _find_label_key(label) if label else None
        nested = key is not None and indent > depth
        if label_key and not (
            nested and key in _SEPARATORS and label_key != key and label_key in ("cbn", "cen", "cpns")
        ):
            if not (nested and label_key == key):
                key, depth, open_ended = label_key, indent, not value
            values.setdefault(label_key, []).extend(_split_items(label_key, value))
        elif key and (nested or (open_ended and not label)):
            values.setdefault(key, []).extend(_split_items(key, line) if key == "key_entities" else [line])
        else:
            key = None
    return Directive.from_json(
        {
            key: [item for item in items if item not in _EMPTY_VALUES] if key in _SEPARATORS else "；".join(items)
            for key, items in values.items()
            if items
        }
    )


def _split_label(line: str) -> tuple[str, str]:
    if row := _TABLE_ROW.fullmatch(line):
        return row[1], row[2].replace("\\|", "|").replace("<br>", "；").strip()
    if match := _LABELLED_LINE.fullmatch(line):
        return match[1] or match[3], (match[2] or match[4] or "").strip()
    return (line, "") if _find_label_key(line) else ("", line)


def _split_items(key: str, value: str) -> list[str]:
    separators = _SEPARATORS.get(key)
    if not separators:
        return [value] if value else []
    if key != "key_entities" and re.search("[；;]", value):
        separators = "；;"
    # A separator inside brackets or quotes belongs to its item.
    item_pattern = rf"(?:[（(“「《][^)）”」》]{{0,{_MAX_ITEM_LENGTH}}}[)）”」》]|[^{separators}])+"
    items = re.findall(item_pattern, value) if any(separator in value for separator in separators) else [value]
    merged: list[str] = []
    for item in filter(None, map(str.strip, items)):
        if (
            merged
            and separators.startswith("、；")
            and len(merged[-1]) < _MAX_ITEM_LENGTH
            and _is_continuation(key, merged[-1], item)
        ):
            merged[-1] += f"、{item}"
        else:
            merged.append(item)
    return merged


def _is_continuation(key: str, previous: str, item: str) -> bool:
    """Return whether `item` continues `previous`, as in `不得提到父亲、母亲` or `沈砚、阿荷 | 躲入 | 芦花荡`."""
    if key == "forbidden_zones":
        prohibition = re.compile("不|禁|严禁|勿|别|避免")
        return bool(prohibition.match(previous)) and not prohibition.search(item)
    is_node = "|" in previous + item and not re.fullmatch("CBN|CEN|CPN.*", item, re.IGNORECASE)
    return is_node and previous.count("|") + item.count("|") <= 2 and not previous.isascii()


def build_plot_structure(directive: Directive) -> Json:
    """Return the nodes of `directive` under the writing brief's keys, or `{}` if it has none."""
    structure = {
        "cbn": directive.cbn,
        "cpns": list(directive.cpns),
        "cen": directive.cen,
        "mandatory_nodes": list(directive.must_cover_nodes),
        "prohibitions": list(directive.forbidden_zones),
    }
    return structure if any(structure.values()) else {}
