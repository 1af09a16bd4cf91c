"""Each index returns the same matches as an exhaustive comparison."""

from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from packlint import api
from packlint.core import prefix_index, substring_index
from packlint.ir.instruction import Instruction
from packlint.ir.operations import CallComponent, ReadFile, RunCommand, WriteFile
from packlint.ir.values import parse_value
from support.linting import write_plugin

seeded = settings(max_examples=300, derandomize=True, deadline=None, database=None)
NAMES = ["a", "ab", "out", "facts.json", "ab.md", "\xe9t\xe9", "e\u0301te\u0301", "第1章.md", "NN.md", "..", "."]
WILDCARDS = ["*", "**", "a*", "*.md", "a?", "*b.md", "*ts.json", "第{n}章.md", "{dir}", "${ROOT}", "$OUT", "N*.md"]
WORDS = ["gate", "gates", "--stage", "--stage=pre", "pre", "-f", "-rf", "--", "$X", "${X}", "x/y"]


@pytest.fixture(autouse=True, scope="module", params=["prefixes", "substrings"])
def index_kind(request):
    """Run each test a second time with the substring index, which otherwise needs large input."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "substrings":
            patch.setattr(prefix_index, "MAX_PREFIX_ROW_COUNT", 0)
            patch.setattr(substring_index, "MAX_SCAN_COUNT", 0)
            patch.setattr(substring_index, "MAX_TEXT_SCAN_COUNT", 0)
        yield


def build_path_strategy(names):
    joined = st.lists(st.sampled_from(names), min_size=1, max_size=4).map("/".join)
    return st.tuples(joined, st.sampled_from(["", "", "/"])).map("".join)


def build_argv_strategy(programs, words):
    return st.tuples(st.sampled_from(programs), st.lists(st.sampled_from(words), max_size=3)).map(
        lambda parts: [*parts[0].split(), *parts[1]]
    )


GLOBS = build_path_strategy(NAMES + WILDCARDS)


@seeded
@given(st.lists(GLOBS, max_size=12))
def test_overlapping_matches_pairwise_comparison(globs):
    pairs = combinations(range(len(globs)), 2)
    assert api.overlapping(globs) == [(a, b) for a, b in pairs if api.overlap(globs[a], globs[b])]


@seeded
@given(st.lists(build_path_strategy(NAMES), max_size=20), GLOBS)
def test_file_index_matches_linear_scan(files, glob):
    assert api.FileIndex(files).matching(glob) == [file for file in files if api.matches(glob, file)]


@seeded
@given(st.lists(GLOBS, max_size=20, unique=True), GLOBS)
def test_written_paths_matches_linear_scan(written, glob):
    assert api.WrittenPaths(written).named_by(glob) == [path for path in written if api.names_path(glob, path)]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    skill = '```bash\nT="python tool.py"\nOUT=out/ab\n```'
    files = {"skills/a/SKILL.md": skill, "skills/a/ab.md": "", "skills/a/out/NN.md": "", "agents/ab.md": "Go."}
    return api.load_package(write_plugin(tmp_path_factory.mktemp("kit"), files))


def build_effect(operation):
    return api.Effect(Instruction(operation, 0, 0, api.ALWAYS))


EFFECTS = st.one_of(
    GLOBS.map(parse_value).map(ReadFile),
    GLOBS.map(parse_value).map(WriteFile),
    st.sampled_from(["a", "ab", "kit:ab", "other:ab"]).map(CallComponent),
    build_argv_strategy(["tool.py", "uv run x/tool.py", "$T", "rm.exe"], WORDS).map(tuple).map(RunCommand),
).map(build_effect)
PATTERNS = st.one_of(
    st.tuples(st.sampled_from(["read", "write"]), GLOBS),
    st.tuples(st.just("call"), st.sampled_from(["a", "/kit:ab", "a*", "*ab", "*", "other:*"])),
    st.tuples(
        st.just("run"),
        build_argv_strategy(["tool.py", "t*.py", "rm"], [*WORDS, "*", "g*", "*es", "{n}"]).map(" ".join),
    ),
)


@seeded
@given(effects=st.lists(EFFECTS, min_size=10, max_size=30), pattern_fields=PATTERNS)
def test_step_index_matches_linear_scan(package, effects, pattern_fields):
    skill, pattern = package.find_skill("a"), api.StepPattern((), *pattern_fields)
    index = api.StepIndex(package, [api.Step(effect, skill, api.ALWAYS) for effect in effects])
    expected = [
        position for position, effect in enumerate(effects) if api.effect_matches(package, skill, effect, pattern)
    ]
    assert index.matching(pattern) == expected


@seeded
@given(st.text("ab章\n", max_size=20), st.text("ab章\n", max_size=5))
def test_text_index_matches_a_substring_search(text, fragment):
    assert (fragment in substring_index.TextIndex(text)) == (fragment in text)
