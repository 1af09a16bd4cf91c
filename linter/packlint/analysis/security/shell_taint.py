"""Propagates taints through the variables, pipes, redirections and functions of shell code."""

from typing import NamedTuple

lazy from tree_sitter import Node

from packlint.analysis.security.shell_commands import PROCESS_SUBSTITUTION, CommandModel
from packlint.analysis.security.taint import (
    MAX_CALL_DEPTH,
    UNKNOWN,
    FlowRecorder,
    Origin,
    Value,
    join_values,
    merge_values,
    read_environment_variable,
)
from packlint.core.lazy_regex import compile_lazily
from packlint.ir.regions import OffsetRange
from packlint.syntax.shell import unquote

_EXPANSION = compile_lazily(r"\$\{?([#!]?)(\w+|[@*])(?:\[[^\]]*\])?(:?[-+=?]|@Q|[:/%#]|)")
_ANCHORED_TEST = compile_lazily(r"""\$\{?(\w+)\}?"? +=~ +\^\S*\$""")
_SUBSTRING_EXPANSION = compile_lazily(r"\$\{(\w+):(?:\d| -\d)")
_FILE_TEST = compile_lazily(r"""(?<!\S)-[defrs] +"?\$\{?(\w+)""")
_PATH_PREFIXES = ("/", "~/", "./", "${HOME}")
_ESCAPE_IN_STRING = compile_lazily(r'\\(["\\`$])')
_BRANCHES = frozenset(("if_statement", "case_statement"))
_MAX_CALL_COUNT = 500
_MAX_REPEATED_LENGTH = 50_000  # of the bodies that are run again; after it, only a call with tainted input repeats one


class _Streams(NamedTuple):
    stdin: Value
    captured: list[Value] | None = None  # receives the stdout; None if it is printed


def _get_range(node: Node) -> OffsetRange:
    return node.start_byte, node.end_byte


def _is_masking_code(code: str) -> bool:
    """Return whether `code` measures a variable and takes a substring of it, as a function that masks a value does."""
    return any(f"${{#{name}}}" in code for name in _SUBSTRING_EXPANSION.findall(code))


class ShellInterpreter:
    def __init__(self, source: str, recorder: FlowRecorder) -> None:
        self._source, self._recorder = source, recorder
        self._variables: dict[str, Value] = {}
        self._functions: dict[str, Node] = {}
        self._call_stack: list[str] = []
        self._calls: list[str] = []
        self._branch_depth = 0
        self._repeated_length = 0

    def run_script(self, roots: list[Node], stdin: Value) -> None:
        for root in roots:
            self._run_statement(root, _Streams(stdin))
        for name in [name for name in self._functions if name not in self._calls]:
            self._call_function(name, [], _Streams(UNKNOWN, []))

    def _get_text(self, node: Node | None) -> str:
        return self._source[node.start_byte : node.end_byte] if node else ""

    def _run_statement(self, node: Node, streams: _Streams) -> None:
        match node.type:
            case "command":
                if (following := node.next_sibling) and following.is_error and self._get_text(following)[:1] == "<":
                    streams = streams._replace(stdin=UNKNOWN)  # the parser lost the redirection, as in `<<EOF || {`
                self._run_redirected(node, node.children_by_field_name("redirect"), streams)
            case "redirected_statement":
                redirects = [child for child in node.named_children if child.type.endswith("_redirect")]
                self._run_redirected(node.child_by_field_name("body"), redirects, streams)
            case "pipeline":
                *producers, consumer = node.named_children
                for producer in producers:
                    streams = streams._replace(stdin=self._capture_output([producer], streams.stdin))
                self._run_statement(consumer, streams)
            case "variable_assignment":
                name = self._get_text(node.child_by_field_name("name"))
                self._assign_variable(name, self._evaluate_word(node.child_by_field_name("value"), streams.stdin))
            case "function_definition" if body := node.child_by_field_name("body"):
                self._functions[self._get_text(node.child_by_field_name("name"))] = body
            case "test_command":
                self._evaluate_word(node, streams.stdin)
                for name in _ANCHORED_TEST.findall(self._get_text(node)):
                    if name in self._variables:
                        self._variables[name] = self._variables[name].drop_origin(Origin.PAYLOAD)
                for name in _FILE_TEST.findall(self._get_text(node)):  # it holds the path of a secret
                    value = self._variables.get(name) or read_environment_variable(name, _get_range(node))
                    self._variables[name] = value.drop_origin(Origin.SECRET)
            case "command_substitution":
                self._evaluate_word(node, streams.stdin)
            case _:
                if node.type == "for_statement":
                    values = [self._evaluate_word(item, streams.stdin) for item in node.children_by_field_name("value")]
                    self._assign_variable(self._get_text(node.child_by_field_name("variable")), merge_values(values))
                self._branch_depth += node.type in _BRANCHES
                for child in node.named_children:
                    self._run_statement(child, streams)
                self._branch_depth -= node.type in _BRANCHES

    def _assign_variable(self, name: str, value: Value) -> None:
        previous = self._variables.get(name, UNKNOWN) if self._branch_depth else UNKNOWN
        is_update = any(taint.origin is Origin.PAYLOAD for taint in previous.taints)  # it may be a sanitiser
        taints = value.taints if is_update else value.taints | previous.taints
        # The name stands for an unknown text, so that a file with a computed path keeps its identity.
        self._variables[name] = Value(f"${{{name}}}" if value.text == UNKNOWN.text else value.text, taints)

    def _capture_output(self, statements: list[Node], stdin: Value) -> Value:
        outputs: list[Value] = []
        for statement in statements:
            self._run_statement(statement, _Streams(stdin, outputs))
        return join_values(outputs, "\n") if outputs else UNKNOWN

    def _run_redirected(self, body: Node | None, redirects: list[Node], streams: _Streams) -> None:
        stdin, target, consumers = streams.stdin, None, []
        pending = list(redirects)
        for redirect in pending:
            text, children = self._get_text(redirect), redirect.named_children
            if redirect.type == "heredoc_redirect":
                pending += [child for child in children if child.type.endswith("_redirect")]
                consumers += [child for child in children if child.type == "pipeline"]
                heredoc = next((child for child in children if child.type == "heredoc_body"), None)
                stdin = self._evaluate_word(heredoc, streams.stdin)
            elif redirect.type == "herestring_redirect":
                stdin = self._evaluate_word(children[-1] if children else None, streams.stdin)
            elif destination := redirect.child_by_field_name("destination"):
                path = self._evaluate_word(destination, streams.stdin)
                if text.startswith("<") and path.text == PROCESS_SUBSTITUTION:
                    stdin = merge_values([path])
                elif text.startswith("<") and path.text != "/dev/stdin":
                    stdin = self._recorder.read_file(path.text, _get_range(redirect))
                elif text.startswith((">", "1>", "&>")) and path.text not in ("2", "/dev/stderr", "/dev/stdout"):
                    target = path.text
        outputs: list[Value] = []
        inner = _Streams(stdin, outputs if target or consumers else streams.captured)
        if body is None:
            self._write_output(stdin, inner, _get_range(redirects[0]))
        elif body.type != "command":
            *leading, last = body.named_children if body.type == "list" else [body]
            for statement in leading:
                self._run_statement(statement, streams)
            self._run_statement(last, inner)
        elif body.children_by_field_name("redirect") not in ([], redirects):
            self._run_statement(body, inner)
        else:
            self._run_command(body, inner)
        if target and body:
            self._recorder.write_file(target, merge_values(outputs), _get_range(body))
        for consumer in consumers:
            self._run_statement(consumer, streams._replace(stdin=join_values(outputs, "\n")))

    def _run_command(self, node: Node, streams: _Streams) -> None:
        name_node, offsets = node.child_by_field_name("name"), _get_range(node)
        nodes = [name_node, *node.children_by_field_name("argument")]
        words = [self._evaluate_word(item, streams.stdin) for item in nodes]
        name = words[0].text
        if self._get_text(name_node).startswith(("$", "`")) and "/" not in name and not node.has_error:
            self._recorder.record_execution(words[0], offsets)
        if name in self._functions:
            self._call_function(name, words[1:], streams)
        elif name in ("read", "mapfile", "readarray"):
            for word in words[1:]:
                if word.text.isidentifier():
                    self._assign_variable(word.text, merge_values([streams.stdin]))
        elif name:
            model = CommandModel(self._recorder, words, streams.stdin, offsets)
            self._write_output(model.execute_command(prints=streams.captured is None), streams, offsets)

    def _write_output(self, output: Value, streams: _Streams, offsets: OffsetRange) -> None:
        if streams.captured is None:
            self._recorder.record_output(output, offsets)
        else:
            streams.captured.append(output)

    def _call_function(self, name: str, arguments: list[Value], streams: _Streams) -> None:
        if name in self._call_stack or len(self._call_stack) > MAX_CALL_DEPTH or len(self._calls) > _MAX_CALL_COUNT:
            return
        if name in self._calls and not any(value.taints for value in (*arguments, streams.stdin)):
            start, end = _get_range(self._functions[name])
            self._repeated_length += end - start
            if self._repeated_length > _MAX_REPEATED_LENGTH:
                return
        parameters = {str(index + 1): (arguments[index:] or [UNKNOWN])[0] for index in range(9)}
        parameters |= dict.fromkeys("@*", join_values(arguments, " "))
        saved = {key: self._variables.get(key, UNKNOWN) for key in parameters}
        self._variables |= parameters
        self._calls.append(name)
        self._call_stack.append(name)
        output_count = len(streams.captured or ())
        self._run_statement(self._functions[name], streams)
        if streams.captured and _is_masking_code(self._get_text(self._functions[name])):
            streams.captured[output_count:] = map(Value.mark_returned, streams.captured[output_count:])
        self._call_stack.pop()
        self._variables |= saved

    def _evaluate_word(self, node: Node | None, stdin: Value) -> Value:
        if node is None:
            return Value("")
        text = self._get_text(node)
        match node.type:
            case "command_substitution" | "process_substitution":
                children = node.named_children
                if children and children[0].type == "file_redirect":
                    path = self._evaluate_word(children[0].child_by_field_name("destination"), stdin).text
                    return stdin if path == "/dev/stdin" else self._recorder.read_file(path, _get_range(node))
                output = merge_values([self._capture_output(children, stdin)])
                return output if node.type == "command_substitution" else output._replace(text=PROCESS_SUBSTITUTION)
            case "simple_expansion" | "expansion":
                return self._expand_variable(node, stdin)
            case "arithmetic_expansion":
                return UNKNOWN
            case "word" | "raw_string" | "number":
                self._recorder.record_literal(text)
                return Value(unquote(text))
        is_string = node.type == "string"
        parts, offset = [], node.start_byte + is_string
        for child in node.named_children:
            if child.type not in ("string_content", "heredoc_content"):
                parts += [self._read_literal(offset, child.start_byte), self._evaluate_word(child, stdin)]
                offset = child.end_byte
        return join_values([*parts, self._read_literal(offset, node.end_byte - is_string)])

    def _read_literal(self, start: int, end: int) -> Value:
        text = _ESCAPE_IN_STRING.sub(r"\1", self._source[start:end])
        self._recorder.record_literal(text)
        return Value(text)

    def _expand_variable(self, node: Node, stdin: Value) -> Value:
        text = self._get_text(node)
        match = _EXPANSION.match(text.lstrip())
        if match and match[1] == "!" and not text.endswith(("@}", "*}", "]}")):  # an indirect expansion
            pointer = self._variables.get(match[2]) or read_environment_variable(match[2], _get_range(node))
            self._recorder.record_use_as_name(pointer)
        if not match or match[1]:
            return UNKNOWN
        name, operator = match[2], match[3]
        value = self._variables.get(name) or read_environment_variable(name, _get_range(node))
        if operator.endswith("+"):
            return merge_values(self._evaluate_word(child, stdin) for child in node.named_children[1:])
        if operator.endswith(("-", "=")):
            default = join_values([self._evaluate_word(child, stdin) for child in node.named_children[1:]])
            uses_default = name not in self._variables and default.text
            value = Value(default.text if uses_default else value.text, value.taints | default.taints)
            if default.text.startswith(_PATH_PREFIXES):
                value = value.drop_origin(Origin.SECRET)
        elif operator == "@Q":
            value = value.drop_origin(Origin.PAYLOAD)
        elif operator and not operator.endswith("?"):
            value = merge_values([value]).drop_origin(Origin.SECRET)
        # In a string, the parser includes the preceding whitespace in the node.
        return value._replace(text=text[: len(text) - len(text.lstrip())] + value.text)
