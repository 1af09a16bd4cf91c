"""Chinese verbs and subjects. A verb has no inflection, so the words before it decide its mood."""

from packlint.frontends.prompt.entities import EntityKind, is_script_path
from packlint.frontends.prompt.grammar import find_clause_start
from packlint.frontends.prompt.languages.subject import ADDRESSEE, DESCRIPTION, LOCATION, Subject
from packlint.frontends.prompt.lexicon import PHRASES_BY_FEATURE
from packlint.frontends.prompt.tokenizer import COLON, COMMA, SEMICOLON, Sentence, Token, any_has_feature, collect_cues
from packlint.ir.facts import MAIN_ACTOR

_MAIN = Subject(actor=MAIN_ACTOR)


class Chinese:
    max_object_distance = 11  # a character that is in no phrase of the lexicon is one token
    max_preposition_distance = 14

    def is_verb(self, sentence: Sentence, index: int, before: list[Token], previous_verb: Token | None) -> bool:
        token = sentence[index]
        after = sentence[index + 1].cue if index + 1 < len(sentence) else COLON
        if not token.cue:
            return False
        if token.has_feature("noun") or token.cue == "input":
            return after == COLON and not (previous_verb and previous_verb.cue in ("write", "store", "read"))
        if token.cue == "output":
            object_of = ("read",) if after == EntityKind.PATH else ("write", "store", "read")
            is_object = previous_verb and previous_verb.cue in object_of and before[-1].cue not in ("and", "filler")
            is_compound = bool(before) and before[-1].cue == "input"
            is_label = after in (COLON, EntityKind.PATH) or sentence[index + 1].text in ("=", "为")
            return (is_label or token.has_feature("also_verb")) and not (is_object or is_compound)
        if token.cue in ("describes", "insist"):
            return True
        if token.cue in ("other_verb", "act") and previous_verb and previous_verb.cue in ("write", "read"):
            # The 报告 of "生成审查报告" is a noun.
            return before[-1].cue in ("and", "filler", "then", "not")
        return after != "of" and not (before and before[-1].cue == "of")

    def resolve_subject(self, sentence: Sentence, verb_index: int, before: list[Token]) -> Subject:
        verb = sentence[verb_index]
        if verb.has_feature("subjectless"):
            return ADDRESSEE
        # "记录保存在 X" states a location, and "等它写完" waits for another actor.
        is_located = any_has_feature(sentence[verb_index + 1 : verb_index + 2], "located")
        is_statement = (
            is_located
            and (before or verb.has_feature("stative"))
            and not collect_cues(before) & {"object", "filler", "then", "if", "and"}
        )
        is_awaited = any_has_feature(before[:1], "waiting") and not any_has_feature(before, "sequence")
        if is_statement and verb.cue in ("write", "store"):
            return LOCATION
        # "为防止丢失先运行 X" orders X.
        if is_awaited or (any_has_feature(before, "benefactive") and not any_has_feature(before[-1:], "mandatory")):
            return DESCRIPTION
        subject = _resolve_stated_subject(before)
        is_elided = subject == ADDRESSEE and not any_has_feature(before, "you")
        return _resolve_elided_subject(sentence, verb_index) if is_elided else subject


def _resolve_stated_subject(before: list[Token]) -> Subject:
    is_described = "describes" in collect_cues(before)
    for index in range(len(before) - 1, -1, -1):
        token = before[index]
        if not token.cue and len(token.text) == 1:  # a character that is in no phrase
            continue
        previous_cue = before[index - 1].cue if index else ""
        if token.cue == "main" and previous_cue not in ("to", "call"):
            return _MAIN
        is_sequence = token.has_feature("sequence") and not is_described and previous_cue != "other_actor"
        if token.has_feature("consequence") or is_sequence:
            return _MAIN if before[0].cue == "main" else ADDRESSEE
        if token.cue == EntityKind.NAME and (previous_cue in ("call", "describes") or index == 0):
            return Subject(actor=token.text)
        if token.has_feature("manner") and not index:
            return ADDRESSEE  # "自动保存到 X" has no other subject
        if token.has_feature("describing") and not (token.has_feature("done") and len(before) - index > 3):
            return Subject(actor=before[0].text) if before[0].cue == EntityKind.NAME else DESCRIPTION
        is_advice = token.has_feature("advising") and not before[-1].text.endswith("后")  # "提醒用户后推送" is an order
        if (token.cue == EntityKind.COMMAND and previous_cue != "object") or is_advice:
            return DESCRIPTION
        is_unnamed_agent = token.cue == "agent" and previous_cue != EntityKind.NAME
        if is_unnamed_agent and not collect_cues(before[:index]) & {"call", "use", "object", "to"}:
            return DESCRIPTION
        is_subject = token.cue == "other_actor" and (
            index == 0 or previous_cue in ("call", "if") or before[index - 1].has_feature("requesting")
        )
        if (is_subject or token.has_feature("third_party")) and "of" not in collect_cues(before[index:]):
            return DESCRIPTION
    return ADDRESSEE


def _resolve_elided_subject(sentence: Sentence, verb_index: int) -> Subject:
    """Return the subject that a clause inherits from the previous one: "只有主流程在确认后，才能写入"."""
    start = find_clause_start(sentence, verb_index)
    if _continues_program_description(sentence, verb_index):
        return DESCRIPTION
    if start < 2 or sentence[start - 1].cue != COMMA:
        return ADDRESSEE
    previous = sentence[find_clause_start(sentence, start - 2) : start - 1]
    if "main" in collect_cues(previous) and not collect_cues(previous) & {"to", "call", "not"}:
        return _MAIN
    is_done = bool(previous) and previous[0].has_feature("done") and not collect_cues(previous) & {"if", "then"}
    return DESCRIPTION if is_done and sentence[start].cue not in ("filler", "object") else ADDRESSEE


def _continues_program_description(sentence: Sentence, verb_index: int) -> bool:
    """Return True for 写入 in "脚本会解析输入，并写入 X": no word since the program's verb addresses the reader."""
    for index in range(verb_index - 1, 0, -1):
        token, previous = sentence[index], sentence[index - 1]
        if token.cue == SEMICOLON or token.text in PHRASES_BY_FEATURE["directive"]:
            break
        if token.text in PHRASES_BY_FEATURE["automatic"] and (
            previous.has_feature("program") or previous.cue == EntityKind.COMMAND or is_script_path(previous.text)
        ):
            return True
    return False
