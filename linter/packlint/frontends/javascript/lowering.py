"""Translates a JavaScript or TypeScript syntax tree to `ast` nodes with the same data flow.

The `col_offset` and `end_col_offset` of a node are its character offsets in the source.
"""

import ast
from typing import Any

lazy from tree_sitter import Node

from packlint.frontends.python.summary_evaluator import NonlocalName

_TRANSPARENT_EXPRESSIONS = frozenset(
    ("parenthesized_expression", "await_expression", "as_expression", "satisfies_expression", "non_null_expression")
)
_FUNCTIONS = frozenset(("arrow_function", "function_expression", "generator_function", "method_definition"))
_FUNCTION_DECLARATIONS = frozenset(("function_declaration", "generator_function_declaration"))
_TYPE_DECLARATIONS = frozenset(("interface_declaration", "type_alias_declaration", "ambient_declaration"))
_CONSTANTS = frozendict({"true": True, "false": False, "null": None, "undefined": None})
_ESCAPES = frozendict({"n": "\n", "t": "\t", "\n": ""})


def _list_children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def _set_range[T: (ast.expr, ast.stmt)](lowered: T, node: Node) -> T:
    lowered.lineno, (lowered.col_offset, lowered.end_col_offset) = 1, node.byte_range
    return lowered


class TreeLowering:
    def __init__(self, source: str) -> None:
        self._source = source

    def _get_text(self, node: Node | None) -> str:
        return self._source[node.start_byte : node.end_byte] if node else ""

    def lower_block(self, nodes: list[Node]) -> list[ast.stmt]:
        """Lower `nodes`, with the function declarations hoisted."""
        statements = [statement for node in nodes for statement in self._lower_statement(node)]
        return sorted(statements, key=lambda statement: not isinstance(statement, ast.FunctionDef))

    def _lower_statement(self, node: Node | None) -> list[ast.stmt]:
        if node is None or node.type in _TYPE_DECLARATIONS:
            return []
        field, lower = node.child_by_field_name, self._lower_expression
        match node.type:
            case (
                "statement_block"
                | "else_clause"
                | "finally_clause"
                | "labeled_statement"
                | "export_statement"
                | "ERROR"
            ):
                return self.lower_block(_list_children(node))
            case "lexical_declaration" | "variable_declaration":
                return [item for child in _list_children(node) for item in self._lower_statement(child)]
            case "variable_declarator":
                value = lower(field("value")) if field("value") else ast.Constant(None)
                return self._bind_pattern(field("name"), value)
            case kind if kind in _FUNCTION_DECLARATIONS:
                return [self._lower_function(node)]
            case "class_declaration" | "abstract_class_declaration":
                methods = (child for child in _list_children(field("body")) if child.type == "method_definition")
                body: list[ast.stmt] = [self._lower_function(method, has_receiver=True) for method in methods]
                for child in _list_children(field("body")):
                    name = child.child_by_field_name("property") or child.child_by_field_name("name")
                    if value_node := child.child_by_field_name("value"):
                        body.append(ast.Assign([ast.Name(self._get_text(name))], lower(value_node), lineno=1))
                return [ast.ClassDef(self._get_text(field("name")), body=body)]
            case "import_statement":
                return self._lower_import(node)
            case "if_statement":
                branches = (self._lower_statement(field(name)) for name in ("consequence", "alternative"))
                return [ast.If(lower(field("condition")), next(branches), next(branches))]
            case "for_in_statement":
                body = self._bind_pattern(field("left"), ast.Name("<element>")) + self._lower_statement(field("body"))
                return [ast.For(ast.Name("<element>"), lower(field("right")), body, lineno=1)]
            case "for_statement" | "while_statement" | "do_statement":
                # The increment runs first, so that a loop counter is unknown in the body.
                header = [*self._lower_statement(field("initializer")), ast.Expr(lower(field("increment")))]
                return [*header, ast.While(lower(field("condition")), self._lower_statement(field("body")))]
            case "switch_statement":
                return [ast.Match(lower(field("value")), list(map(self._lower_case, _list_children(field("body")))))]
            case "try_statement":
                handler = field("handler")
                body = self._lower_statement(handler and handler.child_by_field_name("body"))
                finalizer = self._lower_statement(field("finalizer"))
                return [ast.Try(self._lower_statement(field("body")), [ast.ExceptHandler(body=body)], [], finalizer)]
            case "return_statement":
                return [ast.Return(*map(lower, _list_children(node)[:1]))]
            case "throw_statement":
                return [ast.Raise(*map(lower, _list_children(node)[:1]))]
            case "expression_statement":
                return [ast.Expr(lower(child)) for child in _list_children(node)]
        return [ast.Expr(lower(node))]

    def _lower_case(self, node: Node) -> ast.match_case:
        label = node.child_by_field_name("value")
        pattern = ast.MatchValue(self._lower_expression(label)) if label else ast.MatchAs()
        return ast.match_case(pattern, None, self.lower_block(node.children_by_field_name("body")))

    def _lower_import(self, node: Node) -> list[ast.stmt]:
        module = ast.Name(self._get_text(node.child_by_field_name("source"))[1:-1].removeprefix("node:"))
        statements: list[ast.stmt] = []
        for part in (part for clause in _list_children(node)[:-1] for part in _list_children(clause)):
            if part.type == "named_imports":
                for specifier in _list_children(part):
                    name = specifier.child_by_field_name("name")
                    member = ast.Name(f"{module.id}.{self._get_text(name)}")
                    statements += self._bind_pattern(specifier.child_by_field_name("alias") or name, member)
            else:
                statements += self._bind_pattern((_list_children(part) or [part])[0], module)
        return statements

    def _bind_pattern(self, pattern: Node | None, value: ast.expr) -> list[ast.stmt]:
        """Return the assignments that destructure `value` into the names of `pattern`."""
        if pattern is None:
            return []
        field, children = pattern.child_by_field_name, _list_children(pattern)
        if pattern.type in (
            "assignment_pattern",
            "object_assignment_pattern",
            "required_parameter",
            "optional_parameter",
        ):
            default = field("right") or field("value")
            value = ast.BoolOp(ast.Or(), [value, self._lower_expression(default)]) if default else value
            return self._bind_pattern(field("left") or field("pattern"), value)
        if pattern.type == "rest_pattern" and children:
            return self._bind_pattern(children[0], value)
        if pattern.type not in ("object_pattern", "array_pattern"):
            return [ast.Assign([ast.Name(self._get_text(pattern))], value, lineno=1)]
        temporary = ast.Name(f"<pattern {pattern.start_byte}>")
        statements: list[ast.stmt] = [ast.Assign([temporary], value, lineno=1)]
        for child in children:
            key: ast.expr
            if pattern.type == "array_pattern":
                commas = (
                    token for token in pattern.children if token.type == "," and token.end_byte <= child.start_byte
                )
                key = _set_range(ast.Constant(len(list(commas))), child)
            else:
                key = self._lower_key(child.child_by_field_name("key") or child.child_by_field_name("left") or child)
            if child.type == "rest_pattern":
                key = ast.Slice(key if pattern.type == "array_pattern" else None)
            target = child.child_by_field_name("value") if child.type == "pair_pattern" else child
            statements += self._bind_pattern(target, ast.Subscript(temporary, key))
        return statements

    def _lower_function(self, node: Node, *, has_receiver: bool = False) -> ast.FunctionDef:
        field = node.child_by_field_name
        single = field("parameter")
        signature = ast.arguments(args=[ast.arg("this")] * has_receiver)
        body: list[ast.stmt] = []
        for index, parameter in enumerate([single] if single else _list_children(field("parameters"))):
            name = f"<parameter {index}>"
            if self._source.startswith("...", parameter.start_byte):
                signature.vararg = ast.arg(name)
            else:
                signature.args.append(ast.arg(name))
            body += self._bind_pattern(parameter, ast.Name(name))
        block = field("body")
        is_block = block is None or block.type == "statement_block"
        body += self._lower_statement(block) if is_block else [ast.Return(self._lower_expression(block))]
        return ast.FunctionDef(self._get_text(field("name")), signature, body, lineno=1)

    def _lower_key(self, node: Node) -> ast.expr:
        if node.type == "computed_property_name":
            return self._lower_expression(next(iter(_list_children(node)), None))
        return _set_range(ast.Constant(self._get_text(node).strip("\"'")), node)

    def _lower_target(self, node: Node | None) -> Any:
        is_name = node is not None and node.type == "identifier"
        return NonlocalName(self._get_text(node)) if is_name else self._lower_expression(node)

    def _lower_expression(self, node: Node | None) -> ast.expr:
        return _set_range(self._translate_expression(node), node) if node else _build_unknown([])

    def _translate_expression(self, node: Node) -> Any:
        field, lower, kind = node.child_by_field_name, self._lower_expression, node.type
        match kind:
            case "identifier" | "this" | "shorthand_property_identifier" | "meta_property":
                return ast.Name(self._get_text(node))
            case "member_expression":
                return ast.Attribute(lower(field("object")), self._get_text(field("property")))
            case "call_expression" | "new_expression":
                callee, operands = field("function") or field("constructor"), field("arguments")
                is_tagged = operands is not None and operands.type == "template_string"
                args = [lower(operands)] if is_tagged else list(map(lower, _list_children(operands)))
                return ast.Call(lower(callee), args)
            case "string" | "template_string":
                parts = list(map(self._lower_string_part, _list_children(node)))
                texts = [str(part.value) for part in parts if isinstance(part, ast.Constant)]
                return ast.Constant("".join(texts)) if len(texts) == len(parts) else ast.JoinedStr(parts)
            case "import":
                return ast.Name("require")
            case "number":
                text = self._get_text(node)
                return ast.Constant(int(text)) if text.isdecimal() and len(text) < 10 else _build_unknown([])
            case "subscript_expression":
                return ast.Subscript(lower(field("object")), lower(field("index")))
            case "binary_expression":
                return _build_binary(lower(field("left")), self._get_text(field("operator")), lower(field("right")))
            case "ternary_expression":
                return ast.IfExp(*(lower(field(name)) for name in ("condition", "consequence", "alternative")))
            case "assignment_expression" if self._get_text(field("left")) == "process.exitCode":
                return ast.Call(ast.Name("process.exit"), [lower(field("right"))])
            case "assignment_expression":
                return ast.NamedExpr(self._lower_target(field("left")), lower(field("right")))
            case "augmented_assignment_expression":
                operator = self._get_text(field("operator"))[:-1]
                value = _build_binary(lower(field("left")), operator, lower(field("right")))
                return ast.NamedExpr(self._lower_target(field("left")), _set_range(value, node))
            case "update_expression":
                return ast.NamedExpr(self._lower_target(field("argument")), _build_unknown([]))
            case "array":
                return ast.List(list(map(lower, _list_children(node))))
            case "spread_element":
                return ast.Starred(lower(next(iter(_list_children(node)), None)))
            case "object":
                return self._lower_object(node)
        if kind in _TRANSPARENT_EXPRESSIONS:
            return lower(next(iter(_list_children(node)), None))
        if kind in _FUNCTIONS:
            return self._lower_function(node)
        if kind in _CONSTANTS:
            return ast.Constant(_CONSTANTS[kind])
        return _build_unknown(list(map(lower, _list_children(node))))

    def _lower_string_part(self, node: Node) -> ast.expr:
        if node.type == "template_substitution":
            return ast.FormattedValue(self._lower_expression(next(iter(_list_children(node)), None)), -1)
        text = self._get_text(node)
        return ast.Constant(_ESCAPES.get(text[1:], text[1:]) if node.type == "escape_sequence" else text)

    def _lower_object(self, node: Node) -> ast.Dict:
        mapping = ast.Dict()
        for child in _list_children(node):
            field = child.child_by_field_name
            is_spread = child.type == "spread_element"
            mapping.keys.append(None if is_spread else self._lower_key(field("key") or field("name") or child))
            value = next(iter(_list_children(child)), None) if is_spread else field("value") or child
            mapping.values.append(self._lower_expression(value))
        return mapping


def _build_unknown(operands: list[ast.expr]) -> ast.expr:
    """Return an expression that evaluates `operands` and has an unknown value."""
    return ast.UnaryOp(ast.Not(), ast.List(operands), lineno=1, col_offset=0, end_col_offset=0)


def _build_binary(left: ast.expr, operator: str, right: ast.expr) -> ast.expr:
    match operator:
        case "+":
            return ast.BinOp(left, ast.Add(), right)
        case "||" | "??" | "&&":
            return ast.BoolOp(ast.And() if operator == "&&" else ast.Or(), [left, right])
        case "===" | "==" | "!==" | "!=" | "in":
            return ast.Compare(left, [ast.In() if operator == "in" else ast.Eq()], [right])
    return _build_unknown([left, right])
