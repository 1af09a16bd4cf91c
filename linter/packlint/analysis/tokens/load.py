"""Computes a prompt's token load: its body and the files that it reads."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Sequence
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.file_types import is_markdown
from packlint.core.hashing import compute_digest
from packlint.host import get_host_spec
from packlint.ir.facts import ALWAYS, SELF_ACTOR, Heading
from packlint.project.document import AGENT, Document
from packlint.project.sections import find_sections
from packlint.syntax.positions import Pointer
lazy from packlint.analysis.control_flow.queries import apply_post_dominance
lazy from packlint.analysis.linker import Step
lazy from packlint.analysis.tokens.counter import count_range, count_tokens, prepare_tokenizer
lazy from packlint.project.tools import parse_tool_rules

type OffsetRange = tuple[int, int]
PRELOAD_MODE = "preload"


class LoadedFile(NamedTuple):
    """A file in a load. `tokens` excludes the ranges that an earlier read loaded."""

    path: str
    tokens: int
    when: str
    mode: str  # full | section | search | preload
    sections: tuple[str, ...]
    step: Step | None  # None for a skill that an agent preloads
    ranges: tuple[OffsetRange, ...] = ()  # the character ranges that `tokens` counts


class TokenLoad(NamedTuple):
    prompt: Document
    body: int
    reads: list[LoadedFile]

    @property
    def resident(self) -> int:
        return self.body + sum(read.tokens for read in self.reads if read.when == ALWAYS)

    @property
    def worst_case(self) -> int:
        return self.body + sum(read.tokens for read in self.reads)


def load_of(
    package: Package,
    prompt: Document,
    tokenizer: str,
    *,
    conditional_reads: bool = True,
    delegated_reads: Sequence[Step] = (),
) -> TokenLoad:
    """Compute the token load of `prompt`.

    An agent has its own context window, so a read that a caller delegates to it is not in the caller's load.
    `delegated_reads` adds those reads to the agent's load.
    """
    reads = []
    sources = [prompt]
    for skill in find_preloaded_skills(package, prompt):
        body = (skill.body_start, len(skill.text))
        reads.append(
            LoadedFile(skill.path, count_range(skill, tokenizer, *body), ALWAYS, PRELOAD_MODE, (), None, (body,))
        )
        sources.append(skill)
    steps = [step for source in sources for step in list_own_reads(package, source)]
    steps += (step for step in delegated_reads if step.files)
    covered: dict[str, list[OffsetRange]] = {source.path: [(0, len(source.text))] for source in sources}
    for step in sorted(steps, key=lambda step: step.when != ALWAYS):
        if conditional_reads or step.when == ALWAYS:
            # A path with a placeholder matches several files: count the largest.
            document = max(map(package.get_document, step.files), key=lambda file: len(file.raw))
            mode, sections = step.effect.mode, step.effect.sections
            is_first = document.path not in covered
            ranges = _add_uncovered_ranges(
                compute_read_ranges(document, mode, sections), covered.setdefault(document.path, [])
            )
            if ranges or is_first:
                tokens = sum(count_range(document, tokenizer, *part) for part in ranges)
                reads.append(LoadedFile(document.path, tokens, step.when, mode, sections, step, ranges))
    return TokenLoad(prompt, count_range(prompt, tokenizer, prompt.body_start), reads)


def list_own_reads(package: Package, prompt: Document) -> list[Step]:
    reads = (step for step in package.flow(prompt, conditional_reads=True) if step.files and is_own_step(step))
    return apply_post_dominance(
        package, prompt, reads, lambda read: (read.files, read.effect.mode, read.effect.sections)
    )


def is_own_step(step: Step) -> bool:
    """Return whether the prompt performs `step` itself rather than delegating it to an agent."""
    return step.effect.actor == step.origin.effect.actor == SELF_ACTOR


def find_preloaded_skills(package: Package, prompt: Document) -> list[Document]:
    names = parse_tool_rules(prompt.frontmatter.get("skills")) if prompt.kind == AGENT else []
    skills = (package.find_skill(name) for name in names[: get_host_spec().limits.preloaded_skills])
    return [skill for skill in dict.fromkeys(skills) if skill and is_listed(skill)]


def _add_uncovered_ranges(requested: list[OffsetRange], covered: list[OffsetRange]) -> tuple[OffsetRange, ...]:
    """Insert the parts of `requested` that the sorted list `covered` lacks, and return those parts."""
    uncovered: list[OffsetRange] = []
    for start, end in sorted(requested):
        previous_count = len(uncovered)
        overlapping = slice(bisect_right(covered, start, key=itemgetter(1)), bisect_left(covered, (end,)))
        for first, last in covered[overlapping]:
            if start < first:
                uncovered.append((start, first))
            start = last
        if start < end:
            uncovered.append((start, end))
        for part in uncovered[previous_count:]:
            insort(covered, part)
    return tuple(uncovered)


def compute_read_ranges(document: Document, mode: str, sections: tuple[str, ...]) -> list[OffsetRange]:
    """Return the character ranges of `document` that a read loads.

    Search results are unknown, so they count as empty. An ambiguous section name counts as its largest match.
    """
    full_range = [(0, len(document.text))]
    if mode == "search" or "\0" in document.text:
        return []
    if mode != "section" or not is_markdown(document.path):
        return full_range
    headings = document.facts.headings
    choices = [find_sections(headings, name) for name in sections] or [_find_candidate_sections(headings)]
    # If a section is not found, the model reads the whole file.
    return [_find_largest_section(found) for found in choices] if all(choices) else full_range


def find_main_sections(headings: list[Heading]) -> list[Heading]:
    """Return the headings of the highest level that has more than one."""
    levels = ([heading for heading in headings if heading.level == level] for level in range(1, 7))
    return next((found for found in levels if len(found) > 1), [])


def _find_candidate_sections(headings: list[Heading]) -> list[Heading]:
    """Return the sections that an unnamed section may be.

    If one section is more than half of the file, return its subsections.
    """
    sections = find_main_sections(headings)
    if sections:
        start, end = _find_largest_section(sections)
        if 2 * (end - start) > sections[-1].end - sections[0].start:
            return find_main_sections([heading for heading in headings if start < heading.start < end]) or sections
    return sections


def _find_largest_section(headings: list[Heading]) -> OffsetRange:
    largest = max(headings, key=lambda heading: heading.end - heading.start)
    return largest.start, largest.end


def is_listed(prompt: Document) -> bool:
    return prompt.kind == AGENT or not prompt.frontmatter.get_boolean("disable-model-invocation")


def build_full_description(prompt: Document) -> str:
    keys = ("description",) if prompt.kind == AGENT else ("description", "when_to_use")
    return " - ".join(filter(None, map(prompt.frontmatter.get_string, keys)))


def build_listing_text(package: Package, prompt: Document) -> str:
    """Return the listing line of `prompt`, truncated as by the host. Every conversation loads it."""
    description = build_full_description(prompt)
    if prompt.kind != AGENT:
        description = description[: get_host_spec().limits.description_characters]
    if not is_listed(prompt) or not (description or prompt.kind == AGENT):
        return ""
    prefix = f"{package.name}:" if prompt.in_plugin else ""
    return f"- {prefix}{prompt.name}: {description.strip()}\n"


def listing_tokens(package: Package, prompt: Document, tokenizer: str) -> int:
    text = build_listing_text(package, prompt)
    # Keyed by the listing text, so that an edit to the body does not count it again.
    key = f"listing {tokenizer} {compute_digest(ascii(text).encode())}"
    return package.content_cache.get_or_compute(key, lambda: count_tokens(text, tokenizer))


def prepare_token_counting(package: Package, prompts: Sequence[Document], tokenizer: str) -> None:
    """Load the tokenizer once for all uncached `prompts`, before their facts increase memory use."""
    if uncached := [prompt for prompt in prompts if not prompt.has_cached_facts]:
        listings = [build_listing_text(package, prompt) for prompt in uncached]
        prepare_tokenizer(chain(listings, (prompt.text for prompt in uncached)), tokenizer)


def find_budget_pointer(package: Package, prompt: Document) -> Pointer | None:
    """Return the contract pointer to the budget of `prompt`: under its name, else under `*`."""
    groups = ["agents"] if prompt.kind == AGENT else [f"{prompt.kind}s", "skills"]
    pointers = (("tokens", "budgets", group, name) for name in (*sorted(prompt.names), "*") for group in groups)
    return next((pointer for pointer in pointers if package.contract.get(*pointer) is not None), None)


def count_memory_tokens(package: Package, tokenizer: str) -> dict[str, int]:
    """Return the token count by path of each memory file that every conversation loads."""
    return {file.path: count_range(file, tokenizer, file.body_start) for file in package.memory}
