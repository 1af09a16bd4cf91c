"""Which passages are listed beside a world rule, in a book with one rule."""

import pytest

from support.books import make_event


@pytest.mark.parametrize(
    ("rule", "body"),
    [
        ("鲛珠离水一个时辰便会化为齑粉", "那颗鲛珠在他怀里揣了三天，竟还莹润如初。"),
        ("入夜后不得在义庄点灯", "他摸进义庄。入夜已久，他在义庄里点起了灯笼。"),
        ("回溯术只能回到一炷香之前", "林照掐起回溯术，再睁眼，却已是昨天清早。"),
    ],
)
@pytest.mark.parametrize("is_recorded", [True, False])
def test_rule_that_the_prose_touches_reaches_the_reviewer_and_the_sheet(novel, rule, body, is_recorded):
    novel.write("设定集/禁忌.md", "" if is_recorded else f"# 禁忌\n\n- {rule}，违者自负。\n")
    novel.accept_chapter(1, events=[make_event("world_rule_revealed", rule_content=rule)] * is_recorded)
    novel.write_draft(2, body)
    novel.write_artifacts(2)
    (candidate,) = novel.query("continuity", "--chapter", 2, "--format", "json")["candidates"]
    assert rule in candidate["message"] and candidate["line"] == 3
    assert rule in novel.run("review-sheet", "--chapter", 2).out


@pytest.mark.parametrize("body", ["孩子撇撇嘴，算是答应了。", "午后，船靠上了云门码头。", "他说话慢声细气。"])
def test_one_coincident_word_does_not_put_a_rule_on_the_sheet(novel, body):
    rule = "电台只有子时才能联络上云门，别的时辰无人应答"
    novel.accept_chapter(1, events=[make_event("world_rule_revealed", rule_content=rule)])
    novel.write_draft(2, f"天刚晌午。{body}")
    assert novel.query("continuity", "--chapter", 2, "--format", "json")["candidates"] == []


@pytest.mark.parametrize(("load", "expected"), [("四百二十担", ["broken_rule"]), ("二百担", [])])
def test_count_in_a_rare_unit_is_compared_with_the_limit(novel, load, expected):
    novel.accept_chapter(1, events=[make_event("world_rule_revealed", rule_content="顺安号最多载三百担")])
    novel.write_draft(2, f"这一回装了{load}棉花。")
    candidates = novel.query("continuity", "--chapter", 2, "--format", "json")["candidates"]
    assert [candidate["kind"] for candidate in candidates] == expected


def test_keyword_needs_the_subject_of_its_rule(novel):
    rule = make_event("world_rule_revealed", rule_content="离影过不了河", keywords=["南岸", "对岸"])
    novel.accept_chapter(1, events=[rule])
    for body, count in (("那位会计住在南岸。", 0), ("影子一口气滑到了南岸。", 1)):
        novel.write_draft(2, body)
        assert len(novel.query("continuity", "--chapter", 2, "--format", "json")["candidates"]) == count


def test_keyword_of_a_rule_signals_its_violation(novel):
    rule = make_event("world_rule_revealed", rule_content="守夜人不得沾染俗务", keywords=["算盘"])
    novel.accept_chapter(1, events=[rule])
    novel.write_draft(2, "守夜人拨起了算盘。")
    (candidate,) = novel.query("continuity", "--chapter", 2, "--format", "json")["candidates"]
    assert candidate["kind"] == "broken_rule"


def test_heading_in_the_settings_is_not_a_rule(novel):
    novel.write("设定集/禁忌.md", "## 不可违背的规则\n")
    novel.write_draft(1, "他违背了规则。")
    assert novel.query("continuity", "--chapter", 1, "--format", "json")["candidates"] == []
