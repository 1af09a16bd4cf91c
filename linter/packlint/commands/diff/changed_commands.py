"""Finds a command that loses an operand, or has another one. A rewording respells code, and keeps its operands."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from packlint.commands.diff.change import Change, format_name_list
from packlint.commands.diff.clause_edits import Clause, ClauseEdit, PackageEdits
from packlint.commands.diff.deleted_text import is_illustration
from packlint.commands.diff.sentence_edits import collect_terms
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.pairing import Pairing, compute_dice_similarity
from packlint.core.placeholders import PLACEHOLDER
from packlint.frontends.shell.programs import strip_version_suffix
from packlint.frontends.shell.spellings import normalize_arguments

_MAX_COMMAND_COUNT = 20  # on each side of an edit
_MAX_LOST_OPERAND_COUNT = 2  # a command that loses more has been rewritten
_MIN_SIMILARITY = 0.5
_MESSAGE = compile_lazily(r""""[^"]*"|'[^']*'""")
_REDIRECTION = compile_lazily(r"[\d&]?>\s*(?:/dev/null|&\d)")
_OPERATOR = compile_lazily(r"\$\(|[|;&()`]")
_WORD = compile_lazily(r"(?:<[^<>]*>|\{[^{}]*\}|[^\s<>=,])+")
_REMOTE_BRANCH = compile_lazily(r"(?i)(?:origin|upstream|[$<{]+[\w-]*remote[>}]?)/[^/]+")
_COUNT_OPTION = compile_lazily(r"-n?(\d+)")
_PROGRAM_WITH_ARGUMENT = compile_lazily(r"[\w$./~{}<>-]+ +\S")
# Programs that only start another, or that pass their input on. A command means the same with or without one.
_NEUTRAL_PROGRAMS = frozenset(
    ("bash", "sh", "source", "python", "node", "env", "command", "cat", "echo", "printf", "test")
)


class _Command(NamedTuple):
    clause: Clause
    name: tuple[str, ...]  # the first program, and the subcommand of git
    operands: tuple[str, ...]  # the other programs of a pipeline too
    options: frozenset[str]

    @property
    def keys(self) -> frozenset[str]:
        return frozenset(map(_get_key, self.operands))


def iter_changed_commands(edits: PackageEdits) -> Iterator[Change]:
    for edit in edits:
        old_commands, new_commands = _list_commands(edit)
        pairing = Pairing(old_commands, new_commands)
        pairing.pair_by_score(_compute_similarity, _MIN_SIMILARITY)
        for old, new in pairing.pairs.items():
            gained = [operand for operand in new.operands if _get_key(operand) not in old.keys]
            lost = [operand for operand in old.operands if _get_key(operand) not in new.keys]
            is_rewritten = len(lost) > _MAX_LOST_OPERAND_COUNT or len(gained) > len(lost)
            lost = [operand for operand in lost if _is_lost(edit, old, operand, gained)]
            if lost and not is_rewritten and not is_illustration(old.clause):
                old_text, new_text = (format_name_list([f"`{word}`" for word in words]) for words in (lost, gained))
                summary = "changed a value" if gained else "lost an operand"
                detail = old.clause.document.redactor.redact_text(
                    f"from {old_text} to {new_text}" if gained else old_text
                )
                yield Change("step-changed", summary, detail, new.clause.span, old.clause.span, is_fallback=True)


def _compute_similarity(old: _Command, new: _Command) -> float:
    """Return 0 for two programs, and for options that may trade places with an operand."""
    if old.name != new.name or (old.options - new.options and new.options - old.options):
        return 0
    return compute_dice_similarity(old.keys | old.options, new.keys | new.options)


def _is_lost(edit: ClauseEdit, command: _Command, operand: str, gained: list[str]) -> bool:
    """Return False if `operand` is implied, has moved to other new text, or has been renamed to one of `gained`."""
    assert edit.before and edit.after
    if "HEAD" in (operand, *gained) and command.name != ("git", "diff"):
        return False  # the default revision, which may be any branch
    terms = collect_terms(_get_key(operand))
    if any(terms == collect_terms(_get_key(other)) for other in gained):
        return False
    new_commands = [other for sibling in edit.siblings for other in _list_commands(sibling)[1]]
    new_prose = " ".join(clause.prose for clause in edit.added if clause.block.kind != "fence")
    is_own_span = any(operand in clause.code_spans for clause in edit.added)
    old_count, new_count = (_count_in_code(operand, clauses) for clauses in (edit.old_clauses, edit.new_clauses))
    if is_own_span or new_count >= old_count > 0 or any(_get_key(operand) in other.keys for other in new_commands):
        return False
    if not gained:
        return terms.isdisjoint(collect_terms(new_prose))
    is_gone = _get_name(operand) not in edit.after.document.text
    new_names = (other for other in gained if _get_name(other) not in edit.before.document.text)
    return not (is_gone and any(_may_be_renamed(operand, other) for other in new_names))


def _count_in_code(word: str, clauses: list[Clause]) -> int:
    return sum(code.split().count(word) for code, _ in _iter_code(clauses))


def _may_be_renamed(old: str, new: str) -> bool:
    """Return whether `old` and `new` are two placeholders or two paths. An author may rename either."""
    has_placeholders = [bool(PLACEHOLDER.search(_get_key(operand))) for operand in (old, new)]
    are_paths = all("/" in operand or posixpath.splitext(operand)[1] for operand in (old, new))
    return all(has_placeholders) if any(has_placeholders) else are_paths


def _get_name(operand: str) -> str:
    """Return the text by which a file refers to `operand`. A variable has no `$`, since it may be in braces."""
    placeholder = PLACEHOLDER.search(name := _get_key(operand))
    return placeholder[0].removeprefix("$") if placeholder else name


def _get_key(operand: str) -> str:
    """Return `operand` without its directory, and without the braces of a variable. A branch keeps its remote."""
    name = operand if _REMOTE_BRANCH.fullmatch(operand) else operand.rstrip("/").rpartition("/")[2]
    return PLACEHOLDER.sub(lambda match: f"${match[0][2:-1]}" if match[0][:2] == "${" else match[0], name)


@once
def _list_commands(edit: ClauseEdit) -> tuple[list[_Command], list[_Command]]:
    """Return the commands that `edit` removes, and those that it adds."""
    old, new = (dict(_iter_code(clauses[:_MAX_COMMAND_COUNT])) for clauses in (edit.removed, edit.added))
    removed, added = (
        [command for code, clause in side.items() if code not in other and (command := _parse_command(code, clause))]
        for side, other in ((old, new), (new, old))
    )
    return removed, added


def _iter_code(clauses: list[Clause]) -> Iterator[tuple[str, Clause]]:
    for clause in clauses:
        if clause.is_command:
            yield clause.text, clause
        elif clause.block.kind != "fence":
            yield from ((code, clause) for code in clause.code_spans if _PROGRAM_WITH_ARGUMENT.match(code))


def _parse_command(code: str, clause: Clause) -> _Command | None:
    """Return the canonical words of the pipeline `code`, without its messages, or None if it has no word."""
    code = _MESSAGE.sub(lambda match: " " if " " in match[0] and "$(" not in match[0] else match[0][1:-1], code)
    words: list[str] = []
    for part in _OPERATOR.split(_REDIRECTION.sub("", code)):
        if argv := _WORD.findall(part):
            arguments = normalize_arguments(argv[0], argv[1:], keep_global_options=False)
            words += (_COUNT_OPTION.sub(r"\1", word) if word[:1] == "-" else word for word in (argv[0], *arguments))
    options = frozenset(word for word in words if word.startswith("-"))
    operands = tuple(
        word
        for word in words
        if word not in options and any(map(str.isalnum, word)) and strip_version_suffix(word) not in _NEUTRAL_PROGRAMS
    )
    name = tuple(map(_get_key, operands[: 2 if operands[:1] == ("git",) else 1]))
    return _Command(clause, name, operands, options) if operands else None
