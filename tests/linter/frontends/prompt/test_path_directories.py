"""A bare file name takes the directory of its sentence, lead-in, heading or column title."""

import pytest

from packlint.frontends.prompt.extractor import extract_facts
from packlint.syntax.markdown import parse_markdown


def extract_file_targets(text):
    effects = extract_facts(text, parse_markdown(text)).possible
    return {effect.target for effect in effects if effect.type in ("read", "write") and not effect.target.endswith("/")}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Guides (`docs/`)\n\n- `a.md`: the tone", "docs/a.md"),
        ("## Guides (`docs/`)\n\n| File | Topic |\n|---|---|\n| `a.md` | Tone |", "docs/a.md"),
        ("| Guide (`docs/`) | Topic |\n|---|---|\n| `a.md` | Tone |", "docs/a.md"),
        ("## Generate files in `out/`\n\n- `a.md`: the totals", "out/a.md"),
        ("Read these from `docs/`:\n\n- `a.md` — always load", "docs/a.md"),
        ("Create a file in `out/` named `a.md`.", "out/a.md"),
        ("先读取 `docs/` 的 `a.md`。", "docs/a.md"),
        ("保存到 `out/`，文件名为 `a.md`。", "out/a.md"),
        ("Create these in `templates/`:\n\n- `a.md`", "templates/a.md"),
    ],
)
def test_joins_directory(text, expected):
    assert extract_file_targets(text) == {expected}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Guides (`docs/`)\n\nRead `a.md`.", "a.md"),
        ("## Guides (`docs/`)\n\n- `CLAUDE.md`: the rules", "CLAUDE.md"),
        ("## Guides outside `docs/`\n\n- `a.md`: the tone", "a.md"),
        ("## Guides (`docs/`, `site/`)\n\n- `a.md`: the tone", "a.md"),
        ("## Templates (`assets/`)\n\n| Topic | Output |\n|---|---|\n| Tone | `a.md` |", "a.md"),
        ("Create from the stubs in `templates/`:\n\n- `a.md`", "a.md"),
        ("All reports go to `out/`.\n\n- Update `CHANGELOG.md`.", "CHANGELOG.md"),
        ("For each skill in `skills/`, read its `SKILL.md`.", "SKILL.md"),
    ],
)
def test_keeps_bare_name(text, expected):
    assert extract_file_targets(text) == {expected}
