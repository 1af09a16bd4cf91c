"""Compares the reads in each prompt's flow with the entries of the loading map."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.globs import match_parts, split_glob
from packlint.core.memoize import once
from packlint.core.placeholders import PLACEHOLDER
from packlint.core.prefix_index import FileIndex
from packlint.ir.facts import ALWAYS, SELF_ACTOR
from packlint.project.document import AGENT, Document
from packlint.project.sections import find_sections
lazy from packlint.analysis.linker import Step
lazy from packlint.config.contract import MapEntry


class UnmappedRead(NamedTuple):
    prompt: Document
    step: Step
    unread_span: Span | None  # the `unread` entry that matches the file


class MismatchKind(Enum):
    UNCONDITIONAL_READ = auto()  # the entry is conditional
    CONDITIONAL_READ = auto()  # the entry is unconditional
    MODE = auto()
    SECTION = auto()


class ReadMismatch(NamedTuple):
    kind: MismatchKind
    step: Step
    entry: MapEntry
    section: str = ""  # for `MismatchKind.SECTION`, the section that no entry lists


def find_entry_reader(package: Package, entry: MapEntry) -> Document | None:
    return package.find_agent(entry.reader) if entry.kind == AGENT else package.find_skill(entry.reader)


def list_entry_files(package: Package, entry: MapEntry) -> list[str]:
    path = posixpath.normpath(f"{package.root}/{entry.file}")
    if package.tree.is_file(path):
        return [path]
    return [f"{package.root}/{file}" for file in get_package_file_index(package).matching(entry.file)]


@once
def get_package_file_index(package: Package) -> FileIndex:
    return FileIndex(map(package.relative, package.tree.walk(package.root)))


def list_own_reads(
    package: Package, prompt: Document, conditional_reads: bool = False, include_doubtful: bool = False
) -> list[Step]:
    flow = package.flow(prompt, conditional_reads=conditional_reads, include_doubtful=include_doubtful)
    return [step for step in flow if step.files and step.effect.actor == SELF_ACTOR]


def _is_searched_by_script(package: Package, prompt: Document, path: str) -> bool:
    """Return whether a command of `prompt` is passed the stem or base name of `path`, or a placeholder for it."""
    stem = posixpath.splitext(posixpath.basename(path))[0]
    for step in package.flow(prompt, conditional_reads=True, include_doubtful=True):
        words = [word.rpartition("=")[2] for word in step.effect.argv[1:]]
        if any(word == stem or posixpath.basename(word) == posixpath.basename(path) for word in words):
            return True
        if any(PLACEHOLDER.fullmatch(word) for word in words) and stem in step.document.text:
            return True
    return False


@once
def _index_entries_by_read(package: Package) -> dict[tuple[Document, str], list[MapEntry]]:
    """Map (prompt, relative path of a file that it reads) to the prompt's entries that match the path."""
    assert package.contract.loading_map

    @cache
    def get_read_files(reader: Document) -> FileIndex:
        return FileIndex({package.relative(file) for step in list_own_reads(package, reader) for file in step.files})

    entries_by_read: dict[tuple[Document, str], list[MapEntry]] = {}
    for entry in package.contract.loading_map.entries:
        if (reader := find_entry_reader(package, entry)) and not package.is_excluded(reader.path):
            for path in get_read_files(reader).matching(entry.file):
                entries_by_read.setdefault((reader, path), []).append(entry)
    return entries_by_read


def list_entries_for_read(package: Package, prompt: Document, step: Step) -> list[MapEntry]:
    paths = [package.relative(path) for path in step.files]
    match_counts = Counter(
        entry for path in paths for entry in dict.fromkeys(_index_entries_by_read(package).get((prompt, path), ()))
    )
    matching_entries = sorted(match_counts, key=lambda entry: entry.span)
    # For a step with several candidate files, prefer the entries that match all of them.
    covering_entries = [entry for entry in matching_entries if match_counts[entry] == len(paths)]
    return [entry for entry in covering_entries if entry.file in paths] or covering_entries or matching_entries


def list_mapped_prompts(package: Package) -> list[Document]:
    """Return the prompts that the loading map covers. A map with no agent entry covers no agent."""
    loading_map = package.contract.loading_map
    has_agents = loading_map is not None and any(entry.kind == AGENT for entry in loading_map.entries)
    return [prompt for prompt in package.prompts if loading_map and (has_agents or prompt.kind != AGENT)]


@once
def _get_read_paths_cache(package: Package) -> dict[Document, set[str]]:
    return {}


def is_entry_read(package: Package, reader: Document, entry: MapEntry, files: list[str]) -> bool:
    """Return whether `reader` may read one of `files`, the files that `entry` matches, or search it with a script."""
    read_paths = _get_read_paths_cache(package)
    if reader not in read_paths:
        steps = list_own_reads(package, reader, conditional_reads=True, include_doubtful=True)
        read_paths[reader] = {path for step in steps for path in step.files}
    if not read_paths[reader].isdisjoint(files):
        return True
    return entry.mode == "search" and any(_is_searched_by_script(package, reader, path) for path in files)


@once
def _index_unread_spans(package: Package) -> dict[str, Span]:
    """Map the relative path of each file that a prompt reads to the first `unread` entry that matches it."""
    assert package.contract.loading_map
    read_files = FileIndex(
        {package.relative(step.files[0]) for prompt in package.prompts for step in list_own_reads(package, prompt)}
    )
    return {
        path: entry.span
        for entry in reversed(package.contract.loading_map.unread)
        for path in read_files.matching(entry.file)
        if match_parts(split_glob(entry.file), path.split("/"))
    }


def iter_unmapped_reads(package: Package) -> Iterator[UnmappedRead]:
    """Yield one read per prompt and file that has no entry. An unconditional read takes precedence."""
    mapped_prompts = set(list_mapped_prompts(package))
    for prompt in package.prompts if package.contract.loading_map else ():
        seen_files = set()
        for step in sorted(list_own_reads(package, prompt), key=lambda step: step.when != ALWAYS):
            # A conditional read inside a reference file is not attributed to the prompt.
            is_indirect = step.parent_read and step.when != ALWAYS
            if step.files in seen_files or is_indirect or list_entries_for_read(package, prompt, step):
                continue
            seen_files.add(step.files)
            unread_span = _index_unread_spans(package).get(package.relative(step.files[0]))
            if unread_span or prompt in mapped_prompts:
                yield UnmappedRead(prompt, step, unread_span)


def iter_read_mismatches(package: Package, prompt: Document) -> Iterator[ReadMismatch]:
    """Yield the first mismatch for each file that `prompt` reads and the loading map lists."""
    steps_by_files: dict[tuple[str, ...], list[Step]] = {}
    for step in list_own_reads(package, prompt):
        steps_by_files.setdefault(step.files, []).append(step)
    for steps in steps_by_files.values():
        entries = list_entries_for_read(package, prompt, steps[0])
        mismatch = _find_mismatch(package, steps, entries) if entries else None
        if mismatch and not _is_met_by_doubtful_read(package, prompt, mismatch):
            yield mismatch


def _is_met_by_doubtful_read(package: Package, prompt: Document, mismatch: ReadMismatch) -> bool:
    """Return whether the entry of `mismatch` is unconditional, and so is only a doubtful read of its files."""
    return mismatch.kind is MismatchKind.CONDITIONAL_READ and any(
        step.files == mismatch.step.files and step.when == ALWAYS
        for step in list_own_reads(package, prompt, include_doubtful=True)
    )


def _find_mismatch(package: Package, steps: list[Step], entries: list[MapEntry]) -> ReadMismatch | None:
    unconditional_steps = [step for step in steps if step.when == ALWAYS]
    unconditional_entries = [entry for entry in entries if entry.always]
    if unconditional_steps and all(entry.always is False for entry in entries):
        return ReadMismatch(MismatchKind.UNCONDITIONAL_READ, unconditional_steps[0], entries[0])
    if unconditional_entries and not unconditional_steps:
        return ReadMismatch(MismatchKind.CONDITIONAL_READ, steps[0], unconditional_entries[0])
    candidates = unconditional_entries or entries
    # If a file is read unconditionally, a later mention of it is not a second read.
    for step in unconditional_steps or [step for step in steps if step.effect.is_stated] or steps:
        if not any(entry.mode == step.effect.mode for entry in candidates):
            return ReadMismatch(MismatchKind.MODE, step, candidates[0])
    return _find_section_mismatch(package, steps, entries)


def _find_section_mismatch(package: Package, steps: list[Step], entries: list[MapEntry]) -> ReadMismatch | None:
    if len(steps[0].files) > 1 or not all(entry.sections for entry in entries if entry.mode == "section"):
        return None
    headings = package.get_document(steps[0].files[0]).facts.headings
    listed = [section for entry in entries for name in entry.sections for section in find_sections(headings, name)]
    for step in steps:
        for name in step.effect.sections:
            sections = find_sections(headings, name)
            if listed and sections and not any(other.start <= sections[0].start < other.end for other in listed):
                return ReadMismatch(MismatchKind.SECTION, step, entries[0], name)
    return None
