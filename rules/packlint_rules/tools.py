"""Prompts whose tools do not match their steps. A skill's `allowed-tools` only pre-approves, and restricts nothing."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity
from packlint.project.document import AGENT
from packlint.rule import rule
lazy from packlint.analysis.linker import Step
lazy from packlint.analysis.tool_availability import iter_expired_grants, iter_replaced_tool_uses
lazy from packlint.analysis.tool_use import (
    find_tool_span,
    iter_missing_tools,
    iter_read_only_fork_writes,
    iter_withheld_tool_uses,
    list_write_tools,
)
lazy from packlint.project.tools import listed_tools


@rule("missing-tool", severity=Severity.ERROR)
def check_missing_tool(package: Package) -> Iterator[Finding]:
    """An agent is ordered, by its own file or by its caller, to do what its tools can't.

    Writing needs Write or Edit; Bash counts only where the order is a shell write. Commands need Bash, and a skill
    that is not preloaded needs Skill. An agent with no `tools` has them all, `disallowedTools` takes some away, and
    `memory` adds Read, Write and Edit. A write is an error under an ownership matrix, or where it is unconditional,
    gives a path in backticks and the agent has no Bash either. A command is an error where it is a plain order,
    before the first section or under a title that is numbered or names a procedure. Under any other title it is a
    warning. It is a note if the agent has an MCP shell, or has MCP tools and the command is a single word.
    A write is a note if the agent has an MCP tool that writes files. An MCP tool that a step names in full needs
    its own entry or its server's. The short name of a listed MCP tool is not taken for a skill of that name.

    Without an ownership matrix, a warning needs an unconditional sentence in the agent's own file that starts with
    the order to write or to use a tool, or that orders a skill by its prefixed name or in backticks. Also warned of are
    an unconditional write to a path by an agent with no Bash, and its own shell block directly under "If ...:".
    Any other step is a note.
    So is a step that is optional, has an alternative or may be meant for another actor, and a step in a template or in
    a reference that has other readers. For an agent that has Bash, so is a write, unless it creates a file at a fixed
    path or in a numbered step, and no write of the agent goes through the shell. For one that reads `SKILL.md`
    files, so is a skill. For one that lists Agent, so is a command or a write in a step that first delegates.

    Why: the step fails, or the agent improvises, and its caller is told that all went well.

    Bad:
        agents/miner.md:
            ---
            name: miner
            description: Mines facts.
            tools: Read, Grep
            ---
            Write the facts to `out/facts.json`.

    Good:
        agents/miner.md:
            ---
            name: miner
            description: Mines facts.
            tools: Read, Grep, Write
            ---
            Write the facts to `out/facts.json`.
    """
    for fork, step, _, is_certain, is_doubtful in iter_read_only_fork_writes(package):
        name = fork.frontmatter.get_string("agent")
        message = f"this skill runs in the read-only agent `{name}`, but is ordered to write `{step.effect.target}`"
        related = (Related(fork.value_span("agent"), "its agent is set here"),)
        severity = _rank_step(is_certain, is_doubtful)
        yield Finding(step.span, message, "fork into `general-purpose`, or return the text", related, severity)
    for agent, step, tool, is_certain, is_doubtful in iter_missing_tools(package):
        is_denied = tool in (listed_tools(agent, "disallowedTools") or ())
        key = "disallowedTools" if is_denied else "tools"
        repair = f"remove {tool} from its `{key}`" if is_denied else f"add {tool} to its `{key}`"
        yield Finding(
            step.span,
            f"the agent `{agent.name}` is ordered to {_describe_step(step, tool)}, but has no {tool} tool",
            f"{repair}, or leave the step to its caller",
            (Related(agent.value_span(key), "its tools are set here"),),
            _rank_step(is_certain, is_doubtful),
        )


def _rank_step(is_certain: bool, is_doubtful: bool) -> Severity:
    return Severity.INFO if is_doubtful else Severity.ERROR if is_certain else Severity.WARNING


def _describe_step(step: Step, tool: str) -> str:
    if step.effect.type == "write":
        return f"write `{step.effect.target}`"
    if step.effect.type == "call":
        return f"use the skill `{step.effect.target}`"
    return f"run `{step.effect.argv[0]}`" if step.effect.type == "run" else f"use {tool}"


@rule("tool-not-for-agents", severity=Severity.ERROR)
def check_tool_not_for_agents(package: Package) -> Iterator[Finding]:
    """An agent is told to use a tool that the host never gives to subagents, such as AskUserQuestion.

    Why: listing the tool changes nothing. The user is never asked, and the agent guesses. A conditional use is a
    warning. A mention is a note, and so is any use in an agent that says that it runs as the main session, inline or as
    a teammate, or that has a case for running as a subagent, `ExitPlanMode` under "if in plan mode", and a use for
    which the line offers an alternative. So is a use in a file in a subdirectory of `agents/` whose frontmatter does
    not define an agent.

    Bad:
        agents/fixer.md: Use AskUserQuestion to confirm each change.

    Good:
        agents/fixer.md: Return each doubtful change to your caller, who will ask the user.
    """
    for agent, step, tool, is_certain, is_doubtful in iter_withheld_tool_uses(package):
        kind = AGENT if agent.kind == AGENT else f"forked {agent.kind}"
        message = f"the {kind} `{agent.name}` is told to use {tool}, which subagents never get"
        repair = "have the agent return to its caller, and take the step there"
        yield Finding(step.span, message, repair, severity=_rank_step(is_certain, is_doubtful))


@rule("tool-replaced-by-bash", severity=Severity.INFO)
def check_tool_replaced_by_bash(package: Package) -> Iterator[Finding]:
    """A prompt that has Bash is told to use Grep or Glob. Under a contract this is a warning.

    On macOS and Linux the host offers neither tool beside Bash, even if `tools` or `allowed-tools` lists it. Shell
    `grep` and `find` need no approval in the project, but do on a plugin's own files. To read one section of those, run
    a script that takes `--section`, or a `sed -n` range, and approve it in `allowed-tools`.

    Why: the model improvises a command, and the user is asked to approve it, or the whole file is read.

    Bad:
        skills/todos/SKILL.md: Use Grep to find each TODO.

    Good:
        skills/todos/SKILL.md: Run `grep -rn TODO .` to find each TODO.
    """
    severity = Severity.WARNING if package.contract.governs_flow else None
    for step in iter_replaced_tool_uses(package):
        tool = step.effect.target
        message = f"`{step.document.name}` has Bash, so on macOS and Linux it has no {tool} tool"
        repair = f"order `{'grep' if tool == 'Grep' else 'find'}`; on the plugin's files, approve it in `allowed-tools`"
        yield Finding(step.span, message, repair, (), severity)


@rule("expired-grant", severity=Severity.INFO)
def check_expired_grant(package: Package) -> Iterator[Finding]:
    """A plugin's skill relies on `allowed-tools` for a command that it runs after calling an agent.

    The grant lasts for one turn. An agent runs in the background, which ends the turn. Nothing is reported if the
    plugin has a `PermissionRequest` hook, or if the skill or the README names `permissions.allow` or
    `/permissions`, or names `settings.local.json` in a section about permissions.

    Why: in manual mode the user is asked to approve this command and each later one.

    Bad:
        agents/miner.md: Return the facts.
        skills/ship/SKILL.md:
            ---
            description: Ships a release.
            allowed-tools: Bash(npm test)
            ---
            Launch the `miner` agent. Then run `npm test`.

    Good:
        agents/miner.md: Return the facts.
        skills/ship/SKILL.md:
            ---
            description: Ships a release.
            allowed-tools: Bash(npm test)
            ---
            Run `npm test`. Then launch the `miner` agent.
    """
    for prompt, agent_call, command in iter_expired_grants(package):
        message = f"`allowed-tools` no longer approves `{command.effect.argv[0]}` here: calling an agent ends the turn"
        related = (
            Related(agent_call.span, "the agent is called here"),
            Related(prompt.value_span("allowed-tools"), "the grant"),
        )
        repair = "run it before the agent, or tell users which rule to add to `.claude/settings.local.json`"
        yield Finding(command.span, message, repair, related)


@rule("surplus-write-tool", severity=Severity.WARNING)
def check_surplus_write_tool(package: Package) -> Iterator[Finding]:
    """An agent lists Write or Edit, but owns no file in the ownership matrix.

    Why: an agent that is meant only to report can then change what it judges.

    Bad:
        packlint.yaml: {ownership: [{paths: [out/**], commands: [make]}]}
        agents/judge.md:
            ---
            name: judge
            description: Judges a patch.
            tools: Read, Write
            ---
            Return your verdict.

    Good:
        packlint.yaml: {ownership: [{paths: [out/**], commands: [make]}]}
        agents/judge.md:
            ---
            name: judge
            description: Judges a patch.
            tools: Read
            ---
            Return your verdict.
    """
    matrix = package.contract.ownership
    owners = {package.find_agent(writer.agent) for entry in matrix for writer in entry.writers if writer.agent}
    for agent in package.agents if matrix else ():
        listed = list_write_tools(agent)
        if listed and agent not in owners:
            message = f"the agent `{agent.name}` lists {listed[0]}, but owns no file"
            repair = f"remove {' and '.join(listed)}, or declare what it writes in `ownership`"
            yield Finding(find_tool_span(agent, listed[0]), message, repair)
