"""Resolves the paths and the imports in a script to files of the package."""

import posixpath
import sys
from collections.abc import Iterator, Sequence

from packlint.analysis.package import Package
from packlint.core.file_types import JAVASCRIPT_SUFFIXES
from packlint.core.lazy_regex import compile_lazily
from packlint.core.paths import is_within, iter_ancestors, parent
from packlint.project.location import PROJECT
lazy from packlint.analysis.scripts.summaries import Script
lazy from packlint.ir.script import SCRIPT_DIRECTORY, SCRIPT_PATH, Import, Language

_ROOT_VARIABLE = compile_lazily(r"\$\{?(?:CLAUDE_)?PLUGIN_ROOT\}?(?=/|$)")
_PROJECT_VARIABLE = compile_lazily(r"\$\{?CLAUDE_PROJECT_DIR\}?(?=/|$)")
_MODULE_SUFFIXES = ("", *JAVASCRIPT_SUFFIXES, ".json", "/index.js", "/index.ts")


def expand_anchored_path(package: Package, script_path: str, raw_path: str) -> str | None:
    """Return the absolute form of `raw_path`, or None unless it starts at the script or at the package's root."""
    if raw_path.startswith(SCRIPT_DIRECTORY):
        expanded = raw_path.replace(SCRIPT_PATH, script_path).replace(SCRIPT_DIRECTORY, parent(script_path))
        return posixpath.normpath(expanded)
    is_project = package.kind == PROJECT
    match = (_PROJECT_VARIABLE if is_project else _ROOT_VARIABLE).match(raw_path)
    root = parent(package.root) if is_project else package.root
    return posixpath.normpath(root + raw_path[match.end() :]) if match else None


def resolve_script_file(package: Package, script_path: str, raw_path: str) -> str | None:
    """Return the file that `raw_path` names. After an unknown prefix, it is looked up beside the script."""
    path = expand_anchored_path(package, script_path, raw_path)
    prefix, _, tail = raw_path.partition("}/")
    if path is None and tail and "/" not in prefix and prefix != "${HOME":
        candidates = (posixpath.normpath(f"{base}/{tail}") for base in iter_ancestors(script_path, package.root))
        return next(filter(package.tree.is_file, candidates), None)
    return path if path and package.tree.is_file(path) else None


def resolve_import(package: Package, script: Script, item: Import, search_path: Sequence[str] = ()) -> list[str]:
    """Return the files that `item` loads. `search_path` has the directory of the program's entry script."""
    if script.language == Language.PYTHON:
        return _resolve_python_import(package, script, item, search_path)
    if script.language == Language.SHELL or item.module.startswith(("{", "$")):
        candidates = (item.module + suffix for suffix in _MODULE_SUFFIXES)
        # In a sourced file, `$0` is the entry script.
        is_entry_relative = script.language == Language.SHELL and b"BASH_SOURCE" not in script.raw
        directories = (parent(script.path), *(search_path if is_entry_relative else ()))
        paths = (
            resolve_script_file(package, f"{directory}/{posixpath.basename(script.path)}", candidate)
            for candidate in candidates
            for directory in directories
        )
        return next(([path] for path in paths if path), [])
    if not item.module.startswith("."):
        return []
    stem = posixpath.normpath(f"{parent(script.path)}/{item.module.partition('?')[0]}")
    # TypeScript imports `a.ts` as `a.js`.
    files = (*(stem + suffix for suffix in _MODULE_SUFFIXES), f"{stem.removesuffix('js')}ts")
    return next(([path] for path in files if package.tree.is_file(path)), [])


def _resolve_python_import(package: Package, script: Script, item: Import, search_path: Sequence[str]) -> list[str]:
    name = item.module.lstrip(".")
    if level := len(item.module) - len(name):
        roots = [posixpath.normpath(script.path + "/.." * level)]
    elif name.partition(".")[0] in sys.stdlib_module_names:
        return []
    else:
        roots = list(_iter_search_path(package, script, name.partition(".")[0], search_path))
    for root in roots:
        names = name.split(".") if name else []
        stems = [f"{root}/{'/'.join(names[:count])}".rstrip("/") for count in range(bool(name), len(names) + 1)]
        stems += [f"{stems[-1]}/{member}" for member in item.members]
        candidates = (path for stem in stems for path in (f"{stem}/__init__.py", f"{stem}.py"))
        if files := [path for path in candidates if package.tree.is_file(path)]:
            return files
    return []


def _iter_search_path(package: Package, script: Script, top_name: str, search_path: Sequence[str]) -> Iterator[str]:
    """Yield the directories that may contain the module `top_name`, the most likely first.

    A script may extend `sys.path` in any way, so a module of that name anywhere in the package is a candidate.
    """
    yield from search_path
    yield from iter_ancestors(script.path, package.root)
    if b"sys.path" in script.raw or search_path:
        yield from (parent(path) for path in package.paths.find_files_by_name(package.root, f"{top_name}.py"))
        markers = package.paths.find_files_by_name(package.root, "__init__.py")
        directories = (parent(parent(path)) for path in markers if path.endswith(f"/{top_name}/__init__.py"))
        yield from (directory for directory in directories if is_within(directory, package.root))
