"""Expands the names that a prompt defines for a command or a path: in prose, in a code span or in a shell block."""

from collections.abc import Iterator, Sequence

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.ir.facts import ACTIVE_MODALITIES, ALWAYS
from packlint.project.document import Document
lazy from packlint.analysis.paraphrases import get_clause_prefix, has_wording, is_dismissed
lazy from packlint.frontends.shell.command_line import find_program_indexes
lazy from packlint.syntax.markdown import Excerpt
lazy from packlint.syntax.shell import parse_shell

_NAME = r"`[$<{]{0,2}([A-Za-z][\w-]*)[}>]?`\**\s*(?:(?:below|here|above)\s+)?"
_DEFINITION = (
    rf"{_NAME}"
    r"(?:means|stands\s+for|refers\s+to|denotes|abbreviates|expands\s+to|is\s+(?:short(?:hand)?|an\s+alias)\s+for|="
    r"|[均都]?(?:指代?|表示|代表|即|等同?于))"
    r"\s*+(?:(?:this|the(?:\s+following)?)\s+command|(?:以下|下面的?)命令)?\s*+"
)
_LEAD_IN = compile_lazily(rf"{_DEFINITION}[:：]\s*\Z")
_COMMAND = r"[:：]?\s*(?:```\w*\n\s*([^\n`]+)\n\s*```|`([^\n`]+)`)"
_DEFINED_COMMAND = compile_lazily(_DEFINITION + _COMMAND)
# A copula defines only a name that has the syntax of a placeholder or a variable.
_EQUATED_COMMAND = compile_lazily(rf"(?=`[$<{{]){_NAME}(?:is|[是为])\s*+{_COMMAND}")
# "`$CLI` is the absolute path to `bin/cli.js`", "replace `<cli>` with `bin/cli.js`", "`$CLI` 是 `bin/cli.js` 的路径".
_DEFINED_PATH = compile_lazily(
    rf"{_NAME}(?:(?<=[A-Z}}>]`\s)(?:to|with)|is(?:\s+set\s+to)?|means|holds|(?:points|refers|resolves)\s+to|stands\s+for"
    r"|[=:：]|是|设?为|指向?|表示|替换[为成])\s*+"
    r"(?:(?:the|this|skill's|plugin's|absolute|full|resolved|bundled|path|location|script|to|of)\s+"
    r"|(?:本|该|技能|插件|目录|脚本|[下中内的])\s*+){0,8}`([^`\s]+\.\w{1,4}|[^`\s]+/[\w-]+)`"
)
_INLINE_ASSIGNMENT = compile_lazily(r"`((?:export )?[A-Za-z_]\w*=[^`\n]+)`")
_VARIABLE = compile_lazily(r"\$(?:(\w+)|\{(\w+)\})")
_SUBSTITUTION = compile_lazily(r"\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`")
_SCRIPT_PLACEHOLDER = compile_lazily(r"<(?:[\w ./-]*[ /])?([\w-]+\.\w{2,3})>")  # as in `node <path to serve.mjs>`
_PACKAGE_VERSION = compile_lazily(r"(?<=\w)@(?:latest|next|[\^~]?\d[\w.-]*)\Z")
_UNKNOWN_VALUE = "{value}"
_MAX_EXPANSION_COUNT = 3


def is_alias_lead_in(text: str) -> bool:
    """Return whether `text` ends by defining a name for the block that follows it."""
    return bool(_LEAD_IN.search(text))


@once
def _map_aliases(document: Document) -> dict[str, dict[int, list[str]]]:
    """Map each alias in `document` to the argv that it stands for, by the offset of each definition."""
    aliases: dict[str, dict[int, list[str]]] = {}
    for match in (
        *_DEFINED_COMMAND.finditer(document.text, document.body_start),
        *_EQUATED_COMMAND.finditer(document.prose),
    ):
        for command in parse_shell(match[2] or match[3]).commands[:1]:
            aliases.setdefault(match[1], {})[match.start()] = [word.text for word in command.words]
    for match in _DEFINED_PATH.finditer(document.prose):
        aliases.setdefault(match[1], {}).setdefault(match.start(), [match[2]])
    return aliases


def _is_stated(document: Document, offset: int) -> bool:
    is_example = has_wording("<illustration>", get_clause_prefix(document.text, offset))
    return not (is_example or is_dismissed(document, offset))


@once
def _map_assignments(document: Document) -> dict[str, dict[int, str]]:
    """Map each variable that a live shell block or code span of `document` assigns to its values, by offset."""
    shell_starts = {
        fence.start for fence in document.facts.fences if fence.is_shell and fence.when in ACTIVE_MODALITIES
    }
    excerpts = [
        Excerpt(document.text, block.content_ranges)
        for block in document.blocks
        if block.start in shell_starts and block.content_ranges
    ]
    spans = (match.span(1) for match in _INLINE_ASSIGNMENT.finditer(document.prose))
    excerpts += (Excerpt(document.text, [span]) for span in spans if _is_stated(document, span[0]))
    assignments: dict[str, dict[int, str]] = {}
    for excerpt in excerpts:
        for name, value, start, end, scope in parse_shell(excerpt.text).assignments if "=" in excerpt.text else ():
            if scope in ("shell", "export"):
                assignments.setdefault(name, {})[excerpt.to_file_range(start, end)[0]] = value
    return assignments


@once
def _get_read_document_cache(package: Package) -> dict[tuple[Document, bool], list[Document]]:
    return {}


def list_read_documents(package: Package, document: Document, *, only_always: bool = False) -> list[Document]:
    """Return the Markdown files of `package` that `document` itself may read or, with `only_always`, always reads."""
    cache, key = _get_read_document_cache(package), (document, only_always)
    if key not in cache:
        reads = (effect for effect in document.facts.possible if effect.type == "read")
        targets = (read.target for read in reads if not only_always or (read.is_certain and read.when == ALWAYS))
        paths = dict.fromkeys(package.paths.resolve(document, target).file for target in targets)
        cache[key] = [package.get_document(path) for path in paths if path and path.endswith(".md")]
    return cache[key]


def _find_value(package: Package, document: Document, name: str, offset: int) -> str | None:
    """Return the last value of the variable `name` before `offset`, or else its only value in a file always read."""
    if values := _map_assignments(document).get(name):
        return values[max((start for start in values if start <= offset), default=min(values))]
    references = list_read_documents(package, document, only_always=True)
    candidates = {value for other in references for value in _map_assignments(other).get(name, {}).values()}
    return candidates.pop() if len(candidates) == 1 else None


def _mask_substitutions(value: str) -> str:
    return _SUBSTITUTION.sub(_UNKNOWN_VALUE, value)


def expand_path(package: Package, document: Document, path: str, offset: int = 0) -> str:
    """Expand the variables in `path`. In the value of a leading one, a command substitution becomes a placeholder."""
    expanded = package.paths.expand_variables(document, path)
    variable = _VARIABLE.match(expanded)
    value = _find_value(package, document, variable[1] or variable[2], offset) if variable else None
    if not (variable and value) or "mktemp" in value or "/" not in (value := _mask_substitutions(value)):
        return expanded
    return package.paths.expand_variables(document, value) + expanded[variable.end() :]


def _find_definition(package: Package, document: Document, word: str, offset: int) -> list[str] | None:
    """Return the argv that the program `word` stands for at `offset`, by its alias or its assignment."""
    if definitions := _map_aliases(document).get(word.strip("${}<>")):
        return definitions[min(definitions, key=lambda start: abs(start - offset))]
    variable = _VARIABLE.fullmatch(word.replace("[@]", ""))
    value = _find_value(package, document, variable[1] or variable[2], offset) if variable else None
    commands = parse_shell(_mask_substitutions(value).strip("()")).commands if value else []
    return [word.text for word in commands[0].words] if commands else None


def expand_alias(package: Package, document: Document, argv: Sequence[str], offset: int) -> list[str]:
    """Return `argv` with each wrapper, interpreter and program replaced by its definition at `offset`, if any."""
    expanded, expanded_names = list(argv), set()
    for _ in range(_MAX_EXPANSION_COUNT):
        for index in find_program_indexes(expanded):
            name = expanded[index]
            if name not in expanded_names and (definition := _find_definition(package, document, name, offset)):
                expanded[index : index + 1] = definition
                expanded_names.add(name)
                break
        else:
            break
    return expanded


def iter_command_lines(
    package: Package, document: Document, argv: Sequence[str], offset: int
) -> Iterator[Sequence[str]]:
    """Yield `argv`, then its expansions at `offset`: a variable or an alias may hold the program and interpreter."""
    yield argv
    expanded = [package.paths.expand_variables(document, word) for word in argv]
    if expanded[0] != argv[0] and " " in document.facts.variables.get(argv[0].strip("${}"), ""):
        expanded[:1] = expanded[0].replace(package.root, "").split()
    if expanded != list(argv):
        yield expanded
    if any(map(_SCRIPT_PLACEHOLDER.fullmatch, argv)):
        yield [_SCRIPT_PLACEHOLDER.sub(r"\1", word) for word in argv]
    if any(map(_PACKAGE_VERSION.search, argv)):
        yield [_PACKAGE_VERSION.sub("", word) for word in argv]
    if (aliased := expand_alias(package, document, argv, offset)) != list(argv):
        yield aliased
