"""`packlint check`."""

import argparse
import gc
from functools import partial
lazy from collections.abc import Callable

from packlint.cli.options import (
    add_package_options,
    add_path_arguments,
    add_rules_option,
    create_cache_store,
    get_worker_count,
    parse_rule_names,
)
from packlint.cli.progress import show_progress
from packlint.core.errors import UsageError
from packlint.core.paths import resolve_existing_path
from packlint.engine.baseline_discovery import BASELINE_NAME, find_baselines
from packlint.engine.check_runner import CheckRunner
from packlint.engine.result import Result
from packlint.vfs.disk import DiskFileSystem
lazy from packlint.cli.fix import apply_and_write_fixes, print_fix_diff
lazy from packlint.engine.baseline import Baseline
lazy from packlint.engine.registry import load_all_rules
lazy from packlint.formatters import text
lazy from packlint.formatters.github import print_annotations
lazy from packlint.formatters.job_summary import render_findings
lazy from packlint.formatters.json_output import print_json
lazy from packlint.formatters.sarif import build_sarif_log
lazy from packlint.rule import Rule


def configure(parser: argparse.ArgumentParser) -> None:
    add_path_arguments(parser)
    add_check_options(parser)


def add_check_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "concise", "json", "github", "sarif", "markdown"), default="text")
    parser.add_argument("--statistics", action="store_true", help="count the findings of each rule")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--fix", action="store_true", help="apply the fixes that cannot change meaning")
    parser.add_argument("--diff", action="store_true", help="print the fixes as a patch, and change nothing")
    parser.add_argument("--unsafe-fixes", action="store_true", help="with --fix or --diff: the other fixes too")
    parser.add_argument("--no-baseline", action="store_true", help="report the findings in the baseline too")
    add_selection_options(parser)


def add_selection_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that select the files and the rules."""
    parser.add_argument("--baseline", metavar="FILE", help=f"the accepted findings (default: {BASELINE_NAME})")
    for flag, help_suffix in (("--select", "to run beyond the defaults"), ("--ignore", "not to run")):
        parser.add_argument(
            flag,
            action="extend",
            type=parse_rule_names,
            default=[],
            metavar="RULES",
            help=f"rules or families {help_suffix}",
        )
    parser.add_argument("--exclude", action="append", default=[], metavar="GLOB", help="files not to check")
    add_rules_option(parser)
    add_package_options(parser)


def _load_rules(sources: list[str]) -> list[Rule]:
    return load_all_rules(sources)


def run_check(
    arguments: argparse.Namespace,
    open_file_system: Callable[[str], DiskFileSystem] | None = None,
    *,
    strict: bool = False,
) -> Result:
    # A check keeps most of its objects alive, so an earlier collection takes time and does not lower the peak memory.
    gc.set_threshold(700_000)
    check = CheckRunner(
        partial(_load_rules, arguments.rules),
        store=create_cache_store(arguments),
        config=arguments.config,
        select=arguments.select,
        ignore=arguments.ignore,
        exclude=arguments.exclude,
        strict=strict,
        worker_count=get_worker_count(),
    )
    with show_progress():
        return check.run(arguments.paths, open_file_system)


def run(arguments: argparse.Namespace) -> int:
    _validate_options(arguments)
    baselines = [resolve_existing_path(arguments.baseline)] if arguments.baseline else find_baselines(arguments.paths)

    def check(open_file_system: Callable[[str], DiskFileSystem] | None = None) -> Result:
        result = run_check(arguments, open_file_system, strict=arguments.strict)
        for path in () if arguments.no_baseline else baselines:
            Baseline.load(path).apply(result)
        return result

    result = check()
    if arguments.diff:
        return print_fix_diff(check, result, unsafe=arguments.unsafe_fixes, as_json=arguments.format == "json")
    if arguments.fix and result.list_fixable_diagnostics(unsafe=arguments.unsafe_fixes):
        result = apply_and_write_fixes(check, unsafe=arguments.unsafe_fixes)
    _print_report(result, arguments)
    return result.exit_code


def _validate_options(arguments: argparse.Namespace) -> None:
    if arguments.unsafe_fixes and not (arguments.fix or arguments.diff):
        raise UsageError("--unsafe-fixes does nothing alone", repair="add --diff to see them, or --fix to apply them")
    for flag, is_set in (("--diff", arguments.diff), ("--statistics", arguments.statistics)):
        if is_set and arguments.format in ("github", "sarif", "markdown"):
            raise UsageError(f"{flag} has no {arguments.format} format", repair="use --format text or json")


def _print_report(result: Result, arguments: argparse.Namespace) -> None:
    if arguments.format == "json":
        print_json(result.as_json() | ({"statistics": result.compute_statistics()} if arguments.statistics else {}))
    elif arguments.format == "sarif":
        print_json(build_sarif_log(result, _load_rules(arguments.rules)))
    elif arguments.format == "github":
        print_annotations(result)
    elif arguments.format == "markdown":
        print(render_findings(result))
    else:
        print_diagnostics = {"text": text.print_result, "concise": text.print_concise}[arguments.format]
        (text.print_statistics if arguments.statistics else print_diagnostics)(result)
