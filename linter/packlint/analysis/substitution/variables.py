"""Host variables. The host replaces their exact braced form in a loaded prompt, and sets none in the shell."""

import re
from collections.abc import Iterator
from enum import StrEnum, auto
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.analysis.sentences import split_sentence
from packlint.core.diagnostics import Edit, Fix, Span
from packlint.core.file_types import SCRIPT_SUFFIXES
from packlint.core.interval_set import IntervalSet
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.text import iter_identifier_offsets
from packlint.host import get_host_spec
from packlint.ir.facts import EXAMPLE, FORBIDDEN
from packlint.project.document import AGENT, REFERENCE, SKILL, Document, find_enclosing_fence
from packlint.project.location import PLUGIN
lazy from packlint.analysis.fix_safety import find_shell_context, is_safe_edit
lazy from packlint.analysis.text_context import ends_with_execution_verb, get_line_text, is_authoring_guide, split_line
lazy from packlint.frontends.shell.context import Quoting

_PLUGIN_VARIABLES = ("CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA")
_DIRECTORY_VARIABLES = (*_PLUGIN_VARIABLES, "CLAUDE_SKILL_DIR", "CLAUDE_PROJECT_DIR")
_VARIABLE = compile_lazily(r"\$(?:\{(CLAUDE_[A-Z_]+)(:?[-?=+][^}\n]{0,200})?\}|(CLAUDE_[A-Z_]+)\b)")
_DIRECTORY_PATH = compile_lazily(r"\$\{(?:" + "|".join(_DIRECTORY_VARIABLES) + r")\}[\w./-]*")
_SYNOPSIS_TAIL = compile_lazily(r"(?m)\S*(?: +\[[^\]\n]+\])+[ \r]*$")
_PATH_TAIL = compile_lazily(r'"?(/[\w./-]*\w)')
_SKILL_PAGE_PATH = compile_lazily(r"\$CLAUDE_SKILL_DIR/[\w./-]+\.md`")
_EMPTINESS_TEST = compile_lazily(r"(?:\[|\btest) +(?:! +)?-[nz] +\"?$")
_ENVIRONMENT_NAME = compile_lazily(r"CLAUDE_(?:CODE|CONFIG|HOME|ENV|PLUGIN_OPTION)")
_ASSIGNMENT = compile_lazily(r"(CLAUDE_[A-Z_]+)=")
_ASSIGNMENT_TARGET = compile_lazily(r'(\w+)="?$')
_CANDIDATE_LOOP = compile_lazily(r"\s*for \w+ in +[^\s;]+ +[^\s;]")
_BARE_NAME = compile_lazily(r"CLAUDE_(?<![${].{7})[A-Z_]+\b")
_FALLBACK = compile_lazily(r":?[-=].|:?\+")
_WORKING_DIRECTORY_FALLBACK = compile_lazily(r":?[-=](?:\.[\w./-]*|\$PWD|\$\(pwd\))")
_EXPLANATION_CUE = compile_lazily(
    r"(?i)substitut|replac|resolv|expand|stands for|\b(?:means|is the|unset|not set|empty|literal)\b"
    r"|替换|解析|展开|即|指"
)
_DELEGATION_CUE = compile_lazily(r"(?i)\b(?:dispatch|spawn|delegat|sub-?agent)|子代理|派发")
_ALTERNATIVE_CUE = compile_lazily(r"(?i)[^`\s]*`[ ,，(（]*(?:if (?:it is )?(?:available|set)\b|如果?可用|若可用)")
_PRINT_PREFIX = compile_lazily(r"""(?:^|[`;]|&&)\s*echo [^`;&|(]*$""")
_OUTPUT_CONSUMER = compile_lazily(r"[^`;&]*[|>]")
_PATH_SUFFIX = compile_lazily(r'\}?"?/')
_CLOSING_QUOTE = compile_lazily(r'\}*"')
_FILE_UTILITY_PREFIX = compile_lazily(r"(?:^|[`;&|(])\s*(?:find|ls|grep|rg|cp|mv|rsync|du|tree|realpath) [^`;&|]*$")
_CODE_SPAN = compile_lazily(r"`[^`]*`")
_USER_CONFIG_VARIABLE = compile_lazily(r"\$\{user_config\.(\w+)\}")


class VariableProblem(StrEnum):
    UNKNOWN_NAME = auto()
    IN_REFERENCE = auto()
    OUTSIDE_PLUGIN = auto()
    SKILL_DIRECTORY_IN_AGENT = auto()
    INEXACT_FORM = auto()  # no braces, or a shell operator inside them
    WORKING_DIRECTORY_FALLBACK = auto()


class UnsubstitutedVariable(NamedTuple):
    problem: VariableProblem
    name: str
    text: str  # as written
    span: Span
    edit: Edit | None  # to the form that the host replaces
    is_edit_safe: bool


class UnavailableOption(NamedTuple):
    key: str
    span: Span
    is_sensitive: bool  # False if the option is not declared
    declared_keys: frozenset[str]


class UnquotedPath(NamedTuple):
    path: str
    span: Span
    fix: Fix


def _is_example_or_comment(document: Document, offset: int) -> bool:
    is_comment = find_enclosing_fence(document, offset) and get_line_text(document, offset).lstrip().startswith("#")
    return bool(is_comment) or offset in _find_example_ranges(document)


@once
def _find_example_ranges(document: Document) -> IntervalSet:
    """Return the ranges of examples, prohibitions, data blocks and script file contents."""
    ranges = [(effect.start, effect.end) for effect in document.facts.inert if effect.when in (EXAMPLE, FORBIDDEN)]
    for fence in document.facts.fences:
        if fence.when in (EXAMPLE, FORBIDDEN) or fence.language in ("json", "jsonc", "yaml", "markdown", "md"):
            ranges.append((fence.start, fence.end))
        elif (shebang := document.text.find("#!/", fence.start, fence.end)) >= 0:
            ranges.append((shebang, fence.end))
    return IntervalSet(ranges)


@once
def _find_instruction_ranges(document: Document) -> IntervalSet:
    shell_ranges = [(fence.start, fence.end) for fence in document.facts.fences if fence.is_shell]
    return IntervalSet(shell_ranges + [(effect.start, effect.end) for effect in document.facts.effects])


@once
def _collect_assigned_names(document: Document) -> set[str]:
    return set(_ASSIGNMENT.findall(document.text))


@once
def _collect_mentioned_names(document: Document) -> set[str]:
    return set(_BARE_NAME.findall(document.text))


def _classify_variable(document: Document, match: re.Match[str]) -> VariableProblem | None:
    """Return why the host does not replace the `_VARIABLE` match, or None if it does or that is intended."""
    name, default = match[1] or match[3], match[2] or ""
    is_path = document.text.startswith(("/", '"/'), match.end())
    if name not in get_host_spec().substituted_variables:
        is_similar = name.startswith(("CLAUDE_PLUGIN", "CLAUDE_SKILL", "CLAUDE_PROJECT")) and "OPTION" not in name
        is_unknown_path = is_path and not _ENVIRONMENT_NAME.match(name)
        is_similar &= is_path or match.start() in _find_instruction_ranges(document) or document.kind != REFERENCE
        if default or not (is_similar or is_unknown_path) or name in _collect_mentioned_names(document):
            return None
        return VariableProblem.UNKNOWN_NAME
    is_probe = default in (":-", "-") and not is_path  # the code handles an empty value
    if is_probe or _FALLBACK.match(default) or name in _collect_assigned_names(document):
        return None
    if not (is_path or match.start() in _find_instruction_ranges(document)):
        return None
    if document.kind == REFERENCE:
        is_user_documentation = document.path.endswith(("/README.md", "/CHANGELOG.md"))
        if name == "CLAUDE_SESSION_ID" or is_user_documentation:
            return None
        return VariableProblem.IN_REFERENCE if match.start() in _find_instruction_ranges(document) else None
    if name in _PLUGIN_VARIABLES and not document.in_plugin and "/.claude/" in document.path:
        return VariableProblem.OUTSIDE_PLUGIN
    if name == "CLAUDE_SKILL_DIR" and document.kind == AGENT:
        return VariableProblem.SKILL_DIRECTORY_IN_AGENT
    return None if match[0] == f"${{{name}}}" else VariableProblem.INEXACT_FORM


def is_executed(document: Document, offset: int) -> bool:
    """Return whether `offset` is in a command, where no model corrects the path, or in an access with no known base.

    The host gives a skill its directory, from which the model resolves a path in prose.
    """
    if fence := find_enclosing_fence(document, offset):
        return fence.is_shell or document.kind != REFERENCE or _is_in_effect(document, offset, ("run",))
    if document.kind == REFERENCE:
        before, after = split_line(document, offset, offset)
        is_bare_path = before.endswith("`") and " " not in after.partition("`")[0]
        is_command = not is_bare_path or ends_with_execution_verb(before[:-1])
        return is_command and not before.lstrip().startswith(">") and _is_in_effect(document, offset, ("run",))
    is_skill_page = document.kind == SKILL and _SKILL_PAGE_PATH.match(document.text, offset)
    return not is_skill_page and _is_in_effect(document, offset, ("run", "read", "write"))


def _is_in_effect(document: Document, offset: int, effect_types: tuple[str, ...]) -> bool:
    return any(
        effect.start <= offset < effect.end
        and effect.type in effect_types
        and (effect.is_stated or effect.via == "load" or bool(find_enclosing_fence(document, offset)))
        for effect in document.facts.effects
    )


def is_tested_for_emptiness(document: Document, name: str) -> bool:
    """Return whether `document` allows for an empty variable `name`, and so has another source for the path."""
    if re.search(rf"(?m)^[ \t]*# [^\n`]*\${name}(?![\w/]|\"/)", document.text):
        return True  # a comment on the variable itself, in any language
    # "The variable" is `name` unless a code span has named another one since.
    subject = rf"\$\{{?{name}\}}?`?|{name}\b(?:(?!`\$)[\s\S]){{0,1000}}?\bthe variable"
    condition = rf"(?:{subject}) is \**(?:unset|not set|empty|unavailable)\b"
    if re.search(rf"{condition}(?![^.\n]{{0,80}}\b(?i:stop|abort|exit|fail|report|tell)\b)", document.text):
        return True
    return bool(re.search(rf'-[nz] "\$\{{?{name}\b', document.text)) and "else" in document.text


def has_fallback_path(document: Document, offset: int) -> bool:
    """Return whether the path at `offset` has an alternative: in its sentence, a `for` loop or a reassignment."""
    fence = find_enclosing_fence(document, offset)
    if fence is None:
        return bool(_ALTERNATIVE_CUE.match(split_sentence(document, offset, offset)[1]))
    before, after = split_line(document, offset, offset)
    if _CANDIDATE_LOOP.match(before + after):
        return True
    target = _ASSIGNMENT_TARGET.search(before)
    return bool(
        target and re.search(rf"(?:\|\||&&|\bthen|\belse)[\s{{]+{target[1]}=", document.text[offset : fence.end])
    )


def is_empty_value_tolerated(document: Document, variable: UnsubstitutedVariable) -> bool:
    """Return whether the command at `variable` builds no wrong path from its empty value.

    A script takes an empty project directory for the working directory, but `find` rejects it, and the shell drops it
    if it is not quoted. A printed value only matters if the prompt has no other.
    """
    before, after = split_line(document, variable.span.start, variable.span.end)
    if _PRINT_PREFIX.search(before) and not _OUTPUT_CONSUMER.match(after):
        is_substituted = variable.problem == VariableProblem.INEXACT_FORM
        return is_substituted and f"${{{variable.name}}}" in document.text[document.body_start :]
    is_path = _PATH_SUFFIX.match(after) or _ASSIGNMENT_TARGET.search(before) or _FILE_UTILITY_PREFIX.search(before)
    return variable.name == "CLAUDE_PROJECT_DIR" and not is_path and bool(_CLOSING_QUOTE.match(after))


def is_contributor_note(package: Package, document: Document, name: str) -> bool:
    """Return whether `document` is a project's reference outside any skill, which only describes a plugin."""
    is_project_file = document.kind == REFERENCE and not document.in_plugin and "/.claude/" in document.path
    return is_project_file and name in _PLUGIN_VARIABLES and not package.paths.find_skill_directory(document)


def is_in_synopsis(document: Document, variable: UnsubstitutedVariable) -> bool:
    """Return whether the program at `variable` has only optional operands, as in `check.sh [FILE]`."""
    return bool(_SYNOPSIS_TAIL.match(document.text, variable.span.end))


def is_value_given_by_prompt(package: Package, reference: Document, name: str) -> bool:
    """Return whether the host substitutes the variable `name` in a prompt that may lead to `reference`."""
    skill_directory = package.paths.find_skill_directory(reference)
    file_name = reference.path.rpartition("/")[2]
    return any(
        (not skill_directory or prompt.path == f"{skill_directory}/SKILL.md" or file_name in prompt.text)
        and f"${{{name}}}" in prompt.text[prompt.body_start :]
        and not _delegates_file(prompt, file_name)
        for prompt in package.prompts
    )


def _delegates_file(prompt: Document, file_name: str) -> bool:
    """Return whether a sentence of `prompt` passes `file_name` to a subagent, which does not see `prompt`."""
    offsets = (match.start() for match in re.finditer(re.escape(file_name), prompt.text))
    return any(_DELEGATION_CUE.search("".join(split_sentence(prompt, offset, offset))) for offset in offsets)


def explains_variable(document: Document, name: str) -> bool:
    """Return whether a sentence of `document` says what the variable `name` stands for, or that it is not set."""
    prose = document.prose
    return any(
        _EXPLANATION_CUE.search(_CODE_SPAN.sub("", "".join(split_sentence(document, offset, offset))))
        for offset in iter_identifier_offsets(prose, name)
        if not prose.startswith(("/", "}/", '}"/'), offset + len(name))
    )


def _is_literal(document: Document, variable: re.Match[str]) -> bool:
    """Return True if quoting makes `variable` data. A single-quoted path is not data: it was meant to expand."""
    if not variable[3] and not variable[2] and document.kind != REFERENCE:
        return False  # the host substitutes the braced form whatever its quoting
    context = find_shell_context(document, variable.start())
    if context is None:
        return document.text[variable.start() - 1] == "\\"
    is_path = document.text.startswith("/", variable.end())
    return context.is_literal_text or (context.quoting == Quoting.SINGLE and not is_path)


def _is_safe_to_brace(document: Document, edit: Edit) -> bool:
    if document.text.startswith("${", edit.span.start):  # the edit would drop an operator such as `:?`
        return False
    if _EMPTINESS_TEST.search(document.text, max(edit.span.start - 16, 0), edit.span.start):
        return False  # substitution would make a test of the environment constant
    context = find_shell_context(document, edit.span.start)
    return (context is None or context.is_expanded) and is_safe_edit(document, edit)


def _has_working_directory_fallback(document: Document, match: re.Match[str]) -> bool:
    """Return whether a plugin or skill directory falls back to the working directory, which is the user's project."""
    is_root = match[1] in ("CLAUDE_PLUGIN_ROOT", "CLAUDE_SKILL_DIR") and document.kind != REFERENCE
    return is_root and bool(_WORKING_DIRECTORY_FALLBACK.fullmatch(match[2] or ""))


def _starts_shipped_script_path(package: Package, document: Document, variable: re.Match[str]) -> bool:
    """Return whether `variable` starts the path of a script that `package` ships. Such a path is no example."""
    tail = _PATH_TAIL.match(document.text, variable.end())
    is_script = tail and tail[1].endswith(SCRIPT_SUFFIXES)
    return bool(tail and is_script and package.paths.resolve(document, variable[0] + tail[1]).file)


def iter_unsubstituted_variables(package: Package, document: Document) -> Iterator[UnsubstitutedVariable]:
    """Yield each host variable in the instructions of `document` that the host does not replace."""
    if "CLAUDE_" not in document.text:
        return
    for match in _VARIABLE.finditer(document.text, document.body_start):
        problem = _classify_variable(document, match)
        if problem is None and _has_working_directory_fallback(document, match):
            problem = VariableProblem.WORKING_DIRECTORY_FALLBACK
        if problem is None or _is_example_or_comment(document, match.start()) or _is_literal(document, match):
            continue
        if is_authoring_guide(document) and not _starts_shipped_script_path(package, document, match):
            continue
        name, span = match[1] or match[3], document.span(*match.span())
        is_fixable = problem in (VariableProblem.INEXACT_FORM, VariableProblem.WORKING_DIRECTORY_FALLBACK)
        edit = Edit(span, f"${{{name}}}") if is_fixable else None
        yield UnsubstitutedVariable(
            problem, name, match[0], span, edit, bool(edit and _is_safe_to_brace(document, edit))
        )


def iter_unavailable_options(package: Package) -> Iterator[UnavailableOption]:
    """Yield each `${user_config.KEY}` in a prompt whose option is undeclared or sensitive."""
    for document in package.prompts if package.kind == PLUGIN else ():
        if b"${user_config." not in document.raw or is_authoring_guide(document):
            continue
        channels = package.get_manifest_value("channels")
        channel_tables = (
            [channel for channel in channels if isinstance(channel, dict)] if isinstance(channels, list) else []
        )
        tables = [package.get_manifest_value("userConfig"), *(channel.get("userConfig") for channel in channel_tables)]
        options = {key: option for table in tables if isinstance(table, dict) for key, option in table.items()}
        declared_keys = frozenset(options)
        for match in _USER_CONFIG_VARIABLE.finditer(document.text, document.body_start):
            key, option = match[1], options.get(match[1])
            is_undeclared = option is None and key not in ("X", "KEY", "NAME")
            is_sensitive = isinstance(option, dict) and option.get("sensitive") is True
            if (is_undeclared or is_sensitive) and not _is_example_or_comment(document, match.start()):
                yield UnavailableOption(key, document.span(*match.span()), is_sensitive, declared_keys)


def iter_unquoted_paths(document: Document, via: str) -> Iterator[UnquotedPath]:
    """Yield each unquoted path from a host directory variable, in the commands whose `Effect.via` is `via`."""
    if document.kind == REFERENCE or "${CLAUDE_" not in document.text:
        return
    # A permission rule is matched against the command's text, which a quote would change.
    allowed = str(document.frontmatter.get("allowed-tools"))
    commands = (effect for effect in document.facts.effects if effect.type == "run" and effect.via == via)
    paths = {
        match.span(): match[0]
        for effect in commands
        for match in _DIRECTORY_PATH.finditer(document.text, effect.start, effect.end)
    }
    for (start, end), path in paths.items():
        if any(prefix + path.partition("/")[0] in allowed for prefix in "( "):
            continue
        context = find_shell_context(document, start)
        if context and context.quoting in (Quoting.UNQUOTED, Quoting.UNKNOWN):
            edit = Edit(document.span(start, end), f'"{path}"')
            fix = Fix((edit,), safe=context.quoting == Quoting.UNQUOTED and is_safe_edit(document, edit))
            yield UnquotedPath(path, edit.span, fix)
