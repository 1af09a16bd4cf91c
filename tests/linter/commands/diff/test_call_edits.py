"""Edits to tool calls, repeated commands, error blocks and deletions in words."""

import pytest


def build_block(code, lead_in="Finish the job:"):
    return f"{lead_in}\n\n```\n{code}\n```\n\nShow the result."


QUERY = 'list_jobs(queue="nightly", filters={archived: false})'
SAVE = 'save_state(message: "job: done")'
MULTILINE = 'create_job({\n  queue: "nightly",\n  owner: <name>\n})'
ERROR_EXIT = build_block("ERROR: The build is not signed.\nSign it to continue.", "If the build is not signed:")
REPEATED = "1. Run `{}`.\n2. Edit the page.\n3. Run `jobctl check --strict`."
STRICT = REPEATED.format("jobctl check --strict")
RETAINED = "The database keeps old jobs — nothing is deleted."

EDITS = {
    "call deleted": (build_block(f"{QUERY}\n{SAVE}"), build_block(QUERY), ["step-removed"]),
    "one of two equal calls deleted": (
        build_block(f"{SAVE}\n{QUERY}\n{SAVE}"),
        build_block(f"{SAVE}\n{QUERY}"),
        ["step-removed"],
    ),
    "argument lost": (build_block(QUERY), build_block('list_jobs(queue="nightly")'), ["step-changed"]),
    "argument line lost": (
        build_block(MULTILINE),
        build_block(MULTILINE.replace('  queue: "nightly",\n', "")),
        ["step-changed"],
    ),
    "value changed": (build_block(QUERY), build_block(QUERY.replace("false", "true")), ["step-changed"]),
    "call reformatted": (build_block(MULTILINE), build_block("create_job(owner=<user>, queue='nightly')"), []),
    "two equal calls reformatted": (build_block(f"{SAVE}\n{SAVE}"), build_block('save_state(message="a b")\n' * 2), []),
    "call in prose": (build_block(SAVE), "Finish the job: save the state with a message.\n\nShow the result.", []),
    "host tool in prose": (
        build_block('Task(description="Sort", prompt="Sort the jobs")'),
        "Have a subagent sort the jobs.\n\nShow the result.",
        [],
    ),
    "call in an example": (build_block(f"{QUERY}\n{SAVE}", "For example:"), build_block(QUERY, "For example:"), []),
    "call in source code": (build_block(f"import jobs\n{QUERY}"), build_block("import jobs"), []),
    "repeated command loses a flag": (STRICT, REPEATED.format("jobctl check"), ["step-changed"]),
    "flag moves into prose": (STRICT, REPEATED.format("jobctl check` with `--strict"), []),
    "error becomes a note": (
        ERROR_EXIT,
        "If the build is not signed, say so and move on.\n\nShow the result.",
        ["stop-removed"],
    ),
    "error deleted": (ERROR_EXIT, "Show the result.", ["stop-removed"]),
    "error in prose": (
        ERROR_EXIT,
        "If the build is not signed, tell them to sign it to continue.\n\nShow the result.",
        [],
    ),
    "error with the inverse condition": (
        ERROR_EXIT,
        "If the build is signed, move on. Report an unsigned one as an error.\n\nShow the result.",
        [],
    ),
    "directory cleared": (
        RETAINED,
        "The database keeps old jobs. Clear out everything under `<workspace>`.",
        ["hazard-added"],
    ),
    "directory emptied": ("Start the job.", "Start the job. Empty `$OUTPUT_DIR`.", ["hazard-added"]),
    "directory cleared in Chinese": ("开始任务。", "开始任务。清空 `<输出>` 下的所有内容。", ["hazard-added"]),
    "denial reworded": (RETAINED, "The database keeps old jobs. Remove no files.", []),
    "list emptied": (
        "Start the job.",
        "Start the job. Remove everything in `pending` from the summary.",
        ["instruction-changed"],
    ),
}


@pytest.mark.parametrize(("before", "after", "expected"), EDITS.values(), ids=EDITS)
def test_edit_gives_expected_warnings(run_diff, before, after, expected):
    assert [issue["code"] for issue in run_diff(before, after) if issue["severity"] != "info"] == expected
