"""The records of the capability analysis."""

from enum import StrEnum
from typing import NamedTuple

from packlint.core.diagnostics import Span


class CapabilityKind(StrEnum):
    PERMISSION = "permission"
    NETWORK = "network"
    INSTALL = "install"
    READ = "read"  # of a credential file
    ENVIRONMENT = "environment"
    PROGRAM = "program"
    WRITE = "write"


class Use(NamedTuple):
    """One capability at one location, whatever triggers it."""

    kind: CapabilityKind
    target: str
    span: Span
    deletes: bool = False  # of a write
    is_implicit: bool = False  # a shebang's interpreter, or a variable that only locates a directory


class Unanalysed(NamedTuple):
    span: Span
    reason: str
    detail: str = ""  # the name of the module, server or script


class ScriptEdge(NamedTuple):
    path: str  # a script of the package
    span: Span  # the text that runs or names it


class DirectEffects(NamedTuple):
    """What one file or command does itself, and the scripts that it starts."""

    uses: list[Use]
    unanalysed: list[Unanalysed]
    scripts: list[ScriptEdge]


def create_effects() -> DirectEffects:
    return DirectEffects([], [], [])


class Activation(NamedTuple):
    """How execution reaches a file."""

    trigger: str  # such as `hook:SessionStart` or `skill:deploy`
    is_prompted: bool
    via: tuple[Span, ...] = ()

    def extend_chain(self, *spans: Span) -> Activation:
        return self._replace(via=(*self.via, *spans))


class Capability(NamedTuple):
    use: Use
    activation: Activation


class Inventory(NamedTuple):
    capabilities: list[Capability]
    unanalysed: list[Unanalysed]
