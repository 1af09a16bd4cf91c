"""Finds a file that one step reads and that the step meant to produce it does not write."""

from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.project.document import REFERENCE, Document, find_enclosing_fence
lazy from packlint.analysis.data_flow.calls import AgentCall, get_reachable_text, index_agent_calls, mentions_agent
lazy from packlint.analysis.data_flow.file_accesses import (
    AccessKind,
    FileAccess,
    get_literal_name,
    index_file_accesses,
    is_provided_by_package,
    list_file_accesses,
    split_path,
)
lazy from packlint.analysis.data_flow.names import have_common_stem, list_stems
lazy from packlint.analysis.scripts.reachability import list_script_entries
lazy from packlint.ir.script import AccessMode
lazy from packlint.project.tools import has_tool

_PRODUCED = compile_lazily(
    r"(?i)\b(?:wrote|writ(?:ten|es)|saved|saves|produce[ds]|generate[ds]|create[ds]|left|leaves|output)\b"
    r"|(?:\bits|'s) (?:\w+ )?(?:report|findings|results?|notes)\b|生成|写入|写出|写好|写的|保存|产出|输出|留下"
)
_COMPLETION = compile_lazily(r"(?i)\b(?:finishe[sd]|complete[sd]|is done|returns)\b|(?:完成|结束|返回)之?后")
# As in `ADR-NNN.md` or `phase-N.md`, which stand for many names.
_NAME_PATTERN = compile_lazily(r"(?<![A-Za-z])(?:N{3,}|X{3,}|YYYY|(?<=[_-])[NX]{1,2}(?=[._-]))")
_NUMBER = compile_lazily(r"\d+")
_REDIRECTION = compile_lazily(r">\s*[\"']?$")
_TEXT_SUFFIXES = frozenset(("md", "markdown", "txt", "json", "jsonl", "yaml", "yml", "toml", "csv", "tsv"))
_AGENT_NOUN = compile_lazily(r"(?i)\b(?:(?:sub-?)?agent|it|its)\b|代理|智能体|它")
_FILE_OUTPUT = compile_lazily(
    r"(?i)(?<!not )(?<!never )\b(?:write|save|create|append)\b[^.\n]{0,80}\b(?:file|path|directory|disk)"
    r"|(?<![不要得止])(?:写入|写到|保存)"
)


class PathMismatch(NamedTuple):
    read: FileAccess
    write: FileAccess


class UnwrittenResult(NamedTuple):
    read: FileAccess
    agent: Document


def _get_stem(access: FileAccess) -> str:
    return access.parts[-1].rpartition(".")[0]


def _has_stated_producer(read: FileAccess) -> bool:
    return not find_enclosing_fence(read.document, read.effect.start) and bool(_PRODUCED.search(read.context))


@once
def _list_unmatched_accesses(package: Package) -> list[FileAccess]:
    """Return the certain reads and writes of each file that has no access of another kind."""
    unmatched: list[FileAccess] = []
    for accesses in index_file_accesses(package).values():
        others_by_kind = {
            kind: [other for other in accesses if other.kind not in (kind, AccessKind.DELETE)]
            for kind in (AccessKind.READ, AccessKind.WRITE)
        }
        unmatched += (
            access
            for access in accesses
            if access.kind in others_by_kind
            and access.is_certain
            and not any(other.is_same_file(access) for other in others_by_kind[access.kind])
        )
    return unmatched


def _is_described_elsewhere(package: Package, access: FileAccess, other: FileAccess | None = None) -> bool:
    """Return whether the file of `access` is named outside the accesses of its own kind, which may be its other end."""
    name = get_literal_name(access)
    known = [item for item in index_file_accesses(package)[access.parts[-1]] if item.kind != AccessKind.UNKNOWN]
    if other and other.parts[-1] == access.parts[-1]:
        name = "/".join(access.parts[-2:])
    explained = {item.document for item in known if name in item.path}
    return any(name in document.text for document in package.documents if document not in explained)


def _find_upstream_calls(package: Package, read: FileAccess) -> list[AgentCall]:
    """Return the calls that precede `read`, in its document or in a caller of its agent."""
    upstream = []
    for caller, calls in index_agent_calls(package).items():
        starts = [call.effect.start for call in calls if call.agent is read.document]
        limit = read.effect.start if caller is read.document else max(starts, default=0)
        upstream += [call for call in calls if call.effect.start < limit and call.agent is not read.document]
    return upstream


def _list_index_keys(access: FileAccess, *, matches_any_name: bool) -> list[object]:
    """Return keys such that a read and its counterpart share one: the name, or the directory with or without a stem."""
    directory = access.parts[:-1]
    stem_keys = [(directory, stem) for stem in list_stems(_get_stem(access)) or [""]]
    return [access.parts[-1], *stem_keys, *([directory] if matches_any_name else [])]


def _list_counterparts(
    package: Package, read: FileAccess, writes: list[FileAccess], indexes_by_key: dict[object, list[int]]
) -> list[FileAccess]:
    has_stated_producer = _has_stated_producer(read)
    keys = _list_index_keys(read, matches_any_name=has_stated_producer)
    similar = [writes[index] for index in sorted({index for key in keys for index in indexes_by_key.get(key, ())})]
    callees = {call.agent for call in _find_upstream_calls(package, read)} if similar else set()
    return [write for write in similar if _is_counterpart(package, read, write, callees, has_stated_producer)]


def _is_counterpart(
    package: Package, read: FileAccess, write: FileAccess, callees: set[Document], has_stated_producer: bool
) -> bool:
    """Return whether `write` is evidently meant to produce the file of `read`, which follows calls to `callees`."""
    is_same_name, is_same_directory = read.parts[-1] == write.parts[-1], read.parts[:-1] == write.parts[:-1]
    if len(read.parts) == 1:  # `parts` lacks a leading variable, which is then the whole directory
        is_same_directory &= read.path.rpartition("/")[0] == write.path.rpartition("/")[0]
    if not (is_same_name or is_same_directory) or any(
        _NAME_PATTERN.search(access.path.rpartition("/")[2]) for access in (read, write)
    ):
        return False
    if write.document is read.document:
        is_upstream = write.effect.start < read.effect.start
        if not is_upstream:
            return False
    else:
        is_upstream = write.document in callees or any(
            call.agent is read.document and write.effect.start < call.effect.start
            for call in index_agent_calls(package).get(write.document, ())
        )
    is_attributed = has_stated_producer and (
        is_upstream or (bool(write.document.name) and write.document.name in read.context)
    )
    if is_same_name:
        # Without a stated producer, one name in two directories is a mismatch only if the paths share a directory.
        have_common_directory = have_common_stem("/".join(read.parts[:-1]), "/".join(write.parts[:-1]))
        return is_attributed or (is_upstream and (have_common_directory or write.document is not read.document))
    if sorted(list_stems(_get_stem(read))) == sorted(list_stems(_get_stem(write))):
        return is_upstream or is_attributed or len(read.parts) > 1
    is_similar = have_common_stem(_get_stem(read), _get_stem(write))
    return is_attributed or (is_upstream and is_similar and read.parts[:-1] not in ((), ("tmp",)))


def _may_write_counterpart(script_text: str, read: FileAccess) -> bool:
    """Return whether a path in `script_text` may have the name, the directory or the words of the file of `read`."""
    if read.parts[-1] in script_text:
        return True
    lowered_text = script_text.lower()
    return all(word.lower() in lowered_text for word in read.parts[-2:-1] or list_stems(_get_stem(read)))


def _iter_script_writes(package: Package, reads: list[FileAccess]) -> Iterator[FileAccess]:
    """Yield each literal path that a script writes and no prompt names, at its command beside one of `reads`."""
    for script, _, origin, _, effect in list_script_entries(package) if reads else ():
        if not (isinstance(origin, Document) and effect and effect.is_certain):
            continue
        counterparts = (read for read in reads if read.document is origin and _may_write_counterpart(script.text, read))
        if any(not is_provided_by_package(package, read) for read in counterparts):
            paths = (file.path for file in script.summary.files if file.mode == AccessMode.WRITE)
            for path in paths:
                parts = split_path(path)
                if parts and "*" not in parts[-1] and parts[-1] not in index_file_accesses(package):
                    yield FileAccess(AccessKind.WRITE, path, parts, origin, effect)


@once
def list_path_mismatches(package: Package) -> list[PathMismatch]:
    """Return each read that nothing writes, with the write that nothing reads and that is meant to produce it."""
    unmatched = _list_unmatched_accesses(package)
    writes = [access for access in unmatched if access.kind == AccessKind.WRITE]
    reads = [access for access in unmatched if access.kind == AccessKind.READ and _is_required(access)]
    writes += _iter_script_writes(package, reads)
    indexes_by_key: dict[object, list[int]] = {}
    for index, write in enumerate(writes):
        for key in _list_index_keys(write, matches_any_name=True):
            indexes_by_key.setdefault(key, []).append(index)
    mismatches: dict[tuple[str, ...], PathMismatch] = {}
    for read in reads if writes else ():
        if read.parts in mismatches or not (candidates := _list_counterparts(package, read, writes, indexes_by_key)):
            continue
        if is_provided_by_package(package, read):  # tested late, because it searches every script
            continue
        write = max(candidates, key=lambda write: have_common_stem(_get_stem(read), _get_stem(write)))
        if not (_is_described_elsewhere(package, read, write) or _is_read_by_same_step(read, write)):
            mismatches[read.parts] = PathMismatch(read, write)
    return list(mismatches.values())


def is_stated_handoff(read: FileAccess, write: FileAccess) -> bool:
    """Return whether prompts state both paths, with similar names, and no command may create the file of `read`."""
    if write.effect.type == "run" and write.path not in write.document.text:  # a script's own write
        stems = [sorted(list_stems(access.parts[-1])) for access in (read, write)]
        return stems[0] == stems[1] and read.document.kind != REFERENCE and not _is_named_by_earlier_code(read)
    has_same_suffix = read.parts[-1].rpartition(".")[2] == write.parts[-1].rpartition(".")[2]
    is_redirected = _REDIRECTION.search(write.document.text, max(write.span.start - 8, 0), write.span.start)
    is_plain_write = write.effect.via != "shell"
    is_in_prompts = REFERENCE not in (read.document.kind, write.document.kind)
    return (
        have_common_stem(_get_stem(read), _get_stem(write))
        and is_in_prompts
        and _NUMBER.sub("", read.path) != _NUMBER.sub("", write.path)  # two files of one numbered series
        and not _is_named_by_earlier_code(read)
        and (
            (has_same_suffix and is_plain_write)
            or (has_same_suffix and bool(is_redirected) and not _has_command_between(write, read))
            or (is_plain_write and _is_other_text_format(read, write) and not _has_command_between(write, read))
        )
    )


def _is_other_text_format(read: FileAccess, write: FileAccess) -> bool:
    """Return whether the two names differ only in their suffixes, and a model writes both formats directly."""
    suffixes = {access.parts[-1].rpartition(".")[2] for access in (read, write)}
    return _get_stem(read) == _get_stem(write) and suffixes <= _TEXT_SUFFIXES


def _has_command_between(write: FileAccess, read: FileAccess) -> bool:
    """Return whether a command may run after `write` and before `read`, and so convert one file to the other."""
    is_same_document = write.document is read.document
    write_limit = read.effect.start if is_same_document else len(write.document.text)
    ranges = [(write.document, write.effect.end, write_limit)]
    ranges += [] if is_same_document else [(read.document, 0, read.effect.start)]
    return any(
        effect.type == "run" and start <= effect.start and effect.end <= end
        for document, start, end in ranges
        for effect in document.facts.possible
    )


def _is_named_by_earlier_code(read: FileAccess) -> bool:
    """Return whether a shell block before `read` names its path. An inline program there may create the file."""
    document = read.document
    return any(
        fence.is_shell and fence.end <= read.effect.start and read.path in document.text[fence.start : fence.end]
        for fence in document.facts.fences
    )


def _is_required(read: FileAccess) -> bool:
    return "*" not in read.parts[-1] and (read.is_required_read or _has_stated_producer(read))


def _is_read_by_same_step(read: FileAccess, write: FileAccess) -> bool:
    """Return whether the writer knows both files, as a step that converts one to the other does."""
    if write.document is read.document:
        return write.path in read.context
    return read.path in write.document.text and not read.path.endswith(write.path)


def _can_write_files(package: Package, agent: Document) -> bool:
    if not any(has_tool(agent, tool) for tool in ("Write", "Edit", "Bash")):
        return False
    has_write_step = any(access.kind != AccessKind.READ for access in list_file_accesses(agent))
    return has_write_step or bool(_FILE_OUTPUT.search(get_reachable_text(package, agent)))


def iter_unwritten_results(package: Package) -> Iterator[UnwrittenResult]:
    """Yield each read of a file that the text attributes to an agent that writes no file."""
    for read in _list_unmatched_accesses(package) if index_agent_calls(package) else ():
        calls = _find_upstream_calls(package, read) if read.kind == AccessKind.READ else []
        for call in reversed(calls):
            is_adjacent = call.caller is read.document and read.effect.start < call.end
            is_named = mentions_agent(read.context, call.agent) or (is_adjacent and _AGENT_NOUN.search(read.context))
            if not (is_named and (_has_stated_producer(read) or (is_adjacent and _COMPLETION.search(read.context)))):
                continue
            name = get_literal_name(read)
            is_requested = name in call.agent.text or name in call.caller.text[call.effect.start : read.effect.start]
            if not (is_requested or _can_write_files(package, call.agent) or is_provided_by_package(package, read)):
                yield UnwrittenResult(read, call.agent)
            break
