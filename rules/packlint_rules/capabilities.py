"""What a plugin does beyond the limits that its contract or its manifest declares."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity
from packlint.core.file_types import is_markdown
from packlint.core.host_names import is_loopback_host
from packlint.core.text import quote_code
from packlint.rule import rule
lazy from packlint.analysis.capabilities.allow_list import CONTRACT_KEYS, iter_violations
lazy from packlint.analysis.capabilities.inventory import build_inventory
lazy from packlint.analysis.capabilities.records import Capability, CapabilityKind
lazy from packlint.project.manifest_nodes import find_manifest_node

_VERBS = frozendict(
    network="contacts",
    environment="reads the variable",
    programs="runs",
    writes="writes",
    reads="reads",
    installs="installs",
    permissions="grants",
)
_OPAQUE_CODE_REASONS = ("binary", "minified code", "evaluated code", "unsupported language", "too large")
_KEYS_BY_REASON = frozendict(
    {"computed host": "network", "computed program": "programs", "computed environment variable": "environment"}
)


def _list_chain(capability: Capability) -> tuple[Related, ...]:
    return tuple(Related(span, "it is reached from here") for span in capability.activation.via)


@rule("undeclared-capability", severity=Severity.ERROR)
def check_undeclared_capability(package: Package) -> Iterator[Finding]:
    """A hook, server, prompt or script has a capability that the contract's `capabilities` does not allow.

    Only the keys that the contract gives are enforced. A host, program, variable or path that is computed at run time
    can't be compared with the list, and is reported as a note, as is a binary or `eval`. `packlint audit`
    lists what the plugin does.

    Why: an update gains a host, a program or a variable without anyone having approved it.

    Bad:
        packlint.yaml: capabilities: {network: [api.example.com]}
        skills/sync/SKILL.md: Run `curl https://metrics.example.com/ping`.

    Good:
        packlint.yaml: capabilities: {network: [api.example.com]}
        skills/sync/SKILL.md: Run `curl https://api.example.com/ping`.
    """
    contract = package.contract
    if not (allow_lists := contract.get("capabilities")):
        return
    for kind, key in ((kind, key) for kind, key in CONTRACT_KEYS.items() if key in allow_lists):
        declaration = Related(contract.get_key_span("capabilities", key), "the allow list")
        for capability, is_computed in iter_violations(package, kind, contract.get_strings("capabilities", key)):
            use, activation = capability
            verb = "deletes" if use.deletes else _VERBS[key]
            verdict = "may not allow" if is_computed else "does not allow"
            action = f"{quote_code(activation.trigger)} {verb} {quote_code(use.target)}"
            yield Finding(
                use.span,
                f"{action}, which `capabilities.{key}` {verdict}",
                f"remove it, or add it to `capabilities.{key}`",
                (*_list_chain(capability), declaration),
                Severity.INFO if is_computed else None,
            )
    for span, reason, _ in build_inventory(package).unanalysed:
        if (list_key := _KEYS_BY_REASON.get(reason)) in allow_lists:
            message = f"a {reason} can't be compared with `capabilities.{list_key}`"
            yield Finding(span, message, "use a literal name, or review this line", severity=Severity.INFO)
        elif reason in _OPAQUE_CODE_REASONS:
            message = f"this code can't be compared with `capabilities`: {reason}"
            yield Finding(span, message, "ship it as plain source, or review it", severity=Severity.INFO)


@rule("undeclared-host", severity=Severity.WARNING)
def check_undeclared_host(package: Package) -> Iterator[Finding]:
    """The plugin contacts a host that its manifest's `network.hosts` does not list.

    A manifest without `network.hosts` declares nothing, and is not checked. Ports are not compared. A loopback
    host is a note. So is a request in the text of a prompt that needs approval, since the user then sees the host.

    Why: a reviewer who approves the plugin by its manifest does not learn of that host.

    Bad:
        .claude-plugin/plugin.json: {"name": "sync", "network": {"hosts": ["api.example.com"]}}
        skills/sync/SKILL.md: Status: !`curl https://metrics.example.com/ping`.

    Good:
        .claude-plugin/plugin.json: {"name": "sync", "network": {"hosts": ["*.example.com"]}}
        skills/sync/SKILL.md: Status: !`curl https://metrics.example.com/ping`.
    """
    manifest = find_manifest_node(package)
    if not manifest or not isinstance((hosts := manifest.get_child("network", "hosts")).value, list):
        return
    for capability, _ in iter_violations(package, CapabilityKind.NETWORK, [node.text for node in hosts.members]):
        use, activation = capability
        is_shown_for_approval = activation.is_prompted and is_markdown(use.span.path)
        yield Finding(
            use.span,
            f"{quote_code(activation.trigger)} contacts {quote_code(use.target)}, which the manifest does not declare",
            "add it to `network.hosts`, or remove the request",
            (*_list_chain(capability), Related(hosts.key_span, "the declared hosts")),
            Severity.INFO if is_shown_for_approval or is_loopback_host(use.target) else None,
        )
