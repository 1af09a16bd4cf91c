"""Scores each command in a code span as executed or only mentioned."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

from packlint.core.file_types import SCRIPT_SUFFIXES, build_extension_pattern
from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.attachment import WRITE_FRAMES
from packlint.frontends.prompt.classifier import CLASSIFIER_CUE, rescore_readings
from packlint.frontends.prompt.clause import OBJECT, UNKNOWN_VERB
from packlint.frontends.prompt.entities import EntityKind, is_known_command, is_query_command, is_script_path
from packlint.frontends.prompt.illustrated_steps import lower_confidence
from packlint.frontends.prompt.lexicon import COMMON_SUBCOMMANDS
from packlint.frontends.prompt.operand import Operand
from packlint.frontends.prompt.scoring import set_features
from packlint.frontends.prompt.shell_instructions import extract_shell_instructions
from packlint.frontends.prompt.tokenizer import (
    ARROW,
    CLOSE_PAREN,
    COLON,
    COMMA,
    DASH,
    LIST_SEPARATOR,
    OPEN_PAREN,
    Token,
    any_has_feature,
    collect_cues,
)
from packlint.ir.facts import ACTIVE_MODALITIES, ALWAYS, MENTIONED, SELF_ACTOR
from packlint.ir.instruction import Evidence, Instruction, SyntaxKind
from packlint.ir.operations import RunCommand
from packlint.syntax.markdown import Excerpt, split_at_pipe_escapes

_MAX_VERB_DISTANCE = frozendict({"run": 12, "call": 3})  # in tokens between the verb and its command, by frame
_DEFAULT_VERB_DISTANCE = 3
_SCRIPT_SUBCOMMAND = compile_lazily(rf"""\.(?:{build_extension_pattern(SCRIPT_SUFFIXES)})["']? ([a-z][\w-]*+)""")
_COMMAND_SEPARATOR = compile_lazily(r"&&|;|\| | >|\$\(")


def extract_commands(operand: Operand) -> Iterator[Instruction]:
    for command in operand.group.members:
        assert command.entity
        excerpt = _build_excerpt(operand, *command.entity.span)
        if command.syntax == SyntaxKind.LOAD:
            yield from extract_shell_instructions(excerpt, ALWAYS, SELF_ACTOR, Evidence(SyntaxKind.LOAD))
            continue
        features = find_command_features(operand, command.text)
        if command.syntax == SyntaxKind.BARE and features[:1] != ("verb_frame",) and "used_result" not in features:
            features = ()
        # The verb of "Check the diff: `git diff`" has another object, so its mood does not matter.
        uses_verb = features[:1] != ("position",) or not ("used_result" in features or _is_gloss(operand))
        run = operand.build_instruction(command, RunCommand(()), *features, uses_verb=uses_verb)
        if not features and run.modality in ACTIVE_MODALITIES:
            run = run._replace(modality=MENTIONED)
        if _needs_classifier(operand, command, run, is_proposed=bool(features)):
            [run] = rescore_readings(operand, command, [run], lambda _: None)
        if features[:1] == ("position",) and _is_parenthetical_example(operand):
            run = lower_confidence(run, "parenthetical_example")
        if run.is_certain and run.modality in ACTIVE_MODALITIES and _is_subcommand(operand, command.text):
            run = set_features(run, "verb_frame", "unknown_word")
        modality = run.modality
        is_stated = not operand.is_inherited and (
            operand.frame in ("run", "call", "use") or operand.previous_cue == "with"
        )
        is_proposed = bool(features) and CLASSIFIER_CUE not in run.evidence.cues
        evidence = run.evidence._replace(syntax=SyntaxKind.SHELL, is_stated=is_stated and is_proposed)
        yield from extract_shell_instructions(excerpt, modality, run.actor, evidence)
        if modality in ACTIVE_MODALITIES and not run.is_certain:
            yield from extract_shell_instructions(excerpt, MENTIONED, run.actor, evidence)


def _needs_classifier(operand: Operand, command: Token, run: Instruction, *, is_proposed: bool) -> bool:
    """Return False if the grammar's verdict on `command` stands, as for an entry of a catalogue of commands."""
    if run.evidence.cues == ("verb_frame",) or command.syntax == SyntaxKind.BARE:
        return False
    if is_proposed:
        return run.is_certain or is_known_program(operand, command.text)
    if operand.previous_cue == "then":
        return False  # "after `git add .`" gives the time of another step
    is_catalogue_entry = operand.block_state.block.kind == "cell" and len(operand.sentence) == 1
    return not is_catalogue_entry and is_known_program(operand, command.text)


def _is_subcommand(operand: Operand, command: str) -> bool:
    """Return True if `command` omits its program: "Run `status --all`", in a file about `tool.py status`."""
    if is_known_program(operand, command) or _COMMAND_SEPARATOR.search(command):
        return False
    word = command.partition(" ")[0]
    return word in COMMON_SUBCOMMANDS or word in _collect_script_subcommands(operand.block_state.parsed_text.text)


@lru_cache(maxsize=1)
def _collect_script_subcommands(text: str) -> frozenset[str]:
    return frozenset(_SCRIPT_SUBCOMMAND.findall(text))


def _is_gloss(operand: Operand) -> bool:
    """Return True if the command follows a colon or a parenthesis, after a verb that has another object."""
    if operand.frame == "describes" or operand.separator not in (COLON, OPEN_PAREN):
        return False
    return operand.separator == COLON or not any_has_feature(operand.sentence[: operand.group.first], "advising")


def _is_parenthetical_example(operand: Operand) -> bool:
    """Return True if the command opens a parenthesis of instances: "Risk (`rm -rf`, a migration, a restart)"."""
    if operand.previous_cue != OPEN_PAREN:
        return False
    rest = list(takewhile(lambda token: token.cue != CLOSE_PAREN, operand.get_following_tokens(40)))
    separators = [index for index, token in enumerate(rest[:-1]) if token.cue in (COMMA, LIST_SEPARATOR)]
    if separators[:1] != [0]:
        return False
    has_plain_items = sum(not rest[index + 1].entity for index in separators) > 1
    return has_plain_items and operand.frame in ("", UNKNOWN_VERB)


def _build_excerpt(operand: Operand, start: int, end: int) -> Excerpt:
    """Return the command from `start` to `end`. In a table cell, the backslash before a pipe is Markdown's escape."""
    text, is_cell = operand.block_state.parsed_text.text, operand.block_state.block.kind == "cell"
    excerpt = Excerpt(text, split_at_pipe_escapes(text, start, end) if is_cell else [(start, end)])
    excerpt.text = excerpt.text.replace("\n", " ")  # in a code span, a line break is a space
    return excerpt


def find_command_features(operand: Operand, command: str) -> tuple[str, ...]:
    """Return the features with which the verb or the position of `command` proposes to run it."""
    feature = operand.get_frame_feature("run")
    is_near = len(operand.between) < _MAX_VERB_DISTANCE.get(operand.frame, _DEFAULT_VERB_DISTANCE)
    if operand.has_verb_feature("retrieval"):
        feature = ""
    is_known = is_known_program(operand, command)
    if is_known and not _is_ordered(operand) and _is_result_used(operand, command):
        return ("position", "used_result")
    if feature == "verb_frame" and is_near and operand.frame != "use":
        return (feature, *find_temporal_features(operand))
    if feature and EntityKind.COMMAND in collect_cues(operand.between):
        return ()  # "prefer A over B"
    if operand.previous_cue == COLON and not _is_ordered(operand):
        feature = ""  # the verb is a word of a label: "Inline review comments: `gh api`"
    feature = "weak_verb_frame" if feature and is_near else "position" if _is_in_command_position(operand) else ""
    if not feature:
        return ()
    is_known |= " -" in command and (operand.frame == "use" or operand.previous_cue == "with")
    # A numbered step may describe the script that performs it: "2. `deploy.sh --all` uploads the site".
    is_step = operand.block_state.block.marker == "number" and is_script_path(command.partition(" ")[0])
    return (feature, *["known_program"] * is_known, *["subject_of_verb"] * (not is_step and is_subject(operand)))


def is_known_program(operand: Operand, command: str) -> bool:
    """Return True if `command` starts with a well-known program, or with one that a shell fence of the file runs."""
    return is_known_command(command) or command.partition(" ")[0] in operand.block_state.parsed_text.fenced_programs


def _is_ordered(operand: Operand) -> bool:
    return operand.frame in ("run", "call", "use") and (operand.clause is None or operand.clause.is_imperative)


def _is_result_used(operand: Operand, command: str) -> bool:
    """Return True if the sentence needs the result of `command`, which only prints: "if `git diff` shows nothing"."""
    state = operand.block_state
    if not is_query_command(command) or operand.context.is_summary or state.block.kind == "heading":
        return False
    if operand.verb and (
        operand.verb.has_feature("quoting") or (operand.verb.has_feature("executing") and operand.role == OBJECT)
    ):
        return False
    if operand.frame in ("run", "call", "use"):  # another actor runs it, unless the verb is part of a label
        return operand.separator == COLON
    after = operand.get_following_tokens(2)
    if any_has_feature(after, "result_verb") or operand.previous_cue in ("if", "until", "with", COLON):
        return True
    if is_subject(operand):
        return False
    is_step = (
        state.block.marker == "number"
        or (state.block.kind == "cell" and operand.is_block_initial)
        or bool(operand.clause and operand.clause.is_imperative)
    )
    return is_step or (operand.previous_cue == "describes" and operand.verb is not None)


def find_temporal_features(operand: Operand) -> tuple[str, ...]:
    """Return the features of "运行 X 之前" and "如果运行 X，会…", which do not order X."""
    after = operand.get_following_tokens(2)
    is_hypothesis = [token.cue for token in after] == [COMMA, "describes"] and after[1].has_feature("future")
    is_hypothesis &= operand.clause is not None and any_has_feature(operand.clause.prefix[:1], "conjunction")
    return ("temporal_clause",) * (is_hypothesis or operand.is_in_anterior_clause)


def is_subject(operand: Operand) -> bool:
    """Return True if a verb follows `operand` and describes it: "`make` builds the site"."""
    after = operand.get_following_tokens(2)
    if len(after) == 2 and after[1].cue == "subject" and not after[0].cue and after[0].text.endswith("s"):
        return True
    if [token.cue for token in after] == [COLON, "not"]:
        return True  # "`rm -r`: never on the store"
    predicate = after if after and after[0].cue in ("", "filler") else after[:1]
    if collect_cues(predicate) & {"describes", "pointer", "not", "bad"} or any_has_feature(after[:1], "future"):
        return True
    parenthetical = takewhile(lambda token: token.cue != CLOSE_PAREN, operand.get_following_tokens(12))
    return operand.previous_cue == OPEN_PAREN and any(token.cue == "describes" for token in parenthetical)


def is_in_command_list(operand: Operand) -> bool:
    """Return True if `operand` heads a list item, alone or after a label, and an adjacent item has a command there."""
    state, block = operand.block_state, operand.block_state.block
    if not block.marker or (operand.clause and operand.previous_cue != COLON) or operand.frame in WRITE_FRAMES:
        return False
    if not (operand.is_block_initial or operand.previous_cue == COLON) or is_subject(operand):
        return False
    if operand.frame == "run" or operand.get_modality() not in ACTIVE_MODALITIES:
        return False
    siblings = (item for item in (block.previous, state.following) if item and item.marker == block.marker)
    return any(
        item.lead_in is block.lead_in and _starts_with_command(state.parsed_text.get_tokens(item)) for item in siblings
    )


def _starts_with_command(tokens: list[Token]) -> bool:
    """Return True if the first entity of `tokens` is a known command that stands first or after a label."""
    index = next((index for index, token in enumerate(tokens) if token.entity), None)
    if index is None or tokens[index].cue != EntityKind.COMMAND:
        return False
    program = tokens[index].text.partition(" ")[0]
    # A catalogue of scripts may show some with their arguments.
    return (index == 0 or tokens[index - 1].cue == COLON) and is_known_command(program) and not is_script_path(program)


def _is_in_command_position(operand: Operand) -> bool:
    """Return True for "Stage it with `git add x`", "Build: `make`", "Check the branch (`git status`)", a list item."""
    sentence, before, clause = operand.sentence, operand.previous_cue, operand.clause
    if operand.frame == "describes" or (operand.frame == "pointer" and before not in (COLON, OPEN_PAREN)):
        return False
    has_subject = sentence[0].cue in ("subject", "it")
    if operand.role == "with" and operand.distance < 3:
        is_relative = "that" in collect_cues(operand.between)
        return not is_relative and (
            clause is not None or collect_cues(operand.between[:1]).isdisjoint(("subject", "it"))
        )
    if before == COLON:
        return True
    if before in (ARROW, DASH, OPEN_PAREN):
        return not has_subject and not (clause and clause.verb.has_feature("quoting"))
    if before in ("filler", "and") or (
        len(operand.between) < 3 and any_has_feature(operand.between[:1], "step_connective")
    ):
        return not has_subject and operand.frame != "other_verb"
    after = operand.get_following_tokens(1)
    is_alone = not after or after[0].cue in (DASH, COLON, OPEN_PAREN, COMMA, ARROW, "to", "and", "filler", "subject")
    is_alone |= operand.block_state.block.marker == "number" and is_script_path(
        operand.group.members[0].text.partition(" ")[0]
    )
    return operand.is_block_initial and is_alone and operand.block_state.block.kind != "cell"
