"""An operation in a prompt, with its offsets, modality, actor and evidence."""

from enum import StrEnum
from typing import Any, NamedTuple

from packlint.ir.operations import Operation


class Modality(StrEnum):
    """Whether the prompt tells the model to perform an operation, and if not, why."""

    ALWAYS = "always"
    CONDITIONAL = "conditional"
    FORBIDDEN = "forbidden"  # a prohibition or a counterexample
    EXAMPLE = "example"
    MENTIONED = "mentioned"
    COMMENTED = "commented"


class Role(StrEnum):
    SELF = "self"  # the agent that executes the prompt
    MAIN = "main"  # the main conversation: the same as SELF in a skill, and a different actor in an agent


class Subagent(NamedTuple):
    name: str


type Actor = Role | Subagent

_ROLES_BY_NAME = frozendict({role.value: role for role in Role})


def parse_actor(name: str) -> Actor:
    return _ROLES_BY_NAME.get(name) or Subagent(name)


class SyntaxKind(StrEnum):
    """The syntax in which the operand of an instruction is written."""

    CODE = "code"  # a code span
    LINK = "link"
    BARE = "bare"  # unformatted text that has the form of a path, a command or a name
    WORD = "word"  # an ordinary word before "agent" or "skill"
    QUOTED = "quoted"
    ATTACHMENT = "attachment"  # `@path`
    FIELD = "field"  # a tool argument, such as `subagent_type`
    SHELL = "shell"
    DECLARATION = "declaration"  # `export`, `unset` and the like, which only a red line matches
    LOAD = "load"  # a `!` command, which the host runs when it loads the prompt
    ACTION = "action"  # an action ordered in words, such as "push the branch"; it implies no tool and no command line


CERTAINTY_THRESHOLD = 0.5  # the lowest `Evidence.confidence` of the certain set


class Evidence(NamedTuple):
    """The features of the text from which an instruction was extracted."""

    syntax: SyntaxKind = SyntaxKind.CODE
    is_stated: bool = True  # False without a verb: a bare list item, a shell block with no lead-in, a summary
    condition: str = ""  # the source text that makes the instruction conditional
    confidence: float = 1.0  # from 0 to 1, that the text means the operation; a score, not a calibrated probability
    cues: tuple[str, ...] = ()  # the names of the features that gave `confidence`


class Instruction(NamedTuple):
    operation: Operation
    start: int
    end: int
    modality: Modality
    actor: Actor = Role.SELF
    evidence: Evidence = Evidence()

    @property
    def is_certain(self) -> bool:
        return self.evidence.confidence >= CERTAINTY_THRESHOLD

    def replace_evidence(self, **changes: Any) -> Instruction:
        return self._replace(evidence=self.evidence._replace(**changes))
