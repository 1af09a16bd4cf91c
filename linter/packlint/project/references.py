"""The files that prompts read, directly or transitively."""

from collections.abc import Iterator

from packlint.core.file_types import COMMON_FILE_NAMES, is_markdown
from packlint.core.paths import is_within
from packlint.ir.facts import Effect
from packlint.project.base_package import BasePackage
from packlint.project.document import Document
lazy from packlint.frontends.prompt.scoring import add_late_feature


def files_read(package: BasePackage, document: Document, effect: Effect) -> tuple[str, ...]:
    files = package.paths.resolve(document, effect.target, is_link=effect.via == "link").files
    return tuple(file for file in files if file != document.path and package.tree.is_file(file))


def rescore_read(package: BasePackage, document: Document, read: Effect) -> Effect:
    """Return the doubtful `read`, with the feature `shipped_file` if the package has the file."""
    is_shipped = read.target not in COMMON_FILE_NAMES and any(
        is_within(file, package.root) for file in files_read(package, document, read)
    )
    return Effect(add_late_feature(read.instruction, "shipped_file")) if is_shipped else read


def _iter_certain_reads(package: BasePackage, document: Document) -> Iterator[Effect]:
    for effect in document.facts.possible:
        if effect.type == "read" and (effect.is_certain or rescore_read(package, document, effect).is_certain):
            yield effect


def find_references(package: BasePackage, *, include_doubtful: bool = False) -> list[Document]:
    found = (
        reference for level in iter_reference_levels(package, include_doubtful=include_doubtful) for reference in level
    )
    return sorted(found, key=lambda reference: reference.path)


def iter_reference_levels(package: BasePackage, *, include_doubtful: bool = False) -> Iterator[list[Document]]:
    """Yield the references breadth first, one list for each depth, before that depth is parsed."""
    seen = {prompt.path for prompt in package.components}
    level = package.prompts
    while level:
        reads = (
            (document, effect)
            for document in level
            for effect in (document.facts.possible if include_doubtful else _iter_certain_reads(package, document))
            if effect.type == "read"
        )
        paths = dict.fromkeys(path for document, effect in reads for path in files_read(package, document, effect))
        level = [
            package.get_document(path) for path in paths if path not in seen and is_followed_reference(package, path)
        ]
        seen.update(paths)
        yield level


def is_followed_reference(package: BasePackage, path: str) -> bool:
    return is_markdown(path) and is_within(path, package.root) and not package.is_excluded(path)
