"""Finds the code spans that give a subcommand of a script without the script."""

from collections.abc import Iterator

from packlint.analysis.command_aliases import iter_command_lines
from packlint.analysis.package import Package
from packlint.analysis.residual.live_text import is_live_prose
from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.lexicon import KNOWN_PROGRAMS
from packlint.frontends.shell.command_line import command_pattern
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document

_CODE_SPAN = compile_lazily(r"`([^`]+)`")


def iter_subcommand_ranges(package: Package, document: Document, command: str) -> Iterator[OffsetRange]:
    """Yield each live code span with the subcommand of `command` and arguments, if `document` runs its program."""
    pattern = command_pattern(command)
    subcommand = pattern.argv[1] if len(pattern.argv) > 1 else ""
    is_ambiguous = pattern.program in KNOWN_PROGRAMS or subcommand in KNOWN_PROGRAMS
    if is_ambiguous or not subcommand[:1].isalpha() or f"`{subcommand} " not in document.text:
        return
    runs = (effect for effect in document.facts.possible if effect.type == "run")
    lines = (argv for run in runs for argv in iter_command_lines(package, document, run.argv, run.start))
    if all(pattern.extract_arguments(argv) is None for argv in lines):
        return
    for match in _CODE_SPAN.finditer(document.prose):
        is_command = match[1].startswith(f"{subcommand} ") and pattern.matches([pattern.program, *match[1].split()])
        if is_command and is_live_prose(document, match.start(1)):
            yield match.span(1)
