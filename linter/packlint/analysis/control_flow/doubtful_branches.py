"""Finds the branches that may leave a step mandatory, such as one whose condition only says when it executes."""

from collections.abc import Iterable

lazy from packlint.analysis.control_flow.graph import Node, NodeKind
lazy from packlint.analysis.control_flow.program import StepLocation
lazy from packlint.analysis.paraphrases import has_wording, mask_code

_MAX_ASIDE_LENGTH = 200  # characters
_ON_ASSENT = r"^\W*only\s+(?:on|upon|with|after|if|when|once)\s+(?:\w+\s+)?<assent>\W*$"


def is_time_clause(condition: str) -> bool:
    """Return whether `condition` ends with a time that each run reaches, as "when the change is in" is."""
    return has_wording(r"^(?:(?!<condition>|<optional>)[ -~])*<time_clause>\W*$", mask_code(condition))


def find_improbable_defaults(guards: Iterable[StepLocation], *, are_questions: bool) -> frozenset[Node]:
    """Return the nodes by which a path avoids one of `guards`, although their branch may not govern it.

    Its condition is a time clause, or is in parentheses that close before the guard. If `are_questions`, a condition on
    the answer counts too: "continue only on a yes" asks on each path.
    """

    def is_always_taken(arm: Node, guard: StepLocation) -> bool:
        text = guard.document.text
        condition, between = text[arm.start : arm.end], mask_code(text[arm.end : guard.start][:_MAX_ASIDE_LENGTH])
        is_aside = text.endswith(("(", "（"), 0, arm.start) and has_wording(r"^[^(（]+[)）]\s*<conjunction>", between)
        return is_aside or is_time_clause(condition) or (are_questions and has_wording(_ON_ASSENT, condition))

    return frozenset(
        successor
        for guard in guards
        for arm in guard.node.arms
        if arm.branch and is_always_taken(arm, guard)
        for successor in arm.branch.successors
        if successor.kind == NodeKind.DEFAULT
    )
