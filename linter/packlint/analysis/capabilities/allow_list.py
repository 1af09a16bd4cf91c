"""Compares a package's capabilities with the contract's `capabilities` and with the manifest's `network.hosts`."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.globs import matches, matches_name
from packlint.core.lazy_regex import compile_lazily
from packlint.core.placeholders import PLACEHOLDER
lazy from packlint.analysis.capabilities.inventory import build_inventory
lazy from packlint.analysis.capabilities.records import Capability, CapabilityKind
lazy from packlint.frontends.shell.programs import strip_version_suffix

CONTRACT_KEYS = frozendict(
    {
        CapabilityKind.NETWORK: "network",
        CapabilityKind.ENVIRONMENT: "environment",
        CapabilityKind.PROGRAM: "programs",
        CapabilityKind.WRITE: "writes",
        CapabilityKind.READ: "reads",
        CapabilityKind.INSTALL: "installs",
        CapabilityKind.PERMISSION: "permissions",
    }
)

_PROJECT_PREFIX = compile_lazily(r"^(?:\$\{?CLAUDE_PROJECT_DIR\}?/|\./)")
_PORT = compile_lazily(r"\.?(?::\d+)?$")
_VERSION = compile_lazily(r"(?<=[^:])(?:@|[=<>~]=).*")


class Violation(NamedTuple):
    capability: Capability
    is_computed: bool = False  # the path starts with a run-time value, so it may be an allowed one


def iter_violations(package: Package, kind: CapabilityKind, patterns: Sequence[str]) -> Iterator[Violation]:
    """Yield each capability of `kind` that none of `patterns` allows, once for each target and file.

    A use that needs no approval takes precedence over one that does.
    """
    seen = set()
    for capability in sorted(build_inventory(package).capabilities, key=lambda item: item.activation.is_prompted):
        use = capability.use
        if use.kind is kind and not use.is_implicit and (use.target, use.span.path) not in seen:
            seen.add((use.target, use.span.path))
            if not any(pattern == use.target or _is_allowed(kind, pattern, use.target) for pattern in patterns):
                path = _PROJECT_PREFIX.sub("", use.target)
                is_computed = PLACEHOLDER.match(path) and not path.startswith(("${CLAUDE_", "${TMPDIR}"))
                yield Violation(capability, kind is CapabilityKind.WRITE and bool(is_computed))


def _is_allowed(kind: CapabilityKind, pattern: str, target: str) -> bool:
    match kind:
        case CapabilityKind.NETWORK:
            return matches_name(_PORT.sub("", pattern.lower()), target)
        case CapabilityKind.PROGRAM:
            return matches_name(pattern, target) or strip_version_suffix(pattern) == strip_version_suffix(target)
        case CapabilityKind.INSTALL:
            return matches_name(pattern, target) or pattern == _VERSION.sub("", target)
        case CapabilityKind.WRITE | CapabilityKind.READ:
            path = posixpath.normpath(_PROJECT_PREFIX.sub("", target))
            # A relative pattern covers only the project, and a pattern with a variable only that variable.
            return _get_anchor(pattern) == _get_anchor(path) and matches(pattern, path.lstrip("/"))
    return kind is not CapabilityKind.PERMISSION and matches_name(pattern, target)


def _get_anchor(path: str) -> str:
    """Return the first name of `path` if it leaves the project directory, or else `.`."""
    first_name = path.partition("/")[0]
    return first_name if first_name in ("", "~", "..") or first_name.startswith("$") else "."
