"""Directory variables and bash-only syntax in the text of a host command."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.file_types import is_markdown
from packlint.core.lazy_regex import compile_lazily
from packlint.core.paths import is_within, iter_ancestors, parent
from packlint.project.location import CATALOGUE_PATH, MANIFEST_PATH
lazy from packlint.analysis.host_commands import HostCommand, mask_comment_lines
lazy from packlint.frontends.shell.context import Quoting, ShellContext, compute_shell_context
lazy from packlint.frontends.shell.unterminated_quotes import has_unterminated_quote
lazy from packlint.project.manifest_nodes import DataNode

_DIRECTORY_VARIABLE = r"CLAUDE_(?:PLUGIN_ROOT|PLUGIN_DATA|PROJECT_DIR)"
_DIRECTORY_PATH = compile_lazily(rf"\$(?:{_DIRECTORY_VARIABLE}\b|\{{{_DIRECTORY_VARIABLE}(?::-[\w./]*)?\}})[\w./-]*")
_COMMAND_STRING_OPTION = compile_lazily(r"-\w*c")
_PATH_PREFIX = compile_lazily(r"(?:[\w-]+=)?")  # empty, or `--option=`
_UNBRACED_VARIABLE = compile_lazily(rf"\${_DIRECTORY_VARIABLE}\b")
_PLUGIN_ROOT_PATH = compile_lazily(r"\$(CLAUDE_PLUGIN_ROOT|\{CLAUDE_PLUGIN_ROOT\})(?=\"?/)")
# An assignment of the variable, or a test of it or of a file under it.
_PLUGIN_ROOT_DEFINITION = compile_lazily(
    r'CLAUDE_PLUGIN_ROOT=|(?:\[|\btest) +(?:! +)?-[a-z] +"?\$\{?CLAUDE_PLUGIN_ROOT'
)
_ROOT_LIKE_PATH = compile_lazily(r"(?i)(\$\{?(\w*plugin\w*)\}?)\"?/([\w./-]+)")
_BASH_COMMAND_SYNTAX = compile_lazily(r"(?<![^\s;&|(])\[\[(?= )|<<<|(?<= )<\(|(?:^|(?<=[;&|] ))source(?= )")
_BASH_SCRIPT_SYNTAX = compile_lazily(r"(?m)(?:^[ \t]*|\bif |&& )(\[\[(?= )|set -\w*o pipefail$)")
_RESTART_IN_BASH = compile_lazily(
    r"(?i)\bexec [^\n;&|]*bash[^\n;&|]*\$\{?0\b|\bbash [^\n;&|]*\$\{?0\b[^\n;&|]*[;\s]+exit\b"
)


class VariableUse(NamedTuple):
    """A directory variable, with any path after it, in the decoded string of a `DataNode`."""

    start: int
    text: str
    is_certain: bool  # the syntax context proves that the use is wrong, so a fix preserves the meaning

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def _get_shell_context(host_command: HostCommand, offset: int) -> ShellContext:
    """Return the context of `offset` in the text of `host_command`. It is cached with the declaring file."""
    quoting, program = host_command.node.source.cached(
        f"shell context {host_command.node.pointer} {offset}",
        lambda: compute_shell_context(host_command.command.text, offset),
    )
    return ShellContext(Quoting(quoting), program)


def _may_be_unquoted(host_command: HostCommand, offset: int) -> bool:
    return _get_shell_context(host_command, offset).quoting in (Quoting.UNQUOTED, Quoting.UNKNOWN)


def _uses_posix_shell(host_command: HostCommand) -> bool:
    return host_command.uses_shell and not host_command.uses_powershell


def iter_unquoted_paths(host_command: HostCommand) -> Iterator[VariableUse]:
    """Yield each path in `host_command` that starts with a directory variable and is subject to word splitting."""
    text = host_command.command.text
    if not _uses_posix_shell(host_command) or "CLAUDE_" not in text or "<<" in text:
        return
    for match in _DIRECTORY_PATH.finditer(text):
        start = match.start()
        # The shell does not split an assigned value, but the host substitutes the braced form before the shell runs.
        is_assigned = match[0][1] != "{" and text.endswith("=", 0, start)
        if not is_assigned and _may_be_unquoted(host_command, start):
            yield VariableUse(start, match[0], _get_shell_context(host_command, start).quoting == Quoting.UNQUOTED)


def iter_unexpanded_variables(host_command: HostCommand, word: DataNode) -> Iterator[VariableUse]:
    """Yield each unbraced directory variable in `word` that neither the host nor a shell expands."""
    text = word.text
    if "$CLAUDE_" not in text:
        return
    if not host_command.uses_shell and any(_COMMAND_STRING_OPTION.fullmatch(node.text) for node in host_command.words):
        return  # `sh -c` expands the variable
    for match in _UNBRACED_VARIABLE.finditer(text):
        start, variable = match.start(), match[0]
        if not host_command.uses_shell:
            # Without a shell, each argument reaches the program as if it were single-quoted.
            context = ShellContext(Quoting.SINGLE, posixpath.basename(host_command.command.text))
            is_path = text.startswith("/", match.end())
            if not text.endswith("\\", 0, start) and (is_path or not context.is_text_argument):
                is_certain = bool(_PATH_PREFIX.fullmatch(text[:start])) and not context.is_text_argument
                yield VariableUse(start, variable, is_certain)
            continue
        context = _get_shell_context(host_command, start)
        if context.quoting == Quoting.SINGLE and any(
            text.startswith(f"'{script.raw_path}'", start - 1) for script in host_command.scripts
        ):
            yield VariableUse(start, variable, True)  # no shell expands a single-quoted script path
        elif not host_command.event and not context.is_literal_text:  # a monitor's shell lacks the variable
            yield VariableUse(start, variable, context.is_expanded and f"{variable[1:]}=" not in text)


def find_undefined_plugin_root(project: Package, word: DataNode) -> str | None:
    """Return the text of the first plugin root variable that starts a path in `word`, a node of a `project`."""
    match = _PLUGIN_ROOT_PATH.search(word.text) if "CLAUDE_" in word.text else None
    if not match:
        return None
    is_defined = _PLUGIN_ROOT_DEFINITION.search(word.text) or any(
        (settings := project.data_file(f"{project.root}/{name}")) and settings.get("env", "CLAUDE_PLUGIN_ROOT")
        for name in ("settings.json", "settings.local.json")
    )
    return None if is_defined or _is_plugin_file(project, word.source.path) else match[0]


def find_misnamed_plugin_root(plugin: Package, host_command: HostCommand, word: DataNode) -> str | None:
    """Return the first variable in `word` that stands before a path of `plugin`, and that nothing sets."""
    for variable, name, path in _ROOT_LIKE_PATH.findall(word.text):
        is_option = name.startswith("CLAUDE_PLUGIN_OPTION_")  # the host sets one for each key of `userConfig`
        is_set = is_option or _is_set_or_optional(word.text, name) or host_command.node.get_child("env", name).text
        if not is_set and not _DIRECTORY_PATH.match(variable) and plugin.tree.exists(f"{plugin.root}/{path}"):
            return str(variable)
    return None


def _is_set_or_optional(code: str, name: str) -> bool:
    """Return whether `code` assigns or tests the variable `name`, gives it a default, or uses it as a default."""
    uses = rf"(?<![\w${{/.-]){name}\b|\$\{{{name}:?[-=+]|(?:-[dnz] +\"?|:-)\$\{{?{name}\b"
    return bool(re.search(uses, code))


def _is_plugin_file(project: Package, path: str) -> bool:
    """Return whether a plugin loads the file `path` of `project` too, in place or as the target of a link."""
    tree, target = project.tree, project.tree.resolve_links(path)
    if target != path or path.endswith("/.mcp.json"):
        directories = iter_ancestors(target, tree.root) if target != path else [parent(path)]
        return any(tree.exists(f"{directory}/.claude-plugin") for directory in directories)
    manifests = (project.data_file(f"{parent(project.root)}/{name}") for name in (MANIFEST_PATH, CATALOGUE_PATH))
    values = (node.text for manifest in manifests if manifest for node in DataNode(manifest).iter_strings())
    declared_paths = (posixpath.normpath(f"{parent(project.root)}/{value}") for value in values if ".claude" in value)
    return is_markdown(path) and any(is_within(path, declared_path) for declared_path in declared_paths)


def has_unbalanced_quotes(host_command: HostCommand) -> bool:
    return _uses_posix_shell(host_command) and has_unterminated_quote(host_command.command.text)


def find_bash_syntax(host_command: HostCommand) -> str | None:
    """Return the first unquoted bash-only token in `host_command`."""
    text = host_command.command.text
    if not _uses_posix_shell(host_command) or not any(token in text for token in ("[[ ", "<<<", " <(", "source ")):
        return None
    matches = _BASH_COMMAND_SYNTAX.finditer(text)
    return next((match[0] for match in matches if _may_be_unquoted(host_command, match.start())), None)


def find_bash_syntax_in_sh_script(host_command: HostCommand) -> Span | None:
    """Return the first bash-only syntax in a script with a bash shebang that `host_command` executes with `sh`.

    Return None if the script restarts itself in bash before that syntax.
    """
    uses_sh = _uses_posix_shell(host_command) and host_command.command.text.startswith(("sh ", "/bin/sh "))
    if not uses_sh or not host_command.sources:
        return None
    source = host_command.sources[0]
    code = mask_comment_lines(source.text)
    match = _BASH_SCRIPT_SYNTAX.search(code) if "bash" in source.text.partition("\n")[0] else None
    return source.span(*match.span(1)) if match and not _RESTART_IN_BASH.search(code, 0, match.start(1)) else None
