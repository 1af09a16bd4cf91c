"""A treemap of a plugin's load: a box for each prompt, and in it a tile for its body and each file that it reads."""

import posixpath
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from packlint.commands.tokens.records import ComponentReport
from packlint.core.text import format_count
from packlint.formatters.html.components import render_legend
from packlint.formatters.html.elements import create_element
from packlint.formatters.terminal import get_display_width
from packlint.formatters.tokens.links import PluginLinks
from packlint.ir.facts import ALWAYS

# In pixels. `page.css` shows the treemap only at `_WIDTH` or more, with labels in a monospace font.
_WIDTH = 960
_MIN_HEIGHT, _HEIGHT_PER_PROMPT = 200, 18
_CHARACTER_WIDTH, _LINE_HEIGHT, _PADDING = 7.4, 15, 10
_MAX_PROMPT_COUNT = 24
_MAX_WORD_LENGTH = 20  # a word may be broken only on a line of at least this many characters
_KIND_LABELS = frozendict(skill="skill", command="command", agent="agent, in its own window")


class Rectangle(NamedTuple):
    x: float
    y: float
    width: float
    height: float


def compute_squarified_layout(sizes: Sequence[int], bounds: Rectangle) -> list[Rectangle]:
    """Return the squarified treemap layout of `sizes` within `bounds`. `sizes` must be positive and descending."""
    scale = bounds.width * bounds.height / (sum(sizes) or 1)
    areas = [size * scale for size in sizes]
    boxes = []
    while areas:
        x, y, width, height = bounds
        side, count = min(width, height), 1
        while count < len(areas) and _compute_worst_aspect_ratio(
            areas[: count + 1], side
        ) <= _compute_worst_aspect_ratio(areas[:count], side):
            count += 1
        row, areas = areas[:count], areas[count:]
        depth, offset = sum(row) / side, 0.0
        for area in row:
            length = area / depth
            boxes.append(
                Rectangle(x, y + offset, depth, length) if width >= height else Rectangle(x + offset, y, length, depth)
            )
            offset += length
        bounds = (
            Rectangle(x + depth, y, width - depth, height)
            if width >= height
            else Rectangle(x, y + depth, width, height - depth)
        )
    return boxes


def _compute_worst_aspect_ratio(row: list[float], side: float) -> float:
    depth_squared = (sum(row) / side) ** 2
    return max(row[0] / depth_squared, depth_squared / row[-1])


def _get_load(component: ComponentReport, size: str) -> int:
    return component.resident if size == "resident" else component.worst_case


def render_treemaps(links: PluginLinks) -> Element:
    """Return the treemap of resident loads and, if it differs, that of worst cases with a switch between them."""
    components = links.plugin.components
    sizes = ["resident"] + ["worst_case"] * any(entry.worst_case > entry.resident for entry in components)
    choices = (
        create_element(
            "label", create_element(f"input.{style}", type="radio", name=links.plugin_id, checked=is_default), text
        )
        for style, text, is_default in (("show-resident", "Resident", True), ("show-worst", "Worst case", False))
    )
    labels = {kind: text for kind, text in _KIND_LABELS.items() if any(entry.kind == kind for entry in components)}
    if any(entry.reads for entry in components):
        labels |= {"body": "body", "always": "always read", "conditional": "read on a condition"}
    switch = create_element("div", choices, role="radiogroup", aria_label="Size") if len(sizes) > 1 else None
    return create_element(
        "div.maps",
        create_element("div.controls", switch, render_legend(labels)),
        (_render_treemap(links, size) for size in sizes),
    )


def _wrap_label(name: str, tokens: int, box: Rectangle) -> list[str] | None:
    """Return the lines of `name` if they fit in `box` above a line for `tokens`, else None."""
    column_count = int((box.width - _PADDING) / _CHARACTER_WIDTH)
    line_length = max(column_count // (1 if name.isascii() else 2), 1)
    lines = textwrap.wrap(name, line_length, drop_whitespace=False, break_long_words=line_length >= _MAX_WORD_LENGTH)
    if max(map(get_display_width, (*lines, f"{tokens:,}"))) > column_count:
        return None
    return lines if (len(lines) + 1) * _LINE_HEIGHT + _PADDING <= box.height else None


def _fit_prompts(prompts: list[ComponentReport], size: str) -> tuple[Rectangle, list[tuple[Rectangle, list[str]]]]:
    """Lay out the longest prefix of `prompts` in which each box fits its label. Return the bounds and the boxes."""
    for count in range(min(len(prompts), _MAX_PROMPT_COUNT), 0, -1):
        bounds = Rectangle(0, 0, _WIDTH, _MIN_HEIGHT + _HEIGHT_PER_PROMPT * count)
        loads = [_get_load(prompt, size) for prompt in prompts[:count]]
        boxes = [
            (box, lines)
            for prompt, load, box in zip(prompts, loads, compute_squarified_layout(loads, bounds), strict=False)
            if (lines := _wrap_label(prompt.name, load, box)) is not None
        ]
        if len(boxes) == count:
            return bounds, boxes
    return Rectangle(0, 0, _WIDTH, 0), []


def _render_treemap(links: PluginLinks, size: str) -> Element:
    """`size` is `resident` or `worst_case`."""
    prompts = [prompt for prompt in links.plugin.components if _get_load(prompt, size)]
    prompts.sort(key=lambda prompt: -_get_load(prompt, size))
    loads = [_get_load(prompt, size) for prompt in prompts]
    bounds, boxes = _fit_prompts(prompts, size)
    groups = []
    for prompt, load, (box, lines) in zip(prompts, loads, boxes, strict=False):
        label = create_element(
            "span.label", (create_element("b", line) for line in lines), " ", create_element("span.muted", f"{load:,}")
        )
        tile_bounds = Rectangle(0, 0, box.width - 4, box.height - 6 - _LINE_HEIGHT * (len(lines) + 1))
        groups.append(
            create_element(
                f"a.group.{prompt.kind}",
                label,
                create_element("span.tiles", _render_tiles(prompt, tile_bounds, size, loads[0])),
                href=links.format_href(prompt.path),
                style=_format_position_style(box, bounds),
                aria_label=f"{prompt.kind} {prompt.name}: {load:,} tokens",
            )
        )
    note = None
    if omitted := loads[len(boxes) :]:
        subject = format_count(len(omitted), "smaller prompt")
        note = create_element(
            "p.note", f"Only in the table: {subject}, with {sum(omitted):,} of {sum(loads):,} tokens."
        )
    treemap = create_element("div.treemap", groups, style=f"--map-height:{bounds.height}px")
    return create_element(f"div.{size}", treemap, note)


def _render_tiles(prompt: ComponentReport, bounds: Rectangle, size: str, max_load: int) -> Iterator[Element]:
    files = [(prompt.body, "body", "body")]
    files += [
        (read.tokens, read.file, read.when) for read in prompt.reads if read.when == ALWAYS or size == "worst_case"
    ]
    files = sorted((file for file in files if file[0]), reverse=True)
    boxes = compute_squarified_layout([file[0] for file in files], bounds)
    for (tokens, file, kind), box in zip(files, boxes, strict=True):
        label = _render_tile_label(file, tokens, box) if len(files) > 1 else None
        style = f"{_format_position_style(box, bounds)};--share:{tokens / max_load:.2%}"
        yield create_element(f"span.tile.{kind}", label, style=style, title=f"{file}: {tokens:,} tokens")


def _render_tile_label(file: str, tokens: int, box: Rectangle) -> Element | None:
    """Return the name of `file` and `tokens` if they fit in `box`, else `tokens` alone if that fits."""
    for name in (posixpath.basename(file).removesuffix(".md"), ""):
        if (lines := _wrap_label(name, tokens, box)) is not None:
            return create_element("span.label", (create_element("span", line) for line in (*lines, f"{tokens:,}")))
    return None


def _format_position_style(box: Rectangle, bounds: Rectangle) -> str:
    horizontal_style = f"--left:{box.x / bounds.width:.2%};--width:{box.width / bounds.width:.2%}"
    return f"{horizontal_style};--top:{box.y / bounds.height:.2%};--height:{box.height / bounds.height:.2%}"
