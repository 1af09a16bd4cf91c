"""Finds the documents that a red line binds, and the matches of its steps in each."""

import re
from collections import deque
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.prefix_index import FileIndex
from packlint.ir.facts import ALWAYS, Effect
from packlint.project.document import REFERENCE, Document, find_enclosing_fence
lazy from packlint.analysis.approximate_matches import is_approximate_match
lazy from packlint.analysis.contestable_steps import is_contestable
lazy from packlint.analysis.control_flow.graph import get_graph
lazy from packlint.analysis.control_flow.program import StepLocation, find_callee
lazy from packlint.analysis.control_flow.queries import list_read_chain
lazy from packlint.analysis.illustrations import is_in_command_catalogue
lazy from packlint.analysis.linker import Step
lazy from packlint.analysis.paraphrases import is_banned
lazy from packlint.analysis.residual.conditions import has_doubtful_condition
lazy from packlint.analysis.residual.limited_prohibitions import iter_limited_prohibitions
lazy from packlint.analysis.residual.steps import iter_residual_sites
lazy from packlint.analysis.step_patterns import occurrences
lazy from packlint.config.contract import RedLine, StepPattern
lazy from packlint.frontends.prompt.control_flow.cues import has_cue
lazy from packlint.frontends.prompt.scoring import set_features

_PARAGRAPH = compile_lazily(r"[^\n]*(?:(?:(?<=[:：])\n\s*\n|\n(?!\s*\n|\s*\d+[.)]\s))[^\n]*)*")


class Match(NamedTuple):
    site: StepLocation
    links: tuple[Step, ...]  # the reads and calls that lead to `site`, outermost first
    is_always: bool  # neither the step nor any link has a condition
    step: Step | None = None  # None for a match of `says`, and for text that the extractor reads no step in
    is_approximate: bool = False  # the command of `step` may differ from the pattern; see `is_approximate_match`

    def is_contestable(self, package: Package) -> bool:
        """Return whether the step, or a call that leads to it, is too weak to fail a build by its presence."""
        calls = (link for link in self.links if link.effect.type == "call")
        return self.is_approximate or any(is_contestable(package, step) for step in (*calls, self.step) if step)

    @property
    def is_certain(self) -> bool:
        return self.site.is_certain and all(link.is_certain for link in self.links)

    @property
    def is_ordered(self) -> bool:
        """True if the step is certain enough for a rule that reports it as present."""
        calls = (link for link in self.links if link.effect.type == "call")
        return self.is_certain and all(map(_is_ordered_call, calls)) and not is_banned(*self.site[:2])

    @property
    def may_be_always(self) -> bool:
        """True if no condition certainly makes the step optional."""
        if self.is_always or not self.step:
            return self.is_always
        return all(map(has_doubtful_condition, (*self.links, self.step)))

    @property
    def chain(self) -> list[StepLocation]:
        return [*map(StepLocation.from_step, self.links), self.site]

    @property
    def rank(self) -> list[tuple[int, int]]:
        """A key that sorts the matches in one prompt in execution order."""
        return [get_graph(site.document).get_rank(site.start) for site in self.chain]


def _is_ordered_call(call: Step) -> bool:
    """Return False for a skill that is only pointed to: without a verb, or in a reference that may never be read."""
    return call.effect.is_stated and (call.parent_read is None or call.parent_read.when == ALWAYS)


@once
def index_documents(package: Package) -> dict[str, Document]:
    return {package.relative(document.path): document for document in package.documents}


@once
def _index_document_paths(package: Package) -> FileIndex:
    return FileIndex(index_documents(package))


def list_matching_paths(package: Package, red_line: RedLine) -> list[str]:
    index = _index_document_paths(package)
    excluded = set(index.matching(*red_line.excluded_files))
    return [path for path in index.matching(*red_line.files) if path not in excluded]


def list_bound_documents(package: Package, red_line: RedLine) -> list[Document]:
    """Return the documents that must each contain the required steps of `red_line`."""
    paths = list_matching_paths(package, red_line) if red_line.require else []
    documents = {path: index_documents(package)[path] for path in paths}
    # A glob such as `skills/write/**` binds the skill, and not each of its references.
    named = [document for path, document in documents.items() if document.kind != REFERENCE or path in red_line.files]
    return named or list(documents.values())


def _map_call_chains(package: Package, prompt: Document, conditional_reads: bool) -> dict[Document, tuple[Step, ...]]:
    """Map `prompt` and each transitive callee to a chain of calls to it: a certain, unconditional one if any."""
    chains: dict[Document, tuple[Step, ...]] = {prompt: ()}
    for needs_certainty, needs_always in ((True, True), (True, False), (False, False)):
        pending = deque(chains)
        while pending:
            caller = pending.popleft()
            for step in package.flow(caller, conditional_reads=conditional_reads, include_doubtful=not needs_certainty):
                callee = find_callee(package, step)
                is_eligible = step.when == ALWAYS if needs_always else _is_ordered_call(step) or not needs_certainty
                if callee and callee not in chains and is_eligible:
                    chains[callee] = (*chains[caller], *list_read_chain(step))
                    pending.append(callee)
    return chains


def list_matches(
    package: Package, prompt: Document, red_line: RedLine, pattern: StepPattern, *, conditional_reads: bool = False
) -> list[Match]:
    """Return the possible matches of `pattern` in the flow of `prompt` and, with `follow_calls`, of its callees."""
    chains = _map_call_chains(package, prompt, conditional_reads) if red_line.follow_calls else {prompt: ()}
    matches, is_forbidden = [], pattern in red_line.forbid
    for callee, calls in chains.items():
        for alternative in pattern.alternatives or (pattern,):
            found = occurrences(
                package, callee, alternative, conditional_reads=conditional_reads, include_doubtful=True
            )
            for _, span, when, is_certain, step, parent_read in found:
                if is_forbidden and step and (confirmed := _confirm_program(package, step)):
                    step, is_certain = confirmed, confirmed.is_certain
                site = (
                    StepLocation.from_step(step)
                    if step
                    else StepLocation(package.get_document(span.path), span.start, span.end)
                )
                if not step and alternative.type == "tool" and site.node.arms:
                    site = site._replace(is_conditional=True)
                has_arguments = _check_arguments(step, alternative.arguments) if step else True
                if has_arguments is not False:
                    links = (*calls, *(list_read_chain(parent_read) if parent_read else ()))
                    is_always = when == ALWAYS and all(call.when == ALWAYS for call in calls)
                    is_always &= bool(step) or not site.is_conditional
                    is_catalogued = alternative.type == "run" and is_in_command_catalogue(site.document, site.start)
                    site = site._replace(is_certain=is_certain and has_arguments is True and not is_catalogued)
                    is_approximate = bool(step and is_approximate_match(package, step, alternative, is_forbidden))
                    matches.append(Match(site, links, is_always, step, is_approximate))
    return matches


def _confirm_program(package: Package, step: Step) -> Step | None:
    """Return `step` without the doubt that its one word is a program, which the contract that it matches settles."""
    instruction = step.effect.instruction
    if instruction.evidence.cues != ("verb_frame", "unknown_word"):
        return None
    name = step.effect.argv[0]
    is_component = package.find_skill(name) or package.find_agent(name)
    return None if is_component else step._replace(effect=Effect(set_features(instruction, "verb_frame")))


def list_residual_matches(
    package: Package, prompt: Document, pattern: StepPattern, *, follow_calls: bool = False
) -> list[Match]:
    """Return the doubtful matches of `pattern` in the text of `prompt` and, with `follow_calls`, of its callees."""
    chains = _map_call_chains(package, prompt, conditional_reads=False) if follow_calls else {prompt: ()}
    return [
        Match(site, (*calls, *reads), is_always and all(call.when == ALWAYS for call in calls))
        for callee, calls in chains.items()
        for site, reads, is_always, *_ in _list_own_residual_matches(package, callee, pattern)
    ]


def _list_own_residual_matches(package: Package, prompt: Document, pattern: StepPattern) -> list[Match]:
    """Return a doubtful match for each text in `prompt`, or in a file that it always reads, that may be `pattern`."""
    reads = (step for step in package.flow(prompt) if step.when == ALWAYS and step.effect.mode == "full")
    chains = {
        package.get_document(path): tuple(list_read_chain(read))
        for read in reads
        for path in read.files
        if len(read.files) == 1 and path.endswith(".md")
    }
    return [
        Match(site, links, not site.is_conditional)
        for document, links in (chains | {prompt: ()}).items()
        for alternative in pattern.alternatives or (pattern,)
        for site in iter_residual_sites(package, document, alternative)
        if not alternative.arguments or has_argument_nearby(document, site.start, alternative.arguments)
    ]


def list_limited_prohibitions(package: Package, prompt: Document, pattern: StepPattern) -> list[Match]:
    """Return a doubtful match for each text of `prompt` such as "do not run `pattern` unless asked"."""
    return [
        Match(site, (), not site.is_conditional)
        for alternative in pattern.alternatives or (pattern,)
        for site in iter_limited_prohibitions(package, prompt, alternative)
        if not alternative.arguments or has_argument_nearby(prompt, site.start, alternative.arguments)
    ]


def compile_argument_pattern(expected: str) -> re.Pattern[str]:
    """Return the regex that finds the `with` text `expected` in the arguments of a call."""
    return re.compile(rf"(?<![\w-]){r'\s+'.join(map(re.escape, expected.split()))}(?![\w-])", re.ASCII)


def _check_arguments(call: Step, expected: str) -> bool | None:
    """Return whether `call` passes `expected`, or None if only the rest of its paragraph has that text."""
    if not expected or compile_argument_pattern(expected).search(
        getattr(call.effect.instruction.operation, "arguments", "")
    ):
        return True
    return None if has_argument_nearby(call.document, call.effect.start, expected) else False


def has_argument_nearby(document: Document, offset: int, expected: str) -> bool:
    """Return whether the paragraph at `offset`, or the block that it introduces, has `expected` without a negation."""
    text = document.text
    paragraph = _PARAGRAPH.match(text, offset)
    start = text.rfind("\n", 0, offset) + 1
    end = paragraph.end() if paragraph else start
    if fence := find_enclosing_fence(document, end - 1):
        end = fence.end
    for match in compile_argument_pattern(expected).finditer(text, start, end):
        clause = re.split(r"[.;,]\s|[。；，]", text[start : match.start()])[-1]
        if not has_cue("<negation>|<skip>", clause):
            return True
    return False
