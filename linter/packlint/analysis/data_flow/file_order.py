"""Finds a file that is read before it is created, after it is deleted, or in a mode that skips its only write."""

from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.globs import match_parts
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.ir.facts import ALWAYS, Effect
from packlint.project.document import Document
lazy from packlint.analysis.control_flow.graph import get_graph
lazy from packlint.analysis.data_flow.calls import index_agent_calls
lazy from packlint.analysis.data_flow.file_accesses import (
    AccessKind,
    FileAccess,
    get_literal_name,
    index_file_accesses,
    is_provided_by_package,
    list_file_accesses,
)
lazy from packlint.analysis.data_flow.scope import list_workflow_documents
lazy from packlint.analysis.sentences import find_sentence_range, split_sentence

_CREATION = compile_lazily(r"(?i)\b(?:create|generate|produce)\b|创建|新建|生成")
_NEW_FILE = compile_lazily(
    r"(?i)\b(?:validate|lint|new|generated|draft(?:ed)?|just|post|upload|attach|send)\b|上传|发送|校验|验证|新的|生成的|刚"
)
_TEMPORARY_DIRECTORIES = frozenset(("tmp", ".tmp", "temp"))  # a file there is no input from an earlier run
_READ_VERB = compile_lazily(
    r"(?i)\b(?:read|load|open|parse|validate|lint|check|review|attach|upload|send|post|publish)\b"
    r"|读|加载|打开|解析|校验|验证|检查|附上|上传|发送"
)
_PRODUCING_VERB = compile_lazily(r"(?i)\b(?:run|execute|write|generate|build|render)\b|运行|执行|写入|生成(?!的)")
_UPDATE = compile_lazily(
    r"(?i)\b(?:update[ds]?|append|back|overwrite|add|edit|merge|if|unless|regenerate|again)\b|更新|追加|写回|覆盖|若|如果|重新"
)
_STEP_START = compile_lazily(
    r"(?im)^[#*\s]{0,12}(?:\d+[.)、]|(?:step|phase|stage|步骤|阶段)\s*\d|第.{1,3}步)|^\s*<step\b"
)
_CHOICE_CUE = compile_lazily(r"(?i)AskUserQuestion|\b(?:options|menu|offer|selects?|chooses?|picks?)\b|选项|选择|菜单")
_MODE_SKIP = compile_lazily(
    r"`(--[\w-]+)`\s*(?:mode|模式下?|时)?[,:，：]?\s*"
    r"(?:(?:直接)?跳过(?:本步骤?|此步骤?|这一步)?|skips? this (?:step|phase))[.。]"
)


class TimedAccess(NamedTuple):
    """An access of a document or of an agent that it calls."""

    access: FileAccess
    site: Effect  # in the document: the access itself, or the call

    @property
    def is_unconditional(self) -> bool:
        return self.site.when == self.access.effect.when == ALWAYS and self.site.is_certain and self.access.is_certain


class OrderViolation(NamedTuple):
    read: FileAccess
    cause: Span  # the later write, the earlier deletion, or the sentence that skips the write
    mode: str = ""  # the flag that skips the write


@once
def _index_timelines(package: Package) -> dict[Document, list[TimedAccess]]:
    timelines = {}
    for document in list_workflow_documents(package):
        timeline = [TimedAccess(access, access.effect) for access in list_file_accesses(document)]
        for call in index_agent_calls(package).get(document, ()):
            if call.effect.is_stated:
                timeline += [TimedAccess(access, call.effect) for access in list_file_accesses(call.agent)]
        timelines[document] = sorted(timeline, key=lambda item: item.site.start)
    return timelines


def _get_section_start(document: Document, offset: int) -> int:
    """Return the offset of the line of the nearest heading above `offset`, or 0."""
    start = max((heading.start for heading in document.facts.headings if heading.start <= offset), default=0)
    return document.text.rfind("\n", 0, start) + 1


def _is_executed_before(document: Document, first: Effect, second: Effect) -> bool:
    """Return whether `first` and `second` are in one procedure, and a run that executes both starts with `first`."""
    section_start = _get_section_start(document, second.start)
    # Two sections are alternatives, such as "Reset" and "Show", unless their titles number them as steps.
    is_other_procedure = section_start > first.start and not _STEP_START.match(document.text, section_start)
    if first.start >= second.start or is_other_procedure:
        return False
    graph = get_graph(document)
    is_ordered = graph.get_rank(first.start) < graph.get_rank(second.start)
    return is_ordered and not graph.are_exclusive(first.start, second.start)


def _group_by_name(timeline: list[TimedAccess]) -> list[list[TimedAccess]]:
    groups: dict[str, list[TimedAccess]] = {}
    for item in timeline:
        groups.setdefault(item.access.parts[-1], []).append(item)
    return [group for group in groups.values() if len(group) > 1 and "." in group[0].access.parts[-1]]


def _has_other_producer(package: Package, read: FileAccess, group: list[TimedAccess]) -> bool:
    documents = {item.access.document for item in group}
    accesses = index_file_accesses(package).get(read.parts[-1])
    return (
        accesses is None
        or any(access.kind != AccessKind.READ and access.document not in documents for access in accesses)
        or is_provided_by_package(package, read)
    )


def _have_same_spelling(read: FileAccess, write: FileAccess) -> bool:
    """Return whether one path is a suffix of the other, where a placeholder matches only a placeholder."""
    return all(one == two for one, two in zip(reversed(read.parts), reversed(write.parts), strict=False))


def iter_early_reads(package: Package) -> Iterator[OrderViolation]:
    """Yield each read that is the first access to a file that a later step creates."""
    for document, timeline in _index_timelines(package).items():
        for group in _group_by_name(timeline):
            first = group[0]
            write = next((item for item in group if item.access.kind != AccessKind.READ), first)
            read = first.access
            if read.kind != AccessKind.READ or write.access.kind != AccessKind.WRITE:
                continue
            if not (first.is_unconditional and write.is_unconditional and read.is_required_read):
                continue
            is_handoff = read.document is not write.access.document and read.document is not document
            is_new = _NEW_FILE.search(read.context) or not _TEMPORARY_DIRECTORIES.isdisjoint(read.parts[:-1])
            is_created = is_handoff or is_new or _CREATION.search(write.access.context)
            if (
                is_created
                and _have_same_spelling(read, write.access)
                and not _UPDATE.search(write.access.context)
                and _STEP_START.search(document.text, _get_section_start(document, first.site.start), first.site.start)
                and _STEP_START.search(document.text, first.site.end, write.site.end)
                and not _has_other_producer(package, read, group)
                and _is_executed_before(document, first.site, write.site)
            ):
                yield OrderViolation(read, write.access.span)


def may_belong_to_later_call(package: Package, read: FileAccess, write: Span) -> bool:
    """Return whether the agent of `read` has several sections, and is called again after `write`.

    Each call may then select another section.
    """
    calls = index_agent_calls(package).get(package.get_document(write.path), ())
    is_called_again = any(call.agent is read.document and call.effect.start > write.end for call in calls)
    return is_called_again and len(read.document.facts.headings) > 1


def is_read_of_absent_file(read: FileAccess) -> bool:
    """Return whether a command or a verb of reading states `read`, and no earlier clause may produce the file."""
    if read.effect.type == "run" or read.effect.via in ("shell", "load"):
        return True
    prefix = split_sentence(read.document, read.span.start, read.span.end)[0]
    verbs = list(_READ_VERB.finditer(prefix))
    return bool(verbs) and not _PRODUCING_VERB.search(prefix, 0, verbs[-1].start())


def iter_reads_of_skipped_writes(package: Package) -> Iterator[OrderViolation]:
    """Yield each unconditional read of a file that only a step that one mode skips produces."""
    for document, timeline in _index_timelines(package).items():
        text = document.text
        has_skip = len(timeline) > 1 and "`--" in text and ("跳过" in text or "skip" in text)
        for skip in _MODE_SKIP.finditer(text) if has_skip else ():
            step = next((item for item in reversed(document.facts.headings) if item.start <= skip.start()), None)
            for group in _group_by_name(timeline) if step else ():
                assert step
                later = [item for item in group if item.site.start >= step.end]
                is_produced = any(item.access.kind == AccessKind.WRITE for item in group[: len(group) - len(later)])
                if not (later and is_produced) or group[0].site.start < step.start:
                    continue
                read = later[0].access
                reader = next(item for item in reversed(document.facts.headings) if item.start <= later[0].site.start)
                is_mode_handled = skip[1] in text[reader.start : reader.end]
                if later[0].is_unconditional and read.is_required_read and not is_mode_handled:
                    yield OrderViolation(read, document.span(*skip.span()), skip[1])


def _is_deleted_by(access: FileAccess, deletion: FileAccess) -> bool:
    prefix = access.parts[: len(deletion.parts)]
    return prefix == deletion.parts or (len(deletion.parts) > 1 and match_parts(deletion.parts, prefix))


def is_deleted_on_every_path(read: FileAccess, deletion: Span) -> bool:
    """Return whether `read` is unconditional, and the section of `deletion` offers no choice before it."""
    document = read.document
    if read.effect.when != ALWAYS:
        return False
    if document.path != deletion.path:
        return True
    return not _CHOICE_CUE.search(document.text, _get_section_start(document, deletion.start), read.span.start)


def iter_reads_after_delete(package: Package) -> Iterator[OrderViolation]:
    """Yield each read of a file that an earlier step uses and then deletes, and that no step between them restores."""
    for document, timeline in _index_timelines(package).items():
        for index, deletion in enumerate(timeline):
            if deletion.access.kind != AccessKind.DELETE or not deletion.is_unconditional:
                continue
            later = (item for item in timeline[index + 1 :] if item.access.kind != AccessKind.DELETE)
            use = next((item for item in later if _is_deleted_by(item.access, deletion.access)), None)
            if not use or not use.access.is_required_read:
                continue
            name = get_literal_name(use.access)
            # A deletion that precedes every use removes a stale file, which some later step regenerates.
            is_used_earlier = any(name in item.access.path for item in timeline[:index])
            sentence_start = find_sentence_range(document, use.site.start, use.site.end)[0]
            sentence_end = find_sentence_range(document, deletion.site.start, deletion.site.end)[1]
            may_be_restored = name in document.text[sentence_end:sentence_start] or any(
                effect.type == "run" and effect.argv[0] != "rm" and deletion.site.end < effect.start < use.site.start
                for effect in document.facts.possible
                if any(deletion.access.parts[-1] in word for word in effect.argv) and effect.end < use.site.start
            )
            if is_used_earlier and not may_be_restored and _is_executed_before(document, deletion.site, use.site):
                yield OrderViolation(use.access, deletion.access.span)
