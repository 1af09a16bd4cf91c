"""Rules for frontmatter that the host does not parse, or parses differently from what was written."""

import re
from collections.abc import Iterator

from packlint.core.diagnostics import Edit, Finding, Fix, Related, Severity, Span
from packlint.project.document import AGENT, Document
from packlint.rule import file_rule
lazy from packlint.analysis.frontmatter_fields import PROMPT_KINDS, get_known_keys
lazy from packlint.analysis.frontmatter_syntax import (
    DelimiterProblem,
    find_undetected_block,
    get_line_span,
    is_closed_prematurely,
    is_unfilled_template,
    iter_truncated_values,
)

# (reason, repair). `{opener}` is `UndetectedBlock.opener`.
_DELIMITER_MESSAGES = frozendict(
    {
        DelimiterProblem.WRONG_OPENER: ("it opens with `{opener}`", "open and close it with `---`"),
        DelimiterProblem.UNCLOSED: ("it is never closed", "close it with a line of `---`"),
        DelimiterProblem.NOT_AT_START: (
            "its `---` is not the very start of the file",
            "remove all that stands before it",
        ),
    }
)


@file_rule("invalid-frontmatter", severity=Severity.ERROR)
def check_invalid_frontmatter(document: Document) -> Iterator[Finding]:
    """The host cannot parse a prompt's frontmatter, even after its own repair, or does not see it at all.

    Why: the prompt loads with no fields. A skill loses its description, and a plugin's agent its limit on tools. A
    project's agent does not load. In a template with a placeholder for its name or description, this is a note.
    A block with no key that the host reads, such as text between two horizontal rules, is a warning.

    Bad:
        skills/save/SKILL.md:
            ---
            description: "Saves" the draft
            ---
    Good:
        skills/save/SKILL.md:
            ---
            description: Use when: the draft is done
            ---
    """
    if document.kind in PROMPT_KINDS:
        for finding in check_parse_errors(document):
            yield finding._replace(severity=_rank_parse_error(document))


def _rank_parse_error(document: Document) -> Severity | None:
    if is_unfilled_template(document):
        return Severity.INFO
    block = document.text[: document.frontmatter.end].lower()
    has_known_key = any(re.search(rf"\b{key.lower()}\W?\s*[:：=]", block) for key in get_known_keys(document))
    return Severity.WARNING if block and not has_known_key else None


def check_parse_errors(document: Document) -> Iterator[Finding]:
    frontmatter = document.frontmatter
    if frontmatter.status == "absent" and (block := find_undetected_block(document)):
        reason, repair = _DELIMITER_MESSAGES[block.problem]
        message = f"the host sees no frontmatter: {reason.format(opener=block.opener)}"
        yield Finding(get_line_span(document, block.offset), message, repair)
    elif frontmatter.status == "invalid" and is_closed_prematurely(document):
        message = "the host ends the frontmatter at this `---`, and cannot parse what is left"
        yield Finding(document.span(frontmatter.end - 3, frontmatter.end), message, "use `--` or `—` instead")
    elif frontmatter.status == "invalid":
        span = get_line_span(document, min(frontmatter.error_offset, frontmatter.end - 4))
        repair = "write `key: value`, quote any value that holds `: ` or quotes, and indent the lines that continue it"
        yield Finding(span, f"the host cannot parse the frontmatter and drops every field: {frontmatter.error}", repair)


@file_rule("truncated-value", severity=Severity.WARNING)
def check_truncated_value(document: Document) -> Iterator[Finding]:
    """Part of a frontmatter value is read as YAML syntax, and lost.

    Why: ` #` starts a comment, `---` ends the block wherever it stands, and an opening `&word` or `!word` is dropped.
    Nothing warns of it, and the lost part of a description is often the one that says when to use the skill.
    In a skill with `disable-model-invocation`, whose description the model never sees, a shortened one is a note.
    So is the loss of a final placeholder or number, such as `#n` or `#123`, or of a short end of a parenthesis.

    Bad:
        skills/post/SKILL.md:
            ---
            description: Posts to the #releases channel. Use after a tag.
            ---
    Good:
        skills/post/SKILL.md:
            ---
            description: "Posts to the #releases channel. Use after a tag."
            ---
    """
    frontmatter = document.frontmatter
    if document.kind not in PROMPT_KINDS or frontmatter.status not in ("parsed", "repaired"):
        return
    if is_closed_prematurely(document):
        message = "the host ends the frontmatter at this `---`, and loses all that follows"
        yield Finding(document.span(frontmatter.end - 3, frontmatter.end), message, "use `--` or `—` instead")
        return
    for key, dropped_span, value_span, is_comment in iter_truncated_values(document):
        dropped_text = document.text[dropped_span.start : dropped_span.end]
        if is_comment:
            message = f"`{key}` is cut short here: ` #` starts a comment"
        else:
            message = f"the host drops `{dropped_text}` from `{key}`, as YAML syntax"
        is_unlisted = key != "argument-hint" and frontmatter.get_boolean("disable-model-invocation")
        is_minor = is_comment and dropped_span != value_span and _is_minor_loss(dropped_text)
        severity = Severity.INFO if is_minor or (is_unlisted and document.kind != AGENT) else None
        fix = _build_quoting_fix(document, value_span)
        yield Finding(dropped_span, message, "put the value in quotes", severity=severity, fix=fix)


def _is_minor_loss(comment: str) -> bool:
    """Return whether `comment` is a placeholder, or a number and the few words that end its parenthesis."""
    letters = "".join(filter(str.isalpha, comment))
    is_citation = comment[1:2].isdecimal() and comment.rstrip(".。 ").endswith((")", "）"))
    # The length is in bytes, since a Chinese character says as much as several Latin letters.
    return len(letters) < 2 or (is_citation and len(letters.encode()) < 15)


def _build_quoting_fix(document: Document, span: Span) -> Fix:
    """Return a fix that quotes `span`. It is unsafe, because the dropped text may be an intentional comment."""
    value = document.text[span.start : span.end].replace("\\", "\\\\").replace('"', '\\"')
    return Fix((Edit(span, f'"{value}"'),))


@file_rule("duplicate-frontmatter-key", severity=Severity.WARNING)
def check_duplicate_frontmatter_key(document: Document) -> Iterator[Finding]:
    """A frontmatter key stands twice, with different values.

    Why: the host keeps the last and drops the first. A key that the host does not read is a note.

    Bad:
        skills/save/SKILL.md:
            ---
            allowed-tools: Read
            allowed-tools: Write
            ---
    Good:
        skills/save/SKILL.md:
            ---
            allowed-tools: Read, Write
            ---
    """
    fields = document.frontmatter.fields if document.kind in PROMPT_KINDS else ()
    last_fields = {field.key: field for field in fields}
    for field in fields:
        if (last := last_fields[field.key]).value != field.value:
            related = (Related(document.span(last.key_start, last.key_end), "the one that the host keeps"),)
            span = document.span(field.key_start, field.key_end)
            severity = None if field.key in get_known_keys(document) else Severity.INFO
            yield Finding(span, f"this `{field.key}` is overridden by a later one", "merge the two", related, severity)
