"""The entry point of the prompt front end: lowers the blocks of one Markdown file to a `PromptModule`."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import zip_longest

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt import fences, grammar
from packlint.frontends.prompt.abbreviated_paths import expand_abbreviated_paths
from packlint.frontends.prompt.alternatives import find_alternative_label
from packlint.frontends.prompt.block_context import BlockContext
from packlint.frontends.prompt.candidates import CandidateIndex
from packlint.frontends.prompt.context_resolver import ContextResolver
from packlint.frontends.prompt.coreference import drop_restated_actions
from packlint.frontends.prompt.entities import EntityKind
from packlint.frontends.prompt.illustrated_steps import find_template_end, lower_confidence
from packlint.frontends.prompt.lexicon import build_section_pattern
from packlint.frontends.prompt.operand import BlockState
from packlint.frontends.prompt.parsed_text import ParsedText
from packlint.frontends.prompt.prose import extract_lead_in_anaphora, extract_prose_instructions, has_any_operand
from packlint.frontends.prompt.tables import Table
from packlint.frontends.prompt.tokenizer import COLON, collect_cues
from packlint.ir.facts import (
    ACTIVE_MODALITIES,
    ALWAYS,
    CONDITIONAL,
    EXAMPLE,
    FORBIDDEN,
    SELF_ACTOR,
    Facts,
    Fence,
    Heading,
    PromptModule,
)
from packlint.ir.instruction import Instruction, Modality
from packlint.ir.operations import CallComponent, ReadFile, ReadMode
from packlint.syntax.markdown import Block, Excerpt, get_heading_title, is_fence_closed
from packlint.syntax.shell import parse_shell
lazy from packlint.frontends.prompt.directives import apply_directives

_PRONOUN_OBJECT = compile_lazily(build_section_pattern("pronoun_object"))
_BRIEF_LEAD_IN = compile_lazily(build_section_pattern("brief_noun"))
_TASK_TEMPLATE = compile_lazily(r"\s*+(?:Task tool|Agent tool|Subagent) \(general-purpose\)")
_NAME_CELL = compile_lazily(r"[^`]*+`|[*@]*+[a-z]++-[a-z]")
_GENERIC_AGENT = "general-purpose"
_ASSIGNMENT = compile_lazily(r"(?<![\w-])([A-Za-z_]\w{0,40})=[\"'`]?((?:\$\{?\w|\{\w|\.)[\w${}:?./-]{0,200})")


def extract_facts(text: str, blocks: list[Block]) -> Facts:
    return Facts(extract_module(text, blocks))


def extract_module(text: str, blocks: list[Block]) -> PromptModule:
    """Lower the Markdown `text`, parsed as `blocks`, to the IR."""
    visitor = _BlockVisitor(text, blocks)
    for block, following in zip_longest(blocks, blocks[1:]):
        visitor.visit(block, following)
    visitor.instructions.sort(key=lambda instruction: instruction.start)
    instructions = expand_abbreviated_paths(text, drop_restated_actions(text, visitor.instructions, blocks), blocks)
    directives = apply_directives(text, blocks, instructions) if "packlint:" in text else []
    instructions.sort(key=lambda instruction: instruction.start)
    instructions = [_apply_default_read_mode(instruction, visitor.table_reads) for instruction in instructions]
    return PromptModule(instructions, _extract_headings(text, blocks), visitor.fences, visitor.variables, directives)


class _BlockVisitor:
    def __init__(self, text: str, blocks: list[Block]) -> None:
        self._parsed_text = ParsedText(text)
        self._contexts = ContextResolver(self._parsed_text)
        self._text = text
        self._candidates = CandidateIndex(text, blocks)
        self._tables: dict[Block | None, Table] = {}  # by header
        self._directory_by_heading: dict[Block | None, str] = {}
        self._blocks_with_paths: set[Block] = set()
        self._last_call_by_heading: dict[Block | None, tuple[Block, str]] = {}
        self._template_end = 0  # of the last Markdown sample that an inner block closes early
        self.instructions: list[Instruction] = []
        self.fences: list[Fence] = []
        self.variables: dict[str, str] = {}
        self.table_reads: dict[tuple[str, Modality], ReadFile] = {}

    def visit(self, block: Block, following: Block | None) -> None:
        if block.kind == "fence":
            block_instructions = list(self._visit_fence(block))
        elif block.kind == "row":
            block_instructions = self._visit_row(block)
        elif block in self._candidates.operand_blocks or block in self._candidates.action_blocks:
            block_instructions = list(self._visit_prose(block, following))
        else:
            block_instructions = []
        if block.marker and (block.lead_in in self._blocks_with_paths or "=" in self._text[block.start : block.end]):
            block_instructions += self._visit_list_item(block)
        if block.start < self._template_end:
            block_instructions = [
                lower_confidence(step, "nested_template") if step.start < self._template_end else step
                for step in block_instructions
            ]
        elif block.kind == "fence":
            self._template_end = find_template_end(self._text, block)
        self.instructions += block_instructions

    def _visit_list_item(self, block: Block) -> list[Instruction]:
        """Record the variables that `block` assigns, and return its instructions on the path of its lead-in."""
        text, parsed_text = self._text, self._parsed_text
        if block.kind != "paragraph":
            return []
        if text.find("=", block.start, block.end) >= 0:
            for name, value in _ASSIGNMENT.findall(text, block.start, block.end):
                self.variables.setdefault(name, value)
        if block.lead_in in self._blocks_with_paths and _PRONOUN_OBJECT.search(text, block.start, block.end):
            return list(extract_lead_in_anaphora(BlockState(parsed_text, block, self._contexts.get_context(block))))
        return []

    def _visit_prose(self, block: Block, following: Block | None) -> Iterator[Instruction]:
        text, parsed_text = self._text, self._parsed_text
        if block.level == 1:
            return
        has_action = block in self._candidates.action_blocks
        has_call_field = fences.has_call_field(text[block.start : block.end])
        sentences = parsed_text.get_sentences(block)
        if not (has_action or has_call_field or has_any_operand(sentences)):
            return
        if block.kind == "heading":
            yield from self._visit_heading(block, has_action)
            return
        if EntityKind.PATH in [entity.kind for entity in parsed_text.get_entities(block)]:
            self._blocks_with_paths.add(block)
        context = self._contexts.get_context(block)
        ending = sentences[-1][-2:] if sentences else []
        if (
            len(ending) == 2
            and ending[0].cue == EntityKind.PATH
            and ending[0].text.endswith("/")
            and ending[1].cue == COLON
        ):
            self._directory_by_heading[block.heading] = ending[0].text
        elif not block.marker and text.startswith("**", block.start) and block.heading in self._directory_by_heading:
            # Labelled paragraphs after "All in `references/`:" are a list.
            context = context._replace(directory=self._directory_by_heading[block.heading])
        if context.modality == ALWAYS and (label := find_alternative_label(parsed_text, block, following)):
            context = context._replace(modality=CONDITIONAL, condition=label)
        calls = list(fences.extract_field_calls(text, block.start, block.end, context)) if has_call_field else []
        calls = [
            call._replace(modality=self._find_inactive_modality(block, call.start) or call.modality) for call in calls
        ]
        yield from calls
        block_state = BlockState(parsed_text, block, context, self._resolve_addressee(block))
        block_state.following = following
        block_state.introduces_command = bool(
            following and following.kind == "fence" and fences.is_shell_fence(text, following)
        )
        for instruction in extract_prose_instructions(block_state, has_action=has_action):
            if not any(_restates_call(instruction, call) for call in calls):
                yield instruction
        agents = [
            call.operation.target
            for call in calls
            if fences.is_agent_call(call.operation) and call.modality in ACTIVE_MODALITIES
        ]
        callee = block_state.callee or next(reversed(agents), "")
        if len(callee) > 1:  # one letter is a variable, as in "For each pass `N`:"
            self._last_call_by_heading[block.heading] = (block, callee)

    def _visit_heading(self, heading: Block, has_action: bool) -> Iterator[Instruction]:
        """Yield the instructions that a verb or an arrow in `heading` orders. Other titles are topics."""
        context = self._contexts.get_heading_context(heading)._replace(verb=None)
        block_state = BlockState(self._parsed_text, heading, context)
        for instruction in extract_prose_instructions(block_state, has_action=has_action):
            cues = instruction.evidence.cues
            if instruction.modality in ACTIVE_MODALITIES and (
                cues[:1] in (("verb_frame",), ("syntax",)) or "step_result" in cues
            ):
                yield instruction.replace_evidence(is_stated=False)

    def _find_inactive_modality(self, block: Block, offset: int) -> Modality | None:
        sentences = self._parsed_text.get_sentences(block)
        index = bisect_right(sentences, offset, key=lambda sentence: sentence[-1].end)
        for sentence in sentences[index : index + 1]:
            position = next(position for position, token in enumerate(sentence) if token.end > offset)
            verb = next((index for index, token in enumerate(sentence) if token.cue in ("call", "use", "run")), None)
            if verb is not None and not grammar.is_negated(sentence, position):
                position = verb
            if grammar.is_negated(sentence, position) or grammar.is_example(sentence, position):
                return FORBIDDEN if grammar.is_negated(sentence, position) else EXAMPLE
        return None

    def _visit_row(self, row: Block) -> list[Instruction]:
        parsed_text, candidates, instructions = self._parsed_text, self._candidates, []
        if row.header not in self._tables:
            self._tables[row.header] = Table(parsed_text, row.header)
        table = self._tables[row.header]
        for index, cell in enumerate(row.cells):
            has_action = cell in candidates.action_blocks
            is_name = bool(_NAME_CELL.match(self._text, cell.start, cell.end)) and table.has_name_column(index)
            is_candidate = is_name or (cell in candidates.operand_blocks and parsed_text.get_entities(cell))
            if not has_action and not (is_candidate and has_any_operand(parsed_text.get_sentences(cell))):
                continue
            context, mode = table.build_cell_context(row, index, self._contexts.get_context(row))
            block_state = BlockState(parsed_text, cell, context)
            block_state.table_read_mode, block_state.heading = mode, row.heading
            block_state.is_row_label = index == 0 and len(row.cells) > 1
            block_state.column_title = row.header.cells[index] if row.header and index < len(row.header.cells) else None
            for instruction in extract_prose_instructions(block_state, has_action=has_action):
                if isinstance(read := instruction.operation, ReadFile) and read.mode:
                    self.table_reads.setdefault((read.target, instruction.modality), read)
                instructions.append(instruction)
        return instructions

    def _visit_fence(self, block: Block) -> Iterator[Instruction]:
        is_shell = fences.is_shell_fence(self._text, block) or self._is_ordered_script(block)
        addressee = self._resolve_addressee(block, is_shell or block.language in fences.WINDOWS_SHELL_LANGUAGES)
        if addressee == SELF_ACTOR and not is_shell and self._is_brief_of_unnamed_agent(block):
            addressee = _GENERIC_AGENT
        context = (
            self._contexts.get_context(block)
            if is_shell or addressee != SELF_ACTOR or fences.may_contain_instruction(self._text, block)
            else BlockContext(EXAMPLE)
        )
        is_closed = is_fence_closed(self._text, block)
        self.fences.append(Fence(block.start, block.end, block.language, is_closed, context.modality, is_shell))
        if is_shell and block.content_ranges and context.modality in ACTIVE_MODALITIES:
            source = Excerpt(self._text, block.content_ranges).text
            for assignment in parse_shell(source).assignments if "=" in source else ():
                if assignment.scope in ("shell", "export"):
                    self.variables.setdefault(assignment.name, assignment.value)
        return fences.extract_fence_instructions(self._parsed_text, block, context, is_shell, addressee)

    def _is_ordered_script(self, fence: Block) -> bool:
        """Return True if `fence` starts with a script path or a program, after a verb such as "run"."""
        verb = self._contexts.get_context(fence).verb if fences.may_be_ordered_command(self._text, fence) else None
        return verb is not None and verb.cue == "run"

    def _is_brief_of_unnamed_agent(self, fence: Block) -> bool:
        """Return True if the lead-in of `fence` is such as "Send this prompt:", or `fence` names the Task tool."""
        lead_in, text = fence.previous, self._text
        if fence.content_ranges and _TASK_TEMPLATE.match(text, fence.content_ranges[0][0], fence.end):
            return True
        if not (lead_in and lead_in.kind == "paragraph"):
            return False
        if not _BRIEF_LEAD_IN.search(text, max(lead_in.start, lead_in.end - 80), lead_in.end):
            return False
        for tokens in self._parsed_text.get_sentences(lead_in)[-1:]:
            clauses = self._parsed_text.get_parse(tokens).clauses
            is_call = any(
                clause.frame == "call" and clause.is_imperative and not clause.is_negated for clause in clauses
            )
            cues = collect_cues(tokens)
            is_for_user = "other_actor" in cues or any(token.text == "user" for token in tokens)
            return is_call and tokens[-1].cue == COLON and "brief" in cues and ("agent" in cues or not is_for_user)
        return False

    def _resolve_addressee(self, block: Block, is_shell: bool = False) -> str:
        """Return the agent whose task prompt contains `block`, or `SELF_ACTOR`."""
        if block.heading not in self._last_call_by_heading:
            return SELF_ACTOR
        call, callee = self._last_call_by_heading[block.heading]
        is_quoted = self._text[self._text.rfind("\n", 0, block.start) + 1 : block.start].lstrip().startswith(">")
        lead_in = block.lead_in
        if lead_in is None or (block.kind == "fence" and block.previous and block.previous.lead_in is lead_in):
            lead_in = block.previous if (block.kind == "fence" or is_quoted) else None
        for _ in range(20):
            if lead_in is None or lead_in.start < call.start or lead_in.kind != "paragraph":
                break
            tokens = self._parsed_text.get_sentences(lead_in)[-1] if self._parsed_text.get_sentences(lead_in) else []
            introduces_brief = "brief" in collect_cues(tokens[-8:]) and tokens[-1].cue == COLON
            if introduces_brief and (lead_in is call or len(tokens) < 12):
                return callee
            is_call_lead_in = lead_in is call and bool(tokens) and tokens[-1].cue == COLON and not is_shell
            if is_call_lead_in and (not lead_in.marker or tokens[-2].cue == "to" or block.kind == "fence" or is_quoted):
                return callee if any(token.text == callee for token in tokens) else SELF_ACTOR
            lead_in = lead_in.lead_in
        return SELF_ACTOR


def _restates_call(instruction: Instruction, field_call: Instruction) -> bool:
    """Return True for either name of "`judge` (`subagent_type: kit:judge`)", if `field_call` is the second."""
    return isinstance(instruction.operation, CallComponent) and (
        (field_call.start <= instruction.end and instruction.start <= field_call.end)
        or field_call.operation.target.endswith(f":{instruction.operation.target}")
    )


def _apply_default_read_mode(
    instruction: Instruction, table_reads: dict[tuple[str, Modality], ReadFile]
) -> Instruction:
    """Give a read that has no mode the mode and sections of the same path in `table_reads`, or else `FULL`."""
    read = instruction.operation
    if not isinstance(read, ReadFile) or read.mode:
        return instruction
    table_read = table_reads.get((read.target, instruction.modality))
    if table_read is None and instruction.modality == CONDITIONAL:
        table_read = table_reads.get((read.target, ALWAYS))
    return instruction._replace(operation=table_read or read._replace(mode=ReadMode.FULL))


def _extract_headings(text: str, blocks: list[Block]) -> list[Heading]:
    headings: list[Heading] = []
    ends = [len(text)] * 7  # by level: where the next heading of that level or above starts
    for block in reversed(blocks):
        if block.kind == "heading":
            headings.append(Heading(block.level, get_heading_title(text, block), block.start, ends[block.level]))
            ends[block.level :] = [block.start] * (7 - block.level)
    return headings[::-1]
