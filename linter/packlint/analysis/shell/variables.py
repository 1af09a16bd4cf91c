"""Finds shell variables that are empty at their use. Each Bash tool call is a new process."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from packlint.analysis.file_filter import filter_sources
from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.file_types import SHELL_SUFFIXES
from packlint.core.interval_set import IntervalSet
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.suggestions import nearest
from packlint.core.text import iter_identifier_offsets
from packlint.project.document import REFERENCE, Document, has_shell
from packlint.syntax.source import Source
lazy from packlint.analysis.illustrations import is_counterexample
lazy from packlint.analysis.shell.blocks import (
    ShellBlock,
    VariableOccurrence,
    analyse_shell_blocks,
    find_environment_reads,
)
lazy from packlint.analysis.text_context import is_authoring_guide, is_user_manual, split_line
lazy from packlint.frontends.shell.command_line import find_program_indexes

_ENVIRONMENT_NAMES = frozenset(
    (
        *("HOME", "PWD", "OLDPWD", "PATH", "USER", "SHELL", "TMP", "TEMP", "TMPDIR", "EDITOR", "RANDOM", "SECONDS"),
        *("LINENO", "UID", "EUID", "PPID", "IFS", "REPLY", "OSTYPE", "LANG", "HOSTNAME", "PIPESTATUS", "OPTARG"),
        *("OPTIND", "APPDATA", "LOCALAPPDATA", "USERPROFILE", "VIRTUAL_ENV", "KUBECONFIG", "ARGUMENTS", "CI", "PREFIX"),
    )
)
_ENVIRONMENT_PREFIXES = (
    *("CLAUDE_", "BASH_", "XDG_", "GITHUB_", "RUNNER_", "CI_", "AWS_", "ANDROID_", "CONDA_", "CARGO_", "NVM_", "SSH_"),
    *("HOMEBREW_", "LD_", "DYLD_", "GOOGLE_", "AZURE_"),
)
_ENVIRONMENT_LIKE_NAME = compile_lazily(r"[A-Z]+PATH|GO[A-Z]+|\w+_(?:HOME|KEY|TOKEN|SECRET|PASSWORD)")
_PATH_VARIABLE_NAME = compile_lazily(r"(?i)(?:^|_)(?:dir|root|folder|file|path)$")
_FUNCTION_CODE = compile_lazily(r"\A[^\n]*\n(?:[ \t]*#[^\n]*\n)*\w+\(\) ?\{|(?m:^[ \t]*local \w)")
_SCRIPT_PATH_SUFFIX = compile_lazily(r"\"?/[\w/-]{1,100}\.(?:py|sh|m?js)\b")
_LOOKUP_CUE = compile_lazily(r"\bthe (?:discovered|resolved|located|detected)\b|找到的")
_SHELL_PROFILE_CUE = compile_lazily(r"(?i)profile|bashrc|zshrc|environment variables")
_SHELL_STATE_CUE = compile_lazily(
    r"(?i)same (?:shell|bash|call|session|command)|(?:single|one) (?:bash|shell) "
    r"|(?:fresh|new|separate|own) (?:shell|bash)|(?:not|n't|never) (?:persist|survive|carry)"
    r"|\bsubstitut|literal (?:path|value)|同一[个次条]? ?(?:bash|shell|命令)|替换为|代入"
    r"|\b(?:carry|remember|reuse|note|record|keep) [^.\n]{0,60}\b(?:values?|variables?|paths?)\b"
    r"[^.\n]{0,40}\b(?:later|next|below|forward|across)"
    r"|记[住下][^。\n]{0,30}(?:变量|值|路径)"
)
_CARRY_VERBS = r"\b(?i:carry|remember|reuse|replace|substitute|fill in|note|record|keep)\b|记[住下]|替换|沿用"
_CARRY_PREFIX = compile_lazily(rf"(?:{_CARRY_VERBS})[^.。`\n]{{0,40}}(?:`[^`\n]*`(?:,| and|、) ?)*[`${{]*\Z")
_CARRY_SUFFIX = compile_lazily(
    r"[}`]*[^.。`\n]{0,30}(?:(?i:\bforward\b|for later|\b(?:replace|substitute)d?\b)|替换|代入)"
)
_MAX_CARRY_PREFIX_LENGTH = 1000  # characters from the verb to the last variable of its list
_BARE_WORD = compile_lazily(r"(?<![\w${])\w+", re.ASCII)
_PLACEHOLDER_NAME = compile_lazily(r"\{(?<!\$.)(\w+)\}", re.ASCII)
_STANDALONE_EXPANSION = compile_lazily(r"\$\{?(\w++)(?![\w}]*+/)", re.ASCII)
_JSON_KEY = compile_lazily(r'"(\w+)":')
_WORD = compile_lazily(r"\w+")
_PATTERN_TITLE = compile_lazily(r"(?i)\bpatterns?\b")
_SOURCE_COMMAND = compile_lazily(r"(?m)^[ \t]*(?:source|\.) +\S*/")
_STEP_TITLE = compile_lazily(r"(?i)step|phase|stage|\d|第|步骤")
_EXPANSION_WITHOUT_DEFAULT = compile_lazily(r"\$\{?([A-Z_][A-Z0-9_]*)\b(?!:?[-=+])")
_ASSIGNMENT = compile_lazily(r"\b(\w+)=")
_COMMAND_SUBSTITUTION = compile_lazily(r'="?\$\(')
_ALREADY_EXPORTED = compile_lazily(r"HOME|\w*PATH|LANG|TMPDIR")


class UnsetVariable(NamedTuple):
    name: str
    suggestion: str | None  # a defined variable with a similar name
    use_spans: list[Span]
    is_placeholder: bool  # the model writes in the value: the name is no misspelling of a defined one


class CrossBlockUse(NamedTuple):
    expansion: VariableOccurrence
    assignment: VariableOccurrence


class UnexportedRead(NamedTuple):
    name: str
    assignment_span: Span
    read_span: Span
    script_path: str | None  # None if inline code reads the variable
    starts_line: bool  # the assignment is the first word of its line
    is_expanded: bool  # the document also uses it as a shell variable, so it need not be meant for the environment


@once
def _list_undefined_expansions(document: Document) -> list[VariableOccurrence]:
    """Return the expansions of variables that neither their block, the host nor the environment defines."""
    blocks = [
        block
        for block in analyse_shell_blocks(document)
        if block.undefined_expansions and block.is_active and not block.has_external_variables
    ]
    arguments = _WORD.findall(str(document.data["arguments"])) if blocks and document.data.get("arguments") else ()
    undefined: list[VariableOccurrence] = []
    for block in blocks:
        expansions = [
            expansion
            for expansion in block.undefined_expansions
            if not _is_environment_name(expansion.name) and expansion.name not in arguments
            if not is_counterexample(document, expansion.start)
        ]
        undefined += expansions if expansions and not _is_snippet(document, block) else ()
    return undefined


def _is_environment_name(name: str) -> bool:
    return (
        name in _ENVIRONMENT_NAMES
        or name.startswith(_ENVIRONMENT_PREFIXES)
        or bool(_ENVIRONMENT_LIKE_NAME.fullmatch(name))
    )


def _is_snippet(document: Document, block: ShellBlock) -> bool:
    """Return whether `block` is code to copy into a script: part of a function, or under a "pattern" heading."""
    return block.start in _find_pattern_sections(document) or bool(
        _FUNCTION_CODE.search(document.text[block.start : block.end])
    )


@once
def _find_pattern_sections(document: Document) -> IntervalSet:
    headings = (item for item in document.facts.headings if item.level > 1 and "pattern" in item.title.lower())
    return IntervalSet((item.start, item.end) for item in headings if _PATTERN_TITLE.search(item.title))


@once
def _collect_described_names(document: Document) -> set[str]:
    """Return the names that `document` assigns, or describes as values for the model to substitute."""
    text = document.text
    return {*_BARE_WORD.findall(text), *_PLACEHOLDER_NAME.findall(text), *_STANDALONE_EXPANSION.findall(document.prose)}


def _describes_name(document: Document, name: str) -> bool:
    return name.encode() in document.raw and document.cached(
        f"explains {name}", lambda: name in _collect_described_names(document)
    )


def _is_defined_elsewhere(package: Package, document: Document, name: str) -> bool:
    skill = package.paths.find_skill_directory(document)
    # Variables do not persist between skills. A reference or a hook may apply to any skill.
    others = package.documents if document.kind == REFERENCE else package.references
    if any(
        _describes_name(item, name)
        for item in others
        if not skill or package.paths.find_skill_directory(item) in (skill, None)
    ):
        return True
    in_hook = any(name in str(hook.handler) for hook in package.hooks)
    return in_hook or any(name.encode() in code for code in _list_environment_file_writers(package))


def is_exported_by_hook(package: Package, name: str) -> bool:
    """Return whether a script of `package` that writes to `CLAUDE_ENV_FILE` assigns the variable `name`."""
    return any(f"{name}=".encode() in code for code in _list_environment_file_writers(package))


@once
def _list_environment_file_writers(package: Package) -> list[bytes]:
    """Return the content of each script with which a hook may set session variables."""
    directories = ("hooks", "scripts") if package.hooks else ()
    sources = (package.source(file) for name in directories for file in package.tree.walk(f"{package.root}/{name}"))
    writers = filter_sources(package, sources, "writes environment", lambda source: b"CLAUDE_ENV_FILE" in source.raw)
    return [writer.raw for writer in writers]


def _find_unset_candidates(document: Document) -> list[Any]:
    """Return (name, suggestion, use ranges) for each variable that is unset, considering `document` only."""
    expansions = _list_undefined_expansions(document)
    defined_names = frozenset(item.name for block in analyse_shell_blocks(document) for item in block.definitions)
    uses_by_name: dict[str, list[VariableOccurrence]] = {}
    for expansion in expansions:
        if expansion.name not in defined_names:
            uses_by_name.setdefault(expansion.name, []).append(expansion)
    text = document.text
    if not uses_by_name or _SOURCE_COMMAND.search(text) or is_authoring_guide(document):
        return []  # a sourced file may set any variable
    candidates = []
    lengths = set(map(len, defined_names))
    json_keys = set(_JSON_KEY.findall(text))  # from sample output in the prompt
    for name, uses in uses_by_name.items():
        starts_path = any(text.startswith(("/", '"/'), use.end) and text[use.start - 1] in ' "=>' for use in uses)
        # The length test avoids importing the similarity matcher for most names.
        has_similar_length = any(0.7 * length < len(name) < length / 0.7 for length in lengths)
        suggestion = nearest(name, defined_names, 0.85) if has_similar_length else None
        if suggestion and (suggestion.lower() == f"{name}s".lower() or name[-1].isdigit()):
            continue  # an element of a plural or numbered variable
        # A variable outside a path is usually a placeholder for the model to substitute.
        is_typo = suggestion and abs(len(suggestion) - len(name)) <= 1 and not _differs_by_word(name, suggestion)
        if not (is_typo or (starts_path and (suggestion or _is_path_variable(text, name, uses)))):
            continue
        is_looked_up = _LOOKUP_CUE.search(_get_preceding_prose(document, uses[0].start).rstrip()[-120:])
        if not (
            is_looked_up
            or is_substituted_by_model(document, name)
            or name.lower() in json_keys
            or name in _collect_described_names(document)
        ):
            candidates.append((name, suggestion, [use[1:] for use in uses[:6]]))
    return candidates


def _is_path_variable(text: str, name: str, uses: list[VariableOccurrence]) -> bool:
    return bool(_PATH_VARIABLE_NAME.search(name)) or any(_SCRIPT_PATH_SUFFIX.match(text, use.end) for use in uses)


def _get_preceding_prose(document: Document, offset: int) -> str:
    return document.prose[max(offset - 400, 0) : offset]


def _is_procedure(document: Document) -> bool:
    """Return whether the blocks of `document` are sequential steps, and not snippets for a script."""
    if "CLAUDE_ENV_FILE" in document.text or is_authoring_guide(document):
        return False
    steps = (_STEP_TITLE.match(heading.title) for heading in document.facts.headings)
    return document.kind != REFERENCE or any(steps) or len(document.facts.headings) < 3


def _iter_script_reads(
    package: Package, document: Document, block: ShellBlock
) -> Iterator[tuple[VariableOccurrence, str]]:
    """Yield (variable, script path) for each variable that a shipped script run by `block` requires.

    The range of the variable is that of the command.
    """
    effects = document.facts.effects
    first, last = (bisect_left(effects, offset, key=lambda effect: effect.start) for offset in (block.start, block.end))
    for effect in effects[first:last]:
        if effect.type != "run":
            continue
        file = package.paths.resolve(document, effect.argv[find_program_indexes(effect.argv)[-1]]).file
        if file is None or not package.tree.is_file(file):
            continue
        script, is_shell = package.source(file), file.endswith(SHELL_SUFFIXES)
        command = document.text[effect.start : effect.end]
        for name in script.cached(f"environment {is_shell}", partial(_list_required_variables, script, is_shell)):
            # A variable that is passed as an argument need not be exported.
            if name not in command or not re.search(rf"\$\{{?{name}\b(?!\}}?/)", command):
                yield VariableOccurrence(name, effect.start, effect.end), file


def _list_required_variables(script: Source, is_shell: bool) -> list[str]:
    code = script.text
    if is_shell:
        return sorted(set(_EXPANSION_WITHOUT_DEFAULT.findall(code)) - set(_ASSIGNMENT.findall(code)))
    return sorted({read.name for read in find_environment_reads(code)})


def _differs_by_word(name: str, other_name: str) -> bool:
    """Return whether the names have different words at one index, as `OUT_TITLE` and `OUT_FILE` do."""
    words, other_words = name.lower().split("_"), other_name.lower().split("_")
    return len(words) == len(other_words) and any(
        sum((Counter(word) - Counter(other) + (Counter(other) - Counter(word))).values()) > 2
        for word, other in zip(words, other_words, strict=True)
    )


def iter_unset_variables(package: Package) -> Iterator[UnsetVariable]:
    """Yield each variable that starts a path, or is a misspelling, and that nothing in `package` defines."""
    for document in filter(has_shell, package.documents):
        for name, suggestion, ranges in document.cached("unset variables", partial(_find_unset_candidates, document)):
            if not is_user_manual(package, document) and not _is_defined_elsewhere(package, document, name):
                spans = [document.span(*bounds) for bounds in ranges]
                is_placeholder = not suggestion or suggestion.lower() == name.lower()
                yield UnsetVariable(name, suggestion, spans, is_placeholder)


def is_substituted_by_model(document: Document, name: str) -> bool:
    """Return whether a sentence of `document` tells the model to carry or substitute the variable `name`."""
    prose = document.prose
    for offset in iter_identifier_offsets(prose, name):
        window_start = max(offset - _MAX_CARRY_PREFIX_LENGTH, 0)
        start = max(prose.rfind("\n", window_start, offset), window_start)
        if _CARRY_PREFIX.search(prose, start, offset) or _CARRY_SUFFIX.match(prose, offset + len(name)):
            return True
    return False


def find_cross_block_uses(document: Document) -> list[CrossBlockUse]:
    """Return the expansions of variables that only an earlier block assigns, unless the prose accounts for that."""
    expansions = _list_undefined_expansions(document)
    blocks = analyse_shell_blocks(document) if expansions else []
    first_assignments = {
        assignment.name: assignment
        for block in reversed(blocks)
        if block.is_active and not block.has_external_variables
        for assignment in block.assignments
    }
    is_substituted = cache(partial(is_substituted_by_model, document))
    uses = [
        CrossBlockUse(expansion, assignment)
        for expansion in expansions
        if (assignment := first_assignments.get(expansion.name)) and assignment.start < expansion.start
        if not is_substituted(expansion.name)
        if not _SHELL_PROFILE_CUE.search(_get_preceding_prose(document, assignment.start))
    ]
    return uses if uses and _is_procedure(document) and not _SHELL_STATE_CUE.search(document.prose) else []


def is_lost_path(document: Document, use: CrossBlockUse) -> bool:
    """Return whether `use` is in a prompt, and needs a temporary path that the model never sees.

    The model can copy a literal or a printed value, and it can repeat any other computation.
    """
    name, start, end = use.assignment
    value = split_line(document, start, end)[1]
    if document.kind == REFERENCE or not _COMMAND_SUBSTITUTION.match(value):
        return False
    is_printed = re.search(rf"\b(?:echo|printf) [^\n|>]*\$\{{?{name}\b", document.text[end : use.expansion.start])
    return not is_printed and "mktemp" in value


def iter_unexported_reads(package: Package, document: Document) -> Iterator[UnexportedRead]:
    """Yield each variable that a block of `document` assigns without `export` and a child process then reads."""
    for block in analyse_shell_blocks(document):
        if not block.is_active or not block.unexported:
            continue
        reads: list[tuple[VariableOccurrence, str | None]] = [(read, None) for read in block.child_reads]
        reads += _iter_script_reads(package, document, block)
        for name, start, end in {assignment.name: assignment for assignment in reversed(block.unexported)}.values():
            for read, script_path in reads:
                if (
                    read.name == name
                    and read.start > start
                    and not _ALREADY_EXPORTED.fullmatch(name)
                    and not is_counterexample(document, start)
                ):
                    starts_line = not split_line(document, start, end)[0].strip()
                    read_span = document.span(read.start, read.end)
                    is_expanded = bool(re.search(rf"\$\{{?{re.escape(name)}\b", document.text))
                    span = document.span(start, end)
                    yield UnexportedRead(name, span, read_span, script_path, starts_line, is_expanded)
                    break
