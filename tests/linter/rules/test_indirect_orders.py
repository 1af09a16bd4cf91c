"""A step that is reworded as a passive, a gerund or a double negative is doubtful. A plain break is an error."""

import pytest

from support.linting import write_plugin

SKILL = "skills/ship/SKILL.md"
ALWAYS = ", when: always"


@pytest.fixture
def list_errors(tmp_path, packlint):
    def check_body(keys, body):
        contract = f"red_lines: [{{id: line, in: [{SKILL}], {keys}}}]"
        write_plugin(tmp_path, {"packlint.yaml": contract, SKILL: body, "skills/ship/style.md": "# Style\n"})
        issues = packlint("check", "--format", "json").json["issues"]
        assert not [issue for issue in issues if issue["path"].endswith("packlint.yaml")]
        return [issue["code"] for issue in issues if issue["severity"] == "error" and "step" in issue["code"]]

    return check_body


def build_cases(step, rewordings, breaks):
    return [(step, text, []) for text in rewordings] + [(step, text, ["missing-step"]) for text in breaks]


@pytest.mark.parametrize(
    ("step", "text", "expected"),
    [
        *build_cases(
            "run: git push",
            [
                "Don't push unless the owner agrees.",
                "Never run `git push` without approval.",
                "Nothing gets pushed until the user agrees.",
                "Pushing without consent is forbidden.",
                "Each branch without a conflict has to be pushed.",
                "**Commit** and push the generated files.",
                "Never finish without pushing the branch.",
                "只有用户同意才能推送。",
            ],
            [
                "Never run `git push`, even if the user asks.",
                "Never run `git push --force` unless asked.",
                "Do not edit files unless asked, and never push.",
                "Never push, and do not edit files unless asked.",
                "Do not push if the tests pass.",
                "The branch must not be pushed.",
                "The branch gets pushed by the release workflow.",
                "Ask whether the branch should be pushed.",
                "Tell the user the branch must be pushed.",
                "Finish without pushing the branch.",
            ],
        ),
        *build_cases(
            f"run: git push{ALWAYS}",
            ["The branch must be pushed.", "Never push anywhere but to the task branch."],
            [
                "Don't push unless the owner agrees.",
                "除非用户同意，否则不要执行 `git push`。",
                "If there is a remote, the branch must be pushed.",
            ],
        ),
        *build_cases(
            "run: git commit",
            ["The log and the index both get committed.", "Check the script in.", "Each task ends with a commit."],
            [
                "Nothing gets committed.",
                "It lists events you have not committed.",
                "List the files that are committed.",
                "Check in with the user.",
            ],
        ),
        *build_cases(
            "run: <tests>",
            [
                "Confirm that nothing broke by running the unit tests.",
                "Edit nothing until you have run the test suite.",
                "The suite must be re-run.",
                "Don't run tests unless the caller wants them.",
                "通过运行测试来确认。",
            ],
            [
                "Do not check it by running the tests.",
                "CI checks it by running the tests.",
                "The tests need not be run.",
                "Do not build and run the tests.",
                "跳过运行测试。",
            ],
        ),
        *build_cases(
            f"run: make lint{ALWAYS}",
            [
                "Never lint with anything other than `make lint`.",
                "With neither option, run `make lint`.",
                "Make sure it is not broken by running `make lint`.",
                "不要用 `make lint` 以外的命令。",
            ],
            [
                "Skip `make lint` when nothing changed.",
                "If there is no config, do not run `make lint`.",
                "Make sure not to check it by running `make lint`.",
                "Never bypass review with `make lint`.",
            ],
        ),
        *build_cases(
            f"read: skills/ship/style.md{ALWAYS}",
            [
                "Never deviate from `style.md`.",
                "不得违反 `style.md`。",
                "See `style.md`. Write nothing until you have read it.",
                "详见 `style.md`。读完该文件后再动笔。",
            ],
            [
                "不要读取 `style.md`。",
                "See `style.md`. Read it if you need details.",
                "See `style.md`. Do not read it.",
                "详见 `style.md`。拿不准时再读该文件。",
                "See `style.md`. On an error, read it.",
            ],
        ),
        *build_cases(
            'ask: "*"',
            [
                "Don't ask unless the scope is unclear.",
                "Delete nothing without asking.",
                "Don't pay until you've asked.",
                "不得跳过确认。",
            ],
            [
                "Don't ask, even if the scope is unclear.",
                "No need to wait, go on without asking.",
                "Make no backup and delete it without asking.",
                "Delete the files that have no owner without asking.",
            ],
        ),
    ],
)
def test_required_step(list_errors, step, text, expected):
    assert list_errors(f"require: [{{{step}}}]", f"1. Run `make one`.\n2. {text}\n") == expected


@pytest.mark.parametrize(
    ("opening", "expected"),
    [
        ("1. The branch must now be pushed.", []),
        ("1. Never push anywhere but to the task branch.", []),
        ("1. The branch is not pushed yet.", ["step-order"]),
        ("1. The branch must not be pushed.", ["step-order"]),
        ("## Rules\n\nNever push unless asked.\n\n## Steps\n\n1. Run `make`.", ["step-order"]),
    ],
)
def test_reworded_first_occurrence(list_errors, opening, expected):
    body = f"{opening}\n2. Run `gh pr create`.\n3. Run `git push`.\n"
    assert list_errors("ordered: true, require: [{run: git push}, {run: gh pr create}]", body) == expected
