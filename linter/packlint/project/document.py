"""A Markdown file that the model may be given: a skill, a command, an agent, a reference or project memory."""

from bisect import bisect_right
from functools import cached_property, lru_cache, partial
from typing import Any

from packlint.cache.codec import decode_json
from packlint.cache.content_cache import ContentCache
from packlint.cache.encryption import derive_key
from packlint.core.diagnostics import Span
from packlint.core.hashing import compute_digest
from packlint.ir.facts import Effect, Facts, Fence, PromptModule
from packlint.syntax.frontmatter import Frontmatter
from packlint.syntax.positions import Pointer, PointerLocator
from packlint.syntax.source import StructuredSource
from packlint.vfs.file_system import FileSystem
lazy from packlint.frontends.prompt.comments import extract_commented_effects
lazy from packlint.frontends.prompt.control_flow.extractor import extract_regions
lazy from packlint.frontends.prompt.extractor import extract_module
lazy from packlint.ir.regions import Sequence
lazy from packlint.project.other_hosts import is_in_other_host_directory
lazy from packlint.syntax.frontmatter_parser import parse_frontmatter, parse_with_entries
lazy from packlint.syntax.markdown import Block, Excerpt, parse_markdown
lazy from packlint.syntax.shell import Script, parse_shell
lazy from packlint.syntax.yaml_parser import build_entry_locator

SKILL, COMMAND, AGENT, REFERENCE, MEMORY = "skill", "command", "agent", "reference", "memory"


@lru_cache(maxsize=64)
def _parse_reference(text: str, body_start: int) -> list[Block]:
    """Keep only the latest results. Blocks are a third of the memory of a plugin with hundreds of references."""
    return parse_markdown(text, body_start)


class Document(StructuredSource):
    def __init__(
        self,
        file_system: FileSystem,
        content_cache: ContentCache,
        path: str,
        kind: str,
        *,
        in_plugin: bool,
        default_name: str = "",
        namespace: str = "",
    ) -> None:
        super().__init__(file_system, content_cache, path)
        self.kind = kind
        self.in_plugin = in_plugin
        self.default_name = default_name  # from its directory or file
        self.namespace = namespace  # the subdirectories that the host puts before its name, as `a:b:`

    def __repr__(self) -> str:
        return f"<{self.kind} {self.path}>"

    @cached_property
    def frontmatter(self) -> Frontmatter:
        def parse() -> Frontmatter:
            return parse_frontmatter(self.text)

        # Keyed by the block alone, so that an edit to the body needs no YAML parser.
        opening = self.raw.removeprefix(b"\xef\xbb\xbf")[:3]
        closer = self.raw.find(b"---", self.raw.find(b"\n")) if opening == b"---" else -1
        if closer < 0:
            return Frontmatter("absent")
        block = self.raw[: closer + 3]
        return self._content_cache.get_or_compute(
            f"frontmatter {compute_digest(block)}", parse, partial(decode_json, Frontmatter), partial(derive_key, block)
        )

    @cached_property
    def is_other_host_copy(self) -> bool:
        return not self.in_plugin and is_in_other_host_directory(self.path.removeprefix(self._file_system.root))

    @cached_property
    def data(self) -> dict[str, Any]:
        return {field.key: field.value for field in self.frontmatter.fields}

    def _get_offsets(self, pointer: Pointer) -> tuple[int, int, int, int]:
        if len(pointer) < 2:
            field = self.frontmatter.find_field(str(pointer[0])) if pointer else None
            return field[2:] if field else (0, 0, 0, 3 if self.frontmatter.end else 0)
        return self._locator(pointer)

    @cached_property
    def _locator(self) -> PointerLocator:
        return build_entry_locator(parse_with_entries(self.text)[1])

    @cached_property
    def name(self) -> str:
        """The name without the plugin's prefix."""
        declared = self.frontmatter.get_string("name").strip() if self.kind in (SKILL, AGENT) else ""
        return self.namespace + (declared or self.default_name)

    @property
    def names(self) -> set[str]:
        """Every name that the host finds it by."""
        if self.kind == AGENT:
            return {self.name}
        return {self.name, self.namespace + self.default_name, self.frontmatter.get_string("name") or self.name}

    @property
    def body_start(self) -> int:
        return self.frontmatter.end

    @cached_property
    def _blocks(self) -> list[Block]:
        return parse_markdown(self.text, self.body_start)

    @property
    def blocks(self) -> list[Block]:
        """The parsed Markdown. It is not cached: use it in file rules, or under `cached`."""
        return _parse_reference(self.text, self.body_start) if self.kind == REFERENCE else self._blocks

    @cached_property
    def facts(self) -> Facts:
        def read() -> PromptModule:
            return extract_module(self.text, self.blocks)

        return Facts(
            self.cached("facts", partial(self.compute_shared, "facts", read), partial(decode_json, PromptModule))
        )

    @property
    def regions(self) -> Sequence:
        """The control structure. It is in the content cache like `facts`, but only its graph stays in memory."""

        def extract() -> Sequence:
            return extract_regions(self.text, self.blocks, self.facts.fences)

        return self.cached("regions", extract, partial(decode_json, Sequence))

    @property
    def has_cached_facts(self) -> bool:
        """Whether its facts are known without parsing it."""
        return "facts" in vars(self) or self.is_cached("facts")

    @cached_property
    def called_agents(self) -> set[str]:
        return {effect.target for effect in self.facts.effects if effect.kind == "agent"}

    @property
    def scripts(self) -> list[tuple[Fence, Excerpt, Script]]:
        """Each shell block, parsed. `Excerpt.to_file_range` converts script offsets to file offsets."""
        shells = {fence.start: fence for fence in self.facts.fences if fence.is_shell}
        blocks = (block for block in self.blocks if block.kind == "fence" and block.start in shells) if shells else ()
        excerpts = [(shells[block.start], Excerpt(self.text, block.content_ranges)) for block in blocks]
        return [(fence, excerpt, parse_shell(excerpt.text)) for fence, excerpt in excerpts]

    @cached_property
    def commented_effects(self) -> list[Effect]:
        """What the file would order if nothing in it were commented out."""
        return extract_commented_effects(self.text, self.body_start, self.blocks, self.facts)

    @cached_property
    def prose(self) -> str:
        """The text with frontmatter, fences and comments replaced by spaces, which preserves offsets."""

        def list_non_prose_ranges() -> list[tuple[int, int]]:
            return [(block.start, block.end) for block in self.blocks if block.kind in ("fence", "comment")]

        parts, offset = [" " * self.body_start], self.body_start
        for start, end in self.cached("not prose", list_non_prose_ranges):
            parts += [self.text[offset:start], " " * (end - max(start, offset))]
            offset = max(offset, end)
        return "".join(parts) + self.text[offset:]

    def span_of(self, effect: Effect) -> Span:
        return self.span(effect.start, effect.end)


def find_enclosing_fence(document: Document, offset: int) -> Fence | None:
    fences = document.facts.fences
    index = bisect_right(fences, offset, key=lambda fence: fence.start) - 1
    return fences[index] if index >= 0 and offset < fences[index].end else None


def has_shell(document: Document) -> bool:
    return any(fence.is_shell for fence in document.facts.fences)
