"""Finds the scripts that another script runs from its own directory, and that the package does not have."""

import posixpath
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.core.paths import is_within, iter_ancestors
lazy from packlint.analysis.host_commands import mask_comment_lines
lazy from packlint.analysis.paths.generated import is_created_locally
lazy from packlint.analysis.paths.intent import is_build_output
lazy from packlint.analysis.scripts.guards import has_directory_setup, has_file_test, is_failure_ignored
lazy from packlint.analysis.scripts.outputs import is_written_by_script
lazy from packlint.analysis.scripts.reachability import list_loaded_scripts
lazy from packlint.analysis.scripts.resolution import expand_anchored_path
lazy from packlint.analysis.scripts.summaries import Script
lazy from packlint.frontends.shell.command_line import find_program_indexes
lazy from packlint.ir.script import Language

_SCRIPT_SUFFIX = compile_lazily(r"""\.(?:sh|py|[cm]?js)(?=["'`\s])""")
_FILE_STEM = compile_lazily(r"""[/"'](\w[\w.-]*)\Z""")
_OWN_DIRECTORY = compile_lazily(r"dirname|__file__|import\.meta|PLUGIN_ROOT|%/\*\}")
_MAX_STEM_LENGTH = 60


class MissingHelper(NamedTuple):
    span: Span  # the command
    name: str
    is_failure_ignored: bool


def iter_missing_helpers(package: Package) -> Iterator[MissingHelper]:
    """Yield one run of each missing script in each script of `package`: the first whose failure counts, if any."""
    for script in list_loaded_scripts(package):
        if script.language != Language.SHELL and b"subprocess" not in script.raw and b"child_process" not in script.raw:
            continue
        names = script.cached("script names", partial(_list_script_names, script.text))
        # A file of that name elsewhere suggests a path that the summary gets wrong.
        absent_names = {name for name in names if not package.paths.find_files_by_name(package.root, name)}
        helpers: dict[str, MissingHelper] = {}
        for run in script.summary.programs if absent_names else ():
            word = run.argv[find_program_indexes(run.argv)[-1]]
            if word == run.argv[0] and "{" in word and len(run.argv) > 1 and posixpath.basename(word) not in names:
                word = run.argv[1]  # a computed interpreter, such as `sys.executable`
            name, path = posixpath.basename(word), expand_anchored_path(package, script.path, word)
            if name in absent_names and path and _is_missing(package, path) and not _is_optional(package, script, path):
                is_ignored = script.language == Language.SHELL and is_failure_ignored(script.text, run.end)
                if name not in helpers or (helpers[name].is_failure_ignored and not is_ignored):
                    helpers[name] = MissingHelper(script.span(run.start, run.end), name, is_ignored)
        yield from helpers.values()


def _list_script_names(text: str) -> list[str]:
    """Return the file names of scripts that `text` has in a path or a string, if it can locate one."""
    if not _OWN_DIRECTORY.search(text):
        return []
    matches = (
        (_FILE_STEM.search(text, max(suffix.start() - _MAX_STEM_LENGTH, 0), suffix.start()), suffix)
        for suffix in _SCRIPT_SUFFIX.finditer(text)
    )
    return list(dict.fromkeys(stem[1] + suffix[0] for stem, suffix in matches if stem))


def _is_missing(package: Package, path: str) -> bool:
    if "{" in path or "/node_modules/" in path or not is_within(path, package.root):
        return False
    return not (
        package.tree.exists(path)
        or package.tree.is_in_absent_submodule(path)
        or is_build_output(package, path)
        or is_created_locally(package, path)
        or is_written_by_script(package, path)
    )


def _is_optional(package: Package, script: Script, path: str) -> bool:
    """Return whether `script` tests for the file `path`, or tests for or fetches an absent directory above it."""
    code = mask_comment_lines(script.text)
    directories = (name for name in iter_ancestors(path, package.root) if not package.tree.exists(name))
    return has_file_test(code, path) or any(has_directory_setup(code, directory) for directory in directories)
