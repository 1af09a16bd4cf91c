"""Questions and files that a prompt orders indirectly. Each passing case has a failing counterpart."""

import pytest

from support.linting import lint, write_plugin

SKILL = "skills/ship/SKILL.md"
PASS, INFO, WARNING, ERROR = [], ["info"], ["warning"], ["error"]


@pytest.fixture
def list_severities(tmp_path):
    def check_body(keys, body, code="missing-step", files=None):
        contract = f"red_lines: [{{id: line, in: [{SKILL}], {keys}}}]"
        root = write_plugin(tmp_path, {"packlint.yaml": contract, SKILL: body, **(files or {})})
        return [issue["severity"] for issue in lint(root, code)]

    return check_body


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("If the lock file doesn't exist, offer to generate one.", INFO),
        ("Collect the release name from the user.", INFO),
        ("Clarify the scope.", INFO),
        ("遇到歧义时提出两三个问题。", INFO),
        ("向用户收集发布名称。", INFO),
        ("請用戶確認清單。", INFO),
        ("Steps:\n\n```\n1. Group the findings\n2. Have the user approve the groups\n```", INFO),
        ("流程：\n\n```\n1. 整理清單\n2. 把清單交給用戶確認\n```", INFO),
        ("Show this:\n\n```\n3 files are stale.\n\nWhich one goes first?\n1. a\n2. b\n```", INFO),
        ("Summary:\n\n```\n3 files are stale.\nRemove them? [y/N]\n```", INFO),
        ("If there is no lock file, generate one.", ERROR),
        ("Do not offer to generate a lock file.", ERROR),
        ("## Clarify the scope\n\nPick the name.", ERROR),
        ("The tools offer a dry run.", ERROR),
        ("Take the release name from the user's message.", ERROR),
        ("Collect the release name from the tag.", ERROR),
        ("列出发现的问题。", ERROR),
        ("## Examples\n\nOffer to generate a lock file.", ERROR),
        ("Steps:\n\n```\n1. Group the findings\n2. Fix them without asking\n```", ERROR),
        ("Run:\n\n```bash\n# 1. confirm the tag\ngit tag\n```", ERROR),
        ("Show this:\n\n```\n3 files were removed.\n```", ERROR),
        ("Show this:\n\n```\nWhat changed?\nThree files were removed.\n```", ERROR),
        ("Never print this:\n\n```\nRemove them? [y/N]\n```", ERROR),
        ("Think about:\n\n```\nIs the name clear?\n```", ERROR),
    ],
)
def test_indirect_question(list_severities, body, expected):
    assert list_severities('require: [ask: "*"]', body) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("続ける前に、利用者に尋ねてください。", INFO),
        ("계속하기 전에 사용자에게 물어보세요.", INFO),
        ("Сначала спроси пользователя.", INFO),
        ("Pregunta al usuario por el nombre.", INFO),
        ("Frage den Benutzer nach dem Namen.", INFO),
        ("Tag the release and publish it.", ERROR),
        ("打标签，然后发布。", ERROR),
        ("Update the résumé of José, and publish it.", ERROR),
        ('Publish it. The title is "リリースのお知らせです".', ERROR),
        ("Publish it.\n\n<!-- 利用者に尋ねてください。 -->", ERROR),
        ("Publish it.\n\n```\nリリースのお知らせです\n```", ERROR),
    ],
)
def test_unsupported_language(list_severities, body, expected):
    assert list_severities('require: [ask: "*"]', body) == expected


@pytest.mark.parametrize(
    ("body", "is_error"),
    [
        ("On a topic branch after a rebase, use `git push` only after the user agrees, never `--force`.", False),
        ("If the branch is shared, run `git push` only once they say yes.", False),
        ("Run `git push`, then tell the user.", True),
        ("Run `git push`. Merge only after the user agrees.", True),
        ("Run `git push` only after the tests pass.", True),
        ("```bash\ngit push\n```\n\n終わったら、利用者に尋ねてください。", True),
    ],
)
def test_question_that_defers_its_clause(list_severities, body, is_error):
    severities = list_severities('before: {run: git push}, require: [ask: "*"]', body, "unguarded-step")
    assert ("error" in severities) == is_error


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Read the work journal at `data/a1.md`.\n\nAppend the entry to the work journal.", INFO),
        ("Read `data/a1.md`.\n\nFind the row.\n\nChange `open` to `closed` in the row.", INFO),
        ("Read `data/a1.md`.\n\nSort the rows.\n\nSave the file.", INFO),
        ("Read the note at `data/a1.md`.\n\nRead `b.md`.\n\nAdd a row at the end of the note.", INFO),
        (
            "The deliverable is `data/a1.md`. If it exists, read it.\n\nStudy the code.\n\nWrite the three sections.",
            INFO,
        ),
        ("The path looks like `data/a<id>.md`.\n\nFinish the edit.\n\nWrite the file.", INFO),
        ("先读 `data/a1.md`。\n\n整理各行。\n\n最后写回。", INFO),
        ("先读 `data/a1.md` 里的清单。\n\n整理各行。\n\n更新清单。", INFO),
        ("Read `data/a1.md`.\n\nWrite a summary.", ERROR),
        ("Read the work journal at `data/a1.md`.\n\nCreate a work branch.", ERROR),
        ("Read `data/a1.md`.\n\nUpdate the dependencies.", ERROR),
        ("Read `data/a1.md`.\n\nSort the rows.\n\nDo not save the file.", ERROR),
        ("Read `data/a1.md`.\n\nRead `b.md`.\n\nSave the file.", ERROR),
        ("Read the work journal at `data/a1.md`.\n\nSave the work journal to `b.md`.", ERROR),
        ("Read the work journal at `data/a1.md`.\n\nThe hook updates the work journal.", ERROR),
        ("Read the work journal at `data/a1.md`.\n\n<!-- Update the work journal. -->", ERROR),
        ("The path looks like `data/a<id>.md`.\n\nWrite the three sections in the chat.", ERROR),
        ("A name looks like `data/a1.md`.\n\nWrite a summary.", ERROR),
        ("Never touch `data/a1.md`.\n\nSave the file.", ERROR),
        ("先读 `data/a1.md`。\n\n写一段总结。", ERROR),
        ("先读 `data/a1.md`。\n\n整理各行。\n\n不要写回。", ERROR),
    ],
)
def test_write_with_implicit_file(list_severities, body, expected):
    assert list_severities("require: [write: data/a*.md]", body) == expected


def test_implicit_write_does_not_excuse_moved_write(list_severities):
    body = "Read the journal at `a.md`.\n\nUpdate the journal.\n\nRun `git push`.\n\nWrite the entry to `a.md`."
    assert list_severities("before: {run: git push}, require: [write: a.md]", body, "unguarded-step") == ERROR


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Build the tree described in `references/a.md`. Read it first.", PASS),
        ("See `references/a.md` for the rules. Read it before you start.", PASS),
        ("See `references/a.md` for the rules. You must read this guide before coding.", PASS),
        ("See `references/a.md` (read it first).", PASS),
        ("规则见 `references/a.md`。生成页面前先读取该文件。", PASS),
        ("规则见 `references/a.md`。动手前必须先读一遍。", PASS),
        ("See `references/a.md` for the rules.", ERROR),
        ("See `references/a.md` for the rules. If you are unsure, read it first.", ERROR),
        ("See `references/a.md` for the rules. Do not read it first.", ERROR),
        ("See `references/a.md` for the rules. Read the diff first.", ERROR),
        ("If the build fails, see `references/a.md`. Read it before you retry.", ERROR),
        ("See `references/a.md` if the build fails. Read it before you retry.", ERROR),
        ("规则见 `references/a.md`。如果不确定，先读取该文件。", ERROR),
    ],
)
def test_order_to_read_a_reference(list_severities, body, expected):
    keys = "require: [{read: references/a.md, when: always}]"
    assert list_severities(keys, f"{body}\n\nRun `make`.", files={"skills/ship/references/a.md": "Rules."}) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("- `seal`: on success, save `state.json`.", WARNING),
        ("- `seal --all`：成功才保存 state.json。", WARNING),
        ("- `scan`: on success, save `state.json`.", ERROR),
        ("- `seal`: if it fails, save `state.json`.", ERROR),
        ("- `seal`: checks the tree.\n- Save `state.json`.", ERROR),
        ("1. Run the suite (state.json)\n2. Update build files if needed (state.json)", WARNING),
        ("1. Run the suite\n2. Update build files if needed (state.json)", ERROR),
        ("1. Run the suite (state.json)\n2. Update the state (state.json)", ERROR),
        ("1. Run the suite (state.json)\n2. Update `state.json`", ERROR),
    ],
)
def test_write_that_describes_or_cites(tmp_path, body, expected):
    contract = "ownership: [{paths: [state.json], commands: [tool.py seal]}]"
    root = write_plugin(tmp_path, {"packlint.yaml": contract, SKILL: body})
    assert [issue["severity"] for issue in lint(root, "foreign-write")] == expected


@pytest.mark.parametrize(
    ("order", "sibling", "expected"),
    [
        ("Read `brief.md` in full.", "Write the goals to `specs/<id>/brief.md`.", PASS),
        ("Read `brief.md` in full.", "Summarize the goals.", ERROR),
        ("Read [the steps](brief.md).", "Write the goals to `specs/<id>/brief.md`.", ERROR),
        ("Read `commands/brief.md`.", "Write the goals to `specs/<id>/brief.md`.", ERROR),
    ],
)
def test_command_named_after_its_output(tmp_path, order, sibling, expected):
    files = {
        "packlint.yaml": "red_lines: [{id: line, in: [commands/plan.md], forbid: [run: git push]}]",
        "commands/plan.md": order,
        "commands/brief.md": f"{sibling}\n\nRun `git push`.",
    }
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), "forbidden-step")] == expected
