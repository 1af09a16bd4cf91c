"""A plugin that its marketplace omits gives only notes."""

import json

import pytest

from support.linting import lint, write_files

RULE = "missing-component-path"
LOCAL_ENTRY = {"name": "kit", "source": "./plugins/kit"}


def build_repository_files(directory, entries=(LOCAL_ENTRY,)):
    return {
        ".git/HEAD": "",
        ".claude-plugin/marketplace.json": json.dumps({"name": "shop", "owner": {"name": "A"}, "plugins": entries}),
        "plugins/kit/.claude-plugin/plugin.json": '{"name": "kit"}',
        f"{directory}/.claude-plugin/plugin.json": '{"name": "old", "agents": ["./absent.md"]}',
    }


def list_severities(path, rule=RULE):
    return [issue["severity"] for issue in lint(path, rule)]


@pytest.mark.parametrize(
    ("directory", "target", "expected"),
    [
        (".", "", "info"),
        ("showcase/old", "", "info"),
        ("showcase/old", "showcase", "info"),
        ("showcase/old", "showcase/old", "error"),
        ("showcase/old", "showcase/old/.claude-plugin/plugin.json", "error"),
        ("plugins/new", "", "error"),
        (".claude/skills/old", "", "error"),
    ],
)
def test_unlisted_plugin_gives_notes_unless_it_is_the_target(tmp_path, directory, target, expected):
    assert list_severities(write_files(tmp_path, build_repository_files(directory)) / target) == [expected]


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([], "error"),
        ([LOCAL_ENTRY, {"name": "old", "source": {"source": "github", "repo": "a/old"}}], "error"),
        ([LOCAL_ENTRY, {"name": "old", "source": "./misspelt"}], "error"),
        ([{"name": "old", "source": "./plugins/kit"}], "info"),
    ],
)
def test_plugin_that_an_entry_may_install_keeps_its_severity(tmp_path, entries, expected):
    assert list_severities(write_files(tmp_path, build_repository_files(".", entries))) == [expected]


def test_plugin_with_a_contract_keeps_its_severity(tmp_path):
    files = build_repository_files("old") | {"old/packlint.yaml": "version: 1\n"}
    assert list_severities(write_files(tmp_path, files)) == ["error"]


def test_security_finding_keeps_its_severity(tmp_path):
    files = build_repository_files("old") | {"old/commands/go.md": "Go.\U000e0041\U000e0042\U000e0043"}
    assert list_severities(write_files(tmp_path, files), "invisible-unicode") == ["error"]


def test_file_shared_with_a_listed_plugin_keeps_its_severity(tmp_path):
    files = build_repository_files("old") | {
        ".claude-plugin/plugin.json": '{"name": "all", "commands": ["./plugins/kit/commands/go.md"]}',
        "plugins/kit/commands/go.md": "---\nallowed_tools: Bash\n---\nGo.",
    }
    assert list_severities(write_files(tmp_path, files), "misspelt-key") == ["warning"]
