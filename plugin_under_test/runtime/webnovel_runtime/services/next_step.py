"""The state machine of `next` (“继续”). States are tested in priority order, and the first match is returned."""

import os
from contextlib import suppress
from sqlite3 import Connection
from typing import NamedTuple
lazy import shutil

from webnovel_runtime.core.errors import WebnovelError
from webnovel_runtime.core.findings import Finding, convert_error_to_finding, create_blocker
from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.numerals import format_chapter_ranges
from webnovel_runtime.domain.settings import (
    DEFAULT_SETTINGS,
    BookSettings,
    Workflow,
)
from webnovel_runtime.queries.connection import open_index
from webnovel_runtime.queries.health.omitted_files import find_omitted_files
from webnovel_runtime.queries.overview import render_book_overview
from webnovel_runtime.queries.pending_edits import find_pending_edits
from webnovel_runtime.queries.phase import Phase, PhaseName, resolve_phase
from webnovel_runtime.services.backup_repair import check_backups
from webnovel_runtime.services.conflict_copies import retract_copy_imports
from webnovel_runtime.services.edited_chapters import describe_edited_chapters, find_edited_chapters
from webnovel_runtime.services.recovery import recover_and_sync, resume_unfinished_change
from webnovel_runtime.services.retcons import record_document_edits
from webnovel_runtime.services.revision.restoration import recover_deleted_records
from webnovel_runtime.services.sheet_edits import import_sheet_edits
from webnovel_runtime.storage.chapters import ChapterFiles
from webnovel_runtime.storage.commit_log import list_commits, load_latest_commit
from webnovel_runtime.storage.git.backups import is_backed_up
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.legacy.adapter import is_legacy_book
from webnovel_runtime.storage.workflow import load_workflow
lazy from webnovel_runtime.queries.hand_renumbering import detect_renumbering
lazy from webnovel_runtime.queries.moved_texts import find_duplicated_chapter
lazy from webnovel_runtime.services.batch import get_batch_status
lazy from webnovel_runtime.services.runs.resumption import find_step_blockers
lazy from webnovel_runtime.storage.lock import lock_book
lazy from webnovel_runtime.storage.outlines import OutlineFiles
lazy from webnovel_runtime.text_analysis.checkup_schedule import is_checkup_due

NEXT_STEP_SCHEMA_VERSION = "webnovel-next/v1"
_ERROR_STATES = ("backup_trouble", "repair", "edited")
_RESUME_MESSAGES = frozendict(
    {
        "draft": "第 {} 章的草稿还没写完，接着写。",
        "review": "第 {} 章有草稿了，接着做机检和三审。",
        "data": "第 {} 章审过了，接着整理这一章的事实。",
        "approval": "第 {} 章都准备好了，等你审稿。",
        "projection": "第 {} 章已经定稿，资料还没有更新完，先补上。",
        "backup": "第 {} 章已经定稿，还没有备份，先补上。",
    }
)


class NextStep(NamedTuple):
    state: str
    message: str
    details: Json | None = None


def determine_next_step(book: Book | None) -> Json:
    response: Json = {
        "schema_version": NEXT_STEP_SCHEMA_VERSION,
        "state": "",
        "message": "",
        "chapter": None,
        "volume": None,
    }
    response |= {"overview": "", "repaired": [], "items": [], "hold": False, "switches": {}}
    step = (
        _select_step_or_repair(book, response)
        if book
        else NextStep("no_book", "这里还没有书。说“开始写书”，我们就建一本。")
    )
    if book and step.state in _ERROR_STATES and os.access(book.root, os.W_OK):
        # A concurrent command can cause a transient error state. Locking only here keeps the common path fast.
        with lock_book(book):
            step = _select_step_or_repair(book, response)
    return response | {"state": step.state, "message": step.message} | (step.details or {})


def _select_step_or_repair(book: Book, response: Json) -> NextStep:
    """Call `_select_step`, converting a missing or invalid file to the `repair` state."""
    try:
        return _select_step(book, response)
    except FileNotFoundError as error:
        return _build_repair_step(create_blocker("missing_file", f"找不到文件：{error.filename}。", "再说一次“继续”。"))
    except WebnovelError as error:
        if error.code == "book_busy":
            raise
        return _build_repair_step(convert_error_to_finding(error))


def find_volume_to_review(settings: BookSettings, workflow: Workflow, last_finalized: int) -> int | None:
    """Return the unreviewed volume that ended within `workflow.batch_size` chapters of `last_finalized`, if any."""
    recent = range(last_finalized, max(last_finalized - workflow.batch_size, workflow.volumes_reviewed_through), -1)
    return next(
        (
            settings.get_volume_number(n)
            for n in recent
            if settings.get_volume_number(n) != settings.get_volume_number(n + 1)
        ),
        None,
    )


def _select_step(book: Book, response: Json) -> NextStep:
    """Return the first matching step, and add the fields that all states share to `response`."""
    resume_unfinished_change(book)
    with suppress(WebnovelError):  # a damaged record is reported below
        retract_copy_imports(book)
    repaired, problems = check_backups(book)
    response["repaired"] += repaired
    if problems:
        message = "\n".join(problem.message + problem.repair for problem in problems)
        return NextStep("backup_trouble", message, {"items": [problem._asdict() for problem in problems]})
    if is_legacy_book(book):
        return NextStep("migrate", "这本书是旧版写的。同意的话我先迁移：一个字都不会丢，也可以整个退回。")
    response["repaired"] += recover_deleted_records(book)
    pending = find_pending_edits(book)
    if pending.broken:
        message = "\n".join(["有文件读不通，先做修复确认。", *(failure.as_text() for failure in pending.broken)])
        return NextStep("repair", message, {"items": [failure._asdict() for failure in pending.broken]})
    recover_and_sync(book)
    import_sheet_edits(book)
    response["repaired"] += [f"你改的 {path} 已经记下。" for path in dict.fromkeys(edit.path for edit in pending.edits)]

    texts = ChapterFiles(book)
    phase = resolve_phase(book, None, texts)
    if phase.settings and (inserted := _find_unwritten_insertion(book, phase)):
        phase = resolve_phase(book, inserted, texts)
    if os.access(book.root, os.W_OK):
        response["repaired"] += record_document_edits(book)
    if phase.settings is None:
        return _build_repair_step(phase.findings[0])
    workflow = load_workflow(book, phase.settings)
    response |= {"chapter": phase.chapter, "volume": phase.volume}
    response["switches"] = {"outline": workflow.outline, "review": workflow.review}
    response["hold"] = workflow.review == "batch" or bool(list_commits(book, held=True))
    with open_index(book, held=True) as db:
        response["overview"] = render_book_overview(book, db, phase.settings)
        response["overview"] += "".join(f"\n- {finding.message}" for finding in find_omitted_files(book, texts))
        return (
            _find_setup_step(phase)
            or _find_edited_step(book, texts)
            or _find_resume_step(book, phase, texts)
            or _find_approval_step(book, db, workflow)
            or _find_periodic_step(book, phase, workflow)
            or _build_new_chapter_step(book, phase, workflow)
        )


def _find_unwritten_insertion(book: Book, phase: Phase) -> int | None:
    """Return the first chapter that `renumber` made room for among the written ones, and that has not passed."""
    for chapter in (phase.settings or DEFAULT_SETTINGS).inserted_chapters:
        if chapter < phase.chapter and ((commit := load_latest_commit(book, chapter)) is None or commit.is_rejected):
            return chapter
    return None


def _build_repair_step(finding: Finding) -> NextStep:
    item = {"path": finding.path, "line": None, "message": finding.message, "repair": finding.repair, "proposal": None}
    return NextStep("repair", finding.message + finding.repair, {"items": [item]})


def _find_setup_step(phase: Phase) -> NextStep | None:
    if phase.name != PhaseName.INIT_SCAFFOLDED:
        return None
    return NextStep(
        "setup",
        f"建书还没完成，"
        f"缺少 {'、'.join(phase.get_missing_paths('init_dirs') + phase.get_missing_paths('init_files'))}。",
    )


def _find_edited_step(book: Book, texts: ChapterFiles) -> NextStep | None:
    edits = find_edited_chapters(book, texts)
    if not edits:
        return None
    message = describe_edited_chapters(edits)
    details: Json = {"items": [edit.as_json() for edit in edits], "chapter": edits[0].chapter}
    mapping = detect_renumbering(book) if any(edit.moved_from or edit.missing for edit in edits) else None
    if mapping and mapping.first_affected_chapter > load_workflow(book).published_through:
        message += "\n是你有意重排的章号，就不用重新定稿：说一声，我让摘要、事实和大纲跟上。"
        details["renumbered"] = True
    return NextStep("edited", message, details)


def _build_resume_step(chapter: int, step: str, **details: object) -> NextStep:
    return NextStep(
        "resume", _RESUME_MESSAGES[step].format(chapter), {"chapter": chapter, "resume_from": step, **details}
    )


def _find_resume_step(book: Book, phase: Phase, texts: ChapterFiles) -> NextStep | None:
    if phase.name == PhaseName.PROJECTION_FAILED:
        return _build_resume_step(
            phase.latest_accepted, "projection", items=[f.as_json() for f in phase.findings if f.is_blocking]
        )
    if phase.draft_path:
        blockers, _ = find_step_blockers(book, phase.chapter, "default")
        step = next((step for step in ("draft", "review", "data") if blockers[step]), "approval")
        if original := find_duplicated_chapter(texts, phase.chapter):
            message = (
                f"{book.to_relative(phase.draft_path)} 和已经写好的第 {original} 章几乎一样，"
                "可能是插入或调换章节后多出来的。是多余的就把它挪出 正文/，再把后面草稿的章号往前补齐；"
                "有意这样写，就接着做。"
            )
            return _build_resume_step(phase.chapter, step, duplicate_of=original)._replace(message=message)
        return _build_resume_step(phase.chapter, step)
    if phase.latest_accepted and shutil.which("git") and not is_backed_up(book, phase.latest_accepted):
        return _build_resume_step(phase.latest_accepted, "backup")
    return None


def _find_approval_step(book: Book, db: Connection, workflow: Workflow) -> NextStep | None:
    if not list_commits(book, held=True):
        return None
    batch = get_batch_status(book, db)
    if workflow.review == "batch" and not batch.stop_reasons and not book.review_sheet_path.is_file():
        return None
    message = (
        "".join(reason.message for reason in batch.stop_reasons)
        + f"{format_chapter_ranges(batch.held_chapters)}等你审稿。"
    )
    details = {
        "chapter": batch.held_chapters[0],
        "held": batch.held_chapters,
        "items": [reason._asdict() for reason in batch.stop_reasons],
    }
    return NextStep("approval", message, details)


def _find_periodic_step(book: Book, phase: Phase, workflow: Workflow) -> NextStep | None:
    settings = phase.settings or DEFAULT_SETTINGS
    last_finalized = max(phase.latest_accepted, settings.chapters_before_commits)
    # The author is in the middle of a batch, or is to write an inserted chapter.
    if last_finalized < phase.latest_written or phase.chapter < last_finalized:
        return None
    if volume := find_volume_to_review(settings, workflow, last_finalized):
        message = f"第 {volume} 卷写完了，该做卷复盘：清一清伏笔，写卷摘要，再商量下一卷。"
        return NextStep("volume_review", message, {"volume": volume, "chapter": last_finalized})
    if is_checkup_due(book, settings, last_finalized) and not (
        (commit := load_latest_commit(book, last_finalized)) and commit.is_imported
    ):
        return NextStep("checkup", f"写到第 {last_finalized} 章，该做一次体检了。", {"chapter": last_finalized})
    return None


def _build_new_chapter_step(book: Book, phase: Phase, workflow: Workflow) -> NextStep:
    outline = OutlineFiles(book).find_chapter_outline(phase.chapter)
    if outline is None:
        return NextStep("plan", f"大纲里还没有第 {phase.chapter} 章，先规划第 {phase.volume} 卷。")
    title = f"《{outline.title}》" if outline.title else ""
    instruction = "先确认细纲" if workflow.outline == "ask" else "照卷纲直接写"
    return NextStep("outline", f"接下来是第 {phase.chapter} 章{title}，{instruction}。")
