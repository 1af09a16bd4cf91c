"""Finds typographic characters and PowerShell syntax in bash commands."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.ir.facts import ACTIVE_MODALITIES
from packlint.project.document import Document
lazy from packlint.analysis.illustrations import is_counterexample, is_in_section_titled
lazy from packlint.analysis.text_context import get_lead_in_text, get_line_text
lazy from packlint.frontends.shell import programs

_ASCII_QUOTES = frozendict({"“": '"', "”": '"', "‘": "'", "’": "'"})
# The first alternatives skip quoted text and placeholders. A curly quote counts only at the start of a word.
_TYPOGRAPHIC = compile_lazily(
    r"""\\.|\$'(?:[^'\\]|\\.)*'|'[^']*'|"(?:\$\([^()]*\)|[^"\\]|\\.)*+"|<[^<>\n]*>|(?<!\$)\{[^{}\n]*\}"""
    r"""|(?<![^\s=])(?P<quoted>[“”][^“”"\n]*[“”"]|[‘’][^‘’'\n]*[‘’'])|(?<=\s)(?P<dash>[–—])(?=[a-z])"""
)
_CURLY_QUOTED_COMMAND = compile_lazily(r"`([a-z][\w./-]* [^`\n“”‘]*[“”‘][^`\n]*)`")
_COMMON_PROGRAMS = programs.SEARCH_READERS | {"git", "gh", "npm", "uv", "curl", "sed", "find", "cat", "cd", "export"}
_COUNTEREXAMPLE_CUE = compile_lazily(r"(?i)\b(?:wrong|bad|curly|smart|not|never|avoid)\b|n't|❌|错误|不要|禁止|引号")
_CMDLET_VERBS = (
    "Get|Set|New|Remove|Test|Write|Select|Where|ForEach|Invoke|Join|Split|Out|Copy|Move|Start|Stop|Add|Resolve"
)
_POWERSHELL = compile_lazily(
    rf"(?:^|[|;(&])[ \t]*((?:{_CMDLET_VERBS}|ConvertTo|ConvertFrom|Import|Expand|Measure|Sort)-[A-Z][a-z]\w+)(?![\w:-])"
    r"|(?<![\w/.-])(\$env:[A-Za-z_]\w*)|^[ \t]*(\$[A-Za-z_]\w* = )|2>(\$null)\b",
    re.MULTILINE,
)
_POWERSHELL_CUE = compile_lazily(r"(?i)powershell|pwsh|windows")
_POWERSHELL_TITLE = compile_lazily(r"(?i)powershell|pwsh")
_PERL_OR_PHP_CUE = compile_lazily(r"(?i)\bperl|php|latexmkrc|\.p[lm]\b")
_ONE_LETTER = compile_lazily(r"[a-z]\b")
_POWERSHELL_PREFILTER = compile_lazily(r"-[A-Z][a-z]|\$(?:env:|null|\w+ = )")
_QUOTED_OR_COMMENT = compile_lazily(r"""'[^']*'|"(?:[^"\\]|\\.)*"|(?<!\S)#.*""")


def _iter_command_ranges(document: Document) -> Iterator[tuple[int, int]]:
    """Yield the range of each active command and assignment in `document`."""
    for effect in document.facts.effects:
        if effect.type == "run" and effect.argv[0].isascii() and not effect.argv[0][:1].isupper():
            yield effect.start, effect.end
    yield from _iter_quoted_command_ranges(document)
    for fence, excerpt, script in document.scripts:
        yield from (
            excerpt.to_file_range(assignment.start, assignment.end)
            for assignment in script.assignments
            if fence.when in ACTIVE_MODALITIES
        )


def _iter_quoted_command_ranges(document: Document) -> Iterator[tuple[int, int]]:
    """Yield the range of each code span, in prose or in a table cell, that is a command with a curly quote."""
    for match in _CURLY_QUOTED_COMMAND.finditer(document.prose) if _CURLY_QUOTED_COMMAND.search(document.text) else ():
        program, _, arguments = match[1].partition(" ")
        is_command = programs.is_interpreter(program) or program in _COMMON_PROGRAMS or arguments.startswith("--")
        if is_command and not _COUNTEREXAMPLE_CUE.search(get_line_text(document, match.start())):
            yield match.span(1)


def _iter_command_texts(document: Document) -> Iterator[str]:
    """Yield texts that cover every range of `_iter_command_ranges`, without loading the shell parser."""
    facts = document.facts
    if document.select_possible_words("“”‘"):
        yield from (match[1] for match in _CURLY_QUOTED_COMMAND.finditer(document.text))
    yield from (document.text[effect.start : effect.end] for effect in facts.effects if effect.type == "run")
    yield from (document.text[fence.start : fence.end] for fence in facts.fences if fence.is_shell)


def _may_be_typographic(code: str) -> bool:
    return not code.isascii() and any(character in code for character in "“”‘’–—")


def _mask_match(match: re.Match[str]) -> str:
    """Replace `match` with spaces, unless it is `"$env:X"`, which is also an error inside double quotes."""
    return match[0] if match[0].startswith('"$env:') else " " * len(match[0])


class TypographicText(NamedTuple):
    span: Span
    text: str
    replacement: str
    is_dash: bool  # False for a string in curly quotes
    is_echoed: bool  # its line is an `echo` command


class PowerShellWord(NamedTuple):
    span: Span
    text: str
    fence_language: str


def iter_typographic_texts(document: Document) -> Iterator[TypographicText]:
    """Yield each curly-quoted string and each dash used as an option prefix in the commands of `document`."""
    text = document.text
    if text.isascii() or not any(map(_may_be_typographic, _iter_command_texts(document))):
        return
    matches = {
        match.span(): match
        for bounds in _iter_command_ranges(document)
        for match in _TYPOGRAPHIC.finditer(text, *bounds)
        if match.lastgroup and not is_counterexample(document, match.start())
    }
    for (start, end), match in sorted(matches.items()):
        is_dash = match.lastgroup == "dash"
        if is_dash:
            replacement = "-" if _ONE_LETTER.match(text, end) else "--"
        else:
            quote = _ASCII_QUOTES[match[0][0]]
            replacement = quote + match[0][1:-1] + quote
        is_echoed = get_line_text(document, start).lstrip().startswith("echo ")
        yield TypographicText(document.span(start, end), match[0], replacement, is_dash, is_echoed)


def iter_powershell_words(document: Document) -> Iterator[PowerShellWord]:
    """Yield the first PowerShell word of each bash fence that the surrounding text does not describe as PowerShell."""
    text = document.text
    languages = ("bash", "sh", "zsh", "!") if document.frontmatter.get("shell") != "powershell" else ()
    for fence in document.facts.fences:
        if fence.language not in languages or fence.when not in ACTIVE_MODALITIES:
            continue
        block = text[fence.start : fence.end]
        if not _POWERSHELL_PREFILTER.search(block):
            continue
        # Quoted text and comments are masked, and the search stops at a here-document.
        code = _QUOTED_OR_COMMENT.sub(_mask_match, block).partition("<<")[0]
        match = _POWERSHELL.search(code)
        if not match or not match.lastindex:
            continue
        start, end = match.span(match.lastindex)
        context = get_lead_in_text(document, fence) + block[:end] + block[end:].partition("\n")[0]
        # Perl and PHP assign with `$name = ` too, and end the statement with a semicolon.
        statement = code[end:].partition("\n")[0].rstrip()
        if match.lastindex == 3 and (statement.endswith(";") or _PERL_OR_PHP_CUE.search(context)):
            continue
        if match.lastindex == 3 and match[3].isupper():
            continue  # prose that gives the value of an environment variable
        if match.lastindex == 2 and f"export {match[2].removeprefix('$env:')}=" in block:
            continue  # the block gives the command for each shell
        if is_in_section_titled(document, fence.start, _POWERSHELL_TITLE):
            continue
        if not _POWERSHELL_CUE.search(context) and not is_counterexample(document, fence.start + start):
            word = match[match.lastindex].rstrip()
            span = document.span(fence.start + start, fence.start + start + len(word))
            yield PowerShellWord(span, word, fence.language)
