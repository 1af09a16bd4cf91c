"""The version numbers that a plugin's READMEs state as current."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.core.paths import parent
from packlint.syntax.source import Source

_CODE_BLOCK = compile_lazily(r"(?ms)^ *```.*?(^ *```|\Z)")
_VERSION = r"v?(\d{1,9}\.\d{1,9}\.\d{1,9}(?:-[0-9A-Za-z]+(?:\.[0-9A-Za-z]+)*)?(?:\+[0-9A-Za-z]+(?:\.[0-9A-Za-z]+)*)?)"
# A badge, a labelled line, or a row of a release table that is marked as current.
_CURRENT_VERSION_PATTERNS = [
    compile_lazily(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        r"shields\.io/badge/(?:version|release|版本)-v?(\d{1,9}\.\d{1,9}\.\d{1,9}(?:--[0-9A-Za-z.]+)?)-",
        r"^[ >*_|-]{0,9}(?:(?:current|latest|plugin) version|(?:当前|最新|插件)版本)[*_]{0,2} ?[:：|][ *_`]{0,6}"
        + _VERSION,
        r"^[ >*_-]{0,9}(?:version|版本)[*_]{0,2} ?[:：][ *_`]{0,6}" + _VERSION,
        r"^[#|*_ \[-]{1,9}" + _VERSION + r"[\]*_ ]{0,6}[(（](?:current|latest|当前|最新)(?:版本)?[)）]",
    )
]


def list_plugin_readmes(package: Package) -> list[Source]:
    """Return the plugin's READMEs, and the marketplace's if it has one entry. A shared root's are excluded."""
    plugins = package.catalogue.get("plugins") if package.catalogue else None
    entries = plugins if isinstance(plugins, list) else []
    marketplace_root = parent(parent(package.location.catalogue_path))
    directories = [package.root, marketplace_root] if len(entries) == 1 else [package.root]
    if len(entries) > 1 and package.root == marketplace_root and not package.manifest:
        return []
    return [
        package.source(f"{directory}/{name}")
        for directory in dict.fromkeys(directories)
        for name in package.tree.list_children(directory)
        if name.lower().startswith("readme") and name.lower().endswith(".md")
    ]


class StatedVersion(NamedTuple):
    version: str
    span: Span


def iter_stated_versions(readme: Source) -> Iterator[StatedVersion]:
    """Yield each statement of the current version in `readme`. Code blocks are examples and are skipped."""
    text = _CODE_BLOCK.sub(lambda fence: " " * len(fence[0]), readme.text)
    for pattern in _CURRENT_VERSION_PATTERNS:
        for match in pattern.finditer(text):
            yield StatedVersion(match[1].replace("--", "-"), readme.span(*match.span(1)))  # a badge escapes `-`
