import pytest

from packlint.frontends.prompt.extractor import extract_facts
from packlint.syntax.markdown import parse_markdown
from support.extraction import extract_effects


@pytest.mark.parametrize(
    "path",
    [
        ".husky/pre-push",
        "~/.ssh/config",
        ".git/info/exclude",
        "tools/VERSION",
        ".cursorrules",
        ".eslintrc.*",
        "vite.config.*",
        "wrangler.jsonc",
        "{title}.{ext}",
        "<<ROOT>>/steps/a.md",
    ],
)
def test_recognizes_path_without_known_suffix(path):
    assert extract_effects(f"Update `{path}`.", "write") == [f"write {path}"]


@pytest.mark.parametrize("code", [".claude/skills", "~/.claude/plugins", "console.*", "{owner}.{name}", "<<EOF"])
def test_rejects_directory_or_expression(code):
    assert extract_effects(f"Update `{code}`.", "write") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write `.queue/last-run`.", ["write .queue/last-run"]),
        ("Read .env.local first.", ["read .env.local"]),
        ('Read `"$ROOT/state.json"`.', ["read $ROOT/state.json"]),
        ("Read `@docs/a.json`.", ["read docs/a.json"]),
        ("```bash\nsort < names.txt\n```", []),
        ("```bash\npsql < scripts/seed.sql\n```", []),
        ("```bash\nsource .env\n```", []),
        ("```bash\ncp references/a.md out/\n```", ["write out/a.md"]),
        ("确认 `references/big.md` 里的版本号。", ["read references/big.md search"]),
        ("```bash\nsource lib/env.sh a.json\n```", []),
        ("```bash\ncp a.json b.json\n```", ["write b.json"]),
        ("```bash\nmv a.json b.json\n```", ["write b.json"]),
    ],
)
def test_extracts_path_operand(text, expected):
    assert extract_effects(text, "read", "write") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("读取 `notes/` 下的 `a.md`。", ["read notes/a.md"]),
        ("From `evals/`, read `a.json`.", ["read evals/a.json"]),
        ("Read `a.md` from `notes/`.", ["read notes/a.md"]),
        ("读取 `notes/` 下的 `a.md`、`b.md`。", ["read notes/a.md", "read notes/b.md"]),
        ("Create `out/` containing `a.md` and `b.md`.", ["write out/a.md", "write out/b.md"]),
        ("Read `notes/` (`a.md`, `b.md`).", ["read notes/a.md ?", "read notes/b.md ?"]),
        ("Read the results in `out/`: `a.md` (totals), `b.md`.", ["read out/a.md", "read out/b.md"]),
        ("Write `a.html` into the run's `out/`.", ["write out/a.html"]),
        ("Write `a.md` from `templates/`.", ["write a.md"]),
        ("Add `cache/` to `.gitignore`.", ["write .gitignore"]),
        ("Read `a.md` and every file in `notes/`.", ["read a.md"]),
        ("All reports go to `out/`.\n\n- Write `a.md`.", ["write out/a.md"]),
        ("Add a module under `src/`.\n\n1. Update `README.md`.", ["write README.md"]),
        ("Read these, in `steps/`:\n\n| File | When |\n|---|---|\n| `a.md` | Always |", ["read steps/a.md"]),
    ],
)
def test_joins_directory_to_bare_name(text, expected):
    assert [effect for effect in extract_effects(text, "read", "write") if not effect.endswith("/")] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Read `notes/a.md`.\n\nRead `a.md`.", ["read notes/a.md", "read notes/a.md"]),
        ("Read `a.md`.\n\nRead `notes/a.md`.", ["read a.md", "read notes/a.md"]),
        ("Read `x/a.md`.\n\nRead `y/a.md`.\n\nRead `a.md`.", ["read x/a.md", "read y/a.md", "read a.md"]),
    ],
)
def test_expands_bare_name_to_unique_path(text, expected):
    assert extract_effects(text, "read", "write") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The old plan is `archive/PLAN.md`.\n\nWrite the new plan to `PLAN.md`.", ["write PLAN.md"]),
        ("旧计划在 `archive/PLAN.md`。\n\n把新计划写入 `PLAN.md`。", ["write PLAN.md"]),
        ("A sample is at `docs/report.md`.\n\nWrite `report.md` in the project root.", ["write report.md"]),
        ("Last week's version is `archive/report.md`.\n\nWrite `report.md`.", ["write report.md"]),
        (
            "Save the verdict to `report.md`.\n\nCopy it:\n\n```bash\ncp report.md archive/report.md\n```",
            ["write report.md", "write archive/report.md"],
        ),
        ("From `src/`, generate `API.md`.", ["write API.md"]),
        ("From `${CLAUDE_SKILL_DIR}/templates/`, create `PLAN.md`.", ["write PLAN.md"]),
    ],
)
def test_write_ignores_unrelated_directory(text, expected):
    assert extract_effects(text, "write") == expected


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Review the files in `references/` with `checklist.md`.", "checklist.md"),
        ("Compare `references/` with `checklist.md`.", "checklist.md"),
        ("Read `references/` for `PLAN.md` conventions.", "PLAN.md"),
        ("Read `checklist.md` in `references/` order.", "checklist.md"),
        ("Read `checklist.md` at the level above `references/`.", "checklist.md"),
        ("Read `checklist.md` next to `references/`.", "checklist.md"),
        ("Read `checklist.md` on `references/` conventions.", "checklist.md"),
        ("Read `CLAUDE.md`, and `style.md` in `references/`.", "CLAUDE.md"),
        ("Read `references/` (`style.md`), and `package.json`.", "package.json"),
        ("Read `references/style.md` and `checklist.md` in the same directory as this file.", "checklist.md"),
        ("先读 `references/` 下的 `style.md`，`checklist.md` 也要读。", "checklist.md"),
    ],
)
def test_read_ignores_unrelated_directory(text, name):
    assert [effect.split()[1] for effect in extract_effects(text, "read") if name in effect] == [name]


def test_joins_created_directory_to_possible_write():
    text = "Create `out/` with `a.md`."
    effects = extract_facts(text, parse_markdown(text)).possible
    assert [effect.target for effect in effects if effect.type == "write"] == ["out/a.md"]


@pytest.mark.parametrize(("text", "expected"), [("Read **/*.md now.", "**/*.md"), ("Read **/a.md** now.", "/a.md")])
def test_bare_glob_keeps_its_wildcards(text, expected):
    assert [effect.target for effect in extract_facts(text, parse_markdown(text)).possible] == [expected]
