"""Builds the token report of one package."""

from functools import partial

from packlint.analysis.package import Package
from packlint.analysis.tokens.host_limits import check_listing_limits, count_listing_characters
from packlint.analysis.tokens.load import (
    count_memory_tokens,
    find_budget_pointer,
    listing_tokens,
    load_of,
)
from packlint.commands.tokens.comparison import add_revision_comparison
from packlint.commands.tokens.component_report import analyse_component, build_limit_report, get_path_and_line
from packlint.commands.tokens.ownership_matrix import build_ownership_rows
from packlint.commands.tokens.records import BaseRevision, Breach, BudgetUsage, MemoryFile, PluginReport
from packlint.commands.tokens.trend import build_trend
from packlint.core.paths import is_within, to_display_path
from packlint.core.text import quote_code
from packlint.engine.history import ReleaseHistory
from packlint.engine.token_prefetch import prefetch_token_loads
from packlint.project.document import Document
from packlint.syntax.positions import Pointer

_LISTING_BUDGET = ("tokens", "budgets", "listing")


def build_plugin_report(
    package: Package,
    target: str,
    tokenizer: str,
    history: ReleaseHistory,
    against: str | None,
    release_count: int,
    worker_count: int,
) -> PluginReport:
    """Report on the prompts of `package` under the path `target`, or on all of them if none is under it."""
    prompts = [prompt for prompt in package.prompts if is_within(prompt.path, target)] or package.prompts
    if prompts == package.prompts:
        analyse_prompt = partial(analyse_component, package, tokenizer=tokenizer, memory=0)
        prefetch_token_loads(package, tokenizer, analyse_prompt, worker_count)
    plugin = _add_budgets(_measure_loads(package, prompts, tokenizer), package, prompts)
    if against is None and plugin.growth_limit:
        against = next((tag.name for tag in reversed(history.list_package_releases(package))), None)
    if against is not None:
        commit = history.find_base_commit(against)
        old = history.find_package_at_commit(commit, package) if commit else None
        base = BaseRevision(against, commit, listing=0, memory=0, removed=[])
        plugin = add_revision_comparison(plugin, base, old, package, prompts, tokenizer)
    return plugin._replace(trend=build_trend(package, history, tokenizer, release_count, worker_count))


def _measure_loads(package: Package, prompts: list[Document], tokenizer: str) -> PluginReport:
    """Return a report without budget usage, changes or trend."""
    memory = count_memory_tokens(package, tokenizer)
    analyses = [analyse_component(package, prompt, tokenizer, sum(memory.values())) for prompt in prompts]
    savings = [saving for analysis in analyses for saving in analysis.savings]
    limits = [build_limit_report(package, limit) for limit in check_listing_limits(package, tokenizer)]
    return PluginReport(
        name=package.name,
        path=to_display_path(package.root),
        listing=_count_listing_tokens(package, tokenizer),
        listing_characters=count_listing_characters(package),
        memory=sum(memory.values()),
        memory_files=[MemoryFile(to_display_path(path), tokens) for path, tokens in memory.items()],
        components=[analysis.component for analysis in analyses],
        savings=sorted(savings, key=lambda saving: -saving.tokens),
        limits=limits + [limit for analysis in analyses for limit in analysis.limits],
        listing_budget=package.contract.get(*_LISTING_BUDGET),
        budget_tokenizer=package.contract.tokenizer,
        budgets=[],
        breaches=[],
        growth_limit=package.contract.get("tokens", "growth") or None,
        against=None,
        trend=[],
        ownership=build_ownership_rows(package, prompts),
    )


def _count_listing_tokens(package: Package, tokenizer: str) -> int:
    return sum(listing_tokens(package, prompt, tokenizer) for prompt in package.prompts)


def _add_budgets(plugin: PluginReport, package: Package, prompts: list[Document]) -> PluginReport:
    """Return `plugin` with its budget usage, counted with the contract's tokenizer rather than the report's."""
    contract, tokenizer = package.contract, plugin.budget_tokenizer
    usages: list[tuple[BudgetUsage, Pointer]] = []
    if plugin.listing_budget is not None:
        used = _count_listing_tokens(package, tokenizer)
        usages.append((BudgetUsage("listing", package.name, used, plugin.listing_budget), _LISTING_BUDGET))
    components = list(plugin.components)
    for index, prompt in enumerate(prompts):
        if pointer := find_budget_pointer(package, prompt):
            budget = contract.get(*pointer)
            components[index] = components[index]._replace(budget=budget)
            used = load_of(package, prompt, tokenizer, conditional_reads=False).resident
            usages.append((BudgetUsage(prompt.kind, prompt.name, used, budget), pointer))
    breaches = []
    for (kind, name, used, budget), pointer in usages:
        if used > budget:
            subject = "the listing" if kind == "listing" else f"the {kind} {quote_code(name)}"
            message = f"{subject} loads {used:,} {tokenizer} tokens, {used - budget:,} over its budget of {budget:,}"
            location = get_path_and_line(package, contract.get_value_span(*pointer))
            breaches.append(Breach("over-budget", kind, name, message, *location))
    return plugin._replace(components=components, budgets=[usage for usage, _ in usages], breaches=breaches)
