"""Computes the context that a lead-in gives the list, table or fence that it introduces."""

from packlint.frontends.prompt import grammar
from packlint.frontends.prompt.block_context import BlockContext
from packlint.frontends.prompt.clause import OBJECT, find_role, parse_sentence
from packlint.frontends.prompt.conditions import find_condition
from packlint.frontends.prompt.entities import EntityKind
from packlint.frontends.prompt.parsed_text import ParsedText
from packlint.frontends.prompt.tokenizer import (
    ACTION_VERB_CUES,
    COLON,
    FULL_STOP,
    OPEN_PAREN,
    SEMICOLON,
    Sentence,
    Token,
    any_has_feature,
    collect_cues,
)
from packlint.frontends.prompt.user_messages import assigns_steps_to_user, find_message_kind
from packlint.ir.facts import ALWAYS, CONDITIONAL, EXAMPLE, FORBIDDEN, MENTIONED
from packlint.syntax.markdown import Block

_MAX_TRAILING_CLAUSES = 6


def parse_lead_in(parsed_text: ParsedText, lead_in: Block) -> BlockContext:
    sentences = parsed_text.get_sentences(lead_in)
    if not sentences:
        return BlockContext()
    sentence = sentences[-1]
    source = parsed_text.text[lead_in.start : lead_in.end].rstrip()
    has_colon = sentence[-1].cue == COLON
    is_label = has_colon or (len(sentence) < 9 and not source.endswith((".", "。")))
    body = sentence[:-1] if has_colon else sentence
    if not body:
        return BlockContext()
    last = max((index for index, token in enumerate(body) if token.depth == 0 and token.cue != ")"), default=0)
    last -= body[last].cue == OPEN_PAREN and last > 0
    clause = grammar.get_tokens_at_depth(body, grammar.find_clause_start(body, last), len(body), 0)
    opening = grammar.get_tokens_at_depth(body, 0, grammar.find_clause_end(body, 0), 0)
    if is_label and any_has_feature(body[:1], "out_of_scope"):
        return BlockContext(MENTIONED)
    if is_label and (
        (grammar.is_negative_label(clause) and not _is_ordered_by_opening(opening, clause, body))
        or (body[0].cue == "bad" and grammar.is_negative_label(opening))
    ):
        return BlockContext(FORBIDDEN)
    if len(body) < 12 and _forbids_following(clause):
        return BlockContext(FORBIDDEN)
    # "Do not run the following, just list them:"
    if has_colon and _forbids_following(opening) and _only_reports(body[len(opening) :]):
        return BlockContext(FORBIDDEN)
    if is_label and _introduces_example(clause, opening):
        return BlockContext(EXAMPLE)
    if has_colon and _introduces_description(clause):
        return BlockContext(MENTIONED)
    verb, role = _find_open_verb(body) if is_label else (None, OBJECT)
    if has_colon and assigns_steps_to_user(parsed_text, sentence):
        return BlockContext(MENTIONED)
    directories = [token.text for token in body if token.cue == EntityKind.PATH and token.text.endswith("/")]
    condition = _find_lead_in_condition(body, last) if is_label or lead_in.marker or _is_bare_condition(body) else []
    modality = CONDITIONAL if condition else ALWAYS
    noun = next((token.cue for token in body if token.cue in ("agent", "skill") and token.has_feature("plural")), "")
    return BlockContext(
        modality,
        parsed_text.get_source_text(condition),
        verb,
        False,
        directories[-1] if directories and (verb or _locates_list(body, has_colon)) else "",
        noun,
        message_kind=find_message_kind(parsed_text, lead_in) if has_colon else None,
        role=role,
    )


def _locates_list(body: Sentence, has_colon: bool) -> bool:
    """Return True if the last path of the lead-in `body` is the directory of the list: "All files go to `out/`."."""
    indexes = [index for index, token in enumerate(body) if token.cue == EntityKind.PATH]
    index = indexes[-1]
    if not body[index].text.endswith("/"):
        return False
    if index == len(body) - 1 and (has_colon or index == 0):
        return True
    is_statement = body[0].cue not in ACTION_VERB_CUES and body[index - 1].cue in ("at", "to", "from")
    return len(indexes) == 1 and index > 0 and (is_statement or has_colon)


def _is_ordered_by_opening(opening: list[Token], clause: list[Token], body: Sentence) -> bool:
    """Return True for "用现成脚本，不要重写：", where the block is what `opening` orders and `clause` is a remark."""
    has_verb = 0 < len(opening) < len(body) and opening[0].cue in ("use", "run")
    return has_verb and not any_has_feature(clause, "forward_reference")


def _forbids_following(clause: list[Token]) -> bool:
    """Return True for "Do not run the following"."""
    has_forward_reference = {"run", "not"} <= collect_cues(clause) and any_has_feature(clause, "forward_reference")
    return has_forward_reference and grammar.is_negative_label(clause)


def _only_reports(tokens: list[Token]) -> bool:
    """Return True if `tokens` say to list or show something, with no word that orders a run or limits a prohibition."""
    is_report = any_has_feature(tokens, "reporting") or any_has_feature(tokens, "listing")
    cues = {token.cue for token in tokens if not token.text.endswith("在")}  # 只在 without 时 gives a location
    return is_report and cues.isdisjoint(("run", "use", "call", "if", "until", "instead", "good"))


def _introduces_example(clause: list[Token], opening: list[Token]) -> bool:
    if opening and opening[0].cue == "example" and not opening[0].has_feature("loose_example"):
        return True
    # "For details and examples:" introduces references.
    is_imperative = bool(clause) and (
        clause[0].cue in ("run", "read", "call", "write", "see") or clause[0].text.startswith("for ")
    )
    return not is_imperative and any(
        token.cue == "example" and _refers_to_next_block(clause, index) for index, token in enumerate(clause)
    )


def _refers_to_next_block(clause: list[Token], index: int) -> bool:
    """Return True if the example cue at `index` introduces the next block, unlike that of "a tool like `jq`"."""
    cue, rest = clause[index], clause[index + 1 :]
    if cue.has_feature("example_noun"):
        return not rest
    if cue.has_feature("comparison"):
        is_open = len(rest) < 2 and not any(token.entity for token in rest)
        return is_open or any_has_feature(rest[:2] + rest[-1:], "forward_reference")
    return "not" not in collect_cues(clause[index - 1 : index])  # 不要假设


def _introduces_description(clause: list[Token]) -> bool:
    """Return True if `clause` introduces another actor's actions, as in "The script will:" or "脚本会："."""
    if len(clause) < 2 or any_has_feature(clause, "you") or collect_cues(clause) & {"goal", "brief"}:
        return False
    if len(clause) == 2 and clause[0].has_feature("forward_reference") and clause[1].has_feature("program"):
        return True
    if any_has_feature(clause[-2:-1], "program") and clause[-1].text.endswith("s") and clause[0].cue == "subject":
        return True  # "The script checks:"
    has_subject = clause[0].cue in ("subject", "it", "other_actor") or clause[0].entity is not None
    is_self_reference = clause[0].has_feature("forward_reference") and clause[1].has_feature("self_reference")
    return (
        has_subject
        and not is_self_reference
        and any_has_feature(clause if clause[-1].cue == "to" else clause[-1:], "future")
    )


def _find_open_verb(body: Sentence) -> tuple[Token | None, str]:
    """Return the last verb of the lead-in `body`, and the role that the next block has in its clause.

    The verb's cue is "describes" if the next block cannot be its argument.
    """
    if collect_cues(body).isdisjoint(grammar.ALL_VERB_CUES):
        return None, OBJECT
    for _ in range(_MAX_TRAILING_CLAUSES):
        # A path in place of the next block makes the argument explicit.
        tokens = [*body, Token(COLON, ":", 0, 0), Token(EntityKind.PATH, "", 0, 0)]
        _, clause, between, _ = parse_sentence(tokens).arguments[-1]
        start = grammar.find_clause_start(body, len(body) - 1)
        if (clause and clause.verb.cue) or start < 2 or body[start - 1].cue == SEMICOLON:
            break
        body = body[: start - 1]
    if clause is None or not clause.verb.cue:
        labels = [token for token in body[-2:] if token.cue in ("output", "input", "see")]
        return labels[-1] if labels and len(body) < 5 else None, OBJECT
    has_object = any(
        token.cue in (EntityKind.PATH, EntityKind.COMMAND) and not token.text.endswith("/") for token in between
    )
    if has_object or not clause.is_imperative or clause.is_negated:
        return Token("describes", clause.verb.text, clause.verb.start, clause.verb.end), OBJECT
    role = find_role(between)[0]
    # In "read all of these" and "create these in `out/`", the next block is still the object.
    is_source = clause.frame in ("write", "store", "convert") and role in ("from", "with", "for", "topic")
    return clause.verb, role if is_source or (role == "to" and clause.frame != "read") else OBJECT


def _is_bare_condition(body: Sentence) -> bool:
    """Return True for a lead-in such as "If it fails, retry.", whose condition governs the following command."""
    has_condition = "if" in collect_cues(body[:4]) and not collect_cues(body) & {EntityKind.COMMAND, "halt"}
    return has_condition and not _asks_for_clarification(body)


def _asks_for_clarification(body: Sentence) -> bool:
    """Return True for "If unclear, ask.", whose consequence is complete without the following command."""
    index = next((index for index, token in enumerate(body) if token.has_feature("asking")), None)
    if index is None or collect_cues(body) & {"run", "and", "then"}:
        return False
    complement = [token for token in body[index + 1 :] if token.cue not in ("subject", FULL_STOP)]
    return any_has_feature(body[:index], "uncertainty") or all(token.has_feature("audience") for token in complement)


def _find_lead_in_condition(body: Sentence, last: int) -> list[Token]:
    # In "Stop if this fails:", the condition governs "stop", not the following block.
    if "always" in collect_cues(body) or (
        "halt" in collect_cues(body) and not collect_cues(body[-4:]) & {"run", "read", "call"}
    ):
        return []
    if collect_cues(body[-1:]) == {"if"} and "read" in collect_cues(body):
        return body  # "Read these files, where present:"
    if "choice" in collect_cues(body) and collect_cues(body) & {"read", "see", "follow"}:
        return body
    start = grammar.find_clause_start(body, last)
    if start > 1 and body[start].text == "because":  # a reason is no condition, even with a modal
        return _find_lead_in_condition(body[: start - 1], start - 2)
    verbs = [index for index in range(start, last + 1) if body[index].cue in ACTION_VERB_CUES]
    if body[last].cue == "if" and not verbs and not body[last].has_feature("outcome"):
        return body[start:]  # "Optional:", "碰到生僻地名时："
    if not verbs and _is_outcome_clause(body, start):
        runs = [index for index in range(start) if body[index].cue in ("run", "read", "call")]
        return find_condition(body[: grammar.find_clause_end(body, runs[-1])], runs[-1], runs[-1]) if runs else []
    condition = find_condition(body, verbs[0] if verbs else last, last)
    parenthetical_conditions = [
        token for token in body if token.depth and token.cue == "if" and not token.has_feature("weak_condition")
    ]
    governs_sentence = not verbs or any_has_feature(parenthetical_conditions, "consequence")
    return condition or (body if parenthetical_conditions and len(body) < 40 and governs_sentence else [])


def _is_outcome_clause(body: Sentence, start: int) -> bool:
    """Return True if the clause at `start` tests the command's result, as in "运行门禁，不通过不得继续："."""
    cues = [token.cue for token in body[start:]]
    is_conditional_prohibition = "if" in cues and "not" in cues[cues.index("if") :] and body[start].is_chinese
    return is_conditional_prohibition or (
        "if" in cues and "run" in collect_cues(body[:start]) and body[start].is_chinese
    )
