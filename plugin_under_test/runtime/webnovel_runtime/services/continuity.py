"""`continuity`: a chapter's candidates, from its text and from an extraction of that text if one exists."""

from typing import NamedTuple

from webnovel_runtime.core.findings import Finding
from webnovel_runtime.domain.artifact_freshness import check_chapter_number
from webnovel_runtime.domain.chapter import ChapterText
from webnovel_runtime.domain.events import Extraction
from webnovel_runtime.domain.prose import parse_paragraphs
from webnovel_runtime.queries.connection import open_index
from webnovel_runtime.storage.artifacts.loader import load_artifact
from webnovel_runtime.storage.chapters import ChapterFiles
from webnovel_runtime.storage.commit_log import load_latest_commit
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.text_analysis.continuity.context import Candidate, ChapterContext
from webnovel_runtime.text_analysis.continuity.names import iter_new_name_candidates
from webnovel_runtime.text_analysis.continuity.report import find_contradictions, iter_change_summaries
from webnovel_runtime.text_analysis.continuity.world_rules import MAX_RELATED_RULES, rank_rules


class ContinuityReport(NamedTuple):
    candidates: list[Candidate]
    changes: list[str]
    related_rules: list[Candidate]  # except any in `candidates`


def check_continuity(book: Book, chapter: int) -> ContinuityReport:
    text = ChapterFiles(book).require_chapter(chapter)
    with open_index(book, held=True) as db:
        context = ChapterContext(book, db, chapter, parse_paragraphs(text.text), _load_extraction(book, chapter, text))
        rules = rank_rules(context)
        candidates = [*find_contradictions(context, text.text, rules), *iter_new_name_candidates(context)]
        related_rules = [rule for _, rule in rules if rule not in candidates][:MAX_RELATED_RULES]
        return ContinuityReport(candidates, list(iter_change_summaries(context)), related_rules)


def _load_extraction(book: Book, chapter: int, text: ChapterText) -> Extraction:
    """Return the artifact or the commit's extraction that is bound to `text`, or else an empty one."""
    path = book.get_artifact_paths()["extraction_result"]
    # Schema validation has a slow import, so an artifact of another text is not loaded.
    if path.is_file() and text.sha256.encode() in path.read_bytes().lower():
        artifact = load_artifact("extraction_result", path)
        if not isinstance(artifact, Finding) and not check_chapter_number(artifact, chapter):
            return Extraction.from_json(artifact.content, chapter)
    commit = load_latest_commit(book, chapter)
    return commit.extraction if commit and commit.text.sha256 == text.sha256 else Extraction.from_json({}, chapter)
