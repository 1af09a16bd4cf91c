"""Interprets a program from its entry point to the next parser that receives the user's arguments."""

import ast
import posixpath
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from packlint.core.lazy_regex import compile_lazily
from packlint.core.paths import parent
from packlint.frontends.python import stdlib_model
from packlint.frontends.python.argparse_model import ParserModel
from packlint.frontends.python.module_syntax import ModuleSyntax
from packlint.frontends.python.objects import Completion, FunctionModel, ModuleModel, NamespacePackageModel, Scope
from packlint.frontends.python.statements import StatementExecutor
from packlint.frontends.python.values import (
    FULL_ARGV,
    INDEXED_ARGUMENT,
    UNKNOWN,
    UNKNOWN_ITEMS,
    AnalysisAborted,
    CallArguments,
    ExternalName,
    NativeFunction,
    ObjectModel,
    ProgramExit,
    SymbolicArgv,
    contains_relevant_value,
    escape_values,
    find_symbolic_argv,
    join_values,
)
from packlint.ir.cli_spec import UNKNOWN_VALUE, CliSpec, ExtractedStage, ParserStage
lazy from packlint.frontends.python.click_model import evaluate_click_call

_LAUNCHER_PATTERN = compile_lazily(r"argv|arser|runpy|import_module|main\(|cli\(|app\(|sys\.path")
_SHORT_FUNCTION_LENGTH = 400  # in characters; a short function may compute a path or a list of choices
MAX_CALL_DEPTH = 16


class AbstractInterpreter(StatementExecutor):
    """`selected_commands` contains the sub-commands that each earlier parser selected."""

    def __init__(
        self,
        load_syntax: Callable[[str], ModuleSyntax | None],
        is_directory: Callable[[str], bool],
        roots: Sequence[str],
        selected_commands: Sequence[Sequence[str]],
    ) -> None:
        super().__init__()
        self.selected_commands = selected_commands
        self.parser_count = 0
        self.search_path = list(roots)
        self._load_syntax = load_syntax
        self._is_directory = is_directory
        self._modules: dict[str, ModuleModel] = {}
        self._scripts: list[str] = []
        self.call_stack: list[FunctionModel] = []
        self._stages: list[ParserStage | None] = []
        self._condition_depth_at_parse = 0
        self._argv_at_parse: Any = None
        self._rejects_extras = False

    def extract_stage(self, path: str, function: str = "") -> ExtractedStage:
        """Run `path` as a script, or call its `function` as a console script does."""
        self.argv = self.create_list([path, FULL_ARGV])
        try:
            with suppress(ProgramExit):
                if function:
                    module = self.load_module(path.removesuffix(".py"), "module")
                    self.call(self.get_attribute(module, function), CallArguments([], {}, path, 1))
                else:
                    self.run_script(path, self.argv)
        except AnalysisAborted, RecursionError:
            return ExtractedStage()
        stages = [stage and stage._replace(intercepted=()) for stage in self._stages]
        if not stages or not stages[0] or stages.count(stages[0]) < len(stages):
            return ExtractedStage(None, self._rejects_extras)
        return ExtractedStage(
            stages[0]._replace(intercepted=tuple(dict.fromkeys(self.intercepted))), self._rejects_extras
        )

    def record_parse(
        self, build_spec: Callable[[], CliSpec], argv_words: Any, *, allows_unknown_arguments: bool = False
    ) -> Sequence[str]:
        """Record that a parser receives `argv_words`.

        For an earlier parser, return its selected sub-commands. For the target parser, record the stage and raise
        `ProgramExit`.
        """
        if self.parser_count >= len(self.selected_commands):
            if isinstance(argv_words, list) and not all(flag in argv_words for flag in self.copied_flags):
                argv_words = ["[--flags]", *argv_words]
            stage = _build_stage(build_spec(), argv_words, allows_unknown_arguments)
            self._stages.append(None if self.is_usage_error_caught else stage)
            raise ProgramExit
        self.parser_count += 1
        self.has_parsed, self.intercepted = True, []
        self._condition_depth_at_parse, self._argv_at_parse = self.unknown_condition_depth, self.argv
        return self.selected_commands[self.parser_count - 1]

    def record_extras_rejection(self) -> None:
        self._rejects_extras |= (
            self.parser_count == len(self.selected_commands)
            and self.unknown_condition_depth <= self._condition_depth_at_parse
        )

    @property
    def user_arguments(self) -> Any:
        return (
            self.create_list(self.argv[1:])
            if isinstance(self.argv, list) and not find_symbolic_argv(self.argv[:1])
            else UNKNOWN
        )

    def run_script(self, path: str, argv: Any) -> None:
        if path in self._scripts or not (syntax := self._load_syntax(path)):
            return  # a program that re-executes itself has the same spec
        self._scripts.append(path)
        self.search_path.insert(0, parent(path))
        previous_argv, self.argv = self.argv, argv
        try:
            self.execute_block(syntax.body, ModuleModel(self, path, syntax, "__main__").scope)
        finally:
            self.argv = previous_argv
            self._scripts.pop()

    def load_module(self, stem: str, name: str) -> ObjectModel | None:
        for path in (f"{stem}/__init__.py", f"{stem}.py"):
            if path not in self._modules and (syntax := self._load_syntax(path)):
                module = self._modules[path] = ModuleModel(self, path, syntax, name)
                self.execute_block(syntax.body, module.scope)
            if path in self._modules:
                return self._modules[path]
        return NamespacePackageModel(self, stem) if self._is_directory(stem) else None

    def import_module(self, name: str, importer: ModuleModel | None = None, level: int = 0) -> Any:
        relative = name.replace(".", "/")
        if level and importer:
            stem = posixpath.normpath(posixpath.join(importer.path, "../" * level, relative))
            return self.load_module(stem, name) or UNKNOWN
        if name.partition(".")[0] not in sys.stdlib_module_names:
            for directory in dict.fromkeys(self.search_path):
                if module := self.load_module(f"{directory}/{relative}", name):
                    return module
        return ExternalName(name)

    def find_module_script(self, module: str) -> str | None:
        """Return the path that `python -m module` runs, or None."""
        stems = (f"{directory}/{module.replace('.', '/')}" for directory in self.search_path)
        paths = (path for stem in stems for path in (f"{stem}.py", f"{stem}/__main__.py"))
        return next((path for path in paths if self._load_syntax(path)), None)

    def get_attribute(self, value: Any, name: str) -> Any:
        return (
            value.get_attribute(name)
            if isinstance(value, ObjectModel)
            else stdlib_model.get_stdlib_attribute(self, value, name)
        )

    def call(self, callee: Any, call: CallArguments) -> Any:
        if type(callee) is NativeFunction:
            return callee.apply(call)
        if isinstance(callee, ObjectModel):
            return callee.call(call)
        if type(callee) is not ExternalName:
            return escape_values(callee, *call.args, *call.keywords.values())
        if callee.name == "argparse.ArgumentParser":
            return ParserModel(self, call)
        library, _, name = callee.name.partition(".")
        if library in ("click", "rich_click", "typer"):
            return evaluate_click_call(self, library, name, call)
        return stdlib_model.evaluate_stdlib_call(self, callee.name, call)

    def _should_analyse_call(self, function: FunctionModel, call: CallArguments) -> bool:
        if contains_relevant_value(call.args) or contains_relevant_value(call.keywords.values()):
            return True
        text = function.definition.text
        if self.has_parsed and self.argv is self._argv_at_parse:
            return ("__file__" in text and len(text) < _SHORT_FUNCTION_LENGTH) or "argv" in text or "parse_args" in text
        return (
            function.scope.module.syntax.has_parser
            or len(text) < _SHORT_FUNCTION_LENGTH
            or bool(_LAUNCHER_PATTERN.search(text))
        )

    def call_function(self, function: FunctionModel, call: CallArguments) -> Any:
        is_too_deep = function in self.call_stack or len(self.call_stack) > MAX_CALL_DEPTH
        if is_too_deep or not self._should_analyse_call(function, call):
            return stdlib_model.evaluate_unknown_call(call)
        node = function.definition.node
        assert isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
        scope, branch = Scope(function.scope.module, function.scope), self.branch
        self.bind_arguments(node.args, call, scope)
        self.call_stack.append(function)
        try:
            if isinstance(node, ast.Lambda):
                return self.evaluate(node.body, scope)
            if self.execute_block(node.body, scope) == Completion.FALL_THROUGH:
                scope.return_values.append(None)
        finally:
            self.call_stack.pop()
            self.branch = branch
        if "yield" in function.definition.text:
            return UNKNOWN
        result = scope.return_values[0] if scope.return_values else UNKNOWN
        for value in scope.return_values[1:]:
            result = join_values(result, value, self.intercepted)
        return result

    def bind_arguments(self, signature: ast.arguments, call: CallArguments, scope: Scope) -> None:
        keywords, count = dict(call.keywords), len(signature.posonlyargs + signature.args)
        has_unknown_arguments = "**" in keywords or any(value is UNKNOWN_ITEMS for value in call.args)
        for index, (parameter, default) in enumerate(stdlib_model.list_parameters(signature)):
            if index < min(count, len(call.args)):
                value = escape_values(call.args[index]) if call.args[index] is UNKNOWN_ITEMS else call.args[index]
            elif parameter.arg in keywords:
                value = keywords.pop(parameter.arg)
            else:
                value = (
                    self.evaluate(default, scope.outer or scope) if default and not has_unknown_arguments else UNKNOWN
                )
            scope.names[parameter.arg] = value
        if signature.vararg:
            scope.names[signature.vararg.arg] = self.create_list(
                call.args[count:] + [UNKNOWN_ITEMS] * has_unknown_arguments
            )
        if signature.kwarg:
            scope.names[signature.kwarg.arg] = keywords


def _build_stage(spec: CliSpec, argv_words: Any, allows_unknown_arguments: bool) -> ParserStage | None:
    marker = find_symbolic_argv(argv_words)
    if (
        not isinstance(argv_words, list)
        or not marker
        or any(word is UNKNOWN_ITEMS or word is INDEXED_ARGUMENT for word in argv_words)
    ):
        return None
    argv_template = [
        word.name if type(word) is SymbolicArgv else word if type(word) is str else UNKNOWN_VALUE for word in argv_words
    ]
    last = max(position for position, word in enumerate(argv_template) if word == marker.name)
    return ParserStage(
        spec,
        [word for position, word in enumerate(argv_template) if position == last or word[:1] != "\0"],
        allows_unknown_arguments,
    )
