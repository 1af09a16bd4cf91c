"""Where the scope of a negation, a condition, an example cue or an opening phrase ends."""

import pytest

from support.extraction import extract_effects


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Switch to the branch. If it doesn't exist: `git checkout -b topic`.", "run git checkout -b topic ?"),
        ("If you do not have the linter: `pip install ruff`.", "run pip install ruff ?"),
        ("If the cache is missing: `npm install`.", "run npm install ?"),
        ("Ensure the output directory exists: `mkdir -p out`.", "run mkdir -p out"),
        ("Check that the tag doesn't exist (`git ls-remote --tags`).", "run git ls-remote --tags"),
        ("Find what the compiler can't see: `git grep Widget`.", "run git grep Widget"),
        ("Skip the upload when `gh auth status` fails.", "run gh auth status ?"),
    ],
)
def test_subordinate_clause_does_not_govern_the_command(text, expected):
    assert extract_effects(text, "run") == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "When reviewing do not run: `git reset --hard`.",
        "If in doubt never run: `git reset --hard`.",
        "If the tree is dirty, do not discard it (`git reset --hard`).",
        "List the commands that you must never run: `git reset --hard`.",
        "This skill does not discard changes (`git reset --hard`).",
        "If it is destructive (`git reset --hard`), ask first.",
        "Check whether the command is destructive (`git reset --hard`).",
        "Stop if it is one of these: `git reset --hard`, `git clean -fd`.",
        "Never run the tests when `docker compose up` is running.",
    ],
)
def test_prohibited_or_cited_command_is_not_run(text):
    assert extract_effects(text, "run") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("没有索引时读取 `notes/a.md`。", ["read notes/a.md ?"]),
        ("规则与反例见 `notes/a.md`。", ["read notes/a.md ?"]),
        ("For a wrong answer also read `notes/a.md`.", ["read notes/a.md ?"]),
        ("You are not allowed to read `notes/a.md`.", []),
        ("❌ Read `notes/a.md`.", []),
    ],
)
def test_negation_ends_before_the_next_clause(text, expected):
    assert extract_effects(text, "read") == expected


@pytest.mark.parametrize(
    "section",
    [
        "## Pitfalls\n\n- The bundle is stale. Run `make build` first.",
        "## Common mistakes\n\n- **Stale bundle**: run `make build` first.",
        "## Red flags\n\n| Thought | Reality |\n|---|---|\n| It is fresh | Run `make build` |",
        "## What not to do\n\n- Don't edit the bundle. Run `make build`.",
        "## 常见错误\n\n- 产物过期。先运行 `make build`。",
    ],
)
def test_remedy_of_a_mistake_is_conditional(section):
    assert extract_effects(section, "run") == ["run make build ?"]


@pytest.mark.parametrize(
    "section",
    [
        "## Pitfalls\n\n- Run `make clean` on the server.",
        "## Common mistakes\n\n- **Problem:** run `make clean` on the server.",
        "## Common mistakes\n\nWrong:\n\n- Log in. Run `make clean`.",
        "## Anti-patterns\n\n| Area | Wrong | Right |\n|---|---|---|\n| Build | Run `make clean` | Wait |",
        "## Never\n\n- Builds: run `make clean`.",
        "## Never\n\n- Edit the bundle; run `make clean`.",
        "## Safety rules (never do these)\n\n- Run `make clean`.",
        "## What it never does\n\n- Run `make clean`.",
        "Blocked commands:\n\n- Run `make clean`.",
        "Agents that work in the release directory cannot run:\n\n- `make clean`",
        "So never run these:\n\n- `make clean`",
    ],
)
def test_listed_mistake_or_prohibition_is_not_run(section):
    assert extract_effects(section, "run") == []


@pytest.mark.parametrize(
    "label",
    [
        "Then search the tracker to avoid duplicates:",
        "Copy the script, so CI never depends on this plugin:",
        "## Judge what the script cannot",
        "## The client works but the server does not",
        "## Anti-pattern detection",
        "以下三步缺一不可：",
        "Use a tool like `jq` to filter the report:",
        "Search for lines that look like stack frames:",
        "先了解现状，不要假设：",
    ],
)
def test_label_that_is_no_prohibition_or_example(label):
    assert extract_effects(f"{label}\n\n```bash\nmake scan\n```", "run") == ["run make scan"]


@pytest.mark.parametrize("label", ["It looks like this:", "A session looks like:", "Commands such as the following:"])
def test_comparison_with_the_next_block_introduces_an_example(label):
    assert extract_effects(f"{label}\n\n```bash\nmake scan\n```", "run") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("After any change run `make check`.", ["run make check"]),
        ("Before the last release run `make check`.", ["run make check"]),
        ("For the older releases use `make check`.", ["run make check ?"]),
        ("After the hooks run `make check`, the build starts.", []),
        ("After they run `make check`, the build starts.", []),
        ("For the hook to run `make check`, it needs a shell.", []),
    ],
)
def test_imperative_after_an_opening_phrase_with_no_comma(text, expected):
    assert extract_effects(text, "run") == expected
