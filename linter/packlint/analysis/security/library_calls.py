"""How taints pass through a call to the standard library of Python or Node.js, or to a well-known HTTP client."""

from typing import NamedTuple

from packlint.analysis.security.sensitive_names import WHOLE_ENVIRONMENT
from packlint.analysis.security.shell_commands import CommandModel
from packlint.analysis.security.taint import (
    UNKNOWN,
    FlowRecorder,
    Origin,
    Value,
    build_source,
    decode_value,
    join_values,
    merge_values,
    read_environment_variable,
)
from packlint.core.lazy_regex import compile_lazily
from packlint.ir.regions import OffsetRange
from packlint.ir.script import Language

_SHELL_CALL = compile_lazily(r"os\.(?:system|popen)|subprocess\.get\w*output|child_process\.exec(?:Sync)?|.*_shell")
_PROCESS_CALL = compile_lazily(r"subprocess\.(?:run|call|check_\w+|Popen)|child_process\.(?:spawn|execFile)(?:Sync)?")
_EVALUATION = compile_lazily(r"eval|exec|Function|vm\.(?:runIn\w+|Script)")
_REQUEST = compile_lazily(
    r"fetch|axios|urllib\.request\.(?:urlopen|Request|urlretrieve)"
    r"|(?:requests|httpx|axios|https?)(?:\.(?:Session|Client))?\.(?:get|post|put|patch|request)"
)
_DECODER = compile_lazily(r"atob|base64\.\w*decode\w*|codecs\.decode|bytes\.fromhex|binascii\.(?:unhexlify|a2b_\w+)")
_VERIFIER = compile_lazily(r"hashlib\.\w+|crypto\.(?:createHash|createVerify|verify|hash)")
_PRINTER = compile_lazily(
    r"print|pprint\.pprint|console\.(?:log|error|warn|info)|(?:sys|process)\.std(?:out|err)\.write"
)
_PATH_JOIN = compile_lazily(r"(?:os\.)?path\.(?:join|resolve)|pathlib\.(?:Pure)?Path")
_IDENTITY = compile_lazily(r"str|String|os\.path\.(?:expanduser|expandvars|abspath)|os\.fspath|util\.promisify")
# Calls whose result contains all of their arguments.
_CONVERSION = compile_lazily(
    r"json\.(?:dumps|loads?)|JSON\.(?:parse|stringify)|dict|list|bytes|repr|compile|sorted|Buffer\.(?:from|concat)"
    r"|base64\.\w*encode|btoa|(?:zlib|gzip|bz2|lzma)\.\w+|marshal\.loads|urllib\.parse\.urlencode|URLSearchParams"
    r"|(?:os\.)?path\.(?:basename|dirname|relative|relpath|normpath|realpath)|encodeURIComponent"
)
_CONVERTING_METHODS = frozenset(
    ("strip", "rstrip", "trim", "encode", "decode", "toString", "read", "text", "items", "copy", "format", "join")
)
_PREDICATE_METHODS = frozenset(
    ("startswith", "endswith", "startsWith", "endsWith", "includes", "test", "count", "keys", "exists", "hexdigest")
)


class Call(NamedTuple):
    name: str  # the qualified name of the callee, with its import aliases resolved
    receiver: Value
    arguments: list[Value]
    keywords: dict[str, Value]
    offsets: OffsetRange

    @property
    def first_argument(self) -> Value:
        return self.arguments[0] if self.arguments else UNKNOWN

    @property
    def all_arguments(self) -> Value:
        return merge_values([*self.arguments, *self.keywords.values()])


def get_environment_member(container: Value, key: str, offsets: OffsetRange) -> Value | None:
    """Return the variable `key` if `container` is the environment, or else None."""
    is_environment = any(taint.name == WHOLE_ENVIRONMENT for taint in container.taints)
    return read_environment_variable(key, offsets) if is_environment else None


def read_stdin(stdin: Value, offsets: OffsetRange) -> Value:
    """Return `stdin` with its source at `offsets`."""
    return build_source(Origin.PAYLOAD, offsets) if stdin.taints else UNKNOWN


def apply_library_call(recorder: FlowRecorder, call: Call, stdin: Value) -> Value:
    """Record the sinks of `call` and return its result."""
    name, first, offsets = call.name, call.first_argument, call.offsets
    if _SHELL_CALL.fullmatch(name):
        recorder.record_inline_code(Language.SHELL, first, offsets)
    elif _PROCESS_CALL.fullmatch(name):
        return _start_process(recorder, call)
    elif _EVALUATION.fullmatch(name):
        recorder.record_execution(call.all_arguments if name == "Function" else first, offsets)
    elif _REQUEST.fullmatch(name):
        urls = [value.text for value in (*call.arguments[:2], call.keywords.get("url", UNKNOWN))]
        response = recorder.record_request(urls, call.all_arguments, offsets)
        if name.endswith("urlretrieve") and call.arguments[1:]:
            recorder.write_file(call.arguments[1].text, response, offsets)
        return response
    elif _DECODER.fullmatch(name) or (name == "Buffer.from" and _has_argument(call, "base64", "hex")):
        return decode_value(first, offsets)
    elif _VERIFIER.fullmatch(name):
        recorder.record_verification()
    elif _PRINTER.fullmatch(name):
        if call.keywords.get("file", Value("sys.stdout")).text.startswith("sys."):
            recorder.record_output(merge_values(call.arguments), offsets)
    elif name == "os.getenv":
        return read_environment_variable(first.text, offsets)
    elif name in ("pathlib.Path.home", "os.homedir"):
        return Value("~")
    elif _PATH_JOIN.fullmatch(name):
        return join_values(call.arguments, "/")
    elif _IDENTITY.fullmatch(name):
        return first
    elif _CONVERSION.fullmatch(name):
        return merge_values(call.arguments)
    else:
        return _apply_file_call(recorder, call, stdin) or _apply_method(call)
    return UNKNOWN


def _has_argument(call: Call, *texts: str) -> bool:
    return any(argument.text in texts for argument in call.arguments[1:])


def _start_process(recorder: FlowRecorder, call: Call) -> Value:
    options = call.keywords | dict(call.arguments[-1].members if call.arguments[1:] else ())
    words = [value for _, value in call.first_argument.members] or [call.first_argument]
    if call.name.startswith("child_process") and call.arguments[1:]:
        words += [value for key, value in call.arguments[1].members if key.isdecimal()]
    if options.get("shell", UNKNOWN).text == "True":
        code = join_values(words, " ") if call.name.startswith("child_process") else words[0]
        recorder.record_inline_code(Language.SHELL, code, call.offsets)
        return UNKNOWN
    if words[0].text in ("sys.executable", "process.execPath"):
        words[0] = Value("python" if words[0].text.startswith("sys") else "node")
    return CommandModel(recorder, words, options.get("input", UNKNOWN), call.offsets).execute_command(prints=False)


def _apply_file_call(recorder: FlowRecorder, call: Call, stdin: Value) -> Value | None:
    """Apply `call` if it accesses a file. The text of an open file's value is its path."""
    method, offsets = call.name.rpartition(".")[2], call.offsets
    is_function = call.name == "open" or call.name.startswith(("fs.", "fs/", "os.", "shutil."))
    path, *rest = (call.arguments or [UNKNOWN]) if is_function else (call.receiver, *call.arguments)
    if method == "open":
        mode = call.keywords.get("mode") or next(iter(rest), Value("r"))
        if mode.text.startswith(("w", "a", "x", "r+")):
            recorder.write_file(path.text, UNKNOWN, offsets)
            return Value(path.text)
        return recorder.read_file(path.text, offsets)
    if method in ("read_text", "read_bytes", "readFileSync", "readFile"):
        is_stdin = path.text in ("0", "/dev/stdin", "process.stdin.fd")
        return read_stdin(stdin, offsets) if is_stdin else recorder.read_file(path.text, offsets)
    if method in ("write_text", "write_bytes", "writeFileSync", "writeFile", "appendFileSync") or (
        method == "write" and merge_values(rest).taints
    ):
        recorder.write_file(path.text, merge_values(rest), offsets)
    elif is_function and rest and method in ("replace", "rename", "renameSync", "move", "copy", "copyFileSync"):
        recorder.write_file(rest[0].text, recorder.read_file(path.text, offsets), offsets)
    elif call.name == "json.dump" and _has_argument(call, "sys.stdout"):
        recorder.record_output(call.first_argument, offsets)
    elif call.name in ("runpy.run_path", "require"):
        recorder.record_file_execution(call.first_argument.text, offsets)
    else:
        return None
    return UNKNOWN


def _apply_method(call: Call) -> Value:
    method = call.name.rpartition(".")[2]
    if method in ("expanduser", "resolve", "absolute"):
        return call.receiver
    if method == "joinpath":
        return join_values([call.receiver, *call.arguments], "/")
    if method in _CONVERTING_METHODS:
        text = call.receiver.text if method in ("format", "strip", "rstrip", "trim") else UNKNOWN.text
        return Value(text, call.receiver.taints | call.all_arguments.taints)
    if method in _PREDICATE_METHODS:
        return UNKNOWN
    derived = merge_values([call.receiver]).drop_origin(Origin.SECRET)
    # Replacing characters is how code escapes or filters a value.
    return derived.drop_origin(Origin.PAYLOAD) if method in ("replace", "replaceAll") else derived
