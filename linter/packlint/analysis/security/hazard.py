"""The result of the security analyses."""

from enum import StrEnum, auto
from typing import NamedTuple


class HazardKind(StrEnum):
    DOWNLOAD_EXECUTED = auto()
    DECODED_EXECUTED = auto()
    PAYLOAD_EXECUTED = auto()
    ARGUMENTS_EXECUTED = auto()
    SECRET_PRINTED = auto()
    CREDENTIAL_SENT = auto()
    PERMISSIONS_WRITTEN = auto()


class Hazard(NamedTuple):
    """A flow within one text. `start` and `end` are the character offsets of the sink."""

    kind: HazardKind
    start: int
    end: int
    source_start: int
    source_end: int
    subject: str = ""  # the name of the credential, or the path of the settings file
    host: str = ""  # the recipient of the credential
    # A credential reaches the sink in the result of a function, which may redact it; decoded text, in a string literal.
    is_indirect: bool = False
