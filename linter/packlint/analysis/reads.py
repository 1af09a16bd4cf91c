"""The files and sections that prompts read, and the reference files that none reads."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.illustrations import is_see_pointer
from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.file_types import is_markdown
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.paths import parent
from packlint.core.prefix_index import FileIndex
from packlint.core.substring_index import TextIndex
from packlint.ir.facts import ALWAYS, MENTIONED, SELF_ACTOR, Effect
from packlint.project.document import AGENT, COMMAND, REFERENCE, SKILL, Document
from packlint.project.references import files_read, find_references
from packlint.project.sections import find_sections, is_title_substring
lazy from packlint.analysis.linker import Step
lazy from packlint.analysis.scripts.file_access import list_loaded_globs
lazy from packlint.analysis.text_context import split_line

_USER_SECTION_PREFIX = compile_lazily(
    r"(?i)(?:\b(?:user['’]s|their|your|(?:add|write|append|put|record)\b[^.`\n]{0,40}\b(?:to|into|under))(?: the)?"
    r"|[写寫][进進入到]|用户的)[\s`\"“「*#]*$"
)
_USER_SECTION_SUFFIX = compile_lazily(
    r"(?i)[`\"”」*]* (?:section |heading )?(?:of|in) (?:the user['’]s|their|your|the (?:generated|output|target))\b"
)
_NUMBER_PLACEHOLDER = compile_lazily(
    r"(?a)\b(?:v?[Xx]\.[Yy]|X{2,}|N{2,}|(?i:(?:phase|step|stage|chapter|section)[-_ ][nx]))\b"
)
# An arrow alone also leads to a variable that receives the content, or to the next file of a sequence.
_ARROW_GAP = compile_lazily(r"`?\s*(?:→|->)\s*`")
_OTHER_FILE_SUFFIX = compile_lazily(r"[`\"”*]* sections? (?:of|in|from) (?:the )?[`\[]")
_CLAUSE_SEPARATOR = compile_lazily(r"[:;；。]|\. |\.md\b")


def _find_section_name_span(document: Document, read: Effect, name: str) -> Span:
    base = max(read.start - 200, 0)
    text = document.text[base : read.end + 1000].replace("\n", " ")  # a name may continue on the next line
    start, end = read.start - base, read.end - base
    offset, before = text.find(name, end), text.rfind(name, 0, start)
    if before >= 0 and (offset < 0 or start - before < offset - end):
        offset = before
    return document.span(base + offset, base + offset + len(name)) if offset >= 0 else document.span_of(read)


def iter_full_reads(package: Package, conditional_reads: bool) -> Iterator[tuple[Step, str]]:
    """Yield (step, path) for each file that a prompt itself reads in full."""
    for prompt in package.prompts:
        for step in package.flow(prompt, conditional_reads=conditional_reads):
            if step.effect.mode == "full" and step.effect.actor == SELF_ACTOR:
                yield from ((step, path) for path in step.files)


def _is_under_any(path: str, paths: set[str], root: str) -> bool:
    """Return whether `path`, or one of its ancestors below `root`, is in `paths`."""
    while path != root and path not in paths:
        path = parent(path)
    return path != root


def _iter_referenced_paths(package: Package, document: Document) -> Iterator[str]:
    """Yield the files that `document` may read, passes to a command or mentions."""
    for effect in document.facts.possible:
        for written in effect.argv or (effect.target,):
            if "/" in written or "." in written:
                yield from package.paths.resolve(document, written, is_link=effect.via == "link").files
    for effect in document.facts.inert:
        if effect.when == MENTIONED and effect.target:
            yield from package.paths.resolve(document, effect.target).files


class SectionRead(NamedTuple):
    path: str
    section: str
    span: Span
    is_ordered: bool = True  # False for a pointer, or for a name that may belong to another file


def iter_section_reads(package: Package, document: Document) -> Iterator[SectionRead]:
    """Yield each section that `document` reads from exactly one Markdown file."""
    for effect in document.facts.effects:
        files = files_read(package, document, effect) if effect.sections else ()
        for name in effect.sections if len(files) == 1 and is_markdown(files[0]) else ():
            span = _find_section_name_span(document, effect, name)
            if not _is_user_section(document, span):
                is_ordered = _is_ordered_section(document, effect, span) and _is_unambiguous(package, effect, files[0])
                yield SectionRead(files[0], name, span, is_ordered)


def _is_unambiguous(package: Package, read: Effect, path: str) -> bool:
    """Return whether `read` can only mean the shipped `path`. A command's report often has the command's file name."""
    return "/" in read.target or package.get_document(path).kind not in (AGENT, COMMAND)


def _is_ordered_section(document: Document, read: Effect, span: Span) -> bool:
    """Return whether a verb orders `read`, and the section name at `span` is attached to its path."""
    gap = document.text[min(span.end, read.end) : max(span.start, read.start)]
    is_fragment = gap == "#" or read.start <= span.start < read.end
    is_pointer = document.kind == REFERENCE or is_see_pointer(document, min(span.start, read.start))
    if is_pointer or "§" in document.text[span.start : span.end]:
        return False
    if not read.is_stated or _NUMBER_PLACEHOLDER.search(document.text, span.start, span.end):
        return False
    if _ARROW_GAP.fullmatch(gap) or (span.start > read.end and _OTHER_FILE_SUFFIX.match(document.text, span.end)):
        return False
    if read.via == "link":
        return is_fragment and read.when == ALWAYS
    return is_fragment or not _CLAUSE_SEPARATOR.search(gap)


@once
def _get_text_index(document: Document) -> TextIndex:
    return TextIndex(document.text)


@once
def _get_lowercase_index(document: Document) -> TextIndex:
    return TextIndex(document.text.lower())


def mentions_section(document: Document, name: str) -> bool:
    """Return whether the text of `document` has the title `name`, by which the model can still find the passage."""
    title = name.lstrip("# ").lower()
    lowered = _get_lowercase_index(document)
    return len(title) > 3 and any(form in lowered for form in (title, title.replace("-", " "), title.replace("-", "_")))


def _is_user_section(document: Document, span: Span) -> bool:
    """Return whether the section name at `span` belongs to a document that the user owns or the model writes."""
    before, after = split_line(document, span.start, span.end)
    return bool(_USER_SECTION_PREFIX.search(before[-80:]) or _USER_SECTION_SUFFIX.match(after))


def has_section(document: Document, name: str) -> bool:
    """Return whether `name` matches a heading, an HTML anchor or a bold label of `document`."""
    headings, title = document.facts.headings, name.lstrip("# ")
    if find_sections(headings, name) or is_title_substring(headings, name):
        return True
    text = _get_text_index(document)
    return any(template.format(title) in text for template in ('="{}"', "{{#{}}}", "**{}", "<{}>"))


def find_orphan_references(package: Package) -> list[str]:
    """Return the relative paths of the Markdown files under `references` that no document, script or map names."""
    loading_map = package.contract.loading_map
    declared = (
        [item.file for item in loading_map.entries] + [item.file for item in loading_map.unread] if loading_map else []
    )
    documents = (*package.prompts, *find_references(package, include_doubtful=True))
    referenced = {path for document in documents for path in _iter_referenced_paths(package, document)}
    referenced |= {loading_map.source.path} if loading_map else set()
    skills = [package.paths.find_skill_directory(prompt) for prompt in package.prompts if prompt.kind == SKILL]
    directories = dict.fromkeys(f"{root}/references" for root in (package.root, *skills) if root)
    orphans = FileIndex(
        package.relative(path)
        for directory in directories
        for path in package.tree.walk(directory)
        if is_markdown(path)
        and posixpath.basename(path).lower() != "readme.md"
        and not _is_under_any(path, referenced, directory)
    )
    listed = set(orphans.matching(*declared, *(list_loaded_globs(package) if orphans.paths else ())))
    return [path for path in orphans.paths if path not in listed]
