"""The two computed sections of the outline sheet: deviations (偏离报告) and alternatives (备选)."""

from collections.abc import Iterator
from sqlite3 import Connection

from webnovel_runtime.core.files import read_text
from webnovel_runtime.core.json_values import collapse_lines
from webnovel_runtime.core.markdown import BULLET_PATTERN
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.artifacts import list_item_labels
from webnovel_runtime.domain.coverage import compute_plot_coverage
from webnovel_runtime.domain.outline.directive import ChapterOutline
from webnovel_runtime.domain.settings import BookSettings
from webnovel_runtime.domain.thread import ALL_THREAD_KINDS, THREAD_STATUS_LABELS, split_thread_id
from webnovel_runtime.projections.views.threads import list_threads
from webnovel_runtime.queries.chapters import list_chapter_rows
from webnovel_runtime.queries.reminders import list_overdue_reminders
from webnovel_runtime.storage.commit_log import load_latest_commit
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.story.tropes import TropeHistory

RECENT_CHAPTER_COUNT = 3
MAX_ALTERNATIVES_PER_SOURCE = 2
HOOK_TYPES = ("危机钩", "悬念钩", "渴望钩", "情绪钩", "选择钩")
_THREAD_REFERENCE = compile_lazily(rf"(?:{'|'.join(ALL_THREAD_KINDS)})-\d+")


def iter_deviations(book: Book, db: Connection, outline: ChapterOutline) -> Iterator[str]:
    """Yield how the recent chapters left their outlines, and the threads on which `outline` and the book disagree."""
    chapter = outline.chapter
    for number in range(max(1, chapter - RECENT_CHAPTER_COUNT), chapter):
        if (commit := load_latest_commit(book, number)) is None or commit.is_rejected:
            continue
        coverage = compute_plot_coverage(commit.results, commit.extraction.chapter_meta)
        if note := coverage["plan_deviation_note"]:
            yield f"第 {number} 章没照卷纲走：{collapse_lines(note)}"
        if coverage["plot_coverage"]["cen_covered"] is False:
            yield f"第 {number} 章没有收在卷纲定的终点上。"
        if extra_nodes := list_item_labels(commit.results.fulfillment.raw.get("extra_nodes")):
            yield f"第 {number} 章多写了卷纲里没有的事：{collapse_lines('；'.join(extra_nodes))}"
    referenced_ids = {split_thread_id(reference)[0] for reference in _THREAD_REFERENCE.findall(outline.text)}
    for thread in list_threads(db, chapter - 1):
        label = f"{thread.id}“{collapse_lines(thread.content)}”"
        if thread.status != "active" and thread.id in referenced_ids:
            status = THREAD_STATUS_LABELS[thread.kind][thread.status]
            yield f"本章章纲用到{label}，可它在第 {thread.closed_chapter} 章就记为“{status}”了。"
        elif thread.status == "active" and thread.due_chapter == chapter and thread.id not in referenced_ids:
            yield f"{label}原打算在这一章收，请看章纲里安排了没有。"


def iter_alternatives(book: Book, db: Connection, settings: BookSettings, outline: ChapterOutline) -> Iterator[str]:
    """Yield alternatives from the overdue threads, the recent tropes and hooks, and the newest ideas of `灵感池.md`."""
    previous_chapter = outline.chapter - 1
    reminders = list_overdue_reminders(db, previous_chapter, settings.overdue_thresholds)
    for reminder in [item for item in reminders if item.id not in outline.text][:MAX_ALTERNATIVES_PER_SOURCE]:
        yield f"顺手推进{reminder.id}“{collapse_lines(reminder.content)}”，它已经 {reminder.idle_chapters} 章没有动静。"
    for repeat in TropeHistory(book, outline.chapter).describe_repeats():
        yield f"换一个桥段，这个还在冷却（{repeat}）。"
    recent_hooks = [row.hook_type for row in list_chapter_rows(db, previous_chapter - 1, previous_chapter)]
    if (hook := outline.directive.hook_type) and recent_hooks == [hook, hook]:
        yield f"前两章都收在{hook}上，这章可以换成{'、'.join(other for other in HOOK_TYPES if other != hook)}。"
    if (path := book.outlines_directory / "灵感池.md").is_file():
        lines = read_text(path).split("\n")
        ideas = [line[bullet.end() :] for line in lines if (bullet := BULLET_PATTERN.match(line))]
        ideas = ideas or [line for line in lines if line.strip() and not line.startswith("#")]
        yield from (f"用上灵感池里的点子：{idea.strip()}" for idea in ideas[-MAX_ALTERNATIVES_PER_SOURCE:])
