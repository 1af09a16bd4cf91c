import pytest

from support.linting import lint, write_files, write_plugin
from support.rule_cases import (
    GO_SKILL,
    ROOT_VARIABLE,
    SUM_COMMAND,
    SUM_SCRIPT,
    assert_reported_until_repaired,
    build_shell_skill,
    list_rule_ids,
)

SKILL = "skills/cite/SKILL.md"
SHIPPED = {
    "skills/cite/references/formats.md": "Author, title.\n",
    "skills/cite/references/文风.md": "短句。\n",
    "skills/cite/scripts/tidy.py": "print(1)\n",
    "references/shared.md": "Shared.\n",
    "scripts/count.py": "print(1)\n",
}
AUTHORING = "A skill has a SKILL.md with frontmatter. Keep SKILL.md short, and the frontmatter too.\n\n"


def parametrize_texts(**texts):
    return pytest.mark.parametrize("text", texts.values(), ids=texts)


@parametrize_texts(
    ordered_read="Read `«references/gone.md»` first.",
    link="See [the list](«references/gone.md»#top).",
    sibling_link="See [the list](«gone.md»).",
    other_skill="See [review](«../review/SKILL.md»).",
    chinese_crlf="先读\r\n\r\n读取 `«references/节奏.md»`。\r\n",
    table_row="| File | When |\n|---|---|\n| `«references/gone.md»` | Before writing |",
    pointer_to_asset="**Reference:** See `«assets/board.json»`",
    rooted_script='```bash\npython3 "«${CLAUDE_PLUGIN_ROOT}/scripts/gone.py»" --all\n```',
    rooted_operand='```bash\nsemgrep --config "«${CLAUDE_SKILL_DIR}/rules.yaml»" .\n```',
    rooted_assignment='```bash\nTOOL="«${CLAUDE_PLUGIN_ROOT}/scripts/gone.py»"\n```',
    own_variable='```bash\nS="${CLAUDE_PLUGIN_ROOT}/scripts"\npython3 "«$S/gone.py»"\n```',
    script_beside_shipped_ones="Run `python3 «scripts/gone.py»`.",
    repeated="Read `«references/gone.md»` first.\n\nLater, see `references/gone.md` again.",
)
def test_missing_file(check, text):
    check("missing-file", {SKILL: text, **SHIPPED})


@parametrize_texts(
    shipped="Read `references/formats.md`, then [文风](references/%E6%96%87%E9%A3%8E.md#短句).",
    placeholder="Read `references/{genre}.md` and `references/[topic].md`.",
    example="Name each file for its topic, e.g. `references/finance.md`.",
    users_project="Read `package.json`, `docs/guide.md`, `src/main.py` and `.github/workflows/ci.yml`.",
    users_folder="Read the project's `templates/base.html`.",
    output="Write the list to `references/list.md`. Then read `references/list.md`.",
    optional="Read `references/local.md` if it exists.",
    site_link="See [the API](/docs/api/users), [wiki](wiki/pools) and <help@example.org>.",
    link_in_code="Each line is `- [Title](guides/page.md)`.",
    markdown_sample="```markdown\nSee [forms](references/forms.md).\n```",
    authoring_guide=AUTHORING + "- Detailed patterns → `references/patterns.md`",
    another_plugins_skill="See `tuning-recipes`'\n`references/mapping.md` for the table.",
    made_by_a_build='```bash\nnode "${CLAUDE_PLUGIN_ROOT}/dist/main.js"\n```',
    probed='```bash\ntest -f "${CLAUDE_PLUGIN_ROOT}/local.json"\n```',
    data_folder="Read `${CLAUDE_PLUGIN_DATA}/state.json`.",
    rooted_and_shipped='```bash\npython3 "${CLAUDE_PLUGIN_ROOT}/scripts/count.py" notes.md\n```',
    home_of_a_container="Read `/home/user/notes.md`. Never read `/Users/dana/secret.md`.",
    plugin_root_named="Read `references/shared.md` in the plugin root.",
    scripts_located="Run scripts from this skill's directory.\n\n```bash\npython3 scripts/tidy.py\n```",
    moved_first='```bash\ncd "${CLAUDE_SKILL_DIR}"\npython3 scripts/tidy.py\n```',
    users_own_skills="Read `~/.claude/skills/learned/notes.md`.",
    link_into_the_project="Fill in [the template](.github/pull_request_template.md).",
    backup="A backup is created at `${CLAUDE_PLUGIN_ROOT}/settings.json.backup`.",
    pattern_of_homes='Run `grep -rE "/Users/|/home/" .`, or open `C:\\Users\\%USERNAME%\\a.txt`.',
    escape_in_code="Split on `\\n.md`.",
)
def test_valid_text_has_no_diagnostics(tmp_path, text):
    assert lint(write_plugin(tmp_path, {SKILL: text, **SHIPPED}), "paths") == []


def test_required_read_is_an_error_and_a_mention_is_a_warning(check):
    issues = check("missing-file", {SKILL: "Read `«references/a.md»` first.\n\nSee `«references/b.md»` for more."})
    assert [issue["severity"] for issue in issues] == ["error", "warning"]


def test_near_match_is_suggested(check):
    [issue] = check("missing-file", {SKILL: "Read `«references/format.md»` first.", **SHIPPED})
    assert issue["repair"] == "did you mean `references/formats.md`?"


def test_links_in_a_template_are_not_checked(check):
    check("missing-file", {SKILL: "Read `template.md`.", "skills/cite/template.md": "See [setup](setup.md)."})


def test_another_skills_file_may_be_named_with_its_skill(tmp_path):
    text = "The cite skill lists them in `references/formats.md`; see `references/formats.md`."
    assert lint(write_plugin(tmp_path, {"skills/edit/SKILL.md": text, SKILL: "Cite.", **SHIPPED}), "paths") == []


@pytest.mark.parametrize(
    ("rule", "name", "text", "repair"),
    [
        ("path-case", SKILL, "Read `«References/Formats.md»`.", "`references/formats.md`"),
        ("path-case", SKILL, "Run `python3 «${CLAUDE_PLUGIN_ROOT}/scripts/Count.py»`.", "/scripts/count.py`"),
        ("backslash-path", SKILL, "Read `«references\\formats.md»`.", "`references/formats.md`"),
        ("wrong-base-folder", SKILL, "Read `«references/shared.md»`.", "`../../references/shared.md`"),
        ("wrong-base-folder", SKILL, "See [formats](«formats.md»).", "`references/formats.md`"),
        (
            "wrong-base-folder",
            SKILL,
            "Read `«${CLAUDE_PLUGIN_ROOT}/references/formats.md»`.",
            "`${CLAUDE_SKILL_DIR}/references/formats.md`",
        ),
        (
            "wrong-base-folder",
            "agents/editor.md",
            "Read `«references/formats.md»`.",
            "`${CLAUDE_PLUGIN_ROOT}/skills/cite/references/formats.md`",
        ),
        ("path-outside-plugin", SKILL, "Read `«../../../shared/rules.md»`.", "symbolic link"),
        ("home-folder-path", SKILL, "Run `python3 «/Users/me/kit/scripts/count.py»`.", "ROOT}/scripts/count.py`"),
        ("home-folder-path", SKILL, "Read `«/home/alice/notes/style.md»` first.", "ship the file"),
        ("home-folder-path", SKILL, '```bash\nDATA="«/Users/dana/data»"\n```', "ship the file"),
        ("home-folder-path", SKILL, "Read `«C:\\Users\\dana\\style.md»` first.", "ship the file"),
        ("home-folder-path", SKILL, "Run `python3 «~/.claude/skills/cite/scripts/tidy.py»`.", "DIR}/scripts/tidy.py`"),
        ("home-folder-path", SKILL, "Run `python3 «~/.claude/plugins/kit/scripts/count.py»`.", "/scripts/count.py`"),
        ("path-relative-to-project", SKILL, "```bash\npython3 «scripts/tidy.py»\n```", "DIR}/scripts/tidy.py`"),
        ("path-relative-to-project", SKILL, "Count: !`python3 «./scripts/count.py»`", "ROOT}/scripts/count.py`"),
        ("path-relative-to-project", "agents/editor.md", "Read `«references/shared.md»`.", "ROOT}/references/"),
        ("write-into-plugin", SKILL, '```bash\ndate > «"${CLAUDE_PLUGIN_ROOT}/last.txt"»\n```', "PLUGIN_DATA"),
    ],
)
def test_each_path_problem_has_one_diagnostic_with_a_repair(check, tmp_path, rule, name, text, repair):
    [issue] = check(rule, {SKILL: "Cite.", name: text, **SHIPPED})
    assert repair in issue["repair"]
    assert [issue["code"] for issue in lint(tmp_path, "paths")] == [rule]


def test_file_in_the_repository_but_outside_the_plugin(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "rules.md").write_text("Rules.")
    plugin = write_plugin(tmp_path / "kit", {SKILL: "Read `../../../rules.md` first."})
    assert [(i["code"], i["severity"]) for i in lint(plugin, "paths")] == [("path-outside-plugin", "error")]


def test_portable_skill_runs_scripts_by_relative_paths(tmp_path):
    files = {".claude-plugin/plugin.json": None, "SKILL.md": "Run `python3 scripts/a.py`.", "scripts/a.py": ""}
    assert lint(write_plugin(tmp_path, files), "paths") == []


def test_command_in_a_reference_keeps_its_variable(check):
    steps = "Run:\n\n```bash\npython3 «{baseDir}/scripts/count.py»\n```\n"
    files = {**SHIPPED, SKILL: "Read `references/steps.md`.", "skills/cite/references/steps.md": steps}
    [issue] = check("wrong-base-folder", files)
    assert issue["repair"] == "write `{baseDir}/../../scripts/count.py`"


def test_file_is_not_suggested_to_itself(check):
    files = {**SHIPPED, SKILL: "Read `references/format.md`.", "skills/cite/references/format.md": "[A](«forma.md»)"}
    [issue] = check("missing-file", files)
    assert issue["repair"] == "did you mean `formats.md`?"


def test_cached_path_references_are_resolved_against_the_current_files(packlint, tmp_path):
    write_plugin(tmp_path, {SKILL: "Read `references/list.md` first."})
    for name, codes in [("a.md", ["missing-file"]), ("List.md", ["path-case"]), ("list.md", [])]:
        folder = write_files(tmp_path, {f"skills/cite/references/{name}": "A."}) / "skills/cite/references"
        report = packlint("check", ".", "--select", "paths", "--ignore", "all", "--format", "json").json
        assert [issue["code"] for issue in report["issues"]] == codes
        (folder / name).unlink()


# By case id: the rule, the common files, the files with the defect, and the files without it.
DEFECTS = {
    "project-skill-path": (
        "path-relative-to-project",
        SUM_SCRIPT,
        build_shell_skill("python3 .claude/skills/go/scripts/sum.py"),
        build_shell_skill(SUM_COMMAND),
    ),
    "from-the-marketplace": (
        "path-relative-to-project",
        SUM_SCRIPT,
        build_shell_skill("python3 plugins/kit/skills/go/scripts/sum.py"),
        build_shell_skill(SUM_COMMAND),
    ),
    "upload-mount-path": (
        "home-folder-path",
        SUM_SCRIPT,
        build_shell_skill("python3 /mnt/skills/user/go/scripts/sum.py"),
        build_shell_skill(SUM_COMMAND),
    ),
}


@pytest.mark.parametrize(("rule", "common", "broken", "repaired"), DEFECTS.values(), ids=DEFECTS)
def test_defect_is_reported_until_repaired(tmp_path, rule, common, broken, repaired):
    assert_reported_until_repaired(tmp_path, rule, common, broken, repaired)


VALID_PLUGINS = {
    "fallback-location-given": {
        GO_SKILL: "Go.",
        "commands/start.md": "Read `skills/go/SKILL.md`.\n\nIf it is not there, look under the plugin directory.",
    },
    "list-under-base-directory": {
        GO_SKILL: "The guides are in `references/`:\n\n- `workflows/draft.md` - read it before drafting\n",
        "skills/go/references/workflows/draft.md": "Draft.",
    },
    "file-of-another-skill": {GO_SKILL: "See the `other:review` skill and its `references/rules.md`."},
    "links-of-a-readme-template": {GO_SKILL: "End the page with: read [how to help](CONTRIBUTING.md)."},
    "script-called-by-name": {GO_SKILL: "先跑 `sum.py check`。", **SUM_SCRIPT},
    "root-of-another-plugin": build_shell_skill(
        'PLUGIN_ROOT=$(dirname "$(which viewer)")\nEX="$PLUGIN_ROOT/ex"\ncat "$EX/a.html"'
    ),
    "uppercase-directory-placeholder": build_shell_skill("python3 SCRIPTS/sum.py") | SUM_SCRIPT,
    "shorthand-after-the-full-path": build_shell_skill(f"{SUM_COMMAND} <file>\nsum.py notes.md") | SUM_SCRIPT,
    "placeholders": {GO_SKILL: f"Scripts are at `{ROOT_VARIABLE}/scripts/SCRIPT.py`, options at ${{user_config.KEY}}."},
    "links-in-template": {
        GO_SKILL: "Read `references/area.md`.",
        "skills/go/references/area.md": "# [Area name]\n\nSee [listing](listing.md).\n",
    },
    "home-of-a-sample-project": build_shell_skill("report /Users/kim/code/my-app"),
    "copied-page": {
        "skills/cite/SKILL.md": "Read `references/tool.md` first.",
        "skills/cite/references/tool.md": "See [the questions](docs/FAQ.md).",
    },
    "list-of-optional-files": {
        "skills/cite/SKILL.md": "If a guide exists, load it:\n- `references/apa.md`\n- `references/mla.md`"
    },
}


@pytest.mark.parametrize("files", VALID_PLUGINS.values(), ids=VALID_PLUGINS)
def test_valid_plugin_has_no_diagnostics(tmp_path, files):
    assert list_rule_ids(tmp_path, files) == []


@pytest.mark.parametrize(
    ("rule", "files", "severity"),
    [
        ("missing-file", {GO_SKILL: "Read `${CLAUDE_PLUGIN_ROOT}/notes/a.md` first."}, "error"),
        ("missing-file", {GO_SKILL: "Read `references/a.md` first."}, "error"),
        ("missing-file", {GO_SKILL: "Read [the notes](notes.md) first."}, "warning"),
        ("missing-file", {GO_SKILL: "Read `{baseDir}/notes/a.md` first."}, "warning"),
    ],
)
def test_severity_depends_on_certainty(tmp_path, rule, files, severity):
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), rule)] == [severity]


@pytest.mark.parametrize(
    ("lead_in", "expected"),
    [
        ("`sync` 在 `rules/scripts/`：", "info"),
        ("The script lives in `rules/scripts`:", "info"),
        ("技能目录内**不含**该脚本：", "info"),
        ("The script lives in `cite/scripts/`:", "warning"),
        ("Run:", "warning"),
    ],
)
def test_missing_script_located_by_lead_in_is_info(tmp_path, lead_in, expected):
    root = write_plugin(tmp_path, {SKILL: f"{lead_in}\n\n```bash\npython3 scripts/sync.py\n```", **SHIPPED})
    assert [issue["severity"] for issue in lint(root, "missing-file")] == [expected]


@pytest.mark.parametrize(
    ("preamble", "expected"),
    [("Paths here are relative to the `cite` skill folder.", "info"), ("Score it.", "warning")],
)
def test_read_with_declared_skill_base_is_info(tmp_path, preamble, expected):
    agent = "skills/cite/agents/score.md"
    files = {
        ".claude-plugin/plugin.json": f'{{"name": "kit", "agents": ["./{agent}"]}}',
        agent: f"---\nname: score\ndescription: Scores.\n---\n{preamble}\n\nLoad `references/formats.md` first.",
    }
    root = write_plugin(tmp_path, {SKILL: "Cite.", **SHIPPED, **files})
    assert [issue["severity"] for issue in lint(root, "path-relative-to-project")] == [expected]


@pytest.mark.parametrize(("title", "expected_count"), [("Windows PowerShell", 0), ("Windows and Linux", 1)])
def test_backslash_path_under_windows_heading(tmp_path, title, expected_count):
    root = write_plugin(tmp_path, {SKILL: f"## {title}\n\nRun `scripts\\tidy.py`.", **SHIPPED})
    assert len(lint(root, "backslash-path")) == expected_count


def list_severities(tmp_path, rule, files):
    return [issue["severity"] for issue in lint(write_plugin(tmp_path, SHIPPED | files), rule)]


@pytest.mark.parametrize("name", ["Notes on how to cite a book.md", "notes on how to cite a book.md"])
def test_long_file_name_with_spaces_resolves(tmp_path, name):
    files = {SKILL: f"Read `${{CLAUDE_PLUGIN_ROOT}}/docs/{name}`.", f"docs/{name}": "Author, title."}
    assert list_severities(tmp_path, "missing-file", files) == []


def test_missing_file_name_with_spaces_is_reported_whole(check):
    check("missing-file", {SKILL: "Read `«${CLAUDE_PLUGIN_ROOT}/docs/Notes on how to cite a book.md»`."})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Read `references/me.md`.\n- If empty or missing: ask the user.", "info"),
        ("Read `references/me.md`.\nIf the file does not exist, ask the user.", "info"),
        ("Read `references/me.md`.\nIf missing, ask.\n\nFollow `references/me.md`.", "info"),
        ("Read `references/me.md`. If missing, ask.\n\nFollow `references/me.md`.", "info"),
        ("Read `references/me.md`.\nIf missing fields remain, ask the user.", "error"),
        ("Read `references/me.md`.\nOpen `notes.txt`. If missing, ask the user.", "error"),
    ],
)
def test_missing_file_with_fallback_is_info(tmp_path, text, expected):
    assert list_severities(tmp_path, "missing-file", {SKILL: text}) == [expected]


@pytest.mark.parametrize(("directory", "expected"), [("config/kit", []), ("kit", ["warning"])])
def test_user_data_under_plugins_is_not_an_install_path(tmp_path, directory, expected):
    files = {
        ".claude-plugin/plugin.json": {"name": "kit"},
        SKILL: f"Read `~/.claude/plugins/{directory}/references/shared.md`.",
    }
    assert list_severities(tmp_path, "home-folder-path", files) == expected


@pytest.mark.parametrize(
    ("guard", "expected"), [("Skip this unless `test -d /Users/dana/find` succeeds.", "info"), ("Search.", "warning")]
)
def test_home_path_after_file_test_is_info(tmp_path, guard, expected):
    files = {SKILL: f"{guard}\n\n```bash\npython3 /Users/dana/find/main.py\n```\n"}
    assert list_severities(tmp_path, "home-folder-path", files) == [expected]


def test_backslash_operand_in_working_directory_is_not_reported(tmp_path):
    files = {SKILL: "```bash\nsync-tool .\\references --out .\\out\\a.md\n```\n"}
    assert list_severities(tmp_path, "backslash-path", files) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Follow `references/shared.md`.", ["warning"]),
        ("Follow `references/shared.md`.\n\nSee [the rules](../../references/shared.md).", ["info"]),
        ("Follow `references/shared.md`.\n\nRead `${CLAUDE_PLUGIN_ROOT}/references/shared.md` again.", ["info"]),
    ],
)
def test_abbreviation_of_resolved_path_is_info(tmp_path, text, expected):
    assert list_severities(tmp_path, "wrong-base-folder", {SKILL: text}) == expected


def test_write_destination_is_not_a_warning(tmp_path):
    files = {SKILL: "If a wording worked, save it as a worked example in `references/shared.md`"}
    assert "warning" not in list_severities(tmp_path, "wrong-base-folder", files)


@pytest.mark.parametrize(
    ("preamble", "expected"), [("Each path below means `${CLAUDE_PLUGIN_ROOT}/…`.", []), ("Edit.", ["warning"])]
)
def test_paths_declared_from_root_variable_resolve(tmp_path, preamble, expected):
    files = {"agents/editor.md": f"{preamble}\n\nRead `references/shared.md` first."}
    assert list_severities(tmp_path, "path-relative-to-project", files) == expected


@pytest.mark.parametrize(
    "text",
    ["Add a brief to the card (see `references/shared.md`).", "Check the total with `add()` from `scripts/count.py`."],
)
def test_pointer_in_command_is_not_a_warning(tmp_path, text):
    assert "warning" not in list_severities(tmp_path, "path-relative-to-project", {"commands/go.md": text})


@pytest.mark.parametrize(
    "text", ["Read `references/your-reference.md`.", "Read `references/a.md` (in `plan/references/`)."]
)
def test_placeholder_or_located_path_is_not_missing(tmp_path, text):
    assert list_severities(tmp_path, "missing-file", {SKILL: text}) == []


def test_write_directory_inferred_beside_another_path_is_info(tmp_path):
    text = (
        "Look in `${CLAUDE_PLUGIN_ROOT}/agents/`:\n\n"
        "- Read `${CLAUDE_PLUGIN_ROOT}/agents/judge.md` and write `verdict.json`."
    )
    assert list_severities(tmp_path, "write-into-plugin", {SKILL: text}) == ["info"]


@pytest.mark.parametrize(
    ("lead", "expected"),
    [("Load the `chart` skill, and", "info"), ("Load the `tidy` skill, and", "warning"), ("Now", "warning")],
)
def test_relative_path_into_the_skill_that_its_line_names(tmp_path, lead, expected):
    files = {
        "skills/chart/SKILL.md": "Chart.",
        "skills/chart/references/axes.md": "Axes.",
        "commands/plot.md": f"{lead} read [the axes](../skills/chart/references/axes.md).",
    }
    assert list_severities(tmp_path, "path-relative-to-project", files) == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pick a style (the usual one first — see `references/shared.md`).", "info"),
        ("Pick a style (any). See `references/shared.md` for the list.", "warning"),
    ],
)
def test_wrong_base_in_a_parenthetical_pointer(tmp_path, text, expected):
    assert list_severities(tmp_path, "wrong-base-folder", {SKILL: text}) == [expected]


@pytest.mark.parametrize(("depth", "expected"), [(4, []), (3, ["wrong-base-folder"])])
def test_parent_path_of_a_linked_skill_starts_at_the_link_target(tmp_path, depth, expected):
    files = {
        "source/team/plan/deep/SKILL.md": f"Read `{'../' * depth}references/shared.md` first.",
        "references/shared.md": "Shared.",
        "skills/deep@": "../source/team/plan/deep",
    }
    assert [issue["code"] for issue in lint(write_plugin(tmp_path / "kit", files), "paths")] == expected


@pytest.mark.parametrize(("name", "expected"), [("pNN.md", []), ("kNN.md", ["error"])])
def test_number_placeholder_matches_shipped_file(tmp_path, name, expected):
    files = {SKILL: f"Read `references/{name}`.", "skills/cite/references/p12.md": "Page 12."}
    assert list_severities(tmp_path, "missing-file", files) == expected


@pytest.mark.parametrize(("setup", "expected"), [("cd /srv/backend", "info"), ("date", "warning")])
def test_script_after_external_directory_change_is_info(tmp_path, setup, expected):
    files = {SKILL: f"Run:\n\n```bash\n{setup}\nbash scripts/deploy.sh\n```\n"}
    assert list_severities(tmp_path, "missing-file", files) == [expected]


@pytest.mark.parametrize(("name", "expected"), [("deploy.sh", "info"), ("other.sh", "warning")])
def test_script_at_repository_root_is_info(tmp_path, name, expected):
    files = {
        ".git/HEAD": "ref: refs/heads/main\n",
        f"scripts/{name}": "date\n",
        "skills/core/cite/SKILL.md": "---\nname: cite\ndescription: Cite.\n---\n```bash\nbash scripts/deploy.sh\n```\n",
        "skills/core/cite/scripts/tidy.py": "print(1)\n",
    }
    write_files(tmp_path, files)
    assert [issue["severity"] for issue in lint(tmp_path, "missing-file")] == [expected]


def test_wrong_base_prefers_file_of_own_skill(check):
    files = {
        **SHIPPED,
        SKILL: "See [formats](«reference/formats.md»).",
        "skills/plot/SKILL.md": "Plot the data.",
        "skills/plot/reference/formats.md": "PNG.",
    }
    [issue] = check("wrong-base-folder", files)
    assert issue["repair"] == "write `references/formats.md`"


@pytest.mark.parametrize(
    "text",
    [
        r"Read `references\formats.md`.",
        r"Read `.\references\formats.md`.",
        r"Read `${CLAUDE_SKILL_DIR}\references\formats.md`.",
        r"Read `${CLAUDE_PLUGIN_ROOT}/skills/cite\references\formats.md`.",
        r"Run `${CLAUDE_SKILL_DIR}\scripts\tidy.py`.",
    ],
)
def test_shipped_file_with_backslashes_is_not_missing(tmp_path, text):
    assert list_severities(tmp_path, "missing-file", {SKILL: text}) == []
