"""How taints pass through one shell command, from its arguments and stdin to its stdout and its sinks."""

import posixpath
from itertools import pairwise

from packlint.analysis.security.interpreter_options import ProgramSource, find_program
from packlint.analysis.security.sensitive_names import SECRET_NAME, WHOLE_ENVIRONMENT
from packlint.analysis.security.taint import (
    TRUSTED_PAYLOAD_FIELDS,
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
from packlint.frontends.shell import programs
from packlint.frontends.shell.command_effects import (
    find_interpreter_language,
    iter_file_operands,
    list_operands,
    list_requested_urls,
)
from packlint.frontends.shell.command_line import find_program_indexes, get_program_name
from packlint.ir.regions import OffsetRange
from packlint.ir.script import AccessMode, Language

PROCESS_SUBSTITUTION = "/dev/fd/63"

_COPYING_FILTERS = frozenset(("cat", "tee", "sort", "uniq", "tr", "head", "tail", "gunzip", "gzip", "zcat", "rev"))
_SELECTING_FILTERS = frozenset(("jq", "yq", "sed", "awk", "cut", "grep", "egrep", "rg"))
_VERIFIERS = frozenset(("sha256sum", "sha512sum", "shasum", "b2sum", "gpg", "gpgv", "cosign", "minisign"))
_TOKEN_COMMANDS = (["gh", "auth", "token"], ["gcloud", "auth", "print-access-token"])
# The words of a command before an argument that is the name of a secret, and not its value.
_SECRET_NAME_PREFIX = compile_lazily(
    r"(?:gh|wrangler|gcloud|docker|podman) secrets? (?:set|put|create|describe|inspect|delete|remove|rm)"
    r"|kubectl (?:get|describe|delete) secrets?|kubectl create secret generic|aws .* --secret-id|printenv"
)
_STDIN_READ = compile_lazily(r"(?i)stdin|input\(|readFileSync\(0")
_DECODE_OPTION = compile_lazily(r"-[a-z]?[dD][a-z]?|--decode|-r|-rp")
_SILENT_GREP_OPTION = compile_lazily(r"-[a-zA-Z]*[qclLov][a-zA-Z]*|--(?:quiet|count|silent)")
_SECRET_PATTERN = compile_lazily(r"(?i)token|key|secret|passw|anthropic|openai|aws|github")
_OUTPUT_OPTION = compile_lazily(r"-[a-zA-Z]*[oO]|--output(?:-document)?")
_ATTACHED_OUTPUT = compile_lazily(r"-[a-zA-Z]*O(-|/.*)|--output(?:-document)?=(.+)")
_UPLOAD = compile_lazily(r"(?:[\w-]*=?@|--(?:post|body)-file=)(.+)")


class CommandModel:
    """One command. `words` has the value of each element of its argv, without leading wrappers such as `sudo`."""

    def __init__(self, recorder: FlowRecorder, words: list[Value], stdin: Value, offsets: OffsetRange) -> None:
        self._recorder, self._stdin, self._offsets = recorder, stdin, offsets
        argv = [word.text for word in words]
        is_lookup = argv[:2] in (["command", "-v"], ["command", "-V"])  # prints a path, and runs nothing
        indexes = [] if is_lookup else find_program_indexes(argv)
        start = next((index for index in indexes if get_program_name(argv[index]) not in programs.WRAPPERS), 0)
        self._words, self._argv = words[start:], argv[start:]
        name = get_program_name(argv[start])
        self._name = programs.strip_version_suffix(name) if programs.is_interpreter(name) else name
        if "xargs" in argv[:start]:
            is_replaced = any(word.startswith(("-I", "-i")) for word in argv[:start])
            self._words = [
                Value(word.text, word.taints | stdin.taints) if is_replaced and "{}" in word.text else word
                for word in self._words
            ]
            self._stdin = UNKNOWN

    def execute_command(self, *, prints: bool) -> Value:
        """Record the command's sinks and return its stdout. `prints` is False if the stdout is captured."""
        name, argv, arguments, offsets = self._name, self._argv, self._words[1:], self._offsets
        self._recorder.record_file_execution(argv[0], offsets)
        for index, word in enumerate(arguments, 1):
            if word.taints and _SECRET_NAME_PREFIX.fullmatch(" ".join((name, *argv[1:index]))):
                self._recorder.record_use_as_name(word)
        if name == "eval":
            self._recorder.record_inline_code(Language.SHELL, join_values(arguments, " "), offsets, prints=prints)
        elif name in programs.SHELLS | programs.SOURCE_BUILTINS | programs.INTERPRETERS:
            return self._run_interpreter(prints)
        elif name in programs.DOWNLOAD_OUTPUT_OPTIONS:
            return self._run_download()
        elif name in _VERIFIERS or argv[:2] in (["openssl", "dgst"], ["gh", "attestation"]):
            self._recorder.record_verification()
        elif name in ("echo", "printf"):
            return self._format_arguments()
        elif name in ("env", "printenv") or argv == ["export", "-p"]:
            if not (operands := list_operands(argv)):
                return build_source(Origin.SECRET, offsets, WHOLE_ENVIRONMENT)
            return merge_values(read_environment_variable(operand, offsets) for operand in operands)
        elif argv[:3] in _TOKEN_COMMANDS:
            return build_source(Origin.SECRET, offsets, " ".join(argv[:3]))
        elif name in ("base64", "xxd", "openssl"):
            content = self._read_input(list_operands(argv) if name != "openssl" else [])
            return decode_value(content, offsets) if any(map(_DECODE_OPTION.fullmatch, argv)) else content
        elif name in ("cp", "mv", "install") and len(operands := list_operands(argv)) > 1:
            self._recorder.write_file(operands[-1], self._recorder.read_file(operands[-2], offsets), offsets)
        elif name in _COPYING_FILTERS | _SELECTING_FILTERS or name == "sponge":
            return self._run_filter()
        elif name in ("basename", "dirname", "realpath"):
            return merge_values(arguments)
        return UNKNOWN

    def _read_input(self, paths: list[str]) -> Value:
        if not paths or paths[0] in ("-", "/dev/stdin"):
            return self._stdin
        return merge_values(self._recorder.read_file(path, self._offsets) for path in paths)

    def _format_arguments(self) -> Value:
        output = join_values(self._words[1:], " ")
        template = self._argv[1] if self._name == "printf" and self._argv[1:] else ""
        if template == "-v":
            return UNKNOWN
        if "%q" in template:
            return output.drop_origin(Origin.PAYLOAD)
        return output.drop_origin(Origin.SECRET) if "%." in template else output

    def _run_interpreter(self, prints: bool) -> Value:
        recorder, offsets = self._recorder, self._offsets
        is_shell = self._name in programs.SHELLS | programs.SOURCE_BUILTINS
        language = Language.SHELL if is_shell else find_interpreter_language(self._name)
        code, stdin = self._stdin, UNKNOWN
        source, index = find_program(self._name, self._argv)
        if source is ProgramSource.NONE:
            return UNKNOWN
        if source is ProgramSource.INLINE:
            code, stdin = self._words[index], self._stdin
        elif source is ProgramSource.FILE:
            if self._argv[index] != PROCESS_SUBSTITUTION:
                recorder.record_file_execution(self._argv[index], offsets)
                return UNKNOWN
            code = merge_values([self._words[index]])
        if language:
            has_payload = stdin.has_origin(Origin.PAYLOAD)
            recorder.record_inline_code(language, code, offsets, has_payload=has_payload, prints=prints)
        else:
            recorder.record_execution(code, offsets)
        if not is_shell and "stdin" in code.text and ("exec(" in code.text or "eval(" in code.text):
            recorder.record_execution(stdin, offsets)
        if not is_shell and not _STDIN_READ.search(code.text):
            return UNKNOWN
        return _select_fields(stdin, code.text).drop_origin(Origin.SECRET)

    def _run_download(self) -> Value:
        argv, recorder, offsets = self._argv, self._recorder, self._offsets
        uploads = [match[1] for word in argv[1:] if (match := _UPLOAD.fullmatch(word))]
        uploads += [path for option, path in pairwise(argv) if option in ("-T", "--upload-file", "--post-file")]
        content = merge_values([*self._words, *(self._read_input([path]) for path in uploads)])
        urls = list_requested_urls(argv)
        response = recorder.record_request(urls, content, offsets)
        remote_name = posixpath.basename(urls[0]) if urls else ""
        path = remote_name if self._name == "wget" else "-"
        for option, value in pairwise([*argv, ""]):
            if _OUTPUT_OPTION.fullmatch(option):
                path = remote_name if self._name == "curl" and option.endswith("O") else value
            elif match := _ATTACHED_OUTPUT.fullmatch(option):
                path = match[1] or match[2]
        if path in ("-", "/dev/stdout"):
            return response
        recorder.write_file(path, response, offsets)
        return UNKNOWN

    def _run_filter(self) -> Value:
        name, argv = self._name, self._argv
        accesses = list(iter_file_operands(argv))
        content = self._read_input([path for mode, path in accesses if mode is AccessMode.READ])
        written = list_operands(argv) if name == "sponge" else [p for mode, p in accesses if mode is AccessMode.WRITE]
        for path in written:
            self._recorder.write_file(path, content, self._offsets)
        if name in _COPYING_FILTERS:
            is_truncated = any(word.startswith("-c") for word in argv)
            return content.drop_origin(Origin.SECRET) if is_truncated else content
        expression = next(iter(list_operands(argv)), "")
        if name in ("grep", "egrep", "rg"):
            if any(map(_SILENT_GREP_OPTION.fullmatch, argv)):
                return merge_values([content]).drop_origin(Origin.SECRET)
            if match := SECRET_NAME.search(expression):
                return Value(taints=frozenset(taint._replace(name=match[0]) for taint in content.taints))
            if _SECRET_PATTERN.search(expression):
                return merge_values([content])
        if name == "jq" and any(word in ("-n", "-nc", "-cn", "--null-input") for word in argv):
            return merge_values(self._words)
        if name == "cut" and any(word in ("-f2", "-f2-") for word in argv):
            return merge_values([content])
        return _select_fields(content, expression).drop_origin(Origin.SECRET)


def _select_fields(content: Value, expression: str) -> Value:
    """Return the part of `content` that the filter `expression` selects."""
    is_trusted = "tool_input" not in expression and any(field in expression for field in TRUSTED_PAYLOAD_FIELDS)
    is_quoted = "@sh" in expression or "shlex.quote" in expression
    selected = merge_values([content])
    if is_quoted:
        selected = selected.drop_origin(Origin.DOWNLOAD)
    return selected.drop_origin(Origin.PAYLOAD) if is_trusted or is_quoted else selected
