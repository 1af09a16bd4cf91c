"""Validates flags and sub-commands against a script's summary, where no parser declares a full grammar.

A word is reported only if the script neither compares its arguments with it nor has it anywhere in its code.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from fnmatch import fnmatchcase
from itertools import takewhile
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.paths import parent
from packlint.core.suggestions import nearest
from packlint.core.text import iter_offsets
from packlint.project.document import Document
lazy from packlint.analysis.cli_usage.argv import build_argv_words, is_flag, is_literal_argument
lazy from packlint.analysis.cli_usage.evidence import has_placeholder_name, is_program_inferred
lazy from packlint.analysis.cli_usage.ordered_flags import iter_ordered_flags
lazy from packlint.analysis.cli_usage.spec_extractor import CliSpecExtractor, EntryPoint
lazy from packlint.analysis.cli_usage.wrappers import find_forwarded_script
lazy from packlint.analysis.host_commands import HostCommand, mask_comment_lines
lazy from packlint.analysis.scripts.reachability import ScriptEntry, list_reached_scripts, list_script_entries
lazy from packlint.analysis.scripts.resolution import resolve_import
lazy from packlint.analysis.scripts.summaries import Script, get_script
lazy from packlint.ir.script import Language, OpaqueReason, Symbol

_FLAG = compile_lazily(r"--?[A-Za-z][\w-]*")
_COMMAND = compile_lazily(r"[a-z][a-z\d_:-]*")
_PARSER_LIBRARIES = ("argparse", "click", "typer", "fire", "docopt", "optparse", "getopt", "add_argument")
_PARSER_LIBRARY = compile_lazily(rf"\b(?:{'|'.join(_PARSER_LIBRARIES)})\b")
_DERIVING_LIBRARY = compile_lazily(
    r"\b(?:typer|fire|docopt|getopt|yargs|minimist|meow|parse_known_args|allowUnknownOption"
    r"|runpy|run_module|import_module|exec_module)\b"
)
_UNKNOWN_COMMAND_HANDLER = compile_lazily(
    r"(?i)(?:unknown|unsupported|invalid|unrecognized) (?:sub-?)?(?:command|action|mode|operation)"
    r"|未知的?(?:子?命令|操作|动作|模式)"
    r"|\bif \(!\w+\[\w+\]\)[^}]{0,200}\bexit\([1-9]"  # a name that a table of handlers lacks
)
_DEFAULT_BRANCH = compile_lazily(
    r"(?<=[\s;|])\*\)|\bdefault:|\belse\b(?! if)"
    r"|\b(?:echo|console\.\w+)(?=[ (][\"'`](?:[Uu]sage:|用法))"  # after branches that each return
)
_REJECTION = compile_lazily(r"(?i)usage|help|用法|未知|\bexit[ (][1-9]|\b(?:die|throw|raise)\b")
_BRANCH_END = compile_lazily(r";;|\b(?:esac|fi)\b|\n\s*\}")
_FLAG_REJECTION = compile_lazily(
    r"(?i)(?:unknown|unsupported|invalid|unrecognized|unexpected|bad) (?:option|flag|arg|param|switch)"
    r"|(?:未知|无效|不支持|无法识别)的?(?:参数|选项)|\bcommander\b|\bgetopts +[\"']?[\w:]+[\"' ]"
    r"|\*\)(?:[^;]|;(?!;)){0,200}?\b(?:usage|die|exit [1-9])"
)
_REMOVAL = compile_lazily(r"(?i)\b(?:removed|renamed|replaced|no longer|not (?:yet )?implemented|todo)\b")
_MIN_SPELLING_SIMILARITY = 0.85
# A switch that suppresses an effect or selects machine-readable output. Any other may name the default behavior.
_NON_DEFAULT_SWITCH = compile_lazily(r"--(?:dry(?:-?run)?|json|(?:no|skip)-.+)")
_MAX_HANDLER_LENGTH = 300
_BRANCH_BODY = compile_lazily(r"[;\n]")
_VALUE_READ = compile_lazily(
    r"\$\{?(?:2|OPTARG)\b|\bshift 2\b|\bshift\b[\s;]+\w+\+?=\S*\$\{?1|\[(?:\+\+\w+|\w+\+\+|\w+ ?\+=? ?1)\]"
    r"|\.(?:shift|pop)\(|\b(?!values\()(?i:next|take|value)\w*\(|\b\w+ \+= 2\b"
)
_STRICT_PARSER = compile_lazily(r"\bparseArgs\(\{(?![\s\S]{0,3000}\bstrict: *false)")
_CASE_GLOB = compile_lazily(r"(?:^|(?<=[\s|(]))((?:-*\w[\w=-]*\*|[\w-]*\[\w+\][\w*-]*))(?= *[|)])")
_COMPUTED_CALL = compile_lazily(r"\b(?:declare -[fF]|type|command -v) [^\n]*\$|\b[a-z]+_\$")
_COMPUTED_FILE_NAME = compile_lazily(r"""[/-]\$\{?\w+\}?(?:\.(?:sh|py|[cm]?[jt]s)|["`])""")

type _Symbols = list[Symbol]  # an alias is evaluated lazily, and the annotation of a `NamedTuple` field is not


class Evidence(IntEnum):
    """How certain it is that a word makes its command fail."""

    WEAK = auto()  # the script may ignore the word and work, or the word may be for another program
    PROBABLE = auto()  # a value or a misspelling is ignored, a sentence orders the word, or it may be a value
    INFERRED = auto()  # the script rejects it, but the command may run another script, or evaluated code may handle it
    CERTAIN = auto()


class UnknownWord(NamedTuple):
    span: Span
    word: str
    script: Script
    declared: _Symbols  # the flags or the sub-commands that the script has
    evidence: Evidence


@once
def list_unknown_words(package: Package) -> list[UnknownWord]:
    """Return each flag and sub-command, in a command or ordered in prose, that its script does not have."""
    entries = [entry for entry in list_script_entries(package) if entry.script.language]
    found = [word for entry in entries for word in _iter_command_faults(package, entry)]
    scripts_by_document: dict[Document, dict[Script, None]] = {}
    for entry in entries:
        if isinstance(entry.origin, Document):
            scripts_by_document.setdefault(entry.origin, {})[entry.script] = None
    for document, scripts in scripts_by_document.items():
        found += _iter_prose_faults(package, document, list(scripts)) if b"`--" in document.raw else ()
    flags_by_script: dict[Script, set[str]] = {}
    for item in found:
        flags_by_script.setdefault(item.script, set()).update([item.word] if item.word[0] == "-" else ())
    # If most of the flags that callers pass are absent, the script hands its arguments to code that is not seen.
    reliable = (
        item
        for item in found
        if len(flags_by_script[item.script]) <= max(len({flag.name for flag in item.script.summary.flags}), 2)
    )
    return list({word.span: word for word in reliable}.values())


@once
def _get_code(script: Script) -> str:
    return mask_comment_lines(script.text)


def _get_indentation(text: str, offset: int) -> int:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return len(line) - len(line.lstrip())


@once
def _rejects_other_commands(script: Script) -> bool:
    """Return whether `script` fails on a first argument that matches no sub-command, which may else be an operand.

    The evidence is an "unknown command" message, or a default branch of the dispatch that fails.
    """
    if _UNKNOWN_COMMAND_HANDLER.search(_get_code(script)):
        return True
    text, last_command = script.text, script.summary.commands[-1]
    indentation = _get_indentation(text, last_command.start)
    for branch in _DEFAULT_BRANCH.finditer(text, last_command.end):
        if _get_indentation(text, branch.start()) <= indentation:  # a deeper one belongs to a nested statement
            return bool(_REJECTION.search(_BRANCH_END.split(text[branch.end() :], maxsplit=1)[0]))
    return False


def _rejects_other_flags(script: Script) -> bool:
    return bool(_FLAG_REJECTION.search(_get_code(script)) or _STRICT_PARSER.search(_get_code(script)))


def _is_in_usage_comment(script: Script, flag: str) -> bool:
    """Return whether a comment of `script` has `flag` in a synopsis, or at the start of a line of an option list."""
    name = re.escape(script.path.rpartition("/")[2])
    synopsis = rf"(?:[Uu]sage: *)?(?:\S+ +)??(?:\S*{name}|\$0)(?: +(?:[-\[<|]\S*|[A-Z_]+))*? +\[?"
    line = rf"(?m)^[ \t]*(?:#|//|\*)[ \t]*(?:{synopsis}|-\w, )?{re.escape(flag)}(?![\w-])(.*)"
    return any(not _REMOVAL.search(description) for description in re.findall(line, script.text))


def _is_default_mode(script: Script, flag: str, handled_flags: set[str]) -> bool:
    """Return whether `script` documents and ignores `flag`, and handles no undocumented spelling of it."""
    if not _is_in_usage_comment(script, flag) or _rejects_other_flags(script):
        return False
    similar_flag = nearest(flag, handled_flags, _MIN_SPELLING_SIMILARITY)
    return not similar_flag or re.search(rf"(?m)^[ \t]*(?:#|//|\*).*{re.escape(similar_flag)}", script.text) is not None


def _has_computed_handler(package: Package, script: Script, word: str) -> bool:
    """Return whether `word` matches a glob of a `case`, or names a function or a file that `script` may dispatch to."""
    code = _get_code(script)
    if script.language == Language.SHELL and any(fnmatchcase(word, glob) for glob in _CASE_GLOB.findall(code)):
        return True
    if word.startswith("-"):
        return False
    name = re.sub(r"\W", "[-_:]", word)
    if re.search(rf"(?<![A-Za-z\d]){name} *\(\) *\{{", code) and _COMPUTED_CALL.search(code):
        return True
    file_name = re.compile(rf"[/_-]{name}(?:\.(?:sh|py|[cm]?[jt]s))?$")
    paths = package.paths.list_files(parent(script.path)) if _COMPUTED_FILE_NAME.search(code) else ()
    return any(path != script.path and file_name.search(path) for path in paths)


def _is_absent(package: Package, script: Script, word: str) -> bool:
    """Return whether `script` certainly does not handle the argument `word`."""
    literal = re.escape(word)  # `re` finds a pattern that starts with a literal many times faster
    pattern = rf"{literal}(?<![\w-]{literal})" + r"(?![\w-])" * (script.language != Language.PYTHON)
    if word in ("--help", "-h", "--version") or (word in script.text and re.search(pattern, _get_code(script))):
        return False
    imported = [item.script for item in list_reached_scripts(package, script)[1:]]
    if any(literal in item.text for item in imported for literal in ("argv", "getopts", word)):
        return False
    summary = script.summary
    is_incomplete = summary.argument_escapes or any(
        item.reason in ("syntax error", "analysis limit") for item in summary.opaque
    )
    if is_incomplete or _DERIVING_LIBRARY.search(_get_code(script)) or _has_computed_handler(package, script, word):
        return False
    if _may_load_handler(package, script, word):
        return False
    if not word.startswith("-"):
        return len({command.name for command in summary.commands}) > 1 and _rejects_other_commands(script)
    names = {flag.name for flag in summary.flags}
    is_cluster = word[1] != "-" and word[:2] in names
    # The name may be built at run time, as in `"--" + name`, or matched by a pattern such as `^--(a|b)`.
    stem = word.lstrip("-").removeprefix("no-")
    is_computed = re.search(r"""["'`]--(?:["'] *\+|\$?\{)|\^--?\??[(\[]""", script.text) and re.search(
        rf"\b{stem.replace('-', '.?')}\b", script.text, re.I
    )
    is_default_mode = _is_default_mode(script, word, names)
    return bool(names) and word not in names and not is_cluster and not is_computed and not is_default_mode


def _grade_flag(script: Script, flag: str, *, has_value: bool) -> Evidence:
    """Grade the unhandled `flag`. An ignored one needs evidence that the caller gets another result than expected."""
    if _rejects_other_flags(script):
        return Evidence.CERTAIN
    similar_flag = nearest(flag, {symbol.name for symbol in script.summary.flags}, _MIN_SPELLING_SIMILARITY)
    return Evidence.PROBABLE if has_value or similar_flag or _NON_DEFAULT_SWITCH.fullmatch(flag) else Evidence.WEAK


def _list_handlers(script: Script, flag: str) -> list[str]:
    """Return the code from each test of `flag` in `script` to the end of its branch, or to the test of another flag."""
    text, symbols = script.text, script.summary.flags
    handlers = []
    for symbol in (symbol for symbol in symbols if symbol.name == flag):
        later_starts = (other.start for other in symbols if other.start > symbol.end)
        # Another spelling of the flag, as in `-o|--output)`, shares the branch.
        ends = (start for start in later_starts if _BRANCH_BODY.search(text, symbol.end, start))
        handlers.append(text[symbol.end : min([*ends, symbol.end + _MAX_HANDLER_LENGTH])].partition(";;")[0])
    return handlers


def _grade_argument(script: Script, words: Sequence[str], index: int) -> Evidence | None:
    """Grade the unhandled argument `words[index]`. Return None if it is the value of the flag before it."""
    if not words[index].startswith("-"):
        return Evidence.CERTAIN
    handlers = _list_handlers(script, words[index - 1]) if index else []
    if any(map(_VALUE_READ.search, handlers)):
        return None
    # Only the branch of a shell `case` shows that a flag takes no value.
    may_be_value = bool(handlers) and script.language != Language.SHELL
    flag, equals, _ = words[index].partition("=")
    has_value = bool(equals) or any(word[:1] not in "-[" for word in words[index + 1 : index + 2])
    return min(_grade_flag(script, flag, has_value=has_value), Evidence.PROBABLE if may_be_value else Evidence.CERTAIN)


@once
def _uses_parser_library(script: Script) -> bool:
    offsets = (offset for name in _PARSER_LIBRARIES for offset in iter_offsets(script.text, name))
    return script.language == Language.PYTHON and any(_PARSER_LIBRARY.match(script.text, offset) for offset in offsets)


def _iter_command_faults(package: Package, entry: ScriptEntry) -> Iterator[UnknownWord]:
    script, origin = entry.script, entry.origin
    if not entry.arguments or origin is None or (entry.effect and not entry.effect.is_certain):
        return
    if entry.effect and has_placeholder_name(entry.effect.argv[-len(entry.arguments) - 1 :][0]):
        return
    words = list(takewhile(lambda word: word != "--", (word.text for word in build_argv_words(entry.arguments))))
    candidates = [
        (name, index)
        for index, word in enumerate(words)
        if is_flag(word) and _FLAG.fullmatch(name := word.partition("=")[0])
    ]
    if words and _COMMAND.fullmatch(words[0]) and is_literal_argument(words[0], ()):
        candidates.insert(0, (words[0], 0))
    if candidates and (path := find_forwarded_script(package, script.path)):
        script = get_script(package, path)
    if not candidates or not script.language or _uses_parser_library(script):
        return  # `invocations` validates a full grammar
    for word, index in candidates:
        if _is_absent(package, script, word) and (evidence := _grade_argument(script, words, index)):
            evidence = min(evidence, Evidence.INFERRED) if _is_inferred(package, entry, script) else evidence
            declared = script.summary.flags if word[0] == "-" else script.summary.commands
            yield UnknownWord(_find_word_span(origin, entry.span, word), word, script, declared, evidence)


def _is_inferred(package: Package, entry: ScriptEntry, script: Script) -> bool:
    """Return whether `entry` reaches `script` indirectly, or `script` evaluates or loads code that is not analysed."""
    reasons = (OpaqueReason.EVALUATED_CODE, OpaqueReason.COMPUTED_IMPORT)
    if script is not entry.script or any(item.reason in reasons for item in script.summary.opaque):
        return True
    document, effect = entry.origin, entry.effect
    return (
        isinstance(document, Document)
        and effect is not None
        and is_program_inferred(package, document, effect, script.path)
    )


def _may_load_handler(package: Package, script: Script, word: str) -> bool:
    """Return whether `script` imports a JSON file that has `word`, or sources a file that is not analysed."""
    for item in script.imports:
        paths = resolve_import(package, script, item, [parent(script.path)])
        if script.language == Language.SHELL and item.is_required and not paths:
            return True
        if any(path.endswith(".json") and f'"{word}"' in package.source(path).text for path in paths):
            return True
    return False


def _find_word_span(origin: Document | HostCommand, command_span: Span, word: str) -> Span:
    if isinstance(origin, HostCommand):
        return origin.node.find_substring_span(word)
    match = re.compile(rf"(?<=\s){re.escape(word)}(?![\w-])").search(origin.text, command_span.start, command_span.end)
    return origin.span(*match.span()) if match else command_span


def _iter_prose_faults(package: Package, document: Document, scripts: Sequence[Script]) -> Iterator[UnknownWord]:
    for span, flag, script, is_adjacent in iter_ordered_flags(document, scripts):
        if _is_absent(package, script, flag):
            is_probable = is_adjacent and (not _uses_parser_library(script) or _has_complete_grammar(package, script))
            evidence = Evidence.PROBABLE if is_probable else Evidence.WEAK
            yield UnknownWord(span, flag, script, script.summary.flags, evidence)


def _has_complete_grammar(package: Package, script: Script) -> bool:
    """Return whether the parser of `script` is known in full. Imported code that receives it may add flags."""
    stage = CliSpecExtractor(package).extract_stage(EntryPoint(script.path)).stage
    specs = [stage.spec] if stage else []
    for spec in specs:
        specs += spec.commands.values()
    return bool(specs) and not any(spec.has_unknown_arguments or spec.has_unknown_commands for spec in specs)
