"""Extracts the instructions of one paragraph, list item, heading or table cell."""

from collections.abc import Callable, Iterator

from packlint.frontends.prompt.actions import extract_actions, may_have_action
from packlint.frontends.prompt.anaphora import MAX_ANTECEDENT_DISTANCE, find_pronoun_role
from packlint.frontends.prompt.block_context import BlockContext
from packlint.frontends.prompt.call_prefilters import may_be_called, may_have_callee
from packlint.frontends.prompt.calls import extract_calls
from packlint.frontends.prompt.entities import EntityKind
from packlint.frontends.prompt.file_operations import extract_file_instructions
from packlint.frontends.prompt.grammar import OPERAND_KINDS
from packlint.frontends.prompt.inline_commands import extract_commands
from packlint.frontends.prompt.operand import BlockState, Operand
from packlint.frontends.prompt.tokenizer import Sentence, collect_cues
from packlint.frontends.prompt.tool_uses import extract_tool_uses
from packlint.ir.facts import ACTIVE_MODALITIES, CONDITIONAL
from packlint.ir.instruction import Instruction

_UNAMBIGUOUS_OPERAND_KINDS = OPERAND_KINDS - {EntityKind.NAME}
_EXTRACTORS_BY_KIND: frozendict[str, Callable[[Operand], Iterator[Instruction]]] = frozendict(
    {EntityKind.COMMAND: extract_commands, EntityKind.NAME: extract_calls, EntityKind.TOOL: extract_tool_uses}
)


def has_operand(sentence: Sentence, *, is_first: bool) -> bool:
    """Return True if `sentence` has a path, a command, a tool, or a name that it may call."""
    has_name = False
    for token in sentence:
        if token.entity is not None:
            if token.cue in _UNAMBIGUOUS_OPERAND_KINDS:
                return True
            has_name |= token.cue == EntityKind.NAME
    return has_name and may_have_callee(sentence, collect_cues(sentence), is_first)


def has_any_operand(sentences: list[Sentence]) -> bool:
    """Return True if one of `sentences`, those of a block, has an operand."""
    return any(has_operand(sentence, is_first=index == 0) for index, sentence in enumerate(sentences))


def extract_prose_instructions(state: BlockState, *, has_action: bool = False) -> Iterator[Instruction]:
    """Yield the instructions of `state.block`. Actions in words are extracted only if `has_action`."""
    parsed_text = state.parsed_text
    sentences = parsed_text.get_sentences(state.block)
    for index, sentence in enumerate(sentences):
        is_action_candidate = has_action and may_have_action(parsed_text.text, sentence)
        if not (is_action_candidate or has_operand(sentence, is_first=index == 0)):
            continue
        parsed = parsed_text.get_parse(sentence)
        state.directory, context = state.context.directory, state.context
        if index and (question := parsed_text.get_question_condition(sentences[index - 1])):
            context = context.merge_inner(BlockContext(CONDITIONAL, question))
        for argument in parsed.arguments:
            kind = argument.group.members[0].cue
            if kind == EntityKind.NAME and not may_be_called(argument, sentence, context):
                continue
            operand = Operand(state, sentence, argument, context, is_first=index == 0)
            if kind == EntityKind.PATH:
                yield from extract_file_instructions(operand, sentences[index : index + 1 + MAX_ANTECEDENT_DISTANCE])
            else:
                yield from _EXTRACTORS_BY_KIND[kind](operand)
        if is_action_candidate:
            yield from extract_actions(state, parsed, context, is_first=index == 0)


def extract_lead_in_anaphora(state: BlockState) -> Iterator[Instruction]:
    """Yield the instructions of a list item such as "Read it", whose pronoun is the only path of its lead-in."""
    parsed_text, lead_in = state.parsed_text, state.block.lead_in
    assert lead_in
    antecedents = [
        (sentence, argument)
        for sentence in parsed_text.get_sentences(lead_in)[-MAX_ANTECEDENT_DISTANCE:]
        for argument in parsed_text.get_parse(sentence).arguments
        if argument.group.members[0].cue == EntityKind.PATH
    ]
    first = next(map(parsed_text.get_parse, parsed_text.get_sentences(state.block)), None)
    if len(antecedents) != 1 or not (first and first.clauses) or first.clauses[0].has_path:
        return
    clause = first.clauses[0]
    if role := find_pronoun_role(clause):
        operand = Operand(state, *antecedents[0], state.context, is_first=False)
        operand.bind_clause(clause, role)
        for instruction in extract_file_instructions(operand, []):
            if instruction.modality in ACTIVE_MODALITIES:
                yield instruction
