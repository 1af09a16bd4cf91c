"""Models click, and typer, which is built on click."""

import ast
from functools import partial
from typing import Any, NamedTuple

from packlint.frontends.python.objects import ClassModel, FunctionModel, Interpreter
from packlint.frontends.python.stdlib_model import evaluate_unknown_call, list_parameters
from packlint.frontends.python.values import (
    UNKNOWN,
    CallArguments,
    ExternalName,
    NativeFunction,
    ObjectModel,
    escape_values,
    is_known,
    to_string_list,
)
from packlint.ir.cli_spec import UNBOUNDED, Argument, CliSpec

_BUILT_IN_OPTIONS = frozendict({"version_option": "--version", "help_option": "--help", "confirmation_option": "--yes"})
_NON_PARSING_SETTINGS = {"help_option_names", "max_content_width", "terminal_width", "show_default", "color", "obj"}
_VALUE_SOURCE_KEYWORDS = ("envvar", "prompt", "default_factory", "cls", "callback")
_COMPLETION_ARGUMENT = Argument(["--install-completion", "--show-completion"], 0, 1, may_exit=True)
_SCALAR_TYPE_NAMES = ("str", "int", "float", "Path", "UUID", "datetime")


class ClickChoice(NamedTuple):
    values: list[str] | None


class TyperParameter(NamedTuple):
    is_option: bool
    call: CallArguments


def evaluate_click_call(interpreter: Interpreter, library: str, name: str, call: CallArguments) -> Any:
    if library == "typer":
        if name == "Typer":
            return ClickCommandModel(interpreter, call, is_group=True, is_typer=True)
        if name == "run" and call.args:
            command = ClickCommandModel(interpreter, call, is_group=False, is_typer=True)
            return command.bind_function(call.args[0]).call(call._replace(args=[]))
        return TyperParameter(name == "Option", call) if name in ("Option", "Argument") else UNKNOWN
    if name in ("command", "group"):
        return _apply_decorator(
            call,
            lambda function: ClickCommandModel(interpreter, call, is_group=name == "group").bind_function(function),
        )
    if name == "Group" and call.keywords.keys() <= {"name", "help"} and len(call.args) < 2:
        return ClickCommandModel(interpreter, call, is_group=True)
    if name in ("option", "argument"):
        return NativeFunction(partial(_attach_argument, _build_click_argument(call, name == "option")))
    if name in _BUILT_IN_OPTIONS:
        names = [word for word in to_string_list(call.args) or () if word.startswith("-")] or [_BUILT_IN_OPTIONS[name]]
        return NativeFunction(partial(_attach_argument, Argument(names, 0, 0, may_exit=True)))
    if name in ("pass_context", "pass_obj"):
        return call.get(0, "f")
    if name == "Choice":
        return ClickChoice(
            to_string_list(call.get(0, "choices")) if call.get(1, "case_sensitive", True) is True else None
        )
    return evaluate_unknown_call(call)


def _apply_decorator(call: CallArguments, apply: Any) -> Any:
    """Apply a decorator that may be written with or without parentheses."""
    if call.args and isinstance(call.args[0], FunctionModel):
        return apply(call.args[0])
    return NativeFunction(lambda inner: apply(inner.get(0, "f")))


def _attach_argument(argument: Argument | None, call: CallArguments) -> Any:
    target = call.get(0, "f")
    if isinstance(target, FunctionModel | ClickCommandModel):
        target.parameters.insert(0, argument)
    return target


def _parse_flag_names(declarations: list[str]) -> list[str]:
    return [name.strip() for word in declarations for name in word.split("/") if name.strip().startswith("-")]


def _build_click_argument(call: CallArguments, is_option: bool) -> Argument | None:
    declarations, keywords = to_string_list(call.args), call.keywords
    if not declarations or "**" in keywords or "cls" in keywords:
        return None
    kind, nargs = keywords.get("type"), keywords.get("nargs", 1)
    count = len(kind) if isinstance(kind, list) else nargs
    min_count, max_count = (count, count) if type(count) is int else (0, UNBOUNDED)
    names = _parse_flag_names(declarations) if is_option else declarations[:1]
    if not names or not names[0]:
        return None
    is_switch = keywords.get("is_flag") or keywords.get("count") or any("/" in word for word in declarations)
    if is_option and (is_switch or ("flag_value" in keywords and "is_flag" not in keywords)):
        min_count, max_count = 0, 0
    elif "flag_value" in keywords or "prompt_required" in keywords or isinstance(keywords.get("default"), bool):
        min_count = 0
    required = keywords.get("required", not is_option and min_count > 0) is True
    required = required and keywords.keys().isdisjoint(("default", "flag_value", *_VALUE_SOURCE_KEYWORDS))
    choices = kind.values if type(kind) is ClickChoice else None
    return Argument(names, min_count, max_count, required, choices, "is_eager" in keywords, call.path, call.line)


class ClickCommandModel(ObjectModel):
    is_relevant = True

    def __init__(
        self, interpreter: Interpreter, call: CallArguments, *, is_group: bool, is_typer: bool = False
    ) -> None:
        self._interpreter = interpreter
        self._is_group = is_group
        self._is_typer = is_typer
        self._location = call.path, call.line
        self._commands: dict[str, ClickCommandModel] = {}
        self._is_open = False
        self._help_flags = ["--help"]
        self._needs_command = is_group
        self._has_own_level = not is_typer  # a typer app with one command and no callback is that command
        self._function_name = ""
        self.name = None if call.args and isinstance(call.args[0], FunctionModel) else call.get(0, "name")
        self.parameters: list[Argument | None] = []
        self._apply_settings(call)

    def _apply_settings(self, call: CallArguments) -> None:
        settings = call.keywords.get("context_settings", {})
        if isinstance(settings, dict) and settings.keys() <= _NON_PARSING_SETTINGS:
            self._help_flags += to_string_list(settings.get("help_option_names")) or ()
        else:
            self._is_open = True
        self._is_open |= not call.keywords.keys().isdisjoint(("cls", "chain", "**", "params", "commands", "callback"))
        self._needs_command &= "invoke_without_command" not in call.keywords

    def bind_function(self, function: Any) -> ClickCommandModel:
        """Add the parameters of the decorated `function` to this command."""
        node = function.definition.node if isinstance(function, FunctionModel) else None
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            self._is_open = True
            return self
        self._function_name = node.name
        if not self._is_typer:
            self.parameters += function.parameters
            return self
        for parameter, default in list_parameters(node.args):
            if not (parameter.annotation and ast.unparse(parameter.annotation).endswith("Context")):
                self.parameters.append(_build_typer_argument(self._interpreter, function, parameter, default))
        return self

    def build_spec(self, inherited_help: tuple[str, ...] = ()) -> CliSpec:
        help_flags = (*inherited_help, *self._help_flags)
        if not self._has_own_level and not self._is_open and len(only := set(self._commands.values())) == 1:
            return only.pop().build_spec(help_flags)
        arguments = [
            Argument(list(dict.fromkeys(help_flags)), 0, 0, may_exit=True),
            *[_COMPLETION_ARGUMENT] * self._is_typer,
        ]
        return CliSpec(
            arguments + [argument for argument in self.parameters if argument],
            # A group's settings can relax the parsing of all its sub-commands.
            {} if self._is_open else {name: command.build_spec(help_flags) for name, command in self._commands.items()},
            self._needs_command,
            self._is_open or None in self.parameters,
            self._is_open or (self._is_group and not self._commands),
            allows_flag_like_values=True,
            path=self._location[0],
            line=self._location[1],
        )

    def mark_escaped(self) -> None:
        self._is_open = True

    def get_attribute(self, name: str) -> Any:
        if name in ("command", "group"):
            return NativeFunction(
                lambda call: _apply_decorator(call, partial(self._add_function, call, name == "group"))
            )
        if name == "callback" and self._is_typer:
            return NativeFunction(lambda call: _apply_decorator(call, partial(self._set_callback, call)))
        if name in ("add_command", "add_typer"):
            return NativeFunction(self._add_existing_command)
        return NativeFunction(self.call) if name == "main" else escape_values(self)

    def _set_callback(self, call: CallArguments, function: Any) -> Any:
        self._has_own_level = True
        self._apply_settings(call)
        self.bind_function(function)
        return function

    def _add_function(self, call: CallArguments, is_group: bool, function: Any) -> Any:
        command = ClickCommandModel(self._interpreter, call, is_group=is_group, is_typer=self._is_typer).bind_function(
            function
        )
        self._register_command(command, command.name)
        return function if self._is_typer else command

    def _add_existing_command(self, call: CallArguments) -> None:
        command = call.get(0, "cmd")
        self._has_own_level = True
        if not isinstance(command, ClickCommandModel) or (self._is_typer and not call.get(1, "name", command.name)):
            self.mark_escaped()
            return
        command._has_own_level = True
        self._register_command(command, call.get(1, "name", command.name))

    def _register_command(self, command: ClickCommandModel, name: Any) -> None:
        if type(name) is str:
            self._commands[name] = command
        elif name is None and command._function_name:
            name = command._function_name.lower().replace("_", "-")
            self._commands[name] = command
            stem, _, suffix = name.rpartition("-")
            if stem and not self._is_typer and suffix in ("command", "cmd", "group", "grp"):
                self._commands.setdefault(stem, command)  # the name since click 8.2
        else:
            self.mark_escaped()

    def call(self, call: CallArguments) -> Any:
        self._interpreter.load_imports()
        self._is_open |= not call.keywords.keys() <= {"args", "prog_name", "obj", "standalone_mode"}
        argv_words = call.get(0, "args")
        self._interpreter.record_parse(
            self.build_spec, self._interpreter.user_arguments if argv_words is None else argv_words
        )
        return UNKNOWN


def _build_typer_argument(
    interpreter: Interpreter, function: FunctionModel, parameter: ast.arg, default: ast.expr | None
) -> Argument | None:
    scope, annotation = function.scope, parameter.annotation
    info = interpreter.evaluate(default, scope) if default else None
    has_default = default is not None and not _is_ellipsis(default)
    declared: list[Any] = []
    if type(info) is TyperParameter:
        if not isinstance(default, ast.Call) or (info.call.path, info.call.line) != (scope.module.path, default.lineno):
            return None
        default_nodes = default.args[:1] or [keyword.value for keyword in default.keywords if keyword.arg == "default"]
        has_default, declared = bool(default_nodes) and not _is_ellipsis(default_nodes[0]), info.call.args[1:]
    elif default and not is_known(info) and not isinstance(default, ast.Constant | ast.Attribute | ast.UnaryOp):
        return None
    elif isinstance(annotation, ast.Subscript) and ast.unparse(annotation.value).endswith("Annotated"):
        annotation, *metadata = annotation.slice.elts if isinstance(annotation.slice, ast.Tuple) else [annotation.slice]
        info = next(
            (
                v
                for metadata_item in metadata
                if type(v := interpreter.evaluate(metadata_item, scope)) is TyperParameter
            ),
            None,
        )
        if not info:
            return None
        declared = info.call.args
    keywords = info.call.keywords if type(info) is TyperParameter else {}
    is_option = info.is_option if type(info) is TyperParameter else has_default
    classification = _classify_annotation(interpreter, function, annotation, info)
    if classification is None or not is_known(declared) or "**" in keywords:
        return None
    kind, choices = classification
    flag = "--" + parameter.arg.lower().replace("_", "-")
    names = _parse_flag_names([str(word) for word in declared]) or [flag, *[f"--no-{flag[2:]}"] * (kind == "bool")]
    count = 0 if is_option and (kind == "bool" or keywords.get("count")) else 1
    return Argument(
        names if is_option else [parameter.arg],
        count,
        UNBOUNDED if kind == "tuple" or (kind == "list" and not is_option) else count,
        not has_default and keywords.keys().isdisjoint(_VALUE_SOURCE_KEYWORDS),
        choices if keywords.get("case_sensitive", True) is True else None,
        "is_eager" in keywords or "callback" in keywords,
        scope.module.path,
        parameter.lineno,
    )


def _is_ellipsis(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is ...


def _classify_annotation(
    interpreter: Interpreter, function: FunctionModel, annotation: ast.expr | None, info: Any
) -> tuple[str, list[str] | None] | None:
    """Return the kind of `annotation` (bool, list, tuple or word) and its choices.

    Return None if the annotation may declare an option that is not visible here.
    """
    if annotation is None:
        value = info.call.get(0, "default") if type(info) is TyperParameter else info
        return "bool" if isinstance(value, bool) else "word", None
    if isinstance(annotation, ast.BinOp):
        return _classify_annotation(interpreter, function, annotation.left, info)
    name = ast.unparse(annotation.value if isinstance(annotation, ast.Subscript) else annotation).rpartition(".")[2]
    if name == "Optional" and isinstance(annotation, ast.Subscript):
        return _classify_annotation(interpreter, function, annotation.slice, info)
    if name == "Literal" and isinstance(annotation, ast.Subscript):
        return "word", to_string_list(interpreter.evaluate(annotation.slice, function.scope))
    if name.lower() in ("bool", "list", "tuple"):
        return name.lower(), None
    kind = interpreter.evaluate(annotation, function.scope)
    if isinstance(kind, ClassModel) and any(
        base in (ExternalName("enum.Enum"), ExternalName("enum.StrEnum")) for base in kind.bases
    ):
        return "word", to_string_list(list(kind.members.values()))
    return ("word", None) if name in _SCALAR_TYPE_NAMES or name.startswith("File") else None
