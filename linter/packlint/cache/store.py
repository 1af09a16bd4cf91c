"""The cache directory. It contains only checksummed JSON, and any I/O error is treated as a cache miss."""

import os
import sys
import zlib

from packlint.core.hashing import compute_checksum
from packlint.vfs.disk import get_stat_signature

_OWN_PACKAGES = ("packlint", "packlint_rules", "packlint_schemas")


def get_cache_directory() -> str:
    if configured := os.environ.get("PACKLINT_CACHE_DIR"):
        return configured
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local")
    elif sys.platform == "darwin":
        base = os.path.expanduser("~/Library/Caches")
    else:
        base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(base, "packlint")


def _compute_code_version() -> str:
    """Return a checksum of packlint's installed code and data, so that any change to them invalidates the cache."""
    # Installing a library changes the mtime of site-packages. The uid is included because read permissions differ.
    parts = [sys.version, str(os.getuid()) if hasattr(os, "getuid") else ""]
    parts += [get_stat_signature(entry) for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    pending = [
        path for entry in sys.path for name in _OWN_PACKAGES if os.path.isdir(path := os.path.join(entry, name))
    ] or [os.path.dirname(os.path.dirname(__file__))]
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                if not entry.is_dir():
                    status = entry.stat()
                    parts.append(f"{entry.path} {status.st_mtime_ns} {status.st_size}")
                elif entry.name != "__pycache__":
                    pending.append(entry.path)
    return compute_checksum("\0".join(sorted(set(parts))).encode(errors="replace")).decode()


class CacheStore:
    """Stores named blobs. A header has the name and the code version, and a blob with another header is a miss."""

    is_persistent = True

    def __init__(self, directory: str) -> None:
        self._directory = directory
        self._version = _compute_code_version()

    def _get_path_and_header(self, name: str) -> tuple[str, bytes]:
        key = ascii(name).encode()
        filename = f"{compute_checksum(key).decode()}{zlib.adler32(key):08x}"
        return os.path.join(self._directory, filename), b"%s %s\n" % (self._version.encode(), key)

    def load(self, name: str) -> bytes:
        path, header = self._get_path_and_header(name)
        try:
            with open(path, "rb") as file:
                return file.read() if file.readline() == header else b""
        except OSError:
            return b""

    def save(self, name: str, *parts: bytes) -> None:
        path, header = self._get_path_and_header(name)
        temporary_path = f"{path}.{os.urandom(6).hex()}"
        try:
            os.makedirs(self._directory, mode=0o700, exist_ok=True)
            with open(temporary_path, "xb") as file:
                file.writelines((header, *parts))
            os.replace(temporary_path, path)
        except OSError:
            if os.path.exists(temporary_path):
                os.unlink(temporary_path)


class InMemoryCacheStore(CacheStore):
    """A store for the language server, which must not write the text of unsaved buffers to disk."""

    is_persistent = False

    def __init__(self) -> None:
        self._blobs: dict[str, bytes] = {}

    def load(self, name: str) -> bytes:
        return self._blobs.get(name, b"")

    def save(self, name: str, *parts: bytes) -> None:
        self._blobs[name] = b"".join(parts)


class ContextCacheStore(CacheStore):
    """Keeps only the blob of the latest `context` under each name, so that blobs do not accumulate with each commit."""

    def __init__(self, store: CacheStore, context: object) -> None:
        self._store = store
        self._header = f"{context!a}\n".encode()

    def load(self, name: str) -> bytes:
        data = self._store.load(name)
        return data[len(self._header) :] if data.startswith(self._header) else b""

    def save(self, name: str, *parts: bytes) -> None:
        self._store.save(name, self._header, *parts)
