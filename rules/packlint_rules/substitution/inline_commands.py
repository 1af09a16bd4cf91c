"""Commands marked with `!`, which the host runs as it loads a skill."""

from collections.abc import Iterator

from packlint.core.diagnostics import Finding, Severity
from packlint.project.document import AGENT, Document
from packlint.rule import file_rule
lazy from packlint.analysis.substitution.inline_commands import (
    is_read_only_command,
    iter_executed_examples,
    iter_unexecuted_commands,
)


@file_rule("inline-command-in-example", severity=Severity.ERROR)
def check_inline_command_in_example(document: Document) -> Iterator[Finding]:
    """An example, a code span or a comment holds a `!` command.

    Why: the host runs it as it loads the skill, whatever stands around it. If it fails, the skill does not start.
    A read-only command such as `git status` is a note.

    Bad:
        skills/draft/SKILL.md:
            A finished command looks like this:

            ```markdown
            Build output: !`make release`
            ```

    Good:
        skills/draft/SKILL.md: A finished command looks like `references/sample.md`.
        skills/draft/references/sample.md: Build output: !`make release`
    """
    for span, command in iter_executed_examples(document):
        message = f"the host runs `{command}` each time it loads this {document.kind}"
        severity = Severity.INFO if is_read_only_command(command) else None
        yield Finding(span, message, "move the example to a reference file, where nothing is run", severity=severity)


@file_rule("inline-command-never-runs", severity=Severity.WARNING)
def check_inline_command_never_runs(document: Document) -> Iterator[Finding]:
    """A `!` command stands where the host does not look for one.

    Why: it counts only in a skill or a command, at the start of a line or after a space. Elsewhere the model gets
    the command's text in place of its output.

    Bad:
        skills/status/SKILL.md: Report on the branch (!`git branch --show-current`).

    Good:
        skills/status/SKILL.md: Report on the branch !`git branch --show-current`.
    """
    for span, _ in iter_unexecuted_commands(document):
        if document.kind == AGENT:
            yield Finding(span, "the host runs no `!` command in an agent", "tell the agent to run the command")
        else:
            yield Finding(span, "with no space before it, `!` is text", "put a space before the `!`")
