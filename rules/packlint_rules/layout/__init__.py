"""Rules for files that the host does not discover, or loads as the wrong kind of component."""

from packlint_rules.layout.components import (
    check_accidental_component,
    check_duplicate_component_name,
    check_misplaced_component,
    check_unloaded_plugin_memory,
    check_unnamed_root_skill,
)
from packlint_rules.layout.skills import check_undiscovered_skill

__all__ = [
    "check_accidental_component",
    "check_duplicate_component_name",
    "check_misplaced_component",
    "check_undiscovered_skill",
    "check_unloaded_plugin_memory",
    "check_unnamed_root_skill",
]
