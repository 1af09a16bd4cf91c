"""Variables that are empty when they are used. Each Bash call is a new process."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Edit, Finding, Fix, Related, Severity
from packlint.project.document import Document, has_shell
from packlint.rule import file_rule, rule
lazy from packlint.analysis.shell.variables import (
    find_cross_block_uses,
    is_lost_path,
    iter_unexported_reads,
    iter_unset_variables,
)


@rule("unset-variable", severity=Severity.WARNING)
def check_unset_variable(package: Package) -> Iterator[Finding]:
    """A command starts a path with a variable that nothing sets or explains.

    Why: it expands to nothing, so `$OUT_DIR/report.md` is `/report.md`. A variable that the prose names, that looks
    like a part of the user's environment, or that has a fallback is left alone. It is a warning for a misspelling of a
    variable that the file sets. Any other name is a note: the model takes it for a placeholder.

    Bad:
        skills/report/SKILL.md:
            ```bash
            OUT_DIR=reports
            mkdir -p "$OUTDIR/charts"
            ```

    Good:
        skills/report/SKILL.md:
            ```bash
            OUT_DIR=reports
            mkdir -p "$OUT_DIR/charts"
            ```
    """
    for name, suggestion, (first_span, *other_spans), is_placeholder in (
        iter_unset_variables(package) if any(map(has_shell, package.documents)) else ()
    ):
        yield Finding(
            first_span,
            f"nothing sets `{name}`, so it expands to nothing",
            f"did you mean `{suggestion}`?" if suggestion else "set it in this block, or write the value",
            tuple(Related(span, "and here") for span in other_spans),
            Severity.INFO if is_placeholder else None,
        )


@file_rule("variable-from-earlier-block", severity=Severity.WARNING)
def check_variable_from_earlier_block(document: Document) -> Iterator[Finding]:
    """A shell block uses a variable that only an earlier block sets.

    Why: each Bash call is a new process, so even an exported variable is gone. A file gets one finding, and none if
    it tells the model to carry the values over. It is a warning for a `mktemp` path that a prompt never prints.
    The model can compute or write in any other value, so that is a note.

    Bad:
        skills/report/SKILL.md:
            ```bash
            OUT=$(mktemp -d)
            ```

            Write the report, then list it:

            ```bash
            ls "$OUT"
            ```

    Good:
        skills/report/SKILL.md:
            ```bash
            OUT=$(mktemp -d)
            ls "$OUT"
            ```
    """
    if has_shell(document) and (uses := find_cross_block_uses(document)):
        lost_use = next((use for use in uses if is_lost_path(document, use)), None)
        expansion, assignment = lost_use or uses[0]
        other_count = len({use.expansion.name for use in uses}) - 1
        remark = f" (as {'is' if other_count == 1 else 'are'} {other_count} more)" if other_count else ""
        yield Finding(
            document.span(expansion.start, expansion.end),
            f"`{expansion.name}` is set in an earlier block{remark}, and each Bash call starts a new shell",
            "set it again in each block that uses it, or tell the model to write in the value",
            (Related(document.span(assignment.start, assignment.end), "set here"),),
            None if lost_use else Severity.INFO,
        )


@rule("variable-not-exported", severity=Severity.ERROR)
def check_variable_not_exported(package: Package) -> Iterator[Finding]:
    """A block sets a variable without `export`, and a program that it starts reads it from the environment.

    Why: a child process gets exported variables only. It is an error if the reader is inline code, as after
    `python3 -c`. A script may also have a `.env` file or a flag for the value, so that is a warning, and a note if the
    prompt has another use for the variable.

    Bad:
        skills/count/SKILL.md:
            ```bash
            BOOK=novel
            python3 -c "import os; print(os.environ['BOOK'])"
            ```

    Good:
        skills/count/SKILL.md:
            ```bash
            export BOOK=novel
            python3 -c "import os; print(os.environ['BOOK'])"
            ```
    """
    for document in filter(has_shell, package.documents):
        for read in iter_unexported_reads(package, document):
            reader = f"`{package.relative(read.script_path)}`" if read.script_path else "the inline program"
            script_severity = Severity.INFO if read.is_expanded else Severity.WARNING
            yield Finding(
                read.assignment_span,
                f"{reader} reads `{read.name}` from its environment, but it is not exported",
                f"write `export {read.name}=`",
                (Related(read.read_span, "read here"),),
                script_severity if read.script_path else None,
                Fix((Edit(read.assignment_span, f"export {read.name}"),)) if read.starts_line else None,
            )
