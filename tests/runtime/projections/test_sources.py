"""The active corrections of `ProjectionSources`."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from webnovel_runtime.domain.correction import create_correction, group_active_corrections
from webnovel_runtime.projections.sources import ProjectionSources
from webnovel_runtime.storage.layout import Book


@given(st.lists(st.tuples(st.integers(0, 2), st.sets(st.integers(0, 7), max_size=3)), max_size=8))
def test_incremental_update_equals_regrouping_the_log(entries):
    sources = ProjectionSources(Book(Path("no-such-book")))
    log = sources.correction_log
    for chapter, indexes in entries:
        previous = group_active_corrections(log)
        retracts = [log[index].id for index in indexes if index < len(log)]
        changed_chapters = sources.add_correction(create_correction(chapter, {}, "test", retracts=retracts))
        expected = group_active_corrections(log)
        assert sources.corrections == expected
        assert changed_chapters == {n for n in previous | expected if previous.get(n) != expected.get(n)}


def test_retracting_a_retraction_does_not_regroup_the_log(monkeypatch):
    sources = ProjectionSources(Book(Path("no-such-book")))
    monkeypatch.delattr("webnovel_runtime.projections.sources.group_active_corrections")
    sources.add_correction(original := create_correction(1, {}, "test"))
    sources.add_correction(retraction := create_correction(0, {}, "test", retracts=[original.id]))
    assert sources.add_correction(create_correction(0, {}, "test", retracts=[retraction.id])) == {0, 1}
    assert sources.corrections[1] == [original]
