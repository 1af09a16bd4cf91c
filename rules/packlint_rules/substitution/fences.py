"""Code fences that end at an unintended line. Only a file's first is reported."""

from collections.abc import Iterator

from packlint.core.diagnostics import Edit, Finding, Fix, Related, Severity
from packlint.project.document import REFERENCE, Document
from packlint.rule import file_rule
lazy from packlint.analysis.fences import FenceProblem, FenceProblemKind, encloses_steps, find_fence_problem

_MESSAGES = frozendict(
    {
        FenceProblemKind.NESTED: (
            "a block inside this one closes it early, so the example reads as orders and the text after it as code"
        ),
        FenceProblemKind.OPEN_AT_NEXT_FENCE: (
            "this fence is not closed before the next one opens, so the text between them reads as code"
        ),
        FenceProblemKind.OPEN_AT_END_OF_FILE: "this fence is never closed, so the rest of the file reads as code",
        FenceProblemKind.OPEN_AT_END_OF_CONTAINER: "this fence is not closed before its list item or quotation ends",
        FenceProblemKind.UNDERINDENTED_LINE: (
            "this line is indented less than its fence, which ends the block, so the text after it reads as code"
        ),
    }
)


def _build_finding(document: Document, problem: FenceProblem) -> Finding:
    kind, opener, cause, closer, _ = problem
    opener_span, message = document.span(opener.start, opener.end), _MESSAGES[kind]
    if cause and closer:
        longer_marker = opener.marker + opener.marker[0]
        edits = tuple(
            Edit(document.span(delimiter.start, delimiter.start + len(delimiter.marker)), longer_marker)
            for delimiter in (opener, closer)
        )
        closer_span = document.span(closer.start, closer.end)
        related = (Related(cause, "the inner block"), Related(closer_span, "the end that was meant"))
        repair = f"open and close the outer block with {longer_marker}"
        return Finding(opener_span, message, repair, related, fix=Fix(edits))
    if cause and kind == FenceProblemKind.UNDERINDENTED_LINE:
        return Finding(cause, message, "indent it as far as the fence", (Related(opener_span, "the fence"),))
    label = "this block is taken as a part of it" if kind == FenceProblemKind.OPEN_AT_NEXT_FENCE else "ends here"
    return Finding(opener_span, message, f"close it with {opener.marker}", (Related(cause, label),) if cause else ())


@file_rule("unclosed-fence", severity=Severity.WARNING)
def check_unclosed_fence(document: Document) -> Iterator[Finding]:
    """A code fence is never closed, runs on into a later one, or is ended by a line with too little indent.

    Why: the steps after it read as a part of the example. It is a warning if a prompt's block that names a language
    runs to the end of the file over a later heading or numbered step. Any other is a note, since a model still pairs
    the fences.

    Bad:
        skills/links/SKILL.md:
            ```text
            3 pages checked

            ## Check each link

    Good:
        skills/links/SKILL.md:
            ```text
            3 pages checked
            ```

            ## Check each link
    """
    if (problem := find_fence_problem(document)) and problem.leaves_fence_open:
        # A fence with no language is usually a surplus closer.
        is_unclosed = problem.kind == FenceProblemKind.OPEN_AT_END_OF_FILE and bool(problem.opener.info)
        is_harmless = document.kind == REFERENCE or not (is_unclosed and encloses_steps(document, problem.opener))
        yield _build_finding(document, problem)._replace(severity=Severity.INFO if is_harmless else None)


@file_rule("nested-fence", severity=Severity.WARNING, default=False)
def check_nested_fence(document: Document) -> Iterator[Finding]:
    """A code block holds another whose fence is just as long.

    Why: the inner block's end closes the outer one, so to a Markdown parser the rest of the example is prose and what
    follows it is code. A model mostly sees what was meant, so this rule is off unless selected.

    Bad:
        skills/report/SKILL.md:
            ```markdown
            # Report
            ```sql
            select 1
            ```
            ```

            Fill in the report, and end with:

            ```
            Done.
            ```

    Good:
        skills/report/SKILL.md:
            ````markdown
            # Report
            ```sql
            select 1
            ```
            ````

            Fill in the report, and end with:

            ```
            Done.
            ```
    """
    if (problem := find_fence_problem(document)) and not problem.leaves_fence_open:
        yield _build_finding(document, problem)
