"""The components of every page. `page.js` searches each `.entry`, and hides a `.filtered` element with no match."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from packlint.formatters.html.elements import HtmlContent, create_element, render_message

MAX_OPEN_PANELS = 3  # with more packages or runs than this, their panels start closed

# The width in pixels that a table needs for its row headers, and for each other column.
_ROW_HEADER_WIDTH, _COLUMN_WIDTH = 220, 80


class Figure(NamedTuple):
    label: str
    value: str
    note: HtmlContent = None
    style: str = ""


class TableRow(NamedTuple):
    header: HtmlContent
    cells: Sequence[HtmlContent]
    style: str = ""
    keywords: str | None = None  # text that the search matches although the row does not show it


def render_figures(figures: Iterable[Figure]) -> Element:
    cards = (
        create_element(
            "div",
            create_element("span.muted", label),
            create_element(f"strong.{style}", value),
            create_element("span.muted", note),
        )
        for label, value, note, style in figures
    )
    return create_element("div.figures", cards)


def render_section(title: HtmlContent, *content: HtmlContent, style: str = "") -> Element:
    section = create_element(f"section.{style}", create_element("h2", title), content)
    return _mark_as_filtered(section)


def render_panel(
    style: str, title: HtmlContent, note: str, *content: HtmlContent, is_open: bool = False, **attributes: object
) -> Element:
    """Return a collapsible panel. A link to its `id` opens it."""
    summary = create_element("summary", create_element("b", title), " ", create_element("span.muted", note))
    return _mark_as_filtered(create_element(f"details.panel.{style}", summary, content, open=is_open, **attributes))


def _mark_as_filtered(container: Element) -> Element:
    if any("entry" in element.get("class", "").split() for child in container for element in child.iter()):
        container.set("class", f"{container.get('class', '')} filtered".strip())
    return container


def render_note(*content: HtmlContent) -> Element:
    """Return secondary text on a line of its own, such as a location."""
    return create_element("span.note", content)


def render_finding(severity: str, message: str, note: str, *content: HtmlContent) -> Element:
    return create_element(f"li.entry.finding.{severity}", render_message(message), render_note(note), content)


def render_list(style: str, items: Iterable[Element], visible_count: int | None = None) -> Element:
    """Return a list. The items after the first `visible_count` are shown on request."""
    return create_element(f"ul.{style}", items, data_visible_count=visible_count)


def render_step_type(step_type: str, *, is_conditional: bool) -> Element:
    return create_element(f"span.verb.{step_type}.{'conditional' * is_conditional}", step_type)


def render_legend(labels: Mapping[str, str]) -> Element:
    """`labels` maps the classes of each swatch to its text."""
    return create_element("p.legend", (create_element(f"span.key.{style}", text) for style, text in labels.items()))


def render_search(placeholder: str, *, opens_panels: bool = False) -> Element:
    """Return the search field, which filters the elements after it."""
    field = create_element("input", type="search", id="search", placeholder=placeholder, aria_label=placeholder)
    status = create_element("span.muted", id="search-status", role="status")
    return create_element("search", field, status, data_opens_panels=opens_panels)


def render_table(
    titles: Sequence[str], rows: Sequence[TableRow], *, sorted_by: str | None = None, visible_count: int | None = None
) -> Element:
    """Return a table of numbers. Where its columns do not fit, each row is laid out as a card.

    With `sorted_by`, the title of the column by which `rows` descend, the rows are ranked and can be sorted.
    """
    header_cells = (
        create_element(
            "th",
            create_element("button", title, type="button") if sorted_by else title,
            scope="col",
            aria_sort="descending" if title == sorted_by else None,
        )
        for title in titles
    )
    body_rows = (
        create_element(
            f"tr.entry.{row.style}",
            create_element("th", create_element("div", row.header), scope="row", data_rank=sorted_by and rank),
            (
                create_element(f"td.{'muted' * (cell == '0')}", cell, data_label=title)
                for title, cell in zip(titles[1:], row.cells, strict=True)
            ),
            data_keywords=row.keywords,
        )
        for rank, row in enumerate(rows, 1)
    )
    table = create_element(
        "table",
        create_element("thead", create_element("tr", header_cells)),
        create_element("tbody", body_rows, data_visible_count=visible_count),
    )
    return render_responsive_table(table, _ROW_HEADER_WIDTH + _COLUMN_WIDTH * (len(titles) - 1))


def render_responsive_table(table: Element, min_width: int) -> Element:
    """Wrap `table` so that its rows become cards below `min_width` pixels."""
    # A container query cannot read a custom property, but its `em` is the container's font size.
    return create_element("div.table", table, style=f"font-size:{min_width / 10}px")
