"""The calls of a document to the agents of its package, and the text that handles each result."""

from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.memoize import once
from packlint.ir.facts import Effect
from packlint.project.document import Document
lazy from packlint.analysis.data_flow.names import contains_identifier
lazy from packlint.analysis.data_flow.scope import list_workflow_documents

MAX_RESULT_DISTANCE = 1500  # characters from a call or a command to the prose that uses its result


class AgentCall(NamedTuple):
    caller: Document
    effect: Effect
    agent: Document
    end: int  # of the text that may handle the result: it stops at a call to another component


@once
def index_agent_calls(package: Package) -> dict[Document, list[AgentCall]]:
    """Map each document to its possible calls to the package's agents, in source order."""
    calls: dict[Document, list[AgentCall]] = {}
    for caller in list_workflow_documents(package) if package.agents else ():
        effects = [effect for effect in caller.facts.possible if effect.type == "call"]
        for index, effect in enumerate(effects):
            agent = package.find_agent(effect.target) if effect.kind != "skill" else None
            if agent and agent is not caller:
                others = (later for later in effects[index + 1 :] if package.find_agent(later.target) is not agent)
                end = min(next((other.start for other in others), len(caller.text)), effect.end + MAX_RESULT_DISTANCE)
                calls.setdefault(caller, []).append(AgentCall(caller, effect, agent, end))
    return calls


def get_reachable_text(package: Package, prompt: Document) -> str:
    """Return the text of `prompt`, of the skills that it preloads, and of every file that it may read."""
    steps = package.flow(prompt, conditional_reads=True, include_doubtful=True)
    paths = {path for step in steps for path in step.files}
    preloaded = str(prompt.frontmatter.get("skills") or "")
    paths |= {skill.path for skill in package.prompts if preloaded and contains_identifier(preloaded, skill.name)}
    return "\n".join([prompt.text, *(package.get_document(path).text for path in sorted(paths))])


def mentions_agent(text: str, agent: Document) -> bool:
    """Return whether `text` has the last word of the name of `agent`, as "the auditor" for `page-auditor`."""
    return contains_identifier(text.lower(), agent.name.lower().removesuffix("-agent").rpartition("-")[2])
