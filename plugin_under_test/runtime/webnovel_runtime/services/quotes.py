"""Candidates for `文风/金句库/`, listed in `工作区/金句候选.md`. Only the author's approval moves one in."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from webnovel_runtime.core import files
from webnovel_runtime.core.console import print_notice
from webnovel_runtime.core.errors import WebnovelError
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.prose import join_lines, parse_paragraphs
from webnovel_runtime.storage.chapters import ChapterFiles
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.lock import lock_book
from webnovel_runtime.storage.style_pages import append_style_block
from webnovel_runtime.text_analysis.text_diff import iter_rewritten_passages

_HEADER = "# 金句候选\n\n你改写过或夸过的句子。你说收，才会进金句库。\n\n"
_CANDIDATE_LINE = compile_lazily(r"^- 候选 (\d{1,9})（第 \d+ 章）：(.+)\n?", re.MULTILINE)


class QuoteCandidate(NamedTuple):
    text: str
    line: str


def load_candidates(book: Book) -> dict[int, QuoteCandidate]:
    return {int(match[1]): QuoteCandidate(match[2], match[0]) for match in _CANDIDATE_LINE.finditer(_read_page(book))}


def collect_rewrites(book: Book, chapter: int, old_text: str, new_text: str) -> None:
    """List the author's rewrites as candidates. An unreadable list must not fail the edit that they come from."""
    try:
        if count := _add_candidates(book, chapter, iter_rewritten_passages(old_text, new_text)):
            print_notice(f"你改写的 {count} 处列为金句候选了。想过一遍，就说“看看金句候选”。")
    except WebnovelError as error:
        print_notice(f"这次没有记金句候选。{error.message}")


def propose_quote(book: Book, chapter: int, quote: str) -> None:
    """List `quote`, a passage that the author praised. Raise unless `chapter` contains it."""
    prose = join_lines(parse_paragraphs(ChapterFiles(book).require_chapter(chapter).text))
    if not quote.strip() or "".join(quote.split()) not in "".join(prose.split()):
        raise WebnovelError(f"第 {chapter} 章里没有这句话。", "照正文一字不差地抄一遍。", code="not_found")
    _add_candidates(book, chapter, ["".join(line.strip() for line in quote.splitlines())])


def resolve_candidates(book: Book, numbers: list[int], scene: str | None) -> None:
    """Move the candidates `numbers` to the page of `scene`, or drop them if it is None."""
    with lock_book(book):
        candidates, page = load_candidates(book), _read_page(book)
        if missing := [number for number in numbers if number not in candidates]:
            raise WebnovelError(f"没有候选 {missing[0]}。", "先看一遍金句候选，核对编号。", code="not_found")
        for number in numbers:
            if scene is not None:
                append_style_block(book.style_samples_directory, scene, f"- {candidates[number].text}")
            page = page.replace(candidates[number].line, "", 1)
        files.write_text(book.quote_candidates_path, page)


def _read_page(book: Book) -> str:
    return files.read_text(book.quote_candidates_path) if book.quote_candidates_path.is_file() else _HEADER


def _add_candidates(book: Book, chapter: int, passages: Iterable[str]) -> int:
    with lock_book(book):
        candidates = load_candidates(book)
        listed = {candidate.text for candidate in candidates.values()}
        new_passages = [passage for passage in dict.fromkeys(passages) if passage not in listed]
        numbered = enumerate(new_passages, max(candidates, default=0) + 1)
        if lines := "".join(f"- 候选 {number}（第 {chapter} 章）：{passage}\n" for number, passage in numbered):
            files.write_text(book.quote_candidates_path, _read_page(book).removesuffix("\n") + "\n" + lines)
    return len(new_passages)
