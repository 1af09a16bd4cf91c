import shlex

import pytest

from packlint.frontends.shell.command_kinds import classify_command, may_match_unnamed_command
from packlint.frontends.shell.command_line import CommandPattern
from support.linting import lint, write_plugin


@pytest.mark.parametrize(
    "spellings",
    [
        ("git push --force", "git push -f"),
        ("git push origin main --force", "git push origin +main", "git push -f origin main"),
        ("git push origin --delete old", "git push origin :old", "git push -d origin old"),
        ("git branch -D", "git branch --delete --force", "git branch -df", "git branch -f -d"),
        ("git commit -am x", "git commit --all --message=x", "git commit -a -mx"),
        ("git commit --no-verify", "git commit -n"),
        ("git checkout -b topic", "git switch -c topic", "git switch --create topic"),
        ("git checkout -B topic", "git switch -C topic"),
        ("git checkout main", "git switch main"),
        ("git checkout -- a.md", "git restore a.md", "git restore -- a.md"),
        ("git checkout .", "git restore ."),
        ("git checkout v1 -- a.md", "git restore --source=v1 a.md", "git restore -s v1 a.md"),
        ("git reset HEAD a.md", "git reset -- a.md", "git restore --staged a.md"),
        ("git status -uno", "git status --untracked-files=no"),
        ("git diff --cached", "git diff --staged"),
        ("gh pr merge --squash --delete-branch", "gh pr merge -sd"),
        ("gh pr create --draft", "gh pr new -d"),
        ("gh api -X DELETE", "gh api --method=DELETE"),
        ("rm -rf", "rm -r -f", "rm -fR", "rm --recursive --force", "sudo /bin/rm -fr"),
        ("npm test", "npm t", "npm run test", "npm run-script test"),
        ("npm install -g", "npm i --global", "npm -g add"),
        ("curl -X POST", "curl --request POST", "curl -XPOST"),
        ("curl -fsSL", "curl --fail --silent --show-error --location"),
    ],
    ids=lambda spellings: spellings[0],
)
def test_each_spelling_matches_every_other(spellings):
    pairs = [(pattern, line) for pattern in spellings for line in spellings]
    assert [pair for pair in pairs if not CommandPattern(pair[0]).matches(shlex.split(pair[1]))] == []


@pytest.mark.parametrize(
    ("pattern", "line", "expected"),
    [
        ("git push --force", "git -C repo -c a=b push -uf origin", True),
        ("git push --force", "git push --force-with-lease", False),
        ("git push -f", "git push --force-with-lease=main", False),
        ("git push --force", "git push origin main:main", False),
        ("git push --force", "git push -o -f", False),
        ("git push --force", "git stash push -f", False),
        ("git commit --no-verify", "git commit -m -n", False),
        ("git commit --no-verify", "git commit -mnote", False),
        ("git branch -d", "git branch -D old", True),
        ("git branch -D", "git branch -d old", False),
        ("rm -rf", "rm -r build", False),
        ("rm --force", "rm -- -f", False),
        ("npm test", "npm run test:unit", False),
        ("npm run *", "npm run test", True),
        ("curl -X POST", "curl -d a=1 example.com", True),
        ("curl -X POST", "curl -G -d a=1 example.com", False),
        ("tool.py --force", "tool.py -f", False),
    ],
)
def test_pattern_distinguishes_options(pattern, line, expected):
    assert CommandPattern(pattern).matches(shlex.split(line)) is expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("git -C repo push -u origin HEAD", "push"),
        ("git push origin :old", "delete"),
        ("git push -n", None),
        ("git stash push", None),
        ("gh pr merge 7 -s", "merge"),
        ("git merge --abort", None),
        ("git merge-base HEAD main", None),
        ("xargs rm -f", "delete"),
        ("git branch -D old", "delete"),
        ("git branch --show-current", None),
        ("git rm --cached a", None),
        ("curl -XDELETE example.com", "delete"),
        ("python3 -m pytest -q", "test"),
        ("pip3 install -e .", "install"),
        ("<tests>", "test"),
    ],
)
def test_classify_command(line, expected):
    assert classify_command(line.split()) == expected


def test_unnamed_command_may_match_only_its_kind():
    matches = [may_match_unnamed_command(CommandPattern(text), ("<tests>",)) for text in ("npm t", "npm ci", "make")]
    assert matches == [True, False, False]


@pytest.mark.parametrize(("pattern", "line"), [("git push --force", "git push origin +main"), ("npm t", "npm test")])
def test_red_line_forbids_equivalent_spelling(tmp_path, pattern, line):
    contract = {"red_lines": [{"id": "a", "in": "skills/**", "forbid": [{"run": pattern}]}]}
    issues = lint(write_plugin(tmp_path, {"skills/a/SKILL.md": f"Run `{line}`.", "packlint.yaml": contract}))
    assert [issue["code"] for issue in issues] == ["forbidden-step"]


@pytest.mark.parametrize(
    ("pattern", "command"),
    [("git restore", "git checkout main"), ("git switch", "git checkout -- a.md"), ("git restore", "git reset --hard")],
)
def test_checkout_matches_only_the_command_that_does_the_same(pattern, command):
    assert not CommandPattern(pattern).matches(shlex.split(command))
