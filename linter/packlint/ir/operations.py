"""What an instruction does.

To add an operation, add an `OperationType` and a record to `Operation`. The record needs a `target`, and `type` as its
last field: that tag selects its decoder, and makes records of different types unequal.
"""

from enum import StrEnum
from typing import Literal, NamedTuple

from packlint.ir.values import Value


class OperationType(StrEnum):
    READ = "read"
    WRITE = "write"
    DELETE = "delete"
    MENTION = "mention"
    RUN = "run"
    CALL = "call"
    TOOL = "tool"
    ASK = "ask"


# The argv of an action that names no program: "run the tests", "install the dependencies".
TESTS_ARGV = ("<tests>",)
INSTALL_ARGV = ("<install>",)


class ReadMode(StrEnum):
    FULL = "full"
    SECTION = "section"
    SEARCH = "search"


class CalleeKind(StrEnum):
    AGENT = "agent"
    SKILL = "skill"


# The kind of an undeclared callee, by the cue of a verb that takes only that kind: "spawn", "invoke".
KINDS_BY_DISPATCH_CUE = frozendict({"agent_verb": CalleeKind.AGENT, "skill_verb": CalleeKind.SKILL})


class ReadFile(NamedTuple):
    path: Value
    mode: ReadMode | None = None  # None only during extraction, until the default mode is applied
    sections: tuple[str, ...] = ()
    type: Literal[OperationType.READ] = OperationType.READ

    @property
    def target(self) -> str:
        return self.path.text


class WriteFile(NamedTuple):
    path: Value
    type: Literal[OperationType.WRITE] = OperationType.WRITE

    @property
    def target(self) -> str:
        return self.path.text


class DeleteFile(NamedTuple):
    path: Value
    type: Literal[OperationType.DELETE] = OperationType.DELETE

    @property
    def target(self) -> str:
        return self.path.text


class MentionPath(NamedTuple):
    """A path that is the object of no known verb."""

    path: Value
    type: Literal[OperationType.MENTION] = OperationType.MENTION

    @property
    def target(self) -> str:
        return self.path.text


class RunCommand(NamedTuple):
    argv: tuple[str, ...]
    type: Literal[OperationType.RUN] = OperationType.RUN

    @property
    def target(self) -> str:
        return ""


class CallComponent(NamedTuple):
    target: str
    kind: CalleeKind | None = None  # None until the linker finds `target` among the package's components
    arguments: str = ""  # the text passed with the call
    type: Literal[OperationType.CALL] = OperationType.CALL


class UseTool(NamedTuple):
    target: str
    type: Literal[OperationType.TOOL] = OperationType.TOOL


class AskUser(NamedTuple):
    question: str  # the sentence that orders the question, with any text that it quotes
    type: Literal[OperationType.ASK] = OperationType.ASK

    @property
    def target(self) -> str:
        return self.question


type Operation = ReadFile | WriteFile | DeleteFile | MentionPath | RunCommand | CallComponent | UseTool | AskUser
