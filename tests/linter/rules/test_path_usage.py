"""A path finding is a warning only if a step uses the path as it is written."""

import pytest

from support.linting import lint, write_plugin
from support.rule_cases import GO_SKILL, ROOT_VARIABLE, build_shell_skill, list_rule_parameters, list_severities

INFO, WARNING, ERROR = ["info"], ["warning"], ["error"]
SCRIPT = f"{ROOT_VARIABLE}/scripts/count.py"
MARKETPLACE = {
    ".claude-plugin/marketplace.json": {
        "name": "shop",
        "owner": {"name": "Kit"},
        "plugins": [{"name": "kit", "source": "./"}],
    }
}
CACHE_PATH = "~/.claude/plugins/cache/shop/desk/1.0.0/formats.md"
WINDOWS_STEP = "{}\n\n1. Find the runtime.\n\n{}\n\n2. Run `scripts\\tidy.py`."
COMMAND = "---\ndescription: Cites.\n---\n{}\n\nRead `references/formats.md` first."
IMPORT_STEPS = 'Write `{}` in the project.\n\nRun `node "${{CLAUDE_SKILL_DIR}}/{}/render.mjs"`.'


def build_import_files(output_name, directory):
    return {
        GO_SKILL: IMPORT_STEPS.format(output_name, directory),
        f"skills/go/{directory}/render.mjs": 'import "./scenes.mjs";\n',
    }


MISSING_FILE_CASES = {
    "mention": (f"A checker is normally invoked as `{SCRIPT}`.", INFO),
    "obligation": (f"The output must conform to `{ROOT_VARIABLE}/schemas/report.json`.", WARNING),
    "list_entry": ("## Topics\n\n- Tone: `references/tone.md`", WARNING),
    "table_cell": ("| Topic | File |\n|---|---|\n| Tone | `references/tone.md` |", WARNING),
    "optional_script": (f"Run the count script if it exists:\n\n```bash\npython3 {SCRIPT}\n```", INFO),
    "other_optional_file": (f"Count the log if it exists:\n\n```bash\npython3 {SCRIPT}\n```", WARNING),
    "generic_script_name": (f"Run `python3 {ROOT_VARIABLE}/scripts/script.py`.", []),
    "name_placeholder": ("Read `references/rule-NAME.md` first.", []),
    "external_base": ("Paths are relative to `Handbook/Design/`.\n\nRead `references/tone.md` first.", INFO),
    "skill_base": ("Paths are relative to `skills/go/`.\n\nRead `references/tone.md` first.", ERROR),
    "program_with_arguments": (f"OK なら、`{ROOT_VARIABLE}/libexec/spec prompt spec.json` の出力を使う", []),
    "copy_source": ("Copy to `src/ui/`:\n\n- layout: [Box](assets/Box.vue), [Row](assets/Box.vue)", []),
}


@pytest.mark.parametrize(("text", "expected"), MISSING_FILE_CASES.values(), ids=MISSING_FILE_CASES)
def test_missing_file(tmp_path, text, expected):
    files = {GO_SKILL: text, "libexec/spec": "", "skills/go/assets/Box.vue": ""}
    assert list_severities(tmp_path, "missing-file", files) == expected


CASES = {
    "missing-file": [
        ({GO_SKILL: "Read `a.md` first.", "skills/go/a.md": f"{verb} [the table](table.md) first."}, expected)
        for verb, expected in (("Consult", WARNING), ("See also", INFO))
    ],
    "path-outside-plugin": [
        ({GO_SKILL: f"In a checkout, the parts are `{ROOT_VARIABLE}/../shared/parts`."}, INFO),
        ({GO_SKILL: f"Read `{ROOT_VARIABLE}/../shared/parts.md` first."}, ERROR),
    ],
    "stale-install-path": [
        (MARKETPLACE | {GO_SKILL: f"The format was verified against `{CACHE_PATH}`."}, INFO),
        (MARKETPLACE | {GO_SKILL: f"Read `{CACHE_PATH}` first."}, WARNING),
        (MARKETPLACE | build_shell_skill(f"FORMATS={CACHE_PATH}"), WARNING),
    ],
    "backslash-path": [
        ({GO_SKILL: WINDOWS_STEP.format(*labels), "skills/go/scripts/tidy.py": ""}, expected)
        for labels, expected in ((("**Linux**", "**Windows**"), INFO), (("**Windows**", "**Linux**"), WARNING))
    ],
    "path-relative-to-project": [
        ({"commands/cite.md": COMMAND.format(preamble), "references/formats.md": "A."}, expected)
        for preamble, expected in ((f"Run `python3 {SCRIPT}`.", INFO), ("Cite.", WARNING))
    ],
    "write-into-plugin": [
        (build_shell_skill(f'{command} "{ROOT_VARIABLE}/.installed"'), expected)
        for command, expected in (("touch", INFO), ("date >", WARNING))
    ],
    "unresolved-import": [
        (build_import_files("scenes.mjs", "assets"), []),
        (build_import_files("story.mjs", "assets"), ERROR),
        (build_import_files("scenes.mjs", "scripts"), ERROR),
    ],
}


@pytest.mark.parametrize(("rule", "files", "expected"), list_rule_parameters(CASES))
def test_severity_follows_the_usage(tmp_path, rule, files, expected):
    assert list_severities(tmp_path, rule, files) == expected


@pytest.mark.parametrize(
    ("text", "expected"), [("Its mechanics are in `tone.md`.", INFO), ("Then read `tone.md` again.", WARNING)]
)
def test_bare_name_with_an_inferred_directory(tmp_path, text, expected):
    files = {GO_SKILL: f"Read the style plugin's `references/tone.md` first.\n\n{text}"}
    assert list_severities(tmp_path, "missing-file", files) == expected


def test_trailing_parent_segment_is_part_of_the_path(tmp_path):
    root = write_plugin(tmp_path / "plugins/kit", {GO_SKILL: f"Glob `*/SKILL.md` under\n`{ROOT_VARIABLE}/../..` too."})
    (tmp_path / ".git").mkdir()
    assert [issue["message"].split("`")[1] for issue in lint(root, "path-outside-plugin")] == [f"{ROOT_VARIABLE}/../.."]
