"""The listing and the resident loads of a package at its latest releases."""

from functools import partial
from typing import Any, NamedTuple

from packlint.analysis.eviction import evict_analyses, evict_package, evict_parsed_blocks
from packlint.analysis.package import Package
from packlint.analysis.tokens.load import count_memory_tokens, listing_tokens, load_of
from packlint.commands.tokens.records import TrendComponent, TrendPoint
from packlint.commands.tokens.serialization import from_json, to_json
from packlint.core.errors import UsageError
from packlint.engine.history import ReleaseHistory
from packlint.engine.prefetch import prefetch_facts
from packlint.project.document import REFERENCE, Document


def build_trend(
    package: Package, history: ReleaseHistory, tokenizer: str, release_count: int, worker_count: int
) -> list[TrendPoint]:
    """Return a point for each of the last `release_count` releases that contains `package`."""
    points = []
    for tag in history.list_package_releases(package)[-release_count:] if release_count else ():
        key = f"trend {tag.commit} {tokenizer} {package.name}"
        try:
            serialized = package.content_cache.get_or_compute(
                key, partial(_measure_release, history, tag.commit, package, tokenizer, worker_count)
            )
        except UsageError:
            continue  # a partial clone lacks old blobs, and the current report does not depend on them
        if serialized:
            release = from_json(_ReleaseLoads, serialized)
            components = [
                component
                for component in release.components
                if not package.is_excluded(f"{package.root}/{component.file}")
            ]
            listing = sum(component.listing for component in components)
            points.append(TrendPoint(tag.name, tag.date, release.memory, components, listing))
    return points


class _ReleaseLoads(NamedTuple):
    memory: int
    components: list[TrendComponent]


def _measure_release(history: ReleaseHistory, commit: str, package: Package, tokenizer: str, worker_count: int) -> Any:
    """Return the serialised `_ReleaseLoads` of `package` at `commit`, or None if it did not exist."""
    old = history.find_package_at_commit(commit, package)
    if old is None:
        return None
    evict_analyses(package)  # its report is complete, and `old` takes as much memory
    prefetch_facts(
        old, lambda document: document.kind == REFERENCE or _measure_component(old, document, tokenizer), worker_count
    )
    components = [_measure_component(old, prompt, tokenizer) for prompt in old.prompts]
    memory = sum(count_memory_tokens(old, tokenizer).values())
    evict_package(old)
    return to_json(_ReleaseLoads(memory, components))


def _measure_component(package: Package, prompt: Document, tokenizer: str) -> TrendComponent:
    resident = load_of(package, prompt, tokenizer, conditional_reads=False).resident
    evict_parsed_blocks(prompt)
    listing = listing_tokens(package, prompt, tokenizer)
    return TrendComponent(prompt.kind, prompt.name, package.relative(prompt.path), listing, resident)
