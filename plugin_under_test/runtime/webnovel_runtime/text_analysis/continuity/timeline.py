"""Detect a chapter that is dated before the previous one."""

import re
from collections.abc import Iterator

from webnovel_runtime.core.json_values import get_first_text
from webnovel_runtime.core.numerals import NUMBER_PATTERN
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.story_time import (
    FLASHBACK_PATTERN,
    StoryTime,
    advance_time,
    is_anchor_before,
    parse_story_time,
)
from webnovel_runtime.text_analysis.continuity.context import Candidate, CandidateKind, ChapterContext, create_candidate

_LOOKBACK_CHAPTERS = 30
_DATE = (
    rf"(?:\w{{0,4}}{NUMBER_PATTERN}年)?(?:{NUMBER_PATTERN}|[正冬腊])月"
    rf"(?:[初廿]?{NUMBER_PATTERN}[日号]?|[底末]|[上中下]旬)"
)
_TODAY = "(?:[这今]一?[日天儿]|[已正]经?|转眼|眼下|这|时值)(?:就?是|到了)"
# A date that sets the scene: it opens a sentence, or follows a colon or a word such as 今日.
_SCENE_DATE = compile_lazily(
    rf"(?:^|：|[这今]一?[日天]|{_TODAY})((?>{_DATE}))(?![的那是])"
    rf"|{_TODAY}(除夕|元宵|端午|七夕|中秋|重阳|腊八|初{NUMBER_PATTERN}|(\w{{1,6}}?)的?第{NUMBER_PATTERN}[日天])"
    rf"|^(\w{{2,6}}?第{NUMBER_PATTERN}[日天])(?![的那是])"
)
_RELATIVE_SUFFIX = compile_lazily("节?(?:[之以过]?后|以来)")  # 中秋以后 is no date


def iter_time_candidates(context: ChapterContext) -> Iterator[Candidate]:
    rows = context.db.execute(
        "SELECT chapter, time_anchor FROM chapters WHERE chapter < ? AND time_anchor != ''"
        " ORDER BY chapter DESC LIMIT ?",
        (context.chapter, _LOOKBACK_CHAPTERS),
    ).fetchall()
    last, description = StoryTime(), ""
    for chapter, anchor in reversed(rows):
        if not re.search(FLASHBACK_PATTERN, anchor):
            last, current = advance_time(last, anchor), f"第 {chapter} 章已经是“{anchor}”"
            description = current if parse_story_time(anchor).has_date else f"{description.split('，')[0]}，{current}"
    if context.is_flashback or not last.has_date:
        return
    anchor = get_first_text(context.extraction.chapter_meta, "time_anchor", "time")
    if is_anchor_before(anchor, last):
        yield Candidate(CandidateKind.TIME_REVERSAL, f"时间倒回去了：{description}，本章却是“{anchor}”。")
        return
    for sentence in context.narrative.sentences:
        match = _SCENE_DATE.search(sentence.text)
        if not match or match.end() - 1 in sentence.past_offsets or _RELATIVE_SUFFIX.match(sentence.text, match.end()):
            continue
        date = match[1] or match[2] or match[4]
        # In dialogue, only a statement of today's date counts.
        is_stated = not sentence.is_spoken(match.end() - 1) or match[0].startswith("今")
        # A count of days is on the book's calendar if it names the same event, as 住进公寓 does for 入住.
        is_same_epoch = match[3] and set(match[3]) & set(last.epoch) - set("入进后来到")
        if is_stated and is_anchor_before(date.removeprefix(match[3]).lstrip("的") if is_same_epoch else date, last):
            message = f"时间倒回去了：{description}，这里却是“{date}”。"
            yield create_candidate(CandidateKind.TIME_REVERSAL, message, sentence, match.start())
            return
