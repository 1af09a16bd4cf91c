"""Real processes, killed at each point where they write."""

import itertools
import multiprocessing
import os
import pkgutil
import sqlite3
import sys

import webnovel_runtime
from support.books import run_webnovel

KILLED_EXIT_CODE = 77
# A test worker has threads and must not fork. The fork server imports once, which is most of what a command costs.
PROCESS_CONTEXT = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
RUNTIME_MODULES = [module.name for module in pkgutil.walk_packages(webnovel_runtime.__path__, "webnovel_runtime.")]
PROCESS_CONTEXT.set_forkserver_preload([__name__, "jsonschema_rs", "markdown_it", "pytest", *RUNTIME_MODULES])


def run_until_write(write_index, root, arguments, environment):
    os.environ.clear()
    os.environ.update(environment)
    os.fsync = lambda descriptor: None  # fsync matters only on power failure
    write_counter = itertools.count()

    def exit_at_target_write():
        if next(write_counter) >= write_index:
            os._exit(KILLED_EXIT_CODE)

    def audit_file_writes(name, details):
        writes = name in ("os.rename", "os.remove") or (name == "open" and details[2] & (os.O_WRONLY | os.O_RDWR))
        if writes and str(details[0]).startswith(str(root)):
            exit_at_target_write()

    def connect(target, *connect_arguments, original=sqlite3.connect, **options):
        db = original(target, *connect_arguments, **options)
        if target != ":memory:" and "mode=ro" not in str(target):
            db.execute("PRAGMA synchronous = OFF")
            db.execute("PRAGMA cache_size = 1")  # spills uncommitted pages to disk
            db.set_trace_callback(lambda statement: statement.strip() == "COMMIT" and exit_at_target_write())
        return db

    sqlite3.connect = connect
    sys.addaudithook(audit_file_writes)
    result = run_webnovel("--project-root", root, *arguments)
    sys.exit(result.err if result.code else 0)


def iter_killed_copies(novel, tmp_path, *arguments):
    """For each write of the command `arguments`, yield a copy of `novel` on which it was killed before that write."""
    for write_index in itertools.count():
        copy = novel.copy(tmp_path / f"killed-{write_index}")
        process = PROCESS_CONTEXT.Process(
            target=run_until_write, args=(write_index, copy.root, arguments, dict(os.environ))
        )
        process.start()
        process.join()
        if process.exitcode != KILLED_EXIT_CODE:
            assert process.exitcode == 0
            assert write_index > 10
            return
        yield copy
