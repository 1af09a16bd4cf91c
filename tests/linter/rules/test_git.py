import pytest

from support.linting import lint, write_plugin
from support.rule_cases import GO_SKILL, list_severities

SKILL = "skills/save/SKILL.md"


@pytest.mark.parametrize(
    "line",
    [
        *("«git add .»", "«git add -A»", "«git add --all»", "«git add :/»", "«git add *»", "«git add -- ./»"),
        *('«git -C "$ROOT" add -Av»', "«git stage .»", "«git add . ':!dist'»", "«sudo git add -u .»"),
        *("cd x && «git add .» && git commit", "«bash -c 'git add . && git commit'»", "«git add \\\n  --all»"),
        *("«sudo /bin/bash -lc 'git add .'»", "«sh -o errexit -c 'git add -A'»", "bash save.sh -c 'git add .'"),
        *("git add a.md", "git add -A -- docs/", "git add -p .", "git add -n .", "git add .gitignore", "git add ./a"),
        *('echo "git add ."', "# git add .", "git commit -m 'add .'", "git add <files>"),
    ],
)
def test_command_variants(check, line):
    check("bare-git-add", {SKILL: f"```bash\n{line}\n```\n"})


@pytest.mark.parametrize("command", ["git add .", "git -C src add -A", "git \\\n  stage .", "/usr/bin/git 'add' ."])
def test_command_in_project_instructions(tmp_path, command):
    (tmp_path / ".claude").mkdir()
    (tmp_path / "CLAUDE.md").write_text(f"Save the work:\n\n```bash\n{command}\n```\n")
    assert [issue["code"] for issue in lint(tmp_path, "bare-git-add")] == ["bare-git-add"]


def test_chinese_with_crlf_and_bom(check):
    check("bare-git-add", {SKILL: "\ufeff---\r\nname: save\r\n---\r\n先保存。\r\n\r\n然后运行 `«git add .»`。\r\n"})


def test_only_reachable_references_are_checked(check):
    files = {
        "skills/save/a.md": "Run `«git add .»`.",
        "skills/save/b.md": "Run `git add .`.",
        "docs/c.md": "Run `git add .`.",
    }
    check("bare-git-add", {SKILL: "See `a.md`.", **files})


@pytest.mark.parametrize("handler", ['«"git add -A && git commit"»', '«"git"», "args": ["add", "."]', '"git add a"'])
def test_hook_commands(check, handler):
    hooks = '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": ' + handler + "}]}]}}"
    check("bare-git-add", {"hooks/hooks.json": hooks})


@pytest.mark.parametrize(
    ("rule", "files", "severity"),
    [
        ("bare-git-add", {GO_SKILL: "Run `git add .`."}, "error"),
        ("bare-git-add", {GO_SKILL: "```bash\ngit add .\n```"}, "error"),
        ("bare-git-add", {GO_SKILL: "- One file: `git add a.md`\n- All of them: `git add .`"}, "warning"),
    ],
)
def test_severity_depends_on_certainty(tmp_path, rule, files, severity):
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), rule)] == [severity]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param({GO_SKILL: "- `git add -A` and commit"}, ["warning"], id="whole-item"),
        pytest.param(
            {GO_SKILL: "- Nothing staged → stage all changes (`git add -A`)."}, ["warning"], id="means-of-a-verb"
        ),
        pytest.param({GO_SKILL: "1. Stage the sources (prefer named sources over `git add -A`)"}, [], id="comparison"),
        pytest.param(
            {GO_SKILL: "- **Never sweep edits into it.** `git add -A`, or any alias, will also catch them."},
            [],
            id="reason-of-a-prohibition",
        ),
        pytest.param({GO_SKILL: "- solo archivos concretos, nunca `git add -A`"}, [], id="object-in-another-language"),
        pytest.param({GO_SKILL: "1. **`git add -A` 厳禁**"}, ["info"], id="subject"),
        pytest.param({GO_SKILL: "## Output format\n\n```bash\ngit add .\n```\n"}, ["info"], id="output-format"),
        pytest.param(
            {GO_SKILL: "## Scenario 2: Two fixes\n\n```bash\ngit add .\n```\n"}, ["info"], id="numbered-scenario"
        ),
        pytest.param({"agents/save/README.md": "```bash\ngit add .\n```\n"}, ["info"], id="readme-among-agents"),
        pytest.param(
            {GO_SKILL: "Read `docs/*.md`.", "docs/a.md": "Run `git add .`.", "docs/b.md": "B."},
            [],
            id="documentation-matched-by-a-pattern",
        ),
        pytest.param(
            {GO_SKILL: "`/save` stages with `git add .` and `/push` follows."},
            ["info"],
            id="third-person",
        ),
        pytest.param({GO_SKILL: "## Branches\n\n```bash\n# ... edit ...\ngit add .\n```"}, ["info"], id="elided-work"),
        pytest.param({"commands/go.md": "## Next steps\n\n```bash\ngit add .\n```"}, ["info"], id="next-steps"),
        pytest.param(
            {"commands/go.md": "## Typical workflow\n\n### Save\n\n```bash\ngit add .\n```"},
            ["info"],
            id="typical-workflow",
        ),
        pytest.param(
            {"commands/go.md": "## Recommended workflow\n\n```bash\ngit add .\n```"}, ["error"], id="own-workflow"
        ),
    ],
)
def test_staging_fails_only_as_a_step(tmp_path, files, expected):
    assert list_severities(tmp_path, "bare-git-add", files) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("If it passes, run `cd app && git add .`.", ["error"]),
        ("Stage everything with `git add -A`.", ["error"]),
        ("使用 `git add .` 暂存。", ["error"]),
        ("Stage named files (prefer over `git add .`):", ["info"]),
    ],
)
def test_prose_is_an_error_only_if_a_verb_orders_the_command(tmp_path, text, expected):
    assert list_severities(tmp_path, "bare-git-add", {GO_SKILL: text}) == expected


@pytest.mark.parametrize(
    ("lead_in", "code", "expected"),
    [
        ("In the temporary copy, run:", "git init -q\ngit add -A", "info"),
        ("Run:", "git init -q\ngit add -A", "error"),
        ("Run:", "git add -A\ngit init other", "error"),
        ("Write this script:", "#!/bin/sh\ngit add -A", "info"),
        ("Run this script:", "#!/bin/sh\ngit add -A", "error"),
    ],
)
def test_scratch_repository_or_script_template_is_a_note(tmp_path, lead_in, code, expected):
    files = {SKILL: f"{lead_in}\n\n```bash\n{code}\n```\n"}
    assert list_severities(tmp_path, "bare-git-add", files) == [expected]


@pytest.mark.parametrize(
    ("directory", "expected"), [("tmp/site", "info"), ("$WT", "info"), ("src", "error"), ('"$ROOT"', "error")]
)
def test_staging_from_a_directory_is_a_note_only_in_a_scratch_work_tree(tmp_path, directory, expected):
    assert list_severities(tmp_path, "bare-git-add", {SKILL: f"Run `git -C {directory} add -A`."}) == [expected]


def test_skill_in_a_hidden_directory_is_retired(tmp_path):
    assert list_severities(tmp_path, "bare-git-add", {"skills/.old/SKILL.md": "Run `git add -A`."}) == ["info"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('git add .\ngit commit -m "feat(cart): add coupons"', "info"),
        ('git add .\ngit commit -m "feat: add <summary>"', "error"),
        ('git add .\ngit commit -m "chore: add changeset"', "error"),
        ('git -C "$COPY" add -A\ngit -C "$REPO" worktree remove "$COPY"', "info"),
        ('git -C "$REPO" add -A\ngit -C "$REPO" worktree remove "$COPY"', "error"),
    ],
)
def test_sample_commit_or_own_work_tree_is_a_note(tmp_path, code, expected):
    assert list_severities(tmp_path, "bare-git-add", {SKILL: f"Run:\n\n```bash\n{code}\n```\n"}) == [expected]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Step 4: Show the next steps", "info"),
        ("Next steps: review and commit", "info"),
        ("Step 4: Commit and list the next steps", "error"),
        ("步骤 4：提交并说明后续步骤", "error"),
    ],
)
def test_title_that_orders_a_commit_is_not_advice_to_the_user(tmp_path, title, expected):
    files = {SKILL: f"## {title}\n\n```bash\ngit add .\n```\n"}
    assert list_severities(tmp_path, "bare-git-add", files) == [expected]
