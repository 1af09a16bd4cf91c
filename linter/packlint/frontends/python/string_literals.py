"""Locates the string literals of test functions and test tables in Python source."""

import ast

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.python.module_syntax import parse_module

_TEST_NAME = compile_lazily(r"^_*test(?![a-z])|(?i:self_?test)")


def _get_defined_name(node: ast.AST) -> str:
    """Return the name of the function or the list that `node` defines, or an empty string."""
    match node:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.List()):
            return name
    return ""


def is_in_test_literal(text: str, offset: int) -> bool:
    """Return whether `offset` in `text` is in a string literal of a function or a list named as a test or self-test."""
    try:
        module = parse_module(text)
    except SyntaxError, ValueError, MemoryError, RecursionError:
        return False
    line_start = text.rfind("\n", 0, offset) + 1
    position = (text.count("\n", 0, offset) + 1, len(text[line_start:offset].encode()))  # `ast` columns are in bytes
    return any(
        (node.lineno, node.col_offset) <= position < (node.end_lineno or 0, node.end_col_offset or 0)
        for definition in ast.walk(module)
        if _TEST_NAME.search(_get_defined_name(definition))
        for node in ast.walk(definition)
        if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    )
