"""Decides whether the position of a step in a prompt is the time at which the step executes."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from enum import Enum, auto

from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.project.document import Document
lazy from packlint.analysis.control_flow.program import StepLocation
lazy from packlint.analysis.paraphrases import (
    find_block,
    find_governing_sentence,
    find_prose_sentence,
    has_wording,
    mask_code,
)
lazy from packlint.analysis.red_line_matches import Match
lazy from packlint.frontends.prompt.control_flow.cues import compile_cues, fold_cue_text, has_cue
lazy from packlint.syntax.markdown import Block, get_heading_title

_LABEL = compile_lazily(r"\*\*[^*\n]{1,80}\*\*|[^:：.。,，`\n]{1,40}[:：]")
_CLAUSE_END = compile_lazily(r"[,;(，；（]")
_DESCRIPTIVE_TITLE = r"^\W*<rules_title>|<overview_title>|<reference_title>\W*(?:$|[(（:：])"
_ENTRY_LABEL = r"^[ -]*`[^`]*`(?: */ *`[^`]*`)? *[:：→—(（]"  # as in "`--draft`: open a draft"
_RUN_VERB = r"(?:\b(?:run|execute)|运行|执行|跑)\W*$"


class _TitleKind(Enum):
    STEP = auto()
    DESCRIPTION = auto()
    UNKNOWN = auto()


class Restatements:
    """Finds the matches of a step that may only summarize, cite or define one of its `occurrences`."""

    def __init__(self, occurrences: Iterable[Match]) -> None:
        self._occurrences = sorted(occurrences, key=_get_position)
        self._steps = [other for other in self._occurrences if _is_in_procedure(other.site) or _is_command(other)]
        self._has_procedure = any(_is_in_procedure(other.site) for other in self._steps)
        commands = (other.step.effect.argv for other in self._occurrences if other.step)
        self._abbreviations = {command[:length] for command in commands for length in range(1, len(command))}

    def __contains__(self, match: Match) -> bool:
        if not (match.step and any(other.site.span != match.site.span for other in self._occurrences)):
            return False
        effect = match.step.effect
        if _refers_forward(match.site) or _states_convention(match):
            return True
        if _says_when(match.site):
            return False
        is_abbreviation = effect.argv in self._abbreviations and not effect.is_stated
        return is_abbreviation or self._is_introduction(match) or (self._has_procedure and not is_firm(match))

    def _is_introduction(self, match: Match) -> bool:
        """Return True if `match` is in words, and opens a list item or a section whose details have an occurrence."""
        site, block = match.site, find_block(match.site.document, match.site.start)
        if _is_command(match) or block.kind == "fence":
            return False
        label = _LABEL.match(site.document.text, block.start, block.end)
        is_label = label is not None and site.start < label.end()
        start = label.end() if label and is_label else block.end
        index = bisect_right(self._steps, (site.document.path, start), key=_get_position)
        if index == len(self._steps) or (other := self._steps[index]).site.document is not site.document:
            return False
        detail = find_block(site.document, other.site.start)
        if block.marker or (block.lead_in and block.lead_in.marker) or block is detail:
            is_spelled_out = _is_command(other) and detail.heading is block.heading and not _opens_block(site)
            return is_spelled_out or block in _iter_ancestors(detail)
        is_in_section = not block.heading or block.heading in _iter_ancestors(detail)
        return is_in_section and (_is_command(other) or detail.heading is not block.heading or _is_numbered(detail))


def is_firm(match: Match) -> bool:
    """Return True if `match` is in the procedure, says when it executes, or is a plain order on its own."""
    site, block = match.site, find_block(match.site.document, match.site.start)
    prefix, suffix = _split_sentence(site)
    is_run = _is_command(match) and has_wording(_RUN_VERB, prefix)
    if _classify_titles(site) is _TitleKind.DESCRIPTION:
        return is_run and not block.marker and _opens_block(site) and not has_wording(r"[^\W_]", suffix)
    is_entry = block.marker == "bullet" and has_wording(_ENTRY_LABEL, site.document.text[block.start : site.start])
    if _states_convention(match) or (is_entry and not _is_command(match)):
        return False
    if _is_in_procedure(site) or _says_when(site):
        return True
    if block.kind == "row" or has_wording("<convention_marker>", prefix + suffix):
        return False
    if block.marker:
        return is_run or has_wording(r"^\W*<step_title>\W*[:：]", prefix)
    has_earlier_section = any(heading.start < site.start for heading in site.document.facts.headings[1:2])
    return _is_command(match) or (has_earlier_section and site.start - len(prefix) <= block.start + 2)


def is_announcement(match: Match) -> bool:
    """Return True if `match` is prose in a rule, an overview, an explanation or the introduction."""
    site, headings = match.site, match.site.document.facts.headings
    block, prefix = find_block(site.document, site.start), _split_sentence(site)[0]
    if not match.step or block.kind == "fence":
        return False
    is_rule = has_wording("<rules_title>", _get_title(site, block.heading)) and not _is_in_procedure(site)
    if is_rule or is_in_procedure_overview(site):
        return True
    if _is_command(match):
        is_explanation = has_cue(r"<explanation>|\b(?:reason|so|otherwise|would)\b", prefix)
        return is_explanation and not has_wording(rf"{_RUN_VERB}|(?:\buse|用)\W*$", prefix)
    if match.step.effect.type not in ("run", "call", "write") or _says_when(site):
        return False
    sections = headings[1:] if headings and (headings[0].level == 1 or len(headings) == 1) else headings
    return bool(sections) and site.start < sections[0].start


def is_spelled_out_with(match: Match, guard: StepLocation, occurrences: list[Match]) -> bool:
    """Return True if `match` is in words, and the block of `guard` has its command, as in `git add && git commit`."""
    blocks = (find_block(*other.site[:2]) for other in occurrences if _is_command(other))
    return not _is_command(match) and find_block(*guard[:2]) in blocks


def is_in_procedure_overview(site: StepLocation) -> bool:
    """Return True if `site` is prose under a title such as "How it works", and a later section has the procedure."""
    block = find_block(site.document, site.start)
    if block.kind == "fence" or not block.heading or not has_cue("<overview_title>", _get_title(site, block.heading)):
        return False
    later = (other for other in site.document.facts.headings if other.start > site.start)
    return any(other.level <= block.heading.level and has_cue("<procedure_title>", other.title) for other in later)


def is_linked_by_title(target: StepLocation, guard: StepLocation) -> bool:
    """Return True if `target` cites the section of `guard`, or a step after `guard` cites the section of `target`."""
    document = target.document
    start, end = find_prose_sentence(document, target.start) or (0, 0)
    target_heading, guard_heading = (find_block(*site[:2]).heading for site in (target, guard))
    if document is not guard.document or target_heading is guard_heading:
        return False
    is_definition = target.start < guard.start and _classify_titles(target) is not _TitleKind.STEP
    return any(
        (heading is guard_heading and start <= site.start < end and not _is_next_step(site, target))
        or (heading is target_heading and is_definition and site.start > guard.start and _is_in_procedure(site))
        for site, heading in _list_citations(document)
    )


def _is_next_step(citation: StepLocation, target: StepLocation) -> bool:
    """Return True if `citation` is ordered after `target`, as in "push it, then see Testing"."""
    return has_wording("<succession>", mask_code(target.document.text[target.end : citation.start].lstrip("`")))


@once
def _list_citations(document: Document) -> list[tuple[StepLocation, Block]]:
    """Return each phrase such as "see Publishing", with the heading that it names."""
    headings = (block for block in document.blocks if block.kind == "heading" and block.level > 1)
    titles = {get_heading_title(document.text, block).lower().removeprefix("the "): block for block in headings}
    pattern = compile_cues(r"<citation_verb>(?=\W{0,4}(?:the\W{1,4})?(\w[\w -]{0,60}?) ?(?:[^\w -]|$|<citation_end>))")
    citations = pattern.finditer(fold_cue_text(document.text))
    return [(StepLocation(document, *match.span()), titles[match[1]]) for match in citations if match[1] in titles]


def _get_position(match: Match) -> tuple[str, int]:
    return match.site.document.path, match.site.start


def _is_command(match: Match) -> bool:
    return bool(match.step and match.step.effect.type == "run" and match.step.effect.via != "action")


def _iter_ancestors(block: Block | None) -> Iterator[Block]:
    """Yield `block`, then each list item, lead-in and heading that governs it, innermost first."""
    while block:
        yield block
        block = block.lead_in or block.heading


def _is_numbered(block: Block) -> bool:
    return any(ancestor.marker == "number" for ancestor in _iter_ancestors(block))


def _get_title(site: StepLocation, block: Block | None) -> str:
    """Return the title of the heading `block`, or the label that starts it. The title of the file counts as none."""
    if block and block.kind == "heading":
        return get_heading_title(site.document.text, block) if block.level > 1 else ""
    label = _LABEL.match(site.document.text, block.start, block.end) if block and not block.marker else None
    return label[0] if label else ""


def _classify_titles(site: StepLocation) -> _TitleKind:
    """Return the kind of the nearest heading or label over `site` whose kind is known."""
    for block in _iter_ancestors(find_block(site.document, site.start)):
        title = _get_title(site, block)
        if has_wording(r"^\W*(?:<step>\W*\d|第 ?\w ?步|\d[\d.]*\W*<step_title>)", title):
            return _TitleKind.STEP
        if has_wording(_DESCRIPTIVE_TITLE, title):
            return _TitleKind.DESCRIPTION
        if block.kind == "heading" and has_wording(r"^\W*(?:\d|<step_title>)|<procedure_title>", title):
            return _TitleKind.STEP
    return _TitleKind.UNKNOWN


def _is_in_procedure(site: StepLocation) -> bool:
    """Return True if `site` is under a step's title, or in a code block or numbered item that is no description."""
    block, kind = find_block(site.document, site.start), _classify_titles(site)
    return kind is _TitleKind.STEP or (kind is _TitleKind.UNKNOWN and (block.kind == "fence" or _is_numbered(block)))


def _split_sentence(site: StepLocation) -> tuple[str, str]:
    """Return the prose of the sentence of `site` before and after its start, with code masked."""
    start, end = find_prose_sentence(site.document, site.start) or (site.start, site.start)
    prose = mask_code(site.document.text[start:end])
    index = site.start - start - (site.document.text[site.start - 1] == "`")
    return prose[:index], prose[index:]


def _says_when(site: StepLocation) -> bool:
    """Return True if `site` is ordered "first" or "now". In "A, then B", the words order only A relative to B."""
    start, end = find_governing_sentence(site.document, site.start)
    prefix, suffix = _split_sentence(site)
    prose = prefix + _CLAUSE_END.split(suffix)[0] if suffix else mask_code(site.document.text[start:end])
    return has_wording(r"^\W*<opener>|<immediacy>", prose) and not has_wording(r"\w.*<succession>", prefix)


def _opens_block(site: StepLocation) -> bool:
    """Return True if at most three words, and no label or sentence, precede `site` in its block."""
    text = site.document.text[find_block(site.document, site.start).start : site.start]
    return has_wording(r"^\W*(?:\w{1,12} +){0,3}\w{0,4}[ `]*$", text)


def _refers_forward(site: StepLocation) -> bool:
    """Return True if the sentence of `site` defers to another step. In "the files staged in step 1", it does not."""
    return has_wording(r"(?<!ed )(?<!made )(?<!from )<step_reference>(?!.{0,4}的)", "".join(_split_sentence(site)))


def _states_convention(match: Match) -> bool:
    """Return True if `match` says which form of a command to use, as "always use X" does, and not when."""
    prefix, suffix = _split_sentence(match.site)
    has_option = match.step is not None and any(word.startswith("-") for word in match.step.effect.argv)
    is_choice = has_option and has_wording("<condition>", prefix) and not any(map(str.isalpha, suffix))
    is_general = is_choice or has_wording("<convention_marker>", prefix + suffix)
    return is_general and _is_command(match) and has_wording(r"<convention_verb>\W*$", prefix)


def may_depend_on_answer(question: StepLocation, target: StepLocation) -> bool:
    """Return True if `target` is under "if approved", and `question` is directly before that condition."""
    document = target.document
    if question.document is not document:
        return False
    question_block = find_block(document, question.start)
    for arm in target.node.arms:
        block, condition = find_block(document, arm.start), mask_code(document.text[arm.start : arm.end])
        previous = block.previous
        is_adjacent = question_block in (block, previous, previous and previous.lead_in)
        is_approval = has_cue("<approval>", condition) and not has_cue("<negation>|unless|除非", condition)
        if question.start < arm.start and is_adjacent and is_approval:
            return True
    return False


def is_late_preview(guard: StepLocation, target: StepLocation) -> bool:
    """Return True if `guard` is in "Show the draft first and wait", which qualifies `target` in the text before it."""
    document = guard.document
    sentence = find_prose_sentence(document, guard.start)
    if not sentence or document is not target.document or guard.start < target.start:
        return False
    block, target_block = find_block(document, guard.start), find_block(document, target.start)
    is_adjacent = block is target_block or (block.previous is target_block and not block.marker)
    is_unconditional = guard.node.arms == target.node.arms[: len(guard.node.arms)]
    prose = mask_code(document.text[slice(*sentence)])
    # In "Then show the failures first", the word orders only the steps that follow `target`.
    is_preview = has_wording("<preview>", prose) and not has_wording("<before>|<sequence>.*<preview>", prose)
    return is_adjacent and is_unconditional and is_preview
