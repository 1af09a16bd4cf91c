"""Syntax errors and undefined names in the scripts that a package runs."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
lazy from packlint.analysis.scripts.reachability import list_host_entries, list_loaded_scripts, list_reached_scripts
lazy from packlint.analysis.scripts.summaries import Script
lazy from packlint.frontends.python.module_syntax import find_syntax_error
lazy from packlint.frontends.python.undefined_names import find_undefined_names
lazy from packlint.ir.script import Language
lazy from packlint.syntax.javascript import parse_javascript
lazy from packlint.syntax.shell import parse_script_tree

_CURLY_QUOTE = compile_lazily(r"(?<![^\s=(\[,:])[“”‘][^\n“”‘’\"']*[“”’\"']")
_OPENING_CURLY_QUOTE = compile_lazily(r"[“”‘](?<=[\s=(\[,:].)")
_OUTPUT_COMMAND = compile_lazily(r"\becho +[^\s“”‘;|&-][^\n;|&]* \Z")  # unquoted text precedes the quotes
# The nodes in which a curly quote is code, and not the text of a string, a comment or a here-document.
_CODE_NODES = frozenset(("word", "identifier", "property_identifier", "shorthand_property_identifier"))


class ScriptSyntaxError(NamedTuple):
    span: Span
    message: str  # empty for a string in curly quotes
    repair: str = "correct the syntax"


def _collect_host_scripts(package: Package) -> set[Script]:
    return {item.script for entry in list_host_entries(package) for item in list_reached_scripts(package, entry.script)}


def iter_undefined_names(package: Package) -> Iterator[tuple[str, Span]]:
    """Yield each undefined name in the Python code of hooks and servers, whose errors no model sees and corrects."""
    for script in sorted(_collect_host_scripts(package), key=lambda script: script.path):
        if script.language == Language.PYTHON:
            for start, end in script.cached("undefined names", partial(_find_undefined_names, script)):
                yield script.text[start:end], script.span(start, end)


def iter_script_syntax_errors(package: Package) -> Iterator[ScriptSyntaxError]:
    """Yield the first string in curly quotes in each script, or the syntax error of a Python script.

    To keep a cold run fast, a Python script is parsed only if the host runs it or if it has a curly quote.
    """
    host_scripts = _collect_host_scripts(package)
    for script in list_loaded_scripts(package):
        has_curly_quote = not script.raw.isascii() and script.cached(
            "has curly quote", partial(_has_opening_curly_quote, script)
        )
        if script.path.endswith(".py") and (offset := _find_undecodable_byte(script)) >= 0:
            message = "it is not UTF-8, and declares no other encoding"
            yield ScriptSyntaxError(script.span(offset, offset + 1), message, "save it as UTF-8")
        elif script.language == Language.PYTHON and (has_curly_quote or script in host_scripts):
            if error := script.cached("syntax error", partial(_find_syntax_error, script)):
                message, line, column = error
                start = script.lines.get_offset(line, column)
                yield ScriptSyntaxError(script.span(start, min(start + 1, len(script.text))), message)
        elif (
            script.language
            and has_curly_quote
            and (offsets := script.cached("curly quote", partial(_find_curly_quote, script)))
        ):
            yield ScriptSyntaxError(script.span(*offsets), "")


def _find_undecodable_byte(script: Script) -> int:
    """Return the offset of the first character that replaces an invalid byte, or -1."""
    return -1 if script.raw.isascii() or "\ufffd".encode() in script.raw else script.text.find("\ufffd")


def _find_undefined_names(script: Script) -> list[tuple[int, int]]:
    return find_undefined_names(script.text)  # named here, so that a cache hit does not import the parser


def _find_syntax_error(script: Script) -> tuple[str, int, int] | None:
    return find_syntax_error(script.text)


def _has_opening_curly_quote(script: Script) -> bool:
    return bool(script.select_possible_words("“”‘") and _OPENING_CURLY_QUOTE.search(script.text))


def _find_curly_quote(script: Script) -> tuple[int, int] | None:
    matches = list(_CURLY_QUOTE.finditer(script.text))
    if not matches:
        return None
    is_shell, is_typescript = script.language == Language.SHELL, script.language == Language.TYPESCRIPT
    root = parse_script_tree(script.text) if is_shell else parse_javascript(script.text, is_typescript=is_typescript)
    for match in matches:
        node = root.descendant_for_byte_range(match.start(), match.start() + 1)
        is_default_value = node and node.parent and node.parent.type == "expansion"
        if is_shell and _OUTPUT_COMMAND.search(script.text, max(match.start() - 200, 0), match.start()):
            continue  # the quotes are printed
        if node and node.type in _CODE_NODES and not is_default_value and not (is_shell and root.has_error):
            return match.span()
    return None
