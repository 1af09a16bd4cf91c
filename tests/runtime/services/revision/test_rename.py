import pytest

from support.authoring import (
    finalize_chapters,
    get_chapter_path,
    get_error_code,
    get_next_state,
    hold_chapters,
    run_json,
)
from support.books import make_character
from webnovel_runtime.domain.name_replacement import NameReplacer


def test_rename_covers_every_source_and_keeps_chapters_finalized(book, tmp_path):
    book.write("设定集/角色/林照.md", "# 林照\n- 姓名：林照\n- 伤势：无\n")
    finalize_chapters(book, 5)
    hold_chapters(book, 6)
    assert book.run("rename", "林照", "顾青").code == 0
    visible = {name: data for name, data in book.read_files().items() if not name.startswith((".", "工作区/留底"))}
    assert [name for name, data in visible.items() if "林照" in name or "林照".encode() in data] == []
    assert book.read("设定集/角色/顾青.md").count("顾青的近况") == 1
    assert "顾青守过了第2夜" in book.read(".webnovel/summaries/ch0002.md")
    assert book.query("state", "get-entity", "--id", "顾青")["id"] == "lin"
    assert book.run("edits", "list").out == "没有新的手改。\n"
    assert run_json(book, "edited")["items"] == run_json(book, "retcon", "list")["retcons"] == []
    assert get_next_state(book) == "approval"
    assert book.read_projections() == book.rebuild_projections(tmp_path / "rebuilt")


def test_a_doubtful_match_is_listed_and_left_until_the_author_includes_it(book):
    finalize_chapters(book, 5, body="林照见了林照影。树林照着月光。", entities=[make_character("ying", "林照影")])
    result = run_json(book, "rename", "林照", "顾青")
    assert [entry["phrase"] for entry in result["doubtful"]] == ["林照影", "树林照"]
    assert "顾青见了林照影。树林照着月光。" in book.read(get_chapter_path(5))
    run_json(book, "rename", "林照", "顾青", "--also", "林照影")
    assert "顾青见了顾青影。树林照着月光。" in book.read(get_chapter_path(5))
    assert book.query("state", "get-entity", "--id", "顾青影")["id"] == "ying"


def test_preview_shows_every_replaced_form_and_each_dictionary_overlap(book):
    finalize_chapters(book, 5, body="阿梅端来阿梅子酒。阿梅酒馆打烊了，阿梅说。")
    result = run_json(book, "rename", "阿梅", "小荷", "--dry-run")
    assert [entry["phrase"] for entry in result["doubtful"]] == ["阿梅子"]
    assert "阿梅酒馆（1 处）" in result["message"] and "有：端 说。" in result["message"]
    run_json(book, "rename", "阿梅", "小荷", "--also", "阿梅子酒", "--keep", "阿梅酒馆")
    assert "小荷端来小荷子酒。阿梅酒馆打烊了，小荷说。" in book.read(get_chapter_path(5))


def test_undo_reverts_a_replacement_that_formed_a_doubtful_phrase(book):
    finalize_chapters(book, 5, body="苏晚子时才回，陪苏晚直上城头。")
    book.run("rename", "苏晚", "青云")
    finalize_chapters(book, 6, body="他想平步青云。")
    assert book.run("undo").code == 0
    assert "苏晚子时才回，陪苏晚直上城头。" in book.read(get_chapter_path(5))
    assert "平步青云" in book.read(get_chapter_path(6))


def test_a_published_text_is_not_renamed(book):
    book.run("published", "--through", 1)
    original = book.read(get_chapter_path(1))
    assert run_json(book, "rename", "林照", "顾青")["published"] == [1]
    assert (book.read(get_chapter_path(1)), "顾青" in book.read(get_chapter_path(2))) == (original, True)
    assert book.query("state", "get-entity", "--id", "林照")["canonical_name"] == "顾青"
    book.run("published", "--through", 2)
    assert get_error_code(book, "undo") == "chapter_published"


def test_an_extra_before_a_published_chapter_is_not_renamed(book):
    names = ["正文/楔子.md", "正文/接第0001章-01-番外.md", "正文/接第0002章-01-番外.md", "正文/后记.md"]
    for name in names:
        book.write(name, "林照点了灯。\n")
    book.run("published", "--through", 2)
    output = book.run("rename", "林照", "顾青").out
    assert [book.read(name)[:2] for name in names] == ["林照", "林照", "顾青", "顾青"]
    assert any("排在已发布的章之前" in line and names[0] in line for line in output.splitlines())


@pytest.mark.parametrize("encoding", ["gb18030", "utf-8-sig", "utf-16"])
def test_encoding_and_line_endings_are_kept(book, encoding):
    text = book.read(get_chapter_path(2)).replace("\n", "\r\n")
    path = book.write(get_chapter_path(2), text, encoding)
    book.run("rename", "林照", "顾青")
    assert path.read_bytes() == text.replace("林照", "顾青").encode(encoding)
    assert run_json(book, "edited")["items"] == []


def test_undo_after_more_writing_renames_the_new_chapters_too(book):
    book.run("rename", "苏晚", "叶秋")
    finalize_chapters(book, 5, body="叶秋下了城。")
    assert book.run("undo").code == 0
    assert "苏晚下了城" in book.read(get_chapter_path(5)) and "苏晚上了城" in book.read(get_chapter_path(2))
    assert run_json(book, "edited")["items"] == []


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("林照", "苏晚", "name_in_use"),
        ("查无此人", "顾青", "not_found"),
        ("林照", "顾/青", "usage"),
        ("伏笔", "顾青", "usage"),
    ],
)
def test_a_refused_rename_changes_nothing(book, old, new, code):
    original = book.read_files()
    assert book.run("rename", old, new, "--format", "json").json["error"]["code"] == code
    assert book.read_files() == original


@pytest.mark.parametrize(
    ("old", "text", "expected"),
    [
        ("林照", "林照之前来过，林照之说。", "甲乙之前来过，林照之说。"),
        ("青云", "青云回到青云宗。", "甲乙回到青云宗。"),
        ("阿梅", "阿梅子酒是阿梅酿的。", "阿梅子酒是甲乙酿的。"),
        ("阿梅", "阿梅花了三两，阿梅头也不回。", "甲乙花了三两，甲乙头也不回。"),
        ("青云", "青云想平步青云。", "甲乙想平步青云。"),
        ("苏晚", "苏晚上了城，苏晚饭后才回。", "甲乙上了城，甲乙饭后才回。"),
        ("林照", "林照面色一沉，林照亮出令牌，林照常常想起。", "甲乙面色一沉，甲乙亮出令牌，甲乙常常想起。"),
        ("Tom", "Tom和Tommy", "甲乙和Tommy"),
        ("影", "“影，别看影子。”", "“甲乙，别看影子。”"),
    ],
)
def test_a_longer_word_is_not_replaced(old, text, expected):
    assert NameReplacer(old, "甲乙", excluded=(), included=()).replace_name(text) == expected


@pytest.mark.parametrize(("old", "new"), [("苏晚", "白露"), ("苏晚", "苏晚晴"), ("白露寒", "白露")])
def test_undo_never_replaces_an_occurrence_that_predates_the_rename(book, old, new):
    finalize_chapters(book, 5, body=f"{old}来了。匾上写着{new}。")
    assert book.run("rename", old, new).code == 0
    finalize_chapters(book, 6)
    expected = book.read_files()
    assert get_error_code(book, "undo") == "undo_conflict"
    assert book.read_files() == expected


def test_a_name_padded_with_spaces_is_doubtful(book):
    book.write("设定集/人物表.md", "苏\u3000晚：守城人\n")
    assert [entry["phrase"] for entry in run_json(book, "rename", "苏晚", "叶秋")["doubtful"]] == ["苏\u3000晚"]
    run_json(book, "rename", "苏晚", "叶秋", "--also", "苏\u3000晚")
    assert book.read("设定集/人物表.md") == "叶秋：守城人\n"
