"""Lookup of chapter and volume outlines in `大纲/`."""

import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from webnovel_runtime.core.files import read_text
from webnovel_runtime.core.numerals import NUMBER_PATTERN, parse_number
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.outline.directive import (
    ChapterOutline,
    Directive,
    is_chapter_range,
    split_chapter_outlines,
)
from webnovel_runtime.domain.settings import DEFAULT_SETTINGS, BookSettings
from webnovel_runtime.storage.copy_names import iter_original_files
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.settings import load_settings

_NUMBERED_FILE_NAME = compile_lazily(rf"第\s*({NUMBER_PATTERN})\s*([章卷])(.*)\.\w+")
_VOLUME_OUTLINE = compile_lazily("大纲|章纲|细纲")
_OTHER_OUTLINE = compile_lazily(r"详细大纲|章纲|细纲|^第[^章]+章")


class OutlineFiles:
    """A recursive listing of `大纲/`. Each file is parsed at most once."""

    def __init__(self, book: Book) -> None:
        self._book = book
        self._chapter_files: dict[int, tuple[Path, str]] = {}
        self._volumes: list[tuple[int, Path]] = []
        self._unnumbered_paths: list[Path] = []
        self._section_cache: dict[Path, dict[int, ChapterOutline]] = {}
        # Shallower paths take precedence: a subdirectory such as 旧稿/ holds obsolete versions.
        files = sorted(
            (entry.path.count(os.sep), entry.name, entry.path) for entry in iter_original_files(book.outlines_directory)
        )
        for _, name, path in files:
            if not name.lower().endswith((".md", ".txt")):
                continue
            match = _NUMBERED_FILE_NAME.fullmatch(name)
            if match and match[2] == "卷":
                self._volumes.append((parse_number(match[1]), Path(path)))
            elif match and not is_chapter_range(match[3]):
                self._chapter_files.setdefault(parse_number(match[1]), (Path(path), match[3].strip(" -_")))
            elif match or _OTHER_OUTLINE.search(name):
                self._unnumbered_paths.append(Path(path))

    def find_chapter_outline(self, chapter: int) -> ChapterOutline | None:
        """Search the file named for `chapter`, then volume outlines by distance, then unnumbered outlines."""
        if chapter in self._chapter_files:
            path, title = self._chapter_files[chapter]
            return self._load_sections(path).get(chapter) or ChapterOutline(chapter, title, path, 1, read_text(path))
        expected = self._settings.get_volume_number(chapter)
        nearest = sorted(self._detailed_outlines, key=lambda candidates: abs(candidates[0] - expected))
        sections = map(self._load_sections, [*(path for _, path in nearest), *self._unnumbered_paths])
        return next((candidates[chapter] for candidates in sections if chapter in candidates), None)

    def list_volume_paths(self, volume: int) -> list[Path]:
        """Return the paths of all files named for `volume`."""
        return [path for number, path in self._volumes if number == volume]

    def load_directive(self, chapter: int) -> Directive:
        """Return the directive of `chapter` with its `source`, or an empty one if no outline has the chapter."""
        outline = self.find_chapter_outline(chapter)
        return replace(outline.directive, source=self._book.to_relative(outline.path)) if outline else Directive()

    @cached_property
    def _settings(self) -> BookSettings:
        return load_settings(self._book) if self._book.exists() else DEFAULT_SETTINGS

    @cached_property
    def _detailed_outlines(self) -> list[tuple[int, Path]]:
        candidates = [(number, path) for number, path in self._volumes if _VOLUME_OUTLINE.search(path.name)]
        return sorted(
            candidates, key=lambda entry: ("详细" not in entry[1].name, len(entry[1].parts), len(entry[1].name))
        )

    def _load_sections(self, path: Path) -> dict[int, ChapterOutline]:
        if path not in self._section_cache:
            sections: dict[int, list[ChapterOutline]] = {}
            for outline in split_chapter_outlines(read_text(path), path):
                sections.setdefault(outline.chapter, []).append(outline)
            # A table of contents or a note may also name a chapter. Use the section with the most keys.
            self._section_cache[path] = {
                chapter: max(candidates, key=lambda outline: len(outline.directive.present_keys))
                if len(candidates) > 1
                else candidates[0]
                for chapter, candidates in sections.items()
            }
        return self._section_cache[path]
