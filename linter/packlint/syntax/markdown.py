"""Parses Markdown into a flat list of blocks, each linked to its enclosing heading and list item."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import pyromark

from packlint.core.lazy_regex import compile_lazily
from packlint.core.limits import MAX_TABLE_COLUMNS

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
_MASK_TABLE = bytes.maketrans(b"?\1", b"x?")
_LONE_TILDE = compile_lazily(r"~(?<!~~)(?!~)")  # as in ~/a and 1~2, which strike nothing out
HTML_COMMENT = compile_lazily(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_LONE_TAG = compile_lazily(r"\n[ \t]*+</?[A-Za-z][^<>\n]{0,300}>")
# The parser fills every row to the header's width, and each cell is read against the others.
_WIDE_TABLE = compile_lazily(rf"\|(?:[ \t:]*+-[-: \t]*+\|){{{MAX_TABLE_COLUMNS + 1}}}")
_DEFINITION = compile_lazily(r"\[([^\[\]]++)\]:\s*+(?:<([^<>\n]++)>|(\S+))")
_INLINE_CONTAINERS = frozenset(("Link", "Image", "Strikethrough"))
_EMPHASIS_TAGS = frozenset(("Strong", "Emphasis"))
_LEAF_BLOCKS = frozenset(("TableCell", "TableRow", "Paragraph", "CodeBlock"))
_CONTAINERS = frozenset(("List", "Table"))


class Inline(NamedTuple):
    kind: str  # code | link | skip (an image, a comment or struck-out text)
    start: int
    end: int
    value: str  # the code, or the link's destination
    value_start: int


class Block:
    """A heading, a paragraph, a table row or cell, a fence or a comment."""

    __slots__ = (
        *("cells", "content_ranges", "end", "header", "heading", "inlines", "kind", "language"),
        *("lead_in", "level", "marker", "previous", "start", "tag"),
    )

    def __init__(self, kind: str, start: int, end: int) -> None:
        self.kind = kind
        self.start = start
        self.end = end
        self.inlines: Sequence[Inline] = ()  # most blocks have none, and three empty lists would double their size
        self.heading: Block | None = None  # of a heading: the one above it in the outline
        self.lead_in: Block | None = None  # the text that introduces its list, or the list item that holds it
        self.previous: Block | None = None
        self.marker = ""  # bullet | number, on the first block of a list item
        self.tag = ""  # the XML-style tags around it, such as `example`
        self.level = 0
        self.language = ""
        self.content_ranges: Sequence[tuple[int, int]] = ()  # a fence's content, without the indent of its list
        self.cells: Sequence[Block] = ()
        self.header: Block | None = None


def parse_markdown(text: str, body_start: int = 0) -> list[Block]:
    masked = "\n" * body_start + _mask_non_ascii(text[body_start:])
    if masked.count("|") > 2 * MAX_TABLE_COLUMNS:
        masked = _WIDE_TABLE.sub(lambda rule: "x" * len(rule[0]), masked)
    tags: list[tuple[int, str]] = []
    if "<" in masked:
        # To a model, Markdown inside <rules> or <step> is still Markdown. A rule breaks the block as the tag did.
        masked = _LONE_TAG.sub(lambda tag: _mask_tag(tag, tags), "\n" + masked)[1:]
    builder = _BlockBuilder(text, tags)
    builder.consume_events(pyromark.events_with_range(masked, options=_OPTIONS, merge_text=False))
    return builder.blocks


def _mask_non_ascii(text: str) -> str:
    """Replace each non-ASCII character of `text` with a letter, so that byte offsets equal character offsets."""
    if not text.isascii():
        text = text.replace("?", "\1").encode("ascii", "replace").translate(_MASK_TABLE).decode()
    return _LONE_TILDE.sub("x", text) if "~" in text else text


def _is_masked_form(masked: str, raw_text: str) -> bool:
    """Return True if `masked` is `raw_text` with some of its characters replaced by the letter of the mask."""
    if len(masked) != len(raw_text) or "\n" in raw_text:
        return False
    return all(char in (raw_char, "x") for char, raw_char in zip(masked, raw_text, strict=True))


def _normalize_label(label: str) -> str:
    return " ".join(label.casefold().split())


def _mask_tag(tag: re.Match[str], tags: list[tuple[int, str]]) -> str:
    raw_text = tag[0].lstrip()
    tags.append((tag.start(), raw_text))
    indent = tag[0][: len(tag[0]) - len(raw_text)]
    ends_line = tag.string[tag.end() : tag.end() + 1] in ("\n", "")
    return indent + ("_" if ends_line else "x") * len(raw_text)


class _BlockBuilder:
    def __init__(self, text: str, tags: list[tuple[int, str]]) -> None:
        self.blocks: list[Block] = []
        self._text = text
        self._is_ascii = text.isascii()
        self._tags = tags[::-1]
        self._open_tags: list[str] = []
        self._heading: Block | None = None
        self._item_headings: list[Block | None] = []  # the heading in effect at the start of each open list item
        self._last_block: Block | None = None
        self._lead_ins: list[Block | None] = [None]
        self._lists: list[str] = []
        self._marker = ""
        self._open_block: Block | None = None
        self._header: Block | None = None
        self._link_depth = 0
        self._inlines: list[Inline] = []  # of the last block that has one
        self._cells: list[Block] = []  # of the last row
        self._content_ranges: list[tuple[int, int]] = []  # of the last fence

    def consume_events(self, events: Iterator[Any]) -> None:
        """Build blocks from `events`, each a string or a one-key dict. The most frequent ones are handled inline."""
        for event, byte_range in events:
            if event.__class__ is str:
                continue
            if "End" in event:
                tag = event["End"]
                if tag.__class__ is not str:
                    self._handle_end(*tag)
                elif tag in _LEAF_BLOCKS:
                    self._open_block = None
                elif tag == "Item":
                    self._open_block, self._marker = None, ""
                    self._lead_ins.pop()
                    self._heading = self._item_headings.pop()  # a heading inside an item ends with it
                elif tag not in _EMPHASIS_TAGS:
                    self._handle_end(tag)
            elif "Text" in event:
                block = self._open_block
                if block is None:  # a tight list item has no paragraph around its text
                    self._open_block = self._add_block("paragraph", byte_range["start"], byte_range["end"])
                elif block.kind == "fence":
                    self._content_ranges.append((byte_range["start"], byte_range["end"]))
                elif byte_range["end"] > block.end:
                    block.end = byte_range["end"]
            elif "Start" in event:
                tag, start, end = event["Start"], byte_range["start"], byte_range["end"]
                if tag.__class__ is not str:
                    [(name, detail)] = tag.items()
                    self._handle_start(name, detail, start, end)
                elif tag == "TableCell":
                    self._open_block = Block("cell", start, end)
                    self._cells.append(self._open_block)
                elif tag == "Item":
                    self._open_block, self._marker = None, self._lists[-1]
                    self._lead_ins.append(self._lead_ins[-1])
                    self._item_headings.append(self._heading)
                elif tag == "Paragraph":
                    self._open_block = self._add_block("paragraph", start, end)
                elif tag in _EMPHASIS_TAGS:
                    self._extend_text_block(start, end)
                else:
                    self._handle_start(tag, None, start, end)
            elif "Code" in event or "InlineHtml" in event:
                self._add_inline("Code" in event, byte_range["start"], byte_range["end"])

    def _add_block(self, kind: str, start: int, end: int) -> Block:
        block = Block(kind, start, end)
        self.blocks.append(block)
        while self._tags and self._tags[-1][0] <= start:
            self._enter_tag(*self._tags.pop())
        if self._open_tags:
            block.tag = " ".join(self._open_tags)
        block.heading, block.lead_in, block.previous = self._heading, self._lead_ins[-1], self._last_block
        if self._marker:
            block.marker, self._marker = self._marker, ""
            self._lead_ins[-1] = block
        self._last_block = block
        return block

    def _add_comment(self, start: int, end: int) -> None:
        """Add a comment block without changing `previous` or `lead_in` of the next block."""
        comment = Block("comment", start, end)
        comment.lead_in = self._lead_ins[-1]
        self.blocks.append(comment)

    def _enter_tag(self, offset: int, tag: str) -> None:
        name = tag.strip("</>").split()[0].lower()
        if tag.startswith("</"):
            if name in self._open_tags:
                del self._open_tags[self._open_tags.index(name) :]
        elif self._last_block is None or self._last_block.end <= offset:
            closer = self._text.find(f"</{tag[1 : len(name) + 1]}>", offset, offset + 20_000)
            if closer > 0 and "\n" in self._text[offset:closer] and len(self._open_tags) < 20:
                self._open_tags.append(name)

    def _extend_text_block(self, start: int, end: int) -> Block:
        if self._open_block is None:
            self._open_block = self._add_block("paragraph", start, end)
        elif end > self._open_block.end:
            self._open_block.end = end
        return self._open_block

    def _add_inline(self, is_code: bool, start: int, end: int) -> None:
        block = self._extend_text_block(start, end)
        if self._link_depth:
            return
        if is_code:
            raw_text = self._text[start:end]
            code = raw_text.strip("`").strip()
            self._append_inline(block, Inline("code", start, end, code.replace("\n", " "), start + raw_text.find(code)))
        elif self._text.startswith("<!--", start):
            self._append_inline(block, Inline("skip", start, end, "", start))
            self._add_comment(start, end)

    def _append_inline(self, block: Block, inline: Inline) -> None:
        if not block.inlines:
            block.inlines = self._inlines = []
        self._inlines.append(inline)

    def _handle_start(self, name: str, detail: Any, start: int, end: int) -> None:
        if name in _INLINE_CONTAINERS:
            block = self._extend_text_block(start, end)
            if not self._link_depth:
                self._append_inline(block, self._build_link(name, detail, start, end))
            self._link_depth += 1
            return
        self._open_block = None
        if name in ("TableRow", "TableHead"):
            row = self._add_block("row" if name == "TableRow" else "header", start, end)
            row.cells = self._cells = []
            self._header = row.header = self._header if name == "TableRow" else row
        elif name in ("List", "Table"):
            self._lists.append("bullet" if detail is None else "number")
            introduced = self._last_block is not None and self._last_block.kind == "paragraph"
            is_sibling = (
                introduced
                and self._last_block is not self._lead_ins[-1]
                and bool(self._last_block and self._last_block.marker)
            )
            self._lead_ins.append(self._last_block if introduced and not is_sibling else self._lead_ins[-1])
        elif name == "Heading":
            self._open_block = self._start_heading(int(detail["level"][1]), start, end)
        elif name == "CodeBlock":
            self._open_block = self._add_block("fence", start, end)
            self._open_block.content_ranges = self._content_ranges = []
            info = detail["Fenced"].split() if isinstance(detail, dict) else ["indented"]
            self._open_block.language = info[0].lower() if info else ""
        elif name == "HtmlBlock":
            for found in HTML_COMMENT.finditer(self._text, start, end):
                self._add_comment(*found.span())

    def _start_heading(self, level: int, start: int, end: int) -> Block:
        while self._heading and self._heading.level >= level:
            self._heading = self._heading.heading
        self._heading = self._add_block("heading", start, end)
        self._heading.level = level
        return self._heading

    def _build_link(self, name: str, detail: dict[str, str], start: int, end: int) -> Inline:
        destination = detail["dest_url"] if name == "Link" else ""
        if not destination or detail["link_type"] == "Email":
            return Inline("skip", start, end, "", start)
        if detail["link_type"] == "Inline":
            opener = self._text.rfind("](", start, end) + 2
            offset = opener + self._text.startswith("<", opener)
            raw_text = self._text[offset : offset + len(destination)]
            if raw_text == destination or _is_masked_form(destination, raw_text):
                return Inline("link", start, end, raw_text, offset)
        elif detail["id"] and not self._is_ascii:
            # To the parser, all Chinese labels of one length are the same.
            label = self._text[start:end].removesuffix("[]").rpartition("[")[2].removesuffix("]")
            destination = self._definitions.get(_normalize_label(label), "")
            if not destination:
                return Inline("skip", start, start, "", start)
        return Inline("link", start, end, destination, -1)

    @cached_property
    def _definitions(self) -> dict[str, str]:
        """The destination of each `[label]: destination`. The first of a label wins."""
        return {
            _normalize_label(label): enclosed or bare for label, enclosed, bare in _DEFINITION.findall(self._text)[::-1]
        }

    def _handle_end(self, name: str) -> None:
        if name in _INLINE_CONTAINERS:
            self._link_depth -= 1
            return
        self._open_block = None
        if name in _CONTAINERS:
            self._lead_ins.pop()
            self._marker = ""
            self._lists.pop()


def get_heading_title(text: str, heading: Block) -> str:
    line = text[heading.start : heading.end].strip().partition("\n")[0]
    title = line.lstrip("#").strip()
    unclosed = title.rstrip("#")
    return unclosed.rstrip() if unclosed.endswith(" ") else title


def is_fence_closed(text: str, fence: Block) -> bool:
    if fence.language == "indented":
        return True
    after = fence.content_ranges[-1][1] if fence.content_ranges else text.find("\n", fence.start, fence.end)
    return after >= 0 and text[after : fence.end].rstrip().endswith(("```", "~~~"))


class Excerpt:
    """The content of a fence as one string, with a mapping back to file offsets."""

    def __init__(self, text: str, ranges: Sequence[tuple[int, int]]) -> None:
        self.text = "".join([text[start:end] for start, end in ranges])
        self._file_text = text
        self._ranges = ranges
        self._starts = [0]
        for start, end in ranges[:-1]:
            self._starts.append(self._starts[-1] + end - start)

    def slice(self, start: int, end: int) -> Excerpt:
        """Return the excerpt whose text is `self.text[start:end]`."""
        first, last = self.to_file_range(start, end)
        ranges = self._ranges[bisect_right(self._starts, start) - 1 : bisect_right(self._starts, max(end - 1, start))]
        return Excerpt(self._file_text, [(max(lower, first), min(upper, last)) for lower, upper in ranges])

    def to_file_range(self, start: int, end: int) -> tuple[int, int]:
        if len(self._ranges) == 1:
            return self._ranges[0][0] + start, self._ranges[0][0] + max(start, end)
        return self._to_file_offset(start), self._to_file_offset(max(end - 1, start)) + (end > start)

    def _to_file_offset(self, offset: int) -> int:
        index = bisect_right(self._starts, offset) - 1
        return self._ranges[index][0] + offset - self._starts[index]


def split_at_pipe_escapes(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Return the ranges of `text[start:end]`, which is in a table cell, without the backslash of each escaped pipe."""
    ranges = []
    while (escape_index := text.find("\\|", start, end)) >= 0:
        ranges.append((start, escape_index))
        start = escape_index + 1
    return [*ranges, (start, end)]
