import pytest

from support.linting import lint, write_plugin

SKILL, GUIDE = "skills/edit/SKILL.md", "skills/edit/references/guide.md"
TEXT = (
    "# Guide\n## 2. 题材\n### 2.1 仙侠\n### 2.2 都市\n## 九、检查（必做）\n```\n## Fenced\n```\n## Retry & back-off\n"
)


@pytest.mark.parametrize(
    "text",
    [
        "读 `references/guide.md` 的 `### 2.x`。",
        "读 `references/guide.md` 的「九、检查」一节。",
        "读 `references/guide.md` 的「检查」一节。",
        "See [x](references/guide.md#retry--back-off) and [y](references/guide.md#21-%E4%BB%99%E4%BE%A0).",
        "Read `references/guide.md` §2.2.",
        "读 `references/guide.md` 的「题材 → 仙侠」一节。",
        "读 `references/guide.md` 的 `«### 3.x»`。",
        "Read the `«## Fenced»` section of `references/guide.md`.",
        "See [x](references/guide.md#«gone») and [y](references/guide.md#lost).",
        "Write it under the heading `## Notes` using the format in `references/guide.md`.",
    ],
)
def test_dead_section(check, text):
    check("dead-section", {SKILL: text, GUIDE: TEXT})


def build_loading_map_files(entry, text):
    loading_map = f"skills: {{edit: [{entry}]}}"
    return {"packlint.yaml": "loading_map: map.yaml", "map.yaml": loading_map, SKILL: text, GUIDE: TEXT}


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ("when: always", "Read `references/guide.md`."),
        ("when: always", "If stuck, read `«references/guide.md»`."),
        ("when: stuck", "Read `«references/guide.md»`."),
        ("mode: section", "Read `«references/guide.md»`."),
        ("mode: search", "Grep `references/guide.md` for the genre."),
        ("sections: [题材]", "读 `references/guide.md` 的 `### 2.x`。更多见 `references/guide.md`。"),
        ("sections: [题材]", "读 `«references/guide.md»` 的「检查」一节。"),
    ],
)
def test_read_unlike_map(check, fields, text):
    check("read-unlike-map", build_loading_map_files(f"{{file: {GUIDE}, {fields}}}", text))


def test_map_and_prompts_are_compared_in_both_directions(check):
    check(
        "stale-map-entry",
        build_loading_map_files(f"{{file: «{GUIDE}»}}, {{file: «gone.md»}}", "Do not read `references/guide.md`."),
    )
    check(
        "stale-map-entry",
        build_loading_map_files(f"{{file: «{GUIDE}», sections: [Gone]}}", "Read `references/guide.md`."),
    )
    check("unmapped-read", build_loading_map_files("", "Read `«references/guide.md»` and the user's `notes.md`."))


TABLES = """
| Skill | 阶段 | 触发 | Reference | 读取方式 | 区段锚点 |
|---|---|---|---|---|---|
| edit | Step 1 | always | `skills/edit/references/guide.md` | 区段 | 当前题材的 `### 2.x` |

| Skill | 阶段 | 触发 | 实际调用 |
|---|---|---|---|
| edit | Step 2 | 起名 | `--table 人名 --query "x"` |

| 文件 | 现状 |
|---|---|
| `skills/edit/references/old.md` | 不再加载 |
"""


def test_loading_map_in_markdown_tables(check):
    text = "读 `references/guide.md` 的 `### 2.x`。运行 `find.py --table 人名`。再读 `«references/old.md»`。"
    files = {"packlint.yaml": "loading_map: map.md", "map.md": TABLES, GUIDE: TEXT, "tables/人名.csv": "a"}
    files["skills/edit/references/old.md"] = "旧"
    check("unmapped-read", files | {SKILL: text})
    for rule in ("stale-map-entry", "read-unlike-map"):
        check(rule, files | {SKILL: text.replace("«", "").replace("»", "")})


def test_big_read_ignores_a_conditional_read(check):
    files = {"packlint.yaml": "tokens: {big_file: 10}", GUIDE: TEXT}
    check("big-read", files | {SKILL: "Read `«references/guide.md»`."})
    check("big-read", files | {SKILL: "If stuck, read `references/guide.md`."})


def test_orphan_references_are_reported(check):
    files = {"skills/edit/references/genres/a.md": "x", "skills/edit/references/README.md": "x"}
    check("orphan-reference", files | {SKILL: "Read `references/genres/{genre}.md`.", GUIDE: "«»x"})


def test_without_a_contract_only_a_dead_section_is_reported(packlint, tmp_path):
    text = 'Read `a.csv`. Read the "Gone" section of `b.md`.'
    write_plugin(tmp_path, {SKILL: text, GUIDE: TEXT, "skills/edit/a.csv": "a", "skills/edit/b.md": "# B"})
    assert [issue["code"] for issue in packlint("check", "--format", "json").json["issues"]] == ["dead-section"]


def test_budgets_count_what_is_always_read(check):
    files = {"packlint.yaml": "tokens: {budgets: {skills: {edit: 30}}}", GUIDE: TEXT}
    check("over-budget", files | {SKILL: "If stuck, read `references/guide.md`."})
    [issue] = check("over-budget", files | {SKILL: "---\n«name»: edit\n---\nRead `references/guide.md`."})
    assert "references/guide.md" in issue["related"][0]["message"]


@pytest.mark.parametrize("title", ["Voice", "«Tone»"])
def test_section_that_a_command_prints_must_exist(check, title):
    skill = f"Run:\n\n```bash\nsed -n '/^## {title}/,/^## /p' \"${{CLAUDE_SKILL_DIR}}/style.md\"\n```\n"
    check("dead-section", {"skills/edit/SKILL.md": skill, "skills/edit/style.md": "## Voice\n"})


@pytest.mark.parametrize("target", ["02", "guide = { text }"])
def test_code_span_after_arrow_is_info(tmp_path, target):
    root = write_plugin(tmp_path, {SKILL: f"Read `references/guide.md` → `{target}`.", GUIDE: "# Guide\n"})
    assert [issue["severity"] for issue in lint(root, "dead-section")] == ["info"]


def test_section_belongs_to_following_path_with_spaces(check):
    name = "references/Notes on voice and on tone.md"
    text = f'Read `references/guide.md` and the "Voice" section of `{name}`.'
    check("dead-section", {SKILL: text, GUIDE: TEXT, f"skills/edit/{name}": "## Voice\n"})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('Read the "Palette XX" section of `${CLAUDE_PLUGIN_ROOT}/colors.md`.', "info"),
        ('Read the "Findings" section of `scan.md`.', "info"),
        ('Read the "Findings" section of `${CLAUDE_PLUGIN_ROOT}/commands/scan.md`.', "warning"),
    ],
    ids=["placeholder", "bare_command_name", "anchored_command"],
)
def test_dead_section_needs_a_literal_title_and_an_unambiguous_file(tmp_path, text, expected):
    root = write_plugin(tmp_path, {"commands/audit.md": text, "commands/scan.md": "## Steps", "colors.md": "## Red"})
    assert [issue["severity"] for issue in lint(root, "dead-section")] == [expected]
