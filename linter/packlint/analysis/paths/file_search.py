"""Searches for the shipped file that an incorrect path was intended to name. Each index is built on first use."""

import posixpath
from bisect import bisect_left
from functools import cache, partial

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.paths import is_within, parent
from packlint.core.suggestions import nearest
from packlint.project.document import Document

_DOT_SEGMENTS = compile_lazily(r"^(?:\.\.?/)+")


class FileSearch:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._file_system = package.tree
        self._get_suffix_index = cache(self._build_suffix_index)
        self._get_stem_index = cache(self._build_stem_index)

    def find_by_path_suffix(self, path: str) -> str:
        """Return the file whose package-relative path is a suffix of `path`, or ""."""
        names = path.split("/")
        candidates = (f"{self._package.root}/{'/'.join(names[index:])}" for index in range(len(names) - 1))
        return next((suffix for suffix in candidates if self._file_system.is_file(suffix)), "")

    def find_case_variant(self, full_path: str) -> str:
        current_path = self._file_system.root
        if not is_within(full_path, current_path):
            return ""
        for name in full_path[len(current_path) + 1 :].split("/"):
            build_index = partial(self._build_case_index, current_path)
            children, names_by_lowercase = self._file_system.get_shared_value(("case index", current_path), build_index)
            match = name if name in children else names_by_lowercase.get(name.lower())
            if match is None:
                return ""
            current_path += f"/{match}"
        return current_path if current_path != full_path else ""

    def _build_case_index(self, directory: str) -> tuple[dict[str, str], dict[str, str]]:
        children = self._file_system.list_children(directory)
        return children, {name.lower(): name for name in reversed(children)}

    def find_in_other_directory(self, path: str, document: Document, *, is_package_file: bool) -> str:
        """Return the file that `path` names relative to another directory, or "".

        Outside the skill, a bare name matches only if `is_package_file`, since any project may have it.
        """
        suffix = _DOT_SEGMENTS.sub("", posixpath.normpath(path))
        files = self._get_suffix_index(posixpath.basename(suffix)).get(suffix, [])
        if skill := self._package.paths.find_skill_directory(document):
            skill_files = files[bisect_left(files, f"{skill}/") : bisect_left(files, f"{skill}0")]  # `0` follows `/`
            if match := min((file for file in skill_files if file != document.path), key=len, default=""):
                return match
        others = [file for file in files[:3] if file != document.path]
        return others[0] if others and ("/" in suffix or (is_package_file and len(others) == 1)) else ""

    def prefer_own_file(self, file: str, path: str, document: Document) -> str:
        """Return the file of the same name in the skill of `document` if `file` is in a skill that `path` omits.

        Otherwise return `file`.
        """
        paths, name = self._package.paths, posixpath.basename(file)
        skill, owner = map(paths.find_skill_directory, (document, self._package.get_document(file)))
        if not skill or not owner or is_within(file, skill) or posixpath.basename(owner) in path.split("/"):
            return file
        candidates = self._get_suffix_index(name).get(name, [])
        return next((other for other in candidates if is_within(other, skill) and other != document.path), file)

    def _build_suffix_index(self, name: str) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for file in self._package.paths.find_files_by_name(self._package.root, name):
            names = file.split("/")
            for start in range(1, len(names)):
                index.setdefault("/".join(names[start:]), []).append(file)
        return index

    def find_similar_name(self, missing: str, document: Document) -> str:
        """Return the file most similar to `missing` under its nearest existing ancestor, or "".

        A skill is compared by its directory name.
        """
        directory = parent(missing)
        while is_within(parent(directory), self._package.root) and not self._file_system.is_directory(directory):
            directory = parent(directory)
        if directory == self._package.root:
            return ""
        is_skill = missing.endswith("/SKILL.md")
        stems, files = self._get_stem_index(directory, is_skill)
        own_stem = _get_stem(document.path, is_skill)
        match = nearest(
            _get_stem(missing, is_skill),
            stems,
            0.75,
            besides=own_stem if files.get(own_stem) == [document.path] else "",
        )
        return next(file for file in reversed(files[match]) if file != document.path) if match else ""

    def _build_stem_index(self, directory: str, skills_only: bool) -> tuple[frozenset[str], dict[str, list[str]]]:
        index: dict[str, list[str]] = {}
        for file in self._package.paths.list_files(directory):
            if not skills_only or file.endswith("/SKILL.md"):
                index.setdefault(_get_stem(file, skills_only), []).append(file)
        return frozenset(index), index


@once
def get_file_search(package: Package) -> FileSearch:
    return FileSearch(package)


def _get_stem(file: str, is_skill: bool) -> str:
    return posixpath.basename(parent(file)) if is_skill else posixpath.splitext(posixpath.basename(file))[0]
