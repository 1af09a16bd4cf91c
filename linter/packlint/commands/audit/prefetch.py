"""Summarizes a package's scripts in worker processes, which only fill the content cache."""

from functools import partial

from packlint.analysis.capabilities.shipped_scripts import iter_named_scripts
from packlint.analysis.package import Package
from packlint.analysis.scripts.reachability import list_reached_scripts
from packlint.analysis.scripts.summaries import Script, get_script
from packlint.engine.parallel_tasks import MIN_PARALLEL_BYTES, run_tasks_in_parallel
from packlint.engine.worker_pool import can_fork_safely


def prefetch_script_summaries(package: Package, worker_count: int) -> None:
    """Summarize the uncached scripts that hooks and prompts name, and their imports, in `worker_count` processes."""
    if worker_count < 2 or not can_fork_safely():
        return
    sources = (*(table.source for table in package.hook_tables), *package.prompts)
    paths = {path for source in sources for path, _, _ in iter_named_scripts(package, source.text, source.path)}
    reached = {item.script for path in paths for item in list_reached_scripts(package, get_script(package, path))}
    scripts = [script for script in reached if not script.is_cached(f"{script.language} summary")]
    if len(scripts) < 2 or sum(len(script.raw) for script in scripts) < MIN_PARALLEL_BYTES:
        return
    scripts.sort(key=lambda script: len(script.raw), reverse=True)
    run_tasks_in_parallel([partial(_summarize_script, script) for script in scripts], worker_count, package)


def _summarize_script(script: Script) -> None:
    _ = script.summary
