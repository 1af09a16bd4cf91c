"""Finds the current writers of each file in the user's project."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.linker import Step
from packlint.analysis.outline import list_proper_suffixes, normalize_project_path
from packlint.analysis.package import Package
from packlint.analysis.scripts.file_access import list_written_paths
from packlint.analysis.scripts.reachability import list_script_entries
from packlint.analysis.step_patterns import StepIndex, WrittenPaths
from packlint.config.contract import StepPattern
from packlint.core.file_types import SCRIPT_SUFFIXES
from packlint.core.prefix_index import overlapping
from packlint.ir.facts import SELF_ACTOR
from packlint.project.document import AGENT, Document

# A file with more writers is shared state, such as a log, and has no owner.
_MAX_WRITER_COUNT = 2
_NON_OUTPUT_SUFFIXES = (*SCRIPT_SUFFIXES, ".log", ".tmp", ".lock", ".pid")


class Owner(NamedTuple):
    is_agent: bool
    name: str


def find_resolvable_name(package: Package, prompt: Document) -> str | None:
    """Return a name that resolves to `prompt` in a contract, or None if other prompts shadow all of its names."""
    find = package.find_agent if prompt.kind == AGENT else package.find_skill
    names = (prompt.name, *sorted(prompt.names))
    return next((name for name in names if find(name) is prompt and package.strip_plugin_prefix(name) == name), None)


def group_paths_by_owners(packages: list[Package]) -> dict[tuple[Owner, ...], list[str]]:
    """Return the paths of the main outputs, grouped by their set of writers."""
    writes = {package: list(_iter_writes(package)) for package in packages}
    ordered = ((package, step) for package in packages for step, _ in writes[package])
    paths = {
        _build_ownership_path(package, step)
        for package, step in ordered
        if step.effect.is_explicit and (step.effect.is_stated or not step.parent_read) and is_main_output(package, step)
    } - {""}
    # A path that is a suffix of another refers to the same file.
    paths -= {form for path in paths for form in list_proper_suffixes(path)}
    indexes = {package: StepIndex(package, [step for step, _ in writes[package]]) for package in packages}
    owned: dict[str, tuple[Owner, ...]] = {}
    for path in sorted(paths):
        pattern = StepPattern((), "write", path)
        found = {
            writes[package][position][1] for package, index in indexes.items() for position in index.matching(pattern)
        }
        if 0 < len(found) <= _MAX_WRITER_COUNT and None not in found:
            owned[path] = tuple(sorted(filter(None, found)))
    candidates = list(owned)
    for first, second in (
        (candidates[first_index], candidates[second_index]) for first_index, second_index in overlapping(candidates)
    ):
        if first in owned and second in owned and owned[first] != owned[second]:
            del owned[max(first, second, key=lambda path: (path.count("*"), -len(path)))]
    for package in packages:
        for path in _list_paths_written_by_scripts(package, list(owned)):
            owned.pop(path, None)
    grouped: dict[tuple[Owner, ...], list[str]] = {}
    for path, owners in owned.items():
        grouped.setdefault(owners, []).append(path)
    return grouped


def _list_paths_written_by_scripts(package: Package, paths: list[str]) -> list[str]:
    """Return those of `paths` that a script of `package` writes too. A draft cannot name their owner."""
    scripts = list(dict.fromkeys(entry.script for entry in list_script_entries(package))) if paths else []
    # Summarizing a script is slow, and one that writes a path has the longest literal part of its name.
    names = {max(posixpath.basename(path).split("*"), key=len) for path in paths}
    scripts = [script for script in scripts if any(name in script.text for name in names)]
    written = WrittenPaths(path for script in scripts for path in list_written_paths(package, script))
    return [path for path in paths if written.named_by(path)]


def _iter_writes(package: Package) -> Iterator[tuple[Step, Owner | None]]:
    """Yield each write with its owner, or with None if a contract cannot name it, as for another plugin's agent."""
    for prompt in package.prompts:
        for step in package.flow(prompt, conditional_reads=True):
            if step.effect.type == "write":
                actor = prompt if step.actor == SELF_ACTOR else package.find_agent(step.actor)
                name = actor and find_resolvable_name(package, actor)
                yield step, Owner(actor.kind == AGENT, name) if actor and name else None


def is_main_output(package: Package, step: Step) -> bool:
    """Return whether `step` writes a result, and not a script, a log, a shipped file or a temporary file.

    A file name with no directory is usually in a temporary directory. The exceptions are an agent's result and a
    top-level document such as `STRATEGY.md`.
    """
    path = _build_ownership_path(package, step)
    if path.endswith(_NON_OUTPUT_SUFFIXES) or package.paths.resolve(step.document, step.effect.target).files:
        return False
    return "/" in path or posixpath.splitext(path)[0].isupper() or step.origin.document.kind == AGENT


def _build_ownership_path(package: Package, step: Step) -> str:
    """Return the path pattern that `step` writes, or "" if it is too general, as `{name}.md` or a directory is."""
    target = package.paths.expand_variables(step.document, step.effect.target)
    if target.startswith(("/", "~")) or target.endswith("/"):
        return ""
    path = step.document.redactor.redact_text(normalize_project_path(target), marker="*")
    return path if posixpath.splitext(path)[0].strip("*/-_.") and "$" not in path else ""
