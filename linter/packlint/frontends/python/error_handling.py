"""Decides whether a usage error ends the program, or the program may recover from it."""

import ast

_EXIT_FUNCTIONS = frozenset(("exit", "_exit", "quit", "abort", "die", "fail", "fatal", "error"))
_USAGE_EXCEPTIONS = frozenset(("SystemExit", "BaseException", "ArgumentError", "UsageError"))
_ARGUMENT_READERS = frozenset(("argv", "parse_args", "parse_known_args"))
_STATUS_FUNCTIONS = frozenset(("int", "isinstance", "getattr"))


def _get_name(node: ast.AST) -> str:
    """Return the last component of a name or an attribute, or "" for any other node."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _is_exit(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return bool(statement.orelse) and _is_exit(statement.body[-1]) and _is_exit(statement.orelse[-1])
    call = statement.value if isinstance(statement, ast.Expr | ast.Return) else None
    return isinstance(statement, ast.Raise) or (isinstance(call, ast.Call) and _get_name(call.func) in _EXIT_FUNCTIONS)


def always_exits(function: ast.AST) -> bool:
    """Return whether `function`, which replaces a parser's `error` or `exit`, raises or exits on every path."""
    if not isinstance(function, ast.FunctionDef):
        return False
    returns_early = any(isinstance(node, ast.Return) and not _is_exit(node) for node in ast.walk(function))
    return not returns_early and _is_exit(function.body[-1])


def names_usage_exception(node: ast.expr) -> bool:
    """Return whether `node` names an exception that a parser raises for a usage error."""
    return any(_get_name(inner) in _USAGE_EXCEPTIONS for inner in ast.walk(node))


def may_recover(handlers: list[ast.ExceptHandler]) -> bool:
    """Return whether one of the `handlers` of a `try` statement catches a usage error, and may continue after it."""
    specific = [handler for handler in handlers if handler.type and _get_name(handler.type) != "BaseException"]
    # A catch-all handler does not receive an exception that another handler names.
    names_system_exit = any(
        _get_name(node) == "SystemExit" for handler in specific if handler.type for node in ast.walk(handler.type)
    )
    return any(
        (not handler.type or names_usage_exception(handler.type)) and _may_continue(handler)
        for handler in (specific if names_system_exit else handlers)
    )


def _reads_arguments(handler: ast.ExceptHandler) -> bool:
    """Return whether `handler` reads the command line again. `argv[0]` is only the name of the program."""
    nodes = list(ast.walk(handler))
    program_names = {node.value for node in nodes if isinstance(node, ast.Subscript) and ast.unparse(node.slice) == "0"}
    return any(_get_name(node) in _ARGUMENT_READERS and node not in program_names for node in nodes)


def _may_continue(handler: ast.ExceptHandler) -> bool:
    """Return whether `handler` may do other than exit or return a status."""
    if _reads_arguments(handler):
        return True
    last = handler.body[-1]
    if isinstance(last, ast.Return) and last.value and not _is_exit(last):
        calls = (node for node in ast.walk(last) if isinstance(node, ast.Call))
        return ast.unparse(last.value) == "None" or any(_get_name(call.func) not in _STATUS_FUNCTIONS for call in calls)
    return not _is_exit(last)
