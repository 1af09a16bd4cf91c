"""Explains why an `@path` import in an instruction file imports nothing."""

import posixpath
from enum import Enum, auto
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.file_types import CONFIGURATION_SUFFIXES, PROSE_SUFFIXES
from packlint.core.lazy_regex import compile_lazily
from packlint.core.suggestions import nearest
from packlint.project.document import Document
from packlint.project.memory import MemoryImport
from packlint.vfs.gitignore import GitignoreMatcher
lazy from packlint.analysis.name_candidates import list_entry_names

_NON_PATH_CHARACTER = compile_lazily(r"[^\w./\\ -]")


class ImportProblemKind(Enum):
    NON_ASCII_START = auto()
    TRAILING_TEXT = auto()
    MISSING_FILE = auto()


class ImportProblem(NamedTuple):
    kind: ImportProblemKind
    path: str  # the prefix of `MemoryImport.raw_path` that is the intended path
    suggestion: str = ""  # for a missing file, an existing path in import syntax, without the `@`


def find_import_problem(package: Package, document: Document, item: MemoryImport) -> ImportProblem | None:
    """Return None if `item` resolves, is probably not an import, or names a file that may be absent."""
    tree, resolved_path = package.tree, item.resolve_path(document)
    if not resolved_path or not resolved_path.startswith(tree.root + "/"):
        return None
    if not item.is_followed and tree.is_file(resolved_path):
        return ImportProblem(ImportProblemKind.NON_ASCII_START, item.raw_path)
    if tree.exists(resolved_path):
        return None
    path = _NON_PATH_CHARACTER.split(item.raw_path)[0].rstrip(".")
    intended_path = item._replace(raw_path=path).resolve_path(document)
    if path != item.raw_path and tree.is_file(intended_path or ""):
        return ImportProblem(ImportProblemKind.TRAILING_TEXT, path)
    # Without a known suffix or a leading `./`, an `@word` may be a user name, a decorator or an npm scope.
    is_path = path.endswith(PROSE_SUFFIXES + CONFIGURATION_SUFFIXES) or path.startswith(("./", "../"))
    if not is_path or ".local." in path or GitignoreMatcher(tree).is_directory_ignored(resolved_path):
        return None
    suggestion = _suggest_import_path(package, document, path, intended_path or resolved_path)
    return ImportProblem(ImportProblemKind.MISSING_FILE, path, suggestion)


def _suggest_import_path(package: Package, document: Document, raw_path: str, missing_path: str) -> str:
    """Resolve `raw_path` from the project root, or else find a similar name in the directory of `missing_path`."""
    existing_path = posixpath.normpath(f"{posixpath.dirname(package.root)}/{raw_path}")
    if not package.tree.is_file(existing_path):
        directory, name = posixpath.split(missing_path)
        if not (similar_name := nearest(name, list_entry_names(package, directory))):
            return ""
        existing_path = f"{directory}/{similar_name}"
    relative_path = posixpath.relpath(existing_path, posixpath.dirname(document.path)).replace(" ", "\\ ")
    return relative_path if relative_path[0].isascii() else f"./{relative_path}"
