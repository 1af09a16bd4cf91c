"""The requests that the descriptions of skills claim."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity
from packlint.rule import rule
lazy from packlint.analysis.trigger_overlap import iter_trigger_overlaps


@rule("overlapping-triggers", severity=Severity.WARNING)
def check_overlapping_triggers(package: Package) -> Iterator[Finding]:
    """Two skills claim the same requests, and neither description says when the other applies.

    They share at least two trigger phrases, which are half of those of one skill, or their whole "use when" clause.
    Shared keywords, such as the name of the product that both skills operate, are a note, as are phrases that four or
    more skills share. So is an overlap where each description names a language, product or variant of its own, as in
    `python-audit` and `rust-audit`, one where the body of either skill names the other, as a router does, and one of
    two skills with the same body.

    Why: the model chooses a skill by its description, so such a request gets either one.

    Bad:
        skills/edit/SKILL.md:
            ---
            description: Edits workflows. Use for "fix the build" or "CI is red".
            ---
        skills/logs/SKILL.md:
            ---
            description: Reads logs. Use for "fix the build" or "CI is red".
            ---

    Good:
        skills/edit/SKILL.md:
            ---
            description: Edits workflows. Use for "add a job" or "cache the build".
            ---
        skills/logs/SKILL.md:
            ---
            description: Reads logs. Use for "fix the build" or "CI is red".
            ---
    """
    for skill, other, phrases, is_minor in iter_trigger_overlaps(package):
        quoted = ", ".join(f'"{phrase}"' for phrase in phrases[:3])
        message = f"the skills `{skill.name}` and `{other.name}` both claim {quoted}"
        repair = "give each request to one skill, or say in each description when to use the other"
        related = (Related(other.value_span("description"), "the other description"),)
        severity = Severity.INFO if is_minor else None
        yield Finding(skill.value_span("description"), message, repair, related, severity)
