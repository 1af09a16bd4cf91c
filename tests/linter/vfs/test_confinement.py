"""Special files cause no hang or crash, and no path outside the repository is read or modified."""

import builtins
import os
import re

import pytest

from support.history import commit
from support.linting import write_files
from support.sample_plugin import SAMPLE_FILES, SKILL, STYLE

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs links and named pipes")

PRIVATE = "not-for-any-report"
READ_COMMANDS = (
    ("check", "--select", "all"),
    ("check", "--select", "all", "--diff", "--unsafe-fixes"),
    ("flow",),
    ("tokens", "--against", "HEAD", "--format", "json"),
    ("diff", "HEAD"),
    ("init", "--dry-run"),
)
WRITE_COMMANDS = (("check", "--select", "all", "--fix", "--unsafe-fixes"), ("map",), ("init",), ("baseline",))
FILES = SAMPLE_FILES | {
    "CLAUDE.md": "Be brief.\n",
    ".claude/settings.json": "{}\n",
    ".claude/agents/local.md": "---\nname: local\ndescription: Helps.\n---\nHelp.\n",
    ".claude-plugin/marketplace.json": '{"name": "shop", "owner": {"name": "Kit"}, "plugins": []}\n',
    ".gitignore": "out/\n",
    "packlint-baseline.json": '{"schema_version": "packlint/baseline/v1", "findings": []}\n',
}
PATHS = [
    *(SKILL, STYLE, "agents/judge.md", "scripts/gate.py", "hooks/hooks.json", "hooks/start.sh", "packlint.yaml"),
    *("map.yaml", ".claude-plugin/plugin.json", ".claude-plugin/marketplace.json", "CLAUDE.md", ".gitignore"),
    *("packlint-baseline.json", "skills", "skills/write", "agents", "hooks", ".claude-plugin", ".claude"),
]


@pytest.fixture
def repository(tmp_path, packlint, monkeypatch):
    commit(root := write_files(tmp_path / "repository", FILES))
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def opened_paths(monkeypatch):
    """The real path of each opened file and each listed directory."""
    paths = []

    def record_calls(function):
        def call_wrapped(path, *arguments, **options):
            if not isinstance(path, int):
                paths.append(os.path.realpath(path))
            return function(path, *arguments, **options)

        return call_wrapped

    monkeypatch.setattr(builtins, "open", record_calls(open))
    monkeypatch.setattr(os, "open", record_calls(os.open))
    monkeypatch.setattr(os, "scandir", record_calls(os.scandir))
    return paths


def run_all_commands(packlint):
    outcomes = [packlint(*command) for command in (*READ_COMMANDS, *WRITE_COMMANDS)]
    assert [outcome for outcome in outcomes if outcome.code == 3] == []
    return "".join(outcome.out + outcome.err for outcome in outcomes)


def snapshot_directory(directory):
    return {path: (path.read_bytes(), path.stat().st_mode) for path in directory.rglob("*") if path.is_file()}


def assert_not_accessed(outside, packlint, opened_paths):
    before = snapshot_directory(outside)
    opened_paths.clear()
    assert PRIVATE not in run_all_commands(packlint)
    assert [path for path in opened_paths if path.startswith(os.path.realpath(outside))] == []
    assert snapshot_directory(outside) == before


@pytest.mark.parametrize("name", PATHS)
def test_external_symlink_is_not_followed(repository, packlint, opened_paths, name):
    (outside := repository.parent / "outside").mkdir()
    (repository / name).symlink_to((repository / name).replace(outside / "moved"))
    assert_not_accessed(outside, packlint, opened_paths)
    assert name != "packlint.yaml" or "bad-contract" in packlint("check").out


def test_external_path_is_not_followed(repository, packlint, opened_paths):
    private = f"---\nname: {PRIVATE}\n---\n# {PRIVATE}\n\nRun `git add . {PRIVATE}`.\r\n"
    names = ("a.md", "SKILL.md", "a.sh", "a.py", "a.json", "a.yaml", ".claude-plugin/plugin.json")
    outside = write_files(repository.parent / "outside", dict.fromkeys(names, private))
    for target in ("../outside", str(outside)):
        keys = (
            f'"skills": "{target}", "agents": ["{target}/a.md"], '
            f'"hooks": "{target}/a.json", "mcpServers": "{target}/a.json"'
        )
        prompt_text = (
            f"Read `{target}/a.md` and [this](../../{target}/a.md#x).\n\n"
            f"Run `python ${{CLAUDE_PLUGIN_ROOT}}/{target}/a.py`.\n"
        )
        files = {
            ".claude-plugin/plugin.json": f'{{"name": "press", {keys}}}',
            ".claude-plugin/marketplace.json": (
                f'{{"name": "shop", "plugins": [{{"name": "a", "source": "{target}"}}]}}'
            ),
            "hooks/hooks.json": SAMPLE_FILES["hooks/hooks.json"].replace("hooks/start.sh", f"{target}/a.sh"),
            "commands/ship.md": prompt_text,
            "CLAUDE.md": f"@{target}/a.md\n",
            "packlint.yaml": f"loading_map: {target}/a.yaml\n",
        }
        write_files(repository, files)
        assert_not_accessed(outside, packlint, opened_paths)
        write_files(repository, {"packlint.yaml": "loading_map: map.yaml\n"})
        write_files(repository, {"map.yaml": f"skills: {{write: [{{file: {target}/a.md, sections: [x]}}]}}\n"})
        assert_not_accessed(outside, packlint, opened_paths)


def test_symlink_into_the_git_directory_is_not_followed(repository, packlint):
    write_files(repository, {".git/token": f"Run `git add . {PRIVATE}`.\n"})
    (repository / SKILL).unlink()
    (repository / SKILL).symlink_to(repository / ".git/token")
    output = run_all_commands(packlint)
    assert PRIVATE not in output
    assert "this file cannot be read: it is a link out of the repository" in output


SPECIAL_FILE_FACTORIES = {
    "pipe": os.mkfifo if hasattr(os, "mkfifo") else None,
    "link to itself": lambda path: path.symlink_to(path),
    "link to the root": lambda path: path.symlink_to(os.getcwd()),
}


@pytest.mark.parametrize("kind", SPECIAL_FILE_FACTORIES)
@pytest.mark.parametrize("names", [PATHS[:6], PATHS[6:7], PATHS[7:12], PATHS[12:13], PATHS[14:]], ids=" ".join)
def test_special_file_causes_no_crash(repository, packlint, names, kind):
    for index, name in enumerate(names):
        (repository / name).replace(repository.parent / str(index))
        SPECIAL_FILE_FACTORIES[kind](repository / name)
    output = run_all_commands(packlint)
    assert SKILL not in names or "unreadable-file" in output


@pytest.mark.parametrize("name", [*PATHS[:3], "hooks/hooks.json", *PATHS[6:10], "skills", "skills/write", "agents"])
def test_permission_error_is_reported(repository, packlint, monkeypatch, name):
    def deny_access(function):  # root bypasses permission bits
        def call_wrapped(path, *arguments, **options):
            if os.path.realpath(str(path)) == os.path.realpath(name):
                raise PermissionError(13, "Permission denied")
            return function(path, *arguments, **options)

        return call_wrapped

    monkeypatch.setattr(builtins, "open", deny_access(open))
    monkeypatch.setattr(os, "open", deny_access(os.open))
    monkeypatch.setattr(os, "scandir", deny_access(os.scandir))
    assert re.search("Permission denied|may not be listed", packlint("check").out)
