"""Extracts CLI specs on demand, cached by the content of the files that the interpreter read."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from packlint.cache.codec import decode_json
from packlint.core.hashing import compute_digest
from packlint.core.paths import is_within
lazy from packlint.analysis.package import Package
lazy from packlint.frontends.python.interpreter import AbstractInterpreter
lazy from packlint.frontends.python.module_syntax import ModuleSyntax
lazy from packlint.ir.cli_spec import ExtractedStage

type SelectedCommands = tuple[tuple[str, ...], ...]  # the sub-commands that each earlier parser selected


class EntryPoint(NamedTuple):
    """The file and function at which a program starts."""

    path: str
    function: str = ""  # of a console script
    root: str = ""  # the import root, if it is not the directory of `path`


def load_parser(package: Package, path: str) -> Callable[[SelectedCommands], ExtractedStage]:
    """Return the `extract_stage` of `check_command` for the Python program at `path`, from the root of `package`."""
    return partial(CliSpecExtractor(package).extract_stage, EntryPoint(f"{package.root}/{path}"))


class CliSpecExtractor:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._stages: dict[tuple[EntryPoint, SelectedCommands], ExtractedStage] = {}
        self._syntax: dict[str, ModuleSyntax] = {}
        self._signatures: dict[str, str] = {}

    def extract_stage(self, entry: EntryPoint, selected_commands: SelectedCommands = ()) -> ExtractedStage:
        if (entry, selected_commands) not in self._stages:
            source, name = self._package.source(entry.path), f"cli spec {tuple(entry)} {selected_commands}"
            while True:
                stage, dependencies = source.cached(
                    name, partial(self._run_interpreter, entry, selected_commands), _decode_cached_stage
                )
                current_signatures = {path: self._get_path_signature(path) for path in dependencies}
                if current_signatures == dependencies:
                    break
                # A dependency has changed, so the cache key must include the current signatures.
                name = f"cli spec {compute_digest(ascii((name, current_signatures)).encode())}"
            self._stages[entry, selected_commands] = stage
        return self._stages[entry, selected_commands]

    def _get_path_signature(self, path: str) -> str:
        """Return the content id of a file, "/" for a directory, or "" if `path` is missing or unreadable."""
        if path not in self._signatures:
            file_system, signature = self._package.tree, ""
            if is_within(path, file_system.root) and file_system.exists(path):
                try:
                    signature = (
                        file_system.get_content_id(path)
                        if file_system.is_file(path)
                        else "/" * file_system.is_directory(path)
                    )
                except OSError:
                    signature = ""
            self._signatures[path] = signature
        return self._signatures[path]

    def _run_interpreter(
        self, entry: EntryPoint, selected_commands: Sequence[Sequence[str]]
    ) -> tuple[ExtractedStage, dict[str, str]]:
        dependencies: dict[str, str] = {}

        def record_dependency(path: str) -> str:
            return dependencies.setdefault(path, self._get_path_signature(path))

        def load_syntax(path: str) -> ModuleSyntax | None:
            if record_dependency(path) not in ("", "/") and path not in self._syntax:
                self._syntax[path] = ModuleSyntax(self._package.source(path).text)
            return self._syntax.get(path)

        interpreter = AbstractInterpreter(
            load_syntax,
            lambda path: record_dependency(path) == "/",
            [entry.root] if entry.root else [],
            selected_commands,
        )
        return interpreter.extract_stage(entry.path, entry.function), dependencies


def _decode_cached_stage(data: list[Any]) -> tuple[ExtractedStage, dict[str, str]]:
    return decode_json(ExtractedStage, data[0]), data[1]
