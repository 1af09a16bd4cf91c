"""The check that a marketplace entry and plugin.json declare the same version."""

import re
from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related
lazy from packlint.project.manifest_nodes import DataNode, find_catalogue_entry_node


def parse_version_numbers(version: str) -> list[tuple[int, str]]:
    """Return a sort key for `version`: each number with its length, so that `10` sorts after `9`."""
    return [(len(number), number) for number in re.findall(r"[0-9]+", version)]


def is_calendar_version(version: str) -> bool:
    """Return whether `version` starts with a four-digit year, as `2026.12.0` and `20261201` do."""
    return bool(re.match(r"v?20[0-9]{2}", version))


def check_entry_version(package: Package) -> Iterator[Finding]:
    entry = find_catalogue_entry_node(package)
    if not entry or not package.manifest:
        return
    entry_version, manifest_version = entry.get_child("version"), DataNode(package.manifest, ("version",))
    if entry_version.text and manifest_version.text and entry_version.text != manifest_version.text:
        message = (
            f"the entry says version {entry_version.text}, but plugin.json says {manifest_version.text},"
            " and the host goes by that"
        )
        related = (Related(manifest_version.span, "the version that counts"),)
        yield Finding(entry_version.span, message, "make them equal, or drop the entry's", related)
