"""Names that resolve to no agent or skill."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Severity
from packlint.core.suggestions import did_you_mean
from packlint.project.document import AGENT, SKILL
from packlint.project.location import PLUGIN
from packlint.rule import rule
lazy from packlint.analysis.calls.delegations import iter_undefined_delegates
lazy from packlint.analysis.calls.other_plugins import iter_unresolved_prefixed_calls
lazy from packlint.analysis.calls.references import (
    NameForm,
    is_built_in_agent,
)
lazy from packlint.analysis.calls.unresolved import (
    UnresolvedCall,
    is_harmless_name,
    iter_unresolved_agent_calls,
    iter_unresolved_skill_calls,
)
lazy from packlint.analysis.text_context import get_line_text

_CONSEQUENCES = frozendict(
    {NameForm.FORK: ", so the skill runs in a general-purpose one", NameForm.PRELOAD: ", so nothing is preloaded"}
)


def _build_finding(package: Package, call: UnresolvedCall, kind: str) -> Finding:
    reference, suggestion, other_component, is_certain, is_foreign = call
    if suggestion:
        repair = f"did you mean `{suggestion}`?"
    elif other_component:
        repair = (
            f"it is a {other_component.kind}: call it as one" if kind == AGENT else "it is an agent: call it as one"
        )
    elif is_foreign:
        repair = f"use the current name and plugin of the {kind}"
    else:
        repair = f"add the {kind}, or name it with the prefix of its plugin"
    consequence = _CONSEQUENCES.get(reference.form, "")
    owner = "the marketplace" if is_foreign else "the package"
    message = f"{owner} has no {reference.kind or 'agent or skill'} `{reference.name}`{consequence}"
    severity = Severity.INFO if is_harmless_name(package, call) else Severity.ERROR if is_certain else Severity.WARNING
    return Finding(reference.span, message, repair, severity=severity)


def _is_abbreviation(package: Package, call: UnresolvedCall) -> bool:
    """Return whether `call` is a prose name that abbreviates an agent whose full name is on the same line."""
    reference = call.reference
    line = get_line_text(reference.document, reference.span.start) if reference.form == NameForm.PROSE else ""
    return any(agent.name.endswith(f"-{reference.name}") and agent.name in line for agent in package.agents)


def _check_main_agent(package: Package) -> Iterator[Finding]:
    settings = package.data_file(f"{package.root}/settings.json") if package.kind == PLUGIN else None
    name = settings.get("agent") if settings else None
    if not settings or not isinstance(name, str) or ":" in package.strip_plugin_prefix(name):
        return
    if not package.find_agent(name) and not is_built_in_agent(name):
        repair = did_you_mean(name, [agent.name for agent in package.agents], "add the agent, or drop the setting")
        message = f"the package has no agent `{name}`"
        yield Finding(settings.value_span("agent"), message, repair, severity=Severity.WARNING)


@rule("unknown-agent", severity=Severity.ERROR)
def check_unknown_agent(package: Package) -> Iterator[Finding]:
    """A prompt calls, a skill forks into, or the settings choose an agent that does not exist.

    Why: a call fails, and a fork falls back to an agent with every tool. A name with this plugin's prefix, given
    as an argument or in frontmatter, is an error. Any other is a warning. In prose, a name with no prefix is reported
    only if it is close to one of the package's own, or if a marketplace's plugin delegates to it and no file of the
    repository has that name. Of other plugins' names, only those of the same marketplace are checked. The name
    in an agent's account of how it is invoked is a note. So is a name with no prefix in a guide to writing subagents,
    or in a prompt that says what to do if the agent is not available. A warning also becomes a note in a reference,
    in a sample call whose prompt is `...`, and where a prompt or an install guide puts the agent's file under
    `.claude/agents`. In a package that is installed by copy, so does an agent that is elsewhere in the repository.

    Bad:
        skills/audit/SKILL.md: Call the Agent tool with `subagent_type: "kit:cheker"`.
        agents/checker.md: Check the draft.

    Good:
        skills/audit/SKILL.md: Call the Agent tool with `subagent_type: "kit:checker"`.
        agents/checker.md: Check the draft.
    """
    yield from _check_main_agent(package)
    calls = (
        *iter_undefined_delegates(package),
        *iter_unresolved_prefixed_calls(package, AGENT),
        *iter_unresolved_agent_calls(package),
    )
    unknown_calls = (call for call in calls if not _is_abbreviation(package, call))
    yield from {call.reference.span: _build_finding(package, call, AGENT) for call in unknown_calls}.values()


@rule("unknown-skill", severity=Severity.ERROR)
def check_unknown_skill(package: Package) -> Iterator[Finding]:
    """A prompt calls or names, or an agent preloads, a skill or command that does not exist.

    Why: a call fails, and a preload is skipped without notice. In prose, a name with no prefix is reported only if
    it is close to one of the package's own, since skills of other plugins are called in the same way. A name that is
    only mentioned, or that is called planned or former, is a note. So is a preload that the host, a dependency or
    another directory of the repository may provide. So is a name in a reference, unless it is an argument with this
    plugin's prefix, a skill whose file a prompt names under `.claude`, and one in an uninitialized submodule.
    A prompt whose prose names four or more skills with this plugin's prefix, none of which exists, is taken to
    describe another product, and each of those names is a note. So is a skill that the README lists as a prerequisite,
    locates in `.claude/skills` or installs with `skills add`, and a preload that it names at all, unless a
    skill has a similar name. A metavariable, as in `/kit:X`, the name of an event or
    an output style, and a message prefix such as `/review:` are not reported.

    Bad:
        agents/writer.md:
            ---
            name: writer
            description: Writes drafts.
            skills: [house-stlye]
            ---
            Write the draft.
        skills/house-style/SKILL.md: Keep sentences short.

    Good:
        agents/writer.md:
            ---
            name: writer
            description: Writes drafts.
            skills: [house-style]
            ---
            Write the draft.
        skills/house-style/SKILL.md: Keep sentences short.
    """
    calls = (*iter_unresolved_skill_calls(package), *iter_unresolved_prefixed_calls(package, SKILL))
    return (_build_finding(package, call, SKILL) for call in calls)
