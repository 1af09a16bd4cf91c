"""The syntax context of an offset in shell source: its quoting, and the command that contains it."""

import posixpath
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

lazy from tree_sitter import Node

lazy from packlint.frontends.shell import programs
lazy from packlint.syntax.shell import parse_syntax_trees


class Quoting(StrEnum):
    UNQUOTED = "unquoted"  # expanded and split into words
    DOUBLE = "double"  # expanded and not split: double quotes, or a here-document with an unquoted delimiter
    SINGLE = "single"  # not expanded: single quotes, or a here-document with a quoted delimiter
    ESCAPED = "escaped"
    COMMENT = "comment"
    UNKNOWN = "unknown"  # apparently unquoted, but in a regular expression or in source with a syntax error


class ShellContext(NamedTuple):
    quoting: Quoting
    program: str = ""  # the base name of the innermost command's program

    @property
    def is_expanded(self) -> bool:
        """Whether the shell certainly expands a variable here."""
        return self.quoting in (Quoting.UNQUOTED, Quoting.DOUBLE)

    @property
    def is_text_argument(self) -> bool:
        return self.program in programs.TEXT_PROGRAMS

    @property
    def is_literal_text(self) -> bool:
        """Whether a variable here is data. Other single-quoted text may be a path, or code for a nested shell."""
        is_pattern = self.quoting == Quoting.SINGLE and self.is_text_argument
        return is_pattern or self.quoting in (Quoting.ESCAPED, Quoting.COMMENT)


@lru_cache(maxsize=16)
def _get_syntax_trees(source: str) -> list[Node]:
    return parse_syntax_trees(source)


def compute_shell_context(source: str, offset: int) -> ShellContext:
    """Return the context of the character at `offset` in `source`."""
    root = next((root for root in _get_syntax_trees(source) if root.start_byte <= offset < root.end_byte), None)
    if root is None:
        return ShellContext(Quoting.UNKNOWN)
    leaf = root.descendant_for_byte_range(offset, offset + 1) or root
    quoting, program = Quoting.UNQUOTED, ""
    node: Node | None = root
    while node is not None:  # from the root to the leaf, so the innermost construct decides
        if node.type == "command" and (name := node.child_by_field_name("name")):
            program = posixpath.basename(source[name.start_byte : name.end_byte])
        quoting = _get_node_quoting(node, source) or quoting
        node = None if node == leaf else node.child_with_descendant(leaf)
    if quoting != Quoting.SINGLE and _is_escaped(source, offset):
        quoting = Quoting.ESCAPED
    elif quoting == Quoting.UNQUOTED and root.has_error:
        quoting = Quoting.UNKNOWN
    return ShellContext(quoting, program)


def _get_node_quoting(node: Node, source: str) -> Quoting | None:
    """Return the quoting that `node` gives its content, or None if the content inherits it."""
    match node.type:
        case "comment":
            return Quoting.COMMENT
        case "raw_string" | "ansi_c_string":
            return Quoting.SINGLE
        case "string":
            return Quoting.DOUBLE
        case "regex":
            return Quoting.UNKNOWN
        case "command_substitution" if source[node.start_byte] != "`":
            # `$(` resets quoting. Quotes nested in backticks in double quotes are undefined in POSIX.
            return Quoting.UNQUOTED
        case "heredoc_body" if node.parent:
            delimiters = (child.text or b"" for child in node.parent.children if child.type == "heredoc_start")
            return Quoting.SINGLE if set(b"".join(delimiters)) & set(b"'\"\\") else Quoting.DOUBLE
    return None


def _is_escaped(source: str, offset: int) -> bool:
    """Return True after an odd number of backslashes, or after `$`, which is how a Makefile escapes `$`."""
    start = offset
    while start and source[start - 1] == "\\":
        start -= 1
    return (offset - start) % 2 == 1 or source[offset - 1 : offset + 1] == "$$"
