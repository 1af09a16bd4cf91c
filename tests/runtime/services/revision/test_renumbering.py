import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.authoring import (
    finalize_chapters,
    find_files_containing,
    get_chapter_path,
    get_error_code,
    get_next_state,
    list_accepted_chapters,
    run_json,
)
from support.books import make_delta, make_event
from webnovel_runtime.core.numerals import format_number_like, parse_number
from webnovel_runtime.domain.chapter_mapping import ChapterMapping, renumber_heading


def move_text(book, old, new, *, heading=True):
    text = book.read(get_chapter_path(old))
    (book.root / get_chapter_path(old)).unlink()
    book.write(get_chapter_path(new), text.replace(f"# 第{old}章", f"# 第{new}章") if heading else text)


def get_goal(book, chapter):
    return book.run("outline", "--chapter", chapter, "--format", "goal").out.strip()


def test_insertion_moves_texts_facts_outlines_and_threads(book, tmp_path):
    book.replace_text(book.find_thread_page("伏笔-002"), "未定", "第8章")
    book.run("renumber", "--insert", 2, "--goal", "夜探敌营")
    assert list_accepted_chapters(book) == [1, 3, 4, 5]
    assert book.read(get_chapter_path(3)).startswith("# 第3章 守夜\n\n苏晚上了城")
    assert [book.get_entity_state(n)["power.realm"] for n in (2, 3)] == ["炼气", "筑基"]
    assert [get_goal(book, n) for n in (1, 2, 3)] == ["守过第1夜", "夜探敌营", "守过第2夜"]
    assert "第4章 回收" in book.read(book.find_thread_page("伏笔-001"))
    assert "打算何时收：第9章" in book.read(book.find_thread_page("伏笔-002"))
    assert book.read_projections() == book.rebuild_projections(tmp_path / "rebuilt")
    assert [run_json(book, "next")[key] for key in ("state", "chapter")] == ["outline", 2]
    book.write_draft(2, "林照夜探敌营，伤了左臂。")
    assert [run_json(book, "next")[key] for key in ("state", "chapter")] == ["resume", 2]
    finalize_chapters(book, 2, body="林照夜探敌营，伤了左臂。", deltas=[make_delta("injury", "左臂")])
    assert run_json(book, "retcon", "list")["retcons"][0]["chapters"] == [3, 4, 5]
    assert run_json(book, "next")["chapter"] in (5, 6)

    assert book.run("undo").code == 0
    assert list_accepted_chapters(book) == [1, 2, 3, 4] and get_goal(book, 2) == "守过第2夜"
    assert find_files_containing(book, "伤了左臂")


def test_removal_archives_the_chapter_and_lists_its_dependents(book):
    original = book.read_projections()
    book.run("renumber", "--remove", 2)
    assert list_accepted_chapters(book) == [1, 2, 3] and get_goal(book, 2) == "守过第3夜"
    assert book.get_entity_state(9)["power.realm"] == "炼气"
    assert [len(find_files_containing(book, text)) for text in ("苏晚上了城", "目标：守过第2夜")] == [1, 1]
    assert run_json(book, "retcon", "list")["retcons"][0]["chapters"] == [2, 3]
    assert get_next_state(book) == "outline"
    book.run("undo")
    assert book.read_projections() == original and run_json(book, "retcon", "list")["retcons"] == []


@pytest.mark.parametrize(
    ("chapter", "encoding", "newline"), [(1, "utf-8", "\n"), (2, "gbk", "\r\n"), (3, "utf-8", "\r\n"), (4, "gbk", "\n")]
)
def test_undoing_a_removal_after_an_edit_reverts_all_but_the_edit(book, tmp_path, chapter, encoding, newline):
    outline_path, lore_path = "大纲/第1卷-详细大纲.md", "设定集/随记.md"
    book.write(outline_path, book.read(outline_path).replace("\n", newline), encoding)
    book.write(lore_path, f"见第{chapter}章。\n第{chapter}、9章有雪。\n第{chapter}章埋了灯。\n")
    book.write(f"正文/接第{chapter:04d}章-01-番外 夜话.md", "说了一夜。")
    book.run("update-state", "--volume-planned", 1, "--chapters-range", f"1-{max(chapter, 2)}")
    assert book.run("correct", "chapter", chapter, "摘要", "--to", "作者改过的摘要。").code == 0
    expected = book.copy(tmp_path / "expected")
    assert book.run("renumber", "--remove", chapter).code == 0
    for novel in (book, expected):
        novel.replace_text(lore_path, "埋了灯", "埋了剑")
        path = novel.root / outline_path
        path.write_bytes(path.read_bytes().replace("守过第6夜".encode(encoding), "弃城".encode(encoding)))
    assert book.run("undo").code == 0
    prefixes = ("正文/", "大纲/", "设定集/", "工作区/搁置/", ".story-system/corrections", ".story-system/book")
    actual_files, expected_files = (
        {name: content for name, content in novel.read_files().items() if name.startswith(prefixes)}
        for novel in (book, expected)
    )
    assert actual_files == expected_files
    assert book.read_projections() == expected.read_projections()
    assert not any("删去" in retcon["title"] for retcon in run_json(book, "retcon", "list")["retcons"])


def test_undoing_a_removal_after_more_writing_keeps_the_chapter_finalized(book):
    book.run("renumber", "--remove", 2)
    finalize_chapters(book, 4, body="天亮了。")
    assert book.run("undo").code == 0
    assert list_accepted_chapters(book) == [1, 2, 3, 4, 5] and get_goal(book, 2) == "守过第2夜"
    assert book.get_entity_state(5)["power.realm"] == "筑基" and run_json(book, "edited")["items"] == []


def test_a_chapter_whose_thread_id_was_reallocated_returns_as_a_draft(book):
    book.run("renumber", "--remove", 4)
    finalize_chapters(book, 4, body="天亮了。", events=[make_event("open_loop_created", content="谁敲的钟")])
    assert book.run("undo").code == 0
    assert list_accepted_chapters(book) == [1, 2, 3, 5] and "晚娘点起了灯" in book.read(get_chapter_path(4))
    assert book.get_open_loops() == {"伏笔-002": "谁敲的钟"}
    assert [run_json(book, "next")[key] for key in ("state", "chapter")] == ["resume", 4]


@pytest.mark.parametrize("heading", [True, False])
def test_an_insertion_by_hand_is_recognized_and_adopted(book, heading):
    for chapter in (4, 3):
        move_text(book, chapter, chapter + 1, heading=heading)
    book.write_draft(3, "另起的一章，写的是完全不相干的市井闲话。")
    assert run_json(book, "next")["renumbered"]
    assert get_error_code(book, "renumber", "--insert", 3) == "renumbered_by_hand"
    book.run("renumber", "--adopt")
    assert list_accepted_chapters(book) == [1, 2, 4, 5] and get_goal(book, 4) == "守过第3夜"
    assert book.read(get_chapter_path(5)).startswith("# 第5章")
    assert [run_json(book, "next")[key] for key in ("state", "chapter")] == ["resume", 3]


def test_a_removal_by_hand_is_adopted(book):
    move_text(book, 4, 3)
    book.run("renumber", "--adopt")
    assert list_accepted_chapters(book) == [1, 2, 3] and get_goal(book, 3) == "守过第4夜"
    assert set(book.get_open_loops()) == {"伏笔-001", "伏笔-002"} and get_next_state(book) == "outline"


def test_a_swap_by_hand_is_adopted(book):
    for old, new in ((3, 9), (4, 3), (9, 4)):
        move_text(book, old, new)
    book.run("renumber", "--adopt")
    assert [get_goal(book, n) for n in (3, 4, 5)] == ["守过第4夜", "守过第3夜", "守过第5夜"]
    assert "第4章 回收" in book.read(book.find_thread_page("伏笔-001")) and get_next_state(book) == "outline"


def test_outlines_that_the_author_renumbered_too_are_not_moved_again(book):
    outline = "### 第1章：守夜\n- 目标：甲\n\n### 第5章：守夜\n- 目标：丁\n"
    book.write("大纲/第1卷-详细大纲.md", outline)
    move_text(book, 4, 5)
    book.run("renumber", "--adopt")
    assert list_accepted_chapters(book) == [1, 2, 3, 5] and book.read("大纲/第1卷-详细大纲.md") == outline


def test_a_copy_of_another_chapter_is_not_a_renumbering(book):
    book.write(get_chapter_path(3), book.read(get_chapter_path(2)))
    assert get_error_code(book, "renumber", "--adopt") == "not_renumbered"


@pytest.mark.parametrize("option", ["--insert", "--remove"])
def test_published_chapters_keep_their_numbers(book, option):
    book.run("published", "--through", 2)
    assert get_error_code(book, "renumber", option, 2) == "chapter_published"
    assert get_error_code(book, "renumber", option, 99) == "not_found"
    assert book.run("renumber", option, 3).code == 0


def test_work_set_aside_under_the_old_numbers_is_not_restored_under_the_new(book):
    book.run("go-back", "--to", 3)
    book.run("renumber", "--insert", 2)
    assert get_error_code(book, "go-back", "--undo") == "set_aside_misfit"
    assert [book.run(*command).code for command in (["undo"], ["go-back", "--undo"])] == [0, 0]
    assert list_accepted_chapters(book) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("text", "inserted", "removed"),
    [
        ("第2章埋，第十九章收", "第2章埋，第二十章收", "第2章埋，第十八章收"),
        ("第1-50章、第3章至第8章", "第1-51章、第3章至第9章", "第1-49章、第3章至第7章"),
        ("见第3章", "见第4章", "见原第3章（已删）"),
        ("第 4、9 章", "第 5、10 章", "第 3、8 章"),
        ("《青囊经》第五章，每5章一次", "《青囊经》第五章，每5章一次", "《青囊经》第五章，每5章一次"),
        ("| 章节 | 得失 |\n| 5-8 | 9 |", "| 章节 | 得失 |\n| 6-9 | 9 |", "| 章节 | 得失 |\n| 4-7 | 9 |"),
    ],
)
def test_references_follow_their_chapters(text, inserted, removed):
    mappings = (ChapterMapping.from_insertion(3), ChapterMapping.from_removal(3))
    assert [mapping.rewrite_references(text) for mapping in mappings] == [inserted, removed]


def test_only_the_heading_of_a_text_is_renumbered():
    prose = "第三章的口诀，他背了一夜。\n"
    assert renumber_heading(f"第三章 背书\n{prose}", 3, 4) == f"第四章 背书\n{prose}"
    assert renumber_heading(prose, 3, 4) == prose


@given(st.integers(1, 20_000), st.sampled_from(["7", "0007", "７", "七", "一〇七"]))
def test_a_formatted_number_parses_to_itself(number, example):
    assert parse_number(format_number_like(number, example)) == number


def test_a_draft_moves_with_its_chapter(book):
    book.write("工作区/草稿-A.md", "# 第5章 雨\n\n他想起第5章。\n")
    book.write("工作区/草稿-B.md", "# 第3章 风\n\n起风了。\n")
    book.run("renumber", "--insert", 2)
    assert book.read("工作区/草稿-A.md") == "# 第6章 雨\n\n他想起第5章。\n"
    book.run("renumber", "--remove", 4)
    assert book.read("工作区/搁置/删去的章-002/工作区/草稿-B.md") == "# 第4章 风\n\n起风了。\n"
    assert book.run("drafts", "--chapter", 4, "--pick", "B").code == 1


@pytest.mark.parametrize("spans", [["1-3", "4-4"], ["1-3", "4-4", "5-9"], ["1-3", "4-5"]])
def test_undoing_a_removal_after_an_edit_keeps_the_volume_ranges(book, spans):
    for volume, span in enumerate(spans, 1):
        assert book.run("update-state", "--volume-planned", volume, "--chapters-range", span).code == 0
    book.write("设定集/分卷.md", f"第二卷：第{spans[1]}章\n")
    assert book.run("renumber", "--remove", 4).code == 0
    book.replace_text("大纲/第1卷-详细大纲.md", "守过第6夜", "弃城")
    assert book.run("undo").code == 0
    volumes = book.read(".story-system/book.json")["progress"]["volumes_planned"]
    assert [volume["chapters_range"] for volume in volumes] == spans
    assert book.read("设定集/分卷.md") == f"第二卷：第{spans[1]}章\n"


def test_an_inserted_chapter_is_written_before_a_due_checkup(book):
    settings = book.read(".story-system/book.json")
    book.write(".story-system/book.json", settings | {"checkup_every": 5})
    assert book.run("renumber", "--insert", 2).code == 0
    step = run_json(book, "next")
    assert step["chapter"] == 2 and "第 2 章是后来插入的" in step["overview"] and "补做审稿" not in step["overview"]
