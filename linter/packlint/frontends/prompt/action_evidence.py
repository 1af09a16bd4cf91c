"""Tests whether the verb of a git action is firmly an order. "Commit", "push" and 提交 are also nouns."""

from itertools import takewhile

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.clause import Clause, ParsedSentence
from packlint.frontends.prompt.entities import EntityKind
from packlint.frontends.prompt.grammar import ALL_VERB_CUES, COORDINATORS, PREPOSITIONS, PREVERBAL_CUES
from packlint.frontends.prompt.lexicon import ACTION_FRAMES, load_table
from packlint.frontends.prompt.tokenizer import (
    ARROW,
    CLOSE_PAREN,
    COLON,
    COMMA,
    DASH,
    FULL_STOP,
    LIST_SEPARATOR,
    OPEN_PAREN,
    SEMICOLON,
    Token,
    any_has_feature,
    collect_cues,
    join_words,
)

OBJECT_HEADS = tuple({head for frames in ACTION_FRAMES.values() for frame in frames for head in frame.objects})
_WORDS = {key: frozenset(value.replace(",", " ").split()) for key, value in load_table("frames.ini")["words"].items()}
LIST_TERMINATORS = frozenset((SEMICOLON, COLON, DASH, ARROW))
_BASE_VERB_CUES = ALL_VERB_CUES - {"describes", "pointer"}
_COMMIT_HASH = compile_lazily(r"(?=[a-f]*\d)[\da-f]{7,40}|[<{$]+\w*(?i:sha|hash)[>}]*")


def is_noun(clause: Clause) -> bool:
    """Return True for "that commit", "commit `1a2b3c4`", "commit by commit" and the "commit" of "commit format"."""
    sentence, index = clause.sentence, clause.index
    if index and sentence[index - 1].text == "that":
        return True
    after = sentence[index + 1 : index + 3]
    if [token.text for token in after] == ["by", clause.verb.text]:
        return True
    # In "commit template changes", the noun is part of the object.
    is_compound = len(clause.complement) == 1 and clause.complement[0].has_feature("noun")
    return is_compound or any(_COMMIT_HASH.fullmatch(token.text) for token in after[:1])


def may_end_compound(words: list[Token]) -> bool:
    """Return True if `words` after a verb are neither the object of an action nor adverbs, as "rules" is."""
    first = words[0]
    if first.cue in ("subject", "it") or first.text.endswith("ly") or first.text in _WORDS["adverbs"]:
        return False
    return not (join_words(words).endswith(OBJECT_HEADS) or _has_repository_word(words))


def _has_repository_word(words: list[Token]) -> bool:
    return any(token.entity or token.text in _WORDS["destinations"] for token in words)


def is_order_unconfirmed(parsed: ParsedSentence, clause: Clause, direct_object: list[Token]) -> bool:
    """Return True if the syntax around the verb of `clause` does not establish an order."""
    if _is_labelled_text(clause):
        return True
    if clause.verb.is_chinese:
        # In "提交、转账、批量变更", the verb has no object.
        first_item = list(takewhile(lambda token: token.cue != LIST_SEPARATOR, direct_object))
        is_typical = join_words(first_item).endswith(OBJECT_HEADS)
        has_destination = "to" in collect_cues(clause.complement[:1])
        return not (is_typical or has_destination or _is_at_chinese_predicate(clause))
    if _continues_description(parsed, clause):
        return True
    if not direct_object or (len(direct_object) == 1 and direct_object[0].cue == "it"):
        has_verbal_complement = direct_object or collect_cues(clause.complement[:1]) & {"filler", "to", "with"}
        return _has_foreign_destination(clause) or (not has_verbal_complement and _is_in_noun_list(parsed, clause))
    if clause.verb.text == "open":  # an adjective in "open PRs"
        return direct_object[0].text == "prs" or join_words(direct_object[:2]) == " pull requests"
    # Only a later word identifies the action in "merge requirements on the target branch".
    return may_end_compound(direct_object) and not collect_cues(clause.complement) & {"to", "with"}


def _is_labelled_text(clause: Clause) -> bool:
    """Return True if `clause` is the value of a label such as "with the message:" or "提交信息格式："."""
    start = clause.index - len(clause.prefix)
    if start < 2 or clause.sentence[start - 1].cue != COLON:
        return False
    label = join_words(clause.sentence[max(start - 4, 0) : start - 1])
    # In "3. Format: run the formatter and commit", the label is the title of a step.
    is_literal = start > 2 and not (clause.prefix or any(token.text == "the" for token in clause.complement[:1]))
    return is_literal and label.endswith(tuple(_WORDS["text_nouns"]))


def _has_foreign_destination(clause: Clause) -> bool:
    """Return True for "push them to a call list", whose destination has no noun of version control."""
    if clause.verb.text != "push" or "to" not in collect_cues(clause.complement[:2]):
        return False
    return not _has_repository_word(clause.complement)


def _is_at_chinese_predicate(clause: Clause) -> bool:
    """Return True if the verb starts its clause or follows an adverb. In 服务端推送 and 首次提交, it is a noun."""
    prefix = clause.prefix
    if "object" in collect_cues(prefix):
        return True
    # The first of coordinated verbs decides: "先检查、提交、推送", but "没有提交或推送".
    while prefix and (prefix[-1].cue in (LIST_SEPARATOR, "act") or prefix[-1].has_feature("disjunction")):
        prefix = prefix[:-1]
    if not prefix or not prefix[-1].is_chinese or prefix[-1].cue in PREVERBAL_CUES | _BASE_VERB_CUES | {"and"}:
        return True
    return join_words(prefix[-2:]).endswith(tuple(_WORDS["chinese_adverbials"]))


def _split_list(clause: Clause) -> tuple[list[list[Token]], list[list[Token]]]:
    """Return the coordinated items before and after that of `clause`. Each starts with its separators."""
    depth = clause.verb.depth

    def is_in_list(token: Token) -> bool:
        return token.depth > depth or (token.depth == depth and token.cue not in LIST_TERMINATORS)

    start = clause.index - len([*takewhile(is_in_list, reversed(clause.sentence[: clause.index]))])
    items: list[list[Token]] = []
    own_index = 0
    for token in takewhile(is_in_list, clause.sentence[start:]):
        if token.depth > depth or token.cue in (OPEN_PAREN, CLOSE_PAREN, FULL_STOP):
            continue
        if not items or (token.cue in COORDINATORS and items[-1][-1].cue not in COORDINATORS):
            items.append([])
        items[-1].append(token)
        own_index = len(items) - 1 if token is clause.verb else own_index
    return items[:own_index], items[own_index:]


def _is_verb_phrase(parsed: ParsedSentence, item: list[Token]) -> bool:
    words = [token for token in item if token.cue not in COORDINATORS | PREVERBAL_CUES]
    if not words or words[0].cue == EntityKind.COMMAND or words[0].text.rpartition("-")[2] in _WORDS["verbs"]:
        return True
    return words[0].cue in _BASE_VERB_CUES or any(
        clause.is_imperative and clause.verb in words for clause in parsed.clauses
    )


def _is_in_noun_list(parsed: ParsedSentence, clause: Clause) -> bool:
    """Return True if the objectless verb is coordinated with a noun: "names the stage, target, action and commit"."""
    before, (own, *after) = _split_list(clause)
    separators = own[: own.index(clause.verb)]
    if not before or not collect_cues(separators) <= COORDINATORS or any_has_feature(separators, "contrast"):
        return False
    # Other objectless actions are as ambiguous as this one.
    while len(before) > 1 and before[-1][-1].cue == "act" and collect_cues(before[-1][:-1]) <= COORDINATORS:
        own = before.pop()
    previous = before[-1]
    is_disjunction = any(any_has_feature(item[:2], "disjunction") for item in (separators, *after[:1]))
    if _is_verb_phrase(parsed, previous):
        # "Wait before any fix, commit, or push"
        return is_disjunction and any(token.cue == "subject" for token in previous[-2:-1])
    is_list_closed = len(before) > 1 and "and" in collect_cues(previous[:2])
    if is_list_closed and not is_disjunction and _is_verb_phrase(parsed, before[0]):
        return False  # the list of nouns has ended: "Update the README and the changelog, and commit"
    if own[0].cue != COMMA or own[1].cue == "and":
        return True
    # The comma may end an introductory phrase: "If the tests and the linter pass, commit and push".
    is_introduction = bool(
        collect_cues(previous) & {"if", "then", "always"} or collect_cues(previous[:2]) & PREPOSITIONS
    )
    has_only_verbs = (
        len(before) == 1 and previous[0].cue != "subject" and all(_is_verb_phrase(parsed, item) for item in after)
    )
    return not (is_list_closed or is_introduction or has_only_verbs)


def _continues_description(parsed: ParsedSentence, clause: Clause) -> bool:
    """Return True for "push" in "The user may review it, commit, and push the branch", which has the same subject."""
    before, rest = _split_list(clause)
    if len(before) + len(rest) < 3 or not before or not any("and" in collect_cues(item[:2]) for item in rest):
        return False
    words = [token for item in before for token in item] + rest[0][: rest[0].index(clause.verb)]
    first = before[0]
    if first[0].cue in PREVERBAL_CUES | PREPOSITIONS or any_has_feature(words, "you"):
        return False
    has_modal = any_has_feature(first[1:], "modal") or any_has_feature(first[1:], "future")
    return has_modal and not (any_has_feature(words, "contrast") or _is_verb_phrase(parsed, first))
