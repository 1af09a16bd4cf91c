"""Best-of-N: comparing the drafts `工作区/草稿-*.md` of a chapter, and adopting the one that the author picks."""

import re
from pathlib import Path

from webnovel_runtime.core import files
from webnovel_runtime.core.errors import WebnovelError
from webnovel_runtime.core.markdown import render_table
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.chapter import ChapterText
from webnovel_runtime.domain.chapter_mapping import parse_heading_number
from webnovel_runtime.domain.prose import extract_ending, join_lines, parse_paragraphs
from webnovel_runtime.storage.archive import archive_and_replace, move_to_archive
from webnovel_runtime.storage.chapters import ChapterFiles
from webnovel_runtime.storage.copy_names import iter_original_files
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.lock import lock_book
from webnovel_runtime.storage.page_paths import sanitize_file_name
from webnovel_runtime.storage.workflow import require_unpublished
from webnovel_runtime.text_analysis.chapter_check import check_chapter

EXCERPT_LENGTH = 60
_DRAFT_NAME = compile_lazily(r"草稿-(.+)\.md")


def load_drafts(book: Book, chapter: int) -> dict[str, ChapterText]:
    """Return the drafts by label, except those whose heading names another chapter. Raise if there is none."""
    drafts = {}
    for path in sorted(map(Path, iter_original_files(book.work_directory))):
        if path.parent == book.work_directory and (name := _DRAFT_NAME.fullmatch(path.name)):
            text = files.read_text(path)
            if parse_heading_number(text) in (None, chapter):
                drafts[name[1]] = ChapterText(path, text)
    if not drafts:
        raise WebnovelError(
            f"工作区里没有第 {chapter} 章的草稿。", "把各稿存为 工作区/草稿-A.md、草稿-B.md。", code="not_found"
        )
    return drafts


def render_draft_comparison(book: Book, chapter: int) -> str:
    """Compare only countable properties. The choice is the author's, so no draft is ranked."""
    rows, details = [], []
    for label, draft in load_drafts(book, chapter).items():
        report = check_chapter(book, chapter, draft)
        verdict = "通过" if report.passed else f"{len(report.must_fix)} 处必须改"
        rows.append((label, report.word_count, verdict, len(report.advice), len(report.new_names), len(report.leaks)))
        opening = join_lines(parse_paragraphs(draft.text))[:EXCERPT_LENGTH]
        details += ["", f"## {book.to_relative(draft.path)}", "", f"- 开头：{' '.join(opening.split())}"]
        details.append(f"- 结尾：{' '.join(extract_ending(draft.text, EXCERPT_LENGTH).split())}")
        details += [f"- 必须改：{issue.as_text()}" for issue in report.must_fix]
    table = render_table(("稿", "字数", "机检", "提醒", "新名字", "可能泄密"), rows)
    return "\n".join([f"# 第 {chapter} 章的 {len(rows)} 份草稿", "", *table, *details, "", "用哪一稿由你定。"])


def pick_draft(book: Book, chapter: int, label: str) -> str:
    """Make draft `label` the text of `chapter`. Archive the previous text and every draft."""
    with lock_book(book):
        require_unpublished(book, chapter)
        drafts, texts = load_drafts(book, chapter), ChapterFiles(book)
        if (draft := drafts.get(label)) is None or not draft.word_count:
            reason = "是空的" if draft else "不存在"
            raise WebnovelError(f"草稿 {label} {reason}。", f"现有的是：{'、'.join(drafts)}。", code="not_found")
        title = sanitize_file_name(draft.title)
        path = book.chapters_directory / f"第{chapter:04d}章.md"
        if texts.find_path(chapter):
            path = texts.require_chapter(chapter, may_be_empty=True).path
        for duplicate in texts.list_paths(chapter):  # it would differ from the new text
            if duplicate != path and duplicate.suffix == path.suffix:
                move_to_archive(book.originals_directory, duplicate)
        replaced_path = archive_and_replace(book.originals_directory, path, draft.text.encode())
        if title and (name := re.fullmatch(r"(.*?章)([\s_：-]*).*", path.stem)):
            old_path, path = path, path.with_stem(f"{name[1]}{name[2] or '-'}{title}")
            files.move_file(old_path, path)
        for other in drafts.values():
            move_to_archive(book.originals_directory, other.path, f"第{chapter}章-{other.path.name}")
    archived = "各份草稿和原来的正文" if replaced_path else "各份草稿"
    return f"草稿 {label} 已放到 {book.to_relative(path)}，还没有定稿。{archived}都留在 工作区/留底/。"
