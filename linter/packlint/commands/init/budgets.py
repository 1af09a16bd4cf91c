"""Computes token budgets from the current loads, with headroom."""

from collections.abc import Iterator
from functools import partial

from packlint.analysis.package import Package
from packlint.analysis.tokens.counter import count_range
from packlint.analysis.tokens.load import listing_tokens, load_of
from packlint.analysis.tokens.saving_detection import DEFAULT_BIG_FILE_TOKENS
from packlint.commands.init.ownership import find_resolvable_name
from packlint.engine.token_prefetch import prefetch_token_loads
from packlint.ir.facts import ALWAYS, SELF_ACTOR
from packlint.project.document import AGENT

HEADROOM_PERCENT = 10
_ROUNDING_STEP = 50
_MAX_NAMED_BUDGETS = 5


def add_headroom(tokens: int) -> int:
    return (tokens * (100 + HEADROOM_PERCENT) // 100 // _ROUNDING_STEP + 1) * _ROUNDING_STEP


def build_budgets(loads_by_name: dict[str, int]) -> dict[str, int]:
    """Return a budget for each of the largest prompts, and one under `*` for the others."""
    names = sorted(loads_by_name, key=loads_by_name.__getitem__, reverse=True)
    budgets = {name: add_headroom(loads_by_name[name]) for name in names[:_MAX_NAMED_BUDGETS]}
    if other_names := names[_MAX_NAMED_BUDGETS:]:
        budgets["*"] = add_headroom(loads_by_name[other_names[0]])
    return budgets


def prefetch_token_counts(package: Package, worker_count: int) -> None:
    tokenizer = package.contract.tokenizer
    count_load = partial(load_of, package, tokenizer=tokenizer, conditional_reads=False)
    prefetch_token_loads(package, tokenizer, count_load, worker_count)


def iter_resident_loads(package: Package) -> Iterator[tuple[str, str, int]]:
    """Yield each prompt's budget group, name and load. Prompts that share a name share a budget, so use the largest."""
    largest: dict[tuple[bool, str], int] = {}
    for prompt in package.prompts:
        load = load_of(package, prompt, package.contract.tokenizer, conditional_reads=False).resident
        for key in ((prompt.kind == AGENT, name) for name in prompt.names):
            largest[key] = max(load, largest.get(key, 0))
    for prompt in package.prompts:
        if name := find_resolvable_name(package, prompt):
            yield f"{prompt.kind}s", name, largest[prompt.kind == AGENT, name]


def count_package_listing_tokens(package: Package) -> int:
    return sum(listing_tokens(package, prompt, package.contract.tokenizer) for prompt in package.components)


def compute_big_file_threshold(package: Package) -> int:
    """Return the default `big_file` threshold, or a higher one if a prompt always reads a larger file in full."""
    steps = [step for prompt in package.prompts for step in package.flow(prompt) if step.when == ALWAYS]
    files = {
        file for step in steps if (step.effect.mode, step.effect.actor) == ("full", SELF_ACTOR) for file in step.files
    }
    largest = max((count_range(package.get_document(file), package.contract.tokenizer) for file in files), default=0)
    return DEFAULT_BIG_FILE_TOKENS if largest <= DEFAULT_BIG_FILE_TOKENS else add_headroom(largest)
