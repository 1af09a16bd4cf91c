"""A run of a skill or an agent, and the steps that it took."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import NamedTuple

from packlint.frontends.transcript.events import Outcome, Position
from packlint.ir.operations import Operation
from packlint.project.document import Document


class Actor(NamedTuple):
    """The conversation that took a step, and the prompts that it was following."""

    agent_name: str = ""  # empty for the main conversation and for a forked skill
    prompts: tuple[Document, ...] = ()  # the package's agent, if it is one, and each skill in progress


class RecordedStep(NamedTuple):
    position: Position
    operation: Operation  # a path is relative to the plugin's root if `is_shipped`, else to the project
    outcome: Outcome
    tool: str  # empty for a question in a message, and for a step that the host takes when it loads a prompt
    actor: Actor
    is_shipped: bool = False
    declined_option: str = ""  # of a question: its first option, if the user chose another listed one
    chosen_option: str = ""

    @property
    def is_possible(self) -> bool:
        """Whether the step may have succeeded. Such a step meets a requirement, but only an `OK` one breaks a rule."""
        return self.outcome in (Outcome.OK, Outcome.UNKNOWN)

    @property
    def is_failed_command(self) -> bool:
        """Whether the step is a command that was executed and exited with an error."""
        return self.outcome == Outcome.FAILED and self.operation.type == "run"


class RunStatus(StrEnum):
    COMPLETE = auto()
    INTERRUPTED = auto()  # by the user, by an error, or by the end of the transcript
    WAITING = auto()  # for an answer or for a background agent
    STOPPED = auto()  # at a step that failed, after the user's answer, or at an exit of the prompt


@dataclass(slots=True, eq=False)
class Run:
    prompt: Document
    position: Position
    id: str
    is_stale: bool = False  # the recorded text of `prompt` differs from the present text
    arguments: str | None = None  # of the skill or command; None if the transcript does not record them
    status: RunStatus = RunStatus.INTERRUPTED
    steps: list[RecordedStep] = field(default_factory=list)  # of its own conversation
    subagent_steps: list[RecordedStep] = field(default_factory=list)  # at any depth
    earlier_reads: tuple[RecordedStep, ...] = ()  # of shipped files that are still in the context when it starts
    has_unrecorded_agent: bool = False  # the transcript lacks the conversation of one of its subagents
    has_pending_agent: bool = False  # one of its background agents has not ended
    first_context_tokens: int = 0
    peak_context_tokens: int = 0
    compaction_count: int = 0
    turn_count: int = 1

    def list_all_steps(self) -> list[RecordedStep]:
        """Return its own steps and its subagents', in execution order."""
        return sorted(self.steps + self.subagent_steps, key=lambda step: step.position[:2])
