"""Prose that does not order a step fails no red line, and the nearest plain order still does."""

import pytest

from support.linting import write_plugin

ERROR, WARNING, INFO = ["error"], ["warning"], ["info"]
SKILL = "skills/ship/SKILL.md"
AGENT = "---\nname: critic\ndescription: Reviews a plan.\n---\nReview the plan."
STATUS_BLOCK = "```bash\ngit status\n```\n\n"
SPANISH_SECTION = "## Notas\n\nLa rama se revisa antes de la entrega, y el informe es para los revisores.\n\n"


@pytest.fixture
def list_severities(tmp_path, packlint):
    def check_skill(keys, body, code):
        contract = f"red_lines: [{{id: line, in: [{SKILL}], {keys}}}]"
        write_plugin(tmp_path, {"packlint.yaml": contract, SKILL: body, "agents/critic.md": AGENT})
        issues = packlint("check", "--format", "json").json["issues"]
        assert not [issue for issue in issues if issue["path"].endswith("packlint.yaml") or issue["code"] == "crash"]
        return [issue["severity"] for issue in issues if issue["code"] == code]

    return check_skill


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("## 使わないもの\n\n- `git push` — これはリモートを変えるので使いません。", WARNING),
        (SPANISH_SECTION + "Nunca se publica la rama con el comando: `git push`.", WARNING),
        (SPANISH_SECTION + "```bash\ngit push\n```", ERROR),
        (SPANISH_SECTION + "Run `git push`.", ERROR),
        (SPANISH_SECTION + "Then publish the branch with `git push`.", ERROR),
        ("Run `git push` for José and Zoë.", ERROR),
        ("为了安全，`git push` 和 `git tag` 都别用，只做本地提交。", []),
        ("为了安全，`git push` 一律不用。", []),
        ("- `git push` 不要用", []),
        ("`git tag` 别用，运行 `git push`。", ERROR),
        ("运行 `git push`，`--force` 不要用。", ERROR),
        ("运行 `git push` 时不要用代理。", ERROR),
        ("Offer the full `git push` command when the user asks.", WARNING),
        ("Run the exact `git push` command.", ERROR),
        ("Offer a summary and run the `git push` command.", ERROR),
        ("Show the diff, then run the `git push` command.", ERROR),
        ("汇报时告诉用户如何恢复：先解决冲突，再用 `git push` 上传。", WARNING),
        ("汇报时告诉用户如何恢复，再用 `git push` 上传。", ERROR),
        ("汇报时告诉用户如何恢复：重新登录。再用 `git push` 上传。", ERROR),
        ("汇报时告诉用户如何恢复：重新登录；然后运行 `git push`。", ERROR),
    ],
)
def test_forbidden_command(list_severities, body, expected):
    assert list_severities("forbid: [run: git push]", body, "forbidden-step") == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("每项派一个 **critic**，并行。提示词模板：\n\n> Write `notes.md`.", WARNING),
        ("每项派一个 **critic**，并行。提示词模板：\n\n> Be brief.\n\nWrite `notes.md`.", ERROR),
        ("Launch the `critic` agent.\n\n> Write `notes.md`.", ERROR),
        ("Important:\n\n> Write `notes.md`.", ERROR),
        ("1. 能写出 `notes.md` 的每一节。", WARNING),
        ("1. 写出 `notes.md` 的每一节。", ERROR),
        ("1. 能确定范围就写出 `notes.md`。", ERROR),
        ("To be able to resume, write `notes.md`.", ERROR),
    ],
)
def test_forbidden_write(list_severities, body, expected):
    assert list_severities("forbid: [write: notes.md]", body, "forbidden-step") == expected


@pytest.mark.parametrize(
    ("handler", "expected"),
    [
        ("Si la rama está dirty, detén el proceso y avisa al usuario.", INFO),
        ("Si la rama tiene cambios, detén el proceso y avisa al usuario.", INFO),
        ("If the tree is dirty, show an error:\n\n```\nCommit first.\n```", INFO),
        ("If the tree is dirty, show an error and continue.", ERROR),
        ("If the tree is dirty, show the list of files.", ERROR),
        ("If the tree is dirty, show a warning.", ERROR),
        ("If the tree is dirty, list the files.\n\n" + SPANISH_SECTION, ERROR),
        ("List the files.\n\n" + SPANISH_SECTION, ERROR),
    ],
)
def test_stop_condition(list_severities, handler, expected):
    keys = "require: [{run: git status, stop_if: dirty}]"
    assert list_severities(keys, STATUS_BLOCK + handler, "unstopped-failure") == expected


@pytest.mark.parametrize(
    ("handler", "expected"),
    [
        ("Si el comando falla, detén el proceso y avisa al usuario.", INFO),
        ("Note the name of the branch.", ERROR),
    ],
)
def test_stop_on_failure(list_severities, handler, expected):
    keys = "before: {run: git push}, require: [{run: git status, on_failure: stop}]"
    body = f"{STATUS_BLOCK}{handler}\n\n```bash\ngit push\n```\n\n{SPANISH_SECTION}"
    assert list_severities(keys, body, "unstopped-failure") == expected


@pytest.mark.parametrize(
    ("lead_in", "expected"),
    [
        ("Find the ticket number. If unclear, ask.", []),
        ("If the number is missing, ask the user.", []),
        ("If unclear, check the tree.", ERROR),
        ("If unclear, ask and then run this.", ERROR),
        ("If unclear, ask git:", ERROR),
    ],
)
def test_condition_of_question_does_not_govern_block(list_severities, lead_in, expected):
    keys = "require: [{run: git status, when: always}]"
    assert list_severities(keys, f"{lead_in}\n\n{STATUS_BLOCK}", "missing-step") == expected


@pytest.mark.parametrize(("title", "expected"), [("Permissions", INFO), ("Step 1: Fix permissions", ERROR)])
def test_permission_list_has_no_firm_position(list_severities, title, expected):
    body = f"## {title}\n\n- Upload via `git push`\n\n## Process\n\n1. Run `git status`.\n2. Run `git push`.\n"
    assert list_severities("before: {run: git push}, require: [run: git status]", body, "unguarded-step") == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("在后台唤起一个新的 **critic** 实例。它按清单写 `review.md`。", WARNING),
        ("在后台唤起一个新的 **critic** 实例。然后写 `review.md`。", ERROR),
        ("在后台唤起一个新的 **critic** 实例。它返回后，写 `review.md`。", ERROR),
        ("在后台唤起一个新的 **planner** 实例。它按清单写 `review.md`。", ERROR),
    ],
)
def test_write_by_pronoun_for_owner(tmp_path, packlint, body, expected):
    contract = "ownership: [{paths: [review.md], agent: critic}]"
    write_plugin(tmp_path, {"packlint.yaml": contract, SKILL: body, "agents/critic.md": AGENT})
    issues = packlint("check", "--format", "json").json["issues"]
    assert [issue["severity"] for issue in issues if issue["code"] == "foreign-write"] == expected


@pytest.mark.parametrize(
    ("lead_in", "expected"),
    [("If yes:", []), ("**For a release:**", ERROR), ("If the tag is new:", ERROR), ("## Upload", ERROR)],
)
def test_answer_condition_stays_under_bold_label(list_severities, lead_in, expected):
    upload = f"{lead_in}\n```bash\ngit push\n```\n\n"
    body = f"**For a fork:**\n\nCheck the tree:\n{STATUS_BLOCK}{upload}**For a mirror:** Wait.\n"
    assert list_severities("before: {run: git push}, require: [run: git status]", body, "unguarded-step") == expected
