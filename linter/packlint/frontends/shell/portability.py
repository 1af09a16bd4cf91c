"""The options of system utilities that only GNU or only BSD has, and the syntax that bash 3.2 lacks."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.shell.sed_script import SedExtensionKind, find_sed_extension
lazy from packlint.frontends.shell.command_line import find_program_indexes, get_program_name
lazy from packlint.frontends.shell.context import Quoting, compute_shell_context
lazy from packlint.syntax.shell import parse_script_tree


class UtilityOption(NamedTuple):
    program: str
    pattern: str  # matches from the start of an argument; the arguments are joined with NUL
    label: str  # empty if the system lacks the program itself
    failing_system: str
    alternative: str
    sed_extension_kind: SedExtensionKind | None = None  # if set, `label` is a construct of a sed script

    @property
    def is_script_syntax(self) -> bool:
        return self.sed_extension_kind is not None


# `readlink -f`, `xargs -r`, `sed -r` and `sort -V` are absent: current macOS has them.
_OPTIONS = (
    UtilityOption("grep", r"-[a-zA-Z]*P[a-zA-Z]*\0|--perl-regexp", "-P", "macOS", "use `grep -E`, `sed -E` or `perl`"),
    UtilityOption(
        "sed", r"-[Enr]?i\0(?!\0|\.\w+\0)|--in-place", "-i", "macOS", "write `-i.bak`, and delete the backup"
    ),
    UtilityOption("sed", r"-i\0\0", "-i ''", "Linux", "write `-i.bak`, and delete the backup"),
    UtilityOption("date", r"-u?d|--date", "-d", "macOS", "add a `date -v` or `date -j -f` fallback"),
    UtilityOption("date", r"-u?[vj]", "-v or -j", "Linux", "add a `date -d` fallback"),
    UtilityOption("stat", r"-L?c|--format|--printf", "-c", "macOS", "add a `stat -f` fallback"),
    UtilityOption("stat", r"-f\0?%", "-f", "Linux", "try `stat -c` first: GNU `stat -f` prints file system data"),
    UtilityOption("find", r"-printf\0|-regextype\0", "-printf or -regextype", "macOS", "use `-exec` or `-name`"),
    UtilityOption("head", r"-n\0?-\d", "-n -N", "macOS", "use `sed '$d'`"),
    UtilityOption("xargs", r"-d|--delimiter", "-d", "macOS", "use `tr` and `xargs -0`"),
    UtilityOption("du", r"-s?b\0|--bytes", "-b", "macOS", "use `du -k` or `wc -c`"),
    UtilityOption("cp", r"--parents", "--parents", "macOS", "use `mkdir -p`, then `cp`"),
    UtilityOption("realpath", r"--relative-|-m\0", "-m or --relative-to", "macOS", "compute the path in the shell"),
    UtilityOption("readlink", r"-[em]\0", "-e or -m", "macOS", "use `readlink -f`"),
    UtilityOption("mktemp", r"--suffix", "--suffix", "macOS", "create a directory with `mktemp -d`"),
    UtilityOption(
        "timeout", "", "", "macOS", "test for it with `command -v`, and run the command without it otherwise"
    ),
    UtilityOption("flock", "", "", "macOS", "lock with `mkdir`"),
    UtilityOption("setsid", "", "", "macOS", "use `nohup`"),
    UtilityOption("tac", "", "", "macOS", "use `sed '1!G;h;$!d'`"),
)
# Matches in any text that has one of `_OPTIONS` or a GNU extension in a sed script, and in little else.
UTILITY_PREFILTER = compile_lazily(
    r"grep [^\n|]*-(?:[a-zA-Z]*P|-perl)|sed [^\n|]*-(?:[Enr]?i|-in-)|date [^\n|]*-(?:u?[dvj]|-date)"
    r"|stat +-|-printf |-regextype"
    r"|head -n ?-|xargs [^\n|]*-d|du -(?:s?b|-bytes)|--parents|realpath +-|readlink +-[em]|--suffix"
    r"|timeout (?<![-\w]timeout )[-\d\"$]|flock [-\d\"$]|setsid |tac\b(?<!\wtac)"
    r"|sed (?<!\wsed )(?:[^\n]|(?<=[\\'\";{])\n){0,400}?(?:\\[sSwWb<>+?|]|\}|[:bt] ?\w* ?;)"
)

_BASH_4_SYNTAX = compile_lazily(
    r"(?P<command>(?:(?<=[\s;&|(])|^)(?:(?:declare|local|typeset) +-[a-z]*[Agn][a-zA-Z]*(?= )"
    r"|(?:mapfile|readarray|coproc)(?= )"
    r"|shopt -s globstar|wait -n\b)|&>>|(?<= )\|&(?= )|;;&)"
    r"|\$\{\w+(?:\[[^\]\n]*\])?(?:,,?|\^\^?|@[QUuL])\}|\$\{\w+\[-\d+\]\}"
)
BASH_4_PREFILTER = compile_lazily(
    r" -[a-z]*[Agn][a-zA-Z]* \w+(?:=|\n| )|mapfile|readarray|coproc|globstar|wait -n|&>>|\|& |;;&|[,^QUuL]\}|\[-\d"
)
# A command with no expansion whose stderr is discarded.
_SILENCED_CONDITION = compile_lazily(
    r"[^$`\n;|]*?(?:2> ?/dev/null|&> ?/dev/null|> ?/dev/null 2>&1)(?: *[<>] ?/dev/null)? *(?P<operator>&&|\|\|)?"
)
_CONDITION_KEYWORD = compile_lazily(r"\s*(?:el)?if ")
_DUMMY_OPERAND = compile_lazily(
    r"\b(?:echo|printf)\b[^|;&]*\|(?!\|)|<<<|\bdate -|\b(?:declare|local|typeset) -\w+ \w+ "
    r"|(?<![\w>]>)(?<! >) /dev/null|< ?/dev/null|\b(?:realpath|readlink|stat|du)\b.* [./] |\d true "
)
# An optional shell option, or a builtin whose failure runs its bash 3.2 equivalent.
_BUILTIN_WITH_FALLBACK = compile_lazily(
    r"shopt [^\n;|]*\|\||wait -n[^\n;|]*\|\|\s*(?:wait|sleep)\b"
    r"|(?:mapfile|readarray) [^\n;|]*\|\|\s*(?:\{\s*)?(?:(?:while +)?(?:IFS=\S* +)?read |\w+=\(\$\()"
)
_CASE_START = compile_lazily(r"case +\S+ +in\b")
_SUBSTITUTION_OPEN_AT_CASE = compile_lazily(r"\$\((?:[^()]|\([^()]*\)){0,2000}?\bcase +\S+ +in\b")
_VARIABLE_BEFORE_MULTIBYTE = compile_lazily(r"\$[A-Za-z_][A-Za-z0-9_]*+(?=[^\x00-\x7f])")
_IGNORED_FAILURE = compile_lazily(r"[^\n|]*\|\| *(?:true|:)")
_NON_EMPTY_ELEMENT_LOOP = compile_lazily(
    r'for (\w+) in "\$\{(?P<array>\w+)\[@\]\}"[;\s]+do\s+(?:if +)?\[+ -n "\$\{?\1\}?" \]+[;\s]*(?:&&|then)\s*\Z'
)
_NOUNSET = compile_lazily(r"(?m)^set +(?:-[a-zA-Z]*u|-o nounset)")
_VARIABLE_NAME = compile_lazily(r"\$\{?(\w+)")
_OPTION_CASE_PATTERN = compile_lazily(r"-[-\w|=* ]*\w=?\*?\)")
_TEMPLATE_SUFFIX = compile_lazily(r"XXX[^X/][^/]*(?<!XXX)\Z")
_FUNCTION_END = compile_lazily(r"\n\}")
_EMPTY_ARRAY = compile_lazily(r"(?<![\w$])(\w+)=\(\)")


def find_non_portable_option(argv: Sequence[str]) -> UtilityOption | None:
    for index in find_program_indexes(argv):
        name = get_program_name(argv[index])
        words = takewhile(lambda word: word[:1] == "-", argv[index + 1 :]) if name == "xargs" else argv[index + 1 :]
        arguments = "\0" + "".join(f"{word}\0" for word in words)
        for option in _OPTIONS:
            if option.program == name and re.search(rf"\0(?:{option.pattern})", arguments):
                return option
        if name == "sed" and (extension := find_sed_extension(argv[index + 1 :])):
            return UtilityOption(
                name, "", extension.text, "macOS", _get_sed_alternative(extension.kind), extension.kind
            )
    return None


def has_template_suffix(argv: Sequence[str]) -> bool:
    """Return whether `argv` is a `mktemp` command whose template has text after its `X`s."""
    # With `-t`, macOS appends its own random characters.
    has_prefix_option = any(re.fullmatch(r"-[a-z]*t", word) for word in argv)
    return argv[0] == "mktemp" and not has_prefix_option and any(map(_TEMPLATE_SUFFIX.search, argv[1:]))


def describe_failure(option: UtilityOption) -> str:
    """Return a sentence that says how `option` fails, and on which system."""
    match option.sed_extension_kind:
        case None if option.label:
            forms = " or ".join(f"`{option.program} {label}`" for label in option.label.split(" or "))
            return f"{forms} fails on {option.failing_system}"
        case None:
            return f"`{option.program}` fails on {option.failing_system}"
        case SedExtensionKind.BRACE_AFTER_COMMAND:
            return f"the sed of macOS rejects a `}}` directly after `{option.label[:-1]}`"
        case SedExtensionKind.COMMAND_AFTER_LABEL:
            return f"the sed of macOS reads the commands after `{option.label}` as part of the label"
        case _:
            return f"the sed of macOS reads `{option.label}` as a literal `{option.label[1:]}`"


def is_feature_probe(code: str, start: int, end: int) -> bool:
    """Return whether the command from `start` to `end` runs on a dummy operand, only for its exit status."""
    prefix = code[code.rfind("\n", 0, start) + 1 : start]
    if not (condition := _SILENCED_CONDITION.match(code, start)) or condition.end() < end:
        return False
    is_tested = condition["operator"] or _CONDITION_KEYWORD.match(prefix)
    return bool(is_tested and "$" not in prefix and _DUMMY_OPERAND.search(prefix + condition[0]))


def _get_sed_alternative(kind: SedExtensionKind) -> str:
    match kind:
        case SedExtensionKind.CHARACTER_CLASS:
            return "write a bracket expression, such as `[[:space:]]` or `[[:alnum:]_]`"
        case SedExtensionKind.WORD_BOUNDARY:
            return "match the adjacent character, or use `perl -pe`"
        case SedExtensionKind.BASIC_OPERATOR:
            return "use `sed -E`, and write the operators and groups without backslashes"
        case SedExtensionKind.BRACE_AFTER_COMMAND:
            return "put `;` before the `}`"
        case SedExtensionKind.COMMAND_AFTER_LABEL:
            return "end the label with a newline, or start another `-e`"


def iter_bash_4_syntax(code: str) -> Iterator[tuple[int, int]]:
    """Yield the range of each construct in `code` that bash 3.2 rejects, up to the first probe for one."""
    for match in _BASH_4_SYNTAX.finditer(code):
        if _BUILTIN_WITH_FALLBACK.match(code, match.start()):
            continue
        context = compute_shell_context(code, match.start())
        quotings = (Quoting.UNQUOTED, Quoting.UNKNOWN, *(() if match["command"] else (Quoting.DOUBLE,)))
        if context.quoting in quotings and not (match["command"] and context.is_text_argument):
            if is_feature_probe(code, *match.span()) and not _IGNORED_FAILURE.match(code, match.end()):
                return
            yield match.span()


def iter_substituted_case_patterns(code: str) -> Iterator[tuple[int, int]]:
    """Yield each `case` pattern without a `(` inside `$(...)`. Bash 3.2 ends the substitution at its `)`."""
    if "esac" not in code or not _SUBSTITUTION_OPEN_AT_CASE.search(code):
        return
    root = parse_script_tree(code)
    for match in _CASE_START.finditer(code):
        keyword = root.descendant_for_byte_range(match.start(), match.start() + 1)
        ancestor = statement = keyword.parent if keyword and keyword.type == "case" else None
        while ancestor and not (ancestor.type == "command_substitution" and code[ancestor.start_byte] == "$"):
            ancestor = ancestor.parent
        for item in statement.named_children if statement and ancestor and not ancestor.has_error else ():
            if item.type == "case_item" and code[item.start_byte] != "(":
                yield item.start_byte, next(child.end_byte for child in item.children if child.type == ")")


def iter_variables_before_multibyte(code: str) -> Iterator[tuple[int, int]]:
    """Yield each `$NAME` directly before a non-ASCII character, whose first byte macOS reads as part of the name."""
    for match in _VARIABLE_BEFORE_MULTIBYTE.finditer(code) if not code.isascii() else ():
        if compute_shell_context(code, match.start()).is_expanded:
            yield match.span()


def has_nounset(code: str) -> bool:
    return bool(_NOUNSET.search(code))


def iter_empty_array_expansions(code: str) -> Iterator[tuple[int, int]]:
    """Yield the first unguarded expansion of each array of optional flags. `set -u` rejects an empty one."""
    for name in dict.fromkeys(_EMPTY_ARRAY.findall(code)) if "=()" in code and has_nounset(code) else ():
        if f"${{{name}[@]}}" not in code:
            continue
        assignments = list(re.finditer(rf"(?m)^(?=.*{name})([ \t]*+)(.*?)\b{name}\+?=\((?!\))(.?.?)", code))
        is_optional = all(_is_optional_assignment(code, name, match) for match in assignments)
        guard = rf"\$\{{#{name}\[|\b{name}\[[@*]\]:?[-+]|\$\{{{name}(?:\[0\])?:?\+"
        if not assignments or not is_optional or re.search(guard, code):
            continue
        if _is_filled_by_enclosing_test(code, name, assignments):
            continue
        if not _has_exhaustive_branches(code, name) and (match := re.search(rf"\$\{{{name}\[@\]\}}", code)):
            yield match.span()


def _has_exhaustive_branches(code: str, name: str) -> bool:
    """Return whether the default branch of a statement that fills the array `name` fills it too, or exits."""
    exiting_default = r"\s+(?:(?:echo|printf) [^\n;]*[;\s]+)*(?:exit|return|die|fail|fatal|usage)\b"
    return bool(
        re.search(rf"(?:\belse|\*\))\s+{name}\+?=", code)
        or re.search(rf"\b{name}\+?=\((?!\))[^\n]*?[;\s]+else{exiting_default}", code)
    )


def iter_expansions_before_empty_test(code: str) -> Iterator[tuple[int, int]]:
    """Yield each expansion of an array that `code` first tests for emptiness afterwards. `set -u` rejects it."""
    for declaration in _EMPTY_ARRAY.finditer(code) if "${#" in code and has_nounset(code) else ():
        name = declaration[1]
        function_end = _FUNCTION_END.search(code, declaration.end())
        end = function_end.start() if function_end else len(code)
        test = re.compile(rf'\$\{{#{name}\[@\]\}}"? +(?:-(?:eq|gt|ne)|[=!]?=|>) +0\b').search(
            code, declaration.end(), end
        )
        expansion = test and re.compile(rf"\$\{{{name}\[[@*]\]\}}").search(code, declaration.end(), test.start())
        if not expansion:
            continue
        indentation = _get_indentation(code, declaration.start())
        between = code[declaration.end() : expansion.start()]
        has_other_guard = re.search(
            rf"\b{name}\[[@*]\]:?[-+]|\b{name}=|(?:if|&&|\(\().*\$\{{#{name}\[|set \+\w*u", between
        )
        is_filled = re.search(rf"(?m)^{indentation}{name}\+=", between)
        if not has_other_guard and not is_filled and _get_indentation(code, expansion.start()) == indentation:
            yield expansion.span()


def _get_indentation(code: str, offset: int) -> str:
    line = code[code.rfind("\n", 0, offset) + 1 : offset]
    return line.removesuffix(line.lstrip())


def _is_filled_by_enclosing_test(code: str, name: str, assignments: list[re.Match[str]]) -> bool:
    """Return whether the array `name` is declared under an `if` that tests only the conditions of `assignments`."""
    header = code[: code.find(f"{name}=()")].rstrip().rpartition("\n")[2].strip()
    tested_names = set(_VARIABLE_NAME.findall(header)) if header.startswith(("if ", "elif ")) else set()
    condition_names = {variable for match in assignments for variable in _VARIABLE_NAME.findall(match[2])}
    return bool(tested_names) and tested_names <= condition_names


def _is_required_array(code: str, name: str) -> bool:
    """Return whether `code` exits if the array `name` is empty."""
    length = rf'\$\{{#{name}\[@\]\}}"? +'
    failed_test = r"(?:-gt 0|-ge 1|-ne 0) \]+ *\|\|[^\n]*?"
    empty_branch = r"(?:-eq 0|-lt 1|==? 0) \](?:(?!\b(?:fi|else)\b|\n\S)[\s\S])*?"
    return bool(re.search(rf"{length}(?:{failed_test}|{empty_branch})\b(?:exit|die)\b", code))


def _is_optional_assignment(code: str, name: str, assignment: re.Match[str]) -> bool:
    """Return whether `assignment` adds an option to the array `name` under a condition."""
    indentation, prefix, value_start = assignment.groups()
    loop = _NON_EMPTY_ELEMENT_LOOP.search(code, code.find(f"{name}=()"), assignment.end(2))
    if loop and _is_required_array(code[: loop.start()], loop["array"]):
        return False
    lines = code[code.find(f"{name}=()") : assignment.start()].split("\n")[1:]
    header = next((line.strip() for line in reversed(lines) if line.strip() and not line.startswith(indentation)), "")
    is_conditional = "&&" in prefix or "then" in prefix or header.startswith(("if ", "elif "))
    return "-" in value_start and (is_conditional or any(map(_OPTION_CASE_PATTERN.match, (prefix, header))))
