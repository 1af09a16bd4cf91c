import pytest

from support.extraction import extract_effects


@pytest.mark.parametrize(
    "path",
    [
        r"docs\plan.md",
        r"D:\work\notes\plan.md",
        r"%APPDATA%\.tool\state.json",
        r"$env:TEMP\state.json",
        r"<root>\out\<name>.yaml",
        "vite.config.{js,ts}",
        "settings.gradle(.kts)",
        "src/App.fsproj",
        "mix.exs",
        "README*",
        ".env.test.local",
        "plan.md.prev",
        "config.json.bak-<date>",
        "02 - Budget.md",
        "<date> Minutes.md",
        ".last-review",
        "state/.cursor",
    ],
)
def test_recognizes_path_in_code_span(path):
    assert extract_effects(f"Read `{path}`.", "read") == [f"read {path}"]


@pytest.mark.parametrize(
    "code",
    [
        r"name\.json",
        r".*\.yaml",
        r"\w+\.md$",
        r"my\_notes.md",
        r"App\Models\User",
        r"a\nb",
        ".d.ts",
        ".html.erb",
        "metadata.{name,version}",
        "settings.timeout",
        "~/.claude",
        "Read(./.env)",
        "Read only",
        "10 items",
        "<pager> README.md",
        "references/a.md(.bak)",
    ],
)
def test_rejects_code_span_that_is_no_path(code):
    assert extract_effects(f"Read `{code}`.", "read") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('1. `Read("docs/plan.md")`', ["read docs/plan.md"]),
        ("1. `Read docs/plan.md`", ["read docs/plan.md"]),
        ('1. `Write(file_path="out/plan.md")`', ["write out/plan.md"]),
        ("Never `Read docs/plan.md`.", []),
        ("Read `state.json.steps.current`.", ["read state.json"]),
        ("Save it to `.active-theme`.", ["write .active-theme"]),
        ("Use `.button-primary` for the link.", []),
        ("Read layout.tsx and yarn.lock.", ["read layout.tsx", "read yarn.lock"]),
        ("Read vite.config.js first.", ["read vite.config.js"]),
        ("Read @.prettierrc first.", ["read .prettierrc"]),
        ("Read **.editorconfig** first.", ["read .editorconfig"]),
        ("Read *.csproj first.", []),
        ("Update Node.js and Next.js.", []),
        ("Update the .d.ts files.", []),
        ("Read [the ticket]({ticket_url}) and [the page](link).", []),
        ("Read [the page](link.md).", ["read link.md"]),
    ],
)
def test_extracts_path_from_surrounding_syntax(text, expected):
    assert extract_effects(text, "read", "write") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Run `Get-Date -Format o`.", ["run Get-Date -Format o"]),
        ("Run `(cd web && make all)`.", ["run cd web", "run make all"]),
        ("Run `$(git rev-parse HEAD)`.", ["run git rev-parse HEAD"]),
        ("1. `Bash: make all`", ["run make all"]),
        ("Run `!git status`.", ["run git status"]),
        (r"Run `.venv\Scripts\pytest.exe -q`.", [r"run .venv\Scripts\pytest.exe -q"]),
        ("Run: git diff --stat", ["run git diff --stat"]),
        ("Lint: `ruff check .` or `flake8`", ["run ruff check .", "run flake8"]),
        ("Never run `git clean -f` or `rm`.", []),
        ("Run `plan -> build -> ship`.", []),
        ("Run `retry_count >= 2`.", []),
        ("Run `sort /tmp/names`.", ["run sort /tmp/names"]),
        ("Run `ls / -l`.", ["run ls / -l"]),
    ],
)
def test_extracts_command_from_surrounding_syntax(text, expected):
    assert extract_effects(text, "run") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Run `status --all`.", []),
        ("Run `tool.py rotate`. Later run `rotate --all`.", ["run tool.py rotate"]),
        ("Run `rotate --all`.", ["run rotate --all"]),
        ("Run `status --all && git push`.", ["run status --all", "run git push"]),
        ("Run `retry.sh git`. Then run `git push`.", ["run retry.sh git", "run git push"]),
    ],
)
def test_subcommand_without_program_is_not_certain(text, expected):
    assert extract_effects(text, "run") == expected
