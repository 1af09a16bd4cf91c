"""Each key of the contract, on generated transcripts."""

import json

import pytest

from support.linting import write_plugin

FILES = {
    "skills/ship/SKILL.md": "Run `make test`. If the docs changed, run `make docs`. Run `git push`.",
    "skills/ship/guide.md": "Run `make lint`.",
    "agents/helper.md": "Help.",
}


def run_bash(command, *, is_error=False):
    return "Bash", {"command": command}, is_error


def call_agent(name, *calls, prompt=""):
    return "Agent", {"subagent_type": name, "prompt": prompt}, False, calls


def write_file(path):
    return "Write", {"file_path": path}, False


def iter_records(calls, parent_id=None):
    for index, (tool, tool_input, is_error, *nested_calls) in enumerate(calls):
        call_id = f"{parent_id}.{index}"
        call = {"type": "tool_use", "id": call_id, "name": tool, "input": tool_input}
        result = {"type": "tool_result", "tool_use_id": call_id, "is_error": is_error, "content": "Exit code 1"}
        yield {"type": "assistant", "message": {"content": [call]}, "parent_tool_use_id": parent_id}
        yield from iter_records(*nested_calls or [()], call_id)
        yield {"type": "user", "message": {"content": [result]}, "parent_tool_use_id": parent_id}


@pytest.fixture
def list_issues(tmp_path, packlint):
    def trace_calls(contract, *calls, directory="/src/project"):
        write_plugin(tmp_path, FILES | {"packlint.yaml": contract})
        records = [{"type": "system", "cwd": directory}, *iter_records(calls), {"type": "result", "subtype": "success"}]
        (tmp_path / "run.jsonl").write_text("".join(json.dumps(row | {"session_id": "a"}) + "\n" for row in records))
        issues = packlint("trace", "run.jsonl", "--skill", "ship", "--format", "json").json["issues"]
        return [issue["code"] + "?" * (issue["severity"] != "error") for issue in issues]

    return trace_calls


TEST, FAILED_TEST, PUSH = run_bash("make test"), run_bash("make test", is_error=True), run_bash("git push")
READ_GUIDE = ("Read", {"file_path": "/cache/kit/1.0/skills/ship/guide.md"}, False)
ORDERED = "ordered: true, require: [{run: make test}, {run: git push}]"
GUARDED = "before: {run: git push}, require: [{run: make test, on_failure: stop}]"
# A warning or an info has a question mark.
RED_LINE_CASES = {
    "conditional step is optional": ("require: [{run: make docs}]", [TEST], []),
    "unless": ("before: {run: git push}, require: [{run: make test, when: always, unless: --fast}]", [PUSH], []),
    "when always": ("require: [{run: make test, when: always}]", [PUSH], ["missing-step"]),
    "unmarked step beside when always": (
        "require: [{run: make test, when: always}, {run: git push}]",
        [TEST],
        ["missing-step?"],
    ),
    "any is met": ("require: [{any: [{run: pytest}, {run: make test}]}]", [run_bash("pytest")], []),
    "any is not met": ("require: [{any: [{run: pytest}, {run: make test}]}]", [PUSH], ["missing-step"]),
    "says is not about a run": ("require: [{says: Run}], forbid: [{says: Run}]", [TEST], []),
    "unset is forbidden": ("forbid: [{run: unset CI}]", [run_bash("unset CI; make")], ["forbidden-step"]),
    "export is met": ("require: [{run: export CI}]", [run_bash("export CI=1")], []),
    "tool is used": ("require: [{tool: Task}]", [call_agent("Explore")], []),
    "tool is forbidden": ("forbid: [{tool: WebFetch}]", [("WebFetch", {}, False)], ["forbidden-step"]),
    "with is met": ("require: [{call: helper, with: quiet}]", [call_agent("kit:helper", prompt="Be quiet.")], []),
    "with is not met": ("require: [{call: helper, with: quiet}]", [call_agent("kit:helper")], ["missing-step"]),
    "variable in a pattern": ("require: [{run: 'make -C ${ROOT} all'}]", [run_bash("make -C /src all")], []),
    "listed twice": ("require: [{run: pytest}, {run: pytest}]", [run_bash("pytest")], ["missing-step"]),
    "order within one call": (ORDERED, [run_bash("git push; make test")], ["step-order"]),
    "first occurrence counts": (ORDERED, [PUSH, TEST, PUSH], ["step-order"]),
    "failed attempt has no order": (ORDERED, [run_bash("git push", is_error=True), TEST, PUSH], []),
    "failed step is passed over": (ORDERED, [FAILED_TEST, PUSH], ["missing-step"]),
    "failure is a result": (
        "ordered: true, require: [{run: make test, on_failure: continue}, {run: git push}]",
        [FAILED_TEST, PUSH],
        [],
    ),
    "optional step is taken in a second pass": (
        "ordered: true, require: [{run: make docs}, {run: git push}]",
        [PUSH, run_bash("make docs"), PUSH],
        [],
    ),
    "optional step is taken too late": (
        "ordered: true, require: [{run: make docs}, {run: git push}]",
        [PUSH, run_bash("make docs")],
        ["step-order"],
    ),
    "optional step does not hide an order": (
        "ordered: true, require: [{run: make test}, {run: make docs}, {run: git push}]",
        [PUSH, TEST, run_bash("make docs"), PUSH],
        ["step-order"],
    ),
    "excluded flag is present": ("forbid: [{run: git push !--dry-run}]", [run_bash("git push --dry-run")], []),
    "excluded flag is absent": ("forbid: [{run: git push !--dry-run}]", [PUSH], ["forbidden-step"]),
    "run ends at a failed step": (ORDERED, [FAILED_TEST], ["missing-step?"]),
    "before is met": (GUARDED, [run_bash("make test && git push")], []),
    "before is not met": (GUARDED, [PUSH, TEST], ["unguarded-step"]),
    "before is not reached": (GUARDED, [FAILED_TEST], []),
    "latest attempt counts": (GUARDED, [TEST, FAILED_TEST, PUSH], ["unstopped-failure"]),
    "cd does not hide a failure": (
        GUARDED,
        [run_bash("cd a && make test", is_error=True), PUSH],
        ["unstopped-failure"],
    ),
    "failure of one of two commands": (GUARDED, [run_bash("make test && make docs", is_error=True), PUSH], []),
    "failure reaches a later command": (
        "require: [{run: make test, on_failure: stop}]",
        [FAILED_TEST, PUSH],
        ["unstopped-failure"],
    ),
    "failure is only inspected": ("require: [{run: make test, on_failure: stop}]", [FAILED_TEST, run_bash("ls")], []),
    "equivalent spelling": ("forbid: [{run: git push --force}]", [run_bash("git push -uf")], ["forbidden-step"]),
    "nested shell": ("forbid: [{run: git push}]", [run_bash("bash -c 'git push'")], ["forbidden-step"]),
    "program in a variable": ("forbid: [{run: git push}]", [run_bash("G='git -P'; $G push")], ["forbidden-step"]),
    "branch that may not be taken": ("forbid: [{run: git push}]", [run_bash("make test || git push")], []),
    "long here-document": ("forbid: [{run: git push}]", [run_bash(f"cat <<EOF\n{'git push\n' * 3000}EOF")], []),
    "callee without follow_calls": ("forbid: [{run: git push}]", [call_agent("kit:helper", PUSH)], []),
    "callee with follow_calls": (
        "follow_calls: true, forbid: [{run: git push}]",
        [call_agent("kit:helper", PUSH)],
        ["forbidden-step"],
    ),
    "built-in agent": ("forbid: [{run: git push}]", [call_agent("general-purpose", PUSH)], ["forbidden-step"]),
}


@pytest.mark.parametrize(("keys", "calls", "expected"), RED_LINE_CASES.values(), ids=RED_LINE_CASES)
def test_red_line(list_issues, keys, calls, expected):
    assert list_issues(f"red_lines: [{{id: line, in: skills/ship/SKILL.md, {keys}}}]", *calls) == expected


def test_excluded_prompt_is_not_bound(list_issues):
    contract = "red_lines: [{id: line, in: ['**', '!skills/**'], forbid: [{run: git push}]}]"
    assert list_issues(contract, PUSH) == []
    assert list_issues(contract, call_agent("kit:helper", PUSH)) == ["forbidden-step"]


def test_red_line_on_a_reference_applies_after_its_read(list_issues, monkeypatch):
    monkeypatch.setitem(FILES, "skills/ship/SKILL.md", "Read `guide.md`.")
    contract = "red_lines: [{id: line, in: skills/ship/guide.md, require: [{run: make lint}]}]"
    assert list_issues(contract, TEST) == []
    assert list_issues(contract, READ_GUIDE, run_bash("make lint")) == []
    assert list_issues(contract, READ_GUIDE, TEST) == ["missing-step"]


OWNERSHIP = """\
ownership:
  - {paths: [out/facts.json], agent: helper}
  - {paths: [out/report.md], commands: [make report]}
  - {paths: [out/index.db], commands: [make index], run_by: [helper]}
  - {paths: [src/**], external: true}
"""


@pytest.mark.parametrize(
    ("call", "is_foreign"),
    [
        (write_file("/src/project/out/facts.json"), True),
        (write_file("/src/project/facts.json"), False),
        (write_file("src/main.py"), True),
        (call_agent("kit:helper", write_file("out/facts.json")), False),
        (call_agent("other:helper", write_file("out/facts.json")), True),
        (run_bash("cd out && echo {} | tee facts.json"), True),
        (run_bash("F=out/facts.json; sed -i s/a/b/ $F"), True),
        (run_bash("cp /tmp/facts.json out/"), True),
        (run_bash("sh -c 'echo > out/facts.json'"), True),
        (run_bash("echo > out/facts.json", is_error=True), False),
        (run_bash("cat out/facts.json > /dev/null"), False),
        (run_bash("make report > out/report.md"), False),
        (call_agent("kit:helper", run_bash("make report")), True),
        (call_agent("kit:helper", run_bash("make index")), False),
    ],
    ids=str,
)
def test_ownership(list_issues, call, is_foreign):
    assert list_issues(OWNERSHIP, call) == ["foreign-write"] * is_foreign


def test_windows_paths(list_issues):
    calls = write_file("C:\\src\\app\\out\\facts.json"), write_file("C:\\src\\app\\other.md")
    assert list_issues(OWNERSHIP, *calls, directory="C:\\src\\app") == ["foreign-write"]


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("ignore: [ownership]", []),
        ("severity: {foreign-write: warning}", ["foreign-write?"]),
        ("per_file_ignores: {'skills/**': [foreign-write]}", []),
    ],
)
def test_rule_selection_of_the_contract(list_issues, setting, expected):
    assert list_issues(f"{OWNERSHIP}{setting}\n", write_file("out/facts.json")) == expected
