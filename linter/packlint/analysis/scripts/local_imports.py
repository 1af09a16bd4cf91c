"""The evidence that an import of a local file fails: the statement always runs, and nothing provides the file."""

import posixpath
import re

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.core.paths import is_within, parent
lazy from packlint.analysis.paths.generated import is_created_locally
lazy from packlint.analysis.paths.intent import is_build_output, is_output
lazy from packlint.analysis.scripts.guards import is_failure_ignored
lazy from packlint.analysis.scripts.outputs import is_written_by_script
lazy from packlint.analysis.scripts.resolution import expand_anchored_path
lazy from packlint.analysis.scripts.summaries import Script
lazy from packlint.ir.script import Import, Language
lazy from packlint.syntax.javascript import parse_javascript
lazy from packlint.syntax.shell import parse_script_tree

# Modules that an import can load, but that no front end reads.
_OTHER_JAVASCRIPT_SUFFIXES = (".tsx", ".jsx", ".cts", ".d.ts", ".node")
_COMPILED_PYTHON_SUFFIXES = (".so", ".pyd", ".pyx", ".pyc")
_JAVASCRIPT_EXTENSION = compile_lazily(r"\.jsx?$")
_TEMPLATE_DIRECTORY = compile_lazily(r"(?:^|/)(?:assets|templates?)/")
_FALLBACK_GROUP = compile_lazily(r"[^\n;|]*\|\|[\s\\]*\{\s")
_EXIT_COMMAND = compile_lazily(r"\b(?:exit|return|die)\b")
_NAMED_IMPORTS = compile_lazily(r"import \{([^{}]*)\}")


def find_missing_module(package: Package, script: Script, item: Import) -> str | None:
    """Return the path that the unresolved `item` names, or None if the file may exist when `script` runs."""
    if script.language == Language.SHELL:
        path = expand_anchored_path(package, script.path, item.module)
    elif script.language == Language.PYTHON:
        name = item.module.lstrip(".")
        directory = script.path + "/.." * (len(item.module) - len(name))
        path = posixpath.normpath(f"{directory}/{name.replace('.', '/')}")
    else:
        path = posixpath.normpath(f"{parent(script.path)}/{item.module}")
    if not path or "{" in path or not is_within(path, package.tree.root) or package.tree.exists(path):
        return None
    if is_build_output(package, path) or "/node_modules/" in path or path.endswith(("_version", "_pb2")):
        return None
    if _has_other_module_file(package, script, path) or is_created_locally(package, path):
        return None
    # A step copies such a script to the project, and writes the module beside it.
    if _TEMPLATE_DIRECTORY.search(package.relative(script.path)) and is_output(package, path):
        return None
    return None if is_written_by_script(package, path) else path


def _has_other_module_file(package: Package, script: Script, path: str) -> bool:
    """Return whether `path` is a JSX module, a type declaration or a native extension."""
    if script.language == Language.PYTHON:
        prefix, siblings = f"{posixpath.basename(path)}.", package.tree.list_children(parent(path))
        return any(name.startswith(prefix) and name.endswith(_COMPILED_PYTHON_SUFFIXES) for name in siblings)
    stem = _JAVASCRIPT_EXTENSION.sub("", path)
    return any(package.tree.is_file(stem + suffix) for suffix in _OTHER_JAVASCRIPT_SUFFIXES)


def is_fatal_import(script: Script, item: Import) -> bool:
    """Return whether the failure of `item` stops `script`.

    The scan for JavaScript imports also matches unindented text in a block or in a nested template literal.
    """
    if script.language == Language.PYTHON:
        return True
    if script.language == Language.SHELL:
        return not (is_failure_ignored(script.text, item.end) or _has_fallback_definitions(script, item))
    if script.language == Language.TYPESCRIPT and _imports_only_types(script, item):
        return False
    root = parse_javascript(script.text, is_typescript=script.language == Language.TYPESCRIPT)
    return root.has_error or any(statement.start_byte == item.start for statement in root.children)


def _imports_only_types(script: Script, item: Import) -> bool:
    """Return whether `item` imports only names that are used as types. The compiler removes such a statement."""
    match = _NAMED_IMPORTS.match(script.text, item.start)
    specifiers = [words for specifier in match[1].split(",") if (words := specifier.split())] if match else []
    code = script.text[item.end :]
    return bool(specifiers) and all(
        words[0] == "type" or (_is_used_as_type(code, words[-1]) and not _is_used_as_value(code, words[-1]))
        for words in specifiers
    )


def _is_used_as_type(code: str, name: str) -> bool:
    return name[0].isupper() and bool(re.search(rf"(?:[:<|]|\bas) *{re.escape(name)}\b", code))


def _is_used_as_value(code: str, name: str) -> bool:
    is_constant, name = name.isupper() and len(name) > 1, re.escape(name)
    return is_constant or bool(re.search(rf"\b{name}[.(]|\b(?:new|extends|instanceof) {name}\b", code))


def _has_fallback_definitions(script: Script, item: Import) -> bool:
    """Return whether `|| { ... }` follows `item`, and that group defines or sources a substitute and does not exit."""
    if not (match := _FALLBACK_GROUP.match(script.text, item.end)):
        return False
    brace = parse_script_tree(script.text).descendant_for_byte_range(match.end() - 2, match.end() - 1)
    statements = brace.parent.named_children if brace and brace.parent else []
    commands = [
        script.text[node.start_byte : node.end_byte]
        for node in statements
        if node.type not in ("function_definition", "variable_assignment", "declaration_command", "comment")
    ]
    has_definition = len(commands) < sum(node.type != "comment" for node in statements)
    has_substitute = has_definition or any(command.startswith(("source ", ". ")) for command in commands)
    return has_substitute and not any(map(_EXIT_COMMAND.search, commands))


def may_be_on_search_path(script: Script, module_path: str) -> bool:
    """Return whether `script` names each directory between its common ancestor with `module_path` and that file."""
    names = posixpath.relpath(parent(module_path), parent(script.path)).split("/")
    return all(name in script.text for name in names if name != "..")
