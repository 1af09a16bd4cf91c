"""Finds the tokens that make an instruction conditional."""

from packlint.frontends.prompt.entities import EntityKind
from packlint.frontends.prompt.grammar import ALL_VERB_CUES, find_clause_end, find_clause_start, get_tokens_at_depth
from packlint.frontends.prompt.tokenizer import (
    ACTION_VERB_CUES,
    ARROW,
    OPEN_PAREN,
    SEMICOLON,
    Sentence,
    Token,
    any_has_feature,
    collect_cues,
)

# A sentence with none of these cues has no condition.
_MARKERS = frozenset(("if", "for", ARROW))
_MARKERS_BEFORE_READ = _MARKERS | {"to"}


def find_condition(sentence: Sentence, first: int, last: int) -> list[Token]:
    """Return the clause that makes the tokens from index `first` to `last` conditional, or an empty list."""
    markers = _MARKERS_BEFORE_READ if sentence[first].cue in ("read", "see") else _MARKERS
    if markers.isdisjoint([token.cue for token in sentence]):
        return []
    depth = sentence[first].depth
    start, end = find_clause_start(sentence, first), find_clause_end(sentence, last)
    before_operand = get_tokens_at_depth(sentence, start, last, depth)
    after_operand = _take_until_next_imperative(sentence, last + 1, end, depth)
    if sentence[first].has_feature("asking"):
        after_operand = _take_until_indirect_question(after_operand)
        if collect_cues(after_operand[:1]) == {"for"}:  # "ask for approval" has an object, and no purpose
            after_operand = after_operand[1:]
    own_clause = before_operand + after_operand
    # In "把不合格的条目写入", the condition word only modifies the object.
    predicate_tokens = [
        token
        for token, after in zip(own_clause, [*own_clause[1:], None], strict=False)
        if not (after and after.cue == "of")
    ]
    pairs = zip([None, *predicate_tokens], predicate_tokens, strict=False)
    if "if" in collect_cues(own_clause) and any(
        _is_condition(token, before) and not _is_modal_of_later_verb(token, sentence[first]) for before, token in pairs
    ):
        return own_clause
    leading_parenthetical = [token for token in sentence[start:first] if token.depth > depth]
    if len(leading_parenthetical) < 4 and "if" in collect_cues(leading_parenthetical):
        return leading_parenthetical
    if following := _find_trailing_condition(sentence, last, end):
        return following
    while start > 1 and sentence[start - 1].cue != SEMICOLON:
        separator, previous = sentence[start - 1], find_clause_start(sentence, start - 2)
        clause = get_tokens_at_depth(sentence, previous, start - 1, sentence[start - 2].depth)
        if "always" in collect_cues(clause) | collect_cues(own_clause):
            break
        # "To add a rule, read X" is conditional on its purpose. "To start, run X" is unconditional.
        purpose_cues = (
            ("for", "to") if sentence[first].cue in ("read", "see") and not sentence[first].is_chinese else ("for",)
        )
        is_purpose = bool(clause) and clause[0].cue in purpose_cues
        if (
            _opens_condition(clause)
            or is_purpose
            or (separator.cue == ARROW and not collect_cues(sentence[:start]) & (ACTION_VERB_CUES | {"step"}))
        ):
            return clause
        start = previous
    is_purpose = (bool(own_clause) and own_clause[0].cue == "for") or (start == 1 and sentence[0].cue == ARROW)
    return own_clause if is_purpose else []


def _is_modal_of_later_verb(token: Token, verb: Token) -> bool:
    """Return True if `token` is a modal after `verb`, as in "read X so that you can decide" or "读 X 可避免返工"."""
    return token.start > verb.start and (token.has_feature("modal") or token.has_feature("outcome"))


def _is_condition(token: Token, before: Token | None) -> bool:
    """Return True if `token` marks a condition. The 时 of "第三步时" only identifies a step."""
    return token.cue == "if" and not (token.has_feature("consequence") and before is not None and before.cue == "step")


def _opens_condition(clause: list[Token]) -> bool:
    """Return True if a condition in `clause` governs later clauses. In "read A if it exists, then read B" it
    does not.
    """
    for before, token in zip([None, *clause], clause, strict=False):
        if _is_condition(token, before) and not token.has_feature("local_condition"):
            return not token.is_chinese or EntityKind.PATH not in collect_cues(clause[clause.index(token) + 2 :])
        if token.cue in ACTION_VERB_CUES and not token.is_chinese and token is clause[0]:
            return False
    return False


def _take_until_next_imperative(sentence: Sentence, start: int, end: int, depth: int) -> list[Token]:
    tokens = get_tokens_at_depth(sentence, start, end, depth)
    for index, token in enumerate(tokens):
        starts_imperative = token.cue == "and" or token.has_feature("sequence")
        if token.cue in ("that", "to", "then") or (
            starts_imperative and collect_cues(tokens[index + 1 : index + 3]) & ALL_VERB_CUES
        ):
            return tokens[:index]
    return tokens


def _take_until_indirect_question(tokens: list[Token]) -> list[Token]:
    """Drop the question of "ask if they agree" from `tokens`. Keep the condition of "ask if it is unclear"."""
    index = next((index for index, token in enumerate(tokens) if token.has_feature("interrogative")), len(tokens))
    question = tokens[index:]
    is_condition = any_has_feature(question, "uncertainty") and not any_has_feature(question, "preference")
    has_other_object = "for" in collect_cues(tokens[:index])  # "ask for the path if they want a copy"
    return tokens if is_condition or has_other_object else tokens[:index]


def _orders_creation(sentence: Sentence, start: int) -> bool:
    """Return True if the parenthetical at `start` orders a write of its own: "(create the directory if needed)"."""
    words = [token for token in sentence[start : start + 4] if token.cue != "and"]
    is_restrictive = any(token.text.startswith("only") for token in words)
    return collect_cues(words[:1]) == {"write"} and not is_restrictive


def _find_trailing_condition(sentence: Sentence, last: int, end: int) -> list[Token]:
    """Return a condition directly after the clause: "(optional)", ", if it exists", "— when the build fails"."""
    if last + 2 < len(sentence) and sentence[last + 1].cue == OPEN_PAREN:
        parenthetical = sentence[last + 2 : find_clause_end(sentence, last + 2)]
        has_condition = "if" in collect_cues(parenthetical) and not _orders_creation(sentence, last + 2)
        if has_condition and not any(token.entity for token in parenthetical):
            return parenthetical
    if end + 1 >= len(sentence) or sentence[end].cue == SEMICOLON:
        return []
    stop = find_clause_end(sentence, end + 1)
    clause = [token for token in sentence[end + 1 : stop] if token.cue not in ("filler", "and") or token.is_chinese]
    is_last = stop == len(sentence) or sentence[stop].cue == SEMICOLON
    # Chinese puts a condition before what it governs, so a longer clause governs its own end: "如有冲突以大纲为准".
    cues = collect_cues(clause)
    is_bare = len(clause) < 4 and not cues & (ALL_VERB_CUES | {"not", "halt"})
    governs_own_clause = clause and clause[0].is_chinese and not is_bare and not cues & {"read", "see"}
    return clause if clause and clause[0].cue == "if" and is_last and not governs_own_clause else []
