"""The variables that each shell block of a document defines, expands and passes to child processes."""

import re
from typing import Any, NamedTuple

from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.ir.facts import ACTIVE_MODALITIES, Fence
from packlint.project.document import Document, has_shell
lazy from packlint.frontends.shell import programs
lazy from packlint.syntax.markdown import Excerpt
lazy from packlint.syntax.shell import Script

_ENVIRONMENT_READ = compile_lazily(
    r"""environ\[\\?["'](\w+)\\?["']\](?!\s*=[^=])|(?:environ\.get|[Gg]etenv)\(\\?["'](\w+)\\?["']\s*\)(?!\s+or\b)"""
    r"""|(?:process\.env|\$ENV|\benv)\.([A-Z_]\w*)\b(?!\s*(?:\|\||\?\?))|(?:ENVIRON|ENV|process\.env)\[\\?["'](\w+)\\?["']\]"""
)
# The parser may miss an assignment next to a placeholder. Each pattern runs only if its literal is in the code.
_DEFINITION_OR_TEST_PATTERNS = (
    ("=", compile_lazily(r"(?<![\w$-])(\w+)(?:\[\w*\])?\+?=")),
    ("${", compile_lazily(r"\$\{(\w+):?[-+=]")),
    (" ", compile_lazily(r"\b(?:for|select|local|declare(?: -\w+)?) (\w+)")),
    (" = ", compile_lazily(r"(?m)^[ \t]*\$(\w+) = ")),
    ("-", compile_lazily(r"""-[zn] ["']?\$\{?(\w+)""")),
)
_EXPANSION = compile_lazily(r"\$\{?[#!]?([A-Za-z_]\w*)", re.ASCII)
_EXPORT = compile_lazily(r"\b(?:export|declare -x|env) [^\n;]*")
_WORD = compile_lazily(r"\w+")
_ALLEXPORT_OPTION = compile_lazily(r"\bset -\w*a")
_EXTERNAL_VARIABLE_SOURCE = compile_lazily(r"(?m)(?:^|[;&] )\s*(?:source|\.|eval|load) |#!/|^@test ")
_HEREDOC_TO_FILE = compile_lazily(r"\b(?:cat|tee)\b[^\n]*<<")
_HEREDOC_START = compile_lazily(r"[^\n]*<<")
_INLINE_INTERPRETER = compile_lazily(
    r"(?i)(?:^|/)(?:python[\d.]*|py|uv|node|bun|deno|tsx|ruby|perl|php|[gm]?awk|[jy]q)$|^\$\{?\w*(?:py|node)"
)
_CHILD_SHELL = compile_lazily(r"\b(?:ba|z)?sh -c '([^']*)'")
_SIMPLE_EXPANSION = compile_lazily(r"\$\{?([A-Za-z_]\w*)")


class VariableOccurrence(NamedTuple):
    name: str
    start: int
    end: int


class ShellBlock(NamedTuple):
    start: int
    end: int
    is_active: bool
    has_external_variables: bool  # it sources variables, or is the content of a script file
    definitions: list[VariableOccurrence]
    assignments: list[VariableOccurrence]  # by an assignment, not a loop or `read`
    unexported: list[VariableOccurrence]
    undefined_expansions: list[VariableOccurrence]  # with no default, of variables that the block does not set
    child_reads: list[VariableOccurrence]  # by inline code that a child process runs


def find_environment_reads(code: str) -> list[VariableOccurrence]:
    """Return the environment variables that the program `code` reads without a default."""
    if "env" not in code and "ENV" not in code:
        return []
    reads = ((match, match.lastindex or 0) for match in _ENVIRONMENT_READ.finditer(code))
    return [VariableOccurrence(match[group], *match.span(group)) for match, group in reads]


@once
def analyse_shell_blocks(document: Document) -> list[ShellBlock]:
    """Return a summary of each shell block in `document` that assigns or expands a variable."""

    def analyse_scripts() -> list[ShellBlock]:
        codes = (document.text[fence.start : fence.end] for fence in document.facts.fences if fence.is_shell)
        scripts = document.scripts if any("$" in code or "=" in code for code in codes) else ()
        return [_analyse_block(*script) for script in scripts if script[2].assignments or script[2].expansions]

    return document.cached("shell variables", analyse_scripts, _decode_blocks) if has_shell(document) else []


def _decode_blocks(rows: list[list[Any]]) -> list[ShellBlock]:
    return [
        ShellBlock._make(
            [*row[:4], *([VariableOccurrence(*fields) for fields in occurrences] for occurrences in row[4:])]
        )
        for row in rows
    ]


def _analyse_block(fence: Fence, excerpt: Excerpt, script: Script) -> ShellBlock:
    code = excerpt.text

    def build_occurrence(name: str, start: int, end: int) -> VariableOccurrence:
        return VariableOccurrence(name, *excerpt.to_file_range(start, end))

    persistent = [assignment for assignment in script.assignments if assignment.scope != "command"]
    definitions = [build_occurrence(item.name, item.start, item.start + len(item.name)) for item in persistent]
    assignments = [item for item, assignment in zip(definitions, persistent, strict=True) if assignment.scope != "loop"]
    for command in script.commands:
        if command.words[0].text in programs.VARIABLE_BINDING_BUILTINS:
            definitions += [build_occurrence(*word) for word in command.words[1:] if word.text.isidentifier()]
    undefined = [
        build_occurrence(*expansion)
        for expansion in _find_undefined_expansions(code, script, {item.name for item in definitions})
    ]
    exported = {name for line in _EXPORT.findall(code) for name in _WORD.findall(line)} if assignments else set()
    exported |= {item.name for item in script.assignments if item.scope in ("export", "command")}
    exports_all = "allexport" in code or ("set -" in code and bool(_ALLEXPORT_OPTION.search(code)))
    unexported = [item for item in assignments if item.name not in exported and not exports_all]
    has_external_variables = bool(_EXTERNAL_VARIABLE_SOURCE.search(code))
    reads = _find_child_reads(code, script) if unexported else []
    return ShellBlock(
        fence.start,
        fence.end,
        fence.when in ACTIVE_MODALITIES,
        has_external_variables,
        definitions,
        assignments,
        unexported,
        undefined,
        [build_occurrence(*read) for read in reads],
    )


def _find_undefined_expansions(code: str, script: Script, defined_names: set[str]) -> list[VariableOccurrence]:
    """Return the expansions in `script` that have no default and whose variable `code` does not set."""
    written = ((text.lstrip(), end) for text, _, end in script.expansions)
    expansions = [
        VariableOccurrence(match[1], end - len(text), end) for text, end in written if (match := _EXPANSION.match(text))
    ]
    expansions = [expansion for expansion in expansions if expansion.name not in defined_names]
    for literal, pattern in _DEFINITION_OR_TEST_PATTERNS:
        if expansions and literal in code:
            names = set(pattern.findall(code))
            expansions = [expansion for expansion in expansions if expansion.name not in names]
    return expansions


def _is_in_inline_program(code: str, script: Script, offset: int) -> bool:
    """Return whether `offset` is in an argument or a here-document of an interpreter, and not in loose sample code."""
    return any(
        command.start <= offset
        and (offset < command.end or _HEREDOC_START.match(code, command.end))
        and any(_INLINE_INTERPRETER.search(word.text) for word in command.words if word.end <= offset)
        for command in script.commands
    )


def _find_child_reads(code: str, script: Script) -> list[VariableOccurrence]:
    reads = [] if "<<" in code and _HEREDOC_TO_FILE.search(code) else find_environment_reads(code)
    reads = [read for read in reads if _is_in_inline_program(code, script, read.start)]
    for child in _CHILD_SHELL.finditer(code) if "sh -c '" in code else ():
        inner = _SIMPLE_EXPANSION.finditer(code, *child.span(1))
        reads += [VariableOccurrence(match[1], *match.span(1)) for match in inner if f"{match[1]}=" not in child[1]]
    return reads
