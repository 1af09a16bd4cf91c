"""What lies in an uninitialized git submodule is unknown, and is not reported as missing."""

import os

import pytest

from support.linting import lint, write_files, write_plugin
from support.rule_cases import build_hook_files

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")

GITMODULES = '[submodule "kit"]\r\n\tpath = vendor/tool kit\r\n\turl = ../kit.git\r\n'
AGENT = "---\nname: judge\ndescription: Judges drafts.\nskills: [cite]\n---\n\n{}\n"
FILES = {
    ".claude-plugin/plugin.json": {"name": "kit", "description": "Tools.", "commands": "./shared/commands"},
    "skills/cite@": "../vendor/tool kit/skills/cite",
    "skills/quote/SKILL.md@": "../../vendor/tool kit/skills/quote/SKILL.md",
    "agents/critic.md@": "../vendor/tool kit/critic.md",
    ".codex-plugin/plugin.json": {"name": "kit", "skills": "./shared/skills"},
    "shared@": "vendor/tool kit",
    "agents/judge.md": AGENT.format("Read `${CLAUDE_PLUGIN_ROOT}/shared/rubric.md` first."),
    **build_hook_files("Stop", 'sh "${CLAUDE_PLUGIN_ROOT}/shared/guard.sh"'),
}
RULES = ["hook-script-missing", "host-bad-path", "missing-file", "unreadable-component", "unreadable-file"]


def write_superproject(root, files):
    (root / "vendor/tool kit").mkdir(parents=True)
    return write_plugin(root, FILES | files)


def list_failed_rules(root):
    return sorted({issue["code"] for issue in lint(root) if issue["severity"] != "info"})


def test_paths_into_an_uninitialized_submodule_are_not_reported(tmp_path):
    assert list_failed_rules(write_superproject(tmp_path, {".gitmodules": GITMODULES})) == []


@pytest.mark.parametrize(
    "files", [{}, {".gitmodules": GITMODULES, "vendor/tool kit/README.md": "Kit."}], ids=["undeclared", "initialized"]
)
def test_paths_into_any_other_directory_are_reported(tmp_path, files):
    assert set(list_failed_rules(write_superproject(tmp_path, files))) > set(RULES)


def test_retargeted_link_invalidates_the_cached_result(tmp_path):
    root = write_superproject(tmp_path, {".gitmodules": GITMODULES})
    assert list_failed_rules(root) == []
    (root / "skills/cite").unlink()
    write_files(root, {"skills/cite@": "../absent"})
    assert list_failed_rules(root) == ["unreadable-component"]
