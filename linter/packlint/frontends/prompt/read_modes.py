"""Infers the scope of a read: the full file, named sections, or search results."""

from typing import NamedTuple

from packlint.frontends.prompt import grammar
from packlint.frontends.prompt.entities import EntityKind
from packlint.frontends.prompt.grammar import EntityGroup
from packlint.frontends.prompt.lexicon import PHRASES_BY_FEATURE
from packlint.frontends.prompt.tokenizer import ARROW, SEMICOLON, Sentence, any_has_feature, collect_cues
from packlint.ir.instruction import SyntaxKind
from packlint.ir.operations import ReadMode

_MODE_CUES = ("section", "whole", "search")
_MODE_WORDS = PHRASES_BY_FEATURE["searching"] | PHRASES_BY_FEATURE["thorough"]
_SECTION_BOUNDARY_CUES = ("write", "store", "output", "other_verb", "for", "to", "that", "it", ")", SEMICOLON)
_TITLE_KINDS = frozenset((EntityKind.QUOTE, EntityKind.CODE, EntityKind.NAME, EntityKind.COMMAND))


class ReadScope(NamedTuple):
    mode: ReadMode | None = None  # None if the sentence states no mode
    sections: tuple[str, ...] = ()
    optional_sections: tuple[str, ...] = ()


def infer_read_scope(sentence: Sentence, group: EntityGroup) -> ReadScope:
    start, end = _find_group_range(sentence, group)
    sections: dict[bool, list[str]] = {False: [], True: []}
    for index in range(start, end):
        if (
            sentence[index].entity
            and _is_section_name(sentence, index, group)
            and not grammar.is_negated(sentence, index)
            and not _is_interpreted(sentence, index)
        ):
            opening = grammar.find_clause_start(sentence, index)
            is_optional = opening > group.last and "if" in collect_cues(sentence[opening:index])
            sections[is_optional].append(sentence[index].text)
    if sections[False] or sections[True]:
        required = sections[False] or sections[True]
        return ReadScope(ReadMode.SECTION, tuple(required), tuple(sections[True] if sections[False] else ()))
    return ReadScope(find_explicit_mode(sentence, start, end, group))


def _is_interpreted(sentence: Sentence, index: int) -> bool:
    """Return True for the heading in "read `## Notes` as empty", which says what it means and not where it is."""
    words = [token.text for token in sentence[index + 1 : index + 3]]
    return words[:1] == ["as"] and words[1:] != ["well"]


def find_explicit_mode(sentence: Sentence, start: int, end: int, group: EntityGroup | None = None) -> ReadMode | None:
    stated_cues = set()
    for index in range(start, end):
        token = sentence[index]
        if token.cue not in _MODE_CUES and not (token.text in _MODE_WORDS or token.cue == EntityKind.TOOL):
            continue
        cue = "search" if token.has_feature("searching") else "whole" if token.has_feature("thorough") else token.cue
        if cue in _MODE_CUES:
            is_near = group is None or _modifies_group(sentence, index, group)
            if is_near and not grammar.is_negated(sentence, index):
                stated_cues.add(cue)
    if "whole" in stated_cues:
        return ReadMode.FULL
    return ReadMode.SECTION if "section" in stated_cues else ReadMode.SEARCH if stated_cues else None


def _is_about_other_file(sentence: Sentence, index: int, group: EntityGroup) -> bool:
    """Return True if token `index` is in a later clause about another file: "读 X，状态文件只读「约束」一节"."""
    start = grammar.find_clause_start(sentence, index)
    return start > group.last and any_has_feature(sentence[start:index], "file_noun")


def _modifies_group(sentence: Sentence, index: int, group: EntityGroup) -> bool:
    """Return True if the token at `index`, such as "section", refers to `group` and not to a later object."""
    if index < group.first:
        return sentence[index].cue != "section" or sentence[group.first - 1].cue in ("from", "at", "subject", "of")
    clause = sentence[max(grammar.find_clause_start(sentence, index), group.last + 1) : index]
    cues = collect_cues(clause)
    if _is_about_other_file(sentence, index, group):
        return False
    if sentence[index].is_chinese:
        return not cues & {"write", "store", "run", "other_verb"} and (
            sentence[index].cue != "search" or len(clause) < 4
        )
    cues |= collect_cues(sentence[group.last + 1 : index]) & {"write", "store", "other_verb"}
    is_adjacent = (
        not cues & {"for", "to", "and", "that", "then", "write", "store", "other_verb", "if"} and len(clause) < 6
    )
    return is_adjacent and sentence[index].cue != "search" and (index - group.last < 8 or "read" in cues)


def _find_group_range(sentence: Sentence, group: EntityGroup) -> tuple[int, int]:
    """Return the range of token indexes that refer to `group` and to no other path."""
    start = grammar.find_clause_start(sentence, group.first)
    earlier = [index for index in range(start, group.first) if sentence[index].cue == EntityKind.PATH]
    if earlier:
        start = _find_boundary(sentence, earlier[-1], group.first)
    later = next(
        (index for index in range(group.last + 1, len(sentence)) if sentence[index].cue == EntityKind.PATH), None
    )
    return start, len(sentence) if later is None else _find_boundary(sentence, group.last, later)


def _find_boundary(sentence: Sentence, first: int, second: int) -> int:
    depth = min(sentence[first].depth, sentence[second].depth)
    separators = [
        index
        for index in range(first + 1, second)
        if sentence[index].depth == depth and sentence[index].cue in grammar.COORDINATORS | {SEMICOLON, ":"}
    ]
    return separators[-1] if separators else first + 1


def _is_section_name(sentence: Sentence, index: int, group: EntityGroup) -> bool:
    token = sentence[index]
    if token.cue == EntityKind.HEADING:
        if index > group.last:
            return _is_section_of_group(sentence, index, group)
        return collect_cues(sentence[index + 1 : group.first]) <= {
            EntityKind.HEADING,
            "section",
            "from",
            "at",
            "subject",
            "of",
            *grammar.COORDINATORS,
        }
    if (
        token.cue not in _TITLE_KINDS
        or not token.text
        or (token.syntax in (SyntaxKind.BARE, SyntaxKind.WORD) and token.cue == EntityKind.NAME)
    ):
        return False
    if token.text.startswith("§"):
        return abs(index - group.last) < 4
    first = last = index  # a list of titles shares its cues
    while first > 1 and sentence[first - 1].cue in grammar.COORDINATORS and sentence[first - 2].cue in _TITLE_KINDS:
        first -= 2
    while (
        last + 2 < len(sentence)
        and sentence[last + 1].cue in grammar.COORDINATORS
        and sentence[last + 2].cue in _TITLE_KINDS
    ):
        last += 2
    neighbours = [*sentence[max(first - 1, 0) : first], *sentence[last + 1 : last + 3]]
    if "section" in collect_cues(neighbours):
        return (first < group.first and _modifies_group(sentence, first, group)) or _is_section_of_group(
            sentence, first, group
        )
    between = sentence[group.last + 1 : first]
    is_attached = first > group.last and all(
        separator.cue in ("of", ARROW) or separator.has_feature("inside") for separator in between
    )
    is_title = token.cue == EntityKind.QUOTE or token.text[0].isdigit() or (bool(between) and between[-1].cue == ARROW)
    return is_attached and is_title and (bool(between) or not token.text.isascii())


def _is_section_of_group(sentence: Sentence, index: int, group: EntityGroup) -> bool:
    """Return True if the heading at `index` is in the file. In "read X, then add a `## Notes` section" it is not."""
    if index < group.first:
        return False
    between = sentence[group.last + 1 : index]
    if any(token.is_chinese for token in between):
        clause = sentence[max(grammar.find_clause_start(sentence, index), group.last + 1) : index]
        if _is_about_other_file(sentence, index, group):
            return False
        return not collect_cues(clause) & {"write", "store", "output"} and not (
            collect_cues(between) & {"write", "output"}
        )
    has_boundary = any(token.cue in _SECTION_BOUNDARY_CUES or token.has_feature("sequence") for token in between)
    return len(between) < 14 and not has_boundary
