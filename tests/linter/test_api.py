"""Runs the examples in docs/custom-rules.md, and tests the rest of the public API."""

import re
import runpy
from pathlib import Path

import pytest

from packlint import api
from packlint.testing import Plugin, assert_in_order
from support.linting import write_files, write_plugin
from support.repository import REPOSITORY

PAGE = (REPOSITORY / "docs/custom-rules.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, re.DOTALL))
REVIEW, TEST, PUSH = "Use the `reviewer` agent.", "Run `pytest -q`.", "Run `git push origin HEAD`."
REVIEWER = "---\nname: reviewer\ndescription: Reviews.\ntools: Read\nmodel: {}\n---\nReport each fault.\n"


@pytest.fixture
def write_project(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, EXAMPLES))

    def write_steps(*steps, model="inherit"):
        files = {"skills/ship/SKILL.md": "\n\n".join(steps) + "\n", "agents/reviewer.md": REVIEWER.format(model)}
        return write_plugin(tmp_path / "kit", files)

    return write_steps


def test_every_export_exists():
    assert [name for name in api.__all__ if not hasattr(api, name)] == []


def test_the_documented_rules(write_project, packlint):
    write_project(REVIEW, PUSH, TEST, model="opus")
    issues = packlint("check", "--rules", "house.py", "--format", "json").json["issues"]
    assert [(issue["code"], issue["line"]) for issue in issues] == [("agent-model", 5), ("push-before-test", 8)]
    assert "a red build" in packlint("explain", "--rules", "house.py", "push-before-test").out
    assert packlint("rules", "--rules", "house.py", "--write-pages", "pages").code == 0
    assert "Our own conventions." in Path("pages/house.md").read_text(encoding="utf-8")
    write_project(REVIEW, TEST, PUSH)
    assert packlint("check", "--rules", "house.py", "--strict").code == 0


def test_a_rule_is_tested_as_an_object(write_project):
    custom_rule = runpy.run_path("house.py")["push_before_test"]
    assert [issue["code"] for issue in api.check(write_project(PUSH), rules=[custom_rule]).issues] == [
        "push-before-test"
    ]
    with pytest.raises(api.UsageError, match="two rules"):
        api.check("kit", rules=[custom_rule, custom_rule])


def test_the_documented_report(write_project, capsys):
    write_project(REVIEW, TEST)
    runpy.run_path("report.py")
    assert capsys.readouterr().out == "always call reviewer\nalways run pytest -q\n"


def run_documented_tests():
    tests = [value for name, value in runpy.run_path("test_flow.py").items() if name.startswith("test_")]
    assert len(tests) == 3
    for test in tests:
        test()


def test_the_documented_tests_pass_on_a_reworded_skill(write_project):
    write_project(
        "先调用 `reviewer` 子代理。",
        "```bash\npython -m pip check && pytest -x\n```",
        PUSH,
        "Never run `git push --force`.",
    )
    run_documented_tests()


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ((REVIEW, PUSH, TEST), r"`run: git push` \(skills/ship/SKILL.md:8\) comes before `run: pytest`"),
        ((REVIEW, f"<!-- {TEST} -->", PUSH), "skill ship has no step `run: pytest`"),
        ((REVIEW, "If there is time, run `pytest`.", PUSH), "^$"),
        ((REVIEW, TEST, "Run `git add .`.", PUSH), "SKILL.md:10: bare-git-add"),
    ],
)
def test_the_documented_tests_fail_on_a_broken_skill(write_project, steps, message):
    write_project(*steps)
    with pytest.raises(AssertionError, match=message):
        run_documented_tests()


def test_queries_follow_references(tmp_path):
    files = {"skills/ship/SKILL.md": "Read `steps.md`.", "skills/ship/steps.md": "Write the log to `out/log.md`."}
    skill = Plugin(write_plugin(tmp_path, files | {".git/HEAD": "", "CLAUDE.md": "Hi."})).skill("ship")
    assert skill.writes("out/*.md").places == ["skills/ship/steps.md:1"]
    assert_in_order(skill.reads("steps.md"), skill.says("the log"))
    assert repr(skill.uses("WebFetch")) == "<`tool: WebFetch` nowhere in skill ship>"


def test_an_unknown_name_raises(write_project):
    with pytest.raises(LookupError, match="there are: ship"):
        Plugin(write_project(TEST)).skill("shp")


def test_a_name_chooses_among_packages(tmp_path):
    write_files(tmp_path, {"a/SKILL.md": "A.", "b/SKILL.md": "B."})
    assert api.load_package(tmp_path, name="b").name == "b"
    with pytest.raises(api.UsageError, match="holds 2 packages"):
        api.load_package(tmp_path)


def test_check_command_takes_the_parser_of_a_bundled_program(tmp_path):
    script = (
        "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('--stage')\nparser.parse_args()\n"
    )
    package = api.load_package(write_plugin(tmp_path, {"scripts/gate.py": script}))
    extract_stage = api.load_parser(package, "scripts/gate.py")
    assert api.check_command("gate.py", ["--stage", "pre"], extract_stage, is_whole=True) == []
    [violation] = api.check_command("gate.py", ["--phase=pre"], extract_stage, is_whole=True)
    assert (violation.kind, violation.position) == ("flag", 0)
