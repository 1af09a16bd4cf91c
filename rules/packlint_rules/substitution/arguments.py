"""Mistakes with `$ARGUMENTS` and `$0` to `$9`."""

from collections.abc import Iterator

from packlint.core.diagnostics import Edit, Finding, Fix, Related, Severity
from packlint.project.document import Document
from packlint.rule import file_rule
lazy from packlint.analysis.fix_safety import build_fix
lazy from packlint.analysis.substitution.arguments import (
    find_misspelt_arguments,
    find_one_based_arguments,
    find_unintended_substitutions,
    is_in_shell_code,
)


@file_rule("dollar-replaced-by-argument", severity=Severity.WARNING)
def check_dollar_replaced_by_argument(document: Document) -> Iterator[Finding]:
    r"""In a skill that takes arguments, `$N` is an awk field, a script's own parameter or a price.

    Why: the host puts the user's word in its place, even inside a fence. The command still runs, on the wrong thing.
    A price, or a code sample in another language, is a note. So is an index beyond those of `argument-hint`.

    Bad:
        skills/count/SKILL.md: In the log $ARGUMENTS, count the errors with `awk '$1 >= 500'`.

    Good:
        skills/count/SKILL.md: In the log $ARGUMENTS, count the errors with `awk '\$1 >= 500'`.
    """
    if substitutions := find_unintended_substitutions(document):
        substitutions.sort(key=lambda item: not item.is_executed)
        first_span, _, is_executed = substitutions[0]
        written = document.text[first_span.start : first_span.end]
        yield Finding(
            first_span,
            f"the host replaces `{written}` with the user's argument number {int(written[1]) + 1}",
            f"write `\\{written}`",
            tuple(Related(span, "and here") for span, *_ in substitutions[1:]),
            None if is_executed else Severity.INFO,
            fix=build_fix(
                (Edit(span._replace(end=span.start + 1), "\\$"), is_safe) for span, is_safe, _ in sorted(substitutions)
            ),
        )


@file_rule("argument-off-by-one", severity=Severity.WARNING)
def check_argument_off_by_one(document: Document) -> Iterator[Finding]:
    """A skill counts its arguments from `$1`.

    Why: `$0` is the first argument and `$1` the second. Given one argument, the model sees a literal `$1`.

    Bad:
        commands/review.md:
            ---
            description: Reviews a file.
            argument-hint: <file>
            ---
            Review $1.

    Good:
        commands/review.md:
            ---
            description: Reviews a file.
            argument-hint: <file>
            ---
            Review $0.
    """
    if spans := find_one_based_arguments(document):
        yield Finding(
            spans[0],
            "`$1` is the second argument, and nothing here uses the first",
            "count from `$0`, or name the arguments in the `arguments` key",
            tuple(Related(span, "and here") for span in spans[1:6]),
        )


@file_rule("arguments-misspelt", severity=Severity.WARNING)
def check_arguments_misspelt(document: Document) -> Iterator[Finding]:
    """A skill asks for its arguments in a form that the host does not replace, such as `${ARGUMENTS}` or `{{args}}`.

    Why: the text stays as it is, and in a shell it is empty. The arguments are only added at the end of the prompt.
    The model finds them there, so outside a command it is a note.

    Bad:
        commands/review.md: Review the file ${ARGUMENTS}.

    Good:
        commands/review.md: Review the file $ARGUMENTS.
    """
    if spans := find_misspelt_arguments(document):
        yield Finding(
            spans[0],
            f"the host does not replace `{document.text[spans[0].start : spans[0].end]}`",
            "write `$ARGUMENTS`",
            tuple(Related(span, "and here") for span in spans[1:]),
            None if any(is_in_shell_code(document, span) for span in spans) else Severity.INFO,
            fix=Fix(tuple(Edit(span, "$ARGUMENTS") for span in spans)),
        )
