"""The evidence that a path, a name or a jump needs for a warning. Each rule has cases with and without it."""

import pytest

from support.linting import lint, write_files
from support.rule_cases import GO_SKILL, build_agent_files, build_prompt_text, list_rule_parameters, list_severities

ERROR, WARNING, INFO = ["error"], ["warning"], ["info"]
USER_ONLY_SKILL = {"skills/refs/SKILL.md": build_prompt_text("disable-model-invocation: true")}
ROOT_REFERENCES = {"references/a.md": "A.", "references/b.md": "B."}
LESSONS_PATH = "`~/.claude/skills/go/lessons.md`"
COMPANION_STEP = 'Run `node "$CLAUDE_PLUGIN_ROOT/scripts/a.mjs"`. The variable is `~/.claude/plugins/cache/shop/'
WRITE_STEP = "Write the facts to `out/facts.json`."
TRIGGERS = 'description: Use for "fix the build" or "CI is red".'


def build_guide_files(text):
    return {GO_SKILL: "Read `references/guide.md`.", "skills/go/references/guide.md": text}


def build_step_files(text):
    return {GO_SKILL: f"## Step 1: Test\n\n{text}\n\n## Step 2: Report\n\nReport.\n"}


def build_checkout_files(directory):
    command = f"Run:\n\n```bash\ncd {directory}\npython3 plugins/kit/scripts/a.py\n```\n"
    return {GO_SKILL: command, "scripts/a.py": "print(1)\n"}


def build_preloading_agent(skill):
    body = "Read `skills/go/rules.md` first."
    return build_agent_files(f"Read\nskills: [{skill}]", body) | {GO_SKILL: "Go.", "skills/go/rules.md": "Be brief."}


def build_overlapping_skills(body):
    return {GO_SKILL: f"---\n{TRIGGERS}\n---\n{body}", "skills/logs/SKILL.md": f"---\n{TRIGGERS}\n---\nRead the logs."}


CASES = {
    "missing-file": [
        (build_guide_files("Read [the formats](formats.md) first."), WARNING),
        (build_guide_files("Read [the formats](formats.md) first.") | {"docs/api/formats.md": "A."}, INFO),
        (build_guide_files("If it fails, read [the formats](formats.md)."), INFO),
        (build_guide_files("1. [Formats](formats.md): the citation styles."), INFO),
        ({GO_SKILL: "Details: [formats](references/formats.md)"}, WARNING),
        ({GO_SKILL: "Details: [formats](references/formats.md) (if created)"}, INFO),
        ({GO_SKILL: f"{COMPANION_STEP}kit/1.0`."}, ERROR),
        ({GO_SKILL: f"{COMPANION_STEP}codex/1.0`."}, INFO),
    ],
    "wrong-base-folder": [
        (ROOT_REFERENCES | {GO_SKILL: "Read `references/a.md`."}, WARNING),
        (ROOT_REFERENCES | {GO_SKILL: "Read `references/a.md`.\n\nRead `references/b.md` at the plugin root."}, INFO),
        (ROOT_REFERENCES | {GO_SKILL: "Read `../../references/b.md`.\n\nRead `references/a.md`."}, INFO),
        (ROOT_REFERENCES | {GO_SKILL: "Read `references/a.md`.\n\nKeep `logs/` short."}, WARNING),
    ],
    "path-relative-to-project": [
        (build_preloading_agent("other"), WARNING),
        (build_preloading_agent("go"), INFO),
        (build_checkout_files("<project>"), WARNING),
        (build_checkout_files("<claude-plugins-root>"), []),
    ],
    "home-folder-path": [
        ({GO_SKILL: f"Read {LESSONS_PATH}.", "skills/go/lessons.md": "A."}, WARNING),
        ({GO_SKILL: f"Read {LESSONS_PATH}.\n\nAppend to {LESSONS_PATH}.", "skills/go/lessons.md": "A."}, []),
    ],
    "unknown-skill": [
        ({GO_SKILL: "Invoke `/kit:resume`."}, WARNING),
        ({GO_SKILL: "Invoke `/kit:resume`.", "skills/kit-resume/SKILL.md": build_prompt_text("name: kit:resume")}, []),
    ],
    "user-only-skill-called": [
        (USER_ONLY_SKILL | build_agent_files("mcp__index__search", "- Use `refs` for locations"), INFO),
        (USER_ONLY_SKILL | build_agent_files("Skill", "Use the `refs` skill."), WARNING),
        (USER_ONLY_SKILL | build_agent_files("mcp__index__refs", "- Use `refs` for locations"), []),
    ],
    "missing-tool": [
        (USER_ONLY_SKILL | build_agent_files("mcp__index__refs", "- Use the `refs` skill"), WARNING),
        (USER_ONLY_SKILL | build_agent_files("mcp__index__refs", "- Use `refs` for locations"), []),
        (build_agent_files("Read, Bash", WRITE_STEP), WARNING),
        (build_agent_files("Read, Bash", f"Run:\n\n```bash\nprintf a > out/a.txt\n```\n\n{WRITE_STEP}"), INFO),
        (build_agent_files("Read", "写すと `REVIEW.md` を直したときに古い基準で通す。"), INFO),
    ],
    "dead-step": [
        (build_step_files("If it fails, re-run Step 3."), WARNING),
        ({GO_SKILL: '<step name="test">\nIf it fails, go to step "fix".\n</step>\n<step name="end"></step>'}, WARNING),
        (build_step_files('Abort with a "re-run Step 3" message.'), INFO),
    ],
    "dead-anchor": [
        (build_step_files('On failure, go to "Rollback" below.'), WARNING),
        (build_step_files('On failure, follow the "rollback" section.'), WARNING),
        (build_step_files('On failure, go to "is not clean" below.'), INFO),
        (build_step_files('**Action:** Listed in "Proposed fixes" section.'), INFO),
    ],
    "overlapping-triggers": [
        (build_overlapping_skills("Read the logs."), WARNING),
        (build_overlapping_skills("For a failed run, call `/kit:logs`."), INFO),
    ],
    "bare-git-add": [
        ({GO_SKILL: "## Next steps\n\n1. **Initialize**: `git init && git add . && git commit`"}, INFO),
        ({GO_SKILL: "## Next steps\n\n1. Run `git add .`, then commit."}, ERROR),
    ],
}


@pytest.mark.parametrize(("rule", "files", "expected"), list_rule_parameters(CASES))
def test_severity_follows_the_reference_evidence(tmp_path, rule, files, expected):
    assert list_severities(tmp_path, rule, files) == expected


@pytest.mark.parametrize(("sentence", "expected"), [("Read", WARNING), ("Use the matrix from", INFO)])
def test_link_outside_the_plugin_needs_a_read_verb(tmp_path, sentence, expected):
    write_files(tmp_path, {".git/HEAD": "", "docs/design.md": "A."})
    files = {GO_SKILL: f"{sentence} [the design](../../../docs/design.md)."}
    assert list_severities(tmp_path / "kit", "path-outside-plugin", files) == expected


@pytest.mark.parametrize(("directory", "expected"), [("site", WARNING), ("project-template", INFO)])
def test_missing_import_is_a_note_in_a_project_template(tmp_path, directory, expected):
    write_files(tmp_path, {f"{directory}/CLAUDE.md": "@BRIEF.md\n", f"{directory}/.claude/commands/go.md": "Go."})
    assert [issue["severity"] for issue in lint(tmp_path, "missing-import")] == expected
