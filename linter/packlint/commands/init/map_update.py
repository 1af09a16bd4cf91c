"""Updates a loading map. The loading-map rules identify the stale entries, and all others are preserved."""

from collections.abc import Sequence

from packlint.analysis.package import Package
from packlint.commands.init.map_entries import MapEntryData, build_map_entries, filter_existing_sections
from packlint.commands.init.ownership import find_resolvable_name
from packlint.commands.init.yaml_editor import YamlEditor
from packlint.config.contract import MapEntry
from packlint.core.prefix_index import FileIndex
from packlint.ir.facts import ALWAYS
from packlint.project.document import AGENT, Document
from packlint.rule import Rule
from packlint.syntax.positions import Pointer

_MAP_RULE_IDS = ("stale-map-entry", "read-unlike-map")


class LoadingMapUpdater:
    """`packages` has several items if marketplace entries share a root. Each resolves only its own map entries."""

    def __init__(self, packages: list[Package], rules: Sequence[Rule]) -> None:
        maps = [package.contract.loading_map for package in packages if package.contract.loading_map]
        self._packages = packages
        self._entries = sorted(
            {entry for loading_map in maps for entry in loading_map.entries}, key=lambda entry: entry.span
        )
        self._unread = maps[0].unread
        self._editor = YamlEditor(maps[0].source.text)
        self._corrections: dict[MapEntry, MapEntryData] = {}  # a value of None removes the key
        self._additions: dict[Pointer, list[MapEntryData]] = {}  # by the pointer of the reader
        self.changes: list[str] = []
        self.conflicts: list[str] = []
        checks = [rule.check for rule in rules if rule.id in _MAP_RULE_IDS]
        findings = [finding for check in checks for package in packages for finding in check(package)]
        reported_spans = {finding.span for finding in findings}
        reported_spans |= {other.span for finding in findings for other in finding.related}
        self._stale_entries = {entry for entry in self._entries if entry.span in reported_spans}
        self._pointers: dict[MapEntry, Pointer] = {}
        counts: dict[Pointer, int] = {}
        for entry in self._entries:
            reader = (f"{entry.kind}s", entry.reader)
            counts[reader] = counts.get(reader, -1) + 1
            self._pointers[entry] = (*reader, counts[reader])

    def update_text(self) -> str:
        """Return the updated text. Each pass edits from last to first, so pointers stay valid and it parses once."""
        maps_agents = any(entry.kind == AGENT for entry in self._entries) or not self._entries
        prompts = {prompt.path: (package, prompt) for package in self._packages for prompt in package.prompts}
        prompt_entries: dict[Document | None, list[MapEntry]] = {}
        for package in self._packages:
            for entry in self._entries:
                find = package.find_agent if entry.kind == AGENT else package.find_skill
                prompt_entries.setdefault(find(entry.reader), []).append(entry)
        for package, prompt in prompts.values():
            if prompt.kind != AGENT or maps_agents:
                self._update_prompt_entries(package, prompt, prompt_entries.get(prompt, []))
        self._apply_corrections()
        self._apply_additions()
        self._remove_stale_entries()
        self._editor.verify_edits()
        return self._editor.text

    def _update_prompt_entries(self, package: Package, prompt: Document, prompt_entries: list[MapEntry]) -> None:
        expected_entries = build_map_entries(package, prompt)
        valid_files = FileIndex(entry.file for entry in prompt_entries if entry not in self._stale_entries)
        expected_files = FileIndex(expected["file"] for expected in expected_entries)
        covered_files = set(expected_files.matching(*valid_files.paths))
        unread_files = set(expected_files.matching(*(unread.file for unread in self._unread)))
        stale_entries_by_file: dict[str, list[MapEntry]] = {}
        for entry in filter(self._stale_entries.__contains__, prompt_entries):
            stale_entries_by_file.setdefault(entry.file, []).append(entry)
        for expected in expected_entries:
            file = expected["file"]
            stale_entries = [entry for entry in stale_entries_by_file.get(file, ()) if entry in self._stale_entries]
            if stale_entries:
                self._correct_entry(
                    next((entry for entry in stale_entries if entry.mode == expected["mode"]), stale_entries[0]),
                    expected,
                )
            elif file not in stale_entries_by_file and (file in covered_files or valid_files.has_match(file)):
                continue
            elif file in unread_files:
                self.conflicts.append(f"`{prompt.name}` reads `{file}`, which is listed under `unread`")
            elif name := find_resolvable_name(package, prompt):
                reader = self._pointers[prompt_entries[0]][:2] if prompt_entries else (f"{prompt.kind}s", name)
                self._additions.setdefault(reader, []).append(expected)
                self.changes.append(f"added `{file}` to `{name}`")
        self._prune_sections(
            package, prompt, [entry for entry in prompt_entries if entry in self._stale_entries], expected_files.choices
        )

    def _prune_sections(
        self, package: Package, prompt: Document, stale_entries: list[MapEntry], expected_files: frozenset[str]
    ) -> None:
        """Remove deleted sections from the entries of files that only a reference reads."""
        reached = {
            file for step in package.flow(prompt, conditional_reads=True, include_doubtful=True) for file in step.files
        }
        for entry in stale_entries:
            path = f"{package.root}/{entry.file}"
            existing_sections = (
                filter_existing_sections(package, (path,), list(entry.sections)) if path in reached else entry.sections
            )
            if len(existing_sections) < len(entry.sections) and entry.file not in expected_files:
                when = ALWAYS if entry.always else "when needed"
                self._correct_entry(entry, {"when": when, "mode": entry.mode, "sections": existing_sections})

    def _correct_entry(self, entry: MapEntry, expected: MapEntryData) -> None:
        correction = self._corrections[entry] = {}
        values = {
            "when": expected["when"] if entry.always != (expected["when"] == ALWAYS) else None,
            "mode": expected["mode"] if entry.mode != expected["mode"] else None,
            "sections": expected.get("sections") if list(entry.sections) != expected.get("sections") else None,
        }
        if entry.sections and not expected.get("sections"):
            values["mode"] = expected["mode"]
            correction["sections"] = None
        correction |= {key: value for key, value in values.items() if value}
        self._stale_entries.discard(entry)
        if any(values.values()):
            self.changes.append(f"corrected `{entry.file}` of `{entry.reader}`")

    def _apply_corrections(self) -> None:
        edits = [
            (pass_index, (*self._pointers[entry], key), value)
            for entry in reversed(self._entries)
            for pass_index, (key, value) in enumerate(self._corrections.get(entry, {}).items())
        ]
        for _, pointer, value in sorted(edits, key=lambda edit: edit[0]):
            if value is None:
                self._editor.remove(pointer)
            else:
                self._editor.set_value(pointer, value)

    def _apply_additions(self) -> None:
        for section in dict.fromkeys(reader[:1] for reader in self._additions):
            entries_by_name = {reader[1]: items for reader, items in self._additions.items() if reader[:1] == section}
            for name in reversed(list(self._editor.get(section) or ())):
                if name in entries_by_name:
                    self._editor.append_items((*section, name), entries_by_name.pop(name))
            if entries_by_name:
                self._editor.add_keys(section, entries_by_name)

    def _remove_stale_entries(self) -> None:
        stale_entries = [entry for entry in reversed(self._entries) if entry in self._stale_entries]
        for entry in stale_entries:
            pointer = self._pointers[entry]
            note = self._editor.get((*pointer, "note"))
            self._editor.remove(pointer, trailing_comment=f"No longer read, {entry.file}: {note}" if note else "")
            self.changes.append(f"removed `{entry.file}` from `{entry.reader}`")
        for reader in dict.fromkeys(self._pointers[entry][:2] for entry in stale_entries):
            if not self._editor.get(reader) and len(self._editor.get(reader[:1])) > 1:
                self._editor.remove(reader)
