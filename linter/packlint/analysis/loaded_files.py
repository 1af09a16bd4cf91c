"""The text that a flow loads, for matching what is no step of that flow."""

from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.linker import Step, resolve_effect, resolve_section_ranges
from packlint.analysis.package import Package
from packlint.ir.facts import ALWAYS, CONDITIONAL
from packlint.project.document import Document


class LoadedFile(NamedTuple):
    document: Document
    read: Step | None = None  # None for the prompt itself
    ranges: list[tuple[int, int]] | None = None  # None for the whole file

    def covers(self, offset: int) -> bool:
        return self.ranges is None or any(start <= offset < end for start, end in self.ranges)


def list_loaded_files(
    package: Package, prompt: Document, flow: list[Step], *, conditional_reads: bool = False
) -> list[LoadedFile]:
    """Return `prompt` and each file that its `flow` always reads or, with `conditional_reads`, may read."""
    files = [LoadedFile(prompt)]
    for read in flow:
        if len(read.files) == 1 and read.effect.mode != "search" and (conditional_reads or read.when == ALWAYS):
            document = package.get_document(read.files[0])
            files.append(LoadedFile(document, read, resolve_section_ranges(document, read.effect)[0]))
    return files


def iter_declaration_steps(
    package: Package, prompt: Document, flow: list[Step], conditional_reads: bool
) -> Iterator[Step]:
    """Yield a step for each `export`, `unset` or the like in `prompt`, and in the Markdown that its `flow` reads."""
    for file in list_loaded_files(package, prompt, flow, conditional_reads=conditional_reads):
        document, read = file.document, file.read
        for declaration in document.facts.declarations if document.path.endswith(".md") else ():
            if file.covers(declaration.start) and (effect := resolve_effect(package, prompt, declaration)):
                when = CONDITIONAL if read and read.when != ALWAYS else effect.when
                yield Step(effect, document, when, (), read, read and read.origin, bool(read and not read.is_certain))
