"""Forked workers change no result, and a process with threads never forks."""

import json
import sys

import pytest

from support.linting import write_plugin
from support.processes import run_in_new_process

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="packlint forks only on Linux")


def run_check(root, *options, threaded=False):
    output, fork_count = run_in_new_process(root, "check", "--format=json", *options, threaded=threaded)
    return json.loads(output)["issues"], fork_count


@pytest.mark.parametrize("options", [[], ["--no-cache"]])
def test_workers_for_files_change_no_result(tmp_path, options):
    files = {f"skills/s{n}/SKILL.md": f"Read `a.md` and [gone](gone-{n}.md).\n\n```bash\nls" for n in range(12)}
    write_plugin(tmp_path, files | {f"skills/s{n}/a.md": f"Step {n}: run `git add .`." for n in range(12)})
    expected, fork_count = run_check(tmp_path, "--no-cache", threaded=True)
    assert fork_count == 0
    assert len(expected) >= 24
    # One worker for the prompts and their references, and one for the package rules.
    assert run_check(tmp_path, *options) == (expected, 2)


def test_files_that_only_a_rule_worker_reads_invalidate_the_cache(tmp_path):
    write_plugin(tmp_path, {"skills/save/SKILL.md": "Run `${CLAUDE_PLUGIN_ROOT}/a.py`.", "a.py*": "", "notes.txt": ""})
    issue_counts = {len(run_check(tmp_path)[0])}
    for name, text in (("notes.txt", 'API_KEY = "q7Rk2mVx9Lp4Tz8Wn3Hb6Yc1"'), ("a.py", "import requests")):
        (tmp_path / name).write_text(text)
        issues, fork_count = run_check(tmp_path)
        assert (issues, fork_count) == (run_check(tmp_path, "--no-cache", threaded=True)[0], 1)
        issue_counts.add(len(issues))
    assert len(issue_counts) == 3


def test_edited_prompt_is_parsed_in_a_worker(tmp_path):
    run_check(write_plugin(tmp_path, {"skills/save/SKILL.md": "Save it.", "skills/load/SKILL.md": "Load it."}))
    write_plugin(tmp_path, {"skills/save/SKILL.md": "Run `git add .`."})
    expected, _ = run_check(tmp_path, "--no-cache", threaded=True)
    assert "bare-git-add" in [issue["code"] for issue in expected]
    # One worker each for the edited prompt and the package rules.
    assert run_check(tmp_path) == (expected, 2)


def test_forked_and_spawned_workers_for_packages_agree(tmp_path):
    for number in range(10):
        write_plugin(tmp_path / f"kit-{number}", {"skills/save/SKILL.md": "Run `git add .`."})
    expected, fork_count = run_check(tmp_path, "--no-cache", threaded=True)
    assert (len(expected), fork_count) == (10, 0)
    assert run_check(tmp_path) == (expected, 2)


def test_workers_for_packages_change_no_draft_and_no_map(tmp_path):
    for number in range(6):
        files = {"skills/save/SKILL.md": f"Read `a{number}.md`.", f"skills/save/a{number}.md": "Text."}
        write_plugin(tmp_path / f"kit-{number}", files)
    expected, _ = run_in_new_process(tmp_path, "init", "--dry-run", "--no-cache", threaded=True)
    output, fork_count = run_in_new_process(tmp_path, "init", "--dry-run")
    assert (output, fork_count > 0) == (expected, True)
    run_in_new_process(tmp_path, "init")
    for number in range(6):
        write_plugin(tmp_path / f"kit-{number}", {"skills/save/SKILL.md": "Read `b.md`.", "skills/save/b.md": "Text."})
    expected, _ = run_in_new_process(tmp_path, "map", "--check", "--no-cache", threaded=True)
    assert expected.count("b.md") == 6
    output, fork_count = run_in_new_process(tmp_path, "map", "--check")
    assert (output, fork_count > 0) == (expected, True)
