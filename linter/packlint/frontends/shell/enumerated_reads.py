"""Finds the files that one command enumerates and another reads: through `xargs`, `find -exec` or a `for` loop."""

from collections.abc import Iterator
from itertools import pairwise

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.shell import programs
from packlint.syntax.shell import Command, Script, Word, unquote

_READERS = programs.FULL_READERS | programs.SECTION_READERS | programs.SEARCH_READERS
_LOOP_GLOB = compile_lazily(r" +in +([^\s;(]*\*[^\s;]*) *[;\n]")


def iter_enumerated_reads(source: str, script: Script) -> Iterator[tuple[Command, Word, str]]:
    """Yield `(reading command, glob, name of the reader)` for each glob whose files `script` passes to a reader."""
    for index, command in enumerate(script.commands):
        if command.words[0].text not in ("ls", "find"):
            continue
        consumer = script.commands[index + 1 : index + 2] if command.piped_to == "xargs" else ()
        names = [word.text for other in consumer for word in other.words[1:] if word.text[:1].isalpha()]
        names += (word.text for before, word in pairwise(command.words) if before.text == "-exec")
        if names and names[0] in _READERS:
            yield from ((command, glob, names[0]) for glob in _list_enumerated_globs(command))
    yield from _iter_loop_reads(source, script)


def _iter_loop_reads(source: str, script: Script) -> Iterator[tuple[Command, Word, str]]:
    loops = [assignment for assignment in script.assignments if assignment.scope == "loop"]
    readers = (command for command in script.commands if loops and command.words[0].text in _READERS)
    last_readers = {
        word.text.strip("${}"): command for command in readers for word in command.words if "$" in word.text
    }
    for loop in loops:
        reader, match = last_readers.get(loop.name), _LOOP_GLOB.match(source, loop.end)
        if reader and match and reader.start > loop.end:
            yield reader, Word(unquote(match[1]), *match.span(1)), reader.words[0].text


def _list_enumerated_globs(command: Command) -> list[Word]:
    program, *arguments = command.words
    if program.text == "ls":
        return [word for word in arguments if "*" in word.text]
    if any(word.text in ("!", "-not", "-prune") for word in arguments):
        return []
    names = [word.text for before, word in pairwise(arguments) if before.text == "-name" and "*" in word.text]
    return [root._replace(text=f"{root.text.rstrip('/')}/{name}") for root in arguments[:1] for name in names]
