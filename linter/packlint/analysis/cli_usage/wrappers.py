"""Resolves a shell script that only forwards its arguments to the script that parses them."""

from collections.abc import Sequence

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
lazy from packlint.analysis.host_commands import mask_comment_lines
lazy from packlint.analysis.scripts.resolution import resolve_script_file
lazy from packlint.analysis.scripts.summaries import get_script
lazy from packlint.frontends.shell.command_line import find_program_indexes
lazy from packlint.ir.script import Language

_MAX_WRAPPER_BYTES = 4000
# A wrapper that inspects or changes its arguments, or a function, whose `$@` is another list.
_OTHER_ARGUMENT_USE = compile_lazily(r"\$\{?[1-9#*]|\$\{@[^}]|\b(?:shift|getopts|function|for \w+;? do)\b|set --|\(\)")


def _find_forwarding_command(package: Package, path: str) -> Sequence[str] | None:
    """Return the words before `"$@"` in the only command of the script `path` that uses its arguments."""
    script = get_script(package, path)
    if len(script.raw) > _MAX_WRAPPER_BYTES or b'"$@"' not in script.raw or script.language != Language.SHELL:
        return None
    code = mask_comment_lines(script.text)
    if code.count("$@") != 1 or _OTHER_ARGUMENT_USE.search(code):
        return None
    runs = (run for run in script.summary.programs if code[run.start : run.end].endswith('"$@"'))
    return next((run.argv[:-1] for run in runs), None)


def find_forwarded_script(package: Package, path: str) -> str | None:
    """Return the script of `package` to which the script `path` passes exactly its own arguments, or None."""
    argv = _find_forwarding_command(package, path)
    if not argv or find_program_indexes(argv)[-1] != len(argv) - 1:
        return None
    return resolve_script_file(package, path, argv[-1])


def is_interpreter_wrapper(package: Package, path: str) -> bool:
    """Return whether the script `path` passes its arguments to an interpreter, as `exec python3 "$@"` does."""
    argv = _find_forwarding_command(package, path)
    return bool(argv and find_program_indexes((*argv, path))[-1] == len(argv))
