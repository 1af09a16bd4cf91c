"""The book overview (全书近况): progress, overdue threads and consecutive weak hooks."""

from itertools import takewhile
from sqlite3 import Connection

from webnovel_runtime.core.numerals import format_chapter_ranges
from webnovel_runtime.domain.chapter import is_weak_hook
from webnovel_runtime.domain.settings import BookSettings
from webnovel_runtime.projections.views.chapters import compute_book_progress
from webnovel_runtime.queries.backfill import list_chapters_to_backfill
from webnovel_runtime.queries.phase import find_commit_gaps
from webnovel_runtime.queries.reminders import list_overdue_reminders
from webnovel_runtime.storage.commit_log import list_commits
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.retcon_log import load_retcons
from webnovel_runtime.storage.workflow import load_workflow

_MAX_REMINDERS = 5


def render_book_overview(book: Book, db: Connection, settings: BookSettings) -> str:
    """`db` must include the held chapters."""
    progress, held_chapters = compute_book_progress(db, settings), list_commits(book, held=True)
    chapter, title = progress.current_chapter, settings.project_info.title
    if not chapter:
        return f"- 《{title}》还没有写好的章。"
    lines = [f"- 《{title}》写到第 {progress.current_volume} 卷第 {chapter} 章，共 {progress.total_words:,} 字。"]
    if held_chapters:
        lines.append(f"- {format_chapter_ranges(held_chapters)}还在等你审稿，没有定稿。")
    gaps = find_commit_gaps(book, settings)
    if inserted := [number for number in gaps if number in settings.inserted_chapters]:
        lines.append(f"- {format_chapter_ranges(inserted)}是后来插入的，还没有定稿。")
    if gaps := [number for number in gaps if number not in inserted]:
        lines.append(f"- {format_chapter_ranges(gaps)}没有定稿记录，里面的事还没有记入全书，请补做审稿、定稿。")
    if pending := list_chapters_to_backfill(book, db):
        lines.append(f"- 导入的{format_chapter_ranges(pending)}还没有记下人物和伏笔；说“补录”，就从最近的章记起。")
    if published := load_workflow(book, settings).published_through:
        lines.append(f"- 已发布到第 {published} 章。")
    lines += [
        f"- {retcon.id}（{retcon.title}）还{retcon.describe_chapters(published)}。"
        for retcon in load_retcons(book)
        if retcon.chapters
    ]
    if reminders := list_overdue_reminders(db, chapter, settings.overdue_thresholds):
        lines.append(f"- 悬了太久的有 {len(reminders)} 条（只是提醒）：")
        lines += [f"  - {reminder.message}" for reminder in reminders[:_MAX_REMINDERS]]
        lines += [f"  - 另有 {len(reminders) - _MAX_REMINDERS} 条。"] if len(reminders) > _MAX_REMINDERS else []
    strengths = db.execute("SELECT hook_strength FROM chapters ORDER BY position DESC")
    if (weak_hook_count := len(list(takewhile(lambda row: is_weak_hook(row[0]), strengths)))) > 1:
        lines.append(f"- 最近连续 {weak_hook_count} 章的钩子偏弱。")
    strengths.close()
    return "\n".join(lines)
