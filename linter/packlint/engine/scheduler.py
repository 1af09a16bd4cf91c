"""Gets each package's result from the dependency cache, or computes it in this process or in a worker pool."""

import json
import time
from functools import cached_property, partial
lazy from collections.abc import Callable, Iterator
lazy from typing import Any

from packlint.cache.dependency_cache import DependencyCache
from packlint.core.progress import report_progress
from packlint.vfs.disk import DiskFileSystem, Observations
lazy from packlint.engine.worker_pool import WorkerPool

type LocationFields = list[Any]  # of a `PackageLocation`, which a cached run does not import
type PackageTask = Callable[[DiskFileSystem, LocationFields, int], Any]  # the int is the task's worker count

# A pool starts only after a run has taken this long, and only with this many pending packages per worker.
POOL_START_DELAY_SECONDS = 0.3
_MIN_PACKAGES_PER_WORKER = 4
# A plugin with this many Markdown files may outlast all the other packages, so its worker starts workers of its own.
MIN_LARGE_PLUGIN_DOCUMENTS = 150
_SIZE_DIRECTORIES = ("skills", "agents", "commands", "hooks", "scripts")


class Scheduler:
    def __init__(
        self,
        file_system: DiskFileSystem,
        cache: DependencyCache,
        task: PackageTask,
        worker_count: int,
        decode: Callable[[Any], Any] | None = None,
    ) -> None:
        """`decode` rebuilds a result of `task` from its JSON. If `worker_count` exceeds 1, `task` must be picklable."""
        self._file_system = file_system
        self._cache = cache
        self._task = task
        self._worker_count = worker_count
        self._decode = decode

    def iter_results(self, locations: list[LocationFields]) -> Iterator[tuple[LocationFields, Any]]:
        """Yield each of `locations` with its result, in no fixed order."""
        for completed_count, item in enumerate(self._compute_results(locations), 1):
            report_progress(completed_count, len(locations), "package")
            yield item

    def _compute_results(self, locations: list[LocationFields]) -> Iterator[tuple[LocationFields, Any]]:
        pending: dict[str, LocationFields] = {}
        for location in locations:
            key = json.dumps(location)
            if key in self._cache:
                yield location, self._compute_locally(key, location)
            else:
                pending[key] = location
        pool_start_time = time.monotonic() + POOL_START_DELAY_SECONDS
        while pending:
            pool_size = min(self._worker_count, len(pending) // _MIN_PACKAGES_PER_WORKER)
            if pool_size > 1 and time.monotonic() >= pool_start_time:
                self._worker_count = 1  # if the pool starts no worker, this process computes the rest
                yield from self._compute_in_pool(pending, pool_size)
            else:
                location = pending.pop(key := next(iter(pending)))
                # Before a pool starts, this process imports and compiles what each worker otherwise would.
                is_serial = pool_size > 1 and not _is_large_plugin(self._file_system, location)
                yield location, self._compute_locally(key, location, 1 if is_serial else self._worker_count)

    def _compute_locally(self, key: str, location: LocationFields, worker_count: int = 1) -> Any:
        compute = partial(self._task, self._file_system, location, worker_count)
        return self._cache.get_or_compute(key, compute, self._decode)

    def _compute_in_pool(
        self, pending: dict[str, LocationFields], pool_size: int
    ) -> Iterator[tuple[LocationFields, Any]]:
        """Compute the `pending` packages in `pool_size` workers, and remove each from `pending`."""
        # The largest start first, so that no worker is left with a long task at the end.
        items = sorted(pending.items(), key=lambda item: self._estimate_size(item[1]), reverse=True)
        with WorkerPool(_WorkerTask(self._task, self._file_system.root, pool_size), pool_size) as pool:
            for key, result, observations in pool.iter_results(items):
                self._cache.get_or_compute(key, partial(self._merge_observations, observations, result))
                yield pending.pop(key), result

    def _estimate_size(self, location: LocationFields) -> int:
        return sum(len(self._file_system.list_children(f"{location[1]}/{name}")) for name in _SIZE_DIRECTORIES)

    def _merge_observations(self, observations: Observations, result: Any) -> Any:
        """Record a worker's `observations` as this process's file accesses, and return `result`."""
        self._file_system.merge_observations(observations)
        return result

    def save(self) -> None:
        self._cache.save()


class _WorkerTask:
    """Runs a `PackageTask` in a worker, and adds the observations that its result depends on."""

    def __init__(self, task: PackageTask, root: str, pool_size: int) -> None:
        self._task = task
        self._pool_size = pool_size
        self._root = root

    @cached_property
    def _file_system(self) -> DiskFileSystem:
        return DiskFileSystem(self._root)

    def __call__(self, item: tuple[str, LocationFields]) -> tuple[str, Any, Observations]:
        key, location = item
        file_system = self._file_system
        is_large = _is_large_plugin(file_system, location)
        file_system.reset_access_tracking()
        result = self._task(file_system, location, self._pool_size if is_large else 1)
        return key, result, file_system.get_accessed_observations()


def _is_large_plugin(file_system: DiskFileSystem, location: LocationFields) -> bool:
    paths = file_system.walk(location[1]) if location[0] == "plugin" else ()
    return sum(path.endswith(".md") for path in paths) >= MIN_LARGE_PLUGIN_DOCUMENTS
