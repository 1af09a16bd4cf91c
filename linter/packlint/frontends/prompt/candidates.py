"""Finds the blocks that may contain an instruction. Only those are tokenized, parsed and given a context."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.entities import (
    BARE_COMMAND,
    BARE_FILE_PREFILTER,
    EntityKind,
    classify_code_span,
    is_ordered_file,
)
from packlint.frontends.prompt.lexicon import PHRASES_BY_FEATURE, build_section_pattern, fold_text, has_chinese
from packlint.syntax.markdown import Block

# Each pattern that scans a whole file starts with a literal, which `re` finds quickly.
_OPERAND_PATTERNS = (
    BARE_FILE_PREFILTER,
    compile_lazily(r"file(?<=[A-Za-z][a-z]{2}file)(?<!rofile)"),
    compile_lazily(r"git (?:add|(?:(?<=via git |use git |un: git )|(?<=行 git )|(?<=heck git |sing git ))[bdls])"),
    compile_lazily(rf"un (?<=[Rr]un )(?:{BARE_COMMAND}|[a-z]++-[a-z])"),
    compile_lazily(r"PlanMode"),
    compile_lazily(r"AskUser"),
    compile_lazily(rf" tool(?:{'|'.join(f'(?<=[A-Z].{{{length}}} tool)' for length in range(3, 10))})"),
    compile_lazily(r"se(?<=[Uu]se) (?:Bash|Glob|Grep|[A-Z][a-z]+[A-Z][a-z])"),
)
_CHINESE_TOOL = compile_lazily(r"工具(?<=[A-Za-z ]工具)|用 ?[A-Z]")
_EXPLICIT_NAME_PATTERNS = (
    compile_lazily(r":(?<=[a-z0-9]:)[a-z]{3}"),
    compile_lazily(r" /[a-z]{2}"),
    compile_lazily(r"\$[a-z]++-[a-z]"),
)
_BOLD_NAME = compile_lazily(r"\*\*[a-z][a-z0-9:-]++\*\*")
_HYPHENATED_NAME = compile_lazily(r"(?:`|\*\*)[a-z][a-z0-9]*+-[a-z]")
_CALLEE_NOUN = compile_lazily(r"agent|skill|代理|技能|智能体")
_CALLEE_LABEL = compile_lazily(r"(?:agent|skill|代理|技能|智能体)[*:： ]*+$")
_TYPED_NAME = compile_lazily(r"`[^`]+`\**\s?(?:[Ss]kill|(?:[Ss]ub-?)?[Aa]gent|技能|子?代理|子?智能体)(?! ?的|['’]s)")
# A verb, then a name with a hyphen or, in Chinese, any English word.
_BARE_CALLEE = compile_lazily(r"(?:[a-z]++ ){1,3}[*@]*+[a-z]++-[a-z]|[^\x00-\x7f]{1,2} ?[*@]*+[a-z]")
# What precedes the name in "→ `a-b`", "through `a-b`" and "转 `a-b`".
_ROUTE_MARKER = compile_lazily(
    r"(?<=[→\u4e00-\u9fff] )|(?<=[\u4e00-\u9fff])|(?<=-> )|(?<= to )|(?<= through )|(?<=[Rr]ead )"
)
_CALL_VERB = compile_lazily(build_section_pattern("call_verb"))
_ACTION = compile_lazily(build_section_pattern("action"))
_DETERMINERS = (" this ", " the ", " a ", " an ", " each ", "/")
_CALL_FIELDS = ("agent_type", "skill(", "agent(")
_MAX_LEAD_IN_LENGTH = 1000  # characters; only a lead-in's last sentence governs its list
_MAX_LABEL_LENGTH = 10  # characters in "agent**: " before a name
_WINDOW = 60  # characters between a verb and its keyword or name


class _ProseScanner:
    """Searches the text outside frontmatter and fences, which is often half of a file. Offsets are the file's."""

    def __init__(self, text: str, lowered: str, blocks: list[Block]) -> None:
        fences = [block for block in blocks if block.kind == "fence"]
        first = text.rfind("\n", 0, blocks[0].start) + 1 if blocks else 0
        self._file_starts = [first, *[fence.end for fence in fences]]
        ranges = list(map(slice, self._file_starts, [*[fence.start for fence in fences], len(text)], strict=True))
        parts = [text[bounds] for bounds in ranges]
        self._starts = list(accumulate([len(part) + 1 for part in parts], initial=0))
        self._text = "\n".join(parts)
        self._lowered = "\n".join([lowered[bounds] for bounds in ranges])
        self.has_chinese = has_chinese(self._text)

    def find_matches(self, *patterns: re.Pattern[str]) -> list[int]:
        return self._to_file_offsets([match.start() for pattern in patterns for match in pattern.finditer(self._text)])

    def find_keywords(self, feature: str) -> list[int]:
        """Return the offsets of the phrases with `feature`. `str.find` is much faster than an alternation."""
        offsets, find = [], self._lowered.find
        for keyword in PHRASES_BY_FEATURE[feature]:
            offset = find(keyword) if self.has_chinese or keyword.isascii() else -1
            while offset >= 0:
                offsets.append(offset)
                offset = find(keyword, offset + 1)
        return self._to_file_offsets(offsets)

    def _to_file_offsets(self, offsets: list[int]) -> list[int]:
        starts, file_starts = self._starts, self._file_starts
        return [offset + file_starts[index := bisect_right(starts, offset) - 1] - starts[index] for offset in offsets]


class CandidateIndex:
    """The paragraphs, headings and table cells of one file that may have an operand, or an action in words."""

    def __init__(self, text: str, blocks: list[Block]) -> None:
        self._lowered = fold_text(text)
        self._text = text
        self._scanner = _ProseScanner(text, self._lowered, blocks)
        self._blocks = [inner for block in blocks if block.kind != "comment" for inner in block.cells or (block,)]
        self._starts = [block.start for block in self._blocks]
        offsets = self._scanner.find_matches(*_OPERAND_PATTERNS, *[_CHINESE_TOOL] * self._scanner.has_chinese)
        self.operand_blocks = {block for _, block in self._locate(offsets)}
        self.action_blocks: set[Block] = set()
        for block in self._blocks:
            if block.inlines and block not in self.operand_blocks and self._has_inline_operand(block):
                self.operand_blocks.add(block)
        self._find_bare_callees()
        self._find_actions()

    def _locate(self, offsets: list[int]) -> Iterator[tuple[int, Block]]:
        """Yield each of `offsets` that is in prose, with its block."""
        for offset in offsets:
            index = bisect_right(self._starts, offset) - 1
            if index >= 0 and offset < (block := self._blocks[index]).end and block.kind != "fence":
                yield offset, block

    def _follows_call_verb(self, block: Block, offset: int) -> bool:
        return bool(_CALL_VERB.search(self._lowered, max(block.start, offset - _WINDOW), offset))

    def _has_inline_operand(self, block: Block) -> bool:
        name_offsets = []
        for kind, start, end, value, _ in block.inlines:
            if kind == "code":
                entity_kind = classify_code_span(value)
                if (
                    entity_kind is EntityKind.PATH
                    or entity_kind is EntityKind.COMMAND
                    or self._text[start - 1] == "!"
                    or "§" in value
                    or (("/" in value or value[:1] == ".") and is_ordered_file(self._text, start, end))
                ):
                    return True
                if entity_kind is EntityKind.NAME or entity_kind is EntityKind.TOOL:
                    if value[0] in "/$" or ":" in value or ("-" in value and _ROUTE_MARKER.match(self._text, start)):
                        return True
                    name_offsets.append(start)
            elif kind == "link" and not value.startswith(("http", "#")):
                return True
        return bool(name_offsets) and self._has_callee_position(block, name_offsets)

    def _has_callee_position(self, block: Block, name_offsets: list[int]) -> bool:
        """Return True if a verb, a noun, a label or a lead-in may make a name at one of `name_offsets` a callee."""
        if any(
            self._follows_call_verb(block, offset)
            or _TYPED_NAME.match(self._text, offset)
            or _CALLEE_LABEL.search(self._lowered, max(block.start, offset - _MAX_LABEL_LENGTH), offset)
            for offset in name_offsets
        ):
            return True
        if any(self._is_listed_name(block, offset) for offset in name_offsets):
            return True
        if block.marker == "number" and any(self._text.endswith((" to ", " ("), 0, offset) for offset in name_offsets):
            return True
        lead_in = block.lead_in  # its verb governs a name that starts a list item
        if lead_in is None or name_offsets[0] - block.start > 3:
            return False
        bounds = max(lead_in.start, lead_in.end - _MAX_LEAD_IN_LENGTH), lead_in.end
        return bool(_CALL_VERB.search(self._lowered, *bounds) or _CALLEE_NOUN.search(self._lowered, *bounds))

    def _is_listed_name(self, block: Block, offset: int) -> bool:
        """Return True if a hyphenated name heads a list item or follows its label, under a title such as "Skills"."""
        heading = block.heading
        return bool(
            block.marker
            and heading
            and (offset - block.start < 3 or self._text.endswith((": ", "："), 0, offset))
            and _HYPHENATED_NAME.match(self._text, offset)
            and _CALLEE_NOUN.search(self._lowered, heading.start, heading.end)
        )

    def _find_bare_callees(self) -> None:
        for offset, block in self._locate(self._scanner.find_keywords("callee_keyword")):
            if block not in self.operand_blocks and (
                self._lowered.startswith(_CALL_FIELDS, offset) or self._has_bare_callee(block, offset)
            ):
                self.operand_blocks.add(block)
        for offset, block in self._locate(self._scanner.find_keywords("calling_keyword")):
            if _BARE_CALLEE.match(self._lowered, offset, block.end):
                self.operand_blocks.add(block)
        for offset, block in self._locate(self._scanner.find_matches(*_EXPLICIT_NAME_PATTERNS)):
            if block not in self.operand_blocks and self._follows_call_verb(block, offset):
                self.operand_blocks.add(block)
        for offset, block in self._locate(self._scanner.find_matches(_BOLD_NAME)):
            if block not in self.operand_blocks and self._has_callee_position(block, [offset]):
                self.operand_blocks.add(block)

    def _has_bare_callee(self, block: Block, noun_offset: int) -> bool:
        """Return True if a verb precedes the noun, and the word before the noun is not a determiner."""
        has_determiner = self._lowered.endswith(_DETERMINERS, 0, noun_offset)
        has_later_name = has_determiner and "-" in self._lowered[noun_offset : noun_offset + _WINDOW // 2]
        return (has_later_name or not has_determiner) and self._follows_call_verb(block, noun_offset)

    def _find_actions(self) -> None:
        for offset, block in self._locate(self._scanner.find_keywords("action_keyword")):
            if block not in self.action_blocks and not self._lowered.startswith("task", offset - 1):
                start = max(block.start, offset - _WINDOW)
                window = self._lowered[start : min(block.end, offset + _WINDOW // 2)]
                if _ACTION.search(f"\n{window}" if start == block.start else window):
                    self.action_blocks.add(block)
