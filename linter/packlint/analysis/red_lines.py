"""Matches the contract's red lines against the flow of each prompt."""

from collections.abc import Iterator
from enum import StrEnum, auto
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.prefix_index import FileIndex
from packlint.ir.facts import ALWAYS, COMMENTED, EXAMPLE, FORBIDDEN
from packlint.project.document import Document
lazy from packlint.analysis.control_flow.paths import DecisionKind, Path
lazy from packlint.analysis.paraphrases import find_section
lazy from packlint.analysis.red_line_matches import (
    Match,
    has_argument_nearby,
    index_documents,
    list_limited_prohibitions,
    list_matches,
    list_matching_paths,
)
lazy from packlint.analysis.red_line_paths import Binding, find_bypass, find_jump_over, iter_bindings
lazy from packlint.analysis.step_patterns import (
    StepIndex,
    effect_matches,
    is_declaration_pattern,
    may_match_mcp_tool,
    occurrences,
)
lazy from packlint.config.contract import RedLine, StepPattern, to_string_tuple
lazy from packlint.frontends.shell.command_line import command_pattern

_COMPONENT_DIRECTORY_GLOBS = {
    f"{kind}/{rest}" for kind in ("skills", "agents", "commands") for rest in ("**", "*", "*.md", "**/*.md")
}


class NearMissKind(StrEnum):
    CONDITIONAL = auto()
    COMMENTED = auto()
    FORBIDDEN = auto()
    EXAMPLE = auto()
    MENTIONED = auto()
    IN_CONDITIONAL_READ = auto()
    MISSING_WORD = auto()


_KINDS_BY_MODALITY: frozendict[str, NearMissKind] = frozendict(
    {COMMENTED: NearMissKind.COMMENTED, FORBIDDEN: NearMissKind.FORBIDDEN, EXAMPLE: NearMissKind.EXAMPLE}
)


class PartialMatch(NamedTuple):
    """Text that resembles a required step but does not satisfy it."""

    kind: NearMissKind
    span: Span
    missing_word: str = ""


class AbsenceKind(StrEnum):
    MISSING = auto()
    NOT_REPEATED = auto()  # the step occurs, but fewer times than it is listed
    BYPASSED = auto()  # the step occurs, but not on every path
    JUMPED_OVER = auto()  # the step has no condition, but a conditional jump passes over it
    DOUBTFUL = auto()  # only a sentence that can be read either way satisfies the step


class MissingStep(NamedTuple):
    red_line: RedLine
    document: Document
    step: StepPattern
    kind: AbsenceKind
    span: Span | None = None  # of the bypassed or doubtful match
    path: Path = ()


class ForbiddenStep(NamedTuple):
    red_line: RedLine
    step: StepPattern
    match: Match


class UnboundGlob(NamedTuple):
    red_line: RedLine
    glob: str
    glob_index: int  # into the `in` list of the contract
    document_paths: FileIndex


def find_near_miss(package: Package, document: Document, step: StepPattern) -> PartialMatch | None:
    if step.alternatives:
        return next(filter(None, (find_near_miss(package, document, other) for other in step.alternatives)), None)
    if found := occurrences(package, document, step, include_doubtful=True):
        if step.arguments and not (step.only_always and found[0].when != ALWAYS):
            return PartialMatch(NearMissKind.MISSING_WORD, found[0].span, step.arguments)
        return PartialMatch(NearMissKind.CONDITIONAL, found[0].span)
    for effect in (*document.commented_effects, *document.facts.inert):
        if effect_matches(package, document, effect, step):
            return PartialMatch(_KINDS_BY_MODALITY.get(effect.when, NearMissKind.MENTIONED), document.span_of(effect))
    for other in package.flow(document, conditional_reads=True):
        if effect_matches(package, other.document, other.effect, step):
            return PartialMatch(NearMissKind.IN_CONDITIONAL_READ, other.span)
    return _find_similar_command(package, document, step) if step.type == "run" else None


def _find_similar_command(package: Package, document: Document, step: StepPattern) -> PartialMatch | None:
    pattern = command_pattern(step.pattern)
    others = [
        other.pattern for red_line in package.contract.red_lines for other in red_line.require if other.type == "run"
    ]
    for run in package.flow(document):
        arguments = pattern.extract_arguments(run.effect.argv)
        if (
            arguments is None
            or not len(missing_words := pattern.find_missing_words(arguments)) == 1 < pattern.word_count
        ):
            continue
        if not any(command_pattern(other).matches(run.effect.argv) for other in others):
            return PartialMatch(NearMissKind.MISSING_WORD, run.span, missing_words[0])
    return None


def iter_missing_steps(package: Package) -> Iterator[MissingStep]:
    for binding in iter_bindings(package):
        for step, ordinal in binding.iter_numbered_steps():
            # With `before`, a step is required only on the paths to that step.
            is_required = step.only_always or not binding.red_line.before
            if is_required and (missing := _find_absence(binding, step, ordinal)):
                yield missing


def _find_absence(binding: Binding, step: StepPattern, ordinal: int) -> MissingStep | None:
    def build(kind: AbsenceKind, match: Match | None = None, path: Path = ()) -> MissingStep:
        return MissingStep(binding.red_line, binding.document, step, kind, match.site.span if match else None, path)

    matches = binding.list_matches(step, conditional_reads=bool(step.alternatives))
    if step.alternatives and not ordinal and (matches := matches or binding.list_residual_matches(step)):
        if (path := find_bypass(binding, step, is_strict=False)) is not None:
            return build(AbsenceKind.BYPASSED, matches[0], path)
        return None if find_bypass(binding, step, is_strict=True) is None else build(AbsenceKind.DOUBTFUL, matches[0])
    if step.only_always and not step.alternatives:
        is_on_every_arm = matches and not all(match.is_always for match in matches) and not ordinal
        if is_on_every_arm and find_bypass(binding, step, is_strict=True) is None:
            return None
        possibly_always = [match for match in matches if match.may_be_always]
        matches = [match for match in matches if match.is_always]
        if len(matches) <= ordinal < len(possibly_always):
            return build(AbsenceKind.DOUBTFUL, possibly_always[ordinal])
        paths = [find_jump_over(match) for match in matches]
        if matches and not ordinal and all(paths) and find_bypass(binding, step, is_strict=False) is not None:
            path = paths[0] or ()
            is_skipped = any(decision.kind == DecisionKind.SKIP for decision in path)
            return build(AbsenceKind.BYPASSED if is_skipped else AbsenceKind.JUMPED_OVER, matches[0], path)
    if len(matches) == ordinal:
        if not ordinal and (residual := _find_residual_match(binding, step)):
            return build(AbsenceKind.DOUBTFUL, residual)
        if not ordinal and (span := _find_command_with_described_option(binding, step)):
            return MissingStep(binding.red_line, binding.document, step, AbsenceKind.DOUBTFUL, span)
        if not ordinal and (question := _find_reworded_question(binding, step)):
            return build(AbsenceKind.DOUBTFUL, question)
        return build(AbsenceKind.NOT_REPEATED if ordinal else AbsenceKind.MISSING)
    doubtful = [match for match in matches if not match.is_certain]
    return build(AbsenceKind.DOUBTFUL, doubtful[0]) if len(matches) - len(doubtful) == ordinal else None


def _find_residual_match(binding: Binding, step: StepPattern) -> Match | None:
    """Return text that may order `step`, of which the flow has no match that the red line accepts."""
    matches = binding.list_matches(step, conditional_reads=True)
    if in_reference := [match for match in matches if match.may_be_always]:
        return in_reference[0]
    if step.type not in ("run", "tool") and any(not match.links for match in matches):
        return None  # any other occurrence of the name refers to the conditional step
    residual = binding.list_residual_matches(step)
    if not residual and binding.red_line.follow_calls:
        residual = _list_matches_in_named_components(binding, step)
    if not (residual or step.alternatives):
        residual = list_limited_prohibitions(binding.package, binding.document, step)
    return next((match for match in residual if match.is_always or not step.only_always), None)


def _list_matches_in_named_components(binding: Binding, step: StepPattern) -> list[Match]:
    """Return the live text that names a component whose flow has `step`, and so may call it."""
    package, red_line = binding.package, binding.red_line
    return [
        match
        for callee in package.prompts
        if callee is not binding.document and list_matches(package, callee, red_line, step)
        for match in binding.list_residual_matches(StepPattern((), "call", callee.name))
    ]


def _find_command_with_described_option(binding: Binding, step: StepPattern) -> Span | None:
    """Return a command that lacks only options of `step` that its paragraph gives, as in "the same with `--all`"."""
    if step.type != "run":
        return None
    pattern = command_pattern(step.pattern)
    for run in binding.package.flow(binding.document, include_doubtful=True):
        arguments = pattern.extract_arguments(run.effect.argv)
        missing_words = [] if arguments is None else pattern.find_missing_words(arguments)
        if missing_words and all(
            word.startswith("-") and has_argument_nearby(run.document, run.effect.start, f"`{word}`")
            for word in missing_words
        ):
            return run.span
    return None


def _find_reworded_question(binding: Binding, step: StepPattern) -> Match | None:
    """Return an unconditional question between the neighbours of `step` in an ordered red line.

    A rewording may lose the words that the regex of an `ask` expects, and keep the question.
    """
    require = binding.red_line.require
    if step.type != "ask" or not binding.red_line.ordered or len(require) == 1:
        return None
    index = require.index(step)
    earlier, later = (
        [match.rank for other in others for match in binding.list_matches(other)]
        for others in (require[max(index - 1, 0) : index], require[index + 1 : index + 2])
    )
    any_question = step._replace(pattern="*")
    others = (other for other in require if other.type == "ask" and other != step)
    claimed = {find_section(*match.site[:2]) for other in others for match in binding.list_matches(other)}
    for match in (*binding.list_matches(any_question), *binding.list_residual_matches(any_question)):
        is_between = (not earlier or min(earlier) < match.rank) and (not later or match.rank < min(later))
        if is_between and match.may_be_always and find_section(*match.site[:2]) not in claimed:
            return match
    return None


def iter_forbidden_steps(package: Package) -> Iterator[ForbiddenStep]:
    red_lines = [red_line for red_line in package.contract.red_lines if red_line.forbid]
    if not red_lines:
        return
    documents = index_documents(package)
    bound_paths = [dict.fromkeys(list_matching_paths(package, red_line)) for red_line in red_lines]
    # A forbidden step is reachable through a conditional read too.
    flow_steps = [
        (path, step)
        for path in dict.fromkeys(path for paths in bound_paths for path in paths)
        for step in package.flow(documents[path], conditional_reads=True)
    ]
    index = StepIndex(package, [step for _, step in flow_steps])
    for red_line, paths in zip(red_lines, bound_paths, strict=True):
        for step in red_line.forbid:
            candidates = paths
            is_bare_program = step.type == "run" and " " not in step.pattern  # may match outside the certain set
            is_outside_flow = may_match_mcp_tool(step) or is_declaration_pattern(step) or is_bare_program
            is_indexed = step.type not in ("says", "any") and not is_outside_flow
            if is_indexed and not red_line.follow_calls:
                matching_paths = (flow_steps[step_index][0] for step_index in index.matching(step))
                candidates = dict.fromkeys(path for path in matching_paths if path in paths)
            for path in candidates:
                for match in list_matches(package, documents[path], red_line, step, conditional_reads=True):
                    if match.is_ordered and (match.is_always or not step.only_always):
                        yield ForbiddenStep(red_line, step, match)


def iter_unbound_globs(package: Package) -> Iterator[UnboundGlob]:
    """Yield each glob in a red line's `in` that matches no document."""
    if not package.contract.red_lines:
        return
    files = FileIndex(package.relative(document.path) for document in (*package.components, *package.references))
    for red_line in package.contract.red_lines:
        unmatched = [glob for glob in red_line.files if not files.has_match(glob)]
        for glob in unmatched:
            # `agents/**` next to a matching glob is valid in a plugin that has no agents yet.
            if glob not in _COMPONENT_DIRECTORY_GLOBS or len(unmatched) == len(red_line.files):
                declared = to_string_tuple(package.contract.get(*red_line.pointer, "in"))
                yield UnboundGlob(red_line, glob, declared.index(glob) if glob in declared else 0, files)
