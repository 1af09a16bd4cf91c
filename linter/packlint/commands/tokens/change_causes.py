"""Attributes the change in a resident load between two revisions to source lines."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.analysis.tokens.counter import count_tokens
from packlint.analysis.tokens.load import LoadedFile, OffsetRange, TokenLoad
from packlint.commands.tokens.records import ChangeCause
from packlint.core.alignment import LineAlignment
from packlint.core.hashing import compute_digest
from packlint.core.limits import MAX_PAIRING_DISTANCE
from packlint.core.pairing import Pairing
from packlint.core.text import quote_code
from packlint.ir.facts import ALWAYS
from packlint.project.document import AGENT, Document


class _ResidentFile(NamedTuple):
    """The parts of one file that are in a resident load."""

    document: Document
    ranges: list[OffsetRange]
    tokens: int
    read: LoadedFile | None  # the first read of the file
    sections: tuple[str, ...] = ()


def match_previous_prompts(old: list[Document], new: list[Document]) -> dict[Document, Document]:
    """Map each prompt in `new` to its match in `old`: by name, else by path, else by line similarity."""
    pairing = Pairing(new, old)
    pairing.pair_by_key(lambda prompt: (prompt.kind, prompt.name))
    pairing.pair_by_key(lambda prompt: prompt.path)
    pairing.pair_by_score(lambda prompt, previous: _has_similar_lines(previous, prompt))
    _collect_body_lines.cache_clear()
    return pairing.pairs


def _has_similar_lines(old: Document, new: Document) -> bool:
    if (old.kind == AGENT) != (new.kind == AGENT):
        return False
    before, after = _collect_body_lines(old), _collect_body_lines(new)
    return 2 * len(before & after) > max(len(before), 1)


@lru_cache(maxsize=2 * MAX_PAIRING_DISTANCE + 2)
def _collect_body_lines(document: Document) -> set[str]:
    return set(filter(None, document.text[document.body_start :].split("\n")))


def find_change_causes(
    old_package: Package, old: TokenLoad, package: Package, new: TokenLoad, tokenizer: str
) -> list[ChangeCause]:
    """Return the causes of the difference between the loads `old` and `new`, largest first."""
    before, after = _collect_resident_files(old_package, old), _collect_resident_files(package, new)
    files = Pairing(after, before)
    files.pair_by_key(str)
    files.pair_by_score(lambda name, previous: _has_similar_lines(before[previous].document, after[name].document))
    reads = {package.relative(read.path): read for read in reversed(new.reads)}
    found = []
    for name, new_file in after.items():
        old_file = before.pop(files.pairs[name]) if name in files.pairs else None
        if old_file is None:
            found.append(
                _build_read_cause(new.prompt, new_file, new_file.tokens, f"now always loads {quote_code(name)}")
            )
        elif (
            new_file.read
            and old_file.read
            and (_format_read_extent(new_file) != _format_read_extent(old_file))
            and new_file.tokens != old_file.tokens
        ):
            old_extent, new_extent = _format_read_extent(old_file), _format_read_extent(new_file)
            message = f"the read of {quote_code(name)} went from {old_extent} to {new_extent}"
            found.append(_build_read_cause(new.prompt, new_file, new_file.tokens - old_file.tokens, message))
        else:
            found += _list_edit_causes(old_file, new_file, tokenizer)
    for name, old_file in before.items():
        message = f"no longer always loads {quote_code(name)}"
        # The read may still exist as a conditional read.
        if read := reads.get(name):
            found.append(_build_read_cause(new.prompt, old_file._replace(read=read), -old_file.tokens, message))
        else:
            found.append(_build_read_cause(old.prompt, old_file, -old_file.tokens, message)._replace(is_old_place=True))
    return sorted((cause for cause in found if cause.tokens), key=lambda cause: -abs(cause.tokens))


def _collect_resident_files(package: Package, load: TokenLoad) -> dict[str, _ResidentFile]:
    prompt = load.prompt
    files = {"": _ResidentFile(prompt, [(prompt.body_start, len(prompt.text))], load.body, None)}
    for read in load.reads:
        if read.when == ALWAYS:
            name = package.relative(read.path)
            known = files.get(name) or _ResidentFile(package.get_document(read.path), [], 0, read)
            files[name] = known._replace(
                ranges=sorted([*known.ranges, *read.ranges]),
                tokens=known.tokens + read.tokens,
                sections=known.sections + read.sections,
            )
    return files


def _format_read_extent(resident_file: _ResidentFile) -> str:
    document = resident_file.document
    if sum(end - start for start, end in resident_file.ranges) >= len(document.text) - document.body_start:
        return "all"
    names = sorted({quote_code(name.lstrip("# ")) for name in resident_file.sections})
    return ", ".join(names) or ("one section" if resident_file.ranges else "only what a search finds")


def _build_read_cause(prompt: Document, resident_file: _ResidentFile, tokens: int, message: str) -> ChangeCause:
    if resident_file.read and (step := resident_file.read.step):
        return ChangeCause(step.document.path, step.line, step.line, tokens, message)
    field = prompt.frontmatter.find_field("skills")
    line = prompt.line(field.key_start) if field else 1
    return ChangeCause(prompt.path, line, line, tokens, message)


def _list_edit_causes(old_file: _ResidentFile, new_file: _ResidentFile, tokenizer: str) -> list[ChangeCause]:
    if old_file.document.raw == new_file.document.raw and old_file.ranges == new_file.ranges:
        return []
    key = f"edits {tokenizer} {compute_digest(old_file.document.raw)} {old_file.ranges} {new_file.ranges}"
    rows = new_file.document.cached(key, lambda: list(_iter_hunks(old_file, new_file, tokenizer)))
    return [ChangeCause(new_file.document.path, *row) for row in rows]


def _iter_hunks(
    old_file: _ResidentFile, new_file: _ResidentFile, tokenizer: str
) -> Iterator[tuple[int, int, int, str]]:
    (_, old), (numbers, new) = _list_numbered_lines(old_file), _list_numbered_lines(new_file)
    for group in LineAlignment(old, new).get_grouped_opcodes(1):
        changes = [opcode for opcode in group if opcode[0] != "equal"]
        first, last = changes[0][3], changes[-1][4]
        removed, added = old[changes[0][1] : changes[-1][2]], new[first:last]
        # Include the context lines, because a token may span a line break.
        tokens = count_tokens("".join(new[group[0][3] : group[-1][4]]), tokenizer)
        tokens -= count_tokens("".join(old[group[0][1] : group[-1][2]]), tokenizer)
        count = len(added or removed)
        verb = "removed" if not added else "added" if not removed else "rewritten"
        verb = f"in place of {len(removed)}" if removed and count != len(removed) else verb
        lines, others = (added, set(removed)) if tokens > 0 else (removed, set(added))
        sample = next((line for line in lines if line not in others and any(map(str.isalnum, line))), "").strip()
        sample = (new_file if tokens > 0 else old_file).document.redactor.redact_text(sample)
        excerpt = f": {quote_code(sample[:60] + '…' * (len(sample) > 60))}" if sample else ""
        line = numbers[min(first, len(numbers) - 1)] if numbers else 1
        yield line, numbers[last - 1] if added else line, tokens, f"{count} line{'s' * (count > 1)} {verb}{excerpt}"


def _list_numbered_lines(resident_file: _ResidentFile) -> tuple[list[int], list[str]]:
    numbers: list[int] = []
    lines: list[str] = []
    for start, end in resident_file.ranges:
        part, first = re.findall(r".*\n|.+", resident_file.document.text[start:end]), resident_file.document.line(start)
        numbers += range(first, first + len(part))
        lines += part
    return numbers, lines
