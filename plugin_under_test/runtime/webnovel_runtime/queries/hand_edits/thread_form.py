"""Parse the fields and history lines of a thread page or secret page."""

import re
from typing import NamedTuple
lazy from difflib import get_close_matches

from webnovel_runtime.core.numerals import NUMBER_PATTERN, parse_number
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.pages import OPTIONAL_BULLET_PATTERN, PageLine, ParsedPage, is_heading, parse_field_line
from webnovel_runtime.domain.thread import (
    SECRET_KIND,
    THREAD_ACTION_LABELS,
    THREAD_STATUS_LABELS,
    URGENCY_BY_LABEL,
    split_thread_id,
)
from webnovel_runtime.projections.pages.threads import (
    CONTENT_LABEL,
    DUE_LABEL,
    EMPTY_LIST_TEXT,
    HISTORY_HEADING,
    KEYWORDS_LABEL,
    KNOWN_BY_LABEL,
    READER_KNOWS_LABEL,
    STATUS_LABEL,
    URGENCY_LABEL,
)
from webnovel_runtime.queries.hand_edits.results import LineError

_ACTION_BY_LABEL = {
    word: action for action_labels in THREAD_ACTION_LABELS.values() for action, word in action_labels.items()
} | {"埋设": "open"}
_STATUS_BY_LABEL = {word: status for statuses in THREAD_STATUS_LABELS.values() for status, word in statuses.items()}
_STATUS_BY_LABEL |= {word: "resolved" for word, action in _ACTION_BY_LABEL.items() if action == "resolve"}
_STATUS_BY_LABEL |= {"放弃": "dropped", "悬着": "active"}
_HISTORY_LINE = compile_lazily(
    rf"{OPTIONAL_BULLET_PATTERN}(?:第\s*({NUMBER_PATTERN})\s*章|开篇前)[\s:：,，]*(?:({'|'.join(_ACTION_BY_LABEL)})(?:[\s:：,，。]+|$))?(.*)"
)
_LABEL_ALIASES = {"预计回收": DUE_LABEL, "回收章": DUE_LABEL}
_BOOLEAN_BY_LABEL = dict.fromkeys(("是", "已知", "知道"), True) | dict.fromkeys(("否", "未知", "不知道", ""), False)


class ParsedHistoryLine(NamedTuple):
    line: PageLine
    chapter: int
    action: str
    note: str


class ThreadForm:
    """A parsed thread page. `fields` holds only the lines that the author added or changed."""

    def __init__(self, page: ParsedPage, kind: str, latest_chapter: int) -> None:
        self.kind, self.latest_chapter = kind, latest_chapter
        self.title = ""
        self.fields: dict[str, tuple[PageLine, str]] = {}
        self.unknown_fields: list[str] = []
        self.history_lines: list[ParsedHistoryLine] = []
        self.unparsed_lines: list[PageLine] = []
        self.history_heading_line = 0
        kind_labels = (
            (KNOWN_BY_LABEL, READER_KNOWS_LABEL, KEYWORDS_LABEL) if kind == SECRET_KIND else (DUE_LABEL, URGENCY_LABEL)
        )
        self._labels = (CONTENT_LABEL, STATUS_LABEL, *kind_labels)
        heading = find_title_line(page)
        for line in page.lines:
            if line == heading:
                self.title = split_thread_id(line.text[2:])[1] if line.is_new else ""
            elif is_heading(line.text, HISTORY_HEADING):
                self.history_heading_line = line.number
            elif not self._parse_line(line):
                self.unparsed_lines.append(line)

    def _parse_line(self, line: PageLine) -> bool:
        if match := _HISTORY_LINE.fullmatch(line.text):
            return self._parse_history_line(line, match)
        label, value = parse_field_line(line.text) or ("", "")
        canonical_label = _LABEL_ALIASES.get(label, label)
        if canonical_label in self._labels:
            if line.is_new and canonical_label not in self.fields:
                self.fields[canonical_label] = (line, value)
                return True
            return not line.is_new
        if label and not self.history_heading_line and line.text.startswith(("- ", "* ")):
            self.unknown_fields.append(line.text)
            return True
        return False

    def _parse_history_line(self, line: PageLine, match: re.Match[str]) -> bool:
        """Return whether `line` was consumed as history. A line about a future chapter is a plan, and stays a note."""
        chapter = parse_number(match[1]) if match[1] else 0
        if not line.is_new:
            return True
        if chapter > self.latest_chapter or not (
            match[2] or (self.history_heading_line and match[0].lstrip()[0] in "-*+")
        ):
            return False
        if not match[2]:
            action_labels = THREAD_ACTION_LABELS[self.kind]
            choices = "、".join(action_labels[action] for action in ("open", "advance", "resolve", "drop"))
            proposal = f"- 第{chapter}章 {action_labels['advance']}：{match[3]}"
            raise LineError(line.number, f"看不出这一章是{choices}中的哪一种。", proposal=proposal)
        self.history_lines.append(ParsedHistoryLine(line, chapter, _ACTION_BY_LABEL[match[2]], match[3].strip()))
        return True

    def get_field_text(self, label: str) -> str | None:
        return self.fields[label][1] if label in self.fields else None

    def parse_status(self) -> str | None:
        value = (self.get_field_text(STATUS_LABEL) or "").rstrip("。")
        if not value or value in _STATUS_BY_LABEL:
            return _STATUS_BY_LABEL.get(value)
        choices = THREAD_STATUS_LABELS[self.kind]
        suggestion = (
            ["未回收"] if re.search("[没未不]", value) else get_close_matches(value, _STATUS_BY_LABEL, n=1, cutoff=0.3)
        )
        raise self._build_value_error(
            STATUS_LABEL, "、".join(choices.values()), choices[_STATUS_BY_LABEL[suggestion[0]]] if suggestion else None
        )

    def parse_urgency(self) -> int | None:
        value = self.get_field_text(URGENCY_LABEL)
        if not value or value in URGENCY_BY_LABEL:
            return URGENCY_BY_LABEL.get(value or "")
        if re.fullmatch(r"\d{1,6}", value):
            return int(value)
        suggestion = next((word for word in URGENCY_BY_LABEL if word in value), None)
        raise self._build_value_error(URGENCY_LABEL, "0 到 100 的数字，或者高、中、低", suggestion)

    def parse_reader_knows(self) -> bool | None:
        value = self.get_field_text(READER_KNOWS_LABEL)
        if value is None or value in _BOOLEAN_BY_LABEL:
            return None if value is None else _BOOLEAN_BY_LABEL[value]
        raise self._build_value_error(READER_KNOWS_LABEL, "是、否", "否" if re.search("[没未不]", value) else "是")

    def parse_list_field(self, label: str) -> list[str] | None:
        value = self.get_field_text(label)
        if value is None:
            return None
        return [item for item in map(str.strip, re.split("[、，,；;]", value)) if item not in ("", EMPTY_LIST_TEXT)]

    def parse_known_by(self) -> dict[str, int | None] | None:
        """Return, by character name, the chapter since which the character knows the secret, if one is given."""
        items = self.parse_list_field(KNOWN_BY_LABEL)
        known_by: dict[str, int | None] = {}
        for item in items or ():
            match = re.fullmatch(rf"(.+?)[（(]\s*第\s*({NUMBER_PATTERN})\s*章起?\s*[）)]", item)
            known_by[match[1].rstrip() if match else item] = since = parse_number(match[2]) if match else None
            if since and since > self.latest_chapter:
                repair = f"这里只记已经知情的人，请把“{item}”挪到备注里。"
                raise LineError(self.fields[KNOWN_BY_LABEL][0].number, f"第 {since} 章还没有定稿。", repair)
        return None if items is None else known_by

    def _build_value_error(self, label: str, choices: str, suggestion: str | None) -> LineError:
        line, value = self.fields[label]
        message = f"{label}写的是“{value}”，这里只认：{choices}。"
        if suggestion is None:
            return LineError(line.number, message, "改成其中一种；别的话可以写在备注里。")
        return LineError(line.number, message, proposal=f"- {label}：{suggestion}")


def find_title_line(page: ParsedPage) -> PageLine | None:
    return next((line for line in page.lines if line.text.startswith("# ")), None)
