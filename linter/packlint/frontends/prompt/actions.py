"""Extracts the actions that a prompt orders in words: "push the branch", "run the tests", "ask the user"."""

import re
from collections.abc import Iterator
from itertools import takewhile

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.action_evidence import (
    LIST_TERMINATORS,
    OBJECT_HEADS,
    is_noun,
    is_order_unconfirmed,
    may_end_compound,
)
from packlint.frontends.prompt.block_context import BlockContext
from packlint.frontends.prompt.clause import Argument, Clause, ParsedSentence
from packlint.frontends.prompt.coordination import find_coordinate_clause_start
from packlint.frontends.prompt.entities import EntityKind
from packlint.frontends.prompt.grammar import PREPOSITIONS, EntityGroup, is_in_anterior_clause
from packlint.frontends.prompt.lexicon import ACTION_FRAMES, ActionFrame, build_section_pattern
from packlint.frontends.prompt.operand import BlockState, Operand
from packlint.frontends.prompt.scoring import set_features
from packlint.frontends.prompt.tokenizer import (
    COLON,
    COMMA,
    DASH,
    Sentence,
    Token,
    any_has_feature,
    collect_cues,
    join_words,
)
from packlint.ir.facts import ACTIVE_MODALITIES, EXAMPLE, MENTIONED
from packlint.ir.instruction import Instruction, SyntaxKind
from packlint.ir.operations import AskUser, Operation, RunCommand

ASK = "ask"  # the key of the action frames that give an `AskUser`
APPROVAL = compile_lazily(build_section_pattern("approval"))
_PREDICATE = compile_lazily(build_section_pattern("action_predicate"))
# The opening of a sentence that describes an option or a role, and so announces steps that other text orders.
_DESCRIPTION = compile_lazily(
    r"`?--[a-z][\w-]*(?:[ =][^`\n:：]{1,30})?`?\**\s*(?:[:：|—–]|- )"
    r"|(?i:your (?:\w+ )?(?:role|job|task|goal|purpose|mission|responsibility) is\b)|你的(?:职责|角色|目标)"
    r"|(?i:(?:it|this|that|which) (?:says|explains|describes|covers|defines|shows) (?:how|when))"
)
# The label of an entry in a list of options: "`--draft` / `-d` →", "`--keep` (boolean):".
_OPTION_LABEL = compile_lazily(
    r"(?:[*` ,/|]*+--?[a-z][\w-]*+(?:[ =][<A-Z][^`\n]{0,30})?[`*]*+)+(?: ?\([^)\n]*\))? ?[-:：—–→]"
)
_TRIGGER_TITLE = compile_lazily(
    r"(?i)\W*(?:triggers?(?: \w+)?|when to (?:use|invoke|activate)\b.*|触发.{0,2}|何时使用|[适使]用场景)\W*"
)
_OBJECT_TERMINATORS = PREPOSITIONS | {"that", "if", "then", "and", "until", "instead", "filler", "always", "see"}
_MAX_COMPLEMENT_LENGTH = 24  # tokens


def may_have_action(text: str, sentence: Sentence) -> bool:
    """Return False if `sentence` of `text` has neither the verb of an action frame nor a phrase of approval."""
    has_verb = not ACTION_FRAMES.keys().isdisjoint([token.text for token in sentence])
    return has_verb or bool(APPROVAL.search(text, sentence[0].start, sentence[-1].end))


def extract_actions(
    state: BlockState, parsed: ParsedSentence, context: BlockContext, is_first: bool
) -> Iterator[Instruction]:
    sentence, text = parsed.tokens, state.parsed_text.text
    ordered: set[str] = set()  # a sentence orders each action once
    for clause in parsed.clauses:
        for frame, features, conjunct in _iter_matching_frames(text, clause):
            if frame.command in ordered:
                continue
            operation: Operation = RunCommand(tuple(frame.command.split()))
            if frame.command == ASK:
                operation = AskUser(state.parsed_text.get_question_text(sentence))
            argument = Argument(EntityGroup(clause.index, clause.index, [clause.verb]), clause, [])
            features += ("temporal_clause",) * _is_temporal(clause)
            action = _build_action(Operand(state, sentence, argument, context, is_first), operation, features)
            if action.modality in ACTIVE_MODALITIES and action.is_certain:
                if frame.command.startswith(("git ", "gh ")) and _is_unconfirmed(state, parsed, clause, frame):
                    action = set_features(action, "verb_frame", "unconfirmed_order")
                else:
                    ordered.add(frame.command)
            if action.modality != MENTIONED:
                words = conjunct or _get_direct_object(clause)
                end = next((token.end for token in words[::-1] if not token.entity), action.end)
                yield action._replace(start=conjunct[0].start if conjunct else action.start, end=end)
    if ASK not in ordered and (match := APPROVAL.search(text, sentence[0].start, sentence[-1].end)):
        index = next(index for index, token in enumerate(sentence) if token.end > match.start())
        argument = Argument(EntityGroup(index, index, [sentence[index]]), None, [])
        operand = Operand(state, sentence, argument, context._replace(verb=None), is_first)
        question = AskUser(state.parsed_text.get_question_text(sentence))
        action = _build_action(operand, question, ("verb_frame",))
        if match.lastgroup and context.modality in ACTIVE_MODALITIES and action.modality != EXAMPLE:
            # In "push only after the user confirms", the question precedes the main clause and has no condition.
            start = action.start
            if not sentence[index].is_chinese:
                start = find_coordinate_clause_start(text, sentence[0].start, match.start(), sentence[-1].end)
            action = action._replace(start=start, modality=context.modality).replace_evidence(
                condition=context.condition
            )
        if action.modality != MENTIONED:
            yield action._replace(end=match.end())


def _is_unconfirmed(state: BlockState, parsed: ParsedSentence, clause: Clause, frame: ActionFrame) -> bool:
    """Return True if the syntax or the position of `clause` lacks firm evidence that it orders the git action."""
    text, block, heading = state.parsed_text.text, state.block, state.block.heading
    # A trigger or an option only describes a command that the prompt spells out elsewhere.
    is_trigger = block.marker == "bullet" and heading and _TRIGGER_TITLE.fullmatch(text, heading.start, heading.end)
    if (is_trigger or _OPTION_LABEL.match(text, block.start)) and frame.command in text:
        return True
    return is_order_unconfirmed(parsed, clause, _get_direct_object(clause))


def _iter_matching_frames(text: str, clause: Clause) -> Iterator[tuple[ActionFrame, tuple[str, ...], list[Token]]]:
    """Yield the first frame that `clause` matches, then the first that a coordinated object matches.

    Each comes with its features and with the tokens of the coordinated object, if any.
    """
    frames = ACTION_FRAMES.get(clause.verb.text, ())
    for frame in frames:
        if features := _match_frame(text, clause, frame):
            yield frame, features, []
            break
    for frame in frames:
        if conjunct := _find_coordinated_object(clause, frame):
            is_doubtful = _is_in_negated_list(clause) or EntityKind.COMMAND in collect_cues(clause.complement)
            yield frame, ("weak_verb_frame",) if is_doubtful else ("verb_frame", "typical_object"), conjunct
            break


def _build_action(operand: Operand, operation: Operation, features: tuple[str, ...]) -> Instruction:
    is_summary = operand.context.is_summary or operand.block_state.block.kind == "heading"
    if not isinstance(operation, AskUser):
        is_summary = is_summary or operand.block_state.is_row_label
        text, start = operand.block_state.parsed_text.text, operand.sentence[0].start
        is_summary = is_summary or bool(_DESCRIPTION.match(text, start - (text[start - 1 : start] == "`")))
    action = operand.build_instruction(operand.group.members[0], operation, *features, *["summary"] * is_summary)
    return action.replace_evidence(syntax=SyntaxKind.ACTION)


def _get_direct_object(clause: Clause) -> list[Token]:
    complement = clause.complement[:_MAX_COMPLEMENT_LENGTH]
    if not clause.verb.is_chinese:
        # In "commit only these files", the filler precedes the object.
        complement = complement[len(complement) > 1 and complement[0].has_feature("restrictive") :]
    return _take_noun_phrase(complement)


def _take_noun_phrase(tokens: list[Token]) -> list[Token]:
    """Return the noun phrase that starts `tokens`, without a modifier after its head: "a PR targeting `main`"."""
    phrase = list(takewhile(lambda token: token.cue not in _OBJECT_TERMINATORS, tokens))
    for index in range(1, len(phrase)):
        token, after = phrase[index], tokens[index + 1 : index + 2]
        if not (token.text.endswith(("ing", "ed")) and join_words(phrase[:index]).endswith(OBJECT_HEADS)):
            continue
        # In "a commit linting hook", the participle modifies a later noun.
        has_complement = any(word.entity or word.cue in ("subject", "it", "that") for word in after)
        if has_complement or token.has_feature("postmodifier"):
            return phrase[:index]
    return phrase


def _find_coordinated_object(clause: Clause, frame: ActionFrame) -> list[Token]:
    """Return the second object of `clause` if it is an object of `frame`, as "PR" is in "create a commit and PR"."""
    first = _get_direct_object(clause)
    rest = clause.complement[len(first) : _MAX_COMPLEMENT_LENGTH]
    # Without an article, the verb may be a noun: "install method and requirements".
    is_object = any_has_feature(first[:1], "article") or join_words(first).endswith(OBJECT_HEADS)
    if not (is_object and any_has_feature(rest[:1], "nominal_conjunction")) or frame.command == ASK:
        return []
    second = _take_noun_phrase(rest[1:])
    # Any other first word may be the verb of another clause: "create a branch and review the PR".
    words = join_words(second)
    is_bare = words in frame.objects
    is_determined = any_has_feature(second[:1], "article") and words.endswith(frame.objects)
    return second if is_bare or is_determined else []


def _match_frame(text: str, clause: Clause, frame: ActionFrame) -> tuple[str, ...]:
    """Return the features with which `clause` orders the action of `frame`, or () if it does not."""
    verb, direct_object = clause.verb, _get_direct_object(clause)
    complement = clause.complement[:_MAX_COMPLEMENT_LENGTH]
    if frame.command == ASK and (
        collect_cues(direct_object) & {EntityKind.NAME, "agent", "it"} or any_has_feature(direct_object, "reflexive")
    ):
        return ()
    if len(complement) == 1 and complement[0].text in ("refused", "rejected", "failed", "fails"):
        return ()  # a noun in a condition: "Force-push refused → stop"
    if frame.command != ASK and EntityKind.COMMAND in collect_cues(complement):
        return ()  # the command says how: "commit with `tool save`"
    if frame.command != ASK and any(token.text == "no" for token in direct_object[:1]):
        return ()  # "open no pull request"
    is_doubtful = frame.command != ASK and (
        is_noun(clause)
        or _is_in_negated_list(clause)
        or _has_other_destination(complement, frame)
        or _PREDICATE.match(text, verb.end)
    )
    frame_feature = "weak_verb_frame" if is_doubtful else "verb_frame"
    is_fronted = "object" in collect_cues(clause.prefix)  # "把改动推送到远端"
    scope = [*clause.prefix[-_MAX_COMPLEMENT_LENGTH:], *complement] if is_fronted else complement
    heads = [join_words(direct_object), join_words(clause.prefix[-_MAX_COMPLEMENT_LENGTH:]) if is_fronted else ""]
    if any(head.endswith(frame.objects) for head in heads) or _has_goal(scope, frame):
        return (frame_feature,) if is_doubtful else (frame_feature, "typical_object")
    after = clause.sentence[clause.index + 1 : clause.index + 2]
    if collect_cues(after) == {COLON} and not clause.prefix and frame.command != ASK:
        return ("weak_verb_frame",) if frame.is_intransitive else ()  # the label "Commit:"
    if collect_cues(after) == {DASH} and frame.command == ASK and not frame.takes_any_object:
        return ()  # the label of "Confirm — `git status`"
    has_object = (
        bool(complement if verb.is_chinese else direct_object) or is_fronted or collect_cues(after) & {"that", COLON}
    )
    if frame.takes_any_object or (frame.is_intransitive and not has_object):
        if not verb.is_chinese and _is_other_sense(clause, frame, direct_object):
            return ("weak_verb_frame",)
        # Chinese text uses "commit" and "push" as nouns too.
        is_loanword = not verb.is_chinese and any(token.is_chinese for token in clause.sentence)
        may_be_noun = is_loanword and not (is_fronted or collect_cues(clause.prefix[-1:]) & {"filler", "then"})
        return ("weak_verb_frame",) if may_be_noun or verb.has_feature("ambiguous_action") else (frame_feature,)
    return ()


def _has_goal(tokens: list[Token], frame: ActionFrame) -> bool:
    """Return True if `tokens` have a phrase of `frame.goals`. "Forced" is not the English word "force"."""
    text = join_words(tokens)
    return any(goal in text and re.search(f"{re.escape(goal)}(?![a-z])", text) for goal in frame.goals)


def _is_other_sense(clause: Clause, frame: ActionFrame, direct_object: list[Token]) -> bool:
    """Return True for "Commit strategy", "push to a registry", "confirm by title" and a verb in parentheses."""
    if frame.command == ASK:
        return not frame.takes_any_object and not PREPOSITIONS.isdisjoint(collect_cues(clause.complement[:1]))
    if direct_object:
        has_determiner = direct_object[0].cue in ("subject", "it") or direct_object[0].entity is not None
        # "Force-push" has no typical objects of its own, and is a modifier in "force-push rules".
        return not has_determiner if frame.objects else may_end_compound(direct_object)
    if any_has_feature(clause.prefix[-1:], "disjunction") and any_has_feature(clause.prefix[-5:], "article"):
        return True  # a noun: "report the missing clone or commit"
    has_other_goal = bool(frame.goals) and not PREPOSITIONS.isdisjoint(collect_cues(clause.complement[:1]) - {"with"})
    return clause.verb.depth > 0 or has_other_goal


def _is_in_negated_list(clause: Clause) -> bool:
    """Return True for "push" in "It does not edit files, push, or file tickets" and "No rebase, reset or push"."""
    sentence, index = clause.sentence, clause.index
    before = list(takewhile(lambda token: token.cue not in LIST_TERMINATORS, reversed(sentence[:index])))[::-1]
    negation_index = next((position for position, token in enumerate(before) if token.cue == "not"), None)
    if negation_index is None or "if" in collect_cues(before):
        return False
    items = before[negation_index + 1 :]
    if any_has_feature(items, "contrast") or not (items and COMMA in collect_cues(items)):
        return False
    if items[-1].cue == COMMA:
        return any_has_feature(sentence[index:], "disjunction")
    return items[-1].has_feature("disjunction")


def _has_other_destination(complement: list[Token], frame: ActionFrame) -> bool:
    """Return True for "push the work into a script", where the destination is none of `frame.goals`."""
    has_destination = frame.is_intransitive and frame.goals and any(token.text == "into" for token in complement)
    return bool(has_destination) and not _has_goal(complement, frame)


def _is_temporal(clause: Clause) -> bool:
    """Return True if `clause` gives the time or the condition of another: "after push", "推送前", "如需强推"."""
    if clause.verb.is_chinese:
        is_condition = bool(clause.prefix) and clause.prefix[0].has_feature("conjunction")
        is_condition &= not any_has_feature(clause.prefix, "consequence")
        is_condition = is_condition or is_in_anterior_clause(clause.sentence, clause.index, clause.index)
        return is_condition or any_has_feature(clause.complement[:6], "temporal_postposition")
    last = clause.prefix[-1:]
    return bool(collect_cues(last) & {"if", "then"}) and not any_has_feature(last, "sentence_adverb")
