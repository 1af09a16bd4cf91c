"""Finds, validates and loads `packlint.yaml`."""

import posixpath
import re
from collections.abc import Callable
from typing import Any

from packlint.cache.content_cache import ContentCache
from packlint.config.contract import (
    STEP_TYPES,
    Contract,
    ContractError,
    FileWriter,
    Ownership,
    RedLine,
    StepPattern,
    to_string_tuple,
)
from packlint.core.paths import parent
from packlint.syntax.positions import Pointer
from packlint.syntax.source import DataFile
from packlint.vfs.file_system import FILE, UNREADABLE, FileSystem
lazy from packlint.config.loading_map import load_loading_map
lazy from packlint.config.validation import require_valid
lazy from packlint.frontends.shell.command_line import command_pattern

CONTRACT_FILE_NAMES = ("packlint.yaml", "packlint.yml")
_REQUIREMENT_KEYS = ("on_failure", "stop_if", "unless")
_WRITER_KINDS = ("skills", "agent", "commands")


def find_contract(file_system: FileSystem, root: str) -> str | None:
    """Return the contract in the package `root`. A project's may be beside its `.claude` directory."""
    directories = (
        (root, parent(root)) if root.endswith("/.claude") and not _is_plugin(file_system, parent(root)) else (root,)
    )
    return next(filter(None, (find_contract_in_directory(file_system, directory) for directory in directories)), None)


def find_contract_in_directory(file_system: FileSystem, directory: str) -> str | None:
    """Return the contract in `directory`, even an unreadable one, so that its red lines are not silently lost."""
    paths = (f"{directory}/{name}" for name in CONTRACT_FILE_NAMES)
    return next((path for path in paths if file_system.get_entry_kind(path) in (FILE, UNREADABLE)), None)


def _is_plugin(file_system: FileSystem, directory: str) -> bool:
    return file_system.exists(f"{directory}/.claude-plugin") or file_system.exists(f"{directory}/skills")


def load_contract(file_system: FileSystem, content_cache: ContentCache, path: str) -> Contract:
    source = DataFile(file_system, content_cache, path)
    require_valid(source, "contract")
    data = source.data or {}
    loading_map = None
    if "loading_map" in data:
        map_path = posixpath.normpath(posixpath.join(parent(path), data["loading_map"]))
        loading_map = load_loading_map(file_system, content_cache, map_path, source)
    return Contract(
        source,
        to_string_tuple(data.get("select")),
        to_string_tuple(data.get("ignore")),
        to_string_tuple(data.get("exclude")),
        tuple(_parse_ownership(source, ("ownership", index)) for index in range(len(data.get("ownership", ())))),
        tuple(_parse_red_line(source, ("red_lines", index)) for index in range(len(data.get("red_lines", ())))),
        loading_map,
        tuple(((glob,), to_string_tuple(names)) for glob, names in data.get("per_file_ignores", {}).items()),
    )


def _require_one_key(source: DataFile, pointer: Pointer, keys: tuple[str, ...], item_name: str) -> str:
    item = source.get(*pointer)
    present = [key for key in item if key in keys and item[key]]
    if len(present) == 1:
        return str(present[0])
    span = source.key_span(*pointer, present[1]) if present else source.value_span(*pointer)
    fact = f"has both `{present[0]}` and `{present[1]}`" if present else "says nothing"
    raise ContractError(span, f"this {item_name} {fact}", f"give it exactly one of: {', '.join(keys)}")


def _parse_ownership(source: DataFile, pointer: Pointer) -> Ownership:
    item = source.get(*pointer)
    form = _require_one_key(source, pointer, (*_WRITER_KINDS, "writers", "external"), "entry")
    pointers = (
        [(*pointer, "writers", index) for index in range(len(item["writers"]))] if form == "writers" else [pointer]
    )
    writers = () if form == "external" else tuple(_parse_writer(source, writer_pointer) for writer_pointer in pointers)
    return Ownership(pointer, to_string_tuple(item["paths"]), writers)


def _parse_writer(source: DataFile, pointer: Pointer) -> FileWriter:
    _require_one_key(source, pointer, _WRITER_KINDS, "writer")
    item = source.get(*pointer)
    skills, commands, run_by = (to_string_tuple(item.get(key)) for key in ("skills", "commands", "run_by"))
    for index, command in enumerate(commands):
        _require_valid_pattern(source, (*pointer, "commands", index), command_pattern, command)
    return FileWriter(pointer, skills, item.get("agent", ""), commands, run_by)


def _parse_red_line(source: DataFile, pointer: Pointer) -> RedLine:
    item: dict[str, Any] = source.get(*pointer)
    require, forbid = (
        tuple(_parse_step(source, (*pointer, key, index)) for index in range(len(item.get(key, ()))))
        for key in ("require", "forbid")
    )
    if not require and not forbid:
        span = source.value_span(*pointer, "id")
        raise ContractError(span, "this red line has no steps", "give it `require` or `forbid`")
    globs = to_string_tuple(item["in"])
    files = tuple(glob for glob in globs if not glob.startswith("!"))
    excluded_files = tuple(glob[1:] for glob in globs if glob.startswith("!"))
    if excluded_files and not files:
        span = source.value_span(*pointer, "in")
        raise ContractError(span, "`in` only excludes files", 'add a glob without `!`, such as "skills/**"')
    before = _parse_step(source, (*pointer, "before")) if "before" in item else None
    if before and not require:
        raise ContractError(source.key_span(*pointer, "before"), "`before` has no `require`", "add the required steps")
    for step in forbid:
        _reject_keys(source, step.pointer, _REQUIREMENT_KEYS, "a step of `require`")
    if before:
        _reject_keys(source, before.pointer, (*_REQUIREMENT_KEYS, "when"), "a step of `require`")
    why, is_ordered, follow_calls = item.get("why", ""), item.get("ordered", False), item.get("follow_calls", False)
    return RedLine(pointer, item["id"], files, why, is_ordered, require, forbid, excluded_files, before, follow_calls)


def _reject_keys(source: DataFile, pointer: Pointer, keys: tuple[str, ...], valid_owner: str) -> None:
    for key in keys:
        if key in source.get(*pointer):
            span = source.key_span(*pointer, key)
            raise ContractError(span, f"`{key}` applies only to {valid_owner}", "move it there, or remove it")


def _parse_step(source: DataFile, pointer: Pointer) -> StepPattern:
    kind = _require_one_key(source, pointer, STEP_TYPES, "step")
    item = source.get(*pointer)
    if kind != "call":
        _reject_keys(source, pointer, ("with",), "a `call` step")
    if "stop_if" in item:
        _require_valid_pattern(source, (*pointer, "stop_if"), re.compile, item["stop_if"])
    step = StepPattern(
        pointer,
        kind,
        "",
        only_always=item.get("when") == "always",
        arguments=item.get("with", ""),
        stops_on_failure=item.get("on_failure") == "stop",
        may_fail=item.get("on_failure") == "continue",
        stop_condition=item.get("stop_if", ""),
        exemption=item.get("unless", ""),
    )
    if kind == "any":
        pointers = [(*pointer, kind, index) for index in range(len(item[kind]))]
        for alternative in pointers:
            keys = ("any", *_REQUIREMENT_KEYS, "when")
            _reject_keys(source, alternative, keys, "the step that contains this `any` list")
        return step._replace(alternatives=tuple(_parse_step(source, alternative) for alternative in pointers))
    pattern = item[kind]
    if kind in ("run", "says") or (kind == "ask" and pattern != "*"):
        _require_valid_pattern(source, (*pointer, kind), command_pattern if kind == "run" else re.compile, pattern)
    return step._replace(pattern=pattern)


def _require_valid_pattern(source: DataFile, pointer: Pointer, parse: Callable[[str], object], pattern: str) -> None:
    try:
        parse(pattern)
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        raise ContractError(source.value_span(*pointer), f"this pattern is broken: {error}", "mend it") from None
