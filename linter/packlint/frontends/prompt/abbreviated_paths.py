"""Gives a bare file name, or the end of a path, the full path on which the prompt has the same operation."""

from bisect import bisect_right
from collections import defaultdict

from packlint.core.lazy_regex import compile_lazily
from packlint.core.placeholders import PLACEHOLDER
from packlint.frontends.prompt.lexicon import build_section_pattern
from packlint.frontends.prompt.path_directories import ROOT_FILE_NAMES
from packlint.ir.facts import ACTIVE_MODALITIES, ALWAYS
from packlint.ir.instruction import Instruction, SyntaxKind
from packlint.ir.operations import OperationType, ReadFile, WriteFile
from packlint.ir.values import parse_value
from packlint.syntax.markdown import Block

_TEMPLATE_DIRECTORIES = frozenset(("assets", "examples", "templates"))
_PROJECT_ROOT = compile_lazily(build_section_pattern("project_root"))
_SECOND_LOCATION = compile_lazily(build_section_pattern("second_location"))
# `docs/a.md` may omit a variable, a hidden directory or `../`, but not the home directory or the name of a sibling.
_OMITTED_BASE = compile_lazily(r"(?!\$\{?HOME)(?:[$<{]|\.\w).*|(?:\.\.?/)+")
_MAX_CONTEXT_LENGTH = 80  # characters on each side of a path
_MAX_PATHS_PER_NAME = 50


def expand_abbreviated_paths(text: str, instructions: list[Instruction], blocks: list[Block]) -> list[Instruction]:
    """Return `instructions`, which are sorted, with the full path for each abbreviation that has only one."""
    indexes_by_name: defaultdict[str, list[int]] = defaultdict(list)
    for index, item in enumerate(instructions):
        if isinstance(item.operation, (ReadFile, WriteFile)) and item.modality in ACTIVE_MODALITIES:
            indexes_by_name[item.operation.target.rpartition("/")[2]].append(index)
    expanded = instructions.copy()
    for name, indexes in indexes_by_name.items():
        if not name or len(indexes) < 2:
            continue
        first_accesses: dict[tuple[str, str], Instruction] = {}
        for item in (instructions[index] for index in indexes):
            if item.is_certain and "/" in item.operation.target:
                first_accesses.setdefault((item.operation.type, item.operation.target), item)
        written: set[str] = set()
        for index in indexes if 0 < len(first_accesses) <= _MAX_PATHS_PER_NAME else ():
            item = instructions[index]
            operation = item.operation
            assert isinstance(operation, (ReadFile, WriteFile))
            if type(operation) is ReadFile and operation.target in written:
                continue  # the read is of the written file, and not of its template
            if path := _find_full_path(text, item, list(first_accesses.values()), blocks):
                expanded[index] = item._replace(operation=operation._replace(path=parse_value(path)))
            elif type(operation) is WriteFile and item.is_certain:
                written.add(operation.target)
    return expanded


def _find_full_path(text: str, short: Instruction, accesses: list[Instruction], blocks: list[Block]) -> str:
    """Return the path that `short` abbreviates, or "". `accesses` has the first read and write of each candidate."""
    target = short.operation.target
    longer = [
        item
        for item in accesses
        if item.operation.type == short.operation.type and item.operation.target.endswith(f"/{target}")
    ]
    earlier = [item for item in longer if item.start < short.start]
    if len(earlier or longer) != 1 or short.evidence.syntax not in (SyntaxKind.CODE, SyntaxKind.BARE):
        return ""
    full = (earlier or longer)[0]
    if "/" in target:
        is_same = bool(earlier) and bool(_OMITTED_BASE.fullmatch(full.operation.target.removesuffix(target)))
    else:
        is_same = target not in ROOT_FILE_NAMES if earlier else _is_located_later(text, short, full, blocks)
    return full.operation.target if is_same and not _PROJECT_ROOT.search(_get_line_context(text, short)) else ""


def _is_located_later(text: str, short: Instruction, full: Instruction, blocks: list[Block]) -> bool:
    """Return True if the later instruction `full` gives the directory of `short`, and not a copy or an alternative."""
    name = short.operation.target
    block, later_block = (
        blocks[bisect_right(blocks, item.start, key=lambda block: block.start) - 1] for item in (short, full)
    )
    if short.actor != full.actor or _SECOND_LOCATION.search(_get_line_context(text, full)):
        return False
    if later_block.heading is block or name in ROOT_FILE_NAMES:
        return later_block.heading is block
    if block in (later_block, later_block.lead_in):
        return short.operation.type == OperationType.WRITE or block is not later_block
    directory = full.operation.target.removesuffix(name)
    if not _TEMPLATE_DIRECTORIES.isdisjoint(directory.split("/")):
        return False  # a template has the name of the project file that is made from it
    is_generated = directory.startswith(".") or bool(PLACEHOLDER.search(directory) and "CLAUDE_" not in directory)
    return is_generated or not (_is_plain_order(short) and _is_plain_order(full))


def _is_plain_order(item: Instruction) -> bool:
    return item.modality == ALWAYS and item.evidence.is_stated


def _get_line_context(text: str, item: Instruction) -> str:
    """Return the text near `item` in its line, with a NUL character instead of its path."""
    before = text[max(item.start - _MAX_CONTEXT_LENGTH, 0) : item.start].rpartition("\n")[2]
    return before + "\0" + text[item.end : item.end + _MAX_CONTEXT_LENGTH].partition("\n")[0]
