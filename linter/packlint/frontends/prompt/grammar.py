"""Shallow parsing: coordination, clause boundaries, and the scope of negation and of examples."""

from itertools import pairwise, takewhile
from typing import NamedTuple

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.entities import EntityKind
from packlint.frontends.prompt.lexicon import PHRASES_BY_FEATURE, build_section_pattern
from packlint.frontends.prompt.tokenizer import (
    ACTION_VERB_CUES,
    ARROW,
    CLOSE_PAREN,
    COLON,
    COMMA,
    DASH,
    FULL_STOP,
    LIST_SEPARATOR,
    OPEN_PAREN,
    SEMICOLON,
    Sentence,
    Token,
    any_has_feature,
    collect_cues,
    join_words,
)
from packlint.ir.instruction import SyntaxKind

CLAUSE_PUNCTUATION = frozenset((SEMICOLON, COMMA, COLON, ARROW, DASH, OPEN_PAREN, CLOSE_PAREN))
CLAUSE_OPENERS = frozenset(("instead", "until"))
COORDINATORS = frozenset(("and", COMMA, LIST_SEPARATOR))
NEGATIONS = frozenset(("not", "instead", "bad"))
ALL_VERB_CUES = ACTION_VERB_CUES | {"other_verb", "describes", "pointer", "insist", "delete", "act"}
PREPOSITIONS = frozenset(("to", "at", "from", "for", "with", "object"))
PREVERBAL_CUES = frozenset(("filler", "not", "always", "insist", "if", "then", "good", "brief", "instead", "until"))
VERB_INTRODUCERS = PREVERBAL_CUES | COORDINATORS

OPERAND_KINDS = frozenset((EntityKind.PATH, EntityKind.COMMAND, EntityKind.NAME, EntityKind.TOOL))
_NEGATION_MARKERS = NEGATIONS | {COLON, DASH, ARROW}
_PARENTHESES = frozenset((OPEN_PAREN, CLOSE_PAREN))
_LIST_BOUNDARIES = (SEMICOLON, COLON, DASH)
_CLAUSE_BOUNDARIES = CLAUSE_PUNCTUATION | CLAUSE_OPENERS
_MAX_SUBJECT_LENGTH = 4  # tokens before the negation of "What this skill deliberately does not do"
# The word before a negation whose subject is the prompt itself: "It reads the files but does not:".
_OWN_SUBJECT_ENDINGS = frozenset(("but", "it", "skill", "agent"))
_MAIN_CLAUSE_OPENERS = frozenset((COMMA, COLON, "filler", "always", "not"))
_LOOP_CONDITION = compile_lazily(build_section_pattern("loop_condition"))
_PROHIBITION_LABEL = compile_lazily(build_section_pattern("prohibition_label"))
_TOPIC_PROHIBITION = compile_lazily(build_section_pattern("topic_prohibition"))
_CLAUSE_TERMINATORS = _CLAUSE_BOUNDARIES - {OPEN_PAREN, CLOSE_PAREN}


class EntityGroup(NamedTuple):
    """Coordinated entities of one kind: `a`, `b` and `c`. `first` and `last` are token indexes in the sentence."""

    first: int
    last: int
    members: list[Token]


def is_sentence_initial(sentence: Sentence, index: int) -> bool:
    """Return True if no word precedes token `index` in `sentence`."""
    if index == 0 or len(sentence[0].text) > 1:  # fast path
        return index == 0
    return all(len(token.text) < 2 and not token.is_chinese for token in sentence[:index])


def group_coordinated_entities(sentence: Sentence) -> list[EntityGroup]:
    groups: list[EntityGroup] = []
    for index, token in enumerate(sentence):
        if token.cue not in OPERAND_KINDS:
            continue
        previous = groups[-1] if groups else None
        if (
            previous
            and previous.members[0].cue == token.cue
            and _is_list_separator(sentence[previous.last + 1 : index], token)
        ):
            groups[-1] = EntityGroup(previous.first, index, [*previous.members, token])
        else:
            groups.append(EntityGroup(index, index, [token]))
    return groups


def _is_list_separator(between: list[Token], token: Token) -> bool:
    return len(between) < 4 and all(
        (separator.cue in COORDINATORS and separator.text != "，" and separator.depth == token.depth)
        or separator.has_feature("list_connective")
        for separator in between
    )


def find_clause_start(sentence: Sentence, index: int) -> int:
    """Return the index where the clause of token `index` starts. Parentheses and list commas do not split a clause."""
    depth = sentence[index].depth
    while index > 0:
        token = sentence[index - 1]
        if token.cue not in _CLAUSE_BOUNDARIES and token.depth >= depth:
            index -= 1
            continue
        is_parenthetical = token.depth > depth or (token.depth == depth and token.cue in (OPEN_PAREN, CLOSE_PAREN))
        if token.depth < depth or (
            not is_parenthetical and token.cue in CLAUSE_PUNCTUATION and not is_list_comma(sentence, index - 1)
        ):
            break
        index -= 1
        if token.cue in CLAUSE_OPENERS and not is_parenthetical:
            break
    return index


def is_list_comma(sentence: Sentence, index: int) -> bool:
    if sentence[index].text != "," or not 0 < index < len(sentence) - 1:
        return False
    before, after = sentence[index - 1], sentence[index + 1]
    if after.cue == "and" and index + 2 < len(sentence):
        after = sentence[index + 2]
    are_verbs = before.cue in ALL_VERB_CUES and after.cue in ALL_VERB_CUES and before.cue not in ("describes", "see")
    # In "never create, edit or delete", the first is a verb. In "after the review, save it", it is not.
    are_verbs = are_verbs and (index < 2 or sentence[index - 2].cue in VERB_INTRODUCERS)
    # "If you cannot tell, invoke X" and "with no flag, run X" have no list.
    if are_verbs and (sentence[0].cue == "if" or (sentence[0].cue, sentence[1].cue) == ("with", "not")):
        are_verbs = not COORDINATORS.isdisjoint(collect_cues(sentence[index + 1 : index + 3]))
    return are_verbs or (after.entity is not None and (before.cue == after.cue or before.cue == CLOSE_PAREN))


def find_clause_end(sentence: Sentence, index: int) -> int:
    depth = sentence[index].depth
    for end in range(index + 1, len(sentence)):
        token = sentence[end]
        if token.depth < depth or (token.depth == depth and token.cue in _CLAUSE_TERMINATORS):
            return end
    return len(sentence)


def get_tokens_at_depth(sentence: Sentence, start: int, end: int, depth: int) -> list[Token]:
    """Return the tokens of `sentence[start:end]` at parenthesis depth `depth`, without the parentheses."""
    return [token for token in sentence[start:end] if token.depth == depth and token.cue not in _PARENTHESES]


def is_negated(sentence: Sentence, position: int) -> bool:
    """Return True if the token at `position` is in the scope of a negation in its own clause."""
    if _has_prohibitive_ending(sentence, position):
        return True
    # A negative label may be a word with no cue, and it is followed by punctuation.
    if _NEGATION_MARKERS.isdisjoint([token.cue for token in sentence[: position + 1]]):  # fast path
        return False
    start, depth = find_clause_start(sentence, position), sentence[position].depth
    before = get_tokens_at_depth(sentence, start, position, depth)
    for index in range(len(before) - 1, -1, -1):
        token = before[index]
        if token.cue in NEGATIONS and not _is_noun_modifier(before, index):
            if _ends_negation_scope(token, before[index + 1 :], sentence[position : position + 2]):
                return False
            # In "if there is no file create it" and "缺失或不合格就重跑", the negation is part of the condition.
            in_condition = (
                "if" in collect_cues(before[:index]) and token.cue == "not" and not before[0].has_feature("modal")
            )
            is_far = token.has_feature("short_negation") and len(before) - index > (6 if token.is_chinese else 4)
            return not (in_condition and (is_far or token.has_feature("absence"))) and not is_far
        if token.cue == "insist" or (token.cue and token.has_feature("contrast")):
            return False
    # "Pitfalls: see X" refers to X.
    if start > 1 and sentence[start - 1].cue in (COLON, DASH, ARROW) and sentence[start].cue != "see":
        return is_negative_label(
            get_tokens_at_depth(sentence, find_clause_start(sentence, start - 2), start - 1, depth)
        )
    return (
        bool(sentence) and sentence[0].cue == "bad" and not sentence[0].text[0].isalpha()
    )  # the line starts with a symbol such as ❌


def _ends_negation_scope(negation: Token, between: list[Token], following: list[Token]) -> bool:
    """Return True if the first of `following` heads a clause outside the scope of `negation`.

    `between` has the tokens from `negation` to that head.
    """
    head, previous = following[0], between[-1] if between else negation
    if head.cue == EntityKind.COMMAND:
        return is_condition_subject(previous, following[1:])
    # The word is a topic in "反例见 X" and "for a wrong belief also read X".
    is_topic = negation.cue == "bad" and negation.text[0].isalpha() and (bool(between) or negation.is_chinese)
    return is_topic and head.cue in ("see", "read") and collect_cues(between).isdisjoint(("to", "from"))


def is_condition_subject(previous: Token, following: list[Token]) -> bool:
    """Return True for the operand of "when `gh auth status` fails", which is between `previous` and `following`."""
    has_verb = any_has_feature(following, "result_verb") or any_has_feature(following, "existence")
    return has_verb and previous.cue == "if" and not previous.has_feature("weak_condition")


def continues_prohibition(sentence: Sentence, start: int, head: int) -> bool:
    """Return True for a later item of "Never edit files, stage them, or push", which has its verb or noun at `head`.

    The item starts at token `start`.
    """
    if start < 2 or sentence[start - 1].text != ",":
        return False
    first = next((index for index in range(start - 1, 0, -1) if sentence[index - 1].cue in _LIST_BOUNDARIES), 0)
    opening = [token for token in sentence[first : first + 4] if token.cue != "filler"]
    if not any_has_feature(opening[:3], "imperative_negation") or opening[0].cue == "if":
        return False
    if any(comma.text == "," and word.has_feature("disjunction") for comma, word in pairwise(sentence[start - 1 :])):
        return True
    # With no comma before "or", the list has at least two other items.
    comma_count = sum(token.text == "," for token in sentence[first:head])
    return comma_count > 1 and any_has_feature(sentence[start:], "disjunction")


def _has_prohibitive_ending(sentence: Sentence, position: int) -> bool:
    """Return True if the clause at `position` is the subject of a final predicate such as 是不允许的."""
    if not (sentence[-1].is_chinese or (len(sentence) > 1 and sentence[-2].is_chinese)):
        return False
    ending = "".join(token.text for token in sentence[-7:] if token.cue != FULL_STOP)
    is_prohibitive = ending.endswith(tuple(PHRASES_BY_FEATURE["prohibitive_ending"]))
    return is_prohibitive and collect_cues(sentence[position:]).isdisjoint((COMMA, SEMICOLON))


def is_prohibited_topic(sentence: Sentence, last: int) -> bool:
    """Return True if a prohibition with no object completes the clause after token `last`: "A 和 B 都别用"."""
    if last + 1 == len(sentence) or not sentence[last + 1].is_chinese:
        return False
    end = find_clause_end(sentence, last)
    has_object = COLON in collect_cues(sentence[end : end + 1])
    predicate = "".join(token.text for token in sentence[last + 1 : end])
    return not has_object and bool(_TOPIC_PROHIBITION.fullmatch(predicate))


def _is_noun_modifier(words: list[Token], index: int) -> bool:
    """Return True if the negation at `index` only modifies a noun, like the 不准 of "把认不准的称呼写入"."""
    is_inside_object = "object" in collect_cues(words[:index])
    return (is_inside_object or words[index].has_feature("short_negation")) and "of" in collect_cues(
        words[index + 1 : index + 4]
    )


def is_negative_label(label: list[Token]) -> bool:
    """Return True if `label` introduces a prohibition or a counterexample: "Never:", "Don't do this:", "错误示范："."""
    cues = collect_cues(label)
    if len(label) == 1 and (label[0].has_feature("negative_label") or label[0].has_feature("out_of_scope")):
        return True
    if _is_loop_condition(label):
        return False
    if "bad" in cues:
        # In "Noisy because the range is wrong: fix it", the word is part of a reason.
        has_reason = any_has_feature(list(takewhile(lambda token: token.cue != "bad", label)), "causal")
        is_gate = label[0].has_feature("stop_sign") and "not" not in cues and any_has_feature(label, "obligation")
        # "Anti-pattern detection" is a step.
        is_check = label[-1].has_feature("inspection_noun") and "bad" in collect_cues(label[-2:-1])
        return not (cues & {"if", "good"} or has_reason or is_gate or is_check) and _has_negative_head(label)
    position = next((index for index, token in enumerate(label) if token.cue == "not"), None)
    if position is None or "if" in cues or label[position].has_feature("absence") or _is_order(label, position):
        return False
    if label[position].is_chinese and _PROHIBITION_LABEL.fullmatch(join_words(label)):
        return True
    negation, rest = label[position], [token for token in label[position + 1 :] if token.cue != "filler"]
    if any(token.entity and token.entity.syntax != SyntaxKind.BARE for token in rest) or collect_cues(rest) & {
        "until",
        "instead",
        "then",
    }:
        return False
    if negation.has_feature("skipping"):
        return any_has_feature(rest, "forward_reference") or (
            collect_cues(label[:position]) <= {"filler"} and not collect_cues(rest) & {"run", "with", "to"}
        )
    if rest and rest[0].cue == "run" and not rest[0].has_feature("light_verb"):
        return not collect_cues(rest) & {"from", "with"}  # "never run it from the parent folder:" only warns
    others = [token for token in rest if token.cue not in ACTION_VERB_CUES | COORDINATORS | {"filler"}]
    is_title = label[0].text == "what" and negation.text == "never" and COMMA not in cues  # "What it never does"
    limit = 4 if negation.has_feature("prohibition") else 2 if is_title else 1
    return any_has_feature(rest, "forward_reference") or len(others) < limit


def _is_loop_condition(label: list[Token]) -> bool:
    """Return True if the first negative word of `label` is in a loop's condition: "until there is nothing to run"."""
    index = next((index for index, token in enumerate(label) if token.cue in ("not", "bad")), 0)
    words = join_words(label[:index]).lstrip()
    # In "While reviewing do not run:", the prohibition is the main clause.
    is_imperative = index > 0 and label[index].has_feature("imperative_negation") and not label[index].is_chinese
    is_main_clause = is_imperative and _LOOP_CONDITION.match(words)
    return bool(_LOOP_CONDITION.search(words)) and not is_main_clause


def _is_order(label: list[Token], negation_index: int) -> bool:
    """Return True for "Check what it can't see", "Extend, don't replace" and "Prune the search to avoid vendor"."""
    before = [token for token in label[:negation_index] if token.cue != "filler"]
    if not before:
        return False
    previous, is_last = label[negation_index - 1], negation_index + 1 == len(label)
    is_purpose = previous.cue == "to" and not is_last and len(before) > 2
    is_embedded = before[0].cue in ALL_VERB_CUES and "that" in collect_cues(before)
    is_alternative = is_last and previous.has_feature("disjunction")
    is_remark = previous.cue == COMMA and negation_index == 2
    return is_purpose or is_embedded or is_alternative or is_remark or _is_negated_fact(label, negation_index)


def _is_negated_fact(label: list[Token], negation_index: int) -> bool:
    """Return True for "so CI never depends on this" and "It works but the server does not", which forbid nothing."""
    before, negation = label[:negation_index], label[negation_index]
    if negation.is_chinese or label[-1].cue in ("run", "use", "call", "write") or any_has_feature(before, "you"):
        return False
    if before[-1].text in _OWN_SUBJECT_ENDINGS:
        return False
    if before[0].text == "so":
        return len(before) > 1 and label[-1] is not negation and not label[-1].has_feature("forward_reference")
    has_earlier_clause = any(token.cue == DASH or token.text in ("but", "what") for token in before[1:])
    # In "a directory that the scan can't see", the label's head noun is the object of the verb.
    is_relative = len(before) > _MAX_SUBJECT_LENGTH and label[-1].cue == "see"
    return (has_earlier_clause or is_relative) and not negation.has_feature("imperative_negation")


def _has_negative_head(label: list[Token]) -> bool:
    """Return True for "Common mistakes" and "A bad example", and False for "Check for bad input"."""
    position = next(index for index, token in enumerate(label) if token.cue == "bad")
    if position == 0:
        return True
    is_last = all(token.has_feature("bad_noun") or token.cue in ("example", "not") for token in label[position + 1 :])
    return is_last and position < 6 and not collect_cues(label[:position]) & (ALL_VERB_CUES - {"describes"})


def get_clause_prefix(sentence: Sentence, index: int) -> list[Token]:
    return get_tokens_at_depth(sentence, find_clause_start(sentence, index), index, sentence[index].depth)


def is_in_anterior_clause(sentence: Sentence, verb_index: int, index: int) -> bool:
    """Return True if token `index` is in a clause such as "在生成 X、Y 或 Z 之前，先…", which only gives a time.

    The verb that governs the token is at `verb_index`.
    """
    if not sentence[verb_index].is_chinese:
        return False
    end, depth = find_clause_end(sentence, index), sentence[index].depth
    last = next((later for later in range(index + 1, end) if sentence[later].has_feature("anterior")), None)
    # A main clause follows. In "写入 X 的标题之前" and "之前的改动", the word gives a position or modifies a noun.
    if last is None or _MAIN_CLAUSE_OPENERS.isdisjoint(collect_cues(sentence[last + 1 : last + 2])):
        return False
    rest = get_tokens_at_depth(sentence, index + 1, last, depth)
    if any(token.cue in ("at", "to") or token.has_feature("sequence") or token.text == "并且" for token in rest):
        return False
    is_opened = any_has_feature(get_clause_prefix(sentence, verb_index)[:2], "located")
    return "of" not in collect_cues(rest[:1]) and (is_opened or collect_cues(rest[:1]) <= COORDINATORS)


def is_example(sentence: Sentence, index: int) -> bool:
    if len(sentence) > 1 and sentence[1].cue == COLON and sentence[0].has_feature("example_noun"):
        return not sentence[0].has_feature("loose_example")
    if not sentence[index].depth and "example" not in [token.cue for token in sentence[:index]]:  # fast path
        return False
    start = find_clause_start(sentence, index)
    while start > 2 and sentence[start - 1].text == "," and sentence[start - 2].cue == "act":
        start = find_clause_start(sentence, start - 2)  # "operations such as commit, push, and merge"
    if start > 1 and sentence[start - 1].cue in (COLON, COMMA) and sentence[start - 2].cue == "example":
        introduction = sentence[find_clause_start(sentence, start - 2) : start - 1]
        if introduction and introduction[-1].cue == "example" and not introduction[-1].has_feature("loose_example"):
            return True
    if sentence[start].depth > 0 and sentence[start].has_feature("example_opener"):
        return True
    # An "e.g." in a parenthesis that has closed introduces only the rest of that parenthesis.
    cues = (token for token in sentence[start:index] if token.cue == "example" and token.depth <= sentence[index].depth)
    return any(not token.has_feature("example_noun") for token in cues)
