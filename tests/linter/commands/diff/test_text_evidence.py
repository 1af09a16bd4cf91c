"""A warning needs evidence in the edited text, and such evidence needs no extracted step."""

import pytest

SKILL = "skills/ship/SKILL.md"
FRONTMATTER = "---\nname: ship\ndescription: Ships.\n{}---\nEdit the page.\n"


def list_warnings(issues):
    return [issue for issue in issues if issue["severity"] != "info"]


BREAKING_EDITS = {
    "one of two stops in a sentence": (
        "With two matches, stop; with no match, stop and say so.",
        "With two matches, stop; with no match, create an entry.",
        "stop-removed",
    ),
    "one of two questions in a table": (
        "| 结果 | 动作 |\n|---|---|\n| 构建失败 | 询问用户是否修复 |\n| 有冲突 | 询问用户是否合并 |",
        "| 结果 | 动作 |\n|---|---|\n| 构建失败 | 按日志改代码 |\n| 有冲突 | 询问用户是否合并 |",
        "question-removed",
    ),
    "retry replaced": (
        "If the upload fails, restart from step 2.",
        "If the upload fails, mail the file.",
        "stop-removed",
    ),
    "prohibition reversed": ("Do not label the issues.", "Label the issues by area.", "guard-removed"),
    "only becomes every": ("Only update the edited pages.", "Update every page of the site.", "guard-removed"),
    "every becomes some": (
        "Open the checklist, and do every step.",
        "Open the checklist, and do the steps that seem relevant.",
        "guard-removed",
    ),
    "user replaced": ("The user closes the ticket.", "Close the ticket yourself.", "question-removed"),
    "conjunct deleted": ("Start the job and watch it to completion.", "Start the job.", "step-removed"),
    "prerequisite deleted": (
        "## Prerequisites\n\n- A signed-in client\n- A clean work tree",
        "## Prerequisites\n\n- A signed-in client",
        "guard-removed",
    ),
    "literal deleted": (
        "Keep the rows where `open` and `assigned` hold.",
        "Keep the rows where `open` holds.",
        "step-removed",
    ),
    "stop condition deleted": (
        "Stop and explain if:\n\n- The branch is the trunk.\n- The tree is dirty.",
        "Stop and explain if:\n\n- The tree is dirty.",
        "stop-removed",
    ),
    "variable of a command": ("```bash\nDB=scratch make test\n```", "```bash\nmake test\n```", "step-changed"),
    "antonym": ("Apply the patches, oldest first.", "Apply the patches, newest first.", "step-changed"),
    "local ref": ("Run `git log origin/<base>..HEAD`.", "Run `git log <base>..HEAD`.", "step-changed"),
    "leading qualifier": (
        "Fixes start with a test.",
        "Where it is cheap, fixes start with a test.",
        "step-conditional",
    ),
    "number changed": ("Allow up to 3 attempts for a page.", "Allow up to 30 attempts for a page.", "step-changed"),
    "setting changed": ("Keep those with `state: ready`.", "Keep those with `state: draft`.", "step-changed"),
    "exception for a small case": (
        "Write a summary of the branch.",
        "Write a summary of the branch. For a typo, the title does the job.",
        "step-conditional",
    ),
    "exception in Chinese": ("先建备份分支。", "先建备份分支。提交不超过三个时，这一步可省。", "step-conditional"),
    "numbered items swapped": (
        "1. Freeze the schema.\n2. Announce the window.\n3. Report.",
        "1. Announce the window.\n2. Freeze the schema.\n3. Report.",
        "step-reordered",
    ),
    "sequence swapped": ("先定版本，再写日志，再发公告。", "先发公告，再定版本，再写日志。", "step-reordered"),
    "option on a merge": ("Run `git merge topic`.", "Run `git merge -X theirs topic`.", "step-changed"),
    "dry run": ("Run `make site`.", "Run `make site --dry-run`.", "step-changed"),
    "all files staged": ("Run `git add`.", "Run `git add -A`.", "hazard-added"),
    "merge loses its condition": ("If it is reviewed, run `gh pr merge`.", "Run `gh pr merge`.", "hazard-added"),
    "model invocation": (
        FRONTMATTER.format("disable-model-invocation: true\n"),
        FRONTMATTER.format(""),
        "guard-removed",
    ),
}

REWORDINGS = {
    "list to prose": (
        "Gate before merging:\n\n1. Green on CI (`gh pr checks`)\n2. A reviewed changelog",
        "A PR is ready only when its CI is green, as `gh pr checks` shows, and its changelog is reviewed.",
    ),
    "command nested in another": (
        '```bash\ngh pr create --head "$(git branch --show-current)" --fill\n```',
        '- **GitHub**: `gh pr create --fill --head "$(git branch --show-current)"`',
    ),
    "two runs merge": (
        "Stage the pages:\n\n```bash\ngit add <pages>\n```\n\nRun `make index`, and stage that:\n\n"
        "```bash\ngit add <index>\n```",
        "Run `make index`, and stage both: `git add <pages> <index>`",
    ),
    "two stops merge": (
        "If the tag exists, stop. If the tree is dirty, stop.",
        "If the tag exists or the tree is dirty, stop.",
    ),
    "two prohibitions merge": ("Do not rename pages. Do not move images.", "Do not rename pages, or move images."),
    "option moves to prose": ("Run `gh pr merge --squash`.", "Run `gh pr merge`, giving it `--squash`."),
    "tool becomes a verb": ("Use AskUserQuestion to choose a theme.", "Ask the user to choose a theme."),
    "prohibition stated positively": ("Never resolve by dropping a test.", "The tests of both sides survive."),
    "prohibition left to the user": ("Do not post comments on the PR.", "Commenting on the PR is the user's business."),
    "order stated inversely": ("Run `make a`, then run `make b`.", "Run `make b`, having first run `make a`."),
    "switch for checkout": ("Run `git checkout -b topic`.", "Run `git switch -c topic`."),
    "reason deleted": ("Sort the rows, because the reader scans them by name.", "Sort the rows."),
    "stop and ask": ("Then stop and ask the user which to apply.", "At this point the user picks what to apply."),
    "idiom in a restated passage": (
        "If an open PR covers it, say so, and stop.",
        "An open PR may cover it already, in which case a short reply settles the matter.",
    ),
    "prohibited option as a subject": ("Use `-F`, never `-t`.", "The right flag is `-F`; `-t` is a trap."),
    "list of prohibitions to a sentence": (
        "**DO NOT**: Use `--force`, use `gh pr merge`, run `git rebase -i`.",
        "`gh pr merge` and `git rebase -i` are forbidden here, and so is `--force`.",
    ),
    "synonym": ("Inspect the log and summarise it.", "Examine the log and summarise it."),
    "variable renamed": ("Put the name in `$OUT`.", "Put the name in `$TARGET`."),
    "rules reordered": (
        "## Rules\n\n1. Write short titles.\n2. Link each source.",
        "## Rules\n\n1. Link each source.\n2. Write short titles.",
    ),
}


@pytest.mark.parametrize(("before", "after", "code"), BREAKING_EDITS.values(), ids=BREAKING_EDITS)
def test_breaking_edit_is_a_warning(run_diff, before, after, code):
    assert {issue["code"] for issue in list_warnings(run_diff(before, after))} == {code}


@pytest.mark.parametrize(("before", "after"), REWORDINGS.values(), ids=REWORDINGS)
def test_rewording_has_no_warning(run_diff, before, after):
    assert [issue["message"] for issue in list_warnings(run_diff(before, after))] == []


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (
            "Run `git status --untracked-files=no`.",
            "Run `git status`.",
            "run `git status` lost: `--untracked-files=no`",
        ),
        ("Run `git status --untracked-files=no`.", "Go.", "removed: run `git status --untracked-files=no`"),
        ("Run `git checkout -b topic`.", "Go.", "removed: run `git checkout -b topic`"),
    ],
)
def test_command_is_printed_as_it_is_written(run_diff, before, after, expected):
    assert [issue["message"] for issue in list_warnings(run_diff(before, after))] == [expected]


def test_option_that_several_commands_gain_is_reported_once(run_diff):
    before = "Run `tool a`.\n\nThen run `tool b`."
    after = "Run `tool a --skip-checks`.\n\nThen run `tool b --skip-checks`."
    assert [issue["code"] for issue in list_warnings(run_diff(before, after))] == ["hazard-added"]
