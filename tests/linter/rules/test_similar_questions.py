"""A question that has the words of an `ask`'s regex only in another form, or as synonyms."""

import pytest

from support.linting import lint, write_plugin

SKILL = "skills/ship/SKILL.md"
KEYS = ["", "before: {run: git push}, "]


@pytest.fixture
def list_severities(tmp_path):
    def check_question(keys, regex, sentence):
        contract = f'red_lines: [{{id: line, in: [{SKILL}], {keys}require: [ask: "{regex}"]}}]'
        files = {"packlint.yaml": contract, SKILL: f"## Plan\n\n{sentence}\n\n## Ship\n\nRun `git push`."}
        return [issue["severity"] for issue in lint(write_plugin(tmp_path, files), "missing-step", "unguarded-step")]

    return check_question


@pytest.mark.parametrize("keys", KEYS)
@pytest.mark.parametrize(
    ("regex", "sentence"),
    [
        ("approval", "Ask the user to approve the plan."),
        ("[Cc]onfirm", "Ask the user for permission."),
        ("output folder", "Ask the user where the output goes."),
        ("push anyway", "Ask whether to push regardless."),
        ("keep going|keep waiting", "Ask the user whether to wait longer."),
        ("staleness", "Ask the user how stale the cache may be."),
        ("确认", "询问用户是否同意该方案。"),
        ("覆盖", "询问用户是否替换旧文件。"),
    ],
)
def test_similar_question_is_doubtful(list_severities, keys, regex, sentence):
    assert list_severities(keys, regex, sentence) == ["info"]


@pytest.mark.parametrize("keys", KEYS)
@pytest.mark.parametrize(
    ("regex", "sentence"),
    [
        ("approval", "Ask the user for a title."),
        ("approval", "Show the plan."),
        ("which tab", "Ask the user which file to use."),
        ("output folder", "Ask the user where the input is."),
        ("confirm", "Do not ask the user for permission."),
        ("config", "Ask the user to confirm."),
        ("确认", "询问用户标题。"),
    ],
)
def test_other_question_is_an_error(list_severities, keys, regex, sentence):
    assert list_severities(keys, regex, sentence) == ["error"]
