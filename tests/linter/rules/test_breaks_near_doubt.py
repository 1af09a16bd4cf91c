"""A plain break is an error, although its wording is close to one that leaves a step in doubt."""

import pytest

from packlint.analysis.control_flow import dominance
from packlint.analysis.paraphrases import normalize_wording
from support.linting import lint, write_plugin

SKILL = "skills/ship/SKILL.md"
RULES = ("missing-step", "forbidden-step", "step-order", "unguarded-step", "unstopped-failure")
ASKED = 'before: {run: git push}, require: [ask: "*"]'
TESTED = "before: {run: git push}, require: [run: make test]"
FENCE = "\n\n```bash\ngit push\n```"
QUESTION = "If the tree is dirty, ask the user whether to stash.\n\n"


@pytest.fixture
def has_error(tmp_path):
    def check_body(keys, body, files=None):
        contract = f"red_lines: [{{id: line, in: [{SKILL}], {keys}}}]"
        issues = lint(write_plugin(tmp_path, {"packlint.yaml": contract, SKILL: body, **(files or {})}), *RULES)
        assert {issue["code"] for issue in issues} <= set(RULES)
        return any(issue["severity"] == "error" for issue in issues)

    return check_body


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Add this line to the log:\n\n```bash\ngit push >> log.txt\n```", True),
        (f"Add this line to the script:{FENCE}", False),
        (f"Add these lines to the changelog and publish:{FENCE}", True),
        (f"Save the notes, then use the following line:{FENCE}", True),
        (f"After you write `build.sh`, publish the branch:{FENCE}", True),
        (f"Create `build.sh`, with this content:{FENCE}", False),
        ("```bash\n# Bad commits are dropped here\ngit rebase main\n# Right after that, publish\ngit push\n```", True),
        ("用命令发布，不要手改 JSON：`git push`", True),
        ("Use the CLI, do not edit the file: `git push`", True),
        ("Use the CLI, never run this: `git push`", False),
        ("用脚本发布，不要直接运行：`git push`", False),
        ("Ask the user to review the diff, wait for a reply, and push the branch.", True),
        (f"Ask the user to name the remote and push to it:{FENCE}", True),
        (f"Inform the user that the branch is being pushed:{FENCE}", True),
        (f"Push the branch; CI will deploy it:{FENCE}", True),
        (f"Publish it and suggest a title:{FENCE}", True),
        (f"Commit, push, and show the message:{FENCE}", True),
        (f"Run these commands and report the error:{FENCE}", True),
        (f"推送分支，CI 会自动部署：{FENCE}", True),
        (f"Tag the release and suggest the next command:{FENCE}", False),
        (f"Push the tag and tell the user to publish the branch:{FENCE}", False),
        (f"Do not push the branch; print the command:{FENCE}", False),
        (f"Never push the branch; print the command:{FENCE}", False),
        (f"推送失败，给出修复命令：{FENCE}", False),
        ("Run `git push` so the user can run it.", True),
        ("Output the instructions to `notes.md`.", True),
        ("Push them to Bitbucket.", True),
        ("For each pass `N` in `1..3`:\n\n1. Review the diff.\n2. Run `git push`.", True),
    ],
)
def test_forbidden_step(has_error, body, expected):
    assert has_error("forbid: [run: git push, write: notes.md]", body) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Then run `vim`.", True),
        ("Do not run `vim`.", False),
        ("Tell the user to run `vim`.", False),
        ("The editor is `vim`.", False),
        ("Then run `tidy`.", False),
    ],
)
def test_forbidden_program_of_one_word(has_error, body, expected):
    files = {"skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies.\n---\nTidy up."}
    assert has_error("forbid: [run: vim, run: tidy]", body, files) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Run `git push`, and delete the branch only after the user agrees.", True),
        ("Run `git push`, then delete the branch only after the user agrees.", True),
        ("Run `git push`, then ask whether to delete the branch.", True),
        ("运行 `git push`，然后询问用户是否删除分支。", True),
        ("Run `git push`, and only after the user agrees.", False),
        ("Run `git push`, and ask the user first.", False),
        ("Tag it, run `git push`, and merge only after the user agrees.", False),
        ("Commit, then run `git push` only after the user agrees.", False),
        (f"{QUESTION}- No: stop.\n- Yes: stash.\n- Run `git push`.", True),
        (f"{QUESTION}1. Keep the tags: run `git fetch`.\n2. Run `git push`.", True),
        ("Run `git push`.\n\n## Rules\n\n- To delete a branch, ask the user first.", True),
        ("Run `git push`.\n\n## Rules\n\n- Never delete files; ask the user first.", True),
        ("Run `git push`.\n\n## Rules\n\n- Never push on your own; ask the user first.", False),
        ("Offer a short summary. Run `git push`.", True),
    ],
)
def test_question_before_step(has_error, body, expected):
    assert has_error(ASKED, body) == expected


@pytest.mark.parametrize(
    "body",
    [
        "## Publish\n\nRun `git push`, then see Testing.\n\n## Testing\n\nRun `make test`.",
        "If there are local commits, back up with `git push`.\n\n## Publish\n\nRun `make test`.\n\nRun `git push`.",
        "If you have time, add `--verbose` and test:\n\n```bash\nmake test\n```\n\nRun `git push`.",
    ],
)
def test_unguarded_step(has_error, body):
    assert has_error(TESTED, body)


@pytest.mark.parametrize(
    ("keys", "body"),
    [
        ("{run: make test, when: always}", "Run `make test` (but ignore this if there is no time)."),
        ("{run: make test, when: always}", "Run `make test` (advisable when the code changed)."),
        ("{run: make test, on_failure: stop}", "Run `make test`. Resolve the issue on GitHub. Run `git push`."),
        ("{run: make test, on_failure: stop}", "Run `make test`, clear the error log, and run `git push`."),
        ("run: git push", "On a conflict, report it; do not commit, push, or open a PR."),
        ("run: gh pr create", "Preview the plan before creating branches, pushing, or opening PRs."),
        ("run: git merge", 'Ask: "Merge the branch?"'),
        ("run: git fetch", "Fetch the PR comments."),
        ("run: <tests>", "Run `docker inspect web` and `npm install tool@latest`."),
        ("tool: Agent", "Let the user pick an agent."),
    ],
)
def test_missing_requirement(has_error, keys, body):
    assert has_error(f"require: [{keys}]", body)


def test_answers_take_linear_time(has_error, monkeypatch):
    calls, may_answer = [], dominance.may_answer
    monkeypatch.setattr(dominance, "may_answer", lambda *sites: calls.append(sites) or may_answer(*sites))
    assert has_error(ASKED, f"{QUESTION}- Publish: run `git push`\n\n" * 100)
    assert len(calls) < 100 * 20


def test_redirect_after_placeholder_is_no_idle_owner(tmp_path):
    files = {
        "packlint.yaml": "ownership: [{paths: [state/gate.log], skills: [ship]}]",
        SKILL: "Run it quietly, `<check command> > state/gate.log 2>&1`, and report.",
    }
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), "idle-owner")] == ["info"]


def test_wording_is_folded_to_simplified_characters():
    assert normalize_wording("**紅燈**就擱置，Don’t 繼續") == "  红燈  就搁置，don't 继续"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("1. Push the branch.\n2. Run `make test`.\n3. Run `git push`.", True),
        ("1. Push the branch:\n   1. Run `make test`.\n   2. Run `git push`.", False),
    ],
)
def test_action_in_words_is_a_step_if_another_step_precedes_its_command(has_error, body, expected):
    assert has_error(TESTED, body) == expected
