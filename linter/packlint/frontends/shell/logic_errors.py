"""Shell constructs that parse and run, but cannot do what they are written for."""

import re
from collections.abc import Callable, Iterator
from enum import StrEnum, auto
from typing import NamedTuple

lazy from tree_sitter import Node

from packlint.core.lazy_regex import compile_lazily
lazy from packlint.syntax.shell import parse_script_tree, unquote


class LogicErrorKind(StrEnum):
    QUIET_GREP_PIPED = auto()
    PIPE_REPLACED_BY_HEREDOC = auto()
    ASSIGNMENT_ON_WRONG_STAGE = auto()
    DOUBLED_COUNT = auto()
    FORMAT_READ_AS_OPTION = auto()
    LOCAL_READ_TOO_EARLY = auto()
    FUNCTION_RUN_AS_PROGRAM = auto()
    INCREMENT_EXITS = auto()
    STATUS_NEVER_READ = auto()
    EMPTY_RESULT_EXITS = auto()
    FINAL_TEST_EXITS = auto()


class LogicError(NamedTuple):
    kind: LogicErrorKind
    start: int
    end: int
    is_cosmetic: bool = False  # only a message is lost or garbled, or nothing shows that the failing case occurs


_SET_COMMAND = compile_lazily(r"(?m)(?:^|^[^#\n]*[;{&|])[ \t]*set +([-+])(?:[a-zA-Z]*e|o errexit)")
_FALLBACK_OR_STATUS = compile_lazily(r"\|\||&&|;|\n")
# Exit code 2 is absent: a hook blocks with it, and `set -e` exits with another code.
_FAILING_EXIT = compile_lazily(r"\b(?:(?:exit|return) \"?(?:1|[3-9]|\d\d|\$)|die |fail |fatal |error_exit |abort )")
_ANY_LINE_COUNT = compile_lazily(r"""grep(?: +-\w+)+ +(?:(["']?)[.^]\1|''|"") """)
_NON_EMPTY_BRANCH = compile_lazily(r"(?m)^([ \t]*+)if \[+ -[ns] [^\n|\]]*\]+; *then(?:\n+\1[ \t].*)*")
_MAX_HANDLER_LINES = 12
_STATEMENT_PARENTS = frozenset(
    ("program", "compound_statement", "do_group", "if_statement", "elif_clause", "else_clause", "case_item")
)


class _Script:
    """A script's text and syntax tree."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.root = parse_script_tree(text)

    def get_text(self, node: Node) -> str:
        return self.text[node.start_byte : node.end_byte]

    def find_node(self, offset: int, *types: str) -> Node | None:
        """Return the innermost node of one of `types` that starts at `offset`. Comments and strings have none."""
        node = self.root.descendant_for_byte_range(offset, offset + 1)
        while node and node.start_byte == offset:
            if node.type in types:
                return None if node.has_error else node
            node = node.parent
        return None

    def list_words(self, command: Node) -> list[str]:
        return [unquote(self.get_text(word)) for word in command.children_by_field_name("argument")]

    def exits_on_failure(self, statement: Node) -> bool:
        """Return whether `set -e` ends the script if `statement` fails."""
        signs = _SET_COMMAND.findall(self.text, 0, statement.start_byte)
        if signs[-1:] != ["-"] or not statement.parent or statement.parent.type not in _STATEMENT_PARENTS:
            return False
        node = statement
        while parent := node.parent:
            if parent.type == "function_definition":
                return self.is_called_as_statement(parent)
            is_condition = parent.type in ("if_statement", "elif_clause", "while_statement") and not any(
                child.type in ("then", "do_group") and child.start_byte <= node.start_byte for child in parent.children
            )
            if is_condition or parent.type in ("list", "negated_command", "command_substitution", "ERROR"):
                return False
            node = parent
        return True

    def is_called_as_statement(self, function: Node) -> bool:
        """Return whether some call of `function` is outside a condition, where the shell ignores `set -e`."""
        name = re.escape(self.get_text(function.named_children[0]))
        calls = (
            self.find_node(match.end(), "command") for match in re.finditer(rf"(?m)^[ \t]*(?={name}\b)", self.text)
        )
        # Only later calls count, so that recursive functions cannot make this recurse forever.
        return any(call and call.start_byte >= function.end_byte and self.exits_on_failure(call) for call in calls)


def _find_next_stage(script: _Script, command: Node) -> Node | None:
    """Return the pipeline stage that reads the stdout of `command`."""
    node = command
    while not node.next_sibling or node.next_sibling.type.endswith("_redirect"):
        if not node.parent or node.parent.type not in ("pipeline", "redirected_statement", "negated_command", "list"):
            return None
        node = node.parent
    is_piped = node.next_sibling.type == "|" and "2>&1" not in script.text[command.start_byte : node.end_byte]
    return node.next_named_sibling if is_piped else None


def _is_quiet_grep_piped(script: _Script, match: re.Match[str]) -> bool:
    command = script.find_node(match.start(), "command")
    return bool(command and _find_next_stage(script, command)) and any(
        re.fullmatch(r"-[a-zA-Z]*q[a-zA-Z]*|--quiet", word) for word in script.list_words(command or script.root)
    )


def _is_pipe_replaced(script: _Script, match: re.Match[str]) -> bool:
    return bool(script.find_node(match.start(), "|") and script.find_node(match.start("heredoc"), "heredoc_redirect"))


def _is_assignment_on_wrong_stage(script: _Script, match: re.Match[str]) -> bool:
    command = script.find_node(match.start(), "command")
    consumer = command and _find_next_stage(script, command)
    name = match["name"]
    if not consumer or re.search(rf"\bexport\b[^\n]*\b{name}\b|\bset -\w*a", script.text):
        return False
    return bool(re.search(rf"(?:\benviron|\bgetenv|\benv)(?:\.get)?\W{{1,4}}{name}\b", script.get_text(consumer)))


def _find_assigned_name(text: str, offset: int) -> str:
    """Return the variable that the line assigns the command substitution at `offset` to, or ""."""
    variable = re.search(r"(\w+)=\"?\$\(", text[text.rfind("\n", 0, offset) + 1 : offset])
    return variable[1] if variable else ""


def _has_pattern_read_as_option(words: list[str]) -> bool:
    """Return whether `grep` rejects one of `words`, such as `--- PASS`, as an option. It then prints no count."""
    is_escaped = any(re.fullmatch(r"--|-[a-zA-Z]*e", word) for word in words)
    return not is_escaped and any(re.match(r"-+[^\w-]|---", word) for word in words)


def _is_count_doubled(script: _Script, match: re.Match[str]) -> bool:
    command = script.find_node(match.start(), "command")
    if not command or _has_pattern_read_as_option(script.list_words(command)):
        return False
    following = script.text[match.end() : match.end() + 300]
    name = _find_assigned_name(script.text, match.start())
    # The script may normalize or validate the value next. A `-gt` test of it fails, as it would for 0.
    validation = rf"\b{name}=[^\n]*\$\{{?{name}\b|\$\{{?{name}\}}?\"? +(?:=~|-gt|in\s[^)]*\[[!^]0-9\])"
    return not (name and re.search(validation, following))


def _is_format_read_as_option(script: _Script, match: re.Match[str]) -> bool:
    return bool(script.find_node(match.start(), "command"))


def _is_local_read_too_early(script: _Script, match: re.Match[str]) -> bool:
    declaration = script.find_node(match.start(), "declaration_command")
    assignments = (
        [child for child in declaration.named_children if child.type == "variable_assignment"] if declaration else []
    )
    readers = [node for node in assignments if node.start_byte <= match.start("read") < node.end_byte]
    if not readers or readers[0].start_byte <= match.start("name"):
        return False
    # The read gets a caller's variable of that name, which often has the same value.
    other_code = script.text[: match.start()] + script.text[match.end() :]
    return not re.search(rf"\b{match['name']}=|\b(?:for|read|local)\b[^\n]* {match['name']}\b", other_code)


def _does_final_test_exit(script: _Script, match: re.Match[str]) -> bool:
    statement = script.find_node(match.start("statement"), "list")
    body = statement and statement.parent
    function = body.parent if body and body.parent and body.parent.type == "function_definition" else None
    return bool(function and script.is_called_as_statement(function))


def _does_increment_exit(script: _Script, match: re.Match[str]) -> bool:
    node = script.find_node(match.start(), "compound_statement", "command", "test_command")
    starts_at_zero = re.search(rf"\b{match['name']}=0\b", script.text)
    return bool(node and starts_at_zero and script.exits_on_failure(node))


def _is_status_never_read(script: _Script, match: re.Match[str]) -> bool:
    statement = script.find_node(match.start("statement"), "variable_assignment", "declaration_command", "if_statement")
    previous = statement and statement.prev_named_sibling
    if not previous or previous.type not in ("command", "variable_assignment", "redirected_statement"):
        return False
    text = script.get_text(previous)
    return "||" not in text and "&&" not in text and script.exits_on_failure(previous)


def _does_empty_result_exit(script: _Script, match: re.Match[str]) -> bool:
    assignment = script.find_node(match.start("name"), "variable_assignment")
    if not assignment or not (following := assignment.next_named_sibling):
        return False
    command = script.find_node(match.start("grep"), "command")
    if not command or (_find_next_stage(script, command) and not re.search(r"-\w*o pipefail", script.text)):
        return False
    # The substitution must be the whole value, and one pipeline.
    text = script.get_text(assignment).replace("\\\n", "")
    if _FALLBACK_OR_STATUS.search(text) or text.count("$(") > 1:
        return False
    # An earlier `grep -q` for the same pattern shows that there is a match.
    pattern = next((word for word in script.list_words(command) if word[:1] != "-"), "")
    if re.search(rf"grep -\w*q[^\n]*{re.escape(pattern)}", script.text[: assignment.start_byte]):
        return False
    first_line = script.get_text(following).partition("\n")[0]
    is_tested = re.search(rf"-[zn] +\"?\$\{{?{match['name']}\b|\$\{{{match['name']}:[-=]", first_line)
    return bool(is_tested) and script.exits_on_failure(assignment)


# A substring that the text must have, the pattern of a candidate, and the test of a candidate against the tree.
_DETECTORS: tuple[tuple[LogicErrorKind, str, re.Pattern[str], Callable[[_Script, re.Match[str]], bool]], ...] = (
    (
        LogicErrorKind.QUIET_GREP_PIPED,
        "grep",
        compile_lazily(r"""grep(?: +-\w+)*? +-(?:\w*q|-quiet)\w*(?=(?:'[^'\n]*'|"[^"\n]*"|[^'"\n|;&])*+\|(?!\|))"""),
        _is_quiet_grep_piped,
    ),
    (
        LogicErrorKind.PIPE_REPLACED_BY_HEREDOC,
        "<<",
        compile_lazily(
            r"\|(?<!\|\|) *(?:python[\d.]*|node|ruby|perl|bash|sh) [^\n|;&()<]*?(?<!\d)(?P<heredoc><<)(?!<)"
        ),
        _is_pipe_replaced,
    ),
    (
        LogicErrorKind.ASSIGNMENT_ON_WRONG_STAGE,
        '" echo ',
        compile_lazily(r"""\b(?P<name>[A-Z_]+)="[^"\n]*" +echo\b"""),
        _is_assignment_on_wrong_stage,
    ),
    (
        LogicErrorKind.DOUBLED_COUNT,
        "|| echo",
        compile_lazily(
            r"""grep(?: +-\w+)*? +-[a-zA-Z]*c[a-zA-Z]* (?:'[^'\n]*'|"[^"\n]*"|[^'"\n|;()])*+"""
            r"""\|\| echo ["']?0["']?(?=\))"""
        ),
        _is_count_doubled,
    ),
    (
        LogicErrorKind.FORMAT_READ_AS_OPTION,
        "printf",
        compile_lazily(r"""printf +(["'])-(?!-?\1|v)[^\n]*?\1"""),
        _is_format_read_as_option,
    ),
    (
        LogicErrorKind.LOCAL_READ_TOO_EARLY,
        "local ",
        compile_lazily(r"local (?P<name>\w+)=[^\n;]*? \w+=[^\n;]*?(?P<read>\$\{?(?P=name)\b)"),
        _is_local_read_too_early,
    ),
    (
        LogicErrorKind.FINAL_TEST_EXITS,
        "] && ",
        compile_lazily(r"\n[ \t]+(?P<statement>\[[^\n|]*\] && (?:echo|printf)\b[^\n|&]*(?:>&2)?)\n\}"),
        _does_final_test_exit,
    ),
    (
        LogicErrorKind.INCREMENT_EXITS,
        "++",
        compile_lazily(r"\(\( *(?P<name>\w+)\+\+ *\)\)(?! *\|\|)"),
        _does_increment_exit,
    ),
    (
        LogicErrorKind.STATUS_NEVER_READ,
        "$?",
        compile_lazily(r"\n[ \t]*(?P<statement>(?:local )?\w+=\$\?|if \[\[? +\$\?)"),
        _is_status_never_read,
    ),
    (
        LogicErrorKind.EMPTY_RESULT_EXITS,
        "grep",
        compile_lazily(
            r"\n[ \t]*(?P<statement>(?P<name>\w+)=\"?\$\((?![^\n]*\|\|)[^\n]*?\b(?P<grep>grep) [^\n]*)"
            r"(?=\s*[^\n]*(?:-[zn] +\"?\$\{?(?P=name)|(?P=name):[-=]))"
        ),
        _does_empty_result_exit,
    ),
)
ERREXIT_KINDS = frozenset(
    (
        LogicErrorKind.INCREMENT_EXITS,
        LogicErrorKind.STATUS_NEVER_READ,
        LogicErrorKind.EMPTY_RESULT_EXITS,
        LogicErrorKind.FINAL_TEST_EXITS,
    )
)


def _is_cosmetic(kind: LogicErrorKind, match: re.Match[str]) -> bool:
    """Return whether the script's result may be the same with and without the error at `match`."""
    text = match.string
    if kind == LogicErrorKind.QUIET_GREP_PIPED:
        line = text[match.end() :].partition("\n")[0]
        return bool(re.search(r"-\w*o pipefail", text) and re.search(r"\| *(?:head|tail)\b[^|]*; *then\b", line))
    if kind == LogicErrorKind.DOUBLED_COUNT:
        name = _find_assigned_name(text, match.start())
        number = rf"\$\{{?{name}\}}?\"? +(?:(?:-eq|-le|==?) +\"?0|-lt +\"?1)\b"
        number += rf"|\(\([^\n]*\b{name}\b|argjson \w+ \"?\$\{{?{name}\b"
        # A branch for non-empty input does not run when there is nothing to count.
        following = (
            _NON_EMPTY_BRANCH.sub("", text[match.end() :]) if _ANY_LINE_COUNT.match(match[0]) else text[match.end() :]
        )
        return not (name and re.search(rf"{number}|\": ?\$\{{?{name}\b", following))
    if kind == LogicErrorKind.EMPTY_RESULT_EXITS:
        # A default value or a `-n` test is often a habit, where a match is certain.
        empty_branch = re.compile(rf"\s*+if [^\n]*-z +\"?\$\{{?{match['name']}\b")
        if not empty_branch.match(text, match.end()):
            return True
    if kind in (LogicErrorKind.STATUS_NEVER_READ, LogicErrorKind.EMPTY_RESULT_EXITS):
        handler = "\n".join(text[match.start("statement") :].split("\n", _MAX_HANDLER_LINES)[:_MAX_HANDLER_LINES])
        return bool(_FAILING_EXIT.search(handler))
    return False


def iter_logic_errors(text: str) -> Iterator[LogicError]:
    """Yield one error of each kind in the script `text`, which is parsed only if it has a candidate."""
    script, has_errexit = None, "set -" in text and bool(_SET_COMMAND.search(text))
    for kind, substring, pattern, is_error in _DETECTORS:
        if substring not in text or (kind in ERREXIT_KINDS and not has_errexit):
            continue
        first_cosmetic = None
        for match in pattern.finditer(text):
            is_cosmetic = _is_cosmetic(kind, match)
            if (is_cosmetic and first_cosmetic) or not is_error(script := script or _Script(text), match):
                continue
            error = LogicError(kind, *match.span("statement" if "statement" in match.groupdict() else 0), is_cosmetic)
            if not is_cosmetic:
                yield error
                break
            first_cosmetic = error
        else:
            yield from filter(None, [first_cosmetic])
