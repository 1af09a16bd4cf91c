"""Continuity candidates, on a book whose first two chapters state the facts that chapter 3 may contradict."""

import pytest

from support.books import Novel, make_character, make_event
from webnovel_runtime.domain.life_status import classify_life_status
from webnovel_runtime.domain.story_time import StoryTime, advance_time, is_anchor_before


def make_change(entity, field, new, old=""):
    return {"entity_id": entity, "field": field, "old": old, "new": new}


def make_item(name, owner="lin"):
    return make_event("artifact_obtained", owner, artifact_id=name, name=name, owner=owner)


@pytest.fixture(scope="module")
def book_cache():
    return {}


@pytest.fixture
def book(novel, book_cache, tmp_path, tmp_path_factory):
    if book_cache:
        return book_cache["book"].copy(tmp_path / "copy")
    rules = [
        "凡人不能御剑飞行",
        "渡灯每点一次，折点灯人一日阳寿",
        "传送符每日最多用三次",
        "只有掌门血脉才能开启石门",
        "筑基以下无法进入雾隐谷",
        "灵力在锁灵塔内完全失效",
        "招魂幡只能在亥时展开",
        "醉仙酿最多喝两杯",
        "观星镜最多一天照两次",
        "藏经阁内不得动武",
        "石傀不会飞行",
        "入夜后不得敲响云板",
    ]
    novel.accept_chapter(
        1,
        entities=[make_character(name, name) for name in ("苏晚", "赵铁山", "沈青禾", "周伯", "韩七", "顾长风")],
        events=[
            *map(make_item, ("青锋剑", "玄铁令", "回春丹", "白玉佩")),
            *(make_event("world_rule_revealed", rule_content=rule) for rule in rules),
            make_event("secret_created", content="苏晚是前朝公主", known_by=["苏晚", "周伯"], keywords=["前朝公主"]),
            make_event("relationship_changed", "lin", to_entity="苏晚", relationship_type="同袍"),
        ],
        deltas=[make_change("lin", "power.realm", "炼气三层"), make_change("lin", "银两", "三十两")],
    )
    novel.accept_chapter(
        2,
        deltas=[
            make_change("赵铁山", "life_status", "死亡"),
            make_change("周伯", "状态", "重伤不治，已下葬"),
            make_change("沈青禾", "status", "坠崖后下落不明"),
            make_change("青锋剑", "possession", "遗失"),
            make_change("玄铁令", "holder", "苏晚", "lin"),
            make_change("回春丹", "状态", "已服下"),
        ],
        chapter_meta={"time_anchor": "九月初十夜"},
    )
    book_cache["book"] = novel.copy(tmp_path_factory.mktemp("continuity") / "book")
    return novel


def list_kinds(book: Novel, body, **facts):
    book.write_draft(3, body)
    if facts:
        book.write_artifacts(3, **facts)
    candidates = book.query("continuity", "--chapter", 3, "--format", "json")["candidates"]
    return [candidate["kind"] for candidate in candidates if candidate["kind"] != "new_name"]


CONTRADICTIONS = {
    "dead_character": [
        "赵铁山推门进来，把刀往桌上一搁。",
        "“都让开。”赵铁山瓮声瓮气地说。",
        "林照正要起身，门外传来赵铁山的声音：“开饭了！”",
        "林照和周伯一起把粮袋搬上了车。",
        "他想起那封信。赵铁山在院里劈柴，劈得满头是汗。",
        "灶房里，周伯正往锅里添水。",
        "赵铁山灌了口酒，说起当年的事。",
        "三年前的旧账还摊在桌上。周伯拨着算盘，一笔一笔地核。",
        "守在门口的赵铁山咧嘴一笑。",
        "林照把缰绳递给赵铁山，赵铁山接了。",
        "船到渡口，撑篙的还是周伯。",
        "周伯还没睡，坐在灯下补网。",
        "周伯从前院跑来。",
        "周伯埋头扒着饭。",
        "赵铁山安葬了阵亡的弟兄。",
        "林照给赵铁山倒了一碗茶。",
        "坟前，赵铁山给林照递了一炷香。",
        "半个月前埋下的酒被周伯挖了出来。",
        "周伯死死攥住他的袖子。",
        "赵铁山曾经的部下都来了。赵铁山一个个拍他们的肩。",
        "那天夜里风很大。\n\n赵铁山提着灯笼巡了一圈。",
    ],
    "absent_character": ["沈青禾端着药碗走进来。", "“趁热喝。”沈青禾把碗搁下。"],
    "unavailable_item": [
        "林照拔出青锋剑，迎了上去。",
        "青锋剑出鞘，寒光一闪。",
        "林照走到关前。他从怀里摸出玄铁令，在守卫眼前一晃。",
        "苏晚在后面看着。林照亮出玄铁令。",
        "林照倒出那枚回春丹，塞进嘴里。",
        "林照没有犹豫，提起青锋剑就走。",
        "他腰间的青锋剑撞在门框上。",
        "林照看了苏晚一眼，握紧了自己的玄铁令。",
        "林照一抖青锋剑，挽了个剑花。",
        "青锋剑在几个人手里传了一圈。",
    ],
    "time_reversal": ["九月初三，城里下了第一场雨。"],
    "early_secret": [
        "韩七压低声音：“她是前朝公主。”",
        "“你一个前朝公主，何必受这个罪。”林照看着苏晚说。",
        "林照心里清楚，身边这位是前朝公主。",
        "苏晚没有抬头。\n\n韩七凑了过来。\n\n“前朝公主也会补衣裳？”",
    ],
    "broken_rule": [
        "韩七不过是个凡人，此刻却御剑飞行，直上云霄。",
        "他连点了三回渡灯，阳寿却分毫未损。",
        "林照径直走进了雾隐谷。",
        "锁灵塔里，韩七催动灵力，震碎了石壁。",
        "这已是他今日第五次催动传送符。",
        "韩七伸手一按，便开启了石门。",
        "晌午，韩七抖开了招魂幡。",
        "林照连干了五杯醉仙酿。",
        "韩七用观星镜照了四次。",
        "两人在藏经阁内动起了武。",
        "一具石傀从山头飞过来。",
        "半夜，韩七敲响云板。",
        "丑时，韩七展开了招魂幡。",
        "韩七毫不犹豫地踏进了雾隐谷。",
    ],
    "similar_name": [
        "顾长峰收起折扇。",
        "林照回头，只见顾常风站在檐下。",
        "苏婉点了点头。",
        "他把水囊递给苏婉。",
        "“韩奇，过来！”",
    ],
}
CLEAN_TEXTS = [
    "深夜，韩七抖开了招魂幡。",
    "林照抿了一杯醉仙酿。",
    "清晨，韩七敲响云板。",
    "林照想起赵铁山说过的话，心里一酸。",
    "赵铁山的坟上已经长了草。林照给周伯也烧了些纸。",
    "那年冬天，赵铁山把最后一个馍塞给他。赵铁山笑着说不饿。",
    "林照梦见了旧营。\n\n赵铁山坐在火边，冲他招手。\n\n“过来。”赵铁山说。\n\n他猛地惊醒，天还没亮。",
    "“赵铁山说他会回来的。”苏晚低声道。",
    "若是赵铁山还在，定会骂他没出息。周伯生前最爱喝这个。",
    "赵铁山死后，营里再没人唱曲。沈青禾至今没有消息。",
    "这把刀是赵铁山留下的。周伯教过他怎么磨。",
    "赵铁山就埋在了后山。周伯被乡亲们葬在了河边。",
    "林照在灵位前跪下，给周伯磕了三个头。",
    "墓园里很静。\n\n苏晚朝赵铁山鞠了一躬。",
    "苏晚一夜没睡。她是韩七的主子，也是前朝公主。",
    "林照下意识去摸青锋剑，却摸了个空。",
    "周伯若泉下有知，也该合眼了。苏晚凑过来，指着白玉佩上的纹路。林照点头。",
    "青锋剑丢了以后，他一直用一根木棍。",
    "苏晚取出玄铁令，递到守卫眼前。林照握着白玉佩。",
    "苏晚看了林照一眼。她把玄铁令收进袖里。",
    "苏晚望着宫墙，她这个前朝公主，如今连门也进不去。",
    "林照并不知道她是前朝公主。",
    "凡人不能御剑飞行，韩七只好走路。",
    "林间起了雾，苏醒的鸟叫了两声。林家的人顾不上他。长风吹过。",
    "这是中秋以后她头一回笑。",
    "他说那天夜里，赵铁山本来是可以走的。照片上的周伯戴着旧帽子。",
    "九月十一，天晴。他还记得九月初三的那场雨。",
]


@pytest.mark.parametrize("kind", CONTRADICTIONS)
def test_contradiction_in_the_text_is_a_candidate(book, kind):
    actual = {body: [k for k in list_kinds(book, body) if k != "related_rule"] for body in CONTRADICTIONS[kind]}
    assert {body: kinds for body, kinds in actual.items() if kinds != [kind]} == {}


def test_bare_mention_of_a_rule_reaches_only_the_reviewer(book):
    book.write_draft(3, "渡灯还挂在墙上。\n\n锁灵塔的风很冷。")
    report = book.query("continuity", "--chapter", 3, "--format", "json")
    assert report["candidates"] == []
    assert sorted(rule["line"] for rule in report["related_rules"]) == [3, 5]


def test_unconscious_character_stays_unconscious_when_moved(novel):
    novel.accept_chapter(
        1, entities=[make_character("韩七", "韩七")], deltas=[make_change("韩七", "life_status", "昏迷")]
    )
    novel.accept_chapter(2, deltas=[make_change("韩七", "location", "医馆")])
    assert list_kinds(novel, "韩七在底下扶着梯子。") == ["absent_character"]
    assert list_kinds(novel, "韩七动过了手术，仍旧没有醒。") == []


@pytest.mark.parametrize(("body", "expected"), [("她哥哥顾长川来了。", []), ("顾长川收起折扇。", ["similar_name"])])
def test_similar_name_of_a_sibling_is_no_candidate(book, body, expected):
    appearances = [{"id": "顾长川", "type": "角色", "mentions": ["顾长川"]}]
    assert list_kinds(book, body, entities_appeared=appearances) == expected


def test_action_of_another_subject_does_not_break_a_rule(book):
    assert "broken_rule" not in list_kinds(book, "一只鹰飞过来，落在石傀肩上。")


def test_pronoun_refers_to_the_earlier_speaker(book):
    body = "苏晚把账本摊在林照面前。\n\n“我是前朝公主。”她说完反倒不抖了。林照一页页翻着。"
    assert list_kinds(book, body) == []
    book.write_draft(3, "韩七凑了过来。苏晚没有抬头。她在补衣裳。\n\n“前朝公主也会这个？”他说。")
    assert "韩七还不该知道" in book.run("continuity", "--chapter", 3).out


def test_memories_and_references_are_not_candidates(book):
    assert {body: kinds for body in CLEAN_TEXTS if (kinds := list_kinds(book, body))} == {}


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"deltas": [make_change("lin", "境界", "筑基", "炼气九层")]}, ["old_value_mismatch"]),
        ({"events": [make_event("power_breakthrough", "lin", old="筑基", new="金丹")]}, ["old_value_mismatch"]),
        ({"deltas": [make_change("lin", "银两", "五两", "三百两")]}, ["old_value_mismatch"]),
        ({"deltas": [make_change("玄铁令", "holder", "韩七", "林照")]}, ["old_value_mismatch"]),
        ({"deltas": [make_change("lin", "realm", "炼气四层", "炼气期第3层"), make_change("lin", "银两", 5, 30)]}, []),
        ({"chapter_meta": {"time_anchor": "九月初八"}}, ["time_reversal"]),
        ({"chapter_meta": {"time_anchor": "回忆：九月初八"}}, []),
        ({"events": [make_event("world_rule_broken", rule_content="夜里不得点灯")]}, ["broken_rule"]),
    ],
)
def test_extraction_is_compared_with_the_book(book, facts, expected):
    assert list_kinds(book, "林照守到天亮。", **facts) == expected


def test_recorded_return_transfer_disclosure_and_flashback_are_not_candidates(book):
    body = "沈青禾走进来。林照举起玄铁令。\n\n苏晚说：“我是前朝公主。”\n\n林照道：“前朝公主？”\n\n赵铁山笑了。"
    facts = {
        "deltas": [make_change("沈青禾", "life_status", "在世"), make_change("玄铁令", "holder", "lin", "苏晚")],
        "events": [make_event("secret_shared", thread_id="信息差-001", known_by=["lin"])],
        "scenes": [{"start_line": 9, "end_line": 9, "flashback": True}],
    }
    assert list_kinds(book, body, **facts) == []


def test_sheet_shows_candidates_and_changes_without_blocking(book):
    book.write_draft(3, "赵铁山推门进来。")
    relationship = make_event("relationship_changed", "lin", to_entity="苏晚", relationship_type="道侣")
    book.write_artifacts(3, deltas=[make_change("lin", "realm", "筑基", "炼气九层")], events=[relationship])
    assert book.review_and_commit(3, "--hold").code == 0
    assert book.run("review-sheet").code == 0
    sheet = book.read("工作区/审稿.md")
    assert "- 赵铁山在第 2 章已经死亡，这里却有言行。第 3 行：赵铁山推门进来。" in sheet
    assert "第 1 章记的是“炼气三层”，本章却是从“炼气九层”变成“筑基”" in sheet
    assert "- 林照的境界：炼气三层 → 筑基" in sheet
    assert "- 林照对苏晚的关系：同袍 → 道侣" in sheet
    assert book.run("approve", "--all").code == 0


@pytest.mark.parametrize(
    ("evidence", "is_in_text"),
    [
        ("门闩落在地上", True),
        ("“门闩落在地上,没人出声”", True),
        ("门闩……出声", True),
        ("第 1 段：“没人出声”", True),
        ("他认了罪", False),
    ],
)
def test_evidence_must_be_in_the_text(novel, evidence, is_in_text):
    novel.write_draft(1, "门闩落在地上，没人出声。")
    novel.write_artifacts(1, events=[make_event("open_loop_created", content="谁开的门", evidence=evidence)])
    assert ("evidence_not_in_text" not in novel.run_gate(1, "precommit").errors) == is_in_text
    assert ("在正文里找不到" not in novel.run("review-sheet", "--chapter", 1).out) == is_in_text
    assert (novel.run("chapter-commit", "--chapter", 1).code == 0) == is_in_text


def test_unverified_evidence_message_omits_agent_name(novel):
    novel.write_draft(1, "门闩落在地上，没人出声。")
    novel.write_artifacts(1, events=[make_event("open_loop_created", content="谁开的门", evidence="他认了罪")])
    result = novel.run("write-gate", "--chapter", 1, "--stage", "precommit")
    assert "引文逐字照抄正文" in result.out
    assert "data-agent" not in result.out.split("在正文里找不到")[1].split("删掉这一条")[0]


def test_ordinary_word_is_not_a_misspelled_nickname(novel):
    novel.accept_chapter(1, entities=[make_character("小顺子", "小顺子")])
    novel.write_draft(2, "小伙子点了点头。小舜子也点了点头。")
    output = novel.run("continuity", "--chapter", 2).out
    assert "“小舜子”与已有的" in output and "“小伙子”与已有的" not in output


def test_protagonist_is_not_a_new_name(novel):
    novel.write_draft(1, "林照和苏晚守到天亮。")
    novel.write_artifacts(1, entities_appeared=[{"id": name, "mentions": [name]} for name in ("林照", "苏晚")])
    for command in ("continuity", "review-sheet"):
        output = novel.run(command, "--chapter", 1).out
        assert (
            ("“苏晚”不在名册里" in output or "- 苏晚" in output) and "“林照”" not in output and "- 林照" not in output
        )


def test_sheet_words_a_departure_and_names_who_learns_a_secret(book):
    book.write_draft(3, "韩七走了。")
    shared = make_event("secret_shared", thread_id="信息差-001", known_by=["lin", "韩七"])
    deltas = [make_change("韩七", "life_status", "离场"), make_change("顾长风", "life_status", "死亡")]
    book.write_artifacts(3, deltas=deltas, events=[shared])
    sheet = book.run("review-sheet", "--chapter", 3).out
    assert "韩七的在场情况：离场" in sheet and "顾长风的生死：死亡" in sheet
    assert "透露 信息差-001：苏晚是前朝公主（林照、韩七知道了）" in sheet


def test_descriptive_name_has_no_short_form(novel):
    names = ("神秘女子", "克里斯蒂娜")
    novel.accept_chapter(1, entities=[make_character(name, name) for name in names])
    novel.accept_chapter(2, deltas=[make_change(name, "life_status", "死亡") for name in names])
    assert list_kinds(novel, "林照把信收好，神秘地笑了笑。") == []
    assert list_kinds(novel, "克里笑了笑。") == ["dead_character"]


def test_new_name_is_a_candidate(book):
    book.write_draft(3, "来人名叫裴无咎，是个郎中。")
    assert "“裴无咎”不在名册里" in book.run("continuity", "--chapter", 3).out


@pytest.mark.parametrize(
    ("anchors", "anchor", "expected"),
    [
        (["九月初十"], "九月初九夜", True),
        (["九月廿三"], "八月三十", True),
        (["九月初十夜"], "九月初十清晨", True),
        (["九月初十", "三日后"], "九月十一", True),
        (["景和三年九月"], "景和二年十月", True),
        (["2024-05-03"], "2024年5月1日", True),
        (["入宗第十日"], "入宗第七日", True),
        (["腊月第5日"], "腊月第3日", True),
        (["正月初三"], "腊月廿八", True),
        (["霜降"], "白露", True),
        (["腊月廿八"], "正月初三", False),
        (["九月初十"], "次年三月", False),
        (["九月初十", "半年后"], "三月初二", False),
        (["九月初十夜"], "九月初十三更", False),
        (["九月廿九"], "初二", False),
        (["景和九年"], "永安元年", False),
        (["第五日"], "第二天", False),
        (["3月12日晚上十点"], "当晚九点", True),
        (["3月12日晚上十点"], "3月12日九点", True),
        (["3月12日晚上十点"], "3月12日上午十一点", True),
        (["3月12日晚上十点"], "3月12日十一点", False),
        (["3月12日晚上十点"], "3月12日晚上十二点", False),
        (["3月12日晚上十点"], "3月12日深夜01:30", False),
        (["3月12日晚上十点"], "当夜两点", False),
        (["3月12日晚上十点"], "当夜三更三点", False),
    ],
)
def test_anchor_order(anchors, anchor, expected):
    last = StoryTime()
    for earlier in anchors:
        last = advance_time(last, earlier)
    assert is_anchor_before(anchor, last) == expected


@pytest.mark.parametrize(
    ("field", "value", "expected"),
    [
        ("life_status", False, "死亡"),
        ("status", "dead", "死亡"),
        ("status", "被韩七一刀斩杀", "死亡"),
        ("status", "为救林照而死", "死亡"),
        ("injury", "伤重身亡", "死亡"),
        ("status", "生死不明", "失踪"),
        ("status", "闭死关", "离场"),
        ("status", "假死脱身", "在世"),
        ("status", "已不在人世", "死亡"),
        ("life_status", "不在世", "死亡"),
        ("life_status", "不在场", "离场"),
        ("status", "外出采药，尚未归来", "离场"),
        ("status", "闭关中，还没有出关", "离场"),
        ("injury", "重伤昏迷，仍未苏醒", "昏迷"),
        ("status", "昏迷三日后苏醒", "在世"),
        ("status", "战死，未能复活", "死亡"),
        ("status", "有不在场证明", None),
        ("status", "欠款未归还", None),
        ("status", "被仇家追杀", None),
        ("status", "父亲已故，独自守孝", None),
        ("injury", "濒死", None),
        ("location", "陨落谷", None),
    ],
)
def test_life_status_is_derived_from_free_form_fields(field, value, expected):
    assert classify_life_status(field, value) == expected
