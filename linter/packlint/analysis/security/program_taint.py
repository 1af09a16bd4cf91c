"""Propagates taints through Python syntax trees, and through JavaScript that is lowered to them."""

import ast
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from packlint.analysis.security.library_calls import Call, apply_library_call, get_environment_member, read_stdin
from packlint.analysis.security.sensitive_names import SECRET_NAME, WHOLE_ENVIRONMENT
from packlint.analysis.security.taint import (
    MAX_CALL_DEPTH,
    TRUSTED_PAYLOAD_FIELDS,
    UNKNOWN,
    FlowRecorder,
    Origin,
    Value,
    build_source,
    join_values,
    merge_values,
)
from packlint.core.lazy_regex import compile_lazily
from packlint.ir.regions import OffsetRange

type _Function = ast.FunctionDef | ast.AsyncFunctionDef

_QUALIFIED_NAME = compile_lazily(r"[\w./]+")
_ANCHORED_MATCH = compile_lazily(r"""fullmatch\(|["'/]\^.*\$["'/]""")
_LIBRARY_ALIASES = frozendict({"requests.Session": "requests", "httpx.Client": "httpx", "fs/promises": "fs"})


class _Scope:
    """The values of names, with a log of the writes, so that a branch costs only as much as it assigns."""

    def __init__(self, values: Mapping[str, Value] = frozendict()) -> None:
        self.values = dict(values)
        self.write_log: list[tuple[str, Value | None]] = []  # each name with its previous value

    def bind_names(self, values: Mapping[str, Value]) -> None:
        self.write_log += [(name, self.values.get(name)) for name in values]
        self.values |= values

    def collect_previous_values(self, log_index: int) -> dict[str, Value]:
        """Return the values that the writes from `log_index` on replaced. A name that was unbound is omitted."""
        return {name: value for name, value in dict(reversed(self.write_log[log_index:])).items() if value}


class ProgramInterpreter:
    """An unbound name evaluates to its own text, so the text of a callee is its qualified name."""

    def __init__(self, source: str, recorder: FlowRecorder, get_range: Callable[[Any], OffsetRange], stdin: Value):
        self._source, self._recorder, self._get_range, self._stdin = source, recorder, get_range, stdin
        self._globals = _Scope()
        self._scope = self._globals
        self._functions: dict[str, _Function] = {}
        self._results: dict[tuple[_Function, tuple[Value, ...]], Value] = {}
        self._called_functions: set[_Function] = set()
        self._returned: list[list[Value]] = [[]]

    def run_module(self, body: list[ast.stmt]) -> None:
        self._run_block(body)
        for function in list(self._functions.values()):
            if function not in self._called_functions:
                self._call_function(function, [], {})

    def _run_block(self, body: Sequence[ast.AST]) -> None:
        for statement in body:
            self._run_statement(statement)

    def _run_statement(self, node: ast.AST) -> None:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._functions[node.name] = node
            case ast.Import(names=names):
                self._scope.bind_names({alias.asname: Value(alias.name) for alias in names if alias.asname})
            case ast.ImportFrom(module=module, names=names):
                self._scope.bind_names({alias.asname or alias.name: Value(f"{module}.{alias.name}") for alias in names})
            case ast.Assign(targets=targets, value=expression):
                value = self._evaluate(expression)
                for target in targets:
                    self._assign(target, value)
            case ast.AnnAssign(target=target, value=ast.expr() as expression):
                self._assign(target, self._evaluate(expression))
            case ast.AugAssign(target=target, value=expression):
                self._assign(target, join_values([self._evaluate(target), self._evaluate(expression)]))
            case ast.withitem(context_expr=expression, optional_vars=ast.expr() as target):
                self._assign(target, self._evaluate(expression))
            case ast.For() | ast.AsyncFor() | ast.comprehension():
                self._assign(node.target, merge_values([self._evaluate(node.iter)]).drop_origin(Origin.SECRET))
                self._run_block(getattr(node, "body", ()))
            case ast.Return(value=ast.expr() as expression):
                self._returned[-1].append(self._evaluate(expression))
            case ast.If():
                self._evaluate(node.test)
                self._run_branches(node.body, node.orelse)
            case ast.Try():
                self._run_block(node.body)
                self._run_branches(node.orelse, node.handlers)
                self._run_block(node.finalbody)
            case ast.Expr(value=ast.Constant()):
                pass  # a docstring
            case ast.Expr(value=expression) | (ast.expr() as expression):
                self._evaluate(expression)
            case _:
                self._run_block(list(ast.iter_child_nodes(node)))

    def _run_branches(self, first: Sequence[ast.AST], second: Sequence[ast.AST]) -> None:
        scope, first_index = self._scope, len(self._scope.write_log)
        self._run_block(first)
        after_first = {name: scope.values[name] for name, _ in scope.write_log[first_index:]}
        scope.bind_names(scope.collect_previous_values(first_index))
        second_index = len(scope.write_log)
        self._run_block(second)
        for name, value in (scope.collect_previous_values(second_index) | after_first).items():
            other_taints = scope.values[name].taints
            scope.bind_names({name: value._replace(taints=value.taints | other_taints) if other_taints else value})

    def _assign(self, target: ast.AST, value: Value) -> None:
        match target:
            case ast.Name(id=name):
                # The name stands for an unknown text, so that a file with a computed path keeps its identity.
                is_unknown = value.text == UNKNOWN.text
                self._scope.bind_names({name: value._replace(text=f"${{{name}}}") if is_unknown else value})
            case ast.Tuple(elts=elements):
                for index, element in enumerate(elements):
                    self._assign(element, dict(value.members).get(str(index), UNKNOWN))
            case ast.Attribute(value=ast.Name(id="self" | "this"), attr=name):
                self._globals.bind_names({f"self.{name}": value})
            case ast.Subscript(value=ast.Name(id=name), slice=key) if name in self._scope.values:
                container, member = self._scope.values[name], (self._evaluate(key).text, value)
                updated = Value(container.text, container.taints | value.taints, (*container.members, member))
                self._scope.bind_names({name: updated})
            case ast.Subscript() | ast.Attribute():
                self._evaluate(target)

    def _evaluate(self, node: ast.AST) -> Value:
        match node:
            case ast.Constant(value=constant):
                text = constant.decode("latin-1") if isinstance(constant, bytes) else str(constant)
                self._recorder.record_literal(text)
                return Value(text)
            case ast.Name(id=name):
                bound = self._scope.values.get(name) or self._globals.values.get(name)
                return self._resolve_name(bound or Value(name), node)
            case ast.Attribute(value=ast.Name(id="self" | "this"), attr=name):
                return self._globals.values.get(f"self.{name}", UNKNOWN)
            case ast.Attribute(value=container, attr=name):
                self._recorder.record_literal(name)
                return self._get_member(self._evaluate(container), name, node)
            case ast.Subscript(value=container, slice=key):
                return self._get_member(self._evaluate(container), self._evaluate(key).text, node)
            case ast.Call():
                return self._evaluate_call(node)
            case ast.JoinedStr(values=parts):
                return join_values(list(map(self._evaluate, parts)))
            case ast.BinOp(left=left, op=operator, right=right):
                return join_values([self._evaluate(left), self._evaluate(right)], "/" * isinstance(operator, ast.Div))
            case ast.FormattedValue(value=inner) | ast.Await(value=inner) | ast.Starred(value=inner):
                return self._evaluate(inner)
            case ast.NamedExpr(target=target, value=inner):
                self._assign(target, value := self._evaluate(inner))
                return value
            case ast.BoolOp(op=operator, values=operands):
                values = list(map(self._evaluate, operands))
                return values[-1] if isinstance(operator, ast.And) else _merge_alternatives(values)
            case ast.IfExp(test=test, body=body, orelse=alternative):
                self._evaluate(test)
                return _merge_alternatives([self._evaluate(body), self._evaluate(alternative)])
            case ast.List(elts=elements) | ast.Tuple(elts=elements):
                return _build_container([(str(index), self._evaluate(item)) for index, item in enumerate(elements)])
            case ast.Dict(keys=keys, values=items):
                names = [self._evaluate(key).text if key else "" for key in keys]
                return _build_container(list(zip(names, map(self._evaluate, items), strict=True)))
            case ast.FunctionDef():
                reference = f"<function {id(node)}>"
                self._functions[reference] = node
                return Value(reference)
        for child in ast.iter_child_nodes(node):
            self._run_statement(child)
        return UNKNOWN

    def _resolve_name(self, value: Value, node: ast.AST) -> Value:
        """Return the source that the qualified name `value.text` denotes, or else `value`."""
        if value.taints or not hasattr(node, "col_offset"):
            return value
        if value.text in ("os.environ", "process.env"):
            return build_source(Origin.SECRET, self._get_range(node), WHOLE_ENVIRONMENT)
        if value.text in ("sys.stdin", "process.stdin"):
            return read_stdin(self._stdin, self._get_range(node))._replace(text=value.text)
        return value

    def _get_member(self, container: Value, key: str, node: ast.AST) -> Value:
        if member := dict(container.members).get(key):
            return member
        offsets = self._get_range(node) if hasattr(node, "col_offset") else (0, 0)
        if variable := get_environment_member(container, key, offsets):
            return variable
        if container.members or key in (*TRUSTED_PAYLOAD_FIELDS, "length", "status", "status_code"):
            return UNKNOWN
        text = f"{container.text}.{key}" if _QUALIFIED_NAME.fullmatch(container.text) else UNKNOWN.text
        return self._resolve_name(Value(text, container.taints).drop_origin(Origin.SECRET), node)

    def _evaluate_call(self, node: ast.Call) -> Value:
        callee, offsets = node.func, self._get_range(node)
        receiver, method = UNKNOWN, ""
        if isinstance(callee, ast.Attribute):
            receiver, method = self._evaluate(callee.value), callee.attr
            name = method if receiver.text in ("self", "this") else f"{receiver.text}.{method}"
        else:
            name = self._evaluate(callee).text
        arguments = list(map(self._evaluate, node.args))
        keywords = {keyword.arg or "": self._evaluate(keyword.value) for keyword in node.keywords}
        if name in self._functions:
            return self._call_function(self._functions[name], arguments, keywords)
        if name == "require" and arguments and not arguments[0].text.startswith((".", "/", "$", "{")):
            module = arguments[0].text.removeprefix("node:")
            return Value(_LIBRARY_ALIASES.get(module, module))
        if name in _LIBRARY_ALIASES:
            return Value(_LIBRARY_ALIASES[name])
        if method in ("match", "fullmatch", "test") and _ANCHORED_MATCH.search(self._source, *offsets):
            for argument, value in zip(node.args, arguments, strict=True):
                if isinstance(argument, ast.Name):
                    self._assign(argument, value.drop_origin(Origin.PAYLOAD))
        if method == "get" and arguments and (receiver.taints or receiver.members):
            return self._get_member(receiver, arguments[0].text, node)
        if method in ("append", "push", "extend") and isinstance(callee, ast.Attribute):
            self._assign(callee.value, _build_container([*receiver.members, *(("", item) for item in arguments)]))
        result = apply_library_call(self._recorder, Call(name, receiver, arguments, keywords, offsets), self._stdin)
        for value in arguments:
            if value.text.startswith("<function ") and (callback := self._functions.get(value.text)):
                result = self._call_function(callback, [merge_values([result])], {}, is_callback=True)
        return result

    def _call_function(
        self, function: _Function, arguments: list[Value], keywords: dict[str, Value], *, is_callback: bool = False
    ) -> Value:
        names = [item.arg for item in (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)]
        names = [name for name in names if name not in ("self", "this", "cls")]
        parameters = dict.fromkeys(names, UNKNOWN) | dict(zip(names, arguments, strict=False)) | keywords
        key = function, tuple(filter(_affects_taints, parameters.values()))
        if key in self._results or len(self._returned) > MAX_CALL_DEPTH:
            return self._results.get(key, UNKNOWN)
        self._results[key] = UNKNOWN
        self._called_functions.add(function)
        caller_scope = self._scope
        is_closure = is_callback or not function.name
        self._scope = caller_scope if is_callback else _Scope(caller_scope.values if is_closure else {})
        self._scope.bind_names(parameters)
        self._returned.append([])
        self._run_block(function.body)
        self._scope = caller_scope
        self._results[key] = _merge_alternatives(self._returned.pop()).mark_returned()
        return self._results[key]


def _affects_taints(argument: Value) -> bool:
    """Return whether `argument` is tainted, or is a URL, a path or the name of a credential's variable."""
    return bool(argument.taints or "/" in argument.text or SECRET_NAME.fullmatch(argument.text))


def _build_container(members: list[tuple[str, Value]]) -> Value:
    # Only one level of members is kept, which bounds the size of a value.
    flat_members = tuple((key, Value(value.text, value.taints)) for key, value in members)
    return merge_values(value for _, value in members)._replace(members=flat_members)


def _merge_alternatives(values: list[Value]) -> Value:
    """Return a value that may be any of `values`. It has the text and the members of the last one."""
    return values[-1]._replace(taints=merge_values(values).taints) if values else UNKNOWN
