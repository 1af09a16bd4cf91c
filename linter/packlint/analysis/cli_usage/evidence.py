"""Decides whether a usage error rests on an inference about the program or about its parser."""

import posixpath

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.core.placeholders import PLACEHOLDER
from packlint.ir.facts import Effect
from packlint.project.document import Document, find_enclosing_fence
from packlint.syntax.source import Source
lazy from packlint.analysis.host_commands import mask_comment_lines

_DIRECTORY_CHANGE = compile_lazily(r"""(?<![\w-])(?:cd|pushd) (?!["']?\$\{?CLAUDE_(?:PLUGIN_ROOT|SKILL_DIR))""")
# An element of the arguments, a search or an edit of them. `argv[0]` and a plain `argv[1:]` change nothing.
_ARGV_INSPECTION = compile_lazily(
    r"\bargv(?:\[(?!0\]|1:\](?! *=[^=]))|\.(?:insert|remove|pop|append|extend|index)\()"
    r"|\bin (?:sys\.)?argv\b|\bsys\.argv *=[^=]"
)


def has_placeholder_name(path_text: str) -> bool:
    """Return whether the file name of `path_text` is a template, such as `<script>.py`, that stands for any program."""
    directory, name = posixpath.split(path_text)
    return bool(directory and PLACEHOLDER.search(name))


def is_program_inferred(package: Package, document: Document, effect: Effect, path: str) -> bool:
    """Return whether the command `effect` does not name the script `path` itself.

    It then has a wrapper, a module name, a variable that `document` does not set, or a relative path after a `cd`.
    """
    if posixpath.dirname(path) == f"{package.root}/bin" and posixpath.basename(path) in effect.argv:
        return False
    resolved_paths = (package.paths.resolve(document, word) for word in effect.argv if not word.startswith("-"))
    base = next((resolved.base for resolved in resolved_paths if resolved.file == path), None)
    if base in (None, "variable"):
        return base is None
    fence = find_enclosing_fence(document, effect.start)
    start = fence.start if fence else document.text.rfind("\n", 0, effect.start) + 1
    return bool(_DIRECTORY_CHANGE.search(document.text, start, effect.start))


def inspects_raw_arguments(source: Source) -> bool:
    """Return whether the Python code in `source` reads or edits its arguments apart from its parser."""
    return source.cached("inspects argv", lambda: bool(_ARGV_INSPECTION.search(mask_comment_lines(source.text))))
