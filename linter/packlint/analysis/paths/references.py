"""Extracts each occurrence of a path in a document: in prose, in a link, or as a word of a command."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum, auto
from typing import Any, NamedTuple

from packlint.core.diagnostics import Edit, Fix, Span
from packlint.core.file_types import SCRIPT_SUFFIXES
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.ir.facts import ACTIVE_MODALITIES, ALWAYS, EXAMPLE, MENTIONED, Effect
from packlint.ir.instruction import Evidence, Instruction, SyntaxKind
from packlint.ir.operations import MentionPath
from packlint.ir.values import parse_value
from packlint.project.document import Document, find_enclosing_fence
lazy from packlint.analysis.fix_safety import is_safe_edit
lazy from packlint.analysis.text_context import split_line
lazy from packlint.frontends.prompt.negation import has_illustration_cue
lazy from packlint.frontends.shell import programs
lazy from packlint.frontends.shell.command_line import find_program_indexes, get_program_name


class PathRole(StrEnum):
    READ = auto()
    PROGRAM = auto()
    OPERAND = auto()


# Their operands need not exist.
_ROOT_PREFIXES = ("$", "{", "~/", "/Users/", "/home/", "/root/")
_PATH_BEFORE_SEPARATOR = compile_lazily(r"\$\{?\w+\}?/[\w./-]+(?=[:,])")
_ROOTED_PATH = compile_lazily(
    r"(?:\$\{CLAUDE_(?:PLUGIN_ROOT|SKILL_DIR)\}/|(?<![\w/.:])(?:/Users/|/home/|[A-Z]:[\\/]Users[\\/]))"
    r"[^\s\"'`),;:|，。；：、）]{1,300}",
    re.ASCII,
)


class PathReference(NamedTuple):
    document: Document
    path: str  # as written
    start: int
    end: int
    role: PathRole
    # The remaining fields come from the enclosing effect.
    when: str
    via: str
    is_stated: bool
    is_first_word: bool  # of a command
    sets_directory: bool  # its command has a `--directory` option

    @property
    def span(self) -> Span:
        return self.document.span(self.start, self.end)

    @property
    def is_absolute(self) -> bool:
        return self.path.startswith(("/", "~", "$HOME/", "${HOME}/")) or self.path[1:3] in (":\\", ":/")

    @property
    def is_link(self) -> bool:
        return self.via == "link"

    @property
    def is_active(self) -> bool:
        return self.when in ACTIVE_MODALITIES

    @property
    def is_active_or_mentioned(self) -> bool:
        """False for an example and for a prohibition."""
        return self.when in ACTIVE_MODALITIES or self.when == MENTIONED

    @property
    def is_in_shell(self) -> bool:
        return self.via in ("shell", "load")

    @property
    def is_required(self) -> bool:
        return self.when == ALWAYS and (self.is_stated or self.is_in_shell)

    @property
    def is_inferred(self) -> bool:
        """Whether the prose has only the end of `path`, and its directory comes from other text."""
        written = self.document.text[self.start : self.end]
        return not self.is_in_shell and self.path.endswith(f"/{written}")

    def build_path_fix(self, path: str, *, safe: bool = False) -> Fix | None:
        """Return a fix that replaces this reference with `path`, quoted if the shell could split it."""
        text = self.document.text
        if text[self.start : self.end] != self.path:
            return None
        if self.is_in_shell and path.startswith("$") and not self.path.startswith("$") and text[self.start - 1] != '"':
            if text[self.start - 1] == "'":
                return None
            path = f'"{path}"'
        edit = Edit(self.span, path)
        return Fix((edit,), safe and is_safe_edit(self.document, edit))


@once
def find_path_references(document: Document) -> list[PathReference]:
    """Return the path references in `document` that may have a problem. The result depends on no other file."""

    def extract_rows() -> list[Any]:
        return [reference[1:] for reference in _extract_references(document) if _may_have_problem(reference)]

    rows = document.cached("path references", extract_rows)
    return [PathReference(document, path, start, end, PathRole(role), *rest) for path, start, end, role, *rest in rows]


def _may_have_problem(reference: PathReference) -> bool:
    if reference.is_absolute:
        return reference.is_active_or_mentioned and ("/" in reference.path[1:] or "\\" in reference.path)
    if not reference.is_active_or_mentioned and reference.path[0] not in "${":
        return False
    if "\\" in reference.path and reference.via == SyntaxKind.CODE:
        return False  # `iter_backslash_paths` resolves it
    return (
        "/" in reference.path
        or reference.is_link
        or (reference.is_active and reference.path.lower().endswith((".md", *SCRIPT_SUFFIXES)))
    )


def _build_reference(
    document: Document, path: str, start: int, end: int, role: PathRole, effect: Effect
) -> PathReference:
    is_first_word, sets_directory = effect.argv[:1] == (path,), "--directory" in effect.argv
    return PathReference(
        document, path, start, end, role, effect.when, effect.via, effect.is_stated, is_first_word, sets_directory
    )


def _extract_references(document: Document) -> list[PathReference]:
    found: dict[tuple[int, str], PathReference] = {}
    # Commands sort last, so an operand that is also a read effect gets the role `READ`.
    for effect in sorted((*document.facts.effects, *document.facts.inert), key=lambda effect: effect.type == "run"):
        for path, role in _extract_effect_paths(effect):
            index = document.text.find(path, effect.start, effect.end)
            start, end = (index, index + len(path)) if index >= 0 else (effect.start, effect.end)
            if path and (start, path) not in found:
                found[start, path] = _build_reference(document, path, start, end, role, effect)
    writes = [(effect.start, effect.end) for effect in document.facts.effects if effect.type == "write"]
    write_offsets = _map_offsets_to_ranges((start for start, _ in found), writes)
    references = [reference for reference in found.values() if reference.start not in write_offsets]
    if any(prefix in document.text for prefix in ("${CLAUDE_", "/Users/", "\\Users\\", "/home/")):
        references += _iter_rooted_references(
            document, [(reference.start, reference.start + len(reference.path)) for reference in references]
        )
    return references


def _map_offsets_to_ranges(offsets: Iterable[int], ranges: Sequence[tuple[int, int]]) -> dict[int, int]:
    """Map each of `offsets` that is inside one of `ranges` to the index of the first such range."""
    sorted_offsets = sorted(offsets) if ranges else []
    found: dict[int, int] = {}
    for index, (start, end) in enumerate(ranges):
        for offset in sorted_offsets[bisect_left(sorted_offsets, start) : bisect_left(sorted_offsets, end)]:
            found.setdefault(offset, index)
    return found


def _iter_rooted_references(document: Document, known_ranges: list[tuple[int, int]]) -> Iterator[PathReference]:
    """Yield the plugin-root and home-directory paths outside `known_ranges`, such as those in assignments."""
    paths = {
        found.start(): found[0] if found[0].endswith("/..") else found[0].rstrip(".")
        for found in _ROOTED_PATH.finditer(document.text, document.body_start)
    }
    effects = (*document.facts.effects, *document.facts.inert)
    known_offsets, effect_indexes = (
        _map_offsets_to_ranges(paths, known_ranges),
        _map_offsets_to_ranges(paths, [(effect.start, effect.end) for effect in effects]),
    )
    for start, path in paths.items():
        if start in known_offsets or (start in effect_indexes and path.startswith("$")):
            continue
        fence, before = find_enclosing_fence(document, start), split_line(document, start, start)[0]
        if fence and (not fence.is_shell or "#" in before):
            continue
        when = fence.when if fence else EXAMPLE if has_illustration_cue(before) else MENTIONED
        when = MENTIONED if when in ACTIVE_MODALITIES and path.startswith("$") else when
        evidence = Evidence(SyntaxKind.SHELL if fence else SyntaxKind.BARE)
        mention = Effect(Instruction(MentionPath(parse_value(path)), start, start + len(path), when, evidence=evidence))
        effect = effects[effect_indexes[start]] if start in effect_indexes else mention
        yield _build_reference(document, path, mention.start, mention.end, PathRole.OPERAND, effect)


def _extract_effect_paths(effect: Effect) -> list[tuple[str, PathRole]]:
    """Return each path in `effect` with its role."""
    if effect.type == "run":
        return _extract_command_paths(effect.argv)
    is_site_absolute = effect.via == "link" and effect.target.startswith("/")
    return [(effect.target, PathRole.READ)] if effect.type in ("read", "mention") and not is_site_absolute else []


def _extract_command_paths(argv: Sequence[str]) -> list[tuple[str, PathRole]]:
    if not any("/" in word or word.endswith(SCRIPT_SUFFIXES) for word in argv):
        return []
    index = 1 if argv[0] in ("source", ".") and len(argv) > 1 else find_program_indexes(argv)[-1]
    paths = [(argv[index], PathRole.PROGRAM)] if "/" in argv[index] or argv[index].endswith(SCRIPT_SUFFIXES) else []
    if get_program_name(argv[index]) not in programs.PROGRAMS_ACCEPTING_MISSING_PATHS:
        for before, word in zip(argv[index:], argv[index + 1 :], strict=False):
            flag, _, value = word.partition("=") if word.startswith("--") else (before, "", word)
            is_output = flag.startswith("-") and (flag == "-o" or any(part in flag for part in ("out", "dest", "log")))
            if value.startswith(_ROOT_PREFIXES) and "/" in value and not is_output:
                paths.append((value, PathRole.OPERAND))
    return [(_strip_operand_suffix(path), role) for path, role in paths]


def _strip_operand_suffix(path: str) -> str:
    """Return `path` without what follows `:` or `,`: an entry point, a mount point, a test id or further paths."""
    match = _PATH_BEFORE_SEPARATOR.match(path)
    return match[0] if match else path
