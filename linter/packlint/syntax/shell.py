"""Shell as prompts write it, with placeholders. A parse error is never a finding."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

lazy import tree_sitter
lazy import tree_sitter_bash
lazy from tree_sitter import Range

from packlint.core.lazy_imports import defer_imports
from packlint.core.lazy_regex import compile_lazily
from packlint.core.limits import MAX_SHELL_CHUNK_LENGTH
from packlint.core.placeholders import SHELL_PLACEHOLDER
from packlint.core.text import encode_as_ascii

type _Visit = tuple[tree_sitter.Node, bool, str]

_PROMPT = compile_lazily(r"^[ \t]*\$ ", re.MULTILINE)
_DASH_BEFORE_REDIRECT = compile_lazily(r" -(?= +(?:\d[<>]|<<))")  # the grammar drops the `-` of `cat - 2>log`
_QUOTING = compile_lazily(r"""'([^']*)'|"((?:[^"\\]++|\\.)*+)"|\\(.)""", re.DOTALL)
_ESCAPED_IN_QUOTES = compile_lazily(r'\\(["\\`])|\\\n')
_SHELL_WITHOUT_SCRIPT = compile_lazily(r"(?<![\w.-])(?:ba|z|da)?sh(?: +(?:-\w*|pipefail))*$")
_VARIABLE = r"\$\{[A-Za-z]\w*+\}|\$[A-Za-z]\w*+"
# Bare, single-quoted or double-quoted. No space precedes a variable, since the grammar may add it to the expansion.
_WORD = (
    r"[\w./:@+~,-][\w./:@+~,=-]*+|'[^']*+'"
    rf'|"(?:(?! )|(?= *+[^ $"]))(?:[^"$`\\]++|(?<! )(?:{_VARIABLE}))*+"'
)
# A line that needs no grammar: a program with its words, a comment, both or neither.
_PLAIN_LINE = compile_lazily(rf" *+([a-z][\w./-]++(?: ++(?:{_WORD}))*+)? *+((?<![^ \n])#[^\\]*+)?", re.ASCII)
_PLAIN_WORD = compile_lazily(r"""'[^']*+'|"[^"]*+"|[^ ]++""")
_SIMPLE_COMMAND = compile_lazily(r"""[a-z][\w./-]*+(?: ++(?:[\w./:@+,=-]++|'[^']*+'|"[^"$`\\]*+"))*+""")
_SIMPLE_WORD = compile_lazily(r"""'([^']*+)'|"([^"]*+)"|([^ ]++)""")
_PLAIN_VARIABLE = compile_lazily(_VARIABLE)
_RESERVED_WORD = compile_lazily(
    r"(?:if|then|elif|else|fi|for|select|while|until|do|done|case|in|esac|function"
    r"|declare|typeset|export|readonly|local|unset|unsetenv)\b"
)
_PIPELINE_TAIL = rb"(?s)\|(?:[^\n\\]++|\\.)*+(\n)?"  # `compile_lazily` takes no bytes
_BRANCHES = frozenset(("elif_clause", "else_clause", "case_item", "function_definition"))
_LEAVES = frozenset(("word", "raw_string", "string_content", "number", "heredoc_content", "command_name"))
_EXPANSIONS = frozenset(("simple_expansion", "expansion"))


class Word(NamedTuple):
    text: str  # without its quotes; variables and placeholders stay as written
    start: int
    end: int


class Command(NamedTuple):
    words: list[Word]
    start: int
    end: int
    is_conditional: bool  # in a branch, or after `||`
    piped_to: str  # the next program of its pipeline


class Redirect(NamedTuple):
    operator: str
    target: Word
    is_conditional: bool


class Assignment(NamedTuple):
    name: str
    value: str
    start: int
    end: int
    scope: str  # shell | export | command (a prefix of one command) | loop


class Script(NamedTuple):
    commands: list[Command]
    redirects: list[Redirect]
    assignments: list[Assignment]
    expansions: list[Word]  # `$X` and `${X...}`, as written
    comments: list[Word]
    has_error: bool
    shell_heredocs: list[Word]  # the bodies that a shell executes, as in `bash <<EOF`
    declarations: list[Command]  # `export`, `unset` and the like, which are not in `commands`


@cache
def _get_parser() -> tree_sitter.Parser:
    with defer_imports():
        grammar = tree_sitter_bash.language()
    return tree_sitter.Parser(tree_sitter.Language(grammar))


def parse_syntax_trees(source: str) -> list[tree_sitter.Node]:
    """Return the root node of each chunk of `source`. Byte offsets in the trees are character offsets in `source`."""
    return list(_parse_chunks(_mask_source(source) + b"\n"))


def _mask_source(source: str) -> bytes:
    """Return `source` in ASCII, without its placeholders and the output of a transcript. Offsets are preserved."""
    masked = source
    if "<" in source or "{" in source or "[" in source:
        masked = SHELL_PLACEHOLDER.sub(lambda found: "_" * len(found[0]), source)
    if " - " in masked:
        masked = _DASH_BEFORE_REDIRECT.sub(" _", masked)
    if "$ " in masked and _PROMPT.search(masked):
        masked = _blank_transcript_output(masked)
    return encode_as_ascii(masked)


@lru_cache(maxsize=32)  # several analyses parse each script
def parse_script_tree(source: str) -> tree_sitter.Node:
    """Return the root node of the script file `source`, which has no placeholders. Offsets are character offsets.

    The grammar needs a last newline. If `source` lacks it, a node may end one character after `source`.
    """
    parser = _get_parser()
    del parser.included_ranges
    code = encode_as_ascii(source).removesuffix(b"\n") + b"\n"
    return _parse_range(parser, code, 0, len(code))


def _parse_range(parser: tree_sitter.Parser, code: bytes, start: int, end: int) -> tree_sitter.Node:
    """Parse `code[start:end]`, which is the included range of `parser`.

    If a later line has a redirection, the grammar takes the lines after a pipeline of three commands for arguments
    of the last one. A `;` in place of the whitespace after that command prevents it.
    """
    root = parser.parse(code).root_node
    separator_offsets = []
    for line in re.compile(_PIPELINE_TAIL).finditer(code, start, end):
        node = root.descendant_for_byte_range(line.end() - 1, line.end()) if line[1] else None
        if node and node.type == "command":
            word_ends = (child.end_byte for child in node.children if child.type != "comment")
            separator_offsets.append(
                max((offset for offset in word_ends if offset < line.end()), default=line.end() - 1)
            )
    if not separator_offsets:
        return root
    separated = bytearray(code)
    for offset in separator_offsets:
        separated[offset] = ord(";")
    repaired = parser.parse(bytes(separated)).root_node
    return root if repaired.has_error else repaired


@lru_cache(maxsize=2048)
def parse_shell(source: str) -> Script:
    """Parse `source`. Offsets in the result are character offsets in `source`."""
    return _parse_plain_commands(source) or _parse_with_grammar(source)


def _parse_plain_commands(source: str) -> Script | None:
    """Return the script of `source` if each of its lines is a `_PLAIN_LINE`, or else None."""
    # `_build_word` strips Unicode spaces, which the mask turns into letters.
    if len(source) >= MAX_SHELL_CHUNK_LENGTH or not source.replace("\n", "").isprintable():
        return None
    masked = _mask_source(source).decode()
    script, offset = Script([], [], [], [], [], False, [], []), 0
    for line in masked.split("\n"):
        match = _PLAIN_LINE.fullmatch(masked, offset, offset + len(line))
        if not match or _RESERVED_WORD.match(match[1] or ""):
            return None
        if match[1]:
            words = []
            for word in _PLAIN_WORD.finditer(masked, *match.span(1)):
                start, end = word.span()
                words.append(Word(unquote(source[start:end]), start, end))
                if masked[start] == '"':
                    variables = _PLAIN_VARIABLE.finditer(masked, start, end)
                    script.expansions.extend(_slice_word(source, *variable.span()) for variable in variables)
            script.commands.append(Command(words, *match.span(1), False, ""))
        if match[2]:
            script.comments.append(_slice_word(source, *match.span(2)))
        offset += len(line) + 1
    return script


def _slice_word(source: str, start: int, end: int) -> Word:
    return Word(source[start:end], start, end)


def _parse_with_grammar(source: str) -> Script:
    return _build_script(parse_syntax_trees(source), source)


def split_simple_command(source: str) -> list[str] | None:
    """Return the words of `source` if it is one command with no expansion, operator or comment, or else None."""
    if not _SIMPLE_COMMAND.fullmatch(source) or _RESERVED_WORD.match(source):
        return None
    return [single + double + bare for single, double, bare in _SIMPLE_WORD.findall(source)]


def parse_executed_shell(source: str) -> Script:
    """Parse `source` as a shell received it: in one piece, with no placeholders and no terminal prompts."""
    is_unmasked = "$ " not in source and not SHELL_PLACEHOLDER.search(source)
    return (is_unmasked and _parse_plain_commands(source)) or _build_script([parse_script_tree(source)], source)


def _build_script(roots: list[tree_sitter.Node], source: str) -> Script:
    script = Script([], [], [], [], [], any(root.has_error for root in roots), [], [])
    pending = [(root, False, "") for root in reversed(roots)]
    while pending:
        pending += reversed(_visit_node(*pending.pop(), source, script))
    return script


def _parse_chunks(masked: bytes) -> Iterator[tree_sitter.Node]:
    """Parse in chunks: the parser is quadratic in the length of a pipeline and of a run of errors."""
    parser, start = _get_parser(), 0
    while start < len(masked):
        end = min(start + MAX_SHELL_CHUNK_LENGTH, len(masked))
        if end < len(masked):
            breaks = (masked.rfind(gap, start + MAX_SHELL_CHUNK_LENGTH // 2, end) + 1 for gap in (b"\n\n", b"\n", b" "))
            end = next(filter(None, breaks), end)
        parser.included_ranges = [Range((0, 0), (end - start, 0), start, end)]
        yield _parse_range(parser, masked, start, end)
        start = end


def _blank_transcript_output(masked: str) -> str:
    """Blank the output lines of a terminal transcript, whose commands start with `$ `."""
    lines, continued = [], False
    for line in masked.split("\n"):
        is_command = continued or bool(_PROMPT.match(line))
        lines.append((line if continued else line.replace("$", " ", 1)) if is_command else " " * len(line))
        continued = is_command and line.endswith("\\")
    return "\n".join(lines)


def _visit_node(
    node: tree_sitter.Node, is_conditional: bool, piped_to: str, source: str, script: Script
) -> list[_Visit]:
    """Add `node` to `script`, and return the children that remain to be visited."""
    kind = node.type
    if kind == "comment":
        script.comments.append(_slice_word(source, node.start_byte, node.end_byte))
        return []
    children = node.named_children
    if kind == "command":
        _add_command(children, is_conditional, piped_to, source, script)
        children = [inner for child in children for inner in _unwrap_command_name(child)]
    elif kind in ("declaration_command", "unset_command"):
        words = [_build_word(child, source) for child in node.children]
        script.declarations.append(Command(words, words[0].start, words[-1].end, is_conditional, ""))
    elif kind in _EXPANSIONS:
        script.expansions.append(_slice_word(source, node.start_byte, node.end_byte))
    elif kind == "variable_assignment":
        _add_assignment(node, source, script)
    elif kind == "for_statement" and (name := node.child_by_field_name("variable")):
        script.assignments.append(
            Assignment(_build_word(name, source).text, "", name.start_byte, name.end_byte, "loop")
        )
    elif kind == "file_redirect" and (target := node.child_by_field_name("destination")):
        operator = next((child.type for child in node.children if not child.is_named), "")
        script.redirects.append(Redirect(operator, _build_word(target, source), is_conditional))
    elif kind == "heredoc_body" and _is_shell_input(node, source):
        script.shell_heredocs.append(_slice_word(source, node.start_byte, node.end_byte))
    elif kind == "pipeline":
        programs = [source[child.start_byte : child.end_byte].partition(" ")[0] for child in children[1:]]
        return [(child, is_conditional, program) for child, program in zip(children, [*programs, ""], strict=True)]
    elif kind == "if_statement":
        return [(child, is_conditional or index > 0, "") for index, child in enumerate(children)]
    elif kind == "list" and children:
        is_test = source.startswith(("[", "test "), children[0].start_byte)
        branches = is_test or any(child.type == "||" for child in node.children)
        return [(child, is_conditional or (branches and index > 0), "") for index, child in enumerate(children)]
    is_conditional = is_conditional or kind in _BRANCHES
    inherited_pipe_target = piped_to if kind == "redirected_statement" else ""
    return [(child, is_conditional, inherited_pipe_target) for child in children if child.type not in _LEAVES]


def _is_shell_input(heredoc_body: tree_sitter.Node, source: str) -> bool:
    statement = heredoc_body.parent and heredoc_body.parent.parent
    if not statement or not (command := statement.child_by_field_name("body")):
        return False
    line = source[statement.start_byte : heredoc_body.start_byte].partition("\n")[0]
    # The shell is the command itself, or the end of its pipeline: `cat <<EOF | bash`.
    consumer = line.rpartition("|")[2] if "|" in line else source[command.start_byte : command.end_byte]
    return bool(_SHELL_WITHOUT_SCRIPT.search(consumer.rstrip()[-80:]))


def _unwrap_command_name(node: tree_sitter.Node) -> list[tree_sitter.Node]:
    return node.named_children if node.type == "command_name" else [node]


def _add_command(
    parts: list[tree_sitter.Node], is_conditional: bool, piped_to: str, source: str, script: Script
) -> None:
    words: list[Word] = []
    for part in parts:
        if part.type == "variable_assignment" or part.type.endswith("_redirect") or part.type == "comment":
            continue
        word = _build_word(part, source)
        if words and words[-1].end == word.start:  # the parser splits some words, such as `a"$B"{c}`
            before = words.pop()
            word = Word(before.text + word.text, before.start, word.end)
        elif words and "\n" in source[words[-1].end : word.start].replace("\\\n", ""):
            # Recovering from an error, the parser can run two lines into one command.
            script.commands.append(Command(words, words[0].start, words[-1].end, is_conditional, ""))
            words = []
        words.append(word)
    if words and words[0].text:
        script.commands.append(Command(words, words[0].start, words[-1].end, is_conditional, piped_to))


def _add_assignment(node: tree_sitter.Node, source: str, script: Script) -> None:
    name, _, value = source[node.start_byte : node.end_byte].partition("=")
    parent_node = node.parent
    scope = "shell"
    if parent_node and parent_node.type == "command":
        scope = "command"
    elif (
        parent_node
        and source.startswith(("export", "declare -x"), parent_node.start_byte)
        and parent_node.type != "program"
    ):
        scope = "export" if parent_node.type == "declaration_command" else scope
    script.assignments.append(Assignment(name.rstrip("+"), unquote(value), node.start_byte, node.end_byte, scope))


def _build_word(node: tree_sitter.Node, source: str) -> Word:
    raw_text = source[node.start_byte : node.end_byte]
    start = node.start_byte + len(raw_text) - len(raw_text.lstrip())
    return Word(unquote(raw_text.strip()), start, min(node.end_byte, len(source)))


def unquote(word: str) -> str:
    if '"' not in word and "'" not in word and "\\" not in word:
        return word
    return _QUOTING.sub(_unquote_match, word)


def _unquote_match(part: re.Match[str]) -> str:
    if part[2] is not None:
        return _ESCAPED_IN_QUOTES.sub(lambda escaped: escaped[1] or "", part[2])
    return part[1] if part[1] is not None else part[3].strip("\n")
