"""Fills one package's content cache in forked workers, which inherit the package and return only cache entries."""

import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from itertools import chain
from typing import Self

from packlint.analysis.package import Package
from packlint.cache.content_cache import CacheEntries
from packlint.engine.parallel_tasks import MIN_PARALLEL_BYTES
from packlint.engine.worker_pool import WorkerPool, can_fork_safely
from packlint.project.document import Document
from packlint.project.references import iter_reference_levels

type DocumentTask = Callable[[Document], object]

_MIN_PREFETCH_DOCUMENTS = 3
_COMMON_ANALYSES_MODULE = "packlint.engine.common_analyses"


class _Prefetcher:
    """Runs `task` on lists of documents. One pool serves all the lists, since each fork copies most memory pages."""

    def __init__(self, package: Package, task: DocumentTask, worker_count: int) -> None:
        self._package = package
        self._task = task
        self._worker_count = worker_count
        self._pool: WorkerPool[str, tuple[str, CacheEntries]] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        if self._pool:
            self._pool.__exit__(*exception_info)

    def process_documents(self, documents: list[Document]) -> bool:
        """Run the task on the uncached `documents`. Return False if they are too few to start the workers."""
        # Copies of a file would otherwise be parsed once in each process.
        uncached = {document.content_id: document for document in documents if not document.has_cached_facts}.values()
        paths = [document.path for document in sorted(uncached, key=lambda document: len(document.raw), reverse=True)]
        if self._pool is None:
            if len(paths) < _MIN_PREFETCH_DOCUMENTS or sum(len(item.raw) for item in uncached) < MIN_PARALLEL_BYTES:
                return False
            self._process_path(paths.pop())  # imports the parsers before the fork, so that no worker has to
            self._pool = WorkerPool(self._collect_entries, min(self._worker_count - 1, len(paths)))
        for path, entries in self._pool.iter_results(paths, self._process_path):
            self._package.content_cache.merge_entries(entries)
            _ = self._package.get_document(path).facts  # decoded while the workers are still busy
        return True

    def _process_path(self, path: str) -> None:
        _process_document(self._task, self._package.get_document(path))

    def _collect_entries(self, path: str) -> tuple[str, CacheEntries]:
        return path, self._package.content_cache.collect_new_entries(partial(self._process_path, path))


def prefetch_facts(package: Package, task: DocumentTask, worker_count: int) -> None:
    """Run `task` on the uncached prompts and references in up to `worker_count` processes, if there are enough."""
    if not _can_prefetch(worker_count):
        return
    has_cached_prompt = any(prompt.has_cached_facts for prompt in package.prompts)
    with _Prefetcher(package, task, worker_count) as prefetcher:
        if prefetcher.process_documents(package.prompts) or not has_cached_prompt:
            for references in iter_reference_levels(package):
                prefetcher.process_documents(references)


def prefetch_for_rules(
    package: Package, task: DocumentTask, local_task: Callable[[], object], worker_count: int
) -> None:
    """Like `prefetch_facts`. For a few uncached documents, one worker runs `task` while this process starts up.

    It then imports the analyses, loads the git index and runs `local_task`, which should need no document's facts.
    """

    def start_up() -> None:
        import_module(_COMMON_ANALYSES_MODULE)
        package.tree.preload_tracked_files(package.prompts[0].path)
        local_task()

    if not _can_prefetch(worker_count):
        return
    with _Prefetcher(package, task, worker_count) as prefetcher:
        for documents in chain([package.prompts], iter_reference_levels(package)):
            # Once the analyses are imported, this process has nothing to do while it waits.
            is_started = _COMMON_ANALYSES_MODULE in sys.modules
            if not prefetcher.process_documents(documents) and not is_started:
                prefetch_during(package, documents, task, start_up)


def prefetch_during(
    package: Package, documents: list[Document], task: DocumentTask, local_task: Callable[[], object]
) -> None:
    """Run `task` on the uncached `documents` in one worker, and `local_task` here, to overlap their start-up costs.

    Does nothing if this process has imported the prompt front end already.
    """
    uncached = [document for document in documents if not document.has_cached_facts]
    if not uncached or not can_fork_safely() or "packlint.frontends.prompt.extractor" in sys.modules:
        return

    def process_documents() -> None:
        for document in uncached:
            _process_document(task, document)

    def collect_entries(_: None) -> CacheEntries:
        return package.content_cache.collect_new_entries(process_documents)

    with WorkerPool(collect_entries, 1) as pool:
        for worker in pool.workers:
            worker.submit_item(None)
            local_task()
            for document in documents:
                if document.has_cached_facts:
                    _ = document.facts
            package.content_cache.merge_entries(worker.receive_result())


def _can_prefetch(worker_count: int) -> bool:
    return worker_count > 1 and can_fork_safely()


def _process_document(task: DocumentTask, document: Document) -> None:
    _ = document.facts
    task(document)
