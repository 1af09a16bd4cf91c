"""Models the parts of argparse that determine which command lines are accepted."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from packlint.frontends.python.objects import Interpreter, preserves_grammar
from packlint.frontends.python.values import (
    REMAINING_ARGV,
    UNKNOWN,
    CallArguments,
    ExternalName,
    ListValue,
    NativeFunction,
    ObjectModel,
    ProgramExit,
    escape_values,
    to_string_list,
)
from packlint.ir.cli_spec import HELP_ARGUMENT, REMAINDER, UNBOUNDED, Argument, CliSpec

_VALUELESS_ACTIONS = ("store_true", "store_false", "store_const", "append_const", "count", "help", "version")
_COUNTS_BY_NARGS = frozendict({"?": (0, 1), "*": (0, UNBOUNDED), "+": (1, UNBOUNDED), "...": (0, REMAINDER)})
_NARGS_BY_CONSTANT = frozendict({"OPTIONAL": "?", "ZERO_OR_MORE": "*", "ONE_OR_MORE": "+", "REMAINDER": "..."})
_UNMODELLED_KEYWORDS = ("**", "prefix_chars", "fromfile_prefix_chars", "conflict_handler")
_PARSE_METHODS = ("parse_args", "parse_known_args", "parse_intermixed_args", "parse_known_intermixed_args")
_READ_ONLY_ATTRIBUTES = (
    "print_help",
    "print_usage",
    "format_help",
    "format_usage",
    "get_default",
    "prog",
    "description",
    "epilog",
)


class ParserModel(ObjectModel):
    is_relevant = True

    def __init__(self, interpreter: Interpreter, call: CallArguments) -> None:
        self.interpreter = interpreter
        self.branch = interpreter.branch
        self.arguments: list[Argument] = [] if call.keywords.get("add_help") is False else [HELP_ARGUMENT]
        self.defaults: dict[str, Any] = {}
        self.groups: list[tuple[bool, list[str]]] = []
        self.commands: SubparsersModel | None = None
        self.is_open = not call.keywords.keys().isdisjoint(_UNMODELLED_KEYWORDS)
        self._allows_abbreviations = call.keywords.get("allow_abbrev") is not False
        self._is_global = not interpreter.call_stack
        self._location = call.path, call.line
        for parent in interpreter.list_elements(call.keywords["parents"]) if "parents" in call.keywords else ():
            if isinstance(parent, ParserModel):
                self.arguments += parent.arguments
                self.groups += parent.groups
                self.defaults |= parent.defaults
            self.is_open |= not isinstance(parent, ParserModel) or parent.is_open or bool(parent.commands)

    def build_spec(self) -> CliSpec:
        commands = self.commands
        return CliSpec(
            list(self.arguments),
            {name: parser.build_spec() for name, parser in commands.parsers.items()} if commands else {},
            bool(commands and commands.required),
            self.is_open,
            self.is_open or bool(commands and commands.is_open),
            self._allows_abbreviations,
            False,
            tuple(self.groups),
            *self._location,
        )

    def mark_escaped(self) -> None:
        self.is_open = True

    def set_attribute(self, name: str, value: Any) -> None:
        self.is_open |= name in ("error", "exit") and not preserves_grammar(name, value)
        super().set_attribute(name, value)

    def get_attribute(self, name: str) -> Any:
        if name == "add_argument":
            return NativeFunction(self.add_argument)
        if name == "add_argument_group":
            return NativeFunction(lambda call: self)
        if name in _PARSE_METHODS:
            return NativeFunction(partial(self._parse_arguments, "known" in name))
        if name in ("add_subparsers", "add_mutually_exclusive_group", "set_defaults"):
            return NativeFunction(getattr(self, f"_{name}"))
        if name in ("error", "exit"):
            return NativeFunction(self._report_usage_error if name == "error" else self._exit_program)
        if name.startswith("_") and self.commands:
            self.commands.open_parsers()
        return UNKNOWN if name in _READ_ONLY_ATTRIBUTES else escape_values(self)

    def add_argument(self, call: CallArguments) -> Any:
        names, keywords = call.args, call.keywords
        if not names or "**" in keywords or not all(type(name) is str and name for name in names):
            return escape_values(self)
        action, nargs = keywords.get("action", "store"), keywords.get("nargs")
        if type(nargs) is ExternalName:
            nargs = _NARGS_BY_CONSTANT.get(nargs.name.removeprefix("argparse."), UNKNOWN)
        is_custom = type(action) is not str
        if action == ExternalName("argparse.BooleanOptionalAction"):
            names, is_custom = [*names, *(f"--no-{name[2:]}" for name in names if name[:2] == "--")], False
            min_count, max_count = 0, 0
        elif action in _VALUELESS_ACTIONS:
            min_count, max_count = 0, 0
        elif type(nargs) is int:
            min_count, max_count = nargs, nargs
        elif nargs is None and not is_custom:
            min_count, max_count = 1, 1
        else:
            min_count, max_count = _COUNTS_BY_NARGS.get(nargs, (0, UNBOUNDED)) if type(nargs) is str else (0, UNBOUNDED)
        is_flag, is_definite = names[0][0] == "-", self.interpreter.branch is self.branch
        if not is_flag and (not is_definite or self.commands):
            return escape_values(self)
        required = is_definite and (keywords.get("required") is True if is_flag else min_count > 0)
        # A `type` converter may map other text to one of `choices`.
        preserves_text = keywords.get("type") in (None, ExternalName("str"), ExternalName("int"))
        choices = to_string_list(keywords.get("choices")) if preserves_text else None
        may_exit = is_custom or action in ("help", "version")
        self.arguments.append(Argument(names, min_count, max_count, required, choices, may_exit, call.path, call.line))
        if max_count == REMAINDER:
            self.defaults[names[0].lstrip("-")] = ListValue([REMAINING_ARGV])
        return ActionModel(self)

    def _add_subparsers(self, call: CallArguments) -> Any:
        self.commands = SubparsersModel(self, call)
        return self.commands

    def _add_mutually_exclusive_group(self, call: CallArguments) -> Any:
        self.groups.append((call.get(0, "required") is True and self.interpreter.branch is self.branch, []))
        return ExclusiveGroupModel(self, self.groups[-1][1])

    def _set_defaults(self, call: CallArguments) -> None:
        self.defaults.update(call.keywords)

    def _report_usage_error(self, call: CallArguments) -> None:
        self.interpreter.usage_error_count += 1
        raise ProgramExit

    def _exit_program(self, call: CallArguments) -> None:
        raise ProgramExit

    def _parse_arguments(self, allows_unknown_arguments: bool, call: CallArguments) -> Any:
        if self._is_global:
            self.interpreter.load_imports()
        argv_words = call.get(0, "args")
        selected_commands = self.interpreter.record_parse(
            self.build_spec,
            self.interpreter.user_arguments if argv_words is None else argv_words,
            allows_unknown_arguments=allows_unknown_arguments,
        )
        namespace, extras = NamespaceModel(self, selected_commands), self.interpreter.create_list([REMAINING_ARGV])
        extras.is_extras = True
        return ListValue([namespace, extras]) if allows_unknown_arguments else namespace


class ActionModel(ObjectModel):
    """The `Action` that `add_argument` returns. Setting its attributes can change the argument."""

    def __init__(self, parser: ParserModel) -> None:
        self._parser = parser

    def set_attribute(self, name: str, value: Any) -> None:
        if name not in ("completer", "help", "default"):
            self._parser.mark_escaped()


class ExclusiveGroupModel(ObjectModel):
    is_relevant = True

    def __init__(self, parser: ParserModel, names: list[str]) -> None:
        self._parser = parser
        self._names = names

    def mark_escaped(self) -> None:
        self._parser.mark_escaped()

    def get_attribute(self, name: str) -> Any:
        return NativeFunction(self._add_argument) if name == "add_argument" else escape_values(self)

    def _add_argument(self, call: CallArguments) -> Any:
        added = self._parser.add_argument(call)
        if added is not UNKNOWN:
            self._names.append(self._parser.arguments[-1].name)
        return added


class SubparsersModel(ObjectModel):
    is_relevant = True

    def __init__(self, parser: ParserModel, call: CallArguments) -> None:
        self._interpreter = parser.interpreter
        self._parser_class = call.keywords.get("parser_class", ExternalName("argparse.ArgumentParser"))
        self.parsers: dict[str, ParserModel] = {}
        self.dest = call.keywords.get("dest")
        self.required = call.keywords.get("required") is True
        self.is_open = "action" in call.keywords or "**" in call.keywords

    def mark_escaped(self) -> None:
        self.is_open = True

    def open_parsers(self) -> None:
        """Mark each parser at any depth as open. A private attribute such as `_actions` gives access to them."""
        for parser in self.parsers.values():
            parser.mark_escaped()
            if parser.commands:
                parser.commands.open_parsers()

    def set_attribute(self, name: str, value: Any) -> None:
        if name == "required":
            self.required = value is True
        elif name == "dest":
            self.dest = value

    def get_attribute(self, name: str) -> Any:
        if name == "choices":
            return dict(self.parsers) | ({UNKNOWN: UNKNOWN} if self.is_open else {})
        if name.startswith("_"):
            self.open_parsers()
        return NativeFunction(self._add_parser) if name == "add_parser" else escape_values(self)

    def _add_parser(self, call: CallArguments) -> Any:
        name, aliases = call.get(0, "name"), to_string_list(call.keywords.get("aliases", []))
        pending_commands = self._interpreter.selected_commands[self._interpreter.parser_count :]
        if pending_commands and aliases == [] and not any(name in names for names in pending_commands):
            return escape_values(self)  # this run analyses another sub-command
        parser = self._interpreter.call(self._parser_class, call)
        if type(name) is not str or aliases is None or not isinstance(parser, ParserModel):
            return escape_values(self)
        parser.is_open |= name in self.parsers
        self.is_open |= "**" in call.keywords
        self.parsers.update(dict.fromkeys([name, *aliases], parser))
        return parser


class NamespaceModel(ObjectModel):
    """The `Namespace` of a parse that selected `selected_commands`."""

    def __init__(self, parser: ParserModel, selected_commands: Sequence[str]) -> None:
        self._values = dict(parser.defaults)
        for name in selected_commands:
            if not parser.commands or name not in parser.commands.parsers:
                break
            if type(parser.commands.dest) is str:
                self._values[parser.commands.dest] = name
            parser = parser.commands.parsers[name]
            self._values |= parser.defaults
        self.is_relevant = any(argument.max_count == REMAINDER for argument in parser.arguments)

    def get_attribute(self, name: str) -> Any:
        value = self._values.get(name, UNKNOWN)
        return UNKNOWN if value is None or isinstance(value, int) else value
