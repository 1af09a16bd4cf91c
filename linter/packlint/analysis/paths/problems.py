"""The result type of path classification."""

from enum import StrEnum, auto
from typing import NamedTuple

lazy from packlint.analysis.paths.references import PathReference


class PathProblemKind(StrEnum):
    MISSING = auto()
    WRONG_CASE = auto()
    WRONG_BASE = auto()  # the file exists, but relative to another directory
    OUTSIDE_PACKAGE = auto()
    IN_HOME_DIRECTORY = auto()
    RELATIVE = auto()  # it resolves against the user's project at run time


class PathProblem(NamedTuple):
    kind: PathProblemKind
    reference: PathReference
    file: str = ""  # the intended file; for `MISSING`, its expected path
    is_certain: bool = False  # the path can only refer to a file of the package
    is_speculative: bool = False  # the evidence that a run fails on the path is incomplete

    @property
    def is_error(self) -> bool:
        """Whether a required step fails. A reference that the model may never follow is a warning."""
        return self.is_certain and self.reference.is_required
