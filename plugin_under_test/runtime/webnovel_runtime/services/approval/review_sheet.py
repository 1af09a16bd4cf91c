"""Rendering `工作区/审稿.md`: each chapter's three reviews, new names, summary and draft."""

from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection

from webnovel_runtime.core import files
from webnovel_runtime.core.errors import WebnovelError
from webnovel_runtime.core.json_values import as_list, as_text, collapse_lines
from webnovel_runtime.domain.artifacts import find_rejection_reasons
from webnovel_runtime.domain.chapter import ChapterText
from webnovel_runtime.domain.chapter_source import ChapterSource
from webnovel_runtime.domain.commit import Commit
from webnovel_runtime.domain.events import Event, ThreadAction
from webnovel_runtime.domain.facts import Appearance, EntityUpdate, extract_facts
from webnovel_runtime.domain.prose import parse_paragraphs
from webnovel_runtime.domain.review_sheet import ShownChapter
from webnovel_runtime.domain.thread import THREAD_ACTION_LABELS, get_thread_kind
from webnovel_runtime.projections.sources import ProjectionSources
from webnovel_runtime.projections.views.entities import find_entity_ids, get_display_name
from webnovel_runtime.projections.views.threads import list_threads
from webnovel_runtime.queries.connection import open_index
from webnovel_runtime.queries.text_changes import has_text_changed
from webnovel_runtime.services.approval.continuity_section import render_continuity_section
from webnovel_runtime.services.chapter_commit import preview_commit
from webnovel_runtime.services.recovery import recover_and_sync
from webnovel_runtime.services.sheet_edits import format_editable_block, import_sheet_edits, write_review_sheet
from webnovel_runtime.services.text_faults import find_text_faults
from webnovel_runtime.storage.artifacts.review_binding import (
    ReviewBinding,
    ReviewStatus,
    resolve_review_binding,
    save_reviewed_text,
)
from webnovel_runtime.storage.chapters import ChapterFiles
from webnovel_runtime.storage.commit_log import list_commits, load_commit
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.lock import lock_book
from webnovel_runtime.storage.settings import load_settings
from webnovel_runtime.text_analysis.chapter_check import ProseIssue, find_new_name_issues
from webnovel_runtime.text_analysis.names import load_known_names
from webnovel_runtime.text_analysis.text_diff import iter_change_descriptions

_CHOICE_PROMPTS = frozendict(
    {
        False: "看完请说：接受、改完接受，或者打回。",
        True: "看完请说：整批接受、接受到第几章、改哪几章，或者从第几章起打回。",
    }
)
# Shown in place of the review's conclusion when the conclusion is not known to apply to the text.
_UNREVIEWED_NOTICES = frozendict(
    {
        ReviewStatus.SKIPPED: "这一章没有做。",
        ReviewStatus.STALE: "校对之后正文换过，现在这一稿没有校对过。",
        ReviewStatus.UNBOUND: "校对时没有记下看的是哪一稿，不能当作现在这一稿已经校对过。",
    }
)


def create_review_sheet(book: Book, chapter: int | None, artifacts: dict[str, Path]) -> tuple[list[int], str]:
    """Write the sheet for `chapter`, or for every held chapter if it is None.

    Return the chapter numbers, and the text of the sheet without the drafts.
    """
    with lock_book(book):
        recover_and_sync(book)
        try:
            import_sheet_edits(book)
        except WebnovelError as error:  # regenerating the sheet resolves `sheet_unclear`, and archives the old one
            if error.code != "sheet_unclear":
                raise
        chapters = [chapter] if chapter else sorted(list_commits(book, held=True))
        if not chapters:
            raise WebnovelError("没有等着审的稿。", "给刚写完的一章出审稿单，请加上 --chapter。", code="not_held")
        texts, corrections, shown_chapters = ChapterFiles(book), ProjectionSources(book).corrections, {}
        instruction = f"{_CHOICE_PROMPTS[len(chapters) > 1]}你点头之前，什么都不会定稿。"
        sheet_blocks, reply_blocks = ["# 审稿", f"{instruction}〔〕标记之间的摘要和正文可以直接改。"], []
        with open_index(book, held=True) as db:
            for number in chapters:
                commit = _select_commit(book, db, number, artifacts)
                if (text := texts.read_chapter(number)) is None:
                    repair = "把正文放回 正文/，或从这一章起打回。"
                    raise WebnovelError(f"第 {number} 章的正文不见了。", repair, code="chapter_file_missing")
                source = ChapterSource(number, commit, corrections.get(number, []))
                blocks = [f"## 第 {number} 章 {text.title}（{text.word_count:,} 字）"]
                if text.sha256 != commit.text.sha256:
                    blocks.append("下面的意见和摘要出来之后，正文又改过。请说一声改的是措辞还是事实。")
                binding, faults = _bind_review(book, commit, text), find_text_faults(book, number, text)
                blocks += _render_reviews(book, commit, binding)
                blocks += _describe_changes(binding, text)
                blocks += render_continuity_section(book, db, commit, text, binding)
                new_names = find_new_name_issues(book, number, parse_paragraphs(text.text), load_known_names(db))
                blocks += [
                    *_render_chapter_changes(book, db, commit, new_names, faults),
                    "### 章摘要",
                ]
                reply_blocks += [*blocks, source.summary]
                sheet_blocks += [
                    *blocks,
                    format_editable_block(number, "摘要", source.summary),
                    "### 草稿",
                    format_editable_block(number, "正文", text.text),
                ]
                shown_chapters[number] = ShownChapter(
                    text_sha256=text.sha256,
                    faults=[fault.message for fault in faults],
                    summary=source.summary.strip(),
                    extracted_summary=source.extracted_summary,
                )
        write_review_sheet(book, "\n\n".join(sheet_blocks) + "\n", shown_chapters)
    return chapters, "\n\n".join(
        [*reply_blocks, f"连同草稿都在 {book.to_relative(book.review_sheet_path)}。{instruction}"]
    )


def _select_commit(book: Book, db: Connection, chapter: int, artifacts: dict[str, Path]) -> Commit:
    """Return the held commit, unless there is none or `artifacts` are valid for a text that has replaced its text."""
    held = load_commit(book, chapter, held=True)
    if held is None:
        return preview_commit(book, db, chapter, artifacts)
    if has_text_changed(held, chapter, ChapterFiles(book)):
        with suppress(WebnovelError):
            return preview_commit(book, db, chapter, artifacts)
    return held


def _bind_review(book: Book, commit: Commit, text: ChapterText) -> ReviewBinding:
    """Resolve the binding of the commit's review, and snapshot a reviewed `text` before the author edits it."""
    review = commit.results.review
    binding = resolve_review_binding(book, review, text)
    if binding.status is ReviewStatus.CURRENT:
        save_reviewed_text(book, review, text)
    return binding


def _describe_changes(binding: ReviewBinding, text: ChapterText) -> list[str]:
    if binding.status is not ReviewStatus.POLISHED:
        return []
    changes = "\n".join(iter_change_descriptions(binding.reviewed_text, text.text))
    return ["### 审查之后改过的地方", "上面的意见是对改之前的稿说的。", changes or "只动了分段和空白。"]


def _render_reviews(book: Book, commit: Commit, binding: ReviewBinding) -> list[str]:
    review = commit.results.review
    issue_lines = [
        f"- 必须先解决：{collapse_lines(reason.message)}" for reason in find_rejection_reasons(commit.results)
    ]
    for issue in review.issues:
        if not issue.is_blocking:
            resolution_suffix = f"（已处理：{issue.resolution}）" if issue.resolution else ""
            issue_lines.append(f"- {collapse_lines(issue.description + resolution_suffix)}")
    conclusion = collapse_lines(review.summary) or ("" if issue_lines else "没有发现问题。")
    parts = ["### 设定校对", _UNREVIEWED_NOTICES.get(binding.status, conclusion)]
    if binding.status is ReviewStatus.UNBOUND and (summary := collapse_lines(review.summary)):
        parts.append(f"当时的结论：{summary}")
    parts.append("\n".join(issue_lines))
    for name, path in book.get_advisory_review_paths(commit.chapter).items():
        content = files.read_text(path).strip() if path.is_file() else ""
        quoted = "\n".join(f"> {line}".rstrip() for line in content.splitlines())
        parts += [f"### {name}（仅供参考）", quoted or "这一章没有做。"]
    return list(filter(None, parts))


def _render_chapter_changes(
    book: Book, db: Connection, commit: Commit, new_names: list[ProseIssue], text_faults: list[ProseIssue]
) -> list[str]:
    chapter, extraction = commit.chapter, commit.extraction
    new_entities = _find_new_entities(db, commit)
    names = {name: f"- {collapse_lines(name)}{f'（{kind}）' if kind else ''}" for name, kind in new_entities.values()}
    names.pop(str(load_settings(book).protagonist_state.get("name")), None)
    thread_ids = commit.bindings.thread_ids
    content_by_thread = {
        thread.id: thread.content for thread in list_threads(db, chapter - 1, set(thread_ids.values()))
    }
    thread_lines = [
        f"- {THREAD_ACTION_LABELS[get_thread_kind(thread)][event.thread_action]}"
        f" {thread}："
        + collapse_lines(content_by_thread.get(thread) or event.thread_content)
        + _describe_learners(db, event, new_entities)
        for event in extraction.events
        if event.thread_action and (thread := thread_ids.get(event.id))
    ]
    unlisted_names = [f"- {issue.as_text()}" for issue in new_names if not any(n in issue.message for n in names)]
    faults = [f"- {issue.as_text()}" for issue in text_faults]
    return [
        *(["### 机检没过的地方", "\n".join(faults)] if faults else []),
        "### 待确认的新名字",
        "\n".join([*names.values(), *unlisted_names]) or "没有。",
        "### 伏笔、悬念和感情线",
        "\n".join(thread_lines) or "没有变动。",
    ]


def _find_new_entities(db: Connection, commit: Commit) -> dict[str, tuple[str, str]]:
    """Return the name and type of each entity that `commit` is the first to record, by id."""
    earlier_sighting_query = "SELECT 1 FROM sightings WHERE entity = ? AND chapter < ? LIMIT 1"
    entities: dict[str, tuple[str, str]] = {}
    for fact in extract_facts(commit.extraction):
        if isinstance(fact, EntityUpdate) and fact.name:
            entities[fact.entity] = fact.name, fact.type or ""
        elif isinstance(fact, Appearance) and not set(find_entity_ids(db, fact.entity)) - {fact.entity}:
            name = next(iter(fact.mentions), fact.entity) if fact.entity.isascii() else fact.entity
            entities.setdefault(fact.entity, (name, fact.type))
    return {
        entity: entry
        for entity, entry in entities.items()
        if not db.execute(earlier_sighting_query, (entity, commit.chapter)).fetchone()
    }


def _describe_learners(db: Connection, event: Event, new_entities: dict[str, tuple[str, str]]) -> str:
    """Name the characters who learn the secret of `event`. Return "" for any other event."""
    ids = map(as_text, as_list(event.payload.get("known_by")) if event.is_secret else ())
    names = collapse_lines("、".join(new_entities[i][0] if i in new_entities else get_display_name(db, i) for i in ids))
    return names and (f"（知情的：{names}）" if event.thread_action is ThreadAction.OPEN else f"（{names}知道了）")
