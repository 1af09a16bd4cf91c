"""Parses a sentence, in one pass, into clauses and the arguments of their verbs."""

from functools import cached_property
from typing import NamedTuple

from packlint.frontends.prompt import grammar
from packlint.frontends.prompt.entities import EntityKind, is_query_command, is_script_path
from packlint.frontends.prompt.grammar import ALL_VERB_CUES, COORDINATORS, NEGATIONS, VERB_INTRODUCERS, EntityGroup
from packlint.frontends.prompt.languages import get_language
from packlint.frontends.prompt.languages.subject import ADDRESSEE, DESCRIPTION, Mood, Subject
from packlint.frontends.prompt.tokenizer import (
    CLOSE_PAREN,
    COLON,
    COMMA,
    DASH,
    OPEN_PAREN,
    Sentence,
    Token,
    any_has_feature,
    collect_cues,
)

UNKNOWN_VERB = "unknown"  # the frame of an imperative that is not in the lexicon
OBJECT = "object"
_MAX_LABEL_GAP = 3  # words between a colon or a parenthesis and an argument of the verb before it
_MAX_CHINESE_LABEL_GAP = 7
_MAX_ASIDE_LENGTH = 8  # words
_MAX_SEGMENT_HOPS = 6
_NON_VERB_CUES = grammar.PREPOSITIONS - {"object"} | {
    "subject",
    "filler",
    "and",
    "if",
    "not",
    "that",
    "it",
    "of",
    EntityKind.CODE,
}
_CONTINUATION_BLOCKERS = NEGATIONS | {"example", "if"}


class Clause:
    """A verb with its subject, mood and polarity."""

    def __init__(self, sentence: Sentence, index: int) -> None:
        self.sentence = sentence
        self.index = index
        self.verb = sentence[index]
        self.frame = self.verb.cue or UNKNOWN_VERB  # a key of `lexicon.VERB_FRAMES`
        self.has_path = False

    @cached_property
    def prefix(self) -> list[Token]:
        """The tokens of the clause before the verb."""
        return grammar.get_clause_prefix(self.sentence, self.index)

    @cached_property
    def complement(self) -> list[Token]:
        """The tokens of the clause after the verb."""
        end = grammar.find_clause_end(self.sentence, self.index)
        return grammar.get_tokens_at_depth(self.sentence, self.index + 1, end, self.verb.depth)

    @cached_property
    def subject(self) -> Subject:
        sentence, first = self.sentence, self.sentence[0]
        describes_script = (
            self.index == 2
            and first.cue == EntityKind.PATH
            and is_script_path(first.text)
            and sentence[1].cue in (DASH, COLON)
        )
        if self.frame in ("describes", "pointer") or describes_script:
            return DESCRIPTION
        subject = get_language(self.verb).resolve_subject(sentence, self.index, self.prefix)
        return DESCRIPTION if subject == ADDRESSEE and self._continues_prediction() else subject

    def _continues_prediction(self) -> bool:
        """Return True for "write" in "The script will parse A, merge B, and write C"."""
        sentence, start = self.sentence, self.index
        while start and sentence[start - 1].cue == "and":
            start -= 1
        if start < 1 or sentence[start - 1].text != "," or sentence[0].cue not in ("subject", "it"):
            return False
        opening = sentence[: min(start, 6)]
        is_prediction = any_has_feature(opening, "future") and not any_has_feature(sentence[: self.index], "you")
        return is_prediction and not any_has_feature(self.prefix, "consequence_connective")

    @property
    def is_imperative(self) -> bool:
        return self.subject.mood == Mood.IMPERATIVE

    @cached_property
    def is_negated(self) -> bool:
        # In "没有就读 X", the negation ends with its condition.
        is_unmet = "unmet" in collect_cues(self.prefix) and not any_has_feature(self.prefix, "contrast")
        if self.frame == "read" and (
            is_unmet or "until" in collect_cues(self.prefix) or self.verb.has_feature("precondition")
        ):
            # "Do not start until you have read X" is an instruction to read X.
            return "not" not in collect_cues(self.sentence)
        if collect_cues(self.prefix[-1:]) == {"unmet"} or grammar.is_negated(self.sentence, self.index):
            return True
        return grammar.continues_prohibition(self.sentence, self.index - len(self.prefix), self.index)

    @property
    def is_subordinate(self) -> bool:
        """True for the last verb of "if it doesn't exist" and "check that it exists".

        A colon or a parenthesis after such a clause belongs to the main clause, so the verb does not govern it.
        """
        prefix = self.prefix
        negation_index = next((index for index, token in enumerate(prefix) if token.cue in NEGATIONS), None)
        if negation_index is None and not self.verb.has_feature("existence"):
            return False
        before = [token for token in prefix[:negation_index] if token.cue != "filler" or token.has_feature("you")]
        is_conditional = any(token.cue == "if" and not token.has_feature("weak_condition") for token in before)
        if negation_index is not None:
            negation = prefix[negation_index]
            if negation.is_chinese or negation.cue != "not" or negation.has_feature("skipping"):
                return False
            if self.verb.cue == "run" and not self.complement and "it" not in collect_cues(before):
                return False  # the command is the object in "when reviewing agents cannot run:"
            if negation.has_feature("imperative_negation"):  # "when reviewing do not run:" is a main clause
                return is_conditional and before[-1].has_feature("you") and negation.text in ("do not", "don't")
            if not is_conditional and ("agent" in collect_cues(before) or any_has_feature(before, "you")):
                return False  # "ensure the agent does not publish:" is a prohibition
        is_embedded = bool(before) and before[0].cue in ALL_VERB_CUES and "that" in collect_cues(before)
        return is_conditional or is_embedded or any_has_feature(before[:1], "verifying")


class Argument(NamedTuple):
    group: EntityGroup
    clause: Clause | None  # None if no verb governs the group
    between: list[Token]  # from the verb, or else from the last punctuation mark, to the group
    separator: str = ""  # the punctuation mark between the verb and the group, if any


class ParsedSentence(NamedTuple):
    tokens: Sentence
    clauses: list[Clause]
    arguments: list[Argument]


class _Segment:
    """The tokens between two punctuation marks, without those in nested parentheses."""

    __slots__ = ("clause", "complement_start", "previous", "separator", "tokens")

    def __init__(self, previous: _Segment | None, separator: Token | None) -> None:
        self.previous = previous
        self.separator = separator
        self.tokens: list[Token] = []
        self.clause: Clause | None = None  # of the last verb
        self.complement_start = 0  # the index in `tokens` after that verb


def parse_sentence(sentence: Sentence) -> ParsedSentence:
    parsed = ParsedSentence(sentence, [], [])
    groups = {group.first: group for group in grammar.group_coordinated_entities(sentence)}
    segment = _Segment(None, None)
    enclosing: list[_Segment] = []
    resume_index = 0
    for index, token in enumerate(sentence):
        if index < resume_index:
            continue
        cue, tokens = token.cue, segment.tokens
        if (cue in _NON_VERB_CUES) if cue else (tokens and tokens[-1].cue not in VERB_INTRODUCERS):  # fast path
            tokens.append(token)
        elif cue == "object":  # 把 starts a clause whose verb follows its object
            segment = _Segment(None, None)
            segment.tokens.append(token)
        elif group := groups.get(index):
            parsed.arguments.append(_attach_group(group, segment))
            tokens.append(sentence[group.last])
            resume_index = group.last + 1
        elif cue == OPEN_PAREN:
            enclosing.append(segment)
            segment = _Segment(segment, token)
        elif cue == CLOSE_PAREN:
            segment = enclosing.pop() if enclosing else segment
        elif cue in grammar.CLAUSE_OPENERS:
            segment = _Segment(None, None)
            segment.tokens.append(token)
        elif cue in grammar.CLAUSE_PUNCTUATION and not grammar.is_list_comma(sentence, index):
            segment = _Segment(segment, token)
        else:
            verb = segment.clause.verb if segment.clause else None
            if (not cue or cue in ALL_VERB_CUES) and get_language(token).is_verb(sentence, index, tokens, verb):
                segment.clause = Clause(sentence, index)
                segment.complement_start = len(tokens) + 1
                parsed.clauses.append(segment.clause)
            tokens.append(token)
    return parsed


def _attach_group(group: EntityGroup, own_segment: _Segment) -> Argument:
    """Attach `group` to the last verb of `own_segment`, or of an earlier segment that `own_segment` continues."""
    segment, separator = own_segment, ""
    between: list[Token] = []
    for _ in range(_MAX_SEGMENT_HOPS):
        between = segment.tokens[segment.complement_start :] + between
        if clause := segment.clause:
            is_path = group.members[0].cue == EntityKind.PATH
            if group.members[0].cue == EntityKind.COMMAND and _is_outside_clause(group, clause, segment, own_segment):
                break
            is_apposition = is_path and separator == OPEN_PAREN and clause.has_path
            if is_apposition and not any_has_feature(own_segment.tokens[:1], "disjunction"):
                break  # "write `a.md` (`templates/a.md`)"
            clause.has_path |= is_path
            return Argument(group, clause, between, separator)
        continued = _find_continued_segment(segment)
        if continued is None or (mark := segment.separator) is None:
            break
        if mark.cue == COLON:
            between.insert(0, mark)
        segment, separator = continued, separator or mark.cue
    return Argument(group, None, own_segment.tokens.copy())


def _is_outside_clause(group: EntityGroup, clause: Clause, segment: _Segment, own_segment: _Segment) -> bool:
    """Return True if the command `group` of `own_segment` is no argument of `clause`, which ends `segment`."""
    sentence = clause.sentence
    if grammar.is_condition_subject(sentence[group.first - 1], sentence[group.last + 1 : group.last + 2]):
        return clause.is_negated  # "never push when `git status` shows changes"
    if segment is own_segment or own_segment.separator is None:
        return False
    if own_segment.separator.cue not in (COLON, OPEN_PAREN) or not clause.is_subordinate:
        return False
    if is_query_command(group.members[0].text):
        return True
    # The command is an instance in "if it is risky (`rm -r`)" and "stop if the command is one of these: `rm -r`".
    words = [*clause.prefix, *clause.complement]
    if any_has_feature(words, "operation_noun") or any_has_feature(words, "asking") or "halt" in collect_cues(words):
        return False
    if clause.is_negated and clause.verb.text in group.members[0].text.split():
        return False  # "check that it does not push (`git push`)"
    if "choice" in collect_cues(clause.complement) or any_has_feature(clause.complement, "forward_reference"):
        return False
    return own_segment.separator.cue == COLON or any_has_feature(clause.prefix[:1], "verifying")


def _find_continued_segment(segment: _Segment) -> _Segment | None:
    """Return the segment whose verb governs the verbless `segment`, if any."""
    previous, separator = segment.previous, segment.separator
    if previous is None or separator is None:
        return None
    cues = [token.cue for token in segment.tokens if not token.entity and token.cue not in COORDINATORS]
    is_chinese = bool(segment.tokens) and segment.tokens[-1].is_chinese
    if len(cues) > (
        _MAX_CHINESE_LABEL_GAP if is_chinese and separator.cue == COLON else _MAX_LABEL_GAP
    ) or not _CONTINUATION_BLOCKERS.isdisjoint(cues):
        return None
    if separator.cue in (COLON, OPEN_PAREN):
        return previous
    if separator.cue == DASH and not cues and previous.clause and not previous.clause.has_path:
        return previous if previous.clause.frame in ("read", "search") else None  # "read the rules — A, B"
    if separator.cue != COMMA or separator.text != ",":
        return None
    opening = segment.tokens[0].cue if segment.tokens else ""
    if opening == "to":  # "save the result, as JSON, to X"
        is_aside = not previous.clause and len(previous.tokens) <= _MAX_ASIDE_LENGTH
        main = previous.previous if is_aside else None
        is_open = main and main.clause and main.clause.frame in ("write", "store")
        return main if main and is_open and "to" not in collect_cues(main.tokens[main.complement_start :]) else None
    continues_list = bool(previous.tokens) and previous.tokens[-1].entity is not None
    return previous if opening == "and" or continues_list or _is_in_list_of_reads(previous) else None


def _is_in_list_of_reads(segment: _Segment) -> bool:
    """Return True if `segment` ends an item of a list such as "read the manifests, the CI files, a Makefile"."""
    for _ in range(_MAX_SEGMENT_HOPS):
        if segment.clause or not (segment.previous and segment.separator and segment.separator.cue in (COMMA, COLON)):
            break
        segment = segment.previous
    return segment.clause is not None and segment.clause.frame == "read"


def find_role(between: list[Token]) -> tuple[str, int]:
    """Return the role of the operand after the tokens `between`, and the number of words since the role's marker.

    A role is the cue of a preposition, `OBJECT`, or "topic" after a word such as "of" or "about".
    """
    word_count = 0
    if between and between[-1].text == "following" and "subject" not in collect_cues(between[-2:]):
        return "from", 0  # "write the brief following X"
    for index in range(len(between) - 1, -1, -1):
        token = between[index]
        if token.cue == "from" and not (token.is_chinese or token.has_feature("source")):
            # "to the end of X" and "the Notes section of X" refer to X itself.
            head = between[index - 1] if index and token.text == "of" else None
            if head and (head.cue in ("section", "whole") or head.has_feature("part")):
                return find_role(between[: index - 1])
            return "topic", word_count
        if token.cue in grammar.PREPOSITIONS:
            return "to" if token.has_feature("resultative") else token.cue, word_count
        word_count += not token.entity and token.cue not in COORDINATORS
    return OBJECT, word_count
