"""Planning `renumber`: inserting a chapter, removing one, or adopting the numbers that the author gave the files."""

from webnovel_runtime.core.errors import WebnovelError
from webnovel_runtime.core.numerals import format_chapter_ranges
from webnovel_runtime.domain.change import ChangePlan
from webnovel_runtime.domain.chapter_mapping import ChapterMapping
from webnovel_runtime.queries.hand_renumbering import detect_renumbering
from webnovel_runtime.services.revision.chapter_mover import ChapterMover
from webnovel_runtime.storage.chapters import ChapterFiles
from webnovel_runtime.storage.commit_log import list_latest_commits, load_latest_commit
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.outlines import OutlineFiles
from webnovel_runtime.storage.settings import load_settings
from webnovel_runtime.storage.workflow import load_workflow


def plan_insertion(book: Book, chapter: int, title: str = "", goal: str = "") -> ChangePlan:
    """Plan to free the number `chapter`, and to give it an outline with `title` and `goal`."""
    _require_existing_chapter(book, chapter)
    mover = ChapterMover(book, ChapterMapping.from_insertion(chapter), new_outline=(title, goal or "[待填]"))
    note = f"第 {chapter} 章空出来，说“继续”就先写它" + ("。" if goal else "；它的章纲要先补上目标。")
    return build_renumbering_plan(mover, f"在第 {chapter} 章前插入一章", [note], inserted=chapter)


def plan_removal(book: Book, chapter: int) -> ChangePlan:
    _require_existing_chapter(book, chapter)
    return build_renumbering_plan(
        ChapterMover(book, ChapterMapping.from_removal(chapter)), f"删去第 {chapter} 章", removed=chapter
    )


def plan_adoption(book: Book) -> ChangePlan:
    """Plan to move the records and outlines to the numbers that the chapter files have now."""
    if (mapping := detect_renumbering(book)) is None:
        raise WebnovelError("没有看到挪过位置的章。", "要插入或删去一章，直接说是哪一章。", code="not_renumbered")
    mover = ChapterMover(
        book,
        mapping,
        texts_moved=True,
        outlines_moved=_are_outlines_renumbered(book, mapping),
        new_outline=("", "照作者写好的正文"),
    )
    inserted = mapping.inserted_chapters
    notes = [f"{format_chapter_ranges(inserted)}是新的，说“继续”就先把它写完、定稿。"] if inserted else []
    return build_renumbering_plan(mover, "照你排的章号更新全书", notes)


def _describe_mapping(mapping: ChapterMapping, chapters: list[int]) -> str:
    """Describe where `mapping` moves each of `chapters`, in Chinese."""
    by_offset: dict[int, list[int]] = {}
    for old in chapters:
        if (new := mapping.map_chapter(old)) and new != old:
            by_offset.setdefault(new - old, []).append(old)
    return "；".join(
        f"原来的{format_chapter_ranges(group)}改为{format_chapter_ranges(old + offset for old in group)}"
        for offset, group in by_offset.items()
    )


def _require_existing_chapter(book: Book, chapter: int) -> None:
    numbers = [*ChapterFiles(book).list_numbers(), *list_latest_commits(book)]
    last_written = max([load_settings(book).chapters_before_commits, *numbers])
    if chapter > last_written and OutlineFiles(book).find_chapter_outline(chapter) is None:
        message = f"书才写到第 {last_written} 章，大纲里也没有第 {chapter} 章。"
        raise WebnovelError(message, "核对章号；接在最后的章直接写就行。", code="not_found")
    require_adopted_numbers(book)


def require_adopted_numbers(book: Book) -> None:
    if detect_renumbering(book):
        repair = "先说“继续”，照现在的章号更新全书，或恢复定稿时的正文。"
        raise WebnovelError("正文的章号已经手动改过，记录还没有跟上。", repair, code="renumbered_by_hand")


def _are_outlines_renumbered(book: Book, mapping: ChapterMapping) -> bool:
    """Return whether more of the moved chapters' titles match the outline at the new number than at the old."""
    outlines, balance = OutlineFiles(book), 0
    for old, new in mapping.numbers.items():
        if new and new != old and (commit := load_latest_commit(book, old)) and commit.text.title:
            for number, weight in ((new, 1), (old, -1)):
                outline = outlines.find_chapter_outline(number)
                balance += weight * (outline is not None and outline.title == commit.text.title)
    return balance > 0


def build_renumbering_plan(
    mover: ChapterMover, title: str, notes: list[str] | None = None, **details: int
) -> ChangePlan:
    book, mapping = mover.book, mover.mapping
    if mapping.first_affected_chapter <= (published_through := load_workflow(book).published_through):
        message = f"已经发布到第 {published_through} 章，读者看过的章不再改章号，也不删去。"
        repair = f"把改动放在第 {published_through + 1} 章或以后；要补前面的事，可以写成番外。"
        raise WebnovelError(message, repair, code="chapter_published")
    contents = mover.build_contents()
    chapters = sorted({*list_latest_commits(book), *(() if mover.texts_moved else ChapterFiles(book).list_numbers())})
    moves = _describe_mapping(mapping, chapters)
    preview = [f"{moves}。定稿的章仍算定稿。"] if moves else []
    preview.append("摘要、记下的事实、章纲、分卷，以及大纲、设定和伏笔里提到的章号都跟着改；正文只改标题里的章号。")
    preview += [*mover.notes, *(notes or []), *mover.builder.describe_unreadable_files()]
    return ChangePlan("renumber", title, preview, contents, details)
