"""Models the standard library functions that launchers and command tables use."""

import ast
import posixpath
from contextlib import suppress
from functools import partial
from typing import Any

from packlint.core.paths import parent
from packlint.frontends.python.objects import Interpreter, ModuleModel
from packlint.frontends.python.values import (
    INDEXED_ARGUMENT,
    SCALAR_TYPES,
    SEPARATOR_INDEX,
    UNKNOWN,
    UNKNOWN_ITEMS,
    CallArguments,
    ExternalName,
    ListValue,
    NativeFunction,
    ObjectModel,
    PathValue,
    ProgramExit,
    SymbolicArgv,
    UnionValue,
    escape_values,
    find_symbolic_argv,
    is_known,
    may_be_argument,
    to_string_list,
)

_COPY_FUNCTIONS = frozenset(("list", "tuple", "set", "frozenset", "sorted", "iter", "dict.fromkeys"))
_PATH_IDENTITY_FUNCTIONS = frozenset(("str", "os.fspath", "os.path.abspath", "os.path.realpath", "os.path.normpath"))
_SUBPROCESS_FUNCTIONS = frozenset(
    f"subprocess.{name}" for name in ("run", "call", "check_call", "check_output", "Popen")
)
_READ_ONLY_FUNCTIONS = frozenset(("print", "isinstance", "bool", "repr", "any", "all", "argcomplete.autocomplete"))
# A program that applies one of these to an argument may handle any word before its parser runs.
_WORD_TEST_METHODS = frozenset(("endswith", "isdigit", "isdecimal", "isnumeric"))
_WORD_TEST_FUNCTIONS = frozenset(
    ("os.path.exists", "os.path.isfile", "os.path.isdir", "pathlib.Path", "re.match", "re.fullmatch", "re.search")
)
_ANY_WORD = "*"
_STRING_METHODS = frozenset(("lower", "upper", "strip", "lstrip", "rstrip", "removeprefix", "removesuffix", "split"))


def list_parameters(signature: ast.arguments) -> list[tuple[ast.arg, ast.expr | None]]:
    """Return each named parameter of `signature` with its default."""
    positional = signature.posonlyargs + signature.args
    defaults = [None] * (len(positional) - len(signature.defaults)) + [*signature.defaults, *signature.kw_defaults]
    return list(zip(positional + signature.kwonlyargs, defaults, strict=True))


def evaluate_unknown_call(call: CallArguments) -> Any:
    for value in call.args:
        if type(value) is ListValue and not value:
            value.append(UNKNOWN_ITEMS)  # the callee may append to an empty list
    return escape_values(*call.args, *call.keywords.values())


def get_stdlib_attribute(interpreter: Interpreter, value: Any, name: str) -> Any:
    if type(value) is ExternalName:
        return interpreter.argv if (value.name, name) == ("sys", "argv") else ExternalName(f"{value.name}.{name}")
    if type(value) is PathValue:
        return _get_path_attribute(value, name)
    if type(value) is ListValue:
        return NativeFunction(partial(_call_list_method, interpreter, value, name))
    if isinstance(value, dict):
        return NativeFunction(partial(_call_dict_method, interpreter, value, name))
    if type(value) is SymbolicArgv:
        return NativeFunction(partial(_call_argv_method, interpreter, value, name))
    if type(value) is str:
        return NativeFunction(partial(_call_string_method, interpreter, value, name))
    return escape_values(value)


def _get_path_attribute(value: PathValue, name: str) -> Any:
    if name == "parent":
        return PathValue(parent(value.path))
    if name == "parents":
        return ListValue(PathValue(value.path.rsplit("/", up)[0]) for up in range(1, value.path.count("/") + 1))
    if name in ("resolve", "absolute"):
        return NativeFunction(lambda call: value)
    if name in ("with_name", "joinpath"):
        return NativeFunction(
            lambda call: _join_paths([parent(value.path) if name == "with_name" else value, *call.args])
        )
    return UNKNOWN


def _to_path_string(value: Any) -> str | None:
    return value.path if type(value) is PathValue else value if type(value) is str else None


def _join_paths(parts: list[Any]) -> Any:
    names = [name for part in parts if (name := _to_path_string(part))]
    if not names or len(names) < len(parts) or sum(map(len, names)) > 4096:
        return UNKNOWN
    return PathValue(posixpath.normpath(posixpath.join(*names)))


def _call_list_method(interpreter: Interpreter, items: ListValue, name: str, call: CallArguments) -> Any:
    if name == "copy":
        return interpreter.create_list(items)
    if name in ("append", "add", "extend", "update", "insert") and call.args:
        added = interpreter.list_elements(call.args[0]) if name in ("extend", "update") else call.args[-1:]
        position = call.args[0] if name == "insert" else len(items)
        has_known_position = type(position) is int and (name != "insert" or not find_symbolic_argv(items[:position]))
        is_definite = has_known_position and (
            items.branch is interpreter.branch or all(type(item) is SymbolicArgv for item in added)
        )
        interpreter.consume_steps(len(added))
        if is_definite:
            items[position:position] = added
        else:
            escape_values(added)
            items.append(UNKNOWN_ITEMS)
    elif name in ("index", "count", "remove") and find_symbolic_argv(items):
        interpreter.intercepted += to_string_list(call.args) or ()
        return SEPARATOR_INDEX if (name, call.args) == ("index", ["--"]) else UNKNOWN
    elif name not in ("index", "count", "sort"):
        items.append(UNKNOWN_ITEMS)
    return UNKNOWN


def _call_dict_method(interpreter: Interpreter, mapping: dict[Any, Any], name: str, call: CallArguments) -> Any:
    if name == "keys":
        return interpreter.create_list(mapping)
    if name in ("values", "items"):
        pairs = mapping.items()
        return interpreter.create_list(
            UNKNOWN_ITEMS if k is UNKNOWN_ITEMS else v if name == "values" else ListValue([k, v]) for k, v in pairs
        )
    if name == "get" and call.args:
        default = UNKNOWN if UNKNOWN_ITEMS in mapping else call.get(1, "default")
        key = call.args[0]
        if may_be_argument(key):
            interpreter.intercepted += to_string_list(mapping) or ()
        return mapping.get(key, default) if isinstance(key, SCALAR_TYPES) else UnionValue((*mapping.values(), default))
    if name == "copy":
        return dict(mapping)
    mapping[UNKNOWN_ITEMS] = UNKNOWN
    return evaluate_unknown_call(call)


def _call_argv_method(interpreter: Interpreter, word: SymbolicArgv, name: str, call: CallArguments) -> Any:
    if name == "startswith" and call.args:
        prefixes = to_string_list(call.args[:1]) or to_string_list(call.args[0]) or [""]
        interpreter.intercepted += [prefix[:-1] if prefix.endswith("=") else f"{prefix}*" for prefix in prefixes]
        if word is INDEXED_ARGUMENT and prefixes in (["-"], ["--"]):
            interpreter.intercepted.append(_ANY_WORD)  # the other branch handles the positional words
    elif name in _WORD_TEST_METHODS:
        interpreter.intercepted.append(_ANY_WORD)
    return word if name in ("split", "partition") else INDEXED_ARGUMENT if name in _STRING_METHODS else UNKNOWN


def _call_string_method(interpreter: Interpreter, text: str, name: str, call: CallArguments) -> Any:
    if name in ("startswith", "endswith") and len(call.args) == 1 and type(call.args[0]) is str:
        return getattr(text, name)(call.args[0])
    is_simple = name in _STRING_METHODS or (name == "replace" and all(len(str(arg)) < 2 for arg in call.args))
    if is_simple and is_known(call.args) and not call.keywords:
        with suppress(TypeError, ValueError):
            result = getattr(text, name)(*call.args)
            interpreter.consume_steps(len(result) // 100)
            return interpreter.create_list(result) if isinstance(result, list) else result
    return UNKNOWN


def evaluate_stdlib_call(interpreter: Interpreter, name: str, call: CallArguments) -> Any:
    first = call.args[0] if call.args else None
    if name in _WORD_TEST_FUNCTIONS and any(map(may_be_argument, call.args)):
        interpreter.intercepted.append(_ANY_WORD)
    if name in _COPY_FUNCTIONS:
        return interpreter.create_list(interpreter.list_elements(first) if call.args else ())
    if name in ("sys.exit", "exit", "quit", "os._exit"):
        raise ProgramExit
    if name in _READ_ONLY_FUNCTIONS:
        return UNKNOWN
    if name in ("len", "next"):
        return (
            (INDEXED_ARGUMENT if name == "len" else find_symbolic_argv(first)) if find_symbolic_argv(first) else UNKNOWN
        )
    if name == "enumerate":
        members = interpreter.list_elements(first)
        return interpreter.create_list(
            ListValue([UNKNOWN, m]) if m is not UNKNOWN_ITEMS and type(m) is not SymbolicArgv else m for m in members
        )
    if name == "range" and 0 < len(call.args) < 3 and all(type(bound) is int and bound < 500 for bound in call.args):
        return interpreter.create_list(range(*call.args))
    if name == "dict" and not call.args and "**" not in call.keywords:
        return dict(call.keywords)
    if (
        name in ("getattr", "hasattr")
        and isinstance(first, ObjectModel)
        and type(attribute_name := call.get(1, "")) is str
    ):
        value = first.get_attribute(attribute_name)
        return value if name == "getattr" or value is UNKNOWN else True
    if name == "callable":
        return True if isinstance(first, ObjectModel) else UNKNOWN
    if name == "typing.cast":
        return call.get(1, "val")
    if name in _PATH_IDENTITY_FUNCTIONS:
        return first if type(first) is SymbolicArgv else _to_path_string(first) or UNKNOWN
    if name in ("pathlib.Path", "os.path.join"):
        return _join_paths(call.args)
    if name == "os.path.dirname":
        return parent(path) if (path := _to_path_string(first)) else UNKNOWN
    if name in ("sys.path.insert", "sys.path.append") and call.args:
        for option in last.options if type(last := call.args[-1]) is UnionValue else (last,):
            interpreter.search_path[:0] = (
                [posixpath.normpath(directory)] if (directory := _to_path_string(option)) else []
            )
        return None
    return _evaluate_launch_call(interpreter, name, first, call)


def _evaluate_launch_call(interpreter: Interpreter, name: str, first: Any, call: CallArguments) -> Any:
    """Evaluate a call that imports a module or runs another script."""
    if name == "importlib.import_module" and type(first) is str:
        if not first.startswith("."):
            return interpreter.import_module(first)
        package = call.get(1, "package")
        if type(package) is str and package:
            module = interpreter.import_module(package + first)
            return module if isinstance(module, ModuleModel) else UNKNOWN
    elif name in ("runpy.run_path", "runpy.run_module") and call.keywords.get("run_name") == "__main__":
        path = _to_path_string(first)
        if path and (path := path if name == "runpy.run_path" else interpreter.find_module_script(path)):
            interpreter.run_script(posixpath.normpath(path), interpreter.argv)
    elif name in _SUBPROCESS_FUNCTIONS or name in ("os.execv", "os.execvp"):
        command = call.get(int(name.startswith("os.")), "args")
        for position, word in enumerate(
            command[:5] if isinstance(command, list) and find_symbolic_argv(command) else ()
        ):
            path = _to_path_string(word) or ""
            path = interpreter.find_module_script(path) or "" if position and command[position - 1] == "-m" else path
            if path.endswith(".py"):
                interpreter.run_script(posixpath.normpath(path), interpreter.create_list(command[position:]))
                break
    return evaluate_unknown_call(call)
