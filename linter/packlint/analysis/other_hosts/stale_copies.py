"""Finds the copies of Claude Code's prompts that missed an edit, in a directory that otherwise mirrors them."""

from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.project.document import REFERENCE, Document
lazy from packlint.analysis.other_hosts.files import list_host_files

_COPY_PATH = compile_lazily(
    r"(?P<directory>\.[\w-]+/(?P<kind>skills|agents|commands))/(?P<name>[^/]+?)(?:\.agent)?(?P<suffix>/SKILL\.md|\.md)"
)
_HOST_SPECIFIC_TEXT = compile_lazily(r"(?i)claude|\$ARGUMENTS|!`")
# With fewer identical copies, the others are more likely adapted to their host than stale.
_MIN_IDENTICAL_COUNT = 3
_MIN_IDENTICAL_SHARE = 2 / 3


class StaleCopy(NamedTuple):
    copy: Document
    missing_line: Span  # the first line of the original that the copy lacks
    added_line_count: int  # how many more lines the original has
    identical_count: int  # of the copies in its directory


def _list_body_lines(document: Document) -> list[str]:
    return [line for line in map(str.strip, document.text[document.body_start :].split("\n")) if line]


def _group_copies(package: Package) -> list[dict[Document, Document]]:
    """Return a mapping from copy to original for each directory of another host."""
    groups: dict[str, dict[Document, Document]] = {}
    for copy in (file.source for file in list_host_files(package) if isinstance(file.source, Document)):
        if match := _COPY_PATH.fullmatch(package.relative(copy.path)):
            paths = (
                f"{package.root}/{home}{match['kind']}/{match['name']}{match['suffix']}" for home in (".claude/", "")
            )
            if path := next(filter(package.tree.is_file, paths), None):
                original = Document(package.tree, package.content_cache, path, REFERENCE, in_plugin=False)
                groups.setdefault(match["directory"], {})[copy] = original
    return list(groups.values())


def iter_stale_copies(package: Package) -> Iterator[StaleCopy]:
    """Yield each copy that lacks lines of its original. A copy whose lines are only reworded is an adaptation."""
    for originals in _group_copies(package):
        different = {
            copy: original
            for copy, original in originals.items()
            if copy.raw != original.raw and _list_body_lines(copy) != _list_body_lines(original)
        }
        identical_count = len(originals) - len(different)
        if identical_count < max(_MIN_IDENTICAL_COUNT, _MIN_IDENTICAL_SHARE * len(originals)):
            continue
        for copy, original in different.items():
            copy_lines, original_lines = _list_body_lines(copy), _list_body_lines(original)
            copied, added_line_count = set(copy_lines), len(original_lines) - len(copy_lines)
            missing = [line for line in original_lines if line not in copied]
            is_pointer = len(copy_lines) * 4 < len(original_lines)
            if (
                added_line_count > 0
                and missing
                and not is_pointer
                and not any(map(_HOST_SPECIFIC_TEXT.search, missing))
            ):
                start = original.text.index(missing[0], original.body_start)
                yield StaleCopy(copy, original.span(start, start + len(missing[0])), added_line_count, identical_count)
