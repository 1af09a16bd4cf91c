"""What the contract expects of a run of one prompt."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.analysis.red_line_matches import index_documents, list_bound_documents, list_matching_paths
from packlint.analysis.red_line_paths import Binding, find_bypass
from packlint.analysis.trace.matching import PatternKey, collect_pattern_keys
from packlint.config.contract import RedLine, StepPattern
from packlint.core.diagnostics import Span
from packlint.core.memoize import once
from packlint.ir.facts import SELF_ACTOR
from packlint.project.document import REFERENCE, Document


class ExpectedStep(NamedTuple):
    pattern: StepPattern
    keys: frozenset[PatternKey]
    ordinal: int  # zero-based: a step that is listed twice needs two matches
    is_mandatory: bool  # False if the prompt has a path that omits it
    is_certain: bool  # False if the contract may allow a run to omit it all the same
    is_delegated: bool  # the prompt gives it to a subagent
    span: Span | None  # where the prompt orders it
    offset: int | None  # in the bound document: of the step, or of the read or call that leads to it


class Expectation(NamedTuple):
    """One red line applied to one document. A `says` step is about the prompt's text, so it is omitted."""

    red_line: RedLine
    document: Document
    required: tuple[ExpectedStep, ...]
    forbidden: tuple[ExpectedStep, ...]
    before: ExpectedStep | None


def get_expectations(package: Package, document: Document) -> list[Expectation]:
    return _get_expectation_cache(package)(document)


@once
def _get_expectation_cache(package: Package) -> Callable[[Document], list[Expectation]]:
    return cache(partial(_build_expectations, package))


def _build_expectations(package: Package, document: Document) -> list[Expectation]:
    expectations = []
    for red_line in package.contract.red_lines:
        matching = [index_documents(package)[path] for path in list_matching_paths(package, red_line)]
        bound = list_bound_documents(package, red_line) or [item for item in matching if item.kind != REFERENCE]
        if document not in (bound or matching):
            continue
        binding = Binding(package, red_line, document)
        required = tuple(
            _build_expected_step(binding, step, ordinal, is_required=True)
            for step, ordinal in binding.iter_numbered_steps()
            if not _is_about_text(step)
        )
        forbidden = tuple(_build_expected_step(binding, step) for step in red_line.forbid if step.type != "says")
        before = _build_expected_step(binding, red_line.before) if red_line.before else None
        expectations.append(Expectation(red_line, document, required, forbidden, before))
    return expectations


def _is_about_text(pattern: StepPattern) -> bool:
    return any(leaf.type == "says" for leaf in pattern.alternatives or (pattern,))


def _build_expected_step(
    binding: Binding, pattern: StepPattern, ordinal: int = 0, *, is_required: bool = False
) -> ExpectedStep:
    matches = list(binding.list_matches(pattern, conditional_reads=True))
    if not is_required or pattern.exemption or (binding.red_line.before and not pattern.only_always):
        is_mandatory = False
    elif pattern.only_always or pattern.alternatives or not matches:
        is_mandatory = True
    else:
        is_repeated = not ordinal or sum(match.is_always for match in matches) > ordinal
        is_mandatory = is_repeated and find_bypass(binding, pattern, is_strict=False) is None
    matches.sort(key=lambda match: not match.is_certain)
    spans = [match.site.span for match in matches]
    flow = binding.package.flow(binding.document, conditional_reads=True, include_doubtful=True)
    is_delegated = any(step.actor != SELF_ACTOR and step.span in spans for step in flow)
    own_match = matches[min(ordinal, len(matches) - 1)] if matches else None
    span, offset = (own_match.site.span, own_match.chain[0].start) if own_match else (None, None)
    is_certain = is_mandatory and _is_certainly_required(binding, pattern, has_matches=bool(matches))
    keys = collect_pattern_keys(pattern)
    return ExpectedStep(pattern, keys, ordinal, is_mandatory, is_certain, is_delegated, span, offset)


def _is_certainly_required(binding: Binding, pattern: StepPattern, *, has_matches: bool) -> bool:
    if pattern.only_always or pattern.alternatives:
        return not has_matches or find_bypass(binding, pattern, is_strict=False) is None
    # Where the contract marks other steps of the prompt `when: always`, this one may have an unparsed condition.
    return not any(
        step.only_always
        for red_line in binding.package.contract.red_lines
        if binding.document in list_bound_documents(binding.package, red_line)
        for step in red_line.require
    )


def may_order_step(package: Package, prompt: Document, red_line: RedLine, pattern: StepPattern) -> bool:
    """Return True if the text of `prompt` may order a step that matches `pattern`."""
    return bool(Binding(package, red_line, prompt).list_matches(pattern, conditional_reads=True))
