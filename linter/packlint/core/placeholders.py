"""The syntax of a placeholder: what a prompt writes where a value goes.

One set of forms serves every context. A context excludes the forms that mean something else there.
"""

from packlint.core.lazy_regex import compile_lazily


def _build_bracketed_pattern(opener: str, closer: str, excluded: str = "") -> str:
    """Return a pattern for text between `opener` and `closer` that has neither, nor a character of `excluded`."""
    return rf"\{opener}[^\{opener}\{closer}{excluded}]*\{closer}"


_BRACES = _build_bracketed_pattern("{", "}")
_ANGLES = _build_bracketed_pattern("<", ">")
_SQUARE_BRACKETS = _build_bracketed_pattern("[", "]")
_COMMAND_SUBSTITUTION = r"\$" + _build_bracketed_pattern("(", ")")
_QUOTED_TERM = r"""(?<=\w )(?:"\w[\w .-]{0,40}"|'\w[\w .-]{0,40}')"""
_APOSTROPHE = r"(?<=[A-Za-z])'(?=(?:s|t|re|ll|ve|d)\b)|(?<=[a-z]s)'(?= [a-z])"

# Within one name of a path: {n}, {{n}}, <title>, ${VAR}, $VAR, NNNN.
PLACEHOLDER = compile_lazily(
    r"(?=[${<NX])(?:"  # rejects most offsets several times faster than the alternatives do
    rf"\$?\{{?{_build_bracketed_pattern('{', '}', '/')}\}}?|{_build_bracketed_pattern('<', '>', '/')}"
    r"|\$[A-Za-z_]\w*|(?<![A-Za-z])(?:N{2,}|X{2,})(?![A-Za-z]))"
)
# In a code span that may be a path. It may contain spaces and punctuation that no path does.
CODE_SPAN_PLACEHOLDER = compile_lazily(rf"\$?{_BRACES}|{_ANGLES}|{_SQUARE_BRACKETS}|{_COMMAND_SUBSTITUTION}")
# In a word of a contract's `run` pattern, where `${VAR}` is matched literally.
COMMAND_PATTERN_PLACEHOLDER = compile_lazily(rf"(?<!\$){_BRACES}|{_ANGLES}")
# In the title of a section.
TITLE_PLACEHOLDER = compile_lazily(rf"{_BRACES}|{_ANGLES}|\[[A-Z][A-Z _-]+\]|\*$|…|\.\.\.")
# In shell source, which is masked before parsing: `cp <src> dst` is two redirections and `{a|b}` is a pipe.
SHELL_PLACEHOLDER = compile_lazily(
    r"(?=[<{\[])(?:(?<![<\d])<(?![<(\s&])"
    rf"(?:{_QUOTED_TERM}|{_APOSTROPHE}|<\w[\w-]{{0,40}}>|[^<>\n$\"']){{0,160}}(?:[^<>\s$\"'=-]|(?<=[|a-z])-|{_QUOTED_TERM})>(?!>)"
    r"|\{\{[^{}\n]{1,80}\}\}"
    r"|(?<!\$)\{(?![\s\"'])[^{}\n;$\"']{1,80}\}"
    r"|(?<=\s)\[(?![\s\[])[^\[\]\n\"'$]{1,80}\](?=\s|$))"
)
