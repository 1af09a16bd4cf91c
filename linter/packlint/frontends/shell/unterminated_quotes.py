"""Finds a quote that a POSIX shell reads to the end of its input.

The tree-sitter grammar rejects some valid commands, so its errors alone do not prove a syntax error.
"""

from packlint.core.lazy_regex import compile_lazily

# Syntax in which quotes or parentheses need not pair, or in which shells disagree.
_UNSUPPORTED_SYNTAX = compile_lazily(r"(?s)(?<!<)<<(?!<)|(?<![^\s=])\$'|\$\(.*\bcase\b|\$\{[^}]*'")
_UNQUOTED_TOKEN = compile_lazily(r"""(?s)\\.|'[^']*'|`(?:[^`\\]|\\.)*`|(?<![^\s;&|(])#[^\n]*|["'`()]""")
_DOUBLE_QUOTED_TOKEN = compile_lazily(r"""(?s)\\.|`(?:[^`\\]|\\.)*`|\$\(|["`]""")


def has_unterminated_quote(code: str) -> bool:
    """Return whether `code` certainly has a quote or a backtick that nothing closes."""
    if _UNSUPPORTED_SYNTAX.search(code):
        return False
    open_tokens: list[str] = []
    offset = 0
    while True:
        is_quoted = open_tokens[-1:] == ['"']
        token = (_DOUBLE_QUOTED_TOKEN if is_quoted else _UNQUOTED_TOKEN).search(code, offset)
        if not token:
            return '"' in open_tokens
        offset = token.end()
        if token[0] in ("'", "`"):
            return True
        if token[0] == ('"' if is_quoted else ")"):
            del open_tokens[-1:]
        elif token[0] in ('"', "(", "$("):
            open_tokens.append(token[0])
