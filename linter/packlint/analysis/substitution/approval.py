"""Decides whether `allowed-tools` approves a command. The host never prompts for a `!` command."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packlint.core.file_types import SCRIPT_SUFFIXES
from packlint.core.lazy_regex import compile_lazily
from packlint.ir.facts import Effect
from packlint.project.document import COMMAND, SKILL, Document, find_enclosing_fence
lazy from packlint.analysis.substitution.inline_commands import is_quoted_example
lazy from packlint.analysis.text_context import is_authoring_guide
lazy from packlint.frontends.shell.command_line import find_program_indexes
lazy from packlint.project.tools import parse_tool_rules, tool_name

# The host allows many read-only commands without approval, but never these.
_CODE_EXECUTING_PROGRAM = compile_lazily(
    r"(?:ba|z)?sh|python[\d.]*|node|deno|bun|bunx|npx|npm|pnpm|yarn|uvx?|ruby|perl|php|make|curl|wget"
)
# Nor these, even for their version or for a sub-command that only reads.
_ALWAYS_GATED_PROGRAMS = frozenset(("gh", "kubectl", "cargo", "mkdir"))
_WRAPPER = compile_lazily(r"^(?:(?:timeout \S+|time|nice|nohup) )+")
_QUOTED_PROGRAM = compile_lazily(r'^"([^"]*)"')
_RULE_SCRIPT_NAME = compile_lazily(r"[\w-]+\.[a-z]+(?=[\"']?(?:[ :*]|$))")
_RULE_SUBCOMMAND = compile_lazily(r"""["']? ([a-z][\w-]*)(?=[ :]|$)""")
_END_OF_PROGRAM = compile_lazily(r"[\s:)]")


def needs_approval(argv: Sequence[str]) -> bool:
    if argv[0].startswith("${CLAUDE_") or argv[0] in _ALWAYS_GATED_PROGRAMS:
        return True
    is_version_or_help = any(word in ("-v", "-V", "--version", "-h", "--help") for word in argv[1:2])
    return bool(_CODE_EXECUTING_PROGRAM.fullmatch(argv[0])) and not is_version_or_help


def _may_approve(entry: str, program: str) -> bool:
    """Return whether the rule `entry` may approve `program`.

    Arguments are not compared, because their matching differs between host versions.
    """
    entry_program = _END_OF_PROGRAM.split(entry.partition("(")[2].lstrip("\"' "))[0].strip("\"'")
    if "*" in entry_program:
        prefix = entry_program.partition("*")[0]
        # The host substitutes an absolute path for its variable before it matches the rule.
        return program.startswith(prefix) or (prefix.startswith("/") and program.startswith("${CLAUDE_"))
    return not entry_program or posixpath.basename(entry_program) == posixpath.basename(program)


def is_preapproved(document: Document, program: str) -> bool:
    """Return whether the `allowed-tools` of `document` may approve a command of `program`."""
    entries = parse_tool_rules(document.get("allowed-tools"))
    return any(tool_name(entry) == "Bash" and _may_approve(entry, program) for entry in entries)


def find_unapproved_command(document: Document) -> Effect | None:
    """Return the first `!` command of `document` that needs approval and has none."""
    # A project approves commands in its own settings.
    if document.kind not in (SKILL, COMMAND) or not document.in_plugin:
        return None
    commands = [effect for effect in document.facts.effects if effect.via == "load" and effect.type == "run"]
    if not commands or document.frontmatter.status == "invalid" or document.get("shell") == "powershell":
        return None
    for effect in commands:
        is_gated = effect.argv[0] in _ALWAYS_GATED_PROGRAMS
        is_approved = _has_matching_rule(document, effect) if is_gated else is_preapproved(document, effect.argv[0])
        if needs_approval(effect.argv) and not is_approved:
            marker_offset = document.text.rfind("!`", 0, effect.start)
            is_block = "\n" in document.text[max(marker_offset, 0) : effect.start]
            if is_authoring_guide(document) or (
                not is_block and is_quoted_example(document, marker_offset, effect.end)
            ):
                continue
            return effect
    return None


class UnmatchedRule(NamedTuple):
    entry: str  # of `allowed-tools`
    command: Effect  # the first that runs the script that `entry` names


def _matches_pattern(pattern: str, command: str) -> bool:
    """Return whether the text of a Bash rule matches `command`. A final ` *` or `:*` also matches nothing."""
    pattern = re.sub(r"[: ]\*$", "\0", pattern)
    regex = re.escape(pattern).replace(r"\*", ".*").replace("\0", "(?: .*)?")
    return bool(re.fullmatch(regex, command, re.DOTALL))


def _is_checked_command(document: Document, command: Effect) -> bool:
    """Return whether `command` has a literal program in a shell block, or is a `!` command with a rule."""
    if command.via == "load":
        return is_preapproved(document, command.argv[0])
    has_placeholder_path = any(
        command.argv[index].startswith(("<", "{")) for index in find_program_indexes(command.argv)
    )
    return find_enclosing_fence(document, command.start) is not None and not has_placeholder_path


def iter_unmatched_rules(document: Document) -> Iterator[UnmatchedRule]:
    """Yield each Bash rule that names a script, if no rule matches any command of `document` that runs this script."""
    if document.kind not in (SKILL, COMMAND) or b"Bash(" not in document.raw:
        return
    for pattern in _list_bash_patterns(document):
        script_name = next((name for name in _RULE_SCRIPT_NAME.findall(pattern) if name.endswith(SCRIPT_SUFFIXES)), "")
        commands = [
            effect
            for effect in (document.facts.effects if script_name else ())
            if len(effect.argv) > 1 and _is_checked_command(document, effect)
            if any(effect.argv[index].endswith(f"/{script_name}") for index in find_program_indexes(effect.argv))
        ]
        # A rule for one subcommand leaves the others to the permission prompt on purpose.
        if match := _RULE_SUBCOMMAND.match(pattern.partition(script_name)[2]) if commands else None:
            commands = [command for command in commands if command.via == "load" or match[1] in command.argv]
        if commands and not any(_has_matching_rule(document, command) for command in commands):
            yield UnmatchedRule(f"Bash({pattern})", commands[0])


def _list_spellings(document: Document, command: Effect) -> list[str]:
    """Return the texts that the host matches a rule against. Only quotes around the program itself do not count."""
    written = " ".join(document.text[command.start : command.end].replace("\\\n", " ").strip("`").split())
    unwrapped = _WRAPPER.sub("", written)
    spellings = [written, unwrapped, _QUOTED_PROGRAM.sub(r"\1", unwrapped)]
    # A wildcard may match the skill's directory, which the host has substituted by then.
    return [*spellings, *(text.replace("${CLAUDE_SKILL_DIR}", posixpath.dirname(document.path)) for text in spellings)]


def _list_bash_patterns(document: Document) -> list[str]:
    entries = (entry for entry in parse_tool_rules(document.get("allowed-tools")) if tool_name(entry) == "Bash")
    return [entry.partition("(")[2].rpartition(")")[0] or "*" for entry in entries]


def _has_matching_rule(document: Document, command: Effect) -> bool:
    texts = _list_spellings(document, command)
    return any(_matches_pattern(pattern, text) for pattern in _list_bash_patterns(document) for text in texts)
