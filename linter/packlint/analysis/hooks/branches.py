"""The branches of a hook's script whose output is not its reply: error handlers and modes that no hook selects."""

import re
from collections.abc import Sequence
from functools import lru_cache

from packlint.core.lazy_regex import compile_lazily
lazy from packlint.analysis.hooks.programs import find_block_end
lazy from packlint.analysis.host_commands import HostCommand

_ERROR_HANDLER = compile_lazily(r"(?m)^[ \t]*except\b.*:|\bcatch\b *(?:\([^()\n]*\) *)?\{")
_DECISION = compile_lazily(r"(?i)decision|\b(?:deny|block)\b|\bexit[ (]2\b|additional_?context|continue\W+false")
_FLAG_TEST = compile_lazily(
    r"""(?m)^[ \t]*(?:\} *)?(?:el(?:se )?)?if[ (]+(?:"""
    r"""\[+ +"?\$\{?1(?::?-)?\}?"? +==? +["']?(--[\w-]+)["']? +\]+[ \t]*(?:;|$)"""
    r"""|["'](--[\w-]+)["'] in sys\.argv(?:\[1:\])?:"""
    r"""|process\.argv(?:\.includes\(|\[2\] ===? )["'](--[\w-]+)["']\)+ *\{)"""
)


def is_in_diagnostic_handler(text: str, offset: int) -> bool:
    """Return whether `offset` is in an exception handler that neither decides nor adds context."""
    handlers = ((match, find_block_end(text, match.start())) for match in _ERROR_HANDLER.finditer(text, 0, offset))
    return any(offset < end and not _DECISION.search(text, match.end(), end) for match, end in handlers)


@lru_cache(maxsize=1)
def _list_flag_branches(text: str) -> list[tuple[re.Match[str], int]]:
    """Return each test of a command-line flag in `text`, with the end of its block."""
    return [(match, find_block_end(text, match.start())) for match in _FLAG_TEST.finditer(text)]


def is_in_unselected_mode(text: str, offset: int, commands: Sequence[HostCommand]) -> bool:
    """Return whether `offset` is in a branch for a command-line flag that none of `commands` passes."""
    for match, end in _list_flag_branches(text):
        if not match.end() <= offset < end:
            continue
        flag = match[match.lastindex or 0]
        words = (word.text for command in commands for word in (command.command, *command.words))
        has_inline_alternative = "else" in text[match.end() : end].partition("\n")[0]
        if not has_inline_alternative and not any(flag in word for word in words):
            return True
    return False
