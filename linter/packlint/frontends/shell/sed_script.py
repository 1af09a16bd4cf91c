"""Finds the GNU extensions in a sed script that the sed of macOS rejects or misreads."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from packlint.core.lazy_regex import compile_lazily

# A shell variable or a placeholder of a script summary. `$p`, `${p}` and `{p}` are sed syntax, but
# sed allows no command or address directly after a `}`, so `${n}p` has a variable.
_RUN_TIME_VALUE = compile_lazily(
    r"\$\{(?:\w{2,}|[\d@])\}|\$?\{\w\}(?=[\w,{])|\$[A-Za-z_]\w{2,}"
    r"|\{(?:unknown|stdin|argument|script_\w+|content of [^{}]*)\}"
)
_BRACKET_EXPRESSION = r"\[\^?+\]?+(?:\[:\w+:\]|[^\]\n])*+\]"
_PATTERN_TOKEN = compile_lazily(rf"(?s){_BRACKET_EXPRESSION}|\\.|.")
_REPLACEMENT_TOKEN = compile_lazily(r"(?s)\\.|.")
_SEPARATORS = compile_lazily(r"[\s;,!$+~\dI]*")  # includes numeric addresses and the flag of a pattern address
_SUBSTITUTION_FLAGS = compile_lazily(r"[gpiI\d]*")
_CLOSING_BRACE = compile_lazily(r"[ \t]*\}")
_LABEL = compile_lazily(r"[^;\n]*")
_COMMAND_AFTER_LABEL = compile_lazily(r";[; \t]*\S")
_EXPRESSION_OPTION = compile_lazily(r"-[Ernu]*e|--expression")
_EXTENDED_OPTION = compile_lazily(r"-[nu]*[Er].*|--regexp-extended")
_COMMANDS_WITHOUT_OPERAND = frozenset("dDgGhHlnNpPqx=}")


class SedExtensionKind(Enum):
    CHARACTER_CLASS = auto()
    WORD_BOUNDARY = auto()
    BASIC_OPERATOR = auto()
    BRACE_AFTER_COMMAND = auto()
    COMMAND_AFTER_LABEL = auto()


class SedExtension(NamedTuple):
    kind: SedExtensionKind
    text: str


_KIND_BY_ESCAPE = frozendict(
    dict.fromkeys((r"\s", r"\S", r"\w", r"\W"), SedExtensionKind.CHARACTER_CLASS)
    | dict.fromkeys((r"\b", r"\<", r"\>"), SedExtensionKind.WORD_BOUNDARY)
    | dict.fromkeys((r"\+", r"\?", r"\|"), SedExtensionKind.BASIC_OPERATOR)
)


def find_sed_extension(arguments: Sequence[str]) -> SedExtension | None:
    """Return the first GNU extension in the script of the sed command with `arguments`."""
    script = _RUN_TIME_VALUE.sub("0", "\n".join(_list_expressions(arguments)))
    is_extended = any(map(_EXTENDED_OPTION.fullmatch, arguments))
    for extension in _SedScanner(script).iter_extensions():
        if not (is_extended and extension.kind is SedExtensionKind.BASIC_OPERATOR):
            return extension
    return None


def _list_expressions(arguments: Sequence[str]) -> list[str]:
    """Return the value of each `-e` option, or else the first operand."""
    expressions = [word for option, word in pairwise(arguments) if _EXPRESSION_OPTION.fullmatch(option)]
    if expressions or "-f" in arguments:
        return expressions
    # An empty word, or one that starts with a dot, is the suffix of `-i`.
    return [word for word in arguments if word and word[0] not in "-."][:1]


class _SedScanner:
    def __init__(self, script: str) -> None:
        self._script = script
        self._offset = 0

    def iter_extensions(self) -> Iterator[SedExtension]:
        """Yield each extension up to the first command that takes text or a file name, or that is not known."""
        while True:
            self._consume(_SEPARATORS)
            command = self._consume_character()
            if command in ("/", "\\"):
                yield from self._scan_pattern("/" if command == "/" else self._consume_character())
            elif command == "s":
                delimiter = self._consume_character()
                yield from self._scan_pattern(delimiter)
                self._consume_delimited(_REPLACEMENT_TOKEN, delimiter)
                self._consume(_SUBSTITUTION_FLAGS)
            elif command in (":", "b", "t"):
                label = self._consume(_LABEL)
                if _COMMAND_AFTER_LABEL.match(self._script, self._offset):
                    yield SedExtension(SedExtensionKind.COMMAND_AFTER_LABEL, f"{command}{label};")
            elif command != "{" and command not in _COMMANDS_WITHOUT_OPERAND:
                return
            is_complete = command == "s" or command in _COMMANDS_WITHOUT_OPERAND
            if is_complete and _CLOSING_BRACE.match(self._script, self._offset):
                yield SedExtension(SedExtensionKind.BRACE_AFTER_COMMAND, "s///}" if command == "s" else f"{command}}}")

    def _scan_pattern(self, delimiter: str) -> Iterator[SedExtension]:
        for token in self._consume_delimited(_PATTERN_TOKEN, delimiter):
            if token in _KIND_BY_ESCAPE and token[1] != delimiter:
                yield SedExtension(_KIND_BY_ESCAPE[token], token)

    def _consume_delimited(self, token_pattern: re.Pattern[str], delimiter: str) -> list[str]:
        """Return the tokens before `delimiter`, or no tokens if the script ends without it."""
        tokens: list[str] = []
        while token := self._consume(token_pattern):
            if token == delimiter:
                return tokens
            tokens.append(token)
        return []

    def _consume_character(self) -> str:
        self._offset += 1
        return self._script[self._offset - 1 : self._offset]

    def _consume(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self._script, self._offset)
        text = match[0] if match else ""
        self._offset += len(text)
        return text
