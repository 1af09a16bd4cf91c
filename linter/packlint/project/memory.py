"""A project's instruction files (CLAUDE.md, AGENTS.md, `.claude/rules`) and their imports."""

import posixpath
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from packlint.core.file_types import is_markdown
from packlint.core.lazy_regex import compile_lazily
from packlint.core.paths import parent
from packlint.project.base_package import BasePackage
from packlint.project.document import MEMORY, Document

MAX_IMPORT_DEPTH = 4
_IMPORT = compile_lazily(r"(?<!\S)([*_]{0,2}|\[)@([\w.~/-](?:\\ |[^\s\\*\]])*)")


class MemoryImport(NamedTuple):
    """An `@path`. The path runs to the next white space, less any closing ASCII punctuation."""

    start: int
    end: int
    raw_path: str

    @property
    def is_followed(self) -> bool:
        """Whether the host loads it. The host ignores a path that starts with a non-ASCII letter."""
        return self.raw_path[0].isascii()

    def resolve_path(self, document: Document) -> str | None:
        """None for a path outside any project, such as one in the user's home."""
        path = self.raw_path.partition("#")[0].replace("\\ ", " ")
        if not path or path[0] in "~/":
            return None
        return posixpath.normpath(posixpath.join(parent(document.path), path))


def imports_of(document: Document) -> list[MemoryImport]:
    if b"@" not in document.raw or not is_markdown(document.path):
        return []
    return document.cached(
        "imports", lambda: _read_imports(document), lambda rows: [MemoryImport(*row) for row in rows]
    )


def _read_imports(document: Document) -> list[MemoryImport]:
    text = list(document.prose)
    for block in document.blocks:
        for inline in (inline for part in (block, *block.cells) for inline in part.inlines if inline.kind != "link"):
            text[inline.start : inline.end] = " " * (inline.end - inline.start)
    matches = _IMPORT.finditer("".join(text))
    paths = ((found, found[2].rstrip(".,;:!?)" + found[1])) for found in matches)
    return [MemoryImport(found.end(1), found.start(2) + len(path), path) for found, path in paths if path]


class ProjectMemory:
    def __init__(self, package: BasePackage) -> None:
        self._package = package
        self._documents: dict[str, Document] = {}
        file_system, project = package.tree, parent(package.root)
        claude = self._load_existing(
            f"{project}/{name}" for name in ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
        )
        agents = self._load_existing([f"{project}/AGENTS.md", f"{package.root}/AGENTS.md"])
        rules = self._load_existing(path for path in file_system.walk(f"{package.root}/rules") if path.endswith(".md"))
        unscoped = [rule for rule in rules if rule.frontmatter.get("paths") in (None, "", [], "**", ["**"])]
        # By default the host falls back on AGENTS.md only where the project has no CLAUDE.md.
        self.loaded = list(self._compute_import_depths([*(claude or agents), *unscoped]))
        override = self._load_existing([f"{project}/AGENTS.override.md"])  # only Codex loads it
        self.import_depths = self._compute_import_depths([*claude, *rules, *agents, *override])

    def _load_existing(self, paths: Iterable[str]) -> list[Document]:
        package = self._package
        present = [path for path in paths if package.tree.is_file(path) and not package.is_excluded(path)]
        for path in present:
            if path not in self._documents:
                self._documents[path] = Document(package.tree, package.content_cache, path, MEMORY, in_plugin=False)
        return [self._documents[path] for path in present]

    def _compute_import_depths(self, roots: list[Document]) -> dict[Document, int]:
        """Return the minimum import depth of each document that is reachable from `roots`."""
        depths = dict.fromkeys(roots, 0)
        pending = deque(roots)
        while pending and depths[document := pending.popleft()] < MAX_IMPORT_DEPTH:
            paths = (item.resolve_path(document) for item in imports_of(document) if item.is_followed)
            for imported in self._load_existing(filter(None, paths)):
                if imported not in depths and b"\0" not in imported.raw:
                    depths[imported] = depths[document] + 1
                    pending.append(imported)
        return depths
