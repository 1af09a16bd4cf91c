"""The JSON that the host sends to a hook and accepts from it, loaded from `hook-protocol.json`."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from packlint_schemas import load_json


class HookProtocol(NamedTuple):
    common_input: Sequence[str]
    input_by_event: Mapping[str, Sequence[str]]  # an event whose payload is not known is absent
    mistaken_input_keys: Mapping[str, Sequence[str]]  # a payload key -> the keys that authors write for it
    mistaken_tool_input_keys: Mapping[str, Sequence[str]]  # the same, under `tool_input`
    common_output: Sequence[str]
    decisions: Sequence[str]
    permission_decisions: Sequence[str]
    specific_output_by_event: Mapping[str, Sequence[str]]  # the keys of `hookSpecificOutput`


@cache
def get_hook_protocol() -> HookProtocol:
    return HookProtocol(**load_json("hook-protocol"))
