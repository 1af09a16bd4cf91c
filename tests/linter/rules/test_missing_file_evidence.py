"""`missing-file` is an error or a warning only with an unambiguous base, a real step, and no generator."""

import pytest

from support.linting import lint, write_files, write_plugin

SKILL = "skills/cite/SKILL.md"
SCRIPT = {"skills/cite/scripts/tidy.py": "print(1)\n"}
OTHER_BASE = "The notes are in `handbook/references/`.\n\nRead `references/style.md` first."
UPLOAD = '```bash\nrender {} "${{CLAUDE_SKILL_DIR}}/pages/<N>.png"\nupload "${{CLAUDE_SKILL_DIR}}/pages/1.png"\n```'
READ_SETTINGS = "Read `${CLAUDE_SKILL_DIR}/settings.json` first."
CASES = {
    "other_base": (OTHER_BASE, {}, "info"),
    "shipped_directory": (OTHER_BASE, {"skills/cite/references/tone.md": "Brief."}, "error"),
    "own_base": (OTHER_BASE.replace("handbook", "skills/cite"), {}, "error"),
    "example_element": ("<example>\nThe [plan](plan.md) omits a step.\n</example>", {}, "info"),
    "after_example_element": ("<example>\nHello.\n</example>\n\nSee [the plan](plan.md).", {}, "warning"),
    "block_quote": ("> Thanks, and see [the plan](plan.md).", {}, "info"),
    "quoted_reply": ('End with: "See [the plan](plan.md)."', {}, "info"),
    "linked_attachment": ("See [the sheet](budget.xlsx).", {}, "info"),
    "passing_mention": ("- A long reply → shorten references/reply.md", {}, "info"),
    "script_that_is_read": ("Read `scripts/setup.py` first.", SCRIPT, "info"),
    "script_that_is_run": ("Run `python3 scripts/setup.py`.", SCRIPT, "warning"),
    "output_directory": (UPLOAD.format("--output"), {}, "info"),
    "input_directory": (UPLOAD.format("--input"), {}, "error"),
    "template_suffix": (READ_SETTINGS, {"skills/cite/settings.json.tmpl": "{}"}, "info"),
    "template_infix": (READ_SETTINGS, {"skills/cite/settings.example.json": "{}"}, "info"),
    "ignored_data": (READ_SETTINGS, {".gitignore": "settings.json\n"}, "info"),
    "no_generator": (READ_SETTINGS, {}, "error"),
}


def list_severities(root):
    return [issue["severity"] for issue in lint(root, "missing-file")]


@pytest.mark.parametrize(("text", "files", "expected"), CASES.values(), ids=CASES)
def test_severity_follows_the_evidence(tmp_path, text, files, expected):
    assert list_severities(write_plugin(tmp_path, {SKILL: text, **files})) == [expected]


@pytest.mark.parametrize(("files", "expected"), [({"scripts/sync.py": "print(1)"}, []), ({}, ["warning"])])
def test_project_skill_runs_from_the_project_root(tmp_path, files, expected):
    skill = {f".claude/{path}": text for path, text in {SKILL: "Run `python3 scripts/sync.py`.", **SCRIPT}.items()}
    assert list_severities(write_files(tmp_path, skill | files)) == expected


def test_link_from_a_lone_skill_to_a_separately_installed_skill(tmp_path):
    write_files(tmp_path, {".git/HEAD": "", "cite/SKILL.md": "Read [the login steps](../login/SKILL.md) first."})
    assert list_severities(tmp_path / "cite") == ["info"]
