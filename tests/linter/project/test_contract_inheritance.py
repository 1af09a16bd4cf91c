"""Ignores by path, severities, excludes, and a marketplace's shared contract."""

import pytest

from packlint.config.relative_globs import rebase_globs
from packlint.core.globs import matches_any
from support.linting import DEFAULT_MANIFEST, write_files, write_plugin

GIT_ADD_STEP = "Run `git add .`."
SKILL = "skills/save/SKILL.md"
MARKETPLACE_FILE = ".claude-plugin/marketplace.json"


def build_marketplace(entries):
    return {"name": "shop", "description": "A shop.", "owner": {"name": "Shop"}, "plugins": entries}


@pytest.fixture
def check_marketplace(tmp_path, packlint):
    """Write two plugins with one error each, and return a function that lists their findings under given contracts."""
    for name in "ab":
        manifest = DEFAULT_MANIFEST | {"name": name}
        write_plugin(tmp_path / "plugins" / name, {SKILL: GIT_ADD_STEP, ".claude-plugin/plugin.json": manifest})
    write_plugin(
        tmp_path,
        {
            ".claude-plugin/plugin.json": None,
            MARKETPLACE_FILE: build_marketplace([{"name": name, "source": f"./plugins/{name}"} for name in "ab"]),
        },
    )

    def list_findings(shared_contract, plugin_contract=None, *arguments):
        write_files(
            tmp_path,
            {"packlint.yaml": shared_contract}
            | ({"plugins/a/packlint.yaml": plugin_contract} if plugin_contract else {}),
        )
        issues = packlint("check", "--format", "json", *arguments).json["issues"]
        return [
            f"{issue['path'].removeprefix('plugins/').split('/')[0]} {issue['code']} {issue['severity']}"
            for issue in issues
        ]

    return list_findings


ERROR_IN_A, ERROR_IN_B = "a bare-git-add error", "b bare-git-add error"


@pytest.mark.parametrize(
    ("shared_contract", "plugin_contract", "expected"),
    [
        ("version: 1", None, [ERROR_IN_A, ERROR_IN_B]),
        ("ignore: git", None, []),
        ("ignore: bare-git-add", "select: git", [ERROR_IN_A]),
        ("ignore: git", "inherit: false", [ERROR_IN_A]),
        ("exclude: plugins/b", None, [ERROR_IN_A]),
        ("exclude: '**/save'", None, []),
        ("exclude: skills", None, [ERROR_IN_A, ERROR_IN_B]),
        ("exclude: plugins/b/", "exclude: skills", []),
        ("per_file_ignores: {'plugins/*/skills/**': git}", None, []),
        ("per_file_ignores: {plugins/b: bare-git-add, plugins/a: lean}", None, [ERROR_IN_A]),
        ("version: 1", "per_file_ignores: {skills/save: all}", [ERROR_IN_B]),
        (
            "severity: {bare-git-add: info}",
            "severity: {git: warning}",
            ["a bare-git-add warning", "b bare-git-add info"],
        ),
        ("severity: {bare-git-ad: info}", None, ["packlint.yaml bad-contract error", ERROR_IN_A, ERROR_IN_B]),
        ("per_file_ignores: {x: [gitt]}", None, ["packlint.yaml bad-contract error", ERROR_IN_A, ERROR_IN_B]),
        (
            "red_lines: [{id: x, in: skills/**, forbid: [run: rm]}]",
            None,
            ["packlint.yaml bad-contract error", ERROR_IN_A, ERROR_IN_B],
        ),
        ("ownership: [{paths: x, agent: y}]", None, ["packlint.yaml bad-contract error", ERROR_IN_A, ERROR_IN_B]),
    ],
)
def test_plugins_extend_the_marketplace(check_marketplace, shared_contract, plugin_contract, expected):
    assert check_marketplace(shared_contract, plugin_contract) == expected


def test_the_shared_contract_applies_when_one_plugin_is_named(check_marketplace):
    assert check_marketplace("ignore: git", None, "plugins/a") == []


def test_a_wholly_excluded_plugin_is_nothing_to_check(check_marketplace):
    assert check_marketplace("exclude: plugins/a", None, "plugins/a") == [". usage error"]


def test_shared_budgets_and_red_lines_apply_to_each_plugin(check_marketplace):
    shared_contract = """
        ignore: git
        tokens: {budgets: {skills: {"*": 1}, agents: {"*": 1}}}
        red_lines: [{id: no-add, in: [plugins/b/skills/**], forbid: [run: git add]}]
    """
    findings = check_marketplace(shared_contract, "tokens: {budgets: {skills: {save: 500}}}")
    assert [line.split()[0] for line in findings] == ["b", "b"]
    assert len(set(findings)) == 2


def test_a_shared_red_line_enables_no_other_rule(check_marketplace, tmp_path):
    write_files(tmp_path, {"plugins/a/skills/save/references/unread.md": "Notes."})
    line = "red_lines: [{id: no-rm, in: '**/skills/**', forbid: [run: rm]}]"
    assert check_marketplace(line) == [ERROR_IN_A, ERROR_IN_B]
    assert "a orphan-reference warning" in check_marketplace("", line)


def test_shared_contract_edit_invalidates_the_cache(check_marketplace):
    assert check_marketplace("ignore: git") == []
    assert check_marketplace("ignore: lean") == [ERROR_IN_A, ERROR_IN_B]


@pytest.mark.parametrize("by_option", [False, True])
def test_references_of_an_excluded_prompt_are_not_checked(tmp_path, packlint, by_option):
    files = {
        SKILL: "Read [the steps](../../references/steps.md).",
        "references/steps.md": GIT_ADD_STEP,
        "commands/hi.md": "Hi.",
    }
    write_plugin(tmp_path, files)
    assert packlint("check").code == 1
    write_files(tmp_path, {} if by_option else {"packlint.yaml": "exclude: skills/save"})
    assert packlint("check", *(["--exclude", "skills/save"] if by_option else [])).code == 0


def test_plugins_of_one_root_share_a_contract(tmp_path, packlint):
    entries = [{"name": name, "source": "./", "strict": False, "skills": [f"./skills/{name}"]} for name in "ab"]
    contract = """
        tokens: {budgets: {skills: {a: 500, b: 500, c: 500}}}
        red_lines: [{id: look, in: [skills/a/SKILL.md], require: [run: git status]}]
    """
    prompts = {f"skills/{name}/SKILL.md": "Run `git status`." for name in "ab"}
    files = {
        ".claude-plugin/plugin.json": None,
        MARKETPLACE_FILE: build_marketplace(entries),
        "packlint.yaml": contract,
    }
    write_plugin(tmp_path, files | prompts)
    (issue,) = packlint("check", "--format", "json").json["issues"]
    assert (issue["code"], "`c`" in issue["message"]) == ("unknown-budget", True)


@pytest.mark.parametrize(
    ("glob", "directory", "path", "expected"),
    [
        ("plugins/*/notes.md", "/r", "notes.md", True),
        ("plugins/*/notes.md", "/r", "skills/notes.md", False),
        ("**/a/skills", "/r", "skills/x/SKILL.md", True),
        ("plugins/ab", "/r", "notes.md", False),
        (".claude-plugin", "/r", "../../.claude-plugin/marketplace.json", True),
        ("x", "/r/plugins/a/skills", "skills/x/SKILL.md", True),
        ("../a/skills", "/r/plugins/b", "skills/x/SKILL.md", True),
    ],
)
def test_a_glob_keeps_its_meaning_in_another_root(glob, directory, path, expected):
    assert matches_any(rebase_globs([glob], directory, "/r/plugins/a"), path) == expected


@pytest.mark.parametrize(
    "contract",
    [
        "red_lines: [{id: x, in: skills/tag/**, forbid: [run: rm]}]",
        "red_lines: [{id: x, in: skills/tag/**, forbid: [run: rm]}]\nownership: [{paths: x, skills: tag}]",
    ],
)
def test_misplaced_contract_names_its_plugin(check_marketplace, tmp_path, packlint, contract):
    write_files(tmp_path, {"plugins/b/skills/tag/SKILL.md": "Tag it."})
    check_marketplace(contract)
    issues = packlint("check", "--format", "json").json["issues"]
    [issue] = (issue for issue in issues if issue["code"] == "bad-contract")
    assert "`plugins/b/packlint.yaml`" in issue["repair"]
