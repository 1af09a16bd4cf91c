"""Finds the scripts that wait for terminal input, although the model runs them."""

from collections.abc import Iterator
from functools import partial

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.project.document import REFERENCE, Document, find_enclosing_fence
lazy from packlint.analysis.scripts.reachability import ScriptEntry, list_script_entries
lazy from packlint.analysis.text_context import get_lead_in_text, get_line_text
lazy from packlint.frontends.shell.terminal_prompts import find_terminal_prompt
lazy from packlint.ir.script import Language

_INPUT_REDIRECTION = compile_lazily(r"(?<!\|)\|(?!\|)|<<|<[ /]|(?<= )<(?![^<>]*>)")
_CONTINUATION = compile_lazily(r"(?:\\|(?<=\|) *)\n")
_ENVIRONMENT_ASSIGNMENT = compile_lazily(r"(?<![\w-])[A-Z][A-Z\d_]*=")
_USER_ACTION = compile_lazily(r"(?i)\busers?\b|terminal|interactive|manual|yourself|用户|终端|交互")


def iter_terminal_prompts(package: Package) -> Iterator[tuple[Span, Span]]:
    """Yield (the `read` command, the command that runs its script) once for each such script."""
    reported_paths: set[str] = set()
    for entry in list_script_entries(package):
        script = entry.script
        if b"\nread " not in script.raw or script.language != Language.SHELL or script.path in reported_paths:
            continue
        if prompt := script.cached("terminal prompt", partial(find_terminal_prompt, script.text)):
            start, end, may_exit_earlier = prompt
            if _is_run_without_input(entry, may_exit_earlier=may_exit_earlier):
                reported_paths.add(script.path)
                yield script.span(start, end), entry.span


def _is_run_without_input(entry: ScriptEntry, *, may_exit_earlier: bool) -> bool:
    """Return whether a prompt makes the model or the host run `entry` with nothing on its stdin.

    With `may_exit_earlier`, an argument or an environment variable counts as input too.
    """
    document, effect = entry.origin, entry.effect
    if not isinstance(document, Document) or document.kind == REFERENCE or not effect or not effect.is_certain:
        return False
    fence = find_enclosing_fence(document, effect.start)
    line = get_line_text(document, effect.start)
    if fence:
        before = _CONTINUATION.sub(" ", document.text[fence.start : effect.start]).rpartition("\n")[2]
        line = before + _CONTINUATION.sub(" ", document.text[effect.start : fence.end]).partition("\n")[0]
    has_options = entry.arguments or _ENVIRONMENT_ASSIGNMENT.search(line)
    if _INPUT_REDIRECTION.search(line) or (may_exit_earlier and has_options):
        return False
    if effect.via == "load":
        return True
    return not _USER_ACTION.search(get_lead_in_text(document, fence)) if fence else False
