"""Edits of a few words: to the operands of a command, to the sense of an instruction, and by an added order."""

import pytest

NAMES = "Work on `<dev>`, and release from `<main>`.\n\n"
SUBSTEPS = "1. Archive the run:\n   - {}\n   - {}\n2. Report."
COPY, RESET = "Copy `log.txt` to the archive", "Reset `log.txt` with a new header"
GATED = "Only if both flags are passed:\n\n1. {}\n2. {}"
WAIT, LAND = "Wait for the pipeline to turn green", "Announce the winning candidate"
REPORT = "1. Gather the findings.\n2. Show the findings as a table."


def build_block(command):
    return f"{NAMES}```bash\n{command}\n```"


BREAKING_COMMANDS = {
    "start point lost": ("git checkout -b <topic> origin/<dev>", "git checkout -b <topic>"),
    "other placeholder": ("gh pr list --base <dev>", "gh pr list --base <main>"),
    "other program in a pipeline": ("PLAN=$(ls -t plans | head -1)", "PLAN=$(ls -t plans | tail -1)"),
    "alternative lost": ("protected='^(trunk|stable|next)$'", "protected='^(trunk|stable)$'"),
    "placeholder becomes a literal": ("git worktree add tmp origin/<topic>", "git worktree add tmp origin/HEAD"),
    "base of a diff": ("git diff HEAD", "git diff --cached"),
}
RESPELLED_COMMANDS = {
    "other subcommand": ("git checkout -b <topic> origin/<dev>", "git switch -c <topic> origin/<dev>"),
    "count": ("ls -t plans | head -1", "ls -t plans | head -n 1"),
    "braces and quotes": ("wc -l $PLAN", 'wc -l "${PLAN}"'),
    "cat dropped": ('cat "$PLAN" | wc -l', 'wc -l < "$PLAN"'),
    "continuation line": ("make report <dev> out/", "make report \\\n  <dev> out/"),
    "renamed placeholder": ("wc -l <file>", "wc -l <path>"),
    "message": ('echo "no plan found" | tee log', 'echo "there is no plan" | tee log'),
    "default revision": ("git log -1 HEAD", "git log -1"),
}
BREAKING_TEXTS = {
    "antonym": ("Sort the tickets by priority, highest first.", "Sort the tickets by priority, lowest first."),
    "negative antonym": ("The flags are always included.", "The flags are never included."),
    "Chinese antonym": ("工单按优先级升序排列。", "工单按优先级降序排列。"),
    "negation": ("Say which chapter to read first.", "Do not say which chapter to read first."),
    "swap": ("Default to `yaml` unless the team has `toml`.", "Default to `toml` unless the team has `yaml`."),
    "sequence": ("State the namespace before the import.", "State the namespace once the import has run."),
    "repetition": ("Run the benchmark twice, with equal options.", "A single run of the benchmark is enough."),
    "dependent bullets": (SUBSTEPS.format(COPY, RESET), SUBSTEPS.format(RESET, COPY)),
    "steps under a condition": (GATED.format(WAIT, LAND), GATED.format(LAND, WAIT)),
    "unconditional shortcut": (
        "When a slice passes review, file it.",
        "When a slice returns, whatever the review, file it.",
    ),
    "assumption": ("Measure the width of each column.", "Estimate the width of each column."),
    "added order": (REPORT, f"{REPORT}\n3. Set every finding to resolved in the tracker."),
}
REWORDED_TEXTS = {
    "antonym and negation": ("Retry if the marker is absent.", "Retry if the marker is not present."),
    "enumeration": ("Cover `yaml`, `json`, `ini` and `toml`.", "Cover `toml`, `json`, `ini` and `yaml`."),
    "sequence": ("State the namespace before the import.", "Do the import after stating the namespace."),
    "independent bullets": (SUBSTEPS.format(COPY, "Note `id`"), SUBSTEPS.format("Note `id`", COPY)),
    "blank code span": ("Join the names with ` `.", "Put ` ` between the names."),
    "universal restated": ("Always file the slice after review.", "File the slice after review, whatever the verdict."),
    "restriction as an exclusion": (
        "Only list files of 80 lines or more.",
        "Leave out any file that is below 80 lines.",
    ),
    "prohibition with another subject": (
        "Earlier tasks must not depend on later ones.",
        "No task may rely on one that comes after it.",
    ),
    "sequence as a prohibition": ("派发任务之前向用户复述预算。", "向用户复述预算之前，不派发任务。"),
    "added reason": (REPORT, f"{REPORT} A table is easier to scan."),
    "condensed": ("If the `notes/` directory doesn't exist, create it.", "Create `notes/` if missing."),
}


def list_warnings(issues):
    return [issue["code"] for issue in issues if issue["severity"] != "info"]


@pytest.mark.parametrize("commands", BREAKING_COMMANDS.values(), ids=BREAKING_COMMANDS)
def test_changed_operand_warns(run_diff, commands):
    assert list_warnings(run_diff(*map(build_block, commands))) == ["step-changed"]


@pytest.mark.parametrize("commands", RESPELLED_COMMANDS.values(), ids=RESPELLED_COMMANDS)
def test_respelled_command_is_silent(run_diff, commands):
    assert list_warnings(run_diff(*map(build_block, commands))) == []


@pytest.mark.parametrize(("before", "after"), BREAKING_TEXTS.values(), ids=BREAKING_TEXTS)
def test_changed_meaning_warns_once(run_diff, before, after):
    assert len(list_warnings(run_diff(before, after))) == 1


@pytest.mark.parametrize(("before", "after"), REWORDED_TEXTS.values(), ids=REWORDED_TEXTS)
def test_rewording_is_silent(run_diff, before, after):
    assert list_warnings(run_diff(before, after)) == []
