"""Evaluates expressions to abstract values."""

import ast
import posixpath
from collections.abc import Callable, Iterator
from typing import Any

from packlint.frontends.python.objects import FunctionModel, Scope
from packlint.frontends.python.values import (
    FULL_ARGV,
    INDEXED_ARGUMENT,
    REMAINING_ARGV,
    SCALAR_TYPES,
    SEPARATOR_INDEX,
    UNKNOWN,
    UNKNOWN_ITEMS,
    AnalysisAborted,
    CallArguments,
    ListValue,
    PathValue,
    SymbolicArgv,
    UnionValue,
    escape_values,
    evaluate_truthiness,
    find_symbolic_argv,
    get_injected_options,
    is_known,
    join_values,
    may_be_argument,
    to_string_list,
)
from packlint.ir.cli_spec import BEFORE_SEPARATOR, NO_WORDS

_MAX_STEPS = 60_000
_MAX_STRING_LENGTH = 100_000
_PROSE_KEYWORDS = frozenset(("help", "description", "epilog", "usage"))


class ExpressionEvaluator:
    def __init__(self) -> None:
        self.branch = object()  # identity token, replaced on entering conditional code
        self.intercepted: list[str] = []
        # flags that a launcher injected, which a copy of argv may still contain
        self.copied_flags: list[str] = []
        self.has_parsed = False
        self.tested_extras = False
        self.step_count = 0
        self.evaluators: frozendict[type, Callable[..., Any]] = _EVALUATORS

    def get_attribute(self, value: Any, name: str) -> Any:
        raise NotImplementedError

    def call(self, callee: Any, call: CallArguments) -> Any:
        raise NotImplementedError

    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        raise NotImplementedError

    def run_conditionally(self, action: Callable[[], Any]) -> Any:
        """Run `action` in a new branch. Return its result, or None if it exits the program."""
        raise NotImplementedError

    def consume_steps(self, steps: int = 1) -> None:
        self.step_count += steps
        if self.step_count > _MAX_STEPS:
            raise AnalysisAborted

    def evaluate(self, node: ast.expr, scope: Scope) -> Any:
        if type(node) is ast.Constant:
            return node.value if isinstance(node.value, SCALAR_TYPES) else UNKNOWN
        if type(node) is ast.Name:
            return scope.resolve_name(node.id)
        self.consume_steps()
        method = self.evaluators.get(type(node))
        return method(self, node, scope) if method else UNKNOWN

    def create_list(self, values: Any) -> ListValue:
        created = ListValue(values)
        created.branch = self.branch
        self.consume_steps(len(created) // 8)
        return created

    def list_elements(self, value: Any) -> list[Any]:
        """Return the elements that iteration over `value` yields."""
        if isinstance(value, list | dict):
            return list(value)
        if type(value) is UnionValue and all(isinstance(option, list | dict) for option in value.options):
            found = [item for option in value.options for item in option]
            found = [one for item in found for one in (item.options if type(item) is UnionValue else (item,))]
            return list({item if type(item) is str else id(item): item for item in found}.values())
        escape_values(value)
        return [UNKNOWN_ITEMS]

    def evaluate_condition(self, node: ast.expr, scope: Scope) -> bool | None:
        if type(node) is ast.BoolOp:
            short_circuit_value, result = type(node.op) is ast.Or, []
            for operand in node.values:
                result.append(self.evaluate_condition(operand, scope))
                if result[-1] is short_circuit_value:
                    return short_circuit_value
            return None if None in result else not short_circuit_value
        value = self.evaluate(node, scope)
        if type(value) is ListValue and value.is_extras:
            self.tested_extras = True
            return True
        if isinstance(value, list) and find_symbolic_argv(value):
            self.intercepted.append(NO_WORDS)
        return evaluate_truthiness(value)

    def _evaluate_attribute(self, node: ast.Attribute, scope: Scope) -> Any:
        value = self.evaluate(node.value, scope)
        return UNKNOWN if value is UNKNOWN else self.get_attribute(value, node.attr)

    def evaluate_elements(self, nodes: list[ast.expr], scope: Scope) -> list[Any]:
        values = []
        for node in nodes:
            if type(node) is ast.Starred:
                values += self.list_elements(self.evaluate(node.value, scope))
            else:
                values.append(self.evaluate(node, scope))
        return values

    def _evaluate_call(self, node: ast.Call, scope: Scope) -> Any:
        callee = self.evaluate(node.func, scope)
        args, keywords = self.evaluate_elements(node.args, scope), {}
        for keyword in node.keywords:
            value = UNKNOWN if keyword.arg in _PROSE_KEYWORDS else self.evaluate(keyword.value, scope)
            if keyword.arg:
                keywords[keyword.arg] = value
            else:
                keywords.update(value if isinstance(value, dict) and is_known(value) else {"**": escape_values(value)})
        if callee is UNKNOWN:
            return escape_values(*args, *keywords.values())
        return self.call(callee, CallArguments(args, keywords, scope.module.path, node.lineno))

    def _evaluate_list(self, node: ast.List, scope: Scope) -> Any:
        return self.create_list(self.evaluate_elements(node.elts, scope))

    def _evaluate_dict(self, node: ast.Dict, scope: Scope) -> Any:
        created: dict[Any, Any] = {}
        for key_node, value_node in zip(node.keys, node.values, strict=True):
            key, value = self.evaluate(key_node, scope) if key_node else UNKNOWN, self.evaluate(value_node, scope)
            if not key_node and isinstance(value, dict):
                created.update(value)
            elif isinstance(key, SCALAR_TYPES):
                created[key] = value
            else:
                created[UNKNOWN_ITEMS] = escape_values(value)
        return created

    def _evaluate_f_string(self, node: ast.JoinedStr, scope: Scope) -> Any:
        parts = []
        for part in node.values:
            is_plain = not isinstance(part, ast.FormattedValue) or (part.conversion < 0 and not part.format_spec)
            value = self.evaluate(part.value if isinstance(part, ast.FormattedValue) else part, scope)
            parts.append(UNKNOWN if not is_plain else value.path if type(value) is PathValue else value)
        if is_known(parts):
            return _check_string_length("".join(map(str, parts)))
        return parts[0] if type(parts[0]) is SymbolicArgv else UNKNOWN

    def _evaluate_binary_node(self, node: ast.BinOp, scope: Scope) -> Any:
        return self.evaluate_binary_operation(
            self.evaluate(node.left, scope), node.op, self.evaluate(node.right, scope)
        )

    def evaluate_binary_operation(self, left: Any, operator: ast.operator, right: Any) -> Any:
        if type(operator) is ast.Add:
            if type(left) is str and type(right) is str:
                return _check_string_length(left + right)
            if isinstance(left, list) or isinstance(right, list):
                return self.create_list(self.list_elements(left) + self.list_elements(right))
        if type(operator) is ast.BitAnd and (find_symbolic_argv(left) or find_symbolic_argv(right)):
            self.intercepted += to_string_list(left) or to_string_list(right) or ()
        if type(operator) is ast.Div and type(left) is PathValue and type(right) is str:
            return PathValue(_check_string_length(posixpath.normpath(posixpath.join(left.path, right))))
        return UNKNOWN

    def _evaluate_boolean_operation(self, node: ast.BoolOp, scope: Scope) -> Any:
        short_circuit_value, candidates = type(node.op) is ast.Or, []
        for operand in node.values:
            value = self.evaluate(operand, scope)
            truth_value = evaluate_truthiness(value)
            if truth_value is not (not short_circuit_value) or operand is node.values[-1]:
                candidates.append(value)
            if truth_value is short_circuit_value:
                break
        result = candidates[0]
        for value in candidates[1:]:
            result = join_values(result, value, self.intercepted)
        return result

    def _evaluate_unary_operation(self, node: ast.UnaryOp, scope: Scope) -> Any:
        truth_value = self.evaluate_condition(node.operand, scope) if type(node.op) is ast.Not else None
        return UNKNOWN if truth_value is None else not truth_value

    def _evaluate_conditional(self, node: ast.IfExp, scope: Scope) -> Any:
        truth_value = self.evaluate_condition(node.test, scope)
        if truth_value is not None:
            return self.evaluate(node.body if truth_value else node.orelse, scope)
        first = self.run_conditionally(lambda: self.evaluate(node.body, scope))
        return join_values(first, self.run_conditionally(lambda: self.evaluate(node.orelse, scope)), self.intercepted)

    def _evaluate_comparison(self, node: ast.Compare, scope: Scope) -> Any:
        left, right = self.evaluate(node.left, scope), self.evaluate(node.comparators[0], scope)
        operator = type(node.ops[0])
        if operator in (ast.Is, ast.IsNot):
            if right is not None or (evaluate_truthiness(left) is None and not isinstance(left, list | dict)):
                return UNKNOWN
            return (left is None) == (operator is ast.Is)
        for one, other in ((left, right), (right, left)):
            if find_symbolic_argv(one) or may_be_argument(one):
                self.intercepted += [other] if type(other) is str else [NO_WORDS] if type(other) is int else []
                self.intercepted += to_string_list(other) or ()
                return UNKNOWN
        if len(node.ops) == 1 and is_known(left) and is_known(right):
            if operator in (ast.Eq, ast.NotEq):
                return (left == right) == (operator is ast.Eq)
            if operator in (ast.In, ast.NotIn) and isinstance(right, list | dict) and isinstance(left, SCALAR_TYPES):
                return (left in right) == (operator is ast.In)
        return UNKNOWN

    def _evaluate_subscript(self, node: ast.Subscript, scope: Scope) -> Any:
        value = self.evaluate(node.value, scope)
        if type(node.slice) is ast.Slice:
            return self._evaluate_slice(value, node.slice, scope)
        key = self.evaluate(node.slice, scope)
        if isinstance(value, dict):
            return (
                value.get(key, UNKNOWN)
                if isinstance(key, SCALAR_TYPES)
                else UnionValue(tuple(value.values()) or (UNKNOWN,))
            )
        if not isinstance(value, list):
            return value if type(value) is SymbolicArgv else UNKNOWN
        if type(key) is not int:
            return self._select_any_argument(value) if find_symbolic_argv(value) else escape_values(value)
        if key < len(value) and _has_fixed_length(value[: key + 1]):
            return value[key]
        return INDEXED_ARGUMENT if find_symbolic_argv(value) else escape_values(value)

    def _select_any_argument(self, items: list[Any]) -> Any:
        """Return the value of `items[i]` for an unknown `i`, as in a loop that copies argv."""
        injected_options = get_injected_options(items)
        self.copied_flags += injected_options[::2]
        return (
            find_symbolic_argv(items)
            if all(type(item) is SymbolicArgv for item in items[len(injected_options) :])
            else INDEXED_ARGUMENT
        )

    def _evaluate_slice(self, value: Any, bounds: ast.Slice, scope: Scope) -> Any:
        if not isinstance(value, list) or bounds.step:
            return UNKNOWN
        start = self.evaluate(bounds.lower, scope) if bounds.lower else 0
        if bounds.upper:
            if start == 0 and self.evaluate(bounds.upper, scope) is SEPARATOR_INDEX:
                self.intercepted.append(BEFORE_SEPARATOR)
                return self.create_list(value)
            return INDEXED_ARGUMENT if find_symbolic_argv(value) else escape_values(value)
        if type(start) is int and _has_fixed_length(value[:start]):
            return self.create_list(value[start:])
        argv_words = find_symbolic_argv(value)
        # After a parse, a slice of argv drops the sub-command. A slice of the remainder drops an intercepted `--`.
        if (argv_words is FULL_ARGV and self.has_parsed) or (argv_words is REMAINING_ARGV and "--" in self.intercepted):
            return self.create_list([REMAINING_ARGV])
        return self.create_list([argv_words, UNKNOWN_ITEMS]) if argv_words else escape_values(value)

    def _evaluate_comprehension(self, node: ast.ListComp, scope: Scope) -> Any:
        return self.create_list(self._iter_comprehension_values(node.elt, node.generators, Scope(scope.module, scope)))

    def _iter_comprehension_values(
        self, element: ast.expr, loops: list[ast.comprehension], scope: Scope
    ) -> Iterator[Any]:
        if not loops:
            yield self.evaluate(element, scope)
            return
        for member in self.list_elements(self.evaluate(loops[0].iter, scope)):
            self.consume_steps()
            self.assign(loops[0].target, UNKNOWN if member is UNKNOWN_ITEMS else member, scope)
            tests = [self.evaluate_condition(test, scope) for test in loops[0].ifs]
            is_definite = None not in tests and _has_fixed_length([member])
            for value in self._iter_comprehension_values(element, loops[1:], scope) if False not in tests else ():
                yield value if is_definite or type(value) is SymbolicArgv else (escape_values(value), UNKNOWN_ITEMS)[1]

    def _evaluate_named_expression(self, node: ast.NamedExpr, scope: Scope) -> Any:
        value = scope.names[node.target.id] = self.evaluate(node.value, scope)
        return value

    def _evaluate_lambda(self, node: ast.Lambda, scope: Scope) -> Any:
        return FunctionModel(scope.module.syntax.get_definition(node), scope)

    def _evaluate_await(self, node: ast.Await, scope: Scope) -> Any:
        return self.evaluate(node.value, scope)


def _has_fixed_length(items: list[Any]) -> bool:
    """Return whether no element of `items` represents a variable number of values."""
    return not any(item is UNKNOWN_ITEMS or type(item) is SymbolicArgv for item in items)


def _check_string_length(text: str) -> str:
    if len(text) > _MAX_STRING_LENGTH:
        raise AnalysisAborted
    return text


_EVALUATORS: frozendict[type, Callable[[ExpressionEvaluator, Any, Scope], Any]] = frozendict(
    {
        ast.Attribute: ExpressionEvaluator._evaluate_attribute,
        ast.Call: ExpressionEvaluator._evaluate_call,
        ast.List: ExpressionEvaluator._evaluate_list,
        ast.Tuple: ExpressionEvaluator._evaluate_list,
        ast.Set: ExpressionEvaluator._evaluate_list,
        ast.Dict: ExpressionEvaluator._evaluate_dict,
        ast.JoinedStr: ExpressionEvaluator._evaluate_f_string,
        ast.BinOp: ExpressionEvaluator._evaluate_binary_node,
        ast.BoolOp: ExpressionEvaluator._evaluate_boolean_operation,
        ast.UnaryOp: ExpressionEvaluator._evaluate_unary_operation,
        ast.IfExp: ExpressionEvaluator._evaluate_conditional,
        ast.Compare: ExpressionEvaluator._evaluate_comparison,
        ast.Subscript: ExpressionEvaluator._evaluate_subscript,
        ast.ListComp: ExpressionEvaluator._evaluate_comprehension,
        ast.SetComp: ExpressionEvaluator._evaluate_comprehension,
        ast.GeneratorExp: ExpressionEvaluator._evaluate_comprehension,
        ast.NamedExpr: ExpressionEvaluator._evaluate_named_expression,
        ast.Lambda: ExpressionEvaluator._evaluate_lambda,
        ast.Await: ExpressionEvaluator._evaluate_await,
    }
)
