"""Encryption, eviction, and the validation of a file by its stat signature."""

import json
import os
from pathlib import Path

import pytest

from packlint.analysis.file_filter import filter_sources
from packlint.analysis.scripts import summaries
from packlint.analysis.workspace import open_package
from packlint.cache import content_cache
from packlint.cache.content_cache import ContentCache
from packlint.cache.store import CacheStore, InMemoryCacheStore
from packlint.engine import package_check
from packlint.frontends import script
from packlint.ir.facts import PromptModule
from packlint.project.location import PLUGIN, PackageLocation
from packlint.syntax.source import Source
from packlint.vfs import disk
from packlint.vfs.disk import DiskFileSystem
from support.linting import write_files, write_plugin


@pytest.fixture(autouse=True)
def trust_timestamps(monkeypatch):
    monkeypatch.setattr(disk, "_TIMESTAMP_RESOLUTION_NS", -(10**10))


def fail_computation():
    pytest.fail("the value is not cached")


def create_next_file_system(previous):
    file_system = DiskFileSystem(previous.root)
    file_system.previous_observations = dict(previous.observations)
    return file_system


def test_text_is_stored_encrypted_and_only_its_key_decrypts_it(tmp_path):
    store = CacheStore(str(tmp_path))
    cache = ContentCache(store)
    cache.get_or_compute("words", lambda: ["swordfish"], None, lambda: b"first key")
    cache.save()
    assert b"swordfish" not in store.load("content ")
    assert ContentCache(store).get_or_compute("words", fail_computation, None, lambda: b"first key") == ["swordfish"]
    assert ContentCache(store).get_or_compute("words", lambda: "miss", None, lambda: b"second key") == "miss"


def test_small_run_does_not_evict_the_entries_of_a_large_run(monkeypatch):
    monkeypatch.setattr(content_cache, "_SPARE_ENTRY_COUNT", 2)
    store = InMemoryCacheStore()

    def use_keys(keys):
        cache = ContentCache(store)
        for key in keys:
            cache.get_or_compute(key, int)
        cache.save()
        return "".join(key for key in "abcdexyz" if key in ContentCache(store))

    assert [use_keys(keys) for keys in ("abcde", "x", "y", "z")] == ["abcde", "abcdex", "abcdexy", "abcdxyz"]


def test_file_that_changes_before_its_deferred_read_is_not_cached(tmp_path):
    (path := tmp_path / "a.md").write_text("old")
    store, first = InMemoryCacheStore(), DiskFileSystem(tmp_path.as_posix())
    first.read(path.as_posix())
    second, cache = create_next_file_system(first), ContentCache(store)
    source = Source(second, cache, path.as_posix())
    path.write_text("newer")
    assert source.cached("length", lambda: len(source.text)) == 5
    cache.save()
    path.write_text("old")
    third = create_next_file_system(second)
    assert not Source(third, ContentCache(store), path.as_posix()).is_cached("length")
    assert third.observations[path.as_posix()][1] != second.observations[path.as_posix()][1]


def test_edit_that_adds_no_secret_to_an_unreferenced_file_reruns_no_rule(tmp_path, packlint, monkeypatch):
    write_plugin(tmp_path, {"skills/save/SKILL.md": "Save it.", "notes.txt": "Notes."})
    first_run = packlint("check")
    (tmp_path / "notes.txt").write_text("More notes.")
    with monkeypatch.context() as patch:
        patch.setattr(package_check, "run_rules", lambda *arguments: fail_computation())
        assert packlint("check") == first_run
    (tmp_path / "notes.txt").write_text('API_KEY = "q7Rk2mVx9Lp4Tz8Wn3Hb6Yc1"')
    assert "committed-secret" in packlint("check").out


def test_filter_tests_one_bucket_again_after_an_edit(tmp_path):
    names, store, tested_paths = [f"{index}.txt" for index in range(200)], InMemoryCacheStore(), []
    write_files(tmp_path, {name: name for name in names})

    def list_matching_names():
        tested_paths.clear()
        location = PackageLocation(PLUGIN, tmp_path.as_posix())
        with open_package(DiskFileSystem(location.root), location, store) as package:
            sources = (package.source(f"{location.root}/{name}") for name in names)
            matches = filter_sources(package, sources, "", lambda item: tested_paths.append(item) or b"99" in item.raw)
        return [os.path.basename(source.path) for source in matches]

    assert list_matching_names() == ["99.txt", "199.txt"]
    write_files(tmp_path, {"7.txt": "99"})
    assert list_matching_names() == ["7.txt", "99.txt", "199.txt"]
    assert len(tested_paths) < 50


def test_edit_reads_no_other_shipped_file_and_parses_no_prompt_with_a_credential(tmp_path, packlint, monkeypatch):
    files = {
        "skills/login/SKILL.md": "Run `login --password hunter2swordfish`.",
        "skills/save/SKILL.md": "Save it.",
    }
    monkeypatch.setenv("PACKLINT_JOBS", "1")
    write_plugin(tmp_path, files)
    write_plugin(tmp_path, {f"notes/{index}.txt": f"Note {index}." for index in range(3)})
    packlint("check")
    (tmp_path / "skills/save/SKILL.md").write_text("Save the draft.")
    read_paths, computed_values = [], []
    read, encode_value = disk._read_file, content_cache.encode_value
    monkeypatch.setattr(disk, "_read_file", lambda path, **options: read_paths.append(path) or read(path, **options))
    monkeypatch.setattr(
        content_cache, "encode_value", lambda value: computed_values.append(value) or encode_value(value)
    )
    packlint("check")
    assert "SKILL.md" in map(os.path.basename, read_paths)
    assert [path for path in read_paths if path.endswith(".txt")] == []
    assert sum(isinstance(value, PromptModule) for value in computed_values) == 1
    assert all(b"swordfish" not in path.read_bytes() for path in Path(os.environ["PACKLINT_CACHE_DIR"]).iterdir())


def test_each_plugin_that_uses_the_shared_index_depends_on_the_other_plugins(tmp_path, packlint, monkeypatch):
    monkeypatch.setenv("PACKLINT_JOBS", "1")
    names = ["a", "b", "c"]
    for name in names:
        text = "Read `references/tone.md` of the style skill." if name != "c" else "Style it."
        write_plugin(tmp_path / name, {"skills/style/SKILL.md": text, "skills/style/references/own.md": "Text."})
    entries = [{"name": name, "source": f"./{name}"} for name in names]
    write_files(tmp_path, {".claude-plugin/marketplace.json": json.dumps({"name": "shop", "plugins": entries})})
    before = packlint("check", "--format=concise").out
    write_files(tmp_path, {"c/skills/style/references/tone.md": "Text."})
    after = packlint("check", "--format=concise").out
    assert after == packlint("check", "--format=concise", "--no-cache").out != before


def test_copies_in_two_plugins_are_parsed_once_and_reported_in_each(tmp_path, packlint, monkeypatch):
    monkeypatch.setenv("PACKLINT_JOBS", "1")
    files = {"skills/save/SKILL.md": "Run `python ${CLAUDE_SKILL_DIR}/a.py`.", "skills/save/a.py": "import requests"}
    for name in "ab":
        write_plugin(tmp_path / name, files)
    scanned_texts = []
    extract_imports = script.extract_imports
    monkeypatch.setitem(
        vars(summaries), "extract_imports", lambda *arguments: scanned_texts.append(1) or extract_imports(*arguments)
    )
    issues = json.loads(packlint("check", "--format=json").out)["issues"]
    paths = [issue["path"] for issue in issues if issue["code"] == "undeclared-import"]
    assert (paths, len(scanned_texts)) == (["a/skills/save/a.py", "b/skills/save/a.py"], 1)
