"""Matches effects and paths against the step patterns and globs of a contract."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.file_types import COMMON_FILE_NAMES
from packlint.core.globs import list_literal_fragments, match_parts, matches, normalize_nfc, split_glob
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.prefix_index import (
    PrefixIndex,
    get_literal_prefix,
    get_path_prefix,
    list_path_suffixes,
    list_suffix_prefixes,
)
from packlint.ir.facts import ALWAYS, Effect
from packlint.ir.instruction import Modality
from packlint.ir.operations import CallComponent, MentionPath, ReadFile, RunCommand, UseTool, WriteFile
from packlint.ir.regions import OffsetRange
from packlint.ir.values import Value, parse_value, substitute_placeholders
from packlint.project.document import Document
lazy from packlint.analysis.command_aliases import expand_path, iter_command_lines
lazy from packlint.analysis.indirect_commands import is_direct_command, may_run_indirectly
lazy from packlint.analysis.linker import Step, find_enclosing_heading
lazy from packlint.analysis.loaded_files import iter_declaration_steps, list_loaded_files
lazy from packlint.analysis.paraphrases import get_clause_prefix, has_wording
lazy from packlint.analysis.tool_calls import iter_short_name_calls, matches_tool
lazy from packlint.config.contract import StepPattern
lazy from packlint.frontends.shell.command_kinds import UNNAMED_COMMANDS, may_match_unnamed_command
lazy from packlint.frontends.shell.command_line import build_word_set, command_pattern
lazy from packlint.frontends.shell.programs import DECLARATION_BUILTINS
lazy from packlint.project.tools import tool_name

_PLACEHOLDER_MARKER = "\0"  # replaces a placeholder: a wildcard matches it, and no literal does
_QUESTION_TOOL = "AskUserQuestion"
_SKILL_ARGUMENT = compile_lazily(r"""[^\n]{0,80}?\bskill`?\s*[:=]\s*["']([^"'\n]+)["']""")
_INTRODUCED_BLOCK = compile_lazily(r"(?s)[^\n]{0,400}[:：]\**\s*?\n\s*(```.{0,2000}?```|.{0,2000}?(?=\n\n|\Z))")


class Occurrence(NamedTuple):
    position: tuple[int, ...]  # the sort key: the offset of each parent read, then its own offset
    span: Span
    when: Modality
    is_certain: bool = True
    step: Step | None = None  # None for a match of `says`, or of the short name of an MCP tool
    parent_read: Step | None = None


def names_path(glob: str, written: str) -> bool:
    """Return True if the path `written` in a prompt matches `glob`, ignoring any leading variable or directories."""
    glob_parts, names = split_glob(glob), _split_path(parse_value(written))
    if not glob_parts or not names:
        return False
    if match_parts(("**", *glob_parts), names):
        return True
    # `{output_dir}/facts.json` and a bare `facts.json` are `tmp/facts.json`; a bare `notes.md` is not `drafts/*.md`.
    known = _strip_leading_placeholder(names)
    return (
        _has_literal_stem(glob_parts)
        and 0 < len(known) < len(glob_parts)
        and match_parts(glob_parts[-len(known) :], known)
    )


def matches_resolved_path(glob: str, path: str) -> bool:
    """Return True if `glob` matches the end of `path`, which is the path of a real file and has no placeholder."""
    return match_parts(("**", *split_glob(glob)), path.split("/"))


def _split_path(path: Value) -> list[str]:
    normalized = posixpath.normpath(substitute_placeholders(path, _PLACEHOLDER_MARKER).replace("\\", "/"))
    return [name for name in normalized.split("/") if name not in ("", ".")]


def _strip_leading_placeholder(names: list[str]) -> list[str]:
    return names[1:] if names[:1] == [_PLACEHOLDER_MARKER] else names


def _has_literal_stem(parts: Sequence[str]) -> bool:
    return bool(parts) and len(posixpath.splitext(parts[-1])[0].replace("*", "")) > 1


def _list_path_keys(path: Value) -> list[str]:
    names = _split_path(path)
    return [
        *(f"path {suffix}" for suffix in list_path_suffixes(names)),
        f"whole {'/'.join(_strip_leading_placeholder(names))}",
        f"as {path.text}",
    ]


def _iter_path_key_prefixes(index: PrefixIndex, glob: str) -> Iterator[str]:
    """Yield prefixes such that each path that matches `glob` has a key with one: by suffix, by spelling or as
    a whole.
    """
    parts = split_glob(glob)
    prefixes = list_suffix_prefixes(parts)
    yield index.select_rarest_prefix(f"path {prefix}" for prefix in prefixes)
    yield f"as {normalize_nfc(glob)}"
    for prefix in prefixes[1:] if _has_literal_stem(parts) else ():
        yield f"whole {prefix}" if prefix else f"path {prefixes[-1]}"


def _list_path_fragments(glob: str) -> list[str]:
    """Return substrings of the keys of each path that matches `glob`. A literal stem matches without directories."""
    parts = split_glob(glob)
    required_parts = parts[-1:] if _has_literal_stem(parts) else parts
    return [fragment for part in required_parts for fragment in list_literal_fragments([part])]


class WrittenPaths:
    """An index of the paths that prompts write, for matching many globs."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = list(dict.fromkeys(paths))
        self._index = PrefixIndex(_list_path_keys(parse_value(path)) for path in self._paths)

    def named_by(self, glob: str) -> list[str]:
        prefixes = list(_iter_path_key_prefixes(self._index, glob))
        candidates = (self._paths[index] for index in self._index.find_candidates(prefixes, _list_path_fragments(glob)))
        return [path for path in candidates if names_path(glob, path)]


def matches_target(package: Package, document: Document, target: str, glob: str, offset: int = 0) -> bool:
    """Return `names_path(glob, target)`, with the variables of `document` expanded in `target` at `offset`."""
    return names_path(glob, expand_path(package, document, target, offset)) or (target[:1] == "$" and target == glob)


def matches_command(package: Package, document: Document, effect: Effect, command: str) -> bool:
    lines = iter_command_lines(package, document, effect.argv, effect.start) if effect.type == "run" else ()
    return any(map(command_pattern(command).matches, lines))


def matches_argv(package: Package, document: Document, argv: Sequence[str], command: str, offset: int = 0) -> bool:
    """Return whether `argv`, at `offset` of `document`, matches the `run` pattern `command` in some reading."""
    pattern = command_pattern(command)
    return any(map(pattern.matches, iter_command_lines(package, document, argv, offset))) or may_run_indirectly(
        package, document, argv, offset, pattern
    )


def _collect_callee_names(package: Package, document: Document, effect: Effect) -> set[str]:
    target = effect.target if effect.type == "call" else _find_skill_argument(document, effect)
    if target is None:
        return set()
    callee = package.find_agent(target) or package.find_skill(target)
    return {target, package.strip_plugin_prefix(target), *(callee.names if callee else ())}


def _find_skill_argument(document: Document, effect: Effect) -> str | None:
    """Return the `skill` argument of a use of the Skill tool, if it has spaces and so is not extracted as a call."""
    is_skill_tool = effect.type == "tool" and effect.target == "Skill"
    match = _SKILL_ARGUMENT.match(document.text, effect.end) if is_skill_tool else None
    return match[1] if match and " " in match[1] else None


def _get_implied_tool(effect: Effect) -> str:
    """Return the tool that `effect` uses. A command implies Bash, and a call implies Agent or Skill."""
    if effect.type == "tool":
        return tool_name(effect.target)
    return "Bash" if effect.needs_shell_tool else effect.kind.title()


def is_question(effect: Effect) -> bool:
    return effect.type == "ask" or (effect.type == "tool" and effect.target == _QUESTION_TOOL)


def _get_question(document: Document, effect: Effect) -> str:
    """Return the sentence of the question `effect`, and the block that it introduces with a colon."""
    line_start = document.text.rfind("\n", 0, effect.start) + 1
    introduced = _INTRODUCED_BLOCK.match(document.text, effect.start)
    sentence = effect.target if effect.type == "ask" else document.text[line_start:].partition("\n")[0]
    return f"{sentence}\n{introduced[1]}" if introduced else sentence


def matches_question(pattern: str, question: str) -> bool:
    return pattern == "*" or bool(re.search(pattern.replace("\xa0", " "), question.replace("\xa0", " ")))


def effect_matches(package: Package, document: Document, effect: Effect, pattern: StepPattern) -> bool:
    """Return True if `effect` matches `pattern`, whatever its modality."""
    expected = pattern.pattern
    if pattern.type == "run":
        return matches_command(package, document, effect, expected)
    if pattern.type == "ask":
        return is_question(effect) and matches_question(expected, _get_question(document, effect))
    if pattern.type == "call":
        return any(
            matches(package.strip_plugin_prefix(expected.removeprefix("/")), name)
            for name in _collect_callee_names(package, document, effect)
        )
    if effect.type != pattern.type and not (effect.type == "mention" and pattern.type in ("read", "write")):
        return False
    if pattern.type == "tool":
        return matches_tool(expected, effect.target)
    files = package.paths.resolve(document, effect.target).files if pattern.type == "read" else ()
    if files:
        return any(matches_resolved_path(expected, package.relative(file)) for file in files)
    return matches_target(package, document, effect.target, expected, effect.start)


class StepIndex:
    """An index of steps, for matching many patterns."""

    def __init__(self, package: Package, steps: Sequence[Step]) -> None:
        self._package = package
        self._steps = steps
        self._index = PrefixIndex(map(self._iter_step_keys, steps))

    def matching(self, pattern: StepPattern) -> list[int]:
        """Return the indexes, in order, of the steps that match `pattern`. No step matches a `says` pattern."""
        candidates = self._index.find_candidates(list(self._iter_key_prefixes(pattern)), self._list_fragments(pattern))
        return [position for position in candidates if self._matches_step(self._steps[position], pattern)]

    @cached_property
    def indirect_runs(self) -> list[Step]:
        """The steps that may execute a program that they do not name as their own."""
        runs = (step for step in self._steps if step.effect.argv)
        return [
            step
            for step in runs
            if not is_direct_command(self._package, step.document, step.effect.argv, step.effect.start)
        ]

    def _matches_step(self, step: Step, pattern: StepPattern) -> bool:
        if pattern.type == "tool":
            return matches_tool(pattern.pattern, _get_implied_tool(step.effect))
        return effect_matches(self._package, step.document, step.effect, pattern)

    def _iter_step_keys(self, step: Step) -> Iterator[str]:
        package, document, effect = self._package, step.document, step.effect
        yield f"tool {_get_implied_tool(effect)}"
        operation = effect.instruction.operation
        if is_question(effect):
            yield "ask"
        elif isinstance(operation, RunCommand):
            yield from (
                f"run {word}"
                for argv in iter_command_lines(package, document, effect.argv, effect.start)
                for word in build_word_set(argv)
            )
        elif isinstance(operation, (CallComponent, UseTool)):
            yield from (f"call {name}" for name in _collect_callee_names(package, document, effect))
        elif isinstance(operation, (ReadFile, WriteFile, MentionPath)):
            yield from _list_path_keys(operation.path)
            if (expanded := expand_path(package, document, effect.target, effect.start)) != effect.target:
                yield from _list_path_keys(parse_value(expanded))
            for file in package.paths.resolve(document, effect.target).files if effect.type != "write" else ():
                yield from (f"path {suffix}" for suffix in list_path_suffixes(package.relative(file).split("/")))

    def _list_fragments(self, pattern: StepPattern) -> list[str]:
        """Return substrings of the keys of each step that matches `pattern`."""
        expected = pattern.pattern
        if pattern.type == "run":
            words = command_pattern(expected).required_words
            return [fragment for word in words for fragment in list_literal_fragments([word])]
        if pattern.type == "call":
            return list_literal_fragments(split_glob(self._package.strip_plugin_prefix(expected.removeprefix("/"))))
        return _list_path_fragments(expected) if pattern.type in ("read", "write") else []

    def _iter_key_prefixes(self, pattern: StepPattern) -> Iterator[str]:
        expected = pattern.pattern
        if pattern.type == "run":
            yield self._index.select_rarest_prefix(
                f"run {get_literal_prefix(word)}" for word in command_pattern(expected).required_words
            )
        elif pattern.type == "call":
            yield f"call {get_path_prefix(split_glob(self._package.strip_plugin_prefix(expected.removeprefix('/'))))}"
        elif pattern.type == "tool":
            yield f"tool {get_literal_prefix(tool_name(expected))}"
        elif pattern.type == "ask":
            yield "ask"
        elif pattern.type != "says":
            yield from _iter_path_key_prefixes(self._index, expected)


@once
def _get_flow_indexes(package: Package) -> dict[tuple[Document, bool, bool], StepIndex]:
    return {}


def occurrences(
    package: Package,
    prompt: Document,
    pattern: StepPattern,
    *,
    conditional_reads: bool = False,
    include_doubtful: bool = False,
) -> list[Occurrence]:
    """Return each match of `pattern` in the flow of `prompt`, in order, conditional steps included."""
    flow = package.flow(prompt, conditional_reads=conditional_reads, include_doubtful=include_doubtful)
    if pattern.type == "says":
        return sorted(_find_prose_matches(package, prompt, flow, pattern.pattern), key=lambda found: found.position)
    indexes, key = _get_flow_indexes(package), (prompt, conditional_reads, include_doubtful)
    if key not in indexes:
        indexes[key] = StepIndex(package, flow)
    steps = [flow[position] for position in indexes[key].matching(pattern)]
    if is_declaration_pattern(pattern):
        declarations = iter_declaration_steps(package, prompt, flow, conditional_reads)
        steps += (
            step
            for step in declarations
            if (include_doubtful or step.is_certain) and effect_matches(package, step.document, step.effect, pattern)
        )
        steps.sort(key=_compute_position)
    if pattern.type in ("write", "call") and any(step.effect.is_explicit and step.is_certain for step in steps):
        # An explicit step takes precedence over a summary of the results, but not over the title of another step.
        steps = [step for step in steps if step.effect.is_explicit or _is_only_in_title(step, steps)]
    matches = [(step, step.is_certain and not _may_be_other_file(step, pattern, steps)) for step in steps]
    if include_doubtful and pattern.type == "run":
        # "Run the tests" may mean any test runner.
        unnamed = (step for step in flow if step.effect.argv in UNNAMED_COMMANDS)
        command = command_pattern(pattern.pattern)
        matches += ((step, False) for step in unnamed if may_match_unnamed_command(command, step.effect.argv))
        matches += (
            (step, False)
            for step in (flow if command.action else indexes[key].indirect_runs)
            if step.effect.argv
            and may_run_indirectly(package, step.document, step.effect.argv, step.effect.start, command, prompt)
            and step not in steps
        )
    found = [
        Occurrence(_compute_position(step), step.span, step.when, is_certain, step, step.parent_read)
        for step, is_certain in matches
    ]
    if may_match_mcp_tool(pattern):
        found += _iter_text_matches(
            package, prompt, flow, lambda document: iter_short_name_calls(prompt, document, pattern.pattern)
        )
        found.sort(key=lambda occurrence: occurrence.position)
    return found


def is_declaration_pattern(pattern: StepPattern) -> bool:
    return pattern.type == "run" and command_pattern(pattern.pattern).program in DECLARATION_BUILTINS


def _is_only_in_title(step: Step, matching_steps: list[Step]) -> bool:
    """Return whether `step` is in a heading, and its section has none of the other `matching_steps`."""
    heading = find_enclosing_heading(step)
    if heading is None or step.line != step.document.line(heading.start):
        return False
    others = (other for other in matching_steps if other is not step and other.document is step.document)
    return not any(heading.start <= other.effect.start < heading.end for other in others)


def _may_be_other_file(step: Step, pattern: StepPattern, matching_steps: list[Step]) -> bool:
    """Return whether `step` writes a bare file name that may lie outside the directory of `pattern`.

    Its clause places it in the root, or the name is a common one and another of `matching_steps` has the directory.
    """
    name = step.effect.target
    if pattern.type != "write" or "/" in name or "/" not in pattern.pattern.removeprefix("**/").removeprefix("./"):
        return False
    if has_wording(r"<root_directory>\W*$", get_clause_prefix(step.document.text, step.effect.start)):
        return True
    return name in COMMON_FILE_NAMES and any("/" in other.effect.target for other in matching_steps)


def may_match_mcp_tool(pattern: StepPattern) -> bool:
    return pattern.type == "tool" and pattern.pattern.startswith(("mcp__", "*"))


def _compute_position(step: Step | None) -> tuple[int, ...]:
    offsets = []
    while step:
        offsets.append(step.effect.start)
        step = step.parent_read
    return tuple(reversed(offsets))


def _iter_text_matches(
    package: Package, prompt: Document, flow: list[Step], find_ranges: Callable[[Document], Iterable[OffsetRange]]
) -> Iterator[Occurrence]:
    """Yield the results of `find_ranges` in `prompt`, and in the sections of the references that it always reads."""
    for source in list_loaded_files(package, prompt, flow):
        document, read = source.document, source.read
        for start, end in find_ranges(document):
            if source.covers(start):
                position, is_certain = (*_compute_position(read), start), not read or read.is_certain
                yield Occurrence(position, document.span(start, end), ALWAYS, is_certain, None, read)


def _find_prose_matches(package: Package, prompt: Document, flow: list[Step], regex: str) -> Iterator[Occurrence]:
    def find_ranges(document: Document) -> Iterator[OffsetRange]:
        return (match.span() for match in re.finditer(regex, document.prose, re.MULTILINE))

    return _iter_text_matches(package, prompt, flow, find_ranges)
