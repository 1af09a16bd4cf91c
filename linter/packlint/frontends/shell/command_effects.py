"""The files, hosts and inline code of one command line."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from packlint.core.lazy_regex import compile_lazily
lazy from packlint.frontends.shell import programs
lazy from packlint.frontends.shell.command_line import find_program_indexes, get_program_name
lazy from packlint.ir.script import AccessMode, Language

_DOWNLOAD_OPTION_WITH_VALUE = compile_lazily(
    r"-[a-zA-Z]*[AbcdDeFHKmoPTuwX]|-q?O|--(?:header|data[\w-]*|json|output[\w-]*|user[\w-]*|request|form|write-out"
    r"|max-time|[\w-]*timeout|retry[\w-]*|cookie[\w-]*|proto|tries|upload-file|dump-header|trace[\w-]*(?<!-time)|stderr"
    r"|config|cacert|capath|cert|key|referer|post-(?:data|file)|netrc-file|etag-\w+)"
)
_EXPRESSION_OPTION = compile_lazily(r"-[a-zA-Z]{0,4}e")
_BACKUP_SUFFIX = compile_lazily(r"\.\w+")  # of BSD `sed -i .bak`
_REMOTE_URL = compile_lazily(r"(?:https?|ssh|git|ftp)://|git@")
_BARE_HOST = compile_lazily(r"(?:localhost|(?:[\w-]+\.)+\w+)(?::\d+)?(?:/|$)")
_LANGUAGES_BY_INTERPRETER = frozendict(
    dict.fromkeys(("python", "pypy", "py", "uv"), Language.PYTHON)
    | {"node": Language.JAVASCRIPT}
    | dict.fromkeys(("bun", "deno", "tsx", "ts-node"), Language.TYPESCRIPT)
    | dict.fromkeys(programs.SHELLS, Language.SHELL)
)
# The options of `jq`, `grep`, `sed`, `awk`, `head` and `cut` by the number of values that they take.
_VALUE_COUNTS = frozendict(
    dict.fromkeys(("--arg", "--argjson", "--slurpfile", "--rawfile"), 2)
    | dict.fromkeys(("--indent", "-A", "-B", "-C", "-m", "--include", "--exclude"), 1)
)
_VALUE_OPTIONS_BY_PROGRAM = frozendict(
    {"awk": ("-v", "-F"), "head": ("-n", "-c"), "tail": ("-n", "-c"), "cut": ("-d", "-f", "-c"), "touch": ("-t", "-d")}
    | {"rg": ("-g", "-t", "-T", "-r")}
)


def find_interpreter_language(program: str) -> Language | None:
    """Return the language that `program` interprets. A variable such as `${PYTHON_CMD}` is identified by its name."""
    name = programs.strip_version_suffix(get_program_name(program))
    if name.startswith("$"):
        name = next((known for known in ("python", "node") if known in name.lower()), name)
    return _LANGUAGES_BY_INTERPRETER.get(name)


def list_operands(argv: Sequence[str]) -> list[str]:
    """Return the arguments of `argv` that are not options or their values."""
    value_options = _VALUE_OPTIONS_BY_PROGRAM.get(get_program_name(argv[0]), ())
    operands, index = [], 1
    while index < len(argv):
        word = argv[index]
        if word and not word.startswith("-"):
            operands.append(word)
        index += 1 + _VALUE_COUNTS.get(word, word in value_options)
    return operands


def iter_file_operands(argv: Sequence[str]) -> Iterator[tuple[AccessMode, str]]:
    """Yield each file that `argv` accesses, if its program is a well-known one."""
    argv = argv[find_program_indexes(argv)[-1] :]
    name, operands = get_program_name(argv[0]), list_operands(argv)
    if name in programs.EXPRESSION_FIRST_READERS:
        is_in_place = name == "sed" and any(word.startswith(("-i", "--in-place")) for word in argv)
        if name == "sed" and any(word == "-i" and _BACKUP_SUFFIX.fullmatch(value) for word, value in pairwise(argv)):
            operands = operands[1:]
        files = operands[max(1, sum(bool(_EXPRESSION_OPTION.fullmatch(word)) for word in argv) * (name != "jq")) :]
        yield from ((AccessMode.WRITE if is_in_place else AccessMode.READ, path) for path in files)
    elif name in programs.FULL_READERS | programs.SECTION_READERS | programs.SEARCH_READERS:
        yield from ((AccessMode.READ, path) for path in operands)
    elif name in programs.OPERAND_WRITERS:
        yield from ((AccessMode.WRITE, path) for path in operands)
    elif name in programs.DESTINATION_WRITERS and len(operands) > 1:
        yield from ((AccessMode.DELETE if name == "mv" else AccessMode.READ, path) for path in operands[:-1])
        yield AccessMode.WRITE, operands[-1]
    elif name in ("rm", "rmdir", "unlink"):
        yield from ((AccessMode.DELETE, path) for path in operands)
    elif name in ("ls", "find"):
        yield from ((AccessMode.LIST, path) for path in operands[: 1 if name == "find" else None])
    for option, value in pairwise(argv):
        if option in programs.DOWNLOAD_OUTPUT_OPTIONS.get(name, ()) and value != "-":
            yield AccessMode.WRITE, value


def list_requested_urls(argv: Sequence[str]) -> list[str]:
    """Return the URLs that `argv` requests. An element may be a placeholder."""
    argv = argv[find_program_indexes(argv)[-1] :]
    name = get_program_name(argv[0])
    if name not in programs.DOWNLOAD_OUTPUT_OPTIONS:
        is_client = name in ("git", "pip", "pip3", "uv", "npm") and "config" not in argv and "remote" not in argv
        return [word for word in argv[1:] if _REMOTE_URL.match(word)] if is_client else []
    operands = [
        word
        for previous, word in pairwise(argv)
        if not word.startswith("-") and (_REMOTE_URL.match(word) or not _DOWNLOAD_OPTION_WITH_VALUE.fullmatch(previous))
    ]
    urls = [f"http://{word}" if _BARE_HOST.match(word) else word for word in operands]
    return [url for url in urls if _REMOTE_URL.match(url)] or urls[-1:]
