"""Finds the words of a command line that name a script to execute."""

import posixpath
from collections.abc import Iterator, Sequence
from enum import StrEnum

from packlint.core.file_types import SCRIPT_SUFFIXES
from packlint.core.lazy_regex import compile_lazily
lazy from packlint.frontends.shell import programs

_OUTPUT_OPTIONS = ("--out", "--output", "--outfile")
_WRAPPER_ARGUMENT = compile_lazily(r"-|\d|\w+=")


class RunMode(StrEnum):
    DIRECT = "direct"  # the script is the program, so it needs the executable bit
    SHELL = "shell"
    INTERPRETER = "interpreter"


def iter_script_arguments(argv: Sequence[str]) -> Iterator[tuple[int, RunMode]]:
    """Yield the index of each word of `argv` that names a script to execute, with its run mode."""
    start = 0
    while posixpath.basename(argv[start]) in programs.WRAPPERS or (start and _WRAPPER_ARGUMENT.match(argv[start])):
        start += 1
        if start == len(argv) or (argv[start - 1] == "command" and argv[start] in ("-v", "-V")):
            return  # `command -v` only looks its operand up
    program = programs.strip_version_suffix(posixpath.basename(argv[start]).removesuffix(".exe"))
    if "/" in argv[start] or argv[start].endswith(SCRIPT_SUFFIXES):
        yield start, RunMode.DIRECT
    elif program not in programs.SCRIPT_EXECUTORS:
        return
    is_shell = program in programs.SHELLS or program in programs.SOURCE_BUILTINS
    expects_script = is_shell or (program in programs.SCRIPT_FIRST_INTERPRETERS and "-X" not in argv)
    for index, word in enumerate(argv[start + 1 :], start + 1):
        if word in programs.INLINE_CODE_OPTIONS and not (word == "-e" and is_shell):
            return
        if word.startswith("-") or argv[index - 1] in _OUTPUT_OPTIONS:
            continue
        if word.endswith(SCRIPT_SUFFIXES) or (expects_script and "/" in word):
            yield index, RunMode.SHELL if expects_script and is_shell else RunMode.INTERPRETER
        expects_script = False


def has_directory_change(argv: Sequence[str]) -> bool:
    return any(word.partition("=")[0] in programs.DIRECTORY_CHANGE_WORDS for word in argv)
