"""The IR of one Markdown file, and the flat views of it that rules query.

The IR depends only on the file's text, so it is cached by content.
"""

from functools import cached_property
from typing import Final, NamedTuple

from packlint.ir.instruction import Instruction, Modality, Role, Subagent, SyntaxKind
from packlint.ir.operations import CallComponent, ReadFile, RunCommand

ALWAYS = Modality.ALWAYS
CONDITIONAL = Modality.CONDITIONAL
FORBIDDEN = Modality.FORBIDDEN
EXAMPLE = Modality.EXAMPLE
MENTIONED = Modality.MENTIONED
COMMENTED = Modality.COMMENTED
ACTIVE_MODALITIES = (ALWAYS, CONDITIONAL)

SELF_ACTOR = Role.SELF
MAIN_ACTOR = Role.MAIN


class Heading(NamedTuple):
    level: int
    title: str
    start: int
    end: int  # the end of its section, subsections included


class Fence(NamedTuple):
    start: int
    end: int
    language: str
    is_closed: bool
    when: Modality  # from its lead-in and headings
    is_shell: bool


class Directive(NamedTuple):
    """A `<!-- packlint: ... -->` comment that overrides the extractor."""

    start: int
    end: int
    error: str  # empty if the directive was applied


class PromptModule(NamedTuple):
    """The output of the prompt front end for one file. The cache stores this record."""

    instructions: list[Instruction]  # sorted by `start`
    headings: list[Heading]
    fences: list[Fence]
    variables: dict[str, str]  # the first value that the file assigns to each variable
    directives: list[Directive]


class Effect:
    """A flat view of an `Instruction`. An attribute that does not apply to its operation is empty."""

    # The attributes are copies, not properties, because every rule reads them in a loop over all effects.
    __slots__ = (
        "actor",
        "argv",
        "condition",
        "end",
        "instruction",
        "is_certain",
        "is_stated",
        "kind",
        "mode",
        "sections",
        "start",
        "target",
        "type",
        "via",
        "when",
    )

    def __init__(self, instruction: Instruction) -> None:
        operation, actor, evidence = instruction.operation, instruction.actor, instruction.evidence
        self.instruction: Final = instruction
        self.start: Final = instruction.start
        self.end: Final = instruction.end
        self.when: Final = instruction.modality
        self.actor: Final[str] = actor.name if isinstance(actor, Subagent) else actor
        self.type: Final[str] = operation.type
        self.target: Final = operation.target  # a path, agent, skill or tool, as written
        self.argv: Final = operation.argv if type(operation) is RunCommand else ()
        self.mode: Final[str] = (operation.mode or "") if type(operation) is ReadFile else ""
        self.sections: Final = operation.sections if type(operation) is ReadFile else ()
        self.kind: Final[str] = (operation.kind or "") if type(operation) is CallComponent else ""
        self.via: Final[str] = evidence.syntax
        self.is_certain: Final = instruction.is_certain
        self.is_stated: Final = evidence.is_stated
        self.condition: Final = evidence.condition

    @property
    def is_explicit(self) -> bool:
        """True if a verb or shell syntax gives the operation; False if it is only listed or summarised."""
        return self.is_stated or self.via == "shell"

    @property
    def needs_shell_tool(self) -> bool:
        """True for a command that the model passes to Bash, unlike a `!` command or an action in words."""
        return self.type == "run" and self.via not in ("load", "action")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Effect) and self.instruction == other.instruction

    def __hash__(self) -> int:
        return hash(self.instruction)

    def __repr__(self) -> str:
        return f"Effect({self.instruction!r})"


class Facts:
    """A view of a `PromptModule`, with its instructions as effects, partitioned by modality."""

    def __init__(self, module: PromptModule) -> None:
        self.instructions = module.instructions
        self.headings = module.headings
        self.fences = module.fences
        self.variables = module.variables
        self.directives = module.directives

    @cached_property
    def effects(self) -> list[Effect]:
        """The unconditional and conditional effects that the text certainly orders, in source order."""
        return [effect for effect in self.possible if effect.is_certain]

    @cached_property
    def doubtful(self) -> list[Effect]:
        """The effects that the text may order, in source order. With `effects`, they are the possible set."""
        return [effect for effect in self.possible if not effect.is_certain]

    @cached_property
    def possible(self) -> list[Effect]:
        """`effects` and `doubtful`, in source order."""
        return [Effect(item) for item in self._step_instructions if item.modality in ACTIVE_MODALITIES]

    @cached_property
    def inert(self) -> list[Effect]:
        """The prohibitions, examples and mentions, in source order."""
        return [Effect(item) for item in self._step_instructions if item.modality not in ACTIVE_MODALITIES]

    @cached_property
    def declarations(self) -> list[Effect]:
        """Each `export`, `unset` or the like that the text may order. No other partition has them."""
        items = (item for item in self.instructions if item.evidence.syntax is SyntaxKind.DECLARATION)
        return [Effect(item) for item in items if item.modality in ACTIVE_MODALITIES]

    @property
    def _step_instructions(self) -> list[Instruction]:
        return [item for item in self.instructions if item.evidence.syntax is not SyntaxKind.DECLARATION]
