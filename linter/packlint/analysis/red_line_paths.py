"""Checks the red lines that are about paths: `before`, `any`, `when: always` and `on_failure`."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.project.document import Document, find_enclosing_fence
lazy from packlint.analysis.announcements import (
    Restatements,
    is_announcement,
    is_firm,
    is_late_preview,
    is_linked_by_title,
    may_depend_on_answer,
)
lazy from packlint.analysis.consent_rules import ConsentRules, RuleCoverage
lazy from packlint.analysis.control_flow.dominance import GuardSet
lazy from packlint.analysis.control_flow.doubtful_branches import find_improbable_defaults
lazy from packlint.analysis.control_flow.exemptions import find_exemptions, is_in_sentence_with
lazy from packlint.analysis.control_flow.failure import FailurePath, FailureState, find_failure_path, is_retry
lazy from packlint.analysis.control_flow.graph import get_graph
lazy from packlint.analysis.control_flow.paths import DecisionKind, Path, PathFinder
lazy from packlint.analysis.control_flow.program import Procedure, Program, StepLocation, get_program
lazy from packlint.analysis.paraphrases import (
    find_block,
    find_section,
    find_sentence_index,
    mask_code,
)
lazy from packlint.analysis.red_line_matches import Match, list_bound_documents, list_matches, list_residual_matches
lazy from packlint.analysis.residual.conditions import find_other_arm_site
lazy from packlint.analysis.residual.stops import may_stop_after
lazy from packlint.config.contract import RedLine, StepPattern
lazy from packlint.frontends.prompt.control_flow.cues import has_cue
lazy from packlint.ir.regions import Outcome
lazy from packlint.syntax.markdown import Block

_MAX_LOOKAHEAD = 16  # the questions after a step that may be its preview


class UnguardedStep(NamedTuple):
    red_line: RedLine
    document: Document
    step: StepPattern
    target: StepLocation
    path: Path
    is_certain: bool
    guard: StepLocation | None  # a match of `step` that the path does not certainly execute


class UnstoppedFailure(NamedTuple):
    red_line: RedLine
    step: StepPattern
    source: StepLocation
    failure: FailurePath

    @property
    def is_certain(self) -> bool:
        return self.failure.state != FailureState.HANDLED and self.source.is_certain


class Binding(NamedTuple):
    """One red line applied to one document."""

    package: Package
    red_line: RedLine
    document: Document

    @property
    def program(self) -> Program:
        return get_program(self.package, self.document, follow_calls=self.red_line.follow_calls)

    def list_matches(self, pattern: StepPattern, *, conditional_reads: bool = False) -> list[Match]:
        return list_matches(self.package, self.document, self.red_line, pattern, conditional_reads=conditional_reads)

    def list_sites(self, pattern: StepPattern) -> list[StepLocation]:
        return list(dict.fromkeys(match.site for match in self.list_matches(pattern, conditional_reads=True)))

    def list_residual_matches(self, pattern: StepPattern) -> list[Match]:
        return list_residual_matches(self.package, self.document, pattern, follow_calls=self.red_line.follow_calls)

    def list_possible_sites(self, pattern: StepPattern) -> list[StepLocation]:
        """Return each location that satisfies `pattern` in some reading of the text."""
        matches = (*self.list_matches(pattern, conditional_reads=True), *self.list_residual_matches(pattern))
        sites = (
            match.site._replace(is_conditional=False)
            if match.site.is_conditional and match.may_be_always
            else match.site
            for match in matches
        )
        copies = filter(None, (find_other_arm_site(match.site) for match in matches))
        return list(dict.fromkeys((*sites, *copies)))

    def build_guard_set(self, pattern: StepPattern, *, is_strict: bool) -> GuardSet:
        sites = self.list_sites(pattern) if is_strict else self.list_possible_sites(pattern)
        # The graph may have no arm for the condition of "ask, unless `--yes` is given".
        guards = (
            site._replace(is_conditional=False) if is_in_sentence_with(site, pattern.exemption) else site
            for site in sites
        )
        exemptions = find_exemptions(self.program, pattern.exemption)
        if not is_strict:
            exemptions |= find_improbable_defaults(sites, are_questions=pattern.type == "ask")
        return GuardSet(self.program, guards, is_strict=is_strict, exemptions=exemptions)

    def list_targets(self) -> list[StepLocation]:
        """Return the certain matches of `before`, without those that only announce another."""
        before = self.red_line.before
        matches = self.list_matches(before, conditional_reads=True) if before else []
        ordered = [match for match in matches if match.is_ordered]
        targets = [match for match in ordered if not is_announcement(match)] or ordered
        return list(dict.fromkeys(match.site for match in targets))

    def iter_numbered_steps(self) -> Iterator[tuple[StepPattern, int]]:
        """Yield each required step with its zero-based ordinal: a step listed twice needs two matches."""
        counts: Counter[str] = Counter()
        for step in self.red_line.require:
            yield step, counts[str(step)]
            counts[str(step)] += 1


def iter_bindings(package: Package) -> Iterator[Binding]:
    """Yield each binding with requirements. A red line with `before` has none in a prompt without that step."""
    for red_line in package.contract.red_lines:
        for document in list_bound_documents(package, red_line):
            binding = Binding(package, red_line, document)
            if not red_line.before or binding.list_targets():
                yield binding


def find_bypass(binding: Binding, step: StepPattern, *, is_strict: bool) -> Path | None:
    """Return a path through the whole prompt that does not execute `step`."""
    return binding.build_guard_set(step, is_strict=is_strict).find_bypass()


def find_jump_over(match: Match) -> Path | None:
    """Return a path on which an explicit jump or skip avoids `match`, whose own conditions are all met."""
    for site in match.chain:
        path = PathFinder(Procedure(site.document), [site], is_strict=False).find_path(None, assumed=[site.start])
        graph = get_graph(site.document)
        # A jump outside any arm has a condition that was not parsed, or is part of a description.
        if path and any(kind == DecisionKind.SKIP or graph.find_node(span.start).arms for kind, span in path):
            return path
    return None


def iter_unguarded_steps(package: Package) -> Iterator[UnguardedStep]:
    for binding in iter_bindings(package):
        targets = binding.list_targets()
        for step in binding.red_line.require if targets else ():
            strict = binding.build_guard_set(step, is_strict=True)
            if doubtful := {target: found for target in targets if (found := strict.find_unguarded_path(target))}:
                assert binding.red_line.before
                rules = ConsentRules(package, binding.program, binding.red_line.before, step)
                guards = _SiteIndex(binding.list_possible_sites(step))
                lenient = binding.build_guard_set(step, is_strict=False)
                certain = _collect_certain_targets(binding, step, guards, lenient)
                for target, unguarded in doubtful.items():
                    if (coverage := rules.compute_coverage(target)) is RuleCoverage.CERTAIN:
                        continue
                    path, guard = (lenient.find_unguarded_path(target) or unguarded).path, guards.find_nearest(target)
                    is_certain = target in certain and coverage is RuleCoverage.NONE
                    yield UnguardedStep(binding.red_line, binding.document, step, target, path, is_certain, guard)


def _collect_certain_targets(
    binding: Binding, step: StepPattern, guards: _SiteIndex, lenient: GuardSet
) -> set[StepLocation]:
    """Return the matches of `before` that are steps in their own right, and that no reading guards with `step`."""

    @cache
    def is_unguarded(target: StepLocation) -> bool:
        violation, guard = lenient.find_unguarded_path(target), guards.find_nearest(target)
        if not (violation and violation.is_certain) or guards.may_govern(target):
            return False
        may_be_approved = guard and step.type == "ask" and may_depend_on_answer(guard, target)
        is_previewed = step.type == "ask" and guards.has_late_preview(target)
        return not (may_be_approved or is_previewed or (guard and is_linked_by_title(target, guard)))

    assert binding.red_line.before
    matches = binding.list_matches(binding.red_line.before, conditional_reads=True)
    # An occurrence that may be restated is either guarded, or reported itself.
    restatements = Restatements(
        match
        for match in (*matches, *binding.list_residual_matches(binding.red_line.before))
        if not is_unguarded(match.site) or (match.is_ordered and not is_announcement(match) and is_firm(match))
    )
    return {
        match.site
        for match in matches
        if is_unguarded(match.site) and not (match.is_contestable(binding.package) or match in restatements)
    }


class _SiteIndex:
    """The matches of a required step, by file and offset."""

    def __init__(self, sites: list[StepLocation]) -> None:
        self._first_site = next(iter(sites), None)
        self._sites: defaultdict[Document, list[StepLocation]] = defaultdict(list)
        for site in sorted(sites, key=_get_start):
            self._sites[site.document].append(site)

    def find_nearest(self, target: StepLocation) -> StepLocation | None:
        """Return the last site up to `target`, or else the next one in its file, or else one in another file."""
        sites = self._sites[target.document]
        return sites[max(bisect_right(sites, target.start, key=_get_start) - 1, 0)] if sites else self._first_site

    def has_late_preview(self, target: StepLocation) -> bool:
        sites, end = self._sites[target.document], find_section(target.document, target.start)[1]
        index = bisect_right(sites, target.start, key=_get_start)
        return any(site.start < end and is_late_preview(site, target) for site in sites[index : index + _MAX_LOOKAHEAD])

    def may_govern(self, target: StepLocation) -> bool:
        """Return whether the layout of the file suggests that a site guards `target`, although the graph does not."""
        sites, heading = self._sites[target.document], find_block(target.document, target.start).heading
        end = bisect_left(sites, target.start, key=_get_start)
        if end and _is_earlier_row(sites[end - 1], target):
            return True
        if not (heading and heading.heading and heading.level > 2):
            return False
        return self._opening_offsets.get(heading.heading, heading.start) < heading.start

    @cached_property
    def _opening_offsets(self) -> dict[Block, int]:
        """Map a heading to the first site whose condition opens its section, and so may govern its subsections."""
        sites = (site for sites in self._sites.values() for site in reversed(sites))
        return {heading: site.start for site in sites if (heading := _find_opened_heading(site))}


def _get_start(site: StepLocation) -> int:
    return site.start


def _is_earlier_row(guard: StepLocation, target: StepLocation) -> bool:
    """Return True if `guard` is above `target` in one table, whose rows may be stages and not alternatives."""
    document = guard.document
    indexes = range(document.line(guard.start) - 1, document.line(target.start))
    return all(document.lines.lines[index].lstrip().startswith("|") for index in indexes)


def _find_opened_heading(guard: StepLocation) -> Block | None:
    """Return the heading whose first paragraph has the outermost condition of `guard`."""
    opening = find_block(guard.document, guard.node.arms[0].start) if guard.node.arms else None
    return opening.heading if opening and opening.kind == "paragraph" and opening.previous is opening.heading else None


def iter_unstopped_failures(package: Package) -> Iterator[UnstoppedFailure]:
    for binding in iter_bindings(package):
        for index, step in enumerate(binding.red_line.require):
            if not step.stops_on_failure:
                continue
            sources, targets = binding.list_sites(step), _list_later_steps(binding, index)
            others = (other for other in binding.red_line.require if other.stops_on_failure and other is not step)
            gates = [site for other in others for site in binding.list_sites(other)]
            repetitions = [source for source in sources if source.is_certain]
            matches = binding.list_matches(step, conditional_reads=True)
            restatements = Restatements(match for match in matches if match.is_certain and is_firm(match))
            summaries = {match.site for match in matches if match in restatements}
            for source in repetitions or sources:
                # One handler may follow several gates, as in "Run A and B. Stop if either fails."
                peers = {gate.span for gate in gates if _is_in_same_block(gate, source)}
                later = [target for target in targets if target.span != source.span and target.span not in peers]
                if not is_retry(source) and (failure := find_failure_path(binding.program, source, later, repetitions)):
                    is_repeated = source in summaries or _may_be_retry(source, failure, repetitions)
                    if is_repeated or _may_be_stopped(binding, source, failure):
                        failure = failure._replace(state=FailureState.HANDLED)
                    yield UnstoppedFailure(binding.red_line, step, source, failure)


def _is_in_same_block(one: StepLocation, other: StepLocation) -> bool:
    """Return whether `one` and `other` are in one sentence or in one code block."""
    document = one.document
    if document is not other.document:
        return False
    if fence := find_enclosing_fence(document, one.start):
        return fence.start <= other.start < fence.end
    return find_sentence_index(document, one.start) == find_sentence_index(document, other.start)


def _may_be_retry(source: StepLocation, failure: FailurePath, repetitions: list[StepLocation]) -> bool:
    """Return whether `source` repeats an earlier step of its section, after prose about a failure and its repair."""
    document, section_start = source.document, find_section(source.document, source.start)[0]
    ends = (
        site.end for site in repetitions if site.document is document and section_start <= site.start < source.start
    )
    between = mask_code(document.text[max(ends, default=source.end) : source.end])
    return failure.state != FailureState.IGNORED and has_cue("<failure>", between) and has_cue("<retry>", between)


def _may_be_stopped(binding: Binding, source: StepLocation, failure: FailurePath) -> bool:
    """Return whether the prose between `source` and the next command or call may stop `failure`."""
    document = source.document
    resumes = [span for kind, span in failure.path if kind == DecisionKind.RESUME]
    texts = (binding.package.get_document(span.path).text[span.start : span.end] for span in resumes)
    if not all(has_cue("^<report_only>$", text) for text in texts):
        return False
    fence = find_enclosing_fence(document, source.start)
    line_end = fence.end if fence else document.text.find("\n", source.end)
    starts = (
        step.effect.start
        for step in binding.program.steps.get(document, ())
        if step.is_certain and step.effect.type in ("run", "call") and 0 <= line_end < step.effect.start
    )
    limits = [failure.target.start] if failure.target and failure.target.document is document else []
    return may_stop_after(
        source, min((*starts, *(limit for limit in limits if limit > source.start), len(document.text)))
    )


def _list_later_steps(binding: Binding, index: int) -> list[StepLocation]:
    """Return the steps that a failure of the required step at `index` must not reach."""
    if binding.red_line.before:
        return binding.list_targets()
    if later := binding.red_line.require[index + 1 :]:
        return [site for step in later for site in binding.list_sites(step) if site.is_certain]
    steps = (step for steps in binding.program.steps.values() for step in steps)
    sites = (StepLocation.from_step(step) for step in steps if step.effect.type in ("run", "call", "write", "delete"))
    # The steps of a failure handler are not later steps.
    return [
        site
        for site in sites
        if site.is_certain and not any(node.arm and node.arm.outcome == Outcome.FAILURE for node in site.node.arms)
    ]
