"""Tests whether a lead-in addresses its block to the user, as steps to perform or as text to display."""

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.block_context import MessageKind
from packlint.frontends.prompt.clause import Clause
from packlint.frontends.prompt.lexicon import build_section_pattern
from packlint.frontends.prompt.parsed_text import ParsedText
from packlint.frontends.prompt.tokenizer import (
    Sentence,
    any_has_feature,
    collect_cues,
    join_words,
)
from packlint.syntax.markdown import Block

_QUOTATION_START = compile_lazily(r"\s*+>")
_USER_GUIDANCE = compile_lazily(build_section_pattern("user_guidance"))
_USER_OBLIGATION = compile_lazily(build_section_pattern("user_obligation"))
_DISPLAYED_COMMAND = compile_lazily(build_section_pattern("displayed_command"))
_COMMAND_ANTECEDENT = compile_lazily(build_section_pattern("command_antecedent"))
_LATER_CLAUSE = compile_lazily(build_section_pattern("later_clause"))
_MESSAGE_END = compile_lazily(build_section_pattern("message_end"))
_FIRST_STEP = compile_lazily(build_section_pattern("first_step"))


def assigns_steps_to_user(parsed_text: ParsedText, sentence: Sentence) -> bool:
    """Return True if the user performs the block after `sentence`, a lead-in that ends with a colon."""
    body = sentence[:-1]
    if not _may_address_user(body):
        return False
    return (
        _is_advice_to_user(parsed_text.get_parse(sentence).clauses, body)
        or _introduces_guidance(body)
        or (any_has_feature(body, "audience") and bool(_USER_OBLIGATION.search(join_words(body))))
    )


def find_message_kind(parsed_text: ParsedText, lead_in: Block) -> MessageKind | None:
    """Return what the block after `lead_in`, which ends with a colon, displays to the user, or None."""
    sentences = parsed_text.get_sentences(lead_in)
    body = sentences[-1][:-1]
    if _displays_commands(body, sentences[-2] if len(sentences) > 1 else []):
        return MessageKind.COMMANDS
    clauses = parsed_text.get_parse(sentences[-1]).clauses if _may_address_user(body) else []
    following_text = parsed_text.text[lead_in.end : lead_in.end + 20]
    return MessageKind.TEXT if _introduces_message(clauses, body, following_text) else None


def has_message_ended(message: Sentence) -> bool:
    """Return True if `message`, the tokens after "Tell the user:", returns to the model's own steps with "; then"."""
    words = join_words(message).lstrip()
    return bool(_MESSAGE_END.search(words)) and not _FIRST_STEP.match(words)


def _may_address_user(body: Sentence) -> bool:
    return any_has_feature(body, "reporting") or any_has_feature(body, "audience")


def _is_advice_to_user(clauses: list[Clause], body: Sentence) -> bool:
    """Return True for "Tell the user to run:", "The user must run:" and "Print the command for them to run:"."""
    runs = [clause for clause in clauses if clause.frame == "run" and not clause.verb.depth]
    if not runs or runs[-1].is_imperative or any(clause.is_imperative for clause in _list_later(clauses, runs[-1])):
        return False
    prefix = runs[-1].prefix
    if any_has_feature(prefix, "advising"):
        return runs[-1].index >= len(body) - 3
    is_user = any_has_feature(prefix[-4:], "audience") or [token.cue for token in prefix[-3:]] == ["for", "it", "to"]
    return is_user and not collect_cues(prefix) & {"if", "then", "until"}


def _introduces_guidance(body: Sentence) -> bool:
    """Return True for "Tell the user how to install it:", unless another clause follows, as in "…, then run:"."""
    words = join_words([token for token in body if not token.depth and not token.entity])
    match = _USER_GUIDANCE.search(words)
    return match is not None and not _LATER_CLAUSE.search(words, match.end())


def _displays_commands(body: Sentence, previous_sentence: Sentence) -> bool:
    """Return True for a lead-in `body` such as "Print the install command and stop:", which orders no run."""
    words = [token for token in body if not token.depth]
    if "run" in collect_cues(words) or not (match := _DISPLAYED_COMMAND.search(join_words(words))):
        return False
    scope = [*previous_sentence, *words]
    has_antecedent = "run" not in collect_cues(scope) and bool(_COMMAND_ANTECEDENT.search(join_words(scope)))
    return not match.lastgroup or has_antecedent


def _list_later(clauses: list[Clause], clause: Clause) -> list[Clause]:
    """Return the members of `clauses` after `clause`, outside parentheses."""
    return [other for other in clauses if other.index > clause.index and not other.verb.depth]


def _introduces_message(clauses: list[Clause], body: Sentence, source: str) -> bool:
    """Return True for a lead-in such as "Offer these options:", whose list or quotation is addressed to the user."""
    is_reporting = any(clause.verb.has_feature("reporting") for clause in clauses[-1:])
    return is_reporting and (any_has_feature(body[-5:], "audience") or bool(_QUOTATION_START.match(source)))
