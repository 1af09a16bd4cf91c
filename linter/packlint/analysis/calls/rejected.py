"""Finds calls that the host rejects although the agent or the skill exists."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.project.document import AGENT, COMMAND, SKILL, Document
from packlint.project.location import PLUGIN
lazy from packlint.analysis.calls.references import (
    NameForm,
    NameReference,
    find_name_references,
    get_qualified_name,
    is_built_in_agent,
    list_catalogue_entries,
)
lazy from packlint.analysis.illustrations import is_in_quotation, is_in_section_titled
lazy from packlint.analysis.text_context import get_line_text, get_paragraph_text, is_in_markdown_sample, split_line

_USER_ADVICE_CUE = compile_lazily(r"\buser\b|suggest|recommend|offer|instead|用户|建议|提示", re.I)
_IMPERATIVE_CALL = compile_lazily(r"(?:^|[.,] |then |and )\W*(?:invoke|call|load|use) \w*\W*$|调用[^+]{0,9}$", re.I)
_ALTERNATIVE_CUE = compile_lazily(r"(?i)\b(?:if|when|or|otherwise|fall(?:s|ing)? ?back)\b|或|若|如果|否则|时")
_PREFIX_CUE = compile_lazily(r"(?i)prefix|namespace|前缀")
_CALL_VERB = compile_lazily(r"invoke|call", re.I)
_OTHER_HOST_TITLE = compile_lazily(r"(?i)^\W*(?:(?:on|in|for) )?(?:codex|copilot|cursor|gemini|opencode)(?: cli)?\W*$")
_AGENT_COPY = compile_lazily(r"\b(?:cp|ln|rsync) [^\n]*PLUGIN_ROOT\}?\"?/agents[^\n]*\.claude\b")
_ALTERNATIVE_ROUTE = compile_lazily(r"[`*]*(?: skill| command)? ?[(（](?:or\b|或)")
_SKILL_TOOL = compile_lazily(r"Skill`? (?:tool|工具)")


def is_mistaken_prefix(package: Package, prefix: str) -> bool:
    """Return whether `prefix` names the marketplace, entry or repository of `package`, and no other plugin."""
    entries = list_catalogue_entries(package)
    repository = str(package.get_manifest_value("repository")).removesuffix(".git").rpartition("/")[2]
    names = (package.catalogue and package.catalogue.get("name"), package.catalogue_entry.get("name"), repository)
    return prefix in names and not any(
        entry.get("name") == prefix and entry != package.catalogue_entry for entry in entries
    )


def _is_model_invocation(call: NameReference) -> bool:
    """Return whether `call` instructs the model. "Run `/deploy`" is often advice for the user."""
    if call.form != NameForm.PROSE:
        return call.form != NameForm.MENTION
    before, after = split_line(call.document, call.span.start, call.span.end)
    if _USER_ADVICE_CUE.search(before):
        return False
    is_slash_command = before.endswith("/") and not _CALL_VERB.search(before)
    return bool(_SKILL_TOOL.search(before + after) or (_IMPERATIVE_CALL.search(before) and not is_slash_command))


class ResolvedCall(NamedTuple):
    reference: NameReference
    callee: Document


def iter_unqualified_agent_calls(package: Package) -> Iterator[ResolvedCall]:
    """Yield each tool argument or `agent` key that names an agent of `package` without the plugin's prefix."""
    is_loadable = package.kind == PLUGIN and " " not in package.name  # `invalid-manifest` reports such a name
    for call in find_name_references(package) if is_loadable else ():
        if call.kind != AGENT or call.form not in (NameForm.ARGUMENT, NameForm.FORK):
            continue
        prefix, _, rest = call.name.partition(":")
        agent = package.find_agent(rest if rest and is_mistaken_prefix(package, prefix) else call.name)
        if agent is call.document:
            continue  # an agent's own text describes how it is called
        is_rejected = agent and call.name != get_qualified_name(package, agent) and not is_built_in_agent(call.name)
        if agent and is_rejected and not is_in_markdown_sample(call.document, call.span.start):
            yield ResolvedCall(call, agent)


def has_other_resolution(package: Package, call: NameReference, agent: Document) -> bool:
    """Return whether the unqualified `call` is for another host or install route, or the model is given the prefix."""
    document, start = call.document, call.span.start
    prefix = f"`{package.name}:`"
    line = get_line_text(document, start)
    return bool(
        (get_qualified_name(package, agent) in line and _ALTERNATIVE_CUE.search(line))
        or (prefix in document.text and _PREFIX_CUE.search(get_line_text(document, document.text.index(prefix))))
        or is_in_section_titled(document, start, _OTHER_HOST_TITLE)
        or _copies_agents_to_project(package)
    )


@once
def _copies_agents_to_project(package: Package) -> bool:
    """Return whether a prompt copies the plugin's agents into `.claude`, where they have no prefix."""
    return any(b"/agents" in prompt.raw and _AGENT_COPY.search(prompt.text) for prompt in package.prompts)


def may_avoid_user_only_skill(package: Package, call: NameReference, skill: Document) -> bool:
    """Return whether `call` may succeed without `skill`: it is a quoted message, or has another route or callee."""
    document, span = call.document, call.span
    if call.form == NameForm.PROSE and (
        is_in_quotation(document, span.start) or _ALTERNATIVE_ROUTE.match(document.text, span.end)
    ):
        return True
    if call.form == NameForm.PROSE and not call.kind and call.name.isalpha():
        return True  # "use `validate`" may mean a subcommand, a function or an option
    return any(
        other.kind != AGENT
        and other is not document
        and other.name == skill.name
        and not other.frontmatter.get_boolean("disable-model-invocation")
        for other in package.prompts
    )


def iter_user_only_skill_calls(package: Package) -> Iterator[ResolvedCall]:
    """Yield each model invocation or preload of a skill that sets `disable-model-invocation`."""
    for call in find_name_references(package):
        is_skill = call.kind == SKILL or not (call.kind or package.find_agent(call.name))
        skill = package.find_skill(call.name) if is_skill else None
        if not skill or skill is call.document or not skill.frontmatter.get_boolean("disable-model-invocation"):
            continue
        is_shadowed = call.document.kind == COMMAND and call.document.name == skill.name  # the call reaches itself
        is_preload = call.form == NameForm.PRELOAD
        context = call.document.text if is_preload else get_paragraph_text(call.document, call.span.start)
        is_read = f"{skill.default_name}/SKILL.md" in context
        if not is_shadowed and not is_read and _is_model_invocation(call):
            yield ResolvedCall(call, skill)
