"""The spellings of a callee's name or a command that make it an operand."""

import pytest

from support.extraction import extract_effects

CALLS = [
    ("Use `$tidy-notes` on the draft.", ["call tidy-notes"]),
    ("Invoke $kit:tidy on the draft.", ["call kit:tidy"]),
    ("先使用 `$tidy-notes` 整理草稿。", ["call tidy-notes"]),
    ("Use `$output_directory` for the draft.", []),
    ("使用 Agent(Explore) 查找入口。", ["call Explore agent"]),
    ("Run `Skill(tidy)` on the draft.", ["call tidy skill"]),
    ("Never run `Skill(tidy)`.", []),
    ("Delegate to **orchestrator** for the checks.", ["call orchestrator"]),
    ("Use the **search** skill.", ["call search skill"]),
    ('Call the "tidy" skill.', ["call tidy skill"]),
    ("Run `/kit.plan` on the draft.", ["call kit.plan skill"]),
    ("Invoke the `2-draft-outline` skill.", ["call 2-draft-outline skill"]),
]
RUNS = [
    ("Run git diff --stat and summarize it.", ["run git diff --stat"]),
    ("Then run npm test.", ["run npm test"]),
    ("Check git log for the last release.", ["run git log"]),
    ("The git log is long.", []),
    ("```\ntracker issue show <key> --json\n```", []),  # it may be a subcommand
    ("```\nfor page in a b; do\n  wc $page\ndone\n```", ["run wc $page"]),
    ("```\nBash: for shell commands\n```", []),
    ("```bash\npython .\\scripts\\build.py\n```", ["run python .\\scripts\\build.py"]),
    ("```bash\nfix: correct a typo\n```", []),
    ('```bash\nfind_notes("draft", 20)\n```', []),
    ("```bash\n<test command>\nmake\n```", ["run make"]),
    ("```bash\nPOST /v1/notes\n```", []),
    ("```bash\nbuild() { make; }\nbuild\n```", ["run make ?", "run build"]),
    ("Create `notes.sh`:\n\n```sh\ntouch notes.sh\n```", ["run touch notes.sh"]),
    ("Never run git pull here.", []),
    ("Run `Build-Site.ps1 -Clean`.", ["run Build-Site.ps1 -Clean"]),
]


@pytest.mark.parametrize(("text", "expected"), CALLS)
def test_extracts_callee_name(text, expected):
    assert extract_effects(text, "call") == expected


@pytest.mark.parametrize(("text", "expected"), RUNS)
def test_extracts_command(text, expected):
    assert extract_effects(text, "run") == expected


def test_hyphenated_name_after_run_needs_no_code_span():
    assert extract_effects("Run link-checker on the draft.", "call") == ["call link-checker"]
