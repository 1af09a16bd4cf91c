"""The plugins that a marketplace.json lists."""

import posixpath
from typing import Any, NamedTuple

from packlint.core.paths import parent
from packlint.syntax.source import DataFile


class CatalogueIndex(NamedTuple):
    names: frozenset[str]
    entries_by_root: dict[str, list[int]]  # of those with a local source
    roots_by_base_name: dict[str, list[str]]
    entries_by_name: dict[str, tuple[str, int]]  # the root and the index of each entry with a local source


_last_index: dict[tuple[str, bytes], CatalogueIndex] = {}  # each plugin of a marketplace reads the same one


def get_catalogue_index(catalogue: DataFile) -> CatalogueIndex:
    key = (catalogue.path, catalogue.raw)
    if (catalogue_index := _last_index.get(key)) is None:
        entries = found if isinstance(found := catalogue.get("plugins"), list) else []
        names = (entry.get("name") for entry in entries if isinstance(entry, dict))
        catalogue_index = CatalogueIndex(frozenset(name for name in names if isinstance(name, str)), {}, {}, {})
        for index, entry in enumerate(entries):
            if root := resolve_local_source(catalogue, entry):
                catalogue_index.entries_by_root.setdefault(root, []).append(index)
        for root, indexes in catalogue_index.entries_by_root.items():
            for index in indexes:
                if isinstance(name := entries[index].get("name"), str):
                    catalogue_index.entries_by_name[name] = root, index
            catalogue_index.roots_by_base_name.setdefault(posixpath.basename(root), []).append(root)
        _last_index.clear()
        _last_index[key] = catalogue_index
    return catalogue_index


def resolve_local_source(catalogue: DataFile, entry: Any) -> str | None:
    """Return the directory of the marketplace `entry`, or None if its source is remote."""
    source = entry.get("source") if isinstance(entry, dict) else None
    if not isinstance(source, str) or not source or "://" in source:
        return None
    base = catalogue.get("metadata", "pluginRoot")
    prefix = base if isinstance(base, str) and not source.startswith(".") else ""
    return posixpath.normpath(posixpath.join(parent(parent(catalogue.path)), prefix, source))
