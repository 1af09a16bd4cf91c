"""An argument of a clause in its block: its verb frame, features, actor and modality."""

from itertools import takewhile

from packlint.frontends.prompt import grammar
from packlint.frontends.prompt.block_context import BlockContext
from packlint.frontends.prompt.clause import OBJECT, UNKNOWN_VERB, Argument, Clause, find_role
from packlint.frontends.prompt.conditions import find_condition
from packlint.frontends.prompt.entities import EntityKind, is_document_path
from packlint.frontends.prompt.languages.subject import Mood
from packlint.frontends.prompt.lexicon import VERB_FRAMES
from packlint.frontends.prompt.negation import starts_with_prohibition
from packlint.frontends.prompt.parsed_text import ParsedText
from packlint.frontends.prompt.scoring import apply_score, compute_confidence
from packlint.frontends.prompt.tokenizer import (
    ARROW,
    COLON,
    DASH,
    OPEN_PAREN,
    SEMICOLON,
    Sentence,
    Token,
    any_has_feature,
    collect_cues,
)
from packlint.frontends.prompt.user_messages import has_message_ended
from packlint.ir.facts import (
    ACTIVE_MODALITIES,
    ALWAYS,
    CONDITIONAL,
    EXAMPLE,
    FORBIDDEN,
    MAIN_ACTOR,
    MENTIONED,
    SELF_ACTOR,
)
from packlint.ir.instruction import Evidence, Instruction, Modality, SyntaxKind, parse_actor
from packlint.ir.operations import MentionPath, Operation, ReadFile, ReadMode
from packlint.ir.values import parse_value
from packlint.syntax.markdown import Block

_FRAMES_BY_TOOL = frozendict(
    {"Read": "read", "Grep": "search", "Write": "write_tool", "Edit": "write_tool", "Bash": "run"}
)
_REMEDY_SEPARATORS = frozenset((COLON, DASH, ARROW, SEMICOLON))
_MAX_LABEL_LENGTH = 12  # tokens
_MODIFIER_CUES = frozenset(("", "subject", "of", "choice", "whole", OPEN_PAREN, EntityKind.NAME))


def _is_example_file(path: str) -> bool:
    return path.startswith(("examples/", "./examples/")) and is_document_path(path)


class BlockState:
    """The mutable extraction state of one paragraph, list item, heading or table cell."""

    def __init__(
        self, parsed_text: ParsedText, block: Block, context: BlockContext, addressee: str = SELF_ACTOR
    ) -> None:
        self.parsed_text = parsed_text
        self.block = block
        self.context = context
        self.addressee = addressee
        self.table_read_mode: ReadMode | None = None  # from the other columns of a table row
        self.heading = block.heading  # of a table cell: that of its row
        self.column_title: Block | None = None  # of a table cell
        self.is_row_label = False  # the first of several cells, which names what the others describe
        self.following: Block | None = None  # the next block of the file
        self.introduces_command = False
        self.callee = ""  # the last agent that the block calls
        self.directory = ""  # the directory of the bare file names in the current sentence


class Operand:
    def __init__(
        self, block_state: BlockState, sentence: Sentence, argument: Argument, context: BlockContext, is_first: bool
    ) -> None:
        self.block_state = block_state
        self.sentence = sentence
        self.context = context
        self.group, self.clause, self.between, self.separator = argument
        self.role, self.distance = find_role(self.between)
        self.is_block_initial = is_first and grammar.is_sentence_initial(sentence, self.group.first)
        self.previous_cue = sentence[self.group.first - 1].cue if self.group.first else ""
        self.frame = self.clause.frame if self.clause else ""
        self.verb = self.clause.verb if self.clause else None
        if self.verb and self.role == OBJECT and self.verb.has_feature("placement"):
            self.role = "to"  # the verb includes its preposition: "goes in"
        if self.frame == "write" and self.role == "for" and self.previous_cue == COLON and self.distance > 2:
            self.role = OBJECT  # "write the notes for this round: X"
        self._classification: tuple[Modality, str] | None = None  # memoizes `_classify_modality`
        self.is_inherited = False  # the verb is that of a lead-in, heading or column title
        if self.frame in ("", "use", "run") and (tool_frame := self._find_tool_frame()):
            self.frame, self.role, self.distance = tool_frame, OBJECT, 0
        elif context.verb and is_first and self._inherits_verb(context.verb):
            self.clause = None
            self.frame, self.verb, self.is_inherited = context.verb.cue, context.verb, True
            self.role, self.distance = context.role, 0

    def _find_tool_frame(self) -> str:
        """Return the frame of the tool in "Use Grep on X" or "Write tool: X", or ""."""
        kind = self.group.members[0].cue
        if kind == EntityKind.TOOL or (kind == EntityKind.NAME and self.clause):
            return ""
        is_labelled = not self.clause and self.group.first < 6 and COLON in collect_cues(self.sentence[1:3])
        for token in self.between if self.clause else self.sentence[:1] if is_labelled else ():
            if token.cue == EntityKind.TOOL or token.has_feature("searching"):
                return _FRAMES_BY_TOOL.get(token.text if token.entity else "Grep", "")
        return ""

    def _inherits_verb(self, verb: Token) -> bool:
        """Return True if the operand is the object of the verb of a lead-in, a heading or a column title."""
        label = self.sentence[: self.group.first]
        if self.clause:  # "Updated X" and "Markdown to: X" have no verb of their own
            is_participle = len(label) == 1 and label[0].has_feature("participle")
            is_label = self.frame == UNKNOWN_VERB and self.previous_cue == COLON and len(label) < 5
            is_noun = self.frame == UNKNOWN_VERB and len(label) < 6 and verb.cue in ("read", "input", "follow")
            return (is_participle or is_noun or (is_label and self.role == "to")) and bool(
                self.block_state.block.marker
            )
        is_path_label = any_has_feature(label[-2:], "path_label") and len(label) < 4
        return self.is_block_initial or is_path_label or self._is_list_item_head()

    def _is_list_item_head(self) -> bool:
        """Return True for X in the list items "Styles: X", "The project's own X" and "项目根目录的 X"."""
        label = self.sentence[: self.group.first]
        if not self.block_state.block.marker or len(label) >= _MAX_LABEL_LENGTH:
            return False
        if self.previous_cue == COLON:
            return not any(token.cue == "if" for token in label[-2:])
        is_noun_phrase = collect_cues(label) <= _MODIFIER_CUES and (len(label) < 5 or label[-1].is_chinese)
        is_modifier = any(not token.cue and token.text.isascii() for token in self.get_following_tokens(1))
        return is_noun_phrase and not is_modifier and self.group.members[0].cue == EntityKind.PATH

    def bind_clause(self, clause: Clause, role: str) -> None:
        """Make the operand an argument of `clause`, whose verb follows it."""
        self.clause, self.verb, self.frame, self.is_inherited = clause, clause.verb, clause.frame, False
        self.role, self.distance, self.between, self.separator = role, 0, [], ""
        self._classification = None

    def get_frame_feature(self, operation: str) -> str:
        """Return the feature with which the verb's frame proposes `operation` for this role, or ""."""
        return VERB_FRAMES.get((self.frame, self.role, operation), "")

    def has_verb_feature(self, feature: str) -> bool:
        return self.verb is not None and self.verb.has_feature(feature)

    def get_following_tokens(self, count: int) -> list[Token]:
        return self.sentence[self.group.last + 1 : self.group.last + 1 + count]

    @property
    def is_emphatic(self) -> bool:
        """True if the clause says "always", which overrides the condition of a heading but not that of a lead-in."""
        start = grammar.find_clause_start(self.sentence, self.group.first)
        clause = self.sentence[start : grammar.find_clause_end(self.sentence, self.group.last)]
        return any_has_feature(clause, "emphatic") and (self.context.verb_is_heading or self.context.modality == ALWAYS)

    @property
    def is_in_anterior_clause(self) -> bool:
        """True for X in "运行 X 之前" and "在生成 X 或 Y 之前", which give the time of another step."""
        if any_has_feature(self.get_following_tokens(1), "anterior"):
            return True
        clause, sentence = self.clause, self.sentence
        if clause is None or clause.sentence is not sentence:
            return False
        return grammar.is_in_anterior_clause(sentence, clause.index, self.group.last)

    @property
    def is_negated(self) -> bool:
        if (self.clause is None or self.separator) and grammar.is_prohibited_topic(self.sentence, self.group.last):
            return True
        if self.clause is None:
            sentence, first = self.sentence, self.group.first
            return grammar.is_negated(sentence, first) or grammar.continues_prohibition(sentence, first, first)
        if self.between and self.between[-1].cue in grammar.NEGATIONS:
            return True
        return self.clause.is_negated and not self._completes_opening_order()

    def _completes_opening_order(self) -> bool:
        """Return True for the command in "Use the CLI, do not edit the file: `tool set`", which "edit" cannot take."""
        return (
            self.separator == COLON
            and self.frame in ("write", "store")
            and self.group.members[0].cue == EntityKind.COMMAND
            and self.sentence[0].cue in ("use", "run")
        )

    def build_instruction(
        self, token: Token, operation: Operation, *features: str, uses_verb: bool = True
    ) -> Instruction:
        """Return the instruction that applies `operation` to `token`, scored with `features` and those of the clause.

        Without `uses_verb`, the verb's actor and mood do not apply.
        """
        modality, condition = self._get_classification()
        actor, mood = self._resolve_subject() if uses_verb else (self.block_state.addressee, Mood.IMPERATIVE)
        if mood != Mood.IMPERATIVE:
            features = (*features, mood.value)
        features = (*features, *self._find_message_features())
        is_stated = isinstance(operation, ReadFile) or not self.context.is_summary
        confidence, modality = compute_confidence(features), apply_score(modality, features)
        evidence = Evidence(token.syntax or SyntaxKind.ACTION, is_stated, condition, confidence, features)
        span = token.entity.span if token.entity else (token.start, token.end)
        return Instruction(operation, *span, modality, parse_actor(actor), evidence)

    def get_modality(self) -> Modality:
        """Return the modality of any operation on the operand, from its conditions, negations and example scope."""
        return self._get_classification()[0]

    def _get_classification(self) -> tuple[Modality, str]:
        self._classification = self._classification or self._classify_modality()
        return self._classification

    def build_mention(self, path: Token) -> Instruction:
        assert path.entity
        modality = self._find_scope_modality() or MENTIONED
        modality = MENTIONED if modality in ACTIVE_MODALITIES else modality
        actor, evidence = parse_actor(self.block_state.addressee), Evidence(path.entity.syntax, is_stated=False)
        return Instruction(MentionPath(parse_value(path.text)), *path.entity.span, modality, actor, evidence)

    def _find_message_features(self) -> tuple[str, ...]:
        state, first = self.block_state, self.group.members[0]
        if state.callee or state.addressee != SELF_ACTOR or first.syntax == SyntaxKind.LINK:
            return ()
        if state.parsed_text.is_in_straight_quotes(state.block, first.start):
            return ("quoted_message",)
        return ("listed_message",) if self.context.is_message or self._follows_message_label() else ()

    def _follows_message_label(self) -> bool:
        """Return True if the operand is after the colon of "Tell the user the next step:"."""
        before = self.sentence[: self.group.first]
        if not (before and any_has_feature(before, "advising")):
            return False
        label = list(takewhile(lambda token: token.cue != COLON, before))
        if not 0 < len(label) < len(before) or has_message_ended(before[len(label) + 1 :]):
            return False
        label = label[grammar.find_clause_start(label, len(label) - 1) :]  # without a condition before it
        is_addressed = any_has_feature(label[:3], "audience") or "it" in collect_cues(label[:3])
        return any_has_feature(label[:2], "advising") and is_addressed and "and" not in collect_cues(label)

    def _resolve_subject(self) -> tuple[str, Mood]:
        state = self.block_state
        if self.clause is None:
            opening_cues = collect_cues(grammar.get_clause_prefix(self.sentence, self.group.first)[:1])
            return MAIN_ACTOR if "main" in opening_cues else state.addressee, Mood.IMPERATIVE
        mood, actor = self.clause.subject
        if state.callee:
            before = self.clause.sentence[: self.clause.index]
            opening = [token.cue for token in before if token.cue not in ("filler", "and")][:2]
            is_delegated = any(token.cue == "brief" and not token.has_feature("bare_brief") for token in before)
            if is_delegated or opening[:1] == ["it"] or (opening[1:] == ["agent"] and mood != Mood.IMPERATIVE):
                return state.callee, Mood.IMPERATIVE
        return state.addressee if actor == SELF_ACTOR else actor, mood

    def _find_scope_modality(self) -> Modality | None:
        """Return the modality that negation or example scope gives, if any. These rules are not scored."""
        parsed_text, sentence, first = self.block_state.parsed_text, self.sentence, self.group.members[0]
        is_path = first.cue == EntityKind.PATH
        if len(sentence) > 1 and sentence[1].cue == COLON and sentence[0].has_feature("out_of_scope"):
            return MENTIONED
        if self.is_negated:
            has_exception = is_path and self.frame in ("read", "see", "") and any_has_feature(sentence, "exception")
            return CONDITIONAL if has_exception else FORBIDDEN
        if grammar.is_example(sentence, self.group.first) or parsed_text.is_quoted(sentence[0].start, first.start):
            return EXAMPLE
        if self.context.modality in ACTIVE_MODALITIES:
            return None
        if self.context.modality == FORBIDDEN and self._is_remedy():
            return CONDITIONAL
        # Under "Examples" or "Pitfalls", a cross-reference to a file is still a conditional read.
        frame = self.clause.frame if self.clause else ""
        is_pointer = frame == "see" or (frame in ("", "read") and first.syntax == SyntaxKind.LINK)
        is_pointer |= self.is_block_initial and self.context.modality == EXAMPLE and _is_example_file(first.text)
        return CONDITIONAL if is_pointer and is_path else self.context.modality

    def _is_remedy(self) -> bool:
        """Return True for X in "Stale build. Run X" under "Pitfalls", and in "Don't guess. Run X" under "Never"."""
        clause, state, kind = self.clause, self.block_state, self.group.members[0].cue
        is_input = kind == EntityKind.PATH and self.frame in ("read", "see", "follow", "run")
        if clause is None or not clause.is_imperative or not (is_input or kind == EntityKind.COMMAND):
            return False
        parsed_text, block = state.parsed_text, state.block
        is_prohibition = starts_with_prohibition(parsed_text.text, block.start, block.end)
        if not (self.context.has_remedies or is_prohibition):
            return False
        first_sentence = parsed_text.get_sentences(block)[0]
        if first_sentence[0].has_feature("problem_label") and COLON in collect_cues(first_sentence[1:2]):
            return False
        if clause.sentence is not first_sentence or (block.kind == "cell" and not state.is_row_label):
            return True
        separators = _REMEDY_SEPARATORS - {SEMICOLON} if is_prohibition else _REMEDY_SEPARATORS
        return not separators.isdisjoint(collect_cues(first_sentence[: clause.index]))

    def _classify_modality(self) -> tuple[Modality, str]:
        """Return the modality and the source text of its condition."""
        parsed_text = self.block_state.parsed_text
        if modality := self._find_scope_modality():
            has_exception = modality == CONDITIONAL and self.is_negated
            return modality, parsed_text.get_source_text(self.sentence) if has_exception else ""
        if condition := self._find_condition():
            return CONDITIONAL, parsed_text.get_source_text(condition)
        if self.context.modality == ALWAYS or self.is_emphatic:
            return ALWAYS, ""
        return self.context.modality, self.context.condition

    def _find_condition(self) -> list[Token]:
        sentence, group, clause = self.sentence, self.group, self.clause
        if group.first > 1 and sentence[0].text.startswith("--") and sentence[1].cue in (COLON, DASH, ARROW):
            return sentence[:1]  # "`--reset`: run X" applies if the option is given
        if clause is None:
            return find_condition(sentence, group.first, group.last)
        if clause.sentence is not sentence:
            return find_condition(clause.sentence, clause.index, clause.index)
        if condition := find_condition(sentence, min(clause.index, group.first), max(clause.index, group.last)):
            return condition
        # Among alternatives, Chinese may state a condition with no word for "if": "…；卡文读 X".
        if not (clause.verb.has_feature("occasional") and SEMICOLON in collect_cues(sentence)):
            return []
        is_bare = 2 <= len(clause.prefix) <= 6 and all(token.is_chinese and not token.cue for token in clause.prefix)
        return clause.prefix if is_bare else []
