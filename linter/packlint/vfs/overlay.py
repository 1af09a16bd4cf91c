"""The work tree with an editor's unsaved buffers overlaid."""

import os
from collections.abc import Mapping

from packlint.core.globs import normalize_nfc
from packlint.core.hashing import compute_digest
from packlint.core.paths import parent
from packlint.vfs.disk import DiskFileSystem
from packlint.vfs.file_system import DIRECTORY, FILE, require_size_within_limit


class OverlayFileSystem(DiskFileSystem):
    """The files on disk, with each open buffer in place of its file, or as a file that is not saved yet."""

    def __init__(self, root: str, buffers: Mapping[str, str]) -> None:
        super().__init__(root)
        self._buffers = {path: text.encode("utf-8", "replace") for path, text in buffers.items()}
        self._buffer_listings: dict[str, dict[str, str]] = {}  # in each directory, the names that lead to a buffer
        for path in buffers:
            kind = FILE
            while "/" in path:
                path, _, name = path.rpartition("/")
                self._buffer_listings.setdefault(path, {})[name] = kind
                kind = DIRECTORY

    def list_directory(self, directory: str) -> dict[str, str]:
        on_disk = super().list_directory(directory)
        unsaved = self._buffer_listings.get(directory, {})
        return on_disk if unsaved.keys() <= on_disk.keys() else dict(sorted((unsaved | on_disk).items()))

    def read(self, path: str) -> bytes:
        self.accessed_paths.add(path)
        if path not in self._buffers:
            return super().read(path)
        require_size_within_limit(len(self._buffers[path]))
        return self._buffers[path]

    def has_content_on_disk(self, path: str) -> bool:
        return path not in self._buffers

    def get_content_id(self, path: str) -> str:
        return compute_digest(self._buffers[path]) if path in self._buffers else super().get_content_id(path)


def resolve_unicode_form(path: str) -> str:
    """Return `path` in the normalization form that the disk uses, which may differ from the editor's."""
    if path.isascii():
        return path
    directory, name = resolve_unicode_form(parent(path)), path.rpartition("/")[2]
    try:
        names = os.listdir(directory + "/")
    except OSError:
        names = []
    if name not in names:
        name = next((other for other in names if normalize_nfc(other) == normalize_nfc(name)), name)
    return f"{directory}/{name}"
