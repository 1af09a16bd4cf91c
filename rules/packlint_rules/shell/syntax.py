"""Characters and commands that are not valid bash."""

from collections.abc import Iterator

from packlint.core.diagnostics import Edit, Finding, Fix, Severity
from packlint.project.document import REFERENCE, Document
from packlint.rule import file_rule
lazy from packlint.analysis.shell.syntax_errors import iter_powershell_words, iter_typographic_texts


@file_rule("typographic-character", severity=Severity.ERROR)
def check_typographic_character(document: Document) -> Iterator[Finding]:
    """A command has curly quotes for quotes, or a long dash before an option.

    Why: to the shell they are letters. A quoted value is split at its spaces, and keeps the marks. It is a warning
    after `echo`, and in a reference, which may show the mistake on purpose.

    Bad:
        skills/save/SKILL.md: Run `git commit -m “Save the notes”`.

    Good:
        skills/save/SKILL.md: Run `git commit -m "Save the notes"`.
    """
    for span, text, replacement, is_dash, is_echoed in iter_typographic_texts(document):
        message = f"`{text}` is a dash, and starts no option" if is_dash else "curly quotes quote nothing in the shell"
        severity = Severity.WARNING if is_echoed or document.kind == REFERENCE else None
        yield Finding(span, message, f"write `{replacement}`", severity=severity, fix=Fix((Edit(span, replacement),)))


@file_rule("powershell-in-bash", severity=Severity.ERROR)
def check_powershell_in_bash(document: Document) -> Iterator[Finding]:
    """A block marked as bash holds PowerShell.

    Why: the model runs it with the Bash tool, which is bash on Windows too. A reference may describe a command
    for another machine, so there it is a note.

    Bad:
        skills/notes/SKILL.md:
            ```bash
            Get-Content notes.txt
            ```

    Good:
        skills/notes/SKILL.md:
            ```bash
            cat notes.txt
            ```
    """
    for word in iter_powershell_words(document):
        message = f"`{word.text}` is PowerShell, in a block marked `{word.fence_language}`"
        repair = "write it in bash, or mark the block `powershell` and say so"
        yield Finding(word.span, message, repair, severity=Severity.INFO if document.kind == REFERENCE else None)
