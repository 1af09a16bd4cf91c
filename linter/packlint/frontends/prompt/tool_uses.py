"""Extracts the uses of the host's tools, and the question of each use of `AskUserQuestion`."""

from collections.abc import Iterator

from packlint.frontends.prompt.operand import Operand
from packlint.ir.facts import ACTIVE_MODALITIES
from packlint.ir.instruction import Instruction
from packlint.ir.operations import (
    AskUser,
    UseTool,
)

_QUESTION_TOOL = "AskUserQuestion"


def extract_tool_uses(operand: Operand) -> Iterator[Instruction]:
    is_object = operand.clause and operand.frame in ("use", "call", "run") and len(operand.between) < 3
    is_listed = operand.is_inherited and operand.frame == "call" and not operand.context.verb_is_heading
    is_instrument = operand.role == "with" and operand.previous_cue in ("with", "subject")
    is_imperative = operand.frame != "describes" and operand.sentence[0].cue not in ("subject", "it")
    if not (is_object or is_listed or (is_instrument and is_imperative)):
        return
    for tool in operand.group.members:
        use = operand.build_instruction(tool, UseTool(tool.text), "verb_frame")
        if use.modality in ACTIVE_MODALITIES:
            if operand.frame != "other_verb":
                yield use
            if tool.text == _QUESTION_TOOL:
                yield use._replace(
                    operation=AskUser(operand.block_state.parsed_text.get_question_text(operand.sentence))
                )
