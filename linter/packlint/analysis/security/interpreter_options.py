"""Finds the source of the program that an interpreter runs, from the options of that interpreter."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from packlint.frontends.shell import programs


class ProgramSource(Enum):
    INLINE = auto()
    FILE = auto()
    STDIN = auto()
    NONE = auto()  # the command runs a module, checks syntax or prints a version


class Program(NamedTuple):
    source: ProgramSource
    word_index: int = 0  # of the word that has the inline code or the path


class _OptionTable(NamedTuple):
    """The options of one interpreter by their effect. Each field is a list of names, separated by spaces."""

    inline: str  # the value is code
    with_value: str = ""  # the value is the rest of the word, or else the next word
    without_program: str = ""
    with_attached_value: str = ""  # the value is the rest of the word, which may be empty
    has_clusters: bool = True  # whether `-ab` means `-a -b`


_SHELL_OPTIONS = _OptionTable("-c", "-o -O +o +O --rcfile --init-file", "-n")
_PYTHON_OPTIONS = _OptionTable("-c", "-W -X", "-m -V -h")
_NODE_OPTIONS = _OptionTable(
    "-e -p -pe --eval --print", "-r --require --import --loader --input-type", "-c --check -v -h", has_clusters=False
)
_POWERSHELL_OPTIONS = _OptionTable("-c -Command -command", "-ExecutionPolicy", "-v -Version", has_clusters=False)
_OPTIONS_BY_INTERPRETER = frozendict(
    dict.fromkeys(programs.SHELLS | programs.SOURCE_BUILTINS, _SHELL_OPTIONS)
    | dict.fromkeys(("python", "pypy", "py"), _PYTHON_OPTIONS)
    | dict.fromkeys(("node", "bun", "deno", "tsx"), _NODE_OPTIONS)
    | dict.fromkeys(("pwsh", "powershell"), _POWERSHELL_OPTIONS)
    | dict.fromkeys(programs.PACKAGE_EXECUTORS, _OptionTable("-c", has_clusters=False))
    | {
        "perl": _OptionTable("-e -E", "-I", "-c -v -V -h", "-i -m -M -F -x -C -d -D"),
        "ruby": _OptionTable("-e", "-r -I -C -E", "-c -v -h", "-i -F -x -W -K"),
        "php": _OptionTable("-r -R -B -E", "-c -d", "-l -v -h -i -m -s -w -S"),
    }
)


def _split_cluster(word: str, table: _OptionTable) -> tuple[list[str], str]:
    """Return the options in `word`, and the value that is attached to the last one."""
    if word.startswith("--") or not table.has_clusters:
        option, _, value = word.partition("=")
        return [option], value
    is_shell = table is _SHELL_OPTIONS  # a shell takes each value from a later word
    final_options = [] if is_shell else f"{table.inline} {table.with_value} {table.with_attached_value}".split()
    options = []
    for offset, letter in enumerate(word[1:], 2):
        options.append(word[0] + letter)
        if options[-1] in final_options:
            return options, word[offset:]
    return options, ""


def find_program(interpreter: str, argv: Sequence[str]) -> Program:
    """Return what `argv` runs. `interpreter` is the name of its program, without a version suffix."""
    table = _OPTIONS_BY_INTERPRETER[interpreter]
    is_shell = table is _SHELL_OPTIONS
    operand_source, index = ProgramSource.FILE, 1
    while index < len(argv) and argv[index].startswith(("-", "+") if is_shell else "-"):
        word = argv[index]
        if word == "-" and not is_shell:
            return Program(ProgramSource.STDIN)
        index += 1
        if word in ("-", "--"):
            break
        options, attached_value = _split_cluster(word, table)
        for option in options:
            if option in ("--version", "--help", *table.without_program.split()):
                return Program(ProgramSource.NONE)
            if option in table.inline.split():
                if attached_value:
                    return Program(ProgramSource.INLINE, index - 1)
                operand_source = ProgramSource.INLINE
            elif is_shell and option == "-s" and operand_source is ProgramSource.FILE:
                operand_source = ProgramSource.STDIN
            elif option in table.with_value.split() and not attached_value:
                index += 1
    if index >= len(argv):
        return Program(ProgramSource.NONE if operand_source is ProgramSource.INLINE else ProgramSource.STDIN)
    is_stdin = argv[index] in ("-", "/dev/stdin")
    return Program(ProgramSource.STDIN if is_stdin else operand_source, index)
