import sys

import pytest

from packlint.core.errors import UsageError
from packlint.core.paths import to_absolute_path
from packlint.vfs.disk import DiskFileSystem
from packlint.vfs.git import GitFileSystem, Repository
from support.history import commit, run_git
from support.linting import write_files

FILES = {"a.md": "one\r\n", "设定/人 物.md": "二", "bin/run*": "#!/bin/sh\n", "empty": ""}


def snapshot_file_system(file_system):
    return [
        (path, file_system.read(path), file_system.get_content_id(path)) for path in file_system.walk(file_system.root)
    ]


def test_revision_has_the_content_of_the_committed_work_tree(tmp_path):
    commit(write_files(tmp_path, FILES))
    root_path = to_absolute_path(tmp_path)
    before = snapshot_file_system(DiskFileSystem(root_path))
    write_files(tmp_path, {"a.md": "changed", "new.md": "new"})
    with Repository(root_path) as repository:
        file_system = GitFileSystem(repository, repository.resolve_commit("HEAD"))
        assert snapshot_file_system(file_system) == before
        with pytest.raises(FileNotFoundError):
            file_system.read(f"{root_path}/new.md")
    assert (tmp_path / "a.md").read_text() == "changed"


def test_the_root_may_be_a_subdirectory_of_the_repository(tmp_path):
    commit(write_files(tmp_path, FILES))
    root_path = to_absolute_path(tmp_path / "设定")
    with Repository(root_path) as repository:
        file_system = GitFileSystem(repository, repository.resolve_commit("HEAD"))
        assert file_system.walk(root_path) == [f"{root_path}/人 物.md"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and file modes")
def test_links_are_followed_only_inside_the_tree(tmp_path):
    root = write_files(tmp_path / "repo", FILES)
    (tmp_path / "outside").write_text("private")
    for name, target in {"file": "a.md", "folder": "bin", "out": "../outside", "loop": "loop"}.items():
        (root / name).symlink_to(target)
    commit(root)
    root_path = to_absolute_path(root)
    with Repository(root_path) as repository:
        file_system = GitFileSystem(repository, repository.resolve_commit("HEAD"))
        assert file_system.read(f"{root_path}/file") == b"one\r\n"
        assert file_system.is_executable(f"{root_path}/folder/run")
        assert not file_system.is_executable(f"{root_path}/a.md")
        assert [file_system.get_entry_kind(f"{root_path}/{name}") for name in ("out", "loop")] == ["unreadable"] * 2


@pytest.mark.parametrize("revision", ["nope", "HEAD~9", "--output=made", "HEAD\nHEAD", "HEAD:a.md", "HEAD@{99}", ""])
def test_an_unknown_revision_is_named(tmp_path, revision):
    commit(write_files(tmp_path, FILES))
    with pytest.raises(UsageError, match="unknown revision"):
        Repository(to_absolute_path(tmp_path)).resolve_commit(revision)
    assert not (tmp_path / "made").exists()


def test_git_hook_variables_do_not_select_the_repository(tmp_path, monkeypatch):
    expected = commit(write_files(tmp_path / "one", FILES))
    commit(write_files(tmp_path / "other", {"b": "b"}))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "other/.git"))
    assert Repository(to_absolute_path(tmp_path / "one")).resolve_commit("HEAD") == expected


def test_release_tags_come_oldest_first(tmp_path):
    commits = {}
    for name in ("v0.9.0", "v0.10.0-rc1", "v0.10.0", "nightly"):
        commits[name] = commit(tmp_path)
        run_git(tmp_path, "tag", name, *(["-m", "Release"] if name == "v0.10.0" else []))
    tags = Repository(to_absolute_path(tmp_path)).list_release_tags()
    assert [(tag.name, tag.commit) for tag in tags] == list(commits.items())[:3]


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_link_into_a_submodule_is_unknown_in_a_revision(tmp_path):
    commit(write_files(tmp_path, {"shared@": "vendor/docs", "broken@": "absent"}))
    run_git(tmp_path, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    (tmp_path / "vendor").mkdir()
    commit(tmp_path)
    root_path = to_absolute_path(tmp_path)
    with Repository(root_path) as repository:
        file_system = GitFileSystem(repository, repository.resolve_commit("HEAD"))
        assert file_system.is_in_absent_submodule(f"{root_path}/shared/a.md")
        assert not file_system.is_in_absent_submodule(f"{root_path}/broken")
