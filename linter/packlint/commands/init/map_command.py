"""The `map` use case: updates the loading maps at a path to match the prompts."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.analysis.workspace import iter_work_tree_packages
from packlint.cache.store import CacheStore
from packlint.core.errors import UsageError
from packlint.core.paths import to_display_path
from packlint.engine.parallel_tasks import map_package_groups
from packlint.engine.prefetch import prefetch_facts
from packlint.engine.registry import load_built_in_rules
from packlint.syntax.source import Source
lazy from packlint.commands.init.map_update import LoadingMapUpdater
lazy from packlint.commands.init.yaml_editor import YamlEditError
lazy from packlint.engine.fixes.writer import write_file


class MapReport(NamedTuple):
    path: str
    changes: list[str]
    conflicts: list[str]  # differences that only the author can resolve
    is_written: bool

    @property
    def is_outdated(self) -> bool:
        """Whether the file on disk still differs from the prompts."""
        return bool(self.conflicts or (self.changes and not self.is_written))


def update_loading_maps(
    path: str, *, dry_run: bool, config: str | None, store: CacheStore | None, worker_count: int
) -> Iterator[MapReport]:
    """Yield one report per loading map at `path`, after it is written. With `dry_run`, write nothing."""
    maps = _find_loading_maps(path, config, store)
    updates = map_package_groups(_compute_update, [packages for _, packages in maps], worker_count, "loading map")
    for (source, _), update in zip(maps, updates, strict=True):
        if update is None:
            message = f"{to_display_path(source.path)} cannot be edited safely, and is unchanged"
            repair = "write out its YAML aliases, or mend by hand what `packlint check` lists"
            raise UsageError(message, repair=repair)
        text, changes, conflicts = update
        should_write = bool(changes) and not dry_run
        if should_write:
            _write_loading_map(source, text)
        yield MapReport(source.path, changes, conflicts, should_write)


def _compute_update(packages: list[Package], worker_count: int) -> tuple[str, list[str], list[str]] | None:
    """Return the updated text of the map of `packages`, its changes and its conflicts. None if it cannot be edited."""
    for package in packages:
        prefetch_facts(package, lambda document: document.frontmatter, worker_count)
    try:
        updater = LoadingMapUpdater(packages, load_built_in_rules())
        return updater.update_text(), updater.changes, updater.conflicts
    except YamlEditError:
        return None


def _find_loading_maps(path: str, config: str | None, store: CacheStore | None) -> list[tuple[Source, list[Package]]]:
    maps: dict[str, tuple[Source, list[Package]]] = {}
    for _, package in iter_work_tree_packages([path], config, store):
        if package.contract.loading_map and package.components:
            source = package.contract.loading_map.source
            name = to_display_path(source.path)
            map_packages = maps.setdefault(source.path, (source, []))[1]
            if map_packages and map_packages[0].root != package.root:
                raise UsageError(f"{name} is the loading map of several packages", repair="name one package as PATH")
            if source.path.endswith(".md"):
                repair = "mend by hand what `packlint check` lists, or start from `packlint init --dry-run`"
                raise UsageError(f"{name} is a Markdown table, and only a YAML map is updated", repair=repair)
            if "\ufffd" in source.text and "\ufffd".encode() not in source.raw:
                raise UsageError(f"{name} is not UTF-8, and is unchanged", repair="save it as UTF-8")
            map_packages.append(package)
    if not maps:
        repair = "run `packlint init`, or set `loading_map` in packlint.yaml"
        raise UsageError(f"no contract in {path} names a loading map", repair=repair)
    return list(maps.values())


def _write_loading_map(source: Source, text: str) -> None:
    """Write `text` to `source`, preserving its line endings and BOM."""
    text = text.replace("\n", "\r\n") if b"\r\n" in source.raw else text
    write_file(source.path, text.encode("utf-8-sig" if source.raw.startswith(BOM_UTF8) else "utf-8"))
