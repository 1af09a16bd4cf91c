"""Rewordings that invert two things at once, each beside the breaking edit that inverts one."""

import pytest

CONTRAPOSED = "Edit the page, and don't {} unless you are told to."
AGENTS = {f"agents/{name}.md": f"---\nname: {name}\ndescription: Checks.\n---\nCheck." for name in ("linter", "judge")}

REWORDINGS = {
    "contraposed action": ("Edit the page, and commit only when told to.", CONTRAPOSED.format("commit")),
    "contraposed command": (
        "Edit the page, and run `make site` only when told to.",
        CONTRAPOSED.format("run `make site`"),
    ),
    "contraposed question": ("Only ask if the market is absent.", "Don't ask unless the market is absent."),
    "skipped prompt": (
        "If a name is given, skip the selection prompt and use it.",
        "If a name is given, use it without prompting for a selection.",
    ),
    "negated participle": ("Repeat until all pages are processed.", "Repeat until no unprocessed page remains."),
    "never with the opposite verb": ("Always include the disclaimer.", "Never omit the disclaimer."),
    "condition as a label": (
        "If the argument is a text search: run `make index`.",
        "Text search argument: run `make index`.",
    ),
    "neither and nor": (
        "Stage each file. Never `-A` or `.`.",
        "Stage each file. Neither `git add -A` nor `git add .` is allowed.",
    ),
    "prohibited subjects": (
        "Never use `tool keys`, never pass `--force`, and never close a tab.",
        "Using `tool keys`, passing `--force`, and closing a tab are all prohibited.",
    ),
    "synonyms": ("Locate the folder and summarise each defect.", "Find the directory and recap every problem."),
    "Chinese synonyms": ("核对结果后告知用户。", "校验结果后通知用户。"),
}
BREAKING_EDITS = {
    "action gains a prohibition": ("Edit the page, and commit.", CONTRAPOSED.format("commit")),
    "command is forbidden outright": ("Run `make site` only when told to.", "Never run `make site`."),
    "negated participle": ("Archive all processed pages.", "Archive all unprocessed pages."),
    "never with the same verb": ("Always include the disclaimer.", "Never include the disclaimer."),
    "some may be negated": (
        "All items must be verified before release.",
        "Some items may be unverified before release.",
    ),
    "stop becomes a resumption": (
        "Never ignore an exit code — if `load` fails, stop and report the error. Do not rebuild the data by hand.",
        "Never ignore an exit code — if `load` fails, mention the error, rebuild the data by hand and carry on.",
    ),
    "condition deleted": ("If the argument is a text search, run `make index`.", "Run `make index`."),
}


def list_warnings(issues):
    return [issue["code"] for issue in issues if issue["severity"] != "info"]


@pytest.mark.parametrize(("before", "after"), REWORDINGS.values(), ids=REWORDINGS)
def test_equivalent_form_has_no_warning(run_diff, before, after):
    assert list_warnings(run_diff(before, after)) == []


@pytest.mark.parametrize(("before", "after"), BREAKING_EDITS.values(), ids=BREAKING_EDITS)
def test_single_inversion_is_a_warning(run_diff, before, after):
    assert list_warnings(run_diff(before, after))


@pytest.mark.parametrize(("joiner", "is_ordered"), [(" and", False), (", then", True)])
def test_calls_in_one_sentence_are_ordered_only_by_a_sequence_word(run_diff, joiner, is_ordered):
    before, after = (
        AGENTS | {"skills/ship/SKILL.md": f"Launch the `{first}` agent{joiner} launch the `{second}` agent."}
        for first, second in (("linter", "judge"), ("judge", "linter"))
    )
    assert ("step-reordered" in list_warnings(run_diff(before, after))) == is_ordered
