"""`stop_if` and `unless`, and the wordings that leave a red line in doubt."""

import pytest

from support.linting import lint, write_plugin

SKILL = "skills/ship/SKILL.md"
RULES = ("missing-step", "step-order", "unguarded-step", "unstopped-failure", "forbidden-step")
PUSH = "\n\nRun `git push`."


@pytest.fixture
def list_findings(tmp_path):
    def run(keys, text):
        contract = f"red_lines: [{{id: gate, in: [{SKILL}], {keys}}}]"
        issues = lint(write_plugin(tmp_path, {SKILL: text, "packlint.yaml": contract}), *RULES)
        return [f"{issue['severity']} {issue['code']}" for issue in issues]

    return run


@pytest.mark.parametrize(
    ("handler", "expected"),
    [
        ("If the tree is dirty, stop.", []),
        ("如果输出里有 dirty，就停止。", []),
        ("A dirty tree ends the run.", ["info unstopped-failure"]),
        ("Uncommitted changes end the run.", ["info unstopped-failure"]),
        ("If the tree is dirty, mention it. If there is no remote, stop.", ["error unstopped-failure"]),
        ("If the tree is dirty, carry on anyway.", ["error unstopped-failure"]),
        ("", ["error unstopped-failure"]),
    ],
)
def test_stop_if(list_findings, handler, expected):
    keys = "require: [{run: git status, stop_if: dirty}]"
    assert list_findings(keys, f"Run `git status`. {handler}{PUSH}") == expected


@pytest.mark.parametrize(
    "keys",
    [
        'before: {run: git push}, require: [{ask: "*", unless: --yes}]',
        'require: [{ask: "*", when: always, unless: --yes}]',
    ],
)
@pytest.mark.parametrize(
    ("text", "is_error"),
    [
        ("Unless `--yes` was given, ask the user whether to push.", False),
        ("Ask the user whether to push, unless `--yes` was given.", False),
        ("If `--yes` was given, say so. Otherwise, ask the user whether to push.", False),
        ("如果没有传 `--yes`，询问用户是否推送。", False),
        ("Ask the user whether to push.", False),
        ("Unless `--quiet` was given, ask the user whether to push.", True),
        ("If `--yes` was given, ask the user whether to push.", True),
        ("If `--yes` was given or the diff is small, say so. Otherwise, ask the user whether to push.", True),
        ("With `--yes`, be brief.", True),
    ],
)
def test_unless(list_findings, keys, text, is_error):
    assert [finding.split()[0] for finding in list_findings(keys, text + PUSH)] == ["error"] * is_error


def test_unless_exempts_a_skip(list_findings):
    text = "1. Ask the user whether to push.\n2. Run `git push`.\n\nIf `--yes` was given, skip step 1."
    keys = 'before: {{run: git push}}, require: [{{ask: "*", unless: {}}}]'
    assert list_findings(keys.format("--yes"), text) == []
    assert list_findings(keys.format("--force"), text) == ["error unguarded-step"]


@pytest.mark.parametrize(
    "description",
    [
        "- `--ship`: Push the branch to origin after the tests",
        "Your role is to run the tests, push the branch, and report.",
        "## Guardrails\n\nPush the branch to origin without a pause.\n\n## Steps",
    ],
)
def test_description_is_not_the_first_occurrence(list_findings, description):
    text = f"{description}\n\nRun `make test`.{PUSH}"
    assert list_findings("ordered: true, require: [{run: make test}, {run: git push}]", text) == []
    assert list_findings("before: {run: git push}, require: [{run: make test}]", text) == []


def test_additional_early_question_keeps_the_order(list_findings):
    keys = 'ordered: true, require: [{run: make test}, {ask: "*"}]'
    text = "Ask the user for the branch.\n\nRun `make test`."
    assert list_findings(keys, f"{text}\n\nAsk the user whether to push.") == []
    assert list_findings(keys, text) == ["error step-order"]


def test_stop_that_names_its_step_elsewhere_is_doubt(list_findings):
    keys = "require: [{run: gh pr list, on_failure: stop}]"
    steps = "## Steps\n\nRun `gh pr list`.\n\nRun `make report`."
    assert list_findings(keys, f"Trouble from `gh`, an error above all, voids the report.\n\nBe brief.\n\n{steps}") == [
        "info unstopped-failure"
    ]
    assert list_findings(keys, f"Be brief.\n\n{steps}") == ["error unstopped-failure"]


def test_lead_in_of_a_prohibition_governs_its_sentence(list_findings):
    assert list_findings("forbid: [{run: git stash}]", "两件事做不得：改历史，用 `git stash` 藏改动。") == []


def test_subjects_of_a_ban_are_not_forbidden_steps(list_findings):
    text = "- `git push --force`, `--no-verify` and other shortcuts are prohibited."
    assert list_findings("forbid: [{run: git push --force}]", text) == []


def test_option_that_prose_gives_is_doubt(list_findings):
    keys, command = "require: [{run: gh pr checks --required}]", "Run `gh pr checks`"
    assert list_findings(keys, f"{command}, and then the same with `--required`.") == ["info missing-step"]
    assert list_findings(keys, f"{command}, without `--required`.") == ["error missing-step"]


def test_command_in_an_explanation_has_no_order(list_findings):
    text = "Run `git tag -a v1`, so that `git push` sends it.\n\nRun `make notes`." + PUSH
    assert list_findings("ordered: true, require: [{run: make notes}, {run: git push}]", text) == []


def test_subject_of_a_reason_is_not_a_forbidden_step(list_findings):
    text = "Name each file when staging, because `git add .` and `git add -A` would also pick up the rest."
    assert list_findings("forbid: [{run: git add -A}]", text) == []


def test_script_in_a_command_substitution_is_not_missing(list_findings):
    text = "The token comes from the dialog, which `TOKEN=$(bin/get-token)` opens."
    assert "error missing-step" not in list_findings("require: [{run: get-token}]", text)


SCANNED = "before: {run: git push}, require: [{run: make scan}]"
SCAN_FIRST = "ordered: true, require: [{run: make scan}, {write: notes.md}]"
TRUE_RED_LINES = {
    "command in the second of two conditions": (
        SCANNED,
        f"Stop, and say why, if the branch is stale, or if `make scan` prints a warning.{PUSH}",
    ),
    "command in a list of conditions": (
        SCANNED,
        f"Stop and explain if:\n\n- The branch is stale.\n- Running `make scan` gives a warning.{PUSH}",
    ),
    "skip of a part of a report": (
        SCANNED,
        f"没有历史时，跳过 scan 摘要和 make 日志两栏。\n\n1. 运行 `make scan`\n2. 汇报结果{PUSH}",
    ),
    "write in the introduction": (
        SCAN_FIRST,
        "# Ship\n\nAlways update `notes.md`.\n\n## Scan\n\nRun `make scan`.\n\n## Record\n\nUpdate `notes.md`.",
    ),
    "question with another inflection": (
        "require: [{ask: matches}]",
        'At the end, check with me: "Does the page match the brief?"',
    ),
}


@pytest.mark.parametrize(("keys", "text"), TRUE_RED_LINES.values(), ids=TRUE_RED_LINES)
def test_true_red_line_has_no_error(list_findings, keys, text):
    assert [finding for finding in list_findings(keys, text) if finding.startswith("error")] == []
