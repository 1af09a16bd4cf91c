"""Rules for MCP servers, LSP servers and monitors."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Severity
from packlint.core.lazy_regex import compile_lazily
from packlint.core.suggestions import did_you_mean
from packlint.project.location import PLUGIN
from packlint.rule import rule
from packlint_rules._shared.data_findings import iter_schema_findings
from packlint_rules._shared.script_paths import check_missing_scripts, check_relative_scripts
lazy from packlint.analysis.host_commands import (
    get_hook_node,
    list_active_hooks,
    list_header_commands,
    list_hook_commands,
    list_server_commands,
)
lazy from packlint.analysis.name_candidates import get_skill_names
lazy from packlint.project.manifest_nodes import find_manifest_node, is_skill_collection
lazy from packlint.project.servers import ServerKind, get_server_tables, list_overridden_servers, list_servers
lazy from packlint.syntax.source import DataFile

_SCHEMAS = frozendict(
    {ServerKind.MCP: "plugin#mcp_servers", ServerKind.LSP: "plugin#lsp_servers", ServerKind.MONITOR: "plugin#monitors"}
)
_USER_CONFIG_REFERENCE = compile_lazily(r"\$\{user_config\.([^{}]{1,100})\}")
_REMOTE_CLEARTEXT_URL = compile_lazily(
    r"(http|ws)://(?!(?:[\w.-]+\.)?localhost\b|127\.|169\.254\.|0\.0\.0\.0|\[::1\]|\$)"
)


@rule("invalid-server", severity=Severity.ERROR)
def check_invalid_server(package: Package) -> Iterator[Finding]:
    """An MCP server, an LSP server or a monitor is declared in a shape that the host rejects.

    Why: the host drops it at load. `claude plugin validate` does not read the LSP and monitor files.
    A value that starts with `~~` is a placeholder for the user to replace, and is a note.

    Bad:
        .mcp.json: {"mcpServers": {"docs": {"url": "https://example.com/mcp"}}}
    Good:
        .mcp.json: {"mcpServers": {"docs": {"type": "http", "url": "https://example.com/mcp"}}}
    """
    for kind, schema in _SCHEMAS.items():
        for table in get_server_tables(package, kind):
            if not (isinstance(table.source, DataFile) and table.source.syntax_error):
                for finding in iter_schema_findings(table, schema):
                    is_placeholder = (
                        table.source.text[finding.span.start : finding.span.end].lstrip('"').startswith("~~")
                    )
                    yield finding._replace(severity=Severity.INFO) if is_placeholder else finding


@rule("server-script-missing", severity=Severity.ERROR)
def check_server_script_missing(package: Package) -> Iterator[Finding]:
    """A server or a monitor runs a file that is not where its command looks.

    Why: it never starts. A relative path is looked up in the user's project, not in the plugin. It is
    reported if the plugin ships the file, or if a `package.json` of the plugin names it as a build output.
    A build output that git ignores is a warning, or a note if the repository has a release workflow. In a
    directory with no manifest, `.mcp.json` is the project's, so a relative path is a note. An MCP server that the
    manifest declares again under the same name is not checked. The script of a `headersHelper` must exist too.

    Bad:
        .mcp.json: {"docs": {"command": "node", "args": ["./server.js"]}}
        server.js: serve();
    Good:
        .mcp.json: {"docs": {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/server.js"]}}
        server.js: serve();
    """
    overridden_servers = list_overridden_servers(package)
    host_commands = [command for command in list_server_commands(package) if command.node not in overridden_servers]
    header_commands = [command for command in list_header_commands(package) if command.node not in overridden_servers]
    yield from check_missing_scripts(package, host_commands + header_commands)
    for finding in check_relative_scripts(package, host_commands):
        yield finding._replace(severity=Severity.INFO) if is_skill_collection(package) else finding


@rule("unknown-monitor-skill", severity=Severity.WARNING)
def check_unknown_monitor_skill(package: Package) -> Iterator[Finding]:
    """A monitor waits for a skill that the plugin does not have.

    Why: the monitor never starts.

    Bad:
        monitors/monitors.json: [{"name": "log", "command": "date", "when": "on-skill-invoke:shpi"}]
        skills/ship/SKILL.md: Ship it.
    Good:
        monitors/monitors.json: [{"name": "log", "command": "date", "when": "on-skill-invoke:ship"}]
        skills/ship/SKILL.md: Ship it.
    """
    for monitor in list_servers(package, ServerKind.MONITOR):
        when = monitor.get_child("when")
        trigger, _, skill = when.text.partition(":")
        if trigger == "on-skill-invoke" and skill and not package.find_skill(skill):
            repair = did_you_mean(skill, get_skill_names(package), "name one of its skills")
            yield Finding(when.span, f"the plugin has no skill `{skill}`", repair)


@rule("cleartext-server", severity=Severity.WARNING)
def check_cleartext_server(package: Package) -> Iterator[Finding]:
    """An MCP server on another machine is reached without encryption.

    Why: requests, headers and any credentials travel in the clear. A link-local address is not reported.

    Bad:
        .mcp.json: {"docs": {"type": "http", "url": "http://example.com/mcp"}}
    Good:
        .mcp.json: {"docs": {"type": "http", "url": "https://example.com/mcp"}}
    """
    for server in list_servers(package, ServerKind.MCP):
        url = server.get_child("url")
        match = _REMOTE_CLEARTEXT_URL.match(url.text)
        if match:
            yield Finding(
                url.find_substring_span(match[0]), f"`{server.key}` is reached unencrypted", f"use `{match[1]}s://`"
            )


@rule("unusable-user-config", severity=Severity.ERROR)
def check_unusable_user_config(package: Package) -> Iterator[Finding]:
    """A hook or a server uses `${user_config.KEY}` for an undeclared option, or where it is never replaced.

    Why: the host replaces only declared options, and never in text that a shell will run.

    Bad:
        .mcp.json: {"docs": {"command": "docs", "env": {"KEY": "${user_config.key}"}}}
    Good:
        .claude-plugin/plugin.json:
            {"name": "kit", "userConfig": {"key": {"type": "string", "title": "Key", "description": "Your key."}}}
        .mcp.json: {"docs": {"command": "docs", "env": {"KEY": "${user_config.key}"}}}
    """
    declarations = [server for kind in ServerKind for server in list_servers(package, kind)]
    declarations += [get_hook_node(hook) for hook in list_active_hooks(package)]
    declarations = [declaration for declaration in declarations if "${user_config." in declaration.source.text]
    if not declarations or package.kind != PLUGIN or (package.manifest and package.manifest.syntax_error):
        return
    manifest = find_manifest_node(package)
    owners = [manifest, *manifest.get_child("channels").members] if manifest else []
    declared_options = frozenset(option.key for owner in owners for option in owner.get_child("userConfig").members)
    hook_shell_commands = {
        host_command.command for host_command in list_hook_commands(package) if host_command.uses_shell
    }
    monitor_commands = {
        host_command.command for host_command in list_server_commands(package) if host_command.uses_shell
    }
    for node in (node for declaration in declarations for node in declaration.iter_strings()):
        for key in dict.fromkeys(_USER_CONFIG_REFERENCE.findall(node.text)):
            span = node.find_substring_span(f"${{user_config.{key}}}")
            if node in hook_shell_commands or node in monitor_commands or node.key == "headersHelper":
                hook_repair = f"pass it in `args`, or read `$CLAUDE_PLUGIN_OPTION_{key.upper()}`"
                repair = hook_repair if node in hook_shell_commands else "have the script read the value from a file"
                yield Finding(span, f"`${{user_config.{key}}}` is not replaced in a shell command", repair)
            elif key not in declared_options:
                repair = did_you_mean(key, declared_options, "declare it under `userConfig` in plugin.json")
                yield Finding(span, f"the manifest declares no option `{key}`", repair)
