"""Finds a `read` with which a shell script always waits for the user's answer."""

import re

from packlint.core.lazy_regex import compile_lazily
lazy from packlint.syntax.shell import parse_script_tree

_TOP_LEVEL_READ = compile_lazily(r"(?m)^read\b(?P<arguments>[^\n]*)")
_PROMPT_OPTION = compile_lazily(r" -[a-z]*p\b")
_QUESTION = compile_lazily(r"""(?:echo|printf) [^\n]*[:?\])>] ?["'](?: "[^"\n]*")*\s*\Z""")
# A test for a terminal or for the host, or a redirection of the script's stdin.
_INPUT_HANDLING = compile_lazily(r"-t 0\b|\btty -s|\bexec +0?<|\$\{?CLAUDECODE\b")
_ERREXIT = compile_lazily(r"(?m)^(?:\s*set|#!.*) .*?(?:(?<!\S)-[a-z]*e|errexit)")
_LAST_VARIABLE = compile_lazily(r"""(?<!-[pdntuN]) ([A-Za-z_]\w*)\s*(?:#[^"']*)?$""")
_EARLY_SUCCESS = compile_lazily(r"\b(?:exit(?: 0)? *(?:$|[;}\n])|exec )")


def find_terminal_prompt(text: str) -> tuple[int, int, bool] | None:
    """Return the range of the first such `read` in `text`, and whether the script may exit successfully before it."""
    if _INPUT_HANDLING.search(text):
        return None
    for match in _TOP_LEVEL_READ.finditer(text):
        start = match.start()
        if not (_PROMPT_OPTION.search(match["arguments"]) or _QUESTION.search(text, max(start - 300, 0), start)):
            continue
        if _accepts_empty_answer(text, match):
            continue
        # A command with a redirection or a fallback has another node type, and one in a branch has another parent.
        statement = next((node for node in parse_script_tree(text).children if node.start_byte == start), None)
        if statement and statement.type == "command" and "<<<" not in match["arguments"]:
            return start, statement.end_byte, bool(_EARLY_SUCCESS.search(text, 0, start))
    return None


def _accepts_empty_answer(text: str, read_match: re.Match[str]) -> bool:
    """Return whether the script continues after end of file, as `read_match` is a pause or its answer has a default."""
    if _ERREXIT.search(text, 0, read_match.start()):
        return False
    variable, following_code = _LAST_VARIABLE.search(read_match["arguments"]), text[read_match.end() :]
    first_use = re.search(rf"\$\{{?{variable[1] if variable else 'REPLY'}\b(:[-=][^}}])?", following_code)
    return bool(first_use[1]) if first_use else not variable
