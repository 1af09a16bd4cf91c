"""The code with which a script tolerates a missing file: an existence test, or an ignored failure."""

import posixpath
import re

from packlint.core.lazy_regex import compile_lazily

_FILE_TEST = r"(?:(?<![\w-])(?<!echo )-[efrsx] |(?i:exists|is_?file)|\baccess|\bcommand -v )"
_DIRECTORY_SETUP = rf"(?:{_FILE_TEST}|(?<![\w-])-d |(?i:is_?dir)|\b(?:clone|tar|unzip)\b)"
_IGNORED_FAILURE = compile_lazily(
    r"(?:[^\n;|\\]|\\[\s\S]|\|(?!\|))*+\|\|[\s\\]*(?:true\b|:|source |\. )"
    r"| *2> ?/dev/null *(?:\n|$|&&|\|\| *(?:echo|printf)\b[^\n;&]*(?:&2)?(?:\n|$))"
)


def has_file_test(code: str, path: str) -> bool:
    """Return whether `code` tests for the existence of the file `path`."""
    return _is_operand(code, _FILE_TEST, path)


def has_directory_setup(code: str, path: str) -> bool:
    """Return whether `code` tests for the directory `path`, or fetches it."""
    return _is_operand(code, _DIRECTORY_SETUP, path)


def is_failure_ignored(code: str, command_end: int) -> bool:
    """Return whether the shell `code` discards the failure of the command that ends at `command_end`."""
    return bool(_IGNORED_FAILURE.match(code, command_end))


def _is_operand(code: str, operation_pattern: str, path: str) -> bool:
    """Return whether `code` applies `operation_pattern` to the base name of `path`, directly or through a variable."""
    name = re.escape(posixpath.basename(path))
    variables = re.findall(rf"(\w+) ?=(?!=)[^\n=]*{name}", code)
    subject = rf"(?<!\w)(?:{'|'.join((name, *variables))})\b"
    return bool(re.search(rf"{operation_pattern}.*{subject}|{subject}.*\.(?:exists|is_file)\(", code))
