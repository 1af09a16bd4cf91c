"""Calls that the host rejects although the agent or the skill exists."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Edit, Finding, Fix, Related, Severity
from packlint.project.document import REFERENCE
from packlint.project.location import PLUGIN
from packlint.rule import rule
lazy from packlint.analysis.calls.references import NameForm, get_qualified_name
lazy from packlint.analysis.calls.rejected import (
    has_other_resolution,
    iter_unqualified_agent_calls,
    iter_user_only_skill_calls,
    may_avoid_user_only_skill,
)
lazy from packlint.analysis.calls.stale_prefixes import iter_stale_prefixes
lazy from packlint.analysis.fix_safety import is_safe_edit


@rule("agent-without-prefix", severity=Severity.ERROR)
def check_agent_without_prefix(package: Package) -> Iterator[Finding]:
    """`subagent_type` or a skill's `agent` names one of the plugin's agents without the prefix `plugin:`.

    Why: the host registers the agent under its full name only. A call fails, and a fork falls back to an agent with
    every tool. Prose such as "use the checker agent" is fine, because the model picks the name from its list.
    A fork, and a call in a reference, is a warning. A call in a fenced Markdown sample is not reported.
    A call is a note if its line gives the full name as an alternative, if its prompt says to add the prefix, if its
    section is titled with another host's name, or if a prompt copies the agents into `.claude`.

    Bad:
        skills/audit/SKILL.md: Call the Agent tool with `subagent_type: "checker"`.
        agents/checker.md: Check the draft.

    Good:
        skills/audit/SKILL.md: Call the Agent tool with `subagent_type: "kit:checker"`.
        agents/checker.md: Check the draft.
    """
    for call, agent in iter_unqualified_agent_calls(package):
        name = get_qualified_name(package, agent)
        is_fixable = call.document.text[call.span.start : call.span.end] == call.name
        edit = Edit(call.span, name)
        severity = Severity.WARNING if call.form == NameForm.FORK or call.document.kind == REFERENCE else None
        if call.form != NameForm.FORK and has_other_resolution(package, call, agent):
            severity, is_fixable = Severity.INFO, False
        yield Finding(
            call.span,
            f"the host knows this agent as `{name}`, not `{call.name}`",
            f"write `{name}`",
            (Related(agent.value_span("name"), "the agent"),),
            severity,
            Fix((edit,), safe=is_safe_edit(call.document, edit)) if is_fixable else None,
        )


@rule("stale-command-prefix", severity=Severity.WARNING)
def check_stale_command_prefix(package: Package) -> Iterator[Finding]:
    """Prompts write the plugin's own commands with a prefix that is not its name, such as a former or a short one.

    Why: the host knows a command only under the `name` of its plugin, so the user is told to type an unknown one.
    A prefix is reported once, if it stands before three of the plugin's commands and few other names, and not only
    in titles and frontmatter. A line or a section about an upstream plugin does not count.

    Bad:
        commands/plan.md: Write the plan. Then tell the user to run `/toolkit:build`.
        commands/build.md: Build it. If there is no plan, suggest `/toolkit:plan`. Next is `/toolkit:ship`.
        commands/ship.md: Ship it.

    Good:
        commands/plan.md: Write the plan. Then tell the user to run `/kit:build`.
        commands/build.md: Build it. If there is no plan, suggest `/kit:plan`. Next is `/kit:ship`.
        commands/ship.md: Ship it.
    """
    if package.kind != PLUGIN or not (package.get_manifest_value("name") or package.catalogue_entry):
        return
    for prefix, command, spans in iter_stale_prefixes(package):
        yield Finding(
            spans[0],
            f"the host knows this command as `/{package.name}:{command}`, not `/{prefix}:{command}`",
            f"write `{package.name}` in place of `{prefix}`, or rename the plugin",
            tuple(Related(span, "and here") for span in spans[1:6]),
            fix=Fix(tuple(Edit(span, package.name) for span in spans)),
        )


@rule("user-only-skill-called", severity=Severity.ERROR)
def check_user_only_skill_called(package: Package) -> Iterator[Finding]:
    """The model is told to call, or an agent preloads, a skill that only the user may start.

    Why: with `disable-model-invocation` the host refuses the call, and skips the preload without notice. A call in
    prose is a warning, and in the prose of a reference a note. So is a call in a quotation or with an alternative in
    parentheses, one of a plain word that the text does not call a skill, and one of a name that the model may also call
    as another skill or command. An agent that gives the skill's path can read it, and is not reported.

    Bad:
        skills/ship/SKILL.md: Call `Skill("kit:deploy")`.
        skills/deploy/SKILL.md:
            ---
            description: Deploys the site.
            disable-model-invocation: true
            ---
            Deploy the site.

    Good:
        skills/ship/SKILL.md: Tell the user to run `/kit:deploy`.
        skills/deploy/SKILL.md:
            ---
            description: Deploys the site.
            disable-model-invocation: true
            ---
            Deploy the site.
    """
    for call, skill in iter_user_only_skill_calls(package):
        prose_severity = Severity.INFO if call.document.kind == REFERENCE else Severity.WARNING
        severity = prose_severity if call.form == NameForm.PROSE else None
        yield Finding(
            call.span,
            f"only the user can start `{call.name}`",
            "drop its `disable-model-invocation`, or leave this step to the user",
            (Related(skill.key_span("disable-model-invocation"), "set here"),),
            Severity.INFO if may_avoid_user_only_skill(package, call, skill) else severity,
        )
