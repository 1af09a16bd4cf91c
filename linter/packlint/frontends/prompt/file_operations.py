"""Scores each path of an operand as a read, a write, a deletion or a script to run. Otherwise it is a mention."""

from collections.abc import Iterator
from copy import copy
from functools import partial

from packlint.frontends.prompt.anaphora import find_later_clauses, is_mandatory_read, names_destination
from packlint.frontends.prompt.attachment import find_attachment_features, is_in_resource_directory
from packlint.frontends.prompt.classifier import rescore_readings
from packlint.frontends.prompt.clause import OBJECT
from packlint.frontends.prompt.entities import is_script_path
from packlint.frontends.prompt.file_reads import build_read, iter_reads
from packlint.frontends.prompt.file_writes import (
    build_write,
    find_write_features,
    is_output_format_title,
    is_topic_of_new_text,
)
from packlint.frontends.prompt.inline_commands import find_temporal_features, is_in_command_list
from packlint.frontends.prompt.operand import Operand
from packlint.frontends.prompt.read_modes import infer_read_scope
from packlint.frontends.prompt.tokenizer import (
    ARROW,
    COLON,
    OPEN_PAREN,
    Sentence,
    Token,
    collect_cues,
)
from packlint.ir.facts import ACTIVE_MODALITIES, ALWAYS, MENTIONED
from packlint.ir.instruction import Instruction, SyntaxKind
from packlint.ir.operations import DeleteFile, OperationType, ReadFile, RunCommand, WriteFile
from packlint.ir.values import parse_value

_POINTER_SYNTAXES = (SyntaxKind.LINK, SyntaxKind.ATTACHMENT)
_RELIABLE_FEATURES = frozenset(
    (("verb_frame",), ("syntax",), ("position", "resource_path"), ("weak_verb_frame", "resource_path"))
)


def extract_file_instructions(operand: Operand, sentences: list[Sentence]) -> Iterator[Instruction]:
    """Yield the instructions on the paths of `operand`. `sentences` has its own sentence, then the next few."""
    members, state = operand.group.members, operand.block_state
    bindings = [operand]
    operation = "run" if is_script_path(members[0].text) else "write"
    is_decided = (
        operand.clause and operand.get_frame_feature(operation) == "verb_frame" and operand.clause.is_imperative
    )
    if sentences and not (is_decided and not operand.has_verb_feature("placement")):
        for clause, role in find_later_clauses(operand, sentences):
            bindings.append(copy(operand))
            bindings[-1].bind_clause(clause, role)
    if operand.role in ("at", "to") and members[-1].text.endswith("/"):
        state.directory = members[-1].text
    for path in members:
        # In "read the CLAUDE.md at `$PEER/CLAUDE.md`", the second path is the operand.
        is_restated = "/" not in path.text and any(
            token.text.endswith(f"/{path.text}")
            for token in operand.get_following_tokens(8)
            if operand.role == OBJECT and operand.frame == "read"
        )
        if not is_restated:
            yield from _select_instructions(bindings, path)
        elif state.block.kind != "heading":
            yield operand.build_mention(path)


def _select_instructions(bindings: list[Operand], path: Token) -> list[Instruction]:
    """Return the best instruction of each operation type. A path with no certain instruction is also a mention."""
    operand = bindings[0]
    if is_script_path(path.text) and is_in_command_list(operand):
        return [operand.build_instruction(path, RunCommand((path.text,)), "position", "command_list", uses_verb=False)]
    # Of two readings with the same rank, the first is selected.
    ranked = sorted(bindings, key=lambda binding: not _overrides_reference(binding, operand))
    instructions = [item for binding in ranked for item in _iter_readings(binding, path)]
    best: dict[tuple[str, tuple[str, ...]], Instruction] = {}
    for instruction in sorted(instructions, key=_compute_rank, reverse=True):
        operation = instruction.operation
        best.setdefault((operation.type, operation.sections if type(operation) is ReadFile else ()), instruction)
    selected = list(best.values())
    ordered_types = {item.operation.type for item in selected if item.is_certain}
    if not (path.text.endswith("/") or _is_settled(bindings, path, selected)):
        selected = rescore_readings(operand, path, selected, partial(_build_unframed_reading, operand, path))
    active = [item for item in selected if item.modality in ACTIVE_MODALITIES]
    if any(item.is_certain for item in active):  # what the grammar takes for certain stays possible
        return [item for item in active if item.is_certain or item.operation.type in ordered_types]
    inert = list(filter(_is_inert_operation, selected))
    if inert or operand.block_state.block.kind == "heading":
        return active + inert
    return [*active, operand.build_mention(path)]


def _overrides_reference(binding: Operand, operand: Operand) -> bool:
    """Return True if `binding` makes the optional read of `operand` mandatory: "See X. Read it first."."""
    if binding is operand or not (binding.clause and is_mandatory_read(binding.clause)):
        return False
    # The purpose in "see X for details" is no condition of the later order, unlike that in "for Go, see X".
    has_purpose_only = (
        operand.clause is not None
        and operand.frame == "see"
        and not operand.clause.index
        and operand.context.modality == ALWAYS
        and "if" not in collect_cues(operand.sentence)
    )
    return binding.get_modality() == ALWAYS and (operand.get_modality() == ALWAYS or has_purpose_only)


def _is_settled(bindings: list[Operand], path: Token, readings: list[Instruction]) -> bool:
    """Return True if `readings` has a deletion, or no certain write and a read or a run of a reliable form."""
    if any(type(reading.operation) is DeleteFile for reading in readings):
        return True
    if any(type(reading.operation) is WriteFile and reading.is_certain for reading in readings):
        return False
    is_plain_order = any(binding.clause and binding.frame in ("read", "search", "run") for binding in bindings)
    is_reliable = is_plain_order or path.syntax in _POINTER_SYNTAXES or is_in_resource_directory(path.text)
    return is_reliable and any(reading.evidence.cues in _RELIABLE_FEATURES for reading in readings)


def _build_unframed_reading(operand: Operand, path: Token, operation_type: str) -> Instruction | None:
    """Return the instruction that applies `operation_type` to `path`, where no verb frame proposes it."""
    if operation_type == OperationType.WRITE:
        return build_write(operand, path, ("position", *["nested_phrase"] * is_topic_of_new_text(operand)))
    if operation_type == OperationType.READ:
        read = build_read(operand, path, infer_read_scope(operand.sentence, operand.group))
        return operand.build_instruction(path, read, "position")
    return operand.build_instruction(path, RunCommand((path.text,)), "position") if is_script_path(path.text) else None


def _is_inert_operation(instruction: Instruction) -> bool:
    """Return True if a verb gives the operation of `instruction`, but in a prohibition, example or description."""
    if instruction.modality == MENTIONED and type(instruction.operation) is ReadFile:
        return False
    is_verb_operation = instruction.evidence.cues in (("verb_frame",), ("verb_frame", "descriptive_mood"))
    return is_verb_operation and instruction.modality not in ACTIVE_MODALITIES


def _compute_rank(instruction: Instruction) -> tuple[bool, bool, float]:
    is_active = instruction.modality in ACTIVE_MODALITIES
    return (
        is_active,
        is_active and instruction.is_certain and instruction.evidence.is_stated,
        instruction.evidence.confidence,
    )


def _iter_readings(operand: Operand, path: Token) -> Iterator[Instruction]:
    if is_script_path(path.text) and (features := _find_run_features(operand)):
        yield operand.build_instruction(path, RunCommand((path.text,)), *features)
        if features[0] == "verb_frame":
            return
    if feature := operand.get_frame_feature("delete"):
        features = (feature, *find_attachment_features(operand, is_destination=True))
        deletion = operand.build_instruction(path, DeleteFile(parse_value(path.text)), *features)
        yield deletion
        argv = ("rm", "-r", path.text) if path.text.endswith("/") else ("rm", path.text)
        yield deletion._replace(operation=RunCommand(argv)).replace_evidence(syntax=SyntaxKind.ACTION)
    if (features := find_write_features(operand, path)) and (write := build_write(operand, path, features)):
        yield write
    if not (path.text.endswith("/") or is_output_format_title(operand, path) or names_destination(operand)):
        yield from iter_reads(operand, path)


def _find_run_features(operand: Operand) -> tuple[str, ...]:
    if (operand.frame == "call" and operand.separator) or (operand.frame == "use" and operand.separator == OPEN_PAREN):
        return ("position",)  # the verb is a word of a label: "入口与启动：`main.ts`"
    if feature := operand.get_frame_feature("run"):
        is_near = len(operand.between) < (3 if operand.frame == "use" else 5)
        return (feature, *find_temporal_features(operand)) if is_near else (feature, "distant")
    if operand.role == "with" and operand.distance < 2:
        return ("position", "known_program")
    return ("position",) if operand.previous_cue in (COLON, ARROW) and not operand.clause else ()
