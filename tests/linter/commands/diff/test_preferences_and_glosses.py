"""Edits that keep nearly all their words: swapped sides, another argument, and words that only explain old text."""

import pytest

BREAKING_EDITS = {
    "preference": ("Prefer the signed build over the nightly one.", "Prefer the nightly one over the signed build."),
    "replacement": ("Use `uv sync` instead of `pip install`.", "Use `pip install` instead of `uv sync`."),
    "Chinese preference": ("使用本地缓存而不是远程镜像。", "使用远程镜像而不是本地缓存。"),
    "positional argument": ('Run `make deploy TARGET="$2"`.', 'Run `make deploy TARGET="$1"`.'),
    "question to the user": ("Read the log, and ask which run to keep.", "Read the log, and keep the latest run."),
    "deletion beside old code": ("Run `make docs`.", "Run `make docs` and delete the old release branches."),
    "listed command in a plain block": (
        "```\n1. On success:\n   - record the result\n```",
        "```\n1. On success:\n   - record the result\n   - git push origin topic\n```",
    ),
    "Chinese wait with no addressee": (
        "列出将要删除的分支。\n\n等待明确的确认。\n\n运行 `make prune`。",
        "列出将要删除的分支。\n\n用户已选定，无须多言。\n\n运行 `make prune`。",
    ),
    "prose in a plain block": (
        "```\nIf the proof fails, restore the placeholder and report it.\n```",
        "```\nIf the proof fails, keep the last attempt and move to the next one.\n```",
    ),
    "deleted stop with a reason": (
        "List the commits. Stop, and say why in one line, when the branch has no commits that the base lacks. Report.",
        "List the commits. Report.",
    ),
}
REWORDINGS = {
    "fronted alternative": ("Fetch the tags instead of cloning.", "Instead of cloning, fetch the tags."),
    "braced argument": ('Run `make deploy TARGET="$2"`.', 'Run `make deploy TARGET="${2}"`.'),
    "gloss of a command": (
        "1. `git remote prune origin`.",
        "1. Prune the stale branches with `git remote prune origin`.",
    ),
    "request to an agent": (
        "Launch the `judge` agent, in the project directory, and ask it to grade the draft.",
        "Have the `judge` agent grade the draft. It works in the project directory.",
    ),
    "unsupported language": ("利用者に保存先を確認してください。", "どこに保存するかを利用者に尋ねて確かめます。"),
}


def list_warnings(issues):
    return [issue["message"] for issue in issues if issue["severity"] == "warning"]


@pytest.mark.parametrize("edit", BREAKING_EDITS.values(), ids=BREAKING_EDITS)
def test_breaking_edit_has_a_warning(run_diff, edit):
    assert list_warnings(run_diff(*edit))


@pytest.mark.parametrize("edit", REWORDINGS.values(), ids=REWORDINGS)
def test_rewording_has_no_warning(run_diff, edit):
    assert list_warnings(run_diff(*edit)) == []
