"""The log of the latest run and the step log of each chapter. Secrets are redacted."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from webnovel_runtime.core import files
from webnovel_runtime.core.json_codec import Json, dump_compact_json
from webnovel_runtime.core.json_values import as_dict
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.storage.chapters import ChapterFiles
from webnovel_runtime.storage.layout import Book
lazy from webnovel_runtime.core.clock import get_timestamp

RUN_LOG_SCHEMA_VERSION = "webnovel-run-log/v1"
_SECRET_NAME = r"api[_-]?key|secret|token(?!s)|passw(?:or)?d|authorization"
_SECRET_IN_TEXT = compile_lazily(
    rf"((?:{_SECRET_NAME})[\"']?\s*[=:]\s*[\"']?(?:bearer\s+)?|bearer\s+|\b(?=sk-\w))[^\s\"'&,]+", re.IGNORECASE
)


def redact_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: "***" if re.search(_SECRET_NAME, k, re.IGNORECASE) else redact_secrets(v) for k, v in value.items()}
    if isinstance(value, list):
        return [redact_secrets(item) for item in value]
    return _SECRET_IN_TEXT.sub(r"\1***", value) if isinstance(value, str) else value


def log_event(book: Book, event: str, payload: Any, *, append: bool) -> Json:
    path = book.logs_directory / "run_last.log"
    record = {
        "schema_version": RUN_LOG_SCHEMA_VERSION,
        "created_at": get_timestamp(),
        "event": event,
        "payload": redact_secrets(payload),
    }
    if append:
        files.append_line(path, dump_compact_json(record))
    else:
        files.write_text(path, dump_compact_json(record) + "\n", durable=False)
    return {"schema_version": RUN_LOG_SCHEMA_VERSION, "path": str(path), "record": record}


def get_step_log_path(book: Book, chapter: int) -> Path:
    return book.logs_directory / f"steps_ch{chapter:04d}.jsonl"


def record_step(book: Book, chapter: int, step: Json) -> Json:
    text = ChapterFiles(book).read_chapter(chapter)
    record: Json = redact_secrets(step) | {"recorded_at": get_timestamp(), "text_sha256": text.sha256 if text else ""}
    files.append_line(get_step_log_path(book, chapter), dump_compact_json(record))
    return record


def load_recorded_steps(book: Book, chapter: int) -> list[Json]:
    path, steps = get_step_log_path(book, chapter), []
    for line in path.read_bytes().splitlines() if path.is_file() else ():
        with suppress(ValueError):  # a line truncated by a crash
            steps.append(as_dict(json.loads(line)))
    return steps
