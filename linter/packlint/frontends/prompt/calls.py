"""Scores each name as a call of an agent or a skill, or as a program."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.call_arguments import extract_call_arguments
from packlint.frontends.prompt.classifier import rescore_readings
from packlint.frontends.prompt.clause import OBJECT, UNKNOWN_VERB
from packlint.frontends.prompt.entities import EntityKind, is_known_command
from packlint.frontends.prompt.inline_commands import (
    find_command_features,
    find_temporal_features,
    is_known_program,
    is_subject,
)
from packlint.frontends.prompt.lexicon import build_section_pattern
from packlint.frontends.prompt.operand import Operand
from packlint.frontends.prompt.tables import CALLEE_COLUMN
from packlint.frontends.prompt.tokenizer import ARROW, COLON, OPEN_PAREN, Token, any_has_feature, collect_cues
from packlint.frontends.prompt.typed_callees import find_typed_callee_features, is_typed_name
from packlint.host import get_host_spec
from packlint.ir.facts import ACTIVE_MODALITIES
from packlint.ir.instruction import Instruction, SyntaxKind
from packlint.ir.operations import (
    KINDS_BY_DISPATCH_CUE,
    CallComponent,
    CalleeKind,
    OperationType,
    RunCommand,
)

# "a read-only agent" names no agent.
_ADJECTIVE = compile_lazily(
    r"^(?:per|non|multi|sub|one|single|cross|built|re|read|write|long|short|high|low|top|well|self|full|brand)-"
    r"|(?:ed|ing|ic|al|ly|ive|ble|-level|-context|-up|-free|-aware|-tier|-off|-of-\w+|-driven|-only)$"
)
_EXPLICIT_NAME = compile_lazily(r"/[\w:.-]+|\$?[a-z][a-z0-9-]*:(?!lines?$|port$|value$)[a-z][a-z0-9:-]*")
_SCOPE_DISCLAIMER = compile_lazily(build_section_pattern("scope_disclaimer"))
# Built-in commands that only the user can enter.
_HOST_COMMANDS = frozenset(
    ("clear", "compact", "login", "logout", "mcp", "model", "permissions", "plugin", "reload-plugins", "exit")
)


def _is_argument_value(operand: Operand) -> bool:
    """Return True for "launch the agent in `review` mode" and "pass `lint` as the second argument"."""
    after = operand.get_following_tokens(1)
    if operand.role == "at":
        return collect_cues(after) == {"mode"}
    return operand.role == OBJECT and operand.has_verb_feature("passing") and any_has_feature(after, "resultative")


def extract_calls(operand: Operand) -> Iterator[Instruction]:
    if _is_argument_value(operand):
        return
    nouns, uses_agent_tool = _collect_adjacent_nouns(operand), _uses_agent_tool(operand)
    is_agent = "agent" in nouns or (uses_agent_tool and operand.frame != "use")
    first = operand.group.members[0]
    is_agent |= first.text.startswith("agent-") and _follows_at_sign(operand, first)
    kind = CalleeKind.SKILL if "skill" in nouns else CalleeKind.AGENT if is_agent else None
    if first.entity and first.entity.callee_kind:
        kind = first.entity.callee_kind
    # A sentence that opens "由 `judge` 子代理…" is a call.
    is_passive = operand.group.first < 3 and operand.sentence[0].has_feature("agency") and "agent" in nouns
    # "Run `tidy`" and "follow `tidy`" more often name a skill, whose steps are the prompt's own.
    may_be_agent = kind == CalleeKind.AGENT or (kind is None and operand.frame in ("call", "use"))
    for token in operand.group.members:
        if token.text in get_host_spec().models["agent"] or (
            token.syntax == SyntaxKind.BARE and token.has_feature("non_verb")
        ):
            continue  # "a **haiku** subagent" names a model, and "**one** subagent" is a number
        readings = [run] if not kind and (run := _build_program_run(operand, token)) else []
        features = ("verb_frame",) if is_passive else _find_call_features(operand, token, kind, uses_agent_tool)
        if not features and kind and is_typed_name(operand, token):
            features = find_typed_callee_features(operand, kind)
        if features:
            call = _build_call(operand, token, kind, features, uses_verb=not is_passive)
            readings.append(call if features[0] == "verb_frame" else call.replace_evidence(is_stated=False))
        is_ordered_program = any(
            type(reading.operation) is RunCommand and reading.evidence.cues == ("verb_frame",) for reading in readings
        )
        if (readings or _may_be_component(token, kind)) and not is_ordered_program:
            readings = rescore_readings(
                operand, token, readings, partial(_build_unframed_reading, operand, token, kind)
            )
        for reading in readings:
            if may_be_agent and _starts_brief(reading, token):
                operand.block_state.callee = reading.operation.target
            yield _add_dispatch_cue(operand, token, reading)


def _add_dispatch_cue(operand: Operand, token: Token, reading: Instruction) -> Instruction:
    """Return `reading`, with a cue for the linker if its verb takes only agents or skills: "invoke `fix-links`"."""
    call, verb = reading.operation, operand.verb
    if not (isinstance(call, CallComponent) and call.kind is None and verb and operand.clause and not operand.between):
        return reading
    if token.syntax != SyntaxKind.CODE or not ("-" in token.text or token.text[0] == "@") or "_" in token.text:
        return reading
    cue = next((cue for cue in KINDS_BY_DISPATCH_CUE if verb.has_feature(cue)), None)
    is_typed_otherwise = any_has_feature(operand.get_following_tokens(2), "non_component_noun")
    return reading.replace_evidence(cues=(*reading.evidence.cues, cue)) if cue and not is_typed_otherwise else reading


def _starts_brief(reading: Instruction, token: Token) -> bool:
    """Return True if a verb calls `token` as an agent, to which the rest of the block may be addressed."""
    call = reading.operation
    is_agent_call = isinstance(call, CallComponent) and call.kind != CalleeKind.SKILL and token.text[0] not in "/$"
    return is_agent_call and reading.modality in ACTIVE_MODALITIES and reading.evidence.cues[0] == "verb_frame"


def _may_be_component(token: Token, kind: CalleeKind | None) -> bool:
    """Return False if `token` is an ordinary word, such as "follow-up", or a term that is not in lowercase."""
    if token.syntax == SyntaxKind.CODE:
        return bool(kind) or (token.text.islower() and "_" not in token.text)
    return token.syntax != SyntaxKind.WORD and (bool(kind) or ":" in token.text or not _ADJECTIVE.search(token.text))


def _build_unframed_reading(
    operand: Operand, token: Token, kind: CalleeKind | None, operation_type: str
) -> Instruction | None:
    """Return the call or the run of `token`, where no verb frame proposes it."""
    if operation_type == OperationType.RUN:
        is_program = not kind and token.syntax == SyntaxKind.CODE and is_known_program(operand, token.text)
        return operand.build_instruction(token, RunCommand((token.text,)), "position") if is_program else None
    if _is_host_command(token):
        return None
    return _build_call(operand, token, kind, ("position", *["explicit_name"] * _is_explicit_name(token)))


def _build_call(
    operand: Operand, token: Token, kind: CalleeKind | None, features: tuple[str, ...], *, uses_verb: bool = True
) -> Instruction:
    name, callee_kind = token.text.lstrip("@/$"), _infer_callee_kind(token, kind, operand.frame)
    if token.text.startswith("@agent-") or (name.startswith("agent-") and _follows_at_sign(operand, token)):
        name, callee_kind = name.removeprefix("agent-"), CalleeKind.AGENT
    operation = CallComponent(name, callee_kind, extract_call_arguments(operand, token))
    return operand.build_instruction(token, operation, *features, uses_verb=uses_verb)


def _is_host_command(token: Token) -> bool:
    return token.text[0] == "/" and token.text[1:] in _HOST_COMMANDS


def _is_explicit_name(token: Token) -> bool:
    return token.syntax != SyntaxKind.QUOTED and bool(_EXPLICIT_NAME.fullmatch(token.text))


def _follows_at_sign(operand: Operand, token: Token) -> bool:
    return operand.block_state.parsed_text.text.endswith("@", 0, token.start)


def _build_program_run(operand: Operand, token: Token) -> Instruction | None:
    """Return the instruction that runs the one-word command `token`, such as `pytest`, or None."""
    name = token.text
    if token.syntax != SyntaxKind.CODE or name[0] in "/@$" or ":" in name or not name.isascii():
        return None
    if is_known_command(name):
        features = find_command_features(operand, name)
        # A word such as `make` or `source` in a list is more often a key or a term than a command.
        is_listed = features[:1] == ("position",) and operand.role != "with"
        is_term = is_listed or operand.separator == OPEN_PAREN or operand.frame == "use"
        features = ("position",) if is_term and features else features
    elif (
        operand.clause
        and operand.frame == "run"
        and len(operand.between) < 3
        and not operand.clause.verb.has_feature("light_verb")
    ):
        features = ("verb_frame",) if is_known_program(operand, name) else ("verb_frame", "unknown_word")
    else:
        return None
    return operand.build_instruction(token, RunCommand((name,)), *features) if features else None


def _find_call_features(operand: Operand, token: Token, kind: CalleeKind | None, uses_tool: bool) -> tuple[str, ...]:
    if _is_host_command(token):
        return ()
    if operand.is_inherited and operand.context.verb_is_heading:
        return ()
    after = operand.get_following_tokens(2)
    is_owner = len(after) == 2 and after[0].cue == "of" and after[1].cue == EntityKind.PATH
    if is_owner or operand.block_state.parsed_text.text.startswith(("'s", "’s"), token.end):
        return ()  # "follow `plan`'s rules"
    if operand.frame == "follow" and any_has_feature(after, "existence"):
        return ()  # "check that `/plan` exists"
    if operand.role == "at" and operand.has_verb_feature("light_verb"):
        return ()  # "what to do in `/setup`"
    is_explicit = _is_explicit_name(token)
    feature = operand.get_frame_feature("call")
    if operand.has_verb_feature("retrieval"):  # "get a verdict from the `judge` agent"
        feature = "verb_frame" if kind == CalleeKind.AGENT and operand.role == "from" else ""
    elif (operand.role in ("from", "for", "topic") and uses_tool and operand.frame in ("call", "use", "run")) or (
        feature == "weak_verb_frame" and kind == CalleeKind.SKILL and operand.frame in ("read", "follow")
    ):
        feature = "verb_frame"
    if operand.role == "with" and not uses_tool and EntityKind.NAME in collect_cues(operand.between):
        return ()  # an argument: "invoke the `review` skill with `mode:quick`"
    is_near = len(operand.between) < (9 if kind or operand.role == "to" else 3)
    if operand.previous_cue == "then":
        return ()  # "use this skill after `/setup`"
    if feature == "verb_frame" and is_near and "then" not in collect_cues(operand.between):
        is_redirection = _is_redirection(operand) or (kind != CalleeKind.AGENT and _follows_disclaimer(operand, token))
        temporal_features = find_temporal_features(operand)
        return (feature, *["explicit_name"] * is_explicit, *["redirection"] * is_redirection, *temporal_features)
    is_cell = operand.frame == CALLEE_COLUMN and len(operand.sentence) == 1
    is_name = is_explicit or (token.syntax != SyntaxKind.WORD and (kind or token.syntax == SyntaxKind.CODE or is_cell))
    if not is_name or operand.frame in ("describes", "pointer", "see"):
        return ()
    if operand.role == "with" and operand.distance < 2 and operand.clause:
        feature = "weak_verb_frame"
    elif not (feature and is_near):
        is_labelled = operand.previous_cue in (COLON, ARROW) and operand.frame in ("", UNKNOWN_VERB)
        # "1. **Work items** (`tracker` skill)"
        is_labelled |= (
            operand.previous_cue == OPEN_PAREN and kind is not None and operand.block_state.block.marker == "number"
        )
        is_step = operand.is_block_initial and operand.block_state.block.marker == "number"
        is_alone = not is_subject(operand)
        # "The plan to `builder`." and "The rest goes to `builder`."
        is_recipient = (
            operand.previous_cue == "to" and not operand.clause and operand.block_state.block.marker == "number"
        )
        is_recipient |= operand.role == "to" and operand.distance == 0 and operand.has_verb_feature("placement")
        is_placed = ((is_labelled or is_step) and (is_explicit or kind)) or (is_recipient and "-" in token.text)
        feature = "position" if is_placed and is_alone else ""
    if not feature or (
        operand.frame == UNKNOWN_VERB and feature != "position" and len(operand.between) < 2
    ):  # "Companion to X"
        return ()
    name_features: tuple[str, ...] = (
        () if feature == "position" else ("explicit_name",) if is_explicit else ("component_noun",) if kind else ()
    )
    if feature == "position" and is_explicit and operand.block_state.block.marker != "number":
        name_features = ("cross_reference",)
    return (feature, *name_features, *["summary"] * (operand.context.is_summary and not operand.is_inherited))


def _is_redirection(operand: Operand) -> bool:
    """Return True for "use `publish` instead when…", and for "use `publish`" after "do not use this skill for…"."""
    if operand.frame != "use":
        return False
    sentence = operand.sentence
    is_replacement = any(token.text == "instead" for token in operand.get_following_tokens(3))
    names_itself = any(word.text == "this" and noun.has_feature("self_reference") for word, noun in pairwise(sentence))
    cues = collect_cues(sentence)
    return (is_replacement and (names_itself or "if" in cues)) or (names_itself and "not" in cues)


def _follows_disclaimer(operand: Operand, callee: Token) -> bool:
    """Return True if `callee` is named for a job that the prompt disclaims: "No push; use `ship` for that"."""
    clause, state = operand.clause, operand.block_state
    if clause is None or not (operand.frame == "use" or (operand.frame == "run" and callee.text[0] == "/")):
        return False
    # In Chinese, the job is a topic before the verb: "推送请用 `ship`".
    has_topic = clause.verb.is_chinese and any(token.cue != "filler" for token in clause.prefix)
    if not (has_topic or collect_cues(operand.sentence) & {"for", "if", "good"}):
        return False
    sentences = state.parsed_text.get_sentences(state.block)
    index = bisect_left(sentences, operand.sentence[0].start, key=lambda sentence: sentence[0].start)
    start = sentences[max(index - 1, 0)][0].start
    return bool(_SCOPE_DISCLAIMER.search(state.parsed_text.text, start, clause.verb.start))


def _infer_callee_kind(token: Token, kind: CalleeKind | None, frame: str) -> CalleeKind | None:
    """Return the kind of component that `token` names, or None if only the linker can determine it."""
    if token.text.startswith("/"):
        return CalleeKind.SKILL if frame in ("run", "call") else None
    if token.syntax == SyntaxKind.WORD or (token.syntax == SyntaxKind.BARE and _ADJECTIVE.search(token.text)):
        return None
    return kind or (CalleeKind.AGENT if token.text.endswith("-agent") and frame == "call" else None)


def _collect_adjacent_nouns(operand: Operand) -> set[str]:
    """Return the cues next to the names: "the agent `a`", "`a` as a subagent", "`a` 两个子代理"."""
    first = operand.group.first
    after = [token for token in operand.get_following_tokens(4) if token.cue != OPEN_PAREN]
    noun = next(
        (token for token in after if token.cue not in ("", "at", "subject") or not (token.cue or token.is_chinese)),
        None,
    )
    nouns = collect_cues([*operand.sentence[max(first - 2, 0) : first], *filter(None, [noun])])
    nouns |= {operand.context.noun} if operand.is_block_initial else set()
    return nouns | {
        "skill" for token in operand.sentence[:first] if token.cue == EntityKind.TOOL and token.text == "Skill"
    }


def _uses_agent_tool(operand: Operand) -> bool:
    tokens = operand.sentence[: operand.group.first]
    return any_has_feature(tokens, "delegation") and any(
        (token.cue == EntityKind.TOOL or before.cue in ("with", "use")) and token.has_feature("delegation")
        for before, token in pairwise(tokens)
    )
