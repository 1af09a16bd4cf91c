"""A bare file name, or the end of a path, stands for the full path that has the same operation."""

import pytest

from packlint.frontends.prompt.extractor import extract_facts
from packlint.syntax.markdown import parse_markdown


def extract_targets(text, effect_type):
    return [effect.target for effect in extract_facts(text, parse_markdown(text)).effects if effect.type == effect_type]


@pytest.mark.parametrize(
    ("text", "effect_type", "expected"),
    [
        ("## Step 2: Update `stock.json`\n\nWrite the totals to `data/stock.json`.", "write", "data/stock.json"),
        ("## Step 2: Update `README.md`\n\nAppend a row to `site/README.md`.", "write", "site/README.md"),
        ("Write `plan.md`.\n\nAsk for changes.\n\nSave it to `runs/<id>/plan.md`.", "write", "runs/<id>/plan.md"),
        ("生成 `总结.md`。\n\n保存到 `.work/总结.md`。", "write", ".work/总结.md"),
        ("Write `plan.md`:\n\n- Save the draft to `docs/plan.md`.", "write", "docs/plan.md"),
        ("If it fails, read `errors.md`.\n\nRead `references/errors.md`.", "read", "references/errors.md"),
        ("Read `tone.md`.\n\n## References\n\n- [Tone](references/tone.md)", "read", "references/tone.md"),
        ("Read `skills/<name>/SKILL.md`.\n\nRead `SKILL.md` again.", "read", "skills/<name>/SKILL.md"),
        ("Read `$KIT/shared/tone.md`.\n\nRead `shared/tone.md` again.", "read", "$KIT/shared/tone.md"),
        ("Read `../../shared/tone.md`.\n\nRead `shared/tone.md` again.", "read", "../../shared/tone.md"),
    ],
)
def test_expands_abbreviation(text, effect_type, expected):
    assert extract_targets(text, effect_type) == [expected, expected]


@pytest.mark.parametrize(
    ("text", "effect_type", "expected"),
    [
        ("Write `plan.md`.\n\nWrite `old/plan.md`.", "write", ["plan.md", "old/plan.md"]),
        ("Write `plan.md`.\n\nSave a copy to `old/<date>/plan.md`.", "write", ["plan.md", "old/<date>/plan.md"]),
        ("写入 `plan.md`。\n\n把备份保存到 `.old/plan.md`。", "write", ["plan.md", ".old/plan.md"]),
        ("Write `plan.md` in the project root.\n\nWrite `.work/plan.md`.", "write", ["plan.md", ".work/plan.md"]),
        ("Write `.work/plan.md`.\n\nWrite `plan.md` at the repo root.", "write", [".work/plan.md", "plan.md"]),
        ("写入 `.work/plan.md`。\n\n写入项目根目录的 `plan.md`。", "write", [".work/plan.md", "plan.md"]),
        ("Write `a.md`.\n\nWrite `.x/a.md`.\n\nWrite `.y/a.md`.", "write", ["a.md", ".x/a.md", ".y/a.md"]),
        ("Write `README.md`.\n\nWrite `<package>/README.md`.", "write", ["README.md", "<package>/README.md"]),
        ("Read `a.md`.\n\nIf it is empty, read `templates/a.md`.", "read", ["a.md", "templates/a.md"]),
        ("Read `a.json` or `.tool/a.json`.", "read", ["a.json", ".tool/a.json"]),
        ("Read `assets/a.md`.\n\nWrite `a.md`.\n\nRead `a.md`.", "read", ["assets/a.md", "a.md"]),
        ("Read `~/.tool/a.json`.\n\nRead `.tool/a.json`.", "read", ["~/.tool/a.json", ".tool/a.json"]),
        ("Read `$HOME/.tool/a.json`.\n\nRead `.tool/a.json`.", "read", ["$HOME/.tool/a.json", ".tool/a.json"]),
        ("Read `../other/docs/a.md`.\n\nRead `docs/a.md`.", "read", ["../other/docs/a.md", "docs/a.md"]),
        ("Read `docs/a.md`.\n\nRead `$PEER/docs/a.md`.", "read", ["docs/a.md", "$PEER/docs/a.md"]),
    ],
)
def test_keeps_distinct_files(text, effect_type, expected):
    assert extract_targets(text, effect_type) == expected
