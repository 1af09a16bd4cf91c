"""Rules for unreadable files, ineffective directives and merge conflicts."""

from collections.abc import Iterator

from packlint.core.diagnostics import Finding, Severity
from packlint.core.lazy_regex import compile_lazily
from packlint.project.document import Document
from packlint.rule import file_rule
lazy from packlint.analysis.text_artifacts import find_conflict_marker

_ISOLATED_REPLACEMENT = compile_lazily(r"(?<!\S)\ufffd(?!\S)")  # a symbol, such as an arrow or a dash
_APPLE_DOUBLE_MAGIC = b"\x00\x05\x16\x07"
_UTF16_BOMS = (b"\xff\xfe", b"\xfe\xff")


@file_rule("unreadable-file", severity=Severity.ERROR)
def check_unreadable_file(document: Document) -> Iterator[Finding]:
    """A prompt or reference can't be read, or is not UTF-8.

    Why: the host reads UTF-8 only, so the model gets nothing, or noise. Nothing in the file can be checked either.
    Up to three invalid bytes in words are a warning. If each invalid byte stands alone between spaces, it is a note.
    So is a `._` file of macOS metadata.

    Bad:
        skills/edit/SKILL.md/draft.md: A folder stands where the file should be.

    Good:
        skills/edit/SKILL.md: Edit the text.
    """
    if document.read_error:
        yield Finding(document.span(), f"this file cannot be read: {document.read_error}", "make it a plain text file")
    elif document.raw.startswith(_UTF16_BOMS):
        yield Finding(document.span(), "this file is saved as UTF-16", "save it as UTF-8")
    elif document.raw.startswith(_APPLE_DOUBLE_MAGIC):
        yield Finding(document.span(), "this file is macOS metadata", "delete it", severity=Severity.INFO)
    elif "\r" in document.text and "\n" not in document.text:
        yield Finding(document.span(), "the lines of this file end in CR alone", "save it with LF or CRLF")
    elif (
        "\ufffd" in document.text
        and (error_count := document.text.count("\ufffd") - document.raw.count("\ufffd".encode())) > 0
    ):
        offset = document.text.index("\ufffd")
        # A few decoding errors corrupt single characters; more indicate another encoding.
        word_error_count = error_count - len(_ISOLATED_REPLACEMENT.findall(document.text))
        severity = (
            Severity.ERROR if word_error_count > 3 else Severity.WARNING if word_error_count > 0 else Severity.INFO
        )
        message = "this file is not valid UTF-8, so the model gets some of it as noise"
        yield Finding(document.span(offset, offset + 1), message, "save it as UTF-8", severity=severity)


@file_rule("idle-directive", severity=Severity.ERROR)
def check_idle_directive(document: Document) -> Iterator[Finding]:
    """A `<!-- packlint: ... -->` directive binds to nothing in the next block, or can't be read.

    Why: a directive only corrects how a block is read. It can't stand in for a step that has been deleted.

    Bad:
        skills/edit/SKILL.md:
            <!-- packlint: read style.md always -->
            Edit the text.

    Good:
        skills/edit/SKILL.md:
            <!-- packlint: read style.md always -->
            The house rules are those of `style.md`.
    """
    for directive in document.facts.directives:
        if directive.error:
            span = document.span(directive.start, directive.end)
            yield Finding(span, f"this directive does nothing: {directive.error}", "mend it, or remove it")


@file_rule("merge-conflict", severity=Severity.ERROR)
def check_merge_conflict(document: Document) -> Iterator[Finding]:
    """A prompt or reference still holds git's conflict markers, outside any code block.

    Why: the model is given both sides' orders, and follows either.

    Bad:
        skills/edit/SKILL.md:
            <<<<<<< HEAD
            Keep the tense.
            =======
            Change the tense.
            >>>>>>> topic

    Good:
        skills/edit/SKILL.md: Keep the tense.
    """
    if span := find_conflict_marker(document):
        yield Finding(span, "this merge was never finished", "keep one side, and delete the markers")
