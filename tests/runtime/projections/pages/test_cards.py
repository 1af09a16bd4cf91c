"""`card`, and the generated blocks of the character cards and the roster."""

import pytest

from support.books import make_character, make_delta, make_event

CARD_PATH, ROSTER_PATH = "设定集/角色/苏晚.md", "设定集/名册.md"
CARD = "# 苏晚\n\n- 姓名：苏晚\n- 别名：晚娘\n- 境界：炼气\n\n她怕黑。  "


def accept_change(novel, chapter, realm):
    relationship = make_event("relationship_changed", "苏晚", to_entity="lin", relationship_type="同袍")
    novel.accept_chapter(chapter, deltas=[make_delta("realm", realm, "苏晚")], events=[relationship])


def test_card_prints_state_relationships_and_history(novel):
    novel.write(CARD_PATH, CARD)
    accept_change(novel, 1, "筑基")
    item = make_event("artifact_obtained", "苏晚", artifact_id="lamp", name="渡灯", owner="苏晚")
    novel.accept_chapter(2, deltas=[make_delta("status", "战死", "苏晚")], events=[item])
    card = novel.run("card", "\u3000晚娘\xa0").out
    for expected in (
        "| 境界 | 筑基 | 第1章 |",
        "| 生死 | 死亡 |",
        "| 渡灯 | 第2章 |",
        "| 苏晚 → 林照 | 同袍 |",
        "炼气 → 筑基",
    ):
        assert expected in card
    assert "死亡" not in novel.run("card", "苏晚", "--at-chapter", 1).out
    assert "是不是要找：苏晚" in novel.run("card", "苏婉").err


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("gbk", "\r\n"), ("utf-16", "\n")]
)
def test_finalizing_updates_the_block_and_keeps_the_authors_bytes(novel, encoding, newline):
    path = novel.write(CARD_PATH, CARD.replace("\n", newline), encoding)
    original = path.read_bytes()
    accept_change(novel, 1, "筑基")
    accept_change(novel, 2, "金丹")
    assert path.read_bytes().startswith(original)
    assert path.read_text(encoding).count("| 境界 |") == 1
    assert "| 境界 | 金丹 |" in path.read_text(encoding)


def test_generated_block_is_not_imported_even_without_the_page_cache(novel):
    novel.write(CARD_PATH, CARD)
    accept_change(novel, 1, "筑基")
    corrections, card = novel.read(".story-system/corrections.jsonl"), novel.read(CARD_PATH)
    (novel.root / ".webnovel/pages.db").unlink()
    assert novel.run("projections", "retry-failed").code == 0
    assert (novel.read(".story-system/corrections.jsonl"), novel.read(CARD_PATH)) == (corrections, card)


def test_authors_lines_inside_and_after_the_block_survive(novel):
    novel.write(CARD_PATH, CARD)
    accept_change(novel, 1, "筑基")
    novel.write(CARD_PATH, novel.read(CARD_PATH).replace("### 关系", "这里要再想想。\n### 关系") + "- 年龄：十九\n")
    accept_change(novel, 2, "金丹")
    card = novel.read(CARD_PATH)
    assert card.index("这里要再想想。") < card.index("<!--")
    assert card.endswith("-->\n- 年龄：十九\n")
    assert novel.get_entity_state(2, "苏晚")["age"] == "十九"


def test_roster_keeps_the_authors_text_and_follows_go_back(novel):
    novel.write(ROSTER_PATH, "# 我的名册\n\n别忘了写船夫。\n")
    novel.accept_chapter(1)
    novel.accept_chapter(2, entities=[make_character("han", "韩七")], deltas=[make_delta("life_status", "失踪", "han")])
    assert novel.read(ROSTER_PATH).startswith("# 我的名册\n\n别忘了写船夫。\n")
    assert "| 韩七 |  |  | 失踪 | 第2章 | 第2章 |" in novel.read(ROSTER_PATH)
    assert "林照的近况" in novel.read("设定集/主角卡.md")
    assert novel.run("go-back", "--to", 1).code == 0
    assert "韩七" not in novel.read(ROSTER_PATH)


def test_rename_and_undo_leave_no_stale_generated_line(novel):
    novel.write(CARD_PATH, CARD)
    accept_change(novel, 1, "筑基")
    card, roster = novel.read(CARD_PATH), novel.read(ROSTER_PATH)
    assert novel.run("rename", "苏晚", "沈霜").code == 0
    assert novel.read(ROSTER_PATH).startswith("# 名册\n\n<!--")
    assert novel.read("设定集/角色/沈霜.md").count("沈霜 → 林照") == 1
    assert novel.run("undo").code == 0
    assert (novel.read(CARD_PATH), novel.read(ROSTER_PATH)) == (card, roster)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("anchor", ["<!-- 以下", "## 苏晚的近况", "### 关系", "<!-- 自动更新到此为止"])
def test_authors_dividers_blank_lines_and_tables_survive(novel, anchor, newline):
    passage = "---\n\n想一想。\n\n\n　　再想想。\n\n### 关系\n\n| 甲 | 乙 | 丙 |\n| --- | --- | --- |\n\n------\n\n"
    novel.write(CARD_PATH, CARD)
    accept_change(novel, 1, "筑基")
    novel.write(CARD_PATH, (novel.read(CARD_PATH).replace(anchor, passage + anchor) + passage).replace("\n", newline))
    accept_change(novel, 2, "金丹")
    above, _, below = novel.read(CARD_PATH).split("-->")
    assert passage in above and below == f"\n{passage}"
    accept_change(novel, 3, "元婴")
    assert novel.read(CARD_PATH).split("-->")[::2] == [above, below]


def test_rename_covers_the_authors_lines_inside_the_block(novel):
    novel.write(CARD_PATH, CARD)
    accept_change(novel, 1, "筑基")
    novel.replace_text(CARD_PATH, "### 关系", "林照欠她一条命。\n### 关系")
    assert novel.run("rename", "林照", "顾青").code == 0
    assert "顾青欠她一条命。" in novel.read(CARD_PATH) and "林照" not in novel.read(CARD_PATH)


def test_departure_and_return_are_not_labelled_as_life_or_death(novel):
    novel.accept_chapter(1, deltas=[make_delta("life_status", "离场")])
    assert "| 在场情况 | 离场 |" in novel.run("card", "林照").out
    novel.accept_chapter(2, deltas=[make_delta("life_status", "在世")])
    assert "| 第2章 | 在场情况：离场 → 在场 |" in novel.run("card", "林照").out


def test_flashback_does_not_move_the_last_appearance_of_a_dead_character(novel):
    novel.accept_chapter(1, entities=[make_character("苏晚", "苏晚")], deltas=[make_delta("status", "战死", "苏晚")])
    novel.accept_chapter(2, entities_appeared=[{"id": "苏晚"}], chapter_meta={"time_anchor": "回忆：那年冬天"})
    assert "| 最近出现 | 第1章 |" in novel.run("card", "苏晚").out
    assert "| 死亡 | 第1章 | 第1章 |" in novel.read(ROSTER_PATH)
