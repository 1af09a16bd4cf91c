"""Rules for the command text of hooks, servers and monitors."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity
from packlint.host import get_host_spec
from packlint.project.location import PLUGIN, PROJECT
from packlint.rule import rule
from packlint_rules._shared.data_findings import build_replacement_fix
from packlint_rules._shared.tool_names import is_tool
lazy from packlint.analysis.hooks.command_text import (
    VariableUse,
    find_bash_syntax,
    find_bash_syntax_in_sh_script,
    find_misnamed_plugin_root,
    find_undefined_plugin_root,
    iter_unexpanded_variables,
    iter_unquoted_paths,
)
lazy from packlint.analysis.hooks.input_variables import iter_unset_variable_reads
lazy from packlint.analysis.hooks.matchers import parse_anchored_names, parse_name_list
lazy from packlint.analysis.hooks.positional_input import iter_empty_parameter_reads
lazy from packlint.analysis.hooks.printed_paths import iter_printed_root_variables
lazy from packlint.analysis.host_commands import (
    HostCommand,
    list_header_commands,
    list_hook_commands,
    list_host_commands,
)
lazy from packlint.analysis.shell.variables import is_exported_by_hook
lazy from packlint.project.manifest_nodes import DataNode, is_skill_collection
lazy from packlint.project.servers import list_overridden_servers


def _rank_command(host_command: HostCommand) -> Severity | None:
    """Return `info` for a handler that never runs. `bad-hook-matcher` or `hook-never-runs` reports the cause."""
    node, hook_spec = host_command.node, get_host_spec().hooks
    if not host_command.event or host_command.event in hook_spec.undocumented_events:
        return None
    if host_command.event not in hook_spec.tool_events:
        return Severity.INFO if node.get_child("if").text else None
    matcher = DataNode(node.source, node.pointer[:-2]).get_child("matcher").text
    names = parse_name_list(matcher) or parse_anchored_names(matcher)
    return Severity.INFO if names and not any(map(is_tool, names)) else None


@rule("unquoted-plugin-root", severity=Severity.WARNING)
def check_unquoted_plugin_root(package: Package) -> Iterator[Finding]:
    """A hook, a monitor or a `headersHelper` uses the plugin's or the project's folder without quotes.

    Why: where that path has a space in it, as under `C:/Users/First Last`, the shell splits it and the command fails.
    In a handler that never runs, it is a note.

    Bad:
        hooks/hooks.json:
            {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh ${CLAUDE_PLUGIN_ROOT}/a.sh"}]}]}}
    Good:
        hooks/hooks.json:
            {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh '${CLAUDE_PLUGIN_ROOT}/a.sh'"}]}]}}
    """
    for host_command in list_host_commands(package) + list_header_commands(package):
        if uses := list(iter_unquoted_paths(host_command)):
            command, text = host_command.command, host_command.command.text
            for use in reversed(uses):
                text = f'{text[: use.start]}"{use.text}"{text[use.end :]}'
            message = f"`{uses[0].text}` is not quoted, so the command fails where that folder's path has a space"
            fix = build_replacement_fix(command, text, safe=all(use.is_certain for use in uses))
            yield Finding(
                command.find_substring_span(uses[0].text),
                message,
                "put the path in double quotes",
                severity=_rank_command(host_command),
                fix=fix,
            )


@rule("unexpanded-plugin-root", severity=Severity.ERROR)
def check_unexpanded_plugin_root(package: Package) -> Iterator[Finding]:
    """A hook, a server or a monitor names the plugin's folder in a form that nothing replaces.

    Why: the host replaces only the braced `${CLAUDE_PLUGIN_ROOT}`, and only in a plugin. The bare form needs a
    shell that has the variable, which `args`, servers and monitors lack. In a project, a command that sets or tests
    the variable is not reported, nor is a file that a plugin loads too. Another name for it, such as
    `${PLUGIN_DIR}` before a path that the plugin ships, is a warning. An MCP server that the manifest declares again
    under the same name is not checked.

    Nothing replaces the variable in a hook's output either, and the Bash tool does not have it. A shell hook that
    prints it for the model, from single quotes, a quoted here-document or after a backslash, gets a warning. So does a
    Python or JavaScript hook that prints it from a string.

    Bad:
        .mcp.json: {"docs": {"command": "node", "args": ["$CLAUDE_PLUGIN_ROOT/server.js"]}}
    Good:
        .mcp.json: {"docs": {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/server.js"]}}
    """
    overridden_servers = list_overridden_servers(package)
    for host_command in list_host_commands(package):
        for word in host_command.words if host_command.node not in overridden_servers else ():
            if package.kind != PROJECT:
                if uses := list(iter_unexpanded_variables(host_command, word)):
                    yield _build_unbraced_variable_finding(word, uses)
                elif not is_skill_collection(package) and (
                    variable := find_misnamed_plugin_root(package, host_command, word)
                ):
                    span, message = word.find_substring_span(variable), f"the host does not set `{variable}`"
                    yield Finding(span, message, "write `${CLAUDE_PLUGIN_ROOT}`", severity=Severity.WARNING)
            elif variable := find_undefined_plugin_root(package, word):
                message = f"`{variable}` is not set outside a plugin"
                yield Finding(word.find_substring_span(variable), message, "start the path at `${CLAUDE_PROJECT_DIR}`")
    for span in iter_printed_root_variables(package) if package.kind == PLUGIN and package.hooks else ():
        if is_exported_by_hook(package, "CLAUDE_PLUGIN_ROOT"):
            return
        message = "the hook prints `CLAUDE_PLUGIN_ROOT` unexpanded, and the model's tools do not have the variable"
        yield Finding(span, message, "print the variable's value", severity=Severity.WARNING)


def _build_unbraced_variable_finding(word: DataNode, uses: list[VariableUse]) -> Finding:
    """Report the first of `uses`. The fix adds braces to the certain uses or, unsafely, to all if none is certain."""
    certain_uses, text = [use for use in uses if use.is_certain], word.text
    for use in reversed(certain_uses or uses):
        text = f"{text[: use.start]}${{{use.text[1:]}}}{text[use.end :]}"
    variable = uses[0].text
    message = f"`{variable}` is not replaced here without its braces"
    fix = build_replacement_fix(word, text, safe=bool(certain_uses))
    return Finding(word.find_substring_span(variable), message, f"write `${{{variable[1:]}}}`", fix=fix)


@rule("hook-input-variable", severity=Severity.WARNING)
def check_hook_input_variable(package: Package) -> Iterator[Finding]:
    """A hook takes its input from a variable that the host never sets.

    Why: a hook gets the tool's name and input as JSON on stdin. `$TOOL_INPUT` and its like are empty, so a guard
    that tests them lets everything through. So are `$1` and `$*` in a shell script to which the hook's command passes
    no argument. A script that also reads stdin is not reported.

    Bad:
        hooks/hooks.json:
            {"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "black $CLAUDE_FILE_PATH"}]}]}}
    Good:
        hooks/hooks.json:
            {"hooks": {"PostToolUse": [{"hooks": [
                {"type": "command", "command": "jq -r .tool_input.file_path | xargs black"}]}]}}
    """
    for name, span in iter_unset_variable_reads(package) if package.hooks else ():
        field = get_host_spec().hooks.unset_variables[name]
        yield Finding(span, f"the host never sets `{name}`", f"read `.{field}` from the JSON on stdin")
    for parameter, span in iter_empty_parameter_reads(package) if package.hooks else ():
        message = f"`{parameter}` is empty: the hook's command passes no argument"
        yield Finding(span, message, "read the input from the JSON on stdin")


@rule("bash-syntax-in-hook", severity=Severity.WARNING)
def check_bash_syntax_in_hook(package: Package) -> Iterator[Finding]:
    """A hook's command, or a script that it starts with `sh`, uses syntax that only bash has.

    Why: the host runs it with `/bin/sh`, even under `"shell": "bash"`. On Debian and Ubuntu that is dash. In a
    handler that never runs, it is a note. A script that first restarts itself with `exec bash "$0"` is not reported.

    Bad:
        hooks/hooks.json: {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "[[ -f a ]] && date"}]}]}}
    Good:
        hooks/hooks.json: {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "[ -f a ] && date"}]}]}}
    """
    for host_command in list_hook_commands(package) if package.kind in (PLUGIN, PROJECT) else ():
        command = host_command.command
        if token := find_bash_syntax(host_command):
            message = f"`{token}` needs bash, but the host runs the command with `/bin/sh`"
            yield Finding(
                command.find_substring_span(token),
                message,
                "use POSIX syntax, or move it to a bash script",
                severity=_rank_command(host_command),
            )
        if span := find_bash_syntax_in_sh_script(host_command):
            message = f"`{package.relative(span.path)}` is a bash script, but is started with `sh`"
            related = (Related(span, "this needs bash"),)
            yield Finding(
                command.find_substring_span("sh"), message, "start it with `bash`", related, _rank_command(host_command)
            )
