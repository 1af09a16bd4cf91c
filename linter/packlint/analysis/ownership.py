"""Attributes each read, write and command to its actor, and compares them with the contract's ownership matrix."""

from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.ir.facts import SELF_ACTOR, Effect
from packlint.ir.operations import MentionPath
from packlint.ir.values import parse_value
from packlint.project.document import AGENT, Document
lazy from packlint.analysis.addressees import has_pronoun_subject
lazy from packlint.analysis.announcements import is_in_procedure_overview
lazy from packlint.analysis.control_flow.program import StepLocation
lazy from packlint.analysis.described_writes import is_labelled_with_command, may_cite_source
lazy from packlint.analysis.linker import Step, find_enclosing_heading
lazy from packlint.analysis.paraphrases import (
    find_prose_sentence,
    has_wording,
    mask_code,
)
lazy from packlint.analysis.scripts.reachability import locate_script
lazy from packlint.analysis.scripts.summaries import Script, get_script
lazy from packlint.analysis.step_patterns import StepIndex
lazy from packlint.config.contract import FileWriter, Ownership, StepPattern
lazy from packlint.ir.script import AccessMode

_NAMED_ARGUMENT = compile_lazily(r"\w=[`\"]?$")
_USAGE_TITLE = compile_lazily(r"(?i)usage|synopsis|使用方[式法]|用法")


class AttributedStep(NamedTuple):
    step: Step
    actor: Document | None  # None for an agent from outside the package
    name: str


class ForeignWrite(NamedTuple):
    step: Step
    actor_name: str
    entry: Ownership
    actor: Document | None  # None for an agent from outside the package
    command_writer: FileWriter | None = None  # set if `step` runs a command that owns the file


@once
def list_attributed_steps(package: Package) -> list[AttributedStep]:
    """Return the possible set. A rule that reports a step must check `Step.is_certain`."""
    return [
        _attribute_step(package, prompt, step)
        for prompt in (package.prompts if package.contract.ownership else ())
        for step in package.flow(prompt, conditional_reads=True, include_doubtful=True)
        if step.effect.type in ("read", "write", "run")
    ]


def _attribute_step(package: Package, prompt: Document, step: Step) -> AttributedStep:
    actor = prompt if step.actor == SELF_ACTOR else package.find_agent(step.actor)
    return AttributedStep(step, actor, actor.name if actor else step.actor)


@once
def _index_attributed_steps(package: Package) -> StepIndex:
    return StepIndex(package, [attributed.step for attributed in list_attributed_steps(package)])


def find_run_indexes(package: Package, *commands: str) -> set[int]:
    """Return the indexes of the attributed steps that run one of `commands`."""
    return {
        index
        for command in commands
        for index in _index_attributed_steps(package).matching(StepPattern((), "run", command))
    }


def build_mention_step(step: Step, path: str) -> Step:
    """Return a copy of `step` whose effect is a mention of `path`."""
    return step._replace(effect=Effect(step.effect.instruction._replace(operation=MentionPath(parse_value(path)))))


def resolve_writer(package: Package, writer: FileWriter) -> list[Document | None]:
    return [package.find_agent(writer.agent)] if writer.agent else [*map(package.find_skill, writer.skills)]


def is_same_writer(owner: Document | None, actor: Document | None) -> bool:
    """Return whether `actor` is `owner`. A command and a skill with the same name are one writer."""
    if owner is None or actor is None:
        return False
    return owner is actor or (AGENT not in (owner.kind, actor.kind) and owner.name == actor.name)


def map_ownership_entries(package: Package, steps: StepIndex) -> dict[int, list[Ownership]]:
    """Map each index in `steps` to the ownership entries that cover the path it writes or mentions."""
    entries_by_index: dict[int, list[Ownership]] = {}
    for entry in package.contract.ownership:
        for index in {index for glob in entry.paths for index in steps.matching(StepPattern((), "write", glob))}:
            entries_by_index.setdefault(index, []).append(entry)
    return dict(sorted(entries_by_index.items()))


def find_run_script(package: Package, step: Step) -> Script | None:
    location = locate_script(package, step.document, step.effect.argv) if step.effect.argv else None
    return get_script(package, location[1]) if location else None


def iter_foreign_writes(package: Package) -> Iterator[ForeignWrite]:
    """Yield each explicit write by an actor that does not own the file."""
    attributed_steps = list_attributed_steps(package)
    for index, entries in map_ownership_entries(package, _index_attributed_steps(package)).items():
        step, actor, name = attributed_steps[index]
        owners = (owner for entry in entries for writer in entry.writers for owner in resolve_writer(package, writer))
        # A prompt that includes the owner's file carries out the owner's steps.
        included = step.document if step.parent_read and step.actor == SELF_ACTOR else None
        is_owner = any(is_same_writer(owner, actor) or is_same_writer(owner, included) for owner in owners)
        if (
            step.is_certain
            and step.effect.is_explicit
            and not (is_owner or _is_call_argument(step) or _is_in_overview(step))
        ):
            yield ForeignWrite(step, name, entries[0], actor)


def may_describe_owner(package: Package, step: Step, entry: Ownership) -> bool:
    """Return whether the write `step` is prose that may only say what an owner of `entry` is about to do.

    It then follows a call of the owner and a colon, is labelled with the owner's command, precedes the first run of
    that command in its file, or is in an overview of a prompt that names it. It may also only cite the owner's file.
    """
    document, start = step.document, step.effect.start
    sentence = find_prose_sentence(document, start)
    if not sentence or step.effect.via not in ("code", "bare"):
        return False
    owners = {owner for writer in entry.writers for owner in resolve_writer(package, writer) if owner}
    for call in document.facts.possible:
        is_in_sentence = call.type == "call" and sentence[0] <= call.start < start
        is_elaborated = is_in_sentence and has_wording("[:：]", mask_code(document.text[call.end + 1 : start]))
        if is_elaborated and (package.find_agent(call.target) or package.find_skill(call.target)) in owners:
            return True
    if has_pronoun_subject(document, start, {owner.name for owner in owners}):
        return True
    commands = [command for writer in entry.writers for command in writer.commands]
    if is_labelled_with_command(document, start, commands) or may_cite_source(document, step.effect):
        return True
    runs = (list_attributed_steps(package)[index].step for index in find_run_indexes(package, *commands))
    if is_in_procedure_overview(StepLocation.from_step(step)) and any(name in document.text for name in commands):
        return True
    return start < min((run.effect.start for run in runs if run.document is document), default=0)


def _is_in_overview(step: Step) -> bool:
    """Return whether `step` is prose that describes a prompt with sections: its opening line, or its usage."""
    document, start = step.document, step.effect.start
    headings = document.facts.headings
    heading = find_enclosing_heading(step)
    if heading is None or len(headings) < 2 or step.effect.via not in ("code", "bare"):
        return False
    is_opening = (
        heading.level == 1 and heading is headings[0] and document.line(start) - document.line(heading.start) < 3
    )
    return is_opening or bool(_USAGE_TITLE.fullmatch(heading.title))


def _is_call_argument(step: Step) -> bool:
    """Return whether the path of `step` is the value of a named argument in prose, as in "output=`a.md`"."""
    start = step.effect.start
    is_value = _NAMED_ARGUMENT.search(step.document.text, max(start - 4, 0), start)
    return bool(is_value) and step.effect.via in ("code", "bare")


def iter_undeclared_writes(package: Package, prompts: list[Document]) -> Iterator[AttributedStep]:
    """Yield each explicit write in `prompts` to a path that no ownership entry covers."""
    writes = [
        _attribute_step(package, prompt, step)
        for prompt in prompts
        for step in package.flow(prompt, conditional_reads=True)
        if step.effect.type == "write" and step.effect.is_explicit and step.effect.target
    ]
    steps = [write.step for write in writes]
    covered = map_ownership_entries(package, StepIndex(package, steps)) if package.contract.ownership else {}
    return (write for index, write in enumerate(writes) if index not in covered)


def iter_foreign_script_writes(package: Package) -> Iterator[ForeignWrite]:
    """Yield a step for each file that a script writes, if its actor does not own the file and no command does.

    A script with sub-commands is skipped, because its summary does not say which of them writes.
    """
    if all(any(writer.commands for writer in entry.writers) for entry in package.contract.ownership):
        return
    writes = [
        AttributedStep(build_mention_step(step, file.path), actor, name)
        for step, actor, name in list_attributed_steps(package)
        if step.is_certain and (script := find_run_script(package, step)) and not script.summary.commands
        for file in script.summary.files
        if file.mode == AccessMode.WRITE and "{" not in file.path
    ]
    for index, entries in map_ownership_entries(package, StepIndex(package, [item.step for item in writes])).items():
        step, actor, name = writes[index]
        writers = [writer for entry in entries for writer in entry.writers]
        if not any(writer.commands or actor in resolve_writer(package, writer) for writer in writers):
            yield ForeignWrite(step, name, entries[0], actor)


def iter_foreign_runs(package: Package) -> Iterator[ForeignWrite]:
    """Yield each run of an owning command by an agent that is not in its `run_by`."""
    reported: set[int] = set()
    for entry in package.contract.ownership:
        runs = [(writer, find_run_indexes(package, *writer.commands)) for writer in entry.writers]
        for index in sorted({index for _, indexes in runs for index in indexes} - reported):
            step, actor, name = list_attributed_steps(package)[index]
            writers = [writer for writer, indexes in runs if index in indexes]
            may_run = any(actor is package.find_agent(agent) for writer in writers for agent in writer.run_by)
            if step.is_certain and not may_run and (actor is None or actor.kind == AGENT):
                reported.add(index)
                yield ForeignWrite(step, name, entry, actor, writers[0])
