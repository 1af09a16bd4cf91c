"""Converts a prompt's calls, gates and outputs to the patterns of a red line."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from functools import cache

from packlint.analysis.control_flow.program import find_callee
from packlint.analysis.linker import Step, find_enclosing_heading
from packlint.analysis.outline import Action, Renames, build_outline, is_in_code_block
from packlint.analysis.package import Package
from packlint.analysis.paraphrases import has_wording, mask_code
from packlint.analysis.sentences import split_sentence
from packlint.analysis.step_patterns import occurrences
from packlint.commands.init.ownership import is_main_output
from packlint.config.contract import StepPattern
from packlint.core.diagnostics import Span
from packlint.core.file_types import SCRIPT_SUFFIXES
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.frontends.shell.command_kinds import CommandKind, find_command_kind
from packlint.frontends.shell.invocation import Invocation
from packlint.ir.facts import ALWAYS, SELF_ACTOR
from packlint.ir.operations import CallComponent
from packlint.project.document import Document

_OUTPUT_FORMAT_FLAGS = frozenset(("--format", "--quiet", "-q", "--verbose", "-v", "--color", "--no-color", "--limit"))
_DEFAULT_OPTION_COUNT = 2
_MODE_ARGUMENT = compile_lazily(r"(?a)(?<![\w/-])(?:--[a-z][\w-]*|[a-z]+:[a-z][\w-]*)")


def build_required_steps(package: Package, prompt: Document) -> list[StepPattern]:
    """Return patterns for the unconditional calls, gates and outputs of `prompt`, in order."""
    actions = build_outline(package, prompt, Renames(), conditional_reads=False)
    flow = package.flow(prompt)
    action_spans = {step.span for action in actions for step in action.unconditional_steps}
    spans_with_utilities = action_spans | {step.span for step in flow if step.when == ALWAYS and is_in_code_block(step)}

    @cache
    def find_matches(pattern: StepPattern) -> tuple[set[Span], tuple[int, ...]]:
        """Return the spans of the unconditional matches of `pattern`, and the position of its first match."""
        found = occurrences(package, prompt, pattern)
        return {occurrence.span for occurrence in found if occurrence.when == ALWAYS}, found[
            0
        ].position if found else ()

    positions = {}
    for action in actions:
        if action.is_always and action.is_certain and _is_significant(package, action):
            competing_spans = (
                spans_with_utilities if is_in_code_block(action.primary_step) and action.command else action_spans
            )
            own_spans = {step.span for step in action.steps}
            for text in _iter_candidate_patterns(action):
                # A wildcard in place of a credential still matches the step, also after the credential is rotated.
                redacted = action.primary_step.document.redactor.redact_text(text, marker="*")
                pattern = StepPattern(
                    (), action.type, re.sub(r"\*+", "*", redacted) if redacted != text else text, only_always=True
                )
                spans, position = find_matches(pattern)
                # A pattern that also matches another step would still pass after this step is deleted.
                if not spans.isdisjoint(own_spans) and not any(
                    span in competing_spans and span not in own_spans for span in spans
                ):
                    positions[pattern._replace(arguments=_find_mode_argument(action))] = position
                    break
    return sorted(positions, key=positions.__getitem__)


def build_test_step(package: Package, prompt: Document) -> list[StepPattern]:
    """Return one pattern that matches each test command of `prompt`, or no pattern if it names none."""
    patterns = [StepPattern((), "run", command) for command in _list_test_commands(package, prompt)]
    return [join_alternatives(patterns)] if patterns else []


def join_alternatives(patterns: list[StepPattern]) -> StepPattern:
    return StepPattern((), "any", "", alternatives=tuple(patterns)) if len(patterns) > 1 else patterns[0]


def _list_test_commands(package: Package, prompt: Document) -> list[str]:
    matches = (find_command_kind(step.effect.argv) for step in package.flow(prompt))
    return list(dict.fromkeys(pattern for pattern, kind in filter(None, matches) if kind is CommandKind.TEST))


def _is_significant(package: Package, action: Action) -> bool:
    """Return whether the prompt's own text orders `action`, and it is a step of the workflow, not a means to one."""
    step = action.primary_step
    if action.actor != SELF_ACTOR or step.parent_read:
        return False
    if action.command:
        is_shipped_script = action.command.program in _collect_script_names(package)
        is_gate = action.command_kind is CommandKind.TEST and len(_list_test_commands(package, step.document)) == 1
        is_publication = action.command_kind in (CommandKind.PUSH, CommandKind.MERGE)
        is_literal = step.effect.is_explicit and not action.is_ordered_in_words
        return is_literal and (is_shipped_script or is_gate or is_publication)
    if action.type == "call":
        is_call = step.effect.is_explicit and find_callee(package, step) not in (None, step.document)
        return is_call and not _may_be_advice(step)
    return action.type == "write" and is_main_output(package, step)


def _may_be_advice(call: Step) -> bool:
    """Return whether `call` may tell the reader what to use, as help text, a scope note or a deprecation does."""
    document, offset = call.document, call.effect.start
    heading = find_enclosing_heading(call)
    if document.name == "help" or (heading and has_wording("<help_title>|<pointer_title>", heading.title)):
        return True
    prefix, suffix = split_sentence(document, offset, call.effect.end)
    # The user types a slash command. The model is told to invoke a skill.
    is_typed = "/" in document.text[max(offset - 1, 0) : offset + 2]
    is_invoked = has_wording(r"\b(?:skill|invoke|call|delegate)|调用|技能", mask_code(prefix + suffix))
    is_redirection = has_wording(r"<negation>|\binstead\b|<dismissal>", mask_code(prefix)) or has_wording(
        r"^[^.,;]{0,20}\binstead\b", suffix
    )
    return (is_typed and not is_invoked) or is_redirection


@once
def _collect_script_names(package: Package) -> set[str]:
    paths = package.tree.walk(package.root)
    scripts = (path for path in paths if path.endswith(SCRIPT_SUFFIXES) or "/scripts/" in f"/{package.relative(path)}")
    return set(map(posixpath.basename, scripts))


def _find_mode_argument(action: Action) -> str:
    """Return the first literal `key:value` or flag that the call `action` passes, or an empty string."""
    operation = action.primary_step.effect.instruction.operation
    match = _MODE_ARGUMENT.search(operation.arguments) if isinstance(operation, CallComponent) else None
    return match[0] if match and not action.primary_step.document.contains_secret() else ""


def _iter_candidate_patterns(action: Action) -> Iterator[str]:
    """Yield patterns that match `action`, from the least specific to the most specific."""
    if action.command is None:
        if not action.name.endswith("*"):  # a directory is too general for a pattern
            yield action.name
    elif _is_literal_command(action.command):
        if known_command := find_command_kind(action.primary_step.effect.argv):
            yield known_command[0]
        significant_options = [part for part in action.command.literal_options if part[0] not in _OUTPUT_FORMAT_FLAGS]
        default_options = [
            part for part in significant_options if "." not in part[-1] or not action.command.subcommands
        ][:_DEFAULT_OPTION_COUNT]
        for options in (default_options, significant_options, action.command.options):
            yield _format_command_pattern(action, {word for part in options for word in part})


def _is_literal_command(command: Invocation) -> bool:
    """Return False if the program is a variable or the command has `--help`."""
    return re.fullmatch(r"[\w.-]+", command.program) is not None and "--help" not in command.words


def _format_command_pattern(action: Action, selected_words: set[str]) -> str:
    assert action.command
    argv = [part for word in action.primary_step.effect.argv for part in word.split("=", 1)]
    # An `Invocation` retains only the base name of a path.
    words = [word for part in action.command.options if set(part) <= selected_words for word in part if word != "*"]
    words = [word if word in argv or word.startswith("-") else f"*{word}*" for word in words]
    quoted = (word if _is_one_word(word) else shlex.quote(word) for word in words)
    return " ".join((action.command.name, *quoted))


def _is_one_word(word: str) -> bool:
    return bool(word) and not any(char in word for char in " \t\n'\"\\")
