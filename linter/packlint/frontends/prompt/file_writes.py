"""Scores a path as the destination of a write."""

from packlint.frontends.prompt import grammar
from packlint.frontends.prompt.attachment import (
    WRITE_FRAMES,
    find_attachment_features,
    is_in_resource_directory,
)
from packlint.frontends.prompt.clause import OBJECT, UNKNOWN_VERB
from packlint.frontends.prompt.entities import EntityKind, is_script_path
from packlint.frontends.prompt.operand import Operand
from packlint.frontends.prompt.path_directories import join_directory
from packlint.frontends.prompt.tokenizer import (
    ARROW,
    COLON,
    OPEN_PAREN,
    Token,
    any_has_feature,
    collect_cues,
)
from packlint.ir.instruction import Instruction, SyntaxKind
from packlint.ir.operations import WriteFile
from packlint.ir.values import Literal, parse_value


def find_write_features(operand: Operand, path: Token) -> tuple[str, ...]:
    if path.syntax == SyntaxKind.LINK and not _is_direct_destination(operand):
        return ()
    is_resource = is_in_resource_directory(path.text)
    if operand.previous_cue == ARROW and not operand.clause and not operand.is_inherited:
        return () if is_resource else _find_arrow_features(operand)
    if not operand.verb and operand.previous_cue == "to" and collect_cues(operand.between[:1]) == {"object"}:
        return ("weak_verb_frame", "destination_phrase")  # "把结论挪到 X", with any verb
    if is_output_format_title(operand, path):
        return ("verb_frame",)
    feature = operand.get_frame_feature("write")
    if operand.is_inherited and operand.role == OBJECT and operand.has_verb_feature("delivering"):
        feature = "verb_frame"
    if not feature:
        return ()
    if operand.is_inherited:
        if not operand.context.verb_is_heading or operand.frame == "output":
            return (feature,)
        # Under "Write the manifest", a block that starts with a path gives the object.
        is_subject = collect_cues(operand.get_following_tokens(2)) & {"describes", "pointer", "filler", "not"}
        return ("position", "step_result") if operand.is_block_initial and not (is_resource or is_subject) else ()
    features = [feature, *find_attachment_features(operand, is_destination=True)]
    if _is_other_file(operand, path):
        features.append("nested_phrase")
    if is_resource and (
        operand.role == "at"
        or operand.frame == "convert"
        or operand.separator
        or operand.has_verb_feature("placement")
        or operand.has_verb_feature("coverage")
        or operand.has_verb_feature("filling")
        or "choice" in collect_cues(operand.between[-1:])
    ):
        features.append("resource_destination")
    if operand.frame == UNKNOWN_VERB and any(token.text == "into" for token in operand.between[1:]):
        features.append("destination_phrase")
    if any_has_feature(operand.sentence, "user_option"):
        features.append("user_option")
    if _is_naming_advice(operand, path):
        features.append("advice")
    return tuple(features)


def _is_direct_destination(operand: Operand) -> bool:
    """Return True for "edit X" and "append to X". Any other link is a cross-reference."""
    return operand.frame == "write" and operand.clause is not None and collect_cues(operand.between) <= {"to"}


def _is_other_file(operand: Operand, path: Token) -> bool:
    """Return True if `path` is the source, the format or the author of what the verb writes."""
    between, cues = operand.between, collect_cues(operand.between)
    after = [token.cue for token in operand.get_following_tokens(2)]
    if "example" in cues or any(token.cue == "see" and not token.has_feature("noun") for token in between[-2:]):
        return True
    if operand.role == "at":  # "write it with the layout in X", but not "add a row for it to the table in X"
        has_other_phrase = cues & {"with", "for", "then"} and "to" not in collect_cues(between[-4:])
        is_cited = len(between) > 2 and (has_other_phrase or any_has_feature(between, "citation"))
        is_method = len(between) > 3 and any_has_feature(between[-4:], "passive_agent")  # "by the rules in X"
        return bool(is_cited) or is_method or any_has_feature(between, "source")
    if operand.role != OBJECT:
        return False
    if after == ["to", EntityKind.PATH] or (after[:1] == ["of"] and operand.has_verb_feature("composing")):
        return True
    if operand.separator == OPEN_PAREN:  # it explains the noun before it, which is the object only if near the verb
        return is_script_path(path.text) or operand.distance > 4
    # In "创建：`a.py` 读取正文", the script performs the step.
    return operand.previous_cue == COLON and is_script_path(path.text) and not grammar.ALL_VERB_CUES.isdisjoint(after)


def is_topic_of_new_text(operand: Operand) -> bool:
    """Return True for X in "write a summary of X" and "create a test for X", but not in "update the status of X"."""
    return operand.role in ("topic", "for") and [token.text for token in operand.between[:1]] in (["a"], ["an"])


def is_output_format_title(operand: Operand, path: Token) -> bool:
    """Return True for the heading "Output format: REPORT.md", which names the file that its section lays out."""
    is_title = operand.block_state.block.kind == "heading" and operand.has_verb_feature("output_format")
    return is_title and not is_in_resource_directory(path.text)


def _find_arrow_features(operand: Operand) -> tuple[str, ...]:
    """Return the features of a write for X in "Summarise the interviews → X"."""
    title, block = operand.sentence[: operand.group.first - 1], operand.block_state.block
    cues = collect_cues(title)
    if not title or cues & {"if", "read", "see", "search", "run", "call"}:
        return ()
    has_writing_verb = any(token.cue in WRITE_FRAMES and (token.is_chinese or token is title[0]) for token in title)
    is_step = block.kind == "heading" or block.marker == "number" or "step" in cues
    is_result = has_writing_verb or (is_step and EntityKind.PATH not in cues)
    return ("position", "step_result") if is_result else ("position",)


def _is_naming_advice(operand: Operand, path: Token) -> bool:
    """Return True if `path` illustrates a naming style: "Naming tip: save it as `0007-queues.md`"."""
    before = operand.sentence[: operand.group.first]
    has_placeholder = "[" in path.text or not isinstance(parse_value(path.text), Literal)
    return "/" not in path.text and not has_placeholder and any_has_feature(before, "naming")


def build_write(operand: Operand, path: Token, features: tuple[str, ...]) -> Instruction | None:
    state, sentence = operand.block_state, operand.sentence
    ends_with_colon = sentence[-1].cue == COLON
    if path.text.endswith("/"):
        has_file = any(token.cue == EntityKind.PATH and not token.text.endswith("/") for token in sentence)
        if ends_with_colon or has_file:
            return None  # the directory contains the files that are written
    # "Save the log to `x`:" above a command describes that command.
    describes_command = state.introduces_command and (ends_with_colon or path.depth > 0)
    is_implied = describes_command or features[0] != "verb_frame" or state.block.kind == "heading"
    is_implied |= operand.is_inherited and operand.context.verb_is_heading
    by_shell = "shell" in collect_cues(sentence) or any_has_feature(sentence, "by_shell")
    target = join_directory(operand, path.text, is_write=True)
    write = operand.build_instruction(path, WriteFile(parse_value(target)), *features)
    return write.replace_evidence(
        syntax=SyntaxKind.SHELL if by_shell else write.evidence.syntax,
        is_stated=write.evidence.is_stated and not is_implied,
    )
