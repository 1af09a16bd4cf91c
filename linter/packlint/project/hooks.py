"""Where a package declares hooks, and the handlers there."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from packlint.core.diagnostics import Span
from packlint.project.base_package import BasePackage
from packlint.project.components import resolve_declared_paths
from packlint.project.document import AGENT
from packlint.project.location import PLUGIN, PROJECT
from packlint.project.other_hosts import has_foreign_hook_format
from packlint.syntax.positions import Pointer
from packlint.syntax.source import StructuredSource


class HookTable(NamedTuple):
    """A location where the host expects a map of events. The value may have any type, or be absent."""

    source: StructuredSource
    pointer: Pointer
    form: str  # file | manifest | frontmatter | settings


class Hook(NamedTuple):
    table: HookTable
    event: str
    group: dict[str, Any]  # holds the matcher
    handler: dict[str, Any]
    pointer: Pointer  # to the handler

    def span(self, *keys: str | int) -> Span:
        return self.table.source.value_span(*self.pointer, *keys)


def find_hook_tables(package: BasePackage) -> Iterator[HookTable]:
    root = package.root
    if package.kind == PLUGIN and (
        package.manifest or package.catalogue or not has_foreign_hook_format(package.tree, root)
    ):
        paths = [
            f"{root}/hooks/hooks.json",
            *resolve_declared_paths(root, _to_list(package.get_manifest_value("hooks"))),
        ]
        for path in dict.fromkeys(paths):
            if path.endswith(".json") and (file := package.data_file(path)):
                yield HookTable(file, ("hooks",), "file")
        containers: list[tuple[StructuredSource | None, Pointer]] = [(package.manifest, ("hooks",))]
        containers.append((package.catalogue, ("plugins", package.location.entry_index, "hooks")))
        for source, pointer in containers:
            value = source.get(*pointer) if source else None
            for index, item in enumerate(_to_list(value)):
                if source and isinstance(item, dict):
                    yield HookTable(source, (*pointer, index) if isinstance(value, list) else pointer, "manifest")
    elif package.kind == PROJECT:
        for name in ("settings.json", "settings.local.json"):
            if file := package.data_file(f"{root}/{name}"):
                yield HookTable(file, ("hooks",), "settings")
    for prompt in package.prompts:
        # The host ignores the hooks of a plugin's agent.
        if prompt.frontmatter.get("hooks") is not None and not (prompt.kind == AGENT and prompt.in_plugin):
            yield HookTable(prompt, ("hooks",), "frontmatter")


def find_hooks(table: HookTable) -> Iterator[Hook]:
    """Yield the handlers of `table` that are nested as the host expects."""
    events = table.source.get(*table.pointer)
    for event, groups in events.items() if isinstance(events, dict) else ():
        for index, group in enumerate(groups if isinstance(groups, list) else ()):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for position, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                if isinstance(handler, dict):
                    yield Hook(table, event, group, handler, (*table.pointer, event, index, "hooks", position))


def _to_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
