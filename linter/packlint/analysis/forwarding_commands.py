"""Recognises a command whose body only delegates to a skill, and a component that its namesake makes redundant."""

import re

from packlint.project.document import AGENT, COMMAND, SKILL, Document

_MAX_FORWARDER_LENGTH = 800
_MIN_SELF_CONTAINED_RATIO = 2 / 3  # of the length of a command to that of its skill


def is_forwarding_command(command: Document, skill: Document) -> bool:
    """Return whether `command` only delegates to `skill`, which has the same name."""
    body = command.text[command.body_start :]
    if (command.kind, skill.kind) != (COMMAND, SKILL) or len(body) >= _MAX_FORWARDER_LENGTH:
        return False
    mentions_skill = any(word in body.lower() for word in ("skill", "技能", "スキル", "스킬"))
    return mentions_skill or bool(re.search(rf"(?<![a-z-]){re.escape(skill.name)}(?![a-z-])", body))


def is_redundant_duplicate(first: Document, second: Document) -> bool:
    """Return whether the namesakes have one body, or the command `second` may do all that the skill `first` does."""
    first_body, second_body = (prompt.text[prompt.body_start :].strip() for prompt in (first, second))
    if (first.kind, second.kind) == (SKILL, COMMAND):
        is_read = f"{first.default_name}/SKILL.md" in second.text
        return is_read or len(second_body) >= _MIN_SELF_CONTAINED_RATIO * len(first_body)
    # Two agents may differ by their tools and model. Copilot's copy of one has its own suffix.
    is_copy = first.data == second.data and first.path.endswith(".agent.md") != second.path.endswith(".agent.md")
    return first_body == second_body and (first.kind != AGENT or is_copy)
