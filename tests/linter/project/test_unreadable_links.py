"""A component behind a broken or external symlink is reported."""

import json
import os

import pytest

from support.linting import lint, write_files, write_plugin

MARKETPLACE_FILE = ".claude-plugin/marketplace.json"
PROMPT = "---\nname: {}\ndescription: Does one job.\n---\n\n{}\n"
SKILL = {"skills/cite/SKILL.md": "Cite the source."}
requires_symlinks = pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")


def list_findings(root, *rules, target=""):
    issues = lint(root / target, *rules)
    return [(issue["code"], issue["severity"], issue["path"].removeprefix(f"{root.as_posix()}/")) for issue in issues]


def build_marketplace(*entries, **keys):
    return {MARKETPLACE_FILE: json.dumps({"name": "shop", "owner": {"name": "Shop"}, "plugins": entries, **keys})}


def build_skill(directory, body="Do the job."):
    return {f"{directory}/SKILL.md": PROMPT.format(directory.rpartition("/")[2], body)}


@requires_symlinks
@pytest.mark.parametrize("is_broken", [True, False])
@pytest.mark.parametrize(
    "path",
    [
        *("skills/save", "agents", "agents/judge.md", "agents/team", "commands/git/push.md", "hooks", "bin/tally"),
        *("output-styles/terse.md", "workflows/ship.js", "skills/cite/references/formats.md"),
    ],
)
def test_unreadable_link_in_a_plugin_is_an_error(tmp_path, path, is_broken):
    write_files(tmp_path, {"outside/SKILL.md": "Text."})
    target = "absent" if is_broken else str(tmp_path / ("outside/SKILL.md" if "." in path else "outside"))
    body = "Read `references/formats.md` first." if "references" in path else "Cite the source."
    root = write_plugin(tmp_path / "kit", {"skills/cite/SKILL.md": body})
    write_files(root, {f"{path}@": target})
    [issue] = lint(root)
    reason = "a broken link" if is_broken else "a link out of the repository"
    assert (issue["severity"], issue["message"]) == ("error", f"`{path}` was not checked: it is {reason}")


@requires_symlinks
@pytest.mark.parametrize("path", ["skills/save/SKILL.md", "hooks/hooks.json", ".mcp.json", ".lsp.json"])
def test_broken_link_with_its_own_rule_is_reported_by_that_rule(tmp_path, path):
    write_files(write_plugin(tmp_path, SKILL), {f"{path}@": "absent"})
    findings = list_findings(tmp_path)
    assert ("error", path) in [finding[1:] for finding in findings]
    assert "unreadable-component" not in [finding[0] for finding in findings]


@requires_symlinks
def test_marketplace_source_that_is_a_broken_link(tmp_path):
    write_files(tmp_path, build_marketplace({"name": "kit", "source": "./plugins/kit"}) | {"plugins/kit@": "absent"})
    assert list_findings(tmp_path) == [("unreadable-component", "error", "plugins/kit")]


@requires_symlinks
@pytest.mark.parametrize("path", [".claude", ".claude/skills/save", ".claude/rules/style.md", "CLAUDE.md"])
def test_external_link_in_a_project_is_a_warning(tmp_path, path):
    write_files(tmp_path, {"outside/SKILL.md": "Text."})
    root = write_files(tmp_path / "project", {".git/HEAD": "", f"{path}@": str(tmp_path / "outside")})
    assert list_findings(root) == [("unreadable-component", "warning", path)]


@requires_symlinks
def test_valid_links_and_editor_lock_files_pass(tmp_path):
    links = {"skills/save@": "../shared/save", "agents/.#judge.md@": "user@host.1"}
    write_files(write_plugin(tmp_path, SKILL), build_skill("shared/save") | links)
    assert list_findings(tmp_path) == []


@requires_symlinks
def test_interpreter_link_of_a_virtual_environment_is_not_reported(tmp_path):
    root = write_plugin(tmp_path, SKILL | {"pyvenv.cfg": "home = /opt/python"})
    write_files(root, {"bin/python@": "absent"})
    assert list_findings(root, "unreadable-component") == []


def test_source_with_a_null_character_is_reported(tmp_path):
    write_files(tmp_path, build_marketplace({"name": "kit", "source": "./\0"}))
    assert list_findings(tmp_path, "bad-plugin-source") == [("bad-plugin-source", "error", MARKETPLACE_FILE)]
