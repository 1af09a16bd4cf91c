"""A plugin, a marketplace, a project (its `.claude` directory and instructions) or a lone skill, with its analyses."""

from functools import cached_property

from packlint.analysis.linker import Step, build_flow
from packlint.project.base_package import BasePackage
from packlint.project.document import Document
from packlint.project.hooks import Hook, HookTable, find_hook_tables, find_hooks
from packlint.project.location import PROJECT
from packlint.project.memory import ProjectMemory
from packlint.project.references import find_references


class Package(BasePackage):
    @cached_property
    def _flows(self) -> dict[tuple[str, bool, bool], list[Step]]:
        return {}

    @cached_property
    def references(self) -> list[Document]:
        """The Markdown files that the prompts read, directly or transitively."""
        return find_references(self)

    @property
    def documents(self) -> list[Document]:
        return self.prompts + self.references

    @cached_property
    def _memory(self) -> ProjectMemory | None:
        return ProjectMemory(self) if self.kind == PROJECT else None

    @property
    def memory(self) -> list[Document]:
        """The files that a project always loads: CLAUDE.md (or else AGENTS.md), unscoped rules, and their imports."""
        return self._memory.loaded if self._memory else []

    @property
    def instructions(self) -> dict[Document, int]:
        """The import depth of each file in `memory`, each scoped rule, and the AGENTS files of other hosts."""
        return self._memory.import_depths if self._memory else {}

    def flow(
        self, document: Document, *, conditional_reads: bool = False, include_doubtful: bool = False
    ) -> list[Step]:
        """Return the steps of `document` in order, with the references that it always reads inlined.

        The steps are those that the text certainly orders. `include_doubtful` adds those that it may order.
        """
        key = (document.path, conditional_reads, include_doubtful)
        if key not in self._flows:
            self._flows[key] = build_flow(self, document, conditional_reads, include_doubtful)
        return self._flows[key]

    @cached_property
    def hook_tables(self) -> list[HookTable]:
        return list(find_hook_tables(self))

    @cached_property
    def hooks(self) -> list[Hook]:
        return [hook for table in self.hook_tables for hook in find_hooks(table)]
