"""Builds the text of an initial contract and loading map."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from packlint.analysis.package import Package
from packlint.commands.init.budgets import (
    HEADROOM_PERCENT,
    add_headroom,
    build_budgets,
    compute_big_file_threshold,
    count_package_listing_tokens,
    iter_resident_loads,
    prefetch_token_counts,
)
from packlint.commands.init.map_entries import MapEntryData, build_map_entries
from packlint.commands.init.ownership import find_resolvable_name, group_paths_by_owners
from packlint.commands.init.red_lines import iter_prompt_red_lines, iter_push_red_lines
from packlint.commands.init.yaml_writer import format_block_item, format_inline_yaml
from packlint.config.contract import RedLine, StepPattern
from packlint.config.loader import CONTRACT_FILE_NAMES
from packlint.core.text import format_count
from packlint.ir.facts import ALWAYS
from packlint.project.document import Document
from packlint.rule import Rule

LOADING_MAP_FILE_NAME = "loading-map.yaml"
# Any contract raises these rules to errors, so the draft lowers those that the package currently violates.
_STRICTER_UNDER_CONTRACT = ("dead-section", "table-read-whole")

_CONTRACT_HEADER = """\
# The contract that `packlint check` holds the prompts to.
# `packlint init` drafted it from what they do today, faults included. Keep what must stay true, and delete the rest.
version: 1"""
_MAP_HEADER = """\
# Which prompt reads which shipped file, when and how. Paths start at the package's root.
# `when` is `always`, or the condition in words. `mode` is full, section or search. Any entry may take a `note`.
# `packlint map` brings this up to date, and keeps comments and notes.
version: 1"""


class Draft(NamedTuple):
    files: dict[str, str]  # text by name
    summary: str


def build_draft(packages: list[Package], rules: Sequence[Rule], worker_count: int) -> Draft:
    """Build the draft for `packages`, which share one root. Marketplace entries can share a root."""
    for package in packages:
        prefetch_token_counts(package, worker_count)
    parts, counts, files = [_CONTRACT_HEADER], [], {}
    prompts = list({prompt.path: (package, prompt) for package in packages for prompt in package.prompts}.values())
    reads = {
        (prompt.kind, find_resolvable_name(package, prompt)): entries
        for package, prompt in prompts
        if (entries := build_map_entries(package, prompt))
    }
    if packages[0].tree.exists(f"{packages[0].root}/{LOADING_MAP_FILE_NAME}"):
        parts.append(
            f"# {LOADING_MAP_FILE_NAME} was already here. To hold the prompts to it:\n"
            f"# loading_map: {LOADING_MAP_FILE_NAME}"
        )
    elif not all(name for _, name in reads):
        parts.append("# There is no loading map, since two prompts have one name and a map could not tell them apart.")
    else:
        files[LOADING_MAP_FILE_NAME] = "\n".join(_iter_map_lines(reads)) + "\n"
        parts.append(f"loading_map: {LOADING_MAP_FILE_NAME}")
        counts.append(format_count(sum(map(len, reads.values())), "read"))
    ownership, red_lines = (
        list(_iter_ownership_items(packages)),
        list(map(_format_red_line, _iter_red_lines(packages, prompts))),
    )
    parts += [
        _format_section(
            "ownership", ownership, "Who may write each file in the user's project. Anyone else is an error."
        ),
        _format_section(
            "red_lines",
            red_lines,
            "The calls and gates that each prompt must keep, and what must precede a push, merge or deletion.",
        ),
        _format_token_section(packages),
        _format_severity_section(packages, rules),
    ]
    counts += [format_count(len(ownership), "owner"), format_count(len(red_lines), "red line"), "token budgets"]
    files[CONTRACT_FILE_NAMES[0]] = "\n\n".join(filter(None, parts)) + "\n"
    return Draft(files, ", ".join(counts))


def _format_section(key: str, items: list[str], comment: str) -> str:
    return "\n".join([f"# {comment}", f"{key}:", *items]) if items else ""


def _iter_map_lines(reads: dict[tuple[str, str | None], list[MapEntryData]]) -> Iterator[str]:
    yield _MAP_HEADER
    for group in dict.fromkeys(kind for kind, _ in reads):
        yield f"\n{group}s:"
        for (kind, name), entries in reads.items():
            if kind == group:
                yield f"  {format_inline_yaml(name)}:"
                yield from (line for entry in entries for line in format_block_item(entry, 4))


def _iter_ownership_items(packages: list[Package]) -> Iterator[str]:
    for owners, paths in group_paths_by_owners(packages).items():
        skills = [owner.name for owner in owners if not owner.is_agent]
        writers: list[dict[str, Any]] = [{"skills": skills}] if skills else []
        writers += [{"agent": owner.name} for owner in owners if owner.is_agent]
        lines = format_block_item({"paths": paths} | (writers[0] if len(writers) == 1 else {"writers": writers}), 2)
        if len(writers) > 1:
            lines[-1] += "  # several write it today: keep this only if it is a hand-over"
        yield "\n".join(lines)


def _iter_red_lines(packages: list[Package], prompts: list[tuple[Package, Document]]) -> Iterator[RedLine]:
    used_names: set[str] = set()
    for package, prompt in prompts:
        name = package.relative(prompt.path) if prompt.name in used_names else prompt.name
        used_names.add(name)
        yield from iter_prompt_red_lines(package, prompt, name)
    if len(packages) == 1:  # a limit on the whole root must hold for each package in it
        yield from iter_push_red_lines(packages[0])


def _serialize_step(step: StepPattern) -> dict[str, Any]:
    target = {step.type: [*map(_serialize_step, step.alternatives)] or step.pattern}
    options = {
        "with": step.arguments,
        "when": step.only_always and ALWAYS,
        "on_failure": step.stops_on_failure and "stop",
    }
    return target | {key: value for key, value in options.items() if value}


def _format_red_line(red_line: RedLine) -> str:
    fields = {
        "id": red_line.id,
        "in": [*red_line.files, *(f"!{glob}" for glob in red_line.excluded_files)],
        "before": red_line.before and _serialize_step(red_line.before),
        "ordered": red_line.ordered,
        "forbid": [*map(_serialize_step, red_line.forbid)],
        "require": [*map(_serialize_step, red_line.require)] if len(red_line.require) == 1 else [],
    }
    lines = format_block_item({key: value for key, value in fields.items() if value}, 2)
    if len(red_line.require) > 1:
        lines += [
            "    require:",
            *(f"      - {format_inline_yaml(_serialize_step(step))}" for step in red_line.require),
        ]
    return "\n".join(lines)


def _format_token_section(packages: list[Package]) -> str:
    groups: dict[str, dict[str, int]] = {}
    for group, name, load in (row for package in packages for row in iter_resident_loads(package)):
        named = groups.setdefault(group, {})
        named[name] = max(load, named.get(name, 0))
    listing = max(map(count_package_listing_tokens, packages))
    lines = [
        f"# Limits on what is always loaded: today's count and {HEADROOM_PERCENT}%, rounded up.",
        "tokens:",
        f"  tokenizer: {packages[0].contract.tokenizer}",
        f"  big_file: {max(map(compute_big_file_threshold, packages))}  # no larger file may always be read whole",
        "  budgets:",
        f"    listing: {add_headroom(listing)}  # drafted at {listing:,}",
    ]
    lines += [f"    {group}: {format_inline_yaml(build_budgets(loads))}" for group, loads in groups.items()]
    return "\n".join(lines)


def _format_severity_section(packages: list[Package], rules: Sequence[Rule]) -> str:
    stricter = (rule for rule in rules if rule.id in _STRICTER_UNDER_CONTRACT)
    overrides = [f"  {rule.id}: warning" for rule in stricter if any(any(rule.check(package)) for package in packages)]
    return _format_section("severity", overrides, "The prompts break these rules today. Mend them, then delete this.")
