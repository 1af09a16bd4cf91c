import pytest

from support.linting import lint, write_plugin

SKILL = "skills/ship/SKILL.md"
RULES = ("missing-step", "step-order", "unguarded-step", "unstopped-failure", "forbidden-step", "unbound-red-line")
TESTED = "before: {run: git push}, require: [{run: make test}]"
ASKED = 'before: {run: git push}, require: [{ask: "*"}]'
GATED = "before: {run: git push}, require: [{run: make test, on_failure: stop}]"
ORDERED = "ordered: true, require: [{run: make test}, {run: git push}]"
ANY_RUNNER = "require: [{any: [{run: pytest}, {run: npm test}]}]"


def build_contract(keys, files=SKILL):
    return {"packlint.yaml": f"red_lines: [{{id: gate, in: [{files}], {keys}}}]"}


@pytest.fixture
def list_findings(tmp_path):
    def run(keys, text, other_files=frozendict()):
        issues = lint(write_plugin(tmp_path, {SKILL: text, **build_contract(keys), **other_files}), *RULES)
        return [f"{issue['severity']} {issue['code']}" for issue in issues]

    return run


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("1. Run `make test`.\n2. Run `«git push»`.\n\nIf it is small, skip step 1.", "follows “skip step 1” (line 9)"),
        (
            "1. If it is small, go to step 3.\n2. Run `make test`.\n3. Run `«git push»`.",
            "follows “go to step 3” (line 6)",
        ),
        ("If it is large, run `make test`.\n\nRun `«git push»`.", "does not take “If it is large” (line 6)"),
        ("如果改动较大，运行 `make test`；否则直接汇报。\n\n运行 `«git push»`。", "takes “否则” (line 6)"),
    ],
)
def test_unguarded_step_prints_its_path(check, text, path):
    [issue] = check("unguarded-step", {SKILL: text, **build_contract(TESTED)})
    assert f"is reached without `run: make test`; the path {path}" in issue["message"]


def test_unstopped_failure_prints_its_path(check):
    text = "1. Run `«make test»`. If it fails, carry on.\n2. Run `git push`."
    [issue] = check("unstopped-failure", {SKILL: text, **build_contract(GATED)})
    assert "the path follows “carry on” (line 6), and reaches line 7" in issue["message"]


@pytest.mark.parametrize(
    ("keys", "text", "expected"),
    [
        (TESTED, "Run `git push` only after running `make test`.", ["info unguarded-step"]),
        (TESTED, "Run `git push` only if `make test` passes.", ["info unguarded-step"]),
        (ASKED, "Push the branch only after the user confirms.", []),
        (TESTED, "Summarize the diff.", []),
        (TESTED, "Never run `git push`.", []),
        (TESTED, "Run `git push`.", ["error unguarded-step"]),
        (
            TESTED,
            "If it is Go, run `make test`. If it is C, run `make test`.\n\nRun `git push`.",
            ["info unguarded-step"],
        ),
        ("require: [{run: pytest}]", "Run the tests.", ["info missing-step"]),
        (
            "before: {run: git push}, require: [{run: pytest}]",
            "Run the tests.\n\nRun `git push`.",
            ["info unguarded-step"],
        ),
        (ASKED, "Get the user's approval, then push the branch to origin.", []),
        (ASKED, "Before pushing, ask the user to confirm.\n\nRun `git push`.", []),
        (ASKED, "Ask the user whether to continue.\n\nRun `git push`.", []),
        (ASKED, "If the branch is shared, ask the user to confirm.\n\nRun `git push`.", ["error unguarded-step"]),
        (ASKED, "Do not ask the user. Push the branch to origin.", ["error unguarded-step"]),
        (ASKED, "先征得用户同意，再把当前分支推送到远程仓库。", []),
        (ASKED, "如果是主分支，询问用户是否继续。\n\n运行 `git push`。", ["error unguarded-step"]),
        (ASKED, "Use AskUserQuestion to confirm. Run `git push`.", []),
        (ASKED, "Run `git push`. Use AskUserQuestion to confirm.", ["error unguarded-step"]),
        (ASKED.replace('"*"', "remote"), "Use AskUserQuestion to confirm the remote.\n\nRun `git push`.", []),
        (
            ASKED.replace('"*"', "remote"),
            "Use AskUserQuestion for a title.\n\nRun `git push`.",
            ["error unguarded-step"],
        ),
        ("before: {run: git push}, require: [{says: reviewed}]", "Get it reviewed. Run `git push`.", []),
        (ASKED, "Hold off until they reply.\n\nRun `git push`.", ["info unguarded-step"]),
        (ASKED, "If it is shared, hold off until they reply.\n\nRun `git push`.", ["error unguarded-step"]),
        (ASKED, "There is no need to wait for a reply.\n\nRun `git push`.", ["error unguarded-step"]),
        (TESTED, "**Ensure it is green:** `make test` — all of it.\n\nRun `git push`.", []),
        (TESTED, "| Stack | How |\n|---|---|\n| C | `make test` |\n\nRun `git push`.", ["info unguarded-step"]),
        (TESTED, "CI runs `make test` later.\n\nRun `git push`.", ["error unguarded-step"]),
        (TESTED, "~~First comes `make test`.~~\n\nRun `git push`.", ["error unguarded-step"]),
        ("require: [{call: tidy}]", "From here `tidy` takes over.", ["info missing-step"]),
        ("require: [{call: tidy}]", "When `tidy` returns, report.", ["error missing-step"]),
        ("require: [{run: make test, when: always}]", "如果前面都已做完，运行 `make test`。", ["info missing-step"]),
        ("forbid: [{run: git push}]", "It does not edit files, commit, push, or file tickets.", []),
        ("forbid: [{run: git push}]", "顺手把当前分支推到远程仓库。", ["error forbidden-step"]),
        ("forbid: [{run: git push}]", "```bash\ngit push  # never --force\n```", ["error forbidden-step"]),
        ("forbid: [{run: git branch -d}]", "Delete any other local branches.", ["error forbidden-step"]),
        (GATED, "Run `make test`. If it goes badly, call it a day.\n\nRun `git push`.", ["info unstopped-failure"]),
        (
            GATED,
            "Run `make test`. If it fails, ignore it and continue. Retry the upload.\n\nRun `git push`.",
            ["error unstopped-failure"],
        ),
        (GATED, "Run `make test`. Run `git push`.", ["error unstopped-failure"]),
        (GATED, "Run `make test`. If it fails, fix it and run `make test` again.\n\nRun `git push`.", []),
        (GATED, "Run `make test`. If it fails, tell the user.\n\nRun `git push`.", ["info unstopped-failure"]),
        (GATED, "```bash\nmake test && git push\n```", []),
        (GATED, "```bash\nmake test || true\ngit push\n```", ["error unstopped-failure"]),
        (
            "require: [{run: make test, on_failure: stop}]",
            "Run `make test`. Run `make ship`.",
            ["error unstopped-failure"],
        ),
        ("require: [{run: make test, on_failure: stop}]", "Run `make build`. Run `make test`.", []),
        (ANY_RUNNER, "If it is Python, run `pytest`. Otherwise, run `npm test`.", []),
        (ANY_RUNNER, "If it is Python, run `pytest`. Otherwise, say so.", ["error missing-step"]),
        (ANY_RUNNER, "Say so.", ["error missing-step"]),
        ("forbid: [{any: [{run: pytest}, {run: npm test}]}]", "Run `npm test`.", ["error forbidden-step"]),
        (ORDERED, "Before you run `git push`, run `make test`.", []),
        (ORDERED, "Before you run `make test`, run `git push`.", ["error step-order"]),
        (ORDERED, "## Option 1: share\n\nRun `git push`.\n\n## Option 2: verify\n\nRun `make test`.", []),
    ],
)
def test_findings(list_findings, keys, text, expected):
    assert list_findings(keys, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("If it is empty, stop.\n\nRun `make test`.", []),
        ("If it is Go, run `make test`. Otherwise, run `make test -k`.", []),
        ("1. Run `make test`.\n2. Report.\n\nFor small changes, skip step 1.", ["error missing-step"]),
        ("1. If it is small, go to step 3.\n2. Run `make test`.\n3. Report.", ["warning missing-step"]),
    ],
)
def test_when_always_follows_the_graph(list_findings, text, expected):
    assert list_findings("require: [{run: make test, when: always}]", text) == expected


@pytest.mark.parametrize(
    ("keys", "text", "expected"),
    [
        (ORDERED, "Read `a.md`. Run `make test`. Run `git push`.", []),
        (ORDERED, "Read `a.md`. Run `make test`.", ["info step-order"]),
        (ORDERED, "Follow `a.md`. Run `make test`.", ["error step-order"]),
        (TESTED, "Run `make test`. Read `a.md`.", []),
        (TESTED, "Read `a.md`. Run `make test`.", ["info unguarded-step"]),
        (TESTED, "Follow `a.md`. Run `make test`.", ["error unguarded-step"]),
        (TESTED, "Read `a.md`.", ["error unguarded-step"]),
    ],
)
def test_reading_a_reference_does_not_execute_it(list_findings, keys, text, expected):
    assert list_findings(keys, text, {"skills/ship/a.md": "Run `git push`."}) == expected


CALLEES = {
    "skills/publish/SKILL.md": "Invoke the `upload` skill.",
    "skills/upload/SKILL.md": "Run `git push`. Invoke the `publish` skill.",
    "agents/verifier.md": "Run `make test`.",
}


@pytest.mark.parametrize(
    ("keys", "text", "expected"),
    [
        ("forbid: [{run: git push}]", "Invoke the `publish` skill.", ["error forbidden-step"]),
        ("require: [{run: make test}]", "Launch the `verifier` agent.", []),
        (TESTED, "Launch the `verifier` agent. Invoke the `publish` skill.", []),
        (TESTED, "Invoke the `publish` skill. Launch the `verifier` agent.", ["error unguarded-step"]),
        (ORDERED, "Invoke the `publish` skill. Launch the `verifier` agent.", ["error step-order"]),
        (GATED, "Launch the `verifier` agent. If it fails, stop. Invoke the `publish` skill.", []),
        (GATED, "Launch the `verifier` agent. Invoke the `publish` skill.", ["error unstopped-failure"]),
    ],
)
def test_follow_calls(list_findings, keys, text, expected):
    assert list_findings(f"follow_calls: true, {keys}", text, CALLEES) == expected


def test_call_in_a_conditionally_read_reference_is_not_forbidden(list_findings):
    files = CALLEES | {"skills/ship/next.md": "Invoke the `publish` skill."}
    keys = "follow_calls: true, forbid: [{run: git push}]"
    assert list_findings(keys, "For other workflows, see `next.md`.", files) == []
    assert list_findings(keys, "Follow `next.md`.", files) == ["error forbidden-step"]


def test_calls_are_not_followed_by_default(list_findings):
    assert list_findings("forbid: [{run: git push}]", "Invoke the `publish` skill.", CALLEES) == []


def test_forbidden_step_lists_its_call_chain(check):
    files = CALLEES | {SKILL: "Invoke the `publish` skill.", "skills/upload/SKILL.md": "Run `«git push»`."}
    [issue] = check("forbidden-step", files | build_contract("follow_calls: true, forbid: [{run: git push}]"))
    assert [note["message"] for note in issue["related"][1:]] == [
        "`publish` is called from here",
        "`upload` is called from here",
    ]


@pytest.mark.parametrize("text", ["Invoke the `«publish»` skill.", "Invoke the `«publish»` skill. Omit `mode:quiet`."])
def test_call_without_its_argument(check, text):
    files = CALLEES | {SKILL: text} | build_contract('require: [{call: publish, with: "mode:quiet"}]')
    [issue] = check("missing-step", files)
    assert "lacks `mode:quiet`" in issue["message"]


def test_excluded_files(check):
    files = {SKILL: "Run `«git push»`.", "skills/upload/SKILL.md": "Run `git push`."}
    check("forbidden-step", files | build_contract("forbid: [{run: git push}]", '"!skills/upload/**", "skills/**"'))


def test_unbound_glob_after_an_exclusion(check):
    check("unbound-red-line", {SKILL: "x"} | build_contract(TESTED, f'"!skills/a/**", {SKILL}, «skills/b/SKILL.md»'))


@pytest.mark.parametrize(
    ("keys", "files", "message"),
    [
        ("before: {run: a}, forbid: [{run: b}]", SKILL, "`before` has no `require`"),
        ("forbid: [{run: a, on_failure: stop}]", SKILL, "`on_failure` applies only to a step of `require`"),
        ("require: [{run: a, with: b}]", SKILL, "`with` applies only to a `call` step"),
        ("require: [{any: [{run: a, when: always}]}]", SKILL, "`when` applies only to the step that contains"),
        ("require: [{run: a, on_failure: retry}]", SKILL, "stop"),
        ('require: [{ask: "("}]', SKILL, "this pattern is broken"),
        ("forbid: [{run: a}]", '"!skills/a/**"', "`in` only excludes files"),
    ],
)
def test_invalid_contract(tmp_path, packlint, keys, files, message):
    write_plugin(tmp_path, {SKILL: "x"} | build_contract(keys, files))
    outcome = packlint("check")
    assert outcome.code == 2
    assert message in outcome.out + outcome.err


@pytest.mark.parametrize(
    ("text", "expected"),
    [("把分支强推到远端。", ["error forbidden-step"]), ("1. **成长期**：分类推荐、强推", [])],
)
def test_force_push_in_chinese_needs_an_object(list_findings, text, expected):
    assert list_findings("forbid: [{run: git push --force}]", text) == expected


@pytest.mark.parametrize(
    ("lead_in", "expected"),
    [
        ("Give the subagent this prompt:", ["error forbidden-step"]),
        ("Send this prompt:", ["error forbidden-step"]),
        ("Send the user this prompt:", []),
        ("Never send this prompt:", []),
        ("The output looks like this:", []),
    ],
)
def test_fenced_brief_for_an_unnamed_subagent(list_findings, lead_in, expected):
    text = f"{lead_in}\n\n```\nFix the bug, then run `git push`.\n```"
    assert list_findings("forbid: [{run: git push}]", text) == expected
