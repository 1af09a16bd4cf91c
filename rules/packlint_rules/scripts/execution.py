"""Scripts that do not parse, or that need a name, a variable or a terminal that they do not have."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity
from packlint.rule import rule
lazy from packlint.analysis.hooks.command_text import has_unbalanced_quotes
lazy from packlint.analysis.host_commands import list_hook_commands
lazy from packlint.analysis.scripts.host_variables import iter_unset_host_variables
lazy from packlint.analysis.scripts.interactive import iter_terminal_prompts
lazy from packlint.analysis.scripts.syntax_errors import iter_script_syntax_errors, iter_undefined_names


@rule("interactive-script", severity=Severity.WARNING)
def check_interactive_script(package: Package) -> Iterator[Finding]:
    """A prompt's command runs a shell script that always asks a question with `read`.

    Why: the Bash tool has no terminal, so the script gets no answer, and stops or cancels. A script that tests for a
    terminal is not reported, nor is a command that supplies stdin or that its lead-in gives to the user. Without
    `set -e`, neither is a pause or an answer that has a default.

    Bad:
        skills/wipe/SKILL.md: !`bash "${CLAUDE_SKILL_DIR}/wipe.sh"`
        skills/wipe/wipe.sh:
            ls notes
            read -p "Delete them? " answer

    Good:
        skills/wipe/SKILL.md: !`bash "${CLAUDE_SKILL_DIR}/wipe.sh" yes`
        skills/wipe/wipe.sh:
            ls notes
            answer=$1
    """
    for span, entry_span in iter_terminal_prompts(package):
        message = "the script waits for an answer, but it has no terminal when a prompt runs it"
        repair = "ask in the prompt, and pass the answer as an argument"
        yield Finding(span, message, repair, (Related(entry_span, "it is run from here"),))


@rule("script-needs-host-variable", severity=Severity.WARNING)
def check_script_needs_host_variable(package: Package) -> Iterator[Finding]:
    """A script that a prompt runs takes a directory from `CLAUDE_PLUGIN_ROOT` or a similar variable, with no default.

    Why: the host replaces these in a prompt's text, and exports them to hooks. The Bash tool and `!` commands do not
    have them, so the script stops, or uses a path from `/`. If the script first derives a path from its own
    location, the variable may only be a fallback, and it is a note.

    Bad:
        skills/save/SKILL.md: Run `bash "${CLAUDE_SKILL_DIR}/save.sh"`.
        skills/save/save.sh: cat "$CLAUDE_SKILL_DIR/SKILL.md"

    Good:
        skills/save/SKILL.md: Run `bash "${CLAUDE_SKILL_DIR}/save.sh"`.
        skills/save/save.sh: cat "$(dirname "$0")/SKILL.md"
    """
    for span, name, entry_span, may_be_fallback in iter_unset_host_variables(package):
        repair = "derive the directory from the script's own path, or pass it as an argument"
        related = (Related(entry_span, "it is run from here"),)
        severity = Severity.INFO if may_be_fallback else None
        yield Finding(span, f"`{name}` is not set when a prompt runs this script", repair, related, severity)


@rule("script-syntax-error", severity=Severity.ERROR)
def check_script_syntax_error(package: Package) -> Iterator[Finding]:
    """A script has curly quotes for quotes, or the Python code of a hook or a server does not parse.

    Why: Python and Node.js refuse the whole file. A shell splits the value at its spaces, and keeps the marks.
    Python also refuses a file that is not UTF-8, unless a `coding:` comment declares its encoding. A hook's shell
    command with an unclosed quote, as in `echo 'it's done'`, is reported too: the shell runs no part of that line.

    Bad:
        skills/save/SKILL.md: Run `bash "${CLAUDE_SKILL_DIR}/save.sh"`.
        skills/save/save.sh: git commit -m “Save the notes”

    Good:
        skills/save/SKILL.md: Run `bash "${CLAUDE_SKILL_DIR}/save.sh"`.
        skills/save/save.sh: git commit -m "Save the notes"
    """
    for span, message, repair in iter_script_syntax_errors(package):
        if message:
            yield Finding(span, f"the script does not parse: {message}", repair)
        else:
            yield Finding(span, "curly quotes do not delimit a string", "write straight quotes")
    for host_command in list_hook_commands(package) if package.hooks else ():
        if has_unbalanced_quotes(host_command):
            repair = "close the quote, or escape the quote or the apostrophe inside the string"
            yield Finding(host_command.command.span, "the command does not parse: its quotes are unbalanced", repair)


@rule("undefined-name", severity=Severity.WARNING)
def check_undefined_name(package: Package) -> Iterator[Finding]:
    """The Python code of a hook or a server reads a name that it never defines or imports.

    Why: that line raises `NameError`. A hook that fails does not block, so a guard lets the tool call through.

    Bad:
        hooks/hooks.json:
            {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "python3 '${CLAUDE_PLUGIN_ROOT}/a.py'"}]}]}}
        a.py: sys.exit(0)

    Good:
        hooks/hooks.json:
            {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "python3 '${CLAUDE_PLUGIN_ROOT}/a.py'"}]}]}}
        a.py: import sys; sys.exit(0)
    """
    for name, span in iter_undefined_names(package):
        yield Finding(span, f"`{name}` is never defined or imported", "import it, or correct the name")
