"""Parsing and ordering of time anchors such as 景和三年九月初三夜, 2024-05-01 and 入宗第十日."""

import re
from typing import NamedTuple

from webnovel_runtime.core.numerals import NUMBER_PATTERN, parse_number

_NUMBER = f"({NUMBER_PATTERN})"
_NAMED_DATES = frozendict(
    {"正月": "一月", "元月": "一月", "冬月": "十一月", "腊月": "十二月", "元年": "一年", "廿": "二十", "卅": "三十"}
    | {"大年初": "一月初", "除夕": "十二月三十", "元宵": "一月十五", "上元节": "一月十五", "端午": "五月初五"}
    | {"七夕": "七月初七", "中元节": "七月十五", "中秋": "八月十五", "重阳": "九月初九", "腊八": "十二月初八"}
)
_HOURS = frozendict(
    {
        "黎明|拂晓|破晓|天亮|寅[时初正]": 5,
        "晨|早上|卯[时初正]|辰[时初正]": 7,
        "上午|巳[时初正]": 10,
        "[正中晌]午|午时": 12,
    }
    | {"午后|下午|[未申][时初正]": 15, "黄昏|傍晚|日暮|酉[时初正]": 18, "夜|晚|[戌亥][时初正]|[二三]更": 21}
)
_FIRST_DAYS = frozendict({"月初": 1, "上旬": 1, "中旬": 11, "月中": 11, "下旬": 21, "月底": 21, "月末": 21})
_DAYS_PER_VAGUE_PERIOD = 10
_FIRST_EVENING_HOUR = 5  # on a 12-hour clock: 夜里四点 is after midnight
_SOLAR_TERMS = "立春雨水惊蛰春分清明谷雨立夏小满芒种夏至小暑大暑立秋处暑白露秋分寒露霜降立冬小雪大雪冬至小寒大寒"
_LONG_INTERVAL = rf"[次翌来明隔]年|第二年|开春|新年|(?:{NUMBER_PATTERN}|[半数几多])个?[年月载][余多]?[之以]?后"
FLASHBACK_PATTERN = r"回忆|闪回|倒叙|插叙|追忆|往事|梦[中里境]|前世|当年|[年月日天][之以]?前(?![夜夕半后])|flashback"


class StoryTime(NamedTuple):
    """A part that the anchor omits is None. `era` names the calendar of `year`, and `epoch` that of `day_count`.

    `minute` is a clock time, in minutes since midnight. `is_day_vague` marks a `day` that stands for 中旬 or 月底.
    """

    era: str = ""
    year: int | None = None
    season: int | None = None
    solar_term: int | None = None
    month: int | None = None
    day: int | None = None
    epoch: str = ""
    day_count: int | None = None
    hour: int | None = None
    minute: int | None = None
    is_day_vague: bool = False

    @property
    def has_date(self) -> bool:
        return any(part is not None for part in (*self[1:6], self.day_count))


def parse_story_time(anchor: str) -> StoryTime:
    text = re.sub(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", r"\1年\2月\3日", anchor)
    text = re.sub(r"(?<=\d)\s+(?=\d)", "，", text).replace(" ", "")
    for name, replacement in _NAMED_DATES.items():
        text = text.replace(name, replacement)
    text = re.sub(rf"{NUMBER_PATTERN}个?[年月日天][之以]?后", "，", text)
    year = re.search(rf"(\w*?)第?{_NUMBER}年", text)
    month = re.search(
        rf"{_NUMBER}月(?:[初第]?(\d\d?|[二三]?十[一二三四五六七八九]?|[一二三四五六七八九])(?!更))?", text
    )
    lone_day = re.search(rf"初{_NUMBER}|^{_NUMBER}[日号]", text)
    count = None if month else re.search(rf"(\w*?)第{_NUMBER}[日天夜]", text)
    day = month[2] if month and month[2] else lone_day and (lone_day[1] or lone_day[2])
    if count and not count[1] and count[2] == "二":  # 第二天 is relative
        count = None
    period = None if day else re.search("|".join(_FIRST_DAYS), text)
    season = re.search("[春夏秋冬]", text)
    terms = [index for index in range(24) if _SOLAR_TERMS[index * 2 : index * 2 + 2] in text]
    # An hour after midnight may belong to either day.
    hours = [] if re.search("[子丑][时初正]|凌晨", text) else [h for p, h in _HOURS.items() if re.search(p, text)]
    return StoryTime(
        year[1] if year else "",
        parse_number(year[2]) if year else None,
        "春夏秋冬".index(season[0]) if season else None,
        terms[0] if terms else None,
        parse_number(month[1]) if month else None,
        parse_number(day) if day else _FIRST_DAYS[period[0]] if period else None,
        count[1].removesuffix("后") if count else "",
        parse_number(count[2]) if count else None,
        hours[0] if hours else None,
        _parse_clock_time(text),
        bool(period),
    )


def _parse_clock_time(text: str) -> int | None:
    """Return the minute of the day of a time such as 14:30 or 晚上十点半.

    Return None for a time after midnight, which may belong to either day, and for a night watch such as 三更三点.
    """
    match = re.search(rf"(\d\d?)[:：](\d\d)|{_NUMBER}点(?:(半)|{_NUMBER})?", text)
    if not match or re.search("凌晨|半夜|午夜|更", text) or (match[3] == "一" and not re.search("午", text)):
        return None
    hour, minute = parse_number(match[1] or match[3]), 30 if match[4] else parse_number(match[2] or match[5] or "0")
    if re.search("[晚夜]", text) and (hour < _FIRST_EVENING_HOUR or hour == 12):
        return None
    is_afternoon = re.search("下午|午后|晚|夜|黄昏", text) or ("中午" in text and hour < 3)
    return (hour + 12 * bool(is_afternoon and hour < 12)) * 60 + minute if hour <= 24 else None


def split_time_range(anchor: str) -> list[str]:
    return re.split(r"(?<![冬夏])至|到|[—~～→]+", anchor)


def advance_time(current: StoryTime, anchor: str) -> StoryTime:
    """Return the time at the end of `anchor`, taking the parts that it omits from `current`."""
    for part in split_time_range(anchor):
        time = parse_story_time(part)
        if re.search(_LONG_INTERVAL, part):
            current = StoryTime(current.era, current.year)
        if time.has_date:
            is_same_month = time.month is None and time.day is not None and time.day >= (current.day or 0)
            time = time._replace(month=current.month) if is_same_month else time
            current = time if time.year else time._replace(era=current.era, year=current.year)
        else:
            interval = re.search(rf"{_NUMBER}[日天][之以]?后", part)
            days = parse_number(interval[1]) if interval else int(bool(re.search("[次翌隔][日天晨]|第二[日天]", part)))
            current = current._replace(
                day=current.day and current.day + days,
                day_count=current.day_count and current.day_count + days,
                hour=time.hour,
                minute=time.minute,
            )
    return current


def is_anchor_before(anchor: str, last: StoryTime) -> bool:
    """Return whether `anchor` begins before `last`. Times that cannot be compared are in order."""
    start = split_time_range(anchor)[0]
    time = parse_story_time(start)
    has_years = time.year is not None and last.year is not None
    if has_years and not (time.era.endswith(last.era) or last.era.endswith(time.era)):
        return False
    if time.year and last.year and time.year != last.year:
        return time.year < last.year
    if re.search(_LONG_INTERVAL, start) or "闰" in start:
        return False
    if not time.has_date and re.match("[当同][天日晚夜]", start):
        return _is_earlier_hour(time, last)
    if time.day_count and last.day_count and time.epoch in ("", last.epoch):
        return time.day_count < last.day_count or (time.day_count == last.day_count and _is_earlier_hour(time, last))
    if time.month and last.month and time.month != last.month:
        # Without years, a step between the last and the first months crosses the new year.
        crosses_year = not has_years and abs(time.month - last.month) >= 8
        return (time.month < last.month) != (crosses_year and (time.month < last.month or last.month == 1))
    if time.day and last.day and (last.month or not time.month):
        is_next_month = time.month is None and last.day - time.day > 10
        if time.is_day_vague or last.is_day_vague:
            return time.day + _DAYS_PER_VAGUE_PERIOD * time.is_day_vague <= last.day - 1 and not is_next_month
        return (time.day < last.day and not is_next_month) or (time.day == last.day and _is_earlier_hour(time, last))
    if time.solar_term is not None and last.solar_term is not None:
        return 0 < last.solar_term - time.solar_term < (24 if has_years else 12)
    if time.season is not None and last.season is not None:
        return 0 < last.season - time.season < (4 if has_years else 2)
    return False


def _is_earlier_hour(time: StoryTime, last: StoryTime) -> bool:
    # 三点 with no part of the day may be in the afternoon.
    if time.minute is not None and last.minute is not None and (time.hour or time.minute >= 7 * 60):
        # After 晚上十点, a bare 十一点 is in the evening too.
        is_evening = time.hour is None and (last.hour or 0) >= 18 and time.minute < 13 * 60
        return time.minute + 12 * 60 * is_evening < last.minute
    return time.hour is not None and last.hour is not None and last.hour - time.hour > 4
