"""Resolves a path in a prompt to files of the package."""

import posixpath
import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple
lazy from urllib.parse import unquote

from packlint.core.globs import list_literal_fragments, match_parts, normalize_nfc, split_glob
from packlint.core.lazy_regex import compile_lazily
from packlint.core.paths import is_within, parent
from packlint.core.placeholders import PLACEHOLDER
from packlint.core.substring_index import SubstringIndex
from packlint.project.document import AGENT, COMMAND, REFERENCE, Document
from packlint.project.location import PLUGIN, PROJECT, PackageLocation
from packlint.vfs.file_system import FileSystem

_VARIABLE = compile_lazily(r"\$\{(\w+)(?::?[-?=](?:[^{}]|\{[^{}]*\})*)?\}|\$(\w+)|^\{\{?(\w+)\}\}?|^<([\w -]+)>")
_SKILL_DIRECTORY_VARIABLE = compile_lazily(
    r"(?:claude_|this_)?skill_?(?:root|dir|path|directory|folder|base_dir)|base_?dir"
)
_PLUGIN_ROOT_VARIABLE = compile_lazily(r"(?:claude_)?plugin_?(?:root|dir)")
# Written bare, these mean the user's own file, even where the package has one too.
COMMON_PROJECT_FILES = frozenset(
    ("readme.md", "claude.md", "agents.md", "changelog.md", "contributing.md", "skill.md", "security.md", "license.md")
) | {"package.json", "pyproject.toml", "requirements.txt", "tsconfig.json"}
_MAX_PATH_LENGTH = 4096


def decode_percent_escapes(text: str) -> str:
    """Decode a link's path or anchor. urllib is slow to import, so it is loaded only for an escape."""
    if "%" not in text:
        return text
    return unquote(text)


class ResolvedPath(NamedTuple):
    files: tuple[str, ...] = ()  # several where the path has a wildcard or a placeholder; a directory counts
    base: str = ""  # what it was found from: variable | file | skill | root | name (searched for by its bare name)

    @property
    def file(self) -> str | None:
        return self.files[0] if len(self.files) == 1 else None


class PathResolver:
    def __init__(
        self, file_system: FileSystem, location: PackageLocation, get_document: Callable[[str], Document]
    ) -> None:
        self._file_system = file_system
        self._location = location
        self._get_document = get_document
        self._resolved: dict[tuple[str, str, bool], ResolvedPath] = {}
        self._skill_directories: dict[str, str | None] = {}
        self._walks: dict[str, list[str]] = {}
        self._names: dict[str, dict[str, list[str]]] = {}
        self._file_indexes: dict[str, SubstringIndex] = {}
        self._matched: dict[str, tuple[str, ...]] = {}

    def find_skill_directory(self, document: Document) -> str | None:
        """The directory of the skill that a file belongs to."""
        start = directory = parent(document.path)
        if start not in self._skill_directories:
            while is_within(directory, self._location.root) and "SKILL.md" not in self._file_system.list_directory(
                directory
            ):
                directory = parent(directory)
            self._skill_directories[start] = directory if is_within(directory, self._location.root) else None
        return self._skill_directories[start]

    def expand_variables(self, document: Document, raw_path: str) -> str:
        """Expand the host's and the prompt's variables in `raw_path`. Unknown variables are left unchanged."""
        for _ in range(5):
            if len(raw_path) > _MAX_PATH_LENGTH or not ("$" in raw_path or raw_path.startswith(("{", "<"))):
                break
            expanded = _VARIABLE.sub(lambda found: self._expand_variable(document, found), raw_path)
            if expanded == raw_path:
                break
            raw_path = expanded
        return raw_path

    def _expand_variable(self, document: Document, variable: re.Match[str]) -> str:
        name = next(filter(None, variable.groups()))
        root, skill = self._location.root, self.find_skill_directory(document)
        if not name.startswith("CLAUDE_"):
            value = document.facts.variables.get(name)
            if value is None and skill and document.kind == REFERENCE:
                value = self._get_document(f"{skill}/SKILL.md").facts.variables.get(name)
            if value and name not in value and not any(mark in value for mark in ("$(", "`", "<")):
                return value
        folded = name.lower().replace("-", "_").replace(" ", "_")
        if _SKILL_DIRECTORY_VARIABLE.fullmatch(folded) and (skill or folded == "basedir"):
            return skill if skill and document.kind != AGENT else root
        if _PLUGIN_ROOT_VARIABLE.fullmatch(folded) and self._location.kind != PROJECT:
            return root
        return parent(root) if name == "CLAUDE_PROJECT_DIR" and self._location.kind == PROJECT else variable[0]

    def resolve(self, document: Document, raw_path: str, *, is_link: bool = False) -> ResolvedPath:
        """Resolve `raw_path` against each base directory that a model would try. `base` names the match."""
        key = (document.path, raw_path, is_link)
        if key not in self._resolved:
            self._resolved[key] = self._resolve_uncached(document, raw_path, is_link)
        return self._resolved[key]

    def _resolve_uncached(self, document: Document, raw_path: str, is_link: bool) -> ResolvedPath:
        path = decode_percent_escapes(self.expand_variables(document, raw_path))
        if path != raw_path and is_within(path, self._file_system.root):
            return ResolvedPath(self._find_files("", path), "variable")
        if not path or path[0] in "/~$" or (not is_link and path.lower() in COMMON_PROJECT_FILES):
            return ResolvedPath()
        skill, root = self.find_skill_directory(document), self._location.root
        bases = {"file": parent(document.path), "skill": skill}
        # In a plugin, `.claude/skills/**` searches the user's project, not the plugin's own development setup.
        is_user_pattern = self._location.kind == PLUGIN and path.startswith((".claude/", ".agents/")) and "*" in path
        if "/" in path and not is_user_pattern:
            bases["root"] = parent(root) if self._location.kind == PROJECT and path.startswith(".claude/") else root
        has_fixed_start = not PLACEHOLDER.match(path) and path[0] != "*"
        for base, directory in bases.items():
            if directory and has_fixed_start and (files := self._find_files(directory, path)):
                is_namesake = not is_link and "/" not in path and self._is_named_after_artifact(document, files[0])
                return ResolvedPath() if is_namesake else ResolvedPath(files, base)
        if skill and "/" not in path and has_fixed_start:
            named = self._find_files_by_glob(skill, split_glob(path))
            if len({parent(file) for file in named}) == 1:
                return ResolvedPath(tuple(named), "name")
        return ResolvedPath()

    def _is_named_after_artifact(self, document: Document, sibling: str) -> bool:
        """Return whether the command or agent `sibling` writes, or locates, another file that has its own name.

        In `document`, a component beside it, the bare name then means that file.
        """
        if document.kind not in (COMMAND, AGENT) or not sibling.endswith(".md"):
            return False
        directory, name = posixpath.split(sibling)
        facts = self._get_document(sibling).facts
        return any(
            posixpath.basename(effect.target) == name
            and not effect.target.endswith(f"{posixpath.basename(directory)}/{name}")
            and (effect.type == "write" or "/" in effect.target.lstrip("./"))
            for effect in (*facts.possible, *facts.inert)
        )

    def _find_files(self, directory: str, path: str) -> tuple[str, ...]:
        forms = [path] if path.isascii() else [path, *(unicodedata.normalize(form, path) for form in ("NFC", "NFD"))]
        for form in forms:
            absolute_path = posixpath.normpath(posixpath.join(directory, form))
            if self._file_system.exists(absolute_path):
                return (absolute_path,)
        if absolute_path not in self._matched:
            self._matched[absolute_path] = (
                self._match_wildcards(absolute_path)
                if "*" in absolute_path or PLACEHOLDER.search(absolute_path)
                else ()
            )
        return self._matched[absolute_path]

    def _match_wildcards(self, absolute_path: str) -> tuple[str, ...]:
        """Return the files that match `absolute_path`, which has a wildcard or a placeholder."""
        names = (
            absolute_path[len(self._file_system.root) + 1 :].split("/")
            if is_within(absolute_path, self._file_system.root)
            else []
        )
        fixed = next((index for index, name in enumerate(names) if "*" in name or PLACEHOLDER.search(name)), None)
        if fixed is None:
            return ()
        start = "/".join([self._file_system.root, *names[:fixed]])
        glob = split_glob("/".join(names[fixed:]))
        if start == self._location.root or not is_within(start, self._location.root):
            return ()
        candidates = self._list_glob_candidates(start, glob)
        return tuple(file for file in candidates if match_parts(glob, file[len(start) + 1 :].split("/")))

    def _list_glob_candidates(self, directory: str, glob: tuple[str, ...]) -> list[str]:
        """Return the files under `directory` whose relative path contains each literal fragment of `glob`."""
        files = self.list_files(directory)
        if directory not in self._file_indexes:
            relative_paths = [normalize_nfc(file[len(directory) + 1 :]) for file in files]
            self._file_indexes[directory] = SubstringIndex(relative_paths)
        return [files[index] for index in self._file_indexes[directory].find_containing(list_literal_fragments(glob))]

    def _find_files_by_glob(self, directory: str, glob: tuple[str, ...]) -> list[str]:
        """Return the files at any depth under `directory` whose base name matches `glob`."""
        if len(glob) == 1 and "*" not in glob[0] and "?" not in glob[0]:
            return self.find_files_by_name(directory, glob[0])
        candidates = self._list_glob_candidates(directory, glob)
        return [file for file in candidates if match_parts(glob, [posixpath.basename(file)])]

    def find_files_by_name(self, directory: str, name: str) -> list[str]:
        """Return the files called `name` at any depth under `directory`, sorted."""
        if directory not in self._names:
            names = self._names[directory] = {}
            for file in self.list_files(directory):
                names.setdefault(normalize_nfc(file.rpartition("/")[2]), []).append(file)
        return self._names[directory].get(normalize_nfc(name), [])

    def list_files(self, directory: str) -> list[str]:
        """Return the memoized `FileSystem.walk` of `directory`."""
        if directory not in self._walks:
            self._walks[directory] = self._file_system.walk(directory)
        return self._walks[directory]
