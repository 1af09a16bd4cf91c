"""Edits to the operands of a command, the label of a branch, a notice to the user and a call in words."""

import pytest

MERGE = "The approved commit is `<commit>`, and `<upstream>` may be ahead of it.\n\nRun `git merge --no-ff {}`."
PUSH = "Name it `<branch>`, at `HEAD`.\n\nRun `git push -u origin {}`."
MESSAGE = 'Note `<old>` and `<new>`.\n\nRun `git merge topic -m "Update to {} today"`.'
LABELS = "比较两份校验和。\n\n- {}：运行 `make clean`。\n- 对不上：把差异写进报告。"
CONFLICT = "Check each key:\n\n- The key is unused (add it)\n- The key has another value ({})"
NOTICE = CONFLICT.format("point it out to the user before editing the file")
CALL = "Look for stale translations. If there are any {}, and save the catalogue."
AGENT_CALL = CALL.format("run the locale sub agent to translate them")
CHECKS = "\n\n- The disk has space.\n- The backup is recent."

EDITS = {
    "merge of another ref": (MERGE.format("<commit>"), MERGE.format("<upstream>"), ["step-changed"]),
    "placeholder renamed": (MERGE.format("<commit>"), MERGE.format("<commit>").replace("<commit>", "<sha>"), []),
    "branch spelled as HEAD": (PUSH.format("<branch>"), PUSH.format("HEAD"), []),
    "word of a message": (MESSAGE.format("<old>"), MESSAGE.format("<new>"), []),
    "range reversed": ("Run `git log <old>..<new>`.", "Run `git log <new>..<old>`.", ["step-changed"]),
    "refspec reversed": ("Run `git fetch origin <a>:<b>`.", "Run `git fetch origin <b>:<a>`.", ["step-changed"]),
    "option values swapped": (
        "Run `gh pr list --base <old> --head <new>`.",
        "Run `gh pr list --base <new> --head <old>`.",
        ["step-changed"],
    ),
    "options reordered": (
        "Run `gh pr list --base <old> --head <new>`.",
        "Run `gh pr list --head <new> --base <old>`.",
        [],
    ),
    "unordered operands swapped": ("Run `git add <source> <tests>`.", "Run `git add <tests> <source>`.", []),
    "label becomes a condition": (LABELS.format("对得上"), LABELS.format("两个数值完全相同时"), []),
    "label gains a condition": (
        "- Lint: run `make lint`.\n- Build: run `make build`.",
        "- Lint: run `make lint`.\n- Build: if the schema changed, run `make build`.",
        ["step-conditional"],
    ),
    "stop inverted into the next sentence": (
        f"Halt if one of these is false; a migration is slow and hard to undo.{CHECKS}",
        f"A migration is slow and hard to undo, so go on only when every item is true. Otherwise halt.{CHECKS}",
        [],
    ),
    "notice replaced": (NOTICE, CONFLICT.format("take ours; recent values win"), ["guard-removed"]),
    "notice reworded": (NOTICE, CONFLICT.format("mention the clash first"), []),
    "notice deleted": (
        "If the cache is stale, tell the user and rebuild the index.",
        "If the cache is stale, rebuild the index.",
        ["guard-removed"],
    ),
    "agent call replaced": (AGENT_CALL, CALL.format("list the keys in your reply"), ["guard-removed"]),
    "agent call deleted": (AGENT_CALL, "Look for stale translations, and save the catalogue.", ["step-removed"]),
    "agent call reworded": (AGENT_CALL, CALL.format("hand them to the locale specialist"), []),
}


@pytest.mark.parametrize(("before", "after", "expected"), EDITS.values(), ids=EDITS)
def test_edit_gives_expected_warnings(run_diff, before, after, expected):
    assert [issue["code"] for issue in run_diff(before, after) if issue["severity"] != "info"] == expected
