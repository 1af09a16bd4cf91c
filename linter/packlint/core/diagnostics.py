"""The types that a rule yields: findings, with their spans and fixes."""

from typing import NamedTuple

from packlint.core.severity import Severity as Severity


class Span(NamedTuple):
    """A range of character offsets in a file's text, after removing the BOM and converting CRLF to LF."""

    path: str
    start: int = 0
    end: int = 0


class Related(NamedTuple):
    """A secondary span of a finding, with its label."""

    span: Span
    message: str


class Edit(NamedTuple):
    span: Span
    text: str


class Fix(NamedTuple):
    """An automatic repair. Set `safe` only if the edits cannot change the meaning of the file."""

    edits: tuple[Edit, ...] = ()
    safe: bool = False
    make_executable: str = ""  # the path of a file whose execute bits to set
    use_lf: str = ""  # the path of a file whose line endings to convert to LF


class Finding(NamedTuple):
    span: Span
    message: str  # states what is wrong
    repair: str  # states the action that corrects it
    related: tuple[Related, ...] = ()
    severity: Severity | None = None  # overrides the rule's severity
    fix: Fix | None = None
    conceal: bool = False  # the line contains a secret, so no output shows an excerpt of it
