"""Finds a reference to a numbered or named step that its document does not define.

It scans the text instead of the control-flow graph: the graph takes a parse of every sentence, and has no node for an
XML-style step, a bold label or "see step 4".
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.text import iter_offsets
from packlint.project.document import REFERENCE, Document, find_enclosing_fence
lazy from packlint.analysis.data_flow.scope import list_workflow_documents
lazy from packlint.analysis.illustrations import is_in_quotation
lazy from packlint.analysis.sentences import split_sentence
lazy from packlint.frontends.prompt.control_flow.cues import has_cue
lazy from packlint.frontends.prompt.control_flow.labels import normalize_number

_NUMBER = r"(?:\d{1,2}(?:\.\d{1,2})*[a-zA-Z]?(?![A-Za-z\d])|[一二三四五六七八九十]{1,3})"
_NOUN = r"(?:[Ss]tep|STEP|[Pp]hase|PHASE|[Ss]tage|步骤|阶段)"
_REFERENCE = compile_lazily(rf"({_NOUN}) ?({_NUMBER})|第 ?({_NUMBER}) ?(步|阶段)")
# Searching for these is many times faster than searching for `_REFERENCE`. The English ones lack the first letter.
_REFERENCE_ANCHORS = ("tep", "TEP", "hase", "HASE", "tage", "步骤", "阶段", "第")
_LABEL = compile_lazily(
    rf"\n([^\w\n]{{0,16}}(?:x\] )?)(?:(?:[Ss]ub-?)?({_NOUN})s?[ _-]?|(第) ?)?"
    rf"({_NUMBER})(?: ?[-–~] ?(\d{{1,2}})\b)?( ?步| ?阶段)?"
)
_STEP_TAG = compile_lazily(r"<(step|phase|stage)(?:[_-]([\w.]+))?(\s[^<>]{0,200})?>")
_ATTRIBUTE_VALUE = compile_lazily(r"\b(?:n|num|number|id|name|order|index)=[\"']?([^\"'>]+)")
_NAMED_REFERENCE = compile_lazily(
    r"(?:step|步骤) ?[`\"“「]([\w-]+)[`\"”」]|[`\"“「]([\w-]+)[`\"”」] ?(?:step\b|步骤)"
    r"|(?<![\w./<-])`?([a-z]+(?:_[a-z]+)+)`?(?![\w/(-]|\.\w)"
)
_REFERENCE_CUE = (
    r"(?:<jump>|<skip>|\b(?:see|repeat|redo|re-?run|per|in|from|follow|back to)|→|->|见|重复|重做|执行|按照?)"
    r"[\s*_\[]*(?:the\s+)?$"
)
_JUMP_CUE = (
    r"(?:<jump>|\b(?:go|jump|skip|return|proceed|continue|move|loop)(?: \w+){0,2} (?:to|with|at)"
    r"|\b(?:repeat|redo|re-?run)(?: from)?|重复(?:执行)?|重做|重新执行)"
    r"[\s*_`\"\[]*(?:(?:the|step)[\s*`\"]+)*$"
)
_BRANCH_ARROW = compile_lazily(r"[^→>]*[^\s→>-]\s*(?:→|->)[\s*]*")  # one arrow after a condition, unlike a sequence
_GOTO_TAG = compile_lazily(rf"<goto\s+step=[\"']({_NUMBER})[\"']")
_FOREIGN_SUFFIX = compile_lazily(r"[*_\]]*(?:\s*\([^()]*\))?\s*(?:of|in|from)\s+(?!this\b)|\]\([^#]|\+")
_LEADING_CONDITION = compile_lazily(r"^\W*(?:If|When|Once) [^,`]*,")
_FOREIGN_CONTEXT = compile_lazily(
    r"(?i)\.md\b|(?<![\w/<])/[a-z][\w:-]+|技能|例如"
    r"|\b(?:skill|command|workflow|plan|caller|orchestrator|e\.g|example|former|old)\b"
)


class DeadStep(NamedTuple):
    span: Span
    name: str
    defined: list[str]


class _StepLabels(NamedTuple):
    numbers: dict[str, list[int]]  # the offsets of each line or tag that starts with the number
    by_noun: dict[str, list[str]]  # the numbers that are labelled "step", "phase" or "stage"; "" for a numbered heading
    names: list[str]  # of XML-style steps


def _normalize_noun(noun: str) -> str:
    return {"步": "step", "步骤": "step", "阶段": "phase"}.get(noun.strip(), noun.lower())


def _normalize_label(number: str) -> str:
    return number.lower() if number.isascii() else normalize_number(number)


def _iter_references(document: Document) -> Iterator[re.Match[str]]:
    for anchor in document.select_possible_words(_REFERENCE_ANCHORS):
        shift = anchor.isascii()
        for offset in iter_offsets(document.text, anchor, document.body_start + shift):
            if match := _REFERENCE.match(document.text, offset - shift):
                yield match


@once
def _collect_heading_numbers(document: Document) -> dict[str, int]:
    """Map each step number in a title to the offset of its heading."""
    return {
        _normalize_label(match[2] or match[3]): heading.start
        for heading in document.facts.headings
        for match in _REFERENCE.finditer(heading.title)
    }


@once
def _collect_labels(document: Document) -> _StepLabels:
    labels = _StepLabels({}, {}, [])
    for match in _LABEL.finditer(f"\n{document.text}"):  # a match starts at the offset of its line
        number, noun = _normalize_label(match[4]), _normalize_noun(match[2] or (match[3] and match[6]) or "")
        is_range = match[5] and number.isdigit()
        for member in map(str, range(int(number), int(match[5]) + 1)) if is_range else ():
            labels.numbers.setdefault(member, []).append(match.start())
        labels.numbers.setdefault(number, []).append(match.start())
        if "#" in match[1] or (noun and "**" in match[1]):
            labels.by_noun.setdefault(noun, []).append(number)
    for number, offset in _collect_heading_numbers(document).items():
        labels.numbers.setdefault(number, []).append(offset)
    for position, tag in enumerate(_STEP_TAG.finditer(document.text), 1):
        values = [value for value in (tag[2], *_ATTRIBUTE_VALUE.findall(tag[3] or "")) if value]
        numbers = [number.lower() for value in values for number in re.findall(_NUMBER, value)[:1]]
        for number in numbers or [str(position)]:
            labels.numbers.setdefault(number, []).append(tag.start())
            labels.by_noun.setdefault(tag[1], []).append(number)
        labels.names.extend(values)
    return labels


def _has_substep(document: Document, offset: int, suffix: str) -> bool:
    """Return whether the step that starts at `offset` has an item `suffix`, which is a letter or a number."""
    text = document.text
    section = next((item for item in document.facts.headings if item.start <= offset + 1 <= item.start + 8), None)
    sibling = re.compile(r"\n(?:\d+[.)] |#|\*\*(?:Step|Phase))|</(?:step|phase)").search(text, offset + 1)
    body = text[offset : section.end if section else sibling.start() if sibling else len(text)].partition("\n")[2]
    if re.search(rf"(?im)^[^\w\n]*(?:\w+ )?{suffix}\b[.):*：、]|\({suffix}\)", body):
        return True
    index = int(suffix) if suffix.isdigit() else ord(suffix) - ord("a") + 1
    return len(re.findall(r"(?m)^\s*(?:[-*]|\d+[.)]) ", body)) >= index


def _is_defined(document: Document, number: str) -> bool:
    if number in _collect_heading_numbers(document) or f"\n{number}. " in document.text:
        return True
    # Markdown renumbers a list whose items all start with `1.`.
    if number.isdigit() and document.text.count("\n1. ") - document.text.count("\n2. ") >= int(number) - 1 > 0:
        return True
    labels = _collect_labels(document)
    if number in labels.numbers:
        return True
    if any(re.match(rf"{re.escape(number)}[.a-z]", other) for other in labels.numbers):
        return True
    parts = re.fullmatch(r"(.+?)(?:\.(\d+)|([a-z]))", number)
    if not parts:
        return False
    return any(_has_substep(document, offset, parts[2] or parts[3]) for offset in labels.numbers.get(parts[1], ()))


def _is_local_reference(document: Document, match: re.Match[str], cue: str) -> bool:
    before, after = split_sentence(document, *match.span())
    return not (
        find_enclosing_fence(document, match.start())
        or _FOREIGN_SUFFIX.match(after)
        or _FOREIGN_CONTEXT.search(_LEADING_CONDITION.sub("", before) + after)
        or not has_cue(cue, before[-60:])
    )


def _list_related_documents(package: Package, document: Document) -> list[Document]:
    """Return the other documents whose steps `document` may continue: those of its skill, and those that name it."""
    directory = package.paths.find_skill_directory(document)
    name = document.path.rpartition("/")[2] if document.kind == REFERENCE else document.name
    return [
        other
        for other in package.documents
        if other is not document
        and (
            (directory and other.path.startswith(f"{directory}/"))
            or (other.kind == REFERENCE and other.path.rpartition("/")[2] in document.text)
            or (document.kind in (REFERENCE, "agent") and name in other.text)
        )
    ]


def _list_undefined_numbers(document: Document) -> list[tuple[int, int, str, str]]:
    """Return the range, noun and number of each reference to a step that `document` itself lacks."""
    references, definitions = [], dict[str, bool]()
    for match in sorted(_iter_references(document), key=re.Match.start):
        if document.text[document.text.rfind("\n", 0, match.start()) + 1] == "#":
            continue
        noun, number = _normalize_noun(match[1] or match[4]), _normalize_label(match[2] or match[3])
        if number not in definitions:
            definitions[number] = _is_defined(document, number)
        if not definitions[number] and _is_local_reference(document, match, _REFERENCE_CUE):
            references.append((*match.span(), noun, number))
    for match in _GOTO_TAG.finditer(document.text):
        number = _normalize_label(match[1])
        if not (_is_defined(document, number) or find_enclosing_fence(document, match.start())):
            references.append((*match.span(), "step", number))
    return references


def _iter_dead_numbers(package: Package, document: Document) -> Iterator[DeadStep]:
    related = None
    for start, end, noun, number in document.cached("undefined steps", lambda: _list_undefined_numbers(document)):
        labels = _collect_labels(document)
        defined = (
            labels.by_noun.get(noun) or (noun == "step" and (labels.by_noun.get("") or list(labels.numbers))) or []
        )
        if len(defined) < 2:
            continue
        related = _list_related_documents(package, document) if related is None else related
        if not any(
            number in _collect_labels(other).by_noun.get(noun, ())
            or (document.kind in (REFERENCE, "agent") and other.kind != REFERENCE and _is_defined(other, number))
            or (not number.isdigit() and number in _collect_labels(other).numbers)
            for other in related
        ):
            name = f"step {number}" if document.text[start] == "<" else document.text[start:end]
            yield DeadStep(document.span(start, end), name, list(dict.fromkeys(defined)))


def _iter_dead_names(document: Document) -> Iterator[DeadStep]:
    names = _collect_labels(document).names if b"<step " in document.raw else []
    for match in _NAMED_REFERENCE.finditer(document.text, document.body_start) if len(names) > 1 else ():
        name = match[match.lastindex or 0]
        is_defined = name in names or re.search(rf"(?im)<{name}[\s>]|^#+ .*{name.replace('_', '.')}", document.text)
        if not is_defined and _is_local_reference(document, match, r"(?:<jump>)[\s*]*(?:the\s+)?(?:step\s+)?$"):
            yield DeadStep(document.span(*match.span(match.lastindex or 0)), name, names)


def is_jump(document: Document, span: Span) -> bool:
    """Return whether `document` is a prompt, and transfers control to the step at `span`."""
    before = split_sentence(document, span.start, span.end)[0]
    is_branch = _BRANCH_ARROW.fullmatch(before) and not _REFERENCE.search(before)
    is_tag = _GOTO_TAG.match(document.text, span.start)
    # A quotation that includes the verb is a message for the user.
    is_ordered = has_cue(_JUMP_CUE, before[-60:]) and not is_in_quotation(
        document, span.start - before.endswith(('"', "“"))
    )
    return document.kind != REFERENCE and bool(is_branch or is_tag or is_ordered)


def iter_dead_steps(package: Package) -> Iterator[DeadStep]:
    """Yield the first reference in each document to each step that does not exist."""
    for document in list_workflow_documents(package):
        steps = [*_iter_dead_numbers(package, document), *_iter_dead_names(document)]
        yield from {step.name.lower(): step for step in reversed(steps)}.values()
