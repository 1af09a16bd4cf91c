"""Shell code that runs, but cannot do what it is written for."""

from collections.abc import Iterator, Mapping

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Severity
from packlint.rule import rule
lazy from packlint.analysis.shell.logic_errors import list_logic_errors
lazy from packlint.frontends.shell.logic_errors import LogicErrorKind


def _check_logic_errors(package: Package, messages: Mapping[LogicErrorKind, tuple[str, str]]) -> Iterator[Finding]:
    for error, span in list_logic_errors(package):
        if error.kind in messages:
            yield Finding(span, *messages[error.kind], severity=Severity.INFO if error.is_cosmetic else None)


@rule("shell-logic-error", severity=Severity.WARNING)
def check_shell_logic_error(package: Package) -> Iterator[Finding]:
    """A command in a shell script loses its input or its output, or prints a value twice.

    These are reported: `grep -q` before a pipe; a here-document on a command that also reads a pipe; a variable set
    for the wrong command of a pipeline; `grep -c ... || echo 0`; a `printf` format that starts with `-`; a
    `local` command that reads a variable that it declares; a shell function that is passed to a program such as
    `timeout`, `xargs` or `sudo`. A doubled count is a warning only if a comparison with 0, arithmetic or a JSON value
    uses it, outside a branch for non-empty input. `grep -q ... | head` under `pipefail` keeps the status of `grep`,
    and is a note.

    Why: the script runs on with an empty or wrong value, so a guard never fires or a test takes the wrong branch.

    Bad:
        skills/scan/SKILL.md: Run `bash "${CLAUDE_SKILL_DIR}/scan.sh"`.
        skills/scan/scan.sh: grep -q TODO notes.md | grep -qv done

    Good:
        skills/scan/SKILL.md: Run `bash "${CLAUDE_SKILL_DIR}/scan.sh"`.
        skills/scan/scan.sh: grep TODO notes.md | grep -qv done
    """
    if not list_logic_errors(package):
        return
    messages = {
        LogicErrorKind.QUIET_GREP_PIPED: ("`grep -q` prints nothing, so the next command has no input", "remove `-q`"),
        LogicErrorKind.PIPE_REPLACED_BY_HEREDOC: (
            "the here-document replaces this pipe as stdin, so the piped data is lost",
            "pass the program as an argument or a file",
        ),
        LogicErrorKind.ASSIGNMENT_ON_WRONG_STAGE: (
            "this variable is set for `echo` alone, but the next command of the pipeline reads it",
            "move the assignment before the command that reads it",
        ),
        LogicErrorKind.DOUBLED_COUNT: (
            "with no match, `grep -c` prints 0 and fails, so the value is two lines of 0",
            "write `|| true`, and default the variable with `${name:-0}`",
        ),
        LogicErrorKind.LOCAL_READ_TOO_EARLY: (
            "bash expands a whole `local` command before it assigns, so this does not read the value before it",
            "declare this variable in a separate `local` command",
        ),
        LogicErrorKind.FUNCTION_RUN_AS_PROGRAM: (
            "this program is passed a shell function, but it can execute only a file",
            "move it into the function, or export the function and run it with `bash -c`",
        ),
        LogicErrorKind.FORMAT_READ_AS_OPTION: (
            "`printf` reads a format that starts with `-` as an option, and fails",
            "write `printf --` before the format",
        ),
    }
    yield from _check_logic_errors(package, messages)


@rule("unintended-errexit", severity=Severity.WARNING)
def check_unintended_errexit(package: Package) -> Iterator[Finding]:
    """Under `set -e`, a shell script exits in a case that its own code is written to handle.

    These are reported: `((count++))` on a counter that starts at 0; a read of `$?` after a command with no `||`; a
    test for an empty value after `name=$(grep ...)`; `[ test ] && command` at the end of a function. Where the
    skipped code would only print a message and fail too, it is a note. A `grep` is a warning only if the next statement
    is a branch for no match: `if [ -z "$name" ]`.

    Why: the script ends with no message. A hook that was about to block then lets the tool call through.

    Bad:
        skills/scan/SKILL.md: Run `bash "${CLAUDE_SKILL_DIR}/scan.sh"`.
        skills/scan/scan.sh: set -e; count=0; for f in *.md; do ((count++)); done

    Good:
        skills/scan/SKILL.md: Run `bash "${CLAUDE_SKILL_DIR}/scan.sh"`.
        skills/scan/scan.sh: set -e; count=0; for f in *.md; do count=$((count + 1)); done
    """
    if not list_logic_errors(package):
        return
    messages = {
        LogicErrorKind.INCREMENT_EXITS: (
            "this increment fails when the counter is 0, so `set -e` ends the script",
            "write `name=$((name + 1))`",
        ),
        LogicErrorKind.STATUS_NEVER_READ: (
            "if the previous command fails, `set -e` ends the script before `$?` is read",
            "write `status=0; command || status=$?`",
        ),
        LogicErrorKind.FINAL_TEST_EXITS: (
            "when this test is false the function fails, so `set -e` ends the script",
            "write it as an `if` statement",
        ),
        LogicErrorKind.EMPTY_RESULT_EXITS: (
            "with no match `grep` fails, so `set -e` ends the script before the test for an empty value",
            "add `|| true`",
        ),
    }
    yield from _check_logic_errors(package, messages)
