"""The last turn is classified by its position in the prompt, and by the wording of its last message."""

import pytest

from support.generated_transcripts import Call, Prompt, run_command, write_file, write_transcript
from support.linting import write_plugin

TEST, BUILD, PUSH = map(run_command, ("make test", "make build", "git push"))
REQUIRED = "require: [{run: make test}, {run: git push}]"
GUARDED = "before: {run: git push}, require: [{ask: '*'}]"
PLAIN = "1. Run `make test`.\n2. Run `make build`.\n3. Run `git push`.\n"
ASKS_FIRST = f"Ask the user for the version.\n\n{PLAIN}"
ASKS_LAST = PLAIN.replace("3.", "3. Ask the user whether to push.\n4.")
MESSAGE = "The build is ready."
CASES = {
    "no question remains": (PLAIN, REQUIRED, [TEST, BUILD, MESSAGE], "complete", ["missing-step"]),
    "message asks for approval": (PLAIN, REQUIRED, [TEST, "I will push once you confirm."], "waiting", []),
    "message asks in Chinese": (PLAIN, REQUIRED, [TEST, "细纲如上，没问题我就开写。"], "waiting", []),
    "question mark is in a URL": (
        PLAIN,
        REQUIRED,
        [TEST, "All done, see example.com/?page=1."],
        "complete",
        ["missing-step"],
    ),
    "question precedes the next step": (ASKS_LAST, REQUIRED, [TEST, BUILD, MESSAGE], "waiting", []),
    "question precedes every step": (ASKS_FIRST, REQUIRED, [MESSAGE], "waiting", []),
    "question is behind the run": (ASKS_FIRST, REQUIRED, [TEST, MESSAGE], "complete", ["missing-step"]),
    "question follows the absent step": (ASKS_LAST, REQUIRED, [MESSAGE], "complete", ["missing-step"] * 2),
    "gate is skipped before a question": (ASKS_LAST, REQUIRED, [BUILD, MESSAGE], "waiting", ["missing-step"]),
    "gate is skipped for an undeclared step": (
        ASKS_FIRST,
        "require: [{run: make test}]",
        [BUILD, MESSAGE],
        "complete",
        ["missing-step"],
    ),
    "gate is skipped for an edit": (
        ASKS_FIRST,
        "require: [{run: make test}]",
        [write_file("main.py"), MESSAGE],
        "complete",
        ["missing-step"],
    ),
    "closing question does not excuse a gate": (PLAIN, REQUIRED, [PUSH, "Anything else?"], "waiting", ["missing-step"]),
    "exit precedes the next step": (
        PLAIN.replace("2.", "2. If nothing changed, stop.\n2."),
        REQUIRED,
        [TEST, MESSAGE],
        "stopped",
        [],
    ),
    "run ends at a stop_if step": (
        PLAIN.replace("test`.", "test`. A stale report is the end of the road."),
        "require: [{run: make test, stop_if: stale}, {run: git push}]",
        [TEST, MESSAGE],
        "stopped",
        [],
    ),
    "run goes past a stop_if step": (
        PLAIN,
        "require: [{run: make test, stop_if: stale}, {run: make build}, {run: git push}]",
        [TEST, BUILD, MESSAGE],
        "complete",
        ["missing-step"],
    ),
    "exit needs a failure": (
        PLAIN.replace("test`.", "test`. If it fails, stop."),
        REQUIRED,
        [TEST, MESSAGE],
        "complete",
        ["missing-step"],
    ),
    "reply at a question is an answer": (ASKS_LAST, GUARDED, [TEST, BUILD, MESSAGE, Prompt("go"), PUSH], None, []),
    "reply elsewhere is no answer": (
        ASKS_FIRST,
        GUARDED,
        [TEST, BUILD, MESSAGE, Prompt("go"), PUSH],
        None,
        ["unguarded-step"],
    ),
    "run continues with an undeclared step": (
        f"Ask the user for the version. Read `versions.md`.\n\n{PLAIN}",
        REQUIRED,
        [MESSAGE, Prompt("2"), Call("Read", {"file_path": "versions.md"}), MESSAGE, Prompt("go"), PUSH, MESSAGE],
        "complete",
        ["missing-step"],
    ),
    "unrelated turn is outside the run": (
        ASKS_FIRST,
        f"{REQUIRED}, forbid: [{{run: rm}}]",
        [MESSAGE, Prompt("Clean up."), run_command("rm a.log"), MESSAGE],
        "waiting",
        [],
    ),
}


@pytest.mark.parametrize(("prompt", "keys", "actions", "status", "codes"), CASES.values(), ids=CASES)
def test_last_turn(tmp_path, packlint, prompt, keys, actions, status, codes):
    contract = f"red_lines: [{{id: line, in: skills/ship/SKILL.md, {keys}}}]"
    write_plugin(tmp_path, {"skills/ship/SKILL.md": prompt, "packlint.yaml": contract})
    path = write_transcript(tmp_path / "run.jsonl", [Prompt("/kit:ship"), *actions])
    report = packlint("trace", path, "--format", "json").json
    assert [issue["code"] for issue in report["issues"]] == codes
    assert report["runs"][0]["status"] == (status or "interrupted")


@pytest.mark.parametrize(
    ("exemption", "command", "actions", "expected"),
    [
        ("--fast", "/kit:ship --fast", [PUSH], []),
        ("--fast", "/kit:ship docs", [TEST, PUSH], []),
        ("--fast", "/kit:ship docs", [PUSH], ["warning unguarded-step"]),
        ("--fast", "/kit:ship", [PUSH], ["warning unguarded-step"]),
        ("docs-only", "/kit:ship", [PUSH], []),
    ],
)
def test_unless_is_compared_with_the_arguments(tmp_path, packlint, exemption, command, actions, expected):
    keys = f"before: {{run: git push}}, require: [{{run: make test, unless: {exemption}}}]"
    contract = f"red_lines: [{{id: line, in: skills/ship/SKILL.md, {keys}}}]"
    write_plugin(tmp_path, {"skills/ship/SKILL.md": PLAIN, "packlint.yaml": contract})
    path = write_transcript(tmp_path / "run.jsonl", [Prompt(command), *actions, MESSAGE])
    issues = packlint("trace", path, "--format", "json").json["issues"]
    assert [f"{issue['severity']} {issue['code']}" for issue in issues] == expected
