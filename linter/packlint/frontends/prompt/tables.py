"""Computes the context of a table cell from the header and the other cells of its row."""

from functools import cached_property
from typing import NamedTuple

from packlint.frontends.prompt import grammar
from packlint.frontends.prompt.block_context import BlockContext
from packlint.frontends.prompt.clause import OBJECT
from packlint.frontends.prompt.entities import EntityKind, is_script_path
from packlint.frontends.prompt.headings import is_numeral
from packlint.frontends.prompt.parsed_text import ParsedText
from packlint.frontends.prompt.read_modes import find_explicit_mode
from packlint.frontends.prompt.tokenizer import Token, any_has_feature, collect_cues
from packlint.ir.facts import ACTIVE_MODALITIES, ALWAYS, CONDITIONAL, FORBIDDEN, MENTIONED
from packlint.ir.operations import ReadMode
from packlint.syntax.markdown import Block

_READ_VERB = Token("read", "read", 0, 0)
_WRITE_VERB = Token("output", "output", 0, 0)
_RUN_VERB = Token("run", "run", 0, 0)
CALLEE_COLUMN = "callee_column"  # the frame of a cell in a column of agents or skills
_CALL_VERB = Token(CALLEE_COLUMN, "", 0, 0)
_MODE_CELL_CUES = frozenset(("section", "whole", "search", "read", "filler"))
_MAX_HEADER_TOKENS = 40


class _Column(NamedTuple):
    """The properties of a column that its title determines."""

    title: list[Token]
    is_negative: bool = False
    describes_scope: bool = False  # "Use this when", "Use instead"
    is_mode: bool = False
    is_trigger: bool = False
    lists_reads: bool = False


class _Cell(NamedTuple):
    column: _Column
    tokens: list[Token]


class Table:
    """A table whose header is parsed once, when the first of its cells needs a context."""

    def __init__(self, parsed_text: ParsedText, header: Block | None) -> None:
        self._parsed_text = parsed_text
        self._header_cells = header.cells if header else []
        self._name_columns: dict[int, bool] = {}

    @cached_property
    def _columns(self) -> list[_Column]:
        return [_parse_column(self._parsed_text.get_tokens(cell)[:_MAX_HEADER_TOKENS]) for cell in self._header_cells]

    def has_name_column(self, index: int) -> bool:
        """Return True if the title of column `index` makes a one-word code span an agent, a skill or a program."""
        if index not in self._name_columns:
            title = self._parsed_text.get_tokens(self._header_cells[index]) if index < len(self._header_cells) else []
            self._name_columns[index] = _find_column_verb(title, BlockContext()) in (_RUN_VERB, _CALL_VERB)
        return self._name_columns[index]

    def build_cell_context(self, row: Block, index: int, context: BlockContext) -> tuple[BlockContext, ReadMode | None]:
        """Return the context of `row.cells[index]`, and the read mode that `row` states. `context` is that of `row`."""
        column = self._columns[index] if index < len(self._columns) else _Column([])
        if column.is_negative:
            return BlockContext(FORBIDDEN), None
        if context.modality not in ACTIVE_MODALITIES:
            return context, None
        first = self._parsed_text.get_tokens(row.cells[0]) if index else []
        # The row starts with a script or an agent, which its other cells describe.
        describes_component = len(first) == 1 and first[0].entity is not None
        describes_script = describes_component and first[0].cue == EntityKind.PATH and is_script_path(first[0].text)
        if describes_script or column.describes_scope:
            return BlockContext(MENTIONED), None
        others = self._list_other_cells(row, index)
        mode = _find_row_mode(others)
        triggers = [cell.tokens for cell in others if cell.column.is_trigger]
        lists_reads = bool(mode) or column.lists_reads or (context.verb is not None and context.verb.cue == "read")
        is_always = any(is_unconditional_trigger(cell.tokens) for cell in others if len(cell.tokens) < 9)
        has_step_triggers = bool(triggers) and all(map(is_step_number, triggers))
        verb = _find_column_verb(column.title, context)
        if verb is _CALL_VERB and any(any_has_feature(other.title, "relation") for other in self._columns):
            verb = None  # the table compares other components with this one
        if verb and not lists_reads:
            is_step = has_step_triggers or is_step_number(first)
            if is_always or is_step or (verb is _WRITE_VERB and not triggers):
                verb = None if describes_component else verb
                return context._replace(verb=verb, verb_is_heading=True, role=OBJECT), None
        directory = context.directory
        if is_always or (lists_reads and (has_step_triggers or _ends_with_step_number(triggers))):
            return BlockContext(ALWAYS, "", _READ_VERB, directory=directory), mode
        condition = self._parsed_text.get_source_text(triggers[-1] if triggers else others[0].tokens if others else [])
        # With no trigger, a column of commands is a catalogue.
        verb = _READ_VERB if lists_reads else verb if triggers and not describes_component else None
        return BlockContext(CONDITIONAL, condition, verb, directory=directory, is_summary=describes_component), mode

    def _list_other_cells(self, row: Block, index: int) -> list[_Cell]:
        """Return the cells of `row`, other than the one at `index`, that have tokens and no path."""
        parsed_text, cells = self._parsed_text, []
        for position, (column, cell) in enumerate(zip(self._columns, row.cells, strict=False)):
            if position == index or EntityKind.PATH in [entity.kind for entity in parsed_text.get_entities(cell)]:
                continue
            if tokens := parsed_text.get_tokens(cell):
                cells.append(_Cell(column, tokens))
        return cells


def _parse_column(title: list[Token]) -> _Column:
    cues = collect_cues(title)
    return _Column(
        title,
        is_negative=bool(title) and (grammar.is_negative_label(title) or _starts_with_negated_verb(title)),
        describes_scope=bool(cues & {"good", "if"}) and title[0].cue == "use",
        is_mode="mode" in cues,
        is_trigger=bool(cues & {"trigger", "step", "if"}),
        lists_reads="read" in cues or any_has_feature(title, "reference"),
    )


def _starts_with_negated_verb(title: list[Token]) -> bool:
    """Return True for "Does not imply" and "Never touches", and False for "Not found" and "No"."""
    return len(title) > 1 and title[0].cue == "not" and not title[0].has_feature("short_negation")


def _find_row_mode(cells: list[_Cell]) -> ReadMode | None:
    for column, tokens in cells:
        is_mode_cell = column.is_mode or collect_cues(tokens) <= _MODE_CELL_CUES
        if is_mode_cell and (mode := find_explicit_mode(tokens, 0, len(tokens))):
            return mode
    return None


def _ends_with_step_number(triggers: list[list[Token]]) -> bool:
    """Return True if the last of `triggers` is a step number, and none has a condition."""
    return any(map(is_step_number, triggers[-1:])) and not any("if" in collect_cues(trigger) for trigger in triggers)


def _find_column_verb(title: list[Token], context: BlockContext) -> Token | None:
    """Return the verb whose objects are the cells under `title`. A column of files takes its lead-in's verb."""
    if len(title) > 4:
        return None
    cues = collect_cues(title)
    if (
        "output" in cues
        or (any_has_feature(title, "output_column") and collect_cues(title[1:]) <= {"to"})
        or cues == {"write"}
    ):
        return _WRITE_VERB if not cues & {"see", "example"} else None
    if any_has_feature(title, "command_column"):
        return _RUN_VERB
    if cues & {"agent", "skill"} and (len(title) < 3 or (title[1].cue == "to" and cues & {"call", "use", "read"})):
        return _CALL_VERB
    if cues == {"input"}:
        return _READ_VERB
    is_written = context.verb is not None and context.verb.cue in ("write", "output") and context.role == OBJECT
    return _WRITE_VERB if is_written and any_has_feature(title, "file_column") else None


def is_unconditional_trigger(tokens: list[Token]) -> bool:
    cues = collect_cues(tokens)
    return ("always" in cues or any_has_feature(tokens, "emphatic")) and not cues & {"if", "not"}


def is_step_number(tokens: list[Token]) -> bool:
    is_numbering = all(token.cue in ("step", "、", "—", ",") or is_numeral(token) for token in tokens)
    return is_numbering and any(token.cue == "step" or token.text[:1].isdigit() for token in tokens)
