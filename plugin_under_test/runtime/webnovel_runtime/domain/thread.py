"""Threads (伏笔, 悬念, 感情线 and 信息差): their kinds, actions, ids and due chapters."""

import re
from typing import NamedTuple

from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.numerals import NUMBER_PATTERN, parse_number
from webnovel_runtime.core.patterns import compile_lazily

THREAD_KINDS = ("伏笔", "悬念", "感情线")
SECRET_KIND = "信息差"
ALL_THREAD_KINDS = (*THREAD_KINDS, SECRET_KIND)
THREAD_ACTION_LABELS = frozendict(
    {
        "伏笔": {"open": "埋下", "advance": "推进", "resolve": "回收", "drop": "放弃", "reopen": "重新提起"},
        "悬念": {"open": "设下", "advance": "推进", "resolve": "揭晓", "drop": "放弃", "reopen": "重新提起"},
        "感情线": {"open": "开启", "advance": "推进", "resolve": "修成正果", "drop": "无疾而终", "reopen": "重新提起"},
        SECRET_KIND: {"open": "瞒下", "advance": "透露", "resolve": "揭开", "drop": "放弃", "reopen": "重新提起"},
    }
)
THREAD_STATUS_LABELS = frozendict(
    {
        "伏笔": {"active": "未回收", "resolved": "已回收", "dropped": "已放弃"},
        "悬念": {"active": "未揭晓", "resolved": "已揭晓", "dropped": "已放弃"},
        "感情线": {"active": "进行中", "resolved": "修成正果", "dropped": "无疾而终"},
        SECRET_KIND: {"active": "还瞒着", "resolved": "已揭开", "dropped": "已放弃"},
    }
)
FORESHADOWING_STATUS_LABELS = THREAD_STATUS_LABELS["伏笔"]
DEFAULT_URGENCY = 50
URGENCY_BY_LABEL = frozendict({"高": 80, "中": 50, "低": 20, "high": 80, "medium": 50, "low": 20})
# The default number of chapters without an event after which a thread is overdue, by kind.
OVERDUE_CHAPTER_THRESHOLDS = frozendict({"伏笔": 10, "悬念": 10, "感情线": 30})
_THREAD_ID = compile_lazily(rf"\s*({'|'.join(ALL_THREAD_KINDS)})[\s\-－_]*(\d{{1,6}})(?!\d)[\s\-－_：:]*(.*)")
_ORDINAL_CHAPTER = rf"第\s*+(?:{NUMBER_PATTERN}\s*+[-~～–—至到]\s*+)?({NUMBER_PATTERN})\s*+章|^(\d{{1,12}})$"
_CARDINAL_CHAPTER = rf"({NUMBER_PATTERN})\s*+章(?![之以]?[内后])"

type OverdueThresholds = frozendict[str, int]


class Thread(NamedTuple):
    id: str
    kind: str
    subject: str
    content: str
    planted_chapter: int
    last_chapter: int
    is_promise: bool = False
    urgency: float = DEFAULT_URGENCY
    expected_payoff: str = ""
    status: str = "active"
    closed_chapter: int | None = None

    @property
    def due_chapter(self) -> int | None:
        """The chapter in `expected_payoff`: `第40章`, `第30-40章`, `四十章左右` or `40`, but not `三章内`."""
        if ordinal := re.search(_ORDINAL_CHAPTER, self.expected_payoff):
            return parse_number(ordinal[1] or ordinal[2])
        cardinal = re.search(_CARDINAL_CHAPTER, self.expected_payoff)
        return due if cardinal and (due := parse_number(cardinal[1])) > max(self.planted_chapter, 1) else None

    def is_overdue(self, chapter: int, thresholds: OverdueThresholds) -> bool:
        due = self.due_chapter
        return chapter > due if due else chapter - self.last_chapter > thresholds.get(self.kind, chapter)

    def as_json(self) -> Json:
        return {key: value for key, value in self._asdict().items() if key != "is_promise"}


def format_thread_id(kind: str, number: int) -> str:
    return f"{kind}-{number:03d}"


def split_thread_id(text: str) -> tuple[str, str]:
    """Split `伏笔31 灭门真凶` into `("伏笔-031", "灭门真凶")`. The id is empty if `text` has none."""
    match = _THREAD_ID.match(text)
    return (format_thread_id(match[1], int(match[2])), match[3].strip()) if match else ("", text.strip())


def get_thread_kind(key: str) -> str:
    return key.partition("-")[0]


def normalize_thread_content(content: str) -> str:
    """Return `content` without punctuation and spaces, for comparing two mentions of a thread."""
    return re.sub(r"\W", "", content)
