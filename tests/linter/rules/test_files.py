import pytest

from support.rule_cases import list_severities

SKILL = "skills/edit/SKILL.md"
CONFLICT = "<<<<<<< HEAD\n甲\n=======\n乙\n>>>>>>> topic\n"


def test_conflict_markers(check):
    check("merge-conflict", {SKILL: f"```\n{CONFLICT}```\n"})
    check("merge-conflict", {SKILL: f"```\n{CONFLICT}```\n\n" + CONFLICT.replace("<<<<<<<", "«<<<<<<<»")})


@pytest.mark.parametrize(
    "text",
    [
        "«<!-- packlint: run make test -->»\nShip it.",
        "«<!-- packlint: reed a.md -->»\nRead `a.md`.",
        "«<!-- packlint: example -->»",
        "<!-- packlint: example -->\n- Run `git add .`\n- Run `git push`",
    ],
)
def test_idle_directives(check, text):
    check("idle-directive", {SKILL: text})


@pytest.mark.parametrize(
    ("content", "expected"),
    [(b"a \x92 b \x92 c \x92 d \x92 e", "info"), (b"caf\xe9 au lait", "warning"), ("保存草稿".encode("gbk"), "error")],
)
def test_severity_counts_invalid_bytes_in_words(tmp_path, content, expected):
    assert list_severities(tmp_path, "unreadable-file", {SKILL: content}) == [expected]
