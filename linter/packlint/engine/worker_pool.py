"""The one mechanism for parallel work: worker processes that apply a function to the items that they receive.

`ProcessPoolExecutor` is not used because it starts threads. A process with threads cannot fork safely, and one
package starts several pools in turn.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, Self
lazy import select
lazy import signal
lazy from multiprocessing import get_context
lazy from multiprocessing.connection import Connection, wait
lazy from traceback import format_exc

from packlint.core.errors import UsageError
from packlint.core.progress import progress_listeners
lazy from packlint.engine.forked_process import ForkedProcess, PipeConnection


class WorkerError(Exception):
    """A worker process raised an unexpected exception, or exited before it returned a result."""


def can_fork_safely() -> bool:
    """Return True on Linux in a single-threaded process. A child inherits the locks that other threads hold."""
    try:
        return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
    except OSError:
        return False


class Worker[Item, Output]:
    """One process, which returns its results in the order in which the items were submitted."""

    def __init__(self, function: Callable[[Item], Output]) -> None:
        # A forked worker inherits `function` and the imported parsers. A spawned one needs a picklable `function`.
        self.pending_count = 0
        self.is_forked = can_fork_safely()
        self.connection: Any
        self._process: Any
        if self.is_forked:
            self._process = ForkedProcess(partial(_process_items, function))
            self.connection = self._process.connection
        else:
            context = get_context("spawn")
            self.connection, child_connection = context.Pipe()
            self._process = context.Process(target=_process_items, args=(function, child_connection), daemon=True)
            with child_connection:
                self._process.start()

    def submit_item(self, item: Item) -> None:
        self.pending_count += 1
        with suppress(ConnectionError):  # the process has exited, which `receive_result` reports
            self.connection.send(item)

    def receive_result(self) -> Output:
        """Wait for the next result. Raise the worker's `UsageError`, or `WorkerError` for any other failure."""
        try:
            result: Output | UsageError | WorkerError = self.connection.recv()
        except EOFError, OSError:
            self._process.join()
            raise WorkerError(f"worker process {self._process.pid} exited with code {self._process.exitcode}") from None
        self.pending_count -= 1
        if isinstance(result, UsageError | WorkerError):
            raise result
        return result

    def stop_process(self) -> None:
        self._process.kill()
        self._process.join()
        self.connection.close()


class WorkerPool[Item, Output]:
    """A context manager that starts up to `worker_count` workers: fewer if the system refuses a process."""

    def __init__(self, function: Callable[[Item], Output], worker_count: int) -> None:
        self.workers: list[Worker[Item, Output]] = []
        with suppress(OSError):
            for _ in range(worker_count):
                self.workers.append(Worker(function))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        for worker in self.workers:
            worker.stop_process()

    def iter_results(
        self, items: Iterable[Item], run_locally: Callable[[Item], object] | None = None
    ) -> Iterator[Output]:
        """Distribute `items` among the workers from first to last, and yield each result as it arrives.

        With `run_locally`, this process also takes items, from last to first, and those yield no result. Without it,
        a pool that has no worker yields nothing.
        """
        queue = deque(items)
        while True:
            # While this process is busy it submits nothing, so each worker gets a second item until few are left.
            backlog = 2 if run_locally and len(queue) > 3 * len(self.workers) else 1
            for pending_count in range(backlog):
                for worker in self.workers:
                    if queue and worker.pending_count == pending_count:
                        worker.submit_item(queue.popleft())
            busy_workers = {worker.connection: worker for worker in self.workers if worker.pending_count}
            if run_locally and queue:
                run_locally(queue.pop())
            elif not busy_workers:
                return
            if not busy_workers:  # `wait` would block forever on no connections
                continue
            ready_connections = self._wait_until_readable(list(busy_workers), not (run_locally and queue))
            for connection, worker in busy_workers.items():
                if connection in ready_connections:
                    yield worker.receive_result()

    def _wait_until_readable(self, connections: list[Any], is_blocking: bool) -> list[Any]:
        if not self.workers[0].is_forked:
            return wait(connections, None if is_blocking else 0)
        poller = select.poll()
        for connection in connections:
            poller.register(connection, select.POLLIN)
        descriptors = dict(poller.poll(None if is_blocking else 0))
        return [connection for connection in connections if connection.fileno() in descriptors]


def _process_items(function: Callable[[Any], object], connection: Connection | PipeConnection) -> None:
    """Run a worker's loop, until the parent stops the process or exits."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    progress_listeners.clear()  # and shows the progress
    with suppress(EOFError, ConnectionError):
        while True:
            item = connection.recv()
            try:
                connection.send(function(item))
            except UsageError as error:
                connection.send(error)
            except Exception as error:
                failure = WorkerError(f"worker process {os.getpid()} raised {error!r}")
                failure.add_note(format_exc())
                connection.send(failure)
