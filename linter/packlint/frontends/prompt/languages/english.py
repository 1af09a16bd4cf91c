"""English verbs and subjects. The first word of an imperative is its verb, whether or not the lexicon has it."""

from functools import lru_cache

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.entities import EntityKind
from packlint.frontends.prompt.grammar import (
    ALL_VERB_CUES,
    CLAUSE_PUNCTUATION,
    COORDINATORS,
    PREPOSITIONS,
    PREVERBAL_CUES,
    VERB_INTRODUCERS,
)
from packlint.frontends.prompt.languages.subject import ADDRESSEE, DESCRIPTION, LOCATION, PURPOSE, Subject
from packlint.frontends.prompt.tokenizer import COLON, Sentence, Token, any_has_feature, collect_cues
from packlint.ir.facts import MAIN_ACTOR
from packlint.ir.instruction import SyntaxKind

# A word with one of these endings is not the base form of a verb.
_INFLECTED_OR_DERIVED = compile_lazily(r"(?:[^su]s|[^e]ed|..[^r]ing|[^p]ly|tion|sion|ity|ness|[ae]nce|ical|.{3}able)$")
_SUBJECT_CUES = frozenset(
    ("subject", "it", "main", "that", EntityKind.NAME, EntityKind.PATH, EntityKind.CODE, EntityKind.COMMAND)
)
_NON_NOUN_CUES = PREVERBAL_CUES | {"to", "subject", "it", "main", "agent"}
_MAX_SUBJECT_LENGTH = 4  # words


class English:
    max_object_distance = 5
    max_preposition_distance = 4

    def is_verb(self, sentence: Sentence, index: int, before: list[Token], previous_verb: Token | None) -> bool:
        token = sentence[index]
        last = before[-1] if before else None
        after = sentence[index + 1] if index + 1 < len(sentence) else None
        is_joined = last is None or last.cue in VERB_INTRODUCERS
        if not token.cue:
            return is_joined and _is_unknown_imperative(sentence, index, before, previous_verb)
        is_label = after is None or after.cue == COLON
        if previous_verb and previous_verb.is_chinese and after and after.is_chinese and not is_joined:
            return False  # a loanword in the object: "查看 archive 中的 X"
        if previous_verb and is_label and (token.has_feature("gerund") or token.has_feature("plural_noun")):
            return False  # "Read before writing:", "Clean up after failed runs:"
        if token.has_feature("noun") or token.cue == "input":
            is_verb = not before and token.text == "reference" and after is not None and after.cue == EntityKind.PATH
            return (is_label and previous_verb is None) or is_verb
        if is_label and token.has_feature("positive_label"):
            return False
        if token.cue == "see" and token.has_feature("linking"):  # "per X" refers to X; "one per run" does not
            return after is not None and (after.entity is not None or after.cue == "subject")
        if token.cue == "output":
            return (is_label and previous_verb is None) or (token.has_feature("also_verb") and is_joined)
        if last is None:
            is_verb = token.cue in ("describes", "pointer") or not _starts_subject(sentence, index)
            return is_verb and not _is_listed_input(sentence, index)
        if previous_verb and token.cue in ("describes", "pointer") and _is_subordinate(before, previous_verb):
            return False  # in "read whichever of these exist", the main verb governs what follows
        if token.cue in ("describes", "insist"):
            return not last.has_feature("article")
        # "the output", "your report": a verb has no determiner or preposition before it.
        has_determiner = last.cue == "subject" and not (last.has_feature("future") or last.has_feature("pronoun"))
        if has_determiner or (last.cue in PREPOSITIONS and last.cue != "to"):
            return False
        # In "write the review report to X", the words after the first verb are nouns.
        is_introduced = is_joined or last.cue in ("to", "that", "main") or last.has_feature("future")
        is_introduced |= last.has_feature("gerund") and token.cue in ("run", "read")  # "after saving run X"
        return previous_verb is None or is_introduced or token.cue == "see" or " " in token.text or last.is_chinese

    def resolve_subject(self, sentence: Sentence, verb_index: int, before: list[Token]) -> Subject:
        verb = sentence[verb_index]
        if any_has_feature(sentence[verb_index + 1 : verb_index + 2], "passive_agent") and verb.text in ("read", "run"):
            return DESCRIPTION  # a participle: "read by the hook"
        if verb.has_feature("placement"):
            return ADDRESSEE if any_has_feature(before[:1], "second_person") else LOCATION
        needs_no_subject = verb.cue in ("output", "input") or verb.has_feature("subjectless")
        if not (needs_no_subject or (verb.cue == "see" and (" " in verb.text or verb.has_feature("linking")))):
            is_order = _follows_opening_phrase(before, verb, sentence[verb_index + 1 : verb_index + 2])
            return ADDRESSEE if is_order else _resolve_active_subject(before, verb)
        if any_has_feature(before[:1], "you"):
            return ADDRESSEE
        is_prediction = any(
            word.has_feature("future") or word.has_feature("modal") or word.cue == "to" for word in before[-1:]
        )
        is_embedded = verb.cue != "see" and collect_cues(before) & {"that", "describes"}
        if is_embedded and verb.text.startswith("by ") and _starts_with_verification(before):
            return ADDRESSEE  # "check that the tree is clean by running X"
        return DESCRIPTION if is_prediction or is_embedded else ADDRESSEE


def _follows_opening_phrase(before: list[Token], verb: Token, after: list[Token]) -> bool:
    """Return True for the `verb` of "For older sessions use X" and "After any change run X", which have no comma."""
    if verb.cue not in ("use", "run", "call", "read") or not (after and (after[0].entity or after[0].cue == "subject")):
        return False
    words = [token for token in before if token.cue not in COORDINATORS and not token.has_feature("sequence")]
    if len(words) < 2 or words[0].cue not in ("for", "then") or not collect_cues(words).isdisjoint(("that", "if")):
        return False
    last = words[-1]
    is_plural_subject = last.text.endswith("s") and not words[0].text.startswith("for")  # "after the hooks run X"
    return last is before[-1] and last.cue not in _NON_NOUN_CUES and not is_plural_subject


def _is_listed_input(sentence: Sentence, index: int) -> bool:
    """Return True for "document" in "Read: document under review", which has no object and so is a noun."""
    is_labelled = index == 2 and sentence[0].cue in ("read", "input") and sentence[1].cue == COLON
    return is_labelled and not any(token.entity or token.cue in ("subject", "it") for token in sentence[3:4])


def _starts_with_verification(clause: list[Token]) -> bool:
    first = next((token for token in clause if token.cue not in ("filler", "and")), None)
    return first is not None and first.has_feature("verifying")


def _is_subordinate(before: list[Token], main_verb: Token) -> bool:
    cues = {token.cue for token in before if token.start > main_verb.start}
    return main_verb.cue in ("read", "see", "follow") and not cues.isdisjoint(("that", "choice", "if"))


@lru_cache(maxsize=8192)
def _may_be_base_form(word: str) -> bool:
    return len(word) > 2 and word.isalpha() and not _INFLECTED_OR_DERIVED.search(word)


def _is_unknown_imperative(sentence: Sentence, index: int, before: list[Token], previous_verb: Token | None) -> bool:
    word = sentence[index].text
    if index + 1 == len(sentence) or not _may_be_base_form(word):
        return False
    after = sentence[index + 1]
    if (
        sentence[index].has_feature("non_verb")
        or after.cue in CLAUSE_PUNCTUATION
        or after.cue == "and"
        or after.is_chinese
    ):
        return False
    if previous_verb:  # "and" also joins nouns, so a second verb needs the start of its object
        return (after.cue in ("subject", "it") or after.entity is not None) and before[-1].cue != "if"
    is_initial = all(token.cue in VERB_INTRODUCERS and token.cue not in ("if", "then") for token in before)
    is_known_verb = after.cue in ALL_VERB_CUES and not after.has_feature("noun") and after.cue != "output"
    return is_initial and not is_known_verb and not _starts_subject(sentence, index)


def _starts_subject(sentence: Sentence, index: int) -> bool:
    """Return True if token `index` starts a compound noun that has a finite verb: "Commit messages must be short"."""
    for token in sentence[index + 1 : index + 1 + _MAX_SUBJECT_LENGTH]:
        if token.has_feature("finite"):
            return True
        if token.cue or not token.text.isalpha():
            break
    return False


def _has_advising_verb(words: list[Token]) -> bool:
    """Return True if `words` start with a verb of advice, or have one after "and" that takes an infinitive."""
    coordinated = (
        verb
        for before, verb, after in zip(words, words[1:], words[2:], strict=False)
        if (before.cue, after.cue) == ("and", "to")
    )
    return any_has_feature([words[0], *coordinated], "advising")


def _is_assigned(before: list[Token]) -> bool:
    """Return True for each verb of "your role is to parse the input and call X"."""
    return before[-1].has_feature("assigned") or (before[-1].cue == "and" and any_has_feature(before, "assigned"))


def _is_coordinated_in_anterior_clause(before: list[Token]) -> bool:
    """Return True for the second verb of "before you create or update X", whose clause starts with `before`."""
    is_anterior = before[0].has_feature("anterior_conjunction") and any_has_feature(before[1:2], "you")
    return is_anterior and (before[-1].has_feature("disjunction") or (before[-1].cue == "and" and len(before) == 4))


def _has_user_subject(before: list[Token]) -> bool:
    """Return True for the last verb of "User should review it and commit", whose subject has no determiner."""
    if len(before) < 3 or not before[0].has_feature("audience") or before[0].cue or before[-1].cue != "and":
        return False
    has_infinitive = before[2].cue == "to" or before[1].text in ("should", "must", "need to", "have to")
    is_shared = has_infinitive or before[1].has_feature("modal") or before[1].has_feature("future")
    return is_shared and not (any_has_feature(before, "contrast") or any_has_feature(before, "you"))


def _resolve_active_subject(before: list[Token], verb: Token) -> Subject:
    words = [token for token in before if token.cue not in PREVERBAL_CUES and token.text[:1] not in "0123456789"]
    while words and words[0].cue in COORDINATORS:
        words.pop(0)
    if not words or (before[0].has_feature("second_person") and _is_assigned(before)):
        return ADDRESSEE
    if any_has_feature(before[-2:], "you"):
        subordinators = {"if", "then"} if verb.cue == "read" else {"if", "then", "that"}
        is_subordinate = collect_cues(before) & subordinators and not verb.has_feature("done")
        return DESCRIPTION if is_subordinate and before[-1].has_feature("you") else ADDRESSEE
    if _is_coordinated_in_anterior_clause(before) or _has_user_subject(before):
        return DESCRIPTION
    first, last, cues = words[0], words[-1], collect_cues(words)
    has_subject = first.cue in _SUBJECT_CUES and not (first.entity and len(words) == 2 and last.cue == "and")
    if last.cue == "to" and len(words) > 1 and not has_subject:
        return _resolve_infinitive_subject(words)
    if last.cue in COORDINATORS or before[-1].has_feature("sequence"):
        if first.cue == "call" and "to" in cues and EntityKind.NAME in cues and not before[-1].has_feature("sequence"):
            return _resolve_infinitive_subject(words)
        if cues & {"to", "that"} and _has_advising_verb(words) and not before[-1].has_feature("sequence"):
            return DESCRIPTION  # "tell the user to review it and run X"
        is_description = cues & {"describes", "that"} and before[0].cue not in ("if", "then")
        return DESCRIPTION if has_subject or (is_description and first.cue not in ALL_VERB_CUES) else ADDRESSEE
    if "main" in collect_cues(words[-3:]):
        return Subject(actor=MAIN_ACTOR)
    if has_subject:
        names = [token.text for token in words if token.cue == EntityKind.NAME and token.syntax != SyntaxKind.WORD]
        return Subject(actor=names[0]) if names and len(words) <= _MAX_SUBJECT_LENGTH else DESCRIPTION
    # An opening phrase with no comma: "Before starting read", "For details see".
    has_opening_phrase = before[0].cue in ("if", "then", "for", "always", "step") or first.cue in (
        "for",
        "step",
        "at",
        "from",
    )
    is_unambiguous_verb = (
        verb.cue in ("read", "see")
        or verb.text == "follow"
        or (verb.cue in ("run", "write") and (last.cue == "" or last.has_feature("gerund")))
    )
    if has_opening_phrase and is_unambiguous_verb and last.cue not in ("subject", "that", "to", "it"):
        return ADDRESSEE
    is_loanword = last.is_chinese and not cues & {"describes", "other_actor"}
    return ADDRESSEE if is_loanword or all(not (token.cue or token.text.isalpha()) for token in words) else DESCRIPTION


def _resolve_infinitive_subject(words: list[Token]) -> Subject:
    """Return the subject of X in "use the Write tool to X", "launch `helper` to X" or "run `make` to X"."""
    names, cue = [token.text for token in words if token.cue == EntityKind.NAME], words[0].cue
    if cue in ("call", "use", "run") and names and (cue == "call" or "agent" in collect_cues(words)):
        return Subject(actor=names[-1])
    if cue in ("use", "call") and EntityKind.TOOL in collect_cues(words) and not names:
        return ADDRESSEE
    if (
        cue == "use"
        and not any(token.entity or token.has_feature("program") for token in words)
        and "agent" not in collect_cues(words)
    ):
        return ADDRESSEE  # "use an atomic rename to save X"
    is_delegated = cue in ("run", "call", "use", "other_verb") or "describes" in collect_cues(words)
    return DESCRIPTION if is_delegated else PURPOSE
