"""The console scripts, and the one boundary where an error becomes an exit code."""

import argparse
import atexit
import gc
import io
import os
import sys
from itertools import pairwise
lazy import traceback
lazy from collections.abc import Callable, Sequence
lazy from typing import NoReturn

from packlint.cli.parser import COMMANDS, CommandLineParser, build_parser
from packlint.core.errors import UsageError
from packlint.engine.diagnostic import CRASH, USAGE
from packlint.engine.result import EXIT_CRASH, EXIT_USAGE
lazy from packlint.cli import validate as validate_command
lazy from packlint.cli.utf8 import restart_in_utf8_mode
lazy from packlint.core.secrets.redaction import redact_text
lazy from packlint.formatters.failure import report_failure


def main(argv: Sequence[str] | None = None) -> int:
    argv_words = _get_argv(argv)
    return _run_with_error_boundary(
        lambda: build_parser(argv_words[:1] if argv_words and argv_words[0] in COMMANDS else None), argv_words
    )


def validate_main(argv: Sequence[str] | None = None) -> int:
    def create_parser() -> argparse.ArgumentParser:
        parser = CommandLineParser(prog="validate_plugin_package", description=validate_command.__doc__)
        parser.set_defaults(run=validate_command.run)
        validate_command.configure(parser)
        return parser

    return _run_with_error_boundary(create_parser, _get_argv(argv))


def run_console_script() -> NoReturn:
    _exit_without_teardown(main())


def run_validate_script() -> NoReturn:
    _exit_without_teardown(validate_main())


def _exit_without_teardown(code: int) -> NoReturn:
    """Exit with `code`, skipping interpreter finalization, which takes a tenth of a short run."""
    atexit._run_exitfuncs()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(code)


def _get_argv(argv: Sequence[str] | None) -> list[str]:
    if argv is None and sys.getfilesystemencoding() != "utf-8":
        restart_in_utf8_mode()
    return list(sys.argv[1:] if argv is None else argv)


def _run_with_error_boundary(create_parser: Callable[[], argparse.ArgumentParser], argv_words: list[str]) -> int:
    gc.set_threshold(400_000, 10, 10)  # a run makes many small objects and few cycles
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        exit_code = _run_command(create_parser, argv_words)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # otherwise the flush at exit fails too
        return 141
    return exit_code


def _run_command(create_parser: Callable[[], argparse.ArgumentParser], argv_words: list[str]) -> int:
    try:
        arguments = create_parser().parse_args(argv_words)
        code: int = arguments.run(arguments)
    except UsageError as error:
        return _report_error(USAGE, error, argv_words, EXIT_USAGE)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        raise
    except Exception as error:
        print(redact_text(traceback.format_exc()), end="", file=sys.stderr)
        return _report_error(
            CRASH, UsageError(f"packlint crashed: {error!r}", repair="report this"), argv_words, EXIT_CRASH
        )
    return code


def _report_error(code: str, error: UsageError, argv_words: list[str], exit_code: int) -> int:
    # Argument parsing may be what failed, so the last `--format` is read from the raw arguments.
    tokens = [token for word in argv_words for token in word.split("=", 1)]
    formats = [value for option, value in pairwise(tokens) if option == "--format"]
    report_failure(code, error, output_format=formats[-1] if formats else "text")
    return exit_code
