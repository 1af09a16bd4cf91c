"""`packlint map`."""

import argparse

from packlint.cli.options import add_package_options, create_cache_store, get_worker_count
from packlint.cli.progress import iter_with_progress
from packlint.commands.init.map_command import update_loading_maps
from packlint.core.text import format_count
from packlint.engine.result import EXIT_CLEAN, EXIT_FINDINGS
from packlint.formatters.drafts import format_map_report


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", default=".", metavar="PATH", help="a package, or a folder of them (default: .)"
    )
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a map is out of date")
    add_package_options(parser)


def run(arguments: argparse.Namespace) -> int:
    reports = []
    store = create_cache_store(arguments)
    updates = update_loading_maps(
        arguments.path, dry_run=arguments.check, config=arguments.config, store=store, worker_count=get_worker_count()
    )
    for report in iter_with_progress(updates):
        reports.append(report)
        if report.changes or report.conflicts:
            print(format_map_report(report))
    if not any(report.changes or report.conflicts for report in reports):
        print(f"ok: {format_count(len(reports), 'loading map')} up to date")
    return EXIT_FINDINGS if any(report.is_outdated for report in reports) else EXIT_CLEAN
