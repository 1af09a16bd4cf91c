"""Agents and skills that are called, forked into or preloaded."""

from packlint_rules.names.rejected_calls import (
    check_agent_without_prefix,
    check_stale_command_prefix,
    check_user_only_skill_called,
)
from packlint_rules.names.unknown import check_unknown_agent, check_unknown_skill

__all__ = [
    "check_agent_without_prefix",
    "check_stale_command_prefix",
    "check_unknown_agent",
    "check_unknown_skill",
    "check_user_only_skill_called",
]
