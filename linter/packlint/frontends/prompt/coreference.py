"""Merges the instructions of one file that refer to the same action."""

from bisect import bisect_right
from collections import defaultdict

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.lexicon import build_section_pattern
from packlint.ir.facts import ACTIVE_MODALITIES
from packlint.ir.instruction import Instruction, SyntaxKind
from packlint.ir.operations import INSTALL_ARGV, TESTS_ARGV, RunCommand
from packlint.syntax.markdown import Block

_MAX_RESTATEMENT_DISTANCE = 3  # blocks
_STEP_BOUNDARY = compile_lazily(build_section_pattern("step_boundary"))
# For each action that names no program, a pattern of the commands that perform it.
_GENERIC_ACTION_PATTERNS = frozendict(
    {
        TESTS_ARGV: compile_lazily(r"^(?!git |gh ).*(?:test|spec\b|\b(?:jest|mocha|tox|nox|phpunit|bats)\b)"),
        INSTALL_ARGV: compile_lazily(r"install|\b(?:npm (?:ci|i)|uv sync|go mod)\b"),
    }
)


def drop_restated_actions(text: str, instructions: list[Instruction], blocks: list[Block]) -> list[Instruction]:
    """Drop each action in words that a nearby command spells out: "Commit it: `git commit`". The input is sorted."""
    actions = [item for item in instructions if item.evidence.syntax == SyntaxKind.ACTION]
    if not actions:
        return instructions
    block_starts = [block.start for block in blocks]
    prefixes_by_block: defaultdict[int, set[tuple[str, ...]]] = defaultdict(set)
    commands: list[Instruction] = []
    for item in instructions:
        is_command = item.evidence.syntax != SyntaxKind.ACTION and item.modality in ACTIVE_MODALITIES
        if is_command and item.is_certain and type(item.operation) is RunCommand:
            argv = item.operation.argv
            generic = [key for key, pattern in _GENERIC_ACTION_PATTERNS.items() if pattern.search(" ".join(argv[:4]))]
            prefixes_by_block[bisect_right(block_starts, item.start) - 1].update((argv[:2], argv[:3], *generic))
            commands.append(item)
    restated = set()
    for action in actions:
        if type(action.operation) is not RunCommand or action.modality not in ACTIVE_MODALITIES:
            continue
        argv, index = action.operation.argv, bisect_right(block_starts, action.start) - 1
        is_generic = argv in _GENERIC_ACTION_PATTERNS
        for later in range(index, min(index + (2 if is_generic else _MAX_RESTATEMENT_DISTANCE + 1), len(blocks))):
            if later > index and (blocks[later].kind == "heading" or (is_generic and blocks[later].kind != "fence")):
                break
            if argv in prefixes_by_block.get(later, ()) or (
                is_generic and _has_attached_command(text, action, commands, blocks[index], blocks[later])
            ):
                restated.add(action)
            if later > index and later in prefixes_by_block and _are_sibling_steps(blocks[index], blocks[later]):
                break  # a command after another step is a second occurrence
    return [item for item in instructions if item not in restated] if restated else instructions


def _are_sibling_steps(one: Block, other: Block) -> bool:
    return one.marker == other.marker == "number" and one.lead_in is other.lead_in


def _has_attached_command(
    text: str, action: Instruction, commands: list[Instruction], action_block: Block, command_block: Block
) -> bool:
    """Return True if one of `commands` in `command_block` is in the same step as `action`, so names its program."""
    index = bisect_right(commands, action.start, key=lambda command: command.start)
    for command in commands[max(index - 1, 0) : index + 1]:
        start, end = min(action.end, command.end), min(max(action.start, command.start), action_block.end)
        if command_block.start <= command.start < command_block.end and not _STEP_BOUNDARY.search(text, start, end):
            return True
    return False
