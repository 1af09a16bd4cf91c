"""The capabilities in what a prompt or a reference may order."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple
lazy import textwrap

from packlint.analysis.package import Package
from packlint.cache.codec import decode_json
from packlint.core.diagnostics import Span
from packlint.core.file_types import is_markdown
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.paths import is_within
from packlint.ir.facts import ACTIVE_MODALITIES, COMMENTED, FORBIDDEN, MENTIONED, Effect
from packlint.ir.instruction import SyntaxKind
from packlint.ir.operations import INSTALL_ARGV, TESTS_ARGV, OperationType
from packlint.project.document import Document, find_enclosing_fence
from packlint.project.references import files_read
lazy from packlint.analysis.capabilities.commands import (
    add_command,
    add_file_access,
    add_operands,
    add_url,
    add_variable,
)
lazy from packlint.analysis.capabilities.records import (
    CapabilityKind,
    DirectEffects,
    ScriptEdge,
    Unanalysed,
    Use,
    create_effects,
)
lazy from packlint.analysis.capabilities.scripts import add_module, add_summary, resolve_word
lazy from packlint.analysis.capabilities.shipped_scripts import (
    collect_function_names,
    collect_shipped_functions,
    iter_named_scripts,
)
lazy from packlint.analysis.scripts.reachability import locate_script
lazy from packlint.frontends.prompt.lexicon import KNOWN_PROGRAMS
lazy from packlint.frontends.script import summarize_script
lazy from packlint.frontends.shell.command_effects import find_interpreter_language
lazy from packlint.frontends.shell.command_line import find_program_indexes
lazy from packlint.frontends.shell.installers import PROJECT_DEPENDENCIES
lazy from packlint.frontends.shell.programs import SHELL_VARIABLES, SHELLS, SOURCE_BUILTINS
lazy from packlint.ir.script import AccessMode, Language, OpaqueReason, ScriptSummary

_ACCESSES = frozendict(
    {
        OperationType.READ.value: ("Read", AccessMode.READ),
        OperationType.WRITE.value: ("Write", AccessMode.WRITE),
        OperationType.DELETE.value: ("Bash", AccessMode.DELETE),
    }
)
_CODE_LANGUAGES = frozenset(("python", "py", "javascript", "js", "typescript", "ts", "ruby", "powershell", "pwsh"))
# A single-quoted string and a comment are matched first, because the shell expands nothing in them.
_EXPANSION = compile_lazily(r"(?m)(?<![\w\"])'[^'\"\n]*'|(?:^|\s)#.*|(?<!\\)\$\{?([A-Z][A-Z0-9_]+)\b")
_ASSIGNMENT = compile_lazily(
    r"(?m)(?<![\w$])([A-Z][A-Z0-9_]+)\+?=(?!\"?\$\{?\1\b)|\b(?:for|read(?: -\w+)*) ([A-Z][A-Z0-9_ ]+)"
)
# An assignment to such a name shows the user how to set it.
_SECRET_NAME = compile_lazily(r"_(?:KEY|TOKEN|SECRET|PASSWORD)=")
_EXPORT = compile_lazily(r"\bexport +$")
_HERE_DOCUMENT = compile_lazily(r"(?s)[^\n]*?<<-? *['\"]?(\w+)['\"]?[^\n]*\n.*?\n[ \t]*\1\b")
_FETCH = compile_lazily(
    r"(?i)(?:\b(?:web_?fetch|fetch|download)\b|抓取|下载)[^\n.;。]{0,80}?(https?://[^\s)>`\"'\]，。）]*[\w/])"
)
_RUN_VERB = compile_lazily(r"(?i)(?:\b(?:run|runs|running|execute|launch)|运行|执行)[\s:：*]*`+$")
_OPTION = compile_lazily(r"--?[A-Za-z]")
_COMMAND_COLUMN_TITLE = compile_lazily(r"(?i)[\s*]*(?:commands?|run|fix|命令|指令)[\s*]*")
_NEGATION = compile_lazily(r"(?i)(?:\b(?:never|not|don't)|不要|禁止) ?$")


class ToolCall(NamedTuple):
    tool: str  # empty for a `!` command, which the host runs itself
    argument: str


class DocumentEffects(NamedTuple):
    calls: list[tuple[ToolCall, DirectEffects]]
    references: list[tuple[str, Span]]  # the Markdown files of the package that it reads or names


def extract_document_effects(package: Package, document: Document) -> DocumentEffects:
    result = DocumentEffects([], [])
    functions = collect_function_names(document.text)
    call = ToolCall("Bash", "")
    for effect in (*document.facts.possible, *_collect_table_commands(document)):
        effects = create_effects()
        if effect.argv and effect.argv[0] not in functions:
            call = ToolCall("" if effect.via == SyntaxKind.LOAD else "Bash", " ".join(effect.argv))
            _add_run(effects, package, document, effect)
            result.calls.append((call, effects))
        elif effect.type in _ACCESSES:
            tool, mode = _ACCESSES[effect.type]
            add_file_access(effects, mode, effect.target, document.span_of(effect))
            # An operand or a redirection belongs to the command before it.
            is_operand = effect.via in (SyntaxKind.SHELL, SyntaxKind.LOAD)
            result.calls.append((call if is_operand else ToolCall(tool, effect.target), effects))
    result.references.extend(_iter_references(package, document))
    result.calls.extend(_iter_fetches(document))
    result.calls.append((ToolCall("Bash", ""), _extract_remaining_effects(package, document, result)))
    _remove_inherited_assignments(package, document, result)
    return result


@once
def _collect_table_commands(document: Document) -> list[Effect]:
    """Return the mentioned commands in a table's column of commands, from which the model may select one to run."""
    mentions = [effect for effect in document.facts.inert if effect.argv and effect.when == MENTIONED]
    if not mentions or "|" not in document.text:
        return []
    cells = [
        cell
        for row in document.blocks
        if row.header
        for title, cell in zip(row.header.cells, row.cells, strict=False)
        if _COMMAND_COLUMN_TITLE.fullmatch(document.text, title.start, title.end)
        and document.text[cell.start : cell.end].lstrip().startswith("`")
    ]
    return [effect for effect in mentions if any(cell.start <= effect.start < cell.end for cell in cells)]


def _remove_inherited_assignments(package: Package, document: Document, result: DocumentEffects) -> None:
    """Remove each variable that another Markdown file of the same skill assigns."""
    directory = package.paths.find_skill_directory(document)
    if directory and any(use.kind is CapabilityKind.ENVIRONMENT for _, effects in result.calls for use in effects.uses):
        paths = filter(is_markdown, package.paths.list_files(directory))
        names = {name for path in paths for name in _collect_assigned_variables(package.get_document(path))}
        for _, effects in result.calls:
            effects.uses[:] = [
                use for use in effects.uses if use.kind is not CapabilityKind.ENVIRONMENT or use.target not in names
            ]


def _iter_references(package: Package, document: Document) -> Iterator[tuple[str, Span]]:
    """Yield each Markdown file that `document` may read. A mention or a glob counts only for a skill's own files."""
    skill_directory = package.paths.find_skill_directory(document)
    for effect in (*document.facts.possible, *document.facts.inert):
        if effect.type in (OperationType.READ, OperationType.MENTION) and effect.when != FORBIDDEN:
            paths = files_read(package, document, effect)
            is_direct_read = effect.type == OperationType.READ and effect.when in ACTIVE_MODALITIES and len(paths) == 1
            for path in (path for path in paths if is_markdown(path) and is_within(path, package.root)):
                is_own = skill_directory and is_within(path, skill_directory)
                if is_direct_read or is_own or "references/" in package.relative(path):
                    yield path, document.span_of(effect)


def _add_run(effects: DirectEffects, package: Package, document: Document, effect: Effect) -> None:
    argv, span = effect.argv, document.span_of(effect)
    if argv == INSTALL_ARGV:
        effects.uses.append(Use(CapabilityKind.INSTALL, PROJECT_DEPENDENCIES, span))
    if argv in (INSTALL_ARGV, TESTS_ARGV) or argv[0].rfind("/") == 0:  # the latter is a slash command
        return
    location = locate_script(package, document, argv)

    def resolve(word: str) -> str | None:
        return location[1] if location and word == argv[location[0]] else resolve_word(package, document.path, word)

    add_command(effects, argv[1:] if argv[0] in SOURCE_BUILTINS and location else argv, span, resolve)
    _demote_doubtful_programs(effects, package, document, effect)
    add_operands(effects, [_expand_variables(package, document, word) for word in argv], span)
    _add_variables(effects, document, effect.start, effect.end)
    last_index = find_program_indexes(argv)[-1]
    if argv[0] == "eval":
        effects.unanalysed.append(Unanalysed(span, OpaqueReason.EVALUATED_CODE))
    elif find_interpreter_language(argv[last_index]) and not (argv[last_index] in SHELLS and "-c" in argv):
        _add_inline_code(effects, package, document, effect)


def _demote_doubtful_programs(effects: DirectEffects, package: Package, document: Document, effect: Effect) -> None:
    """Move each program of `effect` that may be a word, a function, a subcommand or a skill to `unanalysed`."""
    fence = find_enclosing_fence(document, effect.start)
    has_run_verb = _RUN_VERB.search(document.text, max(effect.start - 24, 0), effect.start)
    has_option = any(_OPTION.match(word) for word in effect.argv[1:])
    # A shell block may hold a configuration file (`key = value`) or a sentence.
    is_text = effect.argv[1:2] == ("=",) or (effect.argv[0].istitle() and effect.argv[0].isalpha() and not has_option)
    is_command = effect.via in (SyntaxKind.LOAD, SyntaxKind.ACTION) or (
        effect.is_certain and not is_text and (fence or has_run_verb or has_option)
    )
    for use in [use for use in effects.uses if use.kind is CapabilityKind.PROGRAM and use.target not in KNOWN_PROGRAMS]:
        if (
            not is_command
            or package.find_skill(use.target)
            or use.target in collect_shipped_functions(package)
            or (not fence and _is_script_subcommand(package, document, use.target))
        ):
            effects.uses.remove(use)
            effects.unanalysed.append(Unanalysed(use.span, "possible command", use.target))


def _is_script_subcommand(package: Package, document: Document, name: str) -> bool:
    """Return whether `document` passes `name` as the first argument to a script of `package`."""
    return any(
        name in effect.argv[1:]
        and (location := locate_script(package, document, effect.argv))
        and effect.argv.index(name, 1) == location[0] + 1
        for effect in document.facts.possible
    )


def _expand_variables(package: Package, document: Document, word: str) -> str:
    """Return `word` with the variables of `document` expanded, if that makes it a URL."""
    expanded = package.paths.expand_variables(document, word) if "$" in word else word
    return expanded if "://" in expanded else word


def _add_inline_code(effects: DirectEffects, package: Package, document: Document, effect: Effect) -> None:
    """Record the code that an interpreter receives as an operand, in a here-document or from a pipe."""
    text, span = document.text, document.span_of(effect)
    fence = find_enclosing_fence(document, effect.start)
    here_document = _HERE_DOCUMENT.match(text, effect.start, fence.end) if fence else None
    if here_document or not {"-c", "-e", "-p", "--eval"}.isdisjoint(effect.argv):
        line = text[text.rfind("\n", 0, effect.start) + 1 : effect.start]
        indentation = line[: len(line) - len(line.lstrip())]
        code = textwrap.dedent(indentation + text[effect.start : here_document.end() if here_document else effect.end])
        summary = document.cached(
            f"inline summary {effect.start}",
            partial(summarize_script, Language.SHELL, code),
            partial(decode_json, ScriptSummary),
        )
        assigned = _collect_assigned_variables(document)
        environment = [symbol for symbol in summary.environment if symbol.name not in assigned]
        add_summary(effects, package, document.path, summary._replace(environment=environment), lambda *_: span)
        for item in summary.imports:
            add_module(effects, item.module, span)
    elif text[max(effect.start - 8, 0) : effect.start].rstrip().endswith("|"):
        effects.unanalysed.append(Unanalysed(span, OpaqueReason.EVALUATED_CODE))


@once
def _collect_assigned_variables(document: Document) -> set[str]:
    """Return the names that are not inherited from the environment. An exported literal is a setting."""
    names = {"ARGUMENTS", "BASH_SOURCE", *SHELL_VARIABLES}
    for match in _ASSIGNMENT.finditer(document.text):
        is_derived = document.text.startswith(("$", '"$'), match.end())
        if is_derived or (
            not _SECRET_NAME.search(match[0])
            and not _EXPORT.search(document.text, max(match.start() - 12, 0), match.start())
        ):
            names.update((match[1] or match[2]).split())
    return names


def _add_variables(effects: DirectEffects, document: Document, start: int, end: int) -> None:
    for match in _EXPANSION.finditer(document.text, start, end) if "$" in document.text[start:end] else ():
        if match[1] and match[1] not in _collect_assigned_variables(document):
            add_variable(effects, match[1], document.span(*match.span(1)))


def _iter_fetches(document: Document) -> Iterator[tuple[ToolCall, DirectEffects]]:
    """Yield a call for each URL that the prose says to fetch or download."""
    for match in _FETCH.finditer(document.prose) if "://" in document.text else ():
        if not _NEGATION.search(document.text, max(match.start() - 8, 0), match.start()):
            effects = create_effects()
            add_url(effects, match[1], document.span(*match.span(1)))
            yield ToolCall("WebFetch", f"domain:{effects.uses[0].target}" if effects.uses else ""), effects


def _extract_remaining_effects(package: Package, document: Document, known: DocumentEffects) -> DirectEffects:
    """Return the effects outside the commands in `known`: variables in assignments and tests, and named scripts."""
    effects = create_effects()
    for fence in (fence for fence in document.facts.fences if fence.when in ACTIVE_MODALITIES):
        if fence.is_shell:
            _add_variables(effects, document, fence.start, fence.end)
        elif fence.language in _CODE_LANGUAGES:
            effects.unanalysed.append(Unanalysed(document.span(fence.start), "code block", fence.language))
    known_spans = {use.span for _, direct in known.calls for use in direct.uses}
    effects.uses[:] = [use for use in effects.uses if use.span not in known_spans]
    known_paths = {edge.path for _, direct in known.calls for edge in direct.scripts}
    for path, start, end in iter_named_scripts(package, document.text, document.path):
        if path not in known_paths:
            effects.scripts.append(ScriptEdge(path, document.span(start, end)))
    # The model reads the raw text, so neither a directive nor a comment may hide an order from the audit.
    for directive in document.facts.directives:
        effects.unanalysed.append(Unanalysed(document.span(directive.start, directive.end), "packlint directive"))
    for effect in document.facts.inert:
        if effect.argv and effect.when != FORBIDDEN and effect not in _collect_table_commands(document):
            reason = "command in a comment" if effect.when == COMMENTED else "example command"
            effects.unanalysed.append(Unanalysed(document.span_of(effect), reason))
    if document.read_error:
        effects.unanalysed.append(Unanalysed(document.span(), "unreadable", document.read_error))
    return effects
