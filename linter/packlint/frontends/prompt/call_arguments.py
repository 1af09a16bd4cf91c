"""Extracts the text that a sentence passes to the agent or skill that it calls."""

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt import grammar
from packlint.frontends.prompt.entities import EntityKind
from packlint.frontends.prompt.operand import Operand
from packlint.frontends.prompt.tokenizer import Token
from packlint.ir.instruction import SyntaxKind

_BARE_ARGUMENT = compile_lazily(r"(?<!\S)(?:--[a-z][\w-]*(?:=\S*\w)?|\w+=\S*\w|\$[A-Z{]\w*\}?)")
_ARGUMENT_KINDS = frozenset((EntityKind.NAME, EntityKind.CODE, EntityKind.QUOTE, EntityKind.PATH, EntityKind.COMMAND))
_MAX_ARGUMENTS_LENGTH = 500  # characters


def extract_call_arguments(operand: Operand, callee: Token) -> str:
    """Return the literal text that the sentence passes to `callee`: its code spans, quotations and flags."""
    text, sentence = operand.block_state.parsed_text.text, operand.sentence
    assert callee.entity
    parts = [text[callee.entity.span[1] : callee.end].strip("` \n")] if callee.syntax == SyntaxKind.CODE else []
    if callee.entity.callee_kind:
        parts = [parts[0].removesuffix(")").strip(', "')]
    for index, token in enumerate(sentence[: operand.group.last + 40]):
        is_literal = token.cue in _ARGUMENT_KINDS and (
            token.syntax != SyntaxKind.BARE or token.cue != EntityKind.NAME or ":" in token.text
        )
        if not is_literal or token.syntax == SyntaxKind.WORD or token in operand.group.members:
            continue
        before = grammar.get_clause_prefix(sentence, index)
        is_passed = any(word.cue == "with" or word.has_feature("passing") for word in before)
        is_adjacent = index == operand.group.last + 1
        if (is_passed or is_adjacent) and not grammar.is_negated(sentence, index):
            parts.append(token.text)
    if operand.group.last + 1 < len(sentence) and not any(
        token.cue == "not" for token in sentence[operand.group.last :]
    ):
        end = min(sentence[-1].end, callee.end + _MAX_ARGUMENTS_LENGTH)
        parts += [word for word in _BARE_ARGUMENT.findall(text, callee.end, end) if word not in " ".join(parts)]
    return " ".join(filter(None, parts))[:_MAX_ARGUMENTS_LENGTH]
