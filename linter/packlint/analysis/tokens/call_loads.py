"""Computes the token load of each agent and skill that a prompt calls."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.ir.facts import ALWAYS, CONDITIONAL
from packlint.project.document import Document
lazy from packlint.analysis.control_flow.program import find_callee
lazy from packlint.analysis.control_flow.queries import apply_post_dominance
lazy from packlint.analysis.linker import Step
lazy from packlint.analysis.tokens.load import TokenLoad, find_preloaded_skills, is_own_step, load_of


class CallLoad(NamedTuple):
    caller: Document
    step: Step | None  # None where a skill's `agent:` key names the agent
    when: str
    load: TokenLoad  # for an agent, includes the reads that its caller delegates to it


def compute_call_loads(package: Package, prompt: Document, tokenizer: str) -> list[CallLoad]:
    """Return one load per transitive callee of `prompt`. A call is unconditional if any call path to it is."""
    calls: dict[str, CallLoad] = {}
    for includes_conditional in (False, True):
        pending = deque([prompt, *(call.load.prompt for call in calls.values())])
        while pending:
            caller = pending.popleft()
            for callee, step in iter_callees(package, caller):
                is_new = callee is not prompt and callee.path not in calls
                if is_new and (includes_conditional or step is None or step.when == ALWAYS):
                    load = load_of(
                        package, callee, tokenizer, delegated_reads=_list_delegated_reads(package, caller, callee)
                    )
                    calls[callee.path] = CallLoad(caller, step, CONDITIONAL if includes_conditional else ALWAYS, load)
                    pending.append(callee)
    return list(calls.values())


def iter_callees(package: Package, caller: Document) -> Iterator[tuple[Document, Step | None]]:
    """Yield the agents and skills of `package` that `caller` calls directly."""
    frontmatter = caller.frontmatter
    if frontmatter.get_string("context") == "fork" and (agent := package.find_agent(frontmatter.get_string("agent"))):
        yield agent, None
    loaded = [caller, *find_preloaded_skills(package, caller)]
    flow = package.flow(caller, conditional_reads=True)
    calls = (step for step in flow if is_own_step(step) and find_callee(package, step) not in (None, *loaded))
    for step in apply_post_dominance(package, caller, calls, partial(find_callee, package)):
        if callee := find_callee(package, step):
            yield callee, step


def _list_delegated_reads(package: Package, caller: Document, callee: Document) -> list[Step]:
    steps = package.flow(caller, conditional_reads=True)
    return [
        step
        for step in steps
        if step.files
        and not is_own_step(step)
        and callee in map(package.find_agent, (step.effect.actor, step.origin.effect.actor))
    ]
