"""Scores a path as a file that is read, by its verb or by its position."""

from collections.abc import Iterator

from packlint.core.file_types import COMMON_FILE_NAMES
from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.attachment import (
    WRITE_FRAMES,
    find_attachment_features,
    is_in_resource_directory,
)
from packlint.frontends.prompt.clause import OBJECT, UNKNOWN_VERB
from packlint.frontends.prompt.entities import is_document_path, is_script_path
from packlint.frontends.prompt.operand import Operand
from packlint.frontends.prompt.path_directories import join_directory
from packlint.frontends.prompt.read_modes import ReadScope, infer_read_scope
from packlint.frontends.prompt.tokenizer import (
    ARROW,
    COLON,
    DASH,
    OPEN_PAREN,
    Token,
    any_has_feature,
    collect_cues,
)
from packlint.ir.facts import ACTIVE_MODALITIES, ALWAYS, CONDITIONAL, MENTIONED
from packlint.ir.instruction import Instruction, SyntaxKind
from packlint.ir.operations import ReadFile, ReadMode
from packlint.ir.values import parse_value

_LINE_ANCHOR = compile_lazily(r"L\d+(?:-L?\d+)?")
_TEMPLATE_SUFFIXES = (".template", ".tmpl", ".j2")
_LABEL_SEPARATORS = (COLON, ARROW, DASH, OPEN_PAREN)


def iter_reads(operand: Operand, path: Token) -> Iterator[Instruction]:
    text = path.text
    is_text_file = is_document_path(text) or text.endswith(_TEMPLATE_SUFFIXES)
    is_resource = is_text_file and is_in_resource_directory(text)
    is_attachment = path.syntax == SyntaxKind.ATTACHMENT
    features = ("syntax",) if is_attachment else _find_read_features(operand, path, is_resource)
    reference_features = _find_reference_features(operand, path, is_resource)
    if not (features or reference_features):
        return
    scope = infer_read_scope(operand.sentence, operand.group)
    read = build_read(operand, path, scope, is_listed=bool(features))
    if features:
        instruction = operand.build_instruction(path, read, *features, uses_verb=not is_attachment)
        if features[0] == "weak_verb_frame" and operand.frame not in ("use", "insist", "run", "write", "store"):
            instruction = instruction.replace_evidence(is_stated=False)
        is_optional = instruction.modality == ALWAYS and _is_cross_reference(operand)
        yield instruction._replace(modality=CONDITIONAL) if is_optional else instruction
        if scope.optional_sections and instruction.modality in ACTIVE_MODALITIES:
            optional_part = read._replace(sections=scope.optional_sections)
            yield instruction._replace(operation=optional_part, modality=CONDITIONAL)
        if instruction.is_certain and instruction.modality != MENTIONED:
            return
    if reference_features:
        reference = operand.build_instruction(path, read, *reference_features, uses_verb=False)
        if reference.modality in ACTIVE_MODALITIES:
            yield reference._replace(modality=CONDITIONAL).replace_evidence(is_stated=False)


def build_read(operand: Operand, path: Token, scope: ReadScope, *, is_listed: bool = False) -> ReadFile:
    """Return the read of `path`. If `is_listed`, it is in the directory that its sentence names."""
    anchor = path.entity.anchor if path.entity else ""
    sections = (anchor,) if anchor and not _LINE_ANCHOR.fullmatch(anchor) else scope.sections
    mode = ReadMode.SECTION if sections else scope.mode
    mode = ReadMode.SEARCH if operand.frame == "search" and mode != ReadMode.SECTION else mode
    mode = mode or (ReadMode.SEARCH if _is_value_lookup(operand) else None)
    is_listed = (operand.is_block_initial or not operand.clause) and (is_listed or bool(operand.context.directory))
    has_own_base = path.syntax == SyntaxKind.LINK and ("/" in path.text or not is_listed)
    target = path.text if has_own_base else join_directory(operand, path.text, is_write=False, is_listed=is_listed)
    return ReadFile(parse_value(target), mode or operand.block_state.table_read_mode, sections)


def _is_value_lookup(operand: Operand) -> bool:
    """Return True if the verb takes a value from inside the file: "确认 X 里的模型名称"."""
    return operand.has_verb_feature("extraction") and any_has_feature(operand.get_following_tokens(1), "inside")


def _find_read_features(operand: Operand, path: Token, is_resource: bool) -> tuple[str, ...]:
    """Return the features with which the verb proposes a read of `path`."""
    feature, frame = operand.get_frame_feature("read"), operand.frame
    if (
        not operand.verb
        and operand.role == "from"
        and (
            "from" in collect_cues(operand.between[:1])
            or any_has_feature(operand.get_following_tokens(1), "resultative")
        )
    ):
        feature = "weak_verb_frame"  # before its verb: "Based on X, write", "根据 X 生成"
    if _is_value_lookup(operand):
        return ("weak_verb_frame", "source_phrase")
    if not feature or (frame in WRITE_FRAMES and operand.role == "at" and not is_resource):
        return ()
    if operand.is_inherited and frame == "see" and not is_document_path(path.text):
        feature = "weak_verb_frame"  # a list of resources also has scripts and assets
    if (
        frame == "see"
        and path.syntax == SyntaxKind.BARE
        and path.text in COMMON_FILE_NAMES
        and len(operand.between) == 0
        and operand.verb
        and operand.verb.has_feature("linking")
    ):
        feature = "weak_verb_frame"  # "500 lines per SKILL.md"
    if feature != "verb_frame" and is_script_path(path.text):
        return ()
    features = [feature, *find_attachment_features(operand, is_destination=False)]
    if feature != "verb_frame":
        if is_resource:
            features.append("resource_path")
        elif operand.distance < (8 if operand.between and operand.between[-1].is_chinese else 4) and (
            operand.role == "from" or (operand.role == "at" and operand.has_verb_feature("extraction"))
        ):
            features.append("source_phrase")
        elif frame in ("use", "insist", "run") and is_document_path(path.text):
            features.append("document_path")
    if path.text.startswith("*") or path.text.endswith("/**"):
        features.append("search_pattern")
    return tuple(features)


def _find_reference_features(operand: Operand, path: Token, is_resource: bool) -> tuple[str, ...]:
    """Return the features with which the position of `path` proposes an optional read, with no verb."""
    if path.syntax == SyntaxKind.LINK:
        return ("position", "cross_reference") if is_script_path(path.text) else ("syntax",)
    if not (is_document_path(path.text) or is_resource):
        return ()
    after, block = operand.get_following_tokens(2), operand.block_state.block
    if any(token.cue == "pointer" for token in after):
        return ("position", "resource_path") if is_resource else ("position",)
    if not operand.clause and any_has_feature(operand.sentence, "exception") and operand.is_negated:
        return ("position", "document_path")
    is_labelled = operand.previous_cue in _LABEL_SEPARATORS
    is_listed = (block.marker or block.kind == "cell") and operand.frame in ("", "describes", UNKNOWN_VERB)
    is_located = operand.frame in ("describes", "") and operand.role == "at"
    is_written = operand.get_frame_feature("write") == "verb_frame" and operand.role in (OBJECT, "to")
    if not (is_labelled or is_listed or is_located) or is_written or "describes" in collect_cues(after):
        return ()
    return ("position", "resource_path") if is_resource else ("position",)


def _is_cross_reference(operand: Operand) -> bool:
    """Return True if the read is optional, as with "see", and no word such as "first" or "always" requires it."""
    verb, sentence = operand.verb, operand.clause.sentence if operand.clause else operand.sentence
    has_purpose = operand.frame in ("use", "store") and collect_cues(operand.get_following_tokens(1)) == {"for"}
    if operand.frame != "see" and not has_purpose:
        return False
    is_mandatory = operand.is_emphatic or "always" in collect_cues(sentence) or any_has_feature(sentence, "mandatory")
    return not (is_mandatory and (has_purpose or (operand.clause and verb and verb.has_feature("deliberate"))))
