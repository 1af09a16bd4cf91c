"""`.gitignore` matching. As in git, no pattern applies to a tracked file."""

import re
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from itertools import compress
from typing import NamedTuple

from packlint.core.globs import match_parts
from packlint.core.lazy_regex import compile_lazily
from packlint.core.paths import is_within, parent
from packlint.core.text import decode_text
from packlint.vfs.file_system import FILE, FileSystem
lazy from packlint.core.substring_index import FragmentIndex

MAX_SCAN_SIZE = 256  # a list is indexed once both its pattern count and its query count exceed this
_ESCAPED = compile_lazily(r"\\(.)")
_PLACEHOLDER_SUFFIXES = ("/.gitkeep", "/.keep", "/.gitignore")  # tracked only so that an output directory exists
_WILDCARD = compile_lazily(r"\[.*|[*?]")


class _IgnorePattern(NamedTuple):
    directory: str  # of its file
    globs: list[str]  # one for each name, as `fnmatch` takes them
    literal: str  # a substring of every matching base name
    prefix: str  # of every matching path
    is_directory_only: bool
    ignores: bool

    def matches(self, path: str) -> bool:
        if not path.startswith(self.prefix):
            return False
        names = path[len(self.directory) + 1 :].split("/")
        # The last glob is never `**`, and it rejects most paths.
        return _matches_component(self.globs[-1], names[-1]) and match_parts(self.globs, names, _matches_component)


class _PatternList:
    """The patterns that apply in a directory, by descending precedence."""

    def __init__(self, patterns: list[_IgnorePattern]) -> None:
        self.patterns = patterns
        self._literals = [pattern.literal for pattern in patterns]
        self._candidates_by_name: dict[str, list[_IgnorePattern]] = {}
        self._query_count = 0

    @cached_property
    def _index(self) -> FragmentIndex[_IgnorePattern]:
        return FragmentIndex(
            (pattern, [fragment for glob in pattern.globs for fragment in _WILDCARD.split(glob)])
            for pattern in self.patterns
        )

    def _list_candidates(self, path: str) -> list[_IgnorePattern]:
        self._query_count += 1
        if self._query_count > MAX_SCAN_SIZE and len(self.patterns) > MAX_SCAN_SIZE:
            return self._index.list_candidates(path)
        name = path.rpartition("/")[2]
        if name not in self._candidates_by_name:
            self._candidates_by_name[name] = list(compress(self.patterns, map(name.__contains__, self._literals)))
        return self._candidates_by_name[name]

    def is_ignored(self, path: str, *, is_directory: bool) -> bool:
        for pattern in self._list_candidates(path):
            if (is_directory or not pattern.is_directory_only) and pattern.matches(path):
                return pattern.ignores
        return False


class GitignoreMatcher:
    def __init__(self, file_system: FileSystem) -> None:
        self._file_system = file_system
        self._patterns: dict[str, _PatternList | None] = {}  # by directory; None if it is itself ignored

    def is_directory_ignored(self, path: str) -> bool:
        if not self._matches_patterns(path, is_directory=True):
            return False
        return all(file.endswith(_PLACEHOLDER_SUFFIXES) for file in self._file_system.find_tracked_files(path) or ())

    def is_file_ignored(self, path: str) -> bool:
        return self._matches_patterns(path, is_directory=False) and not self._file_system.find_tracked_files(path)

    def is_path_ignored(self, path: str) -> bool:
        """Return whether git ignores `path` as a file or as a directory. An absent path may be either."""
        return self.is_file_ignored(path) or self.is_directory_ignored(path)

    def _matches_patterns(self, path: str, *, is_directory: bool) -> bool:
        directory = parent(path)
        if directory not in self._patterns:
            if not is_within(directory, self._file_system.root):
                return False
            self._load_effective_patterns(directory)
        patterns = self._patterns[directory]
        return patterns is None or patterns.is_ignored(path, is_directory=is_directory)

    def _load_effective_patterns(self, directory: str) -> None:
        uncached = []
        while directory not in self._patterns and directory != self._file_system.root:
            uncached.append(directory)
            directory = parent(directory)
        if directory not in self._patterns:
            self._patterns[directory] = _PatternList(self._load_patterns(directory))
        found = self._patterns[directory]
        for current in reversed(uncached):
            # As in git, no pattern re-includes the content of an ignored directory.
            if found is None or found.is_ignored(current, is_directory=True):
                found = None
            elif own_patterns := self._load_patterns(current):
                found = _PatternList(own_patterns + found.patterns)
            self._patterns[current] = found

    def _load_patterns(self, directory: str) -> list[_IgnorePattern]:
        if self._file_system.list_directory(directory).get(".gitignore") != FILE:
            return []
        try:
            return _parse_patterns(directory, self._file_system.read(f"{directory}/.gitignore"))
        except OSError:
            return []


@lru_cache(maxsize=64)  # each plugin of a marketplace reads the repository's file
def _parse_patterns(directory: str, content: bytes) -> list[_IgnorePattern]:
    lines = decode_text(content).split("\n")
    return [_parse_pattern(directory, line) for line in reversed(lines) if line.strip("!/ ") and line[0] != "#"]


def _matches_component(glob: str, name: str) -> bool:
    return fnmatchcase(name, glob) if _WILDCARD.search(glob) else glob == name


def _parse_pattern(directory: str, line: str) -> _IgnorePattern:
    glob = line.removeprefix("!").replace("[^", "[!")
    glob = (_ESCAPED.sub(_escape_literal, glob) if "\\" in glob else glob).rstrip(" ")
    globs = glob.removesuffix("/").split("/")
    globs = ["**", *globs] if len(globs) == 1 else globs if globs[0] else globs[1:]
    if globs[-1] == "**":
        globs.append("*")  # what is in the directory, and not the directory
    literal, prefix = max(_WILDCARD.split(globs[-1]), key=len), f"{directory}/{_WILDCARD.split(globs[0])[0]}"
    return _IgnorePattern(directory, globs, literal, prefix, glob.endswith("/"), line[0] != "!")


def _escape_literal(escaped: re.Match[str]) -> str:
    return f"[{escaped[1]}]" if escaped[1] in "*?[ " else escaped[1]
