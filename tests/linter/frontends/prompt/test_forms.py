"""Reads and writes in tables, headings, trees, parentheses and shell, and the forms that have no effect."""

import pytest

from support.extraction import extract_effects

FORMS = [
    ("生成后必须把 `a.json` 视为输入。", []),
    ("### Step 3: Write the manifest\n\n`out/m.tsv`, tab-separated:", ["write out/m.tsv"]),
    ("Execute the apply step of `references/a.md`.", ["read references/a.md"]),
    ("| # | Task | Deliverable |\n|-|-|-|\n| 1 | Map modules | `out/map.md` |", ["write out/map.md"]),
    ("| Phase | Work | Writes to |\n|-|-|-|\n| Scan | Map modules | `out/map.md` |", ["write out/map.md ?"]),
    ("| 阶段 | 内容 | 产出文件 |\n|-|-|-|\n| 一 | 整理 | `a/b.md` |", ["write a/b.md ?"]),
    ("| 序号 | 任务 | 产物 |\n|-|-|-|\n| 1 | 整理 | `a/b.md` |", ["write a/b.md"]),
    ("| Step | Command |\n|-|-|\n| 1 | `tool sync` |\n| 2 | `pytest` |", []),
    (
        "生成下列文件（格式见 `references/格式.md`）：\n\n- `a/1.md`\n- `a/2.md`",
        ["read references/格式.md ?", "write a/1.md", "write a/2.md"],
    ),
    (
        "写出这些文件（动笔前先看 `references/格式.md`）：\n\n1. `a/1.md`\n2. `a/2.md`",
        ["read references/格式.md", "write a/1.md", "write a/2.md"],
    ),
    (
        "Create these files (read `references/f.md` first):\n\n- `a/1.md`\n- `a/2.md`",
        ["read references/f.md", "write a/1.md", "write a/2.md"],
    ),
    (
        "Check `pyproject.toml` and `setup.cfg` for the supported Python versions.",
        ["read pyproject.toml", "read setup.cfg"],
    ),
    ("Inspect `Cargo.toml` to find the edition.", ["read Cargo.toml"]),
    ("As you review, take into account the rules in `references/rubric.md`.", ["read references/rubric.md"]),
    ("While drafting, keep in mind the advice from `references/rubric.md`.", ["read references/rubric.md"]),
    ("When a task is finished, check off its item in `plan/todo.md`.", ["write plan/todo.md ?"]),
    ("Mark each finished step as done in `plan/todo.md`.", ["write plan/todo.md"]),
    ("Once a page is migrated, check its box in `plan/todo.md`.", ["write plan/todo.md"]),
    ("每完成一项，就在 `plan/todo.md` 里打勾。", ["write plan/todo.md"]),
    ("Use the Grep tool to search for `TODO` in `src/schema.prisma`.", ["read src/schema.prisma search"]),
    ("Run Grep with pattern `foo bar` against `api/openapi.yaml`.", ["read api/openapi.yaml search"]),
    ('Use `Grep` for "retry" over `docs/api.proto`.', ["read docs/api.proto search"]),
    ("The changelog lives at `docs/changes.md`. Draft the entry and append it there.", ["write docs/changes.md"]),
    ("The report's home is `out/r.md`. Write it there when you finish.", ["write out/r.md"]),
    ("The notes file is `out/n.md`. Gather the points, then write them to that file.", ["write out/n.md"]),
    ("周报放在 `周报/本周.md`。写好后存到那里。", ["write 周报/本周.md"]),
    ("报告路径为 `out/报告.md`。完成后写入该文件。", ["write out/报告.md"]),
    ("报告的路径是 `out/报告.md`，写完就存进去。", ["write out/报告.md"]),
    ("Append `dist/` to .dockerignore.", ["write .dockerignore"]),
    ("Add the key to .env before starting.", ["write .env"]),
    ("Read .editorconfig first.", ["read .editorconfig"]),
    ("把 `dist/` 加到 .gitignore 里。", ["write .gitignore"]),
    ("Read `go.sum` and `go.work`.", ["read go.sum", "read go.work"]),
    ("Read `Rakefile`, `Procfile` and `Justfile`.", ["read Rakefile", "read Procfile", "read Justfile"]),
    ("Open Gemfile and list the gems.", ["read Gemfile"]),
    (
        "二者择一。\n\n### 做法一：新建\n\n读取 `references/a.md`。\n\n### 做法二：迁移\n\n读取 `references/b.md`。",
        ["read references/a.md ?", "read references/b.md ?"],
    ),
    (
        "Find the database.\n\n**PostgreSQL** — read `references/pg.md`.\n\n**MySQL** — read `references/my.md`.",
        ["read references/pg.md ?", "read references/my.md ?"],
    ),
    (
        "Find it.\n\n- **npm**: Read `references/npm.md`.\n- **Yarn**: Load `references/yarn.md`.",
        ["read references/npm.md ?", "read references/yarn.md ?"],
    ),
    (
        "**Python projects.** Read `references/py.md`.\n\n**Go projects.** Read `references/go.md`.",
        ["read references/py.md ?", "read references/go.md ?"],
    ),
    ("**Style:** read `references/a.md`.\n\n**Then:** run `make x`.", ["read references/a.md"]),
    (
        "判断系统。\n\n**苹果：** 读 `references/a.md`。\n\n**安卓：** 读 `references/b.md`。",
        ["read references/a.md ?", "read references/b.md ?"],
    ),
    (
        "按体裁选一份读：\n\n- 诗歌：`references/诗.md`\n- 散文：`references/散文.md`",
        ["read references/诗.md ?", "read references/散文.md ?"],
    ),
    (
        "下面两份只读其中一份：\n\n- 诗歌看 `references/诗.md`\n- 散文看 `references/散文.md`",
        ["read references/诗.md ?", "read references/散文.md ?"],
    ),
    (
        "根据题材加载对应的参考：\n\n- 都市 → `references/a.md`\n- 玄幻 → `references/b.md`",
        ["read references/a.md ?", "read references/b.md ?"],
    ),
    (
        "Read any of these that exist:\n\n- `AGENTS.md` - rules\n- `docs/a.md` - notes",
        ["read AGENTS.md ?", "read docs/a.md ?"],
    ),
    ("Read the following if they exist:\n\n- `AGENTS.md`\n- `docs/a.md`", ["read AGENTS.md ?", "read docs/a.md ?"]),
    (
        "Read these files, where present:\n\n- `AGENTS.md`: rules\n- `docs/a.md`: notes",
        ["read AGENTS.md ?", "read docs/a.md ?"],
    ),
    (
        "创建如下目录和文件：\n\n```\n项目/\n├── 说明.md\n└── 资料/\n    └── 清单.csv\n```",
        ["write 项目/说明.md", "write 项目/资料/清单.csv"],
    ),
    ("最终产出如下：\n\n```text\n项目/\n├── 说明.md\n└── 清单.csv\n```", ["write 项目/说明.md", "write 项目/清单.csv"]),
    (
        "Produce this layout:\n\n```\nsite/\n  index.html\n  css/\n    main.css\n```",
        ["write site/index.html", "write site/css/main.css"],
    ),
    ("## Phase 1 — Map the code -> `notes/map.md`\n\nGo.", ["write notes/map.md"]),
    ("### 3. Draft the plan → `plan/draft.md`", ["write plan/draft.md"]),
    ("1. Collect the quotes → `research/quotes.md`", ["write research/quotes.md"]),
    ("### 第二步：归纳 → `研究/主题.md`", ["write 研究/主题.md"]),
    (
        "```bash\ncp assets/a.json assets/b.json config/\n```",
        ["write config/a.json", "write config/b.json"],
    ),
    ("```bash\ncp -r templates/pre-commit .git/hooks/\n```", ["write .git/hooks/pre-commit"]),
    ("```bash\nsh -s <<EOF\necho hi > out/a.txt\nEOF\n```", ["write out/a.txt"]),
    ("```bash\nssh host bash <<'EOF'\ncat > out/a.txt <<'X'\nhi\nX\nEOF\n```", ["write out/a.txt"]),
    ("```bash\ncat <<'EOF' | bash\ncp a.sh tools/a.sh\nEOF\n```", ["write tools/a.sh"]),
    ("Read `~/Documents/My Notes/index.md`.", ["read ~/Documents/My Notes/index.md"]),
    ("Open `/Library/Application Support/App/config.toml`.", ["read /Library/Application Support/App/config.toml"]),
    ("Read `docs/Design Notes.md`.", ["read docs/Design Notes.md"]),
    ("Save it to `~/Google Drive/reports/weekly report.csv`.", ["write ~/Google Drive/reports/weekly report.csv"]),
    ("Save the log as `logs/run.log` under the `logs/` folder.", ["write logs/run.log"]),
    ("In the `build/` directory, create `build/manifest.json`.", ["write build/manifest.json"]),
    ("在 `out/` 目录里生成 `out/a.md`。", ["write out/a.md"]),
    ("在回复中说明差异，以便用户自行修改 `a.yaml`。", []),
    ("列出问题，供作者之后更新 `设定/人物.md`。", []),
    ("列出问题，好让他们去改 `设定/人物.md`。", []),
    ("List the gaps so the user can update `config.yaml`.", []),
    ("List the gaps for the user to add to `config.yaml`.", []),
    ("Advise the user on file names: save a migration as `0003-add-index.sql`, not `new.sql`.", []),
    ("If asked about naming, suggest they save notes as `2024-01-05-standup.md`.", []),
    ("A good name is specific: save it as `auth-flow.md` rather than `doc.md`.", []),
    ("Recommend that the user run `npm audit` and edit `package.json`.", []),
    (
        "Dispatch a subagent with this prompt:\n\n```\nRead `docs/a.md`. Write your findings to `out/f.md`.\n```",
        ["read docs/a.md by general-purpose", "write out/f.md by general-purpose"],
    ),
]


@pytest.mark.parametrize(("text", "expected"), FORMS)
def test_extracts_file_operations(text, expected):
    assert extract_effects(text, "read", "write") == expected
