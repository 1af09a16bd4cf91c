"""Finds the files of the ownership matrix that nothing writes: idle owners, absent scripts and unproduced inputs."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.prefix_index import FileIndex
from packlint.ir.facts import EXAMPLE, FORBIDDEN, MENTIONED, Effect
from packlint.project.document import Document
lazy from packlint.analysis.linker import Step
lazy from packlint.analysis.ownership import (
    build_mention_step,
    find_run_indexes,
    find_run_script,
    is_same_writer,
    list_attributed_steps,
    map_ownership_entries,
    resolve_writer,
)
lazy from packlint.analysis.paraphrases import (
    find_prose_sentence,
    get_clause_prefix,
    has_wording,
    is_dismissed,
    mask_code,
)
lazy from packlint.analysis.residual.files import iter_possible_write_ranges
lazy from packlint.analysis.scripts.file_access import list_written_paths
lazy from packlint.analysis.scripts.reachability import list_script_entries
lazy from packlint.analysis.step_patterns import StepIndex, WrittenPaths, matches_target
lazy from packlint.analysis.text_context import split_line
lazy from packlint.config.contract import Ownership, StepPattern
lazy from packlint.frontends.shell.command_line import command_pattern, find_program_indexes, get_program_name

_OUTPUT_FLAG = compile_lazily(r"-o$|--.*(?:out|dest|save|report|log|write|to$)")
_DEFINITION = compile_lazily(r"\W*\w+_\w+`?\s*[:：=]")  # of a variable, through which a later step may write
_PARAMETER = compile_lazily(r"\W*(?:`[\w$<>{}-]+`|\w+_\w+)\**\s*[:：=|(（—–-]")
_LATER_CLAUSE = compile_lazily(r"\b(?:and|then) (?!`)|并|然后|再")
_FILE_ARGUMENT = compile_lazily(r"[^\s=]+/[^\s/]+\.\w{1,8}")


class IdleOwner(NamedTuple):
    owner: Document
    entry: Ownership
    path_index: int  # into `entry.paths`
    mention: Span | None  # live text of `owner` that names the path, and so may order the write


class UnproducedInput(NamedTuple):
    step: Step
    path: str
    entry: Ownership | None  # None if the matrix covers only other files in the directory of `path`


def is_absent_script(package: Package, command: str) -> bool:
    """Return whether `command` names a script that `package` neither ships nor runs."""
    program = command_pattern(command).program
    if "." not in program:
        return False
    return not (_index_run_programs(package).has_match(program) or _index_shipped_names(package).has_match(program))


@once
def _index_run_programs(package: Package) -> FileIndex:
    lines = (attributed.step.effect.argv for attributed in list_attributed_steps(package))
    return FileIndex({get_program_name(argv[index]) for argv in lines for index in find_program_indexes(argv)})


@once
def _index_shipped_names(package: Package) -> FileIndex:
    return FileIndex({posixpath.basename(path) for path in package.tree.walk(package.root)})


def iter_idle_owners(package: Package) -> Iterator[IdleOwner]:
    """Yield each skill or agent that owns a path and has no step that writes it."""
    writes = [
        (step, attributed.actor)
        for attributed in list_attributed_steps(package)
        for step in (*_expand_write_step(attributed.step), *_list_script_writes(package, attributed.step))
    ]
    written = StepIndex(package, [step for step, _ in writes])
    for entry in package.contract.ownership:
        members = (member for writer in entry.writers for member in resolve_writer(package, writer))
        owners = [member for member in members if member and not package.is_excluded(member.path)]
        for index, glob in enumerate(entry.paths) if owners else ():
            actors = {writes[step_index][1] for step_index in written.matching(StepPattern((), "write", glob))}
            for owner in owners:
                if not any(is_same_writer(owner, actor) for actor in actors):
                    yield IdleOwner(owner, entry, index, _find_possible_write(package, owner, glob))


def _expand_write_step(step: Step) -> Iterator[Step]:
    """Yield `step` if it is a write and, if its target is a directory, a step for each file name in its document."""
    if step.effect.type != "write":
        return
    yield step
    if (directory := step.effect.target).endswith("/"):
        effects = (*step.document.facts.possible, *step.document.facts.inert)
        names = {effect.target for effect in effects if effect.type in ("mention", "write")}
        yield from (build_mention_step(step, directory + name) for name in names if "/" not in name)


def _list_script_writes(package: Package, step: Step) -> list[Step]:
    """Return a step for each path that the script which `step` runs may write."""
    script = find_run_script(package, step)
    return [build_mention_step(step, path) for path in list_written_paths(package, script)] if script else []


def _find_possible_write(package: Package, owner: Document, glob: str) -> Span | None:
    """Return text of `owner` that names a path of `glob`, and neither plainly reads it nor dismisses it."""
    effects = [
        effect
        for effect in (*owner.facts.possible, *owner.facts.inert)
        if effect.type in ("mention", "read", "write") and matches_target(package, owner, effect.target, glob)
    ]
    for effect in effects:
        is_read = effect.type == "read" and effect.is_certain and effect.is_stated and effect.when != MENTIONED
        is_read &= "weak_verb_frame" not in effect.instruction.evidence.cues
        is_definition = _DEFINITION.match(split_line(owner, effect.start, effect.end)[0])
        is_live = effect.when not in (EXAMPLE, FORBIDDEN) and not is_dismissed(owner, effect.start)
        # The words before a redirect are those of its command, and no verb of the sentence.
        is_redirect = effect.type == "write" and effect.via == "shell"
        prefix = "" if is_redirect else get_clause_prefix(owner.text, effect.start)
        is_read = (is_read or has_wording(r"<reading>|\breturn|返回", prefix)) and not has_wording(
            "<write_paraphrase>", prefix
        )
        if (is_live and (is_definition or not is_read)) or _is_output_parameter_value(owner, effect):
            return owner.span_of(effect)
    if bounds := next(iter_possible_write_ranges(package, owner, glob), None):
        return owner.span(*bounds)
    titles = (heading for heading in owner.facts.headings if posixpath.basename(glob) in heading.title)
    return next((owner.span(heading.start, heading.start) for heading in titles), None)


def _is_output_parameter_value(owner: Document, effect: Effect) -> bool:
    """Return whether `effect` is the sample value of an output parameter: "`out_path`: the output, such as `a.csv`"."""
    prefix = split_line(owner, effect.start, effect.end)[0]
    if effect.when != EXAMPLE or not _PARAMETER.match(prefix) or is_dismissed(owner, effect.start):
        return False
    return has_wording("<write_paraphrase>", prefix.replace("_", " ").replace("`", " "))


def iter_unproduced_inputs(package: Package) -> Iterator[UnproducedInput]:
    """Yield each input file, in a directory of the matrix, that no step or hook produces."""
    steps, matrix, paths = (
        [attributed.step for attributed in list_attributed_steps(package)],
        package.contract.ownership,
        package.paths,
    )
    inputs = [
        (step, path)
        for step in steps
        for path in _iter_input_paths(step)
        if step.is_certain and not paths.resolve(step.document, path).files
    ]
    if not inputs:
        return
    covered = map_ownership_entries(
        package, StepIndex(package, [build_mention_step(step, path) for step, path in inputs])
    )
    is_produced = {entry: _is_produced(package, entry) for entry in matrix}
    written = WrittenPaths(
        paths.expand_variables(step.document, step.effect.target) for step in steps if step.effect.type == "write"
    )
    scripts = dict.fromkeys(entry.script for entry in list_script_entries(package))
    input_paths = WrittenPaths(path for _, path in inputs if "/" in path)
    directories = {posixpath.dirname(glob) for entry in matrix for glob in entry.paths} - {""}
    governed = {
        path for directory in directories if "**" not in directory for path in input_paths.named_by(f"{directory}/*")
    }
    for index, (step, path) in enumerate(inputs):
        name = posixpath.basename(path)
        if _is_in_other_repository(step):
            continue
        if entries := covered.get(index):
            if not any(is_produced[entry] for entry in entries):
                yield UnproducedInput(step, path, entries[0])
        elif path in governed and "*" not in name and not written.named_by(name):
            script_paths = (path for script in scripts for path in list_written_paths(package, script))
            if not WrittenPaths(script_paths).named_by(name):
                yield UnproducedInput(step, path, None)


def _is_produced(package: Package, entry: Ownership) -> bool:
    """Return False if only commands write `entry` and none is run. `iter_idle_owners` covers other writers."""
    if not entry.writers or not all(writer.commands for writer in entry.writers):
        return True
    commands = [command for writer in entry.writers for command in writer.commands]
    hook_text = " ".join(str(hook.handler) for hook in package.hooks)
    is_run_by_hook = any(
        command_pattern(command).program in hook_text and len(command.split()) == 1 for command in commands
    )
    return is_run_by_hook or bool(find_run_indexes(package, *commands))


def _iter_input_paths(step: Step) -> Iterator[str]:
    effect = step.effect
    if effect.type == "read" and effect.is_explicit:
        yield effect.target
    for flag, word in zip(effect.argv, effect.argv[1:], strict=False):
        flag, _, value = word.partition("=") if word.startswith("--") else (flag, "", word)
        if flag.startswith("--") and not _OUTPUT_FLAG.match(flag) and _FILE_ARGUMENT.fullmatch(value):
            yield value


def _is_in_other_repository(step: Step) -> bool:
    """Return whether the sentence of `step` locates its file elsewhere, as in "upstream repository"."""
    sentence = find_prose_sentence(step.document, step.effect.start)
    if sentence is None:
        return False
    text = step.document.text
    # A later clause, as in "and compare it with the upstream repository", does not locate the file.
    boundary = _LATER_CLAUSE.search(text, step.effect.end, sentence[1])
    end = boundary.start() if boundary else sentence[1]
    return has_wording("<other_repository>", mask_code(text[sentence[0] : end]))
