"""Lenient parsers for the author's hand-written style rules and samples in `文风/`."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from webnovel_runtime.core.files import read_text
from webnovel_runtime.core.markdown import BULLET_PATTERN, parse_headings
from webnovel_runtime.core.numerals import NUMBER_PATTERN, parse_number
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.core.private_notes import remove_notes
from webnovel_runtime.domain.placeholders import iter_placeholders
from webnovel_runtime.domain.prose import HANZI_RANGE
from webnovel_runtime.storage.copy_names import iter_original_files
from webnovel_runtime.storage.layout import Book

LENGTH_TOLERANCE = 0.2  # allowed relative deviation from a length given as one number

_HEADING_PATTERNS = {"words": "禁用?词|禁忌词", "patterns": "禁用?句", "reconciliation": "反和解"}
_LABEL = compile_lazily(r"[-*+\s]*(禁用?词表?|禁用?句式|反和解)\s*[:：](.*)")
_LENGTH_LABEL = compile_lazily(r"[每单]章字数")
_AMOUNT = compile_lazily(rf"(\d{{1,9}}(?:\.\d{{1,9}})?)\s*([千k万w])(?!\d)|({NUMBER_PATTERN})", re.IGNORECASE)
_GAP = compile_lazily(
    r"[，,]?(?:(?<!\s)\s++)?(?:…+|\.{3,}|。{3,}|\.[*+]\??|\.\{[\d,]+\}\??|[*＊×_]+|某某"
    r"|(?<![A-Za-z])(?:[ABXY]|[Xx]{2,})(?![A-Za-z]))\s*[，,]?"
)
_WITHIN_SENTENCE = r"[^。！？!?\n]{0,40}?"
_OCCURRENCE_LIMIT = compile_lazily(rf"(?:最多|至多|不超过|≤)\s*用?\s*({NUMBER_PATTERN})\s*[次处]")
_QUOTED = compile_lazily(r"[“「『\"`]([^”」』\"`]{1,200})[”」』\"`]")
_EMPTY_VALUES = {"", "无", "暂无"}


class BannedPhrase(NamedTuple):
    wording: str
    pattern: re.Pattern[str]
    max_occurrences: int


class StyleRules(NamedTuple):
    length: str
    banned_words: list[BannedPhrase]
    banned_patterns: list[BannedPhrase]
    reconciliation: list[str]
    rules: list[str]


def load_style_rules(book: Book) -> StyleRules:
    """Load the style rules of `book`. A missing file yields empty rules."""
    path = book.style_rules_path
    return parse_style_rules(read_text(path) if path.is_file() else "")


def parse_style_rules(text: str) -> StyleRules:
    style, length = StyleRules("", [], [], [], []), ""
    for kind, line in _classify_lines(remove_notes(text)):
        item = BULLET_PATTERN.sub("", line, count=1) if BULLET_PATTERN.match(line) else line
        item = item.replace("**", "").strip()
        if not item.strip("-*_=|:`~ ") or any(iter_placeholders(item, "")):
            continue
        if label := _LENGTH_LABEL.search(item):
            length = length or item[label.end() :].strip("|:： ")
        elif kind == "length":
            length = length or item
        elif kind in ("words", "patterns"):
            # A plain sentence, or a quotation, introduces the list.
            is_introduction = not BULLET_PATTERN.match(line) and (
                item.startswith(">") or (item[-1] in "。:：" and "、" not in item)
            )
            bans = [] if is_introduction else _iter_banned_phrases(item, is_pattern=kind == "patterns")
            (style.banned_words if kind == "words" else style.banned_patterns).extend(bans)
        elif kind == "reconciliation":
            style.reconciliation.append(item)
        elif kind != "preface" or BULLET_PATTERN.match(line):
            style.rules.append(item)
    return style._replace(length=length)


def _classify_lines(text: str) -> Iterator[tuple[str, str]]:
    """Yield `(kind, line)` for each line, by its heading. An unrecognized heading inherits its parent's kind."""
    heading_stack = [(0, "preface")]
    lines = text.split("\n")
    list_kind = ""  # the kind that a label such as `禁词：` gave to the list under it
    headings = parse_headings(text)
    for index, (line, next_line) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        if heading := headings.get(index):
            list_kind, (level, title) = "", heading
            heading_stack = [entry for entry in heading_stack if entry[0] < level]
            inherited = "rules" if heading_stack[-1][1] == "preface" and level > 1 else heading_stack[-1][1]
            heading_stack.append(
                (level, "length" if _LENGTH_LABEL.search(title) else _classify_heading(title) or inherited)
            )
            if _LENGTH_LABEL.search(title):
                yield "length", title
        elif label := _LABEL.fullmatch(line.replace("**", "")):
            list_kind = "" if label[2].strip() else _classify_heading(label[1])
            yield _classify_heading(label[1]), f"- {label[2]}"
        elif list_kind and (not line.strip() or (BULLET_PATTERN.match(line) and not re.search("[:：]", line))):
            yield list_kind, line
        elif not (line.lstrip().startswith("```") or re.fullmatch(r"\s*\|[-:| ]+", next_line)):
            list_kind = ""
            yield heading_stack[-1][1], line


def _classify_heading(title: str) -> str:
    return next((kind for kind, label in _HEADING_PATTERNS.items() if re.search(label, title)), "")


def _iter_banned_phrases(item: str, *, is_pattern: bool) -> Iterator[BannedPhrase]:
    limit_match = _OCCURRENCE_LIMIT.search(item)
    for wording in _parse_phrases(item, is_pattern=is_pattern):
        # A phrase of only dots or asterisks is matched literally.
        parts = [part for part in _GAP.split(wording) if part] if is_pattern or "…" in wording else []
        first, *rest = (re.sub("[，,]", "[，,]", re.escape(part)) for part in parts or [wording])
        # Each gap is an atomic lazy match, so several gaps cannot cause exponential backtracking.
        pattern = first + "".join(f"(?>{_WITHIN_SENTENCE}{part})" for part in rest)
        yield BannedPhrase(wording, re.compile(pattern), parse_number(limit_match[1]) if limit_match else 0)


def _parse_phrases(item: str, *, is_pattern: bool) -> list[str]:
    """Return the banned phrases in `item`, without the author's annotations.

    Annotations look like `仿佛（太多）`, `仿佛 → 像`, `比喻类：仿佛、宛如`, or a table's later columns.
    """
    item = item.strip("| ").split("|")[0] if item.startswith("|") else item
    item = re.split(r"→|->|=>|(?<=\w)——(?=\w)|\s[—#-]+\s", re.sub(r"[（(][^）)]{0,200}[）)]", "", item))[0]
    label, *rest = re.split("[:：]", item, maxsplit=1)
    if rest:
        is_group = re.search("[类词语式]$", label.strip()) or ("、" in rest[0] and not re.search("改|换|用", rest[0]))
        item = rest[0] if is_group else label
    separators = "[、；;]" if is_pattern else rf"[、；;/|]|(?<=[{HANZI_RANGE}])\s+(?=[{HANZI_RANGE}])"
    if not is_pattern and len(re.findall("[，,]", item)) > 1:
        separators += "|[，,]"
    candidates = _QUOTED.findall(re.split("改[用成为]|换成", item)[0]) or re.split(separators, item)
    return [
        wording for wording in (part.strip().rstrip("。，,") for part in candidates) if wording not in _EMPTY_VALUES
    ]


def parse_length_limits(text: str) -> tuple[int, int | None] | None:
    """Parse `2000–3000`, `两千到三千`, `2-3k`, `不少于 2000` or `3000 左右` to `(minimum, maximum)`, or return None."""
    text = re.sub(r"\([^()]*\)|(?<=\d),(?=\d{3})", "", unicodedata.normalize("NFKC", text))
    matches = _AMOUNT.findall(text)[:2]
    amounts = [
        parse_number(integer) if integer else round(float(digits) * (10000 if unit in "万wW" else 1000))
        for digits, unit, integer in matches
    ]
    if len(amounts) == 2 and amounts[0] < 10:
        amounts[0] *= 1000
    if len(amounts) == 2 and re.search("±|上下|浮动", text):
        tolerance = amounts[0] * amounts[1] // 100 if "%" in text else amounts[1]
        return amounts[0] - tolerance, amounts[0] + tolerance
    if not amounts or amounts[0] < 10:
        return None
    if len(amounts) == 2 and amounts[1] >= 10:
        return min(amounts), max(amounts)
    if re.search(r"以上|至少|最少|不[少低]于|[≥>+起]", text):
        return amounts[0], None
    if re.search("以[内下]|至多|最多|不超过|不[多高]于|[≤<]", text):
        return 0, amounts[0]
    return round(amounts[0] * (1 - LENGTH_TOLERANCE)), round(amounts[0] * (1 + LENGTH_TOLERANCE))


def load_style_samples(directory: Path) -> dict[str, list[str]]:
    """Return the samples of each page in `directory` by file stem. A sample is a paragraph or a list item."""
    samples: dict[str, list[str]] = {}
    for path in sorted(map(Path, iter_original_files(directory))):
        if path.suffix.lower() in (".md", ".txt"):
            lines = [line for line in remove_notes(read_text(path)).split("\n") if not line.startswith("#")]
            text = "\n".join(_strip_markers(line) for line in lines)
            blocks = [block.strip() for block in re.split(r"\n\s*\n", text)]
            samples[path.stem] = [b for b in blocks if re.search(r"\w", b) and not any(iter_placeholders(b, ""))]
    return samples


def _strip_markers(line: str) -> str:
    bullet = BULLET_PATTERN.match(line)
    return f"\n{line[bullet.end() :]}" if bullet else line.lstrip("> ")
