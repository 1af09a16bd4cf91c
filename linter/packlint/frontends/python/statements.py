"""Executes statements. For an unknown condition, both branches run and their bindings are merged."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

from packlint.frontends.python.error_handling import may_recover, names_usage_exception
from packlint.frontends.python.expressions import ExpressionEvaluator
from packlint.frontends.python.objects import ClassModel, Completion, DeferredImport, FunctionModel, ModuleModel, Scope
from packlint.frontends.python.values import (
    SCALAR_TYPES,
    UNKNOWN,
    UNKNOWN_ITEMS,
    CallArguments,
    ExternalName,
    ListValue,
    ObjectModel,
    ProgramExit,
    SymbolicArgv,
    UnionValue,
    escape_values,
    find_symbolic_argv,
    join_values,
)


class StatementExecutor(ExpressionEvaluator):
    def __init__(self) -> None:
        super().__init__()
        self.unknown_condition_depth = 0  # the number of enclosing unknown conditions
        self.usage_error_count = 0
        self.is_usage_error_caught = False  # an enclosing statement may recover from a usage error
        self.executors: frozendict[type, Callable[..., Completion | None]] = _EXECUTORS
        self.argv: Any = UNKNOWN
        self.imports: list[DeferredImport] = []

    def record_extras_rejection(self) -> None:
        raise NotImplementedError

    def load_imports(self) -> None:
        """Resolve every import, because an otherwise unused module can register commands."""
        for imported in self.imports:
            imported.resolve()

    def run_conditionally(self, action: Callable[[], Any]) -> Any:
        branch, self.branch = self.branch, object()
        self.unknown_condition_depth += 1
        try:
            return action()
        except ProgramExit:
            return None
        finally:
            self.branch = branch
            self.unknown_condition_depth -= 1

    def execute_block(self, body: list[ast.stmt], scope: Scope) -> Completion:
        for node in body:
            if type(node) is ast.Expr:
                self.evaluate(node.value, scope)
            elif (method := self.executors.get(type(node))) and (
                completion := method(self, node, scope) or Completion.FALL_THROUGH
            ) != Completion.FALL_THROUGH:
                return completion
        return Completion.FALL_THROUGH

    def execute_branches(self, bodies: list[list[ast.stmt]], scope: Scope) -> list[Completion | None]:
        """Execute `bodies` as alternatives. Return the completion of each, or None where it exits the program."""
        self.consume_steps()
        before, argv, completions, outcomes = scope.names, self.argv, [], []
        for body in bodies:
            scope.names, self.argv = dict(before), argv
            completions.append(
                self.run_conditionally(partial(self.execute_block, body, scope)) if body else Completion.FALL_THROUGH
            )
            if completions[-1] not in (None, Completion.RETURN):
                outcomes.append((scope.names, self.argv))
        scope.names, self.argv = before, outcomes[0][1] if outcomes else argv
        before.update(outcomes[0][0] if outcomes else ())
        for names, argv in outcomes[1:]:
            self.argv = join_values(self.argv, argv, self.intercepted)
            for name, value in names.items():
                if before.setdefault(name, value) is not value:
                    pair = (side.resolve() if type(side) is DeferredImport else side for side in (before[name], value))
                    before[name] = join_values(next(pair), next(pair), self.intercepted)
        return completions

    def _merge_completions(self, completions: list[Completion | None]) -> Completion:
        distinct_completions = set(filter(None, completions))
        if not distinct_completions:
            raise ProgramExit
        if len(distinct_completions) == 1:
            return distinct_completions.pop()
        self.branch = object()  # the following statements are conditional
        return Completion.FALL_THROUGH if Completion.FALL_THROUGH in distinct_completions else Completion.CONTINUE

    def _execute_if(self, node: ast.If, scope: Scope) -> Completion:
        self.tested_extras = False
        truth_value = self.evaluate_condition(node.test, scope)
        tests_extras = self.tested_extras
        if truth_value is not None and not (truth_value and tests_extras):
            return self.execute_block(node.body if truth_value else node.orelse, scope)
        previous_error_count = self.usage_error_count
        completions = self.execute_branches([node.body, node.orelse], scope)
        if truth_value and completions[0] is None and self.usage_error_count > previous_error_count:
            self.record_extras_rejection()
        return self._merge_completions(completions)

    def _execute_match(self, node: ast.Match, scope: Scope) -> Completion:
        subject, bodies = self.evaluate(node.subject, scope), list[list[ast.stmt]]()
        for case in node.cases:
            literals = [inner.value for inner in ast.walk(case.pattern) if isinstance(inner, ast.Constant)]
            if find_symbolic_argv(subject):
                self.intercepted += map(str, literals)
            if type(subject) is str and literals and not case.guard:
                if subject in literals and not bodies:
                    return self.execute_block(case.body, scope)
                if subject not in literals:
                    continue
            bodies.append(case.body)
        return self._merge_completions(self.execute_branches([*bodies, []], scope))

    def _execute_for(self, node: ast.For, scope: Scope) -> Completion:
        branch, source = self.branch, self.evaluate(node.iter, scope)
        for member in self.list_elements(source):
            self.consume_steps()
            self.assign(node.target, UNKNOWN if member is UNKNOWN_ITEMS else member, scope)
            if member is UNKNOWN_ITEMS or type(member) is SymbolicArgv or type(source) is UnionValue:
                # A later word of argv sees the state that an earlier one left.
                for _ in range(2 if type(member) is SymbolicArgv else 1):
                    self.execute_branches([node.body, []], scope)
            elif (completion := self.execute_block(node.body, scope)) in (Completion.RETURN, Completion.BREAK):
                return Completion.RETURN if completion == Completion.RETURN else Completion.FALL_THROUGH
        self.execute_branches([node.orelse, []], scope)
        self.branch = branch
        return Completion.FALL_THROUGH

    def _execute_while(self, node: ast.While, scope: Scope) -> None:
        scope.names.update({name: UNKNOWN for name, value in scope.names.items() if type(value) in (int, bool)})
        self.evaluate_condition(node.test, scope)
        self.execute_branches([node.body, []], scope)

    def _execute_guarded_block(self, body: list[ast.stmt], scope: Scope, *, catches_usage_error: bool) -> Completion:
        was_caught = self.is_usage_error_caught
        self.is_usage_error_caught |= catches_usage_error
        try:
            return self.execute_block(body, scope)
        finally:
            self.is_usage_error_caught = was_caught

    def _execute_try(self, node: ast.Try, scope: Scope) -> Completion:
        completion = self._execute_guarded_block(node.body, scope, catches_usage_error=may_recover(node.handlers))
        if completion is Completion.FALL_THROUGH:
            completion = self.execute_block(node.orelse, scope)
        # Handlers are not executed, but a scalar that one assigns, as in `HAS_YAML = False`, becomes unknown.
        for statement in (statement for handler in node.handlers for statement in handler.body):
            for target in statement.targets if isinstance(statement, ast.Assign) else ():
                if isinstance(target, ast.Name) and isinstance(scope.names.get(target.id), SCALAR_TYPES):
                    scope.names[target.id] = UNKNOWN
        self.execute_block(node.finalbody, scope)
        return completion

    def _execute_with(self, node: ast.With, scope: Scope) -> Completion:
        for item in node.items:
            value = self.evaluate(item.context_expr, scope)
            if item.optional_vars:
                self.assign(item.optional_vars, escape_values(value), scope)
        catches_usage_error = any(names_usage_exception(item.context_expr) for item in node.items)
        return self._execute_guarded_block(node.body, scope, catches_usage_error=catches_usage_error)

    def _execute_return(self, node: ast.Return, scope: Scope) -> Completion:
        scope.return_values.append(self.evaluate(node.value, scope) if node.value else None)
        return Completion.RETURN

    def _execute_raise(self, node: ast.Raise, scope: Scope) -> None:
        if node.exc:
            self.evaluate(node.exc, scope)
        raise ProgramExit

    def _execute_assignment(self, node: ast.Assign | ast.AnnAssign, scope: Scope) -> None:
        if node.value:
            value = self.evaluate(node.value, scope)
            if not scope.outer and isinstance(value, list | dict) and not value:
                value = UNKNOWN  # a module-level registry, which any function may modify
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                self.assign(target, value, scope)

    def _execute_augmented_assignment(self, node: ast.AugAssign, scope: Scope) -> None:
        value = self.evaluate_binary_operation(
            self.evaluate(node.target, scope), node.op, self.evaluate(node.value, scope)
        )
        self.assign(node.target, value, scope)

    def _execute_delete(self, node: ast.Delete, scope: Scope) -> None:
        for target in node.targets:
            self.assign(target, UNKNOWN, scope)

    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        if isinstance(target, ast.Name):
            scope.names[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            has_matching_length = (
                isinstance(value, list)
                and len(value) == len(target.elts)
                and not any(v is UNKNOWN_ITEMS for v in value)
            )
            for index, inner in enumerate(target.elts):
                if isinstance(inner, ast.Starred):
                    self.assign(inner.value, escape_values(value), scope)
                else:
                    self.assign(
                        inner,
                        value[index] if has_matching_length else find_symbolic_argv(value) or escape_values(value),
                        scope,
                    )
        elif isinstance(target, ast.Attribute):
            container = self.evaluate(target.value, scope)
            if isinstance(container, ObjectModel):
                container.set_attribute(target.attr, value)
            elif container == ExternalName("sys") and target.attr == "argv":
                self.argv = value
            else:
                escape_values(value)
        elif isinstance(target, ast.Subscript):
            container, key = self.evaluate(target.value, scope), self.evaluate(target.slice, scope)
            if isinstance(container, dict) and isinstance(key, SCALAR_TYPES):
                container[key] = (
                    join_values(container.get(key, UNKNOWN), value) if self.unknown_condition_depth else value
                )
                return
            if isinstance(container, dict):
                container[UNKNOWN_ITEMS] = UNKNOWN
            elif type(container) is ListValue and not (container is self.argv and key == 0):
                container.append(UNKNOWN_ITEMS)
            escape_values(value)

    def _execute_definition(self, node: ast.FunctionDef | ast.ClassDef, scope: Scope) -> None:
        kind = ClassModel if isinstance(node, ast.ClassDef) else FunctionModel
        value: Any = kind(scope.module.syntax.get_definition(node), scope)
        for decorator in reversed(node.decorator_list):
            value = self.call(
                self.evaluate(decorator, scope), CallArguments([value], {}, scope.module.path, node.lineno)
            )
        scope.names[node.name] = value

    def _execute_import(self, node: ast.Import, scope: Scope) -> None:
        for alias in node.names:
            first = alias.name.partition(".")[0]
            self.imports.append(DeferredImport(scope.module, alias.name))
            scope.names[alias.asname or first] = (
                self.imports[-1] if alias.asname else DeferredImport(scope.module, first)
            )

    def _execute_import_from(self, node: ast.ImportFrom, scope: Scope) -> None:
        for alias in node.names:
            if alias.name != "*":
                self.imports.append(DeferredImport(scope.module, node.module or "", node.level, alias.name))
                scope.names[alias.asname or alias.name] = self.imports[-1]
            elif isinstance(
                module := DeferredImport(scope.module, node.module or "", node.level).resolve(), ModuleModel
            ):
                scope.names.update({name: value for name, value in module.scope.names.items() if name[0] != "_"})

    def _execute_global(self, node: ast.Global, scope: Scope) -> None:
        for name in node.names:
            scope.module.scope.names[name] = escape_values(scope.module.scope.names.get(name))


_EXECUTORS: frozendict[type, Callable[[StatementExecutor, Any, Scope], Completion | None]] = frozendict(
    {
        ast.If: StatementExecutor._execute_if,
        ast.Match: StatementExecutor._execute_match,
        ast.For: StatementExecutor._execute_for,
        ast.While: StatementExecutor._execute_while,
        ast.Try: StatementExecutor._execute_try,
        ast.With: StatementExecutor._execute_with,
        ast.Return: StatementExecutor._execute_return,
        ast.Raise: StatementExecutor._execute_raise,
        ast.Continue: lambda *_: Completion.CONTINUE,
        ast.Break: lambda *_: Completion.BREAK,
        ast.Assign: StatementExecutor._execute_assignment,
        ast.AnnAssign: StatementExecutor._execute_assignment,
        ast.AugAssign: StatementExecutor._execute_augmented_assignment,
        ast.Delete: StatementExecutor._execute_delete,
        ast.FunctionDef: StatementExecutor._execute_definition,
        ast.AsyncFunctionDef: StatementExecutor._execute_definition,
        ast.ClassDef: StatementExecutor._execute_definition,
        ast.Import: StatementExecutor._execute_import,
        ast.ImportFrom: StatementExecutor._execute_import_from,
        ast.Global: StatementExecutor._execute_global,
    }
)
