"""Compares the shipped files that a run read with the loading map."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from packlint.analysis.loading_map_comparison import find_entry_reader, list_entry_files, list_mapped_prompts
from packlint.analysis.package import Package
from packlint.analysis.trace.model import RecordedStep, Run
from packlint.config.contract import MapEntry
from packlint.core.diagnostics import Span
from packlint.core.globs import matches
from packlint.core.memoize import once
from packlint.frontends.transcript.events import Outcome
from packlint.ir.operations import ReadFile, ReadMode
from packlint.project.document import Document


class DeviationKind(Enum):
    NOT_READ = auto()
    UNMAPPED = auto()
    READ_IN_FULL = auto()


class MapDeviation(NamedTuple):
    kind: DeviationKind
    file: str
    step: RecordedStep | None
    span: Span | None  # of the entry in the map


@once
def index_map_entries(package: Package) -> dict[Document, dict[MapEntry, frozenset[str]]]:
    """Map each prompt that the loading map covers to its entries, each with the relative paths that it matches."""
    entries: dict[Document, dict[MapEntry, frozenset[str]]] = {prompt: {} for prompt in list_mapped_prompts(package)}
    for entry in package.contract.loading_map.entries if package.contract.loading_map else ():
        if (reader := find_entry_reader(package, entry)) and reader in entries:
            entries[reader][entry] = frozenset(map(package.relative, list_entry_files(package, entry)))
    return entries


def list_shipped_reads(run: Run) -> list[RecordedStep]:
    return [
        step
        for step in run.steps
        if step.is_shipped and step.outcome == Outcome.OK and isinstance(step.operation, ReadFile)
    ]


def iter_map_deviations(package: Package, run: Run, *, is_complete: bool) -> Iterator[MapDeviation]:
    loading_map, entries_by_prompt = package.contract.loading_map, index_map_entries(package)
    if not loading_map:
        return
    for step in list_shipped_reads(run):
        path = step.operation.target
        # Any skill in progress may have ordered the read.
        entries = [
            entry
            for prompt in step.actor.prompts
            for entry, files in entries_by_prompt.get(prompt, {}).items()
            if path in files
        ]
        if entries:
            is_full_read = isinstance(step.operation, ReadFile) and step.operation.mode == ReadMode.FULL
            if is_full_read and all(entry.mode != ReadMode.FULL for entry in entries):
                yield MapDeviation(DeviationKind.READ_IN_FULL, path, step, entries[0].span)
        elif all(path != package.relative(prompt.path) for prompt in step.actor.prompts):
            unread_span = next((entry.span for entry in loading_map.unread if matches(entry.file, path)), None)
            if unread_span or run.prompt in entries_by_prompt:
                yield MapDeviation(DeviationKind.UNMAPPED, path, step, unread_span)
    read_paths = {
        step.operation.target
        for step in (*run.steps, *run.earlier_reads)
        if step.is_possible and isinstance(step.operation, ReadFile)
    }
    for entry, files in entries_by_prompt.get(run.prompt, {}).items() if is_complete else ():
        # A script may search a table, which leaves no read in the transcript.
        if entry.always and entry.mode != ReadMode.SEARCH and files and files.isdisjoint(read_paths):
            yield MapDeviation(DeviationKind.NOT_READ, entry.file, None, entry.span)
