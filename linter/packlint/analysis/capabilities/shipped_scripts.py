"""The executable files that a package ships, and the texts that name them."""

import posixpath
from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.file_types import SCRIPT_SUFFIXES, SHELL_SUFFIXES
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.path_roles import is_in_test_directory

_EXECUTABLE_SUFFIXES = (*SCRIPT_SUFFIXES, ".cmd", ".bat", ".exe", ".jar", ".wasm", ".so", ".dylib", ".dll", ".pyc")
_EXECUTABLE_HEADERS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_LITERAL_DIRECTORY = compile_lazily(r"(?!to$|.*(?:dir|root|path)$)\.?[a-z][a-z0-9_-]*")
_HIDDEN_DIRECTORY = compile_lazily(r"/\.\w+/")
_PATH_TOKEN = compile_lazily(r"(?<![\w./-])[\w-]*+[./][\w./-]*\w")  # has a `.` or a `/`
_FUNCTION = compile_lazily(r"(?m)^[ \t]*(?:function +)?([\w:-]+) *\(\)\s*[{(]")


def collect_function_names(shell_code: str) -> set[str]:
    return set(_FUNCTION.findall(shell_code)) if "()" in shell_code else set()


@once
def collect_shipped_functions(package: Package) -> set[str]:
    """Return the functions that the package's shell scripts define, any of which a script may have sourced."""
    paths = (path for paths in index_shipped_scripts(package).values() for path in paths)
    texts = (package.source(path).text for path in paths if path.endswith(SHELL_SUFFIXES))
    return {name for text in texts for name in collect_function_names(text)}


@once
def index_shipped_scripts(package: Package) -> dict[str, list[str]]:
    """Map each base name to the scripts and binaries of `package` that have it."""
    index: dict[str, list[str]] = {}
    for path in package.paths.list_files(package.root):
        name = posixpath.basename(path)
        if name.endswith(_EXECUTABLE_SUFFIXES) or (
            "." not in name and package.source(path).raw.startswith(_EXECUTABLE_HEADERS)
        ):
            index.setdefault(name, []).append(path)
    return index


def find_named_script(package: Package, word: str, referrer: str) -> str | None:
    """Return the script whose path shares the longest suffix with `word`, and of those the nearest to `referrer`."""
    names = word.split("/")[::-1]
    candidates = index_shipped_scripts(package).get(names[0], ())

    def compute_rank(path: str) -> tuple[int, int]:
        suffix_length = sum(map(str.__eq__, names, path.split("/")[::-1], strict=False))
        return suffix_length, len(posixpath.commonpath([path, referrer]))

    def is_plausible(path: str) -> bool:
        """`src/index.js` is the user's file, not `scripts/index.js`, and a bare name does not mean a distant test."""
        if compute_rank(path)[0] > 1:
            return True
        has_other_directory = len(names) > 1 and _LITERAL_DIRECTORY.fullmatch(names[1])
        own_part = path[len(posixpath.commonpath([path, referrer])) :]
        is_distant_test = is_in_test_directory(own_part) and is_in_test_directory(package.relative(path))
        return not (has_other_directory or is_distant_test or _HIDDEN_DIRECTORY.search(own_part))

    return max(filter(is_plausible, candidates), key=compute_rank, default=None)


def iter_named_scripts(package: Package, text: str, referrer: str) -> Iterator[tuple[str, int, int]]:
    """Yield (path, start, end) for each word of `text` that is a path or a file name of a shipped script."""
    index = index_shipped_scripts(package)
    for match in _PATH_TOKEN.finditer(text) if index else ():
        word = match[0]
        if word.rpartition("/")[2] in index and not word.startswith("//"):
            path = find_named_script(package, word, referrer)
            if path and path != referrer:
                yield path, *match.span()
