import json

import pyromark
import pytest

from packlint.formatters.tokens.treemap import Rectangle, compute_squarified_layout
from support.browser import needs_chromium, open_page
from support.layout import find_overflows
from support.linting import MANIFEST, write_plugin

SKILL = "skills/write/SKILL.md"
MARKUP = '<img src=x onerror=alert(1)></style><script>a</script> [x](y) | `z` **b** "q" \x1b[2J'
PACE = "Vary the length of scenes. " * 400
BODY = f"## {MARKUP}\n\nRead `guide.md`.\n\nIf it drags, read `pace.md`.\n\nLaunch the `checker` agent.\n"


@pytest.fixture
def render(tmp_path, tag_release, packlint):
    """Render a plugin with one release, an exceeded budget, and markup in every author-controlled field."""
    files = {
        MANIFEST: {"name": MARKUP},
        SKILL: BODY,
        "skills/odd/SKILL.md": f"---\nname: {json.dumps(MARKUP)}\ndescription: Odd.\n---\nGo.\n",
        "skills/write/guide.md": f"## {MARKUP}\n\n{PACE}\n\n## 文风\n\n{PACE}",
        "skills/write/pace.md": PACE,
        "agents/checker.md": PACE,
        "packlint.yaml": "version: 1\ntokens: {budgets: {skills: {'*': 1000}}}",
    }
    tag_release("v1.0", files)
    write_plugin(tmp_path, files | {SKILL: f"{BODY}\n{MARKUP}\n\n{PACE}\n{PACE}\n{PACE}\n\nRun `git status`.\n"})

    def render_report(name, *options):
        outcome = packlint("tokens", "--against=v1.0", "--format", name, *options)
        assert outcome.code == 1
        assert "o200k_base" in outcome.out
        return outcome.out

    return render_report


@pytest.mark.parametrize("options", [[], ["-v"]])
@pytest.mark.parametrize("name", ["text", "markdown"])
def test_each_part_of_the_report_is_shown(render, name, options):
    output = render(name, *options)
    skill = json.loads(render("json"))["plugins"][0]["components"][1]
    figures = [f"{number:,}" for number in (skill["resident"], skill["worst_case"], skill["run"]["resident"])]
    for expected_text in (
        *figures,
        "1 limit is exceeded",
        "by release",
        "Since",
        "git status",
        "Biggest savings",
        "文风",
    ):
        assert expected_text in output
    assert "\x1b" not in output


def test_markdown_escapes_package_text(render):
    page = pyromark.html(render("markdown", "-v"), options=pyromark.Options.ENABLE_TABLES)
    assert "&lt;img src=x" in page
    for markup in ("<img", "<script", "<a ", "<strong>b"):
        assert markup not in page
    assert "|" not in page.replace("[x](y) |", "")  # every row is parsed as part of a table


def test_treemap_rectangles_tile_bounds_proportionally():
    sizes = [60, 20, 9, 5, 4, 1, 1]
    boxes = compute_squarified_layout(sizes, Rectangle(0, 0, 20, 5))
    assert [box.width * box.height for box in boxes] == pytest.approx(sizes)
    for x, y in ((x / 2 + 0.01, y / 2 + 0.01) for x in range(40) for y in range(10)):
        assert sum(b.x <= x < b.x + b.width and b.y <= y < b.y + b.height for b in boxes) == 1


@pytest.mark.parametrize("name", ["text", "markdown", "html"])
@pytest.mark.parametrize("files", [{}, {"commands/blank.md": b""}], ids=["no-prompt", "empty-prompt"])
def test_empty_plugin_reports_zero_tokens(tag_release, packlint, name, files):
    tag_release("v1.0", files, "one")
    tag_release("v1.1", files, "two")
    outcome = packlint("tokens", "--against=v1.0", "--format", name)
    assert outcome.code == 0
    assert "the 2 packages together, every conversation pays 0 tokens." in outcome.out


@needs_chromium
def test_html_report_renders_in_browser(tmp_path, render):
    path = tmp_path / "report.html"
    path.write_text(render("html"), encoding="utf-8")
    with open_page(path.as_uri()) as page:

        def count_visible(selector):
            return page.evaluate(
                f"[...document.querySelectorAll('{selector}')].filter(e => e.checkVisibility()).length"
            )

        assert page.evaluate("document.querySelector('h1').textContent") == MARKUP.replace("\x1b", "\ufffd")
        assert page.evaluate("document.querySelectorAll('img, script').length") == 1  # the page's own script
        assert (count_visible(".group"), count_visible(".meter .bad"), count_visible(".trend g")) == (2, 1, 3)

        assert "guide" in page.evaluate("document.querySelector('.tile.always').innerText")
        assert count_visible(".tile.conditional") == 0
        page.evaluate("document.querySelector('.show-worst').click()")
        assert count_visible(".tile.conditional") == 1

        assert count_visible(".verb") == 0
        page.evaluate("document.querySelector('.worst_case .group').click()")
        page.wait_for("document.querySelector('.prompt[open]')")
        steps = page.evaluate("[...document.querySelectorAll('[open] .verb, [open] .cut')].map(e => e.className)")
        assert steps == [
            "verb read conditional",  # the link in the heading
            "verb read",
            "verb read conditional",
            "verb call",
            "verb read conditional",
            "cut bad",
            "verb run",
        ]

        assert find_overflows(page) == []
        assert page.errors == []
        assert [url for url in page.requests if not url.startswith((path.as_uri(), "data:"))] == []
