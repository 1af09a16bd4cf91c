"""Resolves a command line to one of the package's programs."""

import re
from collections.abc import Sequence
from functools import cached_property
lazy import tomllib

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.project.document import Document
lazy from packlint.analysis.cli_usage.evidence import has_placeholder_name
lazy from packlint.analysis.cli_usage.spec_extractor import EntryPoint
lazy from packlint.analysis.cli_usage.wrappers import find_forwarded_script, is_interpreter_wrapper
lazy from packlint.analysis.scripts.reachability import locate_script
lazy from packlint.frontends.shell.command_line import find_program_indexes, get_program_name

# A variable or placeholder for a directory of the package.
_PACKAGE_DIRECTORY_PLACEHOLDER = compile_lazily(
    r"(?:\$\{?|\{\{?|<)[\w -]{0,40}?(?:script|skill|plugin)[^/]*/(.+)", re.IGNORECASE
)
_ROOT_VARIABLE = compile_lazily(r"\$\{?CLAUDE_PLUGIN_ROOT\}?(/.+)")


class ProgramLocator:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._file_system = package.tree
        self._inferred_paths: dict[str, str | None] = {}

    def locate_program(self, document: Document | None, argv: Sequence[str]) -> tuple[int, EntryPoint | str] | None:
        """Return the program's index in `argv`, and its entry point or its key under the contract's `programs`."""
        # Fast path: most commands run an external program, and `find_program_indexes` is slower than this test.
        line = " ".join(argv)
        if not (
            "/" in line
            or ".py" in line
            or "$" in line
            or "-m" in argv
            or self._declared_programs
            or self._entry_points_by_name.keys() & argv
        ):
            return None
        for index in find_program_indexes(argv):
            word = argv[index]
            if get_program_name(word) in self._declared_programs:
                return index, get_program_name(word)
            if has_placeholder_name(word):
                return None
            if index and argv[index - 1] == "-m":
                entry = self._find_module_entry_point(document, word)
            elif word.endswith(".py") or "/" in word:
                entry = self._find_script_entry_point(self._resolve_script_path(document, word))
            else:
                entry = self._entry_points_by_name.get(word)
            if entry:
                return index, entry
        location = locate_script(self._package, document, argv) if document else None
        if not location:
            return None
        if not (entry := self._find_script_entry_point(location[1])):
            return self._locate_wrapped_program(document, argv, *location)
        index = location[0]
        depth = argv[index].count(".") + 1 + entry.path.endswith("/__main__.py")
        return index, entry._replace(root=entry.path.rsplit("/", depth)[0]) if argv[index - 1] == "-m" else entry

    def _locate_wrapped_program(
        self, document: Document | None, argv: Sequence[str], index: int, wrapper_path: str
    ) -> tuple[int, EntryPoint] | None:
        """Return the Python program that gets the arguments of the script `wrapper_path`, which is at `index`."""
        if index + 1 == len(argv):
            return None
        path = find_forwarded_script(self._package, wrapper_path)
        if not path and is_interpreter_wrapper(self._package, wrapper_path):
            index += 1
            path = self._resolve_script_path(document, argv[index])
        entry = self._find_script_entry_point(path)
        return (index, entry) if entry else None

    @cached_property
    def _declared_programs(self) -> dict[str, object]:
        return self._package.contract.get("programs") or {}

    def _resolve_script_path(self, document: Document | None, path_text: str) -> str | None:
        if document:
            if found := self._package.paths.resolve(document, path_text).file:
                return found
            path_text = self._package.paths.expand_variables(document, path_text)
        elif rooted := _ROOT_VARIABLE.fullmatch(path_text):
            return self._package.root + rooted[1]
        elif path_text.startswith(("$CLAUDE_PROJECT_DIR/.claude/", "${CLAUDE_PROJECT_DIR}/.claude/")):
            root = self._package.root
            return f"{root}/{path_text.split('/', 2)[2]}" if root.endswith("/.claude") else None
        # An agent or a reference often uses a variable that only a skill sets.
        if path_text.endswith(".py") and (placeholder_match := _PACKAGE_DIRECTORY_PLACEHOLDER.fullmatch(path_text)):
            if path_text not in self._inferred_paths:
                self._inferred_paths[path_text] = self._infer_script_path(path_text, placeholder_match[1])
            return self._inferred_paths[path_text]
        return None

    def _infer_script_path(self, path_text: str, suffix: str) -> str | None:
        paths = self._package.paths
        for prompt in self._package.prompts:
            if prompt.facts.variables and (found := paths.resolve(prompt, path_text).file):
                return found
        files = paths.find_files_by_name(self._package.root, suffix.rpartition("/")[2])
        named = [file for file in files if file.endswith(f"/{suffix}")]
        return named[0] if len(named) == 1 else None

    def _find_script_entry_point(self, path: str | None) -> EntryPoint | None:
        if not path or not self._file_system.is_file(path):
            return None
        if path.endswith(".py"):
            return EntryPoint(path)
        first_line = b"" if "." in get_program_name(path) else self._package.source(path).raw[:200].partition(b"\n")[0]
        is_python = first_line.startswith(b"#!") and (b"python" in first_line or b"uv run" in first_line)
        return EntryPoint(path) if is_python else None

    def _find_module_entry_point(self, document: Document | None, name: str) -> EntryPoint | None:
        skill = document and self._package.paths.find_skill_directory(document)
        return self._find_module([skill, self._package.root] if skill else [self._package.root], name, "__main__.py")

    def _find_module(self, roots: list[str], name: str, package_file_name: str) -> EntryPoint | None:
        stem = name.replace(".", "/")
        for root in roots:
            for path in (f"{root}/{stem}.py", f"{root}/{stem}/{package_file_name}"):
                if self._file_system.is_file(path):
                    return EntryPoint(path, root=root)
        return None

    @cached_property
    def _entry_points_by_name(self) -> dict[str, EntryPoint | None]:
        """The programs that run by bare name: the files in `bin/`, and console scripts."""
        root = self._package.root
        found = {
            name: self._find_script_entry_point(f"{root}/bin/{name}")
            for name in self._file_system.list_children(f"{root}/bin")
        }
        project = f"{root}/pyproject.toml"
        if self._file_system.is_file(project) and b"[project.scripts]" in (source := self._package.source(project)).raw:
            for name, target in source.cached("console scripts", lambda: _parse_console_scripts(source.text)).items():
                module, _, function = target.partition(":")
                entry = self._find_module([f"{root}/src", root], module.strip(), "__init__.py")
                found.setdefault(name, entry and entry._replace(function=function.strip()))
        return found


def _parse_console_scripts(text: str) -> dict[str, str]:
    """Return the `[project.scripts]` table of the TOML `text`, or an empty dict if it is missing or malformed."""
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError, RecursionError:  # tomllib raises RecursionError for deeply nested values
        return {}
    match document:
        case {"project": {"scripts": dict(scripts)}}:
            return {name: target for name, target in scripts.items() if isinstance(target, str)}
    return {}
