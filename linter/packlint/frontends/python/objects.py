"""Models the modules, functions and classes of the analysed program."""

import ast
from collections.abc import Callable, Sequence
from enum import StrEnum, auto
from typing import Any, Protocol

from packlint.frontends.python.error_handling import always_exits
from packlint.frontends.python.module_syntax import Definition, ModuleSyntax
from packlint.frontends.python.values import (
    UNKNOWN,
    CallArguments,
    ExternalName,
    ListValue,
    NativeFunction,
    ObjectModel,
    contains_relevant_value,
    escape_values,
)
from packlint.ir.cli_spec import CliSpec


class Completion(StrEnum):
    """How a block completes. A block that exits the program raises `ProgramExit` instead."""

    FALL_THROUGH = auto()
    CONTINUE = auto()
    BREAK = auto()
    RETURN = auto()


class Interpreter(Protocol):
    """The operations of `AbstractInterpreter` that the object models and the library models call."""

    argv: Any
    branch: object
    call_stack: list[FunctionModel]
    intercepted: list[str]
    parser_count: int
    search_path: list[str]
    selected_commands: Sequence[Sequence[str]]
    usage_error_count: int

    @property
    def user_arguments(self) -> Any: ...
    def evaluate(self, node: ast.expr, scope: Scope) -> Any: ...
    def execute_block(self, body: list[ast.stmt], scope: Scope) -> Completion: ...
    def consume_steps(self, steps: int = 1) -> None: ...
    def create_list(self, values: Any) -> ListValue: ...
    def list_elements(self, value: Any) -> list[Any]: ...
    def get_attribute(self, value: Any, name: str) -> Any: ...
    def call(self, callee: Any, call: CallArguments) -> Any: ...
    def call_function(self, function: FunctionModel, call: CallArguments) -> Any: ...
    def import_module(self, name: str, importer: ModuleModel | None = None, level: int = 0) -> Any: ...
    def load_module(self, stem: str, name: str) -> ObjectModel | None: ...
    def load_imports(self) -> None: ...
    def find_module_script(self, module: str) -> str | None: ...
    def run_script(self, path: str, argv: Any) -> None: ...
    def record_parse(
        self, build_spec: Callable[[], CliSpec], argv_words: Any, *, allows_unknown_arguments: bool = False
    ) -> Sequence[str]: ...


class Scope:
    def __init__(self, module: ModuleModel, outer: Scope | None = None) -> None:
        self.module = module
        self.outer = outer
        self.names: dict[str, Any] = {}
        self.return_values: list[Any] = []

    def resolve_name(self, name: str) -> Any:
        scope: Scope | None = self
        while scope:
            if name in scope.names:
                value = scope.names[name]
                return value.resolve() if type(value) is DeferredImport else value
            scope = scope.outer
        return ExternalName(name)


class ModuleModel(ObjectModel):
    def __init__(self, interpreter: Interpreter, path: str, syntax: ModuleSyntax, name: str) -> None:
        self.interpreter = interpreter
        self.path = path
        self.syntax = syntax
        self.scope = Scope(self)
        self.scope.names.update(__name__=name, __file__=path, __package__=name.rpartition(".")[0])

    def get_attribute(self, name: str) -> Any:
        if name in self.scope.names:
            return self.scope.resolve_name(name)
        is_package = self.path.endswith("/__init__.py")
        return self.interpreter.import_module(name, self, level=1) if is_package else UNKNOWN


class NamespacePackageModel(ObjectModel):
    """A package with no `__init__.py`."""

    def __init__(self, interpreter: Interpreter, path: str) -> None:
        self._interpreter = interpreter
        self._path = path

    def get_attribute(self, name: str) -> Any:
        return self._interpreter.load_module(f"{self._path}/{name}", name) or UNKNOWN


class DeferredImport:
    """An imported name, whose module is loaded on first use."""

    def __init__(self, importer: ModuleModel, module: str, level: int = 0, name: str = "") -> None:
        self._importer = importer
        self._module = module
        self._level = level
        self._name = name
        self._value: Any = None

    def resolve(self) -> Any:
        if self._value is None:
            self._value = UNKNOWN  # terminates a circular import
            interpreter = self._importer.interpreter
            module = interpreter.import_module(self._module, self._importer, self._level)
            self._value = interpreter.get_attribute(module, self._name) if self._name else module
        return self._value


class FunctionModel(ObjectModel):
    def __init__(self, definition: Definition, scope: Scope) -> None:
        self.definition = definition
        self.scope = scope
        self.parameters: list[Any] = []  # arguments attached by click decorators

    def call(self, call: CallArguments) -> Any:
        return self.scope.module.interpreter.call_function(self, call)


def preserves_grammar(name: str, method: Any) -> bool:
    """Return whether an `ArgumentParser` rejects the same command lines once `method` replaces its member `name`."""
    if name in ("error", "exit"):
        return isinstance(method, FunctionModel) and always_exits(method.definition.node)
    return name in ("format_help", "format_usage", "print_help", "print_usage")


class ClassModel(ObjectModel):
    def __init__(self, definition: Definition, scope: Scope) -> None:
        self.definition = definition
        self._outer = scope
        self._interpreter = scope.module.interpreter
        self._members: dict[str, Any] | None = None

    @property
    def _node(self) -> ast.ClassDef:
        assert isinstance(self.definition.node, ast.ClassDef)
        return self.definition.node

    @property
    def bases(self) -> list[Any]:
        return [self._interpreter.evaluate(base, self._outer) for base in self._node.bases]

    @property
    def members(self) -> dict[str, Any]:
        if self._members is None:
            scope = Scope(self._outer.module, self._outer)
            self._members = scope.names
            self._interpreter.execute_block(self._node.body, scope)
        return self._members

    def get_attribute(self, name: str) -> Any:
        is_plain = self._may_affect_parsing and not self._node.bases
        return self.members.get(name, UNKNOWN) if is_plain else UNKNOWN

    @property
    def _may_affect_parsing(self) -> bool:
        return "arser" in self.definition.text or "argv" in self.definition.text

    def call(self, call: CallArguments) -> Any:
        if not self._may_affect_parsing and not contains_relevant_value(call.args):
            return super().call(call)
        if self.bases == [ExternalName("argparse.ArgumentParser")]:
            parser = self._interpreter.call(self.bases[0], call)
            if not all(preserves_grammar(name, member) for name, member in self.members.items()):
                escape_values(parser)
            return parser
        if self._node.bases:
            return super().call(call)
        instance = InstanceModel(self)
        self._interpreter.call(instance.get_attribute("__init__"), call)
        return instance


class InstanceModel(ObjectModel):
    def __init__(self, class_model: ClassModel) -> None:
        self._class_model = class_model
        self._attributes: dict[str, Any] = {}
        self._is_escaping = False

    def get_attribute(self, name: str) -> Any:
        if name in self._attributes:
            return self._attributes[name]
        member = self._class_model.members.get(name, UNKNOWN)
        if isinstance(member, FunctionModel):
            return NativeFunction(lambda call: member.call(call._replace(args=[self, *call.args])))
        return member

    def set_attribute(self, name: str, value: Any) -> None:
        # Methods that are not analysed may modify any other attribute.
        is_tracked = name not in self._attributes and contains_relevant_value([value])
        self._attributes[name] = value if is_tracked else escape_values(value, self._attributes.get(name))
        self.is_relevant = self.is_relevant or is_tracked

    def mark_escaped(self) -> None:
        if not self._is_escaping:
            self._is_escaping = True
            escape_values(self._attributes)
