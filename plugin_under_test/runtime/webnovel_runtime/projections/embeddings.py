"""Optional embeddings from an OpenAI-compatible endpoint. With no endpoint set, nothing uses the network."""

import json
import math
import os
import re
import time
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from sqlite3 import Connection
lazy from email.utils import mktime_tz, parsedate_tz
lazy from http.client import HTTPException
lazy from urllib.error import HTTPError
lazy from urllib.request import Request, urlopen

from webnovel_runtime.core.files import read_text
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.projections.schema import get_end_position
from webnovel_runtime.storage.layout import Book

EMBEDDING_BATCH_SIZE = 32
MAX_REQUEST_ATTEMPTS = 3
RETRY_BACKOFF_SECONDS = 0.5
MAX_RETRY_WAIT_SECONDS = 60
# The rejection of a single input of at most this length is not a size error.
MIN_SPLIT_CHARACTERS = 64
_SIZE_STATUS_CODES = (400, 413, 422)
_SIZE_ERROR_PATTERN = re.compile(rb"too (?:large|long)|context length", re.IGNORECASE)
_DOTENV_ASSIGNMENT = compile_lazily(r"^[ \t]*(?:export[ \t]+)?(EMBED_\w+)[ \t]*=[ \t]*[\"']?([^\s\"']*)", re.MULTILINE)


class EmbeddingError(Exception):
    """A failed request. The message is stored in commits and logs, so it excludes the key and the response."""


class RequestRejectedError(EmbeddingError):
    """The service rejected a request, possibly for the number or the length of its inputs."""


class EmbeddingEndpoint:
    """An embedding service, with the size limits inferred from its rejections in this process."""

    def __init__(self, url: str, model: str, key: str, timeout: float) -> None:
        self.url, self.model, self.api_key, self.timeout = url, model, key, timeout
        self.batch_size = EMBEDDING_BATCH_SIZE
        self.max_input_characters = math.inf


def load_embedding_endpoint(book: Book) -> EmbeddingEndpoint | None:
    """Read the endpoint from the book's `.env`, or else from the environment.

    The two sources are never merged, so a key is sent only to the URL configured with it.
    """
    dotenv = book.root / ".env"
    for variables in (dict(_DOTENV_ASSIGNMENT.findall(read_text(dotenv))) if dotenv.is_file() else {}, os.environ):
        if variables.get("EMBED_BASE_URL") and variables.get("EMBED_MODEL"):
            base = variables["EMBED_BASE_URL"].rstrip("/").removesuffix("/embeddings")
            url = f"{base}/embeddings" if base.count("/") > 2 else f"{base}/v1/embeddings"
            seconds = variables.get("EMBED_TIMEOUT", "")
            timeout = float(seconds) if re.fullmatch(r"\d+(\.\d+)?", seconds) else 15
            return EmbeddingEndpoint(url, variables["EMBED_MODEL"], variables.get("EMBED_API_KEY", ""), timeout)
    return None


def find_unembedded_passages(db: Connection, endpoint: EmbeddingEndpoint, chapter: int) -> dict[str, str]:
    """Return the text, by digest, of each passage of `chapter` that has no valid stored vector."""
    rows = db.execute(
        "SELECT digest, text, (SELECT vector FROM vectors WHERE model = ? AND vectors.digest = passages.digest)"
        " FROM passages WHERE position >= ? AND position < ?",
        (endpoint.model, get_end_position(chapter - 1), get_end_position(chapter)),
    )
    return {digest: text for digest, text, blob in rows if not _is_valid_vector(array("f", blob or b""))}


def store_embeddings(db: Connection, endpoint: EmbeddingEndpoint, texts: dict[str, str]) -> None:
    """Embed and store `texts`, keyed by digest. Vectors received before a failure are stored too."""
    rows = []
    try:
        for digest, vector in zip(texts, fetch_embeddings(endpoint, list(texts.values())), strict=True):
            rows.append((endpoint.model, digest, vector.tobytes()))
    finally:
        with db:
            db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)


def fetch_embeddings(endpoint: EmbeddingEndpoint, texts: list[str]) -> Iterator[array[float]]:
    """Yield a unit vector for each of `texts`, in order. That of a text which had to be split is its segments' mean."""
    vectors: dict[str, array[float]] = {}
    for index, text in enumerate(texts):
        while any(segment not in vectors for segment in _split_text(endpoint, text)):
            segments = (segment for later_text in texts[index:] for segment in _split_text(endpoint, later_text))
            pending = [segment for segment in dict.fromkeys(segments) if segment not in vectors]
            vectors |= _embed_batch(endpoint, pending[: endpoint.batch_size])
            if len(set(map(len, vectors.values()))) > 1:
                raise EmbeddingError("向量服务回复的向量长短不一")
        components = zip(*(vectors[segment] for segment in _split_text(endpoint, text)), strict=True)
        yield _normalize_vector(list(map(sum, components)))


def _split_text(endpoint: EmbeddingEndpoint, text: str) -> list[str]:
    """Split `text` into the fewest segments of equal length that fit `endpoint.max_input_characters`."""
    if len(text) <= endpoint.max_input_characters:
        return [text]
    length = math.ceil(len(text) / math.ceil(len(text) / endpoint.max_input_characters))
    return [text[start : start + length] for start in range(0, len(text), length)]


def _embed_batch(endpoint: EmbeddingEndpoint, texts: list[str]) -> dict[str, array[float]]:
    """Return the vectors of `texts`; after a rejection, lower one limit of `endpoint` and return fewer."""
    try:
        return dict(zip(texts, _request_vectors(endpoint, texts), strict=True))
    except RequestRejectedError:
        longest = max(texts, key=len)
        if len(texts) == 1:
            if len(longest) <= MIN_SPLIT_CHARACTERS:
                raise
            endpoint.max_input_characters = math.ceil(len(longest) / 2)
            return {}
    # Services word their limits differently. Whether the longest input passes alone tells which one was exceeded.
    if vectors := _embed_batch(endpoint, [longest]):
        endpoint.batch_size = len(texts) // 2
    return vectors


def _request_vectors(endpoint: EmbeddingEndpoint, texts: list[str]) -> list[array[float]]:
    with suppress(ValueError, KeyError, TypeError, AttributeError, OverflowError):
        items = sorted(json.loads(_post_request(endpoint, texts))["data"], key=lambda item: item.get("index", 0))
        if len(items) == len(texts):
            return [_normalize_vector(item["embedding"]) for item in items]
    raise EmbeddingError("向量服务的回复不是所要的向量")


def _is_valid_vector(vector: Sequence[float]) -> bool:
    return 0 < math.hypot(*vector) < math.inf


def _normalize_vector(vector: Sequence[float]) -> array[float]:
    if not _is_valid_vector(vector):
        raise EmbeddingError("向量服务回复的向量是空的，或者含有无效的数字")
    norm = math.hypot(*vector)
    return array("f", [component / norm for component in vector])


def _parse_retry_after(header: str) -> float:
    """Return the seconds that a `Retry-After` value, a delay or an HTTP date, asks for. 0 if it is neither."""
    if re.fullmatch(r"\d+(\.\d+)?", header.strip()):
        return float(header)
    date = parsedate_tz(header)
    return max(0, mktime_tz(date) - time.time()) if date else 0


def _post_request(endpoint: EmbeddingEndpoint, texts: list[str]) -> bytes:
    if not endpoint.url.startswith(("http://", "https://")):
        raise EmbeddingError("EMBED_BASE_URL 应以 http:// 或 https:// 开头")
    body = json.dumps({"model": endpoint.model, "input": texts, "encoding_format": "float"}).encode()
    request = Request(endpoint.url, body, {"Content-Type": "application/json"})
    if endpoint.api_key:
        request.add_unredirected_header("Authorization", f"Bearer {endpoint.api_key}")
    delay = total_delay = 0.0
    for attempt in range(1, MAX_REQUEST_ATTEMPTS + 1):
        time.sleep(delay)
        delay = RETRY_BACKOFF_SECONDS * attempt
        try:
            with urlopen(request, timeout=endpoint.timeout) as response:
                return bytes(response.read())
        except HTTPError as error:
            reason = f"向量服务回复了 HTTP {error.code}"
            with error, suppress(OSError, HTTPException):
                # Local servers report an overlong input as an internal error.
                if error.code in _SIZE_STATUS_CODES or (
                    error.code == 500 and _SIZE_ERROR_PATTERN.search(error.read(4096))
                ):
                    raise RequestRejectedError(reason) from None
            if error.code < 500 and error.code not in (408, 429):
                break
            delay = max(delay, _parse_retry_after(error.headers.get("Retry-After", "")))
        except (OSError, HTTPException) as error:
            timed_out = isinstance(getattr(error, "reason", error), TimeoutError)
            reason = "向量服务超时" if timed_out else "连不上向量服务"
        total_delay += delay
        if total_delay > MAX_RETRY_WAIT_SECONDS:
            raise EmbeddingError(f"向量服务要求 {delay:.0f} 秒以后再试")
    raise EmbeddingError(reason)
