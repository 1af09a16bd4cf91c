"""Checks a plugin or marketplace before a release: `packlint check` and the release rules."""

import argparse

from packlint.cli import check


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--root", default=".", metavar="DIR", help="what to check (default: .)")
    check.add_check_options(parser)


def run(arguments: argparse.Namespace) -> int:
    arguments.paths = [arguments.root]
    arguments.select = ["release", *arguments.select]
    arguments.ignore = ["version-drift", *arguments.ignore]  # `release-version-drift` reports the same, as an error
    return check.run(arguments)
