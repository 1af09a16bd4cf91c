"""The modality and verb that a block inherits from its headings, lead-ins and XML tags."""

from enum import Enum, auto
from typing import NamedTuple

from packlint.frontends.prompt.clause import OBJECT
from packlint.frontends.prompt.tokenizer import (
    Token,
)
from packlint.ir.facts import ACTIVE_MODALITIES, ALWAYS
from packlint.ir.instruction import Modality


class MessageKind(Enum):
    TEXT = auto()  # a shell block is still run, and its output is the message
    COMMANDS = auto()  # the commands of a shell block are themselves the message


class BlockContext(NamedTuple):
    modality: Modality = ALWAYS
    condition: str = ""
    verb: Token | None = None  # the verb whose object is a bare list item
    verb_is_heading: bool = False
    directory: str = ""  # the directory of the bare file names in a list
    noun: str = ""  # "agent" or "skill" if the lead-in says that the list items are such names
    is_summary: bool = False  # the block summarises the results of steps, and is not a step
    message_kind: MessageKind | None = None  # set if the block is shown to the user
    role: str = OBJECT  # of a bare list item, in the clause of `verb`
    has_remedies: bool = False  # under a title such as "Pitfalls", an item may go on to order its remedy

    @property
    def is_message(self) -> bool:
        return self.message_kind is not None

    def merge_inner(self, inner: BlockContext) -> BlockContext:
        if self.message_kind is None and inner == _EMPTY_CONTEXT:  # fast path: most headings and lead-ins
            return self
        outer_takes_precedence = self.modality not in ACTIVE_MODALITIES or inner.modality == ALWAYS
        modality, condition = (
            (self.modality, self.condition) if outer_takes_precedence else (inner.modality, inner.condition)
        )
        nearest = inner if inner.verb else self
        return nearest._replace(
            modality=modality,
            condition=condition,
            is_summary=self.is_summary or inner.is_summary,
            message_kind=inner.message_kind,
            has_remedies=(self if inner.modality in ACTIVE_MODALITIES else inner).has_remedies,
            directory=inner.directory or nearest.directory,
        )


_EMPTY_CONTEXT = BlockContext()
