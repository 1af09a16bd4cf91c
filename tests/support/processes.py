"""Makes packlint use workers on small inputs. pytest's own workers have threads, so forking needs a new interpreter."""

import os
import subprocess
import sys

from packlint.engine import scheduler, worker_pool

PROGRAM = """
import os, sys, threading
from packlint.cli import main
from packlint.engine import parallel_tasks, prefetch, rule_runner, scheduler
rule_runner.MIN_PARALLEL_RULE_BYTES = 1
scheduler.MIN_LARGE_PLUGIN_DOCUMENTS = 8
prefetch.MIN_PARALLEL_BYTES = parallel_tasks.MIN_PARALLEL_BYTES = 1
scheduler.POOL_START_DELAY_SECONDS = 0
os.register_at_fork(before=lambda: print("fork", file=sys.stderr, flush=True))
if sys.argv[1] == "True":
    threading.Thread(target=threading.Event().wait, daemon=True).start()
sys.exit(main(sys.argv[2:]))
"""


def run_with_workers(directory, *arguments, threaded=False):
    """Run packlint in a new interpreter with two workers, and return the `CompletedProcess`."""
    command = [sys.executable, "-W", "error", "-c", PROGRAM, str(threaded), *arguments]
    environment = os.environ | {"PACKLINT_JOBS": "2"}
    return subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)


def run_in_new_process(directory, *arguments, threaded=False):
    """Assert that `run_with_workers` completes, and return its standard output and its number of forks."""
    process = run_with_workers(directory, *arguments, threaded=threaded)
    assert process.returncode in (0, 1), process.stderr
    assert "Traceback" not in process.stderr
    return process.stdout, process.stderr.splitlines().count("fork")


def record_pool_sizes(monkeypatch):
    """Make the scheduler start a pool of two without delay. Return a list that receives the size of each pool."""
    pool_sizes = []

    def create_pool(function, worker_count):
        pool_sizes.append(worker_count)
        return worker_pool.WorkerPool(function, worker_count)

    monkeypatch.setattr(scheduler, "WorkerPool", create_pool)
    monkeypatch.setattr(scheduler, "POOL_START_DELAY_SECONDS", 0)
    monkeypatch.setenv("PACKLINT_JOBS", "2")
    return pool_sizes
