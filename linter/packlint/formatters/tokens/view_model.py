"""The tables and phrases that all formats share. Text from a package is quoted in backticks."""

import posixpath
from typing import NamedTuple

from packlint.analysis.tokens.saving import format_token_amount
from packlint.commands.tokens.command import TokenReport
from packlint.commands.tokens.records import (
    Breach,
    BudgetUsage,
    CallReport,
    ChangeCause,
    ComponentReport,
    LimitReport,
    LoadChange,
    PluginReport,
    ReadReport,
    RemovedComponent,
    SavingReport,
    StepReport,
    TrendPoint,
)
from packlint.core.text import format_count, quote_code, truncate_name_list
from packlint.ir.facts import ALWAYS

type LocatedRecord = Breach | ChangeCause | LimitReport | SavingReport

_MIN_CLAUDE_RATIO = 1.4  # the ratio of Claude's token count to that of o200k_base
_LARGE_FILE_TOKENS, _MAX_SECTIONS_SHOWN = 2000, 3
_MIN_SHOWN_RATIO = 1.1


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]  # a label, then numbers


class Status(NamedTuple):
    text: str
    style: str  # a style of `colorize`


def format_signed(tokens: int) -> str:
    return f"{tokens:+,}" if tokens else "0"


def truncate_text(text: str, length: int) -> str:
    return text[:length] + "…" * (len(text) > length)


def format_label(component: ComponentReport | CallReport | BudgetUsage | RemovedComponent | SavingReport) -> str:
    return f"{component.kind} {quote_code(component.name)}"


def format_location(item: LocatedRecord) -> str:
    last = f"-{item.end_line}" if isinstance(item, ChangeCause) and item.end_line > item.line else ""
    return f"{item.path}:{item.line}{last}"


def format_saving(saving: SavingReport) -> str:
    return format_token_amount(saving.tokens, saving.at_most)


def build_status(report: TokenReport) -> Status:
    """Summarize the contract's limits and the host's. The style is `good` only if both are met."""
    plugins = report.plugins
    if breach_count := sum(len(plugin.breaches) for plugin in plugins):
        return Status(_format_exceeded_count(breach_count, "limit"), "error")
    has_limits = any(plugin.budgets or (plugin.growth_limit and plugin.against) for plugin in plugins)
    text = "Within every limit of the contract" if has_limits else "No budget is set"
    characters, budget = sum(plugin.listing_characters for plugin in plugins), report.host_limits.listing_characters
    if characters > budget:
        subject = "The listing is" if len(plugins) == 1 else "Together, the listings are"
        ratio = characters / budget
        excess = f"{ratio:.1f} times" if ratio >= _MIN_SHOWN_RATIO else "over"
        return Status(f"{subject} {excess} the host's limit. {text}", "warning")
    if limit_count := sum(len(plugin.limits) for plugin in plugins):
        return Status(f"{_format_exceeded_count(limit_count, 'host limit')}. {text}", "warning")
    return Status(text, "good" if has_limits else "dim")


def _format_exceeded_count(count: int, noun: str) -> str:
    return f"{format_count(count, noun)} {'is' if count == 1 else 'are'} exceeded"


def compute_resident_totals(plugins: list[PluginReport]) -> tuple[int, int]:
    """Return the sum of the resident loads of `plugins` at their base revision, and in the work tree."""
    components = [component for plugin in plugins for component in plugin.components]
    before = sum(component.change.before or 0 for component in components if component.change)
    before += sum(entry.resident for plugin in plugins if plugin.against for entry in plugin.against.removed)
    return before, sum(component.resident for component in components)


def format_transition(before: int, after: int) -> str:
    if before == after:
        return f"unchanged at {after:,}"
    return f"{before:,} to {after:,}" + (f" ({after / before - 1:+.1%})" if before else "")


def _format_count_with_change(tokens: int, old_tokens: int) -> str:
    return f"{tokens:,}" + f" ({format_signed(tokens - old_tokens)})" * (tokens != old_tokens)


def format_conversation_cost(plugin: PluginReport, report: TokenReport) -> str:
    base = plugin.against or plugin
    listing_count = _format_count_with_change(plugin.listing, base.listing)
    memory_count = _format_count_with_change(plugin.memory, base.memory)
    listing = f"{listing_count} tokens of listings"
    files = ", ".join(f"{quote_code(file.path)} {file.tokens:,}" for file in plugin.memory_files)
    memory = f" and {memory_count} of memory ({files})" if files else ""
    return f"Every conversation pays {listing}{memory}.{_format_listing_usage(plugin.listing_characters, report)}"


def format_combined_cost(report: TokenReport) -> str:
    plugins = report.plugins
    tokens = sum(plugin.listing + plugin.memory for plugin in plugins)
    share = _format_listing_usage(sum(plugin.listing_characters for plugin in plugins), report)
    return f"For the {len(plugins)} packages together, every conversation pays {tokens:,} tokens.{share}"


def _format_listing_usage(characters: int, report: TokenReport) -> str:
    budget = report.host_limits.listing_characters
    share = f" Skills and commands list {characters:,} characters; the host's budget is {budget:,}."
    return share if characters else ""


def build_notes(plugin: PluginReport, report: TokenReport) -> list[str]:
    found = []
    if plugin.growth_limit and not plugin.against:
        found.append("Growth is not checked: no release tag was found. Give `--against REV`.")
    if plugin.budgets and plugin.budget_tokenizer != report.tokenizer:
        found.append(f"Budgets are counted in `{plugin.budget_tokenizer}`, as the contract sets them.")
    kept = report.host_limits.skill_tokens_after_compaction
    skills = (entry for entry in plugin.components if entry.kind != "agent")
    near_limit_names = [
        quote_code(entry.name) for entry in skills if entry.body <= kept < entry.body * _MIN_CLAUDE_RATIO
    ]
    if near_limit_names and report.tokenizer != "claude":
        names = truncate_name_list(near_limit_names, 3)
        found.append(f"Claude counts more tokens, so compaction may cut {names}: `--tokenizer claude` shows where.")
    return found


def sort_by_resident_tokens(plugin: PluginReport) -> list[ComponentReport]:
    return sorted(plugin.components, key=lambda component: (component.kind == "agent", -component.resident))


def build_load_table(components: list[ComponentReport]) -> Table:
    columns = {
        "listing": [f"{entry.listing:,}" for entry in components],
        "body": [f"{entry.body:,}" for entry in components],
        "resident": [f"{entry.resident:,}" for entry in components],
        "change": [_format_change_cell(entry.change) if entry.change else "" for entry in components],
        "budget": ["" if entry.budget is None else f"{entry.budget:,}" for entry in components],
        "worst case": [f"{entry.worst_case:,}" for entry in components],
        "one run": [f"{entry.run.resident:,}" for entry in components],
        "worst run": [f"{entry.run.worst_case:,}" for entry in components],
    }
    if not any(entry.calls for entry in components):
        del columns["one run"], columns["worst run"]
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    return Table(
        ["", *columns], [list(row) for row in zip(map(format_label, components), *columns.values(), strict=True)]
    )


def _format_change_cell(change: LoadChange) -> str:
    return format_signed(change.tokens) + " new" * (change.before is None)


def build_trend_series(plugin: PluginReport, components: list[ComponentReport]) -> list[list[int | None]]:
    """Return each component's resident load at each release, followed by its current load."""
    rows: list[list[int | None]] = [[] for _ in components]
    files = [posixpath.relpath(component.path, plugin.path) for component in components]
    for point in plugin.trend:
        by_name = {(old.kind, old.name): old.resident for old in reversed(point.components)}
        by_file = {old.file: old.resident for old in point.components}
        for row, file, component in zip(rows, files, components, strict=True):
            row.append(by_name.get((component.kind, component.name), by_file.get(file)))
    return [[*row, component.resident] for row, component in zip(rows, components, strict=True)]


def build_trend_table(plugin: PluginReport, components: list[ComponentReport]) -> Table:
    points: list[TrendPoint | PluginReport] = [*plugin.trend, plugin]
    baseline_series: dict[str, list[int | None]] = {
        "listing": [point.listing for point in points],
        "memory": [point.memory for point in points],
    }
    rows = {key: row for key, row in baseline_series.items() if any(row)}
    rows |= dict(zip(map(format_label, components), build_trend_series(plugin, components), strict=True))
    return Table(
        ["", *(quote_code(point.tag) for point in plugin.trend), "now"],
        [[name, *("-" if tokens is None else f"{tokens:,}" for tokens in row)] for name, row in rows.items()],
    )


def list_changed_components(plugin: PluginReport) -> list[tuple[ComponentReport, LoadChange]]:
    """Return each new or changed component with its change, largest change first."""
    changes = [
        (component, change)
        for component in plugin.components
        if (change := component.change) and (change.tokens or change.before is None)
    ]
    return sorted(changes, key=lambda pair: -abs(pair[1].tokens))


def format_change_title(component: ComponentReport) -> str:
    change = component.change
    if change is None or change.before is None or change.name is None:
        return f"{format_label(component)} is new: {component.resident:,}"
    renamed = f" (was {quote_code(change.name)})" if change.name != component.name else ""
    share = f", {change.tokens / change.before:+.1%}" if change.before else ""
    figures = f"{change.before:,} to {component.resident:,} ({format_signed(change.tokens)}{share})"
    return f"{format_label(component)}{renamed}: {figures}"


def format_removals(plugin: PluginReport) -> list[str]:
    removed = plugin.against.removed if plugin.against else []
    return [f"{format_label(entry)} is gone: {format_signed(-entry.resident)}" for entry in removed]


def format_cause(cause: ChangeCause) -> str:
    return f"{cause.message}{' (its line in the earlier revision)' * cause.is_old_place}"


def format_step(step: StepReport) -> str:
    return f"line {step.line}: {step.type} {quote_code(truncate_text(step.target, 100))}"


class LoadTreeRow(NamedTuple):
    """One row of a component's load tree."""

    depth: int
    tokens: int
    subject: str
    reason: str
    is_resident: bool


def build_load_tree(component: ComponentReport, verbose: bool) -> list[LoadTreeRow]:
    """Return a row for each file and section. Unless `verbose`, only large resident files list their top sections."""

    def build_section_rows(item: ComponentReport | ReadReport, depth: int, is_resident: bool) -> list[LoadTreeRow]:
        largest = sorted(item.parts, key=lambda part: -part.tokens)
        if not verbose:
            is_large = is_resident and sum(part.tokens for part in largest) > _LARGE_FILE_TOKENS
            largest = largest[: _MAX_SECTIONS_SHOWN * is_large]
        kept = set(map(id, largest))
        return [
            LoadTreeRow(depth, part.tokens, f"§ {quote_code(part.title or '(top)')}", f"line {part.line}", is_resident)
            for part in item.parts
            if id(part) in kept and len(item.parts) > 1
        ]

    tree_rows = [LoadTreeRow(0, component.body, "body", "", True), *build_section_rows(component, 1, True)]
    for read in component.reads:
        is_resident = read.when == ALWAYS
        mode_label = {"full": "", "search": "searched", "preload": "preloaded"}.get(read.mode)
        if mode_label is None:
            mode_label = "§ " + ", ".join(map(quote_code, read.sections)) if read.sections else "its largest section"
        choice = f"the largest of {read.one_of} files" * (read.one_of > 1)
        reason = "; ".join(filter(None, [mode_label, choice, _format_load_reason(read)]))
        tree_rows.append(LoadTreeRow(read.depth, read.tokens, quote_code(read.file), reason, is_resident))
        tree_rows += build_section_rows(read, read.depth + 1, is_resident)
    for call in component.calls:
        window = "in its own window" if call.kind == "agent" else ""
        through = f"through {quote_code(call.caller)}" * (call.caller != component.name)
        reason = "; ".join(filter(None, [window, through, _format_load_reason(call)]))
        tree_rows.append(LoadTreeRow(0, call.resident, f"calls {format_label(call)}", reason, call.when == ALWAYS))
    return tree_rows


def _format_load_reason(item: ReadReport | CallReport) -> str:
    origin = item.ordered_by
    if origin is None:
        return "set in the frontmatter"
    condition = truncate_text(origin.condition, 60)
    when = "always" if item.when == ALWAYS else f"conditional ({quote_code(condition)})" if condition else "conditional"
    return f"{when}, line {origin.line}" + (f" in {quote_code(origin.heading)}" if origin.heading else "")
