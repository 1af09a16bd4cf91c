"""The records of the token report. Field names and their order are the JSON keys that docs/tokens.md describes."""

from typing import NamedTuple


class PartReport(NamedTuple):
    """A section of a loaded file."""

    title: str
    line: int
    tokens: int


class StepOrigin(NamedTuple):
    """The step that causes a read or a call."""

    path: str
    line: int
    heading: str
    condition: str


class ReadReport(NamedTuple):
    """A file that a prompt loads. `one_of` is the number of files that its path matches."""

    path: str
    file: str
    when: str
    mode: str
    sections: list[str]
    tokens: int
    one_of: int
    depth: int
    ordered_by: StepOrigin | None
    parts: list[PartReport]


class CallReport(NamedTuple):
    """An agent or skill that a prompt calls, directly or transitively."""

    kind: str
    name: str
    caller: str
    when: str
    resident: int
    worst_case: int
    ordered_by: StepOrigin | None


class CallEdge(NamedTuple):
    """A direct call of the prompt at `path`."""

    kind: str
    name: str
    path: str
    when: str


class RunLoad(NamedTuple):
    """The load of a prompt together with its callees."""

    resident: int
    worst_case: int


class StepReport(NamedTuple):
    """A step of a flow. `tokens` is None in a `LimitReport`."""

    type: str
    target: str
    when: str
    actor: str | None
    line: int
    heading: str
    tokens: int | None = None


class ChangeCause(NamedTuple):
    """Lines that changed a resident load. If `is_old_place`, `line` refers to the old revision."""

    path: str
    line: int
    end_line: int
    tokens: int
    message: str
    is_old_place: bool = False


class LoadChange(NamedTuple):
    """The change in a resident load. `name` and `before` are None for a new prompt."""

    name: str | None
    before: int | None
    tokens: int
    causes: list[ChangeCause]


class ComponentReport(NamedTuple):
    """A skill, command or agent. `change` is None unless the report compares revisions."""

    kind: str
    name: str
    path: str
    listing: int
    body: int
    resident: int
    worst_case: int
    budget: int | None
    parts: list[PartReport]
    reads: list[ReadReport]
    calls: list[CallReport]
    run: RunLoad
    compaction_line: int | None
    flow: list[StepReport]
    callees: list[CallEdge]
    change: LoadChange | None = None


class SavingReport(NamedTuple):
    """A `Saving` in the prompt `name`."""

    kind: str
    name: str
    code: str
    tokens: int
    at_most: bool
    message: str
    action: str
    path: str
    line: int


class LimitReport(NamedTuple):
    """An exceeded host limit. `kind` and `name` are None for a limit on the whole listing."""

    kind: str | None
    name: str | None
    code: str
    message: str
    path: str
    line: int
    steps: list[StepReport]


class MemoryFile(NamedTuple):
    """A memory file that every conversation loads."""

    path: str
    tokens: int


class BudgetUsage(NamedTuple):
    """A budget of the contract, in the contract's tokenizer."""

    kind: str
    name: str
    used: int
    budget: int


class Breach(NamedTuple):
    """An exceeded budget or growth limit, located in the contract."""

    code: str
    kind: str
    name: str
    message: str
    path: str
    line: int


class RemovedComponent(NamedTuple):
    """A prompt that only the base revision has."""

    kind: str
    name: str
    resident: int


class BaseRevision(NamedTuple):
    """The revision that `--against` names. `commit` is None before the first commit."""

    revision: str
    commit: str | None
    listing: int
    memory: int
    removed: list[RemovedComponent]


class TrendComponent(NamedTuple):
    """A prompt at a release."""

    kind: str
    name: str
    file: str
    listing: int
    resident: int


class TrendPoint(NamedTuple):
    """A package at a release."""

    tag: str
    date: str
    memory: int
    components: list[TrendComponent]
    listing: int


class WriterReport(NamedTuple):
    """A prompt whose `role` is `owner`, `foreign` or `writer`. `path` is None for an agent of another package."""

    kind: str
    name: str
    path: str | None
    role: str


class OwnershipRow(NamedTuple):
    """An ownership entry of the contract if `is_declared`, else one path that a step writes."""

    paths: list[str]
    is_declared: bool
    writers: list[WriterReport]
    commands: list[str]


class PluginReport(NamedTuple):
    """The token report of one package."""

    name: str
    path: str
    listing: int
    listing_characters: int
    memory: int
    memory_files: list[MemoryFile]
    components: list[ComponentReport]
    savings: list[SavingReport]
    limits: list[LimitReport]
    listing_budget: int | None
    budget_tokenizer: str
    budgets: list[BudgetUsage]
    breaches: list[Breach]
    growth_limit: dict[str, float] | None
    against: BaseRevision | None
    trend: list[TrendPoint]
    ownership: list[OwnershipRow]
