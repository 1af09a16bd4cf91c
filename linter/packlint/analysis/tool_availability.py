"""Steps that assume a tool or a permission which the host does not provide at that point of a run."""

from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.host import get_host_spec
from packlint.ir.facts import SELF_ACTOR
from packlint.project.document import AGENT, Document
lazy from packlint.analysis.control_flow.queries import are_alternatives, is_executed_before
lazy from packlint.analysis.linker import Step
lazy from packlint.analysis.substitution.approval import is_preapproved, needs_approval
lazy from packlint.analysis.text_context import is_authoring_guide, is_in_markdown_sample
lazy from packlint.project.tools import has_tool, listed_tools

_PERMISSION_WORD = compile_lazily(r"(?i)\b(?:allow|permission|approv)|Bash\(|允许|放行|权限|授权")


class ExpiredGrant(NamedTuple):
    prompt: Document
    agent_call: Step
    command: Step


def _list_own_steps(package: Package, prompt: Document) -> list[Step]:
    return [step for step in package.flow(prompt) if step.actor == SELF_ACTOR]


def _has_bash(package: Package, prompt: Document) -> bool:
    if prompt.kind == AGENT:
        return has_tool(prompt, "Bash")
    is_fork = prompt.data.get("context") == "fork"
    if is_fork and (agent := package.find_agent(prompt.frontmatter.get_string("agent"))):
        return has_tool(agent, "Bash")
    return "Bash" not in (listed_tools(prompt, "disallowed-tools") or ())


def iter_replaced_tool_uses(package: Package) -> Iterator[Step]:
    """Yield, for each prompt that has Bash, its first use of a tool that the host omits beside Bash."""
    tools = get_host_spec().tools_replaced_by_bash
    for prompt in package.prompts:
        if any(tool in prompt.text for tool in tools) and _has_bash(package, prompt):
            for step in _list_own_steps(package, prompt):
                is_use = step.effect.type == "tool" and step.effect.target in tools and step.document is prompt
                if is_use and not is_authoring_guide(prompt) and not is_in_markdown_sample(prompt, step.effect.start):
                    yield step
                    break


def _has_lasting_permissions(package: Package, prompt: Document) -> bool:
    """Return whether a hook answers permission requests, or `prompt` or the README names the settings for rules."""
    readme_path = f"{package.root}/README.md"
    texts = [prompt.text, package.source(readme_path).text if package.tree.is_file(readme_path) else ""]
    return any(hook.event == "PermissionRequest" for hook in package.hooks) or any(map(_describes_allow_rules, texts))


def _describes_allow_rules(text: str) -> bool:
    """Return whether `text` names the permission settings. The settings file also holds keys, hooks and variables."""
    if "permissions.allow" in text or "`/permissions`" in text:
        return True
    return "settings.local.json" in text and any(
        "settings.local.json" in section and _PERMISSION_WORD.search(section) for section in text.split("\n#")
    )


def iter_expired_grants(package: Package) -> Iterator[ExpiredGrant]:
    """Yield, for each skill of a plugin, the first command that `allowed-tools` approves after a call of an agent."""
    for prompt in package.prompts:
        if prompt.kind == AGENT or not prompt.in_plugin or prompt.data.get("context") == "fork":
            continue
        steps = _list_own_steps(package, prompt) if "Bash" in str(prompt.data.get("allowed-tools")) else []
        calls = [step for step in steps if step.effect.type == "call" and step.effect.kind == AGENT]
        if not calls or _has_lasting_permissions(package, prompt):
            continue
        grants = (
            ExpiredGrant(prompt, call, step)
            for step in steps
            if step.effect.needs_shell_tool
            and needs_approval(step.effect.argv)
            and is_preapproved(prompt, step.effect.argv[0])
            for call in calls
            if is_executed_before(call, step) and not are_alternatives(call, step)
        )
        if grant := next(grants, None):
            yield grant
