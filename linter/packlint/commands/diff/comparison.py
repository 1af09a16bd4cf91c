"""Compares the packages at a path in two revisions, and returns the changes as diagnostics."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from packlint.analysis.eviction import evict_package
from packlint.analysis.package import Package
from packlint.analysis.tokens.load import prepare_token_counting
from packlint.analysis.workspace import iter_packages
from packlint.cache.content_cache import ContentCache
from packlint.cache.store import CacheStore
from packlint.commands.diff.added_hazards import iter_added_hazards
from packlint.commands.diff.change import REPAIRS_BY_CODE, Change, drop_duplicate_changes
from packlint.commands.diff.changed_commands import iter_changed_commands
from packlint.commands.diff.changed_instructions import iter_changed_instructions
from packlint.commands.diff.changed_values import iter_changed_values
from packlint.commands.diff.classifier import score_edits
from packlint.commands.diff.deleted_text import iter_deleted_instructions
from packlint.commands.diff.error_exits import iter_removed_error_exits
from packlint.commands.diff.inversions import iter_inversions
from packlint.commands.diff.item_order import iter_reordered_items
from packlint.commands.diff.lost_constraints import iter_lost_constraints
from packlint.commands.diff.lost_safeguards import iter_lost_safeguards
from packlint.commands.diff.metadata_changes import (
    iter_hook_changes,
    iter_invocation_changes,
    iter_prompt_changes,
    iter_token_changes,
    iter_tool_changes,
    iter_version_changes,
)
from packlint.commands.diff.relaxations import iter_relaxations
from packlint.commands.diff.restatements import demote_if_restated
from packlint.commands.diff.revisions import RevisionPair
from packlint.commands.diff.step_changes import iter_step_changes
from packlint.commands.diff.tool_call_changes import iter_tool_call_changes
from packlint.commands.diff.work_tree import WorkTree
from packlint.commands.diff.writer_changes import iter_added_writers
from packlint.core.diagnostics import Finding
from packlint.core.pairing import Pairing, build_line_set
from packlint.core.paths import is_within
from packlint.core.progress import track_progress
from packlint.engine.diagnostic import Diagnostic, RelatedLocation
from packlint.engine.diagnostic_builder import DiagnosticBuilder
from packlint.engine.prefetch import prefetch_facts
from packlint.engine.token_prefetch import prefetch_during_tokenizer_load
from packlint.project.discovery import discover_packages
from packlint.project.document import Document
from packlint.syntax.source import Source
from packlint.vfs.file_system import FileSystem
from packlint.vfs.git import GitFileSystem

_TEXT_COMPARISONS = (
    iter_lost_safeguards,
    iter_removed_error_exits,
    iter_tool_call_changes,
    iter_added_hazards,
    iter_relaxations,
    iter_deleted_instructions,
    iter_inversions,
    iter_changed_values,
    iter_changed_commands,
    iter_reordered_items,
    iter_lost_constraints,
)


class RevisionComparison(NamedTuple):
    diagnostics: list[Diagnostic]
    prompt_count: int
    has_packages: bool  # in either revision


def compare_revisions(
    old: GitFileSystem,
    new: GitFileSystem | WorkTree,
    target: str,
    config: str | None,
    store: CacheStore | None,
    old_revision: str,
    worker_count: int,
) -> RevisionComparison:
    """Compare `target` in `old` and `new`. The contract in `new`, if any, provides exclusions and the tokenizer."""
    opened = iter_packages(new, target, config, store) if new.exists(target) else ()
    packages = [package for package in opened if _has_flow(package)]
    old_packages = _discover_flow_packages(old, target)
    pairing = _pair_packages(old_packages, [package for package in packages if not old.is_in_submodule(package.root)])
    if pairing.added and target != old.root:
        # An added package may have moved from outside `target`.
        known = {package.location for package in old_packages}
        moved_packages = _pair_packages(
            [package for package in _discover_flow_packages(old, old.root) if package.location not in known],
            pairing.added,
        )
        pairing.pairs |= moved_packages.pairs
        pairing.added = moved_packages.added
    prompts = {prompt.path for package in packages for prompt in package.prompts if is_within(prompt.path, target)}
    diagnostics: list[Diagnostic] = []
    for discovered, after in track_progress(pairing.pairs.items(), "package"):
        before = Package(old, after.content_cache, discovered.location)
        evict_package(discovered)
        before.contract = after.contract
        scope = after.root if is_within(after.root, target) else target
        converter = _ChangeConverter(before, after, old_revision)
        diagnostics += map(
            converter.convert_change, _iter_package_changes(RevisionPair(before, after), scope, worker_count)
        )
        after.content_cache.save()
        evict_package(before)
        evict_package(after)
    for package in pairing.removed:
        change = Change(
            "package-removed", "removed", _format_package_label(package), None, _get_primary_source(package).span()
        )
        diagnostics.append(_ChangeConverter(package, package, old_revision).convert_change(change))
    for package in pairing.added:
        change = Change("package-added", "added", _format_package_label(package), _get_primary_source(package).span())
        diagnostics.append(_ChangeConverter(package, package, old_revision).convert_change(change))
    return RevisionComparison(diagnostics, len(prompts), bool(packages or old_packages))


def _discover_flow_packages(file_system: FileSystem, path: str) -> list[Package]:
    locations = discover_packages(file_system, path) if file_system.exists(path) else []
    return [package for location in locations if _has_flow(package := Package(file_system, ContentCache(), location))]


def _has_flow(package: Package) -> bool:
    return bool(package.components or package.manifest or package.hooks)


def _pair_packages(old: list[Package], new: list[Package]) -> Pairing[Package]:
    def collect_prompt_keys(package: Package) -> set[str]:
        return {f"{package.relative(prompt.path)} {prompt.name}" for prompt in package.components}

    pairing = Pairing(old, new)
    pairing.pair_by_key(lambda package: (package.root, package.name))
    pairing.pair_by_key(lambda package: (package.kind, package.name))
    pairing.pair_by_key(lambda package: package.root)
    pairing.pair_by_content(collect_prompt_keys, collect_prompt_keys)
    pairing.pair_by_content(_collect_first_prompt_lines, _collect_first_prompt_lines)
    return pairing


def _collect_first_prompt_lines(package: Package) -> set[str]:
    return {line for prompt in package.components[:1] for line in build_line_set(prompt.text)}


def _format_package_label(package: Package) -> str:
    return f"the {package.kind} `{package.name}`"


def _get_primary_source(package: Package) -> Source:
    """Return the file at which a change to the whole `package` is reported."""
    return package.manifest or next(iter(package.components), None) or package.source(package.root)


def _iter_package_changes(revisions: RevisionPair, scope: str, worker_count: int) -> Iterator[Change]:
    old, new = revisions.old, revisions.new
    if not revisions.changed_files and old.catalogue_entry == new.catalogue_entry:
        return
    edited = (
        pair for pair in revisions.prompts.pairs.items() if new.relative(pair[1].path) in revisions.modified_files
    )
    edited_prompts = [prompt for pair in edited for prompt in pair]
    prefetch_during_tokenizer_load(
        new,
        list(dict.fromkeys([*edited_prompts, *new.prompts])) if edited_prompts else [],
        lambda prompt: prompt in edited_prompts and prompt.regions,
        partial(prepare_token_counting, new, edited_prompts, new.contract.tokenizer),
        worker_count,
    )
    prefetch_facts(new, lambda document: document.frontmatter, worker_count)
    is_whole = scope == new.root
    pairs = [pair for pair in revisions.prompts.pairs.items() if revisions.is_affected(*pair)]
    # A `scope` inside a package selects changes to the files under it, and to the files that its prompts read.
    scoped_prompts = [after for _, after in pairs if is_within(after.path, scope)]
    flows = [] if is_whole else [new.flow(prompt, conditional_reads=True) for prompt in scoped_prompts]
    loaded = {file for flow in flows for step in flow for file in step.files}
    changes = [*iter_prompt_changes(revisions), *list_flow_changes(revisions, pairs), *iter_hook_changes(revisions)]
    for change in changes:
        paths = [span.path for span in (change.span, change.old_span) if span]
        if is_whole or any(is_within(path, scope) or path in loaded for path in paths):
            yield change
    for before, after in pairs:
        if is_within(after.path, scope):
            yield from iter_invocation_changes(before, after)
            yield from iter_tool_changes(before, after)
            yield from iter_token_changes(revisions, before, after, new.contract.tokenizer)
    if is_whole:
        yield from iter_version_changes(revisions)


def list_candidate_changes(revisions: RevisionPair, pairs: list[tuple[Document, Document]]) -> list[Change]:
    """Return the changes to the steps of the prompts in `pairs`, and to the text of each edited document."""
    text_changes = (change for compare in _TEXT_COMPARISONS for change in compare(revisions.edits))
    return [*iter_step_changes(revisions, pairs), *text_changes, *iter_added_writers(revisions)]


def list_flow_changes(revisions: RevisionPair, pairs: list[tuple[Document, Document]]) -> list[Change]:
    """Return the candidate changes without duplicates, as the classifier demotes them and adds to them."""
    edits, candidates = revisions.edits, list_candidate_changes(revisions, pairs)
    scores = score_edits(edits, candidates)
    changes = [demote_if_restated(edits, scores, change) for change in drop_duplicate_changes(candidates)]
    return [*changes, *iter_changed_instructions(edits, scores, changes)]


class _ChangeConverter:
    def __init__(self, old: Package, new: Package, old_revision: str) -> None:
        self._old = DiagnosticBuilder(old)
        self._new = DiagnosticBuilder(new)
        self._old_revision = old_revision

    def convert_change(self, change: Change) -> Diagnostic:
        builder, span = (self._new, change.span) if change.span else (self._old, change.old_span)
        assert span
        message = f"{change.summary}: {change.detail}"
        if change.old_span:
            message = self._old.get_redactor(change.old_span.path).redact_text(message)
        finding = Finding(span, message, REPAIRS_BY_CODE.get(change.code, ""))
        diagnostic = builder.build_diagnostic(change.code, change.severity, finding)
        if change.old_span:
            related = RelatedLocation(self._old.build_location(change.old_span), f"as it was at {self._old_revision}")
            return diagnostic._replace(related=(related,))
        return diagnostic
