import pytest

from support.extraction import extract_effects


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- 用 `Write` 或手工编辑 `a/b.json` 都是不允许的。", []),
        ("直接修改 `a/b.json` 是被禁止的。", []),
        ("手工编辑 `a/b.json` 是不行的", []),
        ("把结果写入 `a/b.json`，跳过校验是不允许的。", ["write a/b.json"]),
    ],
)
def test_a_final_prohibition_governs_its_own_clause(text, expected):
    assert extract_effects(text, "write", "tool") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Do not edit project files, change branches, commit, push, or create PRs.", []),
        ("They must not edit files, change branches, commit, push, create PRs, or otherwise mutate the checkout.", []),
        ("If you must not wait, push the branch, or tell the user.", ["run git push ?"]),
    ],
)
def test_a_prohibition_governs_each_verb_of_its_list(text, expected):
    assert extract_effects(text, "run") == expected


@pytest.mark.parametrize(
    "label",
    [
        "### Check what it can't see",
        "### Extend, don't replace",
        "Use a pruned search to avoid vendored code:",
        "⛔ 进入循环前必须完成：",
    ],
)
def test_order_with_a_negation_forbids_nothing(label):
    assert extract_effects(f"{label}\n\n- Run `make scan`.", "run") == ["run make scan"]


@pytest.mark.parametrize("label", ["Commands to avoid:", "### What not to do", "⛔ Forbidden:", "⛔ You must not:"])
def test_negative_label_forbids_its_list(label):
    assert extract_effects(f"{label}\n\n- Run `make scan`.", "run") == []


def test_prohibition_covers_each_noun_of_its_list():
    text = "Don't create a slug, `references/a.md`, `references/b.md`, or a branch."
    assert extract_effects(text, "read", "write") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Do not rebase, reset, merge or force-push.", []),
        ("It does not plan, test, or commit.", []),
        ("No amend, reset or force-push.", []),
        ("If the tests do not pass, fix them or commit the work.", ["run git commit ?"]),
        ("Do not edit the code, but stash or commit the work.", ["run git commit"]),
        ("No amend, reset or rebase; push the branch.", ["run git push"]),
    ],
)
def test_a_negation_governs_the_last_item_of_its_list(text, expected):
    assert extract_effects(text, "run") == expected


@pytest.mark.parametrize(
    ("title", "expected"), [("Does not cover", []), ("Never does", []), ("Not green", ["run git commit ?"])]
)
def test_a_negated_column_title_governs_its_cells(title, expected):
    assert extract_effects(f"| Case | {title} |\n|---|---|\n| Small | Commit the work |", "run") == expected
