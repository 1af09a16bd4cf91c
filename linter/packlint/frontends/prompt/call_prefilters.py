"""Rejects the sentences and the names that can be neither a call nor a command, before they are scored."""

from packlint.frontends.prompt import grammar
from packlint.frontends.prompt.block_context import BlockContext
from packlint.frontends.prompt.clause import Argument
from packlint.frontends.prompt.entities import EntityKind, is_known_command
from packlint.frontends.prompt.tokenizer import COLON, Sentence, any_has_feature, collect_cues
from packlint.ir.instruction import SyntaxKind

_CALLING_FRAMES = frozenset(("call", "use", "run", "read", "follow"))
_CALLEE_MARKER_CUES = frozenset(("agent", "skill", EntityKind.TOOL))


def may_have_callee(sentence: Sentence, cues: set[str], is_first: bool) -> bool:
    """Return False if no parse of `sentence`, which has `cues`, makes one of its names a call or a command."""
    if not cues.isdisjoint(("call", "use", "run", "agent", "skill")):
        return True
    if "with" in cues and any_has_feature(sentence, "delegation"):
        return True
    has_weak_frame = not cues.isdisjoint(("with", "read", "follow", "to")) or any_has_feature(sentence, "resultative")
    for index, token in enumerate(sentence):
        if token.cue != EntityKind.NAME:
            continue
        name = token.text
        if (
            ":" in name
            or name[0] in "/$"
            or ("-" in name and token.syntax == SyntaxKind.CODE)
            or (token.syntax == SyntaxKind.CODE and (has_weak_frame or is_known_command(name)))
        ):
            return True
        # These positions inherit the verb of a lead-in.
        if is_first and (sentence[index - 1].cue == COLON or grammar.is_sentence_initial(sentence, index)):
            return True
    return False


def may_be_called(argument: Argument, sentence: Sentence, context: BlockContext) -> bool:
    """Return False if no reading of the names in `argument` is a call or a command. Most names are plain terms."""
    name, clause, between = argument.group.members[0], argument.clause, argument.between
    has_calling_verb = clause.frame in _CALLING_FRAMES if clause else context.verb is not None
    if not (has_calling_verb or context.noun or _has_callee_marker(argument, sentence)):
        return False
    following = sentence[argument.group.last + 1 : argument.group.last + 2]
    if has_calling_verb or argument.group.first < 4 or collect_cues(following) & {"agent", "skill"}:
        return True
    is_instrument = name.syntax == SyntaxKind.CODE and any(token.cue in ("with", "to") for token in between[-2:])
    return is_instrument or "/" in name.text or ":" in name.text or "-" in name.text


def _has_callee_marker(argument: Argument, sentence: Sentence) -> bool:
    """Return False if the names in `argument` are ordinary words such as "follow-up", and no noun or tool is near."""
    for name in argument.group.members:
        if name.syntax == SyntaxKind.CODE or ":" in name.text or name.text[0] == "$":
            return True
    if argument.clause and argument.clause.frame in ("call", "use", "run") and len(argument.between) < 3:
        return True
    tokens = sentence[: argument.group.last + 5]
    return not _CALLEE_MARKER_CUES.isdisjoint(collect_cues(tokens)) or any_has_feature(tokens, "delegation")
