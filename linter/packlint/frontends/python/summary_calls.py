"""Evaluates calls of library functions and methods, and records their effects in the summary."""

import posixpath
from collections.abc import Callable
from typing import Any, NamedTuple

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.python.library_effects import Behavior
from packlint.frontends.python.summary_values import (
    ArgumentList,
    ArgumentValue,
    JsonValue,
    MappingValue,
    ParsedFlags,
    SerializedJson,
    StreamValue,
    concatenate_values,
    join_alternatives,
    list_alternatives,
    list_json_fields,
    list_text_combinations,
    list_texts,
)
from packlint.frontends.python.values import UNKNOWN, UNKNOWN_ITEMS, NativeFunction
from packlint.frontends.summary.builder import (
    STDERR,
    STDIN,
    STDOUT,
    EmbeddedCode,
    OffsetRange,
    SummaryBuilder,
    find_url_host,
    join_path,
)
from packlint.ir.script import (
    UNKNOWN_TEXT,
    AccessMode,
    Exit,
    Import,
    JsonField,
    Language,
    OpaqueReason,
    ProgramRun,
    Stream,
    Symbol,
)

_HOST_NAME = compile_lazily(r"(?:[\w-]+\.)+[a-z]{2,}|localhost|[\d.]{7,}")
# A path in which each space precedes a capitalized word or a parenthesis, as in `C:\Program Files (x86)\a.exe`.
_PROGRAM_PATH = compile_lazily(r"(?:[A-Za-z]:|~|\$?\{[^{}]+\})?[/\\](?:[\w./\\()-]| (?=[A-Z][a-z]|\())+")
_FLAG_IN_DECLARATION = compile_lazily(r"(?<![\w-])--?[A-Za-z][\w-]*")
_STREAMS_BY_DESCRIPTOR = frozendict({0: STDIN, 1: STDOUT, 2: STDERR})
_CONSTANT_PATHS = frozendict(
    {Behavior.HOME_PATH: "~", Behavior.CURRENT_PATH: ".", Behavior.TEMPORARY_PATH: "${TMPDIR}"}
)
_ACCESS_MODES = frozendict(
    {Behavior.READ: AccessMode.READ, Behavior.DELETE: AccessMode.DELETE, Behavior.LIST: AccessMode.LIST}
)
# The methods of `pathlib.Path` that have an equivalent function.
PATH_METHODS = frozendict(
    {
        "open": Behavior.OPEN,
        "read_text": Behavior.READ,
        "read_bytes": Behavior.READ,
        "write_text": Behavior.WRITE,
        "write_bytes": Behavior.WRITE,
        "touch": Behavior.WRITE,
        "unlink": Behavior.DELETE,
        "rmdir": Behavior.DELETE,
        "iterdir": Behavior.LIST,
        "glob": Behavior.LIST,
        "rglob": Behavior.LIST,
        "joinpath": Behavior.JOIN_PATH,
    }
)


class CallSite(NamedTuple):
    args: list[Any]
    keywords: dict[str, Any]
    range: OffsetRange
    is_conditional: bool

    def get_argument(self, position: int, name: str = "", default: Any = UNKNOWN) -> Any:
        return self.args[position] if position < len(self.args) else self.keywords.get(name, default)


def map_paths(function: Callable[..., str], *values: Any) -> Any:
    return join_alternatives(function(*texts) for texts in list_text_combinations(values))


def get_parent_path(path: str) -> str:
    return join_path(path, "..") if path != UNKNOWN_TEXT else path


class EffectRecorder:
    """Applies a `Behavior`. `invoke` calls a function of the analysed program."""

    def __init__(self, builder: SummaryBuilder, invoke: Callable[[Any, list[Any]], Any]) -> None:
        self._builder = builder
        self._summary = builder.summary
        self._invoke = invoke

    def apply_behavior(self, behavior: Behavior, call: CallSite) -> Any:
        """Record the effects of `call`, and return its value."""
        first, second = call.get_argument(0), call.get_argument(1)
        match behavior:
            case Behavior.IDENTITY:
                return first
            case Behavior.CONCATENATE if isinstance(first, list):
                return join_list(first, "")
            case Behavior.JOIN_PATH:
                return map_paths(join_path, *call.args) if call.args else "."
            case Behavior.PARENT_PATH:
                return map_paths(get_parent_path, first)
            case Behavior.RESOLVE_URL:
                return map_paths(_resolve_url, first, second) if len(call.args) > 1 else first
            case Behavior.HOME_PATH | Behavior.CURRENT_PATH | Behavior.TEMPORARY_PATH:
                return _CONSTANT_PATHS[behavior]
            case Behavior.OPEN:
                mode = call.get_argument(1, "mode", "r")
                is_write = any(set(text) & set("wax+") for text in list_texts(mode) if text != UNKNOWN_TEXT)
                return self._access_file(AccessMode.WRITE if is_write else AccessMode.READ, first, call)
            case Behavior.READ | Behavior.DELETE:
                return self._access_file(_ACCESS_MODES[behavior], first, call)
            case Behavior.LIST:
                self._access_file(AccessMode.LIST, first, call)
            case Behavior.WRITE:
                stream = self._access_file(AccessMode.WRITE, first, call)
                self.record_output(stream, second, call)
                return stream
            case Behavior.COPY | Behavior.MOVE:
                self._access_file(AccessMode.READ if behavior is Behavior.COPY else AccessMode.DELETE, first, call)
                self._access_file(AccessMode.WRITE, second, call)
            case Behavior.PARSE_JSON:
                return join_alternatives(map(_parse_json, list_alternatives(first)))
            case Behavior.SERIALIZE_JSON:
                return SerializedJson(first)
            case Behavior.DUMP_JSON:
                self.record_output(call.get_argument(1, "fp"), SerializedJson(first), call)
            case Behavior.PRINT | Behavior.PRINT_ERROR:
                is_error = behavior is Behavior.PRINT_ERROR or call.keywords.get("err") is True
                stream = call.keywords.get("file", StreamValue(STDERR if is_error else STDOUT))
                self.record_output(stream, call.get_argument(0, default=""), call)
            case Behavior.GET_VARIABLE:
                default = call.get_argument(1, "default", None)
                return join_alternatives([self.read_variable(first, call.range), *filter(None, [default])])
            case Behavior.RUN_ARGV | Behavior.RUN_PROGRAM | Behavior.RUN_SHELL:
                self._record_program(behavior, call)
            case Behavior.REQUEST:
                self._record_request(call)
            case Behavior.EXIT:
                for code in list_alternatives(call.get_argument(0, default=0)):
                    status = code if type(code) is int else 0 if code is None else 1 if type(code) is str else None
                    is_conditional = call.is_conditional or code is not call.get_argument(0, default=0)
                    self._summary.exits.append(Exit(status, *call.range, is_conditional))
            case Behavior.EVALUATE:
                self._builder.add_opaque(OpaqueReason.EVALUATED_CODE, call.range)
            case Behavior.IMPORT:
                for name in list_texts(first):
                    if UNKNOWN_TEXT in name:
                        self._builder.add_opaque(OpaqueReason.COMPUTED_IMPORT, call.range)
                    else:
                        self._summary.imports.append(Import(name, *call.range, is_required=False))
            case Behavior.CREATE_MAPPING | Behavior.MERGE_MAPPINGS:
                reuses_first = behavior is Behavior.MERGE_MAPPINGS and isinstance(first, MappingValue)
                return update_mapping(first if reuses_first else MappingValue(), call)
            case Behavior.CREATE_PROMISE:
                results: list[Any] = []
                self._invoke(first, [NativeFunction(lambda inner: results.extend(inner.args[:1]))])
                return join_alternatives(results)
            case Behavior.PARSE_ARGUMENTS:
                return self._declare_options(first, call)
        return UNKNOWN

    def read_variable(self, name: Any, offsets: OffsetRange) -> Any:
        values: list[Any] = []
        for text in list_texts(name):
            if "{" in text:
                self._builder.add_opaque(OpaqueReason.COMPUTED_VARIABLE, offsets)
            else:
                self._summary.environment.append(Symbol(text, *self._builder.find_word_range(text, offsets)))
            values.append(UNKNOWN if "{" in text else f"${{{text}}}")
        return join_alternatives(values)

    def record_output(self, destination: Any, value: Any, call: CallSite) -> None:
        streams = [option.stream for option in list_alternatives(destination) if type(option) is StreamValue]
        options = list_alternatives(value)
        is_conditional = call.is_conditional or len(options) > 1
        for stream in streams:
            for option in options:
                if type(option) is SerializedJson:
                    root = JsonField(stream, (), *call.range, is_conditional)
                    self._summary.json_writes.extend(list_json_fields(option.value, root))
                else:
                    self._builder.add_output(stream, list_texts(option)[0], call.range, is_conditional)

    def record_argument_escape(self, name: str, call: CallSite) -> None:
        """Record that the code of `name`, which is not analysed, receives the command line."""
        values = [option for value in (*call.args, *call.keywords.values()) for option in list_alternatives(value)]
        values += [item for value in values if isinstance(value, list) for item in value]
        values += [item for value in values if isinstance(value, dict) for item in value.values()]
        if any(type(value) is ArgumentList or value == ArgumentValue(None) for value in values):
            self._summary.argument_escapes.append(Symbol(name, *call.range))

    def declare_flags(self, declarations: list[Any], offsets: OffsetRange) -> None:
        """Record the flags in `declarations`, such as `-o, --output <file>`."""
        for text in (text for value in declarations for text in list_texts(value) if text.startswith("-")):
            for name in _FLAG_IN_DECLARATION.findall(text):
                self._summary.flags.append(Symbol(name, *self._builder.find_word_range(name, offsets)))

    def _declare_options(self, configuration: Any, call: CallSite) -> Any:
        """Record the flags in the `configuration` of Node's `util.parseArgs`."""
        options = configuration.get("options") if isinstance(configuration, MappingValue) else None
        if not isinstance(options, MappingValue) or UNKNOWN_ITEMS in options or "allowNegative" in configuration:
            self._summary.argument_escapes.append(Symbol("util.parseArgs", *call.range))
        for name, option in options.items() if isinstance(options, MappingValue) else ():
            short = option.get("short") if isinstance(option, MappingValue) else None
            names = [f"--{name}"] * (type(name) is str) + [f"-{short}"] * (type(short) is str)
            self.declare_flags(names, getattr(options, "key_ranges", {}).get(name, call.range))
        result = MappingValue()
        result.update(values=ParsedFlags(), positionals=ArgumentList(1))
        return result

    def _access_file(self, mode: AccessMode, path: Any, call: CallSite) -> Any:
        streams: list[Stream] = []
        for option in list_alternatives(path):
            if type(option) is StreamValue:
                streams.append(option.stream)
            elif type(option) is int and option in _STREAMS_BY_DESCRIPTOR:
                streams.append(_STREAMS_BY_DESCRIPTOR[option])
            elif option is not None:
                streams.append(self._builder.add_file(mode, list_texts(option)[0], call.range))
        return join_alternatives(map(StreamValue, dict.fromkeys(streams)))

    def _record_program(self, behavior: Behavior, call: CallSite) -> None:
        self.record_argument_escape("a child process", call)
        for command in list_alternatives(call.get_argument(0, "args")):
            if isinstance(command, list):
                words = list(command)
            elif behavior is Behavior.RUN_PROGRAM and not _is_command_line(command):
                operands = next(
                    (item for item in list_alternatives(call.get_argument(1)) if isinstance(item, list)), None
                )
                words = [command, *([UNKNOWN] * (len(call.args) > 1) if operands is None else operands)]
            else:
                code = list_texts(command)[0]
                self._builder.embedded_code.append(EmbeddedCode(Language.SHELL, code, call.range, call.is_conditional))
                continue
            arguments = [list_texts(word)[0] for word in words[1:]]
            for program in list_texts(words[0]) if words else [UNKNOWN_TEXT]:
                self._summary.programs.append(ProgramRun((program, *arguments), *call.range, call.is_conditional))

    def _record_request(self, call: CallSite) -> None:
        target = call.keywords.get("url", call.get_argument(0, "host"))
        if type(target) is str and target.isalpha() and target.isupper():  # an HTTP method
            target = call.get_argument(1)
        for option in list_alternatives(target):
            if isinstance(option, MappingValue):
                option = option.get("hostname", option.get("host", option.get("url")))
            for text in list_texts(option[0] if isinstance(option, list) and option else option):
                self._builder.add_url(f"tcp://{text}" if _HOST_NAME.fullmatch(text) else text, call.range)


def update_mapping(mapping: MappingValue, call: CallSite) -> MappingValue:
    for other in call.args:
        mapping.merge_members(other, call.range)
    for key, value in call.keywords.items():
        mapping.add_member(UNKNOWN if key == "**" else key, value, call.range)
    return mapping


def _is_command_line(command: Any) -> bool:
    """Return whether `command`, the first argument of `spawn` or its kin, is shell code and not a program's path."""
    return type(command) is str and " " in command and not _PROGRAM_PATH.fullmatch(command)


def _parse_json(text: Any) -> Any:
    if type(text) is StreamValue:
        return JsonValue(text.stream)
    return text.value if type(text) is SerializedJson else UNKNOWN


def _resolve_url(reference: str, base: str) -> str:
    if find_url_host(reference):
        return reference
    return posixpath.join(base, reference.lstrip("/")) if "://" in base else join_path(base, "..", reference)


def join_list(items: list[Any], separator: Any) -> Any:
    """Return the value of joining `items` with `separator`."""
    streams = [item for item in items if type(item) is StreamValue]
    return streams[0] if streams else concatenate_values([part for item in items for part in (separator, item)][1:])
