"""File I/O. Writes are atomic: a crash leaves either the old content or the new."""

import errno
import json
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from typing import Any

lazy from charset_normalizer import from_bytes

from webnovel_runtime.core.errors import WebnovelError, build_damaged_file_error
from webnovel_runtime.core.json_codec import Json, dump_compact_json, dump_json, dump_record
from webnovel_runtime.core.patterns import compile_lazily

MAX_TEXT_BYTES = 32 * 2**20
MAX_JSON_DEPTH = 100
UNSAFE_FILE_NAME_CHARACTER = compile_lazily(r'[\x00-\x1f\\/:*?"<>|]')
_MAX_OPEN_FILES = 64  # the default limit of open files on macOS is 256
_CORRUPTION_PATTERNS = frozendict({"gb18030": "(?s)\0.?\0|[\ue4c7\ue4c9]"})
_ESCAPED_SURROGATE = compile_lazily(r"\\u[dD][89a-fA-F]")


def resolve_path(path: str | Path) -> Path:
    """Return `path` as absolute, with `~` and symbolic links resolved. A link loop does not raise."""
    return Path(os.path.realpath(os.path.expanduser(path)))


def walk_files(root: Path) -> Iterator[os.DirEntry[str]]:
    """Yield the regular files under `root`, following links and visiting each directory once. Skip dotfiles."""
    pending, visited = [str(root)] if root.is_dir() else [], set()
    while pending:
        directory = pending.pop()
        if (resolved := os.path.realpath(directory)) in visited:
            continue
        visited.add(resolved)
        with os.scandir(directory) as entries:
            for entry in entries:
                if entry.name[0] == "." or (entry.is_symlink() and not os.path.exists(entry)):  # dangling, or a loop
                    continue
                if entry.is_file():
                    yield entry
                elif entry.is_dir():
                    pending.append(entry.path)


def find_available_path(paths: Iterable[Path], content: bytes) -> Path:
    """Return the first of `paths` that does not exist or already contains `content`."""
    return next(path for path in paths if not os.path.lexists(path) or has_content(path, content))


def has_content(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def read_bytes(path: Path, limit: int | None = None) -> bytes:
    try:
        status = path.stat()
    except FileNotFoundError:
        raise WebnovelError(f"找不到文件：{path}", "请核对路径，或先生成这个文件。", code="missing_file") from None
    if not stat.S_ISREG(status.st_mode):  # reading a FIFO would block
        raise WebnovelError(f"{path} 不是普通的文件。", "请把它移走，换成一个文本文件。", code="not_a_file")
    if limit and status.st_size > limit:
        message = f"{path} 有 {status.st_size / 2**20:.0f} MB，超过了单个文件 {limit // 2**20} MB 的上限。"
        raise WebnovelError(message, "核对是不是放错了文件；确实这么长就拆成几个。", code="file_too_large")
    return path.read_bytes()


def read_text(path: Path) -> str:
    """Decode `path` as UTF-8, UTF-16 or GB18030, and normalize line endings to `\\n`."""
    return decode_text(read_bytes(path, MAX_TEXT_BYTES), path)


def decode_text(content: bytes, path: Path) -> str:
    # The sample is minimal and the threshold maximal, so only decodability counts, not the "mess" heuristic.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "gb18030"],
        steps=1,
        chunk_size=1,
        threshold=100,
        preemptive_behaviour=False,
    ).best()
    # A run of NULs indicates an interrupted write, or UTF-16 without a BOM.
    # Big5 also decodes as GB18030, with private-use characters for its comma and full stop.
    if match is None or re.search(_CORRUPTION_PATTERNS.get(match.encoding, "(?s)\0.?\0"), str(match)):
        raise WebnovelError(
            f"读不出文字：{path} 不是 UTF-8、UTF-16 或 GB18030 文本，也可能没有保存完整。",
            "请用编辑器打开它，另存为 UTF-8 后重试。",
            code="unreadable_text",
        )
    return str(match).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def detect_encoding(content: bytes, path: Path) -> str:
    """Return the codec that gives the text of `decode_text` and encodes it back to `content`, with any BOM."""
    text = decode_text(content, path)
    return next(
        encoding
        for encoding in ("utf-8", "gb18030", "utf-16-le", "utf-16-be")
        if re.sub("\r\n?", "\n", content.decode(encoding, "replace").removeprefix("\ufeff")) == text
    )


def encode_text_like(text: str, original: bytes, path: Path) -> bytes:
    """Encode `text` with the encoding, BOM and line endings of `original`, the content of `path`."""
    source = original.decode(encoding := detect_encoding(original, path))
    bom = "\ufeff" if source.startswith("\ufeff") else ""
    return (bom + (text.replace("\n", "\r\n") if "\r\n" in source else text)).encode(encoding)


def read_json(path: Path) -> Any:
    """Parse `path` as JSON in any encoding that `read_text` accepts, nested at most `MAX_JSON_DEPTH` deep."""
    level = [value := parse_json(read_text(path), path)]
    for _ in range(MAX_JSON_DEPTH + 1):
        containers = (
            node.values() if isinstance(node, dict) else node for node in level if isinstance(node, dict | list)
        )
        if not (level := [child for container in containers for child in container]):
            return value
    raise _build_depth_error(path)


def read_record(path: Path) -> Json:
    """Parse `path` as a JSON object that the runtime wrote. Imports no third-party library."""
    record = parse_json(read_bytes(path), path)
    if not isinstance(record, dict):
        raise build_damaged_file_error(path, "最外层应当是一对花括号")
    return record


def parse_json(content: str | bytes, path: Path, first_line: int = 1) -> Any:
    try:
        text = content if isinstance(content, str) else content.decode(json.detect_encoding(content))
        value = json.loads(text)
        if _ESCAPED_SURROGATE.search(text):
            dump_compact_json(value).encode()
    except json.JSONDecodeError as error:
        raise build_damaged_file_error(
            path, f"第 {error.lineno + first_line - 1} 行第 {error.colno} 列不是合法的 JSON"
        ) from None
    except UnicodeDecodeError:
        raise build_damaged_file_error(path, "不是完整的 UTF-8 文本") from None
    except UnicodeEncodeError as error:
        raise build_damaged_file_error(path, f"\\u{ord(error.object[error.start]):x} 只是半个字符") from None
    except ValueError:
        raise build_damaged_file_error(path, "有一个数字太长") from None
    except RecursionError:
        raise _build_depth_error(path) from None
    return value


def _build_depth_error(path: Path) -> WebnovelError:
    return build_damaged_file_error(path, f"括号嵌套超过了 {MAX_JSON_DEPTH} 层")


def write_text(path: Path, text: str, *, durable: bool = True) -> None:
    """Write `text` to `path` atomically, as UTF-8. `durable=False` skips fsync, for derived files."""
    write_bytes(path, text.encode("utf-8"), durable=durable)


def write_json(path: Path, value: object) -> None:
    write_text(path, dump_json(value))


def write_record(path: Path, record: Json) -> None:
    write_text(path, dump_record(record))


def write_bytes(path: Path, content: bytes, *, durable: bool = True, mode_source: Path | None = None) -> None:
    """Write `content` to `path` atomically. Preserve its permissions, or copy those of `mode_source`."""
    _replace_atomically([(path, content)], durable, mode_source)


def write_files(contents: Iterable[tuple[Path, bytes]]) -> None:
    """Write each (path, content) pair atomically. Batching the fsync calls takes a third of the disk time."""
    remaining = iter(contents)
    while group := list(islice(remaining, _MAX_OPEN_FILES)):
        _replace_atomically(group, durable=True, mode_source=None)


def _replace_atomically(group: list[tuple[Path, bytes]], durable: bool, mode_source: Path | None) -> None:
    temporary_paths = [_build_temporary_path(path, index) for index, (path, _) in enumerate(group)]
    try:
        with ExitStack() as stack:
            streams = []
            for temporary_path, (path, content) in zip(temporary_paths, group, strict=True):
                if not os.path.isdir(directory := os.path.dirname(temporary_path) or "."):
                    os.makedirs(directory, exist_ok=True)
                streams.append(open(temporary_path, "wb"))  # noqa: SIM115
                stack.callback(streams[-1].close)  # `enter_context` imports `inspect`
                with suppress(OSError):  # a new file, or a file system without permissions
                    os.chmod(temporary_path, stat.S_IMODE(os.stat(mode_source or path).st_mode))
                streams[-1].write(content)
                streams[-1].flush()
            for stream in streams if durable else ():
                os.fsync(stream.fileno())
        for temporary_path, (path, _) in zip(temporary_paths, group, strict=True):
            os.replace(temporary_path, path)
    except BaseException:
        for temporary_path in temporary_paths:
            with suppress(OSError):
                os.remove(temporary_path)
        raise


def _build_temporary_path(path: Path, index: int) -> str:
    directory, name = os.path.split(path)
    return os.path.join(directory, f".{name[:50]}.{os.getpid()}.{index}.tmp")


def append_line(path: Path, line: str) -> None:
    """Append `line` to the log at `path`, first terminating a last line that a crash truncated."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and not path.is_file():
        raise OSError(errno.EINVAL, "不是普通的文件", str(path))
    with path.open("a+b") as stream:
        if stream.tell():
            stream.seek(-1, os.SEEK_END)
            if stream.read(1) != b"\n":
                stream.write(b"\n")
        stream.write(line.encode("utf-8") + b"\n")


def move_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.replace(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:  # a directory of the book may link to another device
            raise
        write_bytes(target, source.read_bytes(), mode_source=source)
        source.unlink()


def remove_file(path: Path) -> None:
    path.unlink(missing_ok=True)
