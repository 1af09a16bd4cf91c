"""The arguments of a command line in a prompt, each a literal or a placeholder."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from packlint.core.lazy_regex import compile_lazily
lazy from packlint.analysis.cli_usage.spec_index import get_spec_index
lazy from packlint.ir.cli_spec import BEFORE_SEPARATOR, NO_WORDS, REMAINDER, CliSpec, ParserStage

ARGUMENT_PLACEHOLDER = compile_lazily(r"[$<>{}()`*|…]|\.\.\.|^\[|\]$")
VARIADIC_PLACEHOLDER = compile_lazily(
    r"^\[|\.\.\.|…|\$\{?[@*]|\[[@*]\]|\$\{\w+:?\+|^[$<{].*(?:args|arguments|options|opts|flags|参数)", re.I
)
_METAVARIABLE = compile_lazily(r"[A-Z][A-Z_-]*|%\w+%|(?:sub)?command")
# A noun for the kind of a value, as in `查询领域`.
_CATEGORY_SUFFIX = compile_lazily(r"(?:类型|类别|分类|领域|名称|模式|格式|内容|选项|参数)$")
_PLACEHOLDER_PREFIX = compile_lazily(r"(?i)your[-_ ]|x{3,}$|你的|某")
_NUMBER = compile_lazily(r"-\d*\.?\d+")


class ArgvWord(NamedTuple):
    text: str
    position: int  # the index in the user's arguments, or -1 if a launcher injects it


def is_flag(text: str) -> bool:
    return text.startswith("-") and len(text) > 1 and " " not in text.partition("=")[0] and not _NUMBER.fullmatch(text)


def _is_alternative_list(text: str, choices: Sequence[str]) -> bool:
    """Return whether `text` is a slash-separated list in which most items are among `choices`, or their first words."""
    items, names = text.split("/"), {*choices, *(choice.partition("-")[0] for choice in choices)}
    return len(items) > 1 and 2 * sum(item in names for item in items) > len(items)


def _describes_choice(text: str, choices: Sequence[str]) -> bool:
    """Return whether `text` names the kind of value to supply, in a form that none of `choices` has."""
    if not choices or any(choice in text for choice in choices):
        return False
    return any(
        find(text) and not any(map(find, choices)) for find in (_CATEGORY_SUFFIX.search, _PLACEHOLDER_PREFIX.match)
    )


def is_literal_argument(text: str, choices: Sequence[str]) -> bool:
    """Return whether `text` is a literal argument rather than a placeholder."""
    if ARGUMENT_PLACEHOLDER.search(text) or _is_alternative_list(text, choices) or _describes_choice(text, choices):
        return False
    if not text.isascii() and all(choice.isascii() for choice in choices):
        return False  # a description in the prompt's own language
    return not _METAVARIABLE.fullmatch(text) or text.lower() in choices


def build_argv_words(argv: Sequence[str]) -> list[ArgvWord]:
    """Return the words of `argv`. A bracketed group such as `[--limit N]` becomes one word."""
    retained, depth = [], 0
    for position, text in enumerate(argv):
        if not depth:
            retained.append(ArgvWord(text, position))
        if depth or text.startswith("["):
            depth = max(0, depth + text.count("[") - text.count("]"))
    return retained


class ParserInput(NamedTuple):
    """The arguments that a parser receives."""

    words: list[ArgvWord]
    may_exit_early: bool  # the program may exit before it checks required arguments


def _declares_grammar(spec: CliSpec) -> bool:
    """Return False if `spec` only lists a sub-command in the help text. The program may parse that one itself."""
    return bool(spec.commands) or not all(
        argument.may_exit or argument.max_count == REMAINDER for argument in spec.arguments
    )


def apply_interception(stage: ParserStage, words: list[ArgvWord]) -> ParserInput | None:
    """Apply the program's preprocessing of argv to `words`. Return None if the result is unknown."""
    intercepted, flags = stage.intercepted, get_spec_index(stage.spec).flags
    prefixes = tuple(text[:-1] for text in intercepted if text.endswith("*"))
    may_exit_early = NO_WORDS in intercepted and all(word.position < 0 for word in words)
    moved: list[ArgvWord] = []
    retained: list[ArgvWord] = []
    pending = words[::-1]
    while pending:
        word = pending.pop()
        name = word.text.partition("=")[0]
        if word.text == "--" and BEFORE_SEPARATOR in intercepted:
            break
        if word.position < 0 or not (name in intercepted or word.text.startswith(prefixes)) or not name:
            retained.append(word)
        elif name in flags and flags[name].max_count in (0, 1):
            has_value = flags[name].max_count and name == word.text and pending
            moved += [word, pending.pop()] if has_value else [word]
            may_exit_early |= flags[name].max_count == 0
        elif name in stage.spec.commands and _declares_grammar(stage.spec.commands[name]):
            retained.append(word)
        elif name != "--":
            return None
    return ParserInput(moved + retained, may_exit_early)
