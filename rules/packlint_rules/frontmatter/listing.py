"""Rules for the descriptions from which the model selects a skill or an agent."""

import re
from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity
from packlint.host import get_host_spec
from packlint.project.document import AGENT, COMMAND, SKILL, Document
from packlint.project.unlisted_skills import is_inactive_name
from packlint.rule import file_rule, rule
from packlint_rules.frontmatter.keys import find_misspelt_keys
from packlint_rules.frontmatter.values import parse_boolean
lazy from packlint.analysis.calls.named_agents import is_selected_explicitly
lazy from packlint.analysis.frontmatter_syntax import is_closed_prematurely, is_plain_markdown
lazy from packlint.analysis.illustrations import is_agent_resource
lazy from packlint.analysis.text_context import get_first_line_span
lazy from packlint.project.manifest_nodes import find_manifest_node, is_skill_collection

_MIN_TRUNCATED_FRACTION = 0.05


def _is_listed(document: Document) -> bool:
    return document.kind in (SKILL, COMMAND) and not parse_boolean(document.data.get("disable-model-invocation"))


def _compute_listing_length(document: Document) -> int:
    texts = map(document.data.get, ("description", "when_to_use"))
    return sum(len(text.strip()) for text in texts if isinstance(text, str))


_TRIGGER_KEYS = ("whenToUse", "when_to_use", "when-to-use", "triggers")


@rule("missing-description", severity=Severity.WARNING)
def check_missing_description(package: Package) -> Iterator[Finding]:
    """A skill or an agent has no description.

    Why: a plugin's skill without one is left out of the model's listing, and the model cannot tell when to use such
    an agent. Outside a plugin, an agent that lacks `name` or `description` is skipped, which is an error, and a skill
    is listed by its first line, which is a note, also in a directory with no manifest. So is a skill with
    `user-invocable: false`, one that is marked as archived or deprecated, one whose path another prompt gives, and a
    plugin's agent that a prompt selects by its name or by its file, unless its frontmatter has triggers in a key such
    as `whenToUse`.
    A skipped file in a subdirectory of `agents/` is a note unless its frontmatter defines an agent. So is a README,
    and a file under a name such as `_template` or `archive`.
    To keep a skill unlisted on purpose, write `description: ""`.

    Bad:
        skills/save/SKILL.md:
            ---
            name: save
            ---
    Good:
        skills/save/SKILL.md:
            ---
            description: Saves the draft. Use when a chapter is done.
            ---
    """
    for document in package.prompts:
        if document.kind in (SKILL, AGENT):
            yield from _check_description(package, document)


def _check_description(package: Package, document: Document) -> Iterator[Finding]:
    frontmatter = document.frontmatter
    is_parsed = frontmatter.status in ("parsed", "repaired") and not is_closed_prematurely(document)
    if not (is_parsed or (document.kind == SKILL and is_plain_markdown(document))):
        return
    present_keys = {key for key, value in document.data.items() if value is not None} | {
        *find_misspelt_keys(document).values()
    }
    if "description" in present_keys and document.in_plugin:
        return
    if (field := frontmatter.find_field("description")) and document.text[field.end : field.end + 9].lstrip(" ")[
        :1
    ] == "#":
        present_keys.add("description")
    span = get_first_line_span(document)
    repair = "add a `description` that says what it does and when to use it"
    if document.kind == SKILL:
        if present_keys.isdisjoint(("description", "when_to_use")) and _is_listed(document):
            is_unlisted = document.in_plugin and not is_skill_collection(package)
            outcome = "it is left out of the model's listing" if is_unlisted else "its first line stands in"
            is_model_only = parse_boolean(document.data.get("user-invocable")) is False
            is_retired = re.search(r"(?i)\b(?:archived|deprecated)\b", document.text[:200])
            path = f"/{document.default_name}/SKILL.md"
            is_read = any(other is not document and path in other.text for other in package.prompts)
            severity = None if is_unlisted and not (is_model_only or is_retired or is_read) else Severity.INFO
            yield Finding(span, f"the skill has no description, so {outcome}", repair, severity=severity)
    elif not document.in_plugin:
        if missing_keys := " and ".join(f"`{key}`" for key in ("name", "description") if key not in present_keys):
            names = package.relative(document.path).split("/")
            is_inactive = names[-1].lower() == "readme.md" or any(map(is_inactive_name, names))
            yield Finding(
                span,
                f"the host skips this agent: it lacks {missing_keys}",
                f"add {missing_keys}",
                severity=Severity.INFO if is_inactive or is_agent_resource(document) else Severity.ERROR,
            )
    elif "description" not in present_keys and document.default_name.lower() != "readme":
        message = "the agent has no description, so the model cannot tell when to use it"
        has_triggers = not present_keys.isdisjoint(_TRIGGER_KEYS)
        severity = Severity.INFO if not has_triggers and is_selected_explicitly(package, document) else None
        yield Finding(span, message, repair, severity=severity)


@file_rule("description-too-long", severity=Severity.WARNING)
def check_description_too_long(document: Document) -> Iterator[Finding]:
    """A skill's `description` and `when_to_use` are together longer than the listing shows.

    Why: the host cuts them at 1,536 characters, and the model never sees the rest. If under 5% of the text is cut,
    this is a note.

    Bad:
        skills/save/SKILL.md:
            ---
            description: ⟨Saves the draft. × 100⟩
            ---
    Good:
        skills/save/SKILL.md:
            ---
            description: Saves the draft. Use when a chapter is done.
            ---
    """
    limit = get_host_spec().limits.description_characters
    if _is_listed(document) and (length := _compute_listing_length(document)) > limit:
        key = "description" if document.get("description") else "when_to_use"
        message = f"the listing text has {length:,} characters, and the host cuts it at {limit:,}"
        repair = "say first when to use the skill, and move the rest to its body"
        severity = Severity.INFO if (length - limit) / length < _MIN_TRUNCATED_FRACTION else None
        yield Finding(document.key_span(key), message, repair, severity=severity)


@rule("listing-over-budget", severity=Severity.WARNING)
def check_listing_over_budget(package: Package) -> Iterator[Finding]:
    """The descriptions of a package's skills and commands together pass the listing budget.

    Why: in a window of 200,000 tokens the listing holds about 8,000 characters, shared with all the user's other
    skills. Beyond that, skills are listed by name alone, and the model rarely picks them. With no manifest and no
    marketplace entry this is a note, since users copy single skills from such a directory.

    Bad:
        commands/invoice.md:
            ---
            description: ⟨Drafts one invoice. × 74⟩
            ---
        commands/quote.md:
            ---
            description: ⟨Drafts one quote. × 82⟩
            ---
        commands/receipt.md:
            ---
            description: ⟨Drafts one receipt. × 74⟩
            ---
        commands/agenda.md:
            ---
            description: ⟨Drafts one agenda. × 77⟩
            ---
        commands/budget.md:
            ---
            description: ⟨Drafts one budget. × 77⟩
            ---
        commands/survey.md:
            ---
            description: ⟨Drafts one survey. × 77⟩
            ---
    Good:
        skills/save/SKILL.md:
            ---
            description: Saves the draft. Use when a chapter is done.
            ---
    """
    limits = get_host_spec().limits
    lengths = {
        skill: len(skill.name) + min(length, limits.description_characters)
        for skill in package.components
        if _is_listed(skill) and (length := _compute_listing_length(skill))
    }
    total, budget = sum(lengths.values()), limits.listing_characters
    if total > budget:
        longest_skills = sorted(lengths, key=lambda skill: -lengths[skill])[:3]
        related = tuple(
            Related(skill.key_span("description"), f"{lengths[skill]:,} characters") for skill in longest_skills
        )
        manifest = find_manifest_node(package)
        message = f"{len(lengths)} skills need {total:,} characters of a listing that holds about {budget:,}"
        repair = (
            "shorten the descriptions, set `disable-model-invocation` where users start a skill, or split the plugin"
        )
        span = manifest.get_child("name").span if manifest else related[0].span
        yield Finding(span, message, repair, related, Severity.INFO if is_skill_collection(package) else None)
