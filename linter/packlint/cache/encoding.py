"""The encoding of everything in the cache: compact ASCII JSON, followed by a checksum.

`codec` rebuilds typed values from this JSON. It is a separate module because a cached run does not import `typing`.
"""

import json
lazy from typing import Any

from packlint.core.hashing import compute_checksum

_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)
_DECODER = json.JSONDecoder()
_CHECKSUM_LENGTH = 8


def encode_value(value: object) -> bytes:
    """Return `value` as JSON that contains no raw tab or newline."""
    if value == []:  # most analyses find nothing in most files
        return b"[]"
    return (b"true" if value else b"false") if type(value) is bool else _ENCODER.encode(value).encode()


def decode_value(data: bytes) -> Any:
    return [] if data == b"[]" else _DECODER.raw_decode(data.decode())[0]


def append_checksum(data: bytes) -> bytes:
    return data + compute_checksum(data)


def strip_checksum(record: bytes) -> bytes | None:
    """Return the data of a `record` from `append_checksum`, or None if the checksum does not match."""
    data = record[:-_CHECKSUM_LENGTH]
    return data if record[-_CHECKSUM_LENGTH:] == compute_checksum(data) else None
