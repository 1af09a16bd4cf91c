"""Violations of the contract's ownership matrix, which gives each file one writer."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity
from packlint.core.suggestions import did_you_mean
from packlint.project.document import AGENT
from packlint.rule import rule
lazy from packlint.analysis.contestable_steps import is_contestable
lazy from packlint.analysis.missing_writers import is_absent_script, iter_idle_owners, iter_unproduced_inputs
lazy from packlint.analysis.name_candidates import get_agent_names, get_skill_names
lazy from packlint.analysis.ownership import (
    iter_foreign_runs,
    iter_foreign_script_writes,
    iter_foreign_writes,
    may_describe_owner,
)
lazy from packlint.config.contract import Ownership
lazy from packlint.core.prefix_index import overlapping
lazy from packlint.frontends.shell.command_line import command_pattern


def _build_declaration_note(package: Package, entry: Ownership) -> Related:
    return Related(package.contract.get_value_span(*entry.pointer, "paths"), "its owner is declared here")


def _format_owners(entry: Ownership) -> str:
    return ", then ".join(map(str, entry.writers)) or "the user"


@rule("two-owners", severity=Severity.ERROR)
def check_two_owners(package: Package) -> Iterator[Finding]:
    """Two entries of the ownership matrix give one path different writers.

    Why: two writers overwrite each other. Where one hands over to the next, say so with `writers`.

    Bad:
        packlint.yaml:
            ownership:
              - {paths: [out/*.md], commands: [make notes]}
              - {paths: [out/report.*], commands: [make report]}

    Good:
        packlint.yaml:
            ownership:
              - {paths: [out/*.md], commands: [make notes]}
              - {paths: [out/report.pdf], commands: [make report]}
    """
    contract = package.contract
    globs = [(entry, index, glob) for entry in contract.ownership for index, glob in enumerate(entry.paths)]
    for earlier, later in overlapping([glob for _, _, glob in globs]):
        (first, first_index, first_glob), (second, index, glob) = globs[earlier], globs[later]
        if _format_owners(first) != _format_owners(second):
            other = Related(
                contract.get_value_span(*first.pointer, "paths", first_index), f"`{first_glob}` is declared here"
            )
            first_owners, second_owners = _format_owners(first), _format_owners(second)
            message = f"`{glob}` belongs to {second_owners}, but `{first_glob}` gives some of it to {first_owners}"
            repair = "narrow one of the two, or declare a hand-over with `writers`"
            yield Finding(contract.get_value_span(*second.pointer, "paths", index), message, repair, (other,))


@rule("unknown-owner", severity=Severity.ERROR)
def check_unknown_owner(package: Package) -> Iterator[Finding]:
    """The ownership matrix names a skill, an agent or a script that the package does not have.

    Why: after a rename, the file has no writer.

    Bad:
        packlint.yaml: {ownership: [{paths: [out/facts.json], agent: minor}]}
        agents/miner.md: Write the facts to `out/facts.json`.

    Good:
        packlint.yaml: {ownership: [{paths: [out/facts.json], agent: miner}]}
        agents/miner.md: Write the facts to `out/facts.json`.
    """
    contract = package.contract
    for writer in (writer for entry in contract.ownership for writer in entry.writers):
        for key, kind in (("skills", "skill"), ("agent", AGENT), ("run_by", AGENT)):
            find = package.find_agent if kind == AGENT else package.find_skill
            for index, name in enumerate(contract.get_strings(*writer.pointer, key)):
                if not find(name):
                    names = get_agent_names(package) if kind == AGENT else get_skill_names(package)
                    repair = did_you_mean(name, names, f"name one of the package's {kind}s")
                    yield Finding(
                        contract.get_value_span(*writer.pointer, key, index), f"there is no {kind} `{name}`", repair
                    )
        for index, command in enumerate(writer.commands):
            if is_absent_script(package, command):
                span = contract.get_value_span(*writer.pointer, "commands", index)
                message = f"the package neither ships nor runs `{command_pattern(command).program}`"
                yield Finding(span, message, "name the script as the prompts do")


@rule("foreign-write", severity=Severity.ERROR)
def check_foreign_write(package: Package) -> Iterator[Finding]:
    """A prompt orders a write, or a command that writes, that the ownership matrix gives to another.

    Why: the second writer overwrites the first, or goes round the checks that the owner makes. A write on weak
    evidence is a warning, and so is prose that may only introduce the owner's call or command.

    Bad:
        packlint.yaml: {ownership: [{paths: [out/facts.json], agent: miner}]}
        agents/miner.md: Write the facts to `out/facts.json`.
        skills/digest/SKILL.md: If a fact is missing, add it to `out/facts.json`.

    Good:
        packlint.yaml: {ownership: [{paths: [out/facts.json], agent: miner}]}
        agents/miner.md: Write the facts to `out/facts.json`.
        skills/digest/SKILL.md: If a fact is missing, call the `kit:miner` agent again.
    """
    for step, name, entry, *_ in iter_foreign_writes(package) if package.contract.ownership else ():
        is_weak = is_contestable(package, step) or may_describe_owner(package, step, entry)
        verb, severity = ("may be", Severity.WARNING) if is_weak else ("is", None)
        message = f"`{name}` {verb} ordered to write `{step.effect.target}`, which belongs to {_format_owners(entry)}"
        repair = "leave the write to its owner, or declare a hand-over with `writers`"
        read_notes = [Related(step.origin.span, "its file is read from here")] if step.parent_read else []
        yield Finding(step.span, message, repair, (_build_declaration_note(package, entry), *read_notes), severity)
    for step, name, entry, *_ in iter_foreign_script_writes(package) if package.contract.ownership else ():
        message = f"`{name}` runs a script that writes `{step.effect.target}`, which belongs to {_format_owners(entry)}"
        repair = "leave the script to the file's owner, or declare it under `commands`"
        yield Finding(step.span, message, repair, (_build_declaration_note(package, entry),))
    for step, name, entry, _, writer in iter_foreign_runs(package) if package.contract.ownership else ():
        message = f"the agent `{name}` is ordered to run {writer}, which writes `{entry.paths[0]}`"
        repair = f"leave it to a skill, or add `{name}` to `run_by`"
        yield Finding(step.span, message, repair, (_build_declaration_note(package, entry),))


@rule("idle-owner", severity=Severity.ERROR)
def check_idle_owner(package: Package) -> Iterator[Finding]:
    """A skill or agent owns a file that nothing orders it to write.

    It is an `info` if the owner's text names the file in words that may order the write.

    Why: everyone else is barred from writing the file, so it is never made.

    Bad:
        packlint.yaml: {ownership: [{paths: [out/facts.json], agent: miner}]}
        agents/miner.md: Return the facts as JSON.

    Good:
        packlint.yaml: {ownership: [{paths: [out/facts.json], agent: miner}]}
        agents/miner.md: Write the facts to `out/facts.json`.
    """
    for owner, entry, index, mention in iter_idle_owners(package) if package.contract.ownership else ():
        declaration = Related(package.contract.get_value_span(*entry.pointer, "paths", index), "declared here")
        message = f"`{owner.name}` owns `{entry.paths[index]}`, but is never ordered to write it"
        repair = "order the write, or give the file to the one who makes it"
        if mention:
            message = f"`{owner.name}` owns `{entry.paths[index]}` and names it, but is not plainly ordered to write it"
            yield Finding(mention, message, repair, (declaration,), severity=Severity.INFO)
        else:
            yield Finding(owner.key_span("name"), message, repair, (declaration,))


@rule("unproduced-input", severity=Severity.WARNING)
def check_unproduced_input(package: Package) -> Iterator[Finding]:
    """A prompt reads a file, or passes it to a command, that no one produces.

    It speaks of the files in the ownership matrix, and of others in the same folders. It is an error where the matrix
    gives the file to a command that no prompt runs. A file that its sentence locates in another repository is not
    reported.

    Why: the step fails, or picks up a file that an earlier run left behind.

    Bad:
        packlint.yaml: {ownership: [{paths: [out/facts.json], commands: [make facts]}]}
        skills/digest/SKILL.md: Read `out/facts.json`.

    Good:
        packlint.yaml: {ownership: [{paths: [out/facts.json], commands: [make facts]}]}
        skills/digest/SKILL.md: Run `make facts`, then read `out/facts.json`.
    """
    for step, path, entry in iter_unproduced_inputs(package) if package.contract.ownership else ():
        if entry:
            message = f"`{path}` is made by {_format_owners(entry)}, which no prompt or hook runs"
            related = (_build_declaration_note(package, entry),)
            yield Finding(step.span, message, "run that command first", related, Severity.ERROR)
        else:
            repair = "declare its writer in `ownership`, or mark it `external: true`"
            yield Finding(step.span, f"`{path}` is used here, but no one is known to write it", repair)
