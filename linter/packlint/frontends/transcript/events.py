"""The events of a conversation, which are the same for a saved transcript and for `stream-json`."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

from packlint.frontends.transcript.records import ToolInput, ToolResult


class Position(NamedTuple):
    """The location of a record. Positions in one session sort in execution order."""

    timestamp: str  # empty in `stream-json`, which is a single file
    line: int
    path: str


class Outcome(StrEnum):
    OK = auto()
    FAILED = auto()
    DENIED = auto()  # by a permission rule, a hook or the user
    UNANSWERED = auto()  # a question that no human answered
    INTERRUPTED = auto()  # the transcript has no result
    UNKNOWN = auto()  # one of several commands in a call, whose own exit status is not recorded


@dataclass(slots=True)
class ToolCall:
    """A call of a tool. The reader sets `outcome` and `result` when it reaches the call's result."""

    position: Position
    id: str
    tool: str
    input: ToolInput
    working_directory: str
    outcome: Outcome = Outcome.INTERRUPTED
    result: ToolResult | None = None


class UserPrompt(NamedTuple):
    """A prompt from the user. A notification, a scheduled prompt and a summary are not prompts."""

    position: Position


class SkillStart(NamedTuple):
    position: Position
    id: str  # the same in each copy of the record, such as in a forked session
    name: str  # empty for a forked skill, whose conversation starts with `directory` and `body`
    directory: str  # on the recording machine; empty for a command
    body: str | None  # after substitution; None if it is not recorded
    is_slash_command: bool
    arguments: str | None = None  # None if they are not recorded


class ModelRequest(NamedTuple):
    context_tokens: int


class TurnEnd(NamedTuple):
    """The model ended its turn, with a message that ends in `text`."""

    position: Position
    text: str


class Interruption(NamedTuple):
    """The user, an API error or a limit stopped the turn."""

    position: Position


class AgentEnd(NamedTuple):
    """The notification that the background agent of the call `call_id` has stopped."""

    call_id: str


class Compaction(NamedTuple):
    position: Position


type Event = ToolCall | UserPrompt | SkillStart | ModelRequest | TurnEnd | Interruption | AgentEnd | Compaction
