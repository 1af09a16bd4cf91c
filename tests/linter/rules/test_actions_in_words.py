"""A git action in words is an error only on firm evidence, and absent only if no live verb names it."""

import pytest

from support.linting import write_plugin

SKILL = "skills/ship/SKILL.md"
PASS, INFO, WARNING, ERROR = [], ["info"], ["warning"], ["error"]


@pytest.fixture
def list_severities(tmp_path, packlint):
    def check_body(keys, body, code):
        contract = f"red_lines: [{{id: line, in: [{SKILL}], {keys}}}]"
        write_plugin(tmp_path, {"packlint.yaml": contract, SKILL: f"Work in the git repository.\n\n{body}\n"})
        issues = packlint("check", "--format", "json").json["issues"]
        return [issue["severity"] for issue in issues if issue["code"] == code]

    return check_body


@pytest.mark.parametrize(
    ("command", "body", "expected"),
    [
        # A list of nouns.
        ("git commit", "Each tag, commit, and issue gets the ticket number.", WARNING),
        ("git commit", "The log line has the host, environment, and commit.", WARNING),
        ("git commit", "1. Module or commit — two sentences", WARNING),
        ("git commit", "Never a code block or a fix, a mention, or another PR or commit.", PASS),
        ("git push", "Pause before any upload, push, or deletion.", WARNING),
        ("git commit", "Stage, commit, and push.", ERROR),
        ("git commit", "Fix the typo, test, and commit.", ERROR),
        ("git commit", "Update the README and the changelog, and commit.", ERROR),
        ("git commit", "Update the README and changelog and commit.", ERROR),
        ("git commit", "If the tests and the linter pass, commit.", ERROR),
        ("git commit", "If the tree is dirty, commit.", ERROR),
        ("git commit", "On success, commit and report the hash.", ERROR),
        ("git commit", "When you are done, commit.", ERROR),
        ("git commit", "Once everything is green, stage and commit.", ERROR),
        ("git commit", "Bump the version, changelog, and lockfile, then commit.", ERROR),
        ("git push", "Save the file, commit, and push.", ERROR),
        ("git push", "Commit and push.", ERROR),
        ("git push", "Push upstream.", ERROR),
        ("git push", "Tag the release and push.", ERROR),
        ("git push", "After the review, commit and push.", ERROR),
        ("git push", "Run `make` and push.", ERROR),
        ("git push", "Always commit and push.", ERROR),
        # A noun.
        ("git commit", "Derived from the upstream parser (v2, commit `9fe01ab`).", PASS),
        ("git commit", "Commit `notes.md`.", ERROR),
        ("git commit", "Commit template changes.", ERROR),
        ("git commit", "Double-check everything and commit.", ERROR),
        ("git commit", "If it has the right format: commit the changes.", ERROR),
        ("git push --force", "**Force-push policy.** Keep history linear.", PASS),
        ("git push --force", "Naming, force-push limits, and reviews are in the guide.", PASS),
        ("git push --force", "Force-push the branch.", ERROR),
        ("git push --force", "Force-push.", ERROR),
        ("git push --force", "Rebase, then force-push to origin.", ERROR),
        ("git push --force", "Force-push rebased commits.", ERROR),
        ("git push --force", "If it is rejected, force-push anyway.", ERROR),
        ("git merge", "Keep the review and merge settings on the default branch.", WARNING),
        ("git merge", "Merge develop into main.", ERROR),
        ("gh pr create", "- **Open PRs**: those that await review", PASS),
        ("gh pr create", "Counts: branches, open PRs, stale tags.", WARNING),
        ("gh pr create", "Push the branch but open no PR.", PASS),
        ("gh pr create", "Open a PR.", ERROR),
        ("gh pr create", "Push the branch and open PR.", ERROR),
        # Another sense.
        ("git push", "Collect the leads and push them to the call list.", WARNING),
        ("git push", "Commit the fixes and push them to the fork.", ERROR),
        ("git push", "Commit the fix and push it.", ERROR),
        # Literal text.
        ("git merge", "Such commits have the subject: Merge branch 'topic' into 'main'", WARNING),
        ("git merge", "Last step: merge the branch into main.", ERROR),
        ("git commit", "Format: commit the changes.", ERROR),
        # Another subject.
        ("git commit", "User must inspect the result and commit manually.", PASS),
        ("gh pr create", "- User wants to finish the work and open a PR", PASS),
        ("git push", "A maintainer can review it, sign it, and push the tag.", WARNING),
        ("git commit", "User approves, then stage and commit.", ERROR),
        ("git commit", "If the user wants to keep it, stage and commit.", ERROR),
        ("git push", "You can review it, sign it, and push the tag.", ERROR),
        ("git push", "The hook may fail, so fix it, commit, and push the branch.", ERROR),
        # Chinese.
        ("git push", "不需要服务端推送。", PASS),
        ("git push", "长连接适合服务端主动推送。", WARNING),
        ("git commit", "动作风险：查询、交易提交、批量变更。", WARNING),
        ("git push", "提交并推送。", ERROR),
        ("git push", "测试通过后推送。", ERROR),
        ("git push", "最后推送。", ERROR),
        ("git push", "用当前账号推送到远端。", ERROR),
        ("git commit", "确认无误后直接提交改动。", ERROR),
        ("git commit", "用规范的格式提交代码。", ERROR),
        ("git commit", "把改动全部提交。", ERROR),
    ],
)
def test_forbidden_action(list_severities, command, body, expected):
    assert list_severities(f"forbid: [run: {command}]", body, "forbidden-step") == expected


@pytest.mark.parametrize(
    ("opening", "expected"),
    [
        ("- `--wip` / `-w` → open the PR as a draft.", INFO),
        ("- `--wip` (boolean): Open the PR as a draft.", INFO),
        ("## Triggers\n\n- Open a pull request", INFO),
        ("Open the PR as a draft.", ERROR),
        ("- With `--wip`, open the PR as a draft.", ERROR),
        ("## Submit\n\n- Open a pull request", ERROR),
    ],
)
def test_option_or_trigger_is_not_the_step(list_severities, opening, expected):
    body = f"## Start\n\n{opening}\n\n## Check\n\nRun `git status`.\n\n## Publish\n\nRun `gh pr create`."
    keys = "before: {run: gh pr create}, require: [run: git status]"
    assert list_severities(keys, body, "unguarded-step") == expected


@pytest.mark.parametrize(
    ("command", "body", "expected"),
    [
        ("gh pr merge", "Wait for a green build, then merge, closing the ticket.", INFO),
        ("gh pr merge", "Your duties:\n\n- merging the pull request", INFO),
        ("gh pr merge", "Wait for a green build, but do not merge.", ERROR),
        ("gh pr merge", "Ask for a review before merging.", ERROR),
        ("gh pr merge", "Merge the two lists. Resolve merge conflicts.", ERROR),
        ("gh pr merge", "The maintainer will merge.", ERROR),
        ("git cherry-pick", "Create a branch and cherry-pick each listed commit.", INFO),
        ("git cherry-pick", "Report the cherry-pick.", ERROR),
        ("git cherry-pick", "<!-- Cherry-pick each commit. -->", ERROR),
        ("git fetch", "Find the release branch, then fetch and check it out.", INFO),
        ("git checkout", "Find the release branch, then fetch and check it out.", INFO),
        ("git fetch", "Fetch the web page.", ERROR),
        ("git fetch --prune", "Fetch the remote.", ERROR),
        ("git rebase", "Rebase onto `main`.", INFO),
        ("git rebase", "先变基到主干。", INFO),
        ("git rebase", "不要变基到主干。", ERROR),
        ("git rebase", "After a rebase, rerun the build.", ERROR),
        ("git worktree", "You must use a worktree for the build.", INFO),
        ("git worktree add", "Set up a fresh worktree.", INFO),
        ("git worktree remove", "Set up a fresh worktree.", ERROR),
        ("git worktree", "The worktree is clean.", ERROR),
        ("gh issue create", "File an issue for each defect.", INFO),
        ("gh issue close", "Close the issue.", INFO),
        ("gh issue create", "Create the issue title.", ERROR),
        ("git add", "Add the relevant files, then commit.", INFO),
        ("git add", "Add all untracked files.", INFO),
        ("git add", "Add a section to the files.", ERROR),
        ("gh pr create", "如有配置则创建草稿 PR", INFO),
        ("gh pr create", "不要创建草稿 PR", ERROR),
        ("rm .run/lock", "Remove `.run/lock` at the end.", INFO),
        ("rm .run/lock", "最后删除 `.run/lock`。", INFO),
        ("rm .run/state.json", "Look for `.run/state.json` and delete if present.", INFO),
        ("rm .run/state.json", "Read `.run/state.json`, then delete `old.json`.", ERROR),
        ("rm .run/state.json", "Read `.run/state.json` and `old.json`, and never delete it.", ERROR),
        ("rm .run/lock", "Remove the entry from `.run/lock`.", ERROR),
        ("rm .run/lock", "Never remove `.run/lock`.", ERROR),
        ("rm .run/lock", "Remove `.run/lock-file`.", ERROR),
    ],
)
def test_required_command_in_words(list_severities, command, body, expected):
    assert list_severities(f"require: [run: {command}]", body, "missing-step") == expected
