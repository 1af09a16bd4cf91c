"""Finds the directory of a bare file name in its sentence, lead-in or title: "Read `out/` (`a.md`, `b.md`)"."""

from itertools import takewhile

from packlint.core.file_types import COMMON_FILE_NAMES
from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.attachment import WRITE_FRAMES, is_in_resource_directory
from packlint.frontends.prompt.entities import EntityKind
from packlint.frontends.prompt.lexicon import build_section_pattern
from packlint.frontends.prompt.operand import Operand
from packlint.frontends.prompt.tokenizer import Token, collect_cues, join_words

ROOT_FILE_NAMES = COMMON_FILE_NAMES - {"SKILL.md", "index.md"}  # with no directory, each is in the project root
_DIRECTORY_CONTENTS = compile_lazily(build_section_pattern("directory_contents"))
_CREATED_CONTENTS = compile_lazily(build_section_pattern("created_directory_contents"))
_DIRECTORY_MODIFIERS = frozenset(("the", "directory", "folder"))
_LIST_CUES = frozenset((EntityKind.PATH, "(", ")", ",", "、", "and"))
_MAX_TITLE_TOKENS = 40
_MAX_GAP = 4  # tokens between a directory and a file name


def join_directory(operand: Operand, path: str, *, is_write: bool, is_listed: bool = True) -> str:
    """Return `path` in the directory that its sentence names, or if `is_listed`, in that of its lead-in."""
    inherited = operand.block_state.directory if is_listed else ""
    if is_write and inherited and _is_unrelated_to_write(operand, path, inherited):
        inherited = ""
    if "/" not in path:
        directory = _find_later_directory(operand, path, is_write) or _find_earlier_directory(operand, path, is_write)
        return (directory or inherited or _find_title_directory(operand, path, is_write)) + path
    top = path.partition("/")[0]
    is_nested = (
        operand.is_inherited and top.isidentifier() and f"/{top}/" not in f"/{inherited}" and inherited not in path
    )
    return inherited + path if is_nested and operand.frame in WRITE_FRAMES else path


def _is_unrelated_to_write(operand: Operand, path: str, directory: str) -> bool:
    """Return True if `directory` is a source ("Copy from `assets/`:"), or a root file `path` has its own verb."""
    state = operand.block_state
    if directory != operand.context.directory or not state.block.lead_in:
        return False
    if operand.clause and path in ROOT_FILE_NAMES:
        return True
    lead_in = state.parsed_text.get_tokens(state.block.lead_in)[-_MAX_TITLE_TOKENS:]
    cues = collect_cues(list(takewhile(lambda token: token.text != directory, lead_in))[-_MAX_GAP - 1 :])
    return "from" in cues and "to" not in cues and is_in_resource_directory(directory)


def _find_title_directory(operand: Operand, path: str, is_write: bool) -> str:
    """Return the directory of a listed name in its column title or heading, "Guides (`docs/`)", or ""."""
    state = operand.block_state
    if not operand.is_block_initial or path in ROOT_FILE_NAMES or path.startswith("."):
        return ""
    is_destination_cell = is_write and state.block.kind == "cell" and not state.is_row_label
    for title in (state.column_title, None if is_destination_cell else state.heading):
        if not title or state.parsed_text.text.find("/", title.start, title.end) < 0:
            continue
        if directory := _parse_title_directory(state.parsed_text.get_tokens(title)[-_MAX_TITLE_TOKENS:]):
            return directory
    return ""


def _parse_title_directory(title: list[Token]) -> str:
    """Return the directory that ends `title` and is its only path, if it is in parentheses or after "in", or ""."""
    tokens = [token for token in title if token.cue != ")"]
    if not tokens or not _is_directory(tokens[-1]) or EntityKind.PATH in collect_cues(tokens[:-1]):
        return ""
    return tokens[-1].text if collect_cues(tokens[-2:-1]) <= {"(", ":", "—", "at"} else ""


def _is_directory(token: Token) -> bool:
    return token.cue == EntityKind.PATH and token.text.endswith("/")


def _find_later_directory(operand: Operand, path: str, is_write: bool) -> str:
    """Return the directory in "X in `out/`", or "". In "Read X and Y in `out/`", only Y is certainly in it."""
    later = operand.get_following_tokens(_MAX_GAP + 1)
    if not later or later[0].cue not in ("at", "to" if is_write else "from"):
        return ""
    is_adjacent = operand.sentence[operand.group.last].text == path
    if not later[0].has_feature("container_preposition") or not (is_write or is_adjacent):
        return ""
    head = next((token for token in later[1:] if token.cue not in ("", "subject")), None)
    if not head or not _is_directory(head):
        return ""
    if is_write:
        return head.text
    # Other words before or after the directory change its role: "the level above `out/`", "in `out/` order".
    index = later.index(head)
    neighbors = [*later[1:index], *(token for token in later[index + 1 : index + 2] if not token.cue)]
    return head.text if all(token.text in _DIRECTORY_MODIFIERS for token in neighbors) else ""


def _find_earlier_directory(operand: Operand, path: str, is_write: bool) -> str:
    """Return the directory in "create `out/` with X", "`out/` 下的 X" and "From `out/`, read X", or ""."""
    sentence, group = operand.sentence, operand.group
    end = next((index for index in range(group.first, group.last + 1) if sentence[index].text == path), group.first)
    index = next((index for index in reversed(range(end)) if _is_directory(sentence[index])), None)
    if index is None:
        return ""
    start = next((position for position in range(index + 1, end) if sentence[position].cue == EntityKind.PATH), end)
    gap = sentence[index + 1 : start]
    if len(gap) > _MAX_GAP or not _is_name_list(sentence[start : end + 1], any(token.is_chinese for token in gap)):
        return ""
    is_fronted = 0 < index < 3 and sentence[index - 1].has_feature("container_preposition")
    is_fronted = is_fronted and 0 < len(gap) < 3 and gap[-1] is operand.verb
    if is_fronted:
        is_container = not (is_write and sentence[index - 1].cue == "from")
    else:
        is_created = _CREATED_CONTENTS.search(join_words([*sentence[:index], *gap]).lower())
        is_container = bool(is_created or _DIRECTORY_CONTENTS.fullmatch(join_words(gap)))
    return sentence[index].text if is_container else ""


def _is_name_list(tokens: list[Token], is_chinese: bool) -> bool:
    """Return True if `tokens` are one list of bare names with remarks in parentheses. A Chinese comma ends a list."""
    depth = tokens[0].depth
    cues = _LIST_CUES - {","} if is_chinese else _LIST_CUES
    return tokens[-1].depth == depth and all(
        token.cue in cues and "/" not in token.text for token in tokens if token.depth <= depth
    )
