import pytest

from packlint.api import load_package
from support.linting import MANIFEST, lint, write_files

PROJECT = {MANIFEST: None, "docs/style.md": "Use tabs.", "文档/文风.md": "简洁。", "docs/my notes.md": "Notes."}


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("Follow «@docs/stlye.md» here.", id="typo"),
        pytest.param("Follow @docs/style.md. Or (see @docs/style.md)!", id="closing-punctuation"),
        pytest.param("规范\r\n先读 «@文档/文风.md，再动笔。»", id="chinese-crlf"),
        pytest.param("«@文档/文风.md»", id="opens-with-chinese"),
        pytest.param("- **«@./gone»**", id="bold"),
        pytest.param("@docs/style.md#tabs @./文档/文风.md @docs/my\\ notes.md", id="present"),
        pytest.param("Ask @alice, or a@b.md. Use @types/node, @Override and @scope/pkg.js.", id="no-paths"),
        pytest.param("Write `see @docs/x.md`.\n\n```\n@docs/y.md\n```\n<!-- @docs/z.md -->", id="code-and-comments"),
        pytest.param("@~/.claude/mine.md @/etc/team.md @../outside.md @notes.local.md", id="not-shipped"),
        pytest.param("@private/me.md", id="git-ignored"),
    ],
)
def test_missing_import(check, text):
    check("missing-import", PROJECT | {"CLAUDE.md": text, ".gitignore": "private/\n"})


def test_import_path_is_relative_to_the_importing_file(check):
    files = {"CLAUDE.md": "@docs/a.md", "docs/a.md": "@style.md «@docs/style.md» @../CLAUDE.md"}
    assert check("missing-import", PROJECT | files)[0]["repair"] == "did you mean `@style.md`?"


@pytest.mark.parametrize(("suffix", "expected_suffix"), [("", ""), ("#tabs", "#tabs"), ("，再动笔。", " ，再动笔。")])
@pytest.mark.parametrize("path", ["docs/style.md", "../docs/stlye.md"])
def test_import_fix_preserves_the_text_after_the_path(tmp_path, packlint, path, suffix, expected_suffix):
    write_files(tmp_path, {".claude/CLAUDE.md": f"先读 @{path}{suffix}\n", "docs/style.md": "Use tabs."})
    assert packlint("check", "--fix", "--unsafe-fixes", "--strict").code == 0
    assert (tmp_path / ".claude/CLAUDE.md").read_text(encoding="utf-8") == f"先读 @../docs/style.md{expected_suffix}\n"


def test_import_at_depth_five_is_reported(check):
    chain = {"CLAUDE.md": "@1.md", "1.md": "@2.md", "2.md": "@3.md", "3.md": "@4.md", "4.md": "«@5.md» @1.md"}
    check("import-too-deep", PROJECT | chain | {"5.md": "Lost."})


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("见[文风](«文档/文凤.md»#节奏)。", id="chinese"),
        pytest.param("[a](docs/style.md) [b](../../docs/style.md) [c](docs/my%20notes.md)", id="either-base"),
        pytest.param("[a](https://example.com/a.md) [b](#top) [c](/docs/x.md) [d](url) [e]({name}.md)", id="no-file"),
        pytest.param("Create `src/new.py`. Write links as `[a](b.md)`.", id="own-files"),
    ],
)
def test_dead_instruction_link(check, text):
    check("dead-instruction-link", PROJECT | {".claude/rules/a.md": text})


@pytest.mark.parametrize(
    "keys", ["«globs»: src/**", "globs: *", "globs: src/**\npaths: src/**", "globs: a\nalwaysApply: true"]
)
def test_unscoped_rule(check, keys):
    check("unscoped-rule", PROJECT | {".claude/rules/a.md": f"---\n{keys}\n---\nValidate.\n"})


def test_identical_files_get_one_diagnostic_for_any_input_path(tmp_path):
    write_files(tmp_path, {"CLAUDE.md": "@gone.md", "AGENTS.md": "@gone.md"})
    assert [len(lint(tmp_path / name)) for name in ("", "CLAUDE.md", "AGENTS.md")] == [1, 1, 1]


def test_prompt_rules_skip_instruction_files(tmp_path):
    write_files(tmp_path, {"CLAUDE.md": "Read `references/gone.md`. Run `python scripts/gone.py $1`. Call /gone."})
    assert lint(tmp_path) == []


@pytest.mark.parametrize(
    ("files", "loaded"),
    [
        ({"AGENTS.md": "@a.md", "a.md": "A."}, ["AGENTS.md", "a.md"]),
        (
            {"CLAUDE.md": "_@a.md_, @乙.md @./丙.md.", "a.md": "", "乙.md": "", "丙.md": ""},
            ["CLAUDE.md", "a.md", "丙.md"],
        ),
        ({"CLAUDE.md": "@logo.png", "logo.png": b"\x89PNG\0"}, ["CLAUDE.md"]),
        ({"AGENTS.md": "A.", "CLAUDE.md": "C."}, ["CLAUDE.md"]),
        ({"AGENTS.md": "@CLAUDE.md", "CLAUDE.md": "@AGENTS.md @AGENTS.md"}, ["CLAUDE.md", "AGENTS.md"]),
        ({".claude/rules/a/b.md": "B.", ".claude/rules/c.md": "---\npaths: src/**\n---\n"}, [".claude/rules/a/b.md"]),
    ],
)
def test_memory_lists_the_unconditionally_loaded_files(tmp_path, files, loaded):
    package = load_package(write_files(tmp_path, files))
    assert [document.path for document in package.memory] == [(tmp_path / name).as_posix() for name in loaded]


def test_one_suppression_applies_to_identical_files(tmp_path):
    text = "<!-- packlint: ignore missing-import -- made by the build -->\n@gone.md\n"
    assert lint(write_files(tmp_path, {"CLAUDE.md": text, "AGENTS.md": text})) == []


def test_link_to_a_local_file_is_not_reported(check):
    text = "See [overrides](CLAUDE.local.md) and [locales](«docs/locales.md»)."
    check("dead-instruction-link", PROJECT | {".claude/rules/a.md": text})
