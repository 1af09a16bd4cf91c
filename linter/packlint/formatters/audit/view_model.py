"""The sections, groups and labels that every format of the audit shares."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

type Record = dict[str, Any]

DISCLAIMER = "An inventory from static analysis. It is no verdict on intent."
_KIND_LABELS = frozendict(
    permission="Permissions",
    network="Hosts",
    install="Installs",
    read="Credentials",
    environment="Environment",
    program="Programs",
    write="Writes",
)


class Section(NamedTuple):
    title: str
    records: list[Record]
    is_unprompted: bool = False


def group_records(records: Iterable[Record], get_key: Callable[[Record], str]) -> dict[str, list[Record]]:
    groups: dict[str, list[Record]] = {}
    for record in records:
        groups.setdefault(get_key(record), []).append(record)
    return groups


def group_capabilities(records: Iterable[Record]) -> dict[str, dict[str, list[Record]]]:
    """Group `records` by the label of their kind, then by target."""
    kinds = group_records(records, lambda record: "Deletes" if record.get("deletes") else _KIND_LABELS[record["kind"]])
    return {label: group_records(group, lambda record: record["target"]) for label, group in kinds.items()}


def list_sections(plugin: Record) -> list[Section]:
    """Return the non-empty sections of `plugin`: its change if it was compared with a revision, else its inventory."""
    change = plugin.get("change")
    records = change["gained"] if change else plugin["capabilities"]
    prefix = "Gained, without" if change else "Without"
    sections = [
        Section(f"{prefix} asking", [record for record in records if not record["prompted"]], is_unprompted=True),
        Section(
            "Gained, after a permission prompt" if change else "After a permission prompt",
            [record for record in records if record["prompted"]],
        ),
        Section("Lost", change["lost"] if change else []),
    ]
    return [section for section in sections if section.records]


def group_unanalysed(plugin: Record) -> dict[str, list[Record]]:
    """Group the unanalysed entries of `plugin` by reason. After a comparison, those are only the new ones."""
    return group_records(plugin.get("change", plugin)["unanalysed"], lambda entry: entry["reason"])


def get_unanalysed_title(plugin: Record) -> str:
    return "Not analysed, and new" if "change" in plugin else "Not analysed"


def has_content(plugin: Record) -> bool:
    return bool(list_sections(plugin) or group_unanalysed(plugin))


def format_heading(plugin: Record) -> str:
    if change := plugin.get("change"):
        return f"{plugin['name']}, {'new ' * change['is_new']}since {change['against']}"
    return str(plugin["name"])


def format_empty_note(plugins: list[Record]) -> str:
    """Return the sentence about the `plugins` that have no content, or an empty string."""
    empty = [plugin for plugin in plugins if not has_content(plugin)]
    if not empty:
        return ""
    subject = empty[0]["name"] if len(empty) == 1 else f"{len(empty)} packages"
    change = empty[0].get("change")
    return f"{subject}: " + (f"no capability changed since {change['against']}." if change else "no capability found.")


def format_location(record: Record) -> str:
    return f"{record['path']}:{record['line']}"


def format_chain(record: Record) -> str:
    return " → ".join(map(format_location, (*record["via"], record)))


def format_unanalysed(entry: Record) -> str:
    location = format_location(entry) if entry["line"] > 1 else entry["path"]
    return f"{entry['detail']} ({location})" if "detail" in entry else str(location)


def list_triggers(records: Iterable[Record]) -> list[str]:
    return list(dict.fromkeys(record["trigger"] for record in records))
