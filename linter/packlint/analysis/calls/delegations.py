"""Finds the agents that a plugin's prose delegates to by a bare name, and that its repository does not define."""

from collections.abc import Iterator
from functools import partial

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.project.document import AGENT, Document, find_enclosing_fence
from packlint.project.location import PLUGIN
lazy from packlint.analysis.calls.references import NameForm, NameReference, is_built_in_agent
lazy from packlint.analysis.calls.unresolved import (
    UnresolvedCall,
    collect_agent_base_names,
    is_example_call,
    may_be_external,
)
lazy from packlint.analysis.text_context import get_line_text

_NAME = r"`(?P<name>[a-z][a-z0-9]*+(?:-[a-z0-9]++)++)`"
_NAMED_AGENT = compile_lazily(rf"{_NAME}\** ?(?:(?:sub-?)?[Aa]gent\b|子?代理)")
_DELEGATING_VERB = compile_lazily(
    r"(?i)(?:\b(?:consult|delegates? to|dispatch|invoke|launch|spawn|use|call)(?: the)?"
    r"|调用|启动|委派给?|派发给?) ?\**$"
)
_LISTED_NAME = compile_lazily(rf"{_NAME}(?=\n)")
# A sentence that calls agents, then lists of bare names, each of which may have a short label.
_LIST_LEAD_IN = compile_lazily(
    r"(?i)(?:\b(?:dispatch|invoke|launch|spawn|call|run)\b|调用|启动)[^\n.。]{0,40}(?:agents\b|子代理)[^\n]*\n"
    r"(?:\n|[^\n`#]{1,30}[:：]\n|[-*] `[a-z0-9-]+`\n)*+[-*] $"
)
_MAX_LEAD_IN_DISTANCE = 500
_NEGATION = compile_lazily(r"(?i)\b(?:not|never|no longer|instead of)\b|n't|不要|不得")


def _extract_delegations(document: Document) -> list[tuple[int, int]]:
    """Return the range of each name that the prose of `document` delegates to."""
    text = document.text
    matches = [
        match
        for match in _NAMED_AGENT.finditer(text, document.body_start)
        if _DELEGATING_VERB.search(text, max(match.start() - 20, 0), match.start())
        and not _NEGATION.search(get_line_text(document, match.start()))
    ]
    matches += [
        match
        for match in _LISTED_NAME.finditer(text, document.body_start)
        if text.endswith(("\n- ", "\n* "), 0, match.start())
        and _LIST_LEAD_IN.search(text, max(match.start() - _MAX_LEAD_IN_DISTANCE, 0), match.start())
    ]
    return [match.span("name") for match in matches if not find_enclosing_fence(document, match.start())]


def _is_defined(package: Package, name: str) -> bool:
    """Return whether `name` is a component, or the name of any Markdown file or skill of the repository."""
    if name in collect_agent_base_names(package) or package.find_skill(name) or is_built_in_agent(name):
        return True
    return any(
        f"/{name}/" in path or f"{name}." in path.rpartition("/")[2]
        for path in package.paths.list_files(package.tree.root)
    )


def iter_undefined_delegates(package: Package) -> Iterator[UnresolvedCall]:
    """Yield the first delegation to each undefined agent in each prompt of a published plugin that has agents.

    Outside a marketplace, the name may be that of an agent in the author's own configuration.
    """
    for document in package.prompts if package.kind == PLUGIN and package.catalogue and package.agents else ():
        ranges = document.cached("delegations", partial(_extract_delegations, document))
        calls: dict[str, NameReference] = {}
        for start, end in ranges:
            name = document.text[start:end]
            calls.setdefault(name, NameReference(document, document.span(start, end), name, AGENT, NameForm.PROSE))
        for name, call in calls.items():
            is_described = any(
                name in heading.title for heading in document.facts.headings if "gent" not in heading.title
            )
            if not (is_described or may_be_external(call) or is_example_call(call) or _is_defined(package, name)):
                yield UnresolvedCall(call, None, None, is_certain=False)
