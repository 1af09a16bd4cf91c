"""Runs independent tasks in this process and in forked workers, which inherit all that the tasks refer to."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from operator import itemgetter

from packlint.cache.content_cache import CacheEntries, ContentCache
from packlint.core.progress import report_progress
from packlint.engine.worker_pool import WorkerPool, can_fork_safely
from packlint.project.base_package import BasePackage
from packlint.vfs.disk import DiskFileSystem, Observations

# With less uncached Markdown than this, starting a worker costs more than it saves.
MIN_PARALLEL_BYTES = 40_000
_MAX_BATCH_COUNT = 256  # the queue has one byte for each batch


def run_tasks_in_parallel[T](
    tasks: Sequence[Callable[[], T]], process_count: int, package: BasePackage | None = None
) -> list[T]:
    """Return the result of each of `tasks`, which start in order as processes become idle.

    The workers' new content cache entries and file accesses are merged into `package`.
    """
    batch_count = min(len(tasks), _MAX_BATCH_COUNT)
    worker_count = min(process_count, batch_count) - 1
    worker_count = worker_count if worker_count > 0 and can_fork_safely() else 0
    # The pipe is the shared queue: a read of one byte is atomic. Each worker is given one of the first batches.
    queue, queue_input = os.pipe()
    os.write(queue_input, bytes(range(worker_count, batch_count)))
    os.close(queue_input)
    results: dict[int, T] = {}
    file_system = package.tree if package and isinstance(package.tree, DiskFileSystem) else None

    def drain_queue(assigned_batches: Iterable[int]) -> None:
        for batch in chain(assigned_batches, map(ord, iter(partial(os.read, queue, 1), b""))):
            for index in range(batch, len(tasks), _MAX_BATCH_COUNT):
                results[index] = tasks[index]()

    def drain_queue_in_worker(batch: int) -> tuple[dict[int, T], CacheEntries, Observations]:
        inherited = file_system.get_accessed_observations() if file_system else {}
        cache = package.content_cache if package else ContentCache()
        entries = cache.collect_new_entries(partial(drain_queue, [batch]))
        current = file_system.get_accessed_observations() if file_system else {}
        return results, entries, dict(current.items() - inherited.items())

    try:
        with WorkerPool(drain_queue_in_worker, worker_count) as pool:
            for batch, worker in enumerate(pool.workers):
                worker.submit_item(batch)
            drain_queue(range(len(pool.workers), worker_count))  # the batches of the workers that did not start
            for worker in pool.workers:
                worker_results, entries, observations = worker.receive_result()
                results |= worker_results
                if package:
                    package.content_cache.merge_entries(entries)
                if file_system:
                    file_system.merge_observations(observations)
    finally:
        os.close(queue)
    return [results[index] for index in range(len(tasks))]


def map_package_groups[Group: Sequence[BasePackage], T](
    function: Callable[[Group, int], T], groups: Sequence[Group], process_count: int, progress_noun: str
) -> list[T]:
    """Return `function(group, worker_count)` for each of `groups`, and save the content caches of its packages.

    A group that would outlast all the others gets the workers to itself. The results must be picklable.
    """

    sizes = [sum(len(prompt.raw) for package in group for prompt in package.prompts) for group in groups]
    order = sorted(range(len(groups)), key=sizes.__getitem__, reverse=True)

    def process_group(position: int, worker_count: int = 1) -> T:
        report_progress(position, len(groups), progress_noun)
        result = function(group := groups[order[position]], worker_count)
        for package in group:
            package.content_cache.save()
        return result

    results: list[T] = []
    pending_bytes = sum(sizes)
    for index in order:
        is_large = sizes[index] * process_count > pending_bytes
        if results and not is_large:
            break
        # The first group always runs here, so that the analyses are imported before the fork.
        results.append(process_group(len(results), process_count))
        pending_bytes -= sizes[index]
    tasks = [partial(process_group, position) for position in range(len(results), len(groups))]
    results += run_tasks_in_parallel(tasks, process_count if pending_bytes >= MIN_PARALLEL_BYTES else 1)
    return [result for _, result in sorted(zip(order, results, strict=True), key=itemgetter(0))]
