"""Compares the writes and commands of a run with the contract's ownership matrix."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from packlint.analysis.ownership import resolve_writer
from packlint.analysis.package import Package
from packlint.analysis.trace.matching import PatternKey, get_step_matcher
from packlint.analysis.trace.model import RecordedStep
from packlint.config.contract import FileWriter, Ownership
from packlint.core.memoize import once
from packlint.frontends.transcript.events import Outcome


class ForeignStep(NamedTuple):
    step: RecordedStep
    entry: Ownership
    command_writer: FileWriter | None = None  # set if `step` runs a command that owns the file


@once
def _index_entries(package: Package) -> dict[PatternKey, list[Ownership]]:
    """Map the key of each path and of each command in the matrix to its entries."""
    entries: dict[PatternKey, list[Ownership]] = {}
    for entry in package.contract.ownership:
        commands = [("run", command, "") for writer in entry.writers for command in writer.commands]
        for key in (*(("write", glob, "") for glob in entry.paths), *commands):
            entries.setdefault(key, []).append(entry)
    return entries


def _is_run_by(writer: FileWriter, keys: frozenset[PatternKey]) -> bool:
    return any(("run", command, "") in keys for command in writer.commands)


def iter_foreign_steps(package: Package, steps: list[RecordedStep]) -> Iterator[ForeignStep]:
    """Yield each successful write by an actor that does not own the file, and each command outside its `run_by`."""
    matcher, entries_by_key = get_step_matcher(package), _index_entries(package)
    for _, group in groupby(steps if entries_by_key else (), key=lambda step: step.position):
        call_steps = [step for step in group if step.outcome == Outcome.OK]
        for step in call_steps:
            if not (step.operation.type == "write" or step.actor.agent_name):
                continue
            keys = matcher.get_keys(step)
            entries = [entry for key in sorted(keys) for entry in entries_by_key.get(key, ())]
            if entries and step.operation.type == "write":
                writers = [writer for entry in entries for writer in entry.writers]
                # An owning command may write through a redirection.
                call_keys = frozenset().union(*map(matcher.get_keys, call_steps))
                owners = {owner for writer in writers for owner in resolve_writer(package, writer)}
                if owners.isdisjoint(step.actor.prompts) and not any(_is_run_by(item, call_keys) for item in writers):
                    yield ForeignStep(step, entries[0])
                continue
            for entry in entries:
                writers = [writer for writer in entry.writers if _is_run_by(writer, keys)]
                agents = {package.find_agent(name) for writer in writers for name in writer.run_by}
                if agents.isdisjoint(step.actor.prompts):
                    yield ForeignStep(step, entry, writers[0])
                    break
