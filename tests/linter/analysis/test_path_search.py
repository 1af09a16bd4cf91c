"""The targets of one red line share a search of the graph."""

import pytest

from packlint.analysis.control_flow.paths import PathFinder
from support.linting import write_plugin

CONTRACT = "red_lines: [{id: line, in: [skills/ship/SKILL.md], before: {run: git push}, require: [ask: '*']}]"


@pytest.mark.parametrize(
    "step", ["Run `git push origin b{0}`.", "If remote number {0} is behind, run `git push r{0}`."]
)
def test_search_count_is_independent_of_target_count(tmp_path, packlint, monkeypatch, step):
    searches, build_tree = [], PathFinder._build_tree
    monkeypatch.setattr(PathFinder, "_build_tree", lambda *arguments: searches.append(1) or build_tree(*arguments))
    body = "\n\n".join(map(step.format, range(40)))
    write_plugin(tmp_path, {"packlint.yaml": CONTRACT, "skills/ship/SKILL.md": body})
    issues = packlint("check", "--format", "json").json["issues"]
    assert sum(issue["code"] == "unguarded-step" for issue in issues) == 40
    assert len(searches) == 2  # one strict and one lenient
