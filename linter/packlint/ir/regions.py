"""The control structure of one Markdown file.

Regions refer to text by offset, and contain no instructions: an instruction belongs to the last `Segment` that starts
at or before it. The children of a region are in execution order, which may differ from source order.
"""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

type OffsetRange = tuple[int, int]


class Outcome(StrEnum):
    """The result of an earlier step that selects an arm."""

    SUCCESS = "success"
    FAILURE = "failure"


class Coverage(StrEnum):
    """Whether every run takes an arm of a branch."""

    PARTIAL = "partial"
    PRESUMED = "presumed"  # a list of alternatives with no "otherwise"
    COMPLETE = "complete"


class Segment(NamedTuple):
    """Text without control flow: a clause, a table row, a shell command."""

    start: int
    end: int
    tag: str = "segment"


class Sequence(NamedTuple):
    children: tuple[Region, ...]
    tag: str = "sequence"


class Arm(NamedTuple):
    start: int  # of the condition
    end: int
    body: Sequence
    outcome: Outcome | None = None
    subject: OffsetRange | None = None  # in shell: the commands whose exit status is `outcome`
    is_universal: bool = False  # `outcome` is that of any step, as in "if any command fails"


class Branch(NamedTuple):
    """Mutually exclusive arms."""

    arms: tuple[Arm, ...]
    coverage: Coverage = Coverage.PARTIAL
    tag: str = "branch"


class Loop(NamedTuple):
    """A body that runs at least once."""

    start: int  # of the loop header
    end: int
    body: Sequence
    tag: str = "loop"


class Precondition(NamedTuple):
    """In "before X, do Y", `body` runs before the step that X names, wherever that step is written."""

    start: int  # of X
    end: int
    body: Sequence
    target: OffsetRange | None = None  # the step, if X is a step number
    tag: str = "precondition"


class Jump(NamedTuple):
    start: int
    end: int
    target: OffsetRange | None  # None if the file has no such step
    tag: str = "jump"


class Skip(NamedTuple):
    """Permission to omit the steps in `targets`, before or after this text."""

    start: int
    end: int
    targets: tuple[OffsetRange, ...]  # empty if the file has no such step
    tag: str = "skip"


class Exit(NamedTuple):
    start: int
    end: int
    tag: str = "exit"


class Retry(NamedTuple):
    """Repeats the failed step: the flow continues only after it succeeds."""

    start: int
    end: int
    tag: str = "retry"


class Resume(NamedTuple):
    """Ignores a failure: "carry on", `|| true`."""

    start: int
    end: int
    tag: str = "resume"


type Region = Segment | Sequence | Branch | Loop | Precondition | Jump | Skip | Exit | Retry | Resume


def iter_regions(region: Region) -> Iterator[Region]:
    """Yield `region` and its descendants, in preorder."""
    yield region
    match region:
        case Sequence(children):
            for child in children:
                yield from iter_regions(child)
        case Branch(arms):
            for arm in arms:
                yield from iter_regions(arm.body)
        case Loop() | Precondition():
            yield from iter_regions(region.body)
