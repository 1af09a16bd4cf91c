"""The numbered steps and titled sections of a file, and the resolution of references to them."""

from collections import defaultdict
from typing import NamedTuple

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.control_flow.cues import compile_cues, extract_bigrams, extract_terms, fold_cue_text
from packlint.frontends.prompt.control_flow.outline import OutlineNode
from packlint.ir.regions import OffsetRange

_CHINESE_DIGITS = "一二三四五六七八九"
_NUMBER = r"(?:\d{1,3}(?:\.\d{1,3})*[a-z]?(?![a-z\d])|[一二三四五六七八九十]{1,3})"
_NUMBERS = rf"{_NUMBER}(?:\s*(?:<step_range>|,?\s*<step_list>|,(?=\s*\d))\s*(?:<step>|第)?\s*{_NUMBER}){{0,20}}"
_STEP_REFERENCE = rf"(?:(?:the\s+)?(<step>)\s*({_NUMBERS})|第\s*({_NUMBERS})\s*(?:步|阶段))"
_SUBSECTION_NUMBER = compile_lazily(r"\s*(\d{1,3}(?:\.\d{1,3})+)")
_ITEM_NUMBER = compile_lazily(r"(\d{1,3})[.)]\s+$")
_NAME_END = r"[,.;:，。；：—]|<condition>|<before>|<step_list>|\b(?:for|on|in|to|entirely|altogether|below|above)\b|$"
_MAX_NAME_LENGTH = 40  # characters


class Label(NamedTuple):
    range: OffsetRange
    scope: OffsetRange  # the parent section, or the whole list
    noun: str  # "step" or "phase", if the title has it
    is_list_item: bool


class StepReference(NamedTuple):
    end: int
    targets: tuple[OffsetRange, ...]  # empty if the file has no such step


def normalize_number(number: str) -> str:
    if number.isascii() or number.isdigit():
        return number.lower()
    tens, ten, units = number.rpartition("十")
    return str((_CHINESE_DIGITS.find(tens) + 1) * 10 * bool(ten) + (_CHINESE_DIGITS.find(units) + 1) * bool(units))


def _normalize_noun(noun: str | None) -> str:
    return (noun or "").lower().removesuffix("s") if (noun or "").isascii() else ""


class LabelTable:
    def __init__(self, text: str, masked: str, root: OutlineNode) -> None:
        self._text = text
        self._masked = masked
        self._by_number: defaultdict[str, list[Label]] = defaultdict(list)
        self._titles: list[tuple[str, frozenset[str], OutlineNode]] = []
        self._steps: list[OffsetRange] = []
        pending = [root]
        while pending:
            parent = pending.pop()
            pending += parent.children
            self._add_children(parent)

    def _add_children(self, parent: OutlineNode) -> None:
        next_number = 1
        for node in parent.children:
            block, scope = node.block, (parent.start, parent.end)
            if not block or not (node.is_section or block.marker == "number"):
                continue
            title = self._masked[block.start : min(block.end, block.start + 200)].strip()
            numbered = compile_cues(rf"{_STEP_REFERENCE}|({_NUMBER})(?:[.、):：]|\s)").match(title)
            if node.is_section:
                if numbered:
                    number = normalize_number(numbered[2] or numbered[3] or numbered[4])
                    self._by_number[number].append(Label(node.range, scope, _normalize_noun(numbered[1]), False))
                name = title[numbered.end() if numbered else 0 :].strip(" .:：、—-")
                self._titles.append((name.lower(), extract_terms(name), node))
            else:
                marker = _ITEM_NUMBER.search(self._text, max(block.start - 12, 0), block.start)
                written = int(marker[1]) if marker else next_number
                # Markdown numbers a list whose markers are all "1." in sequence.
                is_continuation = written == 1 and node.follows_list_item
                next_number = (next_number if is_continuation else written) + 1
                self._by_number[str(next_number - 1)].append(Label(node.range, scope, "", True))
                self._titles.append(("", extract_terms(self._text[block.start : block.start + len(title)]), node))
            self._steps.append(node.range)

    def find_enclosing_step(self, offset: int) -> OffsetRange | None:
        """Return the innermost section or numbered item that contains `offset`."""
        return max((step for step in self._steps if step[0] <= offset < step[1]), default=None)

    def match_numbers(self, start: int, end: int) -> StepReference | None:
        """Resolve a reference at `start` such as "steps 2-4" or 第 3 步."""
        if subsection := _SUBSECTION_NUMBER.match(self._masked, start, end):
            # Without "step", a number such as 5.2 is a reference only if a section has it.
            section = self._resolve_number(subsection[1], "", start)
            return StepReference(subsection.end(), (section,)) if section else None
        match = compile_cues(rf"\s*{_STEP_REFERENCE}").match(self._masked, start, end)
        if not match or compile_cues(r"\s*(?:of|in)\s+(?!this|the\s+(?:list|steps))").match(self._masked, match.end()):
            return None
        targets: list[OffsetRange] = []
        for part in compile_cues(rf"(<step_range>)?\s*(?:<step>|第)?\s*({_NUMBER})").finditer(match[2] or match[3]):
            target = self._resolve_number(normalize_number(part[2]), _normalize_noun(match[1]), start)
            if target:
                targets.append((targets.pop()[0], target[1]) if part[1] and targets else target)
        return StepReference(match.end(), tuple(targets))

    def find_numbers(self, start: int, end: int) -> StepReference | None:
        match = compile_cues(_STEP_REFERENCE).search(self._masked, start, end)
        return self.match_numbers(match.start(), end) if match else None

    def _resolve_number(self, number: str, noun: str, offset: int) -> OffsetRange | None:
        def rank(label: Label) -> tuple[bool, bool, bool, int]:
            is_in_scope = label.scope[0] <= offset < label.scope[1]
            distance = -label.scope[0] if is_in_scope else abs(label.range[0] - offset)
            is_foreign_item = label.is_list_item and not is_in_scope
            return not (noun and label.noun == noun), is_foreign_item, not is_in_scope, distance

        labels = [label for label in self._by_number.get(number, ()) if not noun or label.noun in ("", noun)]
        best = min(labels, key=rank, default=None)
        # An item of another section's list is the target only if no other list has that number.
        return best.range if best and not (rank(best)[1] and len(labels) > 1) else None

    def match_title(self, start: int, end: int, *, include_items: bool) -> StepReference | None:
        """Resolve a name at `start` to the only section, or with `include_items` numbered item, that it can mean."""
        stop = compile_cues(_NAME_END).search(self._masked, start, end)
        name_end = stop.start() if stop else end
        name = fold_cue_text(self._text[start:name_end].strip(' \n*`"“”「」'))
        if not 0 < len(name) <= _MAX_NAME_LENGTH:
            return None
        terms = extract_terms(name.removesuffix("section"))
        english_terms = terms if terms and name.isascii() else None
        others = [entry for entry in self._titles if not entry[2].start <= start < entry[2].end]
        nodes = [node for title, words, node in others if title and (title == name or words == english_terms)]
        if not nodes and include_items and terms:
            # The English words in a Chinese phrase do not name a step by themselves.
            bigrams = (
                extract_bigrams(compile_cues("<step>|这一?步").sub(" ", name))
                if any(map(str.isalpha, filter(str.isascii, name)))
                else set()
            )
            nodes = [
                node
                for title, words, node in others
                if terms <= words and (not bigrams or any(bigram in title for bigram in bigrams))
            ]
        return StepReference(name_end, (nodes[0].range,)) if len(nodes) == 1 else None
