"""Groups the significant steps of a prompt into actions, whose keys do not depend on wording."""

import posixpath
from collections.abc import Callable, Iterable
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.globs import split_glob
from packlint.core.inverted_index import InvertedIndex
from packlint.ir.facts import ALWAYS, SELF_ACTOR
from packlint.ir.instruction import SyntaxKind
from packlint.project.document import Document, find_enclosing_fence
lazy from packlint.analysis.linker import Step
lazy from packlint.frontends.shell.command_kinds import CommandKind, classify_command
lazy from packlint.frontends.shell.invocation import Invocation, parse_invocation

# These tools implement a read, a write, a run or a call, which is already a step.
_IMPLIED_TOOLS = frozenset(("Agent", "Task", "Skill", "Read", "Write", "Edit", "MultiEdit", "Bash", "Grep", "Glob"))


class Renames(NamedTuple):
    """Functions that map a name in the old revision to the name in the new revision."""

    file: Callable[[str], str] = str  # a path from the package's root
    script: Callable[[str], str] = str  # a base name
    prompt: Callable[[str], str] = str


class Action:
    """One operation of a prompt, with every step that performs it."""

    def __init__(self, type: str, name: str, actor: str, *, command: Invocation | None = None) -> None:
        self.type = type
        self.name = name
        self.actor = actor  # `SELF_ACTOR`, or the name of a subagent
        self.command = command
        self.files: frozenset[str] = frozenset()  # for a read: the shipped files, relative to the package root
        self.steps: list[Step] = []
        self.step_indexes: list[int] = []  # the index of each step in the outline

    @property
    def key(self) -> tuple[object, ...]:
        return (self.type, self.command.words if self.command else self.name, self.actor)

    @property
    def unconditional_steps(self) -> list[Step]:
        return [step for step in self.steps if step.when == ALWAYS]

    @property
    def is_always(self) -> bool:
        return any(step.when == ALWAYS for step in self.steps)

    @property
    def command_kind(self) -> CommandKind | None:
        return classify_command(self.steps[0].effect.argv) if self.command else None

    @property
    def is_ordered_in_words(self) -> bool:
        """True for an action such as "push the branch", which has no command line."""
        return all(step.effect.via == SyntaxKind.ACTION for step in self.steps)

    @property
    def is_certain(self) -> bool:
        return bool(self.steps) and self.steps[0].is_certain

    @property
    def primary_step(self) -> Step:
        """The first unconditional step, or else the first step."""
        return (self.unconditional_steps or self.steps)[0]

    @property
    def is_named_by_suffix(self) -> bool:
        """True if the prompt refers to the shipped file by a suffix of its path."""
        return bool(self.files) and self.name.endswith("/" + self.primary_step.effect.target)

    def __str__(self) -> str:
        actor_suffix = "" if self.actor == SELF_ACTOR else f" (by {self.actor})"
        name = self.primary_step.effect.target if self.is_named_by_suffix else self.name
        return self.primary_step.document.redactor.redact_text(f"{self.type} `{name}`{actor_suffix}")


def is_in_code_block(step: Step) -> bool:
    return find_enclosing_fence(step.document, step.effect.start) is not None


def normalize_project_path(written: str) -> str:
    """Return the project path `written` without its leading variables, and with `*` for each placeholder."""
    parts = split_glob(written)
    while len(parts) > 1 and parts[0] in ("*", ".."):
        parts = parts[1:]
    return "/".join(parts)


def list_proper_suffixes(path: str) -> list[str]:
    """Return `path` without its first directory, without its first two, and so on."""
    names = path.split("/")
    return ["/".join(names[start:]) for start in range(1, len(names))]


def is_same_path(first: str, second: str) -> bool:
    """Return True if `first` and `second` are equal, or one is a suffix of the other at a directory boundary."""
    return first == second or first.endswith("/" + second) or second.endswith("/" + first)


def build_action(package: Package, step: Step, renames: Renames) -> Action | None:
    effect = step.effect
    actor = effect.actor if effect.actor == SELF_ACTOR else renames.prompt(package.strip_plugin_prefix(effect.actor))
    if effect.type == "run":
        command = parse_invocation(effect.argv, renames.script)
        return command and Action("run", str(command), actor, command=command)
    if effect.type == "call":
        return Action("call", renames.prompt(package.strip_plugin_prefix(effect.target.removeprefix("/"))), actor)
    if effect.type == "ask":
        return None  # a question has no key but its words
    if effect.type == "tool":
        return None if effect.target in _IMPLIED_TOOLS else Action("tool", effect.target, actor)
    if not step.files:
        path = normalize_project_path(
            package.paths.expand_variables(step.document, effect.target).removeprefix(package.root + "/")
        )
        return Action(effect.type, path, actor) if path.strip("*/") else None
    files = [renames.file(package.relative(file)) for file in step.files]
    name = files[0] if len(files) == 1 else posixpath.join(posixpath.commonpath(files), split_glob(effect.target)[-1])
    action = Action("read", name, actor)
    action.files = frozenset(files)
    return action


def build_outline(
    package: Package, prompt: Document, renames: Renames, *, conditional_reads: bool = True
) -> list[Action]:
    """Return the actions of `prompt`, ordered by their first steps.

    An action with a certain step has only its certain steps. Any other action has its doubtful steps.
    """
    flow = package.flow(prompt, conditional_reads=conditional_reads, include_doubtful=True)
    # A write in a summary, as under "Goal" or "Outputs", is not a step.
    flow = [step for step in flow if step.effect.type != "write" or step.effect.is_explicit]
    step_actions = [(step, action) for step in flow if (action := build_action(package, step, renames))]
    block_commands = InvertedIndex(
        {action.command.words for step, action in step_actions if action.command and is_in_code_block(step)}, iter
    )
    full_paths = _map_suffixes_to_paths(action for _, action in step_actions)
    actions: dict[tuple[object, ...], Action] = {}
    for step_index, (step, action) in enumerate(step_actions):
        # A command in prose that abbreviates one in a code block is a reference to it, not a second step.
        if action.command and not is_in_code_block(step) and _is_subset_of_any(action.command.words, block_commands):
            continue
        action.name = full_paths.get((action.type, action.name), action.name)
        if step.is_certain and action.key in actions and not actions[action.key].is_certain:
            del actions[action.key]
        action = actions.setdefault(action.key, action)
        if not step.is_certain and action.is_certain:
            continue
        action.steps.append(step)
        action.step_indexes.append(step_index)
    return list(actions.values())


def _is_subset_of_any(words: frozenset[str], commands: InvertedIndex[frozenset[str]]) -> bool:
    return any(map(words.issubset, commands.iter_candidates([word] for word in words)))


def _map_suffixes_to_paths(actions: Iterable[Action]) -> dict[tuple[str, str], str]:
    paths = {(action.type, action.name) for action in actions if action.type in ("read", "write") and not action.files}
    paths_by_suffix: dict[tuple[str, str], set[str]] = {}
    for type, path in paths:
        for suffix in list_proper_suffixes(path):
            paths_by_suffix.setdefault((type, suffix), set()).add(path)
    return {
        key: max(paths_by_suffix[key]) for key in paths if len(paths_by_suffix.get(key, ())) == 1 and key[1].strip("*")
    }
