"""Frees the memory of packages and documents. A report may hold several revisions of a package and a tokenizer."""

import gc

from packlint.analysis.package import Package
from packlint.project.document import Document
from packlint.syntax.source import get_shared_results


def evict_parsed_blocks(document: Document) -> None:
    """Drop the blocks of the prompt `document`, which are parsed again on the next access."""
    vars(document).pop("_blocks", None)


def evict_analyses(package: Package) -> None:
    """Drop the IR, the flows and the graphs of `package`, which are decoded or built again on the next access."""
    for subject in (package, *package.documents):
        for name in ("_blocks", "_flows", "_results", "facts"):
            vars(subject).pop(name, None)
    get_shared_results(package.tree).clear()
    gc.collect(1)


def evict_package(package: Package) -> None:
    """Free the files of `package` at once. It is unusable afterwards."""
    get_shared_results(package.tree).clear()
    vars(package).clear()
    gc.collect(0)  # its graphs have cycles of their own; a full collection would rescan every other package
