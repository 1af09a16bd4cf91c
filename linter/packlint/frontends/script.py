"""The entry point of the script front ends: identifies a script's language and lowers it to a summary."""

from collections.abc import Mapping

from packlint.core.file_types import SHELL_SUFFIXES
from packlint.core.lazy_regex import compile_lazily
from packlint.core.limits import MAX_SCRIPT_LENGTH
lazy from packlint.frontends.javascript.imports import extract_javascript_imports
lazy from packlint.frontends.javascript.summary import lower_javascript
lazy from packlint.frontends.python.imports import extract_python_imports
lazy from packlint.frontends.python.summary import lower_python
lazy from packlint.frontends.shell.command_effects import (
    find_interpreter_language,
    iter_file_operands,
    list_requested_urls,
)
lazy from packlint.frontends.shell.summary import lower_shell
lazy from packlint.frontends.summary.builder import SummaryBuilder
lazy from packlint.ir.script import UNKNOWN_TEXT, Import, Language, OpaqueReason, ScriptSummary

_LANGUAGES_BY_SUFFIX = frozendict(
    {".py": Language.PYTHON}
    | dict.fromkeys((".js", ".mjs", ".cjs"), Language.JAVASCRIPT)
    | dict.fromkeys((".ts", ".mts", ".cts"), Language.TYPESCRIPT)
    | dict.fromkeys(SHELL_SUFFIXES, Language.SHELL)
)
_SOURCE_COMMAND = compile_lazily(r"(?m)(?:^[ \t]*|[;&|] *|\bthen +)(?:source|\.) +\S")
# A line that the shell runs to restart the file in another interpreter, which reads it as a string or a comment.
_POLYGLOT_HEADER = compile_lazily(r"""\A(?:#.*\n|\s)*+(?:'''|"{3}|["'](?:exec|true|:)["']|//)""")
_POLYGLOT_INTERPRETER = compile_lazily(r"\bexec\b.*?\b(python|node|uv)[\d.]*\b.*\$\{?0")
_MINIFIED_LINE_LENGTH = 500  # the mean, in characters
_MAX_EMBEDDING_DEPTH = 3


def detect_language(path: str, content: bytes) -> Language | None:
    """Return the language of the script `path`, from its suffix or else from the shebang of `content`."""
    if language := _LANGUAGES_BY_SUFFIX.get(path[path.rfind(".") :]):
        return language
    words = content[2:200].partition(b"\n")[0].decode(errors="replace").split() if content[:2] == b"#!" else ()
    language = next(filter(None, map(find_interpreter_language, words)), None)
    header = content[:1000].decode(errors="replace") if language == Language.SHELL else ""
    if "exec" in header and _POLYGLOT_HEADER.match(header) and (match := _POLYGLOT_INTERPRETER.search(header)):
        return Language.JAVASCRIPT if match[1] == "node" else Language.PYTHON
    return language


def _find_opaque_reason(language: Language | None, text: str) -> OpaqueReason | None:
    if "\0" in text[:1024]:
        return OpaqueReason.BINARY
    if language is None:
        return OpaqueReason.UNSUPPORTED_LANGUAGE
    if len(text) > MAX_SCRIPT_LENGTH:
        return OpaqueReason.TOO_LARGE
    return OpaqueReason.MINIFIED if len(text) > _MINIFIED_LINE_LENGTH * (text.count("\n") + 10) else None


def summarize_script(
    language: Language | None,
    text: str,
    embedding_depth: int = 0,
    *,
    stdin_functions: Mapping[str, bool] = frozendict(),
) -> ScriptSummary:
    """Return the summary of the script `text`. What cannot be analysed is listed in its `opaque`."""
    builder = SummaryBuilder(text, stdin_functions)
    if reason := _find_opaque_reason(language, text):
        builder.add_opaque(reason)
    elif language == Language.PYTHON:
        lower_python(builder)
    elif language == Language.SHELL:
        lower_shell(builder)
    else:
        lower_javascript(builder, is_typescript=language == Language.TYPESCRIPT)
    for run in builder.summary.programs:
        offsets = run.start, run.end
        if run.argv[0] == UNKNOWN_TEXT:
            builder.add_opaque(OpaqueReason.COMPUTED_PROGRAM, offsets)
        for mode, path in iter_file_operands(run.argv):
            builder.add_file(mode, path, offsets)
        for url in list_requested_urls(run.argv):
            builder.add_url(url, offsets)
    for embedded in dict.fromkeys(builder.embedded_code):
        if embedding_depth < _MAX_EMBEDDING_DEPTH:
            code = embedded.code if embedded.language != Language.SHELL else _escape_placeholders(embedded.code)
            builder.merge_embedded_summary(embedded, summarize_script(embedded.language, code, embedding_depth + 1))
        else:
            builder.add_opaque(OpaqueReason.ANALYSIS_LIMIT, embedded.range)
    return builder.build_summary()


def _escape_placeholders(code: str) -> str:
    """Replace each `UNKNOWN_TEXT` with a shell expansion of the same length, because `{` may open a group."""
    return code.replace(UNKNOWN_TEXT, "${unknow}")


def extract_imports(language: Language | None, text: str) -> list[Import]:
    """Return the imports of the script `text` that have a literal name. It is much faster than `summarize_script`."""
    if _find_opaque_reason(language, text):
        return []
    if language == Language.SHELL:
        return summarize_script(language, text).imports if _SOURCE_COMMAND.search(text) else []
    return extract_python_imports(text) if language == Language.PYTHON else extract_javascript_imports(text)
