"""Checks prompts against the limits at which the host truncates them."""

from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.text import quote_code
from packlint.host import get_host_spec
from packlint.ir.facts import ALWAYS
from packlint.project.document import AGENT, Document
lazy from packlint.analysis.linker import Step
lazy from packlint.analysis.tokens.counter import find_last_line_within_limit
lazy from packlint.analysis.tokens.load import (
    TokenLoad,
    build_full_description,
    build_listing_text,
    is_listed,
    listing_tokens,
)


class HostLimitViolation(NamedTuple):
    code: str
    span: Span
    message: str
    steps: tuple[Step, ...] = ()  # the required steps after the truncation point


def count_listing_characters(package: Package) -> int:
    """Count the characters that `package` uses of the host's listing budget for skills and commands."""
    return sum(len(build_listing_text(package, prompt)) for prompt in package.prompts if prompt.kind != AGENT)


def check_listing_limits(package: Package, tokenizer: str) -> Iterator[HostLimitViolation]:
    limits = get_host_spec().limits
    if (characters := count_listing_characters(package)) > limits.listing_characters:
        skills = (prompt for prompt in package.prompts if prompt.kind != AGENT)
        longest = max(skills, key=lambda prompt: len(build_listing_text(package, prompt)))
        message = (
            f"skills and commands list {characters:,} characters, and the host's budget for all plugins is "
            f"{limits.listing_characters:,}: the least used lose their descriptions (this is the longest)"
        )
        yield HostLimitViolation("listing-budget", _get_description_span(longest), message)
    agents = {agent: listing_tokens(package, agent, tokenizer) for agent in package.agents}
    if (tokens := sum(agents.values())) > limits.agent_listing_tokens:
        message = (
            f"agents list {tokens:,} tokens, and the host warns above {limits.agent_listing_tokens:,} "
            "(this is the longest)"
        )
        yield HostLimitViolation("agent-listing", _get_description_span(max(agents, key=agents.__getitem__)), message)


def _get_description_span(prompt: Document) -> Span:
    field = prompt.frontmatter.find_field("description")
    return prompt.span(field.start, field.end) if field else prompt.span()


def check_prompt_limits(package: Package, load: TokenLoad, tokenizer: str) -> Iterator[HostLimitViolation]:
    prompt, limits = load.prompt, get_host_spec().limits
    length, limit = len(build_full_description(prompt)), limits.description_characters
    if prompt.kind != AGENT and is_listed(prompt) and length > limit:
        message = f"the listing shows only the first {limit:,} of this description's {length:,} characters"
        yield HostLimitViolation("description-cut", _get_description_span(prompt), message)
    for read in load.reads:
        if read.step is None or read.step.effect.via in ("shell", "load"):
            continue
        text = package.get_document(read.path).text
        lines = max((text.count("\n", start, end - 1) + 1 for start, end in read.ranges), default=0)
        for size, limit, unit in ((read.tokens, limits.read_tokens, "tokens"), (lines, limits.read_lines, "lines")):
            if size > limit and (unit == "lines" or len(read.ranges) == 1):
                name = quote_code(package.relative(read.path))
                message = f"this read of {name} has {size:,} {unit}, and one Read gives only the first {limit:,}"
                yield HostLimitViolation("read-limit", read.step.span, message)
                break
    if line := find_compaction_line(load, tokenizer):
        truncation_offset = prompt.lines.get_offset(line, 1)
        steps = drop_redundant_tool_steps(package.flow(prompt))
        truncated_steps = tuple(
            step for step in steps if step.when == ALWAYS and step.origin.effect.start >= truncation_offset
        )
        count = {0: "no required step lies", 1: "1 required step lies"}.get(
            len(truncated_steps), f"{len(truncated_steps)} required steps lie"
        )
        message = (
            f"compaction keeps the first {limits.skill_tokens_after_compaction:,} of this {prompt.kind}'s "
            f"{load.body:,} tokens, which end here: {count} beyond"
        )
        yield HostLimitViolation(
            "compaction", prompt.span(truncation_offset, truncation_offset), message, truncated_steps
        )


def drop_redundant_tool_steps(flow: list[Step]) -> list[Step]:
    """Remove each tool step that shares a line with another step, as in "use the Agent tool to run X"."""
    action_lines = {(step.document.path, step.line) for step in flow if step.effect.type != "tool"}
    return [step for step in flow if step.effect.type != "tool" or (step.document.path, step.line) not in action_lines]


def find_compaction_line(load: TokenLoad, tokenizer: str) -> int | None:
    """Return the first line of a skill that compaction removes, or None.

    An agent's body is its system prompt, which is never compacted.
    """
    prompt, retained_tokens = load.prompt, get_host_spec().limits.skill_tokens_after_compaction
    if prompt.kind == AGENT or load.body <= retained_tokens:
        return None
    return find_last_line_within_limit(prompt, tokenizer, prompt.body_start, retained_tokens) + 1
