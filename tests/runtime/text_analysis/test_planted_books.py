"""Recall and noise of the continuity candidates on the books in `continuity_books`."""

from support.planted_books import BOOK_PATHS, PlantedBook

MIN_RECALL = 0.8


def test_recall_and_false_candidates(tmp_path):
    books = [PlantedBook(path, tmp_path / path.stem) for path in BOOK_PATHS]
    cases = [(book, case) for book in books for case in book.source["planted"]]
    missed = [case["text"] for book, case in cases if not book.is_detected(case)]
    assert len(missed) <= (1 - MIN_RECALL) * len(cases), missed
    missed = [case["text"] for book, case in cases if not book.is_detected(case, book.source["clean"][0])]
    assert len(missed) <= (1 - MIN_RECALL) * len(cases), missed
    reports = [book.list_candidates(chapter) for book in books for chapter in book.source["clean"]]
    assert sum(map(len, reports)) < len(reports), reports
