import pytest

from support.authoring import finalize_chapters, get_next_state, run_json
from support.books import make_delta, make_event


@pytest.fixture
def book(book):
    events = [
        make_event("relationship_changed", "lin", to_entity="su", relationship_type="夫妻"),
        make_event("world_rule_revealed", "烽火", rule_content="烽火一夜只能点一次"),
    ]
    secret = make_event("secret_created", content="城门是内应开的", known_by=["lin", "su"])
    finalize_chapters(book, 5, events=[*events, secret], deltas=[make_delta("power.realm", "金丹")])
    finalize_chapters(book, 6, events=events)
    return book


def list_relationship_types(book, chapter):
    result = book.query("knowledge", "query-relationships", "--entity", "lin", "--at-chapter", chapter)
    return [row["relationship_type"] for row in result["relationships"]]


def list_rules(book):
    return [rule["value"] for rule in book.query("memory-contract", "query-rules")]


def test_a_state_is_corrected_where_it_was_recorded_with_no_recommit(book, tmp_path):
    original, commit = book.read_projections(), book.read(".story-system/commits/chapter_002.commit.json")
    book.run("correct", "state", "林照", "境界", "--to", "炼气九层", "--chapter", 2)
    book.run("correct", "state", "林照", "境界", "--remove")
    assert [book.get_entity_state(n)["power.realm"] for n in (1, 2, 6)] == ["炼气", "炼气九层", "炼气九层"]
    assert book.read(".story-system/commits/chapter_002.commit.json") == commit
    assert get_next_state(book) == "outline"
    assert book.read_projections() == book.rebuild_projections(tmp_path / "rebuilt")
    assert [book.run("undo", number).code for number in (1, 2)] == [0, 0]
    assert book.read_projections() == original


def test_a_relationship_and_a_rule_are_corrected_in_each_chapter_that_restates_them(book):
    book.run("correct", "relationship", "林照", "晚娘", "--to", "兄妹")
    book.run("correct", "rule", "只能点一次", "--to", "烽火一夜能点三次")
    assert [list_relationship_types(book, n) for n in (4, 5, 6)] == [[], ["兄妹"], ["兄妹"]]
    assert list_rules(book) == ["烽火一夜能点三次"]
    book.run("rename", "烽火", "狼烟")
    book.run("renumber", "--insert", 3)
    assert list_rules(book) == ["狼烟一夜能点三次"]
    book.run("correct", "relationship", "苏晚", "林照", "--remove")
    book.run("correct", "rule", "三次", "--remove")
    assert list_relationship_types(book, 9) == list_rules(book) == []


def test_threads_entities_and_chapters_are_corrected(book):
    for arguments in (
        ("thread", "伏笔-001", "状态", "--to", "未回收"),
        ("thread", "伏笔-001", "内容", "--to", "谁开的西门"),
        ("thread", "伏笔-002", "履历", "--remove"),
        ("thread", "信息差-001", "知情人", "--to", "苏晚"),
        ("entity", "晚娘", "别名", "--remove"),
        ("entity", "苏晚", "身份", "--to", "守将之女"),
        ("entity", "林照", "出场", "--remove", "--chapter", 3),
        ("chapter", "第三章", "摘要", "--to", "城外下了雪。"),
        ("chapter", "3", "时间", "--to", "除夕"),
    ):
        assert run_json(book, "correct", *arguments)["applied"]
    assert book.get_open_loops() == {"伏笔-001": "谁开的西门"}
    assert "- 知情人：苏晚（第5章起）\n" in book.read(book.find_thread_page("信息差-001"))
    entity = book.query("state", "get-entity", "--id", "su")
    assert (entity["aliases"], entity["desc"]) == (["苏晚"], "守将之女")
    appearances = book.query("index", "entity-appearances", "--entity", "lin")["appearances"]
    assert sorted(row["chapter"] for row in appearances) == [1, 2, 4, 5, 6]
    assert "城外下了雪。" in book.read(".webnovel/summaries/ch0003.md") and "除夕" in book.read(
        "设定集/时间线/第01卷.md"
    )


def test_an_unknown_fact_is_refused_and_nothing_changes(book):
    original = book.read_files()
    for arguments in (
        ("state", "林照", "伤势", "--remove"),
        ("state", "查无此人", "境界", "--to", "筑基"),
        ("rule", "不存在的规则", "--remove"),
        ("thread", "伏笔-009", "状态", "--to", "已回收"),
        ("chapter", "40", "时间", "--to", "除夕"),
    ):
        assert book.run("correct", *arguments).code == 1
    assert book.read_files() == original


def test_a_state_is_corrected_by_the_label_that_its_card_shows(book):
    finalize_chapters(book, 7, deltas=[make_delta("life_status", "离场")])
    output = book.run("correct", "state", "林照", "在场情况", "--to", "失踪").out
    assert "林照的在场情况：原来是“离场”，现在是“失踪”" in output
    assert book.get_entity_state(7)["life_status"] == "失踪"
    assert "已经记着的有：境界" in book.run("correct", "state", "林照", "嗜好", "--to", "下棋").out
