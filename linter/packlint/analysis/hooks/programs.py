"""The code that each hook runs, with the events that it runs for."""

from collections.abc import Callable
from functools import cached_property, partial

from packlint.analysis.package import Package
from packlint.cache.codec import decode_json
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.third_party_code import is_bundle
lazy from packlint.analysis.host_commands import HostCommand, get_hook_group_node, list_active_hooks, list_hook_commands
lazy from packlint.analysis.scripts.reachability import list_host_entries, list_reached_scripts
lazy from packlint.analysis.scripts.summaries import Script
lazy from packlint.frontends.script import summarize_script
lazy from packlint.ir.script import JsonField, Language, ScriptSummary

_INLINE_CODE = compile_lazily(r"\b(?:jq|echo|printf|exit|grep|sed|date|stat)\b| -[ce] ")
_OUTPUT_REDIRECTION = compile_lazily(r"(?<!\|)\|(?!\|)|(?<!2)>|\$\(")
_INDENTED_BLOCK = compile_lazily(r"([ \t]*+).*(?:\n+\1[ \t].*)*")
_OTHER_HOST = compile_lazily(r"(?i)cursor|codex|gemini|copilot|opencode|windsurf|kiro|antigravity|(?<!n)grok")
_CURSOR_OBJECT = compile_lazily(r"\.cursor\(|\bcursor\.\w+\(")  # of a database


class HookProgram:
    """The shell code in a hook's `command`, or a script that hooks run."""

    def __init__(self, text: str, summarize: Callable[[], ScriptSummary], get_span: Callable[[int, int], Span]) -> None:
        self.text = text
        self.get_span = get_span
        self.commands: list[HostCommand] = []
        self.documented_events: list[str] = []  # for which a prompt tells the user to register it
        self.script: Script | None = None  # None for the code in a `command`
        self.imported_scripts: list[Script] = []
        self.first_arguments: set[str] = set()  # "" for a command that passes no literal argument
        self.has_host_stdout = True  # False if a wrapper or a redirection receives its output
        self._summarize = summarize

    @cached_property
    def summary(self) -> ScriptSummary:
        return self._summarize()

    @property
    def events(self) -> list[str]:
        return list(dict.fromkeys([*(command.event for command in self.commands), *self.documented_events]))

    @cached_property
    def linked_text(self) -> str:
        """Its text, then that of the scripts that it imports."""
        return "\n".join([self.text, *(script.text for script in self.imported_scripts)])

    @property
    def serves_other_hosts(self) -> bool:
        text = self.text.replace("cursor", "") if _CURSOR_OBJECT.search(self.text) else self.text
        return bool(_OTHER_HOST.search(text))

    @cached_property
    def _is_bundle(self) -> bool:
        return self.script is not None and is_bundle(self.script.path, self.text)

    def may_be_in_other_branch(self, field: JsonField) -> bool:
        """Return whether `field` may belong to a sub-command that no hook selects, or to another bundled module."""
        if field.is_conditional and self._is_bundle:
            return True
        branches = [symbol for symbol in self.summary.commands if symbol.name in self.first_arguments]
        if not branches or not field.is_conditional or self.first_arguments - {symbol.name for symbol in branches}:
            return False
        return not any(symbol.start <= field.start < find_block_end(self.text, symbol.start) for symbol in branches)


def find_block_end(text: str, offset: int) -> int:
    """Return the end of the line at `offset` and of the following lines that are indented further."""
    block = _INDENTED_BLOCK.match(text, text.rfind("\n", 0, offset) + 1)
    return block.end() if block else offset


def get_matcher(package: Package, command: HostCommand) -> str:
    return _index_matchers(package)[command.node.source.path, command.node.pointer]


@once
def _index_matchers(package: Package) -> dict[tuple[str, tuple[str | int, ...]], str]:
    return {
        (hook.table.source.path, hook.pointer): get_hook_group_node(hook).get_child("matcher").text
        for hook in list_active_hooks(package)
    }


@once
def list_inline_programs(package: Package) -> list[HookProgram]:
    """Return a program for each hook command that does more than start a script."""
    return [
        _build_inline_program(command)
        for command in list_hook_commands(package)
        if command.uses_shell and not command.uses_powershell and _INLINE_CODE.search(command.command.text)
    ]


def _build_inline_program(command: HostCommand) -> HookProgram:
    node, text = command.command, command.command.text
    summarize = partial(
        node.source.cached,
        f"summary {node.pointer}",
        partial(summarize_script, Language.SHELL, text),
        partial(decode_json, ScriptSummary),
    )
    program = HookProgram(text, summarize, lambda start, end: node.find_substring_span(text[start:end]))
    program.commands.append(command)
    return program


def build_script_program(script: Script) -> HookProgram:
    program = HookProgram(script.text, partial(getattr, script, "summary"), script.span)
    program.script = script
    return program


@once
def list_hook_programs(package: Package) -> list[HookProgram]:
    programs: dict[str, HookProgram] = {}
    for script, _, command, arguments, _ in list_host_entries(package):
        if not isinstance(command, HostCommand) or not command.event or script.language is None:
            continue
        if script.path not in programs:
            programs[script.path] = build_script_program(script)
            programs[script.path].imported_scripts = [item.script for item in list_reached_scripts(package, script)[1:]]
        program = programs[script.path]
        program.commands.append(command)
        program.first_arguments.add(arguments[0] if arguments else "")
        is_redirected = command.uses_shell and _OUTPUT_REDIRECTION.search(command.command.text)
        program.has_host_stdout &= not is_redirected and len({item.raw_path for item in command.scripts}) == 1
    return [*list_inline_programs(package), *programs.values()]
